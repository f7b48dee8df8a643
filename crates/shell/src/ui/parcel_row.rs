//! The row of parcel icons that the HUD and the results card show.

use egui::{Painter, Pos2, Rect, Shape, Stroke, StrokeKind, vec2};
use teeter_core::Simulation;
use teeter_core::prelude::{Parcel, ParcelKind};
use teeter_render::palette;

use super::theme::{ACCENT, DISABLED, INK, PAPER, get_outline_points, to_egui_color};

/// Paints one slot for each parcel of the level, starting at `left_center`. The carried parcels
/// fill the slots from the left, lowest first. An empty slot is a dashed outline, with a plus sign
/// if it is for an extra parcel, which a full delivery does not require.
pub(crate) fn paint_parcels(
    painter: &Painter,
    left_center: Pos2,
    size: f32,
    simulation: &Simulation,
) {
    let (level, parcels) = (simulation.level(), simulation.world().stack().parcels());
    for index in 0..level.total_parcel_count() {
        let rect = Rect::from_center_size(
            left_center + vec2(size * (0.5 + 1.25 * index as f32), 0.0),
            vec2(size, size * 0.86),
        );
        if let Some(&parcel) = parcels.get(index) {
            paint_parcel(painter, rect, parcel);
            continue;
        }
        let stroke = Stroke::new(1.6, DISABLED);
        painter.extend(Shape::dashed_line(&get_outline_points(rect), stroke, 4.0, 3.0));
        if index >= level.required_parcel_count() {
            for arm in [vec2(size * 0.24, 0.0), vec2(0.0, size * 0.24)] {
                painter.line_segment(
                    [rect.center() - arm, rect.center() + arm],
                    (size * 0.14, ACCENT),
                );
            }
        }
    }
}

/// Returns the width of the row that [`paint_parcels`] paints.
pub(crate) fn get_parcel_row_width(size: f32, total_count: usize) -> f32 {
    size * (1.25 * total_count as f32 - 0.25)
}

/// Paints the icon of `parcel` in `rect`: a box, an anvil, a teapot, a balloon or a cat, by kind.
pub(super) fn paint_parcel(painter: &Painter, rect: Rect, parcel: Parcel) {
    let (stroke, size) = (Stroke::new(2.0, INK), rect.width());
    let color = match parcel.kind {
        _ if parcel.is_extra => ACCENT,
        ParcelKind::Plain | ParcelKind::Wriggling => to_egui_color(palette::CARDBOARD),
        ParcelKind::Heavy => INK,
        ParcelKind::Fragile => PAPER,
        ParcelKind::Balloon => to_egui_color(palette::AZURE),
    };
    // The coordinates are fractions of `rect`, from its top left corner.
    let to_screen = |(x, y): (f32, f32)| rect.lerp_inside(vec2(x, y));
    let paint_polygon = |points: &[(f32, f32)]| {
        painter.add(Shape::convex_polygon(
            points.iter().copied().map(to_screen).collect(),
            color,
            stroke,
        ));
    };
    match parcel.kind {
        ParcelKind::Plain => {
            painter.rect(rect, 3.0, color, stroke, StrokeKind::Inside);
            let tape_center = rect.center_top() + vec2(0.0, 2.0 + size * 0.16);
            painter.rect_filled(
                Rect::from_center_size(tape_center, vec2(0.26, 0.32) * size),
                0.0,
                PAPER,
            );
        }
        ParcelKind::Heavy => {
            paint_polygon(&[(0.34, 0.4), (0.56, 0.4), (0.56, 0.8), (0.34, 0.8)]);
            paint_polygon(&[(0.24, 0.78), (0.66, 0.78), (0.78, 0.96), (0.12, 0.96)]);
            paint_polygon(&[(0.04, 0.12), (1.0, 0.12), (0.7, 0.42), (0.04, 0.42)]);
        }
        ParcelKind::Fragile => {
            painter.circle_stroke(to_screen((0.15, 0.56)), size * 0.16, stroke);
            paint_polygon(&[(0.7, 0.5), (1.03, 0.22), (0.78, 0.82)]);
            painter.circle(to_screen((0.5, 0.58)), size * 0.32, color, stroke);
            painter.circle_filled(to_screen((0.5, 0.12)), size * 0.09, INK);
        }
        ParcelKind::Balloon => {
            painter.line([(0.5, 0.7), (0.42, 0.88), (0.56, 1.08)].map(to_screen).into(), stroke);
            painter.circle(to_screen((0.5, 0.34)), size * 0.33, color, stroke);
        }
        ParcelKind::Wriggling => {
            paint_polygon(&[(0.06, 0.0), (0.42, 0.32), (0.06, 0.4)]);
            paint_polygon(&[(0.94, 0.0), (0.94, 0.4), (0.58, 0.32)]);
            let head = Rect::from_min_max(to_screen((0.02, 0.24)), to_screen((0.98, 1.0)));
            painter.rect(head, size * 0.2, color, stroke, StrokeKind::Inside);
            for x in [0.32, 0.68] {
                painter.circle_filled(to_screen((x, 0.6)), size * 0.08, INK);
            }
        }
    }
}
