//! The opening cutscene: a conversation in the hub level, which is shown before the first level the
//! first time that a player starts the game.

use egui::{Ui, vec2};
use teeter_audio::{MusicPosition, SoundEventMapper};
use teeter_core::{Action, Input, Setup, Simulation};
use teeter_render::{Camera, OffscreenRenderer, RenderWorld, Scene};

use super::{PlayScreen, level_groups};
use crate::input::{InputCommand, MenuAction};
use crate::platform::fixed_timestep::FixedTimestep;
use crate::services::{NextScreen, Screen, Services};
use crate::storage::replay_library::list_files;
use crate::ui::RichText;
use crate::ui::dialogue_box::{self, KeyHints};

/// The hub's signal that makes the opening's conversation start.
const OPENING_SIGNAL: &str = "opening";
/// The number of parcels that the player carries in the opening.
const PARCEL_COUNT: usize = 3;

pub(super) struct OpeningScreen {
    simulation: Simulation,
    scene: Scene,
    sound_mapper: SoundEventMapper,
    clock: FixedTimestep,
    /// Whether the player has asked for the next line since the previous tick.
    is_advance_pending: bool,
}

fn get_first_level_name() -> &'static str {
    level_groups::LEVEL_GROUPS[0].levels[0].name
}

impl OpeningScreen {
    /// Returns whether the player has never played the first level. Every run is recorded, so a
    /// player who has started that level has a replay of it.
    pub fn is_first_start(services: &Services) -> bool {
        let prefix = format!("{}-", get_first_level_name());
        let directory = services.directories.data_directory().map(|root| root.join("replays"));
        !services.progress.has_finished(get_first_level_name())
            && !list_files(directory, "replay").iter().any(|path| {
                path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix))
            })
    }

    pub fn new(services: &Services) -> Self {
        let mut setup = Setup::default();
        setup.initial_state.parcel_count = Some(PARCEL_COUNT);
        setup.initial_state.signals.insert(OPENING_SIGNAL.to_owned(), true);
        let mut simulation =
            Simulation::new(level_groups::load_hub(&services.loader).level(), setup);
        // The conversation starts on the first tick.
        simulation.step(Input::NONE);
        Self {
            scene: Scene::new(&simulation, services.style),
            simulation,
            sound_mapper: SoundEventMapper::default(),
            clock: FixedTimestep::default(),
            is_advance_pending: false,
        }
    }
}

impl Screen for OpeningScreen {
    fn update(&mut self, seconds: f64, services: &mut Services, _: &mut dyn OffscreenRenderer) {
        self.scene.is_reduced_motion = services.settings.reduced_motion;
        for _ in 0..self.clock.advance(seconds, 1.0) {
            // A press is delivered on an even tick, so that a release separates any two presses.
            let is_pressed = self.simulation.tick().is_multiple_of(2)
                && std::mem::take(&mut self.is_advance_pending);
            self.simulation.step(is_pressed.then_some(Action::Interact).into_iter().collect());
            self.scene.update(&self.simulation);
            let items = self.scene.get_dynamic_items();
            let effects = self.sound_mapper.map_tick(&self.simulation, items, false);
            services.queued_effects.extend(effects);
        }
    }

    fn get_music_position(&self) -> Option<MusicPosition<'_>> {
        Some(MusicPosition::new(&self.simulation, self.clock.tick_fraction(), 1.0))
    }

    fn build_render_world(&self, size: [u32; 2]) -> RenderWorld {
        self.scene.build_world(self.clock.tick_fraction(), size)
    }

    fn is_menu(&self) -> bool {
        true
    }

    fn supports_text_scaling(&self) -> bool {
        true
    }

    fn show_ui(&mut self, ui: &Ui, _: &Camera, services: &mut Services) -> Option<NextScreen> {
        let (painter, screen_rect) = (ui.painter(), ui.max_rect());
        dialogue_box::show(painter, screen_rect, &self.simulation, &self.scene, KeyHints::Shown);
        let skip_hint = RichText::new(17.0, 300.0).with_markup(painter, "{pause} Skip");
        let hint_position = screen_rect.left_top() + vec2(40.0 + skip_hint.size().x / 2.0, 66.0);
        let hint_rect = egui::Rect::from_two_pos(
            screen_rect.left_top(),
            hint_position + vec2(skip_hint.size().x / 2.0 + 20.0, 10.0),
        );
        skip_hint.paint_on_card(painter, hint_position);
        let click_position = ui.input(|input| {
            input.pointer.interact_pos().filter(|_| input.pointer.primary_clicked())
        });
        self.is_advance_pending |= click_position.is_some()
            || services.controls.menu_actions().contains(&MenuAction::Confirm)
            || services.controls.was_pressed(InputCommand::Action(Action::Interact));
        let is_skipped = services.is_back_pressed()
            || click_position.is_some_and(|position| hint_rect.contains(position));
        (is_skipped || self.simulation.speech().is_none()).then(|| {
            let source = level_groups::load_builtin_level(get_first_level_name(), &services.loader);
            PlayScreen::start_level(source, services).into()
        })
    }
}

#[cfg(test)]
mod tests {
    use teeter_render::Style;

    use crate::input::Key;
    use crate::screens::TitleScreen;
    use crate::screens::test_harness::ScreenTestHarness;

    #[test]
    fn opening_is_shown_once_and_leads_to_the_first_level() {
        // The opening has 6 lines. Each takes one press to reveal it and one to advance.
        for (key, expected_press_counts) in
            [(Key::Escape, 1..=1), (Key::Enter, 6..=16), (Key::Character('e'), 6..=16)]
        {
            let harness = ScreenTestHarness::new();
            let start_game = || {
                let mut app =
                    harness.create_app(Style::PictureBook, |services| TitleScreen::new(services));
                app.tap_key(Key::Enter);
                app
            };
            let has_recording = || harness.directory.path().join("replays").exists();
            let mut app = start_game();
            app.run_frames(5, 0.2);
            assert!(!has_recording(), "the opening should wait for the player");
            let press_count =
                (1..40).find(|_| app.tap_key(key) && app.run_frames(2, 0.2) && has_recording());
            assert!(expected_press_counts.contains(&press_count.unwrap()), "{press_count:?}");
            // Start the game a second time, and close both apps.
            drop((app, start_game()));
            let replay_paths = harness.list_files("replays");
            assert!(
                replay_paths.len() == 2
                    && replay_paths
                        .iter()
                        .all(|path| path.to_string_lossy().contains("first-steps")),
                "the second start should skip the opening: {replay_paths:?}"
            );
        }
    }
}
