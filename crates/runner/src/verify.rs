//! Verifies a replay by re-simulating its inputs and comparing behavior and state, or an input
//! script by checking its expectations.

use std::fmt;

use serde::Serialize;
use teeter_core::{Outcome, RULES_VERSION, TICKS_PER_SECOND, Tick};

use crate::run::SimulationDriver;
use crate::{
    Divergence, DivergenceDetector, Error, InputScript, MAX_TICKS, Playback, RunOptions, RunReport,
    run_playback,
};

/// How long the last input is held after the end of a replay that reached the goal. A recording
/// stops there, so a run that has become slightly slower would otherwise never finish.
const GRACE_PERIOD_TICKS: Tick = 2 * TICKS_PER_SECOND;

/// The classification of a verified replay or script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum VerifyStatus {
    /// The replay's state matches its recording on every tick, on the same rules and level.
    Identical,
    /// The rules version or the level has changed, but the replay's behavior matches its recording.
    Equivalent,
    /// The replay differs, but still reaches the goal.
    Different,
    /// The replay differs and does not reach the goal, or it panics or fails
    /// [`RunOptions::sync_test`].
    Broken,
    /// The replay's file ends early. Its intact ticks, if it has any, match the recording.
    Truncated,
    /// The script met all its expectations.
    Passed,
    /// The script failed an expectation, or its run had an error.
    Failed,
    /// The file was found in a directory, but is not a test, such as a script with no level.
    Skipped,
    /// The file or its level could not be loaded.
    Unusable,
}

impl VerifyStatus {
    /// Returns whether this status counts as a pass.
    pub fn is_success(self) -> bool {
        matches!(self, Self::Identical | Self::Equivalent | Self::Passed | Self::Skipped)
    }
}

impl fmt::Display for VerifyStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Identical => "identical",
            Self::Equivalent => "equivalent",
            Self::Different => "different but still finishing",
            Self::Broken => "broken",
            Self::Truncated => "truncated",
            Self::Skipped => "skipped",
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Unusable => "unusable",
        })
    }
}

/// The result of verifying one file.
#[derive(Clone, Debug, Serialize)]
pub struct VerifyResult {
    /// The overall classification.
    pub status: VerifyStatus,
    /// The result of simulating with this build. Its `failures` list every reason why `status` is
    /// not a success.
    #[serde(flatten)]
    pub report: RunReport,
    /// The recorded result at the goal, or `None` if the recorded run did not reach it.
    pub recorded_outcome: Option<Outcome>,
    /// The rules version that a replay was recorded under.
    pub recorded_rules: Option<u32>,
    /// The first difference from the recording, or `None` if every tick matches.
    pub divergence: Option<Divergence>,
    /// A replay's [`Playback::get_warnings`], a warning that a script has no expectations, or the
    /// reason why a file was skipped.
    pub warnings: Vec<String>,
}

impl VerifyResult {
    fn new(status: VerifyStatus, report: RunReport) -> Self {
        let (recorded_outcome, recorded_rules, divergence) = (None, None, None);
        Self { status, report, recorded_outcome, recorded_rules, divergence, warnings: Vec::new() }
    }

    /// Creates the result for a file that was skipped for `reason`.
    pub fn from_skip_reason(reason: &str) -> Self {
        let warnings = vec![reason.to_owned()];
        Self { warnings, ..Self::new(VerifyStatus::Skipped, RunReport::default()) }
    }

    pub(crate) fn from_error(status: VerifyStatus, error: &Error) -> Self {
        let failures = error.to_string().lines().map(str::to_owned).collect();
        Self::new(status, RunReport { failures, ..RunReport::default() })
    }

    /// Returns the simulated result at the goal, or `None` if the run did not reach it.
    pub fn get_outcome(&self) -> Option<Outcome> {
        self.report.final_state.as_ref()?.outcome
    }
}

/// Re-simulates a replay and compares every tick, or runs a script as a test.
pub fn verify_playback(playback: &Playback, options: RunOptions) -> Result<VerifyResult, Error> {
    let Some(replay) = playback.get_replay() else {
        let mut report = run_playback(playback, options)?;
        if !report.failures.is_empty() {
            report.failures.splice(..0, playback.describe_level_mismatch());
        }
        let status =
            if report.failures.is_empty() { VerifyStatus::Passed } else { VerifyStatus::Failed };
        let warnings = playback.get_script().map(InputScript::get_warnings).unwrap_or_default();
        return Ok(VerifyResult { warnings, ..VerifyResult::new(status, report) });
    };
    let mut driver = SimulationDriver::new(playback, options)?;
    let mut detector = DivergenceDetector::new(playback);
    detector.observe_tick(&driver.simulation);
    let inputs = replay.get_inputs_including_panic_tick();
    let last_input_run = inputs.iter_input_runs().last().filter(|_| replay.outcome.is_some());
    let grace_inputs =
        last_input_run.map(|(_, input)| std::iter::repeat_n(input, GRACE_PERIOD_TICKS as usize));
    for input in inputs.iter().chain(grace_inputs.into_iter().flatten()).take(MAX_TICKS as usize) {
        let simulation = &driver.simulation;
        let is_finished =
            simulation.outcome().is_some() && simulation.tick() >= inputs.get_tick_count();
        if is_finished || !driver.step(input)? {
            break;
        }
        detector.observe_tick(&driver.simulation);
    }

    let mut result = VerifyResult::new(VerifyStatus::Broken, driver.finish()?);
    let (outcome, divergence) = (result.get_outcome(), detector.divergence().cloned());
    // A file can be truncated between the finishing tick and the section that records the outcome.
    let is_same_outcome =
        outcome == replay.outcome || replay.is_truncated && replay.outcome.is_none();
    let failures = &mut result.report.failures;
    result.status = match (failures.is_empty(), &divergence) {
        (true, None) if is_same_outcome && replay.is_truncated => VerifyStatus::Truncated,
        (true, None) if is_same_outcome && playback.has_comparable_state() => {
            VerifyStatus::Identical
        }
        (true, None) if is_same_outcome => VerifyStatus::Equivalent,
        (true, Some(_)) if outcome.is_some() => VerifyStatus::Different,
        _ => VerifyStatus::Broken,
    };
    if let Some(divergence) = &divergence {
        let rules_version = replay.rules_version;
        failures.push(format!(
            "{divergence} (recorded under rules version {rules_version}, run under {RULES_VERSION})"
        ));
    }
    if !is_same_outcome {
        failures.push(describe_outcome_change(replay.outcome, outcome));
    }
    if !failures.is_empty() {
        let source = playback.source();
        if let Some(mismatch) = playback.describe_level_mismatch() {
            failures.insert(0, mismatch);
        } else if !replay.has_same_level(source) {
            failures.push(format!(
                "{} differs from the level embedded in the replay; `teeter unpack` extracts the \
                 embedded level",
                source.origin()
            ));
        }
    }
    if replay.is_truncated {
        failures.push(format!(
            "the file ends after tick {} with no end section; get a complete copy, or accept the \
             intact ticks with `teeter refresh --force`",
            replay.get_tick_count()
        ));
    }
    Ok(VerifyResult {
        recorded_outcome: replay.outcome,
        recorded_rules: Some(replay.rules_version),
        divergence,
        warnings: replay.get_warnings(),
        ..result
    })
}

pub(crate) fn describe_outcome_change(
    recorded: Option<Outcome>,
    simulated: Option<Outcome>,
) -> String {
    let describe_outcome = |outcome: Option<Outcome>| match outcome {
        Some(Outcome { tick, delivered, stamps }) => {
            format!("finished on tick {tick} (parcels: {delivered}, stamps: {stamps})")
        }
        None => "did not finish".to_owned(),
    };
    format!(
        "the outcome changed: the recorded run {}, but the simulated run {}",
        describe_outcome(recorded),
        describe_outcome(simulated)
    )
}
