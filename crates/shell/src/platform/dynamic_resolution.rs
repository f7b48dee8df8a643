//! Dynamic resolution scaling: chooses the scene's render size from a quality preset, or from
//! measured frame times.

use serde::{Deserialize, Serialize};
use teeter_render::Style;

/// The render scales, as fractions of the window's width and height. The UI is always drawn at full
/// resolution.
const SCALES: [f32; 6] = [1.0, 0.75, 0.625, 0.5, 0.4, 1.0 / 3.0];
/// The minimum render height in pixels. Below it, the player model is unrecognizable.
const MIN_HEIGHT: f32 = 240.0;
/// Each evaluation uses the median frame time over at least this many frames and seconds, so that a
/// single hitch has no effect.
const MIN_SAMPLE_COUNT: usize = 7;
const MIN_SAMPLE_SECONDS: f64 = 0.6;
/// The number of evaluations (calls of `adjust_scale`) before a higher resolution is first retried.
/// Each failed retry doubles the interval.
const INITIAL_RETRY_INTERVAL: u32 = 8;

/// The graphics quality setting, which selects the render scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Quality {
    /// The largest scale that keeps the target frame rate.
    #[default]
    Automatic,
    /// The window's full size.
    High,
    /// Three quarters of the window's width and height.
    Medium,
    /// Half of the window's width and height.
    Low,
}

impl Quality {
    pub(crate) const ALL: [Self; 4] = [Self::Automatic, Self::High, Self::Medium, Self::Low];
}

/// Chooses the render size of each frame.
pub struct DynamicResolution {
    /// The target frame time.
    budget_seconds: f64,
    /// An index into `SCALES`. A larger index is a lower resolution.
    scale_index: usize,
    frame_times: Vec<f64>,
    /// The median frame time at full resolution. It is cleared once a lower resolution proves
    /// faster.
    full_scale_median: Option<f64>,
    /// The median frame time at the lowest resolution, if the previous evaluation abandoned that
    /// resolution because it was no faster.
    min_scale_median: Option<f64>,
    /// The number of evaluations until another resolution is tried.
    retry_countdown: u32,
    /// The value that `retry_countdown` restarts from. It grows by exponential backoff.
    retry_interval: u32,
    /// Whether the previous evaluation raised the resolution, to test whether it is fast enough.
    is_probing_higher_scale: bool,
}

impl DynamicResolution {
    /// Starts at full resolution, with the target frame rate of `style`.
    pub fn new(style: Style) -> Self {
        Self {
            budget_seconds: if style == Style::Diorama { 1.0 / 30.0 } else { 1.0 / 60.0 },
            scale_index: 0,
            frame_times: Vec::new(),
            full_scale_median: None,
            min_scale_median: None,
            retry_countdown: 0,
            retry_interval: INITIAL_RETRY_INTERVAL,
            is_probing_higher_scale: false,
        }
    }

    /// Records that the previous frame took `seconds`, and returns the scene's render size for the
    /// next frame.
    pub fn choose_render_size(
        &mut self,
        quality: Quality,
        seconds: f64,
        window_size: [u32; 2],
    ) -> [u32; 2] {
        let scale_index = match quality {
            Quality::Automatic => self.record_frame_time(seconds),
            Quality::High => 0,
            Quality::Medium => 1,
            Quality::Low => 3,
        };
        let scale = SCALES[scale_index].max(MIN_HEIGHT / window_size[1] as f32).min(1.0);
        window_size.map(|side| (side as f32 * scale).round() as u32)
    }

    /// Adds one frame time sample, and returns the scale index to use.
    fn record_frame_time(&mut self, seconds: f64) -> usize {
        self.frame_times.push(seconds);
        if self.frame_times.len() >= MIN_SAMPLE_COUNT
            && self.frame_times.iter().sum::<f64>() >= MIN_SAMPLE_SECONDS
        {
            let mut frame_times = std::mem::take(&mut self.frame_times);
            frame_times.sort_by(f64::total_cmp);
            self.adjust_scale(frame_times[frame_times.len() / 2]);
        }
        self.scale_index
    }

    /// Adjusts the scale for the `median` frame time. Vsync hides how much headroom a frame has, so
    /// the only way to find out whether a higher resolution is fast enough is to try it.
    fn adjust_scale(&mut self, median: f64) {
        /// Allows for measurement noise, and for displays that refresh at slightly under 60 Hz.
        const BUDGET_TOLERANCE: f64 = 1.04;
        /// Below this fraction of the budget, a higher resolution is retried sooner.
        const HEADROOM_THRESHOLD: f64 = 0.75;
        /// A lower resolution counts as faster only if its frame time is below this fraction of the
        /// frame time at full resolution.
        const IMPROVEMENT_THRESHOLD: f64 = 0.88;
        let was_probing_higher_scale = std::mem::take(&mut self.is_probing_higher_scale);
        self.retry_countdown = self
            .retry_countdown
            .saturating_sub(if median < self.budget_seconds * HEADROOM_THRESHOLD { 4 } else { 1 });
        self.full_scale_median
            .take_if(|full_scale_median| median < *full_scale_median * IMPROVEMENT_THRESHOLD);
        if self
            .min_scale_median
            .take()
            .is_some_and(|min_scale_median| min_scale_median < median * IMPROVEMENT_THRESHOLD)
        {
            // The lowest resolution was faster after all: the scene became more expensive while the
            // scale was being lowered.
            (self.scale_index, self.retry_countdown, self.retry_interval) =
                (SCALES.len() - 1, INITIAL_RETRY_INTERVAL, INITIAL_RETRY_INTERVAL);
        } else if median <= self.budget_seconds * BUDGET_TOLERANCE {
            self.full_scale_median = None;
            if was_probing_higher_scale {
                self.retry_interval = INITIAL_RETRY_INTERVAL;
            }
            if self.scale_index > 0 && self.retry_countdown == 0 {
                (self.scale_index, self.is_probing_higher_scale) = (self.scale_index - 1, true);
            }
        } else if self.scale_index + 1 == SCALES.len() {
            // If the lowest resolution is no faster, fill rate is not the bottleneck, so return to
            // full resolution.
            if self.full_scale_median.take().is_some() {
                self.retry_interval = self.retry_interval.saturating_mul(4);
                (self.scale_index, self.retry_countdown, self.min_scale_median) =
                    (0, self.retry_interval, Some(median));
            }
        } else if self.scale_index > 0 || self.retry_countdown == 0 {
            if self.scale_index == 0 {
                self.full_scale_median = Some(median);
            }
            if was_probing_higher_scale {
                self.retry_interval = self.retry_interval.saturating_mul(2);
            }
            (self.scale_index, self.retry_countdown) = (self.scale_index + 1, self.retry_interval);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Simulates `seconds` of frames, where `get_frame_seconds` maps the rendered fraction of the
    /// window's area to a frame time. Returns a function from a render width to the fraction of the
    /// time spent at that width.
    fn measure_time_by_width(
        resolution: &mut DynamicResolution,
        seconds: f64,
        get_frame_seconds: impl Fn(f64) -> f64,
    ) -> impl Fn(u32) -> f64 {
        let (mut frames, mut frame_seconds) = (Vec::<(u32, f64)>::new(), 0.0);
        let mut remaining_seconds = seconds;
        while remaining_seconds > 0.0 {
            let [width, _] =
                resolution.choose_render_size(Quality::Automatic, frame_seconds, [1000, 1000]);
            frame_seconds = get_frame_seconds((f64::from(width) / 1000.0).powi(2));
            frames.push((width, frame_seconds));
            remaining_seconds -= frame_seconds;
        }
        move |width| {
            frames.iter().filter(|frame| frame.0 == width).map(|frame| frame.1).sum::<f64>()
                / seconds
        }
    }

    /// Rounds a frame time up to a multiple of the refresh interval, as 60 Hz vsync does.
    fn apply_vsync(seconds: f64) -> f64 {
        (seconds * 60.0).ceil() / 60.0
    }

    #[test]
    fn converges_on_highest_scale_within_budget_and_recovers() {
        let mut resolution = DynamicResolution::new(Style::Diorama);
        // A frame takes 70 ms at width 1000, 39 ms at 750 and 27 ms at 625. The budget is 33 ms.
        assert!(
            measure_time_by_width(&mut resolution, 120.0, |area| apply_vsync(0.07 * area))(625)
                > 0.95
        );
        drop(measure_time_by_width(&mut resolution, 120.0, |_| apply_vsync(0.001)));
        assert!(measure_time_by_width(&mut resolution, 10.0, |_| apply_vsync(0.001))(1000) > 0.99);
    }

    #[test]
    fn keeps_full_scale_when_lower_scales_are_no_faster() {
        let mut resolution = DynamicResolution::new(Style::PictureBook);
        assert!(measure_time_by_width(&mut resolution, 600.0, |_| 1.0 / 30.0)(1000) > 0.97);
    }

    #[test]
    fn hitches_are_ignored_and_presets_use_fixed_scales() {
        let mut resolution = DynamicResolution::new(Style::PictureBook);
        for frame in 0..600 {
            let seconds = if frame % 20 == 0 { 2.0 } else { 1.0 / 59.94 };
            assert_eq!(
                resolution.choose_render_size(Quality::Automatic, seconds, [1280, 720]),
                [1280, 720]
            );
        }
        let sizes = [Quality::High, Quality::Medium, Quality::Low]
            .map(|quality| resolution.choose_render_size(quality, 1.0, [1280, 720]));
        assert_eq!(sizes, [[1280, 720], [960, 540], [640, 360]]);
        let small_render_sizes = [[600, 300], [300, 200]]
            .map(|window_size| resolution.choose_render_size(Quality::Low, 1.0, window_size));
        assert_eq!(small_render_sizes, [[480, 240], [300, 200]]);
    }

    #[test]
    fn keeps_low_scale_when_scene_cost_rises_during_downscaling() {
        let mut resolution = DynamicResolution::new(Style::PictureBook);
        drop(measure_time_by_width(&mut resolution, 0.7, |_| 0.02));
        assert!(measure_time_by_width(&mut resolution, 20.0, |area| 0.02 + 0.02 * area)(333) > 0.8);
        // The resolution still recovers once the scene is cheap again.
        assert!(measure_time_by_width(&mut resolution, 10.0, |_| apply_vsync(0.001))(1000) > 0.2);
    }
}
