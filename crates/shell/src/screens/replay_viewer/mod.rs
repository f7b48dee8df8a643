//! The replay viewer: plays a replay or input script, with seeking, speed control, inspection and
//! GIF export.

#[cfg(test)]
mod audio_tests;
mod control_bar;
mod expectations;
mod inspector;
mod playhead;
mod screen;
#[cfg(test)]
mod tests;
mod timeline_bar;

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use teeter_core::{TICKS_PER_SECOND, Tick};
use teeter_render::OffscreenRenderer;
use teeter_runner::Playback;

use super::PlayScreen;
use crate::capture::ClipEncoder;
use crate::hot_reload::{PlaybackArguments, PlaybackWatcher};
use crate::input::Key;
use crate::services::{NextScreen, Services};
pub use expectations::BackgroundScriptCheck;
use inspector::ReplayInspector;
pub use playhead::Playhead;
pub use screen::open_replay_viewer;
pub use timeline_bar::TimelineBar;

/// The time that each frame spends simulating the rest of the run, so that later seeks are fast.
const SIMULATE_AHEAD_TIME_BUDGET: Duration = Duration::from_millis(12);
const CLIP_SIZE: [u32; 2] = [640, 360];
/// The length of an exported clip whose start has not been set.
const DEFAULT_CLIP_TICKS: Tick = 5 * TICKS_PER_SECOND;

/// An operation that a key or a control bar button triggers.
#[derive(Clone, Copy, Debug, PartialEq)]
enum ViewerCommand {
    TogglePause,
    /// Seeks by this many ticks, which may be negative.
    Step(i32),
    Seek(Tick),
    /// Seeks to the next event, bookmark or divergence from the recording if the value is positive,
    /// and otherwise to the previous one.
    SkipToEvent(i32),
    /// Moves this many entries up the list of playback speeds, or down if it is negative.
    ChangeSpeed(isize),
    ToggleColliders,
    ToggleDistances,
    SetClipStart,
    SetClipEnd,
    ExportClip,
    /// Leaves the viewer, and lets the user play on from the current tick.
    TakeOver,
    /// Opens the run in the studio, at the current tick.
    Edit,
    Quit,
}

/// Each command's key and button label, in the control bar's order.
const VIEWER_CONTROLS: [(Key, &str, ViewerCommand); 17] = [
    (Key::Home, "|◀", ViewerCommand::Seek(0)),
    (Key::Character('b'), "◀◀", ViewerCommand::SkipToEvent(-1)),
    (Key::Left, "−1", ViewerCommand::Step(-1)),
    (Key::Space, "Play", ViewerCommand::TogglePause),
    (Key::Right, "+1", ViewerCommand::Step(1)),
    (Key::Character('n'), "▶▶", ViewerCommand::SkipToEvent(1)),
    (Key::End, "▶|", ViewerCommand::Seek(Tick::MAX)),
    (Key::Down, "Slower", ViewerCommand::ChangeSpeed(-1)),
    (Key::Up, "Faster", ViewerCommand::ChangeSpeed(1)),
    (Key::Character('c'), "Colliders", ViewerCommand::ToggleColliders),
    (Key::Character('m'), "Distances", ViewerCommand::ToggleDistances),
    (Key::Character('i'), "Clip start", ViewerCommand::SetClipStart),
    (Key::Character('o'), "Clip end", ViewerCommand::SetClipEnd),
    (Key::Character('g'), "Save GIF", ViewerCommand::ExportClip),
    (Key::Enter, "Take over", ViewerCommand::TakeOver),
    (Key::Character('e'), "Edit", ViewerCommand::Edit),
    (Key::Escape, "Quit", ViewerCommand::Quit),
];

pub(crate) struct ReplayViewer {
    playhead: Playhead,
    timeline_bar: TimelineBar,
    watcher: PlaybackWatcher,
    script_check: BackgroundScriptCheck,
    shows_control_bar: bool,
    /// The window's height in the latest frame, in points.
    window_height: f32,
    /// Whether quitting returns to a suspended game, instead of closing the window.
    returns_to_game: bool,
    inspector: ReplayInspector,
    /// The clip's start and end ticks, where the user has set them.
    clip_bounds: [Option<Tick>; 2],
    active_export: Option<ClipEncoder>,
}

impl ReplayViewer {
    pub fn new(playback: Playback, arguments: PlaybackArguments, services: &mut Services) -> Self {
        playback.get_warnings().into_iter().for_each(|warning| services.notify(warning));
        Self {
            watcher: PlaybackWatcher::new(arguments, &playback),
            script_check: BackgroundScriptCheck::spawn(&playback),
            playhead: Playhead::new(playback, services.style),
            timeline_bar: TimelineBar::default(),
            shows_control_bar: true,
            window_height: 720.0,
            returns_to_game: false,
            inspector: ReplayInspector::default(),
            clip_bounds: [None; 2],
            active_export: None,
        }
    }

    /// Opens the replay at `replay_path`, for a game that resumes when the viewer closes.
    pub fn open_from_game(
        replay_path: PathBuf,
        services: &mut Services,
    ) -> Result<Self, teeter_runner::Error> {
        let arguments = PlaybackArguments {
            replay_path,
            level: None,
            seed: None,
            loader: services.loader.clone(),
        };
        Ok(Self {
            returns_to_game: true,
            ..Self::new(arguments.open_playback()?, arguments, services)
        })
    }

    fn reload(&mut self, playback: Playback, services: &mut Services) {
        self.script_check = BackgroundScriptCheck::spawn(&playback);
        self.playhead.replace_playback(playback);
        self.playhead.seek_to(self.playhead.tick());
        self.inspector.deselect();
        services.notify(format_args!(
            "Reloaded the changed files, and returned to tick {}",
            self.playhead.tick()
        ));
    }

    fn get_clip_range(&self) -> RangeInclusive<Tick> {
        let end_tick = self.clip_bounds[1]
            .unwrap_or(self.playhead.tick())
            .min(self.playhead.timeline.get_end_tick());
        let start_tick = self.clip_bounds[0]
            .unwrap_or(end_tick.saturating_sub(DEFAULT_CLIP_TICKS))
            .min(self.playhead.timeline.get_end_tick());
        start_tick.min(end_tick)..=start_tick.max(end_tick)
    }

    fn start_export(&mut self, services: &Services) -> Result<ClipEncoder> {
        let (tick_range, playback) =
            (self.get_clip_range(), self.playhead.timeline.playback().clone());
        let path = services.directories.create_unique_path("clips", playback.source(), "gif")?;
        let simulation = self
            .playhead
            .timeline
            .seek(tick_range.start().saturating_sub(crate::capture::WARM_UP_TICKS));
        ClipEncoder::new(simulation, Some(playback), tick_range, services.style, CLIP_SIZE, path)
    }

    /// Renders one more frame of the clip being exported, if there is one.
    fn continue_export(&mut self, services: &mut Services, renderer: &mut dyn OffscreenRenderer) {
        let Some(mut clip) = self.active_export.take() else { return };
        match clip.encode_frame(renderer) {
            Ok(false) => self.active_export = Some(clip),
            Ok(true) => services.notify(format_args!("Saved the clip as {}", clip.path.display())),
            Err(error) => services.notify(format_args!("Could not save the clip: {error:#}")),
        }
    }

    fn execute_command(
        &mut self,
        command: ViewerCommand,
        services: &mut Services,
    ) -> Option<NextScreen> {
        let tick = self.playhead.tick();
        self.playhead.is_paused |= matches!(
            command,
            ViewerCommand::Step(_) | ViewerCommand::SkipToEvent(_) | ViewerCommand::ExportClip
        );
        match command {
            ViewerCommand::TogglePause => self.playhead.toggle_pause(),
            ViewerCommand::Step(tick_offset) => {
                self.playhead.seek_to(tick.saturating_add_signed(tick_offset))
            }
            ViewerCommand::Seek(tick) => self.playhead.seek_to(tick),
            ViewerCommand::SkipToEvent(direction) => {
                self.playhead.seek_to(self.playhead.find_event_tick(direction))
            }
            ViewerCommand::ChangeSpeed(step_count) => self.playhead.change_speed(step_count),
            ViewerCommand::ToggleColliders => self.inspector.shows_colliders ^= true,
            ViewerCommand::ToggleDistances => self.inspector.shows_distances ^= true,
            ViewerCommand::SetClipStart => self.clip_bounds[0] = Some(tick),
            ViewerCommand::SetClipEnd => self.clip_bounds[1] = Some(tick),
            ViewerCommand::ExportClip => {
                self.active_export = self
                    .start_export(services)
                    .map_err(|error| {
                        services.notify(format_args!("Could not save the clip: {error:#}"))
                    })
                    .ok()
            }
            ViewerCommand::TakeOver => {
                let playback = self.playhead.timeline.playback();
                let inputs = (0..tick).map(|tick| playback.get_input(tick));
                return Some(
                    PlayScreen::take_over(
                        playback.source().clone(),
                        playback.setup().clone(),
                        inputs,
                        services,
                    )
                    .into(),
                );
            }
            ViewerCommand::Edit => {
                return services.studio?(self.watcher.arguments.clone(), tick, services)
                    .map(NextScreen::Screen)
                    .map_err(|error| services.notify(error))
                    .ok();
            }
            ViewerCommand::Quit if self.returns_to_game => return Some(NextScreen::Resume),
            ViewerCommand::Quit => return Some(NextScreen::Quit),
        }
        None
    }
}
