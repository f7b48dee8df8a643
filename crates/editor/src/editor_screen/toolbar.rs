//! The toolbar that all editors share.

use teeter_shell::egui::{self, Align2, Ui};

use super::command::{EditorCommand, ExitTarget};
use super::editor::Editor;
use crate::document::Document;
use crate::widgets::{show_button, show_panel};

/// Shows the toolbar, and returns the commands of the buttons that were clicked. `nested_exit_label`
/// is the label of the exit button, if `editor` was opened from another editor.
pub(super) fn show_toolbar<E: Editor>(
    ui: &Ui,
    document: &Document,
    editor: &mut E,
    nested_exit_label: Option<&'static str>,
) -> Vec<EditorCommand> {
    let mut commands = Vec::new();
    show_panel(
        ui,
        "toolbar",
        (Align2::CENTER_TOP, [0.0, 10.0]),
        ui.max_rect().width() - 44.0,
        |ui| {
            ui.horizontal(|ui| {
                let [can_undo, can_redo] = document.get_undo_redo_availability();
                let mut add_button = |ui: &mut Ui, label, tooltip, is_enabled, command| {
                    commands.extend(
                        ui.add_enabled_ui(is_enabled, |ui| show_button(ui, label, tooltip, false))
                            .inner
                            .then_some(command),
                    );
                };
                add_button(
                    ui,
                    nested_exit_label.unwrap_or(E::EXIT_LABEL),
                    "",
                    true,
                    EditorCommand::Exit(ExitTarget::ParentScreen),
                );
                add_button(ui, "Save", "Ctrl+S", true, EditorCommand::Save);
                add_button(
                    ui,
                    "Undo",
                    "Ctrl+Z",
                    can_undo || editor.is_edit_in_progress(),
                    EditorCommand::Undo,
                );
                add_button(ui, "Redo", "Ctrl+Y", can_redo, EditorCommand::Redo);
                ui.separator();
                editor.show_toolbar_buttons(ui);
                if E::CREATE_PLAYTEST_LEVEL.is_some() {
                    ui.separator();
                    add_button(
                        ui,
                        "▶ Play",
                        "Press P to play from the pointer's position",
                        true,
                        EditorCommand::Playtest,
                    );
                }
                if E::USES_SHARED_DIALOGS {
                    ui.separator();
                    if nested_exit_label.is_none() {
                        add_button(ui, "Save as", "Ctrl+Shift+S", true, EditorCommand::SaveAs);
                    }
                    editor.show_file_buttons(ui);
                    add_button(ui, "Keys", "F1", true, EditorCommand::ShowShortcuts);
                }
                ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                    let file_name = document.path().file_name().unwrap_or_default().display();
                    let suffix = if document.has_unsaved_changes() { "  (unsaved)" } else { "" };
                    ui.add(egui::Label::new(format!("{file_name}{suffix}")).truncate())
                        .on_hover_text(document.path().display().to_string());
                });
            });
        },
    );
    commands
}
