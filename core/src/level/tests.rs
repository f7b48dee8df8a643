//! Tests of level parsing, validation errors and lint warnings.
use proptest::prelude::*;

use crate::Action::{Interact, Right};
use crate::testing::{format_flat_level, get_level_errors, make_proptest_config, start_level};
use crate::{Level, Setup, Simulation};

const SAMPLE_LEVEL: &str = r#"format = 1
name = "Sample"

[player]
track = "ground"
at = 1
parcels = 3

[[track]]
name = "ground"
curve = "catmull-rom"
points = [[0, 0, 0], [20, 0, 0], [40, 4, 0]]

[[lever]]
at = 1
signal = "door"

[[gate]]
at = 4
open = "door or not door"

[[laser]]
at = 30
timer = { rest = 1, fire = 1 }

[[cliff]]
from = 6
to = 9
order = "row"

[[gate]]
at = 12
open = "door"
"#;

fn compute_checksum_after_walk(text: &str) -> crate::Checksum {
    let mut simulation = start_level(text);
    simulation.hold_actions(300, &[Right, Interact]);
    simulation.checksum()
}

#[test]
fn level_with_only_a_track_starts_at_its_first_point() {
    let player = start_level("[[track]]\npoints = [[2, 3, 4], [9, 3, 4]]").courier();
    assert_eq!((player.position.to_array(), player.parcel_count), ([2.0, 3.0, 4.0], 0));
}

#[test]
fn formatting_variants_produce_the_same_checksum() {
    let variants = [
        SAMPLE_LEVEL.replace('\n', "\r\n"),
        format!("\u{feff}{SAMPLE_LEVEL}"),
        SAMPLE_LEVEL.replace('\n', "  \n\n\t"),
        SAMPLE_LEVEL.to_uppercase().replace("\"GROUND\"\nCURVE", "\"ground\"\nCURVE"),
        SAMPLE_LEVEL.replacen("[[gate]]", "[[Gate]]", 1),
        SAMPLE_LEVEL.replace("= 1\n", "= 1.0\n").replace("= 3\n", "= 3.0\n"),
        SAMPLE_LEVEL.replace("[[lever]]", "[lever]"),
    ];
    for variant in variants {
        assert_eq!(
            compute_checksum_after_walk(&variant),
            compute_checksum_after_walk(SAMPLE_LEVEL),
            "{variant}"
        );
    }
}

#[test]
fn syntax_errors_include_hints_for_common_typos() {
    for (line, cause) in [
        ("name = “Mine”", "straight quotes"),
        ("par\u{a0}= 3", "no-break"),
        ("par = −3", "not a dash"),
        ("par = 30,5", "with a point"),
        (r#"sculpture = { file = "sculptures\duck.toml" }"#, "write `/`"),
        (r#"sculpture = { file = "sculptures\teapot.toml" }"#, "write `/`"),
    ] {
        let message = get_level_errors(&format!("format = 1\r\n{line}\r\n"));
        assert!(message.starts_with("line 2: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn validation_errors_report_line_and_cause() {
    let cases = [
        (
            "format = 1",
            "format = 2",
            "line 1: this level has format 2, and this build reads up to format 1; update Teeter",
        ),
        (
            "name = \"Sample\"",
            "nmae = \"Sample\"",
            "line 2: unknown key `nmae`; did you mean `name`?",
        ),
        ("parcels = 3", "parcel = 3", "line 7: unknown key `parcel`; did you mean `parcels`?"),
        ("parcels = 3", "parcels = 2.5", "line 7: `parcels` must be an integer, not 2.5"),
        ("parcels = 3", "parcels = 40", "line 7: `parcels` must be from 0 to 12, not 40"),
        (
            "parcels = 3",
            "parcels = \"3\"",
            "line 7: in `parcels`: found string \"3\", expected a number",
        ),
        (
            "track = \"ground\"",
            "track = \"gruond\"",
            "line 5: unknown track `gruond`; did you mean `ground`?",
        ),
        (
            "catmull-rom",
            "catmul-rom",
            "line 11: unknown value `catmul-rom`; did you mean `catmull-rom`?",
        ),
        (
            "catmull-rom",
            "bezier",
            "line 12: a Bezier track takes an anchor, then two handles and an anchor for each curve: 4, 7, 10... points, not 3",
        ),
        (
            "[20, 0, 0]",
            "[20, 0, 0, 1]",
            "line 12: in `points`: expected three numbers, [x, y, z], but found 4",
        ),
        ("[20, 0, 0]", "[20, nan, 0]", "line 12: a number must be from -100000 to 100000, not nan"),
        ("[[lever]]", "[[leaver]]", "line 14: unknown key `leaver`; did you mean `lever`?"),
        ("signal = \"door\"", "", "line 14: this table is missing the required key `signal`"),
        ("at = 4", "at = 4\nAT = 5", "line 20: `at` is given twice; keys are not case-sensitive"),
        (
            "at = 4",
            "at = 4\nposition = [0, 0, 0]",
            "line 20: give either `position`, or `track`, `at` and `offset`, but not both",
        ),
        ("at = 4", "at = 4\nsize = [1, 0, 1]", "line 20: `size` must be from 0.01 to 1000, not 0"),
        (
            "at = 30",
            "at = 300",
            "line 23: `at` is 300, but the track `ground` runs from 0 to 40.42",
        ),
        ("rest = 1", "rset = 1", "line 24: unknown key `rset`; did you mean `rest`?"),
        ("door or not", "door nor", "line 20: in `open`: expected `and` or `or`, found `nor`"),
        ("from = 6", "form = 6", "line 27: unknown key `form`; did you mean `from`?"),
        ("to = 9", "to = 5", "line 28: `to` (5) must be greater than `from` (6)"),
        (
            "\"Sample\"",
            "\"\\u001b[2J\"",
            "line 2: text must be one line, with no control characters; in a path, write `/` instead of `\\`",
        ),
    ];
    for (original, replacement, expected_message) in cases {
        assert_eq!(
            get_level_errors(&SAMPLE_LEVEL.replacen(original, replacement, 1)),
            expected_message
        );
    }
    assert!(get_level_errors(&SAMPLE_LEVEL.replace("at = 4", "at = ")).starts_with("line 19: "));
    assert_eq!(get_level_errors(""), "line 1: a level needs a `[[track]]` with `points`");
    assert!(
        get_level_errors("[[track]]\npoints = [[1, 1, 1], [1, 1, 1]]")
            .starts_with("line 2: a track needs two points")
    );
}

#[test]
fn errors_in_motion_keys_report_the_line_of_the_key() {
    for (keys, expected) in [
        ("hazzard = true", "line 6: unknown key `hazzard`; did you mean `hazard`?"),
        ("solid = true\nhazard = 3", "line 7: in `hazard`: found integer `3`, expected a boolean"),
        (
            "[platform.rotate]\nkind = 'spin'\nsped = 3",
            "line 8: unknown key `sped`; did you mean `speed`?",
        ),
        (
            "solid = true\nupright = true",
            "line 7: `upright` needs a `parent`; add one or remove `upright`",
        ),
    ] {
        let track = "[[track]]\npoints = [[0, 0, 0], [20, 0, 0]]";
        let text = format!("{track}\n[[platform]]\nat = 5\nshape = 'block'\n{keys}");
        assert_eq!(get_level_errors(&text), expected);
    }
}

#[test]
fn multiple_errors_are_reported_in_line_order() {
    let error = Level::parse(
        &SAMPLE_LEVEL
            .replace("at = 12", "at = -1")
            .replace("order", "odrer")
            .replace("at = 4", "a = 4"),
    )
    .unwrap_err();
    assert_eq!(error.0.iter().map(|diagnostic| diagnostic.line).collect::<Vec<_>>(), [19, 29, 32]);
}

#[test]
fn duplicate_names_and_invalid_signal_graphs_are_rejected() {
    let duplicate_names = "[[checkpoint]]\nname = 'A'\nat = 1\n[[goal]]\nname = 'a'\nat = 2";
    assert!(
        get_level_errors(&format_flat_level(duplicate_names)).contains("two entities are named")
    );
    let signal_cycle = "[[signal]]\nname = 'a'\nwhen = 'b'\n[[signal]]\nname = 'b'\nwhen = 'not a'";
    assert!(get_level_errors(&format_flat_level(signal_cycle)).contains("cycle"));
    let derived_signal_write =
        "[[signal]]\nname = 'a'\nwhen = 'b'\n[[lever]]\nat = 1\nsignal = 'a'";
    assert!(get_level_errors(&format_flat_level(derived_signal_write)).contains("cannot set it"));
}

#[test]
fn lint_reports_missing_goal_unconnected_signals_and_unsafe_checkpoint() {
    let tables = "[[lever]]\nat = 1\nsignal = 'door'\n[[gate]]\nat = 4\nopen = 'dor'\n[[gap]]\nfrom = 8\nto = 12\n[[checkpoint]]\nat = 10";
    let warnings: Vec<_> = Level::parse(&format_flat_level(tables))
        .unwrap()
        .lint_level()
        .iter()
        .map(ToString::to_string)
        .collect();
    assert_eq!(
        warnings,
        [
            "line 1: there is no `[goal]`, so the level cannot be finished",
            "line 4: nothing reads the signal `door`",
            "line 7: nothing sets the signal `dor`, so it stays off; did you mean `door`?",
            "line 13: a courier who starts here and stands still is set back at once; move this point away from gaps, hazards and watchmen",
        ]
    );
    assert_eq!(Level::parse(&format!("{SAMPLE_LEVEL}[goal]\nat = 40")).unwrap().lint_level(), []);
}

proptest! {
    #![proptest_config(make_proptest_config(300))]

    #[test]
    fn mutated_level_is_rejected_or_simulates(edits in prop::collection::vec((0..SAMPLE_LEVEL.len(), "[-0-9.e\\[\\],=\"\n a-z]{0,3}"), 1..3)) {
        let mut text = SAMPLE_LEVEL.to_owned();
        for (offset, replacement) in edits {
            let offset = offset.min(text.len() - 1);
            text.replace_range(offset..=offset, &replacement);
        }
        match Level::parse(&text) {
            Err(error) => prop_assert!(error.0.iter().all(|diagnostic| diagnostic.line <= text.lines().count() + 1)),
            Ok(level) => {
                let mut simulation = Simulation::new(&level, Setup::default());
                simulation.hold_actions(30, &[Right]);
                prop_assert!(simulation.courier().position.is_finite());
            }
        }
    }
}

#[test]
fn misconfigured_entities_are_reported() {
    let get_last_warning = |tables: &str| {
        Level::parse(&format_flat_level(tables)).unwrap().lint_level().pop().unwrap().to_string()
    };
    assert!(
        get_last_warning("[[laser]]\nat = 9").starts_with("line 4: this laser fires straight into")
    );
    assert!(
        get_last_warning("[[parcel]]\nat = 9\n[[gap]]\nfrom = 7\nto = 12")
            .starts_with("line 4: this falls out")
    );
    assert!(get_last_warning("[goal]\nat = 0").contains("stands still at the start finishes"));
    assert!(
        get_last_warning(
            "[goal]\nat = 3\ntrack = 'b'\n[[track]]\nname = 'b'\npoints = [[0,0,9], [9,0,9]]"
        )
        .contains("no link or teleporter")
    );
    assert!(
        get_level_errors(&format_flat_level("[[box]]\nposition = [50, 0, 30]"))
            .contains("30.0 m to the side of `ground`")
    );
    assert!(
        get_level_errors(&format_flat_level("[[sign]]\nat = 1\ntext = '{Jump} {jumpp}'"))
            .ends_with("did you mean `jump`?")
    );
}
