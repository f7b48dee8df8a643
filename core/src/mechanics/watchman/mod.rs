//! Watchmen (the `[[ghost]]` table): enemies that patrol a track range and chase the player. Being
//! caught causes a setback.

mod appearance;
mod behavior;
mod components;
mod movement;
mod perception;
#[cfg(test)]
mod tests;

pub use behavior::update_watchmen;
pub use components::Watchman;

use crate::prelude::*;
use components::{WatchmanBehavior, WatchmanState};

const MAX_WATCHMEN: usize = 64;

/// A watchman, who patrols from `from` to `to` and back, and chases the courier on sight.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WatchmanConfig {
    /// The watchman's patrol speed, in metres per second.
    #[schemars(extend("default" = 1.6))]
    speed: Option<f64>,
    /// How far ahead the watchman sees, in metres.
    #[schemars(extend("default" = 6))]
    sight: Option<f64>,
    /// How long the watchman pauses at each end of the patrol, in seconds.
    #[schemars(extend("default" = 1))]
    pause: Option<f64>,
    /// The watchman is present only while this signal condition is true. By default it is always
    /// present.
    #[schemars(extend("x-absent" = "always present"))]
    when: Option<SignalInput>,
}

/// Registers the `[[ghost]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("ghost", load_watchman)
        .add_event(Event::SUSPECT)
        .add_event(Event::CHASE)
        .on_spawn(Watchman::spawn)
        .on_trace(Watchman::write_trace_fields)
        .on_draw_unindexed(draw_watchmen)
        .on_collect_solver_hints(collect_solver_hints);
}

fn load_watchman(
    config: WatchmanConfig,
    UnindexedRange(range): UnindexedRange,
    context: &mut LoadContext,
) -> Result<Watchman, ValidationError> {
    context.insert(ComputedTransform(compute_transform));
    if context.instance_index >= MAX_WATCHMEN {
        return Err(ValidationError::new(
            "",
            format!("a level can have at most {MAX_WATCHMEN} watchmen (`[[ghost]]` tables)"),
        ));
    }
    let track = context.get_track(range.track);
    if track.is_closed() && range.length() >= track.length() / 2.0 {
        let message = format!(
            "a watchman takes the shorter way round a closed track, so its patrol must be shorter than half the track ({:.1} m), but it is {:.1} m",
            track.length() / 2.0,
            range.length()
        );
        return Err(ValidationError::new("to", message));
    }
    let get_end_point = |distance: f64| TrackPoint {
        track: range.track,
        distance: track.wrap_or_clamp(distance),
        height: 0.0,
    };
    Ok(Watchman {
        patrol_ends: [range.from, range.to].map(get_end_point),
        speed: validate_range("speed", config.speed.unwrap_or(1.6), 0.2..=4.0)?,
        sight_range: validate_range("sight", config.sight.unwrap_or(6.0), 1.0..=30.0)?,
        pause_ticks: validate_seconds("pause", config.pause.unwrap_or(1.0), 0.0..=600.0)?,
        presence_condition: context.signals.parse_optional_input("when", config.when)?,
    })
}

fn collect_solver_hints(_: &StaticWorld, world: &World, hints: &mut SolverHints) {
    let is_chasing =
        |(_, state): &(Entity, WatchmanState)| state.behavior == WatchmanBehavior::Chasing;
    hints.add_to_key(&world.entities.query_cloned::<WatchmanState>().iter().any(is_chasing));
}

fn draw_watchmen(
    static_world: &StaticWorld,
    world: &World,
    bounds: Bounds,
    draw_list: &mut DrawList,
) {
    for (entity, state) in world.entities.query_cloned::<WatchmanState>() {
        if static_world.read::<Watchman>(entity).is_present(world)
            && bounds.0.contains_local_point(state.get_position(static_world).as_vec3())
        {
            appearance::draw(entity, &state, static_world, world, draw_list);
        }
    }
}

impl Watchman {
    fn spawn(&self, context: &mut SpawnContext) {
        context.insert(self.get_initial_state());
        context.subscribe_to_signals(&self.presence_condition);
    }

    fn write_trace_fields(&self, trace: &mut TraceContext) {
        let state = trace.world.entities.read::<WatchmanState>(trace.entity);

        trace.set(
            "track",
            trace.static_world.data.track_definitions[state.point.track.0].name.as_str(),
        );
        trace.set("at", state.point.distance);
        trace.set("mood", serde_json::json!(state.behavior));
    }
}

fn compute_transform(
    entity: Entity,
    static_world: &StaticWorld,
    world: &World,
    initial_transform: Transform,
) -> Transform {
    Transform {
        position: world.entities.read::<WatchmanState>(entity).get_position(static_world).as_vec3(),
        ..initial_transform
    }
}
