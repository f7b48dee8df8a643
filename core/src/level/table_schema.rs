//! Generates the JSON Schema of one table, including the keys that all entities share.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Value, json};

use super::placement::Placement;

#[derive(Deserialize, JsonSchema)]
pub(super) struct NameConfig {
    /// A unique name. Named entities are listed in traces, where conditions can read them.
    pub name: Option<String>,
}

/// Returns `config_schema` with the `name` key and the position keys of `P` added.
pub(super) fn build_table_schema<P: Placement>(config_schema: Value) -> Value {
    merge_schemas([config_schema, generate_schema::<NameConfig>(), generate_schema::<P::Keys>()])
}

pub(super) fn generate_schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// Returns an object schema with the keys of all `tables`, and the description of the first.
pub(super) fn merge_schemas<const N: usize>(tables: [Value; N]) -> Value {
    let properties: serde_json::Map<_, _> = tables
        .iter()
        .filter_map(|table| table["properties"].as_object().cloned())
        .flatten()
        .collect();
    let required_keys: Vec<_> =
        tables.iter().filter_map(|table| table["required"].as_array()).flatten().collect();
    json!({
        "type": "object",
        "description": tables[0]["description"],
        "properties": properties,
        "required": required_keys,
        "additionalProperties": false,
    })
}
