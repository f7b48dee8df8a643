//! Level thumbnails: a flat side view of a level's most varied section, as a few 2D shapes. Building
//! one needs no GPU and bakes no sculpture, so it can run on any thread.

use std::collections::BTreeSet;
use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles};
use teeter_core::view::{DrawItem, Pattern, Pose, Primitive, Shape, Slab};
use teeter_core::{Realm, Simulation, Track, TrackFrame};
use teeter_sculpt::{AffectedChannels, CsgOperator, DEFAULT_COLOR, SdfModel, SdfPrimitive};

use crate::lighting::{Lighting, from_rgb8};
use crate::mesh::simplify_slab;
use crate::palette::{HAZARD, Palette, Rgb};
use crate::static_geometry::get_bounding_sphere;

/// Size of the view, in meters.
const VIEW_SIZE: Vec2 = Vec2::new(16.0, 9.0);
/// Height of the view's center above the track, in meters.
const CENTER_HEIGHT: f32 = 2.3;
/// The range of visible depths, in meters in front of the track.
const VISIBLE_DEPTHS: std::ops::Range<f32> = -16.0..4.0;
/// The number of evenly spaced views along the track that are compared.
const CANDIDATE_VIEW_COUNT: u32 = 96;
/// The maximum number of shapes. Those nearest to the viewer are kept.
const MAX_SHAPE_COUNT: usize = 400;
/// A primitive whose largest extent is below this many meters is omitted.
const MIN_EXTENT: f32 = 0.3;

/// A picture of a level. Positions are from 0 to 1 across the picture, from its top left corner.
/// Shapes may extend past its edges.
pub struct LevelThumbnail {
    /// The colors of the sky at the top and at the bottom.
    pub sky_colors: [Rgb; 2],
    /// The shapes and their colors, back to front.
    pub shapes: Vec<(ThumbnailShape, Rgb)>,
}

/// A shape in a [`LevelThumbnail`].
#[derive(Debug)]
pub enum ThumbnailShape {
    /// A convex polygon with clockwise corners.
    Polygon(Vec<Vec2>),
    /// A strip of quads, given by the top and the bottom point of each cross section.
    Strip(Vec<[Vec2; 2]>),
    /// A polyline, and its width as a fraction of the picture's height.
    Line(Vec<Vec2>, f32),
}

impl LevelThumbnail {
    /// Creates a thumbnail of only the sky of `realm`.
    pub fn from_realm(realm: Realm) -> Self {
        let palette = Palette::from_realm(realm);
        Self { sky_colors: [palette.zenith, palette.horizon], shapes: Vec::new() }
    }

    /// Creates the thumbnail of the current tick of `simulation`.
    pub fn new(simulation: &Simulation) -> Self {
        let (scenery, player) = (simulation.scenery(), simulation.courier());
        let palette = Lighting::from_environment(&simulation.environment(), scenery.realm)
            .adjust_palette(&Palette::from_realm(scenery.realm));
        let track = &scenery.tracks[player.track.0];
        let mut items = scenery.items;
        let dynamic_items = simulation.things_around(player.position, track.length() + 50.0);
        items.extend(dynamic_items);
        items.retain(|item| {
            !matches!(item.material.pattern, Pattern::Outline | Pattern::Light { .. })
        });
        let frame = find_most_varied_frame(track, &items, &scenery.tracks);
        let center = frame.position.as_vec3() + Vec3::Y * CENTER_HEIGHT;
        let mut builder = ThumbnailBuilder {
            world_to_view: Pose::from_parts(center, frame.rotation().as_quat()).inverse(),
            palette: &palette,
            shapes: Vec::new(),
        };
        items.iter().for_each(|item| builder.add_item(item, &scenery.tracks));
        let mut shapes = builder.shapes;
        shapes.sort_by(|left, right| left.0.total_cmp(&right.0));
        let skipped_count = shapes.len().saturating_sub(MAX_SHAPE_COUNT);
        let distant_ground = ThumbnailShape::Strip(Vec::from(
            [0.0, 1.0].map(|x| [0.66, 1.0].map(|y| Vec2::new(x, y))),
        ));
        let foreground =
            shapes.into_iter().skip(skipped_count).map(|(_, shape, color)| (shape, color));
        Self {
            sky_colors: [palette.zenith, palette.horizon],
            shapes: [(distant_ground, palette.horizon.lerp(palette.lowland, 0.55))]
                .into_iter()
                .chain(foreground)
                .collect(),
        }
    }
}

/// Returns the position and orientation on `track` whose view has the greatest variety of `items`.
fn find_most_varied_frame(track: &Track, items: &[DrawItem], tracks: &[Track]) -> TrackFrame {
    let spheres: Vec<_> = items
        .iter()
        .filter(|item| !matches!(item.shape, Shape::Slab(_)))
        .map(|item| (item, get_bounding_sphere(item, tracks)))
        .collect();
    let get_score = |frame: &TrackFrame| {
        let center = frame.position.as_vec3() + Vec3::Y * CENTER_HEIGHT;
        let (mut entities, mut colors, mut size_score) = (BTreeSet::new(), BTreeSet::new(), 0.0);
        for &(item, (position, radius)) in &spheres {
            let offset = position - center;
            let is_sculpture = matches!(item.shape, Shape::Sculpture(..));
            let max_height = VIEW_SIZE.y * 0.4 + if is_sculpture { radius / 4.0 } else { 0.0 };
            let horizontal_fraction = offset.xz().length() / (VIEW_SIZE.x * 0.45);
            if horizontal_fraction < 1.0 && offset.y.abs() < max_height {
                entities.insert(item.id.owner);
                colors.insert(item.material.color as u8);
                // A large shape scores more the nearer it is to the center.
                size_score += (1.0 - horizontal_fraction)
                    * match item.shape {
                        Shape::Sculpture(..) => 30.0,
                        Shape::Primitive(..) if radius > 1.0 => 2.0 * radius.min(4.0),
                        _ => 0.0,
                    };
            }
        }
        (2 * entities.len() + colors.len()) as u32 + size_score as u32
    };
    (0..CANDIDATE_VIEW_COUNT)
        .map(|index| (f64::from(index) + 0.5) / f64::from(CANDIDATE_VIEW_COUNT))
        .map(|fraction| track.get_frame(track.length() * fraction))
        .max_by_key(get_score)
        .expect("`CANDIDATE_VIEW_COUNT` should be above 0")
}

/// Returns the point of the unit-sized primitive `kind` that is farthest in `direction`.
fn get_support_point(kind: Primitive, direction: Vec3) -> Vec3 {
    let rim_point = direction.with_y(0.0).normalize_or_zero() / 2.0;
    let choose_farther =
        |left: Vec3, right: Vec3| if (left - right).dot(direction) > 0.0 { left } else { right };
    match kind {
        Primitive::Cuboid => direction.signum() / 2.0,
        Primitive::Sphere => direction.normalize_or_zero() / 2.0,
        Primitive::Cylinder => rim_point.with_y(direction.y.signum() / 2.0),
        Primitive::Cone => choose_farther(Vec3::Y / 2.0, rim_point.with_y(-0.5)),
        Primitive::Pennant => {
            choose_farther(Vec3::X / 2.0, (direction.signum() / 2.0).with_x(-0.5))
        }
    }
}

/// Converts a point in view space, which is in meters with z toward the viewer, to the picture.
fn to_thumbnail_position(point: Vec3) -> Vec2 {
    Vec2::new(point.x, -point.y) / VIEW_SIZE + 0.5
}

/// Returns whether a sphere in view space may be in the picture.
fn is_in_view(center: Vec3, radius: f32) -> bool {
    VISIBLE_DEPTHS.contains(&center.z) && center.xy().abs().cmplt(VIEW_SIZE / 2.0 + radius).all()
}

struct ThumbnailBuilder<'a> {
    world_to_view: Pose,
    palette: &'a Palette,
    /// Each shape, with the view-space z of its front and its color.
    shapes: Vec<(f32, ThumbnailShape, Rgb)>,
}

impl ThumbnailBuilder<'_> {
    fn add_item(&mut self, item: &DrawItem, tracks: &[Track]) {
        let pose = self.world_to_view * item.pose;
        let color = self.palette.resolve_color(item.material.color);
        match &item.shape {
            Shape::Primitive(kind, size) => self.add_primitive(*kind, *size, pose, color),
            Shape::Slab(slab) => self.add_slab(&simplify_slab(slab), pose, color),
            Shape::Sculpture(sculpture, scale) => {
                self.add_sculpture(&sculpture.model, *scale, pose)
            }
            Shape::Beam { length, .. } => {
                self.add_line(&[pose.translation, pose * (Vec3::X * length)], 0.2, HAZARD)
            }
            Shape::Ribbon(range, _) => {
                let track = &tracks[range.track.0];
                let points: Vec<_> =
                    (track.sample_distances(range.from, range.to, 2.0).into_iter())
                        .map(|distance| self.world_to_view * track.get_position(distance).as_vec3())
                        .map(|point| point + Vec3::new(0.0, -0.25, 0.1))
                        .collect();
                self.add_line(&points, 0.6, color);
            }
            Shape::Portal(size, realm) => self.add_primitive(
                Primitive::Cuboid,
                size.extend(0.1),
                pose * Pose::from_translation(Vec3::Y * size.y / 2.0),
                Palette::from_realm(*realm).zenith,
            ),
        }
    }

    /// Adds the silhouette of a primitive, as its support points in 16 directions.
    fn add_primitive(&mut self, kind: Primitive, size: Vec3, pose: Pose, color: Rgb) {
        if size.max_element() < MIN_EXTENT || !is_in_view(pose.translation, size.length() / 2.0) {
            return;
        }
        let get_extreme_point = |direction: Vec3| {
            pose * (size * get_support_point(kind, size * (pose.rotation.inverse() * direction)))
        };
        let mut corners: Vec<_> = (0..16)
            .map(|index| Vec2::from_angle(-TAU * (index as f32 + 0.5) / 16.0).extend(0.0))
            .map(|direction| to_thumbnail_position(get_extreme_point(direction)))
            .collect();
        let is_duplicate = |left: &Vec2, right: &Vec2| left.abs_diff_eq(*right, 0.004);
        corners.dedup_by(|left, right| is_duplicate(left, right));
        if is_duplicate(&corners[0], &corners[corners.len() - 1]) {
            corners.pop();
        }
        if corners.len() > 2 {
            // The depth is moved back, so that the ground is drawn over a primitive that is centered
            // on the track and partly below the surface.
            let depth = get_extreme_point(Vec3::Z).z.min(pose.translation.z + 1.0) - 1.0;
            self.shapes.push((depth, ThumbnailShape::Polygon(corners), color));
        }
    }

    /// Approximates a sculpture by its visible union shapes.
    fn add_sculpture(&mut self, model: &SdfModel, scale: f32, pose: Pose) {
        for shape in model.shapes.iter().filter(|shape| {
            shape.operator == CsgOperator::Union
                && shape.affects != AffectedChannels::Color
                && !shape.is_hidden
        }) {
            let kind = match shape.kind {
                SdfPrimitive::Cube => Primitive::Cuboid,
                SdfPrimitive::Cylinder | SdfPrimitive::Torus => Primitive::Cylinder,
                SdfPrimitive::Sphere => Primitive::Sphere,
                SdfPrimitive::Cone => Primitive::Cone,
            };
            let local_pose = Pose::from_parts(
                shape.position.as_vec3() * scale,
                shape.get_orientation().as_quat(),
            );
            let color = from_rgb8(shape.color.unwrap_or(DEFAULT_COLOR));
            self.add_primitive(kind, shape.size.as_vec3() * scale, pose * local_pose, color);
        }
    }

    /// Adds the visible parts of the ground, and the turf on them.
    fn add_slab(&mut self, slab: &Slab, pose: Pose, color: Rgb) {
        let sections: Vec<_> = (slab.cross_sections.iter())
            .map(|cross_section| {
                [0, cross_section.points.len() - 1]
                    .map(|index| pose * cross_section.points[index].position)
            })
            .collect();
        let is_segment_visible = |[left, _]: &[Vec3; 2], [right, _]: &[Vec3; 2]| {
            is_in_view(left.midpoint(*right).with_y(0.0), left.distance(*right) / 2.0)
        };
        // A slab that starts below the surface, such as a lower piece of a cliff, has no turf.
        let has_turf = slab
            .cross_sections
            .iter()
            .all(|cross_section| cross_section.points[0].curved_uv[1] < 0.01);
        for visible_span in sections.chunk_by(is_segment_visible).filter(|span| span.len() > 1) {
            let depth = visible_span[visible_span.len() / 2][0].z + 0.05;
            let shaded_color = color.lerp(self.palette.horizon, (-depth * 0.04).clamp(0.0, 0.5));
            let strip =
                visible_span.iter().map(|section| section.map(to_thumbnail_position)).collect();
            let turf = visible_span
                .iter()
                .map(|section| to_thumbnail_position(section[0] - Vec3::Y * 0.25))
                .collect();
            self.shapes.push((depth, ThumbnailShape::Strip(strip), shaded_color));
            if has_turf {
                let line = ThumbnailShape::Line(turf, 0.5 / VIEW_SIZE.y);
                self.shapes.push((depth, line, self.palette.turf));
            }
        }
    }

    /// Adds the visible parts of the view-space polyline `points`, `width` meters wide.
    fn add_line(&mut self, points: &[Vec3], width: f32, color: Rgb) {
        let is_segment_visible = |left: &Vec3, right: &Vec3| {
            is_in_view(left.midpoint(*right), left.distance(*right) / 2.0)
        };
        for visible_span in points.chunk_by(is_segment_visible).filter(|span| span.len() > 1) {
            let line = ThumbnailShape::Line(
                visible_span.iter().copied().map(to_thumbnail_position).collect(),
                width / VIEW_SIZE.y,
            );
            self.shapes.push((visible_span[visible_span.len() / 2].z, line, color));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::palette::AZURE;
    use crate::testing::create_simulation;

    #[test]
    fn thumbnail_shows_the_most_varied_section_to_scale_on_a_track_in_any_direction() {
        for end_point in ["[200, 0, 0]", "[0, 0, -200]"] {
            let thumbnail = LevelThumbnail::new(&create_simulation(&format!(
                "[[track]]\npoints = [[0, 0, 0], {end_point}]\n[[box]]\nat = 20\n[[box]]\nat = 148\n\
                 [[platform]]\nat = 150\noffset = [0, 2.3, 0]\nsize = [4, 0.9, 2]\npaint = 'blue'"
            )));
            let find_shape = |expected_color| {
                thumbnail
                    .shapes
                    .iter()
                    .find(|(_, color)| *color == expected_color)
                    .map(|(shape, _)| shape)
            };
            let Some(ThumbnailShape::Polygon(corners)) = find_shape(AZURE) else {
                panic!("expected the platform among {:?}", thumbnail.shapes)
            };
            let min = corners.iter().copied().fold(Vec2::MAX, Vec2::min);
            let max = corners.iter().copied().fold(Vec2::MIN, Vec2::max);
            assert_eq!(corners.len(), 4);
            assert!((max - min).abs_diff_eq(Vec2::new(0.25, 0.1), 1e-3), "{min} to {max}");
            assert!((min.y - 0.45).abs() < 1e-3 && min.x > 0.0 && max.x < 1.0, "{min} to {max}");
            let ground_color = Palette::from_realm(Realm::Cliffs).ground;
            assert!(matches!(find_shape(ground_color), Some(ThumbnailShape::Strip(_))));
        }
    }
}
