//! Tests of selecting several entries, and of moving and deleting them.

use teeter_shell::Key;

use super::assert_one_edit;
use crate::test_harness::EditorTestHarness;

const LEVEL: &str = "[[track]]\npoints = [[0, 0, 0], [40, 0, 0]]\n\n[goal]\nat = 39\n\n\
    # Part one.\n\n[[gap]]\nfrom = 12 # near\nto = 14\n\n[[platform]]\nat = 18\noffset = [0, 3, 0] # high\n\n\
    [[stamp]]\nposition = [21, 5, 0]\n\n[[character]]\nat = 23\nto = 25\n\n[[parcel]]\nat = 29\n";

/// Opens the level with snapping on, and selects everything between 10 m and 26 m.
fn open_level_with_box_selection() -> EditorTestHarness {
    let mut harness = EditorTestHarness::new(LEVEL, 1.0);
    harness.press_character_keys("g");
    harness.hold_shift(|harness| harness.drag_points([10.0, 7.0, 0.0], [26.0, -2.0, 0.0]));
    harness.expect_text("4 selected");
    harness
}

/// Returns `LEVEL` with the four selected entries moved by `distance` meters. A temporary `@` keeps
/// a new value from being replaced again.
fn format_shifted_level(distance: i32) -> String {
    [
        ("from = ", 12),
        ("to = ", 14),
        ("at = ", 18),
        ("position = [", 21),
        ("at = ", 23),
        ("to = ", 25),
    ]
    .iter()
    .fold(LEVEL.to_owned(), |text, (key, old)| {
        text.replacen(&format!("{key}{old}"), &format!("{key}@{}", old + distance), 1)
    })
    .replace('@', "")
}

#[test]
fn group_moves_rigidly_and_stops_at_the_end_of_the_track() {
    let mut harness = open_level_with_box_selection();
    harness.drag_points([13.0, 0.0, 0.0], [16.0, 1.0, 0.0]);
    assert_one_edit(&mut harness, LEVEL, &format_shifted_level(3));
    harness.drag_points([23.0, 0.0, 0.0], [5.0, 0.0, 0.0]);
    assert_one_edit(&mut harness, LEVEL, &format_shifted_level(-12));
    // The platform is grabbed by its rendered mesh, away from its handle. Only the entries that can
    // leave the ground rise.
    harness.drag_points([19.0, 3.0, 0.0], [17.0, 5.0, 0.0]);
    assert_one_edit(
        &mut harness,
        LEVEL,
        &format_shifted_level(-2)
            .replace("[0, 3, 0]", "[0, 5, 0]")
            .replace(", 5, 0]\n", ", 7, 0]\n"),
    );
}

#[test]
fn shift_click_toggles_and_delete_removes_the_selection_but_keeps_section_comments() {
    let mut harness = open_level_with_box_selection();
    harness.hold_shift(|harness| {
        [[18.0, 3.0, 0.0], [29.0, 0.0, 0.0]]
            .into_iter()
            .for_each(|point| harness.click_point(point))
    });
    harness.expect_text("4 selected");
    harness.press_chord(&[Key::Delete]);
    let expected = "[[track]]\npoints = [[0, 0, 0], [40, 0, 0]]\n\n[goal]\nat = 39\n\n[[platform]]\nat = 18\noffset = [0, 3, 0] # high\n\n# Part one.\n";
    assert_one_edit(&mut harness, LEVEL, expected);
    harness.press_with_ctrl('a');
    harness.expect_text("7 selected");
    harness.click_point([29.0, 0.0, 0.0]);
    harness.expect_text("A parcel for the courier");
}

#[test]
fn entries_move_with_their_selected_track_and_a_group_can_change_track() {
    let level = "[[track]]\npoints = [[0, 0, 0], [40, 0, 0]]\n[[track]]\nname = \"top\"\npoints = [[10, 8, 0], [28, 8, 0]]\n\
        [[parcel]]\ntrack = \"top\"\nat = 15\n[[checkpoint]]\nat = 14\n[[checkpoint]]\nat = 17\n";
    let mut harness = EditorTestHarness::new(level, 1.0);
    // G turns snapping on, and B starts a box selection.
    harness.press_character_keys("gb");
    harness.drag_points([9.0, 10.0, 0.0], [29.0, 6.0, 0.0]);
    harness.drag_points([10.0, 8.0, 0.0], [12.0, 9.0, 0.0]);
    assert_one_edit(
        &mut harness,
        level,
        &level.replace("[[10, 8, 0], [28, 8, 0]]", "[[12, 9, 0], [30, 9, 0]]"),
    );
    harness.press_chord(&[Key::Escape]);
    harness.hold_shift(|harness| harness.drag_points([12.0, 2.0, 0.0], [19.0, -2.0, 0.0]));
    harness.drag_points([14.0, 0.0, 0.0], [12.0, 8.0, 0.0]);
    let expected = level
        .replace("at = 14\n", "at = 2\ntrack = \"top\"\n")
        .replace("at = 17\n", "at = 5\ntrack = \"top\"\n");
    assert_one_edit(&mut harness, level, &expected);
}
