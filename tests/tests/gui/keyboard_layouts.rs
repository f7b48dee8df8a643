//! End-to-end tests with German, French and Russian keyboard layouts. Keys are sent by X11 key code,
//! which identifies a physical position and not a label. Each test switches between the layouts
//! while the game runs.

use teeter_core::{Action, Input, Sculpture};
use teeter_sculpt::SdfPrimitive;

use crate::desktop::{VirtualDesktop, wait_for};
use crate::sculptures::{BALL_SCULPTURE, is_blue};

crate::test_both_frontends!(
    key_bindings_use_physical_positions_in_every_layout,
    key_list_shows_the_labels_of_the_current_layout,
    editor_shortcuts_follow_key_labels_and_text_fields_accept_non_ascii_text,
);

fn key_bindings_use_physical_positions_in_every_layout(frontend: &str) {
    let desktop = VirtualDesktop::new();
    desktop.write_settings(
        r#""controls": {"bindings": {"left": ["/"], "up": [";"], "down": ["="], "run": ["RightAlt"],
            "jump": ["Numpad0"], "crouch": ["LeftAlt"], "interact": ["2"]}}"#,
    );
    desktop.write_file("level.toml", crate::screenshot::FLAT_LEVEL);
    desktop.run_tool("setxkbmap", "ru");
    let _game = desktop.launch_frontend(frontend, &["level.toml"]);
    desktop.wait_for_recording_count(1);
    // Key code 21 is a dead key in German. Key code 38 (A in US) keeps its default binding.
    let keys = [
        (38, Action::LeanLeft),
        (61, Action::Left),
        (47, Action::Up),
        (21, Action::Down),
        (90, Action::Jump),
        (11, Action::Interact),
        (64, Action::Crouch),
        (108, Action::Run),
    ];
    let mut first_tick = 0;
    for layout in ["ru", "de", "fr"] {
        desktop.run_tool("setxkbmap", layout);
        for command in ["keydown", "keyup"] {
            desktop.run_xdotool(&keys.map(|(code, _)| format!("{command} {code}")).join(" "));
        }
        desktop.run_xdotool("keydown Right");
        let inputs = desktop.wait_for_recorded_state(layout, |simulation, input| {
            simulation.tick() as usize > first_tick && input == Input::NONE.with(Action::Right)
        });
        for (code, action) in keys {
            assert_eq!(
                crate::input::count_presses(&inputs[first_tick..], action),
                1,
                "key code {code} in {layout}"
            );
        }
        desktop.run_xdotool("keyup Right");
        first_tick =
            desktop.wait_for_recorded_state("the release", |_, input| input == Input::NONE).len()
                - 1;
    }
}

fn key_list_shows_the_labels_of_the_current_layout(frontend: &str) {
    let desktop = VirtualDesktop::new();
    // Row 1 of the key list is bound to the key at the position of the US apostrophe. Rows 2 to 4
    // have that key's label in each tested layout. Those are not names of physical keys, so they
    // are shown unchanged, and row 1 must look the same as one of them.
    desktop.write_settings(
        r#""controls": {"bindings": {"right": ["'"], "up": ["ä"], "down": ["ù"], "run": ["э"]}}"#,
    );
    desktop.run_tool("setxkbmap", "de");
    let _game = desktop.launch_frontend(frontend, &[]);
    // Open Settings, Controls and the key list.
    desktop.run_xdotool("key --delay 0 Down Down Down Return Down Return Return");
    for (layout, expected_row) in [("de", 2), ("fr", 3), ("ru", 4)] {
        if layout != "de" {
            // A press of any key whose label has changed reveals the new layout.
            desktop.run_tool("setxkbmap", layout);
            desktop.run_xdotool("key 47");
        }
        wait_for(&format!("the label in {layout}"), || {
            let screen = desktop.capture_screen();
            let get_label_pixels = |row: usize| {
                Vec::from_iter(screen[66 + row * 26..][..15].iter().map(|pixels| &pixels[345..364]))
            };
            let matching_rows = (2..5).filter(|&row| get_label_pixels(row) == get_label_pixels(1));
            matching_rows.eq([expected_row]).then_some(())
        });
    }
}

fn editor_shortcuts_follow_key_labels_and_text_fields_accept_non_ascii_text(frontend: &str) {
    let desktop = VirtualDesktop::new();
    desktop.write_file("ball.toml", BALL_SCULPTURE);
    let game = desktop.launch_frontend(frontend, &["ball.toml", "--edit"]);
    wait_for("the ball", || is_blue(&desktop.capture_screen()[180][250]).then_some(()));
    // Each row has a layout, its key codes of Z, Y and A, key codes to type and the text that they
    // produce. Key code 37 is Ctrl, 108 is AltGr, 39 is S, 24 is Q in US and 10 is the digit 1.
    for (layout, [z, y, a], typed_keys, expected_name) in [
        ("de", [29, 52, 38], "108+24 47", "@ö"),
        ("fr", [25, 29, 24], "108+19 11", "@é"),
        ("ru", [52, 29, 38], "38 52", "фя"),
    ] {
        let save_until_satisfied = |description: &str, predicate: &dyn Fn(&Sculpture) -> bool| {
            wait_for(&format!("{description} in {layout}"), || {
                desktop.run_xdotool("key 37+39");
                let text = std::fs::read_to_string(desktop.get_path("ball.toml")).unwrap();
                predicate(&Sculpture::parse(&text).unwrap()).then_some(())
            });
        };
        let has_cube = |sculpture: &Sculpture| {
            sculpture.model.shapes.iter().any(|shape| shape.kind == SdfPrimitive::Cube)
        };
        desktop.run_tool("setxkbmap", layout);
        desktop.run_xdotool("key 10 mousemove 250 180 click 1");
        save_until_satisfied("a cube", &has_cube);
        // Type in the name field, select all the text, and replace it.
        desktop
            .run_xdotool(&format!("mousemove 420 66 click 1 key 39 39 37+{a} {typed_keys} Return"));
        let has_name =
            |sculpture: &Sculpture| sculpture.shape_names.iter().flatten().eq([expected_name]);
        save_until_satisfied("a name", &has_name);
        desktop.run_xdotool(&format!("key 37+{z}"));
        save_until_satisfied("an undo", &|sculpture| has_cube(sculpture) && !has_name(sculpture));
        desktop.run_xdotool(&format!("key 37+{y}"));
        save_until_satisfied("a redo", &has_name);
        desktop.run_xdotool(&format!("key 37+{z} 37+{z}"));
        save_until_satisfied("two undos", &|sculpture| !has_cube(sculpture));
    }
    desktop.run_xdotool("key 37+24");
    assert!(game.wait_for_exit().success());
}
