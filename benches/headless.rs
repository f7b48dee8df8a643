//! Benchmarks that need no window: `cargo bench -p teeter-runner`. An argument after `--` selects
//! those of these sections whose names contain it:
//!
//! - `seek-plain`: the time to seek in a one-hour run.
//! - `distant`: the cost of a tick, against the number of entities far from the player.
//! - `edit`: the latency of an input edit in the studio.
//! - `solve`: the time to solve each built-in level, and to run and verify the solution.
//!
//! These sections run only when named exactly:
//!
//! - `seek-busy`: like `seek-plain`, with 200 awake boxes.
//! - `peers [SCENE...]`: ticks per second, compared with Box3D and Jolt.
//! - `repair [SEED..SEED]`, `optimize [LEVEL...]`: those commands, on the runs in `replays/`.
//! - `ticks [LEVEL... | generated]`: the cost of a tick in real runs.

mod distant;
mod peers;
mod search;
mod ticks;

use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use teeter_core::{Action, CollectibleKind, Setup, TICKS_PER_SECOND, Tick};
use teeter_runner::{
    Error, InputScript, LevelLoader, LevelReference, LevelSource, Playback, Replay, RunOptions,
    ScriptEdit, SolveOptions, edit_script, format_script,
};
use teeter_runner::{
    Timeline, VerifyStatus, builtin, encode_run, run_playback, solve, verify_playback,
};

const TICKS_PER_HOUR: Tick = 60 * 60 * TICKS_PER_SECOND;

fn main() -> Result<(), Error> {
    let mut arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with('-'));
    let filter = arguments.next().unwrap_or_default();
    match filter.as_str() {
        "repair" => return search::benchmark_repair(arguments.next().as_deref()),
        "optimize" => return search::benchmark_optimize(arguments.collect()),
        "peers" => return peers::benchmark_peers(&Vec::from_iter(arguments)),
        "ticks" => return ticks::benchmark_ticks(&Vec::from_iter(arguments)),
        _ => {}
    }
    // Seeking runs first, so that the process's peak memory is not inflated by the solver.
    if "seek-plain".contains(&filter) {
        benchmark_seeking(
            "first-steps",
            &LevelLoader::standard().load_builtin("first-steps")?,
            300,
        )?;
        benchmark_seeking("one awake box", &create_conveyor_loop_level(1)?, 300)?;
    }
    // Simulating an hour of this level takes minutes, so it runs only when named exactly.
    if filter == "seek-busy" {
        benchmark_seeking("200 awake boxes", &create_conveyor_loop_level(200)?, 20)?;
    }
    if "distant".contains(&filter) {
        distant::benchmark_distant_entities();
    }
    if "edit".contains(&filter) {
        benchmark_editing()?;
    }
    if "solve".contains(&filter) {
        builtin::LEVELS.iter().try_for_each(|level| benchmark_solving(level.name))?;
    }
    Ok(())
}

fn measure_duration<T>(operation: impl FnOnce() -> T) -> (T, Duration) {
    let start_time = Instant::now();
    (operation(), start_time.elapsed())
}

/// Repeats `operation`, which simulates `tick_count` ticks, for about a second, and returns ticks
/// per second.
fn measure_tick_rate(tick_count: Tick, mut operation: impl FnMut()) -> f64 {
    let (start_time, mut iteration_count) = (Instant::now(), 0.0);
    while start_time.elapsed() < Duration::from_secs(1) {
        operation();
        iteration_count += 1.0;
    }
    f64::from(tick_count) * iteration_count / start_time.elapsed().as_secs_f64()
}

/// Measures solving the built-in level `name`, and then running and verifying the solution.
fn benchmark_solving(name: &str) -> Result<(), Error> {
    let source = LevelLoader::standard().load_builtin(name)?;
    let (setup, required_collectibles) =
        (Setup::default(), vec![CollectibleKind::Parcel, CollectibleKind::Stamp]);
    let options = SolveOptions {
        setup,
        required_collectibles,
        is_fair: false,
        budget_ticks: SolveOptions::DEFAULT_BUDGET_TICKS,
    };
    let (solution, solve_duration) = measure_duration(|| {
        solve(source.level(), &options, |_| std::ops::ControlFlow::Continue(()))
    });
    let solution = solution?;
    assert!(
        solution.is_solved && solve_duration.as_secs() < 60,
        "{name} was not solved in a minute"
    );

    let (tick_count, bytes) = (
        solution.inputs.get_tick_count(),
        encode_run(&source, &options.setup, &solution.inputs, &[]),
    );
    let open_playback =
        || Playback::from_replay(Replay::from_bytes(name, &bytes)?, &LevelLoader::standard());
    let playback = open_playback()?;
    let run_rate = measure_tick_rate(tick_count, || {
        assert!(run_playback(&playback, RunOptions::default()).is_ok())
    });
    let verify_rate = measure_tick_rate(tick_count, || {
        let result =
            open_playback().and_then(|playback| verify_playback(&playback, RunOptions::default()));
        assert!(result.is_ok_and(|result| result.status == VerifyStatus::Identical));
    });
    println!(
        "{name}: solved with every parcel in {solve_duration:.2?} on {} threads ({} ticks searched); \
         the solution's {tick_count} ticks run at {run_rate:.0} ticks/s and verify at \
         {verify_rate:.0} ticks/s; {} bytes as a replay",
        rayon::current_num_threads(),
        solution.progress.searched_ticks,
        bytes.len(),
    );
    Ok(())
}

/// Benchmarks editing each built-in level's replay as an input script, and editing a one-hour script
/// that has five lines per second.
fn benchmark_editing() -> Result<(), Error> {
    let loader = LevelLoader::standard();
    for name in builtin::LEVELS.iter().map(|level| level.name) {
        let reference = LevelReference {
            path_or_name: name.to_owned(),
            is_available: true,
            instructions: None,
        };
        let text = format_script(&search::open_builtin_replay(name)?, &reference);
        measure_edits(name, &loader.load_builtin(name)?, &text, TICKS_PER_SECOND)?;
    }
    let text = "20 right\n4 right jump\n6\n20 left\n10 left=0.5\n".repeat(60 * 60);
    measure_edits(
        "an hour of first-steps",
        &loader.load_builtin("first-steps")?,
        &text,
        TICKS_PER_HOUR / 50,
    )
}

/// Measures the time from an input edit in the studio until the player's resulting path is known,
/// at every `stride_ticks` of the script `text`. That includes rewriting and parsing the script,
/// which the studio does only when a drag ends, and excludes drawing and the autosave.
fn measure_edits(
    name: &str,
    source: &LevelSource,
    text: &str,
    stride_ticks: Tick,
) -> Result<(), Error> {
    const PATH_TICKS: Tick = 4 * TICKS_PER_SECOND;
    const TARGET_DURATION: Duration = Duration::from_millis(50);
    let path = Path::new(name);
    let playback = Playback::from_script(InputScript::parse_as_file(path, text)?, source)?;
    let mut presimulated_timeline = Timeline::new(playback.clone());
    presimulated_timeline.simulate_ahead(Tick::MAX);
    let mut durations = Vec::new();
    for tick in (0..playback.get_tick_count()).step_by(stride_ticks as usize) {
        let mut timeline = presimulated_timeline.clone();
        let (result, duration) = measure_duration(|| {
            // The edit is half a second before the current tick, so the current state changes too.
            let input = playback.get_input(tick);
            let input =
                input.with_strength(Action::Right, u8::from(!input.is_held(Action::Right)) * 100);
            let inputs =
                playback.get_inputs().splice(tick..tick + 1, &[input].into_iter().collect());
            let (_, edited_playback) =
                edit_script(path, text, &playback, &ScriptEdit::Overwrite(inputs))?;
            timeline.replace_playback(edited_playback);
            let current_tick = black_box(timeline.seek(tick + TICKS_PER_SECOND / 2)).tick();
            black_box(timeline.get_path(current_tick..=current_tick + PATH_TICKS));
            Ok::<_, Error>(())
        });
        durations.push(result.map(|()| duration)?);
    }
    durations.sort();
    let (median, worst) = (durations[durations.len() / 2], durations[durations.len() - 1]);
    let comparison = if worst <= TARGET_DURATION { "within" } else { "OVER" };
    println!(
        "{name}: an edit gives its path in {median:.2?} at the median and {worst:.2?} at worst, \
         {comparison} the goal of {TARGET_DURATION:?} ({} edits)",
        durations.len()
    );
    Ok(())
}

/// Creates a level with `box_count` boxes on a circular conveyor, so that no box ever sleeps.
fn create_conveyor_loop_level(box_count: u32) -> Result<LevelSource, Error> {
    let mut text = "[[track]]\npoints = [[0, 0, 0], [99, 0, 0]]\n\
        [[track]]\nname = 'ring'\nclosed = true\npoints = [[0, 0, -9], [99, 0, -99], [0, 0, -189], [-99, 0, -99]]\n\
        [[conveyor]]\ntrack = 'ring'\nfrom = 0.01\nto = 0\n"
        .to_owned();
    text.extend(
        (0..box_count).map(|index| format!("[[box]]\ntrack = 'ring'\nat = {}\n", 2 * index + 1)),
    );
    LevelLoader::standard().parse_text("conveyor-loop", text)
}

/// Measures `seek_count` seeks in a one-hour run of the level `source`, after presimulating the
/// whole run.
fn benchmark_seeking(name: &str, source: &LevelSource, seek_count: Tick) -> Result<(), Error> {
    let script_text =
        format!("repeat {}\n300 right run\n30 right jump\n270 left\nend", TICKS_PER_HOUR / 600);
    let mut timeline =
        Timeline::new(Playback::from_script(InputScript::parse(name, &script_text)?, source)?);
    let (_, presimulation_duration) = measure_duration(|| timeline.simulate_ahead(TICKS_PER_HOUR));
    // The stride is coprime with `TICKS_PER_HOUR`, so the targets cover the whole run, and most
    // seeks go backward.
    let target_ticks = (1..=seek_count).map(|seek_index| seek_index * 133_499 % TICKS_PER_HOUR);
    let mut seek_durations: Vec<_> =
        target_ticks.map(|tick| measure_duration(|| black_box(timeline.seek(tick))).1).collect();
    seek_durations.sort();
    let process_status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak_memory =
        process_status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown");
    println!(
        "an hour of {name} ({} bodies awake at its end): presimulated in {presimulation_duration:.2?}; a seek takes {:.2?} \
         at the median and {:.2?} at worst; peak memory is {}",
        timeline.seek(TICKS_PER_HOUR).awake_bodies(),
        seek_durations[seek_durations.len() / 2],
        seek_durations[seek_durations.len() - 1],
        peak_memory.trim(),
    );
    Ok(())
}
