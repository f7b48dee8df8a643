//! Handles a click that adds a point to a track or to a platform's path, or that starts a new track.

use glam::DVec3;
use serde_json::json;
use teeter_shell::egui::Pos2;

use super::drag::{PICK_RADIUS, get_screen_distance, intersect_facing_plane, pick_offset};
use super::names::reserve_unused_name;
use super::raw_level::RawEntry;
use super::{LevelEditor, PointerMode};
use crate::camera::ViewportProjection;
use crate::gizmo::snap_to_grid;

/// A new track starts this many meters further from the viewer for each existing track.
const NEW_TRACK_Z_SPACING: f64 = 5.0;

/// A click in the viewport.
#[derive(Clone, Copy)]
pub(super) struct ViewportClick<'a> {
    pub projection: &'a ViewportProjection,
    pub position: Pos2,
    pub grid_step: f64,
}

impl ViewportClick<'_> {
    fn get_screen_distance(self, point: DVec3) -> f32 {
        get_screen_distance(self.projection, self.position, point)
    }

    /// Returns the clicked point at the depth of `plane_point`, snapped to the grid.
    fn get_snapped_point(self, plane_point: DVec3) -> Option<DVec3> {
        let point = intersect_facing_plane(self.projection, self.position, plane_point)?;
        Some(point.map(|coordinate| snap_to_grid(coordinate, Some(self.grid_step))))
    }

    /// Adds a control point to the track `entry`. A click on the curve inserts a point on the
    /// curve. Any other click adds a point at the click: inserted into the horizontally nearest
    /// segment, or appended if the click is beyond an end of the track.
    fn add_control_point(self, entry: &mut RawEntry) -> Option<()> {
        /// The weight of vertical distance in the cost. It is small, so that it only breaks ties
        /// where the track passes over itself.
        const HEIGHT_WEIGHT: f64 = 0.02;
        let mut subdivided_entry = entry.clone();
        let index = subdivided_entry.insert_control_point(|point| self.get_screen_distance(point));
        if index.is_some_and(|index| {
            self.get_screen_distance(subdivided_entry.get_control_points()[index]) < PICK_RADIUS
        }) {
            *entry = subdivided_entry;
            return Some(());
        }
        let get_cost = |point: DVec3| {
            intersect_facing_plane(self.projection, self.position, point).map_or(
                f32::MAX,
                |clicked_point| {
                    let offset = clicked_point - point;
                    (offset.with_y(0.0).length() + HEIGHT_WEIGHT * offset.y.abs()) as f32
                },
            )
        };
        let (points, mut subdivided_entry) = (entry.get_control_points(), entry.clone());
        let ends = [*points.first()?, *points.last()?];
        let nearest_end = ends[usize::from(get_cost(ends[1]) < get_cost(ends[0]))];
        let inserted_point = subdivided_entry
            .insert_control_point(get_cost)
            .map(|index| (index, subdivided_entry.get_control_points()[index]));
        match inserted_point
            .filter(|&(_, point)| entry.is_closed() || get_cost(point) < get_cost(nearest_end))
        {
            Some((index, point)) => {
                subdivided_entry.move_control_point(index, self.get_snapped_point(point)?);
                *entry = subdivided_entry;
            }
            None => _ = entry.extend_track(self.get_snapped_point(nearest_end)?),
        }
        Some(())
    }
}

impl LevelEditor {
    /// Adds a point to the path of the entry at `index`. A click on the path inserts the point
    /// there, and any other click appends it.
    fn add_path_point(&mut self, index: usize, click: ViewportClick) -> Option<()> {
        let entry = &mut self.draft.entries[index];
        let (mut path, frame) = entry.get_path().zip(entry.get_offset_frame(&self.tracks))?;
        let samples = path
            .sample_curve()
            .into_iter()
            .map(|sample| (click.get_screen_distance(frame.to_world(sample.1)), sample));
        let nearest_sample = samples.min_by(|left, right| left.0.total_cmp(&right.0));
        let (previous_index, offset) = nearest_sample
            .filter(|&(distance, _)| distance < PICK_RADIUS)
            .map_or((path.points.len() - 1, *path.points.last()?), |(_, sample)| sample);
        let offset = pick_offset(click.projection, click.position, frame, offset, click.grid_step)?;
        path.points.insert(previous_index + 1, offset);
        entry.set_path(&path);
        Some(())
    }

    /// Handles a click in [`PointerMode::AddPoint`]. With no selection, the first click is stored,
    /// and the second creates a track from that `first_point`.
    pub(super) fn add_point(
        &mut self,
        first_point: Option<DVec3>,
        click: ViewportClick,
    ) -> Option<()> {
        match self.get_selected_index() {
            Some(index) if self.draft.entries[index].kind == "track" => {
                return click.add_control_point(&mut self.draft.entries[index]);
            }
            Some(index) => return self.add_path_point(index, click),
            None => {}
        }
        let z = -NEW_TRACK_Z_SPACING * self.tracks.get_count() as f64;
        let point = click.get_snapped_point(
            first_point.unwrap_or(self.orbit_camera.target.as_dvec3().with_z(z)),
        )?;
        self.mode = PointerMode::AddPoint(Some(point));
        let mut entry = RawEntry::new("track", &self.draft.schema, &self.tracks, None);
        // Order the points so that the track runs left to right on screen, whichever way it was
        // drawn.
        let mut endpoints = [first_point?, point];
        endpoints.sort_by(|left, right| {
            (*left - *right).dot(click.projection.camera.right.as_dvec3()).total_cmp(&0.0)
        });
        entry.set_control_points(endpoints);
        // Treat `lane` as used, so that every generated name has a number: `lane-2`, `lane-3`.
        let mut used_names =
            self.tracks.iter_names().map(str::to_lowercase).chain(["lane".to_owned()]).collect();
        entry.properties.shift_insert(
            0,
            "name".to_owned(),
            json!(reserve_unused_name(&mut used_names, "lane")),
        );
        self.selection = [self.draft.add_entry(entry)].into();
        Some(())
    }
}
