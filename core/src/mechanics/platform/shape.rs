//! Platform shapes: the primitives used for collision and drawing, and the color options.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use crate::prelude::Primitive::{Cone, Cuboid, Cylinder};
use crate::prelude::*;

/// Nominal height of a gear tooth, in meters: low enough for the player to step over.
const TOOTH_HEIGHT: f32 = 0.22;
/// Approximate distance between teeth along the rim, in meters.
const TOOTH_PITCH: f32 = 0.95;
const MAX_TOOTH_COUNT: f32 = 48.0;

/// The platform's shape, which is scaled to fill its `size`.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(extend("default" = "block"))]
pub(super) enum PlatformShape {
    #[default]
    Block,
    /// A toothed wheel that faces the viewer. Its diameter is the platform's length.
    Gear,
    /// An upright cylinder. Its diameter is the platform's length.
    Pillar,
    /// An upright cone. Its diameter is the platform's length.
    Spire,
}

/// The platform's colour.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum PlatformColor {
    Timber,
    Stone,
    Metal,
    Paper,
    Red,
    Green,
    Blue,
    Yellow,
}

impl From<PlatformColor> for PaletteColor {
    fn from(color: PlatformColor) -> Self {
        match color {
            PlatformColor::Timber => Self::Wood,
            PlatformColor::Stone => Self::Ground,
            PlatformColor::Metal => Self::Metal,
            PlatformColor::Paper => Self::Paper,
            PlatformColor::Red => Self::Player,
            PlatformColor::Blue => Self::Azure,
            PlatformColor::Green => Self::Foliage,
            PlatformColor::Yellow => Self::Accent,
        }
    }
}

/// Returns a cylinder whose axis is local z, so that its flat side faces the viewer.
fn build_disc(diameter: f32, thickness: f32, center: Vec3) -> ShapePart {
    ShapePart {
        primitive: Cylinder,
        size: Vec3::new(diameter, thickness, diameter),
        pose: Pose::new(center, Vec3::X * FRAC_PI_2),
    }
}

impl PlatformShape {
    /// Returns the primitives that make up this shape at `size`, with the main body first.
    pub fn build_parts(self, size: Vec3) -> Vec<ShapePart> {
        let build_single_part =
            |primitive, size| vec![ShapePart { primitive, size, pose: Pose::IDENTITY }];
        match self {
            Self::Block => build_single_part(Cuboid, size),
            Self::Pillar => build_single_part(Cylinder, size.with_z(size.x)),
            Self::Spire => build_single_part(Cone, size.with_z(size.x)),
            Self::Gear => {
                // The tooth height stays between 1/40 and 1/8 of the gear's diameter.
                let tooth_height = TOOTH_HEIGHT.min(size.x / 8.0).max(size.x / 40.0);
                let tooth_count = (size.x * PI / TOOTH_PITCH).round().clamp(8.0, MAX_TOOTH_COUNT);
                let build_tooth = |index: u32| ShapePart {
                    primitive: Cuboid,
                    size: Vec3::new(
                        size.x * PI / tooth_count * 0.46,
                        tooth_height * 1.5,
                        size.z * 0.9,
                    ),
                    pose: Pose::rotation(Vec3::Z * TAU * index as f32 / tooth_count)
                        * Pose::translation(0.0, size.x / 2.0 - tooth_height * 0.75, 0.0),
                };
                [build_disc(size.x - 2.0 * tooth_height, size.z, Vec3::ZERO)]
                    .into_iter()
                    .chain((0..tooth_count as u32).map(build_tooth))
                    .collect()
            }
        }
    }

    /// Draws a gear's hub and ring of holes, which make its rotation visible.
    pub fn draw_decoration(self, size: Vec3, builder: &mut EntityDrawBuilder) {
        if self == Self::Gear {
            build_disc(size.x * 0.16, size.z + 0.12, Vec3::ZERO).draw(
                builder,
                1.0,
                PaletteColor::Paper,
            );
            for hole_index in 0..5 {
                let center = Pose::rotation(Vec3::Z * TAU * hole_index as f32 / 5.0)
                    * (Vec3::Y * size.x * 0.25);
                build_disc(size.x * 0.17, size.z + 0.04, center).draw(
                    builder,
                    1.0,
                    PaletteColor::Metal,
                );
            }
        }
    }
}
