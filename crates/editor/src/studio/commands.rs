//! The studio's commands, and the table of their keys, labels and descriptions.

use std::ops::Range;

use teeter_core::{Action, TICKS_PER_SECOND, Tick};
use teeter_shell::egui::{Key, Modifiers};

/// A request from the keyboard, a button or the piano roll.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum StudioCommand {
    TogglePause,
    /// Seeks by this many ticks, which may be negative.
    Step(i32),
    Seek(Tick),
    /// Seeks to the next event or mark if the value is positive, and otherwise to the previous one.
    SkipToEvent(i32),
    /// Makes playback this many steps faster.
    ChangeSpeed(isize),
    FocusTickField,
    /// Magnifies the timeline by this factor.
    Zoom(f32),
    /// Moves the end of the selection to this row, and keeps its anchor.
    SelectTo(Tick),
    /// Moves the end of the selection by this many rows, and keeps its anchor.
    ExtendSelection(i32),
    SelectAll,
    /// Sets the strength of `action` on `ticks`. It replaces the previous `Paint` of the same drag.
    Paint {
        ticks: Range<Tick>,
        action: Action,
        strength: u8,
        is_new_drag: bool,
    },
    /// Toggles an action on the selected rows or, while recording, whether it stays held.
    ToggleColumn(Action),
    Insert,
    Duplicate,
    Delete,
    Clear,
    Cut,
    Copy,
    Paste,
    /// Pastes as new rows, whereas `Paste` overwrites rows.
    PasteInsert,
    ToggleMark,
    StartRecording,
    StopRecording,
    /// Records the held actions for one tick.
    AdvanceFrame,
    AddBranch,
    ActivateBranch(usize),
    RemoveBranch(usize),
    RenameBranch(String),
    /// Draws the branch with this index as the ghost, or no ghost.
    SetGhost(Option<usize>),
    ShowSaveAs,
    ShowKeys,
}

/// A command's key, button label and description.
pub(super) struct CommandBinding {
    modifiers: Modifiers,
    key: Key,
    pub label: &'static str,
    pub description: &'static str,
    pub command: StudioCommand,
}

impl CommandBinding {
    /// Returns the key combination as text, such as `Ctrl+V`.
    pub fn format_shortcut(&self) -> String {
        let key_name = match self.key {
            Key::ArrowUp => "↑",
            Key::ArrowDown => "↓",
            Key::ArrowLeft => "←",
            Key::ArrowRight => "→",
            Key::Escape => "Esc",
            Key::Comma => "Comma",
            Key::Period => "Period",
            key => key.symbol_or_name(),
        };
        let [ctrl, shift] = [(self.modifiers.command, "Ctrl+"), (self.modifiers.shift, "Shift+")]
            .map(|(is_held, prefix)| if is_held { prefix } else { "" });
        format!("{ctrl}{shift}{key_name}")
    }
}

const fn create_binding(
    (modifiers, key): (Modifiers, Key),
    label: &'static str,
    description: &'static str,
    command: StudioCommand,
) -> CommandBinding {
    CommandBinding { modifiers, key, label, description, command }
}

const ONE_SECOND_TICKS: i32 = TICKS_PER_SECOND as i32;
const NONE: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;
const CTRL: Modifiers = Modifiers::COMMAND;

/// The bindings outside recording mode. A binding with an empty label has no button.
#[rustfmt::skip]
pub(super) static EDITING_BINDINGS: [CommandBinding; 33] = {
    use StudioCommand::*;
    [
        create_binding((NONE, Key::Space), "Play", "Play or pause", TogglePause),
        create_binding((NONE, Key::ArrowUp), "−1", "Go back one tick", Step(-1)),
        create_binding((NONE, Key::ArrowLeft), "", "Go back one tick", Step(-1)),
        create_binding((NONE, Key::ArrowDown), "+1", "Go forward one tick", Step(1)),
        create_binding((NONE, Key::ArrowRight), "", "Go forward one tick", Step(1)),
        create_binding((NONE, Key::PageUp), "", "Go back one second", Step(-ONE_SECOND_TICKS)),
        create_binding((NONE, Key::PageDown), "", "Go forward one second", Step(ONE_SECOND_TICKS)),
        create_binding((NONE, Key::B), "◀◀", "Go to the previous event or mark", SkipToEvent(-1)),
        create_binding((NONE, Key::N), "▶▶", "Go to the next event or mark", SkipToEvent(1)),
        create_binding((NONE, Key::Home), "|◀", "Go to the first tick", Seek(0)),
        create_binding((NONE, Key::End), "▶|", "Go to the last tick", Seek(Tick::MAX)),
        create_binding((NONE, Key::G), "", "Go to a tick or a mark", FocusTickField),
        create_binding((NONE, Key::Comma), "Slower", "Play slower", ChangeSpeed(-1)),
        create_binding((NONE, Key::Period), "Faster", "Play faster", ChangeSpeed(1)),
        create_binding((NONE, Key::X), "−", "Zoom the timeline out", Zoom(0.5)),
        create_binding((NONE, Key::Z), "+", "Zoom the timeline in", Zoom(2.0)),
        create_binding((NONE, Key::H), "Keys", "List every key", ShowKeys),
        create_binding((SHIFT, Key::ArrowUp), "", "Extend the selection up", ExtendSelection(-1)),
        create_binding((SHIFT, Key::ArrowDown), "", "Extend the selection down", ExtendSelection(1)),
        create_binding((CTRL, Key::A), "", "Select every row", SelectAll),
        create_binding((NONE, Key::I), "Insert", "Insert as many empty rows as are selected", Insert),
        create_binding((CTRL, Key::D), "Duplicate", "Repeat the selected rows", Duplicate),
        create_binding((NONE, Key::Delete), "Delete", "Remove the selected rows", Delete),
        create_binding((NONE, Key::Backspace), "Clear", "Release every action on the selected rows", Clear),
        create_binding((CTRL, Key::X), "Cut", "Cut the selected rows", Cut),
        create_binding((CTRL, Key::C), "Copy", "Copy the selected rows", Copy),
        create_binding((CTRL, Key::V), "Paste", "Paste over the rows from the selection on", Paste),
        create_binding((CTRL.plus(SHIFT), Key::V), "Paste as new", "Paste as new rows", PasteInsert),
        create_binding((NONE, Key::M), "Mark", "Add or remove a mark on the current tick", ToggleMark),
        create_binding((NONE, Key::R), "● Record", "Record from here, or over the selected rows", StartRecording),
        create_binding((NONE, Key::V), "Advance", "Record the held keys for one tick", AdvanceFrame),
        create_binding((CTRL, Key::B), "New branch", "Continue on a copy of this branch", AddBranch),
        create_binding((CTRL, Key::E), "Save as", "Save a copy as a replay or a script", ShowSaveAs),
    ]
};

/// The bindings in recording mode. None of the game's control presets uses these keys for an action.
#[rustfmt::skip]
pub(super) static RECORDING_BINDINGS: [CommandBinding; 4] = {
    use StudioCommand::*;
    [
        create_binding((NONE, Key::V), "Advance", "Record the held keys for one tick", AdvanceFrame),
        create_binding((NONE, Key::Backspace), "−1", "Go back one tick", Step(-1)),
        create_binding((NONE, Key::Enter), "Play", "Record in real time, or pause", TogglePause),
        create_binding((NONE, Key::Escape), "■ Stop", "Stop recording", StopRecording),
    ]
};

/// Returns the command for a key press. Shift is ignored while recording, because the game uses it
/// for running.
pub(super) fn map_key_to_command(
    key: Key,
    modifiers: Modifiers,
    is_recording: bool,
) -> Option<StudioCommand> {
    let bindings = if is_recording { &RECORDING_BINDINGS[..] } else { &EDITING_BINDINGS };
    let candidates = bindings.iter().filter(|binding| {
        binding.key == key
            && binding.modifiers.command == modifiers.command
            && (modifiers.shift || !binding.modifiers.shift)
    });
    candidates.max_by_key(|binding| binding.modifiers.shift).map(|binding| binding.command.clone())
}

/// Returns the binding of `command`. While recording, one in [`RECORDING_BINDINGS`] has priority.
pub(super) fn find_binding(command: &StudioCommand, is_recording: bool) -> &'static CommandBinding {
    let recording_bindings = if is_recording { &RECORDING_BINDINGS[..] } else { &[] };
    (recording_bindings.iter().chain(&EDITING_BINDINGS))
        .find(|binding| binding.command == *command)
        .expect("every command with a button is in a binding table")
}
