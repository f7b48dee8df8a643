//! Draws notifications in front of the rest of the UI, at positions where they cover no heading.

use egui::{Rect, Shape, Ui, pos2};

use super::{RichText, theme};

/// Bold serif text of at least this size, in points, is a heading.
const MIN_HEADING_SIZE: f32 = 18.0;
/// A heading of at least this size is the title of the whole screen.
const MIN_TITLE_SIZE: f32 = 30.0;
/// The top of the first notification on a screen without a title. It is below an editor's toolbar.
const DEFAULT_TOP: f32 = 86.0;
const SPACING: f32 = 7.0;

/// Returns the bounds and the font size of each heading that has been drawn in this frame.
fn collect_headings(ui: &Ui) -> Vec<(Rect, f32)> {
    let layer_ids: Vec<_> = ui.memory(|memory| memory.layer_ids().chain([ui.layer_id()]).collect());
    let heading_family = theme::get_serif_bold_family();
    ui.ctx().graphics(|layers| {
        let paint_lists = layer_ids.iter().filter_map(|&layer_id| layers.get(layer_id));
        paint_lists
            .flat_map(|paint_list| paint_list.all_entries())
            .filter_map(|entry| {
                let Shape::Text(text) = &entry.shape else { return None };
                let font = &text.galley.job.sections.first()?.format.font_id;
                let rect = text.visual_bounding_rect();
                // The height test excludes the labels of objects in the scene, which have the same
                // font but report the whole window as their bounds.
                (font.family == heading_family
                    && font.size >= MIN_HEADING_SIZE
                    && rect.height() < 3.0 * font.size)
                    .then_some((rect, font.size))
            })
            .collect()
    })
}

/// Draws `messages` at the top of the window or, if a title is in the way, at its bottom. Returns
/// their bounds. Call it after the rest of the UI has been drawn.
pub(crate) fn show<'a>(ui: &Ui, messages: impl ExactSizeIterator<Item = &'a str>) -> Vec<Rect> {
    let headings = if messages.len() == 0 { Vec::new() } else { collect_headings(ui) };
    let has_title = headings.iter().any(|&(_, font_size)| font_size >= MIN_TITLE_SIZE);
    // The y coordinate for the next notification at the top of the window, and at its bottom.
    let mut next_y =
        [if has_title { SPACING } else { DEFAULT_TOP }, ui.max_rect().bottom() - SPACING];
    let find_heading = |rect: Rect| headings.iter().find(|(heading, _)| heading.intersects(rect));
    let show_message = |message| {
        let text = RichText::new(15.0, 900.0).with_plain_text(ui.painter(), message);
        let size = text.get_card_size();
        let get_rect = |top: f32| {
            Rect::from_min_size(pos2(ui.max_rect().center().x - size.x / 2.0, top), size)
        };
        let mut rect = get_rect(next_y[0]);
        // Directly below a title is the first row of its menu, so the notification goes at the
        // bottom instead.
        if has_title && find_heading(rect).is_some() {
            rect = get_rect(next_y[1] - size.y);
            while let Some((heading, _)) = find_heading(rect) {
                rect = get_rect(heading.top() - SPACING - size.y);
            }
            next_y[1] = rect.top() - SPACING;
        } else {
            while let Some((heading, _)) = find_heading(rect) {
                rect = get_rect(heading.bottom() + SPACING);
            }
            next_y[0] = rect.bottom() + SPACING;
        }
        text.paint_on_card(&ui.ctx().debug_painter(), rect.center_bottom());
        rect
    };
    messages.map(show_message).collect()
}

#[cfg(test)]
mod tests {
    use egui::vec2;

    use super::*;
    use crate::ui::UiRenderer;

    #[test]
    fn notifications_cover_neither_a_heading_nor_each_other() {
        let long_message = "word ".repeat(60);
        for heading_y in (30..220).step_by(10) {
            let center = pos2(640.0, heading_y as f32);
            UiRenderer::new().run_frame([1280, 720], |ui| {
                theme::paint_outlined_text(ui.painter(), center, "Paused", 56.0, theme::INK);
                let mut rects = show(ui, ["Saved", &long_message, "Saved again"].into_iter());
                rects.push(Rect::from_center_size(center, vec2(200.0, 36.0)));
                for (index, rect) in rects.iter().enumerate() {
                    let is_disjoint =
                        rects[..index].iter().all(|earlier| !earlier.intersects(*rect));
                    assert!(is_disjoint && ui.max_rect().contains_rect(*rect), "{rects:?}");
                }
            });
        }
    }
}
