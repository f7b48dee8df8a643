//! Signal connections between entries. In the level schema, a key with format `signal` names a
//! signal that the entry sets (an output). A key with format `signals` holds a Boolean expression
//! of signals that it reads (inputs).

use std::collections::BTreeSet;

use serde_json::json;

use super::names::Namespace;
use super::raw_level::{RawEntry, RawLevel};
use super::script_index::NameRole;

impl RawEntry {
    fn collect_names(&self, expected_role: NameRole) -> BTreeSet<String> {
        let names = self.list_names().into_iter();
        names.filter_map(|(role, name)| (role == expected_role).then_some(name)).collect()
    }

    pub fn get_output_signals(&self) -> BTreeSet<String> {
        self.collect_names(NameRole::SignalOutput)
    }

    pub fn get_input_signals(&self) -> BTreeSet<String> {
        self.collect_names(NameRole::SignalInput)
    }
}

impl RawLevel {
    /// Returns the normalized name of every signal in the level and its script.
    pub fn get_all_signals(&self) -> BTreeSet<String> {
        self.list_names().collect_namespace(Namespace::Signal)
    }

    /// Fills in a new entry's required signal keys. An output gets a signal that is read but never
    /// set, and an input one that is set but never read. If there is no such signal, a new name is
    /// generated.
    pub fn assign_default_signals(&self, entry: &mut RawEntry) {
        let names = self.list_names();
        let [outputs, inputs] =
            [NameRole::SignalOutput, NameRole::SignalInput].map(|role| names.collect_role(role));
        let used_names = &outputs | &inputs;
        for (format, unmatched_signals) in
            [("signal", &inputs - &outputs), ("signals", &outputs - &inputs)]
        {
            let new_name = (1..)
                .map(|number| format!("signal-{number}"))
                .find(|name| !used_names.contains(name));
            let empty_key = self
                .schema
                .find_keys_with_format(&entry.kind, format)
                .into_iter()
                .find(|key| entry.get_string(key) == Some(""));
            empty_key.into_iter().for_each(|key| {
                entry.set_property(key, json!(unmatched_signals.last().or(new_name.as_ref())))
            });
        }
    }

    /// Connects an output of one entry to an input of the other, trying both directions. If the
    /// input already reads a signal that something sets, the new signal is combined with it using
    /// `and`; otherwise it replaces the input. Returns whether the entries could be connected.
    pub fn connect_entries(&mut self, indices: [usize; 2]) -> bool {
        let outputs = self.list_names().collect_role(NameRole::SignalOutput);
        [indices, [indices[1], indices[0]]].into_iter().any(|[source_index, target_index]| {
            let (signal, entry) = (
                self.entries[source_index].get_output_signals().pop_first(),
                &mut self.entries[target_index],
            );
            let Some((signal, &key)) =
                signal.zip(self.schema.find_keys_with_format(&entry.kind, "signals").first())
            else {
                return false;
            };
            let new_expression = match entry
                .get_string(key)
                .filter(|_| !entry.get_input_signals().is_disjoint(&outputs))
            {
                Some(_) if entry.get_input_signals().contains(&signal) => return true,
                Some(expression) => format_conjunction(expression, &signal),
                None => signal,
            };
            entry.set_property(key, json!(new_expression));
            true
        })
    }
}

/// Returns the expression that is true if `expression` and `signal` both are.
fn format_conjunction(expression: &str, signal: &str) -> String {
    let mut tokens =
        expression.split(|character: char| character.is_whitespace() || "()".contains(character));
    match tokens.any(|token| token.eq_ignore_ascii_case("or")) {
        true => format!("({expression}) and {signal}"),
        false => format!("{expression} and {signal}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conjunction_parenthesizes_an_or_expression_with_any_whitespace() {
        for expression in ["a or b", "a or(b)", "(a)OR(b)", "a\u{2003}or\tb"] {
            assert_eq!(format_conjunction(expression, "c"), format!("({expression}) and c"));
        }
        assert_eq!(format_conjunction("door and not or-gate", "c"), "door and not or-gate and c");
    }
}
