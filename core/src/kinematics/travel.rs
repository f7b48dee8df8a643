//! The `travel` level key, for lifts and for platforms that follow a spline.

use glam::DVec3;
use schemars::JsonSchema;
use serde::Deserialize;

use super::easing::Ease;
use super::rotator_state_machine::{Cycle, CycleStep, FractionalTick};
use crate::diagnostic::ValidationError;
use crate::level::{LoadContext, PosePlacement, Triple, validate_inline_seconds};
use crate::track::{Track, TrackError, spline};

const KEY: &str = "travel";
/// A span is one of the straight segments that approximate a curve.
const MAX_SPANS_PER_LEVEL: usize = 1_000_000;
const MAX_SPANS_PER_PATH: usize = 5_000;
/// The mean speed when `duration` is not set, in meters per second.
const DEFAULT_SPEED: f64 = 1.6;
/// The limits of the default `duration`, in seconds.
const DEFAULT_DURATION_LIMITS: [f64; 2] = [0.1, 600.0];
/// The default `pause` of a path that is not closed, in seconds.
const DEFAULT_PAUSE: f64 = 0.8;

/// The path that it follows: from where it is placed, through the points, and back.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TravelConfig {
    /// Offsets from its centre: along the track, up, and toward the viewer. A single
    /// point makes a lift.
    #[schemars(extend("format" = "offset"))]
    points: Vec<Triple>,
    /// Whether it travels round a loop, instead of there and back.
    #[serde(default)]
    closed: bool,
    /// How long one direction takes, or one lap of a loop, in seconds.
    #[schemars(extend("x-defaults" = [
        {"from": "#length", "divisor": DEFAULT_SPEED, "limits": DEFAULT_DURATION_LIMITS},
    ]))]
    duration: Option<f64>,
    /// How long it waits at each end, or after each lap, in seconds.
    #[schemars(extend("default" = DEFAULT_PAUSE, "x-defaults" = [{"if": {"closed": [true]}, "value": 0}]))]
    pause: Option<f64>,
    #[schemars(extend("default" = "sine", "x-defaults" = [{"if": {"closed": [true]}, "value": "linear"}]))]
    ease: Option<Ease>,
    /// How far its cycle lags behind that of a platform with no delay, in seconds.
    #[schemars(extend("default" = 0))]
    delay: Option<f64>,
}

/// A periodic translation along a spline.
pub struct TravelPath {
    /// The curve of offsets from the rest position, which starts at the origin.
    pub curve: Track,
    /// The position on `curve` over time, as a fraction of its length.
    pub(crate) cycle: Cycle,
}

impl TravelConfig {
    /// Validates the keys and builds the path for a body at `placement`.
    pub fn load(
        self,
        placement: &PosePlacement,
        context: &mut LoadContext,
    ) -> Result<TravelPath, ValidationError> {
        let points: Vec<_> = [DVec3::ZERO]
            .into_iter()
            .chain(self.points.iter().map(|point| placement.frame_rotation * point.to_vector()))
            .collect();
        let curve = Track::new(
            &spline::build_catmull_rom(&points, self.closed),
            self.closed,
            MAX_SPANS_PER_PATH,
        );
        let curve = curve.map_err(|error| {
            let message = match error {
                TrackError::TooShort => format!(
                    "`points` must make a path at least {} m long; add a point other than [0, 0, 0]",
                    Track::MIN_LENGTH
                ),
                TrackError::TooManySpans => format!(
                    "the path through `points` needs more than {MAX_SPANS_PER_PATH} straight segments; use fewer or gentler bends"
                ),
            };
            ValidationError::new(KEY, message)
        })?;
        let TotalSpanCount(total_span_count) = context.resources.get_or_default();
        *total_span_count += curve.span_count();
        if *total_span_count > MAX_SPANS_PER_LEVEL {
            let message = format!(
                "the level's `travel` paths need more than {MAX_SPANS_PER_LEVEL} straight segments in total; use fewer or gentler bends"
            );
            return Err(ValidationError::new(KEY, message));
        }
        let [min_duration, max_duration] = DEFAULT_DURATION_LIMITS;
        let step = CycleStep {
            target: 1.0,
            move_ticks: validate_inline_seconds(
                KEY,
                "duration",
                self.duration
                    .unwrap_or((curve.length() / DEFAULT_SPEED).clamp(min_duration, max_duration)),
                0.1,
            )?,
            pause_ticks: validate_inline_seconds(
                KEY,
                "pause",
                self.pause.unwrap_or(if self.closed { 0.0 } else { DEFAULT_PAUSE }),
                0.0,
            )?,
            ease: self.ease.unwrap_or(if self.closed { Ease::Linear } else { Ease::Sine }),
        };
        let delay_ticks = validate_inline_seconds(KEY, "delay", self.delay.unwrap_or(0.0), 0.0)?;
        let cycle = if self.closed {
            Cycle::new(0.0, vec![step], delay_ticks, 1.0)
        } else {
            Cycle::new_ping_pong(step, delay_ticks, 1.0)
        };
        Ok(TravelPath { curve, cycle })
    }
}

impl TravelPath {
    pub(crate) fn get_offset(&self, time: FractionalTick) -> DVec3 {
        self.curve.get_position(self.cycle.evaluate(time) * self.curve.length())
    }
}

/// The number of spans in all the travel paths loaded so far.
#[derive(Default)]
struct TotalSpanCount(usize);
