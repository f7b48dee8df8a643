//! Checks the memory of levels with many dynamic bodies. Exceeding the heap limit aborts the test
//! process.

use teeter_core::{Input, Level, Setup, Simulation};

use crate::{ALLOCATOR, lock_allocator};

const BOX_COUNT: usize = 1500;

/// Calls `simulate` on a level of boxes 10 m apart, and limits the heap's growth to
/// `max_bytes_per_box` for each box.
fn simulate_within_heap_limit(max_bytes_per_box: usize, simulate: impl FnOnce(&Level)) {
    let _guard = lock_allocator();
    let box_tables = (1..=BOX_COUNT).map(|index| format!("[[box]]\nat = {}\n", 10 * index));
    let track = "[goal]\nat = 15020\n[[track]]\npoints = [[-7500, 0, 0], [7530, 0, 0]]\n";
    let level = Level::parse(&(track.to_owned() + &String::from_iter(box_tables))).unwrap();
    ALLOCATOR.set_limit(ALLOCATOR.allocated() + BOX_COUNT * max_bytes_per_box).unwrap();
    simulate(&level);
    ALLOCATOR.set_limit(usize::MAX).unwrap();
}

#[test]
fn awake_box_needs_a_few_kilobytes() {
    simulate_within_heap_limit(6 << 10, |level| {
        let mut simulation = Simulation::new(level, Setup::default());
        simulation.step(Input::NONE);
        assert_eq!(simulation.awake_bodies(), BOX_COUNT);
    });
}

#[test]
fn lint_needs_a_few_kilobytes_for_each_box() {
    simulate_within_heap_limit(10 << 10, |level| {
        assert_eq!(level.lint_level().len(), 0);
    });
}
