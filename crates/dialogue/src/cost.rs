//! Bounds the time and memory that Yarn's compiler spends on a script.

use std::collections::BTreeSet;

use crate::error::ScriptError;
use crate::outline::SourceLine;
use crate::statement::{Statement, split_statements};

/// The limit on the estimated cost of compiling a script. One work unit corresponds to about one
/// microsecond and at most 150 bytes of memory.
const MAX_WORK_UNITS: usize = 2_500_000;
const LINE_WORK_UNITS: usize = 40;
const OPTION_WORK_UNITS: usize = 50;
const OPERATOR_WORK_UNITS: usize = 25;
/// Multiplied by the square of the number of options that enclose a line.
const NESTING_WORK_UNITS: usize = 12;
/// The cost of one type check. A line's first two checks per term are free. See [`TypeCheckCount`].
const TYPE_CHECK_WORK_UNITS: usize = 4;
/// The maximum number of type checks in one line. Each can produce a diagnostic.
const MAX_TYPE_CHECKS: usize = 4096;
/// The limit on the source bytes that the compiler copies for declarations, about 1.3 s of work.
const MAX_DECLARATION_COPY_BYTES: usize = 32 << 20;
/// Above this source size, [`find_first_failing_line`] skips the lines that are known to compile.
const MAX_RECOMPILED_BYTES: usize = 8 << 10;

/// Fails at the source line where the estimated compilation cost exceeds [`MAX_WORK_UNITS`].
pub(crate) fn validate_compile_cost(lines: &[SourceLine]) -> Result<(), ScriptError> {
    let (mut linear_work_units, mut reference_count, mut symbols) = (0, 0, BTreeSet::new());
    for line @ &SourceLine { number: line_number, code, depth, .. } in lines {
        linear_work_units += LINE_WORK_UNITS + NESTING_WORK_UNITS * depth.pow(2);
        if line.is_option() {
            linear_work_units += OPTION_WORK_UNITS;
        }
        let expressions = code.find(['{', '<', '#']).map_or("", |start| &code[start..]);
        let delimiter_length =
            2 * (expressions.matches("<<").count() + expressions.matches(">>").count());
        let operator_count =
            expressions.matches(|character| "{#(,+-*/%^<>".contains(character)).count();
        linear_work_units += OPERATOR_WORK_UNITS * (operator_count - delimiter_length);
        let TypeCheckCount { term_count, check_count } = count_type_checks(code);
        if check_count > MAX_TYPE_CHECKS {
            let message = format!(
                "the nested function calls in this line take {check_count} type checks, and the limit is {MAX_TYPE_CHECKS}; assign an inner call to a variable first"
            );
            return Err((line_number, message));
        }
        linear_work_units += TYPE_CHECK_WORK_UNITS * check_count.saturating_sub(2 * term_count);
        // The compiler searches every declaration for each reference to a variable or a function.
        let is_delimiter =
            |character: char| !character.is_alphanumeric() && !"$_".contains(character);
        for word in expressions.split_inclusive(is_delimiter) {
            let name = word.trim_end_matches(is_delimiter);
            if name.contains('$') || !name.is_empty() && word.ends_with('(') {
                symbols.insert(name);
                reference_count += 1;
            }
        }
        let work_units = linear_work_units + symbols.len() * reference_count;
        if work_units > MAX_WORK_UNITS {
            let message = format!(
                "compiling up to this line takes {work_units} work units, and the limit is {MAX_WORK_UNITS}; use fewer lines, operators, variables or nested options"
            );
            return Err((line_number, message));
        }
    }
    Ok(())
}

/// Fails at the first `<<declare>>` in `source` that exceeds [`MAX_DECLARATION_COPY_BYTES`]. The
/// compiler copies the whole of `source` for each one.
pub(crate) fn validate_declaration_cost(source: &str) -> Result<(), ScriptError> {
    let max_count = MAX_DECLARATION_COPY_BYTES / source.len().max(1);
    let mut declarations = split_statements(source).into_iter().filter(Statement::is_declaration);
    let Some(Statement { line_number, .. }) = declarations.nth(max_count) else { return Ok(()) };
    let message = format!(
        "a script of this size can have at most {max_count} declarations that end a block or directly precede an option; move them to the top of a node"
    );
    Err((line_number, message))
}

pub(crate) struct TypeCheckCount {
    /// The number of names, numbers and string literals in the line's expressions.
    pub term_count: usize,
    /// The number of type checks of all those terms.
    pub check_count: usize,
}

/// Estimates how often the compiler checks the terms of `line`. It checks a function call twice if
/// the call is an operand, so the total is exponential in the nesting depth of such calls.
pub(crate) fn count_type_checks(line: &str) -> TypeCheckCount {
    let expressions = line.find(['{', '<']).map_or("", |start| &line[start..]);
    let is_name_character = |character: char| character.is_alphanumeric() || character == '_';
    let (mut term_count, mut check_count, mut is_in_string) = (0, 0_usize, false);
    // For each open parenthesis: its offset, and the value of `check_count` before it.
    let mut open_groups = Vec::new();
    let mut characters = expressions.char_indices();
    while let Some((offset, character)) = characters.next() {
        let (before, after) =
            (&expressions[..offset], &expressions[offset + character.len_utf8()..]);
        match character {
            '\\' => _ = characters.next(),
            '"' if !open_groups.is_empty() => is_in_string = !is_in_string,
            _ if is_in_string => continue,
            '(' => open_groups.push((offset, std::mem::take(&mut check_count))),
            ')' if let Some((start, outer_check_count)) = open_groups.pop() => {
                let text_before_group = expressions[..start].trim_end();
                let before_name = text_before_group.trim_end_matches(is_name_character);
                let is_operand = !before_name.trim_end().ends_with(['(', ',', '{'])
                    || !after.trim_start().starts_with([')', ',', '}']);
                let factor =
                    if before_name.len() < text_before_group.len() && is_operand { 2 } else { 1 };
                check_count = check_count.saturating_mul(factor).saturating_add(outer_check_count);
            }
            _ => {}
        }
        if character == '"' && is_in_string
            || is_name_character(character) && !before.ends_with(is_name_character)
        {
            (term_count, check_count) = (term_count + 1, check_count.saturating_add(1));
        }
    }
    let check_count =
        open_groups.iter().fold(check_count, |sum, group| sum.saturating_add(group.1));
    TypeCheckCount { term_count, check_count }
}

/// Finds by bisection the first line whose inclusion makes `fails_to_compile` true, and returns its
/// number.
pub(crate) fn find_first_failing_line(
    source: &str,
    fails_to_compile: impl Fn(&str) -> bool,
) -> usize {
    let lines = Vec::from_iter(source.split_inclusive('\n'));
    let statements = split_statements(source);
    let get_open_blocks = |line_count: usize| {
        let count = statements.partition_point(|statement| statement.line_number <= line_count);
        statements[..count].last().map(|statement| statement.open_blocks).unwrap_or_default()
    };
    let (mut first_index, mut last_index) = (0, lines.len().saturating_sub(1));
    while first_index < last_index {
        let middle = first_index.midpoint(last_index);
        let start = if source.len() > MAX_RECOMPILED_BYTES { first_index } else { 0 };
        let prefix = if start == 0 { String::new() } else { get_open_blocks(start).build_prefix() };
        let (excerpt, suffix) =
            (lines[start..=middle].concat(), get_open_blocks(middle + 1).build_suffix(""));
        if fails_to_compile(&format!("{prefix}{excerpt}{suffix}")) {
            last_index = middle;
        } else {
            first_index = middle + 1;
        }
    }
    first_index + 1
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::outline::Outline;
    use crate::{Dialogue, MAX_DIALOGUE_BYTES};

    fn validate_source_cost(source: &str) -> Result<(), ScriptError> {
        validate_compile_cost(&Outline::parse(source).unwrap().lines)
    }

    #[test]
    fn builtin_dialogue_at_maximum_size_is_within_cost_limit() {
        let script = include_str!("../../../levels/dialogue/last-post.yarn");
        assert_eq!(validate_source_cost(&script.repeat(MAX_DIALOGUE_BYTES / script.len())), Ok(()));
    }

    #[test]
    fn declarations_that_cannot_be_removed_are_limited_by_script_size() {
        let build_script = |snippet: &str| {
            let body = (0..1000).map(|index| snippet.replace('@', &index.to_string()));
            format!("title: Start\n---\n{}===\n", body.collect::<String>())
        };
        for prefix in ["", "<<wait 1>>"] {
            let snippet = format!("{prefix}<<declare $variable_@ = 0>>\n-> An option\nA line\n");
            let error = Dialogue::compile("a.yarn", &build_script(&snippet)).err().unwrap();
            assert!(error.0[0].message.contains("move them to the top of a node"), "{error:?}");
        }
        let source = build_script("<<declare_war on_country_@>>\n-> An option\nA line\n");
        assert_eq!(validate_declaration_cost(&source), Ok(()));
        let source = build_script("<<declare $variable_@ = 0>>\nA line\n-> An option\n");
        assert!(Dialogue::compile("a.yarn", &source).is_ok());
    }

    #[test]
    fn only_calls_that_are_operands_double_the_type_checks() {
        let nest_calls =
            |call: &str, depth| format!("{{{}1{}}}", call.repeat(depth), ")".repeat(depth));
        assert_eq!(count_type_checks(&nest_calls("round(", 30)).check_count, 31);
        assert_eq!(validate_source_cost(&nest_calls("round(1 + ", 10)), Ok(()));
        let (_, message) = validate_source_cost(&nest_calls("round(1 + ", 30)).unwrap_err();
        assert!(message.contains("type checks, and the limit is 4096"), "{message}");
    }

    #[test]
    fn bisection_compiles_less_than_twice_the_bytes_of_a_long_script() {
        let source = format!("title: Start\n---\n{}fault\n===\n", "Hello\n".repeat(30_000));
        let compiled_bytes = Cell::new(0);
        let line_number = find_first_failing_line(&source, |excerpt| {
            compiled_bytes.update(|bytes| bytes + excerpt.len());
            excerpt.contains("fault")
        });
        assert_eq!(line_number, 30_003);
        assert!(compiled_bytes.get() < 2 * source.len());
    }

    #[test]
    fn a_compiler_panic_in_a_long_script_is_reported_at_its_line() {
        let create_node = |index, statement| {
            format!(
                "title: N{index}\n---\n-> A\n    <<if true>>\n    Hi\n    <<else>>\n    {statement}\n    <<endif>>\n-> B\n===\n"
            )
        };
        for faulty_index in [0, 37, 75, 149] {
            let source = String::from_iter((0..150).map(|index| {
                create_node(index, if index == faulty_index { "<<set $a to >>" } else { "Bye" })
            }));
            assert!(source.len() > MAX_RECOMPILED_BYTES);
            let error = Dialogue::compile("a", &source).err().unwrap();
            assert_eq!(error.0[0].line, faulty_index * 10 + 7, "{error}");
        }
    }
}
