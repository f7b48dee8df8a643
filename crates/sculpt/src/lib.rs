//! Signed distance field (SDF) modeling: evaluation, voxel baking and meshing. This crate does not
//! depend on the game.
//!
//! An [`SdfModel`] is an ordered list of shapes, combined by constructive solid geometry (CSG). A
//! [`DistanceField`] evaluates the model's signed distance at any point, with bit-identical results
//! on every machine. A [`VoxelVolume`] is the model baked into 256³ voxels, and a [`SurfaceMesh`]
//! is the triangulated surface of that volume.
//!
//! A volume stores distances only in the narrow band: the voxels within [`BAND_VOXELS`] of the
//! surface. It is divided into bricks of 16³ voxels, and each brick into cells of 4³ voxels.
//!
//! ```
//! use teeter_sculpt::{DistanceField, SdfModel, SdfPrimitive, SdfShape, SurfaceMesh, VoxelVolume};
//!
//! let shapes = vec![SdfShape::new(SdfPrimitive::Sphere)];
//! let model = SdfModel { shapes, ..SdfModel::default() };
//! let field = DistanceField::from_model(&model);
//! assert_eq!(field.evaluate_distance([0.75, 0.0, 0.0].into()), 0.25);
//! let mesh = SurfaceMesh::from_volume(&VoxelVolume::from_model(&model));
//! assert!((mesh.compute_volume() - 0.5236).abs() < 0.001);
//! ```

#![warn(missing_docs)]

mod bake;
mod blocks;
mod csg;
mod distance_field;
mod line_batch;
mod mesh;
mod model;
mod padded_brick;
mod primitive_sdf;

pub use bake::{
    BAND_VOXELS, BRICK_COUNT, BRICK_SIZE, BakeStats, CELL_SIZE, InstructionSet, PackedMaterial,
    VOLUME_SIZE, VolumeBaker, Voxel, VoxelCell, VoxelGrid, VoxelVolume,
};
pub use blocks::{BLOCK_SIZE, SurfaceBlock, VoxelBlock};
pub use distance_field::DistanceField;
pub use mesh::{SurfaceMesh, SurfaceVertex};
pub use model::{AffectedChannels, CsgOperator, DEFAULT_COLOR, SdfModel, SdfPrimitive, SdfShape};
