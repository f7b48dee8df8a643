//! The application that both of Teeter's frontends share: the command line, the frame loop, input,
//! storage, the UI and the screens.
//!
//! A frontend opens a window, passes its events to an [`App`], and draws each
//! [`RenderFrame`](teeter_render::RenderFrame) that the app returns. A frontend contains no code for
//! any game mechanic, and cannot modify the simulation.
//!
//! These terms are used throughout the crate:
//!
//! - A *point* is egui's unit of length. The UI is scaled to the window, so its size in pixels varies.
//! - The *page* is the web page in `web/`, which hosts the game in a browser.
//! - A *progress key* identifies a level in the saved progress.
//! - A *ghost* is a recorded run that is drawn beside the player.

#![warn(missing_docs)]

mod app;
mod background_solve;
mod capture;
#[cfg(not(target_family = "wasm"))]
mod crash_report;
mod event_dispatcher;
mod graphics_error;
mod hot_reload;
mod input;
mod launch;
#[cfg(target_family = "wasm")]
mod page_input;
mod platform;
mod screens;
mod services;
mod storage;
mod ui;

pub use app::App;
pub use background_solve::{BackgroundSolve, SolveUpdate};
pub use egui;
pub use graphics_error::{
    GraphicsError, WindowPanicGuard, draw_and_check_errors, exit_with_graphics_error,
};
pub use hot_reload::{PlaybackArguments, PlaybackWatcher};
pub use input::{GamepadButton, Key, MouseButtonId, TouchPhase, WindowEvent};
pub use launch::{Launcher, exit_with_error};
#[cfg(target_family = "wasm")]
pub use platform::copy_level_link;
pub use platform::dynamic_resolution::{DynamicResolution, Quality};
pub use platform::show_file_picker;
#[cfg(target_os = "linux")]
pub use platform::x11;
pub use screens::{
    BackgroundScriptCheck, Playhead, TimelineBar, open_replay_viewer, open_title, start_playtest,
};
pub use services::{NextScreen, OpenEditor, OpenStudio, Screen, Services, TitlePage};
pub use storage::recording::UserDirectories;
pub use ui::{Menu, get_wheel_delta, project_to_ui, theme};
