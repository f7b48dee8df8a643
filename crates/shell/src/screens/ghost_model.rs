//! The 3D model of a ghost: another run of the same level, drawn beside the player.

use glam::Vec3;
use teeter_core::prelude::{
    DrawList, MAX_PARCEL_PARTS, PARCEL_SIZE, PLAYER, WrigglePhase, draw_parcel,
};
use teeter_core::view::{
    DrawItem, FacialExpression, PaletteColor, Pattern, Pose, Primitive, Shape,
};
use teeter_core::{Simulation, Tick};

/// The owner id of the ghost's draw items. It is lower than the id of any level entity.
const GHOST_OWNER_ID: u64 = 4;

/// Returns a pale, legless figure at `foot_pose`, with the parcels of `simulation`. The figure is
/// offset 0.8 m away from the camera so that it does not overlap the player. `tick` animates it.
pub(super) fn build_ghost_items(
    foot_pose: Pose,
    simulation: Option<&Simulation>,
    tick: Tick,
) -> Vec<DrawItem> {
    let root_pose = foot_pose * Pose::translation(0.0, 0.0, -0.8);
    let bob_height = 0.04 * (tick as f32 * 0.1).sin();
    let get_pose_at_height = |height: f32| Pose::translation(0.0, height + bob_height, 0.0);
    let body_parts = [
        (
            Primitive::Cuboid,
            [0.62, 0.45, 0.52],
            get_pose_at_height(0.92),
            PaletteColor::Ice.with_pattern(Pattern::Face(FacialExpression::Determined)),
        ),
        (
            Primitive::Cuboid,
            [0.66, 0.11, 0.56],
            get_pose_at_height(1.2),
            PaletteColor::Paper.into(),
        ),
        (
            Primitive::Cone,
            [0.46, 0.6, 0.4],
            get_pose_at_height(0.39) * Pose::rotation(Vec3::Z * std::f32::consts::PI),
            PaletteColor::Ice.into(),
        ),
    ];
    let mut draw_list = DrawList::default();
    let mut builder = draw_list.begin_entity(PLAYER, root_pose);
    for (primitive, size, pose, material) in body_parts {
        builder.add_part(Shape::Primitive(primitive, size.into()), pose, material);
    }
    let (tilt, parcels) = simulation.map_or((0.0, &[][..]), |simulation| {
        (simulation.courier().tilt as f32, simulation.world().stack().parcels())
    });
    let stack_pose =
        root_pose * get_pose_at_height(1.25) * Pose::rotation(Vec3::NEG_Z * tilt * 0.6);
    let body_part_count = draw_list.items.len();
    for (&parcel, index) in parcels.iter().zip(0..) {
        let pose =
            stack_pose * Pose::translation(0.0, PARCEL_SIZE.y as f32 * (index as f32 + 0.5), 0.0);
        let mut builder = draw_list.begin_entity(PLAYER, pose);
        builder.set_part_index((index + 1) * MAX_PARCEL_PARTS);
        draw_parcel(
            &mut builder,
            parcel,
            pose.rotation,
            WrigglePhase::from_tick(parcel, tick),
            tick,
        );
    }
    for item in &mut draw_list.items[body_part_count..] {
        item.material = PaletteColor::Ice.into();
    }
    draw_list.items.iter_mut().for_each(|item| item.id.owner = GHOST_OWNER_ID);
    draw_list.items
}

#[cfg(test)]
mod tests {
    use teeter_core::{Level, Setup};

    use super::*;

    #[test]
    fn parcels_have_the_shapes_of_their_kinds_and_a_pale_color() {
        let level = Level::parse(
            "track = [{ points = [[0, 0, 0], [30, 0, 0]] }]
            player = { parcels = 5, kinds = ['heavy', 'plain', 'fragile', 'wriggling', 'balloon'] }",
        );
        let simulation = Simulation::new(&level.unwrap(), Setup::default());
        let body_part_count = build_ghost_items(Pose::IDENTITY, None, 0).len();
        let items = build_ghost_items(Pose::IDENTITY, Some(&simulation), 0);
        let list_shapes = |items: &[DrawItem]| {
            Vec::from_iter(items.iter().map(|item| format!("{:?}", item.shape)))
        };
        let parcel_items = &items[body_part_count..];
        assert_eq!(list_shapes(parcel_items), list_shapes(&simulation.view().stack));
        assert!(parcel_items.iter().all(|item| item.material == PaletteColor::Ice.into()));
        assert!(items.is_sorted_by(|left, right| left.id < right.id));
    }
}
