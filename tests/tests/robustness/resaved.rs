//! Checks that every sample file gives the same result after changes of encoding, line endings,
//! whitespace and letter case, such as Windows editors and hand editing introduce.

use std::path::Path;

use teeter_core::{DialogueContext, DialogueEvent, DialogueRunner};
use teeter_runner::files::has_extension;
use teeter_runner::{
    LevelLoader, Playback, Replay, RunOptions, SculptureSource, load_dialogue, run_playback,
};

use crate::{copy_samples, find_files, get_repository_path};

/// Loads the file at `path` and returns a summary of its observable behavior, without source
/// positions.
fn summarize_behavior(path: &Path) -> String {
    let (name, text) =
        (path.to_str().unwrap(), teeter_runner::files::read_text(path, 1 << 20).unwrap());
    let summarize_run = |playback: &Playback| {
        let report = run_playback(playback, RunOptions::default()).unwrap();
        format!(
            "{:?} {:?} {:?}",
            report.final_state.unwrap(),
            report.failures,
            playback.get_marks()
        )
    };
    if has_extension(path, "inputs") {
        summarize_run(&Playback::open(path, &LevelLoader::standard()).unwrap())
    } else if has_extension(path, "yarn") {
        let nodes = text.lines().filter_map(|line| line.trim().strip_prefix("title:"));
        let dialogue = load_dialogue(path).unwrap();
        nodes
            .map(|node| record_transcript(DialogueRunner::new(&dialogue, node, 0).unwrap()))
            .collect()
    } else if teeter_core::Sculpture::is_sculpture_toml(&text) {
        let sculpture = SculptureSource::load(name).unwrap().sculpture;
        format!("{:?}", teeter_core::Sculpture { source_hash: 0, ..sculpture })
    } else {
        let source = LevelLoader::standard().load(name).unwrap();
        let level = source.level().clone();
        // If the level has no replay, the inputs are empty. Its input scripts cover its behavior.
        let replay_path =
            get_repository_path("replays").join(path.with_extension("replay").file_name().unwrap());
        let (setup, inputs) = Replay::open(&replay_path)
            .map(|replay| (replay.get_setup().unwrap(), replay.inputs))
            .unwrap_or_default();
        let run_summary = summarize_run(&Playback::from_inputs(source, setup, inputs));
        format!(
            "{:?} {:?} {:?} {:?} {run_summary}",
            level.name(),
            level.realm(),
            level.par_ticks(),
            level.music()
        )
    }
}

/// Runs a dialogue for at most 40 steps, always taking the last enabled choice, and returns its
/// output.
fn record_transcript(mut runner: DialogueRunner) -> String {
    let mut transcript = String::new();
    for _ in 0..40 {
        match runner.advance(DialogueContext::default()).unwrap() {
            DialogueEvent::End => break,
            DialogueEvent::Command { text, .. } => transcript += &text,
            // Inserted blank lines change the line numbers.
            DialogueEvent::Line(mut line) => {
                line.source_line = 0;
                transcript += &format!("{line:?}");
            }
            DialogueEvent::Choices(mut choices) => {
                choices.iter_mut().for_each(|choice| choice.source_line = 0);
                transcript += &format!("{choices:?}");
                runner.choose(choices.iter().rposition(|choice| choice.is_enabled).unwrap());
            }
        }
    }
    transcript
}

/// Encodes `text` with a byte order mark, mixed line endings, extra whitespace, upper case and
/// Windows path separators.
fn reformat_sample(path: &Path, text: String) -> Vec<u8> {
    let reformat_line = |line: &str| match line.split_once(" = ") {
        _ if has_extension(path, "yarn") => line.replace("    ", "\t"),
        _ if has_extension(path, "inputs") && line.starts_with("level") => {
            line.replace(' ', " .\\")
        }
        _ if has_extension(path, "inputs") => {
            format!(" {}", line.to_uppercase().replace(' ', " \t"))
        }
        Some(("file", name)) => {
            format!("File = '{}'", name.trim_matches('"').replace('/', "\\").to_uppercase())
        }
        Some((key, value)) if value.parse::<i32>().is_ok() => {
            format!("\t{}={value}.0", key.to_uppercase())
        }
        Some((key, value)) => format!("  {}  =  {value}", key.to_uppercase()),
        None => line.to_uppercase(),
    };
    let line_endings = ["\r\n", " \n", "\t\r\n\r\n"].into_iter().cycle();
    let lines: Vec<_> = text.lines().collect();
    let reformatted_lines =
        lines.iter().zip(line_endings).enumerate().map(|(index, (line, line_ending))| {
            // In Yarn, a blank line before an option starts another set of options.
            let is_before_option =
                lines.get(index + 1).is_some_and(|next_line| next_line.trim().starts_with("->"));
            reformat_line(line) + if is_before_option { "\r\n" } else { line_ending }
        });
    let text = format!("\u{feff}\r\n{}", reformatted_lines.collect::<String>().trim_end());
    // About a third of the files are encoded as UTF-16LE, which Notepad calls "Unicode".
    if lines.len().is_multiple_of(3) {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else {
        text.into()
    }
}

#[test]
fn samples_behave_identically_after_reformatting() {
    let summarize_samples = |encode: fn(&Path, String) -> Vec<u8>| {
        let directory = tempfile::tempdir().unwrap();
        copy_samples(directory.path(), encode);
        let paths = ["toml", "yarn", "inputs"]
            .into_iter()
            .flat_map(|extension| find_files(directory.path(), extension));
        paths
            .map(|path| (path.file_name().unwrap().to_owned(), summarize_behavior(&path)))
            .collect::<Vec<_>>()
    };
    let expected_summaries = summarize_samples(|_, text| text.into());
    let actual_summaries = summarize_samples(reformat_sample);
    assert!(expected_summaries.len() > 50 && actual_summaries.len() == expected_summaries.len());
    actual_summaries
        .iter()
        .zip(&expected_summaries)
        .for_each(|(actual, expected)| assert_eq!(actual, expected));
}
