//! The functions that scripts can call. They replace those of Yarn's built-ins that are
//! nondeterministic, can panic, or differ from Yarn Spinner 2.5 in C#. This module also counts
//! jumps, because Yarn does not detect infinite loops.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use teeter_ecs::Random;
use yarnspinner::core::{Instruction, Library, Node, YarnValue};

use crate::error::ScriptError;
use crate::opcode;
use crate::substitution::format_value;

/// The maximum number of `<<jump>>` statements that may run between two choices of the player.
const MAX_JUMPS: u32 = 10_000;
/// The maximum execution cost between two dialogue lines, which takes under a second to reach. Yarn
/// copies the whole node each time it runs an instruction, so running a node costs its instruction
/// count squared.
const MAX_EXECUTION_COST: f32 = 5e6;
const MAX_STRING_BYTES: usize = 4000;
// Scripts cannot call these functions, because a function name in a script cannot contain a dot.
const SET_SOURCE_LINE_FUNCTION: &str = "Teeter.Mark";
const COUNT_JUMP_FUNCTION: &str = "Teeter.Jump";
const CAPTURE_VALUE_FUNCTION: &str = "Teeter.Capture";

/// The game state that a script can query.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct DialogueContext {
    /// The names of the signals that are on, in lowercase.
    pub signals: Vec<String>,
    /// The number of parcels that the player carries.
    pub parcel_count: u32,
    /// The number of stamps that the player has collected.
    pub stamp_count: u32,
}

/// The mutable state that the library functions of one virtual machine use.
#[derive(Debug, Default)]
pub(crate) struct RuntimeState {
    pub context: DialogueContext,
    pub seed: u64,
    pub random_sample_count: u32,
    pub jump_count: u32,
    /// The cost since the last dialogue line or choice, limited by [`MAX_EXECUTION_COST`].
    pub execution_cost: f32,
    /// The number of the last source line that execution is known to have reached.
    pub source_line: usize,
    pub error: Option<ScriptError>,
    /// The formatted `{expression}` values of the next line, option or command, last first.
    captured_values: Vec<String>,
}

impl RuntimeState {
    /// Removes and returns the values of the current line, option or command, in source order.
    pub fn take_values(&mut self) -> Vec<String> {
        self.captured_values.drain(..).rev().collect()
    }

    /// Records the first error, and returns a dummy value, because library functions cannot return
    /// errors.
    fn record_error<T: Default>(&mut self, cause: String) -> T {
        self.error.get_or_insert((self.source_line, cause));
        T::default()
    }

    /// Returns a random value in `[0, 1)`, in steps that single precision represents exactly.
    fn sample_fraction(&mut self) -> f32 {
        self.random_sample_count = self.random_sample_count.wrapping_add(1);
        // The key "dice" seeds the random stream, so changing it would invalidate replays.
        Random::from_key(self.seed, &("dice", self.random_sample_count)).sample_fraction()
    }

    fn sample_integer(&mut self, start: f32, end: f32) -> f32 {
        let (low, high) = (start.min(end), start.max(end));
        (low + (self.sample_fraction() * (high - low + 1.0)).floor()).min(high)
    }

    fn sample_float(&mut self, start: f32, end: f32) -> f32 {
        start + (end - start) * self.sample_fraction()
    }

    /// Counts a jump and returns `node`. Once a limit is exceeded, it returns an empty node name
    /// instead, which stops the virtual machine because no node has that name.
    fn count_jump(&mut self, node: String, instruction_count: f32) -> String {
        if self.jump_count >= MAX_JUMPS || self.execution_cost > MAX_EXECUTION_COST {
            return self.record_error(format!(
                "this jump to `{node}` exceeds the limit of {MAX_JUMPS} jumps between choices (fewer if the nodes are long); check for an infinite loop"
            ));
        }
        (self.jump_count, self.execution_cost) =
            (self.jump_count + 1, self.execution_cost + instruction_count * instruction_count);
        node
    }
}

/// A [`RuntimeState`] shared between a virtual machine and its library functions.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedRuntimeState(Arc<Mutex<RuntimeState>>);

impl SharedRuntimeState {
    pub fn lock(&self) -> MutexGuard<'_, RuntimeState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn register_functions(&self, library: &mut Library) {
        macro_rules! add_function_with_state {
            ($name:expr, |$state:ident $(, $argument:ident: $type:ty)*| -> $out:ty $body:block) => {
                let shared_state = self.clone();
                library.add_function($name, move |$($argument: $type),*| -> $out {
                    let $state = &mut *shared_state.lock();
                    $body
                });
            };
        }
        add_function_with_state!("signal", |state, name: String| -> bool {
            state.context.signals.contains(&name.trim().to_lowercase())
        });
        add_function_with_state!("parcels", |state| -> u32 { state.context.parcel_count });
        add_function_with_state!("stamps", |state| -> u32 { state.context.stamp_count });
        add_function_with_state!("random", |state| -> f32 { state.sample_fraction() });
        add_function_with_state!("dice", |state, sides: f32| -> f32 {
            state.sample_integer(1.0, sides.floor().max(1.0))
        });
        add_function_with_state!("random_range_float", |state, low: f32, high: f32| -> f32 {
            state.sample_float(low, high)
        });
        add_function_with_state!("random_range", |state, low: f32, high: f32| -> f32 {
            let has_integer_bounds = low.fract() == 0.0 && high.fract() == 0.0;
            if has_integer_bounds {
                state.sample_integer(low, high)
            } else {
                state.sample_float(low, high)
            }
        });
        add_function_with_state!("number", |state, value: YarnValue| -> f32 {
            f32::try_from(normalize_string(&value))
                .unwrap_or_else(|_| state.record_error(format!("`{value}` is not a number")))
        });
        add_function_with_state!("bool", |state, value: YarnValue| -> bool {
            let cause = format!("`{value}` is neither `true` nor `false`");
            bool::try_from(normalize_string(&value)).unwrap_or_else(|_| state.record_error(cause))
        });
        // As in C#, both operands are rounded to integers, and the result has the dividend's sign.
        add_function_with_state!("Number.Modulo", |state, dividend: f32, divisor: f32| -> f32 {
            match divisor.round_ties_even() {
                0.0 => state.record_error(format!(
                    "the divisor of `%` is {divisor}, which rounds to 0; use a nonzero integer"
                )),
                divisor => dividend.round_ties_even() % divisor,
            }
        });
        add_function_with_state!("String.Add", |state, start: String, end: String| -> String {
            match start.len() + end.len() {
                0..=MAX_STRING_BYTES => start + &end,
                length => state.record_error(format!(
                    "a string can be at most {MAX_STRING_BYTES} bytes long, not {length}"
                )),
            }
        });
        add_function_with_state!(SET_SOURCE_LINE_FUNCTION, |state, line: usize| -> bool {
            state.source_line = line;
            true
        });
        add_function_with_state!(COUNT_JUMP_FUNCTION, |state,
                                                       node: String,
                                                       instruction_count: f32|
         -> String {
            state.count_jump(node, instruction_count)
        });
        // Yarn pops a call's argument count from the stack. Returning 1 supplies that count for the
        // next capture call, so `instrument_node` pushes it only before the first.
        add_function_with_state!(CAPTURE_VALUE_FUNCTION, |state, value: YarnValue| -> usize {
            state.captured_values.push(format_value(value));
            1
        });
        library.add_function("string", format_value);
        library.add_function("format_invariant", |value: f32| format_value(value.into()));
        // Yarn's versions of these functions can overflow.
        library.add_function("inc", |value: f32| value.floor() + 1.0);
        library.add_function("dec", |value: f32| value.ceil() - 1.0);
        // As in C#, a midpoint rounds to the even neighbor, and scaling uses double precision.
        library.add_function("round", |value: f32| value.round_ties_even());
        library.add_function("round_places", |value: f32, places: u32| {
            let factor = 10_u64.pow(places.min(15)) as f64;
            ((f64::from(value) * factor).round_ties_even() / factor) as f32
        });
    }
}

/// Trims a string and converts it to lowercase, because C# parses ` True` as a boolean.
fn normalize_string(value: &YarnValue) -> YarnValue {
    match value {
        YarnValue::String(text) => text.trim().to_lowercase().into(),
        _ => value.clone(),
    }
}

/// Inserts instructions into `node` that record the source line before each fallible instruction,
/// count jumps, and capture the values that Yarn would otherwise substitute itself.
pub(crate) fn instrument_node(node: &mut Node, get_source_line: impl Fn(&str, usize) -> usize) {
    let create_push =
        |number: usize| Instruction { opcode: opcode::PUSH_FLOAT, operands: vec![number.into()] };
    let create_call =
        |name: &str| Instruction { opcode: opcode::CALL, operands: vec![name.to_owned().into()] };
    let create_pop = || Instruction { opcode: opcode::POP, operands: Vec::new() };
    let (instruction_count, mut new_indices) = (node.instructions.len(), Vec::new());
    for (index, mut instruction) in std::mem::take(&mut node.instructions).into_iter().enumerate() {
        new_indices.push(node.instructions.len());
        let can_fail = match instruction.opcode {
            opcode::CALL => ["number", "bool", "String.Add", "Number.Modulo"]
                .contains(&instruction.read_operand::<String>(0).as_str()),
            opcode => [opcode::RUN_NODE, opcode::RUN_COMMAND].contains(&opcode),
        };
        if can_fail {
            // A call pushes its arguments, and then their count.
            node.instructions.extend([
                create_push(get_source_line(&node.name, index)),
                create_push(1),
                create_call(SET_SOURCE_LINE_FUNCTION),
                create_pop(),
            ]);
        }
        let value_count_operand = match instruction.opcode {
            opcode::RUN_LINE | opcode::RUN_COMMAND => Some(1),
            opcode::ADD_OPTION => Some(2),
            _ => None,
        };
        if let Some(operand_index) = value_count_operand
            && let value_count @ 1.. = instruction.read_operand::<usize>(operand_index)
        {
            instruction.operands[operand_index] = 0_usize.into();
            node.instructions.push(create_push(1));
            node.instructions.extend(vec![create_call(CAPTURE_VALUE_FUNCTION); value_count]);
            node.instructions.push(create_pop());
        }
        match instruction.opcode {
            opcode::RUN_NODE => node.instructions.extend([
                create_push(instruction_count),
                create_push(2),
                create_call(COUNT_JUMP_FUNCTION),
            ]),
            // Yarn panics on a command that is only whitespace, so prepend a character.
            opcode::RUN_COMMAND => {
                instruction.operands[0] =
                    format!("!{}", instruction.read_operand::<String>(0)).into()
            }
            _ => {}
        }
        node.instructions.push(instruction);
    }
    new_indices.push(node.instructions.len());
    node.labels.values_mut().for_each(|label| *label = new_indices[*label as usize] as i32);
}
