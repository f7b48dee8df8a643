//! Keys: collectibles that turn a signal on. The signal is a key's only state.

use crate::prelude::Primitive::{Cuboid, Sphere};
use crate::prelude::*;

/// The maximum distance from the player's vertical axis to a key's center for pickup, in meters.
const PICKUP_RADIUS: f64 = 0.7;

/// A key that follows the courier once it is touched. Its position is that of its centre.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct KeyConfig {
    /// The signal that is on while the courier has the key.
    signal: SignalOutput,
}

/// The static component of a `[[key]]` table.
pub struct KeyPickup {
    placement: PosePlacement,
    signal: SignalId,
}

fn iter_collected_keys<'a>(
    static_world: &'a StaticWorld,
    world: &'a World,
) -> impl Iterator<Item = (Entity, &'a KeyPickup)> {
    static_world.query::<&KeyPickup>().filter(|(_, key)| world.signals().is_on(key.signal))
}

fn draw_key(builder: &mut EntityDrawBuilder, scale: f32, world: &World) {
    let cycle_angle = get_cycle_angle(world.tick(), 120);
    builder.transform_origin(Pose::new(
        Vec3::Y * 0.08 * libm::sinf(cycle_angle),
        Vec3::Z * 0.2 * libm::cosf(cycle_angle),
    ));
    for (primitive, size, center, color) in [
        (Sphere, [0.5, 0.5, 0.14], [0.0, 0.3, 0.0], PaletteColor::Accent),
        (Sphere, [0.2, 0.2, 0.18], [0.0, 0.32, 0.0], PaletteColor::Metal),
        (Cuboid, [0.13, 0.66, 0.1], [0.0, -0.22, 0.0], PaletteColor::Accent),
        (Cuboid, [0.22, 0.11, 0.1], [0.15, -0.48, 0.0], PaletteColor::Accent),
        (Cuboid, [0.16, 0.11, 0.1], [0.12, -0.28, 0.0], PaletteColor::Accent),
    ] {
        builder.add_primitive(
            primitive,
            size.map(|length| length * scale),
            center.map(|coordinate| coordinate * scale),
            color,
        );
    }
}

/// Registers the `[[key]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("key", load_key)
        .on_spawn(KeyPickup::spawn)
        .on_draw(KeyPickup::draw)
        .on_trace(KeyPickup::write_trace_fields)
        .on_draw_unindexed(draw_collected_keys)
        .on_collect_solver_hints(collect_solver_hints);
}

fn load_key(
    config: KeyConfig,
    placement: PosePlacement,
    context: &mut LoadContext,
) -> Result<KeyPickup, ValidationError> {
    Ok(KeyPickup { placement, signal: context.signals.add_output("signal", &config.signal.0)? })
}

fn collect_solver_hints(static_world: &StaticWorld, world: &World, hints: &mut SolverHints) {
    hints.milestone_count += iter_collected_keys(static_world, world).count() as u32;
}

/// Draws the collected keys in a row behind the player.
fn draw_collected_keys(
    static_world: &StaticWorld,
    world: &World,
    _: Bounds,
    draw_list: &mut DrawList,
) {
    let frame = world.player().frame(static_world);
    let player_pose = Pose::from_parts(
        world.player().position(static_world).as_vec3(),
        frame.rotation().as_quat(),
    );
    for (index, (entity, _)) in iter_collected_keys(static_world, world).enumerate() {
        let offset = Pose::translation(-0.85 - 0.4 * index as f32, 1.0, -0.3);
        draw_key(&mut draw_list.begin_entity(entity, player_pose * offset), 0.6, world);
    }
}

impl KeyPickup {
    fn spawn(&self, context: &mut SpawnContext) {
        // Pickups are queried at the player's feet, so the bounds add 1.3 m for its height.
        context.index_bounds(self.placement.get_bounds(PICKUP_RADIUS + 1.3));
    }

    fn draw(&self, entity: Entity, _: &StaticWorld, world: &World, draw_list: &mut DrawList) {
        if !world.signals().is_on(self.signal) {
            draw_key(&mut draw_list.begin_entity(entity, self.placement.pose), 1.0, world);
        }
    }

    fn write_trace_fields(&self, trace: &mut TraceContext) {
        trace.set("waiting", !trace.world.signals().is_on(self.signal));
    }
}

/// Turns on the signal of each key that the player touches.
pub fn collect_keys(static_world: &StaticWorld, world: &mut World) {
    let player_position = world.player().position(static_world);
    for (_, key) in static_world.query_point::<&KeyPickup>(player_position) {
        let is_touched =
            world.player().distance_to(static_world, key.placement.position()) <= PICKUP_RADIUS;
        if world.is_in_play() && is_touched && !world.signals().is_on(key.signal) {
            world.set_signal(static_world, key.signal, true);
            world.emit_event(Event::COLLECT);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::{Down, Interact, Left, Right, Up};
    use crate::Event;
    use crate::testing::start_flat_level;

    #[test]
    fn key_unlocks_lever_and_manual_respawn_restores_key() {
        let mut simulation = start_flat_level(
            "[[key]]\nname = 'key'\nat = 4\noffset = [0, 1, 0]\nsignal = 'brass'\n[[lever]]\nat = 0\nsignal = 'a'\nneeds = 'brass'",
        );
        assert!(
            simulation.hold_actions(1, &[Interact]).is_empty()
                && simulation.view().prompts[0].action.is_none()
        );
        assert_eq!(simulation.hold_actions(120, &[Right]), [Event::COLLECT]);
        simulation.hold_actions(150, &[Left]);
        simulation.hold_actions(1, &[Interact]);
        assert_eq!(simulation.trace()["signals"], serde_json::json!({ "a": true, "brass": true }));
        // Holding all four directions requests a respawn.
        assert_eq!(
            simulation.hold_actions(70, &[Left, Right, Up, Down]),
            [Event::SETBACK, Event::RESPAWN]
        );
        assert_eq!(
            (simulation.get_entity_field("key", "waiting"), &simulation.trace()["signals"]["a"]),
            (true.into(), &false.into())
        );
    }
}
