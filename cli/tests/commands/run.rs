//! Tests of `teeter run`.

use serde_json::{Value, json};

use crate::harness::{CliTestHarness, LEVEL, assert_contains};

#[test]
fn run_stops_at_goal_tick_limit_or_end_of_inputs() {
    let harness = CliTestHarness::new();
    harness.write_file("short.inputs", "seed 9\n30 right");
    let finished_report = harness.run_json(0, "run level.toml --inputs walk.inputs --ticks 5000");
    assert_eq!(
        finished_report["outcome"],
        json!({ "tick": finished_report["ticks"], "delivered": 2, "stamps": 0 })
    );
    let short_report = harness.run_json(0, "run level.toml --inputs short.inputs");
    assert_eq!(
        [&short_report["ticks"], &short_report["seed"], &short_report["outcome"]],
        [&json!(30), &json!(9), &Value::Null]
    );
    let extended_report =
        harness.run_json(0, "run level.toml --inputs short.inputs --ticks 900 --seed 1");
    assert!(
        extended_report["ticks"] == 900
            && extended_report["seed"] == 1
            && extended_report["at"].as_f64().unwrap() < 2.0
    );
    let default_report = harness.run_json(0, "run first-steps");
    assert!(default_report["ticks"] == 0 && default_report["seed"] == 0);
    assert_contains(
        &harness.run_command(2, "run level.toml --ticks 5184001").stderr,
        "exceeds the limit of 5184000 ticks",
    );
}

#[test]
fn run_and_verify_write_the_same_trace_with_a_line_for_every_tick() {
    let harness = CliTestHarness::new();
    let report = harness.run_json(0, "run level.toml --inputs walk.inputs --trace a.jsonl");
    harness.run_command(0, "verify runs/walk.replay --trace b.jsonl");
    assert_eq!(harness.read_bytes("a.jsonl"), harness.read_bytes("b.jsonl"));
    let lines: Vec<Value> = harness
        .read_text("a.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(lines.iter().enumerate().all(|(tick, line)| line["tick"] == tick));
    assert!(lines[0]["format"] == 1 && lines[0]["player"]["position"] == json!([0.0, 0.0, 0.0]));
    let last_line = lines.last().unwrap();
    assert!(last_line["hash"] == report["hash"] && last_line["events"] == json!(["finish"]));
}

#[test]
fn failed_expectation_reports_its_line_and_saves_replay() {
    let harness = CliTestHarness::new();
    harness.write_file("t.inputs", "10 right\n\nexpect player.parcels > 4");
    let output = harness.run_command(1, "run level.toml --inputs t.inputs --record t.replay");
    assert_eq!(
        output.stderr,
        "error: t.inputs:3: expected `player.parcels > 4`, but at tick 10 player.parcels is 2\n"
    );
    harness.run_command(0, "verify t.replay");
}

#[test]
fn bom_crlf_and_utf16_files_give_same_run() {
    let harness = CliTestHarness::new();
    harness.write_file("bom.toml", format!("\u{feff}{}", LEVEL.replace('\n', "\r\n")));
    let utf16 = "\u{feff}20\r\n600 Right\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    harness.write_file("WIDE.INPUTS", Vec::from_iter(utf16));
    let expected = harness.run_command(0, "run level.toml --inputs walk.inputs").stdout;
    assert_eq!(harness.run_command(0, "run bom.toml --inputs WIDE.INPUTS").stdout, expected);
    harness.write_file("latin.inputs", b"1 # caf\xe9");
    assert_contains(
        &harness.run_command(2, "run bom.toml --inputs latin.inputs").stderr,
        "latin.inputs:1: is not UTF-8 text",
    );
}
