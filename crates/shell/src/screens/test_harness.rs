//! Test helpers that drive the game as a frontend does, without a window or audio.

use std::path::PathBuf;

use teeter_render::{StubRenderer, Style};
use teeter_runner::LevelLoader;
use tempfile::TempDir;

use crate::app::App;
use crate::input::{Key, WindowEvent};
use crate::services::{Screen, Services};
use crate::storage::recording::UserDirectories;

/// Creates services and apps whose user files are in one temporary directory.
pub(crate) struct ScreenTestHarness {
    pub directory: TempDir,
}

impl ScreenTestHarness {
    pub fn new() -> Self {
        Self { directory: TempDir::new().unwrap() }
    }

    pub fn create_services(&self, style: Style) -> Services {
        Services::new(
            style,
            None,
            UserDirectories::from_root(self.directory.path()),
            LevelLoader::standard(),
        )
    }

    pub fn create_app<S: Screen + 'static>(
        &self,
        style: Style,
        create_screen: impl FnOnce(&mut Services) -> S,
    ) -> App {
        let mut services = self.create_services(style);
        App::without_audio(Box::new(create_screen(&mut services)), services)
    }

    /// Returns the files in `subdirectory`, sorted by name, which puts one level's replays in order
    /// of creation.
    pub fn list_files(&self, subdirectory: &str) -> Vec<PathBuf> {
        let mut files: Vec<_> = self
            .directory
            .path()
            .join(subdirectory)
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect();
        files.sort();
        files
    }
}

impl App {
    /// Runs `frame_count` frames of `frame_seconds` each. Returns `false` if the game has quit.
    pub(crate) fn run_frames(&mut self, frame_count: u32, frame_seconds: f64) -> bool {
        (0..frame_count)
            .all(|_| self.run_frame(frame_seconds, [1280, 720], &mut StubRenderer).is_some())
    }

    /// Presses and releases `key` without advancing time. Returns `false` if the game has quit.
    pub(crate) fn tap_key(&mut self, key: Key) -> bool {
        [true, false]
            .into_iter()
            .for_each(|is_down| self.handle_event(WindowEvent::Key(key, is_down)));
        self.run_frames(2, 0.0)
    }
}
