//! The fixed set of shapes and materials that every frontend can draw.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use smallvec::SmallVec;

use super::Pose;
use crate::level::{Realm, Sculpture};
use crate::track::TrackRange;

/// A shape to draw, with its pose and material.
#[derive(Clone, Debug)]
pub struct DrawItem {
    /// An id that is stable between ticks, so that frontends can interpolate poses.
    pub id: DrawItemId,
    /// The geometry.
    pub shape: Shape,
    /// The world pose of the shape's origin.
    pub pose: Pose,
    /// The color and the pattern.
    pub material: Material,
}

/// Identifies a [`DrawItem`] within one run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct DrawItemId {
    /// `Entity::to_bits` of the entity that the item belongs to, or 0 if it belongs to none.
    pub owner: u64,
    /// The index of the item among those of its owner.
    pub part: u32,
}

/// The geometry of a [`DrawItem`].
#[derive(Clone, Debug)]
pub enum Shape {
    /// A primitive centered on the origin, with its full extents.
    Primitive(Primitive, Vec3),
    /// A band on the ground over a track range, with the ground's width in meters. It ignores the
    /// pose.
    Ribbon(TrackRange, f32),
    /// A laser beam along x from the origin.
    Beam {
        /// The length, in meters.
        length: f32,
        /// The progress toward firing. Below 1, the beam is a harmless warning.
        charge: f32,
    },
    /// A piece of ground.
    Slab(Arc<Slab>),
    /// An arch, with its width and height, that shows a realm's sky. It stands on the origin and
    /// faces z, and its top is a semicircle.
    Portal(Vec2, Realm),
    /// A sculpture, with its scale factor. It has its own materials.
    Sculpture(Arc<Sculpture>, f32),
}

/// A basic 3D shape. The axis of a cylinder or a cone is y, and a cone's tip points up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Primitive {
    Cuboid,
    Cylinder,
    Sphere,
    Cone,
    /// A triangular prism that points along x and is extruded along z.
    Pennant,
}

/// A piece of ground: a vertical sheet below a track, extruded to both sides.
#[derive(Clone, Debug, Default)]
pub struct Slab {
    /// The cross-sections, in order along the track. Adjacent slabs have an identical cross-section
    /// where they meet.
    pub cross_sections: Vec<CrossSection>,
    /// Whether the last cross-section connects to the first, so that the slab has no ends.
    pub is_loop: bool,
}

/// A vertical cross-section of a [`Slab`].
#[derive(Clone, Debug)]
pub struct CrossSection {
    /// The offset from the center sheet (the vertical surface below the track's curve) to the
    /// slab's face nearer the camera.
    pub side: Vec3,
    /// At least two points on the center sheet, from top to bottom.
    pub points: SmallVec<SlabPoint, 2>,
}

/// A point on the center sheet of a [`Slab`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SlabPoint {
    /// The position, relative to the slab's pose.
    pub position: Vec3,
    /// Texture coordinates that follow the curve: meters along the track, and meters below its
    /// surface.
    pub curved_uv: [f32; 2],
    /// Texture coordinates that ignore the slope: horizontal meters along the track, and height.
    pub flat_uv: [f32; 2],
}

/// The surface appearance of a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Material {
    /// The base color.
    pub color: PaletteColor,
    /// The pattern drawn over the color.
    pub pattern: Pattern,
}

/// A color named by its role. Each realm's palette maps it to an RGB value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum PaletteColor {
    Ground,
    /// Ground that can collapse.
    CollapsibleGround,
    Foliage,
    Wood,
    Metal,
    Paper,
    Cardboard,
    Ice,
    Azure,
    /// Highlights what the player can use or should move toward.
    Accent,
    Hazard,
    /// The color of the player and of the postal service.
    Player,
}

impl PaletteColor {
    /// Returns the material with this color and `pattern`.
    pub fn with_pattern(self, pattern: Pattern) -> Material {
        Material { color: self, pattern }
    }
}

impl From<PaletteColor> for Material {
    fn from(color: PaletteColor) -> Self {
        color.with_pattern(Pattern::Plain)
    }
}

/// A surface texture. It indicates the surface's behavior, so that players need not rely on color.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    /// A uniform color.
    Plain,
    /// Wooden boards, for surfaces that can be stood on.
    Planks,
    /// Diagonal stripes, for obstacles and hazards.
    Stripes,
    /// Brickwork.
    Masonry,
    /// Dots, for objects that change by themselves.
    Dots,
    /// Edges only, for objects that are currently absent but will appear.
    Outline,
    /// Translucent light over a ribbon's track range, which is not solid.
    Light {
        /// The direction in which the light shines along the track: -1 or 1.
        direction: f32,
        /// Whether the light is divided into bands, to signal danger.
        is_striped: bool,
    },
    /// A postage stamp.
    Stamp,
    /// Highlights, for slippery surfaces.
    Gloss,
    /// Arrows that move with a surface.
    Chevrons {
        /// How far the surface has moved along the track, in meters, modulo 1.
        scroll: f32,
        /// The surface's velocity along the track, in m/s.
        speed: f32,
    },
    /// The side of a braced crate.
    Crate,
    /// Wrapping paper, selected by the parcel's id, which is constant during a run.
    Parcel(u8),
    /// An envelope, which is the postal service's emblem.
    Emblem,
    /// A face, on the +z side.
    Face(FacialExpression),
}

/// The expression of a [`Pattern::Face`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum FacialExpression {
    Calm,
    Blinking,
    Determined,
    Worried,
    Alarmed,
    Joyful,
}
