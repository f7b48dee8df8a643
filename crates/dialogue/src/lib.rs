//! Compiles Yarn Spinner 2 scripts, and runs them with cloneable state so that a snapshot can
//! include a conversation in progress. This crate does not depend on levels or on the simulation.
//!
//! "Yarn" in this crate is the `yarnspinner` crate. A script consists of *nodes*, each with a
//! header and a body. An *option* is a line that starts with `->`, and the player sees it as a
//! *choice*.

#![deny(clippy::iter_over_hash_type)]
#![warn(missing_docs)]

mod analysis;
mod batch;
mod compile;
mod cost;
mod error;
mod event;
mod font_coverage;
mod lexer;
mod library;
mod line;
mod lint;
mod markup;
mod opcode;
mod outline;
mod preprocess;
mod runner;
mod script;
mod statement;
mod string_table;
mod substitution;
#[cfg(test)]
mod tests;
mod validation;
mod virtual_machine;
mod yarn_compiler;

pub use analysis::ScriptAnalysis;
pub use event::{Choice, DialogueEvent};
pub use lexer::{Token, TokenKind, tokenize};
pub use library::DialogueContext;
pub use line::{DialogueLine, SpanStyle, TextSpan};
pub use runner::DialogueRunner;
pub use script::Dialogue;
pub use validation::MAX_DIALOGUE_BYTES;
pub use virtual_machine::{DialogueState, DialogueValue};
