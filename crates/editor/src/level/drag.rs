//! Pointer drags in the viewport, and the conversions from screen positions that they need.

use glam::DVec3;
use teeter_core::Track;
use teeter_shell::egui::{self, Pos2};

use super::group_movement::move_group_with_handle;
use super::handles::{DragHandle, DragTarget};
use super::offsets::OffsetFrame;
use super::raw_level::RawEntry;
use super::schema::PlacementKind;
use super::tracks::{TrackList, find_min_cost_distance};
use crate::camera::ViewportProjection;
use crate::gizmo::{Gizmo, GizmoHandle, snap_to_grid};

/// The maximum distance from the pointer at which a handle or curve can be picked, in screen
/// points.
pub(super) const PICK_RADIUS: f32 = 11.0;
/// The grid step with snapping off, in meters.
pub(super) const FINE_GRID_STEP: f64 = 0.05;
/// The grid step with snapping on, in meters.
pub(super) const SNAP_GRID_STEP: f64 = 0.5;

pub(super) struct ActiveDrag {
    /// The index of the grabbed entry in the draft (the level with its uncommitted edits).
    pub entry_index: usize,
    /// The draft index of each selected entry, and that entry as it was when the drag began.
    pub original_entries: Vec<(usize, RawEntry)>,
    pub start_screen_position: Pos2,
    pub source: DragSource,
}

/// What the pointer grabbed.
#[derive(Clone, Copy)]
#[expect(clippy::large_enum_variant, reason = "at most one value exists at a time")]
pub(super) enum DragSource {
    /// One of the entry's handles, and its world position when the drag began.
    Handle(DragHandle, DVec3),
    /// A handle of the gizmo, and the index of the control point that the gizmo is on, if any.
    Gizmo(Gizmo, GizmoHandle, Option<usize>),
}

/// Returns the screen distance from `screen_position` to `point`, or a very large value if `point`
/// is behind the camera.
pub(super) fn get_screen_distance(
    projection: &ViewportProjection,
    screen_position: Pos2,
    point: DVec3,
) -> f32 {
    projection.project(point).map_or(1e6, |position| position.distance(screen_position))
}

/// Intersects the pointer's ray with the axis-aligned plane through `plane_point` that faces the
/// camera most directly.
pub(super) fn intersect_facing_plane(
    projection: &ViewportProjection,
    screen_position: Pos2,
    plane_point: DVec3,
) -> Option<DVec3> {
    projection.intersect_plane(
        screen_position,
        plane_point,
        DVec3::AXES[projection.get_view_direction().abs().max_position()],
    )
}

/// Returns the offset in `frame` that is under `screen_position`, snapped to `grid_step`. It equals
/// `old_offset` on the axis of `frame` that points most nearly at the camera.
pub(super) fn pick_offset(
    projection: &ViewportProjection,
    screen_position: Pos2,
    frame: OffsetFrame,
    old_offset: DVec3,
    grid_step: f64,
) -> Option<DVec3> {
    let axis = (frame.rotation.inverse() * projection.get_view_direction()).abs().max_position();
    let point = projection.intersect_plane(
        screen_position,
        frame.to_world(old_offset),
        frame.rotation * DVec3::AXES[axis],
    )?;
    let mut offset =
        frame.to_offset(point).map(|coordinate| snap_to_grid(coordinate, Some(grid_step)));
    offset[axis] = old_offset[axis];
    Some(offset)
}

/// Returns the track position nearest to the pointer on screen, and the point where the
/// pointer's ray hits the track's vertical plane there. `required_track_index` restricts the search
/// to one track.
pub(super) fn find_drag_target(
    tracks: &TrackList,
    projection: &ViewportProjection,
    screen_position: Pos2,
    required_track_index: Option<usize>,
    grid_step: f64,
) -> Option<DragTarget> {
    let eye = projection.camera.eye.as_dvec3();
    // Vertical screen distance counts less than horizontal, so that pointing above a track
    // selects it. The depth term favors the track in front.
    let get_cost = |point: DVec3| {
        let screen_offset = projection
            .project(point)
            .map_or(egui::Vec2::splat(1e6), |position| position - screen_position);
        f64::from(screen_offset.x.hypot(screen_offset.y * 0.2)) + 0.02 * point.distance(eye)
    };
    let find_nearest_on_track = |(index, track): (usize, &Track)| {
        let distance = find_min_cost_distance(
            track,
            track.length() / 2.0,
            track.length() / 2.0,
            |_, point| get_cost(point),
        );
        (index, distance, track.get_frame(distance))
    };
    let candidate_tracks = (0..tracks.get_count())
        .filter(|&index| {
            required_track_index.is_none_or(|required_track_index| index == required_track_index)
        })
        .filter_map(|index| Some((index, tracks.get(index)?)));
    let (track_index, distance, frame) =
        candidate_tracks.map(find_nearest_on_track).min_by(|(.., left), (.., right)| {
            get_cost(left.position).total_cmp(&get_cost(right.position))
        })?;
    Some(DragTarget {
        track_index,
        distance,
        grid_step,
        point: projection
            .intersect_plane(screen_position, frame.position, frame.side())
            .unwrap_or(frame.position),
    })
}

impl ActiveDrag {
    /// Returns each selected entry, with its index, as it would be with the pointer at
    /// `pointer_position`. `tracks` are the level's tracks from before the drag.
    pub fn move_selection(
        &self,
        tracks: &TrackList,
        projection: &ViewportProjection,
        pointer_position: Pos2,
        grid_step: f64,
    ) -> Option<Vec<(usize, RawEntry)>> {
        let (_, original_entry) =
            self.original_entries.iter().find(|(index, _)| *index == self.entry_index)?;
        let moved_entry = self.move_entry(
            original_entry.clone(),
            tracks,
            projection,
            pointer_position,
            grid_step,
        )?;
        // The other entries follow only if two or more are selected, and one is dragged by a handle.
        let (DragSource::Handle(handle, _), [_, _, ..]) = (self.source, &self.original_entries[..])
        else {
            return Some(vec![(self.entry_index, moved_entry)]);
        };
        let (indices, mut entries): (Vec<_>, Vec<_>) =
            self.original_entries.iter().cloned().unzip();
        let moved_track_indices = entries
            .iter()
            .filter(|entry| entry.kind == "track")
            .filter_map(|entry| entry.original_index);
        let moved_track_indices = Vec::from_iter(moved_track_indices);
        move_group_with_handle(
            &mut entries,
            [original_entry, &moved_entry],
            handle,
            tracks,
            &moved_track_indices,
        )?;
        Some(indices.into_iter().zip(entries).collect())
    }

    fn move_entry(
        &self,
        mut entry: RawEntry,
        tracks: &TrackList,
        projection: &ViewportProjection,
        pointer_position: Pos2,
        grid_step: f64,
    ) -> Option<RawEntry> {
        let (handle, point) = match self.source {
            DragSource::Handle(handle, point) => (handle, point),
            DragSource::Gizmo(gizmo, handle, point_index) => {
                let snap_step = (grid_step == SNAP_GRID_STEP).then_some(grid_step);
                let new_box = gizmo.apply_drag(
                    handle,
                    [self.start_screen_position, pointer_position],
                    snap_step,
                )?;
                match point_index {
                    Some(point_index) => entry.move_control_point(point_index, new_box.position),
                    None => entry.apply_box_change(tracks, [gizmo.target, new_box], FINE_GRID_STEP),
                }
                return Some(entry);
            }
        };
        let screen_position =
            projection.project(point)? + (pointer_position - self.start_screen_position);
        if let DragHandle::PathPoint(index) | DragHandle::Pivot(index) = handle {
            let frame = entry.get_offset_frame(tracks)?;
            entry.set_offset(
                index,
                pick_offset(projection, screen_position, frame, frame.to_offset(point), grid_step)?,
            );
            return Some(entry);
        }
        // Poses and control points use only the target's `point`, so its track position is a
        // placeholder.
        let create_point_only_target =
            |point| DragTarget { track_index: 0, distance: 0.0, point, grid_step };
        let (placement_kind, track_index) = (
            entry.schema.get_placement_kind(&entry.kind),
            tracks.find_referenced_index(&entry.properties),
        );
        let target = match (
            placement_kind,
            track_index.and_then(|index| tracks.get(index)).zip(entry.get_number("at")),
        ) {
            (PlacementKind::Pose, Some((track, distance))) => {
                create_point_only_target(projection.intersect_plane(
                    screen_position,
                    point,
                    track.get_frame(distance).side(),
                )?)
            }
            (PlacementKind::Pose | PlacementKind::Curve, _) => create_point_only_target(
                intersect_facing_plane(projection, screen_position, point)?,
            ),
            _ => {
                let required_track_index = track_index.filter(|_| {
                    placement_kind == PlacementKind::Range && handle != DragHandle::Whole
                });
                find_drag_target(
                    tracks,
                    projection,
                    screen_position,
                    required_track_index,
                    grid_step,
                )?
            }
        };
        entry.drag_handle(handle, tracks, target);
        Some(entry)
    }
}
