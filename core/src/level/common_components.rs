//! The components common to all entities in a level file, each of which is one TOML table.

use glam::{Quat, Vec3};
use serde::Serialize;
use teeter_ecs::Component;

use crate::math::Pose;

/// The table's `name` key. An unnamed entity does not have this component.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name(pub String);

/// Where an entity is defined in the level file. An entity spawned during a run does not have it.
#[derive(Clone, Copy, Debug)]
pub struct EntityDefinition {
    /// The name of its table, which is the name of its mechanic.
    pub table: &'static str,
    /// The line at which its table starts, from 1.
    pub line: usize,
    pub(crate) mechanic_index: usize,
}

/// A pose in world space. As a static component it is the pose in the level file; insert it as a
/// mutable component to move the entity. [`get_transform`](crate::prelude::get_transform) reads
/// either.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Transform {
    /// The position, in meters.
    pub position: Vec3,
    /// The orientation.
    pub rotation: Quat,
}

impl Component for Transform {
    const NAME: &'static str = "transform";
}

impl From<Pose> for Transform {
    fn from(pose: Pose) -> Self {
        Self { position: pose.translation, rotation: pose.rotation }
    }
}
