//! The text clipboard of a native process.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};

use arboard::Clipboard;

static IS_SYSTEM_CLIPBOARD_ENABLED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The connection stays open, because on X11 copied text is lost when the connection closes.
    /// It is `None` if the system has no clipboard, as on Wayland without Xwayland.
    static SYSTEM_CLIPBOARD: RefCell<Option<Clipboard>> = RefCell::new(Clipboard::new().ok());
    /// The text that was last copied. It is pasted if the system's clipboard cannot be read.
    static FALLBACK_TEXT: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Lets this process use the system's clipboard. Tests never call it, so they do not change the
/// developer's clipboard.
pub(super) fn enable_system_clipboard() {
    IS_SYSTEM_CLIPBOARD_ENABLED.store(true, Ordering::Relaxed);
}

fn with_system_clipboard<T>(operation: impl FnOnce(&mut Clipboard) -> Option<T>) -> Option<T> {
    if !IS_SYSTEM_CLIPBOARD_ENABLED.load(Ordering::Relaxed) {
        return None;
    }
    SYSTEM_CLIPBOARD.with_borrow_mut(|clipboard| operation(clipboard.as_mut()?))
}

/// Returns the text to paste. Only the browser's version of this function returns `None`.
pub(crate) fn read_clipboard() -> Option<String> {
    with_system_clipboard(|clipboard| clipboard.get_text().ok())
        .or_else(|| Some(FALLBACK_TEXT.with_borrow(String::clone)))
}

pub(crate) fn write_clipboard(text: &str) {
    with_system_clipboard(|clipboard| clipboard.set_text(text).ok());
    FALLBACK_TEXT.set(text.to_owned());
}
