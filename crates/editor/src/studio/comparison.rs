//! Measures the lead: the number of ticks by which the active branch is ahead of the ghost, which
//! is the branch chosen for comparison.

use glam::Vec3;
use teeter_core::{Event, TICK_SECONDS, TICKS_PER_SECOND, Tick};
use teeter_runner::Timeline;

/// The number of ticks before and after the current tick in which the ghost's path is searched.
const SEARCH_RANGE_TICKS: Tick = 10 * TICKS_PER_SECOND;
/// The maximum horizontal distance at which the ghost counts as passing a position, in meters. It
/// exceeds half of the distance that the player runs in one tick.
const HORIZONTAL_TOLERANCE_METERS: f32 = 0.2;
/// The maximum height difference at which the ghost counts as passing a position, in meters. It
/// allows for a jump, but not for another floor of a tower.
const VERTICAL_TOLERANCE_METERS: f32 = 3.0;

/// Returns how many ticks after `tick` the `ghost` is at `position`, which is negative if it was
/// there earlier. Returns `None` if it does not pass there within the search range.
pub(super) fn measure_lead_ticks(ghost: &mut Timeline, tick: Tick, position: Vec3) -> Option<i64> {
    let first_tick = tick.saturating_sub(SEARCH_RANGE_TICKS);
    let last_tick = (tick + SEARCH_RANGE_TICKS).min(ghost.get_end_tick());
    let path = (first_tick <= last_tick).then(|| ghost.get_path(first_tick..=last_tick))?;
    let get_distance = |index: usize| {
        let offset = path[index].position - position;
        if offset.y.abs() < VERTICAL_TOLERANCE_METERS {
            offset.with_y(0.0).length()
        } else {
            f32::INFINITY
        }
    };
    let current_index = (tick - first_tick) as usize;
    // The ghost may pass `position` several times. Start at the matching tick nearest to `tick`,
    // and then descend to the local minimum of the distance.
    let mut index = (0..path.len())
        .filter(|&index| get_distance(index) < HORIZONTAL_TOLERANCE_METERS)
        .min_by_key(|index| index.abs_diff(current_index))?;
    while let Some(closer_index) = [index.wrapping_sub(1), index + 1]
        .into_iter()
        .find(|&neighbor| neighbor < path.len() && get_distance(neighbor) < get_distance(index))
    {
        index = closer_index;
    }
    Some(index as i64 - current_index as i64)
}

/// Returns the tick on which the run reaches the goal, if that is among the ticks simulated so far.
pub(super) fn find_finish_tick(timeline: &Timeline) -> Option<Tick> {
    timeline.events().iter().find(|(_, event)| *event == Event::FINISH).map(|&(tick, _)| tick)
}

/// Formats a lead, such as `12 ticks gained (0.20 s)`.
pub(super) fn format_lead(lead_ticks: i64) -> String {
    let (tick_count, seconds) = (lead_ticks.abs(), lead_ticks.abs() as f64 * TICK_SECONDS);
    let unit = if tick_count == 1 { "tick" } else { "ticks" };
    match lead_ticks.signum() {
        0 => "no difference".to_owned(),
        1 => format!("{tick_count} {unit} gained ({seconds:.2} s)"),
        _ => format!("{tick_count} {unit} lost ({seconds:.2} s)"),
    }
}
