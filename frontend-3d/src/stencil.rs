//! Stencil test state, for which three-d has no API.

#![allow(unsafe_code)]

use three_d::context::{self as gl, HasContext};
use three_d::{Context, WriteMask};

// SAFETY, for this entire file: the context is current, and no call takes a pointer.

#[derive(Clone, Copy)]
pub enum StencilMode {
    /// Writes this reference value to the pixels whose stencil value is lower.
    WriteIfGreater(u8),
    /// Draws only the pixels whose stencil value equals this reference value.
    TestEqual(u8),
    Disabled,
}

/// Clears the bound render target's color, depth and stencil. Depth and stencil are packed in one
/// buffer, so clearing both at once avoids the read-modify-write of clearing each separately.
pub fn clear_with_stencil(context: &Context) {
    context.set_write_mask(WriteMask::COLOR_AND_DEPTH);
    unsafe {
        context.clear_color(1.0, 1.0, 1.0, 1.0);
        context.clear_depth_f32(1.0);
        context.clear(gl::COLOR_BUFFER_BIT | gl::DEPTH_BUFFER_BIT | gl::STENCIL_BUFFER_BIT);
    }
}

impl StencilMode {
    pub fn apply(self, context: &Context) {
        let (comparison, reference, pass_operation) = match self {
            Self::WriteIfGreater(reference) => (gl::GREATER, reference, gl::REPLACE),
            Self::TestEqual(reference) => (gl::EQUAL, reference, gl::KEEP),
            Self::Disabled => return unsafe { context.disable(gl::STENCIL_TEST) },
        };
        unsafe {
            context.enable(gl::STENCIL_TEST);
            context.stencil_func(comparison, reference.into(), 0xff);
            context.stencil_op(gl::KEEP, gl::KEEP, pass_operation);
        }
    }
}
