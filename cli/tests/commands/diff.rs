//! Tests of `teeter diff`.

use crate::harness::{CliTestHarness, LEVEL, assert_contains};

#[test]
fn diff_reports_tick_entity_field_and_both_values() {
    let harness = CliTestHarness::new();
    harness.write_file("late.inputs", "21\n600 right");
    harness.run_command(
        0,
        "run level.toml --inputs late.inputs --record late.replay --trace late.jsonl",
    );
    harness.run_command(0, "verify runs/walk.replay --trace walk.jsonl");
    for pair in ["runs/walk.replay late.replay", "walk.jsonl late.jsonl", "walk.jsonl late.replay"]
    {
        let report = harness.run_json(1, &format!("diff {pair}"));
        assert!(
            report["tick"] == 21 && report["thing"] == "player" && report["field"] == "at",
            "{report}"
        );
        assert!(report["a"].as_f64().unwrap() > 0.0 && report["b"] == 0.0);
    }
    assert_eq!(
        harness.run_command(0, "diff walk.jsonl runs/walk.replay").stdout,
        "no difference\n"
    );

    let trace = harness.read_text("walk.jsonl");
    harness.write_file(
        "reformatted.jsonl",
        format!(
            "\u{feff}{}\r\n",
            trace.replace('\n', "\r\n\r\n").replace("\"parcels\":2", "\"parcels\":2.0")
        ),
    );
    harness.run_command(0, "diff walk.jsonl reformatted.jsonl");
    harness.write_file("short.jsonl", trace.split_inclusive('\n').take(5).collect::<String>());
    assert_contains(
        &harness.run_command(1, "diff walk.jsonl short.jsonl").stdout,
        "tick 5: run: ended",
    );
    harness.write_file("truncated.jsonl", &trace[..trace.len() - 9]);
    let last_line_number = trace.lines().count();
    assert_contains(
        &harness.run_command(2, "diff walk.jsonl truncated.jsonl").stderr,
        &format!("truncated.jsonl:{last_line_number}: "),
    );
}

#[test]
fn diff_compares_unnamed_entities_in_replays() {
    let harness = CliTestHarness::new();
    for distance in [20, 21] {
        harness.write_file("boxed.toml", format!("{LEVEL}[[box]]\nat = {distance}"));
        harness.run_command(0, &format!("run boxed.toml --record {distance}.replay"));
    }
    assert_eq!(
        harness.run_command(0, "diff 20.replay 21.replay").stdout,
        "equivalent: the behavior is the same, on another level or rules version\n\
         tick 0: box#1: position.0\n  20.replay: 20.0\n  21.replay: 21.0\n"
    );
}

#[test]
fn diff_fails_if_only_the_state_differs_on_the_same_level() {
    let harness = CliTestHarness::new();
    // There is nothing to interact with, but the state records that the key is held.
    harness.write_file("held.inputs", "5\n15 interact\n600 right");
    harness.run_command(0, "run level.toml --inputs held.inputs --record held.replay");
    let output = harness.run_command(1, "diff runs/walk.replay held.replay");
    assert_contains(&output.stdout, "only the state differs, and not the behavior\ntick 6: ");
}

#[test]
fn diff_and_verify_report_where_the_player_meets_a_moved_gap() {
    let harness = CliTestHarness::new();
    for (name, distance) in [("old", 6.0), ("new", 6.1)] {
        harness.write_file(
            &format!("{name}/level.toml"),
            format!("{LEVEL}[[gap]]\nfrom = {distance}\nto = 9"),
        );
        harness.run_command(0, &format!("run {name}/level.toml --inputs walk.inputs --ticks 170 --record {name}.replay --trace {name}.jsonl"));
    }
    let is_grounded = |line: &&str| line.contains(r#""mode":"grounded""#);
    let fall_tick = harness.read_text("old.jsonl").lines().take_while(is_grounded).count();
    assert!((130..150).contains(&fall_tick), "{fall_tick}");
    let verify_report = harness.run_json(1, "verify old.replay --level new/level.toml");
    let diff_report = harness.run_json(1, "diff old.replay new.replay");
    for report in [&verify_report["results"][0]["divergence"], &diff_report] {
        assert!(report["tick"] == fall_tick && report["kind"] == "behavior", "{report}");
        assert!(report["entity"]["table"] == "gap" && report["entity"]["line"] == 7, "{report}");
    }
    assert_eq!(harness.run_json(1, "diff old.jsonl new.jsonl")["tick"], fall_tick);
    for command in ["verify old.replay --level new/level.toml", "diff old.replay new.replay"] {
        assert_contains(
            &harness.run_command(1, command).stdout,
            "the courier meets the gap on line 7 of ",
        );
    }

    harness.write_file("level.toml", format!("{LEVEL}[[gap]]\nfrom = 20\nto = 22"));
    let report = harness.run_json(0, "verify runs --level level.toml");
    assert_eq!(report["counts"], serde_json::json!({ "equivalent": 1 }));
}

#[test]
fn diff_and_verify_use_the_same_tolerance() {
    let harness = CliTestHarness::new();
    harness.write_file("idle.inputs", "5");
    // The behavior check quantizes positions. The cell that contains 2 m ends at 2.00025 m, and the
    // tolerance adds 0.0001 m.
    for (distance, expected_status) in [(2.0, 0), (2.0002, 0), (2.0003, 0), (2.0004, 1)] {
        let level = LEVEL.replace("parcels = 2", &format!("parcels = 2\nat = {distance}"));
        harness.write_file("level.toml", level);
        let record_command =
            format!("run level.toml --inputs idle.inputs --record {distance}.replay");
        harness.run_command(0, &record_command);
        harness.run_command(expected_status, "verify 2.replay --level level.toml");
        harness.run_command(expected_status, &format!("diff 2.replay {distance}.replay"));
    }
}
