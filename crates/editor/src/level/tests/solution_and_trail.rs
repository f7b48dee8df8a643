//! Tests of watching the solver's run, setting the par time from it, and the trail of a playtest.

use teeter_shell::theme::PLAYER_RED;
use teeter_shell::{Key, WindowEvent};

use super::assert_one_edit;
use crate::test_harness::EditorTestHarness;

#[test]
fn solution_can_be_watched_and_suggests_a_par_time() {
    let level = "name = \"Short\" # title\n\n[player]\nat = 2\n\n[goal]\nat = 26\n\n[[track]]\npoints = [[0, 0, 0], [40, 0, 0]]\n";
    let mut harness = EditorTestHarness::new(level, 1.0);
    harness.press_character_keys("s");
    while harness.find_text("▶ Watch").is_none() {
        harness.send_events(&[]);
    }
    harness.click_text("▶ Watch");
    harness.expect_text("Take over");
    let world = (0..10).map(|_| harness.send_events(&[]).unwrap().world).last().unwrap();
    assert!(world.focus.x > 25.0, "{}", world.focus);
    harness.press_chord(&[Key::Escape]);
    // Running 24 m takes between 3.6 s and 7.1 s, so 1.4 times that rounds up to 10 s.
    harness.click_text("Set par to 10 s");
    harness.expect_text("▶ Watch");
    assert_one_edit(&mut harness, level, &level.replace("title\n", "title\npar = 10\n"));
}

#[test]
fn trail_follows_the_last_playtest_and_marks_its_setback() {
    let level = "[player]\nat = 12\n[[track]]\npoints = [[0, 0, 0], [40, 0, 0]]\n[[kill_zone]]\nfrom = 17\nto = 19\n";
    let mut harness = EditorTestHarness::new(level, 1.0);
    harness.click_text("▶ Play");
    harness.send_events(&[WindowEvent::Key(Key::Right, true)]);
    (0..2).for_each(|_| _ = harness.send_events(&[]));
    harness.send_events(&[WindowEvent::Key(Key::Right, false)]);
    harness.press_chord(&[Key::Escape]);
    let [start, kill_zone] = [12.0, 17.0].map(|x| harness.project_to_pixel([x, 0.35, 0.0]));
    assert!(harness.expect_text("×").center().distance(kill_zone.into()) < 12.0);
    let get_trail_extent = |harness: &mut EditorTestHarness| {
        let vertices = harness.send_events(&[]).unwrap().overlay.mesh.vertices;
        let on_trail = vertices.iter().filter(|vertex| {
            vertex.color == PLAYER_RED.to_array()
                && vertex.position.x > 300.0
                && (vertex.position.y - start[1]).abs() < 3.0
        });
        [f32::min, f32::max]
            .map(|select| on_trail.clone().map(|vertex| vertex.position.x).reduce(select))
    };
    let [Some(left), Some(right)] = get_trail_extent(&mut harness) else { panic!("no trail") };
    assert!(
        (left - start[0]).abs() < 4.0 && (right - kill_zone[0]).abs() < 14.0,
        "{left} to {right}"
    );
    harness.click_text("Clear trail");
    assert_eq!(get_trail_extent(&mut harness), [None; 2]);
}
