//! The egui user interface, which is tessellated into one mesh that any frontend can draw.

mod clipping;
pub(crate) mod dialogue_box;
mod events;
mod fonts;
mod frame_times;
pub(crate) mod hud;
pub(crate) mod medal;
mod menu;
pub(crate) mod notifications;
mod parcel_indicators;
pub(crate) mod parcel_row;
mod rich_text;
mod screen_transition;
mod texture_atlas;
pub mod theme;
mod thumbnail;
pub(crate) mod touch_buttons;
mod widgets;
pub(crate) mod world_labels;

use egui::epaint::Primitive;
use egui::{Context, Pos2, RawInput, Rect, Ui, ViewportId};
use glam::{Vec2, Vec3};
use teeter_render::{Mesh, UiOverlay, Vertex};

pub(crate) use events::UiEventQueue;
pub(crate) use frame_times::FrameTimes;
pub use menu::Menu;
pub(crate) use menu::{MenuRow, RowDetail};
pub(crate) use rich_text::RichText;
pub(crate) use screen_transition::ScreenTransition;
pub(crate) use widgets::{fit_horizontally, is_narrow, is_touch_layout, show_round_button};
pub use widgets::{get_wheel_delta, project_to_ui};

use crate::input::InputGlyphs;
use texture_atlas::TextureAtlas;

/// The reference size of layouts, in points. The UI is scaled uniformly so that this size fits the
/// window.
const DESIGN_SIZE: Vec2 = Vec2::new(1000.0, 720.0);

/// The minimum number of logical pixels per point in the touch layout. The smallest button is 52
/// points wide, which is then over the 44 logical pixels that a finger needs.
const MIN_TOUCH_SCALE: f32 = 0.86;
/// The text size setting stops enlarging the touch layout when the shorter side of the window is
/// down to this many points.
const MIN_TOUCH_WINDOW_SIDE: f32 = 440.0;

/// Owns the egui context, and converts its output to a [`UiOverlay`].
pub(crate) struct UiRenderer {
    context: Context,
    atlas: TextureAtlas,
    pub events: UiEventQueue,
    pub elapsed_seconds: f64,
    /// An extra scale factor for the whole UI, from the text size setting.
    pub zoom: f32,
    /// The window's physical pixels per logical pixel if the touch layout is in use, and otherwise
    /// `None`.
    pub touch_scale_factor: Option<f32>,
}

impl UiRenderer {
    pub fn new() -> Self {
        let context = Context::default();
        fonts::install_fonts(&context);
        context.all_styles_mut(theme::apply_theme);
        // A second layout pass would handle each click twice.
        context.options_mut(|options| options.max_passes = std::num::NonZeroUsize::MIN);
        context.options_mut(|options| options.zoom_with_keyboard = false);
        // With a time limit, a slow frame between a press and its release would cancel the click.
        context.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
        Self {
            context,
            atlas: TextureAtlas::default(),
            events: UiEventQueue::default(),
            elapsed_seconds: 0.0,
            zoom: 1.0,
            touch_scale_factor: None,
        }
    }

    /// Sets the key glyphs that prompts show.
    pub fn set_glyphs(&self, glyphs: InputGlyphs) {
        self.context.data_mut(|data| data.insert_temp(egui::Id::NULL, glyphs));
    }

    /// Returns the UI's scale in a window of `window_size` pixels.
    fn get_pixels_per_point(&self, window_size: Vec2) -> f32 {
        let fitted_scale = (window_size / DESIGN_SIZE).min_element();
        let Some(scale_factor) = self.touch_scale_factor else { return fitted_scale * self.zoom };
        let touch_scale = fitted_scale.max(MIN_TOUCH_SCALE * scale_factor);
        (touch_scale * self.zoom)
            .min(window_size.min_element() / MIN_TOUCH_WINDOW_SIDE)
            .max(touch_scale)
    }

    /// Runs one egui frame in a window of `size` pixels, in which `draw` builds the UI.
    pub fn run_frame(&mut self, size: [u32; 2], mut draw: impl FnMut(&Ui)) -> UiOverlay {
        let window_size = Vec2::new(size[0] as f32, size[1] as f32);
        let pixels_per_point = self.get_pixels_per_point(window_size);
        let is_touch = self.touch_scale_factor.is_some();
        widgets::set_touch_layout(&self.context, is_touch);
        // A thumb moves farther during a tap than a mouse does during a click.
        self.context.options_mut(|options| {
            options.input_options.max_click_dist = if is_touch { 14.0 } else { 6.0 }
        });
        let (mut events, modifiers) = self.events.take_frame_events(pixels_per_point);
        // Without a focused text field, Ctrl+C, Ctrl+X and Ctrl+V remain the screen's shortcuts.
        if self.context.egui_wants_keyboard_input() {
            events.iter_mut().for_each(events::translate_clipboard_shortcut);
        }
        events.insert(0, egui::Event::ModifiersChanged(modifiers));
        let mut input = RawInput {
            events,
            time: Some(self.elapsed_seconds),
            max_texture_side: Some(2048),
            ..RawInput::default()
        };
        input.screen_rect = Some(Rect::from_min_size(
            Pos2::ZERO,
            (window_size / pixels_per_point).to_array().into(),
        ));
        input.viewports.entry(ViewportId::ROOT).or_default().native_pixels_per_point =
            Some(pixels_per_point);
        let mut output = self.context.run_ui(input, |ui| draw(ui));
        crate::platform::set_text_input(output.platform_output.ime.is_some());
        for command in &output.platform_output.commands {
            if let egui::OutputCommand::CopyText(text) = command {
                crate::platform::write_clipboard(text);
            }
        }
        #[cfg(target_family = "wasm")]
        fonts::upgrade_fonts(&self.context, &output.shapes);

        for (&id, deltas) in &output.textures_delta.set {
            deltas.iter().for_each(|delta| self.atlas.update_texture(id, delta));
        }
        let atlas_image = self.atlas.pack_textures();
        let mut mesh = Mesh::default();
        for clipped in self.context.tessellate(output.shapes, pixels_per_point) {
            let Primitive::Mesh(mut shape_mesh) = clipped.primitive else { continue };
            clipping::clip_to_rect(&mut shape_mesh, clipped.clip_rect);
            let transform_uv = self.atlas.create_uv_transform(shape_mesh.texture_id);
            let convert_vertex = |vertex: &egui::epaint::Vertex| Vertex {
                position: Vec3::new(vertex.pos.x, vertex.pos.y, 0.0) * pixels_per_point,
                uv: transform_uv(Vec2::new(vertex.uv.x, vertex.uv.y)),
                color: vertex.color.to_array(),
                ..Vertex::default()
            };
            mesh.append(&Mesh {
                vertices: shape_mesh.vertices.iter().map(convert_vertex).collect(),
                indices: shape_mesh.indices,
            });
        }
        output.textures_delta.free.iter().for_each(|&id| self.atlas.remove_texture(id));
        // In debug builds, egui panics if a non-empty delta is dropped.
        output.textures_delta.clear();
        UiOverlay { size, mesh, font: atlas_image }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::{Key, Keyboard, KeyboardLayout, MouseButtonId};
    use crate::platform::{read_clipboard, write_clipboard};

    #[test]
    fn text_field_cuts_to_and_pastes_from_the_platform_clipboard() {
        let (mut renderer, mut keyboard) = (UiRenderer::new(), Keyboard::default());
        keyboard.press_key(Key::LeftControl, &KeyboardLayout::from_query(Default::default));
        let mut text = "old".to_owned();
        let mut press_with_ctrl = |character| {
            renderer.events.push_key(Key::Character(character), true, &keyboard);
            renderer.run_frame([1000, 720], |ui| {
                egui::Area::new(egui::Id::unique("area")).show(ui.ctx(), |ui| {
                    ui.text_edit_singleline(&mut text).request_focus();
                });
            });
            text.clone()
        };
        // The field takes the focus during the first frames.
        assert_eq!(['a', 'a', 'a', 'x'].map(&mut press_with_ctrl), ["old", "old", "old", ""]);
        assert_eq!(read_clipboard().as_deref(), Some("old"));
        write_clipboard("ne\u{7}w");
        assert_eq!(press_with_ctrl('v'), "new");
    }

    #[test]
    fn press_and_release_are_a_click_however_slow_the_frame_between_them() {
        let (mut renderer, mut click_count) = (UiRenderer::new(), 0);
        renderer.events.push_pointer_position(Pos2::new(100.0, 100.0));
        for is_pressed in [false, false, true, false] {
            renderer.events.push_button(MouseButtonId::Left, is_pressed);
            renderer.elapsed_seconds += 5.0;
            renderer.run_frame([1000, 720], |ui| {
                let sense = egui::Sense::click_and_drag();
                let response = ui.interact(ui.max_rect(), egui::Id::unique("target"), sense);
                click_count += u32::from(response.clicked());
            });
        }
        assert_eq!(click_count, 1);
    }
}
