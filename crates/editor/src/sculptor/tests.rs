//! Tests of the sculpture editor, most of them driven by synthetic window events.

use glam::{DVec3, Vec3};
use teeter_core::Sculpture;
use teeter_sculpt::{DistanceField, SdfPrimitive, SdfShape};
use teeter_shell::{Key, MouseButtonId, WindowEvent};

use super::draft::{SculptureDraft, ShapeCommand};
use super::toml_writer;
use crate::document::Document;
use crate::test_harness::EditorTestHarness;

/// A sculpture with one sphere. The preview scales it by 5, with the floor of its bounds at the
/// origin.
const SPHERE_SCULPTURE: &str = "# My ball.\nbounds = [[-1, 0, -1], [1, 2, 1]]\n\n# The body.\n[[shape]]\nkind = \"sphere\"\nPosition = [0, 1, 0] # Mid-air.\n";

impl EditorTestHarness {
    fn save_and_parse_shapes(&mut self) -> Vec<SdfShape> {
        Sculpture::parse(&self.save_and_read()).unwrap().model.shapes
    }
}

#[test]
fn click_places_shape_on_surface_aligned_with_normal() {
    let mut harness = EditorTestHarness::new(SPHERE_SCULPTURE, 5.0);
    harness.press_character_keys("5");
    harness.click_point([0.0, 1.3, 0.4]);
    let cone = harness.save_and_parse_shapes()[1];
    assert!(
        cone.kind == SdfPrimitive::Cone
            && cone.position.distance(DVec3::new(0.0, 1.3, 0.4)) < 0.002,
        "{cone:?}"
    );
    assert!((cone.get_orientation() * DVec3::Y).distance(DVec3::new(0.0, 0.6, 0.8)) < 0.01);
    assert!(harness.save_and_read().starts_with(SPHERE_SCULPTURE));
}

#[test]
fn gizmo_moves_rotates_and_scales_with_snapping_and_preserves_comments() {
    let mut harness = EditorTestHarness::new(SPHERE_SCULPTURE, 5.0);
    harness.click_point([0.0, 1.3, 0.4]);
    // G enables snapping, R selects the scale gizmo, and E the rotation gizmo.
    harness.press_character_keys("g");
    harness.drag_points([0.3, 1.0, 0.0], [0.56, 1.0, 0.0]);
    assert_eq!(harness.save_and_read(), SPHERE_SCULPTURE.replace("[0, 1, 0]", "[0.25, 1, 0]"));
    harness.press_with_ctrl('z');
    harness.press_character_keys("r");
    harness.drag_points([0.0, 1.3, 0.0], [0.0, 1.45, 0.0]);
    harness.press_character_keys("e");
    // Drag a quarter turn along the z rotation ring, whose radius is 84 screen points.
    let radius = 84.0 / 360.0 * 0.3 * harness.get_camera().get_depth(Vec3::Y * 5.0) / 5.0;
    harness.drag_points(
        [radius * 0.8, 1.0 + radius * 0.6, 0.0],
        [-radius * 0.6, 1.0 + radius * 0.8, 0.0],
    );
    assert_eq!(
        harness.save_and_read(),
        format!("{SPHERE_SCULPTURE}size = [1, 1.5, 1]\nrotation = [0, 0, 90]\n")
    );
}

#[test]
fn drag_updates_preview_live_and_is_one_undo_step() {
    let mut harness = EditorTestHarness::new(SPHERE_SCULPTURE, 5.0);
    harness.click_point([0.0, 1.3, 0.4]);
    let [from, halfway, to] =
        [0.3, 0.5, 0.7].map(|x| WindowEvent::PointerMoved(harness.project_to_pixel([x, 1.0, 0.0])));
    harness.send_events(&[from, WindowEvent::PointerButton(MouseButtonId::Left, true), halfway]);
    let volume = harness.send_events(&[to]).unwrap().world.sculptures.remove(0).volume;
    assert!(
        volume.get_voxel([235, 128, 128].into()).distance < 0
            && volume.get_voxel([100, 128, 128].into()).distance > 0
    );
    harness.send_events(&[WindowEvent::PointerButton(MouseButtonId::Left, false)]);
    harness.press_with_ctrl('z');
    assert_eq!(harness.save_and_read(), SPHERE_SCULPTURE);
}

#[test]
fn duplicate_reorder_hide_and_delete_shortcuts_support_undo_and_redo() {
    let mut harness = EditorTestHarness::new(SPHERE_SCULPTURE, 5.0);
    harness.click_point([0.0, 1.3, 0.4]);
    harness.press_character_keys("dh");
    harness.press_chord(&[Key::PageUp]);
    let reordered_text = harness.save_and_read();
    assert!(
        reordered_text.find("hidden = true").unwrap()
            < reordered_text.find("# The body.\n[[shape]]").unwrap(),
        "{reordered_text}"
    );
    harness.press_chord(&[Key::Delete]);
    assert_eq!(harness.save_and_read(), SPHERE_SCULPTURE);
    (0..9).for_each(|_| harness.press_with_ctrl('z'));
    assert_eq!(harness.save_and_read(), SPHERE_SCULPTURE);
    (0..3).for_each(|_| harness.press_with_ctrl('y'));
    assert_eq!(harness.save_and_read(), reordered_text);
}

#[test]
fn camera_orbits_pans_and_zooms_without_modifying_document() {
    let mut harness = EditorTestHarness::new(SPHERE_SCULPTURE, 5.0);
    let (initial_camera, center) = (harness.get_camera(), Vec3::Y * 5.0);
    harness.drag_pixels(MouseButtonId::Right, [[500.0, 300.0], [700.0, 300.0]]);
    let orbited_camera = harness.get_camera();
    assert!(
        orbited_camera.forward.dot(initial_camera.forward) < 0.3
            && (orbited_camera.get_depth(center) - initial_camera.get_depth(center)).abs() < 1e-3
    );
    harness.drag_pixels(MouseButtonId::Middle, [[500.0, 300.0], [564.0, 300.0]]);
    assert!((harness.project_to_pixel([0.0, 1.0, 0.0])[0] - 704.0).abs() < 0.5);
    harness.send_events(&[WindowEvent::Wheel(3.0)]);
    assert!(
        harness.get_camera().get_depth(center) < initial_camera.get_depth(center) * 0.8
            && harness.save_and_read() == SPHERE_SCULPTURE
    );
}

#[test]
fn close_prompts_to_save_and_autosave_survives_crash() {
    let mut harness = EditorTestHarness::new(SPHERE_SCULPTURE, 5.0);
    harness.click_point([0.0, 1.3, 0.4]);
    harness.press_character_keys("d");
    assert!(
        harness.send_events(&[WindowEvent::CloseRequested]).is_some()
            && harness.press_chord(&[Key::Escape]).is_some()
    );
    // Simulate a crash: no destructor runs.
    std::mem::forget(harness.app);

    let mut harness = EditorTestHarness::from_directory(harness.data_directory, 5.0);
    assert!(
        harness.send_events(&[WindowEvent::CloseRequested]).is_some()
            && harness.press_chord(&[Key::Enter]).is_none()
    );
    let mut harness = EditorTestHarness::from_directory(harness.data_directory, 5.0);
    assert_eq!(harness.save_and_parse_shapes().len(), 2);
    harness.click_point([0.0, 1.3, 0.4]);
    harness.press_character_keys("d");
    assert!(
        harness.send_events(&[WindowEvent::CloseRequested]).is_some()
            && harness.press_chord(&[Key::Character('d')]).is_none()
    );
    let mut harness = EditorTestHarness::from_directory(harness.data_directory, 5.0);
    assert!(
        harness.save_and_parse_shapes().len() == 2
            && harness.send_events(&[WindowEvent::CloseRequested]).is_none()
    );
}

#[test]
fn forced_exit_autosaves_a_drag_in_progress() {
    let mut harness = EditorTestHarness::new(SPHERE_SCULPTURE, 5.0);
    harness.click_point([0.0, 1.3, 0.4]);
    let [from, to] =
        [0.3, 0.7].map(|x| WindowEvent::PointerMoved(harness.project_to_pixel([x, 1.0, 0.0])));
    harness.send_events(&[from, WindowEvent::PointerButton(MouseButtonId::Left, true), to]);
    harness.app.save_before_forced_exit();
    std::mem::forget(harness.app);
    let mut harness = EditorTestHarness::from_directory(harness.data_directory, 5.0);
    let position = harness.save_and_parse_shapes()[0].position;
    assert!((position.x - 0.4).abs() < 0.02, "expected a move of 0.4 along x, found {position}");
}

#[test]
fn playtest_spawns_player_under_pointer_and_escape_returns_to_editor() {
    let mut harness = EditorTestHarness::new(SPHERE_SCULPTURE, 5.0);
    let (editor_camera, top_pixel) =
        (harness.get_camera(), harness.project_to_pixel([0.0, 1.5, 0.0]));
    harness.send_events(&[WindowEvent::PointerMoved(top_pixel)]);
    harness.press_character_keys("p");
    // The playtest scales the sculpture by 6, so its top is at y = 9.
    assert!(harness.send_events(&[]).unwrap().world.focus.distance(Vec3::Y * 9.0) < 0.1);
    harness.press_chord(&[Key::Escape]);
    assert_eq!(harness.get_camera().eye, editor_camera.eye);
}

#[test]
fn mirror_makes_distance_field_symmetric() {
    let text = "[[shape]]\nkind = 'cone'\nposition = [0.4, 0.1, 0.3]\nrotation = [20, 50, 70]\nsize = [0.3, 0.6, 0.5]";
    for (axis, reflection) in [(0, Vec3::new(-1.0, 1.0, 1.0)), (2, Vec3::new(1.0, 1.0, -1.0))] {
        let mut draft = SculptureDraft::from_sculpture(&Sculpture::parse(text).unwrap(), Some(0));
        draft.apply_command(ShapeCommand::Mirror(axis));
        let field = DistanceField::from_model(&draft.sculpture.model);
        for point in [Vec3::new(0.5, 0.2, 0.1), Vec3::new(0.3, -0.1, 0.5)] {
            assert!(
                (field.evaluate_distance(point) - field.evaluate_distance(point * reflection))
                    .abs()
                    < 1e-5
            );
        }
    }
}

#[test]
fn toml_writer_writes_every_property_for_any_toml_layout() {
    let expected = Sculpture::parse(
        "name = 'Zoë \"II\"'\nbounds = [[-2, -2, -2], [3, 3, 3]]\n[environment]\nsun = [1, 2, 3]\nshadows = 0.25\n\
         [[shape]]\nkind = 'torus'\nname = 'ring'\nposition = [1, 2, 3]\nrotation = [4, 5, 6]\nsize = [1, 1, 1]\nrounding = 0.1\nhollow = 0.2\n\
         op = 'intersect'\nblend = 0.3\naffects = 'color'\ncolor = '#010203'\nmetallic = 0.4\nroughness = 0.5\nhidden = true\n\
         [[shape]]\nkind = 'cube'\n[[shape]]\nkind = 'cone'",
    )
    .unwrap();
    for text in [
        "# About.\n\n# First.\n[[shape]]\nkind = 'cube'\n[environment]\nsky = 'red'\n[[Shape]]\nKind = 'sphere'\nColour = 'red'\n",
        "# About.\nshape = [{ kind = 'cube' }, { kind = 'sphere' }]\nenvironment = { sky = 'red' }",
        "# About.\r\n[[shape]]\r\nkind = 'cube'\r\n[[shape]]\r\nkind = 'sphere'\r\n[[environment]]\r\n",
    ] {
        let (document, old_sculpture) = (
            Document::open("no-such.toml".as_ref(), text, None).unwrap(),
            Sculpture::parse(text).unwrap(),
        );
        let edited_text = document.get_edited_text(|toml| {
            toml_writer::write_changes(toml, &old_sculpture, &expected, &[Some(1), Some(0), None])
        });
        let actual = Sculpture::parse(&edited_text)
            .unwrap_or_else(|error| panic!("{error} in\n{edited_text}"));
        assert!(
            Sculpture { source_hash: expected.source_hash, ..actual } == expected
                && edited_text.contains("# About."),
            "{edited_text}"
        );
    }
}

#[test]
fn comments_in_arrays_and_between_shapes_survive_edits_and_deletions() {
    let text = "bounds = [\n  [-1, -1, -1], # low\n  [1, 1, 1], # high\n]\n[[shape]]\nkind = 'cube'\nposition = [\n  0, # centred\n  0.50, # half\n  0,\n]\n# hollow = 1\n\n# Doomed.\n[[shape]]\nkind = 'cone'\n";
    let old_sculpture = Sculpture::parse(text).unwrap();
    let mut draft = SculptureDraft::from_sculpture(&old_sculpture, Some(1));
    draft.apply_command(ShapeCommand::Delete);
    (draft.sculpture.model.shapes[0].position.x, draft.sculpture.model.bounds[1].y) = (3.0, 2.0);
    let document = Document::open("no-such.toml".as_ref(), text, None).unwrap();
    assert_eq!(
        document.get_edited_text(|toml| toml_writer::write_changes(
            toml,
            &old_sculpture,
            &draft.sculpture,
            &draft.original_indices
        )),
        text.replace("0, # c", "3, # c")
            .replace("[1, 1, 1]", "[1, 2, 1]")
            .split("\n# Doomed")
            .next()
            .unwrap()
    );
}

#[test]
fn escape_cancels_drag_and_undo_keeps_same_shape_selected() {
    let mut harness = EditorTestHarness::new(SPHERE_SCULPTURE, 5.0);
    harness.click_point([0.0, 1.3, 0.4]);
    let [from, to] =
        [0.3, 0.7].map(|x| WindowEvent::PointerMoved(harness.project_to_pixel([x, 1.0, 0.0])));
    harness.send_events(&[from, WindowEvent::PointerButton(MouseButtonId::Left, true), to]);
    harness.press_chord(&[Key::Escape]);
    harness.send_events(&[WindowEvent::PointerButton(MouseButtonId::Left, false)]);
    assert_eq!(harness.save_and_read(), SPHERE_SCULPTURE);
    harness.press_character_keys("5");
    harness.click_point([0.0, 1.3, 0.4]);
    harness.press_chord(&[Key::PageUp]);
    harness.press_with_ctrl('z');
    harness.press_chord(&[Key::Delete]);
    assert_eq!(harness.save_and_read(), SPHERE_SCULPTURE);
}
