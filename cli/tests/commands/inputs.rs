//! Tests of `teeter info` and `teeter inputs`.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{CliTestHarness, LEVEL, assert_contains};

#[test]
fn replay_round_trips_through_script_and_needs_no_level_file() {
    let harness = CliTestHarness::new();
    harness.write_file("again.inputs", harness.run_command(0, "inputs runs/walk.replay").stdout);
    harness.run_command(0, "run level.toml --inputs again.inputs --record again.replay");
    assert_eq!(harness.read_bytes("again.replay"), harness.read_bytes("runs/walk.replay"));
    let verify_output = harness.run_command(0, "verify again.inputs");
    assert_contains(&verify_output.stdout, "again.inputs: passed");
    assert_contains(&verify_output.stderr, "again.inputs: has no `expect` line");

    harness.write_file("level.toml", "nonsense");
    let verify_result = &harness.run_json(0, "verify runs/walk.replay --sync-test")["results"][0];
    let info = harness.run_json(0, "info runs/walk.replay");
    assert!(verify_result["status"] == "identical" && info["level_text"] == LEVEL);
    assert!(info["hash"] == verify_result["hash"] && info["outcome"] == verify_result["outcome"]);
    assert!(info["build"].as_str().unwrap().starts_with(env!("CARGO_PKG_VERSION")));
    assert_eq!(
        harness.run_json(0, "inputs runs/walk.replay")["inputs"][0],
        json!({ "ticks": 20, "held": [] })
    );
}

fn record_run(harness: &CliTestHarness, level: &str) {
    harness.write_file(
        "setup.inputs",
        "seed 7\nassist auto_balance\nstamps 2\n40 right\n9 jump left=0.5",
    );
    let mut command = harness.create_command("run --inputs setup.inputs --record test.replay");
    assert!(command.arg(level).output().unwrap().status.success(), "{level}");
}

/// Converts `test.replay` to an input script, runs any command that the conversion's warning
/// suggests, and asserts that the script reproduces the replay. Returns the script's `level` line,
/// and whether there was a warning.
#[track_caller]
fn reproduce_replay(harness: &CliTestHarness) -> (String, bool) {
    let output = harness.run_command(0, "inputs test.replay");
    harness.write_file("test.inputs", &output.stdout);
    if let Some((_, rest)) = output.stderr.split_once("`teeter ") {
        harness.run_command(2, "verify test.inputs");
        let command = rest.split_once('`').unwrap().0;
        assert_contains(&output.stdout, command);
        harness.run_command(0, command);
    }
    harness.run_command(0, "diff test.inputs test.replay");
    let level_line = output.stdout.lines().find(|line| line.starts_with("level ")).unwrap();
    (level_line.to_owned(), !output.stderr.is_empty())
}

#[test]
fn script_references_builtin_level_only_if_identical() {
    let harness = CliTestHarness::new();
    record_run(&harness, "first-steps");
    assert_eq!(reproduce_replay(&harness), ("level first-steps".to_owned(), false));

    harness.write_file("first-steps.toml", LEVEL);
    record_run(&harness, "first-steps.toml");
    assert_eq!(reproduce_replay(&harness), ("level first-steps.toml".to_owned(), false));
    harness.write_file("first-steps.toml", LEVEL.replace("parcels = 2", "parcels = 3"));
    assert_eq!(reproduce_replay(&harness), ("level first-steps/first-steps.toml".to_owned(), true));
    let (_, has_warning) = reproduce_replay(&harness);
    assert!(!has_warning, "the level is already unpacked, so no warning is expected");
}

#[test]
fn script_does_not_reference_level_with_different_dialogue_or_sculpture() {
    for extension in [".yarn", ".toml"] {
        let harness = CliTestHarness::new();
        harness.run_command(0, "pack long-way-home");
        let report = harness.run_json(0, "unpack long-way-home.pack");
        let mut paths = report["files"].as_array().unwrap().iter().filter_map(Value::as_str);
        let path = paths.find(|path| path.ends_with(extension)).unwrap();
        let original = harness.read_text(path);
        harness.write_file(path, format!("{original}\n"));
        record_run(&harness, "long-way-home/long-way-home.toml");
        harness.write_file(path, original);
        let expected = "level long-way-home-2/long-way-home.toml";
        assert_eq!(reproduce_replay(&harness), (expected.to_owned(), true));
    }
}

#[test]
fn script_quotes_unusual_file_names_and_finds_packs() {
    for (name, expected) in [
        ("My Level.toml", "level \"My Level.toml\""),
        ("take #2.toml", "level \"take #2.toml\""),
        ("café's,1.TOML", "level \"café's,1.TOML\""),
    ] {
        let harness = CliTestHarness::new();
        harness.write_file(name, LEVEL);
        record_run(&harness, name);
        assert_eq!(reproduce_replay(&harness), (expected.to_owned(), false));
    }

    let harness = CliTestHarness::new();
    harness.write_file("source/mine.toml", LEVEL);
    harness.run_command(0, "pack source/mine.toml --out gift.pack");
    record_run(&harness, "gift.pack");
    assert_eq!(reproduce_replay(&harness), ("level gift.pack".to_owned(), false));
    fs::remove_file(harness.0.path().join("gift.pack")).unwrap();
    assert_eq!(reproduce_replay(&harness), ("level mine/mine.toml".to_owned(), true));
}
