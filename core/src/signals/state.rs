//! The current signal values, and the evaluation of expressions against them.

use std::collections::BTreeSet;

use serde::Serialize;
use smallvec::SmallVec;
use teeter_ecs::{Resource, hash_value};

use super::expression::Expression;
use super::graph::SignalGraph;
use super::id::SignalId;

/// The number of ticks for which a change is reported: the rest of the tick in which it occurs, and
/// all of the next. Every system therefore sees the change, whatever the system's position in the
/// schedule.
const CHANGE_REPORT_TICKS: u8 = 2;

/// The current value of every signal.
#[derive(Clone, Default, Serialize)]
pub struct Signals {
    /// The values, as a bit set indexed by [`SignalId`]. Packing them makes hashing cheap.
    words: SmallVec<u64, 2>,
    /// The changed signals, each with the number of ticks for which it is still reported.
    recent_changes: SmallVec<(SignalId, u8), 2>,
}

impl Resource for Signals {
    const NAME: &'static str = "signals";

    fn get_checksum(&self) -> Option<u64> {
        (!self.words.is_empty()).then(|| hash_value(0, self))
    }
}

impl Signals {
    /// Returns the signals at tick 0, with each of `overrides` replacing a start value.
    pub(crate) fn new(graph: &SignalGraph, overrides: &[(SignalId, bool)]) -> Self {
        let mut signals = Self {
            words: std::iter::repeat_n(0, graph.names.len().div_ceil(64)).collect(),
            ..Self::default()
        };
        let initial_values = graph.on_at_start.iter().map(|&id| (id, true));
        for (id, is_on) in initial_values.chain(overrides.iter().copied()) {
            signals.write_bit(id, is_on);
        }
        for (id, expression) in &graph.derived {
            signals.write_bit(*id, expression.evaluate(&signals));
        }
        signals.recent_changes.clear();
        signals
    }

    /// Returns the value of the signal `id`.
    pub fn is_on(&self, id: SignalId) -> bool {
        self.words[id.0 / 64] >> (id.0 % 64) & 1 == 1
    }

    /// Sets the signal `id`, and recomputes the derived signals that depend on a changed one.
    pub(crate) fn set(&mut self, graph: &SignalGraph, id: SignalId, is_on: bool) {
        if !self.write_bit(id, is_on) || graph.dependents[id.0].is_empty() {
            return;
        }
        // The indices are in topological order, so each signal is evaluated once, after its inputs.
        let mut stale_indices = BTreeSet::from_iter(graph.dependents[id.0].iter().copied());
        while let Some(index) = stale_indices.pop_first() {
            let (id, expression) = &graph.derived[index];
            if self.write_bit(*id, expression.evaluate(self)) {
                stale_indices.extend(&graph.dependents[id.0]);
            }
        }
    }

    /// Evaluates an optional condition, such as a level's `on` key. `None` is true.
    pub fn evaluate_optional(&self, condition: &Option<Expression>) -> bool {
        condition.as_ref().is_none_or(|condition| condition.evaluate(self))
    }

    /// Returns whether any signal changed in this tick or the previous one.
    pub fn has_changes(&self) -> bool {
        !self.recent_changes.is_empty()
    }

    /// Counts down each recent change, and removes those that have expired.
    pub(crate) fn end_tick(&mut self) {
        self.recent_changes.retain_mut(|(_, remaining_ticks)| {
            std::mem::replace(remaining_ticks, *remaining_ticks - 1) > 1
        });
    }

    /// Returns the signals that changed in this tick or the previous one.
    pub fn iter_changed(&self) -> impl Iterator<Item = SignalId> {
        self.recent_changes.iter().map(|&(id, _)| id)
    }

    pub(crate) fn as_words(&self) -> &[u64] {
        &self.words
    }

    /// Sets the signal `id` without updating the derived signals, and returns whether its value
    /// changed.
    fn write_bit(&mut self, id: SignalId, is_on: bool) -> bool {
        let is_change = self.is_on(id) != is_on;
        if is_change {
            self.words[id.0 / 64] ^= 1 << (id.0 % 64);
            self.recent_changes.push((id, CHANGE_REPORT_TICKS));
        }
        is_change
    }
}

impl Expression {
    /// Returns the expression's value for `signals`.
    pub fn evaluate(&self, signals: &Signals) -> bool {
        match self {
            Self::Signal(id) => signals.is_on(*id),
            Self::Not(inner) => !inner.evaluate(signals),
            Self::All(terms) => terms.iter().all(|term| term.evaluate(signals)),
            Self::Any(terms) => terms.iter().any(|term| term.evaluate(signals)),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::make_proptest_config;

    const INPUT_COUNT: usize = 4;

    proptest! {
        #![proptest_config(make_proptest_config(64))]

        #[test]
        fn incremental_update_equals_evaluating_every_derived_signal(
            gates in prop::collection::vec(any::<(u8, u8, bool)>(), 1..12),
            writes in prop::collection::vec((0..INPUT_COUNT, any::<bool>()), 20),
        ) {
            let derived = (INPUT_COUNT..).zip(&gates).map(|(id, &(left, right, is_conjunction))| {
                let [left, right] = [left, right].map(|index| Expression::Signal(SignalId(usize::from(index) % id)));
                let terms = vec![left, Expression::Not(Box::new(right))];
                (SignalId(id), if is_conjunction { Expression::All(terms) } else { Expression::Any(terms) })
            });
            let graph = SignalGraph::new(vec![String::new(); INPUT_COUNT + gates.len()], Vec::new(), derived.collect());
            let (mut signals, mut overrides) = (Signals::new(&graph, &[]), Vec::new());
            for (index, is_on) in writes {
                signals.set(&graph, SignalId(index), is_on);
                overrides.push((SignalId(index), is_on));
                prop_assert_eq!(&signals.words, &Signals::new(&graph, &overrides).words);
            }
        }
    }
}
