//! Checks that run before Yarn's compiler. They enforce size and nesting limits, and reject Yarn 3
//! syntax, which the compiler would silently treat as commands or text.

use crate::error::{ScriptError, fail_if_any};
use crate::lexer::TokenKind;
use crate::outline::{LineKind, SourceLine};

/// The maximum size of a script, in bytes.
pub const MAX_DIALOGUE_BYTES: usize = 256 << 10;
const MAX_LINE_CHARS: usize = 1000;
/// Yarn's parser recurses once for each level of brackets, operators, options or `<<if>>`.
const MAX_NESTING_DEPTH: usize = 32;
const MAX_OPERATORS: usize = 100;
const YARN_3_COMMANDS: [&str; 7] =
    ["once", "endonce", "detour", "return", "enum", "case", "endenum"];

/// Checks the size of `source`, and the length and characters of each line.
pub(crate) fn validate_text(source: &str) -> Result<(), Vec<ScriptError>> {
    if source.len() > MAX_DIALOGUE_BYTES {
        let message = format!(
            "a script can be at most {} KiB, but this one is {} bytes",
            MAX_DIALOGUE_BYTES >> 10,
            source.len()
        );
        return Err(vec![(1, message)]);
    }
    fail_if_any(source.lines().zip(1..).filter_map(|(line, line_number)| {
        let message = match line.chars().count() {
            char_count if char_count > MAX_LINE_CHARS => {
                format!("a line can be at most {MAX_LINE_CHARS} characters long, not {char_count}")
            }
            _ if line.contains(|character: char| character.is_control() && character != '\t') => {
                "this line contains a control character; remove it".to_owned()
            }
            _ => return None,
        };
        Some((line_number, message))
    }))
}

/// Checks that there is a node, and that each line is Yarn 2 and within the nesting limits.
pub(crate) fn validate_lines(lines: &[SourceLine]) -> Result<(), Vec<ScriptError>> {
    if !lines.iter().any(|line| line.kind == LineKind::BodyStart) {
        let message = "a script needs a node: `title: Start`, `---`, its lines, and `===`";
        return Err(vec![(1, message.to_owned())]);
    }
    let mut if_depth = 0;
    fail_if_any(
        lines
            .iter()
            .filter_map(|line| Some((line.number, validate_line(line, &mut if_depth).err()?))),
    )
}

/// Validates `line`, and updates `if_depth`, the number of open `<<if>>` blocks.
fn validate_line(line: &SourceLine, if_depth: &mut usize) -> Result<(), String> {
    let reject_yarn_3 =
        |syntax: &str| Err(format!("`{syntax}` is Yarn 3 syntax; Teeter runs Yarn 2"));
    match line.kind {
        LineKind::Header if line.code.starts_with("when:") => return reject_yarn_3("when:"),
        LineKind::Body if line.code.starts_with("=>") => return reject_yarn_3("=>"),
        LineKind::BodyStart => *if_depth = 0,
        _ => {}
    }
    let (mut parenthesis_count, mut operator_count, mut follows_text) = (0, 0, false);
    for token in line.iter_tokens() {
        follows_text |= token.is_displayed();
        match token.get_keyword() {
            // After text, `<<if>>` is the line's condition and opens no block.
            Some("if") if !follows_text => *if_depth += 1,
            Some("endif") => *if_depth = if_depth.saturating_sub(1),
            _ => {}
        }
        let name = token.get_command_name().and_then(|name| name.split('(').next());
        let name = name.unwrap_or_default().to_lowercase();
        if YARN_3_COMMANDS.contains(&name.as_str()) {
            return reject_yarn_3(&format!("<<{name}>>"));
        }
        if matches!(token.kind, TokenKind::Expression | TokenKind::Command) {
            parenthesis_count += token.text.matches('(').count();
            operator_count += token.text.matches(['!', '-', '+', '*', '/', '%']).count();
        }
    }
    // The node's body is the first level of nesting.
    if 1 + *if_depth + line.depth > MAX_NESTING_DEPTH
        || parenthesis_count > MAX_NESTING_DEPTH
        || operator_count > MAX_OPERATORS
    {
        return Err(format!(
            "this line is too complex; the limits are {MAX_NESTING_DEPTH} levels of nesting and {MAX_OPERATORS} operators"
        ));
    }
    Ok(())
}
