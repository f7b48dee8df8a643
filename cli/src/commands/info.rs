//! `teeter info` and `teeter inputs`: print a replay's metadata and its inputs. Neither simulates,
//! so both work on a replay from any rules version.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use teeter_runner::{
    Error, LevelLoader, LevelReference, Replay, add_tick_comments, format_actions,
    format_initial_state, format_script,
};

use crate::console::{CommandStatus, Console, format_count, format_path, ticks_to_seconds};

#[derive(Args)]
pub struct ReplayArguments {
    /// The replay file
    #[arg(value_name = "F.replay")]
    path: PathBuf,
}

impl ReplayArguments {
    fn open_replay(&self, console: &Console) -> Result<Replay, Error> {
        Replay::open(&self.path).inspect(|replay| console.print_warnings(replay.get_warnings()))
    }
}

pub fn print_info(
    arguments: &ReplayArguments,
    loader: &LevelLoader,
    console: &Console,
) -> Result<CommandStatus, Error> {
    let replay = arguments.open_replay(console)?;
    let source = replay.load_level(loader).ok();
    let title = source.as_ref().and_then(|source| source.level().name());
    let (tick_count, checksum) =
        (replay.get_tick_count(), replay.get_final_checksum().map(|checksum| checksum.to_string()));
    let panic_message = replay.panic.as_ref().map(|(_, message)| message);
    let json = json!({
        "file": format_path(&arguments.path),
        "format": replay.format,
        "rules": replay.rules_version,
        "build": replay.build_name,
        "level": replay.level_stem,
        "level_name": title,
        "level_valid": source.is_some(),
        "level_text": replay.level_text,
        "level_files": replay.level_files,
        "seed": replay.seed,
        "assists": replay.assists,
        "comforts": replay.accessibility_options,
        "stamps": replay.initial_stamp_count,
        "start": format_initial_state(&replay.initial_state),
        "ticks": tick_count,
        "hash": checksum,
        "outcome": replay.outcome,
        "marks": replay.marks,
        "panic": panic_message,
        "cut_off": replay.is_truncated,
    });

    let join_if_any = |items: Vec<String>| (!items.is_empty()).then(|| items.join(", "));
    let level_note = title.or(source.is_none().then_some("not valid under this build's rules"));
    let outcome = replay.outcome.map_or("not finished".to_owned(), |outcome| {
        let (parcels, stamps) =
            (format_count(outcome.delivered, "parcel"), format_count(outcome.stamps, "stamp"));
        format!("finished on tick {} with {parcels} and {stamps}", outcome.tick)
    });
    let truncation_note = if replay.is_truncated { ", truncated" } else { "" };
    let rows = [
        (
            "level",
            Some(
                replay.level_stem.clone()
                    + &level_note.map(|note| format!(" ({note})")).unwrap_or_default(),
            ),
        ),
        ("seed", Some(replay.seed.to_string())),
        (
            "assists",
            join_if_any(
                replay.assists.iter().chain(&replay.accessibility_options).cloned().collect(),
            ),
        ),
        (
            "stamps",
            (replay.initial_stamp_count > 0)
                .then(|| format!("{} from other levels", replay.initial_stamp_count)),
        ),
        ("start", join_if_any(format_initial_state(&replay.initial_state))),
        (
            "ticks",
            Some(format!("{tick_count} ({:.2} s){truncation_note}", ticks_to_seconds(tick_count))),
        ),
        ("outcome", Some(outcome)),
        ("panic", panic_message.cloned()),
        ("marks", join_if_any(replay.marks.iter().map(ToString::to_string).collect())),
        ("hash", checksum),
        ("format", Some(replay.format.to_string())),
        ("rules", Some(replay.rules_version.to_string())),
        ("build", Some(replay.build_name.clone())),
    ];
    let lines = rows.into_iter().filter_map(|(name, value)| Some(format!("{name:<8} {}", value?)));
    console.print_result(json, lines).map(|()| CommandStatus::Success)
}

#[derive(Args)]
pub struct InputsArguments {
    #[command(flatten)]
    replay: ReplayArguments,
    /// Also print the tick at which each line of input starts
    #[arg(long)]
    ticks: bool,
}

pub fn print_inputs(
    arguments: &InputsArguments,
    loader: &LevelLoader,
    console: &Console,
) -> Result<CommandStatus, Error> {
    let replay = arguments.replay.open_replay(console)?;
    let level_reference = LevelReference::find(&replay, Path::new(""), loader);
    if !console.is_json {
        console.print_warnings(
            level_reference.instructions.as_ref().filter(|_| !level_reference.is_available),
        );
        let script = format_script(&replay, &level_reference);
        return console
            .print_text(&if arguments.ticks { add_tick_comments(&script) } else { script })
            .map(|()| CommandStatus::Success);
    }
    let inputs = replay.get_inputs_including_panic_tick();
    let input_runs = inputs.iter_input_runs().scan(0, |tick, (tick_count, input)| {
        let mut input_run = json!({ "ticks": tick_count, "held": format_actions(input) });
        if arguments.ticks {
            input_run["tick"] = json!(*tick);
        }
        *tick += tick_count;
        Some(input_run)
    });
    let json = json!({
        "level": replay.level_stem,
        "script_level": level_reference.path_or_name,
        "script_level_available": level_reference.is_available,
        "seed": replay.seed,
        "stamps": replay.initial_stamp_count,
        "assists": replay.assists,
        "start": format_initial_state(&replay.initial_state),
        "marks": replay.marks,
        "inputs": Vec::from_iter(input_runs),
    });
    console.print_result(json, []).map(|()| CommandStatus::Success)
}
