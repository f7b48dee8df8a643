//! The ending and the credits, shown as a sequence of postcards that the player steps through.

use egui::{Align2, FontId, Rect, Ui, vec2};
use teeter_audio::SoundEffect;

use super::level_groups::LEVEL_GROUPS;
use crate::input::MenuAction;
use crate::services::Services;
use crate::storage::medals::Medal;
use crate::ui::theme::{self, INK, PAPER, PLAYER_RED};

pub(super) struct Credits {
    /// The heading and text of each remaining card, in reverse order: the last element is on
    /// screen.
    cards: Vec<(&'static str, String)>,
}

impl Credits {
    pub fn new() -> Self {
        let cards = [
            (
                "Teeter",
                "Made by the Teeter developers.\n\nEvery picture, tune and sound in it is drawn or played by code, while you watch.",
            ),
            (
                "With ideas from",
                "BoxGame, Bushy Man, Ghosts Never Talk and Toybox.\n\nThanks to their makers for writing down how they work.",
            ),
            (
                "Built on",
                "Rust, hecs, glam, Rapier, Yarn Spinner, macroquad, three-d, egui, Kira and GilRs.\n\nSet in the DejaVu fonts.",
            ),
            (
                "Thank you",
                "for carrying all that.\n\nThe editors are under “Make your own”, should you care to send someone else.",
            ),
        ];
        Self {
            cards: cards
                .into_iter()
                .rev()
                .map(|(heading, text)| (heading, text.to_owned()))
                .collect(),
        }
    }

    /// Creates the credits preceded by the ending's cards, which include the player's totals.
    pub fn with_ending(services: &Services) -> Self {
        let iter_levels = || LEVEL_GROUPS.iter().flat_map(|group| &group.levels);
        let (progress, level_count) = (&services.progress, iter_levels().count());
        let totals_text = format!(
            "{} of {level_count} deliveries made\n{} stamps in the album\n{} of {} medals on the cap",
            iter_levels().filter(|level| progress.has_finished(level.0)).count(),
            progress.count_stamps_outside(""),
            progress.count_medals(),
            level_count * Medal::ALL.len(),
        );
        let mut credits = Self::new();
        credits.cards.extend([
            ("Your round", totals_text),
            ("Dear Courier,", "The cliffs, the clocks, the town and the toys have all written to say that everything arrived. Some of it was even the right way up.".to_owned()),
            ("Home again", "There is one parcel left on the counter. It is small, it is not heavy at all, and it is addressed to you.".to_owned()),
        ]);
        credits
    }

    /// Draws the current card and handles input. Returns `false` when the credits should close.
    pub fn show(&mut self, ui: &Ui, services: &mut Services) -> bool {
        let (painter, card_rect) = (
            ui.painter(),
            Rect::from_center_size(ui.max_rect().lerp_inside([0.56, 0.46]), vec2(560.0, 350.0)),
        );
        let Some((heading, text)) = self.cards.last() else { return false };
        theme::paint_card(painter, card_rect, PAPER);
        painter.text(
            card_rect.min + vec2(38.0, 58.0),
            Align2::LEFT_CENTER,
            heading,
            FontId::new(38.0, theme::get_serif_bold_font()),
            PLAYER_RED,
        );
        let postmark_center = card_rect.right_top() + vec2(-98.0, 72.0);
        theme::paint_stamp(painter, postmark_center + vec2(38.0, -12.0), 66.0);
        painter.extend([24.0, 30.0].map(|radius| {
            egui::Shape::circle_stroke(postmark_center, radius, (1.6, theme::DISABLED))
        }));
        let galley = painter.layout(
            text.clone(),
            FontId::new(23.0, theme::get_serif_regular_font()),
            INK,
            card_rect.width() - 76.0,
        );
        painter.galley(card_rect.min + vec2(38.0, 128.0), galley, INK);
        crate::ui::show_round_button(ui, card_rect.max - vec2(42.0, 38.0), "▶");
        let is_next_card_input =
            |nav: &MenuAction| matches!(nav, MenuAction::Confirm | MenuAction::Right);
        if services.controls.menu_actions().iter().any(is_next_card_input)
            || ui.input(|input| input.pointer.primary_clicked())
        {
            self.cards.pop();
            services.queued_effects.push(SoundEffect::Whoosh);
        }
        !self.cards.is_empty() && !services.is_back_pressed()
    }
}
