//! The run-length encoded input sequence of a replay or input script.

use std::ops::Range;

use teeter_core::{Input, TICKS_PER_SECOND, Tick};

/// The maximum length of a run that is read, recorded or simulated: 24 hours.
pub const MAX_TICKS: Tick = 24 * 60 * 60 * TICKS_PER_SECOND;

/// One [`Input`] per tick, stored as input runs: spans of consecutive ticks with the same input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    /// Each input run's exclusive end tick and input. Adjacent input runs have different inputs.
    input_runs: Vec<(Tick, Input)>,
}

impl Inputs {
    /// Appends `input` for `tick_count` ticks, extending the last input run if its input is equal.
    pub fn push(&mut self, tick_count: Tick, input: Input) {
        let end_tick = self.get_tick_count() + tick_count;
        match self.input_runs.last_mut() {
            Some(last_run) if last_run.1 == input => last_run.0 = end_tick,
            _ if tick_count > 0 => self.input_runs.push((end_tick, input)),
            _ => {}
        }
    }

    /// Returns the total length in ticks.
    pub fn get_tick_count(&self) -> Tick {
        self.input_runs.last().map_or(0, |&(end_tick, _)| end_tick)
    }

    /// Returns the number of input runs: sequences of consecutive ticks that have the same input.
    pub fn get_input_run_count(&self) -> usize {
        self.input_runs.len()
    }

    /// Returns the input of the step from `tick` to `tick + 1`, or [`Input::NONE`] past the end.
    pub fn get_input(&self, tick: Tick) -> Input {
        let index = self.input_runs.partition_point(|&(end_tick, _)| end_tick <= tick);
        self.input_runs.get(index).map_or(Input::NONE, |&(_, input)| input)
    }

    /// Returns each input run's length in ticks and its input.
    pub fn iter_input_runs(&self) -> impl Iterator<Item = (Tick, Input)> {
        let start_ticks =
            [0].into_iter().chain(self.input_runs.iter().map(|&(end_tick, _)| end_tick));
        self.input_runs
            .iter()
            .zip(start_ticks)
            .map(|(&(end_tick, input), start_tick)| (end_tick - start_tick, input))
    }

    /// Returns the inputs of `ticks`. Ticks past the end have [`Input::NONE`].
    #[must_use]
    pub fn slice(&self, ticks: Range<Tick>) -> Self {
        let first_index = self.input_runs.partition_point(|&(end_tick, _)| end_tick <= ticks.start);
        let mut input_runs = self.input_runs[first_index..].iter();
        let (mut slice, mut tick) = (Self::default(), ticks.start);
        while tick < ticks.end {
            let (end_tick, input) = *input_runs.next().unwrap_or(&(ticks.end, Input::NONE));
            slice.push(end_tick.min(ticks.end) - tick, input);
            tick = end_tick;
        }
        slice
    }

    /// Returns a copy in which `replacement` replaces the inputs of `ticks`. If `ticks` starts past
    /// the end, the ticks in between have [`Input::NONE`].
    #[must_use]
    pub fn splice(&self, ticks: Range<Tick>, replacement: &Self) -> Self {
        let (prefix, suffix) =
            (self.slice(0..ticks.start), self.slice(ticks.end..self.get_tick_count()));
        [&prefix, replacement, &suffix].into_iter().flat_map(Self::iter_input_runs).collect()
    }

    /// Returns the smallest range that covers every tick on which `self` and `other` differ. Ticks
    /// past the end of the shorter one differ. If both are equal, the range is empty, at their end.
    pub fn find_differing_ticks(&self, other: &Self) -> Range<Tick> {
        let (left_runs, right_runs) = (&self.input_runs, &other.input_runs);
        let end_tick = self.get_tick_count().max(other.get_tick_count());
        let (mut left_index, mut right_index, mut tick) = (0, 0, 0);
        let mut differing_ticks = end_tick..end_tick;
        while let Some((left, right)) = left_runs.get(left_index).zip(right_runs.get(right_index)) {
            let next_tick = left.0.min(right.0);
            if left.1 != right.1 {
                differing_ticks = differing_ticks.start.min(tick)..next_tick;
            }
            left_index += usize::from(left.0 == next_tick);
            right_index += usize::from(right.0 == next_tick);
            tick = next_tick;
        }
        if tick < end_tick { differing_ticks.start.min(tick)..end_tick } else { differing_ticks }
    }

    /// Returns the input of each tick, in order.
    pub fn iter(&self) -> impl Iterator<Item = Input> {
        self.iter_input_runs()
            .flat_map(|(tick_count, input)| std::iter::repeat_n(input, tick_count as usize))
    }
}

impl FromIterator<(Tick, Input)> for Inputs {
    fn from_iter<I: IntoIterator<Item = (Tick, Input)>>(input_runs: I) -> Self {
        let mut inputs = Self::default();
        input_runs.into_iter().for_each(|(tick_count, input)| inputs.push(tick_count, input));
        inputs
    }
}

impl FromIterator<Input> for Inputs {
    fn from_iter<I: IntoIterator<Item = Input>>(inputs: I) -> Self {
        inputs.into_iter().map(|input| (1, input)).collect()
    }
}
