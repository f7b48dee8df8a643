//! Tests of generated levels, and a property of respawning that is checked on them.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use teeter_core::Action::{Down, Left, Right, Up};
use teeter_core::prelude::{LoadContext, TrackRange};
use teeter_core::{Event, Input, Registry, Setup, Simulation, TICKS_PER_SECOND};

use super::*;
use crate::explore_level;
use crate::testing::{generate_inputs, make_seeded_config};

fn generate_standard_level(seed: u64) -> LevelSource {
    LevelGenerator::new(LevelLoader::standard()).generate_level(seed)
}

#[test]
fn level_depends_only_on_seed() {
    let [first, repeated, other] = [1, 1, 2].map(generate_standard_level);
    assert!(first.has_same_content(&repeated) && !first.has_same_content(&other));
}

#[test]
fn levels_use_every_registered_mechanic_and_every_kind_of_track_and_motion() {
    let mut registry = Registry::standard();
    registry.add_mechanic(
        "external",
        |_: BTreeMap<String, f64>, _: TrackRange, _: &mut LoadContext| Ok(()),
    );
    let generator = LevelGenerator::new(LevelLoader::new(registry.clone()));
    let tables = registry.mechanic_names().map(|name| format!("[{name}]"));
    let features = ["'bezier'", "closed = true\npoints", "name = 'b'", "travel =", "beat ="];
    let rotators = ["spin", "clock", "swing", "states", "flip"].map(|kind| format!("\"{kind}\""));
    let mut missing: BTreeSet<_> =
        tables.chain(features.map(str::to_owned)).chain(rotators).collect();
    for seed in 0..150 {
        if !missing.is_empty() {
            let source = generator.generate_level(seed);
            missing.retain(|fragment| !source.text().contains(fragment));
        }
    }
    assert_eq!(missing, BTreeSet::new());
}

#[test]
fn exploration_reaches_entities_and_has_no_finding() {
    let reports = (0..6).map(|seed| {
        let source = generate_standard_level(seed);
        let report = explore_level(source.level(), &Setup::from_seed(seed), 4_000, |_| {
            std::ops::ControlFlow::Continue(())
        })
        .unwrap();
        assert_eq!(report.findings, [], "seed {seed}:\n{}", source.text());
        report
    });
    // The center of the first cluster of entities is at most 10 m along the track.
    let past_cluster_count = reports.filter(|report| report.max_distance > 10.0).count();
    assert!(
        past_cluster_count >= 4,
        "only {past_cluster_count} of 6 explorations passed the first cluster"
    );
}

proptest! {
    #![proptest_config(make_seeded_config(24))]

    #[test]
    fn three_respawn_requests_reach_start_from_any_state(
        seed: u64,
        inputs in generate_inputs(24),
        intervals in prop::array::uniform3(1..150_u32),
    ) {
        // Add checkpoints inside both clusters of entities. Many of them will have no safe floor.
        let source = generate_standard_level(seed);
        let checkpoints = [4, 6, 8, 11, 13].map(|at| format!("[[checkpoint]]\nat = {at}\n")).concat();
        let files = source.level().files().clone();
        let text = source.text().to_owned() + &checkpoints;
        let source = LevelLoader::standard().parse_text_with_files("test", text, files).unwrap();
        let mut simulation = Simulation::new(source.level(), Setup::from_seed(seed));
        let start = simulation.world().checkpoint().point;

        // Pressing all four directions requests a respawn.
        let respawn_input = Input::from_iter([Left, Right, Up, Down]);
        let requests = intervals.map(|interval| [(1, respawn_input), (interval, Input::NONE)]).concat();
        // The timeout covers three respawns and a teleport. Each respawn takes at most 2.5 s, plus
        // a wait of 8 s for a platform.
        let timeout_ticks = 33 * TICKS_PER_SECOND;
        let requests: crate::Inputs = [(1, Input::NONE)].into_iter().chain(requests).chain([(timeout_ticks, Input::NONE)]).collect();
        for (tick_count, input) in inputs.iter_input_runs() {
            (0..tick_count).for_each(|_| _ = simulation.step(input.with(Right)));
            let mut branch = simulation.clone();
            let has_reached_start_or_goal = requests.iter().any(|input| {
                let has_respawned = branch.step(input).contains(&Event::RESPAWN);
                has_respawned && branch.world().checkpoint().point == start || branch.outcome().is_some()
            });
            prop_assert!(has_reached_start_or_goal, "from tick {} of\n{}", simulation.tick(), source.text());
        }
    }
}
