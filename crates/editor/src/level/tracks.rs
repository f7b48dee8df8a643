//! The tracks of a [`RawLevel`], and the propagation of track edits to the entries that are
//! positioned on them.

use glam::DVec3;
use serde_json::{Value, json};
use teeter_core::{Level, Track, convert_catmull_rom_to_bezier};

use super::raw_level::{
    PropertyMap, RawEntry, RawLevel, json_to_vector, meters_to_json, vector_to_json,
};
use super::schema::PlacementKind;

/// The name and curve of each track entry, in order. The curve is `None` if the entry is invalid.
#[derive(Clone, Default)]
pub(super) struct TrackList(Vec<(String, Option<Track>)>);

impl RawEntry {
    pub fn is_bezier(&self) -> bool {
        self.get_string("curve").is_some_and(|curve| curve.trim().eq_ignore_ascii_case("bezier"))
    }

    pub fn is_closed(&self) -> bool {
        self.properties.get("closed") == Some(&json!(true))
    }

    pub fn get_control_points(&self) -> Vec<DVec3> {
        self.properties
            .get("points")
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(json_to_vector)
            .collect()
    }

    pub fn set_control_points(&mut self, points: impl IntoIterator<Item = DVec3>) {
        self.set_property("points", Value::from_iter(points.into_iter().map(vector_to_json)));
    }

    /// Returns each table in this entry that refers to a track, by name or by default, with the
    /// keys in it that hold distances along that track.
    pub fn get_track_references(&mut self) -> Vec<(&mut PropertyMap, &'static [&'static str])> {
        match self.schema.get_placement_kind(&self.kind) {
            PlacementKind::Curve | PlacementKind::Unpositioned => Vec::new(),
            PlacementKind::Pose if self.properties.contains_key("position") => Vec::new(),
            PlacementKind::Endpoints => self
                .properties
                .values_mut()
                .filter_map(Value::as_object_mut)
                .map(|endpoint| (endpoint, &["at"][..]))
                .collect(),
            _ => vec![(&mut self.properties, &["at", "from", "to"])],
        }
    }

    /// Returns whether this track equals `old` apart from a translation. Points are rounded to the
    /// millimeter, so a tolerance of 2 mm is allowed.
    fn has_same_shape_as(&self, old: &Self) -> bool {
        let [points, old_points] = [self, old].map(Self::get_control_points);
        let is_same_offset = |index: usize| {
            (points[index] - points[0]).abs_diff_eq(old_points[index] - old_points[0], 2e-3)
        };
        (self.is_bezier(), self.is_closed(), points.len())
            == (old.is_bezier(), old.is_closed(), old_points.len())
            && (0..points.len()).all(is_same_offset)
    }

    /// Builds this track entry's curve by loading a level that holds only its geometry keys.
    fn build_track(&self) -> Option<Track> {
        let properties = self
            .properties
            .clone()
            .into_iter()
            .filter(|(key, _)| ["points", "curve", "closed"].contains(&key.as_str()));
        Level::parse(&Self { properties: properties.collect(), ..self.clone() }.to_toml())
            .ok()?
            .tracks()
            .next()
            .cloned()
    }
}

/// Returns the distance along `track` that minimizes `get_cost(distance, position)`, searching
/// about `search_radius` meters on each side of `center_distance`. A coarse scan is followed by
/// four refinements, each with one eighth of the previous step.
pub(super) fn find_min_cost_distance(
    track: &Track,
    center_distance: f64,
    search_radius: f64,
    get_cost: impl Fn(f64, DVec3) -> f64,
) -> f64 {
    let get_cost_at_distance =
        |distance: f64| get_cost(distance, track.get_frame(distance).position);
    let refine = |(best_distance, step): (f64, f64), step_count: i32| {
        let distances = (-step_count..=step_count)
            .map(|step_index| best_distance + f64::from(step_index) * step);
        let samples = distances
            .map(
                |distance| if track.is_closed() { distance } else { track.wrap_or_clamp(distance) },
            )
            .map(|distance| (get_cost_at_distance(distance), distance));
        (
            samples
                .min_by(|left, right| left.0.total_cmp(&right.0))
                .map_or(best_distance, |(_, distance)| distance),
            step / 8.0,
        )
    };
    // The coarse scan takes at most 2000 steps to each side, of at least 0.25 m.
    let step = (search_radius / 2000.0).max(0.25);
    track.wrap_or_clamp(
        [(search_radius / step).ceil() as i32, 8, 8, 8, 8]
            .into_iter()
            .fold((center_distance, step), refine)
            .0,
    )
}

/// Returns the distance along `track` that is horizontally nearest to `point`, within about
/// `search_radius` meters of `center_distance`. Small penalties for height difference and for
/// distance from `center_distance` break ties where the track crosses itself.
pub(super) fn project_onto_track(
    track: &Track,
    point: DVec3,
    center_distance: f64,
    search_radius: f64,
) -> f64 {
    find_min_cost_distance(track, center_distance, search_radius, |distance, position| {
        (position - point).with_y(0.0).length()
            + 0.02 * (position.y - point.y).abs()
            + 0.001 * (distance - center_distance).abs()
    })
}

impl TrackList {
    pub fn from_raw_level(raw_level: &RawLevel) -> Self {
        Self::from_entries(raw_level.iter_kind("track"))
    }

    pub fn from_entries<'a>(track_entries: impl Iterator<Item = &'a RawEntry>) -> Self {
        let build_named_track = |(index, entry): (usize, &RawEntry)| {
            (
                entry
                    .get_string("name")
                    .map_or_else(|| format!("track{}", index + 1), |name| name.trim().to_owned()),
                entry.build_track(),
            )
        };
        Self(track_entries.enumerate().map(build_named_track).collect())
    }

    /// Returns the index of the track named by the `track` key, or of the first track if that key
    /// is absent.
    pub fn find_referenced_index(&self, properties: &PropertyMap) -> Option<usize> {
        match properties.get("track").and_then(Value::as_str) {
            Some(name) => self.find_by_name(name),
            None => (!self.0.is_empty()).then_some(0),
        }
    }

    pub fn find_by_name(&self, name: &str) -> Option<usize> {
        let name = name.trim().to_lowercase();
        self.0.iter().position(|(track_name, _)| track_name.to_lowercase() == name)
    }

    /// Returns the number of tracks, including the invalid ones.
    pub fn get_count(&self) -> usize {
        self.0.len()
    }

    pub fn get_name(&self, index: usize) -> &str {
        &self.0[index].0
    }

    pub fn iter_names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    /// Makes [`Self::get`] return `None` for the track at `index`, as if it were invalid.
    pub fn remove_curve(&mut self, index: usize) {
        self.0[index].1 = None;
    }

    /// Returns the curve of the track at `index`, or `None` if that track is missing or invalid.
    pub fn get(&self, index: usize) -> Option<&Track> {
        self.0.get(index)?.1.as_ref()
    }

    /// Makes `properties` refer to the track at `index`. The `track` key is left unchanged if it
    /// already selects that track.
    pub fn set_reference(&self, properties: &mut PropertyMap, index: usize) {
        if self.find_referenced_index(properties) != Some(index) {
            properties.shift_insert(0, "track".to_owned(), json!(self.get_name(index)));
        }
    }
}

/// Applies the consequences of the track edits between `old_level` and `draft`:
///
/// - A track whose curve type changed has its control points converted to keep its shape.
/// - Entries keep their horizontal positions, and follow their track if it is renamed or is moved
///   as a whole.
/// - Entries on a deleted track are removed.
///
/// Returns the resulting level, its tracks, and the index in `draft` of each remaining entry.
pub(super) fn propagate_track_edits(
    old_level: &RawLevel,
    old_tracks: &TrackList,
    draft: &RawLevel,
) -> (RawLevel, TrackList, Vec<usize>) {
    let (mut raw_level, old_track_entries) =
        (draft.clone(), Vec::from_iter(old_level.iter_kind("track")));
    for entry in raw_level.entries.iter_mut().filter(|entry| entry.kind == "track") {
        let old_entry = entry
            .original_index
            .map(|index| old_track_entries[index])
            .filter(|old_entry| old_entry.get_control_points() == entry.get_control_points());
        match old_entry.map(|old_entry| [old_entry, &*entry].map(RawEntry::is_bezier)) {
            Some([false, true]) => entry.set_control_points(convert_catmull_rom_to_bezier(
                &entry.get_control_points(),
                entry.is_closed(),
            )),
            Some([true, false]) => {
                entry.set_control_points(entry.get_control_points().into_iter().step_by(3))
            }
            // A Bezier track that changed from closed to open needs an explicit final anchor.
            Some([true, true])
                if !entry.is_closed()
                    && entry.get_control_points().len().is_multiple_of(3)
                    && old_entry.is_some_and(RawEntry::is_closed) =>
            {
                entry.set_control_points(
                    entry
                        .get_control_points()
                        .into_iter()
                        .chain(entry.get_control_points().first().copied()),
                );
            }
            _ => {}
        }
        // Revert a rename if another track has the new name, because this track's entries would
        // then refer to that track.
        let is_taken = |name: &str| {
            old_tracks.iter_names().enumerate().any(|(index, track_name)| {
                Some(index) != entry.original_index && track_name.eq_ignore_ascii_case(name.trim())
            })
        };
        if let Some(original_index) =
            entry.original_index.filter(|_| entry.get_string("name").is_some_and(is_taken))
        {
            entry.set_property(
                "name",
                old_track_entries[original_index].properties.get("name").cloned(),
            );
        }
    }
    let (new_tracks, new_track_entries) = (
        TrackList::from_raw_level(&raw_level),
        Vec::from_iter(raw_level.iter_kind("track").cloned()),
    );
    // Returns `false` if the referenced track was deleted.
    let update_reference = |(properties, distance_keys): (&mut PropertyMap, &[&str])| {
        let Some(old_index) = old_tracks.find_referenced_index(properties) else { return true };
        let Some(new_index) =
            new_track_entries.iter().position(|entry| entry.original_index == Some(old_index))
        else {
            return false;
        };
        new_tracks.set_reference(properties, new_index);
        if let Some((old_track, new_track)) =
            old_tracks.get(old_index).zip(new_tracks.get(new_index)).filter(|_| {
                !new_track_entries[new_index].has_same_shape_as(old_track_entries[old_index])
            })
        {
            for &key in distance_keys {
                // The player's `at` key is optional and defaults to 0.
                let default_distance =
                    (key == "at" && !properties.contains_key("from")).then_some(0.0);
                let Some(distance) = properties.get(key).map_or(default_distance, Value::as_f64)
                else {
                    continue;
                };
                // `distance` shifts by about the change in track length. Add a margin of 20 m.
                let new_distance = project_onto_track(
                    new_track,
                    old_track.get_frame(distance).position,
                    distance,
                    (new_track.length() - old_track.length()).abs() + 20.0,
                );
                // Leave the key unchanged if the difference is only rounding.
                if (new_distance - distance).abs() > 0.002 {
                    properties.insert(key.to_owned(), meters_to_json(new_distance));
                }
            }
        }
        true
    };
    let (mut draft_indices, mut index) = (Vec::new(), 0);
    raw_level.entries.retain_mut(|entry| {
        let is_retained = entry.get_track_references().into_iter().all(update_reference);
        draft_indices.extend(is_retained.then_some(index));
        index += 1;
        is_retained
    });
    (raw_level, new_tracks, draft_indices)
}
