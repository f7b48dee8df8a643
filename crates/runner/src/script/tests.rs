//! Tests of the script parser and its error messages, of conditions, and of `until`, `include` and
//! `start` lines.

use proptest::prelude::*;
use teeter_core::Action::{Jump, LeanLeft, Right};
use teeter_core::{Assist, Input};

use super::*;
use crate::testing::{
    create_flat_level, create_playback, make_seeded_config, parse_inputs, parse_script,
};
use crate::{Playback, RunOptions, run_playback};

const LEVEL: &str = "[player]\nat = 1\nparcels = 2\n[[lever]]\nname = 'odd. lever'\nat = 1\nsignal = 'a'\n\
    [[platform]]\nname = 'far-block'\nposition = [90, 2, 0]\n[goal]\nat = 20";

fn get_error_message(text: &str) -> String {
    let result = InputScript::parse("s", text)
        .and_then(|script| Playback::from_script(script, &create_flat_level(LEVEL)))
        .and_then(|playback| run_playback(&playback, RunOptions::default()));
    result.expect_err(text).to_string()
}

fn get_failures(text: &str) -> Vec<String> {
    run_playback(&create_playback(&create_flat_level(LEVEL), text), RunOptions::default())
        .unwrap()
        .failures
}

#[test]
fn parser_reads_header_input_runs_and_strengths() {
    let text = "format 1\nlevel my level.toml # a file\nseed 7\nassist auto_balance\n\n60 right\n12 right jump\n30\n20 right=0.5 lean_left";
    let (parsed_script, inputs) = (parse_script(text), parse_inputs(text));
    let right = Input::NONE.with(Right);
    let half_right_lean = Input::NONE.with_strength(Right, 50).with(LeanLeft);
    let expected_runs =
        [(60, right), (12, right.with(Jump)), (30, Input::NONE), (20, half_right_lean)];
    assert_eq!(Vec::from_iter(inputs.iter_input_runs()), expected_runs);
    assert_eq!(
        [0, 59, 60, 121, 122].map(|tick| inputs.get_input(tick)),
        [right, right, expected_runs[1].1, half_right_lean, Input::NONE]
    );
    assert_eq!(
        parsed_script.setup,
        Setup { assists: [Assist::AutoBalance].into(), ..Setup::from_seed(7) }
    );
    assert_eq!(parsed_script.get_level_path(), Some("my level.toml".into()));
}

#[test]
fn parser_ignores_case_whitespace_and_line_endings() {
    let text = "  SEED 7.0\r\n\r\n60.0\tRight ,  JUMP#go\r20\u{a0}right = .50 \r\n";
    assert_eq!(parse_inputs(text), parse_inputs("60 right jump\n20 right=0.5"));
    assert_eq!(parse_script(text).setup.seed, 7);
}

#[test]
fn repeats_nest_and_labels_mark_ticks() {
    let playback = create_playback(
        &create_flat_level(""),
        "5\nlabel a\nrepeat 2\n1 jump\nrepeat 3\n2 right\n1\nend\nend\nlabel b",
    );
    let expanded_body = "1 jump\n2 right\n1\n2 right\n1\n2 right\n1\n";
    assert_eq!(*playback.get_inputs(), parse_inputs(&format!("5\n{expanded_body}{expanded_body}")));
    assert_eq!(playback.get_marks(), [5, 25]);
}

#[test]
fn parse_errors_report_line_and_cause() {
    for (text, expected) in [
        ("\n60 rihgt", "s:2: unknown action `rihgt`; did you mean `right`?"),
        ("right 60", "s:1: expected a tick count before the action, as in `60 right`"),
        ("1.5 right", "s:1: expected an integer number of ticks, found `1.5`"),
        ("1.000 right", "s:1: expected an integer number of ticks, found `1.000`"),
        ("-3", "s:1: expected an integer number of ticks, found `-3`"),
        ("1 right=1.5", "s:1: expected a strength from 0 to 1 in steps of 0.01, found 1.5"),
        ("1 right=0.333", "s:1: expected a strength from 0 to 1 in steps of 0.01, found 0.333"),
        ("1 right=NaN", "s:1: expected a number, found `NaN`"),
        ("1 right right=0.5", "s:1: `right` is listed twice on this line"),
        ("expcet jump", "s:1: unknown keyword `expcet`; did you mean `expect`?"),
        (
            "format 2",
            "s:1: the script has format 2, but this build supports only format 1; update Teeter",
        ),
        ("seed 1\nseed 2", "s:2: duplicate `seed` line; the first is at s:1"),
        (
            "start at 1\nstart parcels 1\nstart at 2",
            "s:3: duplicate `start` line; the first is at s:1",
        ),
        (
            "start signal a on\nstart signal A off",
            "s:2: duplicate `start` line; the first is at s:1",
        ),
        ("1\nstart at 2", "s:2: `start` sets the state at tick 0; move it before the first input"),
        ("start 40", "s:1: expected `at`, `parcels` or `signal`, as in `start at 40`, found `40`"),
        ("start parcels 1\nstart at 101", "s:2: `at` must be from 0 to 100, not 101"),
        ("start track grond at 1", "s:1: unknown track `grond`; did you mean `ground`?"),
        ("start parcels 13", "s:1: `parcels` must be from 0 to 12, not 13"),
        (
            "start signal a on\nstart signal zzzz on",
            "s:2: unknown signal `zzzz`; expected one of `a`",
        ),
        ("until land", "s:1: expected a timeout in ticks before `until`, as in `600 until land`"),
        ("0 until land", "s:1: expected a timeout of at least 1 tick, found 0"),
        ("9 until land right", "s:1: expected the end of the line, found `right`"),
        ("\n9 right until lnad", "s:2: unknown event `lnad`; did you mean `land`?"),
        ("repeat 2\n1", "s:1: `repeat` has no matching `end`"),
        (
            "end\nrepeat 0\nend",
            "s:1: `end` has no matching `repeat`\ns:2: expected a repeat count of at least 1, found 0",
        ),
        (
            "repeat 9999\nrepeat 9999\n1\nend\nend",
            "s:5: the run is longer than the limit of 5184000 ticks (24 hours)",
        ),
        (
            "label here\n1\nexpect jump since hree",
            "s:3: unknown label `hree`; did you mean `here`?",
        ),
        (
            "1\nlabel a\nexpect never jump since a",
            "s:3: the checked range is empty: it starts after tick 1 and ends on tick 1",
        ),
        (
            "1 \u{1b}[2J",
            r"s:1: unknown action `\u{1b}`; expected one of `left`, `right`, `up`, `down`, `run`, `jump`, `crouch`, `interact`, `lean_left`, `lean_right`",
        ),
    ] {
        assert_eq!(get_error_message(text), expected);
    }
}

#[test]
fn number_in_place_of_action_explains_strength_syntax() {
    for line in ["60 right=0, 5", "60 right 5"] {
        let message = get_error_message(line);
        assert!(
            message.contains("found the number `5`; write a strength with a decimal point"),
            "{message}"
        );
    }
}

#[test]
fn comma_in_number_is_reported_as_cause() {
    for (line, number) in [
        ("60 right=0,5", "0,5"),
        ("60 right = ,5, jump", ",5"),
        ("1,5s right", "1,5"),
        ("1,000 right", "1,000"),
        ("seed 1,000,000", "1,000,000"),
        ("stamps 1,0", "1,0"),
        ("repeat 1.000,0\nend", "1.000,0"),
        ("expect player.at > -4,5", "-4,5"),
        ("expect player.at == 4 +- 0,1", "0,1"),
    ] {
        let message = get_error_message(line);
        let expected = format!("s:1: expected a number without a comma, found `{number}`; write");
        assert!(message.starts_with(&expected), "{message}");
    }
    assert_eq!(parse_inputs("60,right=1,jump,"), parse_inputs("60 right jump"));
    assert!(Condition::parse("player.position == [1,5,0] +- 1").is_ok());
}

#[test]
fn invalid_or_unsatisfiable_condition_is_error() {
    for (condition, expected) in [
        ("never setbak", "unknown event `setbak`; did you mean `setback`?"),
        ("player.parcel == 2", "unknown `player` field `parcel`; did you mean `parcels`?"),
        ("things.far-blok.solid", "unknown `things` field `far-blok`; did you mean `far-block`?"),
        ("not signals.zzz", "unknown `signals` field `zzz`; expected one of `a`"),
        ("player.mode != grouned", "unknown mode `grouned`; did you mean `grounded`?"),
        ("player.track == grond", "unknown track `grond`; did you mean `ground`?"),
        ("player.velocity.z > 0", "unknown `player.velocity` field `z`; did you mean `x`?"),
        ("player.at", "`player.at` needs a comparison, such as `player.at == ...`"),
        ("player.at == far", "expected a number, found `far`"),
        ("player.mode < grounded", "`player.mode` is not a number; compare it with `==` or `!=`"),
        (
            "player.position == [1, 0]",
            "expected a value of the same type and length as `player.position`, such as [1.0,0.0,0.0]",
        ),
        ("player.at > 1 +- 2", "a tolerance is allowed only with `==` or `!=`"),
        ("player.at == 1 +- -2", "expected a tolerance of 0 or more, found -2"),
        ("jump or lnad", "unknown event `lnad`; did you mean `land`?"),
        ("(jump or land", "expected `)`, found the end of the line"),
        ("(jump) land", "expected the end of the line, found `land`"),
        ("()", "expected a field or an event, found `)`"),
        ("jump and", "expected a field or an event, found the end of the line"),
    ] {
        assert_eq!(get_error_message(&format!("expect {condition}")), format!("s:1: {expected}"));
    }
}

#[test]
fn each_predicate_kind_evaluates_true_and_false() {
    for (true_condition, false_condition) in [
        ("player.at == 1 +- 0.001", "player.at == 1.1 ± 0.05"),
        ("player.at != 1.2 within 0.1", "player.at != 1.05 within 0.1"),
        ("player.parcels>=2 and player.parcels<=2.0", "player.parcels >= 2 and player.parcels < 2"),
        ("tick > 9", "tick > 10"),
        ("player.position == [1, 0.05, 0] +- 0.1", "player.position == [1, 0, 0.2] +- 0.1"),
        ("things.far-block.position[1] = 2", "things.far-block.position.x == 2"),
        ("player.velocity.x == 0", "player.velocity.y < 0"),
        ("Player.Mode == \"GROUNDED\"", "player.mode == airborne"),
        ("signals.a and things.'odd. lever'.on == true", "not signals.a"),
        ("pull and not jump", "jump"),
        ("always player.parcels == 2", "always signals.a"),
        ("never jump", "never pull"),
        ("jump or pull", "jump or land"),
        ("pull or jump and land", "(pull or jump) and land"),
        ("not(jump or(tick<3))", "not (jump or tick == 10)"),
        ("never jump or land", "never jump or pull"),
        ("always(tick < 6 or signals.a)", "always tick < 3 or signals.a"),
        ("jump or pull and never land", "pull or jump and never pull"),
        ("eventually pull and signals.a", "eventually pull and tick == 10"),
        ("pull and never jump and eventually tick == 3", "pull and never jump and never tick == 3"),
    ] {
        assert_eq!(get_failures(&format!("5\n5 interact\nexpect {true_condition}")), [""; 0]);
        assert_eq!(
            get_failures(&format!("5\n5 interact\nexpect {false_condition}")).len(),
            1,
            "{false_condition}"
        );
    }
}

#[test]
fn failure_reports_line_tick_and_actual_value() {
    let text =
        "expect never jump\n10\nexpect player.parcels == 3 # all\n1 jump\nexpect eventually finish";
    assert_eq!(
        get_failures(text),
        [
            "test:1: expected `never jump`, but at tick 11 the event `jump` occurred",
            "test:3: expected `player.parcels == 3`, but at tick 10 player.parcels is 2",
            "test:5: expected `eventually finish`, but it was not true on any tick up to tick 11",
        ]
    );
}

#[test]
fn since_and_until_limit_checked_tick_range() {
    let fails = |condition: &str| {
        !get_failures(&format!("9\nlabel before\n1 jump\nlabel after\n9\nexpect {condition}"))
            .is_empty()
    };
    assert!(!fails("jump since before") && fails("jump since after"));
    assert!(!fails("never jump until before") && fails("never jump until after"));
    assert!(!fails("never jump since after") && fails("never jump since before until after"));
}

#[test]
fn expectation_in_repeat_is_checked_on_every_iteration() {
    assert_eq!(
        get_failures("repeat 5\n10\nexpect tick < 35\nend"),
        ["test:3: expected `tick < 35`, but at tick 40 tick is 40"]
    );
}

#[test]
fn unreached_expectation_is_evaluated_only_if_run_stopped_at_goal() {
    let playback =
        create_playback(&create_flat_level(LEVEL), "9000 right\nexpect finish and player.at < 21");
    assert!(run_playback(&playback, RunOptions::default()).unwrap().failures.is_empty());
    let limited_report =
        run_playback(&playback, RunOptions { end_tick: Some(5), ..RunOptions::default() }).unwrap();
    assert!(
        limited_report.failures[0].ends_with("but the run stopped at tick 5, before tick 9000")
    );
}

#[test]
fn temporal_operator_inside_expression_is_error() {
    for condition in ["never jump or never land", "(pull and never jump)", "not always jump"] {
        let message = get_error_message(&format!("expect {condition}"));
        assert!(message.contains("cannot follow `or` or `not`, or be inside"), "{message}");
    }
}

#[test]
fn failure_of_disjunction_reports_every_operand() {
    assert_eq!(
        get_failures("3\nexpect jump or tick > 1 and player.parcels == 5"),
        [
            "test:2: expected `jump or tick > 1 and player.parcels == 5`, but at tick 3 the event `jump` had not occurred and player.parcels is 2"
        ]
    );
}

#[test]
fn names_may_contain_parentheses() {
    let level = create_flat_level(
        "[[gate]]\nname = 'gate(1)'\nat = 9\nopen = 'a'\n[[box]]\nname = 'a)'\nat = 20",
    );
    let text =
        "label (a)\n1\nexpect things.a).solid since (a)\nexpect (jump or not things.gate(1).open)";
    let report = run_playback(&create_playback(&level, text), RunOptions::default()).unwrap();
    assert_eq!(report.failures, [""; 0]);
}

#[test]
fn until_line_ends_on_first_tick_that_satisfies_its_condition() {
    let level = create_flat_level(LEVEL);
    let mut simulation = create_playback(&level, "").create_simulation();
    while simulation.courier().at <= 5.0 {
        simulation.step(Input::NONE.with(Right));
    }
    let tick = simulation.tick();
    let playback = create_playback(
        &level,
        &format!(
            "{tick} right until player.at > 5\nlabel a\nexpect tick == {tick}\n9 jump until tick > 0"
        ),
    );
    assert_eq!(*playback.get_inputs(), parse_inputs(&format!("{tick} right\n1 jump")));
    assert_eq!(playback.get_marks(), [tick]);
    assert_eq!(run_playback(&playback, RunOptions::default()).unwrap().failures, [""; 0]);
    assert_eq!(get_failures(&format!("{} right until player.at > 5", tick - 1)).len(), 1);
}

#[test]
fn each_repeat_iteration_waits_for_a_new_event() {
    let text = "repeat 3\n1 jump\n200 until land\nexpect player.mode == grounded\nend";
    let playback = create_playback(&create_flat_level(""), text);
    let mut simulation = playback.create_simulation();
    let has_landed = |input| simulation.step(input).contains(&teeter_core::Event::LAND);
    let landings = Vec::from_iter(playback.get_inputs().iter().map(has_landed));
    assert_eq!(
        (landings.iter().filter(|&&landed| landed).count(), landings.last()),
        (3, Some(&true))
    );
}

#[test]
fn failed_until_ends_the_script_and_later_lines_report_no_failure() {
    let text = "expect never jump\nexpect eventually finish\n1 jump\n9 until player.parcels == 0\nlabel a\n50\nexpect pull since a";
    assert_eq!(
        get_failures(text),
        [
            "test:1: expected `never jump`, but at tick 1 the event `jump` occurred",
            "test:4: expected `player.parcels == 0` within 9 ticks, but the hold timed out at tick 10, where player.parcels is 2",
        ]
    );
    assert_eq!(create_playback(&create_flat_level(LEVEL), text).get_tick_count(), 10);
    assert_eq!(
        get_failures("99 jump until land and never jump"),
        [
            "test:1: expected `land and never jump` within 99 ticks, but at tick 1 the event `jump` occurred"
        ]
    );
}

#[test]
fn until_condition_is_checked_on_final_state_after_the_goal() {
    assert_eq!(get_failures("start at 19\n900 right\n9 until finish"), [""; 0]);
    for text in ["900 right until jump", "900 right\n9 until jump"] {
        let failures = get_failures(&format!("start at 19\n{text}"));
        assert!(failures[0].contains("but the run reached the goal at tick"), "{failures:?}");
    }
}

#[test]
fn changing_the_seed_recomputes_duration_of_until_lines() {
    let level = create_flat_level("[[slippery]]\nfrom = 0\nto = 20");
    let playback = create_playback(&level, "999 right until player.at > 20");
    let tick_counts = [0, 5].map(|seed| {
        let playback = playback.clone().with_seed(seed);
        let mut simulation = playback.create_simulation();
        while simulation.courier().at <= 20.0 {
            simulation.step(Input::NONE.with(Right));
        }
        assert_eq!(playback.get_tick_count(), simulation.tick());
        assert_eq!(
            playback.clone().with_seed(9).get_tick_count(),
            create_playback(&level, "seed 9\n999 right until player.at > 20").get_tick_count()
        );
        simulation.tick()
    });
    assert_ne!(tick_counts[0], tick_counts[1]);
}

#[test]
fn start_lines_set_the_state_at_tick_0() {
    let text = "start height 3 track GROUND at 12.5\nstart parcels 5\nstart signal A on\n\
        expect player.position == [12.5, 3, 0] +- 0.001 and player.parcels == 5 and signals.a";
    assert_eq!(get_failures(text), [""; 0]);
    let initial_state = parse_script(text).setup.initial_state;
    assert_eq!(
        format_initial_state(&initial_state),
        ["track GROUND at 12.5 height 3", "parcels 5", "signal a on"]
    );
}

/// Writes `files` to a new directory, and opens the first one on the test level.
fn open_files(files: &[(&str, &str)]) -> (Result<Playback, Error>, tempfile::TempDir) {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in files {
        crate::files::write_atomically(&directory.path().join(name), text.as_bytes()).unwrap();
    }
    let path = directory.path().join(files[0].0);
    (Playback::open_on_level(&path, &create_flat_level(LEVEL)), directory)
}

fn strip_directory(text: impl ToString, directory: &tempfile::TempDir) -> String {
    text.to_string().replace(&format!("{}/", directory.path().display()), "")
}

#[test]
fn spans_give_the_file_and_line_of_every_tick() {
    let (playback, directory) = open_files(&[
        (
            "main",
            "5 right\nrepeat 2\ninclude lib\\hop # comment\nend\n0\n99 until tick == 20\n1 left",
        ),
        ("lib/hop", "1 jump\ninclude 'the rest'"),
        ("lib/the rest", "\n\n3\nexpect tick < 10"),
    ]);
    let playback = playback.unwrap();
    let describe_span = |span: &InputSpan| {
        let InputSpan { ticks, line_number, include_line_number, is_repeated, has_until, .. } =
            span;
        assert!(ticks.clone().all(|tick| playback.get_input(tick) == span.input));
        let file = strip_directory(span.path.unwrap().display(), &directory);
        format!("{ticks:?} {file}:{line_number} {include_line_number:?} {is_repeated} {has_until}")
    };
    assert_eq!(
        Vec::from_iter(playback.list_input_spans().iter().map(describe_span)),
        [
            "0..5 main:1 None false false",
            "5..6 lib/hop:1 Some(3) true false",
            "6..9 lib/the rest:3 Some(3) true false",
            "9..10 lib/hop:1 Some(3) true false",
            "10..13 lib/the rest:3 Some(3) true false",
            "13..20 main:6 None false true",
            "20..21 main:7 None false false",
        ]
    );
    let failures = run_playback(&playback, RunOptions::default()).unwrap().failures;
    assert_eq!(
        strip_directory(failures.join("\n"), &directory),
        "lib/the rest:4: expected `tick < 10`, but at tick 13 tick is 13 (included from lib/hop:2, from main:3)"
    );
    assert!(playback.list_watched_files().contains(&directory.path().join("lib/the rest")));
}

#[test]
fn include_errors_name_the_file_and_line() {
    for (main_text, included_text, expected) in [
        (
            "\ninclude part\nrihgt",
            "1 jmup",
            "part:1: unknown action `jmup`; did you mean `jump`? (included from main:2)\nmain:3: unknown keyword",
        ),
        ("include part", "include ./main", "part:1: `./main` includes itself"),
        ("include prat", "", "main:1: cannot include prat: cannot be read"),
        ("repeat 2\ninclude part", "end", "part:1: `end` has no matching `repeat`"),
        ("include part", "\nrepeat 2", "part:2: `repeat` has no matching `end`"),
        ("seed 1\ninclude part", "seed 1", "part:1: duplicate `seed` line; the first is at main:1"),
        ("include part", "1\nexpect jump since b", "part:2: unknown label `b` (included"),
    ] {
        let (result, directory) = open_files(&[("main", main_text), ("part", included_text)]);
        let message = strip_directory(result.unwrap_err(), &directory);
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn includes_that_multiply_exponentially_stop_at_the_limit() {
    let files =
        (0..15).map(|index| (index.to_string(), format!("include {}\n", index + 1).repeat(9)));
    let files = Vec::from_iter(files.chain([("15".to_owned(), String::new())]));
    let (result, _) =
        open_files(&Vec::from_iter(files.iter().map(|(name, text)| (&**name, &**text))));
    assert!(result.unwrap_err().to_string().contains("limit of 1000 `include` lines"));
}

/// Returns a strategy for a fully parenthesized condition on tick 0, and its value.
fn generate_condition() -> impl Strategy<Value = (String, bool)> {
    let predicate = (0..2_u32).prop_map(|tick| (format!("tick=={tick}"), tick == 0));
    predicate.prop_recursive(4, 16, 3, |operand| {
        (operand.clone(), operand.clone(), operand, 0..3).prop_map(
            |((a_text, a), (b_text, b), (c_text, c), form)| match form {
                0 => (format!("({a_text} or {b_text} and {c_text})"), a || b && c),
                1 => (format!("({a_text} and {b_text} or {c_text})"), a && b || c),
                _ => (format!("not({a_text})"), !a),
            },
        )
    })
}

/// Returns a strategy for a script with nested repeats, and the same script without them.
fn generate_repeats() -> impl Strategy<Value = (String, String)> {
    let input_line = (0..3, prop::sample::select(vec!["", "left", "jump"]))
        .prop_map(|(tick_count, action)| format!("{tick_count} {action}\n"));
    input_line.prop_map(|line| (line.clone(), line)).prop_recursive(3, 12, 3, |block| {
        (prop::collection::vec(block, 0..4), 1..4_usize).prop_map(|(blocks, count)| {
            let (body, expanded_body): (String, String) = blocks.into_iter().unzip();
            (format!("repeat {count}\n{body}end\n"), expanded_body.repeat(count))
        })
    })
}

proptest! {
    #![proptest_config(make_seeded_config(500))]

    #[test]
    fn not_and_or_have_the_same_precedence_as_in_rust((condition, expected) in generate_condition()) {
        prop_assert_eq!(get_failures(&format!("expect {condition}")).is_empty(), expected);
    }

    #[test]
    fn repeats_equal_their_expansion((text, expanded_text) in generate_repeats()) {
        let playback = create_playback(&create_flat_level(""), &text);
        prop_assert_eq!(playback.get_inputs(), &parse_inputs(&expanded_text));
        let spans = playback.list_input_spans();
        prop_assert!(spans.into_iter().flat_map(|span| span.ticks).eq(0..playback.get_tick_count()));
    }

    #[test]
    fn random_tokens_run_or_report_error_with_line_number(
        tokens in prop::collection::vec(prop::sample::select(
            "\n \nexpect \nexpect \nrepeat \nend \nlabel \nlevel 2 0 -1 1e9 right jump = == < +- [ ] , . ' \" # : é ( ) or \nstart at and never eventually not since until a player.at player. player.position things. events".split(' ').collect::<Vec<_>>(),
        ), 0..9),
        separator in prop::sample::select(vec![" ", ""]),
    ) {
        let result = InputScript::parse("s", &tokens.join(separator))
            .and_then(|script| run_playback(&Playback::from_script(script, &create_flat_level(LEVEL))?, RunOptions::default()));
        if let Err(error) = result {
            prop_assert!(error.to_string().lines().all(|line| line.starts_with("s:")), "{error}");
        }
    }
}
