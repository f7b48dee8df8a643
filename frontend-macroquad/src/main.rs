//! The `teeter-2d` executable, with the built-in mechanics.

#![windows_subsystem = "windows"]

fn main() {
    teeter_runner::set_commit(teeter_runner::get_commit!());
    teeter_2d::run(teeter_core::Registry::standard());
}
