//! An unvalidated level, held as untyped key-value tables, and its conversion from and to TOML. It
//! can represent an invalid level, so that the user can correct it in the editor.

use std::path::Path;

use glam::DVec3;
use serde_json::{Map, Value, json};
use teeter_core::{Files, normalize_path};
use teeter_runner::Error;
use toml_edit::{DocumentMut, Item, Table};

use super::assets;
use super::schema::LevelSchema;
use crate::document::toml_editing::{edit_table_array, encode_number, get_table_prefix, set_key};

/// The keys and values of one table, in file order. Keys are lowercased when they are read.
pub(super) type PropertyMap = Map<String, Value>;

/// One top-level table of a level file, such as a `[[platform]]` or the `[goal]`.
#[derive(Clone, Debug)]
pub(super) struct RawEntry {
    /// The table's name, in lowercase.
    pub kind: String,
    /// The schema of the level that the entry belongs to.
    pub schema: LevelSchema,
    pub properties: PropertyMap,
    /// The entry's index among the document's tables of its kind, or `None` if it is new.
    pub original_index: Option<usize>,
    /// For a copy, the text of the table that it was copied from, which supplies its comments.
    pub source_text: Option<String>,
    /// The entry's motion in the latest build of the level that included it.
    pub loaded_motion: LoadedMotion,
}

/// Ignores `loaded_motion`, which is derived from the other fields, so that a rebuild is not
/// detected as a change to the draft.
impl PartialEq for RawEntry {
    fn eq(&self, other: &Self) -> bool {
        let Self { kind, schema, properties, original_index, source_text, loaded_motion: _ } = self;
        (kind, schema, properties) == (&other.kind, &other.schema, &other.properties)
            && (original_index, source_text) == (&other.original_index, &other.source_text)
    }
}

/// The values of an entry's motion that `teeter-core` computes while it loads the level.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LoadedMotion {
    /// The pivot of the entry's `rotate`, as an offset from the entry's position.
    pub pivot: DVec3,
    /// The length of the entry's `travel` path, in meters.
    pub path_length: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct RawLevel {
    pub schema: LevelSchema,
    /// The top-level keys that are not tables, such as `name`.
    pub header: PropertyMap,
    /// Sorted by kind, and within a kind in file order.
    pub entries: Vec<RawEntry>,
    /// The text of the dialogue script, and of each other file that has unsaved changes.
    pub files: Files,
}

pub(super) fn json_to_vector(value: &Value) -> Option<DVec3> {
    serde_json::from_value::<[f64; 3]>(value.clone()).ok().map(DVec3::from)
}

/// Converts a length in meters to JSON, rounded to the millimeter. Adding 0.0 turns -0 into 0.
pub(super) fn meters_to_json(value: f64) -> Value {
    json!((value * 1e3).round() / 1e3 + 0.0)
}

pub(super) fn vector_to_json(vector: DVec3) -> Value {
    vector.to_array().map(meters_to_json).into()
}

/// Collects `pairs` into a map, lowercasing the keys and respelling `_colour` as `_color`.
fn collect_properties<'a>(pairs: impl Iterator<Item = (&'a str, Value)>) -> PropertyMap {
    pairs.map(|(key, value)| (key.to_lowercase().replace("_colour", "_color"), value)).collect()
}

pub(super) fn toml_to_json(value: &toml_edit::Value) -> Value {
    use toml_edit::Value as Toml;
    match value {
        Toml::Array(items) => items.iter().map(toml_to_json).collect(),
        Toml::InlineTable(table) => {
            collect_properties(table.iter().map(|(key, item)| (key, toml_to_json(item)))).into()
        }
        Toml::Integer(integer) => json!(*integer.value() as f64),
        Toml::Float(float) => json!(float.value()),
        Toml::Boolean(boolean) => json!(boolean.value()),
        string => json!(string.as_str().unwrap_or_default()),
    }
}

fn item_to_json(item: &Item) -> Value {
    item.clone().into_value().map_or(Value::Null, |value| toml_to_json(&value))
}

fn read_properties(table: &Table) -> PropertyMap {
    collect_properties(table.iter().map(|(key, item)| (key, item_to_json(item))))
}

/// Returns the text of `table` as a `[[kind]]` table.
fn format_table(kind: &str, table: Table) -> String {
    let mut toml = DocumentMut::new();
    toml.insert(kind, Item::ArrayOfTables(std::iter::once(table).collect()));
    toml.to_string().replace("\r\n", "\n")
}

fn json_to_toml(value: &Value) -> toml_edit::Value {
    match value {
        Value::Array(items) => items.iter().map(json_to_toml).collect(),
        Value::Object(properties) => {
            properties.iter().map(|(key, item)| (key, json_to_toml(item))).collect()
        }
        Value::Number(number) => encode_number(number.as_f64().unwrap_or_default()),
        Value::Bool(boolean) => (*boolean).into(),
        string => string.as_str().unwrap_or_default().into(),
    }
}

/// Applies the difference between `old` and `new` to `table`.
fn write_changed_properties(table: &mut Table, old: &PropertyMap, new: &PropertyMap) {
    old.keys().filter(|key| !new.contains_key(*key)).for_each(|key| set_key(table, key, None));
    new.iter()
        .filter(|(key, value)| old.get(*key) != Some(value))
        .for_each(|(key, value)| set_key(table, key, Some(json_to_toml(value))));
}

/// Returns the sort key for `kind`: unknown kinds first, by name, and then known kinds in schema
/// order.
fn get_sort_key(schema: &LevelSchema, kind: &str) -> (Option<usize>, String) {
    (schema.iter_kinds().position(|schema_kind| schema_kind == kind), kind.to_owned())
}

impl RawEntry {
    pub fn get_string(&self, key: &str) -> Option<&str> {
        self.properties.get(key)?.as_str()
    }

    pub fn get_number(&self, key: &str) -> Option<f64> {
        self.properties.get(key)?.as_f64()
    }

    pub fn get_vector(&self, key: &str) -> Option<DVec3> {
        json_to_vector(self.properties.get(key)?)
    }

    /// Sets `key` to `value`, or removes `key` if `value` is `None`.
    pub fn set_property(&mut self, key: &str, value: impl Into<Option<Value>>) {
        match value.into() {
            Some(value) => self.properties.insert(key.to_owned(), value),
            None => self.properties.shift_remove(key),
        };
    }

    /// Sets the value at a JSON Pointer such as `/travel/points/0`, or removes it if `value` is `None`.
    /// Does nothing if its parent table or list item is missing.
    pub fn set_at_pointer(&mut self, pointer: &str, value: impl Into<Option<Value>>) {
        let mut root = Value::Object(std::mem::take(&mut self.properties));
        let (parent_pointer, key) = pointer.rsplit_once('/').unwrap_or_default();
        match (root.pointer_mut(parent_pointer), value.into()) {
            (Some(Value::Object(table)), Some(value)) => _ = table.insert(key.to_owned(), value),
            (Some(Value::Object(table)), None) => _ = table.shift_remove(key),
            (Some(Value::Array(items)), value) => {
                if let Some(index) = key.parse::<usize>().ok().filter(|&index| index < items.len())
                {
                    items.splice(index..=index, value);
                }
            }
            _ => {}
        }
        if let Value::Object(properties) = root {
            self.properties = properties;
        }
    }

    /// Returns a new table for the entry, with the comments and layout of `source_text`.
    fn build_table(&self) -> Table {
        let toml = self.source_text.as_ref().and_then(|text| text.parse::<DocumentMut>().ok());
        let tables = toml.and_then(|mut toml| toml.remove(&self.kind)?.into_array_of_tables().ok());
        let mut table = tables.and_then(|tables| tables.into_iter().next()).unwrap_or_default();
        table.set_position(None);
        let old_properties = read_properties(&table);
        write_changed_properties(&mut table, &old_properties, &self.properties);
        table
    }

    /// Like [`Self::to_toml`], but with the comments and layout of `source_text`.
    pub fn to_commented_toml(&self) -> String {
        format_table(&self.kind, self.build_table())
    }

    /// Returns the entry as the text of a `[[kind]]` table.
    pub fn to_toml(&self) -> String {
        let mut table = Table::new();
        write_changed_properties(&mut table, &PropertyMap::new(), &self.properties);
        format!("[[{}]]\n{table}", toml_edit::Key::new(&self.kind))
    }
}

impl RawLevel {
    /// Parses `text` as TOML, without validating it as a level. `path` is used only in error messages.
    pub fn parse(path: &Path, text: &str, schema: &LevelSchema) -> Result<Self, Error> {
        // Check the size limits first, because `toml_edit` does not bound its memory use.
        teeter_core::validate_toml(text)
            .map_err(|error| Error::at_line(path.display(), error.line, error.message))?;
        let toml = text.parse().map_err(|error: toml_edit::TomlError| {
            let text_before_error = &text[..error.span().map_or(0, |span| span.start)];
            Error::at_line(
                path.display(),
                text_before_error.matches('\n').count() + 1,
                error.message(),
            )
        })?;
        Ok(Self::from_toml(&toml, schema))
    }

    /// Sets the `source_text` of each entry from `text`, which this level was read from. Each
    /// source text includes the comments directly above its table, but not those that a blank line
    /// separates from it.
    pub fn attach_source_texts(&mut self, text: &str) {
        let mut toml: DocumentMut = text.parse().expect("`text` was validated as TOML");
        for entries in self.entries.chunk_by_mut(|left, right| left.kind == right.kind) {
            edit_table_array(&mut toml, &entries[0].kind.clone(), false, |tables| {
                for entry in entries {
                    let Some(mut table) =
                        entry.original_index.and_then(|index| tables.get(index).cloned())
                    else {
                        continue;
                    };
                    let prefix = get_table_prefix(&table);
                    let comments = prefix.rsplit("\n\n").next().unwrap_or_default().trim_start();
                    table.decor_mut().set_prefix(format!("\n{comments}"));
                    entry.source_text = Some(format_table(&entry.kind, table));
                }
            });
        }
    }

    fn from_toml(toml: &DocumentMut, schema: &LevelSchema) -> Self {
        let (mut header, mut sorted_tables) = (Vec::new(), Vec::new());
        for (key, item) in toml.iter() {
            let tables = item
                .clone()
                .into_array_of_tables()
                .map_or_else(|item| Vec::from_iter(item.into_table()), Vec::from_iter);
            header.extend(tables.is_empty().then(|| (key, item_to_json(item))));
            sorted_tables.extend(tables.iter().map(|table| {
                let properties = read_properties(table);
                (get_sort_key(schema, &key.to_lowercase()), table.position(), properties)
            }));
        }
        sorted_tables.sort_by(|left, right| (&left.0, left.1).cmp(&(&right.0, right.1)));
        let entries = sorted_tables.chunk_by(|left, right| left.0 == right.0).flat_map(|group| {
            group.iter().enumerate().map(|(index, ((_, kind), _, properties))| RawEntry {
                kind: kind.clone(),
                schema: schema.clone(),
                properties: properties.clone(),
                original_index: Some(index),
                source_text: None,
                loaded_motion: LoadedMotion::default(),
            })
        });
        Self {
            schema: schema.clone(),
            header: collect_properties(header.into_iter()),
            entries: entries.collect(),
            files: Files::new(),
        }
    }

    pub fn iter_kind<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a RawEntry> + Clone {
        self.entries.iter().filter(move |entry| entry.kind == kind)
    }

    /// Returns this level's version of a draft's `entry`, or `None` if `entry` is new.
    pub fn find_original(&self, entry: &RawEntry) -> Option<&RawEntry> {
        let sort_key = get_sort_key(&self.schema, &entry.kind);
        let start = self
            .entries
            .partition_point(|other| get_sort_key(&self.schema, &other.kind) < sort_key);
        self.entries.get(start + entry.original_index?)
    }

    pub fn get_script_path(&self) -> Option<String> {
        normalize_path(self.iter_kind("dialogue").next()?.get_string("file")?)
    }

    /// Returns the dialogue script, or an empty string if none is loaded.
    pub fn get_script(&self) -> &str {
        self.get_script_path().and_then(|path| self.files.get(&path)).map_or("", String::as_str)
    }

    pub fn get_script_mut(&mut self) -> Option<&mut String> {
        self.files.get_mut(&self.get_script_path()?)
    }

    /// Reads the dialogue script into `files`, if there is one.
    pub fn load_script(&mut self, level_path: &Path) {
        if let Some(path) = self.get_script_path()
            && let Ok(script) = assets::read_file(level_path, &self.files, &path)
        {
            self.files.insert(path, script);
        }
    }

    /// Adds a `[dialogue]` table if there is none, and an empty script if its file cannot be read.
    pub fn create_script_if_missing(&mut self, level_path: &Path) {
        if self.iter_kind("dialogue").next().is_none() {
            let path = assets::get_copy_path(level_path, assets::INITIAL_SCRIPT.0);
            self.add_entry(RawEntry {
                kind: "dialogue".to_owned(),
                schema: self.schema.clone(),
                properties: PropertyMap::from_iter([("file".to_owned(), json!(path))]),
                original_index: None,
                source_text: None,
                loaded_motion: LoadedMotion::default(),
            });
        }
        self.load_script(level_path);
        if let Some(path) = self.get_script_path() {
            self.files.entry(path).or_default();
        }
    }

    /// Returns the files whose text differs from that in `old`.
    pub fn get_changed_files(&self, old: &Self) -> Files {
        let files = self.files.iter().filter(|&(path, text)| old.files.get(path) != Some(text));
        files.map(|(path, text)| (path.clone(), text.clone())).collect()
    }

    /// Inserts `entry` as a new entry after the last one of its kind, and returns its index.
    pub fn add_entry(&mut self, entry: RawEntry) -> usize {
        let index = self.entries.partition_point(|existing_entry| {
            get_sort_key(&self.schema, &existing_entry.kind)
                <= get_sort_key(&self.schema, &entry.kind)
        });
        self.entries.insert(index, RawEntry { original_index: None, ..entry });
        index
    }

    /// Updates `toml`, which `old` was read from, to describe this level. Only the keys that differ
    /// are changed.
    pub fn write_changes(&self, old: &Self, toml: &mut DocumentMut) {
        write_changed_properties(toml.as_table_mut(), &old.header, &self.header);
        let kinds: std::collections::BTreeSet<_> =
            old.entries.iter().chain(&self.entries).map(|entry| &entry.kind).collect();
        for kind in kinds.into_iter().filter(|kind| old.iter_kind(kind).ne(self.iter_kind(kind))) {
            let old_entries: Vec<_> = old.iter_kind(kind).collect();
            edit_table_array(toml, kind, self.schema.is_singleton(kind), |tables| {
                let mut old_tables: Vec<_> = tables.drain(..).map(Some).collect();
                tables.extend(self.iter_kind(kind).map(|entry| {
                    let Some(index) = entry.original_index else { return entry.build_table() };
                    let mut table = old_tables[index].take().unwrap_or_default();
                    write_changed_properties(
                        &mut table,
                        &old_entries[index].properties,
                        &entry.properties,
                    );
                    table
                }));
            });
        }
    }

    /// Returns the level as TOML text, and the 1-based line number at which each entry starts. An
    /// entry whose index fails `is_included` becomes one blank line.
    pub fn to_toml(&self, is_included: impl Fn(usize) -> bool) -> (String, Vec<usize>) {
        let mut header = Table::new();
        write_changed_properties(&mut header, &PropertyMap::new(), &self.header);
        let mut text = header.to_string();
        let (mut line_number, mut start_lines) = (text.lines().count() + 1, Vec::new());
        for (index, entry) in self.entries.iter().enumerate() {
            start_lines.push(line_number);
            let entry_text = if is_included(index) { entry.to_toml() } else { "\n".to_owned() };
            line_number += entry_text.lines().count();
            text += &entry_text;
        }
        (text, start_lines)
    }
}
