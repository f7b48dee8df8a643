//! Checkpoints: track points that save the world state that is restored when the player respawns.

use crate::prelude::Primitive::{Cylinder, Pennant, Sphere};
use crate::prelude::*;

/// Saves the state of the level when the courier passes it, at or above its height. A setback
/// returns to that state.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CheckpointConfig {}

/// The static component of a `[[checkpoint]]` table.
pub struct Checkpoint {
    /// Where the player respawns.
    pub point: TrackPoint,
}

/// Registers the `[[checkpoint]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("checkpoint", load_checkpoint)
        .on_spawn(Checkpoint::spawn)
        .on_draw(Checkpoint::draw)
        .on_trace(Checkpoint::write_trace_fields);
}

fn load_checkpoint(
    _: CheckpointConfig,
    point: TrackPoint,
    _: &mut LoadContext,
) -> Result<Checkpoint, ValidationError> {
    Ok(Checkpoint { point })
}

impl Checkpoint {
    fn spawn(&self, context: &mut SpawnContext) {
        context.index_range(self.point.to_range());
        context.index_bounds(Bounds::from_center(
            self.point.get_world_position(&context.static_world.tracks[self.point.track.0]),
            3.0,
        ));
    }

    fn draw(
        &self,
        entity: Entity,
        static_world: &StaticWorld,
        world: &World,
        draw_list: &mut DrawList,
    ) {
        let (flag_height, flag_color) = if world.checkpoint().point == self.point {
            (2.25, PaletteColor::Accent)
        } else {
            (0.9, PaletteColor::Paper)
        };
        let flag_angle = 0.25 * libm::sinf(get_cycle_angle(world.tick(), 90));
        draw_list
            .begin_entity(entity, static_world.get_edge_pose(self.point))
            .add_primitive(Cylinder, [0.42, 0.16, 0.42], [0.0, 0.06, 0.0], PaletteColor::Metal)
            .add_primitive(Cylinder, [0.09, 2.6, 0.09], [0.0, 1.3, 0.0], PaletteColor::Paper)
            .add_primitive(Sphere, [0.2; 3], [0.0, 2.68, 0.0], PaletteColor::Accent)
            .transform_origin(Pose::new(
                [0.0, flag_height, 0.0].into(),
                [0.0, flag_angle, 0.0].into(),
            ))
            .add_primitive(Pennant, [0.95, 0.6, 0.04], [0.52, 0.0, 0.0], flag_color);
    }

    fn write_trace_fields(&self, trace: &mut TraceContext) {
        trace.set("active", trace.world.checkpoint().point == self.point);
    }
}

/// Saves a checkpoint when the player passes one.
pub fn activate_checkpoints(static_world: &StaticWorld, world: &mut World) {
    for (_, &Checkpoint { point }) in
        static_world.query_range::<&Checkpoint>(world.player().swept_range())
    {
        // Passing the active checkpoint again saves only if the player now carries more parcels.
        let needs_save = world.checkpoint().point != point
            || world.stack().parcel_count() > world.checkpoint().parcel_count;
        // A jump turns a flip platform over, so saving in midair above one could store a state with
        // no floor at the respawn point.
        let has_safe_floor = || {
            world.player().ground_contact().is_some() || !has_transient_floor(static_world, point)
        };
        if needs_save
            && has_safe_floor()
            && world.is_in_play()
            && world.player().is_at_or_above(static_world, point)
        {
            // A respawn travels along visited track ranges. Mark the latest range as visited now,
            // so that a path back to here exists even if the current jump ends in a respawn.
            world.exploration_mut().commit(&static_world.tracks);
            world.save_checkpoint(point);
            world.emit_event(Event::CHECKPOINT);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::{Left, Right, Run};
    use crate::Event;
    use crate::testing::{assert_near, start_flat_level};
    use crate::view::PlayerMode;

    const LEVEL: &str =
        "[[checkpoint]]\nat = 5\n[[checkpoint]]\nat = 10\n[[kill_zone]]\nfrom = 60\nto = 61";

    #[test]
    fn respawn_moves_player_along_track_to_active_checkpoint() {
        let mut simulation = start_flat_level(LEVEL);
        simulation.hold_until_event(&[Right, Run], Event::SETBACK);
        let mut previous_distance = simulation.courier().at;
        let mut tick_count = 0;
        while !simulation.hold_actions(1, &[Right]).contains(&Event::RESPAWN) {
            let player = simulation.courier();
            assert_eq!(player.mode, PlayerMode::Guided);
            assert!(
                player.at <= previous_distance && previous_distance - player.at < 1.0,
                "expected a backward move of under 1 m per tick, but moved from {previous_distance} to {}",
                player.at
            );
            (previous_distance, tick_count) = (player.at, tick_count + 1);
        }
        assert!(
            (30..=150).contains(&tick_count),
            "expected a respawn of 30 to 150 ticks, got {tick_count}"
        );
        assert_eq!(
            (simulation.courier().at, simulation.courier().mode, simulation.setbacks()),
            (10.0, PlayerMode::Grounded, 1)
        );
    }

    #[test]
    fn checkpoint_emits_one_event_and_most_recent_is_active() {
        let mut simulation = start_flat_level(&format!(
            "{LEVEL}\n[[kill_zone]]\nfrom = 0\nto = 1\n[player]\nat = 3"
        ));
        let count_checkpoint_events =
            |events: Vec<Event>| events.iter().filter(|&&event| event == Event::CHECKPOINT).count();
        assert_eq!(count_checkpoint_events(simulation.hold_actions(180, &[Right])), 2);
        assert_eq!(
            count_checkpoint_events(simulation.hold_actions(100, &[Left])),
            0,
            "passing the active checkpoint again must not emit an event"
        );
        simulation.hold_until_event(&[Left], Event::RESPAWN);
        assert_near(simulation.courier().at, 5.0, 0.0);
    }

    #[test]
    fn player_respawns_on_platform_over_gap() {
        let mut simulation = start_flat_level(
            "[[gap]]\nfrom = 4\nto = 30\n[[platform]]\nposition = [6, -0.25, 0]\nsize = [4, 0.5, 2]\n[[checkpoint]]\nat = 6",
        );
        simulation.hold_until_event(&[Right], Event::RESPAWN);
        assert!(simulation.hold_actions(120, &[]).is_empty());
        assert_near(simulation.courier().position.y, 0.0, 1e-3);
    }

    #[test]
    fn player_respawns_crouched_under_low_ceiling() {
        let mut simulation = start_flat_level(
            "[[platform]]\nposition = [5, 2.1, 0]\nsize = [4, 2, 2]\n[[checkpoint]]\nat = 5\n[[kill_zone]]\nfrom = 8\nto = 9",
        );
        simulation.hold_until_event(&[Right, crate::Action::Crouch], Event::RESPAWN);
        assert!(
            simulation.hold_actions(30, &[]).is_empty() && simulation.courier().position.y == 0.0
        );
    }
}
