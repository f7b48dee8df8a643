//! An end-to-end test with a virtual gamepad. Umockdev emulates the device's udev entry and ioctls
//! in user space, so the test needs neither `/dev/uinput` nor root.

use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};

use teeter_core::{Action, Input};

use crate::desktop::{ChildGuard, VirtualDesktop, wait_for};
use crate::input::count_presses;
use crate::screenshot::FLAT_LEVEL;

crate::test_both_frontends!(gamepad_uses_only_the_game_dead_zone_and_is_ignored_without_focus);

/// An evdev event type and code, from `linux/input-event-codes.h`.
type EventCode = (u16, u16);

const SYN_REPORT: EventCode = (0, 0);
const BTN_SOUTH: EventCode = (1, 0x130);
const BTN_START: EventCode = (1, 0x13b);
const ABS_X: EventCode = (3, 0);
const ABS_Y: EventCode = (3, 1);
const ABS_HAT0X: EventCode = (3, 0x10);
const ABS_HAT0Y: EventCode = (3, 0x11);

/// Each axis with its maximum value and the dead zone that the device reports for it.
const AXES: [(EventCode, i32, i32); 4] =
    [(ABS_X, 1000, 400), (ABS_Y, 1000, 400), (ABS_HAT0X, 1, 0), (ABS_HAT0Y, 1, 0)];

fn encode_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02X}")).collect()
}

/// Returns the device's ioctl replies, in umockdev's format: request, return value and data.
fn format_ioctl_replies() -> String {
    let format_bitmap = |event_codes: &[EventCode], byte_count: usize| {
        let mut bitmap = vec![0; byte_count];
        event_codes.iter().for_each(|&(_, code)| bitmap[code as usize / 8] |= 1 << (code % 8));
        format!("EVIOCGBIT({}) {byte_count} {}\n", event_codes[0].0, encode_hex(&bitmap))
    };
    let axis_replies = AXES.map(|((_, code), max_value, dead_zone)| {
        let fields = [0, -max_value, max_value, 0, dead_zone, 0].map(i32::to_ne_bytes);
        format!("EVIOCGABS({code}) 0 {}\n", encode_hex(fields.as_flattened()))
    });
    // The kernel's bitmaps have 96 bytes for buttons, and 8 bytes for axes.
    "EVIOCGID 0 0300000000000000\n".to_owned()
        + &format_bitmap(&[BTN_SOUTH, BTN_START], 96)
        + &format_bitmap(&AXES.map(|(event_code, ..)| event_code), 8)
        + &axis_replies.concat()
}

struct VirtualGamepad {
    _server: ChildGuard,
    /// The FIFO that replaces the device node.
    device: File,
}

impl VirtualGamepad {
    /// Creates a gamepad that only the process of `game_command` detects.
    fn connect(desktop: &VirtualDesktop, game_command: &mut Command) -> Self {
        desktop.write_file(
            "gamepad.udev",
            "P: /devices/virtual/input/input0/event0\nN: input/event0\n\
             E: DEVNAME=/dev/input/event0\nE: ID_INPUT_JOYSTICK=1\nE: SUBSYSTEM=input\n",
        );
        desktop.write_file("gamepad.ioctl", &format_ioctl_replies());
        // `cat` keeps umockdev running until its stdin is closed.
        let server = ChildGuard::spawn(
            Command::new("umockdev-run")
                .args(["--device", "gamepad.udev", "--ioctl", "/dev/input/event0=gamepad.ioctl"])
                .args(["--", "sh", "-c", r#"ln -s "$UMOCKDEV_DIR" umockdev && exec cat"#])
                .current_dir(desktop.get_path(""))
                .env("TMPDIR", desktop.get_path(""))
                .stdin(Stdio::piped()),
        );
        let root_directory = wait_for("umockdev", || desktop.get_path("umockdev").read_link().ok());
        let device_path = root_directory.join("dev/input/event0");
        std::fs::remove_file(&device_path).unwrap();
        desktop.run_tool("mkfifo", device_path.to_str().unwrap());
        game_command
            .env("UMOCKDEV_DIR", root_directory)
            .env("LD_PRELOAD", "libumockdev-preload.so.0")
            // Umockdev aborts after ALSA has probed too many device nodes.
            .env("ALSA_CONFIG_PATH", "/dev/null");
        let device = File::options().read(true).write(true).open(device_path).unwrap();
        Self { _server: server, device }
    }

    /// Sends each of `events` as a `struct input_event` of 64-bit Linux, and waits until the game
    /// has read them all.
    fn send_events(&self, events: &[(EventCode, i32)]) {
        // A FIFO holds 64 KiB. The padding is larger, so the writer must wait for the reader.
        let padding = std::iter::repeat_n((SYN_REPORT, 0), 3_000);
        let (mut device, events) = (
            self.device.try_clone().unwrap(),
            Vec::from_iter(events.iter().copied().chain(padding)),
        );
        let writer = std::thread::spawn(move || {
            for ((event_type, code), value) in events {
                let fields: [&[u8]; _] = [
                    &[0; 16],
                    &event_type.to_ne_bytes(),
                    &code.to_ne_bytes(),
                    &value.to_ne_bytes(),
                ];
                device.write_all(&fields.concat()).unwrap();
            }
        });
        wait_for("the game to read the gamepad", || writer.is_finished().then_some(()));
        writer.join().unwrap();
    }
}

fn gamepad_uses_only_the_game_dead_zone_and_is_ignored_without_focus(frontend: &str) {
    let desktop = VirtualDesktop::new();
    desktop.write_file("level.toml", FLAT_LEVEL);
    let mut command = desktop.create_command(frontend);
    let gamepad = VirtualGamepad::connect(&desktop, command.arg("level.toml"));
    let _game = desktop.launch_command(command);
    desktop.wait_for_recording_count(1);

    // The default dead zone is 20% and full strength is at 90%, so 55% is half strength.
    gamepad.send_events(&[(ABS_X, 550)]);
    desktop.wait_for_recorded_state("half strength", |_, input| {
        input.get_strength(Action::Right) == 50
    });
    gamepad.send_events(&[(ABS_X, 150), (ABS_HAT0X, -1)]);
    desktop.wait_for_recorded_state("the D-pad alone", |_, input| {
        input == Input::NONE.with(Action::Left)
    });

    // If Start resumed the game here, Escape would pause it again and nothing would be recorded.
    desktop.unfocus_game_window();
    gamepad.send_events(&[(ABS_HAT0X, 0), (BTN_START, 1), (BTN_START, 0)]);
    assert!(desktop.focus_game_window());
    desktop.run_xdotool("key Escape keydown s");
    desktop.wait_for_recorded_state("play to resume", |_, input| input.is_held(Action::Crouch));
    gamepad.send_events(&[(BTN_SOUTH, 1)]);
    let inputs = desktop.wait_for_recorded_state("a jump", |_, input| input.is_held(Action::Jump));
    let actions = [Action::Right, Action::Left, Action::Jump];
    assert_eq!(actions.map(|action| count_presses(&inputs, action)), [1; 3]);
}
