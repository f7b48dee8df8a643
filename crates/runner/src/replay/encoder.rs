//! Streaming replay encoder, which produces the file's bytes while the run is played.

use serde::Serialize;
use teeter_core::{Checksum, Files, InitialState, Input, Outcome, RULES_VERSION, Simulation, Tick};

use super::codec;
use super::records::{
    self, CompressedText, HeaderRecord, InitialStateRecord, InputRunRecord, SAMPLE_INTERVAL_TICKS,
    ShortChecksum, TickBatch, TickSample,
};
use super::sections::{SectionTag, SectionWriter};
use crate::behavior::{Behavior, BehaviorCheck};
use crate::error::truncate_text;
use crate::{Inputs, LevelSource, get_build_name};

/// The number of ticks per batch, and therefore the maximum number that a crash can lose. Shorter
/// batches would add framing overhead.
const TICKS_PER_BATCH: Tick = 3 * SAMPLE_INTERVAL_TICKS;
/// A failed assertion may print an entire state, which would exceed the section size limit.
const MAX_PANIC_MESSAGE_CHARS: usize = 4000;

/// The data of one tick that the encoder may store.
#[derive(Clone)]
pub(super) struct TickSummary {
    pub checksum: Checksum,
    pub part_checksums: Vec<(&'static str, Checksum)>,
    pub behavior_check: BehaviorCheck,
    pub position: [f32; 3],
    pub outcome: Option<Outcome>,
}

impl TickSummary {
    fn from_simulation(simulation: &Simulation) -> Self {
        let behavior = Behavior::from_simulation(simulation);
        let part_checksums = Vec::from_iter(simulation.get_part_checksums());
        // The checksum is the sum of the checksum parts, so the state is hashed only once.
        let checksum = part_checksums.iter().fold(0, |sum, (_, part)| part.0.wrapping_add(sum));
        Self {
            checksum: Checksum(checksum),
            part_checksums,
            behavior_check: behavior.compute_check(),
            position: behavior.player.position.as_vec3().to_array(),
            outcome: simulation.outcome(),
        }
    }
}

#[derive(Clone)]
pub(crate) struct ReplayEncoder {
    writer: SectionWriter,
    tick: Tick,
    latest_summary: TickSummary,
    /// The checksum parts (one per component type or resource) that have a `PART` section so far,
    /// each with its short checksum in the previous sample.
    declared_parts: Vec<(&'static str, ShortChecksum)>,
    pending_inputs: Inputs,
    pending_batch: TickBatch,
    pending_behavior_checks: Vec<BehaviorCheck>,
    has_written_outcome: bool,
}

impl ReplayEncoder {
    pub fn new(source: &LevelSource, simulation: &Simulation) -> Self {
        assert_eq!(simulation.tick(), 0, "recording must start at tick 0");
        let setup = simulation.setup();
        let assists = setup.assists.iter().map(|assist| assist.name().to_owned()).collect();
        let header = HeaderRecord {
            rules_version: RULES_VERSION,
            build_name: get_build_name(),
            seed: setup.seed,
            assists,
        };
        let mut encoder = Self::from_header(
            &header,
            source.stem(),
            source.text(),
            source.level().files(),
            &setup.initial_state,
            TickSummary::from_simulation(simulation),
        );
        if setup.stamps > 0 {
            encoder.write_section(records::INITIAL_STAMPS_TAG, &setup.stamps);
        }
        setup
            .accessibility_options
            .iter()
            .for_each(|option| encoder.record_accessibility_option(option));
        encoder
    }

    pub(super) fn from_header(
        header: &HeaderRecord,
        stem: &str,
        text: &str,
        files: &Files,
        initial_state: &InitialState,
        initial_summary: TickSummary,
    ) -> Self {
        let mut encoder = Self {
            // Only a replay that overrides the initial state needs format 2.
            writer: SectionWriter::new(if initial_state.is_empty() { 1 } else { 2 }),
            tick: 0,
            latest_summary: initial_summary,
            declared_parts: Vec::new(),
            pending_inputs: Inputs::default(),
            pending_batch: TickBatch::default(),
            pending_behavior_checks: Vec::new(),
            has_written_outcome: false,
        };
        encoder.write_section(records::HEADER_TAG, header);
        encoder.write_section(records::LEVEL_TAG, &CompressedText::compress(stem, text));
        if !initial_state.is_empty() {
            let record = InitialStateRecord::from(initial_state.clone());
            encoder.write_section(records::INITIAL_STATE_TAG, &record);
        }
        for (path, text) in files {
            encoder.write_section(records::FILE_TAG, &CompressedText::compress(path, text));
        }
        encoder.append_latest_to_batch();
        encoder
    }

    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Records one tick. `simulation` must have just been stepped with `input`.
    pub fn record_tick(&mut self, input: Input, simulation: &Simulation) {
        self.push_tick(input, TickSummary::from_simulation(simulation));
    }

    pub(super) fn push_tick(&mut self, input: Input, summary: TickSummary) {
        self.tick += 1;
        self.latest_summary = summary;
        self.pending_inputs.push(1, input);
        self.append_latest_to_batch();
    }

    fn append_latest_to_batch(&mut self) {
        self.pending_batch.tick_checksums.push(self.latest_summary.checksum.into());
        self.pending_behavior_checks.push(self.latest_summary.behavior_check);
        if self.tick.is_multiple_of(SAMPLE_INTERVAL_TICKS) {
            let sample = self.create_sample();
            self.pending_batch.samples.push(sample);
        }
        if self.tick.is_multiple_of(TICKS_PER_BATCH) {
            self.flush_pending_ticks();
        }
    }

    /// Creates a sample of the latest tick, delta-encoded against the previous sample. Writes a
    /// `PART` section first for each new checksum part.
    fn create_sample(&mut self) -> TickSample {
        let TickSummary { checksum, part_checksums, position, .. } = self.latest_summary.clone();
        for &(name, _) in &part_checksums {
            if self.declared_parts.iter().all(|&(declared_name, _)| declared_name != name) {
                self.write_section(records::PART_NAME_TAG, &name);
                self.declared_parts.push((name, ShortChecksum::default()));
            }
        }
        let (mut changed_mask, mut changed_checksums) =
            (vec![0; self.declared_parts.len().div_ceil(8)], Vec::new());
        for (index, (name, previous_checksum)) in self.declared_parts.iter_mut().enumerate() {
            let current_checksum = super::get_part_checksum(&part_checksums, name);
            if std::mem::replace(previous_checksum, current_checksum) != current_checksum {
                changed_mask[index / 8] |= 1 << (index % 8);
                changed_checksums.push(current_checksum);
            }
        }
        // Adding 0.0 turns -0.0 into 0.0, because the sign of a zero differs between targets.
        let position = position.map(|coordinate| coordinate + 0.0);
        TickSample {
            checksum: checksum.0.to_le_bytes(),
            position,
            changed_mask,
            part_checksums: changed_checksums,
        }
    }

    /// Writes the buffered ticks as a section, followed by the outcome if it has not been written
    /// yet.
    pub fn flush_pending_ticks(&mut self) {
        let mut batch = std::mem::take(&mut self.pending_batch);
        for (tick_count, input) in std::mem::take(&mut self.pending_inputs).iter_input_runs() {
            let tick_count = tick_count
                .try_into()
                .expect("an input run is at most TICKS_PER_BATCH long, which fits in a u8");
            batch.input_runs.push(InputRunRecord::encode(tick_count, input, &mut batch.strengths));
        }
        if !batch.tick_checksums.is_empty() {
            let behavior_checks = std::mem::take(&mut self.pending_behavior_checks);
            self.write_section(records::TICK_BATCH_TAG, &(batch, behavior_checks));
        }
        if let Some(Outcome { tick, delivered, stamps }) = self.latest_summary.outcome
            && !std::mem::replace(&mut self.has_written_outcome, true)
        {
            self.write_section(
                records::GOAL_TAG,
                &records::GoalRecord { tick, delivered_count: delivered },
            );
            if stamps > 0 {
                self.write_section(records::COLLECTED_STAMPS_TAG, &stamps);
            }
        }
    }

    pub fn record_accessibility_option(&mut self, name: &str) {
        self.write_section(records::ACCESSIBILITY_OPTION_TAG, &name);
    }

    pub fn record_mark(&mut self, tick: Tick) {
        self.flush_pending_ticks();
        self.write_section(records::MARK_TAG, &tick);
    }

    /// Records that the step after the last recorded tick panicked.
    pub fn record_panic(&mut self, input: Input, message: &str) {
        self.flush_pending_ticks();
        let panic = records::PanicRecord {
            strengths: input.strengths(),
            message: truncate_text(message, MAX_PANIC_MESSAGE_CHARS),
        };
        self.write_section(records::PANIC_TAG, &panic);
    }

    pub fn write_end_section(&mut self) {
        self.flush_pending_ticks();
        let end = records::EndRecord { tick: self.tick, sample: self.create_sample() };
        self.write_section(records::END_TAG, &end);
    }

    /// Completes the replay and returns the bytes not yet taken. Marks after the last tick are
    /// omitted.
    pub fn into_bytes(mut self, marks: &[Tick]) -> Vec<u8> {
        let last_tick = self.tick;
        marks.iter().filter(|&&tick| tick <= last_tick).for_each(|&tick| self.record_mark(tick));
        self.write_end_section();
        self.take_bytes()
    }

    /// Removes and returns the bytes written since the previous call.
    pub fn take_bytes(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.writer.bytes)
    }

    pub(super) fn write_section(&mut self, tag: SectionTag, record: &impl Serialize) {
        self.writer.write_section(tag, &codec::encode_record(record));
    }
}
