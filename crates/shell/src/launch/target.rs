//! The launch target: the screen that the arguments select, with its files loaded.

use std::path::{Path, PathBuf};

use teeter_core::{LevelMetadata, Tick};
use teeter_runner::{
    Error, LevelLoader, LevelSource, Playback, Replay, builtin, escape_unprintable, print_to_stderr,
};

use super::arguments::Arguments;
use crate::hot_reload::PlaybackArguments;
use crate::screens::{PlayScreen, ReplayViewer, TitleScreen};
use crate::services::{Screen, Services};

pub(super) enum LaunchTarget {
    Title,
    /// The file to open in the editor. With `None`, the editor shows its file picker.
    Editor(Option<String>),
    Level(LevelSource),
    Replay(Playback, PlaybackArguments),
    /// The run to edit in the studio, and the tick to start at.
    Studio(Playback, PlaybackArguments, Tick),
    /// The level to play, the ghost's display name, and the replay that the ghost follows.
    Race(LevelSource, String, Box<Replay>),
}

impl LaunchTarget {
    pub fn from_arguments(arguments: &Arguments, loader: &LevelLoader) -> Result<Self, Error> {
        let Arguments { level, seed, replay, race, edit, .. } = arguments;
        match (race, replay, level) {
            (_, None, _) if *edit => Ok(Self::Editor(level.clone())),
            (Some(ghost_replay_path), ..) => {
                Self::load_race(ghost_replay_path, level.as_deref(), loader)
            }
            (_, Some(replay_path), _) => {
                let playback_arguments = PlaybackArguments {
                    replay_path: replay_path.clone(),
                    level: level.clone(),
                    seed: *seed,
                    loader: loader.clone(),
                };
                let playback = playback_arguments.open_playback()?;
                Ok(if *edit {
                    Self::Studio(playback, playback_arguments, arguments.shot.unwrap_or(0))
                } else {
                    Self::Replay(playback, playback_arguments)
                })
            }
            (.., Some(level)) => loader
                .load(level)
                .inspect(|level| level.format_warnings().into_iter().for_each(print_to_stderr))
                .map(Self::Level),
            (None, None, None) => Ok(Self::Title),
        }
    }

    /// Returns the input files that a screenshot or clip of this target reads.
    pub fn list_input_files(&self) -> Vec<PathBuf> {
        match self {
            Self::Title => Vec::new(),
            Self::Editor(file) => file.iter().map(PathBuf::from).collect(),
            Self::Level(source) | Self::Race(source, ..) => source.iter_paths().collect(),
            Self::Replay(playback, playback_arguments)
            | Self::Studio(playback, playback_arguments, _) => playback
                .list_watched_files()
                .into_iter()
                .chain([playback_arguments.replay_path.clone()])
                .collect(),
        }
    }

    pub fn into_screen(self, services: &mut Services) -> Result<Box<dyn Screen>, Error> {
        let missing_editor_error =
            Error::new("this build has no editor, so --edit is not available");
        Ok(match self {
            Self::Editor(file) => {
                services.editor.ok_or(missing_editor_error)?(file.as_deref(), services)?
            }
            Self::Studio(_, playback_arguments, tick) => {
                services.studio.ok_or(missing_editor_error)?(playback_arguments, tick, services)?
            }
            Self::Title => Box::new(TitleScreen::new(services)),
            Self::Level(source) => Box::new(PlayScreen::start_level(source, services)),
            Self::Race(source, name, replay) => {
                Box::new(PlayScreen::start_race(source, &name, *replay, services))
            }
            Self::Replay(playback, playback_arguments) => {
                Box::new(ReplayViewer::new(playback, playback_arguments, services))
            }
        })
    }

    /// Loads a race against the replay at `path`. Unless `level` is given, a replay of a built-in
    /// level is raced on that level's current version, so that the result counts toward progress.
    fn load_race(path: &Path, level: Option<&str>, loader: &LevelLoader) -> Result<Self, Error> {
        let replay = Replay::open(path)?;
        // The level embedded in the replay is custom unless a built-in level has the same file
        // stem and the same `name` key.
        let load_custom_level = || {
            replay.load_level(loader).ok().filter(|embedded_source| {
                builtin::find_level(embedded_source.stem()).is_none_or(|level| {
                    LevelMetadata::from_toml(level.text)
                        .and_then(|metadata| metadata.name)
                        .as_deref()
                        != embedded_source.level().name()
                })
            })
        };
        let source = match level {
            Some(level) => loader.load(level)?,
            None => load_custom_level().map_or_else(
                || loader.load_builtin(&replay.level_stem).or_else(|_| replay.load_level(loader)),
                Ok,
            )?,
        };
        if source.stem() != replay.level_stem {
            print_to_stderr(format_args!(
                "warning: the --race replay was recorded on level `{}`, but the race is on `{}`",
                replay.level_stem,
                source.stem()
            ));
        }
        Ok(Self::Race(
            source,
            escape_unprintable(path.file_stem().unwrap_or_default().to_string_lossy()),
            replay.into(),
        ))
    }
}
