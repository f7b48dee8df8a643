//! The window and its event loop. It uses winit directly, because three-d's loop does not report
//! loss of focus.

use std::cell::RefCell;
use std::rc::Rc;

use teeter_shell::{
    App, GraphicsError, Launcher, MouseButtonId, TouchPhase, WindowEvent, WindowPanicGuard,
    exit_with_graphics_error,
};
use three_d::RenderTarget;
use web_time::Instant;
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{self, ElementState, MouseButton, MouseScrollDelta};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use crate::fullscreen;
use crate::gl_errors::draw_and_check_errors;
use crate::keyboard::translate_key_event;
use crate::renderer::DioramaRenderer;
use crate::surface::WindowContext;

pub fn run_window(launcher: Launcher) {
    // While `panic_guard` exists, a panic is reported as a failure to open the window.
    // The arguments are the required OpenGL version and a hint for the error message.
    let panic_guard = WindowPanicGuard::install(
        "3.3",
        "`teeter-2d` needs only OpenGL 2.1. Without a display, use `teeter` to run and verify levels, or `--shot` to render them on Linux.",
    );
    let event_loop = EventLoop::new().unwrap_or_else(|error| panic!("{error}"));
    let handler = EventHandler { pending_start: Some((launcher, panic_guard)), game: None };
    cfg_select! {
        target_family = "wasm" => {
            winit::platform::web::EventLoopExtWebSys::spawn_app(event_loop, handler);
        }
        _ => {
            let mut handler = handler;
            if event_loop.run_app(&mut handler).is_err() {
                // Drop any `WindowPanicGuard`, which would report the exit as a failure to open.
                handler.pending_start = None;
                exit_with_graphics_error(GraphicsError::DisplayLost);
            }
        }
    }
}

struct EventHandler {
    /// Consumed by the first `resumed` event, before which winit cannot create a window.
    pending_start: Option<(Launcher, WindowPanicGuard)>,
    game: Option<GameWindow>,
}

impl ApplicationHandler for EventHandler {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let Some((launcher, panic_guard)) = self.pending_start.take() else { return };
        // Wayland has no primary monitor, and a browser has no monitor at all.
        let monitor = event_loop.primary_monitor().or(event_loop.available_monitors().next());
        let (scale_factor, monitor_size) = monitor
            .map_or((1.0, [0; 2]), |monitor| (monitor.scale_factor(), monitor.size().into()));
        let size = PhysicalSize::<u32>::from(launcher.get_window_size(scale_factor, monitor_size));
        // The size is given in logical pixels. Wayland reports a window's scale factor only after
        // creating it, and would treat a physical size as a logical one.
        let attributes = Window::default_attributes()
            .with_title("Teeter")
            .with_inner_size(size.to_logical::<f64>(scale_factor));
        let surface =
            WindowContext::open(event_loop, attributes).unwrap_or_else(|error| panic!("{error:#}"));
        let renderer = DioramaRenderer::new(&surface.context);
        drop(panic_guard);
        let app = launcher.into_app();
        app.borrow_mut()
            .handle_event(WindowEvent::ScaleFactor(surface.window.scale_factor() as f32));
        self.game = Some(GameWindow {
            app,
            renderer,
            size: surface.window.inner_size().into(),
            surface,
            last_frame_time: Instant::now(),
            is_fullscreen: false,
            // Winit focuses the canvas before it listens for focus events.
            has_focus: cfg!(target_family = "wasm"),
        });
    }

    fn window_event(
        &mut self,
        event_loop: &ActiveEventLoop,
        _: WindowId,
        event: event::WindowEvent,
    ) {
        if self.game.as_mut().is_some_and(|game| !game.handle_event(&event)) {
            self.game = None;
            event_loop.exit();
        }
    }

    fn about_to_wait(&mut self, _: &ActiveEventLoop) {
        if let Some(game) = &self.game {
            game.surface.window.request_redraw();
        }
    }

    /// Saves the player's work. This is the only event that is sent for the Quit command on macOS,
    /// and for a lost Wayland compositor.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        // In a browser the page is already unloading, and dropping the app would change the
        // page's URL.
        if cfg!(target_family = "wasm") {
            std::mem::forget(self.game.take());
        } else if let Some(game) = &self.game {
            game.app.borrow_mut().save_before_forced_exit();
        }
    }
}

/// The running game and its window. Fields drop in declaration order, so `renderer` frees its
/// resources while `surface` exists.
struct GameWindow {
    app: Rc<RefCell<App>>,
    renderer: DioramaRenderer,
    surface: WindowContext,
    /// The last reported size in physical pixels. Winit's query panics if the X server has exited.
    size: [u32; 2],
    last_frame_time: Instant,
    /// The full-screen state that was last reported to the app.
    is_fullscreen: bool,
    has_focus: bool,
}

impl GameWindow {
    /// Handles a winit event. Returns `false` if the game must exit.
    fn handle_event(&mut self, event: &event::WindowEvent) -> bool {
        let send_event = |event| self.app.borrow_mut().handle_event(event);
        match event {
            event::WindowEvent::Destroyed => {
                self.app.borrow_mut().save_before_forced_exit();
                return false;
            }
            event::WindowEvent::RedrawRequested => return self.draw_frame(),
            event::WindowEvent::Resized(size) => {
                self.size = (*size).into();
                self.surface.resize_framebuffer();
            }
            // Only changes are forwarded. Winit sends `Focused(false)` for a new window, which must
            // not pause the game.
            &event::WindowEvent::Focused(is_focused) => {
                if std::mem::replace(&mut self.has_focus, is_focused) != is_focused {
                    send_event(if is_focused {
                        WindowEvent::FocusGained
                    } else {
                        WindowEvent::FocusLost
                    });
                }
            }
            // Synthetic presses, which winit sends for keys that are held when focus arrives, are
            // ignored.
            event::WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => {
                translate_key_event(event).for_each(send_event);
            }
            _ => translate_event(event).into_iter().for_each(send_event),
        }
        true
    }

    /// Runs and draws one frame. Returns `false` if the player has quit.
    fn draw_frame(&mut self) -> bool {
        self.sync_fullscreen();
        let Self { app, renderer, surface, size, last_frame_time, .. } = self;
        let frame_time = Instant::now();
        let elapsed_seconds =
            (frame_time - std::mem::replace(last_frame_time, frame_time)).as_secs_f64();
        let Some(frame) = app.borrow_mut().run_frame(elapsed_seconds, *size, renderer) else {
            return false;
        };
        let [width, height] = frame.overlay.size;
        draw_and_check_errors(&surface.context, || {
            renderer.draw(&frame, &RenderTarget::screen(&surface.context, width, height));
        });
        if surface.swap_buffers().is_err() {
            exit_with_graphics_error(GraphicsError::ContextLost);
        }
        true
    }

    /// Reports a change of the window's full-screen state, and applies a change of the setting.
    fn sync_fullscreen(&mut self) {
        let window = &self.surface.window;
        // A window manager ignores a request for a window that it has not mapped yet.
        let request = self.has_focus.then(|| self.app.borrow_mut().take_fullscreen_request());
        if let Some(is_fullscreen) = request.flatten() {
            fullscreen::set_fullscreen(window, is_fullscreen);
        }
        let is_fullscreen = fullscreen::is_fullscreen(window);
        if std::mem::replace(&mut self.is_fullscreen, is_fullscreen) != is_fullscreen {
            self.app.borrow_mut().handle_event(WindowEvent::Fullscreen(is_fullscreen));
        }
    }
}

fn translate_event(event: &event::WindowEvent) -> Option<WindowEvent> {
    Some(match *event {
        event::WindowEvent::CursorMoved { position, .. } => {
            WindowEvent::PointerMoved(position.into())
        }
        event::WindowEvent::Touch(touch) => {
            let phase = match touch.phase {
                event::TouchPhase::Started => TouchPhase::Started,
                event::TouchPhase::Moved => TouchPhase::Moved,
                event::TouchPhase::Ended => TouchPhase::Ended,
                event::TouchPhase::Cancelled => TouchPhase::Cancelled,
            };
            WindowEvent::Touch(touch.id, phase, touch.location.into())
        }
        event::WindowEvent::CloseRequested => WindowEvent::CloseRequested,
        event::WindowEvent::ScaleFactorChanged { scale_factor, .. } => {
            WindowEvent::ScaleFactor(scale_factor as f32)
        }
        event::WindowEvent::MouseWheel { delta, .. } => match delta {
            MouseScrollDelta::LineDelta(_, notches) => WindowEvent::Wheel(notches),
            MouseScrollDelta::PixelDelta(pixels) => WindowEvent::PixelScroll(pixels.y as f32),
        },
        event::WindowEvent::MouseInput { state, button, .. } => {
            let button = match button {
                MouseButton::Left => MouseButtonId::Left,
                MouseButton::Right => MouseButtonId::Right,
                MouseButton::Middle => MouseButtonId::Middle,
                _ => return None,
            };
            WindowEvent::PointerButton(button, state == ElementState::Pressed)
        }
        _ => return None,
    })
}
