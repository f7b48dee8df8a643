//! The glyphs that prompts show for each command, on the input device in use.

use std::collections::BTreeMap;

use teeter_core::Action;

use super::{Control, Controls, GamepadButton, InputCommand, InputDevice, TouchButton};

/// The label and shape of a key or gamepad button, as drawn in a prompt.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct KeyGlyph {
    pub label: String,
    pub is_round: bool,
}

/// The glyph for each command.
#[derive(Clone)]
pub(crate) struct InputGlyphs(pub BTreeMap<InputCommand, KeyGlyph>);

impl Default for InputGlyphs {
    fn default() -> Self {
        Controls::default().get_glyphs()
    }
}

fn get_mouse_label(command: InputCommand) -> Option<&'static str> {
    Some(match command {
        InputCommand::Action(Action::Left) => "Hold left",
        InputCommand::Action(Action::Right) => "Hold right",
        InputCommand::Action(Action::Run) => "Hold further away",
        InputCommand::Action(Action::Up) => "Wheel ↑",
        InputCommand::Action(Action::Down) => "Wheel ↓",
        InputCommand::Action(Action::Jump) => "Right button",
        InputCommand::Action(Action::Crouch) => "Middle button",
        InputCommand::Action(Action::Interact) => "Click",
        InputCommand::Action(Action::LeanLeft | Action::LeanRight) => "Auto",
        _ => return None,
    })
}

impl Controls {
    pub fn get_glyph(&self, control: Control) -> KeyGlyph {
        let label = match control {
            Control::Key(physical_key) => self.layout.get_label_key(physical_key).get_label(),
            Control::Gamepad(button) => GamepadButton::iter_with_labels()
                .filter(|&(candidate, _)| candidate == button)
                .map(|(_, label)| label)
                .collect(),
        };
        KeyGlyph { label, is_round: control.is_gamepad() }
    }

    /// Returns the glyph for every command. A command with no control on the current device uses
    /// its control on another device.
    pub fn get_glyphs(&self) -> InputGlyphs {
        let get_command_glyph = |command| {
            let to_glyph = |label: &str| KeyGlyph { label: label.to_owned(), is_round: false };
            let bound_control = self.bindings.iter_controls(command).min_by_key(|control| {
                control.is_gamepad() != (self.device == InputDevice::Gamepad)
            });
            let pointer_label = match (self.device, command) {
                (InputDevice::Mouse, _) => get_mouse_label(command),
                (InputDevice::Touch, InputCommand::Action(action)) => {
                    TouchButton::find_label(action)
                }
                // Touch reaches the other commands through the pause menu, so show its button.
                (InputDevice::Touch, _) => Some("❚❚"),
                _ => None,
            };
            pointer_label
                .map(to_glyph)
                .or(bound_control.map(|control| self.get_glyph(control)))
                .unwrap_or(to_glyph("no key"))
        };
        InputGlyphs(
            InputCommand::iter_all().map(|command| (command, get_command_glyph(command))).collect(),
        )
    }
}
