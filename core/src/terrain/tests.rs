//! Tests that the ground's meshes leave gaps empty and join without cracks.

use glam::Vec3;
use proptest::prelude::*;

use crate::Simulation;
use crate::testing::{make_proptest_config, start_flat_level, start_level_with_seed};
use crate::view::{DrawItem, Shape};

/// Returns the clockwise outline of the camera-facing side of each slab (a piece of ground). Each
/// vertex is a world position with its `[distance along the track, depth below the surface]`.
fn collect_outlines(simulation: &Simulation) -> Vec<Vec<(Vec3, [f32; 2])>> {
    let get_outline = |item: &DrawItem| {
        let Shape::Slab(slab) = &item.shape else { return None };
        let get_vertex = |cross_section_index: usize, point_index: usize| {
            let cross_section = &slab.cross_sections[cross_section_index];
            let point = cross_section.points[point_index.min(cross_section.points.len() - 1)];
            (item.pose * (point.position + cross_section.side), point.curved_uv)
        };
        let (last_cross_section_index, row_count) =
            (slab.cross_sections.len() - 1, slab.cross_sections[0].points.len() - 1);
        let top = (0..last_cross_section_index)
            .map(|cross_section_index| get_vertex(cross_section_index, 0));
        let right =
            (0..row_count).map(|point_index| get_vertex(last_cross_section_index, point_index));
        let bottom = (1..=last_cross_section_index)
            .rev()
            .map(|cross_section_index| get_vertex(cross_section_index, usize::MAX));
        Some(
            top.chain(right)
                .chain(bottom)
                .chain((1..=row_count).rev().map(|point_index| get_vertex(0, point_index)))
                .collect(),
        )
    };
    simulation
        .scenery()
        .items
        .iter()
        .chain(&simulation.view().items)
        .filter_map(get_outline)
        .collect()
}

#[test]
fn gap_range_has_no_ground_at_any_depth() {
    let outlines = collect_outlines(&start_flat_level(
        "[[gap]]\nfrom = 10\nto = 14\n[[gap]]\nfrom = 13\nto = 20",
    ));
    assert_eq!(outlines.len(), 2);
    assert!(outlines.iter().flatten().all(|(point, _)| point.x <= 10.0 || point.x >= 20.0));
}

#[test]
fn cliff_pieces_are_irregular_and_determined_by_seed() {
    let level_text = "[[track]]\npoints = [[0,0,0], [30,0,0]]\n[[cliff]]\nfrom = 10\nto = 20";
    let [outlines, same_seed_outlines, other_seed_outlines] =
        [1, 1, 2].map(|seed| collect_outlines(&start_level_with_seed(level_text, seed)));
    assert!(outlines == same_seed_outlines && outlines != other_seed_outlines);
    let vertex_heights: Vec<_> = outlines[2..].iter().flatten().map(|(point, _)| point.y).collect();
    assert!(
        vertex_heights.iter().filter(|height| (*height - height.round()).abs() > 0.05).count()
            > vertex_heights.len() / 2
    );
}

proptest! {
    #![proptest_config(make_proptest_config(64))]

    /// In a mesh without cracks, every edge is either on the boundary or has an opposite twin in a
    /// neighboring piece. A cliff's pieces form a grid of three rows, each
    /// about 1 m high, so the test checks the edges
    /// between the surface and that depth.
    #[test]
    fn neighboring_pieces_share_every_interior_edge(
        seed: u64,
        is_closed: bool,
        node_heights in prop::collection::vec(-2.0..2.0, 4),
        cliffs in prop::collection::vec((prop_oneof![Just(0.0), 0.05..5.0], 0.4..8.0, 0.3..2.5, any::<bool>()), 1..5),
    ) {
        let [a, b, c, d] = node_heights[..] else { unreachable!() };
        let mut text = format!("[[track]]\nclosed = {is_closed}\npoints = [[20,{a},0], [0,{b},-20], [-20,{c},0], [0,{d},20]]\n");
        // On a closed track, start just before the end, so that cliffs cross the wrap point.
        let length = start_level_with_seed(&text, 0).static_world().tracks[0].length();
        let mut distance: f64 = if is_closed { length - 6.0 } else { 6.0 };
        for (spacing, cliff_length, piece_size, is_fragmented) in cliffs {
            let [from, to] = [distance + spacing, distance + spacing + cliff_length];
            let keys = if is_fragmented { format!("piece = {piece_size}") } else { "cut = false".to_owned() };
            text += &format!("[[cliff]]\nfrom = {}\nto = {}\n{keys}\n", from % length, to % length);
            distance = to;
        }
        let outlines = collect_outlines(&start_level_with_seed(&text, seed));
        let edges: Vec<_> = outlines.iter().flat_map(|outline| (0..outline.len()).map(|index| (outline[index], outline[(index + 1) % outline.len()]))).collect();
        let mut interior_edge_count = 0;
        for &((from, [distance, from_depth]), (to, [_, to_depth])) in &edges {
            let is_track_end = !is_closed && (distance < 0.0 || f64::from(distance) > length);
            if from_depth.max(to_depth) > 0.0 && from_depth.max(to_depth) < 3.5 && !is_track_end {
                interior_edge_count += 1;
                let twins = edges.iter().filter(|(start, end)| start.0.distance(to) < 1e-4 && end.0.distance(from) < 1e-4);
                prop_assert!(twins.count() > 0, "the edge from {from} to {to} has no twin");
            }
        }
        prop_assert!(interior_edge_count >= 12);
    }
}

#[test]
fn thin_track_has_no_invisible_collider_below_it() {
    let bridge = "[[track]]\nname = 'bridge'\npoints = [[0,6,0], [100,6,0]]\n[[gap]]\ntrack = 'bridge'\nfrom = 5\nto = 8";
    assert!(
        start_flat_level(&format!("[player]\nparcels = 4\n{bridge}"))
            .hold_actions(300, &[crate::Action::Right])
            .is_empty()
    );
}
