//! Saving a document, and the two dialogs that lead to it: Save as, and unsaved changes.

use teeter_runner::{Error, files};
use teeter_shell::Services;
use teeter_shell::egui::{self, Key, Modal, Ui};

use super::editor::Editor;
use crate::document::Document;
use crate::prompt::{Prompt, PromptAnswer, show_dialog};
use crate::widgets::show_button;

/// Saves `document`, and notifies the user of its path.
pub(super) fn save_document(
    editor: &mut impl Editor,
    document: &mut Document,
    services: &mut Services,
) -> Result<(), Error> {
    let backup_notice = editor.save(document)?.map(|backup_path| {
        format!(
            ". Another program had changed the file; that version is backed up as {}",
            backup_path.display()
        )
    });
    let path = document.path().display();
    services.notify(format_args!("Saved {path}{}", backup_notice.unwrap_or_default()));
    Ok(())
}

/// Shows the Save as dialog, and returns whether it stays open.
pub(super) fn show_save_as(
    ui: &Ui,
    prompt: &mut Prompt,
    editor: &mut impl Editor,
    document: &mut Document,
    services: &mut Services,
) -> bool {
    let dialog_result = show_dialog(ui, "Save under a new name", |ui| {
        prompt.show_field(ui, "File name");
        prompt.show_buttons(ui, "Save", Some(&prompt.resolve_path(document.path(), "toml")))
    });
    let path = files::resolve_path(&prompt.resolve_path(document.path(), "toml"));
    prompt.handle_answer(dialog_result, |_| {
        if path != document.path() {
            let (text, files) = editor.prepare_copy(document, &path);
            document.save_as(&path, &text, &files)?;
            editor.reload(document);
        }
        save_document(editor, document, services)
    })
}

/// Shows the unsaved-changes dialog. Returns `Confirm` once the user has saved or discarded the
/// changes, and `None` while there is no answer or if saving failed.
pub(super) fn confirm_exit(
    ui: &Ui,
    editor: &mut impl Editor,
    document: &mut Document,
    services: &mut Services,
) -> Option<PromptAnswer> {
    let is_pressed = |key| ui.input(|input| input.key_pressed(key));
    let response = Modal::new(egui::Id::unique("unsaved")).show(ui.ctx(), |ui| {
        ui.heading("Save your changes?");
        ui.add_space(8.0);
        let options = [
            ("Save", "Enter", Key::Enter),
            ("Discard", "D", Key::D),
            ("Cancel", "Esc", Key::Escape),
        ];
        ui.horizontal(|ui| {
            options.map(|(label, key_name, key)| {
                show_button(ui, &format!("{label} ({key_name})"), "", key == Key::Enter)
                    || is_pressed(key)
            })
        })
        .inner
    });
    match response.inner {
        [true, ..] => save_document(editor, document, services)
            .map_err(|error| services.notify(error))
            .ok()?,
        [_, true, _] => document.delete_autosave(),
        [.., is_canceled] => return is_canceled.then_some(PromptAnswer::Cancel),
    }
    Some(PromptAnswer::Confirm)
}
