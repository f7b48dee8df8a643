//! The commands that all editors share, and their keys.

use teeter_shell::egui::{self, Key, Modifiers};

use super::editor::Editor;

/// Where to go when the editor closes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ExitTarget {
    ParentScreen,
    /// The screen that the editor asked to be replaced with, in a
    /// [`ScreenRequest::Replacement`](super::editor::ScreenRequest).
    Replacement,
    Quit,
}

/// A request from the toolbar, the keyboard or the window.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum EditorCommand {
    Exit(ExitTarget),
    Save,
    SaveAs,
    ShowShortcuts,
    Undo,
    Redo,
    Playtest,
    /// A key press to forward to [`Editor::handle_key`].
    KeyPress(Key, Modifiers),
}

impl EditorCommand {
    pub const QUIT: Self = Self::Exit(ExitTarget::Quit);
}

/// Maps a key press to a command. If `is_keyboard_captured` by a text field or a dialog, only the
/// commands that save and quit are recognized.
pub(super) fn map_key_to_command<E: Editor>(
    event: &egui::Event,
    is_keyboard_captured: bool,
) -> Option<EditorCommand> {
    let &egui::Event::Key { key, pressed: true, modifiers, .. } = event else { return None };
    Some(match (key, modifiers.command) {
        (Key::S, true) if E::USES_SHARED_DIALOGS && modifiers.shift => EditorCommand::SaveAs,
        (Key::S, true) => EditorCommand::Save,
        (Key::Q, true) => EditorCommand::QUIT,
        _ if is_keyboard_captured => return None,
        (Key::Z, true) if !modifiers.shift => EditorCommand::Undo,
        (Key::Z | Key::Y, true) => EditorCommand::Redo,
        (Key::F1, _) if E::USES_SHARED_DIALOGS => EditorCommand::ShowShortcuts,
        (Key::P, false) => EditorCommand::Playtest,
        _ => EditorCommand::KeyPress(key, modifiers),
    })
}
