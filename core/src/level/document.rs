//! Parses level and sculpture TOML into normalized tables that keep line numbers for diagnostics.

use std::borrow::Cow;
use std::cell::{LazyCell, OnceCell};
use std::fmt::Display;
use std::ops::Range;

use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::partition::{LocatedError, Partition};
use crate::diagnostic::{Diagnostic, ValidationError, format_unknown_name};

/// The maximum magnitude of a number in a level, which keeps all arithmetic on level values finite.
const MAX_MAGNITUDE: f64 = 100_000.0;
/// Keys whose values are shown to players or name a file, and so are not lowercased.
const CASE_PRESERVING_KEYS: [&str; 6] = ["name", "author", "text", "level", "file", "node"];
const MAX_STRING_CHARS: usize = 1_000;

/// Maps byte offsets in a document to line numbers.
pub(crate) struct LineIndex {
    newline_offsets: Vec<usize>,
    /// Owns [`Partition::root_text`], from which the root [`Section`] borrows.
    root_text: OnceCell<String>,
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        let newline_offsets = text.match_indices('\n').map(|(offset, _)| offset).collect();
        Self { newline_offsets, root_text: OnceCell::new() }
    }
}

/// Maps spans in one fragment of a document to line numbers. The spans are relative to `offset`.
#[derive(Clone, Copy)]
struct SpanLocator<'a> {
    line_index: &'a LineIndex,
    offset: usize,
}

impl SpanLocator<'_> {
    fn get_line(&self, span: &Range<usize>) -> usize {
        self.line_index
            .newline_offsets
            .partition_point(|&newline| newline < self.offset + span.start)
            + 1
    }

    fn create_diagnostic(&self, span: &Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic { file: None, line: self.get_line(span), message: message.into() }
    }
}

/// Checks the syntax of level or sculpture TOML, and that parsing it stays within the memory
/// limits.
pub fn validate_toml(text: &str) -> Result<(), Diagnostic> {
    parse_fragments(text, &LineIndex::new(text), |table, _| Ok(table)).map(drop)
}

/// Returns the top-level keys of `text` in lowercase, without parsing the tables that [`Partition`]
/// defers.
pub(super) fn parse_root_keys(text: &str) -> Option<Vec<String>> {
    let root_text = Partition::new(text).ok()?.root_text;
    let root = parse_fragment(&root_text, 0).ok()?;
    Some(root.keys().map(|key| key.get_ref().to_lowercase()).collect())
}

/// Parses each fragment of a [`Partition`] and applies `process` to it. Returns the root fragment's
/// result, and the byte ranges of the deferred tables, which are empty placeholders in that result.
fn parse_fragments<'a>(
    text: &'a str,
    line_index: &'a LineIndex,
    process: impl for<'t> Fn(DeTable<'t>, SpanLocator) -> Result<DeTable<'t>, Diagnostic>,
) -> Result<(DeTable<'a>, Vec<Range<usize>>), Diagnostic> {
    let locator = SpanLocator { line_index, offset: 0 };
    let to_diagnostic = |(offset, message): LocatedError| {
        let span = offset..offset;
        let line = text.lines().nth(locator.get_line(&span) - 1).unwrap_or_default();
        let hint = find_syntax_hint(line).map(|hint| format!("; {hint}")).unwrap_or_default();
        locator.create_diagnostic(&span, format!("{message}{hint}"))
    };
    let Partition { root_text, deferred_tables } = Partition::new(text).map_err(to_diagnostic)?;
    for range in &deferred_tables {
        let table = parse_fragment(&text[range.clone()], range.start).map_err(to_diagnostic)?;
        process(table, SpanLocator { line_index, offset: range.start })?;
    }
    let root_text = match root_text {
        Cow::Borrowed(root_text) => root_text,
        Cow::Owned(root_text) => line_index.root_text.get_or_init(|| root_text),
    };
    let root = parse_fragment(root_text, 0).map_err(to_diagnostic)?;
    Ok((process(root, locator)?, deferred_tables))
}

fn parse_fragment(text: &str, offset: usize) -> Result<DeTable<'_>, LocatedError> {
    DeTable::parse(text).map(Spanned::into_inner).map_err(|error| {
        (offset + error.span().map_or(0, |span| span.start), error.message().to_owned())
    })
}

/// Parses a deferred table that [`Section::parse`] has validated.
fn parse_deferred_table<'a>(text: &'a str, locator: SpanLocator) -> DeTable<'a> {
    let root = parse_fragment(text, 0).ok().and_then(|root| normalize_table(root, locator).ok());
    let value = root.and_then(|root| match root.into_iter().next()?.1.into_inner() {
        DeValue::Array(items) => items.into_iter().next().map(Spanned::into_inner),
        value => Some(value),
    });
    let Some(DeValue::Table(table)) = value else {
        unreachable!("`Section::parse` validated this fragment as one table")
    };
    table
}

struct SectionContents<'a> {
    table: DeTable<'a>,
    /// Every key that the table originally had, with its line number.
    key_lines: Vec<(Cow<'a, str>, usize)>,
}

/// A TOML table whose keys are removed as they are read, so that only unknown keys remain.
pub struct Section<'a> {
    locator: SpanLocator<'a>,
    span: Range<usize>,
    /// Lazy, so that only one deferred table is in memory at a time.
    contents: LazyCell<SectionContents<'a>, Box<dyn FnOnce() -> SectionContents<'a> + 'a>>,
    /// The document and the byte ranges of its deferred tables. Empty except in the root section.
    deferred_tables: (&'a str, Vec<Range<usize>>),
    /// Every key requested so far. These are the candidates for "did you mean" suggestions.
    requested_keys: Vec<&'static str>,
}

impl<'a> Section<'a> {
    pub(crate) fn parse(text: &'a str, line_index: &'a LineIndex) -> Result<Self, Diagnostic> {
        let (root, ranges) = parse_fragments(text, line_index, normalize_table)?;
        Ok(Self {
            deferred_tables: (text, ranges),
            ..Self::new(SpanLocator { line_index, offset: 0 }, 0..0, || root)
        })
    }

    fn new(
        locator: SpanLocator<'a>,
        span: Range<usize>,
        load_table: impl FnOnce() -> DeTable<'a> + 'a,
    ) -> Self {
        let load_contents = move || {
            let table = load_table();
            let key_lines = table
                .keys()
                .map(|key| (key.get_ref().clone(), locator.get_line(&key.span())))
                .collect();
            SectionContents { table, key_lines }
        };
        let contents = LazyCell::new(Box::new(load_contents) as Box<dyn FnOnce() -> _>);
        Self {
            locator,
            span,
            contents,
            deferred_tables: ("", Vec::new()),
            requested_keys: Vec::new(),
        }
    }

    /// Creates the section for the table at `span`. If it is deferred, `table` is a placeholder.
    fn create_child(&self, span: Range<usize>, table: DeTable<'a>) -> Self {
        let (text, ranges) = &self.deferred_tables;
        match ranges.binary_search_by_key(&span.start, |range| range.start) {
            Ok(index) => {
                let text = &text[ranges[index].clone()];
                let locator = SpanLocator { offset: span.start, ..self.locator };
                Self::new(locator, 0..span.len(), move || parse_deferred_table(text, locator))
            }
            Err(_) => Self::new(self.locator, span, || table),
        }
    }

    pub fn get_line(&self) -> usize {
        self.locator.get_line(&self.span)
    }

    pub fn contains_key(&self, key: &str) -> bool {
        self.contents.table.contains_key(key)
    }

    /// Returns the line of `key`, or the line of the table's header if `key` is absent.
    pub fn get_key_line(&self, key: &str) -> usize {
        self.contents
            .key_lines
            .iter()
            .find(|(name, _)| name == key)
            .map_or(self.get_line(), |&(_, line)| line)
    }

    /// Converts `error` to a diagnostic at the line of its key.
    pub fn locate_error(&self, error: ValidationError) -> Diagnostic {
        Diagnostic { file: None, line: self.get_key_line(error.key), message: error.message }
    }

    /// Removes and returns the tables under `key`, written as `[key]` or as `[[key]]`.
    pub fn take_tables(&mut self, key: &'static str) -> Result<Vec<Self>, Diagnostic> {
        self.requested_keys.push(key);
        let value = self.contents.table.remove(key);
        let to_section = |value: Spanned<DeValue<'a>>| match (value.span(), value.into_inner()) {
            (span, DeValue::Table(table)) => Ok(self.create_child(span, table)),
            (span, _) => Err(self.locator.create_diagnostic(
                &span,
                format!(
                    "`{key}` must be a table: write `[[{key}]]`, with its keys on the lines below"
                ),
            )),
        };
        match value.map(|value| (value.span(), value.into_inner())) {
            None => Ok(Vec::new()),
            Some((_, DeValue::Array(items))) => items.into_iter().map(to_section).collect(),
            Some((span, value)) => Ok(vec![to_section(Spanned::new(span, value))?]),
        }
    }

    /// Moves `keys` into a new section. Deserialize `self` before that section, so that a
    /// misspelled key is reported as unknown rather than as a missing required key.
    pub fn split_off(&mut self, keys: &[&'static str]) -> Self {
        self.requested_keys.extend(keys);
        let table = keys.iter().filter_map(|&key| self.contents.table.remove_entry(key)).collect();
        Self::new(self.locator, self.span.clone(), || table)
    }

    /// Returns the value of `key` without removing it, or `None` if it is absent or not a valid
    /// `T`.
    pub fn peek_value<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(self.contents.table.get(key)?.clone().into_deserializer()).ok()
    }

    /// Removes all remaining keys and deserializes them as a `T`.
    pub fn deserialize<T: DeserializeOwned>(&mut self) -> Result<T, Diagnostic> {
        let table = Spanned::new(
            self.span.clone(),
            DeValue::Table(std::mem::take(&mut self.contents.table)),
        );
        T::deserialize(table.into_deserializer()).map_err(|error| {
            let span = error.span().unwrap_or(self.span.clone());
            self.locator.create_diagnostic(
                &span,
                self.format_serde_error(error.message(), self.locator.get_line(&span)),
            )
        })
    }

    /// Returns an "unknown key" diagnostic for each remaining key.
    pub fn report_unknown_keys(&self) -> impl Iterator<Item = Diagnostic> {
        self.contents.table.keys().map(|key| {
            self.locator.create_diagnostic(
                &key.span(),
                format_unknown_name("key", key.get_ref(), &self.requested_keys),
            )
        })
    }

    /// Rewrites serde's error `message` in level terms, and names the key at or before `line`.
    fn format_serde_error(&self, message: &str, line: usize) -> String {
        let mut quoted_names = message.split('`').skip(1).step_by(2);
        let actual_name = quoted_names.next().unwrap_or_default();
        let mut expected_names: Vec<_> = quoted_names.collect();
        if message.starts_with("unknown field") {
            expected_names.extend(&self.requested_keys);
            format_unknown_name("key", actual_name, &expected_names)
        } else if message.starts_with("unknown variant") {
            format_unknown_name("value", actual_name, &expected_names)
        } else if message.starts_with("missing field") {
            format!("this table is missing the required key `{actual_name}`")
        } else {
            let key = self
                .contents
                .key_lines
                .iter()
                .filter(|(_, key_line)| *key_line <= line)
                .max_by_key(|(_, key_line)| key_line);
            let cause = message.replace("invalid type:", "found").replace("f64", "a number");
            key.map_or(cause.clone(), |(key, _)| format!("in `{key}`: {cause}"))
        }
    }
}

const PATH_HINT: &str = "in a path, write `/` instead of `\\`";

/// Returns a hint if `line` has a common but hard-to-see syntax error, such as curly quotes or a
/// decimal comma.
fn find_syntax_hint(line: &str) -> Option<&'static str> {
    let hints: [(&[char], _); _] = [
        (&['“', '”', '‘', '’', '„'], "use straight quotes, not curly ones"),
        (
            &['\u{a0}', '\u{202f}', '\u{200b}', '\u{feff}'],
            "this line has a no-break or invisible space",
        ),
        (&['−', '–', '—'], "use a plain `-`, not a dash"),
        (&['\\'], PATH_HINT),
        (&['\0'], "save the file as UTF-8"),
    ];
    let has_decimal_comma = line.split('=').skip(1).filter_map(|value| value.split_once(',')).any(
        |(integer_part, rest)| {
            integer_part.trim().parse::<i64>().is_ok()
                && rest.starts_with(|character: char| character.is_ascii_digit())
        },
    );
    let character_hint =
        hints.into_iter().find(|(characters, _)| line.contains(*characters)).map(|entry| entry.1);
    character_hint
        .or(has_decimal_comma
            .then_some("write a number with a point and no commas, as in `1234.5`"))
}

/// Recursively lowercases keys, and string values except those of [`CASE_PRESERVING_KEYS`]. Rejects
/// out-of-range numbers, and strings that are too long or contain control characters.
fn normalize_table<'a>(
    table: DeTable<'a>,
    locator: SpanLocator,
) -> Result<DeTable<'a>, Diagnostic> {
    let mut normalized_table = DeTable::new();
    for (key, mut value) in table {
        let (span, name) = (key.span(), key.into_inner().to_lowercase());
        normalize_value(&mut value, CASE_PRESERVING_KEYS.contains(&name.as_str()), locator)?;
        let Some(existing_value) = normalized_table.get_mut(name.as_str()) else {
            normalized_table.insert(Spanned::new(span, name.into()), value);
            continue;
        };
        let is_table_array =
            |items: &[Spanned<DeValue>]| items.first().is_none_or(|item| item.get_ref().is_table());
        match (existing_value.get_mut(), value.into_inner()) {
            (DeValue::Array(items), DeValue::Array(new_items))
                if is_table_array(items) && is_table_array(&new_items) =>
            {
                new_items.into_iter().for_each(|item| items.push(item));
            }
            _ => {
                return Err(locator.create_diagnostic(
                    &span,
                    format!("`{name}` is given twice; keys are not case-sensitive"),
                ));
            }
        }
    }
    // Arrays of tables whose names differ only in case were merged above; restore file order.
    for (_, value) in normalized_table.iter_mut() {
        if let DeValue::Array(items) = value.get_mut() {
            items.sort_by_key(|item| item.span().start);
        }
    }
    Ok(normalized_table)
}

/// Applies the rules of [`normalize_table`] to one value.
fn normalize_value(
    value: &mut Spanned<DeValue>,
    preserves_case: bool,
    locator: SpanLocator,
) -> Result<(), Diagnostic> {
    let span = value.span();
    let require = |is_valid: bool, message: &dyn Fn() -> String| {
        is_valid.then_some(()).ok_or_else(|| locator.create_diagnostic(&span, message()))
    };
    // A literal can be megabytes long, so the message truncates it.
    let require_in_range = |literal: &dyn Display, number: Option<f64>| {
        let is_valid = number.is_some_and(|number| number.abs() <= MAX_MAGNITUDE);
        require(is_valid, &|| {
            format!(
                "a number must be from -{MAX_MAGNITUDE} to {MAX_MAGNITUDE}, not {:.40}",
                literal.to_string()
            )
        })
    };
    match value.get_mut() {
        DeValue::Table(table) => *table = normalize_table(std::mem::take(table), locator)?,
        DeValue::Array(items) => {
            items.iter_mut().try_for_each(|item| normalize_value(item, preserves_case, locator))?
        }
        DeValue::Float(number) => require_in_range(number, number.as_str().parse().ok())?,
        DeValue::Integer(number) => require_in_range(
            number,
            i32::from_str_radix(number.as_str(), number.radix()).ok().map(f64::from),
        )?,
        DeValue::String(text) => {
            let char_count = text.chars().count();
            require(char_count <= MAX_STRING_CHARS, &|| {
                format!("text can be at most {MAX_STRING_CHARS} characters long, not {char_count}")
            })?;
            require(!text.contains(char::is_control), &|| {
                // The usual cause is a path such as `"sculptures\teapot.toml"`, where TOML reads
                // `\t` as a tab.
                format!("text must be one line, with no control characters; {PATH_HINT}")
            })?;
            if !preserves_case {
                *text = text.trim().to_lowercase().into();
            }
        }
        DeValue::Boolean(_) | DeValue::Datetime(_) => {}
    }
    Ok(())
}
