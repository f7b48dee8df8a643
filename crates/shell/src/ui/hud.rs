//! The heads-up display: parcel and stamp counters, the timer, prompts and the balance warning.

use egui::{Align2, Rect, Ui, pos2, vec2};
use glam::Vec3;
use teeter_core::view::Prompt;
use teeter_core::{Action, Simulation, TICKS_PER_SECOND};
use teeter_render::{Camera, Scene};

use super::dialogue_box::{self, ChoiceBounds, KeyHints};
use super::parcel_row::{get_parcel_row_width, paint_parcels};
use super::theme::{self, ACCENT, HAZARD, INK, PAPER};
use super::{RichText, is_narrow, is_touch_layout, parcel_indicators, project_to_ui};
use crate::input::{InputCommand, TouchButton};

const MARGIN: f32 = 22.0;
/// The height that the counters cover at the top of the window, in points.
const COUNTERS_HEIGHT: f32 = 110.0;
/// The balance warning is shown above this tilt ratio, which is 0 for an upright stack of parcels
/// and 1 when a parcel falls.
const WARNING_TILT_RATIO: f64 = 0.3;

/// Draws the whole HUD, and returns the bounds of the dialogue's visible choices. `tick_fraction` is
/// the interpolation factor between the previous tick and the latest one.
pub(crate) fn show(
    ui: &Ui,
    camera: &Camera,
    simulation: &Simulation,
    scene: &Scene,
    tick_fraction: f32,
) -> Vec<ChoiceBounds> {
    // The HUD is hidden during the transition through a portal.
    if simulation.destination().is_some() {
        return Vec::new();
    }
    show_status(ui, camera, simulation, scene, tick_fraction);
    show_level_name(ui, simulation, scene.is_reduced_motion);
    let (painter, screen_rect) = (ui.painter(), ui.max_rect());
    // A sign's text must not overlap the touch buttons. It is above them on a narrow screen, and
    // otherwise between them.
    let (sign_width, sign_margin) = match (is_touch_layout(ui.ctx()), is_narrow(ui)) {
        (false, _) => (760.0, 36.0),
        (true, false) => {
            ((screen_rect.width() - 2.0 * TouchButton::EXTENT.x - 40.0).min(760.0), 14.0)
        }
        (true, true) => (760.0, TouchButton::EXTENT.y + 10.0),
    };
    for prompt in scene.prompts() {
        // A prompt without an action is a sign's text, which is shown at the bottom of the window.
        match prompt.action {
            Some(action) => RichText::new(17.0, 760.0)
                .with_markup(painter, &format!("{{{}}} {}", action.name(), prompt.text))
                .paint_on_card(painter, get_prompt_position(ui, camera, prompt)),
            None => RichText::new(if sign_width < 760.0 { 18.0 } else { 22.0 }, sign_width)
                .with_markup(painter, &prompt.text)
                .paint_on_card(painter, screen_rect.center_bottom() - vec2(0.0, sign_margin)),
        }
    }
    dialogue_box::show(painter, screen_rect, simulation, scene, KeyHints::Shown)
}

/// Returns the bottom center of a prompt's card. It is below the prompt's entity, in front of the
/// ground, where it hides nothing.
pub(crate) fn get_prompt_position(ui: &Ui, camera: &Camera, prompt: &Prompt) -> egui::Pos2 {
    project_to_ui(ui, camera, prompt.position - Vec3::Y * 1.2) + vec2(0.0, 74.0)
}

/// Draws the screen fade, the counters, the indicators for off-screen parcels and the balance
/// warning, but not the level name, dialogue or prompts.
pub(crate) fn show_status(
    ui: &Ui,
    camera: &Camera,
    simulation: &Simulation,
    scene: &Scene,
    tick_fraction: f32,
) {
    if scene.fade_opacity > 0.0 {
        ui.painter().rect_filled(
            ui.max_rect(),
            0.0,
            PAPER
                .lerp_to_gamma(INK, if scene.is_reduced_motion { 1.0 } else { 0.15 })
                .gamma_multiply(scene.fade_opacity),
        );
    }
    show_counters(ui, simulation);
    if simulation.outcome().is_none()
        && simulation.speech().is_none()
        && !simulation.courier().is_respawning
    {
        let bottom_margin =
            if is_touch_layout(ui.ctx()) { TouchButton::EXTENT.y - 20.0 } else { 0.0 };
        let area = ui
            .max_rect()
            .with_min_y(COUNTERS_HEIGHT)
            .with_max_y(ui.max_rect().bottom() - bottom_margin);
        parcel_indicators::show(ui, camera, simulation, area);
    }
    show_balance_warning(ui, camera, simulation, scene.get_stack_top(tick_fraction));
}

fn show_counters(ui: &Ui, simulation: &Simulation) {
    let (painter, total_parcel_count) = (ui.painter(), simulation.level().total_parcel_count());
    if total_parcel_count > 0 {
        // The icons shrink if the row would reach the timer.
        let max_row_width = ui.max_rect().width() - 2.0 * MARGIN - 152.0;
        let icon_size = (max_row_width / get_parcel_row_width(1.0, total_parcel_count)).min(26.0);
        let card = Rect::from_min_size(
            pos2(MARGIN, MARGIN),
            vec2(get_parcel_row_width(icon_size, total_parcel_count) + 30.0, 46.0),
        );
        theme::paint_card(painter, card, PAPER);
        paint_parcels(painter, card.left_center() + vec2(15.0, 0.0), icon_size, simulation);
    }
    show_stamp_counter(ui, simulation, if total_parcel_count > 0 { MARGIN + 58.0 } else { MARGIN });
    // A hub level, whose portals lead to other levels, has no timer.
    if simulation.level().has_destinations() {
        return;
    }
    let card = Rect::from_min_size(
        pos2(ui.max_rect().right() - MARGIN - 112.0, MARGIN),
        vec2(112.0, 46.0),
    );
    theme::paint_card(painter, card, PAPER);
    let ticks = simulation.outcome().map_or(simulation.tick(), |outcome| outcome.tick);
    theme::paint_text(
        painter,
        card.center(),
        Align2::CENTER_CENTER,
        &theme::format_time(ticks),
        22.0,
        INK,
    );
}

/// Draws the number of stamps collected in this level or, in a level with portals, the player's
/// total.
fn show_stamp_counter(ui: &Ui, simulation: &Simulation, top: f32) {
    let collected_count = simulation.stamps().count_ones();
    let label = match simulation.level().stamp_count() {
        _ if simulation.level().has_destinations() => {
            (simulation.setup().stamps + collected_count).to_string()
        }
        0 => return,
        total => format!("{collected_count}/{total}"),
    };
    let card = Rect::from_min_size(pos2(MARGIN, top), vec2(62.0 + 12.0 * label.len() as f32, 46.0));
    theme::paint_card(ui.painter(), card, PAPER);
    theme::paint_stamp(ui.painter(), card.left_center() + vec2(27.0, 0.0), 28.0);
    theme::paint_text(
        ui.painter(),
        card.left_center() + vec2(48.0, 0.0),
        Align2::LEFT_CENTER,
        &label,
        21.0,
        INK,
    );
}

/// Draws the level's name, which stays in place for 2.2 seconds, and then slides off the screen in
/// 0.4 seconds.
fn show_level_name(ui: &Ui, simulation: &Simulation, is_reduced_motion: bool) {
    let slide_out_fraction =
        (simulation.tick() as f32 / TICKS_PER_SECOND as f32 - 2.2).max(0.0) * 2.5;
    if let Some(name) = simulation.level().name().filter(|_| slide_out_fraction < 1.0) {
        // On a narrow screen the name is below the counters.
        let rest_y = if is_narrow(ui) { 210.0 } else { 104.0 };
        let slide_distance = if is_reduced_motion { 0.0 } else { rest_y + 46.0 };
        let y = rest_y - slide_distance * slide_out_fraction * slide_out_fraction;
        theme::paint_outlined_text(
            ui.painter(),
            ui.max_rect().center_top() + vec2(0.0, y),
            name,
            50.0,
            INK,
        );
    }
}

/// Draws a ring that fills as the stack nears toppling. The ring surrounds the label of the lean
/// key to press, and appears on the side that the player should lean toward.
fn show_balance_warning(
    ui: &Ui,
    camera: &Camera,
    simulation: &Simulation,
    stack_top: Option<Vec3>,
) {
    let player = simulation.courier();
    let is_in_play = simulation.outcome().is_none()
        && simulation.speech().is_none()
        && player.mode != teeter_core::view::PlayerMode::Guided;
    let Some(top) = stack_top.filter(|_| player.tilt_ratio > WARNING_TILT_RATIO && is_in_play)
    else {
        return;
    };
    let (action, side) =
        if player.tilt < 0.0 { (Action::LeanRight, 1.0) } else { (Action::LeanLeft, -1.0) };
    let (painter, center) =
        (ui.painter(), project_to_ui(ui, camera, top) + vec2(side * 62.0, -44.0));
    painter.circle(center, 25.0, PAPER, (2.0, INK));
    let arc = (0..=32).map(|segment| {
        let turns = 0.25 + side * segment as f32 / 32.0 * player.tilt_ratio as f32;
        center + egui::Vec2::angled(-turns * std::f32::consts::TAU) * 20.0
    });
    painter.add(egui::Shape::line(
        arc.collect(),
        (6.0, ACCENT.lerp_to_gamma(HAZARD, player.tilt_ratio as f32)),
    ));
    // Leaning does nothing on ice, so no key is suggested there.
    let label = if player.friction < 1.0 {
        "!".to_owned()
    } else {
        super::widgets::get_glyph(painter, InputCommand::Action(action)).label
    };
    theme::paint_text(
        painter,
        center,
        Align2::CENTER_CENTER,
        &label,
        (38.0 / label.chars().count() as f32).clamp(10.0, 21.0),
        INK,
    );
}
