//! Tests of the level editor, through direct edits to a raw level and through synthetic window
//! events.

mod clipboard;
mod defaults;
mod dialogue;
mod files;
mod palette;
mod points;
mod selection;
mod solution_and_trail;

use std::sync::LazyLock;

use glam::DVec3;
use proptest::prelude::*;
use serde_json::json;
use teeter_core::{Input, Level, Registry, Setup, Simulation};
use teeter_runner::builtin;
use teeter_shell::{Key, MouseButtonId, WindowEvent};

use super::build::LevelBuild;
use super::defaults::complete_schema;
use super::handles::DragTarget;
use super::raw_level::{RawEntry, RawLevel};
use super::schema::LevelSchema;
use super::tracks::{TrackList, propagate_track_edits};
use super::{TEMPLATE, schema};
use crate::document::Document;
use crate::test_harness::EditorTestHarness;

static SCHEMA: LazyLock<LevelSchema> =
    LazyLock::new(|| LevelSchema::from_registry(&Registry::standard()));

fn parse_test_level(text: &str) -> RawLevel {
    RawLevel::parse("a.toml".as_ref(), text, &SCHEMA).unwrap()
}

/// Applies `edit` to the level in `text` as the editor would, and returns the new text.
fn apply_edit(text: &str, edit: impl FnOnce(&mut RawLevel)) -> String {
    let (old, mut draft) = (parse_test_level(text), parse_test_level(text));
    edit(&mut draft);
    let (new, ..) = propagate_track_edits(&old, &TrackList::from_raw_level(&old), &draft);
    Document::open("no-such.toml".as_ref(), text, None)
        .unwrap()
        .get_edited_text(|toml| new.write_changes(&old, toml))
}

fn find_first_entry<'a>(raw_level: &'a mut RawLevel, kind: &str) -> &'a mut RawEntry {
    raw_level.entries.iter_mut().find(|entry| entry.kind == kind).unwrap()
}

fn place_entry(raw_level: &mut RawLevel, kind: &str, distance: f64) -> usize {
    let target =
        DragTarget { track_index: 0, distance, point: DVec3::X * distance, grid_step: 0.05 };
    let tracks = TrackList::from_raw_level(raw_level);
    let mut entry = RawEntry::new(kind, &SCHEMA, &tracks, Some(target));
    raw_level.assign_default_signals(&mut entry);
    raw_level.add_entry(entry)
}

fn load_level(text: &str) -> Level {
    let load_file = |path: &str| {
        Ok(builtin::get_asset_text(path).unwrap_or("title: Start\n---\nHi\n===").to_owned())
    };
    Level::parse_with(text, load_file).unwrap_or_else(|error| panic!("{error} in\n{text}"))
}

/// Returns the checksum after holding Right for 400 ticks in the level `text`.
fn simulate_checksum(text: &str) -> teeter_core::Checksum {
    let mut simulation = Simulation::new(&load_level(text), Setup::default());
    (0..400).for_each(|_| _ = simulation.step(Input::NONE.with(teeter_core::Action::Right)));
    simulation.checksum()
}

/// Checks that the saved level is `expected`, and that one undo restores `original`.
#[track_caller]
fn assert_one_edit(harness: &mut EditorTestHarness, original: &str, expected: &str) {
    assert_eq!(harness.save_and_read(), expected);
    harness.press_with_ctrl('z');
    assert_eq!(harness.save_and_read(), original);
}

#[test]
fn every_placed_mechanic_loads_and_schema_defaults_match_behavior() {
    for kind in SCHEMA.iter_kinds().filter(|kind| !["track", "player", "goal"].contains(kind)) {
        let minimal_text = apply_edit(TEMPLATE, |raw_level| _ = place_entry(raw_level, kind, 8.0));
        let level = parse_test_level(&minimal_text);
        let entry = level.iter_kind(kind).next().unwrap();
        let form_schema = complete_schema(entry, &level, &TrackList::from_raw_level(&level));
        let properties = schema::iter_properties(SCHEMA.get_entry_schema(kind));
        for (key, property_schema) in
            properties.filter(|(key, _)| form_schema["properties"].get(key).is_some())
        {
            let set_value = |value: &serde_json::Value| {
                apply_edit(&minimal_text, |raw_level| {
                    find_first_entry(raw_level, kind).set_property(key, value.clone())
                })
            };
            if let Some(default) = property_schema.get("default").filter(|value| !value.is_null()) {
                assert_eq!(
                    simulate_checksum(&set_value(default)),
                    simulate_checksum(&minimal_text),
                    "{kind}.{key}"
                );
            }
            property_schema["examples"]
                .get(0)
                .inspect(|example| _ = load_level(&set_value(example)));
        }
        load_level(&minimal_text);
    }
}

#[test]
fn builtin_levels_round_trip_and_moving_player_changes_one_line() {
    for level in builtin::LEVELS.iter().filter(|level| !level.text.contains("[[sculpture]]")) {
        assert_eq!(
            simulate_checksum(&parse_test_level(level.text).to_toml(|_| true).0),
            simulate_checksum(level.text),
            "{}",
            level.name
        );
        let edited_text = apply_edit(level.text, |raw_level| {
            find_first_entry(raw_level, "player").set_property("at", json!(1.25))
        });
        assert_eq!(
            edited_text
                .lines()
                .zip(level.text.lines())
                .filter(|(left, right)| left != right)
                .count(),
            1,
            "{edited_text}"
        );
    }
}

const HILLY_LEVEL: &str = "[[track]]\nname = 'a'\npoints = [[0,0,0], [10,1,0], [20,0,3], [30,2,0], [40,0,0], [50,0,-4], [60,1,0], [70,0,0]]\n\
    [[stamp]]\nat = 4\noffset = [0, 2, 0]\n[[gap]]\nfrom = 64\nto = 67\n[[teleporter]]\nfrom = { at = 3 }\nto = { track = 'A', at = 66 }\n";

/// Returns the world position of every handle, except those of the first entry, which is the track.
fn get_handle_positions(text: &str) -> Vec<DVec3> {
    let raw_level = parse_test_level(text);
    raw_level.entries[1..]
        .iter()
        .flat_map(|entry| entry.get_handles(&TrackList::from_raw_level(&raw_level)))
        .map(|(_, position)| position)
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn entries_keep_positions_when_track_changes_elsewhere(displacement in prop::array::uniform3(-8.0..8.0_f64), is_bezier: bool, edit_index in 0..4) {
        let text = apply_edit(HILLY_LEVEL, |raw_level| find_first_entry(raw_level, "track").set_property("curve", is_bezier.then(|| json!("bezier"))));
        let edited_text = apply_edit(&text, |raw_level| {
            let (track, point_index) = (find_first_entry(raw_level, "track"), if is_bezier { 9 } else { 3 });
            match edit_index {
                0 => track.move_control_point(point_index, track.get_control_points()[point_index] + DVec3::from(displacement)),
                1 => track.remove_control_point(point_index),
                2 => _ = track.insert_control_point(|point| (point.x - 35.0 - displacement[0] / 2.0).abs() as f32),
                _ if is_bezier => _ = track.extend_track(DVec3::new(-20.0, displacement[1], displacement[2])),
                _ => track.set_property("width", json!(5)),
            }
        });
        prop_assert!(load_level(&edited_text).tracks().count() == 1 && edited_text != text);
        for (old_position, new_position) in get_handle_positions(HILLY_LEVEL).into_iter().zip(get_handle_positions(&edited_text)) {
            prop_assert!(old_position.distance(new_position) < 0.006, "{old_position} and {new_position} in\n{edited_text}");
        }
    }
}

#[test]
fn raising_track_moves_entry_vertically() {
    let text = format!("{TEMPLATE}[[lever]]\nat = 17\nsignal = 'a'");
    let edited_text = apply_edit(&text, |raw_level| {
        find_first_entry(raw_level, "track").move_control_point(2, DVec3::new(20.0, 6.0, 0.0))
    });
    let lever_position = *get_handle_positions(&edited_text).last().unwrap();
    assert!((lever_position.x - 17.0).abs() < 0.005 && lever_position.y > 3.0, "{lever_position}");
}

#[test]
fn track_rename_updates_references_and_deletion_removes_its_entries() {
    let text = "[[track]]\npoints = [[0,0,0], [9,0,0]]\n[[track]]\npoints = [[0,0,-5], [9,0,-5]]\n[[stamp]]\nat = 1\n[[parcel]]\ntrack = 'track2'\nat = 2\n";
    let renamed_text =
        apply_edit(text, |raw_level| raw_level.entries[1].set_property("name", json!("lane")));
    assert!(
        renamed_text.contains("track = \"lane\"") && load_level(&renamed_text).stamp_count() == 1
    );
    let level_after_deletion =
        load_level(&apply_edit(text, |raw_level| _ = raw_level.entries.remove(0)));
    assert_eq!(
        (level_after_deletion.stamp_count(), level_after_deletion.total_parcel_count()),
        (0, 1)
    );
}

#[test]
fn new_gate_reads_unused_lever_signal_and_wiring_adds_second_input() {
    let text = apply_edit(TEMPLATE, |raw_level| {
        [("lever", 5.0), ("gate", 20.0)]
            .into_iter()
            .for_each(|(kind, distance)| _ = place_entry(raw_level, kind, distance));
        let plate_index = place_entry(raw_level, "plate", 10.0);
        let gate_index = raw_level.entries.iter().position(|entry| entry.kind == "gate").unwrap();
        assert!(
            raw_level.connect_entries([gate_index, plate_index])
                && !raw_level.connect_entries([gate_index, 0])
        );
    });
    assert!(
        text.contains("open = \"signal-1 and signal-2\"")
            && load_level(&text).lint_level().is_empty(),
        "{text}"
    );
}

#[test]
fn names_of_a_sculpture_include_its_signals_but_not_its_shapes() {
    let mut raw_level = parse_test_level(&format!(
        "{TEMPLATE}[[sculpture]]\nat = 9\non = 'a'\nshapes = [{{ name = 'd', when = 'b or not c' }}]"
    ));
    let names = find_first_entry(&mut raw_level, "sculpture").list_names();
    assert_eq!(Vec::from_iter(names.into_iter().map(|(_, name)| name)), ["a", "b", "c"]);
}

#[test]
fn build_attributes_problems_to_entries_and_keeps_valid_entries() {
    let raw_level = parse_test_level(&format!(
        "{TEMPLATE}[[gate]]\nat = 9\nopen = 'a'\n[[gap]]\nfrom = 5\nto = 500\n[[stamp]]\nat = 3"
    ));
    let mut build =
        LevelBuild::from_raw_level(&raw_level, "a.toml".as_ref(), &Registry::standard());
    build.add_lint_warnings();
    let problems: Vec<_> = build
        .problems
        .iter()
        .map(|problem| {
            (raw_level.entries[problem.entry_index.unwrap()].kind.as_str(), problem.is_error)
        })
        .collect();
    assert!(
        problems == [("gap", true), ("gate", false)] && build.level.unwrap().stamp_count() == 1,
        "{problems:?}"
    );
}

/// A flat level with comments, mixed-case keys and CRLF line endings, all of which edits must
/// preserve.
const FLAT_LEVEL: &str = "# Mine.\r\n[[Track]]\r\npoints = [\r\n  [0, 0, 0], # start\r\n  [20, 0, 0],\r\n  [40, 0, 0],\r\n]\r\n\r\n[[platform]]\r\nAt = 18 # high\r\noffset = [0, 4, 0]\r\n\r\n[[gap]]\r\nfrom = 26\r\nto = 28\r\n\r\n[goal]\r\nat = 30\r\n";

#[test]
fn dragging_each_handle_kind_is_an_undoable_edit() {
    let mut harness = EditorTestHarness::new(FLAT_LEVEL, 1.0);
    harness.press_character_keys("g");
    harness.drag_points([18.0, 4.0, 0.0], [15.1, 6.4, 0.0]);
    assert_eq!(
        harness.save_and_read(),
        FLAT_LEVEL.replace("18 #", "15 #").replace("[0, 4, 0]", "[0, 6.5, 0]")
    );
    harness.press_with_ctrl('z');
    harness.click_point([27.0, 0.0, 0.0]);
    harness.drag_points([26.0, 0.0, 0.0], [24.6, 1.0, 0.0]);
    assert_eq!(harness.save_and_read(), FLAT_LEVEL.replace("from = 26", "from = 24.5"));
    harness.press_with_ctrl('z');
    harness.click_point([10.0, 0.0, 0.0]);
    let initial_max_height = harness
        .send_events(&[])
        .unwrap()
        .world
        .get_mesh(teeter_render::RenderLayer::GroundTops)
        .vertices
        .iter()
        .map(|vertex| vertex.position.y)
        .fold(0.0, f32::max);
    let [from, to] =
        [0.0, 3.0].map(|y| WindowEvent::PointerMoved(harness.project_to_pixel([20.0, y, 0.0])));
    let world_during_drag = harness
        .send_events(&[from, WindowEvent::PointerButton(MouseButtonId::Left, true), to])
        .unwrap()
        .world;
    assert!(
        initial_max_height < 2.9
            && world_during_drag
                .get_mesh(teeter_render::RenderLayer::GroundTops)
                .vertices
                .iter()
                .any(|vertex| (vertex.position.y - 3.0).abs() < 0.01)
    );
    harness.send_events(&[WindowEvent::PointerButton(MouseButtonId::Left, false)]);
    assert!(harness.save_and_read().contains("# start\r\n  [20, 3, 0],\r\n"));
    harness.press_with_ctrl('z');
    assert_eq!(harness.save_and_read(), FLAT_LEVEL);
}

#[test]
fn track_drawing_and_entry_shortcuts_update_document() {
    let mut harness = EditorTestHarness::new(FLAT_LEVEL, 1.0);
    // G toggles snapping to the grid, and T selects the track tool.
    harness.press_character_keys("gt");
    [[20.0, 7.0, -5.0], [14.0, 8.0, -5.0], [26.0, 9.0, -5.0]]
        .into_iter()
        .for_each(|point| harness.click_point(point));
    assert!(
        harness
            .save_and_read()
            .contains("name = \"lane-2\"\r\npoints = [[14, 8, -5], [20, 7, -5], [26, 9, -5]]"),
        "{}",
        harness.save_and_read()
    );
    harness.press_chord(&[Key::Escape]);
    harness.press_chord(&[Key::Delete]);
    harness.click_point([19.0, 4.0, 0.0]);
    harness.press_character_keys("d");
    assert!(harness.save_and_read().contains("At = 21 # high\r\noffset = [0, 4, 0]"));
    harness.press_chord(&[Key::Delete]);
    assert_eq!(harness.save_and_read(), FLAT_LEVEL);
}

#[test]
fn playtest_starts_at_pointer_without_modifying_document() {
    let mut harness = EditorTestHarness::new(FLAT_LEVEL, 1.0);
    let pixel_above_platform = harness.project_to_pixel([18.0, 6.0, 0.0]);
    harness.send_events(&[WindowEvent::PointerMoved(pixel_above_platform)]);
    harness.press_character_keys("p");
    assert!(harness.send_events(&[]).unwrap().world.focus.distance([18.0, 4.25, 0.0].into()) < 0.2);
    harness.press_chord(&[Key::Escape]);
    assert_eq!(harness.save_and_read(), FLAT_LEVEL);
}

#[test]
fn solver_reports_complete_or_partial_route() {
    for (extra_tables, expected_end_x) in [("", 36.0), ("[[blocker]]\nfrom = 20\nto = 21", 19.3)] {
        let mut solve_monitor = super::solve_monitor::SolveMonitor::start(
            &teeter_runner::LevelLoader::standard()
                .parse_text("a", format!("{TEMPLATE}{extra_tables}"))
                .unwrap(),
            60_000,
        );
        while solve_monitor.poll_report().route.is_empty() {
            std::thread::yield_now();
        }
        let report = solve_monitor.poll_report();
        assert!(
            report.is_stuck == (expected_end_x < 36.0)
                && (report.route.last().unwrap().x - expected_end_x).abs() < 0.2
        );
    }
}

#[test]
fn preview_time_advances_in_real_time_at_60_fps() {
    let mut harness = EditorTestHarness::new(
        &FLAT_LEVEL.replace(
            "4, 0]",
            "4, 0]\r\ntravel = { points = [[0, 9, 0]], duration = 1, pause = 0 }",
        ),
        1.0,
    );
    [true, false]
        .into_iter()
        .for_each(|is_down| harness.app.handle_event(WindowEvent::Key(Key::Space, is_down)));
    let render_world = (0..62)
        .filter_map(|_| {
            harness.app.run_frame(1.0 / 60.0, [1280, 720], &mut teeter_render::StubRenderer)
        })
        .last()
        .unwrap()
        .world;
    let max_height = render_world
        .instances
        .iter()
        .flatten()
        .map(|instance| instance.transform.translation.y)
        .fold(0.0, f32::max);
    // The platform starts 4 m up and rises 9 m in one second.
    assert!((max_height - 13.0).abs() < 0.2, "{max_height}");
}

#[test]
fn subtable_stays_with_parent_when_entries_are_added_or_removed() {
    let text = format!(
        "{TEMPLATE}[[platform]]\nat = 1\n[[platform]]\nat = 2\n[platform.rotate]\nkind = 'spin'\n[[platform]]\nat = 3\n"
    );
    let get_rotating_distances = |edit: fn(&mut RawLevel)| {
        let edited_level = parse_test_level(&apply_edit(&text, edit));
        Vec::from_iter(
            edited_level
                .iter_kind("platform")
                .filter(|entry| entry.properties.contains_key("rotate"))
                .filter_map(|entry| entry.get_number("at")),
        )
    };
    // Entries 3 and 4 are the first and the second platform.
    assert_eq!(get_rotating_distances(|raw_level| _ = raw_level.entries.remove(3)), [2.0]);
    assert_eq!(
        get_rotating_distances(|raw_level| _ = raw_level.add_entry(raw_level.entries[4].clone())),
        [2.0; 2]
    );
    assert_eq!(
        get_rotating_distances(|raw_level| _ = place_entry(raw_level, "platform", 9.0)),
        [2.0]
    );
}

#[test]
fn closed_track_keeps_comments_when_converted_to_bezier_and_length_when_unclosed() {
    let text = "[[track]]\nclosed = true\npoints = [\n  [0, 0, 0], # a\n  [9, 0, 0], # b\n  [4, 0, -9], # c\n]\n";
    let bezier_text =
        apply_edit(text, |raw_level| raw_level.entries[0].set_property("curve", json!("bezier")));
    assert!(
        text.lines().all(|line| bezier_text.lines().any(|bezier_line| bezier_line == line)),
        "{bezier_text}"
    );
    let lengths = [
        &bezier_text,
        &apply_edit(&bezier_text, |raw_level| raw_level.entries[0].set_property("closed", None)),
    ]
    .map(|text| load_level(text).tracks().next().unwrap().length());
    assert_eq!(lengths[0], lengths[1]);
}

#[test]
fn extending_track_keeps_default_player_position_and_duplicate_name_is_rejected() {
    let text = "[player]\nparcels = 1\n[[track]]\npoints = [[0,0,0], [9,0,0]]\n[[track]]\nname = 'b'\npoints = [[0,0,-5], [9,0,-5]]\n";
    assert!(
        apply_edit(text, |raw_level| _ = raw_level.entries[0].extend_track(DVec3::X * -4.0))
            .contains("parcels = 1\nat = 4\n")
    );
    assert_eq!(
        apply_edit(text, |raw_level| raw_level.entries[1].set_property("name", json!("Track1"))),
        text
    );
}

#[test]
fn text_field_keeps_focus_while_errors_appear_and_disappear() {
    let mut harness = EditorTestHarness::new(
        &format!("{TEMPLATE}[[gate]]\nat = 20\nopen = 'a'\n[[lever]]\nat = 9\nsignal = 'a'\n"),
        1.0,
    );
    harness.click_point([20.0, 0.0, 0.0]);
    harness.click_field("Open");
    " and d".chars().for_each(|character| harness.type_text(&character.to_string()));
    let saved_text = harness.save_and_read();
    assert!(saved_text.contains("open = \"a and d\"\n[[lever]]"), "{saved_text}");
}
