//! CPU-side RGBA images.

/// An RGBA8 image with premultiplied alpha, stored top row first.
#[derive(Clone, Debug, Default)]
pub struct Image {
    /// Width and height, in pixels.
    pub size: [u32; 2],
    /// Pixel data, four bytes per pixel.
    pub rgba: Vec<u8>,
}

impl Image {
    /// Creates an opaque image from `rgba` in OpenGL's row order, bottom row first.
    pub fn from_bottom_up(size: [u32; 2], rgba: &[u8]) -> Self {
        let rows = rgba.chunks_exact(size[0] as usize * 4).rev();
        let pixels = rows.flat_map(|row| row.as_chunks::<4>().0);
        Self { size, rgba: pixels.flat_map(|pixel| [pixel[0], pixel[1], pixel[2], 255]).collect() }
    }
}
