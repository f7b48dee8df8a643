//! Syntax tree and recursive descent parser for conditions. Names are not resolved at this stage.

use serde_json::Value;

use super::expression::Expression;
use super::tokenizer::{Token, Tokenizer};
use crate::error::quote_text;

/// The maximum nesting of parentheses, which bounds the depth of recursion.
const MAX_GROUP_DEPTH: usize = 32;

/// Selects the ticks on which a clause must be true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TemporalOperator {
    /// The clause has no operator, and applies to the tick on which it is checked.
    Current,
    Always,
    Never,
    Eventually,
}

/// A temporal operator and the expression that it applies to.
#[derive(Clone, Debug)]
pub(super) struct Clause {
    pub temporal_operator: TemporalOperator,
    pub expression: Expression<UnresolvedPredicate>,
}

/// A parsed predicate with unresolved names: an event, or a field path with an optional comparison.
#[derive(Clone, Debug)]
pub(super) struct UnresolvedPredicate {
    pub path: Vec<String>,
    pub comparison: Option<Comparison>,
}

#[derive(Clone, Debug)]
pub(super) struct Comparison {
    pub operator: ComparisonOperator,
    pub operand: Value,
    /// The largest absolute difference at which two numbers are equal, as in `== 12 +- 0.1`.
    pub tolerance: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ComparisonOperator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl ComparisonOperator {
    pub fn is_ordering(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual)
    }
}

const TEMPORAL_OPERATORS: [(&str, TemporalOperator); 3] = [
    ("always", TemporalOperator::Always),
    ("never", TemporalOperator::Never),
    ("eventually", TemporalOperator::Eventually),
];
const COMPARISON_OPERATORS: [(&str, ComparisonOperator); 7] = [
    ("==", ComparisonOperator::Equal),
    ("=", ComparisonOperator::Equal),
    ("!=", ComparisonOperator::NotEqual),
    ("<", ComparisonOperator::Less),
    ("<=", ComparisonOperator::LessOrEqual),
    (">", ComparisonOperator::Greater),
    (">=", ComparisonOperator::GreaterOrEqual),
];

type ExpressionResult = Result<Expression<UnresolvedPredicate>, String>;

fn accept_temporal_operator(tokenizer: &mut Tokenizer) -> Option<TemporalOperator> {
    let entry = TEMPORAL_OPERATORS.iter().find(|(keyword, _)| tokenizer.accept_operator(keyword));
    entry.map(|&(_, operator)| operator)
}

/// Parses clauses joined by `and`. A temporal operator applies to everything up to the next
/// temporal operator, so only the first clause can lack one.
pub(super) fn parse_clauses(tokenizer: &mut Tokenizer) -> Result<Vec<Clause>, String> {
    let mut clauses = Vec::new();
    loop {
        let temporal_operator =
            accept_temporal_operator(tokenizer).unwrap_or(TemporalOperator::Current);
        clauses.push(Clause { temporal_operator, expression: parse_disjunction(tokenizer)? });
        if !tokenizer.accept_operator("and") {
            return Ok(clauses);
        }
    }
}

fn parse_disjunction(tokenizer: &mut Tokenizer) -> ExpressionResult {
    let mut operands = vec![parse_conjunction(tokenizer)?];
    while tokenizer.accept_operator("or") {
        operands.push(parse_conjunction(tokenizer)?);
    }
    Ok(Expression::from_operands(Expression::Or, operands))
}

/// Parses operands joined by `and`. It stops before an `and` that starts another clause.
fn parse_conjunction(tokenizer: &mut Tokenizer) -> ExpressionResult {
    let mut operands = vec![parse_operand(tokenizer)?];
    loop {
        let mut lookahead = tokenizer.clone();
        if !lookahead.accept_operator("and")
            || tokenizer.get_group_depth() == 0
                && accept_temporal_operator(&mut lookahead).is_some()
        {
            return Ok(Expression::from_operands(Expression::And, operands));
        }
        *tokenizer = lookahead;
        operands.push(parse_operand(tokenizer)?);
    }
}

/// Parses a predicate or a parenthesized group, with an optional `not`.
fn parse_operand(tokenizer: &mut Tokenizer) -> ExpressionResult {
    let is_negated = tokenizer.accept_operator("not");
    if accept_temporal_operator(tokenizer).is_some() {
        return Err(
            "`always`, `never` and `eventually` cannot follow `or` or `not`, or be inside \
                    parentheses; put the word first, as in `eventually jump or land`"
                .to_owned(),
        );
    }
    let operand = if tokenizer.accept_group_start() {
        if tokenizer.get_group_depth() > MAX_GROUP_DEPTH {
            return Err(format!("parentheses exceed the nesting limit of {MAX_GROUP_DEPTH}"));
        }
        let group = parse_disjunction(tokenizer)?;
        tokenizer.expect_group_end()?;
        group
    } else {
        let path = parse_path(tokenizer)?;
        let operator = COMPARISON_OPERATORS.iter().find(|(symbol, _)| tokenizer.accept(symbol));
        let comparison = operator.map(|&(_, operator)| parse_comparison(tokenizer, operator));
        Expression::Predicate(UnresolvedPredicate { path, comparison: comparison.transpose()? })
    };
    Ok(if is_negated { Expression::Not(operand.into()) } else { operand })
}

/// Parses a field path such as `player.position.y`, `player.position[1]` or
/// `things."odd name".solid`.
fn parse_path(tokenizer: &mut Tokenizer) -> Result<Vec<String>, String> {
    let mut path = Vec::new();
    let mut token_text = tokenizer.expect_value("a field or an event")?;
    loop {
        path.extend(token_text.split('.').filter(|name| !name.is_empty()).map(str::to_owned));
        if token_text.ends_with('.') {
            path.push(tokenizer.expect_value("a name after the dot")?.to_owned());
        }
        while tokenizer.accept("[") {
            path.push(tokenizer.expect_value("an index")?.to_owned());
            expect_closing_bracket(tokenizer)?;
        }
        match tokenizer.peek() {
            Some(Token::Unquoted(next)) if next.starts_with('.') => {
                token_text = tokenizer.expect_value("a field")?
            }
            _ if path.is_empty() => return Err("expected a field or an event".to_owned()),
            _ => return Ok(path),
        }
    }
}

fn expect_closing_bracket(tokenizer: &mut Tokenizer) -> Result<(), String> {
    if tokenizer.accept("]") { Ok(()) } else { Err(tokenizer.format_expected_error("`]`")) }
}

fn parse_comparison(
    tokenizer: &mut Tokenizer,
    operator: ComparisonOperator,
) -> Result<Comparison, String> {
    let operand = if tokenizer.accept("[") {
        let mut numbers = vec![parse_finite_number(tokenizer.expect_value("a number")?)?];
        while tokenizer.accept(",") {
            numbers.push(parse_finite_number(tokenizer.expect_value("a number")?)?);
        }
        expect_closing_bracket(tokenizer)?;
        numbers.into()
    } else {
        tokenizer.reject_comma_in_number()?;
        // Keep the operand as text: only the field's type determines whether `1` is a number or a
        // track name.
        tokenizer.expect_value("a value to compare with")?.into()
    };
    let has_tolerance =
        ["+-", "+/-", "±", "within"].iter().any(|keyword| tokenizer.accept(keyword));
    let tolerance = if has_tolerance { parse_number(tokenizer)? } else { 0.0 };
    if tolerance < 0.0 {
        return Err(format!("expected a tolerance of 0 or more, found {tolerance}"));
    }
    if has_tolerance && operator.is_ordering() {
        return Err("a tolerance is allowed only with `==` or `!=`".to_owned());
    }
    Ok(Comparison { operator, operand, tolerance })
}

pub(crate) fn parse_number(tokenizer: &mut Tokenizer) -> Result<f64, String> {
    tokenizer.reject_comma_in_number()?;
    parse_finite_number(tokenizer.expect_value("a number")?)
}

pub(super) fn parse_finite_number(text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| format!("expected a number, found {}", quote_text(text)))
}
