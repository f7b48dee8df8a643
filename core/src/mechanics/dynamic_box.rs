//! Boxes: heavy dynamic bodies, constrained to a track, that conveyors and the player can push.

use crate::prelude::Primitive::Cuboid;
use crate::prelude::*;

/// A crate that can be pushed and stood on, and that blocks lasers. Its position is that of its
/// base.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BoxConfig {
    /// The box's length, height and width in metres.
    #[schemars(extend("default" = [1, 1, 1]))]
    size: Option<Triple>,
}

/// The static component of a `[[box]]` table.
pub struct DynamicBox {
    placement: PosePlacement,
    constraint: TrackConstraint,
    size: Vec3,
}

/// Registers the `[[box]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("box", load_box)
        .require_ground_colliders()
        .on_spawn(DynamicBox::spawn)
        .on_trace(DynamicBox::write_trace_fields)
        .on_draw_unindexed(draw_boxes)
        .on_collect_solver_hints(collect_solver_hints);
}

fn load_box(
    config: BoxConfig,
    placement: PosePlacement,
    context: &mut LoadContext,
) -> Result<DynamicBox, ValidationError> {
    Ok(DynamicBox {
        placement,
        constraint: context.validate_track_constraint(&placement)?,
        size: config.size.unwrap_or(Triple([1.0; 3])).validate_size("size")?,
    })
}

/// Adds the rounded positions of the nearest boxes to the level solver's state key, so that pushing
/// a box counts as a new state even where the player has already been.
fn collect_solver_hints(static_world: &StaticWorld, world: &World, hints: &mut SolverHints) {
    const SEARCH_RADIUS_METERS: f64 = 8.0;
    const MAX_BOXES_IN_KEY: usize = 2;
    let player_position = world.player().position(static_world);
    let colliders = world.physics.find_dynamic_colliders(
        Bounds::from_center(player_position, SEARCH_RADIUS_METERS),
        &[Layer::Solid],
    );
    let is_box = |entity: Entity| static_world.get::<DynamicBox>(entity).is_some();
    let box_colliders =
        colliders.iter().filter(|collider| decode_owner(collider.user_data).is_some_and(is_box));
    let mut positions: Vec<_> =
        box_colliders.map(|collider| collider.translation().as_dvec3()).collect();
    positions.sort_by(|left, right| {
        left.distance(player_position).total_cmp(&right.distance(player_position))
    });
    for position in positions.into_iter().take(MAX_BOXES_IN_KEY) {
        hints.add_to_key(&position.round());
    }
}

fn draw_boxes(static_world: &StaticWorld, world: &World, bounds: Bounds, draw_list: &mut DrawList) {
    for (entity, pose) in find_solid_bodies(static_world, world, bounds) {
        if let Some(dynamic_box) = static_world.get::<DynamicBox>(entity) {
            draw_list.begin_entity(entity, pose).add_primitive(
                Cuboid,
                dynamic_box.size.into(),
                [0.0; 3],
                PaletteColor::Wood.with_pattern(Pattern::Crate),
            );
        }
    }
}

impl DynamicBox {
    fn spawn(&self, context: &mut SpawnContext) {
        let (static_world, size) = (context.static_world, self.size);
        let pose =
            self.constraint.get_resting_pose(&static_world.tracks, self.placement.pose, size);
        let properties = BodyProperties {
            size,
            density: 3.0,
            friction: 0.4,
            angular_damping: 0.0,
            layer: Layer::Solid,
        };
        let state = BodyState::from_pose(pose, self.constraint);
        add_dynamic_body(static_world, context.world, context.entity, properties, state);
    }

    fn write_trace_fields(&self, trace: &mut TraceContext) {
        trace.set("solid", trace.world.entities.has::<Body>(trace.entity));
    }
}

/// Sets the velocity of the box that the player is pushing to the player's speed along the track.
///
/// A physics step applies all its friction before it moves the box, which would slow the box by
/// 0.22 m/s on level ground. The box's speed deficit is the player's speed minus its own. Adding
/// half of it to the target speed cancels a third of that loss.
pub fn push_boxes(static_world: &StaticWorld, world: &mut World) {
    /// The speed deficit on level ground, in m/s. A larger one means that the box is accelerating
    /// or is blocked.
    const MAX_COMPENSATED_DEFICIT: f32 = 0.1444;
    let pushed_entity = world.player().motion.pushed_body;
    let Some((entity, body)) =
        pushed_entity.and_then(|entity| Some((entity, *world.entities.get::<Body>(entity)?)))
    else {
        return;
    };
    // Around a corner of the player's track, the box's heading differs from the player's.
    let frame = match body.constraint {
        Some(TrackConstraint { track, distance }) if track == world.player().track => {
            static_world.tracks[track.0].get_frame(distance)
        }
        _ => world.player().frame(static_world),
    };
    let direction = frame.heading.as_vec3();
    let target_speed = (world.player().speed + world.player().surface_velocity) as f32;
    let speed_deficit = target_speed - body.velocity.dot(direction);
    let compensation = speed_deficit.clamp(-MAX_COMPENSATED_DEFICIT, MAX_COMPENSATED_DEFICIT) / 2.0;
    set_body_velocity(
        static_world,
        world,
        entity,
        body.velocity + direction * (speed_deficit + compensation),
    );
}

#[cfg(test)]
mod tests {
    use crate::Action::{Jump, Right};
    use crate::Event;
    use crate::testing::{assert_near, start_flat_level, start_level};

    #[test]
    fn box_is_pushed_at_constant_speed_until_blocked_by_wall() {
        let mut simulation = start_flat_level(
            "[[box]]\nname = 'box'\nat = 3\n[[platform]]\nposition = [15, 1, 0]\nsize = [1, 2, 2]",
        );
        simulation.hold_actions(120, &[Right]);
        let start_x = simulation.get_entity_coordinate("box", 0);
        simulation.hold_actions(120, &[Right]);
        // The player pushes at 1.7 m/s, and the box loses two thirds of the speed that friction
        // (coefficient 0.65, gravity 20 m/s²) removes in one tick.
        let speed = 1.7 - 2.0 / 3.0 * 0.65 * 20.0 / 60.0;
        assert_near(simulation.get_entity_coordinate("box", 0) - start_x, 2.0 * speed, 2e-3);
        assert!(simulation.hold_actions(600, &[Right]).is_empty());
        assert_near(simulation.get_entity_coordinate("box", 0), 14.0, 0.03);
        assert_near(simulation.get_entity_coordinate("box", 1), 0.5, 0.02);
        assert_near(simulation.courier().at, 13.2, 0.04);
    }

    #[test]
    fn box_supports_player() {
        let mut simulation = start_flat_level("[[box]]\nat = 2.2");
        simulation.hold_until_event(&[Right, Jump], Event::LAND);
        simulation.hold_actions(120, &[]);
        assert_near(simulation.courier().position.y, 1.0, 0.01);
    }

    #[test]
    fn box_stays_on_curved_track() {
        let mut simulation = start_level(
            "[[track]]\npoints = [[0,0,0], [6,0,0], [10,0,-4], [10,0,-30]]\n[[box]]\nname = 'box'\nposition = [3, 0, 0.4]",
        );
        simulation.hold_until(&[Right], |player| player.at > 30.0);
        let box_position =
            glam::DVec3::from([0, 1, 2].map(|axis| simulation.get_entity_coordinate("box", axis)));
        assert!(
            box_position.distance(
                simulation.static_world().tracks[0]
                    .get_frame(simulation.courier().at + 0.8)
                    .get_position_at_height(0.5)
            ) < 0.1,
            "{box_position}"
        );
        assert_near(
            simulation.static_world().tracks[0].project_point(box_position.with_y(0.0)).1,
            0.0,
            2e-3,
        );
    }

    #[test]
    fn respawn_restores_box_that_fell_into_gap() {
        let mut simulation =
            start_flat_level("[[box]]\nname = 'box'\nat = 3\n[[gap]]\nfrom = 6\nto = 12");
        simulation.hold_until(&[Right], |player| player.at > 5.6);
        simulation.hold_actions(180, &[]);
        assert!(
            simulation.get_entity_field("box", "solid") == false
                && simulation.get_entity_coordinate("box", 1) < -10.0
        );
        simulation.hold_until_event(&[Right], Event::RESPAWN);
        assert_eq!(simulation.get_entity_field("box", "solid"), true);
        assert_near(simulation.get_entity_coordinate("box", 0), 3.0, 1e-3);
    }

    #[test]
    fn box_stops_at_track_end() {
        let mut simulation = start_flat_level("[player]\nat = 94\n[[box]]\nname = 'box'\nat = 96");
        for _ in 0..400 {
            assert!(simulation.hold_actions(1, &[Right]).is_empty());
            assert_near(simulation.get_entity_coordinate("box", 1), 0.5, 0.03);
        }
        assert_near(simulation.get_entity_coordinate("box", 0), 99.5, 0.03);
    }

    #[test]
    fn player_position_stays_finite_when_hairpin_rotates_box_180_degrees() {
        let mut simulation = start_level(
            "[[track]]\nclosed = true\npoints = [[0,1,0], [5,0,0], [10,0,0], [15,0,0]]\n[[box]]\nat = 0",
        );
        simulation.hold_actions(60, &[]);
        assert!(simulation.courier().position.is_finite());
    }
}
