//! Compares two runs tick by tick and reports the first difference in behavior, or else in state.

use std::borrow::Cow;
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};
use teeter_core::{Simulation, Tick};

use crate::behavior::{Behavior, PLAYER_TOLERANCE};
use crate::encounter::{EntityLabel, LevelVersion, ProximityProbe, find_encountered_entity};
use crate::error::catch_panic;
use crate::files::has_extension;
use crate::trace::TraceReader;
use crate::{
    DivergenceDetector, DivergenceKind, Error, LevelChoice, LevelLoader, Playback, Replay,
};

/// The first value that differs between two runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// `Behavior` if the behavior differs on `tick`. `State` if the behavior matches on every tick,
    /// and only the state differs.
    pub kind: DivergenceKind,
    /// Whether only the state differs, and a difference in level or rules version accounts for that.
    #[serde(rename = "equivalent")]
    pub is_equivalent: bool,
    /// The first tick that differs.
    pub tick: Tick,
    /// What `field` belongs to: an entity's name, `player`, `signals`, `run` or `recording`.
    #[serde(rename = "thing")]
    pub owner: String,
    /// The dotted path of the field within `owner`, such as `position.1`.
    pub field: String,
    /// The field's value in the first run, or null if it is absent.
    #[serde(rename = "a")]
    pub left: Value,
    /// The field's value in the second run, or null if it is absent.
    #[serde(rename = "b")]
    pub right: Value,
    /// The entity near the player where the behavior differs, which is the likely cause.
    #[serde(rename = "entity")]
    pub encountered_entity: Option<EntityLabel>,
}

impl Difference {
    fn new(
        kind: DivergenceKind,
        tick: Tick,
        owner: &str,
        field: &str,
        [left, right]: [Value; 2],
    ) -> Self {
        let (owner, field) = (owner.to_owned(), field.to_owned());
        Self {
            kind,
            is_equivalent: false,
            tick,
            owner,
            field,
            left,
            right,
            encountered_entity: None,
        }
    }
}

/// A cursor over the ticks of one run, which either reads a trace file or simulates inputs.
enum RunCursor {
    Trace { reader: TraceReader, line: Value },
    Simulated { playback: Playback, simulation: Box<Simulation> },
}

impl RunCursor {
    fn open(path: &Path, level_choice: &LevelChoice, loader: &LevelLoader) -> Result<Self, Error> {
        if Replay::is_replay_file(path) || has_extension(path, "inputs") {
            let playback = level_choice.open_playback(path, loader)?;
            return Ok(Self::Simulated {
                simulation: playback.create_simulation().into(),
                playback,
            });
        }
        let mut reader = TraceReader::open(path)?;
        Ok(Self::Trace { line: reader.read_next_tick()?.unwrap_or_default(), reader })
    }

    /// Moves to the next tick. Returns `false` if the run has ended.
    fn advance(&mut self) -> Result<bool, Error> {
        match self {
            Self::Trace { reader, line } => {
                // Free the previous line before the next is parsed, to limit peak memory.
                *line = Value::Null;
                Ok(reader.read_next_tick()?.map(|next_line| *line = next_line).is_some())
            }
            Self::Simulated { playback, simulation } => {
                let tick = simulation.tick();
                let has_finished =
                    playback.get_replay().is_none() && simulation.outcome().is_some();
                let has_next_tick = tick < playback.get_tick_count() && !has_finished;
                catch_panic(|| {
                    has_next_tick.then(|| simulation.step(playback.get_input(tick))).is_some()
                })
                .map_err(|cause| Error::new(format_args!("tick {} panicked at {cause}", tick + 1)))
            }
        }
    }

    fn get_trace_line(&self) -> Cow<'_, Value> {
        match self {
            Self::Trace { line, .. } => Cow::Borrowed(line),
            Self::Simulated { simulation, .. } => Cow::Owned(simulation.trace()),
        }
    }

    /// Returns the value of the top-level `key` in the trace line, or null if it is absent.
    fn get_trace_section(&self, key: &str) -> Cow<'_, Value> {
        match self {
            Self::Trace { line, .. } => Cow::Borrowed(&line[key]),
            Self::Simulated { simulation, .. } => {
                Cow::Owned(simulation.trace_field(&[key.to_owned()]).unwrap_or_default())
            }
        }
    }

    fn get_playback(&self) -> Option<&Playback> {
        if let Self::Simulated { playback, .. } = self { Some(playback) } else { None }
    }

    fn get_simulation(&self) -> Option<&Simulation> {
        if let Self::Simulated { simulation, .. } = self { Some(simulation) } else { None }
    }

    fn get_replay(&self) -> Option<&Replay> {
        self.get_playback()?.get_replay()
    }

    fn get_level_version(&self) -> Option<LevelVersion<'_>> {
        Some(LevelVersion {
            source: self.get_playback()?.source(),
            simulation: self.get_simulation()?,
        })
    }
}

/// Returns the result of `get` for both cursors, or `None` if either result is `None`.
fn get_from_both_cursors<'a, T>(
    cursors: &'a [RunCursor; 2],
    get: fn(&'a RunCursor) -> Option<T>,
) -> Option<[T; 2]> {
    Some([get(&cursors[0])?, get(&cursors[1])?])
}

/// Compares two replays, input scripts or traces, in any combination. Returns the first difference
/// in behavior, or else the first in state, together with any warnings about the files.
///
/// Replays are re-simulated, so the values come from the current build. If two replays simulate
/// identically and only their recordings differ, as when they come from two builds, the
/// difference's `owner` is `recording`.
pub fn diff_runs(
    paths: [&Path; 2],
    level_choice: &LevelChoice,
    loader: &LevelLoader,
) -> Result<(Option<Difference>, Vec<String>), Error> {
    let mut cursors = [
        RunCursor::open(paths[0], level_choice, loader)?,
        RunCursor::open(paths[1], level_choice, loader)?,
    ];
    let playbacks = get_from_both_cursors(&cursors, |cursor| cursor.get_playback().cloned());
    // Recordings are compared only if each replay runs on the level that it was recorded on.
    let replays = playbacks
        .as_ref()
        .filter(|_| matches!(level_choice, LevelChoice::Original))
        .and_then(|[left, right]| Some([left.get_replay()?, right.get_replay()?]));
    let is_same_level =
        playbacks.as_ref().map(|[left, right]| left.source().has_same_content(right.source()));
    let is_same_setup =
        playbacks.as_ref().is_some_and(|[left, right]| left.setup() == right.setup());
    // A different level or rules version accounts for a difference in state alone.
    let has_version_mismatch = is_same_level == Some(false)
        || replays.is_some_and(|[left, right]| left.rules_version != right.rules_version);
    let recorded_difference = replays.and_then(find_recorded_state_difference);

    let mut detectors =
        cursors.each_ref().map(|cursor| cursor.get_playback().map(DivergenceDetector::new));
    let (mut tick, mut state_difference, mut player_probes) = (0, None, Vec::new());
    let behavior_difference = loop {
        for (cursor, detector) in cursors.iter().zip(&mut detectors) {
            if let Some((detector, simulation)) = detector.as_mut().zip(cursor.get_simulation()) {
                detector.observe_tick(simulation);
            }
        }
        // Keep the player's position on this tick and the previous one, to find a nearby entity.
        // The positions come from the second run, or from the first if the second is a trace.
        player_probes.drain(..player_probes.len().saturating_sub(1));
        player_probes.extend(
            cursors
                .iter()
                .rev()
                .find_map(RunCursor::get_simulation)
                .map(ProximityProbe::from_player),
        );
        // On two different levels, states with equal checksums can still have different traces, for
        // example if only a laser's timing differs.
        let is_known_identical =
            is_same_level == Some(true) && is_same_setup && has_same_checksum(&cursors);
        let difference =
            (!is_known_identical).then(|| find_behavior_difference(tick, &cursors)).flatten();
        // A replay from release 0.1.0 is compared only at its samples, so its divergence may have
        // begun on any tick since the previous sample. Only its detector has the player's positions
        // on those ticks.
        let recorded_divergence =
            detectors.iter().filter_map(|detector| detector.as_ref()?.divergence()).find(
                |divergence| difference.is_none() && divergence.get_behavior_tick() == Some(tick),
            );
        if let Some(difference) =
            difference.or_else(|| find_recorded_behavior_difference(replays?, &cursors))
        {
            let mut versions = cursors.iter().rev().filter_map(RunCursor::get_level_version);
            let encountered_entity = match recorded_divergence {
                Some(divergence) => divergence.entity.clone(),
                None => versions.next().and_then(|current| {
                    find_encountered_entity(&player_probes, current, versions.next())
                }),
            };
            break Some(Difference { encountered_entity, ..difference });
        }
        state_difference = state_difference
            .or_else(|| (!is_known_identical).then(|| find_state_difference(tick, &cursors))?)
            .or_else(|| recorded_difference.clone().filter(|difference| difference.tick == tick));
        tick += 1;
        match [cursors[0].advance()?, cursors[1].advance()?] {
            [true, true] => {}
            [false, false] => break None,
            has_advanced => {
                let has_ended = has_advanced.map(|has_advanced| (!has_advanced).into());
                break Some(Difference::new(
                    DivergenceKind::Behavior,
                    tick,
                    "run",
                    "ended",
                    has_ended,
                ));
            }
        }
    };

    let mut warnings: Vec<_> =
        cursors.iter().filter_map(RunCursor::get_replay).flat_map(Replay::get_warnings).collect();
    warnings.extend(detectors.iter().zip(paths).filter_map(|(detector, path)| {
        let cause = format!(
            "the simulation does not match the recording: {}",
            detector.as_ref()?.divergence()?
        );
        Some(Error::in_file(path.display(), cause).to_string())
    }));
    let state_difference = state_difference
        .map(|difference| Difference { is_equivalent: has_version_mismatch, ..difference });
    Ok((behavior_difference.or(state_difference), warnings))
}

fn has_same_checksum(cursors: &[RunCursor; 2]) -> bool {
    get_from_both_cursors(cursors, RunCursor::get_simulation)
        .is_some_and(|[left, right]| left.checksum() == right.checksum())
}

/// Returns the first difference that a player could see on the current tick of the two `cursors`.
///
/// Two simulations are compared as `verify` compares them, with the first as the recording. A trace
/// lacks some of the values that the behavior check hashes, so it is compared field by field.
fn find_behavior_difference(tick: Tick, cursors: &[RunCursor; 2]) -> Option<Difference> {
    let Some(simulations) = get_from_both_cursors(cursors, RunCursor::get_simulation) else {
        return find_traced_behavior_difference(tick, cursors);
    };
    let [left, right] = simulations.map(Behavior::from_simulation);
    if right.matches_check(left.compute_check()) {
        return None;
    }
    find_traced_behavior_difference(tick, cursors).or_else(|| {
        let (field, values) = left.find_untraced_difference(&right).unwrap_or_else(|| {
            ("behavior_check", [&left, &right].map(|behavior| json!(behavior.compute_check())))
        });
        Some(Difference::new(DivergenceKind::Behavior, tick, "player", field, values))
    })
}

/// Returns the first visible field that differs between the trace lines of the two `cursors`.
fn find_traced_behavior_difference(tick: Tick, cursors: &[RunCursor; 2]) -> Option<Difference> {
    let create_difference = |owner, field: &str, values| {
        Difference::new(DivergenceKind::Behavior, tick, owner, field, values)
    };
    let [left, right] = cursors.each_ref().map(|cursor| cursor.get_trace_section("player"));
    let compare_field = |(key, tolerance): (&str, f64)| {
        let (path, left, right) = find_nested_mismatch(key, &left[key], &right[key], tolerance)?;
        Some(create_difference("player", &path.join("."), [left, right]))
    };
    if let Some(difference) = compare_field(("position", PLAYER_TOLERANCE)) {
        // Prefer to report `at`, the distance along the track, which level files use. A difference
        // in `at` alone is not visible, so `at` is compared only if `position` differs.
        return compare_field(("at", PLAYER_TOLERANCE)).or(Some(difference));
    }
    let fields =
        [("mode", 0.0), ("lean", PLAYER_TOLERANCE.to_degrees()), ("parcels", 0.0), ("stamps", 0.0)];
    let compare_events = || {
        let events = cursors.each_ref().map(|cursor| cursor.get_trace_section("events"));
        let [left, right] = events.each_ref().map(|events| {
            let mut names =
                Vec::from_iter(events.as_array().into_iter().flatten().map(Value::as_str));
            names.sort_unstable();
            json!(names)
        });
        let (path, left, right) = find_nested_mismatch("events", &left, &right, 0.0)?;
        Some(create_difference("run", &path.join("."), [left, right]))
    };
    fields.into_iter().find_map(compare_field).or_else(compare_events)
}

/// Compares the behavior that two `replays` recorded for the current tick of their `cursors`. Call
/// it when their simulations match on that tick: recordings from other builds may still differ.
fn find_recorded_behavior_difference(
    replays: [&Replay; 2],
    cursors: &[RunCursor; 2],
) -> Option<Difference> {
    let simulations = get_from_both_cursors(cursors, RunCursor::get_simulation)?;
    let tick = simulations[0].tick();
    let matches = [0, 1].map(|index| replays[index].matches_behavior(simulations[index]));
    let (field, values) = match matches {
        [Some(left), Some(right)] if left != right => {
            ("matches_simulation", [json!(left), json!(right)])
        }
        [Some(true), Some(true)] => return None,
        _ => (
            "position",
            replays[0]
                .find_differing_sample_positions(replays[1], tick)?
                .map(|position| json!(position)),
        ),
    };
    Some(Difference::new(DivergenceKind::Behavior, tick, "recording", field, values))
}

/// Returns the first recorded checksum that differs between two `replays`.
fn find_recorded_state_difference(replays: [&Replay; 2]) -> Option<Difference> {
    let (tick, part_names) = replays[0].find_first_divergence(replays[1])?;
    let field = format!("hash (parts: {})", part_names.join(", "));
    let checksums = replays.map(|replay| replay.format_recorded_checksum(tick).into());
    Some(Difference::new(DivergenceKind::State, tick, "recording", &field, checksums))
}

/// Returns the first field that differs between the current states of the two `cursors`.
fn find_state_difference(tick: Tick, cursors: &[RunCursor; 2]) -> Option<Difference> {
    let (simulations, is_same_state) =
        (get_from_both_cursors(cursors, RunCursor::get_simulation), has_same_checksum(cursors));
    let lines = cursors.each_ref().map(RunCursor::get_trace_line);
    let inspect_states = || {
        simulations
            .filter(|_| !is_same_state)
            .map(|pair| pair.map(|simulation| simulation.inspect()))
    };
    // Compare the readable trace fields first and internal state second. The remaining fields
    // include the checksum, which is the least informative, so they come last.
    let readable_keys = ["player", "things", "signals", "events"];
    let (path, left, right) =
        find_mismatch_in_keys(lines.each_ref().map(|line| &**line), &readable_keys)
            .or_else(|| find_mismatch_in_keys(inspect_states()?.each_ref(), &["things", "inner"]))
            .or_else(|| find_mismatch(&lines[0], &lines[1], 0.0))?;
    let (owner, field) = match &path[..] {
        [group, entity, field @ ..] if group == "things" || group == "inner" => (&**entity, field),
        [group, field @ ..] if group == "player" || group == "signals" => (&**group, field),
        field => ("run", field),
    };
    Some(Difference::new(DivergenceKind::State, tick, owner, &field.join("."), [left, right]))
}

/// The key path to a JSON value that differs, then the left and right values.
type JsonMismatch = (Vec<String>, Value, Value);

fn find_mismatch_in_keys([left, right]: [&Value; 2], keys: &[&str]) -> Option<JsonMismatch> {
    keys.iter().find_map(|&key| find_nested_mismatch(key, &left[key], &right[key], 0.0))
}

/// Like [`find_mismatch`], but prefixes the returned path with `key`.
fn find_nested_mismatch(
    key: &str,
    left: &Value,
    right: &Value,
    tolerance: f64,
) -> Option<JsonMismatch> {
    let (path, left, right) = find_mismatch(left, right, tolerance)?;
    Some(([vec![key.to_owned()], path].concat(), left, right))
}

/// Returns the first leaf that differs. Numbers are compared by value, so `3` equals `3.0`, and
/// a floating-point number may differ by `tolerance`.
fn find_mismatch(left: &Value, right: &Value, tolerance: f64) -> Option<JsonMismatch> {
    match (left, right) {
        (Value::Object(left_map), Value::Object(right_map)) => {
            let right_only_keys = right_map.keys().filter(|key| !left_map.contains_key(*key));
            left_map
                .keys()
                .chain(right_only_keys)
                .find_map(|key| find_nested_mismatch(key, &left[key], &right[key], tolerance))
        }
        (Value::Array(left_items), Value::Array(right_items))
            if left_items.len() == right_items.len() =>
        {
            (0..left_items.len()).find_map(|index| {
                find_nested_mismatch(
                    &index.to_string(),
                    &left_items[index],
                    &right_items[index],
                    tolerance,
                )
            })
        }
        (Value::Number(left_number), Value::Number(right_number))
            if (left_number.is_f64() || right_number.is_f64())
                && left_number
                    .as_f64()
                    .zip(right_number.as_f64())
                    .is_some_and(|(left, right)| (left - right).abs() <= tolerance) =>
        {
            None
        }
        _ => (left != right).then(|| (Vec::new(), left.clone(), right.clone())),
    }
}
