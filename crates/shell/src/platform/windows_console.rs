//! Standard output and standard error for a Windows GUI-subsystem executable, which starts without
//! a console.

use std::io::{stderr, stdout};
use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::System::Console::{
    ATTACH_PARENT_PROCESS, AttachConsole, STD_ERROR_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle,
};
use windows_sys::Win32::UI::WindowsAndMessaging::{MB_ICONERROR, MessageBoxW};

/// Connects the streams that are not redirected to the parent process's console, if it has one.
#[allow(unsafe_code)]
pub(super) fn attach_parent_console() {
    let inherited_handles = [
        (STD_OUTPUT_HANDLE, stdout().as_raw_handle()),
        (STD_ERROR_HANDLE, stderr().as_raw_handle()),
    ];
    // SAFETY: neither function dereferences a pointer, and the inherited handles stay open.
    unsafe {
        AttachConsole(ATTACH_PARENT_PROCESS);
        // Attaching can replace every standard handle, which would undo a redirection.
        for (stream, handle) in inherited_handles {
            if !handle.is_null() {
                SetStdHandle(stream, handle);
            }
        }
    }
}

/// Shows `message` in a modal dialog if the process has no standard error, as after a double-click.
#[allow(unsafe_code)]
pub(super) fn show_error_if_detached(message: &str) {
    if stderr().as_raw_handle().is_null() {
        let [text, title] =
            [message, "Teeter"].map(|text| Vec::from_iter(text.encode_utf16().chain([0])));
        // SAFETY: both strings are null-terminated, and outlive the call.
        unsafe { MessageBoxW(std::ptr::null_mut(), text.as_ptr(), title.as_ptr(), MB_ICONERROR) };
    }
}
