//! Tests of the file readers on files that are corrupt, malformed, saved on another operating
//! system, or written by an earlier release.

mod fixtures;
mod framing;
mod fuzz;
mod limits;
mod resaved;

use std::fs;
use std::path::{Path, PathBuf};

use teeter_runner::files::has_extension;
use walkdir::WalkDir;

/// Resolves `path` relative to the repository root.
fn get_repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// Returns the files with `extension` under `directory`, recursively and sorted by name.
fn find_files(directory: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(directory).sort_by_file_name().into_iter();
    entries
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| has_extension(path, extension) && !path.ends_with("Cargo.toml"))
        .collect()
}

/// Copies every sample level, sculpture, dialogue and script to `output_directory`. `encode`
/// converts each file's text to the bytes to write.
fn copy_samples(output_directory: &Path, encode: impl Fn(&Path, String) -> Vec<u8>) {
    for source_directory in ["levels", "replays/mechanics"].map(get_repository_path) {
        for path in ["toml", "yarn", "inputs"]
            .into_iter()
            .flat_map(|extension| find_files(&source_directory, extension))
        {
            let output_path = output_directory.join(path.strip_prefix(&source_directory).unwrap());
            fs::create_dir_all(output_path.parent().unwrap()).unwrap();
            fs::write(&output_path, encode(&path, fs::read_to_string(&path).unwrap())).unwrap();
        }
    }
}
