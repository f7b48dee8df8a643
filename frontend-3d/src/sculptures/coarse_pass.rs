//! A low-resolution render of the sculptures. Where adjacent samples are similar, the
//! full-resolution image is interpolated from them instead of ray-marched.

use glam::{Mat4, UVec2};
use three_d::core::Program;
use three_d::{
    ClearState, Context, DepthTexture2D, Interpolation, RenderTarget, Texture2D, Viewport, Wrapping,
};

/// The width of a coarse tile, in full-resolution pixels. The coarse pass has one sample at each
/// corner of such a tile.
pub const COARSE_TILE_PIXELS: u32 = 4;

pub struct CoarsePass {
    color_texture: Texture2D,
    depth_texture: DepthTexture2D,
}

fn get_coarse_size(viewport: Viewport) -> [u32; 2] {
    [viewport.width, viewport.height].map(|dimension| dimension.div_ceil(COARSE_TILE_PIXELS) + 1)
}

impl CoarsePass {
    pub fn new(context: &Context, viewport: Viewport) -> Self {
        let [width, height] = get_coarse_size(viewport);
        let (linear, clamp) = (Interpolation::Linear, Wrapping::ClampToEdge);
        Self {
            color_texture: Texture2D::new_empty::<[u8; 4]>(
                context, width, height, linear, linear, None, clamp, clamp,
            ),
            depth_texture: DepthTexture2D::new::<f32>(context, width, height, clamp, clamp),
        }
    }

    pub fn matches_viewport(&self, viewport: Viewport) -> bool {
        get_coarse_size(viewport) == [self.color_texture.width(), self.color_texture.height()]
    }

    /// Clears the coarse target and calls `draw` with two arguments: the matrix from the clip space
    /// of `viewport` to the coarse clip space, and the coarse viewport.
    pub fn redraw(&self, viewport: Viewport, draw: impl FnOnce(Mat4, Viewport)) {
        let size = UVec2::from(get_coarse_size(viewport)).as_vec2();
        let scale = UVec2::new(viewport.width, viewport.height).as_vec2()
            / COARSE_TILE_PIXELS as f32
            / size;
        let to_coarse_clip = Mat4::from_translation((scale + 1.0 / size - 1.0).extend(0.0))
            * Mat4::from_scale(scale.extend(1.0));
        let target = RenderTarget::new(
            self.color_texture.as_color_target(None),
            self.depth_texture.as_depth_target(),
        );
        let Ok(_) = target.clear(ClearState::default()).write::<std::convert::Infallible>(|| {
            draw(to_coarse_clip, target.viewport());
            Ok(())
        });
    }

    pub fn bind_textures(&self, program: &Program) {
        program.use_texture("coarse_colors", &self.color_texture);
        program.use_depth_texture("coarse_depths", &self.depth_texture);
    }
}
