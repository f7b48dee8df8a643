//! The heights that a horizontally extruded solid covers over the player's footprint, in closed form.
//!
//! Most solids are such extrusions: platforms and boxes that rotate in their track's plane, gears,
//! and the prisms of sculptures. For them, this replaces the iterations of two box casts.

use glam::{DMat3, DVec2, DVec3};
use rapier3d::prelude::TypedShape;

use crate::components::FOOTPRINT_HALF_EXTENTS;
use crate::physics::PlacedCollider;
use crate::track::TrackFrame;

/// The angle, in radians, within which two directions count as perpendicular. It exceeds the
/// rounding error of an `f32` rotation.
const ANGLE_TOLERANCE: f64 = 1e-6;
/// How far a prism's vertices may be from an exact extrusion, in meters.
const VERTEX_TOLERANCE: f64 = 1e-6;

/// The lowest and highest point of a convex solid over the footprint, as world-space heights.
#[derive(Clone, Copy, Debug)]
pub(super) struct VerticalExtent {
    pub bottom: f64,
    pub top: f64,
    /// The tangent of the top surface, with x along the track and y up. It is not normalized.
    pub top_direction: DVec2,
}

/// A convex shape in a vertical plane, where x is horizontal and y is up.
enum CrossSection {
    /// The vertices, in any order.
    Quadrilateral([DVec2; 4]),
    Disc {
        radius: f64,
    },
}

/// A cross-section that is extruded along a horizontal axis.
pub(super) struct Extrusion {
    cross_section: CrossSection,
    /// The origin of the cross-section, halfway along the axis.
    center: DVec3,
    axis: DVec3,
    half_depth: f64,
}

/// The error of [`Extrusion::measure`] if the footprint crosses one of the extrusion's two end
/// faces at an angle. The closed form does not apply there, so the caller must use box casts.
pub(super) struct CrossesEndFace;

/// Returns the direction of a cross-section's x axis, for an extrusion along `axis`.
fn get_width_direction(axis: DVec3) -> DVec3 {
    DVec3::new(axis.z, 0.0, -axis.x)
}

/// Returns the maximum y of the convex hull of `vertices` between the x coordinates `from` and
/// `to`, and the hull's tangent there. With a `sign` of -1, it mirrors the hull in y first.
#[inline]
fn find_hull_top(vertices: &[DVec2; 4], [from, to]: [f64; 2], sign: f64) -> Option<(f64, DVec2)> {
    let vertices = vertices.map(|vertex| DVec2::new(vertex.x, vertex.y * sign));
    let apex = vertices
        .into_iter()
        .reduce(|apex, vertex| if vertex.y > apex.y { vertex } else { apex })?;
    let x = match apex.x {
        x if x < from => from,
        x if x > to => to,
        _ => return Some((apex.y, DVec2::X)),
    };
    // The hull's top at `x` is on the highest of the segments that cross it.
    let mut top: Option<(f64, DVec2)> = None;
    for left in vertices.into_iter().filter(|left| left.x <= x) {
        for right in vertices.into_iter().filter(|right| right.x > x) {
            let direction = right - left;
            let y = left.y + direction.y * (x - left.x) / direction.x;
            if top.is_none_or(|(top_y, _)| y > top_y) {
                top = Some((y, direction));
            }
        }
    }
    top
}

impl Extrusion {
    /// Returns `collider` as an extrusion, if it is one with a horizontal axis.
    pub fn from_collider(collider: &PlacedCollider) -> Option<Self> {
        let rotation = DMat3::from_quat(collider.pose.rotation.as_dquat().normalize());
        let center = collider.pose.translation.as_dvec3();
        let is_horizontal = |axis: DVec3| axis.y.abs() < ANGLE_TOLERANCE;
        let project =
            |point: DVec3, axis| DVec2::new(point.dot(get_width_direction(axis)), point.y);
        match collider.shape.as_typed_shape() {
            TypedShape::Cuboid(cuboid) => {
                let half_extents = cuboid.half_extents.as_dvec3();
                let axes = [rotation.x_axis, rotation.y_axis, rotation.z_axis];
                let index = [2, 0, 1].into_iter().find(|&index| is_horizontal(axes[index]))?;
                let [first, second] = [(index + 1) % 3, (index + 2) % 3]
                    .map(|other| project(axes[other] * half_extents[other], axes[index]));
                let vertices = [first + second, first - second, second - first, -first - second];
                Some(Self {
                    cross_section: CrossSection::Quadrilateral(vertices),
                    center,
                    axis: axes[index],
                    half_depth: half_extents[index],
                })
            }
            TypedShape::Cylinder(cylinder) => is_horizontal(rotation.y_axis).then(|| Self {
                cross_section: CrossSection::Disc { radius: cylinder.radius.into() },
                center,
                axis: rotation.y_axis,
                half_depth: cylinder.half_height.into(),
            }),
            // A prism is recognized if vertex `i + 4` is opposite vertex `i`, and the origin is
            // halfway between its end faces.
            TypedShape::ConvexPolyhedron(polyhedron) => {
                let points = polyhedron.points().as_array::<8>()?;
                let pairs = [0, 1, 2, 3]
                    .map(|index| [points[index].as_dvec3(), points[index + 4].as_dvec3()]);
                let (local_axis, depth) = (pairs[0][1] - pairs[0][0]).normalize_and_length();
                let is_extruded = |[back, front]: &[DVec3; 2]| {
                    (front - back).abs_diff_eq(local_axis * depth, VERTEX_TOLERANCE)
                        && (front + back).dot(local_axis).abs() < 2.0 * VERTEX_TOLERANCE
                };
                let axis = rotation * local_axis;
                (is_horizontal(axis) && pairs.iter().all(is_extruded)).then(|| {
                    let vertices =
                        pairs.map(|[back, front]| project(rotation * back.midpoint(front), axis));
                    let cross_section = CrossSection::Quadrilateral(vertices);
                    Self { cross_section, center, axis, half_depth: depth / 2.0 }
                })
            }
            _ => None,
        }
    }

    /// Returns the solid's extent over the footprint at `frame`, or `None` if the two do not overlap
    /// as seen from above.
    pub fn measure(&self, frame: &TrackFrame) -> Result<Option<VerticalExtent>, CrossesEndFace> {
        let (offset, width_direction) =
            (frame.position - self.center, get_width_direction(self.axis));
        let (cosine, sine) =
            (frame.heading.dot(width_direction), frame.heading.dot(self.axis).abs());
        let footprint = FOOTPRINT_HALF_EXTENTS.as_dvec2();
        let half_width = footprint.x * cosine.abs() + footprint.y * sine;
        let half_depth = footprint.x * sine + footprint.y * cosine.abs();
        let (x, depth) = (offset.dot(width_direction), offset.dot(self.axis).abs());
        let x_range = [x - half_width, x + half_width];
        if depth - half_depth > self.half_depth {
            return Ok(None);
        }
        let heights = match &self.cross_section {
            CrossSection::Quadrilateral(vertices) => find_hull_top(vertices, x_range, 1.0)
                .and_then(|(top, direction)| {
                    Some((-find_hull_top(vertices, x_range, -1.0)?.0, top, direction))
                }),
            CrossSection::Disc { radius } => {
                let x = x_range[0].max(0.0).min(x_range[1]);
                let y = (x.abs() < *radius).then(|| (radius * radius - x * x).sqrt());
                y.map(|y| (-y, y, DVec2::new(y, -x)))
            }
        };
        let Some((bottom, top, direction)) = heights else { return Ok(None) };
        // An end face that is parallel to the heading does not shorten `x_range`.
        if depth + half_depth > self.half_depth && sine > ANGLE_TOLERANCE {
            return Err(CrossesEndFace);
        }
        Ok(Some(VerticalExtent {
            bottom: self.center.y + bottom,
            top: self.center.y + top,
            top_direction: DVec2::new(direction.x, direction.y * cosine),
        }))
    }
}
