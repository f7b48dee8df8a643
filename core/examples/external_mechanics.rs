//! Compiles the built-in mechanics as a separate crate, which fails if one uses a private item.

use teeter_core::prelude;

#[path = "../src/mechanics/mod.rs"]
pub mod mechanics;
