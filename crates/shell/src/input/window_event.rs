//! The window and device events that a frontend reports.

use super::{GamepadButton, Key};

/// An event that a frontend reports, as its window library reported it. `teeter-shell` does all the
/// interpretation. Positions are in physical pixels from the window's top left corner.
#[derive(Clone, Copy, Debug)]
pub enum WindowEvent {
    /// A physical key was pressed or repeated (`true`), or released (`false`). See
    /// [`Key::from_code`].
    Key(Key, bool),
    /// Maps a physical key (first field) to its logical key (second field) in the current keyboard
    /// layout. See [`Key::from_key_value`].
    ///
    /// Send it before the [`Self::Key`] press of that physical key. Shift and Alt can change the
    /// logical key, so this event is ignored while Alt is held, and while Shift is held unless
    /// the logical key is an ASCII letter.
    KeyMapping(Key, Key),
    /// A control of the gamepad with this id has a new value, from 0 (released) to 1 (fully
    /// pressed).
    Gamepad(usize, GamepadButton, f32),
    /// The gamepad with this id was disconnected.
    GamepadDisconnected(usize),
    /// The pointer moved to this position.
    PointerMoved([f32; 2]),
    /// A mouse button was pressed (`true`) or released (`false`).
    PointerButton(MouseButtonId, bool),
    /// The finger with this id is in this phase of its touch, at this position. An id is unique
    /// among the fingers that are down. Do not also report a touch as a pointer event.
    Touch(u64, TouchPhase, [f32; 2]),
    /// The main input device is a touchscreen. This selects the touch layout before any touch.
    TouchscreenDetected,
    /// The mouse wheel moved by this many notches or lines, which may be a fraction. Positive is
    /// up, away from the player.
    Wheel(f32),
    /// A trackpad or a wheel scrolled by this many physical pixels. Positive is up.
    PixelScroll(f32),
    /// The window has this many physical pixels per logical pixel. The default is 1.
    ScaleFactor(f32),
    /// A character was typed. Send it after the press of its key.
    Text(char),
    /// A character came from the clipboard or an input method. Unlike [`Self::Text`], it may be a
    /// line break, and it is inserted even while Ctrl is held.
    InsertedText(char),
    /// The player asked to close the window.
    CloseRequested,
    /// The window lost focus, so the release of the keys and buttons that are now held will not be
    /// reported. Gamepads are ignored until the focus returns.
    FocusLost,
    /// The window gained focus. A new window is assumed to have it.
    FocusGained,
    /// The window's actual state: full screen (`true`) or windowed (`false`). Send it once when the
    /// state changes, and once with the unchanged state if the system rejects a request from
    /// [`App::take_fullscreen_request`](crate::App::take_fullscreen_request).
    Fullscreen(bool),
}

/// The phase of a touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TouchPhase {
    /// The finger touched the screen.
    Started,
    /// The finger moved.
    Moved,
    /// The finger was lifted.
    Ended,
    /// The system took over the touch, which must not count as a tap.
    Cancelled,
}

/// A mouse button.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum MouseButtonId {
    Left,
    Right,
    Middle,
}

impl MouseButtonId {
    /// Every button.
    pub const ALL: [Self; 3] = [Self::Left, Self::Right, Self::Middle];
}
