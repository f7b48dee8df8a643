//! Clips egui's meshes to their clip rectangles on the CPU, so that the whole UI can be drawn as
//! one mesh without scissor tests.

use egui::Rect;
use egui::epaint::{Mesh, Vertex};

fn lerp_vertex(from: Vertex, to: Vertex, fraction: f32) -> Vertex {
    Vertex {
        pos: from.pos.lerp(to.pos, fraction),
        uv: from.uv.lerp(to.uv, fraction),
        color: from.color.lerp_to_gamma(to.color, fraction),
    }
}

/// Returns the part of a convex `polygon` where `signed_distance` is not negative. This is one step
/// of Sutherland-Hodgman clipping.
fn clip_polygon(polygon: &[Vertex], signed_distance: impl Fn(&Vertex) -> f32) -> Vec<Vertex> {
    let edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
    let vertices = edges.flat_map(|(from, to)| {
        let [from_distance, to_distance] = [signed_distance(from), signed_distance(to)];
        let intersection = ((from_distance < 0.0) != (to_distance < 0.0))
            .then(|| lerp_vertex(*from, *to, from_distance / (from_distance - to_distance)));
        (from_distance >= 0.0).then_some(*from).into_iter().chain(intersection)
    });
    vertices.collect()
}

/// Removes the parts of `mesh` that lie outside `rect`.
pub(super) fn clip_to_rect(mesh: &mut Mesh, rect: Rect) {
    if rect.contains_rect(mesh.calc_bounds()) {
        return;
    }
    for triangle in std::mem::take(&mut mesh.indices).as_chunks::<3>().0 {
        let corners = triangle.map(|index| mesh.vertices[index as usize]);
        if corners.iter().all(|vertex| rect.contains(vertex.pos)) {
            mesh.indices.extend(triangle);
            continue;
        }
        let polygon = (0..2).fold(corners.to_vec(), |polygon, axis| {
            clip_polygon(
                &clip_polygon(&polygon, |vertex| vertex.pos[axis] - rect.min[axis]),
                |vertex| rect.max[axis] - vertex.pos[axis],
            )
        });
        // Triangulate the clipped polygon as a fan.
        let first_index = mesh.vertices.len() as u32;
        mesh.vertices.extend(polygon);
        mesh.indices.extend(
            (first_index + 2..mesh.vertices.len() as u32)
                .flat_map(|last_index| [first_index, last_index - 1, last_index]),
        );
    }
}

#[cfg(test)]
mod tests {
    use egui::{Color32, pos2};

    use super::*;

    #[test]
    fn clipped_area_equals_rectangle_overlap() {
        let mut mesh = Mesh::default();
        mesh.add_colored_rect(Rect::from_min_max(pos2(0.0, 0.0), pos2(10.0, 10.0)), Color32::RED);
        clip_to_rect(&mut mesh, Rect::from_min_max(pos2(4.0, -5.0), pos2(20.0, 3.0)));
        let get_triangle_area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| mesh.vertices[index as usize].pos);
            (b - a).rot90().dot(c - a).abs() / 2.0
        };
        assert!(
            (mesh.indices.as_chunks().0.iter().map(get_triangle_area).sum::<f32>() - 18.0).abs()
                < 1e-4
        );
    }
}
