//! Tests that the optimizer shortens a run, and keeps its parcels, stamps, dialogue choices and
//! marks.

use std::ops::ControlFlow;

use proptest::prelude::*;
use teeter_core::{Action, Event, Setup};

use super::*;
use crate::testing::{create_flat_level, create_playback, generate_inputs, make_seeded_config};
use crate::{LevelLoader, Replay, encode_run};

/// Returns the state after `inputs`, and the events on the way.
fn simulate_inputs(
    playback: &Playback,
    inputs: impl Iterator<Item = teeter_core::Input>,
) -> (Simulation, Vec<Event>) {
    let mut simulation = playback.create_simulation();
    let events = inputs.flat_map(|input| simulation.step(input).to_vec()).collect();
    (simulation, events)
}

/// Optimizes `playback`, and checks in a new simulation that the result is no slower and has the
/// same parcels and stamps. Returns the result and the events of the new run.
fn optimize_and_verify(playback: &Playback, budget_ticks: u64) -> (OptimizeResult, Vec<Event>) {
    let result = optimize_run(playback, budget_ticks, |_, _| ControlFlow::Continue(())).unwrap();
    let expected = simulate_inputs(playback, playback.get_inputs().iter()).0.outcome().unwrap();
    let (simulation, events) = simulate_inputs(playback, result.inputs.iter());
    let actual = simulation.outcome().unwrap();
    assert_eq!((actual.delivered, actual.stamps), (expected.delivered, expected.stamps));
    assert!(actual.tick <= expected.tick && actual.tick == result.inputs.get_tick_count());
    (result, events)
}

/// Returns the ticks that an uninterrupted sprint takes to a goal `distance` meters away.
fn count_sprint_ticks(distance: u32) -> Tick {
    let level = create_flat_level(&format!("[goal]\nat = {distance}"));
    let sprint = create_playback(&level, "999 right run");
    simulate_inputs(&sprint, sprint.get_inputs().iter()).0.outcome().unwrap().tick
}

#[test]
fn walk_with_a_pause_becomes_a_sprint_that_balances_with_analog_leaning() {
    let level = create_flat_level("[player]\nparcels = 4\n[goal]\nat = 20");
    let (result, _) =
        optimize_and_verify(&create_playback(&level, "100 right\n90\n400 right"), 40_000);
    assert!(result.inputs.get_tick_count() <= count_sprint_ticks(20), "{result:?}");
    let is_analog = |strength| (1..100).contains(&strength);
    assert!(result.inputs.iter().any(|input| is_analog(input.get_strength(Action::LeanRight))));
}

#[test]
fn fastest_run_is_returned_unchanged() {
    // Without a jump, nothing accelerates faster than a sprint.
    let playback = create_playback(
        &create_flat_level("[player]\njump = false\n[goal]\nat = 8"),
        "999 right run",
    );
    let (result, _) = optimize_and_verify(&playback, 20_000);
    assert_eq!(
        Vec::from_iter(result.inputs.iter_input_runs()),
        [(count_sprint_ticks(8), playback.get_input(0))]
    );
}

#[test]
fn needless_detour_is_removed_but_a_stamp_and_a_lever_are_still_used() {
    let level = create_flat_level(
        "[player]\nat = 10\n[[stamp]]\nat = 5\noffset = [0, 0.5, 0]\n[[lever]]\nat = 12\nsignal = 'a'\n\
         [[gate]]\nat = 22\nopen = 'a'\n[goal]\nat = 34",
    );
    let script = "100 left\n140 right\n1 interact\n350 right\n200 left\n500 right";
    let (result, events) = optimize_and_verify(&create_playback(&level, script), 300_000);
    assert!(result.original_outcome.stamps == 1 && events.contains(&Event::PULL));
    // Without the detour of 21 m, the route is at most 34 m long, with one turn.
    assert!(result.inputs.get_tick_count() < count_sprint_ticks(34) + 60, "{result:?}");
}

#[test]
fn time_gained_before_a_box_puzzle_is_kept() {
    // The wall is too high to jump without the box, and jumping over the box is a dead end.
    let level = create_flat_level(
        "[[box]]\nat = 14\nsize = [1.6, 1.3, 1.4]\n[[platform]]\nat = 25\noffset = [0, 1.4, 0]\n\
         size = [4, 2.8, 2]\n[goal]\nat = 30",
    );
    let script = "300\n600 right\n30 right jump\n25 right\n30 right jump\n300 right";
    let (result, _) = optimize_and_verify(&create_playback(&level, script), 150_000);
    assert!(result.inputs.get_tick_count() + 300 < result.original_outcome.tick, "{result:?}");
}

#[test]
fn conversation_is_skipped_with_the_same_choice() {
    let text = "dialogue = { file = 'a.yarn' }\ncharacter = [{ at = 1, node = 'Start' }]\n\
        goal = { at = 8 }\ngate = [{ at = 5, open = 'door' }]\ntrack = [{ points = [[0, 0, 0], [30, 0, 0]] }]";
    let yarn = "title: Start\n---\nMae: Shall I open the door for you?\n-> No\n-> Yes\n    <<open door>>\n===";
    let files = [("a.yarn".to_owned(), yarn.into())].into_iter().collect();
    let level =
        LevelLoader::standard().parse_text_with_files("talk", text.to_owned(), files).unwrap();
    let playback =
        create_playback(&level, "1 interact\n300\n1 down\n100\n1 interact\n100\n300 right");
    let (result, events) = optimize_and_verify(&playback, 40_000);
    assert!(events.contains(&Event::CHOOSE));
    assert!(result.inputs.get_tick_count() < count_sprint_ticks(8) + 40, "{result:?}");
}

#[test]
fn marked_tick_is_remapped_to_the_same_track_distance() {
    let level = create_flat_level("[goal]\nat = 20");
    let inputs = create_playback(&level, "60\n400 right").get_inputs().clone();
    let replay =
        Replay::from_bytes("test", &encode_run(&level, &Setup::default(), &inputs, &[250]));
    let playback = Playback::from_replay_on_level(replay.unwrap(), &level).unwrap();
    let (result, _) = optimize_and_verify(&playback, 30_000);
    let [old_distance, new_distance] =
        [(&inputs, 250), (&result.inputs, result.marks[0])].map(|(inputs, tick)| {
            simulate_inputs(&playback, inputs.iter().take(tick as usize)).0.courier().at
        });
    assert!(result.marks[0] < 150 && (new_distance - old_distance).abs() < 0.7, "{result:?}");
}

#[test]
fn cancellation_keeps_the_best_run_so_far() {
    let playback = create_playback(&create_flat_level("[goal]\nat = 10"), "100\n300 right");
    let stop_when_faster = |_, tick_count| {
        if tick_count < 200 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let result = optimize_run(&playback, 400_000, stop_when_faster).unwrap();
    assert!(result.inputs.get_tick_count() < 200 && result.searched_ticks < 40_000, "{result:?}");
}

#[test]
fn result_is_independent_of_thread_count() {
    let level =
        create_flat_level("[player]\nparcels = 3\n[[gap]]\nfrom = 5\nto = 6\n[goal]\nat = 10");
    let playback = create_playback(&level, "90 right\n30 right jump\n200 right");
    let [serial_result, parallel_result] = [1, 5].map(|thread_count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        pool.install(|| optimize_and_verify(&playback, 20_000))
    });
    assert_eq!(serial_result, parallel_result);
}

proptest! {
    #![proptest_config(make_seeded_config(12))]

    #[test]
    fn result_is_no_slower_and_has_the_same_outcome_for_any_budget(random_inputs in generate_inputs(8), budget in 0..20_000_u64) {
        let level = create_flat_level("[player]\nat = 50\nparcels = 5\n[[stamp]]\nat = 53\noffset = [0, 2, 0]\n[goal]\nat = 58");
        let walk = create_playback(&level, "900 right");
        let inputs = random_inputs.iter_input_runs().chain(walk.get_inputs().iter_input_runs()).collect();
        optimize_and_verify(&Playback::from_inputs(level, Setup::default(), inputs), budget);
    }
}
