//! The palette's search field and its grid of thumbnails.

use teeter_shell::egui::{
    self, Align2, Color32, FontId, Key, Rect, RichText, Sense, StrokeKind, TextEdit, Ui, vec2,
};
use teeter_shell::theme::{self, ACCENT, INK, WIDGET_BACKGROUND};

use super::palette::{ItemContent, PaletteItem};
use super::thumbnails::ThumbnailCache;

const THUMBNAIL_SIZE: egui::Vec2 = vec2(63.0, 45.0);
const LABEL_HEIGHT: f32 = 16.0;
const COLUMN_COUNT: usize = 3;

#[derive(Default)]
pub(super) struct PalettePanel {
    pub items: Vec<PaletteItem>,
    pub thumbnails: ThumbnailCache,
    pub should_focus_search: bool,
    query: String,
}

/// A request for the item at this index in [`PalettePanel::items`]. A right click is `Delete`.
pub(super) enum PaletteAction {
    Choose(usize),
    Delete(usize),
}

impl PalettePanel {
    /// Returns the indices of the items that match the query, best first.
    fn find_matches(&self) -> Vec<usize> {
        let ranks = self
            .items
            .iter()
            .enumerate()
            .filter_map(|(index, item)| Some((item.get_match_rank(&self.query)?, index)));
        let mut matches = Vec::from_iter(ranks);
        matches.sort_unstable();
        matches.into_iter().map(|(_, index)| index).collect()
    }

    /// Shows the search field. Enter chooses the best match, and Esc clears the query.
    pub fn show_search(&mut self, ui: &mut Ui) -> Option<PaletteAction> {
        let field = TextEdit::singleline(&mut self.query).hint_text("Search: /").char_limit(80);
        let id = egui::Id::unique("palette search");
        if std::mem::take(&mut self.should_focus_search) {
            ui.memory_mut(|memory| memory.request_focus(id));
        }
        let response = ui.add(field.id(id).desired_width(f32::INFINITY));
        let lost_focus_by_key =
            |key| response.lost_focus() && ui.input(|input| input.key_pressed(key));
        let best_match = (lost_focus_by_key(Key::Enter) && !self.query.trim().is_empty())
            .then(|| self.find_matches().first().copied())
            .flatten();
        if best_match.is_some() || lost_focus_by_key(Key::Escape) {
            self.query.clear();
        }
        best_match.map(PaletteAction::Choose)
    }

    /// Shows the items that match the query, or all items in their groups.
    pub fn show_items(&mut self, ui: &mut Ui, chosen_id: Option<u64>) -> Option<PaletteAction> {
        let (matches, is_searching) = (self.find_matches(), !self.query.trim().is_empty());
        if matches.is_empty() {
            ui.small("Nothing matches");
        }
        let (Self { items, thumbnails, .. }, mut action) = (self, None);
        for group in matches
            .chunk_by(|&left, &right| is_searching || items[left].group == items[right].group)
        {
            if !is_searching {
                ui.label(RichText::new(&items[group[0]].group).small().color(theme::PLAYER_RED));
            }
            for row in group.chunks(COLUMN_COUNT) {
                ui.horizontal(|ui| {
                    for &index in row {
                        let item = &items[index];
                        let response =
                            show_item_button(ui, item, thumbnails, chosen_id == Some(item.id));
                        if response.clicked() {
                            action = Some(PaletteAction::Choose(index));
                        } else if response.secondary_clicked() {
                            action = Some(PaletteAction::Delete(index));
                        }
                    }
                });
            }
        }
        action
    }
}

/// Shows the thumbnail and label of `item` as one button.
fn show_item_button(
    ui: &mut Ui,
    item: &PaletteItem,
    thumbnails: &mut ThumbnailCache,
    is_chosen: bool,
) -> egui::Response {
    let (rect, response) =
        ui.allocate_exact_size(THUMBNAIL_SIZE + vec2(0.0, LABEL_HEIGHT), Sense::CLICK);
    if !ui.is_rect_visible(rect) {
        return response;
    }
    let (painter, thumbnail_rect) = (ui.painter(), Rect::from_min_size(rect.min, THUMBNAIL_SIZE));
    if is_chosen || response.hovered() {
        painter.rect_filled(
            rect.expand(2.0),
            8.0,
            ACCENT.gamma_multiply(if is_chosen { 1.0 } else { 0.5 }),
        );
    }
    let full_uv = Rect::from_min_size(egui::Pos2::ZERO, egui::Vec2::splat(1.0));
    painter.add(match thumbnails.get_texture(ui.ctx(), item.id) {
        Some(texture) => egui::epaint::RectShape::filled(thumbnail_rect, 6.0, Color32::WHITE)
            .with_texture(texture, full_uv),
        None => egui::epaint::RectShape::filled(thumbnail_rect, 6.0, WIDGET_BACKGROUND),
    });
    painter.rect_stroke(thumbnail_rect, 6.0, (1.2, INK), StrokeKind::Inside);
    if let ItemContent::Preset(preset) = &item.content
        && !preset.icon.is_empty()
    {
        let center = thumbnail_rect.right_top() + vec2(-12.0, 12.0);
        painter.circle(center, 9.5, theme::PAPER, (1.0, INK));
        theme::paint_text(painter, center, Align2::CENTER_CENTER, &preset.icon, 14.0, INK);
    }
    let mut job = egui::text::LayoutJob::simple_singleline(
        item.label.clone(),
        FontId::proportional(11.0),
        INK,
    );
    job.wrap = egui::text::TextWrapping::truncate_at_width(rect.width() + 4.0);
    let galley = painter.layout_job(job);
    painter.galley(
        Align2::CENTER_BOTTOM.anchor_size(rect.center_bottom(), galley.size()).min,
        galley,
        INK,
    );
    response.on_hover_text(format!("{}\n{}", item.label, item.description))
}
