//! An example frontend that plays a level in a terminal.
//!
//! Usage: `teeter-terminal [LEVEL [OUT.replay]]`

mod keys;
#[cfg(test)]
mod tests;
mod text_renderer;

use std::io::{Write, stdout};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use crossterm::event::{self, KeyCode, KeyModifiers};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, queue, style::Print};
use teeter_core::{Assist, Setup, Simulation, TICK_SECONDS};
use teeter_runner::{LevelLoader, OutputGuard, OutputKind, Recorder, print_to_stderr};

/// The screen is redrawn at 20 Hz, which a slow terminal can keep up with.
const TICKS_PER_FRAME: u32 = 3;

/// Runs the game loop until the player reaches the goal or quits.
fn run_game_loop(simulation: &mut Simulation, recorder: &mut Option<Recorder>) -> Result<()> {
    let (scenery, mut keys, mut next_tick_time) =
        (simulation.scenery(), keys::HeldKeys::default(), Instant::now());
    while simulation.outcome().is_none() {
        // After a stall, resume from the current time instead of catching up.
        next_tick_time =
            (next_tick_time + Duration::from_secs_f64(TICK_SECONDS)).max(Instant::now());
        while event::poll(next_tick_time.saturating_duration_since(Instant::now()))? {
            let Some(key) = event::read()?.as_key_press_event() else { continue };
            if key.code == KeyCode::Esc || key.modifiers == KeyModifiers::CONTROL {
                return Ok(());
            }
            keys.press_key(key.code);
        }
        let input = keys.take_input();
        simulation.step(input);
        recorder.as_mut().map(|recorder| recorder.record(input, simulation)).transpose()?;
        if simulation.tick().is_multiple_of(TICKS_PER_FRAME) {
            let ((columns, rows), mut output_buffer) = (terminal::size()?, Vec::new());
            let lines =
                text_renderer::render_lines(simulation, &scenery, columns.into(), rows.into());
            for (line, row) in lines.into_iter().zip(0..) {
                queue!(
                    output_buffer,
                    cursor::MoveTo(0, row),
                    Print(line),
                    Clear(ClearType::UntilNewLine)
                )?;
            }
            stdout().write_all(&output_buffer).and_then(|()| stdout().flush())?;
        }
    }
    Ok(())
}

/// Plays the level that `arguments` name, and returns a summary of the result.
fn play_level(mut arguments: impl Iterator<Item = String>) -> Result<String> {
    let source =
        LevelLoader::standard().load(arguments.next().as_deref().unwrap_or("first-steps"))?;
    // Manual leaning needs key release events, so automatic balance is always on.
    let setup = Setup { assists: [Assist::AutoBalance].into(), ..Setup::default() };
    let mut simulation = Simulation::new(source.level(), setup);
    let create_recorder = |path: String| {
        let mut guard = OutputGuard::new(source.iter_paths(), false);
        guard.check_output(std::path::Path::new(&path), OutputKind::Replay)?;
        Recorder::create(path.as_ref(), &source, &simulation)
    };
    let mut recorder = arguments.next().map(create_recorder).transpose()?;
    terminal::enable_raw_mode()?;
    let loop_result = execute!(stdout(), EnterAlternateScreen, cursor::Hide)
        .map_or_else(|error| Err(error.into()), |()| run_game_loop(&mut simulation, &mut recorder));
    terminal::disable_raw_mode()?;
    execute!(stdout(), cursor::Show, LeaveAlternateScreen)?;
    recorder.map(Recorder::finish).transpose()?;
    let summary_prefix = if simulation.outcome().is_some() { "Delivered" } else { "Quit with" };
    loop_result
        .map(|()| format!("{summary_prefix} {}", text_renderer::format_counters(&simulation)))
}

fn main() -> ExitCode {
    let result = play_level(std::env::args().skip(1)).map(print_to_stderr).map_err(print_to_stderr);
    ExitCode::from(if result.is_ok() { 0 } else { 2 })
}
