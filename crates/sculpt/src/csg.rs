//! CSG operations: how each shape modifies the accumulated distance and material.
//!
//! Every operator is evaluated as a smooth union, with the model, the shape or both complemented by
//! negating their distances.

use glam::DVec3;

use crate::primitive_sdf::{PointBatch, PrimitiveSdf, clamp, max, min};
use crate::{
    AffectedChannels, CsgOperator, DEFAULT_COLOR, SdfModel, SdfPrimitive, SdfShape, VoxelGrid,
};

/// The distance in empty space, before any shape is applied.
pub(crate) const EMPTY_DISTANCE: f32 = 1e9;
/// Red, green, blue, metallic and roughness, each from 0 to 255.
pub(crate) type SdfMaterial = [f32; 5];
pub(crate) const DEFAULT_MATERIAL: SdfMaterial = [
    DEFAULT_COLOR[0] as f32,
    DEFAULT_COLOR[1] as f32,
    DEFAULT_COLOR[2] as f32,
    0.0,
    SdfShape::DEFAULT_ROUGHNESS as f32 * 255.0,
];

/// A shape with the values that its evaluation needs precomputed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CsgOperation {
    pub primitive: PrimitiveSdf,
    /// The factors, 1 or -1, that multiply the model's and the shape's distances before the union.
    pub model_sign: f32,
    pub shape_sign: f32,
    pub affects_geometry: bool,
    blend_radius: f32,
    /// `0.25 / blend_radius`, or 0 if the blend radius is negligible.
    blend_factor: f32,
    pub material: Option<SdfMaterial>,
    /// The width of the material transition: the blend radius, but at least one voxel.
    pub material_blend_width: f32,
    /// The distance from the shape beyond which its effect is below the volume's precision.
    pub influence_radius: f32,
    /// A hash of the parameters. It is equal for operations that have the same effect.
    pub content_hash: u64,
}

impl CsgOperation {
    /// Iterates over the operations of the shapes that are not hidden, each with its shape's index.
    pub fn iter_visible(model: &SdfModel, grid: VoxelGrid) -> impl Iterator<Item = (usize, Self)> {
        let visible_shapes = model.shapes.iter().enumerate().filter(|(_, shape)| !shape.is_hidden);
        visible_shapes.map(move |(index, shape)| (index, Self::from_shape(shape, &grid)))
    }

    /// Returns the operation that removes everything outside the model's bounds.
    pub fn clip_to_bounds(model: &SdfModel, grid: VoxelGrid) -> Self {
        let [min_corner, max_corner]: [DVec3; 2] = model.bounds;
        let (position, size) = (min_corner.midpoint(max_corner), max_corner - min_corner);
        Self::from_shape(
            &SdfShape {
                position,
                size,
                operator: CsgOperator::Intersect,
                ..SdfShape::new(SdfPrimitive::Cube)
            },
            &grid,
        )
    }

    fn from_shape(shape: &SdfShape, grid: &VoxelGrid) -> Self {
        /// A shape's effect propagates through a chain of shapes that blend with each other. This
        /// is the distance, in blend radii, over which that effect decays by a factor of e.
        const DECAY_LENGTH: f32 = 0.37;
        /// The approximate error that culling at `influence_radius` may cause.
        const TOLERANCE_VOXELS: f32 = 0.01;
        let (blend_radius, voxel_size) = (shape.blend as f32, grid.voxel_size.max_element());
        let affects_material = match shape.affects {
            AffectedChannels::Surface => false,
            AffectedChannels::Color => true,
            AffectedChannels::Both => shape.operator == CsgOperator::Union || shape.color.is_some(),
        };
        let [red, green, blue] = shape.color.unwrap_or(DEFAULT_COLOR).map(f32::from);
        let material_blend_width = blend_radius.max(voxel_size);
        let blend_chain_radius = DECAY_LENGTH
            * blend_radius
            * libm::logf(material_blend_width / (4.0 * TOLERANCE_VOXELS * voxel_size));
        let mut operation = Self {
            primitive: PrimitiveSdf::from_shape(shape),
            model_sign: if shape.operator == CsgOperator::Union { 1.0 } else { -1.0 },
            shape_sign: if shape.operator == CsgOperator::Intersect { -1.0 } else { 1.0 },
            affects_geometry: shape.affects != AffectedChannels::Color,
            blend_radius,
            blend_factor: if blend_radius > voxel_size * 1e-6 { 0.25 / blend_radius } else { 0.0 },
            material: affects_material.then_some([
                red,
                green,
                blue,
                shape.metallic as f32 * 255.0,
                shape.roughness as f32 * 255.0,
            ]),
            material_blend_width,
            influence_radius: blend_chain_radius.max(grid.get_band_width() + material_blend_width),
            content_hash: 0,
        };
        let blend_parameters = [
            operation.model_sign,
            operation.shape_sign,
            f32::from(operation.affects_geometry),
            blend_radius,
        ];
        let parameters = operation
            .primitive
            .iter_parameters()
            .chain(blend_parameters)
            .chain(operation.material.into_iter().flatten());
        let bytes: Vec<_> = parameters.flat_map(f32::to_le_bytes).collect();
        operation.content_hash = xxhash_rust::xxh3::xxh3_64(&bytes);
        operation
    }

    /// Returns the quadratic smooth minimum. It is monotonic in both arguments, so it can also be
    /// applied to lower and upper bounds.
    #[inline(always)]
    pub fn smooth_union(&self, model_distance: f32, shape_distance: f32) -> f32 {
        let overlap = max(self.blend_radius - (model_distance - shape_distance).abs(), 0.0);
        min(model_distance, shape_distance) - overlap * overlap * self.blend_factor
    }

    /// Returns whether the operation adds geometry.
    #[inline(always)]
    pub fn is_union(&self) -> bool {
        self.affects_geometry && self.model_sign > 0.0
    }

    /// Returns the model's distance after the operation, which must affect the geometry.
    #[inline(always)]
    pub fn combine_distances(&self, model_distance: f32, shape_distance: f32) -> f32 {
        self.model_sign
            * self.smooth_union(self.model_sign * model_distance, self.shape_sign * shape_distance)
    }

    /// Returns how the operation changes the material, or `None` if it does not.
    #[inline(always)]
    pub fn get_material_blend(&self) -> Option<MaterialBlend> {
        // A union without a material keeps the model's material near the earlier shapes, and fades
        // to the default material further from them.
        let material = self.material.or(self.is_union().then_some(DEFAULT_MATERIAL))?;
        let width = self.material_blend_width;
        Some(MaterialBlend {
            material,
            signs: [self.model_sign, self.shape_sign],
            // The material of a subtraction or intersection must not extend deep into the model, or
            // a later subtraction or intersection would expose it.
            max_model_distance: match (self.is_union(), self.affects_geometry) {
                (true, _) => EMPTY_DISTANCE,
                (false, true) => self.influence_radius - width / 2.0,
                (false, false) => 0.0,
            },
            start_distance: match self.material {
                Some(_) => -EMPTY_DISTANCE,
                None => self.influence_radius - width,
            },
            inverse_width: 1.0 / width,
        })
    }

    /// Applies the operation to the accumulated `distances` at `points`, and to the first `C`
    /// channels of `materials`.
    #[inline(always)]
    pub fn apply<const N: usize, const C: usize>(
        &self,
        points: &PointBatch<N>,
        distances: &mut [f32; N],
        materials: &mut [[f32; N]; C],
    ) {
        let shape_distances = self.primitive.evaluate_distances(points);
        if let Some(blend) = self.get_material_blend().filter(|_| C > 0) {
            for lane in 0..N {
                let weight = blend.get_weight(distances[lane], shape_distances[lane]);
                for (channel, target) in materials.iter_mut().zip(blend.material) {
                    channel[lane] += (target - channel[lane]) * weight;
                }
            }
        }
        if self.affects_geometry {
            for lane in 0..N {
                distances[lane] = self.combine_distances(distances[lane], shape_distances[lane]);
            }
        }
    }
}

/// The interpolation of the model's material toward an operation's `material`.
#[derive(Clone, Copy)]
pub(crate) struct MaterialBlend {
    pub material: SdfMaterial,
    /// The operation's `model_sign` and `shape_sign`.
    signs: [f32; 2],
    /// The limit on the model's distance, which bounds how far from the shape the material extends.
    max_model_distance: f32,
    /// The model's distance below which the weight is zero.
    start_distance: f32,
    inverse_width: f32,
}

impl MaterialBlend {
    /// Returns the weight of the material, from 0 to 1. It is 1 inside the shape, and where the
    /// shape is the nearest surface.
    #[inline(always)]
    pub fn get_weight(&self, model_distance: f32, shape_distance: f32) -> f32 {
        let margin = clamp(self.signs[0] * model_distance, 0.0, self.max_model_distance)
            - self.signs[1] * shape_distance;
        let fraction = min(
            0.5 + margin * self.inverse_width,
            (model_distance - self.start_distance) * self.inverse_width,
        );
        let fraction = clamp(fraction, 0.0, 1.0);
        fraction * fraction * (3.0 - 2.0 * fraction)
    }
}
