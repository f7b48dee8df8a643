//! Path queries shared by the file system backend and the file helpers above it.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// Returns the absolute form of `path` with symbolic links resolved. Unlike [`Path::canonicalize`],
/// it accepts a path that does not exist yet.
pub fn resolve_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let get_parent = || resolve_path(get_parent_directory(path));
        let target = match path.components().next_back() {
            Some(Component::Normal(name)) => get_parent().join(name),
            // `missing/../a` becomes `a` once the missing directory has been created.
            Some(Component::ParentDir) => get_parent_directory(&get_parent()).to_owned(),
            _ => return path.to_owned(),
        };
        target.canonicalize().unwrap_or(target)
    })
}

/// Returns the directory that contains `path`, or `.` for a bare file name.
pub fn get_parent_directory(path: &Path) -> &Path {
    path.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Returns whether `path` is a pipe or a device, on which a read could block indefinitely.
pub fn is_pipe_or_device(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}
