//! Small widgets and queries that several screens share.

use egui::{Pos2, Rect, Ui};
use glam::Vec3;
use teeter_render::Camera;

use super::theme;
use crate::input::{InputCommand, InputGlyphs, KeyGlyph};

/// Projects the world-space `point` to UI coordinates.
pub fn project_to_ui(ui: &Ui, camera: &Camera, point: Vec3) -> Pos2 {
    let device_coordinates = camera.project(point);
    ui.max_rect().lerp_inside([0.5 + device_coordinates.x / 2.0, 0.5 - device_coordinates.y / 2.0])
}

/// Returns the key or button glyph for `command`, which `UiRenderer::set_glyphs` stored.
pub(super) fn get_glyph(painter: &egui::Painter, command: InputCommand) -> KeyGlyph {
    painter.ctx().data_mut(|data| {
        data.get_temp_mut_or_default::<InputGlyphs>(egui::Id::NULL).0[&command].clone()
    })
}

/// Returns the mouse wheel's movement in this frame, in notches. Positive is up, away from the
/// user.
pub fn get_wheel_delta(input: &egui::InputState) -> f32 {
    let get_delta = |event: &egui::Event| {
        if let egui::Event::MouseWheel { delta, .. } = event { delta.y } else { 0.0 }
    };
    input.events.iter().map(get_delta).sum()
}

#[derive(Clone, Copy)]
struct IsTouchLayout(bool);

pub(super) fn set_touch_layout(context: &egui::Context, is_touch: bool) {
    context.data_mut(|data| data.insert_temp(egui::Id::NULL, IsTouchLayout(is_touch)));
}

/// Returns whether the UI is laid out for touch input.
pub(crate) fn is_touch_layout(context: &egui::Context) -> bool {
    matches!(context.data(|data| data.get_temp(egui::Id::NULL)), Some(IsTouchLayout(true)))
}

/// Returns whether the window is too narrow for a menu beside the player model, as on a phone in
/// portrait orientation.
pub(crate) fn is_narrow(ui: &Ui) -> bool {
    ui.max_rect().width() < 700.0
}

/// Returns `rect`, shrunk and moved horizontally as far as is needed to fit in the window.
pub(crate) fn fit_horizontally(ui: &Ui, rect: Rect) -> Rect {
    let bounds = ui.max_rect().shrink(14.0);
    let width = rect.width().min(bounds.width());
    let left = rect.left().min(bounds.right() - width).max(bounds.left());
    Rect::from_x_y_ranges(left..=left + width, rect.y_range())
}

/// Draws a round button showing `symbol`, and returns whether it was clicked.
pub(crate) fn show_round_button(ui: &Ui, center: Pos2, symbol: &str) -> bool {
    let response = ui.interact(
        Rect::from_center_size(center, [52.0; 2].into()),
        egui::Id::unique(("round", symbol)),
        egui::Sense::CLICK,
    );
    ui.painter().circle(
        center,
        if is_touch_layout(ui.ctx()) { 24.0 } else { 18.0 },
        if response.hovered() { theme::ACCENT } else { theme::PAPER },
        (2.2, theme::INK),
    );
    theme::paint_text(ui.painter(), center, egui::Align2::CENTER_CENTER, symbol, 15.0, theme::INK);
    response.clicked()
}
