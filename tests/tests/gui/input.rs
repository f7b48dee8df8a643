//! End-to-end tests of the game and the replay viewer, with keyboard and mouse input from the X
//! server.

use teeter_core::view::PlayerMode;
use teeter_core::{Action, Input};
use teeter_runner::{LevelLoader, Playback};

use crate::desktop::{VirtualDesktop, wait_for};
use crate::executables::{create_headless_command, run_successfully};

crate::test_both_frontends!(
    played_run_is_recorded_and_verifies,
    default_keys_work_and_focus_loss_releases_them,
    window_that_opens_under_the_pointer_does_not_pause_when_first_focused,
    killed_process_leaves_readable_replay,
    hub_portal_loads_destination_level,
    keys_use_link_teleporter_and_manual_respawn,
    keys_start_dialogue_and_select_choice,
    viewer_supports_mouse_seek_and_takeover,
    pointer_position_is_correct_on_high_dpi_screen,
    default_window_size_follows_scale_factor,
    viewer_exports_gif_clip,
    level_started_from_title_saves_progress,
);

/// A level whose gate stops the player at the lever, so that no key press needs precise timing.
pub const LEVEL: &str = "[[track]]\npoints = [[0,0,0], [30,1,0]]\n[player]\nparcels = 2\n\
    [[lever]]\nat = 3.5\nsignal = 'door'\n[[gate]]\nat = 4\nopen = 'door'\n[goal]\nat = 7\n";

/// Returns the number of times that `action` is pressed, including on the first tick.
pub fn count_presses(inputs: &[Input], action: Action) -> usize {
    let runs = inputs.chunk_by(|left, right| left.is_held(action) == right.is_held(action));
    runs.filter(|run| run[0].is_held(action)).count()
}

fn played_run_is_recorded_and_verifies(frontend: &str) {
    let desktop = VirtualDesktop::new();
    desktop.write_file("level.toml", LEVEL);
    let mut game = desktop.launch_frontend(frontend, &["level.toml"]);
    desktop.wait_for_recording_count(1);
    // With no delay, the key is pressed and released within one frame.
    desktop.run_xdotool("key --delay 0 space keydown Right");
    desktop.wait_for_recorded_state("the gate", |simulation, _| simulation.courier().at > 3.4);
    desktop.run_xdotool("key --delay 0 e");
    let inputs = desktop.wait_for_recorded_state("the goal", |simulation, _| {
        simulation.outcome().is_some_and(|outcome| outcome.delivered == 2)
    });
    assert_eq!(
        [Action::Jump, Action::Interact, Action::Right]
            .map(|action| count_presses(&inputs, action)),
        [1; 3]
    );
    // Press Escape repeatedly to go back through the menus and quit.
    let exit_status = wait_for("the game to exit", || {
        desktop.run_xdotool("key Escape");
        game.poll_exit_status()
    });
    assert!(exit_status.success());

    // The replay needs neither the level's file nor a display.
    std::fs::remove_file(desktop.get_path("level.toml")).unwrap();
    let [replay] = &desktop.list_files("replays")[..] else {
        panic!("expected exactly one replay")
    };
    let output = create_headless_command("teeter").arg("verify").arg(replay).output().unwrap();
    assert!(
        output.status.success()
            && !String::from_utf8_lossy(&output.stderr).contains("is truncated"),
        "{output:?}"
    );
}

fn keys_use_link_teleporter_and_manual_respawn(frontend: &str) {
    let desktop = VirtualDesktop::new();
    desktop.write_file(
        "level.toml",
        "[[track]]\npoints = [[0,0,0], [30,0,0]]\n[[track]]\nname = 'back'\npoints = [[0,2,-5], [30,2,-5]]\n\
         [[link]]\nfrom = { at = 0 }\nto = { track = 'back', at = 3 }\n\
         [[teleporter]]\nfrom = { track = 'back', at = 3 }\nto = { at = 20 }\n",
    );
    let _game = desktop.launch_frontend(frontend, &["level.toml"]);
    desktop.wait_for_recording_count(1);
    for (key, expected_position, expected_setbacks) in
        [("Up", [3.0, 2.0, -5.0], 0), ("e", [20.0, 0.0, 0.0], 0), ("c", [0.0; 3], 1)]
    {
        desktop.run_xdotool(&format!("key --delay 0 {key}"));
        desktop.wait_for_recorded_state(key, |simulation, _| {
            let player = simulation.courier();
            player.mode == PlayerMode::Grounded
                && player.position.distance(expected_position.into()) < 0.01
                && simulation.setbacks() == expected_setbacks
        });
    }
}

fn keys_start_dialogue_and_select_choice(frontend: &str) {
    let desktop = VirtualDesktop::new();
    desktop.write_file(
        "a.yarn",
        "title: Start\n---\nMae: Well?\n-> No\n-> Yes\n    <<give parcel>>\n===",
    );
    desktop.write_file(
        "level.toml",
        "[[track]]\npoints = [[0,0,0], [30,0,0]]\n[dialogue]\nfile = 'a.yarn'\n\
         [[character]]\nat = 1\nnode = 'Start'\nparcels = 1\n",
    );
    let _game = desktop.launch_frontend(frontend, &["level.toml"]);
    desktop.wait_for_recording_count(1);
    for (key, expected_index) in [("e", 0), ("Down", 1)] {
        desktop.run_xdotool(&format!("key --delay 0 {key}"));
        desktop.wait_for_recorded_state(key, |simulation, _| {
            simulation
                .speech()
                .is_some_and(|speech| speech.can_advance && speech.selected_index == expected_index)
        });
    }
    desktop.run_xdotool("key --delay 0 e");
    desktop.wait_for_recorded_state("the parcel", |simulation, _| {
        simulation.speech().is_none() && simulation.courier().parcel_count == 1
    });
}

fn default_keys_work_and_focus_loss_releases_them(frontend: &str) {
    let desktop = VirtualDesktop::new();
    let _game = desktop.launch_frontend(frontend, &["first-steps"]);
    desktop.wait_for_recording_count(1);
    desktop.run_xdotool("keydown Left keydown Right keydown Up keydown Down keydown space keydown Shift_L keydown s keydown e keydown a keydown d");
    desktop.wait_for_recorded_state("all ten actions", |_, input| {
        input == Action::ALL.into_iter().collect()
    });
    desktop.unfocus_game_window();
    desktop.run_xdotool("keyup Left keyup Right keyup Up keyup Down keyup space keyup Shift_L keyup s keyup e keyup a keyup d");
    // The game paused when it lost focus, and never receives those key releases.
    desktop.run_xdotool("search --name ^Teeter$ windowfocus --sync");
    desktop.run_xdotool("key Return");
    let inputs =
        desktop.wait_for_recorded_state("the key releases", |_, input| input == Input::NONE);
    assert!(
        Action::ALL.into_iter().all(|action| count_presses(&inputs, action) == 1),
        "each held key should count as one press"
    );
}

fn window_that_opens_under_the_pointer_does_not_pause_when_first_focused(frontend: &str) {
    let desktop = VirtualDesktop::new();
    let mut command = desktop.create_command(frontend);
    command.args(["first-steps", "--size", "1000x720"]);
    let _game = desktop.spawn_game(command);
    desktop.wait_for_recording_count(1);
    assert!(desktop.focus_game_window());
    desktop.run_xdotool("keydown Right");
    desktop.wait_for_recorded_state("a walk", |_, input| input.is_held(Action::Right));
}

fn killed_process_leaves_readable_replay(frontend: &str) {
    let desktop = VirtualDesktop::new();
    let game = desktop.launch_frontend(frontend, &[]);
    wait_for("the first level", || {
        desktop.run_xdotool("key Return");
        desktop.list_files("replays").pop()
    });
    desktop.run_xdotool("keydown Right");
    let recorded_tick_count = desktop
        .wait_for_recorded_state("a walk", |simulation, _| simulation.courier().at > 8.0)
        .len();
    drop(game);
    let replay = desktop.list_files("replays").remove(0);
    let output = create_headless_command("teeter").arg("verify").arg(&replay).output().unwrap();
    assert!(
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).contains("is truncated")
    );
    assert!(
        Playback::open(&replay, &LevelLoader::standard()).unwrap().get_tick_count() as usize
            >= recorded_tick_count
    );
}

fn hub_portal_loads_destination_level(frontend: &str) {
    let desktop = VirtualDesktop::new();
    desktop.write_file("walk.inputs", "level post-office\n135 right\n30");
    // Take over a replay that ends at the portal, so that no key press needs precise timing.
    let _game = desktop.launch_frontend(frontend, &["--replay", "walk.inputs"]);
    desktop.run_xdotool("key End key Return");
    desktop.wait_for_recorded_state("the hub", |_, _| true);
    desktop.run_xdotool("key Return");
    let is_in_first_level = |path: &std::path::PathBuf| {
        path.file_name().unwrap().to_string_lossy().starts_with("first-steps")
    };
    wait_for("the first level", || {
        desktop.run_xdotool("key e");
        desktop.list_files("replays").into_iter().find(is_in_first_level)
    });
}

fn viewer_supports_mouse_seek_and_takeover(frontend: &str) {
    check_seek_and_takeover(VirtualDesktop::new(), frontend);
}

fn pointer_position_is_correct_on_high_dpi_screen(frontend: &str) {
    let desktop = VirtualDesktop::new();
    desktop.run_tool("xprop", "-root -f RESOURCE_MANAGER 8s -set RESOURCE_MANAGER Xft.dpi:192");
    check_seek_and_takeover(desktop, frontend);
}

fn default_window_size_follows_scale_factor(frontend: &str) {
    let desktop = VirtualDesktop::with_size("2000x1200");
    desktop.run_tool("xprop", "-root -f RESOURCE_MANAGER 8s -set RESOURCE_MANAGER Xft.dpi:120");
    let _game = desktop.spawn_game(desktop.create_command(frontend));
    wait_for("the window", || desktop.focus_game_window().then_some(()));
    wait_for("a window of 1.25 times 1280x720 pixels", || {
        let geometry = desktop.run_xdotool("search --name ^Teeter$ getwindowgeometry");
        geometry.ends_with("1600x900").then_some(())
    });
}

fn check_seek_and_takeover(desktop: VirtualDesktop, frontend: &str) {
    desktop.write_file("run.inputs", "level first-steps\n60 right\n99940\n");
    let game = desktop.launch_frontend(frontend, &["--replay", "run.inputs"]);
    // Pause, and click the middle of the timeline. egui needs a frame between a move and a click.
    desktop.run_xdotool("key space search --name ^Teeter$ mousemove --window %1 250 316 sleep 2 mousedown 1 sleep 1 mouseup 1 sleep 1 key Return");
    let inputs = desktop
        .wait_for_recorded_state("the new replay", |simulation, _| simulation.tick() > 49_000);
    assert!(inputs.len() < 51_000 && count_presses(&inputs, Action::Right) == 1);
    desktop.run_xdotool("key Return keydown Left");
    desktop.wait_for_recorded_state("the player's keys", |_, input| input.is_held(Action::Left));
    desktop.run_xdotool("keyup Left key m");
    let kept_replay_path = wait_for("the kept replay", || desktop.list_files("kept").pop());
    desktop.run_xdotool("key Escape key Up key Return");
    assert!(game.wait_for_exit().success());
    run_successfully(create_headless_command("teeter").arg("verify").arg(&kept_replay_path));
    assert_eq!(
        Playback::open(&kept_replay_path, &LevelLoader::standard()).unwrap().get_marks().len(),
        1
    );
}

fn viewer_exports_gif_clip(frontend: &str) {
    let desktop = VirtualDesktop::new();
    desktop.write_file("run.inputs", "level first-steps\n6 right\n");
    let _game = desktop.launch_frontend(frontend, &["--replay", "run.inputs"]);
    desktop.run_xdotool("key End key g");
    let clip = std::fs::read(wait_for("the clip", || desktop.list_files("clips").pop())).unwrap();
    assert!(clip.starts_with(b"GIF89a") && clip.ends_with(b";") && clip.len() > 30_000);
}

fn level_started_from_title_saves_progress(frontend: &str) {
    let desktop = VirtualDesktop::new();
    std::fs::create_dir_all(desktop.get_path("teeter/levels")).unwrap();
    desktop.write_file("teeter/levels/mine.toml", &format!("par = 600\n{LEVEL}"));
    let _game = desktop.launch_frontend(frontend, &[]);
    // Open "Choose a level", wrap left to the "Your levels" tab, and start its first level.
    desktop.run_xdotool("key --delay 0 Down Return Left Return keydown Right");
    desktop.wait_for_recorded_state("the gate", |simulation, _| simulation.courier().at > 3.4);
    desktop.run_xdotool("key --delay 0 e");
    let best_replay_path = wait_for("the best run", || desktop.list_files("best").pop());
    run_successfully(create_headless_command("teeter").arg("verify").arg(best_replay_path));
    let progress: serde_json::Value =
        serde_json::from_slice(&std::fs::read(desktop.get_path("teeter/progress.json")).unwrap())
            .unwrap();
    let level_progress = progress["levels"].as_object().unwrap().values().next().unwrap();
    assert!(
        level_progress["finished"] == true
            && level_progress["medals"] == serde_json::json!(["parcels", "par"]),
        "{progress}"
    );
}
