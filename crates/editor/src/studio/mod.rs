//! The studio: edits the inputs of a replay or an input script in a piano roll, beside the game
//! viewport. `docs/studio.md` describes it.
//!
//! A *run* is a sequence of inputs on a level, and a *branch* is a named version of it. One branch
//! is edited, and another may be drawn as a *ghost* for comparison. A *mark* is a bookmarked tick,
//! which a script writes as a `label` line.
//!
//! Each branch is stored as the text of an input script, so comments, labels and expectations
//! survive every edit. A replay is converted to such a script when it is opened.

mod commands;
mod comparison;
mod dialogs;
mod panels;
mod piano_roll;
mod project;
mod run_file;
mod screen;
mod script_outline;
mod session;
#[cfg(test)]
mod tests;
mod world_overlay;

use std::ops::Range;
use std::path::PathBuf;

use teeter_core::{Action, Input, Tick};
use teeter_render::Style;
use teeter_runner::{Error, Inputs, MAX_TICKS, ScriptEdit};
use teeter_shell::{BackgroundScriptCheck, PlaybackWatcher, Playhead, TimelineBar};

use commands::StudioCommand;
use dialogs::Dialog;
use piano_roll::PianoRoll;
pub use screen::open_studio;
use script_outline::ScriptOutline;
use session::EditSession;

use crate::document::Document;

/// The state of recording mode, in which advancing a tick overwrites its input.
struct Recording {
    /// The tick at which real-time recording pauses, if a range was selected.
    end_tick: Option<Tick>,
    /// The actions that are recorded as held on every tick. Clicking a column header toggles one.
    auto_hold_input: Input,
    /// The time since the oldest recorded tick that is not autosaved, if there is one.
    seconds_without_autosave: Option<f64>,
}

struct Studio {
    session: EditSession,
    playhead: Playhead,
    watcher: PlaybackWatcher,
    outline: ScriptOutline,
    /// The check of the script's `expect` lines.
    script_check: Option<BackgroundScriptCheck>,
    /// Whether the script has changed since `script_check` began.
    is_script_check_outdated: bool,
    /// The script of the branch that the playhead draws as a ghost.
    ghost_script: Option<String>,
    /// The files of the last ghost that loaded. They stay watched even if a reload fails.
    ghost_paths: Vec<PathBuf>,
    roll: PianoRoll,
    timeline_bar: TimelineBar,
    /// The selection's anchor row and end row, both inclusive. The end may precede the anchor.
    selection: Option<[Tick; 2]>,
    /// The rows that were last cut or copied. They are not put on the system's clipboard.
    clipboard: Inputs,
    recording: Option<Recording>,
    /// The actions that the user holds in this frame.
    held_input: Input,
    dialog: Option<Dialog>,
    /// The text in the "Go to" field.
    tick_field: String,
    should_focus_tick_field: bool,
    /// Whether a text field had the focus at the end of the previous frame.
    was_typing: bool,
}

impl Studio {
    fn new(session: EditSession, tick: Tick, style: Style) -> Self {
        let mut playhead = Playhead::new(session.playback().clone(), style);
        playhead.is_paused = true;
        playhead.seek_to(tick);
        let mut studio = Self {
            watcher: PlaybackWatcher::new(session.file.arguments.clone(), session.playback()),
            session,
            playhead,
            outline: ScriptOutline::default(),
            script_check: None,
            is_script_check_outdated: true,
            ghost_script: None,
            ghost_paths: Vec::new(),
            roll: PianoRoll::new(),
            timeline_bar: TimelineBar::default(),
            selection: None,
            clipboard: Inputs::default(),
            recording: None,
            held_input: Input::NONE,
            dialog: None,
            tick_field: String::new(),
            should_focus_tick_field: false,
            was_typing: false,
        };
        studio.sync_with_session();
        studio
    }

    /// Updates the playhead, the ghost and the script outline after the session has changed.
    fn sync_with_session(&mut self) {
        self.playhead.replace_playback(self.session.create_preview());
        if self.session.has_draft() {
            return;
        }
        let project = self.session.project();
        self.outline =
            ScriptOutline::new(&project.get_active_branch().script, self.session.playback());
        self.is_script_check_outdated = true;
        let ghost_script = project.get_ghost_branch().map(|branch| branch.script.clone());
        if ghost_script != self.ghost_script
            || ghost_script.is_some() != self.playhead.ghost_timeline().is_some()
        {
            let result = ghost_script.as_ref().map(|script| self.session.file.parse_script(script));
            let playback =
                result.and_then(|result| result.map_err(|error| self.report_error(&error)).ok());
            if let Some(playback) = &playback {
                self.ghost_paths = playback.list_watched_files();
            }
            self.playhead.set_ghost(playback);
            self.ghost_script = ghost_script;
        }
        // A branch may include files that the saved script does not include.
        self.watcher.watch_files(self.session.playback().list_watched_files());
        self.watcher.watch_files(self.ghost_paths.clone());
    }

    /// Advances the watcher by `seconds`, and reloads the run and the ghost if a file has changed.
    fn reload_changed_files(&mut self, seconds: f64, document: &mut Document) {
        if let Some(result) = self.watcher.poll(seconds) {
            let result = result.and_then(|_| self.session.reload_files(document));
            result.unwrap_or_else(|error| self.report_error(&error));
            // Invalidate the ghost: its script is unchanged, but an included file may differ.
            self.ghost_script = None;
            self.sync_with_session();
        }
    }

    fn report_error(&mut self, error: &Error) {
        self.session.messages.push(error.to_string());
    }

    fn get_selected_ticks(&self) -> Option<Range<Tick>> {
        self.selection.map(|[anchor, end]| anchor.min(end)..anchor.max(end) + 1)
    }

    /// Returns the rows that an edit applies to: the selection, or else the current tick's row.
    fn get_target_ticks(&self) -> Range<Tick> {
        self.get_selected_ticks().unwrap_or(self.playhead.tick()..self.playhead.tick() + 1)
    }

    /// Returns `input` with the actions that are toggled to stay held during the recording.
    fn add_auto_hold_actions(&self, input: Input) -> Input {
        let auto_hold_input =
            self.recording.as_ref().map_or(Input::NONE, |recording| recording.auto_hold_input);
        Action::ALL.into_iter().fold(input, |input, action| {
            input.with_strength(
                action,
                input.get_strength(action).max(auto_hold_input.get_strength(action)),
            )
        })
    }

    /// Overwrites the inputs from the current tick on. The caller then moves the playhead.
    fn record_inputs(&mut self, inputs: impl Iterator<Item = Input>) {
        let inputs = inputs.map(|input| self.add_auto_hold_actions(input)).collect();
        self.session.overwrite(self.playhead.tick(), &inputs);
        self.sync_with_session();
        if let Some(recording) = &mut self.recording {
            recording.seconds_without_autosave.get_or_insert(0.0);
        }
    }

    fn start_recording(&mut self) {
        if self.recording.is_none() {
            let ticks = self.get_selected_ticks();
            self.playhead.is_paused = true;
            self.playhead.request_seek(self.get_target_ticks().start);
            self.recording = Some(Recording {
                end_tick: ticks.map(|ticks| ticks.end),
                auto_hold_input: Input::NONE,
                seconds_without_autosave: None,
            });
        }
    }

    /// Pauses at `tick`. Outside recording mode, the selection is cleared.
    fn seek(&mut self, tick: Tick) {
        self.selection.take_if(|_| self.recording.is_none());
        self.playhead.is_paused = true;
        self.playhead.request_seek(tick);
    }

    fn select_to(&mut self, row: Tick) {
        let anchor = self.selection.map_or(self.playhead.tick(), |[anchor, _]| anchor);
        self.selection = Some([anchor, row.min(MAX_TICKS - 1)]);
    }

    fn execute_command(&mut self, command: StudioCommand) {
        let (tick, end_tick) = (self.playhead.tick(), self.playhead.timeline.get_end_tick());
        match command {
            StudioCommand::TogglePause if self.recording.is_some() => {
                self.playhead.is_paused ^= true
            }
            StudioCommand::TogglePause => self.playhead.toggle_pause(),
            StudioCommand::Step(tick_offset) => self.seek(tick.saturating_add_signed(tick_offset)),
            StudioCommand::Seek(tick) => self.seek(tick),
            StudioCommand::SkipToEvent(direction) => {
                self.seek(self.playhead.find_event_tick(direction))
            }
            StudioCommand::ChangeSpeed(step_count) => self.playhead.change_speed(step_count),
            StudioCommand::FocusTickField => self.should_focus_tick_field = true,
            StudioCommand::Zoom(factor) => self.timeline_bar.zoom(factor, tick as f32, end_tick),
            StudioCommand::SelectTo(row) => self.select_to(row),
            StudioCommand::ExtendSelection(row_offset) => {
                let row = self.selection.map_or(tick, |[_, end]| end);
                self.select_to(row.saturating_add_signed(row_offset));
            }
            StudioCommand::SelectAll => self.selection = Some([0, end_tick.saturating_sub(1)]),
            StudioCommand::Copy => {
                self.clipboard = self.session.get_inputs().slice(self.get_target_ticks())
            }
            StudioCommand::StartRecording => self.start_recording(),
            StudioCommand::StopRecording => {
                (self.recording, self.selection, self.playhead.is_paused) = (None, None, true)
            }
            StudioCommand::AdvanceFrame => {
                self.start_recording();
                self.record_inputs([self.held_input].into_iter());
                self.seek(self.playhead.tick() + 1);
            }
            StudioCommand::ToggleColumn(action) if let Some(recording) = &mut self.recording => {
                let input = recording.auto_hold_input;
                let strength =
                    if input.is_held(action) { 0 } else { self.roll.get_paint_strength(action) };
                recording.auto_hold_input = input.with_strength(action, strength);
            }
            StudioCommand::ShowSaveAs => {
                self.dialog = Some(Dialog::new_save_as(&self.session.file))
            }
            StudioCommand::ShowKeys => self.dialog = Some(Dialog::Keys),
            edit_command => {
                self.execute_edit(edit_command).unwrap_or_else(|error| self.report_error(&error));
                self.sync_with_session();
            }
        }
    }

    /// Executes a command that changes the session.
    fn execute_edit(&mut self, command: StudioCommand) -> Result<(), Error> {
        self.playhead.is_paused |= self.recording.is_some();
        if let StudioCommand::Paint { ticks, action, strength, is_new_drag } = command {
            if is_new_drag {
                self.session.apply_draft()?;
            }
            self.session.paint(ticks, &[action], strength);
            return Ok(());
        }
        self.session.apply_draft()?;
        let (ticks, session) = (self.get_target_ticks(), &mut self.session);
        let selected_inputs = session.get_inputs().slice(ticks.clone());
        match command {
            StudioCommand::ToggleColumn(action) => {
                let strength = self.roll.get_paint_strength(action);
                let is_set = selected_inputs
                    .iter_input_runs()
                    .all(|(_, input)| input.get_strength(action) == strength);
                session.paint(ticks, &[action], if is_set { 0 } else { strength });
            }
            StudioCommand::Clear => session.paint(ticks, &Action::ALL, 0),
            StudioCommand::Insert => {
                let empty_inputs = Inputs::from_iter([(ticks.end - ticks.start, Input::NONE)]);
                session.apply_edit(&ScriptEdit::Insert(ticks.start, empty_inputs))?
            }
            StudioCommand::Duplicate => {
                session.apply_edit(&ScriptEdit::Insert(ticks.start, selected_inputs))?
            }
            StudioCommand::Delete | StudioCommand::Cut => {
                session.apply_edit(&ScriptEdit::Delete(ticks))?;
                self.selection = None;
                if command == StudioCommand::Cut {
                    self.clipboard = selected_inputs;
                }
            }
            StudioCommand::Paste => session.overwrite(ticks.start, &self.clipboard),
            StudioCommand::PasteInsert => {
                session.apply_edit(&ScriptEdit::Insert(ticks.start, self.clipboard.clone()))?
            }
            StudioCommand::ToggleMark => session.toggle_mark(self.playhead.tick())?,
            StudioCommand::AddBranch => session.change_project(|project| project.add_branch())?,
            StudioCommand::ActivateBranch(index) => {
                session.change_project(|project| project.activate_branch(index))?
            }
            StudioCommand::RemoveBranch(index) => {
                session.change_project(|project| project.remove_branch(index))?
            }
            StudioCommand::RenameBranch(name) => {
                session.change_project(|project| project.get_active_branch_mut().name = name)?
            }
            StudioCommand::SetGhost(index) => {
                session.change_project(|project| project.ghost_index = index)?
            }
            _ => unreachable!("`execute_command` handles {command:?}"),
        }
        self.session.apply_draft()
    }
}
