//! Converts the simulation's draw list to meshes: camera, animation, terrain and shaders.
//!
//! A [`Scene`] observes each tick and produces a [`RenderWorld`] of plain vertex data for a
//! frontend to draw. This crate has no UI, input, audio or file access, and calls no graphics API.

#![warn(missing_docs)]

mod atlas;
mod camera;
mod composition;
mod decoration_rng;
mod delivery;
mod frame;
mod image;
mod level_preview;
mod lighting;
mod mesh;
pub mod palette;
mod particles;
pub mod picking;
mod platform_prediction;
pub mod player_model;
mod portals;
mod scene;
mod sculpture_preview;
mod sculptures;
mod smoothing;
mod static_geometry;
mod style;
#[cfg(test)]
mod testing;
mod thumbnail;

pub use atlas::generate_atlas;
pub use camera::Camera;
pub use frame::{
    OffscreenRenderer, PendingVolume, PortalMeshes, RenderFrame, RenderLayer, RenderWorld,
    StubRenderer, UNIFORM_NAMES, UiOverlay, VolumeInstance,
};
pub use image::Image;
pub use level_preview::LevelPreview;
pub use lighting::apply_environment_defaults;
pub use mesh::{Mesh, MeshInstance, PRIMITIVE_MESH_COUNT, Vertex, get_primitive_meshes};
pub use scene::{PORTAL_TRANSITION_TICKS, Scene};
pub use sculpture_preview::SculpturePreview;
pub use sculptures::with_exact_sculptures;
pub use style::Style;
pub use thumbnail::{LevelThumbnail, ThumbnailShape};
