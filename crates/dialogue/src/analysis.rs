//! Static analysis of a compiled script: its commands, signals, invalid references and endless
//! loops.

use std::collections::{BTreeMap, BTreeSet};

use teeter_diagnostics::format_unknown_name;
use yarnspinner::core::{Instruction, Node, Program};

use crate::error::{MAX_REPORTED_ERRORS, ScriptError};
use crate::{opcode, virtual_machine};

/// The results of analyzing a script. The first element of each tuple is a source line number.
#[derive(Default)]
pub struct ScriptAnalysis {
    /// The text of each command, with placeholders such as `{0}` for expressions evaluated at run
    /// time.
    pub commands: Vec<(usize, String)>,
    /// The names passed to `signal("name")`, in lowercase.
    pub signals: Vec<(usize, String)>,
    /// The nodes from which no path reaches the end of the conversation.
    pub endless_nodes: Vec<(usize, String)>,
}

/// Returns the operand of `instruction` if it pushes a string constant.
fn get_string_constant(instruction: Option<&Instruction>) -> Option<String> {
    instruction
        .filter(|instruction| instruction.opcode == opcode::PUSH_STRING)
        .map(|instruction| instruction.read_operand(0))
}

impl ScriptAnalysis {
    pub(crate) fn from_program(
        program: &Program,
        get_source_line: impl Fn(&str, usize) -> usize,
    ) -> Result<Self, Vec<ScriptError>> {
        let (mut analysis, mut errors, library) =
            (Self::default(), Vec::new(), virtual_machine::create_library());
        let node_names: Vec<_> = program.nodes.keys().map(String::as_str).collect();
        let mut function_names: Vec<_> =
            library.names().filter(|name| !name.contains('.')).collect();
        function_names.sort_unstable();
        let validate_node_name = |name: String| {
            program
                .nodes
                .contains_key(&name)
                .then_some(())
                .ok_or(name)
                .map_err(|name| format_unknown_name("node", &name, &node_names))
        };
        for (name, node) in &program.nodes {
            for (index, instruction) in node.instructions.iter().enumerate() {
                let get_previous_instruction =
                    |offset: usize| node.instructions.get(index.wrapping_sub(offset));
                let get_line_number = || get_source_line(name, index);
                let mut analyze_instruction = || match instruction.opcode {
                    opcode::RUN_COMMAND => {
                        analysis.commands.push((get_line_number(), instruction.read_operand(0)));
                        Ok(())
                    }
                    opcode::RUN_NODE => get_string_constant(get_previous_instruction(1))
                        .map_or(Ok(()), validate_node_name),
                    opcode::CALL => {
                        let function_name: String = instruction.read_operand(0);
                        let function = library.get(&function_name);
                        let function = function.ok_or_else(|| {
                            format_unknown_name("function", &function_name, &function_names)
                        })?;
                        let argument_count: usize =
                            get_previous_instruction(1).map_or(0, |count| count.read_operand(0));
                        let parameter_count = function.parameter_types().len();
                        match (
                            function_name.as_str(),
                            get_string_constant(get_previous_instruction(2)),
                        ) {
                            _ if argument_count != parameter_count => Err(format!(
                                "wrong number of arguments to `{function_name}`: expected {parameter_count}, found {argument_count}"
                            )),
                            ("visited" | "visited_count", Some(node)) => validate_node_name(node),
                            ("signal", Some(signal)) => {
                                analysis
                                    .signals
                                    .push((get_line_number(), signal.trim().to_lowercase()));
                                Ok(())
                            }
                            ("signal", None) => Err(format!(
                                "the argument of `{function_name}` must be a name in quotes, not an expression"
                            )),
                            _ => Ok(()),
                        }
                    }
                    _ => Ok(()),
                };
                errors.extend(analyze_instruction().err().map(|cause| (get_line_number(), cause)));
                if errors.len() == MAX_REPORTED_ERRORS {
                    return Err(errors);
                }
            }
        }
        analysis.commands.sort();
        analysis.signals.sort();
        analysis.endless_nodes = find_endless_nodes(program, get_source_line);
        if errors.is_empty() { Ok(analysis) } else { Err(errors) }
    }
}

/// Returns each reachable exit of `node`: its instruction index and its target node. The target is
/// `None` if the exit ends the conversation or jumps to a computed name.
fn find_exits(node: &Node) -> Vec<(usize, Option<String>)> {
    let (mut exits, mut visited_indices, mut pending_indices) =
        (Vec::new(), BTreeSet::new(), vec![0]);
    while let Some(index) = pending_indices.pop() {
        if !visited_indices.insert(index) {
            continue;
        }
        let Some(instruction) = node.instructions.get(index) else {
            exits.push((index, None));
            continue;
        };
        let get_label_target =
            |operand| node.labels[&instruction.read_operand::<String>(operand)] as usize;
        match instruction.opcode {
            opcode::STOP => exits.push((index, None)),
            opcode::RUN_NODE => {
                exits.push((index, get_string_constant(node.instructions.get(index - 1))))
            }
            opcode::JUMP_TO => pending_indices.push(get_label_target(0)),
            opcode::JUMP_IF_FALSE => pending_indices.extend([get_label_target(0), index + 1]),
            opcode::ADD_OPTION => pending_indices.extend([get_label_target(1), index + 1]),
            opcode::SHOW_OPTIONS => {}
            _ => pending_indices.push(index + 1),
        }
    }
    exits
}

/// Returns the nodes that cannot reach the end of the conversation, each with the source line of
/// its last jump. It searches backward from the nodes that end the conversation.
fn find_endless_nodes(
    program: &Program,
    get_source_line: impl Fn(&str, usize) -> usize,
) -> Vec<(usize, String)> {
    let mut remaining_nodes: BTreeMap<_, _> =
        program.nodes.iter().map(|(name, node)| (name, find_exits(node))).collect();
    let mut predecessors: BTreeMap<Option<String>, Vec<&String>> = BTreeMap::new();
    for (&name, exits) in &remaining_nodes {
        exits
            .iter()
            .for_each(|(_, target)| predecessors.entry(target.clone()).or_default().push(name));
    }
    let mut pending_nodes = predecessors.remove(&None).unwrap_or_default();
    while let Some(name) = pending_nodes.pop() {
        remaining_nodes.remove(name);
        pending_nodes.extend(predecessors.remove(&Some(name.clone())).unwrap_or_default());
    }
    let locate_last_jump = |(name, exits): (&String, Vec<(usize, _)>)| {
        (get_source_line(name, exits.iter().map(|exit| exit.0).max().unwrap_or(0)), name.clone())
    };
    remaining_nodes.into_iter().map(locate_last_jump).collect()
}
