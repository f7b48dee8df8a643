//! Lines and labels that the editors draw over the world.

use glam::DVec3;
use teeter_shell::egui::{self, Align2, Color32, FontId, Painter, Pos2, Shape, vec2};
use teeter_shell::theme::INK;

use crate::camera::ViewportProjection;

/// The color of a run's path. No realm's palette uses it, so the path always stands out.
pub(crate) const ROUTE_COLOR: Color32 = Color32::from_rgb(0x5a, 0x3c, 0xf0);

/// Draws an outlined polyline through world-space `points`, with a break at each point that is
/// behind the camera or far off screen.
pub(crate) fn draw_polyline(
    painter: &Painter,
    projection: &ViewportProjection,
    points: impl IntoIterator<Item = DVec3>,
    width: f32,
    color: Color32,
) {
    let screen_positions: Vec<_> = points
        .into_iter()
        .map(|point| {
            projection
                .project(point)
                .filter(|point| projection.screen_rect.expand(2000.0).contains(*point))
        })
        .collect();
    for visible_run in screen_positions.split(Option::is_none) {
        let visible_run: Vec<_> = visible_run.iter().flatten().copied().collect();
        painter.extend(
            [(width + 2.0, INK.gamma_multiply(0.6)), (width, color)]
                .map(|stroke| Shape::line(visible_run.clone(), stroke)),
        );
    }
}

/// Draws `text` in a rounded box, positioned by its `bottom_center`.
pub(crate) fn draw_label(painter: &Painter, bottom_center: Pos2, text: &str, fill: Color32) {
    let galley = painter.layout(text.to_owned(), FontId::proportional(13.0), INK, 260.0);
    let rect = Align2::CENTER_BOTTOM.anchor_size(bottom_center, galley.size());
    painter.rect(rect.expand2(vec2(6.0, 3.0)), 6.0, fill, (1.4, INK), egui::StrokeKind::Middle);
    painter.galley(rect.min, galley, INK);
}
