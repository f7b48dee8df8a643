//! [`LoadContext`], the partly loaded level against which each table is validated.

use std::collections::BTreeMap;

use teeter_ecs::{ComponentSource, Entity, StaticComponent, StaticResources, StaticStore};

use super::budget::LevelBudget;
use super::files::FileLoader;
use super::music::Music;
use super::parcel::{Parcel, ParcelKind};
use super::pose_placement::PosePlacement;
use super::signal_graph::SignalGraphBuilder;
use super::tracks::TrackDefinition;
use super::values::validate_integer;
use crate::diagnostic::{Diagnostic, ValidationError, format_unknown_name};
use crate::track::{Track, TrackConstraint, TrackId, TrackRange};

/// A distance up to this many meters past a track's end is clamped, because lengths are rarely
/// round numbers.
const END_TOLERANCE: f64 = 0.01;

/// Gives a mechanic's loader access to the level loaded so far, and collects the new entity's
/// static components.
pub struct LoadContext {
    /// The entity being loaded.
    pub entity: Entity,
    /// The index of this table among the tables of the same mechanic.
    pub instance_index: usize,
    /// Resolves signal names.
    pub signals: SignalGraphBuilder,
    /// The level's tempo and notes.
    pub music: Music,
    /// Reads the files that the level refers to.
    pub files: FileLoader,
    /// State that loaders share, such as totals to enforce a limit on. It is dropped after loading.
    pub resources: StaticResources,
    /// Errors in the files that the level refers to.
    pub external_errors: Vec<Diagnostic>,
    /// Lowercase entity names that a file refers to, each with the location of the reference. They
    /// are checked after every entity has been loaded.
    pub(crate) required_names: Vec<(String, Diagnostic)>,
    pub(super) track_definitions: Vec<TrackDefinition>,
    pub(super) entities: StaticStore,
    pub(super) entities_by_name: BTreeMap<String, Entity>,
    pub(super) parcels: Vec<Parcel>,
    pub(super) stamp_count: u32,
    pub(super) budget: LevelBudget,
    terrain_cuts: Vec<ReservedCut>,
}

/// A range whose ground a mechanic removes or replaces. `table` is its name, such as `gap`.
struct ReservedCut {
    range: TrackRange,
    table: &'static str,
    allows_overlap: bool,
}

/// The maximum number of parcels in a level, all of which the player can carry at once.
pub const MAX_PARCELS: usize = 12;

impl LoadContext {
    pub(super) fn new(track_definitions: Vec<TrackDefinition>, files: FileLoader) -> Self {
        Self {
            entity: Entity::DANGLING,
            instance_index: 0,
            signals: SignalGraphBuilder::default(),
            music: Music::default(),
            files,
            resources: StaticResources::default(),
            external_errors: Vec::new(),
            required_names: Vec::new(),
            track_definitions,
            entities: StaticStore::default(),
            entities_by_name: BTreeMap::new(),
            parcels: Vec::new(),
            stamp_count: 0,
            budget: LevelBudget::default(),
            terrain_cuts: Vec::new(),
        }
    }

    /// Adds a static component to the entity being loaded.
    pub fn insert(&mut self, component: impl StaticComponent) {
        self.entities.insert(self.entity, component);
    }

    /// Returns the `C` of the previously loaded entity called `name`. If there is none, the error
    /// is reported at `key`, with `description` as the kind of entity expected.
    pub fn find_loaded_component<C: StaticComponent>(
        &self,
        key: &'static str,
        description: &str,
        name: &str,
    ) -> Result<&C, ValidationError> {
        let get_component = |&entity: &Entity| self.entities.get_component::<C>(entity);
        self.entities_by_name.get(name).and_then(get_component).ok_or_else(|| {
            let candidates =
                self.entities_by_name.iter().filter(|entry| get_component(entry.1).is_some());
            let names: Vec<_> = candidates.map(|(name, _)| name.as_str()).collect();
            ValidationError::new(key, format_unknown_name(description, name, &names))
        })
    }

    /// Adds a parcel to the level, and returns it. `is_extra` makes it optional to deliver.
    pub fn add_parcel(
        &mut self,
        kind: ParcelKind,
        is_extra: bool,
    ) -> Result<Parcel, ValidationError> {
        if self.parcels.len() == MAX_PARCELS {
            let message = format!(
                "a level can have at most {MAX_PARCELS} parcels, including those that the courier starts with"
            );
            return Err(ValidationError::new("", message));
        }
        let parcel = Parcel { id: self.parcels.len() as u8, kind, is_extra };
        self.parcels.push(parcel);
        Ok(parcel)
    }

    /// Adds the parcels of a table's `parcels` and `kinds` keys to the level, and returns them. The
    /// parcels after the end of `kinds` are plain.
    pub fn add_parcels(
        &mut self,
        count: Option<f64>,
        kinds: &[ParcelKind],
    ) -> Result<Vec<Parcel>, ValidationError> {
        let count = count.unwrap_or(kinds.len() as f64);
        let count = validate_integer("parcels", count, 0..=MAX_PARCELS as u32)? as usize;
        if kinds.len() > count {
            let message = format!(
                "`kinds` has {} entries, but `parcels` is {count}; remove entries from `kinds`, or increase `parcels`",
                kinds.len()
            );
            return Err(ValidationError::new("kinds", message));
        }
        (0..count)
            .map(|index| self.add_parcel(kinds.get(index).copied().unwrap_or_default(), false))
            .collect()
    }

    /// Adds a stamp to the level's total, and returns the mask of its bit in `Collectibles::stamps`.
    pub fn add_stamp(&mut self) -> Result<u64, ValidationError> {
        if self.stamp_count == u64::BITS {
            return Err(ValidationError::new(
                "",
                format!("a level can have at most {} stamps", u64::BITS),
            ));
        }
        self.stamp_count += 1;
        Ok(1 << (self.stamp_count - 1))
    }

    /// Returns the curve of track `id`, before terrain modification.
    pub fn get_track(&self, id: TrackId) -> &Track {
        &self.track_definitions[id.0].track
    }

    /// Returns the curves of all tracks, before terrain modification.
    pub fn iter_tracks(&self) -> impl Iterator<Item = &Track> {
        self.track_definitions.iter().map(|definition| &definition.track)
    }

    /// Returns the name and dimensions of track `id`.
    pub fn get_track_definition(&self, id: TrackId) -> &TrackDefinition {
        &self.track_definitions[id.0]
    }

    /// Returns the track and distance that `placement` is anchored to, or else the nearest point of
    /// any track.
    pub fn find_track_constraint(&self, placement: &PosePlacement) -> TrackConstraint {
        let (track, distance) = placement.anchor.unwrap_or_else(|| {
            let candidates =
                self.track_definitions.iter().enumerate().map(|(index, definition)| {
                    (TrackId(index), definition.track.project_point(placement.position()))
                });
            let (track, (distance, _)) = candidates
                .min_by(|(_, (_, left_separation)), (_, (_, right_separation))| {
                    left_separation.total_cmp(right_separation)
                })
                .expect("a level has at least one track");
            (track, distance)
        });
        TrackConstraint { track, distance }
    }

    /// Like [`Self::find_track_constraint`], but fails if `placement` is outside the width of that
    /// track's ground.
    pub fn validate_track_constraint(
        &self,
        placement: &PosePlacement,
    ) -> Result<TrackConstraint, ValidationError> {
        let constraint = self.find_track_constraint(placement);
        let (definition, frame) = (
            self.get_track_definition(constraint.track),
            self.get_track(constraint.track).get_frame(constraint.distance),
        );
        let lateral_offset = (placement.position() - frame.position).dot(frame.side()).abs();
        if lateral_offset > definition.width / 2.0 {
            let key = if placement.anchor.is_some() { "offset" } else { "position" };
            return Err(ValidationError::new(
                key,
                format!(
                    "a movable entity must start on a track, but this one is {lateral_offset:.1} m to the side of `{}`; the maximum is {} m",
                    definition.name,
                    definition.width / 2.0
                ),
            ));
        }
        Ok(constraint)
    }

    /// Returns the track called `name`, or the first track if `name` is `None`.
    pub(crate) fn resolve_track(&self, name: Option<&str>) -> Result<TrackId, ValidationError> {
        let Some(name) = name else { return Ok(TrackId(0)) };
        self.track_definitions
            .iter()
            .position(|definition| definition.name.trim().to_lowercase() == name)
            .map(TrackId)
            .ok_or_else(|| {
                let names: Vec<_> = self
                    .track_definitions
                    .iter()
                    .map(|definition| definition.name.as_str())
                    .collect();
                ValidationError::new("track", format_unknown_name("track", name, &names))
            })
    }

    /// Checks that `distance`, the value of `key` in meters, is on `track`, and clamps it to the
    /// track's length.
    pub fn validate_distance(
        &self,
        key: &'static str,
        track: TrackId,
        distance: f64,
    ) -> Result<f64, ValidationError> {
        let TrackDefinition { name, track, .. } = &self.track_definitions[track.0];
        let length = track.length();
        if (0.0..=length + END_TOLERANCE).contains(&distance) {
            return Ok(distance.min(length));
        }
        Err(ValidationError::new(
            key,
            format!("`{key}` is {distance}, but the track `{name}` runs from 0 to {length:.2}"),
        ))
    }

    /// Records a cut: `table` removes the ground in `range`. Fails if the range overlaps an earlier
    /// cut, unless both cuts set `allows_overlap`.
    pub fn reserve_terrain_cut(
        &mut self,
        table: &'static str,
        range: TrackRange,
        allows_overlap: bool,
    ) -> Result<(), ValidationError> {
        let track = self.get_track(range.track);
        let overlaps = |cut: &&ReservedCut| {
            let overlaps_at_offset = |lap_offset: f64| {
                cut.range.from + lap_offset < range.to && range.from < cut.range.to + lap_offset
            };
            !(allows_overlap && cut.allows_overlap)
                && cut.range.track == range.track
                && track.iter_lap_offsets().any(overlaps_at_offset)
        };
        if let Some(cut) = self.terrain_cuts.iter().find(overlaps) {
            let TrackRange { from, to, .. } = cut.range;
            return Err(ValidationError::new(
                "from",
                format!("this {table} overlaps the {} from {from} to {to}", cut.table),
            ));
        }
        self.terrain_cuts.push(ReservedCut { range, table, allows_overlap });
        Ok(())
    }
}
