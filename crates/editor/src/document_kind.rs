//! The kinds of editable document, and the dispatch from a file to its editor.

use std::path::Path;

use teeter_core::Sculpture;
use teeter_runner::{Error, builtin, files};
use teeter_shell::{Screen, Services};

use crate::document::Document;
use crate::editor_screen::EditorScreen;
use crate::level::LevelEditor;
use crate::sculptor::SculptureEditor;
use crate::{level, sculptor};

/// The kinds of document that have an editor.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DocumentKind {
    Level,
    Sculpture,
}

impl DocumentKind {
    pub(crate) fn from_text(text: &str) -> Self {
        if Sculpture::is_sculpture_toml(text) { Self::Sculpture } else { Self::Level }
    }

    pub(crate) fn get_display_name(self) -> &'static str {
        if self == Self::Level { "level" } else { "sculpture" }
    }

    /// Returns the initial text of a new document of this kind.
    pub(crate) fn get_template(self) -> &'static str {
        if self == Self::Level { level::TEMPLATE } else { sculptor::TEMPLATE }
    }

    /// Returns the name and text of each built-in document of this kind.
    pub(crate) fn list_builtins(self) -> Vec<(&'static str, &'static str)> {
        match self {
            Self::Level => builtin::LEVELS.iter().map(|level| (level.name, level.text)).collect(),
            Self::Sculpture => builtin::iter_sculptures().collect(),
        }
    }
}

/// Opens `path` in the editor for its kind. `template` is the initial text if the file does not
/// exist.
pub(crate) fn open_editor(
    path: &Path,
    template: &str,
    services: &mut Services,
) -> Result<Box<dyn Screen>, Error> {
    let template = level::assets::relocate_template(template, &files::resolve_path(path));
    let mut document = Document::open(path, &template, services.directories.data_directory())?;
    Ok(match DocumentKind::from_text(document.text()) {
        DocumentKind::Sculpture => {
            let editor = SculptureEditor::new(&mut document, services)?;
            Box::new(EditorScreen::new(document, editor))
        }
        DocumentKind::Level => {
            let editor = LevelEditor::new(&mut document, services)?;
            Box::new(EditorScreen::new(document, editor))
        }
    })
}
