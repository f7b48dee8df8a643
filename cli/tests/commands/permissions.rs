//! Tests of files that the user may not read or write.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Output};

use crate::harness::{CliTestHarness, assert_contains};

const UNPRIVILEGED_USER_ID: u32 = 65534;

fn set_mode(harness: &CliTestHarness, name: &str, mode: u32) {
    fs::set_permissions(harness.0.path().join(name), Permissions::from_mode(mode)).unwrap();
}

/// Runs `teeter` as a user to whom permissions apply, which excludes root.
fn run_unprivileged(harness: &CliTestHarness, arguments: &str) -> Output {
    let directory = harness.0.path();
    let is_root = directory.metadata().unwrap().uid() == 0;
    // Run a copy, because another user may have no access to the build directory. With `fs::copy`,
    // another test's child process could inherit the open file, and `exec` would give `ETXTBSY`.
    let program = directory.join("teeter");
    assert!(
        Command::new("cp")
            .arg(env!("CARGO_BIN_EXE_teeter"))
            .arg(&program)
            .status()
            .unwrap()
            .success()
    );
    set_mode(harness, ".", 0o777);
    let mut command = Command::new(program);
    if is_root {
        command.uid(UNPRIVILEGED_USER_ID).gid(UNPRIVILEGED_USER_ID);
    }
    command.current_dir(directory).args(arguments.split(' ')).output().unwrap()
}

#[test]
fn verify_fails_on_a_symlink_to_an_inaccessible_directory() {
    let harness = CliTestHarness::new();
    harness.write_file("private/tests/failing.inputs", "level first-steps\n1\nexpect finish");
    harness.create_symlink("runs/linked", "../private/tests");
    set_mode(&harness, "private", 0);
    let output = run_unprivileged(&harness, "verify runs");
    set_mode(&harness, "private", 0o700);
    assert_eq!(output.status.code(), Some(2));
    assert_contains(&String::from_utf8_lossy(&output.stdout), "1 identical");
}

#[test]
fn output_does_not_replace_a_file_that_the_user_cannot_write() {
    let harness = CliTestHarness::new();
    let original = harness.read_bytes("runs/walk.replay");
    set_mode(&harness, "runs", 0o777);
    // Only the group has write permission: the file is not read-only, yet `teeter` cannot write it.
    set_mode(&harness, "runs/walk.replay", 0o464);
    let output = run_unprivileged(&harness, "run level.toml --ticks 1 --record runs/walk.replay");
    assert_eq!(output.status.code(), Some(2));
    assert_contains(&String::from_utf8_lossy(&output.stderr), "Permission denied");
    assert_eq!(harness.read_bytes("runs/walk.replay"), original);
}
