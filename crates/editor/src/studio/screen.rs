//! The per-frame callbacks of the studio.

use std::path::PathBuf;
use std::time::Duration;

use teeter_audio::MusicPosition;
use teeter_core::Tick;
use teeter_render::{Camera, RenderWorld};
use teeter_runner::Error;
use teeter_shell::egui::{Key, Modifiers, Ui};
use teeter_shell::{
    BackgroundScriptCheck, NextScreen, PlaybackArguments, Screen, Services, open_replay_viewer,
};

use super::commands::map_key_to_command;
use super::session::EditSession;
use super::{Studio, panels, world_overlay};
use crate::document::Document;
use crate::editor_screen::{Editor, EditorScreen};

/// The time that each frame spends simulating the rest of the run, so that later seeks are fast.
const SIMULATE_AHEAD_TIME_BUDGET: Duration = Duration::from_millis(4);
/// The larger budget that applies while a seek waits for its tick to be simulated.
const PENDING_SEEK_TIME_BUDGET: Duration = Duration::from_millis(25);
/// The delay from recording a tick to autosaving it, while paused.
const PAUSED_AUTOSAVE_DELAY_SECONDS: f64 = 0.25;
/// The same delay while recording in real time.
const REAL_TIME_AUTOSAVE_DELAY_SECONDS: f64 = 2.0;
/// The size of the view relative to the game's, so that more of the path ahead is visible.
const VIEW_SCALE: f32 = 1.45;
/// The camera's offset toward screen right in a 16:9 window, in meters. It is negative, so that the
/// player appears to the right of the piano roll (the table of inputs, with one row per tick). A
/// narrower window gets a larger offset.
const VIEW_SHIFT_METERS: f32 = -1.6;

/// Opens the studio on the replay or input script that `arguments` select, paused at `tick`.
pub fn open_studio(
    arguments: PlaybackArguments,
    tick: Tick,
    services: &mut Services,
) -> Result<Box<dyn Screen>, Error> {
    let (session, document) = EditSession::open(arguments, services.directories.data_directory())?;
    session.file.original.get_warnings().into_iter().for_each(|warning| services.notify(warning));
    Ok(Box::new(EditorScreen::new(document, Studio::new(session, tick, services.style))))
}

impl Studio {
    /// Records the ticks that are due after `seconds`. Pauses at the end of the rows that were
    /// selected for recording, or at the level's goal.
    fn record_in_real_time(&mut self, seconds: f64, services: &mut Services) {
        let tick = self.playhead.tick();
        let range_end_tick = self.recording.as_ref().and_then(|recording| recording.end_tick);
        let remaining_count =
            range_end_tick.filter(|&end| end > tick).map_or(Tick::MAX, |end| end - tick);
        let tick_count = self.playhead.advance_clock(seconds).min(remaining_count);
        if tick_count > 0 {
            self.record_inputs((0..tick_count).map(|_| services.take_input()));
            self.playhead.play_ticks(tick_count, services);
            self.playhead.is_paused =
                tick_count == remaining_count || self.playhead.simulation().outcome().is_some();
        }
    }

    fn autosave_recording(&mut self, seconds: f64, document: &Document) -> Result<(), Error> {
        let delay_seconds = if self.playhead.is_paused {
            PAUSED_AUTOSAVE_DELAY_SECONDS
        } else {
            REAL_TIME_AUTOSAVE_DELAY_SECONDS
        };
        let expired_timer = self.recording.as_mut().and_then(|recording| {
            recording.seconds_without_autosave.take_if(|elapsed_seconds| {
                *elapsed_seconds += seconds;
                *elapsed_seconds >= delay_seconds
            })
        });
        expired_timer.map_or(Ok(()), |_| self.session.autosave(document))
    }

    /// Polls the background check of the script's `expect` lines, and starts another check if the
    /// script has changed.
    fn poll_script_check(&mut self) {
        self.script_check.iter_mut().for_each(|check| _ = check.poll_failures());
        let is_idle = self.script_check.as_ref().is_none_or(|check| !check.is_pending());
        if is_idle
            && !self.session.file.is_replay()
            && std::mem::take(&mut self.is_script_check_outdated)
        {
            self.script_check = Some(BackgroundScriptCheck::spawn(self.session.playback()));
        }
    }
}

impl Editor for Studio {
    const USES_SHARED_DIALOGS: bool = false;
    const EXIT_LABEL: &str = "◀ Viewer";

    fn update(&mut self, seconds: f64, document: &mut Document, services: &mut Services) {
        self.reload_changed_files(seconds, document);
        self.playhead.simulate_ahead(match self.playhead.is_seek_pending() {
            true => PENDING_SEEK_TIME_BUDGET,
            false => SIMULATE_AHEAD_TIME_BUDGET,
        });
        match self.recording {
            Some(_) if !self.playhead.is_paused => {
                self.record_in_real_time(seconds, services);
                self.held_input =
                    self.session.get_inputs().get_input(self.playhead.tick().saturating_sub(1));
            }
            _ => {
                self.playhead.play_seconds(seconds, services);
                self.held_input = services.sample_held_input();
            }
        }
        self.autosave_recording(seconds, document)
            .unwrap_or_else(|error| self.report_error(&error));
        self.poll_script_check();
        self.session.messages.drain(..).for_each(|message| services.notify(message));
    }

    fn reload(&mut self, document: &Document) {
        self.session.reload(document).unwrap_or_else(|error| self.report_error(&error));
        self.sync_with_session();
    }

    fn commit(&mut self, document: &mut Document) -> Result<(), Error> {
        let had_draft = self.session.has_draft();
        self.session.commit(document);
        if let Some(recording) = &mut self.recording {
            (recording.seconds_without_autosave, self.playhead.is_paused) = (None, true);
        }
        if had_draft {
            self.sync_with_session();
        }
        Ok(())
    }

    fn save(&mut self, document: &mut Document) -> Result<Option<PathBuf>, Error> {
        self.session.save(document)
    }

    fn build_render_world(&self, viewport_size: [u32; 2], _: f32) -> RenderWorld {
        let relative_width = viewport_size[0] as f32 / viewport_size[1] as f32 * 9.0 / 16.0;
        let fraction = self.playhead.get_interpolation_fraction();
        self.playhead.scene().build_wide_world(
            fraction,
            viewport_size,
            VIEW_SCALE,
            VIEW_SHIFT_METERS / relative_width.clamp(0.75, 1.0).powi(3),
        )
    }

    fn show_toolbar_buttons(&mut self, ui: &mut Ui) {
        panels::show_toolbar_buttons(self, ui);
    }

    fn show_ui(&mut self, ui: &Ui, camera: &Camera) {
        panels::show_panels(self, ui);
        world_overlay::draw_world_overlay(self, ui, camera);
        self.dialog.take_if(|dialog| !dialog.show(ui, &mut self.session));
        // The Esc that leaves a text field must not also leave the studio.
        if std::mem::replace(&mut self.was_typing, ui.ctx().egui_wants_keyboard_input()) {
            ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Escape));
        }
    }

    fn handle_key(&mut self, key: Key, modifiers: Modifiers) {
        match map_key_to_command(key, modifiers, self.recording.is_some()) {
            _ if self.dialog.is_some() => {
                _ = self.dialog.take_if(|_| matches!(key, Key::Escape | Key::H))
            }
            Some(command) => self.execute_command(command),
            None if key == Key::Escape => self.selection = None,
            None => {}
        }
    }

    fn is_edit_in_progress(&self) -> bool {
        self.recording.is_some()
    }

    fn is_exit_key(&self, key: Key) -> bool {
        key == Key::Escape
            && self.recording.is_none()
            && self.dialog.is_none()
            && self.selection.is_none()
    }

    fn defers_events_after_key_press(&self) -> bool {
        self.playhead.is_paused
    }

    fn get_music_position(&self) -> Option<MusicPosition<'_>> {
        Some(self.playhead.get_music_position())
    }

    fn open_parent_screen(&self, services: &mut Services) -> Result<NextScreen, Error> {
        let arguments = self.session.file.arguments.clone();
        open_replay_viewer(arguments, Some(self.playhead.tick()), services).map(NextScreen::Screen)
    }
}
