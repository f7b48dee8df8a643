//! `teeter levels` and `teeter schema`: print the built-in levels and the JSON Schema of level
//! files.

use serde_json::json;
use teeter_runner::{Error, LevelLoader, builtin};

use crate::console::{CommandStatus, Console, format_count};

pub fn list_levels(loader: &LevelLoader, console: &Console) -> Result<CommandStatus, Error> {
    let (mut json_levels, mut lines) = (Vec::new(), Vec::new());
    for builtin::BuiltinLevel { name, .. } in builtin::LEVELS.iter() {
        let source = loader.load_builtin(name)?;
        let (title, parcel_count) =
            (source.level().name().unwrap_or(name), source.level().total_parcel_count());
        json_levels.push(json!({ "level": name, "name": title, "parcels": parcel_count }));
        lines.push(format!("{name:<24} {title} ({})", format_count(parcel_count, "parcel")));
    }
    console.print_result(json!({ "levels": json_levels }), lines).map(|()| CommandStatus::Success)
}

pub fn print_schema(loader: &LevelLoader, console: &Console) -> Result<CommandStatus, Error> {
    console
        .print_text(&format!("{:#}\n", loader.registry().build_level_schema()))
        .map(|()| CommandStatus::Success)
}
