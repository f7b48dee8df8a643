//! [`Editor`], the interface between an editor and the screen that hosts it.

use std::path::{Path, PathBuf};

use teeter_audio::MusicPosition;
use teeter_core::{Files, Simulation};
use teeter_render::{Camera, OffscreenRenderer, RenderWorld};
use teeter_runner::{Error, LevelSource};
use teeter_shell::egui::{Key, Modifiers, Ui};
use teeter_shell::{NextScreen, Screen, Services, TitlePage};

use crate::document::Document;
use crate::shortcut_page::ShortcutGroup;

pub(crate) type CreatePlaytestLevel<E> = fn(&E, &Document) -> Result<LevelSource, Error>;

/// A screen that an editor asks to show.
pub(crate) enum ScreenRequest {
    /// A screen that always returns to the editor when it closes.
    Child(Box<dyn Screen>),
    /// Another editor, which returns to this one unless the user quits.
    NestedEditor(Box<dyn Screen>),
    /// A screen that replaces the editor, after the user has saved or discarded any unsaved changes.
    Replacement(Box<dyn Screen>),
}

/// An editor for one kind of document. It modifies an in-memory draft, which is committed to the
/// [`Document`] as one undo step when a drag or a text edit ends.
pub(crate) trait Editor {
    /// The label of the button that leaves the editor.
    const EXIT_LABEL: &str = "◀ Title";
    /// Creates the level for a playtest, with the player starting at the pointer's position. `None`
    /// if this editor has no playtest.
    const CREATE_PLAYTEST_LEVEL: Option<CreatePlaytestLevel<Self>> = None;
    /// Whether the hosting screen provides the Save as dialog and the Keys dialog (the list of
    /// shortcuts), with their buttons and shortcuts.
    const USES_SHARED_DIALOGS: bool = true;
    /// The editor's own shortcuts, which the shared Keys dialog lists.
    const SHORTCUTS: &[ShortcutGroup] = &[];

    /// Replaces the draft with the contents of `document`. Called after undo, redo and Save as, and
    /// when a nested editor closes.
    fn reload(&mut self, document: &Document);

    /// Writes the draft to `document` as one undo step, if the draft has changed.
    fn commit(&mut self, document: &mut Document) -> Result<(), Error>;

    /// Builds the render world for a viewport of `viewport_size` pixels, `elapsed_seconds` after
    /// the editor opened.
    fn build_render_world(&self, viewport_size: [u32; 2], elapsed_seconds: f32) -> RenderWorld;

    /// Adds this editor's buttons to the shared toolbar.
    fn show_toolbar_buttons(&mut self, ui: &mut Ui);

    /// Adds buttons after Save as.
    fn show_file_buttons(&mut self, _: &mut Ui) {}

    /// Runs the commands that need the document or the services, and shows their dialogs.
    fn run_requests(
        &mut self,
        _: &Ui,
        _: &mut Document,
        _: &mut Services,
    ) -> Result<Option<ScreenRequest>, Error> {
        Ok(None)
    }

    /// Returns whether a modal dialog is open, or a text field takes the focus in the next frame.
    fn captures_keyboard(&self) -> bool {
        false
    }

    /// Renders any images that the panels need.
    fn render_images(&mut self, _: &mut dyn OffscreenRenderer) {}

    /// Returns a function for a new playtest to call after each tick.
    fn create_playtest_observer(&mut self) -> Box<dyn FnMut(&Simulation)> {
        Box::new(|_| {})
    }

    /// Returns the text and the referenced files that Save as writes for a copy of `document` at
    /// the given path.
    fn prepare_copy(&self, document: &Document, _: &Path) -> (String, Files) {
        (document.text().to_owned(), Files::new())
    }

    /// Shows this editor's panels and handles pointer input in the viewport.
    fn show_ui(&mut self, ui: &Ui, camera: &Camera);

    /// Handles a key press that is not one of the shortcuts shared by all editors.
    fn handle_key(&mut self, key: Key, modifiers: Modifiers);

    /// Advances the editor by `seconds` of real time.
    fn update(&mut self, _seconds: f64, _: &mut Document, _: &mut Services) {}

    /// Returns whether the draft is part of an edit that continues over many key presses, such as
    /// recording inputs in the studio. It is then committed only before a save, an undo, a redo or
    /// an exit.
    fn is_edit_in_progress(&self) -> bool {
        false
    }

    /// Returns whether `key` currently leaves the editor.
    fn is_exit_key(&self, _key: Key) -> bool {
        false
    }

    /// See [`Screen::load_level_source`].
    fn load_level_source(&self, _: &Document) -> Option<Result<LevelSource, Error>> {
        None
    }

    /// See [`Screen::defers_events_after_key_press`].
    fn defers_events_after_key_press(&self) -> bool {
        false
    }

    /// See [`Screen::get_music_position`].
    fn get_music_position(&self) -> Option<MusicPosition<'_>> {
        None
    }

    /// Saves `document`, and returns a backup's path if the file had external changes.
    fn save(&mut self, document: &mut Document) -> Result<Option<PathBuf>, Error> {
        document.save()
    }

    /// Returns the screen that the exit button leads to.
    fn open_parent_screen(&self, _: &mut Services) -> Result<NextScreen, Error> {
        Ok(NextScreen::Title(TitlePage::MainMenu))
    }
}
