//! Measures the cost of a tick in real runs, in microseconds and relative to a baseline. The
//! baseline, called the bare walker, is a player who walks back and forth in a level that has only a
//! straight track.

use std::hint::black_box;
use std::time::{Duration, Instant};

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use teeter_core::{Action, Input, Setup, Simulation};
use teeter_runner::{
    Error, LevelGenerator, LevelLoader, Playback, builtin, compute_behavior_check,
};

use crate::search::open_builtin_replay;

const ROUND_COUNT: usize = 7;
/// Runs are timed in segments that are much shorter than an OS scheduler's time slice.
const SEGMENT_TICKS: usize = 60;
const WALKER_LEVEL: &str = "[player]\nat = 2\n[[track]]\npoints = [[0, 0, 0], [1000, 0, 0]]\n";
const GENERATED_LEVEL_COUNT: u64 = 24;

struct Run {
    name: String,
    /// Loads the level again, so that a round cannot use what an earlier round has cached in it.
    create_simulation: Box<dyn Fn() -> Simulation>,
    inputs: Vec<Input>,
}

impl Run {
    /// Returns the mean microseconds per tick, with `after_step` called on each tick. Each segment's
    /// time is its minimum over all rounds, so that other processes have little effect on it.
    fn measure_tick(&self, mut after_step: impl FnMut(&Simulation)) -> f64 {
        let mut durations = vec![Duration::MAX; self.inputs.len().div_ceil(SEGMENT_TICKS)];
        for _ in 0..ROUND_COUNT {
            let mut simulation = (self.create_simulation)();
            for (inputs, duration) in self.inputs.chunks(SEGMENT_TICKS).zip(&mut durations) {
                let start_time = Instant::now();
                for &input in inputs {
                    simulation.step(input);
                    after_step(&simulation);
                }
                *duration = start_time.elapsed().min(*duration);
            }
        }
        durations.iter().sum::<Duration>().as_secs_f64() * 1e6 / self.inputs.len() as f64
    }

    /// Returns the microseconds per tick in three modes: alone, with the checksum and the behavior
    /// check, and with a snapshot, which makes the next tick copy the state that it modifies.
    fn measure_all_modes(&self) -> [f64; 3] {
        let mut snapshot = (self.create_simulation)().snapshot();
        let take_snapshot =
            |simulation: &Simulation| *black_box(&mut snapshot) = simulation.snapshot();
        let compute_checks = |simulation: &Simulation| {
            black_box((simulation.checksum(), compute_behavior_check(simulation)));
        };
        [
            self.measure_tick(|_| {}),
            self.measure_tick(compute_checks),
            self.measure_tick(take_snapshot),
        ]
    }
}

fn create_walker_run() -> Result<Run, Error> {
    let source = LevelLoader::standard().parse_text("walker", WALKER_LEVEL.to_owned())?;
    let get_action = |tick| if tick % 600 < 300 { Action::Right } else { Action::Left };
    Ok(Run {
        name: "bare walker".to_owned(),
        create_simulation: Box::new(move || Simulation::new(source.level(), Setup::default())),
        inputs: (0..6000).map(|tick| Input::NONE.with(get_action(tick))).collect(),
    })
}

fn open_builtin_run(name: &'static str) -> Result<Run, Error> {
    let open_playback =
        move || Playback::from_replay(open_builtin_replay(name)?, &LevelLoader::standard());
    let inputs = open_playback()?.get_inputs().iter().collect();
    let create_simulation = Box::new(move || {
        open_playback().expect("the replay has opened before").create_simulation()
    });
    Ok(Run { name: name.to_owned(), create_simulation, inputs })
}

/// Creates a run of random moves, most of them forward, in the generated level of `seed`.
fn generate_run(seed: u64) -> Run {
    use Action::{Interact, Jump, Left, Right, Run as Sprint};
    const MOVES: [&[Action]; 6] =
        [&[Right], &[Right, Sprint], &[Right, Jump], &[Left], &[Interact], &[]];
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let generate_inputs = |_| {
        let input = MOVES.choose(rng).into_iter().copied().flatten().copied().collect::<Input>();
        std::iter::repeat_n(input, rng.random_range(5..40))
    };
    Run {
        name: format!("generated-{seed}"),
        create_simulation: Box::new(move || {
            let source = LevelGenerator::new(LevelLoader::standard()).generate_level(seed);
            Simulation::new(source.level(), Setup::default())
        }),
        inputs: (0..40).flat_map(generate_inputs).collect(),
    }
}

/// Prints a row for the bare walker and for each run that `names` selects. An empty list selects
/// every built-in replay, `generated` selects generated levels, and `walker` only the baseline.
pub fn benchmark_ticks(names: &[String]) -> Result<(), Error> {
    let mut runs = Vec::new();
    for name in builtin::LEVELS.iter().map(|level| level.name) {
        if names.is_empty() || names.iter().any(|selected_name| selected_name == name) {
            runs.push(open_builtin_run(name)?);
        }
    }
    if names.iter().any(|name| name == "generated") {
        runs.extend((0..GENERATED_LEVEL_COUNT).map(generate_run));
    }
    let walker = create_walker_run()?;
    let walker_times = walker.measure_all_modes();
    let print_row = |name: &str, [step_time, checked_time, snapshot_time]: [f64; 3]| {
        let ratio = step_time / walker_times[0];
        println!(
            "| {name} | {step_time:.3} | {ratio:.1} | {checked_time:.3} | {snapshot_time:.3} |"
        );
    };
    println!(
        "| Run | Microseconds per tick | In walker ticks | Microseconds with both checks | With a snapshot |"
    );
    println!("|---|--:|--:|--:|--:|");
    print_row(&walker.name, walker_times);
    let mut rows = Vec::new();
    for run in runs {
        rows.push(run.measure_all_modes());
        print_row(&run.name, rows[rows.len() - 1]);
    }
    rows.sort_by(|left, right| left[0].total_cmp(&right[0]));
    if let Some(&worst_row) = rows.last() {
        print_row("median", rows[rows.len() / 2]);
        print_row("worst", worst_row);
    }
    Ok(())
}
