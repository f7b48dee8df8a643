//! A character's patrol state, and the formulas that extrapolate it to any later tick.

use super::components::Character;
use crate::prelude::*;

/// A displacement of at most this many meters is rounding error, and counts as no movement.
pub(super) const DISPLACEMENT_TOLERANCE: f64 = 1e-9;

/// Returns the distance per tick at `speed`, rounded up to a multiple of 2⁻³⁶ m. Sums of such steps
/// are exact up to 131 km, so multiplying by a step count gives the same result as adding one step
/// per tick.
pub(super) fn compute_distance_per_tick(speed: f64) -> f64 {
    const UNITS_PER_METER: f64 = (1_u64 << 36) as f64;
    (speed * TICK_SECONDS * UNITS_PER_METER).ceil() / UNITS_PER_METER
}

/// How a character moves until a signal or a conversation changes that.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub(super) enum PatrolMode {
    /// It stays where it is.
    Stopped,
    /// It walks to one end, and stays there.
    OneWay,
    /// It walks back and forth, and pauses at each end.
    Looping,
}

/// The patrol state at the end of `tick`. Only a character with a nonzero `patrol_offset` has this
/// component. Later states follow from [`Self::advance_to`], so it is rarely written.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub(super) struct Patrol {
    pub tick: Tick,
    /// Signed track distance from the character's `home`, in meters.
    pub offset: f64,
    /// Whether the character is heading away from `home`.
    pub is_outbound: bool,
    /// The tick at which the current pause ends.
    pub pause_end_tick: Tick,
    pub mode: PatrolMode,
    /// Whether the character touches the ground, so that its [`ComputedContactRange`] applies.
    pub has_contact: bool,
}

impl Component for Patrol {
    const NAME: &'static str = "patrol";
}

/// The remaining walk from the current offset to the end that the character is heading for.
struct PatrolLeg {
    first_tick: Tick,
    step_count: Tick,
    /// The signed distance to the end, in meters.
    remaining_offset: f64,
}

impl Patrol {
    pub const INITIAL: Self = Self {
        tick: 0,
        offset: 0.0,
        is_outbound: true,
        pause_end_tick: 0,
        mode: PatrolMode::Stopped,
        has_contact: false,
    };

    /// Returns the signed distance to the end that the character is heading for, in meters.
    pub fn get_remaining_offset(&self, character: &Character) -> f64 {
        (if self.is_outbound { character.patrol_offset } else { 0.0 }) - self.offset
    }

    /// Returns the state after reversing direction on `tick`, which starts a pause.
    pub fn turn_around(self, character: &Character, tick: Tick) -> Self {
        let pause_end_tick = tick + character.pause_ticks;
        Self { tick, is_outbound: !self.is_outbound, pause_end_tick, ..self }
    }

    fn get_leg(&self, character: &Character) -> PatrolLeg {
        let remaining_offset = self.get_remaining_offset(character);
        PatrolLeg {
            first_tick: self.pause_end_tick.max(self.tick + 1),
            step_count: count_steps(remaining_offset.abs() - DISPLACEMENT_TOLERANCE, character),
            remaining_offset,
        }
    }

    /// Returns the state after `step_count` steps of `leg`. It leaves `tick` unchanged.
    fn walk_steps(self, character: &Character, leg: &PatrolLeg, step_count: Tick) -> Self {
        let displacement = match step_count.min(leg.step_count) {
            0 => 0.0,
            count if count == leg.step_count => leg.remaining_offset,
            count => {
                (f64::from(count) * character.distance_per_tick).copysign(leg.remaining_offset)
            }
        };
        Self { offset: self.offset + displacement, ..self }
    }

    /// Returns the state on the tick after the last step of `leg`.
    fn finish_leg(self, character: &Character, leg: &PatrolLeg) -> Self {
        self.walk_steps(character, leg, leg.step_count)
            .turn_around(character, leg.first_tick + leg.step_count)
    }

    /// Returns the state at the end of `tick`, which must not be earlier than `self.tick`, in
    /// constant time.
    pub fn advance_to(mut self, character: &Character, tick: Tick) -> Self {
        if self.mode == PatrolMode::Stopped {
            return Self { tick, ..self };
        }
        let mut leg = self.get_leg(character);
        if self.mode == PatrolMode::Looping && tick >= leg.first_tick + leg.step_count {
            self = self.finish_leg(character, &leg);
            leg = self.get_leg(character);
            // Every later leg has the same duration, including its pause, so skip whole round
            // trips.
            let leg_ticks = leg.first_tick + leg.step_count - self.tick;
            let leg_count = (tick - self.tick) / leg_ticks;
            let skipped_ticks = (leg_count & !1) * leg_ticks;
            self.tick += skipped_ticks;
            self.pause_end_tick += skipped_ticks;
            leg.first_tick += skipped_ticks;
            if leg_count % 2 == 1 {
                self = self.finish_leg(character, &leg);
                leg.first_tick += leg_ticks;
                leg.remaining_offset = -leg.remaining_offset;
            }
        }
        Self { tick, ..self.walk_steps(character, &leg, (tick + 1).saturating_sub(leg.first_tick)) }
    }

    /// Returns the first tick after `self.tick` on which the character takes a step that overlaps
    /// the offset range `[from, to]`, or `Tick::MAX` if it never does.
    pub fn find_next_visit_tick(mut self, character: &Character, [from, to]: [f64; 2]) -> Tick {
        // After the current leg, two more cover the whole cycle.
        let leg_count = match self.mode {
            PatrolMode::Stopped => 0,
            PatrolMode::OneWay => 1,
            PatrolMode::Looping => 3,
        };
        for _ in 0..leg_count {
            let leg = self.get_leg(character);
            let (near_distance, far_distance) = match leg.remaining_offset > 0.0 {
                true => (from - self.offset, to - self.offset),
                false => (self.offset - to, self.offset - from),
            };
            if leg.step_count > 0
                && far_distance >= 0.0
                && near_distance <= leg.remaining_offset.abs()
            {
                let step_count = count_steps(near_distance, character).clamp(1, leg.step_count);
                return leg.first_tick + step_count - 1;
            }
            self = self.finish_leg(character, &leg);
        }
        Tick::MAX
    }
}

/// Returns the number of steps that cover `distance` meters, which is 0 if that is negative.
fn count_steps(distance: f64, character: &Character) -> Tick {
    // This rounds up without `ceil`, which is a slow library call on baseline x86_64.
    let quotient = distance / character.distance_per_tick;
    let whole_count = quotient as Tick;
    whole_count.saturating_add(Tick::from(f64::from(whole_count) < quotient))
}
