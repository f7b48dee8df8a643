//! The player's persistent data: progress, settings and replays.

mod backup;
pub(crate) mod medals;
pub(crate) mod progress;
pub(crate) mod recording;
pub(crate) mod replay_library;
#[cfg(any(test, target_family = "wasm"))]
mod replay_summary;
pub(crate) mod save_file;
pub(crate) mod settings;
