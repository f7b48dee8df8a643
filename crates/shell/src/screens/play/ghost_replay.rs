//! A recorded run that the player races against, which the interface calls a ghost.
//!
//! A replay stores the player's position every half second. The ghost is simulated from the
//! recorded inputs for as long as the result matches the recording, even if the replay has another
//! rules version. After a divergence, it follows a spline through the stored positions.

use std::sync::Arc;

use glam::Vec3;
use teeter_core::view::{DrawItem, Pose};
use teeter_core::{Simulation, Tick};
use teeter_runner::{LevelSource, Replay};

use crate::screens::ghost_model::build_ghost_items;

/// The greatest distance between two path samples that is interpolated, in meters. The player moves
/// farther only when carried or teleported.
const MAX_INTERPOLATION_DISTANCE: f32 = 14.0;

#[derive(Clone)]
pub(crate) struct GhostReplay {
    pub name: String,
    pub replay: Arc<Replay>,
    path_samples: Arc<[(Tick, Vec3)]>,
    /// `None` if the replay cannot be simulated, or has diverged from its recording.
    simulation: Option<Simulation>,
    tick: Tick,
}

impl GhostReplay {
    /// Creates a ghost at tick 0. `source` is the level being raced, which may differ from the
    /// recorded level.
    pub fn new(name: &str, replay: Replay, source: &LevelSource) -> Self {
        let simulation = replay
            .get_setup()
            .ok()
            .and_then(|setup| Simulation::try_new(source.level(), setup).ok());
        Self {
            name: name.chars().take(24).collect(),
            path_samples: replay.get_sampled_positions().into(),
            simulation: simulation
                .filter(|simulation| replay.matches_behavior(simulation) != Some(false)),
            replay: replay.into(),
            tick: 0,
        }
    }

    pub fn step(&mut self) {
        if self.tick < self.replay.get_tick_count() {
            self.simulation.iter_mut().for_each(|simulation| {
                _ = simulation.step(self.replay.inputs.get_input(self.tick))
            });
            self.simulation
                .take_if(|simulation| self.replay.matches_behavior(simulation) == Some(false));
            self.tick += 1;
        }
    }

    /// Returns the world position of the ghost's feet.
    pub fn get_position(&self) -> Vec3 {
        self.simulation.as_ref().map_or_else(
            || self.interpolate_position(),
            |simulation| simulation.courier().position.as_vec3(),
        )
    }

    /// Returns the position at the current tick on a Catmull-Rom spline through `path_samples`.
    fn interpolate_position(&self) -> Vec3 {
        let next_index = self.path_samples.partition_point(|sample| sample.0 <= self.tick);
        let get_sample = |offset: isize| {
            self.path_samples
                [next_index.saturating_add_signed(offset).min(self.path_samples.len() - 1)]
        };
        let [(_, before_start), (start_tick, start), (end_tick, end), (_, after_end)] =
            [-2, -1, 0, 1].map(get_sample);
        if end_tick == start_tick || start.distance(end) > MAX_INTERPOLATION_DISTANCE {
            return start;
        }
        let t = (self.tick - start_tick) as f32 / (end_tick - start_tick) as f32;
        // Each tangent is clamped, so that a teleport in an adjacent segment causes no overshoot.
        // The cubic is evaluated as the chord plus each tangent's deviation from the chord.
        let max_tangent_length = start.distance(end) * 1.5;
        let [start_deviation, end_deviation] =
            [end - before_start, after_end - start].map(|difference| {
                (difference / 2.0).clamp_length_max(max_tangent_length) - (end - start)
            });
        start.lerp(end, t) + (start_deviation * (1.0 - t) - end_deviation * t) * t * (1.0 - t)
    }

    /// Returns the ghost's model. `player_pose` supplies the rotation.
    pub fn build_draw_items(&self, player_pose: Pose) -> Vec<DrawItem> {
        let pose = Pose::from_parts(self.get_position(), player_pose.rotation);
        build_ghost_items(pose, self.simulation.as_ref(), self.tick)
    }
}

#[cfg(test)]
mod tests {
    use teeter_core::{Action, Input, Setup};
    use teeter_runner::LevelLoader;
    use teeter_runner::encode_run;

    use super::*;

    #[test]
    fn ghost_from_rules_version_1_is_simulated_until_its_path_is_blocked() {
        let bytes = include_bytes!("../../../../../tests/fixtures/1/run.replay");
        let (replay, loader) = (Replay::from_bytes("", bytes).unwrap(), LevelLoader::standard());
        let track_name =
            replay.load_level(&loader).unwrap().level().track_names().next().unwrap().to_owned();
        let format_blocker = |from: u32| {
            format!("\n[[blocker]]\ntrack = '{track_name}'\nfrom = {from}\nto = {from}.5")
        };
        // The parcel count is `None` once the ghost has diverged, and is no longer simulated.
        for (extra_toml, expected_parcel_count) in
            [(String::new(), Some(2)), (format_blocker(4), None)]
        {
            let text = replay.level_text.clone() + &extra_toml;
            let source = loader
                .parse_text_with_files("level.toml", text, replay.level_files.clone())
                .unwrap();
            let mut ghost_replay =
                GhostReplay::new("", Replay::from_bytes("", bytes).unwrap(), &source);
            for (tick, position) in replay.get_sampled_positions() {
                (ghost_replay.tick..tick).for_each(|_| ghost_replay.step());
                assert!(ghost_replay.get_position().abs_diff_eq(position, 1e-3), "at tick {tick}");
            }
            let parcel_count =
                ghost_replay.simulation.map(|simulation| simulation.courier().parcel_count);
            assert_eq!(parcel_count, expected_parcel_count);
        }
    }

    #[test]
    fn ghost_follows_recorded_path_after_level_changes() {
        let create_level = |extra_toml: &str| {
            LevelLoader::standard()
                .parse_text(
                    "a.toml",
                    format!("[[track]]\npoints = [[0,0,0], [40,3,0]]\n{extra_toml}"),
                )
                .unwrap()
        };
        let (recorded_level, right_input) = (create_level(""), Input::NONE.with(Action::Right));
        let bytes = encode_run(
            &recorded_level,
            &Setup::default(),
            &[(400, right_input)].into_iter().collect(),
            &[],
        );
        for (current_level, tolerance) in [
            (create_level(""), 0.0),
            (create_level("[[box]]\nat = 35"), 0.0),
            (create_level("[[blocker]]\nfrom = 5\nto = 6"), 0.25),
        ] {
            let mut ghost_replay =
                GhostReplay::new("", Replay::from_bytes("", &bytes).unwrap(), &current_level);
            let mut reference_simulation =
                Simulation::new(recorded_level.level(), Setup::default());
            for tick in 0..450 {
                if tick < 400 {
                    reference_simulation.step(right_input);
                }
                ghost_replay.step();
                assert!(
                    ghost_replay
                        .get_position()
                        .distance(reference_simulation.courier().position.as_vec3())
                        <= tolerance,
                    "at tick {tick}, the ghost is over {tolerance} m from the recorded position"
                );
            }
        }
    }
}
