//! Property tests: a run depends neither on how solids are cut into pieces, nor on the level's
//! origin.

use glam::DVec3;
use proptest::prelude::*;

use super::generate_inputs;
use crate::testing::{make_proptest_config, start_flat_level, start_level};
use crate::{Input, Simulation};

/// The motions of the parent platform that carries every block. The first is no motion.
const PARENT_MOTIONS: [&str; 7] = [
    "",
    "travel = { points = [[3, 0, 0]], duration = 2.3 }",
    "travel = { points = [[-1, 2, 0]], duration = 1.3, pause = 0.4 }",
    "travel = { points = [[-9, 0, 0]], duration = 0.9, pause = 1 }",
    "travel = { points = [[0, 8, 0]], duration = 0.7, pause = 1.5, delay = 1 }",
    "rotate = { kind = 'swing', degrees = 25 }",
    "rotate = { kind = 'spin', speed = -17 }",
];

#[derive(Clone, Debug)]
struct Block {
    center: DVec3,
    size: DVec3,
    /// The `rotation` key, in degrees.
    rotation: [f64; 3],
    /// For each local axis, the fractions of `size` at which the block is cut.
    cuts: [Vec<f64>; 3],
}

impl Block {
    fn format_table(&self, center: DVec3, size: DVec3) -> String {
        format!(
            "[[platform]]\nposition = {center}\nsize = {size}\nrotation = {:?}\n",
            self.rotation
        )
    }

    /// Returns the center and size of each piece.
    fn cut_into_pieces(&self) -> Vec<(DVec3, DVec3)> {
        let table = self.format_table(DVec3::X * 15.0, self.size);
        let rotation = start_flat_level(&table).colliders()[1].pose.rotation.as_dquat();
        let mut pieces = vec![(self.center, self.size)];
        for (axis, cuts) in self.cuts.iter().enumerate() {
            let mut edges = [&[0.0, 1.0], &cuts[..]].concat();
            edges.sort_by(f64::total_cmp);
            edges.dedup_by(|edge, previous_edge| *edge - *previous_edge < 0.05);
            let slice_piece = |(center, mut size): (DVec3, DVec3), [from, to]: [f64; 2]| {
                let offset = DVec3::AXES[axis] * size[axis] * (from.midpoint(to) - 0.5);
                size[axis] *= to - from;
                (center + rotation * offset, size)
            };
            pieces = pieces
                .into_iter()
                .flat_map(|piece| {
                    edges.array_windows().map(move |&range| slice_piece(piece, range))
                })
                .collect();
        }
        pieces
    }
}

fn generate_block() -> impl Strategy<Value = Block> {
    let rotation = prop_oneof![
        2 => Just([0.0; 3]),
        1 => Just([0.0, 0.0, 90.0]),
        3 => (-90.0..90.0).prop_map(|roll| [0.0, 0.0, roll]),
        1 => [-30.0..30.0, -40.0..40.0, -90.0..90.0],
    ];
    let generate_cuts = |max_count| prop::collection::vec(0.1..0.9, 0..=max_count);
    let cuts = [generate_cuts(3), generate_cuts(3), generate_cuts(1)];
    // A multiple of 1/64 m is exact in `f32` at either origin, so both levels are the same shape.
    ([4 * 64..12 * 64, -64..3 * 64], [0.5..5.0, 0.5..4.0], rotation, cuts).prop_map(
        |([x, y], [length, height], rotation, cuts)| Block {
            center: glam::IVec3::new(x, y, 0).as_dvec3() / 64.0,
            size: DVec3::new(length, height, 2.0),
            rotation,
            cuts,
        },
    )
}

fn generate_motion() -> impl Strategy<Value = &'static str> {
    prop_oneof![Just(""), prop::sample::select(&PARENT_MOTIONS[..])]
}

fn start_block_level(blocks: &[Block], motion: &str, origin: DVec3, is_cut: bool) -> Simulation {
    let mut text = format!(
        "[[track]]\npoints = [{origin}, {}]\n[player]\nat = 3\n\
         [[platform]]\nname = 'parent'\nposition = {}\nsolid = false\n{motion}\n",
        origin + DVec3::X * 14.0,
        origin + DVec3::X * 8.0,
    );
    for block in blocks {
        let pieces =
            if is_cut { block.cut_into_pieces() } else { vec![(block.center, block.size)] };
        for (center, size) in pieces {
            text += &(block.format_table(origin + center, size) + "parent = 'parent'\n");
        }
    }
    start_level(&text)
}

/// Checks that on every tick the events match, and the player's position in `variant`, minus
/// `offset`, is within 1 mm of its position in `baseline`.
fn compare_runs(
    [mut baseline, mut variant]: [Simulation; 2],
    offset: DVec3,
    inputs: &[Input],
) -> Result<(), TestCaseError> {
    for &input in inputs {
        let events = [baseline.step(input).to_vec(), variant.step(input).to_vec()];
        let (expected, actual) = (baseline.courier().position, variant.courier().position - offset);
        prop_assert!(
            expected.distance(actual) < 1e-3 && events[0] == events[1],
            "on tick {}: expected {expected}, got {actual}; events: {events:?}",
            baseline.tick()
        );
        prop_assert_eq!(variant.fault(), None, "on tick {}", variant.tick());
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..make_proptest_config(48) })]

    #[test]
    fn cutting_solids_into_flush_pieces_does_not_change_run(
        blocks in prop::collection::vec(generate_block(), 1..4),
        motion in generate_motion(),
        inputs in generate_inputs(360),
    ) {
        let simulations = [false, true].map(|is_cut| start_block_level(&blocks, motion, DVec3::ZERO, is_cut));
        compare_runs(simulations, DVec3::ZERO, &inputs)?;
    }

    #[test]
    fn shifting_level_by_one_kilometer_does_not_change_run(
        blocks in prop::collection::vec(generate_block(), 1..4),
        motion in generate_motion(),
        offset in prop::sample::select(vec![DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::Z, DVec3::ONE]),
        inputs in generate_inputs(360),
    ) {
        let offset = offset * 1000.0;
        let simulations = [DVec3::ZERO, offset].map(|origin| start_block_level(&blocks, motion, origin, false));
        compare_runs(simulations, offset, &inputs)?;
    }
}
