//! Kill zones: track ranges, drawn as spikes, that are a hazard on contact.

use rapier3d::prelude::Collider;

use crate::prelude::Primitive::Cone;
use crate::prelude::*;

/// The height of a spike, in meters.
const SPIKE_HEIGHT: f32 = 0.48;

/// A stretch of spikes that causes a setback when touched. It can be jumped over.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct KillZoneConfig {
    #[serde(default)]
    affects: Affects,
}

/// The static component of a `[[kill_zone]]` table.
pub struct KillZone {
    range: TrackRange,
}

/// Registers the `[[kill_zone]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("kill_zone", load_kill_zone)
        .on_draw_static(KillZone::draw_static)
        .on_draw(KillZone::draw);
}

fn load_kill_zone(
    config: KillZoneConfig,
    range: TrackRange,
    context: &mut LoadContext,
) -> Result<KillZone, ValidationError> {
    context.insert(Hazard { affects: config.affects });
    Ok(KillZone { range })
}

impl KillZone {
    /// Iterates over the moving solids that may pass through the spikes.
    fn iter_moving_solids<'a>(
        &self,
        static_world: &'a StaticWorld,
    ) -> impl Iterator<Item = (Entity, &'a KinematicBody)> {
        let track = &static_world.tracks[self.range.track.0];
        let bounds = Bounds::from_track_range(track, self.range, SPIKE_HEIGHT.into());
        (static_world.query_bounds::<&KinematicBody>(bounds))
            .filter(|(_, body)| body.is_solid && !body.motion.is_stationary())
    }

    /// Draws the ground marking, and the spikes unless a moving solid can reach them.
    fn draw_static(&self, entity: Entity, static_world: &StaticWorld, draw_list: &mut DrawList) {
        let mut builder = draw_list.begin_entity(entity, Pose::IDENTITY);
        // A zone that does not affect the player is drawn without spikes or the hazard color.
        let has_spikes = static_world.read::<Hazard>(entity).affects.includes_player();
        let color = if has_spikes { PaletteColor::Hazard } else { PaletteColor::Paper };
        for range in static_world.subtract_gaps(self.range) {
            let width = static_world.get_track_width(range.track);
            builder.add_ribbon(range, width, color.with_pattern(Pattern::Stripes));
        }
        if has_spikes && self.iter_moving_solids(static_world).next().is_none() {
            self.draw_spikes(static_world, &[], &mut builder);
        }
    }

    /// Draws the spikes if a moving solid can reach them, since their size then changes each tick.
    fn draw(
        &self,
        entity: Entity,
        static_world: &StaticWorld,
        world: &World,
        draw_list: &mut DrawList,
    ) {
        /// Keeps the spikes' ids distinct from those of the ribbons.
        const FIRST_PART_INDEX: u32 = 1 << 16;
        let mut solids = self.iter_moving_solids(static_world).peekable();
        if solids.peek().is_some() && static_world.read::<Hazard>(entity).affects.includes_player()
        {
            let colliders = solids
                .filter(|(solid, body)| body.is_present(*solid, world))
                .flat_map(|(solid, body)| body.build_colliders_at(body.get_pose(solid, world)));
            let mut builder = draw_list.begin_entity(entity, Pose::IDENTITY);
            let builder = builder.set_part_index(FIRST_PART_INDEX);
            self.draw_spikes(static_world, &Vec::from_iter(colliders), builder);
        }
    }

    /// Draws the rows of spikes. A row shrinks where it would intersect `colliders`.
    fn draw_spikes(
        &self,
        static_world: &StaticWorld,
        colliders: &[Collider],
        builder: &mut EntityDrawBuilder,
    ) {
        const ROW_SPACING: f64 = 0.36;
        const MAX_ROWS: f64 = 200.0;
        /// The distance from the middle of a spike at which a collider starts to shrink it, in
        /// meters.
        const CLEARANCE: f32 = 0.3;
        let (track, width) = (self.range.track, static_world.get_track_width(self.range.track));
        let collider_bounds = Vec::from_iter(colliders.iter().map(Collider::compute_aabb));
        for range in static_world.subtract_gaps(self.range) {
            let row_count = (range.length() / ROW_SPACING).round().clamp(1.0, MAX_ROWS) as u32;
            for row in 0..row_count {
                let distance = range.get_distance_at((f64::from(row) + 0.5) / f64::from(row_count));
                let row_pose = TrackPoint { track, distance, height: 0.0 }
                    .get_world_pose(&static_world.tracks[track.0]);
                let row_center = row_pose * (Vec3::Y * SPIKE_HEIGHT / 2.0);
                let clearance = (colliders.iter().zip(&collider_bounds))
                    .filter(|(_, bounds)| {
                        row_center.distance(row_center.max(bounds.mins).min(bounds.maxs))
                            < CLEARANCE
                    })
                    .map(|(collider, _)| {
                        collider.shape().distance_to_point(collider.position(), row_center, true)
                    })
                    .fold(CLEARANCE, f32::min);
                let size = Vec3::new(0.32, SPIKE_HEIGHT, 0.32) * (clearance / CLEARANCE).max(0.15);
                for width_fraction in if row % 2 == 0 { [-0.36, 0.12] } else { [-0.12, 0.36] } {
                    let offset =
                        Pose::translation(0.0, size.y / 2.0 - 0.02, width_fraction * width);
                    let spike = Shape::Primitive(Cone, size);
                    builder.add_part(spike, row_pose * offset, PaletteColor::Paper);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::{Jump, Right, Run};
    use crate::Event;
    use crate::testing::{assert_near, start_flat_level};
    use crate::view::{Primitive, Shape};

    #[test]
    fn spikes_shrink_only_under_moving_solid() {
        let mut simulation = start_flat_level(
            "[[kill_zone]]\nfrom = 8\nto = 26\n[[platform]]\nat = 10\noffset = [0, 0.15, 0]\nsize = [2, 0.3, 2]
            travel = { points = [[10, 0, 0]], duration = 1, pause = 9 }",
        );
        for platform_x in [10.0, 20.0] {
            let items = [simulation.scenery().items, simulation.view().items].concat();
            let spikes = Vec::from_iter(items.iter().filter_map(|item| match item.shape {
                Shape::Primitive(Primitive::Cone, size) if item.pose.translation.x < 30.0 => {
                    Some((item.pose.translation.x, size.y))
                }
                _ => None,
            }));
            // There are 50 rows of two spikes.
            assert_eq!(spikes.len(), 100);
            for (x, height) in spikes {
                let distance = (x - platform_x).abs();
                assert!(distance > 1.0 || height < 0.1, "the spike at {x} m is {height} m high");
                assert!(distance < 1.3 || height == 0.48, "the spike at {x} m is {height} m high");
            }
            simulation.hold_actions(70, &[]);
        }
    }

    #[test]
    fn running_player_does_not_tunnel_through_thin_zone() {
        let mut simulation = start_flat_level("[[kill_zone]]\nfrom = 20\nto = 20.001");
        simulation.hold_until_event(&[Right, Run], Event::SETBACK);
        assert_near(simulation.courier().at, 20.05, 0.05);
    }

    #[test]
    fn jumping_over_zone_is_safe_and_landing_in_it_starts_respawn() {
        for (end_distance, should_respawn) in [(11.5, false), (20.0, true)] {
            let mut simulation =
                start_flat_level(&format!("[[kill_zone]]\nfrom = 10\nto = {end_distance}"));
            simulation.hold_until(&[Right], |player| player.at > 9.7);
            assert_eq!(
                simulation.hold_actions(60, &[Right, Jump]).contains(&Event::SETBACK),
                should_respawn
            );
        }
    }

    #[test]
    fn platform_covering_zone_is_safe() {
        let mut simulation = start_flat_level(
            "[[kill_zone]]\nfrom = 5\nto = 8\n[[platform]]\nposition = [6.5, -0.25, 0]\nsize = [4, 0.5, 2]",
        );
        assert!(simulation.hold_actions(240, &[Right]).is_empty());
    }

    #[test]
    fn zone_over_gap_ignores_player_on_low_platform_and_ends_fall_early() {
        let mut simulation = start_flat_level(
            "[[gap]]\nfrom = 2\nto = 30\n[[kill_zone]]\nfrom = 2\nto = 30\n[[platform]]\nposition = [7, -0.7, 0]\nsize = [10, 0.5, 2]",
        );
        assert!(
            !simulation.hold_actions(80, &[Right]).contains(&Event::SETBACK)
                && !simulation.hold_actions(60, &[Right, Jump]).contains(&Event::SETBACK)
        );
        simulation.hold_until_event(&[Right], Event::SETBACK);
        assert_near(simulation.courier().position.y, -1.6, 0.15);
    }
}
