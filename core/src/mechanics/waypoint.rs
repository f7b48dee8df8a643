//! Waypoints: hints for `teeter solve`. They have no system or state, and are not drawn.

use crate::prelude::*;

/// The horizontal distance from a waypoint, in meters, within which the height that the player
/// gains counts as progress toward it.
const CLIMB_RADIUS: f64 = 7.0;

/// An invisible point that `teeter solve` heads for before the goal. Waypoints are visited in the
/// order of the file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WaypointConfig {
    /// How close the courier's feet must come, in metres. The default is 1.
    #[schemars(extend("default" = 1))]
    radius: Option<f64>,
    /// The signal condition that must be true for the waypoint to count as reached, such as the
    /// signal of a lever beside it.
    when: Option<SignalInput>,
}

/// The static component of a `[[waypoint]]` table.
pub struct WaypointMarker {
    point: TrackPoint,
    radius: f64,
    condition: Option<Expression>,
}

/// Registers the `[[waypoint]]` table.
pub fn register(registry: &mut Registry) {
    registry.add_mechanic("waypoint", load_waypoint).on_collect_solver_hints(collect_solver_hints);
}

fn load_waypoint(
    config: WaypointConfig,
    point: TrackPoint,
    context: &mut LoadContext,
) -> Result<WaypointMarker, ValidationError> {
    Ok(WaypointMarker {
        point,
        radius: validate_range("radius", config.radius.unwrap_or(1.0), 0.5..=100.0)?,
        condition: context.signals.parse_optional_input("when", config.when)?,
    })
}

fn collect_solver_hints(static_world: &StaticWorld, world: &World, hints: &mut SolverHints) {
    let player_position = world.player().position(static_world);
    hints.waypoints.extend(static_world.query::<&WaypointMarker>().map(
        |(_, WaypointMarker { point, radius, condition })| {
            let position = point.get_world_position(&static_world.tracks[point.track.0]);
            let (offset, height) = (player_position - position, point.height.max(0.0));
            let is_within_radius = offset.length() <= *radius;
            let is_within_climb_radius = offset.xz().length() < CLIMB_RADIUS;
            let is_condition_true = world.signals().evaluate_optional(condition);
            WaypointHint {
                position: point.to_track_position(),
                is_reached: is_within_radius && is_condition_true,
                height,
                climbed_height: if is_within_climb_radius {
                    (height + offset.y).clamp(0.0, height)
                } else {
                    0.0
                },
            }
        },
    ));
}

#[cfg(test)]
mod tests {
    use crate::Action::{Interact, Right, Run};
    use crate::Simulation;
    use crate::testing::start_flat_level;

    #[test]
    fn waypoint_is_reached_only_within_radius_with_condition_true() {
        let mut simulation = start_flat_level(
            "[[lever]]\nat = 5\nsignal = 'a'\n[[waypoint]]\nat = 5\n[[waypoint]]\nat = 5\nwhen = 'a'\n[[waypoint]]\nat = 5\nheight = 2",
        );
        let get_reached_flags = |simulation: &Simulation| -> Vec<_> {
            simulation.progress().waypoints.iter().map(|waypoint| waypoint.is_reached).collect()
        };
        assert_eq!(get_reached_flags(&simulation), [false; 3]);
        simulation.hold_until(&[Right], |player| player.at > 4.5);
        assert_eq!(get_reached_flags(&simulation), [true, false, false]);
        simulation.hold_actions(1, &[Interact]);
        assert_eq!(get_reached_flags(&simulation), [true, true, false]);
    }

    #[test]
    fn waypoint_does_not_affect_simulation() {
        let tables = "[player]\nparcels = 5\n[[box]]\nat = 9\n[[cliff]]\nfrom = 12\nto = 20\n";
        let [mut without_waypoint, mut with_waypoint] =
            [start_flat_level(tables), start_flat_level(&format!("{tables}[[waypoint]]\nat = 4"))];
        for _ in 0..600 {
            assert_eq!(
                without_waypoint.hold_actions(1, &[Right, Run]),
                with_waypoint.hold_actions(1, &[Right, Run])
            );
            assert_eq!(without_waypoint.courier(), with_waypoint.courier());
        }
    }
}
