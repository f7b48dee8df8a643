//! Generates the JSON Schema of a level from the config types of its tables.

use serde_json::{Value, json};

use super::metadata::MetadataConfig;
use super::placement::TrackPointKeys;
use super::player::PlayerConfig;
use super::reader::EnvironmentConditionConfig;
use super::signal_graph::SignalConfig;
use super::table_loader::TableLoader;
use super::table_schema::{generate_schema, merge_schemas};
use super::tracks::TrackConfig;

/// Returns the schema of every table and key of a level, for completion in text editors.
pub(crate) fn build_schema(loaders: &[TableLoader]) -> Value {
    let make_array_schema = |table: Value| json!({ "type": "array", "items": table });
    let mut root = generate_schema::<MetadataConfig>();
    root["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    root["title"] = json!("Teeter level");
    root["required"] = json!(["track"]);
    root["additionalProperties"] = json!(false);
    let tables = &mut root["properties"];
    tables["track"] = make_array_schema(generate_schema::<TrackConfig>());
    tables["player"] =
        merge_schemas([generate_schema::<PlayerConfig>(), generate_schema::<TrackPointKeys>()]);
    tables["player"]["properties"]["at"]["default"] = json!(0);
    tables["music"] = generate_schema::<super::music::MusicConfig>();
    tables["environment"] = make_array_schema(merge_schemas([
        generate_schema::<super::environment::EnvironmentConfig>(),
        generate_schema::<EnvironmentConditionConfig>(),
    ]));
    tables["signal"] = make_array_schema(generate_schema::<SignalConfig>());
    for loader in loaders {
        let table = (loader.build_schema)();
        tables[loader.name] = if loader.is_singleton { table } else { make_array_schema(table) };
    }
    root
}
