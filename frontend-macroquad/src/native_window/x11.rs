//! The X11 version of [`NativeWindow`]. It also recovers the key code of each key event, because
//! miniquad identifies a key by its first keysym and drops any that a US keyboard lacks.

#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::ffi::{c_char, c_int};
use std::sync::{Mutex, OnceLock};

use teeter_shell::x11::{KEY_CODE_OFFSET, X11Window, XLIB, get_logical_key};
use teeter_shell::{GraphicsError, Key, WindowEvent, exit_with_graphics_error};
use x11_dl::glx::Glx;
use x11_dl::xlib::{self, Display, XErrorEvent, XEvent, XID, Xlib, xEvent};

type DecodeEvent = unsafe extern "C" fn(*mut Display, *mut XEvent, *mut xEvent) -> c_int;
type EventPredicate = unsafe extern "C" fn(*mut Display, *mut XEvent, *mut c_char) -> c_int;

/// Xlib's own function that converts a wire event to an `XEvent`. All core events share it.
static DEFAULT_DECODER: OnceLock<DecodeEvent> = OnceLock::new();
/// The key code and the layout index of each key event that Xlib has decoded. Miniquad reports
/// exactly these events, in this order.
static PENDING_KEYS: Mutex<VecDeque<(u8, u8)>> = Mutex::new(VecDeque::new());

/// Appends `event` to `PENDING_KEYS`, if it is a key event.
fn record_key_event(event: &XEvent) {
    if [xlib::KeyPress, xlib::KeyRelease].contains(&event.get_type()) {
        let key = xlib::XKeyEvent::from(event);
        // Bits 13 and 14 of the state hold the layout index.
        PENDING_KEYS.lock().unwrap().push_back((key.keycode as u8, (key.state >> 13 & 3) as u8));
    }
}

/// Decodes an event from the server, and records it if it is a key event. Returns whether Xlib must
/// queue it.
unsafe extern "C" fn decode_event(
    display: *mut Display,
    event: *mut XEvent,
    wire_event: *mut xEvent,
) -> c_int {
    // SAFETY: Xlib passes valid arguments, and its decoder initializes `event`.
    unsafe {
        let is_queued = DEFAULT_DECODER.wait()(display, event, wire_event);
        record_key_event(&*event);
        if is_spurious_focus_loss(display, event, std::ptr::null_mut()) == xlib::True {
            xlib::False
        } else {
            is_queued
        }
    }
}

/// A predicate for `XCheckIfEvent` that matches the `FocusOut` event that a new window under the
/// pointer receives just before it first gains the focus. That event must not pause the game.
unsafe extern "C" fn is_spurious_focus_loss(
    _: *mut Display,
    event: *mut XEvent,
    _: *mut c_char,
) -> c_int {
    // SAFETY: Xlib passes a valid event, and its type selects the `focus_change` member.
    let is_match = unsafe {
        (*event).get_type() == xlib::FocusOut && (*event).focus_change.detail == xlib::NotifyPointer
    };
    is_match.into()
}

/// A predicate for `XCheckIfEvent` that records `event`, and leaves it in Xlib's queue.
unsafe extern "C" fn record_queued_event(
    _: *mut Display,
    event: *mut XEvent,
    _: *mut c_char,
) -> c_int {
    // SAFETY: Xlib passes a valid event.
    record_key_event(unsafe { &*event });
    xlib::False
}

/// Replaces Xlib's default error handler, which exits without saving the player's work.
unsafe extern "C" fn handle_request_error(_: *mut Display, error: *mut XErrorEvent) -> c_int {
    // SAFETY: Xlib passes a valid event.
    exit_with_graphics_error(match unsafe { (*error).error_code } {
        xlib::BadAlloc => GraphicsError::OutOfMemory,
        code => GraphicsError::RequestRejected(code),
    })
}

/// Miniquad's connection to the X server, which stays open until the main loop has ended.
struct Connection {
    xlib: &'static Xlib,
    display: *mut Display,
    /// The id of the GLX drawable, which differs from the id of the window.
    drawable: XID,
}

impl Connection {
    fn from_current_context() -> Option<Self> {
        let (xlib, glx) = (XLIB.as_ref()?, Glx::open().ok()?);
        // SAFETY: these calls take no argument.
        let (display, drawable) =
            unsafe { ((glx.glXGetCurrentDisplay)(), (glx.glXGetCurrentDrawable)()) };
        (!display.is_null()).then_some(Self { xlib, display, drawable })
    }

    fn install_event_decoder(&self) {
        let Self { xlib, display, .. } = *self;
        // SAFETY: `display` is open, and `XEvent` is plain data.
        unsafe {
            // The events that are already in Xlib's queue will not pass through the new decoder.
            let remove_first_match = |predicate: EventPredicate| {
                (xlib.XCheckIfEvent)(
                    display,
                    &mut std::mem::zeroed(),
                    Some(predicate),
                    std::ptr::null_mut(),
                )
            };
            remove_first_match(record_queued_event);
            for event_type in [xlib::KeyPress, xlib::KeyRelease, xlib::FocusOut] {
                let decoder = (xlib.XESetWireToEvent)(display, event_type, Some(decode_event));
                DEFAULT_DECODER.get_or_init(|| decoder.expect("Xlib should decode core events"));
            }
            while remove_first_match(is_spurious_focus_loss) == xlib::True {}
        }
    }

    /// Returns the focused window if this connection created it. Miniquad does not expose the id
    /// of the game's window, so it is found through the focus.
    fn find_focused_window(&self) -> Option<X11Window> {
        /// Only this many low bits differ between the resource ids of one connection.
        const RESOURCE_ID_BITS: u32 = 18;
        let mut window = 0;
        // SAFETY: `display` is open, and the game's window exists until `display` is closed.
        unsafe {
            (self.xlib.XGetInputFocus)(self.display, &mut window, &mut 0);
            X11Window::new(self.display, window)
                .filter(|_| (window ^ self.drawable) >> RESOURCE_ID_BITS == 0)
        }
    }
}

pub struct NativeWindow {
    /// `None` if miniquad has fallen back from GLX to EGL.
    connection: Option<Connection>,
    window: Option<X11Window>,
}

impl NativeWindow {
    /// Installs the error handler and the event decoder. Call it in the same frame as
    /// `register_input_subscriber`, so that `PENDING_KEYS` matches the subscriber's key events.
    pub fn attach() -> Self {
        if let Some(xlib) = XLIB.as_ref() {
            // SAFETY: the handler has the required signature, and is valid for the whole process.
            unsafe { (xlib.XSetErrorHandler)(Some(handle_request_error)) };
        }
        let connection = Connection::from_current_context();
        connection.iter().for_each(Connection::install_event_decoder);
        Self { connection, window: None }
    }

    /// Consumes the record of miniquad's next key event. If that is from a character key, returns
    /// the physical key and the logical key.
    pub fn take_character_key(&self) -> Option<(Key, Key)> {
        let (key_code, layout_index) = PENDING_KEYS.lock().unwrap().pop_front()?;
        let (_, physical_key) = Key::iter_scan_codes()
            .find(|&(scan_code, _)| scan_code + KEY_CODE_OFFSET == key_code)?;
        // SAFETY: `display` is open.
        let logical_key =
            unsafe { get_logical_key(self.connection.as_ref()?.display, key_code, layout_index) };
        Some((physical_key, logical_key.unwrap_or(physical_key)))
    }

    pub fn get_monitor_size(&self) -> Option<[u32; 2]> {
        let Connection { xlib, display, .. } = *self.connection.as_ref()?;
        // SAFETY: `display` is open.
        let get_side = |function: unsafe extern "C" fn(*mut Display, c_int) -> c_int| unsafe {
            function(display, (xlib.XDefaultScreen)(display)) as u32
        };
        Some([xlib.XDisplayWidth, xlib.XDisplayHeight].map(get_side))
    }

    pub fn translate_scroll(notches: f32) -> WindowEvent {
        WindowEvent::Wheel(notches)
    }

    pub fn poll_fullscreen(&mut self) -> Option<bool> {
        let Some(connection) = &self.connection else { return Some(false) };
        self.window = self.window.take().or_else(|| connection.find_focused_window());
        self.window.as_ref().map(X11Window::is_fullscreen)
    }

    /// Asks the window manager to change the full-screen state. Miniquad's own function is only the
    /// fallback, because it unmaps the window, which pauses the game.
    pub fn set_fullscreen(&mut self, is_fullscreen: bool) {
        match &self.window {
            Some(window) => window.set_fullscreen(is_fullscreen),
            None => macroquad::miniquad::window::set_fullscreen(is_fullscreen),
        }
    }
}
