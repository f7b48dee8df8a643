//! `teeter-3d`: the 3D frontend, which draws Teeter in the diorama style with three-d. A crate
//! with its own mechanics gets the whole program by calling [`run`].

mod buffers;
mod fullscreen;
mod gl_errors;
#[cfg(not(target_family = "wasm"))]
#[cfg_attr(not(target_os = "linux"), path = "headless_window.rs")]
mod headless;
mod keyboard;
mod lighting;
mod lighting_shader;
mod offscreen_target;
mod programs;
mod renderer;
mod sculptures;
mod stencil;
#[cfg_attr(target_family = "wasm", path = "surface_web.rs")]
mod surface;
mod window;

use teeter_core::Registry;
use teeter_render::Style;
use teeter_shell::Launcher;

#[cfg(not(target_family = "wasm"))]
pub use headless::HeadlessContext;
pub use offscreen_target::OffscreenTarget;
pub use renderer::DioramaRenderer;
pub use sculptures::SculptureTracer;

/// Parses the process's arguments and runs the game, the replay viewer or the editor, with the
/// mechanics of `registry`. Call it once, from `main`. It exits the process on invalid input.
///
/// To record a commit in replays and in `--version`, call [`teeter_runner::set_commit`] first.
pub fn run(registry: Registry) {
    let launcher = Launcher::from_arguments("teeter-3d", Style::Diorama, registry)
        .with_editor(teeter_editor::open);
    #[cfg(not(target_family = "wasm"))]
    let launcher = launcher.with_studio(teeter_editor::open_studio);
    #[cfg(not(target_family = "wasm"))]
    if launcher.is_capture_requested() {
        let headless =
            HeadlessContext::open().unwrap_or_else(|error| teeter_shell::exit_with_error(error));
        return launcher.run_capture(&mut DioramaRenderer::new(&headless.context));
    }
    window::run_window(launcher);
}
