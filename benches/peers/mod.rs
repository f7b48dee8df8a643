//! Compares ticks per second on one thread with the physics engines Box3D and Jolt, the peers. Teeter
//! plays a real level, with every system running, and computes both per-tick hashes that a replay
//! stores. Its boxes move in a plane, while the peers simulate three dimensions.
//!
//! Each peer is a program in this directory, which is built on first use. It reads numbers from standard
//! input: the number of timed segments and the ticks in each, then ten numbers per cuboid. Those are
//! its kind (0 static, 1 kinematic, 2 dynamic), center and size, and its kinematic motion: vertical
//! travel in meters, rotation in degrees and period in ticks. It prints the seconds that each
//! segment took, the number of awake boxes, and a box's largest horizontal distance from its start.

mod scenes;

use std::hint::black_box;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

use teeter_core::prelude::{Body, DVec2, Vec3Swizzles};
use teeter_core::{Action, Input, Level, Setup, Simulation};
use teeter_runner::{Error, compute_behavior_check};

use scenes::{Scene, create_scenes};

const PEERS: [&str; 2] = ["box3d", "jolt"];
const ROUND_COUNT: usize = 3;

struct Measurement {
    segment_seconds: Vec<f64>,
    awake_count: usize,
    /// The largest horizontal distance of a box from its start, in meters.
    max_drift: f64,
}

fn measure_teeter(scene: &Scene) -> Measurement {
    let level = Level::parse(&scene.format_level()).expect("the generated level should be valid");
    let (mut simulation, mut awake_count) = (Simulation::new(&level, Setup::default()), usize::MAX);
    let measure_segment = |_| {
        let start_time = Instant::now();
        for _ in 0..scene.segment_ticks {
            let action = if simulation.tick() % 600 < 300 { Action::Right } else { Action::Left };
            simulation.step(Input::NONE.with(action));
            black_box((simulation.checksum(), compute_behavior_check(&simulation)));
        }
        let seconds = start_time.elapsed().as_secs_f64();
        awake_count = awake_count.min(simulation.awake_bodies());
        seconds
    };
    let segment_seconds = (0..scene.segment_count).map(measure_segment).collect();
    assert_eq!(awake_count, scene.box_centers.len(), "every box should stay awake");
    let drifts = scene.box_centers.iter().enumerate().map(|(index, &[x, _])| {
        let entity = simulation.static_world().find_entity(&index.to_string());
        let body = simulation.world().entities.read::<Body>(entity.expect("the box should exist"));
        body.position.xz().as_dvec2().distance(DVec2::new(x, 0.0))
    });
    Measurement { segment_seconds, awake_count, max_drift: drifts.fold(0.0, f64::max) }
}

fn measure_peer(peer: &str, scene: &Scene) -> Measurement {
    let mut child = Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--release"])
        .current_dir(format!("{}/../../benches/peers/{peer}", env!("CARGO_MANIFEST_DIR")))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("cannot start cargo");
    // If the build fails, the pipe is closed, and the exit status reports it.
    let _ =
        child.stdin.take().map(|mut stdin| stdin.write_all(scene.format_peer_input().as_bytes()));
    let output = child.wait_with_output().expect("cannot read the peer's output");
    let stdout = String::from_utf8_lossy(&output.stdout);
    let numbers: Vec<f64> =
        stdout.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    match numbers.split_last_chunk() {
        Some((seconds, &[awake_count, max_drift])) if output.status.success() => Measurement {
            segment_seconds: seconds.to_vec(),
            awake_count: awake_count as usize,
            max_drift,
        },
        _ => panic!(
            "{peer} ended with {}; see its Cargo.toml for what its build requires",
            output.status
        ),
    }
}

/// Prints a row for each engine in each scene that `names` selects. An empty list selects every
/// scene. The engines are interleaved, and each segment's time is its minimum over all rounds.
pub fn benchmark_peers(names: &[String]) -> Result<(), Error> {
    println!("| Scene | Engine | Ticks per second | Teeter's ratio | Awake boxes | Drift in mm |");
    println!("|---|---|--:|--:|--:|--:|");
    for scene in create_scenes() {
        if !names.is_empty() && !names.iter().any(|name| name == scene.name) {
            continue;
        }
        let measure_round = || {
            let peer_measurements = PEERS.iter().map(|peer| measure_peer(peer, &scene));
            Vec::from_iter([measure_teeter(&scene)].into_iter().chain(peer_measurements))
        };
        let mut measurements = measure_round();
        for _ in 1..ROUND_COUNT {
            for (best, next) in measurements.iter_mut().zip(measure_round()) {
                let pairs = best.segment_seconds.iter_mut().zip(next.segment_seconds);
                pairs.for_each(|(best_seconds, seconds)| *best_seconds = best_seconds.min(seconds));
            }
        }
        let get_rate = |measurement: &Measurement| {
            f64::from(scene.segment_count * scene.segment_ticks)
                / measurement.segment_seconds.iter().sum::<f64>()
        };
        for (engine, measurement) in ["teeter"].iter().chain(&PEERS).zip(&measurements) {
            println!(
                "| {} | {engine} | {:.0} | {:.2} | {} | {:.3} |",
                scene.name,
                get_rate(measurement),
                get_rate(&measurements[0]) / get_rate(measurement),
                measurement.awake_count,
                measurement.max_drift * 1e3,
            );
        }
    }
    Ok(())
}
