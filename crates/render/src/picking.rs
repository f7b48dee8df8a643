//! Ray picking: finds the draw item under the pointer.

use glam::{Vec2, Vec3};
use teeter_core::Track;
use teeter_core::view::{DrawItem, Pose, Shape};

use crate::camera::Camera;
use crate::static_geometry::get_bounding_sphere;

/// Returns the ray parameter at which the ray enters an oriented box, or `None` if it misses. Uses
/// the slab method; the result is negative if `origin` is inside the box.
fn intersect_ray_box(origin: Vec3, direction: Vec3, pose: Pose, size: Vec3) -> Option<f32> {
    let (origin, direction) =
        (pose.inverse_transform_point(origin), pose.inverse_transform_vector(direction));
    let [t_lower, t_upper] = [-0.5, 0.5].map(|side| (size * side - origin) / direction);
    let (t_enter, t_exit) =
        (t_lower.min(t_upper).max_element(), t_lower.max(t_upper).min_element());
    (t_enter <= t_exit && t_exit > 0.0).then_some(t_enter)
}

/// Returns the pose and size of boxes that approximate `item`. Primitives are padded, so that thin
/// ones are easy to click. The boxes of a sculpture are 80% of the size of its shapes.
fn get_hit_boxes(item: &DrawItem, tracks: &[Track]) -> Vec<(Pose, Vec3)> {
    match &item.shape {
        Shape::Primitive(_, size) => vec![(item.pose, size + 0.1)],
        Shape::Sculpture(sculpture, scale) => {
            let to_hit_box = |shape: &teeter_sculpt::SdfShape| {
                let pose = Pose::from_parts(
                    shape.position.as_vec3() * scale,
                    shape.get_orientation().as_quat(),
                );
                (item.pose * pose, shape.size.as_vec3() * scale * 0.8)
            };
            sculpture
                .model
                .shapes
                .iter()
                .filter(|shape| shape.operator == teeter_sculpt::CsgOperator::Union)
                .map(to_hit_box)
                .collect()
        }
        Shape::Portal(size, _) => {
            vec![(item.pose * Pose::translation(0.0, size.y / 2.0, 0.0), size.extend(0.1))]
        }
        Shape::Beam { length, .. } => vec![(
            item.pose * Pose::translation(length / 2.0, 0.0, 0.0),
            Vec3::new(*length, 0.3, 0.3),
        )],
        Shape::Slab(slab) => vec![(
            item.pose,
            Vec3::splat(
                get_bounding_sphere(item, tracks).1.min(slab.cross_sections[0].side.length()) * 1.6,
            ),
        )],
        Shape::Ribbon(range, width) => {
            let track = &tracks[range.track.0];
            let get_box_pose = |frame: teeter_core::TrackFrame| {
                Pose::from_parts(
                    frame.position.as_vec3() - Vec3::Y * 0.25,
                    frame.rotation().as_quat(),
                )
            };
            track
                .sample_distances(range.from, range.to, 0.5)
                .into_iter()
                .map(|distance| {
                    (get_box_pose(track.get_frame(distance)), Vec3::new(0.5, 0.6, *width))
                })
                .collect()
        }
    }
}

/// Calls `accept` on each item under `ndc`, and returns the `Some` result that belongs to the
/// nearest item. The components of `ndc` range from -1 to 1, with y up.
pub fn pick_nearest<'a, T>(
    camera: &Camera,
    ndc: Vec2,
    items: impl Iterator<Item = &'a DrawItem>,
    tracks: &[Track],
    accept: impl Fn(&DrawItem) -> Option<T>,
) -> Option<T> {
    let direction = (camera.unproject(ndc, 1.0) - camera.eye).normalize();
    let get_hit_distance = |item: &DrawItem| {
        get_hit_boxes(item, tracks)
            .into_iter()
            .filter_map(|(pose, size)| intersect_ray_box(camera.eye, direction, pose, size))
            .reduce(f32::min)
    };
    let hits = items.filter_map(|item| Some((get_hit_distance(item)?, accept(item)?)));
    hits.min_by(|left, right| left.0.total_cmp(&right.0)).map(|hit| hit.1)
}
