//! The identifier of a signal.

use serde::Serialize;

/// The index of a signal in its level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct SignalId(pub usize);
