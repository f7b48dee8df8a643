//! The list of shapes that mechanics draw into.

use glam::{Vec2, Vec3};
use teeter_ecs::Entity;

use super::{DrawItem, DrawItemId, Material, Pose, Primitive, Shape};
use crate::track::TrackRange;

/// One line of text that is painted on a flat surface.
#[derive(Clone, Debug, PartialEq)]
pub struct TextLabel {
    /// The center of the text, with x along the line and z pointing out of the surface.
    pub pose: Pose,
    /// The width and height that the text must fit in, in meters.
    pub size: Vec2,
    /// The text, which has no markup.
    pub text: String,
}

/// Collects the shapes to draw.
#[derive(Default)]
pub struct DrawList {
    /// The items that have been added, in order.
    pub items: Vec<DrawItem>,
    /// The painted text. Only the labels that a static draw hook adds are shown.
    pub labels: Vec<TextLabel>,
}

impl DrawList {
    /// Starts drawing `owner`, whose shapes ("parts") are placed relative to `origin`. Part ids are
    /// sequential, so add an optional part last to keep the other ids stable.
    pub fn begin_entity(&mut self, owner: Entity, origin: Pose) -> EntityDrawBuilder<'_> {
        EntityDrawBuilder {
            items: &mut self.items,
            next_id: DrawItemId { owner: owner.to_bits().get(), part: 0 },
            origin,
        }
    }
}

/// Adds the shapes of one entity, called its *parts*, to a [`DrawList`].
pub struct EntityDrawBuilder<'a> {
    items: &'a mut Vec<DrawItem>,
    next_id: DrawItemId,
    origin: Pose,
}

impl EntityDrawBuilder<'_> {
    /// Applies `transform` to the current origin, which affects all later parts.
    pub fn transform_origin(&mut self, transform: Pose) -> &mut Self {
        self.origin *= transform;
        self
    }

    /// Sets the index of the next part, to keep it distinct from the entity's other parts.
    pub fn set_part_index(&mut self, part: u32) -> &mut Self {
        self.next_id.part = part;
        self
    }

    /// Adds `shape` at `pose`, relative to the current origin.
    pub fn add_part(
        &mut self,
        shape: Shape,
        pose: Pose,
        material: impl Into<Material>,
    ) -> &mut Self {
        self.items.push(DrawItem {
            id: self.next_id,
            shape,
            pose: self.origin * pose,
            material: material.into(),
        });
        self.next_id.part += 1;
        self
    }

    /// Adds a band, `width` meters wide, on the ground over `range`.
    pub fn add_ribbon(&mut self, range: TrackRange, width: f32, material: impl Into<Material>) {
        self.add_part(Shape::Ribbon(range, width), Pose::IDENTITY, material);
    }

    /// Adds an unrotated primitive with the full extents `size`.
    pub fn add_primitive(
        &mut self,
        kind: Primitive,
        size: [f32; 3],
        center: [f32; 3],
        material: impl Into<Material>,
    ) -> &mut Self {
        self.add_part(
            Shape::Primitive(kind, Vec3::from(size)),
            Pose::from_translation(center.into()),
            material,
        )
    }
}
