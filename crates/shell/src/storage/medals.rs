//! The medals that a level awards, and their conditions.

use serde::{Deserialize, Serialize};
use teeter_core::{Level, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Medal {
    /// The required number of parcels was delivered. An extra parcel can replace a lost one.
    Parcels,
    /// Every stamp was collected, over any number of runs.
    Stamps,
    /// The required number of parcels was delivered within the level's par (target) time.
    Par,
}

impl Medal {
    pub const ALL: [Self; 3] = [Self::Parcels, Self::Stamps, Self::Par];

    pub fn is_offered_by(self, level: &Level) -> bool {
        match self {
            Self::Parcels => level.required_parcel_count() > 0,
            Self::Stamps => level.stamp_count() > 0,
            Self::Par => level.par_ticks().is_some(),
        }
    }

    /// Returns whether a run with `outcome` earns the medal. `stamp_count` includes stamps
    /// collected in earlier runs.
    pub fn is_earned(self, level: &Level, outcome: Option<Outcome>, stamp_count: usize) -> bool {
        let full_delivery =
            outcome.filter(|outcome| outcome.delivered as usize >= level.required_parcel_count());
        self.is_offered_by(level)
            && match self {
                Self::Parcels => full_delivery.is_some(),
                Self::Stamps => stamp_count >= level.stamp_count() as usize,
                Self::Par => {
                    full_delivery.is_some_and(|outcome| Some(outcome.tick) <= level.par_ticks())
                }
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extra_parcel_is_not_needed_for_a_medal() {
        let text = "par = 10\n[[track]]\npoints = [[0,0,0], [9,0,0]]\n[player]\nparcels = 2\n[[parcel]]\nat = 5\nextra = true";
        let level = Level::parse(text).unwrap();
        for medal in [Medal::Parcels, Medal::Par] {
            let is_earned = |delivered| {
                medal.is_earned(&level, Some(Outcome { tick: 1, delivered, stamps: 0 }), 0)
            };
            assert_eq!([1, 2, 3].map(is_earned), [false, true, true]);
        }
    }

    #[test]
    fn par_medal_needs_the_required_parcels_within_par_time() {
        let text = "par = 10\n[[track]]\npoints = [[0,0,0], [9,0,0]]\n[player]\nparcels = 2\n[[stamp]]\nat = 5";
        let level = Level::parse(text).unwrap();
        let get_earned_medals = |tick, delivered, stamp_count| {
            Medal::ALL.map(|medal| {
                medal.is_earned(&level, Some(Outcome { tick, delivered, stamps: 0 }), stamp_count)
            })
        };
        assert_eq!(
            [
                get_earned_medals(600, 2, 0),
                get_earned_medals(601, 2, 1),
                get_earned_medals(5, 1, 0)
            ],
            [[true, false, true], [true, true, false], [false; 3]]
        );
    }
}
