//! Keyboard input. Terminals do not report key releases, so each press holds its action for a fixed
//! number of ticks.

use crossterm::event::KeyCode;
use teeter_core::{Action, Input};

/// Each action with its key, the key's label, and the number of ticks that a press holds it.
/// `u32::MAX` holds it until another press cancels it.
pub const BINDINGS: [(Action, KeyCode, &str, u32); 10] = [
    (Action::Left, KeyCode::Left, "←", u32::MAX),
    (Action::Right, KeyCode::Right, "→", u32::MAX),
    (Action::Up, KeyCode::Up, "↑", 1),
    (Action::Down, KeyCode::Down, "↓", 1),
    (Action::Run, KeyCode::Char('r'), "R", u32::MAX),
    (Action::Jump, KeyCode::Char(' '), "Space", 24),
    (Action::Crouch, KeyCode::Char('s'), "S", u32::MAX),
    (Action::Interact, KeyCode::Char('e'), "E", 1),
    (Action::LeanLeft, KeyCode::Char('a'), "A", 15),
    (Action::LeanRight, KeyCode::Char('d'), "D", 15),
];

/// The remaining hold time in ticks for each entry of [`BINDINGS`].
#[derive(Default)]
pub struct HeldKeys([u32; 10]);

impl HeldKeys {
    pub fn press_key(&mut self, key: KeyCode) {
        let key =
            key.as_char().map_or(key, |character| KeyCode::Char(character.to_ascii_lowercase()));
        if key == KeyCode::Char('c') {
            // Holding all four directions triggers a manual respawn.
            self.0[..4].fill(1);
        }
        let Some(index) = BINDINGS.iter().position(|&(_, bound_key, ..)| bound_key == key) else {
            return;
        };
        let (action, .., hold_ticks) = BINDINGS[index];
        match action {
            // Left and right are entries 0 and 1. If the opposite one is held, only release it.
            Action::Left | Action::Right if self.0[1 - index] > 0 => self.0[1 - index] = 0,
            Action::Run | Action::Crouch if self.0[index] > 0 => self.0[index] = 0,
            _ => self.0[index] = hold_ticks,
        }
    }

    /// Returns this tick's input, and counts each hold time down by one tick.
    pub fn take_input(&mut self) -> Input {
        let held_actions = BINDINGS
            .iter()
            .zip(self.0)
            .filter(|&(_, remaining_ticks)| remaining_ticks > 0)
            .map(|(&(action, ..), _)| action);
        let input = held_actions.collect();
        self.0 = self.0.map(|ticks| ticks.saturating_sub(1));
        input
    }
}
