//! End-to-end tests that run the `teeter` binary.

mod bake;
mod diff;
mod harness;
mod inputs;
mod levels;
mod overwrite;
#[cfg(unix)]
mod permissions;
mod refresh;
mod run;
mod scripts;
mod search;
mod step;
mod streams;
mod suite;
mod talk;
mod untrusted;
mod verify;
