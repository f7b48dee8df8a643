//! The page's canvas and its WebGL 2 context. `surface.rs` has the same interface for desktops.

use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow};
use three_d::Context;
use web_sys::wasm_bindgen::JsCast;
use web_sys::{HtmlCanvasElement, WebGl2RenderingContext, WebGlContextAttributes};
use winit::event_loop::ActiveEventLoop;
use winit::platform::web::WindowAttributesExtWebSys;
use winit::window::{Window, WindowAttributes};

const CANVAS_ID: &str = "glcanvas";

pub struct WindowContext {
    pub context: Context,
    canvas: HtmlCanvasElement,
    pub window: Window,
}

impl WindowContext {
    /// Attaches a window and a context to the canvas whose id is `CANVAS_ID`.
    pub fn open(event_loop: &ActiveEventLoop, attributes: WindowAttributes) -> Result<Self> {
        let canvas: HtmlCanvasElement = web_sys::window()
            .and_then(|window| window.document()?.get_element_by_id(CANVAS_ID)?.dyn_into().ok())
            .with_context(|| format!("the page has no canvas with id `{CANVAS_ID}`"))?;
        let window = event_loop.create_window(attributes.with_canvas(Some(canvas.clone())))?;

        // The scene is rendered offscreen, so the canvas needs only an opaque color buffer.
        let options = WebGlContextAttributes::new();
        options.set_alpha(false);
        options.set_antialias(false);
        options.set_depth(false);
        options.set_stencil(false);
        let webgl: WebGl2RenderingContext = canvas
            .get_context_with_context_options("webgl2", &options)
            .map_err(|error| anyhow!("cannot create a WebGL 2 context: {error:?}"))?
            .context("the browser does not support WebGL 2")?
            .unchecked_into();
        // Glow enables every extension that the browser supports.
        let functions = three_d::context::Context::from_webgl2_context(webgl);
        #[allow(clippy::arc_with_non_send_sync, reason = "three-d requires an `Arc`")]
        let context = Context::from_gl_context(Arc::new(functions))?;
        Ok(Self { context, canvas, window })
    }

    /// Resizes the drawing buffer to the canvas's size in device pixels.
    pub fn resize_framebuffer(&self) {
        let size = self.window.inner_size();
        self.canvas.set_width(size.width);
        self.canvas.set_height(size.height);
    }

    /// Does nothing: the browser presents the canvas after each animation frame.
    pub fn swap_buffers(&self) -> Result<()> {
        Ok(())
    }
}
