//! Backdrop of Clockwork: clock towers among rows of rotating gears.

use std::f32::consts::TAU;

use glam::{Vec2, vec2};

use super::{Backdrop, BackdropLayer, LowlandRow};
use crate::palette::{INK, PAPER};

impl Backdrop<'_> {
    /// Draws a strip whose top edge is the toothed rims of a row of gears. Adjacent gears turn in
    /// opposite directions.
    pub(super) fn draw_gear_rims(&mut self, row: LowlandRow) {
        const TEETH_PER_RIM: i8 = 6;
        /// The corners of a tooth, as fractions of its period and of its height.
        const TOOTH_CORNERS: [(f32, f32); 4] = [(0.0, 0.0), (0.1, 1.0), (0.48, 1.0), (0.58, 0.0)];
        let rim_width = 0.22 + row.parallax * 12.0;
        let (rim_height, tooth_height) = (rim_width * 0.2, rim_width * 0.055);
        let mut polyline = Vec::new();
        for (_, left) in self.iter_visible_cells("rim", self.scroll * row.parallax, 2.0 * rim_width)
        {
            for (rim_index, direction) in [(0.0, 1.0), (1.0, -1.0)] {
                let phase = (self.elapsed_seconds * 0.35 * direction).rem_euclid(1.0);
                let corners = (-1..TEETH_PER_RIM).flat_map(|tooth| {
                    TOOTH_CORNERS.map(|(x, y)| {
                        ((f32::from(tooth) + phase + x) / f32::from(TEETH_PER_RIM), y)
                    })
                });
                let visible_corners =
                    corners.filter(|&(fraction, _)| 0.001 < fraction && fraction < 0.999);
                polyline.extend([(0.0, 0.0)].into_iter().chain(visible_corners).map(
                    |(fraction, tooth_fraction)| {
                        // Teeth shrink toward the arc's ends, where they pass behind the next gear.
                        let arc = 4.0 * fraction * (1.0 - fraction);
                        let height = rim_height * (arc - 0.8)
                            + tooth_height * tooth_fraction * (arc * 3.0).min(1.0);
                        vec2(left + (rim_index + fraction) * rim_width, row.height + height)
                    },
                ));
            }
        }
        self.draw_lowland_row(row, polyline, row.color.lerp(self.palette.ground, 0.4));
    }

    pub(super) fn draw_gears(&mut self, layer: BackdropLayer, horizon: f32, scale: f32) {
        let color = self.fade_color(self.palette.ground, 0.2);
        // The string "wheel" seeds the random layout, so renaming it would move the gears.
        for (mut rng, x) in self.iter_visible_cells("wheel", self.scroll * 0.004, 0.75 * scale) {
            let radius = rng.sample_range(0.2, 0.4) * scale;
            let center = vec2(x, horizon + rng.sample_range(-0.1, 0.12) * scale);
            let tooth_count = (radius / scale * 48.0) as u32;
            let rotation = self.elapsed_seconds * 0.025 / radius
                * if rng.sample_bool(0.5) { 1.0 } else { -1.0 };
            let get_outline_vertex = |index: u32| {
                let corner_radius = radius - if index % 4 < 2 { 0.0 } else { 0.04 * scale };
                center
                    + Vec2::from_angle(rotation - TAU * index as f32 / (tooth_count * 4) as f32)
                        * corner_radius
            };
            self.draw_polygon(
                layer,
                &(0..tooth_count * 4).map(get_outline_vertex).collect::<Vec<_>>(),
                color,
                color,
            );
        }
    }

    pub(super) fn draw_clock_towers(
        &mut self,
        layer: BackdropLayer,
        base_y: f32,
        parallax: f32,
        scale: f32,
    ) {
        let contrast = 0.18 + 0.26 * scale;
        let [wall_color, roof_color] = [
            self.fade_color(self.palette.ground, contrast),
            self.fade_color(self.palette.timber, contrast * 1.3),
        ];
        let [middle_layer, front_layer] = [1, 2].map(|offset| BackdropLayer(layer.0 + offset));
        for (mut rng, x) in self.iter_visible_cells("tower", self.scroll * parallax, 0.95 * scale) {
            let (half_width, height) =
                (rng.sample_range(0.075, 0.13) * scale, rng.sample_range(0.35, 0.85) * scale);
            let top = vec2(x + rng.sample_range(-0.2, 0.2) * scale, base_y + height);
            if rng.sample_bool(0.2) {
                continue;
            }
            let bottom_y = -1.3 * height / half_width;
            self.draw_scaled_polygon(
                layer,
                top,
                Vec2::splat(half_width),
                &[(-1.0, 0.0), (1.0, 0.0), (1.1, bottom_y), (-1.1, bottom_y)],
                wall_color,
            );
            let spire = [(-1.25, 0.0), (-0.45, 0.8), (0.0, 2.3), (0.45, 0.8), (1.25, 0.0)];
            let dome = [
                (-1.2, 0.0),
                (-0.95, 0.65),
                (-0.45, 1.05),
                (0.0, 1.5),
                (0.45, 1.05),
                (0.95, 0.65),
                (1.2, 0.0),
            ];
            self.draw_scaled_polygon(
                middle_layer,
                top,
                Vec2::splat(half_width),
                if rng.sample_bool(0.5) { &spire } else { &dome },
                roof_color,
            );
            let dial_center = top - Vec2::Y * half_width * 1.1;
            self.draw_disc(
                middle_layer,
                dial_center,
                half_width * 0.66,
                self.fade_color(PAPER, 0.3 + contrast),
            );
            let hour_angle = rng.sample_range(0.0, TAU);
            for (angle, length) in [
                (hour_angle, 0.35),
                (hour_angle * 12.0 - self.elapsed_seconds.floor() * TAU / 60.0, 0.55),
            ] {
                self.draw_polyline(
                    front_layer,
                    &[dial_center, dial_center + Vec2::from_angle(angle) * half_width * length],
                    self.fade_color(INK, contrast),
                );
            }
        }
    }
}
