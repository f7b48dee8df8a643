//! The limits on a level file's format version and size.

/// The newest level format version that this build supports.
pub const LEVEL_FORMAT: u32 = 1;

/// The maximum size of a level file, in bytes.
pub const MAX_LEVEL_BYTES: usize = 8 << 20;
