//! Collides a body's rectangle with a convex polygon, by the separating axis test.
//!
//! Each pair of shapes is tested separately, so a body that slides from one solid onto a flush one
//! would catch on the second solid's side, which is known as the internal edge problem. Two rules
//! prevent that without a search for neighbors. A face that the body is resting on is preferred to
//! every other separating axis, and faces that overlap by less than [`FLUSH_TOLERANCE`] along their
//! length do not touch.

use glam::DVec2;

/// Surfaces whose heights differ by less than this, in meters, are flush.
pub(super) const FLUSH_TOLERANCE: f64 = 0.005;
/// A body's face is the reference face only if it separates the shapes by this many meters more than
/// any face of the obstacle, so that rounding cannot switch between two parallel faces.
const REFERENCE_FACE_BIAS: f64 = 5e-4;
/// The smallest cosine between a segment's normal and the normal of a speculative contact with one of
/// its ends. From steeper directions, a body usually hits the adjacent segment first.
const MIN_SEGMENT_END_COSINE: f64 = 0.7;

/// An edge of a convex polygon. It runs counterclockwise from `start` to the start of the next face.
#[derive(Clone, Copy)]
pub(super) struct Face {
    pub start: DVec2,
    /// The outward unit normal.
    pub normal: DVec2,
}

/// Returns the faces of a rectangle whose local x axis is the unit vector `axis`.
#[inline]
pub(super) fn build_rectangle(center: DVec2, axis: DVec2, half_extents: DVec2) -> [Face; 4] {
    let (x, y) = (axis * half_extents.x, axis.perp() * half_extents.y);
    [
        Face { start: center + x - y, normal: axis },
        Face { start: center + x + y, normal: axis.perp() },
        Face { start: center - x + y, normal: -axis },
        Face { start: center - x - y, normal: -axis.perp() },
    ]
}

/// Returns the two sides of a line segment, or `None` if it has no length.
pub(super) fn build_segment(start: DVec2, end: DVec2) -> Option<[Face; 2]> {
    let normal = -(end - start).try_normalize()?.perp();
    Some([Face { start, normal }, Face { start: end, normal: -normal }])
}

#[derive(Clone, Copy)]
pub(super) struct ManifoldPoint {
    /// A point on the body's surface, relative to the body's center.
    pub position: DVec2,
    /// The gap to the obstacle in meters, which is negative for a penetration.
    pub separation: f64,
}

/// A contact manifold: the two ends of the segment along which a body faces an obstacle.
#[derive(Clone, Copy)]
pub(super) struct Manifold {
    /// The unit vector from the obstacle toward the body.
    pub normal: DVec2,
    /// Sorted along `normal.perp()`.
    pub points: [ManifoldPoint; 2],
}

/// Returns the distance from the plane of `face` to the nearest vertex of `polygon`.
#[inline]
fn measure_separation(face: &Face, polygon: &[Face]) -> f64 {
    let distances = polygon.iter().map(|vertex| vertex.start.dot(face.normal));
    distances.fold(f64::MAX, |min, distance| if distance < min { distance } else { min })
        - face.start.dot(face.normal)
}

/// The face with the largest separation so far.
#[derive(Clone, Copy)]
struct SeparatingAxis {
    face_index: usize,
    separation: f64,
}

impl SeparatingAxis {
    const NONE: Self = Self { face_index: 0, separation: f64::MIN };

    #[inline]
    fn update(&mut self, face_index: usize, separation: f64) {
        if separation > self.separation {
            *self = Self { face_index, separation };
        }
    }
}

/// Returns the manifold between `body`, which is centered on the origin, and `obstacle`, unless they
/// are more than `margin` apart. `flush_tolerance` is [`FLUSH_TOLERANCE`], or less for a tiny body.
pub(super) fn collide_polygons(
    body: &[Face; 4],
    obstacle: &[Face],
    margin: f64,
    flush_tolerance: f64,
) -> Option<Manifold> {
    let [mut obstacle_axis, mut flush_axis, mut body_axis] = [SeparatingAxis::NONE; 3];
    for (index, face) in obstacle.iter().enumerate() {
        let separation = measure_separation(face, body);
        obstacle_axis.update(index, separation);
        if separation.abs() <= flush_tolerance {
            flush_axis.update(index, separation);
        }
    }
    if obstacle_axis.separation > margin {
        return None;
    }
    if flush_axis.separation >= -flush_tolerance {
        obstacle_axis = flush_axis;
    } else {
        for (index, face) in body.iter().enumerate() {
            body_axis.update(index, measure_separation(face, obstacle));
        }
    }
    let manifold = if body_axis.separation > obstacle_axis.separation + REFERENCE_FACE_BIAS {
        let normal = -body[body_axis.face_index].normal;
        if let [segment_face, _] = obstacle
            && body_axis.separation > flush_tolerance
            && segment_face.normal.dot(normal).abs() < MIN_SEGMENT_END_COSINE
        {
            return None;
        }
        let [first, second] =
            clip_incident_face(body, body_axis.face_index, obstacle, flush_tolerance)?;
        let points = [second, first].map(|point| ManifoldPoint {
            position: point.position + normal * point.separation,
            ..point
        });
        Manifold { normal, points }
    } else {
        let points = clip_incident_face(obstacle, obstacle_axis.face_index, body, flush_tolerance)?;
        Manifold { normal: obstacle[obstacle_axis.face_index].normal, points }
    };
    manifold.points.iter().any(|point| point.separation <= margin).then_some(manifold)
}

/// Finds the face of `incident` that most directly opposes the reference face,
/// `reference[face_index]`, and clips it to the reference face's length. Returns the two ends, in
/// the direction of the reference face, or `None` if the faces overlap by less than `min_overlap`.
#[inline]
fn clip_incident_face(
    reference: &[Face],
    face_index: usize,
    incident: &[Face],
    min_overlap: f64,
) -> Option<[ManifoldPoint; 2]> {
    let get_end =
        |polygon: &[Face], index: usize| polygon.get(index + 1).unwrap_or(&polygon[0]).start;
    let Face { start: origin, normal } = reference[face_index];
    let mut opposing_axis = SeparatingAxis::NONE;
    for (index, face) in incident.iter().enumerate() {
        opposing_axis.update(index, -face.normal.dot(normal));
    }
    let get_offset = |point: DVec2| normal.perp_dot(point - origin);
    let length = get_offset(get_end(reference, face_index));
    let (start, end) =
        (get_end(incident, opposing_axis.face_index), incident[opposing_axis.face_index].start);
    let (start_offset, end_offset) = (get_offset(start), get_offset(end));
    if end_offset < min_overlap || start_offset > length - min_overlap {
        return None;
    }
    let interpolate = |offset: f64| {
        start + (end - start) * ((offset - start_offset) / (end_offset - start_offset))
    };
    let to_point =
        |position: DVec2| ManifoldPoint { position, separation: (position - origin).dot(normal) };
    Some([
        to_point(if start_offset < 0.0 { interpolate(0.0) } else { start }),
        to_point(if end_offset > length { interpolate(length) } else { end }),
    ])
}
