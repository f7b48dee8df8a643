//! Stamps: collectibles that are picked up on contact and persist across respawns.

use crate::prelude::Primitive::Cuboid;
use crate::prelude::*;

/// The maximum distance from the player's vertical axis to a stamp's center for pickup, in meters.
const PICKUP_RADIUS: f64 = 0.7;

/// A stamp to collect. Its position is that of its centre.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StampConfig {}

/// The static component of a `[[stamp]]` table.
pub struct Stamp {
    placement: PosePlacement,
    track_position: TrackPosition,
    /// This stamp's bit in `Collectibles::stamps`.
    bit_mask: u64,
}

/// Registers the `[[stamp]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("stamp", load_stamp)
        .on_spawn(Stamp::spawn)
        .on_draw(Stamp::draw)
        .on_lint(Stamp::lint)
        .on_trace(Stamp::write_trace_fields)
        .on_collect_solver_hints(collect_solver_hints);
}

fn load_stamp(
    _: StampConfig,
    placement: PosePlacement,
    context: &mut LoadContext,
) -> Result<Stamp, ValidationError> {
    let constraint = context.find_track_constraint(&placement);
    Ok(Stamp {
        placement,
        track_position: TrackPosition { track: constraint.track, distance: constraint.distance },
        bit_mask: context.add_stamp()?,
    })
}

fn collect_solver_hints(static_world: &StaticWorld, world: &World, hints: &mut SolverHints) {
    hints.add_to_key(&world.collectibles().stamps);
    let uncollected_stamps =
        static_world.query::<&Stamp>().filter(|(_, stamp)| stamp.is_uncollected(world));
    hints.collectibles.extend(
        uncollected_stamps.map(|(_, stamp)| (CollectibleKind::Stamp, stamp.track_position)),
    );
}

impl Stamp {
    fn is_uncollected(&self, world: &World) -> bool {
        world.collectibles().stamps & self.bit_mask == 0
    }

    fn spawn(&self, context: &mut SpawnContext) {
        // Pickups are queried at the player's feet, so the bounds add the player's height, 1.3 m.
        context.index_bounds(self.placement.get_bounds(PICKUP_RADIUS + 1.3));
    }

    fn draw(&self, entity: Entity, _: &StaticWorld, world: &World, draw_list: &mut DrawList) {
        if self.is_uncollected(world) {
            let cycle_angle = get_cycle_angle(world.tick(), 150);
            let hover_offset = Pose::new(
                Vec3::Y * 0.07 * libm::sinf(2.0 * cycle_angle),
                Vec3::new(0.0, 0.55, 0.1) * libm::sinf(cycle_angle),
            );
            draw_list.begin_entity(entity, self.placement.pose * hover_offset).add_primitive(
                Cuboid,
                [0.66, 0.8, 0.06],
                [0.0; 3],
                PaletteColor::Paper.with_pattern(Pattern::Stamp),
            );
        }
    }

    fn lint(&self, _: Entity, static_world: &StaticWorld, _: &World) -> Option<&'static str> {
        let TrackPosition { track, distance } = self.track_position;
        let frame = static_world.tracks[track.0].get_frame(distance);
        let offset = self.placement.position() - frame.position;
        let pickup_range =
            TrackRange::between(track, distance - PICKUP_RADIUS, distance + PICKUP_RADIUS);
        let is_buried =
            offset.y < -PICKUP_RADIUS && static_world.subtract_gaps(pickup_range) == [pickup_range];
        (is_buried || offset.dot(frame.side()).abs() > PICKUP_RADIUS).then_some(
            "this stamp is more than 0.7 m under or beside its track, out of the courier's reach; \
             move it closer to the track",
        )
    }

    fn write_trace_fields(&self, trace: &mut TraceContext) {
        trace.set("waiting", self.is_uncollected(trace.world));
    }
}

/// Collects each stamp that the player touches.
pub fn collect_stamps(static_world: &StaticWorld, world: &mut World) {
    let player_position = world.player().position(static_world);
    for (_, stamp) in static_world.query_point::<&Stamp>(player_position) {
        let is_touched =
            world.player().distance_to(static_world, stamp.placement.position()) <= PICKUP_RADIUS;
        if world.is_in_play() && stamp.is_uncollected(world) && is_touched {
            world.collectibles_mut().stamps |= stamp.bit_mask;
            world.emit_event(Event::COLLECT);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::{Jump, Right};
    use crate::Event;
    use crate::testing::start_flat_level;

    #[test]
    fn stamp_is_collected_once_and_high_stamp_requires_jump() {
        let mut simulation = start_flat_level(
            "[[stamp]]\nat = 8\noffset = [0, 3, 0]\n[[stamp]]\nat = 3\noffset = [0, 1, 0]",
        );
        assert_eq!(simulation.hold_actions(150, &[Right]), [Event::COLLECT]);
        assert_eq!((simulation.stamps(), simulation.level().stamp_count()), (0b10, 2));
        simulation.hold_until_event(&[Jump], Event::COLLECT);
        assert_eq!(simulation.trace()["player"]["stamps"], 2);
    }

    #[test]
    fn respawn_keeps_collected_stamps_and_collects_none_on_the_way_to_the_checkpoint() {
        let mut simulation = start_flat_level(
            "[[stamp]]\nat = 3\n[[stamp]]\nat = 5\noffset = [0, 2.4, 0]\n[[kill_zone]]\nfrom = 10\nto = 11",
        );
        simulation.hold_until_event(&[Right], Event::RESPAWN);
        assert_eq!(
            (simulation.stamps(), simulation.hold_actions(90, &[Right])),
            (0b01, Vec::new())
        );
    }

    #[test]
    fn lint_reports_unreachable_stamp() {
        let count_warnings = |offset: &str, extra_tables: &str| {
            let text =
                format!("[goal]\nat = 50\n[[stamp]]\nat = 9\noffset = {offset}\n{extra_tables}");
            crate::Level::parse(&crate::testing::format_flat_level(&text))
                .unwrap()
                .lint_level()
                .len()
        };
        assert_eq!([count_warnings("[0, -3, 0]", ""), count_warnings("[0, 1, 3]", "")], [1, 1]);
        let gap = "[[gap]]\nfrom = 7\nto = 12";
        assert_eq!([count_warnings("[0, -3, 0]", gap), count_warnings("[0, 1, 0.5]", "")], [0, 0]);
    }
}
