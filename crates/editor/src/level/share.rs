//! The Share dialog, which writes a pack: a single file that contains a level and the files that it
//! refers to.

use std::path::{Path, PathBuf};

use serde_json::json;
use teeter_runner::{Error, Pack, builtin};
use teeter_shell::Services;
use teeter_shell::egui::Ui;
use teeter_shell::theme::HAZARD;

use super::LevelEditor;
use crate::document::Document;
use crate::editor_screen::Editor;
use crate::file_listing::get_import_export_directory;
use crate::prompt::{Prompt, show_dialog};
use crate::widgets::{edit_optional_name, show_row};

impl LevelEditor {
    /// Creates the prompt for the pack's path. The suggested path is never in the user's `levels`
    /// directory, because the level menu would then list both the level and its pack.
    pub(super) fn create_share_prompt(&self, services: &Services) -> Prompt {
        let path = self.path.with_extension("pack");
        let file_name = PathBuf::from(path.file_name().unwrap_or_default());
        let directory = get_import_export_directory(&self.path, services)
            .filter(|directory| Some(&**directory) != path.parent());
        Prompt::new(directory.unwrap_or_default().join(file_name).display().to_string())
    }

    /// Shows the Share dialog, and returns whether it stays open.
    pub(super) fn show_share_dialog(
        &mut self,
        ui: &Ui,
        prompt: &mut Prompt,
        document: &mut Document,
        services: &mut Services,
    ) -> bool {
        let answer = show_dialog(ui, "Share this level", |ui| {
            for (label, key) in [("Title", "name"), ("Author", "author")] {
                let old_text =
                    self.draft.header.get(key).and_then(|value| value.as_str()).map(str::to_owned);
                let mut text = old_text.clone();
                show_row(ui, label, |ui| edit_optional_name(ui, &mut text, ""));
                match text {
                    _ if text == old_text => {}
                    Some(text) => _ = self.draft.header.insert(key.to_owned(), json!(text)),
                    None => _ = self.draft.header.shift_remove(key),
                }
            }
            prompt.show_field(ui, "File name");
            ui.vertical(|ui| self.show_share_summary(ui));
            #[cfg(target_family = "wasm")]
            if crate::widgets::show_button(
                ui,
                "Copy link",
                "The link contains the whole level",
                false,
            ) {
                let result = self.commit(document).and_then(|()| {
                    teeter_shell::copy_level_link(&self.load_source(document.text().to_owned())?)
                });
                prompt.error = result.err().map(|error| error.to_string());
            }
            let path = self.get_pack_path(prompt, services);
            prompt.show_buttons(
                ui,
                "Save pack",
                cfg!(not(target_family = "wasm")).then_some(&*path),
            )
        });
        let path = self.get_pack_path(prompt, services);
        prompt.handle_answer(answer, |_| {
            self.commit(document)?;
            self.create_pack(document, &path)?.save(&path)?;
            services.notify(format_args!(
                "Saved {}. Send this file to share the level",
                path.display()
            ));
            Ok::<_, Error>(())
        })
    }

    /// Returns the path entered in `prompt`. A browser uses only its file name, for the download.
    fn get_pack_path(&self, prompt: &Prompt, services: &Services) -> PathBuf {
        let path = prompt.resolve_path(&self.path, "pack");
        match services.directories.download_directory().zip(path.file_name()) {
            Some((directory, name)) if cfg!(target_family = "wasm") => directory.join(name),
            _ => path,
        }
    }

    /// Returns the pack of the committed level, including its unsaved files, to be saved at `path`.
    /// Fails if the level has errors.
    fn create_pack(&self, document: &Document, path: &Path) -> Result<Pack, Error> {
        Ok(Pack::with_source_id(&self.load_source(document.text().to_owned())?, path))
    }

    fn show_share_summary(&self, ui: &mut Ui) {
        let Some(level) = &self.build.level else { return };
        ui.label(match level.files().len() {
            0 => "The pack is one file, which anyone can play or import.".to_owned(),
            count => format!(
                "The pack is one file, which anyone can play or import. It includes {}.",
                if count == 1 {
                    "the file that the level uses".to_owned()
                } else {
                    format!("the {count} files that the level uses")
                }
            ),
        });
        let portal_warnings = (level.destinations())
            .filter(|(name, _)| builtin::find_level(name).is_none())
            .map(|(name, _)| format!("⚠ a portal leads to `{name}`, which is not included, because a pack holds one level"));
        let problems = self
            .build
            .problems
            .iter()
            .map(|problem| format!("{} {}", problem.get_icon(), problem.message));
        for message in problems.chain(portal_warnings).take(4) {
            ui.colored_label(HAZARD, message);
        }
    }
}
