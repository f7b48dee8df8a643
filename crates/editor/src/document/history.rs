//! Unlimited undo and redo for a document's text and its attachments (the files that it refers to).
//! Each step stores only the range of the text that it changed.

use super::attachments::{AttachmentTexts, Attachments};

#[derive(Default)]
pub(super) struct UndoHistory {
    undo_stack: Vec<UndoStep>,
    redo_stack: Vec<UndoStep>,
}

/// An edit of the document's text, and the new texts of the attachments that change with it.
struct UndoStep {
    splice: Splice,
    attachment_texts: AttachmentTexts,
}

impl UndoStep {
    /// Applies the step and returns its inverse.
    fn apply(mut self, text: &mut String, attachments: &mut Attachments) -> Self {
        attachments.swap_texts(&mut self.attachment_texts);
        Self { splice: self.splice.apply(text), ..self }
    }
}

/// An edit that replaces `length` bytes at byte offset `start` with `replacement`.
struct Splice {
    start: usize,
    length: usize,
    replacement: String,
}

impl Splice {
    /// Returns the splice that turns `old` into `new`, excluding their common prefix and suffix.
    fn from_diff(old: &str, new: &str) -> Self {
        let get_matching_length =
            |(left, right): (char, char)| (left == right).then_some(left.len_utf8());
        let start: usize = old.chars().zip(new.chars()).map_while(get_matching_length).sum();
        let suffix_length: usize = old[start..]
            .chars()
            .rev()
            .zip(new[start..].chars().rev())
            .map_while(get_matching_length)
            .sum();
        Self {
            start,
            length: old.len() - start - suffix_length,
            replacement: new[start..new.len() - suffix_length].to_owned(),
        }
    }

    /// Applies the splice to `text` and returns its inverse.
    fn apply(self, text: &mut String) -> Self {
        let range = self.start..self.start + self.length;
        let inverse = Self {
            start: self.start,
            length: self.replacement.len(),
            replacement: text[range.clone()].to_owned(),
        };
        text.replace_range(range, &self.replacement);
        inverse
    }
}

impl UndoHistory {
    /// Sets `text` to `new_text` and applies `attachment_texts`, as one undo step, and clears the
    /// redo stack. Does nothing if that changes nothing.
    pub fn apply_edit(
        &mut self,
        (text, attachments): (&mut String, &mut Attachments),
        new_text: &str,
        attachment_texts: AttachmentTexts,
    ) {
        if text != new_text || !attachment_texts.is_empty() {
            let step = UndoStep { splice: Splice::from_diff(text, new_text), attachment_texts };
            self.undo_stack.push(step.apply(text, attachments));
            self.redo_stack.clear();
        }
    }

    pub fn undo(&mut self, text: &mut String, attachments: &mut Attachments) {
        self.redo_stack.extend(self.undo_stack.pop().map(|step| step.apply(text, attachments)));
    }

    pub fn redo(&mut self, text: &mut String, attachments: &mut Attachments) {
        self.undo_stack.extend(self.redo_stack.pop().map(|step| step.apply(text, attachments)));
    }

    /// Removes the attachments from every step, and the steps that changed nothing else.
    pub fn remove_attachment_edits(&mut self) {
        for stack in [&mut self.undo_stack, &mut self.redo_stack] {
            stack.iter_mut().for_each(|step| step.attachment_texts.clear());
            stack.retain(|step| step.splice.length > 0 || !step.splice.replacement.is_empty());
        }
    }

    /// Returns `[can_undo, can_redo]`.
    pub fn get_undo_redo_availability(&self) -> [bool; 2] {
        [&self.undo_stack, &self.redo_stack].map(|stack| !stack.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

        #[test]
        fn undo_and_redo_restore_every_version(mut texts in prop::collection::vec("[aéè字]{0,6}", 2..20)) {
            texts.dedup();
            let (mut history, mut text) = (UndoHistory::default(), texts[0].clone());
            let attachments = &mut Attachments::default();
            texts.iter().for_each(|new| history.apply_edit((&mut text, attachments), new, AttachmentTexts::new()));
            for expected in texts.iter().rev() {
                prop_assert_eq!(&text, expected);
                history.undo(&mut text, attachments);
            }
            for expected in &texts {
                prop_assert_eq!(&text, expected);
                history.redo(&mut text, attachments);
            }
        }
    }
}
