//! Checks that `docs/traces.md` lists exactly the fields and events that traces contain.

use std::collections::BTreeSet;

use serde_json::Value;
use teeter_core::{Level, Registry, Setup, Simulation};

const REFERENCE: &str = include_str!("../../docs/traces.md");
const COMMON_ENTITY_FIELDS: [&str; 3] = ["position", "rotation", "solid"];

/// A level with one entity of each mechanic, named after its table. A `ghost` is a watchman.
const LEVEL: &str = "
    track = [{ points = [[0, 0, 0], [99, 0, 0]] }]
    dialogue = { name = 'dialogue', file = 'talk.yarn' }
    goal = { name = 'goal', at = 98 }
    blocker = [{ name = 'blocker', from = 4, to = 5 }]
    box = [{ name = 'box', at = 7 }]
    character = [{ name = 'character', at = 9, node = 'Start' }]
    checkpoint = [{ name = 'checkpoint', at = 11 }]
    cliff = [{ name = 'cliff', from = 12, to = 16 }]
    conveyor = [{ name = 'conveyor', from = 18, to = 20 }]
    cover = [{ name = 'cover', from = 21, to = 23 }]
    gap = [{ name = 'gap', from = 24, to = 26 }]
    gate = [{ name = 'gate', at = 28, open = 'a' }]
    ghost = [{ name = 'ghost', from = 30, to = 34 }]
    key = [{ name = 'key', at = 36, signal = 'a' }]
    kill_zone = [{ name = 'kill_zone', from = 38, to = 39 }]
    laser = [{ name = 'laser', at = 41, offset = [0, 4, 0] }]
    lever = [{ name = 'lever', at = 43, signal = 'b' }]
    link = [{ name = 'link', from = { at = 45 }, to = { at = 48 } }]
    parcel = [{ name = 'parcel', at = 50 }]
    plate = [{ name = 'plate', from = 52, to = 53, signal = 'c' }]
    platform = [{ name = 'platform', at = 56, beat = [true, false] }]
    portal = [{ name = 'portal', at = 60 }]
    sculpture = [{ name = 'sculpture', at = 63, file = 'cube.toml', shapes = [{ name = 'top', when = 'a' }] }]
    sign = [{ name = 'sign', at = 66, text = 'Hello' }]
    slippery = [{ name = 'slippery', from = 68, to = 74 }]
    slowdown = [{ name = 'slowdown', from = 76, to = 77 }]
    stamp = [{ name = 'stamp', at = 79 }]
    teleporter = [{ name = 'teleporter', from = { at = 81 }, to = { at = 86 } }]
    toolkit = [{ name = 'toolkit', at = 87 }]
    trigger = [{ name = 'trigger', from = 88, to = 89, signal = 'd' }]
    waypoint = [{ name = 'waypoint', at = 91 }]";

fn create_trace_line() -> Value {
    let level = Level::parse_with(LEVEL, |path| {
        let is_dialogue = path.ends_with(".yarn");
        Ok(if is_dialogue {
            "title: Start\n---\nHi\n==="
        } else {
            "[[shape]]\nkind = 'cube'\nname = 'top'"
        }
        .into())
    });
    Simulation::new(&level.unwrap(), Setup::default()).trace()
}

/// Returns the first `column_count` cells of each row of the table under `heading`, joined by dots.
fn read_documented_names(heading: &str, column_count: usize) -> BTreeSet<String> {
    let section = REFERENCE.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let join_cells = |row: &str| {
        row.split('`').skip(1).step_by(2).take(column_count).collect::<Vec<_>>().join(".")
    };
    section.lines().filter(|line| line.starts_with("| `")).map(join_cells).collect()
}

fn iter_keys(object: &Value) -> impl Iterator<Item = &str> {
    object.as_object().unwrap().keys().map(String::as_str)
}

#[test]
fn top_level_and_player_fields_match_the_reference() {
    let line = create_trace_line();
    let top_level_fields = iter_keys(&line)
        .filter(|&key| key != "player")
        .map(|key| if line[key].is_object() { format!("{key}.NAME") } else { key.to_owned() });
    let player_fields = iter_keys(&line["player"]).map(|key| format!("player.{key}"));
    let actual: BTreeSet<_> = top_level_fields.chain(player_fields).collect();
    assert_eq!(read_documented_names("Fields", 1), actual);
}

#[test]
fn entity_fields_match_the_reference() {
    let entities = &create_trace_line()["things"];
    let tables: BTreeSet<_> = iter_keys(entities).collect();
    assert_eq!(tables, Registry::standard().mechanic_names().collect(), "update `LEVEL`");
    let mut actual = BTreeSet::new();
    for table in tables {
        let (common_fields, extra_fields): (Vec<_>, Vec<_>) =
            iter_keys(&entities[table]).partition(|field| COMMON_ENTITY_FIELDS.contains(field));
        assert_eq!(common_fields.len(), COMMON_ENTITY_FIELDS.len(), "{table}");
        actual.extend(extra_fields.iter().map(|field| format!("{table}.{field}")));
    }
    assert_eq!(read_documented_names("Entities", 2), actual);
}

#[test]
fn events_match_the_reference() {
    let actual = Registry::standard().events().map(|event| event.name().to_owned()).collect();
    assert_eq!(read_documented_names("Events", 1), actual);
}
