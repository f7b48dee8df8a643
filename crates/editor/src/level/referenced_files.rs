//! Opens the files that a level refers to: its Yarn script in the dialogue editor, and its
//! sculptures in the sculptor.

use std::path::Path;

use serde_json::json;
use teeter_runner::{Error, files};
use teeter_shell::Services;
use teeter_shell::egui::Ui;

use super::form::format_label;
use super::raw_level::RawEntry;
use super::script_index::{NameRole, ScriptIndex};
use super::script_panel::{ScriptPanel, add_node};
use super::{LevelEditor, Request, assets};
use crate::document::Document;
use crate::editor_screen::{EditorScreen, ScreenRequest};
use crate::sculptor::{self, SculptureEditor};

/// The script is checked and autosaved when typing has paused for this long.
const TYPING_PAUSE_SECONDS: f64 = 0.4;
/// How often the script's file is compared with the loaded text.
const POLL_INTERVAL_SECONDS: f64 = 1.0;

impl RawEntry {
    /// Returns whether the entry is the `[dialogue]` table, or can start a conversation.
    fn uses_script(&self) -> bool {
        self.kind == "dialogue"
            || self.schema.get_entry_schema(&self.kind)["properties"]["node"].is_object()
    }

    fn get_sculpture_file(&self) -> Option<&str> {
        self.get_string("file").filter(|file| files::has_extension(Path::new(file.trim()), "toml"))
    }

    /// Returns the button label for [`LevelEditor::open_entry`], or `None` if it has no effect.
    pub fn get_open_button_label(&self) -> Option<&'static str> {
        let sculpture_label = self.get_sculpture_file().map(|_| "Sculpt");
        self.uses_script().then_some("Write dialogue").or(sculpture_label)
    }
}

impl LevelEditor {
    /// Opens the script or the sculpture of the entry at `index`.
    pub(super) fn open_entry(&mut self, index: usize) {
        let entry = self.draft.entries[index].clone();
        if let Some(file) = entry.get_sculpture_file() {
            self.request = Some(Request::Sculpt(file.to_owned()));
        } else if entry.kind == "dialogue" {
            self.open_script(None);
        } else if entry.uses_script() {
            self.open_conversation(index);
        }
    }

    /// Opens the dialogue editor at `line`, after adding a script if the level has none.
    pub(super) fn open_script(&mut self, line: Option<usize>) {
        if self.draft.get_script_path().is_none() {
            self.select_entries([]);
        }
        self.draft.create_script_if_missing(&self.path);
        let mut panel = ScriptPanel::default();
        panel.target_line = line;
        self.script_panel = Some(panel);
    }

    /// Opens the dialogue editor at the node of the character at `index`, which gets a new node if
    /// it has none.
    fn open_conversation(&mut self, index: usize) {
        let (had_script, entry) =
            (self.draft.get_script_path().is_some(), self.draft.entries[index].clone());
        let entry_count = self.draft.entries.len();
        self.draft.create_script_if_missing(&self.path);
        // Adding the `[dialogue]` table may have shifted the character's index.
        let dialogue_index = self.draft.entries.iter().position(|entry| entry.kind == "dialogue");
        let index = index
            + usize::from(self.draft.entries.len() > entry_count && dialogue_index <= Some(index));
        let Some(script) = self.draft.get_script_mut() else { return };
        let script_index = ScriptIndex::from_source(script);
        // A character without a `node` gets the first node of a script that was just created.
        let node = match entry.get_string("node") {
            Some(title) => script_index.find_node(title),
            None => script_index.nodes.first().filter(|_| !had_script),
        };
        let title = node.map(|node| node.title.clone()).unwrap_or_else(|| {
            let speaker = format_label(
                entry.get_string("name").or(entry.get_string("look")).unwrap_or("clerk"),
            );
            add_node(script, entry.get_string("node").unwrap_or(&speaker), &speaker)
        });
        let body_start =
            ScriptIndex::from_source(script).find_node(&title).map_or(0, |node| node.body_start);
        let line = script[..body_start].lines().count() + 1;
        if node.is_none() || entry.get_string("node").is_none() {
            self.draft.entries[index].set_property("node", json!(title));
        }
        self.select_entries([index]);
        self.open_script(Some(line));
        // Commit now, so that adding the node and typing in it are separate undo steps.
        self.request = Some(Request::Commit);
    }

    /// Shows the dialogue editor if it is open, and returns whether it was shown.
    pub(super) fn show_script_panel(&mut self, ui: &Ui) -> bool {
        let Some(mut panel) = self.script_panel.take() else { return false };
        let entry_names = self.resolved_level.entries.iter().flat_map(RawEntry::list_names);
        let start_node_titles = Vec::from_iter(
            entry_names
                .filter_map(|(role, name)| (role == NameRole::NodeReference).then_some(name)),
        );
        let Some((path, script)) = self.draft.get_script_path().zip(self.draft.get_script_mut())
        else {
            return false;
        };
        if panel.show(ui, &path, script, &start_node_titles, &self.build.problems) {
            self.script_panel = Some(panel);
        }
        true
    }

    /// Checks and autosaves the script when typing pauses. While nothing is being edited, reloads
    /// the script if another program has changed it.
    pub(super) fn update_script(&mut self, seconds: f64, document: &Document) -> Result<(), Error> {
        if let Some(panel) = &mut self.script_panel {
            panel.idle_seconds.iter_mut().for_each(|idle_seconds| *idle_seconds += seconds);
            if panel
                .idle_seconds
                .take_if(|idle_seconds| *idle_seconds >= TYPING_PAUSE_SECONDS)
                .is_some()
            {
                self.rebuild();
                self.build.add_lint_warnings();
                return document
                    .autosave_files(self.draft.get_changed_files(&self.committed_level));
            }
        }
        self.seconds_since_poll += seconds;
        if self.seconds_since_poll >= POLL_INTERVAL_SECONDS
            && self.drag.is_none()
            && self.draft == self.committed_level
        {
            self.seconds_since_poll = 0.0;
            let script = (self.draft.get_script_path()).and_then(|path| {
                assets::read_file(&self.path, &document.get_unsaved_files(), &path).ok()
            });
            if script.is_some_and(|script| script != self.draft.get_script()) {
                self.load_document(document);
            }
        }
        Ok(())
    }

    /// Opens the sculptor on `file`, which is first saved if it was pasted and is not on disk yet.
    pub(super) fn open_sculptor(
        &self,
        file: &str,
        document: &mut Document,
        services: &mut Services,
    ) -> Result<ScreenRequest, Error> {
        let path = assets::resolve_reference(&self.path, file)?;
        document
            .save_attachments(|name| teeter_core::normalize_path(file).as_deref() == Some(name))?;
        let mut document =
            Document::open(&path, sculptor::TEMPLATE, services.directories.data_directory())?;
        let editor = SculptureEditor::new(&mut document, services)?;
        Ok(ScreenRequest::NestedEditor(Box::new(
            EditorScreen::new(document, editor).into_nested("◀ Level"),
        )))
    }
}
