//! Tests of dynamic bodies.

mod activation;
mod dynamics;
mod invariance;
mod obstacles;
