//! Simulates the scene on standard input with Jolt, at 60 Hz on one thread. `../mod.rs` describes the
//! input and the output, and `scene.cpp` has the implementation.

use std::process::ExitCode;

unsafe extern "C" {
    safe fn run_scene() -> u8;
}

fn main() -> ExitCode {
    run_scene().into()
}
