//! Limits on a JSON document, checked in a streaming pass before it is deserialized.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

/// The limit on a parsed document's estimated memory. `teeter diff` keeps two documents in memory
/// at once: one line from each trace.
const MAX_TREE_BYTES: usize = 160 << 20;
/// The limit on one string. It exceeds the size of any level, and is needed because a serde error
/// quotes the whole string, with escapes that make it up to six times as long.
const MAX_STRING_BYTES: usize = 10 << 20;

// Estimates of what a `serde_json::Value` allocates on 64-bit targets, including unused capacity.
const CONTAINER_BYTES: usize = 160;
const ARRAY_ITEM_BYTES: usize = 144;
const OBJECT_ENTRY_BYTES: usize = 256;

/// Fails if `text` exceeds a limit before its first syntax error. Syntax errors are left for the
/// caller to report.
pub(crate) fn validate_size(text: &str) -> Result<(), String> {
    let mut estimator = SizeEstimator { tree_bytes: 0 };
    match estimator.deserialize(&mut serde_json::Deserializer::from_str(text)) {
        Err(error) if error.is_data() => {
            Err(format!("{error}; check that it is the intended file"))
        }
        _ => Ok(()),
    }
}

struct SizeEstimator {
    tree_bytes: usize,
}

impl SizeEstimator {
    fn add_bytes<E: Error>(&mut self, bytes: usize) -> Result<(), E> {
        self.tree_bytes += bytes;
        if self.tree_bytes > MAX_TREE_BYTES {
            let limit = MAX_TREE_BYTES >> 20;
            return Err(E::custom(format!("the parsed JSON exceeds the limit of {limit} MiB")));
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut SizeEstimator {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut SizeEstimator {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        if text.len() > MAX_STRING_BYTES {
            let (actual, limit) = (text.len(), MAX_STRING_BYTES >> 20);
            return Err(E::custom(format!(
                "a JSON string of {actual} bytes exceeds the limit of {limit} MiB"
            )));
        }
        self.add_bytes(text.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(&mut *self)?.is_some() {
            self.add_bytes(ARRAY_ITEM_BYTES)?;
        }
        self.add_bytes(CONTAINER_BYTES)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_key_seed(&mut *self)?.is_some() {
            entries.next_value_seed(&mut *self)?;
            self.add_bytes(OBJECT_ENTRY_BYTES)?;
        }
        self.add_bytes(CONTAINER_BYTES)
    }
}
