//! Meshes for a cone of light along a track. They are translucent and have no outline, so that the
//! light cannot be mistaken for a solid.

use glam::{Vec2, Vec3};
use teeter_core::{Track, TrackRange};

use super::{Mesh, Vertex};
use crate::palette::{PAPER, Rgb, to_rgba8};

/// Distance from the start of the range to the cone's apex, in meters.
const APEX_DISTANCE: f64 = 0.7;
/// Height of the cone's apex above the track, in meters.
const APEX_HEIGHT: f32 = 0.9;
/// Length of one segment of the mesh and of one stripe, in meters.
const SEGMENT_LENGTH: f64 = 0.45;
/// The nested fans of the cone. Each has the slope of its edges, its maximum half height in
/// meters, and its opacity at the apex.
const FANS: [(f32, f32, f32); 3] = [(0.4, 1.45, 0.4), (0.2, 0.85, 0.38), (0.08, 0.36, 0.42)];
/// Opacity at the far end, as a fraction of that at the apex. It is above 0, so that the player can
/// see where the light ends.
const END_OPACITY_FRACTION: f32 = 0.56;
/// Height of the lit area above the ground, in meters. It is higher than the ribbons (strips along
/// the track) of conveyors and ice, so that they do not hide it.
const GROUND_OFFSET: f32 = 0.05;

/// A ribbon with [`Pattern::Light`](teeter_core::view::Pattern::Light).
pub(crate) struct LightCone {
    pub range: TrackRange,
    /// Width of the track's ground, which limits the lit area, in meters.
    pub width: f32,
    /// -1 if the light shines toward the track's start, and 1 if toward its end.
    pub direction: f32,
    pub is_striped: bool,
    pub color: Rgb,
}

impl LightCone {
    /// Appends the vertical fans and the lit area of the ground to `mesh`, which must be drawn with
    /// the outline shader.
    pub fn append_to_mesh(&self, track: &Track, mesh: &mut Mesh) {
        let origin = if self.direction > 0.0 { self.range.from } else { self.range.to };
        let length = self.range.length() - APEX_DISTANCE;
        let color = self.color.lerp(PAPER, 0.3);
        for index in 0..(length / SEGMENT_LENGTH).ceil() as u32 {
            let [near, far] = [index, index + 1].map(|boundary| {
                let distance = (f64::from(boundary) * SEGMENT_LENGTH).min(length);
                let frame = track
                    .get_frame(origin + (APEX_DISTANCE + distance) * f64::from(self.direction));
                let attenuation = 1.0 - (1.0 - END_OPACITY_FRACTION) * (distance / length) as f32;
                (distance as f32, frame.position.as_vec3(), frame.side().as_vec3(), attenuation)
            });
            let stripe_scale = if self.is_striped && index % 2 == 1 { 0.55 } else { 1.0 };
            // `get_offset` maps a distance from the apex and an edge, -1 or 1, to a height and a
            // lateral offset.
            let mut add_quad = |opacity: f32, get_offset: &dyn Fn(f32, f32) -> [f32; 2]| {
                let corners = [(near, -1.0), (far, -1.0), (far, 1.0), (near, 1.0)];
                mesh.add_fan(corners.map(|((distance, position, side, attenuation), edge)| {
                    let [height, lateral_offset] = get_offset(distance, edge);
                    Vertex {
                        position: position + Vec3::Y * height + side * lateral_offset,
                        color: to_rgba8(color, opacity * attenuation * stripe_scale),
                        // These values make `outline.glsl` cover the whole quad, without fog.
                        uv2: Vec2::NEG_X,
                        ..Vertex::default()
                    }
                }));
            };
            add_quad(0.6, &|distance, edge| {
                [GROUND_OFFSET, edge * (distance * 0.45).min(self.width / 2.0)]
            });
            for (slope, max_half_height, opacity) in FANS {
                add_quad(opacity, &|distance, edge| {
                    let half_height =
                        0.08 + max_half_height * (distance * slope / max_half_height).tanh();
                    [(APEX_HEIGHT + edge * half_height).max(GROUND_OFFSET), 0.0]
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use teeter_core::Input;

    use crate::testing::create_simulation;
    use crate::{RenderLayer, Scene, Style};

    #[test]
    fn watchman_sight_is_translucent_and_fades_to_the_end_of_its_range() {
        // A `[[ghost]]` table is a watchman.
        let mut simulation = create_simulation(
            "[[track]]\npoints = [[0,0,0], [60,0,0]]\n[player]\nat = 13.5\n\
             [[ghost]]\nfrom = 19\nto = 21\nsight = 3\nspeed = 1\npause = 0",
        );
        // The watchman passes x = 20 after one second, and again on the way back after three.
        for (tick_count, direction) in [(60, 1.0), (120, -1.0)] {
            (0..tick_count).for_each(|_| _ = simulation.step(Input::NONE));
            let world = Scene::new(&simulation, Style::PictureBook).build_world(1.0, [1280, 360]);
            let get_max_opacity = |range: std::ops::Range<f32>| {
                let vertices = world.get_mesh(RenderLayer::Outlines).vertices.iter();
                let opacities = vertices
                    .filter(|vertex| range.contains(&((vertex.position.x - 20.0) * direction)))
                    .map(|vertex| vertex.color[3]);
                opacities.filter(|&opacity| opacity < 255).max().unwrap_or(0)
            };
            let [behind, near, end, beyond] =
                [-9.0..0.0, 0.0..1.0, 2.85..3.15, 3.15..99.0].map(get_max_opacity);
            assert!(
                behind == 0 && beyond == 0 && 0 < end && end < near && near < 160,
                "opacities in direction {direction}: {behind}, {near}, {end}, {beyond}"
            );
        }
    }
}
