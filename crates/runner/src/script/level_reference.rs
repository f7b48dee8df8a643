//! Chooses the `level` line for a script that is generated from a replay, so that the script and
//! the replay use an identical level.

use std::path::{Path, PathBuf};

use crate::condition::{Token, Tokenizer};
use crate::files::{has_extension, is_pipe_or_device};
use crate::level_source::get_level_stem;
use crate::{LevelLoader, Pack, Replay, builtin, disk, is_unprintable};

/// A script's reference to the level that is embedded in a replay.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LevelReference {
    /// The name of a built-in level, or a path relative to the script.
    pub path_or_name: String,
    /// Whether `path_or_name` already loads a level that is identical to the replay's.
    pub is_available: bool,
    /// Instructions for extracting the level file from the replay. `None` for a built-in level.
    pub instructions: Option<String>,
}

impl LevelReference {
    /// Finds the level of `replay` for a script that will be saved in `script_directory`. A
    /// candidate matches only if its text and all its referenced files equal the replay's.
    pub fn find(replay: &Replay, script_directory: &Path, loader: &LevelLoader) -> Self {
        let stem = &replay.level_stem;
        let is_identical = |path_or_name: &str| {
            loader.load_from(script_directory, path_or_name).is_ok_and(|source| {
                source.text() == replay.level_text && *source.level().files() == replay.level_files
            })
        };
        if !script_directory.join(stem).is_file() && is_identical(stem) {
            return Self { path_or_name: stem.clone(), is_available: true, instructions: None };
        }

        // Choose a directory to unpack into. One that already exists with other content is skipped,
        // because the script would test the wrong level.
        let level_file = Pack::from_replay(replay).get_level_file_name();
        let (unpack_directory, unpacked_path) = std::iter::once(stem.clone())
            .chain((2..).map(|index| format!("{stem}-{index}")))
            .map(|directory| (directory.clone(), format!("{directory}/{level_file}")))
            .find(|(directory, path_or_name)| {
                script_directory.join(directory).symlink_metadata().is_err()
                    || is_identical(path_or_name)
            })
            .expect("the sequence of names is unbounded");
        let existing_path = list_candidates(replay, script_directory)
            .chain([unpacked_path.clone()])
            .find(|path_or_name| {
                quote_path_or_name(path_or_name).is_some() && is_identical(path_or_name)
            });

        let command = format!(
            "`teeter unpack {} --out {unpack_directory}`",
            quote_shell_argument(&replay.origin)
        );
        let instructions = if existing_path.is_some() {
            format!(
                "the level's path is relative to the script; if that file is missing or edited, \
                 run {command} and use `level {unpacked_path}`"
            )
        } else {
            let builtin_note = builtin::find_level(stem).map(|level| {
                format!("; the shipped level `{}` differs from the replay's", level.name)
            });
            format!(
                "the script needs {unpacked_path}, which does not exist yet; to extract it from \
                 the replay, run {command} and save the script beside that directory{}",
                builtin_note.unwrap_or_default()
            )
        };
        Self {
            is_available: existing_path.is_some(),
            path_or_name: existing_path.unwrap_or(unpacked_path),
            instructions: Some(instructions),
        }
    }

    /// Formats the script's `level` line.
    pub(super) fn format_line(&self) -> String {
        format!(
            "level {}",
            quote_path_or_name(&self.path_or_name).as_ref().unwrap_or(&self.path_or_name)
        )
    }
}

/// Lists the files in the script's or the replay's directory that may contain the replay's level,
/// relative to the script.
fn list_candidates(replay: &Replay, script_directory: &Path) -> impl Iterator<Item = String> {
    let replay_directory = Path::new(&replay.origin).parent().unwrap_or(Path::new(""));
    [Path::new(""), replay_directory].into_iter().flat_map(move |directory| {
        let is_candidate = |path: &PathBuf| match path {
            _ if is_pipe_or_device(path) => false,
            _ if has_extension(path, "pack") => {
                Pack::open(path).is_ok_and(|pack| pack.level == replay.level_text)
            }
            _ => has_extension(path, "toml") && get_level_stem(path) == replay.level_stem,
        };
        let mut paths = disk::list_directory(&script_directory.join(directory).join("."));
        paths.retain(is_candidate);
        paths.sort_by_key(|path| (has_extension(path, "pack"), path.clone()));
        paths.into_iter().filter_map(move |path| {
            let path_or_name = directory.join(path.file_name()?);
            Some(path_or_name.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
        })
    })
}

/// Quotes `path_or_name` as a single script token. Returns `None` if no token can express it.
pub(super) fn quote_path_or_name(path_or_name: &str) -> Option<String> {
    let is_single_token = |text: &String| {
        let tokens = Vec::from_iter(Tokenizer::new(text));
        matches!(tokens[..], [Token::Unquoted(token_text) | Token::Quoted(token_text)] if token_text == path_or_name)
    };
    [path_or_name.to_owned(), format!("\"{path_or_name}\""), format!("'{path_or_name}'")]
        .into_iter()
        .find(is_single_token)
        .filter(|_| !path_or_name.contains(is_unprintable) && !path_or_name.contains('\\'))
}

fn quote_shell_argument(argument: &str) -> String {
    let is_literal = |character: char| character.is_alphanumeric() || "-_./".contains(character);
    if argument.chars().all(is_literal) {
        argument.to_owned()
    } else {
        format!("'{}'", argument.replace('\'', r"'\''"))
    }
}
