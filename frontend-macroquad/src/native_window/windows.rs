//! The Windows implementation of `NativeWindow`, whose interface `generic.rs` documents.

#![allow(unsafe_code)]

use macroquad::miniquad::window;
use teeter_shell::WindowEvent;
use windows_sys::Win32::Foundation::{HWND, RECT};
use windows_sys::Win32::Graphics::Gdi::{
    GetMonitorInfoW, MONITOR_DEFAULTTONEAREST, MONITORINFO, MonitorFromWindow,
};
use windows_sys::Win32::UI::Input::KeyboardAndMouse::GetActiveWindow;
use windows_sys::Win32::UI::WindowsAndMessaging::{
    GetSystemMetrics, GetWindowPlacement, SM_CXSCREEN, SM_CYSCREEN, SWP_NOZORDER,
    SetWindowPlacement, SetWindowPos, WHEEL_DELTA, WINDOWPLACEMENT,
};

/// Miniquad enters full screen on the primary monitor, and on leaving full screen it keeps the
/// monitor's size. The window's position and size are therefore corrected in the frame after each
/// change.
#[derive(Default)]
pub struct NativeWindow {
    /// The window, or null until it is first active.
    handle: HWND,
    is_fullscreen: bool,
    is_move_pending: bool,
    /// The window's placement before it entered full screen, and the bounds of its monitor.
    placement: WINDOWPLACEMENT,
    monitor_bounds: RECT,
}

impl NativeWindow {
    pub fn attach() -> Self {
        // Miniquad otherwise opens the input method editor, which captures the letter keys.
        window::set_ime_enabled(false);
        Self::default()
    }

    pub fn get_monitor_size(&self) -> Option<[u32; 2]> {
        // SAFETY: the call takes no pointer.
        Some([SM_CXSCREEN, SM_CYSCREEN].map(|index| unsafe { GetSystemMetrics(index) } as u32))
    }

    pub fn translate_scroll(delta: f32) -> WindowEvent {
        WindowEvent::Wheel(delta / WHEEL_DELTA as f32)
    }

    pub fn poll_fullscreen(&mut self) -> Option<bool> {
        // SAFETY: `handle` is this thread's only visible window, and `placement` is initialized.
        unsafe {
            if self.handle.is_null() {
                self.handle = GetActiveWindow();
            }
            match (std::mem::take(&mut self.is_move_pending), self.is_fullscreen) {
                (true, true) => {
                    let RECT { left, top, right, bottom } = self.monitor_bounds;
                    let (width, height, no_window) = (right - left, bottom - top, HWND::default());
                    SetWindowPos(self.handle, no_window, left, top, width, height, SWP_NOZORDER);
                }
                (true, false) => _ = SetWindowPlacement(self.handle, &self.placement),
                (false, _) => {}
            }
        }
        // The stored state is accurate, because on Windows only the program itself can change it.
        (!self.handle.is_null()).then_some(self.is_fullscreen)
    }

    pub fn set_fullscreen(&mut self, is_fullscreen: bool) {
        if is_fullscreen {
            let mut monitor =
                MONITORINFO { cbSize: size_of::<MONITORINFO>() as u32, ..Default::default() };
            self.placement.length = size_of::<WINDOWPLACEMENT>() as u32;
            // SAFETY: `handle` is a window, and both structures hold their own sizes.
            unsafe {
                GetWindowPlacement(self.handle, &mut self.placement);
                let monitor_handle = MonitorFromWindow(self.handle, MONITOR_DEFAULTTONEAREST);
                GetMonitorInfoW(monitor_handle, &mut monitor);
            }
            self.monitor_bounds = monitor.rcMonitor;
        }
        window::set_fullscreen(is_fullscreen);
        (self.is_fullscreen, self.is_move_pending) = (is_fullscreen, true);
    }
}
