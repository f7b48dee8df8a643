//! The error reporting that Teeter's loaders share: diagnostics with source locations, suggestions
//! for misspelled names, and the conversion of a panic into a message.

#![warn(missing_docs)]

mod diagnostic;
mod panics;
mod suggestion;

pub use diagnostic::{Diagnostic, LevelError};
pub use panics::{TrapHandler, catch_panic, set_trap_handler};
pub use suggestion::{find_closest_name, format_unknown_name};
