//! The names of signals, entities and dialogue nodes: where they occur in a level and its script,
//! and how to replace them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde_json::Value;

use super::raw_level::{RawEntry, RawLevel};
use super::script_index::{NameRole, ScriptIndex, get_substring_range, split_signal_names};

/// A set of names within which each name identifies one signal, entity, dialogue node or variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Namespace {
    Signal,
    Entity,
    Node,
    Variable,
}

impl NameRole {
    pub fn get_namespace(self) -> Namespace {
        match self {
            Self::SignalOutput | Self::SignalInput => Namespace::Signal,
            Self::EntityName | Self::EntityReference => Namespace::Entity,
            Self::NodeTitle | Self::NodeReference => Namespace::Node,
            Self::VariableDeclaration | Self::VariableReference => Namespace::Variable,
        }
    }

    /// Returns the role of the property `key`, from its schema's `format` or else from its name.
    pub fn from_property(key: &str, schema: &Value) -> Option<Self> {
        match (schema["format"].as_str().unwrap_or_default(), key) {
            // A shape's name is defined in the sculpture's file, so it is never renamed here.
            ("shape", _) => None,
            ("signal", _) => Some(Self::SignalOutput),
            ("signals", _) => Some(Self::SignalInput),
            ("entity", _) => Some(Self::EntityReference),
            ("node", _) | (_, "node") => Some(Self::NodeReference),
            (_, "name") => Some(Self::EntityName),
            _ => None,
        }
    }
}

/// Returns the form of `name` in which names are compared.
pub(super) fn normalize_name(name: &str) -> String {
    name.trim().trim_matches('"').to_lowercase()
}

/// Returns `name` if it is not among the normalized `used_names`, or else the first unused name of
/// the form `{stem}-{number}`, counting from 2. The result is added to `used_names`.
pub(super) fn reserve_unused_name(used_names: &mut BTreeSet<String>, name: &str) -> String {
    let numbered_stem = name.rsplit_once('-').filter(|(_, suffix)| suffix.parse::<u32>().is_ok());
    let stem = numbered_stem.map_or(name, |(stem, _)| stem);
    [name.to_owned()]
        .into_iter()
        .chain((2..).map(|number| format!("{stem}-{number}")))
        .find(|candidate| used_names.insert(normalize_name(candidate)))
        .expect("the sequence of candidate names is unbounded")
}

/// Returns the role and byte range of each name in `text`, the value of a property with `role`.
fn find_names(role: NameRole, text: &str) -> Vec<(NameRole, Range<usize>)> {
    match role {
        NameRole::SignalInput => {
            split_signal_names(text).map(|name| (role, get_substring_range(text, name))).collect()
        }
        _ => Vec::from_iter((!text.trim().is_empty()).then_some((role, 0..text.len()))),
    }
}

/// The role, JSON Pointer and value of a string property that holds names.
type NameProperty<'a> = (NameRole, String, &'a str);

/// Appends the strings in `value`, at any depth, that hold names. `pointer` locates `value`.
fn collect_name_properties<'a>(
    (key, schema): (&str, &Value),
    value: &'a Value,
    pointer: &dyn Fn() -> String,
    output: &mut Vec<NameProperty<'a>>,
) {
    match value {
        Value::String(text) => output
            .extend(NameRole::from_property(key, schema).map(|role| (role, pointer(), &**text))),
        Value::Array(items) => items.iter().enumerate().for_each(|(index, item)| {
            collect_name_properties(
                (key, &schema["items"]),
                item,
                &|| format!("{}/{index}", pointer()),
                output,
            )
        }),
        Value::Object(properties) => properties.iter().for_each(|(key, item)| {
            collect_name_properties(
                (key, &schema["properties"][key]),
                item,
                &|| format!("{}/{key}", pointer()),
                output,
            )
        }),
        _ => {}
    }
}

impl RawEntry {
    fn list_name_properties(&self) -> Vec<NameProperty<'_>> {
        let (schemas, mut output) =
            (&self.schema.get_entry_schema(&self.kind)["properties"], Vec::new());
        // Tracks have a namespace of their own, which `tracks.rs` maintains.
        for (key, value) in self.properties.iter().filter(|_| self.kind != "track") {
            collect_name_properties(
                (key, &schemas[key]),
                value,
                &|| format!("/{key}"),
                &mut output,
            );
        }
        output
    }

    /// Returns the role and normalized form of each name in the entry.
    pub fn list_names(&self) -> Vec<(NameRole, String)> {
        let names = self.list_name_properties().into_iter().flat_map(|(role, _, text)| {
            find_names(role, text)
                .into_iter()
                .map(|(role, range)| (role, normalize_name(&text[range])))
        });
        names.collect()
    }
}

/// Returns the role and normalized form of each name in `script`.
pub(super) fn list_script_names(script: &str) -> Vec<(NameRole, String)> {
    let names = ScriptIndex::from_source(script).names.into_iter();
    names.map(|(role, range)| (role, normalize_name(&script[range]))).collect()
}

/// The names in a level or a fragment (a copied selection), each with its role.
pub(super) struct NameList(pub Vec<(NameRole, String)>);

impl NameList {
    pub fn new<'a>(entries: impl IntoIterator<Item = &'a RawEntry>, script: &str) -> Self {
        let entry_names = entries.into_iter().flat_map(RawEntry::list_names);
        Self(entry_names.chain(list_script_names(script)).collect())
    }

    pub fn collect_role(&self, role: NameRole) -> BTreeSet<String> {
        self.0.iter().filter(|name| name.0 == role).map(|(_, name)| name.clone()).collect()
    }

    pub fn collect_namespace(&self, namespace: Namespace) -> BTreeSet<String> {
        let names = self.0.iter().filter(|(role, _)| role.get_namespace() == namespace);
        names.map(|(_, name)| name.clone()).collect()
    }
}

/// The new spelling of each normalized name.
#[derive(Default)]
pub(super) struct Renames(BTreeMap<(Namespace, String), String>);

impl Renames {
    pub fn insert(&mut self, namespace: Namespace, old_name: &str, new_name: &str) {
        self.0.insert((namespace, normalize_name(old_name)), new_name.trim().to_owned());
    }

    fn replace_names(
        &self,
        text: &mut String,
        names: Vec<(NameRole, Range<usize>)>,
        format_name: fn(NameRole, &str) -> String,
    ) {
        for (role, range) in names.into_iter().rev() {
            let key = (role.get_namespace(), normalize_name(&text[range.clone()]));
            if let Some(new_name) = self.0.get(&key) {
                text.replace_range(range, &format_name(role, new_name));
            }
        }
    }

    pub fn apply_to_entry(&self, entry: &mut RawEntry) {
        for (role, pointer, text) in entry.clone().list_name_properties() {
            let mut new_text = text.to_owned();
            self.replace_names(&mut new_text, find_names(role, text), |_, name| name.to_owned());
            entry.set_at_pointer(&pointer, Value::from(new_text));
        }
    }

    pub fn apply_to_script(&self, script: &mut String) {
        self.replace_names(script, ScriptIndex::from_source(script).names, |role, name| {
            // `<<camera>>` would read an unquoted number as a height.
            let ends_in_number =
                name.rsplit(' ').next().is_some_and(|word| word.parse::<f64>().is_ok());
            if role == NameRole::EntityReference && ends_in_number {
                format!("\"{name}\"")
            } else {
                name.to_owned()
            }
        });
    }
}

impl RawLevel {
    pub fn list_names(&self) -> NameList {
        NameList::new(&self.entries, self.get_script())
    }

    /// Replaces names in every entry and in the script.
    pub fn apply_renames(&mut self, renames: &Renames) {
        if !renames.0.is_empty() {
            self.entries.iter_mut().for_each(|entry| renames.apply_to_entry(entry));
            self.get_script_mut().into_iter().for_each(|script| renames.apply_to_script(script));
        }
    }
}
