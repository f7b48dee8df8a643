//! Tests of `teeter talk`, and of dialogues in levels.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{CliTestHarness, LEVEL, assert_contains};

const YARN: &str = "title: Start\n---\nMae: [b]Hi[/b]\n-> Yes\n    <<open gate>>\n    {signal(\"gate\")}\n-> No <<if false>>\n===\n";

#[test]
fn talk_reads_choices_from_arguments_or_stdin() {
    let harness = CliTestHarness::new();
    harness.write_file("a.yarn", format!("\u{feff}{}", YARN.replace('\n', "\r\n")));
    let expected = r#"{"line":"Mae: Hi"}
{"options":[{"text":"Yes","enabled":true},{"text":"No","enabled":false}]}
{"command":"open gate"}
{"line":"True"}
"#;
    assert_eq!(harness.run_command(0, "talk a.yarn --choose 1 --json").stdout, expected);
    harness.write_file("answers", "\n1\r\n");
    let answers = fs::File::open(harness.0.path().join("answers")).unwrap();
    let output =
        harness.create_command("talk a.yarn --node start").stdin(answers).output().unwrap();
    assert_eq!(output.stdout, b"Mae: Hi\n  1. Yes\n  2. No (unavailable)\n<<open gate>>\nTrue\n");
    for (arguments, expected_error) in [
        ("--choose 2", "unavailable"),
        ("--choose 3", "from 1 to 2"),
        ("--seed 1", "needs another choice"),
        ("--node Strat", "did you mean `Start`"),
    ] {
        assert_contains(
            &harness.run_command(2, &format!("talk a.yarn {arguments}")).stderr,
            expected_error,
        );
    }
}

/// The scripts and test plans come from the test suite of Yarn Spinner 2.5.0.
#[test]
fn talk_matches_yarn_spinner_test_plans() {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/cases/yarn");
    let Ok(entries) = fs::read_dir(directory) else {
        return eprintln!("skipped: {directory} does not exist");
    };
    let mut plan_paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    plan_paths.retain(|path| path.extension().is_some_and(|extension| extension == "testplan"));
    assert_eq!(plan_paths.len(), 7);
    let harness = CliTestHarness::new();
    for plan_path in plan_paths {
        let (mut expected, mut options, mut choices) = (Vec::new(), Vec::new(), String::new());
        for (kind, text) in
            fs::read_to_string(&plan_path).unwrap().lines().filter_map(|line| line.split_once(": "))
        {
            match kind {
                "line" | "command" => expected.push(json!({ kind: text })),
                "option" => options.push(json!({
                    "text": text.trim_end_matches(" [disabled]"),
                    "enabled": !text.ends_with(" [disabled]"),
                })),
                "select" => {
                    expected.push(json!({ "options": std::mem::take(&mut options) }));
                    choices += &format!("{text},");
                }
                _ => {}
            }
        }
        harness.write_file("a.yarn", fs::read(plan_path.with_extension("yarn")).unwrap());
        let stdout =
            harness.run_command(0, &format!("talk a.yarn --json --choose={choices}")).stdout;
        let actual: Vec<Value> =
            stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(actual, expected, "{}", plan_path.display());
    }
}

#[test]
fn level_dialogue_is_validated_and_embedded_in_replay() {
    let harness = CliTestHarness::new();
    let tables = "[dialogue]\nfile = 'talk/a.yarn'\n[[character]]\nat = 4\nnode = 'Start'\napproach = 2\n[[gate]]\nat = 7\nopen = 'gate'";
    harness.write_file("level.toml", format!("{LEVEL}{tables}"));
    harness.write_file("talk/a.yarn", YARN.replace("open", "opne"));
    for file in ["level.toml", "talk/a.yarn"] {
        assert_contains(
            &harness.run_command(2, &format!("check {file}")).stderr,
            "talk/a.yarn:5: unknown command `opne`",
        );
    }
    harness.write_file("talk/a.yarn", YARN);
    harness.run_command(0, "solve level.toml --record solved.replay");
    harness.write_file(
        "talk/a.yarn",
        YARN.replace("Mae:", "<<if parcels() > 0>>\n<<jump Start>>\n<<endif>>\n"),
    );
    assert_eq!(harness.run_json(0, "verify solved.replay")["results"][0]["status"], "identical");
    assert_contains(
        &harness.run_command(1, "run level.toml --inputs walk.inputs").stderr,
        "talk/a.yarn:4: this jump",
    );
}

#[test]
fn check_reports_dialogue_warnings_for_a_script_and_for_its_level() {
    let harness = CliTestHarness::new();
    let tables = "[dialogue]\nfile = 'talk/a.yarn'\n[[character]]\nat = 4\nnode = 'Start'";
    harness.write_file("level.toml", format!("{LEVEL}{tables}"));
    harness.write_file("talk/a.yarn", "title: Start\n---\nMy #1\n-> A\n\n-> 字\n===\n");
    for file in ["level.toml", "talk/a.yarn"] {
        let report = harness.run_json(0, &format!("check {file}"));
        let warnings = report["results"][0]["warnings"].as_array().unwrap();
        let expected = [":3: `#` starts a tag", ":6: the blank line", ":6: the dialogue font"];
        assert_eq!(warnings.len(), expected.len(), "{warnings:?}");
        for (warning, expected) in warnings.iter().zip(expected) {
            assert_contains(warning.as_str().unwrap(), &format!("talk/a.yarn{expected}"));
        }
        harness.run_command(1, &format!("check --strict {file}"));
    }
}
