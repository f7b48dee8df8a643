//! `teeter` with the updraft mechanic.

fn main() -> std::process::ExitCode {
    teeter::run(teeter_updraft::build_registry())
}
