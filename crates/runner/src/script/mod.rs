//! Input scripts: text files that list a run's inputs and assertions, as `docs/input-scripts.md`
//! specifies.
//!
//! An [`InputScript`] is parsed without a level. Binding it to a level gives a [`BoundScript`], and
//! expanding that for one seed gives a [`Schedule`], which has the input of every tick.
//!
//! A hold is a line that holds actions for a number of ticks, such as `60 right jump`. With
//! `until`, that number is a timeout, and the hold ends as soon as its stop condition is true.

mod expectation_checker;
mod level_reference;
mod line;
mod parser;
mod printer;
mod rewriter;
mod schedule;
mod source_map;
#[cfg(test)]
mod tests;
mod values;

use std::path::PathBuf;

use teeter_core::{InitialState, Input, Setup, Tick};

pub(crate) use expectation_checker::ExpectationChecker;
pub use level_reference::LevelReference;
pub use line::format_actions;
pub use printer::{add_tick_comments, format_initial_state, format_script};
pub use rewriter::{ScriptEdit, edit_script, set_level_and_seed};
pub use schedule::InputSpan;
pub(crate) use schedule::{BoundScript, Schedule, SimulationSource};
use source_map::{Location, SourceMap};
pub(crate) use values::parse_actions;

use crate::level_source::get_level_stem;
use crate::{Condition, Error, LevelLoader, LevelSource};

/// The newest script format that this build reads.
pub const SCRIPT_FORMAT: u32 = 1;

/// The maximum size of a script together with the files that it includes, in bytes.
pub const MAX_SCRIPT_BYTES: usize = 64 << 20;

/// A parsed input script, with the files that it includes. Its inputs may depend on the level and
/// the seed, so they are available from a [`Playback`](crate::Playback).
#[derive(Debug, Default)]
pub struct InputScript {
    source_map: SourceMap,
    /// The argument and the location of the `level` line.
    level_statement: Option<(String, Location)>,
    pub(crate) setup: Setup,
    /// The part of `setup.initial_state` that each `start` line sets.
    start_statements: Vec<(InitialState, Location)>,
    statements: Vec<Statement>,
    /// The name of each label, by label index.
    pub(crate) label_names: Vec<String>,
    /// The conditions of the holds that have `until`.
    stop_conditions: Vec<ConditionLine>,
    expectations: Vec<Expectation>,
}

/// A line whose effect depends on the tick at which the script reaches it.
#[derive(Debug)]
enum Statement {
    Hold(Hold),
    /// Labels are numbered in the order of these statements.
    Label,
    /// The value is an index into [`InputScript::expectations`].
    Expect(u32),
    /// Jumps back to the statement at `start_index`, until the block has run `iteration_count`
    /// times.
    RepeatEnd {
        start_index: u32,
        iteration_count: u32,
    },
}

/// A line that holds an input.
#[derive(Debug)]
struct Hold {
    /// The duration, or the timeout if the line has `until`. It is at least 1.
    tick_count: Tick,
    input: Input,
    /// An index into [`InputScript::stop_conditions`], if the line has `until`.
    stop_condition_index: Option<u16>,
    location: Location,
    /// Whether the line is inside a `repeat` block.
    is_repeated: bool,
}

/// A condition with its source text and location.
#[derive(Debug)]
struct ConditionLine {
    location: Location,
    text: String,
    condition: Condition,
}

/// An `expect` line.
#[derive(Debug)]
struct Expectation {
    line: ConditionLine,
    /// The index of the `since` label, which is the exclusive start of the checked range.
    since: Option<usize>,
    /// The index of the `until` label, which is the inclusive end of the checked range.
    until: Option<usize>,
}

impl InputScript {
    /// Returns whether the script has a `level` line, which makes it a test.
    pub fn has_level(&self) -> bool {
        self.level_statement.is_some()
    }

    /// Returns whether the script has a line that can fail: an `expect`, or a hold with `until`.
    pub(crate) fn has_assertions(&self) -> bool {
        !self.expectations.is_empty() || !self.stop_conditions.is_empty()
    }

    /// Returns the paths of the script and of the files that it includes.
    pub(crate) fn iter_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.source_map.iter_paths()
    }

    /// Returns the path in the `level` line, resolved against the directory of the file that has
    /// that line. The file may not exist.
    pub(crate) fn get_level_path(&self) -> Option<PathBuf> {
        let (path_or_name, location) = self.level_statement.as_ref()?;
        Some(self.source_map.get_directory(*location).join(path_or_name))
    }

    /// Returns the file stem of the level in the `level` line.
    pub(crate) fn get_level_stem(&self) -> Option<String> {
        self.get_level_path().map(|path| get_level_stem(&path))
    }

    fn make_file_error(&self, cause: &str) -> Error {
        Error::in_file(&self.source_map.get_file(Location::default()).origin, cause)
    }

    /// Returns the warnings to show when the script is run as a test.
    pub(crate) fn get_warnings(&self) -> Vec<String> {
        let cause = "has no `expect` line, so it fails only if the simulation panics";
        Vec::from_iter((!self.has_assertions()).then(|| self.make_file_error(cause).to_string()))
    }

    /// Loads the level in the `level` line.
    pub fn load_level(&self, loader: &LevelLoader) -> Result<LevelSource, Error> {
        let Some((path_or_name, location)) = &self.level_statement else {
            let cause = "has no `level` line; add one such as `level first-steps`, or pass --level";
            return Err(self.make_file_error(cause));
        };
        loader.load_from(self.source_map.get_directory(*location), path_or_name).map_err(|error| {
            let context =
                self.source_map.make_error(*location, "cannot load the level on this line");
            [context, error].into_iter().collect()
        })
    }
}
