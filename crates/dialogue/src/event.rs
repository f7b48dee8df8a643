//! The events that a running script produces.

use crate::line::DialogueLine;

/// The next output of a running script.
#[derive(Clone, Debug, PartialEq)]
pub enum DialogueEvent {
    /// A line to show.
    Line(DialogueLine),
    /// Options, one of which must be [chosen](crate::DialogueRunner::choose). At least one is
    /// enabled.
    Choices(Vec<Choice>),
    /// A command for the game to execute.
    Command {
        /// The text between `<<` and `>>`.
        text: String,
        /// The command's line number in the script.
        source_line: usize,
    },
    /// The conversation is over.
    End,
}

/// One of a script's options.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    /// The option's text, without markup.
    pub text: String,
    /// Whether the option's condition is true.
    pub is_enabled: bool,
    /// The option's line number in the script, from 1.
    pub source_line: usize,
}
