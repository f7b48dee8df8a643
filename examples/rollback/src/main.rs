//! Plays a replay's inputs under a GGRS `SyncTestSession`, which rolls the simulation back on every
//! frame and compares the checksums of the repeated ticks.
//!
//! ```sh
//! cargo run --release -p teeter-rollback -- replays/clock-tower.replay
//! ```

use std::path::PathBuf;

use anyhow::{Context, Result};
use ggrs::{Config, GgrsError, GgrsRequest, PredictRepeatLast, SessionBuilder};
use teeter_core::{Input, Simulation, Snapshot};
use teeter_runner::{LevelLoader, Playback};

/// The number of ticks that the session rolls back and repeats on each frame.
const ROLLBACK_TICKS: usize = 7;
const PLAYER_HANDLE: usize = 0;

/// Tells GGRS which of Teeter's types are the input and the saved state.
struct TeeterConfig;

impl Config for TeeterConfig {
    type Input = Input;
    type InputPredictor = PredictRepeatLast;
    type State = Snapshot;
    /// A sync test has no remote peers.
    type Address = ();
}

/// Plays `playback` and returns the final simulation. `step` advances it by one tick.
fn run_session(
    playback: &Playback,
    mut step: impl FnMut(&mut Simulation, Input),
) -> Result<Simulation, GgrsError> {
    let mut session = SessionBuilder::<TeeterConfig>::new()
        .with_num_players(1)?
        .with_check_distance(ROLLBACK_TICKS)
        .start_synctest_session()?;
    let mut simulation = playback.create_simulation();
    for tick in 0..playback.get_tick_count() {
        session.add_local_input(PLAYER_HANDLE, playback.get_input(tick))?;
        for request in session.advance_frame()? {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let checksum = u128::from(simulation.checksum().0);
                    cell.save(frame, Some(simulation.snapshot()), Some(checksum));
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    simulation.restore(&cell.load().expect("GGRS loads only saved frames"));
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    step(&mut simulation, inputs[PLAYER_HANDLE].0);
                }
            }
        }
    }
    Ok(simulation)
}

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).context("usage: teeter-rollback FILE.replay")?;
    let playback = Playback::open(&PathBuf::from(path), &LevelLoader::standard())?;
    let simulation = run_session(&playback, |simulation, input| _ = simulation.step(input))?;
    println!("tick {} hash {}", simulation.tick(), simulation.checksum());
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn open_playback(name: &str) -> Playback {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../replays").join(name);
        Playback::open(&path, &LevelLoader::standard()).unwrap()
    }

    #[test]
    fn rollback_reaches_the_recorded_final_state() {
        for name in ["first-steps.replay", "lock-and-key.replay"] {
            let playback = open_playback(name);
            let mut step_count = 0;
            let simulation = run_session(&playback, |simulation, input| {
                step_count += 1;
                simulation.step(input);
            })
            .unwrap();
            let replay = playback.get_replay().unwrap();
            assert_eq!(simulation.outcome(), replay.outcome, "{name}");
            assert!(replay.matches_simulation(&simulation), "{name}");
            assert!(step_count > ROLLBACK_TICKS * playback.get_tick_count() as usize, "{name}");
        }
    }

    #[test]
    fn session_detects_state_outside_the_snapshot() {
        let mut step_count = 0;
        let result = run_session(&open_playback("first-steps.replay"), |simulation, input| {
            // A rollback does not restore `step_count`, so repeated ticks get other inputs.
            step_count += 1;
            simulation.step(if step_count % 5 == 0 { Input::NONE } else { input });
        });
        assert!(matches!(result, Err(GgrsError::MismatchedChecksum { .. })));
    }
}
