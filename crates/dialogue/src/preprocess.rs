//! Preprocesses Yarn source to work around constructs that Yarn's compiler rejects or miscompiles.

use std::collections::BTreeSet;

use yarnspinner::core::{Program, YarnValue};

use crate::lexer::{KEYWORDS_WITHOUT_ARGUMENTS, Token, TokenKind, tokenize};
use crate::opcode;
use crate::outline::{LineKind, SourceLine};
use crate::substitution::{hide_braces, restore_braces};

/// Precedes a command name such as `elsewhere` during compilation, so that Yarn's lexer does not
/// match a keyword in it.
const COMMAND_NAME_SENTINEL: char = '\u{fdd1}';

/// The source that is passed to Yarn's compiler, with a map back to the original lines. Each line
/// is indented by one space for each enclosing option.
#[derive(Default)]
pub(crate) struct PreprocessedScript {
    pub text: String,
    /// The original line number of each line of `text`.
    source_lines: Vec<usize>,
    /// Variables declared with a negative value, which Yarn cannot parse. [`Self::patch_program`]
    /// restores the sign.
    negative_variables: Vec<String>,
}

impl PreprocessedScript {
    pub fn from_lines(lines: &[SourceLine]) -> Self {
        let (mut script, queried_nodes) = (Self::default(), find_queried_nodes(lines));
        let (mut title, mut has_tracking_header, mut previous_kind) = ("", false, LineKind::Header);
        for line in lines {
            match line.kind {
                LineKind::Header => match line.code.split_once(':') {
                    Some((key, value)) if key.trim() == "title" => title = value.trim(),
                    Some((key, _)) => has_tracking_header |= key.trim() == "tracking",
                    None => {}
                },
                // The `tracking` header makes Yarn count the visits to this node.
                LineKind::BodyStart => {
                    let is_queried =
                        queried_nodes.as_ref().is_none_or(|names| names.contains(title));
                    if !std::mem::take(&mut has_tracking_header) && is_queried {
                        script.push_line(line, "tracking: always");
                    }
                }
                // End the previous option group. A blank line would also end every enclosing
                // option, so a nested group is ended by a statement that has no effect.
                LineKind::Body if line.splits_option_group => script
                    .push_line(line, if line.depth == 0 { "" } else { "<<if true>><<endif>>" }),
                // Yarn omits a node with an empty body.
                LineKind::BodyEnd if previous_kind == LineKind::BodyStart => {
                    script.push_line(line, "<<stop>>")
                }
                _ => {}
            }
            match line.kind {
                LineKind::Body => script.push_statements(line),
                _ => script.push_line(line, line.code),
            }
            previous_kind = line.kind;
        }
        script
    }

    /// Appends `code` with the depth and the line number of `line`.
    fn push_line(&mut self, line: &SourceLine, code: &str) {
        self.text.extend([&" ".repeat(line.depth), code, "\n"]);
        self.source_lines.push(line.number);
    }

    fn push_statements(&mut self, line: &SourceLine) {
        let code = hide_braces(line.code);
        // After a `#` with no tag name, Yarn would read the name from the next line. Remove that
        // `#` and every later token, but keep commands such as the line's `<<if>>` condition.
        let mut follows_empty_tag = false;
        let tokens = Vec::from_iter(tokenize(&code).filter(|token| {
            follows_empty_tag |=
                token.kind == TokenKind::Tag && token.text.ends_with(['#', ' ', '\t']);
            !follows_empty_tag || token.kind == TokenKind::Command
        }));
        let text_index = tokens
            .iter()
            .position(|token| !matches!(token.kind, TokenKind::Command | TokenKind::Space));
        let (commands, rest) = tokens.split_at(text_index.unwrap_or(tokens.len()));
        let mut output = String::from_iter(commands.iter().map(|token| self.rewrite_token(token)));
        let is_command = |token: &&Token| token.kind == TokenKind::Command;
        let conditions = Vec::from_iter(rest.iter().filter(is_command));
        match (rest.first(), &conditions[..]) {
            // Remove the tags that follow a command.
            (Some(Token { kind: TokenKind::Tag, .. }), _) if !commands.is_empty() => {
                output.extend(conditions.iter().map(|token| self.rewrite_token(token)))
            }
            // Yarn parses a condition after a line but ignores it, so wrap the line in an `<<if>>`
            // block.
            (Some(first), [condition])
                if first.is_displayed() && condition.get_keyword() == Some("if") =>
            {
                self.push_line(line, &(output + condition.text));
                let line_tokens = rest.iter().filter(|token| !is_command(token));
                self.push_line(line, &String::from_iter(line_tokens.map(|token| token.text)));
                output = "<<endif>>".to_owned();
            }
            _ => output.extend(rest.iter().map(|token| token.text)),
        }
        if !output.is_empty() {
            self.push_line(line, &output);
        }
    }

    fn rewrite_token(&mut self, token: &Token) -> String {
        let starts_with_keyword =
            |name: &str| KEYWORDS_WITHOUT_ARGUMENTS.iter().any(|keyword| name.starts_with(keyword));
        match (token.get_keyword(), token.get_command_name()) {
            (Some("declare"), _)
                if let [_, _, _, variable, _, "-", value, ..] = token.split_terms()[..]
                    && value.starts_with(|character: char| character.is_ascii_digit()) =>
            {
                self.negative_variables.push(variable.to_owned());
                token.text.replacen('-', "", 1)
            }
            (None, Some(name)) if starts_with_keyword(name) => {
                format!("<<{COMMAND_NAME_SENTINEL}{}", token.text["<<".len()..].trim_start())
            }
            _ => token.text.to_owned(),
        }
    }

    /// Removes each line for which `is_removable(line, next_line)` is true.
    pub fn remove_lines(&mut self, is_removable: impl Fn(&str, &str) -> bool) {
        let (text, source_lines) =
            (std::mem::take(&mut self.text), std::mem::take(&mut self.source_lines));
        let next_lines = text.lines().skip(1).chain([""]);
        for ((line, next_line), line_number) in text.lines().zip(next_lines).zip(source_lines) {
            if !is_removable(line, next_line) {
                self.text.extend([line, "\n"]);
                self.source_lines.push(line_number);
            }
        }
    }

    /// Maps `line` of the preprocessed text to the original line number. Both start at 1.
    pub fn get_source_line(&self, line: usize) -> usize {
        self.source_lines[line.clamp(1, self.source_lines.len()) - 1]
    }

    /// Corrects the initial values, string constants and command names of the compiled `program`.
    pub fn patch_program(&self, program: &mut Program) {
        for name in &self.negative_variables {
            if let Some(value) = program.initial_values.get_mut(name) {
                *value = (-f32::try_from(value.clone()).unwrap_or(0.0)).into();
            }
        }
        for value in program.initial_values.values_mut() {
            if let YarnValue::String(text) = value.clone().into() {
                *value = unescape_string(&text).into();
            }
        }
        for instruction in program.nodes.values_mut().flat_map(|node| &mut node.instructions) {
            let get_text = || instruction.read_operand::<String>(0);
            let text = match instruction.opcode {
                opcode::PUSH_STRING => unescape_string(&get_text()),
                opcode::RUN_COMMAND => get_text().replace(COMMAND_NAME_SENTINEL, ""),
                _ => continue,
            };
            instruction.operands[0] = text.into();
        }
    }
}

/// Converts a compiled string constant to its value. Yarn keeps the backslash of each escape
/// sequence, and drops the quote of a final `\"`.
fn unescape_string(text: &str) -> String {
    let mut characters = text.chars();
    let next_unescaped = || {
        let character = characters.next()?;
        Some(if character == '\\' { characters.next().unwrap_or('"') } else { character })
    };
    restore_braces(&String::from_iter(std::iter::from_fn(next_unescaped)))
}

/// Returns the nodes whose visits must be counted, or `None` for all nodes if an argument of
/// `visited` or `visited_count` is computed. Yarn itself counts visits only for a string literal in
/// a call that is not an argument of another call.
fn find_queried_nodes<'a>(lines: &[SourceLine<'a>]) -> Option<BTreeSet<&'a str>> {
    let mut names = BTreeSet::new();
    for token in lines.iter().flat_map(SourceLine::iter_tokens) {
        for terms in token.split_terms().windows(4) {
            if let ["visited" | "visited_count", "(", argument, next_term] = *terms {
                let name = argument.strip_prefix('"')?.strip_suffix('"')?;
                names.insert((next_term == ")").then_some(name)?);
            }
        }
    }
    Some(names)
}
