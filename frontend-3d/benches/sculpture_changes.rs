//! Measures the CPU time that frames spend on sculptures whose shape changes: baking, meshing and
//! uploading, but not drawing. Frames are paced at 60 Hz. As in a browser, there is only one thread,
//! and background jobs count toward the frame that starts them.
//!
//! ```sh
//! cargo bench -p teeter-3d --bench sculpture_changes
//! ```

#[path = "../../benches/cpu_time.rs"]
mod cpu_time;

use std::time::{Duration, Instant};

use cpu_time::read_cpu_milliseconds;
use glam::{DVec3, dvec3};
use teeter_3d::{HeadlessContext, SculptureTracer};
use teeter_core::view::{DrawItem, DrawItemId, PaletteColor, Pose, Shape};
use teeter_core::{Level, Sculpture, Setup, Simulation, TICK_SECONDS};
use teeter_render::{Scene, Style};
use teeter_runner::SculptureSource;
use teeter_sculpt::{CsgOperator, SdfModel, SdfPrimitive, SdfShape};

const LEVEL: &str = "player = { at = 20 }\ntrack = [{ points = [[0, 0, 0], [40, 0, 0]] }]";
const WALL_SCULPTURE: &str = "bounds = [[-10, -0.2, -2], [10, 7.8, 2]]
shape = [{ kind = 'cube', position = [0, 3, 0], size = [19, 6, 3], rounding = 0.4 }]";
/// The number of frames before the first change, in which the meshes are built.
const WARM_UP_FRAME_COUNT: u32 = 120;
const CHANGE_FRAME_COUNT: u32 = 240;

/// Takes a sculpture's initial model and the number of frames since the first change. Returns that
/// frame's model and its `Sculpture::revision`.
type Animation = fn(SdfModel, u32) -> (SdfModel, u64);

/// Carves a hole every 12 frames, which grows for 6 frames. Frame 220 undoes all of them.
fn animate_edits(mut model: SdfModel, frame: u32) -> (SdfModel, u64) {
    let frame = if frame < 220 { frame } else { 0 };
    let steps = (0..frame.div_ceil(12)).map(|index| (index, (frame - index * 12).min(6)));
    model.shapes.extend(steps.clone().map(|(index, step)| SdfShape {
        position: dvec3(f64::from(index) - 9.0, 1.5 + f64::from(index % 4), 0.6),
        size: dvec3(1.4, 2.0, 3.0) * f64::from(step) / 6.0,
        rounding: 0.2,
        blend: 0.15,
        operator: CsgOperator::Subtract,
        ..SdfShape::new(SdfPrimitive::Cube)
    }));
    (model, steps.map(|(_, step)| u64::from(step)).sum())
}

/// Shrinks every shape toward the origin and grows it again, every 120 frames.
fn animate_blend(mut model: SdfModel, frame: u32) -> (SdfModel, u64) {
    let step = (frame % 120).min(120 - frame % 120);
    let scale = 1.0 - f64::from(step) / 61.0;
    for shape in &mut model.shapes {
        shape.size = (shape.size * scale).max(DVec3::splat(0.001));
        shape.position *= scale;
    }
    (model, step.into())
}

/// Returns the frames whose value differs from that of the frame before.
fn list_change_frames(values: &[u64]) -> Vec<usize> {
    (1..values.len()).filter(|&frame| values[frame] != values[frame - 1]).collect()
}

fn main() -> anyhow::Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let headless = HeadlessContext::open()?;
    let simulation = Simulation::new(&Level::parse(LEVEL)?, Setup::default());
    let load_sculpture = |name| SculptureSource::load(name).map(|source| source.sculpture);
    let scenarios: [(_, _, Animation); 3] = [
        ("Edits and their undo", Sculpture::parse(WALL_SCULPTURE)?, animate_edits),
        ("Blend of all of `rainbow`", load_sculpture("rainbow")?, animate_blend),
        ("Blend of all of `dragon`", load_sculpture("dragon")?, animate_blend),
    ];
    println!("CPU time in ms, for 1280×720 frames\n");
    println!(
        "| Change | Style | Before the change | Median | 99th percentile | Worst | Worst upload | Shapes shown per second | Longest wait, in frames |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|--:|");
    for (name, sculpture, animate) in scenarios {
        for style in [Style::PictureBook, Style::Diorama] {
            let mut scene = Scene::new(&simulation, style);
            let mut tracer = SculptureTracer::new(&headless.context);
            let (mut timings, mut revisions, mut content_hashes) =
                (Vec::new(), Vec::new(), Vec::new());
            let mut worst_upload_ms = 0.0_f64;
            for frame in 0..WARM_UP_FRAME_COUNT + CHANGE_FRAME_COUNT {
                let next_frame_time = Instant::now() + Duration::from_secs_f64(TICK_SECONDS);
                let (model, revision) =
                    animate(sculpture.model.clone(), frame.saturating_sub(WARM_UP_FRAME_COUNT));
                revisions.push(revision);
                let instance = Sculpture { model, revision, is_mutable: true, ..sculpture.clone() };
                scene.extra_items.push(DrawItem {
                    id: DrawItemId { owner: 1 << 50, part: 0 },
                    shape: Shape::Sculpture(instance.into(), 1.0),
                    pose: Pose::translation(22.0, 0.0, 0.0),
                    material: PaletteColor::Paper.into(),
                });
                scene.update(&simulation);
                let start_time = read_cpu_milliseconds();
                let world = scene.build_world(1.0, [1280, 720]);
                let upload_start_time = read_cpu_milliseconds();
                tracer.sync_volumes(&world.sculptures).expect("the volumes should fit in memory");
                if frame >= WARM_UP_FRAME_COUNT {
                    worst_upload_ms =
                        worst_upload_ms.max(read_cpu_milliseconds() - upload_start_time);
                }
                rayon::yield_now();
                timings.push(read_cpu_milliseconds() - start_time);
                content_hashes.extend(
                    world.sculptures.iter().map(|instance| instance.volume.get_content_hash()),
                );
                std::thread::sleep(next_frame_time.saturating_duration_since(Instant::now()));
            }
            let (idle_timings, change_timings) = timings.split_at_mut(WARM_UP_FRAME_COUNT as usize);
            let [[idle_median, ..], [median, percentile_99, worst]] =
                [idle_timings, change_timings].map(|timings| {
                    timings.sort_by(f64::total_cmp);
                    [50, 99, 100].map(|percent| timings[(timings.len() - 1) * percent / 100])
                });
            // Only the diorama style exposes its displayed volume, so the picture book style has no
            // rate or latency.
            let displayed_change_frames = list_change_frames(&content_hashes);
            let latencies = list_change_frames(&revisions).into_iter().filter_map(|change_frame| {
                displayed_change_frames.iter().find_map(|frame| frame.checked_sub(change_frame))
            });
            let [rate, latency] = latencies.max().map_or_else(Default::default, |latency| {
                let rate = displayed_change_frames.len() as f64
                    / f64::from(CHANGE_FRAME_COUNT)
                    / TICK_SECONDS;
                [format!("{rate:.0}"), latency.to_string()]
            });
            println!(
                "| {name} | {style:?} | {idle_median:.1} | {median:.1} | {percentile_99:.1} | {worst:.1} | {worst_upload_ms:.1} | {rate} | {latency} |"
            );
        }
    }
    Ok(())
}
