//! The static definition of a level's signals.

use super::expression::Expression;
use super::id::SignalId;

/// A level's signals, with their initial values and their dependencies.
#[derive(Default)]
pub struct SignalGraph {
    /// The signals' names, indexed by [`SignalId`].
    pub names: Vec<String>,
    /// The signals that are on at tick 0.
    pub on_at_start: Vec<SignalId>,
    /// The signals that are computed from others, in topological order.
    pub derived: Vec<(SignalId, Expression)>,
    /// For each signal, the indices of the entries of `derived` that read it.
    pub(super) dependents: Vec<Vec<usize>>,
}

impl SignalGraph {
    pub(crate) fn new(
        names: Vec<String>,
        on_at_start: Vec<SignalId>,
        derived: Vec<(SignalId, Expression)>,
    ) -> Self {
        let mut dependents = vec![Vec::new(); names.len()];
        for (index, (_, expression)) in derived.iter().enumerate() {
            expression.collect_signals().into_iter().for_each(|id| dependents[id.0].push(index));
        }
        Self { names, on_at_start, derived, dependents }
    }
}
