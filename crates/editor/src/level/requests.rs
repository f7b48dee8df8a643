//! Runs the level editor's commands that need the document or the services, and shows their
//! dialogs.

use std::path::Path;

use teeter_core::{Setup, normalize_path};
use teeter_runner::{Error, disk, encode_run, files};
use teeter_shell::egui::{Key, Ui};
use teeter_shell::{PlaybackArguments, Services, open_replay_viewer};

use super::import::ImportDialog;
use super::palette::get_prefab_directory;
use super::{Dialog, LevelEditor, Request, TEMPLATE};
use crate::document::Document;
use crate::editor_screen::{Editor, EditorScreen, ScreenRequest};
use crate::prompt::{Prompt, consume_key, show_dialog};
use crate::widgets::show_button;

fn open_level(path: &Path, services: &mut Services) -> Result<ScreenRequest, Error> {
    let mut document = Document::open(path, TEMPLATE, services.directories.data_directory())?;
    let editor = LevelEditor::new(&mut document, services)?;
    Ok(ScreenRequest::Replacement(Box::new(EditorScreen::new(document, editor))))
}

impl LevelEditor {
    pub(super) fn execute_request(
        &mut self,
        request: Request,
        document: &mut Document,
        services: &mut Services,
    ) -> Result<Option<ScreenRequest>, Error> {
        self.commit(document)?;
        match request {
            Request::Commit => {}
            Request::WatchSolution => return self.open_solution(document, services),
            Request::SavePrefab => self.dialog = Some(Dialog::SavePrefab(Prompt::new(""))),
            Request::DeletePrefab(path) => self.dialog = Some(Dialog::DeletePrefab(path)),
            Request::Sculpt(file) => {
                return self.open_sculptor(&file, document, services).map(Some);
            }
            Request::Share => self.dialog = Some(Dialog::Share(self.create_share_prompt(services))),
            Request::Import => {
                self.dialog = ImportDialog::open(&self.path, services).map(Dialog::Import)
            }
            Request::RenameSignal(name) => {
                self.dialog = Some(Dialog::RenameSignal(Prompt::new(&name), name))
            }
        }
        Ok(None)
    }

    /// Saves the solver's run as a replay, and opens it in the viewer.
    fn open_solution(
        &mut self,
        document: &Document,
        services: &mut Services,
    ) -> Result<Option<ScreenRequest>, Error> {
        let Some(inputs) = self
            .solve_monitor
            .as_mut()
            .and_then(|solve_monitor| solve_monitor.poll_report().inputs.clone())
        else {
            return Ok(None);
        };
        let source = self.load_source(document.text().to_owned())?;
        let replay_path = self
            .require_data_directory()?
            .join("solutions")
            .join(format!("{}.replay", source.stem()));
        files::write_atomically(
            &replay_path,
            &encode_run(&source, &Setup::default(), &inputs, &[]),
        )?;
        let arguments =
            PlaybackArguments { replay_path, level: None, seed: None, loader: self.loader.clone() };
        Ok(Some(ScreenRequest::Child(open_replay_viewer(arguments, None, services)?)))
    }

    /// Prompts for a name and saves the selection as a prefab. Returns whether the dialog stays
    /// open.
    fn show_prefab_dialog(
        &mut self,
        ui: &Ui,
        prompt: &mut Prompt,
        services: &mut Services,
    ) -> bool {
        let get_path = |name: &str| {
            let file_name = normalize_path(&format!("{}.json", name.trim()))
                .filter(|_| !name.contains(['/', '\\']));
            let file_name = file_name.ok_or_else(|| {
                Error::new(format_args!(
                    "`{name}` cannot be a file name; use letters, digits and spaces"
                ))
            })?;
            Ok::<_, Error>(get_prefab_directory(self.require_data_directory()?).join(file_name))
        };
        let answer = show_dialog(ui, "Save the selection as a prefab", |ui| {
            ui.label("It appears at the top of the palette, in every level.");
            prompt.show_field(ui, "Prefab");
            prompt.show_buttons(ui, "Save", get_path(&prompt.text).ok().as_deref())
        });
        let is_open = prompt.handle_answer(answer, |name| {
            self.copy_selection().write(&get_path(name)?)?;
            services.notify(format_args!("Added {name} to the palette"));
            Ok::<_, Error>(())
        });
        if !is_open {
            self.reload_palette();
        }
        is_open
    }

    /// Asks whether to delete the prefab at `path`, and returns whether the dialog stays open.
    fn show_deletion_dialog(&mut self, ui: &Ui, path: &Path) -> bool {
        let [is_confirmed, is_canceled] = show_dialog(ui, "Delete this prefab?", |ui| {
            let name = path.file_stem().unwrap_or_default().display();
            ui.label(format!("{name} is removed from the palette, and that cannot be undone. The copies in levels stay."));
            ui.horizontal(|ui| {
                ["Delete prefab", "Cancel (Esc)"].map(|label| show_button(ui, label, "", false))
            })
            .inner
        });
        if is_confirmed {
            self.errors.extend(
                disk::remove_file(path).err().map(|cause| Error::in_file(path.display(), cause)),
            );
            self.reload_palette();
        }
        !(is_confirmed || is_canceled || consume_key(ui, Key::Escape))
    }

    pub(super) fn show_active_dialog(
        &mut self,
        ui: &Ui,
        document: &mut Document,
        services: &mut Services,
    ) -> Option<ScreenRequest> {
        let (mut dialog, mut screen_request) = (self.dialog.take()?, None);
        let is_open = match &mut dialog {
            Dialog::Share(prompt) => self.show_share_dialog(ui, prompt, document, services),
            Dialog::Import(dialog) => dialog.show(ui, services, |path, services| {
                open_level(path, services).map(|request| screen_request = Some(request))
            }),
            Dialog::SavePrefab(prompt) => self.show_prefab_dialog(ui, prompt, services),
            Dialog::DeletePrefab(path) => self.show_deletion_dialog(ui, path),
            Dialog::RenameSignal(prompt, old_name) => {
                let answer = show_dialog(ui, "Rename this signal", |ui| {
                    prompt.show_field(ui, "New name");
                    prompt.show_buttons(ui, "Rename", None)
                });
                prompt
                    .handle_answer(answer, |new_name| self.draft.rename_signal(old_name, new_name))
            }
        };
        self.dialog = is_open.then_some(dialog);
        screen_request
    }
}
