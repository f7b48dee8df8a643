//! Paints a medal icon: a gold disc with ribbons if the medal is earned, and a dotted ring
//! otherwise.

use egui::{Painter, Pos2, Rect, Shape, Stroke, StrokeKind, Vec2, vec2};

use super::theme::{ACCENT, DISABLED, INK, PAPER, PLAYER_RED};
use crate::storage::medals::Medal;

pub(crate) fn paint_medal(
    painter: &Painter,
    center: Pos2,
    radius: f32,
    medal: Medal,
    is_earned: bool,
) {
    let stroke = Stroke::new(radius * 0.06 + 0.7, if is_earned { INK } else { DISABLED });
    let to_screen = |x: f32, y: f32| center + vec2(x, y) * radius;
    // `turns` is the angle clockwise from the top, in full turns.
    let polar_to_screen = |turns: f32, radius_fraction: f32| {
        center + Vec2::angled((turns - 0.25) * std::f32::consts::TAU) * radius * radius_fraction
    };
    if is_earned {
        for side in [-1.0, 1.0] {
            let ribbon = [(0.05, 0.4), (0.7, 0.3), (0.95, 1.1), (0.35, 1.25)];
            painter.add(Shape::convex_polygon(
                ribbon.map(|(x, y)| to_screen(x * side, y)).into(),
                PLAYER_RED,
                stroke,
            ));
        }
        painter.circle(center, radius, ACCENT, stroke);
    } else {
        painter.circle_filled(center, radius, PAPER);
        painter.extend((0..14).map(|dot_index| {
            Shape::circle_filled(
                polar_to_screen(dot_index as f32 / 14.0, 0.95),
                stroke.width * 0.65,
                DISABLED,
            )
        }));
    }
    let paint_emblem = |size: Vec2| {
        painter.rect(
            Rect::from_center_size(center, size * radius),
            1.5,
            PAPER,
            stroke,
            StrokeKind::Middle,
        )
    };
    match medal {
        Medal::Parcels => {
            paint_emblem(vec2(1.0, 0.86));
            painter.line_segment(
                [to_screen(0.0, -0.43), to_screen(0.0, 0.0)],
                (radius * 0.22, stroke.color),
            );
        }
        Medal::Stamps => {
            paint_emblem(vec2(0.9, 1.1));
            super::theme::paint_text(
                painter,
                center,
                egui::Align2::CENTER_CENTER,
                "★",
                radius * 0.8,
                stroke.color,
            );
        }
        Medal::Par => {
            painter.circle(center, radius * 0.58, PAPER, stroke);
            painter.line(
                vec![polar_to_screen(0.0, 0.42), center, polar_to_screen(0.33, 0.32)],
                stroke,
            );
        }
    }
}
