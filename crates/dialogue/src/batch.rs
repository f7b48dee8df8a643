//! Compiles a script in small batches, to find its first errors and its variables at linear cost.
//!
//! Yarn's compiler never stops early. It copies the whole source for each diagnostic, `<<declare>>`
//! and undeclared variable, and after one invalid declaration or title it doubles its diagnostics
//! at every `<<declare>>`. Batches bound both costs. The whole script is compiled only if every
//! batch passes. The variables that the batches found are passed to it as predeclared variables.

use std::collections::{BTreeMap, BTreeSet};

use yarnspinner::compiler::{Compilation, Declaration};

use crate::cost;
use crate::error::{MAX_REPORTED_ERRORS, ScriptError, fail_if_any};
use crate::lexer::{TokenKind, tokenize};
use crate::statement::{OpenBlocks, Statement, split_statements};
use crate::yarn_compiler::run_yarn_compiler;

/// A batch ends when the sum of [`estimate_diagnostic_count`] reaches this value.
const DIAGNOSTICS_PER_BATCH: usize = 2048;
/// The maximum number of `<<declare>>` statements in a batch. Each can double its diagnostic count.
const DECLARATIONS_PER_BATCH: usize = 6;
/// Precedes the variable's name in Yarn's diagnostic for a variable of unknown type.
const UNKNOWN_TYPE_PREFIX: &str = "Can't figure out the type of variable ";

/// Returns an approximate upper bound on the number of diagnostics of `statement`.
fn estimate_diagnostic_count(statement: &Statement) -> usize {
    statement.text.len().max(cost::count_type_checks(statement.text).check_count)
}

/// Returns the variables of the preprocessed `source`, or the errors of the first batch that has
/// any. Returns `None` if `source` is small enough to compile directly.
pub(crate) fn find_variables(source: &str) -> Result<Option<Vec<Declaration>>, Vec<ScriptError>> {
    let mut statements = split_statements(source);
    let declarations = Vec::from_iter(statements.iter().copied().filter(Statement::is_declaration));
    let total_estimate: usize = statements.iter().map(estimate_diagnostic_count).sum();
    if total_estimate <= 2 * DIAGNOSTICS_PER_BATCH && declarations.len() <= DECLARATIONS_PER_BATCH {
        return Ok(None);
    }
    validate_if_indentation(source)?;
    let mut checker = BatchChecker::default();
    // A declaration applies to the whole script, including earlier lines.
    for batch in declarations.chunks(DECLARATIONS_PER_BATCH) {
        checker.check_batch(&OpenBlocks::BODY.build_prefix(), batch, OpenBlocks::BODY)?;
    }
    // Replace each checked declaration with a line of dialogue, so that no block becomes empty.
    for statement in statements.iter_mut().filter(|statement| statement.is_declaration()) {
        statement.text = "Declared";
    }
    let (mut prefix, mut start, mut batch_estimate) = (String::new(), 0, 0);
    for (index, statement) in statements.iter().enumerate() {
        batch_estimate += estimate_diagnostic_count(statement);
        if batch_estimate >= DIAGNOSTICS_PER_BATCH || index + 1 == statements.len() {
            checker.check_batch(&prefix, &statements[start..=index], statement.open_blocks)?;
            (prefix, start, batch_estimate) = (statement.open_blocks.build_prefix(), index + 1, 0);
        }
    }
    checker.into_variables().map(Some)
}

/// Fails if more than [`MAX_REPORTED_ERRORS`] `<<if>>` blocks cross the boundary of an option's
/// body. Batches omit indentation, so they cannot detect these errors, and Yarn's parser takes
/// quadratic time to recover from them. Smaller counts are left for Yarn to report.
fn validate_if_indentation(source: &str) -> Result<(), Vec<ScriptError>> {
    let (mut open_options, mut open_ifs, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    for (line, line_number) in source.lines().zip(1..).filter(|(line, _)| !line.is_empty()) {
        let code = line.trim_start_matches(' ');
        // Preprocessing indents each line by one space per enclosing option.
        let option_depth = line.len() - code.len();
        open_options.truncate(option_depth);
        let enclosing_option = open_options.last().copied();
        if code == "===" {
            open_ifs.clear();
        }
        for token in tokenize(code).take_while(|token| !token.is_displayed()) {
            match token.get_keyword() {
                Some("if") => open_ifs.push(enclosing_option),
                Some("endif")
                    if open_ifs.pop().is_some_and(|option| option != enclosing_option) =>
                {
                    let message = "this `<<endif>>` and its `<<if>>` are not in the same option; indent them equally";
                    errors.push((line_number, message.to_owned()));
                }
                _ if token.kind == TokenKind::Arrow => open_options.push(line_number),
                _ => {}
            }
        }
    }
    if errors.len() > MAX_REPORTED_ERRORS { Err(errors) } else { Ok(()) }
}

/// The results of the batches so far.
#[derive(Default)]
struct BatchChecker {
    variables: Vec<Declaration>,
    /// The first error of each variable that was used before its type was known.
    deferred_errors: BTreeMap<String, ScriptError>,
    node_names: BTreeSet<String>,
    line_ids: BTreeSet<String>,
}

impl BatchChecker {
    /// Compiles `batch` and records its variables, node names and line ids. `prefix` is the source
    /// that opens the blocks before `batch`, and `open_blocks` are the blocks to close after it.
    fn check_batch(
        &mut self,
        prefix: &str,
        batch: &[Statement],
        open_blocks: OpenBlocks,
    ) -> Result<(), Vec<ScriptError>> {
        let body = String::from_iter(batch.iter().flat_map(|statement| [statement.text, "\n"]));
        let first_line = prefix.lines().count() + 1;
        let get_line_number = |batch_line: usize| {
            batch[batch_line.saturating_sub(first_line).min(batch.len() - 1)].line_number
        };
        let compile_batch = |appended_statements: &str| {
            let source = format!("{prefix}{body}{}", open_blocks.build_suffix(appended_statements));
            run_yarn_compiler(&source, &self.variables).map_err(|errors| {
                Vec::from_iter(
                    errors.into_iter().map(|(line, message)| (get_line_number(line), message)),
                )
            })
        };
        // A later batch may determine a variable's type. Retry with an assignment to each variable
        // of unknown type, which removes exactly the errors that Yarn would have deferred.
        let mut deferred_errors = BTreeMap::new();
        let compilation = compile_batch("").or_else(|errors| {
            for error in errors.iter().rev() {
                if let Some(rest) = error.1.strip_prefix(UNKNOWN_TYPE_PREFIX) {
                    let name = rest.split(' ').next().unwrap_or_default();
                    deferred_errors.insert(name.to_owned(), error.clone());
                }
            }
            if deferred_errors.is_empty() {
                return Err(errors);
            }
            let assignments = deferred_errors.keys().map(|name| format!("<<set {name} to 0>>\n"));
            compile_batch(&String::from_iter(assignments)).map_err(|mut remaining_errors| {
                // Omit the errors that the assignments caused.
                remaining_errors.retain(|error| errors.contains(error));
                if remaining_errors.is_empty() { errors } else { remaining_errors }
            })
        })?;
        self.record_unique_names(&compilation, batch, get_line_number)?;
        self.variables.extend(compilation.declarations.into_iter().filter(|declaration| {
            let name = &declaration.name;
            name.starts_with('$')
                && !name.starts_with("$Yarn.Internal.")
                && !deferred_errors.contains_key(name)
        }));
        for (name, error) in deferred_errors {
            self.deferred_errors.entry(name).or_insert(error);
        }
        Ok(())
    }

    /// Records the node names and `#line:` tags of `compilation`. Fails if an earlier batch has one
    /// of them.
    fn record_unique_names(
        &mut self,
        compilation: &Compilation,
        batch: &[Statement],
        get_line_number: impl Fn(usize) -> usize,
    ) -> Result<(), Vec<ScriptError>> {
        // A name with a control character belongs to a synthetic node from `OpenBlocks`.
        let insert_and_check_duplicate = |names: &mut BTreeSet<String>, name: &str| {
            !name.contains(char::is_control) && !names.insert(name.to_owned())
        };
        let mut errors = Vec::new();
        for name in compilation.program.iter().flat_map(|program| program.nodes.keys()) {
            if insert_and_check_duplicate(&mut self.node_names, name) {
                let title = batch.iter().find(|statement| {
                    let header = statement.text.split_once(':');
                    header.is_some_and(|(key, value)| key.trim() == "title" && value.trim() == name)
                });
                let message = format!("More than one node is named {name}; rename one of them");
                errors.push((title.unwrap_or(&batch[0]).line_number, message));
            }
        }
        let mut string_table = Vec::from_iter(&compilation.string_table);
        string_table.sort_by_key(|(_, string_info)| string_info.line_number);
        for (id, string_info) in string_table {
            if !string_info.is_implicit_tag && insert_and_check_duplicate(&mut self.line_ids, &id.0)
            {
                let message = format!("Duplicate line ID {}; change or remove this tag", id.0);
                errors.push((get_line_number(string_info.line_number), message));
            }
        }
        fail_if_any(errors)
    }

    fn into_variables(mut self) -> Result<Vec<Declaration>, Vec<ScriptError>> {
        for variable in &mut self.variables {
            self.deferred_errors.remove(&variable.name);
            // Yarn allows a `<<declare>>` to repeat an implicit declaration.
            variable.is_implicit = true;
        }
        if self.deferred_errors.is_empty() {
            Ok(self.variables)
        } else {
            Err(self.deferred_errors.into_values().collect())
        }
    }
}

/// Returns whether `line` is only a `<<declare>>`, and `next_line` is a statement of the same block
/// that is not an option. Removing `line` then changes no option group, and leaves no block empty.
pub(crate) fn is_removable_declaration(line: &str, next_line: &str) -> bool {
    let code = line.trim_start_matches(' ');
    let next_code = next_line.strip_prefix(&line[..line.len() - code.len()]).unwrap_or_default();
    let is_next_line_a_statement = match tokenize(next_code).next() {
        Some(token) if token.kind == TokenKind::Command => {
            !matches!(token.get_keyword(), Some("else" | "elseif" | "endif"))
        }
        _ => next_code.starts_with(char::is_alphanumeric) || next_code.starts_with('{'),
    };
    let mut tokens = tokenize(code);
    is_next_line_a_statement
        && tokens.next().is_some_and(|token| token.get_keyword() == Some("declare"))
        && tokens.all(|token| matches!(token.kind, TokenKind::Space | TokenKind::Comment))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Dialogue;
    use crate::compile::compile_in_batches;
    use crate::outline::Outline;
    use crate::preprocess::PreprocessedScript;

    /// Returns a node with `count` copies of `snippet`, in which `@` is replaced by the copy's index.
    fn build_script(snippet: &str, count: usize) -> String {
        let snippets = (0..count).map(|index| snippet.replace('@', &index.to_string()));
        format!("title: Start\n---\n{}End\n===\n", String::from_iter(snippets))
    }

    #[test]
    fn repeated_errors_are_reported_only_for_the_first_failing_batch() {
        for (snippet, expected_message) in [
            ("{1 + \"a\"}\n", "must be the same"),
            ("{1 1}\n", "1"),
            ("<<set $a@ to $b@>>\n", "can't be determined"),
            ("Hello #line:a\n", "Duplicate line ID"),
            ("Hello\n===\ntitle: A\n---\n", "More than one node"),
            ("Hello\n===\ntags: a\n---\n", "Missing title"),
            ("<<declare $a = 1>>\n<<declare $b@ = 1>>\n", "already been declared"),
            ("<<declare $a@ = 1>>\n===\ntitle: A @\n---\n", "illegal characters"),
        ] {
            let errors = find_variables(&build_script(snippet, 1200)).expect_err(snippet);
            assert!(errors.len() < 1000, "{snippet}: {} errors", errors.len());
            assert!(errors.iter().any(|error| error.1.contains(expected_message)), "{errors:?}");
        }
    }

    #[test]
    fn repeated_misindented_if_blocks_are_rejected_before_compiling() {
        for snippet in ["-> A\n <<if true>>\n<<endif>>\n", "<<if true>>\n-> A\n <<endif>>\n"] {
            let errors = find_variables(&build_script(snippet, 500)).expect_err(snippet);
            assert_eq!((errors.len(), errors[0].0), (500, 5));
        }
    }

    #[test]
    fn errors_that_span_batches_are_reported_at_their_line() {
        let padding = "A line of text.\n".repeat(400);
        for (first, last, expected_line, expected_message) in [
            ("Hi #line:a", "Bye #line:a", 404, "Duplicate line ID line:a"),
            ("Hi", "===\ntitle: Start\n---", 405, "More than one node is named Start"),
            ("<<set $a to 1>>", "<<set $a to \"b\">>", 404, "cannot be assigned"),
            ("<<set $a to 1>>", "<<declare $a = \"b\">>", 3, "cannot be assigned"),
            ("{$a}", "{$a}", 3, "type of variable $a"),
            ("Hi", "<<set $a to >>", 404, "missing"),
        ] {
            let script = build_script(&format!("{first}\n{padding}{last}\n"), 1);
            let error = Dialogue::compile("a", &script).err().expect(last);
            assert_eq!(error.0[0].line, expected_line, "{error}");
            assert!(error.0[0].message.contains(expected_message), "{error}");
        }
    }

    #[test]
    fn batching_does_not_change_the_program() {
        let snippet = r#"<<declare $a@ = 1>> // A comment.
<<declare $b@ = ">> <<if ">>
{$late} {$c@} {$a@ + $declared_last} #line:a@
<<declare $d@ = true>>
-> Yes <<if $d@>>
    <<declare $e@ = 2>>
    <<if visited("Start")>>
        <<set $c@ to "text">>
    <<elseif $f@>>
        <<say "hi {$e@}>>
    <<else>>
        <<elsewhere>>
        <<endiffy>>
        <<declare $g@ = 3>>
    <<endif>>
<<declare $h@ = 4>>
-> No
===
title: N@
tags: a b
---
"#;
        let last_node =
            "title: Last\n---\n<<set $late to true>>\n<<declare $declared_last = 1>>\n===\n";
        let source = build_script(snippet, 40) + last_node;
        let mut script = PreprocessedScript::from_lines(&Outline::parse(&source).unwrap().lines);
        let expected = run_yarn_compiler(&script.text, &[]).unwrap();
        let actual = compile_in_batches(&mut script).unwrap();
        assert_eq!(script.text.matches("<<declare").count(), 3 * 40 + 1);
        assert_eq!(actual.program, expected.program);
        let get_tags = |compilation: Compilation| {
            BTreeMap::from_iter(
                Vec::from_iter(compilation.string_table)
                    .into_iter()
                    .map(|(id, info)| (id.0, info.metadata)),
            )
        };
        assert_eq!(get_tags(actual), get_tags(expected));
    }
}
