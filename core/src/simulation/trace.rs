//! Serializes a run's state as JSON, for traces, conditions and debugging.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use teeter_ecs::Entity;

use super::Simulation;
use crate::level::{EntityDefinition, Name};
use crate::signals::SignalId;
use crate::systems::transform::get_transform;
use crate::trace_context::TraceContext;

impl Simulation {
    /// Returns this tick's state as one line of a JSON Lines trace; see `docs/traces.md`.
    ///
    /// ```
    /// # use teeter_core::{Level, Setup, Simulation};
    /// # let level = Level::parse("[[track]]\npoints = [[0, 0, 0], [30, 0, 0]]").unwrap();
    /// let line = Simulation::new(&level, Setup::default()).trace();
    /// assert_eq!(line["player"]["mode"], "grounded");
    /// ```
    pub fn trace(&self) -> Value {
        build_trace_line(self)
    }

    /// Returns the value at `path` in [`Self::trace`], such as `["player", "position", "1"]`,
    /// without building the whole line.
    pub fn trace_field(&self, path: &[String]) -> Option<Value> {
        get_trace_field(self, path)
    }

    /// Like [`Self::trace`], but also includes unnamed entities and the internal state that the
    /// checksum covers. The output is for debugging, and its fields may change.
    pub fn inspect(&self) -> Value {
        build_debug_line(self)
    }
}

/// Builds the trace line of the current tick.
fn build_trace_line(simulation: &Simulation) -> Value {
    let keys = ["tick", "hash", "events", "player", "signals", "things"].into_iter();
    let mut line =
        keys.filter_map(|key| Some((key, build_top_level_field(simulation, key)?))).collect();
    normalize_zeros(&mut line);
    line
}

/// Returns the value at `path` in [`build_trace_line`]'s result, without building the other fields.
fn get_trace_field(simulation: &Simulation, path: &[String]) -> Option<Value> {
    let (mut value, remaining_path) = match path {
        [key, name, remaining_path @ ..] if key == "things" => {
            let mut names = simulation.static_world().query::<&Name>();
            (
                build_entity_fields(
                    simulation,
                    names.find(|(_, candidate)| candidate.0 == *name)?.0,
                ),
                remaining_path,
            )
        }
        [key, remaining_path @ ..] => (build_top_level_field(simulation, key)?, remaining_path),
        [] => return None,
    };
    for key in remaining_path {
        value = match &mut value {
            Value::Array(items) => items.get_mut(key.parse::<usize>().ok()?)?.take(),
            fields => fields.get_mut(key)?.take(),
        };
    }
    normalize_zeros(&mut value);
    Some(value)
}

fn build_top_level_field(simulation: &Simulation, key: &str) -> Option<Value> {
    let (static_world, world) = (simulation.static_world(), &simulation.world);
    Some(match key {
        "tick" => simulation.tick().into(),
        "hash" => simulation.checksum().to_string().into(),
        "events" => json!(simulation.events()),
        "player" => {
            let player = simulation.courier();
            json!({
                "track": static_world.data.track_definitions[player.track.0].name,
                "at": player.at,
                "position": player.position,
                "velocity": player.velocity,
                "mode": player.mode,
                "lean": player.tilt.to_degrees(),
                "parcels": player.parcel_count,
                "stamps": simulation.stamps().count_ones(),
                "setbacks": simulation.setbacks(),
            })
        }
        "signals" => {
            let names = static_world.data.signal_graph.names.iter().enumerate();
            names.map(|(index, name)| (name, world.signals().is_on(SignalId(index)))).collect()
        }
        "things" => static_world
            .query::<&Name>()
            .map(|(entity, name)| (&name.0, build_entity_fields(simulation, entity)))
            .collect(),
        _ => return None,
    })
}

/// Converts `numbers` to JSON with their shortest `f32` representation: 0.1, not
/// 0.10000000149011612.
fn convert_f32s_to_json(numbers: &[f32]) -> Value {
    numbers
        .iter()
        .map(|number| {
            number.to_string().parse::<f64>().expect("a formatted `f32` should parse as an `f64`")
        })
        .collect()
}

/// Replaces -0 with 0 throughout `value`, because the sign of a zero differs between targets.
fn normalize_zeros(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() && number.as_f64() == Some(0.0) => {
            *value = 0.0.into()
        }
        Value::Array(items) => items.iter_mut().for_each(normalize_zeros),
        Value::Object(fields) => fields.values_mut().for_each(normalize_zeros),
        _ => {}
    }
}

/// Builds a trace line with every entity and its components. An unnamed entity is labeled with its
/// table's name and an ordinal, such as `box#2`. An entity spawned during the run uses `loose` as
/// its table's name.
fn build_debug_line(simulation: &Simulation) -> Value {
    let (static_world, world) = (simulation.static_world(), simulation.world());
    let (mut counts, mut entities) = (BTreeMap::new(), Map::new());
    for entity in world.entities.get_spawned_entities() {
        let table = static_world
            .get::<EntityDefinition>(entity)
            .map_or("loose", |definition| definition.table);
        let count = counts.entry(table).and_modify(|count| *count += 1).or_insert(1);
        let label = static_world
            .get::<Name>(entity)
            .map_or_else(|| format!("{table}#{count}"), |name| name.0.clone());
        let mut fields = build_entity_fields(simulation, entity);
        fields["id"] = entity.to_bits().get().into();
        fields["inner"] = world.entities.inspect(entity).into_iter().collect();
        entities.insert(label, fields);
    }
    let mut line = build_trace_line(simulation);
    line["things"] = entities.into();
    line["inner"] = world.inspect_globals().collect();
    normalize_zeros(&mut line);
    line
}

fn build_entity_fields(simulation: &Simulation, entity: Entity) -> Value {
    let (static_world, world) = (simulation.static_world(), simulation.world());
    let transform = get_transform(static_world, world, entity);
    let mut trace = TraceContext { entity, static_world, world, fields: Map::new() };
    trace.set("position", convert_f32s_to_json(&transform.position.to_array()));
    trace.set("rotation", convert_f32s_to_json(&transform.rotation.to_array()));
    trace.set("solid", false);
    if let Some(definition) = static_world.get(entity) {
        let hooks = &simulation.level().registry().get_hooks(definition).trace;
        hooks.iter().for_each(|write| write(&mut trace));
    }
    trace.fields.into()
}
