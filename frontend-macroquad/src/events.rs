//! Collects input events in order of arrival. Macroquad's own key state is sampled once per frame,
//! and would miss a short key press.

use macroquad::input::utils::{register_input_subscriber, repeat_all_miniquad_input};
use macroquad::miniquad::{self, EventHandler, KeyCode, KeyMods, MouseButton, window};
use teeter_shell::{Key, MouseButtonId, TouchPhase, WindowEvent};

use crate::native_window::NativeWindow;

/// The id of a subscription to macroquad's raw input events.
pub struct InputSubscription(usize);

impl InputSubscription {
    pub fn subscribe() -> Self {
        macroquad::input::simulate_mouse_with_touch(false);
        Self(register_input_subscriber())
    }

    /// Returns the events since the previous call.
    pub fn take_events(&self, window: &NativeWindow) -> Vec<WindowEvent> {
        let events = vec![WindowEvent::ScaleFactor(window::dpi_scale())];
        let mut collector = EventCollector { window, events, pending_text: None };
        repeat_all_miniquad_input(&mut collector, self.0);
        collector.events
    }
}

fn translate_key_code(code: KeyCode) -> Option<Key> {
    // The codes are X11 keysyms.
    let keysym = code as u16;
    Some(match code {
        KeyCode::Space => Key::Space,
        KeyCode::KpEnter => Key::Enter,
        KeyCode::World1 | KeyCode::World2 => Key::Character('<'),
        KeyCode::Left => Key::Left,
        KeyCode::Right => Key::Right,
        KeyCode::Up => Key::Up,
        KeyCode::Down => Key::Down,
        KeyCode::LeftShift => Key::LeftShift,
        KeyCode::RightShift => Key::RightShift,
        KeyCode::LeftControl => Key::LeftControl,
        KeyCode::RightControl => Key::RightControl,
        KeyCode::LeftAlt => Key::LeftAlt,
        KeyCode::RightAlt => Key::RightAlt,
        KeyCode::LeftSuper => Key::LeftSuper,
        KeyCode::RightSuper => Key::RightSuper,
        KeyCode::Menu => Key::Menu,
        _ if keysym < 0x80 => Key::Character(char::from(keysym as u8).to_ascii_lowercase()),
        // The low seven bits of a keypad keysym are its ASCII character.
        _ if (KeyCode::KpMultiply as u16..=KeyCode::KpEqual as u16).contains(&keysym) => {
            Key::Numpad(char::from(keysym as u8 & 0x7f))
        }
        // The remaining variants, such as `PageUp` and `F3`, have their W3C names.
        _ => Key::from_code(&format!("{code:?}"))?,
    })
}

/// Converts the miniquad events that macroquad replays to window events.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
struct EventCollector<'a> {
    window: &'a NativeWindow,
    events: Vec<WindowEvent>,
    /// The character of the next key press. On X11, miniquad reports it before that press.
    pending_text: Option<char>,
}

impl EventCollector<'_> {
    /// Appends a key's press or release. On these platforms, miniquad reports the physical key.
    #[cfg(not(target_os = "linux"))]
    fn push_key(&mut self, code: KeyCode, is_pressed: bool) {
        self.events.extend(translate_key_code(code).map(|key| WindowEvent::Key(key, is_pressed)));
    }

    /// Appends the events of a key's press or release.
    ///
    /// On X11, miniquad reports the logical key, which identifies the physical key only for keys
    /// that type no character. For the others, the physical key is taken from `NativeWindow`.
    #[cfg(target_os = "linux")]
    fn push_key(&mut self, code: KeyCode, is_pressed: bool) {
        let mapping = self.window.take_character_key();
        let key = match translate_key_code(code) {
            key @ (None | Some(Key::Character(_))) => mapping.map(|(key, _)| key).or(key),
            named_key => named_key,
        };
        if let Some((physical_key, logical_key)) = mapping.filter(|_| is_pressed) {
            self.events.push(WindowEvent::KeyMapping(physical_key, logical_key));
        }
        self.events.extend(key.map(|key| WindowEvent::Key(key, is_pressed)));
        self.events.extend(self.pending_text.take().map(WindowEvent::Text));
    }

    fn push_button(&mut self, button: MouseButton, x: f32, y: f32, is_pressed: bool) {
        let buttons: &[_] = match button {
            MouseButton::Left => &[MouseButtonId::Left],
            MouseButton::Right => &[MouseButtonId::Right],
            MouseButton::Middle => &[MouseButtonId::Middle],
            // On X11, a release outside the window is lost. Macroquad reports this event when the
            // pointer returns with no button held.
            MouseButton::Unknown if cfg!(target_os = "linux") => &MouseButtonId::ALL,
            MouseButton::Unknown => return,
        };
        self.mouse_motion_event(x, y);
        self.events.extend(buttons.iter().map(|&id| WindowEvent::PointerButton(id, is_pressed)));
    }
}

impl EventHandler for EventCollector<'_> {
    fn update(&mut self) {}

    fn draw(&mut self) {}

    fn key_down_event(&mut self, code: KeyCode, _: KeyMods, _: bool) {
        self.push_key(code, true);
    }

    fn key_up_event(&mut self, code: KeyCode, _: KeyMods) {
        self.push_key(code, false);
    }

    fn char_event(&mut self, character: char, _: KeyMods, _: bool) {
        // Miniquad also reports non-printing keys, as characters in the Unicode private use area.
        if !('\u{e000}'..='\u{f8ff}').contains(&character) {
            cfg_select! {
                target_os = "linux" => self.pending_text = Some(character),
                _ => self.events.push(WindowEvent::Text(character)),
            }
        }
    }

    fn mouse_wheel_event(&mut self, _: f32, delta: f32) {
        self.events.push(NativeWindow::translate_scroll(delta));
    }

    fn mouse_motion_event(&mut self, x: f32, y: f32) {
        self.events.push(WindowEvent::PointerMoved([x, y]));
    }

    fn mouse_button_down_event(&mut self, button: MouseButton, x: f32, y: f32) {
        self.push_button(button, x, y, true);
    }

    fn mouse_button_up_event(&mut self, button: MouseButton, x: f32, y: f32) {
        self.push_button(button, x, y, false);
    }

    fn touch_event(&mut self, phase: miniquad::TouchPhase, id: u64, x: f32, y: f32) {
        let phase = match phase {
            miniquad::TouchPhase::Started => TouchPhase::Started,
            miniquad::TouchPhase::Moved => TouchPhase::Moved,
            miniquad::TouchPhase::Ended => TouchPhase::Ended,
            miniquad::TouchPhase::Cancelled => TouchPhase::Cancelled,
        };
        self.events.push(WindowEvent::Touch(id, phase, [x, y]));
    }

    /// Miniquad reports loss of focus through this event.
    fn window_minimized_event(&mut self) {
        #[cfg(target_os = "macos")]
        if self.window.has_focus() {
            return;
        }
        self.events.push(WindowEvent::FocusLost);
    }

    fn window_restored_event(&mut self) {
        self.events.push(WindowEvent::FocusGained);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn key_codes_are_translated_by_range_and_by_name() {
        for (code, expected_key) in [
            (KeyCode::Q, Key::Character('q')),
            (KeyCode::Apostrophe, Key::Character('\'')),
            (KeyCode::Kp7, Key::Numpad('7')),
            (KeyCode::KpMultiply, Key::Numpad('*')),
            (KeyCode::KpEqual, Key::Numpad('=')),
            (KeyCode::F11, Key::Function(11)),
            (KeyCode::PageDown, Key::PageDown),
            (KeyCode::Escape, Key::Escape),
        ] {
            assert_eq!(translate_key_code(code), Some(expected_key));
        }
        assert_eq!(translate_key_code(KeyCode::Unknown), None);
    }
}
