//! Platform abstraction over a native process and a browser page, and frame timing.

#[cfg(not(target_family = "wasm"))]
mod clipboard;
pub(crate) mod dynamic_resolution;
pub(crate) mod fixed_timestep;
// In a WebAssembly build, this module is `browser.rs`, which has the same interface.
#[cfg_attr(target_family = "wasm", path = "browser.rs")]
mod native;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod operating_system;
#[cfg(windows)]
mod windows_console;
#[cfg(target_os = "linux")]
pub mod x11;

#[cfg(target_family = "wasm")]
pub use native::copy_level_link;
pub use native::show_file_picker;
pub(crate) use native::{
    can_enter_fullscreen, exit_with_invalid_target, exit_with_message,
    get_data_and_config_directories, get_download_directory, initialize, on_exit, on_start,
    poll_import_path, poll_launch_request, process_id, publish_notification, read_clipboard,
    set_text_input, write_clipboard,
};
#[cfg(target_family = "wasm")]
pub(crate) use native::{exit_with_message as exit_with_dialog, page};
pub(crate) use operating_system::query_keyboard_layout;

/// Like `exit_with_message`, but also shows `message` in a dialog if the program has no terminal.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn exit_with_dialog(message: &str) -> ! {
    report_with_dialog(message);
    std::process::exit(native::FAILURE_EXIT_CODE)
}

/// Prints `message`, and also shows it in a dialog if the program has no terminal.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn report_with_dialog(message: &str) {
    native::print_error(message);
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    operating_system::show_error_dialog(message);
}

pub(crate) fn get_unix_time() -> std::time::Duration {
    web_time::UNIX_EPOCH.elapsed().unwrap_or_default()
}
