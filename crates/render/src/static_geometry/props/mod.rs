//! Decorative prop models, assembled from primitives. Sizes and positions are in meters.

mod architecture;
mod nature;
mod town;
mod toys;

use glam::Vec3;
use teeter_core::Realm;
use teeter_core::view::Pose;
use teeter_core::view::Primitive::{self, Cuboid};

use crate::decoration_rng::DecorationRng;
use crate::mesh::{MeshBatch, TemplateShape};
use crate::palette::{PAPER, Palette, Rgb};

pub(super) struct Prop {
    pub kind: PropKind,
    /// Pose of the prop's origin, at ground level.
    pub pose: Pose,
    pub rng: DecorationRng,
}

#[derive(Clone, Copy)]
pub(super) enum PropKind {
    /// A small prop at the far edge of the track.
    Roadside,
    /// A pillar that rises `height` meters out of the sea, with a prop on top.
    Outcrop { radius: f32, height: f32 },
    /// A boat on the sea, `height` meters below the pose. Realms with masonry ground have a balloon
    /// instead.
    Boat { height: f32 },
    /// A fence across the end of the track.
    Barrier { width: f32 },
}

impl Prop {
    pub fn get_bounding_sphere(&self) -> (Vec3, f32) {
        let position = self.pose.translation;
        match self.kind {
            PropKind::Roadside => (position, 1.2),
            PropKind::Barrier { width } => (position, width),
            PropKind::Outcrop { radius, height } => (
                position + Vec3::Y * (5.0 - height) / 2.0,
                radius.hypot((height + 5.0) / 2.0) + 0.5,
            ),
            PropKind::Boat { height } => (position + Vec3::Y * (3.0 - height), 4.5),
        }
    }

    pub fn build(&self, batch: &mut MeshBatch, palette: &Palette) {
        let mut builder = PropBuilder { batch, palette, origin: self.pose, rng: self.rng.clone() };
        let has_masonry_ground = palette.has_masonry_ground();
        match self.kind {
            PropKind::Roadside if palette.realm == Realm::Town => builder.add_street_furniture(),
            PropKind::Roadside if palette.realm == Realm::Toybox => builder.add_small_toy(),
            PropKind::Outcrop { radius, height } if palette.realm == Realm::Toybox => {
                builder.add_block_tower(radius, height)
            }
            PropKind::Roadside if has_masonry_ground => builder.add_roadside_fixture(),
            PropKind::Roadside => builder.add_plant_or_rock(),
            PropKind::Outcrop { radius, height } if has_masonry_ground => {
                builder.add_turret(radius, height)
            }
            PropKind::Outcrop { radius, height } => builder.add_outcrop(radius, height),
            PropKind::Boat { height } if has_masonry_ground => {
                builder.add_at_offset([0.0, 3.0 - height, 0.0], 1.0, PropBuilder::add_balloon)
            }
            PropKind::Boat { height } => {
                builder.add_at_offset([0.0, -height, 0.0], 1.0, PropBuilder::add_boat)
            }
            PropKind::Barrier { width } => builder.add_barrier(width),
        }
    }
}

/// Adds primitives to `batch`, positioned relative to `origin`.
struct PropBuilder<'a> {
    batch: &'a mut MeshBatch,
    palette: &'a Palette,
    origin: Pose,
    rng: DecorationRng,
}

impl PropBuilder<'_> {
    fn add_primitive(&mut self, kind: Primitive, size: [f32; 3], center: [f32; 3], color: Rgb) {
        self.add_rotated_primitive(kind, size, center, 0.0, color);
    }

    /// Adds a primitive rotated by `roll` radians about the z axis.
    fn add_rotated_primitive(
        &mut self,
        kind: Primitive,
        size: [f32; 3],
        center: [f32; 3],
        roll: f32,
        color: Rgb,
    ) {
        self.batch.add_shape(
            TemplateShape::Primitive(kind),
            size.into(),
            self.origin * Pose::new(center.into(), Vec3::Z * roll),
            color,
        );
    }

    /// Calls `build` with the origin moved by `offset` and rotated by a random yaw of up to
    /// `max_yaw` radians.
    fn add_at_offset(&mut self, offset: [f32; 3], max_yaw: f32, build: fn(&mut Self)) {
        let origin = self.origin;
        self.origin *= Pose::new(offset.into(), Vec3::Y * self.rng.sample_range(-max_yaw, max_yaw));
        build(self);
        self.origin = origin;
    }

    fn add_barrier(&mut self, width: f32) {
        for side in [-0.4, 0.4] {
            self.add_primitive(
                Cuboid,
                [0.18, 1.1, 0.18],
                [0.0, 0.5, side * width],
                self.palette.timber,
            );
        }
        for height in [0.45, 0.85] {
            self.add_primitive(Cuboid, [0.08, 0.16, width * 0.95], [0.0, height, 0.0], PAPER);
        }
    }
}
