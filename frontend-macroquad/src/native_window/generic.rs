//! The window in a browser, and on any platform without its own implementation. The other
//! platforms' files have the same interface, which is documented here.

use macroquad::miniquad::window;
use teeter_shell::WindowEvent;

pub struct NativeWindow;

impl NativeWindow {
    /// Attaches to miniquad's window.
    pub fn attach() -> Self {
        Self
    }

    /// Returns the monitor's size in physical pixels, which limits the window when it is enlarged
    /// by the DPI scale factor at startup. Returns `None` if the window needs no such resizing.
    pub fn get_monitor_size(&self) -> Option<[u32; 2]> {
        None
    }

    /// Converts miniquad's vertical scroll `delta`, whose unit depends on the platform.
    pub fn translate_scroll(delta: f32) -> WindowEvent {
        WindowEvent::PixelScroll(delta * window::dpi_scale())
    }

    /// Returns whether the window is full screen, or `None` if that state cannot be read or changed
    /// yet. Call it once per frame.
    pub fn poll_fullscreen(&mut self) -> Option<bool> {
        Some(false)
    }

    pub fn set_fullscreen(&mut self, is_fullscreen: bool) {
        window::set_fullscreen(is_fullscreen);
    }
}
