//! Portal rendering: the arched openings, and the destination backdrops visible through them.

use std::f32::consts::PI;

use glam::{Vec2, Vec3};
use teeter_core::view::{DrawItem, Shape};

use crate::camera::{Camera, MIN_NEAR_PLANE};
use crate::frame::PortalMeshes;
use crate::mesh::{Mesh, Vertex};
use crate::palette::Palette;
use crate::static_geometry::{Backdrop, get_bounding_sphere};

/// Only this many of the nearest portals are drawn in a frame.
const MAX_VISIBLE_PORTALS: usize = 16;
const ARCH_SEGMENT_COUNT: u32 = 16;
/// Screen height of the horizon in a portal, in normalized device coordinates. The camera's pitch
/// is constant, so this is a fixed direction in the world, like a real horizon.
const HORIZON_Y: f32 = -0.12;

/// Builds the meshes of the visible portals, nearest first. `entered_center` is the center of the
/// portal that the camera is entering. `scroll` and `pan` are the [`Backdrop`]'s parallax offsets.
pub(crate) fn build_portal_meshes(
    camera: &Camera,
    items: &[DrawItem],
    entered_center: Option<Vec3>,
    scroll: f32,
    pan: f32,
    elapsed_seconds: f32,
) -> Vec<PortalMeshes> {
    let mut openings = Vec::new();
    for item in items {
        let Shape::Portal(size, realm) = item.shape else { continue };
        let (center, radius) = get_bounding_sphere(item, &[]);
        // Close to the near plane, the entered portal already fills the viewport. Replace its arch
        // with a full-screen quad, so that the near plane cannot clip it.
        let covers_viewport = entered_center.is_some_and(|portal_center| {
            portal_center.distance(center) < 0.01
                && camera.get_depth(portal_center) < 3.0 * MIN_NEAR_PLANE
        });
        if covers_viewport {
            let corners = [[-1.1, -1.1], [1.1, -1.1], [1.1, 1.1], [-1.1, 1.1]];
            openings.push((
                0.0,
                realm,
                corners.map(|corner| camera.unproject(corner.into(), camera.near * 1.01)).to_vec(),
            ));
        } else if camera.is_sphere_visible(center, radius) {
            let arch = (0..=ARCH_SEGMENT_COUNT).map(|step| {
                Vec2::from_angle(PI * step as f32 / ARCH_SEGMENT_COUNT as f32) * size.x / 2.0
                    + Vec2::Y * (size.y - size.x / 2.0)
            });
            let outline =
                [-0.5, 0.5].map(|side| Vec2::new(side * size.x, -0.1)).into_iter().chain(arch);
            openings.push((
                center.distance(camera.eye),
                realm,
                outline.map(|corner| item.pose * corner.extend(0.0)).collect(),
            ));
        }
    }
    openings.sort_by(|left, right| left.0.total_cmp(&right.0));
    let build_meshes = |(_, realm, outline): (f32, _, Vec<Vec3>)| {
        let [mut opening, mut sky, mut outlines] = <[Mesh; 3]>::default();
        // A corner behind the camera has no projection, so the bounds are then the whole viewport.
        let ndc_bounds = if outline.iter().all(|&corner| camera.get_depth(corner) > 0.1) {
            let corners = outline.iter().map(|&corner| camera.project(corner));
            [corners.clone().fold(Vec2::MAX, Vec2::min), corners.fold(Vec2::MIN, Vec2::max)]
                .map(|corner| corner.clamp(Vec2::NEG_ONE, Vec2::ONE))
        } else {
            [Vec2::NEG_ONE, Vec2::ONE]
        };
        opening
            .add_fan(outline.into_iter().map(|position| Vertex { position, ..Vertex::default() }));
        Backdrop {
            camera,
            palette: &Palette::from_realm(realm),
            fill_mesh: &mut sky,
            outline_mesh: &mut outlines,
            scroll,
            pan,
            elapsed_seconds,
            ndc_bounds,
        }
        .draw_flat(HORIZON_Y);
        PortalMeshes { opening, sky, outlines }
    };
    openings.into_iter().take(MAX_VISIBLE_PORTALS).map(build_meshes).collect()
}

/// Moves `items` toward `portal_center` and shrinks them. Clears `items` at `progress` 1.
pub(crate) fn shrink_into_portal(items: &mut Vec<DrawItem>, portal_center: Vec3, progress: f32) {
    items.retain(|_| progress < 1.0);
    for item in items {
        item.pose.translation = item.pose.translation.lerp(portal_center, progress * progress);
        if let Shape::Primitive(_, size) = &mut item.shape {
            *size *= 1.0 - progress * progress;
        }
    }
}
