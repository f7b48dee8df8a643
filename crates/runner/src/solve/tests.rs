//! Tests of the level solver on small levels.

use teeter_core::{Action, Event};

use super::*;
use crate::search::moves::{DECISION_INTERVAL_TICKS, SolverMove};
use crate::testing::{create_flat_level, parse_inputs, record_replay};

fn solve_level(
    level_toml: &str,
    required_collectibles: &[CollectibleKind],
    budget_ticks: u64,
) -> SolveResult {
    let options = SolveOptions {
        setup: Setup::default(),
        required_collectibles: required_collectibles.to_vec(),
        is_fair: false,
        budget_ticks,
    };
    solve(create_flat_level(level_toml).level(), &options, |_| ControlFlow::Continue(())).unwrap()
}

/// Solves with all parcels required, verifies the inputs in a new simulation, and returns the
/// events of that run.
fn solve_and_verify(level_toml: &str) -> Vec<Event> {
    let solution = solve_level(level_toml, &[CollectibleKind::Parcel], 3_000_000);
    assert!(solution.is_solved, "{:?}", solution.progress);
    let level = create_flat_level(level_toml);
    let mut simulation = Simulation::new(level.level(), Setup::default());
    let events: Vec<_> =
        solution.inputs.iter().flat_map(|input| simulation.step(input).to_vec()).collect();
    assert_eq!(
        simulation.outcome().unwrap().delivered as usize,
        level.level().total_parcel_count()
    );
    assert!(events.last() == Some(&Event::FINISH) && !events.contains(&Event::SETBACK));
    assert!(
        solution.inputs.iter_input_runs().filter(|&(tick_count, _)| tick_count < 6).count() <= 1,
        "only the last input run may be shorter than a decision interval"
    );
    events
}

#[test]
fn solver_throws_a_parcel_onto_a_plate_and_over_a_beam() {
    let plate = "[[blocker]]\nfrom = 12\nto = 13\non = 'not a'\n[[plate]]\nfrom = 13\nto = 18\nsignal = 'a'\n\
                 [[waypoint]]\nat = 11\nradius = 3\nwhen = 'a'";
    // The beam is too low to duck under, and it breaks a fragile parcel that it knocks off.
    let beam = "[[laser]]\nat = 12\noffset = [0, 1.5, 0]\nangle = 180\nrange = 0.6";
    for (kinds, tables) in [("['plain']", plate), ("['plain', 'fragile']", beam)] {
        let source = create_flat_level(&format!(
            "[player]\nat = 2\nthrow = true\njump = false\nkinds = {kinds}\n[goal]\nat = 24\n{tables}"
        ));
        let options = SolveOptions {
            setup: Setup::default(),
            required_collectibles: vec![CollectibleKind::Parcel],
            is_fair: false,
            budget_ticks: 400_000,
        };
        let result = solve(source.level(), &options, |_| ControlFlow::Continue(())).unwrap();
        assert!(result.is_solved, "{tables}: {:?}", result.progress);
        let mut simulation = Simulation::new(source.level(), Setup::default());
        let events =
            Vec::from_iter(result.inputs.iter().flat_map(|input| simulation.step(input).to_vec()));
        assert!(events.contains(&Event::THROW), "{tables}: {events:?}");
        assert_eq!(
            simulation.outcome().unwrap().delivered as usize,
            source.level().total_parcel_count()
        );
    }
}

#[test]
fn solver_does_not_jump_or_drop_on_flat_track() {
    assert_eq!(solve_and_verify("[player]\nparcels = 6\n[goal]\nat = 60"), [Event::FINISH]);
}

#[test]
fn solver_tries_no_alternatives_while_it_makes_progress() {
    for (start, goal) in [(2, 90), (90, 2)] {
        let level_toml = format!("[player]\nat = {start}\n[goal]\nat = {goal}");
        let SolveResult { is_solved, inputs, progress, .. } =
            solve_level(&level_toml, &[], 100_000);
        // Each tick is simulated once to score it, and once to restore its node.
        let max_ticks = 3 * u64::from(inputs.get_tick_count());
        assert!(is_solved && progress.searched_ticks < max_ticks, "{progress:?}");
    }
}

#[test]
fn jump_is_a_successor_only_if_the_level_allows_it() {
    for can_jump in [true, false] {
        let source = create_flat_level(&format!("[player]\njump = {can_jump}"));
        let simulation = Simulation::new(source.level(), Setup::default());
        let moves = SolverMove::IDLE.get_successors(&simulation, &simulation.progress());
        assert_eq!(moves.iter().any(|successor| successor.input.is_held(Action::Jump)), can_jump);
    }
}

#[test]
fn solver_backtracks_and_climbs_to_reach_lever() {
    solve_and_verify(
        "[player]\nat = 14\n[[platform]]\nat = 4\noffset = [0, 0.8, 0]\nsize = [3, 1.6, 2]\n\
        [[lever]]\nat = 4\noffset = [0, 1.6, 0]\nsignal = 'a'\n[[gate]]\nat = 20\nopen = 'a'\n[goal]\nat = 24",
    );
}

#[test]
fn solver_collects_parcel_behind_start_only_when_required() {
    let level_toml = "[player]\nat = 20\n[[parcel]]\nat = 5\n[goal]\nat = 30";
    assert!(solve_and_verify(level_toml).contains(&Event::COLLECT));
    assert_eq!(solve_level(level_toml, &[], 100_000).final_state.outcome.unwrap().delivered, 0);
}

#[test]
fn solver_passes_timed_laser_low_laser_and_wide_gap() {
    solve_and_verify(
        "[player]\nparcels = 4\n[[laser]]\nat = 8\noffset = [0, 9, 0]\ntimer = { rest = 0.6, fire = 5 }\n\
        [[laser]]\nat = 18\noffset = [0, 5, 0]\nrange = 2.2\n[[gap]]\nfrom = 30\nto = 33.8\n[goal]\nat = 38",
    );
}

#[test]
fn solver_visits_waypoints_in_order() {
    let level_toml =
        "[player]\nat = 20\n[[waypoint]]\nat = 26\n[[waypoint]]\nat = 10\n[goal]\nat = 30";
    let positions = record_replay(
        &create_flat_level(level_toml),
        &solve_level(level_toml, &[], 200_000).inputs,
    )
    .get_sampled_positions();
    let second_waypoint_sample_index =
        positions.iter().position(|(_, position)| position.x < 12.0).unwrap();
    assert!(
        positions[..second_waypoint_sample_index].iter().any(|(_, position)| position.x > 24.0)
            && positions.last().unwrap().1.x >= 30.0
    );
}

#[test]
fn run_that_skips_unreachable_waypoint_is_accepted_before_the_budget_ends() {
    let level_toml = "[player]\nat = 20\n[[waypoint]]\nat = 22\nheight = 20\n[goal]\nat = 24";
    let SolveResult { is_solved, progress, final_state, .. } =
        solve_level(level_toml, &[], 200_000);
    assert!(is_solved && final_state.outcome.is_some(), "{progress:?}");
    assert!((20_000..100_000).contains(&progress.searched_ticks), "{progress:?}");
}

#[test]
fn failed_search_respects_budget_and_reports_furthest_state() {
    let level_toml = "[[platform]]\nat = 20.5\nsize = [1, 30, 2]\n[goal]\nat = 30";
    let SolveResult { is_solved, progress, inputs, final_state } =
        solve_level(level_toml, &[], 50_000);
    assert!(!is_solved && (50_000..55_000).contains(&progress.searched_ticks));
    // The wall's face is at 20 m, and the player is 0.6 m wide.
    assert!(
        (progress.furthest.distance - 19.7).abs() < 0.05
            && (progress.furthest.remaining_distance - 10.3).abs() < 0.05
    );
    assert!(
        final_state.distance == progress.furthest.distance
            && inputs.get_input(0).is_held(Action::Right)
    );
}

#[test]
fn fairness_checker_ticks_count_as_simulated_ticks() {
    let count_ticks = |is_fair: bool| {
        let mut executor =
            MoveExecutor::new(Simulation::new(create_flat_level("").level(), Setup::default()));
        executor.fairness_checker = is_fair.then(|| FairnessChecker::new(false));
        let mut walk_move = SolverMove::IDLE;
        walk_move.input = walk_move.input.with(Action::Right);
        executor.play_interval(walk_move, 0, |_, _| {});
        executor.simulated_ticks
    };
    // The checker's late-input copy adds two intervals: the previous input, then the new one.
    assert_eq!(
        [false, true].map(count_ticks),
        [DECISION_INTERVAL_TICKS, 3 * DECISION_INTERVAL_TICKS].map(u64::from)
    );
}

#[test]
fn result_is_independent_of_thread_count() {
    let level_toml = "[player]\nparcels = 3\n[[box]]\nat = 6\n[[parcel]]\nat = 9\n[[cliff]]\nfrom = 11\nto = 15\n[[gap]]\nfrom = 17\nto = 19\n[goal]\nat = 24";
    let [single_threaded_result, multithreaded_result] = [1, 5].map(|thread_count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        pool.install(|| solve_level(level_toml, &[CollectibleKind::Parcel], 1_000_000))
    });
    assert!(single_threaded_result.is_solved);
    assert_eq!(single_threaded_result, multithreaded_result);
}

#[test]
fn fair_search_rejects_jump_that_needs_precise_timing() {
    let is_solved = |gap_length: f64, is_fair| {
        let level = create_flat_level(&format!(
            "[goal]\nat = 20\n[[gap]]\nfrom = 8\nto = {}",
            8.0 + gap_length
        ));
        let options = SolveOptions {
            setup: Setup::default(),
            required_collectibles: Vec::new(),
            is_fair,
            budget_ticks: 400_000,
        };
        solve(level.level(), &options, |_| ControlFlow::Continue(())).unwrap().is_solved
    };
    assert_eq!(
        [is_solved(4.0, true), is_solved(4.7, false), is_solved(4.7, true)],
        [true, true, false]
    );
}

fn solve_from_script(level_toml: &str, script: &str) -> SolveResult {
    let options = SolveOptions {
        setup: Setup::default(),
        required_collectibles: Vec::new(),
        is_fair: true,
        budget_ticks: 200_000,
    };
    let (level, prefix) = (create_flat_level(level_toml), parse_inputs(script));
    let solution =
        solve_from(level.level(), &prefix, &options, |_| ControlFlow::Continue(())).unwrap();
    assert!(solution.inputs.iter().zip(prefix.iter()).all(|(left, right)| left == right));
    assert_eq!(record_replay(&level, &solution.inputs).outcome.is_some(), solution.is_solved);
    solution
}

#[test]
fn solver_continues_a_run_before_during_and_after_a_fall() {
    let level_toml = "[[gap]]\nfrom = 5\nto = 8\n[goal]\nat = 12";
    // The walk reaches the gap after about 100 ticks.
    let setback_counts = ["50 right", "125 right", "125 right\n400"].map(|script| {
        let solution = solve_from_script(level_toml, script);
        assert!(solution.is_solved, "{script}");
        solution.final_state.setback_count
    });
    assert_eq!(setback_counts, [0, 1, 1]);
}

#[test]
fn prefix_that_reaches_the_goal_is_returned_without_a_search() {
    let solution = solve_from_script("[goal]\nat = 5", "300 right");
    assert_eq!(solution.final_state.outcome.unwrap().tick, solution.inputs.get_tick_count());
    assert_eq!((solution.is_solved, solution.progress.searched_ticks), (true, 0));
}

#[test]
fn solver_builds_a_step_and_digs_a_ramp() {
    let clay_text = "bounds = [[-3, 0, -1], [4, 9, 1]]\n\
        [[shape]]\nkind = 'cube'\nposition = [1, 0, 0]\nsize = [2, HEIGHT, 2]";
    // In the second case, a block 2 m high stands behind the clay wall. A jump clears it only from
    // a ramp.
    let block = "[[platform]]\nat = 8.5\nsize = [1, 4, 2]";
    for (height, tables, expected_event) in [
        ("5", "lumps = 1".to_owned(), "build"),
        ("16", format!("lumps = 0\ncuts = 1\n{block}"), "carve"),
    ] {
        let text = format!(
            "[[track]]\npoints = [[0, 0, 0], [20, 0, 0]]\n[goal]\nat = 12\n\
             [[sculpture]]\nfile = 'clay.toml'\nat = 6\nclay = true\n[[toolkit]]\nat = 1\n{tables}"
        );
        let clay_text = clay_text.replace("HEIGHT", height);
        let level = Level::parse_with(&text, move |_| Ok(clay_text.clone())).unwrap();
        let options = SolveOptions {
            setup: Setup::default(),
            required_collectibles: Vec::new(),
            is_fair: false,
            budget_ticks: 300_000,
        };
        let solution = solve(&level, &options, |_| ControlFlow::Continue(())).unwrap();
        assert!(solution.is_solved, "{:?}", solution.progress);
        let mut simulation = Simulation::new(&level, Setup::default());
        let events = solution.inputs.iter().flat_map(|input| simulation.step(input).to_vec());
        assert_eq!(events.filter(|event| event.name() == expected_event).count(), 1);
        assert!(simulation.outcome().is_some());
    }
}
