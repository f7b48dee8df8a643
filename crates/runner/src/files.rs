//! File helpers: size-limited reads, text decoding, confinement of paths to a directory, and atomic
//! writes.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Error;
use crate::disk::{self, File, PendingFile};
pub use crate::paths::{get_parent_directory, is_pipe_or_device, resolve_path};

/// Returns the error `path: cannot be <action>: <cause>`, where `action` is "read" or "written".
pub(crate) fn make_io_error(path: &Path, action: &str, cause: io::Error) -> Error {
    Error::in_file(path.display(), format_args!("cannot be {action}: {cause}"))
}

pub(crate) fn open_file(path: &Path) -> Result<File, Error> {
    File::open(path).map_err(|cause| make_io_error(path, "read", cause))
}

/// Wraps `reader` to transcode it to UTF-8 according to its byte order mark, which is removed.
pub(crate) fn make_utf8_reader(reader: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(reader)
}

pub(crate) fn validate_file_size(
    path: &Path,
    byte_count: u64,
    max_bytes: usize,
) -> Result<(), Error> {
    if byte_count > max_bytes as u64 {
        let (count, unit) =
            if max_bytes < 1 << 20 { (max_bytes >> 10, "KiB") } else { (max_bytes >> 20, "MiB") };
        let cause = format_args!("is larger than the limit of {count} {unit}");
        return Err(Error::in_file(path.display(), cause));
    }
    Ok(())
}

/// Reads the whole file at `path`. Fails if it is larger than `max_bytes`.
pub fn read_bytes(path: &Path, max_bytes: usize) -> Result<Vec<u8>, Error> {
    let file = open_file(path)?;
    // A pipe or a device reports a length of 0, so the limit is checked again after reading.
    let length = disk::get_file_length(path);
    validate_file_size(path, length, max_bytes)?;
    let mut bytes = Vec::with_capacity(length as usize);
    let read_result = file.take(max_bytes as u64 + 1).read_to_end(&mut bytes);
    let length = read_result.map_err(|cause| make_io_error(path, "read", cause))?;
    validate_file_size(path, length as u64, max_bytes).map(|()| bytes)
}

/// Decodes the `bytes` of the file at `path`. An error reports the first line with invalid UTF-8.
pub(crate) fn decode_text(path: &Path, bytes: &[u8]) -> Result<String, Error> {
    // `make_utf8_reader` is not used here, because it would add the tables of every legacy encoding
    // to the browser's download.
    let utf8_bytes = match bytes {
        [0xff, 0xfe, text @ ..] => return Ok(String::from_utf16le_lossy(text)),
        [0xfe, 0xff, text @ ..] => return Ok(String::from_utf16be_lossy(text)),
        [0xef, 0xbb, 0xbf, text @ ..] | text => text.to_vec(),
    };
    String::from_utf8(utf8_bytes).map_err(|error| {
        let valid_prefix = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid_prefix.split(|&byte| byte == b'\n').count();
        Error::at_line(path.display(), line, "is not UTF-8 text; save the file as UTF-8")
    })
}

/// Reads and decodes the text file at `path`. Fails if it is larger than `max_bytes`.
pub fn read_text(path: &Path, max_bytes: usize) -> Result<String, Error> {
    decode_text(path, &read_bytes(path, max_bytes)?)
}

/// Resolves the relative path `name`, as written in a level, against `directory`. The file need not
/// exist. Returns `None` if `name` is invalid, is a device, or lies outside `directory` once
/// symbolic links are resolved.
///
/// A component with no exact match falls back to a unique case-insensitive match, since a level
/// written on Windows may use a different letter case.
pub fn resolve_within_directory(directory: &Path, name: &str) -> Option<PathBuf> {
    let join_component = |parent: PathBuf, component: &str| {
        let find_case_insensitive_match = || {
            let entries = parent.read_dir().ok()?.flatten().map(|entry| entry.file_name());
            let mut matches = entries.filter(|file_name| {
                file_name.to_string_lossy().to_lowercase() == component.to_lowercase()
            });
            matches.next().filter(|_| matches.next().is_none())
        };
        let exact_path = parent.join(component);
        if exact_path.exists() {
            exact_path
        } else {
            find_case_insensitive_match().map_or(exact_path, |file_name| parent.join(file_name))
        }
    };
    let path =
        teeter_core::normalize_path(name)?.split('/').fold(directory.to_owned(), join_component);
    (resolve_path(&path).starts_with(resolve_path(directory)) && !is_pipe_or_device(&path))
        .then_some(path)
}

/// Returns a function that reads the files a level references, relative to the directory of
/// `level_path`.
pub fn make_relative_loader(level_path: &Path) -> impl Fn(&str) -> Result<String, String> + use<> {
    let directory = get_parent_directory(level_path).to_owned();
    move |name| {
        let path = resolve_within_directory(&directory, name)
            .ok_or("is not a file within the level's directory")?;
        read_text(&path, teeter_core::MAX_LEVEL_BYTES).map_err(|error| error.to_string())
    }
}

/// Returns whether `path` has `extension`, ignoring ASCII case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

/// Returns an unused path in the same directory as `path`. For `a.toml` it is `a.<label>-N.toml`,
/// with the lowest free `N`.
pub fn find_backup_path(path: &Path, label: &str) -> PathBuf {
    let extension = path.extension().unwrap_or_default().display();
    let mut candidates =
        (1..).map(|number| path.with_extension(format!("{label}-{number}.{extension}")));
    candidates
        .find(|candidate| !disk::exists(candidate) && !candidate.is_symlink())
        .expect("the sequence of candidate names is unbounded")
}

pub(crate) fn create_parent_directory(path: &Path) -> Result<(), Error> {
    disk::create_dir_all(get_parent_directory(path))
        .map_err(|cause| make_io_error(path, "written", cause))
}

/// A file that is written atomically. Any existing file at its path is unchanged until
/// [`Self::commit`].
pub struct AtomicFile {
    path: PathBuf,
    file: PendingFile,
}

impl AtomicFile {
    /// Starts writing a file for `path`, and creates any missing parent directories.
    pub fn create(path: &Path) -> Result<Self, Error> {
        create_parent_directory(path)?;
        let file =
            PendingFile::create(path).map_err(|cause| make_io_error(path, "written", cause))?;
        Ok(Self { path: path.to_owned(), file })
    }

    /// Appends `bytes`. If the file is a pipe whose reader has closed it, they are discarded.
    pub fn append(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let result = self.file.append(bytes);
        Self::convert_write_result(&self.path, result)
    }

    /// Flushes the content and moves it to the destination path.
    pub fn commit(self) -> Result<(), Error> {
        Self::convert_write_result(&self.path, self.file.commit(&self.path))
    }

    /// Adds `path` to an I/O error, and treats a broken pipe as success.
    fn convert_write_result(path: &Path, result: io::Result<()>) -> Result<(), Error> {
        match result {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(make_io_error(path, "written", cause))
            }
            _ => Ok(()),
        }
    }
}

/// Replaces the file at `path` with `bytes`. On failure, any existing file is unchanged.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let mut file = AtomicFile::create(path)?;
    file.append(bytes)?;
    file.commit()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn dropping_uncommitted_file_keeps_old_content_and_removes_temporary_file() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("run.replay");
        write_atomically(&path, b"old").unwrap();
        let mut file = AtomicFile::create(&path).unwrap();
        file.append(&[0; 100_000]).unwrap();
        drop(file);
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
    }

    #[test]
    #[cfg(unix)]
    fn atomic_write_preserves_permissions_and_rejects_read_only_file() {
        use std::fs::Permissions;
        use std::os::unix::fs::PermissionsExt;
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.toml");
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        write_atomically(&path, b"new").unwrap();
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
        fs::set_permissions(&path, Permissions::from_mode(0o444)).unwrap();
        let error = write_atomically(&path, b"newer").unwrap_err().to_string();
        assert!(error.ends_with("it is read-only") && fs::read(&path).unwrap() == b"new");
    }

    #[test]
    fn invalid_utf8_is_rejected_with_its_line_number() {
        for byte_order_mark in [&b""[..], b"\xef\xbb\xbf"] {
            let error =
                decode_text("a".as_ref(), &[byte_order_mark, b"one\r\ncaf\xe9\r\n"].concat())
                    .unwrap_err();
            assert!(error.to_string().starts_with("a:2: is not UTF-8"), "{error}");
        }
    }
}
