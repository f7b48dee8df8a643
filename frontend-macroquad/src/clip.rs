//! Clips the sky that is seen through a portal to the portal's opening. It runs on the CPU, because
//! macroquad's render targets have no stencil buffer.

use glam::{Mat4, Vec2, Vec3};
use teeter_render::{Mesh, Vertex};

/// Interpolates two vertices of a camera-facing triangle, which needs no perspective correction.
fn lerp_vertex(from: Vertex, to: Vertex, fraction: f32) -> Vertex {
    let lerp_channel = |index: usize| {
        (f32::from(from.color[index]) * (1.0 - fraction) + f32::from(to.color[index]) * fraction)
            .round() as u8
    };
    Vertex {
        position: from.position.lerp(to.position, fraction),
        uv: from.uv.lerp(to.uv, fraction),
        color: [0, 1, 2, 3].map(lerp_channel),
        ..from
    }
}

/// Returns the parts of `mesh` that project inside the convex polygon `opening`, using the
/// Sutherland-Hodgman algorithm.
pub fn clip_to_opening(mesh: &Mesh, opening: &Mesh, view_projection: Mat4) -> Mesh {
    let project = |point: Vec3| view_projection.project_point3(point).truncate();
    let mut outline: Vec<_> =
        opening.vertices.iter().map(|corner| project(corner.position)).collect();
    if (outline[1] - outline[0]).perp_dot(outline[2] - outline[1]) < 0.0 {
        outline.reverse();
    }
    let edges: Vec<_> =
        outline.iter().copied().zip(outline.iter().copied().cycle().skip(1)).collect();
    // Each corner's outcode has a bit for each edge that the corner is outside.
    assert!(edges.len() <= 32, "an opening can have at most 32 edges, but has {}", edges.len());
    let classify_corner = |corner: &Vertex| {
        let point = project(corner.position);
        let outside_flags =
            edges.iter().map(|&(start, end)| (end - start).perp_dot(point - start) < 0.0);
        (point, outside_flags.rfold(0, |outcode, is_outside| outcode << 1 | u32::from(is_outside)))
    };
    let corners: Vec<_> = mesh.vertices.iter().map(classify_corner).collect();
    let mut clipped_mesh = Mesh::default();
    let (mut polygon, mut next_polygon): (Vec<(Vec2, Vertex)>, _) = (Vec::new(), Vec::new());
    for triangle in mesh.indices.as_chunks::<3>().0 {
        let triangle = triangle.map(|index| index as usize);
        let [a, b, c] = triangle.map(|index| corners[index].1);
        if a & b & c != 0 {
            continue;
        }
        polygon.clear();
        polygon.extend(triangle.map(|index| (corners[index].0, mesh.vertices[index])));
        let crossed_edges =
            edges.iter().enumerate().filter(|(index, _)| (a | b | c) >> index & 1 == 1);
        for (_, &(start, end)) in crossed_edges {
            for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
                let [from_distance, to_distance] =
                    [from.0, to.0].map(|point| (end - start).perp_dot(point - start));
                next_polygon.extend((from_distance >= 0.0).then_some(from));
                if (from_distance >= 0.0) != (to_distance >= 0.0) {
                    let fraction = from_distance / (from_distance - to_distance);
                    next_polygon
                        .push((from.0.lerp(to.0, fraction), lerp_vertex(from.1, to.1, fraction)));
                }
            }
            polygon.clear();
            polygon.append(&mut next_polygon);
        }
        clipped_mesh.add_fan(polygon.iter().map(|&(_, corner)| corner));
    }
    clipped_mesh
}

#[cfg(test)]
mod tests {
    use super::*;

    fn make_polygon(corners: &[[f32; 2]]) -> Mesh {
        let mut mesh = Mesh::default();
        mesh.add_fan(corners.iter().map(|&[x, y]| Vertex {
            position: Vec3::new(x, y, 0.0),
            uv: Vec2::new(x, y),
            ..Vertex::default()
        }));
        mesh
    }

    #[test]
    fn clipping_keeps_intersection_for_either_winding() {
        let sky = make_polygon(&[[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]]);
        for opening in [
            [[1.0, 1.0], [5.0, 1.0], [5.0, 2.0], [1.0, 2.0]],
            [[1.0, 2.0], [5.0, 2.0], [5.0, 1.0], [1.0, 1.0]],
        ] {
            let clipped_mesh = clip_to_opening(&sky, &make_polygon(&opening), Mat4::IDENTITY);
            let get_uv = |index: u32| clipped_mesh.vertices[index as usize].uv;
            let area: f32 = clipped_mesh
                .indices
                .chunks(3)
                .map(|triangle| {
                    (get_uv(triangle[1]) - get_uv(triangle[0]))
                        .perp_dot(get_uv(triangle[2]) - get_uv(triangle[0]))
                        / 2.0
                })
                .sum();
            assert!((area - 1.5).abs() < 1e-5);
        }
    }
}
