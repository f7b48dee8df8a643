//! The hints and path distances that guide the search of `teeter solve`.

use glam::Vec3;

use super::Simulation;
use crate::kinematics::{KinematicBody, SignalClock};
use crate::solver_hints::SolverHints;
use crate::systems::interaction::get_available_actions;
use crate::track::TrackPosition;

impl Simulation {
    /// Returns the solver hints for the current state. Calling it does not affect the run.
    pub fn progress(&self) -> SolverHints {
        let (static_world, world) = (self.static_world(), &self.world);
        let mut hints = SolverHints {
            available_actions: get_available_actions(static_world, world),
            ..SolverHints::default()
        };
        hints.add_to_key(world.signals().as_words());
        self.add_stopped_poses_to_key(&mut hints);
        for collect in self.shared.hooks.iter().flat_map(|hooks| &hooks.collect_solver_hints) {
            collect(static_world, world, &mut hints);
        }
        hints
    }

    /// Hashes the pose of each body that a signal has stopped, rounded to about 1 m and 20°, into
    /// the key by which the level solver tells states apart. The signals do not determine the pose.
    fn add_stopped_poses_to_key(&self, hints: &mut SolverHints) {
        for (entity, clock) in self.world.entities.query_cloned::<SignalClock>() {
            if let SignalClock::Stopped { .. } = clock {
                let body = self.static_world().read::<KinematicBody>(entity);
                let pose = body.get_pose(entity, &self.world);
                // Rounding an axis that is 3 m long to whole meters quantizes its angle to about
                // 20°.
                let [x_axis, y_axis] = [Vec3::X, Vec3::Y].map(|axis| pose.rotation * axis * 3.0);
                let vectors = [pose.translation, x_axis, y_axis];
                hints.add_to_key(&vectors.map(|vector| vector.round().as_ivec3().to_array()));
            }
        }
    }

    /// Returns the length in meters of the shortest path along tracks, links and teleporters,
    /// whether or not they are open. If there is no path, returns the straight-line distance.
    pub fn distance(&self, from: TrackPosition, to: TrackPosition) -> f64 {
        let to_world_position = |position: TrackPosition| {
            self.static_world().tracks[position.track.0].get_position(position.distance)
        };
        self.static_world()
            .get_path_distance(from, to)
            .unwrap_or_else(|| to_world_position(from).distance(to_world_position(to)))
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::{Interact, Right};
    use crate::testing::{assert_near, start_flat_level};
    use crate::{CollectibleKind, TrackPosition};

    #[test]
    fn search_key_depends_on_the_pose_in_which_a_platform_stopped() {
        let get_key = |stop_tick| {
            let mut simulation = start_flat_level(
                "[[lever]]\nat = 0.5\nsignal = 'brake'\n[[platform]]\nat = 20\noffset = [0, 5, 0]\n\
                on = 'not brake'\nrotate = { kind = 'spin', speed = 180 }",
            );
            simulation.hold_actions(stop_tick, &[]);
            simulation.hold_actions(3, &[Interact]);
            simulation.progress().key
        };
        // One revolution takes 120 ticks.
        assert_eq!(get_key(10), get_key(130));
        assert_ne!(get_key(10), get_key(40));
    }

    #[test]
    fn search_key_depends_on_levers_and_parcels_but_not_time_or_position() {
        let mut simulation = start_flat_level(
            "[[lever]]\nat = 5\nsignal = 'a'\n[[parcel]]\nat = 12\n[goal]\nat = 40",
        );
        let initial_hints = simulation.progress();
        assert!(matches!(
            initial_hints.collectibles[..],
            [(CollectibleKind::Parcel, TrackPosition { distance: 12.0, .. })]
        ));
        assert_near(
            simulation.distance(initial_hints.collectibles[0].1, initial_hints.goals[0]),
            28.0,
            1e-9,
        );

        simulation.hold_until(&[Right], |player| player.at > 4.5);
        assert!(
            simulation.progress().key == initial_hints.key
                && simulation.progress().available_actions == [Interact]
                && initial_hints.available_actions.is_empty()
        );
        simulation.hold_actions(1, &[Interact]);
        let hints_after_pull = simulation.progress();
        assert!(
            hints_after_pull.key != initial_hints.key
                && (initial_hints.milestone_count, hints_after_pull.milestone_count) == (0, 1)
        );

        simulation.hold_until(&[Right], |player| player.at > 11.5);
        simulation.hold_actions(1, &[Interact]);
        assert!(
            simulation.progress().key != hints_after_pull.key
                && simulation.progress().collectibles.is_empty()
        );
    }
}
