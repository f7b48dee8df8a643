//! The animation that reveals a new screen: an iris wipe, or a fade if reduced motion is on.

use egui::Ui;

use super::theme::INK;

const DURATION_SECONDS: f64 = 0.4;

#[derive(Default)]
pub(crate) struct ScreenTransition {
    remaining_seconds: f64,
}

impl ScreenTransition {
    pub fn start(&mut self) {
        self.remaining_seconds = DURATION_SECONDS;
    }

    pub fn show(&mut self, ui: &Ui, seconds: f64, is_reduced_motion: bool) {
        // Clamp the frame time, so that the long frame in which a level loads does not skip the
        // animation.
        self.remaining_seconds -= seconds.min(0.05);
        let (remaining_fraction, screen_rect) =
            ((self.remaining_seconds / DURATION_SECONDS) as f32, ui.max_rect());
        let (painter, max_radius) = (ui.ctx().debug_painter(), screen_rect.size().length() / 2.0);
        if remaining_fraction > 0.0 && is_reduced_motion {
            painter.rect_filled(screen_rect, 0.0, INK.gamma_multiply(remaining_fraction));
        } else if remaining_fraction > 0.0 {
            painter.circle_stroke(
                screen_rect.center(),
                max_radius * (1.0 - remaining_fraction),
                (max_radius * remaining_fraction + 2.0, INK),
            );
        }
    }
}
