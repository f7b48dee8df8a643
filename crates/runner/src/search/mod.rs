//! The search code that `solve`, `repair`, `optimize`, `shrink` and `explore` share.
//!
//! Every command simulates through a [`SearchEngine`]. `solve` and `repair` also share the
//! best-first search, to which each supplies its own moves.

pub(crate) mod best_first;
mod engine;
pub(crate) mod frontier;
pub(crate) mod heuristic;
pub(crate) mod moves;
mod player_moves;
mod restart;
pub(crate) mod tree;

pub(crate) use engine::SearchEngine;
