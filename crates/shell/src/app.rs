//! The frontend-independent part of the frame loop: it consumes window events and produces a frame
//! to draw.

use teeter_audio::{AudioOutput, DeviceError};
use teeter_render::{OffscreenRenderer, RenderFrame};
use teeter_runner::print_to_stderr;

use crate::event_dispatcher::EventDispatcher;
use crate::input::{Control, Gamepads, InputCommand, Key, WindowEvent};
use crate::platform::dynamic_resolution::DynamicResolution;
use crate::screens::{ReplayViewer, open_title};
use crate::services::{NextScreen, Screen, Services};
use crate::ui::{FrameTimes, ScreenTransition, UiRenderer, notifications, world_labels};

/// The running application. Dropping it finalizes the replay that is being recorded.
pub struct App {
    pub(crate) screen: Box<dyn Screen>,
    /// The screen that [`NextScreen::Resume`] returns to.
    suspended_screen: Option<Box<dyn Screen>>,
    services: Services,
    ui_renderer: UiRenderer,
    audio_output: AudioOutput,
    pub(crate) gamepads: Gamepads,
    /// Returns the screen for a file that was dropped on the browser page, or chosen in it, since
    /// the previous frame.
    pub(crate) poll_dropped_file: fn(&mut Services) -> Option<NextScreen>,
    events: EventDispatcher,
    transition: ScreenTransition,
    dynamic_resolution: DynamicResolution,
    frame_times: FrameTimes,
}

impl App {
    /// Creates an app with no audio output, for tests and screenshots.
    pub fn without_audio(screen: Box<dyn Screen>, services: Services) -> Self {
        Self::new(screen, services, AudioOutput::new_silent())
    }

    pub(crate) fn new(
        screen: Box<dyn Screen>,
        services: Services,
        audio_output: AudioOutput,
    ) -> Self {
        Self {
            dynamic_resolution: DynamicResolution::new(services.style),
            frame_times: FrameTimes::default(),
            screen,
            suspended_screen: None,
            services,
            audio_output,
            ui_renderer: UiRenderer::new(),
            gamepads: Gamepads::default(),
            poll_dropped_file: |_| None,
            events: EventDispatcher::new(),
            transition: ScreenTransition::default(),
        }
    }

    /// Queues `event` for the next frame. Call it in the order in which the events occurred.
    pub fn handle_event(&mut self, event: WindowEvent) {
        self.events.push(event);
    }

    /// Returns whether the physical key `key` is bound or reserved, or would become bound if it
    /// were pressed now. A browser, which has its own shortcuts, must leave such a key to the game.
    pub fn captures_key(&self, key: Key) -> bool {
        let controls = &self.services.controls;
        let control = Control::Key(controls.layout.get_binding_key(key));
        let is_editor_key = matches!(
            key,
            Key::LeftControl
                | Key::RightControl
                | Key::LeftSuper
                | Key::RightSuper
                | Key::Function(1 | 2)
        );
        controls.is_awaiting_binding
            || is_editor_key && self.screen.is_editor()
            || control.is_reserved()
            || InputCommand::iter_all().any(|command| {
                controls.bindings.iter_controls(command).any(|bound| bound == control)
            })
    }

    /// Returns the full-screen state that the window must change to, once for each change of the
    /// setting. Report the window's real state with [`WindowEvent::Fullscreen`]. In a browser, a
    /// request to enter full screen is deferred until a user gesture allows it.
    pub fn take_fullscreen_request(&mut self) -> Option<bool> {
        let is_fullscreen = self.services.settings.fullscreen;
        if is_fullscreen && !self.events.is_fullscreen && !crate::platform::can_enter_fullscreen() {
            return None;
        }
        (std::mem::replace(&mut self.events.is_fullscreen, is_fullscreen) != is_fullscreen)
            .then_some(is_fullscreen)
    }

    /// Finishes the replay that is being recorded, and autosaves an edit in progress. Call it when
    /// the program must exit and the player cannot be asked. Do not call `run_frame` after it.
    pub fn save_before_forced_exit(&mut self) {
        self.screen.on_forced_exit(&mut self.services);
    }

    /// Autosaves an edit in progress, such as the text of a field that still has the focus.
    pub fn autosave_draft(&mut self) {
        self.screen.autosave_draft(&mut self.services);
    }

    /// Advances the app by `seconds` and returns the frame to draw, or `None` if the player has
    /// quit. `size` is the window size in pixels.
    pub fn run_frame(
        &mut self,
        seconds: f64,
        size: [u32; 2],
        offscreen_renderer: &mut dyn OffscreenRenderer,
    ) -> Option<RenderFrame> {
        // A minimized window may report a size of zero.
        let size = size.map(|side| side.max(16));
        let Self { screen, services, ui_renderer, audio_output, transition, events, .. } = self;
        self.gamepads.poll().into_iter().for_each(|event| events.push(event));
        events.dispatch(screen.as_ref(), services, &mut ui_renderer.events);
        if services.keyboard.was_pressed(Key::Function(11)) {
            let is_fullscreen = !services.settings.fullscreen;
            services.update_settings(|settings| settings.fullscreen = is_fullscreen);
        }
        if services.keyboard.was_pressed(Key::Function(3)) {
            let is_shown = !services.settings.shows_frame_times;
            services.update_settings(|settings| settings.shows_frame_times = is_shown);
        }
        services.controls.is_awaiting_binding = false;
        screen.update(seconds, services, offscreen_renderer);
        match audio_output.poll_device_error() {
            // A device that never opened is only logged. Otherwise a machine without one would show
            // a notification on every start.
            Some(DeviceError { message, was_open: false }) => print_to_stderr(message),
            Some(DeviceError { message, was_open: true }) => services.notify(message),
            None => {}
        }
        audio_output.sync_music(
            screen.get_music_position().as_ref(),
            services.settings.music_volume,
            services.settings.audio_offset,
        );
        ui_renderer.zoom =
            if screen.supports_text_scaling() { services.settings.text_size / 100.0 } else { 1.0 };
        ui_renderer.touch_scale_factor = (services.controls.touch.is_detected
            && screen.supports_touch_layout())
        .then_some(events.scale_factor);
        ui_renderer.set_glyphs(services.controls.get_glyphs());
        ui_renderer.elapsed_seconds += seconds;
        // The frame time is capped, so that a long load does not use up a notification's time.
        services
            .notifications
            .iter_mut()
            .for_each(|(_, remaining_seconds)| *remaining_seconds -= seconds.min(0.25));
        services.notifications.retain(|&(_, remaining_seconds)| remaining_seconds > 0.0);
        let render_world = screen.build_render_world(self.dynamic_resolution.choose_render_size(
            services.settings.quality,
            seconds,
            size,
        ));
        self.frame_times.record_frame(seconds, render_world.camera.size);
        let mut next_screen = None;
        let overlay = ui_renderer.run_frame(size, |ui| {
            world_labels::show(ui, &render_world);
            next_screen = screen.show_ui(ui, &render_world.camera, services);
            transition.show(ui, seconds, services.settings.reduced_motion);
            if services.settings.shows_frame_times {
                self.frame_times.show(ui);
            }
            notifications::show(ui, services.notifications.iter().map(|(message, _)| &**message));
        });
        services.keyboard.end_frame();
        services.controls.end_frame(seconds);
        audio_output.play_effects(
            std::mem::take(&mut services.queued_effects),
            services.settings.effects_volume,
        );
        let next_screen = next_screen.or_else(|| {
            (self.poll_dropped_file)(services).inspect(|_| screen.autosave_draft(services))
        });
        let next_screen = next_screen.or_else(|| {
            std::mem::take(&mut events.is_close_requested).then(|| screen.request_close()).flatten()
        });
        let suspends_screen = matches!(next_screen, Some(NextScreen::WatchReplay(_)));
        let next_screen: Option<Box<dyn Screen>> = match next_screen {
            Some(NextScreen::Quit) => return None,
            Some(NextScreen::Screen(next_screen)) => Some(next_screen),
            Some(NextScreen::Title(page)) => Some(open_title(page, services)),
            Some(NextScreen::WatchReplay(path)) => ReplayViewer::open_from_game(path, services)
                .map_err(|error| services.notify(error))
                .ok()
                .map(|viewer| Box::new(viewer) as Box<dyn Screen>),
            Some(NextScreen::Resume) => self.suspended_screen.take(),
            None => None,
        };
        if let Some(next_screen) = next_screen {
            let previous_screen = std::mem::replace(screen, next_screen);
            let exited_screens = match suspends_screen {
                true => [self.suspended_screen.replace(previous_screen), None],
                false => [self.suspended_screen.take(), Some(previous_screen)],
            };
            exited_screens.into_iter().flatten().for_each(|mut screen| screen.on_exit(services));
            transition.start();
        }
        Some(RenderFrame { world: render_world, overlay })
    }
}

impl Drop for App {
    fn drop(&mut self) {
        // A panic interrupts the run, so its replay is left marked as incomplete. In a browser no
        // destructor runs during a panic, and the thread counts as panicking after a caught one.
        if cfg!(target_family = "wasm") || !std::thread::panicking() {
            self.screen.on_exit(&mut self.services);
        }
        if self.services.settings.shows_frame_times {
            print_to_stderr(self.frame_times.format_summary().join(", "));
        }
        crate::platform::on_exit();
    }
}
