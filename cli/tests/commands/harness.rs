//! Test harness that runs the `teeter` binary in a temporary directory.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const LEVEL: &str =
    "[player]\nparcels = 2\n[goal]\nat = 10\n[[track]]\npoints = [[0, 0, 0], [30, 0, 0]]\n";

/// A temporary working directory that contains `level.toml`, `walk.inputs` and the replay
/// `runs/walk.replay`.
pub struct CliTestHarness(pub TempDir);

pub struct CommandOutput {
    pub stdout: String,
    pub stderr: String,
}

impl CliTestHarness {
    pub fn new() -> Self {
        let harness = Self(tempfile::tempdir().unwrap());
        harness.write_file("level.toml", LEVEL);
        harness.write_file("walk.inputs", "20\n600 right\n");
        harness.run_command(0, "run level.toml --inputs walk.inputs --record runs/walk.replay");
        harness
    }

    pub fn write_file(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    #[cfg(unix)]
    pub fn create_symlink(&self, name: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.0.path().join(name)).unwrap();
    }

    pub fn read_bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn read_text(&self, name: &str) -> String {
        String::from_utf8(self.read_bytes(name)).unwrap()
    }

    /// Creates a `teeter` command. `arguments` is split on spaces, with no quoting.
    pub fn create_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_teeter"));
        command.current_dir(self.0.path()).args(arguments.split(' '));
        command
    }

    /// Runs `teeter`, and asserts that it exits with `expected_status`.
    #[track_caller]
    pub fn run_command(&self, expected_status: i32, arguments: &str) -> CommandOutput {
        let output = self.create_command(arguments).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(
            output.status.code(),
            Some(expected_status),
            "teeter {arguments}\n{stdout}{stderr}"
        );
        CommandOutput { stdout, stderr }
    }

    /// Runs `teeter` with `--json`, asserts that it exits with `expected_status`, and parses its
    /// output.
    #[track_caller]
    pub fn run_json(&self, expected_status: i32, arguments: &str) -> Value {
        serde_json::from_str(
            &self.run_command(expected_status, &format!("{arguments} --json")).stdout,
        )
        .unwrap()
    }
}

#[track_caller]
pub fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "{expected:?} is not in:\n{text}");
}
