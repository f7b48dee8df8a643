//! The studio's model: the branches of a run, and the edits of the active branch. It has no UI.

use std::ops::Range;
use std::path::{Path, PathBuf};

use teeter_core::{Action, Input, Tick};
use teeter_runner::{Error, Inputs, MAX_TICKS, Playback, ScriptEdit, edit_script};
use teeter_shell::PlaybackArguments;

use super::project::{BranchStore, Project};
use super::run_file::{RunFile, get_content_reader};
use crate::document::Document;

pub(super) struct EditSession {
    pub file: RunFile,
    store: BranchStore,
    project: Project,
    /// The playback of the active branch's script.
    playback: Playback,
    /// A working copy of the run's inputs during a drag in the piano roll or a recording. These
    /// edits change the inputs in every frame, so the script is rewritten only when the edit ends.
    draft: Option<Inputs>,
    /// Whether `project` or `draft` has changed since the last commit to the document.
    is_uncommitted: bool,
    /// Messages for the user that have not been shown yet.
    pub messages: Vec<String>,
}

impl EditSession {
    /// Opens the run that `arguments` select, with its saved branches and any autosave.
    pub fn open(
        arguments: PlaybackArguments,
        data_directory: Option<&Path>,
    ) -> Result<(Self, Document), Error> {
        let file = RunFile::open(arguments)?;
        let store = BranchStore::new(file.path(), data_directory);
        let (project, message) =
            store.load(file.script.clone(), &file.content).unwrap_or_else(|error| {
                (Project::from_script(file.script.clone()), Some(error.to_string()))
            });
        let mut messages = Vec::from_iter(message);
        let read_content = get_content_reader(&file.original);
        let mut document = Document::from_content(
            file.path(),
            &project.to_json(),
            &file.content,
            read_content,
            data_directory,
        );
        let validate = |text: &str| {
            file.parse_script(&Project::from_json(text)?.get_active_branch().script).map(drop)
        };
        messages.extend(document.restore_autosave_and_describe(validate));
        let project = Project::from_json(document.text())?;
        let playback = file.parse_script(&project.get_active_branch().script)?;
        Ok((
            Self { file, store, project, playback, draft: None, is_uncommitted: false, messages },
            document,
        ))
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    /// Returns the playback of the active branch's script, which does not include the draft.
    pub fn playback(&self) -> &Playback {
        &self.playback
    }

    pub fn has_draft(&self) -> bool {
        self.draft.is_some()
    }

    /// Returns the active branch's inputs, including the draft.
    pub fn get_inputs(&self) -> &Inputs {
        self.draft.as_ref().unwrap_or_else(|| self.playback.get_inputs())
    }

    /// Returns the playback of [`Self::get_inputs`].
    pub fn create_preview(&self) -> Playback {
        self.draft
            .clone()
            .map_or_else(|| self.playback.clone(), |draft| self.playback.with_inputs(draft))
    }

    /// Replaces the draft's inputs from `start_tick` on. The run is extended as necessary.
    pub fn overwrite(&mut self, start_tick: Tick, inputs: &Inputs) {
        let end_tick = MAX_TICKS.min(start_tick + inputs.get_tick_count());
        if start_tick < end_tick {
            let inputs = inputs.slice(0..end_tick - start_tick);
            self.draft = Some(self.get_inputs().splice(start_tick..end_tick, &inputs));
            self.is_uncommitted = true;
        }
    }

    /// Discards the draft, and starts a new one from the script's inputs with `actions` set to
    /// `strength` on `ticks`.
    pub fn paint(&mut self, ticks: Range<Tick>, actions: &[Action], strength: u8) {
        self.draft = None;
        // Erasing does not extend the run.
        let end_tick =
            if strength == 0 { ticks.end.min(self.playback.get_tick_count()) } else { ticks.end };
        let set_strengths = |(tick_count, input): (Tick, Input)| {
            (
                tick_count,
                actions.iter().fold(input, |input, &action| input.with_strength(action, strength)),
            )
        };
        let inputs = self.get_inputs().slice(ticks.start..end_tick);
        self.overwrite(ticks.start, &inputs.iter_input_runs().map(set_strengths).collect());
    }

    /// Writes the draft to the script. If that fails, the draft is discarded.
    pub fn apply_draft(&mut self) -> Result<(), Error> {
        self.draft.take().map_or(Ok(()), |draft| self.apply_edit(&ScriptEdit::Overwrite(draft)))
    }

    /// Applies `edit` to the script. If that fails, the script is unchanged.
    pub fn apply_edit(&mut self, edit: &ScriptEdit) -> Result<(), Error> {
        self.apply_draft()?;
        (self.project, self.playback) = self.create_edited_project(edit)?;
        self.is_uncommitted = true;
        Ok(())
    }

    fn create_edited_project(&self, edit: &ScriptEdit) -> Result<(Project, Playback), Error> {
        let mut project = self.project.clone();
        let script = &mut project.get_active_branch_mut().script;
        let (new_script, playback) = edit_script(self.file.path(), script, &self.playback, edit)
            .map_err(|error| Error::from_iter([Error::new("The edit was not applied, because the edited script would have this error:"), error]))?;
        *script = new_script;
        Ok((project, playback))
    }

    /// Removes the labels on `tick`, or adds one if there is none.
    pub fn toggle_mark(&mut self, tick: Tick) -> Result<(), Error> {
        self.apply_draft()?;
        let labels = self.playback.list_labels();
        if labels.iter().any(|label| label.0 == tick) {
            return self.apply_edit(&ScriptEdit::RemoveLabels(tick));
        }
        let name = (1..)
            .map(|number| format!("mark-{number}"))
            .find(|name| labels.iter().all(|label| label.1 != *name))
            .expect("the sequence of names is unbounded");
        self.apply_edit(&ScriptEdit::AddLabel(tick, name))
    }

    /// Applies `change` to the branches. If the active script is then invalid, nothing changes.
    pub fn change_project(&mut self, change: impl FnOnce(&mut Project)) -> Result<(), Error> {
        self.apply_draft()?;
        let mut project = self.project.clone();
        change(&mut project);
        let script = &project.get_active_branch().script;
        if *script != self.project.get_active_branch().script {
            self.playback = self.file.parse_script(script)?;
        }
        (self.project, self.is_uncommitted) = (project, true);
        Ok(())
    }

    /// Writes every change to `document`, as one undo step.
    pub fn commit(&mut self, document: &mut Document) {
        if self.is_uncommitted {
            let results = [self.apply_draft(), document.set_text(&self.project.to_json())];
            self.messages
                .extend(results.into_iter().filter_map(Result::err).map(|error| error.to_string()));
            self.is_uncommitted = false;
        }
    }

    /// Autosaves every change, without an undo step.
    pub fn autosave(&self, document: &Document) -> Result<(), Error> {
        let edit = ScriptEdit::Overwrite(self.get_inputs().clone());
        document.autosave_draft(&self.create_edited_project(&edit)?.0.to_json())
    }

    /// Replaces the branches with those of `document`, after an undo or a redo.
    pub fn reload(&mut self, document: &Document) -> Result<(), Error> {
        let project = Project::from_json(document.text())?;
        self.change_project(|old_project| *old_project = project)?;
        self.is_uncommitted = false;
        Ok(())
    }

    /// Reads the file and the level again, after one of them has changed. A changed script replaces
    /// the active branch as one undo step, unless there are unsaved changes.
    pub fn reload_files(&mut self, document: &mut Document) -> Result<(), Error> {
        self.commit(document);
        let file = RunFile::open(self.file.arguments.clone())?;
        let is_changed = file.content != self.file.content;
        let should_use_file_version = is_changed && !document.has_unsaved_changes();
        let script = if should_use_file_version {
            &file.script
        } else {
            &self.project.get_active_branch().script
        };
        self.playback = file.parse_script(script)?;
        if should_use_file_version {
            self.project.get_active_branch_mut().script.clone_from(&file.script);
            document.set_text(&self.project.to_json())?;
            document.mark_saved(&file.content);
        }
        self.messages.extend(is_changed.then(|| {
            let consequence = match should_use_file_version {
                true => "It has been reloaded, and Undo returns to the previous version",
                false => "Your unsaved changes are kept, and Save will back up that version",
            };
            format!("Another program changed {}. {consequence}", file.path().display())
        }));
        self.file = file;
        Ok(())
    }

    /// Saves the active branch to the file, and the other branches to the store. If another program
    /// has changed the file, that version is backed up, and the backup's path is returned.
    pub fn save(&mut self, document: &mut Document) -> Result<Option<PathBuf>, Error> {
        self.commit(document);
        let script = &self.project.get_active_branch().script;
        let content = self.file.encode(script, &self.playback);
        self.messages.extend(self.file.back_up_if_lossy(&content)?);
        // The store is written first, because saving the document deletes the autosave.
        self.store.save(&self.project, &content)?;
        let backup_path = document.save_content(&content)?;
        (self.file.content, self.file.script) = (content, script.clone());
        Ok(backup_path)
    }

    /// See [`RunFile::save_copy`].
    pub fn save_copy(&mut self, path: &Path, may_replace: bool) -> Result<(), Error> {
        self.apply_draft()?;
        let script = &self.project.get_active_branch().script;
        self.messages.push(self.file.save_copy(path, may_replace, script, &self.playback)?);
        Ok(())
    }
}
