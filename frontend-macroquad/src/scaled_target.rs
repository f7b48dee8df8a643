//! A render target with a lower resolution than the window, and the pass that upscales it.
//!
//! Mesa's software GL upscales three times as fast between targets that have the window's channel
//! order and no depth buffer. Macroquad's window has a depth buffer, so on Linux the image is
//! upscaled to a window-sized intermediate target, which is then blitted to the window.

#![allow(unsafe_code)]

use macroquad::miniquad::{PassAction, RawId, gl};
use macroquad::prelude::*;

use crate::gl::{compile_material, get_gl_context, set_render_target};

// SAFETY, for this entire file: macroquad's context is current on this thread, it owns every object
// that is used, and each pointer is null or points to one integer.

const MAY_BE_MESA: bool = cfg!(target_os = "linux");
/// OpenGL constants that miniquad does not define.
const GL_SAMPLE_BUFFERS: u32 = 0x80A8;
const GL_BGRA: u32 = 0x80E1;
const GL_TEXTURE_BINDING_2D: u32 = 0x8069;

const UPSCALE_VERTEX_SHADER: &str = "
attribute vec3 position;
attribute vec2 texcoord;
varying vec2 uv;
void main() {
    uv = texcoord;
    gl_Position = vec4(position.xy * 2.0 - 1.0, 0.0, 1.0);
}";

const UPSCALE_FRAGMENT_SHADER: &str = "
uniform sampler2D Texture;
varying vec2 uv;
void main() {
    gl_FragColor = texture2D(Texture, uv);
}";

pub struct ScaledRenderTarget {
    scene_target: Option<RenderTarget>,
    intermediate_target: Option<RenderTarget>,
    uses_intermediate_target: bool,
    upscale_material: Material,
}

/// Returns the target in `cache`, first replacing it if it is missing or has a different size.
fn get_or_create_target(
    cache: &mut Option<RenderTarget>,
    [width, height]: [u32; 2],
    has_depth: bool,
) -> RenderTarget {
    cache.take_if(|target| target.texture.size() != vec2(width as f32, height as f32));
    let create_target = || {
        let target = render_target_ex(
            width,
            height,
            RenderTargetParams { sample_count: 1, depth: has_depth },
        );
        if MAY_BE_MESA {
            reallocate_as_bgra(&target.texture);
        }
        target
    };
    cache.get_or_insert_with(create_target).clone()
}

fn get_gl_integer(parameter: u32) -> u32 {
    let mut value = 0;
    unsafe { gl::glGetIntegerv(parameter, &mut value) };
    value as u32
}

fn reallocate_as_bgra(texture: &Texture2D) {
    let (width, height) = (texture.width() as i32, texture.height() as i32);
    unsafe {
        #[allow(irrefutable_let_patterns)]
        let RawId::OpenGl(id) =
            get_gl_context().quad_context.texture_raw_id(texture.raw_miniquad_id())
        else {
            return;
        };
        // Miniquad caches the texture binding, so it must be restored.
        let previous_texture = get_gl_integer(GL_TEXTURE_BINDING_2D);
        gl::glBindTexture(gl::GL_TEXTURE_2D, id);
        let (internal_format, no_pixels) = (gl::GL_RGBA as i32, std::ptr::null());
        gl::glTexImage2D(
            gl::GL_TEXTURE_2D,
            0,
            internal_format,
            width,
            height,
            0,
            GL_BGRA,
            gl::GL_UNSIGNED_BYTE,
            no_pixels,
        );
        gl::glBindTexture(gl::GL_TEXTURE_2D, previous_texture);
    }
}

/// Blits `source` to `target`, or to the window if that is `None`, flipping it vertically. A window
/// and a texture store their rows in opposite orders, so the flipped blit is a plain memory copy.
fn blit_flipped(source: &RenderTarget, target: Option<&RenderTarget>, size: [u32; 2]) {
    let ([width, height], context) =
        (size.map(|dimension| dimension as i32), get_gl_context().quad_context);
    context.begin_pass(Some(source.render_pass.raw_miniquad_id()), PassAction::Nothing);
    let source_framebuffer = get_gl_integer(gl::GL_FRAMEBUFFER_BINDING);
    context
        .begin_pass(target.map(|target| target.render_pass.raw_miniquad_id()), PassAction::Nothing);
    unsafe {
        gl::glBindFramebuffer(gl::GL_READ_FRAMEBUFFER, source_framebuffer);
        gl::glBlitFramebuffer(
            0,
            0,
            width,
            height,
            0,
            height,
            width,
            0,
            gl::GL_COLOR_BUFFER_BIT,
            gl::GL_NEAREST,
        );
    }
    context.end_render_pass();
}

impl ScaledRenderTarget {
    pub fn new() -> Self {
        // OpenGL cannot blit to a window that the driver has made multisampled.
        let uses_intermediate_target = MAY_BE_MESA && get_gl_integer(GL_SAMPLE_BUFFERS) == 0;
        Self {
            uses_intermediate_target,
            scene_target: None,
            intermediate_target: None,
            upscale_material: compile_material(
                UPSCALE_VERTEX_SHADER,
                UPSCALE_FRAGMENT_SHADER,
                MaterialParams::default(),
            ),
        }
    }

    pub fn get_scene_target(&mut self, size: [u32; 2]) -> RenderTarget {
        get_or_create_target(&mut self.scene_target, size, true)
    }

    /// Upscales the scene to `target`, or to the window if that is `None`, and makes that
    /// destination the current render target. `size` is the destination's size in pixels.
    pub fn upscale_to(&mut self, target: Option<RenderTarget>, size: [u32; 2]) {
        let scene_target = self
            .scene_target
            .as_ref()
            .expect("`get_scene_target` must be called before `upscale_to`");
        let intermediate_target = self
            .uses_intermediate_target
            .then(|| get_or_create_target(&mut self.intermediate_target, size, false));
        set_render_target(intermediate_target.clone().or(target.clone()));
        gl_use_material(&self.upscale_material);
        let params = DrawTextureParams {
            dest_size: Some(Vec2::ONE),
            flip_y: self.uses_intermediate_target,
            ..Default::default()
        };
        draw_texture_ex(&scene_target.texture, 0.0, 0.0, WHITE, params);
        get_gl_context().flush();
        intermediate_target.inspect(|intermediate_target| {
            blit_flipped(intermediate_target, target.as_ref(), size)
        });
        set_render_target(target);
    }
}
