//! Backdrop of Toybox: stacks of toys on a checkered play mat, in front of cushions.

use std::f32::consts::PI;

use glam::{Vec2, vec2};

use super::{Backdrop, BackdropLayer, OVERLAP};
use crate::palette::{ACCENT, AZURE, PAPER, PLAYER_RED};

impl Backdrop<'_> {
    /// Draws a checkered plane in perspective, from `horizon` to the bottom of the viewport.
    pub(super) fn draw_play_mat(&mut self, layer: BackdropLayer, horizon: f32) {
        /// Height of the vanishing point above the mat's far edge.
        const VANISHING_HEIGHT: f32 = 0.24;
        /// Width of a square, per unit of distance below the vanishing point.
        const SQUARE_WIDTH: f32 = 0.62;
        /// The scroll offset per meter of travel, in squares. It matches the toys' parallax.
        const SCROLL_RATE: f32 = 0.026 / (SQUARE_WIDTH * (VANISHING_HEIGHT + 0.24));
        let [min, max] = self.get_bounds();
        let offset = self.scroll * SCROLL_RATE + self.pan * 2.0;
        let colors = [self.palette.lowland, self.palette.lowland.lerp(PAPER, 0.55)];
        let vanishing_y = horizon + VANISHING_HEIGHT;
        let get_distance_below_vanishing_point = |row: i32| VANISHING_HEIGHT * 1.22_f32.powi(row);
        for row in (0..16).take_while(|&row| {
            vanishing_y - get_distance_below_vanishing_point(row) > min.y - OVERLAP
        }) {
            let edge_distances = [
                get_distance_below_vanishing_point(row),
                get_distance_below_vanishing_point(row + 1),
            ];
            let get_far_and_near_columns = |x: f32| {
                edge_distances
                    .map(|distance| (x / (distance * SQUARE_WIDTH) + offset).floor() as i32)
            };
            let ([far_first, near_first], [far_last, near_last]) =
                (get_far_and_near_columns(min.x), get_far_and_near_columns(max.x));
            for column in far_first.min(near_first)..=far_last.max(near_last) {
                let corners = [(0, 1), (1, 1), (1, 0), (0, 0)].map(|(side, edge): (i32, usize)| {
                    let x = ((column + side) as f32 - offset) * SQUARE_WIDTH * edge_distances[edge];
                    let contrast = (0.25 + edge_distances[edge] * 0.9).min(1.0);
                    let color =
                        self.fade_color(colors[(row + column).rem_euclid(2) as usize], contrast);
                    self.create_vertex(layer, vec2(x, vanishing_y - edge_distances[edge]), color)
                });
                self.fill_mesh.add_fan(corners);
            }
        }
        self.cull_below(horizon);
    }

    /// Draws a row of large, rounded cushions.
    pub(super) fn draw_cushions(&mut self, layer: BackdropLayer, horizon: f32, scale: f32) {
        let (width, mut polyline) = (0.8 * scale, Vec::new());
        for (mut rng, left) in self.iter_visible_cells("cushion", self.scroll * 0.004, width) {
            let height = rng.sample_range(0.22, 0.44) * scale;
            polyline.extend((0..12).map(|step| {
                let angle = PI * step as f32 / 12.0;
                vec2(
                    left + width * (1.0 - angle.cos()) / 2.0,
                    horizon + 0.04 + height * angle.sin(),
                )
            }));
        }
        let color = self.fade_color(self.palette.turf, 0.3);
        self.draw_silhouette(layer, polyline, horizon - 0.1, [color; 2]);
    }

    pub(super) fn draw_toy_stacks(
        &mut self,
        layer: BackdropLayer,
        base_y: f32,
        parallax: f32,
        scale: f32,
    ) {
        let colors = [PLAYER_RED, ACCENT, AZURE, self.palette.foliage, self.palette.ground]
            .map(|color| self.fade_color(color, 0.22 + 0.33 * scale));
        for (mut rng, x) in self.iter_visible_cells("toy", self.scroll * parallax, 0.36 * scale) {
            let (mut base, mut half_size) = (vec2(x, base_y), rng.sample_range(0.09, 0.13) * scale);
            let first_color_index = rng.sample_range(0.0, 5.0) as usize;
            for tier in 0..3 {
                let (layer, color) = (
                    BackdropLayer(layer.0 + tier as u8),
                    colors[(first_color_index + tier) % colors.len()],
                );
                match (tier, rng.sample_bool(0.5)) {
                    (2, true) => self.draw_scaled_polygon(
                        layer,
                        base,
                        Vec2::splat(half_size),
                        &[(-1.1, 0.0), (0.0, 2.0), (1.1, 0.0)],
                        color,
                    ),
                    (1.., false) => {
                        self.draw_disc(layer, base + Vec2::Y * half_size, half_size, color)
                    }
                    _ => self.draw_scaled_polygon(
                        layer,
                        base,
                        Vec2::splat(half_size),
                        &[(-1.0, -0.1), (-1.0, 2.0), (1.0, 2.0), (1.0, -0.1)],
                        color,
                    ),
                }
                (base, half_size) =
                    (base + vec2(rng.sample_range(-0.25, 0.25), 1.96) * half_size, half_size * 0.8);
            }
        }
    }
}
