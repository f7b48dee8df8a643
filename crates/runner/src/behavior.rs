//! The behavior of one tick: what a player can see of the courier, its parcels and its events.
//!
//! For every tick, a replay stores a 16-bit checksum of the behavior, called the behavior check. It
//! hashes each measurement quantized to a grid cell, so the smallest rounding error can change it
//! next to a cell boundary. The comparison therefore accepts every cell within a tolerance of the
//! simulated measurement.
//!
//! `docs/replays.md` specifies the check. It must not change, even with `RULES_VERSION`.

use glam::DVec3;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use teeter_core::prelude::{Body, EntityDefinition, ParcelBody};
use teeter_core::view::{CourierView, PlayerMode};
use teeter_core::{Event, Simulation};
use xxhash_rust::xxh3::xxh3_64;

/// The quantization of a measurement, in meters or radians. A difference up to `tolerance` always
/// matches, and one over `cell_size + tolerance` matches only by a hash collision.
#[derive(Clone, Copy)]
struct QuantizationGrid {
    cell_size: f64,
    tolerance: f64,
}

/// The largest difference in the player's position (in meters) or tilt (in radians) that counts as
/// rounding error.
pub(crate) const PLAYER_TOLERANCE: f64 = 1e-4;
const PLAYER_GRID: QuantizationGrid =
    QuantizationGrid { cell_size: 9e-4, tolerance: PLAYER_TOLERANCE };
/// Each measurement within the tolerance of a cell boundary doubles the number of checks that
/// match. Twelve parcels have 72 measurements (two corners of three coordinates each), so
/// `cell_size` must be much larger than `tolerance`, or almost any check would match.
const PARCEL_GRID: QuantizationGrid = QuantizationGrid { cell_size: 1e-2, tolerance: 2.5e-4 };
/// The distance from the player beyond which a dropped parcel is ignored, in cells of
/// [`PARCEL_GRID`]: 12 m. The level's lowest track determines where a falling parcel is despawned.
/// That is always beyond this radius, so adding a lower track does not change the check.
const VISIBLE_RADIUS_CELLS: f64 = 1200.0;
/// The offset from a parcel's center to a corner. Two opposite corners determine the pose of a
/// parcel in its track's plane. The value is part of the file format, so it is not derived from
/// `PARCEL_SIZE`.
const CORNER_OFFSET: DVec3 = DVec3::new(0.27, 0.23, 0.25);

impl QuantizationGrid {
    fn get_cell(self, value: f64) -> i64 {
        // This equals `floor`, which is a library call on x86_64 without SSE4.1.
        let position = value / self.cell_size + 0.5;
        let truncated_position = position as i64;
        truncated_position.saturating_sub((truncated_position as f64 > position).into())
    }

    /// Returns every combination of cells that is within the tolerance of `values`.
    fn list_nearby_cells<const N: usize>(self, values: [f64; N]) -> Vec<[i64; N]> {
        let mut combinations = vec![values.map(|value| self.get_cell(value - self.tolerance))];
        for (index, value) in values.into_iter().enumerate() {
            let upper_cell = self.get_cell(value + self.tolerance);
            if upper_cell != combinations[0][index] {
                let count = combinations.len();
                combinations.extend_from_within(..);
                combinations[count..].iter_mut().for_each(|cells| cells[index] = upper_cell);
            }
        }
        combinations
    }
}

/// The wrapping sum of the hashes of the player, each event and each corner of a dropped parcel, as
/// a little-endian `u16`. A sum does not depend on the order of its terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct BehaviorCheck(pub [u8; 2]);

/// The visible result of one tick. It contains no entity id, parcel id or track distance, since
/// an unrelated level edit can change those.
#[derive(Clone)]
pub(crate) struct Behavior<'a> {
    pub player: CourierView,
    stamp_count: u32,
    events: &'a [Event],
    /// Two opposite corners of each dropped parcel, relative to the player's feet.
    parcel_corners: Vec<DVec3>,
}

/// Returns the body of each parcel that has fallen off the stack. Parcels that the level file
/// places are excluded until the player has picked them up.
pub(crate) fn iter_dropped_parcels(simulation: &Simulation) -> impl Iterator<Item = &Body> {
    let entities = &simulation.world().entities;
    let parcels = entities.query_cloned::<ParcelBody>().into_iter().map(|(entity, _)| entity);
    parcels
        .filter(|&entity| !simulation.static_world().has::<EntityDefinition>(entity))
        .filter_map(|entity| entities.get(entity))
}

/// Returns the behavior check that a replay stores for the current tick of `simulation`.
pub fn compute_behavior_check(simulation: &Simulation) -> u16 {
    u16::from_le_bytes(Behavior::from_simulation(simulation).compute_check().0)
}

fn hash_integers<const N: usize>(integers: [i64; N]) -> u16 {
    xxh3_64(integers.map(i64::to_le_bytes).as_flattened()) as u16
}

/// Returns the hash of a corner's `cells`, or 0 beyond [`VISIBLE_RADIUS_CELLS`]. The distance is
/// computed from the cells, so the tolerance also applies at that radius.
fn hash_corner(cells: [i64; 3]) -> u16 {
    let squared_distance = DVec3::from(cells.map(|cell| cell as f64)).length_squared();
    if squared_distance <= VISIBLE_RADIUS_CELLS * VISIBLE_RADIUS_CELLS {
        hash_integers(cells)
    } else {
        0
    }
}

impl<'a> Behavior<'a> {
    pub fn from_simulation(simulation: &'a Simulation) -> Self {
        let player = simulation.courier();
        let parcel_corners = iter_dropped_parcels(simulation).flat_map(|body| {
            let center = body.position.as_dvec3() - player.position;
            let offset = body.rotation.as_dquat() * CORNER_OFFSET;
            [center + offset, center - offset]
        });
        Self {
            player,
            stamp_count: simulation.stamps().count_ones(),
            events: simulation.events(),
            parcel_corners: parcel_corners.collect(),
        }
    }

    fn get_player_measurements(&self) -> [f64; 6] {
        let CourierView { position, head_offset, tilt, .. } = self.player;
        [position.x, position.y, position.z, head_offset.x, head_offset.y, tilt]
    }

    fn hash_player(&self, [x, y, z, head_x, head_y, tilt]: [i64; 6]) -> u16 {
        let CourierView { mode, is_teleporting, facing, parcel_count, .. } = self.player;
        let mode = match mode {
            PlayerMode::Grounded => 0,
            PlayerMode::Airborne => 1,
            PlayerMode::Guided => 2 + i64::from(is_teleporting),
        };
        let (parcel_count, stamp_count) = (parcel_count as i64, self.stamp_count.into());
        hash_integers([
            x,
            y,
            z,
            head_x,
            head_y,
            tilt,
            mode,
            facing as i64,
            parcel_count,
            stamp_count,
        ])
    }

    fn hash_events(&self) -> u16 {
        let hashes = self.events.iter().map(|event| xxh3_64(event.name().as_bytes()) as u16);
        hashes.fold(0, u16::wrapping_add)
    }

    /// Computes the check that a replay stores.
    pub fn compute_check(&self) -> BehaviorCheck {
        let player_cells = self.get_player_measurements().map(|value| PLAYER_GRID.get_cell(value));
        let corner_hashes = self
            .parcel_corners
            .iter()
            .map(|corner| hash_corner(corner.to_array().map(|value| PARCEL_GRID.get_cell(value))));
        let sum = corner_hashes.fold(self.hash_events(), u16::wrapping_add);
        BehaviorCheck(sum.wrapping_add(self.hash_player(player_cells)).to_le_bytes())
    }

    /// Returns whether `check` is the check of any behavior within the tolerance of this one.
    pub fn matches_check(&self, check: BehaviorCheck) -> bool {
        if self.compute_check() == check {
            return true;
        }
        // Every possible sum of the terms so far, with one nearby cell chosen for each measurement.
        let mut sums = vec![self.hash_events()];
        let mut add_term = |hashes: Vec<u16>| {
            sums = hashes
                .iter()
                .flat_map(|hash| sums.iter().map(|sum| sum.wrapping_add(*hash)))
                .collect();
            sums.sort_unstable();
            sums.dedup();
        };
        let player_cells = PLAYER_GRID.list_nearby_cells(self.get_player_measurements());
        add_term(player_cells.into_iter().map(|cells| self.hash_player(cells)).collect());
        for corner in &self.parcel_corners {
            add_term(
                PARCEL_GRID
                    .list_nearby_cells(corner.to_array())
                    .into_iter()
                    .map(hash_corner)
                    .collect(),
            );
        }
        sums.contains(&u16::from_le_bytes(check.0))
    }

    /// Compares the fields of the behavior that a trace line lacks. Returns the name and both
    /// values of the first field that differs by more than its tolerance.
    pub fn find_untraced_difference(&self, other: &Self) -> Option<(&'static str, [Value; 2])> {
        let has_unmatched_corner = |left: &Self, right: &Self| {
            let is_visible =
                |corner: &&DVec3| corner.length() <= VISIBLE_RADIUS_CELLS * PARCEL_GRID.cell_size;
            left.parcel_corners.iter().filter(is_visible).any(|left_corner| {
                let mut corners = right.parcel_corners.iter();
                !corners.any(|corner| corner.abs_diff_eq(*left_corner, PARCEL_GRID.tolerance))
            })
        };
        let players = [self.player, other.player];
        if players[0].facing != players[1].facing {
            Some(("facing", players.map(|player| json!(player.facing))))
        } else if players[0].is_teleporting != players[1].is_teleporting {
            Some(("teleporting", players.map(|player| json!(player.is_teleporting))))
        } else if !players[0].head_offset.abs_diff_eq(players[1].head_offset, PLAYER_TOLERANCE) {
            Some(("head_offset", players.map(|player| json!(player.head_offset))))
        } else if has_unmatched_corner(self, other) || has_unmatched_corner(other, self) {
            Some((
                "dropped_parcel_corners",
                [self, other].map(|behavior| json!(behavior.parcel_corners)),
            ))
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{create_flat_level, create_playback, make_seeded_config};

    /// Creates a behavior from the player's six measurements, then three for each parcel corner.
    fn create_behavior(measurements: &[f64]) -> Behavior<'static> {
        static PLAYER: std::sync::LazyLock<CourierView> = std::sync::LazyLock::new(|| {
            create_playback(&create_flat_level(""), "").create_simulation().courier()
        });
        let player = CourierView {
            position: DVec3::from_slice(measurements),
            head_offset: glam::DVec2::from_slice(&measurements[3..]),
            tilt: measurements[5],
            parcel_count: 2,
            ..*PLAYER
        };
        let parcel_corners = measurements[6..].chunks(3).map(DVec3::from_slice).collect();
        Behavior { player, stamp_count: 1, events: &[Event::DROP, Event::LAND], parcel_corners }
    }

    /// The expected bytes were computed from `docs/replays.md` with the reference XXH3 library.
    #[test]
    fn check_has_the_specified_bytes() {
        let measurements = [12.5, -0.25, 0.0, 0.04, 1.07, -0.3, 1.0, -0.5, 0.25, 9.0, 9.0, 0.0];
        assert_eq!(create_behavior(&measurements).compute_check().0, [32, 63]);
    }

    #[test]
    fn discrete_differences_are_detected_but_order_is_ignored() {
        let recorded =
            create_behavior(&[1.0, 2.0, 3.0, 0.0, 1.2, 0.1, 1.0, 1.0, 1.0, 2.0, 2.0, 2.0]);
        let matches_after = |edit: fn(&mut Behavior)| {
            let mut behavior = recorded.clone();
            edit(&mut behavior);
            behavior.matches_check(recorded.compute_check())
        };
        assert!(matches_after(|behavior| behavior.events = &[Event::LAND, Event::DROP]));
        assert!(matches_after(|behavior| behavior.parcel_corners.reverse()));
        assert!(matches_after(|behavior| behavior.parcel_corners.push(DVec3::NEG_Y * 12.1)));
        assert!(!matches_after(|behavior| behavior.parcel_corners.push(DVec3::NEG_Y * 11.9)));
        assert!(!matches_after(|behavior| behavior.events = &[Event::DROP]));
        assert!(!matches_after(
            |behavior| behavior.events = &[Event::DROP, Event::DROP, Event::LAND]
        ));
        assert!(!matches_after(|behavior| behavior.stamp_count = 0));
        assert!(!matches_after(|behavior| behavior.player.parcel_count = 3));
        assert!(!matches_after(|behavior| behavior.player.facing = -1.0));
        assert!(!matches_after(|behavior| behavior.player.mode = PlayerMode::Airborne));
    }

    #[test]
    fn noise_across_a_cell_boundary_or_the_visible_radius_matches() {
        let boundaries = [4.5e-4, -4.5e-4, 900.00045, 4.5e-4, 4.5e-4, 4.5e-4, 0.0, 12.005, 0.0];
        let [below, above] =
            [-1e-9, 1e-9].map(|noise| create_behavior(&boundaries.map(|value| value + noise)));
        assert_ne!(below.compute_check(), above.compute_check());
        assert!(
            below.matches_check(above.compute_check())
                && above.matches_check(below.compute_check())
        );
    }

    proptest! {
        #![proptest_config(make_seeded_config(200))]

        #[test]
        fn noise_always_matches_and_a_visible_difference_does_not(
            samples in prop::collection::vec((-6.0..6.0, -0.99e-4..0.99e-4), 18),
            changed_index in 0..18_usize,
            scale in prop_oneof![-9.0..-1.0, 1.0..9.0],
        ) {
            let mut measurements: Vec<f64> = samples.iter().map(|sample| sample.0).collect();
            let check = create_behavior(&measurements).compute_check();
            let noisy_measurements: Vec<f64> = samples.iter().map(|(value, noise)| value + noise).collect();
            prop_assert!(create_behavior(&noisy_measurements).matches_check(check));
            measurements[changed_index] += scale * if changed_index < 6 { 0.001 } else { 0.0103 };
            prop_assert!(!create_behavior(&measurements).matches_check(check));
        }
    }
}
