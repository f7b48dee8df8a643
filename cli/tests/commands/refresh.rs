//! Tests of `teeter refresh`.

use serde_json::json;

use crate::harness::{CliTestHarness, LEVEL, assert_contains};

#[test]
fn refresh_rerecords_on_changed_level_unless_outcome_changes() {
    let harness = CliTestHarness::new();
    let original = harness.read_bytes("runs/walk.replay");
    harness
        .write_file("walled/level.toml", format!("{LEVEL}[[platform]]\nat = 5\nsize = [1, 9, 2]"));
    harness.write_file("heavier/level.toml", LEVEL.replace("parcels = 2", "parcels = 3"));
    harness.write_file("longer/level.toml", LEVEL.replace("at = 10", "at = 11"));
    assert_eq!(harness.run_command(0, "refresh runs").stdout, "runs/walk.replay: unchanged\n");
    assert_contains(
        &harness.run_command(1, "refresh runs --level walled/level.toml").stdout,
        "the simulated run did not finish",
    );
    assert_contains(
        &harness.run_command(1, "refresh runs --level heavier/level.toml").stdout,
        "(parcels: 3, stamps: 0)",
    );
    assert_eq!(harness.read_bytes("runs/walk.replay"), original);

    assert_eq!(
        harness.run_json(0, "refresh runs --level longer/level.toml")["results"][0]["status"],
        "refreshed"
    );
    harness.run_command(0, "run longer/level.toml --inputs walk.inputs --record fresh.replay");
    assert_eq!(harness.read_bytes("runs/walk.replay"), harness.read_bytes("fresh.replay"));

    harness.run_command(0, "run level.toml --inputs walk.inputs --ticks 180 --record part.replay");
    assert_contains(
        &harness.run_command(1, "refresh part.replay --level walled/level.toml").stdout,
        "from its recorded position",
    );
}

#[test]
fn shipped_flag_rerecords_on_current_builtin_level() {
    let harness = CliTestHarness::new();
    let text = teeter_runner::builtin::find_level("first-steps").unwrap().text;
    harness.write_file("first-steps.toml", format!("# An older text.\n{text}"));
    harness.run_command(0, "run first-steps.toml --ticks 9 --record old.replay");
    assert_contains(&harness.run_command(0, "refresh old.replay --shipped").stdout, "refreshed");
    assert_eq!(harness.run_json(0, "info old.replay")["level_text"], text);
}

#[test]
fn refresh_refuses_a_replay_of_another_level_unless_forced() {
    let harness = CliTestHarness::new();
    let original = harness.read_bytes("runs/walk.replay");
    harness.write_file("other.toml", LEVEL.replace("at = 10", "at = 4"));
    let output = harness.run_command(1, "refresh runs --level other.toml");
    assert_contains(&output.stdout, "run of the level `level`, but the selected level is `other`");
    assert_eq!(harness.read_bytes("runs/walk.replay"), original);
    harness.run_command(0, "refresh runs --level other.toml --force");
    assert_eq!(harness.run_json(0, "info runs/walk.replay")["level"], "other");
}

#[test]
fn refresh_keeps_inputs_and_marks_when_run_finishes_earlier() {
    let harness = CliTestHarness::new();
    harness.write_file("marked.inputs", "20\nlabel a\n150 right\nlabel b\n600 right");
    harness.run_command(0, "run level.toml --inputs marked.inputs --record runs/walk.replay");
    let original_report = harness.run_json(0, "inputs runs/walk.replay");
    harness.write_file("levels/level.toml", LEVEL.replace("at = 10", "at = 4"));
    assert_contains(&harness.run_command(0, "refresh runs --levels levels").stdout, "refreshed");
    let refreshed_report = harness.run_json(0, "inputs runs/walk.replay");
    assert_eq!(refreshed_report["inputs"], original_report["inputs"]);
    assert_eq!(refreshed_report["marks"], json!([20, 170]));
    assert!(
        harness.run_json(0, "info runs/walk.replay")["outcome"]["tick"].as_u64().unwrap() < 170
    );
    harness.run_command(0, "verify runs --levels levels");
    assert_contains(&harness.run_command(0, "refresh runs --levels levels").stdout, "unchanged");
}

#[test]
fn refresh_rewrites_a_truncated_replay_only_with_force() {
    let harness = CliTestHarness::new();
    let bytes = harness.read_bytes("runs/walk.replay");
    // This removes the end section, the goal, and the ticks after 180.
    let truncated_bytes = &bytes[..bytes.len() - 120];
    harness.write_file("cut.replay", truncated_bytes);
    assert_contains(
        &harness.run_command(1, "refresh cut.replay").stdout,
        "truncated after tick 180",
    );
    assert_eq!(harness.read_bytes("cut.replay"), truncated_bytes);
    harness.run_command(0, "refresh cut.replay --force");
    assert_eq!(harness.run_json(0, "verify cut.replay")["results"][0]["ticks"], 180);
}

#[test]
fn forced_refresh_rewrites_a_replay_truncated_in_its_last_sections() {
    let harness = CliTestHarness::new();
    let bytes = harness.read_bytes("runs/walk.replay");
    for missing_byte_count in (1..120).step_by(9) {
        harness.write_file("cut.replay", &bytes[..bytes.len() - missing_byte_count]);
        harness.run_command(0, "refresh cut.replay --force");
        assert_eq!(harness.run_json(0, "verify cut.replay")["results"][0]["status"], "identical");
    }
}

#[test]
fn refresh_refuses_another_level_with_the_same_file_name() {
    let harness = CliTestHarness::new();
    harness.write_file("hill/level.toml", format!("name = 'Hill'\n{LEVEL}"));
    harness.write_file("lake/level.toml", format!("name = 'Lake'\n{LEVEL}"));
    harness.run_command(0, "run hill/level.toml --inputs walk.inputs --record hill.replay");
    let original = harness.read_bytes("hill.replay");
    let output = harness.run_command(1, "refresh hill.replay --level lake/level.toml");
    assert_contains(&output.stdout, "titled `Hill`, but the selected level is titled `Lake`");
    assert_eq!(harness.read_bytes("hill.replay"), original);
}
