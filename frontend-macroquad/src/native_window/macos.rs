//! The macOS implementation of `NativeWindow`, with the same interface as `generic.rs`.

#![allow(unsafe_code)]
#![allow(unexpected_cfgs, reason = "the `objc` macros test a feature of their own crate")]

use macroquad::miniquad::native::apple::frameworks::{BOOL, NO, ObjcId, msg_send, sel, sel_impl};
use macroquad::miniquad::window;
use teeter_shell::WindowEvent;

/// Miniquad's `NSWindow`.
pub struct NativeWindow(ObjcId);

impl NativeWindow {
    pub fn attach() -> Self {
        // SAFETY: miniquad's view is an `NSView` that lives as long as the process.
        Self(unsafe { msg_send![window::apple_view(), window] })
    }

    /// Returns `None`, because miniquad sizes the window in logical pixels, so it needs no resizing.
    pub fn get_monitor_size(&self) -> Option<[u32; 2]> {
        None
    }

    pub fn translate_scroll(logical_pixels: f32) -> WindowEvent {
        WindowEvent::PixelScroll(logical_pixels * window::dpi_scale())
    }

    /// Returns whether the window has the focus. Miniquad's own events are unreliable: they report
    /// a loss of focus when the window has only moved.
    pub fn has_focus(&self) -> bool {
        // SAFETY: `isKeyWindow` takes no argument and returns `BOOL`.
        let is_key_window: BOOL = unsafe { msg_send![self.0, isKeyWindow] };
        is_key_window != NO
    }

    pub fn poll_fullscreen(&mut self) -> Option<bool> {
        const FULLSCREEN_MASK: usize = 1 << 14;
        // SAFETY: `styleMask` takes no argument and returns `NSUInteger`.
        let style_mask: usize = unsafe { msg_send![self.0, styleMask] };
        Some(style_mask & FULLSCREEN_MASK != 0)
    }

    pub fn set_fullscreen(&mut self, is_fullscreen: bool) {
        window::set_fullscreen(is_fullscreen);
    }
}
