//! Splits a mesh of any size into batches that each fit one draw call. Macroquad truncates a larger
//! mesh, and only logs a warning.

use std::ops::Range;

pub const MAX_VERTICES: usize = 30_000;
pub const MAX_INDICES: usize = 60_000;

/// Splits `indices` into batches of whole triangles, each with the range of vertices that it
/// references.
pub fn split_into_batches(indices: &[u32]) -> impl Iterator<Item = (&[u32], Range<usize>)> {
    let mut remaining_indices = indices;
    std::iter::from_fn(move || {
        let first_vertex = *remaining_indices.first()? as usize;
        let (mut vertex_range, mut index_count) = (first_vertex..first_vertex, 0);
        for triangle in remaining_indices.as_chunks::<3>().0.iter().take(MAX_INDICES / 3) {
            let extended_range = triangle.iter().fold(vertex_range.clone(), |range, &index| {
                range.start.min(index as usize)..range.end.max(index as usize + 1)
            });
            if extended_range.len() > MAX_VERTICES && index_count > 0 {
                break;
            }
            (vertex_range, index_count) = (extended_range, index_count + 3);
        }
        Some((remaining_indices.split_off(..index_count)?, vertex_range))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_cover_every_triangle_once_within_limits() {
        let disjoint_triangles: Vec<u32> = (0..300_000).collect();
        let triangle_strip: Vec<u32> =
            (0..100_000).flat_map(|first| [first + 2, first + 1, first]).collect();
        for indices in [disjoint_triangles, triangle_strip, Vec::new()] {
            let batches: Vec<_> = split_into_batches(&indices).collect();
            assert_eq!(
                batches.iter().flat_map(|(batch, _)| *batch).copied().collect::<Vec<_>>(),
                indices
            );
            for (batch, vertex_range) in batches {
                assert!(
                    batch.len() <= MAX_INDICES
                        && batch.len() % 3 == 0
                        && vertex_range.len() <= MAX_VERTICES
                );
                assert!(batch.iter().all(|&index| vertex_range.contains(&(index as usize))));
            }
        }
    }
}
