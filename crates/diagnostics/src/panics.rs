//! Converts a panic into an error message.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::{Once, OnceLock};

/// A function that calls its argument, and returns normally even if that call causes a WebAssembly
/// trap. It must restore the stack pointer.
pub type TrapHandler = fn(&mut dyn FnMut());

static TRAP_HANDLER: OnceLock<TrapHandler> = OnceLock::new();

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static PANIC_MESSAGE: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Makes [`catch_panic`] work in WebAssembly, where a panic traps instead of unwinding. No destructor
/// runs there, so the memory that the failed operation owned is leaked, and its locks stay held.
pub fn set_trap_handler(handler: TrapHandler) {
    TRAP_HANDLER.get_or_init(|| handler);
}

/// Calls `operation`. If it panics, returns the location and message without printing them. Any
/// state that `operation` was modifying may then be inconsistent, and must be discarded.
pub fn catch_panic<T>(operation: impl FnOnce() -> T) -> Result<T, String> {
    install_hook();
    let was_catching = IS_CATCHING.replace(true);
    let result = match TRAP_HANDLER.get() {
        Some(handler) if cfg!(target_family = "wasm") => {
            let (mut operation, mut result) = (Some(operation), None);
            handler(&mut || result = operation.take().map(|operation| operation()));
            result
        }
        _ => panic::catch_unwind(AssertUnwindSafe(operation)).ok(),
    };
    IS_CATCHING.set(was_catching);
    result.ok_or_else(|| match PANIC_MESSAGE.take() {
        // A failed allocation or a stack overflow traps without a panic.
        message if message.is_empty() => "the operation was aborted".to_owned(),
        message => message,
    })
}

/// Installs the panic hook that records the message, because only a hook receives the location.
/// Panics outside [`catch_panic`] go to the previous hook.
fn install_hook() {
    static INSTALL_HOOK: Once = Once::new();
    INSTALL_HOOK.call_once(|| {
        let previous_hook = panic::take_hook();
        panic::set_hook(Box::new(move |info: &PanicHookInfo| {
            if !IS_CATCHING.get() {
                return previous_hook(info);
            }
            let location = info.location().map(ToString::to_string).unwrap_or_default();
            PANIC_MESSAGE.set(format!("{location}: {}", info.payload_as_str().unwrap_or("?")));
        }));
    });
}
