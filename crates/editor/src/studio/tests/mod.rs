//! Headless tests of the studio: its model, its files, and its screen with synthetic events.

mod files;
mod screen;
mod scripts;

use std::fs;
use std::path::PathBuf;

use teeter_core::{Action, Input};
use teeter_runner::{LevelLoader, Playback};
use teeter_shell::PlaybackArguments;
use tempfile::TempDir;

use super::session::EditSession;
use crate::document::Document;

const LEVEL: &str = "[[track]]\npoints = [[0, 0, 0], [400, 0, 0]]\n[goal]\nat = 30\n";
const RIGHT: Input = Input::NONE.with(Action::Right);
const JUMP: Input = Input::NONE.with(Action::Jump);

/// A temporary directory that contains `level.toml` and also serves as the user data directory.
struct TestDirectory(TempDir);

impl TestDirectory {
    fn new() -> Self {
        let directory = Self(TempDir::new().unwrap());
        directory.write("level.toml", LEVEL);
        directory
    }

    /// Creates the directory with `run.inputs`, which has a `level` line and then `lines`.
    fn with_script(lines: &str) -> Self {
        let directory = Self::new();
        directory.write("run.inputs", format!("level level.toml\n{lines}"));
        directory
    }

    fn get_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.get_path(name).parent().unwrap()).unwrap();
        fs::write(self.get_path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.get_path(name)).unwrap()
    }

    /// Returns the lines of `run.inputs` after its `level` line.
    fn read_script(&self) -> String {
        self.read("run.inputs").strip_prefix("level level.toml\n").unwrap().to_owned()
    }

    fn get_arguments(&self, name: &str) -> PlaybackArguments {
        PlaybackArguments {
            replay_path: self.get_path(name),
            level: None,
            seed: None,
            loader: LevelLoader::standard(),
        }
    }

    fn open_playback(&self, name: &str) -> Playback {
        self.get_arguments(name).open_playback().unwrap()
    }

    fn open_session(&self, name: &str) -> (EditSession, Document) {
        EditSession::open(self.get_arguments(name), Some(self.0.path())).unwrap()
    }
}
