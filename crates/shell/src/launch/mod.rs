//! Startup: parses the command line, then starts the app or renders a screenshot or clip.

mod arguments;
mod target;

use std::cell::RefCell;
use std::fmt::Display;
use std::io::Write;
use std::rc::Rc;

use anyhow::Result;
use teeter_audio::AudioOutput;
use teeter_core::{Registry, Setup, Simulation, Tick};
use teeter_render::{OffscreenRenderer, RenderFrame, Style, with_exact_sculptures};
use teeter_runner::files::has_extension;
use teeter_runner::{LevelLoader, OutputGuard, OutputKind, print_to_stderr};

use crate::app::App;
use crate::capture::{Capture, ClipEncoder, save_png};
use crate::graphics_error::register_app;
use crate::input::{Gamepads, KeyboardLayout};
use crate::platform;
use crate::screens::TitleScreen;
use crate::services::{NextScreen, OpenEditor, OpenStudio, Screen, Services};
use crate::storage::recording::{UserDirectories, flush_active_recording};
use crate::ui::UiRenderer;
use arguments::{Arguments, DEFAULT_SIZE, scale_default_size};
use target::LaunchTarget;

/// Reports `error` and exits, with status 2 in a native process. Use it for invalid input or an
/// unusable environment.
pub fn exit_with_error(error: impl Display) -> ! {
    flush_active_recording();
    platform::exit_with_message(&format!("{error:#}"))
}

/// Handles a file dropped on the browser page since the previous frame, if any. Returns the screen
/// that shows it.
fn poll_dropped_file(services: &mut Services) -> Option<NextScreen> {
    if let Some(path) = platform::poll_import_path() {
        services.import_backup(&path);
    }
    let request = platform::poll_launch_request()?;
    let mut open_screen = || -> Result<_> {
        Ok(LaunchTarget::from_arguments(
            &Arguments::from_launch_request(&request)?,
            &services.loader,
        )?
        .into_screen(services)?)
    };
    open_screen().map(NextScreen::Screen).map_err(|error| services.notify(error)).ok()
}

/// The parsed command line, with the files that it names already loaded.
pub struct Launcher {
    arguments: Arguments,
    style: Style,
    loader: LevelLoader,
    target: LaunchTarget,
    editor: Option<OpenEditor>,
    studio: Option<OpenStudio>,
}

impl Launcher {
    /// Parses the arguments and loads the files that they name. On failure, reports the error and
    /// exits. Every level is loaded with the mechanics of `registry`.
    pub fn from_arguments(program: &'static str, style: Style, registry: Registry) -> Self {
        platform::initialize();
        let loader = LevelLoader::new(registry);
        #[cfg(target_family = "wasm")]
        crate::background_solve::run_if_worker(&loader);
        // This constant condition lets the compiler remove the command-line parser from the
        // WebAssembly build, which keeps the download small.
        let arguments = if cfg!(target_family = "wasm") {
            let request = platform::poll_launch_request();
            Arguments::from_launch_request(&request.expect("the page should queue a first request"))
        } else {
            Arguments::from_command_line(program)
        };
        // Clap's error quotes arguments verbatim, and a shell wildcard may expand to any file name.
        // `exit_with_error` escapes control characters.
        let arguments = arguments.unwrap_or_else(|error| exit_with_error(error));
        let target = LaunchTarget::from_arguments(&arguments, &loader)
            .unwrap_or_else(|error| platform::exit_with_invalid_target(&error.to_string()));
        let (extension, kind) = match arguments.shot {
            Some(_) => ("png", OutputKind::Png),
            None => ("gif", OutputKind::Gif),
        };
        if let Some(output_path) =
            arguments.out.as_ref().filter(|output_path| !has_extension(output_path, extension))
        {
            exit_with_error(format_args!(
                "--out needs a name that ends in .{extension}, not {}",
                output_path.display()
            ));
        }
        if let Some(output_path) = arguments.out.as_deref() {
            let mut guard = OutputGuard::new(target.list_input_files(), arguments.force);
            guard.check_output(output_path, kind).unwrap_or_else(|error| exit_with_error(error));
        }
        Self { arguments, style, loader, target, editor: None, studio: None }
    }

    /// Enables `editor`, on the title screen and for `--edit`.
    #[must_use]
    pub fn with_editor(self, editor: OpenEditor) -> Self {
        Self { editor: Some(editor), ..self }
    }

    /// Enables `studio`, in the replay viewer and for `--replay` with `--edit`.
    #[must_use]
    pub fn with_studio(self, studio: OpenStudio) -> Self {
        Self { studio: Some(studio), ..self }
    }

    /// Returns the window size in physical pixels: `--size` if given, or else a default for the
    /// monitor's `scale_factor` and `monitor_size`, which is also in physical pixels.
    pub fn get_window_size(&self, scale_factor: f64, monitor_size: [u32; 2]) -> [u32; 2] {
        self.arguments.size.unwrap_or_else(|| scale_default_size(scale_factor, monitor_size))
    }

    /// Returns whether to call [`Self::run_capture`] instead of [`Self::into_app`].
    pub fn is_capture_requested(&self) -> bool {
        cfg!(not(target_family = "wasm")) && self.arguments.out.is_some()
    }

    /// Creates the app, ready for its first frame. It is shared with
    /// [`exit_with_graphics_error`](crate::exit_with_graphics_error), so do not keep it borrowed
    /// while drawing.
    pub fn into_app(self) -> Rc<RefCell<App>> {
        let Self { arguments, style, loader, target, editor, studio } = self;
        platform::on_start();
        let mut services =
            Services::new(style, arguments.seed, UserDirectories::for_current_user(), loader);
        (services.editor, services.studio) = (editor, studio);
        services.controls.layout = KeyboardLayout::from_query(platform::query_keyboard_layout);
        let screen =
            target.into_screen(&mut services).unwrap_or_else(|error| exit_with_error(error));
        let mut app = App::new(screen, services, AudioOutput::open_default_device());
        app.gamepads = Gamepads::open();
        app.poll_dropped_file = poll_dropped_file;
        register_app(app)
    }

    /// Writes the screenshot or clip, and prints the last tick and its checksum.
    pub fn run_capture(self, offscreen_renderer: &mut dyn OffscreenRenderer) {
        let result = with_exact_sculptures(|| self.render_capture(offscreen_renderer));
        if let Some(simulation) = result.unwrap_or_else(|error| exit_with_error(error)) {
            // The image is already saved, so a closed stdout is not an error.
            let _ = writeln!(
                std::io::stdout(),
                "tick {} hash {}",
                simulation.tick(),
                simulation.checksum()
            );
        }
    }

    /// Renders and saves the screenshot or clip. Returns the simulation that it shows, or `None`
    /// for an editor.
    fn render_capture(
        self,
        offscreen_renderer: &mut dyn OffscreenRenderer,
    ) -> Result<Option<Simulation>> {
        let Self {
            arguments: Arguments { seed, shot, clip, out: output_path, size, .. },
            style,
            loader,
            target,
            editor,
            studio,
        } = self;
        let size = size.unwrap_or(DEFAULT_SIZE);
        let output_path = output_path.expect("a capture should be requested only with --out");
        let (simulation, playback) = match (target, shot) {
            (LaunchTarget::Level(source), _) => {
                (Simulation::new(source.level(), Setup::from_seed(seed.unwrap_or(0))), None)
            }
            (LaunchTarget::Replay(playback, _), _) => {
                playback.get_warnings().into_iter().for_each(print_to_stderr);
                (playback.create_simulation(), Some(playback))
            }
            (LaunchTarget::Title, Some(tick)) => {
                let (frame, simulation) = build_title_frame(style, tick, size, editor, loader);
                return save_png(&offscreen_renderer.render_to_image(&frame), &output_path)
                    .map(|()| Some(simulation));
            }
            (target @ (LaunchTarget::Editor(_) | LaunchTarget::Studio(..)), _) => {
                let mut services = Services {
                    editor,
                    studio,
                    ..Services::new(style, None, UserDirectories::NONE, loader)
                };
                let mut app = App::without_audio(target.into_screen(&mut services)?, services);
                // Egui hides a new panel while measuring its size, and the editor renders only a
                // few thumbnails in each frame, so run several frames first.
                let frame =
                    (0..12).filter_map(|_| app.run_frame(0.0, size, offscreen_renderer)).last();
                return save_png(
                    &offscreen_renderer
                        .render_to_image(&frame.expect("the editor should not quit without input")),
                    &output_path,
                )
                .map(|()| None);
            }
            (LaunchTarget::Title | LaunchTarget::Race(..), _) => {
                anyhow::bail!("--clip needs a level or --replay")
            }
        };
        if let Some(ticks) = clip {
            let mut encoder =
                ClipEncoder::new(simulation, playback, ticks, style, size, output_path)?;
            while !encoder.encode_frame(offscreen_renderer)? {}
            return Ok(Some(encoder.capture.simulation));
        }
        let mut capture = Capture::at_tick(
            simulation,
            playback,
            shot.expect("clap should require --shot or --clip with --out"),
            style,
        );
        save_png(&offscreen_renderer.render_to_image(&capture.build_frame(size)), &output_path)
            .map(|()| Some(capture.simulation))
    }
}

fn build_title_frame(
    style: Style,
    tick: Tick,
    size: [u32; 2],
    editor: Option<OpenEditor>,
    loader: LevelLoader,
) -> (RenderFrame, Simulation) {
    let mut services =
        Services { editor, ..Services::new(style, None, UserDirectories::NONE, loader) };
    let mut title = TitleScreen::new(&services);
    (0..tick).for_each(|_| title.background.step());
    let render_world = title.build_render_world(size);
    let overlay = UiRenderer::new()
        .run_frame(size, |ui| drop(title.show_ui(ui, &render_world.camera, &mut services)));
    (RenderFrame { world: render_world, overlay }, title.background.simulation)
}
