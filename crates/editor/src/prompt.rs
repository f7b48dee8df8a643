//! Modal dialogs, and the text field with which they ask for a name or a path.

use std::path::Path;

use teeter_runner::disk;
use teeter_shell::egui::text::{CCursor, CCursorRange};
use teeter_shell::egui::{self, Frame, Key, Modal, Modifiers, TextEdit, Ui};
use teeter_shell::theme::HAZARD;

use crate::widgets::{show_button, show_row};

/// Shows a modal dialog, which is as wide as its content or 440 points, whichever is greater.
pub(crate) fn show_dialog<T>(ui: &Ui, heading: &str, add_contents: impl FnOnce(&mut Ui) -> T) -> T {
    let modal = Modal::new(egui::Id::unique(heading));
    let response = modal.frame(Frame::popup(ui.style()).inner_margin(14)).show(ui.ctx(), |ui| {
        ui.set_width(440.0);
        ui.heading(heading);
        ui.add_space(8.0);
        add_contents(ui)
    });
    response.inner
}

/// Returns whether `key` was pressed without modifiers, and hides that press from other widgets.
pub(crate) fn consume_key(ui: &Ui, key: Key) -> bool {
    ui.input_mut(|input| input.consume_key(Modifiers::NONE, key))
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PromptAnswer {
    Confirm,
    Cancel,
}

/// A text field with buttons that confirm and cancel.
pub(crate) struct Prompt {
    pub text: String,
    /// Why the latest confirmation failed. Editing `text` clears it.
    pub error: Option<String>,
}

impl Prompt {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), error: None }
    }

    /// Shows the field, which takes the focus if no other widget has it.
    pub fn show_field(&mut self, ui: &mut Ui, label: &str) {
        show_row(ui, label, |ui| {
            let mut output = TextEdit::singleline(&mut self.text)
                .char_limit(1000)
                .desired_width(f32::INFINITY)
                .show(ui);
            self.error.take_if(|_| output.response.changed());
            if ui.memory(|memory| memory.focused().is_none()) {
                output.response.request_focus();
                let range = CCursorRange::two(CCursor::default(), CCursor::end_of_str(&self.text));
                output.state.cursor.set_char_range(Some(range));
                output.state.store(ui.ctx(), output.response.id);
            }
        });
    }

    /// Shows the error, if any, and the buttons. `output_path` is the file that confirming would
    /// write. If it exists, only a click confirms, so that Enter never replaces a file.
    pub fn show_buttons(
        &self,
        ui: &mut Ui,
        confirm_label: &str,
        output_path: Option<&Path>,
    ) -> Option<PromptAnswer> {
        let is_replacing = output_path.is_some_and(disk::exists);
        match (&self.error, output_path) {
            (Some(error), _) => _ = ui.colored_label(HAZARD, error),
            (None, Some(path)) if is_replacing => {
                ui.colored_label(HAZARD, format!("{} already exists", path.display()));
            }
            (None, Some(path)) => _ = ui.small(path.display().to_string()),
            (None, None) => {}
        }
        ui.add_space(8.0);
        let [is_enter_pressed, is_escape_pressed] =
            [Key::Enter, Key::Escape].map(|key| consume_key(ui, key));
        let buttons = ui.horizontal(|ui| {
            let label = if is_replacing {
                "Replace".to_owned()
            } else {
                format!("{confirm_label} (Enter)")
            };
            [show_button(ui, &label, "", !is_replacing), show_button(ui, "Cancel (Esc)", "", false)]
        });
        let [is_confirm_clicked, is_cancel_clicked] = buttons.inner;
        if is_confirm_clicked || is_enter_pressed && !is_replacing {
            return Some(PromptAnswer::Confirm);
        }
        (is_cancel_clicked || is_escape_pressed).then_some(PromptAnswer::Cancel)
    }

    /// Calls `confirm` with the text if `answer` confirms, and keeps its error for display. Returns
    /// whether the dialog stays open.
    pub fn handle_answer<E: ToString>(
        &mut self,
        answer: Option<PromptAnswer>,
        confirm: impl FnOnce(&str) -> Result<(), E>,
    ) -> bool {
        if answer == Some(PromptAnswer::Confirm) {
            self.error = match self.text.trim() {
                "" => Some("The field is empty; type a name".to_owned()),
                text => confirm(text).err().map(|error| error.to_string()),
            };
            return self.error.is_some();
        }
        answer.is_none()
    }

    /// Returns the text as a path with `extension`, relative to the directory of `document_path`.
    pub fn resolve_path(&self, document_path: &Path, extension: &str) -> std::path::PathBuf {
        let mut path = document_path.with_file_name("").join(self.text.trim());
        if !teeter_runner::files::has_extension(&path, extension) {
            path.as_mut_os_string().push(format!(".{extension}"));
        }
        path
    }
}
