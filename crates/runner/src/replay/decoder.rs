//! Replay decoder. The bytes are untrusted, so every section is validated and every size is
//! limited.

use std::path::Path;

use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};
use serde::de::DeserializeOwned;
use teeter_core::{Input, MAX_FILES, MAX_LEVEL_BYTES, Outcome, Setup};

use super::codec::decode_record;
use super::records::{
    self, CompressedText, HeaderRecord, SAMPLE_INTERVAL_TICKS, TickBatch, TickSample,
};
use super::sections::{MAX_PAYLOAD_BYTES, NO_TICKS_ERROR, SectionError, SectionReader, SectionTag};
use super::{MAX_REPLAY_BYTES, Replay};
use crate::behavior::BehaviorCheck;
use crate::level_source::sanitize_stem;
use crate::{Error, MAX_TICKS, escape_unprintable, files};

const MAX_CHECKSUM_PARTS: usize = 1024;
const MAX_NAME_BYTES: usize = 256;
const MAX_PATH_BYTES: usize = 4096;
const MAX_ASSISTS: usize = 256;
const MAX_ACCESSIBILITY_OPTIONS: usize = 256;
const MAX_RECORD_MIB: usize = 1;

fn decode_replay(origin: &str, bytes: &[u8]) -> Result<Replay, String> {
    let mut reader = SectionReader::new(bytes)?;
    let mut replay = Replay {
        origin: escape_unprintable(origin),
        format: reader.format,
        is_truncated: true,
        ..Replay::default()
    };
    let mut known_section_count = 0;
    // The end section clears `is_truncated`.
    while replay.is_truncated {
        let offset = bytes.len() - reader.remaining_bytes.len();
        let format_damage_error = |problem: &str| {
            format!(
                "is damaged: the section at byte {offset} {problem}; get an intact copy of the file"
            )
        };
        let format_limit_error = |limit, unit| {
            format!("the section at byte {offset} exceeds the limit of {limit} {unit}")
        };
        match reader.read_section() {
            Ok((tag, payload)) => {
                match replay.decode_section(tag, payload, &mut known_section_count) {
                    Ok(()) => {}
                    Err(DecodeError::Malformed) => {
                        return Err(format_damage_error("is malformed or out of order"));
                    }
                    Err(DecodeError::LimitExceeded(limit, unit)) => {
                        return Err(format_limit_error(limit, unit));
                    }
                }
            }
            Err(SectionError::PayloadTooLarge) => {
                return Err(format_limit_error(MAX_PAYLOAD_BYTES >> 20, "MiB per section"));
            }
            Err(SectionError::CrcMismatch) => {
                return Err(format_damage_error("fails its CRC check"));
            }
            Err(SectionError::Truncated) => break,
        }
    }
    if replay.tick_checksums.is_empty() {
        return Err(NO_TICKS_ERROR.to_owned());
    }
    if !replay.is_truncated && !reader.remaining_bytes.is_empty() {
        return Err(format!(
            "is damaged: expected no data after the end section, found {} bytes",
            reader.remaining_bytes.len()
        ));
    }
    replay.marks.sort_unstable();
    replay.marks.dedup();
    Ok(replay)
}

/// An error in the content of a section whose CRCs are valid.
enum DecodeError {
    Malformed,
    /// The limit that was exceeded, and its unit for the error message.
    LimitExceeded(usize, &'static str),
}

fn ensure_well_formed(is_well_formed: bool) -> Result<(), DecodeError> {
    is_well_formed.then_some(()).ok_or(DecodeError::Malformed)
}

fn check_limit(count: usize, limit: usize, unit: &'static str) -> Result<(), DecodeError> {
    (count <= limit).then_some(()).ok_or(DecodeError::LimitExceeded(limit, unit))
}

/// Decodes any record other than [`CompressedText`]. The size limit is low because a decoded record
/// can be many times larger than its payload.
fn decode_bounded_record<T: DeserializeOwned>(payload: &mut &[u8]) -> Result<T, DecodeError> {
    check_limit(
        payload.len().div_ceil(1 << 20),
        MAX_RECORD_MIB,
        "MiB per section, for sections other than embedded files",
    )?;
    decode_record(payload).ok_or(DecodeError::Malformed)
}

/// Returns the name and the decompressed text of a [`CompressedText`] record. `used_bytes` is the
/// total size of the earlier files, which counts toward [`MAX_LEVEL_BYTES`].
fn decode_compressed_text(
    payload: &mut &[u8],
    used_bytes: usize,
) -> Result<(String, String), DecodeError> {
    let CompressedText { name, deflated_text } =
        decode_record(payload).ok_or(DecodeError::Malformed)?;
    check_limit(name.len(), MAX_PATH_BYTES, "bytes per path")?;
    let inflate_result = decompress_to_vec_with_limit(&deflated_text, MAX_LEVEL_BYTES - used_bytes);
    let bytes = inflate_result.map_err(|error| match error.status {
        TINFLStatus::HasMoreOutput => {
            DecodeError::LimitExceeded(MAX_LEVEL_BYTES >> 20, "MiB of decompressed text")
        }
        _ => DecodeError::Malformed,
    })?;
    Ok((name, String::from_utf8(bytes).map_err(|_| DecodeError::Malformed)?))
}

/// Checks the length of a name and escapes its unprintable characters.
fn sanitize_name(text: &str) -> Result<String, DecodeError> {
    check_limit(text.len(), MAX_NAME_BYTES, "bytes per name").map(|()| escape_unprintable(text))
}

impl Replay {
    /// Decodes one section into the replay. `known_section_count` counts the sections with known
    /// tags so far, which enforces that `HEAD` is first and `LEVL` second.
    fn decode_section(
        &mut self,
        tag: SectionTag,
        mut payload: &[u8],
        known_section_count: &mut usize,
    ) -> Result<(), DecodeError> {
        let payload = &mut payload;
        match (tag, *known_section_count) {
            (records::HEADER_TAG, 0) => {
                let header: HeaderRecord = decode_bounded_record(payload)?;
                check_limit(header.assists.len(), MAX_ASSISTS, "assists")?;
                (self.rules_version, self.build_name, self.seed) =
                    (header.rules_version, sanitize_name(&header.build_name)?, header.seed);
                self.assists = header
                    .assists
                    .iter()
                    .map(|assist| sanitize_name(assist))
                    .collect::<Result<_, _>>()?;
            }
            (records::LEVEL_TAG, 1) => {
                let (stem, text) = decode_compressed_text(payload, 0)?;
                (self.level_stem, self.level_text) = (sanitize_stem(&stem), text);
            }
            (records::INITIAL_STATE_TAG, 2) if self.format >= 2 => {
                self.initial_state =
                    decode_bounded_record::<records::InitialStateRecord>(payload)?.into();
            }
            (records::FILE_TAG, 2..) => {
                let used_bytes = self.level_files.values().map(String::len).sum();
                let (path, text) = decode_compressed_text(payload, used_bytes)?;
                ensure_well_formed(self.level_files.insert(path, text).is_none())?;
                check_limit(self.level_files.len(), MAX_FILES, "files")?;
            }
            (records::PART_NAME_TAG, 2..) => {
                self.part_names.push(sanitize_name(&decode_bounded_record::<String>(payload)?)?);
                check_limit(self.part_names.len(), MAX_CHECKSUM_PARTS, "checksum parts")?;
            }
            (records::TICK_BATCH_TAG, 2..) => {
                let batch = decode_bounded_record(payload)?;
                let behavior_checks =
                    if payload.is_empty() { Vec::new() } else { decode_bounded_record(payload)? };
                self.append_tick_batch(batch, behavior_checks)?
            }
            (records::MARK_TAG, 2..) => {
                self.marks.push(self.get_tick_count().min(decode_bounded_record(payload)?))
            }
            (records::GOAL_TAG, 2..) => {
                let records::GoalRecord { tick, delivered_count: delivered } =
                    decode_bounded_record(payload)?;
                ensure_well_formed(tick <= self.get_tick_count())?;
                self.outcome = Some(Outcome { tick, delivered, stamps: 0 });
            }
            (records::COLLECTED_STAMPS_TAG, 2..) => {
                self.outcome.as_mut().ok_or(DecodeError::Malformed)?.stamps =
                    decode_bounded_record(payload)?;
            }
            (records::INITIAL_STAMPS_TAG, 2..) => {
                self.initial_stamp_count = decode_bounded_record(payload)?;
                check_limit(
                    self.initial_stamp_count as usize,
                    Setup::MAX_STAMPS as usize,
                    "stamps",
                )?;
            }
            (records::ACCESSIBILITY_OPTION_TAG, 2..) => {
                self.accessibility_options
                    .insert(sanitize_name(&decode_bounded_record::<String>(payload)?)?);
                check_limit(
                    self.accessibility_options.len(),
                    MAX_ACCESSIBILITY_OPTIONS,
                    "accessibility options",
                )?;
            }
            (records::PANIC_TAG, 2..) => {
                let panic: records::PanicRecord = decode_bounded_record(payload)?;
                let input = Input::from_strengths(panic.strengths).ok_or(DecodeError::Malformed)?;
                self.panic = Some((input, escape_unprintable(panic.message)));
            }
            (records::END_TAG, 2..) => {
                let end: records::EndRecord = decode_bounded_record(payload)?;
                ensure_well_formed(
                    end.tick == self.get_tick_count() && self.is_valid_sample(&end.sample),
                )?;
                (self.last_sample, self.is_truncated) = (Some(end.sample), false);
            }
            _ if records::KNOWN_TAGS.contains(&tag) => return Err(DecodeError::Malformed),
            // An unknown section from a later build is not needed for playback, so skip it.
            _ => {
                self.unknown_data_tag.get_or_insert(tag);
                return Ok(());
            }
        }
        if !payload.is_empty() {
            self.unknown_data_tag.get_or_insert(tag);
        }
        *known_section_count += 1;
        Ok(())
    }

    fn append_tick_batch(
        &mut self,
        batch: TickBatch,
        behavior_checks: Vec<BehaviorCheck>,
    ) -> Result<(), DecodeError> {
        let mut strengths = batch.strengths.into_iter();
        for input_run in batch.input_runs {
            self.inputs.push(
                input_run.tick_count.into(),
                input_run.decode(&mut strengths).ok_or(DecodeError::Malformed)?,
            );
            check_limit(self.get_tick_count() as usize, MAX_TICKS as usize, "ticks")?;
        }
        ensure_well_formed(batch.samples.iter().all(|sample| self.is_valid_sample(sample)))?;
        self.tick_checksums.extend(batch.tick_checksums);
        self.behavior_checks.extend(behavior_checks);
        self.samples.extend(batch.samples);
        let last_tick = self.get_tick_count();
        ensure_well_formed(
            self.tick_checksums.len() == last_tick as usize + 1
                && [0, self.tick_checksums.len()].contains(&self.behavior_checks.len())
                && self.samples.len() == (last_tick / SAMPLE_INTERVAL_TICKS) as usize + 1,
        )
    }

    /// Returns whether the sample's mask refers only to declared checksum parts, with one checksum
    /// per set bit.
    fn is_valid_sample(&self, sample: &TickSample) -> bool {
        sample.changed_mask.len() <= self.part_names.len().div_ceil(8)
            && sample.iter_changed_parts().all(|part_index| part_index < self.part_names.len())
            && sample.iter_changed_parts().count() == sample.part_checksums.len()
    }
}

impl Replay {
    /// Returns whether the file at `path` is a replay that cannot be opened because it ends before
    /// tick 0.
    pub(crate) fn is_truncated_before_first_tick(path: &Path) -> bool {
        let is_truncated =
            |bytes: Vec<u8>| decode_replay("", &bytes).is_err_and(|cause| cause == NO_TICKS_ERROR);
        path.is_file() && files::read_bytes(path, MAX_REPLAY_BYTES).is_ok_and(is_truncated)
    }

    /// Reads and decodes the replay file at `path`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::from_bytes(&path.display().to_string(), &files::read_bytes(path, MAX_REPLAY_BYTES)?)
    }

    /// Decodes a replay. `origin` is the file name to show in messages.
    pub fn from_bytes(origin: &str, bytes: &[u8]) -> Result<Self, Error> {
        decode_replay(origin, bytes).map_err(|cause| Error::in_file(origin, cause))
    }
}
