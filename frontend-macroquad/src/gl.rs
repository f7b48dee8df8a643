//! Helpers for macroquad's materials, render targets and OpenGL state.

use macroquad::miniquad;
use macroquad::prelude::*;

/// Selects high precision, because software GL spends extra time rounding to a lower one.
const GLSL_HEADER: &str = "#version 100\nprecision highp float;\nprecision highp sampler2D;\n";

pub fn compile_material(
    vertex_source: &str,
    fragment_source: &str,
    params: MaterialParams,
) -> Material {
    let source = ShaderSource::Glsl {
        vertex: &format!("{GLSL_HEADER}{vertex_source}"),
        fragment: &format!("{GLSL_HEADER}{fragment_source}"),
    };
    load_material(source, params)
        .unwrap_or_else(|error| panic!("failed to compile or link a shader program: {error}"))
}

/// Directs subsequent drawing to `render_target`, or to the window if it is `None`.
pub fn set_render_target(render_target: Option<RenderTarget>) {
    set_camera(&Camera3D { render_target, ..Camera3D::default() });
}

#[allow(unsafe_code)]
pub fn get_gl_context() -> InternalGlContext<'static> {
    // SAFETY: callers stop using the returned context before they call macroquad again.
    unsafe { get_internal_gl() }
}

/// Enables or disables depth writes. Miniquad's own setting also disables the depth test, which
/// outlines still need.
#[allow(unsafe_code)]
pub fn set_depth_write(is_enabled: bool) {
    get_gl_context().flush();
    // SAFETY: macroquad's context is current on this thread, and the call takes no pointer.
    unsafe { miniquad::gl::glDepthMask(is_enabled.into()) }
}

/// Calls `glGetError`. In a browser it reports no error, because the page handles a lost context.
#[allow(unsafe_code)]
pub fn get_error() -> u32 {
    cfg_select! {
        target_family = "wasm" => 0,
        // SAFETY: macroquad's context is current on this thread, and the call takes no pointer.
        _ => unsafe { miniquad::gl::glGetError() },
    }
}
