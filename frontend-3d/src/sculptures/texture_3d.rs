//! A 3D texture. It uses raw OpenGL, because three-d cannot update part of one.

#![allow(unsafe_code)]

use glam::IVec3;
use teeter_shell::GraphicsError;
use three_d::Context;
use three_d::context::{self as gl, HasContext, PixelUnpackData};

// SAFETY, for this entire file: the context is current, it created every texture that is used, and
// each buffer's length is checked against the number of texels read from it.

#[derive(Clone, Copy)]
pub struct TexelFormat {
    internal_format: u32,
    pixel_format: u32,
    data_type: u32,
    byte_count: usize,
}

impl TexelFormat {
    pub const R8: Self = Self::new(gl::R8, gl::RED, gl::UNSIGNED_BYTE, 1);
    pub const RG8: Self = Self::new(gl::RG8, gl::RG, gl::UNSIGNED_BYTE, 2);
    pub const RGBA8: Self = Self::new(gl::RGBA8, gl::RGBA, gl::UNSIGNED_BYTE, 4);
    pub const R16F: Self = Self::new(gl::R16F, gl::RED, gl::HALF_FLOAT, 2);

    const fn new(
        internal_format: u32,
        pixel_format: u32,
        data_type: u32,
        byte_count: usize,
    ) -> Self {
        Self { internal_format, pixel_format, data_type, byte_count }
    }
}

pub struct RawTexture3D {
    context: Context,
    id: gl::Texture,
    format: TexelFormat,
    /// In texels.
    pub size: IVec3,
}

impl RawTexture3D {
    /// Allocates a linearly filtered texture. Fails if the driver has too little memory for it, or
    /// does not support its `size`.
    pub fn new(context: &Context, size: IVec3, format: TexelFormat) -> Result<Self, GraphicsError> {
        unsafe {
            // An earlier call's error must not be attributed to this allocation.
            GraphicsError::poll(|| context.get_error()).map_or(Ok(()), Err)?;
            let id = context.create_texture().map_err(|_| GraphicsError::ContextLost)?;
            let texture = Self { context: context.clone(), id, format, size };
            context.bind_texture(gl::TEXTURE_3D, Some(id));
            context.tex_storage_3d(
                gl::TEXTURE_3D,
                1,
                format.internal_format,
                size.x,
                size.y,
                size.z,
            );
            if context.get_error() != gl::NO_ERROR {
                return Err(GraphicsError::OutOfMemory);
            }
            let filters = [gl::TEXTURE_MIN_FILTER, gl::TEXTURE_MAG_FILTER]
                .map(|parameter| (parameter, gl::LINEAR));
            let wraps = [gl::TEXTURE_WRAP_S, gl::TEXTURE_WRAP_T, gl::TEXTURE_WRAP_R]
                .map(|parameter| (parameter, gl::CLAMP_TO_EDGE));
            for (parameter, value) in filters.into_iter().chain(wraps) {
                context.tex_parameter_i32(gl::TEXTURE_3D, parameter, value as i32);
            }
            Ok(texture)
        }
    }

    #[cfg(all(test, target_os = "linux"))]
    pub fn get_byte_count(&self) -> usize {
        self.size.element_product() as usize * self.format.byte_count
    }

    /// Replaces the box of `size` texels at `origin` with `bytes`, in which x varies fastest.
    pub fn upload_box(&self, origin: IVec3, size: IVec3, bytes: &[u8]) {
        assert_eq!(bytes.len(), size.element_product() as usize * self.format.byte_count);
        unsafe {
            self.context.bind_texture(gl::TEXTURE_3D, Some(self.id));
            self.context.tex_sub_image_3d(
                gl::TEXTURE_3D,
                0,
                origin.x,
                origin.y,
                origin.z,
                size.x,
                size.y,
                size.z,
                self.format.pixel_format,
                self.format.data_type,
                PixelUnpackData::Slice(Some(bytes)),
            );
        }
    }

    /// Replaces every texel.
    pub fn upload_all(&self, bytes: &[u8]) {
        self.upload_box(IVec3::ZERO, self.size, bytes);
    }

    pub fn bind_to_unit(&self, unit: u32) {
        unsafe {
            self.context.active_texture(gl::TEXTURE0 + unit);
            self.context.bind_texture(gl::TEXTURE_3D, Some(self.id));
        }
    }
}

impl Drop for RawTexture3D {
    fn drop(&mut self) {
        unsafe { self.context.delete_texture(self.id) };
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn failed_allocation_returns_error_and_leaves_context_usable() {
        let headless = crate::HeadlessContext::open().unwrap();
        let allocate = |side| {
            RawTexture3D::new(&headless.context, IVec3::splat(side), TexelFormat::RGBA8).err()
        };
        assert_eq!([allocate(1 << 20), allocate(4)], [Some(GraphicsError::OutOfMemory), None]);
    }
}
