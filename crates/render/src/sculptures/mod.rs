//! The sculptures of a scene: their baked volumes and their meshes, which are updated when the
//! sculptures' draw items move or change shape.

mod exact_mode;
mod instance;
mod rebuild;
mod sculpture_set;
mod surface;

pub use exact_mode::with_exact_sculptures;
pub(crate) use instance::SculptureInstance;
pub(crate) use sculpture_set::SculptureSet;
pub(crate) use surface::collect_visible_meshes;
