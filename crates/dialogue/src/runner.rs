//! Runs one conversation, with state that can be cloned and hashed.

use std::sync::{Arc, Mutex};

use serde::Serialize;
use teeter_diagnostics::Diagnostic;

use crate::event::DialogueEvent;
use crate::library::DialogueContext;
use crate::script::Dialogue;
use crate::virtual_machine::{DialogueState, VirtualMachine};

/// A conversation in progress. Clones advance independently.
///
/// A runner stores its initial state and a log of later inputs. Yarn's virtual machine is only a
/// cache: the first clone to advance takes it, and the others rebuild theirs by replaying the log.
///
/// ```
/// # use teeter_dialogue::{Dialogue, DialogueContext, DialogueEvent, DialogueRunner};
/// let script = "title: Start\n---\n-> Tea\n-> Cake\n    Mae: Good choice.\n===";
/// let dialogue = Dialogue::compile("mae.yarn", script)?;
/// let mut runner = DialogueRunner::new(&dialogue, "Start", 0).unwrap();
/// let event = runner.advance(DialogueContext::default());
/// assert!(matches!(event, Ok(DialogueEvent::Choices(choices)) if choices.len() == 2));
/// runner.choose(1);
/// let Ok(DialogueEvent::Line(line)) = runner.advance(DialogueContext::default()) else { panic!() };
/// assert_eq!(line.text, "Mae: Good choice.");
/// # Ok::<(), teeter_diagnostics::LevelError>(())
/// ```
#[derive(Clone, Serialize)]
pub struct DialogueRunner {
    start_node: String,
    seed: u64,
    initial_state: Arc<DialogueState>,
    choices: Vec<u32>,
    /// Each change of context, with the index of the first step (call of `advance`) that used it.
    context_changes: Vec<(u32, DialogueContext)>,
    step_count: u32,
    #[serde(skip)]
    dialogue: Dialogue,
    #[serde(skip)]
    cached_machine: Arc<Mutex<Option<VirtualMachine>>>,
}

impl DialogueRunner {
    /// Creates a runner at the start of `node`, with every variable at its declared value. `seed`
    /// determines the random values. Fails if the script has no such node.
    pub fn new(dialogue: &Dialogue, node: &str, seed: u64) -> Result<Self, String> {
        Ok(Self::with_state(
            dialogue,
            dialogue.find_node(node)?,
            seed,
            dialogue.create_initial_state(),
        ))
    }

    /// Creates a runner that continues from `initial_state`. `node` must be a result of
    /// [`Dialogue::find_node`], and `initial_state` must come from the same script.
    pub fn with_state(
        dialogue: &Dialogue,
        node: &str,
        seed: u64,
        initial_state: Arc<DialogueState>,
    ) -> Self {
        Self {
            start_node: node.to_owned(),
            seed,
            initial_state,
            choices: Vec::new(),
            context_changes: Vec::new(),
            step_count: 0,
            dialogue: dialogue.clone(),
            cached_machine: Arc::default(),
        }
    }

    /// Answers [`DialogueEvent::Choices`] with the option at `choice_index`, from 0.
    pub fn choose(&mut self, choice_index: usize) {
        self.choices.push(choice_index as u32);
    }

    /// Runs the script to its next event. Do not call this after an error or
    /// [`DialogueEvent::End`].
    pub fn advance(&mut self, context: DialogueContext) -> Result<DialogueEvent, Diagnostic> {
        let mut machine = self.take_machine();
        if self.context_changes.last().is_none_or(|(_, last_context)| *last_context != context) {
            machine.set_context(&context);
            self.context_changes.push((self.step_count, context));
        }
        let event =
            machine.step(self.choices.last().copied().filter(|_| machine.is_waiting_for_choice()));
        let event = event.map_err(|(line, cause)| self.dialogue.create_diagnostic(line, cause))?;
        (self.step_count, self.cached_machine) =
            (self.step_count + 1, Arc::new(Mutex::new(Some(machine))));
        Ok(event)
    }

    /// Returns the current variables and the number of random values sampled.
    pub fn get_state(&self) -> DialogueState {
        self.take_machine().get_state()
    }

    /// Returns the indices of the options chosen so far.
    pub fn choices(&self) -> &[u32] {
        &self.choices
    }

    /// Takes the cached virtual machine, or rebuilds it by replaying the recorded inputs.
    fn take_machine(&self) -> VirtualMachine {
        self.cached_machine.lock().ok().and_then(|mut cache| cache.take()).unwrap_or_else(|| {
            let mut machine = VirtualMachine::new(
                &self.dialogue.0.program,
                &self.dialogue.0.string_table,
                &self.start_node,
                self.seed,
                &self.initial_state,
            );
            let (mut choices, mut context_changes) =
                (self.choices.iter(), self.context_changes.iter().peekable());
            for step in 0..self.step_count {
                context_changes
                    .next_if(|(first_step, _)| *first_step == step)
                    .inspect(|(_, context)| machine.set_context(context));
                let choice =
                    machine.is_waiting_for_choice().then(|| choices.next().copied()).flatten();
                machine
                    .step(choice)
                    .expect("a replayed step succeeds, because it succeeded when recorded");
            }
            machine
        })
    }
}
