//! This crate's error type, and helpers that format untrusted text safely for a terminal.

use std::fmt::{self, Display};
use std::io::{self, Write};

use teeter_core::find_closest_name;

/// A failure to read, run or write. It displays as the complete message, with one line per problem
/// and with control characters escaped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    /// Creates an error with no file location.
    pub fn new(cause: impl Display) -> Self {
        /// Messages are truncated because `cause` may quote any amount of a user's file.
        const MAX_MESSAGE_CHARS: usize = 2000;
        Self(escape_unprintable(truncate_text(&cause.to_string(), MAX_MESSAGE_CHARS)))
    }

    /// Creates an error that displays as `file: cause`.
    pub fn in_file(file: impl Display, cause: impl Display) -> Self {
        Self::new(format_args!("{file}: {cause}"))
    }

    /// Creates an error that displays as `file:line: cause`.
    pub fn at_line(file: impl Display, line: usize, cause: impl Display) -> Self {
        Self::new(format_args!("{file}:{line}: {cause}"))
    }
}

impl FromIterator<Self> for Error {
    fn from_iter<I: IntoIterator<Item = Self>>(errors: I) -> Self {
        Self(errors.into_iter().map(|error| error.0).collect::<Vec<_>>().join("\n"))
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Returns whether `character` is unsafe in a terminal or an XML report: a control character, a
/// bidirectional override or isolate, U+FFFE or U+FFFF.
pub fn is_unprintable(character: char) -> bool {
    let is_bidi_control = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    character.is_control() || is_bidi_control || matches!(character, '\u{fffe}' | '\u{ffff}')
}

/// Returns `text` as a single line, with every [unprintable](is_unprintable) character escaped.
pub fn escape_unprintable(text: impl Display) -> String {
    let mut line = String::new();
    for character in text.to_string().chars() {
        if is_unprintable(character) {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

/// Writes `message` to standard error, passing each line through [`escape_unprintable`]. Unlike
/// `eprintln!`, it ignores write errors, since a closed standard error leaves nowhere to report
/// them.
pub fn print_to_stderr(message: impl Display) {
    let lines = Vec::from_iter(message.to_string().split('\n').map(escape_unprintable));
    let _ = writeln!(io::stderr(), "{}", lines.join("\n"));
}

/// Calls `operation`. If it panics, returns the panic's location and message, escaped for a
/// terminal.
pub(crate) fn catch_panic<T>(operation: impl FnOnce() -> T) -> Result<T, String> {
    teeter_core::catch_panic(operation).map_err(escape_unprintable)
}

/// Returns user-supplied `text` in backticks, truncated so that it does not dominate a message.
pub(crate) fn quote_text(text: &str) -> String {
    const MAX_QUOTED_CHARS: usize = 80;
    format!("`{}`", truncate_text(text, MAX_QUOTED_CHARS))
}

/// Returns the first `max_chars` characters of `text`, followed by `...` if any were removed.
pub(crate) fn truncate_text(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// Returns the value of the candidate named `query`. An exact match takes precedence over a
/// case-insensitive one. On failure, the message names `kind`, such as "level", and suggests the
/// closest name or lists the valid names.
pub(crate) fn look_up_name<'a, T>(
    kind: &str,
    query: &str,
    candidates: impl IntoIterator<Item = (&'a str, T)>,
) -> Result<T, String> {
    const MAX_LISTED_NAMES: usize = 30;
    let (names, mut values): (Vec<_>, Vec<_>) = candidates.into_iter().unzip();
    let exact_index = names.iter().position(|name| *name == query);
    if let Some(index) =
        exact_index.or(names.iter().position(|name| name.eq_ignore_ascii_case(query)))
    {
        return Ok(values.swap_remove(index));
    }
    let hint = match find_closest_name(&query.to_lowercase(), names.iter().copied()) {
        Some(name) => format!("; did you mean `{name}`?"),
        None if names.is_empty() || names.len() > MAX_LISTED_NAMES => String::new(),
        None => format!("; expected one of `{}`", names.join("`, `")),
    };
    Err(format!("unknown {kind} {}{hint}", quote_text(query)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn error_escapes_control_characters_and_newlines() {
        let error = Error::at_line("a\nb", 3, "é \u{1b}[2J \u{9b} \u{202e}");
        assert_eq!(error.to_string(), r"a\nb:3: é \u{1b}[2J \u{9b} \u{202e}");
    }
}
