//! Tests that a repair restores a replay's outcome after a level edit, and changes few of its
//! inputs.

use std::ops::ControlFlow;

use proptest::prelude::*;
use teeter_core::{Action, Event, Input, Setup};

use super::changes::{list_changes, map_tick};
use super::*;
use crate::testing::{create_flat_level, generate_inputs, make_seeded_config, parse_inputs};
use crate::{Replay, encode_run};

/// Records `script` on the level with `old_tables`, and returns it for the level with `new_tables`.
fn create_edited_playback(
    old_tables: &str,
    new_tables: &str,
    script: &str,
    marks: &[Tick],
) -> Playback {
    let inputs = parse_inputs(script);
    let bytes = encode_run(&create_flat_level(old_tables), &Setup::default(), &inputs, marks);
    let replay = Replay::from_bytes("test", &bytes).unwrap();
    Playback::from_replay_on_level(replay, &create_flat_level(new_tables)).unwrap()
}

/// Applies `changes` to `old_inputs`, taking the inserted inputs from `new_inputs`.
fn apply_changes(old_inputs: &Inputs, new_inputs: &Inputs, changes: &[InputChange]) -> Inputs {
    let mut inputs = Vec::from_iter(old_inputs.iter());
    for InputChange { old_ticks, new_ticks } in changes.iter().rev() {
        let replacement = new_ticks.clone().map(|tick| new_inputs.get_input(tick));
        inputs.splice(old_ticks.start as usize..old_ticks.end as usize, replacement);
    }
    inputs.into_iter().collect()
}

/// Repairs `playback`, checks the outcome in a new simulation, and checks that the reported changes
/// are complete. Returns the result and the events of the new run.
fn repair_and_verify(playback: &Playback) -> (RepairResult, Vec<Event>) {
    let repair = repair_run(playback, 500_000, |_| ControlFlow::Continue(())).unwrap();
    assert!(repair.solution.is_solved, "{repair:?}");
    let (mut simulation, inputs) = (playback.create_simulation(), &repair.solution.inputs);
    let events = inputs.iter().flat_map(|input| simulation.step(input).to_vec()).collect();
    let [expected, actual] =
        [playback.get_replay().unwrap().outcome, simulation.outcome()].map(Option::unwrap);
    assert_eq!((actual.delivered, actual.stamps), (expected.delivered, expected.stamps));
    let old_inputs = playback.get_inputs().iter().take(expected.tick as usize).collect();
    assert_eq!(&apply_changes(&old_inputs, inputs, &repair.changes), inputs);
    (repair, events)
}

fn count_events(events: &[Event], event: Event) -> usize {
    events.iter().filter(|&&other| other == event).count()
}

#[test]
fn unaffected_run_is_unchanged() {
    let goal = "[goal]\nat = 20\n";
    let playback = create_edited_playback(
        goal,
        &format!("{goal}[[gap]]\nfrom = 30\nto = 33"),
        "500 right",
        &[77],
    );
    let (repair, _) = repair_and_verify(&playback);
    assert_eq!((repair.get_kept_fraction(), repair.changes, repair.marks), (1.0, vec![], vec![77]));
}

#[test]
fn inputs_change_only_near_each_new_gap_and_marks_follow_their_inputs() {
    let tables = "[player]\nparcels = 2\n[goal]\nat = 70\n";
    let gaps = "[[gap]]\nfrom = 20\nto = 23\n[[gap]]\nfrom = 50\nto = 53";
    // `up` has no effect here, and identifies the marked input.
    let script = "100 right\n1 right up\n549 right\n1 right up\n549 right\n1 right up\n300 right";
    let playback =
        create_edited_playback(tables, &format!("{tables}{gaps}"), script, &[100, 650, 1200]);
    let (repair, events) = repair_and_verify(&playback);
    assert_eq!([Event::JUMP, Event::SETBACK].map(|event| count_events(&events, event)), [2, 0]);
    // At 3.2 m/s, the gaps are crossed in ticks 375..431 and 937..994, and the goal is at 1319.
    for InputChange { old_ticks, .. } in &repair.changes {
        let is_within = |start, end| start <= old_ticks.start && old_ticks.end <= end;
        assert!(
            is_within(255, 551) || is_within(817, 1114) || is_within(1315, 1319),
            "{:?}",
            repair.changes
        );
    }
    let inputs = &repair.solution.inputs;
    let marked_ticks =
        (0..inputs.get_tick_count()).filter(|&tick| inputs.get_input(tick).is_held(Action::Up));
    assert_eq!(repair.marks, Vec::from_iter(marked_ticks));
    assert_eq!(repair.marks.len(), 3);
}

#[test]
fn moved_stamp_and_lever_are_still_used() {
    let format_tables = |stamp_height, lever_distance| {
        format!(
            "[goal]\nat = 50\n[[stamp]]\nat = 10\noffset = [0, {stamp_height}, 0]\n\
             [[lever]]\nat = {lever_distance}\nsignal = 'a'\n[[gate]]\nat = 34\nopen = 'a'"
        )
    };
    let script = "470 right\n1 right interact\n600 right";
    let playback =
        create_edited_playback(&format_tables(0.5, 25), &format_tables(2.6, 28), script, &[]);
    let (repair, _) = repair_and_verify(&playback);
    assert!(repair.recorded_outcome.stamps == 1 && repair.get_kept_fraction() > 0.75, "{repair:?}");
}

#[test]
fn recorded_setback_and_detour_are_kept_before_and_after_the_new_gap() {
    let tables = "[player]\nat = 20\n[goal]\nat = 60\n[[gap]]\nfrom = 10\nto = 14\n";
    let script = "130 left\n400\n500 right\n150 left\n700 right";
    let playback = create_edited_playback(
        tables,
        &format!("{tables}[[gap]]\nfrom = 30\nto = 32"),
        script,
        &[],
    );
    let (repair, events) = repair_and_verify(&playback);
    assert_eq!(count_events(&events, Event::SETBACK), 1);
    let left_ticks = repair.solution.inputs.iter().filter(|input| input.is_held(Action::Left));
    assert!(
        left_ticks.count() >= 130 + 150 && repair.changes[0].old_ticks.start > 530,
        "{repair:?}"
    );
}

#[test]
fn run_that_omitted_collectibles_omits_them_again() {
    let format_tables = |stamp_height| {
        format!(
            "[goal]\nat = 30\n[[parcel]]\nat = 5\n[[stamp]]\nat = 15\noffset = [0, {stamp_height}, 0]"
        )
    };
    // The edit lowers the stamp into the recorded path, so the repair must jump over it.
    let playback =
        create_edited_playback(&format_tables(6.0), &format_tables(0.1), "600 right", &[]);
    let (repair, events) = repair_and_verify(&playback);
    assert_eq!((repair.recorded_outcome.stamps, count_events(&events, Event::COLLECT)), (0, 0));
}

#[test]
fn run_is_repaired_without_simulating_its_recorded_level() {
    // A conveyor simulates a change of rules: every position differs from the first tick on.
    let tables = "[player]\nparcels = 3\n[goal]\nat = 40\n[[gap]]\nfrom = 30\nto = 31.5\n";
    let inputs = parse_inputs("560 right\n30 right jump\n300 right");
    let bytes = encode_run(&create_flat_level(tables), &Setup::default(), &inputs, &[]);
    let mut replay = Replay::from_bytes("test", &bytes).unwrap();
    replay.level_text =
        format!("{}[[conveyor]]\nfrom = 0\nto = 28\nspeed = -0.3", replay.level_text);
    replay.rules_version = 0;
    let playback = Playback::from_replay(replay, &crate::LevelLoader::standard()).unwrap();
    let (repair, _) = repair_and_verify(&playback);
    assert!(!repair.changes.is_empty() && repair.get_kept_fraction() > 0.8, "{repair:?}");
}

#[test]
fn result_is_independent_of_thread_count() {
    let tables = "[player]\nparcels = 3\n[goal]\nat = 20\n";
    let edited_tables = format!("{tables}[[gap]]\nfrom = 8\nto = 11");
    let playback = create_edited_playback(tables, &edited_tables, "500 right", &[]);
    let [serial_result, parallel_result] = [1, 5].map(|thread_count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        pool.install(|| repair_and_verify(&playback))
    });
    assert_eq!(serial_result, parallel_result);
}

#[test]
fn cancelled_repair_returns_the_inputs_before_the_obstacle() {
    let goal = "[goal]\nat = 30\n";
    let wall = "[[platform]]\nat = 20.5\nsize = [1, 30, 2]";
    let playback = create_edited_playback(goal, &format!("{goal}{wall}"), "700 right", &[]);
    let solution = repair_run(&playback, u64::MAX, |_| ControlFlow::Break(())).unwrap().solution;
    assert!(!solution.is_solved && solution.final_state.distance > 18.0, "{solution:?}");
    assert!(solution.inputs.iter().all(|input| input == Input::NONE.with(Action::Right)));
}

#[test]
fn tick_in_a_replaced_span_stays_inside_its_replacement() {
    let changes = [(10..20, 10..13), (30..30, 23..28)]
        .map(|(old_ticks, new_ticks)| InputChange { old_ticks, new_ticks });
    assert_eq!(
        [9, 12, 19, 20, 29, 30].map(|tick| map_tick(&changes, tick)),
        [9, 12, 13, 13, 22, 28]
    );
}

proptest! {
    #![proptest_config(make_seeded_config(64))]

    #[test]
    fn changes_turn_old_inputs_into_new_inputs(
        old_inputs in generate_inputs(8),
        spans in prop::collection::vec((generate_inputs(2), 0..250_u32, 0..60_u32), 0..5),
    ) {
        let (mut new_inputs, mut copied_ticks) = (Inputs::default(), Vec::new());
        for (inserted_inputs, start_tick, tick_count) in spans {
            inserted_inputs.iter().for_each(|input| new_inputs.push(1, input));
            for old_tick in start_tick..start_tick + tick_count {
                copied_ticks.push((old_tick, new_inputs.get_tick_count()));
                new_inputs.push(1, old_inputs.get_input(old_tick));
            }
        }
        let changes = list_changes(&old_inputs, &new_inputs, copied_ticks);
        prop_assert_eq!(&apply_changes(&old_inputs, &new_inputs, &changes), &new_inputs);
        for tick in 0..old_inputs.get_tick_count() {
            if changes.iter().all(|change| !change.old_ticks.contains(&tick)) {
                prop_assert_eq!(new_inputs.get_input(map_tick(&changes, tick)), old_inputs.get_input(tick));
            }
        }
    }
}
