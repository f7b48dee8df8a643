//! Slippery sections: low-friction track ranges, drawn as ice, with humps generated from the run's
//! seed.

use std::f64::consts::TAU;

use crate::prelude::*;

/// Just enough friction to climb `MAX_GRADIENT` from rest, so that the player cannot be trapped in
/// a dip.
const ICE_FRICTION: f64 = 0.16;
/// The maximum slope of a hump, as rise over run.
const MAX_GRADIENT: f64 = 0.26;
/// The range that hump lengths are sampled from, in meters.
const HUMP_LENGTH_RANGE: [f64; 2] = [3.5, 7.5];

/// A stretch of ice, with humps shaped by the run's seed. The courier slides on it, and leaning has
/// no effect.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SlipperyConfig {
    /// The relative height of the humps, from 0 for flat ice to 1, the default.
    #[schemars(extend("default" = 1))]
    humps: Option<f64>,
}

/// The static component of a `[[slippery]]` table.
pub struct SlipperySection {
    range: TrackRange,
    hump_scale: f64,
}

/// One period of a raised cosine, added to the track's height. All fields are in meters.
struct Hump {
    /// The distance from the start of the slippery section.
    start_offset: f64,
    length: f64,
    /// Half of the peak height. It is negative for a dip.
    amplitude: f64,
}

/// Registers the `[[slippery]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("slippery", load_slippery)
        .on_modify_terrain(SlipperySection::modify_terrain)
        .on_spawn(SlipperySection::spawn)
        .on_draw_static(SlipperySection::draw_static);
}

fn load_slippery(
    config: SlipperyConfig,
    range: TrackRange,
    _: &mut LoadContext,
) -> Result<SlipperySection, ValidationError> {
    Ok(SlipperySection {
        range,
        hump_scale: validate_range("humps", config.humps.unwrap_or(1.0), 0.0..=1.0)?,
    })
}

impl SlipperySection {
    /// Generates humps and dips that fill the range. Each has zero height and slope at both ends.
    fn generate_humps(&self, random: &mut Random) -> Vec<Hump> {
        let mut humps: Vec<Hump> = Vec::new();
        let mut start_offset = 0.0;
        while start_offset < self.range.length() {
            let (sampled_length, remaining_length) = (
                random.sample_range(HUMP_LENGTH_RANGE[0], HUMP_LENGTH_RANGE[1]),
                self.range.length() - start_offset,
            );
            // The last hump absorbs a remainder that is too short to be a hump.
            let length = if remaining_length - sampled_length < HUMP_LENGTH_RANGE[0] / 2.0 {
                remaining_length
            } else {
                sampled_length
            };
            // On average, 30% of the humps are dips.
            let sign = if random.sample_range(0.0, 1.0) < 0.3 { -1.0 } else { 1.0 };
            let gradient = sign * self.hump_scale * MAX_GRADIENT * random.sample_range(0.5, 1.0);
            humps.push(Hump { start_offset, length, amplitude: gradient * length / TAU });
            if length == remaining_length {
                break;
            }
            start_offset += length;
        }
        humps
    }

    fn modify_terrain(&self, terrain: &mut TerrainBuilder) {
        let TrackRange { track, from, to } = self.range;
        let humps = self.generate_humps(&mut Random::from_key(
            terrain.seed,
            &("slippery", &terrain.definitions[track.0].name, from, to),
        ));
        terrain.tracks[track.0].displace_height(self.range, |offset| {
            let hump = &humps[humps.partition_point(|hump| hump.start_offset <= offset) - 1];
            hump.amplitude * (1.0 - libm::cos(TAU * (offset - hump.start_offset) / hump.length))
        });
    }

    fn spawn(&self, context: &mut SpawnContext) {
        context.insert(Surface { friction: ICE_FRICTION, ..Surface::DEFAULT });
    }

    fn draw_static(&self, entity: Entity, static_world: &StaticWorld, draw_list: &mut DrawList) {
        let mut builder = draw_list.begin_entity(entity, Pose::IDENTITY);
        for range in static_world.subtract_gaps(self.range) {
            builder.add_ribbon(
                range,
                static_world.get_track_width(range.track),
                PaletteColor::Ice.with_pattern(Pattern::Gloss),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::{LeanLeft, LeanRight, Right, Run};
    use crate::testing::{assert_near, format_flat_level, start_flat_level, start_level_with_seed};
    use crate::{Event, Simulation};

    const ICE: &str = "[[slippery]]\nfrom = 20\nto = 50\n";

    fn sample_track_heights(simulation: &Simulation) -> Vec<f64> {
        (0..=200)
            .map(|step| simulation.static_world().tracks[0].get_position(f64::from(step) / 2.0).y)
            .collect()
    }

    #[test]
    fn humps_depend_on_seed_and_not_on_other_sections() {
        let sample_profile = |extra_toml: &str, seed| {
            sample_track_heights(&start_level_with_seed(&format_flat_level(extra_toml), seed))
                [..=110]
                .to_vec()
        };
        assert_eq!(
            sample_profile(ICE, 1),
            sample_profile(&format!("[[slippery]]\nfrom = 70\nto = 80\n{ICE}"), 1)
        );
        assert_ne!(sample_profile(ICE, 1), sample_profile(ICE, 2));
    }

    #[test]
    fn humps_stay_within_range_and_max_gradient() {
        for seed in 0..20 {
            let heights =
                sample_track_heights(&start_level_with_seed(&format_flat_level(ICE), seed));
            assert!(heights[..=40].iter().chain(&heights[100..]).all(|height| height.abs() < 1e-9));
            assert!(heights.iter().any(|height| height.abs() > 0.1));
            assert!(heights.windows(2).all(|pair| (pair[1] - pair[0]).abs() <= 0.5 * 0.26));
        }
    }

    #[test]
    fn player_keeps_sliding_after_input_is_released() {
        let mut simulation = start_flat_level(&format!("{ICE}humps = 0"));
        simulation.hold_until(&[Right], |player| player.at > 21.0);
        simulation.hold_actions(60, &[]);
        assert!(simulation.courier().at > 23.8 && simulation.courier().velocity.x > 2.5);
    }

    #[test]
    fn leaning_has_no_effect_on_ice() {
        let measure_tilt = |action| {
            let mut simulation =
                start_flat_level(&format!("[player]\nat = 22\nparcels = 3\n{ICE}"));
            simulation.hold_actions(90, &[Right, action]);
            simulation.courier().tilt
        };
        assert_near(measure_tilt(LeanLeft), measure_tilt(LeanRight), 0.0);
    }

    #[test]
    fn running_on_ice_drops_parcels_but_walking_does_not() {
        for seed in 0..100 {
            let level_text = format_flat_level(&format!(
                "[player]\nat = 10\nparcels = 5\n[goal]\nat = 55\n{ICE}"
            ));
            for (actions, should_keep_all) in
                [(&[Right][..], true), (&[Right, Run, LeanRight], false)]
            {
                let mut simulation = start_level_with_seed(&level_text, seed);
                simulation.hold_until_event(actions, Event::FINISH);
                assert_eq!(
                    simulation.courier().parcel_count == 5,
                    should_keep_all,
                    "seed {seed} with {actions:?}"
                );
            }
        }
    }

    #[test]
    fn player_can_leave_any_dip_from_rest() {
        for seed in 0..30 {
            let mut simulation = start_level_with_seed(
                &format_flat_level(&format!("[player]\nat = {}\n{ICE}", 20 + seed)),
                seed,
            );
            simulation.hold_actions(300, &[]);
            simulation.hold_until(&[Right], |player| player.at > 50.0);
        }
    }
}
