//! Builds and validates a level's signal graph, and loads the `[[signal]]` table.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::diagnostic::{Diagnostic, ValidationError, find_closest_name};
use crate::signals::{Expression, SignalGraph, SignalId, is_signal_name};

const MAX_SIGNALS: usize = 4096;

/// A signal that starts on, or is computed from other signals. Other signals need no table.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SignalConfig {
    /// The signal's name, made of letters, digits, `_` and `-`.
    #[schemars(extend("examples" = ["my-signal"], "format" = "signal"))]
    name: String,
    /// Whether the signal is on at the start.
    #[schemars(extend("default" = false))]
    on: Option<bool>,
    /// A condition that this signal always equals: other signals combined with `and`, `or` and
    /// `not`.
    when: Option<SignalInput>,
}

/// A condition: signal names combined with `and`, `or` and `not`.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(extend("format" = "signals"))]
pub struct SignalInput(pub String);

/// The name of one signal.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(extend("format" = "signal"))]
pub struct SignalOutput(pub String);

#[derive(Default)]
struct SignalNode {
    name: String,
    first_read_line: Option<usize>,
    first_write_line: Option<usize>,
    /// The line of the signal's `[[signal]]` table, if it has one.
    declaration_line: Option<usize>,
    is_initially_on: bool,
    /// The `when` condition of a derived signal.
    expression: Option<Expression>,
}

/// Collects the signals that a level's tables read and write.
#[derive(Default)]
pub struct SignalGraphBuilder {
    signals: Vec<SignalNode>,
    ids_by_name: BTreeMap<String, SignalId>,
    /// The line of the table being loaded.
    pub(super) current_line: usize,
}

impl SignalGraphBuilder {
    /// Parses `text`, the value of `key`, as a condition that the entity reads.
    pub fn parse_input(
        &mut self,
        key: &'static str,
        text: &str,
    ) -> Result<Expression, ValidationError> {
        let expression = Expression::parse(text, &mut |name| self.intern_name(name))
            .map_err(|cause| ValidationError::new(key, format!("in `{key}`: {cause}")))?;
        self.validate_signal_count(key)?;
        for id in expression.collect_signals() {
            self.signals[id.0].first_read_line.get_or_insert(self.current_line);
        }
        Ok(expression)
    }

    /// Like [`Self::parse_input`], for an optional key.
    pub fn parse_optional_input(
        &mut self,
        key: &'static str,
        text: Option<SignalInput>,
    ) -> Result<Option<Expression>, ValidationError> {
        text.map(|text| self.parse_input(key, &text.0)).transpose()
    }

    /// Resolves `name`, the value of `key`, as a signal that the entity sets.
    pub fn add_output(
        &mut self,
        key: &'static str,
        name: &str,
    ) -> Result<SignalId, ValidationError> {
        let id = self.resolve_name(key, name)?;
        if self.signals[id.0].expression.is_some() {
            return Err(ValidationError::new(
                key,
                format!(
                    "the signal `{name}` is computed from its `when` condition, so `{key}` cannot set it"
                ),
            ));
        }
        self.signals[id.0].first_write_line.get_or_insert(self.current_line);
        Ok(id)
    }

    pub(super) fn declare_signal(&mut self, config: SignalConfig) -> Result<(), ValidationError> {
        let id = self.resolve_name("name", &config.name.to_lowercase())?;
        if self.signals[id.0].declaration_line.replace(self.current_line).is_some() {
            return Err(ValidationError::new(
                "name",
                format!("two signals are named `{}`; rename or remove one", config.name),
            ));
        }
        if config.on.is_some() && config.when.is_some() {
            return Err(ValidationError::new(
                "on",
                "a signal cannot have both `on` and `when`, because `when` always determines its value",
            ));
        }
        self.signals[id.0].is_initially_on = config.on.unwrap_or(false);
        self.signals[id.0].expression = self.parse_optional_input("when", config.when)?;
        Ok(())
    }

    /// Returns a warning for each signal that is read but never set, or set but never read.
    pub(super) fn collect_warnings(&self) -> Vec<Diagnostic> {
        const MAX_WARNINGS: usize = 50;
        let has_writer_or_declaration =
            |signal: &&SignalNode| signal.first_write_line.or(signal.declaration_line).is_some();
        let get_warning = |signal: &SignalNode| {
            let name = &signal.name;
            let (line, message) =
                match (signal.first_read_line, signal.first_write_line.or(signal.declaration_line))
                {
                    (Some(line), None) => {
                        let suggestion = find_closest_name(
                            name,
                            self.signals
                                .iter()
                                .filter(has_writer_or_declaration)
                                .map(|candidate| candidate.name.as_str()),
                        );
                        let hint = suggestion
                            .map(|candidate| format!("; did you mean `{candidate}`?"))
                            .unwrap_or_default();
                        (line, format!("nothing sets the signal `{name}`, so it stays off{hint}"))
                    }
                    (None, Some(line)) => (line, format!("nothing reads the signal `{name}`")),
                    _ => return None,
                };
            Some(Diagnostic { file: None, line, message })
        };
        self.signals.iter().filter_map(get_warning).take(MAX_WARNINGS).collect()
    }

    /// Sorts the derived signals topologically and returns the graph. Fails on a dependency cycle.
    pub(super) fn build(self) -> Result<SignalGraph, Diagnostic> {
        let iter_ids = || (0..self.signals.len()).map(SignalId);
        let mut pending_signals: Vec<_> = iter_ids()
            .filter_map(|id| Some((id, self.signals[id.0].expression.clone()?)))
            .map(|(id, expression)| (id, expression.collect_signals(), expression))
            .collect();
        let mut is_resolved: Vec<_> =
            self.signals.iter().map(|signal| signal.expression.is_none()).collect();
        let mut derived_signals = Vec::new();
        while let Some(&(first_pending_id, ..)) = pending_signals.first() {
            let previous_count = derived_signals.len();
            derived_signals.extend(
                pending_signals
                    .extract_if(.., |(_, dependencies, _)| {
                        dependencies.iter().all(|id| is_resolved[id.0])
                    })
                    .map(|(id, _, expression)| (id, expression)),
            );
            derived_signals[previous_count..].iter().for_each(|(id, _)| is_resolved[id.0] = true);
            if derived_signals.len() == previous_count {
                let signal = &self.signals[first_pending_id.0];
                let message = format!(
                    "the signal `{}` depends on a cycle of `when` conditions; change one of them",
                    signal.name
                );
                return Err(Diagnostic {
                    file: None,
                    line: signal.declaration_line.unwrap_or(1),
                    message,
                });
            }
        }
        let on_at_start = iter_ids().filter(|id| self.signals[id.0].is_initially_on).collect();
        let names = self.signals.into_iter().map(|signal| signal.name).collect();
        Ok(SignalGraph::new(names, on_at_start, derived_signals))
    }

    fn resolve_name(&mut self, key: &'static str, name: &str) -> Result<SignalId, ValidationError> {
        if !is_signal_name(name) {
            return Err(ValidationError::new(
                key,
                format!(
                    "`{name}` is not a valid signal name; give one name, made of letters, digits, `_` and `-`"
                ),
            ));
        }
        let id = self.intern_name(name);
        self.validate_signal_count(key).map(|()| id)
    }

    fn validate_signal_count(&self, key: &'static str) -> Result<(), ValidationError> {
        if self.signals.len() > MAX_SIGNALS {
            return Err(ValidationError::new(
                key,
                format!("a level can have at most {MAX_SIGNALS} signals"),
            ));
        }
        Ok(())
    }

    fn intern_name(&mut self, name: &str) -> SignalId {
        *self.ids_by_name.entry(name.to_owned()).or_insert_with(|| {
            self.signals.push(SignalNode { name: name.to_owned(), ..SignalNode::default() });
            SignalId(self.signals.len() - 1)
        })
    }
}
