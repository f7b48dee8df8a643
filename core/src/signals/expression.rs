//! Parses boolean expressions over signals, such as `not a and (b or c)`.

use std::iter::Peekable;

use super::id::SignalId;

const MAX_NESTING_DEPTH: u32 = 32;
const KEYWORDS: [&str; 3] = ["and", "or", "not"];

/// A boolean expression over signals.
#[derive(Clone, Debug)]
pub enum Expression {
    /// The value of one signal.
    Signal(SignalId),
    /// Negation.
    Not(Box<Self>),
    /// Conjunction.
    All(Vec<Self>),
    /// Disjunction.
    Any(Vec<Self>),
}

pub(crate) fn is_signal_name(word: &str) -> bool {
    let is_allowed =
        |character: char| character.is_alphanumeric() || matches!(character, '_' | '-');
    !word.is_empty() && word.chars().all(is_allowed) && !KEYWORDS.contains(&word)
}

impl Expression {
    /// Parses `text`. `resolve_signal` maps each signal name to its id.
    pub(crate) fn parse(
        text: &str,
        resolve_signal: &mut dyn FnMut(&str) -> SignalId,
    ) -> Result<Self, String> {
        let spaced_text = text.replace('(', " ( ").replace(')', " ) ");
        let mut parser =
            Parser { tokens: spaced_text.split_whitespace().peekable(), resolve_signal };
        let expression = parser.parse_disjunction(0)?;
        match parser.tokens.next() {
            None => Ok(expression),
            Some(token) => Err(format!("expected `and` or `or`, found `{token}`")),
        }
    }

    /// Returns the signals that the expression reads, possibly with duplicates.
    pub(crate) fn collect_signals(&self) -> Vec<SignalId> {
        match self {
            Self::Signal(id) => vec![*id],
            Self::Not(inner) => inner.collect_signals(),
            Self::All(terms) | Self::Any(terms) => {
                terms.iter().flat_map(Self::collect_signals).collect()
            }
        }
    }
}

/// A recursive descent parser. `not` binds tightest, then `and`, then `or`.
struct Parser<'a> {
    tokens: Peekable<std::str::SplitWhitespace<'a>>,
    resolve_signal: &'a mut dyn FnMut(&str) -> SignalId,
}

type ExpressionResult = Result<Expression, String>;

impl Parser<'_> {
    fn parse_disjunction(&mut self, depth: u32) -> ExpressionResult {
        self.parse_separated("or", Self::parse_conjunction, depth).map(Expression::Any)
    }

    fn parse_conjunction(&mut self, depth: u32) -> ExpressionResult {
        self.parse_separated("and", Self::parse_term, depth).map(Expression::All)
    }

    fn parse_separated(
        &mut self,
        separator: &str,
        parse_item: fn(&mut Self, u32) -> ExpressionResult,
        depth: u32,
    ) -> Result<Vec<Expression>, String> {
        let mut items = vec![parse_item(self, depth)?];
        while self.tokens.next_if_eq(&separator).is_some() {
            items.push(parse_item(self, depth)?);
        }
        Ok(items)
    }

    fn parse_term(&mut self, depth: u32) -> ExpressionResult {
        if depth > MAX_NESTING_DEPTH {
            return Err(format!(
                "parentheses and `not` are nested more than {MAX_NESTING_DEPTH} levels deep"
            ));
        }
        match self.tokens.next() {
            Some("not") => Ok(Expression::Not(Box::new(self.parse_term(depth + 1)?))),
            Some("(") => {
                let inner = self.parse_disjunction(depth + 1)?;
                self.tokens
                    .next_if_eq(&")")
                    .map(|_| inner)
                    .ok_or_else(|| "expected a `)` to close the `(`".to_owned())
            }
            Some(token) if is_signal_name(token) => {
                Ok(Expression::Signal((self.resolve_signal)(token)))
            }
            Some(token) => Err(format!(
                "expected a signal's name, found `{token}`; combine signals with `and`, `or` and `not`"
            )),
            None => Err("expected a signal's name, found the end of the expression".to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signals::{SignalGraph, Signals};

    fn parse(text: &str) -> ExpressionResult {
        Expression::parse(text, &mut |name| SignalId(usize::from(name.as_bytes()[0] - b'a')))
    }

    #[test]
    fn operator_precedence_is_not_then_and_then_or() {
        type TruthFunction = fn(bool, bool, bool) -> bool;
        let cases: [(&str, TruthFunction); 4] = [
            ("not a", |a, _, _| !a),
            ("a or b and not c", |a, b, c| a || (b && !c)),
            ("(a or b) and c", |a, b, c| (a || b) && c),
            ("not(a and b)or c", |a, b, c| !(a && b) || c),
        ];
        for (text, truth_function) in cases {
            for bits in 0..8 {
                let on_at_start = (0..3).filter(|bit| bits >> bit & 1 == 1).map(SignalId).collect();
                let graph = SignalGraph::new(vec![String::new(); 3], on_at_start, Vec::new());
                let signals = Signals::new(&graph, &[]);
                let expected = truth_function(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0);
                assert_eq!(
                    parse(text).unwrap().evaluate(&signals),
                    expected,
                    "{text} with {bits:03b}"
                );
            }
        }
    }

    #[test]
    fn malformed_expressions_are_rejected() {
        for text in ["", "a b", "a and", "(a", "a)", "!a", "a && b", &"(".repeat(100_000)] {
            assert!(parse(text).is_err(), "{text:.20}");
        }
    }
}
