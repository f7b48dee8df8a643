//! The zoomable timeline widget. It shows a run's events and marks (bookmarks). A click seeks.

use std::ops::RangeInclusive;

use egui::{Align2, PointerButton, Rect, Sense, Shape, StrokeKind, Ui, pos2, remap, vec2};
use teeter_core::{Event, TICKS_PER_SECOND, Tick};

use super::playhead::Playhead;
use crate::ui::get_wheel_delta;
use crate::ui::theme::{
    self, ACCENT, DISABLED, HAZARD, INK, PAPER, PLAYER_RED, TEAL, WIDGET_BACKGROUND,
};

/// The number of ticks that the bar spans at the highest zoom.
const MIN_VISIBLE_TICKS: f32 = TICKS_PER_SECOND as f32;
/// The candidate intervals between two tick labels.
const LABEL_INTERVALS: [Tick; 10] = [10, 30, 60, 300, 600, 1800, 3600, 18_000, 72_000, 720_000];
const MIN_LABEL_SPACING_POINTS: f32 = 70.0;
/// The height of the strip of tick labels at the top of the bar, which no event marker enters.
const LABEL_HEIGHT_POINTS: f32 = 12.0;

/// The view state of a timeline widget. By default, it shows the whole run.
#[derive(Default)]
pub struct TimelineBar {
    /// The number of visible ticks, or `None` to show the whole run.
    visible_tick_count: Option<f32>,
    start_tick: f32,
    /// The playhead's tick in the previous frame. The view scrolls to the playhead when it moves.
    previous_tick: Tick,
}

impl TimelineBar {
    /// Returns the first and last visible tick of a run that ends on `end_tick`.
    fn get_visible_ticks(&self, end_tick: Tick) -> RangeInclusive<f32> {
        let end_tick = end_tick.max(1) as f32;
        let tick_count = self.visible_tick_count.map_or(end_tick, |count| count.min(end_tick));
        let start_tick = self.start_tick.clamp(0.0, end_tick - tick_count);
        start_tick..=start_tick + tick_count
    }

    /// Magnifies the view of a run that ends on `end_tick` by `factor`. `fixed_tick` keeps its
    /// position on the screen.
    pub fn zoom(&mut self, factor: f32, fixed_tick: f32, end_tick: Tick) {
        let (start, end) = self.get_visible_ticks(end_tick).into_inner();
        let tick_count = ((end - start) / factor).max(MIN_VISIBLE_TICKS);
        self.start_tick = fixed_tick - (fixed_tick - start) * tick_count / (end - start);
        self.visible_tick_count = Some(tick_count).filter(|&count| count < end_tick as f32);
    }

    /// Draws the timeline in `rect`, with an outline around `selection`. The wheel zooms, and a
    /// right drag scrolls. Returns the tick under the pointer while the left button is down.
    pub fn show(
        &mut self,
        ui: &Ui,
        rect: Rect,
        playhead: &Playhead,
        selection: Option<RangeInclusive<Tick>>,
    ) -> Option<Tick> {
        let (tick, end_tick) = (playhead.tick(), playhead.timeline.get_end_tick());
        let response =
            ui.interact(rect.expand(5.0), egui::Id::unique("timeline"), Sense::CLICK | Sense::DRAG);
        let visible_ticks = self.get_visible_ticks(end_tick);
        let tick_count = visible_ticks.end() - visible_ticks.start();
        let x_to_tick =
            |x: f32| remap(rect.x_range().clamp(x), rect.x_range(), visible_ticks.clone());
        self.start_tick = *visible_ticks.start();
        let has_moved = std::mem::replace(&mut self.previous_tick, tick) != tick;
        let wheel_delta = ui.input(get_wheel_delta);
        if let Some(pointer) = response.hover_pos().filter(|_| wheel_delta != 0.0) {
            self.zoom(1.5_f32.powf(wheel_delta.clamp(-4.0, 4.0)), x_to_tick(pointer.x), end_tick);
        } else if response.dragged_by(PointerButton::Secondary) {
            self.start_tick -= response.drag_delta().x / rect.width() * tick_count;
        } else if has_moved && !visible_ticks.contains(&(tick as f32)) && !response.dragged() {
            self.start_tick = tick as f32 - tick_count / 2.0;
        }
        draw_timeline(ui, rect, self.get_visible_ticks(end_tick), playhead, selection);
        let is_seeking =
            ui.input(|input| input.pointer.primary_down() || input.pointer.primary_released());
        let pointer = response.interact_pointer_pos().filter(|_| is_seeking)?;
        Some(x_to_tick(pointer.x).round() as Tick)
    }
}

fn draw_timeline(
    ui: &Ui,
    rect: Rect,
    visible_ticks: RangeInclusive<f32>,
    playhead: &Playhead,
    selection: Option<RangeInclusive<Tick>>,
) {
    let (painter, timeline) = (ui.painter(), &playhead.timeline);
    let (first_tick, last_tick) =
        (visible_ticks.start().ceil() as Tick, *visible_ticks.end() as Tick);
    let is_visible = |tick: &Tick| (first_tick..=last_tick).contains(tick);
    let tick_to_x = |tick: Tick| {
        rect.x_range().clamp(remap(tick as f32, visible_ticks.clone(), rect.x_range()))
    };
    let get_range_rect = |start_tick: Tick, end_tick: Tick| {
        Rect::from_x_y_ranges(tick_to_x(start_tick)..=tick_to_x(end_tick), rect.y_range())
    };
    painter.rect_filled(rect, 4.0, WIDGET_BACKGROUND.gamma_multiply(0.4));
    painter.rect_filled(
        get_range_rect(0, timeline.get_last_simulated_tick()),
        4.0,
        WIDGET_BACKGROUND,
    );
    if let Some(tick) = timeline.divergence_tick() {
        painter.rect_filled(
            get_range_rect(tick, timeline.get_end_tick()),
            0.0,
            HAZARD.gamma_multiply(0.2),
        );
        if is_visible(&tick) {
            painter.vline(tick_to_x(tick), rect.expand(4.0).y_range(), (3.0, HAZARD));
        }
    }
    let points_per_tick = rect.width() / (visible_ticks.end() - visible_ticks.start());
    let label_interval = LABEL_INTERVALS
        .into_iter()
        .find(|&interval| interval as f32 * points_per_tick >= MIN_LABEL_SPACING_POINTS);
    for tick in label_interval.into_iter().flat_map(|interval| {
        (first_tick.next_multiple_of(interval)..=last_tick).step_by(interval as usize)
    }) {
        let (x, color) = (tick_to_x(tick), INK.gamma_multiply(0.5));
        painter.vline(x, rect.top()..=rect.top() + 9.0, (1.0, color));
        if x + 40.0 < rect.right() {
            let position = pos2(x + 3.0, rect.top());
            theme::paint_text(painter, position, Align2::LEFT_TOP, &tick.to_string(), 9.5, color);
        }
    }
    if let Some((start, end)) = selection.map(RangeInclusive::into_inner)
        && start <= last_tick
        && end >= first_tick
    {
        painter.rect_stroke(get_range_rect(start, end), 2.0, (2.0, TEAL), StrokeKind::Outside);
    }
    // A long replay has far more events than the bar has pixels, so each category draws at most one
    // marker every 2 points.
    let mut last_marker_x = [f32::MIN; 3];
    for &(tick, event) in timeline.events().iter().filter(|(tick, _)| is_visible(tick)) {
        let (category, height_fraction, color) = match event {
            Event::SETBACK | Event::DROP => (0, 1.0, PLAYER_RED),
            Event::JUMP | Event::LAND => (1, 0.35, DISABLED),
            _ => (2, 0.68, TEAL),
        };
        if tick_to_x(tick) >= last_marker_x[category] + 2.0 {
            last_marker_x[category] = tick_to_x(tick);
            let top = rect.bottom() - height_fraction * (rect.height() - LABEL_HEIGHT_POINTS);
            painter.vline(tick_to_x(tick), top..=rect.bottom(), (2.0, color));
        }
    }
    for mark in timeline.playback().get_marks().iter().copied().filter(is_visible).take(500) {
        let tip = pos2(tick_to_x(mark), rect.top() + 9.0);
        painter.add(Shape::convex_polygon(
            vec![tip, tip + vec2(-7.0, -13.0), tip + vec2(7.0, -13.0)],
            ACCENT,
            (1.5, INK),
        ));
    }
    if is_visible(&playhead.tick()) {
        let center = pos2(tick_to_x(playhead.tick()), rect.center().y);
        let handle_rect = Rect::from_center_size(center, vec2(7.0, rect.height() + 8.0));
        painter.rect(handle_rect, 3.0, PAPER, (2.0, INK), StrokeKind::Inside);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zoom_keeps_the_fixed_tick_in_place_and_stays_within_the_run() {
        let mut bar = TimelineBar::default();
        bar.zoom(4.0, 1000.0, 4000);
        assert_eq!(bar.get_visible_ticks(4000), 750.0..=1750.0);
        assert_eq!(bar.get_visible_ticks(1200), 200.0..=1200.0);
        bar.zoom(1000.0, 1000.0, 4000);
        assert_eq!(bar.get_visible_ticks(4000), 985.0..=1045.0);
        bar.zoom(0.001, 1000.0, 4000);
        assert_eq!(bar.get_visible_ticks(9000), 0.0..=9000.0);
    }
}
