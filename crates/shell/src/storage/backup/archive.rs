//! The format of a backup file: a signature, a version byte, and a zlib stream of entries. An entry
//! is a path and a content, each preceded by its length in bytes as a little-endian `u32`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};

pub(super) const SIGNATURE: &[u8] = b"TEETER BACKUP\r\n";
const FORMAT_VERSION: u8 = 1;
/// The maximum size of the entries before compression, and of the file.
pub(super) const MAX_BYTES: usize = 256 << 20;
const MAX_ENTRY_COUNT: usize = 50_000;

/// The content of each file, by its path relative to the data directory, with `/` as the separator.
pub(super) type Entries = BTreeMap<String, Vec<u8>>;

pub(super) fn encode_archive(entries: &Entries) -> Result<Vec<u8>> {
    let mut payload = Vec::new();
    for field in entries.iter().flat_map(|(path, content)| [path.as_bytes(), content]) {
        payload.extend((field.len() as u32).to_le_bytes());
        payload.extend(field);
    }
    // Compression level 3 is fast enough to stall the game only briefly. Replays, which are most of
    // the payload, are already compact.
    let stream = miniz_oxide::deflate::compress_to_vec_zlib(&payload, 3);
    let bytes = [SIGNATURE, &[FORMAT_VERSION], &stream].concat();
    validate_size(entries.len(), payload.len().max(bytes.len())).map(|()| bytes)
}

pub(super) fn validate_size(entry_count: usize, byte_count: usize) -> Result<()> {
    ensure!(
        entry_count <= MAX_ENTRY_COUNT && byte_count <= MAX_BYTES,
        "a backup holds at most {MAX_ENTRY_COUNT} files and {} MiB, and this one would be larger; delete some old replays",
        MAX_BYTES >> 20
    );
    Ok(())
}

/// Decodes a backup. `bytes` starts after its signature, and `max_bytes` limits the decompressed size.
pub(super) fn decode_archive(bytes: &[u8], max_bytes: usize) -> Result<Entries> {
    const DAMAGED_MESSAGE: &str = "is damaged or incomplete; export it again";
    let (&version, stream) = bytes.split_first().context(DAMAGED_MESSAGE)?;
    ensure!(
        version <= FORMAT_VERSION,
        "has format {version}, and this build reads up to format {FORMAT_VERSION}; update Teeter"
    );
    let payload =
        decompress_to_vec_zlib_with_limit(stream, max_bytes).map_err(|error| {
            match error.status {
                TINFLStatus::HasMoreOutput => {
                    anyhow!("expands to more than the limit of {} MiB", max_bytes >> 20)
                }
                _ => anyhow!(DAMAGED_MESSAGE),
            }
        })?;
    let (mut remaining_bytes, mut entries) = (payload.as_slice(), Entries::new());
    while !remaining_bytes.is_empty() {
        let path = take_field(&mut remaining_bytes).and_then(|path| str::from_utf8(path).ok());
        let (path, content) =
            path.zip(take_field(&mut remaining_bytes)).context(DAMAGED_MESSAGE)?;
        entries.insert(path.to_owned(), content.to_vec());
        ensure!(
            entries.len() <= MAX_ENTRY_COUNT,
            "has more than the limit of {MAX_ENTRY_COUNT} files; delete some old replays, and export it again"
        );
    }
    Ok(entries)
}

/// Removes one length-prefixed field from the start of `bytes`, and returns its content.
fn take_field<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_le_bytes(*bytes.split_off(..4)?.as_array()?);
    bytes.split_off(..length as usize)
}
