//! Memory tests, which measure and limit the heap through a counting global allocator.

mod bodies;
mod oversized_input;
mod soak;
mod timeline;

use std::alloc::System;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cap::Cap;

#[global_allocator]
static ALLOCATOR: Cap<System> = Cap::new(System, usize::MAX);

/// Serializes the tests, so that one test's allocations are not counted in another's.
fn lock_allocator() -> MutexGuard<'static, ()> {
    static ALLOCATOR_LOCK: Mutex<()> = Mutex::new(());
    ALLOCATOR_LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}
