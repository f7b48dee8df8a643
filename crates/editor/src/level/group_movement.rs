//! Moves several entries (top-level tables of a level file) as one rigid group.

use glam::DVec3;
use serde_json::Value;

use super::handles::DragHandle;
use super::raw_level::{RawEntry, meters_to_json, vector_to_json};
use super::schema::PlacementKind;
use super::tracks::TrackList;

/// A smaller vertical drag is ignored, so that a group stays on the ground. In meters.
const MIN_HEIGHT_CHANGE: f64 = 0.3;

/// Returns the track index and distance of each position along a valid track in `entries`.
pub(super) fn collect_track_positions(
    entries: &mut [RawEntry],
    tracks: &TrackList,
) -> Vec<(usize, f64)> {
    let mut positions = Vec::new();
    for (properties, keys) in entries.iter_mut().flat_map(RawEntry::get_track_references) {
        let index =
            tracks.find_referenced_index(properties).filter(|&index| tracks.get(index).is_some());
        let distances =
            Vec::from_iter(keys.iter().filter_map(|key| properties.get(*key)?.as_f64()));
        // The player's `at` key is optional and defaults to 0.
        let distances = if distances.is_empty() { vec![0.0] } else { distances };
        positions.extend(distances.into_iter().filter_map(|distance| Some((index?, distance))));
    }
    positions
}

/// Moves `entries` along their tracks by `distance`, clamped so that they all stay on their
/// tracks, and returns how far they moved. If they do not fit, returns `None` and moves nothing.
pub(super) fn shift_along_tracks(
    entries: &mut [RawEntry],
    tracks: &TrackList,
    distance: f64,
) -> Option<f64> {
    let (mut min, mut max) = (f64::MIN, f64::MAX);
    for (index, position) in collect_track_positions(entries, tracks) {
        if let Some(track) = tracks.get(index).filter(|track| !track.is_closed()) {
            (min, max) = (min.max(-position), max.min(track.length() - position));
        }
    }
    // Distances are rounded to the millimeter, so one may be slightly beyond the end.
    let distance = (min <= max + 1e-3).then(|| distance.min(max).max(min))?;
    for (properties, keys) in entries.iter_mut().flat_map(RawEntry::get_track_references) {
        let Some(track) =
            tracks.find_referenced_index(properties).and_then(|index| tracks.get(index))
        else {
            continue;
        };
        if distance != 0.0 && !keys.iter().any(|key| properties.contains_key(*key)) {
            properties.insert("at".to_owned(), 0.into());
        }
        for (_, value) in properties.iter_mut().filter(|(key, _)| keys.contains(&key.as_str())) {
            if let Some(position) = value.as_f64() {
                *value = meters_to_json(track.wrap_or_clamp(position + distance));
            }
        }
    }
    Some(distance)
}

/// Moves the tracks, and the entries that have an absolute position.
pub(super) fn translate_in_world(entries: &mut [RawEntry], displacement: DVec3) {
    for entry in entries.iter_mut().filter(|_| displacement != DVec3::ZERO) {
        if entry.kind == "track" {
            entry.set_control_points(
                entry.get_control_points().into_iter().map(|point| point + displacement),
            );
        } else if let Some(position) = entry.get_vector("position") {
            entry.set_property("position", vector_to_json(position + displacement));
        }
    }
}

/// Adds `height`, in meters, to each entry on a valid track that has a pose or a `height` key.
/// Other entries always lie on the ground.
fn raise_above_tracks(entries: &mut [RawEntry], tracks: &TrackList, height: f64) {
    for entry in entries {
        let has_pose = entry.schema.get_placement_kind(&entry.kind) == PlacementKind::Pose;
        let offset = entry.get_vector("offset").unwrap_or_default() + DVec3::Y * height;
        for (properties, _) in entry.get_track_references() {
            if tracks
                .find_referenced_index(properties)
                .and_then(|index| tracks.get(index))
                .is_none()
            {
                continue;
            }
            if has_pose {
                properties.insert("offset".to_owned(), vector_to_json(offset));
            } else if let Some(old_height) = properties.get("height").and_then(Value::as_f64) {
                properties
                    .insert("height".to_owned(), meters_to_json((old_height + height).max(0.0)));
            }
        }
    }
}

/// Applies the drag of one entry to all of `entries`. `dragged_entry_states` holds that entry
/// before and after its `handle` was dragged. `moved_track_indices` are the tracks that are
/// themselves among `entries`. An entry on such a track moves with the track, so it keeps its
/// distance along it.
pub(super) fn move_group_with_handle(
    entries: &mut [RawEntry],
    dragged_entry_states: [&RawEntry; 2],
    handle: DragHandle,
    tracks: &TrackList,
    moved_track_indices: &[usize],
) -> Option<()> {
    let mut stationary_tracks = tracks.clone();
    moved_track_indices.iter().for_each(|&index| stationary_tracks.remove_curve(index));
    let [old_point, new_point] = dragged_entry_states.map(|entry| {
        entry
            .get_handles(tracks)
            .into_iter()
            .find(|&(candidate, _)| candidate == handle)
            .map(|(_, point)| point)
    });
    let displacement = new_point? - old_point?;
    let [old_position, new_position] = dragged_entry_states.map(|entry| {
        let positions = collect_track_positions(&mut [entry.clone()], &stationary_tracks);
        // `positions` is in the order of the keys, and `to` may precede `from` in the file.
        let to_index = entry
            .properties
            .keys()
            .filter(|key| ["from", "to"].contains(&key.as_str()))
            .position(|key| key == "to");
        let index = match handle {
            DragHandle::Endpoint("to") => to_index?,
            DragHandle::Endpoint(_) => 1 - to_index?,
            _ => 0,
        };
        positions.get(index).copied()
    });
    let positions = collect_track_positions(entries, &stationary_tracks);
    let Some(&(first_track_index, first_distance)) = old_position.as_ref().or(positions.first())
    else {
        translate_in_world(entries, displacement);
        return Some(());
    };
    let first_frame = tracks.get(first_track_index)?.get_frame(first_distance);
    let (requested_distance, height, final_track_index) = match old_position.zip(new_position) {
        Some(((old_track_index, old_distance), (new_track_index, new_distance))) => {
            // A group changes track only if all of it is on one track.
            let can_change_track = positions.iter().all(|&(index, _)| index == old_track_index);
            if new_track_index != old_track_index && can_change_track {
                for (properties, _) in entries.iter_mut().flat_map(RawEntry::get_track_references) {
                    if tracks.find_referenced_index(properties) == Some(old_track_index) {
                        tracks.set_reference(properties, new_track_index);
                    }
                }
            }
            let [old_height, new_height] =
                dragged_entry_states.map(|entry| entry.get_vector("offset").unwrap_or_default().y);
            let distance = match new_track_index == old_track_index || can_change_track {
                true => new_distance - old_distance,
                false => displacement.dot(first_frame.rotation() * DVec3::X),
            };
            (
                distance,
                new_height - old_height,
                if can_change_track { new_track_index } else { old_track_index },
            )
        }
        None => {
            (displacement.dot(first_frame.rotation() * DVec3::X), displacement.y, first_track_index)
        }
    };
    let height = if height.abs() < MIN_HEIGHT_CHANGE { 0.0 } else { height };
    let distance = shift_along_tracks(entries, &stationary_tracks, requested_distance)?;
    if height != 0.0 {
        raise_above_tracks(entries, &stationary_tracks, height);
    }
    let displacement = tracks.get(final_track_index)?.get_frame(first_distance + distance).position
        - first_frame.position;
    translate_in_world(entries, displacement + DVec3::Y * height);
    Some(())
}
