//! An open file as text, with undo history, autosave and detection of external changes. The text is
//! the source of truth, so edits preserve comments and formatting.

mod attachments;
pub(crate) mod autosave;
mod history;
pub(crate) mod toml_editing;

use std::path::{Path, PathBuf};

use teeter_core::{Files, MAX_LEVEL_BYTES};
use teeter_runner::files::{self, find_backup_path};
use teeter_runner::{Error, disk};
use toml_edit::DocumentMut;

use attachments::{Attachments, hash_content};
use history::UndoHistory;

/// Reads the content of a document's file.
pub(crate) type ContentReader = fn(&Path) -> Result<Vec<u8>, Error>;

pub(crate) struct Document {
    path: PathBuf,
    read_content: ContentReader,
    text: String,
    /// The text when the document was opened or last saved.
    saved_text: String,
    /// The hash of the file version that the unsaved edits are based on. It is used to detect
    /// external changes.
    base_hash: u64,
    attachments: Attachments,
    history: UndoHistory,
    /// The path of the autosave file, or `None` if there is no user data directory.
    autosave_path: Option<PathBuf>,
}

/// Returns the path of the file that the document at `document_path` refers to as `name`.
pub(crate) fn resolve_reference(document_path: &Path, name: &str) -> Result<PathBuf, Error> {
    files::resolve_within_directory(files::get_parent_directory(document_path), name).ok_or_else(
        || Error::in_file(name, "is not a valid file path within the level's directory; use a relative path without `..`"),
    )
}

/// Writes `content` to `path`. An existing file whose hash is not `base_hash` is first copied to a
/// backup, whose path is returned.
fn write_with_backup(
    path: &Path,
    content: &[u8],
    base_hash: Option<u64>,
    read_content: ContentReader,
) -> Result<Option<PathBuf>, Error> {
    // `None` if there is no file, and `Some(None)` if the file cannot be read.
    let disk_content = disk::exists(path).then(|| read_content(path).ok());
    if disk_content.as_ref().is_some_and(|bytes| bytes.as_deref() == Some(content)) {
        return Ok(None);
    }
    let is_base_version = disk_content
        .is_none_or(|bytes| bytes.is_some_and(|bytes| Some(hash_content(&bytes)) == base_hash));
    let backup_path = (!is_base_version).then(|| find_backup_path(path, "other"));
    if let Some(backup_path) = &backup_path {
        files::write_atomically(backup_path, &files::read_bytes(path, usize::MAX - 1)?)?;
    }
    files::write_atomically(path, content).map(|()| backup_path)
}

impl Document {
    /// Opens the TOML file at `path`, or starts from `template` if it does not exist. Autosaves are
    /// stored under `data_directory`.
    pub fn open(path: &Path, template: &str, data_directory: Option<&Path>) -> Result<Self, Error> {
        let text = if disk::exists(path) {
            files::read_text(path, MAX_LEVEL_BYTES)?
        } else {
            template.to_owned()
        };
        let read_content: ContentReader =
            |path| files::read_text(path, MAX_LEVEL_BYTES).map(String::into_bytes);
        Ok(Self::from_content(path, &text, text.as_bytes(), read_content, data_directory))
    }

    /// Creates the document for the file at `path`. `content` is the file's data as `read_content`
    /// returns it, and `text` is its editable form. If the two formats differ, as for a binary
    /// replay, save the document with [`Self::save_content`] instead of [`Self::save`].
    pub fn from_content(
        path: &Path,
        text: &str,
        content: &[u8],
        read_content: ContentReader,
        data_directory: Option<&Path>,
    ) -> Self {
        let path = files::resolve_path(path);
        Self {
            autosave_path: data_directory.map(|directory| autosave::get_path(directory, &path)),
            path,
            read_content,
            base_hash: hash_content(content),
            saved_text: text.to_owned(),
            text: text.to_owned(),
            attachments: Attachments::default(),
            history: UndoHistory::default(),
        }
    }

    /// Restores this document's autosave as one undo step, and returns whether that left unsaved
    /// changes. An autosave that cannot be read, or whose text fails `validate`, is renamed and
    /// reported as an error.
    pub fn restore_autosave(
        &mut self,
        validate: impl Fn(&str) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        let Some(autosave_path) = self.autosave_path.as_deref().filter(|path| disk::exists(path))
        else {
            return Ok(false);
        };
        let autosave = autosave::read_or_rename(autosave_path, "The autosave", validate)?;
        self.apply_edit(&autosave.text, autosave.attachments.get_unsaved_files());
        for (name, _, base_hash) in autosave.attachments.iter_unsaved() {
            self.attachments.set_base_hash(name, base_hash);
        }
        self.base_hash = autosave.base_hash;
        Ok(self.has_unsaved_changes())
    }

    /// Calls [`Self::restore_autosave`], and returns the message for the user, if there is one.
    pub fn restore_autosave_and_describe(
        &mut self,
        validate: impl Fn(&str) -> Result<(), Error>,
    ) -> Option<String> {
        let message = "Your unsaved changes were restored. Undo returns to the saved version";
        match self.restore_autosave(validate) {
            Ok(is_restored) => is_restored.then(|| message.to_owned()),
            Err(error) => Some(error.to_string()),
        }
    }

    /// Calls [`Self::restore_autosave`] and shows the outcome to the user.
    pub fn restore_autosave_and_notify(
        &mut self,
        services: &mut teeter_shell::Services,
        validate: impl Fn(&str) -> Result<(), Error>,
    ) {
        self.restore_autosave_and_describe(validate)
            .into_iter()
            .for_each(|message| services.notify(message));
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn has_unsaved_changes(&self) -> bool {
        self.text != self.saved_text || self.attachments.iter_unsaved().next().is_some()
    }

    /// Returns the text of each referenced file that has unsaved changes.
    pub fn get_unsaved_files(&self) -> Files {
        self.attachments.get_unsaved_files()
    }

    /// Returns the text with `edit` applied, keeping its line-ending style. The document is not
    /// modified.
    pub fn get_edited_text(&self, edit: impl FnOnce(&mut DocumentMut)) -> String {
        toml_editing::edit_text(&self.text, edit)
    }

    /// Replaces the text as one undo step. An error means only that the autosave failed; the text
    /// is still replaced.
    pub fn set_text(&mut self, text: &str) -> Result<(), Error> {
        self.set_text_and_files(text, Files::new())
    }

    /// Like [`Self::set_text`], but the same step also replaces the referenced files in `files`.
    pub fn set_text_and_files(&mut self, text: &str, files: Files) -> Result<(), Error> {
        self.apply_edit(text, files);
        self.update_autosave()
    }

    fn apply_edit(&mut self, text: &str, files: Files) {
        let attachment_texts = self.attachments.prepare_edit(&self.path, files);
        self.history.apply_edit((&mut self.text, &mut self.attachments), text, attachment_texts);
    }

    pub fn undo(&mut self) -> Result<(), Error> {
        self.history.undo(&mut self.text, &mut self.attachments);
        self.update_autosave()
    }

    pub fn redo(&mut self) -> Result<(), Error> {
        self.history.redo(&mut self.text, &mut self.attachments);
        self.update_autosave()
    }

    /// Returns `[can_undo, can_redo]`.
    pub fn get_undo_redo_availability(&self) -> [bool; 2] {
        self.history.get_undo_redo_availability()
    }

    /// Writes the autosave if there are unsaved changes, and deletes it otherwise.
    fn update_autosave(&self) -> Result<(), Error> {
        if self.has_unsaved_changes() {
            return self.autosave_draft(&self.text);
        }
        self.delete_autosave();
        Ok(())
    }

    /// Autosaves `draft_text` in place of the text, without an undo step. Use it during an edit
    /// that spans many frames, such as recording inputs, and end that edit with [`Self::set_text`].
    pub fn autosave_draft(&self, draft_text: &str) -> Result<(), Error> {
        self.write_autosave(draft_text, Files::new())
    }

    /// Like [`Self::autosave_draft`], for an unfinished edit of the referenced files in `draft_files`.
    pub fn autosave_files(&self, draft_files: Files) -> Result<(), Error> {
        if draft_files.is_empty() {
            return self.update_autosave();
        }
        self.write_autosave(&self.text, draft_files)
    }

    fn write_autosave(&self, text: &str, draft_files: Files) -> Result<(), Error> {
        self.autosave_path.as_ref().map_or(Ok(()), |autosave_path| {
            let attachments = self.attachments.create_autosave(&self.path, draft_files);
            autosave::write(autosave_path, &self.path, text, self.base_hash, attachments)
        })
    }

    pub fn delete_autosave(&self) {
        // A failure is harmless: the autosave is only restored again on the next open.
        let _ = self.autosave_path.as_ref().map(disk::remove_file);
    }

    /// Saves the referenced files that have changes, and then the text. Returns the path of a backup,
    /// as [`Self::save_content`] does.
    pub fn save(&mut self) -> Result<Option<PathBuf>, Error> {
        let backup_path = self.save_attachments(|_| true)?;
        Ok(self.save_content(self.text.clone().as_bytes())?.or(backup_path))
    }

    /// Saves the referenced files that have changes and whose relative path satisfies `is_included`.
    pub fn save_attachments(
        &mut self,
        is_included: impl Fn(&str) -> bool,
    ) -> Result<Option<PathBuf>, Error> {
        let mut backup_path = None;
        for (name, text, base_hash) in
            self.attachments.clone().iter_unsaved().filter(|file| is_included(file.0))
        {
            let path = resolve_reference(&self.path, name)?;
            backup_path = write_with_backup(&path, text.as_bytes(), base_hash, self.read_content)?
                .or(backup_path);
            self.attachments.set_base_hash(name, Some(hash_content(text.as_bytes())));
        }
        Ok(backup_path)
    }

    /// Writes `text` to `path` and the referenced `files` relative to it, and makes it the
    /// document's path. The old file is not modified. On failure, the document is unchanged.
    pub fn save_as(&mut self, path: &Path, text: &str, files: &Files) -> Result<(), Error> {
        let path = files::resolve_path(path);
        for (name, text) in files {
            files::write_atomically(&resolve_reference(&path, name)?, text.as_bytes())?;
        }
        files::write_atomically(&path, text.as_bytes())?;
        self.delete_autosave();
        self.autosave_path
            .iter_mut()
            .for_each(|autosave_path| autosave_path.set_file_name(autosave::get_file_name(&path)));
        (self.path, self.attachments) = (path, Attachments::default());
        self.history.remove_attachment_edits();
        self.apply_edit(text, Files::new());
        self.mark_saved(text.as_bytes());
        Ok(())
    }

    /// Writes `content` to the file. If another program has changed the file, that version is first
    /// copied to a backup, whose path is returned.
    pub fn save_content(&mut self, content: &[u8]) -> Result<Option<PathBuf>, Error> {
        let backup_path =
            write_with_backup(&self.path, content, Some(self.base_hash), self.read_content)?;
        self.mark_saved(content);
        Ok(backup_path)
    }

    /// Records that the file has `content`, which corresponds to the current text.
    pub fn mark_saved(&mut self, content: &[u8]) {
        (self.saved_text, self.base_hash) = (self.text.clone(), hash_content(content));
        self.delete_autosave();
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn save_preserves_unedited_bytes_and_edit_preserves_line_endings() {
        let directory = tempfile::tempdir().unwrap();
        let (path, bytes) = (directory.path().join("a.toml"), "\u{feff}# Mine\r\na   = 1\r\n");
        fs::write(&path, bytes).unwrap();
        let mut document = Document::open(&path, "", None).unwrap();
        document.save().unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), bytes);
        document
            .set_text(&document.get_edited_text(|toml| toml["b"] = toml_edit::value(2)))
            .unwrap();
        document.save().unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "# Mine\r\na   = 1\r\nb = 2\r\n");
    }

    #[test]
    fn save_backs_up_externally_modified_file() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.toml");
        let mut document = Document::open(&path, "a = 1", None).unwrap();
        fs::write(&path, "external = 1").unwrap();
        let backup_path = document.save().unwrap().unwrap();
        assert_eq!(
            [path, backup_path].map(|path| fs::read_to_string(path).unwrap()),
            ["a = 1", "external = 1"]
        );
    }

    #[test]
    fn autosave_is_restored_after_crash_and_invalid_autosave_is_renamed() {
        let directory = tempfile::tempdir().unwrap();
        let open_document = || {
            Document::open(&directory.path().join("a.toml"), "a = 1", Some(directory.path()))
                .unwrap()
        };
        open_document().set_text("a = 2").unwrap();
        let mut reopened_document = open_document();
        assert!(
            reopened_document.restore_autosave(|_| Ok(())).unwrap()
                && reopened_document.text() == "a = 2"
        );
        assert!(
            open_document().restore_autosave(|_| Err(Error::new("validation failed"))).is_err()
        );
        assert!(
            !open_document().restore_autosave(|_| Ok(())).unwrap()
                && autosave::read_all(directory.path()).count() == 1
        );
    }

    #[test]
    fn save_backs_up_file_modified_between_crash_and_restore() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.toml");
        let open_document = || Document::open(&path, "a = 1", Some(directory.path())).unwrap();
        open_document().set_text("a = 2").unwrap();
        fs::write(&path, "external = 1").unwrap();
        let mut reopened_document = open_document();
        reopened_document.restore_autosave(|_| Ok(())).unwrap();
        assert_eq!(
            fs::read_to_string(reopened_document.save().unwrap().unwrap()).unwrap(),
            "external = 1"
        );
    }
}
