//! Selects the SIMD instruction set at run time.

use std::fmt;

/// A SIMD instruction set to bake with. All of them give bit-identical results.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(pulp::Arch);

/// Adapts a closure to pulp, which inlines it into a function for each instruction set.
struct SimdTask<F>(F);

impl<T, F: FnOnce() -> T> pulp::WithSimd for SimdTask<F> {
    type Output = T;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> T {
        self.0()
    }
}

impl InstructionSet {
    /// Returns the widest instruction set that this CPU supports, which bakes use by default.
    pub fn detect() -> Self {
        Self(pulp::Arch::new())
    }

    /// Returns the instruction sets that this CPU supports, widest first.
    pub fn list_available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        let avx2 = pulp::x86::V3::try_new().map(pulp::Arch::V3);
        #[cfg(not(target_arch = "x86_64"))]
        let avx2 = None;
        let architectures = [Some(pulp::Arch::new()), avx2, Some(pulp::Arch::Scalar)];
        let mut sets: Vec<_> = architectures.into_iter().flatten().map(Self).collect();
        sets.dedup_by_key(|set| std::mem::discriminant(&set.0));
        sets
    }

    /// Runs `task` with this instruction set. Only inlined code uses it, so `task` and the
    /// functions that it calls must have `#[inline(always)]`.
    #[inline(always)]
    pub(crate) fn dispatch<T>(self, task: impl FnOnce() -> T) -> T {
        self.0.dispatch(SimdTask(task))
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self.0 {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4(_) => "AVX-512",
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3(_) => "AVX2",
            _ if cfg!(target_arch = "x86_64") => "SSE2",
            _ if cfg!(target_arch = "aarch64") => "NEON",
            _ => "the target's baseline",
        })
    }
}
