//! Tests of `include`, `until` and `start` in input scripts, across the commands.

use crate::harness::{CliTestHarness, LEVEL, assert_contains};
use crate::verify::list_statuses;

#[test]
fn script_is_skipped_as_a_fragment_only_if_a_test_includes_it() {
    let harness = CliTestHarness::new();
    for (name, text) in [
        ("parts/header", "level ../../level.toml"),
        ("parts/walk", "600 right until player.at > 2 \nexpect never jump since before"),
        ("prefix", "include parts/header.inputs\nlabel before\ninclude parts/walk.inputs"),
        ("whole", "include prefix.inputs\n600 right\nexpect finish"),
    ] {
        harness.write_file(&format!("t/{name}.inputs"), text);
    }
    for arguments in ["verify t", "verify t --level level.toml"] {
        assert_eq!(
            list_statuses(&harness.run_json(0, arguments)),
            [
                "t/parts/header.inputs skipped",
                "t/parts/walk.inputs skipped",
                "t/prefix.inputs passed",
                "t/whole.inputs passed"
            ]
        );
    }
    harness.write_file("t/parts/walk.inputs", "5 right until player.at > 2");
    assert_contains(&harness.run_command(1, "verify t").stdout, "t/parts/walk.inputs:1: expected");
    assert_contains(&harness.run_command(2, "verify t/parts").stderr, "has no `level` line");

    harness.write_file("runs/a.inputs", "include b.inputs");
    harness.write_file("runs/b.inputs", "include a.inputs");
    assert_contains(&harness.run_command(2, "verify runs").stderr, "includes itself");
}

#[test]
fn included_file_is_never_overwritten() {
    let harness = CliTestHarness::new();
    harness.write_file("test.inputs", "level level.toml\ninclude walk.inputs");
    harness.write_file("invalid.inputs", "nonsense\ninclude walk.inputs");
    for arguments in [
        "run level.toml --inputs test.inputs --record",
        "shrink test.inputs --until finish --record",
        "verify test.inputs --junit",
        "verify test.inputs --level level.toml --junit",
        "verify invalid.inputs --junit",
    ] {
        let output = harness.run_command(2, &format!("{arguments} walk.inputs --force"));
        assert_contains(&output.stderr, "it is an input of this command");
    }
}

#[test]
fn until_clause_expands_to_same_inputs_in_every_command() {
    let harness = CliTestHarness::new();
    harness.write_file("test.inputs", "level level.toml\n20\n900 right until finish");
    harness.run_command(0, "diff test.inputs runs/walk.replay");
    harness.run_command(0, "run level.toml --inputs test.inputs --record test.replay");
    assert_eq!(harness.read_bytes("test.replay"), harness.read_bytes("runs/walk.replay"));
    harness.run_command(0, "shrink test.inputs --until player.at>0.1 --record small.replay");

    let script = harness.run_command(0, "inputs test.replay --ticks").stdout;
    let comments = Vec::from_iter(script.lines().filter_map(|line| line.split_once("# tick ")));
    assert_eq!(Vec::from_iter(comments.iter().map(|comment| comment.1)), ["0", "20"]);
    assert_eq!(harness.run_json(0, "inputs test.replay --ticks")["inputs"][1]["tick"], 20);
    harness.write_file("printed.inputs", script);
    harness.run_command(0, "diff printed.inputs test.replay");
}

#[test]
fn start_overrides_are_stored_in_format_2_replay() {
    let harness = CliTestHarness::new();
    let roof = "[[track]]\nname = 'the roof'\npoints = [[0, 9, 9], [30, 9, 9]]\n";
    let gate = "[[gate]]\nat = 20\nopen = 'power'\n";
    harness.write_file("two.toml", format!("{LEVEL}{gate}{roof}"));
    let start =
        "start track \"the roof\" at 7.25 height 1\nstart parcels 4\nstart signal power on\n";
    harness.write_file("test.inputs", format!("{start}30 right"));
    harness.run_command(0, "run two.toml --inputs test.inputs --record test.replay");
    // Bytes 8 and 9 of a replay are its format version.
    assert_eq!(harness.read_bytes("test.replay")[8..10], [2, 0]);
    assert_eq!(harness.read_bytes("runs/walk.replay")[8..10], [1, 0]);
    assert_contains(&harness.run_command(0, "verify test.replay").stdout, "identical");
    assert_contains(
        &harness.run_command(0, "info test.replay").stdout,
        "at 7.25 height 1, parcels 4",
    );
    assert_contains(&harness.run_command(0, "inputs test.replay").stdout, start);

    harness.run_command(0, "shrink test.replay --until player.at>7.3 --record small.replay");
    assert_eq!(harness.run_json(0, "info small.replay")["start"][1], "parcels 4");
    let output = harness.run_command(2, "verify test.replay --level level.toml");
    assert_contains(&output.stderr, "its start is invalid on level.toml: unknown track `the roof`");
}
