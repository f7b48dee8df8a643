//! Reads and changes a winit window's full-screen state.

use winit::window::{Fullscreen, Window};

/// Returns `window` as an X11 window, if it is one. X11 must be queried directly, because winit
/// returns the last requested full-screen state even after the window manager has changed it.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn get_x11_window(window: &Window) -> Option<teeter_shell::x11::X11Window> {
    use winit::raw_window_handle::*;
    match (window.display_handle().ok()?.as_raw(), window.window_handle().ok()?.as_raw()) {
        // SAFETY: both callers drop the result while `window` is still borrowed.
        (RawDisplayHandle::Xlib(display), RawWindowHandle::Xlib(window)) => unsafe {
            teeter_shell::x11::X11Window::new(display.display?.as_ptr().cast(), window.window)
        },
        _ => None,
    }
}

pub fn is_fullscreen(window: &Window) -> bool {
    #[cfg(target_os = "linux")]
    if let Some(window) = get_x11_window(window) {
        return window.is_fullscreen();
    }
    window.fullscreen().is_some()
}

pub fn set_fullscreen(window: &Window, is_fullscreen: bool) {
    #[cfg(target_os = "linux")]
    if let Some(window) = get_x11_window(window) {
        return window.set_fullscreen(is_fullscreen);
    }
    window.set_fullscreen(is_fullscreen.then_some(Fullscreen::Borderless(None)));
}
