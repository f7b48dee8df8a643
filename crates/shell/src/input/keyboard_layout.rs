//! The player's keyboard layout, which decides what a physical key means to bindings, shortcuts and
//! prompts. A *physical key* is a position on the keyboard, and a *logical key* is what the layout
//! assigns to that position.

use std::collections::BTreeMap;

use super::Key;

/// Returns the logical key of each physical key that the operating system can describe.
pub(crate) type LayoutQuery = fn() -> BTreeMap<Key, Key>;

/// Maps physical keys to logical keys. Window libraries report a mapping only when its key is
/// pressed, and a prompt needs it earlier, so the operating system is also queried.
#[derive(Default)]
pub(crate) struct KeyboardLayout {
    query: Option<LayoutQuery>,
    queried_keys: BTreeMap<Key, Key>,
    /// The mappings from window events, which override `queried_keys`.
    reported_keys: BTreeMap<Key, Key>,
}

/// Returns whether `key` is a letter of a script other than Latin.
fn is_non_latin_letter(key: Key) -> bool {
    // The Latin blocks end at U+02FF, apart from Latin Extended Additional.
    matches!(key, Key::Character(character @ ('\u{370}'..'\u{1e00}' | '\u{1f00}'..)) if character.is_alphabetic())
}

impl KeyboardLayout {
    pub fn from_query(query: LayoutQuery) -> Self {
        Self { query: Some(query), queried_keys: query(), reported_keys: BTreeMap::new() }
    }

    /// Queries the operating system again, in case the player has switched layouts.
    pub fn refresh(&mut self) {
        if let Some(keys) = self.query.map(|query| query())
            && keys != self.queried_keys
        {
            (self.queried_keys, self.reported_keys) = (keys, BTreeMap::new());
        }
    }

    /// Records the logical key that a window event reported for `physical_key`.
    pub fn set_mapping(&mut self, physical_key: Key, logical_key: Key) {
        match (physical_key, logical_key) {
            // Num Lock changes the logical keys of the keypad, and must not change its bindings.
            (Key::Numpad(_), _) => {}
            (Key::Character(_), _) => {
                if self.get_logical_key(physical_key) != logical_key {
                    self.refresh();
                }
                self.reported_keys.insert(physical_key, logical_key);
            }
            // Ignore a non-character key that is remapped to a character, to keep its bindings.
            (_, Key::Character(_)) => {}
            // Logical keys do not distinguish left from right modifiers, so equal labels mean that
            // the key is not remapped.
            _ if physical_key.get_label() == logical_key.get_label() => {
                self.reported_keys.remove(&physical_key);
            }
            _ => _ = self.reported_keys.insert(physical_key, logical_key),
        }
    }

    fn get_logical_key(&self, physical_key: Key) -> Key {
        let reported_key = self.reported_keys.get(&physical_key);
        *reported_key.or(self.queried_keys.get(&physical_key)).unwrap_or(&physical_key)
    }

    /// Returns the key used to look up gameplay bindings. It is `physical_key`, unless the system
    /// remaps that to a key without a character, as in Caps Lock to Escape.
    pub fn get_binding_key(&self, physical_key: Key) -> Key {
        match self.get_logical_key(physical_key) {
            Key::Character(_) => physical_key,
            named_key => named_key,
        }
    }

    /// Returns the key whose label on-screen prompts show for `physical_key`.
    pub fn get_label_key(&self, physical_key: Key) -> Key {
        match (physical_key, self.get_logical_key(physical_key)) {
            // The digit row is labeled with digits even where typing one needs Shift.
            (Key::Character('0'..='9'), _) => physical_key,
            // The fonts cover Latin, Greek and Cyrillic. Keyboards for other scripts also carry
            // the US labels.
            (_, logical_key @ Key::Character('!'..'\u{500}')) => logical_key,
            _ => physical_key,
        }
    }

    /// Returns the key that shortcuts such as Ctrl+Z are matched against. It is the label of
    /// `physical_key`, or its US label in a non-Latin layout, where no shortcut could be typed
    /// otherwise.
    pub fn get_shortcut_key(&self, physical_key: Key) -> Key {
        let mut logical_keys = self.queried_keys.values().chain(self.reported_keys.values());
        match (self.get_binding_key(physical_key), self.get_label_key(physical_key)) {
            (Key::Numpad(digit @ '0'..='9'), _) => Key::Character(digit),
            (Key::Character(_), letter @ Key::Character('a'..='z')) => letter,
            (Key::Character(_), _) if logical_keys.any(|&key| is_non_latin_letter(key)) => {
                physical_key
            }
            // AZERTY has the period only as the shifted character of this key.
            (Key::Character(','), Key::Character(';')) => Key::Character('.'),
            (Key::Character(_), label_key) => label_key,
            (named_key, _) => named_key,
        }
    }
}
