//! `teeter-2d`: the 2D frontend, which draws Teeter in the picture book style with macroquad. A
//! crate with its own mechanics gets the whole program by calling [`run`].

mod batch;
mod clip;
mod events;
mod gl;
mod native_window;
mod renderer;
mod scaled_target;

use macroquad::miniquad::conf::{Platform, WebGLVersion};
use macroquad::prelude::*;
use teeter_core::Registry;
use teeter_render::Style;
use teeter_shell::{Launcher, WindowEvent, WindowPanicGuard, draw_and_check_errors};

use events::InputSubscription;
use native_window::NativeWindow;
pub use renderer::PictureBookRenderer;

/// Returns the macroquad configuration that [`PictureBookRenderer`] requires, for a window of
/// `width` by `height` pixels.
pub fn create_window_config([width, height]: [u32; 2]) -> macroquad::conf::Conf {
    macroquad::conf::Conf {
        miniquad_conf: Conf {
            window_title: "Teeter".to_owned(),
            window_width: width as i32,
            window_height: height as i32,
            high_dpi: true,
            icon: None,
            platform: Platform { webgl_version: WebGLVersion::WebGL2, ..Platform::default() },
            ..Conf::default()
        },
        draw_call_vertex_capacity: batch::MAX_VERTICES + 1,
        draw_call_index_capacity: batch::MAX_INDICES + 1,
        ..macroquad::conf::Conf::default()
    }
}

/// Parses the process's arguments and runs the game, the replay viewer or the editor, with the
/// mechanics of `registry`. Call it once, from `main`. It exits the process on invalid input.
///
/// To record the Git commit in replays and `--version`, call [`teeter_runner::set_commit`] first.
pub fn run(registry: Registry) {
    let launcher = Launcher::from_arguments("teeter-2d", Style::PictureBook, registry)
        .with_editor(teeter_editor::open);
    #[cfg(not(target_family = "wasm"))]
    let launcher = launcher.with_studio(teeter_editor::open_studio);
    // Captures are rendered offscreen, but macroquad requires a window, so a small one is opened.
    let config = create_window_config(if launcher.is_capture_requested() {
        [64; 2]
    } else {
        launcher.get_window_size(1.0, [0; 2])
    });
    let panic_guard = WindowPanicGuard::install(
        "2.1",
        "Without a display, use `teeter` to run and verify levels, or `teeter-3d --shot` to render them on Linux.",
    );
    macroquad::Window::from_config(config, async move {
        // Subscribe before the slow steps, so that no key pressed during them is lost.
        let input = (InputSubscription::subscribe(), NativeWindow::attach());
        let mut renderer = PictureBookRenderer::new();
        drop(panic_guard);
        if launcher.is_capture_requested() {
            launcher.run_capture(&mut renderer)
        } else {
            run_main_loop(launcher, renderer, input).await
        }
    });
}

async fn run_main_loop(
    launcher: Launcher,
    mut renderer: PictureBookRenderer,
    (subscription, mut window): (InputSubscription, NativeWindow),
) {
    // The window is resized here, because miniquad knows the scale factor only after creating it.
    let scale_factor = miniquad::window::dpi_scale().into();
    if let Some(monitor_size) = window.get_monitor_size()
        && let [width, height] = launcher.get_window_size(scale_factor, monitor_size)
        && [width, height] != launcher.get_window_size(1.0, monitor_size)
    {
        miniquad::window::set_window_size(width, height);
    }
    let app = launcher.into_app();
    // The app handles close requests, so that it can finish a replay or ask about unsaved edits.
    prevent_quit();
    let (mut last_frame_time, mut was_fullscreen) = (get_time(), false);
    loop {
        let mut events = subscription.take_events(&window);
        events.extend(is_quit_requested().then_some(WindowEvent::CloseRequested));
        if let Some(is_fullscreen) = window.poll_fullscreen() {
            if std::mem::replace(&mut was_fullscreen, is_fullscreen) != is_fullscreen {
                events.push(WindowEvent::Fullscreen(is_fullscreen));
            }
            let request = app.borrow_mut().take_fullscreen_request();
            request.into_iter().for_each(|is_fullscreen| window.set_fullscreen(is_fullscreen));
        }
        events.into_iter().for_each(|event| app.borrow_mut().handle_event(event));
        let (width, height) = miniquad::window::screen_size();
        let frame_time = get_time();
        let Some(frame) = app.borrow_mut().run_frame(
            frame_time - std::mem::replace(&mut last_frame_time, frame_time),
            [width as u32, height as u32],
            &mut renderer,
        ) else {
            break;
        };
        draw_and_check_errors(|| renderer.draw(&frame, None), gl::get_error);
        next_frame().await;
    }
}
