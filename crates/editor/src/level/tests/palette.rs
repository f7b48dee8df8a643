//! Tests of the palette's items, search and thumbnails.

use teeter_shell::{Key, MouseButtonId, WindowEvent};

use super::{SCHEMA, assert_one_edit, parse_test_level};
use crate::level::TEMPLATE;
use crate::level::build::LevelBuild;
use crate::level::handles::DragTarget;
use crate::level::palette::{ItemContent, find_entry_label, list_items};
use crate::level::tracks::TrackList;
use crate::test_harness::EditorTestHarness;

#[test]
fn every_table_has_an_item_and_every_item_makes_a_valid_level() {
    let (directory, mut tables) = (tempfile::tempdir().unwrap(), Vec::new());
    let path = directory.path().join("a.toml");
    for item in list_items(&SCHEMA, None) {
        let ItemContent::Preset(preset) = item.content else {
            panic!("expected only presets, but found a prefab")
        };
        let mut level = parse_test_level(TEMPLATE);
        let target = DragTarget {
            track_index: 0,
            distance: 9.0,
            point: [9.0, preset.height, 0.0].into(),
            grid_step: 0.5,
        };
        if preset.table != "track" {
            let tracks = TrackList::from_raw_level(&level);
            level.place_entry(&preset.table, &preset.keys, &tracks, Some(target), &path);
        }
        let problems =
            LevelBuild::from_raw_level(&level, &path, &teeter_core::Registry::standard()).problems;
        assert!(problems.is_empty(), "{}: {}", item.label, problems[0].message);
        tables.push(preset.table);
    }
    assert!(SCHEMA.iter_kinds().all(|kind| tables.iter().any(|table| table == kind)));
}

#[test]
fn entry_gets_the_label_of_the_most_specific_matching_preset() {
    let items = list_items(&SCHEMA, None);
    for (table, expected_label) in [
        ("[[kill_zone]]", "Spikes"),
        ("[[platform]]\nsize = [6, 1, 2]\npaint = 'stone'", "Platform"),
        ("[[platform]]\nsize = [2, 9, 2]\npaint = 'Stone'", "Wall"),
        ("[[platform]]\ntravel = { points = [[1, -7, 0], [9, 0, 0]] }", "Lift"),
        ("[[platform]]\ntravel = { points = [[7, 1, 0]] }", "Shuttle"),
        ("[[platform]]\nbeat = [false, true]", "Beat block"),
        ("[[plate]]\nweight = 9", "Scales"),
        ("[[sculpture]]\nfile = 'a-files/snail.toml'", "Snail"),
        ("[[sculpture]]\nfile = 'a-files/sculpture.toml'", "Sculpture"),
    ] {
        assert_eq!(find_entry_label(&items, &parse_test_level(table).entries[0]), expected_label);
    }
}

#[test]
fn search_finds_items_by_synonyms_and_enter_chooses_the_best_match() {
    let mut harness = EditorTestHarness::new(TEMPLATE, 1.0);
    harness.press_character_keys("g");
    for (query, expected_table) in [
        ("spike", "[[kill_zone]]\nfrom = 18.5\nto = 21.5\n"),
        ("ICE", "[[slippery]]\nfrom = 18.5\nto = 21.5\n"),
        ("doors", "[[gate]]\nat = 20\nopen = \"signal-1\"\n"),
        ("elevator", "[[platform]]\nat = 20\ntravel = { points = [[0, 3, 0]] }\n"),
        ("lamplighter", "[[character]]\nat = 20\n"),
    ] {
        harness.press_character_keys("/");
        harness.type_text(query);
        assert!(harness.find_text("Conveyor").is_none(), "{query}");
        harness.press_chord(&[Key::Enter]);
        harness.click_point([20.0, 0.0, 0.0]);
        assert_one_edit(&mut harness, TEMPLATE, &format!("{TEMPLATE}\n{expected_table}"));
    }
    harness.press_character_keys("/");
    harness.type_text("zzz");
    harness.expect_text("Nothing matches");
}

#[test]
fn each_blank_sculpture_gets_its_own_file() {
    let mut harness = EditorTestHarness::new(TEMPLATE, 1.0);
    // These keys arrive within one frame. `b`, `l` and `a` are shortcuts, but must go to the search
    // field.
    harness.type_text("/blank\n");
    harness.hold_shift(|harness| {
        [15.0, 25.0].into_iter().for_each(|x| harness.click_point([x, 0.0, 0.0]))
    });
    harness.press_chord(&[Key::Enter]);
    harness.expect_text("sculpture-2.toml");
    harness.click_text("◀ Level");
    assert!(harness.save_and_read().contains("a-files/sculpture.toml"));
    assert_eq!(harness.read_file("a-files/sculpture.toml"), crate::sculptor::TEMPLATE);
}

#[test]
fn key_pressed_while_clicking_the_sculpt_button_does_not_close_the_sculptor() {
    let mut harness = EditorTestHarness::new(TEMPLATE, 1.0);
    harness.type_text("/blank\n");
    harness.click_point([20.0, 0.0, 0.0]);
    let position = harness.expect_text("Sculpt").center().into();
    let create_button_event =
        |is_pressed| WindowEvent::PointerButton(MouseButtonId::Left, is_pressed);

    let create_key_event = |is_pressed| WindowEvent::Key(Key::Character('g'), is_pressed);
    let events = [
        WindowEvent::PointerMoved(position),
        create_button_event(true),
        create_key_event(true),
        create_key_event(false),
        create_button_event(false),
    ];
    assert!(harness.send_events(&events).is_some());
    harness.expect_text("◀ Level");
}

#[test]
fn rendered_thumbnails_are_drawn_in_the_ui_overlay() {
    let mut harness = EditorTestHarness::new(TEMPLATE, 1.0);
    let thumbnail_center =
        harness.expect_text("Gap").center() - teeter_shell::egui::vec2(0.0, 30.0);
    let overlay = harness.send_events(&[]).unwrap().overlay;
    // Thumbnails are packed into the font atlas, and the stub renderer's images are gray. A vertex
    // at a corner of the thumbnail must therefore sample a gray texel of that atlas.
    let has_gray_vertex = overlay.mesh.vertices.iter().any(|vertex| {
        let [x, y] =
            (vertex.uv * glam::UVec2::from(overlay.font.size).as_vec2()).as_uvec2().to_array();
        let offset = ((y * overlay.font.size[0] + x) * 4) as usize;
        (vertex.position.truncate() - glam::Vec2::new(thumbnail_center.x, thumbnail_center.y))
            .abs()
            .cmplt([32.0, 24.0].into())
            .all()
            && overlay.font.rgba.get(offset..offset + 4) == Some(&[128, 128, 128, 255])
    });
    assert!(has_gray_vertex);
}
