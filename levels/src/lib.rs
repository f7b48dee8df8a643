//! Embeds the `levels/` directory. It is a package so that `cargo package` includes its files.

/// The contents of `levels/` at build time.
pub static DIRECTORY: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR");
