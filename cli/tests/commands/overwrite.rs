//! Tests of the rules for which existing files an output may replace.

use serde_json::json;

use crate::harness::{CliTestHarness, LEVEL, assert_contains};

#[test]
fn input_files_are_never_overwritten() {
    let harness = CliTestHarness::new();
    let replay = harness.read_bytes("runs/walk.replay");
    for arguments in [
        "run level.toml --record level.toml",
        "run first-steps --trace walk.inputs",
        "run level.toml --record same --trace ./same",
        "run level.toml --inputs runs/walk.replay --record runs/../runs/walk.replay",
        "verify runs --junit runs/walk.replay",
        "solve level.toml --record ./level.toml",
        "shrink runs/walk.replay --until finish --record runs/walk.replay",
    ] {
        assert_contains(&harness.run_command(2, arguments).stderr, "will not be overwritten");
    }
    assert!(
        harness.read_text("level.toml") == LEVEL
            && harness.read_bytes("runs/walk.replay") == replay
    );
    assert_contains(
        &harness.run_command(2, "run level.toml --record runs").stderr,
        "runs: cannot be written",
    );
}

#[test]
fn trace_and_junit_outputs_do_not_replace_replay_or_pack() {
    let harness = CliTestHarness::new();
    harness.run_command(0, "pack level.toml");
    harness.write_file("renamed", harness.read_bytes("runs/walk.replay"));
    for name in ["runs/walk.replay", "renamed", "level.pack"] {
        let original_bytes = harness.read_bytes(name);
        harness.run_command(2, &format!("run level.toml --ticks 3 --trace {name}"));
        harness.run_command(2, &format!("verify walk.inputs --level level.toml --junit {name}"));
        assert_eq!(harness.read_bytes(name), original_bytes);
    }
}

/// Each command with an output flag, and the name of the output file.
const OUTPUT_COMMANDS: [(&str, &str); 11] = [
    ("run level.toml --ticks 3 --record", "run.replay"),
    ("run level.toml --ticks 3 --trace", "run.jsonl"),
    ("verify runs --trace", "verify.jsonl"),
    ("verify runs --junit", "verify.xml"),
    ("solve level.toml --record", "solve.replay"),
    ("solve level.toml --record /dev/null --furthest", "furthest.replay"),
    ("shrink runs/walk.replay --until tick>1 --record", "shrink.replay"),
    ("pack level.toml --out", "level.pack"),
    ("bake ball.toml --out", "ball.glb"),
    ("bake ball.toml --out", "ball.stl"),
    ("run level.toml --ticks 3 --trace", "no-extension"),
];

#[test]
#[cfg(unix)]
fn output_replaces_only_same_file_type_unless_forced() {
    let harness = CliTestHarness::new();
    harness.write_file("ball.toml", "[[shape]]\nkind = 'sphere'\nsize = [0.1, 0.1, 0.1]");
    for (command, name) in OUTPUT_COMMANDS {
        let command = format!("{command} {name}");
        for content in
            ["# Notes", "{\"format\":1,\"tick\":0}\n", "<?xml version=\"1.0\"?><project/>"]
        {
            harness.write_file(name, content);
            let output = harness.run_command(2, &command);
            assert_contains(&output.stderr, &format!("{name}: will not be overwritten"));
            assert_contains(&output.stderr, "--force");
            assert!(output.stdout.is_empty() && harness.read_text(name) == content, "{command}");
        }
        harness.run_command(0, &format!("{command} --force"));
        // `--furthest` is not written when the level is solved.
        if !command.contains("--furthest") {
            harness.run_command(0, &command);
            harness.write_file(name, "");
            harness.run_command(0, &command);
            assert!(!harness.read_bytes(name).is_empty(), "{command}");
        }
    }
    harness.run_command(2, "verify runs --junit run.jsonl");
    harness.run_command(2, "run level.toml --record verify.xml");
    assert_contains(
        &harness.run_command(2, "run level.toml --trace new.replay").stderr,
        "is for replays",
    );
}

#[test]
fn files_referenced_by_level_are_protected_even_with_force() {
    const DIALOGUE: &str = "title: Start\n---\nHi\n===\n";
    let harness = CliTestHarness::new();
    harness.write_file("levels/level.toml", format!("{LEVEL}[dialogue]\nfile = 'talk.txt'"));
    harness.write_file("levels/talk.txt", DIALOGUE);
    harness.write_file("test.inputs", "level levels/level.toml\n9 right\nexpect tick > 1");
    for command in [
        "run levels/level.toml --record",
        "run levels/level.toml --trace",
        "solve levels/level.toml --record",
        "solve levels/level.toml --furthest",
        "shrink test.inputs --until tick>1 --record",
        "verify test.inputs --junit",
        "verify runs --level levels/level.toml --trace",
        "verify runs --levels levels --junit",
    ] {
        for path in ["levels/talk.txt", "missing/../levels/level.toml"] {
            let output = harness.run_command(2, &format!("{command} {path} --force"));
            assert_contains(&output.stderr, "is an input of this command");
        }
    }
    assert_eq!(harness.read_text("levels/talk.txt"), DIALOGUE);

    harness.run_command(0, "pack level.toml");
    for command in ["run level.pack --record level.pack --force", "pack level.pack --force"] {
        assert_contains(&harness.run_command(2, command).stderr, "is an input of this command");
    }
}

#[test]
#[cfg(unix)]
fn outputs_are_compared_through_symlinks() {
    let harness = CliTestHarness::new();
    harness.write_file("notes.md", "notes");
    harness.create_symlink("notes.jsonl", "notes.md");
    harness.create_symlink("alias", "runs");
    harness.create_symlink("broken", "missing");
    for (arguments, expected) in [
        ("--trace notes.jsonl", "a different file of 5 bytes"),
        ("--trace broken", "a broken symbolic link"),
        ("--record alias/new --trace runs/new --force", "two outputs"),
        ("--inputs runs/walk.replay --record alias/walk.replay", "is an input"),
    ] {
        assert_contains(
            &harness.run_command(2, &format!("run level.toml {arguments}")).stderr,
            expected,
        );
    }
    assert_eq!(harness.read_text("notes.md"), "notes");
}

#[test]
fn unwritable_output_is_reported_before_search_starts() {
    let harness = CliTestHarness::new();
    for (command, expected) in [
        ("solve first-steps --budget 1000 --record runs", "it is a directory"),
        ("solve first-steps --budget 1000 --record level.toml/a/b", "is not a directory"),
        ("explore level.toml --budget 1000 --out walk.inputs", "is not a directory"),
    ] {
        let output = harness.run_command(2, command);
        assert_contains(&output.stderr, expected);
        assert!(!output.stderr.contains("progress"), "{}", output.stderr);
    }
}

#[test]
fn pack_without_out_overwrites_only_a_pack_of_the_same_level_file() {
    let harness = CliTestHarness::new();
    let get_packed_parcel_count = || harness.run_json(0, "run level.pack")["parcels"].clone();
    harness.write_file("a/level.toml", LEVEL);
    harness.write_file("b/level.toml", LEVEL.replace("parcels = 2", "parcels = 4"));
    harness.run_command(0, "pack a/level.toml");
    harness.write_file("a/level.toml", LEVEL.replace("parcels = 2", "parcels = 3"));
    harness.run_command(0, "pack b/../a/level.toml");
    assert_contains(
        &harness.run_command(2, "pack b/level.toml").stderr,
        "made from the same input",
    );
    assert_eq!(get_packed_parcel_count(), 3);
    harness.run_command(0, "pack b/level.toml --force");
    assert_eq!(get_packed_parcel_count(), 4);
    harness.run_command(0, "pack a/level.toml --out level.pack");
    assert_eq!(get_packed_parcel_count(), 3);

    // Release 0.1.0 stored no `source_id`.
    let old_pack = json!({ "format": 1, "name": "level", "level": LEVEL, "files": {} });
    harness.write_file("level.pack", old_pack.to_string());
    harness.run_command(2, "pack a/level.toml");
    harness.run_command(0, "pack level.toml");
}

#[test]
fn unpack_replaces_an_edited_file_only_with_force() {
    let harness = CliTestHarness::new();
    harness.write_file("out/level.toml", "edited");
    assert_contains(&harness.run_command(2, "unpack runs/walk.replay --out out").stderr, "--force");
    assert_eq!(harness.read_text("out/level.toml"), "edited");
    harness.run_command(0, "unpack runs/walk.replay --out out --force");
    assert_eq!(harness.read_text("out/level.toml"), LEVEL);
}

#[test]
fn output_inside_another_output_is_refused_before_any_write() {
    let harness = CliTestHarness::new();
    for outputs in ["--record out/a.replay --trace out", "--record out --trace out/a.jsonl"] {
        let output = harness.run_command(2, &format!("run level.toml --ticks 2 {outputs}"));
        assert_contains(&output.stderr, "would be inside another");
        assert!(!harness.0.path().join("out").exists());
    }
}

#[test]
fn replay_is_not_written_under_a_script_extension() {
    let harness = CliTestHarness::new();
    let output = harness.run_command(2, "run level.toml --ticks 2 --record new.inputs");
    assert_contains(&output.stderr, "`.inputs` is for input scripts");
    assert!(!harness.0.path().join("new.inputs").exists());
}
