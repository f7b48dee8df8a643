//! Tests of Save as, Share, Import, the Keys dialog, and opening a sculpture in the sculptor.

use teeter_runner::LevelLoader;
use teeter_shell::{Key, WindowEvent};

use crate::test_harness::EditorTestHarness;

const SCRIPT: &str = "title: Start\n---\nHi\n===\n";
const SCULPTURE: &str =
    "# A block.\n[[shape]]\nkind = \"cube\"\nposition = [0, 0.5, 0]\nsize = [0.5, 0.5, 0.5]\n";
const LEVEL: &str = "name = \"Mine\"\n\n[[track]]\npoints = [[0, 0, 0], [40, 0, 0]]\n\n[goal]\nat = 36\n\n\
    [dialogue]\nfile = \"a.yarn\" # talk\n\n[[character]]\nat = 14\nnode = \"Start\"\n\n[[sculpture]]\nat = 22\nfile = \"art/block.toml\"\n";

/// Opens the level, and appends ` there` to the script's line without saving.
fn open_edited_level() -> EditorTestHarness {
    let mut harness = EditorTestHarness::from_files(&[
        ("a.toml", LEVEL),
        ("a.yarn", SCRIPT),
        ("art/block.toml", SCULPTURE),
    ]);
    harness.click_point([14.0, 0.0, 0.0]);
    harness.press_chord(&[Key::Enter]);
    harness.type_text(" there");
    harness.click_text("◀ Level");
    harness
}

fn replace_asset_paths(text: &str, directory: &str) -> String {
    text.replace("a.yarn", &format!("{directory}/a.yarn")).replace("art/", &format!("{directory}/"))
}

#[test]
fn save_as_copies_the_unsaved_level_with_its_files_and_continues_in_the_copy() {
    let mut harness = open_edited_level();
    harness.click_text("Save as");
    harness.type_text("a\n");
    harness.expect_text("Replace");
    harness.set_field("File name", "new/b");
    assert_eq!(harness.read_file("new/b.toml"), replace_asset_paths(LEVEL, "b-files"));
    assert_eq!(harness.read_file("new/b-files/a.yarn"), SCRIPT.replace("Hi", "Hi there"));
    assert_eq!(harness.read_file("new/b-files/block.toml"), SCULPTURE);
    harness.press_chord(&[Key::Delete]);
    assert_eq!([harness.save_and_read(), harness.read_file("a.yarn")], [LEVEL, SCRIPT]);
    assert!(!harness.read_file("new/b.toml").contains("character"));
    assert_eq!(harness.data_directory.path().join("unsaved").read_dir().unwrap().count(), 0);
}

#[test]
fn shared_pack_has_the_author_and_unsaved_script_and_imports_as_a_new_level() {
    let mut harness = open_edited_level();
    harness.click_text("Share");
    harness.set_field("Author", "Zoë");
    let pack_path = harness.data_directory.path().join("a.pack");
    let source = LevelLoader::standard().load(pack_path.to_str().unwrap()).unwrap();
    assert_eq!(source.level().author(), Some("Zoë"));
    assert_eq!(source.level().files()["a.yarn"], SCRIPT.replace("Hi", "Hi there"));

    harness.click_text("Import");
    harness.click_text("a.pack");
    harness.click_text("Discard");
    harness.expect_text("a-1.toml");
    assert_eq!(
        harness.read_file("levels/a-1.toml"),
        replace_asset_paths(source.text(), "a-1-files")
    );
    assert_eq!(harness.read_file("levels/a-1-files/block.toml"), SCULPTURE);

    let mut harness = EditorTestHarness::open_file(harness.data_directory, None, 1.0);
    harness.click_text("A level");
    harness.click_text("Import a level");
    harness.type_text(&format!("{}\n", pack_path.display()));
    harness.expect_text("a-2.toml");
    assert_eq!(harness.read_file("levels/a-2-files/a.yarn"), SCRIPT.replace("Hi", "Hi there"));
}

#[test]
fn level_with_an_error_is_not_shared_and_an_invalid_pack_is_not_imported() {
    let create_pack = |level: &str| {
        serde_json::json!({ "format": 1, "name": "../x", "level": level, "files": { "../b.yarn": "" } }).to_string()
    };
    let mut harness = EditorTestHarness::from_files(&[
        ("a.toml", &LEVEL.replace("at = 36", "at = 99")),
        ("broken.pack", &create_pack("[[track")),
        ("escaping.pack", &create_pack(&LEVEL.replace("a.yarn", "../b.yarn"))),
    ]);
    harness.click_text("Share");
    harness.press_chord(&[Key::Enter]);
    assert!(!harness.data_directory.path().join("a.pack").exists());
    harness.click_text("Cancel");
    harness.click_text("Import");
    harness.click_text("broken.pack");
    assert!(!harness.data_directory.path().join("levels").exists());
    harness.click_text("escaping.pack");
    harness.expect_text("x-1.toml");
    assert!(!harness.data_directory.path().join("b.yarn").exists());
}

#[test]
fn placed_sculpture_opens_in_the_sculptor_and_the_level_shows_its_changes() {
    let mut harness = open_edited_level();
    let get_volume_bytes = |harness: &mut EditorTestHarness| {
        harness.send_events(&[]).unwrap().world.sculptures[0].volume.estimate_bytes()
    };
    let old_volume_bytes = get_volume_bytes(&mut harness);
    harness.click_point([22.0, 0.0, 0.0]);
    harness.click_text("Sculpt");
    harness.expect_text("block.toml");
    harness.click_text("Cube");
    harness.drag_pixels(teeter_shell::MouseButtonId::Left, [[640.0, 300.0]; 2]);
    harness.click_text("◀ Level");
    harness.click_text("Save (Enter)");
    let text = harness.read_file("art/block.toml");
    assert!(text.starts_with(SCULPTURE) && text.matches("[[shape]]").count() == 2, "{text}");
    assert_ne!(get_volume_bytes(&mut harness), old_volume_bytes);
    // Closing the window from the sculptor still asks about the level's unsaved script.
    harness.press_chord(&[Key::Enter]);
    harness.expect_text("block.toml");
    harness.send_events(&[WindowEvent::CloseRequested]);
    harness.expect_text("a.toml  (unsaved)");
    harness.expect_text("Save your changes?");
}

#[test]
fn keys_dialog_blocks_shortcuts_until_it_is_closed() {
    let mut harness = EditorTestHarness::new(crate::level::TEMPLATE, 1.0);
    harness.press_chord(&[Key::Function(1)]);
    harness.expect_text("Draw a track");
    harness.press_character_keys("p");
    harness.press_chord(&[Key::Escape]);
    assert!(harness.find_text("Draw a track").is_none());
    harness.expect_text("Save as");
}
