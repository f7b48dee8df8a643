//! Boolean expressions over predicates.

/// A tree of `not`, `and` and `or`, whose leaves are predicates of type `P`.
#[derive(Clone, Debug)]
pub(super) enum Expression<P> {
    Predicate(P),
    Not(Box<Self>),
    And(Box<[Self]>),
    Or(Box<[Self]>),
}

impl<P> Expression<P> {
    /// Joins `operands` with `operator`. A single operand is returned unchanged.
    pub fn from_operands(operator: fn(Box<[Self]>) -> Self, operands: Vec<Self>) -> Self {
        match <[Self; 1]>::try_from(operands) {
            Ok([operand]) => operand,
            Err(operands) => operator(operands.into()),
        }
    }

    /// Applies `convert` to every predicate, and stops at the first error.
    pub fn try_map<Q, E>(&self, convert: &impl Fn(&P) -> Result<Q, E>) -> Result<Expression<Q>, E> {
        let map_operands = |operands: &[Self]| {
            operands.iter().map(|operand| operand.try_map(convert)).collect::<Result<_, _>>()
        };
        Ok(match self {
            Self::Predicate(predicate) => Expression::Predicate(convert(predicate)?),
            Self::Not(operand) => Expression::Not(operand.try_map(convert)?.into()),
            Self::And(operands) => Expression::And(map_operands(operands)?),
            Self::Or(operands) => Expression::Or(map_operands(operands)?),
        })
    }

    /// Returns the expression's value, where `is_true` gives the value of each predicate.
    pub fn evaluate(&self, is_true: &impl Fn(&P) -> bool) -> bool {
        match self {
            Self::Predicate(predicate) => is_true(predicate),
            Self::Not(operand) => !operand.evaluate(is_true),
            Self::And(operands) => operands.iter().all(|operand| operand.evaluate(is_true)),
            Self::Or(operands) => operands.iter().any(|operand| operand.evaluate(is_true)),
        }
    }

    /// Returns predicates whose values are together sufficient to determine the expression's value.
    pub fn list_deciding_predicates(&self, is_true: &impl Fn(&P) -> bool) -> Vec<&P> {
        let (operands, short_circuit_value) = match self {
            Self::Predicate(predicate) => return vec![predicate],
            Self::Not(operand) => return operand.list_deciding_predicates(is_true),
            Self::And(operands) => (operands, false),
            Self::Or(operands) => (operands, true),
        };
        let deciding_operands = operands
            .iter()
            .find(|operand| operand.evaluate(is_true) == short_circuit_value)
            .map_or(&operands[..], std::slice::from_ref);
        deciding_operands
            .iter()
            .flat_map(|operand| operand.list_deciding_predicates(is_true))
            .collect()
    }
}
