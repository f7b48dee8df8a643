//! The dialogue box: the speaker's name, the current line with a typewriter effect, and the
//! choices.

use egui::text::{LayoutJob, TextFormat};
use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, vec2};
use teeter_core::view::Speech;
use teeter_core::{DialogueLine, Simulation, SpanStyle, Tick};
use teeter_render::Scene;

use super::theme::{self, DISABLED, INK, PAPER, PLAYER_RED};
use super::{RichText, is_touch_layout};

const WIDTH: f32 = 820.0;
const PADDING: f32 = 30.0;

/// Whether the box shows the keys that operate it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum KeyHints {
    Shown,
    Hidden,
}

/// A visible choice, and the area in which a click selects it.
pub(crate) struct ChoiceBounds {
    /// The index in [`Speech::choices`].
    pub index: usize,
    pub rect: Rect,
}

/// Draws the conversation of `simulation`, if there is one, at the bottom of `area`. Returns the
/// visible choices, from the bottom up.
pub(crate) fn show(
    painter: &Painter,
    area: Rect,
    simulation: &Simulation,
    scene: &Scene,
    key_hints: KeyHints,
) -> Vec<ChoiceBounds> {
    let Some(speech) = &simulation.speech() else { return Vec::new() };
    let tick = if scene.is_reduced_motion { 0 } else { simulation.tick() };
    let bottom_center = area.center_bottom() - vec2(0.0, 26.0);
    let card = match &speech.line {
        Some(line) => {
            paint_dialogue_line(painter, bottom_center, line, speech.revealed_char_count, tick)
        }
        None => Rect::from_center_size(
            bottom_center,
            vec2(WIDTH.min(2.0 * bottom_center.x - 30.0), 0.0),
        ),
    };
    if !speech.choices.is_empty() {
        // On a narrow screen the choices are raised above the speaker's name.
        let gap = if card.width() < 700.0 { 30.0 } else { 14.0 };
        return paint_choices(painter, card.right_top() - vec2(14.0, gap), speech, key_hints);
    }
    if speech.can_advance && key_hints == KeyHints::Shown {
        let bob_offset = 2.5 * (tick as f32 * 0.12).sin();
        let markup = if is_touch_layout(painter.ctx()) { "▶" } else { "{interact}" };
        let key_glyph = RichText::new(18.0, WIDTH).with_markup(painter, markup);
        key_glyph.paint(
            painter,
            card.right_bottom() + vec2(-20.0 - key_glyph.size().x / 2.0, -28.0 + bob_offset),
        );
    }
    Vec::new()
}

fn get_text_style(span_style: SpanStyle, font_size: f32) -> (FontId, Color32) {
    match span_style {
        SpanStyle::Plain | SpanStyle::Wave => {
            (FontId::new(font_size, theme::get_serif_regular_family()), INK)
        }
        SpanStyle::Bold => (FontId::new(font_size, theme::get_serif_bold_family()), PLAYER_RED),
        SpanStyle::Italic => (FontId::new(font_size, theme::get_serif_italic_family()), INK),
        SpanStyle::Shake => (FontId::new(font_size, theme::get_serif_bold_family()), INK),
    }
}

/// Returns the animation offset of the letter at `index`, or `None` if `span_style` is not
/// animated.
fn get_letter_offset(span_style: SpanStyle, index: usize, tick: Tick) -> Option<egui::Vec2> {
    let get_jitter =
        |frequency: f32| ((tick / 4) as f32 * frequency + index as f32 * 5.3).sin() * 1.3;
    match span_style {
        SpanStyle::Wave => Some(vec2(0.0, 3.0 * (tick as f32 * 0.14 - index as f32 * 0.6).sin())),
        SpanStyle::Shake => Some(vec2(get_jitter(7.1), get_jitter(12.9))),
        _ => None,
    }
}

/// Paints `line` with its first `revealed_count` letters visible, and returns the box's rectangle.
/// The whole line is laid out before it is revealed, so that a partly revealed word never jumps to
/// the next row.
fn paint_dialogue_line(
    painter: &Painter,
    bottom_center: Pos2,
    line: &DialogueLine,
    revealed_count: usize,
    tick: Tick,
) -> Rect {
    let iter_letters = || {
        line.spans.iter().flat_map(|span| span.graphemes.iter().map(|letter| (letter, span.style)))
    };
    let font_size = if iter_letters().count() > 300 { 17.0 } else { 23.0 };
    let (mut job, width) = (LayoutJob::default(), WIDTH.min(2.0 * bottom_center.x - 30.0));
    job.wrap.max_width = width - 2.0 * PADDING - 34.0;
    let mut span_start = 0;
    for span in &line.spans {
        let (font_id, color) = get_text_style(span.style, font_size);
        // Animated letters are transparent in the layout, and are painted individually below.
        let layout_visible_count = if get_letter_offset(span.style, 0, 0).is_some() {
            0
        } else {
            revealed_count.saturating_sub(span_start)
        };
        let (visible_letters, hidden_letters) =
            span.graphemes.split_at(layout_visible_count.min(span.graphemes.len()));
        for (letters, color) in [(visible_letters, color), (hidden_letters, Color32::TRANSPARENT)] {
            let (font_id, line_height) = (font_id.clone(), Some(font_size * 1.36));
            job.append(
                &letters.concat(),
                0.0,
                TextFormat { font_id, color, line_height, ..TextFormat::default() },
            );
        }
        span_start += span.graphemes.len();
    }
    let galley = painter.layout_job(job);
    let height = galley.size().y.max(2.0 * 23.0 * 1.36) + 2.0 * PADDING;
    let card = Rect::from_min_size(bottom_center - vec2(width / 2.0, height), vec2(width, height));
    let text_origin = card.min + vec2(PADDING, PADDING + 4.0);
    theme::paint_card(painter, card, PAPER);
    let mut character_index = 0;
    for (index, (letter, span_style)) in iter_letters().enumerate().take(revealed_count) {
        if let Some(offset) = get_letter_offset(span_style, index, tick) {
            let letter_rect = galley.pos_from_cursor(egui::text::CCursor {
                prefer_next_row: true,
                ..egui::text::CCursor::new(character_index)
            });
            let (font, color) = get_text_style(span_style, font_size);
            painter.text(
                text_origin + letter_rect.min.to_vec2() + offset,
                Align2::LEFT_TOP,
                letter,
                font,
                color,
            );
        }
        character_index += letter.chars().count();
    }
    painter.galley(text_origin, galley, INK);
    if let Some(speaker) = &line.speaker {
        let name_galley = painter.layout_no_wrap(
            speaker.clone(),
            FontId::new(20.0, theme::get_serif_bold_family()),
            PAPER,
        );
        let name_tag = Rect::from_min_size(
            card.min + vec2(22.0, -21.0),
            vec2(name_galley.size().x + 34.0, 40.0),
        );
        theme::paint_card(painter, name_tag, PLAYER_RED);
        painter.galley(name_tag.center() - name_galley.size() / 2.0, name_galley, PAPER);
    }
    card
}

/// Paints the choices, stacked upward from `bottom_right`.
fn paint_choices(
    painter: &Painter,
    mut bottom_right: Pos2,
    speech: &Speech,
    key_hints: KeyHints,
) -> Vec<ChoiceBounds> {
    let is_touch = is_touch_layout(painter.ctx());
    let (choice_count, max_visible_count) =
        (speech.choices.len(), ((bottom_right.y - 50.0) / 54.0).clamp(2.0, 5.0) as usize);
    let first_visible_index = speech
        .selected_index
        .saturating_sub(max_visible_count / 2)
        .min(choice_count.saturating_sub(max_visible_count));
    let visible_choices =
        speech.choices.iter().enumerate().skip(first_visible_index).take(max_visible_count);
    let rows: Vec<_> = visible_choices
        .map(|(index, choice)| {
            // A disabled choice is struck through, so that color is not the only indication.
            let color = if choice.is_enabled { INK } else { DISABLED };
            let strikethrough = (if choice.is_enabled { 0.0 } else { 1.5 }, color).into();
            let format = TextFormat {
                font_id: FontId::proportional(19.0),
                color,
                strikethrough,
                ..TextFormat::default()
            };
            let mut job = LayoutJob::single_section(choice.text.clone(), format);
            // The space at the left is for the buttons that scroll the choices.
            (job.wrap.max_width, job.wrap.max_rows) = ((bottom_right.x - 130.0).min(480.0), 3);
            (index, painter.layout_job(job))
        })
        .collect();
    let width = rows.iter().map(|(_, galley)| galley.size().x).fold(160.0, f32::max) + 66.0;
    let (padding, mut bounds) = (if is_touch { 12.0 } else { 10.0 }, Vec::new());
    for (index, galley) in rows.into_iter().rev() {
        let size = vec2(width, galley.size().y + 2.0 * padding);
        let row = Rect::from_min_size(bottom_right - size, size);
        theme::paint_option_card(painter, row, index == speech.selected_index, 18.0);
        painter.galley(row.min + vec2(44.0, padding), galley, INK);
        bounds.push(ChoiceBounds { index, rect: row.expand(4.0) });
        bottom_right.y -= size.y + 8.0;
    }
    let caption_texts = [
        (choice_count > max_visible_count && !is_touch)
            .then(|| format!("{} of {choice_count}", speech.selected_index + 1)),
        (key_hints == KeyHints::Shown && !is_touch)
            .then(|| "{up} {down} choose   {interact} say".to_owned()),
    ];
    let markup = Vec::from_iter(caption_texts.into_iter().flatten()).join("   ");
    if !markup.is_empty() {
        let caption = RichText::new(14.0, WIDTH).with_markup(painter, &markup);
        caption.paint_on_card(painter, bottom_right - vec2(caption.size().x / 2.0 + 11.0, 0.0));
    }
    bounds
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ui::UiRenderer;

    #[test]
    fn dialogue_fonts_cover_accented_latin_greek_and_cyrillic() {
        UiRenderer::new().run_frame([1280, 720], |ui| {
            for span_style in [SpanStyle::Plain, SpanStyle::Bold, SpanStyle::Italic] {
                let has_glyphs = |text| {
                    ui.fonts_mut(|fonts| {
                        fonts.has_glyphs(&get_text_style(span_style, 20.0).0, text)
                    })
                };
                assert!(has_glyphs("ÅéñőłșßΩάϊώЖёїґ…“”") && !has_glyphs("字"), "{span_style:?}");
            }
        });
    }
}
