//! The screen that hosts any editor. It runs the shared commands, commits the editor's draft, and
//! shows dialogs and child screens such as a playtest.

mod command;
mod editor;
mod saving;
mod toolbar;

use teeter_audio::MusicPosition;
use teeter_render::{Camera, OffscreenRenderer, RenderWorld};
use teeter_runner::{Error, LevelSource};
use teeter_shell::egui::Ui;
use teeter_shell::{NextScreen, Screen, Services, start_playtest};

pub(crate) use editor::{CreatePlaytestLevel, Editor, ScreenRequest};

use crate::document::Document;
use crate::prompt::{Prompt, PromptAnswer};
use crate::shortcut_page::show_shortcut_page;
use command::{EditorCommand, ExitTarget, map_key_to_command};

enum Dialog {
    Shortcuts,
    SaveAs(Prompt),
}

/// A screen that is shown instead of the editor, until it ends.
struct ChildScreen {
    screen: Box<dyn Screen>,
    /// Whether the screen is a [`ScreenRequest::NestedEditor`].
    is_editor: bool,
}

/// The [`Screen`] for the editor `E`. It owns the document.
pub(crate) struct EditorScreen<E> {
    document: Document,
    editor: E,
    elapsed_seconds: f64,
    /// The label of the exit button, if this editor was opened from another one.
    nested_exit_label: Option<&'static str>,
    child: Option<ChildScreen>,
    /// The screen of a [`ScreenRequest::Replacement`], while the exit is pending.
    replacement: Option<Box<dyn Screen>>,
    dialog: Option<Dialog>,
    /// Commands are queued until no pointer button is down, so that none runs in the middle of a
    /// drag.
    pending_commands: Vec<EditorCommand>,
    /// The requested exit. It stays pending while the unsaved-changes dialog is open.
    pending_exit: Option<ExitTarget>,
}

impl<E: Editor> EditorScreen<E> {
    pub fn new(document: Document, editor: E) -> Self {
        Self {
            document,
            editor,
            elapsed_seconds: 0.0,
            nested_exit_label: None,
            child: None,
            replacement: None,
            dialog: None,
            pending_commands: Vec::new(),
            pending_exit: None,
        }
    }

    /// Prepares the screen for a [`ScreenRequest::NestedEditor`]. "Save as" is disabled, because
    /// the parent editor's document refers to this document's path.
    pub fn into_nested(self, exit_label: &'static str) -> Self {
        Self { nested_exit_label: Some(exit_label), ..self }
    }

    fn execute_command(
        &mut self,
        command: EditorCommand,
        services: &mut Services,
    ) -> Result<(), Error> {
        match command {
            EditorCommand::Exit(target) => self.pending_exit = Some(target),
            EditorCommand::Save => {
                saving::save_document(&mut self.editor, &mut self.document, services)?
            }
            EditorCommand::SaveAs if self.nested_exit_label.is_some() => {}
            EditorCommand::SaveAs => {
                let stem = self.document.path().file_stem().unwrap_or_default().display();
                self.dialog = Some(Dialog::SaveAs(Prompt::new(format!("{stem}-copy"))));
            }
            EditorCommand::ShowShortcuts => self.dialog = Some(Dialog::Shortcuts),
            EditorCommand::Undo | EditorCommand::Redo => {
                let autosave_result = if matches!(command, EditorCommand::Undo) {
                    self.document.undo()
                } else {
                    self.document.redo()
                };
                self.editor.reload(&self.document);
                autosave_result?;
            }
            EditorCommand::Playtest => {
                if let Some(create_level) = E::CREATE_PLAYTEST_LEVEL {
                    let level = create_level(&self.editor, &self.document)?;
                    let screen =
                        start_playtest(level, self.editor.create_playtest_observer(), services);
                    self.open_child(ChildScreen { screen, is_editor: false });
                }
            }
            EditorCommand::KeyPress(key, _) if self.editor.is_exit_key(key) => {
                self.pending_exit = Some(ExitTarget::ParentScreen)
            }
            EditorCommand::KeyPress(key, modifiers) => self.editor.handle_key(key, modifiers),
        }
        Ok(())
    }

    fn show_dialogs(&mut self, ui: &Ui, services: &mut Services) {
        if let Some(mut dialog) = self.dialog.take() {
            let is_open = match &mut dialog {
                Dialog::Shortcuts => show_shortcut_page(ui, E::SHORTCUTS),
                Dialog::SaveAs(prompt) => {
                    saving::show_save_as(ui, prompt, &mut self.editor, &mut self.document, services)
                }
            };
            self.dialog = is_open.then_some(dialog);
        }
    }

    fn handle_screen_request(&mut self, request: ScreenRequest) {
        match request {
            ScreenRequest::Child(screen) => {
                self.open_child(ChildScreen { screen, is_editor: false })
            }
            ScreenRequest::NestedEditor(screen) => {
                self.open_child(ChildScreen { screen, is_editor: true })
            }
            ScreenRequest::Replacement(screen) => {
                self.replacement = Some(screen);
                self.pending_commands.push(EditorCommand::Exit(ExitTarget::Replacement));
            }
        }
    }

    /// Shows `child` instead of the editor, and drops the editor's queued commands except a quit.
    fn open_child(&mut self, child: ChildScreen) {
        self.child = Some(child);
        self.pending_commands.retain(|&command| command == EditorCommand::QUIT);
    }

    /// Shows the child screen, and closes or replaces it when it asks.
    fn show_child(
        &mut self,
        mut child: ChildScreen,
        ui: &Ui,
        camera: &Camera,
        services: &mut Services,
    ) {
        // `request_close` queues a quit only if the child agrees to close.
        let is_quitting = self.pending_commands.contains(&EditorCommand::QUIT);
        let transition = child.screen.show_ui(ui, camera, services);
        let Some(transition) = transition.or(is_quitting.then_some(NextScreen::Quit)) else {
            self.child = Some(child);
            return;
        };
        child.screen.on_exit(services);
        match transition {
            NextScreen::Screen(screen) => self.child = Some(ChildScreen { screen, ..child }),
            NextScreen::Quit if child.is_editor => self.pending_commands.push(EditorCommand::QUIT),
            _ => {}
        }
        if child.is_editor {
            self.editor.reload(&self.document);
        }
    }

    fn get_child(&self) -> Option<&dyn Screen> {
        self.child.as_ref().map(|child| &*child.screen)
    }

    fn commit(&mut self, services: &mut Services) {
        if let Err(error) = self.editor.commit(&mut self.document) {
            services.notify(error);
        }
    }
}

impl<E: Editor> Screen for EditorScreen<E> {
    fn update(
        &mut self,
        delta_seconds: f64,
        services: &mut Services,
        renderer: &mut dyn OffscreenRenderer,
    ) {
        self.elapsed_seconds += delta_seconds;
        if let Some(child) = &mut self.child {
            return child.screen.update(delta_seconds, services, renderer);
        }
        self.editor.update(delta_seconds, &mut self.document, services);
        self.editor.render_images(renderer);
    }

    fn build_render_world(&self, viewport_size: [u32; 2]) -> RenderWorld {
        self.get_child().map_or_else(
            || self.editor.build_render_world(viewport_size, self.elapsed_seconds as f32),
            |child| child.build_render_world(viewport_size),
        )
    }

    fn get_music_position(&self) -> Option<MusicPosition<'_>> {
        self.get_child().map_or(self.editor.get_music_position(), Screen::get_music_position)
    }

    fn is_menu(&self) -> bool {
        self.get_child().is_some_and(Screen::is_menu)
    }

    fn supports_touch_layout(&self) -> bool {
        self.get_child().is_some_and(Screen::supports_touch_layout)
    }

    fn defers_events_after_key_press(&self) -> bool {
        self.get_child().map_or(
            self.editor.defers_events_after_key_press(),
            Screen::defers_events_after_key_press,
        )
    }

    fn show_ui(&mut self, ui: &Ui, camera: &Camera, services: &mut Services) -> Option<NextScreen> {
        if let Some(child) = self.child.take() {
            self.show_child(child, ui, camera, services);
            return None;
        }
        let has_text_focus = ui.ctx().egui_wants_keyboard_input();
        let is_keyboard_captured =
            has_text_focus || self.dialog.is_some() || self.editor.captures_keyboard();
        self.pending_commands.extend(toolbar::show_toolbar(
            ui,
            &self.document,
            &mut self.editor,
            self.nested_exit_label,
        ));
        self.editor.show_ui(ui, camera);
        if self.pending_exit.is_none() {
            self.show_dialogs(ui, services);
            match self.editor.run_requests(ui, &mut self.document, services) {
                Ok(Some(request)) => self.handle_screen_request(request),
                Ok(None) => {}
                Err(error) => services.notify(error),
            }
        }
        if self.child.is_some() {
            return None;
        }
        if let Some(target) = self.pending_exit {
            // The first `?` returns while the dialog has no answer, and the second after Cancel.
            let dialog_result = match self.document.has_unsaved_changes() {
                true => saving::confirm_exit(ui, &mut self.editor, &mut self.document, services)?,
                false => PromptAnswer::Confirm,
            };
            self.pending_exit.take().filter(|_| dialog_result == PromptAnswer::Confirm)?;
            return match target {
                ExitTarget::Quit => Some(NextScreen::Quit),
                ExitTarget::Replacement => self.replacement.take().map(NextScreen::Screen),
                ExitTarget::ParentScreen => self
                    .editor
                    .open_parent_screen(services)
                    .map_err(|error| services.notify(error))
                    .ok(),
            };
        }
        ui.input(|input| {
            self.pending_commands.extend(
                input
                    .events
                    .iter()
                    .filter_map(|event| map_key_to_command::<E>(event, is_keyboard_captured)),
            )
        });
        let is_dragging = ui.input(|input| input.pointer.any_down());
        for command in
            if is_dragging { Vec::new() } else { std::mem::take(&mut self.pending_commands) }
        {
            let is_single_key_shortcut =
                matches!(command, EditorCommand::KeyPress(..) | EditorCommand::Playtest);
            // An earlier command of this frame may have focused a text field or opened a child screen.
            if is_single_key_shortcut && (self.editor.captures_keyboard() || self.child.is_some()) {
                continue;
            }
            if !(is_single_key_shortcut && self.editor.is_edit_in_progress()) {
                self.commit(services);
            }
            self.execute_command(command, services).unwrap_or_else(|error| services.notify(error));
        }
        if !is_dragging
            && !ui.ctx().egui_wants_keyboard_input()
            && !self.editor.is_edit_in_progress()
        {
            self.commit(services);
        }
        None
    }

    fn request_close(&mut self) -> Option<NextScreen> {
        // A nested editor asks about its own changes first.
        if self.child.as_mut().is_none_or(|child| child.screen.request_close().is_some()) {
            self.pending_commands.push(EditorCommand::QUIT);
        }
        None
    }

    fn on_exit(&mut self, services: &mut Services) {
        self.child.iter_mut().for_each(|child| child.screen.on_exit(services));
    }

    fn is_editor(&self) -> bool {
        self.get_child().is_none_or(Screen::is_editor)
    }

    fn load_level_source(&self) -> Option<Result<LevelSource, Error>> {
        self.editor.load_level_source(&self.document)
    }

    fn autosave_draft(&mut self, services: &mut Services) {
        self.commit(services);
        self.child.iter_mut().for_each(|child| child.screen.autosave_draft(services));
    }

    fn on_forced_exit(&mut self, services: &mut Services) {
        // A commit autosaves the uncommitted changes of a drag, a text field or an input recording.
        self.commit(services);
        self.child.iter_mut().for_each(|child| child.screen.on_forced_exit(services));
    }
}
