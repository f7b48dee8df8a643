//! Follows one run tick by tick, to find its path and what it touches.

use std::collections::BTreeSet;

use glam::Vec3;
use teeter_core::prelude::{EntityDefinition, find_nearest_interactions};
use teeter_core::{Event, Simulation, Tick, TrackRange};

use super::path::{ProfilePoint, TrackProjector, append_point, simplify_path};
use super::visits::Visits;
use crate::Playback;
use crate::encounter::{CONTACT_DISTANCE, ProximityProbe, iter_placement_ranges};

/// The number of points to which a finished path is simplified.
const MAX_PATH_POINTS: usize = 250;
/// The number of points at which a path is simplified during the run, to bound its memory.
const MAX_BUFFERED_POINTS: usize = 1 << 14;
/// The resolution at which the visited parts of the tracks are stored, in meters.
const CELL_LENGTH: f64 = 0.1;
/// The greatest distances along a track that count as continuous motion: in one tick, and between
/// two samples of a replay. A longer move, such as a teleport, starts a new polyline.
const MAX_METERS_PER_TICK: f32 = 1.0;
const MAX_METERS_PER_SAMPLE: f32 = 8.0;
/// The distance within which a replay's sample lies on the simulated path, in meters.
const SAMPLE_TOLERANCE: f32 = 0.01;

/// Accumulates the path and the [`Visits`] of one run.
pub(crate) struct RunObserver {
    initial_simulation: Simulation,
    visits: Visits,
    /// The track index and cell index of each position that the player has had.
    visited_cells: BTreeSet<(usize, i64)>,
    path: Vec<ProfilePoint>,
    /// The tick and position of each of a replay's samples, in ascending order of tick, with the
    /// simulated point of that tick if it is within [`SAMPLE_TOLERANCE`] of the position.
    samples: Vec<(Tick, Vec3, Option<ProfilePoint>)>,
    was_respawning: bool,
}

impl RunObserver {
    /// Starts to observe a run of `playback`. `simulation` is at tick 0.
    pub fn new(playback: &Playback, simulation: &Simulation) -> Self {
        let samples =
            playback.get_replay().into_iter().flat_map(|replay| replay.get_sampled_positions());
        let mut observer = Self {
            initial_simulation: simulation.clone(),
            visits: Visits { run_count: 1, ..Visits::default() },
            visited_cells: BTreeSet::new(),
            path: Vec::new(),
            samples: samples.map(|(tick, position)| (tick, position, None)).collect(),
            was_respawning: false,
        };
        observer.observe_tick(simulation);
        observer
    }

    pub fn observe_tick(&mut self, simulation: &Simulation) {
        let player = simulation.courier();
        let point = ProfilePoint::new(player.track, player.at, player.position.y);
        if let Ok(index) = self.samples.binary_search_by_key(&simulation.tick(), |sample| sample.0)
        {
            let (_, position, simulated_point) = &mut self.samples[index];
            let is_within_tolerance =
                position.distance(player.position.as_vec3()) < SAMPLE_TOLERANCE;
            *simulated_point = is_within_tolerance.then_some(point);
        }
        for &event in simulation.events() {
            let histogram = match event {
                Event::SETBACK => &mut self.visits.setbacks,
                Event::DROP => &mut self.visits.drops,
                _ => continue,
            };
            *histogram.entry((player.track.0, player.at.round() as u32)).or_default() += 1;
        }
        self.visits
            .signal_indices
            .extend(simulation.world().signals().iter_changed().map(|id| id.0));
        if let Some(speech) = simulation.speech() {
            let options = speech.choices.iter().filter(|choice| choice.is_enabled);
            self.visits.dialogue_lines.extend(options.map(|choice| choice.source_line));
            self.visits.dialogue_lines.extend(speech.line.map(|line| line.source_line));
        }

        // The player touches nothing on the way back to a checkpoint, or inside a teleporter. The
        // tick on which a setback starts still counts, since it has the contact with the hazard.
        let was_respawning = std::mem::replace(&mut self.was_respawning, player.is_respawning);
        if player.is_teleporting || was_respawning && player.is_respawning {
            return;
        }
        append_point(
            &mut self.path,
            ProfilePoint { is_polyline_start: was_respawning, ..point },
            MAX_METERS_PER_TICK,
        );
        if self.path.len() == MAX_BUFFERED_POINTS {
            simplify_path(&mut self.path, MAX_BUFFERED_POINTS / 4);
        }
        self.visited_cells.insert((player.track.0, get_cell_index(player.at)));
        self.record_contacts(simulation);
    }

    fn record_contacts(&mut self, simulation: &Simulation) {
        let probe = ProximityProbe::from_player(simulation);
        let distances = probe.measure_shape_distances(simulation, CONTACT_DISTANCE);
        let contacts = distances.into_iter().filter(|&(_, distance)| distance <= CONTACT_DISTANCE);
        let interactions = find_nearest_interactions(simulation.static_world(), simulation.world());
        let targets = interactions.into_iter().map(|interaction| interaction.entity);
        let entities = contacts.map(|(entity, _)| entity).chain(targets);
        self.visits.entity_ids.extend(entities.map(|entity| entity.id()));
    }

    /// Returns what the run touched, its simulated path, and the path that its replay recorded. The
    /// last is empty unless it differs from the simulated path.
    pub(super) fn finish(mut self) -> (Visits, Vec<ProfilePoint>, Vec<ProfilePoint>) {
        let static_world = self.initial_simulation.static_world();
        let is_visited = |range: TrackRange| {
            let track = &static_world.tracks[range.track.0];
            let lap_length = if track.is_closed() { track.length() } else { 0.0 };
            [-lap_length, 0.0, lap_length].into_iter().any(|lap_offset| {
                let [first_cell, last_cell] =
                    [range.from - CONTACT_DISTANCE, range.to + CONTACT_DISTANCE]
                        .map(|distance| (range.track.0, get_cell_index(distance + lap_offset)));
                self.visited_cells.range(first_cell..=last_cell).next().is_some()
            })
        };
        let entities = static_world.query::<&EntityDefinition>().map(|(entity, _)| entity);
        let passed_entities =
            entities.filter(|&entity| iter_placement_ranges(static_world, entity).any(is_visited));
        self.visits.entity_ids.extend(passed_entities.map(|entity| entity.id()));

        let mut recorded_path = Vec::new();
        if self.samples.iter().any(|(_, _, simulated_point)| simulated_point.is_none()) {
            let projector = TrackProjector::new(&static_world.tracks);
            let stride = self.samples.len().div_ceil(MAX_BUFFERED_POINTS);
            for &(_, position, simulated_point) in self.samples.iter().step_by(stride) {
                let point =
                    simulated_point.unwrap_or_else(|| projector.project(position.as_dvec3()));
                append_point(&mut recorded_path, point, MAX_METERS_PER_SAMPLE * stride as f32);
            }
        }
        simplify_path(&mut recorded_path, MAX_PATH_POINTS);
        simplify_path(&mut self.path, MAX_PATH_POINTS);
        (self.visits, self.path, recorded_path)
    }
}

fn get_cell_index(distance: f64) -> i64 {
    (distance / CELL_LENGTH).floor() as i64
}
