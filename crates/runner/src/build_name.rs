//! The build identifier (package version and git commit) that is stored in replays.

use std::sync::OnceLock;

static COMMIT: OnceLock<&'static str> = OnceLock::new();

/// Expands to `Some` 12-digit commit hash of the calling crate's checkout, or to `None` if git is
/// not installed or does not track that crate.
#[macro_export]
macro_rules! get_commit {
    () => {{
        // An unpacked package may be inside another project's checkout, whose commit must not be
        // reported. `git describe HEAD:./Cargo.toml` succeeds only if `HEAD` has this manifest.
        let manifest_hash =
            $crate::git_version!(args = ["--always", "HEAD:./Cargo.toml"], fallback = "");
        let commit =
            $crate::git_version!(args = ["--always", "--abbrev=12", "--exclude=*"], fallback = "");
        (!manifest_hash.is_empty()).then_some(commit)
    }};
}

/// Sets the commit hash that [`get_build_name`] reports. Only the first `Some` value is stored.
///
/// Each binary passes in the result of [`get_commit!`](crate::get_commit). The library does not
/// embed the hash itself, so that a new commit rebuilds only the binary's crate.
pub fn set_commit(commit: Option<&'static str>) {
    if let Some(commit) = commit {
        COMMIT.get_or_init(|| commit);
    }
}

/// Returns the package version, followed by the commit hash if it is set: `0.1.0+44959cd01a2b`.
pub fn get_build_name() -> String {
    let version = env!("CARGO_PKG_VERSION");
    COMMIT.get().map_or_else(|| version.to_owned(), |commit| format!("{version}+{commit}"))
}
