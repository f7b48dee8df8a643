//! Re-records a replay's checksums after an intentional change to the rules or the level.

use std::path::Path;

use serde::Serialize;
use teeter_core::{Outcome, RULES_VERSION};

use crate::verify::describe_outcome_change;
use crate::{Error, Inputs, LevelChoice, LevelLoader, Replay, RunOptions, VerifyStatus};
use crate::{encode_run, files, verify_playback};

/// Maximum change in the final position of a run that never reached the goal. Such a run has no
/// outcome to compare.
const END_POSITION_TOLERANCE_METERS: f32 = 1.0;

/// The result of [`refresh_replay`] for one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "status", content = "reason", rename_all = "snake_case")]
pub enum RefreshStatus {
    /// The file was up to date, and was not written.
    Unchanged,
    /// The file was rewritten with the current checksums and level.
    Refreshed,
    /// The file was left unchanged, for this reason.
    Refused(String),
    /// A directory scan found the file, but did not open it, for this reason.
    Skipped(&'static str),
}

/// Rewrites the replay at `path` with this build's checksums on the selected level, unless the
/// number of delivered parcels or collected stamps would change. The finish tick may differ.
///
/// Every input and mark is kept. A replay that would lose any other data, or that belongs to a
/// level with another name, is refused unless `force` is set.
pub fn refresh_replay(
    path: &Path,
    level_choice: &LevelChoice,
    loader: &LevelLoader,
    force: bool,
) -> Result<RefreshStatus, Error> {
    let playback = level_choice.open_playback(path, loader)?;
    let origin = path.display();
    let replay = playback.get_replay().ok_or_else(|| {
        Error::in_file(&origin, "is an input script, and only a replay can be refreshed")
    })?;
    let refusal = playback
        .describe_level_mismatch()
        .map(|mismatch| format!("{mismatch}, or --force to replace its level"))
        .or_else(|| describe_data_loss(replay))
        .filter(|_| !force);
    // `Unchanged` takes precedence over `refusal`, but requires a complete replay with its recorded
    // rules and level. If `Unchanged` is impossible, a `refusal` is returned without simulating.
    let may_be_unchanged = playback.has_comparable_state() && !replay.is_truncated;
    if !may_be_unchanged && let Some(refusal) = refusal {
        return Ok(RefreshStatus::Refused(refusal));
    }
    let verify_result = verify_playback(&playback, RunOptions::default())?;
    if verify_result.status == VerifyStatus::Identical {
        return Ok(RefreshStatus::Unchanged);
    } else if let Some(refusal) = refusal {
        return Ok(RefreshStatus::Refused(refusal));
    }
    let Some(final_state) = &verify_result.report.final_state else {
        return Ok(RefreshStatus::Refused(verify_result.report.failures.join("; ")));
    };
    let get_delivery_counts =
        |outcome: Option<Outcome>| outcome.map(|outcome| (outcome.delivered, outcome.stamps));
    // A truncated file can lack its outcome and its final position. `Truncated` means that every
    // intact tick behaves as recorded, so neither needs to be compared.
    let is_intact_prefix = verify_result.status == VerifyStatus::Truncated;
    if !is_intact_prefix
        && get_delivery_counts(final_state.outcome) != get_delivery_counts(replay.outcome)
    {
        return Ok(RefreshStatus::Refused(describe_outcome_change(
            replay.outcome,
            final_state.outcome,
        )));
    }

    // `tick_count` covers every recorded input, even after an earlier finish, and any extra ticks
    // that a slower run needs to reach the goal. The extra ticks repeat the last input.
    let tick_count = final_state.tick_count;
    let attempted_inputs = replay.get_inputs_including_panic_tick();
    let inputs: Inputs = (0..tick_count)
        .map(|tick| attempted_inputs.get_input(tick.min(attempted_inputs.get_tick_count() - 1)))
        .collect();
    let bytes = encode_run(playback.source(), playback.setup(), &inputs, &replay.marks);
    let get_end_position = |replay: &Replay| {
        replay.get_sampled_positions().last().expect("every replay has a sample at tick 0").1
    };
    let end_distance = get_end_position(replay)
        .distance(get_end_position(&Replay::from_bytes(&origin.to_string(), &bytes)?));
    if !is_intact_prefix && replay.outcome.is_none() && end_distance > END_POSITION_TOLERANCE_METERS
    {
        return Ok(RefreshStatus::Refused(format!(
            "the run is unfinished, and now ends {end_distance:.1} m from its recorded position; \
             the tolerance is {END_POSITION_TOLERANCE_METERS} m"
        )));
    }
    files::write_atomically(path, &bytes).map(|()| RefreshStatus::Refreshed)
}

/// Describes what re-recording `replay` with this build would discard or conceal, and what to do
/// instead.
fn describe_data_loss(replay: &Replay) -> Option<String> {
    let Replay { rules_version, build_name, .. } = replay;
    if *rules_version > RULES_VERSION {
        Some(format!(
            "it was recorded under rules version {rules_version}, which is later than this \
             build's {RULES_VERSION}; update Teeter, or pass --force to downgrade it"
        ))
    } else if let Some(tag) = replay.unknown_data_tag {
        Some(format!(
            "its section `{}` holds data that this build cannot rewrite; refresh it with build \
             {build_name} or later, or pass --force to discard that data",
            tag.escape_ascii()
        ))
    } else if replay.is_truncated {
        Some(format!(
            "it is truncated after tick {}; get a complete copy, or pass --force to make the \
             intact ticks a complete replay",
            replay.get_tick_count()
        ))
    } else {
        replay.panic.as_ref().map(|_| {
            format!(
                "it records a panic on tick {}; pass --force to discard that record once the \
                 panic is fixed",
                replay.get_tick_count() + 1
            )
        })
    }
}
