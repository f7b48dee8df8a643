//! The macOS implementation of `operating_system.rs`.

#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::{c_ulong, c_void};
use std::fs::File;
use std::process::{Command, Stdio};

use crate::input::Key;

/// The US character of each key, indexed by its virtual key code. A space marks a key that has no
/// character.
const US_CHARACTERS: &str = "asdfhgzxcv<bqweryt123465=97-80]ou[ip lj'k;\\,/nm.  `";

#[link(name = "CoreFoundation", kind = "framework")]
unsafe extern "C" {
    fn CFDataGetBytePtr(data: *const c_void) -> *const u8;
    fn CFRelease(object: *const c_void);
}

#[link(name = "Carbon", kind = "framework")]
unsafe extern "C" {
    static kTISPropertyUnicodeKeyLayoutData: *const c_void;
    fn TISCopyCurrentKeyboardLayoutInputSource() -> *const c_void;
    fn TISGetInputSourceProperty(source: *const c_void, key: *const c_void) -> *const c_void;
    fn LMGetKbdType() -> u8;
    fn UCKeyTranslate(
        layout: *const u8,
        virtual_key_code: u16,
        action: u16,
        modifiers: u32,
        keyboard_type: u32,
        options: u32,
        dead_key_state: *mut u32,
        max_length: c_ulong,
        length: *mut c_ulong,
        text: *mut u16,
    ) -> i32;
}

/// Returns the logical key of each physical character key. It must be called on the main thread.
pub(crate) fn query_keyboard_layout() -> BTreeMap<Key, Key> {
    let mut keys = BTreeMap::new();
    // SAFETY: both results are checked for null, and `data` is used only while `source` owns it.
    unsafe {
        let source = TISCopyCurrentKeyboardLayoutInputSource();
        if source.is_null() {
            return keys;
        }
        let data = TISGetInputSourceProperty(source, kTISPropertyUnicodeKeyLayoutData);
        for (virtual_key_code, character) in (0..).zip(US_CHARACTERS.chars()) {
            if character != ' ' && !data.is_null() {
                let logical_key = translate_key(CFDataGetBytePtr(data), virtual_key_code);
                keys.extend(logical_key.map(|key| (Key::Character(character), key)));
            }
        }
        CFRelease(source);
    }
    keys
}

/// Returns the logical key for `virtual_key_code` with no modifiers.
///
/// # Safety
///
/// `layout` must point to a `UCKeyboardLayout`.
unsafe fn translate_key(layout: *const u8, virtual_key_code: u16) -> Option<Key> {
    const DISPLAY_ACTION: u16 = 3;
    const NO_DEAD_KEYS: u32 = 1;
    let (mut dead_key_state, mut length, mut text) = (0, 0, [0; 4]);
    // SAFETY: the caller guarantees `layout`, and the length of `text` is passed.
    let status = unsafe {
        UCKeyTranslate(
            layout,
            virtual_key_code,
            DISPLAY_ACTION,
            0,
            LMGetKbdType().into(),
            NO_DEAD_KEYS,
            &mut dead_key_state,
            text.len() as c_ulong,
            &mut length,
            text.as_mut_ptr(),
        )
    };
    let text = text.get(..length as usize).filter(|_| status == 0)?;
    Key::from_key_value(&String::from_utf16_lossy(text))
}

/// Starts an alert unless the process has a terminal, and does not wait for it.
pub(crate) fn show_error_dialog(message: &str) {
    const SCRIPT: &str =
        "on run argv\ndisplay alert \"Teeter\" message (item 1 of argv) as critical\nend run";
    if File::open("/dev/tty").is_err() {
        let mut command = Command::new("osascript");
        command.args(["-e", SCRIPT, message]);
        _ = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    }
}
