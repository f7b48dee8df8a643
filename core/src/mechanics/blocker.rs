//! Blockers: track ranges that cannot be entered at any height.

use crate::prelude::Primitive::{Cuboid, Cylinder, Sphere};
use crate::prelude::*;

/// A stretch of track that cannot be entered, with a barrier at each end.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BlockerConfig {
    /// The signal condition under which the blocker is closed. By default it is always closed.
    #[schemars(extend("x-absent" = "always closed"))]
    on: Option<SignalInput>,
    #[serde(default)]
    affects: Affects,
}

/// The static component of a `[[blocker]]` table.
pub struct Blocker {
    range: TrackRange,
}

/// Registers the `[[blocker]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("blocker", load_blocker)
        .on_spawn(Blocker::spawn)
        .on_draw(Blocker::draw)
        .on_trace(Blocker::write_trace_fields);
}

fn load_blocker(
    config: BlockerConfig,
    range: TrackRange,
    context: &mut LoadContext,
) -> Result<Blocker, ValidationError> {
    let condition = context.signals.parse_optional_input("on", config.on)?;
    context.insert(Barrier { affects: config.affects, condition });
    Ok(Blocker { range })
}

impl Blocker {
    fn spawn(&self, context: &mut SpawnContext) {
        context.index_bounds(Bounds::from_track_range(
            &context.static_world.tracks[self.range.track.0],
            self.range,
            1.0,
        ));
    }

    fn draw(
        &self,
        entity: Entity,
        static_world: &StaticWorld,
        world: &World,
        draw_list: &mut DrawList,
    ) {
        let TrackRange { track, from, to } = self.range;
        let barrier = static_world.read::<Barrier>(entity);
        let (is_blocking, width) = (
            world.signals().evaluate_optional(&barrier.condition),
            static_world.get_track_width(track) - 0.5,
        );
        if !barrier.affects.includes_player() {
            // A blocker that does not affect the player is drawn as a flat white strip.
            let strip_material = PaletteColor::Paper.with_pattern(if is_blocking {
                Pattern::Gloss
            } else {
                Pattern::Dots
            });
            draw_list.begin_entity(entity, Pose::IDENTITY).add_ribbon(
                self.range,
                width + 0.5,
                strip_material,
            );
            return;
        }
        for (index, distance) in [from, to].into_iter().enumerate() {
            let mut builder = draw_list.begin_entity(
                entity,
                static_world.get_edge_pose(TrackPoint { track, distance, height: 0.0 }),
            );
            builder
                .set_part_index(10 * index as u32)
                .add_primitive(Cuboid, [0.36, 1.3, 0.3], [0.0, 0.6, 0.0], PaletteColor::Metal)
                .add_primitive(
                    Sphere,
                    [0.34; 3],
                    [0.0, 1.4, 0.0],
                    if is_blocking { PaletteColor::Hazard } else { PaletteColor::Foliage },
                )
                // The barrier arm swings up while the blocker is open.
                .transform_origin(Pose::new(
                    Vec3::Y * 0.9,
                    Vec3::X * if is_blocking { 0.0 } else { -1.5 },
                ))
                .add_primitive(
                    Cuboid,
                    [0.3, 0.5, width],
                    [0.0, 0.0, width / 2.0],
                    PaletteColor::Player.with_pattern(Pattern::Stripes),
                );
            // The barrier arm points at the camera and is hard to see, so a no-entry sign is drawn
            // at its tip.
            if is_blocking {
                let sign_pose = Pose::new(Vec3::Z * width, Vec3::X * std::f32::consts::FRAC_PI_2);
                builder.add_part(
                    Shape::Primitive(Cylinder, Vec3::new(1.0, 0.08, 1.0)),
                    sign_pose,
                    PaletteColor::Player,
                );
                builder.add_primitive(
                    Cuboid,
                    [0.7, 0.2, 0.04],
                    [0.0, 0.0, width + 0.05],
                    PaletteColor::Paper,
                );
            }
        }
    }

    fn write_trace_fields(&self, trace: &mut TraceContext) {
        let barrier = trace.static_world.read::<Barrier>(trace.entity);
        trace.set("on", trace.world.signals().evaluate_optional(&barrier.condition));
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::{Interact, Jump, Left, Right, Run};
    use crate::testing::{assert_near, start_flat_level};

    #[test]
    fn thin_blocker_stops_running_and_jumping_player_from_both_sides() {
        for (start_distance, direction, expected_distance) in [(0, Right, 19.3), (40, Left, 20.701)]
        {
            let mut simulation = start_flat_level(&format!(
                "[player]\nat = {start_distance}\n[[blocker]]\nfrom = 20\nto = 20.001"
            ));
            for _ in 0..10 {
                simulation.hold_actions(25, &[direction, Run]);
                simulation.hold_actions(25, &[direction, Run, Jump]);
            }
            assert_near(simulation.courier().at, expected_distance, 1e-6);
        }
    }

    #[test]
    fn signal_opens_blocker_and_enclosed_player_can_leave() {
        let mut simulation = start_flat_level(
            "[[lever]]\nat = 4\nsignal = 'a'\n[[lever]]\nat = 8\nsignal = 'a'\n[[blocker]]\nfrom = 5\nto = 10\non = 'not a'",
        );
        simulation.hold_actions(200, &[Right]);
        assert_near(simulation.courier().at, 4.3, 1e-6);
        simulation.hold_actions(1, &[Interact]);
        simulation.hold_until(&[Right], |player| player.at > 8.0);
        simulation.hold_actions(1, &[Interact]);
        simulation.hold_until(&[Right], |player| player.at > 12.0);
        simulation.hold_actions(200, &[Left]);
        assert_near(simulation.courier().at, 10.7, 1e-6);
    }
}
