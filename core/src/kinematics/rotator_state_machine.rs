//! Cycles: periodic sequences of moves and pauses, which drive every rotator and travel path.
//!
//! The phase is derived from the tick by integer division, and the change per period is stored in
//! fixed point. Nothing is accumulated from tick to tick, so there is no drift.

use std::f64::consts::PI;

use super::easing::Ease;
use crate::time::{TICK_SECONDS, Tick};

/// Fixed-point values count millionths.
const FIXED_POINT_SCALE: f64 = 1e6;

/// A time with sub-tick precision.
#[derive(Clone, Copy)]
pub struct FractionalTick {
    /// The number of whole ticks.
    pub tick: Tick,
    /// The elapsed fraction of the next tick, from 0 to 1.
    pub fraction: f64,
}

/// A move to the value `target`, followed by a pause.
#[derive(Clone, Copy)]
pub(crate) struct CycleStep {
    pub target: f64,
    pub move_ticks: Tick,
    pub pause_ticks: Tick,
    pub ease: Ease,
}

/// A periodic function of time: an angle in degrees, or a fraction of a travel path.
pub(crate) struct Cycle {
    start_value: f64,
    steps: Vec<CycleStep>,
    period_ticks: i64,
    delay_ticks: i64,
    /// The net change of the value in one period, in fixed point and modulo `modulus`.
    change_per_period: i64,
    /// The period of the value itself, such as 360°, in fixed point.
    modulus: i64,
}

impl Cycle {
    /// Creates a cycle that runs from `start_value` through `steps`. Each period continues from the
    /// value at which the previous one ended. Values that differ by `modulus` are equivalent.
    pub fn new(start_value: f64, steps: Vec<CycleStep>, delay_ticks: Tick, modulus: f64) -> Self {
        let period_ticks =
            steps.iter().map(|step| i64::from(step.move_ticks + step.pause_ticks)).sum();
        let modulus = (modulus * FIXED_POINT_SCALE) as i64;
        let change = (steps[steps.len() - 1].target - start_value) * FIXED_POINT_SCALE;
        let change_per_period = (change.round() as i64).rem_euclid(modulus);
        Self {
            start_value,
            steps,
            period_ticks,
            delay_ticks: delay_ticks.into(),
            change_per_period,
            modulus,
        }
    }

    /// Creates a cycle that moves from 0 to the target of `step` and back, with the same timing in
    /// each direction.
    pub fn new_ping_pong(step: CycleStep, delay_ticks: Tick, modulus: f64) -> Self {
        Self::new(0.0, vec![step, CycleStep { target: 0.0, ..step }], delay_ticks, modulus)
    }

    pub fn get_first_move_ticks(&self) -> Tick {
        self.steps[0].move_ticks
    }

    /// Returns the absolute change of the value from `tick` to the next tick, without wrapping.
    pub fn get_change_after(&self, tick: Tick) -> f64 {
        let [from, to] =
            [0.0, 1.0].map(|fraction| self.evaluate(FractionalTick { tick, fraction }));
        (to - from).abs()
    }

    /// Returns the largest second derivative of the value, per second squared. It is infinite
    /// unless every move has the `Sine` easing, which starts and ends at rest.
    pub fn get_max_acceleration(&self) -> f64 {
        let start_values =
            [self.start_value].into_iter().chain(self.steps.iter().map(|step| step.target));
        let accelerations = self.steps.iter().zip(start_values).map(|(step, start_value)| {
            let angular_frequency = PI / (f64::from(step.move_ticks) * TICK_SECONDS);
            match step.ease {
                Ease::Sine => {
                    (step.target - start_value).abs() / 2.0 * angular_frequency * angular_frequency
                }
                _ => f64::INFINITY,
            }
        });
        accelerations.fold(0.0, f64::max)
    }

    /// Returns the value at `time`.
    pub fn evaluate(&self, time: FractionalTick) -> f64 {
        let elapsed_ticks = i64::from(time.tick) - self.delay_ticks;
        // Most cycles end each period at their start value, so skip the slow 64-bit divisions.
        let period_offset = if self.change_per_period == 0 {
            0.0
        } else {
            (elapsed_ticks.div_euclid(self.period_ticks) * self.change_per_period)
                .rem_euclid(self.modulus) as f64
                / FIXED_POINT_SCALE
        };
        let (mut remaining_ticks, mut step_start) =
            (elapsed_ticks.rem_euclid(self.period_ticks) as f64 + time.fraction, self.start_value);
        for step in &self.steps {
            if remaining_ticks < f64::from(step.move_ticks) {
                return period_offset
                    + step_start
                    + (step.target - step_start)
                        * step.ease.apply(remaining_ticks.max(0.0) / f64::from(step.move_ticks));
            }
            (remaining_ticks, step_start) =
                (remaining_ticks - f64::from(step.move_ticks + step.pause_ticks), step.target);
        }
        period_offset + step_start
    }
}
