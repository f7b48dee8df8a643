//! Validates the `[[track]]` table and builds its curve.

use schemars::JsonSchema;
use serde::Deserialize;

use super::values::{Triple, validate_range};
use crate::diagnostic::ValidationError;
use crate::track::{Track, TrackError, spline};

const MAX_POINTS: usize = 100_000;
// Limits on the sum over all of a level's tracks. A span is a straight segment of a curve.
const MAX_TOTAL_SPANS: usize = 1_000_000;
const MAX_TOTAL_METERS: f64 = 200_000.0;

/// A curve for the courier to follow, with ground under it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TrackConfig {
    /// The name that other tables use to refer to this track.
    name: Option<String>,
    #[serde(default)]
    curve: CurveKind,
    /// The control points. For Catmull-Rom, the points to pass through. For Bezier: anchor, handle,
    /// handle, anchor, and so on.
    points: Vec<Triple>,
    /// Whether the end joins the start.
    #[serde(default)]
    closed: bool,
    /// The ground's width in metres.
    #[schemars(extend("default" = 2.6))]
    width: Option<f64>,
    /// How far down the ground reaches, in metres. By default it reaches all the way down.
    #[schemars(extend("x-absent" = "reaches all the way down"))]
    thickness: Option<f64>,
    /// The height in the world that the camera keeps at the bottom of the view.
    #[schemars(extend("examples" = [-2]))]
    hook: Option<f64>,
}

/// The kind of spline, which decides how `points` is interpreted.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(extend("default" = "catmull-rom"))]
enum CurveKind {
    #[default]
    #[serde(alias = "catmull_rom", alias = "catmull rom")]
    CatmullRom,
    Bezier,
}

/// A track's curve, name and ground dimensions.
pub struct TrackDefinition {
    /// The name that other tables refer to it by.
    pub name: String,
    /// The curve, before terrain modification.
    pub track: Track,
    /// The width of the ground, in meters.
    pub width: f64,
    /// The depth of the ground, in meters. With `None`, the ground extends all the way down.
    pub thickness: Option<f64>,
    /// The world height that the camera keeps at the bottom of the view.
    pub camera_bottom_height: Option<f64>,
    /// The line of the track's table in the level file.
    pub line: usize,
}

impl TrackConfig {
    pub fn validate(
        self,
        earlier_tracks: &[TrackDefinition],
        line: usize,
    ) -> Result<TrackDefinition, ValidationError> {
        let name = self.name.unwrap_or_else(|| format!("track{}", earlier_tracks.len() + 1));
        if earlier_tracks
            .iter()
            .any(|definition| definition.name.to_lowercase() == name.to_lowercase())
        {
            return Err(ValidationError::new(
                "name",
                format!("two tracks are named `{name}`; rename one"),
            ));
        }
        if self.points.len() > MAX_POINTS {
            return Err(ValidationError::new(
                "points",
                format!("a track can have at most {MAX_POINTS} points, not {}", self.points.len()),
            ));
        }
        let points: Vec<_> = self.points.iter().map(|point| point.to_vector()).collect();
        let cubics = match self.curve {
            CurveKind::CatmullRom => spline::build_catmull_rom(&points, self.closed),
            CurveKind::Bezier => spline::build_bezier(&points, self.closed).ok_or_else(|| {
                let point_count = points.len();
                ValidationError::new("points", format!("a Bezier track takes an anchor, then two handles and an anchor for each curve: 4, 7, 10... points, not {point_count}"))
            })?,
        };
        let remaining_spans = MAX_TOTAL_SPANS.saturating_sub(
            earlier_tracks.iter().map(|definition| definition.track.span_count()).sum(),
        );
        let track =
            Track::new(&cubics, self.closed, remaining_spans).map_err(|error| match error {
                TrackError::TooShort => ValidationError::new(
                    "points",
                    format!("a track needs two points at least {} m apart", Track::MIN_LENGTH),
                ),
                TrackError::TooManySpans => ValidationError::new(
                    "points",
                    format!(
                        "the tracks need more than {MAX_TOTAL_SPANS} straight segments in total; use fewer or gentler curves"
                    ),
                ),
            })?;
        let total_length =
            earlier_tracks.iter().map(|definition| definition.track.length()).sum::<f64>()
                + track.length();
        if total_length > MAX_TOTAL_METERS {
            return Err(ValidationError::new(
                "points",
                format!(
                    "the tracks can be at most {MAX_TOTAL_METERS} m long in total, not {total_length:.1} m"
                ),
            ));
        }
        let camera_bottom_height = self.hook.map(|height| {
            validate_range("hook", height, track.get_min_height() - 20.0..=track.get_min_height())
        });
        Ok(TrackDefinition {
            camera_bottom_height: camera_bottom_height.transpose()?,
            name,
            line,
            track,
            width: validate_range("width", self.width.unwrap_or(2.6), 1.0..=20.0)?,
            thickness: self
                .thickness
                .map(|thickness| validate_range("thickness", thickness, 0.3..=100.0))
                .transpose()?,
        })
    }
}
