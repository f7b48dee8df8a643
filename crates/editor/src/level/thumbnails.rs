//! Renders a thumbnail for each item in the editor's palette. The frontend renders a small level
//! that contains only that item.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use teeter_core::Registry;
use teeter_render::{
    Camera, Image, LevelPreview, Mesh, OffscreenRenderer, RenderFrame, Style, UiOverlay,
};
use teeter_shell::egui::{self, ColorImage, TextureHandle, TextureId, TextureOptions};

use super::build::LevelBuild;
use super::handles::DragTarget;
use super::palette::{ItemContent, PaletteItem};
use super::raw_level::RawLevel;
use super::schema::{LevelSchema, PlacementKind};
use super::tracks::TrackList;

/// A thumbnail's size in pixels. It is rendered at twice this size, and scaled down.
const IMAGE_SIZE: [u32; 2] = [112, 80];
/// Limits the time that one frame spends on thumbnails.
const MAX_RENDERS_PER_FRAME: usize = 3;
/// The length of ground on each side of the item, in meters.
const GROUND_MARGIN: f64 = 24.0;

enum Thumbnail {
    Rendered(ColorImage),
    Uploaded(TextureHandle),
    /// A level that contains only this item has errors, so it cannot be rendered.
    Unavailable,
}

#[derive(Default)]
pub(super) struct ThumbnailCache {
    thumbnails: BTreeMap<u64, Thumbnail>,
    /// The items that were visible in the last frame, and have no thumbnail yet.
    requested_ids: Vec<u64>,
}

/// What is needed to load and draw an item.
pub(super) struct ThumbnailContext<'a> {
    pub schema: &'a LevelSchema,
    pub registry: &'a Registry,
    pub style: Style,
    pub level_path: &'a Path,
}

impl ThumbnailContext<'_> {
    /// Returns a preview of flat ground with `item` on it, and the center and half height of the
    /// region that its thumbnail shows, in meters.
    fn build_preview(&self, item: &PaletteItem) -> Option<(LevelPreview, Vec3, f32)> {
        // The path only determines the asset directory. Nothing is written.
        let path = self.level_path.with_file_name("teeter-thumbnail.toml");
        let (length, height) = match &item.content {
            ItemContent::Preset(preset) => (0.0, preset.height),
            ItemContent::Fragment(fragment, _) => (fragment.get_length(), 0.0),
        };
        let text =
            format!("[[track]]\npoints = [[0, 0, 0], [{}, 0, 0]]", length + 2.0 * GROUND_MARGIN);
        let mut level = RawLevel::parse(&path, &text, self.schema).ok()?;
        let tracks = TrackList::from_raw_level(&level);
        let point = DVec3::new(GROUND_MARGIN, height, 0.0);
        let target = DragTarget { track_index: 0, distance: GROUND_MARGIN, point, grid_step: 0.05 };
        let entry_indices = match &item.content {
            ItemContent::Preset(preset)
                if self.schema.get_placement_kind(&preset.table) == PlacementKind::Curve =>
            {
                Vec::new()
            }
            ItemContent::Preset(preset) => {
                vec![level.place_entry(&preset.table, &preset.keys, &tracks, Some(target), &path)]
            }
            ItemContent::Fragment(fragment, _) => {
                fragment.paste_into(&mut level, &tracks, target, &path).ok()?
            }
        };
        let build = LevelBuild::from_raw_level(&level, &path, self.registry);
        let preview = LevelPreview::new(build.level.as_ref()?, self.style);
        let spheres = preview.collect_bounding_spheres(
            point.as_vec3(),
            (length + 2.0 * GROUND_MARGIN) as f32,
            |line| {
                build.find_entry_at_line(line).is_some_and(|index| entry_indices.contains(&index))
            },
        );
        // Approximate each item by the cube inscribed in its bounding sphere. If the item draws
        // nothing, show a fixed box of ground instead.
        let boxes = spheres
            .into_iter()
            .map(|(center, radius)| [center - radius * 0.6, center + radius * 0.6]);
        let [min, max] =
            boxes.reduce(|left, right| [left[0].min(right[0]), left[1].max(right[1])]).unwrap_or(
                [-1.0, 1.0]
                    .map(|side| point.as_vec3() + Vec3::new(2.0 * side, 0.9 + 1.6 * side, 0.0)),
            );
        // Show at most 3 m below the ground.
        let min = min.with_y(min.y.max(-3.0));
        // Fit the height with a 28% margin, or the width with an 18% margin at this aspect ratio.
        let half_height = ((max.y - min.y) * 0.64).max((max.x - min.x) * 0.42).max(0.6);
        Some((preview, min.midpoint(max), half_height))
    }

    fn render_thumbnail(
        &self,
        item: &PaletteItem,
        renderer: &mut dyn OffscreenRenderer,
    ) -> Option<ColorImage> {
        let ((preview, center, half_height), size) =
            (self.build_preview(item)?, IMAGE_SIZE.map(|side| side * 2));
        // `half_height` is divided by the tangent of half the camera's vertical field of view.
        let camera = Camera::from_orbit(center, [0.3, 0.3], half_height / 0.3 + 1.0, size);
        // A frame needs a UI overlay, so give it an empty one.
        let font = Arc::new(Image { size: [1, 1], rgba: vec![0; 4] });
        let overlay = UiOverlay { size, mesh: Mesh::default(), font };
        let world = teeter_render::with_exact_sculptures(|| preview.build_world(camera));
        let image = renderer.render_to_image(&RenderFrame { world, overlay });
        // Downsample by averaging each channel over blocks of 2 by 2 pixels.
        let (row_length, rgba) = (size[0] as usize * 4, &image.rgba);
        let channels = (0..IMAGE_SIZE[1] as usize).flat_map(|y| {
            (0..row_length / 2).map(move |index| {
                let offset = y * 2 * row_length + index / 4 * 8 + index % 4;
                let samples =
                    [0, 4, row_length, row_length + 4].map(|step| u16::from(rgba[offset + step]));
                (samples.iter().sum::<u16>() / 4) as u8
            })
        });
        Some(ColorImage::from_rgba_premultiplied(
            IMAGE_SIZE.map(|side| side as usize),
            &Vec::from_iter(channels),
        ))
    }
}

impl ThumbnailCache {
    /// Returns the thumbnail of the item with `id`. If it has none yet, requests one.
    pub fn get_texture(&mut self, context: &egui::Context, id: u64) -> Option<TextureId> {
        let Some(thumbnail) = self.thumbnails.get_mut(&id) else {
            self.requested_ids.push(id);
            return None;
        };
        if let Thumbnail::Rendered(image) = thumbnail {
            *thumbnail = Thumbnail::Uploaded(context.load_texture(
                "thumbnail",
                image.clone(),
                TextureOptions::LINEAR,
            ));
        }
        if let Thumbnail::Uploaded(texture) = thumbnail { Some(texture.id()) } else { None }
    }

    /// Renders a few of the requested thumbnails, and frees those of items that no longer exist.
    pub fn render_requested(
        &mut self,
        items: &[PaletteItem],
        context: &ThumbnailContext,
        renderer: &mut dyn OffscreenRenderer,
    ) {
        let find_item = |id: &u64| items.iter().find(|item| item.id == *id);
        self.thumbnails.retain(|id, _| find_item(id).is_some());
        for item in std::mem::take(&mut self.requested_ids)
            .iter()
            .filter_map(find_item)
            .take(MAX_RENDERS_PER_FRAME)
        {
            let image = context.render_thumbnail(item, renderer);
            self.thumbnails
                .insert(item.id, image.map_or(Thumbnail::Unavailable, Thumbnail::Rendered));
        }
    }
}
