//! Completes an entry's schema with the defaults that depend on other keys or on the level, so that
//! its form can show every default's value. `docs/library.md` describes the schema's keywords.

use serde_json::{Value, json};
use teeter_core::{CssColor, Environment, Realm};
use teeter_render::apply_environment_defaults;

use super::raw_level::{RawEntry, RawLevel, meters_to_json, vector_to_json};
use super::tracks::TrackList;

/// The maximum length of a chain of defaults that are each computed from another key's default. It
/// stops the recursion if the schema has a cycle.
const MAX_REFERENCE_DEPTH: u32 = 8;

/// Returns the text that the form shows for an omitted key that has no default value, such as
/// `always present`.
pub(super) fn describe_omitted_key(schema: &Value) -> &str {
    schema["x-absent"].as_str().unwrap_or("none")
}

/// A table of the level with its schema. The key paths in that schema's `x-defaults` and
/// `x-applies` rules are relative to it.
#[derive(Clone, Copy)]
struct TableScope<'a> {
    table: &'a Value,
    schema: &'a Value,
    /// The table that contains this one, which a path names as `..`.
    parent: Option<&'a TableScope<'a>>,
    /// The value of the path `#length`: the length of the entry's path or track range, in meters.
    length: Option<f64>,
}

impl<'a> TableScope<'a> {
    fn create_child_scope(&'a self, table: &'a Value, schema: &'a Value) -> Self {
        Self { table, schema, parent: Some(self), ..*self }
    }

    /// Returns the value that the file gives for `key`, which may be an index into a list.
    fn get_explicit_value(&self, key: &str) -> Option<&'a Value> {
        (self.table.pointer(&format!("/{key}")))
            .or_else(|| self.table.get(key.replace("colour", "color")))
    }

    /// Returns the value at `path` as the game reads it, or else that key's default.
    fn resolve_path(&self, path: &str, depth: u32) -> Option<Value> {
        match path.split_once('/') {
            _ if path == "#length" => self.length.map(Value::from),
            Some(("..", rest)) => self.parent?.resolve_path(rest, depth),
            Some((key, rest)) => self
                .create_child_scope(self.get_explicit_value(key)?, &self.schema["properties"][key])
                .resolve_path(rest, depth),
            None => match self.get_explicit_value(path) {
                Some(Value::String(text)) => Some(json!(text.trim().to_lowercase())),
                Some(value) => Some(value.clone()),
                None => self.compute_default(path, depth + 1),
            },
        }
    }

    /// Returns whether every entry of `condition` holds, or `true` if it is absent. An entry maps a
    /// key path to its allowed values, or to a boolean for whether the file must set that key.
    fn evaluate_condition(&self, condition: &Value, depth: u32) -> bool {
        let is_equal = |left: &Value, right: &Value| {
            left == right || left.is_number() && left.as_f64() == right.as_f64()
        };
        condition.as_object().into_iter().flatten().all(|(path, expected)| match expected {
            Value::Array(allowed_values) => self.resolve_path(path, depth).is_some_and(|value| {
                allowed_values.iter().any(|allowed_value| is_equal(allowed_value, &value))
            }),
            _ => *expected == self.get_explicit_value(path).is_some(),
        })
    }

    /// Returns the result of the first rule of `key` whose condition holds, or else its constant
    /// default.
    fn compute_default(&self, key: &str, depth: u32) -> Option<Value> {
        let schema = &self.schema["properties"][key];
        let rules = schema["x-defaults"].as_array().filter(|_| depth < MAX_REFERENCE_DEPTH);
        let rule =
            rules.into_iter().flatten().find(|rule| self.evaluate_condition(&rule["if"], depth));
        let value = match rule.map(|rule| (rule, rule["from"].as_str())) {
            None => schema["default"].clone(),
            Some((rule, None)) => rule["value"].clone(),
            Some((rule, Some(path))) => {
                let source = self.resolve_path(path, depth)?;
                // `f64::max` and `f64::min` ignore NaN, so an absent limit has no effect.
                let get_limit = |index: usize| rule["limits"][index].as_f64().unwrap_or(f64::NAN);
                source.as_f64().map_or(source, |number| {
                    let quotient = number / rule["divisor"].as_f64().unwrap_or(1.0);
                    meters_to_json(quotient.max(get_limit(0)).min(get_limit(1)))
                })
            }
        };
        (!value.is_null()).then_some(value)
    }

    /// Returns the table's schema with the default of each key, at any depth, and without the absent
    /// keys that do not apply.
    fn complete_schema(&self) -> Value {
        let mut completed_schema = self.schema.clone();
        let Some(schemas) = completed_schema.get_mut("properties").and_then(Value::as_object_mut)
        else {
            return completed_schema;
        };
        schemas.retain(|key, schema| {
            self.table.get(key).is_some() || self.evaluate_condition(&schema["x-applies"], 0)
        });
        for (key, schema) in schemas.iter_mut().filter(|(_, schema)| schema.is_object()) {
            let original_schema = &self.schema["properties"][key];
            match &self.table[key] {
                subtable @ Value::Object(_) => {
                    *schema = self.create_child_scope(subtable, original_schema).complete_schema();
                }
                // The items of a list share one schema, so their defaults cannot depend on any one
                // item's keys.
                Value::Array(_) if schema["items"].is_object() => {
                    schema["items"] = self
                        .create_child_scope(&Value::Null, &original_schema["items"])
                        .complete_schema();
                }
                _ => {}
            }
            schema["default"] = self.compute_default(key, 0).into();
        }
        completed_schema
    }
}

/// Returns each color key of an `[environment]` table with its default in `realm`. The renderer
/// defines these defaults, so the level's schema does not have them.
fn list_environment_colors(realm: Realm) -> impl Iterator<Item = (&'static str, Value)> {
    let environment = apply_environment_defaults(&Environment::default(), realm);
    [
        ("sun_color", environment.sun_color),
        ("ambient_color", environment.ambient_color),
        ("sky", environment.sky_color),
        ("horizon", environment.horizon_color),
    ]
    .into_iter()
    .map(|(key, color)| (key, color.map(CssColor::format_hex).into()))
}

/// Returns the schema of `entry` with its computed defaults, and without the absent keys that do not
/// apply to it.
pub(super) fn complete_schema(entry: &RawEntry, level: &RawLevel, tracks: &TrackList) -> Value {
    let [header, table] = [&level.header, &entry.properties].map(|keys| Value::from(keys.clone()));
    let range_length = entry.get_track_range(tracks).map(|(_, [from, to])| to - from);
    let length = entry.loaded_motion.path_length.or(range_length);
    let root = TableScope { table: &header, schema: level.schema.get_root(), parent: None, length };
    let scope = root.create_child_scope(&table, entry.schema.get_entry_schema(&entry.kind));
    let mut schema = scope.complete_schema();
    let mut set_default = |path: &str, default: Value| {
        let pointer = format!("/{path}").replace('/', "/properties/");
        if let Some(key_schema) = schema.pointer_mut(&pointer) {
            key_schema["default"] = default;
        }
    };
    let get_track_name = |index: usize| tracks.iter_names().nth(index);
    for path in ["track", "from/track", "to/track"] {
        set_default(path, get_track_name(0).into());
    }
    set_default("rotate/pivot", vector_to_json(entry.loaded_motion.pivot));
    let realm = scope.resolve_path("realm", 0).and_then(|name| serde_json::from_value(name).ok());
    match (entry.kind.as_str(), realm) {
        ("track", _) => set_default("name", entry.original_index.and_then(get_track_name).into()),
        ("environment", Some(realm)) => {
            list_environment_colors(realm).for_each(|(key, color)| set_default(key, color));
        }
        _ => {}
    }
    schema
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn x_applies_selects_keys_and_x_defaults_computes_their_defaults() {
        let schema = json!({ "properties": {
            "mode": { "default": "steady" },
            "gust": { "x-applies": { "mode": ["gusty"] }, "x-defaults": [
                { "if": { "power": [4] }, "value": 9 },
                { "from": "power", "divisor": 4, "limits": [1, 3] },
            ] },
            "power": { "x-defaults": [{ "from": "#length", "divisor": 2 }] },
            "echo": { "x-applies": { "power": true }, "x-defaults": [{ "from": "echo" }] },
        } });
        let list_defaults = |table: Value| {
            let scope =
                TableScope { table: &table, schema: &schema, parent: None, length: Some(12.0) };
            let properties = scope.complete_schema()["properties"].take();
            ["gust", "echo"].map(|key| properties.get(key).map(|schema| schema["default"].as_f64()))
        };
        assert_eq!(list_defaults(json!({})), [None, None]);
        assert_eq!(list_defaults(json!({ "mode": " Gusty" })), [Some(Some(1.5)), None]);
        for (power, expected) in [(4.0, 9.0), (1.0, 1.0), (80.0, 3.0)] {
            let defaults = list_defaults(json!({ "mode": "gusty", "power": power }));
            assert_eq!(defaults, [Some(Some(expected)), Some(None)]);
        }
    }
}
