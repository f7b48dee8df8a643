//! The replay viewer's control bar: a status line with the held actions, the timeline, and a button
//! for each command.

use egui::{Align2, Painter, Rect, Sense, Stroke, StrokeKind, Ui, vec2};
use teeter_core::{Action, Input};

use super::{ReplayViewer, VIEWER_CONTROLS, ViewerCommand};
use crate::ui::is_touch_layout;
use crate::ui::theme::{self, ACCENT, DISABLED, HAZARD, INK, PAPER, TEAL, WIDGET_BACKGROUND};

const BAR_MARGIN: f32 = 14.0;
/// The height that the bar covers at the bottom of the window, with its margin, in points.
pub(super) const COVERED_HEIGHT: f32 = 132.0 + BAR_MARGIN;

/// Draws the bar, and returns the command that the pointer activated in this frame. The Edit
/// button is shown only if `has_studio`.
pub(super) fn show_control_bar(
    ui: &Ui,
    viewer: &mut ReplayViewer,
    has_studio: bool,
) -> Option<ViewerCommand> {
    let screen_rect = ui.max_rect();
    let card_rect = Rect::from_min_max(
        screen_rect.left_bottom() + vec2(BAR_MARGIN, -COVERED_HEIGHT),
        screen_rect.right_bottom() - vec2(BAR_MARGIN, BAR_MARGIN),
    );
    // Consume clicks on the bar, so that they do not select entities behind it.
    ui.interact(card_rect, egui::Id::unique("bar"), Sense::CLICK);
    theme::paint_card(ui.painter(), card_rect, PAPER);
    let get_row_rect = |top: f32, height: f32| {
        Rect::from_min_size(card_rect.min + vec2(16.0, top), vec2(card_rect.width() - 32.0, height))
    };
    draw_status_line(ui.painter(), get_row_rect(11.0, 24.0), viewer);
    let clip_range = (viewer.clip_bounds != [None; 2]).then(|| viewer.get_clip_range());
    let seek_tick =
        viewer.timeline_bar.show(ui, get_row_rect(44.0, 28.0), &viewer.playhead, clip_range);
    let button_row =
        if is_touch_layout(ui.ctx()) { get_row_rect(75.0, 52.0) } else { get_row_rect(81.0, 41.0) };
    show_buttons(ui, button_row, viewer, has_studio).or(seek_tick.map(ViewerCommand::Seek))
}

fn draw_button_background(painter: &Painter, rect: Rect, is_highlighted: bool) {
    painter.rect(
        rect,
        6.0,
        if is_highlighted { ACCENT } else { WIDGET_BACKGROUND },
        Stroke::new(1.3, if is_highlighted { INK } else { WIDGET_BACKGROUND }),
        StrokeKind::Inside,
    );
}

/// Returns the status text and its color. The color is red if player-visible behavior diverges, and
/// neutral if only the state checksum does.
fn format_divergence(divergence: &teeter_runner::Divergence) -> (String, egui::Color32) {
    let Some(tick) = divergence.get_behavior_tick() else {
        return (format!("only the state checksum differs, from tick {}", divergence.tick), INK);
    };
    let entity = divergence.entity.as_ref().map(|entity| match &entity.name {
        Some(name) => format!(": {name:.20}"),
        None => format!(": {}, line {}", entity.table, entity.line),
    });
    (format!("diverges at tick {tick}{}", entity.unwrap_or_default()), HAZARD)
}

fn draw_status_line(painter: &Painter, row_rect: Rect, viewer: &ReplayViewer) {
    let (tick, timeline) = (viewer.playhead.tick(), &viewer.playhead.timeline);
    let position_text =
        format!("tick {tick} of {}   {}×", timeline.get_end_tick(), viewer.playhead.get_speed());
    let position_rect = theme::paint_text(
        painter,
        row_rect.left_center(),
        Align2::LEFT_CENTER,
        &position_text,
        16.0,
        INK,
    );
    let (status_text, color) = match (&viewer.active_export, timeline.divergence()) {
        (Some(clip), _) => (format!("saving the clip: {:.0}%", clip.get_progress() * 100.0), TEAL),
        (None, Some(divergence)) => format_divergence(divergence),
        (None, None) if !viewer.script_check.failures.is_empty() => {
            (format!("failed expectations: {}", viewer.script_check.failures.len()), HAZARD)
        }
        (None, None) => (
            viewer
                .playhead
                .simulation()
                .events()
                .iter()
                .map(|event| event.name())
                .collect::<Vec<_>>()
                .join(" "),
            TEAL,
        ),
    };
    theme::paint_text(
        painter,
        position_rect.right_center() + vec2(16.0, 0.0),
        Align2::LEFT_CENTER,
        &status_text,
        16.0,
        color,
    );

    // A narrow window has no room for the indicators of the actions.
    if row_rect.width() < 800.0 {
        return;
    }
    // Show the input that produced the current tick. Each indicator is filled in proportion to the
    // action's strength.
    let input = tick
        .checked_sub(1)
        .map_or(Input::NONE, |previous_tick| timeline.playback().get_input(previous_tick));
    let mut right = row_rect.right();
    for action in Action::ALL.into_iter().rev() {
        let width = 14.0 + 6.2 * action.name().len() as f32;
        let rect = Rect::from_x_y_ranges(right - width..=right, row_rect.y_range());
        let fraction = f32::from(input.get_strength(action)) / f32::from(Input::FULL);
        draw_button_background(painter, rect, false);
        if fraction > 0.0 {
            draw_button_background(
                painter,
                rect.with_max_x(rect.left() + (width * fraction).max(6.0)),
                true,
            );
        }
        theme::paint_text(
            painter,
            rect.center(),
            Align2::CENTER_CENTER,
            action.name(),
            12.0,
            if fraction > 0.0 { INK } else { DISABLED },
        );
        right -= width + 3.0;
    }
}

fn show_buttons(
    ui: &Ui,
    row_rect: Rect,
    viewer: &ReplayViewer,
    has_studio: bool,
) -> Option<ViewerCommand> {
    let is_touch = is_touch_layout(ui.ctx());
    // A touchscreen has room only for the main commands.
    let controls = VIEWER_CONTROLS.into_iter().filter(|&(_, _, command)| match command {
        ViewerCommand::Seek(0)
        | ViewerCommand::TogglePause
        | ViewerCommand::ChangeSpeed(_)
        | ViewerCommand::TakeOver
        | ViewerCommand::Quit => true,
        ViewerCommand::Edit => has_studio && !is_touch,
        _ => !is_touch,
    });
    // A button's width is proportional to its label's length in characters, plus padding.
    let get_relative_width =
        |label: &str| label.chars().count().max(if is_touch { 6 } else { 4 }) as f32 + 2.5;
    let unit_width = row_rect.width()
        / controls.clone().map(|(_, label, _)| get_relative_width(label)).sum::<f32>();
    let (mut left, mut clicked_command) = (row_rect.left(), None);
    for (key, label, command) in controls {
        let rect = Rect::from_x_y_ranges(
            left + 2.0..=left + get_relative_width(label) * unit_width - 2.0,
            row_rect.y_range(),
        );
        left += get_relative_width(label) * unit_width;
        let response = ui.interact(rect, egui::Id::unique(label), Sense::CLICK);
        let is_active = match command {
            ViewerCommand::ToggleColliders => viewer.inspector.shows_colliders,
            ViewerCommand::ToggleDistances => viewer.inspector.shows_distances,
            _ => false,
        };
        draw_button_background(ui.painter(), rect, is_active || response.hovered());
        let label = match command {
            ViewerCommand::TogglePause if !viewer.playhead.is_paused => "Pause",
            ViewerCommand::Quit if viewer.returns_to_game => "Back",
            _ => label,
        };
        theme::paint_text(
            ui.painter(),
            rect.center() - vec2(0.0, if is_touch { 0.0 } else { 7.0 }),
            Align2::CENTER_CENTER,
            label,
            14.0,
            INK,
        );
        if !is_touch {
            let (center, color) = (rect.center() + vec2(0.0, 10.0), INK.gamma_multiply(0.6));
            theme::paint_text(
                ui.painter(),
                center,
                Align2::CENTER_CENTER,
                &key.get_label(),
                11.0,
                color,
            );
        }
        clicked_command = clicked_command.or(response.clicked().then_some(command));
    }
    clicked_command
}

#[cfg(test)]
mod tests {
    use teeter_core::Setup;
    use teeter_runner::{
        Divergence, DivergenceKind, LevelLoader, Playback, Replay, Timeline, encode_run,
    };

    use super::*;

    #[test]
    fn divergence_status_names_the_entity_and_is_red_only_if_behavior_differs() {
        let create_level = |tables: &str| {
            let text = format!("[[track]]\npoints = [[0, 0, 0], [40, 0, 0]]\n{tables}");
            LevelLoader::standard().parse_text("a.toml", text).unwrap()
        };
        let inputs =
            [(9, Input::NONE), (9, Input::NONE.with(Action::Interact))].into_iter().collect();
        let bytes = encode_run(&create_level(""), &Setup::default(), &inputs, &[]);
        let find_divergence = |tables: &str| {
            let replay = Replay::from_bytes("", &bytes).unwrap();
            let mut timeline = Timeline::new(
                Playback::from_replay_on_level(replay, &create_level(tables)).unwrap(),
            );
            timeline.simulate_ahead(u32::MAX);
            timeline.divergence().cloned()
        };
        assert_eq!(find_divergence("[[box]]\nat = 30"), None);
        for (name_key, expected_entity) in [("", "lever, line 3"), ("name = 'brake'", "brake")] {
            let divergence =
                find_divergence(&format!("[[lever]]\nat = 0\nsignal = 'a'\n{name_key}")).unwrap();
            assert_eq!(
                format_divergence(&divergence),
                (format!("diverges at tick 10: {expected_entity}"), HAZARD)
            );
            assert_eq!(
                format_divergence(&Divergence { kind: DivergenceKind::State, ..divergence }),
                ("only the state checksum differs, from tick 10".to_owned(), INK)
            );
        }
    }
}
