//! Splits preprocessed source into statements, and wraps an excerpt of it to make a valid script.

use crate::lexer::{TokenKind, tokenize};

/// Titles of the synthetic nodes that wrap an excerpt. They cannot collide with a script's own
/// titles, which cannot contain control characters.
const PREFIX_TITLE: &str = "title: \u{1}\n";
const SUFFIX_TITLE: &str = "title: \u{2}\n";

/// A header, a node delimiter, a command, or a line of text.
#[derive(Clone, Copy)]
pub(crate) struct Statement<'a> {
    pub line_number: usize,
    pub text: &'a str,
    /// The keyword of a command that is one of Yarn's own statements.
    pub keyword: Option<&'a str>,
    /// The blocks that are open after this statement.
    pub open_blocks: OpenBlocks,
}

impl Statement<'_> {
    pub fn is_declaration(&self) -> bool {
        self.keyword == Some("declare")
    }
}

/// The node body and the `<<if>>` blocks that enclose a position in the source.
#[derive(Clone, Copy, Default)]
pub(crate) struct OpenBlocks {
    is_in_body: bool,
    if_depth: usize,
}

impl OpenBlocks {
    pub const BODY: Self = Self { is_in_body: true, if_depth: 0 };

    /// Returns the Yarn source to put before an excerpt that starts inside these blocks.
    pub fn build_prefix(self) -> String {
        let body = if self.is_in_body { "---\nStart\n" } else { "" };
        format!("{PREFIX_TITLE}{body}{}", "<<if true>>\n".repeat(self.if_depth))
    }

    /// Returns the Yarn source to put after an excerpt that ends inside these blocks. It closes
    /// them, with `last_statements` at the end of the last node's body.
    pub fn build_suffix(self, last_statements: &str) -> String {
        let header = if self.is_in_body { String::new() } else { format!("{SUFFIX_TITLE}---\n") };
        format!("{header}{}{last_statements}End\n===\n", "<<endif>>\n".repeat(self.if_depth))
    }
}

/// Splits `source` into statements, omitting indentation, comments and file tags.
pub(crate) fn split_statements(source: &str) -> Vec<Statement<'_>> {
    let (mut statements, mut blocks) = (Vec::new(), OpenBlocks::default());
    for (line, line_number) in source.lines().zip(1..) {
        let mut rest = line.trim_start_matches([' ', '\t']);
        while let Some(token) = tokenize(rest).next()
            && !matches!(token.kind, TokenKind::Comment | TokenKind::Tag)
        {
            let delimiter = if blocks.is_in_body { "===" } else { "---" };
            let (mut length, mut keyword) = (rest.len(), None);
            if rest.starts_with(delimiter) {
                blocks = OpenBlocks { is_in_body: !blocks.is_in_body, if_depth: 0 };
                length = delimiter.len();
            } else if blocks.is_in_body && token.kind == TokenKind::Command {
                (length, keyword) = (token.text.len(), token.get_keyword());
                match keyword {
                    Some("if") => blocks.if_depth += 1,
                    Some("endif") => blocks.if_depth = blocks.if_depth.saturating_sub(1),
                    _ => {}
                }
            }
            let text = &rest[..length];
            statements.push(Statement { line_number, text, keyword, open_blocks: blocks });
            rest = rest[length..].trim_start_matches([' ', '\t']);
        }
    }
    statements
}
