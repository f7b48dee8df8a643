//! The settings menu and its pages, shown over the title screen or a paused game.

use std::path::PathBuf;

use egui::{Rect, Ui, pos2};

use crate::input::{BindingPreset, Bindings, InputCommand};
use crate::platform::dynamic_resolution::Quality;
use crate::services::Services;
use crate::storage::settings::{NumericSetting, Settings};
use crate::ui::{Menu, MenuRow, RichText, RowDetail, theme};

#[derive(Clone, Copy, Default, PartialEq)]
enum SettingsPage {
    #[default]
    Root,
    Assists,
    Controls,
    KeyBindings,
    GamepadBindings,
    Sound,
    Graphics,
    Backup,
    BackupFiles,
}

#[derive(Clone, Copy)]
enum SettingsItem {
    OpenPage(SettingsPage),
    /// An on/off setting, with the accessor for its field.
    Toggle(fn(&mut Settings) -> &mut bool),
    Numeric(NumericSetting),
    Quality,
    Preset(BindingPreset),
    Binding(InputCommand),
    ExportBackup,
    /// Imports the file at this index of [`SettingsMenu::backup_paths`].
    ImportBackup(usize),
    Back,
}

impl SettingsPage {
    fn get_title(self) -> &'static str {
        match self {
            Self::Root => "Settings",
            Self::Assists => "Assists",
            Self::Controls => "Controls",
            Self::KeyBindings => "Keys",
            Self::GamepadBindings => "Gamepad buttons",
            Self::Sound => "Sound",
            Self::Graphics => "Graphics",
            Self::Backup => "Backup",
            Self::BackupFiles => "Import",
        }
    }

    /// Returns the page's rows as `(item, label, description)`.
    fn get_items(self) -> Vec<(SettingsItem, &'static str, &'static str)> {
        use SettingsItem::{OpenPage, Toggle};
        let create_page_item =
            |page: Self, description| (OpenPage(page), page.get_title(), description);
        let mut items = match self {
            Self::Root => vec![
                create_page_item(
                    Self::Assists,
                    "Options that make the game easier. You still earn medals with them on.",
                ),
                create_page_item(Self::Controls, ""),
                create_page_item(Self::Sound, ""),
                create_page_item(Self::Graphics, ""),
                create_page_item(
                    Self::Backup,
                    "Move your progress, levels and replays to another computer or browser.",
                ),
            ],
            Self::Assists => vec![
                (
                    SettingsItem::Numeric(NumericSetting::SPEED),
                    "Game speed",
                    "Slows down the whole game, including the timer.",
                ),
                (
                    Toggle(|settings| &mut settings.auto_balance),
                    "Automatic balance",
                    "Your parcels never tip over. Takes effect when you next start a level.",
                ),
                (
                    Toggle(|settings| &mut settings.no_setbacks),
                    "No setbacks",
                    "Hazards and watchmen cannot harm you, and you are lifted back up if you fall. Takes effect when you next start a level.",
                ),
                (
                    Toggle(|settings| &mut settings.fast_respawn),
                    "Fast respawn",
                    "Returns you to the checkpoint five times as fast.",
                ),
                (
                    Toggle(|settings| &mut settings.reduced_motion),
                    "Reduced motion",
                    "Stops the outlines and the sky from moving, and hides particles and long camera moves.",
                ),
                (SettingsItem::Numeric(NumericSetting::TEXT_SIZE), "Text size", ""),
            ],
            Self::Controls => vec![
                create_page_item(Self::KeyBindings, "Choose the key for each action."),
                create_page_item(
                    Self::GamepadBindings,
                    "Choose the gamepad button or stick direction for each action.",
                ),
                (
                    Toggle(|settings| &mut settings.controls.toggles_run),
                    "Toggle run",
                    "Press once to run, and again to walk.",
                ),
                (
                    Toggle(|settings| &mut settings.controls.toggles_crouch),
                    "Toggle crouch",
                    "Press once to crouch, and again to stand.",
                ),
                (
                    SettingsItem::Numeric(NumericSetting::DEAD_ZONE),
                    "Stick dead zone",
                    "Increase this if the courier moves when you are not touching the stick.",
                ),
                (
                    SettingsItem::Preset(BindingPreset::TwoHands),
                    "Default controls",
                    "Resets all keys and buttons to the default two-handed layout.",
                ),
                (
                    SettingsItem::Preset(BindingPreset::LeftHand),
                    "Left hand only",
                    "Moves all controls to your left hand, and turns on Toggle run and Toggle crouch.",
                ),
                (
                    SettingsItem::Preset(BindingPreset::RightHand),
                    "Right hand only",
                    "Moves all controls to your right hand, and turns on Toggle run and Toggle crouch.",
                ),
            ],
            Self::KeyBindings | Self::GamepadBindings => InputCommand::iter_all()
                .map(|command| (SettingsItem::Binding(command), command.get_label(), ""))
                .collect(),
            Self::Sound => vec![
                (SettingsItem::Numeric(NumericSetting::MUSIC_VOLUME), "Music", ""),
                (SettingsItem::Numeric(NumericSetting::EFFECTS_VOLUME), "Sound effects", ""),
                (
                    SettingsItem::Numeric(NumericSetting::AUDIO_OFFSET),
                    "Audio offset",
                    "Increase this if the music lags behind the picture, as it can with wireless headphones.",
                ),
            ],
            Self::Graphics => vec![
                (
                    Toggle(|settings| &mut settings.fullscreen),
                    "Full screen",
                    "You can also press F11.",
                ),
                (
                    SettingsItem::Quality,
                    "Quality",
                    "Sets the resolution. Automatic uses the highest one that runs smoothly.",
                ),
                (
                    Toggle(|settings| &mut settings.shows_frame_times),
                    "Frame times",
                    "Shows how long each frame takes to draw. You can also press F3.",
                ),
            ],
            Self::Backup => vec![
                (
                    SettingsItem::ExportBackup,
                    "Export",
                    "Saves your progress, levels and replays as one file, with your downloads.",
                ),
                create_page_item(
                    Self::BackupFiles,
                    "Adds an exported file to what you have. Nothing is replaced or removed.",
                ),
            ],
            Self::BackupFiles => Vec::new(),
        };
        items.push((SettingsItem::Back, "Back", ""));
        items
    }
}

#[derive(Default)]
pub(super) struct SettingsMenu {
    page: SettingsPage,
    menu: Menu,
    /// The parent pages and their menu states, which Back returns to.
    page_stack: Vec<(SettingsPage, Menu)>,
    /// The command that the next key or button press will be bound to.
    command_to_bind: Option<InputCommand>,
    /// The files that the page [`SettingsPage::BackupFiles`] lists.
    backup_paths: Vec<PathBuf>,
}

impl SettingsMenu {
    /// Returns the current value to show at the right of `item`'s row.
    fn get_row_detail(&self, item: SettingsItem, services: &mut Services) -> RowDetail {
        let Services { settings, controls, .. } = services;
        match item {
            SettingsItem::OpenPage(_)
            | SettingsItem::ExportBackup
            | SettingsItem::ImportBackup(_)
            | SettingsItem::Back => RowDetail::None,
            SettingsItem::Toggle(accessor) => {
                RowDetail::Value(if *accessor(settings) { "On" } else { "Off" }.to_owned())
            }
            SettingsItem::Numeric(setting) => {
                RowDetail::Value(format!("{}{}", (setting.get_value_mut)(settings), setting.unit))
            }
            SettingsItem::Quality => RowDetail::Value(format!("{:?}", settings.quality)),
            SettingsItem::Preset(preset) => RowDetail::Text(
                if settings.controls.by_command == Bindings::from_preset(preset).by_command {
                    "✓"
                } else {
                    ""
                }
                .to_owned(),
            ),
            SettingsItem::Binding(command) => {
                let bound_controls = controls.bindings.iter_controls(command).filter(|control| {
                    control.is_gamepad() == (self.page == SettingsPage::GamepadBindings)
                });
                let mut labels: Vec<_> =
                    bound_controls.map(|control| controls.get_glyph(control).label).collect();
                labels.dedup();
                RowDetail::Text(if labels.is_empty() {
                    "none".to_owned()
                } else {
                    labels.join(",  ")
                })
            }
        }
    }

    /// Prompts for a key or button, and binds the first one pressed to `command`. A click, or a
    /// control that cannot be rebound, such as Esc, cancels the prompt.
    fn show_binding_prompt(&mut self, ui: &Ui, command: InputCommand, services: &mut Services) {
        let is_gamepad = self.page == SettingsPage::GamepadBindings;
        let prompt = format!(
            "Press a {} for “{}”, or press Esc or Start to cancel",
            if is_gamepad { "button" } else { "key" },
            command.get_label()
        );
        RichText::new(22.0, 560.0)
            .with_markup(ui.painter(), &prompt)
            .paint_on_card(ui.painter(), ui.max_rect().center());
        let pressed_control = services
            .controls
            .presses()
            .iter()
            .copied()
            .find(|control| control.is_reserved() || control.is_gamepad() == is_gamepad);
        if let Some(control) = pressed_control.filter(|control| !control.is_reserved()) {
            match services.settings.controls.clone().bind(command, control) {
                Ok(()) => services
                    .update_settings(|settings| _ = settings.controls.bind(command, control)),
                Err(conflicting_command) => services.notify(format_args!(
                    "That is the only control for “{}”. Give that action a different one first",
                    conflicting_command.get_label()
                )),
            }
        }
        self.command_to_bind
            .take_if(|_| pressed_control.is_some() || ui.input(|input| input.pointer.any_click()));
        services.controls.is_awaiting_binding = self.command_to_bind.is_some();
    }

    /// Lists the files that can be imported, and returns whether there are any to choose from. A
    /// browser shows its own file picker instead.
    fn find_backups(&mut self, services: &mut Services) -> bool {
        if crate::platform::show_file_picker("import-progress") {
            return false;
        }
        self.backup_paths = services.directories.list_backups();
        if self.backup_paths.is_empty() {
            let directory = services.directories.get_backup_directory().unwrap_or_default();
            services.notify(format_args!(
                "Put the exported .teeter file in {}, and choose Import again",
                directory.display()
            ));
        }
        !self.backup_paths.is_empty()
    }

    /// Draws the current page and handles input. Returns `false` when the menu should close.
    pub fn show(&mut self, ui: &Ui, services: &mut Services) -> bool {
        let (screen_rect, mut items) = (ui.max_rect(), self.page.get_items());
        let backup_paths = self.backup_paths.clone();
        if self.page == SettingsPage::BackupFiles {
            let names =
                backup_paths.iter().map(|path| path.file_stem().and_then(|stem| stem.to_str()));
            let create_item = |(index, name): (_, Option<_>)| {
                (SettingsItem::ImportBackup(index), name.unwrap_or("?"), "")
            };
            items.splice(..0, names.enumerate().map(create_item));
        }
        let heading_position = pos2(screen_rect.center().x, screen_rect.height() * 0.11);
        ui.painter().rect_filled(screen_rect, 0.0, theme::PAPER.gamma_multiply(0.45));
        theme::paint_outlined_text(
            ui.painter(),
            heading_position,
            self.page.get_title(),
            46.0,
            theme::INK,
        );
        if let Some(command) = self.command_to_bind {
            self.show_binding_prompt(ui, command, services);
            return true;
        }
        let rows: Vec<_> = items
            .iter()
            .map(|&(item, label, _)| MenuRow::new(label, self.get_row_detail(item, services)))
            .collect();
        let list_rect = Rect::from_x_y_ranges(
            heading_position.x - 240.0..=heading_position.x + 240.0,
            heading_position.y + 42.0..=screen_rect.bottom() - 92.0,
        );
        // `direction` is 0 when a row is confirmed, negative for left and positive for right.
        let activation = self
            .menu
            .show_rows(ui, services, list_rect, &rows)
            .map(|(row_index, direction)| (items[row_index].0, direction));
        if let Some(description) =
            Some(items[self.menu.selected_index].2).filter(|text| !text.is_empty())
        {
            RichText::new(17.0, 620.0)
                .with_plain_text(ui.painter(), description)
                .paint_on_card(ui.painter(), pos2(heading_position.x, screen_rect.bottom() - 20.0));
        }
        match activation.or(services.is_back_pressed().then_some((SettingsItem::Back, 0))) {
            None => {}
            Some((SettingsItem::ExportBackup, _)) => {
                let result = services.directories.export_backup();
                services.notify(result.unwrap_or_else(|error| format!("{error:#}")));
            }
            Some((SettingsItem::ImportBackup(index), _)) => {
                services.import_backup(&backup_paths[index])
            }
            Some((SettingsItem::OpenPage(SettingsPage::BackupFiles), _))
                if !self.find_backups(services) => {}
            Some((SettingsItem::OpenPage(page), _)) => self
                .page_stack
                .push((std::mem::replace(&mut self.page, page), std::mem::take(&mut self.menu))),
            Some((SettingsItem::Back, _)) => match self.page_stack.pop() {
                Some(parent_page) => (self.page, self.menu) = parent_page,
                None => return false,
            },
            Some((SettingsItem::Binding(command), _)) => self.command_to_bind = Some(command),
            Some((SettingsItem::Preset(preset), _)) => services.update_settings(|settings| {
                settings.controls = Bindings {
                    dead_zone: settings.controls.dead_zone,
                    ..Bindings::from_preset(preset)
                }
            }),
            Some((SettingsItem::Quality, direction)) => {
                // Adding 3 moves back by one, modulo the four quality levels.
                let next_index =
                    services.settings.quality as usize + if direction < 0 { 3 } else { 1 };
                services.update_settings(|settings| {
                    settings.quality = Quality::ALL[next_index % Quality::ALL.len()]
                });
            }
            Some((SettingsItem::Toggle(accessor), _)) => {
                let is_on = !*accessor(&mut services.settings);
                services.update_settings(|settings| *accessor(settings) = is_on);
            }
            Some((
                SettingsItem::Numeric(NumericSetting {
                    get_value_mut: accessor,
                    range: [min, max],
                    step,
                    ..
                }),
                direction,
            )) => {
                // Confirming the row steps the value up, and wraps from the maximum to the minimum.
                let value = match (*accessor(&mut services.settings), direction) {
                    (value, 0) if value >= max => min,
                    (value, 0) => value + step,
                    (value, direction) => value + step * f32::from(direction),
                };
                services.update_settings(|settings| *accessor(settings) = value.clamp(min, max));
            }
        }
        true
    }
}
