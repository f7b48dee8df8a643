//! A parsed level with its source text and origin, and the loader that parses levels.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use teeter_core::{Diagnostic, Files, Level, Registry};

use crate::error::look_up_name;
use crate::{Error, builtin, escape_unprintable, files};

/// A validated level and the TOML that it was parsed from. Clones share the level and the text.
#[derive(Clone, Debug)]
pub struct LevelSource {
    level: Level,
    text: Arc<str>,
    origin: String,
    stem: String,
    path: Option<PathBuf>,
    /// The path of the pack that the level was read from, if any.
    pack_path: Option<PathBuf>,
}

/// Loads levels with the mechanics of one [`Registry`]. Every level that a program reads, from a
/// file, a pack, a replay or a portal, goes through its loader. Clones share the registry.
#[derive(Clone)]
pub struct LevelLoader {
    registry: Registry,
}

impl LevelLoader {
    /// Creates a loader that accepts the mechanics of `registry`.
    pub fn new(registry: Registry) -> Self {
        Self { registry }
    }

    /// Creates a loader for [`Registry::standard`].
    pub fn standard() -> Self {
        Self::new(Registry::standard())
    }

    /// Returns the registry that levels are loaded with.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Loads the built-in level `name`, without consulting the file system.
    pub fn load_builtin(&self, name: &str) -> Result<LevelSource, Error> {
        let candidates = builtin::LEVELS.iter().map(|level| (level.name, level));
        let level = look_up_name("level", name, candidates).map_err(Error::new)?;
        let load_file = |path: &str| {
            builtin::get_asset_text(path).map(str::to_owned).ok_or_else(describe_missing_file)
        };
        self.create_source(level.name, None, level.text.to_owned(), load_file)
    }

    /// Parses `text` as if it were saved at `path`. Referenced files are read from the directory of
    /// `path`.
    pub fn parse_text_at_path(&self, path: PathBuf, text: String) -> Result<LevelSource, Error> {
        self.parse_text_with_unsaved_files(path, text, Files::new())
    }

    /// Like [`Self::parse_text_at_path`], but a file in `unsaved_files` is not read from disk.
    pub fn parse_text_with_unsaved_files(
        &self,
        path: PathBuf,
        text: String,
        unsaved_files: Files,
    ) -> Result<LevelSource, Error> {
        let read_file = files::make_relative_loader(&path);
        self.create_source(&path.display().to_string(), Some(path), text, move |name| {
            unsaved_files.get(name).cloned().map_or_else(|| read_file(name), Ok)
        })
    }

    /// Parses the `text` of a level that references no files. `origin` is its file name in
    /// messages.
    pub fn parse_text(&self, origin: &str, text: String) -> Result<LevelSource, Error> {
        self.parse_text_with_files(origin, text, Files::new())
    }

    /// Like [`Self::parse_text`], but reads referenced files from `files`.
    pub fn parse_text_with_files(
        &self,
        origin: &str,
        text: String,
        files: Files,
    ) -> Result<LevelSource, Error> {
        self.create_source(origin, None, text, move |path| {
            files.get(path).cloned().ok_or_else(describe_missing_file)
        })
    }

    fn create_source(
        &self,
        origin: &str,
        path: Option<PathBuf>,
        text: String,
        load_file: impl Fn(&str) -> Result<String, String> + 'static,
    ) -> Result<LevelSource, Error> {
        let level =
            Level::parse_with_registry(&text, &self.registry, load_file).map_err(|error| {
                error
                    .0
                    .iter()
                    .map(|diagnostic| make_located_error(origin, path.as_deref(), diagnostic))
                    .collect::<Error>()
            })?;
        let stem = get_level_stem(Path::new(origin));
        Ok(LevelSource {
            level,
            text: text.into(),
            origin: escape_unprintable(origin),
            stem,
            path,
            pack_path: None,
        })
    }
}

impl LevelSource {
    /// Returns whether both levels have identical text and identical referenced files.
    pub fn has_same_content(&self, other: &Self) -> bool {
        self.text == other.text && self.level.files() == other.level.files()
    }

    /// Returns the paths that the level was read from: its pack, or its file and referenced files.
    /// There are none for a built-in level or one embedded in a replay.
    pub fn iter_paths(&self) -> impl Iterator<Item = PathBuf> {
        let level_paths = self.path.iter().flat_map(|path| {
            let file_names = self.level.files().keys();
            let referenced_paths = file_names.filter_map(|name| {
                files::resolve_within_directory(files::get_parent_directory(path), name)
            });
            [path.clone()].into_iter().chain(referenced_paths)
        });
        level_paths.chain(self.pack_path.clone())
    }

    /// Returns the index in [`builtin::LEVELS`] of the level with exactly this text and these
    /// files.
    pub fn find_builtin_index(&self) -> Option<usize> {
        let mut files = self.level.files().iter();
        let index = builtin::LEVELS.iter().position(|level| level.text == self.text());
        index.filter(|_| files.all(|(path, text)| builtin::get_asset_text(path) == Some(text)))
    }

    pub(crate) fn with_path(self, path: PathBuf) -> Self {
        Self { path: Some(path), ..self }
    }

    pub(crate) fn with_pack_path(self, path: PathBuf) -> Self {
        Self { pack_path: Some(path), ..self }
    }

    pub(crate) fn with_stem(self, stem: &str) -> Self {
        Self { stem: sanitize_stem(stem), ..self }
    }

    /// Returns the validated level.
    pub fn level(&self) -> &Level {
        &self.level
    }

    /// Returns the level's TOML.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Returns the path or name that identifies the level in messages.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// Returns a short name that is safe in a file name. For a built-in level, it is
    /// [`builtin::BuiltinLevel::name`].
    pub fn stem(&self) -> &str {
        &self.stem
    }

    /// Returns the level file's path, or `None` if the level is built in or embedded in a replay or
    /// pack.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Returns [`Level::warnings`], each formatted as `file:line: cause`.
    pub fn format_warnings(&self) -> Vec<String> {
        self.format_diagnostics(self.level.warnings())
    }

    /// Formats each of `diagnostics` as `file:line: cause`.
    pub fn format_diagnostics(&self, diagnostics: &[Diagnostic]) -> Vec<String> {
        diagnostics
            .iter()
            .map(|diagnostic| make_located_error(&self.origin, self.path(), diagnostic).to_string())
            .collect()
    }
}

fn describe_missing_file() -> String {
    "there is no such file".to_owned()
}

/// Converts `diagnostic` to an error located in the level, or in the referenced file that it names.
fn make_located_error(origin: &str, path: Option<&Path>, diagnostic: &Diagnostic) -> Error {
    let file = match (&diagnostic.file, path) {
        (None, _) => origin.to_owned(),
        (Some(file), Some(path)) => path.with_file_name(file).display().to_string(),
        (Some(file), None) => format!("{origin}: {file}"),
    };
    Error::at_line(file, diagnostic.line, &diagnostic.message)
}

/// Returns the [`LevelSource::stem`] of a level file at `path`.
pub(crate) fn get_level_stem(path: &Path) -> String {
    sanitize_stem(&path.file_stem().unwrap_or_default().to_string_lossy())
}

/// Reduces `name` to letters, digits, `_` and `-`. An untrusted replay supplies its level's name,
/// so this prevents path traversal.
pub(crate) fn sanitize_stem(name: &str) -> String {
    const MAX_STEM_CHARS: usize = 48;
    let sanitize_char = |character: char| {
        if character.is_alphanumeric() || character == '_' { character } else { '-' }
    };
    let stem: String = name.chars().take(MAX_STEM_CHARS).map(sanitize_char).collect();
    let stem = stem.trim_matches('-');
    if stem.is_empty() { "level" } else { stem }.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sanitized_stem_has_no_path_separators() {
        assert_eq!(sanitize_stem("../../etc/pass wd"), "etc-pass-wd");
        assert_eq!(sanitize_stem("\u{1b}\\.."), "level");
        assert_eq!(sanitize_stem("café_2"), "café_2");
    }

    #[test]
    fn misspelled_builtin_level_error_suggests_closest_name() {
        let error = LevelLoader::standard().load("frist-steps").unwrap_err();
        assert_eq!(error.to_string(), "unknown level `frist-steps`; did you mean `first-steps`?");
    }

    #[test]
    fn lint_warns_about_portal_to_missing_level() {
        let text =
            "[[track]]\npoints = [[0,0,0], [9,0,0]]\n[[portal]]\nat = 5\nlevel = 'frist-steps'";
        let warnings =
            LevelLoader::standard().parse_text("hall.toml", text.to_owned()).unwrap().lint_level();
        assert!(
            matches!(&warnings[..], [warning] if warning.starts_with("hall.toml:3: ") && warning.contains("`first-steps`")),
            "{warnings:?}"
        );
    }

    #[test]
    fn loading_replay_as_level_suggests_verify_command() {
        let error = LevelLoader::standard().load("run.REPLAY").err().unwrap();
        assert!(error.to_string().contains("teeter verify"));
    }

    #[test]
    #[cfg(unix)]
    fn referenced_files_and_portals_cannot_follow_symlinks_out_of_level_directory() {
        const TRACK: &str = "[[track]]\npoints = [[0,0,0], [9,0,0]]\n";
        let root = tempfile::tempdir().unwrap();
        let write_file = |name: &str, text: &str| {
            files::write_atomically(&root.path().join(name), text.as_bytes()).unwrap();
        };
        for (directory, is_allowed) in [("private", false), ("level/inner", true)] {
            write_file(&format!("{directory}/a.toml"), TRACK);
            write_file(&format!("{directory}/a.yarn"), "title: Start\n---\nHi\n===\n");
            let create_symlink = |target: &str, name: String| {
                let [target, path] = [format!("{directory}/{target}"), format!("level/{name}")]
                    .map(|relative_path| root.path().join(relative_path));
                files::create_parent_directory(&path).unwrap();
                std::os::unix::fs::symlink(target, path).map(|()| name).unwrap()
            };
            let load_level = |tables: &str| {
                LevelLoader::standard().parse_text_at_path(
                    root.path().join("level/hall.toml"),
                    format!("{TRACK}{tables}"),
                )
            };
            let dialogue_table = format!(
                "[dialogue]\nfile = '{}/a.yarn'",
                create_symlink("", format!("{is_allowed}"))
            );
            let portal_destination = create_symlink("a.toml", format!("{is_allowed}.toml"));
            for result in [
                load_level(&dialogue_table),
                load_level("").unwrap().load_portal_destination(&portal_destination),
            ] {
                let rejection =
                    result.err().map(|error| error.to_string().ends_with("the level's directory"));
                assert_eq!(rejection, (!is_allowed).then_some(true));
            }
        }
    }
}
