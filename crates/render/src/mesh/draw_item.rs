//! Dispatches a draw item to the mesher for its shape.

use teeter_core::Track;
use teeter_core::view::{DrawItem, PaletteColor, Pattern, Shape};

use super::{MeshBatch, ResolvedMaterial, TemplateShape};
use crate::palette::Palette;

impl MeshBatch {
    /// Meshes `item`. Beams, lights, outline-only shapes, portals and sculptures are skipped,
    /// because they are rendered separately.
    pub fn add_item(&mut self, item: &DrawItem, palette: &Palette, tracks: &[Track]) {
        let material = ResolvedMaterial {
            color: palette.resolve_color(item.material.color),
            pattern: item.material.pattern,
        };
        match &item.shape {
            _ if matches!(material.pattern, Pattern::Outline | Pattern::Light { .. }) => {}
            Shape::Primitive(kind, size) => {
                self.add_shape(TemplateShape::Primitive(*kind), *size, item.pose, material)
            }
            Shape::Ribbon(range, width) => {
                self.add_ribbon(&tracks[range.track.0], *range, *width, material)
            }
            Shape::Slab(slab) => self.add_slab(
                slab,
                0..slab.cross_sections.len() - 1,
                item.pose,
                material.color,
                item.material.color == PaletteColor::Ground,
            ),
            Shape::Beam { .. } | Shape::Portal(..) | Shape::Sculpture(..) => {}
        }
    }
}
