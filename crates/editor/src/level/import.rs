//! Imports a pack, a replay's level or a level file as a new level in the player's `levels`
//! directory, and provides the dialog that chooses the file.

use std::path::{Path, PathBuf};

use teeter_runner::{Error, Pack, disk, files};
use teeter_shell::Services;
use teeter_shell::egui::{self, ScrollArea, Ui};

use super::assets;
use crate::file_listing::{
    LEVEL_DIRECTORY, find_unused_path, get_import_export_directory, list_directory,
};
use crate::prompt::{Prompt, PromptAnswer, show_dialog};

const EXTENSIONS: [&str; 3] = ["pack", "replay", "toml"];
const LIST_HEIGHT: f32 = 280.0;

/// Copies the level in the file at `path`, with its files, and returns the copy's path. No existing
/// file is replaced. A level in a pack may have errors, as long as it is valid TOML.
pub(crate) fn import_level(path: &Path, services: &Services) -> Result<PathBuf, Error> {
    let pack = match files::has_extension(path, "toml") {
        true => Pack::from_source(&services.loader.load(&path.to_string_lossy())?),
        false => Pack::open(path)?,
    };
    teeter_core::validate_toml(&pack.level).map_err(|error| {
        Error::at_line(
            format_args!("{} (embedded level)", path.display()),
            error.line,
            error.message,
        )
    })?;
    let level_path = files::resolve_path(&find_unused_path(services, LEVEL_DIRECTORY, &pack.name));
    let (text, new_files) = assets::relocate_level(&pack.level, &pack.files, &level_path);
    let writes = new_files
        .iter()
        .map(|(name, text)| Ok((assets::resolve_reference(&level_path, name)?, text)));
    let writes: Vec<_> =
        writes.chain([Ok((level_path.clone(), &text))]).collect::<Result<_, Error>>()?;
    for (index, (path, text)) in writes.iter().enumerate() {
        files::write_atomically(path, text.as_bytes()).inspect_err(|_| {
            writes[..index].iter().for_each(|(path, _)| _ = disk::remove_file(path))
        })?;
    }
    Ok(level_path)
}

pub(crate) struct ImportDialog {
    directory: PathBuf,
    /// The label and path of each subdirectory and importable file of `directory`.
    rows: Vec<(String, PathBuf)>,
    prompt: Prompt,
}

impl ImportDialog {
    /// Creates the dialog. `document_path` is the level that is open, or an empty path. In a
    /// browser it returns `None`: the page's file picker passes the chosen file to [`crate::open`].
    pub fn open(document_path: &Path, services: &Services) -> Option<Self> {
        if teeter_shell::show_file_picker("import-level") {
            return None;
        }
        let mut dialog =
            Self { directory: PathBuf::new(), rows: Vec::new(), prompt: Prompt::new("") };
        dialog.set_directory(
            &get_import_export_directory(document_path, services).unwrap_or(".".into()),
        );
        Some(dialog)
    }

    fn set_directory(&mut self, directory: &Path) {
        /// This limit keeps a huge directory from stalling the editor.
        const MAX_ROWS: usize = 2000;
        self.directory = files::resolve_path(directory);
        let create_row = |path: PathBuf| {
            let name = path.file_name()?.to_str().filter(|name| !name.starts_with('.'))?;
            let is_importable =
                EXTENSIONS.iter().any(|extension| files::has_extension(&path, extension));
            let label = if path.is_dir() {
                format!("{name}/")
            } else {
                is_importable.then_some(name)?.to_owned()
            };
            Some((label, path))
        };
        self.rows = list_directory(&self.directory).filter_map(create_row).take(MAX_ROWS).collect();
        self.rows.sort_by_key(|(label, _)| (label.ends_with('/'), label.to_lowercase()));
        self.rows.splice(
            ..0,
            self.directory.parent().map(|parent| ("../".to_owned(), parent.to_owned())),
        );
        self.prompt = Prompt::new("");
    }

    /// Shows the dialog, and returns whether it stays open. `open_level` is called with the path of
    /// the imported level.
    pub fn show(
        &mut self,
        ui: &Ui,
        services: &mut Services,
        open_level: impl FnOnce(&Path, &mut Services) -> Result<(), Error>,
    ) -> bool {
        let answer = show_dialog(ui, "Import a level", |ui| {
            ui.label("Choose a pack, a replay or a level file. It is copied to your levels.");
            ui.small(self.directory.display().to_string());
            let scroll_area = ScrollArea::vertical().auto_shrink(false).max_height(LIST_HEIGHT);
            let mut is_row_clicked = false;
            scroll_area.min_scrolled_height(LIST_HEIGHT).show(ui, |ui| {
                for (label, path) in &self.rows {
                    if ui.add(egui::Button::selectable(false, label).truncate()).clicked() {
                        (self.prompt, is_row_clicked) =
                            (Prompt::new(path.display().to_string()), true);
                    }
                }
            });
            self.prompt.show_field(ui, "Path");
            self.prompt
                .show_buttons(ui, "Import", None)
                .or(is_row_clicked.then_some(PromptAnswer::Confirm))
        });
        let path = self.directory.join(self.prompt.text.trim());
        if answer == Some(PromptAnswer::Confirm)
            && !self.prompt.text.trim().is_empty()
            && path.is_dir()
        {
            self.set_directory(&path);
            return true;
        }
        self.prompt.handle_answer(answer, |_| {
            let level_path = import_level(&path, services)?;
            services.notify(format_args!("Imported the level as {}", level_path.display()));
            open_level(&level_path, services)
        })
    }
}
