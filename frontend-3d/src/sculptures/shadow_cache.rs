//! Keeps the sculptures' depth, as seen from the sun, between frames.
//!
//! The shadow map follows the player in whole-texel steps, so the cache holds a moving region of a
//! texel grid that is fixed in the world, in a texture that wraps around on both axes. Each frame
//! traces only the strips that have entered that region and the rectangles in which a sculpture has
//! moved or changed. It then copies the cache to the shadow map.

use std::convert::Infallible;

use glam::{DMat4, DVec3, IVec2, Mat4, Vec3, Vec3Swizzles};
use three_d::core::{Program, VertexBuffer};
use three_d::{
    ClearState, Context, DepthTexture2D, RenderStates, ScissorBox, Viewport, Wrapping, WriteMask,
    f16,
};

use super::pixel_rectangle::PixelRectangle;
use crate::programs::compile_program;

/// The depth range of the cache, as a multiple of the shadow map's. The shadow map can move toward
/// or away from the sun within this range without invalidating the cache.
const DEPTH_RANGE_SCALE: f64 = 2.0;
/// The largest misalignment between the shadow map's texels and the cache's, in texels.
const ALIGNMENT_TOLERANCE: f64 = 0.1;

pub struct ShadowCache {
    context: Context,
    copy_program: Program,
    quad: VertexBuffer<[f32; 2]>,
    /// The width of the square tiles that are traced, in texels.
    tile_size: i32,
    depths: Option<DepthTexture2D>,
    /// Maps a world position to the grid of texels, and to a depth from -1 to 1 in the cache.
    world_to_grid: DMat4,
    /// The texels of the grid that `depths` holds.
    valid_region: PixelRectangle,
    /// The boxes whose content has changed since the last update. Each has a transform to world
    /// space, and its minimum and maximum corners.
    changed_boxes: Vec<(Mat4, [Vec3; 2])>,
    /// xy: the grid position of the shadow map's first texel; z: the cache depth of its mid-plane.
    map_origin: DVec3,
}

impl ShadowCache {
    pub fn new(context: &Context, tile_size: i32) -> Self {
        let quad = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
        Self {
            context: context.clone(),
            copy_program: compile_program(
                context,
                include_str!("../shaders/shadow_copy.vert"),
                include_str!("../shaders/shadow_copy.frag"),
            ),
            quad: VertexBuffer::new_with_data(context, &quad),
            tile_size,
            depths: None,
            world_to_grid: DMat4::ZERO,
            valid_region: PixelRectangle::default(),
            changed_boxes: Vec::new(),
            map_origin: DVec3::ZERO,
        }
    }

    /// Makes the next update trace every texel.
    pub fn invalidate(&mut self) {
        self.valid_region = PixelRectangle::default();
    }

    /// Makes the next update trace the texels that the box `bounds` covers. `to_world` transforms
    /// the box to world space.
    pub fn invalidate_box(&mut self, to_world: Mat4, bounds: [Vec3; 2]) {
        self.changed_boxes.push((to_world, bounds));
    }

    /// Returns the view-projection matrix of the `size` texels of the grid that start at `origin`.
    fn get_view_projection(&self, origin: IVec2, size: IVec2) -> Mat4 {
        let half_size = size.as_dvec2() / 2.0;
        let grid_to_clip = DMat4::from_scale(half_size.recip().extend(1.0))
            * DMat4::from_translation(-(origin.as_dvec2() + half_size).extend(0.0));
        (grid_to_clip * self.world_to_grid).as_mat4()
    }

    /// Returns the regions of `map_region` that are out of date, and marks all of `map_region` as valid.
    fn take_stale_regions(&mut self, map_region: PixelRectangle) -> Vec<PixelRectangle> {
        let kept_region =
            std::mem::replace(&mut self.valid_region, map_region).intersect(map_region);
        let size = map_region.max - map_region.min;
        let view_projection = self.get_view_projection(map_region.min, size);
        let mut regions = Vec::from_iter(map_region.subtract(kept_region));
        for (to_world, bounds) in self.changed_boxes.drain(..) {
            let pixels =
                PixelRectangle::from_projected_box(view_projection * to_world, bounds, size);
            let region = pixels
                .translate(map_region.min)
                .expand_to_tiles(self.tile_size)
                .intersect(kept_region);
            if pixels.is_empty() || region.is_empty() {
                continue;
            }
            // Overlapping regions are merged, because a moving sculpture's previous and current
            // boxes almost coincide.
            match regions.iter_mut().find_map(|stale| Some((stale.try_merge(region)?, stale))) {
                Some((merged, stale)) => *stale = merged,
                None => regions.push(region),
            }
        }
        regions
    }

    /// Sets `map_origin` to the shadow map's position on the grid. If the map is not aligned with
    /// the grid, as when the sun has moved, the grid is replaced and the cache is invalidated.
    fn locate_map(&mut self, view_projection: Mat4, map_size: IVec2) {
        let half_size = map_size.as_dvec2() / 2.0;
        let clip_to_map = DMat4::from_translation(half_size.extend(0.0))
            * DMat4::from_scale(half_size.extend(1.0 / DEPTH_RANGE_SCALE));
        let world_to_map = clip_to_map * view_projection.as_dmat4();
        let map_to_grid = self.world_to_grid * world_to_map.inverse();
        let origin = map_to_grid.w_axis.truncate();
        self.map_origin = origin.xy().round().extend(origin.z);
        // A depth error is converted to texels as if the map were as deep as it is wide.
        let error_weights = DVec3::new(1.0, 1.0, 2.0 * half_size.x);
        let is_aligned = |point: DVec3| {
            let error = map_to_grid.transform_point3(point) - point - self.map_origin;
            (error * error_weights).abs().max_element() < ALIGNMENT_TOLERANCE
        };
        let far_corner = map_size.as_dvec2().extend(1.0 / DEPTH_RANGE_SCALE);
        let test_points = DVec3::AXES.map(|axis| axis * far_corner);
        let is_in_depth_range = origin.z.abs() <= 1.0 - 1.0 / DEPTH_RANGE_SCALE;
        if !(is_in_depth_range
            && is_aligned(DVec3::ZERO)
            && test_points.into_iter().all(is_aligned))
        {
            (self.world_to_grid, self.map_origin) = (world_to_map, DVec3::ZERO);
            self.invalidate();
        }
    }

    /// Makes the cache cover the shadow map with the orthographic `view_projection` and `map_size`.
    /// For each region of the cache that is out of date, it calls `trace` with a view-projection
    /// matrix, the cache's size and that region. This binds the cache as the render target.
    pub fn update(
        &mut self,
        view_projection: Mat4,
        map_size: IVec2,
        mut trace: impl FnMut(Mat4, IVec2, PixelRectangle),
    ) {
        let size = PixelRectangle::from_size(map_size).expand_to_tiles(self.tile_size).max
            + self.tile_size;
        let ([width, height], clamp) = (size.as_uvec2().to_array(), Wrapping::ClampToEdge);
        if self.depths.as_ref().is_none_or(|map| [map.width(), map.height()] != [width, height]) {
            self.depths =
                Some(DepthTexture2D::new::<f16>(&self.context, width, height, clamp, clamp));
            self.world_to_grid = DMat4::ZERO;
        }
        self.locate_map(view_projection, map_size);
        let map_region = PixelRectangle::from_size(map_size)
            .translate(self.map_origin.xy().as_ivec2())
            .expand_to_tiles(self.tile_size);
        let stale_regions = self.take_stale_regions(map_region);
        let Some(depths) = &self.depths else { return };
        // `map_region` overlaps at most four repetitions of the texture.
        let first_repetition = map_region.min.div_euclid(size);
        let origins = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE]
            .map(|offset| (first_repetition + offset) * size);
        for (stale_region, origin) in
            stale_regions.into_iter().flat_map(|region| origins.map(|origin| (region, origin)))
        {
            let region = stale_region.translate(-origin).intersect(PixelRectangle::from_size(size));
            if region.is_empty() {
                continue;
            }
            let [width, height] = (region.max - region.min).as_uvec2().to_array();
            let scissor = ScissorBox { x: region.min.x, y: region.min.y, width, height };
            let Ok(_) = depths
                .as_depth_target()
                .clear_partially(scissor, ClearState::depth(1.0))
                .write_partially::<Infallible>(scissor, || {
                trace(self.get_view_projection(origin, size), size, region);
                Ok(())
            });
        }
    }

    /// Copies the cached depths to `region` of the bound shadow map, which has `map_size` texels.
    pub fn copy_to_map(&self, region: PixelRectangle, map_size: IVec2) {
        let Some(depths) = &self.depths else { return };
        let (program, size) =
            (&self.copy_program, IVec2::new(depths.width() as i32, depths.height() as i32));
        let to_three_d_vector = |vector: IVec2| three_d::Vec2::from(vector.as_vec2().to_array());
        let [min, max] = [region.min, region.max]
            .map(|corner| corner.as_vec2() / map_size.as_vec2() * 2.0 - 1.0);
        let depth_offset = 0.5 - DEPTH_RANGE_SCALE * (1.0 + self.map_origin.z) / 2.0;
        program.use_uniform("clip_rectangle", three_d::vec4(min.x, min.y, max.x, max.y));
        program.use_uniform("cache_size", to_three_d_vector(size));
        program.use_uniform(
            "cache_offset",
            to_three_d_vector(self.map_origin.xy().as_ivec2().rem_euclid(size)),
        );
        program.use_uniform(
            "depth_transform",
            three_d::vec2(DEPTH_RANGE_SCALE as f32, depth_offset as f32),
        );
        program.use_depth_texture("cached_depths", depths);
        program.use_vertex_attribute("corner", &self.quad);
        let states = RenderStates { write_mask: WriteMask::DEPTH, ..RenderStates::default() };
        program.draw_arrays(
            states,
            Viewport::new_at_origo(map_size.x as u32, map_size.y as u32),
            6,
        );
    }
}
