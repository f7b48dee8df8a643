//! Tests of saving, branches and recovery after a crash.

use std::fs;

use teeter_core::{Action, Assist, Setup};
use teeter_render::Style;
use teeter_runner::{
    Inputs, LevelLoader, RunOptions, ScriptEdit, VerifyStatus, encode_run, verify_playback,
};

use super::{EditSession, JUMP, LEVEL, RIGHT, TestDirectory};
use crate::studio::Studio;
use crate::studio::project::Project;

/// Writes `run.replay`, whose level exists in no file, and returns its setup.
fn write_replay(directory: &TestDirectory) -> Setup {
    let source = LevelLoader::standard()
        .parse_text("embedded.toml", format!("{LEVEL}# embedded\n"))
        .unwrap();
    let setup = Setup {
        assists: [Assist::ALL[0]].into(),
        accessibility_options: ["speed=70".to_owned()].into(),
        stamps: 3,
        ..Setup::from_seed(11)
    };
    let inputs = Inputs::from_iter([(40, RIGHT.with_strength(Action::LeanLeft, 35))]);
    directory.write("run.replay", encode_run(&source, &setup, &inputs, &[0, 20, 40]));
    setup
}

/// Applies `edit` to the tags and payloads of the sections of `run.replay`, and recomputes the CRCs
/// as `docs/replays.md` specifies.
fn edit_replay_sections(directory: &TestDirectory, edit: SectionEdit) {
    let bytes = fs::read(directory.get_path("run.replay")).unwrap();
    let (file_header, mut remaining_bytes) = bytes.split_at(10);
    let mut sections = Vec::new();
    while let Some((tag, rest)) = remaining_bytes.split_first_chunk() {
        let length = u32::from_le_bytes(*rest.first_chunk().unwrap()) as usize;
        sections.push((*tag, rest[8..8 + length].to_vec()));
        remaining_bytes = &rest[12 + length..];
    }
    edit(&mut sections);
    let (mut output, mut crc) = (file_header.to_vec(), crc32fast::Hasher::new());
    crc.update(file_header);
    for (tag, payload) in sections {
        for header_or_payload in [[tag, (payload.len() as u32).to_le_bytes()].concat(), payload] {
            crc.update(&header_or_payload);
            output
                .extend(header_or_payload.into_iter().chain(crc.clone().finalize().to_le_bytes()));
        }
    }
    directory.write("run.replay", output);
}

type SectionEdit = fn(&mut Vec<([u8; 4], Vec<u8>)>);

fn list_branches(session: &EditSession) -> Vec<(&str, &str)> {
    let branches = session.project().branches.iter();
    branches
        .map(|branch| (&*branch.name, branch.script.strip_prefix("level level.toml\n").unwrap()))
        .collect()
}

#[test]
fn saved_replay_keeps_marks_setup_and_strengths() {
    let directory = TestDirectory::new();
    let setup = write_replay(&directory);
    let (mut session, mut document) = directory.open_session("run.replay");
    session.apply_edit(&ScriptEdit::Insert(10, Inputs::from_iter([(5, JUMP)]))).unwrap();
    assert_eq!((session.save(&mut document), &session.messages[..]), (Ok(None), &[][..]));

    let (playback, input) =
        (directory.open_playback("run.replay"), RIGHT.with_strength(Action::LeanLeft, 35));
    assert_eq!(*playback.get_inputs(), Inputs::from_iter([(10, input), (5, JUMP), (30, input)]));
    assert_eq!((playback.get_marks(), playback.setup()), (&[0, 25, 45][..], &setup));
    assert_eq!(
        verify_playback(&playback, RunOptions::default()).unwrap().status,
        VerifyStatus::Identical
    );
}

#[test]
fn replay_is_backed_up_before_a_save_discards_its_recording() {
    let directory = TestDirectory::new();
    write_replay(&directory);
    let read_bytes = |name| fs::read(directory.get_path(name)).ok();
    let original_bytes = read_bytes("run.replay");
    let mut arguments = directory.get_arguments("run.replay");
    arguments.level = Some(directory.get_path("level.toml").display().to_string());
    let (mut session, mut document) = EditSession::open(arguments, None).unwrap();
    session.save(&mut document).unwrap();
    assert_eq!(
        [read_bytes("run.replay"), read_bytes("run.original-1.replay")],
        [original_bytes.clone(), None]
    );
    for tick in [1, 2] {
        session.overwrite(tick, &Inputs::from_iter([JUMP]));
        session.save(&mut document).unwrap();
    }
    assert_eq!(
        ["run.original-1.replay", "run.original-2.replay"].map(read_bytes),
        [original_bytes, None]
    );
    assert_eq!(directory.open_playback("run.replay").source().text(), LEVEL);
}

#[test]
fn replay_is_backed_up_before_a_save_discards_a_section_seed_or_rules_version() {
    let cases: [(SectionEdit, _, _); _] = [
        // The payload is the panicking tick's input (ten action strengths) and the message `!`.
        (
            |sections| {
                sections.insert(sections.len() - 1, (*b"PANC", [&[0; 10][..], b"\x01!"].concat()))
            },
            None,
            "records a panic",
        ),
        (|sections| sections.insert(2, (*b"NEW!", vec![9])), None, "has a section"),
        // The rules version is the first byte of the `HEAD` section.
        (|sections| sections[0].1[0] += 1, None, "another rules version"),
        (|_| {}, Some(12), "another seed"),
    ];
    for (edit, seed, expected_cause) in cases {
        let directory = TestDirectory::new();
        write_replay(&directory);
        edit_replay_sections(&directory, edit);
        let read_bytes = |name| fs::read(directory.get_path(name)).ok();
        let original_bytes = read_bytes("run.replay");
        let mut arguments = directory.get_arguments("run.replay");
        arguments.seed = seed;
        let (mut session, mut document) = EditSession::open(arguments, None).unwrap();
        session.overwrite(1, &Inputs::from_iter([JUMP]));
        session.save(&mut document).unwrap();
        assert_eq!(read_bytes("run.original-1.replay"), original_bytes, "{expected_cause}");
        assert!(session.messages[0].contains(expected_cause), "{:?}", session.messages);
        let playback = directory.open_playback("run.replay");
        assert_eq!((playback.get_inputs().get_input(1), playback.get_tick_count()), (JUMP, 40));
    }
}

#[test]
fn saved_branch_survives_an_external_change_between_sessions() {
    let directory = TestDirectory::with_script("5\n");
    let (mut session, mut document) = directory.open_session("run.inputs");
    session.change_project(Project::add_branch).unwrap();
    session.paint(0..5, &[Action::Jump], 100);
    session.save(&mut document).unwrap();
    let saved_branches = [("main", "5\n"), ("branch 2", "5 jump\n")];

    // A version that equals an existing branch activates that branch.
    directory.write("run.inputs", "level level.toml\n5\n");
    let (session, _) = directory.open_session("run.inputs");
    assert_eq!(
        (list_branches(&session), session.project().active_index),
        (saved_branches.to_vec(), 0)
    );

    directory.write("run.inputs", "level level.toml\n7\n");
    let expected_branches = [&saved_branches[..], &[("branch 3", "7\n")]].concat();
    let (mut session, mut document) = directory.open_session("run.inputs");
    assert_eq!(list_branches(&session), expected_branches);
    assert_eq!(session.get_inputs().get_tick_count(), 7);
    let expected_text =
        "`branch 3`, and the version that you saved is kept as the branch `branch 2`";
    assert!(session.messages[0].ends_with(expected_text), "{:?}", session.messages);

    session.save(&mut document).unwrap();
    let (session, _) = directory.open_session("run.inputs");
    assert_eq!((list_branches(&session), session.messages.len()), (expected_branches, 0));
}

#[test]
fn ghost_is_reloaded_when_an_included_file_changes() {
    // In the second case, only the inactive branch, which is the ghost, includes `part.inputs`.
    for active_lines in ["include part.inputs\n1\n", "1\n"] {
        let directory = TestDirectory::with_script("include part.inputs\n");
        directory.write("part.inputs", "5\n");
        let (mut session, mut document) = directory.open_session("run.inputs");
        session.change_project(Project::add_branch).unwrap();
        let script = format!("level level.toml\n{active_lines}");
        session.change_project(|project| project.get_active_branch_mut().script = script).unwrap();
        session.save(&mut document).unwrap();
        let mut studio = Studio::new(session, 0, Style::PictureBook);
        // Consecutive texts differ in size, so the test does not depend on modification times.
        for (text, expected_inputs) in [
            ("8 right\n", Some((8, RIGHT))),
            ("invalid line\n", None),
            ("3 jump\n", Some((3, JUMP))),
        ] {
            directory.write("part.inputs", text);
            (0..2).for_each(|_| studio.reload_changed_files(1.0, &mut document));
            let ghost = studio.playhead.ghost_timeline();
            assert_eq!(
                ghost.map(|timeline| timeline.playback().get_inputs().clone()),
                expected_inputs.map(|input_run| Inputs::from_iter([input_run])),
                "{active_lines:?}, {text:?}"
            );
        }
    }
}

#[test]
fn copy_overrides_the_level_and_seed_of_an_included_file() {
    let (directory, other_level) = (TestDirectory::new(), format!("{LEVEL}# other\n"));
    let header = "level ../level.toml\nseed 4 # note\n2 jump\n";
    directory.write("other.toml", &other_level);
    directory.write("parts/header.inputs", header);
    directory.write("parts/start.inputs", "include header.inputs\ninclude walk.inputs\n");
    directory.write("parts/walk.inputs", "3 right\n");
    directory.write("run.inputs", "include parts/start.inputs\n");
    for (has_other_level, seed) in [(false, Some(9)), (true, None), (true, Some(9))] {
        let mut arguments = directory.get_arguments("run.inputs");
        arguments.seed = seed;
        arguments.level =
            has_other_level.then(|| directory.get_path("other.toml").display().to_string());
        let (mut session, _) = EditSession::open(arguments, None).unwrap();
        session.save_copy(&directory.get_path("copy.inputs"), true).unwrap();
        let (copy, text) = (directory.open_playback("copy.inputs"), directory.read("copy.inputs"));
        let expected_level = if has_other_level { &other_level } else { LEVEL };
        assert_eq!((copy.source().text(), copy.setup().seed), (expected_level, seed.unwrap_or(4)));
        assert_eq!(*copy.get_inputs(), Inputs::from_iter([(2, JUMP), (3, RIGHT)]));
        assert!(text.contains("# note") && text.contains("include parts/walk.inputs"), "{text}");
    }
    assert_eq!(directory.read("parts/header.inputs"), header);
}

#[test]
fn external_change_is_reloaded_or_backed_up() {
    let directory = TestDirectory::with_script("5\n");
    let (mut session, mut document) = directory.open_session("run.inputs");
    directory.write("run.inputs", "level level.toml\n6\n");
    session.reload_files(&mut document).unwrap();
    assert_eq!((session.get_inputs().get_tick_count(), document.has_unsaved_changes()), (6, false));

    session.paint(0..6, &[Action::Jump], 100);
    directory.write("run.inputs", "level level.toml\n7\n");
    session.reload_files(&mut document).unwrap();
    let backup_path = session.save(&mut document).unwrap().unwrap();
    assert_eq!(fs::read_to_string(backup_path).unwrap(), "level level.toml\n7\n");
    assert_eq!(directory.read_script(), "6 jump\n");
}

#[test]
fn branches_are_restored_after_a_crash_and_after_a_save() {
    let directory = TestDirectory::with_script("5\n");
    let (mut session, mut document) = directory.open_session("run.inputs");
    session.change_project(Project::add_branch).unwrap();
    session
        .change_project(|project| project.get_active_branch_mut().name = "fast".to_owned())
        .unwrap();
    session.commit(&mut document);
    // The crash interrupts a recording, which has only been autosaved.
    session.overwrite(3, &Inputs::from_iter([(4, RIGHT)]));
    session.autosave(&document).unwrap();
    drop((session, document));

    let expected_branches = [("main", "5\n"), ("fast", "3\n4 right\n")];
    let (mut session, mut document) = directory.open_session("run.inputs");
    assert_eq!(
        (list_branches(&session), directory.read_script()),
        (expected_branches.to_vec(), "5\n".to_owned())
    );
    session.save(&mut document).unwrap();
    assert_eq!(directory.read_script(), "3\n4 right\n");

    let (mut session, mut document) = directory.open_session("run.inputs");
    assert_eq!(
        (list_branches(&session), document.has_unsaved_changes()),
        (expected_branches.to_vec(), false)
    );
    session.change_project(|project| project.activate_branch(0)).unwrap();
    assert_eq!(
        (session.project().ghost_index, session.get_inputs().get_tick_count()),
        (Some(1), 5)
    );
    session.change_project(|project| project.remove_branch(1)).unwrap();
    session.save(&mut document).unwrap();
    assert_eq!(list_branches(&directory.open_session("run.inputs").0), [("main", "5\n")]);
}

#[test]
fn damaged_branch_list_is_renamed_and_reported() {
    let directory = TestDirectory::with_script("5\n");
    let (mut session, mut document) = directory.open_session("run.inputs");
    session.change_project(Project::add_branch).unwrap();
    session.save(&mut document).unwrap();
    let list_path =
        directory.get_path("branches").read_dir().unwrap().next().unwrap().unwrap().path();
    let text =
        fs::read_to_string(&list_path).unwrap().replace("active_index\\\":1", "active_index\\\":2");
    fs::write(&list_path, &text).unwrap();
    let (session, _) = directory.open_session("run.inputs");
    assert!(
        session.messages[0].contains("expected an index below 2, found 2"),
        "{:?}",
        session.messages
    );
    assert_eq!(fs::read_to_string(list_path.with_extension("damaged-1.json")).unwrap(), text);
}

#[test]
fn copy_in_either_format_plays_the_same_run_from_another_directory() {
    let directory = TestDirectory::with_script("seed 4\n20 right=0.5 # half\nlabel a\n1 jump\n");
    write_replay(&directory);
    for name in ["run.inputs", "run.replay"] {
        let mut arguments = directory.get_arguments(name);
        arguments.seed = Some(99);
        let (mut session, _) = EditSession::open(arguments, None).unwrap();
        for extension in ["inputs", "replay"] {
            let copy_name = format!("from-{name}/copy.{extension}");
            session.save_copy(&directory.get_path(&copy_name), false).unwrap();
            let (copy, original) = (directory.open_playback(&copy_name), session.playback());
            assert_eq!(
                (copy.get_inputs(), copy.get_marks()),
                (original.get_inputs(), original.get_marks())
            );
            assert_eq!((copy.source().text(), copy.setup().seed), (original.source().text(), 99));
        }
    }
    assert!(
        directory.read("from-run.inputs/copy.inputs").contains("20 right=0.5 # half\nlabel a\n")
    );
}

#[test]
fn copy_replaces_a_file_only_if_confirmed_and_never_a_file_that_the_run_reads() {
    let directory = TestDirectory::with_script("include part.inputs\n");
    directory.write("part.inputs", "5\n");
    directory.write("notes.inputs", "# mine\n");
    let (mut session, _) = directory.open_session("run.inputs");
    for (name, may_replace) in
        [("notes.inputs", false), ("part.inputs", true), ("run.inputs", true), ("level.toml", true)]
    {
        let text = directory.read(name);
        assert!(session.save_copy(&directory.get_path(name), may_replace).is_err(), "{name}");
        assert_eq!(directory.read(name), text);
    }
    session.save_copy(&directory.get_path("notes.inputs"), true).unwrap();
    assert_eq!(directory.read("notes.inputs"), directory.read("run.inputs"));
}
