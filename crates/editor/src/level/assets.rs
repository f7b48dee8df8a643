//! A level's dialogue and sculpture files, and its copies of built-in ones. Each level has its own
//! directory for them, so that editing one level's copy does not change another level.

use std::path::Path;

use teeter_core::{Files, normalize_path};
use teeter_runner::{builtin, disk, files};
use toml_edit::visit_mut::{self, VisitMut};
use toml_edit::{DocumentMut, Item, KeyMut};

pub(super) use crate::document::resolve_reference;

/// The file name and initial text of the script for a new `[dialogue]` table.
pub(super) const INITIAL_SCRIPT: (&str, &str) = (
    "talk.yarn",
    "title: Start\n---\nClerk: Anything for me?\n-> Not today.\n    Clerk: Never mind.\n===\n",
);

/// Returns the name of the level's asset directory, which is beside `level_path`.
pub(crate) fn get_directory_name(level_path: &Path) -> String {
    let stem = level_path.file_stem().unwrap_or_default().to_string_lossy();
    // These characters are not allowed in the paths that a level references.
    let is_reserved = |character: char| ".:\\".contains(character) || character.is_control();
    format!("{}-files", stem.trim_start().replace(is_reserved, "_"))
}

/// Returns the `file` value for the level's copy of the built-in file `builtin_path`.
pub(crate) fn get_copy_path(level_path: &Path, builtin_path: &str) -> String {
    let file_name = builtin_path.rsplit('/').next().unwrap_or(builtin_path);
    format!("{}/{file_name}", get_directory_name(level_path))
}

/// Returns the initial text for the `file` value `path`, if it names a copy of a built-in file. A
/// built-in file's original path is also accepted, because levels saved by release 0.1.0 use such
/// paths.
pub(super) fn get_builtin_text(level_path: &Path, path: &str) -> Option<&'static str> {
    let find_text = |path: &str| {
        builtin::get_asset_text(path).or((path == INITIAL_SCRIPT.0).then_some(INITIAL_SCRIPT.1))
    };
    let Some(file_name) = path.strip_prefix(&get_copy_path(level_path, "")) else {
        return find_text(path);
    };
    ["", "dialogue/", "sculptures/"]
        .into_iter()
        .find_map(|directory| find_text(&format!("{directory}{file_name}")))
}

/// Returns the text of the file that the level at `level_path` refers to as `name`. It comes from
/// `unsaved_files`, or else from the disk, or else from the built-in file that it would be a copy of.
pub(super) fn read_file(
    level_path: &Path,
    unsaved_files: &Files,
    name: &str,
) -> Result<String, String> {
    if let Some(text) = normalize_path(name).and_then(|name| unsaved_files.get(&name)) {
        return Ok(text.clone());
    }
    files::make_relative_loader(level_path)(name).or_else(|error| {
        let is_missing = resolve_reference(level_path, name).is_ok_and(|path| !disk::exists(&path));
        get_builtin_text(level_path, name).filter(|_| is_missing).map(str::to_owned).ok_or(error)
    })
}

/// Returns the first path in the level's asset directory, with the file name of `name` or a numbered
/// variant of it, that is free or whose file has the text `reusable_text`.
pub(super) fn find_asset_path(
    level_path: &Path,
    unsaved_files: &Files,
    name: &str,
    reusable_text: Option<&str>,
) -> String {
    let first_path = get_copy_path(level_path, name);
    let (stem, extension) = first_path.split_at(first_path.rfind('.').unwrap_or(first_path.len()));
    let is_available = |path: &String| match unsaved_files
        .iter()
        .find(|(name, _)| name.to_lowercase() == path.to_lowercase())
    {
        Some((name, text)) => name == path && Some(text.as_str()) == reusable_text,
        None => {
            !resolve_reference(level_path, path).is_ok_and(|path| disk::exists(&path))
                || reusable_text.is_some()
                    && read_file(level_path, unsaved_files, path).ok().as_deref() == reusable_text
        }
    };
    let numbered_paths = (2..).map(|number| format!("{stem}-{number}{extension}"));
    [first_path.clone()]
        .into_iter()
        .chain(numbered_paths)
        .find(is_available)
        .expect("the sequence of candidate paths is unbounded")
}

/// Returns `text` with each string value replaced by `replace(key, value)`, where that is not `None`.
/// Comments, layout and line endings are kept.
fn replace_strings(text: &str, replace: impl FnMut(&str, &str) -> Option<String>) -> String {
    struct Replacer<F>(F);
    impl<F: FnMut(&str, &str) -> Option<String>> VisitMut for Replacer<F> {
        fn visit_table_like_kv_mut(&mut self, key: KeyMut, item: &mut Item) {
            if let Some(value) = item.as_value_mut()
                && let Some(string) =
                    value.as_str().and_then(|old| self.0(&key.get().to_lowercase(), old))
            {
                let decor = value.decor().clone();
                *value = string.into();
                *value.decor_mut() = decor;
            }
            visit_mut::visit_table_like_kv_mut(self, key, item);
        }
    }
    crate::document::toml_editing::edit_text(text, |toml: &mut DocumentMut| {
        Replacer(replace).visit_document_mut(toml)
    })
}

/// Returns a built-in level's text, with each `file` value replaced by the path of its copy for
/// `level_path`.
pub(crate) fn relocate_template(template: &str, level_path: &Path) -> String {
    replace_strings(template, |key, value| {
        (key == "file").then(|| get_copy_path(level_path, value))
    })
}

/// Returns the level `text` and the `files` that it refers to, with their paths changed to the
/// asset directory of `level_path`. `text` must be valid TOML.
pub(super) fn relocate_level(text: &str, files: &Files, level_path: &Path) -> (String, Files) {
    let (mut new_files, mut new_paths) = (Files::new(), std::collections::BTreeMap::new());
    // Another crate's mechanic may store a path in any key, so only display text keys are skipped.
    let new_text = replace_strings(text, |key, value| {
        let name = normalize_path(value).filter(|_| !["name", "text", "author"].contains(&key))?;
        let file_text = files.get(&name)?;
        let new_path = new_paths.entry(name).or_insert_with_key(|name| {
            let path = find_asset_path(level_path, &new_files, name, Some(file_text));
            new_files.insert(path.clone(), file_text.clone());
            path
        });
        Some(new_path.clone())
    });
    (new_text, new_files)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::fs;
    use teeter_runner::LevelLoader;

    use teeter_render::Style;
    use teeter_runner::LevelSource;
    use teeter_shell::{Services, UserDirectories};

    use super::*;
    use crate::document::Document;
    use crate::editor_screen::Editor;
    use crate::level::{LevelEditor, TEMPLATE};

    /// Opens a level as the file picker does, adds an entry for each of `kinds`, and saves it.
    fn create_level(path: &Path, template: &str, kinds: &[&'static str]) -> LevelSource {
        let directories = UserDirectories::from_root(path.parent().unwrap());
        let mut services =
            Services::new(Style::Diorama, None, directories, LevelLoader::standard());
        let mut document = Document::open(path, &relocate_template(template, path), None).unwrap();
        let mut editor = LevelEditor::new(&mut document, &mut services).unwrap();
        for kind in kinds {
            let target = crate::level::DragTarget {
                track_index: 0,
                distance: 9.0,
                point: glam::DVec3::X * 9.0,
                grid_step: 0.05,
            };
            editor.place_entry(kind, &Default::default(), Some(target));
        }
        editor.commit(&mut document).unwrap();
        document.save().unwrap();
        LevelLoader::standard().load(path.to_str().unwrap()).unwrap()
    }

    #[test]
    fn two_levels_from_one_template_share_no_file() {
        let builtin_text = |name| builtin::find_level(name).unwrap().text;
        for (template, kinds) in [
            (TEMPLATE, &["dialogue", "sculpture"][..]),
            (builtin_text("last-post"), &[]),
            (builtin_text("tea-party"), &[]),
        ] {
            let directory = tempfile::tempdir().unwrap();
            let [first_paths, second_paths] = ["a-1.toml", "a-2.toml"].map(|name| {
                let source = create_level(&directory.path().join(name), template, kinds);
                BTreeSet::from_iter(source.iter_paths())
            });
            assert!(first_paths.len() > kinds.len().max(1), "{first_paths:?}");
            assert!(first_paths.is_disjoint(&second_paths), "{first_paths:?}");
        }
    }

    #[test]
    fn every_file_of_a_builtin_level_is_relocated() {
        let level_path = Path::new("copy-1.toml");
        for level in builtin::LEVELS.iter() {
            let text = relocate_template(level.text, level_path);
            let fetch_file = |path: &str| {
                assert!(path.starts_with("copy-1-files/"), "{path}");
                Ok(get_builtin_text(level_path, path).unwrap().to_owned())
            };
            teeter_core::Level::parse_with(&text, fetch_file).unwrap();
        }
    }

    #[test]
    fn existing_level_keeps_its_dialogue_path_and_text() {
        let directory = tempfile::tempdir().unwrap();
        let (path, script) = (directory.path().join("a.toml"), "title: Start\n---\nMine\n===\n");
        fs::write(&path, format!("{TEMPLATE}[dialogue]\nfile = \"talk.yarn\"\n")).unwrap();
        fs::write(directory.path().join("talk.yarn"), script).unwrap();
        assert_eq!(create_level(&path, TEMPLATE, &[]).level().files()["talk.yarn"], script);
    }
}
