//! Wraps Yarn's virtual machine, which can be neither cloned nor serialized.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use teeter_diagnostics::catch_panic;
use teeter_ecs::hash_value;
use yarnspinner::core::{Instruction, Library, LineId, Node, Program, YarnValue};
use yarnspinner::runtime::{
    Dialogue as YarnDialogue, DialogueError, DialogueEvent as YarnEvent, Language,
    MemoryVariableStorage, OptionId, TextProvider,
};

use crate::error::{ScriptError, fail_if_any};
use crate::event::{Choice, DialogueEvent};
use crate::library::{DialogueContext, SharedRuntimeState};
use crate::line::DialogueLine;
use crate::markup::{REPLACEMENT_TAGS, rewrite_markup};
use crate::opcode;
use crate::string_table::StringTableEntry;
use crate::substitution::substitute_values;

/// The script state that persists between conversations.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DialogueState {
    /// The variables and their values, sorted by name.
    pub variables: Vec<(String, DialogueValue)>,
    /// The number of random values sampled so far.
    pub random_sample_count: u32,
}

/// The value of a script variable.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum DialogueValue {
    /// A number.
    Number(f32),
    /// A string.
    Text(String),
    /// A boolean.
    Boolean(bool),
}

impl From<YarnValue> for DialogueValue {
    fn from(value: YarnValue) -> Self {
        match value {
            YarnValue::Number(number) => Self::Number(number),
            YarnValue::String(text) => Self::Text(text),
            YarnValue::Boolean(boolean) => Self::Boolean(boolean),
        }
    }
}

pub(crate) struct VirtualMachine {
    yarn: YarnDialogue,
    runtime_state: SharedRuntimeState,
    string_table: Arc<BTreeMap<String, StringTableEntry>>,
    /// How often each dialogue line has been shown since the last choice, keyed by a hash of the
    /// source line number, the state and the context. The counts detect infinite loops.
    repeat_counts: BTreeMap<u64, u8>,
}

/// Supplies the text of a dialogue line to Yarn with its values substituted, and records its source
/// line number for error messages.
#[derive(Clone, Debug)]
struct LineProvider(Arc<BTreeMap<String, StringTableEntry>>, SharedRuntimeState);

impl TextProvider for LineProvider {
    fn get_text(&self, id: &LineId) -> Option<String> {
        let entry = self.0.get(&id.0)?;
        let mut runtime_state = self.1.lock();
        runtime_state.source_line = entry.source_line;
        Some(rewrite_markup(&substitute_values(&entry.text, &runtime_state.take_values())))
    }

    fn clone_shallow(&self) -> Box<dyn TextProvider> {
        Box::new(self.clone())
    }

    fn accept_line_hints(&mut self, _: &[LineId]) {}

    fn set_language(&mut self, _: Option<Language>) {}

    fn get_language(&self) -> Option<Language> {
        None
    }

    fn are_lines_available(&self) -> bool {
        true
    }

    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }
}

/// Returns every function that a script can call, for type checking.
pub(crate) fn create_library() -> Library {
    VirtualMachine::from_program(Program::default(), Arc::default()).yarn.library().clone()
}

/// Validates markup by running each dialogue line that contains any, because Yarn parses markup
/// only at run time.
pub(crate) fn validate_markup(
    string_table: &BTreeMap<String, StringTableEntry>,
) -> Result<(), Vec<ScriptError>> {
    let markup_entries = string_table.iter().filter(|(_, entry)| entry.text.contains('['));
    let errors = markup_entries.filter_map(|(id, entry)| {
        // Rename the replacement tags to disable them. Each selects a case, such as `one` or
        // `other`, by a run-time value, and may have no case for the dummy value.
        let text = REPLACEMENT_TAGS
            .iter()
            .fold(rewrite_markup(&substitute_values(&entry.text, &[])), |text, name| {
                text.replace(&format!("[{name}"), &format!("[{name}_"))
            });
        let run_line = Instruction {
            opcode: opcode::RUN_LINE,
            operands: vec![id.clone().into(), 0_usize.into()],
        };
        let node = Node { instructions: vec![run_line], ..Node::default() };
        let program = Program { nodes: [(id.clone(), node)].into(), ..Program::default() };
        let mut machine = VirtualMachine::from_program(
            program,
            Arc::new([(id.clone(), StringTableEntry { text, ..*entry })].into()),
        );
        machine.yarn.set_node(id).expect("the program was built with this node");
        machine.step(None).err()
    });
    fail_if_any(errors)
}

impl VirtualMachine {
    fn from_program(
        program: Program,
        string_table: Arc<BTreeMap<String, StringTableEntry>>,
    ) -> Self {
        let runtime_state = SharedRuntimeState::default();
        let line_provider = LineProvider(string_table.clone(), runtime_state.clone());
        let mut yarn =
            YarnDialogue::new(Box::new(MemoryVariableStorage::new()), Box::new(line_provider));
        runtime_state.register_functions(yarn.library_mut());
        // The `[plural]` and `[ordinal]` markers need a language.
        yarn.set_language_code(Language::from("en"));
        yarn.replace_program(program);
        Self { yarn, runtime_state, string_table, repeat_counts: BTreeMap::new() }
    }

    /// Creates a machine at the start of `node`, which must exist in `program`.
    pub fn new(
        program: &Program,
        string_table: &Arc<BTreeMap<String, StringTableEntry>>,
        node: &str,
        seed: u64,
        state: &DialogueState,
    ) -> Self {
        let mut machine = Self::from_program(program.clone(), string_table.clone());
        for (name, value) in state.variables.iter().cloned() {
            let value = match value {
                DialogueValue::Number(number) => YarnValue::Number(number),
                DialogueValue::Text(text) => YarnValue::String(text),
                DialogueValue::Boolean(boolean) => YarnValue::Boolean(boolean),
            };
            machine
                .yarn
                .variable_storage_mut()
                .set(name, value)
                .expect("variable names come from the compiled script");
        }
        machine.yarn.set_node(node).expect("`node` exists in `program`");
        let mut runtime_state = machine.runtime_state.lock();
        (runtime_state.seed, runtime_state.random_sample_count, runtime_state.source_line) =
            (seed, state.random_sample_count, 1);
        drop(runtime_state);
        machine
    }

    pub fn get_state(&self) -> DialogueState {
        let variables = self.yarn.variable_storage().variables().into_iter();
        let sorted_variables: BTreeMap<_, _> = variables.collect();
        DialogueState {
            variables: sorted_variables
                .into_iter()
                .map(|(name, value)| (name, value.into()))
                .collect(),
            random_sample_count: self.runtime_state.lock().random_sample_count,
        }
    }

    pub fn set_context(&mut self, context: &DialogueContext) {
        self.runtime_state.lock().context = context.clone();
    }

    pub fn is_waiting_for_choice(&self) -> bool {
        self.yarn.is_waiting_for_option_selection()
    }

    /// Applies `choice` and runs to the next event. The machine must be discarded after an error.
    pub fn step(&mut self, choice: Option<u32>) -> Result<DialogueEvent, ScriptError> {
        /// Allows a few repeats, because a line may loop while it waits for a signal.
        const MAX_REPEATS: u8 = 5;
        let event = self.run_to_next_event(choice)?;
        if choice.is_some() {
            self.repeat_counts.clear();
        }
        if let DialogueEvent::Line(_) = event {
            let (state, runtime_state) = (self.get_state(), self.runtime_state.lock());
            let repeat_count = self
                .repeat_counts
                .entry(hash_value(0, &(state, runtime_state.source_line, &runtime_state.context)))
                .or_default();
            *repeat_count += 1;
            if *repeat_count > MAX_REPEATS {
                return Err((
                    runtime_state.source_line,
                    format!(
                        "infinite loop: this line was shown {MAX_REPEATS} times with no choice or change of state"
                    ),
                ));
            }
        }
        Ok(event)
    }

    fn run_to_next_event(&mut self, choice: Option<u32>) -> Result<DialogueEvent, ScriptError> {
        let events = catch_panic(|| {
            if let Some(choice) = choice {
                self.yarn.set_selected_option(OptionId(choice as usize))?;
                self.runtime_state.lock().jump_count = 0;
            }
            self.yarn.continue_()
        });
        let mut runtime_state = self.runtime_state.lock();
        let source_line = runtime_state.source_line;
        runtime_state.error.take().map_or(Ok(()), Err)?;
        let events = match events {
            Ok(Ok(events)) => events,
            Ok(Err(DialogueError::InvalidNode { node_name })) => {
                return Err((source_line, format!("unknown node `{node_name}`")));
            }
            Ok(Err(error)) => return Err((source_line, error.to_string())),
            // Strip the panic's location in Yarn's source, which is of no use to a script's author.
            Err(panic) => {
                return Err((
                    source_line,
                    panic.split_once(": ").map_or(&*panic, |parts| parts.1).into(),
                ));
            }
        };
        let convert_event = |event| match event {
            YarnEvent::Line(yarn_line) => {
                runtime_state.execution_cost = 0.0;
                Some(DialogueEvent::Line(DialogueLine::from_yarn(
                    &yarn_line,
                    &self.string_table[&yarn_line.id.0],
                )))
            }
            YarnEvent::Options(options) => {
                runtime_state.execution_cost = 0.0;
                let create_choice = |option: yarnspinner::runtime::DialogueOption| Choice {
                    text: option.line.text,
                    is_enabled: option.is_available,
                    source_line: self.string_table[&option.line.id.0].source_line,
                };
                Some(DialogueEvent::Choices(options.into_iter().map(create_choice).collect()))
            }
            YarnEvent::Command(command) => {
                // Skip the `!` that `instrument_node` prepends.
                let text = substitute_values(&command.raw[1..], &runtime_state.take_values());
                Some(DialogueEvent::Command { text: text.trim().to_owned(), source_line })
            }
            _ => None,
        };
        match events.into_iter().find_map(convert_event).unwrap_or(DialogueEvent::End) {
            DialogueEvent::Choices(choices) if choices.iter().all(|choice| !choice.is_enabled) => {
                Err((
                    source_line,
                    "every option here has a false condition; add an option with no condition"
                        .into(),
                ))
            }
            event => Ok(event),
        }
    }
}
