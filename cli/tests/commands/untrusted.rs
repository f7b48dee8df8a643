//! Tests of how commands handle untrusted files.

use std::process::Command;

use serde_json::json;

use crate::harness::{CliTestHarness, LEVEL, assert_contains};

#[test]
#[cfg(unix)]
fn control_characters_in_files_and_file_names_are_escaped() {
    const CONTROL_CHARACTERS: &str = "\u{1b}]0;a\u{7}\u{9b}2J\u{202e}";
    let harness = CliTestHarness::new();
    let level = format!(
        "name = 'a\u{202e}'\n{LEVEL}name = 'b\u{202e}'\n[[box]]\nat = 20\nname = 'c\u{202e}'"
    );
    harness.write_file(&format!("{CONTROL_CHARACTERS}.toml"), &level);
    harness.write_file("key.toml", format!("{} = 1\n{LEVEL}", json!(CONTROL_CHARACTERS)));
    harness.write_file("a.yarn", "title: Start\n---\nHi \u{202e}\n===");
    harness.write_file("a.inputs", format!("level {CONTROL_CHARACTERS}\n"));
    harness.write_file("a.jsonl", json!({ "tick": CONTROL_CHARACTERS }).to_string());
    harness.write_file(
        "a.pack",
        json!({ "format": 1, "name": CONTROL_CHARACTERS, "level": CONTROL_CHARACTERS, "files": { CONTROL_CHARACTERS: "" } }).to_string(),
    );
    // In each command, `@` stands for `CONTROL_CHARACTERS`.
    for arguments in [
        "run @.toml --record @.replay",
        "check @.toml key.toml a.pack",
        "info @.replay",
        "verify .",
        "diff @.replay runs/walk.replay",
        "diff a.jsonl a.jsonl",
        "refresh @.replay",
        "unpack a.pack",
        "unpack @.replay --out @",
        "pack @.toml --out @.pack",
        "talk a.yarn",
        "bake @.toml",
        // An unexpected extra argument, as from a shell wildcard, is echoed in clap's error.
        "info runs/walk.replay @.replay",
    ] {
        for format_flag in ["", " --json"] {
            // Without a terminal, clap strips escape sequences, which would hide a failure.
            // `CLICOLOR_FORCE` disables the stripping.
            let mut command =
                harness.create_command(&(arguments.replace('@', CONTROL_CHARACTERS) + format_flag));
            let output = command.env("CLICOLOR_FORCE", "1").output().unwrap();
            let output_text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            let is_safe = !output_text.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']);
            assert!(
                is_safe && !output_text.is_empty(),
                "{arguments}{format_flag}: {output_text:?}"
            );
        }
    }
}

#[test]
#[cfg(unix)]
fn named_pipe_among_input_files_does_not_block() {
    let harness = CliTestHarness::new();
    let mkfifo_status = Command::new("mkfifo")
        .current_dir(harness.0.path())
        .args(["runs/a.replay", "next"])
        .status();
    assert!(mkfifo_status.unwrap().success());
    harness.run_command(0, "verify runs");
    harness.write_file("hall.toml", format!("{LEVEL}[[portal]]\nat = 5\nlevel = 'next'"));
    assert_contains(
        &harness.run_command(0, "check hall.toml").stderr,
        "not a file within the level's directory",
    );
}
