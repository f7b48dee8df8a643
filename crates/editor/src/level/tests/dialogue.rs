//! Tests of the dialogue editor, and of renames that also change the script.

use teeter_shell::{Key, WindowEvent};

use crate::level::TEMPLATE;
use crate::test_harness::EditorTestHarness;

const SCRIPT: &str = "title: Start\n---\nMae: open yard, Shop\n<<camera Yard Gate 8>>\n<<if signal(\"yard\")>>\n    <<jump Shop>>\n<<endif>>\n===\n\n\
    // The shop.\ntitle: Shop\n---\n<<close bell>>\nMae: {visited(\"Shop\")} // <<jump Shop>>\n===\n";
const LEVEL: &str = "[[track]]\npoints = [[0, 0, 0], [40, 0, 0]]\n\n[goal]\nat = 36\n\n[dialogue]\nfile = \"a.yarn\"\n\n\
    # The baker.\n[[character]]\nat = 14\nnode = \"shop\" # hers\n\n[[lever]]\nat = 18\nsignal = \"yard\" # pull\n\n\
    [[gate]]\nname = \"yard gate\"\nat = 22\nopen = \"not(yard) and yard-2 or bell\" # why\n\n[[plate]]\nfrom = 26\nto = 28\nsignal = \"yard-2\"\n";

fn open_level() -> EditorTestHarness {
    EditorTestHarness::from_files(&[("a.toml", LEVEL), ("a.yarn", SCRIPT)])
}

/// Checks the saved level and script, and that one undo restores both.
#[track_caller]
fn assert_one_edit(harness: &mut EditorTestHarness, level: &str, script: &str) {
    assert_eq!([harness.save_and_read(), harness.read_file("a.yarn")], [level, script]);
    harness.press_with_ctrl('z');
    assert_eq!([harness.save_and_read(), harness.read_file("a.yarn")], [LEVEL, SCRIPT]);
}

#[test]
fn write_dialogue_button_creates_a_script_whose_errors_are_reported_by_line() {
    let mut harness =
        EditorTestHarness::new(&format!("{TEMPLATE}\n[[character]]\nat = 20 # here\n"), 1.0);
    harness.click_point([20.0, 0.0, 0.0]);
    harness.click_text("Write dialogue");
    harness.expect_text("☺ Start");
    harness.type_text("\n<<opn door>>");
    harness.expect_text("✖ Dialogue, line 4: unknown command `opn`");
    harness.click_text("New node");
    harness.click_text("✖ Dialogue, line 4");
    harness.press_chord(&[Key::LeftShift, Key::Home]);
    harness.type_text("<<jump Node>>");
    harness.expect_text("✔ The script has no errors");
    harness.click_text("· Node");
    harness.click_text("Wait");
    assert!(harness.save_and_read().contains("at = 20 # here\nnode = \"Start\"\n"));
    assert_eq!(
        harness.read_file("a-files/talk.yarn"),
        "title: Start\n---\nClerk: Anything for me?\n<<jump Node>>\n-> Not today.\n    Clerk: Never mind.\n===\n\n\
         title: Node\n---\n<<wait 1>>\nClerk: Hello.\n===\n"
    );
}

#[test]
fn level_with_an_invalid_script_still_builds_and_reports_only_script_errors() {
    for script in [SCRIPT.replace("<<endif>>", ""), SCRIPT.replace("Yard Gate", "nothing")] {
        let mut level = super::parse_test_level(LEVEL);
        level.files.insert("a.yarn".to_owned(), script);
        let registry = teeter_core::Registry::standard();
        let build = super::LevelBuild::from_raw_level(&level, "a.toml".as_ref(), &registry);
        assert!(build.level.is_some() && !build.problems.is_empty());
        assert!(build.problems.iter().all(|problem| problem.script_line.is_some()));
    }
}

#[test]
fn unsaved_script_survives_a_crash_and_saving_backs_up_an_external_change() {
    let mut harness = open_level();
    harness.click_point([14.0, 0.0, 0.0]);
    harness.press_chord(&[Key::Enter]);
    harness.press_chord(&[Key::LeftShift, Key::Home]);
    harness.press_with_ctrl('c');
    harness.press_chord(&[Key::End]);
    harness.type_text("\n");
    harness.press_with_ctrl('v');
    assert_eq!(harness.read_file("a.yarn"), SCRIPT);
    std::fs::write(harness.data_directory.path().join("a.yarn"), "external").unwrap();
    let mut harness = EditorTestHarness::from_directory(harness.data_directory, 1.0);
    harness.expect_text("a.toml  (unsaved)");
    assert_eq!(harness.save_and_read(), LEVEL);
    assert_eq!(
        harness.read_file("a.yarn"),
        SCRIPT.replace("<<close bell>>\n", &"<<close bell>>\n".repeat(2))
    );
    assert_eq!(harness.read_file("a.other-1.yarn"), "external");
}

#[test]
fn script_changed_by_another_program_is_reloaded_and_keeps_its_line_endings() {
    let mut harness = open_level();
    let script = SCRIPT.replace("Mae", "Zoë").replace('\n', "\r\n");
    std::fs::write(harness.data_directory.path().join("a.yarn"), &script).unwrap();
    harness.click_point([14.0, 0.0, 0.0]);
    harness.click_text("Write dialogue");
    harness.type_text("\nHi");
    harness.save_and_read();
    assert_eq!(harness.read_file("a.yarn"), script.replace("bell>>", "bell>>\r\nHi"));
}

#[test]
fn editing_a_title_renames_the_node_in_jumps_functions_and_characters() {
    let mut harness = open_level();
    harness.click_point([14.0, 0.0, 0.0]);
    harness.press_chord(&[Key::Enter]);
    harness.click_text("☺ Shop");
    harness.type_text("Floor");
    harness.expect_text("✔ The script has no errors");
    harness.press_chord(&[Key::Escape]);
    let script = (SCRIPT.replace("    <<jump Shop", "    <<jump ShopFloor"))
        .replace("title: Shop", "title: ShopFloor")
        .replace("\"Shop\"", "\"ShopFloor\"");
    assert_one_edit(&mut harness, &LEVEL.replace("\"shop\"", "\"ShopFloor\""), &script);
}

#[test]
fn renaming_a_signal_or_an_entity_updates_the_level_and_the_script() {
    let mut harness = open_level();
    harness.click_point([18.0, 0.0, 0.0]);
    harness.set_field("Signal", "door");
    let level = LEVEL.replace("\"yard\"", "\"door\"").replace("(yard)", "(door)");
    assert_one_edit(&mut harness, &level, &SCRIPT.replace("\"yard\"", "\"door\""));
    // An existing name connects the lever to that signal and renames nothing. An invalid name is
    // rejected.
    harness.set_field("Signal", "bell");
    assert_one_edit(&mut harness, &LEVEL.replace("\"yard\"", "\"bell\""), SCRIPT);
    harness.set_field("Signal", "a b");
    assert_eq!(harness.save_and_read(), LEVEL);

    harness.press_chord(&[Key::Escape]);
    harness.click_point([22.0, 0.0, 0.0]);
    harness.set_field("Name", "gate 2");
    let script = SCRIPT.replace("Yard Gate", "\"gate 2\"");
    assert_one_edit(&mut harness, &LEVEL.replace("yard gate", "gate 2"), &script);

    harness.click_text("List");
    harness.click_text("bell");
    harness.type_text("yard\n");
    harness.expect_text("the level already has a signal named `yard`");
    harness.set_field("New name", "chime");
    assert_one_edit(
        &mut harness,
        &LEVEL.replace("bell", "chime"),
        &SCRIPT.replace("bell", "chime"),
    );
}

#[test]
fn renaming_a_parent_updates_its_children_unless_the_name_is_taken() {
    let text = format!(
        "{TEMPLATE}[[platform]]\nname = \"wheel\"\nat = 20\noffset = [0, 5, 0]\n\
         [[platform]]\nname = \"seat\"\nat = 26\nparent = \"Wheel\" # carried\n"
    );
    let mut harness = EditorTestHarness::new(&text, 1.0);
    harness.click_point([20.0, 5.0, 0.0]);
    harness.set_field("Name", "seat");
    assert_eq!(harness.save_and_read(), text);
    harness.set_field("Name", "hub");
    assert_eq!(harness.save_and_read(), text.replace("wheel", "hub").replace("Wheel", "hub"));
}

#[test]
fn closing_the_window_asks_about_a_script_that_is_being_typed() {
    let mut harness = open_level();
    harness.click_point([14.0, 0.0, 0.0]);
    harness.press_chord(&[Key::Enter]);
    harness.type_text("\nBye");
    harness.send_events(&[WindowEvent::CloseRequested]);
    harness.expect_text("Save your changes?");
    assert!(harness.press_chord(&[Key::Enter]).is_none(), "the app should quit");
    assert_eq!(harness.read_file("a.yarn"), SCRIPT.replace("bell>>", "bell>>\nBye"));
}
