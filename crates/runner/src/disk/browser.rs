//! The browser file system backend, which calls the storage functions of `web/disk.js`. Storage is
//! a flat map from paths to bytes, with no directories.

use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};

mod storage {
    use wasm_bindgen::prelude::*;

    #[wasm_bindgen(js_namespace = ["teeter", "disk"])]
    extern "C" {
        #[wasm_bindgen(js_name = readFile)]
        pub fn read_file(path: &str) -> Option<Vec<u8>>;
        #[wasm_bindgen(js_name = getFileLength)]
        pub fn get_file_length(path: &str) -> Option<u32>;
        #[wasm_bindgen(js_name = listDirectory)]
        pub fn list_directory(path: &str) -> Vec<String>;
        #[wasm_bindgen(js_name = removeFile)]
        pub fn remove_file(path: &str);
        // On failure, these two return an error message and leave the file unchanged.
        #[wasm_bindgen(js_name = writeFile)]
        pub fn write_file(path: &str, bytes: &[u8]) -> Option<String>;
        #[wasm_bindgen(js_name = appendToFile)]
        pub fn append_to_file(path: &str, bytes: &[u8]) -> Option<String>;
    }
}

/// Returns `path` without a leading `./` or a trailing `/`.
fn to_storage_key(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    path.strip_prefix(".").unwrap_or(path).to_string_lossy().trim_end_matches('/').into()
}

fn to_io_result(error_message: Option<String>) -> io::Result<()> {
    error_message.map(io::Error::other).map_or(Ok(()), Err)
}

/// A stored file. Reads return its content at the time it was opened, and writes append to it.
pub struct File {
    key: String,
    content: Cursor<Vec<u8>>,
}

impl File {
    /// Opens the existing file at `path` for reading.
    pub fn open(path: &Path) -> io::Result<Self> {
        let content = storage::read_file(&to_storage_key(path)).ok_or_else(|| {
            let cause = "no such file. Drop a level together with its files, or drop its directory";
            io::Error::new(io::ErrorKind::NotFound, cause)
        })?;
        Ok(Self { key: to_storage_key(path), content: Cursor::new(content) })
    }

    /// Creates an empty file at `path` for writing, replacing any existing file.
    pub fn create(path: &Path) -> io::Result<Self> {
        to_io_result(storage::write_file(&to_storage_key(path), &[]))?;
        Ok(Self { key: to_storage_key(path), content: Cursor::default() })
    }
}

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.content.read(buffer)
    }
}

impl Write for File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        to_io_result(storage::append_to_file(&self.key, bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Opens the existing file at `path` for writing, positioned at its end.
pub fn open_at_end(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Shortens `file` to `length` bytes. Later writes continue from there.
pub(crate) fn truncate(file: &mut File, length: u64) -> io::Result<()> {
    let mut content = storage::read_file(&file.key).ok_or(io::ErrorKind::NotFound)?;
    content.truncate(length as usize);
    to_io_result(storage::write_file(&file.key, &content))
}

/// Returns `false`, since a browser has no standard streams.
pub(crate) fn is_standard_stream(_: &Path) -> bool {
    false
}

/// Always succeeds: any key is writable, and only a write reveals whether the storage is full.
pub(crate) fn check_writable(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Returns whether a file exists at `path`, or below it.
pub fn exists(path: &Path) -> bool {
    is_file(path) || !list_directory(path).is_empty()
}

/// Returns whether a file exists at `path`.
pub fn is_file(path: &Path) -> bool {
    storage::get_file_length(&to_storage_key(path)).is_some()
}

/// Returns the file's length in bytes, or 0 for a missing file.
pub fn get_file_length(path: &Path) -> u64 {
    storage::get_file_length(&to_storage_key(path)).unwrap_or(0).into()
}

/// Returns the paths of the files and subdirectories in `directory`, in unspecified order.
pub fn list_directory(directory: &Path) -> Vec<PathBuf> {
    let names = storage::list_directory(&to_storage_key(directory));
    names.iter().map(|name| directory.join(name)).collect()
}

/// Does nothing, since directories exist only as prefixes of keys.
pub fn create_dir_all(_: impl AsRef<Path>) -> io::Result<()> {
    Ok(())
}

/// Deletes the file at `path`, if it exists.
pub fn remove_file(path: impl AsRef<Path>) -> io::Result<()> {
    storage::remove_file(&to_storage_key(path));
    Ok(())
}

/// Moves the file `from` to `to`. On failure, the original file is unchanged.
pub fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    if to_storage_key(&from) == to_storage_key(&to) {
        return Ok(());
    }
    to_io_result(storage::write_file(
        &to_storage_key(to),
        File::open(from.as_ref())?.content.get_ref(),
    ))?;
    remove_file(from)
}

/// Does nothing, since a browser tab cannot block until another tab releases a lock. Instead, each
/// read-modify-write of a file completes within one frame.
pub fn lock_file(_: &Path) -> io::Result<impl Sized + use<>> {
    Ok(())
}

/// A buffer that replaces the destination file when it is committed.
pub(crate) struct PendingFile(Vec<u8>);

impl PendingFile {
    pub fn create(_: &Path) -> io::Result<Self> {
        Ok(Self(Vec::new()))
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(bytes)
    }

    pub fn commit(self, path: &Path) -> io::Result<()> {
        to_io_result(storage::write_file(&to_storage_key(path), &self.0))
    }
}
