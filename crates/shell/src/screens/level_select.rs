//! The level selection menu, and its submenu for choosing a ghost replay to race.

use std::path::PathBuf;

use egui::{Rect, Ui, vec2};
use teeter_audio::SoundEffect;
use teeter_core::{LevelMetadata, MAX_LEVEL_BYTES};
use teeter_render::LevelThumbnail;
use teeter_runner::files::{has_extension, read_text};
use teeter_runner::{Error, LevelLoader, LevelSource, Pack, Replay};

use super::level_groups::{GroupLevel, LEVEL_GROUPS};
use super::level_summaries::LevelSummaries;
use super::{PlayScreen, level_groups};
use crate::input::MenuAction;
use crate::services::{NextScreen, Services};
use crate::storage::medals::Medal;
use crate::storage::progress;
use crate::storage::replay_library::list_files;
use crate::ui::{Menu, MenuRow, RichText, RowDetail, is_narrow, show_round_button, theme};

/// How long a level must stay selected before it is loaded and shown behind the list.
const PREVIEW_DELAY_SECONDS: f64 = 0.25;

#[derive(Clone)]
struct LevelListEntry {
    progress_key: String,
    metadata: LevelMetadata,
    /// The file of a custom level, or `None` for a built-in level.
    path: Option<PathBuf>,
    /// The label that says why the level is locked, or `None` if it is unlocked.
    lock_reason: Option<String>,
}

impl LevelListEntry {
    fn load_source(&self, loader: &LevelLoader) -> Result<LevelSource, Error> {
        self.path.as_ref().map_or_else(
            || loader.load_builtin(&self.progress_key),
            |path| loader.load(&path.to_string_lossy()),
        )
    }
}

pub(super) struct LevelSelectMenu {
    summaries: LevelSummaries,
    /// The title and the levels of each tab.
    tabs: Vec<(&'static str, Vec<LevelListEntry>)>,
    tab_index: usize,
    menu: Menu,
    /// The `[tab index, row index]` that was selected in the previous frame.
    previous_selection: [usize; 2],
    /// The time since the selection last changed.
    selected_seconds: f64,
    /// The selected level and the player's best replay of it, once they are loaded.
    loaded_level: Option<(LevelSource, Option<Replay>)>,
    /// The ghost submenu and the named replays that it lists. It is `Some` once a level is chosen.
    ghost_menu: Option<(Menu, Vec<(String, Replay)>)>,
}

/// Lists the level files and packs in the user's `levels` directory, skipping sculpture files.
fn list_custom_levels(services: &Services) -> Vec<LevelListEntry> {
    let read_entry = |path: PathBuf| {
        let text = if has_extension(&path, "pack") {
            Pack::open(&path).map(|pack| pack.level)
        } else {
            read_text(&path, MAX_LEVEL_BYTES)
        }
        .unwrap_or_default();
        let mut metadata = LevelMetadata::from_toml(&text).or_else(|| {
            (!teeter_core::Sculpture::is_sculpture_toml(&text)).then(LevelMetadata::default)
        })?;
        metadata.name.get_or_insert(path.file_stem()?.to_string_lossy().into());
        Some(LevelListEntry {
            progress_key: progress::get_custom_level_key(&text),
            metadata,
            path: Some(path),
            lock_reason: None,
        })
    };
    ["toml", "pack"]
        .into_iter()
        .flat_map(|extension| {
            list_files(
                services.directories.data_directory().map(|root| root.join("levels")),
                extension,
            )
        })
        .filter_map(read_entry)
        .collect()
}

impl LevelSelectMenu {
    /// Creates the menu with the level `progress_key` selected, or the first level if
    /// `progress_key` is not listed.
    pub fn with_selection(progress_key: &str, services: &mut Services) -> Self {
        services.sync_progress();
        let services = &*services;
        let create_tab = |group: &level_groups::LevelGroup| {
            let create_entry =
                |(index, GroupLevel { name, metadata }): (usize, &GroupLevel)| LevelListEntry {
                    progress_key: (*name).to_owned(),
                    metadata: metadata.clone(),
                    path: None,
                    lock_reason: group.get_lock_reason(index, &services.progress),
                };
            (group.title, group.levels.iter().enumerate().map(create_entry).collect())
        };
        let custom_tab = Some(("Your levels", list_custom_levels(services)))
            .filter(|custom_tab| !custom_tab.1.is_empty());
        let tabs: Vec<(_, Vec<_>)> =
            LEVEL_GROUPS.iter().map(create_tab).chain(custom_tab).collect();
        let selection = tabs.iter().enumerate().find_map(|(tab_index, (_, entries))| {
            Some([tab_index, entries.iter().position(|entry| entry.progress_key == progress_key)?])
        });
        let ([tab_index, row_index], mut menu) = (selection.unwrap_or_default(), Menu::default());
        menu.selected_index = row_index;
        Self {
            summaries: LevelSummaries::default(),
            tabs,
            tab_index,
            menu,
            previous_selection: [tab_index, row_index],
            selected_seconds: 0.0,
            loaded_level: None,
            ghost_menu: None,
        }
    }

    fn get_selected_unlocked_entry(&self) -> Option<&LevelListEntry> {
        self.tabs[self.tab_index]
            .1
            .get(self.menu.selected_index)
            .filter(|entry| entry.lock_reason.is_none())
    }

    fn load_selected_level(&mut self, services: &mut Services) -> Option<&LevelSource> {
        let source = self.get_selected_unlocked_entry()?.load_source(&services.loader);
        let source = source.map_err(|error| services.notify(error)).ok()?;
        let best_replay =
            services.directories.load_best_replay(&progress::get_progress_key(&source));
        Some(&self.loaded_level.insert((source, best_replay)).0)
    }

    /// Starts to load the missing summary nearest to the selection, unless a load is pending.
    fn load_next_summary(&mut self, loader: &LevelLoader) {
        if !self.summaries.poll() {
            return;
        }
        let entries = self.tabs[self.tab_index].1.iter().enumerate();
        if let Some((_, entry)) = entries
            .filter(|(_, entry)| self.summaries.is_missing(&entry.progress_key))
            .min_by_key(|(index, _)| index.abs_diff(self.menu.selected_index))
        {
            let (owned_entry, loader) = (entry.clone(), loader.clone());
            self.summaries
                .start_loading(&entry.progress_key, move || owned_entry.load_source(&loader).ok());
        }
    }

    /// Returns the row for `entry`. Until its summary (thumbnail and offered medals) has loaded,
    /// the thumbnail is only the realm's sky, and only the medals that have been won are listed.
    fn create_row(&self, entry: &LevelListEntry, services: &Services) -> MenuRow {
        let summary = self.summaries.get(&entry.progress_key);
        let medals = Medal::ALL
            .into_iter()
            .map(|medal| (medal, services.progress.has_medal(&entry.progress_key, medal)))
            .filter(|(medal, is_earned)| {
                summary.map_or(*is_earned, |summary| summary.offered_medals.contains(medal))
            });
        MenuRow {
            label: entry.metadata.name.clone().unwrap_or_default(),
            detail: entry
                .lock_reason
                .clone()
                .map_or(RowDetail::Medals(medals.collect()), RowDetail::Locked),
            thumbnail: Some(summary.map_or_else(
                || LevelThumbnail::from_realm(entry.metadata.realm).into(),
                |summary| summary.thumbnail.clone(),
            )),
        }
    }

    /// Adds `seconds` to `selected_seconds`. Loads and returns the selected level on the one
    /// frame in which that reaches `PREVIEW_DELAY_SECONDS`.
    pub fn update_preview(
        &mut self,
        seconds: f64,
        services: &mut Services,
    ) -> Option<&LevelSource> {
        self.load_next_summary(&services.loader);
        let previous_seconds = self.selected_seconds;
        self.selected_seconds += seconds;
        (previous_seconds < PREVIEW_DELAY_SECONDS && self.selected_seconds >= PREVIEW_DELAY_SECONDS)
            .then(|| self.load_selected_level(services))?
    }

    /// Returns the text under the list: the player's best results on the loaded level or, if none
    /// is loaded, the player's totals.
    fn format_statistics(&self, services: &Services) -> String {
        let Some((source, best_replay)) = &self.loaded_level else {
            return format!(
                "{} stamps found  ·  {} medals won  ·  {} extra parcels",
                services.progress.count_stamps(),
                services.progress.count_medals(),
                services.progress.sum_best_extra_parcel_counts()
            );
        };
        let level = source.level();
        let stamp_count = services.progress.count_level_stamps(&progress::get_progress_key(source));
        let best_outcome = best_replay.as_ref().and_then(|replay| replay.outcome);
        let statistics = [
            level.author().map(|author| format!("By {author:.40}")),
            best_outcome.map(|outcome| {
                format!(
                    "Your best: {} with {}/{} parcels",
                    theme::format_time(outcome.tick),
                    outcome.delivered - level.count_extra_parcels(outcome),
                    level.required_parcel_count()
                )
            }),
            level
                .par_ticks()
                .map(|par_ticks| format!("Target time: {}", theme::format_time(par_ticks))),
            (level.stamp_count() > 0)
                .then(|| format!("{stamp_count}/{} stamps", level.stamp_count())),
            (level.extra_parcel_count() > 0).then(|| {
                let key = progress::get_progress_key(source);
                format!(
                    "{}/{} extra parcels",
                    services.progress.get_best_extra_parcel_count(&key),
                    level.extra_parcel_count()
                )
            }),
        ];
        let statistics = Vec::from_iter(statistics.into_iter().flatten());
        if statistics.is_empty() {
            "Not finished yet".to_owned()
        } else {
            statistics.join("  ·  ")
        }
    }

    /// Draws the menu and handles input, setting `next_screen` when a level starts. Returns `false`
    /// when the menu should close.
    pub fn show(
        &mut self,
        ui: &Ui,
        services: &mut Services,
        next_screen: &mut Option<NextScreen>,
    ) -> bool {
        let screen_rect = ui.max_rect();
        let heading_position = egui::pos2(
            (screen_rect.right() - (screen_rect.width() * 0.3).max(280.0))
                .max(screen_rect.center().x),
            screen_rect.height() * 0.1,
        );
        let statistics_text = RichText::new(17.0, 460.0)
            .with_plain_text(ui.painter(), &self.format_statistics(services));
        statistics_text.paint_on_card(
            ui.painter(),
            egui::pos2(heading_position.x, screen_rect.bottom() - 18.0),
        );
        // The list leaves room for a second line of statistics, unless the window is 500 points
        // high or less.
        let second_line_height = if screen_rect.height() > 500.0 { 30.0 } else { 0.0 };
        let (heading_size, arrow_offset) =
            if is_narrow(ui) { (34.0, screen_rect.width() / 2.0 - 42.0) } else { (42.0, 196.0) };
        let list_rect = Rect::from_x_y_ranges(
            heading_position.x - 210.0..=heading_position.x + 210.0,
            heading_position.y + 38.0..=screen_rect.bottom() - 68.0 - second_line_height,
        );
        if self.ghost_menu.is_some() {
            theme::paint_outlined_text(
                ui.painter(),
                heading_position,
                "Race a ghost?",
                heading_size,
                theme::PLAYER_RED,
            );
            *next_screen = self.show_ghost_menu(ui, list_rect, services);
            return true;
        }
        theme::paint_outlined_text(
            ui.painter(),
            heading_position,
            self.tabs[self.tab_index].0,
            heading_size,
            theme::PLAYER_RED,
        );
        for (side, arrow, action, tab_offset) in
            [(-1.0, "◀", MenuAction::Left, self.tabs.len() - 1), (1.0, "▶", MenuAction::Right, 1)]
        {
            if show_round_button(ui, heading_position + vec2(side * arrow_offset, 0.0), arrow)
                || services.controls.menu_actions().contains(&action)
            {
                (self.tab_index, self.menu) =
                    ((self.tab_index + tab_offset) % self.tabs.len(), Menu::default());
                services.queued_effects.push(SoundEffect::MenuMove);
            }
        }
        let rows: Vec<_> = self.tabs[self.tab_index]
            .1
            .iter()
            .map(|entry| self.create_row(entry, services))
            .chain([MenuRow::from_label("Back")])
            .collect();
        let activation = self.menu.show_rows(ui, services, list_rect, &rows);
        if self.previous_selection != [self.tab_index, self.menu.selected_index] {
            self.previous_selection = [self.tab_index, self.menu.selected_index];
            (self.selected_seconds, self.loaded_level) = (0.0, None);
        }
        if activation.is_some() && self.load_selected_level(services).is_some() {
            let (source, best_replay) = self
                .loaded_level
                .as_mut()
                .expect("`load_selected_level` should have set `loaded_level`");
            let best_ghost = best_replay.take().map(|replay| ("Your best".to_owned(), replay));
            let ghost_replays: Vec<_> = best_ghost
                .into_iter()
                .chain(
                    services
                        .directories
                        .load_earlier_best_replays(&progress::get_progress_key(source)),
                )
                .chain(services.directories.load_friend_replays(source.stem()))
                .collect();
            if ghost_replays.is_empty() {
                *next_screen = Some(PlayScreen::start_level(source.clone(), services).into());
            }
            (self.ghost_menu, self.selected_seconds) =
                (Some((Menu::default(), ghost_replays)), PREVIEW_DELAY_SECONDS);
        }
        !services.is_back_pressed()
            && activation.is_none_or(|(row_index, _)| row_index + 1 < rows.len())
    }

    fn show_ghost_menu(
        &mut self,
        ui: &Ui,
        list_rect: Rect,
        services: &mut Services,
    ) -> Option<NextScreen> {
        let ((menu, ghost_replays), (source, _)) =
            self.ghost_menu.as_mut().zip(self.loaded_level.as_ref())?;
        let create_row = |(name, replay): &(String, Replay)| {
            MenuRow::new(
                name,
                RowDetail::Text(theme::format_time(
                    replay.outcome.map_or(0, |outcome| outcome.tick),
                )),
            )
        };
        let rows: Vec<_> = [MenuRow::from_label("Play without a ghost")]
            .into_iter()
            .chain(ghost_replays.iter().map(create_row))
            .chain([MenuRow::from_label("Back")])
            .collect();
        match menu
            .show_rows(ui, services, list_rect, &rows)
            .map(|(row_index, _)| row_index)
            .or(services.is_back_pressed().then_some(usize::MAX))?
        {
            0 => Some(PlayScreen::start_level(source.clone(), services).into()),
            row_index if row_index <= ghost_replays.len() => {
                let (name, replay) = ghost_replays.swap_remove(row_index - 1);
                Some(PlayScreen::start_race(source.clone(), &name, replay, services).into())
            }
            _ => {
                (self.ghost_menu, self.selected_seconds) = (None, 0.0);
                None
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use teeter_render::Style;

    use super::*;
    use crate::screens::test_harness::ScreenTestHarness;

    #[test]
    fn custom_levels_get_thumbnails_and_only_the_medals_that_they_offer() {
        let harness = ScreenTestHarness::new();
        let directory = harness.directory.path().join("levels");
        std::fs::create_dir(&directory).unwrap();
        let track = "track = [{ points = [[0,0,0], [30,0,0]] }]";
        let levels = [
            ("player = { parcels = 0 }", vec![], true),
            ("player = { parcels = 2 }\npar = 9", vec![Medal::Parcels, Medal::Par], true),
            ("player = { parcels = 0 }\nstamp = [{ at = 9 }]", vec![Medal::Stamps], true),
            ("unknown_key = 1", vec![], false),
        ];
        for (index, (keys, ..)) in levels.iter().enumerate() {
            std::fs::write(directory.join(format!("{index}.toml")), format!("{track}\n{keys}"))
                .unwrap();
        }
        let services = &mut harness.create_services(Style::PictureBook);
        let mut menu = LevelSelectMenu::with_selection("", services);
        menu.tab_index = menu.tabs.len() - 1;
        let mut entries = menu.tabs[menu.tab_index].1.clone();
        entries.sort_by_key(|entry| entry.path.clone());
        while entries.iter().any(|entry| menu.summaries.is_missing(&entry.progress_key)) {
            menu.load_next_summary(&services.loader);
            std::thread::yield_now();
        }
        assert_eq!(entries.len(), levels.len());
        for (entry, (keys, expected_medals, is_valid)) in entries.iter().zip(levels) {
            let row = menu.create_row(entry, services);
            let RowDetail::Medals(medals) = row.detail else {
                panic!("expected medals for {keys}")
            };
            assert_eq!(Vec::from_iter(medals.iter().map(|&(medal, _)| medal)), expected_medals);
            assert_eq!(!row.thumbnail.unwrap().shapes.is_empty(), is_valid, "{keys}");
        }
    }
}
