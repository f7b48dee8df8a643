//! Tests of `teeter verify`.

use serde_json::{Value, json};

use crate::harness::{CliTestHarness, LEVEL, assert_contains};

#[test]
fn truncated_replay_exits_1_and_corrupt_replay_exits_2() {
    let harness = CliTestHarness::new();
    let mut bytes = harness.read_bytes("runs/walk.replay");
    harness.write_file("cut.replay", &bytes[..bytes.len() - 120]);
    assert_eq!(
        harness.run_command(1, "verify cut.replay").stderr,
        "warning: cut.replay: is truncated; its first 180 ticks are intact\n"
    );
    bytes[500] ^= 4;
    harness.write_file("bad.replay", bytes);
    harness.write_file("empty.replay", "");
    for command in ["verify", "info", "inputs"] {
        assert_contains(
            &harness.run_command(2, &format!("{command} bad.replay")).stderr,
            "error: bad.replay: is damaged",
        );
        assert_contains(
            &harness.run_command(2, &format!("{command} empty.replay")).stderr,
            "is not a Teeter replay",
        );
        assert_contains(
            &harness.run_command(2, &format!("{command} none.replay")).stderr,
            "none.replay: cannot be read",
        );
    }
}

#[test]
fn verify_reports_directory_results_as_json_and_junit() {
    let harness = CliTestHarness::new();
    // In the new level, a conveyor at 3 m slows every run, and a kill zone at 6 m stops runs that
    // do not jump.
    harness.write_file(
        "new.toml",
        format!(
            "{LEVEL}[[conveyor]]\nfrom = 3\nto = 4\nspeed = -0.5\n[[kill_zone]]\nfrom = 6\nto = 6.2"
        ),
    );
    harness.write_file("hop.inputs", "105 right\n40 right jump\n600 right");
    harness.run_command(0, "run level.toml --inputs hop.inputs --record runs/hop.replay");
    harness.run_command(0, "run new.toml --inputs hop.inputs --record runs/new.replay");
    harness.write_file("runs/a<&\">.inputs", "level ../level.toml\n1\nexpect hash == '<b>&\u{7}'");
    harness.write_file("runs/loose.inputs", "5 right");

    let output = harness.run_command(1, "verify runs");
    assert_contains(&output.stdout, "5 files: 3 identical, 1 failed, 1 skipped");
    assert_contains(&output.stderr, "loose.inputs: skipped: it names no level");
    assert_contains(
        &harness.run_command(2, "verify runs/loose.inputs").stderr,
        "has no `level` line",
    );

    harness.write_file("runs/zero.replay", "");
    let report = harness.run_json(2, "verify runs --level new.toml --junit out.xml");
    let results = report["results"].as_array().unwrap();
    let statuses: Vec<_> =
        results.iter().map(|result| result["status"].as_str().unwrap()).collect();
    assert_eq!(statuses, ["failed", "different", "passed", "identical", "broken", "unusable"]);
    assert!(
        results[1]["outcome"]["tick"].as_u64() > results[1]["recorded_outcome"]["tick"].as_u64()
    );

    let xml = harness.read_text("out.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let find_elements =
        |name: &'static str| document.descendants().filter(move |node| node.has_tag_name(name));
    assert_eq!(["testcase", "failure", "error"].map(|name| find_elements(name).count()), [6, 3, 1]);
    assert_eq!(
        find_elements("testcase").next().unwrap().attribute("name"),
        Some("runs/a<&\">.inputs")
    );
    assert_contains(find_elements("failure").next().unwrap().text().unwrap(), r"'<b>&\u{7}'");
}

/// Returns each result's `file` and `status`, separated by a space.
pub fn list_statuses(report: &Value) -> Vec<String> {
    let format_result = |result: &Value| {
        let [file, status] = ["file", "status"].map(|key| result[key].as_str().unwrap());
        format!("{} {status}", file.replace('\\', "/"))
    };
    report["results"].as_array().unwrap().iter().map(format_result).collect()
}

#[test]
fn replay_truncated_at_any_byte_has_status_truncated() {
    let harness = CliTestHarness::new();
    let bytes = harness.read_bytes("runs/walk.replay");
    for length in 1..bytes.len() {
        harness.write_file(&format!("cut/{length}.replay"), &bytes[..length]);
    }
    let report = harness.run_json(1, "verify cut --junit report.xml");
    assert_eq!(report["counts"], json!({ "truncated": bytes.len() - 1 }));
    assert_eq!(
        harness.read_text("report.xml").matches("type=\"truncated\"").count(),
        bytes.len() - 1
    );

    let path = format!("cut/{}.replay", bytes.len() - 120);
    assert_eq!(harness.run_json(0, &format!("run level.toml --inputs {path}"))["ticks"], 180);
    harness.run_command(0, &format!("shrink {path} --until player.at>1 --record small.replay"));
    harness.run_command(0, "verify small.replay");
}

#[test]
fn script_without_level_is_skipped_unless_it_has_expectations() {
    let harness = CliTestHarness::new();
    harness.write_file("runs/fragment.inputs", "5 right");
    let report = harness.run_json(0, "verify runs --junit report.xml");
    assert_eq!(
        list_statuses(&report),
        ["runs/fragment.inputs skipped", "runs/walk.replay identical"]
    );
    assert_contains(report["results"][0]["warnings"][0].as_str().unwrap(), "names no level");
    let xml = harness.read_text("report.xml");
    assert_contains(&xml, "tests=\"2\"");
    assert_contains(&xml, "<skipped message=\"it names no level");

    harness.write_file("runs/TEST.INPUTS", "5 right\nexpect finish");
    assert_eq!(list_statuses(&harness.run_json(2, "verify runs"))[0], "runs/TEST.INPUTS unusable");
    let report = harness.run_json(1, "verify runs --level level.toml");
    assert_eq!(list_statuses(&report)[0], "runs/TEST.INPUTS failed");

    harness.write_file("fragments/a.inputs", "5 right");
    assert_contains(&harness.run_command(2, "verify fragments").stderr, "every file was skipped");
}

#[test]
#[cfg(unix)]
fn verify_follows_symlinks_once_and_reports_broken_ones() {
    let harness = CliTestHarness::new();
    harness.write_file("external/test.inputs", "level ../level.toml\n5 right\nexpect finish");
    for (name, target) in [
        ("runs/a", "../external"),
        ("runs/b", "../external"),
        ("runs/cycle", "."),
        ("runs/gone", "missing"),
        ("runs/gone.replay", "missing"),
        ("runs/self", "self"),
    ] {
        harness.create_symlink(name, target);
    }
    let expected = [
        "runs/a/test.inputs failed",
        "runs/gone skipped",
        "runs/gone.replay unusable",
        "runs/self skipped",
        "runs/walk.replay identical",
    ];
    assert_eq!(list_statuses(&harness.run_json(2, "verify runs")), expected);
}

#[test]
fn verify_reports_level_mismatch_on_failure() {
    let harness = CliTestHarness::new();
    let level_with_wall = format!("{LEVEL}[[platform]]\nat = 5\nsize = [1, 9, 2]");
    harness.write_file("other.toml", &level_with_wall);
    let output = harness.run_command(1, "verify runs --level other.toml");
    assert_contains(&output.stdout, "run of the level `level`, but the selected level is `other`");
    assert_contains(&output.stdout, "--levels DIR");
    harness.write_file("level.toml", &level_with_wall);
    let output = harness.run_command(1, "verify runs --level level.toml");
    assert_contains(&output.stdout, "level.toml differs from the level embedded in the replay");
}

#[test]
fn levels_flag_selects_level_file_by_name_for_each_run() {
    let harness = CliTestHarness::new();
    harness.write_file("levels/My Level.TOML", LEVEL.replace("at = 10", "at = 4"));
    let mut command = harness.create_command("run --inputs walk.inputs --record runs/mine.replay");
    assert!(command.arg("levels/My Level.TOML").output().unwrap().status.success());
    harness.write_file("runs/test.inputs", "level elsewhere/level.toml\n600 right\nexpect finish");
    let output = harness.run_command(2, "verify runs --levels levels");
    assert_contains(&output.stdout, "mine.replay: identical");
    assert_contains(&output.stderr, "neither level.toml nor level.pack");

    harness.run_command(0, "pack level.toml --out levels/level.pack");
    let report = harness.run_json(0, "verify runs --levels levels");
    assert_eq!(report["counts"], json!({ "identical": 2, "passed": 1 }));
    harness.write_file("levels/level.toml", LEVEL.replace("at = 10", "at = 11"));
    let report = harness.run_json(1, "verify runs --levels levels");
    assert_eq!(report["counts"], json!({ "identical": 1, "different": 1, "passed": 1 }));

    harness.write_file("levels/My+Level.toml", LEVEL);
    assert_contains(&harness.run_command(2, "verify runs --levels levels").stderr, "matches both");
    assert_contains(
        &harness.run_command(2, "verify runs --levels missing").stderr,
        "readable directory",
    );
}
