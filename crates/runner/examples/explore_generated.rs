//! Runs `teeter explore`'s random play on the generated level of each seed in a range, on all
//! cores. `scripts/explore-generated` runs it.

use std::ops::ControlFlow;
use std::path::Path;
use std::process::ExitCode;

use rayon::prelude::*;
use teeter_core::{Assist, Setup};
use teeter_runner::files::write_atomically;
use teeter_runner::{
    Error, LevelGenerator, LevelLoader, Pack, Playback, encode_run, explore_level, shrink_inputs,
};

/// The ticks to explore on each level: one batch of 32 five-second episodes. In the same CPU time,
/// short searches of many levels find more bugs than long searches of a few.
const DEFAULT_BUDGET_TICKS: u64 = 9_600;
/// The ticks that may be simulated to shrink one finding.
const SHRINK_BUDGET_TICKS: u64 = 60_000;

/// Explores the level generated from `seed`. If it finds a panic or an invalid state, saves the
/// level and a minimized replay under `output_directory`, and returns `true`.
fn explore_seed(
    generator: &LevelGenerator,
    seed: u64,
    budget_ticks: u64,
    output_directory: &Path,
) -> Result<bool, Error> {
    let (source, mut setup) = (generator.generate_level(seed), Setup::from_seed(seed));
    // Every fourth seed uses this assist, which has separate code for falls and for being crushed.
    setup.assists.extend(seed.is_multiple_of(4).then_some(Assist::NoSetbacks));
    let findings =
        explore_level(source.level(), &setup, budget_ticks, |_| ControlFlow::Continue(()))?
            .findings;
    let Some(finding) = findings.into_iter().next() else { return Ok(false) };
    let playback = Playback::from_inputs(source.clone(), setup.clone(), finding.inputs.clone());
    let shrunk =
        shrink_inputs(&playback, None, SHRINK_BUDGET_TICKS, |_, _| ControlFlow::Continue(()))?;
    let inputs = shrunk.map_or(finding.inputs, |result| result.inputs);
    let (directory, tick) = (output_directory.join(seed.to_string()), inputs.get_tick_count());
    Pack::from_source(&source).unpack(&directory)?;
    let path = directory.join(format!("{}.replay", finding.failure.get_name()));
    write_atomically(&path, &encode_run(&source, &setup, &inputs, &[tick]))?;
    println!("seed {seed}: {}: on tick {tick}: {}", path.display(), finding.failure);
    Ok(true)
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let numbers: Result<Vec<u64>, _> = arguments.iter().skip(1).map(|text| text.parse()).collect();
    let (first_seed, last_seed, budget_ticks) = match numbers.as_deref() {
        Ok(&[first_seed, last_seed]) if first_seed <= last_seed => {
            (first_seed, last_seed, DEFAULT_BUDGET_TICKS)
        }
        Ok(&[first_seed, last_seed, budget]) if first_seed <= last_seed && budget > 0 => {
            (first_seed, last_seed, budget)
        }
        _ => {
            eprintln!(
                "expected FIRST LAST [TICKS]: integers, with FIRST at most LAST and TICKS \
                 above 0; got `{}`",
                arguments.get(1..).unwrap_or_default().join(" ")
            );
            return ExitCode::from(2);
        }
    };
    let generator = LevelGenerator::new(LevelLoader::standard());
    let explore_and_count_failure = |seed: u64| {
        let result = explore_seed(&generator, seed, budget_ticks, Path::new(&arguments[0]));
        u64::from(result.inspect_err(|error| eprintln!("seed {seed}: {error}")).unwrap_or(true))
    };
    let failure_count: u64 =
        (first_seed..=last_seed).into_par_iter().map(explore_and_count_failure).sum();
    println!(
        "explored seeds {first_seed} to {last_seed}, {budget_ticks} ticks each: {failure_count} failed"
    );
    ExitCode::from(u8::from(failure_count > 0))
}
