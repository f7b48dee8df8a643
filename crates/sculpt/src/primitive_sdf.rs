//! Signed distance functions of the individual primitives.
//!
//! Each formula is written once, for a single point and without branches, and the compiler
//! vectorizes the loops over it. Only operations that IEEE 754 specifies exactly are used, and none
//! is fused, so results are bit-identical at every SIMD width and on every machine.

use glam::{DMat3, DVec3, Vec3};

use crate::{SdfPrimitive, SdfShape};

/// `N` points in structure-of-arrays layout: all x, then all y, then all z coordinates.
pub(crate) type PointBatch<const N: usize> = [[f32; N]; 3];

#[inline(always)]
pub(crate) fn get_point<const N: usize>(points: &PointBatch<N>, lane: usize) -> [f32; 3] {
    [points[0][lane], points[1][lane], points[2][lane]]
}

/// Prevents division by zero on a symmetry axis, and is too small to affect other results.
const EPSILON: f32 = 1e-20;

// Unlike `f32::min` and `f32::max`, these functions have no special case for NaN, so each compiles
// to one instruction.
#[inline(always)]
pub(crate) fn min(left: f32, right: f32) -> f32 {
    if left < right { left } else { right }
}

#[inline(always)]
pub(crate) fn max(left: f32, right: f32) -> f32 {
    if left > right { left } else { right }
}

#[inline(always)]
pub(crate) fn clamp(value: f32, lower: f32, upper: f32) -> f32 {
    min(max(value, lower), upper)
}

/// Returns the signed distance to the intersection of `N` perpendicular half-spaces, given the
/// signed distance to each of their faces.
#[inline(always)]
fn distance_to_corner<const N: usize>(face_distances: [f32; N]) -> f32 {
    let (mut length_squared, mut max_distance) =
        (max(face_distances[0], 0.0) * max(face_distances[0], 0.0), face_distances[0]);
    for &distance in &face_distances[1..] {
        (length_squared, max_distance) =
            (length_squared + max(distance, 0.0) * max(distance, 0.0), max(max_distance, distance));
    }
    length_squared.sqrt() + min(max_distance, 0.0)
}

/// A shape prepared for evaluation: a core primitive that is inflated by `inflation`, and then
/// hollowed if `wall_thickness` is positive.
///
/// The distance to an ellipse has no closed form. Scaling the ellipse to a circle underestimates it
/// by a factor of at most `aspect_ratio`; `evaluate_distance_bounds` uses that estimate.
/// `evaluate_distances` uses the distance to the tangent plane instead.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PrimitiveSdf {
    kind: SdfPrimitive,
    center: [f32; 3],
    /// The local x, y and z axes, as unit vectors in model space.
    axes: [[f32; 3]; 3],
    /// The core's half extents.
    half_extents: [f32; 3],
    /// For each axis, the factor that scales its half extent to `radius`.
    scale_to_circle: [f32; 3],
    /// The smallest half extent of the core's round cross-section.
    radius: f32,
    /// The ratio of that cross-section's largest half extent to `radius`. It is 1 for a cube.
    aspect_ratio: f32,
    /// The outward offset of the core's surface: the edge rounding, or a torus's tube radius.
    inflation: f32,
    wall_thickness: f32,
}

impl PrimitiveSdf {
    pub fn from_shape(shape: &SdfShape) -> Self {
        let (outer_half_extents, axes) =
            (shape.size / 2.0, DMat3::from_quat(shape.get_orientation()));
        let base_radius = outer_half_extents.x.min(outer_half_extents.z);
        // The core keeps a nonzero thickness, to avoid division by zero.
        let get_max_rounding = |inradius: f64| inradius * 0.999;
        let (inflation, half_extents, downward_center_offset) = match shape.kind {
            SdfPrimitive::Sphere => (0.0, outer_half_extents, 0.0),
            SdfPrimitive::Torus => (
                outer_half_extents.y,
                (outer_half_extents - outer_half_extents.y)
                    .max(DVec3::splat(outer_half_extents.y * 0.001))
                    .with_y(0.0),
                0.0,
            ),
            SdfPrimitive::Cube | SdfPrimitive::Cylinder => {
                let inflation =
                    shape.rounding.min(get_max_rounding(outer_half_extents.min_element()));
                (inflation, outer_half_extents - inflation, 0.0)
            }
            SdfPrimitive::Cone => {
                let inradius = base_radius * shape.size.y
                    / (base_radius
                        + (base_radius * base_radius + shape.size.y * shape.size.y).sqrt());
                let inflation = shape.rounding.min(get_max_rounding(inradius));
                let core_scale = 1.0 - inflation / inradius;
                let half_extents = (outer_half_extents - base_radius * (1.0 - core_scale))
                    .with_y(outer_half_extents.y * core_scale);
                (inflation, half_extents, outer_half_extents.y - half_extents.y - inflation)
            }
        };
        let radii = if shape.kind == SdfPrimitive::Sphere {
            half_extents
        } else {
            half_extents.with_y(half_extents.x)
        };
        let can_be_elliptic = shape.kind != SdfPrimitive::Cube;
        Self {
            kind: shape.kind,
            center: (shape.position - axes.y_axis * downward_center_offset).as_vec3().into(),
            axes: axes.as_mat3().to_cols_array_2d(),
            half_extents: half_extents.as_vec3().into(),
            scale_to_circle: (radii.min_element() / radii).as_vec3().into(),
            radius: radii.min_element() as f32,
            aspect_ratio: if can_be_elliptic {
                (radii.max_element() / radii.min_element()) as f32
            } else {
                1.0
            },
            inflation: inflation as f32,
            wall_thickness: shape.wall_thickness as f32,
        }
    }

    /// Returns the center and radius of a sphere that contains the shape.
    pub fn get_bounding_sphere(&self) -> (Vec3, f32) {
        let [x, y, z] = self.half_extents;
        (self.center.into(), (x * x + y * y + z * z).sqrt() + self.inflation)
    }

    /// Iterates over the parameters that determine the distance function, for hashing.
    pub fn iter_parameters(&self) -> impl Iterator<Item = f32> {
        let vectors = [self.center, self.half_extents].into_iter().chain(self.axes).flatten();
        vectors.chain([f32::from(self.kind as u8), self.inflation, self.wall_thickness])
    }

    /// Subtracts `origin` from each of `vectors`, and rotates the result into the shape's local
    /// space.
    #[inline(always)]
    fn project_to_axes<const N: usize>(
        &self,
        vectors: &PointBatch<N>,
        origin: [f32; 3],
    ) -> PointBatch<N> {
        let (mut projected, axes) = ([[0.0; N]; 3], self.axes);
        for lane in 0..N {
            let [x, y, z] = get_point(vectors, lane);
            let [x, y, z] = [x - origin[0], y - origin[1], z - origin[2]];
            for (coordinates, axis) in projected.iter_mut().zip(&axes) {
                coordinates[lane] = x * axis[0] + y * axis[1] + z * axis[2];
            }
        }
        projected
    }

    /// Transforms `points` from model space to the shape's local space.
    #[inline(always)]
    pub fn transform_points<const N: usize>(&self, points: &PointBatch<N>) -> PointBatch<N> {
        self.project_to_axes(points, self.center)
    }

    /// Rotates `vectors` from model space to the shape's local space.
    #[inline(always)]
    pub fn rotate_vectors<const N: usize>(&self, vectors: &PointBatch<N>) -> PointBatch<N> {
        self.project_to_axes(vectors, [0.0; 3])
    }

    /// Returns the signed distance to the core's bounding box, a lower bound on the distance to the
    /// core.
    #[inline(always)]
    fn distance_to_box(&self, [x, y, z]: [f32; 3]) -> f32 {
        distance_to_corner([
            x.abs() - self.half_extents[0],
            y.abs() - self.half_extents[1],
            z.abs() - self.half_extents[2],
        ])
    }

    /// Returns the distances from the center to `point` and to the rim, which is the outline of the
    /// core's round cross-section. For an ellipse, both are projected onto the rim's normal at the
    /// point where the line toward `point` crosses it.
    #[inline(always)]
    fn get_radial_distances<const IS_ELLIPTIC: bool, const N: usize>(
        &self,
        point: [f32; N],
        scale_to_circle: [f32; N],
    ) -> [f32; 2] {
        let (mut length_squared, mut gradient_squared) = (EPSILON, EPSILON);
        for axis in 0..N {
            let scaled = point[axis] * scale_to_circle[axis];
            length_squared += scaled * scaled;
            gradient_squared += (scaled * scale_to_circle[axis]) * (scaled * scale_to_circle[axis]);
        }
        if !IS_ELLIPTIC {
            return [length_squared.sqrt(), self.radius];
        }
        let inverse_gradient = 1.0 / gradient_squared.sqrt();
        [length_squared * inverse_gradient, self.radius * length_squared.sqrt() * inverse_gradient]
    }

    /// Returns the signed distance to the core's circular or elliptical outline in the xz plane.
    #[inline(always)]
    fn distance_to_rim<const IS_ELLIPTIC: bool>(&self, x: f32, z: f32) -> f32 {
        let [point_radius, rim_radius] = self.get_radial_distances::<IS_ELLIPTIC, 2>(
            [x, z],
            [self.scale_to_circle[0], self.scale_to_circle[2]],
        );
        if IS_ELLIPTIC {
            max(
                point_radius - rim_radius,
                distance_to_corner([
                    x.abs() - self.half_extents[0],
                    z.abs() - self.half_extents[2],
                ]),
            )
        } else {
            point_radius - rim_radius
        }
    }

    #[inline(always)]
    fn distance_to_sphere<const IS_ELLIPTIC: bool>(&self, point: [f32; 3]) -> f32 {
        let [point_radius, rim_radius] =
            self.get_radial_distances::<IS_ELLIPTIC, 3>(point, self.scale_to_circle);
        if IS_ELLIPTIC {
            max(point_radius - rim_radius, self.distance_to_box(point))
        } else {
            point_radius - rim_radius
        }
    }

    #[inline(always)]
    fn distance_to_cone<const IS_ELLIPTIC: bool>(&self, [x, y, z]: [f32; 3]) -> f32 {
        let [point_radius, rim_radius] = self.get_radial_distances::<IS_ELLIPTIC, 2>(
            [x, z],
            [self.scale_to_circle[0], self.scale_to_circle[2]],
        );
        let (height, below_apex) = (2.0 * self.half_extents[1], self.half_extents[1] - y);
        let slant_fraction = clamp(
            (point_radius * rim_radius + below_apex * height)
                * (1.0 / (rim_radius * rim_radius + height * height)),
            0.0,
            1.0,
        );
        let get_length_squared =
            |horizontal: f32, vertical: f32| horizontal * horizontal + vertical * vertical;
        let (side_squared, base_squared) = (
            get_length_squared(
                point_radius - slant_fraction * rim_radius,
                below_apex - slant_fraction * height,
            ),
            get_length_squared(max(point_radius - rim_radius, 0.0), below_apex - height),
        );
        let distance = min(side_squared, base_squared)
            .sqrt()
            .copysign(max(point_radius * height - below_apex * rim_radius, below_apex - height));
        if IS_ELLIPTIC { max(distance, self.distance_to_box([x, y, z])) } else { distance }
    }

    /// Writes the signed distances to the core, minus `inflation`, at the local points that
    /// `get_local_point` returns for each lane. If `IS_ELLIPTIC` is false, the core is first scaled
    /// to a circular cross-section.
    #[inline(always)]
    fn write_core_distances<const IS_ELLIPTIC: bool, const N: usize>(
        self,
        get_local_point: impl Fn(usize) -> [f32; 3],
        inflation: f32,
        distances: &mut [f32; N],
    ) {
        macro_rules! evaluate_lanes {
            (|$point:pat_param| $distance:expr) => {
                for lane in 0..N {
                    let $point = get_local_point(lane);
                    distances[lane] = $distance - inflation;
                }
            };
        }
        match self.kind {
            SdfPrimitive::Cube => evaluate_lanes!(|point| self.distance_to_box(point)),
            SdfPrimitive::Sphere => {
                evaluate_lanes!(|point| self.distance_to_sphere::<IS_ELLIPTIC>(point))
            }
            SdfPrimitive::Cone => {
                evaluate_lanes!(|point| self.distance_to_cone::<IS_ELLIPTIC>(point))
            }
            SdfPrimitive::Cylinder => {
                evaluate_lanes!(|[x, y, z]| distance_to_corner([
                    self.distance_to_rim::<IS_ELLIPTIC>(x, z),
                    y.abs() - self.half_extents[1]
                ]))
            }
            SdfPrimitive::Torus => evaluate_lanes!(|[x, y, z]| {
                let rim_distance = self.distance_to_rim::<IS_ELLIPTIC>(x, z);
                (rim_distance * rim_distance + y * y).sqrt()
            }),
        }
    }

    /// Writes the signed distance in meters, negative inside, at the local point that
    /// `get_local_point` returns for each lane.
    #[inline(always)]
    pub fn write_distances<const N: usize>(
        &self,
        get_local_point: impl Fn(usize) -> [f32; 3],
        distances: &mut [f32; N],
    ) {
        if self.aspect_ratio > 1.0 {
            self.write_core_distances::<true, N>(get_local_point, self.inflation, distances)
        } else {
            self.write_core_distances::<false, N>(get_local_point, self.inflation, distances)
        }
        let wall_thickness = self.wall_thickness;
        if wall_thickness > 0.0 {
            for distance in distances {
                *distance = max(*distance, -wall_thickness - *distance);
            }
        }
    }

    /// Returns the signed distance at each point in meters, negative inside.
    #[inline(always)]
    pub fn evaluate_distances<const N: usize>(&self, points: &PointBatch<N>) -> [f32; N] {
        let (local_points, mut distances) = (self.transform_points(points), [0.0; N]);
        self.write_distances(
            #[inline(always)]
            |lane| get_point(&local_points, lane),
            &mut distances,
        );
        distances
    }

    /// Returns the lower and upper bounds of [`Self::evaluate_distances`] within `radius` of each
    /// point.
    #[inline(always)]
    pub fn evaluate_distance_bounds<const N: usize>(
        self,
        points: &PointBatch<N>,
        radius: f32,
    ) -> [[f32; N]; 2] {
        let (local_points, mut scaled_distances) = (self.transform_points(points), [0.0; N]);
        self.write_core_distances::<false, N>(
            #[inline(always)]
            |lane| get_point(&local_points, lane),
            0.0,
            &mut scaled_distances,
        );
        let mut bounds = [[0.0; N]; 2];
        let wall_thickness = if self.wall_thickness > 0.0 { self.wall_thickness } else { f32::MAX };
        for lane in 0..N {
            let (low, high) = (scaled_distances[lane] - radius, scaled_distances[lane] + radius);
            let box_distance = self.distance_to_box(get_point(&local_points, lane)) - radius;
            let lower = max(min(low, low * self.aspect_ratio), box_distance) - self.inflation;
            let upper = max(high, high * self.aspect_ratio) - self.inflation;
            (bounds[0][lane], bounds[1][lane]) =
                (max(lower, -wall_thickness - upper), max(upper, -wall_thickness - lower));
        }
        bounds
    }
}
