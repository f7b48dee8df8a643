//! Queries on the level's JSON Schema. The editor derives its palette, forms and handles from the
//! schema, so a new mechanic needs no editor code.

use std::sync::Arc;

use serde_json::{Map, Value, json};
use teeter_core::Registry;

/// The JSON Schema of a level, for one registry. Clones share it, so comparing them needs only a
/// pointer comparison.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct LevelSchema(Arc<Value>);

impl std::fmt::Debug for LevelSchema {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_tuple("LevelSchema").finish_non_exhaustive()
    }
}

/// How an entry specifies its position, as inferred from the keys in its schema.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PlacementKind {
    /// A track, defined by its control points.
    Curve,
    /// A rotation, with either an absolute `position` or a track position and an `offset`.
    Pose,
    /// A range of one track, between the distances `from` and `to`.
    Range,
    /// Two track positions, in the subtables `from` and `to`.
    Endpoints,
    /// One track position, at the distance `at`.
    Point,
    Unpositioned,
}

/// The type of a property's value, which determines its widget.
pub(super) enum PropertyType<'a> {
    Enum(Vec<&'a str>),
    Boolean,
    Number {
        is_integer: bool,
    },
    Vector,
    /// An array, with the schema of its items.
    List(&'a Value),
    Table,
    /// A string, with the schema's `format`, which is empty if the schema has none.
    Text(&'a str),
}

/// Returns the string values that `schema` allows through `enum`, `const`, `oneOf` and `anyOf`.
pub(super) fn collect_enum_values(schema: &Value) -> Vec<&str> {
    let iter_array = |key: &str| schema[key].as_array().into_iter().flatten();
    let direct_values = iter_array("enum").chain([&schema["const"]]).filter_map(Value::as_str);
    direct_values
        .chain(iter_array("oneOf").chain(iter_array("anyOf")).flat_map(collect_enum_values))
        .collect()
}

impl<'a> PropertyType<'a> {
    pub fn from_schema(schema: &'a Value) -> Self {
        // An optional property has a list of types, such as `["number", "null"]`.
        match schema["type"].get(0).unwrap_or(&schema["type"]).as_str() {
            _ if !collect_enum_values(schema).is_empty() => Self::Enum(collect_enum_values(schema)),
            Some("boolean") => Self::Boolean,
            Some(type_name @ ("number" | "integer")) => {
                Self::Number { is_integer: type_name == "integer" }
            }
            Some("array") if schema["maxItems"] == 3 => Self::Vector,
            Some("array") => Self::List(&schema["items"]),
            Some("object") => Self::Table,
            _ => Self::Text(schema["format"].as_str().unwrap_or_default()),
        }
    }
}

impl LevelSchema {
    pub fn from_registry(registry: &Registry) -> Self {
        Self(registry.build_level_schema().into())
    }

    /// Returns the schema of the whole level.
    pub fn get_root(&self) -> &Value {
        &self.0
    }

    /// Returns the schema for one entry of `kind`, or JSON null if the kind is unknown.
    pub fn get_entry_schema(&self, kind: &str) -> &Value {
        let kind_schema = &self.0["properties"][kind];
        kind_schema.get("items").unwrap_or(kind_schema)
    }

    /// Returns the name of every kind of entry, in schema order.
    pub fn iter_kinds(&self) -> impl Iterator<Item = &str> {
        iter_properties(&self.0)
            .map(|(key, _)| key)
            .filter(|kind| self.get_entry_schema(kind)["properties"].is_object())
    }

    /// Returns whether a level has at most one entry of `kind`, written `[kind]` instead of `[[kind]]`.
    pub fn is_singleton(&self, kind: &str) -> bool {
        self.0["properties"][kind]["type"] == "object"
    }

    /// Returns the keys of `kind` whose schema has the given `format`, with required keys first.
    pub fn find_keys_with_format(&self, kind: &str, format: &str) -> Vec<&str> {
        let mut keys: Vec<_> = iter_properties(self.get_entry_schema(kind))
            .filter(|(_, schema)| schema["format"] == format)
            .map(|(key, _)| key)
            .collect();
        keys.sort_by_key(|key| !is_required(self.get_entry_schema(kind), key));
        keys
    }

    pub fn get_placement_kind(&self, kind: &str) -> PlacementKind {
        let properties = &self.get_entry_schema(kind)["properties"];
        match () {
            () if kind == "track" => PlacementKind::Curve,
            () if properties["position"].is_object() => PlacementKind::Pose,
            () if properties["from"]["type"] == "object" => PlacementKind::Endpoints,
            () if properties["from"].is_object() => PlacementKind::Range,
            () if properties["at"].is_object() => PlacementKind::Point,
            () => PlacementKind::Unpositioned,
        }
    }
}

/// Returns the key and schema of each property of an object schema.
pub(super) fn iter_properties(schema: &Value) -> impl Iterator<Item = (&str, &Value)> {
    schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, property_schema)| (key.as_str(), property_schema))
}

pub(super) fn is_required(schema: &Value, key: &str) -> bool {
    schema["required"].as_array().is_some_and(|required_keys| required_keys.contains(&json!(key)))
}

/// Returns the value for a newly added property: the schema's default, or else its first example,
/// or else a placeholder for its type.
pub(super) fn get_initial_value(schema: &Value) -> Value {
    let value =
        schema.get("default").filter(|value| !value.is_null()).or(schema["examples"].get(0));
    value.cloned().unwrap_or_else(|| match PropertyType::from_schema(schema) {
        PropertyType::Enum(values) => json!(values[0]),
        PropertyType::Boolean => json!(true),
        PropertyType::Number { .. } => json!(1),
        PropertyType::Vector => json!([0, 0, 0]),
        PropertyType::List(item_schema) => json!([get_initial_value(item_schema)]),
        PropertyType::Table => get_required_properties(schema).into(),
        PropertyType::Text("color") => json!("#ffffff"),
        PropertyType::Text(_) => json!(""),
    })
}

/// Returns each required key of `schema` with its initial value.
pub(super) fn get_required_properties(schema: &Value) -> Map<String, Value> {
    iter_properties(schema)
        .filter(|(key, _)| is_required(schema, key))
        .map(|(key, property_schema)| (key.to_owned(), get_initial_value(property_schema)))
        .collect()
}
