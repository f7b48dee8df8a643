//! Rectangles of pixels, and the square screen tiles that cover them.

use glam::{BVec3, IVec2, Mat4, Vec2, Vec3, Vec4Swizzles};

/// The pixels from `min` up to, but not including, `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PixelRectangle {
    pub min: IVec2,
    pub max: IVec2,
}

impl PixelRectangle {
    pub fn from_size(size: IVec2) -> Self {
        Self { min: IVec2::ZERO, max: size }
    }

    /// Returns the pixels of a viewport of `size` that the box `bounds` may cover.
    pub fn from_projected_box(to_clip: Mat4, bounds: [Vec3; 2], size: IVec2) -> Self {
        let corners: [_; 8] = std::array::from_fn(|index| {
            let is_max = BVec3::new(index & 1 > 0, index & 2 > 0, index & 4 > 0);
            to_clip * Vec3::select(is_max, bounds[1], bounds[0]).extend(1.0)
        });
        let is_outside_plane =
            |axis: usize, sign: f32| corners.iter().all(|corner| corner[axis] * sign > corner.w);
        if (0..3).any(|axis| is_outside_plane(axis, 1.0) || is_outside_plane(axis, -1.0)) {
            return Self::default();
        } else if corners.iter().any(|corner| corner.w <= 0.0) {
            return Self::from_size(size);
        }
        let pixels = corners.map(|corner| (corner.xy() / corner.w + 1.0) / 2.0 * size.as_vec2());
        let min = pixels.into_iter().fold(Vec2::MAX, Vec2::min).floor().as_ivec2();
        let max = pixels.into_iter().fold(Vec2::MIN, Vec2::max).ceil().as_ivec2();
        Self { min, max }.intersect(Self::from_size(size))
    }

    pub fn is_empty(self) -> bool {
        self.min.cmpge(self.max).any()
    }

    pub fn intersect(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// Returns the smallest rectangle that contains `self` and `other`, or `None` if its area
    /// exceeds the sum of their areas.
    pub fn try_merge(self, other: Self) -> Option<Self> {
        let count_pixels = |rectangle: Self| (rectangle.max - rectangle.min).element_product();
        let merged = Self { min: self.min.min(other.min), max: self.max.max(other.max) };
        (count_pixels(merged) <= count_pixels(self) + count_pixels(other)).then_some(merged)
    }

    pub fn translate(self, offset: IVec2) -> Self {
        Self { min: self.min + offset, max: self.max + offset }
    }

    /// Returns the smallest enclosing rectangle whose corners are multiples of `tile_size`.
    pub fn expand_to_tiles(self, tile_size: i32) -> Self {
        let round_down = |corner: IVec2| corner.div_euclid(IVec2::splat(tile_size)) * tile_size;
        Self { min: round_down(self.min), max: round_down(self.max + tile_size - 1) }
    }

    /// Returns disjoint rectangles that cover the pixels that are not in `other`.
    pub fn subtract(self, other: Self) -> impl Iterator<Item = Self> {
        let overlap = Some(self.intersect(other)).filter(|overlap| !overlap.is_empty());
        let overlap = overlap.unwrap_or(Self { min: self.min, max: self.min });
        let remainders = [
            (self.min, self.max.with_x(overlap.min.x)),
            (self.min.with_x(overlap.max.x), self.max),
            (overlap.min.with_y(self.min.y), overlap.max.with_y(overlap.min.y)),
            (overlap.min.with_y(overlap.max.y), overlap.max.with_y(self.max.y)),
        ];
        remainders
            .into_iter()
            .map(|(min, max)| Self { min, max })
            .filter(|rectangle| !rectangle.is_empty())
    }

    /// Returns the centers of the tiles that cover the rectangle. Each is clamped to the viewport's
    /// `size`, because a point outside it would be clipped.
    pub fn list_tile_centers(self, tile_size: i32, size: IVec2) -> Vec<[f32; 2]> {
        let Self { min, max } = self.expand_to_tiles(tile_size);
        let iter_centers = |axis: usize| {
            let origins = (min[axis]..max[axis]).step_by(tile_size as usize);
            origins.map(move |origin| (origin + tile_size / 2).min(size[axis] - 1) as f32)
        };
        let (row, mut centers) = (Vec::from_iter(iter_centers(0)), Vec::new());
        iter_centers(1).for_each(|y| centers.extend(row.iter().map(|&x| [x, y])));
        centers
    }
}
