//! Autosave files: JSON copies of unsaved documents in the user data directory, for crash recovery.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use teeter_runner::files::{find_backup_path, has_extension};
use teeter_runner::{Error, disk, json};

use super::attachments::Attachments;
pub(crate) use super::attachments::hash_content;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Autosave {
    /// The path of the document that was being edited.
    pub path: String,
    pub text: String,
    /// The [`hash_content`] of the file version that the edits are based on.
    #[serde(rename = "base")]
    pub base_hash: u64,
    /// The unsaved files that the document refers to.
    #[serde(rename = "files", default, skip_serializing_if = "Attachments::is_empty")]
    pub attachments: Attachments,
}

fn get_directory(data_directory: &Path) -> PathBuf {
    data_directory.join("unsaved")
}

/// Returns the autosave path for the document at `document_path`, which must be absolute.
pub(super) fn get_path(data_directory: &Path, document_path: &Path) -> PathBuf {
    get_directory(data_directory).join(get_file_name(document_path))
}

/// Returns a file name that identifies the document at `document_path`, which must be absolute.
pub(crate) fn get_file_name(document_path: &Path) -> String {
    format!("{:016x}.json", hash_content(document_path.as_os_str().as_encoded_bytes()))
}

pub(crate) fn write(
    autosave_path: &Path,
    document_path: &Path,
    text: &str,
    base_hash: u64,
    attachments: Attachments,
) -> Result<(), Error> {
    let autosave = Autosave {
        path: document_path.display().to_string(),
        text: text.to_owned(),
        base_hash,
        attachments,
    };
    json::write_versioned(autosave_path, FORMAT_VERSION, &autosave)
}

fn read(autosave_path: &Path) -> Result<Autosave, Error> {
    Ok(json::read_versioned(autosave_path, FORMAT_VERSION)?)
}

/// Reads the file at `path`. If it cannot be read, or its text fails `validate`, it is renamed so
/// that nothing overwrites it. The error message then starts with `description`, such as `The
/// autosave`, and gives the new path.
pub(crate) fn read_or_rename(
    path: &Path,
    description: &str,
    validate: impl Fn(&str) -> Result<(), Error>,
) -> Result<Autosave, Error> {
    read(path).and_then(|autosave| validate(&autosave.text).map(|()| autosave)).or_else(|error| {
        let backup_path = find_backup_path(path, "damaged");
        disk::rename(path, &backup_path).map_err(|cause| Error::in_file(path.display(), cause))?;
        let summary = Error::new(format_args!(
            "{description} could not be restored, and has been renamed to {}",
            backup_path.display()
        ));
        Err([summary, error].into_iter().collect())
    })
}

/// Returns every readable autosave under `data_directory`.
pub(crate) fn read_all(data_directory: &Path) -> impl Iterator<Item = Autosave> {
    let paths = disk::list_directory(&get_directory(data_directory)).into_iter();
    // Skip the temporary file that an interrupted atomic write may have left.
    paths.filter(|path| has_extension(path, "json")).filter_map(|path| read(&path).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1_FIXTURE: &str = include_str!("../../../../tests/fixtures/1/unsaved.json");

    #[test]
    fn read_all_loads_version_1_and_skips_temporary_files() {
        let data_directory = tempfile::tempdir().unwrap();
        for name in ["unsaved/0.json", "unsaved/.teeter-temporary"] {
            teeter_runner::files::write_atomically(
                &data_directory.path().join(name),
                VERSION_1_FIXTURE.as_bytes(),
            )
            .unwrap();
        }
        let autosaves = Vec::from_iter(
            read_all(data_directory.path())
                .map(|autosave| (autosave.path, autosave.text, autosave.base_hash)),
        );
        assert_eq!(
            autosaves,
            [("/levels/café.toml".into(), "name = \"Mine\"\r\n".into(), u64::MAX - 58)]
        );
    }
}
