//! Parallax backdrop: the sky and skyline, drawn as flat camera-facing layers that scroll at
//! different rates. The layers are attached to the camera near its far plane, so they stay behind
//! the level wherever the track turns.

mod cliffs;
mod clockwork;
mod town;
mod toybox;
mod triangulation;

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec3Swizzles, vec2};
use teeter_core::Realm;

use crate::camera::Camera;
use crate::decoration_rng::DecorationRng;
use crate::mesh::{LineStyle, Mesh, OutlineBuilder, Vertex, simplify_points};
use crate::palette::{Palette, Rgb, to_rgba8};
use crate::style::Style;
use triangulation::{triangulate_mountain, triangulate_star};

/// Depth between layers, in meters, at a far plane distance of 70 m. It is large enough to prevent
/// z-fighting with a 16-bit depth buffer and the depth bias of outlines.
const LAYER_SPACING: f32 = 0.55;
/// Distance by which shapes extend past the visible area or behind each other, in half viewport
/// heights. It exceeds the width of the backdrop's outlines.
const OVERLAP: f32 = 0.012;

/// Builds the backdrop's meshes. 2D positions are in half viewport heights from the viewport's
/// center, with y up. The lowland is the sea, or its equivalent in another realm. A `horizon`
/// parameter is the screen y of the lowland's far edge.
pub(crate) struct Backdrop<'a> {
    pub camera: &'a Camera,
    pub palette: &'a Palette,
    pub fill_mesh: &'a mut Mesh,
    pub outline_mesh: &'a mut Mesh,
    /// The camera's accumulated travel, in meters. A layer's offset is `scroll` times the layer's
    /// parallax factor.
    pub scroll: f32,
    pub elapsed_seconds: f32,
    /// Leftward offset of all scrolling layers due to the camera's yaw, in half viewport heights.
    pub pan: f32,
    /// Minimum and maximum corner of the visible area, in normalized device coordinates.
    pub ndc_bounds: [Vec2; 2],
}

/// Index of a depth layer. Layer 0 is the farthest.
#[derive(Clone, Copy)]
struct BackdropLayer(u8);

/// One of the strips that make up the lowland in a flat backdrop.
#[derive(Clone, Copy)]
struct LowlandRow {
    layer: BackdropLayer,
    /// Screen y of the strip's top edge.
    height: f32,
    /// Scroll offset per meter of the camera's travel. A nearer row has a greater value, and larger
    /// shapes.
    parallax: f32,
    color: Rgb,
}

impl Backdrop<'_> {
    /// Draws a level's backdrop. In the diorama style, the lowland is a horizontal plane at the
    /// height `sea_level`, which is added to `lowland_mesh`.
    pub fn draw(&mut self, style: Style, sea_level: f32, lowland_mesh: &mut Mesh) {
        match style {
            Style::PictureBook => {
                self.draw_flat(-0.2 - 0.3 * ((self.camera.eye.y - sea_level - 12.0) * 0.04).tanh())
            }
            Style::Diorama => {
                let [near_edge, horizon] = self.draw_lowland_plane(sea_level, lowland_mesh);
                if near_edge < -1.0 - OVERLAP {
                    self.cull_below(horizon);
                }
                self.draw_distant_layers(horizon, 0.7);
            }
        }
    }

    /// Draws only the sky gradient.
    pub fn draw_sky_only(&mut self) {
        self.draw_sky_gradient(-0.9, 1.5);
    }

    /// Draws the whole backdrop, including the lowland, as flat layers. They are added front to
    /// back, so that the depth test rejects hidden pixels.
    pub fn draw_flat(&mut self, horizon: f32) {
        let [first_row, second_row, third_row, fourth_row] = [
            (15, 0.52, 0.045, 1.0),
            (14, 0.3, 0.034, 0.8),
            (10, 0.13, 0.02, 0.62),
            (9, 0.0, 0.012, 0.45),
        ]
        .map(|(layer, distance_below_horizon, parallax, contrast)| LowlandRow {
            // Layers 11 to 13 are reserved for the landmarks.
            layer: BackdropLayer(layer),
            height: horizon - distance_below_horizon,
            parallax,
            color: self.fade_color(self.palette.lowland, contrast),
        });
        let draw_row = |backdrop: &mut Self, row| match backdrop.palette.realm {
            Realm::Cliffs => backdrop.draw_waves(row),
            Realm::Clockwork => backdrop.draw_gear_rims(row),
            Realm::Town => backdrop.draw_rooftops(row),
            // The play mat has no rows; `draw_play_mat` draws it as one plane.
            Realm::Toybox => {}
        };
        [first_row, second_row].into_iter().for_each(|row| draw_row(self, row));
        self.draw_landmarks(BackdropLayer(11), horizon - 0.24, 0.026, 1.0);
        [third_row, fourth_row].into_iter().for_each(|row| draw_row(self, row));
        if self.palette.realm == Realm::Toybox {
            self.draw_play_mat(BackdropLayer(9), horizon);
        }
        self.draw_distant_layers(horizon, 1.0);
    }

    /// Excludes the area below `y` from the layers that are drawn later, because it is covered.
    fn cull_below(&mut self, y: f32) {
        self.ndc_bounds[0].y = self.ndc_bounds[0].y.max(y);
    }

    /// Returns the minimum and maximum corner of the area to draw.
    fn get_bounds(&self) -> [Vec2; 2] {
        let [min, max] = self.ndc_bounds.map(|corner| corner * vec2(self.get_aspect_ratio(), 1.0));
        [min - OVERLAP, max + OVERLAP]
    }

    /// Returns whether the bounding box of `points` overlaps the area to draw.
    fn is_visible(&self, points: &[Vec2]) -> bool {
        let [min, max] = self.get_bounds();
        points.iter().copied().fold(Vec2::MAX, Vec2::min).cmplt(max).all()
            && points.iter().copied().fold(Vec2::MIN, Vec2::max).cmpgt(min).all()
    }

    /// Draws the layers beyond the lowland.
    fn draw_distant_layers(&mut self, horizon: f32, scale: f32) {
        // Scale the sky's contents to fit between the horizon and the top of the viewport.
        let sky_scale = ((1.0 - horizon) / 1.2).clamp(0.4, 1.0);
        self.draw_landmarks(BackdropLayer(6), horizon, 0.009, 0.5 * scale);
        match self.palette.realm {
            Realm::Clockwork => self.draw_gears(BackdropLayer(5), horizon, scale),
            Realm::Cliffs => self.draw_ridge(BackdropLayer(5), horizon),
            Realm::Town => self.draw_spires(BackdropLayer(5), horizon, scale),
            Realm::Toybox => self.draw_cushions(BackdropLayer(5), horizon, scale),
        }
        if self.palette.is_night() {
            self.draw_stars(BackdropLayer(3), horizon);
        } else {
            self.draw_clouds(BackdropLayer(4), horizon + 0.62 * sky_scale, 0.007, scale);
            self.draw_clouds(BackdropLayer(3), horizon + 0.36 * sky_scale, 0.0035, 0.55);
        }
        self.draw_sun(horizon + 0.55 * sky_scale, sky_scale.sqrt());
        self.draw_sky_gradient(horizon, sky_scale);
    }

    /// Draws a row of the realm's landmarks, which are rock pillars, clock towers, houses or toys,
    /// on `layer` and the two layers in front of it.
    fn draw_landmarks(&mut self, layer: BackdropLayer, base_y: f32, parallax: f32, scale: f32) {
        match self.palette.realm {
            Realm::Cliffs => self.draw_sea_stacks(layer, base_y, parallax, scale),
            Realm::Clockwork => self.draw_clock_towers(layer, base_y, parallax, scale),
            Realm::Town => self.draw_houses(layer, base_y, parallax, scale),
            Realm::Toybox => self.draw_toy_stacks(layer, base_y, parallax, scale),
        }
    }

    /// Draws the clockwise polygon `outline`, scaled by `scale` and offset by `origin`. Both its
    /// fill and its edge have `color`.
    fn draw_scaled_polygon(
        &mut self,
        layer: BackdropLayer,
        origin: Vec2,
        scale: Vec2,
        outline: &[(f32, f32)],
        color: Rgb,
    ) {
        let outline: Vec<_> = outline.iter().map(|&(x, y)| origin + vec2(x, y) * scale).collect();
        self.draw_polygon(layer, &outline, color, color);
    }

    fn draw_disc(&mut self, layer: BackdropLayer, center: Vec2, radius: f32, color: Rgb) {
        let corner_count = (radius * 200.0).clamp(8.0, 40.0) as u32;
        let outline: Vec<_> = (0..corner_count)
            .map(|step| {
                center + Vec2::from_angle(-TAU * step as f32 / corner_count as f32) * radius
            })
            .collect();
        self.draw_polygon(layer, &outline, color, color);
    }

    fn get_aspect_ratio(&self) -> f32 {
        self.camera.tan_half_fov.x / self.camera.tan_half_fov.y
    }

    fn get_depth(&self, layer: BackdropLayer) -> f32 {
        self.camera.far - LAYER_SPACING * self.camera.far / 70.0 * (f32::from(layer.0) + 0.5)
    }

    fn to_world_position(&self, layer: BackdropLayer, position: Vec2) -> Vec3 {
        self.camera.unproject(position / vec2(self.get_aspect_ratio(), 1.0), self.get_depth(layer))
    }

    fn create_vertex(&self, layer: BackdropLayer, position: Vec2, color: Rgb) -> Vertex {
        Vertex {
            position: self.to_world_position(layer, position),
            color: to_rgba8(color, 1.0),
            ..Vertex::default()
        }
    }

    /// Adds `triangles`, whose corners are clockwise indices into `points`.
    fn add_triangles(
        &mut self,
        layer: BackdropLayer,
        points: &[Vec2],
        triangles: &[[usize; 3]],
        color: Rgb,
    ) {
        let (base_index, template) =
            (self.fill_mesh.vertices.len(), self.create_vertex(layer, Vec2::ZERO, color));
        for &point in points {
            let position = self.to_world_position(layer, point);
            self.fill_mesh.vertices.push(Vertex { position, ..template });
        }
        let indices = triangles.iter().flat_map(|&[a, b, c]| [c, b, a]);
        self.fill_mesh.indices.extend(indices.map(|index| (base_index + index) as u32));
    }

    /// Fills the visible part of a band across the viewport with a vertical gradient, given the
    /// height and color of its lower and upper edge.
    fn fill_band(
        &mut self,
        layer: BackdropLayer,
        [(bottom, bottom_color), (top, top_color)]: [(f32, Rgb); 2],
    ) {
        let [min, max] = self.get_bounds();
        let (low, high) = (bottom.max(min.y), top.min(max.y));
        if low < high {
            let corners = [(min.x, low), (max.x, low), (max.x, high), (min.x, high)];
            self.fill_mesh.add_fan(corners.map(|(x, y)| {
                let color = bottom_color.lerp(top_color, (y - bottom) / (top - bottom));
                self.create_vertex(layer, vec2(x, y), color)
            }));
        }
    }

    /// Fills the area from `polyline`, ordered left to right, down to the y of its lowest point.
    /// Returns that y.
    fn fill_above_lowest_point(
        &mut self,
        layer: BackdropLayer,
        polyline: &[Vec2],
        color: Rgb,
    ) -> f32 {
        let base_y = polyline.iter().map(|point| point.y).fold(f32::MAX, f32::min);
        let [min, max] = self.get_bounds();
        let first = polyline.partition_point(|point| point.x < min.x).saturating_sub(1);
        let last = polyline.partition_point(|point| point.x < max.x).min(polyline.len() - 1);
        let [left, right] = [first, last].map(|index| polyline[index].with_y(base_y));
        let outline = [&[left], &polyline[first..=last], &[right]].concat();
        if self.is_visible(&outline) {
            self.add_triangles(layer, &outline, &triangulate_mountain(&outline), color);
        }
        base_y
    }

    /// Fills the area between `polyline` and `bottom_y`. `polyline` must cross the viewport from
    /// left to right.
    fn fill_below_polyline(
        &mut self,
        layer: BackdropLayer,
        polyline: &[Vec2],
        bottom_y: f32,
        color: Rgb,
    ) {
        let base_y = self.fill_above_lowest_point(layer, polyline, color);
        // The band overlaps the area above it by a quarter of a pixel, so that rounding leaves no gap.
        let top_y = base_y + 0.5 / self.camera.size[1] as f32;
        self.fill_band(layer, [(bottom_y, color), (top_y, color)]);
        if bottom_y <= self.ndc_bounds[0].y {
            self.cull_below(base_y);
        }
    }

    /// Fills and outlines a clockwise polygon, which must be star-shaped with respect to the mean
    /// of its vertices.
    fn draw_polygon(
        &mut self,
        layer: BackdropLayer,
        outline: &[Vec2],
        color: Rgb,
        outline_color: Rgb,
    ) {
        if !self.is_visible(outline) {
            return;
        }
        let center = outline.iter().sum::<Vec2>() / outline.len() as f32;
        self.add_triangles(
            layer,
            &[outline, &[center]].concat(),
            &triangulate_star(outline, center),
            color,
        );
        self.draw_polyline(layer, &[outline, &outline[..1]].concat(), outline_color);
    }

    fn draw_polyline(&mut self, layer: BackdropLayer, polyline: &[Vec2], color: Rgb) {
        for (index, pair) in polyline.windows(2).enumerate() {
            if !self.is_visible(pair) {
                continue;
            }
            let ends = [pair[0], pair[1]].map(|position| self.to_world_position(layer, position));
            let line_style =
                LineStyle { jitter: 0.25, is_fogged: false, ..LineStyle::straight(color, 0.9) };
            OutlineBuilder { mesh: self.outline_mesh, camera: self.camera }.add_line(
                ends,
                [index as f32 * 0.3, (index + 1) as f32 * 0.3],
                line_style,
            );
        }
    }

    /// Divides a horizontal row, which is scrolled by `offset`, into cells of `cell_width`. Returns
    /// a seeded random generator and the x position of each visible cell.
    fn iter_visible_cells(
        &self,
        stream_name: &'static str,
        offset: f32,
        cell_width: f32,
    ) -> impl Iterator<Item = (DecorationRng, f32)> + use<> {
        let offset = offset + self.pan;
        let [first, last] = [-1.0, 1.0].map(|side| {
            ((offset + side * (self.get_aspect_ratio() + cell_width)) / cell_width) as i64
        });
        // The seed includes `cell_width`, times an arbitrary prime, so that rows with the same
        // `stream_name` differ.
        (first..=last).map(move |cell| {
            (
                DecorationRng::new(stream_name, cell + (cell_width * 1000.0) as i64 * 7919),
                cell as f32 * cell_width - offset,
            )
        })
    }

    /// Blends from the horizon color (`contrast` 0) to `color` (`contrast` 1), for atmospheric
    /// perspective.
    fn fade_color(&self, color: Rgb, contrast: f32) -> Rgb {
        self.palette.horizon.lerp(color, contrast)
    }

    fn draw_sky_gradient(&mut self, horizon: f32, sky_scale: f32) {
        let Palette { zenith, horizon: horizon_color, .. } = *self.palette;
        let stops = [
            (horizon.min(-1.0) - 0.1, horizon_color),
            (horizon + 0.12 * sky_scale, horizon_color),
            (horizon + 1.25 * sky_scale, zenith),
            (horizon.max(0.0) + 1.3, zenith),
        ];
        for &pair in stops.array_windows() {
            self.fill_band(BackdropLayer(0), pair);
        }
    }

    fn draw_sun(&mut self, height: f32, scale: f32) {
        let center = vec2(self.get_aspect_ratio() * 0.52, height);
        for (layer, radius, color) in [
            (2, 0.15, self.palette.sun),
            (
                1,
                0.23,
                self.palette.sun.lerp(self.palette.horizon.lerp(self.palette.zenith, 0.25), 0.62),
            ),
        ] {
            self.draw_disc(BackdropLayer(layer), center, radius * scale, color);
        }
    }

    fn draw_clouds(&mut self, layer: BackdropLayer, height: f32, parallax: f32, scale: f32) {
        // A quarter of a pixel.
        let tolerance = 0.5 / self.camera.size[1] as f32;
        for (mut rng, center_x) in self.iter_visible_cells(
            "cloud",
            (self.scroll + self.elapsed_seconds * 0.8) * parallax,
            1.5 * scale.sqrt(),
        ) {
            let base = vec2(
                center_x + rng.sample_range(-0.3, 0.3),
                height + rng.sample_range(-0.06, 0.3) * scale,
            );
            let size = rng.sample_range(0.7, 1.2) * scale;
            // The cloud is the upper envelope of four circles, each given by its center x and
            // radius.
            let circles = [
                (-0.19, 0.075),
                (-0.07, rng.sample_range(0.12, 0.15)),
                (0.08, rng.sample_range(0.09, 0.125)),
                (0.2, 0.06),
            ];
            let get_top_height = |x: f32| {
                circles
                    .iter()
                    .map(|(center, radius)| {
                        (radius * radius - (x - center) * (x - center)).max(0.0).sqrt()
                    })
                    .fold(0.0, f32::max)
            };
            let sample_xs = (0..=48).map(|step| -0.0025 - 0.2625 * (PI * step as f32 / 48.0).cos());
            let samples: Vec<_> =
                sample_xs.map(|x| Vec3::new(x, get_top_height(x), 0.0) * size).collect();
            let kept_indices = simplify_points(&samples, tolerance);
            let mut polyline: Vec<_> =
                kept_indices.into_iter().map(|index| base + samples[index].xy()).collect();
            self.fill_above_lowest_point(layer, &polyline, self.palette.cloud);
            polyline.push(polyline[0]);
            self.draw_polyline(
                layer,
                &polyline,
                self.palette.cloud.lerp(self.palette.zenith, 0.35),
            );
        }
    }

    /// Fills the area from `polyline` down to `bottom_y`, and outlines its top edge. `polyline` must
    /// run from left to right, across the cells of [`Self::iter_visible_cells`].
    fn draw_silhouette(
        &mut self,
        layer: BackdropLayer,
        mut polyline: Vec<Vec2>,
        bottom_y: f32,
        [color, outline_color]: [Rgb; 2],
    ) {
        polyline.insert(0, polyline[0] - Vec2::X);
        polyline.push(polyline[polyline.len() - 1] + Vec2::X);
        self.draw_polyline(layer, &polyline, outline_color);
        self.fill_below_polyline(layer, &polyline, bottom_y, color);
    }

    /// Draws `row`, whose top edge is `polyline`, down to the bottom of the viewport.
    fn draw_lowland_row(&mut self, row: LowlandRow, polyline: Vec<Vec2>, outline_color: Rgb) {
        self.draw_silhouette(row.layer, polyline, -1.0 - OVERLAP, [row.color, outline_color]);
    }

    /// Adds a horizontal plane that extends to the skyline. Returns the screen y of its near and its
    /// far edge.
    fn draw_lowland_plane(&mut self, sea_level: f32, mesh: &mut Mesh) -> [f32; 2] {
        const ROW_COUNT: u16 = 12;
        let (camera, far) = (self.camera, self.get_depth(BackdropLayer(9)));
        let get_screen_y = |depth: f32| {
            ((sea_level - camera.eye.y) / depth - camera.forward.y)
                / (camera.up.y * camera.tan_half_fov.y)
        };
        let color = to_rgba8(self.palette.lowland, 1.0);
        let create_grid_vertex = |(column, row): (u16, u16)| {
            let depth = far * f32::from(row + 1) / f32::from(ROW_COUNT + 1);
            let position = camera.unproject(
                vec2((f32::from(column) / 2.0 - 1.0) * 1.02, get_screen_y(depth)),
                depth,
            );
            Vertex { position, color, uv: position.xz(), ..Vertex::default() }
        };
        for (column, row) in (0..4).flat_map(|column| (0..ROW_COUNT).map(move |row| (column, row)))
        {
            mesh.add_fan(
                [(column, row), (column + 1, row), (column + 1, row + 1), (column, row + 1)]
                    .map(create_grid_vertex),
            );
        }
        let near = (far / f32::from(ROW_COUNT + 1)).max(camera.near);
        [get_screen_y(near), get_screen_y(far).max(-1.1)]
    }
}
