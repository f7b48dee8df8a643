//! Identifiers for gamepad buttons and stick directions.

/// A gamepad button, or one direction of a stick. The face buttons are named by compass position,
/// and `Cross*` is the D-pad.
///
/// The variant names are stored in `settings.json`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum GamepadButton {
    South,
    East,
    West,
    North,
    LeftBumper,
    RightBumper,
    LeftTrigger,
    RightTrigger,
    Select,
    Start,
    LeftThumb,
    RightThumb,
    CrossLeft,
    CrossRight,
    CrossUp,
    CrossDown,
    LeftStickLeft,
    LeftStickRight,
    LeftStickUp,
    LeftStickDown,
    RightStickLeft,
    RightStickRight,
    RightStickUp,
    RightStickDown,
}
