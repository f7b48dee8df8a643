//! Parser and evaluator for the condition language of `expect`, `until` and `--until`, which
//! `docs/input-scripts.md` specifies.

mod expression;
mod predicate;
mod syntax;
mod tokenizer;

use serde_json::Value;
use teeter_core::{Event, Simulation};

use expression::Expression;
use predicate::Predicate;
pub(crate) use syntax::parse_number;
use syntax::{Clause, TemporalOperator, UnresolvedPredicate};
pub use tokenizer::explain_comma_in_number;
pub(crate) use tokenizer::{Token, Tokenizer};

use crate::Error;
use crate::error::quote_text;

/// A parsed condition on a run. Its field and event names are resolved later, against a level.
#[derive(Clone, Debug)]
pub struct Condition(Vec<Clause>);

impl Condition {
    /// Parses a condition such as `finish and never drop`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut tokenizer = Tokenizer::new(text);
        let condition = Self::parse_tokens(&mut tokenizer)
            .and_then(|condition| tokenizer.expect_end().map(|()| condition));
        condition.map_err(|cause| Error::in_file(quote_text(text), cause))
    }

    pub(crate) fn parse_tokens(tokenizer: &mut Tokenizer) -> Result<Self, String> {
        syntax::parse_clauses(tokenizer).map(Self)
    }

    /// Returns whether any clause uses `always`, `never` or `eventually`.
    pub(crate) fn has_temporal_operator(&self) -> bool {
        self.0.iter().any(|clause| clause.temporal_operator != TemporalOperator::Current)
    }

    /// Resolves the condition against the level of `simulation`. `trace_line` is its current state
    /// as JSON. Fails if a name is unknown or a value has the wrong type.
    pub(crate) fn create_monitor(
        &self,
        simulation: &Simulation,
        trace_line: &Value,
    ) -> Result<ConditionMonitor, String> {
        let mut monitor = ConditionMonitor::default();
        let resolve =
            |predicate: &UnresolvedPredicate| Predicate::resolve(predicate, simulation, trace_line);
        for Clause { temporal_operator, expression } in &self.0 {
            let expression = expression.try_map(&resolve)?;
            match temporal_operator {
                TemporalOperator::Current => monitor.current = Some(expression),
                TemporalOperator::Always => monitor.invariants.push(expression),
                TemporalOperator::Never => {
                    monitor.invariants.push(Expression::Not(expression.into()))
                }
                TemporalOperator::Eventually => monitor.pending_eventually.push(expression),
            }
        }
        Ok(monitor)
    }
}

/// Evaluates a condition tick by tick over one run.
#[derive(Clone, Debug, Default)]
pub(crate) struct ConditionMonitor {
    /// The clause without a temporal operator.
    current: Option<Expression<Predicate>>,
    /// The `always` clauses and the negated `never` clauses, which must be true on every tick.
    invariants: Vec<Expression<Predicate>>,
    /// The `eventually` clauses that have not been true yet.
    pending_eventually: Vec<Expression<Predicate>>,
}

impl ConditionMonitor {
    /// Evaluates the temporal clauses on the current tick. If an `always` or `never` clause is
    /// violated, the error describes the actual values.
    pub fn observe_tick(&mut self, simulation: &Simulation) -> Result<(), String> {
        let events = simulation.events();
        self.pending_eventually.retain(|expression| !is_true(expression, simulation, events));
        self.invariants
            .iter()
            .try_for_each(|expression| check_expression(expression, simulation, events))
    }

    /// Checks the clause without a temporal operator. An event predicate is true if its event is in
    /// `events`.
    pub fn check_current(&self, simulation: &Simulation, events: &[Event]) -> Result<(), String> {
        self.current
            .iter()
            .try_for_each(|expression| check_expression(expression, simulation, events))
    }

    /// Returns whether an `eventually` clause has not been true yet.
    pub fn has_pending_eventually(&self) -> bool {
        !self.pending_eventually.is_empty()
    }

    /// Returns whether the whole condition is true on the tick last passed to
    /// [`Self::observe_tick`].
    pub fn is_satisfied(&self, simulation: &Simulation) -> bool {
        !self.has_pending_eventually()
            && self.current.iter().all(|current| is_true(current, simulation, simulation.events()))
    }
}

fn is_true(expression: &Expression<Predicate>, simulation: &Simulation, events: &[Event]) -> bool {
    expression.evaluate(&|predicate| predicate.evaluate(simulation, events))
}

/// If `expression` is false, fails with the actual values of the predicates that make it false.
fn check_expression(
    expression: &Expression<Predicate>,
    simulation: &Simulation,
    events: &[Event],
) -> Result<(), String> {
    if is_true(expression, simulation, events) {
        return Ok(());
    }
    let mut actual_values: Vec<_> = expression
        .list_deciding_predicates(&|predicate| predicate.evaluate(simulation, events))
        .iter()
        .map(|predicate| predicate.describe_actual(simulation, events))
        .collect();
    actual_values.dedup();
    Err(actual_values.join(" and "))
}
