//! Two measures of a level's difficulty.
//!
//! Timing slack is how much earlier or later each input of a solution could be and still succeed.
//! That range of times is the input's window. Blind play is input that does not react to the level,
//! and is measured by how far the player gets with it.

mod blind_play;
mod crossing;
mod shifted_run;
mod slack;
#[cfg(test)]
mod tests;

pub use blind_play::{BlindPlayReport, BlindPolicy, measure_blind_play};
pub use slack::{SlackReport, TimedAction, TimingWindow, measure_slack};
