//! End-to-end tests under the Wayland compositor Weston, which `scripts/wayland-check` installs.
//! Weston runs inside Xvfb, so it receives real key codes, and Xvfb's framebuffer shows its output.

use std::process::{Command, Stdio};

use teeter_core::Action;

use crate::desktop::{ChildGuard, VirtualDesktop, wait_for};
use crate::executables::run_successfully;
use crate::input::{LEVEL, count_presses};
use crate::screenshot::is_player_color;

/// A black desktop without a panel, so that only the game's window has other colors.
const WESTON_CONFIG: &str = "[keyboard]\nkeymap_layout=fr\n\
    [shell]\nbackground-color=0xff000000\npanel-position=none\nstartup-animation=none\n";

#[derive(Clone, Copy, Debug)]
enum Protocol {
    Wayland,
    XWayland,
}

/// Starts Weston, and returns it with the display name of its XWayland server.
fn start_compositor(desktop: &VirtualDesktop) -> (ChildGuard, String) {
    desktop.write_file("weston.ini", WESTON_CONFIG);
    desktop.run_tool("setxkbmap", "fr");
    // The default OpenGL renderer is required. With `--use-pixman`, Weston 10 corrupts the window's
    // decorations, and sometimes exits.
    let arguments = "--backend=x11-backend.so --width=1000 --height=720 --xwayland \
        --socket=wayland --log=weston.log";
    let compositor = ChildGuard::spawn(
        Command::new("weston")
            .args(arguments.split(' '))
            .current_dir(desktop.get_path(""))
            .envs(desktop.get_environment())
            .env("XDG_RUNTIME_DIR", desktop.get_path(""))
            .stderr(Stdio::null()),
    );
    let xwayland_display = wait_for("Weston", || {
        let log = std::fs::read_to_string(desktop.get_path("weston.log")).ok()?;
        let (display, _) = log.split_once("listening on display ")?.1.split_once('\n')?;
        desktop.get_path("wayland").exists().then(|| display.to_owned())
    });
    (compositor, xwayland_display)
}

/// Plays a level with `frontend`, and then kills the compositor during a second run.
fn check_frontend(frontend: &str, protocol: Protocol) {
    let desktop = VirtualDesktop::new();
    desktop.write_file("level.toml", LEVEL);
    let mut command = desktop.create_command(frontend);
    command.args(["level.toml", "--size", "500x360"]);
    let (compositor, xwayland_display) = start_compositor(&desktop);
    command.env("XDG_RUNTIME_DIR", desktop.get_path(""));
    match protocol {
        Protocol::Wayland => command.env_remove("DISPLAY").env("WAYLAND_DISPLAY", "wayland"),
        Protocol::XWayland => command.env("DISPLAY", &xwayland_display),
    };
    let game = desktop.spawn_game(command);
    desktop.wait_for_recording_count(1);
    wait_for("the player", || (desktop.count_pixels(is_player_color) > 50).then_some(()));

    let check_fullscreen_toggle = |toggle: &dyn Fn() -> String| {
        for (is_fullscreen, pixel_range) in [(true, 700_000..720_001), (false, 170_000..300_000)] {
            toggle();
            wait_for(&format!("full screen to be {is_fullscreen}"), || {
                let settings = std::fs::read(desktop.get_path("teeter/settings.json")).ok()?;
                let settings: serde_json::Value = serde_json::from_slice(&settings).unwrap();
                (settings["fullscreen"] == is_fullscreen
                    && pixel_range.contains(&desktop.count_non_black_pixels()))
                .then_some(())
            });
        }
    };
    check_fullscreen_toggle(&|| desktop.run_xdotool("key F11"));
    // These keys work only if F11 did not pause the game. Key code 38 leans left (Q in AZERTY).
    desktop.run_xdotool("key 38 space keydown Right");
    desktop.wait_for_recorded_state("the gate", |simulation, _| simulation.courier().at > 3.4);
    desktop.save_screenshot(&format!("{frontend}-{protocol:?}.png"));
    desktop.run_xdotool("key e");
    let inputs =
        desktop.wait_for_recorded_state("the goal", |simulation, _| simulation.outcome().is_some());
    let actions = [Action::LeanLeft, Action::Jump, Action::Right, Action::Interact];
    assert_eq!(actions.map(|action| count_presses(&inputs, action)), [1; 4]);
    desktop.assert_last_replay_verifies();

    // The `fullscreen` setting also updates when the compositor toggles full screen.
    desktop.run_xdotool("keyup Right");
    check_fullscreen_toggle(&|| match protocol {
        Protocol::Wayland => desktop.run_xdotool("key super+shift+f"),
        // Weston's shortcut does not change the state of an X11 window.
        Protocol::XWayland => {
            run_successfully(Command::new("wmctrl").env("DISPLAY", &xwayland_display).args([
                "-r",
                ":ACTIVE:",
                "-b",
                "toggle,fullscreen",
            ]))
        }
    });
    desktop.run_xdotool("key r");
    desktop.wait_for_recording_count(2);
    drop(compositor);
    desktop.assert_failure_is_reported(game, "was lost");
}

#[test]
#[ignore = "needs Weston; run scripts/wayland-check"]
fn teeter_2d_runs_on_xwayland() {
    check_frontend("teeter-2d", Protocol::XWayland);
}

#[test]
#[ignore = "needs Weston; run scripts/wayland-check"]
fn teeter_3d_runs_on_wayland() {
    check_frontend("teeter-3d", Protocol::Wayland);
}

/// This is also the test of full screen under an X11 window manager.
#[test]
#[ignore = "needs Weston; run scripts/wayland-check"]
fn teeter_3d_runs_on_xwayland() {
    check_frontend("teeter-3d", Protocol::XWayland);
}
