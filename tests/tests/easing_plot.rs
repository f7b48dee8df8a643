//! Checks that the easing plot in the docs matches the simulation. The plot is generated from a
//! moving platform's trace, and `TEETER_REDRAW=1` rewrites it.

use std::fmt::Write;

use teeter_core::{Input, Level, Setup, Simulation};

const EASING_NAMES: [&str; 7] =
    ["linear", "sine-in", "sine-out", "sine", "tangent-in", "tangent-out", "tangent"];

/// Returns the height, from 0 to 1, of a platform that rises with `easing`, at ticks 0 to 60.
fn sample_heights(easing: &str) -> impl Iterator<Item = f64> {
    let platform_toml = format!(
        "name = 'lift'\nposition = [9, 0, 0]\ntravel = {{ points = [[0, 1, 0]], duration = 1, ease = '{easing}' }}"
    );
    let level = Level::parse(&format!(
        "[[track]]\npoints = [[0, 0, 0], [1, 0, 0]]\n[[platform]]\n{platform_toml}"
    ))
    .unwrap();
    let mut simulation = Simulation::new(&level, Setup::default());
    (0..=60).map(move |_| {
        let height = simulation.trace()["things"]["lift"]["position"][1].as_f64().unwrap();
        simulation.step(Input::NONE);
        height
    })
}

#[test]
fn easing_plot_matches_simulation() {
    let mut svg = "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 850 150' font-family='sans-serif' font-size='14' text-anchor='middle'>\n<rect width='850' height='150' fill='#fffaef'/>\n".to_owned();
    // Each curve fills a square of 100 units, whose width is 60 ticks. The squares are 120 apart.
    for (easing, left) in EASING_NAMES.into_iter().zip((15..).step_by(120)) {
        let points: Vec<_> = sample_heights(easing)
            .zip(0..)
            .map(|(height, tick)| {
                format!(
                    "{:.1},{:.1}",
                    f64::from(left) + f64::from(tick) / 0.6,
                    115.0 - height * 100.0
                )
            })
            .collect();
        writeln!(
            svg,
            "<rect x='{left}' y='15' width='100' height='100' fill='none' stroke='#9a939c'/>"
        )
        .unwrap();
        writeln!(
            svg,
            "<polyline points='{}' fill='none' stroke='#e4573f' stroke-width='2.5'/>",
            points.join(" ")
        )
        .unwrap();
        writeln!(svg, "<text x='{}' y='137' fill='#2f2b3f'>{easing}</text>", left + 50).unwrap();
    }
    svg += "</svg>\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/pictures/easing.svg");
    if std::env::var_os("TEETER_REDRAW").is_some() {
        std::fs::write(path, &svg).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == svg,
        "easing.svg differs from the simulated curves; run this test with TEETER_REDRAW=1 to update it"
    );
}
