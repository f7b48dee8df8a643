//! Key identifiers, and their conversion from the names and codes that window systems use.

/// A key. A physical key is named after the key at its position on a US keyboard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Key {
    /// A lowercase letter, a digit or a punctuation mark. The physical keys that a US keyboard
    /// lacks are `<` (ISO, beside the left Shift), `_` and `¥` (JIS).
    Character(char),
    /// The numeric keypad's key with this digit or operator.
    Numpad(char),
    /// The function key with this number.
    Function(u8),
    Left,
    Right,
    Up,
    Down,
    Space,
    LeftShift,
    RightShift,
    LeftControl,
    RightControl,
    LeftAlt,
    /// The right Alt key, which is AltGr in most layouts.
    RightAlt,
    /// The left Command or Windows key.
    LeftSuper,
    RightSuper,
    Tab,
    Backspace,
    Insert,
    Delete,
    PageUp,
    PageDown,
    /// Either Enter key.
    Enter,
    Escape,
    Home,
    End,
    CapsLock,
    NumLock,
    ScrollLock,
    PrintScreen,
    Pause,
    Menu,
}

/// Each key without a parameter, with its `code` and `key` values in the W3C UI Events standard.
const NAMED_KEYS: [(Key, &str, &str); 29] = [
    (Key::Left, "ArrowLeft", "ArrowLeft"),
    (Key::Right, "ArrowRight", "ArrowRight"),
    (Key::Up, "ArrowUp", "ArrowUp"),
    (Key::Down, "ArrowDown", "ArrowDown"),
    (Key::Space, "Space", " "),
    (Key::LeftShift, "ShiftLeft", "Shift"),
    (Key::RightShift, "ShiftRight", "Shift"),
    (Key::LeftControl, "ControlLeft", "Control"),
    (Key::RightControl, "ControlRight", "Control"),
    (Key::LeftAlt, "AltLeft", "Alt"),
    (Key::RightAlt, "AltRight", "AltGraph"),
    (Key::LeftSuper, "MetaLeft", "Meta"),
    (Key::RightSuper, "MetaRight", "Meta"),
    (Key::Tab, "Tab", "Tab"),
    (Key::Backspace, "Backspace", "Backspace"),
    (Key::Insert, "Insert", "Insert"),
    (Key::Delete, "Delete", "Delete"),
    (Key::PageUp, "PageUp", "PageUp"),
    (Key::PageDown, "PageDown", "PageDown"),
    (Key::Enter, "Enter", "Enter"),
    (Key::Escape, "Escape", "Escape"),
    (Key::Home, "Home", "Home"),
    (Key::End, "End", "End"),
    (Key::CapsLock, "CapsLock", "CapsLock"),
    (Key::NumLock, "NumLock", "NumLock"),
    (Key::ScrollLock, "ScrollLock", "ScrollLock"),
    (Key::PrintScreen, "PrintScreen", "PrintScreen"),
    (Key::Pause, "Pause", "Pause"),
    (Key::Menu, "ContextMenu", "ContextMenu"),
];

/// Ranges of character keys with consecutive scan codes, each with the scan code of its first key.
const SCAN_CODE_RANGES: [(u8, &str); 7] = [
    (2, "1234567890-="),
    (16, "qwertyuiop[]"),
    (30, "asdfghjkl;'`"),
    (43, "\\zxcvbnm,./"),
    (86, "<"),
    (89, "_"),
    (124, "¥"),
];

impl Key {
    /// Returns the physical key for a W3C `KeyboardEvent.code`, such as `KeyA` or `ShiftLeft`.
    pub fn from_code(code: &str) -> Option<Self> {
        Some(match code {
            "Backquote" => Self::Character('`'),
            "Minus" => Self::Character('-'),
            "Equal" => Self::Character('='),
            "BracketLeft" => Self::Character('['),
            "BracketRight" => Self::Character(']'),
            "Backslash" => Self::Character('\\'),
            "Semicolon" => Self::Character(';'),
            "Quote" => Self::Character('\''),
            "Comma" => Self::Character(','),
            "Period" => Self::Character('.'),
            "Slash" => Self::Character('/'),
            "IntlBackslash" => Self::Character('<'),
            "IntlRo" => Self::Character('_'),
            "IntlYen" => Self::Character('¥'),
            "NumpadAdd" => Self::Numpad('+'),
            "NumpadSubtract" => Self::Numpad('-'),
            "NumpadMultiply" => Self::Numpad('*'),
            "NumpadDivide" => Self::Numpad('/'),
            "NumpadDecimal" => Self::Numpad('.'),
            "NumpadComma" => Self::Numpad(','),
            "NumpadEqual" => Self::Numpad('='),
            "NumpadEnter" => Self::Enter,
            _ => match NAMED_KEYS.iter().find(|entry| entry.1 == code) {
                Some(&(key, ..)) => key,
                None => Self::parse_parameterized_name(
                    code.strip_prefix("Key").or(code.strip_prefix("Digit")).unwrap_or(code),
                )?,
            },
        })
    }

    /// Returns the logical key for a W3C `KeyboardEvent.key`, such as `ö` or `Escape`. The value
    /// `Dead` has no key.
    pub fn from_key_value(value: &str) -> Option<Self> {
        let named_key = NAMED_KEYS.iter().find(|entry| entry.2 == value).map(|entry| entry.0);
        named_key.or_else(|| Self::parse_parameterized_name(value))
    }

    /// Returns each physical character key with its Linux evdev code. Codes up to 88 are also PC
    /// scan codes.
    pub fn iter_scan_codes() -> impl Iterator<Item = (u8, Self)> {
        SCAN_CODE_RANGES.into_iter().flat_map(|(first_scan_code, characters)| {
            (first_scan_code..).zip(characters.chars().map(Self::Character))
        })
    }

    /// Returns the name that `settings.json` stores.
    pub(crate) fn get_name(self) -> String {
        match self {
            Self::Character(character) => character.into(),
            Self::Numpad(character) => format!("Numpad{character}"),
            Self::Function(number) => format!("F{number}"),
            named_key => format!("{named_key:?}"),
        }
    }

    /// The inverse of [`Self::get_name`], ignoring case.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let mut named_keys = NAMED_KEYS.iter().map(|entry| entry.0);
        named_keys
            .find(|key| key.get_name().eq_ignore_ascii_case(name))
            .or_else(|| Self::parse_parameterized_name(name))
    }

    /// Parses a name such as `a`, `Numpad7` or `F11`, ignoring case.
    fn parse_parameterized_name(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let parse_numpad_key = || name.strip_prefix("numpad")?.parse().ok().map(Self::Numpad);
        let parse_function_key = || name.strip_prefix('f')?.parse().ok().map(Self::Function);
        name.parse().ok().map(Self::Character).or_else(parse_numpad_key).or_else(parse_function_key)
    }

    /// Returns the label that prompts show for the key.
    pub(crate) fn get_label(self) -> String {
        match self {
            // The uppercase form of `ß` is `SS`, which is printed on no key.
            Self::Character(character) if character.to_uppercase().len() == 1 => {
                character.to_uppercase().to_string()
            }
            Self::Numpad(character) => format!("Num {character}"),
            Self::Left => "←".to_owned(),
            Self::Right => "→".to_owned(),
            Self::Up => "↑".to_owned(),
            Self::Down => "↓".to_owned(),
            Self::Escape => "Esc".to_owned(),
            Self::LeftShift | Self::RightShift => "Shift".to_owned(),
            Self::LeftControl | Self::RightControl => "Ctrl".to_owned(),
            Self::LeftAlt | Self::RightAlt => "Alt".to_owned(),
            Self::LeftSuper | Self::RightSuper => {
                if cfg!(target_os = "macos") { "Cmd" } else { "Super" }.to_owned()
            }
            _ => self.get_name(),
        }
    }
}
