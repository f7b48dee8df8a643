//! The per-frame callbacks of the replay viewer.

use egui::Ui;
use teeter_audio::MusicPosition;
use teeter_core::{TICKS_PER_SECOND, Tick};
use teeter_render::{Camera, OffscreenRenderer, RenderWorld};
use teeter_runner::Error;

use super::{
    ReplayViewer, SIMULATE_AHEAD_TIME_BUDGET, VIEWER_CONTROLS, ViewerCommand, control_bar,
};
use crate::hot_reload::PlaybackArguments;
use crate::input::{InputDevice, Key, MenuAction};
use crate::services::{NextScreen, Screen, Services};
use crate::ui::dialogue_box::{self, KeyHints};
use crate::ui::hud;

/// Opens the replay viewer on the run that `arguments` select. It is paused at `paused_tick`, or
/// plays from the start if that is `None`.
pub fn open_replay_viewer(
    arguments: PlaybackArguments,
    paused_tick: Option<Tick>,
    services: &mut Services,
) -> Result<Box<dyn Screen>, Error> {
    let mut viewer = ReplayViewer::new(arguments.open_playback()?, arguments, services);
    viewer.playhead.is_paused = paused_tick.is_some();
    viewer.playhead.seek_to(paused_tick.unwrap_or(0));
    Ok(Box::new(viewer))
}

impl ReplayViewer {
    /// Returns the height that the control bar covers at the bottom of the window, in points.
    fn get_covered_height(&self) -> f32 {
        if self.shows_control_bar { control_bar::COVERED_HEIGHT } else { 0.0 }
    }
}

/// Returns the command for a gamepad's `action`, when the playhead is at `tick`.
fn get_gamepad_command(action: MenuAction, tick: Tick) -> ViewerCommand {
    match action {
        MenuAction::Left => ViewerCommand::Seek(tick.saturating_sub(TICKS_PER_SECOND)),
        MenuAction::Right => ViewerCommand::Seek(tick.saturating_add(TICKS_PER_SECOND)),
        MenuAction::Up => ViewerCommand::ChangeSpeed(1),
        MenuAction::Down => ViewerCommand::ChangeSpeed(-1),
        MenuAction::Confirm => ViewerCommand::TogglePause,
        MenuAction::Back => ViewerCommand::Quit,
    }
}

impl Screen for ReplayViewer {
    fn update(
        &mut self,
        seconds: f64,
        services: &mut Services,
        renderer: &mut dyn OffscreenRenderer,
    ) {
        match self.watcher.poll(seconds) {
            Some(Ok(playback)) => self.reload(playback, services),
            Some(Err(error)) => services.notify(error),
            None => {}
        }
        // Report the script's failed expectations in reverse order, because only the newest
        // notifications stay on screen, and the first failure matters most.
        self.script_check.poll_failures().iter().rev().for_each(|failure| services.notify(failure));
        self.playhead.simulate_ahead(SIMULATE_AHEAD_TIME_BUDGET);
        self.continue_export(services, renderer);
        self.playhead.play_seconds(seconds, services);
    }

    fn get_music_position(&self) -> Option<MusicPosition<'_>> {
        Some(self.playhead.get_music_position())
    }

    fn build_render_world(&self, size: [u32; 2]) -> RenderWorld {
        self.playhead.scene().build_inset_world(
            self.playhead.get_interpolation_fraction(),
            size,
            (self.get_covered_height() / self.window_height).min(0.5),
        )
    }

    fn supports_touch_layout(&self) -> bool {
        true
    }

    fn show_ui(&mut self, ui: &Ui, camera: &Camera, services: &mut Services) -> Option<NextScreen> {
        self.window_height = ui.max_rect().height();
        hud::show_status(
            ui,
            camera,
            self.playhead.simulation(),
            self.playhead.scene(),
            self.playhead.get_interpolation_fraction(),
        );
        // The viewer's keys differ from the game's, so the game's key hints would mislead.
        dialogue_box::show(
            ui.painter(),
            ui.max_rect().with_max_y(ui.max_rect().bottom() - self.get_covered_height()),
            self.playhead.simulation(),
            self.playhead.scene(),
            KeyHints::Hidden,
        );
        self.inspector.show(
            ui,
            camera,
            self.playhead.simulation(),
            self.playhead.scene(),
            &self.playhead.timeline,
        );
        let keyboard = &services.keyboard;
        let step_ticks = if keyboard.is_shift_down() { TICKS_PER_SECOND as i32 } else { 1 };
        let get_key_command =
            |key: &Key| match VIEWER_CONTROLS.iter().find(|control| control.0 == *key)?.2 {
                ViewerCommand::Step(direction) => Some(ViewerCommand::Step(direction * step_ticks)),
                // Only stepping repeats while its key is held.
                command => keyboard.was_pressed(*key).then_some(command),
            };
        self.shows_control_bar ^= keyboard.was_pressed(Key::Character('h'));
        let clicked_command = self
            .shows_control_bar
            .then(|| control_bar::show_control_bar(ui, self, services.studio.is_some()))
            .into_iter()
            .flatten();
        let is_gamepad = services.controls.device == InputDevice::Gamepad;
        let gamepad_actions = services.controls.menu_actions().iter().filter(|_| is_gamepad);
        let commands: Vec<_> = keyboard
            .keystrokes()
            .iter()
            .filter_map(get_key_command)
            .chain(clicked_command)
            .chain(gamepad_actions.map(|&action| get_gamepad_command(action, self.playhead.tick())))
            .collect();
        commands.into_iter().find_map(|command| self.execute_command(command, services))
    }
}
