//! Tests of adding points to tracks, and of the handles for platforms' travel paths and pivots.
//! The G key toggles grid snapping, and the A key starts adding points.

use teeter_shell::{Key, MouseButtonId};

use super::{assert_one_edit, load_level, parse_test_level};
use crate::level::TEMPLATE;
use crate::test_harness::EditorTestHarness;

impl EditorTestHarness {
    /// Drags a pivot between two world positions. Its handle is 24 pixels above and left of it.
    fn drag_pivot(&mut self, from: [f32; 3], to: [f32; 3]) {
        let pixels = [from, to].map(|point| self.project_to_pixel(point).map(|value| value - 24.0));
        self.drag_pixels(MouseButtonId::Left, pixels);
    }
}

#[test]
fn point_is_inserted_where_it_was_clicked() {
    let mut harness = EditorTestHarness::new(TEMPLATE, 1.0);
    harness.click_point([15.0, 0.0, 0.0]);
    // Pan the end of the track out from under the right panel.
    harness.drag_points([30.0, 8.0, 0.0], [18.0, 8.0, 0.0]);
    harness.press_character_keys("ga");
    for (point, old_text, new_text) in [
        ([34.0, 3.0], "[30, 0, 0], ", "[30, 0, 0], [34, 3, 0], "),
        ([39.0, 2.0], "[30, 0, 0], ", "[30, 0, 0], [39, 2, 0], "),
        ([22.0, -4.0], "[20, 0, 0], ", "[20, 0, 0], [22, -4, 0], "),
        ([43.0, -3.0], "[40, 0, 0]", "[40, 0, 0], [43, -3, 0]"),
    ] {
        harness.click_point([point[0], point[1], 0.0]);
        let text = harness.save_and_read();
        assert!(
            text.ends_with(TEMPLATE.replace(old_text, new_text).split("points").last().unwrap()),
            "{text}"
        );
        assert_eq!(load_level(&text).lint_level(), []);
        harness.press_with_ctrl('z');
        assert_eq!(harness.save_and_read(), TEMPLATE);
    }
}

#[test]
fn point_above_a_valley_is_inserted_in_the_valley_on_either_kind_of_curve() {
    for (keys, index) in [
        ("points = [[0, 0, 0], [16, 6, 0], [19, 0, 0], [23, 0, 0], [26, 6, 0], [40, 0, 0]]", 3),
        (
            "curve = 'bezier'\npoints = [[0, 0, 0], [9, 9, 0], [14, 9, 0], [17, 0, 0], [22, -4, 0], [30, 0, 0], [40, 0, 0]]",
            6,
        ),
    ] {
        let mut harness = EditorTestHarness::new(&format!("[[track]]\n{keys}\n"), 1.0);
        harness.press_with_ctrl('a');
        harness.press_character_keys("ga");
        harness.click_point([20.0, 7.0, 0.0]);
        let points = parse_test_level(&harness.save_and_read()).entries[0].get_control_points();
        assert_eq!(points[index].to_array(), [20.0, 7.0, 0.0], "{points:?}");
    }
}

#[test]
fn path_points_are_dragged_added_and_deleted_in_the_frame_of_the_track() {
    // The track runs toward -x, so an offset along it is to the left.
    let level = "[[track]]\npoints = [[40, 0, 0], [0, 0, 0]]\n[[platform]]\nat = 20\noffset = [0, 1, 0]\n\
        travel = { points = [[0, 3, 0]], pause = 1 } # lift\n";
    let mut harness = EditorTestHarness::new(level, 1.0);
    harness.press_character_keys("g");
    harness.click_point([20.0, 1.0, 0.0]);
    harness.drag_points([20.0, 4.0, 0.0], [18.0, 6.0, 0.0]);
    assert_one_edit(&mut harness, level, &level.replace("[0, 3, 0]", "[2, 5, 0]"));
    harness.click_text("Add points");
    harness.click_point([25.0, 4.0, 0.0]);
    assert_one_edit(&mut harness, level, &level.replace("[0, 3, 0]", "[0, 3, 0], [-5, 3, 0]"));
    harness.click_point([20.0, 2.5, 0.0]);
    assert_eq!(harness.save_and_read(), level.replace("[0, 3, 0]", "[0, 1.5, 0], [0, 3, 0]"));
    harness.press_chord(&[Key::Escape]);
    harness.click_point([20.0, 4.0, 0.0]);
    // Repeated presses delete neither the only remaining point nor the platform.
    (0..3).for_each(|_| _ = harness.press_chord(&[Key::Delete]));
    assert_eq!(harness.save_and_read(), level.replace("[0, 3, 0]", "[0, 1.5, 0]"));
}

#[test]
fn pivot_is_dragged_from_its_default_position_and_deleting_it_resets_it() {
    for (rotate, hinge_x) in
        [("kind = \"spin\"", 0.0), ("kind = \"flip\", colour = \"blue\"", -1.5)]
    {
        let level = format!(
            "{TEMPLATE}[[platform]]\nat = 20\noffset = [0, 4, 0]\nrotate = {{ {rotate} }} # turns\n"
        );
        let mut harness = EditorTestHarness::new(&level, 1.0);
        harness.press_character_keys("g");
        harness.click_point([20.0, 4.0, 0.0]);
        harness.drag_pivot([20.0 + hinge_x, 4.0, 0.0], [17.0, 6.0, 0.0]);
        assert_eq!(harness.save_and_read(), level.replace(" }", ", pivot = [-3, 2, 0] }"));
        harness.press_chord(&[Key::Delete]);
        assert_eq!(harness.save_and_read(), level);
    }
}

#[test]
fn default_hinge_of_a_sculpture_is_at_the_edge_of_its_scaled_bounds() {
    // The bounds are 4 m long and the scale is 1.5, so the edge is 3 m along the track. The track
    // runs toward -x, which puts the hinge at x = 17.
    let sculpture = "bounds = [[-2, -1, -1], [2, 1, 1]]\nshape = [{ kind = 'cube' }]";
    let level = "[[track]]\npoints = [[40, 0, 0], [0, 0, 0]]\n[[sculpture]]\nfile = 'door.toml'\n\
                 at = 20\noffset = [0, 4, 0]\nscale = 1.5\nrotate = { kind = \"flip\" }\n";
    let mut harness = EditorTestHarness::from_files(&[("a.toml", level), ("door.toml", sculpture)]);
    harness.press_character_keys("g");
    harness.click_point([20.0, 4.0, 0.0]);
    assert_eq!(harness.read_row("Pivot"), ["3", "0", "0"]);
    harness.drag_pivot([17.0, 4.0, 0.0], [17.0, 6.0, 0.0]);
    assert_eq!(harness.save_and_read(), level.replace(" }", ", pivot = [3, 2, 0] }"));
}
