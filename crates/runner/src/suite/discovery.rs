//! Finds the replays and input scripts in a directory, and decides which of them are tests.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::files::{has_extension, is_pipe_or_device, resolve_path};
use crate::{Error, InputScript, LevelChoice};

const FRAGMENT_SKIP_REASON: &str = "it runs as part of the scripts that include it";

fn has_run_extension(path: &Path) -> bool {
    ["replay", "inputs"].iter().any(|extension| has_extension(path, extension))
}

/// Returns the `.replay` and `.inputs` files under `directory`, sorted by path. Symbolic links are
/// followed, and each directory is searched once.
///
/// Unreadable subdirectories and broken symbolic links are listed too, since they may hide such
/// files.
pub fn find_runs(directory: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut visited_directories = HashSet::new();
    let walker = WalkDir::new(directory).follow_links(true).sort_by_file_name();
    let entries = walker.into_iter().filter_entry(|entry| {
        !entry.file_type().is_dir() || visited_directories.insert(resolve_path(entry.path()))
    });
    let mut paths = Vec::new();
    for entry in entries {
        match entry {
            Ok(entry) if !entry.file_type().is_dir() && has_run_extension(entry.path()) => {
                paths.push(entry.into_path());
            }
            Ok(_) => {}
            // The symlink's target is an ancestor, which is already being searched.
            Err(cause) if cause.loop_ancestor().is_some() => {}
            Err(cause) => match cause.path().filter(|_| cause.depth() > 0) {
                Some(path) => paths.push(path.to_owned()),
                None => return Err(Error::in_file(directory.display(), cause)),
            },
        }
    }
    // The walker yields a directory's errors before its sorted entries.
    paths.sort();
    Ok(paths)
}

/// A replay or an input script that was given as an argument, or found in a directory argument.
#[derive(Clone, Debug)]
pub struct RunFile {
    /// The file's path, starting with the argument that led to it.
    pub path: PathBuf,
    /// The path relative to the directory argument, with `/` as the separator, or the file name of
    /// a file argument. It is the same in every checkout.
    pub relative_name: String,
    /// Why the file is not a test. A file given as an argument is never skipped.
    pub skip_reason: Option<&'static str>,
}

impl RunFile {
    /// Returns whether the file is skipped because its lines run as part of another script.
    pub fn is_fragment(&self) -> bool {
        self.skip_reason == Some(FRAGMENT_SKIP_REASON)
    }
}

/// Expands each directory in `paths` to the runs in it that satisfy `is_selected`.
pub fn collect_runs(
    paths: &[PathBuf],
    level_choice: &LevelChoice,
    is_selected: impl Fn(&Path) -> bool,
) -> Result<Vec<RunFile>, Error> {
    // Each file, and the directory argument that it was found in.
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push((path.clone(), None));
            continue;
        }
        let mut run_paths = find_runs(path)?;
        run_paths.retain(|path| is_selected(path));
        if run_paths.is_empty() {
            let cause = "expected replays in this directory or its subdirectories, but found none";
            return Err(Error::in_file(path.display(), cause));
        }
        files.extend(run_paths.into_iter().map(|run_path| (run_path, Some(path))));
    }
    let mut runs = Vec::new();
    let mut scripts = Vec::new();
    let has_directory = files.iter().any(|(_, directory)| directory.is_some());
    for (index, (path, directory)) in files.into_iter().enumerate() {
        let is_argument = directory.is_none();
        let base = directory.map(PathBuf::as_path).or(path.parent());
        let relative_path = base.and_then(|base| path.strip_prefix(base).ok()).unwrap_or(&path);
        let relative_name =
            Vec::from_iter(relative_path.iter().map(|name| name.to_string_lossy())).join("/");
        let mut skip_reason = get_file_skip_reason(&path).filter(|_| !is_argument);
        if has_directory && skip_reason.is_none() && has_extension(&path, "inputs") {
            let (script, is_valid) = InputScript::open_partially(&path);
            let is_playable =
                script.has_level() || matches!(level_choice, LevelChoice::Override(_));
            if !is_argument && is_valid && !is_playable && !script.has_assertions() {
                skip_reason = Some("it names no level and has no `expect` line");
            }
            scripts.push(ScriptSummary {
                index,
                path: resolve_path(&path),
                included_paths: script
                    .iter_paths()
                    .skip(1)
                    .map(|path| resolve_path(&path))
                    .collect(),
                is_standalone: is_argument || script.has_level() && script.has_assertions(),
            });
        }
        runs.push(RunFile { path, relative_name, skip_reason });
    }
    skip_fragments(&mut runs, &scripts);
    Ok(runs)
}

/// The data of one script that [`skip_fragments`] needs. Paths have symbolic links resolved.
struct ScriptSummary {
    /// The script's index among the runs.
    index: usize,
    path: PathBuf,
    included_paths: Vec<PathBuf>,
    /// Whether the script also runs as a test of its own when another script includes it.
    is_standalone: bool,
}

/// Skips each fragment: a script that is meant only to be included by other scripts. By itself, a
/// fragment would fail for lack of a level or of the earlier inputs, or pass without checking
/// anything.
///
/// A fragment is skipped only if a script that runs includes it, so that no assertion or error
/// goes unreported, even in a cycle of `include` lines.
fn skip_fragments(runs: &mut [RunFile], scripts: &[ScriptSummary]) {
    let all_included: HashSet<_> =
        scripts.iter().flat_map(|script| &script.included_paths).collect();
    let (fragments, top_level_scripts): (Vec<_>, Vec<_>) = scripts
        .iter()
        .partition(|script| !script.is_standalone && all_included.contains(&script.path));
    let tests =
        top_level_scripts.into_iter().filter(|script| runs[script.index].skip_reason.is_none());
    let included_by_tests: HashSet<_> = tests.flat_map(|script| &script.included_paths).collect();
    for fragment in fragments.iter().filter(|script| included_by_tests.contains(&script.path)) {
        runs[fragment.index].skip_reason = Some(FRAGMENT_SKIP_REASON);
    }
}

/// Returns the reason to skip a `path` from [`find_runs`] that is not a readable file. Returns
/// `None` if it is readable, or if it should be reported as an error.
fn get_file_skip_reason(path: &Path) -> Option<&'static str> {
    if is_pipe_or_device(path) {
        return Some("it is a pipe or a device, not a regular file");
    }
    // A symbolic link whose target denies access may lead to tests, so it is not skipped.
    let is_inaccessible =
        path.metadata().is_err_and(|error| error.kind() == ErrorKind::PermissionDenied);
    let is_broken_link =
        path.is_symlink() && !path.exists() && !is_inaccessible && !has_run_extension(path);
    is_broken_link.then_some("it is a broken symbolic link")
}
