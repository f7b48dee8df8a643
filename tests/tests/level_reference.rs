//! Checks `docs/levels.md` against the level schema, and checks that its examples load.

use serde_json::Value;
use teeter_core::{Level, Registry};
use teeter_runner::builtin;

const REFERENCE: &str = include_str!("../../docs/levels.md");

/// Returns every property name in `schema`, at any depth.
fn collect_keys(schema: &Value) -> Vec<&str> {
    let table = schema.get("items").unwrap_or(schema);
    let properties = table["properties"].as_object().into_iter().flatten();
    properties
        .flat_map(|(key, property_schema)| {
            collect_keys(property_schema).into_iter().chain([key.as_str()])
        })
        .collect()
}

fn find_section(heading: &str) -> Option<&'static str> {
    REFERENCE
        .split("\n### ")
        .find(|section| section.lines().next().is_some_and(|line| line.contains(heading)))
}

#[test]
fn every_table_and_key_is_documented() {
    let placement_section = REFERENCE
        .split("\n## Placing entities")
        .nth(1)
        .and_then(|rest| rest.split("\n#").next())
        .unwrap();
    let schema = Registry::standard().build_level_schema();
    for (name, table) in schema["properties"].as_object().unwrap() {
        let keys = collect_keys(table);
        let heading =
            if keys.is_empty() { "Level reference".to_owned() } else { format!("[{name}]") };
        let table_section = find_section(&heading)
            .unwrap_or_else(|| panic!("docs/levels.md has no section for `{name}`"));
        let motion_section =
            find_section("Motion keys").filter(|_| table_section.contains("(#motion-keys)"));
        let sections = [table_section, placement_section, motion_section.unwrap_or_default()];
        for key in keys.into_iter().chain([name.as_str()]) {
            let mentions_key = |text: &str| {
                [format!("`{key}`"), format!("`{key} ="), format!("[{key}]")]
                    .iter()
                    .any(|form| text.contains(form))
            };
            assert!(
                sections.into_iter().any(mentions_key),
                "docs/levels.md does not describe key `{key}` of `{name}`"
            );
        }
    }
}

#[test]
fn every_example_is_valid_level_or_fragment() {
    let examples: Vec<_> =
        REFERENCE.split("```toml").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert_eq!(Level::parse(examples[0]).unwrap().lint_level(), []);
    for fragment in &examples[1..] {
        let read_file = |path: &str| {
            builtin::get_asset_text(path).map(str::to_owned).ok_or("it is not shipped".to_owned())
        };
        Level::parse_with(&format!("{}{fragment}", examples[0]), read_file).unwrap();
    }
}
