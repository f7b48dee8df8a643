//! Backdrop of Paper Cliffs: waves and sea stacks, in front of a distant ridge.

use std::f32::consts::PI;

use glam::{Vec2, vec2};

use super::{Backdrop, BackdropLayer, LowlandRow};
use crate::decoration_rng::DecorationRng;
use crate::mesh::Vertex;
use crate::palette::{INK, PAPER, PLAYER_RED, Rgb};

impl Backdrop<'_> {
    pub(super) fn draw_ridge(&mut self, layer: BackdropLayer, horizon: f32) {
        let sample_point = |(mut rng, center_x): (DecorationRng, f32)| {
            vec2(
                center_x + rng.sample_range(-0.08, 0.08),
                horizon + rng.sample_range(0.0, 1.0).powi(2) * 0.2 + 0.03,
            )
        };
        let polyline =
            self.iter_visible_cells("ridge", self.scroll * 0.004, 0.27).map(sample_point).collect();
        let color = self.fade_color(self.palette.lowland, 0.27);
        self.draw_silhouette(layer, polyline, horizon - 0.1, [color; 2]);
    }

    /// Draws a strip of sea whose top edge is a row of arcs.
    pub(super) fn draw_waves(&mut self, row: LowlandRow) {
        let LowlandRow { layer, height, parallax, color } = row;
        let (wavelength, amplitude) = (0.1 + parallax * 4.0, parallax * 0.55);
        let offset = self.scroll * parallax
            + (self.elapsed_seconds * 0.7 + f32::from(layer.0) * 2.0).sin() * parallax * 0.6;
        let build_wave_points = |(_, left): (DecorationRng, f32)| {
            (0..6).map(move |step| {
                vec2(
                    left + wavelength * step as f32 / 6.0,
                    height - amplitude * (PI * step as f32 / 6.0).sin(),
                )
            })
        };
        let cells = self.iter_visible_cells("wave", offset, wavelength);
        self.draw_lowland_row(
            row,
            cells.flat_map(build_wave_points).collect(),
            color.lerp(PAPER, 0.6),
        );
    }

    /// Draws a row of sea stacks (rock pillars) on `layer` and the two layers in front of it.
    pub(super) fn draw_sea_stacks(
        &mut self,
        layer: BackdropLayer,
        base_y: f32,
        parallax: f32,
        scale: f32,
    ) {
        let contrast = 0.16 + 0.36 * scale;
        // Use a cooler color than the ground, so that players do not mistake the stacks for
        // platforms.
        let base_color = self.palette.ground.lerp(self.palette.lowland, 0.62);
        let [rock_color, shade_color, turf_color] =
            [base_color, base_color.lerp(self.palette.foliage, 0.3), self.palette.turf]
                .map(|color| self.fade_color(color, contrast));
        let outline_color = self.fade_color(self.palette.foliage, contrast * 0.7);
        let [middle_layer, front_layer] = [1, 2].map(|offset| BackdropLayer(layer.0 + offset));
        for (mut rng, x) in self.iter_visible_cells("stack", self.scroll * parallax, 1.25 * scale) {
            let (half_width, height) =
                (rng.sample_range(0.11, 0.3) * scale, rng.sample_range(0.3, 0.68) * scale);
            let top = vec2(x + rng.sample_range(-0.22, 0.22) * scale, base_y + height);
            if rng.sample_bool(0.2) {
                continue;
            }
            let mut build_side_profile = |side: f32| -> Vec<_> {
                [(0.0, 1.0), (0.2, 0.88), (0.5, 1.02), (0.75, 1.0), (1.25, 1.3)]
                    .map(|(depth_fraction, width_scale)| {
                        top + vec2(
                            side * half_width * (width_scale + rng.sample_range(-0.07, 0.07)),
                            -depth_fraction * height,
                        )
                    })
                    .to_vec()
            };
            let (right, left) = (build_side_profile(1.0), build_side_profile(-1.0));
            self.draw_polygon(
                layer,
                &right.iter().chain(left.iter().rev()).copied().collect::<Vec<_>>(),
                rock_color,
                outline_color,
            );
            // Shade a strip along the pillar's right side.
            for pair in right.windows(2) {
                let corners = [
                    pair[0],
                    pair[0] - Vec2::X * half_width * 0.5,
                    pair[1] - Vec2::X * half_width * 0.5,
                    pair[1],
                ];
                let depth_bias = (self.to_world_position(middle_layer, top)
                    - self.to_world_position(layer, top))
                    * 0.1;
                self.fill_mesh.add_fan(corners.map(|corner| Vertex {
                    position: self.to_world_position(layer, corner) + depth_bias,
                    ..self.create_vertex(layer, corner, shade_color)
                }));
            }
            let cap = [
                (-1.0, 0.02),
                (1.0, 0.02),
                (1.12, -0.01),
                (1.0, -0.035),
                (-1.0, -0.035),
                (-1.12, -0.01),
            ];
            self.draw_polygon(
                front_layer,
                &cap.map(|(x, y)| top + vec2(x * half_width, y * scale)),
                turf_color,
                turf_color.lerp(INK, 0.12),
            );
            self.draw_trees_or_cottage(
                middle_layer,
                top + Vec2::X * half_width * rng.sample_range(-0.4, 0.4),
                scale,
                contrast,
                rng.sample_range(0.0, 1.0),
            );
        }
    }

    fn draw_trees_or_cottage(
        &mut self,
        layer: BackdropLayer,
        base: Vec2,
        scale: f32,
        contrast: f32,
        random_value: f32,
    ) {
        let [foliage_color, roof_color] =
            [self.palette.foliage, PLAYER_RED].map(|color| self.fade_color(color, contrast * 0.9));
        let wall_outline_color = self.fade_color(INK, contrast * 0.35);
        let mut draw_shape = |points: &[(f32, f32)], color: Rgb, outline_color: Rgb| {
            self.draw_polygon(
                layer,
                &points.iter().map(|&(x, y)| base + vec2(x, y) * scale).collect::<Vec<_>>(),
                color,
                outline_color,
            );
        };
        if random_value < 0.5 {
            draw_shape(
                &[(-0.075, 0.0), (-0.035, 0.15), (0.005, 0.0)],
                foliage_color,
                foliage_color,
            );
            draw_shape(&[(0.01, 0.0), (0.04, 0.11), (0.07, 0.0)], foliage_color, foliage_color);
        } else if random_value < 0.8 {
            draw_shape(
                &[(-0.045, 0.0), (-0.045, 0.075), (0.045, 0.075), (0.045, 0.0)],
                PAPER,
                wall_outline_color,
            );
            draw_shape(&[(-0.06, 0.075), (0.0, 0.13), (0.06, 0.075)], roof_color, roof_color);
        }
    }
}
