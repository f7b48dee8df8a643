//! The subcommands. Each module defines a command's arguments, runs it and prints its result.

pub mod bake;
pub mod check;
pub mod diff;
pub mod difficulty;
pub mod explore;
pub mod info;
pub mod levels;
pub mod optimize;
pub mod pack;
pub mod refresh;
pub mod repair;
pub mod run;
pub mod shrink;
mod solution;
pub mod solve;
pub mod step;
pub mod talk;
pub mod verify;

use serde_json::Value;

/// Adds the fields of `extra` to the JSON object `base`. Does nothing unless both are objects.
fn merge_json(mut base: Value, extra: impl serde::Serialize) -> Value {
    if let (Value::Object(fields), Value::Object(extra_fields)) =
        (&mut base, serde_json::json!(extra))
    {
        fields.extend(extra_fields);
    }
    base
}
