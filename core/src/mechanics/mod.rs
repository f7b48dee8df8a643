//! The built-in mechanics. Each module imports only the [prelude](crate::prelude), as an external
//! crate would.

pub mod blocker;
pub mod character;
pub mod checkpoint;
pub mod cliff;
pub mod conveyor;
pub mod cover;
pub mod dialogue;
pub mod dynamic_box;
pub mod gap;
pub mod gate;
pub mod goal;
pub mod key;
pub mod kill_zone;
pub mod laser;
pub mod lever;
pub mod link;
pub mod parcel;
pub mod plate;
pub mod platform;
pub mod portal;
pub mod sculpture;
pub mod sign;
pub mod slippery_section;
pub mod slowdown;
pub mod stamp;
pub mod teleporter;
pub mod trigger;
pub mod watchman;
pub mod waypoint;

use crate::prelude::Registry;

/// Registers every built-in mechanic. Entity ids, and therefore checksums, depend on this order.
pub fn register_all(registry: &mut Registry) {
    goal::register(registry);
    checkpoint::register(registry);
    gap::register(registry);
    kill_zone::register(registry);
    platform::register(registry);
    lever::register(registry);
    trigger::register(registry);
    gate::register(registry);
    parcel::register(registry);
    dynamic_box::register(registry);
    conveyor::register(registry);
    slippery_section::register(registry);
    laser::register(registry);
    cliff::register(registry);
    stamp::register(registry);
    portal::register(registry);
    sign::register(registry);
    waypoint::register(registry);
    link::register(registry);
    teleporter::register(registry);
    slowdown::register(registry);
    blocker::register(registry);
    plate::register(registry);
    key::register(registry);
    cover::register(registry);
    watchman::register(registry);
    dialogue::register(registry);
    character::register(registry);
    sculpture::register(registry);
    sculpture::register_toolkit(registry);
}
