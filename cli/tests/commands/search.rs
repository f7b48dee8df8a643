//! Tests of `teeter solve`, `repair`, `optimize`, `shrink`, `explore` and `difficulty`.

use crate::harness::{CliTestHarness, LEVEL, assert_contains};

#[test]
fn solve_records_solution_or_reports_furthest_state() {
    let harness = CliTestHarness::new();
    harness.write_file("gap.toml", format!("{LEVEL}[[gap]]\nfrom = 4\nto = 6\n[[parcel]]\nat = 8"));
    assert_eq!(
        harness.run_json(0, "solve gap.toml --all-parcels --seed 3 --record s.replay")["solved"],
        true
    );
    assert_eq!(harness.run_json(0, "verify s.replay")["results"][0]["outcome"]["delivered"], 3);

    harness.write_file("wall.toml", format!("{LEVEL}[[platform]]\nat = 5.5\nsize = [1, 30, 2]"));
    let output = harness
        .run_command(1, "solve wall.toml --budget 20000 --record no.replay --furthest far.replay");
    assert_contains(&output.stdout, "reached 4.7 m");
    assert_contains(&output.stdout, "a solution may still exist");
    assert_contains(&output.stderr, "progress: ");
    assert!(!harness.0.path().join("no.replay").exists());
    harness.run_command(0, "verify far.replay");
}

#[test]
fn difficulty_reports_slack_and_records_the_best_blind_run() {
    let harness = CliTestHarness::new();
    harness.write_file("gap.toml", format!("{LEVEL}[[gap]]\nfrom = 5\nto = 7"));
    let report = harness.run_json(0, "difficulty gap.toml --record blind.replay");
    assert_eq!(report["slack"]["windows"][0]["action"], "jump");
    assert_eq!(report["blind"]["best_progress"], 1.0);
    assert!(harness.run_json(0, "verify blind.replay")["results"][0]["outcome"].is_object());

    harness.write_file("wall.toml", format!("{LEVEL}[[platform]]\nat = 5.5\nsize = [1, 30, 2]"));
    let output = harness.run_command(1, "difficulty wall.toml --budget 2000");
    assert_contains(&output.stdout, "timing slack: not measured");
    assert_contains(&output.stdout, "blind play: 0 of 48 runs finished");
}

#[test]
fn shrink_minimizes_to_condition_and_rejects_misspelled_condition() {
    let harness = CliTestHarness::new();
    let report =
        harness.run_json(0, "shrink runs/walk.replay --until finish --record small.replay");
    // The goal is 10 m away, which takes 100 ticks at sprint speed, plus acceleration.
    assert!((100..125).contains(&report["ticks"].as_u64().unwrap()));
    assert_contains(
        &harness.run_command(0, "inputs small.replay").stdout,
        &format!("seed 0\n{} right run\n", report["ticks"]),
    );
    assert_contains(
        &harness.run_command(1, "shrink runs/walk.replay --record x.replay").stdout,
        "never reaches `fault`",
    );
    assert_contains(
        &harness.run_command(2, "shrink runs/walk.replay --until finsh --record x.replay").stderr,
        "did you mean `finish`?",
    );
}

#[test]
fn explore_saves_each_finding_as_shrinkable_replay() {
    let harness = CliTestHarness::new();
    assert_eq!(harness.run_json(0, "explore level.toml --budget 20000")["reached_goal"], true);
    // `approach` starts the conversation when the player is near. Its only option is unavailable,
    // which is a runtime error.
    harness.write_file("bad.yarn", "title: Start\n---\n-> Never <<if parcels() > 9>>\n===\n");
    harness.write_file("bad.toml", format!("{LEVEL}[dialogue]\nfile = 'bad.yarn'\n[[character]]\nat = 3\nnode = 'Start'\napproach = 1"));
    let report = harness.run_json(1, "explore bad.toml --budget 3000");
    assert_eq!(report["findings"][0]["file"], "findings/bad-dialogue-1.replay");
    let shrink_report =
        harness.run_json(0, "shrink findings/bad-dialogue-1.replay --record s.replay");
    assert_eq!(shrink_report["holds"], 1);
    assert_contains(shrink_report["until"].as_str().unwrap(), "dialogue");
    for path in ["findings/bad-dialogue-1.replay", "s.replay"] {
        assert_contains(&harness.run_command(1, &format!("verify {path}")).stdout, "bad.yarn:3");
    }
}

#[test]
fn shrink_reports_progress_and_stops_at_its_budget() {
    let harness = CliTestHarness::new();
    harness.write_file("long.inputs", "level level.toml\n9000\n600 right");
    let command = "shrink long.inputs --until finish --record small.replay --budget";
    let stderr = harness.run_command(0, &format!("{command} 9500")).stderr;
    assert_contains(&stderr, "progress: 1024 of about 9500 ticks");
    assert_contains(&stderr, "the budget ran out");
    assert_contains(
        &harness.run_command(2, &format!("{command} 500")).stderr,
        "budget of 500 ticks",
    );
    assert_contains(
        &harness.run_command(2, &format!("{command} 9,500")).stderr,
        "without a comma, found `9,500`",
    );
}

#[test]
fn decimal_comma_in_inline_table_is_reported_as_cause() {
    let harness = CliTestHarness::new();
    harness.write_file("comma.toml", format!("{LEVEL}[[link]]\nfrom = {{ at = 1,5 }}"));
    assert_contains(
        &harness.run_command(2, "check comma.toml").stderr,
        "with a point and no commas",
    );
}

const WALL: &str = "[[platform]]\nat = 5.5\nsize = [1, 30, 2]";

#[test]
fn solve_continues_a_run_with_its_seed_and_marks() {
    let harness = CliTestHarness::new();
    harness
        .write_file("start.inputs", "level level.toml\nseed 5\n33 right=0.5\nlabel here\n7 crouch");
    harness.run_command(0, "solve --from start.inputs --record s.replay");
    assert_contains(&harness.run_command(0, "inputs s.replay").stdout, "seed 5\n33 right=0.5\n");
    assert_eq!(harness.run_json(0, "inputs s.replay")["marks"], serde_json::json!([33]));
    assert_eq!(harness.run_json(0, "verify s.replay")["results"][0]["outcome"]["delivered"], 2);
    assert_contains(
        &harness.run_command(2, "solve --from s.replay --record s.replay").stderr,
        "it is an input",
    );
    assert_contains(&harness.run_command(2, "solve --from s.replay --seed 1").stderr, "--seed");
    assert_contains(&harness.run_command(2, "solve").stderr, "LEVEL");
}

#[test]
fn repair_reports_its_changes_or_its_furthest_state() {
    let harness = CliTestHarness::new();
    harness.write_file("edited/level.toml", format!("{LEVEL}[[gap]]\nfrom = 6\nto = 7.5"));
    harness.run_command(1, "verify runs/walk.replay --levels edited");
    let command = "repair runs/walk.replay --levels edited --record fixed.replay";
    let report = harness.run_json(0, command);
    let (change, text) = (&report["changes"][0], harness.run_command(0, command).stdout);
    assert!(report["repaired"] == true && change["old"]["start"].as_u64() > Some(60), "{report}");
    assert_contains(&text, &format!("kept the inputs of {} of ", report["kept_ticks"]));
    assert_contains(&text, &format!("ticks {}..{}", change["new"]["start"], change["new"]["end"]));
    let verify_report = harness.run_json(0, "verify fixed.replay --levels edited");
    assert_eq!(verify_report["results"][0]["outcome"]["delivered"], 2);

    harness.write_file("edited/level.toml", format!("{LEVEL}{WALL}"));
    let old_bytes = harness.read_bytes("fixed.replay");
    let output = harness.run_command(1, &format!("{command} --budget 9000 --furthest far.replay"));
    assert_contains(&output.stdout, "found no run with 2 parcels and 0 stamps");
    assert_eq!(harness.read_bytes("fixed.replay"), old_bytes);
    harness.run_command(0, "verify far.replay");
}

#[test]
fn repair_and_optimize_refuse_unusable_runs_and_outputs() {
    let harness = CliTestHarness::new();
    harness.run_command(0, "run level.toml --ticks 9 --record idle.replay");
    harness.write_file("edited/level.toml", format!("{LEVEL}{WALL}"));
    harness.write_file("a.inputs", "level level.toml\n600 right");
    for (arguments, message) in [
        ("repair idle.replay --record x.replay", "solve --from"),
        ("optimize idle.replay --record x.replay", "solve --from"),
        ("repair a.inputs --record x.replay", "is an input script"),
        ("optimize runs/walk.replay --levels edited --record x.replay", "teeter repair"),
        ("repair runs/walk.replay --record runs/walk.replay --force", "it is an input"),
        ("optimize runs/walk.replay --record level.toml", "will not be overwritten"),
    ] {
        assert_contains(&harness.run_command(2, arguments).stderr, message);
    }
}

#[test]
fn optimize_records_a_faster_run() {
    let harness = CliTestHarness::new();
    let report = harness.run_json(0, "optimize runs/walk.replay --budget 20000 --record o.replay");
    // The goal is 10 m away, which takes 100 ticks at sprint speed, plus acceleration.
    assert!((100..125).contains(&report["ticks"].as_u64().unwrap()), "{report}");
    assert_eq!(report["ticks_before"], harness.run_json(0, "info runs/walk.replay")["ticks"]);
    assert_eq!(harness.run_json(0, "verify o.replay")["results"][0]["outcome"], report["outcome"]);
}

#[cfg(unix)]
#[test]
fn interrupted_search_saves_its_best_result() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let harness = CliTestHarness::new();
    harness.write_file("wall.toml", format!("{LEVEL}{WALL}"));
    harness
        .write_file("long.inputs", "level level.toml\nrepeat 90\n9 right\n9 left\nend\n600 right");
    for (arguments, status, output_name) in [
        ("solve wall.toml --record a.replay", 1, Some("a.furthest-1.replay")),
        (
            "repair runs/walk.replay --level wall.toml --record a.replay",
            1,
            Some("a.furthest-2.replay"),
        ),
        ("optimize long.inputs --record b.replay", 0, Some("b.replay")),
        ("shrink long.inputs --until tick>1500 --record c.replay", 0, Some("c.replay")),
        ("explore wall.toml", 0, None),
    ] {
        // The SIGINT handler is installed before the first progress line, at a tenth of the budget.
        let budget_ticks = if arguments.starts_with("shrink") { 30_000 } else { 300_000 };
        let mut command =
            harness.create_command(&format!("{arguments} --budget {budget_ticks} --json"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        assert!(lines.any(|line| line.starts_with("progress: ")), "{arguments}");
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
        assert!(lines.any(|line| line.contains("interrupted")), "{arguments}");
        let output = child.wait_with_output().unwrap();
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(output.status.code() == Some(status) && report["interrupted"] == true, "{report}");
        if let Some(name) = output_name {
            harness.run_command(0, &format!("verify {name}"));
        }
    }
    assert!(!harness.0.path().join("a.replay").exists());
}
