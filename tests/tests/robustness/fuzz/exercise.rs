//! Passes each fuzzed file that parses to the simulation, the game's screens or the
//! dialogue runner, to find panics.

use fastrand::Rng;
use teeter_core::{
    Action, Dialogue, DialogueContext, DialogueEvent, DialogueRunner, Input, InvariantViolation,
    Setup, Simulation,
};
use teeter_render::{StubRenderer, Style};
use teeter_runner::{LevelLoader, LevelSource};
use teeter_shell::{
    App, Key, Screen, Services, TitlePage, UserDirectories, WindowEvent, open_title, start_playtest,
};

/// Simulates `source` with random input, and asserts that the state stays finite and that a clone
/// stays identical. Other invariants are not checked, because a fuzzed level may put the player
/// inside the ground.
pub fn simulate_headless(source: &LevelSource, rng: &mut Rng) {
    source.lint_level();
    let mut simulation = Simulation::new(source.level(), Setup::from_seed(rng.u64(..)));
    for _ in 0..40 {
        let is_held =
            |action: &Action| rng.u32(..10) < if *action == Action::Right { 7 } else { 2 };
        let input: Input = Action::ALL.into_iter().filter(is_held).collect();
        let mut cloned_simulation = simulation.clone();
        for _ in 0..rng.u32(1..30) {
            simulation.step(input);
            cloned_simulation.step(input);
            assert_ne!(
                simulation.fault(),
                Some(InvariantViolation::NonFinite),
                "on tick {}",
                simulation.tick()
            );
        }
        assert_eq!(
            simulation.checksum(),
            cloned_simulation.checksum(),
            "on tick {}",
            simulation.tick()
        );
        simulation.view();
    }
    simulation.inspect();
}

/// Simulates `source` headless, and then plays it on the play screen.
pub fn play_level(source: LevelSource, rng: &mut Rng) {
    simulate_headless(&source, rng);
    let style = if rng.bool() { Style::PictureBook } else { Style::Diorama };
    let mut services =
        Services::new(style, Some(rng.u64(..)), UserDirectories::NONE, LevelLoader::standard());
    drive_screen(start_playtest(source, |_| {}, &mut services), services, rng);
}

/// Presses random keys, starting on the title screen.
pub fn navigate_menus(mut services: Services, rng: &mut Rng) {
    let title = open_title(TitlePage::MainMenu, &mut services);
    drive_screen(title, services, rng);
}

/// Presses random keys on `screen` for two seconds, building each frame without rendering it.
pub fn drive_screen(screen: Box<dyn Screen>, services: Services, rng: &mut Rng) {
    let mut app = App::without_audio(screen, services);
    for _ in 0..8 {
        let key = rng.choice([Key::Right, Key::Right, Key::Space, Key::Down, Key::Enter]).unwrap();
        app.handle_event(WindowEvent::Key(key, key == Key::Right || rng.bool()));
        if app.run_frame(0.25, [640, 360], &mut StubRenderer).is_none() {
            break;
        }
    }
}

/// Runs `dialogue` from `node`, if that node exists, with random choices. Stops at the end, at an
/// error, or after 50 steps.
pub fn run_dialogue(dialogue: &Dialogue, node: &str, context: DialogueContext, rng: &mut Rng) {
    let Ok(mut runner) = DialogueRunner::new(dialogue, node, rng.u64(..)) else { return };
    for _ in 0..50 {
        match runner.advance(context.clone()) {
            Ok(DialogueEvent::Choices(choices)) => {
                let enabled_indices: Vec<_> =
                    (0..choices.len()).filter(|&index| choices[index].is_enabled).collect();
                runner.choose(
                    rng.choice(enabled_indices).expect("at least one choice should be enabled"),
                );
            }
            Ok(DialogueEvent::End) | Err(_) => break,
            Ok(_) => {}
        }
    }
}
