//! The current tick of a run, with its scene and sounds. The replay viewer and the studio share it.

use std::time::Duration;

use teeter_audio::{MusicPosition, SoundEffect, SoundEventMapper};
use teeter_core::view::Pose;
use teeter_core::{Simulation, TICKS_PER_SECOND, Tick};
use teeter_render::{Scene, Style};
use teeter_runner::{Playback, Timeline};
use web_time::Instant;

use crate::platform::fixed_timestep::FixedTimestep;
use crate::screens::ghost_model::build_ghost_items;
use crate::services::Services;

const PLAYBACK_SPEEDS: [f64; 10] = [0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0];
const NORMAL_SPEED_INDEX: usize = 3;
/// Sound effects are muted above this speed.
const MAX_AUDIBLE_SPEED: f64 = 2.0;
/// The number of ticks simulated before a seek's target, so that the camera and walk animation
/// settle.
const SEEK_PREROLL_TICKS: Tick = 30;
/// The maximum number of new ticks that [`Playhead::request_seek`] simulates before it returns.
const MAX_BLOCKING_SEEK_TICKS: Tick = 10 * TICKS_PER_SECOND;

/// A position on a [`Timeline`] that can play, pause and seek. It keeps the simulation, scene and
/// sound effects of its tick.
pub struct Playhead {
    /// The run, with the snapshots and events of the ticks that have been simulated. Change the run
    /// with [`Self::replace_playback`].
    pub timeline: Timeline,
    /// Whether playback is paused.
    pub is_paused: bool,
    /// The target of the latest seek. `simulation` is at another tick while that seek is pending.
    tick: Tick,
    simulation: Simulation,
    /// Whether `simulation` or `scene` is out of date, because the inputs or the ghost have been
    /// replaced.
    is_stale: bool,
    scene: Scene,
    style: Style,
    /// The timeline of the run that is drawn as a ghost, and its simulation at the same tick.
    ghost: Option<(Timeline, Simulation)>,
    sound_mapper: SoundEventMapper,
    /// The sound effects of the ticks that the latest seek simulated.
    pending_sounds: Vec<SoundEffect>,
    clock: FixedTimestep,
    speed_index: usize,
}

impl Playhead {
    /// Creates a playhead that plays `playback` from tick 0 at normal speed.
    pub fn new(playback: Playback, style: Style) -> Self {
        let simulation = playback.create_simulation();
        Self {
            timeline: Timeline::new(playback),
            is_paused: false,
            tick: 0,
            scene: Scene::new(&simulation, style),
            simulation,
            is_stale: false,
            style,
            ghost: None,
            sound_mapper: SoundEventMapper::default(),
            pending_sounds: Vec::new(),
            clock: FixedTimestep::default(),
            speed_index: NORMAL_SPEED_INDEX,
        }
    }

    /// Returns the current tick.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Returns the simulation at the current tick, or an outdated one while a seek is pending.
    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    /// Returns the scene of [`Self::simulation`].
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// Returns whether a seek is waiting for [`Self::simulate_ahead`] to reach its target.
    pub fn is_seek_pending(&self) -> bool {
        self.is_stale || self.simulation.tick() != self.tick
    }

    /// Moves to `tick`, clamped to the end of the run, and blocks until that tick has been simulated.
    pub fn seek_to(&mut self, tick: Tick) {
        self.pending_sounds.clear();
        self.tick = tick.min(self.timeline.get_end_tick());
        // A target shortly ahead is reached by simulating forward. Any other target is restored
        // from the timeline, with a camera cut.
        let forward_ticks =
            self.simulation.tick()..=self.simulation.tick() + 4 * SEEK_PREROLL_TICKS;
        if std::mem::take(&mut self.is_stale) || !forward_ticks.contains(&self.tick) {
            let preroll_tick = self.tick.saturating_sub(SEEK_PREROLL_TICKS);
            self.simulation = self.timeline.seek(preroll_tick);
            self.scene.reset_to(&self.simulation);
            if let Some((timeline, simulation)) = &mut self.ghost {
                *simulation = timeline.seek(preroll_tick);
            }
        }
        while self.simulation.tick() < self.tick {
            self.step_simulation();
        }
    }

    fn step_simulation(&mut self) {
        self.simulation.step(self.timeline.playback().get_input(self.simulation.tick()));
        if let Some((timeline, simulation)) = &mut self.ghost {
            if simulation.tick() < timeline.get_end_tick() {
                simulation.step(timeline.playback().get_input(simulation.tick()));
            }
            let player = simulation.courier();
            let frame = self.scene.tracks()[player.track.0].get_frame(player.at);
            let pose = Pose::from_parts(player.position.as_vec3(), frame.rotation().as_quat());
            self.scene.extra_items = build_ghost_items(pose, Some(simulation), simulation.tick());
        }
        self.scene.update(&self.simulation);
        let (items, has_footstep) = (self.scene.get_dynamic_items(), self.scene.has_footstep());
        self.pending_sounds.extend(self.sound_mapper.map_tick(
            &self.simulation,
            items,
            has_footstep,
        ));
    }

    /// Like [`Self::seek_to`], but if `tick` is far beyond the last simulated tick, the seek stays
    /// pending until [`Self::simulate_ahead`] reaches it.
    pub fn request_seek(&mut self, tick: Tick) {
        self.pending_sounds.clear();
        self.tick = tick.min(self.timeline.get_end_tick());
        let is_near_simulated_ticks = |timeline: &Timeline| {
            self.tick.min(timeline.get_end_tick())
                <= timeline.get_last_simulated_tick() + MAX_BLOCKING_SEEK_TICKS
        };
        if is_near_simulated_ticks(&self.timeline)
            && self.ghost_timeline().is_none_or(is_near_simulated_ticks)
        {
            self.seek_to(self.tick);
        }
    }

    /// Simulates more of the run and its ghost for up to `time_budget`, and completes a pending seek if
    /// possible.
    pub fn simulate_ahead(&mut self, time_budget: Duration) {
        let start_time = Instant::now();
        loop {
            let is_ghost_fully_simulated =
                self.ghost.as_mut().is_none_or(|ghost| ghost.0.simulate_ahead(4));
            let is_fully_simulated = self.timeline.simulate_ahead(4) && is_ghost_fully_simulated;
            if is_fully_simulated || start_time.elapsed() >= time_budget {
                break;
            }
        }
        if self.is_seek_pending() {
            self.request_seek(self.tick);
        }
    }

    /// Replaces the run, and stays at the current tick. If the level or the setup differs, or
    /// either run is a replay, the ghost is removed.
    pub fn replace_playback(&mut self, playback: Playback) {
        match self.timeline.replace_playback(playback) {
            Some(last_common_tick) => self.is_stale |= last_common_tick < self.simulation.tick(),
            None => {
                self.simulation = self.timeline.seek(0);
                self.scene = Scene::new(&self.simulation, self.style);
                (self.sound_mapper, self.ghost) = Default::default();
            }
        }
        self.request_seek(self.tick);
    }

    /// Sets the run that is drawn as a ghost. It must be on the same level.
    pub fn set_ghost(&mut self, playback: Option<Playback>) {
        self.ghost = playback.map(|playback| {
            // The copy keeps the snapshots of the ticks that the two runs share.
            let mut timeline = self.timeline.clone();
            timeline.replace_playback(playback);
            (timeline, self.simulation.clone())
        });
        self.is_stale = true;
        self.request_seek(self.tick);
    }

    /// Returns the timeline of the ghost, if there is one.
    pub fn ghost_timeline(&self) -> Option<&Timeline> {
        self.ghost.as_ref().map(|(timeline, _)| timeline)
    }

    /// Returns the timeline of the ghost mutably, for seeking.
    pub fn ghost_timeline_mut(&mut self) -> Option<&mut Timeline> {
        self.ghost.as_mut().map(|(timeline, _)| timeline)
    }

    /// Pauses or resumes. Resuming at the end of the run restarts it.
    pub fn toggle_pause(&mut self) {
        self.is_paused = !self.is_paused;
        if self.tick == self.timeline.get_end_tick() && !self.is_paused {
            self.seek_to(0);
        }
    }

    /// Returns the playback speed, as a multiple of real time.
    pub fn get_speed(&self) -> f64 {
        PLAYBACK_SPEEDS[self.speed_index]
    }

    /// Makes playback `step_count` steps faster, or slower if it is negative.
    pub fn change_speed(&mut self, step_count: isize) {
        self.speed_index =
            self.speed_index.saturating_add_signed(step_count).min(PLAYBACK_SPEEDS.len() - 1);
    }

    /// Returns the tick of the next event, mark or divergence if `direction` is positive, and
    /// otherwise of the previous one. If there is none, returns the current tick.
    pub fn find_event_tick(&self, direction: i32) -> Tick {
        let candidate_ticks = (self.timeline.events().iter().map(|&(tick, _)| tick))
            .chain(self.timeline.playback().get_marks().iter().copied())
            .chain(self.timeline.divergence_tick());
        let event_tick = if direction > 0 {
            candidate_ticks.filter(|&candidate| candidate > self.tick).min()
        } else {
            candidate_ticks.filter(|&candidate| candidate < self.tick).max()
        };
        event_tick.unwrap_or(self.tick)
    }

    /// Adds `seconds` of real time to the clock, and returns the number of ticks that are due.
    pub fn advance_clock(&mut self, seconds: f64) -> Tick {
        let is_waiting = self.is_paused || self.is_seek_pending();
        if is_waiting { 0 } else { self.clock.advance(seconds, self.get_speed()) }
    }

    /// Plays `tick_count` ticks, with their sound effects.
    pub fn play_ticks(&mut self, tick_count: Tick, services: &mut Services) {
        self.scene.is_reduced_motion = services.settings.reduced_motion;
        if tick_count > 0 {
            self.seek_to(self.tick + tick_count);
            if self.get_speed() <= MAX_AUDIBLE_SPEED {
                services.queued_effects.append(&mut self.pending_sounds);
            }
        }
    }

    /// Plays for `seconds` of real time unless paused, and pauses at the end of the run.
    pub fn play_seconds(&mut self, seconds: f64, services: &mut Services) {
        let tick_count = self.advance_clock(seconds);
        self.play_ticks(tick_count, services);
        self.is_paused |= self.tick == self.timeline.get_end_tick();
    }

    /// Returns the interpolation factor between the previous tick and the current one.
    pub fn get_interpolation_fraction(&self) -> f32 {
        if self.is_paused { 1.0 } else { self.clock.tick_fraction() }
    }

    /// Returns the position that the music should be synchronized to.
    pub fn get_music_position(&self) -> MusicPosition<'_> {
        let speed = if self.is_paused { 0.0 } else { self.get_speed() };
        MusicPosition::new(&self.simulation, self.clock.tick_fraction(), speed)
    }
}
