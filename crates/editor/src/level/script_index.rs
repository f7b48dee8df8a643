//! Finds the nodes and names in a dialogue script's source, which need not be valid.

use std::ops::Range;

use teeter_dialogue::{Token, TokenKind, tokenize};

/// The role of a name in a level or in its script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NameRole {
    /// A signal that is set or declared.
    SignalOutput,
    /// A signal that is read.
    SignalInput,
    EntityName,
    EntityReference,
    NodeTitle,
    NodeReference,
    VariableDeclaration,
    VariableReference,
}

pub(super) struct ScriptNode {
    pub title: String,
    /// The 1-based line of the title.
    pub line: usize,
    /// The node's bytes, from the end of the previous node to the end of its `===` line.
    pub range: Range<usize>,
    /// The byte offset of the line after `---`.
    pub body_start: usize,
}

#[derive(Default)]
pub(super) struct ScriptIndex {
    pub nodes: Vec<ScriptNode>,
    /// The role and byte range of each name, in source order. An entity name includes its quotes.
    pub names: Vec<(NameRole, Range<usize>)>,
    /// Each token's kind and byte range, in source order. A header or delimiter line has no kind.
    pub tokens: Vec<(Option<TokenKind>, Range<usize>)>,
}

/// Returns the byte range of `substring`, which must be a substring of `text`.
pub(super) fn get_substring_range(text: &str, substring: &str) -> Range<usize> {
    let start = substring.as_ptr().addr() - text.as_ptr().addr();
    start..start + substring.len()
}

/// Returns the signal names in a condition such as `a and not (b or c)`.
pub(super) fn split_signal_names(condition: &str) -> impl Iterator<Item = &str> {
    let words =
        condition.split(|character: char| character.is_whitespace() || "()".contains(character));
    words.filter(|word| !["", "and", "or", "not"].contains(&word.to_lowercase().as_str()))
}

/// Returns the signal, node or entity name that the command `token` takes as its argument, unless
/// an expression computes that name.
fn find_command_argument<'a>(token: &Token<'a>) -> Option<(NameRole, &'a str)> {
    let command = token.get_command_name()?;
    let argument =
        token.text[get_substring_range(token.text, command).end..].trim_end_matches('>').trim();
    let (role, name) = match command.to_lowercase().as_str() {
        "open" | "close" => (NameRole::SignalOutput, argument.trim_matches('"')),
        "jump" => (NameRole::NodeReference, argument),
        "camera" => match argument.rsplit_once(char::is_whitespace) {
            Some((name, height)) if height.parse::<f64>().is_ok() => {
                (NameRole::EntityReference, name.trim_end())
            }
            _ => (NameRole::EntityReference, argument),
        },
        _ => return None,
    };
    (!name.is_empty() && !name.contains('{')).then_some((role, name))
}

/// Returns the variables in `token`, and the signals and nodes that its string literals name.
fn find_expression_names<'a>(token: &Token<'a>) -> Vec<(NameRole, &'a str)> {
    let (terms, mut names) = (token.split_terms(), Vec::new());
    for (index, term) in terms.iter().enumerate() {
        let string = term.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        match (&terms[..index], string) {
            ([.., "signal", "("], Some(condition)) => names
                .extend(split_signal_names(condition).map(|name| (NameRole::SignalInput, name))),
            ([.., "visited" | "visited_count", "("] | [.., "{"], Some(title))
                if terms[index - 1] == "(" || token.get_keyword() == Some("jump") =>
            {
                names.push((NameRole::NodeReference, title))
            }
            ([.., "declare"], None) => names.push((NameRole::VariableDeclaration, term)),
            _ if term.starts_with('$') => names.push((NameRole::VariableReference, term)),
            _ => {}
        }
    }
    names
}

impl ScriptIndex {
    pub fn from_source(source: &str) -> Self {
        let (mut index, mut is_in_body, mut node_start) = (Self::default(), false, 0);
        for (line, line_number) in source.split_inclusive('\n').zip(1..) {
            let (code, line_end) = (line.trim(), get_substring_range(source, line).end);
            let uncommented_code = code.split("//").next().unwrap_or(code).trim_end();
            let title = uncommented_code.strip_prefix("title").map(str::trim_start);
            if let Some(title) =
                title.and_then(|rest| rest.strip_prefix(':')).filter(|_| !is_in_body)
            {
                index.names.push((NameRole::NodeTitle, get_substring_range(source, title.trim())));
                index.nodes.push(ScriptNode {
                    title: title.trim().to_owned(),
                    line: line_number,
                    range: node_start..line_end,
                    body_start: line_end,
                });
            }
            let was_in_body = is_in_body;
            is_in_body = uncommented_code != "===" && (is_in_body || uncommented_code == "---");
            if let Some(node) = index.nodes.last_mut().filter(|_| was_in_body || is_in_body) {
                (node.range.end, node_start) = (line_end, line_end);
                if !was_in_body {
                    node.body_start = line_end;
                }
            }
            if !(was_in_body && is_in_body) {
                let kind = code.starts_with("//").then_some(TokenKind::Comment);
                index.tokens.push((kind, get_substring_range(source, code)));
                continue;
            }
            for token in tokenize(code) {
                index.tokens.push((Some(token.kind), get_substring_range(source, token.text)));
                let names =
                    find_command_argument(&token).into_iter().chain(find_expression_names(&token));
                index
                    .names
                    .extend(names.map(|(role, name)| (role, get_substring_range(source, name))));
            }
        }
        index
    }

    /// Returns the node with `title`, ignoring case as a character's `node` key does.
    pub fn find_node(&self, title: &str) -> Option<&ScriptNode> {
        self.nodes.iter().find(|node| node.title.to_lowercase() == title.trim().to_lowercase())
    }

    /// Returns `stem`, or else the first of `stem_2`, `stem_3`, ... that no node has. Characters
    /// that a title cannot contain are replaced.
    pub fn find_unused_title(&self, stem: &str) -> String {
        let stem = stem.trim().replace(|character: char| !character.is_alphanumeric(), "_");
        let stem = if stem.starts_with(char::is_alphabetic) { stem } else { format!("Node{stem}") };
        let mut candidates =
            [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        candidates
            .find(|title| self.find_node(title).is_none())
            .expect("the sequence of candidate titles is unbounded")
    }
}

/// Appends `nodes` to `script`, after a blank line.
pub(super) fn append_nodes(script: &mut String, nodes: &str) {
    let has_crlf = script.contains("\r\n");
    let separator = match script.chars().next_back() {
        None => "",
        Some('\n') => "\n",
        Some(_) => "\n\n",
    };
    let addition = format!("{separator}{}", nodes.trim_start()).replace("\r\n", "\n");
    *script += &if has_crlf { addition.replace('\n', "\r\n") } else { addition };
}
