//! Projects 3D colliders onto a body's plane.
//!
//! A body is a rectangle that is extruded across its plane. It therefore intersects a convex solid
//! if and only if the rectangle intersects the projection of that solid, clipped to the body's
//! width.

use std::f64::consts::TAU;

use glam::{DAffine3, DMat3, DVec2, DVec3, Vec3};
use rapier3d::prelude::{Cuboid, TriMesh};
use smallvec::SmallVec;

use super::manifold::{Face, build_rectangle, build_segment};
use super::placed_collider::PlacedCollider;
use super::plane::Plane;

/// A cuboid projects to a rectangle if its z axis is within this angle of the plane's normal, in
/// radians.
const ALIGNMENT_TOLERANCE: f64 = 1e-5;
/// A vertex that is within this many meters of the line through its neighbors is dropped.
const COLLINEAR_TOLERANCE: f64 = 1e-4;
/// The number of vertices around the y axis of a round shape.
const RING_VERTEX_COUNT: usize = 48;

pub(super) type Polygon = SmallVec<Face, 4>;

/// Clips `collider` to within `half_width` of `plane`, and returns its projection. A shape that is
/// not convex counts as its bounding cuboid.
pub(super) fn project_collider(
    collider: PlacedCollider,
    plane: Plane,
    half_width: f64,
) -> Option<Polygon> {
    let rotation = DMat3::from_quat(collider.pose.rotation.as_dquat().normalize());
    let transform = DAffine3::from_cols(
        plane.to_local_direction(rotation.x_axis),
        plane.to_local_direction(rotation.y_axis),
        plane.to_local_direction(rotation.z_axis),
        plane.to_local_point(collider.pose.translation.as_dvec3()),
    );
    let shape = collider.shape;
    if let Some(cuboid) = shape.as_cuboid() {
        return project_cuboid(cuboid, &transform, half_width);
    }
    let to_plane = |point: Vec3| transform.transform_point3(point.as_dvec3());
    if let Some(polyhedron) = shape.as_convex_polyhedron() {
        let vertices = Vec::from_iter(polyhedron.points().iter().copied().map(to_plane));
        let edges = polyhedron.edges().iter().map(|edge| edge.vertices.map(|index| index as usize));
        return project_edges(&vertices, edges, half_width);
    }
    let Some(support_map) = shape.as_support_map() else {
        let bounds = shape.compute_local_aabb();
        let transform = transform * DAffine3::from_translation(bounds.center().as_dvec3());
        return project_cuboid(&Cuboid::new(bounds.half_extents()), &transform, half_width);
    };
    // Approximate a round shape by rings of vertices around its y axis. Each ring holds the support
    // points for directions of one slope. Nearly vertical directions find the rims of a cylinder or
    // a cone.
    let has_two_rings = shape.as_cylinder().is_some() || shape.as_cone().is_some();
    let slopes: &[f64] = if has_two_rings {
        &[-1e6, 1e6]
    } else {
        &[-1e3, -2.4, -1.0, -0.4, -1e-3, 1e-3, 0.4, 1.0, 2.4, 1e3]
    };
    let (sine, cosine) = libm::sincos(TAU / RING_VERTEX_COUNT as f64);
    let (mut vertices, mut direction) = (Vec::new(), DVec2::X);
    for _ in 0..RING_VERTEX_COUNT {
        vertices.extend(slopes.iter().map(|&slope| {
            let direction = DVec3::new(direction.x, slope, direction.y).as_vec3();
            to_plane(support_map.local_support_point(direction))
        }));
        direction = direction.rotate(DVec2::new(cosine, sine));
    }
    let ring_edges =
        (0..vertices.len()).map(|index| [index, (index + slopes.len()) % vertices.len()]);
    let meridian_edges = (0..vertices.len())
        .filter(|index| index % slopes.len() > 0)
        .map(|index| [index - 1, index]);
    project_edges(&vertices, ring_edges.chain(meridian_edges), half_width)
}

fn project_cuboid(cuboid: &Cuboid, transform: &DAffine3, half_width: f64) -> Option<Polygon> {
    let (half_extents, center) = (cuboid.half_extents.as_dvec3(), transform.translation);
    let axis = transform.matrix3.x_axis;
    if axis.z.abs().max(transform.matrix3.y_axis.z.abs()) < ALIGNMENT_TOLERANCE {
        return (center.z.abs() < half_width + half_extents.z).then(|| {
            build_rectangle(center.truncate(), axis.truncate(), half_extents.truncate()).into()
        });
    }
    // Each bit of a vertex's index selects its side on one axis.
    let vertices: [_; 8] = std::array::from_fn(|index| {
        let signs = [1, 2, 4].map(|bit| if index & bit == 0 { -1.0 } else { 1.0 });
        transform.transform_point3(half_extents * DVec3::from(signs))
    });
    let edges = (0..8).flat_map(|index| [1, 2, 4].map(|bit| [index, index | bit]));
    project_edges(&vertices, edges.filter(|[start, end]| start != end), half_width)
}

/// Returns the point at which the edge from `start` to `end` crosses the depth `z`.
fn find_crossing(start: DVec3, end: DVec3, z: f64) -> Option<DVec2> {
    ((start.z < z) != (end.z < z))
        .then(|| (start + (end - start) * ((z - start.z) / (end.z - start.z))).truncate())
}

/// Clips a convex polyhedron to within `half_width` of z = 0, and returns its projection.
fn project_edges(
    vertices: &[DVec3],
    edges: impl Iterator<Item = [usize; 2]>,
    half_width: f64,
) -> Option<Polygon> {
    let inner_vertices = vertices.iter().filter(|vertex| vertex.z.abs() <= half_width);
    let mut points: SmallVec<_, 24> = inner_vertices.map(|vertex| vertex.truncate()).collect();
    for [start, end] in edges {
        for z in [-half_width, half_width] {
            points.extend(find_crossing(vertices[start], vertices[end], z));
        }
    }
    build_convex_hull(&mut points)
}

/// Returns the convex hull of `points` by the monotone chain algorithm, or `None` if it has no area.
fn build_convex_hull(points: &mut [DVec2]) -> Option<Polygon> {
    points.sort_unstable_by(|left, right| {
        // Adding zero turns -0 into 0, which `total_cmp` would otherwise distinguish.
        (left.x + 0.0).total_cmp(&(right.x + 0.0)).then(left.y.total_cmp(&right.y))
    });
    let mut hull: SmallVec<DVec2, 16> = SmallVec::new();
    for _ in 0..2 {
        let chain_start = hull.len();
        for &point in &*points {
            while let [.., first, second] = hull[chain_start..]
                && (second - first).perp_dot(point - first) <= 0.0
            {
                hull.pop();
            }
            hull.push(point);
        }
        hull.pop();
        points.reverse();
    }
    // Remove nearly collinear vertices. Rounding splits a flat side into several edges, and a body
    // would rest on only one of them.
    let mut index = 0;
    while index < hull.len() && hull.len() > 2 {
        let [previous, next] = [hull.len() - 1, 1].map(|step| hull[(index + step) % hull.len()]);
        let chord = next - previous;
        if (hull[index] - previous).perp_dot(chord) <= COLLINEAR_TOLERANCE * chord.length() {
            hull.remove(index);
        } else {
            index += 1;
        }
    }
    (hull.len() > 2).then_some(())?;
    (0..hull.len())
        .map(|index| Some(build_segment(hull[index], hull[(index + 1) % hull.len()])?[0]))
        .collect()
}

/// Returns the segment in which `plane` cuts the quad `quad_index` of a ground mesh at `origin`.
pub(super) fn slice_quad(
    mesh: &TriMesh,
    origin: Vec3,
    quad_index: usize,
    plane: Plane,
) -> Option<[Face; 2]> {
    let corners = [0, 1, 3, 2].map(|index| {
        plane.to_local_point(origin.as_dvec3() + mesh.vertices()[2 * quad_index + index].as_dvec3())
    });
    let mut crossings =
        (0..4).filter_map(|index| find_crossing(corners[index], corners[(index + 1) % 4], 0.0));
    build_segment(crossings.next()?, crossings.next()?)
}
