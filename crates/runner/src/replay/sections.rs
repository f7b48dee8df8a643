//! The replay container format: a signature, a format version, and CRC-protected sections.

use crc32fast::Hasher;

/// The newest replay format that this build reads. It is written only for a run with an initial
/// state, because a reader of format 1 would ignore that state and play a different run. Other runs
/// use format 1.
pub const REPLAY_FORMAT: u16 = 2;

/// The magic bytes. The CRLF detects a transfer that converted line endings.
pub(crate) const SIGNATURE: &[u8; 8] = b"TEETER\r\n";
pub(super) const MAX_PAYLOAD_BYTES: usize = 16 << 20;

/// The error for a file that is truncated before tick 0.
pub(super) const NO_TICKS_ERROR: &str =
    "is truncated before its first tick and cannot be played; get a complete copy of the file";

pub(super) type SectionTag = [u8; 4];

/// Writes sections. Each CRC covers all preceding bytes except the other CRCs, so a dropped,
/// repeated or reordered section is detected.
#[derive(Clone)]
pub(super) struct SectionWriter {
    /// The encoded bytes that the caller has not drained yet.
    pub bytes: Vec<u8>,
    crc: Hasher,
}

impl SectionWriter {
    pub fn new(format: u16) -> Self {
        let bytes = [SIGNATURE.as_slice(), &format.to_le_bytes()].concat();
        let mut crc = Hasher::new();
        crc.update(&bytes);
        Self { bytes, crc }
    }

    pub fn write_section(&mut self, tag: SectionTag, payload: &[u8]) {
        // The section header has its own CRC, so that a corrupt length is not mistaken for a
        // truncated file.
        self.write_with_crc(&[tag, (payload.len() as u32).to_le_bytes()].concat());
        self.write_with_crc(payload);
    }

    fn write_with_crc(&mut self, bytes: &[u8]) {
        self.crc.update(bytes);
        self.bytes.extend(bytes);
        self.bytes.extend(self.crc.clone().finalize().to_le_bytes());
    }
}

/// The reason why the next section cannot be read.
pub(super) enum SectionError {
    Truncated,
    CrcMismatch,
    PayloadTooLarge,
}

/// Reads the sections that a [`SectionWriter`] wrote, and verifies their CRCs.
pub(super) struct SectionReader<'a> {
    pub format: u16,
    pub remaining_bytes: &'a [u8],
    crc: Hasher,
}

impl<'a> SectionReader<'a> {
    /// Validates the signature and the format version.
    pub fn new(bytes: &'a [u8]) -> Result<Self, String> {
        if !bytes.is_empty() && SIGNATURE.starts_with(bytes) {
            return Err(NO_TICKS_ERROR.to_owned());
        }
        let after_signature = bytes
            .strip_prefix(SIGNATURE)
            .ok_or("is not a Teeter replay: it does not start with the signature `TEETER`")?;
        let (format, rest) = after_signature.split_first_chunk().ok_or(NO_TICKS_ERROR)?;
        let format = u16::from_le_bytes(*format);
        if !(1..=REPLAY_FORMAT).contains(&format) {
            return Err(format!(
                "has replay format {format}, but this build supports only formats 1 to {REPLAY_FORMAT}; update Teeter"
            ));
        }
        Ok(Self { format, remaining_bytes: rest, crc: SectionWriter::new(format).crc })
    }

    pub fn read_section(&mut self) -> Result<(SectionTag, &'a [u8]), SectionError> {
        let ([tag, length], []) = self.read_with_crc(8)?.as_chunks() else {
            unreachable!("an 8-byte section header splits into two 4-byte fields")
        };
        let length = u32::from_le_bytes(*length) as usize;
        if length > MAX_PAYLOAD_BYTES {
            return Err(SectionError::PayloadTooLarge);
        }
        Ok((*tag, self.read_with_crc(length)?))
    }

    fn read_with_crc(&mut self, length: usize) -> Result<&'a [u8], SectionError> {
        let (bytes, rest) =
            self.remaining_bytes.split_at_checked(length).ok_or(SectionError::Truncated)?;
        let (stored_crc, rest) = rest.split_first_chunk().ok_or(SectionError::Truncated)?;
        self.crc.update(bytes);
        if self.crc.clone().finalize() != u32::from_le_bytes(*stored_crc) {
            return Err(SectionError::CrcMismatch);
        }
        self.remaining_bytes = rest;
        Ok(bytes)
    }
}
