//! Mutation fuzzing: gives mutated sample files to every file reader, and exercises whatever a
//! reader accepts.
//!
//! An accepted mutation becomes the input of the next mutation, so cases move far from the samples
//! while staying valid. The test suite uses RNG seed 0, and `scripts/fuzz` sets other seeds with
//! `TEETER_FUZZ_ROUND`. That script filters tests by the start of their names, so each name starts
//! with its file format.

mod exercise;
mod json;
mod sections;
mod text;

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use teeter_core::{DialogueContext, Setup};
use teeter_render::Style;
use teeter_runner::{
    Error, InputScript, LevelChoice, LevelGenerator, LevelLoader, LevelSource, Pack, Playback,
    Replay, RunOptions, SculptureSource, diff_runs, format_script, is_unprintable, load_dialogue,
    run_playback,
};
use teeter_sculpt::{SurfaceMesh, VoxelVolume};
use teeter_shell::{Services, UserDirectories};

use crate::{copy_samples, find_files, get_repository_path};
use text::{BOUNDARY_NUMBERS, Corpus};

/// The fuzzer for one file format. Each case is written to `case_path` before it is read, so that
/// the file that caused a panic, an abort or a hang remains on disk.
struct Fuzzer {
    rng: Rng,
    directory: PathBuf,
    case_path: PathBuf,
}

impl Fuzzer {
    fn new(format: &str, file_name: &str) -> Self {
        let round = std::env::var("TEETER_FUZZ_ROUND").map_or(0, |value| value.parse().unwrap());
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz").join(format);
        let _ = fs::remove_dir_all(&directory);
        copy_samples(&directory, |_, text| text.into());
        let case_path = directory.join(file_name);
        println!("round {round} writes each case to {}", case_path.display());
        Self { rng: Rng::with_seed(round), directory, case_path }
    }

    fn read_samples(&self, subdirectory: &str, extension: &str) -> Vec<String> {
        let paths = find_files(&self.directory.join(subdirectory), extension);
        paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
    }

    /// Generates at least `case_count` cases. For each, it applies `mutation_count` mutations to a
    /// random sample, keeps those that `read` accepts, and passes the last accepted value to
    /// `exercise`.
    fn run_cases<Content: Clone + AsRef<[u8]>, Parsed>(
        &mut self,
        [case_count, mutation_count]: [usize; 2],
        samples: &[Content],
        mutate: impl Fn(&Content, &mut Rng) -> Content,
        read: impl Fn(&Path) -> Result<Parsed, Error>,
        exercise: impl Fn(Parsed, &mut Rng),
    ) {
        let [mut accepted_count, mut rejected_count] = [0, 0];
        let try_read = |content: &Content| {
            replace_file(&self.case_path, content);
            read(&self.case_path).inspect_err(assert_error_is_readable)
        };
        // A few cases can all be rejected by chance, so generate more until both counts exceed 0.
        for case_index in 0..4 * case_count {
            if case_index >= case_count && accepted_count > 0 && rejected_count > 0 {
                break;
            }
            let mut content = self.rng.choice(samples).unwrap().clone();
            let mut last_accepted = None;
            for _ in 0..mutation_count {
                let mutated_content = mutate(&content, &mut self.rng);
                match try_read(&mutated_content) {
                    Ok(value) => {
                        (content, last_accepted, accepted_count) =
                            (mutated_content, Some(value), accepted_count + 1)
                    }
                    Err(_) => rejected_count += 1,
                }
            }
            replace_file(&self.case_path, content);
            last_accepted.into_iter().for_each(|value| exercise(value, &mut self.rng));
        }
        println!("{accepted_count} accepted, {rejected_count} rejected");
        assert!(
            accepted_count > 0 && rejected_count > 0,
            "expected both accepted and rejected mutations; adjust the mutator"
        );
    }
}

fn replace_file(path: &Path, content: impl AsRef<[u8]>) {
    // Remove the file first, because some file systems flush to disk when a file is overwritten.
    let _ = fs::remove_file(path);
    fs::write(path, content).unwrap();
}

/// Asserts that `error` names its file, has at most 50 lines, and contains no unprintable
/// characters.
fn assert_error_is_readable(error: &Error) {
    let message = error.to_string();
    let contains_file_path = message.contains(env!("CARGO_TARGET_TMPDIR"));
    assert!(contains_file_path && message.lines().count() <= 50, "{message}");
    assert!(!message.lines().any(|line| line.contains(is_unprintable)), "{message:?}");
}

fn load_level(path: &Path) -> Result<LevelSource, Error> {
    LevelLoader::standard().load(path.to_str().unwrap())
}

#[test]
fn levels_survive_fuzzing() {
    let mut fuzzer = Fuzzer::new("level", "case.toml");
    let mut samples = fuzzer.read_samples("", "toml");
    samples.retain(|text| text.contains("[[track]]"));
    let corpus = Corpus::from_samples(&samples);
    // The built-in sculptures are slow to voxelize, and `sculptures_survive_fuzzing` covers them.
    samples.retain(|text| !text.contains("sculptures/"));
    fuzzer.run_cases(
        [8, 16],
        &samples,
        |text, rng| corpus.mutate(text, rng),
        load_level,
        exercise::play_level,
    );
}

/// Fuzzes generated levels, because the sample levels have no overlapping entities or extreme
/// sizes.
#[test]
fn generated_levels_survive_fuzzing() {
    let mut fuzzer = Fuzzer::new("generated", "case.toml");
    let generator = LevelGenerator::new(LevelLoader::standard());
    let tracks: Vec<_> =
        (0..30).map(|_| generator.generate_unchecked_tracks(fuzzer.rng.u64(..))).collect();
    let numbers = BOUNDARY_NUMBERS.iter().map(|text| text.parse::<f64>().unwrap());
    let numbers: Vec<_> = numbers.filter(|number| number.abs() <= 100_000.0).collect();
    let append_table = |text: &String, rng: &mut Rng| {
        text.clone() + &generator.generate_unchecked_table(rng.u64(..), &numbers)
    };
    fuzzer.run_cases([10, 50], &tracks, append_table, load_level, exercise::play_level);
}

#[test]
fn sculptures_survive_fuzzing() {
    let mut fuzzer = Fuzzer::new("sculpture", "case.toml");
    let mut samples = fuzzer.read_samples("sculptures", "toml");
    let corpus = Corpus::from_samples(&samples);
    samples.retain(|text| text.matches("[[shape]]").count() < 20);
    let read = |path: &Path| SculptureSource::load(path.to_str().unwrap());
    let bake_and_play = |source: SculptureSource, rng: &mut Rng| {
        let mesh = SurfaceMesh::from_volume(&VoxelVolume::from_model(&source.sculpture.model));
        assert!(mesh.compute_volume().is_finite());
        match source.create_playground([1.0, 0.0, 0.0].into(), None, &LevelLoader::standard()) {
            Ok(level) => exercise::simulate_headless(&level, rng),
            Err(error) => assert_error_is_readable(&error),
        }
    };
    fuzzer.run_cases([2, 80], &samples, |text, rng| corpus.mutate(text, rng), read, bake_and_play);
}

#[test]
fn dialogues_survive_fuzzing() {
    let mut fuzzer = Fuzzer::new("dialogue", "case.yarn");
    let samples = fuzzer.read_samples("", "yarn");
    let corpus = Corpus::from_samples(&samples);
    let run_every_node = |dialogue, rng: &mut Rng| {
        for node in samples
            .iter()
            .flat_map(|text| text.lines())
            .filter_map(|text| text.strip_prefix("title:"))
        {
            let context = DialogueContext {
                parcel_count: rng.u32(..4),
                stamp_count: rng.u32(..4),
                ..DialogueContext::default()
            };
            exercise::run_dialogue(&dialogue, node, context, rng);
        }
    };
    fuzzer.run_cases(
        [6, 8],
        &samples,
        |text, rng| corpus.mutate(text, rng),
        load_dialogue,
        run_every_node,
    );
}

#[test]
fn input_scripts_survive_fuzzing() {
    let mut fuzzer = Fuzzer::new("script", "case.inputs");
    let mut samples = fuzzer.read_samples("", "inputs");
    samples.push(
        fs::read_to_string(get_repository_path("tests/fixtures/1/run.inputs"))
            .unwrap()
            .replace("level.toml", "first-steps"),
    );
    let corpus = Corpus::from_samples(&samples);
    let level = load_level(&fuzzer.directory.join("switches.toml")).unwrap();
    let run_script = |script, _: &mut Rng| {
        let playback = match Playback::from_script(script, &level) {
            Ok(playback) => playback,
            Err(error) => return assert_error_is_readable(&error),
        };
        let options = RunOptions {
            end_tick: Some(playback.get_tick_count().min(600)),
            ..RunOptions::default()
        };
        match run_playback(&playback, options) {
            Ok(report) => assert!(report.final_state.is_some(), "{:?}", report.failures),
            Err(error) => assert_error_is_readable(&error),
        }
    };
    fuzzer.run_cases(
        [50, 12],
        &samples,
        |text, rng| corpus.mutate(text, rng),
        InputScript::open,
        run_script,
    );
}

#[test]
fn replays_survive_fuzzing() {
    let mut fuzzer = Fuzzer::new("replay", "case.replay");
    let record_script = |name: &str| {
        let script =
            Playback::open(&fuzzer.directory.join(name), &LevelLoader::standard()).unwrap();
        let setup = Setup {
            accessibility_options: ["speed=70".to_owned()].into(),
            ..script.setup().clone()
        };
        teeter_runner::encode_run(script.source(), &setup, script.get_inputs(), &[5, 50])
    };
    // A script that overrides the start is recorded in format 2.
    let start_script = "level sorting-line\nstart at 9 height 1\nstart parcels 2\n60 right\n";
    fs::write(fuzzer.directory.join("start.inputs"), start_script).unwrap();
    let names = ["machines.inputs", "sculptures.inputs", "layers.inputs", "start.inputs"];
    let mut samples = names.map(record_script).to_vec();
    samples.push(fs::read(get_repository_path("tests/fixtures/1/run.replay")).unwrap());
    let path = fuzzer.case_path.clone();
    let exercise_replay = |replay: Replay, _: &mut Rng| {
        let level_reference = teeter_runner::LevelReference::find(
            &replay,
            path.parent().unwrap(),
            &LevelLoader::standard(),
        );
        assert!(
            !format_script(&replay, &level_reference)
                .lines()
                .any(|line| line.contains(is_unprintable))
        );
        assert_eq!(replay.get_sampled_positions()[0].0, 0);
        let original_path = path.with_file_name("machines.inputs");
        let result = Playback::from_replay(replay, &LevelLoader::standard())
            .and_then(|playback| teeter_runner::verify_playback(&playback, RunOptions::default()));
        match result {
            Ok(result) => {
                assert!(result.report.final_state.is_some(), "{:?}", result.report.failures)
            }
            Err(error) => return assert_error_is_readable(&error),
        }
        diff_runs([&path, &original_path], &LevelChoice::Original, &LevelLoader::standard())
            .unwrap();
        teeter_runner::refresh_replay(
            &path,
            &LevelChoice::Original,
            &LevelLoader::standard(),
            true,
        )
        .unwrap();
    };
    fuzzer.run_cases(
        [12, 40],
        &samples,
        |bytes, rng| sections::mutate_replay(bytes, rng),
        Replay::open,
        exercise_replay,
    );
}

#[test]
fn packs_survive_fuzzing() {
    let mut fuzzer = Fuzzer::new("pack", "case.pack");
    let sample = fs::read_to_string(get_repository_path("tests/fixtures/1/level.pack")).unwrap();
    let origin = fuzzer.case_path.display().to_string();
    let unpack_and_play = |pack: Pack, rng: &mut Rng| {
        let temp_directory = tempfile::tempdir().unwrap();
        let output_directory = temp_directory.path().join("parent/output");
        let written_paths = pack.unpack(&output_directory).unwrap_or_default();
        let all_paths = walkdir::WalkDir::new(temp_directory.path())
            .into_iter()
            .map(|entry| entry.unwrap().into_path());
        let file_paths: Vec<_> = all_paths.filter(|path| path.is_file()).collect();
        assert!(
            file_paths.len() == written_paths.len()
                && file_paths.iter().all(|path| path.starts_with(&output_directory))
        );
        match pack.into_level_source(&origin, &LevelLoader::standard()) {
            Ok(level) => exercise::simulate_headless(&level, rng),
            Err(error) => assert_error_is_readable(&error),
        }
    };
    fuzzer.run_cases(
        [20, 4],
        &[sample],
        |text, rng| json::mutate_json(text, rng),
        Pack::open,
        unpack_and_play,
    );
}

#[test]
fn traces_survive_fuzzing() {
    let mut fuzzer = Fuzzer::new("trace", "case.jsonl");
    let original_path = get_repository_path("tests/fixtures/1/run.jsonl");
    let sample = fs::read_to_string(&original_path).unwrap();
    let mutate_one_line = |text: &String, rng: &mut Rng| {
        let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
        let line_index = rng.usize(..lines.len());
        lines[line_index] = json::mutate_json(&lines[line_index], rng);
        lines.join("\n") + "\n"
    };
    let read = |path: &Path| {
        assert_eq!(
            diff_runs([path, path], &LevelChoice::Original, &LevelLoader::standard())?.0,
            None
        );
        Ok(diff_runs([&original_path, path], &LevelChoice::Original, &LevelLoader::standard())
            .unwrap())
    };
    fuzzer.run_cases([100, 4], &[sample], mutate_one_line, read, |_, _| {});
}

/// The game must start whatever a save file contains, and must preserve a file that it rejects.
#[test]
fn saves_survive_fuzzing() {
    for file_name in ["progress.json", "settings.json"] {
        let mut fuzzer = Fuzzer::new("save", file_name);
        let sample =
            fs::read_to_string(get_repository_path("tests/fixtures/1").join(file_name)).unwrap();
        let load_services = |path: &Path| {
            let (original_bytes, directory) = (fs::read(path).unwrap(), path.parent().unwrap());
            let services = Services::new(
                Style::PictureBook,
                Some(0),
                UserDirectories::from_root(directory),
                LevelLoader::standard(),
            );
            let backup_path = path.with_extension("damaged-1.json");
            if backup_path.exists() {
                assert_eq!(fs::read(&backup_path).unwrap(), original_bytes);
                fs::remove_file(&backup_path).unwrap();
                return Err(Error::in_file(path.display(), "was rejected and moved to a backup"));
            }
            assert_eq!(fs::read(path).unwrap(), original_bytes);
            Ok(services)
        };
        fuzzer.run_cases(
            [2, 12],
            &[sample],
            |text, rng| json::mutate_json(text, rng),
            load_services,
            exercise::navigate_menus,
        );
    }
}

/// The editor opens invalid levels and restores arbitrary unsaved work, so it must handle files
/// that the game rejects.
#[test]
fn edited_files_survive_fuzzing() {
    let mut fuzzer = Fuzzer::new("editor", "case.toml");
    let samples = ["level.toml", "shapes.toml"].map(|name| {
        fs::read_to_string(get_repository_path("tests/fixtures/1").join(name)).unwrap()
    });
    let corpus = Corpus::from_samples(&samples);
    let open_editor = |path: &Path| {
        let mut services = Services::new(
            Style::PictureBook,
            Some(0),
            UserDirectories::NONE,
            LevelLoader::standard(),
        );
        Ok((teeter_editor::open(path.to_str(), &mut services)?, services))
    };
    let drive_editor =
        |(screen, services), rng: &mut Rng| exercise::drive_screen(screen, services, rng);
    fuzzer.run_cases(
        [1, 16],
        &samples,
        |text, rng| corpus.mutate(text, rng),
        open_editor,
        drive_editor,
    );
}
