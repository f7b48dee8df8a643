//! Checks that the modules form layers, so that they have no import cycle.

use std::fs;
use std::path::{Path, PathBuf};

/// Returns the `mod` declarations in `file`, grouped into layers by blank lines, lowest first.
fn parse_layers(file: &Path) -> Vec<Vec<String>> {
    let parse_line = |line: &str| Some(line.split_once("mod ")?.1.strip_suffix(';')?.to_owned());
    let text = fs::read_to_string(file).unwrap();
    text.split("\n\n").map(|group| group.lines().filter_map(parse_line).collect()).collect()
}

/// Returns the source files of the module at `path`, without tests and comments.
fn read_sources(path: &Path) -> Vec<(PathBuf, String)> {
    if path.file_stem().is_some_and(|name| name == "tests" || name == "testing") {
        return Vec::new();
    } else if let Ok(entries) = fs::read_dir(path) {
        return entries.flat_map(|entry| read_sources(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path.with_extension("rs")).unwrap();
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    vec![(path.to_owned(), lines.filter(|line| !line.trim().starts_with("//")).collect())]
}

/// Asserts that each module that the file `parent` declares refers only to itself and to earlier
/// layers. `prefix` is the import path of `parent`, such as `crate::`.
fn assert_layered(parent: &str, prefix: &str) {
    let parent = Path::new(env!("CARGO_MANIFEST_DIR")).join(parent);
    let layers = parse_layers(&parent);
    assert!(layers.concat().len() > 10, "found too few modules in {parent:?}");
    for (index, layer) in layers.iter().enumerate() {
        for module in layer {
            // Mechanics may import only the prelude.
            let is_mechanic = module == "mechanics";
            let allowed_modules =
                if is_mechanic { vec!["prelude".into()] } else { layers[..index].concat() };
            for (file, code) in read_sources(&parent.with_file_name(module)) {
                // In a module's root file, `super` is the module's parent.
                let is_root =
                    file.extension().is_none() || file.ends_with(format!("{module}/mod.rs"));
                let code = if is_root {
                    code.replace("super::", prefix)
                } else {
                    code.replace("super::super::", prefix)
                };
                for path in code.split(prefix).skip(1) {
                    let target: String = path
                        .chars()
                        .take_while(|&character| character.is_alphanumeric() || character == '_')
                        .collect();
                    let is_allowed =
                        allowed_modules.contains(&target) || target == *module && !is_mechanic;
                    assert!(
                        is_allowed,
                        "{file:?} imports `{prefix}{target}`, which is not in a lower layer"
                    );
                }
            }
        }
    }
}

#[test]
fn top_level_modules_import_only_allowed_layers() {
    assert_layered("src/lib.rs", "crate::");
}

#[test]
fn systems_import_only_lower_layers() {
    assert_layered("src/systems/mod.rs", "crate::systems::");
}

#[test]
fn mechanics_do_not_import_each_other() {
    assert_layered("src/mechanics/mod.rs", "crate::mechanics::");
}
