//! An empty library, which gives this package a target. The tests are in `tests/tests/`.
