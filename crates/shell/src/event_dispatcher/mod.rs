//! Interprets the window events of every frontend and platform, and distributes them to the
//! controls, the keyboard state, the settings and the UI.

#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use crate::input::{
    Control, Controls, HeldKey, InputDevice, Key, MenuAction, MouseButtonId, PIXELS_PER_NOTCH,
    TouchPhase, WindowEvent,
};
use crate::services::{Screen, Services};
use crate::ui::UiEventQueue;

/// The queue of window events, and the window's state.
pub(crate) struct EventDispatcher {
    pending_events: VecDeque<WindowEvent>,
    has_focus: bool,
    /// Physical pixels per logical pixel.
    pub scale_factor: f32,
    /// The id of the finger that acts as the UI's pointer.
    pointer_finger_id: Option<u64>,
    /// The full-screen state that was last reported by the window or requested from it.
    pub is_fullscreen: bool,
    pub is_close_requested: bool,
}

impl EventDispatcher {
    pub fn new() -> Self {
        Self {
            pending_events: VecDeque::new(),
            has_focus: true,
            scale_factor: 1.0,
            pointer_finger_id: None,
            is_fullscreen: false,
            is_close_requested: false,
        }
    }

    pub fn push(&mut self, event: WindowEvent) {
        self.pending_events.push_back(event);
    }

    /// Applies the queued events. It stops after a confirm or back press, which may open another
    /// menu, so that the remaining events go to that menu in the next frame.
    pub fn dispatch(
        &mut self,
        screen: &dyn Screen,
        services: &mut Services,
        ui_events: &mut UiEventQueue,
    ) {
        // Miniquad reports no logical keys on Windows and macOS, so the layout is queried before
        // each key event. That is cheap there, unlike a round trip to an X server.
        if cfg!(any(windows, target_os = "macos")) && self.peek_key_event().is_some() {
            services.controls.layout.refresh();
        }
        let mut pressed_key = None;
        while let Some(event) = self.pending_events.pop_front() {
            if let WindowEvent::Key(key, true) = event {
                // Windows sends a press of the left Ctrl key before each press of AltGr.
                if key == Key::LeftControl && self.peek_key_event() == Some((Key::RightAlt, true)) {
                    continue;
                }
                pressed_key = Some(key);
            }
            // The first touch only selects the touch layout, because that layout may move the
            // widget that was touched.
            let is_first_touch = matches!(event, WindowEvent::Touch(..))
                && !services.controls.touch.is_detected
                && screen.supports_touch_layout();
            let event = if is_first_touch { WindowEvent::TouchscreenDetected } else { event };
            self.apply_event(event, services, ui_events);
            if services.controls.menu_actions().iter().any(|&action| {
                action == MenuAction::Back || action == MenuAction::Confirm && screen.is_menu()
            }) || screen.defers_events_after_key_press()
                && pressed_key.is_some_and(|key| self.is_next_event_from_other_control(key))
            {
                break;
            }
        }
    }

    /// Returns the next pending key event's physical key, and whether it is a press.
    fn peek_key_event(&self) -> Option<(Key, bool)> {
        self.pending_events.iter().find_map(|&event| match event {
            WindowEvent::Key(key, is_down) => Some((key, is_down)),
            _ => None,
        })
    }

    /// Returns whether the next pending event is from a gamepad, or from a key other than
    /// `pressed_key`. Auto-repeats of one key are therefore handled in one frame, and do not
    /// accumulate in `pending_events` on a slow machine.
    fn is_next_event_from_other_control(&self, pressed_key: Key) -> bool {
        match self.pending_events.front() {
            Some(&(WindowEvent::Key(key, _) | WindowEvent::KeyMapping(key, _))) => {
                key != pressed_key
            }
            Some(WindowEvent::Gamepad(..)) => true,
            _ => false,
        }
    }

    fn apply_event(
        &mut self,
        event: WindowEvent,
        services: &mut Services,
        ui_events: &mut UiEventQueue,
    ) {
        let Services { keyboard, controls, .. } = services;
        // Only a focused window receives a key press. On macOS, miniquad reports a move of the
        // window as a loss of focus, and never reports that the focus has returned.
        self.has_focus |= matches!(event, WindowEvent::Key(_, true) | WindowEvent::FocusGained);
        match event {
            WindowEvent::Key(key, true) => {
                let pressed_key = keyboard.press_key(key, &controls.layout);
                forward_keys([pressed_key], true, services, ui_events);
            }
            WindowEvent::Key(key, false) => {
                forward_keys(keyboard.release_key(key), false, services, ui_events);
            }
            WindowEvent::KeyMapping(physical_key, logical_key) => {
                // Shift changes only the case of a letter, and `Key` has no case.
                let is_letter = matches!(logical_key, Key::Character('a'..='z'));
                if !keyboard.is_alt_down() && (is_letter || !keyboard.is_shift_down()) {
                    controls.layout.set_mapping(physical_key, logical_key);
                }
            }
            WindowEvent::Text(character) => ui_events.push_text(character),
            WindowEvent::InsertedText(character) => ui_events.push_inserted_text(character),
            WindowEvent::Gamepad(gamepad_id, button, value) if self.has_focus => {
                controls.set_control_value(Control::Gamepad(button), gamepad_id, value);
            }
            WindowEvent::Gamepad(..) => {}
            WindowEvent::GamepadDisconnected(gamepad_id) => controls.disconnect_gamepad(gamepad_id),
            WindowEvent::PointerMoved(position) => ui_events.push_pointer_position(position.into()),
            WindowEvent::PointerButton(button, is_down) => {
                if is_down && controls.device == InputDevice::Touch {
                    controls.device = InputDevice::Mouse;
                }
                ui_events.push_button(button, is_down);
            }
            WindowEvent::Touch(id, phase, position) => {
                self.apply_touch(id, phase, position.into(), controls, ui_events)
            }
            WindowEvent::TouchscreenDetected => select_touchscreen(controls),
            WindowEvent::Wheel(notches) => {
                controls.scroll.add_notches(notches);
                ui_events.push_scroll(notches);
            }
            WindowEvent::PixelScroll(pixels) => {
                // A browser reports one notch of a wheel as one event of 50 to 120 pixels.
                let notches = (pixels / self.scale_factor / PIXELS_PER_NOTCH).clamp(-1.0, 1.0);
                self.apply_event(WindowEvent::Wheel(notches), services, ui_events);
            }
            WindowEvent::ScaleFactor(scale_factor) => self.scale_factor = scale_factor,
            WindowEvent::FocusLost => {
                (self.has_focus, self.pointer_finger_id) = (false, None);
                controls.release_all();
                forward_keys(keyboard.release_all(), false, services, ui_events);
                MouseButtonId::ALL
                    .into_iter()
                    .for_each(|button| ui_events.push_button(button, false));
            }
            WindowEvent::FocusGained => controls.layout.refresh(),
            // A change that the game did not request comes from the player, through the system.
            WindowEvent::Fullscreen(is_fullscreen) if is_fullscreen != self.is_fullscreen => {
                self.is_fullscreen = is_fullscreen;
                controls.should_pause |= !is_fullscreen;
                services.update_settings(|settings| settings.fullscreen = is_fullscreen);
            }
            WindowEvent::Fullscreen(_) => {}
            WindowEvent::CloseRequested => self.is_close_requested = true,
        }
    }

    /// Passes a touch to the on-screen buttons. One finger at a time that starts outside them acts
    /// as the UI's pointer.
    fn apply_touch(
        &mut self,
        id: u64,
        phase: TouchPhase,
        position: egui::Pos2,
        controls: &mut Controls,
        ui_events: &mut UiEventQueue,
    ) {
        let is_pointer = self.pointer_finger_id == Some(id);
        match phase {
            TouchPhase::Started => {
                select_touchscreen(controls);
                if !controls.touch.press_button(id, position) {
                    // The newest finger takes over, so that a resting one does not block the UI.
                    if self.pointer_finger_id.replace(id).is_some() {
                        ui_events.push_touch_end(true);
                    }
                    ui_events.push_pointer_position(position);
                    ui_events.push_button(MouseButtonId::Left, true);
                }
            }
            TouchPhase::Moved if is_pointer => ui_events.push_pointer_position(position),
            TouchPhase::Moved => controls.touch.move_finger(id, position),
            TouchPhase::Ended | TouchPhase::Cancelled if is_pointer => {
                self.pointer_finger_id = None;
                ui_events.push_touch_end(phase == TouchPhase::Cancelled);
            }
            TouchPhase::Ended | TouchPhase::Cancelled => controls.touch.release_finger(id),
        }
        controls.update_latches();
    }
}

fn select_touchscreen(controls: &mut Controls) {
    controls.set_pointer_input(teeter_core::Input::NONE);
    (controls.touch.is_detected, controls.device) = (true, InputDevice::Touch);
}

/// Passes a press or release of each of `keys` to the gameplay controls and to the UI.
fn forward_keys(
    keys: impl IntoIterator<Item = HeldKey>,
    is_down: bool,
    services: &mut Services,
    ui_events: &mut UiEventQueue,
) {
    for key in keys {
        services.controls.set_control_value(Control::Key(key.binding_key), 0, is_down.into());
        ui_events.push_key(key.shortcut_key, is_down, &services.keyboard);
    }
}
