//! Fatal errors of the window or the graphics driver. Each one saves the player's work, and then
//! exits with a message.

use std::cell::RefCell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::{Rc, Weak};
use std::sync::Mutex;

use crate::app::App;
use crate::platform;

thread_local! {
    /// The app of this process. It is global because a fatal error may be reported by a C callback,
    /// which cannot be given a reference to it.
    static RUNNING_APP: RefCell<Weak<RefCell<App>>> = const { RefCell::new(Weak::new()) };
}

/// Makes `app` the one that [`exit_with_graphics_error`] saves.
pub(crate) fn register_app(app: App) -> Rc<RefCell<App>> {
    let app = Rc::new(RefCell::new(app));
    RUNNING_APP.set(Rc::downgrade(&app));
    #[cfg(not(target_family = "wasm"))]
    crate::crash_report::install_crash_handler();
    #[cfg(target_os = "linux")]
    {
        extern "C" fn handle_connection_error(_: *mut x11_dl::xlib::Display) -> std::ffi::c_int {
            exit_with_graphics_error(GraphicsError::DisplayLost)
        }
        platform::x11::set_connection_error_handler(handle_connection_error);
    }
    app
}

/// Applies `operation` to the registered app. Returns `None` if there is none, or it is borrowed.
pub(crate) fn with_running_app<T>(operation: impl FnOnce(&mut App) -> T) -> Option<T> {
    let app = RUNNING_APP.with_borrow(Weak::upgrade)?;
    app.try_borrow_mut().ok().map(|mut app| operation(&mut app))
}

/// A failure after which no more frames can be drawn.
#[derive(Clone, Debug, PartialEq)]
pub enum GraphicsError {
    /// The driver could not allocate a texture or a buffer.
    OutOfMemory,
    /// The OpenGL or WebGL context was lost, as in a driver reset.
    ContextLost,
    /// The connection to the X server or the Wayland compositor was closed.
    DisplayLost,
    /// The X server rejected a request with this error code, as it does for a destroyed window.
    RequestRejected(u8),
}

impl GraphicsError {
    /// Returns the first fatal error among the pending error codes that `get_error`, which is
    /// `glGetError`, returns.
    pub fn poll(get_error: impl FnMut() -> u32) -> Option<Self> {
        const GL_OUT_OF_MEMORY: u32 = 0x0505;
        const GL_CONTEXT_LOST: u32 = 0x0507;
        const CONTEXT_LOST_WEBGL: u32 = 0x9242;
        // OpenGL has eight error flags. A lost context may report an error on every call.
        let error_codes = std::iter::repeat_with(get_error).take(8);
        error_codes.take_while(|&code| code != 0).find_map(|code| match code {
            GL_OUT_OF_MEMORY => Some(Self::OutOfMemory),
            GL_CONTEXT_LOST | CONTEXT_LOST_WEBGL => Some(Self::ContextLost),
            _ => None,
        })
    }
}

impl fmt::Display for GraphicsError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::OutOfMemory => "the graphics driver is out of memory. Close other programs, use a smaller window or image, or lower Settings → Graphics → Quality, and start the game again. The 2D game needs less memory than the 3D game.",
            Self::ContextLost => "the graphics context was lost, which happens when the graphics driver is reset. Start the game again. If this error recurs, update the driver.",
            Self::DisplayLost => "the connection to the display was lost. Start the game again when the display is running.",
            Self::RequestRejected(code) => return write!(formatter, "the X server rejected a request for the window (error code {code}). Start the game again."),
        })
    }
}

/// Finishes the recording, autosaves an editor's work, reports `error` and exits, with status 2 in a
/// native process. It may be called from any callback of the main thread.
pub fn exit_with_graphics_error(error: GraphicsError) -> ! {
    let is_saved = with_running_app(App::save_before_forced_exit).is_some();
    let notice = "\nYour progress, recording and unsaved edits are kept.";
    let message = format!("{error}{}", if is_saved { notice } else { "" });
    // A dialog needs a display. `--shot` and `--clip`, which have no app, run unattended.
    if error == GraphicsError::DisplayLost || RUNNING_APP.with_borrow(Weak::strong_count) == 0 {
        platform::exit_with_message(&message);
    }
    platform::exit_with_dialog(&message)
}

/// Calls `draw`, then polls `get_error` (`glGetError`) and exits on a fatal error. It also polls
/// after a panic, because graphics libraries panic when the driver fails to create an object.
pub fn draw_and_check_errors<T>(draw: impl FnOnce() -> T, get_error: impl FnMut() -> u32) -> T {
    let draw_result = catch_unwind(AssertUnwindSafe(draw));
    if let Some(error) = GraphicsError::poll(get_error) {
        exit_with_graphics_error(error);
    }
    draw_result.unwrap_or_else(|panic| {
        // Drawing does not modify the app, so its state is still valid.
        with_running_app(App::save_before_forced_exit);
        resume_unwind(panic)
    })
}

/// The start of the message for a failure to open a window, while a `WindowPanicGuard` exists.
static OPEN_FAILURE_MESSAGE: Mutex<Option<String>> = Mutex::new(None);

/// Exits with `OPEN_FAILURE_MESSAGE` and `cause`. Does nothing if that message is `None`.
fn report_open_failure(cause: &str) {
    let message = OPEN_FAILURE_MESSAGE.lock().ok().and_then(|mut message| message.take());
    if let Some(message) = message {
        platform::exit_with_dialog(&format!("{message}\nCause: {cause}"));
    }
}

/// A guard that reports any panic as a failure to open a window, until it is dropped. Both window
/// libraries panic when there is no display or no suitable OpenGL.
pub struct WindowPanicGuard;

impl WindowPanicGuard {
    /// Installs the panic hook. `opengl_version` is the oldest version that this frontend supports,
    /// and `alternative` tells the user what works without it.
    pub fn install(opengl_version: &str, alternative: &str) -> Self {
        // The web page checks for WebGL itself, and its panic hook must stay installed.
        if cfg!(target_family = "wasm") {
            return Self;
        }
        let display_hint = if cfg!(target_os = "linux") {
            ", and check that DISPLAY or WAYLAND_DISPLAY names a running display"
        } else {
            ""
        };
        *OPEN_FAILURE_MESSAGE.lock().unwrap() = Some(format!(
            "cannot open a window. Playing needs a display with OpenGL {opengl_version} or later. Update the graphics driver{display_hint}.\n{alternative}"
        ));
        std::panic::set_hook(Box::new(|panic| {
            report_open_failure(panic.payload_as_str().unwrap_or("no reason was given"));
        }));
        #[cfg(target_os = "linux")]
        {
            extern "C" fn handle_exit() {
                report_open_failure(
                    "the X server rejected a request for the window or its context",
                );
            }
            platform::x11::set_exit_handler(handle_exit);
        }
        Self
    }
}

impl Drop for WindowPanicGuard {
    fn drop(&mut self) {
        if OPEN_FAILURE_MESSAGE.lock().unwrap().take().is_some() {
            drop(std::panic::take_hook());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn poll_skips_harmless_errors_and_stops_at_the_first_fatal_one() {
        let poll = |codes: &[u32]| {
            let mut codes = codes.iter().copied().cycle();
            GraphicsError::poll(|| codes.next().unwrap())
        };
        // 0x0502 is GL_INVALID_OPERATION. The codes are those of the OpenGL specification.
        assert_eq!(poll(&[0x0502, 0x0505, 0]), Some(GraphicsError::OutOfMemory));
        assert_eq!(poll(&[0x0507]), Some(GraphicsError::ContextLost));
        assert_eq!([poll(&[0, 0x0505]), poll(&[0x0502])], [None, None]);
    }
}
