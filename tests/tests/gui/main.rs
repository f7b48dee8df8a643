//! End-to-end tests that run both frontends as processes under Xvfb, send them input events and
//! check their pixels.

#![cfg(target_os = "linux")]

mod desktop;
mod editor;
mod executables;
mod failures;
mod gamepad;
mod input;
mod keyboard_layouts;
mod portals;
mod rendering;
mod screenshot;
mod sculptures;
mod studio;
mod terminal;
mod wayland;

/// Generates a 2D and a 3D test for each listed function, which takes the frontend's executable
/// name.
macro_rules! test_both_frontends {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn in_2d() {
                super::$test("teeter-2d");
            }

            #[test]
            fn in_3d() {
                super::$test("teeter-3d");
            }
        }
    )*};
}
use test_both_frontends;
