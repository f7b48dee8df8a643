//! The engine's systems, and the functions that mechanics call. The `schedule` module defines the
//! order in which the systems run.
//!
//! Blank lines separate the modules into layers. Each imports only from layers listed earlier.

pub(crate) mod bodies;
pub(crate) mod controller;
pub(crate) mod parcel_appearance;
pub(crate) mod raycast;
pub(crate) mod transform;

pub(crate) mod balance;
pub(crate) mod scripted_move;

pub(crate) mod manual_respawn;
pub(crate) mod zones;

pub(crate) mod conversation;
pub(crate) mod interaction;
pub(crate) mod spline_locomotion;

pub(crate) mod passages;
pub(crate) mod platforms;
