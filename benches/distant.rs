//! Measures how the cost of a tick grows with the number of entities far from the player.

use std::hint::black_box;
use std::time::Instant;

use teeter_core::{Action, Input, Level, Setup, Simulation, Tick};

/// The name of each scene, and the TOML tables that it repeats along the track, one every 8 m. In a
/// table, `@N` is replaced with the distance N meters into those 8 m, and `#` with the copy's index.
const SCENES: &[(&str, &[&str])] = &[
    (
        "idle entities of 16 kinds",
        &[
            "[[platform]]\nat = @0",
            "[[platform]]\nat = @0\nrotate = { kind = 'flip' }",
            "[[platform]]\nat = @0\nrotate = { kind = 'spin' }\non = 'off'",
            "[[platform]]\nat = @0\nwhen = 'not off'",
            "[[box]]\nat = @0",
            "[[plate]]\nfrom = @0\nto = @1\nsignal = 'pressed'",
            "[[gate]]\nat = @0\nopen = 'off'",
            "[[lever]]\nat = @0\nsignal = 'off'",
            "[[key]]\nat = @0\nsignal = 'key'",
            "[[laser]]\nat = @0\noffset = [0, 4, 0]",
            "[[conveyor]]\nfrom = @0\nto = @1",
            "[[cliff]]\nfrom = @0\nto = @1",
            "[[gap]]\nfrom = @0\nto = @1",
            "[[checkpoint]]\nat = @0",
            "[[character]]\nat = @0\nto = @1\ngo = 'off'",
            "[[sign]]\nat = @0\ntext = 'Hello'",
        ],
    ),
    (
        "running platforms with `on`",
        &["[[platform]]\nat = @0\nrotate = { kind = 'spin' }\non = 'not off'"],
    ),
    (
        "boxes on lifts",
        &[
            "[[platform]]\nat = @0\ntravel = { points = [[0, 2, 0]] }\n[[box]]\nat = @0\noffset = [0, 0.25, 0]",
        ],
    ),
    ("patrols", &["[[character]]\nat = @0\nto = @6"]),
    (
        "patrols over triggers, one signal each",
        &["[[character]]\nat = @0\nto = @6\n\
           [[trigger]]\nfrom = @2\nto = @3\nsignal = 's#'\naffects = 'others'"],
    ),
    (
        "patrols over triggers that switch one signal on and off",
        &["[[character]]\nat = @0\nto = @6\n\
           [[trigger]]\nfrom = @1\nto = @2\nsignal = 's'\naffects = 'others'\n\
           [[trigger]]\nfrom = @4\nto = @5\nsignal = 's'\naffects = 'others'\nset = false"],
    ),
    (
        "the same, at different speeds",
        &["[[character]]\nat = @0\nto = @6\nspeed = 1.#\n\
           [[trigger]]\nfrom = @1\nto = @2\nsignal = 's'\naffects = 'others'\n\
           [[trigger]]\nfrom = @4\nto = @5\nsignal = 's'\naffects = 'others'\nset = false"],
    ),
    (
        "patrols over plates of one signal",
        &["[[character]]\nat = @0\nto = @6\n[[plate]]\nfrom = @2\nto = @3\nsignal = 's'"],
    ),
    // Here the rate of signal changes is proportional to the number of characters.
    (
        "patrols over plates, one signal each",
        &["[[character]]\nat = @0\nto = @6\n[[plate]]\nfrom = @2\nto = @3\nsignal = 's#'"],
    ),
];

const COPY_COUNTS: [usize; 4] = [4, 40, 400, 4000];

fn create_level(tables: &[&str], copy_count: usize) -> Level {
    let mut text = format!(
        "[player]\nat = 2\n[[track]]\npoints = [[0, 0, 0], [{}, 0, 0]]\n\
         [[platform]]\nat = 10\noffset = [0, 4, 0]\nrotate = {{ kind = 'spin' }}\n",
        200 + 8 * copy_count
    );
    for (index, table) in tables.iter().cycle().take(copy_count).enumerate() {
        let insert_distance = |table: String, offset: usize| {
            table.replace(&format!("@{offset}"), &(100 + 8 * index + offset).to_string())
        };
        text += &(0..8).fold(table.replace('#', &index.to_string()), insert_distance);
        text += "\n";
    }
    Level::parse(&text).expect("the generated level should be valid")
}

/// Returns the microseconds that one tick and its checksum take while the player walks back and
/// forth. It is the minimum of several rounds, each of which lasts a whole number of patrol cycles
/// at a character's default speed.
fn measure_tick_cost(level: &Level) -> f64 {
    const ROUND_TICKS: Tick = 7800;
    const ROUND_COUNT: usize = 5;
    let mut simulation = Simulation::new(level, Setup::default());
    let measure_round = |_| {
        let start_time = Instant::now();
        for _ in 0..ROUND_TICKS {
            let action = if simulation.tick() % 600 < 300 { Action::Right } else { Action::Left };
            simulation.step(Input::NONE.with(action));
            black_box(simulation.checksum());
        }
        start_time.elapsed().as_secs_f64() * 1e6 / f64::from(ROUND_TICKS)
    };
    (0..ROUND_COUNT).map(measure_round).fold(f64::INFINITY, f64::min)
}

/// Prints the time per tick of each scene at each of [`COPY_COUNTS`].
pub fn benchmark_distant_entities() {
    println!(
        "| Microseconds per tick | {} |",
        COPY_COUNTS.map(|count| count.to_string()).join(" | ")
    );
    for &(name, tables) in SCENES {
        let costs = COPY_COUNTS.map(|count| measure_tick_cost(&create_level(tables, count)));
        println!("| {name} | {} |", costs.map(|cost| format!("{cost:.2}")).join(" | "));
    }
}
