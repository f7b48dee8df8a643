//! Times the frames of each built-in level's replay in the 2D frontend. It draws offscreen, but
//! macroquad requires a window, so it needs a display, such as Xvfb.
//!
//! ```sh
//! xvfb-run -a cargo bench -p teeter-2d --bench frames -- --help
//! ```

#![allow(unsafe_code)]

#[path = "../../benches/frame_timing.rs"]
mod frame_timing;

use std::ffi::CStr;

use clap::Parser;
use macroquad::miniquad::gl;
use macroquad::texture::{RenderTargetParams, render_target_ex};
use teeter_2d::{PictureBookRenderer, create_window_config};
use teeter_render::{RenderFrame, Style};

/// An OpenGL constant that miniquad does not define.
const GL_RENDERER: u32 = 0x1F01;

fn main() {
    let options = frame_timing::Options::parse();
    macroquad::Window::from_config(create_window_config([64; 2]), async move {
        let [width, height] = options.size;
        let target =
            &render_target_ex(width, height, RenderTargetParams { sample_count: 1, depth: true });
        // SAFETY: the context is current, so OpenGL returns a static, null-terminated string.
        let renderer_name = unsafe { CStr::from_ptr(gl::glGetString(GL_RENDERER).cast()) };
        let result = options.run(Style::PictureBook, &renderer_name.to_string_lossy(), || {
            let mut renderer = PictureBookRenderer::new();
            move |frame: &RenderFrame| {
                renderer.draw(frame, Some(target.clone()));
                // SAFETY: the context is current.
                unsafe { gl::glFinish() };
            }
        });
        result.unwrap_or_else(|error| teeter_shell::exit_with_error(error));
    });
}
