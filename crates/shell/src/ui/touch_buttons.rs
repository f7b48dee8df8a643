//! Draws the on-screen buttons of a touchscreen.

use egui::{Align2, StrokeKind, Ui};
use teeter_core::Action;

use super::theme::{self, ACCENT, INK, PAPER};
use crate::input::{TOUCH_BUTTONS, TouchControls, TouchViewport};

/// Draws the buttons, and makes them accept touches until the end of the next frame.
pub(crate) fn show(ui: &Ui, touch: &mut TouchControls) {
    let (painter, screen_rect) = (ui.painter(), ui.max_rect());
    touch.next_viewport =
        Some(TouchViewport { rect: screen_rect, pixels_per_point: ui.pixels_per_point() });
    for (index, button) in TOUCH_BUTTONS.iter().enumerate() {
        let rect = button.get_rect(screen_rect).shrink(1.5);
        // The buttons are translucent, so that a hazard behind one is still visible.
        let fill = if touch.is_button_held(index) { ACCENT } else { PAPER.gamma_multiply(0.62) };
        let is_direction =
            matches!(button.actions[0], Action::Left | Action::Right | Action::Up | Action::Down);
        let corner_radius = if is_direction { 12.0 } else { rect.width() / 2.0 };
        painter.rect(
            rect,
            corner_radius,
            fill,
            (2.0, INK.gamma_multiply(0.75)),
            StrokeKind::Inside,
        );
        let paint_label = |y_offset: f32, text: &str, font_size: f32| {
            let center = rect.center() + egui::vec2(0.0, y_offset);
            theme::paint_text(painter, center, Align2::CENTER_CENTER, text, font_size, INK);
        };
        match button.actions {
            [Action::LeanLeft | Action::LeanRight] => {
                paint_label(-7.0, button.label, 28.0);
                paint_label(11.0, "Lean", 11.0);
            }
            _ => {
                let font_size = rect.width() * 1.35 / button.label.chars().count().max(4) as f32;
                paint_label(0.0, button.label, font_size.min(22.0));
            }
        }
    }
}
