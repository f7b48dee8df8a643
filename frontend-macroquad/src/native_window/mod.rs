//! Window features that miniquad lacks or implements incorrectly, for each platform: full screen,
//! monitor size, scroll units and physical keys.

#[cfg_attr(target_os = "linux", path = "x11.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod generic;

pub use generic::NativeWindow;
