//! The `teeter` executable, with the built-in mechanics.

fn main() -> std::process::ExitCode {
    teeter_runner::set_commit(teeter_runner::get_commit!());
    teeter::run(teeter_core::Registry::standard())
}
