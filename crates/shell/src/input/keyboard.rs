//! The keyboard's state: held keys, modifiers, and the shortcut keys pressed in this frame.

use std::collections::BTreeMap;

use super::{Key, KeyboardLayout};

const SHIFT_KEYS: [Key; 2] = [Key::LeftShift, Key::RightShift];
const CONTROL_KEYS: [Key; 2] = [Key::LeftControl, Key::RightControl];
const ALT_KEYS: [Key; 2] = [Key::LeftAlt, Key::RightAlt];
const SUPER_KEYS: [Key; 2] = [Key::LeftSuper, Key::RightSuper];

/// What a physical key meant when it was pressed. Its release has the same meaning, even if the
/// layout has changed since.
#[derive(Clone, Copy)]
pub(crate) struct HeldKey {
    /// See [`KeyboardLayout::get_binding_key`].
    pub binding_key: Key,
    /// See [`KeyboardLayout::get_shortcut_key`].
    pub shortcut_key: Key,
    /// Whether releasing Super also releases this key, because macOS does not report the release
    /// of a key that is pressed together with Command (Super).
    is_super_chord: bool,
}

/// The state of the keyboard. Its queries take the keys of [`KeyboardLayout::get_shortcut_key`],
/// which depend on the player's layout.
#[derive(Default)]
pub(crate) struct Keyboard {
    /// The held keys, by physical key.
    held_keys: BTreeMap<Key, HeldKey>,
    /// The keys pressed since the previous frame.
    presses: Vec<Key>,
    /// Like `presses`, but including auto-repeats.
    keystrokes: Vec<Key>,
}

impl Keyboard {
    /// Records a press or an auto-repeat of `physical_key`.
    pub fn press_key(&mut self, physical_key: Key, layout: &KeyboardLayout) -> HeldKey {
        let binding_key = layout.get_binding_key(physical_key);
        let is_super_chord = self.is_any_down(SUPER_KEYS)
            && ![SHIFT_KEYS, CONTROL_KEYS, ALT_KEYS].as_flattened().contains(&binding_key);
        let held_key = *self.held_keys.entry(physical_key).or_insert_with(|| {
            let shortcut_key = layout.get_shortcut_key(physical_key);
            self.presses.push(shortcut_key);
            HeldKey { binding_key, shortcut_key, is_super_chord }
        });
        self.keystrokes.push(held_key.shortcut_key);
        held_key
    }

    /// Records a release of `physical_key`, and returns the keys that are no longer held.
    pub fn release_key(&mut self, physical_key: Key) -> Vec<HeldKey> {
        let Some(released_key) = self.held_keys.remove(&physical_key) else { return Vec::new() };
        let is_super = SUPER_KEYS.contains(&released_key.binding_key);
        let chord_keys = self.held_keys.extract_if(.., |_, key| is_super && key.is_super_chord);
        chord_keys.map(|(_, key)| key).chain([released_key]).collect()
    }

    /// Releases every held key, and returns them.
    pub fn release_all(&mut self) -> Vec<HeldKey> {
        std::mem::take(&mut self.held_keys).into_values().collect()
    }

    fn is_any_down(&self, keys: [Key; 2]) -> bool {
        self.held_keys.values().any(|held_key| keys.contains(&held_key.shortcut_key))
    }

    pub fn is_shift_down(&self) -> bool {
        self.is_any_down(SHIFT_KEYS)
    }

    pub fn is_alt_down(&self) -> bool {
        self.is_any_down(ALT_KEYS)
    }

    /// Returns whether the shortcut modifier, Ctrl or Command, is held. Ctrl with Alt does not
    /// count, because Windows treats that combination as AltGr.
    pub fn is_command_down(&self) -> bool {
        self.is_any_down(SUPER_KEYS) || self.is_any_down(CONTROL_KEYS) && !self.is_alt_down()
    }

    pub fn was_pressed(&self, key: Key) -> bool {
        self.presses.contains(&key)
    }

    /// Returns the keys pressed or auto-repeated since the previous frame, in order.
    pub fn keystrokes(&self) -> &[Key] {
        &self.keystrokes
    }

    pub fn end_frame(&mut self) {
        self.presses.clear();
        self.keystrokes.clear();
    }
}
