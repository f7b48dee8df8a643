//! The piano roll: a grid with a row for each tick and a column for each action. Only the visible
//! rows are drawn, so its cost does not depend on the length of the run.

use std::ops::Range;

use teeter_core::{Action, Input, TICKS_PER_SECOND, Tick};
use teeter_runner::{MAX_TICKS, Timeline};
use teeter_shell::egui::epaint::TextShape;
use teeter_shell::egui::text::{LayoutJob, TextWrapping};
use teeter_shell::egui::{
    self, Align2, Color32, FontId, Painter, Pos2, Rangef, Rect, Sense, StrokeKind, Ui, pos2, vec2,
};
use teeter_shell::get_wheel_delta;
use teeter_shell::theme::{
    self, ACCENT, DISABLED, INK, PAPER, PLAYER_RED, TEAL, WIDGET_BACKGROUND,
};

use super::commands::StudioCommand;
use crate::overlay_painting::ROUTE_COLOR;

const ROW_HEIGHT: f32 = 15.0;
const HEADER_HEIGHT: f32 = 64.0;
const TICK_COLUMN_WIDTH: f32 = 58.0;
const ACTION_COLUMN_WIDTH: f32 = 21.0;
const ROWS_PER_WHEEL_NOTCH: f32 = 5.0;

/// What the piano roll shows in one frame.
pub(super) struct RollContent<'a> {
    pub timeline: &'a Timeline,
    pub current_tick: Tick,
    pub selected_ticks: Option<Range<Tick>>,
    /// The tick and name of each label, in tick order.
    pub labels: &'a [(Tick, String)],
    /// The input that the next frame advance would record, or `None` outside recording mode.
    pub recording_input: Option<Input>,
}

#[derive(Clone, Copy)]
enum RollDrag {
    Select,
    /// Paints `strength` in the column of `action`, from `start_row` to the pointer.
    Paint {
        start_row: Tick,
        action: Action,
        strength: u8,
    },
}

pub(super) struct PianoRoll {
    /// The strength that painting gives to an action, from 1 to [`Input::FULL`].
    pub brush_strength: u8,
    /// The row under the pointer.
    pub hovered_row: Option<Tick>,
    /// The first visible row. The fraction accumulates slow scrolling.
    top_row: f64,
    /// The current tick and the selection in the previous frame. The view scrolls when they change.
    previous_tick_and_selection: (Tick, Option<Range<Tick>>),
    /// The drag in progress, and the last row that it reported.
    drag: Option<(RollDrag, Option<Tick>)>,
}

/// The screen positions of the grid's rows and columns.
struct RollLayout {
    /// The bounds of the rows, without the header.
    rect: Rect,
    rows: Range<Tick>,
}

impl RollLayout {
    fn get_row_rect(&self, row: Tick) -> Rect {
        let top = self.rect.top() + (row - self.rows.start) as f32 * ROW_HEIGHT;
        Rect::from_x_y_ranges(self.rect.x_range(), top..=top + ROW_HEIGHT)
    }

    fn get_column_range(&self, action: Action) -> Rangef {
        let left = self.rect.left() + TICK_COLUMN_WIDTH + action as u8 as f32 * ACTION_COLUMN_WIDTH;
        Rangef::new(left, left + ACTION_COLUMN_WIDTH)
    }

    /// Returns the visible row nearest to `position`, and the action whose column contains it.
    fn find_cell(&self, position: Pos2) -> (Tick, Option<Action>) {
        let row = self.rows.start + ((position.y - self.rect.top()) / ROW_HEIGHT) as Tick;
        let is_in_column = |&action: &Action| self.get_column_range(action).contains(position.x);
        (row.min(self.rows.end - 1), Action::ALL.into_iter().find(is_in_column))
    }
}

impl PianoRoll {
    pub fn new() -> Self {
        Self {
            brush_strength: Input::FULL,
            hovered_row: None,
            top_row: 0.0,
            previous_tick_and_selection: (0, None),
            drag: None,
        }
    }

    /// Returns the strength that painting gives to `action`. Only moving and leaning are analog.
    pub fn get_paint_strength(&self, action: Action) -> u8 {
        use Action::{LeanLeft, LeanRight, Left, Right};
        let is_analog = matches!(action, Left | Right | LeanLeft | LeanRight);
        if is_analog { self.brush_strength } else { Input::FULL }
    }

    /// Shows the header and as many rows as fit in `height`. Returns the command for a
    /// click or a drag.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        height: f32,
        content: &RollContent,
    ) -> Option<StudioCommand> {
        let row_count = (((height - HEADER_HEIGHT) / ROW_HEIGHT) as Tick).max(4);
        let size = vec2(ui.available_width(), HEADER_HEIGHT + row_count as f32 * ROW_HEIGHT);
        let (outer_rect, _) = ui.allocate_exact_size(size, Sense::hover());
        let rect = outer_rect.with_min_y(outer_rect.top() + HEADER_HEIGHT);
        let response =
            ui.interact(rect, egui::Id::unique("piano roll"), Sense::CLICK | Sense::DRAG);
        self.scroll(&response, row_count, content);
        let top_row = self.top_row as Tick;
        let layout = RollLayout { rect, rows: top_row..top_row + row_count };
        let hovered_cell = response.hover_pos().map(|position| layout.find_cell(position));
        self.hovered_row = hovered_cell.map(|(row, _)| row);
        draw_grid(ui.painter(), &layout, content, hovered_cell);
        let header_command =
            show_header(ui, &layout, content, hovered_cell.and_then(|cell| cell.1));
        self.handle_pointer(&response, &layout, content).or(header_command)
    }

    /// Scrolls in response to the wheel and to a drag beyond the grid. It also keeps the current
    /// tick, or the moving end of the selection, in view.
    fn scroll(&mut self, response: &egui::Response, row_count: Tick, content: &RollContent) {
        let tick_and_selection = (content.current_tick, content.selected_ticks.clone());
        let (previous_tick, previous_selection) =
            std::mem::replace(&mut self.previous_tick_and_selection, tick_and_selection);
        let moved_row = match (previous_selection, &content.selected_ticks) {
            _ if previous_tick != content.current_tick => Some(content.current_tick),
            (Some(old), Some(new)) if old.start == new.start && old != *new => Some(new.end - 1),
            (Some(old), Some(new)) if old.end == new.end && old != *new => Some(new.start),
            _ => None,
        };
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| self.drag.is_some()) {
            let overshoot = pointer.y - response.rect.y_range().clamp(pointer.y);
            let seconds = response.ctx.input(|input| input.stable_dt.min(0.1));
            self.top_row += f64::from(overshoot * 2.0 * seconds);
        } else if let Some(row) = moved_row {
            // Keep more rows visible after the row than before it, to match the predicted path in
            // the viewport.
            let (row, row_count) = (f64::from(row), f64::from(row_count));
            self.top_row = self.top_row.clamp(row - row_count * 0.5, row - row_count * 0.15);
        }
        if response.hovered() {
            self.top_row -= f64::from(response.ctx.input(get_wheel_delta) * ROWS_PER_WHEEL_NOTCH);
        }
        let max_top_row = content.timeline.get_end_tick().min(MAX_TICKS - row_count);
        self.top_row = self.top_row.clamp(0.0, max_top_row.into());
    }

    fn handle_pointer(
        &mut self,
        response: &egui::Response,
        layout: &RollLayout,
        content: &RollContent,
    ) -> Option<StudioCommand> {
        let (is_down, is_shift_down) =
            response.ctx.input(|input| (input.pointer.primary_down(), input.modifiers.shift));
        let Some(pointer) = response.interact_pointer_pos().filter(|_| is_down) else {
            self.drag = None;
            return None;
        };
        let (row, action) = layout.find_cell(pointer);
        if self.drag.is_none() {
            let drag = action.map_or(RollDrag::Select, |action| {
                // A drag that starts on a cell with the brush's strength erases.
                let strength = self.get_paint_strength(action);
                let input = content.timeline.playback().get_input(row);
                let strength = if input.get_strength(action) == strength { 0 } else { strength };
                RollDrag::Paint { start_row: row, action, strength }
            });
            if action.is_none() && !is_shift_down {
                self.drag = Some((drag, Some(row)));
                // Prevent the seek from scrolling, so that the clicked row stays under the pointer.
                self.previous_tick_and_selection.0 = row.min(content.timeline.get_end_tick());
                return Some(StudioCommand::Seek(row));
            }
            self.drag = Some((drag, None));
        }
        let (drag, last_row) = self.drag.as_mut()?;
        let previous_row = last_row.replace(row);
        (previous_row != Some(row)).then_some(match *drag {
            RollDrag::Select => StudioCommand::SelectTo(row),
            RollDrag::Paint { start_row, action, strength } => {
                let ticks = start_row.min(row)..start_row.max(row) + 1;
                StudioCommand::Paint {
                    ticks,
                    action,
                    strength,
                    is_new_drag: previous_row.is_none(),
                }
            }
        })
    }
}

/// Draws the name of each action above its column, and returns the command for a click on one.
fn show_header(
    ui: &Ui,
    layout: &RollLayout,
    content: &RollContent,
    hovered_action: Option<Action>,
) -> Option<StudioCommand> {
    let (painter, bottom) = (ui.painter(), layout.rect.top() - 2.0);
    let event_column_left = layout.get_column_range(Action::LeanRight).max + 6.0;
    for (x, anchor, text) in [
        (layout.rect.left() + TICK_COLUMN_WIDTH - 6.0, Align2::RIGHT_BOTTOM, "tick"),
        (event_column_left, Align2::LEFT_BOTTOM, "events"),
    ] {
        theme::paint_text(painter, pos2(x, bottom - 2.0), anchor, text, 11.0, DISABLED);
    }
    let mut command = None;
    for action in Action::ALL {
        let x_range = layout.get_column_range(action).shrink(1.0);
        let rect = Rect::from_x_y_ranges(x_range, bottom - HEADER_HEIGHT + 2.0..=bottom);
        let response = ui.interact(rect, egui::Id::unique(("column", action.name())), Sense::CLICK);
        let fill = match content.recording_input {
            Some(input) if input.is_held(action) => PAPER.lerp_to_gamma(PLAYER_RED, 0.6),
            _ if response.hovered() || hovered_action == Some(action) => ACCENT,
            _ => WIDGET_BACKGROUND,
        };
        painter.rect_filled(rect, 4.0, fill);
        let name = action.name().replace('_', " ");
        let galley = painter.layout_no_wrap(name, FontId::proportional(11.0), INK);
        let position = pos2(rect.center().x - galley.size().y / 2.0, bottom - 3.0).round();
        painter.add(TextShape::new(position, galley, INK).with_angle(-std::f32::consts::FRAC_PI_2));
        let tooltip = match content.recording_input {
            Some(_) => "Keep this action held while recording",
            None => "Toggle this action on the selected rows",
        };
        if response.on_hover_text(tooltip).clicked() {
            command = Some(StudioCommand::ToggleColumn(action));
        }
    }
    command
}

fn draw_grid(
    painter: &Painter,
    layout: &RollLayout,
    content: &RollContent,
    hovered_cell: Option<(Tick, Option<Action>)>,
) {
    let (timeline, end_tick) = (content.timeline, content.timeline.get_end_tick());
    let line_color = INK.gamma_multiply(0.09);
    for row in layout.rows.clone() {
        let rect = layout.get_row_rect(row);
        let fill = if row < end_tick { Color32::WHITE } else { WIDGET_BACKGROUND };
        let is_selected = content.selected_ticks.as_ref().is_some_and(|ticks| ticks.contains(&row));
        let fill = match () {
            _ if is_selected => fill.lerp_to_gamma(TEAL, 0.3),
            _ if hovered_cell.is_some_and(|cell| cell.0 == row) => fill.lerp_to_gamma(ACCENT, 0.25),
            _ => fill,
        };
        painter.rect_filled(rect, 0.0, fill);
        let is_whole_second = row.is_multiple_of(TICKS_PER_SECOND);
        let color = if is_whole_second { INK.gamma_multiply(0.5) } else { line_color };
        painter.hline(rect.x_range(), rect.top(), (1.0, color));
        let position = pos2(rect.left() + TICK_COLUMN_WIDTH - 6.0, rect.center().y);
        let color = if row < end_tick { INK } else { DISABLED };
        theme::paint_text(painter, position, Align2::RIGHT_CENTER, &row.to_string(), 11.0, color);
        draw_labels_and_events(painter, layout, content, row);
    }
    for action in Action::ALL {
        let x_range = layout.get_column_range(action);
        painter.vline(x_range.min, layout.rect.y_range(), (1.0, line_color));
        for row in layout.rows.clone() {
            let rect = Rect::from_x_y_ranges(x_range, layout.get_row_rect(row).y_range());
            draw_cell(painter, rect, timeline.playback().get_input(row).get_strength(action));
            if hovered_cell == Some((row, Some(action))) {
                painter.rect_stroke(rect, 3.0, (1.4, INK), StrokeKind::Inside);
            }
        }
    }
    let event_column_left = layout.get_column_range(Action::LeanRight).max;
    painter.vline(event_column_left, layout.rect.y_range(), (1.0, line_color));
    painter.rect_stroke(layout.rect, 2.0, (1.0, INK.gamma_multiply(0.35)), StrokeKind::Outside);
    if layout.rows.contains(&content.current_tick) {
        let rect = layout.get_row_rect(content.current_tick);
        let color = if content.recording_input.is_some() { PLAYER_RED } else { ROUTE_COLOR };
        painter.rect_stroke(rect, 3.0, (2.0, color), StrokeKind::Middle);
        let position = rect.left_center() + vec2(2.0, -1.0);
        theme::paint_text(painter, position, Align2::LEFT_CENTER, "▶", 10.0, color);
    }
}

/// Draws a held action. An analog `strength` fills part of the cell, and is shown as a percentage.
fn draw_cell(painter: &Painter, rect: Rect, strength: u8) {
    let rect = rect.shrink2(vec2(1.5, 0.5));
    if strength == Input::FULL {
        painter.rect(rect, 3.0, ACCENT, (1.0, INK.gamma_multiply(0.55)), StrokeKind::Inside);
    } else if strength > 0 {
        let width = rect.width() * f32::from(strength) / f32::from(Input::FULL);
        painter.rect_filled(rect, 3.0, PAPER.lerp_to_gamma(ACCENT, 0.25));
        painter.rect_filled(rect.with_max_x(rect.left() + width), 3.0, ACCENT);
        let text = strength.to_string();
        theme::paint_text(painter, rect.center(), Align2::CENTER_CENTER, &text, 10.0, INK);
    }
}

/// Draws the labels on the tick of `row`, and the events that its input produces.
fn draw_labels_and_events(
    painter: &Painter,
    layout: &RollLayout,
    content: &RollContent,
    row: Tick,
) {
    fn iter_at_tick<T>(entries: &[(Tick, T)], tick: Tick) -> impl Iterator<Item = &T> {
        let start_index = entries.partition_point(|entry| entry.0 < tick);
        entries[start_index..].iter().take_while(move |entry| entry.0 == tick).map(|entry| &entry.1)
    }
    let left = layout.get_column_range(Action::LeanRight).max;
    let mut rect = layout.get_row_rect(row).with_min_x(left + 2.0);
    let labels = Vec::from_iter(iter_at_tick(content.labels, row).map(String::as_str));
    let events =
        Vec::from_iter(iter_at_tick(content.timeline.events(), row + 1).map(|event| event.name()));
    for (names, fill, color) in
        [(labels, ACCENT, INK), (events, Color32::TRANSPARENT, TEAL.lerp_to_gamma(INK, 0.35))]
    {
        if !names.is_empty() && rect.width() > 20.0 {
            let mut job =
                LayoutJob::simple_singleline(names.join(" "), FontId::proportional(11.0), color);
            job.wrap = TextWrapping::truncate_at_width(rect.width() - 6.0);
            let galley = painter.layout_job(job);
            let text_rect =
                Align2::LEFT_CENTER.anchor_size(rect.left_center() + vec2(3.0, 0.0), galley.size());
            painter.rect_filled(text_rect.expand2(vec2(3.0, 0.0)), 4.0, fill);
            painter.galley(text_rect.min, galley, color);
            rect.min.x = text_rect.right() + 4.0;
        }
    }
}
