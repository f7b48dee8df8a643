//! Word-wrapped text with inline key glyphs.

use std::sync::Arc;

use egui::{FontId, Galley, Painter, Pos2, Rect, Stroke, StrokeKind, Vec2, vec2};

use super::theme::{self, INK, PAPER};
use crate::input::InputCommand;

/// A sequence of words and key glyphs, laid out in lines.
pub(crate) struct RichText {
    items: Vec<TextItem>,
    size: Vec2,
    font_size: f32,
    cursor: Vec2,
    max_width: f32,
}

struct TextItem {
    /// The item's rectangle, relative to the top left corner of the text.
    rect: Rect,
    galley: Arc<Galley>,
    /// The corner radius of a key glyph, or `None` for a word.
    glyph_radius: Option<f32>,
}

impl RichText {
    pub fn new(font_size: f32, max_width: f32) -> Self {
        Self { items: Vec::new(), size: Vec2::ZERO, font_size, cursor: Vec2::ZERO, max_width }
    }

    /// Appends `text`, replacing each `{command}` placeholder with the glyph of the control bound
    /// to that command.
    pub fn with_markup(mut self, painter: &Painter, text: &str) -> Self {
        for word in text
            .split_inclusive([' ', '}'])
            .flat_map(|word| word.find('{').map_or([word, ""], |brace| word.split_at(brace).into()))
        {
            let name = word.strip_prefix('{').and_then(|name| name.strip_suffix('}'));
            match name
                .and_then(InputCommand::from_name)
                .map(|command| super::widgets::get_glyph(painter, command))
            {
                Some(glyph) => self.push_item(
                    painter,
                    glyph.label,
                    Some(if glyph.is_round { 20.0 } else { 6.0 }),
                ),
                None => self.push_item(painter, word.to_owned(), None),
            }
        }
        self
    }

    /// Appends `text` without replacing placeholders. Lines may also break after a slash, so that
    /// long paths wrap.
    pub fn with_plain_text(mut self, painter: &Painter, text: &str) -> Self {
        text.split_inclusive([' ', '/', '\n'])
            .for_each(|word| self.push_item(painter, word.replace('\n', "  "), None));
        self
    }

    fn push_item(&mut self, painter: &Painter, text: String, glyph_radius: Option<f32>) {
        let height = self.font_size * 1.5;
        let galley = painter.layout_no_wrap(
            text,
            FontId::proportional(self.font_size * if glyph_radius.is_some() { 0.85 } else { 1.0 }),
            INK,
        );
        let width = if glyph_radius.is_some() {
            (galley.size().x + self.font_size * 0.8).max(height)
        } else {
            galley.size().x
        };
        let max_width = self.max_width.min(painter.ctx().content_rect().width() - 60.0);
        if self.cursor.x > 0.0 && self.cursor.x + width > max_width {
            self.cursor = vec2(0.0, self.cursor.y + height * 1.1);
        }
        let rect = Rect::from_min_size(self.cursor.to_pos2(), vec2(width, height));
        self.cursor.x += width;
        self.size = self.size.max(rect.max.to_vec2());
        self.items.push(TextItem { rect, galley, glyph_radius });
    }

    pub fn size(&self) -> Vec2 {
        self.size
    }

    pub fn paint(&self, painter: &Painter, center: Pos2) {
        for TextItem { rect, galley, glyph_radius } in &self.items {
            let rect = rect.translate(center.to_vec2() - self.size / 2.0);
            if let Some(radius) = *glyph_radius {
                painter.rect_filled(rect.shrink(1.0).translate(vec2(0.0, 2.0)), radius, INK);
                painter.rect(
                    rect.shrink(1.0),
                    radius,
                    theme::ACCENT,
                    Stroke::new(1.6, INK),
                    StrokeKind::Inside,
                );
            }
            painter.galley(rect.center() - galley.size() / 2.0, galley.clone(), INK);
        }
    }

    /// Returns the size of the card that [`Self::paint_on_card`] paints.
    pub fn get_card_size(&self) -> Vec2 {
        self.size + vec2(1.5, 0.9) * self.font_size
    }

    /// Paints the text on a card whose bottom edge is centered on `bottom_center`.
    pub fn paint_on_card(&self, painter: &Painter, bottom_center: Pos2) {
        let size = self.get_card_size();
        let center = bottom_center - vec2(0.0, size.y / 2.0);
        theme::paint_card(painter, Rect::from_center_size(center, size), PAPER);
        self.paint(painter, center);
    }
}
