//! The dialog that lists an editor's keyboard shortcuts, which the UI calls Keys.

use teeter_shell::egui::{Grid, Key, RichText, TextWrapMode, Ui};
use teeter_shell::theme::PLAYER_RED;

use crate::prompt::{consume_key, show_dialog};
use crate::widgets::show_button;

/// A heading, and the input and effect of each shortcut under it.
pub(crate) type ShortcutGroup = (&'static str, &'static [(&'static str, &'static str)]);

const FILE_SHORTCUTS: ShortcutGroup = (
    "File",
    &[
        ("P", "Play from the pointer"),
        ("Ctrl+Z, Ctrl+Y", "Undo, redo"),
        ("Ctrl+S", "Save"),
        ("Ctrl+Shift+S", "Save as"),
        ("Ctrl+Q", "Quit"),
        ("F1", "Show these keys"),
    ],
);

pub(crate) fn show_shortcut_group(
    ui: &mut Ui,
    heading: &str,
    rows: impl Iterator<Item = (impl Into<String>, &'static str)>,
) {
    ui.heading(heading);
    Grid::new(heading).min_row_height(16.0).spacing([12.0, 3.0]).show(ui, |ui| {
        for (input, effect) in rows {
            ui.label(RichText::new(input).color(PLAYER_RED));
            ui.label(effect);
            ui.end_row();
        }
    });
    ui.add_space(8.0);
}

/// Shows `groups` and the keys that all editors share, in two columns. Returns whether the dialog
/// stays open.
pub(crate) fn show_shortcut_page(ui: &Ui, groups: &[ShortcutGroup]) -> bool {
    let groups = [groups, &[FILE_SHORTCUTS]].concat();
    show_dialog(ui, "Keys", |ui| {
        // Disable wrapping, because the second column starts beyond the dialog's initial width.
        ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
        ui.horizontal_top(|ui| {
            for column in groups.chunks(groups.len().div_ceil(2)) {
                ui.vertical(|ui| {
                    for (heading, rows) in column {
                        show_shortcut_group(ui, heading, rows.iter().copied());
                    }
                });
                ui.add_space(12.0);
            }
        });
        let is_key_pressed = consume_key(ui, Key::Escape) || consume_key(ui, Key::F1);
        !(show_button(ui, "Close (Esc)", "", true) || is_key_pressed)
    })
}
