//! Teeter's deterministic simulation. It loads a level and advances it by one [`Input`] per tick.
//!
//! It uses no I/O, clock, window or thread. The same level, [`Setup`] and inputs give the same
//! [`Simulation::checksum`] on every tick, on every machine.
//!
//! ```
//! use teeter_core::{Action, Input, Level, Setup, Simulation};
//!
//! let level = Level::parse("[[track]]\npoints = [[0, 0, 0], [30, 0, 0]]")?;
//! let mut simulation = Simulation::new(&level, Setup::default());
//! for _ in 0..60 {
//!     simulation.step(Input::NONE.with(Action::Right));
//! }
//! assert!(simulation.courier().at > 2.5);
//! # Ok::<(), teeter_core::LevelError>(())
//! ```
//! A *mechanic* is one kind of table in a level file, with its components and systems. The
//! [`prelude`] has the API for writing one, and [`Registry`] adds it to the game.
//!
//! The *courier* is the player's character. A *run* is one attempt at a level. A *setback* is a
//! fall or other failure, after which the player respawns at the last checkpoint.

#![deny(clippy::iter_over_hash_type)]
#![warn(missing_docs)]

// The modules are listed by layer. Each imports only from the groups above its own, which
// `tests/layers.rs` checks.

mod diagnostic;
mod event;
mod input;
mod math;
mod setup;
mod sound;
mod time;

mod bounds_tree;
mod signals;
mod track;

mod range_index;
mod resources;
mod solver_hints;
mod spatial;

mod level;
mod navigation;
mod physics;

pub mod view;

mod terrain;

mod static_world;

mod components;

mod world;

mod kinematics;
mod spawn;
mod trace_context;

mod systems;

mod registry;

pub mod prelude;

pub mod mechanics;

mod schedule;

mod level_handle;

mod simulation;

#[cfg(test)]
mod testing;

pub use diagnostic::{Diagnostic, LevelError, find_closest_name};
pub use event::Event;
pub use input::{Action, Input};
pub use level::{
    CssColor, Environment, Files, LEVEL_FORMAT, LevelMetadata, MAX_FILES, MAX_LEVEL_BYTES, Music,
    NoteSequence, Realm, SCULPTURE_FORMAT, Sculpture, Tempo, normalize_path, validate_toml,
};
pub use level_handle::Level;
pub use registry::Registry;
pub use resources::Outcome;
pub use setup::{Assist, InitialState, Setup, StartPosition};
pub use simulation::{Checksum, InvariantViolation, Simulation, Snapshot};
pub use solver_hints::{CollectibleKind, SolverHints, WaypointHint};
pub use sound::{Sound, Tone};
pub use systems::conversation::{apply_dialogue_command, validate_dialogue};
pub use teeter_diagnostics::{catch_panic, set_trap_handler};
pub use teeter_dialogue::{
    Choice, Dialogue, DialogueContext, DialogueEvent, DialogueLine, DialogueRunner,
    MAX_DIALOGUE_BYTES, SpanStyle, TextSpan,
};
pub use time::{TICK_SECONDS, TICKS_PER_SECOND, Tick};
pub use track::{
    Track, TrackFrame, TrackId, TrackPosition, TrackRange, spline::convert_catmull_rom_to_bezier,
};

/// The version of the simulation rules. It is incremented whenever the same level, setup and inputs
/// would give different checksums.
pub const RULES_VERSION: u32 = 2;
