//! The platform functions for a native process. `browser.rs` has the same interface.

use std::path::{Path, PathBuf};
pub(crate) use std::process::id as process_id;

pub(crate) use super::clipboard::{read_clipboard, write_clipboard};

pub(super) const FAILURE_EXIT_CODE: i32 = 2;

/// Prepares the process. Call it before printing anything, because on Windows it attaches to the
/// console that the command was typed in.
pub(crate) fn initialize() {
    #[cfg(windows)]
    super::windows_console::attach_parent_console();
}

/// Returns the next request to open a level, a replay or an editor, as JSON. Only the browser page
/// makes such requests.
pub(crate) fn poll_launch_request() -> Option<String> {
    None
}

/// Returns the path of a backup to import. Only the browser page makes such requests.
pub(crate) fn poll_import_path() -> Option<PathBuf> {
    None
}

/// Returns `false`, because a native process has no file picker. The browser's version opens the
/// page's file input with this id, and returns `true`.
pub fn show_file_picker(_id: &str) -> bool {
    false
}

/// Tells the platform whether a text field has the focus. Only a browser needs to know.
pub(crate) fn set_text_input(_is_active: bool) {}

/// Prints a notification on standard error, and returns the text to show in the window.
pub(crate) fn publish_notification(message: &str) -> String {
    teeter_runner::print_to_stderr(message);
    message.to_owned()
}

/// Returns whether a request to enter full screen is allowed now. Only a browser restricts it.
pub(crate) fn can_enter_fullscreen() -> bool {
    true
}

/// Exits because the level or replay that the arguments name cannot be loaded.
pub(crate) fn exit_with_invalid_target(message: &str) -> ! {
    exit_with_message(message)
}

pub(crate) fn get_data_and_config_directories() -> Option<(PathBuf, PathBuf)> {
    let directories = directories::ProjectDirs::from("", "", "teeter")?;
    let data_directory =
        select_data_directory(directories.data_dir(), directories.data_local_dir());
    Some((data_directory.to_owned(), directories.config_dir().to_owned()))
}

pub(crate) fn get_download_directory() -> Option<PathBuf> {
    Some(directories::UserDirs::new()?.download_dir()?.to_owned())
}

/// Returns `local_directory`, because Windows copies a roaming profile over the network at each
/// login, and replays are large. Release 0.1.0 saved to `roaming_directory`, so that is kept if it
/// exists. On other systems the two are the same.
fn select_data_directory<'a>(roaming_directory: &'a Path, local_directory: &'a Path) -> &'a Path {
    if roaming_directory.exists() { roaming_directory } else { local_directory }
}

/// Called when the window is open and the game is about to start.
pub(crate) fn on_start() {
    super::clipboard::enable_system_clipboard();
}

/// Called after the player has quit and everything is saved.
pub(crate) fn on_exit() {}

/// Prints `message` on standard error. Without a console, Windows shows it in a dialog.
pub(super) fn print_error(message: &str) {
    teeter_runner::print_to_stderr(message);
    #[cfg(windows)]
    super::windows_console::show_error_if_detached(message);
}

pub(crate) fn exit_with_message(message: &str) -> ! {
    print_error(message);
    std::process::exit(FAILURE_EXIT_CODE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roaming_directory_is_used_only_if_it_exists() {
        let root = tempfile::tempdir().unwrap();
        let [roaming, local] = ["roaming", "local"].map(|name| root.path().join(name));
        assert_eq!(select_data_directory(&roaming, &local), local);
        std::fs::create_dir(&roaming).unwrap();
        assert_eq!(select_data_directory(&roaming, &local), roaming);
    }
}
