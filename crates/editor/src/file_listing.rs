//! Lists the files that can be opened or referenced from a level.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use teeter_runner::{builtin, disk, files};
use teeter_shell::Services;

use crate::document::autosave;
use crate::level::assets;

/// The subdirectory of the data directory that holds the player's levels.
pub(crate) const LEVEL_DIRECTORY: &str = "levels";

/// Returns the resolved path of each entry in `directory`, or no paths if it cannot be read.
pub(crate) fn list_directory(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    disk::list_directory(directory).into_iter().map(|path| files::resolve_path(&path))
}

pub(crate) fn get_data_subdirectory(services: &Services, name: &str) -> PathBuf {
    services.directories.data_directory().unwrap_or(Path::new("")).join(name)
}

/// Returns the first path of the form `{stem}-{number}.toml`, in `subdirectory` of the data
/// directory, that no file, autosave or asset directory uses.
pub(crate) fn find_unused_path(services: &Services, subdirectory: &str, stem: &str) -> PathBuf {
    let directory = get_data_subdirectory(services, subdirectory);
    let autosaves = services.directories.data_directory().into_iter().flat_map(autosave::read_all);
    let autosaved_paths =
        BTreeSet::from_iter(autosaves.map(|autosave| PathBuf::from(autosave.path)));
    // A level that has been renamed still uses the asset directory of its former name.
    let is_unused = |path: &PathBuf| {
        !disk::exists(path)
            && !autosaved_paths.contains(&files::resolve_path(path))
            && disk::list_directory(&directory.join(assets::get_directory_name(path))).is_empty()
    };
    (1..)
        .map(|number| directory.join(format!("{stem}-{number}.toml")))
        .find(is_unused)
        .expect("the sequence of candidate paths is unbounded")
}

/// Returns the default directory for importing and sharing levels. It is the directory of
/// `level_path`, unless that path is empty or inside [`LEVEL_DIRECTORY`]. It is then the user's
/// Downloads directory, or else their home directory.
pub(crate) fn get_import_export_directory(
    level_path: &Path,
    services: &Services,
) -> Option<PathBuf> {
    let level_directory = files::resolve_path(&get_data_subdirectory(services, LEVEL_DIRECTORY));
    let parent = level_path.parent().filter(|parent| !parent.starts_with(level_directory));
    parent.map(Path::to_owned).or_else(|| {
        let home_directory = std::env::home_dir()?;
        Some(
            Some(home_directory.join("Downloads"))
                .filter(|path| disk::exists(path))
                .unwrap_or(home_directory),
        )
    })
}

/// Returns the sorted candidates for a `file` key of the level at `level_path`: the TOML and Yarn
/// files in its directory and the immediate subdirectories, and the path that each built-in
/// sculpture has once it is copied into the level's asset directory.
pub(crate) fn list_referenceable_files(level_path: &Path) -> Vec<String> {
    let directory = level_path.with_file_name("");
    // The limits keep a huge directory from stalling the editor.
    let paths = list_directory(&directory)
        .flat_map(|path| list_directory(&path).take(500).chain([path]))
        .take(5000);
    let is_candidate = |path: &PathBuf| {
        path != level_path
            && ["toml", "yarn"].iter().any(|extension| files::has_extension(path, extension))
    };
    let relative_paths = paths
        .filter(is_candidate)
        .filter_map(|path| Some(path.strip_prefix(&directory).ok()?.to_str()?.replace('\\', "/")));
    BTreeSet::from_iter(
        relative_paths.chain(
            builtin::iter_sculptures()
                .map(|(name, _)| assets::get_copy_path(level_path, &format!("{name}.toml"))),
        ),
    )
    .into_iter()
    .collect()
}
