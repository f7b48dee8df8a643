//! Tests of the terminal frontend's rendering and key handling.
use std::path::Path;

use crossterm::event::KeyCode;
use teeter_core::{Level, Setup, Simulation};
use teeter_runner::{LevelLoader, Playback};

use crate::keys::HeldKeys;
use crate::text_renderer;

#[test]
fn builtin_level_renders_dialogue_prompts_and_counters() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../replays/last-post.replay");
    let playback = Playback::open(&path, &LevelLoader::standard()).unwrap();
    let (mut simulation, mut all_screens) = (playback.create_simulation(), String::new());
    let (scenery, mut dialogue_screen_count) = (simulation.scenery(), 0);
    for input in playback.get_inputs().iter() {
        simulation.step(input);
        if simulation.tick().is_multiple_of(20) || simulation.outcome().is_some() {
            let screen = text_renderer::render_lines(&simulation, &scenery, 100, 30).concat();
            if let Some(line) = simulation.speech().and_then(|speech| speech.line) {
                assert!(screen.contains(&line.text), "{screen}");
                dialogue_screen_count += 1;
            }
            all_screens += &screen;
        }
    }
    let (parcels, stamps) =
        (simulation.level().total_parcel_count(), simulation.level().stamp_count());
    assert!(
        dialogue_screen_count > 0 && all_screens.contains("[E] ") && !all_screens.contains('{')
    );
    assert!(
        all_screens.contains(&format!("{parcels}/{parcels} parcels, {stamps}/{stamps} stamps"))
    );
}

#[test]
fn sign_shows_a_label_for_each_frontend_control() {
    let text = "[[track]]\npoints = [[0, 0, 0], [30, 0, 0]]\n[[sign]]\nat = 0\ntext = '{give_up} {restart} {pause}'";
    let simulation = Simulation::new(&Level::parse(text).unwrap(), Setup::default());
    let screen = text_renderer::render_lines(&simulation, &simulation.scenery(), 100, 30).concat();
    assert!(screen.contains("[C] [no key] [no key]"), "{screen}");
}

#[test]
fn player_ground_and_gap_render_in_expected_cells() {
    let text = "[player]\nat = 10\n[[gap]]\nfrom = 12\nto = 14\n[[track]]\npoints = [[0, 0, 0], [30, 0, 0]]";
    let simulation = Simulation::new(&Level::parse(text).unwrap(), Setup::default());
    let lines = text_renderer::render_lines(&simulation, &simulation.scenery(), 61, 23);
    let get_cell = |column, row: usize| lines[row].chars().nth(column).unwrap();
    // One meter is five columns.
    assert_eq!(
        [get_cell(30, 12), get_cell(30, 13), get_cell(38, 13), get_cell(45, 13), get_cell(52, 13)],
        ['@', '▓', '▓', ' ', '▓']
    );
}

#[test]
fn arrow_key_holds_until_opposite_arrow_is_pressed() {
    let mut keys = HeldKeys::default();
    let mut press_and_advance = |key, tick_count| {
        keys.press_key(key);
        teeter_runner::format_actions((0..tick_count).map(|_| keys.take_input()).last().unwrap())
    };
    let held_actions = [
        press_and_advance(KeyCode::Right, 500),
        press_and_advance(KeyCode::Char('R'), 1),
        press_and_advance(KeyCode::Left, 1),
        press_and_advance(KeyCode::Char('r'), 1),
    ];
    assert_eq!(
        held_actions.map(|words| Vec::from_iter(words).join(" ")),
        ["right", "right run", "run", ""]
    );
}
