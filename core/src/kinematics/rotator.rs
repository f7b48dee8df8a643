//! The `rotate` level key. Each of its five kinds is a preset for a [`Cycle`].

use glam::{DQuat, DVec3};
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::easing::Ease;
use super::rotator_state_machine::{Cycle, CycleStep, FractionalTick};
use crate::diagnostic::ValidationError;
use crate::level::{PosePlacement, Triple, validate_inline_seconds};
use crate::time::{TICKS_PER_SECOND, Tick};

const KEY: &str = "rotate";
const MAX_STATES: usize = 64;
/// Maps each key that is not common to all rotators to the kinds that use it.
const KINDS_BY_KEY: [(&str, &[RotatorKind]); 9] = {
    use RotatorKind::{Clock, Flip, Spin, States, Swing};
    [
        ("speed", &[Spin]),
        ("degrees", &[Clock, Swing]),
        ("duration", &[Clock, Swing, Flip]),
        ("interval", &[Clock]),
        ("pause", &[Swing]),
        ("states", &[States]),
        ("ease", &[Clock, Swing, Flip, States]),
        ("delay", &[Spin, Clock, Swing, States]),
        ("colour", &[Flip]),
    ]
};
// The defaults that depend on the kind, in degrees and in seconds.
const CLOCK_DEGREES: f64 = 30.0;
const SWING_DEGREES: f64 = 90.0;
const SWING_DURATION: f64 = 1.5;
const FLIP_DURATION: f64 = 0.35;
/// The ratio of a `clock` rotator's `interval` to its default `duration`.
const CLOCK_INTERVAL_RATIO: f64 = 4.0;
/// The minimum duration of a move, in seconds.
const MIN_DURATION: f64 = 0.01;

/// How it rotates. Angles follow the right-hand rule about the axis.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = restrict_keys_to_kinds)]
pub struct RotateConfig {
    kind: RotatorKind,
    /// The direction of the axis as [x, y, z], where x is along the track, y is up and z is toward the viewer.
    #[schemars(extend("default" = [0, 0, 1]))]
    axis: Option<Triple>,
    /// A point on the axis, as an offset from its centre.
    #[schemars(extend("format" = "offset"))]
    pivot: Option<Triple>,
    /// For `spin`: the speed, in degrees per second.
    #[schemars(extend("default" = 45))]
    speed: Option<f64>,
    /// For `clock` and `swing`: the angle of each move, in degrees.
    #[schemars(extend("x-defaults" = [
        {"if": {"kind": ["clock"]}, "value": CLOCK_DEGREES},
        {"value": SWING_DEGREES},
    ]))]
    degrees: Option<f64>,
    /// For `clock`, `swing` and `flip`: how long each move takes, in seconds.
    #[schemars(extend("x-defaults" = [
        {"if": {"kind": ["swing"]}, "value": SWING_DURATION},
        {"if": {"kind": ["flip"]}, "value": FLIP_DURATION},
        {"from": "interval", "divisor": CLOCK_INTERVAL_RATIO, "limits": [MIN_DURATION]},
    ]))]
    duration: Option<f64>,
    /// For `clock`: the time from the start of one move to the start of the next, in seconds.
    #[schemars(extend("default" = 1))]
    interval: Option<f64>,
    /// For `swing`: how long it waits at each end, in seconds.
    #[schemars(extend("default" = 0))]
    pause: Option<f64>,
    /// For `states`: the moves of one cycle. The cycle starts at the angle of the last move.
    #[schemars(extend("examples" = [[{"degrees": 45, "duration": 1}, {"degrees": -45, "duration": 1}]]))]
    states: Option<Vec<StateConfig>>,
    #[schemars(extend("default" = "linear", "x-defaults" = [
        {"if": {"kind": ["swing", "flip"]}, "value": "sine"},
    ]))]
    ease: Option<Ease>,
    /// How far its cycle lags behind that of a platform with no delay, in seconds.
    #[schemars(extend("default" = 0))]
    delay: Option<f64>,
    #[serde(alias = "color")]
    #[schemars(extend("default" = "red"))]
    colour: Option<FlipColor>,
}

/// Adds [`KINDS_BY_KEY`] to the schema of a [`RotateConfig`].
fn restrict_keys_to_kinds(schema: &mut Schema) {
    for (key, kinds) in KINDS_BY_KEY {
        schema.ensure_object()["properties"][key]["x-applies"] = json!({ "kind": kinds });
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum RotatorKind {
    Spin,
    Clock,
    Flip,
    Swing,
    States,
}

/// For `flip`: a red panel is hinged on the edge toward the track's end, and a blue panel on the
/// opposite edge.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "variant docs would change the JSON Schema")]
pub enum FlipColor {
    Red,
    Blue,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StateConfig {
    /// The angle to turn to, in degrees.
    #[serde(alias = "angle")]
    degrees: f64,
    /// How long the move takes, in seconds.
    duration: f64,
    /// How long it waits after the move, in seconds.
    #[schemars(extend("default" = 0))]
    pause: Option<f64>,
    #[schemars(extend("x-defaults" = [{"from": "../ease"}]))]
    ease: Option<Ease>,
}

/// A rotation about a fixed axis, whose angle follows a periodic cycle.
pub struct Rotator {
    /// The unit direction of the axis, in world space at rest.
    pub axis: DVec3,
    /// A point on the axis.
    pub pivot: DVec3,
    cycle: Cycle,
    /// The color and duration of a `flip`: a half turn that a player jump triggers.
    pub flip: Option<(FlipColor, Tick)>,
}

impl RotateConfig {
    /// Rejects a key that this kind of rotator does not use, which would otherwise be silently
    /// ignored.
    fn reject_unused_keys(&self) -> Result<(), ValidationError> {
        // In the order of `KINDS_BY_KEY`.
        let presence_flags = [
            self.speed.is_some(),
            self.degrees.is_some(),
            self.duration.is_some(),
            self.interval.is_some(),
            self.pause.is_some(),
            self.states.is_some(),
            self.ease.is_some(),
            self.delay.is_some(),
            self.colour.is_some(),
        ];
        let filter_keys = |predicate: fn(bool, bool) -> bool| {
            (KINDS_BY_KEY.into_iter().zip(presence_flags))
                .filter(move |((_, kinds), is_set)| predicate(*is_set, kinds.contains(&self.kind)))
                .map(|((key, _), _)| key)
        };
        let Some(unused_key) = filter_keys(|is_set, is_used| is_set && !is_used).next() else {
            return Ok(());
        };
        let (kind, used_keys) = (
            format!("{:?}", self.kind).to_lowercase(),
            filter_keys(|_, is_used| is_used).collect::<Vec<_>>().join("`, `"),
        );
        Err(ValidationError::new(
            KEY,
            format!("a {kind} rotator has no `{unused_key}`; it takes `{used_keys}`"),
        ))
    }

    fn build_cycle(&self) -> Result<Cycle, ValidationError> {
        let delay_ticks = validate_inline_seconds(KEY, "delay", self.delay.unwrap_or(0.0), 0.0)?;
        let build_step = |target: f64, duration: f64, pause: Option<f64>, ease: Ease| {
            Ok(CycleStep {
                target,
                move_ticks: validate_inline_seconds(KEY, "duration", duration, MIN_DURATION)?,
                pause_ticks: validate_inline_seconds(KEY, "pause", pause.unwrap_or(0.0), 0.0)?,
                ease,
            })
        };
        let build_single_step_cycle =
            |step: CycleStep| Cycle::new(0.0, vec![step], delay_ticks, 360.0);
        let ease =
            self.ease.unwrap_or(if matches!(self.kind, RotatorKind::Swing | RotatorKind::Flip) {
                Ease::Sine
            } else {
                Ease::Linear
            });
        Ok(match self.kind {
            RotatorKind::Spin => build_single_step_cycle(CycleStep {
                target: self.speed.unwrap_or(45.0),
                move_ticks: TICKS_PER_SECOND,
                pause_ticks: 0,
                ease,
            }),
            RotatorKind::Clock => {
                let interval = self.interval.unwrap_or(1.0);
                let interval_ticks = validate_inline_seconds(KEY, "interval", interval, 0.01)?;
                let duration =
                    self.duration.unwrap_or((interval / CLOCK_INTERVAL_RATIO).max(MIN_DURATION));
                let step = build_step(self.degrees.unwrap_or(CLOCK_DEGREES), duration, None, ease)?;
                let pause_ticks = interval_ticks.checked_sub(step.move_ticks);
                build_single_step_cycle(CycleStep {
                    pause_ticks: pause_ticks.ok_or_else(|| {
                        ValidationError::new(
                            KEY,
                            format!("a clock's `duration` ({duration} s) cannot be longer than its `interval` ({interval} s)"),
                        )
                    })?,
                    ..step
                })
            }
            // The one-tick pause keeps the end of the turn within the first period, so that the
            // phase does not wrap to 0.
            RotatorKind::Flip => build_single_step_cycle(CycleStep {
                pause_ticks: 1,
                ..build_step(180.0, self.duration.unwrap_or(FLIP_DURATION), None, ease)?
            }),
            RotatorKind::Swing => Cycle::new_ping_pong(
                build_step(
                    self.degrees.unwrap_or(SWING_DEGREES),
                    self.duration.unwrap_or(SWING_DURATION),
                    self.pause,
                    ease,
                )?,
                delay_ticks,
                360.0,
            ),
            RotatorKind::States => {
                let states = self.states.as_deref().unwrap_or_default();
                if !(2..=MAX_STATES).contains(&states.len()) {
                    let message = format!(
                        "a states rotator needs `states` to list 2 to {MAX_STATES} moves, but it has {}",
                        states.len()
                    );
                    return Err(ValidationError::new(KEY, message));
                }
                let steps = states.iter().map(|state| {
                    build_step(
                        state.degrees,
                        state.duration,
                        state.pause,
                        state.ease.unwrap_or(ease),
                    )
                });
                Cycle::new(
                    states[states.len() - 1].degrees,
                    steps.collect::<Result<_, ValidationError>>()?,
                    delay_ticks,
                    360.0,
                )
            }
        })
    }

    /// Returns the pivot, as an offset from the origin of a body whose bounds are `min` to `max`.
    /// By default, a flip is hinged on the middle of one side, and every other kind rotates about
    /// the origin.
    fn get_pivot(&self, [min, max]: [DVec3; 2]) -> DVec3 {
        // The hinge is parallel to the axis. If the axis is within about 45° of the track (a cosine
        // above 0.7), the hinge is on the side nearest to or farthest from the viewer.
        let axis = self.axis.map_or(DVec3::Z, Triple::to_vector).normalize_or_zero();
        let center = min.midpoint(max);
        let hinge_offset =
            (max - min) / 2.0 * if axis.x.abs() > 0.7 { DVec3::NEG_Z } else { DVec3::X };
        match (self.pivot, self.kind, self.colour) {
            (Some(pivot), ..) => pivot.to_vector(),
            (None, RotatorKind::Flip, Some(FlipColor::Blue)) => center - hinge_offset,
            (None, RotatorKind::Flip, _) => center + hinge_offset,
            _ => DVec3::ZERO,
        }
    }

    /// Validates the keys and builds the rotator for a body at `placement`, whose `bounds` are
    /// relative to its origin.
    pub fn load(
        self,
        placement: &PosePlacement,
        bounds: [DVec3; 2],
    ) -> Result<Rotator, ValidationError> {
        self.reject_unused_keys()?;
        let cycle = self.build_cycle()?;
        let axis =
            self.axis.map_or(DVec3::Z, Triple::to_vector).try_normalize().ok_or_else(|| {
                ValidationError::new(KEY, "`axis` must be a non-zero direction, such as [0, 0, 1]")
            })?;
        let color = self.colour.unwrap_or(FlipColor::Red);
        Ok(Rotator {
            axis: placement.frame_rotation * axis,
            pivot: placement.position() + placement.frame_rotation * self.get_pivot(bounds),
            flip: (self.kind == RotatorKind::Flip).then(|| (color, cycle.get_first_move_ticks())),
            cycle,
        })
    }
}

impl Rotator {
    /// Returns the rotation about `pivot` at `time`. A flip uses `flip_ticks` instead of `time`.
    #[inline]
    pub(crate) fn get_rotation(&self, time: FractionalTick, flip_ticks: Tick) -> DQuat {
        let degrees = self.cycle.evaluate(if self.flip.is_some() {
            FractionalTick { tick: flip_ticks, fraction: 0.0 }
        } else {
            time
        });
        // `rem_euclid` is slow, and most angles are already in its range.
        let is_normalized = (0.0..360.0).contains(&degrees);
        let degrees = if is_normalized { degrees } else { degrees.rem_euclid(360.0) };
        DQuat::from_axis_angle(self.axis, degrees.to_radians())
    }

    pub(crate) fn cycle(&self) -> &Cycle {
        &self.cycle
    }
}
