//! Gaps: track ranges with no floor. The track's spline continues across a gap, and both end walls
//! are solid.

use crate::prelude::*;

/// A stretch with no floor.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GapConfig {
    /// How far below the track the courier must fall to be set back, in metres.
    #[schemars(extend("default" = 6))]
    depth: Option<f64>,
}

/// The static component of a `[[gap]]` table.
pub struct Gap {
    range: TrackRange,
    depth: f64,
}

/// Registers the `[[gap]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("gap", load_gap)
        .on_modify_terrain(Gap::modify_terrain)
        .on_spawn(Gap::spawn);
}

fn load_gap(
    config: GapConfig,
    range: TrackRange,
    context: &mut LoadContext,
) -> Result<Gap, ValidationError> {
    let allows_overlap = true;
    context.reserve_terrain_cut("gap", range, allows_overlap)?;
    Ok(Gap {
        range,
        depth: validate_range(
            "depth",
            config.depth.unwrap_or(Surface::DEFAULT_PIT_DEPTH),
            1.0..=100.0,
        )?,
    })
}

impl Gap {
    fn modify_terrain(&self, terrain: &mut TerrainBuilder) {
        // No columns of pieces replace the removed ground, as they do for a cliff.
        terrain.cuts.push(TerrainCut { range: self.range, column_count: 0 });
    }

    fn spawn(&self, context: &mut SpawnContext) {
        let holes = vec![[self.range.from, self.range.to]];
        context.insert(Surface { holes, pit_depth: self.depth, ..Surface::DEFAULT });
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::{Jump, Left, Right, Run};
    use crate::Event;
    use crate::testing::{assert_near, start_flat_level, start_level};
    use crate::view::PlayerMode;

    #[test]
    fn falling_to_gap_depth_starts_respawn() {
        for (depth_key, depth) in [("", 6.0), ("depth = 15", 15.0)] {
            let mut simulation =
                start_flat_level(&format!("[[gap]]\nfrom = 5\nto = 30\n{depth_key}"));
            simulation.hold_until(&[Right], |player| player.mode == PlayerMode::Airborne);
            assert_near(simulation.courier().at, 5.03, 0.03);
            simulation.hold_until_event(&[Right], Event::SETBACK);
            assert_near(simulation.courier().position.y, -depth - 0.17, 0.17);
        }
    }

    #[test]
    fn end_walls_stop_falling_player() {
        for (start_distance, action, expected_distance) in [(0.0, Right, 7.7), (13.0, Left, 5.3)] {
            let mut simulation = start_flat_level(&format!(
                "[[gap]]\nfrom = 5\nto = 8\n[player]\nat = {start_distance}"
            ));
            simulation.hold_until_event(&[action, Run], Event::SETBACK);
            assert_near(simulation.courier().at, expected_distance, 1e-3);
        }
    }

    #[test]
    fn walking_jump_clears_two_meters_and_running_jump_clears_four() {
        for (width, actions, should_land) in
            [(2, &[Right][..], true), (4, &[Right], false), (4, &[Right, Run], true)]
        {
            let mut simulation =
                start_flat_level(&format!("[[gap]]\nfrom = 10\nto = {}", 10 + width));
            simulation.hold_until(actions, |player| player.at > 9.85);
            let events = simulation.hold_actions(120, &[actions, &[Jump]].concat());
            assert_eq!(
                events.contains(&Event::SETBACK),
                !should_land,
                "{width} m with {actions:?}"
            );
        }
    }

    #[test]
    fn gap_wraps_around_start_of_closed_track() {
        let level_text = "[[track]]\nclosed = true\npoints = [[10,0,0], [0,0,-10], [-10,0,0], [0,0,10]]\n[[gap]]\nfrom = 55\nto = 4\n[player]\nat = 30";
        for (action, edge_distance) in [(Right, 55.0), (Left, 4.0)] {
            let mut simulation = start_level(level_text);
            simulation.hold_until(&[action], |player| player.mode == PlayerMode::Airborne);
            assert_near(simulation.courier().at, edge_distance, 0.06);
            simulation.hold_until_event(&[action], Event::RESPAWN);
            assert_eq!(simulation.courier().at, 30.0);
        }
    }

    #[test]
    fn gap_narrower_than_player_supports_player_unless_merged_with_adjacent_gap() {
        let narrow_gap = "[player]\nat = 5.2\n[[gap]]\nfrom = 5\nto = 5.45\n";
        assert!(start_flat_level(narrow_gap).hold_actions(90, &[]).is_empty());
        assert_eq!(
            start_flat_level(&format!("{narrow_gap}[[gap]]\nfrom = 5.45\nto = 5.9"))
                .hold_actions(60, &[]),
            [Event::SETBACK]
        );
    }
}
