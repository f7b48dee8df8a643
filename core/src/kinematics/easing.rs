//! Easing functions, which map the elapsed fraction of a move to its progress.

use std::f64::consts::FRAC_PI_2;

use schemars::JsonSchema;
use serde::Deserialize;

/// The tangent easings use `tan` from 0 to this angle, in radians. An angle nearer to π/2 makes
/// them more abrupt.
const MAX_TANGENT_ANGLE: f64 = 1.35;

/// How the speed changes during a move. The sine curves start or end at rest. The tangent curves
/// change abruptly between slow and fast.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Ease {
    Linear,
    SineIn,
    SineOut,
    /// `sine-in` for the first half of the move, then `sine-out`.
    Sine,
    TangentIn,
    TangentOut,
    /// `tangent-in` for the first half of the move, then `tangent-out`.
    Tangent,
}

impl Ease {
    /// Returns the progress at `time`, which runs from 0 to 1. The result is exact at both ends.
    pub fn apply(self, time: f64) -> f64 {
        let sine_in = |time: f64| 1.0 - libm::sin((1.0 - time) * FRAC_PI_2);
        let tangent_in =
            |time: f64| libm::tan(time * MAX_TANGENT_ANGLE) / libm::tan(MAX_TANGENT_ANGLE);
        let ease_in_out = |ease_in: &dyn Fn(f64) -> f64| {
            if time < 0.5 {
                ease_in(2.0 * time) / 2.0
            } else {
                1.0 - ease_in(2.0 - 2.0 * time) / 2.0
            }
        };
        match self {
            Self::Linear => time,
            Self::SineIn => sine_in(time),
            Self::SineOut => 1.0 - sine_in(1.0 - time),
            Self::Sine => ease_in_out(&sine_in),
            Self::TangentIn => tangent_in(time),
            Self::TangentOut => 1.0 - tangent_in(1.0 - time),
            Self::Tangent => ease_in_out(&tangent_in),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Ease::{self, *};
    use crate::testing::assert_near;

    #[test]
    fn every_easing_is_monotonic_with_exact_endpoints() {
        for ease in [Linear, SineIn, SineOut, Sine, TangentIn, TangentOut, Tangent] {
            let values: Vec<_> =
                (0..=100).map(|step| ease.apply(f64::from(step) / 100.0)).collect();
            assert!(values[0] == 0.0 && values[100] == 1.0 && values.is_sorted(), "{ease:?}");
        }
    }

    #[test]
    fn easings_have_expected_end_speeds_and_values() {
        let is_at_rest_at_each_end = |ease: Ease| {
            [ease.apply(1e-6) * 1e6, (1.0 - ease.apply(1.0 - 1e-6)) * 1e6].map(|speed| speed < 1e-4)
        };
        assert_eq!(
            [SineIn, SineOut, Sine, Linear].map(is_at_rest_at_each_end),
            [[true, false], [false, true], [true, true], [false, false]]
        );
        assert_near(SineOut.apply(1.0 / 3.0), 0.5, 1e-12);
        assert_near(Sine.apply(1.0 / 3.0), 0.25, 1e-12);
        // tan(0.675) / tan(1.35)
        assert_near(TangentIn.apply(0.5), 0.800_41 / 4.455_22, 1e-4);
    }
}
