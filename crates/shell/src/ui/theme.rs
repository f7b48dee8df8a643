//! The UI theme: colors, fonts, and painting helpers for text, icons and cards. A *card* is a
//! rounded, outlined panel with a drop shadow.

use egui::{Align2, Color32, FontFamily, FontId, Painter, Pos2, Rect, Stroke, StrokeKind, vec2};
use teeter_render::palette;
use teeter_render::palette::Rgb;

pub(super) const fn to_egui_color(color: Rgb) -> Color32 {
    let [red, green, blue] = color.to_array();
    Color32::from_rgb(
        (red * 255.0 + 0.5) as u8,
        (green * 255.0 + 0.5) as u8,
        (blue * 255.0 + 0.5) as u8,
    )
}

/// The color of text and outlines.
pub const INK: Color32 = to_egui_color(palette::INK);
/// The background color of cards.
pub const PAPER: Color32 = to_egui_color(palette::PAPER);
/// The color of the player's uniform, used for emphasis.
pub const PLAYER_RED: Color32 = to_egui_color(palette::PLAYER_RED);
/// The color of selected items and key glyphs.
pub const ACCENT: Color32 = to_egui_color(palette::ACCENT);
/// The color of dangers and errors.
pub const HAZARD: Color32 = to_egui_color(palette::HAZARD);
/// The color of success and completion.
pub const TEAL: Color32 = to_egui_color(palette::TEAL);
/// The color of disabled or missing items.
pub const DISABLED: Color32 = Color32::from_rgb(0x9a, 0x93, 0x9c);
/// The background color of timelines and grids on a card.
pub const WIDGET_BACKGROUND: Color32 = Color32::from_rgb(0xec, 0xe3, 0xd2);

pub(crate) fn get_serif_bold_family() -> FontFamily {
    FontFamily::Name("serif-bold".into())
}

pub(crate) fn get_serif_regular_family() -> FontFamily {
    FontFamily::Name("serif-regular".into())
}

pub(crate) fn get_serif_italic_family() -> FontFamily {
    FontFamily::Name("serif-italic".into())
}

/// Styles egui's built-in widgets to match the theme.
pub(super) fn apply_theme(style: &mut egui::Style) {
    use egui::TextStyle::{Body, Button, Heading, Small};
    let (outline_stroke, inactive_fill) =
        (Stroke::new(1.4, INK), PAPER.lerp_to_gamma(to_egui_color(palette::CARDBOARD), 0.22));
    let visuals = &mut style.visuals;
    *visuals = egui::Visuals::light();
    (visuals.window_fill, visuals.window_stroke, visuals.extreme_bg_color) =
        (PAPER, Stroke::new(2.2, INK), Color32::WHITE);
    (visuals.window_corner_radius, visuals.menu_corner_radius) = (12.into(), 12.into());
    visuals.popup_shadow =
        egui::Shadow { offset: [0, 4], blur: 0, spread: 0, color: INK.gamma_multiply(0.22) };
    visuals.selection = egui::style::Selection { bg_fill: ACCENT, stroke: outline_stroke };
    visuals.slider_trailing_fill = true;
    let egui::style::Widgets { noninteractive, inactive, hovered, active, open } =
        &mut visuals.widgets;
    let hover_fill = PAPER.lerp_to_gamma(ACCENT, 0.5);
    for (widget, fill, stroke) in [
        (noninteractive, PAPER, Stroke::new(1.0, inactive_fill)),
        (inactive, inactive_fill, Stroke::NONE),
        (hovered, hover_fill, outline_stroke),
        (active, ACCENT, outline_stroke),
        (open, hover_fill, outline_stroke),
    ] {
        (widget.bg_fill, widget.weak_bg_fill, widget.bg_stroke, widget.fg_stroke) =
            (fill, fill, stroke, outline_stroke);
        (widget.corner_radius, widget.expansion) = (6.into(), 0.0);
    }
    style.text_styles.extend(
        [(Body, 14.0), (Button, 14.0), (Small, 12.0)]
            .map(|(text_style, size)| (text_style, FontId::proportional(size))),
    );
    style.text_styles.insert(Heading, FontId::new(18.0, get_serif_bold_family()));
    (style.spacing.item_spacing, style.spacing.button_padding) = (vec2(5.0, 5.0), vec2(7.0, 3.0));
    (style.spacing.interact_size, style.spacing.slider_width) = (vec2(48.0, 23.0), 96.0);
    (style.interaction.selectable_labels, style.animation_time) = (false, 0.0);
}

pub(crate) fn paint_card(painter: &Painter, rect: Rect, fill: Color32) {
    painter.rect_filled(rect.translate(vec2(0.0, 4.0)), 12.0, INK.gamma_multiply(0.22));
    painter.rect(rect, 12.0, fill, Stroke::new(2.2, INK), StrokeKind::Inside);
}

/// Paints the card of one option in a list. The selected card has an arrow, whose distance from
/// the card's left edge is `inset`.
pub(crate) fn paint_option_card(painter: &Painter, rect: Rect, is_selected: bool, inset: f32) {
    paint_card(painter, rect, if is_selected { ACCENT } else { PAPER });
    if is_selected {
        paint_text(
            painter,
            rect.left_center() + vec2(inset, 0.0),
            Align2::LEFT_CENTER,
            "▶",
            15.0,
            INK,
        );
    }
}

/// Paints one line of text, and returns its bounds.
pub fn paint_text(
    painter: &Painter,
    position: Pos2,
    anchor: Align2,
    text: &str,
    font_size: f32,
    color: Color32,
) -> Rect {
    painter.text(position, anchor, text, FontId::proportional(font_size), color)
}

/// Paints one line of text, truncated to `max_width` points.
pub(crate) fn paint_truncated_text(
    painter: &Painter,
    position: Pos2,
    anchor: Align2,
    text: &str,
    [font_size, max_width]: [f32; 2],
    color: Color32,
) {
    let mut job = egui::text::LayoutJob::simple_singleline(
        text.to_owned(),
        FontId::proportional(font_size),
        color,
    );
    job.wrap = egui::text::TextWrapping::truncate_at_width(max_width);
    let galley = painter.layout_job(job);
    painter.galley(anchor.anchor_size(position, galley.size()).min, galley, color);
}

/// Paints bold serif text with a light outline, which is legible on any background. Text that is
/// wider than the window is scaled down to fit.
pub fn paint_outlined_text(
    painter: &Painter,
    center: Pos2,
    text: &str,
    font_size: f32,
    color: Color32,
) {
    let font = FontId::new(font_size, get_serif_bold_family());
    let width = painter.layout_no_wrap(text.to_owned(), font, color).size().x;
    let max_width = (painter.ctx().content_rect().width() - 40.0).max(100.0);
    let font_size = if width > max_width {
        (font_size * max_width / width).floor().max(8.0)
    } else {
        font_size
    };
    // The outline is 12 copies of the text, offset in a circle.
    let outline_copies = (0..12).map(|step| {
        (egui::Vec2::angled(step as f32 * std::f32::consts::TAU / 12.0) * font_size * 0.07, PAPER)
    });
    for (offset, color) in outline_copies.chain([(egui::Vec2::ZERO, color)]) {
        painter.text(
            center + offset,
            Align2::CENTER_CENTER,
            text,
            FontId::new(font_size, get_serif_bold_family()),
            color,
        );
    }
}

pub(super) fn get_outline_points(rect: Rect) -> [Pos2; 5] {
    [rect.left_top(), rect.right_top(), rect.right_bottom(), rect.left_bottom(), rect.left_top()]
}

/// Paints the icon of a postage stamp, the game's collectible.
pub(crate) fn paint_stamp(painter: &Painter, center: Pos2, height: f32) {
    let rect = Rect::from_center_size(center, vec2(height * 0.82, height));
    painter.extend(egui::Shape::dotted_line(
        &get_outline_points(rect),
        INK,
        height * 0.165,
        height * 0.055,
    ));
    painter.rect_filled(rect.shrink(height * 0.12), 1.0, PLAYER_RED);
    paint_text(painter, center, Align2::CENTER_CENTER, "★", height * 0.62, ACCENT);
}

/// Formats a duration in ticks as minutes, seconds and tenths, such as `1:05.3`.
pub(crate) fn format_time(ticks: u32) -> String {
    let tenths = ticks / (teeter_core::TICKS_PER_SECOND / 10);
    format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10)
}
