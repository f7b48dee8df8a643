//! Warnings about valid Yarn that probably does not do what its writer meant.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::ScriptError;
use crate::font_coverage::{Font, is_zero_width};
use crate::lexer::{Token, TokenKind};
use crate::markup::find_unclosed_tag;
use crate::outline::SourceLine;

/// The maximum number of missing characters that one warning lists.
const MAX_LISTED_CHARS: usize = 5;

/// Returns the warnings about `lines`, in no particular order.
pub(crate) fn lint_lines(lines: &[SourceLine]) -> Vec<ScriptError> {
    let displayed_variables = find_displayed_variables(lines);
    let mut warnings = lint_variable_names(lines);
    for line in lines {
        let messages =
            [lint_tokens(line), lint_markup(line), lint_characters(line, &displayed_variables)];
        warnings.extend(messages.into_iter().flatten().map(|message| (line.number, message)));
    }
    warnings
}

/// Warns of the first token of `line` that contains a character that Yarn ignores, hides text as a
/// tag or a comment, or is text after a command.
pub(crate) fn lint_tokens(line: &SourceLine) -> Option<String> {
    let tokens = Vec::from_iter(line.iter_tokens());
    let starts_with_command = tokens.first()?.kind == TokenKind::Command;
    let mut offset = 0;
    tokens.iter().enumerate().find_map(|(index, token)| {
        let remaining_code = &line.code[offset..];
        offset += token.text.len();
        let is_attached_to_text = tokens[..index].last().is_some_and(|previous| {
            previous.is_displayed() && !previous.text.ends_with(char::is_whitespace)
        });
        if let Some(character) = find_ignored_character(token) {
            return Some(format!(
                "Yarn ignores the `{character}` (U+{:04X}) in `{}`; remove it, replace it with an ASCII operator, or put it in a string",
                u32::from(character),
                token.text
            ));
        }
        match token.kind {
            TokenKind::Tag => {
                let name = &token.text[1..];
                let hides_text = !name.starts_with("line:")
                    && (is_attached_to_text
                        || !name.starts_with(char::is_alphabetic)
                        || name.ends_with(['.', ',', '!', '?', '…']))
                    || tokens[index..].iter().any(Token::is_displayed);
                hides_text.then(|| format!(
                    "`#` starts a tag, so `{remaining_code}` is not shown; write `\\#` to show it"
                ))
            }
            TokenKind::Comment => {
                let hides_text =
                    is_attached_to_text && !token.text[2..].starts_with(char::is_whitespace);
                hides_text.then(|| format!(
                    "`//` starts a comment, so `{remaining_code}` is not shown; write `\\/\\/` to show it"
                ))
            }
            _ => (starts_with_command && token.is_displayed()).then(|| format!(
                "`{remaining_code}` follows a command, and is shown as a separate line of dialogue; remove it, or move it to its own line"
            )),
        }
    })
}

/// Returns a character of a command or an expression that Yarn's lexer has no rule for. Yarn's
/// crate discards the lexer's errors, so `−5` with a typographic minus sign evaluates to 5.
fn find_ignored_character(token: &Token) -> Option<char> {
    let terms = token.split_terms();
    let is_custom_command = token.kind == TokenKind::Command && token.get_keyword().is_none();
    let count_closing_angles = |text: &str| text.matches('>').count();
    if is_custom_command
        && count_closing_angles(token.text) > count_closing_angles(&terms.concat()) + ">>".len()
    {
        return Some('>');
    }
    let unquoted_terms = terms.iter().filter(|term| !term.starts_with('"'));
    unquoted_terms.flat_map(|term| term.chars()).find(|character| {
        // The ranges hold dashes, typographic quotes, arrows and mathematical operators.
        "#':;?@[\\]`~«»×÷".contains(*character)
            || matches!(character, '\u{2010}'..='\u{2027}' | '\u{2190}'..='\u{245f}')
    })
}

fn lint_markup(line: &SourceLine) -> Option<String> {
    let text = String::from_iter(line.iter_tokens().map(|token| match token.kind {
        TokenKind::Text => token.text,
        // A string literal in an expression is not part of a tag's syntax.
        TokenKind::Expression => "{…}",
        _ => "",
    }));
    let tag = find_unclosed_tag(&text)?;
    Some(format!(
        "`[{tag}]` is a markup tag that is never closed, so it is removed and has no effect; close it, or write `\\[{tag}\\]` to show it"
    ))
}

fn get_font(line: &SourceLine) -> Font {
    if line.is_option() { Font::Choice } else { Font::Line }
}

/// Returns each variable in an `{expression}` of a line or an option, with the font that draws it.
fn find_displayed_variables<'a>(lines: &[SourceLine<'a>]) -> BTreeSet<(&'a str, Font)> {
    let mut variables = BTreeSet::new();
    for line in lines {
        let (tokens, font) = (line.iter_tokens().filter(Token::is_displayed), get_font(line));
        let terms = tokens.flat_map(|token| token.split_terms());
        variables.extend(terms.filter(|term| term.starts_with('$')).map(|name| (name, font)));
    }
    variables
}

/// Warns of characters without a glyph, in text that `line` shows or assigns to one of
/// `displayed_variables`.
fn lint_characters(
    line: &SourceLine,
    displayed_variables: &BTreeSet<(&str, Font)>,
) -> Option<String> {
    let (line_font, mut missing_characters) = (get_font(line), Vec::new());
    for token in line.iter_tokens() {
        let terms = token.split_terms();
        let is_drawn_in = |font: &Font| match (token.get_keyword(), &terms[..]) {
            // The terms start with `<`, `<`, the keyword and the variable.
            (Some("set" | "declare"), &[_, _, _, variable, ..]) => {
                displayed_variables.contains(&(variable, *font))
            }
            _ => token.is_displayed() && *font == line_font,
        };
        let fonts = Vec::from_iter([Font::Line, Font::Choice].into_iter().filter(is_drawn_in));
        let literals = terms.iter().enumerate().filter_map(|(index, term)| {
            let is_node_or_signal_name =
                matches!(terms[..index], [.., "visited" | "visited_count" | "signal", "("]);
            (term.starts_with('"') && !is_node_or_signal_name).then_some(*term)
        });
        let texts = literals.chain((token.kind == TokenKind::Text).then_some(token.text));
        for character in texts.flat_map(str::chars) {
            if !character.is_whitespace()
                && !is_zero_width(character)
                && fonts.iter().any(|font| !font.has_glyph(character))
                && !missing_characters.contains(&character)
            {
                missing_characters.push(character);
            }
        }
    }
    let descriptions = Vec::from_iter(
        (missing_characters.iter().take(MAX_LISTED_CHARS))
            .map(|&character| format!("`{character}` (U+{:04X})", u32::from(character))),
    );
    let remainder = match missing_characters.len() - descriptions.len() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    (!descriptions.is_empty()).then(|| {
        format!(
            "the dialogue font cannot draw {}{remainder}; use Latin, Greek or Cyrillic letters",
            descriptions.join(", ")
        )
    })
}

/// Warns at the first use of each variable whose name differs from another only in letter case. The
/// other is a declared variable if there is one, and otherwise the one that appears first.
fn lint_variable_names(lines: &[SourceLine]) -> Vec<ScriptError> {
    let mut references = Vec::new();
    for line in lines {
        for token in line.iter_tokens() {
            let is_declaration = token.get_keyword() == Some("declare");
            let names = token.split_terms().into_iter().filter(|term| term.starts_with('$'));
            references.extend(names.map(|name| (name, line.number, is_declaration)));
        }
    }
    references.sort_by_key(|&(_, _, is_declaration)| !is_declaration);
    let (mut first_spellings, mut seen_names) = (BTreeMap::new(), BTreeSet::new());
    references.retain(|&(name, ..)| seen_names.insert(name));
    Vec::from_iter(references.into_iter().filter_map(|(name, line_number, _)| {
        let (first_name, first_line_number) =
            *first_spellings.entry(name.to_lowercase()).or_insert((name, line_number));
        (first_name != name).then(|| (line_number, format!(
            "`{name}` differs from `{first_name}` on line {first_line_number} only in letter case, so it is a second variable; use one spelling"
        )))
    }))
}
