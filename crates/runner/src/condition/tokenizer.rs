//! Tokenizer for conditions and for the lines of an input script.

/// Operators and punctuation, longest first so that `<=` is not tokenized as `<`.
const SYMBOLS: [&str; 14] =
    ["+/-", "+-", "==", "!=", "<=", ">=", "<", ">", "=", "±", "[", "]", ",", ":"];
/// Pairs of opening and closing quotes. Curly quotes are accepted because word processors
/// substitute them automatically.
const QUOTE_PAIRS: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];

/// A word, a number, a quoted string without its quotes, or one of [`SYMBOLS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    Unquoted(&'a str),
    Quoted(&'a str),
    Symbol(&'static str),
}

impl<'a> Token<'a> {
    pub fn text(self) -> &'a str {
        let (Self::Unquoted(text) | Self::Quoted(text) | Self::Symbol(text)) = self;
        text
    }
}

/// An iterator over the tokens of one line. It ends at the end of the line or at a `#` comment.
#[derive(Clone)]
pub(crate) struct Tokenizer<'a> {
    /// The text that has not been consumed.
    rest: &'a str,
    /// The first token of `rest` and the text after it, so that each token is scanned once.
    lookahead: Option<(Token<'a>, &'a str)>,
    /// The number of open parenthesized groups. Outside a group, `)` is an ordinary character, so
    /// that a name may contain it.
    group_depth: usize,
}

impl<'a> Tokenizer<'a> {
    pub fn new(line: &'a str) -> Self {
        Self { rest: line, lookahead: split_first_token(line, false), group_depth: 0 }
    }

    fn skip_to(&mut self, rest: &'a str) {
        (self.rest, self.lookahead) = (rest, split_first_token(rest, self.group_depth > 0));
    }

    pub fn get_group_depth(&self) -> usize {
        self.group_depth
    }

    /// Consumes `(` if it is the next character. Returns whether it was consumed.
    pub fn accept_group_start(&mut self) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix('(') else { return false };
        self.group_depth += 1;
        self.skip_to(rest);
        true
    }

    /// Consumes the `)` that closes the innermost open group.
    pub fn expect_group_end(&mut self) -> Result<(), String> {
        let rest = self.rest.trim_start().strip_prefix(')');
        let rest = rest.ok_or_else(|| self.format_expected_error("`)`"))?;
        self.group_depth -= 1;
        self.skip_to(rest);
        Ok(())
    }

    /// Like [`Self::accept`], for a `keyword` such as `not`, which `(` may follow without a space.
    pub fn accept_operator(&mut self, keyword: &str) -> bool {
        match self.rest.trim_start().split_at_checked(keyword.len()) {
            Some((word, rest)) if word.eq_ignore_ascii_case(keyword) && rest.starts_with('(') => {
                self.skip_to(rest);
                true
            }
            _ => self.accept(keyword),
        }
    }

    /// Returns the unconsumed text, trimmed and without any trailing comment.
    pub fn get_remaining_text(&self) -> &'a str {
        let mut tokenizer = self.clone();
        while tokenizer.next().is_some() {}
        self.rest[..self.rest.len() - tokenizer.rest.len()].trim()
    }

    pub fn peek(&self) -> Option<Token<'a>> {
        self.lookahead.map(|(token, _)| token)
    }

    /// Consumes the next token if it is unquoted and equals `keyword`, ignoring ASCII case. Returns
    /// whether it was consumed.
    pub fn accept(&mut self, keyword: &str) -> bool {
        let is_keyword = |token| matches!(token, Token::Unquoted(text) | Token::Symbol(text) if text.eq_ignore_ascii_case(keyword));
        self.peek().is_some_and(is_keyword) && self.next().is_some()
    }

    /// Consumes a name or a number. If there is none, the error names `description` as the expected
    /// item.
    pub fn expect_value(&mut self, description: &str) -> Result<&'a str, String> {
        match self.peek() {
            Some(Token::Symbol(_)) | None => Err(self.format_expected_error(description)),
            Some(token) => Ok(self.next().unwrap_or(token).text()),
        }
    }

    /// Fails if the next token is a number that contains a comma. Do not call it inside a list,
    /// where `1,5` is two numbers.
    pub fn reject_comma_in_number(&self) -> Result<(), String> {
        explain_comma_in_number(self.rest.trim_start()).map_or(Ok(()), Err)
    }

    /// Formats the error `expected <description>, found <next token>`.
    pub fn format_expected_error(&self, description: &str) -> String {
        match self.peek() {
            Some(token) => {
                format!("expected {description}, found {}", crate::error::quote_text(token.text()))
            }
            None => format!("expected {description}, found the end of the line"),
        }
    }

    pub fn expect_end(&self) -> Result<(), String> {
        self.peek().map_or(Ok(()), |_| Err(self.format_expected_error("the end of the line")))
    }
}

/// Returns an error message if `text` starts with a number that contains a comma, such as `0,5`.
pub fn explain_comma_in_number(text: &str) -> Option<String> {
    let is_numeric = |character: char| character.is_ascii_digit() || ".,".contains(character);
    let unsigned_text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let length = text.len() - unsigned_text.trim_start_matches(is_numeric).len();
    let number = text[..length].trim_end_matches([',', '.']);
    number.contains(',').then(|| {
        format!(
            "expected a number without a comma, found {}; write a decimal comma as a point (`0.5`), and omit thousands separators (`1000`)",
            crate::error::quote_text(number)
        )
    })
}

fn match_symbol_prefix(text: &str) -> Option<&'static str> {
    if text.starts_with(|character: char| character.is_ascii_alphanumeric()) {
        return None;
    }
    let first_byte = *text.as_bytes().first()?;
    SYMBOLS
        .iter()
        .copied()
        .find(|symbol| symbol.as_bytes()[0] == first_byte && text.starts_with(symbol))
}

/// If `text` starts with a quoted string, returns its content and the text after the closing quote.
fn split_quoted_prefix(text: &str) -> Option<(&str, &str)> {
    QUOTE_PAIRS.into_iter().find_map(|(open, close)| text.strip_prefix(open)?.split_once(close))
}

impl<'a> Iterator for Tokenizer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let (token, rest) = self.lookahead?;
        self.skip_to(rest);
        Some(token)
    }
}

/// Returns the first token of `text`, and the text after it. If `is_in_group` is set, a `)` that
/// matches no `(` in the same token is a symbol.
fn split_first_token(text: &str, is_in_group: bool) -> Option<(Token<'_>, &str)> {
    let text = text.trim_start();
    if text.is_empty() || text.starts_with('#') {
        return None;
    }
    let (token, rest) = if let Some(symbol) = match_symbol_prefix(text) {
        (Token::Symbol(symbol), &text[symbol.len()..])
    } else if is_in_group && let Some(rest) = text.strip_prefix(')') {
        (Token::Symbol(")"), rest)
    } else if let Some((content, rest)) = split_quoted_prefix(text) {
        (Token::Quoted(content), rest)
    } else {
        let mut parenthesis_depth = 0;
        let is_token_boundary = |&(offset, character): &(usize, char)| {
            if character.is_ascii_alphanumeric() {
                return false;
            }
            parenthesis_depth += i32::from(character == '(') - i32::from(character == ')');
            let starts_quoted_segment =
                text[..offset].ends_with('.') && split_quoted_prefix(&text[offset..]).is_some();
            character.is_whitespace()
                || character == '#'
                || is_in_group && parenthesis_depth < 0
                || starts_quoted_segment
                || match_symbol_prefix(&text[offset..]).is_some()
        };
        let end =
            text.char_indices().find(is_token_boundary).map_or(text.len(), |(offset, _)| offset);
        (Token::Unquoted(&text[..end]), &text[end..])
    };
    Some((token, rest))
}
