//! Reference counts that keep a signal on while nonzero. A pressed plate is one reference.

use std::sync::Arc;

use serde::Serialize;
use teeter_ecs::Resource;

use super::id::SignalId;
use super::state::Signals;

/// The reference count of each signal. Each mechanic that uses this resource registers it. The
/// counts are derived from hashed state, so the checksum omits them.
#[derive(Clone, Default, Serialize)]
pub struct SignalRefCounts {
    /// Indexed by [`SignalId`]. A missing entry is 0.
    counts: Arc<Vec<u32>>,
    /// The signals whose count has changed and that [`Self::pop_change`] has not yet returned.
    changed_signals: Vec<SignalId>,
}

impl Resource for SignalRefCounts {
    const NAME: &'static str = "signal_holds";

    fn get_checksum(&self) -> Option<u64> {
        None
    }

    fn estimate_unshared_bytes(&self, other: &Self) -> usize {
        let is_shared = Arc::ptr_eq(&self.counts, &other.counts);
        size_of::<Self>() + if is_shared { 0 } else { size_of_val(&self.counts[..]) }
    }
}

impl SignalRefCounts {
    /// Increments the reference count of `signal` if `should_increment`, and else decrements it.
    pub fn update_count(&mut self, signal: SignalId, should_increment: bool) {
        let counts = Arc::make_mut(&mut self.counts);
        counts.resize(counts.len().max(signal.0 + 1), 0);
        counts[signal.0] =
            counts[signal.0].strict_add_signed(if should_increment { 1 } else { -1 });
        self.changed_signals.push(signal);
    }

    /// Returns whether the reference count of `signal` is nonzero.
    pub fn is_held(&self, signal: SignalId) -> bool {
        self.counts.get(signal.0).is_some_and(|&count| count > 0)
    }

    /// Returns the signals with a nonzero count that another mechanic has turned off in this tick
    /// or the previous one.
    pub fn find_overridden(&self, signals: &Signals) -> Vec<SignalId> {
        signals.iter_changed().filter(|&id| !signals.is_on(id) && self.is_held(id)).collect()
    }

    /// Removes and returns a signal whose count has changed, and whether that count is nonzero.
    pub fn pop_change(&mut self) -> Option<(SignalId, bool)> {
        self.changed_signals.pop().map(|signal| (signal, self.is_held(signal)))
    }
}
