//! The differences between a run's inputs before and after an edit, and the mapping of old ticks
//! to new ones, which moves the replay's bookmarks.

use std::ops::Range;

use serde::Serialize;
use teeter_core::Tick;

use crate::Inputs;

/// A span of recorded inputs, and the span that replaces it. The input of tick N is that of the
/// step from N to N + 1. One of the spans may be empty.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct InputChange {
    /// The ticks of the original run that were removed.
    #[serde(rename = "old")]
    pub old_ticks: Range<Tick>,
    /// The ticks of the new run that replace them.
    #[serde(rename = "new")]
    pub new_ticks: Range<Tick>,
}

/// Returns the changes from `old_inputs` to `new_inputs`, in order. `copied_ticks` yields the pairs
/// of an old tick and the new tick that was copied from it, in ascending order of the new tick.
pub(super) fn list_changes(
    old_inputs: &Inputs,
    new_inputs: &Inputs,
    copied_ticks: impl IntoIterator<Item = (Tick, Tick)>,
) -> Vec<InputChange> {
    let is_equal =
        |old_tick, new_tick| old_inputs.get_input(old_tick) == new_inputs.get_input(new_tick);
    let unchanged_ticks = copied_ticks.into_iter().filter(|&(old_tick, new_tick)| {
        old_tick < old_inputs.get_tick_count() && is_equal(old_tick, new_tick)
    });
    let mut changes = Vec::new();
    let (mut old_start, mut new_start) = (0, 0);
    for (old_tick, new_tick) in
        unchanged_ticks.chain([(old_inputs.get_tick_count(), new_inputs.get_tick_count())])
    {
        // If an old tick was copied more than once, the later copies count as inserted.
        if old_tick < old_start {
            continue;
        }
        // Trim the prefix and the suffix that the old and the new span have in common.
        let (mut old_ticks, mut new_ticks) = (old_start..old_tick, new_start..new_tick);
        let can_trim = |old_ticks: &Range<Tick>, new_ticks: &Range<Tick>| {
            !old_ticks.is_empty() && !new_ticks.is_empty()
        };
        while can_trim(&old_ticks, &new_ticks) && is_equal(old_ticks.start, new_ticks.start) {
            (old_ticks.start, new_ticks.start) = (old_ticks.start + 1, new_ticks.start + 1);
        }
        while can_trim(&old_ticks, &new_ticks) && is_equal(old_ticks.end - 1, new_ticks.end - 1) {
            (old_ticks.end, new_ticks.end) = (old_ticks.end - 1, new_ticks.end - 1);
        }
        if !old_ticks.is_empty() || !new_ticks.is_empty() {
            changes.push(InputChange { old_ticks, new_ticks });
        }
        (old_start, new_start) = (old_tick + 1, new_tick + 1);
    }
    changes
}

/// Returns the tick of the new run that corresponds to `old_tick`. A tick inside a replaced span
/// keeps its distance from the start of the span, clamped to the end of the new span.
pub(super) fn map_tick(changes: &[InputChange], old_tick: Tick) -> Tick {
    let index = changes.partition_point(|change| change.old_ticks.start <= old_tick);
    changes[..index].last().map_or(old_tick, |InputChange { old_ticks, new_ticks }| match old_tick
        .checked_sub(old_ticks.end)
    {
        Some(distance) => new_ticks.end + distance,
        None => (new_ticks.start + old_tick - old_ticks.start).min(new_ticks.end),
    })
}
