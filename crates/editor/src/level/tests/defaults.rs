//! Tests that the default values in the editor's property forms are those that the game uses.

use serde_json::Value;
use teeter_core::{Action, Input, Registry, Setup, Simulation};
use teeter_render::apply_environment_defaults;
use teeter_shell::MouseButtonId;

use super::{load_level, parse_test_level};
use crate::level::TEMPLATE;
use crate::level::build::LevelBuild;
use crate::level::defaults::complete_schema;
use crate::level::schema::iter_properties;
use crate::level::tracks::TrackList;
use crate::test_harness::EditorTestHarness;

/// Describes the state and the appearance of the level `text` during a walk with jumps.
fn describe_run(text: &str) -> Vec<String> {
    let mut simulation = Simulation::new(&load_level(text), Setup::default());
    let lighting = apply_environment_defaults(&simulation.environment(), simulation.realm());
    let materials = Vec::from_iter(simulation.scenery().items.iter().map(|item| item.material));
    let mut descriptions = vec![format!("{lighting:?} {materials:?}")];
    for tick in 0..360 {
        let input = Input::NONE.with(Action::Right);
        simulation.step(if tick % 150 == 5 { input.with(Action::Jump) } else { input });
        if tick % 20 == 13 {
            let items = simulation.view().items;
            let appearance = Vec::from_iter(items.iter().map(|item| (item.pose, item.material)));
            descriptions.push(format!("{} {appearance:?}", simulation.checksum()));
        }
    }
    descriptions
}

/// Returns the JSON Pointer and default of each absent key of `table`, at any depth.
fn collect_defaults(schema: &Value, table: &Value, pointer: &str) -> Vec<(String, Value)> {
    let collect_key = |(key, schema): (&str, &Value)| match table.get(key) {
        None if !schema["default"].is_null() => {
            vec![(format!("{pointer}/{key}"), schema["default"].clone())]
        }
        Some(value @ Value::Object(_)) => {
            collect_defaults(schema, value, &format!("{pointer}/{key}"))
        }
        Some(Value::Array(items)) => {
            collect_defaults(&schema["items"], &items[0], &format!("{pointer}/{key}/0"))
        }
        _ => Vec::new(),
    };
    iter_properties(schema).flat_map(collect_key).collect()
}

#[test]
fn setting_every_shown_default_explicitly_changes_neither_state_nor_appearance() {
    let format_platform = |keys: &str| format!("[[platform]]\nat = 9\noffset = [0, 4, 0]\n{keys}");
    for (table, expected_pointer) in [
        (format_platform("travel = { points = [[2, 3, 0], [5, 1, 0]] }"), "/travel/duration"),
        (
            format_platform("travel = { points = [[2, 3, 0], [5, 1, 0]], closed = true }"),
            "/travel/ease",
        ),
        (format_platform("rotate = { kind = 'spin' }"), "/rotate/speed"),
        (format_platform("rotate = { kind = 'clock', interval = 2 }"), "/rotate/duration"),
        (format_platform("rotate = { kind = 'swing' }"), "/rotate/degrees"),
        (format_platform("rotate = { kind = 'flip', colour = 'blue' }"), "/rotate/pivot"),
        (format_platform("rotate = { kind = 'flip', axis = [1, 0, 0] }"), "/rotate/colour"),
        (
            format_platform(
                "rotate = { kind = 'states', ease = 'sine', states = [{ degrees = 9, duration = 1 }, { degrees = 50, duration = 1 }] }",
            ),
            "/rotate/states/0/ease",
        ),
        (format_platform("beat = [false, true]"), "/paint"),
        (format_platform("beat = [true, false]"), "/paint"),
        ("[[cliff]]\nfrom = 4\nto = 12".to_owned(), "/duration"),
        ("[[environment]]\nrealm = 'town'".to_owned(), "/sky"),
    ] {
        let text = format!("{TEMPLATE}{table}\n");
        let mut level = parse_test_level(&text);
        let index = level
            .entries
            .iter()
            .position(|entry| table.starts_with(&format!("[[{}]]", entry.kind)))
            .unwrap();
        let tracks = TrackList::from_raw_level(&level);
        LevelBuild::from_raw_level(&level, "a.toml".as_ref(), &Registry::standard())
            .store_loaded_motions(&mut level, &tracks);
        let schema = complete_schema(&level.entries[index], &level, &tracks);
        let defaults =
            collect_defaults(&schema, &level.entries[index].properties.clone().into(), "");
        assert!(defaults.iter().any(|(pointer, _)| pointer == expected_pointer), "{defaults:?}");
        defaults
            .into_iter()
            .for_each(|(pointer, value)| level.entries[index].set_at_pointer(&pointer, value));
        let explicit_text = level.to_toml(|_| true).0;
        assert!(describe_run(&explicit_text) == describe_run(&text), "{explicit_text}");
    }
}

#[test]
fn form_shows_default_values_without_writing_them() {
    let level = format!(
        "{TEMPLATE}[[platform]]\nat = 20\noffset = [0, 4, 0]\ntravel = {{ points = [[0, 4, 0]] }}\n"
    );
    let mut harness = EditorTestHarness::new(&level, 1.0);
    assert_eq!(harness.read_row("Realm"), ["cliffs"]);
    harness.set_field("Author", "Zoë");
    harness.click_point([20.0, 4.0, 0.0]);
    for (label, expected) in [
        ("Shape", "block"),
        ("Paint", "timber"),
        ("Duration", "2.5"),
        ("Pause", "0.8"),
        ("Ease", "sine"),
    ] {
        assert_eq!(harness.read_row(label), [expected]);
    }
    assert_eq!(harness.save_and_read(), level.replace("Level\"\n", "Level\"\nauthor = \"Zoë\"\n"));
}

#[test]
fn new_shapes_entry_defaults_to_a_shape_name_from_the_sculpture_file() {
    let level = format!("{TEMPLATE}[[sculpture]]\nfile = 'ball.toml'\nat = 20\n");
    let sculpture = "shape = [{ name = 'orb', kind = 'sphere' }]";
    let mut harness =
        EditorTestHarness::from_files(&[("a.toml", &level), ("ball.toml", sculpture)]);
    harness.click_point([20.0, 0.0, 0.0]);
    let label_rect = harness.expect_text("Shapes");
    let button_position = [label_rect.left() + 92.0, label_rect.center().y];
    harness.drag_pixels(MouseButtonId::Left, [button_position; 2]);
    assert_eq!(
        harness.save_and_read(),
        level + "shapes = [{ name = \"orb\", when = \"signal-1\" }]\n"
    );
}
