//! Slowdowns: track ranges, drawn as mud, that scale down movement speed.

use crate::prelude::*;

/// A stretch of mud that slows whoever crosses it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SlowdownConfig {
    /// The fraction of normal speed that is kept in the mud.
    #[schemars(extend("default" = 0.5))]
    pace: Option<f64>,
    #[serde(default)]
    affects: Affects,
}

/// The static component of a `[[slowdown]]` table.
pub struct Slowdown {
    range: TrackRange,
}

/// Registers the `[[slowdown]]` table.
pub fn register(registry: &mut Registry) {
    registry.add_mechanic("slowdown", load_slowdown).on_draw_static(Slowdown::draw_static);
}

fn load_slowdown(
    config: SlowdownConfig,
    range: TrackRange,
    context: &mut LoadContext,
) -> Result<Slowdown, ValidationError> {
    let scale = validate_range("pace", config.pace.unwrap_or(0.5), 0.1..=1.0)?;
    context.insert(SpeedScale { affects: config.affects, scale });
    Ok(Slowdown { range })
}

impl Slowdown {
    fn draw_static(&self, entity: Entity, static_world: &StaticWorld, draw_list: &mut DrawList) {
        let color = if static_world.read::<SpeedScale>(entity).affects.includes_player() {
            PaletteColor::Wood
        } else {
            PaletteColor::Paper
        };
        let mut builder = draw_list.begin_entity(entity, Pose::IDENTITY);
        for range in static_world.subtract_gaps(self.range) {
            builder.add_ribbon(
                range,
                static_world.get_track_width(range.track),
                color.with_pattern(Pattern::Dots),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::{Right, Run};
    use crate::testing::{assert_near, start_flat_level};

    #[test]
    fn overlapping_slowdowns_apply_lowest_speed_scale() {
        let mut simulation = start_flat_level(
            "[[slowdown]]\nfrom = 0\nto = 20\n[[slowdown]]\nfrom = 10\nto = 15\npace = 0.25",
        );
        for (distance, expected_speed) in [(8.0, 3.0), (14.0, 1.5), (19.0, 3.0), (30.0, 6.0)] {
            simulation.hold_until(&[Right, Run], |player| player.at > distance);
            assert_near(simulation.courier().velocity.x, expected_speed, 1e-9);
        }
    }

    #[test]
    fn jumping_does_not_avoid_slowdown() {
        let mut simulation = start_flat_level("[[slowdown]]\nfrom = 0\nto = 90\npace = 0.1");
        for _ in 0..20 {
            simulation.hold_actions(29, &[Right, Run, crate::Action::Jump]);
            simulation.hold_actions(1, &[Right, Run]);
        }
        assert_near(simulation.courier().at, 6.0, 0.1);
    }
}
