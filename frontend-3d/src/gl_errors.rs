//! Detects fatal OpenGL errors.

use three_d::Context;
use three_d::context::HasContext;

/// Calls `draw`, and exits with a message if `context` then reports a fatal error.
#[allow(unsafe_code)]
pub fn draw_and_check_errors<T>(context: &Context, draw: impl FnOnce() -> T) -> T {
    // Skip WebGL's `getError`, which blocks on the GPU process. The page detects errors itself.
    // SAFETY: `context` is current, and the call takes no pointer.
    let get_error =
        || if cfg!(target_family = "wasm") { 0 } else { unsafe { context.get_error() } };
    teeter_shell::draw_and_check_errors(draw, get_error)
}
