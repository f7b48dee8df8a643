//! Levers: switches that toggle a signal on the `interact` action.

use crate::prelude::Primitive::{Cuboid, Cylinder, Sphere};
use crate::prelude::*;

/// A lever that toggles a signal on `interact`. Its position is that of its base.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LeverConfig {
    /// The signal that the lever toggles. Levers with the same signal move together.
    signal: SignalOutput,
    /// The lever is unlocked while this signal condition, such as a key's signal, is true. By
    /// default it is never locked.
    needs: Option<SignalInput>,
}

/// The static component of a `[[lever]]` table.
pub struct Lever {
    placement: PosePlacement,
    signal: SignalId,
    unlock_condition: Option<Expression>,
}

impl Lever {
    fn is_locked(&self, world: &World) -> bool {
        !world.signals().evaluate_optional(&self.unlock_condition)
    }

    fn spawn(&self, context: &mut SpawnContext) {
        context.index_bounds(self.placement.get_bounds(INTERACTION_RANGE + 0.5));
    }

    fn draw(&self, entity: Entity, _: &StaticWorld, world: &World, draw_list: &mut DrawList) {
        let (handle_angle, knob_color) = if world.signals().is_on(self.signal) {
            (-0.65, PaletteColor::Foliage)
        } else {
            (0.65, PaletteColor::Accent)
        };
        draw_list
            // The lever is offset away from the camera so that the player passes in front of it.
            .begin_entity(entity, self.placement.pose * Pose::translation(0.0, 0.0, -0.6))
            .add_primitive(Cuboid, [0.8, 0.5, 0.44], [0.0, -0.05, 0.0], PaletteColor::Metal)
            .add_primitive(Sphere, [0.42, 0.42, 0.3], [0.0, 0.2, 0.0], PaletteColor::Paper)
            .transform_origin(Pose::new(Vec3::Y * 0.2, Vec3::Z * handle_angle))
            .add_primitive(Cylinder, [0.09, 0.85, 0.09], [0.0, 0.5, 0.0], PaletteColor::Wood)
            .add_primitive(Sphere, [0.3; 3], [0.0, 1.0, 0.0], knob_color);
        if self.is_locked(world) {
            // Draw a padlock.
            draw_list
                .begin_entity(entity, self.placement.pose * Pose::translation(0.0, 0.0, -0.3))
                .set_part_index(10)
                .add_primitive(Sphere, [0.4, 0.5, 0.08], [0.0, 0.6, 0.0], PaletteColor::Paper)
                .add_primitive(Cuboid, [0.56, 0.46, 0.16], [0.0, 0.38, 0.0], PaletteColor::Accent)
                .add_primitive(Cuboid, [0.09, 0.22, 0.04], [0.0, 0.38, 0.09], PaletteColor::Metal);
        }
    }

    fn write_trace_fields(&self, trace: &mut TraceContext) {
        trace.set("on", trace.world.signals().is_on(self.signal));
    }
}

/// Registers the `[[lever]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("lever", load_lever)
        .add_event(Event::PULL)
        .on_spawn(Lever::spawn)
        .on_draw(Lever::draw)
        .on_trace(Lever::write_trace_fields)
        .on_collect_interactions(collect_interactions)
        .on_collect_solver_hints(collect_solver_hints);
}

fn load_lever(
    config: LeverConfig,
    placement: PosePlacement,
    context: &mut LoadContext,
) -> Result<Lever, ValidationError> {
    Ok(Lever {
        placement,
        signal: context.signals.add_output("signal", &config.signal.0)?,
        unlock_condition: context.signals.parse_optional_input("needs", config.needs)?,
    })
}

/// Counts each lever whose signal differs from its initial value as a milestone, since most levers
/// have to be pulled to finish a level.
fn collect_solver_hints(static_world: &StaticWorld, world: &World, hints: &mut SolverHints) {
    let initially_on_signals = &static_world.data.signal_graph.on_at_start;
    let is_pulled =
        |signal: SignalId| world.signals().is_on(signal) != initially_on_signals.contains(&signal);
    let pulled_levers = static_world.query::<&Lever>().filter(|(_, lever)| is_pulled(lever.signal));
    hints.milestone_count += pulled_levers.count() as u32;
}

fn collect_interactions(
    static_world: &StaticWorld,
    world: &World,
    interactions: &mut Vec<Interaction>,
) {
    for (entity, lever) in
        static_world.query_point::<&Lever>(get_interaction_origin(static_world, world))
    {
        interactions.push(Interaction {
            entity,
            position: lever.placement.position() + DVec3::Y * 0.5,
            text: if lever.is_locked(world) { "The lever is locked" } else { "Pull" }.to_owned(),
            action: (!lever.is_locked(world)).then_some(Action::Interact),
        });
    }
}

/// Toggles the signal of the lever that the player interacts with.
pub fn pull_levers(static_world: &StaticWorld, world: &mut World) {
    if let Some(lever) =
        world.input().interaction_target.and_then(|entity| static_world.get::<Lever>(entity))
    {
        let new_value = !world.signals().is_on(lever.signal);
        world.set_signal(static_world, lever.signal, new_value);
        world.emit_event(Event::PULL);
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::{Interact, Right};
    use crate::Event;
    use crate::testing::start_flat_level;

    #[test]
    fn held_interact_toggles_once_and_second_press_toggles_back() {
        let mut simulation = start_flat_level("[[lever]]\nname = 'lever'\nat = 1\nsignal = 'a'");
        assert_eq!(simulation.hold_actions(30, &[Interact]), [Event::PULL]);
        assert_eq!(simulation.get_entity_field("lever", "on"), true);
        simulation.hold_actions(1, &[]);
        simulation.hold_actions(1, &[Interact]);
        assert_eq!(simulation.get_entity_field("lever", "on"), false);
    }

    #[test]
    fn only_nearest_lever_in_range_is_prompted_and_toggled() {
        let mut simulation = start_flat_level(
            "[[lever]]\nat = 5\nsignal = 'a'\n[[lever]]\nposition = [6, 0, 0]\nsignal = 'b'",
        );
        assert!(
            simulation.view().prompts.is_empty()
                && simulation.hold_actions(1, &[Interact]).is_empty()
        );
        simulation.hold_until(&[Right], |player| player.at > 5.7);
        assert_eq!(
            simulation.view().prompts.iter().map(|prompt| prompt.position.x).collect::<Vec<_>>(),
            [6.0]
        );
        simulation.hold_actions(1, &[Interact]);
        assert_eq!(simulation.trace()["signals"], serde_json::json!({ "a": false, "b": true }));
    }

    #[test]
    fn respawn_reverts_only_levers_toggled_after_checkpoint() {
        let mut simulation = start_flat_level(
            "[[lever]]\nat = 0\nsignal = 'a'\n[[checkpoint]]\nat = 3\n[[lever]]\nat = 6\nsignal = 'b'\n[[kill_zone]]\nfrom = 9\nto = 10",
        );
        simulation.hold_actions(1, &[Interact]);
        simulation.hold_until(&[Right], |player| player.at > 6.0);
        assert_eq!(simulation.hold_actions(1, &[Interact]), [Event::PULL]);
        simulation.hold_until_event(&[Right], Event::RESPAWN);
        assert_eq!(simulation.trace()["signals"], serde_json::json!({ "a": true, "b": false }));
    }

    #[test]
    fn closed_gate_blocks_lever_interaction() {
        let mut simulation =
            start_flat_level("[[gate]]\nat = 5\nopen = 'a'\n[[lever]]\nat = 5.7\nsignal = 'a'");
        simulation.hold_actions(150, &[Right]);
        assert!(
            simulation.hold_actions(1, &[Interact]).is_empty()
                && simulation.view().prompts.is_empty()
        );
    }
}
