//! The play screen: steps a level's simulation from live input, records the replay, and updates the
//! player's progress.

mod ghost_replay;
mod menus;
mod pointer;
mod results;
mod screen;
mod splits;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod touch_tests;

use std::collections::BTreeSet;

use anyhow::Result;
use egui::{Ui, vec2};
use glam::Vec3;
use teeter_audio::SoundEventMapper;
use teeter_core::view::Pose;
use teeter_core::{Event, Input, Outcome, Setup, Simulation, TICKS_PER_SECOND};
use teeter_render::{Camera, PORTAL_TRANSITION_TICKS, Scene};
use teeter_runner::{LevelSource, Replay};

use super::level_groups;
use super::settings_menu::SettingsMenu;
use crate::input::{InputCommand, InputDevice, Key};
use crate::platform::fixed_timestep::FixedTimestep;
use crate::services::{NextScreen, Screen, Services};
use crate::storage::medals::Medal;
use crate::storage::progress;
use crate::storage::recording::Recording;
use crate::storage::replay_library::is_from_earlier_level_version;
use crate::ui::{
    Menu, RichText, hud, is_narrow, project_to_ui, show_round_button, theme, touch_buttons,
};
use ghost_replay::GhostReplay;
use pointer::PointerControls;
use results::ResultsSummary;
use splits::RaceSplits;

/// The speed multiplier during a respawn, when the `fast_respawn` setting is on.
const RESPAWN_SPEED_MULTIPLIER: u32 = 5;

type TickObserver = Box<dyn FnMut(&Simulation)>;

pub(crate) struct PlayScreen {
    source: LevelSource,
    /// The level's key in the saved progress.
    progress_key: String,
    simulation: Simulation,
    scene: Scene,
    sound_mapper: SoundEventMapper,
    clock: FixedTimestep,
    /// Simulated seconds per real second, which is 0 while paused or waiting for the first input.
    time_scale: f64,
    /// `None` if the run cannot be recorded.
    recording: Option<Recording>,
    /// The accessibility options that have been written to the recording.
    recorded_accessibility_options: BTreeSet<String>,
    /// The recorded run being raced, as `[initial state, current state]`. A restart restores the
    /// initial state.
    ghost_replay: Option<[GhostReplay; 2]>,
    /// `Some` in a race.
    splits: Option<RaceSplits>,
    pointer_controls: PointerControls,
    /// The fraction of the window's height that is reserved for the touch buttons, below the view.
    bottom_inset: f32,
    /// `false` for a run that was taken over from a replay, which earns no stamps, medals or best
    /// time.
    is_eligible_for_progress: bool,
    /// Whether this is an editor's playtest, which has no menus and returns to the editor when it
    /// ends.
    is_playtest: bool,
    /// Called after each tick of a playtest.
    tick_observer: Option<TickObserver>,
    results: ResultsSummary,
    has_best_replay: bool,
    pause_state: Option<PauseState>,
    menu: Menu,
}

struct PauseState {
    settings_menu: Option<SettingsMenu>,
    /// The toggled actions when the pause began. They are restored on resume, because a toggle
    /// button may also operate the menu.
    toggled_actions: Input,
}

impl PlayScreen {
    /// Starts a new game of `source`, with the player's current progress and settings.
    pub fn start_level(source: LevelSource, services: &mut Services) -> Self {
        // Another running instance of the game may have saved more stamps.
        services.sync_progress();
        let setup = services.create_setup(&source);
        Self::new(source, setup, services)
    }

    /// Starts a race against `replay`, with the replay's seed. `name` labels the ghost. If `replay`
    /// is from an earlier version of a built-in level, the race is on that version.
    pub fn start_race(
        source: LevelSource,
        name: &str,
        replay: Replay,
        services: &mut Services,
    ) -> Self {
        let earlier_version =
            is_from_earlier_level_version(&progress::get_progress_key(&source), &replay).then(
                || replay.load_level(&services.loader).map_err(|error| services.notify(error)),
            );
        let source = earlier_version.and_then(Result::ok).unwrap_or(source);
        let setup = Setup { seed: replay.seed, ..services.create_setup(&source) };
        let ghost_replay = GhostReplay::new(name, replay, &source);
        Self {
            splits: Some(RaceSplits::new(ghost_replay.clone())),
            ghost_replay: Some([ghost_replay.clone(), ghost_replay]),
            ..Self::new(source, setup, services)
        }
    }

    pub fn new(source: LevelSource, setup: Setup, services: &mut Services) -> Self {
        let simulation = Simulation::new(source.level(), setup);
        let mut screen = Self {
            progress_key: progress::get_progress_key(&source),
            scene: Scene::new(&simulation, services.style),
            sound_mapper: SoundEventMapper::default(),
            source,
            simulation,
            clock: FixedTimestep::default(),
            time_scale: 1.0,
            recording: None,
            recorded_accessibility_options: BTreeSet::new(),
            ghost_replay: None,
            splits: None,
            pointer_controls: PointerControls::default(),
            bottom_inset: 0.0,
            is_eligible_for_progress: true,
            is_playtest: false,
            tick_observer: None,
            results: ResultsSummary::default(),
            has_best_replay: false,
            pause_state: None,
            menu: Menu::default(),
        };
        screen.begin_run(services);
        screen
    }

    /// Starts a *takeover*: simulates and records `inputs`, which come from a replay, and then
    /// gives control to the player.
    pub fn take_over(
        source: LevelSource,
        setup: Setup,
        inputs: impl IntoIterator<Item = Input>,
        services: &mut Services,
    ) -> Self {
        let mut screen =
            Self { is_eligible_for_progress: false, ..Self::new(source, setup, services) };
        inputs.into_iter().for_each(|input| screen.step_simulation(input, services));
        screen.scene.reset_to(&screen.simulation);
        screen.is_eligible_for_progress =
            screen.simulation.tick() == 0 && screen.simulation.setup().initial_state.is_empty();
        if !screen.is_eligible_for_progress {
            "Runs taken over from a replay earn no medals".clone_into(&mut screen.results.note);
        }
        // Start paused, so that the player has time to reach the keys.
        if !screen.is_eligible_for_progress && screen.simulation.outcome().is_none() {
            screen.pause(services);
        }
        screen
    }

    pub fn into_playtest(self) -> Self {
        Self { is_playtest: true, ..self }
    }

    fn begin_run(&mut self, services: &mut Services) {
        let recording = Recording::start(&services.directories, &self.source, &self.simulation);
        self.recording = recording
            .map_err(|error| {
                services.notify(format_args!("This run is not being recorded: {error:#}"))
            })
            .ok();
        self.recorded_accessibility_options
            .clone_from(&self.simulation.setup().accessibility_options);
        self.record_accessibility_options(services);
        services.controls.toggled_input = Input::NONE;
        services.controls.discard_pending_input();
    }

    /// Restarts the level with the same seed, so that its random elements are the same as before.
    /// The scene's static geometry is reused, so the restart is instant.
    fn restart(&mut self, services: &mut Services) {
        self.on_exit(services);
        let setup =
            Setup { seed: self.simulation.setup().seed, ..services.create_setup(&self.source) };
        self.simulation = Simulation::new(self.source.level(), setup);
        self.scene.reset_to(&self.simulation);
        self.ghost_replay
            .iter_mut()
            .for_each(|[initial_state, current_state]| current_state.clone_from(initial_state));
        self.splits.iter_mut().for_each(RaceSplits::clear);
        (self.clock, self.results, self.pause_state, self.menu) = Default::default();
        self.is_eligible_for_progress = true;
        self.begin_run(services);
    }

    /// Writes each active accessibility option to the recording, unless it is already there.
    fn record_accessibility_options(&mut self, services: &mut Services) {
        for name in services.settings.get_accessibility_options() {
            if self.recorded_accessibility_options.insert(name.clone()) {
                self.with_recording(services, |recording, _| {
                    recording.record_accessibility_option(&name)
                });
            }
        }
    }

    /// Simulates and records one tick, and saves any progress that it earns.
    fn step_simulation(&mut self, input: Input, services: &mut Services) {
        self.simulation.step(input);
        self.tick_observer.iter_mut().for_each(|observe_tick| observe_tick(&self.simulation));
        self.with_recording(services, |recording, simulation| recording.record(input, simulation));
        let has_event = |event| self.simulation.events().contains(&event);
        let (earns_progress, outcome) = (
            self.is_eligible_for_progress && !self.is_playtest,
            self.simulation.outcome().filter(|_| has_event(Event::FINISH)),
        );
        if earns_progress
            && (has_event(Event::COLLECT) || outcome.is_some())
            && services.progress.record_run(&self.progress_key, &self.simulation)
        {
            services.sync_progress();
        }
        if let Some(outcome) =
            outcome.filter(|_| earns_progress && self.simulation.destination().is_none())
        {
            self.record_result(outcome, services);
        }
    }

    /// Saves the run if it is the player's best, and fills in `results` for the results card.
    fn record_result(&mut self, outcome: Outcome, services: &mut Services) {
        let previous_best = services
            .directories
            .load_best_replay(&self.progress_key)
            .and_then(|replay| replay.outcome);
        let save_if_best = |recording: &Recording| {
            services.directories.clone().save_if_best(
                &self.progress_key,
                recording.path(),
                outcome,
                |message| services.notify(message),
            )
        };
        let is_best =
            self.recording.as_ref().map_or(Ok(false), save_if_best).unwrap_or_else(|error| {
                services.notify(format_args!("Could not save this run as your best: {error:#}"));
                false
            });
        let ghost_outcome =
            self.ghost_replay.as_ref().and_then(|[ghost_replay, _]| ghost_replay.replay.outcome);
        let format_parcel_suffix = |other_outcome: Outcome| {
            if other_outcome.delivered == outcome.delivered {
                String::new()
            } else {
                let noun = if other_outcome.delivered == 1 { "parcel" } else { "parcels" };
                format!(" ({} {noun})", other_outcome.delivered)
            }
        };
        let comparisons = [
            previous_best.map(|best_outcome| {
                if is_best {
                    "New best run!".to_owned()
                } else {
                    format!(
                        "Best: {}{}",
                        theme::format_time(best_outcome.tick),
                        format_parcel_suffix(best_outcome)
                    )
                }
            }),
            ghost_outcome.map(|ghost_outcome| {
                format!(
                    "Ghost: {}{}, you {}",
                    theme::format_time(ghost_outcome.tick),
                    format_parcel_suffix(ghost_outcome),
                    splits::format_difference(outcome.tick, ghost_outcome.tick)
                )
            }),
        ];
        self.has_best_replay = is_best || previous_best.is_some();
        self.results = ResultsSummary {
            medals: Medal::ALL
                .into_iter()
                .filter(|&medal| services.progress.has_medal(&self.progress_key, medal))
                .collect(),
            note: Vec::from_iter(comparisons.into_iter().flatten()).join("  ·  "),
        };
    }

    /// Returns whether the simulation is held at tick 0 until the player's first input. A hub has no
    /// timer, and a playtest starts immediately, so that the author sees the level move.
    fn is_waiting_for_input(&self, services: &Services) -> bool {
        self.simulation.tick() == 0
            && !services.controls.has_input()
            && !self.simulation.level().has_destinations()
            && !self.is_playtest
    }

    /// Runs one tick from live input, and updates the ghost, the scene and the sound effects.
    fn run_tick(&mut self, services: &mut Services) {
        self.step_simulation(services.controls.take_input(), services);
        self.splits.iter_mut().for_each(|splits| splits.update(&self.simulation));
        if let Some([_, ghost_replay]) = &mut self.ghost_replay {
            ghost_replay.step();
            let player = self.simulation.courier();
            let track_rotation =
                self.scene.tracks()[player.track.0].get_frame(player.at).rotation().as_quat();
            self.scene.extra_items =
                ghost_replay.build_draw_items(Pose::from_rotation(track_rotation));
        }
        self.scene.update(&self.simulation);
        let (items, has_footstep) = (self.scene.get_dynamic_items(), self.scene.has_footstep());
        services.queued_effects.extend(self.sound_mapper.map_tick(
            &self.simulation,
            items,
            has_footstep,
        ));
    }

    /// Applies `operation` to the recording, if there is one. An error is shown once and stops the
    /// recording, but never the game.
    fn with_recording(
        &mut self,
        services: &mut Services,
        operation: impl FnOnce(&mut Recording, &Simulation) -> Result<()>,
    ) {
        if let Some(Err(error)) =
            self.recording.as_mut().map(|recording| operation(recording, &self.simulation))
        {
            services.notify(format_args!("Recording has stopped: {error:#}"));
            self.recording = None;
        }
    }

    /// Bookmarks the current tick in the replay, and moves the replay to `kept/`.
    fn mark_current_tick(&mut self, services: &mut Services) {
        let Some(recording) = &mut self.recording else {
            return services
                .notify("Cannot keep the replay, because this run is not being recorded");
        };
        match recording.mark_and_keep(&services.directories, &self.simulation) {
            Ok(()) => services.notify(format_args!(
                "Marked this moment (tick {}) and saved the replay as {}",
                self.simulation.tick(),
                recording.path().display()
            )),
            Err(error) => services.notify(format_args!("Could not keep the replay: {error:#}")),
        }
    }

    /// Returns the screen for a portal's destination, once the camera has passed through the
    /// portal. A hub portal leads to the first unlocked, unfinished level of its group, if any. If
    /// the destination fails to load, the current level restarts.
    fn poll_portal_transition(&self, services: &mut Services) -> Option<NextScreen> {
        let (name, outcome) = self.simulation.destination().zip(self.simulation.outcome())?;
        (self.simulation.tick() >= outcome.tick + PORTAL_TRANSITION_TICKS).then(|| {
            let name =
                level_groups::find_first_unfinished_level(&self.source, name, &services.progress)
                    .unwrap_or(name);
            let source =
                self.source.load_portal_destination(name).map_err(|error| services.notify(error));
            Self::start_level(source.unwrap_or_else(|()| self.source.clone()), services).into()
        })
    }

    /// Draws the ghost's name, the HUD and the on-screen buttons, and handles the pointer and the
    /// restart command. Returns whether the player asked to pause.
    fn show_gameplay_ui(&mut self, ui: &Ui, camera: &Camera, services: &mut Services) -> bool {
        if let Some([_, ghost_replay]) = &self.ghost_replay {
            let label_position =
                project_to_ui(ui, camera, ghost_replay.get_position() - Vec3::Y * 0.1)
                    + vec2(0.0, 16.0);
            theme::paint_outlined_text(
                ui.painter(),
                label_position,
                &ghost_replay.name,
                15.0,
                theme::INK,
            );
        }
        let is_touch = services.controls.device == InputDevice::Touch;
        if is_touch && self.simulation.speech().is_none() {
            touch_buttons::show(ui, &mut services.controls.touch);
        }
        let choices =
            hud::show(ui, camera, &self.simulation, &self.scene, self.clock.tick_fraction());
        self.splits.iter().for_each(|splits| splits.show(ui));
        if self.is_waiting_for_input(services) {
            let hint = RichText::new(15.0, 900.0)
                .with_plain_text(ui.painter(), "The clock starts when you move");
            let y = if is_narrow(ui) { 290.0 } else { 184.0 };
            hint.paint_on_card(ui.painter(), ui.max_rect().center_top() + vec2(0.0, y));
        }
        let has_pointer_moved = ui.input(|input| {
            input.pointer.time_since_last_movement() < 3.0 && input.pointer.has_pointer()
        });
        let is_pause_clicked = (is_touch || has_pointer_moved && !self.is_playtest)
            && show_round_button(ui, ui.max_rect().right_top() + vec2(-46.0, 102.0), "❚❚");
        self.pointer_controls.apply(
            ui,
            camera,
            &self.simulation,
            &self.scene,
            &choices,
            &mut services.controls,
        );
        if services.controls.was_pressed(InputCommand::Restart) {
            self.restart(services);
        }
        is_pause_clicked || services.controls.was_pressed(InputCommand::Pause)
    }

    fn show_playtest_ui(
        &mut self,
        ui: &Ui,
        camera: &Camera,
        services: &mut Services,
    ) -> Option<NextScreen> {
        let is_pause_requested = self.show_gameplay_ui(ui, camera, services);
        let key_hint =
            RichText::new(15.0, 900.0).with_markup(ui.painter(), "{pause} back to editing");
        key_hint.paint_on_card(ui.painter(), ui.max_rect().center_top() + vec2(0.0, 62.0));
        let is_finished = self
            .simulation
            .outcome()
            .is_some_and(|outcome| self.simulation.tick() > outcome.tick + TICKS_PER_SECOND);
        (is_finished || is_pause_requested || services.keyboard.was_pressed(Key::Character('p')))
            .then_some(NextScreen::Quit)
    }
}

/// Creates a play screen for an editor's playtest. The screen returns `NextScreen::Quit` when the
/// playtest ends, and the caller then resumes the editor. It calls `observe_tick` after each tick.
pub fn start_playtest(
    source: LevelSource,
    observe_tick: impl FnMut(&Simulation) + 'static,
    services: &mut Services,
) -> Box<dyn Screen> {
    let mut screen = PlayScreen::start_level(source, services).into_playtest();
    screen.tick_observer = Some(Box::new(observe_tick));
    Box::new(screen)
}
