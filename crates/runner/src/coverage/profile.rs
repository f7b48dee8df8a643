//! A level's profile: a plot of height against distance along each track, with the entities,
//! signals and dialogue lines that a coverage report lists.

use std::collections::BTreeSet;

use teeter_core::prelude::{DialogueScript, EntityDefinition, Name};
use teeter_core::{Level, Setup, Simulation, TrackId, TrackRange};

use super::path::{ProfilePoint, TrackProjector, append_point, simplify_path};
use crate::encounter::iter_placement_ranges;

/// The budget of ground polyline points for the whole level, divided equally among the tracks.
const MAX_GROUND_POINTS: usize = 2000;
/// The lower limit of each track's part of [`MAX_GROUND_POINTS`].
const MIN_POINTS_PER_TRACK: usize = 50;

/// A level's geometry on seed 0, and everything in it that a run can touch.
#[derive(Debug)]
pub struct LevelProfile {
    /// The level's `name` key.
    pub title: Option<String>,
    /// The tracks, indexed by [`TrackId`].
    pub tracks: Vec<TrackProfile>,
    /// The entities that have a position, in the order of the level file.
    pub entities: Vec<EntityProfile>,
    /// The names of the signals, by signal index.
    pub signal_names: Vec<String>,
    /// The path of the dialogue's file, or an empty string if the level has none.
    pub dialogue_file: String,
    /// The line number and source text of each line of dialogue and each option, in order.
    pub dialogue_lines: Vec<(usize, String)>,
}

/// One track of a [`LevelProfile`].
#[derive(Debug)]
pub struct TrackProfile {
    /// The track's name.
    pub name: String,
    /// The track's length, in meters.
    pub length: f32,
    /// The surface of the ground. A new segment starts after each gap.
    pub ground: Vec<ProfilePoint>,
}

/// One entity of a [`LevelProfile`].
#[derive(Debug)]
pub struct EntityProfile {
    /// The entity's id, as in [`Visits::entity_ids`](super::Visits::entity_ids).
    pub id: u32,
    /// The name of its table, such as `gate`.
    pub table: &'static str,
    /// Its `name` key.
    pub name: Option<String>,
    /// The line at which its table starts, from 1.
    pub line: usize,
    /// Its position at tick 0.
    pub point: ProfilePoint,
}

impl LevelProfile {
    pub(super) fn from_level(level: &Level) -> Self {
        let simulation = Simulation::new(level, Setup::default());
        let static_world = simulation.static_world();
        let max_points = (MAX_GROUND_POINTS / static_world.tracks.len()).max(MIN_POINTS_PER_TRACK);
        let tracks = static_world.tracks.iter().zip(level.track_names()).enumerate().map(
            |(index, (track, name))| {
                let mut ground = Vec::new();
                for range in static_world.subtract_gaps(TrackRange::between(
                    TrackId(index),
                    0.0,
                    track.length(),
                )) {
                    for distance in track.sample_distances(range.from, range.to, f64::MAX) {
                        let y = track.get_frame(distance).position.y;
                        let is_polyline_start = distance == range.from;
                        let point = ProfilePoint {
                            is_polyline_start,
                            ..ProfilePoint::new(range.track, distance, y)
                        };
                        append_point(&mut ground, point, f32::MAX);
                    }
                }
                simplify_path(&mut ground, max_points);
                TrackProfile { name: name.to_owned(), length: track.length() as f32, ground }
            },
        );

        let projector = TrackProjector::new(&static_world.tracks);
        let definitions = static_world.query::<&EntityDefinition>();
        let mut entities: Vec<_> = definitions
            .filter(|&(entity, _)| !static_world.has::<DialogueScript>(entity))
            .map(|(entity, &EntityDefinition { table, line, .. })| {
                let position = simulation.get_transform(entity).position.as_dvec3();
                let point = match iter_placement_ranges(static_world, entity).next() {
                    Some(range) => {
                        let track = &static_world.tracks[range.track.0];
                        let distance = track.wrap_or_clamp(range.get_distance_at(0.5));
                        ProfilePoint::new(
                            range.track,
                            distance,
                            track.get_frame(distance).position.y,
                        )
                    }
                    None => projector.project(position),
                };
                let name = static_world.get(entity).map(|Name(name)| name.clone());
                EntityProfile { id: entity.id(), table, name, line, point }
            })
            .collect();
        entities.sort_by_key(|entity| entity.line);

        let dialogue =
            static_world.query::<&DialogueScript>().next().map(|(_, script)| &script.dialogue);
        let dialogue_file = dialogue.map_or("", |dialogue| dialogue.file()).to_owned();
        let line_numbers: BTreeSet<_> =
            dialogue.into_iter().flat_map(|dialogue| dialogue.iter_source_lines()).collect();
        let source_text = level.files().get(&dialogue_file).map_or("", String::as_str);
        let dialogue_lines = (1..)
            .zip(source_text.lines().flat_map(|line| line.split('\r')))
            .filter(|(line_number, _)| line_numbers.contains(line_number))
            .map(|(line_number, text)| (line_number, text.trim().to_owned()))
            .collect();
        Self {
            title: level.name().map(str::to_owned),
            tracks: tracks.collect(),
            entities,
            signal_names: static_world.data.signal_graph.names.clone(),
            dialogue_file,
            dialogue_lines,
        }
    }
}
