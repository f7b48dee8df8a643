//! Builds the workspace's executables, and runs them for tests.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value;

/// The path of each executable, by name. Cargo builds a package's executables only for that
/// package's own tests, so this builds them all. `--tests` selects the same features as `cargo test
/// --workspace`, so nothing is built twice.
static EXECUTABLE_PATHS: LazyLock<BTreeMap<String, PathBuf>> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    // Remove the variables that Cargo set for this test, which would rerun the build scripts that
    // depend on them.
    let is_package_variable =
        |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_package_variable))
    {
        cargo.env_remove(name);
    }
    cargo
        .args(["build", "--quiet", "--workspace", "--bins", "--tests"])
        .arg("--message-format=json-render-diagnostics")
        .args((!cfg!(debug_assertions)).then_some("--release"));
    run_successfully(&mut cargo).lines().filter_map(parse_executable_artifact).collect()
});

/// Returns the target name and path in a Cargo message, if it reports a non-test executable.
fn parse_executable_artifact(line: &str) -> Option<(String, PathBuf)> {
    let message: Value = serde_json::from_str(line).ok()?;
    let (name, path) = (message["target"]["name"].as_str()?, message["executable"].as_str()?);
    (message["profile"]["test"] == false).then(|| (name.into(), path.into()))
}

/// Returns a command that runs the workspace executable `name` with no display.
pub fn create_headless_command(name: &str) -> Command {
    let mut command = Command::new(&EXECUTABLE_PATHS[name]);
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    command
}

/// Runs `command`, asserts that it succeeds, and returns its standard output.
#[track_caller]
pub fn run_successfully(command: &mut Command) -> String {
    let Output { status, stdout, stderr } =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(status.success(), "{command:?}: {status}\n{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}
