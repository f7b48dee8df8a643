//! A JSON mutator that changes one value or key.

use fastrand::Rng;
use serde_json::{Value, json};

use super::text::{BOUNDARY_NUMBERS, choose_string, mutate_characters};

/// Strings that are edge cases as file names or level names.
const EDGE_CASE_NAMES: [&str; 12] = [
    "",
    ".",
    "..",
    "../out",
    "../../out",
    "..\\out",
    "/",
    ".hidden",
    "level.toml",
    "level.toml/a",
    "first-steps",
    "\u{1b}]0;a\u{7}",
];

/// Returns a mutated copy of `text`. If `text` parses, five calls in six mutate the parsed value
/// and return one line of valid JSON. The other calls mutate characters.
pub fn mutate_json(text: &str, rng: &mut Rng) -> String {
    match serde_json::from_str(text) {
        Ok(mut value) if rng.u32(..6) > 0 => {
            mutate_value(&mut value, rng);
            value.to_string()
        }
        _ => mutate_characters(text, rng),
    }
}

fn mutate_value(value: &mut Value, rng: &mut Rng) {
    let (keeps_type, mutation_selector) = (rng.u32(..8) > 0, rng.u32(..6));
    match value {
        Value::Object(fields) if keeps_type && !fields.is_empty() => {
            let key = rng.choice(fields.keys()).unwrap().clone();
            match mutation_selector {
                0 => drop(fields.shift_remove(&key)),
                1 => {
                    drop(fields.insert(
                        choose_string(&EDGE_CASE_NAMES, rng).to_owned(),
                        fields[&key].clone(),
                    ))
                }
                _ => mutate_value(&mut fields[&key], rng),
            }
        }
        Value::Array(items) if keeps_type && !items.is_empty() => {
            let index = rng.usize(..items.len());
            match mutation_selector {
                0 => items.clear(),
                1 => items.extend(vec![items[index].clone(); 200]),
                _ => mutate_value(&mut items[index], rng),
            }
        }
        Value::String(text) if keeps_type && mutation_selector < 2 => {
            choose_string(&EDGE_CASE_NAMES, rng).clone_into(text)
        }
        Value::String(text) if keeps_type => *text = mutate_characters(text, rng),
        Value::Number(_) if keeps_type => {
            *value = choose_string(&BOUNDARY_NUMBERS, rng).parse().unwrap_or_default()
        }
        Value::Bool(flag) if keeps_type => *flag = !*flag,
        _ => *value = json!([null, true, -1, "", [], {}])[mutation_selector as usize].take(),
    }
}
