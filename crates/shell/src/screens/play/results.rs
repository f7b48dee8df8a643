//! The results card shown at the end of a level: parcels delivered, time and medals.

use egui::{Align2, Rect, Ui, pos2, vec2};
use teeter_core::{Outcome, Simulation};

use crate::storage::medals::Medal;
use crate::ui::parcel_row::{get_parcel_row_width, paint_parcels};
use crate::ui::theme::{self, INK};
use crate::ui::{Menu, fit_horizontally, is_narrow};

/// The contents of the results card that depend on saved progress and on other runs.
#[derive(Default)]
pub(super) struct ResultsSummary {
    /// The medals earned on this level, in any run.
    pub medals: Vec<Medal>,
    /// A line that compares the run with the best run and the ghost replay, or says why the run
    /// does not count toward progress.
    pub note: String,
}

const CARD_SIZE: egui::Vec2 = vec2(430.0, 282.0);

/// Returns the card's bounds, and the top center of a menu of `item_count` rows. Both are
/// positioned so that they do not cover the level's goal.
fn get_layout(ui: &Ui, item_count: usize) -> (Rect, egui::Pos2) {
    let (screen_rect, menu_height) = (ui.max_rect(), item_count as f32 * Menu::ROW_HEIGHT + 17.0);
    let get_card_rect = |center_x: f32, top: f32| {
        fit_horizontally(
            ui,
            Rect::from_min_size(pos2(center_x - CARD_SIZE.x / 2.0, top), CARD_SIZE),
        )
    };
    let card_center_x = screen_rect.right() - (screen_rect.width() * 0.26).max(235.0);
    let spare_height = screen_rect.height() - CARD_SIZE.y - 12.0 - menu_height;
    if is_narrow(ui) {
        // The card is at the top, and the menu at the bottom.
        let card_rect = get_card_rect(screen_rect.center().x, 10.0);
        (card_rect, card_rect.center_bottom() + vec2(0.0, 2.0 + spare_height.max(10.0)))
    } else if spare_height < 10.0 {
        // The menu is at the left, and the card at the right.
        let menu_top = pos2(0.0, (screen_rect.height() - menu_height).max(10.0) / 2.0);
        (get_card_rect(card_center_x, (screen_rect.height() - CARD_SIZE.y) / 2.0), menu_top)
    } else {
        let card_rect = get_card_rect(card_center_x, spare_height / 2.0);
        (card_rect, card_rect.center_bottom() + vec2(0.0, 12.0))
    }
}

/// Draws the card, and returns the top center for its menu, which has `item_count` rows.
pub(super) fn draw_results_card(
    ui: &Ui,
    simulation: &Simulation,
    outcome: Outcome,
    summary: &ResultsSummary,
    item_count: usize,
) -> egui::Pos2 {
    let (painter, level) = (ui.painter(), simulation.level());
    let (total_parcel_count, delivered_count) =
        (level.total_parcel_count(), outcome.delivered as usize);
    let (card_rect, menu_top) = get_layout(ui, item_count);
    let top_center = card_rect.center_top();
    let draw_centered_text = |x: f32, y: f32, text: &str, size: f32, color| {
        theme::paint_truncated_text(
            painter,
            top_center + vec2(x, y),
            Align2::CENTER_CENTER,
            text,
            [size, card_rect.width() - 20.0],
            color,
        )
    };
    theme::paint_card(painter, card_rect, theme::PAPER);
    let extra_count = level.count_extra_parcels(outcome);
    let headline = match delivered_count {
        _ if total_parcel_count == 0 => "Arrived!",
        0 => "No parcels left!",
        _ if extra_count == 1 => "1 extra parcel!",
        _ if extra_count > 1 => &format!("{extra_count} extra parcels!"),
        _ if delivered_count >= level.required_parcel_count() => "All delivered!",
        _ => "Delivered!",
    };
    theme::paint_outlined_text(
        painter,
        top_center + vec2(0.0, 38.0),
        headline,
        38.0,
        theme::PLAYER_RED,
    );
    let icon_size = ((card_rect.width() - 40.0)
        / get_parcel_row_width(1.0, total_parcel_count.max(1)))
    .min(34.0);
    paint_parcels(
        painter,
        top_center + vec2(-get_parcel_row_width(icon_size, total_parcel_count) / 2.0, 84.0),
        icon_size,
        simulation,
    );
    let setbacks_text = match simulation.setbacks() {
        0 => "no setbacks".to_owned(),
        1 => "1 setback".to_owned(),
        count => format!("{count} setbacks"),
    };
    let stamps_text = match level.stamp_count() {
        0 => String::new(),
        stamp_count => format!("  ·  {}/{stamp_count} stamps", outcome.stamps),
    };
    draw_centered_text(
        0.0,
        124.0,
        &format!("{}{stamps_text}  ·  {setbacks_text}", theme::format_time(outcome.tick)),
        20.0,
        INK,
    );
    // A note of more than 38 characters is scaled down to fit the card.
    let note_size =
        card_rect.width() / CARD_SIZE.x * 18.0 * 38.0 / summary.note.chars().count().max(38) as f32;
    draw_centered_text(0.0, 151.0, &summary.note, note_size, theme::TEAL.lerp_to_gamma(INK, 0.3));
    let available_medals: Vec<_> =
        Medal::ALL.into_iter().filter(|medal| medal.is_offered_by(level)).collect();
    for (index, &medal) in available_medals.iter().enumerate() {
        let x =
            (index as f32 - (available_medals.len() - 1) as f32 / 2.0) * card_rect.width() * 0.307;
        crate::ui::medal::paint_medal(
            painter,
            top_center + vec2(x, 203.0),
            27.0,
            medal,
            summary.medals.contains(&medal),
        );
        let par_time = theme::format_time(level.par_ticks().unwrap_or_default());
        let [first_line, second_line] = match medal {
            Medal::Parcels => ["All parcels", "delivered"],
            Medal::Stamps => ["All stamps", "found"],
            Medal::Par => ["All parcels", &format!("within {par_time}")],
        };
        draw_centered_text(x, 249.0, first_line, 15.0, INK);
        draw_centered_text(x, 266.0, second_line, 15.0, INK);
    }
    menu_top
}
