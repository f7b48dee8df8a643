//! Converts a replay to an equivalent input script.

use teeter_core::{InitialState, Input, StartPosition, Tick};

use super::level_reference::quote_path_or_name;
use super::line::format_hold;
use super::{LevelReference, SCRIPT_FORMAT};
use crate::{Replay, escape_unprintable};

/// Formats each override in `state` as the arguments of a `start` line, such as `at 40`.
pub fn format_initial_state(state: &InitialState) -> Vec<String> {
    let quote_name = |name| {
        quote_path_or_name(name).unwrap_or_else(|| format!("“{}”", escape_unprintable(name)))
    };
    let position = state.position.as_ref().map(|StartPosition { track, distance, height }| {
        let track = track.as_ref().map(|name| format!("track {} ", quote_name(name)));
        let height = (*height != 0.0).then(|| format!(" height {height}"));
        format!("{}at {distance}{}", track.unwrap_or_default(), height.unwrap_or_default())
    });
    let parcels = state.parcel_count.map(|count| format!("parcels {count}"));
    let signals = state.signals.iter().map(|(name, &is_on)| {
        format!("signal {} {}", quote_name(name), if is_on { "on" } else { "off" })
    });
    position.into_iter().chain(parcels).chain(signals).collect()
}

/// Appends the starting tick, as a comment such as `# tick 60`, to each hold in `script`: a line
/// such as `12 right jump`. `script` must be the output of [`format_script`].
pub fn add_tick_comments(script: &str) -> String {
    let mut next_tick = 0;
    let format_line = |line: &str| match line.split(' ').next().unwrap_or("").parse::<Tick>() {
        Ok(tick_count) => {
            next_tick += tick_count;
            format!("{line:<31} # tick {}\n", next_tick - tick_count)
        }
        Err(_) => format!("{line}\n"),
    };
    script.lines().map(format_line).collect()
}

/// Formats `replay` as an input script whose `level` line is `level_reference`. Marks become
/// labels, and comments list anything that could make the script play differently.
pub fn format_script(replay: &Replay, level_reference: &LevelReference) -> String {
    let early_finish_note =
        replay.outcome.filter(|outcome| outcome.tick < replay.get_tick_count()).map(|outcome| {
            format!(
                "the script stops at the goal on tick {}; later inputs are not played",
                outcome.tick
            )
        });
    let notes = level_reference
        .instructions
        .clone()
        .into_iter()
        .chain(replay.get_warnings())
        .chain(early_finish_note);
    let mut lines = vec![format!("format {SCRIPT_FORMAT}")];
    lines.extend(notes.map(|note| format!("# {note}")));
    lines.extend([level_reference.format_line(), format!("seed {}", replay.seed)]);
    lines.extend(
        (replay.initial_stamp_count > 0).then(|| format!("stamps {}", replay.initial_stamp_count)),
    );
    lines.extend(replay.assists.iter().map(|assist| format!("assist {assist}")));
    let start_arguments = format_initial_state(&replay.initial_state);
    lines.extend(start_arguments.iter().map(|arguments| format!("start {arguments}")));

    let mut marks = replay.marks.iter().zip(1..).peekable();
    let mut tick: Tick = 0;
    let inputs = replay.get_inputs_including_panic_tick();
    // An empty input run is appended, so that a mark is printed even if the replay has no ticks.
    for (tick_count, input) in inputs.iter_input_runs().chain([(0, Input::NONE)]) {
        let run_end_tick = tick + tick_count;
        // Split the input run at each mark inside it.
        loop {
            let mark = marks.next_if(|&(&mark, _)| mark <= run_end_tick);
            let segment_end_tick = mark.map_or(run_end_tick, |(&mark, _)| mark);
            if segment_end_tick > tick {
                lines.push(format_hold((segment_end_tick - tick, input)));
            }
            tick = segment_end_tick;
            let Some((_, mark_number)) = mark else { break };
            lines.push(format!("label mark-{mark_number}"));
        }
    }
    lines.join("\n") + "\n"
}
