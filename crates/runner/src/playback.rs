//! A common interface to replays and input scripts: the level, setup and inputs of a run.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use teeter_core::{Input, RULES_VERSION, Setup, Simulation, Tick};

use crate::error::quote_text;
use crate::level_source::get_level_stem;
use crate::script::{BoundScript, ExpectationChecker, Schedule};
use crate::{Error, InputScript, InputSpan, Inputs, LevelLoader, LevelSource, Replay};

/// A replay or an input script, with the level to play it on. Clones share the underlying data.
#[derive(Clone, Debug)]
pub struct Playback {
    source: LevelSource,
    setup: Setup,
    content: PlaybackContent,
}

#[derive(Clone, Debug)]
enum PlaybackContent {
    Replay(Arc<Replay>),
    /// A script and its schedule (the input of each tick), which depends on the seed and is
    /// computed on first use.
    Script(Arc<BoundScript>, Arc<OnceLock<Schedule>>),
    /// The inputs, and the ticks of the marks (bookmarks).
    Inputs(Arc<Inputs>, Arc<[Tick]>),
}

impl Playback {
    /// Reads the replay or input script at `path`, with the level that it embeds or names.
    pub fn open(path: &Path, loader: &LevelLoader) -> Result<Self, Error> {
        if Replay::is_replay_file(path) {
            Self::from_replay(Replay::open(path)?, loader)
        } else {
            let script = InputScript::open(path)?;
            let source = script.load_level(loader)?;
            Self::from_script(script, &source)
        }
    }

    /// Reads the replay or input script at `path`, to be played on `source` instead of its own
    /// level.
    pub fn open_on_level(path: &Path, source: &LevelSource) -> Result<Self, Error> {
        if Replay::is_replay_file(path) {
            Self::from_replay_on_level(Replay::open(path)?, source)
        } else {
            Self::from_script(InputScript::open(path)?, source)
        }
    }

    /// Creates a playback of `replay` on its embedded level.
    pub fn from_replay(replay: Replay, loader: &LevelLoader) -> Result<Self, Error> {
        let source = replay.load_level(loader)?;
        Self::from_replay_on_level(replay, &source)
    }

    /// Creates a playback of `replay` on `source`. Fails if the replay's initial state is invalid
    /// on that level.
    pub fn from_replay_on_level(replay: Replay, source: &LevelSource) -> Result<Self, Error> {
        let setup = replay.get_setup()?;
        setup.initial_state.validate(source.level()).map_err(|cause| {
            let cause = format_args!("its start is invalid on {}: {cause}", source.origin());
            Error::in_file(&replay.origin, cause)
        })?;
        Ok(Self { source: source.clone(), setup, content: PlaybackContent::Replay(replay.into()) })
    }

    /// Creates a playback of `script` on `source`. Fails if a `start` line or an `until` condition
    /// is invalid on that level.
    pub fn from_script(script: InputScript, source: &LevelSource) -> Result<Self, Error> {
        let setup = script.setup.clone();
        let script = BoundScript::new(script, source.level())?;
        let content = PlaybackContent::Script(script.into(), Arc::default());
        Ok(Self { source: source.clone(), setup, content })
    }

    /// Creates a playback of `inputs`, which behaves as a script with no expectations.
    pub fn from_inputs(source: LevelSource, setup: Setup, inputs: Inputs) -> Self {
        Self { source, setup, content: PlaybackContent::Inputs(inputs.into(), Arc::default()) }
    }

    /// Returns a playback of `inputs`, with the level, setup and marks of this one.
    #[must_use]
    pub fn with_inputs(&self, inputs: Inputs) -> Self {
        let content = PlaybackContent::Inputs(inputs.into(), self.get_marks().into());
        Self { source: self.source.clone(), setup: self.setup.clone(), content }
    }

    /// Returns the playback with its random seed replaced by `seed`.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.setup.seed = seed;
        if let PlaybackContent::Script(_, schedule) = &mut self.content {
            *schedule = Arc::default();
        }
        self
    }

    /// Returns the level on which the inputs are played.
    pub fn source(&self) -> &LevelSource {
        &self.source
    }

    /// Returns the seed, the assists and the initial state.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// Creates the simulation at tick 0.
    pub fn create_simulation(&self) -> Simulation {
        Simulation::new(self.source.level(), self.setup.clone())
    }

    fn get_schedule<'a>(
        &self,
        script: &BoundScript,
        cache: &'a OnceLock<Schedule>,
    ) -> &'a Schedule {
        cache.get_or_init(|| script.create_schedule(self.source.level(), &self.setup))
    }

    /// Returns the complete input sequence. For a script that holds an input until a condition, the
    /// first call simulates the run. The sequence ends early if such a condition times out.
    pub fn get_inputs(&self) -> &Inputs {
        match &self.content {
            PlaybackContent::Replay(replay) => &replay.inputs,
            PlaybackContent::Script(script, cache) => &self.get_schedule(script, cache).inputs,
            PlaybackContent::Inputs(inputs, _) => inputs,
        }
    }

    /// Returns the inputs, followed by the input on which the recorded run panicked, if it did.
    pub(crate) fn get_inputs_including_panic_tick(&self) -> Inputs {
        self.get_replay()
            .map_or_else(|| self.get_inputs().clone(), Replay::get_inputs_including_panic_tick)
    }

    /// Returns the length of the inputs in ticks.
    pub fn get_tick_count(&self) -> Tick {
        self.get_inputs().get_tick_count()
    }

    /// Returns the input of the step from `tick` to `tick + 1`, or [`Input::NONE`] past the end.
    pub fn get_input(&self, tick: Tick) -> Input {
        self.get_inputs().get_input(tick)
    }

    /// Returns the ticks of a replay's marks (bookmarks) or a script's labels, in ascending order.
    pub fn get_marks(&self) -> &[Tick] {
        match &self.content {
            PlaybackContent::Replay(replay) => &replay.marks,
            PlaybackContent::Script(script, cache) => &self.get_schedule(script, cache).marks,
            PlaybackContent::Inputs(_, marks) => marks,
        }
    }

    /// Returns the tick and the name of each of a script's labels, in the order of the ticks.
    pub fn list_labels(&self) -> Vec<(Tick, String)> {
        let PlaybackContent::Script(script, cache) = &self.content else { return Vec::new() };
        let label_ticks = self.get_schedule(script, cache).label_ticks.iter().copied();
        label_ticks.zip(script.script.label_names.iter().cloned()).collect()
    }

    /// Returns the replay, or `None` for a script.
    pub fn get_replay(&self) -> Option<&Replay> {
        if let PlaybackContent::Replay(replay) = &self.content { Some(replay) } else { None }
    }

    pub(crate) fn get_script(&self) -> Option<&InputScript> {
        let PlaybackContent::Script(bound_script, _) = &self.content else { return None };
        Some(&bound_script.script)
    }

    /// Returns the script line that produces each range of ticks, in order. The ranges cover all
    /// the inputs. A playback that has no script has no spans.
    pub fn list_input_spans(&self) -> Vec<InputSpan<'_>> {
        let PlaybackContent::Script(script, cache) = &self.content else { return Vec::new() };
        script.iter_spans(self.get_schedule(script, cache)).collect()
    }

    /// Creates the checker of a script's assertions. `simulation` is the run at tick 0.
    pub(crate) fn create_checker(
        &self,
        simulation: &Simulation,
    ) -> Result<Option<ExpectationChecker<'_>>, Error> {
        let PlaybackContent::Script(script, cache) = &self.content else { return Ok(None) };
        ExpectationChecker::new(&script.script, self.get_schedule(script, cache), simulation)
            .map(Some)
    }

    /// Returns a replay's warnings, such as that it is truncated or has a different rules version.
    pub fn get_warnings(&self) -> Vec<String> {
        self.get_replay().map(Replay::get_warnings).unwrap_or_default()
    }

    /// Returns whether this is a replay that is played with the rules version, level and seed that
    /// it was recorded with, so that its state checksums must match.
    pub fn has_comparable_state(&self) -> bool {
        self.get_replay().is_some_and(|replay| {
            replay.rules_version == RULES_VERSION
                && replay.seed == self.setup.seed
                && replay.has_same_level(&self.source)
        })
    }

    /// Loads a replay's embedded level, if it differs from the selected level and is valid.
    pub(crate) fn load_replaced_level(&self) -> Option<LevelSource> {
        let replay = self.get_replay().filter(|replay| !replay.has_same_level(&self.source))?;
        replay.load_level(&LevelLoader::new(self.source.level().registry().clone())).ok()
    }

    /// Returns a message if the selected level's file name or title (the `name` key) differs from
    /// that of the run's original level. The title distinguishes two levels with the same file
    /// name.
    pub(crate) fn describe_level_mismatch(&self) -> Option<String> {
        let expected = match &self.content {
            PlaybackContent::Replay(replay) => replay.level_stem.clone(),
            _ => self.get_script()?.get_level_stem()?,
        };
        let actual = self.source.stem();
        // A script references a pack by file name, which may differ from the name of the level
        // inside.
        let has_matching_name = [actual.to_owned()]
            .into_iter()
            .chain(self.source.iter_paths().take(1).map(|path| get_level_stem(&path)))
            .any(|name| name.to_lowercase() == expected.to_lowercase());
        if !has_matching_name {
            return Some(format!(
                "it is a run of the level {}, but the selected level is {}; use --levels DIR to \
                 pair each run with its own level",
                quote_text(&expected),
                quote_text(actual)
            ));
        }
        let recorded_source = self.load_replaced_level()?;
        let (expected, actual) = (recorded_source.level().name()?, self.source.level().name()?);
        (expected != actual).then(|| {
            format!(
                "it is a run of the level titled {}, but the selected level is titled {}; select \
                 the run's own level",
                quote_text(expected),
                quote_text(actual)
            )
        })
    }

    /// Returns the paths of the script, the files that it includes, and the level's files. When one
    /// changes, the playback should be reloaded.
    pub fn list_watched_files(&self) -> Vec<PathBuf> {
        let script_paths = self.get_script().into_iter().flat_map(InputScript::iter_paths);
        script_paths.chain(self.source.iter_paths()).collect()
    }
}
