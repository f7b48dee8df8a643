//! Section tags and payload records. Bincode is positional, so a field may only be added at the end
//! of a section. `docs/replays.md` specifies the byte layout.

use serde::{Deserialize, Serialize};
use teeter_core::{Checksum, InitialState, Input, StartPosition, TICKS_PER_SECOND, Tick};

use super::sections::SectionTag;

pub(super) const HEADER_TAG: SectionTag = *b"HEAD";
pub(super) const LEVEL_TAG: SectionTag = *b"LEVL";
pub(super) const INITIAL_STATE_TAG: SectionTag = *b"STRT";
pub(super) const FILE_TAG: SectionTag = *b"FILE";
pub(super) const INITIAL_STAMPS_TAG: SectionTag = *b"BRNG";
pub(super) const ACCESSIBILITY_OPTION_TAG: SectionTag = *b"CMFT";
pub(super) const COLLECTED_STAMPS_TAG: SectionTag = *b"STMP";
pub(super) const PART_NAME_TAG: SectionTag = *b"PART";
pub(super) const TICK_BATCH_TAG: SectionTag = *b"TICK";
pub(super) const MARK_TAG: SectionTag = *b"MARK";
pub(super) const GOAL_TAG: SectionTag = *b"GOAL";
pub(super) const PANIC_TAG: SectionTag = *b"PANC";
pub(super) const END_TAG: SectionTag = *b"END.";
pub(super) const KNOWN_TAGS: [SectionTag; 13] = [
    HEADER_TAG,
    LEVEL_TAG,
    INITIAL_STATE_TAG,
    FILE_TAG,
    INITIAL_STAMPS_TAG,
    ACCESSIBILITY_OPTION_TAG,
    COLLECTED_STAMPS_TAG,
    PART_NAME_TAG,
    TICK_BATCH_TAG,
    MARK_TAG,
    GOAL_TAG,
    PANIC_TAG,
    END_TAG,
];

/// The number of ticks between two samples of the full checksum and the player's position.
pub const SAMPLE_INTERVAL_TICKS: Tick = TICKS_PER_SECOND / 2;

#[derive(Serialize, Deserialize)]
pub(super) struct HeaderRecord {
    pub rules_version: u32,
    pub build_name: String,
    pub seed: u64,
    pub assists: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct InitialStateRecord {
    /// The track's name, the distance and the height.
    position: Option<(Option<String>, f64, f64)>,
    parcel_count: Option<usize>,
    signals: Vec<(String, bool)>,
}

impl From<InitialState> for InitialStateRecord {
    fn from(InitialState { position, parcel_count, signals }: InitialState) -> Self {
        let position =
            position.map(|StartPosition { track, distance, height }| (track, distance, height));
        Self { position, parcel_count, signals: signals.into_iter().collect() }
    }
}

impl From<InitialStateRecord> for InitialState {
    fn from(InitialStateRecord { position, parcel_count, signals }: InitialStateRecord) -> Self {
        let position =
            position.map(|(track, distance, height)| StartPosition { track, distance, height });
        Self { position, parcel_count, signals: signals.into_iter().collect() }
    }
}

/// A DEFLATE-compressed text file. `name` is the level's file stem, or the path of a file that the
/// level references.
#[derive(Serialize, Deserialize)]
pub(super) struct CompressedText {
    pub name: String,
    pub deflated_text: Vec<u8>,
}

impl CompressedText {
    pub fn compress(name: &str, text: &str) -> Self {
        let deflated_text = miniz_oxide::deflate::compress_to_vec(text.as_bytes(), 9);
        Self { name: name.to_owned(), deflated_text }
    }
}

/// The inputs and checksums of consecutive ticks. The first batch starts with tick 0, which has no
/// input. In a `TICK` section, the batch is followed by each tick's behavior check (a 16-bit hash
/// of quantized measurements), unless release 0.1.0 wrote the file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct TickBatch {
    pub input_runs: Vec<InputRunRecord>,
    /// The strength of each held action in the input runs that have [`ANALOG_FLAG`]. Keyboard input
    /// needs no bytes here.
    pub strengths: Vec<u8>,
    pub tick_checksums: Vec<ShortChecksum>,
    pub samples: Vec<TickSample>,
}

/// One run of the run-length encoded input: an input that is held for `tick_count` ticks.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct InputRunRecord {
    pub tick_count: u8,
    /// A little-endian mask with one bit per action, plus [`ANALOG_FLAG`]. It is a byte array
    /// because bincode would encode a `u16` as a varint of up to three bytes.
    pub action_mask: [u8; 2],
}

/// Set if each held action has an entry in [`TickBatch::strengths`]. If it is clear, every held
/// action is at full strength.
const ANALOG_FLAG: u16 = 1 << 15;

impl InputRunRecord {
    /// Encodes an input run. If any action is at partial strength, appends the strengths of all
    /// held actions to `strengths`.
    pub fn encode(tick_count: u8, input: Input, strengths: &mut Vec<u8>) -> Self {
        let iter_held_actions =
            || input.strengths().into_iter().enumerate().filter(|&(_, strength)| strength > 0);
        let mut action_mask = iter_held_actions().fold(0, |bits, (bit, _)| bits | 1 << bit);
        if iter_held_actions().any(|(_, strength)| strength != Input::FULL) {
            action_mask |= ANALOG_FLAG;
            strengths.extend(iter_held_actions().map(|(_, strength)| strength));
        }
        Self { tick_count, action_mask: action_mask.to_le_bytes() }
    }

    /// Decodes the input, consuming from `strengths` if the run is analog. Returns `None` if the
    /// data is invalid.
    pub fn decode(&self, strengths: &mut impl Iterator<Item = u8>) -> Option<Input> {
        let action_mask = u16::from_le_bytes(self.action_mask);
        let mut action_strengths = Input::NONE.strengths();
        for bit in (0..15).filter(|bit| action_mask >> bit & 1 == 1) {
            let strength =
                if action_mask & ANALOG_FLAG == 0 { Input::FULL } else { strengths.next()? };
            *action_strengths.get_mut(bit)? = strength;
        }
        Input::from_strengths(action_strengths)
    }
}

/// The low 16 bits of a checksum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ShortChecksum(pub [u8; 2]);

impl From<Checksum> for ShortChecksum {
    fn from(checksum: Checksum) -> Self {
        Self((checksum.0 as u16).to_le_bytes())
    }
}

/// The detailed record of one tick: its full checksum, the player's position, and the checksum
/// parts that changed. A checksum part is the hash of one component or resource type.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct TickSample {
    pub checksum: [u8; 8],
    pub position: [f32; 3],
    /// One bit per declared checksum part, set if its short checksum differs from the previous
    /// sample's.
    pub changed_mask: Vec<u8>,
    /// The new short checksum of each changed part, in the order of their `PART` sections.
    pub part_checksums: Vec<ShortChecksum>,
}

impl TickSample {
    pub fn iter_changed_parts(&self) -> impl Iterator<Item = usize> {
        (0..self.changed_mask.len() * 8)
            .filter(|index| self.changed_mask[index / 8] >> (index % 8) & 1 == 1)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct GoalRecord {
    pub tick: Tick,
    pub delivered_count: u32,
}

/// The input and the message of a panic in the step after the last tick.
#[derive(Serialize, Deserialize)]
pub(super) struct PanicRecord {
    pub strengths: [u8; 10],
    pub message: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct EndRecord {
    pub tick: Tick,
    pub sample: TickSample,
}
