//! Generates the property form for an entry (a table of the level file) from its JSON Schema.

use glam::DVec3;
use serde_json::{Value, json};
use teeter_core::CssColor;
use teeter_shell::egui::{self, ComboBox, TextEdit, Ui};

use super::defaults::describe_omitted_key;
use super::raw_level::{PropertyMap, json_to_vector};
use super::schema::{self, PropertyType};
use super::script_index::NameRole;
use crate::widgets::{self, show_button};

/// The change in a number per screen point that its field is dragged.
const DRAG_SPEED: f64 = 0.05;
const NUMBER_RANGE: std::ops::RangeInclusive<f64> = -100_000.0..=100_000.0;

/// The names offered in the drop-down lists beside text fields.
pub(super) struct NameSuggestions {
    pub tracks: Vec<String>,
    pub signals: Vec<String>,
    pub files: Vec<String>,
    /// The names of the entries that precede the edited one, such as its possible parents.
    pub entities: Vec<String>,
    pub nodes: Vec<String>,
    /// The shape names of the edited entry's sculpture.
    pub shapes: Vec<String>,
}

impl NameSuggestions {
    /// Returns the names that suit the text key `key`, whose schema is `schema`.
    fn get_names(&self, key: &str, schema: &Value) -> &[String] {
        match (NameRole::from_property(key, schema), key) {
            (Some(NameRole::SignalOutput | NameRole::SignalInput), _) => &self.signals,
            (Some(NameRole::EntityReference), _) => &self.entities,
            (Some(NameRole::NodeReference), _) => &self.nodes,
            _ if schema["format"] == "shape" => &self.shapes,
            (_, "track") => &self.tracks,
            (_, "file") => &self.files,
            _ => &[],
        }
    }

    /// Replaces each empty string in a newly added `value` with the first suggested name, so that
    /// its entry stays valid.
    fn fill_blank_names(&self, key: &str, schema: &Value, value: &mut Value) {
        match value {
            Value::Array(items) => {
                items.iter_mut().for_each(|item| self.fill_blank_names(key, &schema["items"], item))
            }
            Value::Object(table) => table.iter_mut().for_each(|(key, item)| {
                self.fill_blank_names(key, &schema["properties"][key], item)
            }),
            Value::String(text) if text.is_empty() => {
                let fallback = if schema["format"] == "signals" { "signal-1" } else { "" };
                *text =
                    self.get_names(key, schema).first().map_or(fallback, String::as_str).to_owned();
            }
            _ => {}
        }
    }
}

/// Converts a key or kind name to a label: `sun_color` becomes `Sun color`.
pub(super) fn format_label(name: &str) -> String {
    let mut characters = name.chars();
    characters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(characters)
        .collect::<String>()
        .replace('_', " ")
}

fn show_dropdown(
    ui: &mut Ui,
    selected_text: &str,
    width: f32,
    options: impl IntoIterator<Item = impl AsRef<str>>,
    value: &mut Value,
) {
    ComboBox::from_id_salt("dropdown").selected_text(selected_text).width(width).show_ui(
        ui,
        |ui| {
            for option in options {
                if ui
                    .selectable_label(value.as_str() == Some(option.as_ref()), option.as_ref())
                    .clicked()
                {
                    *value = json!(option.as_ref());
                }
            }
        },
    );
}

/// Shows a text field, which has `hint` while it is empty, and a drop-down list if there are
/// `suggestions`. A long text is shown whole in a tooltip.
fn edit_text(ui: &mut Ui, hint: &str, suggestions: &[String], value: &mut Value) {
    /// The number of characters that always fit in the field.
    const VISIBLE_CHAR_COUNT: usize = 12;
    let mut text = value.as_str().unwrap_or_default().to_owned();
    let field = TextEdit::singleline(&mut text).hint_text(hint.to_owned()).char_limit(1000);
    let response = ui.add(field.desired_width(if suggestions.is_empty() { 150.0 } else { 112.0 }));
    if response.changed() {
        *value = json!(text);
    } else if !response.has_focus() && text.chars().count() > VISIBLE_CHAR_COUNT {
        response.on_hover_text(text);
    }
    if !suggestions.is_empty() {
        show_dropdown(ui, "", 20.0, suggestions, value);
    }
}

/// Shows the widgets for `value` that fit on the same row as its label.
fn edit_inline_value(
    ui: &mut Ui,
    key: &str,
    schema: &Value,
    value: &mut Value,
    suggestions: &NameSuggestions,
) {
    let hint = schema["default"].as_str().unwrap_or_else(|| describe_omitted_key(schema));
    match &PropertyType::from_schema(schema) {
        PropertyType::Enum(options) => show_dropdown(
            ui,
            value.clone().as_str().filter(|text| !text.is_empty()).unwrap_or(hint),
            130.0,
            options,
            value,
        ),
        PropertyType::Boolean => {
            let is_true = *value == json!(true);
            if show_button(ui, if is_true { "Yes" } else { "No" }, "", is_true) {
                *value = json!(!is_true);
            }
        }
        PropertyType::Number { is_integer } => {
            let mut number = value.as_f64().unwrap_or_default();
            widgets::edit_number(ui, &mut number, DRAG_SPEED, NUMBER_RANGE);
            if number != value.as_f64().unwrap_or_default() {
                *value = json!(if *is_integer { number.round() } else { number });
            }
        }
        PropertyType::Vector => {
            let mut edited_vector = json_to_vector(value).unwrap_or_default();
            (0..3).for_each(|axis| {
                widgets::edit_number(ui, &mut edited_vector[axis], DRAG_SPEED, NUMBER_RANGE)
            });
            if edited_vector != json_to_vector(value).unwrap_or(DVec3::ZERO) {
                *value = json!(edited_vector.to_array());
            }
        }
        PropertyType::Text("color") => {
            let old_rgb = CssColor::try_from(value.as_str().unwrap_or_default().to_owned())
                .map_or([255; 3], |color| color.0);
            let mut rgb = old_rgb;
            if ui.color_edit_button_srgb(&mut rgb).changed() && rgb != old_rgb {
                *value = json!(CssColor::format_hex(rgb));
            }
        }
        PropertyType::Text(_) => edit_text(ui, hint, suggestions.get_names(key, schema), value),
        PropertyType::List(item_schema) => {
            let Some(items) = value.as_array_mut() else { return };
            if show_button(ui, "−", "Remove the last item", false) && items.len() > 1 {
                items.pop();
            }
            if show_button(ui, "+", "Add an item", false) {
                items.push(
                    items.last().cloned().unwrap_or_else(|| schema::get_initial_value(item_schema)),
                );
            }
        }
        PropertyType::Table => {}
    }
}

/// Shows the rows under a label: the properties of a table, or the items of a list.
fn edit_nested_values(
    ui: &mut Ui,
    schema: &Value,
    value: &mut Value,
    suggestions: &NameSuggestions,
) {
    match (PropertyType::from_schema(schema), value) {
        (PropertyType::Table, Value::Object(properties)) => {
            _ = ui.indent("keys", |ui| edit_table(ui, schema, properties, &[], suggestions))
        }
        // A list of Booleans is a beat pattern, shown as one row of toggles.
        (PropertyType::List(item_schema), Value::Array(items))
            if matches!(PropertyType::from_schema(item_schema), PropertyType::Boolean) =>
        {
            ui.horizontal_wrapped(|ui| {
                for (item, beat_number) in items.iter_mut().zip(1..) {
                    let is_true = *item == json!(true);
                    if show_button(
                        ui,
                        if is_true { "■" } else { "□" },
                        &format!("Beat {beat_number}"),
                        is_true,
                    ) {
                        *item = json!(!is_true);
                    }
                }
            });
        }
        (PropertyType::List(item_schema), Value::Array(items)) => {
            for (index, item) in items.iter_mut().enumerate() {
                ui.push_id(index, |ui| {
                    widgets::show_row(ui, &format!("  {}", index + 1), |ui| {
                        edit_inline_value(ui, "", item_schema, item, suggestions)
                    });
                    edit_nested_values(ui, item_schema, item, suggestions);
                });
            }
        }
        _ => {}
    }
}

/// Shows a row for each property in `table_schema` except `hidden_keys`. For an absent key, the row
/// shows its default value, or what its absence means.
pub(super) fn edit_table(
    ui: &mut Ui,
    table_schema: &Value,
    properties: &mut PropertyMap,
    hidden_keys: &[&str],
    suggestions: &NameSuggestions,
) {
    for (key, schema) in
        schema::iter_properties(table_schema).filter(|(key, _)| !hidden_keys.contains(key))
    {
        let (property_type, explicit_value) =
            (PropertyType::from_schema(schema), properties.get(key).cloned());
        // A text field shows its default as a hint, so that it can be emptied while typing.
        let is_text = matches!(property_type, PropertyType::Text(format) if format != "color");
        let can_be_blank = is_text || matches!(property_type, PropertyType::Enum(_));
        let old_value = explicit_value
            .clone()
            .or(schema.get("default").filter(|value| !value.is_null() && !is_text).cloned())
            .or(can_be_blank.then(|| json!("")));
        let (mut value, mut is_reset) = (old_value.clone(), false);
        ui.push_id(key, |ui| {
            ui.horizontal(|ui| {
                widgets::show_row_label(ui, &format_label(key))
                    .on_hover_text(schema["description"].as_str().unwrap_or(key));
                match &mut value {
                    Some(value) => edit_inline_value(ui, key, schema, value, suggestions),
                    None => {
                        value = show_button(ui, "Set", "", false)
                            .then(|| schema::get_initial_value(schema));
                        if let Some(value) = &mut value {
                            suggestions.fill_blank_names(key, schema, value);
                        }
                        let description = egui::RichText::new(describe_omitted_key(schema));
                        ui.add(egui::Label::new(description.weak()).truncate());
                    }
                }
                let can_reset = explicit_value.is_some() && !schema::is_required(table_schema, key);
                is_reset = can_reset
                    && ui
                        .add(egui::Button::new("×").frame(false))
                        .on_hover_text("Reset to the default")
                        .clicked();
            });
            value.iter_mut().for_each(|value| edit_nested_values(ui, schema, value, suggestions));
        });
        if is_reset
            || value != old_value
                && value == Some(json!(""))
                && !schema::is_required(table_schema, key)
        {
            properties.shift_remove(key);
        } else if let Some(value) = value.filter(|value| Some(value) != old_value.as_ref()) {
            properties.insert(key.to_owned(), value);
        }
    }
    let unknown_keys =
        properties.keys().filter(|key| table_schema["properties"].get(key).is_none());
    if let Some(key) = unknown_keys
        .cloned()
        .collect::<Vec<_>>()
        .into_iter()
        .find(|key| show_button(ui, &format!("Remove unknown key `{key}`"), "", false))
    {
        properties.shift_remove(&key);
    }
}
