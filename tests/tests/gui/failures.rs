//! End-to-end tests of a failing display, graphics driver or audio device.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::desktop::{ChildGuard, VirtualDesktop, wait_for};
use crate::executables::create_headless_command;
use crate::screenshot::FLAT_LEVEL;

crate::test_both_frontends!(
    missing_display_is_reported_without_panic,
    old_driver_is_reported_in_a_dialog,
    lost_display_finishes_the_recording,
    driver_abort_finishes_the_recording,
    exhausted_memory_finishes_the_recording,
    exhausted_memory_writes_no_screenshot,
);

fn missing_display_is_reported_without_panic(frontend: &str) {
    let output = create_headless_command(frontend).arg("first-steps").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(2)
            && message.starts_with("cannot open a window")
            && !message.contains("panicked"),
        "{message}"
    );
}

fn old_driver_is_reported_in_a_dialog(frontend: &str) {
    let desktop = VirtualDesktop::new();
    let (version, required_version) =
        if frontend == "teeter-2d" { ("2.0", "2.1") } else { ("3.0", "3.3") };
    // `setsid` detaches the game from the terminal, as a file manager does.
    let output = Command::new("setsid")
        .arg("--wait")
        .arg(desktop.create_command(frontend).get_program())
        .envs(desktop.get_environment())
        .envs([("MESA_GL_VERSION_OVERRIDE", version), ("MESA_GLES_VERSION_OVERRIDE", "2.0")])
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(2)
            && message.contains(&format!(
                "OpenGL {required_version} or later. Update the graphics driver"
            ))
            && !message.contains("panicked"),
        "{output:?}"
    );
    wait_for("the dialog", || desktop.focus_game_window().then_some(()));
}

/// Launches `frontend` in a level, and returns once the player is walking.
fn start_walking(desktop: &VirtualDesktop, frontend: &str) -> ChildGuard {
    // With these quality settings, each frontend has a render target whose size depends on the
    // window's.
    let quality = if frontend == "teeter-2d" { "medium" } else { "high" };
    desktop.write_settings(&format!(r#""quality": "{quality}""#));
    desktop.write_file("level.toml", FLAT_LEVEL);
    let game = desktop.launch_frontend(frontend, &["level.toml"]);
    desktop.run_xdotool("keydown Right");
    desktop.wait_for_recorded_state("a walk", |simulation, _| simulation.courier().at > 50.5);
    game
}

/// Walks in a level, calls `cause_failure` with the game's process id, and checks the exit.
fn check_failure_during_play(
    frontend: &str,
    expected_message: &str,
    cause_failure: impl FnOnce(&mut VirtualDesktop, u32),
) {
    let mut desktop = VirtualDesktop::new();
    let game = start_walking(&desktop, frontend);
    cause_failure(&mut desktop, game.get_process_id());
    desktop.assert_failure_is_reported(game, expected_message);
}

fn lost_display_finishes_the_recording(frontend: &str) {
    check_failure_during_play(frontend, "was lost", |desktop, _| desktop.kill_server());
}

/// After a GPU reset, Mesa calls `abort` in a process whose OpenGL context does not report resets.
fn driver_abort_finishes_the_recording(frontend: &str) {
    const SIGABRT: i32 = 6;
    let desktop = VirtualDesktop::new();
    let game = start_walking(&desktop, frontend);
    desktop.run_tool("kill", &format!("-{SIGABRT} {}", game.get_process_id()));
    assert_eq!(game.wait_for_exit().signal(), Some(SIGABRT));
    let log = desktop.read_game_log();
    assert!(log.contains("the graphics driver was reset"), "{log}");
    desktop.assert_last_replay_verifies();
}

fn exhausted_memory_finishes_the_recording(frontend: &str) {
    check_failure_during_play(frontend, "out of memory", |desktop, process_id| {
        // Software OpenGL allocates in the game's process. The limit allows 96 MiB more, and each
        // buffer of the enlarged window takes 64 MiB. Allocating the render target therefore fails,
        // whether or not the window's buffers are allocated first.
        let status = std::fs::read_to_string(format!("/proc/{process_id}/status")).unwrap();
        let size_field = status.split("VmSize:").nth(1).unwrap().split_whitespace().next();
        let limit_bytes = (size_field.unwrap().parse::<u64>().unwrap() << 10) + (96 << 20);
        desktop.run_tool("prlimit", &format!("--pid {process_id} --as={limit_bytes}"));
        desktop.run_xdotool("search --name ^Teeter$ windowsize 4096 4096");
    });
}

fn exhausted_memory_writes_no_screenshot(frontend: &str) {
    let desktop = VirtualDesktop::new();
    desktop.write_file("level.toml", FLAT_LEVEL);
    // One color buffer of this size takes the whole limit. Thread stacks count against the limit,
    // so their number must not depend on the machine.
    let output = Command::new("prlimit")
        .arg(format!("--data={}", 8192 * 8192 * 4))
        .arg(desktop.create_command(frontend).get_program())
        .args(["level.toml", "--shot", "0", "--size", "8192x8192", "--out", "shot.png"])
        .current_dir(desktop.get_path(""))
        .envs(desktop.get_environment())
        .envs([("LP_NUM_THREADS", "1"), ("RAYON_NUM_THREADS", "1"), ("LIBGL_ALWAYS_SOFTWARE", "1")])
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && message.contains("out of memory"), "{output:?}");
    assert!(!desktop.get_path("shot.png").exists());
}

#[test]
fn request_that_the_x_server_rejects_finishes_the_recording_in_2d() {
    check_failure_during_play("teeter-2d", "the X server rejected a request", |desktop, _| {
        // This destroys the window without a close request.
        desktop.run_xdotool("search --name ^Teeter$ windowclose");
    });
}

#[test]
fn audio_starts_when_a_device_appears_and_switches_device_when_it_fails() {
    let desktop = VirtualDesktop::new();
    desktop.write_file("alsa.conf", "");
    let mut command = desktop.create_command("teeter-2d");
    command.env("ALSA_CONFIG_PATH", desktop.get_path("alsa.conf")).arg("first-steps");
    let _game = desktop.launch_command(command);
    wait_for("the warning", || desktop.read_game_log().contains("There is no sound").then_some(()));
    // The music follows the simulation, which waits for its first input.
    desktop.run_xdotool("key Shift_L");
    let mut previous_pipe = None;
    for pipe_name in ["speakers", "headphones"] {
        // The device writes its samples to a FIFO, and accepts only integer formats.
        let pipe_path = desktop.get_path(pipe_name);
        desktop.run_tool("mkfifo", pipe_path.to_str().unwrap());
        let sink = "type linear; slave { format S16_LE; pcm { type null } }";
        let device = format!("type file; file {pipe_path:?}; format raw; slave.pcm {{ {sink} }}");
        // A rename is atomic, and ALSA detects the new inode even within the same second.
        desktop.write_file("alsa.tmp", &format!("pcm.default {{ {device} }}"));
        std::fs::rename(desktop.get_path("alsa.tmp"), desktop.get_path("alsa.conf")).unwrap();
        // Closing the previous device's pipe makes its stream fail.
        drop(previous_pipe.take());
        let reader = std::thread::spawn(|| {
            let (mut pipe, mut bytes) = (File::open(pipe_path).unwrap(), [0; 1024]);
            // Silence has at most two distinct byte values, in any sample format.
            while BTreeSet::from(bytes).len() < 32 {
                pipe.read_exact(&mut bytes).unwrap();
            }
            pipe
        });
        wait_for(&format!("music from the {pipe_name}"), || reader.is_finished().then_some(()));
        previous_pipe = Some(reader.join().unwrap());
    }
}
