//! The description of a stored replay, for the browser page's list of replays.

use teeter_core::LevelMetadata;
use teeter_runner::Replay;

use crate::ui::theme::format_time;

/// Returns the level's title and the run's outcome, or `None` if `bytes` are not a valid replay.
#[cfg_attr(target_family = "wasm", wasm_bindgen::prelude::wasm_bindgen(js_name = summarizeReplay))]
pub fn summarize_replay(bytes: &[u8]) -> Option<String> {
    let replay = Replay::from_bytes("", bytes).ok()?;
    let level_name = LevelMetadata::from_toml(&replay.level_text).and_then(|level| level.name);
    let title = level_name.as_ref().unwrap_or(&replay.level_stem);
    Some(match replay.outcome {
        Some(outcome) => {
            let noun = if outcome.delivered == 1 { "parcel" } else { "parcels" };
            format!("{title}: {} {noun} in {}", outcome.delivered, format_time(outcome.tick))
        }
        None => format!("{title}: unfinished, {}", format_time(replay.get_tick_count())),
    })
}

#[cfg(test)]
mod tests {
    use teeter_core::{Input, Setup};
    use teeter_runner::{LevelLoader, encode_run};

    use super::*;

    #[test]
    fn summary_has_the_title_and_the_outcome() {
        for (name_key, expected_summary) in [
            ("name = 'The Quay'", "The Quay: unfinished, 0:01.5"),
            ("", "quay: unfinished, 0:01.5"),
        ] {
            let text = format!("{name_key}\n[[track]]\npoints = [[0, 0, 0], [9, 0, 0]]");
            let source = LevelLoader::standard().parse_text("quay.toml", text).unwrap();
            let inputs = [(90, Input::NONE)].into_iter().collect();
            let bytes = encode_run(&source, &Setup::default(), &inputs, &[]);
            assert_eq!(summarize_replay(&bytes).unwrap(), expected_summary);
        }
        // This run delivers two parcels on tick 160.
        let summary = summarize_replay(include_bytes!("../../../../tests/fixtures/1/run.replay"));
        assert!(summary.unwrap().ends_with(": 2 parcels in 0:02.6"));
        assert_eq!(summarize_replay(b"TEETER"), None);
    }
}
