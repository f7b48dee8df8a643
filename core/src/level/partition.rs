//! Splits a large TOML document into fragments that are parsed one at a time.
//!
//! `toml` allocates up to 250 bytes for each byte of input. A streaming pass therefore finds the
//! top-level tables and estimates the cost of each, before any tree is built. A table that can be
//! parsed alone is *deferred*: it is a fragment of its own. The root fragment is the rest. It keeps
//! every top-level header, so `toml` still detects conflicts between tables.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use toml_parser::lexer::Token;
use toml_parser::parser::{Event, EventKind, RecursionGuard, parse_document};
use toml_parser::{Expected, ParseError, Source};

/// A document up to this length cannot reach the limits below, and is parsed whole.
const MAX_UNPARTITIONED_BYTES: usize = 128 << 10;
/// The maximum estimated size of a fragment's parse tree. A 100,000-point track takes 52 MiB.
const MAX_TREE_BYTES: usize = 64 << 20;
/// The maximum token count of a fragment. `toml` allocates up to 72 bytes per token.
const MAX_TOKENS: usize = 2_500_000;
/// The maximum nesting depth, which matches the limit in `toml`.
const MAX_DEPTH: u32 = 80;

// Estimates of what `toml` allocates on 64-bit targets, including unused capacity. They are
// constants so that every target accepts the same documents.
const ARRAY_BYTES: usize = 368;
const INITIAL_ARRAY_CAPACITY: usize = 4;
const ARRAY_ITEM_BYTES: usize = 176;
const TABLE_BYTES: usize = 200;
const KEY_BYTES: usize = 300;
const HEADER_BYTES: usize = 700;

/// A byte offset in the document, and the error message for that offset.
pub(super) type LocatedError = (usize, String);

pub(super) struct Partition<'a> {
    /// The document, with the bodies of `deferred_tables` replaced by as many bytes of whitespace.
    pub root_text: Cow<'a, str>,
    /// Byte ranges in document order. Each is a document with one top-level table and its
    /// subtables.
    pub deferred_tables: Vec<Range<usize>>,
}

impl<'a> Partition<'a> {
    /// Partitions `text`. Fails if a fragment exceeds a limit, and may report a syntax error.
    pub fn new(text: &'a str) -> Result<Self, LocatedError> {
        if text.len() <= MAX_UNPARTITIONED_BYTES {
            return Ok(Self { root_text: text.into(), deferred_tables: Vec::new() });
        }
        let source = Source::new(text);
        let mut tokens = Vec::with_capacity(source.lex().count());
        tokens.extend(source.lex());
        let mut scanner = Scanner::default();
        let mut syntax_error = None;
        let mut receiver = |event| scanner.record_event(source, event);
        parse_document(
            &tokens,
            &mut RecursionGuard::new(&mut receiver, MAX_DEPTH),
            &mut syntax_error,
        );
        match syntax_error {
            Some(error) => Err(format_syntax_error(&error)),
            None => scanner.build_partition(text, &tokens),
        }
    }
}

/// A header, with everything up to the next header that is not one of its subtables.
struct ScannedTable {
    start: usize,
    body_start: usize,
    tree_bytes: usize,
    is_deferred: bool,
}

/// Finds the top-level tables in the parser's events, and estimates their tree sizes.
#[derive(Default)]
struct Scanner<'a> {
    tables: Vec<ScannedTable>,
    /// For each top-level key, the index of the last table that it names.
    table_indices: BTreeMap<Cow<'a, str>, usize>,
    /// The estimated tree size of the headers of `tables`, and of the keys before the first header.
    root_tree_bytes: usize,
    /// The header being read: its offset, its first key and its key count.
    header: Option<(usize, Cow<'a, str>, usize)>,
    /// The number of commas so far in each open array or inline table.
    comma_counts: Vec<usize>,
}

impl<'a> Scanner<'a> {
    fn record_event(&mut self, source: Source<'a>, event: Event) {
        if self.root_tree_bytes > MAX_TREE_BYTES {
            return;
        }
        let bytes = match event.kind() {
            EventKind::StdTableOpen | EventKind::ArrayTableOpen => {
                self.header = Some((event.span().start(), Cow::default(), 0));
                0
            }
            EventKind::SimpleKey => {
                if let Some((_, first_key, key_count)) = &mut self.header {
                    if let Some(raw_key) = source.get(event).filter(|_| *key_count == 0) {
                        raw_key.decode_key(first_key, &mut ());
                    }
                    *key_count += 1;
                }
                0
            }
            EventKind::StdTableClose | EventKind::ArrayTableClose => self.close_header(event),
            EventKind::KeySep if self.header.is_none() => KEY_BYTES + TABLE_BYTES,
            EventKind::KeyValSep => KEY_BYTES,
            EventKind::ArrayOpen | EventKind::InlineTableOpen => {
                self.comma_counts.push(0);
                if event.kind() == EventKind::ArrayOpen { ARRAY_BYTES } else { TABLE_BYTES }
            }
            EventKind::ArrayClose | EventKind::InlineTableClose => {
                self.comma_counts.pop();
                0
            }
            EventKind::ValueSep => self.comma_counts.last_mut().map_or(0, |count| {
                *count += 1;
                if *count < INITIAL_ARRAY_CAPACITY { 0 } else { ARRAY_ITEM_BYTES }
            }),
            _ => 0,
        };
        *self.tables.last_mut().map_or(&mut self.root_tree_bytes, |table| &mut table.tree_bytes) +=
            bytes;
    }

    /// Starts a table, unless the header names a subtable of the current one. Returns the bytes to
    /// add to the table that is then current.
    fn close_header(&mut self, event: Event) -> usize {
        let Some((start, first_key, key_count)) = self.header.take() else { return 0 };
        let previous_index = self.table_indices.get(&first_key).copied();
        if let Some(parent_index) = previous_index.filter(|_| key_count > 1) {
            if parent_index + 1 == self.tables.len() {
                return key_count * HEADER_BYTES;
            }
            // A subtable that is separated from its parent must be parsed in the same fragment.
            self.tables[parent_index].is_deferred = false;
        }
        let is_new_table = previous_index.is_none() || event.kind() == EventKind::ArrayTableClose;
        self.table_indices.insert(first_key, self.tables.len());
        self.tables.push(ScannedTable {
            start,
            body_start: event.span().end(),
            tree_bytes: 0,
            is_deferred: key_count == 1 && is_new_table,
        });
        self.root_tree_bytes += key_count * HEADER_BYTES;
        0
    }

    fn build_partition(
        self,
        text: &'a str,
        tokens: &[Token],
    ) -> Result<Partition<'a>, LocatedError> {
        let get_token_index =
            |offset| tokens.partition_point(|token| token.span().start() < offset);
        let (mut root_tree_bytes, mut root_token_count) = (self.root_tree_bytes, tokens.len());
        let (mut root_text, mut deferred_tables) = (String::with_capacity(text.len()), Vec::new());
        let ends = self.tables.iter().skip(1).map(|table| table.start).chain([text.len()]);
        for (table, end) in self.tables.iter().zip(ends) {
            // Scanning stops when the root exceeds its limit, so `end` may then be too large.
            if !table.is_deferred || root_tree_bytes > MAX_TREE_BYTES || table.body_start == end {
                root_tree_bytes += table.tree_bytes;
                continue;
            }
            let token_count = get_token_index(end) - get_token_index(table.body_start);
            validate_size("this table", table.tree_bytes, token_count)
                .map_err(|message| (table.start, message))?;
            root_token_count -= token_count;
            root_text += &text[root_text.len()..table.body_start];
            root_text.push('\n');
            root_text.extend(std::iter::repeat_n(' ', end - root_text.len()));
            deferred_tables.push(table.start..end);
        }
        validate_size("the top level of this file", root_tree_bytes, root_token_count)
            .map_err(|message| (0, message))?;
        root_text += &text[root_text.len()..];
        Ok(Partition { root_text: root_text.into(), deferred_tables })
    }
}

fn validate_size(fragment_name: &str, tree_bytes: usize, token_count: usize) -> Result<(), String> {
    let excess = if tree_bytes > MAX_TREE_BYTES {
        let (actual, limit) = (tree_bytes.div_ceil(1 << 20), MAX_TREE_BYTES >> 20);
        format!("needs at least {actual} MiB once parsed, and the limit is {limit} MiB")
    } else if token_count > MAX_TOKENS {
        format!("has {token_count} TOML tokens, and the limit is {MAX_TOKENS}")
    } else {
        return Ok(());
    };
    Err(format!(
        "{fragment_name} {excess}; shorten its arrays, or remove keys, tables or blank lines"
    ))
}

/// Formats `error` in the style of `toml`, because that crate cannot convert a [`ParseError`].
fn format_syntax_error(error: &ParseError) -> LocatedError {
    let alternatives = error.expected().unwrap_or_default().iter().map(|expected| match expected {
        Expected::Literal("\n") => "newline".to_owned(),
        Expected::Literal(text) => format!("`{text}`"),
        Expected::Description(text) => (*text).to_owned(),
        _ => "etc".to_owned(),
    });
    let alternatives = Vec::from_iter(alternatives).join(", ");
    let separator = if alternatives.is_empty() { "" } else { ", expected " };
    let offset = error.unexpected().or(error.context()).map_or(0, |span| span.start());
    (offset, format!("{}{separator}{alternatives}", error.description()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Level, Setup, Simulation};

    const TRACK: &str = "[[track]]\npoints = [[0, 0, 0], [99, 0, 0]]\n";

    fn pad_document(text: &str) -> String {
        format!("#{}\n{text}", " ".repeat(MAX_UNPARTITIONED_BYTES))
    }

    #[test]
    fn partitioning_does_not_change_checksum_or_errors() {
        let load_level = |text: &str| {
            Level::parse(text).map(|level| Simulation::new(&level, Setup::default()).checksum())
        };
        for (is_valid, tables) in [
            (true, "[player]\r\nat = 3 # é\r\n  [[Box]]\nat = 5\n[['box']]\nat = 7\n[music]"),
            (true, "[[platform]]\nat = 9\n[platform.rotate]\nkind = 'spin'\n[[platform]]\nat = 4"),
            (true, "[[platform]]\nat = 9\n[[box]]\nat = 5\n['platform'.rotate]\nkind = 'spin'"),
            (true, "[platform.rotate]\nkind = 'spin'\n[[box]]\nat = 5\n[platform]\nat = 9"),
            (true, "[[sign]]\nat = 2\ntext = '''\n[[box]]'''"),
            (false, "[player]\nat = 1\n[player]\nat = 2"),
            (false, "[player]\nat = 1\n[Player]\nat = 2"),
            (false, "[box]\nat = 1\n[[box]]\nat = 2"),
            (false, "[[box]]\nat = 1\nat = 2"),
            (false, "[[box]]\nat = 1\n[[box]]\n\nta = 2\n[[box]]\nat = 'x'\n[[bocks]]\nat = 1"),
            (false, "[[box]]\nat = 1\nsize = [1, 1e9, 1]"),
            (false, "[[box]]\nat = 1,5"),
            (false, "[[box]]\nat = [1\n[[box]]"),
            (false, "[[platform]]\nrotate = 1\n[[box]]\nat = 5\n[platform.rotate]"),
        ] {
            let text = format!("{TRACK}{tables}");
            let expected = load_level(&format!("#\n{text}"));
            assert_eq!(expected.is_ok(), is_valid, "{tables}: {expected:?}");
            assert_eq!(load_level(&pad_document(&text)), expected, "{tables}");
        }
    }

    #[test]
    fn detecting_a_sculpture_does_not_parse_deferred_tables() {
        // Only parsing the table would find its duplicate key.
        assert!(crate::Sculpture::is_sculpture_toml(&pad_document("[[Shape]]\na = 1\na = 2")));
    }

    #[test]
    fn the_root_text_keeps_headers_and_byte_offsets() {
        let text = pad_document("a = 1\n[[b]]\nc = 'é'\n[b.d]\n[e]\nf = 2");
        let Partition { root_text, deferred_tables } = Partition::new(&text).unwrap();
        assert_eq!(root_text.len(), text.len());
        assert_eq!(Vec::from_iter(root_text.split_whitespace()).concat(), "#a=1[[b]][e]");
        let tables = Vec::from_iter(deferred_tables.into_iter().map(|range| &text[range]));
        assert_eq!(tables, ["[[b]]\nc = 'é'\n[b.d]\n", "[e]\nf = 2"]);
    }
}
