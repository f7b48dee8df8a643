//! Conveyors: track ranges whose surface velocity moves the player and dynamic bodies.

use crate::prelude::*;

/// A moving belt that carries whatever stands on it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ConveyorConfig {
    /// The belt's speed in metres per second, toward the track's end. A negative speed runs toward
    /// its start.
    #[schemars(extend("default" = 2))]
    speed: Option<f64>,
    /// The signal condition under which the belt runs. By default it always runs.
    #[schemars(extend("x-absent" = "always runs"))]
    on: Option<SignalInput>,
    /// The signal condition under which the belt runs backwards.
    reverse: Option<SignalInput>,
}

/// The static component of a `[[conveyor]]` table.
pub struct Conveyor {
    range: TrackRange,
    speed: f64,
    run_condition: Option<Expression>,
    reverse_condition: Option<Expression>,
}

/// Registers the `[[conveyor]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("conveyor", load_conveyor)
        .on_spawn(Conveyor::spawn)
        .on_draw(Conveyor::draw)
        .on_trace(Conveyor::write_trace_fields);
}

fn load_conveyor(
    config: ConveyorConfig,
    range: TrackRange,
    context: &mut LoadContext,
) -> Result<Conveyor, ValidationError> {
    Ok(Conveyor {
        range,
        speed: validate_range("speed", config.speed.unwrap_or(2.0), -10.0..=10.0)?,
        run_condition: context.signals.parse_optional_input("on", config.on)?,
        reverse_condition: context.signals.parse_optional_input("reverse", config.reverse)?,
    })
}

impl Conveyor {
    /// Returns the belt's signed velocity along the track, in meters per second.
    fn get_velocity(&self, signals: &Signals) -> f64 {
        let is_on = signals.evaluate_optional(&self.run_condition);
        let is_reversed =
            self.reverse_condition.as_ref().is_some_and(|condition| condition.evaluate(signals));
        match (is_on, is_reversed) {
            (false, _) => 0.0,
            (true, false) => self.speed,
            (true, true) => -self.speed,
        }
    }

    fn get_bounds(&self, tracks: &[Track]) -> Bounds {
        Bounds::from_track_range(&tracks[self.range.track.0], self.range, 1.0)
    }

    fn spawn(&self, context: &mut SpawnContext) {
        context.subscribe_to_signals(self.run_condition.iter().chain(&self.reverse_condition));
        context.index_bounds(self.get_bounds(&context.static_world.tracks));
        context.insert(Surface {
            velocity: self.get_velocity(context.world.signals()),
            ..Surface::DEFAULT
        });
    }

    /// Returns the ranges that the belt `entity` draws, split at the ends of the other belts.
    /// Where belts overlap, only the first in the file is drawn, as coplanar ribbons z-fight.
    fn find_drawn_ranges(&self, entity: Entity, static_world: &StaticWorld) -> Vec<TrackRange> {
        let other_belts: Vec<_> = static_world
            .find_range_hits(self.range)
            .filter(|hit| hit.entity != entity && static_world.has::<Conveyor>(hit.entity))
            .map(|hit| {
                (
                    hit.entity,
                    [hit.range.from, hit.range.to].map(|distance| distance + hit.lap_offset),
                )
            })
            .collect();
        let TrackRange { track, from, to } = self.range;
        let ends = other_belts.iter().flat_map(|&(_, ends)| ends).chain([from, to]);
        let mut ends: Vec<_> = ends.map(|distance| distance.clamp(from, to)).collect();
        ends.sort_by(f64::total_cmp);
        ends.dedup();
        let is_drawn_by_other = |range: &TrackRange| {
            other_belts.iter().any(|&(other_belt, [from, to])| {
                other_belt.id() < entity.id() && from <= range.from && range.to <= to
            })
        };
        ends.array_windows()
            .map(|&[from, to]| TrackRange { track, from, to })
            .filter(|range| !is_drawn_by_other(range))
            .flat_map(|range| static_world.subtract_gaps(range))
            .collect()
    }

    fn draw(
        &self,
        entity: Entity,
        static_world: &StaticWorld,
        world: &World,
        draw_list: &mut DrawList,
    ) {
        let mut builder = draw_list.begin_entity(entity, Pose::IDENTITY);
        for range in self.find_drawn_ranges(entity, static_world) {
            let distance =
                static_world.tracks[range.track.0].wrap_or_clamp(range.get_distance_at(0.5));
            let SurfaceSample { velocity, .. } =
                SurfaceSample::from_position(static_world, &world.entities, range.track, distance);
            let scroll_offset = (velocity * f64::from(world.tick()) * TICK_SECONDS).rem_euclid(1.0);
            let material = PaletteColor::Metal.with_pattern(Pattern::Chevrons {
                scroll: scroll_offset as f32,
                speed: velocity as f32,
            });
            builder.add_ribbon(range, static_world.get_track_width(range.track), material);
        }
    }

    fn write_trace_fields(&self, trace: &mut TraceContext) {
        trace.set("speed", self.get_velocity(trace.world.signals()));
    }
}

/// Updates the surface velocity of each conveyor whose signals have changed.
pub fn update_conveyors(static_world: &StaticWorld, world: &mut World) {
    for (entity, conveyor) in static_world.query_signal_changes::<&Conveyor>(world.signals()) {
        let velocity = conveyor.get_velocity(world.signals());
        if world.entities.read::<Surface>(entity).velocity != velocity {
            world.entities.insert(entity, Surface { velocity, ..Surface::DEFAULT });
            world.physics.wake_in_bounds(conveyor.get_bounds(&static_world.tracks));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::{Interact, Jump, Right};
    use crate::testing::{assert_near, start_flat_level, start_level};
    use crate::view::{DrawItem, Pattern, Shape};
    use crate::{Action, Event, Simulation};

    /// Holds `actions` until the speed settles, then returns the meters covered in one second.
    fn measure_steady_speed(simulation: &mut Simulation, actions: &[Action]) -> f64 {
        simulation.hold_actions(30, actions);
        let start_distance = simulation.courier().at;
        simulation.hold_actions(60, actions);
        simulation.courier().at - start_distance
    }

    #[test]
    fn belt_speed_adds_to_player_speed() {
        let mut simulation =
            start_flat_level("[player]\nat = 50\n[[conveyor]]\nfrom = 10\nto = 90\nspeed = -2");
        assert_near(measure_steady_speed(&mut simulation, &[]), -2.0, 1e-9);
        assert_near(measure_steady_speed(&mut simulation, &[Right]), 3.2 - 2.0, 1e-9);
    }

    /// Returns the start, the end and the speed of each drawn belt, sorted.
    fn get_drawn_belts(simulation: &Simulation) -> Vec<[f64; 3]> {
        let get_belt = |item: DrawItem| match (item.shape, item.material.pattern) {
            (Shape::Ribbon(range, _), Pattern::Chevrons { speed, .. }) => {
                Some([range.from, range.to, speed.into()])
            }
            _ => None,
        };
        let mut belts: Vec<_> = simulation.view().items.into_iter().filter_map(get_belt).collect();
        belts.sort_by(|left, right| left[0].total_cmp(&right[0]));
        belts
    }

    #[test]
    fn overlapping_belts_are_drawn_once_with_summed_speed() {
        let simulation = start_flat_level(
            "[[conveyor]]\nfrom = 10\nto = 20\nspeed = 1\n[[conveyor]]\nfrom = 5\nto = 30\nspeed = -4\n\
             [[conveyor]]\nfrom = 10\nto = 15\nspeed = 2\n[[gap]]\nfrom = 24\nto = 26",
        );
        assert_eq!(
            get_drawn_belts(&simulation),
            [
                [5.0, 10.0, -4.0],
                [10.0, 15.0, -1.0],
                [15.0, 20.0, -3.0],
                [20.0, 24.0, -4.0],
                [26.0, 30.0, -4.0]
            ]
        );
    }

    #[test]
    fn belts_that_overlap_across_the_start_of_a_loop_are_drawn_once() {
        let simulation = start_level(
            "[[track]]\nclosed = true\npoints = [[0,0,0], [10,0,0], [10,0,-10], [0,0,-10]]\n\
             [[conveyor]]\nfrom = 2\nto = 8\nspeed = 1\n[[conveyor]]\nfrom = 30\nto = 5\nspeed = 2",
        );
        let length = simulation.static_world().tracks[0].length();
        let (actual, expected) = (
            get_drawn_belts(&simulation),
            [[2.0, 5.0, 3.0], [5.0, 8.0, 1.0], [30.0, length + 2.0, 2.0]],
        );
        assert_eq!(actual.len(), expected.len(), "{actual:?}");
        for (actual, expected) in actual.concat().into_iter().zip(expected.concat()) {
            assert_near(actual, expected, 1e-9);
        }
    }

    #[test]
    fn jump_preserves_belt_velocity() {
        let mut simulation = start_flat_level("[[conveyor]]\nfrom = 0\nto = 90\nspeed = 3");
        simulation.hold_actions(30, &[]);
        let start_distance = simulation.courier().at;
        let tick_count = simulation.hold_until_event(&[Jump], Event::LAND);
        assert_near(
            simulation.courier().at - start_distance,
            3.0 * f64::from(tick_count) / 60.0,
            1e-9,
        );
    }

    #[test]
    fn reverse_signal_inverts_belt_direction() {
        let mut simulation = start_flat_level(
            "[player]\nat = 50\n[[lever]]\nat = 50\nsignal = 'back'\n[[conveyor]]\nfrom = 10\nto = 90\nreverse = 'back'",
        );
        assert_near(measure_steady_speed(&mut simulation, &[Interact]), -2.0, 1e-9);
    }

    #[test]
    fn starting_belt_wakes_sleeping_box() {
        for speed in [2.0, -1.5] {
            let mut simulation = start_flat_level(&format!(
                "[[lever]]\nat = 0\nsignal = 'go'\n[[conveyor]]\nfrom = 10\nto = 90\nspeed = {speed}\non = 'go'\n[[box]]\nname = 'box'\nat = 50"
            ));
            simulation.hold_actions(600, &[]);
            assert!(simulation.world.physics.is_at_rest());
            simulation.hold_actions(60, &[Interact]);
            let start_x = simulation.get_entity_coordinate("box", 0);
            simulation.hold_actions(600, &[]);
            assert_near(simulation.get_entity_coordinate("box", 0) - start_x, speed * 10.0, 0.1);
        }
    }

    #[test]
    fn player_moves_with_box_on_belt() {
        let mut simulation = start_flat_level(
            "[player]\nat = 20\n[[conveyor]]\nfrom = 10\nto = 90\n[[box]]\nname = 'box'\nat = 20",
        );
        simulation.hold_actions(600, &[]);
        assert!(simulation.courier().at > 38.0);
        assert_near(simulation.courier().at, simulation.get_entity_coordinate("box", 0), 0.1);
    }

    #[test]
    fn stack_tilts_opposite_to_belt_direction() {
        let mut simulation = start_flat_level(
            "[player]\nat = 50\nparcels = 3\n[[conveyor]]\nfrom = 10\nto = 90\nspeed = 2.5",
        );
        simulation.hold_actions(300, &[]);
        assert!(simulation.courier().tilt < -0.1, "{}", simulation.courier().tilt);
    }
}
