//! Converts winit's key events to window events.

use std::fmt::Debug;

use teeter_shell::{Key, WindowEvent};
use winit::event::KeyEvent;
use winit::keyboard::{self, PhysicalKey};

/// Returns the window events for `event`, in the order that `teeter_shell` expects: the key's
/// mapping, its press or release, and then its text.
pub fn translate_key_event(event: &KeyEvent) -> impl Iterator<Item = WindowEvent> {
    let is_pressed = event.state.is_pressed();
    let physical_key = match event.physical_key {
        PhysicalKey::Code(code) => Key::from_code(&get_w3c_name(code)),
        PhysicalKey::Unidentified(_) => None,
    };
    let mapping = physical_key.zip(get_logical_key(event)).filter(|_| is_pressed);
    let text = event.text.iter().filter(move |_| is_pressed).flat_map(|text| text.chars());
    (mapping.map(|(physical, logical)| WindowEvent::KeyMapping(physical, logical)).into_iter())
        .chain(physical_key.map(|key| WindowEvent::Key(key, is_pressed)))
        .chain(text.map(WindowEvent::Text))
}

/// Returns the W3C name of a `KeyCode` or a `NamedKey`. Winit's variants have those names, except
/// that it calls the Meta keys Super.
fn get_w3c_name(variant: impl Debug) -> String {
    format!("{variant:?}").replace("Super", "Meta")
}

fn get_logical_key(event: &KeyEvent) -> Option<Key> {
    let logical_key = cfg_select! {
        // A browser reports only the key with its modifiers applied.
        target_family = "wasm" => event.logical_key.clone(),
        _ => winit::platform::modifier_supplement::KeyEventExtModifierSupplement::key_without_modifiers(event),
    };
    match logical_key {
        keyboard::Key::Named(keyboard::NamedKey::Space) => Some(Key::Space),
        keyboard::Key::Named(name) => Key::from_key_value(&get_w3c_name(name)),
        keyboard::Key::Character(text) => Key::from_key_value(&text),
        keyboard::Key::Dead(accent) => accent.map(Key::Character),
        keyboard::Key::Unidentified(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use winit::keyboard::{KeyCode, NamedKey};

    use super::*;

    #[test]
    fn winit_variant_names_are_w3c_names() {
        let codes = [KeyCode::KeyQ, KeyCode::Quote, KeyCode::Numpad7, KeyCode::SuperRight];
        assert_eq!(
            codes.map(|code| Key::from_code(&get_w3c_name(code))),
            [Key::Character('q'), Key::Character('\''), Key::Numpad('7'), Key::RightSuper]
                .map(Some)
        );
        let names = [NamedKey::AltGraph, NamedKey::Super, NamedKey::F11, NamedKey::ArrowUp];
        assert_eq!(
            names.map(|name| Key::from_key_value(&get_w3c_name(name))),
            [Key::RightAlt, Key::LeftSuper, Key::Function(11), Key::Up].map(Some)
        );
    }
}
