//! The title screen: the main menu, and its level selection, settings and credits submenus.

use egui::{Ui, vec2};
use teeter_audio::MusicPosition;
use teeter_render::{Camera, OffscreenRenderer, RenderWorld};

use super::credits::Credits;
use super::level_select::LevelSelectMenu;
use super::menu_background::MenuBackground;
use super::opening::OpeningScreen;
use super::settings_menu::SettingsMenu;
use super::{PlayScreen, level_groups};
use crate::services::{NextScreen, Screen, Services, TitlePage};
use crate::ui::{Menu, is_narrow, theme};

pub(crate) struct TitleScreen {
    pub background: MenuBackground,
    menu: Menu,
    /// The open submenu, or `None` on the main menu.
    submenu: Option<TitleSubmenu>,
}

enum TitleSubmenu {
    LevelSelect(Box<LevelSelectMenu>),
    Settings(SettingsMenu),
    Credits(Credits),
}

#[derive(Clone, Copy)]
enum MainMenuItem {
    Play,
    LevelSelect,
    Editor,
    Settings,
    Credits,
    Quit,
}

impl TitleScreen {
    pub fn new(services: &Services) -> Self {
        Self::with_background(level_groups::LEVEL_GROUPS[0].levels[0].name, None, services)
    }

    /// Creates the screen with the level selection open, and selects the level whose progress key
    /// is `progress_key`.
    fn with_level_select(progress_key: &str, services: &mut Services) -> Self {
        Self {
            submenu: Some(TitleSubmenu::LevelSelect(
                LevelSelectMenu::with_selection(progress_key, services).into(),
            )),
            ..Self::new(services)
        }
    }

    fn with_ending(services: &Services) -> Self {
        Self::with_background(
            level_groups::load_hub(&services.loader).stem(),
            Some(TitleSubmenu::Credits(Credits::with_ending(services))),
            services,
        )
    }

    fn with_background(
        level_name: &str,
        submenu: Option<TitleSubmenu>,
        services: &Services,
    ) -> Self {
        Self {
            background: MenuBackground::new(
                &level_groups::load_builtin_level(level_name, &services.loader),
                services,
            ),
            menu: Menu::default(),
            submenu,
        }
    }

    fn show_main_menu(&mut self, ui: &Ui, services: &mut Services) -> Option<NextScreen> {
        let (screen_rect, first_level_name) =
            (ui.max_rect(), level_groups::LEVEL_GROUPS[0].levels[0].name);
        let (title_position, has_finished_first_level) = (
            screen_rect.lerp_inside([if is_narrow(ui) { 0.5 } else { 0.7 }, 0.2]),
            services.progress.has_finished(first_level_name),
        );
        theme::paint_outlined_text(
            ui.painter(),
            title_position,
            "Teeter",
            screen_rect.size().min_elem().min(760.0) * if is_narrow(ui) { 0.24 } else { 0.165 },
            theme::PLAYER_RED,
        );
        let mut items = vec![
            (MainMenuItem::Play, if has_finished_first_level { "Continue" } else { "Start" }),
            (MainMenuItem::LevelSelect, "Choose a level"),
            (MainMenuItem::Editor, "Make your own"),
            (MainMenuItem::Settings, "Settings"),
            (MainMenuItem::Credits, "Credits"),
            (MainMenuItem::Quit, "Quit"),
        ];
        items
            .retain(|(item, _)| services.editor.is_some() || !matches!(item, MainMenuItem::Editor));
        let labels: Vec<_> = items.iter().map(|&(_, label)| label).collect();
        // The first press of Back only selects Quit, and a second quits, because a gamepad's back
        // button is easily pressed once too often.
        if services.is_back_pressed()
            && std::mem::replace(&mut self.menu.selected_index, items.len() - 1) == items.len() - 1
        {
            return Some(NextScreen::Quit);
        }
        // On a narrow screen the menu is below the player model, in reach of a thumb.
        let menu_offset = screen_rect.height() * if is_narrow(ui) { 0.42 } else { 0.125 };
        let item_index =
            self.menu.show(ui, services, title_position + vec2(0.0, menu_offset), &labels)?;
        self.submenu = Some(match items[item_index].0 {
            MainMenuItem::Play if OpeningScreen::is_first_start(services) => {
                return Some(OpeningScreen::new(services).into());
            }
            MainMenuItem::Play => {
                return Some(
                    PlayScreen::start_level(
                        if has_finished_first_level {
                            level_groups::load_hub(&services.loader)
                        } else {
                            level_groups::load_builtin_level(first_level_name, &services.loader)
                        },
                        services,
                    )
                    .into(),
                );
            }
            MainMenuItem::Editor => {
                return services.editor?(None, services)
                    .map(NextScreen::Screen)
                    .map_err(|error| services.notify(error))
                    .ok();
            }
            MainMenuItem::Quit => return Some(NextScreen::Quit),
            MainMenuItem::LevelSelect => TitleSubmenu::LevelSelect(
                LevelSelectMenu::with_selection(first_level_name, services).into(),
            ),
            MainMenuItem::Settings => TitleSubmenu::Settings(SettingsMenu::default()),
            MainMenuItem::Credits => TitleSubmenu::Credits(Credits::new()),
        });
        None
    }
}

impl Screen for TitleScreen {
    fn update(&mut self, seconds: f64, services: &mut Services, _: &mut dyn OffscreenRenderer) {
        if let Some(TitleSubmenu::LevelSelect(level_select)) = &mut self.submenu
            && let Some(source) = level_select.update_preview(seconds, services)
        {
            self.background = MenuBackground::new(source, services);
        }
        self.background.advance(seconds, services);
    }

    fn get_music_position(&self) -> Option<MusicPosition<'_>> {
        self.background.get_music_position()
    }

    fn build_render_world(&self, size: [u32; 2]) -> RenderWorld {
        self.background.build_render_world(size)
    }

    fn is_menu(&self) -> bool {
        true
    }

    fn supports_text_scaling(&self) -> bool {
        true
    }

    fn show_ui(&mut self, ui: &Ui, _: &Camera, services: &mut Services) -> Option<NextScreen> {
        let mut next_screen = None;
        let is_submenu_open = match &mut self.submenu {
            None => return self.show_main_menu(ui, services),
            Some(TitleSubmenu::LevelSelect(level_select)) => {
                level_select.show(ui, services, &mut next_screen)
            }
            Some(TitleSubmenu::Settings(settings_menu)) => settings_menu.show(ui, services),
            Some(TitleSubmenu::Credits(credits)) => credits.show(ui, services),
        };
        self.submenu.take_if(|_| !is_submenu_open);
        next_screen
    }
}

/// Creates the title screen, open on `page`.
pub fn open_title(page: TitlePage, services: &mut Services) -> Box<dyn Screen> {
    Box::new(match page {
        TitlePage::MainMenu => TitleScreen::new(services),
        TitlePage::LevelSelect(progress_key) => {
            TitleScreen::with_level_select(&progress_key, services)
        }
        TitlePage::Ending => TitleScreen::with_ending(services),
    })
}
