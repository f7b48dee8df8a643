//! The performance overlay, which shows frame time statistics and a graph.

use std::collections::VecDeque;

use egui::{Align2, Rect, Ui, pos2, vec2};

use super::theme::{self, HAZARD, INK, PAPER};

/// The statistics cover this many recent frames. The graph shows the latest `BAR_COUNT` of them.
const MAX_SAMPLE_COUNT: usize = 600;
const BAR_COUNT: usize = 110;
/// A frame that takes longer than this, and so misses 30 frames per second, has a red bar.
const SLOW_FRAME_MS: f32 = 34.0;

#[derive(Default)]
pub(crate) struct FrameTimes {
    durations_ms: VecDeque<f32>,
    /// The scene's render size in each frame, in pixels.
    render_sizes: VecDeque<[u32; 2]>,
}

impl FrameTimes {
    pub fn record_frame(&mut self, seconds: f64, size: [u32; 2]) {
        self.durations_ms.push_front(seconds as f32 * 1e3);
        self.durations_ms.truncate(MAX_SAMPLE_COUNT);
        self.render_sizes.push_front(size);
        self.render_sizes.truncate(MAX_SAMPLE_COUNT);
    }

    /// Returns the two lines of statistics.
    pub fn format_summary(&self) -> [String; 2] {
        let mut sorted_times = Vec::from(self.durations_ms.clone());
        sorted_times.sort_by(f32::total_cmp);
        let [median, percentile_99] = [50, 99]
            .map(|percent| *sorted_times.get(sorted_times.len() * percent / 100).unwrap_or(&0.0));
        let mut sizes = Vec::from(self.render_sizes.clone());
        sizes.sort_unstable();
        let [width, height] = sizes.get(sizes.len() / 2).copied().unwrap_or_default();
        [
            format!("{:.0} frames/s at {width}×{height}", 1e3 / median),
            format!("median {median:.1} ms, slowest 1% {percentile_99:.1} ms"),
        ]
    }

    pub fn show(&self, ui: &Ui) {
        let painter = ui.ctx().debug_painter();
        let card = Rect::from_min_size(
            ui.max_rect().right_top() + vec2(-282.0, 132.0),
            vec2(260.0, 106.0),
        );
        theme::paint_card(&painter, card, PAPER);
        for (line, y_offset) in self.format_summary().iter().zip([18.0, 36.0]) {
            theme::paint_text(
                &painter,
                card.min + vec2(12.0, y_offset),
                Align2::LEFT_CENTER,
                line,
                12.0,
                INK,
            );
        }
        // One point of bar height is one millisecond. The guide lines mark 60 and 30 frames per
        // second.
        let graph_origin = card.right_bottom() - vec2(12.0, 10.0);
        for (index, &milliseconds) in self.durations_ms.iter().take(BAR_COUNT).enumerate() {
            let right = graph_origin.x - 2.0 * index as f32;
            let bar = Rect::from_min_max(
                pos2(right - 2.0, graph_origin.y - milliseconds.min(48.0)),
                pos2(right, graph_origin.y),
            );
            painter.rect_filled(
                bar,
                0.0,
                if milliseconds > SLOW_FRAME_MS { HAZARD } else { theme::ACCENT },
            );
        }
        for frame_rate in [60.0, 30.0] {
            painter.hline(
                card.left() + 12.0..=graph_origin.x,
                graph_origin.y - 1e3 / frame_rate,
                (1.0, INK),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summary_covers_only_recent_frames() {
        let mut times = FrameTimes::default();
        let frames = [(700, 0.5, 32), (590, 0.02, 8), (10, 0.1, 16)];
        frames.into_iter().for_each(|(count, seconds, width)| {
            (0..count).for_each(|_| times.record_frame(seconds, [width, 6]))
        });
        assert_eq!(
            times.format_summary(),
            ["50 frames/s at 8×6", "median 20.0 ms, slowest 1% 100.0 ms"]
        );
    }
}
