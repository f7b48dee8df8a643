//! Hand-drawn outlines, built as camera-facing quads along creases and silhouette edges.
//! `outline.glsl` draws the jittered line inside each quad.
//!
//! Quads shade only the pixels that they cover, whereas an edge-detection pass shades the whole
//! screen. The quads' soft edges also hide the aliasing of the triangles beneath them.

use glam::{Vec2, Vec3};

use super::{Mesh, MeshEdge, Vertex};
use crate::camera::Camera;
use crate::palette::{HAZARD, INK, PAPER, Rgb, to_rgba8};

/// Appearance of a line. Sizes are in pixels at a viewport height of 720.
#[derive(Clone, Copy)]
pub(crate) struct LineStyle {
    pub color: Rgb,
    pub opacity: f32,
    pub half_width: f32,
    /// Amplitude of the line's sideways displacement.
    pub jitter: f32,
    /// Width of the edge falloff. A value of 1 gives a sharp, antialiased edge.
    pub blur: f32,
    pub is_fogged: bool,
}

impl LineStyle {
    pub const fn straight(color: Rgb, half_width: f32) -> Self {
        Self { color, opacity: 1.0, half_width, jitter: 0.0, blur: 1.0, is_fogged: true }
    }

    pub const fn hand_drawn(color: Rgb, half_width: f32) -> Self {
        Self { jitter: 0.55, ..Self::straight(color, half_width) }
    }
}

/// Appends line quads that face `camera` to `mesh`.
pub(crate) struct OutlineBuilder<'a> {
    pub mesh: &'a mut Mesh,
    pub camera: &'a Camera,
}

impl OutlineBuilder<'_> {
    /// Adds a line between the world positions `ends`. `jitter_phases` selects the jitter at each
    /// end.
    pub fn add_line(&mut self, ends: [Vec3; 2], jitter_phases: [f32; 2], line_style: LineStyle) {
        let camera = self.camera;
        if camera.get_outcode(ends[0]) & camera.get_outcode(ends[1]) != 0 {
            return;
        }
        let scale = camera.size[1] as f32 / 720.0;
        let (half_width, jitter, blur) = (
            line_style.half_width * scale,
            line_style.jitter * scale,
            (line_style.blur * scale).max(1.0),
        );
        // `outline.glsl` widens the line by at most this factor, and fades it out over `blur`.
        let max_widening = 1.0 + 0.45 * (jitter / blur).min(0.5);
        let quad_half_width = half_width * max_widening + jitter + blur / 2.0;
        let depths = ends.map(|end| camera.get_depth(end).max(0.1));
        let view_rays = [0, 1].map(|index| (ends[index] - camera.eye) / depths[index]);
        let Some(tangent) = (view_rays[1] - view_rays[0]).try_normalize() else { return };
        let half_span = tangent.cross(camera.forward) * quad_half_width;
        // Extend opaque lines past their ends to close the gaps at joints. Translucent lines would
        // blend twice there.
        let overshoot = if line_style.opacity < 1.0 { 0.0 } else { half_width.min(scale) * 0.7 };
        let (color, pixel_angle) =
            (to_rgba8(line_style.color, line_style.opacity), camera.get_pixel_angle());
        // A negative half width tells `outline.glsl` to skip fog.
        let signed_half_width = if line_style.is_fogged { half_width } else { -half_width };
        let [[start_right, start_left], [end_right, end_left]] = [(0, -overshoot), (1, overshoot)]
            .map(|(index, overshoot)| {
                let pixel_size = depths[index] * pixel_angle;
                // Bias toward the camera, so that the adjacent faces do not occlude half of the line.
                let center = camera.eye
                    + view_rays[index] * (depths[index] - pixel_size * 3.2 * scale)
                    + tangent * (overshoot * pixel_size);
                [-1.0, 1.0].map(|side| Vertex {
                    position: center + half_span * (side * pixel_size),
                    color,
                    uv: Vec2::new(jitter_phases[index], side * quad_half_width / blur),
                    uv2: Vec2::new(signed_half_width, jitter) / blur,
                    ..Vertex::default()
                })
            });
        self.mesh.extend([start_right, end_right, end_left, start_left], &[0, 1, 2, 0, 2, 3]);
    }

    /// Returns the half width of an outline at `point`, in pixels. It decreases with depth.
    pub(super) fn get_half_width(&self, point: Vec3) -> f32 {
        const MAX_HALF_WIDTH: f32 = 1.15;
        let depth_scale =
            (self.camera.focus_distance / self.camera.get_depth(point).max(0.1)).min(1.0);
        // Thin the lines when an editor zooms out much farther than the game does.
        let zoom_scale = (8.0 / (self.camera.focus_distance * self.camera.tan_half_fov.y)).min(1.0);
        MAX_HALF_WIDTH * (depth_scale * depth_scale * zoom_scale).max(0.45)
    }

    /// Outlines the visible creases and the silhouette edges among the world-space `edges`.
    pub fn add_edges(&mut self, edges: &[MeshEdge]) {
        self.add_local_edges(self.camera.eye, edges, |edge| *edge);
    }

    /// Like [`Self::add_edges`], with `eye` and `edges` in a local space. Calls `to_world` only on
    /// the edges that are drawn.
    pub(super) fn add_local_edges(
        &mut self,
        eye: Vec3,
        edges: &[MeshEdge],
        to_world: impl Fn(&MeshEdge) -> MeshEdge,
    ) {
        for edge in edges {
            let [is_left_front_facing, is_right_front_facing] =
                edge.normals.map(|normal| normal.dot(eye - edge.ends[0]) > 0.0);
            if is_left_front_facing != is_right_front_facing
                || (edge.is_crease && is_left_front_facing)
            {
                let MeshEdge { ends, jitter_phases, .. } = to_world(edge);
                let half_width = self.get_half_width(ends[0])
                    * if is_left_front_facing == is_right_front_facing { 0.72 } else { 1.0 };
                self.add_line(ends, jitter_phases, LineStyle::hand_drawn(INK, half_width));
            }
        }
    }

    /// Draws dashed lines along the visible creases of an outline-only shape.
    pub fn add_dashed_creases(&mut self, edges: impl Iterator<Item = MeshEdge>, color: Rgb) {
        const DASH_PERIOD: f32 = 0.3;
        let is_visible_crease = |edge: &MeshEdge| {
            edge.is_crease
                && edge
                    .normals
                    .iter()
                    .any(|normal| normal.dot(self.camera.eye - edge.ends[0]) > 0.0)
        };
        for [from, to] in edges.filter(is_visible_crease).map(|edge| edge.ends).collect::<Vec<_>>()
        {
            let dash_count = (from.distance(to) / DASH_PERIOD).ceil().min(200.0);
            for dash_index in 0..dash_count as u32 {
                let ends = [0.2, 0.8]
                    .map(|fraction| from.lerp(to, (dash_index as f32 + fraction) / dash_count));
                self.add_line(ends, [0.0; 2], LineStyle::straight(color.lerp(INK, 0.4), 1.3));
            }
        }
    }

    /// Draws a laser beam as a bright core with a dark border, which is visible against any sky.
    /// While `charge` is below 1, draws a dashed warning line whose dashes lengthen with `charge`.
    pub fn add_beam(&mut self, [from, to]: [Vec3; 2], charge: f32) {
        const DASH_PERIOD: f32 = 0.36;
        if charge < 1.0 {
            let dash_count = (from.distance(to) / DASH_PERIOD).ceil();
            for dash_index in 0..dash_count as u32 {
                let ends = [0.0, 0.25 + 0.55 * charge]
                    .map(|fraction| from.lerp(to, (dash_index as f32 + fraction) / dash_count));
                self.add_line(
                    ends,
                    [0.0; 2],
                    LineStyle::straight(HAZARD.lerp(INK, 0.2), 0.9 + 0.9 * charge),
                );
            }
            return;
        }
        let glow = LineStyle { opacity: 0.45, blur: 14.0, ..LineStyle::straight(HAZARD, 8.0) };
        let core = LineStyle { jitter: 0.5, ..LineStyle::straight(PAPER, 1.2) };
        for line_style in
            [glow, LineStyle::straight(INK, 5.2), LineStyle::straight(HAZARD, 3.5), core]
        {
            self.add_line([from, to], [0.0, from.distance(to) * 2.0], line_style);
        }
        // Draw a spark of three crossed lines at the tip, because a beam may end in midair.
        for line_index in 0..3 {
            let rotation =
                glam::Quat::from_axis_angle(self.camera.forward, line_index as f32 * 1.05 + 0.5);
            let half_line = rotation * self.camera.up * 0.15;
            let tip = to - self.camera.forward * 0.2;
            self.add_line(
                [tip - half_line, tip + half_line],
                [0.0; 2],
                LineStyle::straight(HAZARD, 1.8),
            );
        }
    }
}
