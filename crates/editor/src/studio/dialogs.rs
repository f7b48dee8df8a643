//! The studio's modal dialogs: the list of keyboard shortcuts, and Save as.

use std::path::Path;

use teeter_runner::files::has_extension;
use teeter_shell::egui::{self, Frame, Modal, Ui};

use super::commands::{CommandBinding, EDITING_BINDINGS, RECORDING_BINDINGS};
use super::run_file::RunFile;
use super::session::EditSession;
use crate::prompt::Prompt;
use crate::shortcut_page::show_shortcut_group;
use crate::widgets::{show_button, show_row};

pub(super) enum Dialog {
    Keys,
    /// The prompt has the path of the copy, relative to the run's directory.
    SaveAs(Prompt),
}

impl Dialog {
    /// Creates the Save as dialog. It suggests a script if `file` is a replay, and vice versa.
    pub fn new_save_as(file: &RunFile) -> Self {
        let path = file.path().with_extension(if file.is_replay() { "inputs" } else { "replay" });
        Self::SaveAs(Prompt::new(path.file_name().unwrap_or_default().display().to_string()))
    }

    /// Shows the dialog, and returns whether it is still open.
    pub fn show(&mut self, ui: &Ui, session: &mut EditSession) -> bool {
        let modal = Modal::new(egui::Id::unique(("studio dialog", matches!(self, Self::Keys))));
        let response = modal.frame(Frame::popup(ui.style()).inner_margin(14)).show(
            ui.ctx(),
            |ui| match self {
                Self::Keys => show_keys(ui),
                Self::SaveAs(prompt) => show_save_as(ui, prompt, session),
            },
        );
        response.inner && !response.backdrop_response.clicked()
    }
}

fn show_keys(ui: &mut Ui) -> bool {
    fn show_bindings(ui: &mut Ui, heading: &str, bindings: &[CommandBinding]) {
        let groups = bindings.chunk_by(|left, right| left.command == right.command);
        let rows = groups.map(|group| {
            let shortcuts = Vec::from_iter(group.iter().map(CommandBinding::format_shortcut));
            (shortcuts.join(" "), group[0].description)
        });
        show_shortcut_group(ui, heading, rows);
    }
    // In `EDITING_BINDINGS`, the navigation commands come first, up to the "Keys" binding.
    let first_edit_index = EDITING_BINDINGS
        .iter()
        .position(|binding| binding.label == "Keys")
        .map_or(0, |index| index + 1);
    let (navigation_bindings, editing_bindings) = EDITING_BINDINGS.split_at(first_edit_index);
    ui.horizontal_top(|ui| {
        ui.vertical(|ui| {
            show_bindings(ui, "Moving in time", navigation_bindings);
            show_bindings(ui, "While recording", &RECORDING_BINDINGS);
        });
        ui.add_space(20.0);
        ui.vertical(|ui| show_bindings(ui, "Editing", editing_bindings));
    });
    ui.label("Ctrl+S saves, Ctrl+Z undoes and Ctrl+Y redoes. Esc returns to the viewer.");
    ui.label(
        "The wheel scrolls the piano roll and zooms the timeline. A right drag scrolls the timeline.",
    );
    !show_button(ui, "Close (Esc)", "", true)
}

fn show_save_as(ui: &mut Ui, prompt: &mut Prompt, session: &mut EditSession) -> bool {
    ui.set_width(440.0);
    ui.heading("Save a copy of this branch");
    ui.add_space(8.0);
    show_row(ui, "Format", |ui| {
        for (label, extension) in [("Replay", "replay"), ("Script", "inputs")] {
            let path = Path::new(&prompt.text);
            if show_button(ui, label, "", has_extension(path, extension)) {
                *prompt = Prompt::new(path.with_extension(extension).display().to_string());
            }
        }
    });
    prompt.show_field(ui, "File name");
    let path = session.file.resolve_name(&prompt.text);
    let answer =
        prompt.show_buttons(ui, "Save", Some(&std::path::absolute(&path).unwrap_or_default()));
    prompt.handle_answer(answer, |_| session.save_copy(&path, path.is_file()))
}
