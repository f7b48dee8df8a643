//! The level editor's commands on the selection, the palette and the clipboard.

use std::collections::BTreeSet;
use std::path::Path;

use glam::Vec3;
use teeter_runner::Error;
use teeter_shell::egui::{Key, Modifiers};

use super::fragment::Fragment;
use super::handles::{DragHandle, DragTarget};
use super::palette::{self, ItemContent};
use super::raw_level::PropertyMap;
use super::schema::PlacementKind;
use super::solve_monitor::{self, SolveMonitor};
use super::{LevelEditor, PointerMode, Request};
use crate::gizmo::TOOLS;

impl LevelEditor {
    /// Returns the draft index of the selected entry, if exactly one is selected.
    pub(super) fn get_selected_index(&self) -> Option<usize> {
        self.selection.first().copied().filter(|_| self.selection.len() == 1)
    }

    /// Replaces the selection with the entries at `indices`.
    pub(super) fn select_entries(&mut self, indices: impl IntoIterator<Item = usize>) {
        (self.selection, self.selected_point_handle) = (BTreeSet::from_iter(indices), None);
        if matches!(self.mode, PointerMode::AddPoint(_) | PointerMode::Wire) {
            self.mode = PointerMode::Select;
        }
    }

    /// Adds the entry at `index` to the selection, or removes it if it is selected.
    pub(super) fn toggle_entry(&mut self, index: usize) {
        self.select_entries(&self.selection ^ &BTreeSet::from([index]));
    }

    /// Fits the camera to the selected entries, or to all tracks if nothing is selected.
    pub(super) fn frame_selection(&mut self) {
        let entries = self.draft.entries.iter().enumerate().filter(|(index, entry)| {
            self.selection.contains(index) || self.selection.is_empty() && entry.kind == "track"
        });
        let point_bounds = entries
            .flat_map(|(_, entry)| entry.get_handles(&self.tracks))
            .map(|(_, position)| [position; 2]);
        if let Some([min, max]) =
            point_bounds.reduce(|total, bounds| [total[0].min(bounds[0]), total[1].max(bounds[1])])
        {
            // Look 2 m above the center, because entries stand on top of their positions.
            self.orbit_camera.target = min.midpoint(max).as_vec3() + Vec3::Y * 2.0;
            self.orbit_camera.distance = (min.distance(max) as f32 * 1.6).clamp(30.0, 400.0);
        }
    }

    pub(super) fn reload_palette(&mut self) {
        self.palette.items =
            palette::list_items(&self.draft.schema, self.data_directory.as_deref());
    }

    /// Chooses the palette item at `index` for the next click to place. An item that has no
    /// position is added immediately.
    pub(super) fn choose_item(&mut self, index: usize) {
        let item = self.palette.items[index].clone();
        self.select_entries([]);
        self.mode = PointerMode::Place(item.id);
        let ItemContent::Preset(preset) = &item.content else { return };
        match self.draft.schema.get_placement_kind(&preset.table) {
            PlacementKind::Curve => self.mode = PointerMode::AddPoint(None),
            PlacementKind::Unpositioned => {
                self.mode = PointerMode::Select;
                match preset.table.as_str() {
                    "dialogue" => self.open_script(None),
                    kind => self.place_entry(kind, &preset.keys, None),
                }
            }
            _ => {}
        }
    }

    /// Returns the palette item that a click would place.
    pub(super) fn get_chosen_item(&self) -> Option<&palette::PaletteItem> {
        self.palette.items.iter().find(|item| self.mode == PointerMode::Place(item.id))
    }

    /// Adds the chosen palette item at `target`, and selects it.
    pub(super) fn place_chosen_item(&mut self, target: DragTarget) {
        match self.get_chosen_item().map(|item| item.content.clone()) {
            Some(ItemContent::Preset(preset)) => {
                self.place_entry(&preset.table, &preset.keys, Some(target))
            }
            Some(ItemContent::Fragment(fragment, _)) => self
                .paste_fragment(&fragment, target)
                .unwrap_or_else(|error| self.errors.push(error)),
            None => {}
        }
    }

    pub(super) fn place_entry(
        &mut self,
        kind: &str,
        properties: &PropertyMap,
        target: Option<DragTarget>,
    ) {
        let index = self.draft.place_entry(kind, properties, &self.tracks, target, &self.path);
        self.select_entries([index]);
    }

    pub(super) fn copy_selection(&self) -> Fragment {
        Fragment::from_selection(&self.draft, &self.committed_text, &self.selection, &self.path)
    }

    fn paste_fragment(&mut self, fragment: &Fragment, target: DragTarget) -> Result<(), Error> {
        let indices = fragment.paste_into(&mut self.draft, &self.tracks, target, &self.path)?;
        self.select_entries(indices);
        Ok(())
    }

    pub(super) fn require_data_directory(&self) -> Result<&Path, Error> {
        self.data_directory.as_deref().ok_or_else(|| {
            Error::new(
                "cannot save: no home directory was found; set the HOME environment variable",
            )
        })
    }

    fn copy_to_clipboard(&mut self) -> Result<(), Error> {
        self.copy_selection()
            .write(&palette::get_clipboard_path(self.require_data_directory()?))?;
        self.reload_palette();
        Ok(())
    }

    /// Pastes at the pointer. If the pointer is over a panel, the next click chooses the position.
    fn paste_clipboard(&mut self) -> Result<(), Error> {
        // The clipboard is a file that the palette lists, and another window may have rewritten it.
        self.reload_palette();
        let path = palette::get_clipboard_path(self.require_data_directory()?);
        let index = self.palette.items.iter().position(
            |item| matches!(&item.content, ItemContent::Fragment(_, item_path) if *item_path == path),
        );
        self.choose_item(index.ok_or_else(|| {
            Error::new("There is nothing to paste. Select something and press Ctrl+C first")
        })?);
        if let Some(target) = self.pointer_target {
            self.place_chosen_item(target);
            self.mode = PointerMode::Select;
        }
        Ok(())
    }

    /// Deletes the selected point if there is one, and otherwise the selected entries.
    fn delete_selection(&mut self) {
        let entry = self.get_selected_index().map(|index| &mut self.draft.entries[index]);
        match entry.zip(self.selected_point_handle) {
            // Select a neighboring point, because with none selected the next press of Delete would
            // delete the whole entry.
            Some((entry, DragHandle::ControlPoint(index))) => {
                entry.remove_control_point(index);
                let last_index = entry.get_control_points().len().saturating_sub(1);
                self.selected_point_handle = Some(DragHandle::ControlPoint(index.min(last_index)));
            }
            Some((entry, handle)) => {
                self.selected_point_handle = Some(entry.remove_path_point_or_pivot(handle))
            }
            None => {
                // A level needs a track, so the first one is kept if all of them are selected.
                let track_indices = (0..self.draft.entries.len())
                    .filter(|&index| self.draft.entries[index].kind == "track");
                let track_indices = BTreeSet::from_iter(track_indices);
                let kept_index = track_indices
                    .first()
                    .copied()
                    .filter(|_| track_indices.is_subset(&self.selection));
                for &index in
                    self.selection.iter().rev().filter(|&&index| Some(index) != kept_index)
                {
                    self.draft.entries.remove(index);
                }
                self.select_entries([]);
            }
        }
    }

    /// Runs the command for a shortcut. Toolbar and panel buttons call this too.
    pub(super) fn execute_shortcut(&mut self, key: Key, modifiers: Modifiers) {
        let result = match modifiers.command {
            _ if self.script_panel.is_some() => {
                self.script_panel.take_if(|_| key == Key::Escape);
                Ok(())
            }
            true => self.execute_ctrl_shortcut(key),
            false => self.execute_unmodified_shortcut(key),
        };
        self.errors.extend(result.err());
    }

    fn execute_ctrl_shortcut(&mut self, key: Key) -> Result<(), Error> {
        match key {
            Key::A => {
                let is_positioned = |&index: &usize| {
                    !self.draft.entries[index].get_handles(&self.tracks).is_empty()
                };
                self.select_entries(Vec::from_iter(
                    (0..self.draft.entries.len()).filter(is_positioned),
                ));
            }
            Key::V => self.paste_clipboard()?,
            Key::F => return self.execute_unmodified_shortcut(Key::Slash),
            _ if self.selection.is_empty() => {}
            Key::C => self.copy_to_clipboard()?,
            Key::X => {
                self.copy_to_clipboard()?;
                self.selected_point_handle = None;
                self.delete_selection();
            }
            Key::G => self.request = Some(Request::SavePrefab),
            Key::D => return self.execute_unmodified_shortcut(key),
            _ => {}
        }
        Ok(())
    }

    fn execute_unmodified_shortcut(&mut self, key: Key) -> Result<(), Error> {
        match (key, self.get_selected_index()) {
            (Key::Escape, _) if self.mode != PointerMode::Select => self.mode = PointerMode::Select,
            (Key::Escape, _) => self.select_entries([]),
            (Key::Enter, Some(index)) => self.open_entry(index),
            (Key::Slash, _) => {
                (self.is_list_tab_open, self.palette.should_focus_search) = (false, true)
            }
            (Key::B, _) if self.mode == PointerMode::BoxSelect => self.mode = PointerMode::Select,
            (Key::B, _) => self.mode = PointerMode::BoxSelect,
            (Key::G, _) => self.is_snap_enabled ^= true,
            (Key::F, _) => self.frame_selection(),
            (Key::Space, _) => self.is_preview_playing ^= true,
            (Key::S, _) if self.solve_monitor.is_some() => self.solve_monitor = None,
            (Key::S, _) => {
                let source = self.load_source(self.committed_text.clone())?;
                self.solve_monitor = Some(SolveMonitor::start(&source, solve_monitor::TICK_BUDGET));
            }
            (Key::T, _) => {
                self.select_entries([]);
                self.mode = PointerMode::AddPoint(None);
            }
            (Key::A, Some(index)) if self.draft.entries[index].can_add_points() => {
                (self.mode, self.selected_point_handle) = (PointerMode::AddPoint(None), None)
            }
            (Key::L, Some(_)) => self.mode = PointerMode::Wire,
            (Key::D, _) if self.can_duplicate() => {
                let fragment = self.copy_selection();
                self.paste_fragment(&fragment, fragment.get_duplicate_target(&self.tracks))?;
            }
            (Key::Delete | Key::Backspace, _) => self.delete_selection(),
            _ => {
                self.tool = TOOLS
                    .iter()
                    .find(|(.., shortcut)| *shortcut == key)
                    .map_or(self.tool, |&(tool, ..)| tool)
            }
        }
        Ok(())
    }

    pub(super) fn can_duplicate(&self) -> bool {
        self.selection
            .iter()
            .any(|&index| !self.draft.schema.is_singleton(&self.draft.entries[index].kind))
    }
}
