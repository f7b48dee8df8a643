//! Gates: kinematic walls that sink into the ground while their signal condition is true. A gate
//! sinks instead of rising so that a parcel stack of any height fits through.

use crate::prelude::Primitive::{Cuboid, Sphere};
use crate::prelude::*;

/// A wall that opens on a signal. Its position is that of its base.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GateConfig {
    /// The gate is open while this signal condition, such as `a and not b`, is true.
    open: SignalInput,
    /// The gate's thickness, height and width in metres.
    #[schemars(extend("default" = [0.5, 3.2, 2.2]))]
    size: Option<Triple>,
    /// The time that the gate takes to open or close, in seconds.
    #[schemars(extend("default" = 0.6))]
    duration: Option<f64>,
}

/// The static component of a `[[gate]]` table.
pub struct Gate {
    placement: PosePlacement,
    size: Vec3,
    open_condition: Expression,
    duration_ticks: Tick,
}

/// How far a gate has opened, in ticks: 0 is closed, and `Gate::duration_ticks` is fully open.
#[derive(Clone, Copy, PartialEq, Serialize)]
struct GateProgress(Tick);

impl Component for GateProgress {
    const NAME: &'static str = "gate";
}

/// Marks a gate that has not reached its target progress. Only marked gates are updated each tick.
#[derive(Clone, Serialize)]
struct GateMoving;

impl Component for GateMoving {
    const NAME: &'static str = "gate_sliding";
    const IS_OPTIMIZATION_FLAG: bool = true;
}

/// Registers the `[[gate]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("gate", load_gate)
        .on_spawn(Gate::spawn)
        .on_draw(Gate::draw)
        .on_trace(Gate::write_trace_fields);
}

fn load_gate(
    config: GateConfig,
    placement: PosePlacement,
    context: &mut LoadContext,
) -> Result<Gate, ValidationError> {
    Ok(Gate {
        placement,
        size: config.size.unwrap_or(Triple([0.5, 3.2, 2.2])).validate_size("size")?,
        open_condition: context.signals.parse_input("open", &config.open.0)?,
        duration_ticks: validate_seconds("duration", config.duration.unwrap_or(0.6), 0.05..=60.0)?,
    })
}

impl Gate {
    fn get_target_progress(&self, world: &World) -> GateProgress {
        GateProgress(if self.open_condition.evaluate(world.signals()) {
            self.duration_ticks
        } else {
            0
        })
    }

    fn get_bounds(&self) -> Bounds {
        self.placement.get_bounds(self.size.length().into())
    }

    /// Returns the height of the part of the wall that is above ground, in meters.
    fn get_exposed_height(&self, progress: GateProgress) -> f32 {
        self.size.y * (1.0 - progress.0 as f32 / self.duration_ticks as f32)
    }

    fn get_center_pose(&self, progress: GateProgress) -> Pose {
        self.placement.pose
            * Pose::translation(0.0, self.get_exposed_height(progress) - self.size.y / 2.0, 0.0)
    }

    /// Returns whether the player overlaps the volume of the closed gate.
    fn is_obstructed(&self, static_world: &StaticWorld, world: &World) -> bool {
        let player = world.player();
        let closed_collider =
            cuboid(self.size).position(self.get_center_pose(GateProgress(0))).build();
        player.build_collider(static_world).overlaps(&closed_collider)
    }

    fn spawn(&self, context: &mut SpawnContext) {
        let progress = self.get_target_progress(context.world);
        context.index_bounds(self.get_bounds());
        context.insert(progress);
        context.subscribe_to_signals([&self.open_condition]);
        let collider = cuboid(self.size).enabled(progress.0 == 0);
        add_kinematic_body(
            context.world,
            context.entity,
            self.get_center_pose(progress),
            [collider],
            self.get_bounds(),
        );
    }

    fn draw(&self, entity: Entity, _: &StaticWorld, world: &World, draw_list: &mut DrawList) {
        let progress = world.entities.read::<GateProgress>(entity);
        let [thickness, height, width] = self.size.into();
        let exposed_height = self.get_exposed_height(progress).max(0.05);
        let lamp_color = if self.open_condition.evaluate(world.signals()) {
            PaletteColor::Foliage
        } else {
            PaletteColor::Accent
        };
        let post_offset = -width / 2.0 - 0.1;
        draw_list
            .begin_entity(entity, self.placement.pose)
            .add_primitive(
                Cuboid,
                [thickness + 0.3, 0.5, width + 0.3],
                [0.0, -0.22, 0.0],
                PaletteColor::Metal,
            )
            .add_primitive(
                Cuboid,
                [thickness + 0.2, height + 0.3, 0.2],
                [0.0, height / 2.0 + 0.15, post_offset],
                PaletteColor::Metal,
            )
            .add_primitive(Sphere, [0.4; 3], [0.0, height + 0.46, post_offset], lamp_color)
            .add_primitive(
                Cuboid,
                [thickness, exposed_height, width],
                [0.0, exposed_height / 2.0, 0.0],
                PaletteColor::Accent.with_pattern(Pattern::Stripes),
            );
    }

    fn write_trace_fields(&self, trace: &mut TraceContext) {
        let is_open =
            trace.world.entities.read::<GateProgress>(trace.entity).0 == self.duration_ticks;
        trace.set("solid", !is_open);
        trace.set("open", is_open);
    }
}

/// Moves each gate one tick toward its target progress. A gate does not close while the player
/// obstructs it.
pub fn move_gates(static_world: &StaticWorld, world: &mut World) {
    for (entity, gate) in static_world.query_signal_changes::<&Gate>(world.signals()) {
        if world.entities.read::<GateProgress>(entity) != gate.get_target_progress(world) {
            world.entities.insert(entity, GateMoving);
        }
    }
    for (entity, GateMoving) in world.entities.query_cloned() {
        let gate = static_world.read::<Gate>(entity);
        let (GateProgress(current_ticks), GateProgress(target_ticks)) =
            (world.entities.read(entity), gate.get_target_progress(world));
        if current_ticks == target_ticks {
            world.entities.remove::<GateMoving>(entity);
        } else if current_ticks < target_ticks || !gate.is_obstructed(static_world, world) {
            let progress = GateProgress(if current_ticks < target_ticks {
                current_ticks + 1
            } else {
                current_ticks - 1
            });
            world.entities.insert(entity, progress);
            world.physics.wake_in_bounds(gate.get_bounds());
            let collider_id = world.entities.read::<Body>(entity).collider_id();
            world.physics.set_kinematic_target(entity, gate.get_center_pose(progress));
            world.physics.set_solid(collider_id, progress.0 < gate.duration_ticks);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::{Interact, Jump, Right};
    use crate::Event;
    use crate::testing::{assert_near, start_flat_level};

    #[test]
    fn gate_blocks_jumping_player_until_lever_is_pulled() {
        let mut simulation = start_flat_level(
            "[[lever]]\nat = 4\nsignal = 'door'\n[[gate]]\nname = 'gate'\nat = 5\nopen = 'door'\nduration = 0.5",
        );
        simulation.hold_actions(120, &[Right]);
        simulation.hold_actions(90, &[Right, Jump]);
        assert_near(simulation.courier().at, 5.0 - 0.25 - 0.3, 2e-3);
        simulation.hold_actions(29, &[Interact]);
        assert_eq!(simulation.get_entity_field("gate", "solid"), true);
        simulation.hold_actions(1, &[]);
        assert_eq!(simulation.get_entity_field("gate", "solid"), false);
        simulation.hold_until(&[Right], |player| player.at > 8.0);
    }

    #[test]
    fn gate_evaluates_negated_compound_and_named_signals() {
        let mut simulation = start_flat_level(
            "[[signal]]\nname = 'outer'\nwhen = 'inner or c'\n[[signal]]\nname = 'inner'\nwhen = 'a and b'\n[[signal]]\nname = 'b'\non = true\n\
             [[lever]]\nat = 0\nsignal = 'a'\n[[gate]]\nname = 'both'\nat = 5\nopen = 'outer'\n[[gate]]\nname = 'inverted'\nat = 9\nopen = 'not a'",
        );
        assert_eq!(
            [
                simulation.get_entity_field("both", "open"),
                simulation.get_entity_field("inverted", "open")
            ],
            [false, true]
        );
        simulation.hold_actions(60, &[Interact]);
        assert_eq!(
            [
                simulation.get_entity_field("both", "open"),
                simulation.get_entity_field("inverted", "open")
            ],
            [true, false]
        );
    }

    #[test]
    fn gate_does_not_close_while_player_obstructs_it() {
        let mut simulation = start_flat_level(
            "[player]\nat = 5\n[[lever]]\nat = 5\nsignal = 'shut'\n[[gate]]\nname = 'gate'\nat = 5\nopen = 'not shut'",
        );
        simulation.hold_actions(120, &[Interact]);
        assert_eq!(
            (simulation.get_entity_field("gate", "open"), simulation.courier().position.y),
            (true.into(), 0.0)
        );
        simulation.hold_actions(90, &[Right]);
        assert_near(simulation.get_entity_coordinate("gate", 1), 1.6, 1e-5);
    }

    #[test]
    fn respawn_restores_closed_gate() {
        let mut simulation = start_flat_level(
            "[[lever]]\nat = 0\nsignal = 'door'\n[[gate]]\nat = 5\nopen = 'door'\n[[kill_zone]]\nfrom = 8\nto = 9",
        );
        simulation.hold_actions(1, &[Interact]);
        simulation.hold_until_event(&[Right], Event::RESPAWN);
        simulation.hold_actions(300, &[Right]);
        assert_near(simulation.courier().at, 4.45, 2e-3);
    }
}
