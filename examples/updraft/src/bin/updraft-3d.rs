//! `teeter-3d` with the updraft mechanic.

#![windows_subsystem = "windows"]

fn main() {
    teeter_3d::run(teeter_updraft::build_registry());
}
