//! Random access to the ticks of a run, through cached snapshots and re-simulation.

use std::ops::RangeInclusive;

use glam::Vec3;
use teeter_core::{Event, Simulation, Tick};

use crate::{Divergence, DivergenceDetector, Playback, SAMPLE_INTERVAL_TICKS};

/// The default limit on the total estimated size of the snapshots, excluding allocator overhead.
const DEFAULT_BUDGET_BYTES: usize = 120 << 20;
/// The minimum simulation cost between two snapshots. A tick costs 1, plus 1 for each rigid body
/// that is awake.
const MIN_SNAPSHOT_SPACING: u64 = SAMPLE_INTERVAL_TICKS as u64;

const MAX_RECENT_STATES: usize = 12;

/// A playback with an index of snapshots, so that seeking to any tick needs only a short
/// simulation.
///
/// The index is built incrementally by [`Self::simulate_ahead`]. A tick is indexed once it has been
/// simulated and its events have been recorded.
///
/// Snapshots are spaced by simulation cost rather than by time, so they are denser where many
/// bodies are awake. When they exceed the memory budget, the spacing doubles and some are dropped.
#[derive(Clone)]
pub struct Timeline {
    playback: Playback,
    /// The simulation at the last indexed tick.
    indexing_simulation: Simulation,
    /// The simulation cost from tick 0 to `indexing_simulation`, in the units of
    /// [`MIN_SNAPSHOT_SPACING`].
    cumulative_cost: u64,
    snapshots: Vec<CachedSnapshot>,
    /// The simulation cost between consecutive snapshots.
    snapshot_spacing: u64,
    snapshot_bytes: usize,
    budget_bytes: usize,
    /// The states at the last seek's target and shortly before it, in tick order, so that stepping
    /// in either direction does not restart from a snapshot.
    recent_states: Vec<Simulation>,
    events: Vec<(Tick, Event)>,
    divergence_detector: DivergenceDetector,
    recorded_path: Vec<(Tick, Vec3)>,
    simulated_path: Vec<(Tick, Vec3)>,
    cached_path: Option<CachedPath>,
}

#[derive(Clone)]
struct CachedSnapshot {
    simulation: Simulation,
    cumulative_cost: u64,
    /// The estimated size of the data that is not shared with the previous snapshot.
    byte_count: usize,
}

/// Where the player is on one tick.
#[derive(Clone, Copy, Debug)]
pub struct PathPoint {
    /// The world position of the player's feet.
    pub position: Vec3,
    /// Whether the player is being moved to the checkpoint after a setback.
    pub is_respawning: bool,
}

/// The player's position on each tick from `start_tick` to the tick of `simulation`.
#[derive(Clone)]
struct CachedPath {
    start_tick: Tick,
    points: Vec<PathPoint>,
    simulation: Simulation,
}

impl Timeline {
    /// Creates a timeline in which only tick 0 is indexed.
    pub fn new(playback: Playback) -> Self {
        Self::with_budget(playback, DEFAULT_BUDGET_BYTES)
    }

    /// Like [`Self::new`], but limits the snapshots to about `budget_bytes` instead of 120 MiB.
    pub fn with_budget(playback: Playback, budget_bytes: usize) -> Self {
        let indexing_simulation = playback.create_simulation();
        let mut timeline = Self {
            recorded_path: playback
                .get_replay()
                .map(|replay| replay.get_sampled_positions())
                .unwrap_or_default(),
            divergence_detector: DivergenceDetector::new(&playback),
            playback,
            cumulative_cost: 0,
            snapshots: vec![CachedSnapshot {
                simulation: indexing_simulation.clone(),
                cumulative_cost: 0,
                byte_count: 0,
            }],
            snapshot_spacing: MIN_SNAPSHOT_SPACING,
            snapshot_bytes: 0,
            budget_bytes,
            recent_states: Vec::new(),
            indexing_simulation,
            events: Vec::new(),
            simulated_path: Vec::new(),
            cached_path: None,
        };
        timeline.record_indexed_tick();
        timeline
    }

    /// Replaces the run, and keeps the snapshots and events of the ticks before the first changed
    /// input. Returns the last tick on which the two runs are known to have the same state. If the
    /// level or the setup differs, or either run is a replay, returns `None` and indexes from tick
    /// 0.
    pub fn replace_playback(&mut self, playback: Playback) -> Option<Tick> {
        let old_playback = &self.playback;
        let is_comparable = old_playback.source().has_same_content(playback.source())
            && old_playback.setup() == playback.setup()
            && old_playback.get_replay().or(playback.get_replay()).is_none();
        if !is_comparable {
            *self = Self::with_budget(playback, self.budget_bytes);
            return None;
        }
        let last_common_tick =
            old_playback.get_inputs().find_differing_ticks(playback.get_inputs()).start;
        self.playback = playback;
        self.recent_states.retain(|state| state.tick() <= last_common_tick);
        self.cached_path.take_if(|path| path.simulation.tick() > last_common_tick);
        if self.indexing_simulation.tick() > last_common_tick {
            while let Some(snapshot) =
                self.snapshots.pop_if(|snapshot| snapshot.simulation.tick() > last_common_tick)
            {
                self.snapshot_bytes -= snapshot.byte_count;
            }
            let snapshot = self.get_last_snapshot();
            (self.indexing_simulation, self.cumulative_cost) =
                (snapshot.simulation.clone(), snapshot.cumulative_cost);
        }
        // The last indexed tick is recorded again. `simulated_path` has a sample on the run's final
        // tick, and the new inputs may have changed whether this tick is the final one.
        let last_indexed_tick = self.indexing_simulation.tick();
        self.events.truncate(self.events.partition_point(|&(tick, _)| tick < last_indexed_tick));
        self.simulated_path
            .truncate(self.simulated_path.partition_point(|&(tick, _)| tick < last_indexed_tick));
        self.record_indexed_tick();
        Some(last_common_tick)
    }

    /// Indexes up to `budget_ticks` more ticks, and returns whether the whole run is now indexed.
    pub fn simulate_ahead(&mut self, budget_ticks: u32) -> bool {
        for tick in self.get_last_simulated_tick()
            ..self.get_end_tick().min(self.get_last_simulated_tick().saturating_add(budget_ticks))
        {
            self.indexing_simulation.step(self.playback.get_input(tick));
            self.cumulative_cost += 1 + self.indexing_simulation.awake_bodies() as u64;
            self.record_indexed_tick();
            if self.is_snapshot_due(self.cumulative_cost) {
                self.indexing_simulation.trim();
                self.push_snapshot(self.indexing_simulation.clone(), self.cumulative_cost);
            }
            while self.snapshot_bytes > self.budget_bytes {
                self.downsample_snapshots();
            }
        }
        self.get_last_simulated_tick() == self.get_end_tick()
    }

    /// Records the events, path sample and any divergence of the last indexed tick.
    fn record_indexed_tick(&mut self) {
        let (simulation, tick) = (&self.indexing_simulation, self.indexing_simulation.tick());
        self.events.extend(simulation.events().iter().map(|&event| (tick, event)));
        if tick.is_multiple_of(SAMPLE_INTERVAL_TICKS) || tick == self.get_end_tick() {
            self.simulated_path.push((tick, simulation.courier().position.as_vec3()));
        }
        self.divergence_detector.observe_tick(simulation);
    }

    fn get_last_snapshot(&self) -> &CachedSnapshot {
        self.snapshots.last().expect("the snapshot of tick 0 is never dropped")
    }

    /// Returns whether `cumulative_cost` is in a later spacing interval than the last snapshot.
    fn is_snapshot_due(&self, cumulative_cost: u64) -> bool {
        cumulative_cost / self.snapshot_spacing
            > self.get_last_snapshot().cumulative_cost / self.snapshot_spacing
    }

    fn push_snapshot(&mut self, simulation: Simulation, cumulative_cost: u64) {
        let byte_count = simulation.estimate_unshared_bytes(&self.get_last_snapshot().simulation);
        self.snapshot_bytes += byte_count;
        self.snapshots.push(CachedSnapshot { simulation, cumulative_cost, byte_count });
    }

    /// Doubles the spacing, and drops the snapshots that it makes redundant.
    fn downsample_snapshots(&mut self) {
        self.snapshot_spacing *= 2;
        self.snapshot_bytes = 0;
        for snapshot in self.snapshots.split_off(1) {
            if self.is_snapshot_due(snapshot.cumulative_cost) {
                self.push_snapshot(snapshot.simulation, snapshot.cumulative_cost);
            }
        }
    }

    /// Returns the simulation at `tick`, clamped to the end of the run. If `tick` is past
    /// [`Self::get_last_simulated_tick`], the index is extended first.
    pub fn seek(&mut self, tick: Tick) -> Simulation {
        let tick = tick.min(self.get_end_tick());
        self.simulate_ahead(tick.saturating_sub(self.get_last_simulated_tick()));
        let next_snapshot_index =
            self.snapshots.partition_point(|snapshot| snapshot.simulation.tick() <= tick);
        self.recent_states.retain(|state| state.tick() <= tick);
        let start_states =
            [&self.snapshots[next_snapshot_index - 1].simulation, &self.indexing_simulation]
                .into_iter()
                .chain(&self.recent_states);
        let nearest_state =
            start_states.filter(|state| state.tick() <= tick).max_by_key(|state| state.tick());
        let mut simulation =
            nearest_state.expect("the snapshot of tick 0 precedes every tick").clone();
        for current_tick in simulation.tick()..tick {
            simulation.step(self.playback.get_input(current_tick));
            // Cache the states 0, 1, 3, 7... ticks before the target, so that stepping backward has
            // a low amortized cost.
            if (tick - current_tick).is_power_of_two() {
                simulation.trim();
                self.recent_states.push(simulation.clone());
            }
        }
        self.recent_states.drain(..self.recent_states.len().saturating_sub(MAX_RECENT_STATES));
        simulation
    }

    /// Returns where the player is on each of `ticks`, which must not be empty. After the end of
    /// the run, no action is held. A call whose range starts inside the cached path simulates only
    /// the new ticks.
    pub fn get_path(&mut self, ticks: RangeInclusive<Tick>) -> &[PathPoint] {
        let (first_tick, last_tick) = ticks.into_inner();
        let get_point = |simulation: &Simulation| {
            let player = simulation.courier();
            PathPoint { position: player.position.as_vec3(), is_respawning: player.is_respawning }
        };
        let cached_path = self
            .cached_path
            .take()
            .filter(|path| (path.start_tick..=path.simulation.tick()).contains(&first_tick));
        let path = cached_path.unwrap_or_else(|| {
            // Start early, so that stepping backward does not simulate the whole range each time.
            let simulation = self.seek(first_tick.saturating_sub(SAMPLE_INTERVAL_TICKS));
            CachedPath {
                start_tick: simulation.tick(),
                points: vec![get_point(&simulation)],
                simulation,
            }
        });
        let path = self.cached_path.insert(path);
        for tick in path.simulation.tick()..last_tick {
            path.simulation.step(self.playback.get_input(tick));
            path.points.push(get_point(&path.simulation));
        }
        &path.points
            [(first_tick - path.start_tick) as usize..=(last_tick - path.start_tick) as usize]
    }

    /// Returns the last tick that has been indexed.
    pub fn get_last_simulated_tick(&self) -> Tick {
        self.indexing_simulation.tick()
    }

    /// Returns the run's last tick.
    pub fn get_end_tick(&self) -> Tick {
        self.playback.get_tick_count()
    }

    /// Returns the playback that is being indexed.
    pub fn playback(&self) -> &Playback {
        &self.playback
    }

    /// Returns the events of the indexed ticks, in order.
    pub fn events(&self) -> &[(Tick, Event)] {
        &self.events
    }

    /// Returns how the indexed ticks differ from the recording, in behavior or only in state.
    pub fn divergence(&self) -> Option<&Divergence> {
        self.divergence_detector.divergence()
    }

    /// Returns the first indexed tick whose behavior differs from the recording.
    pub fn divergence_tick(&self) -> Option<Tick> {
        self.divergence()?.get_behavior_tick()
    }

    /// Returns the player's recorded foot positions, sampled every half second. It is empty for a
    /// script.
    pub fn recorded_path(&self) -> &[(Tick, Vec3)] {
        &self.recorded_path
    }

    /// Returns the player's simulated foot positions over the indexed ticks, sampled every half
    /// second.
    pub fn simulated_path(&self) -> &[(Tick, Vec3)] {
        &self.simulated_path
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{
        create_flat_level, create_playback, make_seeded_config, parse_inputs, record_replay,
    };

    #[test]
    fn incremental_indexing_records_events_paths_and_divergence() {
        let create_level = |lever_distance: u32| {
            create_flat_level(&format!("[[lever]]\nat = {lever_distance}\nsignal = 'a'"))
        };
        let replay =
            record_replay(&create_level(0), &parse_inputs("9\n1 jump\n60\n1 interact\n29 right"));
        let mut timeline =
            Timeline::new(Playback::from_replay_on_level(replay, &create_level(9)).unwrap());
        assert!(!timeline.simulate_ahead(70));
        assert_eq!((timeline.get_last_simulated_tick(), timeline.divergence_tick()), (70, None));
        assert!(timeline.simulate_ahead(u32::MAX));
        assert_eq!(
            (timeline.get_last_simulated_tick(), timeline.divergence_tick()),
            (100, Some(71))
        );
        assert!(matches!(timeline.events(), [(10, Event::JUMP), (_, Event::LAND)]));
        let ticks: Vec<_> = timeline.simulated_path().iter().map(|&(tick, _)| tick).collect();
        assert_eq!(ticks, [0, 30, 60, 90, 100]);
        assert_eq!(timeline.recorded_path(), timeline.simulated_path());
    }

    proptest! {
        #![proptest_config(make_seeded_config(10))]

        #[test]
        fn replaced_playback_matches_sequential_simulation(
            edits in prop::collection::vec((0..200_u32, 0..40_u32, 0..40_u32, 0..3_usize, 0..220_u32), 6),
        ) {
            use teeter_core::{Action, Input};
            let mut playback = create_playback(&create_flat_level(""), "100 right\n1 jump\n99 left");
            let mut timeline = Timeline::new(playback.clone());
            for (start_tick, removed_count, added_count, action_index, seek_tick) in edits {
                let input = Input::NONE.with([Action::Left, Action::Right, Action::Jump][action_index]);
                let added_inputs = [(added_count, input)].into_iter().collect();
                let inputs = playback.get_inputs().splice(start_tick..start_tick + removed_count, &added_inputs);
                playback = playback.with_inputs(inputs);
                prop_assert!(timeline.replace_playback(playback.clone()).is_some());

                let mut simulation = playback.create_simulation();
                let mut expected_positions = Vec::new();
                for tick in 0..=seek_tick + 20 {
                    expected_positions.extend((tick >= seek_tick).then(|| simulation.courier().position.as_vec3()));
                    simulation.step(playback.get_input(tick));
                }
                let path = timeline.get_path(seek_tick..=seek_tick + 20);
                prop_assert_eq!(Vec::from_iter(path.iter().map(|point| point.position)), expected_positions);
            }
            let mut new_timeline = Timeline::new(playback);
            prop_assert_eq!(timeline.seek(Tick::MAX).checksum(), new_timeline.seek(Tick::MAX).checksum());
            prop_assert_eq!(timeline.events(), new_timeline.events());
            prop_assert_eq!(timeline.simulated_path(), new_timeline.simulated_path());
        }

        #[test]
        fn seek_matches_sequential_simulation(
            budget_bytes in prop::sample::select(vec![0, 300_000, DEFAULT_BUDGET_BYTES]),
            seek_ticks in prop::collection::vec(0..700_u32, 30),
        ) {
            let level = create_flat_level("[player]\nparcels = 5\n[[box]]\nat = 24\n[[cliff]]\nfrom = 6\nto = 12");
            let playback = create_playback(&level, "300 right run\n300 left");
            let mut reference_simulation = playback.create_simulation();
            let mut expected_checksums = vec![reference_simulation.checksum()];
            for input in playback.get_inputs().iter() {
                reference_simulation.step(input);
                expected_checksums.push(reference_simulation.checksum());
            }
            let mut timeline = Timeline::with_budget(playback, budget_bytes);
            for tick in seek_ticks {
                prop_assert_eq!(timeline.seek(tick).checksum(), expected_checksums[tick.min(600) as usize]);
            }
        }
    }
}
