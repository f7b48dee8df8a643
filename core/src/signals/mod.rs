//! Signals: named boolean values through which one mechanic controls another.

mod expression;
mod graph;
mod id;
mod ref_counts;
mod state;

pub use expression::Expression;
pub(crate) use expression::is_signal_name;
pub use graph::SignalGraph;
pub use id::SignalId;
pub use ref_counts::SignalRefCounts;
pub use state::Signals;
