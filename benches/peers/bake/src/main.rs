//! Compares the 256³ narrow-band distance field bake with fidget's JIT evaluator.
//!
//! Usage: `cargo run --release --manifest-path benches/peers/bake/Cargo.toml [-- SCENE_COUNT]`
//!
//! Both engines run on one thread, and each figure is the minimum CPU time of several bakes, so
//! that caches are warm.
//! The comparison favors fidget. It reuses its allocations between bakes, and is timed with the
//! fastest of several tile subdivisions. It bakes no color, and uses cheaper formulas for cones and
//! ellipsoids, which give a bound on the distance instead of the exact distance.

mod expression;
mod fidget_baker;
#[path = "../../../../crates/sculpt/tests/sculpt/scenes.rs"]
mod scenes;

use cpu_time::ThreadTime;
use teeter_sculpt::{InstructionSet, SdfModel, VOLUME_SIZE, VoxelVolume};

use fidget_baker::{FidgetBaker, Subdivision, iter_coordinates};

const DEFAULT_SCENE_COUNT: u64 = 5;
/// The subdivisions that fidget is timed with. The first is the one that fidget recommends.
const SUBDIVISIONS: [Subdivision; 6] = [
    Subdivision { tile_sizes: &[64, 16, 8], min_simplified_size: 8 },
    Subdivision { tile_sizes: &[128, 32, 8], min_simplified_size: 8 },
    Subdivision { tile_sizes: &[128, 32, 8], min_simplified_size: 32 },
    Subdivision { tile_sizes: &[64, 16, 8], min_simplified_size: 16 },
    Subdivision { tile_sizes: &[128, 32, 16, 8], min_simplified_size: 16 },
    Subdivision { tile_sizes: &[128, 64, 32, 16, 8], min_simplified_size: 16 },
];

/// Returns the minimum CPU time of `run_count` calls of `operation`, in milliseconds.
fn measure_min_ms(run_count: usize, mut operation: impl FnMut()) -> f64 {
    let measure_once = |_| {
        let start_time = ThreadTime::now();
        operation();
        start_time.elapsed().as_secs_f64() * 1e3
    };
    (0..run_count).map(measure_once).fold(f64::MAX, f64::min)
}

struct Measurement {
    teeter_ms: f64,
    fidget_ms: f64,
    /// The mean duration of Teeter's rebake after one shape has moved.
    rebake_ms: f64,
    /// The number of voxels inside the model in Teeter's bake, divided by that in fidget's.
    inside_ratio: f64,
}

fn measure_scene(
    mut model: SdfModel,
    baker: &mut FidgetBaker,
    subdivision: Subdivision,
) -> Measurement {
    const EDIT_COUNT: usize = 20;
    let fidget_ms = measure_min_ms(2, || baker.bake_model(&model, subdivision));
    let mut volume = VoxelVolume::from_model(&model);
    let teeter_ms = measure_min_ms(3, || volume = VoxelVolume::from_model(&model));
    let inside_voxel_count = iter_coordinates(VOLUME_SIZE)
        .filter(|&coordinates| volume.get_voxel(coordinates).distance < 0)
        .count();
    let edits_ms = measure_min_ms(1, || {
        for edit in 0..EDIT_COUNT {
            let index = edit * 37 % model.shapes.len();
            model.shapes[index].position.x += 0.1;
            volume.update(&model);
        }
    });
    Measurement {
        teeter_ms,
        fidget_ms,
        rebake_ms: edits_ms / EDIT_COUNT as f64,
        inside_ratio: inside_voxel_count as f64 / baker.count_inside_voxels() as f64,
    }
}

fn main() {
    let scene_count = std::env::args().nth(1).map_or(DEFAULT_SCENE_COUNT, |text| {
        text.parse()
            .ok()
            .filter(|&count| count > 0)
            .expect("SCENE_COUNT should be a positive integer")
    });
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build_global()
        .expect("the global thread pool should not exist yet");
    println!("Teeter's instruction set: {}\n", InstructionSet::detect());
    println!(
        "| Shapes | Teeter | fidget | fidget's tiles | Ratio | One shape moved | Inside voxels, relative to fidget |"
    );
    let mut baker = FidgetBaker::new();
    // This warm-up bake makes the allocations that fidget reuses.
    baker.bake_model(&scenes::make_random_model(100, 0, false), SUBDIVISIONS[0]);
    for (shape_count, is_elliptic) in [(100, false), (1000, false), (100, true), (1000, true)] {
        let make_model = |seed| scenes::make_random_model(shape_count, seed, is_elliptic);
        let first_model = make_model(0);
        let (_, subdivision) = SUBDIVISIONS
            .into_iter()
            .map(|candidate| {
                (measure_min_ms(1, || baker.bake_model(&first_model, candidate)), candidate)
            })
            .min_by(|left, right| left.0.total_cmp(&right.0))
            .expect("`SUBDIVISIONS` should not be empty");
        let measurements: Vec<_> = (0..scene_count)
            .map(|seed| measure_scene(make_model(seed), &mut baker, subdivision))
            .collect();
        let compute_median = |metric: fn(&Measurement) -> f64| {
            let mut values: Vec<_> = measurements.iter().map(metric).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        println!(
            "| {shape_count} {} | {:.1} ms | {:.0} ms | {:?}, compiled down to {} | {:.1}× | 1/{:.0} | {:.1}% |",
            if is_elliptic { "oval" } else { "round" },
            compute_median(|scene| scene.teeter_ms),
            compute_median(|scene| scene.fidget_ms),
            subdivision.tile_sizes,
            subdivision.min_simplified_size,
            compute_median(|scene| scene.fidget_ms / scene.teeter_ms),
            compute_median(|scene| scene.teeter_ms / scene.rebake_ms),
            compute_median(|scene| 100.0 * scene.inside_ratio),
        );
    }
}
