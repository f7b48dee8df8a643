//! The per-frame callbacks of the play screen.

use egui::Ui;
use teeter_audio::MusicPosition;
use teeter_core::Simulation;
use teeter_render::{Camera, OffscreenRenderer, RenderWorld};
use teeter_runner::{Error, LevelSource};

use super::{PlayScreen, RESPAWN_SPEED_MULTIPLIER};
use crate::input::InputCommand;
use crate::services::{NextScreen, Screen, Services};
use crate::ui::{is_narrow, is_touch_layout};

/// The fraction of a portrait touchscreen's height that is reserved below the view, for the buttons
/// and the text of signs.
const TOUCH_BOTTOM_INSET: f32 = 0.24;

impl Screen for PlayScreen {
    fn update(&mut self, seconds: f64, services: &mut Services, _: &mut dyn OffscreenRenderer) {
        self.scene.is_reduced_motion = services.settings.reduced_motion;
        let is_waiting = self.is_waiting_for_input(services);
        if is_waiting && self.pause_state.is_none() {
            self.scene.idle_seconds += seconds as f32;
        }
        self.time_scale = if self.pause_state.is_some() || is_waiting {
            0.0
        } else {
            f64::from(services.settings.speed) / 100.0
        };
        for _ in 0..self.clock.advance(seconds, self.time_scale) {
            // `fast_respawn` runs several simulation ticks for each clock tick during a respawn.
            // The loop stops when the respawn ends, so that normal play is never sped up.
            let is_respawning = |simulation: &Simulation| simulation.courier().is_respawning;
            for _ in 0..if services.settings.fast_respawn { RESPAWN_SPEED_MULTIPLIER } else { 1 } {
                let was_respawning = is_respawning(&self.simulation);
                self.run_tick(services);
                if !(was_respawning && is_respawning(&self.simulation)) {
                    break;
                }
            }
        }
    }

    fn get_music_position(&self) -> Option<MusicPosition<'_>> {
        Some(MusicPosition::new(&self.simulation, self.clock.tick_fraction(), self.time_scale))
    }

    fn build_render_world(&self, size: [u32; 2]) -> RenderWorld {
        self.scene.build_inset_world(self.clock.tick_fraction(), size, self.bottom_inset)
    }

    fn load_level_source(&self) -> Option<Result<LevelSource, Error>> {
        Some(Ok(self.source.clone()))
    }

    fn is_menu(&self) -> bool {
        self.pause_state.is_some() || self.simulation.outcome().is_some()
    }

    fn supports_text_scaling(&self) -> bool {
        true
    }

    fn show_ui(&mut self, ui: &Ui, camera: &Camera, services: &mut Services) -> Option<NextScreen> {
        let is_portrait_touchscreen = is_touch_layout(ui.ctx()) && is_narrow(ui);
        self.bottom_inset = if is_portrait_touchscreen { TOUCH_BOTTOM_INSET } else { 0.0 };
        if self.is_playtest {
            return self.show_playtest_ui(ui, camera, services);
        }
        if self.simulation.destination().is_some() {
            return self.poll_portal_transition(services);
        }
        let is_settings_menu_open = self
            .pause_state
            .as_ref()
            .is_some_and(|pause_state| pause_state.settings_menu.is_some());
        if services.controls.was_pressed(InputCommand::Mark) && !is_settings_menu_open {
            self.mark_current_tick(services);
        }
        if self.is_menu() {
            return self.show_menus(ui, services);
        }
        if self.show_gameplay_ui(ui, camera, services) || services.controls.should_pause {
            self.pause(services);
        }
        None
    }

    fn on_exit(&mut self, services: &mut Services) {
        self.with_recording(services, |recording, _| recording.finish());
    }
}
