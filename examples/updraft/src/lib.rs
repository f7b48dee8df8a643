//! Updraft: an example mechanic that limits the player's fall speed within a track range.

#![warn(missing_docs)]

use teeter_core::prelude::*;

/// The event emitted when an updraft starts to slow the player's fall.
pub const LIFT: Event = Event::new("lift");

/// Rising air, which slows a fall.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct UpdraftConfig {
    /// The maximum fall speed in m/s, from 0.1 to 10.
    #[schemars(extend("default" = 1))]
    max_fall_speed: Option<f64>,
    /// The signal condition under which the updraft blows. By default it always blows.
    #[schemars(extend("x-absent" = "always blows"))]
    on: Option<SignalInput>,
}

/// The static component of an `[[updraft]]` table. The entity also has a [`TrackRange`] component.
pub struct Updraft {
    max_fall_speed: f64,
    condition: Option<Expression>,
}

/// Marks an updraft that is slowing the player. Snapshots, checksums and checkpoints include it.
#[derive(Clone, Serialize)]
pub struct Lifting;

impl Component for Lifting {
    const NAME: &'static str = "updraft_lifting";
}

/// Returns a registry with the built-in mechanics and the updraft.
pub fn build_registry() -> Registry {
    let mut registry = Registry::standard();
    register(&mut registry);
    registry
}

/// Registers the `[[updraft]]` table.
pub fn register(registry: &mut Registry) {
    let tone =
        Tone { start: 0.0, duration: 0.5, frequency: [180.0, 700.0], noise: 0.8, volume: 0.2 };
    registry
        .add_mechanic("updraft", load_updraft)
        .add_system(Phase::ApplySignals, limit_fall_speed)
        .add_event_with_sound(LIFT, Sound { tones: vec![tone] })
        .on_draw_static(draw_updraft)
        .on_trace(write_trace_fields)
        .on_lint(lint_updraft);
}

fn load_updraft(
    config: UpdraftConfig,
    _: TrackRange,
    context: &mut LoadContext,
) -> Result<Updraft, ValidationError> {
    let max_fall_speed = config.max_fall_speed.unwrap_or(1.0);
    Ok(Updraft {
        max_fall_speed: validate_range("max_fall_speed", max_fall_speed, 0.1..=10.0)?,
        condition: context.signals.parse_optional_input("on", config.on)?,
    })
}

fn limit_fall_speed(static_world: &StaticWorld, world: &mut World) {
    let previously_lifting = world.entities.query_cloned::<Lifting>();
    previously_lifting.iter().for_each(|&(entity, _)| world.entities.remove::<Lifting>(entity));
    for (entity, updraft) in static_world.query_range::<&Updraft>(world.player().current_range()) {
        let is_too_fast = world.player().vertical_velocity < -updraft.max_fall_speed;
        if is_too_fast && world.signals().evaluate_optional(&updraft.condition) {
            world.player_mut().vertical_velocity = -updraft.max_fall_speed;
            world.entities.insert(entity, Lifting);
            if previously_lifting.is_empty() {
                world.emit_event(LIFT);
            }
        }
    }
}

/// Draws a row of upward cones.
fn draw_updraft(
    range: &TrackRange,
    entity: Entity,
    static_world: &StaticWorld,
    draw_list: &mut DrawList,
) {
    let mut builder = draw_list.begin_entity(entity, Pose::IDENTITY);
    let track = &static_world.tracks[range.track.0];
    for fraction in [0.125, 0.375, 0.625, 0.875] {
        let center = track.get_frame(range.get_distance_at(fraction)).position.as_vec3() - Vec3::Y;
        builder.add_primitive(Primitive::Cone, [0.5, 0.7, 0.5], center.into(), PaletteColor::Azure);
    }
}

fn write_trace_fields(_: &Updraft, trace: &mut TraceContext) {
    trace.set("lifting", trace.world.entities.has::<Lifting>(trace.entity));
}

fn lint_updraft(range: &TrackRange, _: Entity, _: &StaticWorld, _: &World) -> Option<String> {
    let length = range.length();
    (length < 1.0)
        .then(|| format!("this updraft is {length} m long; under 1 m it has little effect"))
}

/// Runs the tests in the library tutorial.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct LibraryTutorial;
