//! Runs the example level through the `updraft` executable, which is the `teeter` CLI with the
//! updraft mechanic registered.

use std::path::Path;
use std::process::Command;

use teeter_core::Action::{Jump, Right};
use teeter_runner::{LevelLoader, Playback, Trial};
use teeter_updraft::build_registry;
use tempfile::TempDir;

fn create_level_directory() -> TempDir {
    let directory = TempDir::new().unwrap();
    std::fs::write(directory.path().join("vent.toml"), include_str!("../updraft.toml")).unwrap();
    directory
}

/// Runs `updraft` in `directory`, asserts that it succeeds, and returns its standard output.
fn run_command(directory: &Path, arguments: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_updraft"));
    let output = command.current_dir(directory).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "`updraft {arguments}` failed: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn level_is_checked_solved_verified_and_sync_tested() {
    let directory = create_level_directory();
    let run = |arguments| run_command(directory.path(), arguments);
    assert_eq!(run("check --strict vent.toml"), "vent.toml: ok\n");
    run("solve vent.toml --record solution.replay");
    run("verify solution.replay");
    run("verify --sync-test solution.replay");
    assert!(run("info solution.replay").contains("finished on tick"));
}

#[test]
fn scripts_packs_and_the_schema_use_the_registry() {
    let directory = create_level_directory();
    let run = |arguments| run_command(directory.path(), arguments);
    run("pack vent.toml --out vent.pack");
    let script = "level vent.pack\n600 right\nexpect lift and eventually things.vent.lifting";
    std::fs::write(directory.path().join("fall.inputs"), script).unwrap();
    run("verify --sync-test fall.inputs");
    let schema: serde_json::Value = serde_json::from_str(&run("schema")).unwrap();
    assert!(schema["properties"]["updraft"]["items"]["properties"]["max_fall_speed"].is_object());
}

#[test]
fn standard_registry_refuses_the_replay_by_mechanic_name() {
    let directory = create_level_directory();
    std::fs::write(directory.path().join("walk.inputs"), "30 right").unwrap();
    run_command(directory.path(), "run vent.toml --inputs walk.inputs --record walk.replay");
    let path = directory.path().join("walk.replay");
    let message = Playback::open(&path, &LevelLoader::standard()).unwrap_err().to_string();
    assert!(message.contains("no mechanic named `updraft`"), "{message}");
    // `Trial::expect` asserts a script condition: a `jump` event occurs, and no `lift` event does.
    Trial::from_replay_with_registry(&path, 30, &build_registry())
        .hold(0.1, &[Right, Jump])
        .expect("jump and never lift");
}

#[test]
fn portal_destination_is_loaded_with_the_registry() {
    let directory = create_level_directory();
    let hub_text =
        "[[track]]\npoints = [[0, 0, 0], [9, 0, 0]]\n[[portal]]\nat = 5\nlevel = 'vent.toml'";
    let load_destination = |loader: LevelLoader| {
        let hub_source =
            loader.parse_text_at_path(directory.path().join("hall.toml"), hub_text.to_owned());
        hub_source.unwrap().load_portal_destination("vent.toml")
    };
    assert!(load_destination(LevelLoader::new(build_registry())).is_ok());
    assert!(load_destination(LevelLoader::standard()).is_err());
}
