//! A minimal replay verifier for checking determinism across targets. `scripts/cross-check` builds
//! and runs it for each target.

use teeter_runner::{
    Error, LevelLoader, Playback, Replay, RunOptions, VerifyStatus, verify_playback,
};

/// Verifies the replay in `bytes`, and returns a status line that starts with `ok` only if the state
/// checksums match on every tick. Matching only the visible behavior does not prove determinism.
fn verify_replay(bytes: &[u8]) -> String {
    let try_verify = || -> Result<_, Error> {
        let playback =
            Playback::from_replay(Replay::from_bytes("replay", bytes)?, &LevelLoader::standard())?;
        verify_playback(&playback, RunOptions::default())
    };
    match try_verify().map(|result| (result.status, result.report)) {
        Ok((
            VerifyStatus::Identical,
            teeter_runner::RunReport { final_state: Some(final_state), .. },
        )) => {
            format!("ok, tick {} hash {}", final_state.tick_count, final_state.hash)
        }
        Ok((status, report)) => {
            format!("FAILED: expected identical, found {status}: {}", report.failures.join("; "))
        }
        Err(error) => format!("FAILED: {error}"),
    }
}

/// `teeter-cross F.replay...` verifies replays. `teeter-cross --record F.inputs OUT.replay` records
/// an input script as a replay, which gives other targets checksums to match.
#[cfg(not(target_family = "wasm"))]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let mut failures = Vec::new();
    match &arguments[..] {
        [flag, script, replay] if flag == "--record" => {
            let options =
                RunOptions { replay_path: Some(replay.as_ref()), ..RunOptions::default() };
            failures = teeter_runner::run_playback(
                &Playback::open(script.as_ref(), &LevelLoader::standard())?,
                options,
            )?
            .failures;
        }
        [] => return Err("expected at least one replay path as an argument".into()),
        replays => {
            for path in replays {
                let status_line = verify_replay(&std::fs::read(path)?);
                println!("{path}: {status_line}");
                failures.extend((!status_line.starts_with("ok")).then(|| path.clone()));
            }
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("; ").into()) }
}

#[cfg(target_family = "wasm")]
fn main() {}

/// Bare WebAssembly has no file system, so `host.mjs` passes bytes in and out through one buffer.
#[cfg(target_family = "wasm")]
#[expect(unsafe_code, reason = "an export needs an unmangled name")]
mod exports {
    use std::sync::Mutex;

    static BUFFER: Mutex<Vec<u8>> = Mutex::new(Vec::new());

    /// Resizes the buffer to `length` bytes, and returns its address.
    #[unsafe(no_mangle)]
    extern "C" fn resize_buffer(length: usize) -> *mut u8 {
        let mut buffer = BUFFER.lock().expect("the only thread should not have poisoned the lock");
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    }

    /// Verifies the replay in the buffer, replaces it with the status line, and returns the line's
    /// length in bytes.
    #[unsafe(no_mangle)]
    extern "C" fn verify_buffer() -> usize {
        let mut buffer = BUFFER.lock().expect("the only thread should not have poisoned the lock");
        *buffer = super::verify_replay(&buffer).into_bytes();
        buffer.len()
    }
}
