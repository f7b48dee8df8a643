//! Exports the player's progress, levels and replays to one backup file, and merges such a file
//! into the data directory. The desktop and the browser use the same code and format.

mod archive;
mod destinations;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use teeter_core::normalize_path;
use teeter_runner::files::{read_bytes, write_atomically};
use teeter_runner::{disk, escape_unprintable};

use super::progress::Progress;
use super::recording::{UserDirectories, format_timestamp};
use super::replay_library::list_files;
use super::save_file::SaveFile;
use archive::Entries;

const EXTENSION: &str = "teeter";
/// The subdirectories of the data directory that a backup includes.
const DIRECTORIES: [&str; 6] = ["levels", "prefabs", "best", "kept", "friends", "replays"];
/// The maximum number of components in an entry's path. It also ends a cycle of symbolic links.
const MAX_PATH_DEPTH: usize = 8;

/// Returns whether a backup may contain a file or a directory at `name`, a path relative to the
/// data directory.
fn is_valid_relative_path(name: &str) -> bool {
    normalize_path(name).is_some_and(|normalized_name| normalized_name == name)
        && name.split('/').count() <= MAX_PATH_DEPTH
        && name.split_once('/').is_some_and(|(directory, _)| DIRECTORIES.contains(&directory))
}

/// Returns the relative path and the full path of every file below the subdirectory `name` of `root`.
fn list_files_recursively(root: &Path, name: &str) -> Vec<(String, PathBuf)> {
    let mut files = Vec::new();
    for path in disk::list_directory(&root.join(name)) {
        let child_name = format!("{name}/{}", path.file_name().unwrap_or_default().display());
        if !is_valid_relative_path(&child_name) {
            continue;
        }
        if disk::is_file(&path) {
            files.push((child_name, path));
        } else {
            files.extend(list_files_recursively(root, &child_name));
        }
    }
    files
}

impl UserDirectories {
    fn require_data_directory(&self) -> Result<&Path> {
        self.data_directory()
            .context("no home directory was found; set the HOME environment variable")
    }

    /// Returns the directory that backups are exported to and imported from.
    pub(crate) fn get_backup_directory(&self) -> Result<PathBuf> {
        let data_directory = self.require_data_directory()?;
        Ok(self.download_directory().map_or_else(|| data_directory.join("backups"), Path::to_owned))
    }

    /// Returns the files in the backup directory that may be backups, newest first.
    pub(crate) fn list_backups(&self) -> Vec<PathBuf> {
        list_files(self.get_backup_directory().ok(), EXTENSION).into_iter().rev().collect()
    }

    /// Writes a new backup, and returns the message for the player.
    pub(crate) fn export_backup(&self) -> Result<String> {
        let root = self.require_data_directory()?;
        let mut files =
            Vec::from_iter(DIRECTORIES.iter().flat_map(|name| list_files_recursively(root, name)));
        let progress_file = (Progress::FILE_NAME.to_owned(), root.join(Progress::FILE_NAME));
        files.extend(Some(progress_file).filter(|(_, path)| disk::exists(path)));
        ensure!(!files.is_empty(), "There is nothing to export yet");
        let byte_count: u64 = files.iter().map(|(_, path)| disk::get_file_length(path)).sum();
        archive::validate_size(files.len(), byte_count.try_into().unwrap_or(usize::MAX))?;
        let read_entry =
            |(name, path): (_, PathBuf)| Ok((name, read_bytes(&path, archive::MAX_BYTES)?));
        let entries = files.into_iter().map(read_entry).collect::<Result<Entries>>()?;
        let file_name = format!("backup-{}.{EXTENSION}", format_timestamp());
        let path = self.get_backup_directory()?.join(file_name);
        write_atomically(&path, &archive::encode_archive(&entries)?)?;
        Ok(format!("Exported your progress, levels and replays as {}", path.display()))
    }

    /// Merges the backup or progress file at `path` into the data directory and `progress`, which the
    /// caller must save. Returns the message for the player. A second import changes nothing, so an
    /// import that failed part way can be repeated.
    pub(crate) fn import_backup(&self, path: &Path, progress: &mut Progress) -> Result<String> {
        let file_name = escape_unprintable(path.file_name().unwrap_or_default().to_string_lossy());
        let bytes = read_bytes(path, archive::MAX_BYTES)?;
        let Some(bytes) = bytes.strip_prefix(archive::SIGNATURE) else {
            progress.merge_file(path, &bytes)?;
            return Ok(format!("Added {file_name} to your progress"));
        };
        let mut entries =
            archive::decode_archive(bytes, archive::MAX_BYTES).context(file_name.clone())?;
        let progress_bytes = entries.remove(Progress::FILE_NAME);
        if let Some(name) = entries.keys().find(|name| !is_valid_relative_path(name)) {
            anyhow::bail!(
                "{file_name}: nothing was imported, because `{}` is not a valid path in one of {}",
                escape_unprintable(name),
                DIRECTORIES.join(", ")
            );
        }
        if let Some(bytes) = progress_bytes {
            progress.merge_file(&path.join(Progress::FILE_NAME), &bytes)?;
        }
        let added_count = self.merge_entries(entries)?;
        let noun = if added_count == 1 { "file" } else { "files" };
        Ok(format!("Added {file_name} to your progress, with {added_count} new {noun}"))
    }

    /// Writes `entries` to the data directory without losing any existing file, and returns the
    /// number of files that were added.
    fn merge_entries(&self, entries: Entries) -> Result<usize> {
        let root = self.require_data_directory()?;
        let mut added_count = 0;
        let mut write_if_missing = |path: &Path, content: &[u8]| -> Result<()> {
            if !disk::exists(path) {
                write_atomically(path, content)?;
                added_count += 1;
            }
            Ok(())
        };
        let (level_entries, other_entries): (Entries, Entries) =
            entries.into_iter().partition(|(name, _)| name.starts_with("levels/"));
        for (path, content) in destinations::find_level_destinations(root, &level_entries)? {
            write_if_missing(&path, &content)?;
        }
        let mut add_file = |name: &str, content: &[u8]| {
            let (_, path) = destinations::find_destination(root, name, content, |_| false)?;
            write_if_missing(&path, content)
        };
        let mut new_best_count = 0;
        // Iterate in reverse, so that `KEY.replay` is imported before `KEY.par-N.replay`. Otherwise
        // the latter would be stored as `KEY.replay`, and displace the run from an earlier level
        // version.
        for (name, content) in other_entries.iter().rev() {
            match name.strip_prefix("best/").filter(|name| !name.contains('/')) {
                Some(file_name) => {
                    let keep_replay = |bytes: &[u8]| add_file(&format!("kept/{file_name}"), bytes);
                    new_best_count +=
                        usize::from(self.merge_best_replay(file_name, content, keep_replay)?);
                }
                None => add_file(name, content)?,
            }
        }
        Ok(added_count + new_best_count)
    }
}

/// Exports a backup for the web page's HTML menu, which works without a running game.
#[cfg(target_family = "wasm")]
#[wasm_bindgen::prelude::wasm_bindgen(js_name = exportBackup)]
pub fn export_backup_from_page() -> String {
    UserDirectories::for_current_user().export_backup().unwrap_or_else(|error| format!("{error:#}"))
}
