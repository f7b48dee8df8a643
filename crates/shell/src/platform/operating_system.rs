//! Stubs of the OS-specific functions, for the browser build and any other target.
//! On Linux, macOS and Windows, `linux.rs`, `macos.rs` or `windows.rs` replaces this module.

use std::collections::BTreeMap;

use crate::input::Key;

/// Returns the logical key of each physical character key, in the current keyboard layout.
pub(crate) fn query_keyboard_layout() -> BTreeMap<Key, Key> {
    BTreeMap::new()
}
