//! The `teeter-3d` executable: runs the game in a window, or captures images without a display.

use teeter_render::Style;
use teeter_shell::Launcher;

fn main() {
    let launcher =
        Launcher::from_arguments("teeter-3d", teeter_runner::get_commit!(), Style::Diorama);
    #[cfg(not(target_family = "wasm"))]
    let launcher = launcher.with_editor(teeter_editor::open);
    #[cfg(not(target_family = "wasm"))]
    if launcher.is_capture_requested() {
        let headless = teeter_3d::HeadlessContext::open()
            .unwrap_or_else(|error| teeter_shell::exit_with_error(error));
        return launcher.run_capture(&mut teeter_3d::DioramaRenderer::new(&headless.context));
    }
    teeter_3d::run_window(launcher);
}
