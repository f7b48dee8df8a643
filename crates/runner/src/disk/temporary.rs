//! Creates the temporary files of atomic writes, and removes those that a killed process left
//! behind.

use std::collections::BTreeSet;
use std::fs::{self, DirEntry, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tempfile::NamedTempFile;

const NAME_PREFIX: &str = ".teeter-";
const RANDOM_SUFFIX_LENGTH: usize = 6;
/// Minimum age of a file that may be removed. A newer file may belong to a process that has created
/// it and not yet locked it.
const MIN_ORPHAN_AGE: Duration = Duration::from_secs(60);

/// Creates a file that is locked while it is open. The first call for each `directory` also removes
/// its orphaned temporary files.
pub(super) fn create_temporary_file(directory: &Path) -> io::Result<NamedTempFile> {
    static CLEANED_DIRECTORIES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let is_first_call =
        CLEANED_DIRECTORIES.lock().unwrap_or_else(PoisonError::into_inner).insert(directory.into());
    if is_first_call {
        remove_orphans(directory);
    }
    let file = tempfile::Builder::new()
        .prefix(NAME_PREFIX)
        .rand_bytes(RANDOM_SUFFIX_LENGTH)
        .make_in(directory, |path| File::create_new(path))?;
    // A failure to lock is safe to ignore: on a file system without locks, `is_orphan` also fails
    // to lock the file, and so keeps it.
    let _ = file.as_file().lock();
    Ok(file)
}

fn remove_orphans(directory: &Path) {
    for entry in directory.read_dir().into_iter().flatten().flatten().filter(is_orphan) {
        // On failure, the next process tries again.
        let _ = fs::remove_file(entry.path());
    }
}

fn is_orphan(entry: &DirEntry) -> bool {
    let file_name = entry.file_name();
    let suffix = file_name.to_str().and_then(|name| name.strip_prefix(NAME_PREFIX));
    let has_temporary_name = suffix.is_some_and(|suffix| {
        suffix.len() == RANDOM_SUFFIX_LENGTH
            && suffix.bytes().all(|byte| byte.is_ascii_alphanumeric())
    });
    let get_age =
        || entry.metadata().ok().filter(fs::Metadata::is_file)?.modified().ok()?.elapsed().ok();
    has_temporary_name
        && get_age().is_some_and(|age| age >= MIN_ORPHAN_AGE)
        && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn only_old_unlocked_temporary_files_are_removed() {
        let directory = tempfile::tempdir().unwrap();
        let old_time = SystemTime::now() - 2 * MIN_ORPHAN_AGE;
        let paths = [".teeter-aB3dE9", ".teeter-a.toml", ".teeter-settings", ".teeter-Newer1"]
            .map(|name| directory.path().join(name));
        for path in &paths[..3] {
            File::create(path).unwrap().set_modified(old_time).unwrap();
        }
        File::create(&paths[3]).unwrap();
        let open_file = create_temporary_file(directory.path()).unwrap();
        assert_eq!(paths.map(|path| path.exists()), [false, true, true, true]);

        open_file.as_file().set_modified(old_time).unwrap();
        remove_orphans(directory.path());
        assert!(open_file.path().exists());
    }
}
