//! Backdrop of Quiet Town: rooftops, houses with lit windows and distant spires, under stars.

use glam::{Vec2, vec2};

use super::{Backdrop, BackdropLayer, LowlandRow};
use crate::palette::{ACCENT, INK, PAPER};

impl Backdrop<'_> {
    /// Draws a strip whose top edge is a row of roofs with chimneys. Some have a lit attic window.
    pub(super) fn draw_rooftops(&mut self, row: LowlandRow) {
        const ROOF: [(f32, f32); 7] = [
            (0.0, 0.0),
            (0.5, 0.42),
            (0.68, 0.27),
            (0.69, 0.46),
            (0.8, 0.46),
            (0.81, 0.16),
            (0.99, 0.0),
        ];
        let (width, mut polyline) = (0.09 + row.parallax * 5.0, Vec::new());
        for (mut rng, left) in self.iter_visible_cells("roof", self.scroll * row.parallax, width) {
            let origin = vec2(left, row.height + width * rng.sample_range(-0.36, -0.08));
            polyline.extend(ROOF.map(|corner| origin + Vec2::from(corner) * width));
            let window = [(0.44, 0.0), (0.44, 0.17), (0.56, 0.17), (0.56, 0.0)]
                .map(|corner| origin + Vec2::from(corner) * width);
            // The window is half a layer in front of its roof.
            if rng.sample_bool(0.45) && self.is_visible(&window) {
                let color = row.color.lerp(ACCENT, 0.75);
                self.fill_mesh.add_fan(window.map(|corner| {
                    let mut vertex = self.create_vertex(row.layer, corner, color);
                    let nearer_position =
                        self.to_world_position(BackdropLayer(row.layer.0 + 1), corner);
                    vertex.position = vertex.position.midpoint(nearer_position);
                    vertex
                }));
            }
        }
        self.draw_lowland_row(row, polyline, row.color.lerp(INK, 0.25));
    }

    /// Draws the silhouette of a distant district, with domes and steeples.
    pub(super) fn draw_spires(&mut self, layer: BackdropLayer, horizon: f32, scale: f32) {
        const STEEPLE: [(f32, f32); 6] =
            [(0.0, 0.3), (0.38, 0.3), (0.39, 0.62), (0.5, 1.0), (0.61, 0.62), (0.62, 0.3)];
        const DOME: [(f32, f32); 6] =
            [(0.0, 0.3), (0.22, 0.3), (0.3, 0.52), (0.5, 0.64), (0.7, 0.52), (0.78, 0.3)];
        let (width, mut polyline) = (0.6 * scale, Vec::new());
        for (mut rng, left) in self.iter_visible_cells("spire", self.scroll * 0.004, width) {
            let size = vec2(width, rng.sample_range(0.3, 0.5) * scale);
            let corners = if rng.sample_bool(0.6) { STEEPLE } else { DOME };
            polyline.extend(corners.map(|corner| vec2(left, horizon) + Vec2::from(corner) * size));
        }
        let color = self.fade_color(self.palette.lowland, 0.27);
        self.draw_silhouette(layer, polyline, horizon - 0.1, [color; 2]);
    }

    pub(super) fn draw_stars(&mut self, layer: BackdropLayer, horizon: f32) {
        for (mut rng, x) in self.iter_visible_cells("star", self.scroll * 0.001, 0.09) {
            let size = rng.sample_range(0.003, 0.007)
                * (1.0 + 0.3 * (self.elapsed_seconds * 2.0 + x * 40.0).sin());
            self.draw_disc(layer, vec2(x, horizon + rng.sample_range(0.3, 1.3)), size, PAPER);
        }
    }

    pub(super) fn draw_houses(
        &mut self,
        layer: BackdropLayer,
        base_y: f32,
        parallax: f32,
        scale: f32,
    ) {
        let wall_color = self.fade_color(self.palette.zenith.lerp(INK, 0.3), 0.2 + 0.55 * scale);
        for (mut rng, x) in self.iter_visible_cells("house", self.scroll * parallax, 0.3 * scale) {
            let (origin, height) = (vec2(x, base_y), rng.sample_range(2.2, 4.2));
            let unit = Vec2::splat(0.1 * scale);
            self.draw_scaled_polygon(
                layer,
                origin,
                unit,
                &[
                    (-1.3, -1.0),
                    (-1.3, height),
                    (0.0, height + rng.sample_range(0.8, 1.6)),
                    (1.3, height),
                    (1.3, -1.0),
                ],
                wall_color,
            );
            for window in [
                vec2(-0.6, height - 0.7),
                vec2(0.6, height - 0.7),
                vec2(-0.6, height - 1.7),
                vec2(0.6, height - 1.7),
            ] {
                let window_color = if rng.sample_bool(0.55) {
                    ACCENT
                } else {
                    wall_color.lerp(self.palette.horizon, 0.25)
                };
                self.draw_scaled_polygon(
                    BackdropLayer(layer.0 + 1),
                    origin + window * unit,
                    unit,
                    &[(-0.2, -0.25), (-0.2, 0.25), (0.2, 0.25), (0.2, -0.25)],
                    window_color,
                );
            }
        }
    }
}
