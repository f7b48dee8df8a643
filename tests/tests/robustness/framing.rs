//! Splits a replay file into sections and joins them again, as `docs/replays.md` specifies, for
//! tests that construct malformed replays.

/// The bytes before the format version, which is a `u16`.
const MAGIC_BYTES: &[u8] = b"TEETER\r\n";

/// A section's tag and payload.
pub type RawSection = ([u8; 4], Vec<u8>);

/// Returns the sections of `file`. Each is stored as a tag, a length, a CRC, the payload and
/// another CRC.
pub fn split_sections(file: &[u8]) -> Vec<RawSection> {
    let mut bytes = &file[MAGIC_BYTES.len() + size_of::<u16>()..];
    let read_section = || {
        let (&[tag @ .., byte_0, byte_1, byte_2, byte_3], rest) = bytes.split_first_chunk::<8>()?;
        let length = u32::from_le_bytes([byte_0, byte_1, byte_2, byte_3]) as usize;
        bytes = rest.get(length + 8..)?;
        Some((tag, rest[4..4 + length].to_vec()))
    };
    std::iter::from_fn(read_section).collect()
}

/// Encodes `sections` as a replay file with valid CRCs, in format 2 if they include `STRT`.
pub fn join_sections(sections: &[RawSection]) -> Vec<u8> {
    let format: u16 = if sections.iter().any(|(tag, _)| tag == b"STRT") { 2 } else { 1 };
    let mut bytes = [MAGIC_BYTES, &format.to_le_bytes()].concat();
    let mut crc = crc32fast::Hasher::new();
    crc.update(&bytes);
    for (tag, payload) in sections {
        for bytes_before_crc in [&[*tag, (payload.len() as u32).to_le_bytes()].concat(), payload] {
            crc.update(bytes_before_crc);
            bytes.extend_from_slice(bytes_before_crc);
            bytes.extend(crc.clone().finalize().to_le_bytes());
        }
    }
    bytes
}
