//! Tests of what edits do to a script's text.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use teeter_core::{Action, Input, Tick};
use teeter_runner::{Error, Inputs, ScriptEdit};

use super::{EditSession, JUMP, RIGHT, TestDirectory};
use crate::studio::script_outline::ScriptOutline;

/// A script with every kind of line. Its comments and `expect` lines are numbered, so that a test
/// can check that each one survives.
const SCRIPT: &str = "\
# c01
level level.toml # c02
include parts/header.inputs
10 right # c03
expect tick >= 0.01
label first # c04
repeat 3 # c05
    4 right=0.35 lean_left # c06
    expect tick >= 0.02
    repeat 2
        1 jump
        # c07
        2
    end # c08
    include parts/hop.inputs # c09
end
label second
5 left until tick >= 0 # c10
0 right # c11
include parts/hop.inputs
6 RIGHT, run
expect tick >= 0.04 # c12
";
const INCLUDED_FILES: [(&str, &str); 3] = [
    ("parts/header.inputs", "seed 5\nstart at 2\n"),
    ("parts/hop.inputs", "2 jump # c13\ninclude rest.inputs\nexpect tick >= 0.03\n"),
    ("parts/rest.inputs", "3 crouch # c14\n"),
];

/// Returns `script` with each `include` line followed by the text of its file.
fn expand_includes(script: &str) -> String {
    let expand_line = |line: &str| {
        let is_included = |(name, _): &&(&str, &str)| {
            line.trim_start().starts_with("include")
                && line.contains(name.trim_start_matches("parts/"))
        };
        let included_text =
            INCLUDED_FILES.iter().find(is_included).map(|(_, text)| expand_includes(text));
        format!("{line}\n{}", included_text.unwrap_or_default())
    };
    script.lines().map(expand_line).collect()
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    /// The expected inputs and labels come from a model that has one element for each tick.
    #[test]
    fn any_edits_survive_saving_and_undo_restores_the_script(
        edits in prop::collection::vec((0..5, 0..80_usize, 1..25_usize, 0..10_usize, prop::sample::select(vec![0, 37, 100])), 1..8),
        line_ending in prop::sample::select(vec!["\n", "\r\n"]),
    ) {
        let (directory, original_script) = (TestDirectory::new(), SCRIPT.replace('\n', line_ending));
        directory.write("run.inputs", &original_script);
        INCLUDED_FILES.iter().for_each(|(name, text)| directory.write(name, text));
        let (mut session, mut document) = directory.open_session("run.inputs");
        let mut inputs = Vec::from_iter(session.get_inputs().iter());
        let mut label_ticks = vec![10, 55];
        prop_assert_eq!(inputs.len(), 67);
        for &(kind, start, count, action_index, strength) in &edits {
            let (action, length) = (Action::ALL[action_index], inputs.len());
            let (ticks, clamped_start) = (start as Tick..(start + count) as Tick, start.min(length));
            match kind {
                0 | 1 => {
                    session.paint(ticks, &[action], strength);
                    inputs.resize(length.max(if strength > 0 { start + count } else { 0 }), Input::NONE);
                    inputs.iter_mut().skip(start).take(count).for_each(|input| *input = input.with_strength(action, strength));
                }
                2 => {
                    let new_inputs = vec![RIGHT.with_strength(action, strength); count];
                    session.apply_edit(&ScriptEdit::Insert(ticks.start, new_inputs.iter().copied().collect())).unwrap();
                    inputs.splice(clamped_start..clamped_start, new_inputs);
                    label_ticks.iter_mut().filter(|tick| **tick > clamped_start).for_each(|tick| *tick += count);
                }
                3 => {
                    session.apply_edit(&ScriptEdit::Delete(ticks)).unwrap();
                    inputs.drain(clamped_start..length.min(start + count));
                    label_ticks.iter_mut().for_each(|tick| *tick -= tick.saturating_sub(start).min(count));
                }
                _ => {
                    session.toggle_mark(clamped_start as Tick).unwrap();
                    if label_ticks.extract_if(.., |tick| *tick == clamped_start).count() == 0 {
                        label_ticks.push(clamped_start);
                    }
                }
            }
            session.commit(&mut document);
        }
        session.save(&mut document).unwrap();
        prop_assert_eq!(&session.messages, &[""; 0]);

        let (playback, script) = (directory.open_playback("run.inputs"), directory.read("run.inputs"));
        label_ticks.sort_unstable();
        prop_assert_eq!(Vec::from_iter(playback.get_inputs().iter()), inputs, "{}", script);
        prop_assert_eq!(Vec::from_iter(playback.list_labels().iter().map(|label| label.0 as usize)), label_ticks, "{}", script);
        prop_assert_eq!(playback.setup(), session.file.original.setup());
        prop_assert_eq!(script.matches('\n').count(), script.matches(line_ending).count());
        let expanded_script = expand_includes(&script);
        let comments = (1..=14).map(|number| format!("# c{number:02}"));
        for text in comments.chain((1..=4).map(|number| format!("expect tick >= 0.0{number}"))) {
            prop_assert!(expanded_script.contains(&text), "expected `{}` in:\n{}", text, script);
        }
        prop_assert!(INCLUDED_FILES.iter().all(|(name, text)| directory.read(name) == *text));

        edits.iter().for_each(|_| document.undo().unwrap());
        session.reload(&document).unwrap();
        session.save(&mut document).unwrap();
        prop_assert_eq!(directory.read("run.inputs"), original_script);
    }
}

/// Returns the script `lines` after `edit`, or the edit's error.
fn edit_lines(
    lines: &str,
    edit: impl FnOnce(&mut EditSession) -> Result<(), Error>,
) -> Result<String, String> {
    let directory = TestDirectory::with_script(lines);
    directory.write("parts/a.inputs", "4 left # a\ninclude b.inputs\n");
    directory.write("parts/b.inputs", "4 crouch\n");
    let (mut session, mut document) = directory.open_session("run.inputs");
    edit(&mut session).and_then(|()| session.apply_draft()).map_err(|error| error.to_string())?;
    session.save(&mut document).unwrap();
    Ok(directory.read_script())
}

fn paint_lines(
    lines: &str,
    ticks: std::ops::Range<Tick>,
    action: Action,
    strength: u8,
) -> Result<String, String> {
    edit_lines(lines, |session| {
        session.paint(ticks, &[action], strength);
        Ok(())
    })
}

#[test]
fn painting_changes_only_the_lines_that_it_touches() {
    for (lines, ticks, expected) in [
        (
            "5   RIGHT\n9 left=0.25 # slow\n5   RIGHT\n",
            5..7,
            "5   RIGHT\n2 left=0.25 jump\n7 left=0.25  # slow\n5   RIGHT\n",
        ),
        ("3 jump\n4\n3 jump\n", 3..7, "10 jump\n"),
        (
            "repeat 9\n  2 left\n  1\nend\n",
            8..9,
            "repeat 2\n  2 left\n  1\nend\n2 left\n1 jump\nrepeat 6\n  2 left\n  1\nend\n",
        ),
        ("repeat 9\n  2 left\n  1\nend\n", 0..27, "repeat 9\n  2 left jump\n  1 jump\nend\n"),
        ("REPEAT 2\n 1 left\nEND\n2\n", 3..4, "REPEAT 2\n 1 left\nEND\n1\n1 jump\n"),
        (
            "include parts/a.inputs\n",
            0..1,
            "# copied from parts/a.inputs\n1 left jump\n3 left  # a\ninclude parts/b.inputs\n",
        ),
        (
            "60 right until tick == 9\n1\n",
            0..2,
            "2 right jump\n7 right  # was: until tick == 9\n1\n",
        ),
        ("2\nlabel end\nexpect not finish\n", 3..4, "2\nlabel end\n1\n1 jump\nexpect not finish\n"),
    ] {
        assert_eq!(paint_lines(lines, ticks, Action::Jump, 100).as_deref(), Ok(expected));
    }
}

#[test]
fn deleting_whole_iterations_lowers_the_repeat_count() {
    let result =
        edit_lines("repeat 5 # hops\n  1 jump\n  9\n  expect tick > 0\nend\n", |session| {
            session.apply_edit(&ScriptEdit::Delete(10..30))
        });
    assert_eq!(result.as_deref(), Ok("repeat 3  # hops\n  1 jump\n  9\n  expect tick > 0\nend\n"));
}

#[test]
fn later_input_line_with_until_keeps_its_condition_and_changes_length() {
    let result = edit_lines("5\n60 right until tick == 20\n1 jump\n", |session| {
        session.apply_edit(&ScriptEdit::Insert(5, Inputs::from_iter([(3, JUMP)])))?;
        let expected = [(5, Input::NONE), (3, JUMP), (12, RIGHT), (1, JUMP)];
        assert_eq!(Vec::from_iter(session.get_inputs().iter_input_runs()), expected);
        Ok(())
    });
    assert_eq!(result.as_deref(), Ok("5\n3 jump\n60 right until tick == 20\n1 jump\n"));
}

#[test]
fn edit_that_the_script_cannot_express_is_refused() {
    let error = paint_lines("5 right until finish\n9\n", 7..8, Action::Jump, 100).unwrap_err();
    assert!(error.contains("play the 8 ticks") && error.contains("plays 5 ticks"), "{error}");
    let error =
        edit_lines("1\nlabel a\n5\nexpect never jump since a\n", |session| session.toggle_mark(1));
    assert!(error.as_ref().unwrap_err().contains("run.inputs:3: unknown label `a`"), "{error:?}");
}

#[test]
fn outline_finds_the_line_of_each_tick() {
    let directory = TestDirectory::with_script("2\nrepeat 2\n1 jump\ninclude part.inputs\nend\n");
    directory.write("part.inputs", "# rest\n3\n");
    let outline =
        ScriptOutline::new(&directory.read("run.inputs"), &directory.open_playback("run.inputs"));
    let line_numbers =
        (0..11).map(|tick| outline.find_input_span(tick).map_or(0, |hold| hold.line_number));
    assert_eq!(Vec::from_iter(line_numbers), [2, 2, 4, 5, 5, 5, 4, 5, 5, 5, 0]);
    assert_eq!(
        outline.find_input_span(9).unwrap().included_location.as_deref(),
        Some("part.inputs:2")
    );
}
