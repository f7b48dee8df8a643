//! [`TableConfig`], the keys of a mechanic's table other than its name and its placement.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::document::Section;
use super::table_schema::{generate_schema, merge_schemas};
use crate::diagnostic::Diagnostic;

/// A deserialized table, which a mechanic's load function takes as its first parameter. Every type
/// that derives `Deserialize` and `JsonSchema` implements it, and so does [`WithSharedKeys`].
pub trait TableConfig: Sized + 'static {
    /// Removes all remaining keys from `section`, and deserializes them.
    #[doc(hidden)]
    fn read(section: &mut Section) -> Result<Self, Diagnostic>;

    #[doc(hidden)]
    fn build_schema() -> Value;
}

impl<T: DeserializeOwned + JsonSchema + 'static> TableConfig for T {
    fn read(section: &mut Section) -> Result<Self, Diagnostic> {
        section.deserialize()
    }

    fn build_schema() -> Value {
        generate_schema::<T>()
    }
}

/// A group of keys that several tables accept.
pub trait SharedKeys: DeserializeOwned + JsonSchema + 'static {
    /// The names of the type's fields.
    const KEYS: &'static [&'static str];
}

/// A table that has the keys of `T` and those of `S`. With `#[serde(flatten)]` instead, errors
/// would have no line, and unknown keys would be accepted.
pub struct WithSharedKeys<T, S>(pub T, pub S);

impl<T: TableConfig, S: SharedKeys> TableConfig for WithSharedKeys<T, S> {
    fn read(section: &mut Section) -> Result<Self, Diagnostic> {
        let mut shared_keys = section.split_off(S::KEYS);
        Ok(Self(T::read(section)?, shared_keys.deserialize()?))
    }

    fn build_schema() -> Value {
        merge_schemas([T::build_schema(), generate_schema::<S>()])
    }
}
