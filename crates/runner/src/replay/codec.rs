//! Serialization of section payloads. This is the only module that uses bincode, which is
//! unmaintained.

use bincode::config::{self, Config};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::sections::MAX_PAYLOAD_BYTES;

/// Returns the bincode configuration. Without the size limit, a corrupt length prefix would abort
/// the process on allocation.
fn get_config() -> impl Config {
    config::standard().with_limit::<MAX_PAYLOAD_BYTES>()
}

pub(super) fn encode_record(record: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(record, get_config())
        .expect("encoding a record into a Vec cannot fail")
}

/// Decodes a record and advances `payload` past its last known field. A later build may have
/// appended more fields.
pub(super) fn decode_record<T: DeserializeOwned>(payload: &mut &[u8]) -> Option<T> {
    let (record, byte_count) = bincode::serde::decode_from_slice(payload, get_config()).ok()?;
    *payload = &payload[byte_count..];
    Some(record)
}
