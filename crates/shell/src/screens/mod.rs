//! The game's screens: title, play and replay viewer. One screen is active at a time.

mod credits;
mod ghost_model;
mod level_groups;
mod level_select;
mod level_summaries;
mod menu_background;
mod opening;
mod play;
mod replay_viewer;
mod settings_menu;
#[cfg(test)]
pub(crate) mod test_harness;
mod title;

pub(crate) use play::PlayScreen;
pub use play::start_playtest;
pub(crate) use replay_viewer::ReplayViewer;
pub use replay_viewer::{BackgroundScriptCheck, Playhead, TimelineBar, open_replay_viewer};
pub(crate) use title::TitleScreen;
pub use title::open_title;
