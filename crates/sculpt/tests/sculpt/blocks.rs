//! Checks the blocks and subsampled distances that a renderer uploads against `get_voxel`.

use glam::IVec3;
use proptest::prelude::*;
use teeter_sculpt::{
    BAND_VOXELS, BLOCK_SIZE, SurfaceBlock, VOLUME_SIZE, Voxel, VoxelBlock, VoxelVolume,
};

use crate::{generate_shape, make_model, make_seeded_config};

/// Iterates over the coordinates of a box of `size`, with x varying fastest.
fn iter_coordinates(size: IVec3) -> impl Iterator<Item = IVec3> {
    (0..size.element_product())
        .map(move |index| IVec3::new(index, index / size.x, index / size.x / size.y) % size)
}

fn assert_block_matches_voxels(volume: &VoxelVolume, origin: IVec3, block: &VoxelBlock) {
    let iter_voxels = |size: usize| {
        iter_coordinates(IVec3::splat(size as i32)).map(move |offset| {
            let coordinates = origin + offset;
            (coordinates.max_element() < VOLUME_SIZE).then(|| volume.get_voxel(coordinates))
        })
    };
    let corner_count = (BLOCK_SIZE as usize + 1).pow(3);
    let inside_count =
        iter_voxels(BLOCK_SIZE as usize + 1).flatten().filter(|voxel| voxel.distance < 0).count();
    // At coordinate 0 on any axis the bounds clip the model, so a block there contains surface.
    let is_inside = inside_count == corner_count && origin.min_element() > 0;
    assert_eq!(matches!(block, VoxelBlock::Outside), inside_count == 0, "at {origin}");
    assert_eq!(matches!(block, VoxelBlock::Inside), is_inside, "at {origin}");
    let Some(block) = block.as_surface() else { return };
    let distances = block.get_normalized_distances();
    for (voxel, distance) in iter_voxels(SurfaceBlock::DISTANCE_SIZE).zip(distances) {
        match voxel {
            Some(voxel) => assert!((voxel.get_normalized_distance() - distance).abs() < 1e-6),
            None => assert!(distance > 0.0, "distance beyond the bounds is {distance} at {origin}"),
        }
    }
    let is_near_surface =
        |voxel: &Voxel| voxel.get_normalized_distance().abs() * BAND_VOXELS < 1.74;
    for (voxel, material) in iter_voxels(SurfaceBlock::MATERIAL_SIZE).zip(block.get_materials()) {
        if let Some(Voxel { color: [red, green, blue], metallic, roughness, .. }) =
            voxel.filter(is_near_surface)
        {
            assert_eq!(material.unpack(), [red, green, blue, metallic, roughness], "at {origin}");
        }
    }
}

proptest! {
    #![proptest_config(make_seeded_config(8))]

    #[test]
    fn blocks_and_subsamples_match_voxels(shapes in prop::collection::vec(generate_shape(), 8..14)) {
        let volume = VoxelVolume::from_model(&make_model(shapes));
        let origins: Vec<_> = volume.iter_brick_hashes().map(|(origin, _)| origin).step_by(5).collect();
        let blocks = volume.extract_blocks(&origins);
        prop_assert_eq!(blocks.len(), origins.len() * 8);
        for (origin, block) in &blocks {
            assert_block_matches_voxels(&volume, *origin, block);
        }
        let stride = IVec3::new(4, 2, 4);
        let whole_volume = [IVec3::ZERO, IVec3::splat(VOLUME_SIZE)];
        for [min, max] in [whole_volume, [IVec3::new(48, 96, 16), IVec3::new(160, 144, 256)]] {
            let samples = volume.subsample_distances(stride, [min, max]);
            prop_assert_eq!(samples.len(), (max - min).element_product() as usize / 32);
            for (coordinates, sample) in iter_coordinates((max - min) / stride).zip(samples) {
                let expected = (volume.get_voxel(min + coordinates * stride).get_normalized_distance() + 1.0) * 127.5;
                prop_assert!((f32::from(sample) - expected).abs() < 1.01, "sample is {sample}, expected {expected}");
            }
        }
    }
}
