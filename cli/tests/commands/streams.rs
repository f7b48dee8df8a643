//! Tests of closed pipes, full disks and standard output as an output file.

use std::fs;
use std::process::{Command, Stdio};

use crate::harness::{CliTestHarness, LEVEL, assert_contains};

#[test]
fn closed_stdout_pipe_is_not_an_error() {
    let harness = CliTestHarness::new();
    for arguments in ["schema", "inputs runs/walk.replay", "verify runs --json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = harness
            .create_command(arguments)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

/// A file size limit simulates a full disk. Unless SIGXFSZ is ignored, exceeding the limit kills
/// the process during the write.
#[test]
#[cfg(unix)]
fn full_disk_or_kill_during_write_leaves_old_file_intact() {
    let harness = CliTestHarness::new();
    harness.write_file("longer/level.toml", LEVEL.replace("at = 10", "at = 11"));
    harness.write_file("ball.toml", "[[shape]]\nkind = 'sphere'\nsize = [0.1, 0.1, 0.1]");
    for name in ["a.replay", "a.jsonl", "a.pack", "a.stl", "a.xml"] {
        harness.write_file(name, "stored");
    }
    for (arguments, name) in [
        ("run first-steps --record a.replay --force", "a.replay"),
        ("run first-steps --ticks 99 --trace a.jsonl --force", "a.jsonl"),
        ("solve level.toml --record a.replay --force", "a.replay"),
        ("pack first-steps --out a.pack --force", "a.pack"),
        ("bake ball.toml --out a.stl --force", "a.stl"),
        // Repeating `runs` makes the report exceed the size limit.
        ("verify runs runs runs runs runs runs runs runs --junit a.xml --force", "a.xml"),
        ("refresh runs --level longer/level.toml", "runs/walk.replay"),
    ] {
        let (original_bytes, path) = (harness.read_bytes(name), harness.0.path().join(name));
        let count_directory_entries = || path.parent().unwrap().read_dir().unwrap().count();
        let run_with_size_limit = |shell_prefix: &str| {
            let script =
                format!("{shell_prefix} ulimit -c 0; ulimit -f 1; exec \"$0\" {arguments}");
            let mut shell = Command::new("sh");
            shell.current_dir(harness.0.path()).args(["-c", &script, env!("CARGO_BIN_EXE_teeter")]);
            shell.output().unwrap()
        };
        let (entry_count, output) =
            (count_directory_entries(), run_with_size_limit("trap '' XFSZ;"));
        assert_contains(
            &String::from_utf8_lossy(&output.stderr),
            &format!("{name}: cannot be written"),
        );
        assert!(
            output.status.code() == Some(2) && count_directory_entries() == entry_count,
            "{arguments}"
        );
        assert_eq!(run_with_size_limit("").status.code(), None, "{arguments}");
        assert_eq!(harness.read_bytes(name), original_bytes, "{arguments}");
    }
}

#[test]
fn output_files_are_written_despite_closed_pipes() {
    let harness = CliTestHarness::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    harness.write_file("t.inputs", "10 right\nexpect finish");
    for (arguments, status) in [
        ("run level.toml --inputs t.inputs --record t.replay", 1),
        ("verify t.replay --junit t.xml", 0),
    ] {
        let mut command = harness.create_command(arguments);
        command.stdout(writer.try_clone().unwrap()).stderr(writer.try_clone().unwrap());
        assert_eq!(command.status().unwrap().code(), Some(status));
    }
    assert_contains(&harness.read_text("t.xml"), "t.replay");
}

#[test]
#[cfg(unix)]
fn trace_on_redirected_stdout_is_appended_and_escaped() {
    let harness = CliTestHarness::new();
    harness.write_file("log", "existing line\n");
    harness.write_file("level.toml", format!("{LEVEL}[[box]]\nat = 5\nname = 'x\u{202e}'"));
    let log = fs::File::options().append(true).open(harness.0.path().join("log")).unwrap();
    let mut command = harness.create_command("run level.toml --ticks 0 --trace /dev/stdout");
    assert!(command.stdout(log).status().unwrap().success());
    let log = harness.read_text("log");
    let [original_line, trace, result] = Vec::from_iter(log.lines())[..] else { panic!("{log}") };
    assert!(
        original_line == "existing line"
            && trace.contains(r"x\u202e")
            && result.starts_with("tick 0")
    );
}
