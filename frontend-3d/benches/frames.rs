//! Times the frames of each built-in level's replay in the 3D frontend, without a window.
//!
//! ```sh
//! cargo bench -p teeter-3d --bench frames -- --help
//! ```

#![allow(unsafe_code)]

#[path = "../../benches/frame_timing.rs"]
mod frame_timing;

use clap::Parser;
use teeter_3d::{DioramaRenderer, HeadlessContext, OffscreenTarget};
use teeter_render::{RenderFrame, Style};
use three_d::context::{self as gl, HasContext};

fn main() -> anyhow::Result<()> {
    let options = frame_timing::Options::parse();
    let headless = HeadlessContext::open()?;
    let context = &headless.context;
    let offscreen = &OffscreenTarget::new(context, options.size);
    // SAFETY: the context is current.
    let renderer_name = unsafe { context.get_parameter_string(gl::RENDERER) };
    options.run(Style::Diorama, &renderer_name, || {
        let mut renderer = DioramaRenderer::new(context);
        move |frame: &RenderFrame| {
            renderer.draw(frame, &offscreen.target);
            // SAFETY: the context is current.
            unsafe { context.finish() };
        }
    })
}
