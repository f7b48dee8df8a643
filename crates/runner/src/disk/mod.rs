//! The file system operations that the game uses. Native builds use the operating system, and
//! WebAssembly builds use the browser's storage.

#[cfg(target_family = "wasm")]
mod browser;
#[cfg(not(target_family = "wasm"))]
mod native;
#[cfg(not(target_family = "wasm"))]
mod temporary;

#[cfg(target_family = "wasm")]
use browser as backend;
#[cfg(not(target_family = "wasm"))]
use native as backend;

pub use backend::{
    File, create_dir_all, exists, get_file_length, is_file, list_directory, lock_file, open_at_end,
    remove_file, rename,
};
pub(crate) use backend::{PendingFile, check_writable, is_standard_stream, truncate};
