//! Tests of sculptures.

mod blends;
mod clay;
mod helpers;
mod motion;
mod queries;
mod stationary;
