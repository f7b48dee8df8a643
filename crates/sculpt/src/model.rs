//! The editable description of a sculpture: a bounding box and an ordered list of CSG shapes.

use glam::{DQuat, DVec3, EulerRot};
use serde::Deserialize;

/// The sRGB color of a surface that no shape has colored.
pub const DEFAULT_COLOR: [u8; 3] = [0xe0, 0x7a, 0x5f];

/// A list of shapes that are applied in order, starting from empty space.
#[derive(Clone, Debug, PartialEq)]
pub struct SdfModel {
    /// The minimum and maximum corners, in meters. Geometry outside them is clipped.
    pub bounds: [DVec3; 2],
    /// The shapes, in the order of application.
    pub shapes: Vec<SdfShape>,
}

impl Default for SdfModel {
    fn default() -> Self {
        Self { bounds: [DVec3::NEG_ONE, DVec3::ONE], shapes: Vec::new() }
    }
}

/// The geometric primitive of a shape. Cylinders, tori and cones are symmetric about the y axis,
/// and a cone's apex points toward +y.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum SdfPrimitive {
    Cube,
    Cylinder,
    Torus,
    Sphere,
    Cone,
}

/// How a shape is combined with the result of the preceding shapes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CsgOperator {
    /// Adds the shape's interior.
    #[default]
    Union,
    /// Removes everything inside the shape.
    Subtract,
    /// Removes everything outside the shape.
    Intersect,
}

/// Selects whether a shape modifies the model's geometry, its material, or both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AffectedChannels {
    /// Modifies only the geometry.
    Surface,
    /// Modifies only the material, in the region that the shape would have added or removed.
    #[serde(alias = "colour")]
    Color,
    /// Modifies the geometry and the material.
    #[default]
    Both,
}

/// A primitive with its transform, CSG operator and material. Lengths are in meters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SdfShape {
    /// The geometric primitive.
    pub kind: SdfPrimitive,
    /// The center, in model space.
    pub position: DVec3,
    /// Euler angles in degrees, applied about the fixed x, y and z axes in that order.
    pub rotation: DVec3,
    /// The full extents, all positive. For a torus, `size.y` is the diameter of the tube.
    pub size: DVec3,
    /// The radius of rounded edges, clamped to what `size` allows.
    pub rounding: f64,
    /// If positive, the shape is a hollow shell with walls of this thickness. Zero means solid.
    pub wall_thickness: f64,
    /// How the shape is combined with the preceding shapes.
    pub operator: CsgOperator,
    /// The blend radius: the distance between two surfaces below which they merge smoothly.
    pub blend: f64,
    /// Whether the shape modifies the geometry, the material, or both.
    pub affects: AffectedChannels,
    /// The sRGB color. If `None`, a union uses [`DEFAULT_COLOR`], and a subtraction or intersection
    /// exposes the existing material.
    pub color: Option<[u8; 3]>,
    /// The metalness, from 0 (dielectric) to 1 (metal).
    pub metallic: f64,
    /// The roughness, from 0 (mirror) to 1 (fully matte).
    pub roughness: f64,
    /// Whether the shape is excluded from evaluation.
    pub is_hidden: bool,
}

impl SdfShape {
    /// The roughness of a new shape, and of a surface that no shape has colored.
    pub const DEFAULT_ROUGHNESS: f64 = 0.8;

    /// Creates a solid union shape that is one meter wide and centered on the origin.
    pub fn new(kind: SdfPrimitive) -> Self {
        Self {
            kind,
            position: DVec3::ZERO,
            rotation: DVec3::ZERO,
            size: DVec3::new(1.0, if kind == SdfPrimitive::Torus { 0.25 } else { 1.0 }, 1.0),
            rounding: 0.0,
            wall_thickness: 0.0,
            operator: CsgOperator::Union,
            blend: 0.0,
            affects: AffectedChannels::Both,
            color: None,
            metallic: 0.0,
            roughness: Self::DEFAULT_ROUGHNESS,
            is_hidden: false,
        }
    }

    /// Returns [`Self::rotation`] as a quaternion that rotates from local space to model space.
    pub fn get_orientation(&self) -> DQuat {
        let [x, y, z] = self.rotation.to_array().map(f64::to_radians);
        DQuat::from_euler(EulerRot::XYZEx, x, y, z)
    }
}
