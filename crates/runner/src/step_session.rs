//! The request protocol of `teeter step`, which `docs/commands.md` specifies.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use teeter_core::{Input, Setup, Simulation, Tick};

use crate::error::{catch_panic, look_up_name, quote_text};
use crate::script::parse_actions;
use crate::{
    Error, Inputs, LevelSource, MAX_TICKS, OutputGuard, OutputKind, disk, encode_run, files,
};

/// The maximum length of a request, in bytes.
pub const MAX_REQUEST_BYTES: usize = 64 << 10;
const MAX_SNAPSHOTS: usize = 10_000;
/// The maximum estimated size of all snapshots, with their names and inputs.
const MAX_SNAPSHOT_MIB: usize = 256;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StepArguments {
    #[serde(default)]
    actions: Vec<String>,
    /// Not an `Option`, which would accept `null`. JavaScript serializes NaN as `null`.
    #[serde(default = "get_default_ticks")]
    ticks: f64,
}

fn get_default_ticks() -> f64 {
    1.0
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SnapshotArguments {
    #[serde(default)]
    name: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ResetArguments {
    seed: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RecordArguments {
    path: PathBuf,
}

/// A simulation, and the inputs that lead to it from tick 0.
#[derive(Clone)]
struct SessionState {
    simulation: Simulation,
    inputs: Arc<Inputs>,
}

/// A simulation that is driven by JSON requests.
pub struct StepSession {
    source: LevelSource,
    /// Whether `record` may replace a file that is not a replay (`--force`).
    force: bool,
    initial_simulation: Simulation,
    state: SessionState,
    /// Each snapshot, and its estimated size in bytes.
    snapshots: BTreeMap<String, (SessionState, usize)>,
    snapshot_bytes: usize,
}

type RequestHandler = fn(&mut StepSession, Value) -> Result<Value, Error>;

impl StepSession {
    /// Starts a run at tick 0. `force` lets `record` replace a file that is not a replay.
    pub fn new(source: LevelSource, setup: Setup, force: bool) -> Self {
        let simulation = Simulation::new(source.level(), setup);
        Self {
            source,
            force,
            initial_simulation: simulation.clone(),
            state: SessionState { simulation, inputs: Arc::default() },
            snapshots: BTreeMap::new(),
            snapshot_bytes: 0,
        }
    }

    /// Executes the JSON request in `line`, and returns the reply. On an error, the session is
    /// unchanged.
    pub fn handle_request(&mut self, line: &[u8]) -> Result<Value, Error> {
        if line.len() > MAX_REQUEST_BYTES {
            let limit = MAX_REQUEST_BYTES >> 10;
            return Err(Error::new(format_args!("the line exceeds the limit of {limit} KiB")));
        }
        let make_syntax_error = |cause: &dyn std::fmt::Display| {
            let example = r#"{"step": {"actions": ["right"], "ticks": 60}}"#;
            Error::new(format_args!(
                "expected a JSON object with one key, such as {example}: {cause}"
            ))
        };
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        let request: serde_json::Map<_, _> =
            serde_json::from_slice(line).map_err(|cause| make_syntax_error(&cause))?;
        let [(name, arguments)] = <[_; 1]>::try_from(Vec::from_iter(request))
            .map_err(|entries| make_syntax_error(&format_args!("found {} keys", entries.len())))?;
        // Each handler is paired with the key that a plain string argument stands for, if any:
        // `{"restore": "a"}` means `{"restore": {"name": "a"}}`.
        let handlers: [(_, (RequestHandler, _)); _] = [
            ("step", (Self::step, None)),
            ("snapshot", (Self::save_snapshot, Some("name"))),
            ("restore", (Self::restore_snapshot, Some("name"))),
            ("reset", (Self::reset, None)),
            ("record", (Self::record, Some("path"))),
        ];
        let (handler, shorthand_key) =
            look_up_name("request", &name, handlers).map_err(Error::new)?;
        let arguments = match (arguments, shorthand_key) {
            (Value::Null, _) => Ok(json!({})),
            (Value::String(text), Some(key)) => Ok(json!({ key: text })),
            (arguments @ Value::Object(_), _) => Ok(arguments),
            (arguments, _) => Err(Error::new(format_args!(
                "expected an object of arguments, found {}",
                quote_text(&arguments.to_string())
            ))),
        };
        arguments
            .and_then(|arguments| handler(self, arguments))
            .map_err(|cause| Error::in_file(name, cause))
    }

    fn step(&mut self, arguments: Value) -> Result<Value, Error> {
        let StepArguments { actions, ticks } =
            serde_json::from_value(arguments).map_err(Error::new)?;
        let input = parse_actions(&actions.join(" ")).map_err(Error::new)?;
        let max_ticks = MAX_TICKS - self.state.simulation.tick();
        if ticks.fract() != 0.0 || !(0.0..=max_ticks.into()).contains(&ticks) {
            return Err(Error::new(format_args!(
                "expected `ticks` to be an integer from 0 to {max_ticks}, found {ticks}; a run \
                 has at most {MAX_TICKS} ticks"
            )));
        }
        let mut simulation = self.state.simulation.clone();
        catch_panic(|| (0..ticks as Tick).for_each(|_| _ = simulation.step(input)))
            .map_err(|message| Error::new(format_args!("the simulation panicked at {message}")))?;
        self.state.simulation = simulation;
        Arc::make_mut(&mut self.state.inputs).push(ticks as Tick, input);
        Ok(self.state.simulation.trace())
    }

    fn save_snapshot(&mut self, arguments: Value) -> Result<Value, Error> {
        let SnapshotArguments { name } = serde_json::from_value(arguments).map_err(Error::new)?;
        self.state.simulation.trim();
        let SessionState { simulation, inputs } = &self.state;
        let byte_count = name.len()
            + simulation.estimate_unshared_bytes(&self.initial_simulation)
            + inputs.get_input_run_count() * size_of::<(Tick, Input)>();
        let replaced_bytes = self.snapshots.get(&name).map(|&(_, byte_count)| byte_count);
        let total_bytes = self.snapshot_bytes - replaced_bytes.unwrap_or(0) + byte_count;
        if total_bytes > MAX_SNAPSHOT_MIB << 20
            || replaced_bytes.is_none() && self.snapshots.len() == MAX_SNAPSHOTS
        {
            return Err(Error::new(format_args!(
                "a session holds at most {MAX_SNAPSHOTS} snapshots and {MAX_SNAPSHOT_MIB} MiB of \
                 them; reuse the name of a snapshot to replace it"
            )));
        }
        let reply = json!({ "snapshot": name, "tick": simulation.tick() });
        self.snapshots.insert(name, (self.state.clone(), byte_count));
        self.snapshot_bytes = total_bytes;
        Ok(reply)
    }

    fn restore_snapshot(&mut self, arguments: Value) -> Result<Value, Error> {
        let SnapshotArguments { name } = serde_json::from_value(arguments).map_err(Error::new)?;
        let (state, _) = self.snapshots.get(&name).ok_or_else(|| {
            Error::new(format_args!(
                "no snapshot is named {}; save one with a `snapshot` request",
                quote_text(&name)
            ))
        })?;
        self.state = state.clone();
        Ok(self.state.simulation.trace())
    }

    fn reset(&mut self, arguments: Value) -> Result<Value, Error> {
        let ResetArguments { seed } = serde_json::from_value(arguments).map_err(Error::new)?;
        let setup = self.initial_simulation.setup();
        if let Some(seed) = seed.filter(|&seed| seed != setup.seed) {
            // Discard the snapshots: each keeps its seed's static world in memory, which its
            // estimated size omits.
            *self = Self::new(self.source.clone(), Setup { seed, ..setup.clone() }, self.force);
        }
        self.state =
            SessionState { simulation: self.initial_simulation.clone(), inputs: Arc::default() };
        Ok(self.state.simulation.trace())
    }

    fn record(&mut self, arguments: Value) -> Result<Value, Error> {
        let RecordArguments { path } = serde_json::from_value(arguments).map_err(Error::new)?;
        self.check_replay_path(&path)?;
        let SessionState { simulation, inputs } = &self.state;
        files::write_atomically(&path, &encode_run(&self.source, simulation.setup(), inputs, &[]))?;
        let (tick, hash) = (simulation.tick(), simulation.checksum().to_string());
        Ok(json!({ "record": path, "tick": tick, "hash": hash }))
    }

    fn check_replay_path(&self, path: &Path) -> Result<(), Error> {
        // Writing to a stream could corrupt the replies, or block them indefinitely.
        if files::is_pipe_or_device(path) || disk::is_standard_stream(&files::resolve_path(path)) {
            let cause = "is a pipe, a device or a standard stream; choose a regular file";
            return Err(Error::in_file(path.display(), cause));
        }
        OutputGuard::new(self.source.iter_paths(), self.force)
            .check_output(path, OutputKind::Replay)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{create_flat_level, create_playback, make_seeded_config};
    use crate::{LevelLoader, Playback, RunOptions, VerifyStatus, run_playback, verify_playback};

    fn create_session() -> StepSession {
        StepSession::new(create_flat_level("[player]\nparcels = 2"), Setup::from_seed(3), false)
    }

    fn send_request(session: &mut StepSession, request: Value) -> Value {
        session.handle_request(request.to_string().as_bytes()).unwrap()
    }

    #[test]
    fn invalid_request_reports_its_cause_and_changes_nothing() {
        let mut session = create_session();
        let expected =
            send_request(&mut session, json!({ "step": { "actions": ["right"], "ticks": 9.0 } }));
        let deep_nesting = format!(r#"{{"step":{}"#, "[".repeat(60_000));
        for (line, cause) in [
            ("", "expected a JSON object with one key"),
            ("[1]", "expected a JSON object with one key"),
            (&deep_nesting, "expected a JSON object with one key"),
            (r#"{"step": {}, "reset": {}}"#, "found 2 keys"),
            (r#"{"stpe": {}}"#, "did you mean `step`?"),
            (r#"{"step": [["right"], 5]}"#, "step: expected an object of arguments"),
            (r#"{"step": {"tick": 5}}"#, "unknown field `tick`"),
            (r#"{"step": {"actions": ["right", "jmup"]}}"#, "did you mean `jump`?"),
            (r#"{"step": {"actions": ["right # x", "jump"]}}"#, "found `#`"),
            (r#"{"step": {"actions": ["right until land"]}}"#, "found `until`"),
            (r#"{"step": {"ticks": -1}}"#, "found -1"),
            (r#"{"step": {"ticks": null}}"#, "invalid type: null"),
            (r#"{"step": {"ticks": 1.5}}"#, "found 1.5"),
            (r#"{"step": {"ticks": 5183992}}"#, "from 0 to 5183991"),
            (r#"{"restore": "a"}"#, "no snapshot is named `a`"),
            (r#"{"reset": {"seed": -1}}"#, "reset: invalid value"),
            (r#"{"record": {}}"#, "missing field `path`"),
        ] {
            let message = session.handle_request(line.as_bytes()).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
            assert_eq!(send_request(&mut session, json!({ "step": { "ticks": 0 } })), expected);
            assert_eq!(session.state.inputs.get_tick_count(), 9);
        }
    }

    #[test]
    fn panicking_step_changes_nothing() {
        let mut registry = teeter_core::Registry::standard();
        let phase = teeter_core::prelude::Phase::Triggers;
        registry.add_system(phase, |_| true, |_, world| assert!(world.tick() < 5));
        let source =
            LevelLoader::new(registry).parse_text("a", create_flat_level("").text().into());
        let mut session = StepSession::new(source.unwrap(), Setup::default(), false);
        let error = session.handle_request(br#"{"step": {"ticks": 9}}"#).unwrap_err();
        assert!(error.to_string().contains("panicked"), "{error}");
        assert_eq!(send_request(&mut session, json!({ "step": {} }))["tick"], 1);
    }

    #[test]
    fn snapshots_are_limited_in_size_and_discarded_when_the_seed_changes() {
        let mut session = create_session();
        let mut save_snapshot = |index: usize| {
            session.save_snapshot(json!({ "name": index.to_string() + &"a".repeat(30 << 20) }))
        };
        assert!((0..8).all(|index| save_snapshot(index).is_ok()));
        assert!(save_snapshot(8).unwrap_err().to_string().contains("256 MiB"));
        assert!(save_snapshot(7).is_ok());
        send_request(&mut session, json!({ "reset": { "seed": 3 } }));
        assert_eq!(session.snapshots.len(), 8);
        send_request(&mut session, json!({ "reset": { "seed": 4 } }));
        assert_eq!((session.snapshots.len(), session.state.simulation.setup().seed), (0, 4));
    }

    proptest! {
        #![proptest_config(make_seeded_config(16))]

        #[test]
        fn recording_equals_a_script_of_the_steps_that_no_restore_or_reset_undid(
            operations in prop::collection::vec((0..8, 0..2_usize, 0..20, prop::sample::select(vec!["right", "jump", "left=0.5"])), 20),
        ) {
            let (mut session, mut script, mut saved_scripts) = (create_session(), String::new(), [None, None]);
            for (kind, slot, tick_count, action) in operations {
                let request = match (kind, saved_scripts[slot].clone()) {
                    (0, _) => {
                        script.clear();
                        json!({ "reset": null })
                    }
                    (1 | 2, Some(saved_script)) => {
                        script = saved_script;
                        json!({ "restore": { "name": slot.to_string() } })
                    }
                    (1..=3, _) => {
                        saved_scripts[slot] = Some(script.clone());
                        json!({ "snapshot": slot.to_string() })
                    }
                    _ => {
                        script += &format!("{tick_count} {action}\n");
                        json!({ "step": { "actions": [action], "ticks": tick_count } })
                    }
                };
                send_request(&mut session, request);
            }
            let directory = tempfile::tempdir().unwrap();
            let path = directory.path().join("run.replay");
            let reply = send_request(&mut session, json!({ "record": path }));
            let expected = run_playback(&create_playback(&session.source, &script).with_seed(3), RunOptions::default());
            let playback = Playback::open(&path, &LevelLoader::standard()).unwrap();
            let result = verify_playback(&playback, RunOptions::default()).unwrap();
            prop_assert_eq!(result.status, VerifyStatus::Identical);
            prop_assert_eq!(&result.report.final_state, &expected.unwrap().final_state);
            prop_assert_eq!(&reply["hash"], &json!(result.report.final_state.unwrap().hash));
        }
    }
}
