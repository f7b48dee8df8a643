//! The replay or input script that the studio edits: its conversion to script text, and back to the
//! bytes of either kind of file.

use std::path::{Path, PathBuf};

use teeter_core::{RULES_VERSION, Setup};
use teeter_runner::files::{self, find_backup_path, has_extension};
use teeter_runner::{
    Error, InputScript, Inputs, LevelReference, MAX_REPLAY_BYTES, MAX_SCRIPT_BYTES, OutputGuard,
    OutputKind, Pack, Playback, Replay, ScriptEdit, edit_script, encode_run, format_script,
    set_level_and_seed,
};
use teeter_shell::PlaybackArguments;

use crate::document::ContentReader;

pub(super) struct RunFile {
    pub arguments: PlaybackArguments,
    /// The run as it was last read from the file. It supplies the level.
    pub original: Playback,
    /// The bytes of a replay, or the decoded text of a script, when the file was last read or saved.
    pub content: Vec<u8>,
    /// The script that corresponds to `content`.
    pub script: String,
    /// Describes data in the original replay, other than inputs, that saving would discard. It
    /// completes the sentence "The original replay ...".
    data_loss: Option<&'static str>,
}

impl RunFile {
    pub fn open(arguments: PlaybackArguments) -> Result<Self, Error> {
        let (path, original) = (&arguments.replay_path, arguments.open_playback()?);
        if files::is_pipe_or_device(path) {
            let cause = "is a pipe or a device, and cannot be edited; copy it to a file first";
            return Err(Error::in_file(path.display(), cause));
        }
        let content = get_content_reader(&original)(path)?;
        let (script, data_loss) = match original.get_replay() {
            Some(replay) => {
                (convert_to_script(replay, &original)?, describe_data_loss(replay, &original))
            }
            None => (String::from_utf8_lossy(&content).into_owned(), None),
        };
        Ok(Self { arguments, original, content, script, data_loss })
    }

    pub fn path(&self) -> &Path {
        &self.arguments.replay_path
    }

    pub fn is_replay(&self) -> bool {
        self.original.get_replay().is_some()
    }

    /// Returns the playback of `script`, an edited version of this run, on this run's level.
    pub fn parse_script(&self, script: &str) -> Result<Playback, Error> {
        let script = InputScript::parse_as_file(self.path(), script)?;
        let playback = Playback::from_script(script, self.original.source())?;
        Ok(self.arguments.seed.into_iter().fold(playback, Playback::with_seed))
    }

    /// Returns the file's content for `script`, which plays as `playback`.
    pub fn encode(&self, script: &str, playback: &Playback) -> Vec<u8> {
        match () {
            _ if script == self.script => self.content.clone(),
            _ if self.is_replay() => self.encode_replay(playback, playback.get_inputs()),
            _ => script.into(),
        }
    }

    fn encode_replay(&self, playback: &Playback, inputs: &Inputs) -> Vec<u8> {
        // A script cannot express the accessibility options.
        let accessibility_options = self.original.setup().accessibility_options.clone();
        let setup = Setup { accessibility_options, ..playback.setup().clone() };
        encode_run(playback.source(), &setup, inputs, playback.get_marks())
    }

    /// If replacing the file with `new_content` would discard data other than inputs, writes a
    /// backup of the replay and returns a message that names it.
    pub fn back_up_if_lossy(&mut self, new_content: &[u8]) -> Result<Option<String>, Error> {
        let Some(data_loss) = self.data_loss.filter(|_| new_content != self.content) else {
            return Ok(None);
        };
        let backup_path = find_backup_path(self.path(), "original");
        files::write_atomically(&backup_path, &self.content)?;
        self.data_loss = None;
        Ok(Some(format!(
            "The original replay {data_loss}, so it is backed up as {}",
            backup_path.display()
        )))
    }

    /// Resolves a file name that the user typed against the run's directory.
    pub fn resolve_name(&self, name: &str) -> PathBuf {
        self.path().with_file_name("").join(name.trim())
    }

    /// Saves `script`, which plays as `playback`, to `path` in the format of its extension, and
    /// returns a message for the user. An existing file is replaced only if `may_replace` is set,
    /// and never if it is one of the run's source files.
    pub fn save_copy(
        &self,
        path: &Path,
        may_replace: bool,
        script: &str,
        playback: &Playback,
    ) -> Result<String, Error> {
        let is_replay = has_extension(path, "replay");
        if !is_replay && !has_extension(path, "inputs") {
            let cause = "expected a name that ends in .replay or .inputs; choose another name";
            return Err(Error::in_file(path.display(), cause));
        }
        let input_paths = [&self.original, playback].map(Playback::list_watched_files).concat();
        let input_paths = input_paths.into_iter().chain([self.path().to_owned()]);
        OutputGuard::new(input_paths, true).check_output(path, OutputKind::Source)?;
        if path.symlink_metadata().is_ok() && !may_replace {
            let cause = "already exists; choose another name, or click Replace";
            return Err(Error::in_file(path.display(), cause));
        }
        let (content, note) = match is_replay {
            true => (self.encode_replay(playback, playback.get_inputs()), String::new()),
            false => self.relocate_script(path, script, playback)?,
        };
        files::write_atomically(path, &content)?;
        Ok(format!("Saved a copy as {}{note}", path.display()))
    }

    /// Returns `script` with the `level` and `seed` lines that make it play as `playback` when it
    /// is at `path`. If no `level` line can refer to the level from that directory, also writes the
    /// level as a pack, and returns a note with the pack's path.
    fn relocate_script(
        &self,
        path: &Path,
        script: &str,
        playback: &Playback,
    ) -> Result<(Vec<u8>, String), Error> {
        let (loader, directory) = (&self.arguments.loader, files::get_parent_directory(path));
        let parse_copy = |script: &str| InputScript::parse_as_file(path, script);
        let level = parse_copy(script)?.load_level(loader);
        let (mut reference, mut note) = (None, String::new());
        if !level.is_ok_and(|source| source.has_same_content(playback.source())) {
            let empty_replay =
                Replay::from_bytes("", &self.encode_replay(playback, &Inputs::default()))?;
            let reference =
                reference.insert(LevelReference::find(&empty_replay, directory, loader));
            if !reference.is_available {
                let pack_path = find_backup_path(&path.with_extension("pack"), "level");
                Pack::from_source(playback.source()).save(&pack_path)?;
                reference.path_or_name =
                    pack_path.file_name().unwrap_or_default().display().to_string();
                note = format!(", and its level as {}", pack_path.display());
            }
        }
        let script = set_level_and_seed(path, script, reference.as_ref(), self.arguments.seed)?;
        let copy = Playback::from_script(parse_copy(&script)?, playback.source())?;
        if (copy.get_inputs(), copy.setup()) != (playback.get_inputs(), playback.setup()) {
            let cause = "would play differently, because its `include` lines name other files in \
                         that directory; save the copy beside the original, or as a replay";
            return Err(Error::in_file(path.display(), cause));
        }
        Ok((script.into(), note))
    }
}

/// Returns the function that reads the content of the file that `playback` comes from.
pub(super) fn get_content_reader(playback: &Playback) -> ContentReader {
    match playback.get_replay() {
        Some(_) => |path| files::read_bytes(path, MAX_REPLAY_BYTES),
        None => |path| files::read_text(path, MAX_SCRIPT_BYTES).map(String::into_bytes),
    }
}

/// Returns the inputs, marks and setup of `replay` as a script.
fn convert_to_script(replay: &Replay, playback: &Playback) -> Result<String, Error> {
    let path_or_name = replay.level_stem.clone();
    let script = format_script(
        replay,
        &LevelReference { path_or_name, is_available: true, instructions: None },
    );
    // Drop the generated comments. They describe the original recording, so an edit would make them
    // wrong.
    let script: String =
        script.split_inclusive('\n').filter(|line| !line.starts_with('#')).collect();
    if replay.panic.is_none() {
        return Ok(script);
    }
    // The script ends with the input that panicked. Delete that tick, as the viewer omits it too.
    let path = Path::new(&replay.origin);
    let playback =
        Playback::from_script(InputScript::parse_as_file(path, &script)?, playback.source())?;
    let edit = ScriptEdit::Delete(replay.get_tick_count()..playback.get_tick_count());
    Ok(edit_script(path, &script, &playback, &edit)?.0)
}

/// Describes what `replay` has that a new recording of `playback` would not have.
fn describe_data_loss(replay: &Replay, playback: &Playback) -> Option<&'static str> {
    let losses = [
        (replay.has_unknown_data(), "has a section that this build cannot rewrite"),
        (replay.panic.is_some(), "records a panic"),
        (replay.rules_version != RULES_VERSION, "was recorded under another rules version"),
        (!replay.has_same_level(playback.source()), "was recorded on another level"),
        (replay.seed != playback.setup().seed, "was recorded with another seed"),
    ];
    losses.into_iter().find_map(|(applies, description)| applies.then_some(description))
}
