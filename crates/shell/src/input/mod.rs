//! Maps keyboard, gamepad, pointer and touch events to one [`Input`] per tick, and to menu actions.

mod bindings;
mod gamepad;
mod gamepad_button;
mod glyphs;
mod key;
mod keyboard;
mod keyboard_layout;
mod scroll;
#[cfg(test)]
mod tests;
mod touch;
mod window_event;

use std::collections::BTreeMap;

use teeter_core::{Action, Input};

pub(crate) use bindings::{BindingPreset, Bindings, Control, InputCommand};
pub(crate) use gamepad::Gamepads;
pub use gamepad_button::GamepadButton;
pub(crate) use glyphs::{InputGlyphs, KeyGlyph};
pub use key::Key;
pub(crate) use keyboard::{HeldKey, Keyboard};
pub(crate) use keyboard_layout::KeyboardLayout;
pub(crate) use scroll::{PIXELS_PER_NOTCH, ScrollGesture};
pub(crate) use touch::{TOUCH_BUTTONS, TouchButton, TouchControls, TouchViewport};
pub use window_event::{MouseButtonId, TouchPhase, WindowEvent};

/// The value at which an analog control becomes pressed.
const PRESS_THRESHOLD: f32 = 0.6;
/// The value below which it is released. It is lower, so that jitter does not repeat the press.
const RELEASE_THRESHOLD: f32 = 0.4;
/// The analog value that counts as full strength, because a worn stick may not reach 1.
const FULL_STRENGTH_VALUE: f32 = 0.9;
/// The time for which a gamepad control is held before it starts to auto-repeat in a menu.
const REPEAT_DELAY_SECONDS: f64 = 0.4;
const REPEAT_INTERVAL_SECONDS: f64 = 0.12;
const DIRECTION_ACTIONS: [Action; 4] = [Action::Left, Action::Right, Action::Up, Action::Down];

/// The kind of device that the player used last, which decides the glyphs that prompts show.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum InputDevice {
    #[default]
    Keyboard,
    Gamepad,
    Mouse,
    Touch,
}

/// A menu navigation command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MenuAction {
    Left,
    Right,
    Up,
    Down,
    Confirm,
    Back,
}

#[derive(Clone, Copy, Default)]
struct ControlState {
    /// How far the control is pressed, from 0 to 1.
    value: f32,
    is_down: bool,
}

/// Queues an action's presses and releases, and delivers one per tick. No change is then lost or
/// duplicated, however many ticks a frame runs.
#[derive(Clone, Copy, Default)]
struct ActionLatch {
    is_held: bool,
    pending_change_count: u8,
    /// The most recent nonzero strength.
    strength: u8,
}

impl ActionLatch {
    /// Returns whether the action will be held once all pending changes are delivered.
    fn will_be_held(self) -> bool {
        self.is_held ^ (self.pending_change_count % 2 == 1)
    }
}

/// The state of all input devices, and its translation to actions through the bindings.
#[derive(Default)]
pub(crate) struct Controls {
    pub bindings: Bindings,
    pub layout: KeyboardLayout,
    pub device: InputDevice,
    pub scroll: ScrollGesture,
    /// The on-screen buttons. Call [`Self::update_latches`] after changing them.
    pub touch: TouchControls,
    /// The state of each control, keyed by control and gamepad id.
    control_states: BTreeMap<(Control, usize), ControlState>,
    /// The actions held by mouse control.
    pointer_input: Input,
    /// The actions in toggle mode (run and crouch) that are currently toggled on.
    pub toggled_input: Input,
    latches: [ActionLatch; Action::ALL.len()],
    /// The controls pressed since the previous frame.
    presses: Vec<Control>,
    menu_actions: Vec<MenuAction>,
    /// The gamepad control that is auto-repeating in menus, and the seconds until its next repeat.
    auto_repeat: Option<(Control, f64)>,
    /// Whether the game should pause, because in this frame the window lost focus or left full
    /// screen, or the gamepad in use was disconnected.
    pub should_pause: bool,
    /// Whether the latest frame showed the prompt for a control to bind.
    pub is_awaiting_binding: bool,
}

impl Controls {
    /// Records that `control` is pressed by `value`, from 0 to 1. For a key, `value` is 0 or 1 and
    /// `gamepad_id` is 0.
    pub fn set_control_value(&mut self, control: Control, gamepad_id: usize, value: f32) {
        let state = self.control_states.entry((control, gamepad_id)).or_default();
        let was_down = state.is_down;
        let threshold = if was_down { RELEASE_THRESHOLD } else { PRESS_THRESHOLD };
        *state = ControlState { value, is_down: value >= threshold };
        let is_down = state.is_down;
        let menu_action = self.get_menu_action(control).filter(|_| is_down);
        let is_repeatable = menu_action
            .is_some_and(|action| !matches!(action, MenuAction::Confirm | MenuAction::Back));
        if is_down && !was_down {
            self.device =
                if control.is_gamepad() { InputDevice::Gamepad } else { InputDevice::Keyboard };
            self.presses.push(control);
            self.auto_repeat =
                (control.is_gamepad() && is_repeatable).then_some((control, REPEAT_DELAY_SECONDS));
            for (action, is_toggle) in [
                (Action::Run, self.bindings.toggles_run),
                (Action::Crouch, self.bindings.toggles_crouch),
            ] {
                if is_toggle
                    && self
                        .bindings
                        .iter_controls(InputCommand::Action(action))
                        .any(|bound_control| bound_control == control)
                {
                    self.toggled_input = self.toggled_input.with_strength(
                        action,
                        Input::FULL - self.toggled_input.get_strength(action),
                    );
                }
            }
        }
        // Keys auto-repeat through the operating system's events. Gamepads repeat in `end_frame`.
        self.menu_actions
            .extend(menu_action.filter(|_| !was_down || is_repeatable && !control.is_gamepad()));
        self.auto_repeat
            .take_if(|(repeating_control, _)| *repeating_control == control && !is_down);
        self.update_latches();
    }

    /// Sets the actions held by mouse control, until the next call.
    pub fn set_pointer_input(&mut self, input: Input) {
        if input != Input::NONE {
            self.device = InputDevice::Mouse;
        }
        self.pointer_input = input;
        self.update_latches();
    }

    /// Queues a press and a release of `action`, which holds it for one tick.
    pub fn tap_action(&mut self, action: Action) {
        let latch = &mut self.latches[action as usize];
        (latch.pending_change_count, latch.strength) =
            (latch.pending_change_count.wrapping_add(2), Input::FULL);
    }

    /// Holds all four directions for one tick, which is the input that makes the player respawn at
    /// the checkpoint.
    pub fn request_respawn(&mut self) {
        self.discard_pending_input();
        for input in [DIRECTION_ACTIONS.into_iter().collect(), Input::NONE] {
            self.pointer_input = input;
            self.update_latches();
        }
    }

    /// Handles a loss of focus: releases all input and requests a pause.
    pub fn release_all(&mut self) {
        self.touch.release_all();
        self.control_states.clear();
        (self.should_pause, self.auto_repeat) = (true, None);
        self.set_pointer_input(Input::NONE);
    }

    pub fn disconnect_gamepad(&mut self, gamepad_id: usize) {
        self.control_states.retain(|&(control, control_gamepad_id), _| {
            !control.is_gamepad() || control_gamepad_id != gamepad_id
        });
        self.should_pause |= self.device == InputDevice::Gamepad;
        self.auto_repeat = None;
        self.update_latches();
    }

    /// Returns the menu action for `control`. Standard menu controls, such as the arrow keys and
    /// Enter, always work, as do the controls bound to movement, jump and pause.
    fn get_menu_action(&self, control: Control) -> Option<MenuAction> {
        let is_bound = |action| {
            self.bindings
                .iter_controls(InputCommand::Action(action))
                .any(|bound_control| bound_control == control)
        };
        let mut bindable_actions = DIRECTION_ACTIONS
            .into_iter()
            .zip([MenuAction::Left, MenuAction::Right, MenuAction::Up, MenuAction::Down])
            .chain([(Action::Jump, MenuAction::Confirm)]);
        match control {
            Control::Key(Key::Left)
            | Control::Gamepad(GamepadButton::CrossLeft | GamepadButton::LeftStickLeft) => {
                Some(MenuAction::Left)
            }
            Control::Key(Key::Right)
            | Control::Gamepad(GamepadButton::CrossRight | GamepadButton::LeftStickRight) => {
                Some(MenuAction::Right)
            }
            Control::Key(Key::Up)
            | Control::Gamepad(GamepadButton::CrossUp | GamepadButton::LeftStickUp) => {
                Some(MenuAction::Up)
            }
            Control::Key(Key::Down)
            | Control::Gamepad(GamepadButton::CrossDown | GamepadButton::LeftStickDown) => {
                Some(MenuAction::Down)
            }
            Control::Key(Key::Enter | Key::Space) | Control::Gamepad(GamepadButton::South) => {
                Some(MenuAction::Confirm)
            }
            Control::Gamepad(GamepadButton::East) => Some(MenuAction::Back),
            _ if self
                .bindings
                .iter_controls(InputCommand::Pause)
                .any(|bound_control| bound_control == control) =>
            {
                Some(MenuAction::Back)
            }
            _ => bindable_actions
                .find(|&(action, _)| is_bound(action))
                .map(|(_, menu_action)| menu_action),
        }
    }

    fn iter_control_states(&self, command: InputCommand) -> impl Iterator<Item = ControlState> {
        self.bindings
            .iter_controls(command)
            .flat_map(|control| self.control_states.range((control, 0)..=(control, usize::MAX)))
            .map(|(_, state)| *state)
    }

    /// Returns the current strength of `action`, from 0 to `Input::FULL`.
    fn get_strength(&self, action: Action) -> u8 {
        let is_held = |command| self.iter_control_states(command).any(|state| state.is_down);
        let to_strength = |is_held: bool| if is_held { Input::FULL } else { 0 };
        let bound_strength = match action {
            _ if DIRECTION_ACTIONS.contains(&action) && is_held(InputCommand::Respawn) => {
                Input::FULL
            }
            Action::Run if self.bindings.toggles_run => self.toggled_input.get_strength(action),
            Action::Crouch if self.bindings.toggles_crouch => {
                self.toggled_input.get_strength(action)
            }
            Action::Left | Action::Right | Action::LeanLeft | Action::LeanRight => {
                let dead_zone = self.bindings.dead_zone / 100.0;
                let value = self
                    .iter_control_states(InputCommand::Action(action))
                    .map(|state| state.value)
                    .fold(0.0, f32::max);
                // Quantize to 20 steps, so that stick jitter does not enlarge the replay.
                (((value - dead_zone) / (FULL_STRENGTH_VALUE - dead_zone)).clamp(0.0, 1.0) * 20.0)
                    .round() as u8
                    * 5
            }
            _ => to_strength(is_held(InputCommand::Action(action))),
        };
        bound_strength.max(self.pointer_input.get_strength(action))
    }

    /// Queues a press or release for each action whose state differs from its `will_be_held`.
    pub fn update_latches(&mut self) {
        let touch_input = self.touch.get_input();
        for action in Action::ALL {
            let strength = self.get_strength(action).max(touch_input.get_strength(action));
            let latch = &mut self.latches[action as usize];
            if (strength > 0) != latch.will_be_held() {
                // Overflow drops an even number of changes, so the final state is still correct.
                latch.pending_change_count = latch.pending_change_count.wrapping_add(1);
            }
            latch.strength = if strength > 0 { strength } else { latch.strength };
        }
    }

    /// Returns whether any action is held, or has a press or release that no tick has consumed.
    pub fn has_input(&self) -> bool {
        self.latches.iter().any(|latch| latch.is_held || latch.pending_change_count > 0)
    }

    /// Returns whether `action` has a press or release that no tick has consumed.
    pub fn has_pending_change(&self, action: Action) -> bool {
        self.latches[action as usize].pending_change_count > 0
    }

    /// Returns the input for the next tick, consuming one pending change of each action.
    pub fn take_input(&mut self) -> Input {
        for latch in self.latches.iter_mut().filter(|latch| latch.pending_change_count > 0) {
            (latch.is_held, latch.pending_change_count) =
                (!latch.is_held, latch.pending_change_count - 1);
        }
        let held_actions =
            Action::ALL.into_iter().zip(self.latches).filter(|(_, latch)| latch.is_held);
        held_actions
            .fold(Input::NONE, |input, (action, latch)| input.with_strength(action, latch.strength))
    }

    /// Discards the presses that a menu has handled, so that the game does not receive them too.
    /// Confirm and back controls count as released.
    pub fn discard_pending_input(&mut self) {
        let consumed_controls: Vec<_> = self
            .control_states
            .keys()
            .copied()
            .filter(|&(control, _)| {
                matches!(
                    self.get_menu_action(control),
                    Some(MenuAction::Confirm | MenuAction::Back)
                )
            })
            .collect();
        consumed_controls.iter().for_each(|key| _ = self.control_states.remove(key));
        self.pointer_input = Input::NONE;
        self.update_latches();
        self.skip_pending_changes();
    }

    /// Applies every latch's pending changes at once, without delivering them to a tick.
    pub fn skip_pending_changes(&mut self) {
        for latch in &mut self.latches {
            (latch.is_held, latch.pending_change_count) = (latch.will_be_held(), 0);
        }
    }

    /// Returns whether a control bound to `command` was pressed since the previous frame.
    pub fn was_pressed(&self, command: InputCommand) -> bool {
        self.bindings.iter_controls(command).any(|control| self.presses.contains(&control))
    }

    pub fn presses(&self) -> &[Control] {
        &self.presses
    }

    pub fn menu_actions(&self) -> &[MenuAction] {
        &self.menu_actions
    }

    /// Clears the per-frame state, and advances gamepad auto-repeat by `seconds`.
    pub fn end_frame(&mut self, seconds: f64) {
        (self.presses, self.menu_actions, self.should_pause) = Default::default();
        self.scroll.end_frame(seconds);
        self.touch.end_frame();
        self.update_latches();
        if let Some((control, remaining_seconds)) = self.auto_repeat {
            let is_due = remaining_seconds <= seconds;
            self.menu_actions.extend(self.get_menu_action(control).filter(|_| is_due));
            self.auto_repeat = Some((
                control,
                if is_due { REPEAT_INTERVAL_SECONDS } else { remaining_seconds - seconds },
            ));
        }
    }
}
