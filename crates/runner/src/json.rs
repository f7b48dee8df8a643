//! Reads and writes JSON files that have a `format` version, such as packs and save files, and
//! formats JSON lines for a terminal.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use teeter_core::MAX_LEVEL_BYTES;

use crate::json_size::validate_size;
use crate::{Error, files, is_unprintable};

/// Large enough for a level and its referenced files at their size limits, after JSON escaping.
const MAX_JSON_FILE_BYTES: usize = 5 * MAX_LEVEL_BYTES;

/// A failure to read a versioned JSON file. The variant tells a caller whether the file may still
/// contain valid data.
#[derive(Debug)]
pub enum ReadError {
    /// The content is invalid.
    Corrupt(Error),
    /// The content may be valid, but it has a later format, exceeds a size limit, or caused an I/O
    /// error.
    Unavailable(Error),
}

impl From<ReadError> for Error {
    fn from(read_error: ReadError) -> Self {
        let (ReadError::Corrupt(error) | ReadError::Unavailable(error)) = read_error;
        error
    }
}

/// Deserializes the file at `path`, whose `format` must be an integer from 1 to `max_format`.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, max_format: u32) -> Result<T, ReadError> {
    let bytes = files::read_bytes(path, MAX_JSON_FILE_BYTES).map_err(ReadError::Unavailable)?;
    decode_versioned(path, bytes, max_format)
}

/// Like [`read_versioned`], for a file whose content is `bytes`.
pub fn decode_versioned<T: DeserializeOwned>(
    path: &Path,
    bytes: impl AsRef<[u8]>,
    max_format: u32,
) -> Result<T, ReadError> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object with a `format`")]
    struct FormatHeader {
        format: f64,
    }
    files::validate_file_size(path, bytes.as_ref().len() as u64, MAX_JSON_FILE_BYTES)
        .map_err(ReadError::Unavailable)?;
    let text = files::decode_text(path, bytes.as_ref()).map_err(ReadError::Corrupt)?;
    drop(bytes);
    validate_size(&text)
        .map_err(|cause| ReadError::Unavailable(Error::in_file(path.display(), cause)))?;
    let make_corrupt_error = |cause: serde_json::Error| {
        let message = format_args!("is damaged: {cause}");
        ReadError::Corrupt(Error::at_line(path.display(), cause.line(), message))
    };
    // The version is checked first, since a later format may have different fields.
    let FormatHeader { format } = serde_json::from_str(&text).map_err(make_corrupt_error)?;
    if format > max_format.into() {
        let cause = format_args!(
            "has format {format}, and this build reads up to format {max_format}; update Teeter"
        );
        return Err(ReadError::Unavailable(Error::in_file(path.display(), cause)));
    }
    if format < 1.0 || format.fract() != 0.0 {
        let cause =
            format_args!("is damaged: expected `format` to be a positive integer, found {format}");
        return Err(ReadError::Corrupt(Error::in_file(path.display(), cause)));
    }
    serde_json::from_str(&text).map_err(make_corrupt_error)
}

/// Atomically writes a JSON object with `format` followed by the fields of `content`.
pub fn write_versioned(path: &Path, format: u32, content: &impl Serialize) -> Result<(), Error> {
    files::write_atomically(path, &encode_versioned(path, format, content)?)
}

/// Returns the bytes that [`write_versioned`] would write to `path`.
pub(crate) fn encode_versioned(
    path: &Path,
    format: u32,
    content: &impl Serialize,
) -> Result<Vec<u8>, Error> {
    #[derive(Serialize)]
    struct Versioned<T> {
        format: u32,
        #[serde(flatten)]
        content: T,
    }
    let bytes = serde_json::to_vec_pretty(&Versioned { format, content });
    let bytes = bytes.expect("`content` must serialize as a JSON object");
    // A file too large to read back must not replace a readable one.
    files::validate_file_size(path, bytes.len() as u64, MAX_JSON_FILE_BYTES).map(|()| bytes)
}

/// Serializes `value` as one line, and also escapes the control characters that JSON permits
/// unescaped, which a terminal would interpret.
pub fn format_line(value: &serde_json::Value) -> String {
    let text = value.to_string();
    let (mut escaped_text, mut copied_bytes) = (String::new(), 0);
    for (offset, character) in
        text.char_indices().filter(|&(_, character)| is_unprintable(character))
    {
        escaped_text
            .extend([&text[copied_bytes..offset], &format!("\\u{:04x}", u32::from(character))]);
        copied_bytes = offset + character.len_utf8();
    }
    escaped_text + &text[copied_bytes..]
}
