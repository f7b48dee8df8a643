//! The level editor's panels: the palette and entry list on the left, properties on the right, and
//! the time slider at the bottom.

use std::collections::BTreeSet;

use teeter_core::Sculpture;
use teeter_shell::egui::{self, Align2, Key, Modifiers, RichText, ScrollArea, Ui};
use teeter_shell::theme;

use super::assets;
use super::defaults::complete_schema;
use super::form::{self, NameSuggestions};
use super::palette::{ItemContent, find_entry_label};
use super::palette_panel::PaletteAction;
use super::schema::PlacementKind;
use super::script_index::ScriptIndex;
use super::{LevelEditor, MAX_PREVIEW_SECONDS, PointerMode, Request};
use crate::widgets::{PANEL_TOP, show_button, show_panel, update_if_changed};

impl LevelEditor {
    pub(super) fn show_panels(&mut self, ui: &Ui) {
        let height = ui.max_rect().height() - PANEL_TOP - 100.0;
        show_panel(ui, "palette", (Align2::LEFT_TOP, [10.0, PANEL_TOP]), 208.0, |ui| {
            ui.horizontal(|ui| {
                for (is_list_tab, label) in [(false, "Add"), (true, "List")] {
                    if show_button(ui, label, "", self.is_list_tab_open == is_list_tab) {
                        self.is_list_tab_open = is_list_tab;
                    }
                }
                ui.separator();
                let tooltip = "Drag a box to select several objects: B, or Shift-drag";
                if show_button(ui, "Select box", tooltip, self.mode == PointerMode::BoxSelect) {
                    self.execute_shortcut(Key::B, Modifiers::NONE);
                }
            });
            let mut action =
                (!self.is_list_tab_open).then(|| self.palette.show_search(ui)).flatten();
            ui.separator();
            let problem_height = (self.build.problems.len() as f32 * 64.0).min(150.0);
            let list_height =
                height - problem_height + if self.is_list_tab_open { 28.0 } else { 0.0 };
            let scroll_area =
                ScrollArea::vertical().id_salt(self.is_list_tab_open).auto_shrink([false, true]);
            scroll_area.min_scrolled_height(list_height).max_height(list_height).show(ui, |ui| {
                if self.is_list_tab_open {
                    self.show_entry_list(ui);
                } else {
                    let chosen_id = self.get_chosen_item().map(|item| item.id);
                    action = self.palette.show_items(ui, chosen_id).or(action.take());
                }
            });
            ScrollArea::vertical()
                .id_salt("problems")
                .max_height(problem_height)
                .min_scrolled_height(problem_height)
                .show(ui, |ui| self.show_problems(ui));
            match action {
                Some(PaletteAction::Choose(index)) => self.choose_item(index),
                Some(PaletteAction::Delete(index)) => {
                    if let ItemContent::Fragment(_, path) = &self.palette.items[index].content {
                        self.request = Some(Request::DeletePrefab(path.clone()));
                    }
                }
                None => {}
            }
        });
        self.show_solution_and_trail_buttons(ui);
        show_panel(ui, "properties", (Align2::RIGHT_TOP, [-10.0, PANEL_TOP]), 284.0, |ui| {
            ScrollArea::vertical()
                .min_scrolled_height(height + 30.0)
                .max_height(height + 30.0)
                .show(ui, |ui| {
                    ui.push_id(self.get_selected_index(), |ui| self.show_properties(ui))
                });
        });
        show_panel(ui, "time", (Align2::CENTER_BOTTOM, [0.0, -38.0]), 330.0, |ui| {
            ui.horizontal(|ui| {
                self.is_preview_playing ^= show_button(
                    ui,
                    if self.is_preview_playing { "❚❚" } else { "▶" },
                    "Play or pause the preview: Space",
                    false,
                );
                ui.spacing_mut().slider_width = 225.0;
                update_if_changed(&mut self.preview_seconds, |seconds| {
                    ui.add(
                        egui::Slider::new(seconds, 0.0..=MAX_PREVIEW_SECONDS)
                            .fixed_decimals(1)
                            .suffix(" s"),
                    )
                });
            });
        });
        let hint = match self.mode {
            PointerMode::Select => self.solve_monitor.as_mut().map_or(
                "Drag to pan  ·  Shift-drag to select  ·  P to play from the pointer  ·  F1 for all keys",
                |solve_monitor| &solve_monitor.poll_report().message,
            ),
            PointerMode::BoxSelect => "Drag a box around the objects to select  ·  Esc to stop",
            PointerMode::Place(_) => {
                "Click to place the object, or Shift-click to place several  ·  Esc to stop"
            }
            PointerMode::AddPoint(_) => {
                "Click to add a point  ·  Esc to stop"
            }
            PointerMode::Wire => {
                "Click another object to connect the two with a signal  ·  Esc to stop"
            }
        };
        theme::paint_outlined_text(
            ui.painter(),
            ui.max_rect().center_bottom() - egui::vec2(0.0, 19.0),
            hint,
            15.0,
            theme::INK,
        );
    }

    /// Shows the "Watch" and "Set par" buttons if the solver has finished, and the "Clear trail"
    /// button if a playtest has left a trail.
    fn show_solution_and_trail_buttons(&mut self, ui: &Ui) {
        let report = self
            .solve_monitor
            .as_mut()
            .map(|solve_monitor| solve_monitor.poll_report())
            .filter(|report| report.inputs.is_some());
        let (has_solution, par_seconds) =
            (report.is_some(), report.and_then(|report| report.suggest_par()));
        if !has_solution && self.trail.borrow().is_empty() {
            return;
        }
        show_panel(ui, "runs", (Align2::CENTER_BOTTOM, [0.0, -92.0]), 330.0, |ui| {
            ui.horizontal(|ui| {
                if has_solution && show_button(ui, "▶ Watch", "Watch the solver's run", false) {
                    self.request = Some(Request::WatchSolution);
                }
                if let Some(par_seconds) = par_seconds {
                    let is_set = self.draft.header.get("par").and_then(|value| value.as_f64())
                        == Some(par_seconds);
                    let tooltip = "The solver's time plus 40%, rounded up to 5 s";
                    if show_button(ui, &format!("Set par to {par_seconds} s"), tooltip, is_set) {
                        self.draft.header.insert("par".to_owned(), par_seconds.into());
                    }
                }
                let tooltip =
                    "The red line is your last playtest. × marks a setback, and ▪ a dropped parcel";
                if !self.trail.borrow().is_empty() && show_button(ui, "Clear trail", tooltip, false)
                {
                    self.trail.take();
                }
            });
        });
    }

    fn show_entry_list(&mut self, ui: &mut Ui) {
        for index in 0..self.draft.entries.len() {
            let entry = &self.draft.entries[index];
            let distance_label = entry
                .get_number("at")
                .or(entry.get_number("from"))
                .map(|distance| format!("{distance:.0} m"));
            let label = format!(
                "{}  {}",
                find_entry_label(&self.palette.items, entry),
                entry.get_string("name").or(distance_label.as_deref()).unwrap_or_default()
            );
            if ui
                .add(egui::Button::selectable(self.selection.contains(&index), label).truncate())
                .clicked()
            {
                if ui.input(|input| input.modifiers.shift || input.modifiers.command) {
                    self.toggle_entry(index);
                } else {
                    self.select_entries([index]);
                    self.frame_selection();
                }
            }
        }
        for (index, name) in self.draft.get_all_signals().into_iter().enumerate() {
            if index == 0 {
                ui.separator();
                ui.small("Signals (click to rename)");
            }
            if ui.add(egui::Button::selectable(false, &name).truncate()).clicked() {
                self.request = Some(Request::RenameSignal(name));
            }
        }
    }

    fn show_problems(&mut self, ui: &mut Ui) {
        const MAX_LISTED_PROBLEMS: usize = 12;
        for problem in self.build.problems.clone().into_iter().take(MAX_LISTED_PROBLEMS) {
            ui.separator();
            let text = RichText::new(format!("{} {}", problem.get_icon(), problem.message)).small();
            let is_clicked = ui.add(egui::Label::new(text).sense(egui::Sense::CLICK)).clicked();
            if is_clicked && problem.script_line.is_some() {
                self.open_script(problem.script_line);
            } else if is_clicked {
                self.select_entries(problem.entry_index.map(|index| self.draft_indices[index]));
                self.frame_selection();
            }
        }
    }

    /// Returns the distinct shape names of the selected entry's sculpture. They are cached until
    /// its `file` key changes.
    fn list_shape_names(&mut self) -> Vec<String> {
        let entry = self.get_selected_index().map(|index| &self.draft.entries[index]);
        let Some(file) = entry.and_then(|entry| entry.get_string("file")) else {
            return Vec::new();
        };
        self.shape_names.take_if(|(cached_file, _)| cached_file != file);
        let (_, names) = self.shape_names.get_or_insert_with(|| {
            let text = assets::read_file(&self.path, &self.draft.files, file).ok();
            let sculpture = text.and_then(|text| Sculpture::parse(&text).ok());
            let names = sculpture.into_iter().flat_map(|sculpture| sculpture.shape_names).flatten();
            (file.to_owned(), BTreeSet::from_iter(names).into_iter().collect())
        });
        names.clone()
    }

    fn list_suggestions(&mut self) -> NameSuggestions {
        let shapes = self.list_shape_names();
        let earlier_entries =
            self.get_selected_index().map_or(&[][..], |index| &self.draft.entries[..index]);
        // The kinds that can be a parent are those that have a `parent` key.
        let can_be_parent = |kind: &str| {
            self.draft.schema.get_entry_schema(kind)["properties"]["parent"].is_object()
        };
        NameSuggestions {
            tracks: self.tracks.iter_names().map(str::to_owned).collect(),
            signals: self.draft.get_all_signals().into_iter().collect(),
            files: self.referenceable_files.clone(),
            shapes,
            entities: (earlier_entries.iter().filter(|entry| can_be_parent(&entry.kind)))
                .filter_map(|entry| Some(entry.get_string("name")?.to_owned()))
                .collect(),
            nodes: ScriptIndex::from_source(self.draft.get_script())
                .nodes
                .into_iter()
                .map(|node| node.title)
                .collect(),
        }
    }

    /// Shows a button for each command that applies to the selection, and returns the shortcut of the
    /// one that was clicked.
    fn show_selection_buttons(&self, ui: &mut Ui) -> Option<(Key, Modifiers)> {
        let entry = self.get_selected_index().map(|index| &self.draft.entries[index]);
        let open_label = entry.and_then(|entry| entry.get_open_button_label());
        let can_wire = entry.is_some_and(|entry| {
            ["signal", "signals"]
                .iter()
                .any(|format| !entry.schema.find_keys_with_format(&entry.kind, format).is_empty())
        });
        let is_only_track =
            entry.is_some_and(|entry| entry.kind == "track") && self.tracks.get_count() == 1;
        let (no_modifiers, ctrl) = (Modifiers::NONE, Modifiers::COMMAND);
        // The label, shortcut and visibility of each button.
        let buttons = [
            (open_label.unwrap_or_default(), Key::Enter, no_modifiers, open_label.is_some()),
            ("Add points", Key::A, no_modifiers, entry.is_some_and(|entry| entry.can_add_points())),
            ("Wire", Key::L, no_modifiers, can_wire),
            ("Duplicate", Key::D, no_modifiers, self.can_duplicate()),
            ("Copy", Key::C, ctrl, true),
            ("Save prefab", Key::G, ctrl, true),
            (
                "Delete",
                Key::Delete,
                no_modifiers,
                !is_only_track || self.selected_point_handle.is_some(),
            ),
        ];
        let mut clicked_shortcut = None;
        ui.horizontal_wrapped(|ui| {
            for (label, key, modifiers, _) in
                buttons.into_iter().filter(|&(.., is_visible)| is_visible)
            {
                let tooltip =
                    format!("{}{}", if modifiers.command { "Ctrl+" } else { "" }, key.name());
                if show_button(ui, label, &tooltip, false) {
                    clicked_shortcut = Some((key, modifiers));
                }
            }
        });
        clicked_shortcut
    }

    fn show_properties(&mut self, ui: &mut Ui) {
        let (schema, suggestions) = (self.draft.schema.clone(), self.list_suggestions());
        if self.selection.is_empty() {
            ui.heading("Level");
            let hidden_keys = Vec::from_iter(schema.iter_kinds().chain(["format", "remix_stamps"]));
            return form::edit_table(
                ui,
                schema.get_root(),
                &mut self.draft.header,
                &hidden_keys,
                &suggestions,
            );
        }
        let clicked_shortcut = match self.get_selected_index() {
            Some(index) => self.show_entry_properties(ui, index, &suggestions),
            None => {
                ui.heading(format!("{} selected", self.selection.len()));
                let mut labels = Vec::from_iter((self.selection.iter()).map(|&index| {
                    find_entry_label(&self.palette.items, &self.draft.entries[index])
                }));
                labels.sort();
                let counts = labels
                    .chunk_by(|left, right| left == right)
                    .map(|group| format!("{} × {}", group.len(), group[0]));
                ui.small(Vec::from_iter(counts).join(", "));
                self.show_selection_buttons(ui)
            }
        };
        clicked_shortcut
            .into_iter()
            .for_each(|(key, modifiers)| self.execute_shortcut(key, modifiers));
    }

    /// Shows the form of the entry at `index`, and returns the shortcut of a button that was clicked.
    fn show_entry_properties(
        &mut self,
        ui: &mut Ui,
        index: usize,
        suggestions: &NameSuggestions,
    ) -> Option<(Key, Modifiers)> {
        let entry = &self.draft.entries[index];
        let schema = complete_schema(entry, &self.draft, &self.tracks);
        ui.heading(find_entry_label(&self.palette.items, entry));
        ui.small(schema["description"].as_str().unwrap_or_default().replace('\n', " "));
        // Add this container even when it is empty. That keeps the widget ids below it stable, so a
        // text field keeps its focus when a problem appears or disappears.
        ui.vertical(|ui| {
            for problem in self.build.problems.iter().filter(|problem| {
                problem.entry_index.map(|entry_index| self.draft_indices[entry_index])
                    == Some(index)
            }) {
                ui.colored_label(theme::HAZARD.lerp_to_gamma(theme::INK, 0.25), &problem.message);
            }
        });
        let hidden_keys: &[_] = match entry.schema.get_placement_kind(&entry.kind) {
            PlacementKind::Curve => &["points"],
            PlacementKind::Pose if entry.properties.contains_key("position") => {
                &["track", "at", "offset"]
            }
            _ => &["position"],
        };
        let clicked_shortcut = self.show_selection_buttons(ui);
        ui.separator();
        form::edit_table(
            ui,
            &schema,
            &mut self.draft.entries[index].properties,
            hidden_keys,
            suggestions,
        );
        clicked_shortcut
    }
}
