//! The replay file format, which `docs/replays.md` specifies. A replay stores a level, a setup, the
//! inputs, and per-tick checks that show whether a later simulation reproduces the run's behavior
//! and its state.

mod codec;
mod decoder;
mod encoder;
mod records;
mod sections;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use glam::Vec3;
use teeter_core::{
    Assist, Checksum, Files, InitialState, Input, Outcome, RULES_VERSION, Setup, Simulation, Tick,
};

pub(crate) use encoder::ReplayEncoder;
pub use records::SAMPLE_INTERVAL_TICKS;
use records::{ShortChecksum, TickSample};
pub use sections::REPLAY_FORMAT;
pub(crate) use sections::SIGNATURE;

use crate::behavior::{Behavior, BehaviorCheck};
use crate::error::look_up_name;
use crate::{Error, Inputs, LevelLoader, LevelSource, files, get_build_name};

/// The maximum size of a replay file, in bytes.
pub const MAX_REPLAY_BYTES: usize = 128 << 20;

/// The distance in meters by which a coordinate may differ from a sample's, in a replay that has no
/// behavior checks.
const SAMPLE_TOLERANCE: f32 = 1e-3;

/// A decoded replay. Decoding does not run the simulation, so a replay from any rules version can
/// be opened.
#[derive(Debug, Default)]
pub struct Replay {
    /// The file name to show in messages.
    pub origin: String,
    /// The version of the file format.
    pub format: u16,
    /// The [`RULES_VERSION`] of the program that recorded the replay.
    pub rules_version: u32,
    /// The version and commit of the program that recorded the replay.
    pub build_name: String,
    /// The random seed of the run.
    pub seed: u64,
    /// The names of the enabled assists.
    pub assists: Vec<String>,
    /// The [`Setup::accessibility_options`] that were enabled at any time during the run.
    pub accessibility_options: BTreeSet<String>,
    /// The number of stamps that the player had won in other levels when the run started.
    pub initial_stamp_count: u32,
    /// The position, parcels and signals that replace the level's own at tick 0.
    pub initial_state: InitialState,
    /// The level's file name without its extension.
    pub level_stem: String,
    /// The level's TOML source.
    pub level_text: String,
    /// The files that the level references, by path.
    pub level_files: Files,
    /// The input of each tick.
    pub inputs: Inputs,
    /// The ticks that the player marked, in ascending order.
    pub marks: Vec<Tick>,
    /// The recorded outcome, or `None` if the run did not reach the goal.
    pub outcome: Option<Outcome>,
    /// The input and the panic message, if the step after the last tick panicked.
    pub panic: Option<(Input, String)>,
    /// Whether the file lacks its end section.
    pub is_truncated: bool,
    /// The tag of the first section that this build does not know, or that has unknown fields.
    pub(crate) unknown_data_tag: Option<sections::SectionTag>,
    /// The low 16 bits of the state's checksum, indexed by tick.
    tick_checksums: Vec<ShortChecksum>,
    /// A 16-bit checksum of each tick's visible [`Behavior`]. Empty in a replay from release 0.1.0.
    behavior_checks: Vec<BehaviorCheck>,
    /// The names of the checksum parts (the hashes of each component or resource type), indexed by
    /// the bits of [`TickSample::changed_mask`].
    part_names: Vec<String>,
    /// One sample (a full checksum and the player's position) every [`SAMPLE_INTERVAL_TICKS`],
    /// starting at tick 0.
    samples: Vec<TickSample>,
    /// The sample of the last tick, or `None` if the file is truncated.
    last_sample: Option<TickSample>,
}

impl Replay {
    /// Returns whether `path` has the `.replay` extension or starts with the replay signature.
    pub fn is_replay_file(path: &Path) -> bool {
        let mut prefix = [0; SIGNATURE.len()];
        // Only regular files are read, because reading from a pipe would consume its data.
        let mut read_prefix =
            || files::open_file(path).is_ok_and(|mut file| file.read_exact(&mut prefix).is_ok());
        files::has_extension(path, "replay")
            || path.is_file() && read_prefix() && prefix == *SIGNATURE
    }

    /// Returns whether `bytes` start with the header of a replay format newer than
    /// [`REPLAY_FORMAT`].
    pub fn has_newer_format(bytes: &[u8]) -> bool {
        let format = bytes.strip_prefix(SIGNATURE).and_then(<[u8]>::first_chunk);
        format.is_some_and(|version_bytes| u16::from_le_bytes(*version_bytes) > REPLAY_FORMAT)
    }

    /// Returns whether the file has a section or a field that this build does not know, and that a
    /// new recording would therefore lack.
    pub fn has_unknown_data(&self) -> bool {
        self.unknown_data_tag.is_some()
    }

    /// Returns the number of simulated ticks, which equals the last tick's index.
    pub fn get_tick_count(&self) -> Tick {
        self.inputs.get_tick_count()
    }

    /// Returns the inputs, followed by the input that caused a panic, if any.
    pub fn get_inputs_including_panic_tick(&self) -> Inputs {
        self.inputs
            .iter_input_runs()
            .chain(self.panic.iter().map(|&(input, _)| (1, input)))
            .collect()
    }

    /// Returns the checksum of the last tick, or `None` if the file is truncated.
    pub fn get_final_checksum(&self) -> Option<Checksum> {
        self.last_sample.as_ref().map(get_sample_checksum)
    }

    /// Loads the embedded level and validates it under this build's rules. If it uses a mechanic
    /// that the registry of `loader` lacks, the error names that mechanic.
    pub fn load_level(&self, loader: &LevelLoader) -> Result<LevelSource, Error> {
        let origin = format!("{} (embedded level)", self.origin);
        let source = loader.parse_text_with_files(
            &origin,
            self.level_text.clone(),
            self.level_files.clone(),
        );
        Ok(source.map_err(|error| self.append_rules_mismatch(error))?.with_stem(&self.level_stem))
    }

    /// Returns the recorded setup. Fails if this build does not know one of the assists.
    pub fn get_setup(&self) -> Result<Setup, Error> {
        let assists = self.assists.iter().map(|name| parse_assist(name)).collect::<Result<_, _>>();
        let to_error = |cause| self.append_rules_mismatch(Error::in_file(&self.origin, cause));
        Ok(Setup {
            seed: self.seed,
            stamps: self.initial_stamp_count,
            accessibility_options: self.accessibility_options.clone(),
            assists: assists.map_err(to_error)?,
            initial_state: self.initial_state.clone(),
        })
    }

    fn append_rules_mismatch(&self, error: Error) -> Error {
        [error].into_iter().chain(self.get_rules_mismatch()).collect()
    }

    fn get_rules_mismatch(&self) -> Option<Error> {
        let (recorded_rules, recorded_build, current_build) =
            (self.rules_version, &self.build_name, get_build_name());
        let cause = format_args!(
            "was recorded under rules version {recorded_rules} (build {recorded_build}), but this \
             build uses rules version {RULES_VERSION} (build {current_build})"
        );
        (recorded_rules != RULES_VERSION).then(|| Error::in_file(&self.origin, cause))
    }

    /// Returns a warning if the file is truncated, and another if its rules version differs from
    /// this build's.
    pub fn get_warnings(&self) -> Vec<String> {
        let cause =
            format_args!("is truncated; its first {} ticks are intact", self.get_tick_count());
        let truncation = self.is_truncated.then(|| Error::in_file(&self.origin, cause));
        truncation
            .into_iter()
            .chain(self.get_rules_mismatch())
            .map(|warning| warning.to_string())
            .collect()
    }

    /// Returns the position of the player's feet at every sample: each half second, and on the last
    /// tick.
    pub fn get_sampled_positions(&self) -> Vec<(Tick, Vec3)> {
        let samples =
            (0..=self.get_tick_count()).filter_map(|tick| Some((tick, self.get_sample(tick)?)));
        samples.map(|(tick, sample)| (tick, sample.position.into())).collect()
    }

    fn get_sample(&self, tick: Tick) -> Option<&TickSample> {
        if tick.is_multiple_of(SAMPLE_INTERVAL_TICKS) {
            self.samples.get((tick / SAMPLE_INTERVAL_TICKS) as usize)
        } else {
            self.last_sample.as_ref().filter(|_| tick == self.get_tick_count())
        }
    }

    /// Returns whether the replay was recorded on a level with the same text and files as `source`.
    pub fn has_same_level(&self, source: &LevelSource) -> bool {
        self.level_text == source.text() && self.level_files == *source.level().files()
    }

    /// Returns whether the current tick of `simulation` has the recorded behavior, whatever
    /// the rules version and the level. Returns `None` if the replay has no data to decide that:
    /// after its end, or between the samples of a replay from release 0.1.0.
    pub fn matches_behavior(&self, simulation: &Simulation) -> Option<bool> {
        let tick = simulation.tick();
        if let Some(&check) = self.behavior_checks.get(tick as usize) {
            return Some(Behavior::from_simulation(simulation).matches_check(check));
        }
        // A file can be truncated between the finishing tick and the section that records the
        // outcome.
        let is_outcome_known =
            tick <= self.get_tick_count() && (self.outcome.is_some() || !self.is_truncated);
        if is_outcome_known
            && simulation.outcome() != self.outcome.filter(|outcome| outcome.tick <= tick)
        {
            return Some(false);
        }
        let sample = self.get_sample(tick)?;
        Some(is_near_sample(sample, simulation.courier().position.as_vec3()))
    }

    /// Returns both positions, if both replays have a sample on `tick` and its position differs.
    pub(crate) fn find_differing_sample_positions(
        &self,
        other: &Self,
        tick: Tick,
    ) -> Option<[[f32; 3]; 2]> {
        let (left, right) = self.get_sample(tick).zip(other.get_sample(tick))?;
        (!is_near_sample(left, right.position.into())).then_some([left.position, right.position])
    }

    /// Returns whether the state checksum of `simulation` matches the recording on its current
    /// tick. Ticks after the end of the recording always match. The result is meaningful only for
    /// the recorded rules version and level; otherwise use [`Self::matches_behavior`].
    pub fn matches_simulation(&self, simulation: &Simulation) -> bool {
        let (tick, checksum) = (simulation.tick(), simulation.checksum());
        self.tick_checksums
            .get(tick as usize)
            .is_none_or(|&short_checksum| short_checksum == checksum.into())
            && self.get_sample(tick).is_none_or(|sample| get_sample_checksum(sample) == checksum)
    }

    /// Returns the names of the checksum parts that differ from the recording, or `None` if the
    /// current tick has no sample.
    pub fn find_differing_parts(&self, simulation: &Simulation) -> Option<Vec<String>> {
        let actual_parts =
            simulation.get_part_checksums().map(|(name, checksum)| (name, checksum.into()));
        Some(list_differing_parts(
            &self.get_part_checksums(simulation.tick())?,
            &actual_parts.collect::<Vec<_>>(),
        ))
    }

    /// Formats the recorded checksum of `tick`: in full if the tick has a sample, otherwise only
    /// its last four hex digits.
    pub(crate) fn format_recorded_checksum(&self, tick: Tick) -> String {
        let format_short_checksum =
            || format!("...{:04x}", u16::from_le_bytes(self.tick_checksums[tick as usize].0));
        self.get_sample(tick)
            .map_or_else(format_short_checksum, |sample| get_sample_checksum(sample).to_string())
    }

    /// Returns the first tick on which the two recordings' checksums differ, and the checksum parts
    /// that differ at the next sample.
    pub(crate) fn find_first_divergence(&self, other: &Self) -> Option<(Tick, Vec<String>)> {
        let last_tick = self.get_tick_count().min(other.get_tick_count());
        let tick = (0..=last_tick).find(|&tick| {
            let samples = self.get_sample(tick).zip(other.get_sample(tick));
            self.tick_checksums[tick as usize] != other.tick_checksums[tick as usize]
                || samples.is_some_and(|(left, right)| left.checksum != right.checksum)
        })?;
        let parts = (tick..=last_tick).find_map(|sample_tick| {
            Some(list_differing_parts(
                &self.get_part_checksums(sample_tick)?,
                &other.get_part_checksums(sample_tick)?,
            ))
        });
        Some((tick, parts.unwrap_or_default()))
    }

    /// Returns the name and short checksum of each part on `tick`, or `None` if that tick has no
    /// sample. Samples are delta-encoded, so this applies all of them from tick 0.
    fn get_part_checksums(&self, tick: Tick) -> Option<Vec<(&str, ShortChecksum)>> {
        let target_sample = self.get_sample(tick)?;
        let mut parts: Vec<_> =
            self.part_names.iter().map(|name| (name.as_str(), ShortChecksum::default())).collect();
        for sample in
            self.samples[..=(tick / SAMPLE_INTERVAL_TICKS) as usize].iter().chain([target_sample])
        {
            sample
                .iter_changed_parts()
                .zip(&sample.part_checksums)
                .for_each(|(part_index, &short_checksum)| parts[part_index].1 = short_checksum);
        }
        Some(parts)
    }
}

/// Parses an assist name. For an unknown name, the error suggests valid ones.
pub fn parse_assist(name: &str) -> Result<Assist, String> {
    look_up_name("assist", name, Assist::ALL.map(|assist| (assist.name(), assist)))
}

fn is_near_sample(sample: &TickSample, position: Vec3) -> bool {
    // Far from the origin, two nearly equal positions can round to adjacent `f32` values.
    let tolerance = SAMPLE_TOLERANCE + position.abs() * f32::EPSILON;
    (position - Vec3::from(sample.position)).abs().cmple(tolerance).all()
}

fn get_sample_checksum(sample: &TickSample) -> Checksum {
    Checksum(u64::from_le_bytes(sample.checksum))
}

/// Returns the short checksum of the part called `name`, or zero if `parts` does not contain it.
fn get_part_checksum(
    parts: &[(&str, impl Into<ShortChecksum> + Copy)],
    name: &str,
) -> ShortChecksum {
    parts.iter().find(|part| part.0 == name).map(|part| part.1.into()).unwrap_or_default()
}

fn list_differing_parts(
    left: &[(&str, ShortChecksum)],
    right: &[(&str, ShortChecksum)],
) -> Vec<String> {
    let names: BTreeSet<_> = left.iter().chain(right).map(|part| part.0).collect();
    let differs = |name: &&str| get_part_checksum(left, name) != get_part_checksum(right, name);
    names.into_iter().filter(differs).map(str::to_owned).collect()
}
