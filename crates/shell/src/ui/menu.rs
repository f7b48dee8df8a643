//! A scrolling vertical menu, operated by keyboard, gamepad, mouse or touch.

use std::sync::Arc;

use egui::{Align2, Pos2, Rect, Sense, Ui, vec2};
use teeter_audio::SoundEffect;
use teeter_render::LevelThumbnail;

use super::theme::{self, DISABLED, INK};
use crate::input::MenuAction;
use crate::services::Services;
use crate::storage::medals::Medal;

/// The selection and scroll position of a menu, which persist between frames.
#[derive(Default)]
pub struct Menu {
    pub(crate) selected_index: usize,
    /// The index of the first visible row, when there are more rows than fit.
    first_visible_index: usize,
    /// The distance by which the rows have been dragged up since they last scrolled, in points.
    drag_distance: f32,
}

pub(crate) struct MenuRow {
    pub label: String,
    pub detail: RowDetail,
    /// A thumbnail at the left of the row. The detail is then below the label.
    pub thumbnail: Option<Arc<LevelThumbnail>>,
}

/// The content at the right end of a row.
pub(crate) enum RowDetail {
    None,
    Text(String),
    /// A value that the left and right controls adjust.
    Value(String),
    /// Medal icons, each with whether it is earned.
    Medals(Vec<(Medal, bool)>),
    /// The reason why the row cannot be chosen.
    Locked(String),
}

impl MenuRow {
    pub fn new(label: impl Into<String>, detail: RowDetail) -> Self {
        Self { label: label.into(), detail, thumbnail: None }
    }

    pub fn from_label(label: impl Into<String>) -> Self {
        Self::new(label, RowDetail::None)
    }

    fn paint(&self, ui: &Ui, rect: Rect, is_selected: bool) {
        let painter = ui.painter();
        let card = if is_selected { rect.expand2(vec2(12.0, 1.0)) } else { rect };
        theme::paint_option_card(painter, card, is_selected, 14.0);
        let color = if matches!(self.detail, RowDetail::Locked(_)) && !is_selected {
            DISABLED
        } else {
            INK
        };
        let get_inset_position = |inset: f32| rect.right_center() - vec2(inset, 0.0);
        let (label_position, label_anchor, max_width, detail_position, detail_anchor);
        if let Some(thumbnail) = &self.thumbnail {
            let thumbnail_rect = Rect::from_min_size(
                rect.min + vec2(20.0, 6.0),
                vec2(16.0 / 9.0, 1.0) * (rect.height() - 12.0),
            );
            super::thumbnail::paint_thumbnail(painter, thumbnail_rect, thumbnail);
            if matches!(self.detail, RowDetail::Locked(_)) {
                painter.rect_filled(thumbnail_rect, 2.0, theme::PAPER.gamma_multiply(0.6));
            }
            [label_position, detail_position] =
                [-14.0, 13.0].map(|y| thumbnail_rect.right_center() + vec2(14.0, y));
            (label_anchor, detail_anchor) = (Align2::LEFT_CENTER, Align2::LEFT_CENTER);
            max_width = rect.right() - 12.0 - label_position.x;
        } else {
            (label_position, label_anchor, max_width) = match self.detail {
                RowDetail::None => (rect.center(), Align2::CENTER_CENTER, rect.width() - 50.0),
                _ => (
                    rect.left_center() + vec2(24.0, 0.0),
                    Align2::LEFT_CENTER,
                    rect.width() - 184.0,
                ),
            };
            (detail_position, detail_anchor) = (get_inset_position(18.0), Align2::RIGHT_CENTER);
        }
        // A narrow row has smaller text, so that its label is not truncated.
        let font_size = if max_width < 210.0 { 17.0 } else { 21.0 };
        theme::paint_truncated_text(
            painter,
            label_position,
            label_anchor,
            &self.label,
            [font_size, max_width],
            color,
        );
        match &self.detail {
            RowDetail::None => {}
            RowDetail::Text(text) | RowDetail::Locked(text) => {
                _ = theme::paint_text(
                    painter,
                    detail_position,
                    detail_anchor,
                    text,
                    font_size - 3.0,
                    color,
                )
            }
            RowDetail::Value(text) => {
                for (inset, text) in [(150.0, "‹"), (86.0, text), (22.0, "›")] {
                    theme::paint_text(
                        painter,
                        get_inset_position(inset),
                        Align2::CENTER_CENTER,
                        text,
                        20.0,
                        INK,
                    );
                }
            }
            RowDetail::Medals(medals) => {
                const MEDAL_SPACING: f32 = 30.0;
                let size = vec2(MEDAL_SPACING * medals.len() as f32, 0.0);
                let left = detail_anchor.anchor_size(detail_position, size).min;
                for (index, &(medal, is_earned)) in medals.iter().enumerate() {
                    let center = left + vec2(12.0 + MEDAL_SPACING * index as f32, -1.0);
                    super::medal::paint_medal(painter, center, 11.5, medal, is_earned);
                }
            }
        }
    }
}

impl Menu {
    /// The distance between the centers of adjacent rows, in points.
    pub(crate) const ROW_HEIGHT: f32 = 52.0;
    const THUMBNAIL_ROW_HEIGHT: f32 = 76.0;
    /// The width that the scroll buttons need at the right of the rows.
    const SCROLL_BUTTON_MARGIN: f32 = 66.0;

    /// Draws one row per label, downward from `top`. Returns the index of the row chosen in this
    /// frame, if any.
    pub fn show(
        &mut self,
        ui: &Ui,
        services: &mut Services,
        top: Pos2,
        labels: &[&str],
    ) -> Option<usize> {
        let rows: Vec<_> = labels.iter().map(|&label| MenuRow::from_label(label)).collect();
        let area = Rect::from_x_y_ranges(
            top.x - 150.0..=top.x + 150.0,
            top.y..=ui.max_rect().bottom() - 16.0,
        );
        self.show_rows(ui, services, area, &rows).map(|(index, _)| index)
    }

    /// Scrolls by one row for each `row_height` points of a drag that began in `area`, and keeps the
    /// selection among the visible rows.
    fn scroll_by_drag(
        &mut self,
        ui: &Ui,
        area: Rect,
        row_height: f32,
        [visible_count, row_count]: [usize; 2],
    ) {
        let pointer = ui.input(|input| input.pointer.clone());
        if !(pointer.primary_down()
            && pointer.press_origin().is_some_and(|origin| area.contains(origin)))
        {
            self.drag_distance = 0.0;
            return;
        }
        self.drag_distance -= pointer.delta().y;
        let row_offset = (self.drag_distance / row_height).round();
        self.drag_distance -= row_offset * row_height;
        self.first_visible_index = self
            .first_visible_index
            .saturating_add_signed(row_offset as isize)
            .min(row_count - visible_count);
        self.selected_index = self
            .selected_index
            .clamp(self.first_visible_index, self.first_visible_index + visible_count - 1);
    }

    /// Draws `rows` inside `area`. Returns `(index, 0)` if a row was chosen, or `(index, steps)` if
    /// its value was adjusted by a signed number of steps.
    pub(crate) fn show_rows(
        &mut self,
        ui: &Ui,
        services: &mut Services,
        area: Rect,
        rows: &[MenuRow],
    ) -> Option<(usize, i8)> {
        // `activation` is the return value: the row that was chosen or adjusted, and its steps.
        let (row_count, previous_index, mut activation) = (rows.len(), self.selected_index, None);
        self.selected_index = self.selected_index.min(row_count - 1);
        for action in services.controls.menu_actions() {
            let has_value = matches!(rows[self.selected_index].detail, RowDetail::Value(_));
            match action {
                MenuAction::Down => self.selected_index = (self.selected_index + 1) % row_count,
                MenuAction::Up => {
                    self.selected_index = (self.selected_index + row_count - 1) % row_count
                }
                MenuAction::Confirm => activation = Some((self.selected_index, 0)),
                MenuAction::Left | MenuAction::Right if has_value => {
                    let steps = activation
                        .map_or(0_i8, |(_, previous_steps)| previous_steps)
                        .saturating_add(if *action == MenuAction::Left { -1 } else { 1 });
                    activation = (steps != 0).then_some((self.selected_index, steps));
                }
                _ => {}
            }
        }
        let has_pointer_moved = ui.input(|input| {
            input.pointer.delta() != egui::Vec2::ZERO && !input.pointer.is_decidedly_dragging()
        });
        let scroll_steps = services.controls.scroll.get_frame_steps() as isize;
        self.selected_index =
            self.selected_index.saturating_add_signed(-scroll_steps).min(row_count - 1);
        let has_thumbnails = rows.iter().any(|row| row.thumbnail.is_some());
        let row_height = if has_thumbnails { Self::THUMBNAIL_ROW_HEIGHT } else { Self::ROW_HEIGHT };
        let visible_count = ((area.height() / row_height) as usize).clamp(2, row_count.max(2));
        let mut area = super::fit_horizontally(ui, area);
        if visible_count < row_count {
            area.max.x = area.max.x.min(ui.max_rect().right() - Self::SCROLL_BUTTON_MARGIN);
            self.scroll_by_drag(ui, area, row_height, [visible_count, row_count]);
        }
        // Scroll the selection into view. This precedes the hover test, so hovering never scrolls
        // the rows away from under the pointer.
        if self.selected_index != previous_index
            || self.selected_index >= self.first_visible_index + visible_count
        {
            self.first_visible_index = self
                .first_visible_index
                .min(self.selected_index)
                .max((self.selected_index + 1).saturating_sub(visible_count));
        }
        self.first_visible_index =
            self.first_visible_index.min(row_count.saturating_sub(visible_count));
        let get_row_rect = |screen_row_index: f32| {
            Rect::from_center_size(
                area.center_top() + vec2(0.0, (screen_row_index + 0.5) * row_height),
                vec2(area.width(), row_height - 8.0),
            )
        };
        for (index, row) in
            rows.iter().enumerate().skip(self.first_visible_index).take(visible_count)
        {
            let rect = get_row_rect((index - self.first_visible_index) as f32);
            // The hit area is expanded to cover the gap between adjacent rows.
            let response = ui.interact(
                rect.expand2(vec2(0.0, 4.0)),
                egui::Id::unique(("menu", index)),
                Sense::CLICK,
            );
            if response.hovered() && has_pointer_moved || response.clicked() {
                self.selected_index = index;
            }
            if let Some(position) = response.interact_pointer_pos().filter(|_| response.clicked()) {
                // These ranges are the hit areas of the right and left arrows, in points from the
                // row's right edge.
                let step = match rect.right() - position.x {
                    ..60.0 => 1,
                    120.0..180.0 => -1,
                    _ => 0,
                };
                activation =
                    Some((index, if matches!(row.detail, RowDetail::Value(_)) { step } else { 0 }));
            }
            row.paint(ui, rect, index == self.selected_index);
        }
        let scroll_buttons = [
            (self.first_visible_index.checked_sub(1), 0, "▲"),
            (
                Some(self.first_visible_index + visible_count).filter(|&index| index < row_count),
                visible_count - 1,
                "▼",
            ),
        ];
        for (index, screen_row_index, arrow) in scroll_buttons {
            let position = get_row_rect(screen_row_index as f32).right_center() + vec2(39.0, 0.0);
            if let Some(index) = index.filter(|_| super::show_round_button(ui, position, arrow)) {
                (self.selected_index, self.first_visible_index) = (index, index - screen_row_index);
            }
        }
        // A locked row cannot be chosen.
        activation.take_if(|(index, _)| matches!(rows[*index].detail, RowDetail::Locked(_)));
        services.queued_effects.extend(
            activation
                .map(|_| SoundEffect::MenuSelect)
                .or((self.selected_index != previous_index).then_some(SoundEffect::MenuMove)),
        );
        activation
    }
}
