//! Input bindings: the keys and gamepad buttons assigned to each command.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use teeter_core::Action;

use super::{GamepadButton, Key};

/// A physical key, or a button or stick direction on any gamepad. `settings.json` stores it by the
/// name of the key or button.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) enum Control {
    Key(Key),
    Gamepad(GamepadButton),
}

impl Control {
    pub fn is_gamepad(self) -> bool {
        matches!(self, Self::Gamepad(_))
    }

    /// Returns whether the control has a fixed function (pause, the frame time overlay or
    /// fullscreen), and so cannot be rebound.
    pub fn is_reserved(self) -> bool {
        matches!(
            self,
            Self::Key(Key::Escape | Key::Function(3 | 11)) | Self::Gamepad(GamepadButton::Start)
        )
    }
}

impl From<Control> for String {
    fn from(control: Control) -> Self {
        match control {
            Control::Key(key) => key.get_name(),
            Control::Gamepad(button) => format!("Pad{button:?}"),
        }
    }
}

impl TryFrom<String> for Control {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        GamepadButton::iter_with_labels()
            .map(|(button, _)| Self::Gamepad(button))
            .find(|&control| String::from(control).eq_ignore_ascii_case(&name))
            .or(Key::from_name(&name).map(Self::Key))
            .ok_or(format!("unknown control `{name}`; expected a character, a key name such as `Space`, or a gamepad button such as `PadSouth`"))
    }
}

/// A simulation action or application function that a control can be bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) enum InputCommand {
    Action(Action),
    Respawn,
    Restart,
    Mark,
    Pause,
}

impl InputCommand {
    pub fn iter_all() -> impl Iterator<Item = Self> {
        Action::ALL.map(Self::Action).into_iter().chain([
            Self::Respawn,
            Self::Restart,
            Self::Mark,
            Self::Pause,
        ])
    }

    /// Returns the name used in `settings.json`, and in `{name}` placeholders in a sign's text.
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Action(action) => action.name(),
            // Existing settings files and signs use this name.
            Self::Respawn => "give_up",
            Self::Restart => "restart",
            Self::Mark => "mark",
            Self::Pause => "pause",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::iter_all().find(|command| command.get_name().eq_ignore_ascii_case(name))
    }

    /// Returns the label shown in the settings menu.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Action(Action::Left) => "Walk left",
            Self::Action(Action::Right) => "Walk right",
            Self::Action(Action::Up) => "Hop to the layer behind",
            Self::Action(Action::Down) => "Hop to the layer in front",
            Self::Action(Action::Run) => "Run",
            Self::Action(Action::Jump) => "Jump",
            Self::Action(Action::Crouch) => "Crouch",
            Self::Action(Action::Interact) => "Use",
            Self::Action(Action::LeanLeft) => "Lean left",
            Self::Action(Action::LeanRight) => "Lean right",
            Self::Respawn => "Back to the checkpoint",
            Self::Restart => "Try again",
            Self::Mark => "Mark and keep the replay",
            Self::Pause => "Pause",
        }
    }
}

impl From<InputCommand> for String {
    fn from(command: InputCommand) -> Self {
        command.get_name().to_owned()
    }
}

impl TryFrom<String> for InputCommand {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Self::from_name(&name).ok_or(format!(
            "unknown command `{name}`; expected a name such as `jump`, `restart` or `pause`"
        ))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum BindingPreset {
    TwoHands,
    LeftHand,
    RightHand,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Bindings {
    /// The controls bound to each command. A prompt shows the first control for the device in use.
    #[serde(rename = "bindings")]
    pub by_command: BTreeMap<InputCommand, Vec<Control>>,
    pub toggles_run: bool,
    pub toggles_crouch: bool,
    /// The percentage of a stick's travel that is ignored.
    pub dead_zone: f32,
}

impl Default for Bindings {
    fn default() -> Self {
        Self::from_preset(BindingPreset::TwoHands)
    }
}

impl Bindings {
    pub fn from_preset(preset: BindingPreset) -> Self {
        // One entry per command, in the order of `InputCommand::iter_all`. `PadCross*` is the
        // D-pad, and `PadSouth`, `PadEast`, `PadWest` and `PadNorth` are the face buttons.
        let table = match preset {
            BindingPreset::TwoHands => [
                "Left PadLeftStickLeft PadCrossLeft",
                "Right PadLeftStickRight PadCrossRight",
                "Up PadLeftStickUp PadCrossUp",
                "Down PadLeftStickDown PadCrossDown",
                "LeftShift RightShift PadRightBumper",
                "Space PadSouth",
                "s PadEast PadLeftBumper",
                "e PadWest",
                "a PadLeftTrigger PadRightStickLeft",
                "d PadRightTrigger PadRightStickRight",
                "c",
                "r PadSelect",
                "m",
                "",
            ],
            BindingPreset::LeftHand => [
                "a PadLeftStickLeft",
                "d PadLeftStickRight",
                "w PadLeftStickUp",
                "s PadLeftStickDown",
                "LeftShift PadCrossUp",
                "Space PadLeftBumper",
                "c PadCrossDown",
                "f PadLeftTrigger",
                "q PadCrossLeft",
                "e PadCrossRight",
                "x",
                "r",
                "g",
                "Tab PadSelect",
            ],
            BindingPreset::RightHand => [
                "j PadRightStickLeft",
                "l PadRightStickRight",
                "i PadRightStickUp",
                "k PadRightStickDown",
                "; RightShift PadNorth",
                "Space PadRightBumper",
                "n PadSouth",
                "h PadRightTrigger",
                "u PadWest",
                "o PadEast",
                ".",
                "y",
                "m",
                "p",
            ],
        };
        let parse_control = |name: &str| {
            Control::try_from(name.to_owned())
                .expect("every control name in a preset should be valid")
        };
        let bindings = InputCommand::iter_all().zip(table).map(|(command, names)| {
            (command, names.split_whitespace().map(parse_control).collect())
        });
        let uses_toggles = preset != BindingPreset::TwoHands;
        Self {
            by_command: bindings.collect(),
            toggles_run: uses_toggles,
            toggles_crouch: uses_toggles,
            dead_zone: 20.0,
        }
    }

    /// Returns the controls that trigger `command`, including the reserved pause controls.
    pub fn iter_controls(&self, command: InputCommand) -> impl Iterator<Item = Control> + '_ {
        let reserved_controls = [Control::Key(Key::Escape), Control::Gamepad(GamepadButton::Start)]
            .into_iter()
            .filter(move |_| command == InputCommand::Pause);
        self.by_command.get(&command).into_iter().flatten().copied().chain(reserved_controls)
    }

    /// Binds `control` to `command`, replacing the command's controls on the same kind of device.
    ///
    /// If `control` was another command's only control on that device, that command receives one of
    /// the replaced controls. If no control was replaced and that command is a simulation action,
    /// nothing changes, and the error is the command that would have been left unbound.
    pub fn bind(&mut self, command: InputCommand, control: Control) -> Result<(), InputCommand> {
        let is_same_device = |candidate: &Control| candidate.is_gamepad() == control.is_gamepad();
        let replaced_control = self
            .by_command
            .get(&command)
            .into_iter()
            .flatten()
            .copied()
            .find(|candidate| is_same_device(candidate) && *candidate != control);
        let would_become_unbound = |(other_command, controls): &(&InputCommand, &Vec<Control>)| {
            **other_command != command
                && matches!(other_command, InputCommand::Action(_))
                && controls.iter().filter(|candidate| is_same_device(candidate)).eq([&control])
        };
        if let Some((other_command, _)) =
            self.by_command.iter().find(would_become_unbound).filter(|_| replaced_control.is_none())
        {
            return Err(*other_command);
        }
        self.by_command.entry(command).or_default().retain(|candidate| !is_same_device(candidate));
        for controls in self.by_command.values_mut().filter(|controls| controls.contains(&control))
        {
            controls.retain(|&candidate| candidate != control);
            controls.extend(replaced_control.filter(|_| !controls.iter().any(is_same_device)));
        }
        self.by_command.entry(command).or_default().push(control);
        Ok(())
    }

    /// Binds the default controls for each command missing from the settings file, skipping
    /// controls that are already in use.
    pub fn fill_missing_defaults(&mut self) {
        for (command, mut default_controls) in Self::default().by_command {
            default_controls.retain(|control| {
                !self.by_command.values().flatten().any(|bound_control| bound_control == control)
            });
            self.by_command.entry(command).or_insert(default_controls);
        }
    }
}
