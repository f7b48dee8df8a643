//! Conversations: runs the level's dialogue script with any entity that is a [`Speaker`].

mod command;
mod flow;
mod speaker;
mod typewriter;

use std::sync::Arc;

use serde::Serialize;
use teeter_dialogue::{Dialogue, DialogueState};
use teeter_ecs::Component;

pub use command::apply_dialogue_command;
pub use flow::*;
pub use speaker::*;

use crate::diagnostic::{Diagnostic, LevelError, ValidationError};
use crate::level::LoadContext;
use crate::signals::{Expression, SignalId};
use command::Command;

/// A compiled script, with its signals resolved against the level.
pub struct DialogueScript {
    /// The compiled script.
    pub dialogue: Dialogue,
    /// The signal conditions that the script reads, each with its source text.
    input_signals: Vec<(String, Expression)>,
    /// The signals that the script's commands set.
    pub output_signals: Vec<SignalId>,
}

/// The script's variables. A respawn restores them, together with the signals and parcels that the
/// script changed.
#[derive(Clone, Serialize)]
pub struct DialogueVariables(pub Arc<DialogueState>);

impl Component for DialogueVariables {
    const NAME: &'static str = "dialogue";
}

/// Returns the commands that contain no `{expression}`, each with its source line number, and the
/// script's errors.
fn parse_commands(dialogue: &Dialogue) -> (Vec<(usize, Command)>, Vec<Diagnostic>) {
    let (mut commands, mut errors) = (Vec::new(), Vec::new());
    for (line_number, text) in &dialogue.analysis().commands {
        // An `{expression}` is known only at run time. Skip a command whose name contains an
        // expression. If only an argument contains an expression, validate just the name.
        let result = match text.split_whitespace().position(|word| word.contains('{')) {
            None => Command::parse(text).map(|command| commands.push((*line_number, command))),
            Some(0) => Ok(()),
            Some(_) => command::get_usage(text).map(drop),
        };
        errors
            .extend(result.err().map(|message| dialogue.create_diagnostic(*line_number, message)));
    }
    errors.extend(dialogue.analysis().endless_nodes.iter().map(|(line_number, node)| {
        dialogue.create_diagnostic(
            *line_number,
            format!("the node `{node}` loops forever: no path from it leads to an end"),
        )
    }));
    errors.sort_by_key(|error| error.line);
    (commands, errors)
}

/// A [`LoadContext`] resource that exists if the level references a script. It contains `None` if
/// the script has errors.
#[derive(Default)]
pub struct LoadedDialogue(pub Option<Dialogue>);

/// Checks `dialogue` for errors that do not depend on a level: invalid commands, and nodes that
/// never end.
pub fn validate_dialogue(dialogue: &Dialogue) -> Result<(), LevelError> {
    let errors = parse_commands(dialogue).1;
    if errors.is_empty() { Ok(()) } else { Err(LevelError(errors)) }
}

impl DialogueScript {
    /// Returns the variables at their declared values.
    pub fn get_initial_variables(&self) -> DialogueVariables {
        DialogueVariables(self.dialogue.create_initial_state())
    }

    /// Returns whether the script contains `<<give parcel>>`.
    pub fn gives_parcels(&self) -> bool {
        parse_commands(&self.dialogue).0.iter().any(|(_, command)| *command == Command::GiveParcel)
    }

    /// Resolves the signals and names in `dialogue`, and reports its errors to `context`.
    pub fn load(dialogue: Dialogue, context: &mut LoadContext) -> Self {
        let (commands, mut errors) = parse_commands(&dialogue);
        let (mut input_signals, mut output_signals) = (Vec::new(), Vec::new());
        let mut record_error = |line_number: usize, error: ValidationError| {
            errors.push(dialogue.create_diagnostic(line_number, error.message))
        };
        for (line_number, command) in commands {
            match command {
                Command::SetSignal(signal, _) => {
                    match context.signals.add_output("file", &signal) {
                        Ok(signal_id) if !output_signals.contains(&signal_id) => {
                            output_signals.push(signal_id)
                        }
                        Ok(_) => {}
                        Err(error) => record_error(line_number, error),
                    }
                }
                Command::Camera(Some(name), _) => context
                    .required_names
                    .push((name, dialogue.create_diagnostic(line_number, String::new()))),
                _ => {}
            }
        }
        for (line_number, signal) in &dialogue.analysis().signals {
            match context.signals.parse_input("signal", signal) {
                Ok(expression) => input_signals.push((signal.clone(), expression)),
                Err(error) => record_error(*line_number, error),
            }
        }
        context.external_errors.extend(errors);
        Self { dialogue, input_signals, output_signals }
    }
}
