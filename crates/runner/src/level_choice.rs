//! Selects the level that a replay or an input script is played on.

use std::path::{Path, PathBuf};

use crate::error::quote_text;
use crate::files::{has_extension, is_pipe_or_device};
use crate::level_source::get_level_stem;
use crate::{Error, InputScript, LevelLoader, LevelSource, Playback, Replay, builtin, disk};

/// Selects the level on which a replay or an input script is played.
#[derive(Clone, Debug, Default)]
pub enum LevelChoice {
    /// The level that the replay embeds or that the script names.
    #[default]
    Original,
    /// This build's version of the level, for a replay of a built-in level. Otherwise, the original
    /// level.
    Builtin,
    /// This level, regardless of the original.
    Override(LevelSource),
    /// The level file or pack in this directory that has the same name as the original level.
    Directory(PathBuf),
}

impl LevelChoice {
    /// Reads the replay or input script at `path`, and pairs it with the selected level.
    pub fn open_playback(&self, path: &Path, loader: &LevelLoader) -> Result<Playback, Error> {
        if Replay::is_replay_file(path) {
            let replay = Replay::open(path)?;
            let level = match self {
                Self::Builtin => builtin::find_level(&replay.level_stem)
                    .map(|level| loader.load_builtin(level.name))
                    .transpose()?,
                _ => self.load_override(path, Some(&replay.level_stem), loader)?,
            };
            let source = level.map_or_else(|| replay.load_level(loader), Ok)?;
            Playback::from_replay_on_level(replay, &source)
        } else {
            let script = InputScript::open(path)?;
            let level = self.load_override(path, script.get_level_stem().as_deref(), loader)?;
            let source = level.map_or_else(|| script.load_level(loader), Ok)?;
            Playback::from_script(script, &source)
        }
    }

    /// Loads the level that replaces the level named `stem` for the run at `run_path`. Returns
    /// `None` if the original level is used.
    fn load_override(
        &self,
        run_path: &Path,
        stem: Option<&str>,
        loader: &LevelLoader,
    ) -> Result<Option<LevelSource>, Error> {
        match (self, stem) {
            (Self::Override(level), _) => Ok(Some(level.clone())),
            (Self::Directory(directory), Some(stem)) => {
                let level_path = find_level_file(directory, stem)
                    .map_err(|cause| Error::in_file(run_path.display(), cause))?;
                let name = level_path.file_name().unwrap_or_default().to_string_lossy();
                // The level name stored in a pack may differ from the pack's file name, so keep
                // `stem`.
                Ok(Some(loader.load_from(directory, &name)?.with_stem(stem)))
            }
            _ => Ok(None),
        }
    }

    /// Returns the level files and included scripts that are read to play the run at `path`. The
    /// list may be incomplete if `path` is a pipe or the run fails to load.
    pub fn list_input_files(&self, path: &Path, loader: &LevelLoader) -> Vec<PathBuf> {
        let is_replay = Replay::is_replay_file(path);
        let mut paths = match self {
            Self::Override(level) => level.iter_paths().collect(),
            // Reading a pipe here would consume its content.
            _ if is_pipe_or_device(path) => Vec::new(),
            Self::Original | Self::Builtin if is_replay => Vec::new(),
            _ => self
                .open_playback(path, loader)
                .map(|playback| playback.list_watched_files())
                .unwrap_or_default(),
        };
        if !is_replay {
            paths.extend(InputScript::list_referenced_files(path));
        }
        paths
    }
}

/// Returns the unique file in `directory` for the level named `stem`. A `.toml` file takes
/// precedence over a pack, and an exact name over one that matches only after sanitizing it and
/// ignoring case.
fn find_level_file(directory: &Path, stem: &str) -> Result<PathBuf, String> {
    let rank_file = |path: PathBuf| {
        let format_rank =
            ["toml", "pack"].iter().position(|extension| has_extension(&path, extension))?;
        let is_match = get_level_stem(&path).to_lowercase() == stem.to_lowercase();
        let rank = (format_rank, path.file_stem()? != stem);
        (is_match && !path.is_dir() && !is_pipe_or_device(&path)).then_some((rank, path))
    };
    let mut matches =
        Vec::from_iter(disk::list_directory(directory).into_iter().filter_map(rank_file));
    matches.sort();
    match &matches[..] {
        [] => Err(format!(
            "its level is {}, but {} has neither {stem}.toml nor {stem}.pack; add the level to \
             that directory, or run this file without --levels",
            quote_text(stem),
            directory.display()
        )),
        [(first_rank, first_path), (second_rank, second_path), ..] if first_rank == second_rank => {
            Err(format!(
                "its level {} matches both {} and {}; rename one of them, or use --level",
                quote_text(stem),
                first_path.display(),
                second_path.display()
            ))
        }
        [(_, path), ..] => Ok(path.clone()),
    }
}
