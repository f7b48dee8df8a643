//! Backward compatibility tests. `tests/fixtures/` holds one file of each format as it was first
//! released. These files never change, and every release must read all of their data. The fixtures
//! for save files are tested next to the code that reads them.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use teeter_core::{
    Assist, DialogueContext, DialogueEvent, DialogueRunner, Input, NoteSequence, Outcome, Realm,
    Setup, Simulation,
};
use teeter_runner::{
    LevelChoice, LevelLoader, LevelSource, Pack, Playback, Replay, RunOptions, SculptureSource,
};
use teeter_runner::{
    VerifyStatus, diff_runs, format_actions, load_dialogue, run_playback, verify_playback,
};
use teeter_sculpt::{AffectedChannels, CsgOperator, SdfPrimitive, SdfShape};

fn get_fixture_path(name: &str) -> PathBuf {
    crate::get_repository_path("tests/fixtures/1").join(name)
}

fn read_fixture(name: &str) -> String {
    fs::read_to_string(get_fixture_path(name)).unwrap()
}

fn load_level_fixture() -> LevelSource {
    LevelLoader::standard().load(get_fixture_path("level.toml").to_str().unwrap()).unwrap()
}

fn format_input_runs(input_runs: impl Iterator<Item = (u32, Input)>) -> Vec<String> {
    input_runs
        .map(|(tick_count, input)| format!("{tick_count} {}", format_actions(input).join(" ")))
        .collect()
}

/// The input runs that the script fixture and the replay fixture both start with.
const COMMON_INPUT_RUNS: [&str; 5] =
    ["10 ", "5 right=0.5 lean_left", "15 right run", "5 right=0.5 lean_left", "15 right run"];

#[test]
fn level_fixture_loads() {
    let source = load_level_fixture();
    let level = source.level();
    assert_eq!(
        (level.name(), level.realm(), level.par_ticks()),
        (Some("Café Round"), Realm::Town, Some(2700))
    );
    assert_eq!(
        (level.total_parcel_count(), level.stamp_count(), level.get_required_stamps("first-steps")),
        (4, 1, Some(3))
    );
    assert_eq!(Vec::from_iter(level.track_names()), ["ground", "lane"]);
    assert_eq!(Vec::from_iter(level.tracks().map(|track| track.length().round())), [100.0, 30.0]);
    let music = level.music();
    assert_eq!((music.tempo.bpm(), &music.bass), (128.0, &Some(NoteSequence(vec![Some(45)]))));
    assert_eq!(music.melody, Some(NoteSequence(vec![Some(69), None, Some(72)])));

    let simulation = Simulation::new(level, Setup::default());
    assert_eq!(
        (
            simulation.courier().at,
            simulation.courier().parcel_count,
            simulation.environment().shadow_strength
        ),
        (1.0, 2, Some(0.5))
    );
    let trace = simulation.trace();
    assert_eq!(
        trace["signals"],
        json!({ "night": true, "door": false, "key": false, "alarm": false, "weight": false })
    );
    assert_eq!(trace["things"]["conveyor"]["speed"], -2.0);
    // Each entity is named after its table. The list pairs each name with its expected x
    // coordinate.
    let expected_positions = "stamp 4 checkpoint 12 sign 14 portal 16 waypoint 18 character 20 link 22 teleporter 24 \
        parcel 26 box 28 lever 30 key 32 gate 34 laser 36 platform 38 sculpture 44 plate 49 trigger 53 gap 57 \
        kill_zone 61 slowdown 65 blocker 69 conveyor 73 slippery 77 cliff 81 cover 85 ghost 88";
    for &[name, x] in Vec::from_iter(expected_positions.split(' ')).as_chunks().0 {
        let actual_x = trace["things"][name]["position"][0].as_f64().map(f64::round);
        assert_eq!(actual_x, x.parse().ok(), "{name}");
    }
}

#[test]
fn sculpture_fixture_loads() {
    let sculpture =
        SculptureSource::load(get_fixture_path("shapes.toml").to_str().unwrap()).unwrap().sculpture;
    assert_eq!(
        (sculpture.name.as_deref(), sculpture.environment.shadow_strength),
        (Some("Bowl"), Some(0.25))
    );
    assert_eq!(
        sculpture.model.bounds.map(|corner| corner.to_array()),
        [[-1.0, -0.5, -1.0], [1.0, 1.5, 1.0]]
    );
    assert_eq!(sculpture.shape_names, [Some("body".to_owned()), None]);
    let expected_body = SdfShape {
        kind: SdfPrimitive::Cylinder,
        position: [0.0, 0.25, 0.0].into(),
        rotation: [0.0, 45.0, 0.0].into(),
        size: [1.5, 0.5, 1.25].into(),
        rounding: 0.125,
        wall_thickness: 0.0625,
        operator: CsgOperator::Union,
        blend: 0.5,
        affects: AffectedChannels::Both,
        color: Some([0xe0, 0x7a, 0x5f]),
        metallic: 1.0,
        roughness: 0.25,
        is_hidden: false,
    };
    let expected_cut = SdfShape {
        operator: CsgOperator::Subtract,
        affects: AffectedChannels::Surface,
        is_hidden: true,
        ..SdfShape::new(SdfPrimitive::Sphere)
    };
    assert_eq!(sculpture.model.shapes, [expected_body, expected_cut]);
}

#[test]
fn dialogue_fixture_loads_and_runs() {
    let mut runner =
        DialogueRunner::new(&load_dialogue(&get_fixture_path("talk.yarn")).unwrap(), "Start", 0)
            .unwrap();
    let next_output = || match runner
        .advance(DialogueContext { parcel_count: 3, ..DialogueContext::default() })
        .unwrap()
    {
        DialogueEvent::Line(line) => Some(line.text),
        DialogueEvent::Command { text, .. } => Some(text),
        DialogueEvent::Choices(choices) => {
            runner.choose(1);
            Some(
                choices
                    .iter()
                    .map(|choice| format!("{}{} ", choice.text, choice.is_enabled))
                    .collect(),
            )
        }
        DialogueEvent::End => None,
    };
    assert_eq!(
        Vec::from_iter(std::iter::from_fn(next_output)),
        [
            "Zoë: You have 3. Room for one more?",
            "Never.false Always.true ",
            "give parcel",
            "Zoë: That's 6.",
            "open door"
        ]
    );
}

#[test]
fn input_script_fixture_loads_and_runs() {
    let playback =
        Playback::open(&get_fixture_path("run.inputs"), &LevelLoader::standard()).unwrap();
    assert!(playback.source().has_same_content(&load_level_fixture()));
    assert_eq!(
        *playback.setup(),
        Setup { stamps: 2, assists: [Assist::AutoBalance].into(), ..Setup::from_seed(7) }
    );
    assert_eq!(
        format_input_runs(playback.get_inputs().iter_input_runs()),
        [&COMMON_INPUT_RUNS[..], &["300 right"]].concat()
    );
    assert_eq!(playback.get_marks(), [10]);
    assert_eq!(run_playback(&playback, RunOptions::default()).unwrap().failures, [""; 0]);
    // A run that stops early fails both `expect` lines, which proves that both were parsed.
    let truncated_report =
        run_playback(&playback, RunOptions { end_tick: Some(20), ..RunOptions::default() })
            .unwrap();
    assert_eq!(truncated_report.failures.len(), 2);
}

#[test]
fn replay_fixture_loads() {
    let replay = Replay::open(&get_fixture_path("run.replay")).unwrap();
    assert_eq!(
        (replay.rules_version, &*replay.build_name, &*replay.level_stem),
        (1, "0.1.0+6c5357cae25a", "level")
    );
    let setup = Setup {
        seed: 7,
        stamps: 2,
        assists: [Assist::AutoBalance].into(),
        accessibility_options: ["speed=70".to_owned()].into(),
        ..Setup::default()
    };
    assert_eq!(replay.get_setup().unwrap(), setup);
    assert!(
        replay
            .load_level(&LevelLoader::standard())
            .unwrap()
            .has_same_content(&load_level_fixture())
            && !replay.is_truncated
    );
    assert_eq!(
        format_input_runs(replay.get_inputs_including_panic_tick().iter_input_runs()),
        [&COMMON_INPUT_RUNS[..], &["110 right", "1 right jump=0.5"]].concat()
    );
    assert_eq!(replay.marks, [10]);
    assert_eq!(replay.outcome, Some(Outcome { tick: 160, delivered: 2, stamps: 1 }));
    assert_eq!(replay.panic.as_ref().unwrap().1, "core/src/a.rs:1:1: planted");
    assert_eq!(replay.get_final_checksum().unwrap().to_string(), "109645ddcf581357");
    let (ticks, positions): (Vec<_>, Vec<_>) = replay.get_sampled_positions().into_iter().unzip();
    assert_eq!(ticks, [0, 30, 60, 90, 120, 150, 160]);
    assert!(positions[0].x == 1.0 && (positions[6].x - 9.0483).abs() < 1e-4);
}

/// Checksums from rules version 1 cannot be compared with the current ones, so verification
/// compares the fixture's positions and outcome instead.
#[test]
fn replay_fixture_verifies_as_equivalent() {
    let playback =
        Playback::open(&get_fixture_path("run.replay"), &LevelLoader::standard()).unwrap();
    let result = verify_playback(&playback, RunOptions::default()).unwrap();
    assert_eq!((result.status, result.divergence), (VerifyStatus::Equivalent, None));
}

#[test]
fn pack_fixture_loads_and_unpacks() {
    let (pack, directory) =
        (Pack::open(&get_fixture_path("level.pack")).unwrap(), tempfile::tempdir().unwrap());
    let names = ["level.toml", "shapes.toml", "talk.yarn"];
    let written_paths = pack.unpack(directory.path()).unwrap();
    assert_eq!(written_paths, names.map(|name| directory.path().join(name)));
    assert_eq!(
        Vec::from_iter(written_paths.iter().map(|path| fs::read_to_string(path).unwrap())),
        names.map(read_fixture)
    );
    assert!(
        pack.into_level_source("", &LevelLoader::standard())
            .unwrap()
            .has_same_content(&load_level_fixture())
    );
}

#[test]
fn trace_fixture_loads_and_diffs() {
    let directory = tempfile::tempdir().unwrap();
    let (original_path, changed_path) =
        (get_fixture_path("run.jsonl"), directory.path().join("changed.jsonl"));
    for (old_text, new_text, expected_tick, expected_field, expected_value) in [
        ("\"door\":false", "\"door\":1", 0, "signals door", Value::from(false)),
        ("\"pull\"", "\"push\"", 1, "run events.0", "pull".into()),
        ("\"on\":true", "\"on\":1", 1, "lever on", true.into()),
        ("9.9", "9", 2, "player velocity.1", 9.9.into()),
        ("3fcc", "0000", 2, "run hash", "3fcc9d75f5544d72".into()),
    ] {
        fs::write(&changed_path, read_fixture("run.jsonl").replace(old_text, new_text)).unwrap();
        let difference = diff_runs(
            [&original_path, &changed_path],
            &LevelChoice::Original,
            &LevelLoader::standard(),
        )
        .unwrap()
        .0
        .unwrap();
        assert_eq!(
            (
                difference.tick,
                format!("{} {}", difference.owner, difference.field),
                difference.left
            ),
            (expected_tick, expected_field.to_owned(), expected_value)
        );
    }
}
