//! Exact mode, in which a frame blocks until its sculptures are baked and meshed, instead of
//! spreading that work over later frames.

use std::cell::Cell;

thread_local! {
    static IS_EXACT_MODE: Cell<bool> = const { Cell::new(false) };
}

/// Calls `build_frames`, and returns its result. Every frame that it builds on this thread shows
/// each sculpture's current shape at its final level of detail, however long that takes. Such a
/// frame does not depend on timing or on earlier frames, so use this for screenshots and clips.
pub fn with_exact_sculptures<T>(build_frames: impl FnOnce() -> T) -> T {
    let was_exact_mode = IS_EXACT_MODE.replace(true);
    let result = build_frames();
    IS_EXACT_MODE.set(was_exact_mode);
    result
}

pub(super) fn is_exact_mode() -> bool {
    IS_EXACT_MODE.get()
}
