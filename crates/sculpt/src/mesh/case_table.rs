//! The marching cubes case table: the surface polygons in a cube for each of the 256 combinations
//! of inside corners.
//!
//! Bits 0, 1 and 2 of a corner's index are its x, y and z coordinates.

use std::sync::LazyLock;

/// An edge of the cube, as the index of its lower corner and its axis.
pub(super) type CubeEdge = (u8, u8);

/// A polygon with one vertex on each of the listed cube edges.
pub(super) struct EdgeLoop {
    /// In counterclockwise order, as seen from outside the model.
    pub edges: Vec<CubeEdge>,
    /// Whether the loop crosses a cube face twice. A triangle fan from one of its own vertices
    /// could then duplicate an edge of the neighboring cube, so the fan needs a new center vertex.
    pub needs_center_vertex: bool,
}

pub(super) static CASE_TABLE: LazyLock<[Vec<EdgeLoop>; 256]> =
    LazyLock::new(|| std::array::from_fn(build_edge_loops));

/// Returns the loops for the inside corners in `corner_mask`. On each face, every run of adjacent
/// inside corners is cut off separately. That rule depends only on the face, so neighboring cubes
/// agree and the mesh is watertight.
fn build_edge_loops(corner_mask: usize) -> Vec<EdgeLoop> {
    let is_inside = |corner: u8| corner_mask >> corner & 1 == 1;
    let get_edge_between =
        |left: u8, right: u8| (left.min(right), (left ^ right).trailing_zeros() as u8);
    let mut segments = Vec::new();
    for face in 0..6_u8 {
        let (axis, side) = (face / 2, face % 2);
        let (u, v) = (1 << ((axis + 1) % 3), 1 << ((axis + 2) % 3));
        let face_corners = if side == 1 { [0, u, u | v, v] } else { [0, v, u | v, u] }
            .map(|corner| corner | side << axis);
        let get_face_corner = |index: usize| face_corners[index % 4];
        for start in (0..4).filter(|&index| {
            !is_inside(get_face_corner(index)) && is_inside(get_face_corner(index + 1))
        }) {
            let last = (start + 1..)
                .find(|&index| !is_inside(get_face_corner(index + 1)))
                .expect("the face has an outside corner, at index `start`");
            segments.push((
                get_edge_between(get_face_corner(start), get_face_corner(start + 1)),
                get_edge_between(get_face_corner(last), get_face_corner(last + 1)),
                face,
            ));
        }
    }
    let mut loops = Vec::new();
    while let Some(&(mut next_edge, ..)) = segments.first() {
        let (mut edges, mut face_mask) = (Vec::new(), 0_u8);
        while let Some(index) = segments.iter().position(|segment| segment.0 == next_edge) {
            let (from, to, face) = segments.remove(index);
            edges.push(from);
            (next_edge, face_mask) = (to, face_mask | 1 << face);
        }
        loops.push(EdgeLoop {
            needs_center_vertex: edges.len() > face_mask.count_ones() as usize,
            edges,
        });
    }
    loops
}
