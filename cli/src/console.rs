//! Console output. Results go to standard output; warnings, errors and progress go to standard
//! error.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use serde_json::Value;
use teeter_core::{TICK_SECONDS, Tick};
use teeter_runner::{
    Error, FinalState, SuiteResult, VerifyStatus, escape_unprintable, json, print_to_stderr,
};

/// The process exit status. When a command has several results, the highest status is used.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum CommandStatus {
    #[default]
    Success = 0,
    CheckFailed = 1,
    InvalidInput = 2,
}

impl CommandStatus {
    pub fn from_check(has_passed: bool) -> Self {
        if has_passed { Self::Success } else { Self::CheckFailed }
    }
}

pub struct Console {
    pub is_json: bool,
}

impl Console {
    /// Prints a result: `json` with `--json`, otherwise `lines` with unprintable characters
    /// escaped.
    pub fn print_result(
        &self,
        json: Value,
        lines: impl IntoIterator<Item = String>,
    ) -> Result<(), Error> {
        let lines = if self.is_json {
            vec![json::format_line(&json)]
        } else {
            lines.into_iter().map(escape_unprintable).collect()
        };
        self.print_text(&lines.iter().flat_map(|line| [line, "\n"]).collect::<String>())
    }

    /// Writes `text` to standard output. A broken pipe is not an error, because a reader such as
    /// `head` may exit early.
    pub fn print_text(&self, text: &str) -> Result<(), Error> {
        match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::in_file("standard output", cause))
            }
            _ => Ok(()),
        }
    }

    pub fn print_warnings(&self, warnings: impl IntoIterator<Item = impl Display>) {
        warnings.into_iter().for_each(|warning| print_message("warning", warning));
    }

    pub fn print_errors(&self, errors: impl IntoIterator<Item = impl Display>) {
        errors.into_iter().for_each(|error| print_message("error", error));
    }
}

pub fn print_message(prefix: &str, text: impl Display) {
    print_to_stderr(format_args!("{prefix}: {}", escape_unprintable(text)));
}

/// Converts a path to a string for JSON output. Invalid Unicode is replaced, because JSON cannot
/// represent it.
pub fn format_path(path: &Path) -> String {
    path.display().to_string()
}

/// Returns the path of the run's file, followed by its seed if `--seeds` selected it.
pub fn format_run_name(run: &SuiteResult) -> String {
    let seed_suffix = run.seed.map(|seed| format!(" (seed {seed})"));
    format_path(&run.file.path) + &seed_suffix.unwrap_or_default()
}

/// Returns a note with the path of the replay that was saved for `run`, if there is one.
pub fn format_replay_note(run: &SuiteResult) -> Option<String> {
    run.replay_path.as_ref().map(|path| format!("recorded as {}", path.display()))
}

/// Returns the number of `results` with each status.
pub fn count_statuses(results: &[SuiteResult]) -> BTreeMap<VerifyStatus, usize> {
    let mut counts = BTreeMap::new();
    results.iter().for_each(|run| *counts.entry(run.result.status).or_default() += 1);
    counts
}

/// Formats a count with its noun: `1 setback`, `2 setbacks`.
pub fn format_count(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

pub fn ticks_to_seconds(ticks: Tick) -> f64 {
    f64::from(ticks) * TICK_SECONDS
}

/// Formats a run's result, such as
/// `tick 600 hash 9f3c0a7d51e2b844: finished in 10.00 s with 3 of 4 parcels, 0 setbacks`.
pub fn format_final_state(state: &FinalState) -> String {
    format!("tick {} hash {}: {}", state.tick_count, state.hash, format_outcome(state))
}

/// Formats the part of [`format_final_state`] after the colon.
pub fn format_outcome(
    FinalState { outcome, total_parcel_count: parcel_count, setback_count, distance, .. }: &FinalState,
) -> String {
    let summary = match outcome {
        Some(outcome) => {
            let stamps = match outcome.stamps {
                0 => String::new(),
                stamp_count => format!(" and {}", format_count(stamp_count, "stamp")),
            };
            format!(
                "finished in {:.2} s with {} of {parcel_count} parcels{stamps}",
                ticks_to_seconds(outcome.tick),
                outcome.delivered
            )
        }
        None => format!("not finished, at {distance:.1} m"),
    };
    format!("{summary}, {}", format_count(setback_count, "setback"))
}
