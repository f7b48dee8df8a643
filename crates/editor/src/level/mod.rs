//! The level editor. It edits a [`RawLevel`] draft, and rebuilds the preview whenever the draft
//! changes.
//! An *entry* is one top-level TOML table of the level, such as a `[[platform]]`, and its *kind* is
//! the table's name. The *solver* is the search of `teeter solve`, which looks for inputs that
//! finish the level.
//!
//! Each change passes through three stages: the `draft` records the user's direct edits, the
//! `resolved_level` is the draft with each rename and track edit propagated to the entries that it
//! affects, and a commit writes the `resolved_level` to the document.

pub(crate) mod assets;
mod build;
mod commands;
mod control_points;
mod defaults;
mod drag;
mod form;
mod fragment;
mod group_movement;
mod handles;
pub(crate) mod import;
mod names;
mod offsets;
mod overlays;
mod palette;
mod palette_panel;
mod panels;
mod placement;
mod point_insertion;
mod raw_level;
mod referenced_files;
mod renaming;
mod requests;
mod schema;
mod script_fragment;
mod script_index;
mod script_panel;
mod share;
mod shortcuts;
mod signals;
mod solve_monitor;
#[cfg(test)]
mod tests;
mod thumbnails;
mod tracks;
mod trail;
mod viewport;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use glam::{DVec3, Vec3};
use teeter_core::{Files, Level, Simulation, TICK_SECONDS};
use teeter_render::{Camera, LevelPreview, OffscreenRenderer, RenderWorld, Style};
use teeter_runner::{Error, LevelLoader, LevelSource, disk, files};
use teeter_shell::Services;
use teeter_shell::egui::{Key, Modifiers, Pos2, Ui};

use crate::camera::OrbitCamera;
use crate::document::Document;
use crate::editor_screen::{CreatePlaytestLevel, Editor, ScreenRequest};
use crate::gizmo::{GizmoTool, TOOLS};
use crate::prompt::Prompt;
use crate::shortcut_page::ShortcutGroup;
use crate::widgets::show_button;
use build::LevelBuild;
use handles::{DragHandle, DragTarget};
use raw_level::{RawEntry, RawLevel, meters_to_json};
use schema::LevelSchema;
use solve_monitor::SolveMonitor;
use tracks::TrackList;

/// The initial text of a new level.
pub(crate) const TEMPLATE: &str = "format = 1\nname = \"My Level\"\n\n[player]\nat = 2\nparcels = 3\n\n[goal]\nat = 36\n\n\
    [[track]]\nname = \"ground\"\npoints = [[0, 0, 0], [10, 0, 0], [20, 0, 0], [30, 0, 0], [40, 0, 0]]\n";
/// The upper limit of the preview's time slider.
const MAX_PREVIEW_SECONDS: f64 = 20.0;

/// What a click in the viewport does.
#[derive(Clone, Copy, PartialEq)]
enum PointerMode {
    Select,
    /// A drag draws a selection box, and a click toggles whether an entry is selected.
    BoxSelect,
    /// Places the palette item with this id.
    Place(u64),
    /// Adds a point to the selected track or path. With no selection, two clicks start a new track,
    /// and the payload is the first point.
    AddPoint(Option<DVec3>),
    /// Connects the selected entry and the clicked entry with a signal.
    Wire,
}

/// A command that needs the document or the services. It runs once the draft is committed.
enum Request {
    /// Only commits the draft, so that the changes so far are an undo step of their own.
    Commit,
    /// Opens the sculpture editor on the file with this relative path.
    Sculpt(String),
    Share,
    Import,
    /// Asks for a new name for the signal with this name.
    RenameSignal(String),
    SavePrefab,
    DeletePrefab(PathBuf),
    WatchSolution,
}

enum Dialog {
    Share(Prompt),
    Import(import::ImportDialog),
    /// The prompt for the new name, and the old name.
    RenameSignal(Prompt, String),
    SavePrefab(Prompt),
    DeletePrefab(PathBuf),
}

pub(crate) struct LevelEditor {
    path: PathBuf,
    style: Style,
    loader: LevelLoader,
    /// The level as parsed from the document's current text.
    committed_level: RawLevel,
    committed_text: String,
    committed_tracks: TrackList,
    draft: RawLevel,
    /// The value of `draft` at the last rebuild, used to detect changes.
    last_built_draft: RawLevel,
    /// The draft with renames and track edits propagated. This is what is previewed and committed.
    resolved_level: RawLevel,
    /// The tracks of `resolved_level`.
    tracks: TrackList,
    /// For each entry of `resolved_level`, its index in `draft`. The indices are in ascending
    /// order.
    draft_indices: Vec<usize>,
    build: LevelBuild,
    preview: LevelPreview,
    solve_monitor: Option<SolveMonitor>,
    /// The suggestions for a `file` key.
    referenceable_files: Vec<String>,
    /// The path and the shape names of the sculpture that was last selected.
    shape_names: Option<(String, Vec<String>)>,
    /// Indices into `draft.entries`.
    selection: BTreeSet<usize>,
    /// The selected control point, path point or pivot, if one entry is selected.
    selected_point_handle: Option<DragHandle>,
    /// The screen position at which the selection box was started, while the button is held.
    box_start: Option<Pos2>,
    palette: palette_panel::PalettePanel,
    /// The player's path in the latest playtest. It is shared with the playtest, which records it.
    trail: Rc<RefCell<trail::Trail>>,
    /// The directory for the clipboard, the prefabs and the solver's runs.
    data_directory: Option<PathBuf>,
    /// The errors from commands, which the next `update` shows as notifications.
    errors: Vec<Error>,
    mode: PointerMode,
    drag: Option<drag::ActiveDrag>,
    /// The track position under the pointer.
    pointer_target: Option<DragTarget>,
    orbit_camera: OrbitCamera,
    tool: GizmoTool,
    is_snap_enabled: bool,
    preview_seconds: f64,
    is_preview_playing: bool,
    is_list_tab_open: bool,
    /// Whether a text field had the focus in the last frame.
    is_typing: bool,
    /// The dialogue editor, which replaces the other panels while it is open.
    script_panel: Option<script_panel::ScriptPanel>,
    /// The time since the dialogue script was last compared with its file.
    seconds_since_poll: f64,
    request: Option<Request>,
    dialog: Option<Dialog>,
}

impl LevelEditor {
    pub fn new(document: &mut Document, services: &mut Services) -> Result<Self, Error> {
        let path = document.path().to_owned();
        let registry = services.loader.registry().clone();
        let schema = LevelSchema::from_registry(&registry);
        RawLevel::parse(&path, document.text(), &schema)?;
        document.restore_autosave_and_notify(services, |text| {
            RawLevel::parse(&path, text, &schema).map(drop)
        });
        let mut editor = Self {
            build: LevelBuild::from_raw_level(&RawLevel::default(), &path, &registry),
            preview: LevelPreview::new(
                &Level::parse(TEMPLATE).expect("`TEMPLATE` is a valid level"),
                services.style,
            ),
            referenceable_files: Vec::new(),
            shape_names: None,
            path,
            style: services.style,
            loader: services.loader.clone(),
            committed_level: RawLevel::default(),
            committed_text: String::new(),
            committed_tracks: TrackList::default(),
            draft: RawLevel::default(),
            last_built_draft: RawLevel::default(),
            resolved_level: RawLevel::default(),
            tracks: TrackList::default(),
            draft_indices: Vec::new(),
            solve_monitor: None,
            selection: BTreeSet::new(),
            selected_point_handle: None,
            box_start: None,
            palette: palette_panel::PalettePanel::default(),
            trail: Rc::default(),
            data_directory: services.directories.data_directory().map(Path::to_owned),
            errors: Vec::new(),
            mode: PointerMode::Select,
            drag: None,
            pointer_target: None,
            orbit_camera: OrbitCamera { target: Vec3::ZERO, angles: [0.0, 0.14], distance: 56.0 },
            tool: GizmoTool::Move,
            is_snap_enabled: false,
            preview_seconds: 0.0,
            is_preview_playing: false,
            is_list_tab_open: false,
            is_typing: false,
            script_panel: None,
            seconds_since_poll: 0.0,
            request: None,
            dialog: None,
        };
        editor.draft = RawLevel::parse(&editor.path, document.text(), &schema)?;
        editor.draft.files = document.get_unsaved_files();
        // Without a user data directory, as when taking a screenshot, no files are written.
        if services.directories.data_directory().is_some() {
            editor.copy_builtin_assets()?;
        }
        editor.reload(document);
        editor.reload_palette();
        // Start by looking at a point 20 m along the first track, and 3 m above it.
        editor.orbit_camera.target = editor
            .tracks
            .get(0)
            .map_or(Vec3::ZERO, |track| track.get_frame(20.0).position.as_vec3() + Vec3::Y * 3.0);
        Ok(editor)
    }

    /// Writes a copy of each built-in file that the draft references, unless a file already exists
    /// at that path.
    fn copy_builtin_assets(&self) -> Result<(), Error> {
        let references = self.draft.entries.iter().filter_map(|entry| entry.get_string("file"));
        let script_path = self.draft.get_script_path();
        // Skip a pasted file, which may have the name of a built-in one but different text.
        let references = references.filter(|&name| {
            !self.draft.files.contains_key(name) || script_path.as_deref() == Some(name)
        });
        let copies = references.filter_map(|reference| {
            Some((
                files::resolve_within_directory(
                    files::get_parent_directory(&self.path),
                    reference,
                )?,
                assets::get_builtin_text(&self.path, reference)?,
            ))
        });
        copies
            .filter(|(path, _)| !disk::exists(path))
            .try_for_each(|(path, text)| files::write_atomically(&path, text.as_bytes()))
    }

    /// Resets the draft to the contents of `document`, clears an out-of-range selection, and
    /// rebuilds and lints the level.
    fn load_document(&mut self, document: &Document) {
        self.draft = RawLevel::parse(&self.path, document.text(), &self.draft.schema)
            .expect("every undo step was validated as TOML");
        self.draft.files = document.get_unsaved_files();
        self.draft.load_script(&self.path);
        self.committed_level = self.draft.clone();
        self.committed_tracks = TrackList::from_raw_level(&self.draft);
        document.text().clone_into(&mut self.committed_text);
        self.selection.retain(|&index| index < self.draft.entries.len());
        let handles = self
            .get_selected_index()
            .map(|index| self.draft.entries[index].get_handles(&self.committed_tracks));
        self.selected_point_handle.take_if(|selected_handle| {
            handles.iter().flatten().all(|(handle, _)| handle != selected_handle)
        });
        self.rebuild();
        self.build.add_lint_warnings();
    }

    fn rebuild(&mut self) {
        // An edit invalidates the solver's result, unless it changes only header keys such as `par`.
        let (old, new) = (&self.last_built_draft, &self.draft);
        self.solve_monitor.take_if(|_| old.entries != new.entries || old.files != new.files);
        self.last_built_draft = self.draft.clone();
        (self.resolved_level, self.tracks, self.draft_indices) = tracks::propagate_track_edits(
            &self.committed_level,
            &self.committed_tracks,
            &renaming::propagate_renames(&self.committed_level, &self.draft),
        );
        self.build =
            LevelBuild::from_raw_level(&self.resolved_level, &self.path, self.loader.registry());
        self.build.store_loaded_motions(&mut self.resolved_level, &self.tracks);
        for (entry, &index) in self.resolved_level.entries.iter().zip(&self.draft_indices) {
            self.draft.entries[index].loaded_motion = entry.loaded_motion;
        }
        if let Some(level) = &self.build.level {
            self.preview = LevelPreview::new(level, self.style);
        }
    }

    fn rebuild_if_changed(&mut self) {
        if self.draft != self.last_built_draft {
            self.rebuild();
        }
    }
}

impl Editor for LevelEditor {
    const CREATE_PLAYTEST_LEVEL: Option<CreatePlaytestLevel<Self>> =
        Some(Self::create_playtest_level);
    const SHORTCUTS: &[ShortcutGroup] = shortcuts::SHORTCUTS;

    fn reload(&mut self, document: &Document) {
        self.path = document.path().to_owned();
        self.referenceable_files = crate::file_listing::list_referenceable_files(&self.path);
        let old_entry_count = self.draft.entries.len();
        self.load_document(document);
        if self.draft.entries.len() != old_entry_count {
            self.select_entries([]);
        }
        // The nested sculpture editor may have changed a file that both of these depend on.
        (self.solve_monitor, self.shape_names) = (None, None);
    }

    fn commit(&mut self, document: &mut Document) -> Result<(), Error> {
        if self.draft == self.committed_level {
            return Ok(());
        }
        self.rebuild_if_changed();
        self.selection = self
            .selection
            .iter()
            .filter_map(|index| self.draft_indices.binary_search(index).ok())
            .collect();
        let copy_result = self.copy_builtin_assets();
        let text = document
            .get_edited_text(|toml| self.resolved_level.write_changes(&self.committed_level, toml));
        let commit_result = RawLevel::parse(&self.path, &text, &self.draft.schema).and_then(|_| {
            document.set_text_and_files(
                &text,
                self.resolved_level.get_changed_files(&self.committed_level),
            )
        });
        self.load_document(document);
        copy_result.and(commit_result)
    }

    fn build_render_world(&self, viewport_size: [u32; 2], _: f32) -> RenderWorld {
        self.preview.build_world(self.orbit_camera.create_camera(viewport_size))
    }

    fn show_toolbar_buttons(&mut self, ui: &mut Ui) {
        let extra_buttons = [
            ("Snap", Key::G, self.is_snap_enabled),
            ("Frame", Key::F, false),
            ("Solve", Key::S, self.solve_monitor.is_some()),
        ];
        for (label, key, is_selected) in TOOLS
            .map(|(tool, label, key)| (label, key, self.tool == tool))
            .into_iter()
            .chain(extra_buttons)
        {
            if show_button(ui, label, key.name(), is_selected) {
                self.execute_shortcut(key, Modifiers::NONE);
            }
        }
    }

    fn show_file_buttons(&mut self, ui: &mut Ui) {
        if show_button(ui, "Share", "Save the level and its files as one file to send", false) {
            self.request = Some(Request::Share);
        }
        if show_button(ui, "Import", "Open a copy of a level that someone has sent", false) {
            self.request = Some(Request::Import);
        }
    }

    fn run_requests(
        &mut self,
        ui: &Ui,
        document: &mut Document,
        services: &mut Services,
    ) -> Result<Option<ScreenRequest>, Error> {
        self.is_typing = ui.ctx().egui_wants_keyboard_input();
        match self.request.take() {
            Some(request) => self.execute_request(request, document, services),
            None => Ok(self.show_active_dialog(ui, document, services)),
        }
    }

    fn captures_keyboard(&self) -> bool {
        self.dialog.is_some() || self.palette.should_focus_search
    }

    /// A shortcut may give a text field the focus, so the keys after it must wait for the next frame.
    fn defers_events_after_key_press(&self) -> bool {
        !self.is_typing
    }

    fn update(&mut self, seconds: f64, document: &mut Document, services: &mut Services) {
        self.update_script(seconds, document).unwrap_or_else(|error| services.notify(error));
        self.errors.drain(..).for_each(|error| services.notify(error));
    }

    fn render_images(&mut self, renderer: &mut dyn OffscreenRenderer) {
        let context = thumbnails::ThumbnailContext {
            schema: &self.draft.schema,
            registry: self.loader.registry(),
            style: self.style,
            level_path: &self.path,
        };
        self.palette.thumbnails.render_requested(&self.palette.items, &context, renderer);
    }

    fn create_playtest_observer(&mut self) -> Box<dyn FnMut(&Simulation)> {
        let trail = self.trail.clone();
        Box::new(move |simulation| trail.borrow_mut().record_tick(simulation))
    }

    fn prepare_copy(&self, document: &Document, path: &Path) -> (String, Files) {
        // An entry with an error is not in the built level, but its file is copied too.
        let names = self
            .draft
            .entries
            .iter()
            .filter_map(|entry| teeter_core::normalize_path(entry.get_string("file")?));
        let mut files = self.build.level.as_ref().map(Level::files).cloned().unwrap_or_default();
        files.extend(names.filter_map(|name| {
            assets::read_file(&self.path, &self.draft.files, &name).ok().map(|text| (name, text))
        }));
        assets::relocate_level(document.text(), &files, path)
    }

    fn show_ui(&mut self, ui: &Ui, camera: &Camera) {
        if self.show_script_panel(ui) {
            self.pointer_target = None;
            return;
        }
        self.rebuild_if_changed();
        self.show_panels(ui);
        self.rebuild_if_changed();
        self.update_viewport(ui, camera);
        self.rebuild_if_changed();
        if self.is_preview_playing {
            self.preview_seconds = (self.preview_seconds
                + f64::from(ui.input(|input| input.unstable_dt)).min(0.25))
                % MAX_PREVIEW_SECONDS;
        }
        self.preview.seek((self.preview_seconds / TICK_SECONDS).round() as u32);
    }

    fn load_level_source(&self, document: &Document) -> Option<Result<LevelSource, Error>> {
        Some(self.load_source(document.text().to_owned()))
    }

    fn handle_key(&mut self, key: Key, modifiers: Modifiers) {
        self.execute_shortcut(key, modifiers);
    }
}

impl LevelEditor {
    /// Loads `text` as this level's file, with the unsaved changes to the files that it refers to.
    fn load_source(&self, text: String) -> Result<LevelSource, Error> {
        self.loader.parse_text_with_unsaved_files(
            self.path.clone(),
            text,
            self.committed_level.files.clone(),
        )
    }

    /// Returns the level with the player moved to the pointer, or unchanged if the pointer is over a panel.
    fn create_playtest_level(&self, document: &Document) -> Result<LevelSource, Error> {
        let (source, mut raw_level) =
            (self.load_source(document.text().to_owned())?, self.resolved_level.clone());
        let Some(target) = self.pointer_target else { return Ok(source) };
        let index = raw_level
            .entries
            .iter()
            .position(|entry| entry.kind == "player")
            .unwrap_or_else(|| {
                raw_level.add_entry(RawEntry::new("player", &self.draft.schema, &self.tracks, None))
            });
        let player = &mut raw_level.entries[index];
        player.drag_handle(DragHandle::Whole, &self.tracks, target);
        let ground_height = self
            .tracks
            .get(target.track_index)
            .map_or(0.0, |track| track.get_frame(target.distance).position.y);
        player.set_property(
            "height",
            meters_to_json((target.point.y - ground_height).clamp(0.0, 1000.0)),
        );
        self.load_source(raw_level.to_toml(|_| true).0)
    }
}
