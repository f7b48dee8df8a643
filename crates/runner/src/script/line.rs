//! Splits a script's text into lines, and classifies and formats single lines, for edits that keep
//! the script's comments and layout.

use teeter_core::{Action, Input, Tick};

use super::values::{parse_input, parse_integer, parse_path};
use crate::condition::Tokenizer;

pub(super) struct ScriptLine<'a> {
    pub text: &'a str,
    pub kind: LineKind<'a>,
    /// The trailing comment including its `#`, or an empty string.
    pub comment: &'a str,
}

#[derive(PartialEq)]
pub(super) enum LineKind<'a> {
    /// A line such as `60 right jump`, which holds an input for at least one tick, without `until`.
    Hold(Tick, Input),
    /// A hold with `until`. The value is the text from that word to the end of the condition.
    HoldUntil(&'a str),
    Repeat(u64),
    End,
    Include(String),
    Level(String),
    Seed,
    Label,
    Other,
}

impl<'a> ScriptLine<'a> {
    pub fn parse(text: &'a str) -> Self {
        let statement = Tokenizer::new(text).get_remaining_text();
        let comment = text.trim_start()[statement.len()..].trim_start();
        Self { text, kind: parse_kind(statement).unwrap_or(LineKind::Other), comment }
    }

    /// Classifies each line of `script`, which must be valid.
    pub fn parse_all(script: &'a str) -> Vec<Self> {
        split_lines(script).map(Self::parse).collect()
    }

    pub fn get_indent(&self) -> &'a str {
        &self.text[..self.text.len() - self.text.trim_start().len()]
    }

    /// Returns a line with `statement`, and with this line's indent and comment.
    pub fn replace_statement(&self, statement: &str) -> String {
        format_line(self.get_indent(), statement, self.comment)
    }
}

/// Splits `script` at each LF, CRLF or CR.
pub(super) fn split_lines(script: &str) -> impl Iterator<Item = &str> {
    script.lines().flat_map(|line| line.split('\r'))
}

fn parse_kind(statement: &str) -> Result<LineKind<'_>, String> {
    let tokenizer = &mut Tokenizer::new(statement);
    let is_hold = statement.starts_with(|first: char| first.is_ascii_digit() || first == '+');
    Ok(match () {
        _ if is_hold => match (parse_integer(tokenizer, "")?, parse_input(tokenizer)?) {
            _ if tokenizer.peek().is_some() => LineKind::HoldUntil(tokenizer.get_remaining_text()),
            (0, _) => LineKind::Other,
            (tick_count, input) => LineKind::Hold(tick_count as Tick, input),
        },
        _ if tokenizer.accept("repeat") => LineKind::Repeat(parse_integer(tokenizer, "")?),
        _ if tokenizer.accept("end") => LineKind::End,
        _ if tokenizer.accept("include") => LineKind::Include(parse_path(tokenizer, "")?),
        _ if tokenizer.accept("level") => LineKind::Level(parse_path(tokenizer, "")?),
        _ if tokenizer.accept("seed") => LineKind::Seed,
        _ if tokenizer.accept("label") => LineKind::Label,
        _ => LineKind::Other,
    })
}

/// Joins the parts of a line. `statement` and `comment` may each be empty.
pub(super) fn format_line(indent: &str, statement: &str, comment: &str) -> String {
    let separator = if statement.is_empty() || comment.is_empty() { "" } else { "  " };
    format!("{indent}{statement}{separator}{comment}")
}

/// Formats each held action of `input` in script syntax, such as `right=0.5` or `jump`.
pub fn format_actions(input: Input) -> Vec<String> {
    let format_action = |action: Action| match input.get_strength(action) {
        0 => None,
        Input::FULL => Some(action.name().to_owned()),
        strength => {
            Some(format!("{}={}", action.name(), f64::from(strength) / f64::from(Input::FULL)))
        }
    };
    Action::ALL.into_iter().filter_map(format_action).collect()
}

/// Formats a hold, such as `60 right jump`.
pub(super) fn format_hold((tick_count, input): (Tick, Input)) -> String {
    [vec![tick_count.to_string()], format_actions(input)].concat().join(" ")
}

/// Joins `lines` with the line ending that `original_script` uses.
pub(super) fn join_lines(lines: &[String], original_script: &str) -> String {
    let line_ending = if original_script.contains("\r\n") { "\r\n" } else { "\n" };
    lines.iter().flat_map(|line| [line, line_ending]).collect()
}
