//! Tests of `teeter check`, `teeter levels`, `teeter schema`, `teeter pack` and `teeter unpack`.

use crate::harness::{CliTestHarness, LEVEL, assert_contains};

#[test]
fn check_reports_file_line_and_cause_for_every_level() {
    let harness = CliTestHarness::new();
    harness
        .write_file("typo.toml", format!("{LEVEL}[[gap]]\nfrom = 1\ntoo = 2\n\"\\u001b[2J\" = 1"));
    harness.write_file("no-goal.toml", "[[track]]\npoints = [[0, 0, 0], [9, 0, 0]]");
    let output = harness.run_command(2, "check typo.toml level.toml no-goal.toml frist-steps");
    assert_contains(&output.stderr, "error: typo.toml:9: unknown key `too`; did you mean `to`?");
    assert_contains(&output.stderr, "warning: no-goal.toml:1: there is no `[goal]`");
    assert_contains(&output.stderr, "did you mean `first-steps`?");
    assert_contains(&output.stdout, "level.toml: ok\n");
    assert!(!output.stderr.contains('\u{1b}'));
    assert_eq!(harness.run_json(0, "check no-goal.toml")["results"][0]["valid"], true);
    harness.run_command(1, "check no-goal.toml --strict");
}

#[test]
fn levels_and_schema_describe_this_build() {
    let harness = CliTestHarness::new();
    assert_eq!(harness.run_json(0, "levels")["levels"][0]["level"], "post-office");
    assert!(harness.run_json(0, "schema")["properties"]["waypoint"].is_object());
}

#[test]
fn pack_simulates_identically_and_unpacks_without_overwriting() {
    let harness = CliTestHarness::new();
    harness.run_command(0, "pack long-way-home");
    let get_final_checksum = |level: &str| {
        harness.run_json(0, &format!("run {level} --inputs walk.inputs"))["hash"].clone()
    };
    assert_eq!(
        harness.run_json(0, "unpack long-way-home.pack")["files"].as_array().unwrap().len(),
        5
    );
    assert!(
        ["long-way-home.pack", "long-way-home/long-way-home.toml"].map(get_final_checksum)
            == [(); 2].map(|()| get_final_checksum("long-way-home"))
    );
    harness.run_command(0, "unpack runs/walk.replay --out out");
    assert_eq!(harness.read_text("out/level.toml"), LEVEL);
    harness.write_file("out/level.toml", "user edit");
    assert!(
        harness
            .run_command(2, "unpack runs/walk.replay --out out")
            .stderr
            .contains("will not be overwritten")
            && harness.read_text("out/level.toml") == "user edit"
    );
    harness.write_file("new.pack", "{\"format\": 2}");
    assert!(harness.run_command(2, "run new.pack").stderr.contains("update Teeter"));
}
