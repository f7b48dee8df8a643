//! Overlays drawn on top of the level preview: track curves, drag handles, signal wires, problem
//! markers and the solver's route.

use glam::DVec3;
use teeter_shell::egui::{self, Painter, Rect, Shape, vec2};
use teeter_shell::theme::{ACCENT, HAZARD, INK, PAPER, TEAL};

use super::LevelEditor;
use super::handles::DragHandle;
use super::palette::find_entry_label;
use crate::camera::ViewportProjection;
use crate::overlay_painting::{ROUTE_COLOR, draw_label, draw_polyline};

/// Returns the screen position of the first of `handles` that belongs to the entry at `index`.
fn find_entry_screen_position(
    handles: &[(usize, DragHandle, DVec3)],
    projection: &ViewportProjection,
    index: usize,
) -> Option<egui::Pos2> {
    projection.project(handles.iter().find(|&&(entry_index, ..)| entry_index == index)?.2)
}

impl LevelEditor {
    /// Returns the draft index, handle and world position of each handle that can be grabbed: every
    /// entry's `Whole` handle, both endpoints of a two-ended entry such as a teleporter, the points
    /// of each selected track, and all handles of an entry that is selected alone.
    pub(super) fn get_visible_handles(&self) -> Vec<(usize, DragHandle, DVec3)> {
        let get_entry_handles = |(entry, &index): (&super::raw_level::RawEntry, &usize)| {
            let is_visible = move |handle: &DragHandle| match handle {
                DragHandle::Whole => true,
                DragHandle::ControlPoint(_) => self.selection.contains(&index),
                _ => self.get_selected_index() == Some(index),
            };
            let has_endpoints = entry.schema.get_placement_kind(&entry.kind)
                == super::schema::PlacementKind::Endpoints;
            entry
                .get_handles(&self.tracks)
                .into_iter()
                .filter(move |(handle, _)| has_endpoints || is_visible(handle))
                .map(move |(handle, point)| (index, handle, point))
        };
        self.resolved_level
            .entries
            .iter()
            .zip(&self.draft_indices)
            .flat_map(get_entry_handles)
            .collect()
    }

    /// Draws the tracks, the motion path of each entry with a `travel` key, a wire from each
    /// signal's source to each of its readers, the last playtest's trail and the solver's route.
    pub(super) fn draw_overlays(&mut self, painter: &Painter, projection: &ViewportProjection) {
        let sample_track = |track_index: usize, [from, to]: [f64; 2]| {
            let track = self.tracks.get(track_index).into_iter().filter(move |_| from < to);
            track.flat_map(move |track| {
                track
                    .sample_distances(from, to, 2.0)
                    .into_iter()
                    .map(|distance| track.get_frame(distance).position)
            })
        };
        let (handles, entries) = (
            self.get_visible_handles(),
            Vec::from_iter(
                self.resolved_level.entries.iter().zip(self.draft_indices.iter().copied()),
            ),
        );
        let get_entry_position = |index| find_entry_screen_position(&handles, projection, index);
        // Track curves, and the selected track's tangent handles.
        for (track_index, &(entry, index)) in
            entries.iter().filter(|(entry, _)| entry.kind == "track").enumerate()
        {
            let (length, is_selected) = (
                self.tracks.get(track_index).map_or(0.0, |track| track.length()),
                self.selection.contains(&index),
            );
            draw_polyline(
                painter,
                projection,
                sample_track(track_index, [0.0, length]),
                if is_selected { 2.4 } else { 1.0 },
                if is_selected { ACCENT } else { PAPER },
            );
            let points = entry.get_control_points();
            (0..points.len()).filter(|_| is_selected).for_each(|point_index| {
                draw_polyline(
                    painter,
                    projection,
                    [points[point_index], points[entry.get_anchor_index(point_index)]],
                    1.0,
                    PAPER,
                )
            });
        }
        // Each entry's path, and the track range of each selected entry.
        for &(entry, index) in &entries {
            let is_selected = self.selection.contains(&index);
            if let Some((track_index, range)) =
                is_selected.then(|| entry.get_track_range(&self.tracks)).flatten()
            {
                draw_polyline(painter, projection, sample_track(track_index, range), 4.0, ACCENT);
            }
            if let Some((path, frame)) = entry
                .get_path()
                .and_then(|path| Some((path, entry.get_offset_frame(&self.tracks)?)))
            {
                let points = path
                    .sample_curve()
                    .into_iter()
                    .step_by(4)
                    .map(|(_, offset)| frame.to_world(offset));
                draw_polyline(
                    painter,
                    projection,
                    points,
                    if is_selected { 2.4 } else { 1.0 },
                    TEAL,
                );
            }
        }
        // Signal wires, each drawn as a parabola that sags 35 screen points at its middle.
        let subscribers: Vec<_> = entries
            .iter()
            .map(|&(entry, index)| (entry.get_input_signals(), index))
            .filter(|(input_signals, _)| !input_signals.is_empty())
            .collect();
        for (output_signals, source_index) in
            entries.iter().map(|&(entry, index)| (entry.get_output_signals(), index))
        {
            for (from, to) in subscribers
                .iter()
                .filter(|(input_signals, _)| !input_signals.is_disjoint(&output_signals))
                .filter_map(|&(_, target_index)| {
                    get_entry_position(source_index).zip(get_entry_position(target_index))
                })
            {
                let get_fraction = |step: u8| f32::from(step) / 24.0;
                let wire: Vec<_> = (0..=24)
                    .map(get_fraction)
                    .map(|fraction| {
                        from.lerp(to, fraction) + vec2(0.0, 140.0 * fraction * (1.0 - fraction))
                    })
                    .collect();
                painter.extend(
                    [(4.0, INK), (2.0, ACCENT)].map(|stroke| Shape::line(wire.clone(), stroke)),
                );
            }
        }
        self.trail.borrow_mut().draw(painter, projection);
        // The solver's route, with a cross where the solver got stuck.
        if let Some(report) =
            self.solve_monitor.as_mut().map(super::solve_monitor::SolveMonitor::poll_report)
        {
            let route = report.route.iter().map(|point| point + DVec3::Y * 0.6);
            draw_polyline(
                painter,
                projection,
                route.clone().step_by(2),
                2.5,
                if report.is_stuck { HAZARD } else { ROUTE_COLOR },
            );
            if let Some(end) = route
                .clone()
                .next_back()
                .filter(|_| report.is_stuck)
                .and_then(|point| projection.project(point))
            {
                teeter_shell::theme::paint_outlined_text(painter, end, "×", 48.0, HAZARD);
            }
        }
    }

    /// Draws the handles and the problem markers.
    pub(super) fn draw_handles(
        &self,
        painter: &Painter,
        projection: &ViewportProjection,
        hovered_handle: Option<(usize, DragHandle)>,
    ) {
        let handles = self.get_visible_handles();
        let get_entry_position = |index| find_entry_screen_position(&handles, projection, index);
        // Handles: a large circle for a whole entry, a small circle for a tangent handle, a square
        // for an anchor or endpoint, a diamond for a point of a path, and a pin for a pivot.
        for &(index, handle, point) in &handles {
            let Some(screen_position) = projection
                .project(point)
                .filter(|position| projection.screen_rect.contains(*position))
            else {
                continue;
            };
            let (entry, is_selected) = (
                &self.draft.entries[index],
                self.selection.contains(&index)
                    && self
                        .selected_point_handle
                        .is_none_or(|selected_handle| handle == selected_handle),
            );
            let fill =
                if is_selected || hovered_handle == Some((index, handle)) { ACCENT } else { PAPER };
            match handle {
                DragHandle::Whole => painter.circle(screen_position, 6.0, fill, (1.6, INK)),
                DragHandle::PathPoint(_) => {
                    let corners =
                        [vec2(0.0, -9.0), vec2(9.0, 0.0), vec2(0.0, 9.0), vec2(-9.0, 0.0)];
                    let corners = corners.map(|corner| screen_position + corner).to_vec();
                    painter.add(Shape::convex_polygon(corners, fill, (1.6, INK)))
                }
                DragHandle::Pivot(_) => {
                    let arm =
                        [get_entry_position(index).unwrap_or(screen_position), screen_position];
                    painter.extend(Shape::dashed_line(&arm, (2.0, TEAL), 7.0, 5.0));
                    let knob_center = screen_position + handle.get_screen_offset();
                    painter.line_segment([screen_position, knob_center], (2.0, INK));
                    painter.circle(screen_position, 3.0, TEAL, (1.2, INK));
                    let shape_index = painter.circle(knob_center, 9.0, fill, (1.6, INK));
                    teeter_shell::theme::paint_text(
                        painter,
                        knob_center,
                        egui::Align2::CENTER_CENTER,
                        "↻",
                        14.0,
                        INK,
                    );
                    shape_index
                }
                DragHandle::ControlPoint(point_index)
                    if self.resolved_level.entries[self
                        .draft_indices
                        .partition_point(|&draft_index| draft_index < index)]
                    .get_anchor_index(point_index)
                        != point_index =>
                {
                    painter.circle(screen_position, 4.0, fill, (1.4, INK))
                }
                _ => painter.rect(
                    Rect::from_center_size(screen_position, vec2(11.0, 11.0)),
                    2.0,
                    fill,
                    (1.6, INK),
                    egui::StrokeKind::Middle,
                ),
            };
            if hovered_handle == Some((index, handle)) && !self.selection.contains(&index) {
                draw_label(
                    painter,
                    screen_position + vec2(0.0, 34.0),
                    entry
                        .get_string("name")
                        .unwrap_or(&find_entry_label(&self.palette.items, entry)),
                    PAPER,
                );
            }
        }
        // Problem markers, which show their message on hover.
        for problem in &self.build.problems {
            let Some((index, screen_position)) = problem
                .entry_index
                .map(|index| self.draft_indices[index])
                .and_then(|index| Some((index, get_entry_position(index)?)))
            else {
                continue;
            };
            let (icon, is_hovered) = (
                problem.get_icon(),
                hovered_handle.is_some_and(|(hovered_index, _)| hovered_index == index),
            );
            draw_label(
                painter,
                screen_position - vec2(0.0, 16.0),
                &if is_hovered { format!("{icon} {}", problem.message) } else { icon.to_owned() },
                PAPER.lerp_to_gamma(HAZARD, 0.35),
            );
        }
    }
}
