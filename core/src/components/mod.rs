//! The components through which mechanics and the engine interact.

mod body;
mod locomotion;
mod parcel_stack;
mod player;
mod player_collider;
mod player_dimensions;
mod surface;
mod wriggle;
mod zones;

pub use body::*;
pub use locomotion::*;
pub use parcel_stack::*;
pub use player::*;
pub use player_collider::*;
pub(crate) use player_dimensions::*;
pub use surface::*;
pub use wriggle::WrigglePhase;
pub use zones::*;
