//! The levels, sculptures and dialogue scripts that are embedded in the binaries.

use std::sync::LazyLock;

use teeter_levels::DIRECTORY;

/// A level from `levels/`.
#[derive(Clone, Copy, Debug)]
pub struct BuiltinLevel {
    /// The stem of the level's file name, which commands accept instead of a path.
    pub name: &'static str,
    /// The level's TOML.
    pub text: &'static str,
}

/// All built-in levels, in the order of `levels/order.txt`.
pub static LEVELS: LazyLock<Vec<BuiltinLevel>> = LazyLock::new(|| {
    let get_text = |path: &str| {
        let text = DIRECTORY.get_file(path).and_then(|file| file.contents_utf8());
        text.unwrap_or_else(|| panic!("levels/{path} is missing or is not UTF-8"))
    };
    let names = get_text("order.txt").lines().map(str::trim).filter(|name| !name.is_empty());
    names.map(|name| BuiltinLevel { name, text: get_text(&format!("{name}.toml")) }).collect()
});

/// Returns the built-in level `name`, ignoring ASCII case.
pub fn find_level(name: &str) -> Option<&'static BuiltinLevel> {
    LEVELS.iter().find(|level| level.name.eq_ignore_ascii_case(name))
}

/// Returns the path, relative to `levels/`, and the text of each file that a level can reference.
fn iter_assets() -> impl Iterator<Item = (&'static str, &'static str)> {
    let directories = DIRECTORY.dirs().filter(|directory| !directory.path().ends_with("src"));
    let files = directories.flat_map(|directory| directory.files());
    files.filter_map(|file| file.path().to_str().zip(file.contents_utf8()))
}

/// Returns the text of the embedded sculpture or dialogue script at `path`, relative to `levels/`.
pub fn get_asset_text(path: &str) -> Option<&'static str> {
    iter_assets().find(|&(asset_path, _)| asset_path == path).map(|(_, text)| text)
}

/// Returns each built-in sculpture's name and TOML.
pub fn iter_sculptures() -> impl Iterator<Item = (&'static str, &'static str)> {
    let get_name = |path: &'static str| path.strip_prefix("sculptures/")?.strip_suffix(".toml");
    iter_assets().filter_map(move |(path, text)| Some((get_name(path)?, text)))
}
