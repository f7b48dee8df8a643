//! Polls gamepads through gilrs. Every control is reported as an analog button, and each stick
//! direction counts as one button.

use gilrs::ev::filter::axis_dpad_to_button;
use gilrs::{Axis, Button, EventType, Gilrs, GilrsBuilder};

use super::{GamepadButton, WindowEvent};

/// Each gilrs button, with the corresponding `GamepadButton` and its label. `Cross*` is the D-pad.
const BUTTONS: [(Button, GamepadButton, &str); 16] = [
    (Button::South, GamepadButton::South, "A"),
    (Button::East, GamepadButton::East, "B"),
    (Button::West, GamepadButton::West, "X"),
    (Button::North, GamepadButton::North, "Y"),
    (Button::LeftTrigger, GamepadButton::LeftBumper, "LB"),
    (Button::RightTrigger, GamepadButton::RightBumper, "RB"),
    (Button::LeftTrigger2, GamepadButton::LeftTrigger, "LT"),
    (Button::RightTrigger2, GamepadButton::RightTrigger, "RT"),
    (Button::Select, GamepadButton::Select, "Select"),
    (Button::Start, GamepadButton::Start, "Start"),
    (Button::LeftThumb, GamepadButton::LeftThumb, "L3"),
    (Button::RightThumb, GamepadButton::RightThumb, "R3"),
    (Button::DPadLeft, GamepadButton::CrossLeft, "✚←"),
    (Button::DPadRight, GamepadButton::CrossRight, "✚→"),
    (Button::DPadUp, GamepadButton::CrossUp, "✚↑"),
    (Button::DPadDown, GamepadButton::CrossDown, "✚↓"),
];
/// Each stick axis, with the button and label for its negative and then its positive direction.
const AXES: [(Axis, [(GamepadButton, &str); 2]); 4] = [
    (
        Axis::LeftStickX,
        [(GamepadButton::LeftStickLeft, "L←"), (GamepadButton::LeftStickRight, "L→")],
    ),
    (Axis::LeftStickY, [(GamepadButton::LeftStickDown, "L↓"), (GamepadButton::LeftStickUp, "L↑")]),
    (
        Axis::RightStickX,
        [(GamepadButton::RightStickLeft, "R←"), (GamepadButton::RightStickRight, "R→")],
    ),
    (
        Axis::RightStickY,
        [(GamepadButton::RightStickDown, "R↓"), (GamepadButton::RightStickUp, "R↑")],
    ),
];

impl GamepadButton {
    /// Returns every button with its label.
    pub(super) fn iter_with_labels() -> impl Iterator<Item = (Self, &'static str)> {
        BUTTONS
            .into_iter()
            .map(|(_, button, label)| (button, label))
            .chain(AXES.into_iter().flat_map(|(_, directions)| directions))
    }
}

fn map_button(button: Button, value: f32) -> Vec<(GamepadButton, f32)> {
    BUTTONS
        .iter()
        .filter(|(gilrs_button, ..)| *gilrs_button == button)
        .map(|&(_, mapped_button, _)| (mapped_button, value))
        .collect()
}

fn map_axis(axis: Axis, axis_value: f32) -> Vec<(GamepadButton, f32)> {
    let directions = AXES
        .iter()
        .filter(|(gilrs_axis, _)| *gilrs_axis == axis)
        .flat_map(|(_, directions)| *directions);
    directions
        .zip([-axis_value, axis_value])
        .map(|((direction, _), value)| (direction, value.max(0.0)))
        .collect()
}

/// All connected gamepads, including those connected later.
#[derive(Default)]
pub(crate) struct Gamepads(Option<Gilrs>);

impl Gamepads {
    /// Connects to the gamepad backend. If that fails, no gamepad is ever reported.
    pub fn open() -> Self {
        // The default filters include a dead zone, which would add to the one in the settings.
        let builder = GilrsBuilder::new().with_default_filters(false).set_update_state(false);
        Self(builder.with_force_feedback(false).build().ok())
    }

    /// Returns the next event. If a D-pad reports axis events, they are converted to button events.
    fn take_event(&mut self) -> Option<gilrs::Event> {
        let gilrs = self.0.as_mut()?;
        let event = axis_dpad_to_button(gilrs.next_event(), gilrs)?;
        gilrs.update(&event);
        Some(event)
    }

    pub fn poll(&mut self) -> Vec<WindowEvent> {
        let translate = |event: gilrs::Event| {
            let gamepad_id = usize::from(event.id);
            let changes = match event.event {
                EventType::ButtonChanged(button, value, _) => map_button(button, value),
                EventType::AxisChanged(axis, axis_value, _) => map_axis(axis, axis_value),
                EventType::Disconnected => {
                    return vec![WindowEvent::GamepadDisconnected(gamepad_id)];
                }
                _ => Vec::new(),
            };
            changes
                .into_iter()
                .map(|(button, value)| WindowEvent::Gamepad(gamepad_id, button, value))
                .collect()
        };
        std::iter::from_fn(|| self.take_event()).flat_map(translate).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axis_value_releases_the_opposite_direction() {
        assert_eq!(
            map_axis(Axis::LeftStickY, 0.5),
            [(GamepadButton::LeftStickDown, 0.0), (GamepadButton::LeftStickUp, 0.5)]
        );
        assert_eq!(
            map_axis(Axis::RightStickX, -1.0),
            [(GamepadButton::RightStickLeft, 1.0), (GamepadButton::RightStickRight, 0.0)]
        );
        assert_eq!(map_button(Button::LeftTrigger2, 0.3), [(GamepadButton::LeftTrigger, 0.3)]);
    }
}
