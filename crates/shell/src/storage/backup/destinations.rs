//! Chooses the paths of imported files, so that no existing file is replaced and no file is
//! imported twice.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use teeter_runner::disk;
use teeter_runner::files::{read_bytes, resolve_within_directory};

use super::archive::Entries;

/// Returns the name and path for importing `content` into `directory`. The name is the first of
/// `name`, `STEM-imported-1.EXTENSION` and so on whose file is missing or already has `content`.
/// Names for which `is_reserved` is true are skipped.
pub(super) fn find_destination(
    directory: &Path,
    name: &str,
    content: &[u8],
    is_reserved: impl Fn(&str) -> bool,
) -> Result<(String, PathBuf)> {
    let extension_length = Path::new(name).extension().map_or(0, |extension| extension.len() + 1);
    let (stem, extension) = name.split_at(name.len() - extension_length);
    let (mut candidate, mut number) = (name.to_owned(), 0);
    loop {
        let path = resolve_within_directory(directory, &candidate)
            .with_context(|| format!("{candidate} is not within {}", directory.display()))?;
        let has_content = || read_bytes(&path, content.len()).is_ok_and(|bytes| bytes == content);
        if !is_reserved(&candidate) && (!disk::exists(&path) || has_content()) {
            return Ok((candidate, path));
        }
        number += 1;
        candidate = format!("{stem}-imported-{number}{extension}");
    }
}

/// Returns the destination and content of each of `entries`, which are levels and the files that
/// they refer to. A reference to a renamed file is changed to its new name.
pub(super) fn find_level_destinations(
    directory: &Path,
    entries: &Entries,
) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    /// A changed reference can rename the file that contains it, which changes the references to
    /// that file in turn. This bounds the length of such a chain.
    const MAX_PASS_COUNT: usize = 16;
    let (mut new_names, mut files) = (BTreeMap::new(), Vec::new());
    for _ in 0..MAX_PASS_COUNT {
        let previous_names = std::mem::take(&mut new_names);
        files.clear();
        // In lower case, because a file system may ignore letter case.
        let mut claimed_names = BTreeSet::new();
        for (name, content) in entries {
            let content = replace_references(name, content, &previous_names);
            let is_reserved = |candidate: &str| {
                candidate != name && entries.contains_key(candidate)
                    || claimed_names.contains(&candidate.to_lowercase())
                        && !disk::exists(&directory.join(candidate))
            };
            let (new_name, path) = find_destination(directory, name, &content, is_reserved)?;
            claimed_names.insert(new_name.to_lowercase());
            new_names.extend((new_name != *name).then_some((name.as_str(), new_name)));
            files.push((path, content));
        }
        if new_names == previous_names {
            break;
        }
    }
    Ok(files)
}

/// Returns `content` with each quoted path that is a key of `new_names` replaced by its new name.
/// If `name` is not a TOML file, `content` is returned unchanged.
fn replace_references(name: &str, content: &[u8], new_names: &BTreeMap<&str, String>) -> Vec<u8> {
    let text = str::from_utf8(content).ok().filter(|_| name.to_lowercase().ends_with(".toml"));
    let Some(mut text) = text.map(str::to_owned) else { return content.to_vec() };
    // A path in a level is relative to the level's directory.
    let prefix = &name[..name.rfind('/').map_or(0, |index| index + 1)];
    for (old_name, new_name) in new_names {
        if let Some((old_path, new_path)) =
            old_name.strip_prefix(prefix).zip(new_name.strip_prefix(prefix))
        {
            for quote in ['"', '\''] {
                let [old, new] = [old_path, new_path].map(|path| format!("{quote}{path}{quote}"));
                text = text.replace(&old, &new);
            }
        }
    }
    text.into_bytes()
}
