//! Format-preserving TOML edits. Keys match case-insensitively, and comments and layout are kept.
//!
//! As in `toml_edit`, "decor" is the whitespace and comments before (prefix) and after (suffix) a
//! key, value or table header.

use glam::DVec3;
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, RawString, Table, TableLike, Value};

/// Returns `text`, which must be valid TOML, with `edit` applied. Its line-ending style is kept.
pub(crate) fn edit_text(text: &str, edit: impl FnOnce(&mut DocumentMut)) -> String {
    let mut toml: DocumentMut = text.parse().expect("`text` was validated as TOML");
    edit(&mut toml);
    let new_text = toml.to_string().replace("\r\n", "\n");
    if text.contains("\r\n") { new_text.replace('\n', "\r\n") } else { new_text }
}

/// Converts `value` to TOML, rounded to 4 decimals, or to 6 if its magnitude is below 0.1. A whole
/// number becomes an integer.
pub(crate) fn encode_number(value: f64) -> Value {
    let scale = if value.abs() < 0.1 { 1e6 } else { 1e4 };
    match (value * scale).round() / scale {
        integer if integer.fract() == 0.0 => (integer as i64).into(),
        float => float.into(),
    }
}

pub(crate) fn encode_vector(vector: DVec3) -> Value {
    vector.to_array().into_iter().map(encode_number).collect()
}

/// Returns whether `written_key` equals `key`, ignoring case and treating `colour` as `color`.
fn is_same_key(written_key: &str, key: &str) -> bool {
    let normalize = |text: &str| text.to_lowercase().replace("colour", "color");
    normalize(written_key) == normalize(key)
}

/// Returns `key` as it is spelled in `table`, if it is present.
fn find_written_key(table: &dyn TableLike, key: &str) -> Option<String> {
    table
        .iter()
        .map(|(written_key, _)| written_key)
        .find(|written_key| is_same_key(written_key, key))
        .map(str::to_owned)
}

/// Returns the text of a piece of decor with LF line endings, or an empty string for `None`.
fn get_decor_text(decor: Option<&RawString>) -> String {
    decor.and_then(RawString::as_str).unwrap_or_default().replace("\r\n", "\n")
}

/// Returns the decor around `value` and, recursively, around its array elements, in source order.
fn collect_decor(value: &Value) -> Vec<String> {
    let inner_decor = value.as_array().map_or_else(Vec::new, |array| {
        array
            .iter()
            .flat_map(collect_decor)
            .chain([get_decor_text(Some(array.trailing()))])
            .collect()
    });
    [
        vec![get_decor_text(value.decor().prefix())],
        inner_decor,
        vec![get_decor_text(value.decor().suffix())],
    ]
    .concat()
}

/// Replaces `old` with `new`. Only array elements that differ are changed, so that an array keeps
/// its layout and comments.
fn replace_value(old: &mut Value, mut new: Value) {
    if let (Value::Array(old), Value::Array(new)) = (&mut *old, &new) {
        for index in 0..=new.len() {
            let differs_at_index = |old: &Array| {
                old.get(index).map(flatten_numbers) != new.get(index).map(flatten_numbers)
            };
            while old.len() > new.len() && differs_at_index(old) {
                let orphaned_comments = join_comment_lines(&collect_decor(&old.remove(index)));
                old.set_trailing(orphaned_comments + &get_decor_text(Some(old.trailing())));
            }
            if old.len() < new.len() && differs_at_index(old) {
                insert_placeholder(old, index);
            }
        }
        old.iter_mut().zip(new).for_each(|(old, new)| replace_value(old, new.clone()));
    } else if flatten_numbers(old).is_empty() || flatten_numbers(old) != flatten_numbers(&new) {
        *new.decor_mut() = old.decor().clone();
        *old = new;
    }
}

/// Inserts a placeholder element at `index`, indented like its neighbor. A trailing comment stays
/// with the element that it follows.
fn insert_placeholder(array: &mut Array, index: usize) {
    let neighbor_prefix = array
        .get(index.min(array.len().wrapping_sub(1)))
        .map(|element| get_decor_text(element.decor().prefix()))
        .unwrap_or_default();
    let indent =
        neighbor_prefix.rfind('\n').map_or(" ", |start| &neighbor_prefix[start..]).to_owned();
    let prefix = match array.get_mut(index) {
        Some(next_element) => {
            next_element.decor_mut().set_prefix(indent);
            neighbor_prefix
        }
        None => {
            let trailing = get_decor_text(Some(array.trailing()));
            let (comment, closing_whitespace) =
                trailing.split_at(trailing.rfind('\n').unwrap_or(0));
            array.set_trailing(closing_whitespace);
            comment.to_owned() + &indent
        }
    };
    array.insert_formatted(index, Value::from("").decorated(prefix, ""));
}

/// Returns every number in `value`, with nested arrays flattened.
fn flatten_numbers(value: &Value) -> Vec<f64> {
    let number = value.as_float().or(value.as_integer().map(|number| number as f64));
    value.as_array().into_iter().flatten().flat_map(flatten_numbers).chain(number).collect()
}

/// Returns the comments around `key` and its value, and between the value's elements, one per line.
fn collect_comments(table: &dyn TableLike, key: &str) -> String {
    let Some((key, Item::Value(value))) = table.get_key_value(key) else { return String::new() };
    let decor = [vec![get_decor_text(key.leaf_decor().prefix())], collect_decor(value)].concat();
    join_comment_lines(&decor)
}

/// Returns the non-blank lines of `decor`, each trimmed and followed by a newline.
fn join_comment_lines(decor: &[String]) -> String {
    decor
        .iter()
        .flat_map(|text| text.lines())
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .flat_map(|line| [line, "\n"])
        .collect()
}

/// Sets `key` to `value`, keeping the old value's comments. `None` removes the key and moves its
/// comments above the table's first remaining key.
pub(crate) fn set_key(table: &mut dyn TableLike, key: &str, value: Option<Value>) {
    let key = find_written_key(table, key).unwrap_or_else(|| key.to_owned());
    match (table.get_mut(&key).and_then(Item::as_value_mut), value) {
        (_, None) => {
            let orphaned_comments = collect_comments(table, &key);
            table.remove(&key);
            if let Some((mut first_key, _)) =
                table.iter_mut().next().filter(|_| !orphaned_comments.is_empty())
            {
                let old_prefix = get_decor_text(first_key.leaf_decor().prefix());
                first_key.leaf_decor_mut().set_prefix(orphaned_comments + &old_prefix);
            }
        }
        (Some(old), Some(new)) => replace_value(old, new),
        (None, Some(new)) => drop(table.insert(&key, new.into())),
    }
}

/// Calls `edit` on the tables under `key`, whether they were written inline, as `[key]` or as
/// `[[key]]`. Each table's comments move with it. If `is_singleton` is set and one table remains, it
/// is written as `[key]`.
pub(crate) fn edit_table_array(
    toml: &mut DocumentMut,
    key: &str,
    is_singleton: bool,
    edit: impl FnOnce(&mut Vec<Table>),
) {
    let (mut tables, mut written_key, mut orphaned_comments) = (Vec::new(), None, String::new());
    while let Some(matching_key) = find_written_key(toml.as_table(), key) {
        orphaned_comments += &collect_comments(toml.as_table(), &matching_key);
        let item = toml.remove(&matching_key).expect("`find_written_key` returned an existing key");
        tables.extend(
            item.into_array_of_tables()
                .map_or_else(|item| Vec::from_iter(item.into_table()), Vec::from_iter),
        );
        written_key.get_or_insert(matching_key);
    }
    tables.sort_by_key(Table::position);
    let mut positions: Vec<_> = tables.iter().filter_map(Table::position).collect();
    // If a blank line separates comments from the file's first table, they describe the file, so
    // they must stay at the top.
    let is_first_in_file = toml.iter().all(|(_, item)| {
        item.as_table().is_some_and(|table| table.position() > positions.first().copied())
    });
    let leading_comments =
        tables.first_mut().filter(|_| is_first_in_file).map_or_else(String::new, |first_table| {
            let (leading_comments, table_prefix) =
                get_table_prefix(first_table).rsplit_once("\n\n").map_or(
                    (String::new(), get_table_prefix(first_table)),
                    |(leading_text, table_prefix)| {
                        (format!("{leading_text}\n"), format!("\n{table_prefix}"))
                    },
                );
            first_table.decor_mut().set_prefix(table_prefix);
            leading_comments
        });
    let leading_comments = orphaned_comments + &leading_comments;
    let original_prefixes: Vec<_> =
        tables.iter().map(|table| (table.position(), get_table_prefix(table))).collect();
    edit(&mut tables);
    // A comment followed by a blank line does not describe the next table, so keep it if that table
    // was deleted.
    for (position, old_prefix) in original_prefixes.into_iter().rev() {
        let is_deleted =
            position.is_some() && tables.iter().all(|table| table.position() != position);
        if let Some((comment, _)) = old_prefix
            .rsplit_once("\n\n")
            .filter(|(comment, _)| is_deleted && comment.contains('#'))
        {
            match tables.iter_mut().find(|table| table.position() > position) {
                Some(next_table) => {
                    let next_prefix = get_table_prefix(next_table);
                    next_table.decor_mut().set_prefix(format!("{comment}\n{next_prefix}"))
                }
                None => toml
                    .set_trailing(format!("{comment}\n{}", get_decor_text(Some(toml.trailing())))),
            }
        }
    }
    // Assign the original file positions in the new order. Additional tables share the last
    // position.
    positions.resize(tables.len(), positions.last().copied().unwrap_or(isize::MAX));
    for (index, (table, position)) in tables.iter_mut().zip(positions).enumerate() {
        set_position_recursively(table, position);
        let table_prefix = get_table_prefix(table);
        if index == 0 && (is_first_in_file || !leading_comments.is_empty()) {
            table.decor_mut().set_prefix(if leading_comments.is_empty() {
                table_prefix.trim_start().to_owned()
            } else {
                format!("{leading_comments}\n{}", table_prefix.trim_start())
            });
        } else if table.decor().prefix().is_none() {
            table.decor_mut().set_prefix("\n");
        }
    }
    if tables.is_empty() {
        toml.set_trailing(format!(
            "{leading_comments}{}",
            toml.trailing().as_str().unwrap_or_default()
        ));
    }
    let item = if is_singleton && tables.len() == 1 {
        Item::Table(tables.remove(0))
    } else {
        Item::ArrayOfTables(ArrayOfTables::from_iter(tables))
    };
    toml.insert(written_key.as_deref().unwrap_or(key), item);
}

/// Sets the file position of `table` and of its subtables, so that the subtables are not written
/// under a different parent.
fn set_position_recursively(table: &mut Table, position: isize) {
    table.set_position(Some(position));
    for (_, item) in table.iter_mut() {
        match item {
            Item::Table(subtable) => set_position_recursively(subtable, position),
            Item::ArrayOfTables(subtables) => subtables
                .iter_mut()
                .for_each(|subtable| set_position_recursively(subtable, position)),
            _ => {}
        }
    }
}

pub(crate) fn get_table_prefix(table: &Table) -> String {
    get_decor_text(table.decor().prefix())
}

/// Returns the single table under `key`, creating it if it is missing. For an array of tables,
/// returns the first.
pub(crate) fn get_or_insert_table<'a>(
    toml: &'a mut DocumentMut,
    key: &str,
) -> &'a mut dyn TableLike {
    let key = find_written_key(toml.as_table(), key).unwrap_or_else(|| key.to_owned());
    let item = toml.entry(&key).or_insert_with(|| {
        let mut table = Table::new();
        table.set_position(Some(0));
        table.into()
    });
    let item = if item.get(0).is_some() { &mut item[0] } else { item };
    if !item.is_table_like() {
        *item = toml_edit::table();
    }
    item.as_table_like_mut().expect("a non-table item was replaced with a table above")
}
