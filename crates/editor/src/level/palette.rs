//! The palette, which lists the items that can be added to a level: the presets in `palette.toml`,
//! any other table of the schema, the built-in sculptures, and the user's prefabs.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};
use teeter_runner::{builtin, disk, files};

use super::form::format_label;
use super::fragment::Fragment;
use super::placement::NEW_SCULPTURE_NAME;
use super::raw_level::{PropertyMap, RawEntry, json_to_vector, toml_to_json};
use super::schema::{LevelSchema, collect_enum_values, iter_properties};

const PREFAB_GROUP: &str = "Prefabs";
/// The group of the tables that no preset names.
const OTHER_GROUP: &str = "More";

/// A table name with initial keys, from one line of `palette.toml`. The comment at the top of that
/// file describes the fields.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Preset {
    pub table: String,
    pub keys: PropertyMap,
    words: String,
    help: Option<String>,
    pub icon: String,
    pub height: f64,
}

#[derive(Clone)]
pub(super) enum ItemContent {
    Preset(Preset),
    /// The entities of a prefab or of the clipboard, and the file that stores them.
    Fragment(Rc<Fragment>, PathBuf),
}

#[derive(Clone)]
pub(super) struct PaletteItem {
    /// A hash that identifies the item. It changes with a prefab's content, which invalidates the
    /// thumbnail.
    pub id: u64,
    pub group: String,
    pub label: String,
    pub description: String,
    /// The words that a search finds the item by, from most to least relevant.
    search_texts: [String; 3],
    pub content: ItemContent,
}

/// Appends the keys and enum values that `schema` allows, at any depth.
fn collect_schema_words(schema: &Value, words: &mut String) {
    let schema = schema.get("items").unwrap_or(schema);
    words.extend(collect_enum_values(schema).into_iter().flat_map(|word| [word, " "]));
    for (key, property_schema) in iter_properties(schema) {
        words.extend([key, " "]);
        collect_schema_words(property_schema, words);
    }
}

impl PaletteItem {
    fn from_preset(group: &str, label: &str, preset: Preset, schema: &LevelSchema) -> Self {
        let table_schema = schema.get_entry_schema(&preset.table);
        let table_description =
            table_schema["description"].as_str().unwrap_or_default().replace('\n', " ");
        let description = preset.help.clone().unwrap_or(table_description);
        let mut details = format!("{description} {group} ");
        if preset.keys.is_empty() {
            collect_schema_words(table_schema, &mut details);
        }
        Self {
            id: xxhash_rust::xxh3::xxh3_64(format!("{group}/{label}").as_bytes()),
            group: group.to_owned(),
            label: label.to_owned(),
            description: format!("{description}\nIn a level file: `{}`", preset.table),
            search_texts: [label.to_owned(), format!("{} {}", preset.table, preset.words), details],
            content: ItemContent::Preset(preset),
        }
    }

    fn from_fragment(label: String, path: PathBuf, schema: &LevelSchema) -> Option<Self> {
        let fragment = Fragment::read(&path, schema).ok()?;
        let tables = std::collections::BTreeSet::from_iter(
            fragment.entries.iter().map(|entry| &*entry.kind),
        );
        let tables = Vec::from_iter(tables).join(", ");
        Some(Self {
            id: xxhash_rust::xxh3::xxh3_64(
                &[label.as_bytes(), &files::read_bytes(&path, usize::MAX - 1).ok()?].concat(),
            ),
            group: PREFAB_GROUP.to_owned(),
            description: format!("Contains these tables: {tables}.\nRight-click it to delete it."),
            search_texts: [label.clone(), PREFAB_GROUP.to_owned(), tables],
            label,
            content: ItemContent::Fragment(Rc::new(fragment), path),
        })
    }

    /// Returns how well the item matches `query`, where lower is better, or `None` unless each word
    /// of `query` starts one of the item's words.
    pub fn get_match_rank(&self, query: &str) -> Option<usize> {
        let split_words = |text: &str| {
            let words = text.split(|character: char| !character.is_alphanumeric());
            Vec::from_iter(words.filter(|word| !word.is_empty()).map(str::to_lowercase))
        };
        let get_word_rank = |prefix: &String| {
            // Ignore a plural ending, so that `doors` finds `door`.
            let prefix = prefix.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(prefix);
            self.search_texts
                .iter()
                .position(|text| split_words(text).iter().any(|word| word.starts_with(prefix)))
        };
        split_words(query).iter().map(get_word_rank).sum()
    }
}

/// Returns whether `value` is similar enough to `preset_value` for its entry to get the preset's
/// label. It must have the same enum values and file names, and each vector must have its largest
/// component on the same axis. Its numbers may differ.
fn matches_preset(preset_value: &Value, value: &Value) -> bool {
    let get_longest_axis = |value| json_to_vector(value).map(|vector| vector.abs().max_position());
    match (preset_value, value) {
        (Value::Object(keys), _) => {
            keys.iter().all(|(key, item)| matches_preset(item, &value[key]))
        }
        (Value::Array(items), _) if items[0].is_array() => matches_preset(&items[0], &value[0]),
        (Value::Array(_), Value::Array(_)) => {
            get_longest_axis(preset_value) == get_longest_axis(value)
        }
        (Value::String(keyword), Value::String(text)) => {
            text.rsplit('/').next().is_some_and(|name| name.trim().eq_ignore_ascii_case(keyword))
        }
        (Value::Number(_), _) => value.is_number(),
        _ => preset_value == value,
    }
}

/// Returns the label of the most specific of `items` whose keys `entry` matches, such as `Lift`
/// for a platform that travels upward, or else the name of its table.
pub(super) fn find_entry_label(items: &[PaletteItem], entry: &RawEntry) -> String {
    let matches = items.iter().rev().filter_map(|item| {
        let ItemContent::Preset(Preset { table, keys, .. }) = &item.content else { return None };
        let is_match = |(key, preset_value): (&String, &Value)| {
            preset_value != NEW_SCULPTURE_NAME
                && entry
                    .properties
                    .get(key)
                    .is_some_and(|value| matches_preset(preset_value, value))
        };
        (*table == entry.kind && keys.iter().all(is_match)).then_some((keys.len(), &item.label))
    });
    let best_match = matches.max_by_key(|&(key_count, _)| key_count);
    best_match.map_or_else(|| format_label(&entry.kind), |(_, label)| label.clone())
}

pub(super) fn get_clipboard_path(data_directory: &Path) -> PathBuf {
    data_directory.join("clipboard.json")
}

pub(super) fn get_prefab_directory(data_directory: &Path) -> PathBuf {
    data_directory.join("prefabs")
}

/// Returns the clipboard and the prefabs under `data_directory`, skipping unreadable files.
fn list_fragments(schema: &LevelSchema, data_directory: &Path) -> Vec<PaletteItem> {
    let mut paths = disk::list_directory(&get_prefab_directory(data_directory));
    paths.retain(|path| files::has_extension(path, "json"));
    paths.sort();
    let prefabs = paths
        .into_iter()
        .map(|path| (path.file_stem().unwrap_or_default().display().to_string(), path));
    [("Clipboard".to_owned(), get_clipboard_path(data_directory))]
        .into_iter()
        .chain(prefabs)
        .filter_map(|(label, path)| PaletteItem::from_fragment(label, path, schema))
        .collect()
}

/// Returns every item, in groups.
pub(super) fn list_items(schema: &LevelSchema, data_directory: Option<&Path>) -> Vec<PaletteItem> {
    let toml: toml_edit::DocumentMut =
        include_str!("palette.toml").parse().expect("`palette.toml` is valid TOML");
    let mut presets = Vec::new();
    for (group, table) in toml.iter() {
        for (label, item) in table.as_table().into_iter().flatten() {
            let value = item.as_value().map(toml_to_json).unwrap_or_default();
            let preset: Preset =
                serde_json::from_value(value).expect("each item of `palette.toml` is a `Preset`");
            presets.push((group, label.to_owned(), preset));
        }
    }
    let mut sculptures = Vec::from_iter(builtin::iter_sculptures().map(|(name, _)| name));
    sculptures.sort_unstable();
    presets.extend(sculptures.into_iter().map(|name| {
        let keys = PropertyMap::from_iter([("file".to_owned(), json!(format!("{name}.toml")))]);
        let words = "model scenery decoration toy".to_owned();
        let preset = Preset { table: "sculpture".to_owned(), keys, words, ..Preset::default() };
        ("Sculptures", format_label(name), preset)
    }));
    presets.retain(|(.., preset)| schema.iter_kinds().any(|kind| kind == preset.table));
    let other_kinds =
        schema.iter_kinds().filter(|kind| presets.iter().all(|(.., preset)| preset.table != *kind));
    let other_presets = Vec::from_iter(other_kinds.map(|kind| {
        (OTHER_GROUP, format_label(kind), Preset { table: kind.to_owned(), ..Preset::default() })
    }));
    // The user's own mechanics and prefabs come first, where they are seen without scrolling.
    let mut items =
        data_directory.map(|directory| list_fragments(schema, directory)).unwrap_or_default();
    let presets = other_presets.into_iter().chain(presets);
    items.extend(
        presets
            .map(|(group, label, preset)| PaletteItem::from_preset(group, &label, preset, schema)),
    );
    items
}
