//! Tests of copying, pasting and prefabs.

use teeter_runner::{LevelLoader, builtin};
use teeter_shell::{Key, MouseButtonId};

use super::{SCHEMA, assert_one_edit, parse_test_level};
use crate::level::fragment::Fragment;
use crate::level::handles::DragTarget;
use crate::level::tracks::TrackList;
use crate::test_harness::EditorTestHarness;

const GROUND: &str = "[[track]]\npoints = [[0, 0, 0], [40, 0, 0]]\n\n[goal]\nat = 39\n";
const LEVER: &str = "\n# Pull it.\n[[lever]]\nat = 11 # first\nsignal = \"door\"\n";
const GATE: &str = "\n[[gate]]\nname = \"exit\"\nat = 15\nopen = \"door and not alarm\"\n";

/// Copies the entries between the x coordinates `from` and `to`, with a selection box.
fn copy_range(harness: &mut EditorTestHarness, [from, to]: [f32; 2]) {
    harness.hold_shift(|harness| harness.drag_points([from, 8.0, 0.0], [to, -2.0, 0.0]));
    harness.press_with_ctrl('c');
}

fn paste_at(harness: &mut EditorTestHarness, x: f32) {
    harness.hover_point([x, 0.0, 0.0]);
    harness.press_with_ctrl('v');
}

/// Overwrites `a.toml` with `text`, and opens it in a new editor with grid snapping (G) on.
fn open_other_level(harness: EditorTestHarness, text: &str) -> EditorTestHarness {
    std::fs::write(harness.data_directory.path().join("a.toml"), text).unwrap();
    let mut harness = EditorTestHarness::from_directory(harness.data_directory, 1.0);
    harness.press_character_keys("g");
    harness
}

#[test]
fn copies_are_wired_to_each_other_and_keep_comments_and_external_signals() {
    let level = format!("{GROUND}{LEVER}{GATE}");
    let mut harness = EditorTestHarness::new(&level, 1.0);
    copy_range(&mut harness, [9.0, 17.0]);
    paste_at(&mut harness, 22.0);
    harness.expect_text("2 selected");
    let create_expected = |start: i32| {
        let lever = LEVER.replace("11", &start.to_string()).replace("door", "door-2");
        let gate = GATE
            .replace("15", &(start + 4).to_string())
            .replace("door", "door-2")
            .replace("exit", "exit-2");
        format!("{GROUND}{LEVER}{lever}{GATE}{gate}")
    };
    assert_one_edit(&mut harness, &level, &create_expected(22));
    copy_range(&mut harness, [9.0, 17.0]);
    harness.press_character_keys("d");
    assert_one_edit(&mut harness, &level, &create_expected(18));
    // A lever that is copied alone still opens the original gate.
    harness.click_point([11.0, 0.0, 0.0]);
    harness.press_with_ctrl('x');
    paste_at(&mut harness, 20.0);
    assert_eq!(harness.save_and_read(), format!("{GROUND}{GATE}{}", LEVER.replace("11", "20")));
}

#[test]
fn paste_into_another_level_copies_files_dialogue_nodes_signal_tables_and_tracks() {
    let sculpture = "[[shape]]\nkind = \"cube\"\n";
    let script = "title: Intro\n---\n<<declare $coins = 3>>\nUnused\n===\n\ntitle: Start\n---\n<<camera far>>\n<<open yard>>\n<<jump End>>\n===\n\n\
        title: End\n---\n{$coins}\n===\n";
    let source = format!(
        "{GROUND}[[track]]\nname = \"back\"\npoints = [[0, 0, -5], [40, 0, -5]]\n[dialogue]\nfile = \"s.yarn\"\n\
         [[signal]]\nname = \"shut\"\nwhen = \"not yard\"\n[[character]]\nat = 12\nnode = \"Start\"\n[[gate]]\nat = 14\nopen = \"shut\"\n\
         [[sculpture]]\nat = 16\nfile = \"art/toy.toml\"\n[[link]]\nfrom = {{ at = 18 }}\nto = {{ track = \"back\", at = 18 }}\n\
         [[stamp]]\nname = \"far\"\nat = 30\n"
    );
    let destination_script = "title: Start\n---\n<<open yard>>\n===\n";
    let mut harness = EditorTestHarness::from_files(&[
        ("a.toml", &source),
        ("s.yarn", script),
        ("art/toy.toml", sculpture),
        ("own.yarn", destination_script),
        ("a-files/toy.toml", "# Another toy.\n"),
    ]);
    copy_range(&mut harness, [10.0, 21.0]);
    std::fs::remove_dir_all(harness.data_directory.path().join("art")).unwrap();
    let level = format!("{GROUND}\n[dialogue]\nfile = \"own.yarn\"\n");
    let mut harness = open_other_level(harness, &level);
    paste_at(&mut harness, 20.0);
    let pasted_level = parse_test_level(&harness.save_and_read());
    let get_table =
        |kind| pasted_level.iter_kind(kind).last().unwrap().to_toml().replace('\n', "; ");
    assert_eq!(
        ["track", "signal", "character", "gate", "sculpture", "link"].map(get_table),
        [
            "[[track]]; name = \"back\"; points = [[8, 0, -5], [48, 0, -5]]; ",
            "[[signal]]; name = \"shut\"; when = \"not yard-2\"; ",
            "[[character]]; at = 20; node = \"Start_2\"; ",
            "[[gate]]; at = 22; open = \"shut\"; ",
            "[[sculpture]]; at = 24; file = \"a-files/toy-2.toml\"; ",
            "[[link]]; from = { at = 26 }; to = { track = \"back\", at = 18 }; ",
        ]
    );
    assert_eq!(
        [harness.read_file("a-files/toy.toml"), harness.read_file("a-files/toy-2.toml")],
        ["# Another toy.\n", sculpture]
    );
    assert_eq!(
        harness.read_file("own.yarn"),
        format!(
            "{destination_script}\ntitle: Start_2\n---\n<<declare $coins = 3>>\n<<camera>>\n<<open yard-2>>\n<<jump End>>\n===\n\ntitle: End\n---\n{{$coins}}\n===\n"
        )
    );
    LevelLoader::standard()
        .load(harness.data_directory.path().join("a.toml").to_str().unwrap())
        .unwrap();
    harness.press_with_ctrl('z');
    assert_eq!(
        [harness.save_and_read(), harness.read_file("own.yarn")],
        [&*level, destination_script]
    );
}

#[test]
fn prefab_appears_in_another_levels_palette_until_it_is_deleted() {
    let mut harness = EditorTestHarness::new(&format!("{GROUND}{LEVER}{GATE}"), 1.0);
    harness.hold_shift(|harness| harness.drag_points([9.0, 8.0, 0.0], [17.0, -2.0, 0.0]));
    harness.click_text("Save prefab");
    harness.type_text("../up\n");
    harness.expect_text("`../up` cannot be a file name");
    harness.set_field("Prefab", "Airlock");
    let mut harness = open_other_level(harness, GROUND);
    harness.click_text("Airlock");
    harness.click_point([20.0, 0.0, 0.0]);
    assert_one_edit(
        &mut harness,
        GROUND,
        &format!("{GROUND}{}{}", GATE.replace("15", "24"), LEVER.replace("11", "20")),
    );

    let short_level = "[[track]]\npoints = [[18, 0, 0], [21, 0, 0]]\n";
    let mut harness = open_other_level(harness, short_level);
    harness.click_text("Airlock");
    harness.click_point([20.0, 0.0, 0.0]);
    assert_eq!(harness.save_and_read(), short_level);
    harness.press_chord(&[Key::Escape]);
    harness.drag_pixels(MouseButtonId::Right, [harness.expect_text("Airlock").center().into(); 2]);
    harness.click_text("Delete prefab");
    assert!(harness.find_text("Airlock").is_none());
    assert!(!harness.data_directory.path().join("prefabs/Airlock.json").exists());
}

#[test]
fn whole_builtin_level_pastes_twice_as_a_valid_level_with_separate_wiring() {
    let directory = tempfile::tempdir().unwrap();
    let [source_path, path, fragment_path] =
        ["source.toml", "a.toml", "fragment.json"].map(|name| directory.path().join(name));
    for name in ["lock-and-key", "last-post", "clock-tower"] {
        let text = builtin::find_level(name).unwrap().text;
        let mut source = parse_test_level(text);
        source.load_script(&source_path);
        // Twice the parcels could exceed a level's limit.
        source.entries.retain(|entry| entry.kind != "parcel");
        let indices = (0..source.entries.len()).collect();
        Fragment::from_selection(&source, text, &indices, &source_path)
            .write(&fragment_path)
            .unwrap();
        let (fragment, mut level) =
            (Fragment::read(&fragment_path, &SCHEMA).unwrap(), parse_test_level(GROUND));
        for depth in [-200.0, -400.0] {
            let target = DragTarget {
                track_index: 0,
                distance: 0.0,
                point: glam::DVec3::Z * depth,
                grid_step: 0.5,
            };
            let tracks = TrackList::from_raw_level(&level);
            fragment.paste_into(&mut level, &tracks, target, &path).unwrap();
        }
        let build =
            super::LevelBuild::from_raw_level(&level, &path, &teeter_core::Registry::standard());
        assert_eq!(
            Vec::from_iter(build.problems.iter().map(|problem| &*problem.message)),
            [""; 0],
            "{name}"
        );
        let (pasted_level, source_level) = (build.level.unwrap(), super::load_level(text));
        assert_eq!(pasted_level.warnings(), [], "{name}");
        assert_eq!(pasted_level.stamp_count(), 2 * source_level.stamp_count());
        assert_eq!(level.get_all_signals().len(), 2 * source.get_all_signals().len(), "{name}");
    }
}
