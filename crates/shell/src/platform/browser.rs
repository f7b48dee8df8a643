//! The platform functions for the browser. They have the same interface as `native.rs`, and call
//! into the page's script in `web/`.

use std::path::PathBuf;

use teeter_runner::{Error, LevelSource, Pack};

pub(crate) use page::{
    can_enter_fullscreen, poll_launch_request, publish_notification, set_text_input,
    write_clipboard,
};

/// Bindings to the page's global `teeter` object, which `web/game.js` defines.
pub(crate) mod page {
    use wasm_bindgen::prelude::*;

    #[wasm_bindgen(js_namespace = teeter)]
    extern "C" {
        #[wasm_bindgen(js_name = pollLaunchRequest)]
        pub fn poll_launch_request() -> Option<String>;
        #[wasm_bindgen(js_name = takeImportPath)]
        pub fn take_import_path() -> Option<String>;
        #[wasm_bindgen(js_name = showFilePicker)]
        pub fn show_file_picker(id: &str);
        #[wasm_bindgen(js_name = copyLevelLink)]
        pub fn copy_level_link(stem: &str, pack: &[u8]);
        #[wasm_bindgen(js_name = publishNotification)]
        pub fn publish_notification(message: &str) -> String;
        #[wasm_bindgen(js_name = canEnterFullscreen)]
        pub fn can_enter_fullscreen() -> bool;
        #[wasm_bindgen(js_name = setTextInput)]
        pub fn set_text_input(is_active: bool);
        #[wasm_bindgen(js_name = writeClipboard)]
        pub fn write_clipboard(text: &str);
        #[wasm_bindgen(js_name = getFont)]
        pub fn get_font(name: &str) -> Vec<u8>;
        #[wasm_bindgen(js_name = pollCompleteFonts)]
        pub fn poll_complete_fonts() -> bool;
        #[wasm_bindgen(js_name = catchTrap)]
        pub fn catch_trap(operation: &mut dyn FnMut());
        #[wasm_bindgen(js_name = onStart)]
        pub fn on_start();
        #[wasm_bindgen(js_name = onExit)]
        pub fn on_exit();
        #[wasm_bindgen(js_name = reportFatalError)]
        pub fn report_fatal_error(message: &str);
        #[wasm_bindgen(js_name = reportInvalidLevel)]
        pub fn report_invalid_level(message: &str);
    }
}

/// Installs the panic handlers. Nothing may replace the hook later, because the standard library
/// treats the thread as still panicking after a trap has been caught.
pub(crate) fn initialize() {
    std::panic::set_hook(Box::new(|panic| page::report_fatal_error(&panic.to_string())));
    teeter_core::set_trap_handler(catch_trap);
    // `fastrand` has no entropy source on this target, so every visit would get the same seeds.
    fastrand::seed(super::get_unix_time().as_micros() as u64);
}

/// Runs `operation`, and has the page catch a WebAssembly trap, which is how a panic ends in a
/// browser. A trap leaves the stack pointer at the innermost frame. This function's epilogue
/// restores it, but only if the function has a stack frame, which `black_box` forces.
#[inline(never)]
fn catch_trap(mut operation: &mut dyn FnMut()) {
    let stack_variable = 0_u8;
    page::catch_trap(&mut operation);
    std::hint::black_box(&stack_variable);
}

/// Returns `None`, because the page sends pasted text as `WindowEvent::InsertedText`.
pub(crate) fn read_clipboard() -> Option<String> {
    None
}

pub(crate) fn poll_import_path() -> Option<PathBuf> {
    page::take_import_path().map(PathBuf::from)
}

/// Puts a link to `source` on the clipboard, or downloads its pack if it is too large for a link.
pub fn copy_level_link(source: &LevelSource) -> Result<(), Error> {
    let pack = Pack::from_source(source).encode(source.origin().as_ref())?;
    page::copy_level_link(source.stem(), &pack);
    Ok(())
}

/// Opens the page's file input `id`, and returns `true`. The chosen file arrives later, through
/// [`poll_launch_request`] or [`poll_import_path`].
pub fn show_file_picker(id: &str) -> bool {
    page::show_file_picker(id);
    true
}

/// Exits because the level or replay to launch cannot be loaded.
pub(crate) fn exit_with_invalid_target(message: &str) -> ! {
    page::report_invalid_level(message);
    std::process::abort()
}

pub(crate) fn get_data_and_config_directories() -> Option<(PathBuf, PathBuf)> {
    Some(("teeter".into(), "teeter".into()))
}

/// The page downloads each file that is written to this directory.
pub(crate) fn get_download_directory() -> Option<PathBuf> {
    Some("teeter/downloads".into())
}

/// Returns a random substitute for `std::process::id`. It only has to distinguish the file names
/// that two tabs generate at the same time.
pub(crate) fn process_id() -> u32 {
    fastrand::u32(..)
}

pub(crate) fn on_start() {
    page::on_start();
}

pub(crate) fn on_exit() {
    page::on_exit();
}

pub(crate) fn exit_with_message(message: &str) -> ! {
    page::report_fatal_error(message);
    std::process::abort()
}
