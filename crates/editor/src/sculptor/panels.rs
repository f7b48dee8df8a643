//! The sculpture editor's panels: the shape list on the left, and shape or scene properties on the
//! right. The brush is the shape that the next click will place.

use glam::DVec3;
use teeter_core::{Environment, Realm, Sculpture};
use teeter_render::apply_environment_defaults;
use teeter_sculpt::{AffectedChannels, CsgOperator, DEFAULT_COLOR, SdfPrimitive, SdfShape};
use teeter_shell::egui::{self, Align2, Button, Color32, RichText, ScrollArea, Ui};
use teeter_shell::theme;

use super::draft::{ShapeCommand, clamp_shape};
use super::{SHAPE_KINDS, SculptureEditor};
use crate::widgets::{
    self, PANEL_TOP, edit_choice, edit_optional_color, edit_vector, edit_with_slider, show_button,
    show_panel,
};

const ROW_HEIGHT: f32 = 23.0;
const MAX_LENGTH: f64 = Sculpture::SIZE_LIMITS[1];
/// Preset shape colors, as 0xRRGGBB.
const SWATCHES: [u32; 10] = [
    0xe4573f, 0xf58a3c, 0xf8c845, 0x56bb6c, 0x3fb5ad, 0x4a8fe0, 0x9c6bc4, 0xf7a1b5, 0xfffaef,
    0x2f2b3f,
];
/// The label, tooltip and command of each button under the shape list.
const COMMAND_BUTTONS: [(&str, &str, ShapeCommand); 7] = [
    ("▲", "Apply this shape earlier: Page Up", ShapeCommand::MoveEarlier),
    ("▼", "Apply this shape later: Page Down", ShapeCommand::MoveLater),
    ("Duplicate", "D", ShapeCommand::Duplicate),
    ("Mirror x", "M", ShapeCommand::Mirror(0)),
    ("Mirror z", "Shift+M", ShapeCommand::Mirror(2)),
    ("Hide", "H", ShapeCommand::ToggleHidden),
    ("Delete", "Delete", ShapeCommand::Delete),
];

fn get_kind_label(kind: SdfPrimitive) -> &'static str {
    SHAPE_KINDS
        .iter()
        .find(|(listed_kind, _)| *listed_kind == kind)
        .expect("`SHAPE_KINDS` lists every kind")
        .1
}

impl SculptureEditor {
    pub(super) fn show_panels(&mut self, ui: &Ui) {
        let window_height = ui.max_rect().height();
        show_panel(ui, "shapes", (Align2::LEFT_TOP, [10.0, PANEL_TOP]), 184.0, |ui| {
            self.show_shape_list(ui, window_height - PANEL_TOP - 300.0)
        });
        show_panel(ui, "properties", (Align2::RIGHT_TOP, [-10.0, PANEL_TOP]), 250.0, |ui| {
            edit_choice(
                ui,
                &mut self.is_scene_tab_open,
                &[
                    (false, if self.brush.is_some() { "New shape" } else { "Shape" }),
                    (true, "Scene"),
                ],
            );
            ui.separator();
            let longest_side = self.draft.get_longest_side();
            match (&mut self.brush, self.draft.selected_index) {
                _ if self.is_scene_tab_open => {
                    show_scene_properties(ui, &mut self.draft.sculpture, longest_side)
                }
                (Some(brush), _) => show_shape_properties(ui, brush, longest_side, false),
                (None, Some(index)) => {
                    // Give each shape its own widget ids, so that text being typed is not applied
                    // to the next selection.
                    ui.push_id(index, |ui| {
                        widgets::edit_optional_name(
                            ui,
                            &mut self.draft.sculpture.shape_names[index],
                            "Name",
                        );
                        show_shape_properties(
                            ui,
                            &mut self.draft.sculpture.model.shapes[index],
                            longest_side,
                            true,
                        );
                    });
                }
                (None, None) => drop(
                    ui.label("Click a shape to edit it, or add one from the panel on the left."),
                ),
            }
        });
        let hint = match self.brush {
            Some(_) => "Click to place the shape, or Shift-click to place several  ·  Esc to stop",
            None => {
                "Drag to orbit  ·  Shift-drag to pan  ·  Scroll to zoom  ·  P to play from the pointer"
            }
        };
        theme::paint_outlined_text(
            ui.painter(),
            ui.max_rect().center_bottom() - egui::vec2(0.0, 22.0),
            hint,
            14.0,
            theme::INK,
        );
    }

    fn show_shape_list(&mut self, ui: &mut Ui, max_height: f32) {
        ui.heading("Add");
        ui.horizontal_wrapped(|ui| {
            for ((kind, label), key) in SHAPE_KINDS.into_iter().zip(["1", "2", "3", "4", "5"]) {
                if show_button(ui, label, key, self.brush.is_some_and(|brush| brush.kind == kind)) {
                    self.select_brush(kind);
                }
            }
        });
        ui.separator();
        ui.heading(format!("Shapes ({})", self.draft.sculpture.model.shapes.len()));
        let mut scroll_area = ScrollArea::vertical()
            .max_height(max_height)
            .min_scrolled_height(max_height)
            .auto_shrink([false, true]);
        // Scroll to the selected shape only when the selection changes.
        if let Some(index) = self
            .draft
            .selected_index
            .filter(|&index| self.scrolled_to_index.replace(index) != Some(index))
        {
            scroll_area = scroll_area.vertical_scroll_offset(
                (index as f32 * (ROW_HEIGHT + ui.spacing().item_spacing.y) - max_height / 2.0)
                    .max(0.0),
            );
        }
        scroll_area.show_rows(
            ui,
            ROW_HEIGHT,
            self.draft.sculpture.model.shapes.len(),
            |ui, rows| {
                for index in rows {
                    let Sculpture { model, shape_names, .. } = &self.draft.sculpture;
                    if show_shape_row(
                        ui,
                        &model.shapes[index],
                        shape_names[index].as_deref(),
                        self.draft.selected_index == Some(index),
                    ) {
                        (
                            self.draft.selected_index,
                            self.scrolled_to_index,
                            self.brush,
                            self.is_scene_tab_open,
                        ) = (Some(index), Some(index), None, false);
                    }
                }
            },
        );
        ui.separator();
        ui.add_enabled_ui(self.draft.selected_index.is_some(), |ui| {
            ui.horizontal_wrapped(|ui| {
                for (label, tooltip, command) in COMMAND_BUTTONS {
                    let is_selected = matches!(command, ShapeCommand::ToggleHidden)
                        && self.draft.get_selected_shape_mut().is_some_and(|shape| shape.is_hidden);
                    if show_button(ui, label, tooltip, is_selected) {
                        self.draft.apply_command(command);
                    }
                }
            })
        });
    }
}

/// Shows one row of the shape list, and returns whether it was clicked.
fn show_shape_row(ui: &mut Ui, shape: &SdfShape, name: Option<&str>, is_selected: bool) -> bool {
    let operation_symbol = match (shape.affects, shape.operator) {
        (AffectedChannels::Color, _) => "✎",
        (_, CsgOperator::Union) => "+",
        (_, CsgOperator::Subtract) => "−",
        (_, CsgOperator::Intersect) => "∩",
    };
    let label = RichText::new(format!(
        "{operation_symbol}  {}",
        name.unwrap_or(get_kind_label(shape.kind))
    ));
    let label = if shape.is_hidden { label.strikethrough().color(theme::DISABLED) } else { label };
    let [red, green, blue] = shape.color.unwrap_or(DEFAULT_COLOR);
    let swatch = RichText::new("●").color(Color32::from_rgb(red, green, blue));
    let row = Button::selectable(is_selected, label).right_text(swatch).truncate();
    ui.add(row.min_size(egui::vec2(ui.available_width(), ROW_HEIGHT))).clicked()
}

/// Shows the fields of `shape`. The drag speed is proportional to `longest_side`, the longest side
/// of the sculpture's bounds. A shape that is not yet placed (`is_placed` is false) has no position
/// or rotation fields.
fn show_shape_properties(ui: &mut Ui, shape: &mut SdfShape, longest_side: f64, is_placed: bool) {
    let drag_speed = longest_side / 400.0;
    edit_choice(ui, &mut shape.kind, &SHAPE_KINDS);
    if is_placed {
        edit_vector(ui, "Position", &mut shape.position, drag_speed, -MAX_LENGTH..=MAX_LENGTH);
        edit_vector(ui, "Rotation", &mut shape.rotation, 0.5, -360.0..=360.0);
    }
    edit_vector(ui, "Size", &mut shape.size, drag_speed, Sculpture::SIZE_LIMITS[0]..=MAX_LENGTH);
    edit_with_slider(
        ui,
        "Rounding",
        &mut shape.rounding,
        shape.size.min_element() / 2.0,
        MAX_LENGTH,
    );
    edit_with_slider(
        ui,
        "Hollow",
        &mut shape.wall_thickness,
        shape.size.min_element() / 2.0,
        MAX_LENGTH,
    );
    ui.separator();
    edit_choice(
        ui,
        &mut shape.operator,
        &[
            (CsgOperator::Union, "Add"),
            (CsgOperator::Subtract, "Subtract"),
            (CsgOperator::Intersect, "Intersect"),
        ],
    );
    edit_choice(
        ui,
        &mut shape.affects,
        &[
            (AffectedChannels::Both, "Both"),
            (AffectedChannels::Surface, "Surface"),
            (AffectedChannels::Color, "Colour only"),
        ],
    );
    edit_with_slider(ui, "Blend", &mut shape.blend, longest_side / 4.0, MAX_LENGTH);
    ui.separator();
    edit_optional_color(ui, "Colour", &mut shape.color, DEFAULT_COLOR);
    ui.horizontal(|ui| {
        for [_, red, green, blue] in SWATCHES.map(u32::to_be_bytes) {
            let (rect, response) =
                ui.allocate_exact_size(egui::Vec2::splat(20.0), egui::Sense::CLICK);
            ui.painter().circle(
                rect.center(),
                9.0,
                Color32::from_rgb(red, green, blue),
                (1.4, theme::INK),
            );
            shape.color = response.clicked().then_some([red, green, blue]).or(shape.color);
        }
    });
    edit_with_slider(ui, "Metallic", &mut shape.metallic, 1.0, 1.0);
    edit_with_slider(ui, "Roughness", &mut shape.roughness, 1.0, 1.0);
    clamp_shape(shape);
}

fn show_scene_properties(ui: &mut Ui, sculpture: &mut Sculpture, longest_side: f64) {
    widgets::edit_optional_name(ui, &mut sculpture.name, "Title");
    let mut bounds = sculpture.model.bounds;
    for (label, corner) in ["Bounds min", "Bounds max"].into_iter().zip(&mut bounds) {
        edit_vector(ui, label, corner, longest_side / 400.0, -MAX_LENGTH..=MAX_LENGTH);
    }
    if Sculpture::validate_bounds(bounds).is_ok() {
        sculpture.model.bounds = bounds;
    }
    ui.separator();
    let environment = &mut sculpture.environment;
    let resolved_environment = apply_environment_defaults(environment, Realm::Toybox);
    // An unset value shows its default, and is set only when the user changes it.
    let edit_optional_number =
        |ui: &mut Ui, label, value: &mut Option<f64>, resolved_value: Option<f64>, max| {
            let mut edited_value = resolved_value.unwrap_or_default();
            edit_with_slider(ui, label, &mut edited_value, max, max);
            if Some(edited_value) != resolved_value {
                *value = Some((edited_value * 100.0).round() / 100.0);
            }
        };
    edit_sun_direction(ui, &mut environment.sun_direction);
    edit_optional_color(
        ui,
        "Sunlight",
        &mut environment.sun_color,
        resolved_environment.sun_color.unwrap_or_default(),
    );
    edit_optional_number(
        ui,
        "Intensity",
        &mut environment.sun_intensity,
        resolved_environment.sun_intensity,
        Environment::MAX_INTENSITY,
    );
    edit_optional_number(
        ui,
        "Shadows",
        &mut environment.shadow_strength,
        resolved_environment.shadow_strength,
        1.0,
    );
    ui.separator();
    edit_optional_color(
        ui,
        "Ambient",
        &mut environment.ambient_color,
        resolved_environment.ambient_color.unwrap_or_default(),
    );
    edit_optional_number(
        ui,
        "Intensity",
        &mut environment.ambient_intensity,
        resolved_environment.ambient_intensity,
        Environment::MAX_INTENSITY,
    );
    ui.separator();
    edit_optional_color(
        ui,
        "Sky",
        &mut environment.sky_color,
        resolved_environment.sky_color.unwrap_or_default(),
    );
    edit_optional_color(
        ui,
        "Horizon",
        &mut environment.horizon_color,
        resolved_environment.horizon_color.unwrap_or_default(),
    );
}

/// Shows sliders for the sun's azimuth and elevation, in degrees. `None` means that the sun follows
/// the camera.
fn edit_sun_direction(ui: &mut Ui, sun_direction: &mut Option<DVec3>) {
    let mut follows_camera = sun_direction.is_none();
    if ui.checkbox(&mut follows_camera, "The sun follows the camera").changed() {
        *sun_direction = (!follows_camera).then_some(DVec3::new(-0.4, 0.7, 0.6));
    }
    let Some(direction) = sun_direction else { return };
    let old_angles = [
        direction.x.atan2(direction.z).to_degrees().rem_euclid(360.0),
        direction.normalize().y.asin().to_degrees().max(0.0),
    ];
    let [mut azimuth, mut elevation] = old_angles;
    edit_with_slider(ui, "Direction", &mut azimuth, 360.0, 360.0);
    edit_with_slider(ui, "Elevation", &mut elevation, 89.0, 90.0);
    if [azimuth, elevation] != old_angles {
        let ((sin_azimuth, cos_azimuth), (sin_elevation, cos_elevation)) =
            (azimuth.to_radians().sin_cos(), elevation.to_radians().sin_cos());
        *direction =
            (DVec3::new(sin_azimuth * cos_elevation, sin_elevation, cos_azimuth * cos_elevation)
                * 1000.0)
                .round()
                / 1000.0;
    }
}
