//! Reads the process's CPU time, for benchmarks.

/// Returns the CPU time that all threads of the process have used.
#[cfg(unix)]
#[allow(unsafe_code)]
pub fn read_cpu_milliseconds() -> f64 {
    let mut time = libc::timespec::default();
    // SAFETY: the pointer refers to one `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

/// Returns the elapsed time since the first call, because this platform's CPU clock is too coarse.
#[cfg(not(unix))]
pub fn read_cpu_milliseconds() -> f64 {
    static EPOCH: std::sync::LazyLock<std::time::Instant> =
        std::sync::LazyLock::new(std::time::Instant::now);
    EPOCH.elapsed().as_secs_f64() * 1e3
}
