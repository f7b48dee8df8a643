//! Converts a level's control points to cubic Bezier curves, and flattens those into nearly
//! straight segments.

use glam::DVec3;

/// Points closer together than this, in meters, are merged.
const POINT_TOLERANCE: f64 = 1e-6;
/// The maximum distance from a flat segment's handles to its chord, in meters.
const FLATNESS_TOLERANCE: f64 = 0.0007;
/// The fraction by which a flat segment's control polygon may exceed its chord. It allows a turn of
/// about 3°.
const LENGTH_RATIO_TOLERANCE: f64 = 2e-4;
/// Stops the subdivision at a cusp, which never becomes flat.
const MAX_SUBDIVISION_DEPTH: u32 = 18;

/// A cubic Bezier curve. Its control points are the start anchor, two handles and the end anchor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cubic(pub [DVec3; 4]);

impl Cubic {
    fn from_line(from: DVec3, to: DVec3) -> Self {
        Self([from, from, to, to])
    }

    pub fn chord(&self) -> DVec3 {
        self.0[3] - self.0[0]
    }

    fn get_control_polygon_length(&self) -> f64 {
        self.0.windows(2).map(|edge| edge[0].distance(edge[1])).sum()
    }

    /// Estimates a flat segment's arc length as the mean of its chord and its control polygon
    /// (Gravesen's estimate), which is exact to the fourth order in the turning angle.
    pub fn estimate_arc_length(&self) -> f64 {
        (self.chord().length() + self.get_control_polygon_length()) / 2.0
    }

    /// Returns the unit tangent at each end of a flat segment. It uses the chord's direction where
    /// a handle has zero length or diverges from the chord at a cusp.
    pub fn get_end_tangents(&self) -> [DVec3; 2] {
        let chord = self.chord().normalize();
        [self.0[1] - self.0[0], self.0[3] - self.0[2]].map(|handle| {
            handle.try_normalize().filter(|tangent| tangent.dot(chord) > 0.99).unwrap_or(chord)
        })
    }

    fn is_flat(&self) -> bool {
        let chord = self.chord();
        let length = chord.length();
        let is_near_chord =
            |point: DVec3| (point - self.0[0]).cross(chord).length() <= FLATNESS_TOLERANCE * length;
        self.get_control_polygon_length() <= length * (1.0 + LENGTH_RATIO_TOLERANCE)
            && is_near_chord(self.0[1])
            && is_near_chord(self.0[2])
    }

    /// Splits the curve at t = 0.5 by de Casteljau's algorithm.
    fn subdivide(&self) -> [Self; 2] {
        let [a, b, c, d] = self.0;
        let (ab, bc, cd) = (a.midpoint(b), b.midpoint(c), c.midpoint(d));
        let (abc, bcd) = (ab.midpoint(bc), bc.midpoint(cd));
        let middle = abc.midpoint(bcd);
        [Self([a, ab, abc, middle]), Self([middle, bcd, cd, d])]
    }

    /// Calls `visit` on each flat segment in order, skipping those of zero length.
    pub fn flatten(&self, visit: &mut impl FnMut(&Self)) {
        self.flatten_recursively(0, visit);
    }

    fn flatten_recursively(&self, depth: u32, visit: &mut impl FnMut(&Self)) {
        if depth < MAX_SUBDIVISION_DEPTH && !self.is_flat() {
            self.subdivide().iter().for_each(|half| half.flatten_recursively(depth + 1, visit));
        } else if self.chord().length() > POINT_TOLERANCE * 1e-3 {
            visit(self);
        }
    }
}

/// Groups Bezier control points into cubics, or returns `None` if their count does not form whole
/// cubics. A closed curve either ends with the two handles that lead back to its first anchor, or
/// is closed by a straight line.
pub(crate) fn build_bezier(points: &[DVec3], is_closed: bool) -> Option<Vec<Cubic>> {
    let count = points.len();
    let is_valid_count = count >= 3 && (count % 3 == 1 || (is_closed && count.is_multiple_of(3)));
    is_valid_count.then(|| {
        let build_cubic = |index: usize| {
            Cubic(std::array::from_fn(|point_index| points[(index * 3 + point_index) % count]))
        };
        let mut cubics: Vec<_> = (0..count / 3).map(build_cubic).collect();
        if is_closed && count % 3 == 1 {
            cubics.push(Cubic::from_line(points[count - 1], points[0]));
        }
        cubics
    })
}

/// Builds a centripetal Catmull-Rom spline, which has no loop or cusp between two nodes for any
/// spacing.
pub(crate) fn build_catmull_rom(points: &[DVec3], is_closed: bool) -> Vec<Cubic> {
    let mut nodes = points.to_vec();
    nodes.dedup_by(|next, previous| next.distance(*previous) < POINT_TOLERANCE);
    while is_closed
        && nodes.len() > 1
        && nodes[0].distance(nodes[nodes.len() - 1]) < POINT_TOLERANCE
    {
        nodes.pop();
    }
    let count = nodes.len();
    if count < 2 {
        return Vec::new();
    }
    if is_closed {
        nodes.extend_from_within(..2);
        nodes.insert(0, nodes[count - 1]);
    } else {
        // Mirrored neighbors make the curve straight at each end.
        nodes.push(2.0 * nodes[count - 1] - nodes[count - 2]);
        nodes.insert(0, 2.0 * nodes[0] - nodes[1]);
    }
    let build_cubic = |window: &[DVec3]| {
        Cubic([
            window[1],
            compute_handle(window[0], window[1], window[2]),
            compute_handle(window[3], window[2], window[1]),
            window[2],
        ])
    };
    nodes.windows(4).map(build_cubic).collect()
}

/// Returns the Bezier control points of the Catmull-Rom spline through `nodes`.
pub fn convert_catmull_rom_to_bezier(nodes: &[DVec3], is_closed: bool) -> Vec<DVec3> {
    let cubics = build_catmull_rom(nodes, is_closed);
    let end_anchor = cubics.last().filter(|_| !is_closed).map(|cubic| cubic.0[3]);
    cubics.iter().flat_map(|cubic| cubic.0.into_iter().take(3)).chain(end_anchor).collect()
}

/// Returns the Bezier handle at `node` that points toward `next`.
fn compute_handle(previous: DVec3, node: DVec3, next: DVec3) -> DVec3 {
    // Centripetal knot intervals are the square roots of the chord lengths.
    let (previous_interval, next_interval) =
        (previous.distance(node).sqrt(), node.distance(next).sqrt());
    let velocity = ((node - previous) * (next_interval / previous_interval)
        + (next - node) * (previous_interval / next_interval))
        / (previous_interval + next_interval);
    node + velocity * (next_interval / 3.0)
}
