//! The Linux implementation of `operating_system.rs`.

use std::fs::File;
use std::process::{Command, Stdio};

pub(crate) use super::x11::query_keyboard_layout;

/// Starts the first dialog program that is installed, unless the process has a terminal. It does
/// not wait for the dialog, so a script still gets the exit status at once.
pub(crate) fn show_error_dialog(message: &str) {
    const DIALOG_COMMANDS: [(&str, &[&str]); 3] = [
        ("zenity", &["--error", "--title=Teeter", "--no-markup", "--text"]),
        ("kdialog", &["--title", "Teeter", "--error"]),
        (
            "xmessage",
            &["-title", "Teeter", "-center", "-geometry", "640x160", "-xrm", "*message.wrap:word"],
        ),
    ];
    let has_display = ["DISPLAY", "WAYLAND_DISPLAY"].map(std::env::var_os) != [None, None];
    if has_display && File::open("/dev/tty").is_err() {
        _ = DIALOG_COMMANDS.iter().find_map(|&(program, arguments)| {
            let mut command = Command::new(program);
            command.args(arguments).arg(message);
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
        });
    }
}
