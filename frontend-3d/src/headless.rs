//! A headless OpenGL context through EGL, which three-d does not provide.

use anyhow::{Context as _, Result};
use glutin::api::egl::context::PossiblyCurrentContext;
use glutin::api::egl::device::Device;
use glutin::api::egl::display::Display;
use glutin::config::{ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::ContextAttributesBuilder;
use glutin::display::GlDisplay;
use three_d::Context;

use crate::surface::load_context;

pub struct HeadlessContext {
    pub context: Context,
    /// Declared after `context`, so that it is dropped last and outlives it.
    _egl_context: PossiblyCurrentContext,
}

impl HeadlessContext {
    /// Creates a context on the first EGL device that works. EGL lists the software device last.
    pub fn open() -> Result<Self> {
        let error_message = "cannot render without a display: no EGL device could create an OpenGL 3.3 context. On Debian, install libegl1 and libgl1-mesa-dri";
        Device::query_devices()
            .context(error_message)?
            .find_map(|device| Self::from_device(&device).ok())
            .context(error_message)
    }

    #[allow(unsafe_code)]
    fn from_device(device: &Device) -> Result<Self> {
        let template =
            ConfigTemplateBuilder::new().with_surface_type(ConfigSurfaceTypes::empty()).build();
        // SAFETY: these calls are unsafe because of window handles, and none is passed.
        // `load_context` is called after the context is made current.
        unsafe {
            let display = Display::with_device(device, None)?;
            let config = display
                .find_configs(template)?
                .next()
                .context("the EGL device has no surfaceless configuration")?;
            let egl_context = display
                .create_context(&config, &ContextAttributesBuilder::new().build(None))?
                .make_current_surfaceless()?;
            Ok(Self { context: load_context(&display)?, _egl_context: egl_context })
        }
    }
}
