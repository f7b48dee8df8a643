//! Packs egui's textures into one image, so that the whole UI can be drawn as one mesh.

use std::collections::BTreeMap;
use std::sync::Arc;

use egui::TextureId;
use egui::epaint::{ImageData, ImageDelta};
use glam::{UVec2, Vec2};
use teeter_render::Image;

#[derive(Default)]
pub(super) struct TextureAtlas {
    /// Each texture, with the position of its top left pixel in `image`. The font sorts first.
    textures: BTreeMap<TextureId, (Image, [u32; 2])>,
    image: Arc<Image>,
    is_stale: bool,
}

fn copy_pixels(source: &Image, target: &mut Image, [left, top]: [u32; 2]) {
    for (row, y) in source.rgba.chunks(source.size[0] as usize * 4).zip(top..) {
        let offset = (y * target.size[0] + left) as usize * 4;
        target.rgba[offset..offset + row.len()].copy_from_slice(row);
    }
}

impl TextureAtlas {
    /// Creates, replaces or partly updates the texture `id`.
    pub fn update_texture(&mut self, id: TextureId, delta: &ImageDelta) {
        let ImageData::Color(image) = &delta.image;
        let patch = Image {
            size: image.resolution().map(|side| side as u32),
            rgba: image.pixels().iter().flat_map(|pixel| pixel.to_array()).collect(),
        };
        let (texture, _) = self.textures.entry(id).or_default();
        match delta.pos {
            Some(position) => copy_pixels(&patch, texture, position.map(|value| value as u32)),
            None => *texture = patch,
        }
        self.is_stale = true;
    }

    pub fn remove_texture(&mut self, id: TextureId) {
        self.is_stale |= self.textures.remove(&id).is_some();
    }

    /// Returns the atlas image, after arranging the textures in rows if any has changed.
    pub fn pack_textures(&mut self) -> Arc<Image> {
        if std::mem::take(&mut self.is_stale) {
            let width = self.textures.values().map(|(image, _)| image.size[0]).max().unwrap_or(0);
            let (mut left, mut top, mut height) = (0, 0, 0);
            for (image, position) in self.textures.values_mut() {
                if left + image.size[0] > width {
                    (left, top) = (0, height);
                }
                *position = [left, top];
                (left, height) = (left + image.size[0], height.max(top + image.size[1]));
            }
            let mut atlas =
                Image { size: [width, height], rgba: vec![0; (width * height * 4) as usize] };
            for (image, position) in self.textures.values() {
                copy_pixels(image, &mut atlas, *position);
            }
            self.image = Arc::new(atlas);
        }
        self.image.clone()
    }

    /// Returns a function that converts texture coordinates of `id` to those of the packed image.
    /// It clamps them to the centers of the edge pixels, so that no neighbor is sampled.
    pub fn create_uv_transform(&self, id: TextureId) -> impl Fn(Vec2) -> Vec2 + use<> {
        let (size, position) = self
            .textures
            .get(&id)
            .map_or(([1; 2], [0; 2]), |(image, position)| (image.size, *position));
        let [size, position, atlas_size] =
            [size, position, self.image.size].map(|pair| UVec2::from(pair).as_vec2());
        // The font has padding of its own, and its glyphs must stay aligned to its pixels.
        let inset = Vec2::splat(if id == TextureId::default() { 0.0 } else { 0.5 });
        move |uv| (position + (uv * size).clamp(inset, size - inset)) / atlas_size
    }
}

#[cfg(test)]
mod tests {
    use egui::{Color32, ColorImage, TextureOptions};

    use super::*;

    #[test]
    fn each_texture_is_sampled_from_its_own_pixels_after_updates() {
        let create_image = |size, gray| ColorImage::filled(size, Color32::from_gray(gray));
        let (mut atlas, options) = (TextureAtlas::default(), TextureOptions::LINEAR);
        for (index, size) in (0..).zip([[8, 2], [3, 3], [3, 2], [3, 4], [5, 1]]) {
            let delta = ImageDelta::full(create_image(size, index), options);
            atlas.update_texture(TextureId::Managed(index.into()), &delta);
        }
        atlas.pack_textures();
        atlas.remove_texture(TextureId::Managed(2));
        let patch = ImageDelta::partial([2, 3], create_image([1, 1], 9), options);
        atlas.update_texture(TextureId::Managed(3), &patch);
        let image = atlas.pack_textures();
        let sample = |index, uv| {
            let uv = atlas.create_uv_transform(TextureId::Managed(index))(Vec2::splat(uv));
            let pixel = (uv * UVec2::from(image.size).as_vec2()).as_uvec2();
            image.rgba[(pixel.y * image.size[0] + pixel.x) as usize * 4]
        };
        let corners = [1, 3, 4].map(|index| [sample(index, 0.0), sample(index, 1.0)]);
        assert_eq!((sample(0, 0.9), corners), (0, [[1, 1], [3, 9], [4, 4]]));
    }
}
