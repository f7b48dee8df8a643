//! Test harness that drives an editor with synthetic window events, without a window or a GPU.

use std::cell::RefCell;
use std::fs;
use std::rc::Rc;

use glam::Vec3;
use teeter_render::{Camera, OffscreenRenderer, RenderFrame, RenderWorld, StubRenderer, Style};
use teeter_runner::LevelLoader;
use teeter_shell::egui::{Rect, Shape, Ui};
use teeter_shell::{
    App, Key, MouseButtonId, NextScreen, Screen, Services, UserDirectories, WindowEvent,
};
use tempfile::TempDir;

const WINDOW_SIZE: [u32; 2] = [1280, 720];

/// Each string that was visible in the last frame with its bounds in pixels, from back to front.
type DrawnTexts = Rc<RefCell<Vec<(String, Rect)>>>;

/// Wraps a screen and its successors, and records the text that they draw.
struct TextRecorder {
    screen: Box<dyn Screen>,
    drawn_texts: DrawnTexts,
}

impl Screen for TextRecorder {
    fn update(
        &mut self,
        seconds: f64,
        services: &mut Services,
        renderer: &mut dyn OffscreenRenderer,
    ) {
        self.screen.update(seconds, services, renderer);
    }

    fn build_render_world(&self, size: [u32; 2]) -> RenderWorld {
        self.screen.build_render_world(size)
    }

    fn show_ui(&mut self, ui: &Ui, camera: &Camera, services: &mut Services) -> Option<NextScreen> {
        let next_screen = self.screen.show_ui(ui, camera, services);
        let mut layers: Vec<_> = ui.ctx().memory(|memory| memory.layer_ids().collect());
        layers.sort_by_key(|layer| layer.order);
        *self.drawn_texts.borrow_mut() = ui.ctx().graphics(|graphics| {
            let lists = layers.iter().filter_map(|&layer| graphics.get(layer));
            let texts = lists.flat_map(|list| list.all_entries()).filter_map(|entry| {
                let Shape::Text(shape) = &entry.shape else { return None };
                let rect = shape.galley.rect.translate(shape.pos.to_vec2());
                entry.clip_rect.intersects(rect).then(|| (shape.galley.text().to_owned(), rect))
            });
            texts.collect()
        });
        match next_screen? {
            NextScreen::Screen(screen) => {
                Some(Self { screen, drawn_texts: self.drawn_texts.clone() }.into())
            }
            next_screen => Some(next_screen),
        }
    }

    fn defers_events_after_key_press(&self) -> bool {
        self.screen.defers_events_after_key_press()
    }

    fn request_close(&mut self) -> Option<NextScreen> {
        self.screen.request_close()
    }

    fn on_exit(&mut self, services: &mut Services) {
        self.screen.on_exit(services);
    }

    fn on_forced_exit(&mut self, services: &mut Services) {
        self.screen.on_forced_exit(services);
    }
}

pub(crate) struct EditorTestHarness {
    pub app: App,
    /// Contains the edited file, `a.toml`, and serves as the user data directory.
    pub data_directory: TempDir,
    /// The scale factor from document coordinates to world coordinates.
    world_scale: f32,
    drawn_texts: DrawnTexts,
}

impl EditorTestHarness {
    pub fn new(text: &str, world_scale: f32) -> Self {
        let data_directory = TempDir::new().unwrap();
        fs::write(data_directory.path().join("a.toml"), text).unwrap();
        Self::from_directory(data_directory, world_scale)
    }

    /// Opens the editor on the `a.toml` among `files`, which are relative paths and their text.
    pub fn from_files(files: &[(&str, &str)]) -> Self {
        let data_directory = TempDir::new().unwrap();
        for (name, text) in files {
            teeter_runner::files::write_atomically(
                &data_directory.path().join(name),
                text.as_bytes(),
            )
            .unwrap();
        }
        Self::from_directory(data_directory, 1.0)
    }

    /// Opens the editor on the `a.toml` in `data_directory`.
    pub fn from_directory(data_directory: TempDir, world_scale: f32) -> Self {
        Self::open_file(data_directory, Some("a.toml"), world_scale)
    }

    /// Opens the editor on the file `name` in `data_directory`, or else the file picker.
    pub fn open_file(data_directory: TempDir, name: Option<&str>, world_scale: f32) -> Self {
        let mut services = Services::new(
            Style::Diorama,
            None,
            UserDirectories::from_root(data_directory.path()),
            LevelLoader::standard(),
        );
        let path = name.map(|name| data_directory.path().join(name).display().to_string());
        let (screen, drawn_texts) =
            (crate::open(path.as_deref(), &mut services).unwrap(), DrawnTexts::default());
        let app = App::without_audio(
            Box::new(TextRecorder { screen, drawn_texts: drawn_texts.clone() }),
            services,
        );
        let mut harness = Self { app, data_directory, world_scale, drawn_texts };
        harness.send_events(&[]);
        harness
    }

    /// Delivers all `events` within one frame, as on a slow machine, and then runs eight frames,
    /// because each button press or release takes a frame of its own and egui needs more to lay out
    /// a new panel. Returns the last frame, or `None` if the app has quit.
    pub fn send_events(&mut self, events: &[WindowEvent]) -> Option<RenderFrame> {
        events.iter().for_each(|&event| self.app.handle_event(event));
        (0..8).try_fold(None, |_, _| {
            self.app.run_frame(0.1, WINDOW_SIZE, &mut StubRenderer).map(Some)
        })?
    }

    pub fn get_camera(&mut self) -> Camera {
        self.send_events(&[]).unwrap().world.camera
    }

    /// Projects `point`, in document coordinates, to window pixels.
    pub fn project_to_pixel(&mut self, point: [f32; 3]) -> [f32; 2] {
        let ndc = self.get_camera().project(Vec3::from(point) * self.world_scale);
        [(ndc.x + 1.0) * 640.0, (1.0 - ndc.y) * 360.0]
    }

    /// Presses all `keys` together and then releases them.
    pub fn press_chord(&mut self, keys: &[Key]) -> Option<RenderFrame> {
        let press_events = keys.iter().map(|&key| WindowEvent::Key(key, true));
        self.send_events(&Vec::from_iter(
            press_events.chain(keys.iter().map(|&key| WindowEvent::Key(key, false))),
        ))
    }

    /// Presses and releases the key for each character in turn.
    pub fn press_character_keys(&mut self, characters: &str) {
        characters
            .chars()
            .for_each(|character| drop(self.press_chord(&[Key::Character(character)])));
    }

    pub fn press_with_ctrl(&mut self, character: char) {
        self.press_chord(&[Key::LeftControl, Key::Character(character)]);
    }

    pub fn drag_pixels(&mut self, button: MouseButtonId, [from, to]: [[f32; 2]; 2]) {
        let [start, end] = [from, to].map(WindowEvent::PointerMoved);
        self.send_events(&[
            start,
            WindowEvent::PointerButton(button, true),
            end,
            WindowEvent::PointerButton(button, false),
        ]);
    }

    /// Moves the pointer to `point`, in document coordinates.
    pub fn hover_point(&mut self, point: [f32; 3]) {
        let pixel = self.project_to_pixel(point);
        self.send_events(&[WindowEvent::PointerMoved(pixel)]);
    }

    /// Holds Shift while `action` runs.
    pub fn hold_shift(&mut self, action: impl FnOnce(&mut Self)) {
        self.send_events(&[WindowEvent::Key(Key::LeftShift, true)]);
        action(self);
        self.send_events(&[WindowEvent::Key(Key::LeftShift, false)]);
    }

    /// Left-clicks on `point`, in document coordinates.
    pub fn click_point(&mut self, point: [f32; 3]) {
        let pixel = self.project_to_pixel(point);
        self.drag_pixels(MouseButtonId::Left, [pixel; 2]);
    }

    /// Drags with the left button between two points in document coordinates.
    pub fn drag_points(&mut self, from: [f32; 3], to: [f32; 3]) {
        let pixels = [from, to].map(|point| self.project_to_pixel(point));
        self.drag_pixels(MouseButtonId::Left, pixels);
    }

    /// Returns the bounds of the frontmost visible text that starts with `prefix`. An exact match is
    /// preferred.
    pub fn find_text(&self, prefix: &str) -> Option<Rect> {
        let texts = self.drawn_texts.borrow();
        let matches = texts.iter().filter(|(text, _)| text.starts_with(prefix));
        matches.max_by_key(|(text, _)| text == prefix).map(|&(_, rect)| rect)
    }

    /// Like [`Self::find_text`], but panics if there is no such text.
    #[track_caller]
    pub fn expect_text(&self, prefix: &str) -> Rect {
        let Some(rect) = self.find_text(prefix) else {
            let texts = Vec::from_iter(self.drawn_texts.borrow().iter().map(|text| text.0.clone()));
            panic!("expected text that starts with `{prefix}` in {texts:?}")
        };
        rect
    }

    /// Returns the text that is drawn to the right of `label`, such as a property's value.
    #[track_caller]
    pub fn read_row(&self, label: &str) -> Vec<String> {
        let label_rect = self.expect_text(label);
        let is_in_row = |rect: &Rect| {
            rect.left() > label_rect.right() && label_rect.y_range().contains(rect.center().y)
        };
        let texts = self.drawn_texts.borrow();
        texts
            .iter()
            .filter(|(text, rect)| !text.is_empty() && is_in_row(rect))
            .map(|(text, _)| text.clone())
            .collect()
    }

    #[track_caller]
    pub fn click_text(&mut self, prefix: &str) {
        self.drag_pixels(MouseButtonId::Left, [self.expect_text(prefix).center().into(); 2]);
    }

    /// Clicks near the end of the text field to the right of `label`.
    #[track_caller]
    pub fn click_field(&mut self, label: &str) {
        let rect = self.expect_text(label);
        self.drag_pixels(MouseButtonId::Left, [[rect.left() + 175.0, rect.center().y]; 2]);
    }

    /// Replaces the text of the field to the right of `label`, and presses Enter.
    #[track_caller]
    pub fn set_field(&mut self, label: &str, text: &str) {
        self.click_field(label);
        self.press_with_ctrl('a');
        self.type_text(&format!("{text}\n"));
    }

    /// Types `text` as a keyboard would, with a key press for each character.
    pub fn type_text(&mut self, text: &str) {
        for line in text.split_inclusive('\n') {
            let events = line.trim_end_matches('\n').chars().flat_map(|character| {
                let key = if character == ' ' {
                    Key::Space
                } else {
                    Key::Character(character.to_ascii_lowercase())
                };
                [
                    WindowEvent::Key(key, true),
                    WindowEvent::Text(character),
                    WindowEvent::Key(key, false),
                ]
            });
            self.send_events(&Vec::from_iter(events));
            if line.ends_with('\n') {
                self.press_chord(&[Key::Enter]);
            }
        }
    }

    #[track_caller]
    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.data_directory.path().join(name)).unwrap()
    }

    /// Presses Ctrl+S and returns the saved file's text.
    pub fn save_and_read(&mut self) -> String {
        self.press_with_ctrl('s');
        self.read_file("a.toml")
    }
}
