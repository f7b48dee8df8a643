//! Builds a [`Level`] from a [`RawLevel`] for the preview. Entries with errors are excluded, so
//! that the rest of the level can still be shown.

use std::collections::BTreeSet;
use std::path::Path;

use teeter_core::{Diagnostic, Level, Registry};

use super::assets;
use super::raw_level::{LoadedMotion, RawLevel};
use super::script_index::ScriptIndex;
use super::tracks::TrackList;

/// An error or warning about the level being edited.
#[derive(Clone, PartialEq)]
pub(super) struct LevelProblem {
    /// The index in the built [`RawLevel`] of the entry that has the problem, or `None` if the
    /// problem is in the header or in another file.
    pub entry_index: Option<usize>,
    /// The 1-based line, if the problem is in the dialogue script.
    pub script_line: Option<usize>,
    pub message: String,
    pub is_error: bool,
}

impl LevelProblem {
    pub fn get_icon(&self) -> &'static str {
        if self.is_error { "✖" } else { "⚠" }
    }
}

/// The result of loading a [`RawLevel`], with the problems that were found.
pub(super) struct LevelBuild {
    /// `None` if the level is invalid even without the excluded entries, as when it has no valid
    /// track.
    pub level: Option<Level>,
    pub problems: Vec<LevelProblem>,
    /// The line number at which each entry starts in the generated TOML.
    start_lines: Vec<usize>,
    script_path: Option<String>,
}

/// Returns a valid script that has the nodes of `script`, each with one line.
fn create_stub_script(script: &str) -> String {
    let index = ScriptIndex::from_source(script);
    let titles =
        index.nodes.iter().map(|node| ScriptIndex::default().find_unused_title(&node.title));
    let titles = BTreeSet::from_iter(titles.chain([index.find_unused_title("Stub")]));
    titles
        .into_iter()
        .flat_map(|title| ["title: ".to_owned(), title, "\n---\nStub\n===\n".to_owned()])
        .collect()
}

impl LevelBuild {
    /// Builds `raw_level`. The files that it references are loaded relative to `level_path`.
    pub fn from_raw_level(raw_level: &RawLevel, level_path: &Path, registry: &Registry) -> Self {
        /// Excluding an entry can invalidate another that depends on it, so several attempts may be
        /// needed.
        const MAX_ATTEMPTS: usize = 6;
        let (mut build, mut excluded_indices) = (
            Self {
                level: None,
                problems: Vec::new(),
                start_lines: Vec::new(),
                script_path: raw_level.get_script_path(),
            },
            BTreeSet::new(),
        );
        let (mut files, mut has_stub_script) = (raw_level.files.clone(), false);
        for _ in 0..MAX_ATTEMPTS {
            let excluded_count = excluded_indices.len();
            let (text, start_lines) = raw_level.to_toml(|index| !excluded_indices.contains(&index));
            build.start_lines = start_lines;
            let (path, overrides) = (level_path.to_owned(), files.clone());
            let read_file = move |name: &str| assets::read_file(&path, &overrides, name);
            let diagnostics = match Level::parse_with_registry(&text, registry, read_file) {
                Ok(level) => return Self { level: Some(level), ..build },
                Err(error) => error.0,
            };
            let script_path = build.script_path.clone();
            let (script_errors, other_errors): (Vec<_>, Vec<_>) =
                diagnostics.into_iter().partition(|diagnostic| {
                    diagnostic.file.is_some() && diagnostic.file == script_path
                });
            // A script with errors is replaced with a stub, so that the level's `[[character]]`
            // entries still find their nodes, and are shown without errors.
            if let Some(path) =
                script_path.filter(|_| !script_errors.is_empty() && !has_stub_script)
            {
                script_errors
                    .iter()
                    .for_each(|diagnostic| build.record_diagnostic(diagnostic, true));
                files.insert(path, create_stub_script(raw_level.get_script()));
                has_stub_script = true;
                continue;
            }
            other_errors.iter().for_each(|diagnostic| build.record_diagnostic(diagnostic, true));
            excluded_indices
                .extend(build.problems.iter().filter_map(|problem| problem.entry_index));
            if excluded_indices.len() == excluded_count {
                break;
            }
        }
        build
    }

    /// Returns the index of the entry that contains `line` of the generated TOML.
    pub fn find_entry_at_line(&self, line: usize) -> Option<usize> {
        self.start_lines.partition_point(|&start| start <= line).checked_sub(1)
    }

    /// Sets the `loaded_motion` of each entry that is in the built level. `raw_level` must be the
    /// source of this build, and `tracks` its tracks.
    pub fn store_loaded_motions(&self, raw_level: &mut RawLevel, tracks: &TrackList) {
        for (motion, line) in self.level.iter().flat_map(Level::iter_motions) {
            let Some(index) = self.find_entry_at_line(line) else { continue };
            let entry = &mut raw_level.entries[index];
            let pivot = motion.rotator.as_ref().zip(entry.get_offset_frame(tracks));
            entry.loaded_motion = LoadedMotion {
                pivot: pivot
                    .map(|(rotator, frame)| frame.to_offset(rotator.pivot))
                    .unwrap_or_default(),
                path_length: motion.travel.as_ref().map(|travel| travel.curve.length()),
            };
        }
    }

    fn record_diagnostic(&mut self, diagnostic: &Diagnostic, is_error: bool) {
        let is_in_script = diagnostic.file.is_some() && diagnostic.file == self.script_path;
        let problem = LevelProblem {
            entry_index: self
                .find_entry_at_line(diagnostic.line)
                .filter(|_| diagnostic.file.is_none() && diagnostic.line > 1),
            script_line: is_in_script.then_some(diagnostic.line),
            message: match diagnostic.file {
                Some(_) if is_in_script => {
                    format!("Dialogue, line {}: {}", diagnostic.line, diagnostic.message)
                }
                Some(_) => diagnostic.to_string(),
                None => diagnostic.message.clone(),
            },
            is_error,
        };
        // A problem that belongs to no entry is found again by each attempt, so skip duplicates.
        if problem.entry_index.is_some() || !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    /// Adds the warnings that `teeter check` reports. This is separate from building, because
    /// linting is too slow to run on every frame of a drag.
    pub fn add_lint_warnings(&mut self) {
        self.level
            .as_ref()
            .map(Level::lint_level)
            .unwrap_or_default()
            .iter()
            .for_each(|diagnostic| self.record_diagnostic(diagnostic, false));
    }
}
