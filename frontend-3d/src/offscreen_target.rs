//! An offscreen render target with a stencil buffer, which three-d does not provide.

#![allow(unsafe_code)]

use teeter_render::Image;
use teeter_shell::{GraphicsError, exit_with_graphics_error};
use three_d::context::{
    self as gl, Framebuffer, HasContext, PixelPackData, PixelUnpackData, Renderbuffer, Texture,
};
use three_d::core::Program;
use three_d::{Context, RenderTarget};

// SAFETY, for this entire file: the context is current, it created every object that is used, and
// the only buffer passed is large enough for the pixels that are read into it.

/// A framebuffer with a color texture and a depth-stencil buffer.
pub struct OffscreenTarget {
    /// Owns `framebuffer`, and deletes it when dropped.
    pub target: RenderTarget<'static>,
    pub size: [u32; 2],
    context: Context,
    framebuffer: Framebuffer,
    color_texture: Texture,
    depth_stencil_buffer: Renderbuffer,
}

impl OffscreenTarget {
    pub fn new(context: &Context, size: [u32; 2]) -> Self {
        let [width, height] = size.map(|dimension| dimension as i32);
        // Mesa upscales a texture three times as fast if it has the window's channel order and the
        // window has no depth buffer.
        let channel_order = if context.version().is_embedded { gl::RGBA } else { gl::BGRA };
        unsafe {
            let framebuffer =
                context.create_framebuffer().expect("OpenGL failed to create a framebuffer");
            context.bind_framebuffer(gl::FRAMEBUFFER, Some(framebuffer));
            let color_texture =
                context.create_texture().expect("OpenGL failed to create a texture");
            context.bind_texture(gl::TEXTURE_2D, Some(color_texture));
            let (internal_format, no_pixels) = (gl::RGBA as i32, PixelUnpackData::Slice(None));
            context.tex_image_2d(
                gl::TEXTURE_2D,
                0,
                internal_format,
                width,
                height,
                0,
                channel_order,
                gl::UNSIGNED_BYTE,
                no_pixels,
            );
            for (parameter, value) in [
                (gl::TEXTURE_MIN_FILTER, gl::LINEAR),
                (gl::TEXTURE_WRAP_S, gl::CLAMP_TO_EDGE),
                (gl::TEXTURE_WRAP_T, gl::CLAMP_TO_EDGE),
            ] {
                context.tex_parameter_i32(gl::TEXTURE_2D, parameter, value as i32);
            }
            context.framebuffer_texture_2d(
                gl::FRAMEBUFFER,
                gl::COLOR_ATTACHMENT0,
                gl::TEXTURE_2D,
                Some(color_texture),
                0,
            );
            context.bind_texture(gl::TEXTURE_2D, None);
            let depth_stencil_buffer =
                context.create_renderbuffer().expect("OpenGL failed to create a renderbuffer");
            context.bind_renderbuffer(gl::RENDERBUFFER, Some(depth_stencil_buffer));
            context.renderbuffer_storage(gl::RENDERBUFFER, gl::DEPTH24_STENCIL8, width, height);
            context.framebuffer_renderbuffer(
                gl::FRAMEBUFFER,
                gl::DEPTH_STENCIL_ATTACHMENT,
                gl::RENDERBUFFER,
                Some(depth_stencil_buffer),
            );
            // Mesa reports a failed allocation of a renderbuffer only through this status.
            if context.check_framebuffer_status(gl::FRAMEBUFFER)
                == gl::FRAMEBUFFER_INCOMPLETE_ATTACHMENT
            {
                exit_with_graphics_error(GraphicsError::OutOfMemory);
            }
            let target = RenderTarget::from_framebuffer(context, size[0], size[1], framebuffer);
            Self {
                target,
                size,
                context: context.clone(),
                framebuffer,
                color_texture,
                depth_stencil_buffer,
            }
        }
    }

    /// Binds the color texture to unit 0, as the only texture of `program`, while `draw` runs.
    pub fn with_color_texture(&self, program: &Program, draw: impl FnOnce()) {
        program.use_uniform("source_texture", 0);
        unsafe {
            self.context.active_texture(gl::TEXTURE0);
            self.context.bind_texture(gl::TEXTURE_2D, Some(self.color_texture));
            draw();
            self.context.bind_texture(gl::TEXTURE_2D, None);
        }
    }

    /// Reads the pixels back. `RenderTarget::read_color` panics for a target that wraps a raw
    /// framebuffer.
    pub fn read_image(&self) -> Image {
        let [width, height] = self.size.map(|dimension| dimension as i32);
        let mut pixels = vec![0; self.size[0] as usize * self.size[1] as usize * 4];
        unsafe {
            self.context.bind_framebuffer(gl::READ_FRAMEBUFFER, Some(self.framebuffer));
            let destination = PixelPackData::Slice(Some(&mut pixels));
            self.context.read_pixels(0, 0, width, height, gl::RGBA, gl::UNSIGNED_BYTE, destination);
        }
        Image::from_bottom_up(self.size, &pixels)
    }
}

impl Drop for OffscreenTarget {
    fn drop(&mut self) {
        unsafe {
            self.context.delete_texture(self.color_texture);
            self.context.delete_renderbuffer(self.depth_stencil_buffer);
        }
    }
}
