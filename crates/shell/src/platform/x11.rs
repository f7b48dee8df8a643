//! X11 functions that both frontends need and that their window libraries lack: the keyboard
//! layout, the real full-screen state, and a callback for a lost connection.

#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::{CStr, c_int};
use std::sync::LazyLock;

use x11_dl::xlib::{self, Atom, Display, Window, Xlib};
use xkeysym::Keysym;

use crate::input::Key;

/// An X11 key code is the evdev code plus this offset.
pub const KEY_CODE_OFFSET: u8 = 8;

/// The functions of Xlib, if it is installed.
pub static XLIB: LazyLock<Option<Xlib>> = LazyLock::new(|| Xlib::open().ok());

/// Returns the unshifted character of the key with `key_code` in the layout with index `group`.
///
/// # Safety
///
/// `display` must be an open connection.
pub unsafe fn get_logical_key(display: *mut Display, key_code: u8, group: u8) -> Option<Key> {
    let xlib = XLIB.as_ref()?;
    // A key that is the same in every layout is defined only for the first.
    let keysym = [group, 0].into_iter().find_map(|group| {
        // SAFETY: the caller guarantees `display`.
        let keysym = unsafe { (xlib.XkbKeycodeToKeysym)(display, key_code, group.into(), 0) };
        (keysym != 0).then_some(Keysym::new(keysym as u32))
    })?;
    let character = match keysym {
        Keysym::dead_acute => '´',
        Keysym::dead_circumflex => '^',
        Keysym::dead_diaeresis => '¨',
        Keysym::dead_grave => '`',
        Keysym::dead_tilde => '~',
        _ => keysym.key_char().filter(|character| !character.is_control())?,
    };
    Key::from_key_value(&character.to_string())
}

/// Queries the X server, or XWayland, for the current keyboard layout.
pub(crate) fn query_keyboard_layout() -> BTreeMap<Key, Key> {
    const CORE_KEYBOARD_ID: u32 = 0x100;
    let Some(xlib) = XLIB.as_ref() else { return BTreeMap::new() };
    // SAFETY: `display` is checked for null and used only until it is closed. `state` is plain data.
    unsafe {
        let display = (xlib.XOpenDisplay)(std::ptr::null());
        if display.is_null() {
            return BTreeMap::new();
        }
        let mut state: xlib::XkbStateRec = std::mem::zeroed();
        (xlib.XkbGetState)(display, CORE_KEYBOARD_ID, &mut state);
        let query_key = |(scan_code, physical_key): (u8, Key)| {
            let logical_key = get_logical_key(display, scan_code + KEY_CODE_OFFSET, state.group)?;
            Some((physical_key, logical_key))
        };
        let keys = Key::iter_scan_codes().filter_map(query_key).collect();
        (xlib.XCloseDisplay)(display);
        keys
    }
}

/// Makes Xlib call `handler` when a connection is lost. If `handler` returns, the process exits.
pub(crate) fn set_connection_error_handler(handler: extern "C" fn(*mut Display) -> c_int) {
    if let Some(xlib) = XLIB.as_ref() {
        // SAFETY: `handler` has the required signature, and is valid for the whole process.
        unsafe { (xlib.XSetIOErrorHandler)(Some(handler)) };
    }
}

/// Makes the process call `handler` when it exits, so that `handler` can exit with another status.
/// Xlib's default response to a rejected request is to exit, and miniquad restores that default just
/// before it requests an OpenGL context.
pub(crate) fn set_exit_handler(handler: extern "C" fn()) {
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> c_int;
    }
    atexit(handler);
}

/// A top-level window, whose full-screen state belongs to the window manager.
pub struct X11Window {
    xlib: &'static Xlib,
    display: *mut Display,
    window: Window,
}

impl X11Window {
    /// Wraps `window`. Returns `None` if Xlib is not installed.
    ///
    /// # Safety
    ///
    /// `display` must stay open, and `window` must exist on it, for as long as the result is used.
    pub unsafe fn new(display: *mut Display, window: Window) -> Option<Self> {
        Some(Self { xlib: XLIB.as_ref()?, display, window })
    }

    /// Returns the atoms of the window state property and of its full-screen value.
    fn get_atoms(&self) -> [Atom; 2] {
        // SAFETY: `display` is open, and `name` is null-terminated.
        let intern_atom =
            |name: &CStr| unsafe { (self.xlib.XInternAtom)(self.display, name.as_ptr(), 0) };
        [c"_NET_WM_STATE", c"_NET_WM_STATE_FULLSCREEN"].map(intern_atom)
    }

    /// Returns whether the window is full screen. It waits for the server's reply.
    pub fn is_fullscreen(&self) -> bool {
        let [state_atom, fullscreen_atom] = self.get_atoms();
        let (mut atom_count, mut data) = (0, std::ptr::null_mut());
        // SAFETY: `display` is open. Xlib returns null, or `atom_count` atoms that must be freed.
        unsafe {
            (self.xlib.XGetWindowProperty)(
                self.display,
                self.window,
                state_atom,
                0,
                64,
                xlib::False,
                xlib::XA_ATOM,
                &mut 0,
                &mut 0,
                &mut atom_count,
                &mut 0,
                &mut data,
            );
            if data.is_null() {
                return false;
            }
            let atoms = std::slice::from_raw_parts(data.cast::<Atom>(), atom_count as usize);
            let is_fullscreen = atoms.contains(&fullscreen_atom);
            (self.xlib.XFree)(data.cast());
            is_fullscreen
        }
    }

    /// Asks the window manager to enter or leave full screen. The window must be mapped, and stays
    /// mapped.
    pub fn set_fullscreen(&self, is_fullscreen: bool) {
        let [state_atom, fullscreen_atom] = self.get_atoms();
        let mut event = xlib::XEvent::from(xlib::XClientMessageEvent {
            type_: xlib::ClientMessage,
            serial: 0,
            send_event: xlib::True,
            display: self.display,
            window: self.window,
            message_type: state_atom,
            format: 32,
            // The action (remove or add), two properties, and 1 for a request from an application.
            data: [is_fullscreen.into(), fullscreen_atom as _, 0, 1 as std::ffi::c_long, 0].into(),
        });
        let mask = xlib::SubstructureRedirectMask | xlib::SubstructureNotifyMask;
        // SAFETY: `display` is open, and `event` is initialized.
        unsafe {
            let root = (self.xlib.XDefaultRootWindow)(self.display);
            (self.xlib.XSendEvent)(self.display, root, xlib::False, mask, &mut event);
            (self.xlib.XFlush)(self.display);
        }
    }
}
