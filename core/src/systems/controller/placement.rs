//! Placing the player at a point, and testing for overlap with solids.

use super::CharacterController;
use super::local_terrain::STEP_HEIGHT;
use crate::components::{
    Locomotion, MovementMode, SKIN_WIDTH, build_player_collider, find_blocked_ranges,
};
use crate::event::Event;
use crate::static_world::StaticWorld;
use crate::track::TrackPoint;
use crate::world::World;

/// Returns whether a crouching player, with its feet `STEP_HEIGHT` above `point`, would be outside
/// all solids and blocked ranges.
pub fn can_player_fit(static_world: &StaticWorld, world: &World, point: TrackPoint) -> bool {
    let mut player = Locomotion::new(point, &static_world.tracks[point.track.0]);
    (player.height, player.crouch_fraction) = (player.height + STEP_HEIGHT, 1.0);
    !CharacterController::new(static_world, world, &player).is_inside_solid()
        && find_blocked_ranges(static_world, &world.entities, point.to_range()).next().is_none()
}

/// Puts the player at rest at `point`, or on top of any solid there.
pub fn place_player(static_world: &StaticWorld, world: &mut World, point: TrackPoint) {
    /// A player that is placed at most this many meters above a support starts on it.
    const SNAP_DEPTH: f64 = 0.2;
    const RESPAWN_IMMUNITY_TICKS: u8 = 60;
    let mut player = Locomotion::new(point, &static_world.tracks[point.track.0]);
    player.immunity_ticks =
        if world.has_event(Event::RESPAWN) { RESPAWN_IMMUNITY_TICKS } else { 0 };
    player.height = player
        .height
        .max(CharacterController::new(static_world, world, &player).get_floor_height());
    // Crouch under a low ceiling. The player stands up again as soon as there is headroom.
    if CharacterController::new(static_world, world, &player).is_inside_solid() {
        player.crouch_fraction = 1.0;
    }
    while let Some(free_height) =
        CharacterController::new(static_world, world, &player).find_blocked_top()
    {
        player.height = free_height + SKIN_WIDTH;
    }
    let mut controller = CharacterController::new(static_world, world, &player);
    if let Some(contact) = controller.snap_to_support(SNAP_DEPTH) {
        controller.store_position(&mut player);
        player.mode = MovementMode::Grounded(contact);
    }
    drop(controller);
    *world.player_mut() = player;
}

/// Returns how far the player's feet are below the floor, and whether its collider is inside a
/// solid.
pub(crate) fn measure_penetration(static_world: &StaticWorld, world: &World) -> (f64, bool) {
    /// Solids that move after the player in a tick may overlap it by this much until the next tick.
    const OVERLAP_TOLERANCE: f64 = 0.05;
    /// Parry may report shapes that are this many meters apart as intersecting.
    const PARRY_TOLERANCE: f32 = 0.002;
    let mut controller = CharacterController::new(static_world, world, world.player());
    let depth = controller.get_ground_penetration();
    (controller.height, controller.collider_height) = (
        controller.height + OVERLAP_TOLERANCE,
        controller.collider_height - 2.0 * OVERLAP_TOLERANCE,
    );
    // Also use parry's intersection test, so that a solid which the controller's own casts miss is
    // still detected.
    let frame = world.player().frame(static_world);
    let mut collider = build_player_collider(&frame, controller.height, controller.collider_height);
    collider.shape.half_extents -= PARRY_TOLERANCE;
    let overlaps_solid =
        controller.solids.get_mut().solids.iter().any(|solid| collider.overlaps(solid.collider));
    (depth, overlaps_solid || controller.is_inside_solid())
}
