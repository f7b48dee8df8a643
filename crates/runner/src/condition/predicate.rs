//! Predicates: the individual tests of a condition, resolved and type-checked against a level.

use serde_json::Value;
use teeter_core::{Event, Simulation};

use super::syntax::{Comparison, ComparisonOperator, UnresolvedPredicate, parse_finite_number};
use crate::error::{look_up_name, quote_text};

const AXIS_NAMES: [&str; 4] = ["x", "y", "z", "w"];
const MODE_NAMES: [&str; 3] = ["grounded", "airborne", "guided"];

/// A test that an event occurred, or a comparison of a trace field. Its names are known to exist in
/// the level.
#[derive(Clone, Debug)]
pub(super) enum Predicate {
    Event(Event),
    Field { path: Vec<String>, comparison: Comparison },
}

impl Predicate {
    /// Resolves the names in `unresolved_predicate` against `trace_line`, the trace of
    /// `simulation`, which determines the available fields and their types.
    pub fn resolve(
        unresolved_predicate: &UnresolvedPredicate,
        simulation: &Simulation,
        trace_line: &Value,
    ) -> Result<Self, String> {
        Ok(match (&unresolved_predicate.path[..], &unresolved_predicate.comparison) {
            ([name], None) => Self::Event(look_up_name(
                "event",
                name,
                simulation.level().registry().events().map(|event| (event.name(), event)),
            )?),
            (path, comparison) => {
                let (path, field_value) = resolve_path(path, trace_line)?;
                let comparison =
                    coerce_comparison(&path, field_value, comparison.clone(), simulation)?;
                Self::Field { path, comparison }
            }
        })
    }

    /// Evaluates the predicate on the current tick. An event predicate is true if its event is in
    /// `events`.
    pub fn evaluate(&self, simulation: &Simulation, events: &[Event]) -> bool {
        match self {
            Self::Event(event) => events.contains(event),
            Self::Field { path, comparison } => simulation
                .trace_field(path)
                .is_some_and(|actual| evaluate_comparison(&actual, comparison)),
        }
    }

    /// Describes the actual value for a failure message, such as `player.at is 3.5`.
    pub fn describe_actual(&self, simulation: &Simulation, events: &[Event]) -> String {
        match self {
            Self::Event(event) if events.contains(event) => {
                format!("the event `{}` occurred", event.name())
            }
            Self::Event(event) => format!("the event `{}` had not occurred", event.name()),
            Self::Field { path, .. } => {
                format!(
                    "{} is {}",
                    path.join("."),
                    simulation.trace_field(path).unwrap_or_default()
                )
            }
        }
    }
}

/// Looks up `input_path` in `trace_line`. Returns the path in the trace's own spelling, with axis
/// names replaced by indices, and the value at that path.
fn resolve_path<'a>(
    input_path: &[String],
    trace_line: &'a Value,
) -> Result<(Vec<String>, &'a Value), String> {
    let (mut path, mut value) = (Vec::<String>::new(), trace_line);
    for name in input_path {
        let description = if path.is_empty() {
            "field".to_owned()
        } else {
            format!("`{}` field", path.join("."))
        };
        let (key, child) = match value {
            Value::Object(fields) => look_up_name(
                &description,
                name,
                fields.iter().map(|(key, child)| (&**key, (key.clone(), child))),
            )?,
            Value::Array(items) => {
                let find_axis_index =
                    || look_up_name(&description, name, AXIS_NAMES.into_iter().zip(0..items.len()));
                let index = name
                    .parse()
                    .ok()
                    .filter(|&index| index < items.len())
                    .map_or_else(find_axis_index, Ok)?;
                (index.to_string(), &items[index])
            }
            _ => return Err(format!("`{}` has no field {}", path.join("."), quote_text(name))),
        };
        path.push(key);
        value = child;
    }
    Ok((path, value))
}

/// Converts the comparison's operand to the type of `field_value`. Fails if the operator or the
/// operand is invalid for that field.
fn coerce_comparison(
    path: &[String],
    field_value: &Value,
    comparison: Option<Comparison>,
    simulation: &Simulation,
) -> Result<Comparison, String> {
    let name = path.join(".");
    let equals_true =
        Comparison { operator: ComparisonOperator::Equal, operand: "true".into(), tolerance: 0.0 };
    let Some(mut comparison) = comparison.or(field_value.is_boolean().then_some(equals_true))
    else {
        return Err(format!("`{name}` needs a comparison, such as `{name} == ...`"));
    };
    if comparison.operator.is_ordering() && !field_value.is_number() {
        return Err(format!("`{name}` is not a number; compare it with `==` or `!=`"));
    }
    let resolve_name = |description: &str, text: &str, valid_names: Vec<&str>| {
        look_up_name(
            description,
            text,
            valid_names.into_iter().map(|valid_name| (valid_name, Value::from(valid_name))),
        )
    };
    comparison.operand = match (field_value, &comparison.operand) {
        (Value::Number(_), Value::String(text)) => parse_finite_number(text)?.into(),
        (Value::Bool(_), Value::String(text)) => {
            look_up_name("value", text, [("true", true), ("false", false)])?.into()
        }
        (Value::String(_), Value::String(text)) => match &*name {
            "player.mode" => resolve_name("mode", text, MODE_NAMES.into())?,
            // The field is the player's or an entity's track. The length check excludes a dialogue
            // variable named `track`, whose path is longer.
            _ if path.len() <= 3 && name.ends_with(".track") => {
                resolve_name("track", text, simulation.level().track_names().collect())?
            }
            _ => text.as_str().into(),
        },
        (Value::Array(field_items), Value::Array(operand_items))
            if field_items.len() == operand_items.len() =>
        {
            operand_items.clone().into()
        }
        _ if name == "events" => {
            return Err(
                "`events` cannot be compared; test for an event by its name alone, as in `jump`"
                    .to_owned(),
            );
        }
        (Value::Object(_), _) => {
            return Err(format!(
                "`{name}` is an object; compare one of its fields, as in `{name}.FIELD == ...`"
            ));
        }
        _ => {
            return Err(format!(
                "expected a value of the same type and length as `{name}`, such as {field_value}"
            ));
        }
    };
    Ok(comparison)
}

fn evaluate_comparison(
    actual: &Value,
    Comparison { operator, operand, tolerance }: &Comparison,
) -> bool {
    let get_ordering =
        || actual.as_f64().zip(operand.as_f64()).and_then(|(left, right)| left.partial_cmp(&right));
    match operator {
        ComparisonOperator::Equal => is_approx_equal(actual, operand, *tolerance),
        ComparisonOperator::NotEqual => !is_approx_equal(actual, operand, *tolerance),
        ComparisonOperator::Less => get_ordering().is_some_and(|ordering| ordering.is_lt()),
        ComparisonOperator::LessOrEqual => get_ordering().is_some_and(|ordering| ordering.is_le()),
        ComparisonOperator::Greater => get_ordering().is_some_and(|ordering| ordering.is_gt()),
        ComparisonOperator::GreaterOrEqual => {
            get_ordering().is_some_and(|ordering| ordering.is_ge())
        }
    }
}

/// Compares numbers within `tolerance`, arrays element by element, and strings ignoring case.
fn is_approx_equal(actual: &Value, expected: &Value, tolerance: f64) -> bool {
    match (actual, expected, actual.as_f64().zip(expected.as_f64())) {
        (_, _, Some((actual, expected))) => (actual - expected).abs() <= tolerance,
        (Value::Array(actual), Value::Array(expected), _) => actual
            .iter()
            .zip(expected)
            .all(|(actual, expected)| is_approx_equal(actual, expected, tolerance)),
        (Value::String(actual), Value::String(expected), _) => {
            actual.to_lowercase() == expected.to_lowercase()
        }
        _ => actual == expected,
    }
}
