//! The native file system backend.

use std::fs::{self, Permissions};
pub use std::fs::{File, create_dir_all, remove_file};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use same_file::Handle;
use tempfile::TempPath;

use super::temporary::create_temporary_file;
use crate::paths::{get_parent_directory, is_pipe_or_device, resolve_path};

/// Opens the existing file at `path` for writing, positioned at its end.
pub fn open_at_end(path: &Path) -> io::Result<File> {
    // Windows cannot truncate a file that is open in append mode.
    let mut file = File::options().write(true).open(path)?;
    file.seek(SeekFrom::End(0)).map(|_| file)
}

/// Renames `source` to `destination`, replacing any file there. On Windows a rename fails while
/// another process, such as a virus scanner, has either file open, so it is retried for about a
/// second.
pub fn rename(source: &Path, destination: &Path) -> io::Result<()> {
    const ERROR_ACCESS_DENIED: i32 = 5;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    for delay_milliseconds in (0..10).map(|exponent| 1 << exponent) {
        let result = fs::rename(source, destination);
        let code = result.as_ref().err().and_then(io::Error::raw_os_error);
        if !(cfg!(windows) && matches!(code, Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION))) {
            return result;
        }
        std::thread::sleep(Duration::from_millis(delay_milliseconds));
    }
    fs::rename(source, destination)
}

/// Shortens `file` to `length` bytes. Later writes continue from there.
pub(crate) fn truncate(file: &mut File, length: u64) -> io::Result<()> {
    file.set_len(length)?;
    file.seek(SeekFrom::Start(length)).map(drop)
}

/// Returns whether a file or directory exists at `path`.
pub fn exists(path: &Path) -> bool {
    path.exists()
}

/// Returns whether `path` is a regular file, or a symbolic link to one.
pub fn is_file(path: &Path) -> bool {
    path.is_file()
}

/// Returns the file's length in bytes, or 0 for a pipe, a device or a missing file.
pub fn get_file_length(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

/// Returns the paths of the readable entries of `directory`, in unspecified order.
pub fn list_directory(directory: &Path) -> Vec<PathBuf> {
    directory.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Blocks until it acquires an exclusive inter-process lock on `path`. Dropping the result releases
/// the lock.
pub fn lock_file(path: &Path) -> io::Result<impl Sized + use<>> {
    create_dir_all(get_parent_directory(path))?;
    let file = File::create(path)?;
    file.lock().map(|()| file)
}

/// Returns a duplicate handle of standard output or standard error, if either is redirected to
/// `path`.
fn clone_standard_stream(path: &Path) -> Option<io::Result<File>> {
    let file = Handle::from_path(path).ok()?;
    let stream = [Handle::stdout(), Handle::stderr()]
        .into_iter()
        .flatten()
        .find(|handle| *handle == file)?;
    Some(stream.as_file().try_clone())
}

/// Returns whether standard output or standard error is redirected to the file at `path`.
pub(crate) fn is_standard_stream(path: &Path) -> bool {
    clone_standard_stream(path).is_some()
}

/// Tests that a regular file can be written at the resolved `path`, by creating and deleting a
/// temporary file.
pub(crate) fn check_writable(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a directory"));
    }
    // Missing directories will be created inside the deepest one that exists.
    let missing_ancestors = path.ancestors().take_while(|ancestor| !ancestor.exists());
    let probe_path = missing_ancestors.last().unwrap_or(path);
    let directory = get_parent_directory(probe_path);
    if !directory.is_dir() {
        let cause = format!("{} is not a directory", directory.display());
        return Err(io::Error::new(io::ErrorKind::NotADirectory, cause));
    }
    PendingFile::create(probe_path).map(drop)
}

/// A temporary file that replaces the destination file when it is committed.
pub(crate) struct PendingFile {
    file: BufWriter<File>,
    /// `None` for a pipe, a device or a standard stream, which is written to and never replaced.
    temporary_path: Option<TempPath>,
}

impl PendingFile {
    /// Creates a temporary file in the directory of `path`, with the permissions of any existing
    /// file there.
    pub fn create(path: &Path) -> io::Result<Self> {
        let stream = if is_pipe_or_device(path) || path.is_dir() {
            Some(File::create(path))
        } else {
            clone_standard_stream(path)
        };
        if let Some(stream) = stream {
            return Ok(Self { file: BufWriter::new(stream?), temporary_path: None });
        }
        let path = resolve_path(path);
        let permissions = fs::metadata(&path).ok().map(|metadata| metadata.permissions());
        // A rename checks only the directory's permissions, so it would replace a read-only file.
        if permissions.as_ref().is_some_and(Permissions::readonly) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
        }
        if permissions.is_some() {
            // The permission bits do not show whether this user may write the file.
            File::options().write(true).open(&path)?;
        }
        let (file, temporary_path) =
            create_temporary_file(get_parent_directory(&path))?.into_parts();
        // Errors are ignored because some file systems do not support permissions.
        let _ = permissions.map(|permissions| file.set_permissions(permissions));
        Ok(Self { file: BufWriter::new(file), temporary_path: Some(temporary_path) })
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)
    }

    pub fn commit(mut self, path: &Path) -> io::Result<()> {
        self.file.flush()?;
        let Some(mut temporary_path) = self.temporary_path else { return Ok(()) };
        self.file.get_ref().sync_all()?;
        // On Windows the file's lock would make reads of the destination fail until it is closed.
        drop(self.file);
        let path = resolve_path(path);
        rename(&temporary_path, &path)?;
        temporary_path.disable_cleanup(true);
        // Sync the directory, where the platform allows it, so that the rename survives a power
        // failure.
        let _ = File::open(get_parent_directory(&path)).and_then(|directory| directory.sync_all());
        Ok(())
    }
}

#[cfg(all(test, windows))]
mod tests {
    use std::os::windows::fs::OpenOptionsExt;

    use super::*;

    #[test]
    fn commit_waits_until_another_reader_closes_the_destination() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("progress.json");
        fs::write(&path, "old").unwrap();
        let mut pending_file = PendingFile::create(&path).unwrap();
        pending_file.append(b"new").unwrap();
        let exclusive_reader = File::options().read(true).share_mode(0).open(&path).unwrap();
        std::thread::spawn(|| {
            std::thread::sleep(Duration::from_millis(50));
            drop(exclusive_reader);
        });
        pending_file.commit(&path).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
    }
}
