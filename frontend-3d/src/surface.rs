//! A desktop window and its OpenGL context. `surface_web.rs` has the same interface for browsers.

use std::error::Error;
use std::num::NonZeroU32;
use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow, ensure};
use glutin::config::{Config, ConfigTemplateBuilder};
use glutin::context::{ContextAttributesBuilder, PossiblyCurrentContext, Robustness};
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::{SwapInterval, WindowSurface};
use glutin_winit::{ApiPreference, DisplayBuilder, GlWindow};
use three_d::Context;
use three_d::context::{HasContext, RENDERER, VERSION};
use winit::event_loop::ActiveEventLoop;
use winit::raw_window_handle::HasWindowHandle;
use winit::window::{Window, WindowAttributes};

type BuildResult = Result<(Option<Window>, Config), Box<dyn Error>>;

/// A window and its OpenGL context. Fields drop in declaration order, so `window` outlives the
/// objects that hold its handle.
pub struct WindowContext {
    pub context: Context,
    gl_context: PossiblyCurrentContext,
    gl_surface: glutin::surface::Surface<WindowSurface>,
    pub window: Window,
}

impl WindowContext {
    /// Creates a window, and makes its context current on this thread.
    pub fn open(event_loop: &ActiveEventLoop, attributes: WindowAttributes) -> Result<Self> {
        Self::open_with(attributes, |builder, template| {
            builder.build(event_loop, template, select_config)
        })
    }

    /// Like `open`, but for an `EventLoop` as well as an `ActiveEventLoop`. `build_window` must
    /// call `DisplayBuilder::build`, which is generic over a trait that glutin-winit does not
    /// export.
    #[allow(unsafe_code)]
    pub fn open_with(
        attributes: WindowAttributes,
        build_window: impl FnOnce(DisplayBuilder, ConfigTemplateBuilder) -> BuildResult,
    ) -> Result<Self> {
        // The scene is rendered offscreen, so the window needs no depth or stencil buffer.
        let template = ConfigTemplateBuilder::new().with_depth_size(0).with_stencil_size(0);
        // Prefer GLX on X11, where Mesa's software EGL loops forever if the connection is lost.
        let builder = DisplayBuilder::new()
            .with_preference(ApiPreference::FallbackEgl)
            .with_window_attributes(Some(attributes));
        let (window, config) =
            build_window(builder, template).map_err(|error| anyhow!("{error}"))?;
        let window = window.context("glutin created no window")?;
        let display = config.display();
        let window_handle = window.window_handle()?.as_raw();
        // Only a robust context reports a driver reset, and not every driver has one.
        let [robust_attributes, basic_attributes] =
            [Robustness::RobustLoseContextOnReset, Robustness::NotRobust].map(|robustness| {
                ContextAttributesBuilder::new()
                    .with_robustness(robustness)
                    .build(Some(window_handle))
            });
        let surface_attributes = window.build_surface_attributes(Default::default())?;
        // SAFETY: all attribute sets hold the handle of `window`, which is dropped last.
        // `load_context` is called after `make_current`.
        unsafe {
            let gl_surface = display.create_window_surface(&config, &surface_attributes)?;
            let gl_context = display
                .create_context(&config, &robust_attributes)
                .or_else(|_| display.create_context(&config, &basic_attributes))
                .context("the driver cannot create an OpenGL 3.3 context")?
                .make_current(&gl_surface)?;
            // Some displays, including virtual ones, do not support vsync. They run without it.
            _ = gl_surface.set_swap_interval(&gl_context, SwapInterval::Wait(NonZeroU32::MIN));
            Ok(Self { context: load_context(&display)?, gl_context, gl_surface, window })
        }
    }

    /// Resizes the default framebuffer to the window's inner size.
    pub fn resize_framebuffer(&self) {
        self.window.resize_surface(&self.gl_surface, &self.gl_context);
    }

    pub fn swap_buffers(&self) -> Result<()> {
        Ok(self.gl_surface.swap_buffers(&self.gl_context)?)
    }
}

/// Prefers an opaque configuration without multisampling. The outlines already antialias edges,
/// and multisampling is slow in a software renderer.
pub fn select_config(configs: Box<dyn Iterator<Item = Config> + '_>) -> Config {
    configs
        .min_by_key(|config| (config.num_samples(), config.supports_transparency() == Some(true)))
        .expect("the display has no OpenGL framebuffer configuration")
}

/// Loads the OpenGL functions of `display` into a three-d context.
///
/// # Safety
///
/// A context of `display` must be current on this thread.
#[allow(unsafe_code)]
pub unsafe fn load_context(display: &impl GlDisplay) -> Result<Context> {
    // SAFETY: the caller guarantees a current context.
    let functions = unsafe {
        three_d::context::Context::from_loader_function_cstr(|name| display.get_proc_address(name))
    };
    let version = functions.version();
    let min_version = if version.is_embedded { (3, 0) } else { (3, 3) };
    // SAFETY: as above.
    let get_string = |name| unsafe { functions.get_parameter_string(name) };
    ensure!(
        (version.major, version.minor) >= min_version,
        "the driver ({}) provides OpenGL {}",
        get_string(RENDERER),
        get_string(VERSION)
    );
    Ok(Context::from_gl_context(Arc::new(functions))?)
}
