//! The frame benchmark that both frontends share. It plays `replays/LEVEL.replay`, and
//! times frames from the simulation's step until OpenGL has finished drawing. The HUD is not drawn.

#[cfg(unix)]
#[path = "cpu_time.rs"]
mod cpu_time;

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use teeter_render::{Image, RenderFrame, Scene, Style, UiOverlay};
use teeter_runner::{LevelLoader, Playback, builtin};
use teeter_shell::{DynamicResolution, Quality};

/// Times the frames of the built-in levels' replays. Run it in a directory that contains `replays/`.
#[derive(Parser)]
pub struct Options {
    /// The names of the levels. The default is every built-in level
    levels: Vec<String>,
    /// The size of the output image, in pixels
    #[arg(long, value_name = "WxH", default_value = "3840x2160", value_parser = parse_size)]
    pub size: [u32; 2],
    /// The graphics quality, as in the game's settings
    #[arg(long, value_enum, default_value = "high")]
    quality: Quality,
    /// Draw only N frames after the first, evenly spaced along each run. The default is every tick
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    frames: Option<u32>,
    /// Measure the process's CPU time instead of elapsed time, for software OpenGL on a busy machine
    #[cfg(unix)]
    #[arg(long)]
    cpu_time: bool,
    /// Cargo passes this flag to every benchmark
    #[arg(long, hide = true)]
    bench: bool,
}

/// The durations of one frame, in milliseconds.
struct FrameTiming {
    total_ms: f64,
    /// The time before the first OpenGL call: the tick, the draw list and the meshes.
    build_ms: f64,
}

fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let parse_side = |side: &str| side.parse().ok().filter(|side| (1..=16384).contains(side));
    text.split_once('x')
        .and_then(|(width, height)| Some([parse_side(width)?, parse_side(height)?]))
        .ok_or_else(|| "expected WIDTHxHEIGHT, each from 1 to 16384, such as 960x540".to_owned())
}

/// Returns the nearest-rank `percent` percentile of `values`, which must not be empty.
fn get_percentile(values: impl Iterator<Item = f64>, percent: usize) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent).div_ceil(100) - 1]
}

impl Options {
    /// Prints a table with one row for each level. `create_renderer` is called for each level, and
    /// returns a function that draws a frame and waits for OpenGL to finish.
    pub fn run<Draw: FnMut(&RenderFrame)>(
        &self,
        style: Style,
        renderer_name: &str,
        create_renderer: impl Fn() -> Draw,
    ) -> Result<()> {
        let mut names: Vec<_> = self.levels.iter().map(String::as_str).collect();
        if names.is_empty() {
            names.extend(builtin::LEVELS.iter().map(|level| level.name));
        }
        // Cargo runs a benchmark in its package's directory.
        let replay_directory =
            Path::new(if Path::new("replays").is_dir() { "replays" } else { "../replays" });
        let [width, height] = self.size;
        println!("{renderer_name}, {width}×{height}, quality {:?}, in ms\n", self.quality);
        println!(
            "| Level | First frame | Median | 99th percentile | Worst | Median build | Worst build |"
        );
        println!("|---|--:|--:|--:|--:|--:|--:|");
        for name in names {
            let path = replay_directory.join(format!("{name}.replay"));
            let playback = Playback::open(&path, &LevelLoader::standard())?;
            let timings = self.measure_frames(&playback, style, &create_renderer);
            let (first_ms, later_frames) = (timings[0].total_ms, &timings[1..]);
            let [median, percentile_99, worst] = [50, 99, 100].map(|percent| {
                get_percentile(later_frames.iter().map(|frame| frame.total_ms), percent)
            });
            let [median_build, worst_build] = [50, 100].map(|percent| {
                get_percentile(later_frames.iter().map(|frame| frame.build_ms), percent)
            });
            println!(
                "| `{name}` | {first_ms:.0} | {median:.2} | {percentile_99:.2} | {worst:.2} | {median_build:.2} | {worst_build:.2} |"
            );
        }
        Ok(())
    }

    /// Returns the timings of the frames drawn along `playback`. The first includes the creation of
    /// the renderer and the scene.
    fn measure_frames<Draw: FnMut(&RenderFrame)>(
        &self,
        playback: &Playback,
        style: Style,
        create_renderer: impl Fn() -> Draw,
    ) -> Vec<FrameTiming> {
        let epoch = Instant::now();
        let read_milliseconds = || {
            #[cfg(unix)]
            if self.cpu_time {
                return cpu_time::read_cpu_milliseconds();
            }
            epoch.elapsed().as_secs_f64() * 1e3
        };
        let font = Image { size: [1, 1], rgba: vec![0; 4] }.into();
        let overlay = UiOverlay { size: self.size, mesh: Default::default(), font };
        let inputs = playback.get_inputs();
        let tick_stride =
            self.frames.map_or(1, |count| ((inputs.get_tick_count() - 1) / count).max(1) as usize);
        let mut resolution = DynamicResolution::new(style);
        let mut timings = Vec::<FrameTiming>::new();
        let mut start_time = read_milliseconds();
        let mut draw_frame = create_renderer();
        let mut simulation = playback.create_simulation();
        let mut scene = Scene::new(&simulation, style);
        for (index, input) in inputs.iter().enumerate() {
            simulation.step(input);
            scene.update(&simulation);
            if index % tick_stride == 0 {
                let previous_frame_seconds =
                    timings.last().map_or(0.0, |frame| frame.total_ms / 1e3);
                let size =
                    resolution.choose_render_size(self.quality, previous_frame_seconds, self.size);
                let world = scene.build_world(1.0, size);
                let build_ms = read_milliseconds() - start_time;
                draw_frame(&RenderFrame { world, overlay: overlay.clone() });
                timings.push(FrameTiming { total_ms: read_milliseconds() - start_time, build_ms });
            }
            start_time = read_milliseconds();
        }
        timings
    }
}
