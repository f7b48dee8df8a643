//! Static level geometry. It is split into chunks, each of which is meshed when it first becomes
//! visible.

mod backdrop;
mod decoration;
mod props;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;

use glam::Vec3;
use teeter_core::Track;
use teeter_core::view::{DrawItem, PaletteColor, Scenery, Shape, Slab};

pub(crate) use backdrop::Backdrop;

use crate::camera::Camera;
use crate::mesh::{MeshBatch, simplify_slab};
use crate::palette::Palette;
use crate::style::Style;
use props::Prop;

/// Approximate length of a ground chunk, in meters.
const CHUNK_LENGTH: f32 = 6.0;
/// Quantization step of the depth sort, in meters. It keeps the order of adjacent chunks stable.
const DEPTH_SORT_STEP: f32 = 3.0;
/// Side of the grid cells that define the culling groups, in meters.
const CULLING_CELL_SIZE: f32 = 96.0;
/// Height of the sea surface above [`Scenery::base_height`], in meters.
const SEA_LEVEL_OFFSET: f32 = 3.2;

pub(crate) struct StaticGeometry {
    pub scenery: Scenery,
    pub palette: Palette,
    groups: Vec<CullingGroup>,
}

/// Nearby chunks and their bounding sphere, for hierarchical frustum culling.
struct CullingGroup {
    center: Vec3,
    radius: f32,
    chunks: Vec<GeometryChunk>,
}

/// A piece of geometry with its bounding sphere. `batch` is built from `source` on first use.
struct GeometryChunk {
    center: Vec3,
    radius: f32,
    source: ChunkSource,
    batch: OnceCell<Box<MeshBatch>>,
}

enum ChunkSource {
    Item(DrawItem),
    /// The index of a slab (a piece of ground) in the scenery's draw items, and a range of its
    /// strips. Strip `i` lies between `cross_sections[i]` and `cross_sections[i + 1]`.
    SlabStrips(usize, Range<usize>),
    Prop(Prop),
}

/// Returns the center and radius of the sphere that circumscribes the AABB of `points`.
fn get_enclosing_sphere(points: impl Iterator<Item = Vec3>) -> (Vec3, f32) {
    let (min, max) =
        points.fold((Vec3::MAX, Vec3::MIN), |(min, max), point| (min.min(point), max.max(point)));
    (min.midpoint(max), min.distance(max) / 2.0)
}

/// Returns the center and radius of a bounding sphere of the range `cross_sections` of `slab`.
fn get_slab_bounding_sphere(
    item: &DrawItem,
    slab: &Slab,
    cross_sections: Range<usize>,
) -> (Vec3, f32) {
    let ends = slab.cross_sections[cross_sections].iter().flat_map(|cross_section| {
        cross_section.points.iter().flat_map(|point| {
            [point.position + cross_section.side, point.position - cross_section.side]
        })
    });
    get_enclosing_sphere(ends.map(|end| item.pose * end))
}

/// Returns the center and radius of a bounding sphere of `item`.
pub(crate) fn get_bounding_sphere(item: &DrawItem, tracks: &[Track]) -> (Vec3, f32) {
    match &item.shape {
        Shape::Primitive(_, size) => (item.pose.translation, size.length() / 2.0),
        Shape::Beam { length, .. } => (item.pose * (Vec3::X * length / 2.0), length / 2.0 + 0.3),
        Shape::Portal(size, _) => (item.pose * (Vec3::Y * size.y / 2.0), size.length() / 2.0),
        Shape::Sculpture(sculpture, scale) => {
            let (center, radius) = get_enclosing_sphere(
                sculpture.model.bounds.into_iter().map(|corner| corner.as_vec3() * scale),
            );
            (item.pose * center, radius)
        }
        Shape::Slab(slab) => get_slab_bounding_sphere(item, slab, 0..slab.cross_sections.len()),
        Shape::Ribbon(range, width) => {
            let center = tracks[range.track.0].get_frame(range.get_distance_at(0.5)).position;
            (center.as_vec3(), range.length() as f32 / 2.0 + width)
        }
    }
}

impl StaticGeometry {
    pub fn new(mut scenery: Scenery, style: Style) -> Self {
        for item in &mut scenery.items {
            if let Shape::Slab(slab) = &mut item.shape {
                *slab = simplify_slab(slab).into();
            }
        }
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        let mut add_chunk = |(center, radius): (Vec3, f32), source| {
            let group = groups.entry((center / CULLING_CELL_SIZE).round().as_ivec3().to_array());
            group.or_default().push(GeometryChunk {
                center,
                radius,
                source,
                batch: OnceCell::new(),
            })
        };
        for (index, item) in scenery.items.iter().enumerate() {
            if matches!(item.shape, Shape::Sculpture(..)) {
                continue;
            }
            let Shape::Slab(slab) = &item.shape else {
                add_chunk(
                    get_bounding_sphere(item, &scenery.tracks),
                    ChunkSource::Item(item.clone()),
                );
                continue;
            };
            let get_cross_section_distance =
                |cross_section: usize| slab.cross_sections[cross_section].points[0].curved_uv[0];
            let mut first_cross_section = 0;
            for cross_section in 1..slab.cross_sections.len() {
                if get_cross_section_distance(cross_section)
                    - get_cross_section_distance(first_cross_section)
                    >= CHUNK_LENGTH
                    || cross_section + 1 == slab.cross_sections.len()
                {
                    add_chunk(
                        get_slab_bounding_sphere(
                            item,
                            slab,
                            first_cross_section..cross_section + 1,
                        ),
                        ChunkSource::SlabStrips(index, first_cross_section..cross_section),
                    );
                    first_cross_section = cross_section;
                }
            }
        }
        for prop in
            decoration::scatter_props(&scenery, style, scenery.base_height + SEA_LEVEL_OFFSET)
        {
            add_chunk(prop.get_bounding_sphere(), ChunkSource::Prop(prop));
        }
        let create_group = |chunks: Vec<GeometryChunk>| {
            let corners = chunks
                .iter()
                .flat_map(|chunk| [chunk.center - chunk.radius, chunk.center + chunk.radius]);
            let (center, radius) = get_enclosing_sphere(corners);
            CullingGroup { center, radius, chunks }
        };
        let groups = groups.into_values().map(create_group).collect();
        Self { palette: Palette::from_realm(scenery.realm), scenery, groups }
    }

    pub fn get_sea_level(&self) -> f32 {
        self.scenery.base_height + SEA_LEVEL_OFFSET
    }

    /// Returns the batches of the chunks within `margin` meters of the view frustum, front to back
    /// to reduce overdraw.
    pub fn iter_visible_batches<'a>(
        &'a self,
        camera: &'a Camera,
        margin: f32,
    ) -> impl Iterator<Item = &'a MeshBatch> {
        let groups = self
            .groups
            .iter()
            .filter(move |group| camera.is_sphere_visible(group.center, group.radius + margin));
        let mut visible_chunks: Vec<_> = groups
            .flat_map(|group| &group.chunks)
            .filter(move |chunk| camera.is_sphere_visible(chunk.center, chunk.radius + margin))
            .collect();
        visible_chunks
            .sort_by_cached_key(|chunk| (camera.get_depth(chunk.center) / DEPTH_SORT_STEP) as i32);
        visible_chunks
            .into_iter()
            .map(|chunk| &**chunk.batch.get_or_init(|| self.build_batch(&chunk.source).into()))
    }

    fn build_batch(&self, source: &ChunkSource) -> MeshBatch {
        let mut batch = MeshBatch::default();
        match source {
            ChunkSource::Item(item) => batch.add_item(item, &self.palette, &self.scenery.tracks),
            ChunkSource::SlabStrips(index, strips) => {
                let DrawItem { shape: Shape::Slab(slab), pose, material, .. } =
                    &self.scenery.items[*index]
                else {
                    unreachable!("`ChunkSource::SlabStrips` index {index} must refer to a slab")
                };
                batch.add_slab(
                    slab,
                    strips.clone(),
                    *pose,
                    self.palette.resolve_color(material.color),
                    material.color == PaletteColor::Ground,
                );
            }
            ChunkSource::Prop(prop) => prop.build(&mut batch, &self.palette),
        }
        batch
    }
}
