//! Checks the timeline's estimate of snapshot sizes against the allocator's measurement.

use teeter_core::{Input, Setup};
use teeter_runner::{LevelLoader, Playback, Timeline};

use crate::{ALLOCATOR, lock_allocator};

#[test]
fn timeline_memory_stays_near_budget_for_any_awake_body_count() {
    const BUDGET_BYTES: usize = 6 << 20;
    let _guard = lock_allocator();
    let format_box_tables = |box_count: u32| -> String {
        let format_stacked_box = |index: u32| {
            format!("[[box]]\nat = {}\noffset = [0, {}, 0]\n", 10 + index / 2 * 2, index % 2)
        };
        (0..box_count)
            .map(format_stacked_box)
            .chain(["[[conveyor]]\nfrom = 5\nto = 400\nspeed = 1".to_owned()])
            .collect()
    };
    let platform_tables = "[[platform]]\nat = 6\nrotate = { kind = 'spin' }\n".repeat(20);
    for (tables, tick_count) in
        [(format_box_tables(1), 20_000), (format_box_tables(100), 200), (platform_tables, 12_000)]
    {
        let text = format!("[[track]]\npoints = [[0, 0, 0], [400, 0, 0]]\n{tables}");
        let source = LevelLoader::standard().parse_text("busy", text).unwrap();
        let playback = Playback::from_inputs(
            source,
            Setup::default(),
            [(tick_count, Input::NONE)].into_iter().collect(),
        );
        let measure_peak_bytes = |budget_bytes: usize| {
            let baseline_bytes = ALLOCATOR.allocated();
            let mut timeline = Timeline::with_budget(playback.clone(), budget_bytes);
            let mut peak_bytes = 0;
            while !timeline.simulate_ahead(1) {
                peak_bytes = peak_bytes.max(ALLOCATOR.allocated() - baseline_bytes);
            }
            peak_bytes
        };
        // Subtract the memory of the simulation itself, which a budget of 0 measures.
        let budget_fraction =
            (measure_peak_bytes(BUDGET_BYTES) - measure_peak_bytes(0)) as f64 / BUDGET_BYTES as f64;
        assert!(
            (0.4..1.3).contains(&budget_fraction),
            "expected the snapshots to use 0.4 to 1.3 of their budget, but they used {budget_fraction:.2}"
        );
    }
}
