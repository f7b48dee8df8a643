//! Tests of the replay format, and of recording, verifying, comparing and refreshing replays.

use proptest::prelude::*;
use teeter_core::Action::{self, Jump, LeanRight, Left, Right};

use super::encoder::TickSummary;
use super::sections::{SectionReader, SectionTag, SectionWriter};
use super::*;
use crate::testing::{
    create_flat_level, create_playback, generate_inputs, make_seeded_config, parse_inputs,
    record_replay,
};
use crate::{
    DivergenceKind, LevelChoice, LevelLoader, LevelReference, Playback, Recorder, RefreshStatus,
    RunOptions, VerifyResult, VerifyStatus,
};
use crate::{diff_runs, encode_run, format_script, refresh_replay, verify_playback};

/// A format 1 replay, derived from `docs/replays.md` with an independent CRC-32 implementation.
/// Each line after the first is a section: its tag, length and CRC, then its payload, then its CRC.
/// Every later release must decode all of it.
const FORMAT_1: &str = "
    5445455445520d0a0100
    48454144140000000a5afe64 070162fb2c01010c6175746f5f62616c616e6365 86cc6049
    4c45564c09000000fd0f01f4 026c7605abb0350400 c6996a5a
    5041525404000000cb839acc 0372756e f52d85c7
    5041525408000000a849b097 07636f7572696572 94614fec
    5449434b2100000003a49d4e 00000100770100776655443322110000000000000040000000bf01030200a0bbbb bf8b5ca4
    5449434b12000000a8170e42 020222000101820232640301770277037700 381a639e
    474f414c02000000cadae772 0304 ccf38a3a
    4d41524b01000000fc343acf 02 a20ac888
    454e442e1a00000015abc2f5 0303776655443322110000404000000040000000bf01010103a0 d6d3b0dc";

/// [`FORMAT_1`] with a list of behavior checks at the end of each `TICK` section, derived likewise.
const FORMAT_1_WITH_BEHAVIOR: &str = "
    5445455445520d0a0100
    48454144140000000a5afe64 070162fb2c01010c6175746f5f62616c616e6365 86cc6049
    4c45564c09000000fd0f01f4 026c7605abb0350400 c6996a5a
    5041525404000000cb839acc 0372756e f52d85c7
    5041525408000000a849b097 07636f7572696572 94614fec
    5449434b2400000031544379 00000100770100776655443322110000000000000040000000bf01030200a0bbbb0100be e01937d9
    5449434b1900000031cd2f02 0202220001018202326403017702770377000301be02be03be 94778320
    474f414c02000000dba8d7dc 0304 fc6e58d7
    4d41524b0100000037ce5a4b 02 6071fa84
    454e442e1a00000029246caf 0303776655443322110000404000000040000000bf01010103a0 9cb733f1";

const RIGHT_JUMP: Input = Input::NONE.with(Right).with(Jump);
const HALF_LEFT_LEAN: Input = Input::NONE.with_strength(Left, 50).with(LeanRight);

fn decode_hex(text: &str) -> Vec<u8> {
    hex::decode(text.split_whitespace().collect::<String>()).unwrap()
}

fn verify_replay(replay: Replay, level: Option<&LevelSource>) -> VerifyResult {
    let playback = match level {
        Some(level) => Playback::from_replay_on_level(replay, level),
        None => Playback::from_replay(replay, &LevelLoader::standard()),
    };
    verify_playback(&playback.unwrap(), RunOptions::default()).unwrap()
}

fn convert_to_script(replay: &Replay) -> String {
    let level_reference = LevelReference {
        path_or_name: "lv.toml".to_owned(),
        is_available: true,
        instructions: None,
    };
    format_script(replay, &level_reference)
}

/// Applies `edit` to a file's sections, and writes them back with valid CRCs.
fn edit_sections(bytes: &[u8], edit: impl FnOnce(&mut Vec<(SectionTag, Vec<u8>)>)) -> Vec<u8> {
    let mut reader = SectionReader::new(bytes).unwrap();
    let raw_sections = std::iter::from_fn(|| reader.read_section().ok());
    let mut sections = raw_sections.map(|(tag, payload)| (tag, payload.to_vec())).collect();
    edit(&mut sections);
    let mut writer = SectionWriter::new(1);
    sections.iter().for_each(|(tag, payload)| writer.write_section(*tag, payload));
    writer.bytes
}

/// Encodes a run of about four seconds that reaches the goal and has analog input and a mark.
fn encode_short_run() -> Vec<u8> {
    let level = create_flat_level("[player]\nparcels = 2\n[goal]\nat = 9");
    let inputs = parse_inputs("50 right\n20 right jump\n30 right=0.5\n130 right");
    encode_run(&level, &Setup::from_seed(5), &inputs, &[100])
}

#[test]
fn encoder_writes_exact_format_1_bytes() {
    let create_summary = |tick: Tick| TickSummary {
        checksum: Checksum(0x1122_3344_5566_7700 + u64::from(tick)),
        part_checksums: vec![
            ("run", Checksum(0x9_a000 + u64::from(tick))),
            ("courier", Checksum(0xbbbb)),
        ],
        behavior_check: BehaviorCheck([tick as u8, 0xbe]),
        position: [tick as f32, 2.0, -0.5],
        outcome: (tick == 3).then_some(Outcome { tick, delivered: 4, stamps: 0 }),
    };
    let assists = vec!["auto_balance".to_owned()];
    let header =
        records::HeaderRecord { rules_version: 7, build_name: "b".to_owned(), seed: 300, assists };
    let mut encoder = ReplayEncoder::from_header(
        &header,
        "lv",
        "x=1",
        &Files::new(),
        &Default::default(),
        create_summary(0),
    );
    for (tick, input) in (1..).zip([RIGHT_JUMP, RIGHT_JUMP, HALF_LEFT_LEAN]) {
        encoder.push_tick(input, create_summary(tick));
    }
    assert_eq!(
        hex::encode(encoder.into_bytes(&[2])),
        hex::encode(decode_hex(FORMAT_1_WITH_BEHAVIOR))
    );
    let replay = Replay::from_bytes("", &decode_hex(FORMAT_1_WITH_BEHAVIOR)).unwrap();
    assert_eq!(replay.behavior_checks, [0, 1, 2, 3].map(|tick| BehaviorCheck([tick, 0xbe])));
    assert_eq!(replay.unknown_data_tag, None);
}

#[test]
fn decoder_reads_format_1_despite_other_rules_version_and_invalid_level() {
    let replay = Replay::from_bytes("old", &decode_hex(FORMAT_1)).unwrap();
    assert_eq!((replay.rules_version, &*replay.build_name, &*replay.level_text), (7, "b", "x=1"));
    assert_eq!(replay.outcome, Some(Outcome { tick: 3, delivered: 4, stamps: 0 }));
    assert_eq!(replay.get_final_checksum(), Some(Checksum(0x1122_3344_5566_7703)));
    assert_eq!(
        replay.get_sampled_positions(),
        [(0, Vec3::new(0.0, 2.0, -0.5)), (3, Vec3::new(3.0, 2.0, -0.5))]
    );
    assert_eq!(
        convert_to_script(&replay),
        format!(
            "format 1\n# {}\nlevel lv.toml\nseed 300\nassist auto_balance\n2 right jump\nlabel mark-1\n1 left=0.5 lean_right\n",
            replay.get_warnings()[0]
        )
    );
    let error = replay.load_level(&LevelLoader::standard()).unwrap_err().to_string();
    assert!(error.starts_with("old (embedded level):1: "), "{error}");
    assert!(error.contains(&format!(
        "version 7 (build b), but this build uses rules version {RULES_VERSION} "
    )));
}

#[test]
fn any_corrupted_byte_is_rejected() {
    let bytes = encode_short_run();
    assert_eq!(
        verify_replay(Replay::from_bytes("", &bytes).unwrap(), None).status,
        VerifyStatus::Identical
    );
    for index in 0..bytes.len() {
        for xor_mask in (0..8).map(|bit| 1 << bit).chain([0xff]) {
            let mut corrupted_bytes = bytes.clone();
            corrupted_bytes[index] ^= xor_mask;
            assert!(Replay::from_bytes("", &corrupted_bytes).is_err(), "byte {index} ^ {xor_mask}");
        }
    }
    assert!(Replay::from_bytes("", &[&bytes[..], &[0]].concat()).is_err());
}

#[test]
fn dropped_or_repeated_section_is_rejected() {
    let bytes = encode_short_run();
    let start = bytes.windows(4).position(|tag| tag == b"MARK").unwrap();
    // The section has a 4-byte tag, length and CRC, a 1-byte payload, and another 4-byte CRC.
    let end = start + 17;
    assert_eq!(&bytes[end..end + 4], b"END.");
    for slices in [[&bytes[..start], &bytes[end..]], [&bytes[..end], &bytes[start..]]] {
        let error = Replay::from_bytes("f", &slices.concat()).unwrap_err();
        assert!(error.to_string().starts_with("f: is damaged"), "{error}");
    }
}

#[test]
fn truncated_replay_plays_intact_ticks_with_warning() {
    let bytes = encode_short_run();
    let mut tick_counts = Vec::new();
    for length in 0..bytes.len() {
        let Ok(replay) = Replay::from_bytes("f", &bytes[..length]) else {
            assert!(
                tick_counts.is_empty(),
                "a prefix of {length} bytes was rejected, but a shorter one was accepted"
            );
            continue;
        };
        let tick_count = replay.get_tick_count();
        tick_counts.push(tick_count);
        let result = verify_replay(replay, None);
        assert_eq!(result.status, VerifyStatus::Truncated);
        assert_eq!(result.report.final_state.unwrap().tick_count, tick_count);
        assert_eq!(
            result.warnings,
            [format!("f: is truncated; its first {tick_count} ticks are intact")]
        );
    }
    tick_counts.dedup();
    assert_eq!(tick_counts, [0, 90, 180, 230]);
}

#[test]
fn unknown_sections_and_appended_fields_are_skipped() {
    let extended_bytes = edit_sections(&encode_short_run(), |sections| {
        sections.iter_mut().for_each(|(_, payload)| payload.extend(b"more"));
        [5, 1, 0].into_iter().for_each(|index| sections.insert(index, (*b"NEW!", vec![9; 300])));
    });
    let replay = Replay::from_bytes("", &extended_bytes).unwrap();
    assert_eq!(replay.get_tick_count(), 230);
    assert_eq!(verify_replay(replay, None).status, VerifyStatus::Identical);
}

#[test]
fn newer_format_unknown_assist_and_decompression_bomb_are_rejected() {
    let mut newer_format_bytes = encode_short_run();
    // The format version follows the 8-byte signature.
    newer_format_bytes[8] = 3;
    let error = Replay::from_bytes("f", &newer_format_bytes).unwrap_err();
    assert_eq!(
        error.to_string(),
        "f: has replay format 3, but this build supports only formats 1 to 2; update Teeter"
    );

    let replay = Replay { assists: vec!["slow_time".to_owned()], ..Replay::default() };
    assert!(replay.get_setup().unwrap_err().to_string().contains("unknown assist `slow_time`"));

    let text = vec![b'#'; teeter_core::MAX_LEVEL_BYTES + 1];
    let deflated_text = miniz_oxide::deflate::compress_to_vec(&text, 1);
    let level_payload =
        codec::encode_record(&records::CompressedText { name: String::new(), deflated_text });
    let decompression_bomb =
        edit_sections(&encode_short_run(), |sections| sections[1].1 = level_payload);
    assert!(
        Replay::from_bytes("f", &decompression_bomb)
            .unwrap_err()
            .to_string()
            .contains("limit of 8 MiB of decompressed text")
    );
}

#[test]
fn wrong_tick_checksum_is_reported_on_that_tick() {
    for tick in [0, 1, 29, 30, 91, 229, 230] {
        let mut replay = Replay::from_bytes("", &encode_short_run()).unwrap();
        replay.tick_checksums[tick as usize].0[1] ^= 1;
        let result = verify_replay(replay, None);
        let divergence = result.divergence.unwrap();
        assert_eq!(
            (result.status, divergence.kind, divergence.tick),
            (VerifyStatus::Different, DivergenceKind::State, tick)
        );
        assert!(result.report.failures[0].starts_with("only the state differs"));
    }
}

#[test]
fn behavior_difference_takes_precedence_over_earlier_state_difference() {
    let mut replay = Replay::from_bytes("", &encode_short_run()).unwrap();
    replay.tick_checksums[10].0[1] ^= 1;
    replay.behavior_checks[91].0[1] ^= 1;
    let divergence = verify_replay(replay, None).divergence.unwrap();
    assert_eq!((divergence.get_behavior_tick(), divergence.state_tick), (Some(91), Some(10)));
}

#[test]
fn replay_of_other_rules_version_is_verified_by_behavior_alone() {
    for wrong_tick in [None, Some(0), Some(91), Some(230)] {
        let mut replay = Replay::from_bytes("", &encode_short_run()).unwrap();
        replay.rules_version += 1;
        replay.tick_checksums.fill(ShortChecksum::default());
        wrong_tick.inspect(|&tick| replay.behavior_checks[tick as usize].0[0] ^= 1);
        let result = verify_replay(replay, None);
        let expected_status =
            wrong_tick.map_or(VerifyStatus::Equivalent, |_| VerifyStatus::Different);
        assert_eq!(result.status, expected_status);
        assert_eq!(
            result.divergence.and_then(|divergence| divergence.get_behavior_tick()),
            wrong_tick
        );
    }
}

#[test]
fn replay_without_behavior_checks_is_verified_by_samples_and_outcome() {
    let verify_edited = |edit: fn(&mut Replay)| {
        let mut replay = Replay::from_bytes("", &encode_short_run()).unwrap();
        (replay.rules_version, replay.behavior_checks) = (1, Vec::new());
        replay.tick_checksums.fill(ShortChecksum::default());
        edit(&mut replay);
        let VerifyResult { status, divergence, .. } = verify_replay(replay, None);
        (status, divergence.map(|divergence| (divergence.last_matching_tick, divergence.tick)))
    };
    assert_eq!(
        verify_edited(|replay| replay.samples[2].position[0] += 0.0009),
        (VerifyStatus::Equivalent, None)
    );
    assert_eq!(
        verify_edited(|replay| replay.samples[2].position[1] += 0.0011),
        (VerifyStatus::Different, Some((Some(30), 60)))
    );
    assert_eq!(
        verify_edited(
            |replay| replay.outcome = Some(Outcome { tick: 100, delivered: 2, stamps: 0 })
        ),
        (VerifyStatus::Different, Some((Some(90), 100)))
    );
    assert_eq!(
        verify_edited(|replay| replay.outcome.as_mut().unwrap().delivered = 3).0,
        VerifyStatus::Different
    );
    assert_eq!(
        verify_edited(|replay| (replay.is_truncated, replay.outcome) = (true, None)),
        (VerifyStatus::Truncated, None)
    );
}

#[test]
fn behavior_checks_for_only_some_ticks_are_rejected() {
    // Each pair is a `TICK` section's index, and the byte size of the behavior checks at its end.
    for (section_index, byte_count) in [(4, 3), (5, 7)] {
        let bytes = edit_sections(&decode_hex(FORMAT_1_WITH_BEHAVIOR), |sections| {
            let payload = &mut sections[section_index].1;
            payload.truncate(payload.len() - byte_count);
        });
        assert!(Replay::from_bytes("", &bytes).unwrap_err().to_string().contains("malformed"));
    }
}

#[test]
fn wrong_recorded_outcome_has_status_broken() {
    let mut replay = Replay::from_bytes("", &encode_short_run()).unwrap();
    replay.outcome.as_mut().unwrap().delivered = 3;
    assert_eq!(verify_replay(replay, None).status, VerifyStatus::Broken);
}

#[test]
fn divergence_reports_tick_and_only_differing_checksum_parts() {
    // At 9 m, the lever is out of range of the `interact` press on tick 41.
    let create_level =
        |distance: u32| create_flat_level(&format!("[[lever]]\nat = {distance}\nsignal = 'a'"));
    let replay = record_replay(&create_level(0), &parse_inputs("40\n5 interact\n100"));
    let divergence = verify_replay(replay, Some(&create_level(9))).divergence.unwrap();
    assert_eq!((divergence.tick, divergence.parts_tick), (41, Some(60)));
    assert_eq!(divergence.parts, ["signals"]);
    assert_eq!(divergence.state_tick, None);
}

#[test]
fn diff_reports_recorded_behavior_mismatch_when_simulations_match() {
    let directory = tempfile::tempdir().unwrap();
    let paths = ["a.replay", "b.replay"].map(|name| directory.path().join(name));
    let inputs = parse_inputs("40\n60 right");
    let current_build_bytes = encode_run(&create_flat_level(""), &Setup::default(), &inputs, &[]);
    // Imitate a recording of the same level and inputs by a build with half the walking speed.
    let mut simulation = Simulation::new(create_flat_level("").level(), Setup::default());
    let mut encoder = ReplayEncoder::new(&create_flat_level(""), &simulation);
    for input in inputs.iter() {
        simulation.step(input.with_strength(Right, input.get_strength(Right) / 2));
        encoder.record_tick(input, &simulation);
    }
    std::fs::write(&paths[0], current_build_bytes).unwrap();
    std::fs::write(&paths[1], encoder.into_bytes(&[])).unwrap();
    let (difference, warnings) =
        diff_runs([&paths[0], &paths[1]], &LevelChoice::Original, &LevelLoader::standard())
            .unwrap();
    let difference = difference.unwrap();
    // Both runs accelerate identically for the six ticks needed to reach half the walking speed.
    assert!((46..=48).contains(&difference.tick), "{difference:?}");
    assert_eq!((difference.kind, &*difference.owner), (DivergenceKind::Behavior, "recording"));
    assert!(
        warnings[0].contains("b.replay: the simulation does not match the recording: behavior")
    );
}

#[test]
fn diff_and_verify_report_same_entity_for_replay_without_behavior_checks() {
    let directory = tempfile::tempdir().unwrap();
    let paths = ["a.replay", "b.replay"].map(|name| directory.path().join(name));
    // The player passes the lever well before tick 30, which has the first sample that differs.
    let level = create_flat_level("[[lever]]\nat = 0.1\nsignal = 'a'");
    let inputs = parse_inputs("60 right run");
    let mut simulation = Simulation::new(level.level(), Setup::default());
    let mut encoder = ReplayEncoder::new(&level, &simulation);
    for input in inputs.iter() {
        simulation.step(input.with_strength(Right, 0));
        encoder.record_tick(input, &simulation);
    }
    let sampled_bytes = edit_sections(&encoder.into_bytes(&[]), |sections| {
        for (_, payload) in sections.iter_mut().filter(|section| section.0 == *b"TICK") {
            let mut checks = &payload[..];
            codec::decode_record::<records::TickBatch>(&mut checks).unwrap();
            payload.truncate(payload.len() - checks.len());
        }
    });
    std::fs::write(&paths[0], &sampled_bytes).unwrap();
    std::fs::write(&paths[1], encode_run(&level, &Setup::default(), &inputs, &[])).unwrap();
    let replay = Replay::from_bytes("", &sampled_bytes).unwrap();
    let divergence = verify_replay(replay, None).divergence.unwrap();
    let result =
        diff_runs([&paths[0], &paths[1]], &LevelChoice::Original, &LevelLoader::standard());
    let difference = result.unwrap().0.unwrap();
    for (tick, entity) in
        [(divergence.tick, divergence.entity), (difference.tick, difference.encountered_entity)]
    {
        assert_eq!((tick, entity.map(|entity| entity.table)), (30, Some("lever")));
    }
}

#[test]
fn entity_without_position_is_never_reported_as_cause_of_divergence() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("a.yarn"), "title: Start\n---\nHello.\n===\n").unwrap();
    let levels = [3, 2].map(|parcel_count| {
        let path = directory.path().join("level.toml");
        let text = format!(
            "[[track]]\npoints = [[0, 0, 0], [40, 0, 0]]\n[player]\nparcels = {parcel_count}\n[dialogue]\nfile = 'a.yarn'"
        );
        LevelLoader::standard().parse_text_at_path(path, text).unwrap()
    });
    let replay = record_replay(&levels[0], &parse_inputs("5"));
    let divergence = verify_replay(replay, Some(&levels[1])).divergence.unwrap();
    assert_eq!((divergence.get_behavior_tick(), divergence.entity), (Some(0), None));
}

#[test]
fn diff_treats_recorded_checksum_mismatch_as_equivalent_only_across_rules_versions() {
    let directory = tempfile::tempdir().unwrap();
    let paths = ["a.replay", "b.replay"].map(|name| directory.path().join(name));
    std::fs::write(&paths[0], encode_short_run()).unwrap();
    for version_offset in [0, 1] {
        let bytes = edit_sections(&encode_short_run(), |sections| {
            // The first byte of the `HEAD` section is the rules version.
            sections[0].1[0] += version_offset;
            // The first `TICK` section has three list lengths before the short checksum of tick 0.
            sections.iter_mut().find(|section| section.0 == *b"TICK").unwrap().1[3] ^= 1;
        });
        std::fs::write(&paths[1], bytes).unwrap();
        let result =
            diff_runs([&paths[0], &paths[1]], &LevelChoice::Original, &LevelLoader::standard());
        let difference = result.unwrap().0.unwrap();
        assert_eq!(
            (difference.kind, difference.tick, &*difference.owner),
            (DivergenceKind::State, 0, "recording")
        );
        assert_eq!(difference.is_equivalent, version_offset == 1);
    }
}

#[test]
fn one_minute_of_rapid_keyboard_input_fits_in_24_kb() {
    let level = create_flat_level(
        "[player]\nat = 12\nparcels = 6\n[[parcel]]\nat = 13\n[[lever]]\nat = 12\nsignal = 'a'\n[[lever]]\nat = 14\nsignal = 'a'\n\
        [[gate]]\nat = 30\nopen = 'a'\nduration = 2\n[[checkpoint]]\nat = 13\n[[conveyor]]\nfrom = 40\nto = 90\nreverse = 'a'\n[[box]]\nat = 60\n\
        [[cliff]]\nfrom = 1\nto = 9\nrows = 1\nwhen = 'a'\n[[laser]]\nat = 16\noffset = [0, 5, 0]\non = 'a'\n[[slippery]]\nfrom = 18\nto = 24",
    );
    // Twelve input changes per second, faster than any player. A multiplicative hash picks the
    // keys.
    let is_pressed = |step: u32, action: Action| {
        (step.wrapping_mul(2_654_435_761) >> (9 + 2 * action as u32)) & 1 == 1
    };
    let get_input =
        |step: u32| Action::ALL.into_iter().filter(|&action| is_pressed(step, action)).collect();
    let inputs: Inputs = (0..720).map(|step| (5, get_input(step))).collect();
    let bytes = encode_run(&level, &Setup::default(), &inputs, &[]);
    let replay = Replay::from_bytes("", &bytes).unwrap();
    assert!(replay.get_tick_count() == 3600 && inputs.iter_input_runs().count() > 700);
    assert!(replay.part_names.len() >= 12, "{:?}", replay.part_names);
    let level_bytes = miniz_oxide::deflate::compress_to_vec(level.text().as_bytes(), 9).len();
    assert!(bytes.len() - level_bytes <= 24_000, "{} bytes", bytes.len() - level_bytes);
}

#[test]
fn recorder_loses_under_two_seconds_on_kill_and_nothing_on_panic() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("new/run.replay");
    let level = create_flat_level("");
    let mut simulation = create_playback(&level, "").create_simulation();
    let mut recorder = Recorder::create(&path, &level, &simulation).unwrap();
    for tick in 1..=400 {
        simulation.step(RIGHT_JUMP);
        recorder.record(RIGHT_JUMP, &simulation).unwrap();
        // If the process were killed now, the file would keep the bytes already passed to the OS.
        assert!(Replay::open(&path).unwrap().get_tick_count() + 120 > tick);
    }
    assert!(
        recorder.record(RIGHT_JUMP, &simulation).is_err(),
        "recording the same tick twice must fail"
    );
    recorder.add_mark(399).unwrap();
    simulation.step(Input::NONE);
    recorder.record(Input::NONE, &simulation).unwrap();
    assert!(crate::error::catch_panic(move || panic!("in {:?}", recorder.path())).is_err());

    let replay = Replay::open(&path).unwrap();
    assert_eq!(
        (replay.get_tick_count(), replay.is_truncated, &replay.marks[..]),
        (401, true, &[399][..])
    );
    assert_eq!(verify_replay(replay, None).status, VerifyStatus::Truncated);
}

#[test]
fn paused_recording_is_complete_replay_and_can_resume() {
    let directory = tempfile::tempdir().unwrap();
    let level = create_flat_level("");
    let mut simulation = create_playback(&level, "").create_simulation();
    let mut recorder =
        Recorder::create(&directory.path().join("0.replay"), &level, &simulation).unwrap();
    let assert_complete = |path: &Path, simulation: &Simulation| {
        let replay = Replay::open(path).unwrap();
        assert_eq!(replay.get_final_checksum(), Some(simulation.checksum()));
        assert_eq!(verify_replay(replay, None).status, VerifyStatus::Identical);
    };
    for tick in 0..200 {
        if [0, 1, 30, 47, 90, 91, 199].contains(&tick) {
            recorder.flush().unwrap();
            assert_complete(recorder.path(), &simulation);
            recorder.record_accessibility_option("speed=70").unwrap();
            recorder.add_mark(tick).unwrap();
            if tick % 2 == 1 {
                recorder.move_to(&directory.path().join(format!("{tick}.replay"))).unwrap();
            }
            assert_complete(recorder.path(), &simulation);
        }
        simulation.step(RIGHT_JUMP);
        recorder.record(RIGHT_JUMP, &simulation).unwrap();
        assert!(Replay::open(recorder.path()).unwrap().is_truncated);
    }
    let path = recorder.path().to_owned();
    recorder.flush().unwrap();
    recorder.finish().unwrap();
    assert_complete(&path, &simulation);
    assert_eq!(Replay::open(&path).unwrap().marks, [0, 1, 30, 47, 90, 91, 199]);
}

#[test]
fn refresh_rejects_lossy_rewrite_unless_forced() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("run.replay");
    let level_choice =
        LevelChoice::Override(create_flat_level("[player]\nparcels = 2\n[goal]\nat = 8"));
    let panic_payload =
        codec::encode_record(&records::PanicRecord { strengths: [0; 10], message: "a".to_owned() });
    let insert_section = |tag: SectionTag, payload: Vec<u8>| {
        edit_sections(&encode_short_run(), |sections| {
            sections.insert(sections.len() - 1, (tag, payload))
        })
    };
    for (bytes, expected) in [
        (insert_section(*b"NEW!", Vec::new()), "section `NEW!`"),
        (edit_sections(&encode_short_run(), |sections| sections[0].1.push(1)), "section `HEAD`"),
        (edit_sections(&encode_short_run(), |sections| sections[1].1.push(1)), "section `LEVL`"),
        (
            edit_sections(&encode_short_run(), |sections| sections[0].1[0] += 1),
            "later than this build's",
        ),
        (
            edit_sections(&encode_short_run(), |sections| drop(sections.pop())),
            "truncated after tick 230",
        ),
        (insert_section(records::PANIC_TAG, panic_payload), "panic on tick 231"),
    ] {
        std::fs::write(&path, &bytes).unwrap();
        let result = refresh_replay(&path, &level_choice, &LevelLoader::standard(), false).unwrap();
        assert!(
            matches!(&result, RefreshStatus::Refused(reason) if reason.contains(expected)),
            "{result:?}"
        );
        assert_eq!(std::fs::read(&path).unwrap(), bytes);
        assert_eq!(
            refresh_replay(&path, &level_choice, &LevelLoader::standard(), true).unwrap(),
            RefreshStatus::Refreshed
        );
        assert_eq!(
            verify_replay(Replay::open(&path).unwrap(), None).status,
            VerifyStatus::Identical
        );
    }
}

#[test]
fn panic_input_is_stored_separately_from_completed_ticks() {
    let level = create_flat_level("");
    let mut encoder = ReplayEncoder::new(&level, &create_playback(&level, "").create_simulation());
    encoder.record_panic(RIGHT_JUMP, "somewhere: \u{1b}[2J");
    let replay = Replay::from_bytes("", &encoder.into_bytes(&[])).unwrap();
    assert_eq!(replay.panic, Some((RIGHT_JUMP, r"somewhere: \u{1b}[2J".to_owned())));
    assert!(
        replay.get_tick_count() == 0 && convert_to_script(&replay).ends_with("\n1 right jump\n")
    );
    // Verification simulates that input too, and it does not panic under the current rules.
    assert_eq!(verify_replay(replay, None).report.final_state.unwrap().tick_count, 1);
}

#[test]
fn initial_state_has_documented_bytes_and_precedes_every_tick() {
    let level = create_flat_level("[[lever]]\nat = 1\nsignal = 'a'");
    let playback = create_playback(
        &level,
        "start track ground at 2 height 0.5\nstart parcels 3\nstart signal a on\n5",
    );
    let bytes = encode_run(&level, playback.setup(), playback.get_inputs(), &[]);
    // The payload follows the section's tag, length and CRC, which have 4 bytes each.
    let payload_offset = bytes.windows(4).position(|window| window == b"STRT").unwrap() + 12;
    let expected_payload = "01010667726f756e640000000000000040000000000000e03f010301016101";
    assert_eq!(
        hex::encode(&bytes[payload_offset..][..expected_payload.len() / 2]),
        expected_payload
    );
    let replays =
        (0..=bytes.len()).filter_map(|length| Replay::from_bytes("", &bytes[..length]).ok());
    let setups = Vec::from_iter(replays.map(|replay| (replay.format, replay.get_setup().unwrap())));
    assert!(setups.len() > 1 && setups.iter().all(|setup| *setup == (2, playback.setup().clone())));
}

proptest! {
    #![proptest_config(make_seeded_config(40))]

    #[test]
    fn replay_round_trips_through_script(
        inputs in generate_inputs(20),
        seed: u64,
        marks in prop::collection::btree_set(0..200_u32, 0..4),
    ) {
        let level = create_flat_level("[player]\nat = 9\nparcels = 4\n[[slippery]]\nfrom = 5\nto = 20");
        let setup = Setup { stamps: 7, seed, assists: Assist::ALL.into(), ..Setup::default() };
        let bytes = encode_run(&level, &setup, &inputs, &Vec::from_iter(marks));
        let script_playback = create_playback(&level, &convert_to_script(&Replay::from_bytes("", &bytes).unwrap()));
        prop_assert_eq!(script_playback.get_inputs(), &inputs);
        prop_assert_eq!(encode_run(&level, script_playback.setup(), script_playback.get_inputs(), script_playback.get_marks()), bytes);
    }

    #[test]
    fn refresh_keeps_every_input_and_mark_or_leaves_the_file_unchanged(
        inputs in generate_inputs(4),
        goal_distances in [3..9_u32, 3..9_u32],
        marks in prop::collection::btree_set(0..300_u32, 0..4),
    ) {
        let [old_level, new_level] = goal_distances.map(|distance| create_flat_level(&format!("[goal]\nat = {distance}")));
        let inputs: Inputs = inputs.iter_input_runs().chain([(200, Input::NONE.with(Right))]).collect();
        let setup = Setup { stamps: 2, accessibility_options: ["speed=70".to_owned()].into(), ..Setup::from_seed(3) };
        let bytes = encode_run(&old_level, &setup, &inputs, &Vec::from_iter(marks));
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("run.replay");
        std::fs::write(&path, &bytes).unwrap();
        if refresh_replay(&path, &LevelChoice::Override(new_level), &LevelLoader::standard(), false).unwrap() == RefreshStatus::Refreshed {
            let replay = Replay::open(&path).unwrap();
            prop_assert_eq!(Inputs::from_iter(replay.inputs.iter().take(inputs.get_tick_count() as usize)), inputs);
            prop_assert_eq!(&replay.marks, &Replay::from_bytes("", &bytes).unwrap().marks);
            prop_assert_eq!(replay.get_setup().unwrap(), setup);
            prop_assert_eq!(verify_replay(replay, None).status, VerifyStatus::Identical);
        } else {
            prop_assert_eq!(std::fs::read(&path).unwrap(), bytes);
        }
    }

    /// Edits sections and recomputes their CRCs, so that the invalid data reaches the decoder.
    #[test]
    fn forged_sections_never_panic(edits in prop::collection::vec((0..99_usize, 0..999_usize, any::<u8>()), 25)) {
        let bytes = encode_short_run();
        for (section_index, byte_index, value) in edits {
            let forged_bytes = edit_sections(&bytes, |sections| {
                let (section_index, swap_index) = (section_index % sections.len(), byte_index % sections.len());
                let payload = &mut sections[section_index].1;
                let byte_index = byte_index % payload.len();
                match value % 8 {
                    0 => payload.truncate(byte_index),
                    1 => sections.swap(section_index, swap_index),
                    2 => drop(sections.remove(section_index)),
                    _ => payload[byte_index] = value,
                }
            });
            let playback = Replay::from_bytes("", &forged_bytes).and_then(|replay| Playback::from_replay(replay, &LevelLoader::standard()));
            if let Ok(playback) = playback {
                prop_assert!(verify_playback(&playback, RunOptions::default()).is_ok());
            }
        }
    }
}
