//! Soak tests: long random play on each built-in level, which must neither leak memory nor
//! desynchronize.

use std::collections::BTreeSet;
use std::path::Path;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use teeter_core::{Action, Checksum, Input, Simulation, TICKS_PER_SECOND, Tick};
use teeter_runner::{LevelLoader, Recorder, Replay, builtin};

use crate::{ALLOCATOR, lock_allocator};

const TICKS_PER_MINUTE: Tick = 60 * TICKS_PER_SECOND;
/// The minimum length of a segment: the span of random play that is accepted or rolled back as a
/// unit.
const SEGMENT_TICKS: usize = 120;

/// Generates random input, and rolls back any segment that would finish the level.
struct RandomBot {
    simulation: Simulation,
    rng: ChaCha8Rng,
    /// The direction that the bot mostly walks in. It changes at random, on average every minute or
    /// two.
    direction: Action,
}

impl RandomBot {
    fn generate_input(&mut self) -> Input {
        Action::ALL.into_iter().fold(Input::NONE, |input, action| {
            let probability_percent = match action {
                _ if action == self.direction => 80,
                Action::Run | Action::Jump => 45,
                Action::Interact => 25,
                _ => 10,
            };
            let is_partial = self.rng.random_ratio(1, 8);
            let strength =
                if is_partial { self.rng.random_range(1..Input::FULL) } else { Input::FULL };
            input.with_strength(
                action,
                strength * u8::from(self.rng.random_ratio(probability_percent, 100)),
            )
        })
    }

    /// Simulates `inputs`, and returns each tick's input and checksum.
    fn simulate_inputs(
        &mut self,
        inputs: impl IntoIterator<Item = Input>,
    ) -> Vec<(Input, Checksum)> {
        let step = |input| {
            self.simulation.step(input);
            (input, self.simulation.checksum())
        };
        inputs.into_iter().map(step).collect()
    }

    /// Requests two respawns, 5 s apart, to return to the checkpoint before the latest. Random
    /// input seldom climbs back up after a descent.
    fn respawn_twice(&mut self) -> Vec<(Input, Checksum)> {
        let respawn_input =
            [Action::Left, Action::Right, Action::Up, Action::Down].into_iter().collect();
        self.simulate_inputs(
            (0..600).map(|tick| if tick % 300 == 0 { respawn_input } else { Input::NONE }),
        )
    }

    /// Plays one segment, and returns each tick's input and checksum. Returns `None` if every
    /// attempt finishes the level.
    fn play_segment(&mut self) -> Option<Vec<(Input, Checksum)>> {
        if self.rng.random_ratio(1, 1000) {
            return Some(self.respawn_twice());
        }
        let start_snapshot = self.simulation.snapshot();
        for _ in 0..200 {
            if self.rng.random_ratio(1, 40) {
                self.direction =
                    if self.rng.random_ratio(2, 3) { Action::Right } else { Action::Left };
            }
            let mut segment = Vec::new();
            while segment.len() < SEGMENT_TICKS {
                let input_run =
                    std::iter::repeat_n(self.generate_input(), self.rng.random_range(1..40));
                segment.extend(self.simulate_inputs(input_run));
            }
            // The segment is accepted only if the player can then stop before the goal. Simulating
            // these extra ticks also exposes any state that a snapshot fails to restore.
            let end_snapshot = self.simulation.snapshot();
            (0..10).for_each(|_| _ = self.simulation.step(Input::NONE));
            let is_unfinished = self.simulation.outcome().is_none();
            self.simulation.restore(if is_unfinished { &end_snapshot } else { &start_snapshot });
            if is_unfinished {
                return Some(segment);
            }
            self.direction = Action::Left;
        }
        // Every attempt finished the level, so the player is in mid-jump toward the goal.
        let segment = self.respawn_twice();
        self.simulation.outcome().is_none().then_some(segment)
    }
}

/// Soak-tests the level `name` for `tick_count` ticks, and returns a summary or a failure message.
/// A reference simulation, which is never restored, repeats the bot's inputs and is recorded.
/// Random play begins two thirds of the way through the level's replay in `replays/`, because
/// random input seldom gets that far from the start.
fn soak_level(name: &str, tick_count: Tick, max_growth_bytes: usize) -> Result<String, String> {
    let source = LevelLoader::standard().load_builtin(name).unwrap();
    let replay_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../replays");
    let solution = Replay::open(&replay_directory.join(format!("{name}.replay"))).unwrap();
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("soak/{name}.replay"));
    // The peak heap usage in the first and second halves of the run.
    let mut peak_bytes = [0; 2];
    let baseline_bytes = ALLOCATOR.allocated();

    let [mut reference_simulation, simulation] =
        [(); 2].map(|()| Simulation::new(source.level(), solution.get_setup().unwrap()));
    let mut recorder = Recorder::create(&path, &source, &reference_simulation).unwrap();
    let mut bot =
        RandomBot { simulation, rng: ChaCha8Rng::seed_from_u64(0), direction: Action::Right };
    let mut segment = bot
        .simulate_inputs(solution.inputs.iter().take(solution.get_tick_count() as usize * 2 / 3));
    let (start_tick, mut visited_track_positions) = (bot.simulation.tick(), BTreeSet::new());
    let format_failure = |tick: Tick, cause: &str| {
        format!("{name}: on tick {tick}, {cause}; see {}", path.display())
    };
    while reference_simulation.tick() < start_tick + tick_count {
        for (input, checksum) in segment {
            reference_simulation.step(input);
            recorder.record(input, &reference_simulation).unwrap();
            if reference_simulation.checksum() != checksum {
                return Err(format_failure(
                    reference_simulation.tick(),
                    "the reference simulation's checksum differs from the bot's",
                ));
            }
            // Checking the invariants costs more than a tick, so it is done every tenth tick.
            if let Some(violation) = reference_simulation
                .tick()
                .is_multiple_of(10)
                .then(|| reference_simulation.fault())
                .flatten()
            {
                return Err(format_failure(reference_simulation.tick(), &violation.to_string()));
            }
        }
        let player = bot.simulation.view().player;
        visited_track_positions.insert((player.track, player.at as u32));
        let peak =
            &mut peak_bytes[usize::from(reference_simulation.tick() > start_tick + tick_count / 2)];
        *peak = (*peak).max(ALLOCATOR.allocated().saturating_sub(baseline_bytes));
        segment = bot.play_segment().ok_or_else(|| {
            format_failure(reference_simulation.tick(), "the bot cannot avoid finishing the level")
        })?;
    }
    recorder.finish().unwrap();
    let replay = Replay::open(&path).unwrap();
    assert_eq!(
        (replay.get_tick_count(), replay.get_final_checksum()),
        (reference_simulation.tick(), Some(reference_simulation.checksum()))
    );
    let [first_half_kib, second_half_kib] = peak_bytes.map(|bytes| bytes >> 10);
    let memory_summary = format!(
        "at most {first_half_kib} KiB in the first half and {second_half_kib} KiB in the second"
    );
    if peak_bytes[1] > peak_bytes[0] + max_growth_bytes {
        return Err(format_failure(
            reference_simulation.tick(),
            &format!("heap usage grew by more than {max_growth_bytes} bytes: {memory_summary}"),
        ));
    }
    std::fs::remove_file(&path).unwrap();
    let total_track_length: f64 = source.level().tracks().map(|track| track.length()).sum();
    let (total_ticks, setback_count, covered_meters) = (
        reference_simulation.tick(),
        reference_simulation.setbacks(),
        visited_track_positions.len(),
    );
    Ok(format!(
        "{name}: {total_ticks} ticks over {covered_meters} of {total_track_length:.0} m, {setback_count} setbacks, {memory_summary}"
    ))
}

fn soak_levels(
    names: impl Iterator<Item = &'static str>,
    tick_count: Tick,
    max_growth_bytes: usize,
) {
    let _guard = lock_allocator();
    let results = names.map(|name| soak_level(name, tick_count, max_growth_bytes));
    let results: Vec<_> = results
        .inspect(|result| println!("{}", result.as_ref().unwrap_or_else(|message| message)))
        .collect();
    assert!(!results.is_empty() && results.iter().all(Result::is_ok));
}

/// The growth limit is generous, since a run this short still activates new entities, which
/// allocate memory.
#[test]
fn soak_each_level_for_one_minute() {
    soak_levels(builtin::LEVELS.iter().map(|level| level.name), TICKS_PER_MINUTE, 1 << 20);
}

/// The growth limit of 256 KiB detects a leak of one byte per four ticks in the last five hours.
#[test]
#[ignore = "takes about twenty minutes; run `scripts/soak`"]
fn soak_each_level_for_ten_hours() {
    let level_filter = std::env::var("TEETER_SOAK_LEVELS").unwrap_or_default();
    let is_selected = |name: &&str| {
        level_filter.is_empty() || level_filter.split(' ').any(|filter_name| filter_name == *name)
    };
    soak_levels(
        builtin::LEVELS.iter().map(|level| level.name).filter(is_selected),
        600 * TICKS_PER_MINUTE,
        256 << 10,
    );
}
