//! Warns about a track that folds back on itself.

use crate::diagnostic::Diagnostic;
use crate::level::TrackDefinition;

/// A point is tested for a fold by comparing the two points this many horizontal meters before and
/// after it along the track.
const PROBE_DISTANCE: f64 = 0.5;
/// The number of samples in each `PROBE_DISTANCE`.
const SAMPLES_PER_PROBE: usize = 4;
/// At a fold, the two points are less than this many meters apart when seen from above.
const MAX_SEPARATION: f64 = 0.15;

/// Returns a warning for the first point at which the track, seen from above, reverses direction.
pub(super) fn lint_track(definition: &TrackDefinition) -> Option<Diagnostic> {
    let (track, step) = (&definition.track, PROBE_DISTANCE / SAMPLES_PER_PROBE as f64);
    let length = track.horizontal_length();
    let to_track_distance = |horizontal_distance: f64| {
        let is_past_first_lap = track.is_closed() && horizontal_distance > length;
        track.get_track_distance(horizontal_distance - if is_past_first_lap { length } else { 0.0 })
    };
    let overlap = if track.is_closed() { (2.0 * PROBE_DISTANCE).min(length) } else { 0.0 };
    let samples = Vec::from_iter(
        (0..=((length + overlap) / step) as u32)
            .map(|index| to_track_distance(f64::from(index) * step)),
    );
    let window = samples.windows(2 * SAMPLES_PER_PROBE + 1).find(|window| {
        let chord =
            track.get_position(window[0]) - track.get_position(window[2 * SAMPLES_PER_PROBE]);
        chord.with_y(0.0).length() < MAX_SEPARATION
    })?;
    let distance = window[SAMPLES_PER_PROBE];
    // Adding zero turns -0 into 0.
    let [x, y, z] = track.get_position(distance).to_array().map(|value| value.round() + 0.0);
    let message = format!(
        "the track `{}` folds back on itself at {distance:.0} m, near [{x}, {y}, {z}]; \
         put its `points` in order, or move them apart in depth to make a bend",
        definition.name
    );
    Some(Diagnostic { file: None, line: definition.line, message })
}

#[cfg(test)]
mod tests {
    use crate::Level;

    fn lint_track_keys(keys: &str) -> Vec<(usize, String)> {
        let level = Level::parse(&format!("[goal]\nat = 3\n[[track]]\n{keys}")).unwrap();
        level.lint_level().into_iter().map(|warning| (warning.line, warning.message)).collect()
    }

    #[test]
    fn point_out_of_order_is_reported_with_its_line_and_position() {
        let warnings = lint_track_keys(
            "curve = 'bezier'\n\
             points = [[0,0,0], [9,0,0], [30,0,0], [40,0,0], [38,1,0], [36,2,0], [33.75,3,0]]",
        );
        let [(3, message)] = &warnings[..] else { panic!("{warnings:?}") };
        assert!(message.contains("folds back on itself at 40 m, near [40, 0, 0]"), "{message}");
        for keys in [
            "points = [[0,0,0], [30,0,0], [40,0,0], [33.75,3,0]]",
            "closed = true\npoints = [[0,0,0], [10,3,0], [20,0,0]]",
        ] {
            assert!(lint_track_keys(keys)[0].1.contains("folds back"), "{keys}");
        }
    }

    #[test]
    fn bends_loops_and_steep_steps_are_not_reported() {
        for keys in [
            "points = [[0,0,0], [20,0,0], [21,0,-1], [20,0,-2], [0,0,-2]]",
            "closed = true\npoints = [[0,0,0], [10,0,0], [10,0,-5], [0,0,-5]]",
            "points = [[0,0,0], [10,0,0], [10.2,4,0], [20,4,0]]",
        ] {
            assert_eq!(lint_track_keys(keys), [], "{keys}");
        }
    }
}
