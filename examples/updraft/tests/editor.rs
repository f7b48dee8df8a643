//! Opens the example level in the editor, without a window, and reads the text that it draws.

use std::cell::RefCell;
use std::rc::Rc;

use teeter_render::{Camera, OffscreenRenderer, RenderWorld, StubRenderer, Style};
use teeter_runner::LevelLoader;
use teeter_shell::egui::{Pos2, Shape, Ui};
use teeter_shell::{
    App, MouseButtonId, NextScreen, Screen, Services, UserDirectories, WindowEvent,
};

/// The window size in pixels.
const WINDOW_SIZE: [u32; 2] = [1280, 720];

/// Each string drawn in the last frame, with its center in pixels.
type DrawnTexts = Rc<RefCell<Vec<(String, Pos2)>>>;

/// Wraps a screen, and records the text that it draws.
struct TextRecorder(Box<dyn Screen>, DrawnTexts);

impl Screen for TextRecorder {
    fn update(
        &mut self,
        seconds: f64,
        services: &mut Services,
        renderer: &mut dyn OffscreenRenderer,
    ) {
        self.0.update(seconds, services, renderer);
    }

    fn build_render_world(&self, size: [u32; 2]) -> RenderWorld {
        self.0.build_render_world(size)
    }

    fn show_ui(&mut self, ui: &Ui, camera: &Camera, services: &mut Services) -> Option<NextScreen> {
        let next_screen = self.0.show_ui(ui, camera, services);
        let scale = ui.ctx().pixels_per_point();
        let layers: Vec<_> = ui.ctx().memory(|memory| memory.layer_ids().collect());
        *self.1.borrow_mut() = ui.ctx().graphics(|graphics| {
            let lists = layers.iter().filter_map(|&layer| graphics.get(layer));
            let texts = lists.flat_map(|list| list.all_entries()).filter_map(|entry| {
                let Shape::Text(shape) = &entry.shape else { return None };
                let center = shape.pos + shape.galley.rect.center().to_vec2();
                Some((shape.galley.text().to_owned(), center * scale))
            });
            texts.collect()
        });
        next_screen
    }
}

#[test]
fn editor_has_a_palette_entry_and_a_panel_for_the_updraft() {
    // The level is renamed, so that only the palette shows the text `Updraft`.
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("vent.toml");
    std::fs::write(&path, include_str!("../updraft.toml").replace("\"Updraft\"", "\"Example\""))
        .unwrap();
    let loader = LevelLoader::new(teeter_updraft::build_registry());
    let mut services = Services::new(Style::Diorama, None, UserDirectories::NONE, loader);
    let (editor, texts) =
        (teeter_editor::open(path.to_str(), &mut services), DrawnTexts::default());
    let mut app =
        App::without_audio(Box::new(TextRecorder(editor.unwrap(), texts.clone())), services);
    let mut send_events = |events: &[WindowEvent]| {
        events.iter().for_each(|&event| app.handle_event(event));
        for _ in 0..8 {
            app.run_frame(0.1, WINDOW_SIZE, &mut StubRenderer).unwrap();
        }
    };
    let find_text = |expected: &str| {
        let texts = texts.borrow();
        let entry = texts.iter().find(|(text, _)| text == expected);
        entry.unwrap_or_else(|| panic!("expected `{expected}` in {texts:?}")).1
    };

    send_events(&[]);
    // `More` is the palette group of the mechanics that have no preset. `✖` marks an error.
    assert!(find_text("More").y < find_text("Updraft").y);
    assert!(texts.borrow().iter().all(|(text, _)| !text.starts_with('✖')), "{texts:?}");
    for label in ["List", "Updraft  vent"] {
        send_events(&[
            WindowEvent::PointerMoved(find_text(label).into()),
            WindowEvent::PointerButton(MouseButtonId::Left, true),
            WindowEvent::PointerButton(MouseButtonId::Left, false),
        ]);
    }
    find_text("Rising air, which slows a fall.");
    find_text("Max fall speed");
}
