//! The egui widgets that the editors' panels are built from.

use std::ops::RangeInclusive;

use glam::DVec3;
use teeter_shell::egui::{
    self, Align2, Area, Button, DragValue, Frame, Response, Slider, SliderClamping, Ui, Vec2,
};

/// The distance from the top of the window to the panels under the toolbar, in points.
pub(crate) const PANEL_TOP: f32 = 66.0;

/// Shows a floating panel anchored to an edge of the window. `width` is in points and excludes the
/// margins.
pub(crate) fn show_panel(
    ui: &Ui,
    id: &str,
    (anchor, offset): (Align2, [f32; 2]),
    width: f32,
    add_contents: impl FnOnce(&mut Ui),
) {
    Area::new(egui::Id::unique(id)).anchor(anchor, offset).order(egui::Order::Middle).show(
        ui.ctx(),
        |ui| {
            Frame::popup(ui.style()).inner_margin(10).show(ui, |ui| {
                ui.set_width(width);
                add_contents(ui);
            });
        },
    );
}

/// Shows a button and returns whether it was clicked. An empty `tooltip` is not shown.
pub(crate) fn show_button(ui: &mut Ui, label: &str, tooltip: &str, is_selected: bool) -> bool {
    let response = ui.add(Button::new(label).selected(is_selected));
    if tooltip.is_empty() { response } else { response.on_hover_text(tooltip) }.clicked()
}

/// Shows a row's label with a minimum width, so that the widgets beside the labels line up.
pub(crate) fn show_row_label(ui: &mut Ui, text: &str) -> Response {
    let size = Vec2::new(72.0, ui.spacing().interact_size.y);
    let response =
        ui.allocate_ui_with_layout(size, egui::Layout::left_to_right(egui::Align::Center), |ui| {
            ui.set_min_size(size);
            ui.label(text)
        });
    response.inner
}

pub(crate) fn show_row(ui: &mut Ui, label: &str, add_contents: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| {
        show_row_label(ui, label);
        add_contents(ui);
    });
}

/// Calls `show_widget` on a copy of `value`, and writes the copy back only if the user changed it
/// to a finite number. This stops egui from rounding or clamping a value that it only displays.
pub(crate) fn update_if_changed(value: &mut f64, show_widget: impl FnOnce(&mut f64) -> Response) {
    let mut edited_value = *value;
    if show_widget(&mut edited_value).changed() && edited_value.is_finite() {
        *value = edited_value;
    }
}

/// Shows a number field that can be dragged or typed into. `speed` is the change in `value` per
/// point dragged.
pub(crate) fn edit_number(ui: &mut Ui, value: &mut f64, speed: f64, range: RangeInclusive<f64>) {
    update_if_changed(value, |edited_value| {
        let drag_value =
            DragValue::new(edited_value).speed(speed).range(range).clamp_existing_to_range(false);
        // Apply a typed value only when editing ends: a partly typed number could be a destructive
        // edit.
        let drag_value = drag_value.update_while_editing(false);
        // Show three decimals at most. Adding 0.0 turns -0 into 0.
        ui.add(
            drag_value.custom_formatter(|number, _| {
                ((number * 1000.0).round() / 1000.0 + 0.0).to_string()
            }),
        )
    });
}

pub(crate) fn edit_vector(
    ui: &mut Ui,
    label: &str,
    value: &mut DVec3,
    speed: f64,
    range: RangeInclusive<f64>,
) {
    show_row(ui, label, |ui| {
        (0..3).for_each(|axis| edit_number(ui, &mut value[axis], speed, range.clone()))
    });
}

/// Shows a slider from 0 to `slider_max`, and a number field that accepts 0 to `max`.
pub(crate) fn edit_with_slider(
    ui: &mut Ui,
    label: &str,
    value: &mut f64,
    slider_max: f64,
    max: f64,
) {
    show_row(ui, label, |ui| {
        update_if_changed(value, |edited_value| {
            ui.add(
                Slider::new(edited_value, 0.0..=slider_max)
                    .show_value(false)
                    .clamping(SliderClamping::Never),
            )
        });
        edit_number(ui, value, slider_max / 200.0, 0.0..=max);
        *value = value.clamp(0.0, max);
    });
}

/// Shows one button for each of `options`, of which the one equal to `value` is selected.
pub(crate) fn edit_choice<T: Copy + PartialEq>(ui: &mut Ui, value: &mut T, options: &[(T, &str)]) {
    ui.horizontal_wrapped(|ui| {
        for &(option, label) in options {
            if show_button(ui, label, "", *value == option) {
                *value = option;
            }
        }
    });
}

/// Shows a color picker and a reset button. `default_color` is displayed while `value` is `None`.
pub(crate) fn edit_optional_color(
    ui: &mut Ui,
    label: &str,
    value: &mut Option<[u8; 3]>,
    default_color: [u8; 3],
) {
    show_row(ui, label, |ui| {
        let mut color = value.unwrap_or(default_color);
        if ui.color_edit_button_srgb(&mut color).changed()
            && color != value.unwrap_or(default_color)
        {
            *value = Some(color);
        }
        if value.is_some() && show_button(ui, "Reset", "", false) {
            *value = None;
        }
    });
}

/// Shows a single-line text field. An empty field sets `value` to `None`.
pub(crate) fn edit_optional_name(ui: &mut Ui, value: &mut Option<String>, hint: &str) {
    let mut text = value.clone().unwrap_or_default();
    if ui
        .add(
            egui::TextEdit::singleline(&mut text)
                .hint_text(hint)
                .char_limit(80)
                .desired_width(f32::INFINITY),
        )
        .changed()
    {
        *value = Some(text).filter(|text| !text.is_empty());
    }
}
