//! Diagnostics for testing tools: invariant checks, collider visualization and memory estimates.

use std::fmt;

use glam::Vec3;

use super::Simulation;
use crate::math::Pose;
use crate::physics::Layer;
use crate::spatial::Bounds;
use crate::systems::controller::measure_penetration;
use crate::view::{DrawItem, DrawItemId, PaletteColor, Primitive, Shape};

/// The distance from the player within which colliders are listed, in meters.
const COLLIDER_RADIUS: f64 = 30.0;
/// The greatest depth of the player's feet below the floor that is not a violation, in meters.
const MAX_PENETRATION_DEPTH: f64 = 0.05;
/// The valid range of the player's height above its track, in meters. The limits lie beyond any pit
/// or structure that a level can contain.
const ALTITUDE_LIMITS: [f64; 2] = [-200.0, 20_000.0];

/// A state that the simulation should never reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum InvariantViolation {
    /// A position, velocity or angle is infinite or NaN.
    NonFinite,
    /// The player is inside a solid or the ground, while in play.
    InsideSolid,
    /// The player is beyond an end of its track, or far below or above it.
    OutOfWorld,
    /// The dialogue had a runtime error, such as an infinite loop.
    Dialogue,
}

impl fmt::Display for InvariantViolation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::NonFinite => "the state is not finite",
            Self::InsideSolid => "the courier is inside a solid",
            Self::Dialogue => "the dialogue has failed",
            Self::OutOfWorld => "the courier is out of the world",
        })
    }
}

impl Simulation {
    /// Returns the invariant that the current state violates, if any.
    pub fn fault(&self) -> Option<InvariantViolation> {
        let (static_world, world) = (self.static_world(), &self.world);
        let (player, stack) = (world.player(), world.stack());
        let player_values = [
            player.distance,
            player.height,
            player.speed,
            player.surface_velocity,
            player.vertical_velocity,
        ];
        if !player_values
            .iter()
            .chain(&[stack.tilt, stack.angular_velocity])
            .all(|value| value.is_finite())
            || !world.physics.iter_awake_bodies().all(|(state, _)| state.is_finite())
        {
            return Some(InvariantViolation::NonFinite);
        }
        if self.dialogue_failure().is_some() {
            return Some(InvariantViolation::Dialogue);
        }
        let [min_altitude, max_altitude] = ALTITUDE_LIMITS;
        if !(0.0..=static_world.tracks[player.track.0].length()).contains(&player.distance)
            || !(min_altitude..=max_altitude).contains(&player.altitude(static_world))
        {
            return Some(InvariantViolation::OutOfWorld);
        }
        let (depth, is_in_solid) =
            world.is_in_play().then(|| measure_penetration(static_world, world))?;
        (depth > MAX_PENETRATION_DEPTH || is_in_solid).then_some(InvariantViolation::InsideSolid)
    }

    /// Returns cuboids for debug drawing: the player's collider, and then those of nearby solids
    /// and dropped parcels.
    pub fn colliders(&self) -> Vec<DrawItem> {
        let (static_world, world) = (self.static_world(), &self.world);
        let make_cuboid =
            |id: DrawItemId, pose: Pose, half_extents: Vec3, color: PaletteColor| DrawItem {
                id,
                shape: Shape::Primitive(Primitive::Cuboid, half_extents * 2.0),
                pose,
                material: color.into(),
            };
        let player = world.player();
        let player_collider = player.build_collider(static_world);
        let mut items = vec![make_cuboid(
            DrawItemId::default(),
            player_collider.pose,
            player_collider.shape.half_extents,
            PaletteColor::Player,
        )];
        let search_bounds = Bounds::from_center(player.position(static_world), COLLIDER_RADIUS);
        for (layer, color) in
            [(Layer::Solid, PaletteColor::Accent), (Layer::Parcel, PaletteColor::Cardboard)]
        {
            for collider in world.physics.find_colliders(search_bounds, &[layer]) {
                let id = DrawItemId {
                    owner: collider.owner.map_or(0, |owner| owner.to_bits().get()),
                    part: items.len() as u32,
                };
                let bounds = collider.shape.compute_local_aabb();
                let pose = collider.pose * Pose::from_translation(bounds.center());
                items.push(make_cuboid(id, pose, bounds.half_extents(), color));
            }
        }
        items
    }

    /// Returns the number of awake dynamic bodies. The cost of a tick grows with it.
    pub fn awake_bodies(&self) -> usize {
        self.world.physics.iter_awake_bodies().count()
    }

    /// Frees scratch memory, so that a clone made now is as small as possible. It does not affect
    /// the run.
    pub fn trim(&mut self) {
        self.world.physics.free_solver_buffers();
    }

    /// Estimates the bytes that this simulation holds after [`Self::trim`] and does not share with
    /// `other`. Snapshots of one run share the state that did not change between them.
    pub fn estimate_unshared_bytes(&self, other: &Self) -> usize {
        size_of::<Self>() + self.world.estimate_unshared_bytes(&other.world)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::start_flat_level;

    const BLOCK: &str = "[[platform]]\nposition = [5, 1, 0]\nsize = [2, 2, 3]\n";

    #[test]
    fn invalid_player_positions_are_reported_as_violations() {
        let get_violation = |distance: f64, height: f64| {
            let mut simulation = start_flat_level(BLOCK);
            let player = simulation.world.player_mut();
            (player.distance, player.height) = (distance, height);
            simulation.fault()
        };
        assert_eq!(get_violation(2.0, 0.0), None);
        assert_eq!(get_violation(5.0, 2.0), None);
        assert_eq!(get_violation(5.0, 1.0), Some(InvariantViolation::InsideSolid));
        assert_eq!(get_violation(2.0, -0.5), Some(InvariantViolation::InsideSolid));
        assert_eq!(get_violation(101.0, 0.0), Some(InvariantViolation::OutOfWorld));
        assert_eq!(get_violation(2.0, -500.0), Some(InvariantViolation::OutOfWorld));
        assert_eq!(get_violation(2.0, f64::NAN), Some(InvariantViolation::NonFinite));
    }

    #[test]
    fn colliders_lists_player_and_only_nearby_solids() {
        let colliders = start_flat_level(&format!("{BLOCK}[[platform]]\nat = 90")).colliders();
        let [_, DrawItem { shape: Shape::Primitive(_, size), pose, .. }] = &colliders[..] else {
            panic!("{colliders:?}");
        };
        assert_eq!(
            (size.to_array(), pose.translation.to_array()),
            ([2.0, 2.0, 3.0], [5.0, 1.0, 0.0])
        );
    }
}
