//! Level packs: a level and every file that it references, bundled in one JSON file for sharing.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use teeter_core::{Files, MAX_FILES, MAX_LEVEL_BYTES, normalize_path};

use crate::error::quote_text;
use crate::level_source::sanitize_stem;
use crate::{Error, LevelLoader, LevelSource, OutputGuard, OutputKind, Replay, disk, files, json};

/// The newest pack format that this build reads, and the one that it writes.
pub const PACK_FORMAT: u32 = 1;

/// A level and its referenced files. It is stored as a JSON object with `format` and these fields.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pack {
    /// The stem of the level's file.
    pub name: String,
    /// The level's TOML.
    pub level: String,
    /// The text of each referenced file, by relative path.
    #[serde(deserialize_with = "deserialize_limited_files")]
    pub files: Files,
    /// A hash of the level's path, which distinguishes packs of levels that have the same name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    source_id: Option<u32>,
}

/// Deserializes the file map, and fails as soon as it exceeds [`MAX_FILES`]. A pack within the size
/// limit could otherwise exhaust memory with millions of empty files.
fn deserialize_limited_files<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Files, D::Error> {
    struct LimitedFilesVisitor;
    impl<'de> Visitor<'de> for LimitedFilesVisitor {
        type Value = Files;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("an object that maps file paths to their text")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Files, A::Error> {
            let mut files = Files::new();
            while let Some((path, text)) = entries.next_entry()? {
                files.insert(path, text);
                if files.len() > MAX_FILES {
                    return Err(de::Error::custom(format!(
                        "the pack contains more than {MAX_FILES} files"
                    )));
                }
            }
            Ok(files)
        }
    }
    deserializer.deserialize_map(LimitedFilesVisitor)
}

impl Pack {
    /// Creates a pack of `source`, without the source id that [`Self::with_source_id`] adds.
    pub fn from_source(source: &LevelSource) -> Self {
        Self {
            name: source.stem().to_owned(),
            level: source.text().to_owned(),
            files: source.level().files().clone(),
            source_id: None,
        }
    }

    pub(crate) fn from_replay(replay: &Replay) -> Self {
        Self {
            name: replay.level_stem.clone(),
            level: replay.level_text.clone(),
            files: replay.level_files.clone(),
            source_id: None,
        }
    }

    /// Like [`Self::from_source`], but also sets the source id, which is a hash of the level's
    /// path, for a pack to be saved at `pack_path`.
    ///
    /// The level's path is made relative to the pack where possible, so that the id survives moving
    /// a project. It is hashed, so that a shared pack reveals no directory names.
    pub fn with_source_id(source: &LevelSource, pack_path: &Path) -> Self {
        let directory = files::resolve_path(files::get_parent_directory(pack_path));
        let identity = match source.iter_paths().next().map(|path| files::resolve_path(&path)) {
            Some(path) => {
                let relative_path = path.strip_prefix(directory).unwrap_or(&path);
                format!("file:{}", relative_path.display()).replace('\\', "/")
            }
            // Existing packs store a hash of this string, so changing the `shipped:` prefix would
            // change the source id of built-in levels.
            None => format!("shipped:{}", source.stem()),
        };
        Self { source_id: Some(crc32fast::hash(identity.as_bytes())), ..Self::from_source(source) }
    }

    /// Returns whether the pack at `path` was made from the same level file as this pack, or has
    /// the same content.
    pub fn supersedes_file(&self, path: &Path) -> bool {
        Self::open(path).is_ok_and(|existing| {
            self.source_id.is_some() && existing.source_id == self.source_id
                || existing.level == self.level && existing.files == self.files
        })
    }

    /// Reads a pack, or the level embedded in a replay. The level is not validated, so that an
    /// invalid one can be unpacked and fixed.
    pub fn open(path: &Path) -> Result<Self, Error> {
        if Replay::is_replay_file(path) {
            return Ok(Self::from_replay(&Replay::open(path)?));
        }
        let pack: Self = json::read_versioned(path, PACK_FORMAT)?;
        Ok(Self { name: sanitize_stem(&pack.name), ..pack })
    }

    /// Parses and validates the level. `origin` is the pack's name in messages.
    pub fn into_level_source(
        self,
        origin: &str,
        loader: &LevelLoader,
    ) -> Result<LevelSource, Error> {
        Ok(loader
            .parse_text_with_files(&format!("{origin} (embedded level)"), self.level, self.files)?
            .with_stem(&self.name))
    }

    /// Writes the pack to `path` atomically.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        json::write_versioned(path, PACK_FORMAT, self)
    }

    /// Returns the bytes that [`Self::save`] would write to `path`.
    pub fn encode(&self, path: &Path) -> Result<Vec<u8>, Error> {
        json::encode_versioned(path, PACK_FORMAT, self)
    }

    /// Returns the level's file name: `<name>.toml`, or `level-N.toml` if that collides with a
    /// referenced file or is a reserved device name on Windows.
    pub(crate) fn get_level_file_name(&self) -> String {
        let fallback_names = (1..).map(|number| format!("level-{number}.toml"));
        let is_available = |name: &String| {
            normalize_path(name).is_some()
                && !self.files.keys().any(|file_name| paths_collide(name, file_name))
        };
        [format!("{}.toml", self.name)]
            .into_iter()
            .chain(fallback_names)
            .find(is_available)
            .expect("the sequence of fallback names is unbounded")
    }

    /// Returns the subdirectory of `parent` named after the level. The pack's author controls that
    /// name, so this rejects a symbolic link, or a non-empty directory that lacks the level's file.
    pub fn get_default_directory(&self, parent: &Path) -> Result<PathBuf, Error> {
        let directory = parent.join(&self.name);
        let has_entries = directory.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        if directory.is_symlink()
            || has_entries && !directory.join(self.get_level_file_name()).exists()
        {
            return Err(make_directory_exists_error(&directory));
        }
        Ok(directory)
    }

    /// Writes the level and its referenced files into `directory`, and returns their paths,
    /// starting with the level file. Nothing is written if any file would replace different content
    /// or lie outside `directory`.
    pub fn unpack(&self, directory: &Path) -> Result<Vec<PathBuf>, Error> {
        self.unpack_with_guard(directory, OutputGuard::default())
    }

    /// Like [`Self::unpack`], but `guard` decides whether a file that differs is replaced.
    pub fn unpack_with_guard(
        &self,
        directory: &Path,
        mut guard: OutputGuard,
    ) -> Result<Vec<PathBuf>, Error> {
        let mut pending_writes = Vec::new();
        let level_file_name = self.get_level_file_name();
        let mut output_files = Vec::<(&String, &String, PathBuf)>::new();
        for (name, text) in [(&level_file_name, &self.level)].into_iter().chain(&self.files) {
            let make_error = |cause: &str| {
                Error::new(format_args!("nothing was unpacked: {} {cause}", quote_text(name)))
            };
            let path = files::resolve_within_directory(directory, name).ok_or_else(|| {
                make_error("is not a valid file path within the output directory")
            })?;
            match output_files.iter().find(|(existing_name, ..)| paths_collide(name, existing_name))
            {
                // A level may reference the same file with two different letter cases.
                Some(&(existing_name, existing_text, _))
                    if normalize_case(name) == normalize_case(existing_name)
                        && text == existing_text =>
                {
                    continue;
                }
                Some((existing_name, ..)) => {
                    return Err(make_error(&format!(
                        "collides with {}: the paths are equal ignoring case, or one contains the other",
                        quote_text(existing_name)
                    )));
                }
                None => {}
            }
            if files::read_text(&path, MAX_LEVEL_BYTES).as_ref() != Ok(text) {
                guard.check_output(&*path, OutputKind::Source)?;
                pending_writes.push((path.clone(), text));
            }
            output_files.push((name, text, path));
        }
        let created_paths = pending_writes.iter().map(|(path, _)| path);
        let created_paths = Vec::from_iter(created_paths.filter(|path| !path.exists()));
        pending_writes
            .iter()
            .try_for_each(|(path, text)| files::write_atomically(path, text.as_bytes()))
            .inspect_err(|_| created_paths.iter().for_each(|path| _ = disk::remove_file(path)))?;
        Ok(output_files.into_iter().map(|(.., path)| path).collect())
    }
}

fn normalize_case(name: &str) -> PathBuf {
    normalize_path(name).unwrap_or_default().to_lowercase().into()
}

/// Returns whether the paths name the same file on a case-insensitive file system, or one is an
/// ancestor of the other.
fn paths_collide(left: &str, right: &str) -> bool {
    let [left, right] = [left, right].map(normalize_case);
    right.file_name().is_some() && (left.starts_with(&right) || right.starts_with(&left))
}

fn make_directory_exists_error(path: &Path) -> Error {
    let cause = "already exists with unrelated content, so nothing was unpacked; choose another \
                 directory with --out";
    Error::in_file(path.display(), cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn untrusted_pack_cannot_escape_directory_or_overwrite_files() {
        let root = tempfile::tempdir().unwrap();
        let directory = root.path().join("out");
        files::write_atomically(&directory.join("existing.yarn"), b"existing").unwrap();
        #[cfg(unix)]
        std::os::unix::fs::symlink(root.path(), directory.join("up")).unwrap();
        let outside_path = root.path().join("x").display().to_string();
        for name in [
            "../x",
            "a/../../x",
            &outside_path,
            "..\\x",
            "existing.yarn",
            &"b".repeat(300),
            ".",
            "a\u{1b}",
        ]
        .into_iter()
        .chain([".bashrc", "b/.git/config", "nul.toml"])
        .chain(cfg!(unix).then_some("up/x"))
        {
            let pack = Pack {
                name: "a".to_owned(),
                level: String::new(),
                files: [(name.to_owned(), "untrusted".to_owned())].into(),
                source_id: None,
            };
            assert!(
                pack.unpack(&directory).is_err()
                    && !directory.join("a.toml").exists()
                    && !root.path().join("x").exists(),
                "{name}"
            );
        }
    }

    #[test]
    fn default_directory_is_rejected_if_it_has_unrelated_files() {
        let root = tempfile::tempdir().unwrap();
        files::write_atomically(&root.path().join("src/main.rs"), b"existing").unwrap();
        let create_pack = |name: &str| Pack { name: name.to_owned(), ..Pack::default() };
        assert!(create_pack("src").get_default_directory(root.path()).is_err());
        for _ in 0..2 {
            let directory = create_pack("new").get_default_directory(root.path()).unwrap();
            assert_eq!(
                create_pack("new").unpack(&directory).unwrap(),
                [root.path().join("new/new.toml")]
            );
        }
    }

    #[test]
    fn pack_with_colliding_or_reserved_names_unpacks_to_loadable_level() {
        let format_sculpture_table =
            |file: &str| format!("[[sculpture]]\nat = 5\nfile = '{file}'\n");
        for (name, file_names) in
            [("a", ["duck.toml", "Duck.toml"]), ("duck", ["duck.toml"; 2]), ("aux", ["b.toml"; 2])]
        {
            let level = format!(
                "[[track]]\npoints = [[0,0,0], [9,0,0]]\n{}",
                file_names.map(format_sculpture_table).concat()
            );
            let files = file_names
                .map(|file_name| (file_name.to_owned(), "[[shape]]\nkind = 'cube'".to_owned()))
                .into();
            let root = tempfile::tempdir().unwrap();
            let written_paths = Pack { name: name.to_owned(), level, files, source_id: None }
                .unpack(root.path())
                .unwrap();
            assert_eq!(written_paths.len(), 2);
            LevelLoader::standard().load(written_paths[0].to_str().unwrap()).unwrap();
        }
    }

    #[test]
    fn unpack_rejects_colliding_paths_and_names_them() {
        for colliding_name in ["B.toml", "b.toml/x"] {
            let files = ["b.toml", colliding_name]
                .map(|file_name| (file_name.to_owned(), file_name.to_owned()))
                .into();
            let root = tempfile::tempdir().unwrap();
            let pack = Pack { name: "a".to_owned(), files, ..Pack::default() };
            let error = pack.unpack(root.path()).unwrap_err().to_string();
            assert!(error.contains("collides with") && error.contains(colliding_name), "{error}");
            assert_eq!(root.path().read_dir().unwrap().count(), 0);
        }
    }
}
