//! Drag handles: the world positions at which an entry can be grabbed, and how dragging them
//! changes its properties.

use glam::{DQuat, DVec3};
use serde_json::{Value, json};
use teeter_shell::egui;

use super::offsets::OffsetFrame;
use super::raw_level::{PropertyMap, RawEntry, meters_to_json, vector_to_json};
use super::schema::{self, LevelSchema, PlacementKind};
use super::tracks::{TrackList, project_onto_track};
use crate::gizmo::{OrientedBox, snap_to_grid, to_euler_degrees};

/// A point at which an entry can be dragged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum DragHandle {
    /// Moves the whole entry.
    Whole,
    /// The endpoint stored under this key: `from` or `to`.
    Endpoint(&'static str),
    /// The track's control point with this index.
    ControlPoint(usize),
    /// A point of a path, with this index in [`RawEntry::list_offsets`].
    PathPoint(usize),
    /// A pivot, or any other offset key that is not a list, with this index in
    /// [`RawEntry::list_offsets`].
    Pivot(usize),
}

impl DragHandle {
    /// Returns the offset from the handle's projected position to where it is drawn and grabbed, in
    /// screen points. A pivot is offset because it is often at the entry's center, where it would
    /// cover the [`Self::Whole`] handle.
    pub fn get_screen_offset(self) -> egui::Vec2 {
        egui::Vec2::splat(if matches!(self, Self::Pivot(_)) { -24.0 } else { 0.0 })
    }
}

/// The destination of a drag or a placement, derived from the pointer's position.
#[derive(Clone, Copy)]
pub(super) struct DragTarget {
    /// The track that is nearest to the pointer on screen.
    pub track_index: usize,
    /// The distance along that track, in meters.
    pub distance: f64,
    /// The pointer's position in world space.
    pub point: DVec3,
    /// The snap increment, in meters.
    pub grid_step: f64,
}

const ENDPOINT_KEYS: [&str; 2] = ["from", "to"];
/// The length of a new track range, in meters.
const DEFAULT_RANGE_LENGTH: f64 = 3.0;
/// Dragging an endpoint cannot make a track range shorter than this, in meters.
const MIN_RANGE_LENGTH: f64 = 0.1;

fn get_number_or_zero(properties: &PropertyMap, key: &str) -> f64 {
    properties.get(key).and_then(Value::as_f64).unwrap_or_default()
}

/// Returns the world position given by the `track`, `at` and `height` keys.
fn get_world_position(properties: &PropertyMap, tracks: &TrackList) -> Option<DVec3> {
    Some(
        tracks
            .get(tracks.find_referenced_index(properties)?)?
            .get_frame(get_number_or_zero(properties, "at"))
            .position
            + DVec3::Y * get_number_or_zero(properties, "height"),
    )
}

impl DragTarget {
    /// Returns the target's distance plus `offset`, snapped to the grid and wrapped or clamped to
    /// the track.
    fn get_snapped_distance(&self, tracks: &TrackList, offset: f64) -> f64 {
        let distance = snap_to_grid(self.distance + offset, Some(self.grid_step));
        tracks.get(self.track_index).map_or(distance, |track| track.wrap_or_clamp(distance))
    }

    /// Sets the `track` and `at` keys to this target.
    fn write_track_position(&self, properties: &mut PropertyMap, tracks: &TrackList) {
        tracks.set_reference(properties, self.track_index);
        properties.insert("at".to_owned(), meters_to_json(self.get_snapped_distance(tracks, 0.0)));
    }
}

impl RawEntry {
    /// Returns the position and rotation of the track frame at the entry's `at` distance, if it has
    /// one.
    fn get_track_pose(&self, tracks: &TrackList) -> Option<(DVec3, DQuat)> {
        let frame = tracks
            .get(tracks.find_referenced_index(&self.properties)?)?
            .get_frame(self.get_number("at")?);
        Some((frame.position, frame.rotation()))
    }

    /// Returns the track index and the start and end distances of a [`PlacementKind::Range`] entry.
    /// For a range that wraps around a closed track, the end exceeds the track's length.
    pub fn get_track_range(&self, tracks: &TrackList) -> Option<(usize, [f64; 2])> {
        let index = tracks
            .find_referenced_index(&self.properties)
            .filter(|_| self.schema.get_placement_kind(&self.kind) == PlacementKind::Range)?;
        let ([from, to], track) = (
            ENDPOINT_KEYS.map(|key| get_number_or_zero(&self.properties, key)),
            tracks.get(index)?,
        );
        Some((index, [from, if to < from && track.is_closed() { to + track.length() } else { to }]))
    }

    /// Returns each of the entry's handles with its world position.
    pub fn get_handles(&self, tracks: &TrackList) -> Vec<(DragHandle, DVec3)> {
        match self.schema.get_placement_kind(&self.kind) {
            PlacementKind::Unpositioned => Vec::new(),
            PlacementKind::Curve => {
                (0..).map(DragHandle::ControlPoint).zip(self.get_control_points()).collect()
            }
            PlacementKind::Point => Vec::from_iter(
                get_world_position(&self.properties, tracks)
                    .map(|position| (DragHandle::Whole, position)),
            ),
            PlacementKind::Pose => self.get_offset_frame(tracks).map_or_else(Vec::new, |frame| {
                let offset_handles =
                    self.list_offsets().into_iter().enumerate().map(|(index, key)| {
                        let create_handle = if key.point_index.is_some() {
                            DragHandle::PathPoint
                        } else {
                            DragHandle::Pivot
                        };
                        (create_handle(index), frame.to_world(key.offset))
                    });
                [(DragHandle::Whole, frame.origin)].into_iter().chain(offset_handles).collect()
            }),
            PlacementKind::Endpoints => ENDPOINT_KEYS
                .into_iter()
                .filter_map(|key| {
                    Some((
                        DragHandle::Endpoint(key),
                        get_world_position(self.properties.get(key)?.as_object()?, tracks)?,
                    ))
                })
                .collect(),
            PlacementKind::Range => {
                let handle_distances = self.get_track_range(tracks).into_iter().flat_map(
                    |(track_index, [from, to])| {
                        [
                            (DragHandle::Whole, from.midpoint(to)),
                            (DragHandle::Endpoint("from"), from),
                            (DragHandle::Endpoint("to"), to),
                        ]
                        .map(|handle_distance| (track_index, handle_distance))
                    },
                );
                handle_distances
                    .filter_map(|(track_index, (handle, distance))| {
                        Some((handle, tracks.get(track_index)?.get_frame(distance).position))
                    })
                    .collect()
            }
        }
    }

    /// Returns the entry's position and the axes of its offsets, if its kind has a pose.
    pub fn get_offset_frame(&self, tracks: &TrackList) -> Option<OffsetFrame> {
        let absolute_pose = self.get_vector("position").map(|position| (position, DQuat::IDENTITY));
        let (base_position, rotation) = absolute_pose
            .or(self.get_track_pose(tracks))
            .filter(|_| self.schema.get_placement_kind(&self.kind) == PlacementKind::Pose)?;
        let origin = base_position + rotation * self.get_vector("offset").unwrap_or_default();
        Some(OffsetFrame { origin, rotation })
    }

    /// Returns the `size` key or its default. A kind without that key gets a 1 m cube, which gives
    /// its gizmo a box to transform.
    fn get_size(&self) -> DVec3 {
        let default = &self.schema.get_entry_schema(&self.kind)["properties"]["size"]["default"];
        self.get_vector("size").or(super::raw_level::json_to_vector(default)).unwrap_or(DVec3::ONE)
    }

    /// Returns the entry's box in world space, if its kind has a pose.
    pub fn get_world_box(&self, tracks: &TrackList) -> Option<OrientedBox> {
        let frame = self.get_offset_frame(tracks)?;
        // The `rotation` key is relative to the track frame, whose rotation is applied below.
        let locally_rotated_box = OrientedBox {
            position: frame.origin,
            rotation: self.get_vector("rotation").unwrap_or_default(),
            size: self.get_size(),
        };
        Some(OrientedBox {
            rotation: to_euler_degrees(frame.rotation * locally_rotated_box.get_orientation()),
            ..locally_rotated_box
        })
    }

    /// Removes a path point unless it is the path's only one, or resets a pivot to its default.
    /// Returns the handle to select next.
    pub fn remove_path_point_or_pivot(&mut self, handle: DragHandle) -> DragHandle {
        let (DragHandle::PathPoint(index) | DragHandle::Pivot(index)) = handle else {
            return handle;
        };
        let offsets = self.list_offsets();
        let Some(key) = offsets.get(index) else { return handle };
        if offsets.iter().filter(|other| other.pointer == key.pointer).count() > 1 {
            let point_index = key.point_index.unwrap_or_default();
            self.set_at_pointer(&format!("{}/{point_index}", key.pointer), None);
            return DragHandle::PathPoint(index - usize::from(point_index > 0));
        }
        if key.point_index.is_none() {
            self.set_at_pointer(&key.pointer, None);
        }
        handle
    }

    /// Applies a gizmo drag from `old` to `new`. The boxes differ in only one of position, rotation
    /// and size.
    pub fn apply_box_change(
        &mut self,
        tracks: &TrackList,
        [old, new]: [OrientedBox; 2],
        grid_step: f64,
    ) {
        if new.position != old.position {
            self.set_world_position(tracks, new.position, grid_step);
        } else if new.rotation != old.rotation {
            let base_rotation =
                self.get_track_pose(tracks).map_or(DQuat::IDENTITY, |(_, rotation)| rotation);
            self.set_property(
                "rotation",
                vector_to_json(to_euler_degrees(base_rotation.inverse() * new.get_orientation())),
            );
        } else if new.size != old.size
            && self.schema.get_entry_schema(&self.kind)["properties"]["size"].is_object()
        {
            self.set_property("size", vector_to_json(new.size));
        }
    }

    /// Moves an entry that has a pose to `point`. A track-relative entry stays track-relative: its
    /// `at` and `offset` keys are updated instead of `position`.
    fn set_world_position(&mut self, tracks: &TrackList, point: DVec3, grid_step: f64) {
        let snap = |value: f64| snap_to_grid(value, Some(grid_step));
        let Some((track, old_distance)) = tracks
            .find_referenced_index(&self.properties)
            .and_then(|index| tracks.get(index))
            .zip(self.get_number("at"))
        else {
            return self.set_property("position", vector_to_json(point.map(snap)));
        };
        // The search radius along the track is twice the straight-line distance to `point` plus
        // 2 m, which allows for curves.
        let distance = track.wrap_or_clamp(snap(project_onto_track(
            track,
            point,
            old_distance,
            track.get_frame(old_distance).position.distance(point) * 2.0 + 2.0,
        )));
        let frame = track.get_frame(distance);
        let offset = (frame.rotation().inverse() * (point - frame.position))
            .map(|coordinate| if coordinate.abs() < grid_step { 0.0 } else { snap(coordinate) });
        self.set_property("at", meters_to_json(distance));
        self.set_property("offset", (offset != DVec3::ZERO).then(|| vector_to_json(offset)));
    }

    /// Moves `handle` to `target`, and updates the entry's properties to match.
    pub fn drag_handle(&mut self, handle: DragHandle, tracks: &TrackList, target: DragTarget) {
        match (self.schema.get_placement_kind(&self.kind), handle) {
            (_, DragHandle::ControlPoint(index)) => self.move_control_point(
                index,
                target.point.map(|coordinate| snap_to_grid(coordinate, Some(target.grid_step))),
            ),
            (PlacementKind::Pose, _) => {
                self.set_world_position(tracks, target.point, target.grid_step)
            }
            (PlacementKind::Endpoints, DragHandle::Endpoint(key)) => self
                .properties
                .get_mut(key)
                .and_then(Value::as_object_mut)
                .into_iter()
                .for_each(|properties| target.write_track_position(properties, tracks)),
            (PlacementKind::Range, DragHandle::Endpoint(key)) => {
                let [from, to] = ENDPOINT_KEYS.map(|key| get_number_or_zero(&self.properties, key));
                let distance = target.get_snapped_distance(tracks, 0.0);
                let is_closed =
                    tracks.get(target.track_index).is_some_and(teeter_core::Track::is_closed);
                self.set_property(
                    key,
                    meters_to_json(match key {
                        _ if is_closed => distance,
                        "from" => distance.min(to - MIN_RANGE_LENGTH),
                        _ => distance.max(from + MIN_RANGE_LENGTH),
                    }),
                );
            }
            (PlacementKind::Range, _) => {
                let length = self.get_track_range(tracks).map_or(0.0, |(_, [from, to])| to - from);
                let Some(track) = tracks.get(target.track_index) else { return };
                let length =
                    if length > 0.0 { length } else { DEFAULT_RANGE_LENGTH }.min(track.length());
                let from = target
                    .get_snapped_distance(tracks, -length / 2.0)
                    .min(if track.is_closed() { f64::MAX } else { track.length() - length });
                tracks.set_reference(&mut self.properties, target.track_index);
                self.set_property("from", meters_to_json(from));
                self.set_property("to", meters_to_json(track.wrap_or_clamp(from + length)));
            }
            _ => target.write_track_position(&mut self.properties, tracks),
        }
    }

    /// Creates an entry of `kind` at `target`, with an initial value for each required key.
    pub fn new(
        kind: &str,
        schema: &LevelSchema,
        tracks: &TrackList,
        target: Option<DragTarget>,
    ) -> Self {
        /// A new entry with a pose snaps to the ground if it is within this many meters of it.
        const GROUND_SNAP_TOLERANCE: f64 = 0.5;
        let mut entry = Self {
            kind: kind.to_owned(),
            schema: schema.clone(),
            properties: PropertyMap::new(),
            original_index: None,
            source_text: None,
            loaded_motion: Default::default(),
        };
        match (schema.get_placement_kind(kind), target) {
            (PlacementKind::Curve | PlacementKind::Unpositioned, _) | (_, None) => {}
            (PlacementKind::Endpoints, Some(target)) => {
                // Put the second endpoint 5 m ahead, or 5 m behind near the end of the track.
                let second_offset =
                    if target.get_snapped_distance(tracks, 5.0) > target.distance + 4.0 {
                        5.0
                    } else {
                        -5.0
                    };
                for (key, offset) in ENDPOINT_KEYS.into_iter().zip([0.0, second_offset]) {
                    entry.set_property(key, json!({}));
                    entry.drag_handle(
                        DragHandle::Endpoint(key),
                        tracks,
                        DragTarget { distance: target.distance + offset, ..target },
                    );
                }
            }
            (PlacementKind::Pose, Some(target)) => {
                target.write_track_position(&mut entry.properties, tracks);
                entry.set_world_position(tracks, target.point, target.grid_step);
                let height = entry.get_vector("offset").unwrap_or_default().y;
                entry.set_property(
                    "offset",
                    (height.abs() > GROUND_SNAP_TOLERANCE)
                        .then(|| vector_to_json(DVec3::Y * height)),
                );
            }
            (_, Some(target)) => entry.drag_handle(DragHandle::Whole, tracks, target),
        }
        for (key, value) in schema::get_required_properties(schema.get_entry_schema(kind)) {
            entry.properties.entry(key).or_insert(value);
        }
        entry
    }
}
