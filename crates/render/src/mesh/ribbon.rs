//! Ribbon meshes: a strip that covers the top of the ground and extends down both sides, so that it
//! is visible from the side and from above.

use glam::{Vec2, Vec3};
use teeter_core::view::Pattern;
use teeter_core::{Track, TrackRange};

use super::{MeshBatch, ResolvedMaterial};
use crate::decoration_rng::DecorationRng;

/// Offset from the ground, in meters, which prevents z-fighting.
const SURFACE_OFFSET: f32 = 0.03;
/// Height of the skirt, the strip that extends down each side, in meters.
const SKIRT_HEIGHT: f32 = 0.56;

/// A cross section of the ribbon. `corners` runs from the bottom of the near skirt, over the top,
/// to the bottom of the far skirt.
struct CrossSection {
    corners: [Vec3; 4],
    up: Vec3,
    side: Vec3,
    /// Texture coordinate along the track, in meters.
    u: f32,
}

impl MeshBatch {
    /// Adds a ribbon over `range` of `track`, whose ground is `width` meters wide.
    pub fn add_ribbon(
        &mut self,
        track: &Track,
        range: TrackRange,
        width: f32,
        material: ResolvedMaterial,
    ) {
        let is_icy = material.pattern == Pattern::Gloss;
        let (scroll, speed) = if let Pattern::Chevrons { scroll, speed } = material.pattern {
            (scroll, speed)
        } else {
            (0.0, 0.0)
        };
        let create_section = |(index, distance): (usize, f64)| {
            let frame = track.get_frame(distance);
            let (side, top) =
                (frame.side().as_vec3(), frame.position.as_vec3() + Vec3::Y * SURFACE_OFFSET);
            // On ice, lengthen the skirt of every other cross section to form icicles.
            let skirt_height = if is_icy && index % 2 == 1 {
                SKIRT_HEIGHT + DecorationRng::new("icicle", index as i64).sample_range(0.05, 0.5)
            } else {
                SKIRT_HEIGHT
            };
            let [near, far] = [1.0, -1.0]
                .map(|side_sign| top + side * side_sign * (width / 2.0 + 2.5 * SURFACE_OFFSET));
            let up = side.cross(frame.tangent.as_vec3());
            CrossSection {
                corners: [near - Vec3::Y * skirt_height, near, far, far - Vec3::Y * skirt_height],
                up,
                side,
                u: (distance - range.from) as f32 - scroll,
            }
        };
        let distances =
            track.sample_distances(range.from, range.to, if is_icy { 0.25 } else { 4.0 });
        let sections: Vec<_> = distances.into_iter().enumerate().map(create_section).collect();
        for pair in sections.windows(2) {
            // Corner `i` lies between normals `i` and `i + 1`, and panel `i` has normal `i + 1`.
            let get_normals = |section: &CrossSection| {
                [-Vec3::Y, section.side, section.up, -section.side, -Vec3::Y]
            };
            // The panels are the near skirt, the top and the far skirt.
            for panel in 0..3 {
                let corners = [(&pair[0], 0), (&pair[1], 0), (&pair[1], 1), (&pair[0], 1)].map(
                    |(section, edge)| {
                        let position = section.corners[panel + edge];
                        let v = if panel == 1 {
                            edge as f32 * 2.0 - 1.0
                        } else {
                            (position.y - section.corners[1].y) / SKIRT_HEIGHT * 2.0 + 1.0
                        };
                        let mut vertex = material.create_vertex(
                            position,
                            get_normals(section)[panel + 1],
                            Vec2::new(section.u, v * SKIRT_HEIGHT / 2.0),
                        );
                        vertex.uv2.x = speed;
                        vertex
                    },
                );
                self.get_pattern_mesh(material.pattern).add_fan(corners);
            }
            for corner in 0..4 {
                let panel_normals = get_normals(&pair[0]);
                self.add_crease(
                    [pair[0].corners[corner], pair[1].corners[corner]],
                    [panel_normals[corner], panel_normals[corner + 1]],
                    Vec3::ZERO,
                );
            }
        }
        for (section, direction) in [(&sections[0], -1.0), (&sections[sections.len() - 1], 1.0)] {
            let normal = Vec3::Y.cross(section.side) * direction;
            let mut cap = section.corners.map(|corner| {
                ResolvedMaterial::from(material.color).create_vertex(
                    corner + normal * 0.01,
                    normal,
                    Vec2::ZERO,
                )
            });
            if direction > 0.0 {
                cap.reverse();
            }
            self.patterns.add_fan(cap);
            for (panel, panel_normal) in
                [section.side, section.up, -section.side].into_iter().enumerate()
            {
                self.add_crease(
                    [section.corners[panel], section.corners[panel + 1]],
                    [panel_normal, normal],
                    Vec3::ZERO,
                );
            }
        }
    }
}
