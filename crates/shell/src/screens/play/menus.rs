//! The pause menu, and the menu under the results card at the end of a level.

use egui::{Ui, vec2};
use teeter_core::TICKS_PER_SECOND;

use super::{PauseState, PlayScreen, results};
use crate::input::InputCommand;
use crate::screens::level_groups;
use crate::screens::settings_menu::SettingsMenu;
use crate::services::{NextScreen, Services, TitlePage};
use crate::ui::{Menu, RichText, is_touch_layout, theme};

#[derive(Clone, Copy)]
enum PlayMenuItem {
    Resume,
    Respawn,
    NextLevel(&'static str),
    Remix(&'static str),
    Ending,
    Restart,
    RaceBest,
    WatchReplay,
    Settings,
    Hub,
    LevelSelect,
    Title,
    Quit,
}

impl PlayMenuItem {
    fn get_label(self) -> &'static str {
        match self {
            Self::Resume => "Resume",
            Self::Respawn => "Back to the checkpoint",
            Self::NextLevel(_) => "Next level",
            Self::Remix(_) => "Play the remix",
            Self::Ending => "See the ending",
            Self::Restart => "Try again",
            Self::RaceBest => "Race your best run",
            Self::WatchReplay => "Watch replay",
            Self::Settings => "Settings",
            Self::Hub => "To the post office",
            Self::LevelSelect => "Choose a level",
            Self::Title => "Title screen",
            Self::Quit => "Quit",
        }
    }
}

impl PlayScreen {
    pub(super) fn pause(&mut self, services: &mut Services) {
        self.pause_state = Some(PauseState {
            settings_menu: None,
            toggled_actions: services.controls.toggled_input,
        });
        self.menu = Menu::default();
        self.with_recording(services, |recording, _| recording.flush());
    }

    /// Draws the pause screen's backdrop, heading and key hints. Returns the menu's top center and
    /// its items.
    fn draw_pause_backdrop(ui: &Ui) -> (egui::Pos2, Vec<PlayMenuItem>) {
        use PlayMenuItem::*;
        let (painter, screen_rect) = (ui.painter(), ui.max_rect());
        let heading_position = screen_rect.lerp_inside([0.5, 0.13]);
        painter.rect_filled(screen_rect, 0.0, theme::PAPER.gamma_multiply(0.45));
        theme::paint_outlined_text(painter, heading_position, "Paused", 56.0, theme::INK);
        let key_hints = "{left} {right} walk   {run} run   {jump} jump   {lean_left} {lean_right} lean   {interact} use   {crouch} crouch   {restart} try again   {mark} keep the replay";
        if screen_rect.height() > 650.0 && !is_touch_layout(ui.ctx()) {
            RichText::new(16.0, screen_rect.width() - 60.0)
                .with_markup(painter, key_hints)
                .paint_on_card(painter, screen_rect.center_bottom() - vec2(0.0, 24.0));
        }
        (
            heading_position + vec2(0.0, 46.0),
            vec![Resume, Respawn, Restart, Settings, Hub, LevelSelect, Title, Quit],
        )
    }

    /// Shows the results menu or the pause menu, and returns the item activated in this frame.
    fn poll_menu_item(&mut self, ui: &Ui, services: &mut Services) -> Option<PlayMenuItem> {
        use PlayMenuItem::*;
        // If the restart key is also bound to menu navigation, it navigates and does not restart.
        if services.controls.was_pressed(InputCommand::Restart)
            && services.controls.menu_actions().is_empty()
        {
            return Some(Restart);
        }
        let (menu_top, items, back_item) = match self.simulation.outcome() {
            // The menu is delayed for one second while the player celebrates, so that a late press
            // of jump does not activate an item.
            Some(outcome)
                if self.simulation.tick() <= outcome.tick + TICKS_PER_SECOND
                    && self.pause_state.is_none() =>
            {
                return None;
            }
            Some(outcome) if self.pause_state.is_none() => {
                let continue_item = level_groups::get_next_level(&self.progress_key)
                    .map(NextLevel)
                    .or(level_groups::is_finale(&self.progress_key).then_some(Ending));
                let mut items = Vec::from_iter(continue_item.into_iter().chain([
                    Restart,
                    RaceBest,
                    WatchReplay,
                    Hub,
                    LevelSelect,
                ]));
                items.retain(|item| self.has_best_replay || !matches!(item, RaceBest));
                items.retain(|item| self.recording.is_some() || !matches!(item, WatchReplay));
                // After a group's last level, list the hub first, and then the group's remix level
                // if it is unlocked and unfinished.
                if continue_item.is_none()
                    && teeter_runner::builtin::find_level(&self.progress_key).is_some()
                {
                    let remix =
                        level_groups::find_unfinished_remix(&self.progress_key, &services.progress);
                    items.splice(0..0, remix.map(Remix));
                    items.sort_by_key(|item| !matches!(item, Hub));
                }
                (
                    results::draw_results_card(
                        ui,
                        &self.simulation,
                        outcome,
                        &self.results,
                        items.len(),
                    ),
                    items,
                    continue_item.filter(|item| matches!(item, Ending)).unwrap_or(LevelSelect),
                )
            }
            _ => {
                let (menu_top, mut items) = Self::draw_pause_backdrop(ui);
                items.retain(|item| {
                    !matches!(item, Hub)
                        || self.progress_key != teeter_runner::builtin::LEVELS[0].name
                });
                (menu_top, items, Resume)
            }
        };
        let labels: Vec<_> = items.iter().map(|item| item.get_label()).collect();
        self.menu
            .show(ui, services, menu_top, &labels)
            .map(|index| items[index])
            .or(services.is_back_pressed().then_some(back_item))
    }

    /// Shows the pause, settings or results menu, and executes the activated item. Returns the next
    /// screen, if it changes.
    pub(super) fn show_menus(&mut self, ui: &Ui, services: &mut Services) -> Option<NextScreen> {
        if let Some(PauseState { settings_menu: settings_menu @ Some(_), .. }) =
            &mut self.pause_state
        {
            settings_menu.take_if(|menu| !menu.show(ui, services));
            return None;
        }
        match self.poll_menu_item(ui, services)? {
            item @ (PlayMenuItem::Resume | PlayMenuItem::Respawn) => {
                services.controls.toggled_input = self.pause_state.take()?.toggled_actions;
                services.controls.discard_pending_input();
                if matches!(item, PlayMenuItem::Respawn) {
                    services.controls.request_respawn();
                }
                self.record_accessibility_options(services);
            }
            PlayMenuItem::Restart => self.restart(services),
            PlayMenuItem::Settings => {
                self.pause_state.as_mut()?.settings_menu = Some(SettingsMenu::default())
            }
            PlayMenuItem::RaceBest => {
                return Some(
                    Self::start_race(
                        self.source.clone(),
                        "Your best",
                        services.directories.load_best_replay(&self.progress_key)?,
                        services,
                    )
                    .into(),
                );
            }
            PlayMenuItem::NextLevel(name) | PlayMenuItem::Remix(name) => {
                return Some(
                    Self::start_level(
                        level_groups::load_builtin_level(name, &services.loader),
                        services,
                    )
                    .into(),
                );
            }
            PlayMenuItem::WatchReplay => {
                return Some(NextScreen::WatchReplay(self.recording.as_ref()?.path().to_owned()));
            }
            PlayMenuItem::Hub => {
                return Some(
                    Self::start_level(level_groups::load_hub(&services.loader), services).into(),
                );
            }
            PlayMenuItem::Ending => return Some(NextScreen::Title(TitlePage::Ending)),
            PlayMenuItem::LevelSelect => {
                return Some(NextScreen::Title(TitlePage::LevelSelect(self.progress_key.clone())));
            }
            PlayMenuItem::Title => return Some(NextScreen::Title(TitlePage::MainMenu)),
            PlayMenuItem::Quit => return Some(NextScreen::Quit),
        }
        None
    }
}
