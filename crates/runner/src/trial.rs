//! A builder for writing simulation tests in Rust, using the `expect` syntax of input scripts.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use teeter_core::{
    Action, Assist, Event, Input, Registry, Setup, Simulation, StartPosition, TICKS_PER_SECOND,
    Tick, catch_panic,
};

use crate::level_source::sanitize_stem;
use crate::script::{BoundScript, ExpectationChecker, Schedule, SimulationSource};
use crate::{
    Error, InputScript, Inputs, LevelLoader, LevelSource, MAX_TICKS, Playback, encode_run, files,
    format_actions,
};

/// A test that plays a level and asserts conditions on the run.
///
/// ```
/// use teeter_core::Action::{Jump, Right};
/// use teeter_runner::Trial;
///
/// Trial::on("first-steps")
///     .hold(2.0, &[Right])
///     .expect("player.at > 8 and never drop")
///     .hold(0.2, &[Jump])
///     .expect("jump and player.mode == airborne");
/// ```
///
/// A condition means the same as in an input script that ends at that point. Each tick is
/// simulated once: the trial keeps a copy-on-write snapshot of every tick, which `always`, `never`
/// and `eventually` read. Its memory therefore grows with the length of the run.
///
/// The methods that set the seed, the assists or the initial state apply to the whole run. Calling
/// one after adding inputs simulates those inputs again.
///
/// A failure saves the run as a replay in the system's temporary directory, and panics with the
/// command that opens it.
#[derive(Clone)]
pub struct Trial {
    source: LevelSource,
    setup: Setup,
    /// The inputs and labels so far, as the lines of an input script.
    script: String,
    /// The simulated inputs, including one that panicked.
    inputs: Inputs,
    /// The ticks of the labels.
    marks: Vec<Tick>,
    /// The simulation on each tick, indexed by tick. It is never empty.
    history: Vec<Simulation>,
    /// Whether a failure skips saving a replay. [`Self::check_seeds`] sets it on its copies of the
    /// trial, because it saves a replay only for the lowest failing seed.
    is_replay_disabled: bool,
}

impl Trial {
    /// Starts a trial on `level`, which is a file path or the name of a built-in level.
    #[track_caller]
    pub fn on(level: &str) -> Self {
        Self::on_with_registry(level, &Registry::standard())
    }

    /// Like [`Self::on`], but with the mechanics of `registry`.
    #[track_caller]
    pub fn on_with_registry(level: &str, registry: &Registry) -> Self {
        let source = LevelLoader::new(registry.clone()).load(level);
        Self::new(unwrap_or_panic(source), Setup::default())
    }

    /// Starts a trial on the level whose source text is `toml`.
    #[track_caller]
    pub fn on_text(toml: &str) -> Self {
        Self::on_text_with_registry(toml, &Registry::standard())
    }

    /// Like [`Self::on_text`], but with the mechanics of `registry`.
    #[track_caller]
    pub fn on_text_with_registry(toml: &str, registry: &Registry) -> Self {
        let source = LevelLoader::new(registry.clone()).parse_text("trial", toml.to_owned());
        Self::new(unwrap_or_panic(source), Setup::default())
    }

    /// Starts a trial at `tick` of the replay or input script at `path`, with its level and setup.
    /// The earlier ticks are part of the run; use [`Self::label`] and `since` to exclude them.
    ///
    /// # Panics
    ///
    /// Panics if the file cannot be loaded, ends before `tick`, or is a replay that this build does
    /// not reproduce up to `tick`.
    #[track_caller]
    pub fn from_replay(path: impl AsRef<Path>, tick: Tick) -> Self {
        Self::from_replay_with_registry(path, tick, &Registry::standard())
    }

    /// Like [`Self::from_replay`], but with the mechanics of `registry`.
    #[track_caller]
    pub fn from_replay_with_registry(
        path: impl AsRef<Path>,
        tick: Tick,
        registry: &Registry,
    ) -> Self {
        let path = path.as_ref();
        let playback = unwrap_or_panic(Playback::open(path, &LevelLoader::new(registry.clone())));
        let (path, last_tick) = (path.display(), playback.get_tick_count());
        assert!(tick <= last_tick, "{path} ends at tick {last_tick}, before tick {tick}");
        let mut trial = Self::new(playback.source().clone(), playback.setup().clone());
        for (tick_count, input) in playback.get_inputs().iter_input_runs() {
            let remaining_ticks = tick - trial.get_latest_simulation().tick();
            if remaining_ticks > 0 {
                trial.hold_ticks(tick_count.min(remaining_ticks), input);
            }
        }
        let mut detector = crate::DivergenceDetector::new(&playback);
        trial.history.iter().for_each(|simulation| detector.observe_tick(simulation));
        if let Some(divergence) = detector.divergence() {
            panic!("{path}: the simulation does not match the recording: {divergence}");
        }
        trial
    }

    fn new(source: LevelSource, setup: Setup) -> Self {
        Self {
            history: vec![Simulation::new(source.level(), setup.clone())],
            source,
            setup,
            script: String::new(),
            inputs: Inputs::default(),
            marks: Vec::new(),
            is_replay_disabled: false,
        }
    }

    /// Sets the random seed, which is 0 by default.
    #[track_caller]
    pub fn seed(&mut self, seed: u64) -> &mut Self {
        self.setup.seed = seed;
        self.restart()
    }

    /// Enables `assist` for the whole run.
    #[track_caller]
    pub fn assist(&mut self, assist: Assist) -> &mut Self {
        self.setup.assists.insert(assist);
        self.restart()
    }

    /// Starts the player on the ground, `distance` meters along the level's first track.
    #[track_caller]
    pub fn start_at(&mut self, distance: f64) -> &mut Self {
        self.setup.initial_state.position =
            Some(StartPosition { track: None, distance, height: 0.0 });
        self.restart()
    }

    /// Starts the player `distance` meters along the track named `track`, and `height` meters above
    /// it.
    #[track_caller]
    pub fn start_on_track(&mut self, track: &str, distance: f64, height: f64) -> &mut Self {
        let track = Some(track.to_owned());
        self.setup.initial_state.position = Some(StartPosition { track, distance, height });
        self.restart()
    }

    /// Starts the player with a stack of `parcel_count` parcels.
    #[track_caller]
    pub fn start_with_parcels(&mut self, parcel_count: usize) -> &mut Self {
        self.setup.initial_state.parcel_count = Some(parcel_count);
        self.restart()
    }

    /// Sets the value that the signal `name` has at tick 0.
    #[track_caller]
    pub fn start_with_signal(&mut self, name: &str, is_on: bool) -> &mut Self {
        self.setup.initial_state.signals.insert(name.to_lowercase(), is_on);
        self.restart()
    }

    /// Holds `actions`, which may be empty, for `seconds`, rounded to the nearest tick.
    #[track_caller]
    pub fn hold(&mut self, seconds: f64, actions: &[Action]) -> &mut Self {
        self.hold_ticks(seconds_to_ticks(seconds), actions.iter().copied().collect())
    }

    /// Holds `actions` for at least one tick, until `condition` is true, as a script's `until`
    /// does.
    ///
    /// # Panics
    ///
    /// Panics if `condition` cannot be parsed, or is still false after `timeout_seconds`.
    #[track_caller]
    pub fn hold_until(
        &mut self,
        timeout_seconds: f64,
        actions: &[Action],
        condition: &str,
    ) -> &mut Self {
        let actions = format_actions(actions.iter().copied().collect()).join(" ");
        self.script +=
            &format!("{} {actions} until {condition}\n", seconds_to_ticks(timeout_seconds));
        self.expand_script("");
        self
    }

    /// Holds `input` for exactly `ticks` ticks.
    #[track_caller]
    pub fn hold_ticks(&mut self, ticks: Tick, input: Input) -> &mut Self {
        assert!(
            ticks <= MAX_TICKS - self.get_latest_simulation().tick(),
            "the run is longer than the limit of {MAX_TICKS} ticks (24 hours)"
        );
        self.script += &format!("{ticks} {}\n", format_actions(input).join(" "));
        for _ in 0..ticks {
            self.step(input);
        }
        self
    }

    /// Holds `action` for 1 tick and releases it for 1 tick, so that consecutive calls are separate
    /// presses.
    #[track_caller]
    pub fn press(&mut self, action: Action) -> &mut Self {
        self.hold_ticks(1, Input::NONE.with(action)).hold_ticks(1, Input::NONE)
    }

    /// Requests a manual respawn, and simulates through the tick of the `respawn` event. As in the
    /// game, a second request with no other input in between restores an earlier checkpoint.
    ///
    /// # Panics
    ///
    /// Panics if the player does not respawn within 120 s, as happens after the run has finished.
    #[track_caller]
    pub fn respawn(&mut self) -> &mut Self {
        const TIMEOUT_SECONDS: Tick = 120;
        let respawn_input =
            Input::from_iter([Action::Left, Action::Right, Action::Up, Action::Down]);
        // Holding all four directions requests a respawn. They must be released between requests,
        // and a respawn in progress needs no request.
        self.hold_ticks(1, Input::NONE);
        for _ in 0..TIMEOUT_SECONDS * TICKS_PER_SECOND {
            let is_respawning = self.get_latest_simulation().courier().is_respawning;
            self.hold_ticks(1, if is_respawning { Input::NONE } else { respawn_input });
            if self.get_latest_simulation().events().contains(&Event::RESPAWN) {
                return self;
            }
        }
        self.fail(&format!("the player did not respawn within {TIMEOUT_SECONDS} s"))
    }

    /// Labels the current tick as `name`, for use with `since` and `until` in conditions.
    pub fn label(&mut self, name: &str) -> &mut Self {
        self.script += &format!("label {name}\n");
        self.marks.push(self.inputs.get_tick_count());
        self
    }

    /// Checks `condition` against the run so far.
    ///
    /// # Panics
    ///
    /// Panics if `condition` is false or cannot be parsed, or if the level's dialogue has failed.
    #[track_caller]
    pub fn expect(&mut self, condition: &str) -> &mut Self {
        let (bound_script, schedule) = self.expand_script(&format!("expect {condition}"));
        let checker = ExpectationChecker::new(&bound_script.script, &schedule, &self.history[0]);
        let mut checker = unwrap_or_panic(checker);
        // Checking stops at the goal, as it does for an input script.
        let last_tick = self.clamp_to_goal(self.inputs.get_tick_count());
        let mut failures = Vec::new();
        for (tick, simulation) in self.history[..=last_tick].iter().enumerate() {
            checker.observe_tick(simulation);
            let errors = self.source.format_diagnostics(simulation.dialogue_failure().as_slice());
            failures.extend(errors.iter().map(|message| format!("tick {tick}: {message}")));
        }
        failures.extend(checker.into_failures(&self.history[last_tick]));
        if !failures.is_empty() {
            self.fail(&failures.join("\n"));
        }
        self
    }

    /// Runs `property` once for each of `seeds`, on all cores. Each call gets a copy of this trial
    /// with that seed, and fails by panicking, as [`Self::expect`] and `assert!` do.
    ///
    /// ```
    /// # use teeter_core::Action::Right;
    /// # use teeter_runner::Trial;
    /// Trial::on("first-steps").check_seeds(0..100, |trial| {
    ///     trial.hold(1.0, &[Right]).expect("never drop");
    /// });
    /// ```
    ///
    /// # Panics
    ///
    /// Panics if `seeds` is empty, or after all seeds have run if any failed. The message gives the
    /// number of failed seeds, and the lowest one with its failure and its replay.
    #[track_caller]
    pub fn check_seeds(&self, seeds: Range<u64>, property: impl Fn(&mut Self) + Sync) {
        assert!(!seeds.is_empty(), "the range of seeds {seeds:?} is empty");
        let run_seed = |seed| {
            let mut trial = Self { is_replay_disabled: true, ..self.clone() };
            let result = catch_panic(|| property(trial.seed(seed)));
            (trial, result)
        };
        let find_failure = |seed| Some((seed, run_seed(seed).1.err()?));
        let failures: Vec<_> = seeds.clone().into_par_iter().filter_map(find_failure).collect();
        if let Some((seed, cause)) = failures.iter().min() {
            let (failure_count, seed_count) = (failures.len(), seeds.end - seeds.start);
            let trial = Self { is_replay_disabled: self.is_replay_disabled, ..run_seed(*seed).0 };
            trial.fail(&format!(
                "{failure_count} of {seed_count} seeds failed; the lowest is seed {seed}: {cause}"
            ));
        }
    }

    /// Returns the simulation after the inputs so far, for assertions that a condition cannot
    /// express.
    pub fn simulation(&self) -> Simulation {
        self.get_latest_simulation().clone()
    }

    fn get_latest_simulation(&self) -> &Simulation {
        self.history.last().expect("`history` always contains tick 0")
    }

    #[track_caller]
    fn step(&mut self, input: Input) {
        let mut simulation = self.simulation();
        self.inputs.push(1, input);
        if let Err(message) = catch_panic(|| _ = simulation.step(input)) {
            self.fail(&format!("tick {} panicked at {message}", self.history.len()));
        }
        simulation.trim();
        self.history.push(simulation);
    }

    /// Returns the index in `history` of `tick`, or of the goal tick if that is earlier.
    fn clamp_to_goal(&self, tick: Tick) -> usize {
        self.history.partition_point(|simulation| simulation.outcome().is_none()).min(tick as usize)
    }

    /// Rebuilds `history` after a change to `setup`.
    #[track_caller]
    fn restart(&mut self) -> &mut Self {
        let simulation = Simulation::try_new(self.source.level(), self.setup.clone())
            .map_err(|error| Error::in_file("invalid initial state", error.message));
        (self.history, self.inputs) = (vec![unwrap_or_panic(simulation)], Inputs::default());
        self.expand_script("");
        self
    }

    /// Expands the script, followed by `last_line`, into per-tick inputs, and simulates those that
    /// `history` lacks. Fails the trial if a hold with `until` fails.
    #[track_caller]
    fn expand_script(&mut self, last_line: &str) -> (BoundScript, Schedule) {
        let script = InputScript::parse("trial", &(self.script.clone() + last_line))
            .and_then(|script| BoundScript::new(script, self.source.level()));
        let script = unwrap_or_panic(script);
        let schedule = script.create_schedule_with(self);
        self.marks.clone_from(&schedule.marks);
        if let Some(cause) = self.simulate(&schedule.inputs).err().or(schedule.failure.clone()) {
            self.fail(&cause);
        }
        (script, schedule)
    }

    /// Saves a replay of the run, and panics with `cause`.
    #[track_caller]
    fn fail(&self, cause: &str) -> ! {
        if self.is_replay_disabled {
            panic!("{cause}");
        }
        let path = create_replay_path();
        let bytes = encode_run(&self.source, &self.setup, &self.inputs, &self.marks);
        unwrap_or_panic(files::write_atomically(&path, &bytes));
        panic!("{cause}\nTo watch it: teeter-2d --replay {}", path.display());
    }
}

impl SimulationSource for Trial {
    /// Simulates only the ticks that are not in `history` yet.
    fn simulate(&mut self, inputs: &Inputs) -> Result<&Simulation, String> {
        for tick in self.inputs.get_tick_count()..inputs.get_tick_count() {
            self.step(inputs.get_input(tick));
        }
        Ok(&self.history[self.clamp_to_goal(inputs.get_tick_count())])
    }
}

fn seconds_to_ticks(seconds: f64) -> Tick {
    (seconds * f64::from(TICKS_PER_SECOND)).round() as Tick
}

/// Returns a path in a new temporary directory. The file is named after the current thread, which
/// the test harness names after the test.
fn create_replay_path() -> PathBuf {
    let thread = std::thread::current();
    let test_name = thread.name().and_then(|name| name.rsplit("::").next()).unwrap_or("trial");
    let directory = tempfile::Builder::new().prefix("teeter-trial-").tempdir();
    directory
        .expect("failed to create a temporary directory for the trial's replay")
        .keep()
        .join(sanitize_stem(test_name) + ".replay")
}

/// Like [`Result::unwrap`], but panics with the error's `Display` text.
#[track_caller]
fn unwrap_or_panic<T>(result: Result<T, Error>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use teeter_core::Action::{Jump, Right};
    use teeter_core::prelude::Phase;

    use super::*;
    use crate::Replay;

    const TRACK: &str = "[[track]]\nname = 'ground'\npoints = [[0, 0, 0], [100, 0, 0]]\n";

    /// Opens and deletes the replay that the failure `message` names.
    fn take_replay(message: &str) -> Replay {
        let path = Path::new(message.split_once("--replay ").unwrap().1);
        let replay = Replay::open(path).unwrap();
        std::fs::remove_dir_all(path.parent().unwrap()).unwrap();
        replay
    }

    #[test]
    fn each_tick_is_simulated_once_and_temporal_conditions_see_the_whole_run() {
        static SIMULATED_TICKS: AtomicU32 = AtomicU32::new(0);
        let mut registry = Registry::standard();
        registry.add_system(
            Phase::Triggers,
            |_| true,
            |_, _| _ = SIMULATED_TICKS.fetch_add(1, Ordering::Relaxed),
        );
        let mut trial = Trial::on_text_with_registry(TRACK, &registry);
        trial.hold(0.1, &[Jump]).hold(1.9, &[]).label("landed");
        for _ in 0..10 {
            trial.hold(0.1, &[Right]).expect("jump and eventually player.mode == airborne");
            trial.expect("always player.mode == grounded and never jump since landed");
        }
        assert_eq!(
            (trial.simulation().tick(), SIMULATED_TICKS.load(Ordering::Relaxed)),
            (180, 180)
        );

        let message = catch_panic(|| _ = trial.expect("never jump")).unwrap_err();
        assert!(message.contains("at tick 1 the event `jump` occurred"), "{message}");
        assert_eq!(take_replay(&message).marks, [120]);
    }

    #[test]
    fn hold_until_is_resolved_again_after_the_start_changes_and_fails_on_timeout() {
        let mut trial = Trial::on_text(TRACK);
        trial.hold_until(9.0, &[Right], "player.at > 10").label("there").press(Jump);
        let long_tick_count = trial.simulation().tick();
        trial.start_at(9.0).expect("player.at == 10.1 +- 0.2 and jump since there");
        let tick_count = trial.simulation().tick();
        assert!(tick_count < long_tick_count / 2);

        let message = catch_panic(|| _ = trial.hold_until(0.5, &[], "player.at > 50")).unwrap_err();
        assert!(
            message.contains("`player.at > 50` within 30 ticks, but the hold timed out"),
            "{message}"
        );
        let replay = take_replay(&message);
        assert_eq!(
            (replay.get_tick_count(), replay.marks),
            (tick_count + 30, vec![tick_count - 2])
        );
    }

    #[test]
    fn consecutive_presses_are_separate() {
        let mut trial = Trial::on_text(&format!("{TRACK}[[lever]]\nat = 1\nsignal = 'power'"));
        trial.press(Action::Interact).expect("signals.power");
        trial.press(Action::Interact).expect("tick == 4 and not signals.power");
    }

    #[test]
    fn consecutive_respawns_restore_earlier_checkpoints() {
        let mut trial = Trial::on_text(&format!("{TRACK}[[checkpoint]]\nat = 3"));
        trial.hold(2.0, &[Right]).respawn().expect("respawn and player.at == 3 +- 0.01");
        trial.respawn().expect("player.at == 0 +- 0.01");
    }

    #[test]
    fn respawn_times_out_after_the_goal() {
        let mut trial = Trial::on_text(&format!("{TRACK}[goal]\nat = 3"));
        let message = catch_panic(|| _ = trial.hold(2.0, &[Right]).respawn()).unwrap_err();
        assert!(message.contains("did not respawn within 120 s"), "{message}");
        take_replay(&message);
    }

    #[test]
    fn conditions_stop_at_the_goal() {
        let mut trial = Trial::on_text(&format!("{TRACK}[goal]\nat = 3"));
        trial.hold(5.0, &[Right]).expect("finish and tick < 200");
        assert_eq!(trial.simulation().tick(), 300);
    }

    #[test]
    fn initial_state_applies_and_is_stored_in_the_failure_replay() {
        let mut trial = Trial::on_text(&format!("{TRACK}[[gate]]\nat = 50\nopen = 'open'"));
        trial.start_at(40.0).start_with_parcels(4).start_with_signal("open", true);
        trial.expect("player.at == 40 and player.parcels == 4 and signals.open");
        trial.start_on_track("ground", 20.0, 3.0).hold(0.1, &[]);
        trial.expect("player.at == 20 +- 0.01 and player.mode == airborne");
        let message = catch_panic(|| _ = trial.expect("jump")).unwrap_err();
        let playback =
            Playback::from_replay(take_replay(&message), &LevelLoader::standard()).unwrap();
        assert_eq!(playback.setup(), &trial.setup);
        let result = crate::verify_playback(&playback, Default::default()).unwrap();
        assert_eq!(result.status, crate::VerifyStatus::Identical);
        let message = catch_panic(|| _ = trial.start_on_track("gruond", 1.0, 0.0)).unwrap_err();
        assert!(message.contains("did you mean `ground`?"), "{message}");
    }

    #[test]
    fn trial_continues_from_a_tick_of_a_replay() {
        let mut original = Trial::on_text(TRACK);
        original.seed(7).hold(1.0, &[Right]).hold(1.0, &[Right, Jump]);
        let directory = tempfile::tempdir().unwrap();
        let (path, inputs) = (directory.path().join("run.replay"), original.inputs.clone());
        std::fs::write(&path, encode_run(&original.source, &original.setup, &inputs, &[])).unwrap();

        let mut trial = Trial::from_replay(&path, 90);
        trial.expect("tick == 90 and jump").hold(0.5, &[Right, Jump]);
        assert_eq!(trial.simulation().checksum(), original.simulation().checksum());
        assert_eq!(trial.simulation().setup().seed, 7);
        let message = catch_panic(|| _ = Trial::from_replay(&path, 121)).unwrap_err();
        assert!(message.ends_with("ends at tick 120, before tick 121"), "{message}");
    }

    #[test]
    fn check_seeds_reports_the_failure_count_and_the_lowest_seed() {
        let property = |trial: &mut Trial| {
            let seed = trial.hold(0.1, &[Right]).simulation().setup().seed;
            trial.expect(if seed % 500 == 123 { "jump" } else { "never jump" });
        };
        Trial::on_text(TRACK).check_seeds(0..123, property);
        let message =
            catch_panic(|| Trial::on_text(TRACK).check_seeds(0..2000, property)).unwrap_err();
        assert!(message.contains("4 of 2000 seeds failed; the lowest is seed 123: "), "{message}");
        let replay = take_replay(&message);
        assert_eq!((replay.seed, replay.get_tick_count()), (123, 6));
    }

    #[test]
    fn failed_expectation_saves_replay_and_prints_viewer_command() {
        let mut trial = Trial::on_text("[[track]]\npoints = [[0, 0, 0], [9, 0, 0]]");
        trial.seed(4).hold(0.5, &[Right]).expect("player.at > 1");
        assert_eq!(trial.simulation().tick(), 30);
        let message = catch_panic(|| _ = trial.expect("jump")).unwrap_err();
        let (cause, path) = message.split_once("To watch it: teeter-2d --replay ").unwrap();
        assert!(
            cause.contains("expected `jump`, but at tick 30 the event `jump` had not occurred"),
            "{cause}"
        );
        let path = PathBuf::from(path);
        assert!(
            path.ends_with("failed_expectation_saves_replay_and_prints_viewe.replay"),
            "{path:?}"
        );
        let replay = Replay::open(&path).unwrap();
        assert_eq!((replay.get_tick_count(), replay.seed), (30, 4));
        std::fs::remove_dir_all(path.parent().unwrap()).unwrap();
    }
}
