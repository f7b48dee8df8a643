//! Sphere-traces sculptures into the scene's color and depth buffers.
//!
//! In this module, a block is a cube of 8³ voxels, and a tile is a square of pixels that is drawn as
//! one point sprite. There are two kinds of tile:
//!
//! - For a cone tile, the vertex shader marches a cone that contains all of the tile's rays up to
//!   the surface, and discards the tile if the cone hits nothing. Each pixel then needs only a few
//!   steps. Cone tiles draw the low-resolution [`CoarsePass`], and the [`ShadowCache`], which keeps
//!   shadows between frames.
//! - A coarse tile lies between four samples of the coarse pass. If those are similar, its pixels
//!   are interpolated from them, and otherwise they are traced. Coarse tiles draw the final image.

mod atlases;
mod block_layout;
mod clearance;
mod coarse_pass;
mod pixel_rectangle;
mod shadow_cache;
mod slot_allocator;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod texture_3d;
mod textures;

use std::cell::RefCell;
use std::collections::HashMap;

use glam::{DMat4, DVec3, IVec2, Mat3, Mat4, Vec2, Vec3};
use teeter_render::{RenderLayer, RenderWorld, VolumeInstance};
use teeter_shell::GraphicsError;
use three_d::context::{self as gl, HasContext};
use three_d::core::{Program, VertexBuffer};
use three_d::{Context, RenderStates, Viewport};
use web_time::Instant;

use crate::buffers::to_three_d_matrix;
use crate::lighting_shader::get_lighting_source;
use crate::programs::compile_program;
use coarse_pass::{COARSE_TILE_PIXELS, CoarsePass};
use pixel_rectangle::PixelRectangle;
use shadow_cache::ShadowCache;
use textures::VolumeTextures;

/// The width of a cone tile, in pixels. It is a multiple of four because software GL shades pixels
/// in groups of four.
const CONE_TILE_PIXELS: i32 = 8;
/// The extra atlas slots, as a percentage of those in use, that are allocated for a mutable volume
/// or for one that has outgrown its textures.
const SPARE_SLOT_PERCENT: usize = 50;

/// A sculpture in the current frame.
struct TracedInstance {
    volume_id: u64,
    /// Maps voxel positions, which are integers at voxel centers, to world space.
    voxel_to_world: Mat4,
    /// See [`VolumeTextures::occupied_bounds`].
    occupied_bounds: Option<[Vec3; 2]>,
}

/// Owns the sculptures' textures and shader programs, and draws their color and their shadows.
pub struct SculptureTracer {
    context: Context,
    /// Traces every pixel, and writes its color and depth.
    pub color_program: Program,
    /// Traces every pixel, and writes only its depth.
    pub depth_program: Program,
    /// The program that interpolates the coarse tiles whose samples are similar, and the program
    /// that traces the other coarse tiles. It is `None` if the coarse pass is disabled.
    refine_programs: Option<[Program; 2]>,
    coarse_pass: Option<CoarsePass>,
    shadow_cache: RefCell<ShadowCache>,
    /// The center of each tile in the current draw call, in pixels.
    tile_buffer: RefCell<VertexBuffer<[f32; 2]>>,
    /// Keyed by [`VolumeInstance::id`].
    volumes: HashMap<u64, VolumeTextures>,
    instances: Vec<TracedInstance>,
    /// Whether textures were allocated in this frame. Every program then draws at least one tile,
    /// because drivers finish compiling a program, and make a texture resident, on first use.
    is_warm_up_frame: bool,
    /// The number of frames that had pending volumes. It rotates the order in which they are staged.
    staging_frame_count: usize,
}

impl SculptureTracer {
    pub fn new(context: &Context) -> Self {
        Self::build(context, include_str!("../shaders/march.glsl"), true)
    }

    /// Creates a tracer for benchmark comparisons. It has no coarse pass, and `march_source` is
    /// GLSL that defines `march_cone` and `march_ray`.
    pub fn with_march_source(context: &Context, march_source: &str) -> Self {
        Self::build(context, march_source, false)
    }

    fn build(context: &Context, march_source: &str, has_coarse_pass: bool) -> Self {
        let shared_source = format!(
            "#define CONE_TILE_PIXELS {CONE_TILE_PIXELS}.0\n#define COARSE_TILE_PIXELS {COARSE_TILE_PIXELS}.0\n{}{march_source}\n",
            include_str!("../shaders/field.glsl")
        );
        // This shader computes the varyings itself for each pixel, so they become plain globals.
        let color_source = format!(
            "#define varying\n{}{}{}{}",
            RenderLayer::VERTEX_SOURCE,
            RenderLayer::FRAGMENT_HELPERS,
            get_lighting_source(),
            include_str!("../shaders/sculpture.frag")
        );
        let compile_with_shared = |vertex: &str, fragment: &str| {
            compile_program(
                context,
                &[&shared_source, vertex].concat(),
                &[&shared_source, fragment].concat(),
            )
        };
        let compile_cone_tile_program =
            |fragment| compile_with_shared(include_str!("../shaders/cone_tile.vert"), fragment);
        let compile_coarse_tile_program = |interpolates: bool, fragment| {
            compile_with_shared(
                &format!(
                    "#define INTERPOLATES {interpolates}\n{}",
                    include_str!("../shaders/coarse_tile.vert")
                ),
                fragment,
            )
        };
        if !context.version().is_embedded {
            // SAFETY: the context is current, and the call takes no pointer.
            #[allow(unsafe_code)]
            unsafe {
                context.enable(gl::PROGRAM_POINT_SIZE);
            }
        }
        Self {
            context: context.clone(),
            color_program: compile_cone_tile_program(&color_source),
            refine_programs: has_coarse_pass.then(|| {
                [
                    compile_coarse_tile_program(true, include_str!("../shaders/interpolate.frag")),
                    compile_coarse_tile_program(false, &color_source),
                ]
            }),
            coarse_pass: None,
            depth_program: compile_cone_tile_program(include_str!(
                "../shaders/sculpture_depth.frag"
            )),
            tile_buffer: VertexBuffer::new(context).into(),
            shadow_cache: ShadowCache::new(context, CONE_TILE_PIXELS).into(),
            volumes: HashMap::new(),
            instances: Vec::new(),
            is_warm_up_frame: false,
            staging_frame_count: 0,
        }
    }

    /// Uploads new and changed volumes, frees the textures of those that are not in `sculptures`, and
    /// spends the rest of the frame's time budget uploading pending volumes, which will replace
    /// those that are shown. Fails if the driver cannot allocate a texture.
    pub fn sync_volumes(&mut self, sculptures: &[VolumeInstance]) -> Result<(), GraphicsError> {
        let start_time = Instant::now();
        // `self.instances` stays empty on an early return, so none refers to a missing volume.
        let previous_instances = std::mem::take(&mut self.instances);
        self.volumes.retain(|id, _| sculptures.iter().any(|sculpture| sculpture.id == *id));
        self.is_warm_up_frame = false;
        let mut changed_bounds_by_id = HashMap::new();
        for &VolumeInstance { id, ref volume, is_mutable, .. } in sculptures {
            if self.volumes.get(&id).is_some_and(|textures| textures.matches_volume(volume)) {
                continue;
            }
            if let Some(update) =
                self.volumes.get_mut(&id).and_then(|textures| textures.update(volume))
            {
                changed_bounds_by_id.extend(update.changed_bounds.map(|bounds| (id, bounds)));
                continue;
            }
            let may_grow = self.volumes.remove(&id).is_some() || is_mutable;
            let spare_percent = if may_grow { SPARE_SLOT_PERCENT } else { 0 };
            self.volumes.insert(id, VolumeTextures::new(&self.context, volume, spare_percent)?);
            self.is_warm_up_frame = true;
        }
        self.instances.extend(sculptures.iter().map(|sculpture| {
            let grid = sculpture.volume.grid();
            let voxel_to_world = Mat4::from(sculpture.transform)
                * Mat4::from_translation(grid.get_voxel_center(glam::IVec3::ZERO))
                * Mat4::from_scale(grid.voxel_size);
            let occupied_bounds = self.volumes[&sculpture.id].occupied_bounds;
            TracedInstance { volume_id: sculpture.id, voxel_to_world, occupied_bounds }
        }));
        self.invalidate_shadows(&previous_instances, &changed_bounds_by_id);
        self.stage_pending_volumes(sculptures, start_time)
    }

    /// Stages the pending volumes, that is, uploads them without showing them, until their time
    /// budget has elapsed since `start_time`. Those that are then incomplete are deferred to the
    /// next frame. It runs at least one step, and visits the volumes in round-robin order.
    fn stage_pending_volumes(
        &mut self,
        sculptures: &[VolumeInstance],
        start_time: Instant,
    ) -> Result<(), GraphicsError> {
        let mut pending_volumes = Vec::from_iter(
            sculptures
                .iter()
                .filter_map(|sculpture| Some((sculpture.id, sculpture.pending.as_ref()?))),
        );
        let Some(first_index) = self.staging_frame_count.checked_rem(pending_volumes.len()) else {
            return Ok(());
        };
        pending_volumes.rotate_left(first_index);
        self.staging_frame_count += 1;
        let mut has_time_left = true;
        for (id, pending) in pending_volumes {
            let textures = self.volumes.get_mut(&id).expect("every sculpture has textures");
            while !textures.is_staged(&pending.volume) {
                if !has_time_left {
                    pending.defer();
                    break;
                }
                textures.run_staging_step(&self.context, &pending.volume)?;
                has_time_left = start_time.elapsed() < pending.time_budget;
            }
        }
        Ok(())
    }

    /// Invalidates the cached shadows of the instances that differ from `previous_instances`, and
    /// of the boxes of voxels in `changed_bounds_by_id`.
    fn invalidate_shadows(
        &mut self,
        previous_instances: &[TracedInstance],
        changed_bounds_by_id: &HashMap<u64, [Vec3; 2]>,
    ) {
        let cache = self.shadow_cache.get_mut();
        if self.is_warm_up_frame || self.instances.len() != previous_instances.len() {
            return cache.invalidate();
        }
        for (previous, current) in previous_instances.iter().zip(&self.instances) {
            if (previous.volume_id, previous.voxel_to_world)
                != (current.volume_id, current.voxel_to_world)
            {
                for instance in [previous, current] {
                    if let Some(bounds) = instance.occupied_bounds {
                        cache.invalidate_box(instance.voxel_to_world, bounds);
                    }
                }
            } else if let Some(&bounds) = changed_bounds_by_id.get(&current.volume_id) {
                cache.invalidate_box(current.voxel_to_world, bounds);
            }
        }
    }

    /// Allocates the coarse pass for `viewport`, unless it already has the required size.
    pub fn resize_coarse_pass(&mut self, viewport: Viewport) {
        if self.refine_programs.is_some()
            && !self
                .coarse_pass
                .as_ref()
                .is_some_and(|coarse_pass| coarse_pass.matches_viewport(viewport))
        {
            self.coarse_pass = Some(CoarsePass::new(&self.context, viewport));
        }
    }

    /// Draws the coarse pass. This binds the coarse render target, so call it before binding the
    /// scene's render target.
    pub fn draw_coarse_pass(
        &self,
        world: &RenderWorld,
        set_scene_uniforms: &dyn Fn(&Program),
        viewport: Viewport,
    ) {
        if let Some(coarse_pass) = &self.coarse_pass {
            set_scene_uniforms(&self.color_program);
            coarse_pass.redraw(viewport, |to_coarse_clip, coarse_viewport| {
                let view_projection = to_coarse_clip * world.camera.get_view_projection();
                let size = get_viewport_size(coarse_viewport);
                self.draw_tiles(&self.color_program, CONE_TILE_PIXELS, view_projection, size, None);
            });
        }
    }

    /// Draws the sculptures at full resolution into the bound render target.
    pub fn draw_color(
        &self,
        world: &RenderWorld,
        set_scene_uniforms: &dyn Fn(&Program),
        viewport: Viewport,
    ) {
        let (view_projection, size) =
            (world.camera.get_view_projection(), get_viewport_size(viewport));
        let (Some(programs), Some(coarse_pass)) = (&self.refine_programs, &self.coarse_pass) else {
            set_scene_uniforms(&self.color_program);
            return self.draw_tiles(
                &self.color_program,
                CONE_TILE_PIXELS,
                view_projection,
                size,
                None,
            );
        };
        for program in programs {
            if program.requires_uniform("world_to_shadow") {
                set_scene_uniforms(program);
            }
            coarse_pass.bind_textures(program);
            self.draw_tiles(program, COARSE_TILE_PIXELS as i32, view_projection, size, None);
        }
    }

    /// Traces the uncached part of the shadow map that `view_projection` and `viewport` define.
    /// This binds another render target, so call it before binding the shadow map.
    pub fn update_shadow_cache(&self, view_projection: Mat4, viewport: Viewport) {
        if self.instances.is_empty() {
            return;
        }
        self.shadow_cache.borrow_mut().update(
            view_projection,
            get_viewport_size(viewport),
            |to_clip, size, region| {
                self.draw_tiles(&self.depth_program, CONE_TILE_PIXELS, to_clip, size, Some(region));
            },
        );
    }

    /// Draws the sculptures' depth into the bound shadow map. The arguments must be those of the
    /// last call to [`Self::update_shadow_cache`].
    pub fn draw_depth(&self, view_projection: Mat4, viewport: Viewport) {
        let size = get_viewport_size(viewport);
        for (_, region) in self.iter_covered_regions(view_projection, size, None) {
            self.shadow_cache.borrow().copy_to_map(region, size);
        }
    }

    /// Iterates over the instances that are visible in `clip_region` of a viewport of `size`, each
    /// with the pixels that it may cover. If `clip_region` is `None`, it is the whole viewport.
    fn iter_covered_regions(
        &self,
        view_projection: Mat4,
        size: IVec2,
        clip_region: Option<PixelRectangle>,
    ) -> impl Iterator<Item = (&TracedInstance, PixelRectangle)> {
        let clip_region = clip_region.unwrap_or(PixelRectangle::from_size(size));
        self.instances.iter().filter_map(move |instance| {
            let bounds = instance.occupied_bounds?;
            let to_clip = view_projection * instance.voxel_to_world;
            let region =
                PixelRectangle::from_projected_box(to_clip, bounds, size).intersect(clip_region);
            let first_pixel = PixelRectangle::from_size(IVec2::ONE).translate(clip_region.min);
            match (region.is_empty(), self.is_warm_up_frame) {
                (false, _) => Some((instance, region)),
                (true, true) => Some((instance, first_pixel)),
                (true, false) => None,
            }
        })
    }

    /// Draws each instance with `program`, as the tiles of `tile_size` pixels that cover it within
    /// `clip_region` of a viewport of `size` pixels.
    fn draw_tiles(
        &self,
        program: &Program,
        tile_size: i32,
        view_projection: Mat4,
        size: IVec2,
        clip_region: Option<PixelRectangle>,
    ) {
        let [near, far] = get_pixel_to_plane_matrices(view_projection, size.as_vec2());
        for (name, plane) in [("pixel_to_near_plane", near), ("pixel_to_far_plane", far)] {
            program.use_uniform_if_required(name, three_d::Mat3::from(plane.to_cols_array_2d()));
        }
        program.use_uniform_if_required("view_projection", to_three_d_matrix(view_projection));
        program.use_uniform("viewport_size", three_d::Vec2::from(size.as_vec2().to_array()));
        let viewport = Viewport::new_at_origo(size.x as u32, size.y as u32);
        for (instance, region) in self.iter_covered_regions(view_projection, size, clip_region) {
            let to_world = instance.voxel_to_world;
            let voxel_size = [0, 1, 2].map(|axis| to_world.col(axis).length());
            program.use_uniform_if_required("voxel_size", three_d::Vec3::from(voxel_size));
            program
                .use_uniform_if_required("world_to_voxel", to_three_d_matrix(to_world.inverse()));
            self.volumes[&instance.volume_id].bind_to_program(program);
            let (tile_centers, mut buffer) =
                (region.list_tile_centers(tile_size, size), self.tile_buffer.borrow_mut());
            buffer.fill(&tile_centers);
            program.use_vertex_attribute("tile_center", &buffer);
            // SAFETY: the context is current, and the buffer that is bound has this many points.
            #[allow(unsafe_code)]
            program.draw_with(RenderStates::default(), viewport, || unsafe {
                self.context.draw_arrays(gl::POINTS, 0, tile_centers.len() as i32);
            });
        }
    }
}

fn get_viewport_size(viewport: Viewport) -> IVec2 {
    IVec2::new(viewport.width as i32, viewport.height as i32)
}

/// Returns the matrices that map a pixel's `(x, y, 1)` to its world position on the near plane and
/// on the far plane. `size` is the viewport size in pixels.
fn get_pixel_to_plane_matrices(view_projection: Mat4, size: Vec2) -> [Mat3; 2] {
    let clip_to_world: DMat4 = view_projection.as_dmat4().inverse();
    [-1.0, 1.0].map(|depth| {
        let [origin, right, up] = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0]]
            .map(|[x, y]| clip_to_world.project_point3(DVec3::new(x, y, depth)));
        Mat3::from_cols(
            (right - origin).as_vec3() / size.x,
            (up - origin).as_vec3() / size.y,
            origin.as_vec3(),
        )
    })
}
