//! Attachments: the files that a document refers to, such as a level's dialogue script. Edits to
//! them are undone, autosaved and saved together with the document.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use teeter_core::{Files, MAX_LEVEL_BYTES};
use teeter_runner::files;

/// The text of each file, by its path relative to the document. `None` leaves the file as it is on
/// disk.
pub(super) type AttachmentTexts = BTreeMap<String, Option<String>>;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Attachment {
    /// The edited text, or `None` to leave the file as it is on disk.
    text: Option<String>,
    /// The hash of the file version that `text` is based on, or `None` if there was no file.
    #[serde(rename = "base")]
    base_hash: Option<u64>,
}

/// Each attachment, by its path relative to the document.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Attachments(BTreeMap<String, Attachment>);

pub(crate) fn hash_content(content: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(content)
}

/// Reads the file `name`, relative to the directory of `document_path`.
fn read_attachment(document_path: &Path, name: &str) -> Option<String> {
    let path = files::resolve_within_directory(files::get_parent_directory(document_path), name)?;
    files::read_text(&path, MAX_LEVEL_BYTES).ok()
}

impl Attachment {
    fn get_unsaved_text(&self) -> Option<&String> {
        self.text.as_ref().filter(|text| Some(hash_content(text.as_bytes())) != self.base_hash)
    }
}

impl Attachments {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the name, text and base hash of each file that has unsaved changes.
    pub(super) fn iter_unsaved(&self) -> impl Iterator<Item = (&String, &String, Option<u64>)> {
        self.0.iter().filter_map(|(name, attachment)| {
            Some((name, attachment.get_unsaved_text()?, attachment.base_hash))
        })
    }

    pub(super) fn get_unsaved_files(&self) -> Files {
        self.iter_unsaved().map(|(name, text, _)| (name.clone(), text.clone())).collect()
    }

    /// Prepares an edit of the files in `new_files`, and returns those that it changes. A file
    /// without unsaved changes is read again, because another program may have modified it.
    pub(super) fn prepare_edit(
        &mut self,
        document_path: &Path,
        new_files: Files,
    ) -> AttachmentTexts {
        let is_changed = |(name, text): &(String, String)| {
            let attachment = self.0.entry(name.clone()).or_default();
            if attachment.get_unsaved_text().is_none() {
                let text = read_attachment(document_path, name);
                let base_hash = text.as_ref().map(|text| hash_content(text.as_bytes()));
                *attachment = Attachment { text, base_hash };
            }
            attachment.text.as_ref() != Some(text)
        };
        new_files.into_iter().filter(is_changed).map(|(name, text)| (name, Some(text))).collect()
    }

    /// Exchanges each of `texts` with the current text of its file.
    pub(super) fn swap_texts(&mut self, texts: &mut AttachmentTexts) {
        for (name, text) in texts {
            std::mem::swap(&mut self.0.entry(name.clone()).or_default().text, text);
        }
    }

    pub(super) fn set_base_hash(&mut self, name: &str, base_hash: Option<u64>) {
        self.0.entry(name.to_owned()).or_default().base_hash = base_hash;
    }

    /// Returns the attachments to autosave: those that have unsaved changes once the uncommitted
    /// texts in `draft_files` are applied.
    pub(super) fn create_autosave(&self, document_path: &Path, draft_files: Files) -> Self {
        let mut copy = self.clone();
        let mut texts = copy.prepare_edit(document_path, draft_files);
        copy.swap_texts(&mut texts);
        copy.0.retain(|_, attachment| attachment.get_unsaved_text().is_some());
        copy
    }
}
