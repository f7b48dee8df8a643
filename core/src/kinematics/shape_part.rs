//! The collision shape of a kinematic body: a list of convex primitives, or a compound shape.

use glam::Vec3;
use rapier3d::prelude::ColliderBuilder;

use crate::math::Pose;
use crate::physics::{ColliderGroups, cuboid};
use crate::spatial::Bounds;
use crate::view::{EntityDrawBuilder, Material, Primitive, Shape};

/// One convex primitive of a body's shape.
pub struct ShapePart {
    /// The shape. Anything but a cylinder or a cone collides as a cuboid.
    pub primitive: Primitive,
    /// The full extents, in meters.
    pub size: Vec3,
    /// The pose relative to the body.
    pub pose: Pose,
}

impl ShapePart {
    /// Returns a builder for the part's collider.
    pub fn build_collider(&self) -> ColliderBuilder {
        let (half_height, radius) = (self.size.y / 2.0, self.size.x / 2.0);
        let collider = match self.primitive {
            Primitive::Cylinder => ColliderBuilder::cylinder(half_height, radius),
            Primitive::Cone => ColliderBuilder::cone(half_height, radius),
            _ => cuboid(self.size),
        };
        collider.friction(0.9).position(self.pose)
    }

    /// Draws the part at `scale` times its size.
    pub fn draw(&self, builder: &mut EntityDrawBuilder, scale: f32, material: impl Into<Material>) {
        builder.add_part(Shape::Primitive(self.primitive, self.size * scale), self.pose, material);
    }
}

/// A collision shape that consists of arbitrary convex colliders.
pub struct CompoundShape {
    /// The initial colliders, relative to the body. There may be none.
    pub groups: ColliderGroups,
    /// Contains every collider that the body can have, relative to the body.
    pub bounds: Bounds,
    /// Whether [`replace_body_colliders`](crate::prelude::replace_body_colliders) can be called for
    /// the body.
    pub is_mutable: bool,
}

impl CompoundShape {
    /// Returns the radius of a bounding sphere centered on the body's origin.
    pub fn get_bounding_radius(&self) -> f32 {
        self.bounds.0.mins.abs().max(self.bounds.0.maxs.abs()).length()
    }

    /// Returns a collider that fills [`Self::bounds`].
    pub(crate) fn build_bounding_collider(&self) -> ColliderBuilder {
        cuboid(self.bounds.0.extents()).translation(self.bounds.0.center())
    }
}

/// Returns `collider` moved by `transform`.
pub fn transform_collider(transform: Pose, collider: ColliderBuilder) -> ColliderBuilder {
    let pose = transform * collider.position;
    collider.position(pose)
}
