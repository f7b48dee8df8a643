//! `teeter-2d` with the updraft mechanic.

#![windows_subsystem = "windows"]

fn main() {
    teeter_2d::run(teeter_updraft::build_registry());
}
