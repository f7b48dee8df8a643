//! Pointer input in the level editor's viewport: placing, selecting and dragging entries (the
//! level's TOML tables), and wiring signals.

use glam::{DVec3, Vec2};
use teeter_render::Camera;
use teeter_shell::egui::{self, Key, Painter, PointerButton, Pos2, Rect, Sense, Ui};
use teeter_shell::theme::{ACCENT, INK, PAPER};

use super::drag::{
    ActiveDrag, DragSource, FINE_GRID_STEP, PICK_RADIUS, SNAP_GRID_STEP, find_drag_target,
    get_screen_distance,
};
use super::handles::{DragHandle, DragTarget};
use super::palette::ItemContent;
use super::point_insertion::ViewportClick;
use super::raw_level::RawEntry;
use super::{LevelEditor, PointerMode};
use crate::camera::{CameraDragMode, ViewportProjection};
use crate::gizmo::{Gizmo, GizmoTool, OrientedBox};
use crate::overlay_painting::draw_label;

/// An index into `draft.entries`, one of that entry's handles, and the handle's world position.
type HandleHit = (usize, DragHandle, DVec3);

impl LevelEditor {
    /// Returns the gizmo for the selected control point, or for the selected entry if it has a
    /// pose.
    fn create_gizmo(&self, projection: ViewportProjection) -> Option<Gizmo> {
        let entry = self
            .resolved_level
            .entries
            .get(self.draft_indices.binary_search(&self.get_selected_index()?).ok()?)
            .filter(|_| self.mode == PointerMode::Select)?;
        Some(match self.selected_point_handle {
            Some(DragHandle::ControlPoint(point_index)) => Gizmo {
                tool: GizmoTool::Move,
                projection,
                target: OrientedBox {
                    position: *entry.get_control_points().get(point_index)?,
                    rotation: DVec3::ZERO,
                    size: DVec3::ONE,
                },
            },
            Some(_) => return None,
            None => {
                Gizmo { tool: self.tool, projection, target: entry.get_world_box(&self.tracks)? }
            }
        })
    }

    /// Returns the draft index of the entry at `screen_position`: a rendered entity, or else a
    /// track. A track is hit near its curve, or up to 1.5 m below it.
    fn pick_entry(&self, projection: &ViewportProjection, screen_position: Pos2) -> Option<usize> {
        let offset_from_center = (screen_position - projection.screen_rect.center())
            / projection.screen_rect.size()
            * 2.0;
        let entry_index = self
            .preview
            .pick_source_line(
                &projection.camera,
                Vec2::new(offset_from_center.x, -offset_from_center.y),
            )
            .and_then(|line| self.build.find_entry_at_line(line));
        let pick_track = || {
            let is_near = |target: &DragTarget| {
                let ground = self
                    .tracks
                    .get(target.track_index)
                    .map_or(DVec3::MAX, |track| track.get_frame(target.distance).position);
                let point = ground.with_y(target.point.y.clamp(ground.y - 1.5, ground.y));
                get_screen_distance(projection, screen_position, point) < PICK_RADIUS
            };
            let target = self.pointer_target.filter(is_near)?;
            (0..self.resolved_level.entries.len())
                .filter(|&index| self.resolved_level.entries[index].kind == "track")
                .nth(target.track_index)
        };
        entry_index.or_else(pick_track).and_then(|index| self.draft_indices.get(index).copied())
    }

    /// Returns the visible handle nearest to `screen_position`, if one is within [`PICK_RADIUS`].
    fn pick_handle(
        &self,
        projection: &ViewportProjection,
        screen_position: Pos2,
    ) -> Option<HandleHit> {
        // A selected entry's handles count as 2 screen points nearer, so that they have priority
        // where handles overlap.
        let get_distance = |&(index, handle, point): &HandleHit| {
            get_screen_distance(projection, screen_position - handle.get_screen_offset(), point)
                - if self.selection.contains(&index) { 2.0 } else { 0.0 }
        };
        let candidates =
            self.get_visible_handles().into_iter().filter(|hit| get_distance(hit) < PICK_RADIUS);
        candidates.min_by(|left, right| get_distance(left).total_cmp(&get_distance(right)))
    }

    /// Returns the [`DragHandle::Whole`] of the selected entry that is rendered at `screen_position`.
    fn pick_selected_shape(
        &self,
        projection: &ViewportProjection,
        screen_position: Pos2,
    ) -> Option<HandleHit> {
        let index = self
            .pick_entry(projection, screen_position)
            .filter(|index| self.selection.contains(index))?;
        self.get_visible_handles()
            .into_iter()
            .find(|hit| (hit.0, hit.1) == (index, DragHandle::Whole))
    }

    /// Returns the entries whose handles are all in `rect`, ignoring those of paths and pivots.
    fn find_entries_in_rect(&self, projection: &ViewportProjection, rect: Rect) -> Vec<usize> {
        let is_inside = |entry: &RawEntry| {
            let handles = entry.get_handles(&self.tracks);
            // An entry that has a `Whole` handle is selected by that handle alone.
            let has_whole_handle =
                handles.first().is_some_and(|&(handle, _)| handle == DragHandle::Whole);
            let handles = if has_whole_handle { &handles[..1] } else { &handles[..] };
            !handles.is_empty()
                && handles.iter().all(|&(_, point)| {
                    projection.project(point).is_some_and(|position| rect.contains(position))
                })
        };
        (0..self.draft.entries.len())
            .filter(|&index| is_inside(&self.draft.entries[index]))
            .collect()
    }

    fn start_drag(&mut self, entry_index: usize, source: DragSource, start_screen_position: Pos2) {
        if let DragSource::Handle(handle, _) = source
            && (self.selection.len() == 1 || !self.selection.contains(&entry_index))
        {
            self.select_entries([entry_index]);
            self.selected_point_handle =
                (!matches!(handle, DragHandle::Whole | DragHandle::Endpoint(_))).then_some(handle);
        }
        let original_entries = self
            .selection
            .iter()
            .map(|&index| (index, self.draft.entries[index].clone()))
            .collect();
        self.drag =
            Some(ActiveDrag { entry_index, original_entries, start_screen_position, source });
    }

    fn handle_click(
        &mut self,
        click: ViewportClick,
        hovered_index: Option<usize>,
        is_shift_down: bool,
    ) {
        let clicked_index =
            hovered_index.or_else(|| self.pick_entry(click.projection, click.position));
        match self.mode {
            PointerMode::Select | PointerMode::BoxSelect
                if is_shift_down || self.mode == PointerMode::BoxSelect =>
            {
                clicked_index.into_iter().for_each(|index| self.toggle_entry(index))
            }
            PointerMode::Select | PointerMode::BoxSelect => self.select_entries(clicked_index),
            PointerMode::AddPoint(first_point) => _ = self.add_point(first_point, click),
            PointerMode::Place(_) => {
                if let Some(target) = self.pointer_target {
                    self.place_chosen_item(target);
                    self.mode = if is_shift_down { self.mode } else { PointerMode::Select };
                }
            }
            PointerMode::Wire => {
                let indices = self.get_selected_index().zip(clicked_index);
                if indices.is_some_and(|indices| self.draft.connect_entries(indices.into())) {
                    self.mode = PointerMode::Select;
                }
            }
        }
    }

    /// Draws where a click would put the chosen palette item.
    fn draw_placement_preview(
        &self,
        painter: &Painter,
        projection: &ViewportProjection,
        screen_position: Pos2,
    ) {
        let Some((item, target)) = self.get_chosen_item().zip(self.pointer_target) else { return };
        let entries = match &item.content {
            ItemContent::Preset(preset) => {
                vec![RawEntry::new(&preset.table, &self.draft.schema, &self.tracks, Some(target))]
            }
            ItemContent::Fragment(fragment, _) => {
                fragment.position_entries(&self.draft, &self.tracks, target).unwrap_or_default()
            }
        };
        let handles = entries.iter().flat_map(|entry| entry.get_handles(&self.tracks));
        for position in handles.filter_map(|(_, point)| projection.project(point)) {
            painter.circle(position, 6.0, ACCENT, (1.6, INK));
        }
        draw_label(painter, screen_position - egui::vec2(0.0, 18.0), &item.label, PAPER);
    }

    /// Draws the selection box while it is dragged, and selects its content when it is released.
    fn update_selection_box(
        &mut self,
        painter: &Painter,
        projection: &ViewportProjection,
        response: &egui::Response,
    ) {
        let pointer_position = response.ctx.pointer_latest_pos();
        let Some(rect) =
            self.box_start.zip(pointer_position).map(|(start, end)| Rect::from_two_pos(start, end))
        else {
            return;
        };
        if response.dragged() {
            painter.rect(
                rect,
                2.0,
                ACCENT.gamma_multiply(0.2),
                (1.6, INK),
                egui::StrokeKind::Middle,
            );
        } else if response.drag_stopped() {
            let indices = self.find_entries_in_rect(projection, rect);
            self.select_entries(Vec::from_iter(self.selection.iter().copied().chain(indices)));
            self.mode = PointerMode::Select;
        }
    }

    /// Handles pointer input and draws the overlays and the gizmo.
    pub(super) fn update_viewport(&mut self, ui: &Ui, camera: &Camera) {
        let response =
            ui.interact(ui.max_rect(), egui::Id::unique("viewport"), Sense::CLICK | Sense::DRAG);
        let projection = ViewportProjection {
            camera: *camera,
            screen_rect: ui.max_rect(),
            document_to_world: glam::Affine3A::IDENTITY,
        };
        let (modifiers, pointer, is_escape_pressed) = ui.input(|input| {
            (input.modifiers, input.pointer.clone(), input.key_pressed(Key::Escape))
        });
        let screen_position = response.hover_pos();
        // Holding Ctrl inverts the snap setting.
        let grid_step =
            if self.is_snap_enabled != modifiers.ctrl { SNAP_GRID_STEP } else { FINE_GRID_STEP };
        self.pointer_target = screen_position.and_then(|position| {
            find_drag_target(&self.tracks, &projection, position, None, grid_step)
        });
        let handle_hit =
            screen_position.and_then(|position| self.pick_handle(&projection, position));
        // The gizmo's center handle, `None`, is used only for scaling. With any other tool, the
        // entry's own handle at the same position is dragged instead. A path point or a pivot has
        // priority over the gizmo, because it may lie on one of the gizmo's axes.
        let is_on_path_point_or_pivot =
            matches!(handle_hit, Some((_, DragHandle::PathPoint(_) | DragHandle::Pivot(_), _)));
        let gizmo_hit = self
            .create_gizmo(projection)
            .zip(screen_position.filter(|_| !is_on_path_point_or_pivot))
            .and_then(|(gizmo, position)| {
                Some((
                    gizmo,
                    gizmo
                        .pick_handle(position)
                        .filter(|handle| handle.is_some() || gizmo.tool == GizmoTool::Scale)?,
                ))
            });
        match (screen_position.filter(|_| pointer.primary_pressed()), self.mode) {
            (Some(position), PointerMode::BoxSelect) => self.box_start = Some(position),
            (Some(position), PointerMode::Select) if modifiers.shift => {
                self.box_start = Some(position)
            }
            (Some(position), PointerMode::Select) => {
                if let Some(((gizmo, handle), index)) = gizmo_hit.zip(self.get_selected_index()) {
                    let point_index =
                        if let Some(DragHandle::ControlPoint(index)) = self.selected_point_handle {
                            Some(index)
                        } else {
                            None
                        };
                    self.start_drag(index, DragSource::Gizmo(gizmo, handle, point_index), position);
                } else if let Some((index, handle, point)) =
                    handle_hit.or_else(|| self.pick_selected_shape(&projection, position))
                {
                    self.start_drag(index, DragSource::Handle(handle, point), position);
                }
            }
            _ => {}
        }
        self.box_start.take_if(|_| is_escape_pressed);
        let new_entries = match self.drag.take_if(|_| is_escape_pressed) {
            Some(drag) => Some(drag.original_entries),
            None => (self.drag.as_ref().zip(pointer.latest_pos()).filter(|_| response.dragged()))
                .and_then(|(drag, position)| {
                    drag.move_selection(&self.committed_tracks, &projection, position, grid_step)
                }),
        };
        new_entries
            .into_iter()
            .flatten()
            .for_each(|(index, entry)| self.draft.entries[index] = entry);
        let can_pan = self.drag.is_none() && self.box_start.is_none();
        self.orbit_camera.handle_input(&response, camera, can_pan.then_some(CameraDragMode::Pan));
        // Draw before handling the click, which can insert an entry and so invalidate the indices.
        self.draw_overlays(ui.painter(), &projection);
        self.create_gizmo(projection)
            .inspect(|gizmo| gizmo.draw(ui.painter(), gizmo_hit.map(|(_, handle)| handle)));
        self.draw_handles(
            ui.painter(),
            &projection,
            handle_hit.map(|(index, handle, _)| (index, handle)),
        );
        self.update_selection_box(ui.painter(), &projection, &response);
        if let Some(position) = screen_position {
            self.draw_placement_preview(ui.painter(), &projection, position);
            if let (PointerMode::AddPoint(Some(first_point)), true) =
                (self.mode, self.selection.is_empty())
            {
                projection
                    .project(first_point)
                    .inspect(|&start| _ = ui.painter().line_segment([start, position], (2.0, INK)));
            }
            match &self.drag {
                _ if !response.clicked_by(PointerButton::Primary) => {}
                // A click on one entry of a multiple selection selects only that entry.
                Some(drag) if self.selection.len() > 1 => self.select_entries([drag.entry_index]),
                // A click on another entry's handle selects that entry, even if the gizmo overlaps it.
                Some(ActiveDrag { source: DragSource::Gizmo(..), .. }) => {
                    let other_hit = handle_hit.filter(|hit| !self.selection.contains(&hit.0));
                    other_hit.into_iter().for_each(|(index, ..)| self.select_entries([index]));
                }
                Some(_) => {}
                None => {
                    let click = ViewportClick { projection: &projection, position, grid_step };
                    self.handle_click(click, handle_hit.map(|(index, ..)| index), modifiers.shift);
                }
            }
        }
        if !pointer.primary_down() {
            (self.drag, self.box_start) = (None, None);
        }
    }
}
