//! The goal: the track point where parcels are delivered and the run ends.

use crate::prelude::Primitive::{Cuboid, Cylinder, Pennant, Sphere};
use crate::prelude::*;

/// Finishes the level when the courier passes it, at or above its height.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GoalConfig {}

/// The static component of a `[goal]` table.
pub struct Goal {
    /// Where the run finishes.
    pub point: TrackPoint,
}

/// Registers the `[goal]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("goal", load_goal)
        .set_singleton()
        .on_spawn(Goal::spawn)
        .on_draw_static(Goal::draw_static)
        .on_lint(Goal::lint)
        .on_collect_solver_hints(collect_solver_hints);
}

fn load_goal(
    _: GoalConfig,
    point: TrackPoint,
    _: &mut LoadContext,
) -> Result<Goal, ValidationError> {
    Ok(Goal { point })
}

fn collect_solver_hints(static_world: &StaticWorld, _: &World, hints: &mut SolverHints) {
    hints
        .goals
        .extend(static_world.query::<&Goal>().map(|(_, goal)| goal.point.to_track_position()));
}

impl Goal {
    /// The center of the post box's mail slot, relative to [`StaticWorld::get_edge_pose`].
    const SLOT_OFFSET: [f32; 3] = [1.4, 1.42, 0.34];

    /// Returns the world pose of the post box's slot.
    pub fn get_slot_pose(&self, static_world: &StaticWorld) -> Pose {
        static_world.get_edge_pose(self.point) * Pose::from_translation(Self::SLOT_OFFSET.into())
    }

    fn spawn(&self, context: &mut SpawnContext) {
        context.index_range(self.point.to_range());
    }

    fn lint(&self, _: Entity, static_world: &StaticWorld, world: &World) -> Option<&'static str> {
        if world.run_state().outcome.is_some() {
            return Some(
                "a courier who stands still at the start finishes the level; move the goal \
                 farther from the start",
            );
        }
        static_world
            .get_path_distance(
                static_world.data.start.to_track_position(),
                self.point.to_track_position(),
            )
            .is_none()
            .then_some(
                "no link or teleporter leads from the start to this goal's track; add a \
                 `[[link]]` or a `[[teleporter]]`, or move the goal",
            )
    }

    /// Draws a post box under a string of flags that hangs between two poles.
    fn draw_static(&self, entity: Entity, static_world: &StaticWorld, draw_list: &mut DrawList) {
        const FLAG_COUNT: usize = 7;
        let mut builder = draw_list.begin_entity(entity, static_world.get_edge_pose(self.point));
        builder
            .add_primitive(Cuboid, [1.1, 0.9, 0.8], [1.4, -0.25, 0.0], PaletteColor::Metal)
            .add_primitive(Cuboid, [0.92, 1.5, 0.66], [1.4, 0.95, 0.0], PaletteColor::Player)
            .add_primitive(Cuboid, [1.12, 0.2, 0.84], [1.4, 1.8, 0.0], PaletteColor::Player)
            .add_primitive(Sphere, [0.8, 0.5, 0.62], [1.4, 1.9, 0.0], PaletteColor::Player)
            .add_primitive(Cuboid, [0.6, 0.11, 0.06], Self::SLOT_OFFSET, PaletteColor::Metal)
            .add_primitive(
                Cuboid,
                [0.56, 0.42, 0.04],
                [1.4, 0.88, 0.34],
                PaletteColor::Paper.with_pattern(Pattern::Emblem),
            );
        for pole_x in [-1.9, 2.3] {
            builder
                .add_primitive(Cylinder, [0.1, 5.0, 0.1], [pole_x, 1.5, 0.0], PaletteColor::Wood)
                .add_primitive(Sphere, [0.22; 3], [pole_x, 4.08, 0.0], PaletteColor::Accent);
        }
        for flag_index in 0..FLAG_COUNT {
            // `span_position` runs from -1 to 1 between the poles. The string sags as a parabola.
            let span_position = (flag_index as f32 + 0.5) / FLAG_COUNT as f32 * 2.0 - 1.0;
            let flag_pose = Pose::new(
                [0.2 + 2.05 * span_position, 3.1 + 0.6 * span_position * span_position, 0.0].into(),
                [0.0, 0.0, 0.5 * span_position - 1.57].into(),
            );
            let shape = Shape::Primitive(Pennant, [0.55, 0.6, 0.03].into());
            builder.add_part(
                shape,
                flag_pose,
                [PaletteColor::Player, PaletteColor::Paper, PaletteColor::Accent][flag_index % 3],
            );
        }
    }
}

/// Finishes the run when the player passes a goal.
pub fn finish_at_goal(static_world: &StaticWorld, world: &mut World) {
    let player = world.player();
    if world.is_in_play()
        && static_world
            .query_range::<&Goal>(player.swept_range())
            .any(|(_, goal)| player.is_at_or_above(static_world, goal.point))
    {
        world.finish_run();
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::{Jump, Right};
    use crate::testing::{start_flat_level, start_level};
    use crate::{Event, Outcome};

    #[test]
    fn finish_counts_parcels_once_and_disables_input() {
        let mut simulation = start_flat_level("[goal]\nat = 10\n[player]\nparcels = 3");
        let tick = simulation.hold_until_event(&[Right], Event::FINISH);
        assert_eq!(simulation.outcome(), Some(Outcome { tick, delivered: 3, stamps: 0 }));
        assert!(simulation.hold_actions(120, &[Right, Jump]).is_empty());
        assert!(simulation.courier().at < 10.5);
    }

    #[test]
    fn goal_at_end_of_curved_track_is_reachable() {
        let text = "[[track]]\ncurve = 'bezier'\npoints = [[0,0,0], [3.333333333,0,0], [6.666666667,0,3.333333333], [10,0,10]]\n[goal]\nat = 14.79";
        start_level(text).hold_until_event(&[Right], Event::FINISH);
    }

    #[test]
    fn player_falling_below_goal_does_not_finish() {
        let mut simulation = start_flat_level("[goal]\nat = 6\n[[gap]]\nfrom = 5\nto = 20");
        simulation.hold_until_event(&[Right], Event::SETBACK);
        assert!(simulation.courier().at > 6.0 && simulation.outcome().is_none());
    }
}
