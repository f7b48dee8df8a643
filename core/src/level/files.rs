//! Loads the files that a level refers to, such as dialogue scripts, and validates their paths.

use std::collections::BTreeMap;

use super::limits::MAX_LEVEL_BYTES;
use crate::diagnostic::ValidationError;

/// The maximum number of files that a level can refer to. Their total size is limited to
/// [`MAX_LEVEL_BYTES`].
pub const MAX_FILES: usize = 64;

/// The text of each file, keyed by its `/`-separated path relative to the level's directory.
pub type Files = BTreeMap<String, String>;

/// Normalizes `raw_path` to a key of [`Files`]. Returns `None` if, on any platform, it is outside
/// the level's directory or names a device or a hidden file.
///
/// A replay embeds the files that its level refers to, so an untrusted level could otherwise leak
/// private data, such as other programs' hidden configuration files.
pub fn normalize_path(raw_path: &str) -> Option<String> {
    let is_allowed = |component: &&str| {
        !component.trim_start().starts_with('.')
            && !component.contains(|character: char| character == ':' || character.is_control())
            && !is_device_on_windows(component)
    };
    let raw_path = raw_path.trim();
    let components: Vec<_> =
        raw_path.split(['/', '\\']).filter(|component| !["", "."].contains(component)).collect();
    let is_relative = !raw_path.starts_with(['/', '\\']) && !components.is_empty();
    (is_relative && components.iter().all(is_allowed)).then(|| components.join("/"))
}

/// Returns whether `name` is a Windows device name, which is reserved in every directory and with
/// any extension.
fn is_device_on_windows(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    matches!(stem.as_str(), "con" | "conin$" | "conout$" | "prn" | "aux" | "nul")
        || matches!(
            stem.as_bytes(),
            [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
        )
}

/// Takes a normalized path, and returns the file's text or an error message.
type ReadFileFn = dyn Fn(&str) -> Result<String, String>;

/// Reads the files that a level refers to, and caches their text for embedding in replays.
pub struct FileLoader {
    read_file: Box<ReadFileFn>,
    files: Files,
}

impl FileLoader {
    pub(crate) fn new(read_file: impl Fn(&str) -> Result<String, String> + 'static) -> Self {
        Self { read_file: Box::new(read_file), files: Files::new() }
    }

    /// Returns the normalized path and the text of the file at `raw_path`. `key` is the level key
    /// that has `raw_path` as its value, for error messages.
    pub fn read(
        &mut self,
        key: &'static str,
        raw_path: &str,
    ) -> Result<(String, &str), ValidationError> {
        let create_error =
            |cause: &str| ValidationError::new(key, format!("`{raw_path}`: {cause}"));
        let path = normalize_path(raw_path)
            .ok_or_else(|| create_error("the path must be inside the level's directory, and must not name a hidden file or a device"))?;
        if !self.files.contains_key(&path) {
            let text = (self.read_file)(&path).map_err(|cause| create_error(&cause))?;
            let total_bytes = self.files.values().map(String::len).sum::<usize>() + text.len();
            if self.files.len() == MAX_FILES || total_bytes > MAX_LEVEL_BYTES {
                let mebibytes = MAX_LEVEL_BYTES >> 20;
                return Err(create_error(&format!(
                    "a level can refer to at most {MAX_FILES} files and {mebibytes} MiB in total"
                )));
            }
            self.files.insert(path.clone(), text);
        }
        let text = &self.files[&path];
        Ok((path, text))
    }

    pub(super) fn into_files(self) -> Files {
        self.files
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_normalized_and_confined_to_the_level_directory() {
        let mut loader = FileLoader::new(|path| Ok(path.to_owned()));
        for raw_path in ["talk/a.yarn", ".\\talk\\a.yarn", " ./talk//a.yarn"] {
            assert_eq!(loader.read("file", raw_path).unwrap().1, "talk/a.yarn");
        }
        for raw_path in [
            "../a",
            "talk/../../a",
            "/etc/a",
            "\\\\host\\a",
            "C:\\a",
            "c:a",
            "",
            ".",
            ".. /a",
            ".ssh/a",
            "a/NUL.yarn",
            "com1",
        ] {
            assert!(
                loader.read("file", raw_path).unwrap_err().message.contains("level's directory")
            );
        }
        assert_eq!(loader.into_files().len(), 1);
    }
}
