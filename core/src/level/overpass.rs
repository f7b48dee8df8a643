//! Detects overpasses (tracks that pass above a track) and limits the thickness of their ground, so
//! that the ground does not block the track below.

use std::collections::BTreeMap;

use super::tracks::TrackDefinition;

/// The ground thickness of an overpass that has no `thickness` key, in meters.
const DEFAULT_THICKNESS: f64 = 1.2;
/// The cell size of the horizontal grid that tracks are sampled into, in meters.
const CELL_SIZE: f64 = 2.0;
/// The minimum height of an overpass, in meters. Anything lower is a slope or a flat crossing.
const MIN_CLEARANCE: f64 = 2.0;
/// Two samples of one track form an overpass only if they are more than this far apart along it, in
/// horizontal meters. Closer samples belong to a vertical track segment or a tight bend.
const MIN_SEPARATION: f64 = 3.0 * CELL_SIZE;

pub(super) fn limit_overpass_thickness(definitions: &mut [TrackDefinition]) {
    // Each cell's samples: the track index, the horizontal distance along the track, and the
    // height.
    let mut cells: BTreeMap<[i64; 2], Vec<(usize, f64, f64)>> = BTreeMap::new();
    for (index, TrackDefinition { track, .. }) in definitions.iter().enumerate() {
        for horizontal_distance in (0..=track.horizontal_length() as u32).map(f64::from) {
            let position = track.get_position(track.get_track_distance(horizontal_distance));
            cells
                .entry(
                    [position.x, position.z]
                        .map(|coordinate| (coordinate / CELL_SIZE).round() as i64),
                )
                .or_default()
                .push((index, horizontal_distance, position.y));
        }
    }
    for samples in cells.values() {
        let &(lowest_index, lowest_distance, lowest_height) = samples
            .iter()
            .min_by(|left, right| left.2.total_cmp(&right.2))
            .expect("every cell has at least one sample");
        for &(index, horizontal_distance, height) in samples {
            let track = &definitions[index].track;
            let separation = (horizontal_distance - lowest_distance).abs();
            let separation = if track.is_closed() {
                separation.min(track.horizontal_length() - separation)
            } else {
                separation
            };
            let is_separate = index != lowest_index || separation > MIN_SEPARATION;
            if is_separate && height - lowest_height > MIN_CLEARANCE {
                definitions[index].thickness.get_or_insert(DEFAULT_THICKNESS);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Level;

    fn get_thicknesses(text: &str) -> Vec<Option<f64>> {
        Level::parse(text)
            .unwrap()
            .data
            .track_definitions
            .iter()
            .map(|definition| definition.thickness)
            .collect()
    }

    #[test]
    fn only_overpasses_get_default_thickness() {
        let get_helix_point = |step: i32| {
            [6.0 * libm::cos(step.into()), f64::from(step), 6.0 * libm::sin(step.into())]
        };
        assert_eq!(
            get_thicknesses(&format!(
                "[[track]]\npoints = {:?}",
                (0..14).map(get_helix_point).collect::<Vec<_>>()
            )),
            [Some(1.2)]
        );
        let stepped_track = "[[track]]\npoints = [[0,0,0], [10,0,0], [10,9,0], [20,9,0]]\n";
        assert_eq!(
            get_thicknesses(&format!("{stepped_track}[[track]]\npoints = [[5,6,-9], [5,6,9]]")),
            [None, Some(1.2)]
        );
    }
}
