//! Splits one line of a node's body into tokens, by the rules of Yarn's lexer, which its crate does
//! not export. Every check and rewrite of the source uses these tokens.

/// The syntactic role of a [`Token`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// Whitespace that is not part of a `Text` token.
    Space,
    /// The `->` of an option.
    Arrow,
    /// Text that is displayed.
    Text,
    /// `{...}`.
    Expression,
    /// `<<...>>`.
    Command,
    /// `#name`.
    Tag,
    /// `//` and the rest of the line.
    Comment,
}

/// A substring of one line of a node's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// The token's role.
    pub kind: TokenKind,
    /// The token's source, including its delimiters.
    pub text: &'a str,
}

/// The keywords that Yarn recognizes only if whitespace follows them.
const KEYWORDS_WITH_ARGUMENTS: [&str; 6] = ["if", "elseif", "set", "declare", "call", "jump"];
/// The keywords that Yarn's lexer also matches at the start of a longer word.
pub(crate) const KEYWORDS_WITHOUT_ARGUMENTS: [&str; 3] = ["else", "endif", "endenum"];

/// Returns the tokens of `code`, whose concatenation is `code`. An unterminated command or
/// expression extends to the end of the line.
pub fn tokenize(mut code: &str) -> impl Iterator<Item = Token<'_>> + Clone {
    let mut is_at_statement_start = true;
    std::iter::from_fn(move || {
        let space_length = code.len() - code.trim_start().len();
        let (kind, length) = match code.as_bytes() {
            [] => return None,
            _ if is_at_statement_start && space_length > 0 => (TokenKind::Space, space_length),
            [b'-', b'>', ..] if is_at_statement_start => (TokenKind::Arrow, 2),
            [b'/', b'/', ..] => (TokenKind::Comment, code.len()),
            [b'<', b'<', ..] => (TokenKind::Command, get_command_length(code)),
            [b'{', ..] => (TokenKind::Expression, find_expression_end(code, "}")),
            [b'#', ..] => {
                let name = code.trim_start_matches(['#', ' ', '\t']);
                let rest = name.trim_start_matches(|character| !" \t#$<".contains(character));
                (TokenKind::Tag, code.len() - rest.len())
            }
            _ => match find_unescaped(code, &["//", "<<", "{", "#"]) {
                length if length == space_length => (TokenKind::Space, length),
                length => (TokenKind::Text, length),
            },
        };
        is_at_statement_start &=
            matches!(kind, TokenKind::Space | TokenKind::Arrow | TokenKind::Command);
        let text;
        (text, code) = code.split_at(length);
        Some(Token { kind, text })
    })
}

impl<'a> Token<'a> {
    /// Returns whether this token is part of what a line or an option shows.
    pub fn is_displayed(&self) -> bool {
        matches!(self.kind, TokenKind::Text | TokenKind::Expression)
    }

    /// Returns the first word of a command.
    pub fn get_command_name(&self) -> Option<&'a str> {
        split_command(self.text).map(|(name, _)| name)
    }

    /// Returns the keyword of a command that is a built-in Yarn statement, such as `if`.
    pub fn get_keyword(&self) -> Option<&'a str> {
        get_keyword(self.text)
    }

    /// Returns the terms of each expression in this token: string literals with their quotes,
    /// variables with their `$`, other words, and single symbols. Delimiters are included, so the
    /// terms of `<<set $a to 1>>` start with `<`, `<`, `set` and `$a`.
    pub fn split_terms(&self) -> Vec<&'a str> {
        let mut terms = Vec::new();
        let mut rest = match self.kind {
            TokenKind::Expression | TokenKind::Command => self.text,
            _ => "",
        };
        let is_whole_expression = has_expression_argument(rest);
        while !rest.is_empty() {
            if !is_whole_expression {
                rest = &rest[find_unescaped(rest, &["{"])..];
            }
            let length =
                if is_whole_expression { rest.len() } else { find_expression_end(rest, "}") };
            terms.extend(iter_terms(&rest[..length]).filter(|term| !term.trim().is_empty()));
            rest = &rest[length..];
        }
        terms
    }
}

/// Returns the first word of the command that `text` starts with, and the text after that word.
fn split_command(text: &str) -> Option<(&str, &str)> {
    let content = text.strip_prefix("<<")?.trim_start();
    let word = content.split(char::is_whitespace).next()?;
    Some(content.split_at(word.find(">>").unwrap_or(word.len())))
}

fn get_keyword(text: &str) -> Option<&str> {
    let (name, rest) = split_command(text)?;
    let has_arguments =
        KEYWORDS_WITH_ARGUMENTS.contains(&name) && rest.starts_with(char::is_whitespace);
    (has_arguments || KEYWORDS_WITHOUT_ARGUMENTS.contains(&name)).then_some(name)
}

/// Returns whether `text` starts with a command whose argument is an expression without braces.
fn has_expression_argument(text: &str) -> bool {
    matches!(get_keyword(text), Some("if" | "elseif" | "set" | "declare" | "call"))
}

fn get_command_length(text: &str) -> usize {
    if has_expression_argument(text) {
        return find_expression_end(text, ">>");
    }
    let mut offset = 0;
    loop {
        // In a command, a backslash escapes only `{` or another backslash.
        match &text.as_bytes()[offset..] {
            [] => return offset,
            [b'>', b'>', ..] => return offset + 2,
            [b'\\', b'\\' | b'{', ..] => offset += 2,
            [b'{', ..] => offset += find_expression_end(&text[offset..], "}"),
            _ => offset += 1,
        }
    }
}

/// Returns the offset after the first `terminator` outside a string literal, or `text.len()`.
fn find_expression_end(text: &str, terminator: &str) -> usize {
    let mut offset = 0;
    for term in iter_terms(text) {
        if text[offset..].starts_with(terminator) {
            return offset + terminator.len();
        }
        offset += term.len();
    }
    offset
}

/// Returns the terms of `text` and each whitespace character between them.
fn iter_terms(mut text: &str) -> impl Iterator<Item = &str> {
    let is_word_character = |character: char| {
        character.is_ascii_alphanumeric()
            || character == '_'
            || !character.is_ascii() && !character.is_whitespace()
    };
    std::iter::from_fn(move || {
        let length = match text.chars().next()? {
            '"' => get_string_length(text),
            first if first == '$' || is_word_character(first) => {
                text.len() - text[first.len_utf8()..].trim_start_matches(is_word_character).len()
            }
            first => first.len_utf8(),
        };
        let term;
        (term, text) = text.split_at(length);
        Some(term)
    })
}

/// Returns the length of the string literal that `text` starts with, including its quotes.
pub(crate) fn get_string_length(text: &str) -> usize {
    (find_unescaped(&text[1..], &["\""]) + 2).min(text.len())
}

/// Returns the offset of the first of `delimiters` that no backslash escapes, or `text.len()`.
fn find_unescaped(text: &str, delimiters: &[&str]) -> usize {
    let mut characters = text.char_indices();
    while let Some((offset, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if delimiters.iter().any(|delimiter| text[offset..].starts_with(delimiter)) {
            return offset;
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::TokenKind::*;
    use super::*;

    #[test]
    fn delimiters_have_no_effect_in_strings_or_after_a_backslash() {
        let code = r#"-> a -> \#1 {"}//"}<<if $b == ">>\"">> #tag // <<c>>"#;
        let expected = [
            (Arrow, "->"),
            (Space, " "),
            (Text, r"a -> \#1 "),
            (Expression, r#"{"}//"}"#),
            (Command, r#"<<if $b == ">>\"">>"#),
            (Space, " "),
            (Tag, "#tag"),
            (Space, " "),
            (Comment, "// <<c>>"),
        ];
        assert_eq!(Vec::from_iter(tokenize(code).map(|token| (token.kind, token.text))), expected);
    }

    #[test]
    fn only_braces_hold_expressions_in_a_command_without_a_keyword() {
        let token = tokenize(r#"<<iffy "$a {$ü+"b}"} $c>>d"#).next().unwrap();
        assert_eq!((token.get_command_name(), token.get_keyword()), (Some("iffy"), None));
        assert_eq!(token.split_terms(), ["{", "$ü", "+", r#""b}""#, "}"]);
    }
}
