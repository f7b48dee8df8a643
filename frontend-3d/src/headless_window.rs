//! An offscreen OpenGL context for platforms without EGL. It belongs to a hidden window.

use anyhow::Result;
use teeter_shell::WindowPanicGuard;
use three_d::Context;
use winit::event_loop::EventLoop;
use winit::window::Window;

use crate::surface::{WindowContext, select_config};

pub struct HeadlessContext {
    pub context: Context,
    /// Declared after `context`, so that the window outlives the context.
    _window: (WindowContext, EventLoop<()>),
}

impl HeadlessContext {
    pub fn open() -> Result<Self> {
        let _panic_guard =
            WindowPanicGuard::install("3.3", "`--shot` works without a display only on Linux.");
        let event_loop = EventLoop::new()?;
        let attributes = Window::default_attributes().with_visible(false);
        let surface = WindowContext::open_with(attributes, |builder, template| {
            builder.build(&event_loop, template, select_config)
        })?;
        Ok(Self { context: surface.context.clone(), _window: (surface, event_loop) })
    }
}
