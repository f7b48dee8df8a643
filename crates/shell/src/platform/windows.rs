//! The Windows implementation of the interface that `operating_system.rs` documents.

#![allow(unsafe_code)]

use std::collections::BTreeMap;

use windows_sys::Win32::UI::Input::KeyboardAndMouse::{MAPVK_VSC_TO_VK, MapVirtualKeyW, ToUnicode};

use crate::input::Key;

pub(crate) fn query_keyboard_layout() -> BTreeMap<Key, Key> {
    /// The `ToUnicode` flag that keeps the system's pending dead key unchanged.
    const KEEP_KEYBOARD_STATE: u32 = 4;
    let query_key = |(scan_code, physical_key): (u8, Key)| {
        let (scan_code, key_states, mut text) = (scan_code.into(), [0; 256], [0; 4]);
        // SAFETY: `key_states` has the required 256 bytes, and the length of `text` is passed.
        let length = unsafe {
            ToUnicode(
                MapVirtualKeyW(scan_code, MAPVK_VSC_TO_VK),
                scan_code,
                key_states.as_ptr(),
                text.as_mut_ptr(),
                text.len() as i32,
                KEEP_KEYBOARD_STATE,
            )
        };
        // For a dead key, the length is -1 and `text` holds its accent. If a dead key is pending,
        // `text` has two characters, so the key is skipped.
        let text = String::from_utf16_lossy(text.get(..length.unsigned_abs() as usize)?);
        Some((physical_key, Key::from_key_value(&text)?))
    };
    Key::iter_scan_codes().filter_map(query_key).collect()
}
