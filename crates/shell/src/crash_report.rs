//! Completes the recording and shows a message when native code crashes the process.
//!
//! The usual cause is a GPU reset, after which the driver crashes any process whose OpenGL context
//! was created without reset notification. Miniquad, the window library of `teeter-2d`, cannot
//! request that notification, and not every driver offers it to `teeter-3d`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use crash_handler::{CrashEventResult, CrashHandler};

use crate::platform;
use crate::storage::recording::ActiveRecorder;

const MESSAGE: &str = "the game crashed in native code, which most often means that the graphics driver was reset. Start the game again. If this error recurs, update the driver.\nYour progress and recording are kept.";
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How many times the crashed thread checks whether the report is done, before it gives up. The
/// limit is needed because the reporter thread can block forever on a lock that the crashed thread
/// holds. It is 5 seconds, or 10 minutes on Windows, where the report waits for a modal dialog.
const MAX_POLL_COUNT: u32 = if cfg!(windows) { 12_000 } else { 100 };

static HAS_CRASHED: AtomicBool = AtomicBool::new(false);
static IS_REPORTED: AtomicBool = AtomicBool::new(false);

/// Installs the crash handler for the calling thread's recordings. After the report, the operating
/// system's default crash handling runs, so the exit status and any core dump still identify it.
pub(crate) fn install_crash_handler() {
    let recorder = ActiveRecorder::for_current_thread();
    // A signal handler must not allocate or lock, so another thread does the work.
    let reporter = thread::spawn(move || {
        while !HAS_CRASHED.load(Ordering::Acquire) {
            thread::park();
        }
        recorder.finish();
        platform::report_with_dialog(MESSAGE);
        IS_REPORTED.store(true, Ordering::Release);
    });
    let reporter = reporter.thread().clone();
    // SAFETY: the callback only uses atomics, wakes a thread and sleeps.
    #[allow(unsafe_code)]
    let callback = unsafe {
        crash_handler::make_crash_event(move |_| {
            HAS_CRASHED.store(true, Ordering::Release);
            reporter.unpark();
            (0..MAX_POLL_COUNT)
                .take_while(|_| !IS_REPORTED.load(Ordering::Acquire))
                .for_each(|_| thread::sleep(POLL_INTERVAL));
            CrashEventResult::Handled(false)
        })
    };
    // Dropping the handler would detach it. The game can run without one.
    std::mem::forget(CrashHandler::attach(callback));
}

/// Ends the process, as the function of this name in Microsoft's C runtime does. The `crash-handler`
/// crate calls it, and MinGW's import library for that runtime lacks it.
#[cfg(all(windows, target_env = "gnu"))]
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn _invoke_watson() -> ! {
    std::process::abort()
}
