//! The splits of a race: how far the player is ahead of the ghost, or behind it, at each checkpoint.

use egui::{Align2, Color32, Rect, Ui, pos2, vec2};
use glam::{Vec3, Vec3Swizzles};
use teeter_core::{Event, Simulation, TICKS_PER_SECOND, Tick};

use super::ghost_replay::GhostReplay;
use crate::ui::theme::{self, HAZARD, INK, PAPER, TEAL};

/// The number of ticks that `lookahead_ghost` advances per tick of the race. It runs ahead, so that
/// the ghost's time at a checkpoint is known even if the player arrives there first.
const LOOKAHEAD_TICKS_PER_TICK: Tick = 8;
/// The maximum horizontal distance at which the ghost counts as passing a split, in meters.
const HORIZONTAL_TOLERANCE: f32 = 0.5;
/// The maximum height difference, in meters. It allows for a jump, but not for another floor.
const VERTICAL_TOLERANCE: f32 = 4.0;
const MAX_VISIBLE_SPLIT_COUNT: usize = 3;

pub(super) struct RaceSplits {
    /// A copy of the ghost, at the last tick of `ghost_positions`.
    lookahead_ghost: GhostReplay,
    /// The ghost's position on each tick that `lookahead_ghost` has reached.
    ghost_positions: Vec<Vec3>,
    splits: Vec<Split>,
}

/// The player's arrival at a checkpoint.
struct Split {
    position: Vec3,
    tick: Tick,
    /// The index in `ghost_positions` at which the search for `ghost_tick` continues.
    search_index: usize,
    /// The tick on which the ghost first passes `position`, once it is known.
    ghost_tick: Option<Tick>,
}

impl Split {
    /// Returns the horizontal distance to `position`, or infinity if that is on another floor.
    fn get_distance(&self, position: Vec3) -> f32 {
        let offset = position - self.position;
        if offset.y.abs() < VERTICAL_TOLERANCE { offset.xz().length() } else { f32::INFINITY }
    }

    /// Searches the new `ghost_positions` for the first one within tolerance that is no farther
    /// from the split than its successor.
    fn find_ghost_tick(&mut self, ghost_positions: &[Vec3]) {
        while self.ghost_tick.is_none() && self.search_index + 1 < ghost_positions.len() {
            let [distance, next_distance] =
                [0, 1].map(|offset| self.get_distance(ghost_positions[self.search_index + offset]));
            if distance < HORIZONTAL_TOLERANCE && distance <= next_distance {
                self.ghost_tick = Some(self.search_index as Tick);
            }
            self.search_index += 1;
        }
    }
}

/// Formats the player's `tick` relative to `ghost_tick`, in seconds, such as `−1.25`.
pub(super) fn format_difference(tick: Tick, ghost_tick: Tick) -> String {
    let sign = match tick.cmp(&ghost_tick) {
        std::cmp::Ordering::Less => '−',
        std::cmp::Ordering::Equal => '±',
        std::cmp::Ordering::Greater => '+',
    };
    format!("{sign}{:.2}", f64::from(tick.abs_diff(ghost_tick)) / f64::from(TICKS_PER_SECOND))
}

impl RaceSplits {
    /// Creates the splits of a race against `ghost`, which must be at tick 0.
    pub fn new(ghost: GhostReplay) -> Self {
        Self {
            ghost_positions: vec![ghost.get_position()],
            lookahead_ghost: ghost,
            splits: Vec::new(),
        }
    }

    /// Forgets the player's splits, for a restart.
    pub fn clear(&mut self) {
        self.splits.clear();
    }

    /// Advances the lookahead, and records a split at a checkpoint. Call it after each tick of the
    /// player's `simulation`.
    pub fn update(&mut self, simulation: &Simulation) {
        let last_tick = self.lookahead_ghost.replay.get_tick_count();
        for _ in
            (self.ghost_positions.len() as Tick..=last_tick).take(LOOKAHEAD_TICKS_PER_TICK as usize)
        {
            self.lookahead_ghost.step();
            self.ghost_positions.push(self.lookahead_ghost.get_position());
        }
        let position = simulation.courier().position.as_vec3();
        // Only the first arrival at a checkpoint counts. An earlier split within 2 m is taken to be
        // at the same checkpoint.
        if simulation.events().contains(&Event::CHECKPOINT)
            && self.splits.iter().all(|split| split.get_distance(position) > 2.0)
        {
            self.splits.push(Split {
                position,
                tick: simulation.tick(),
                search_index: 0,
                ghost_tick: None,
            });
        }
        self.splits.iter_mut().for_each(|split| split.find_ghost_tick(&self.ghost_positions));
    }

    /// Returns `(1-based number, player's tick, ghost's tick)` for each split that the
    /// ghost is known to pass.
    fn iter_known_splits(&self) -> impl Iterator<Item = (usize, Tick, Tick)> {
        let splits = self.splits.iter().enumerate();
        splits.filter_map(|(index, split)| Some((index + 1, split.tick, split.ghost_tick?)))
    }

    /// Draws the latest splits under the timer and the pause button, newest first.
    pub fn show(&self, ui: &Ui) {
        let known_splits: Vec<_> = self.iter_known_splits().collect();
        for (row_index, &(number, tick, ghost_tick)) in
            known_splits.iter().rev().take(MAX_VISIBLE_SPLIT_COUNT).enumerate()
        {
            let mut painter = ui.painter().clone();
            painter.multiply_opacity(if row_index == 0 { 1.0 } else { 0.72 });
            let top_left = pos2(ui.max_rect().right() - 146.0, 132.0 + 38.0 * row_index as f32);
            let card = Rect::from_min_size(top_left, vec2(124.0, 32.0));
            let color: Color32 = if tick <= ghost_tick { TEAL } else { HAZARD };
            theme::paint_card(&painter, card, PAPER);
            theme::paint_text(
                &painter,
                card.left_center() + vec2(11.0, 0.0),
                Align2::LEFT_CENTER,
                &format!("⚑{number}"),
                14.0,
                INK,
            );
            theme::paint_text(
                &painter,
                card.right_center() - vec2(11.0, 0.0),
                Align2::RIGHT_CENTER,
                &format_difference(tick, ghost_tick),
                18.0,
                color.lerp_to_gamma(INK, 0.2),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use teeter_core::{Action, Input, Setup};
    use teeter_runner::{LevelLoader, Replay, encode_run};

    use super::*;

    #[test]
    fn split_is_the_difference_between_the_arrivals_at_a_checkpoint() {
        let text = "[[track]]\npoints = [[0,0,0], [60,0,0]]\n[[checkpoint]]\nat = 10\n[[checkpoint]]\nat = 20\n[[checkpoint]]\nat = 50";
        let source = LevelLoader::standard().parse_text("a.toml", text.to_owned()).unwrap();
        let right = Input::NONE.with(Action::Right);
        // The ghost waits for 90 ticks, and stops before the third checkpoint.
        let ghost_inputs = [(90, Input::NONE), (600, right)].into_iter().collect();
        let bytes = encode_run(&source, &Setup::default(), &ghost_inputs, &[]);
        for (idle_tick_count, expected_text) in [(15, "−1.25"), (90, "±0.00"), (120, "+0.50")] {
            let mut splits = RaceSplits::new(GhostReplay::new(
                "",
                Replay::from_bytes("", &bytes).unwrap(),
                &source,
            ));
            let mut simulation = Simulation::new(source.level(), Setup::default());
            while simulation.courier().at < 55.0 {
                simulation.step(if simulation.tick() < idle_tick_count {
                    Input::NONE
                } else {
                    right
                });
                splits.update(&simulation);
                // A split is known on the tick of the player's arrival, even ahead of the ghost.
                assert_eq!(splits.iter_known_splits().count(), splits.splits.len().min(2));
            }
            let texts = splits
                .iter_known_splits()
                .map(|(_, tick, ghost_tick)| format_difference(tick, ghost_tick));
            assert_eq!(texts.collect::<Vec<_>>(), [expected_text; 2]);
        }
    }
}
