//! Generates a level's TOML tables at random from its JSON schema, so that a new mechanic needs no
//! change to this file. Only the keys that many tables share are recognized by name.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::{Map, Value, json};

/// The files that a `file` key can name.
pub(super) const SCULPTURE_FILE: &str = "hill.toml";
pub(super) const DIALOGUE_FILE: &str = "talking.yarn";

/// Returns a uniform random number from `min` to `max`, rounded to two decimals.
pub(super) fn sample_number(rng: &mut ChaCha8Rng, min: f64, max: f64) -> f64 {
    (rng.random_range(min..=max) * 100.0).round() / 100.0
}

/// Returns the name and schema of a random table that `is_allowed` accepts. Platforms and boxes are
/// chosen most often, because they move and collide.
pub(super) fn choose_table<'a>(
    level_schema: &'a Value,
    rng: &mut ChaCha8Rng,
    is_allowed: impl Fn(&str, &Value) -> bool,
) -> (&'a str, &'a Value) {
    let tables: Vec<_> = iter_properties(level_schema)
        .map(|(name, schema)| (name, schema.get("items").unwrap_or(schema)))
        .filter(|(name, schema)| schema.get("properties").is_some() && is_allowed(name, schema))
        .flat_map(|table| {
            let weight = match table.0 {
                "platform" => 16,
                "box" => 9,
                "sculpture" => 3,
                _ => 1,
            };
            std::iter::repeat_n(table, weight)
        })
        .collect();
    *tables.choose(rng).expect("the schema should have an allowed table")
}

fn iter_properties(schema: &Value) -> impl Iterator<Item = (&str, &Value)> {
    schema["properties"].as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

/// Returns the required keys of `table`, and a random subset of its optional keys.
pub(super) fn choose_keys<'a>(table: &'a Value, rng: &mut ChaCha8Rng) -> Vec<&'a str> {
    let is_required =
        |key: &str| table["required"].as_array().is_some_and(|keys| keys.contains(&key.into()));
    let is_chosen = |key: &&str| {
        rng.random_bool(match *key {
            _ if is_required(key) => 1.0,
            "at" => 1.0,
            // An entity has either `position` or `at`, and only `at` follows the track.
            "position" => 0.0,
            "size" | "offset" => 0.8,
            "rotate" | "travel" | "rotation" => 0.35,
            "track" | "height" | "solid" | "hazard" | "parent" => 0.1,
            _ => 0.2,
        })
    };
    iter_properties(table).map(|(key, _)| key).filter(is_chosen).collect()
}

/// Generates the values of one table.
pub(super) struct ValueGenerator<'a> {
    pub rng: &'a mut ChaCha8Rng,
    /// The track distance near which the entity is placed, in meters.
    pub anchor_distance: f64,
    /// Extreme values. If there are any, each generated number is replaced by one of them with a
    /// probability of 1 in 5.
    pub boundary_numbers: &'a [f64],
}

impl ValueGenerator<'_> {
    /// Returns the TOML of one `[[name]]` table that has `keys`. It may be invalid.
    pub fn generate_table(&mut self, name: &str, table: &Value, keys: &[&str]) -> String {
        let entries = self.generate_entries(table, keys);
        format!("[[{name}]]\n{}\n", self.format_entries(&entries, "\n"))
    }

    fn generate_entries(&mut self, table: &Value, keys: &[&str]) -> Map<String, Value> {
        let generate_entry =
            |&key: &&str| (key.to_owned(), self.generate_value(key, &table["properties"][key]));
        keys.iter().map(generate_entry).collect()
    }

    fn format_entries(&mut self, entries: &Map<String, Value>, separator: &str) -> String {
        let entries =
            entries.iter().map(|(key, value)| format!("{key} = {}", self.format_value(value)));
        entries.collect::<Vec<_>>().join(separator)
    }

    /// Formats `value` as TOML, and replaces some of its numbers with `boundary_numbers`.
    fn format_value(&mut self, value: &Value) -> String {
        match value {
            Value::Object(entries) => format!("{{ {} }}", self.format_entries(entries, ", ")),
            Value::Array(items) => {
                let items: Vec<_> = items.iter().map(|item| self.format_value(item)).collect();
                format!("[{}]", items.join(", "))
            }
            Value::Number(_) if self.rng.random_ratio(1, 5) => self
                .boundary_numbers
                .choose(self.rng)
                .map_or(value.clone(), |&number| number.into())
                .to_string(),
            _ => value.to_string(),
        }
    }

    fn generate_value(&mut self, key: &str, schema: &Value) -> Value {
        let mut choose_from = |keyword: &str| {
            let options = schema[keyword].as_array()?.iter();
            let options = options.filter(|option| !option.is_null() && option["type"] != "null");
            options.collect::<Vec<_>>().choose(self.rng).copied()
        };
        if let Some(literal) = choose_from("enum").or(schema.get("const")) {
            return literal.clone();
        }
        if let Some(variant_schema) = choose_from("oneOf").or_else(|| choose_from("anyOf")) {
            return self.generate_value(key, variant_schema);
        }
        match schema["type"].as_str().or(schema["type"][0].as_str()) {
            Some("boolean") => self.rng.random::<bool>().into(),
            Some("integer") => self.rng.random_range(0..5).into(),
            Some("number") => self.generate_number(key, schema).into(),
            Some("object") => {
                let keys = choose_keys(schema, self.rng);
                self.generate_entries(schema, &keys).into()
            }
            Some("array") if schema["maxItems"] == 3 => json!(self.generate_vector(key)),
            Some("array") => {
                let count = schema["minItems"].as_u64().unwrap_or(self.rng.random_range(0..5));
                (0..count).map(|_| self.generate_value(key, &schema["items"])).collect()
            }
            _ => {
                let candidates: &[_] = match (key, schema["format"].as_str()) {
                    (_, Some("color")) => &["teal"],
                    (_, Some("signals")) => &["a", "not a", "not b", "a or not b"],
                    ("file", _) => &[SCULPTURE_FILE, DIALOGUE_FILE],
                    ("node", _) => &["Start"],
                    ("name" | "parent", _) => &["gate", "a", "b", "c"],
                    ("melody" | "bass", _) => &["", ".", "c0 b#8"],
                    _ => &["a", "b"],
                };
                json!(candidates.choose(self.rng))
            }
        }
    }

    fn generate_number(&mut self, key: &str, schema: &Value) -> f64 {
        let anchor = self.anchor_distance;
        let typical_value = schema["default"].as_f64().or(schema["examples"][0].as_f64());
        let (min, max) = match (key, typical_value.map(f64::abs)) {
            ("at", _) => (anchor - 2.0, anchor + 2.0),
            ("from", _) => (anchor - 3.0, anchor),
            ("to", _) => (anchor - 0.5, anchor + 3.5),
            ("degrees", _) => (-180.0, 180.0),
            // Cover both signs and large values. The loader rejects what is out of range.
            (_, Some(magnitude)) if magnitude > 0.0 => (-2.0 * magnitude, 4.0 * magnitude),
            _ => (0.0, 3.0),
        };
        sample_number(self.rng, min, max)
    }

    /// Returns components along the track, up, and toward the viewer. Most vectors keep the entity
    /// in the track's plane, where the player meets it.
    fn generate_vector(&mut self, key: &str) -> [f64; 3] {
        let is_planar = self.rng.random_ratio(4, 5);
        let ranges = match key {
            "size" if self.rng.random() => [(0.3, 2.0), (0.3, 2.0), (0.6, 2.0)],
            "size" => [(1.0, 4.5), (0.2, 1.0), (1.0, 2.5)],
            "offset" => [(-0.5, 0.5), (-0.4, 2.8), (-0.8, 0.8)],
            "rotation" => [(-45.0, 45.0), (-90.0, 90.0), (-90.0, 90.0)],
            "axis" | "pivot" => [(-1.0, 1.0); 3],
            _ => [(-4.0, 4.0), (-2.0, 3.0), (-2.0, 2.0)],
        };
        let [x, y, z] = ranges.map(|(min, max)| sample_number(self.rng, min, max));
        match key {
            "rotation" | "axis" if is_planar => [0.0, 0.0, z],
            _ if is_planar && key != "size" => [x, y, 0.0],
            _ => [x, y, z],
        }
    }
}
