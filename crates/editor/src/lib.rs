//! The level editor, the sculpture editor and the studio, which edits the inputs of a run. A frontend
//! passes [`open`] and [`open_studio`] to `teeter-shell`, which runs each editor as a screen.
//!
//! These terms are used throughout the crate:
//!
//! - A *document* is the text of the open file, with its undo history.
//! - A *draft* is an editor's in-memory copy of the document. To *commit* it is to write it to the
//!   document as one undo step, which does not save the file.
//! - A *screen point* is egui's unit of length, which scales with the window. UI sizes use it.

#![warn(missing_docs)]

mod camera;
mod document;
mod document_kind;
mod editor_screen;
mod file_listing;
mod file_picker;
mod gizmo;
mod level;
mod overlay_painting;
mod prompt;
mod sculptor;
mod shortcut_page;
mod studio;
#[cfg(test)]
mod test_harness;
mod widgets;

use std::path::Path;

use teeter_runner::{Error, disk, files};
use teeter_shell::{Screen, Services};

use document::autosave;
use document_kind::{DocumentKind, open_editor};
use file_picker::FilePicker;
pub use studio::open_studio;

/// Opens an editor for `path_or_name`: a file path, or the name of a built-in level or sculpture to
/// copy.
///
/// For a `.toml` path with neither a file nor an autosave, the returned screen asks which kind of
/// document to create. With `None`, it is the file picker.
pub fn open(path_or_name: Option<&str>, services: &mut Services) -> Result<Box<dyn Screen>, Error> {
    let Some(path_or_name) = path_or_name else {
        return Ok(Box::new(FilePicker::new(None, services)));
    };
    let path = Path::new(path_or_name);
    // In a browser, a file that the user drops or picks is read-only, so a copy is edited.
    if cfg!(target_family = "wasm") {
        return open_editor(&level::import::import_level(path, services)?, "", services);
    }
    if ["pack", "replay", "inputs"].iter().any(|extension| files::has_extension(path, extension)) {
        return Err(Error::in_file(
            path_or_name,
            "expected a level or a sculpture; to edit the inputs of a replay or a script, use `--replay FILE --edit`, \
             and to edit the level of a pack or a replay, extract it with `teeter unpack` first",
        ));
    }
    if disk::exists(path) || files::has_extension(path, "toml") {
        // `open_editor` reads an existing file itself, so it then needs no text or template.
        let autosave = services
            .directories
            .data_directory()
            .into_iter()
            .flat_map(autosave::read_all)
            .find(|autosave| files::resolve_path(path) == Path::new(&autosave.path));
        return match autosave
            .map(|autosave| autosave.text)
            .or_else(|| disk::exists(path).then(String::new))
        {
            Some(text) => {
                open_editor(path, DocumentKind::from_text(&text).get_template(), services)
            }
            None => Ok(Box::new(FilePicker::new(Some(path), services))),
        };
    }
    let mut builtins = [DocumentKind::Level, DocumentKind::Sculpture]
        .into_iter()
        .flat_map(DocumentKind::list_builtins);
    let (name, text) =
        builtins.find(|(name, _)| name.eq_ignore_ascii_case(path_or_name)).ok_or_else(|| {
            Error::in_file(
                path_or_name,
                "no such file, and no built-in level or sculpture has this name; \
                 to create a file, give a path that ends in .toml",
            )
        })?;
    open_editor(&DocumentKind::from_text(text).find_unused_path(services, name), text, services)
}
