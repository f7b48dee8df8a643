//! Frame composition: merges the backdrop, mesh batches and lighting into the per-layer meshes and
//! shader uniforms for one camera.

use glam::{Vec2, Vec3, Vec4};
use teeter_core::Realm;

use crate::camera::Camera;
use crate::frame::{RenderLayer, RenderWorld};
use crate::lighting::Lighting;
use crate::mesh::{
    Mesh, MeshBatch, MeshInstance, OutlineBuilder, PRIMITIVE_MESH_COUNT, SmoothSurface,
};
use crate::palette::Palette;
use crate::sculptures::{SculptureInstance, collect_visible_meshes};
use crate::static_geometry::Backdrop;
use crate::style::{OUTLINE_MARGIN, Style};

/// Rate at which the outlines' jitter pattern changes, imitating hand-drawn animation.
const JITTER_UPDATES_PER_SECOND: f32 = 5.0;
/// The cutaway is a cone from the camera toward the focus, in which geometry is discarded so that it
/// cannot hide the player. These are the heights of its axis and of its lower limit, in meters above
/// the focus.
const CUTAWAY_AXIS_HEIGHT: f32 = 1.4;
const CUTAWAY_FLOOR_HEIGHT: f32 = 0.3;
/// Distance in front of the focus at which the cutaway ends, in meters.
const CUTAWAY_CLEARANCE: f32 = 3.0;

/// The inputs for composing a frame, other than its geometry.
pub(crate) struct FrameComposer<'a> {
    pub style: Style,
    pub camera: Camera,
    pub palette: &'a Palette,
    pub lighting: &'a Lighting,
    pub elapsed_seconds: f32,
    /// Point of interest, usually the player's feet.
    pub focus: Vec3,
    /// Radius, in meters, within which geometry that occludes `focus` is discarded.
    pub cutaway_radius: f32,
    /// The camera's accumulated travel toward screen right, in meters, for parallax.
    pub scroll: f32,
    /// The backdrop's leftward offset due to camera yaw, in half viewport heights.
    pub pan: f32,
    /// World height of the lowland, the plane far below the track. `None` draws only the sky
    /// gradient, with no fog.
    pub sea_level: Option<f32>,
}

impl FrameComposer<'_> {
    /// Returns the rows of the matrix from world space to the cutaway space of `fragment.glsl`.
    fn get_cutaway_rows(&self) -> [Vec4; 3] {
        let eye = self.camera.eye;
        let (axis, distance) =
            (self.focus + Vec3::Y * CUTAWAY_AXIS_HEIGHT - eye).normalize_and_length();
        let length = distance - CUTAWAY_CLEARANCE;
        if length <= 0.0 || self.cutaway_radius <= 0.0 {
            // Every point maps to (2, 2, 2), which is outside the cone.
            return [Vec4::W * 2.0; 3];
        }
        let base_radius = self.cutaway_radius * length / distance;
        let (across, up) = axis.any_orthonormal_pair();
        [across / base_radius, up / base_radius, axis / length].map(|row| row.extend(-row.dot(eye)))
    }

    /// Builds the render data for `batches`, `sculptures` and the backdrop.
    pub fn compose_world<'a>(
        &self,
        batches: impl Iterator<Item = &'a MeshBatch>,
        sculptures: &[SculptureInstance],
    ) -> RenderWorld {
        let Self { style, camera, elapsed_seconds, focus, scroll, pan, .. } = *self;
        let palette = &self.lighting.adjust_palette(self.palette);
        let mut meshes = <[Mesh; RenderLayer::ALL.len()]>::default();
        let [
            plain,
            decals,
            patterns,
            sculpture_mesh,
            ground_tops,
            strata,
            bricks,
            houses,
            masonry,
            sea,
            gears,
            rooftops,
            play_mat,
            backdrop,
            outlines,
        ] = &mut meshes;
        let ground_sides = match palette.realm {
            Realm::Town => houses,
            _ if palette.has_masonry_ground() => bricks,
            _ => strata,
        };
        let lowland = match palette.realm {
            Realm::Cliffs => sea,
            Realm::Clockwork => gears,
            Realm::Town => rooftops,
            Realm::Toybox => play_mat,
        };
        let mut backdrop_builder = Backdrop {
            camera: &camera,
            palette,
            fill_mesh: backdrop,
            outline_mesh: outlines,
            scroll,
            pan,
            elapsed_seconds,
            ndc_bounds: [Vec2::NEG_ONE, Vec2::ONE],
        };
        match self.sea_level {
            Some(sea_level) => backdrop_builder.draw(style, sea_level, lowland),
            None => backdrop_builder.draw_sky_only(),
        }
        let mut outline_builder = OutlineBuilder { mesh: outlines, camera: &camera };
        let mut instances = <[Vec<MeshInstance>; PRIMITIVE_MESH_COUNT]>::default();
        for batch in batches {
            for primitive in batch
                .primitives
                .iter()
                .filter(|primitive| primitive.is_visible(&camera, style.get_culling_margin()))
            {
                let mesh_index = primitive.select_mesh_index(&camera);
                match style {
                    Style::PictureBook => primitive.append_to_mesh(plain, mesh_index),
                    Style::Diorama => instances[mesh_index].push(primitive.create_instance()),
                }
                if primitive.is_visible(&camera, OUTLINE_MARGIN) {
                    primitive.add_outline(&mut outline_builder, mesh_index);
                }
            }
            decals.append(&batch.decals);
            patterns.append(&batch.patterns);
            masonry.append(&batch.masonry);
            ground_tops.append(&batch.ground_tops);
            ground_sides.append(&batch.ground_sides);
            outline_builder.add_edges(&batch.edges);
        }
        for visible in
            collect_visible_meshes(sculptures.iter().map(SculptureInstance::get_surface), &camera)
        {
            let surface = SmoothSurface::new(visible.mesh, visible.transform, &camera);
            surface.add_silhouette(&mut outline_builder, visible.depth_bias);
            if style == Style::PictureBook {
                surface.append_to_mesh(sculpture_mesh);
            }
        }
        // A golden-ratio sequence, so that consecutive phases are far apart.
        let jitter_phase = ((elapsed_seconds * JITTER_UPDATES_PER_SECOND).floor() * 0.382).fract();
        let (fog_start, fog_range) =
            if style == Style::Diorama { (4.0, 60.0) } else { (1.0, 16.0) };
        let [sun, sunlight, ambient, tint] = self.lighting.get_uniforms(&camera);
        let [cutaway_x, cutaway_y, cutaway_z] = self.get_cutaway_rows();
        // The order is that of `UNIFORM_NAMES`, and `common.glsl` describes the components.
        let uniforms = [
            camera.eye.extend(camera.get_pixel_angle()),
            focus.extend(focus.y + CUTAWAY_FLOOR_HEIGHT),
            cutaway_x,
            cutaway_y,
            cutaway_z,
            palette
                .horizon
                .lerp(palette.zenith, 0.25)
                .extend(self.sea_level.map_or(camera.far, |_| camera.focus_distance + fog_start)),
            palette.turf.extend(fog_range),
            Vec4::new(elapsed_seconds, jitter_phase, 0.0, 0.0),
            palette.zenith.extend(0.0),
            sun,
            sunlight,
            ambient,
            tint,
        ];
        RenderWorld {
            camera,
            focus,
            uniforms,
            sun_direction: sun.truncate(),
            portals: Vec::new(),
            labels: Vec::new(),
            sculptures: sculptures
                .iter()
                .filter_map(SculptureInstance::get_ray_marched_volume)
                .collect(),
            instances,
            meshes,
        }
    }
}
