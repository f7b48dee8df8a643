//! Tests of the play screen and its menus, driven by window events and checked on the recorded
//! replays.
use teeter_core::{Action, Input, Setup};
use teeter_render::Style;
use teeter_runner::{LevelLoader, Playback, Timeline};

use super::PlayScreen;
use crate::app::App;
use crate::input::{GamepadButton, Key, WindowEvent};
use crate::screens::level_groups::LEVEL_GROUPS;
use crate::screens::test_harness::ScreenTestHarness;
use crate::screens::{TitleScreen, level_groups};
use crate::storage::medals::Medal;

const LEVEL: &str =
    "[[track]]\npoints = [[0,0,0], [40,2,0]]\n[player]\nparcels = 2\n[goal]\nat = 12";

/// The keys that pause the game and open Settings, then Assists.
const OPEN_ASSISTS_KEYS: [Key; 6] =
    [Key::Escape, Key::Down, Key::Down, Key::Down, Key::Enter, Key::Enter];

/// The input that [`App::send_start_input`] produces. It has no effect on a standing player.
const START_INPUT: Input = Input::NONE.with(Action::Run);

fn create_play_app(harness: &ScreenTestHarness, style: Style) -> App {
    harness.create_app(style, |services| {
        PlayScreen::new(
            LevelLoader::standard().parse_text("test.toml", LEVEL.to_owned()).unwrap(),
            Setup::from_seed(5),
            services,
        )
    })
}

/// Opens the replay at `path`, and asserts that it is complete and plays back without divergence.
pub(super) fn open_verified_replay(path: &std::path::Path) -> Playback {
    let mut timeline = Timeline::new(Playback::open(path, &LevelLoader::standard()).unwrap());
    assert!(
        timeline.simulate_ahead(u32::MAX)
            && timeline.divergence().is_none()
            && timeline.playback().get_warnings().is_empty()
    );
    timeline.playback().clone()
}

#[test]
fn recording_is_independent_of_style_and_frame_rate() {
    let record_replay = |style: Style, frame_rate: u32| {
        let harness = ScreenTestHarness::new();
        let mut app = create_play_app(&harness, style);
        // Advance half a tick first, so that rounding cannot move a key press to another tick.
        app.send_start_input();
        app.run_frames(1, 1.0 / 120.0);
        for (key, seconds) in [(Key::Right, 1), (Key::Space, 5)] {
            app.handle_event(WindowEvent::Key(key, true));
            app.run_frames(seconds * frame_rate, 1.0 / f64::from(frame_rate));
        }
        drop(app);
        let path = harness.list_files("replays").remove(0);
        assert!(
            open_verified_replay(&path).get_tick_count() < 300,
            "the recording should end at the goal, before tick 300"
        );
        std::fs::read(path).unwrap()
    };
    let expected_bytes = record_replay(Style::PictureBook, 60);
    for (style, frame_rate) in
        [(Style::Diorama, 7), (Style::Diorama, 30), (Style::PictureBook, 144)]
    {
        assert!(
            record_replay(style, frame_rate) == expected_bytes,
            "the replay differs with {style:?} at {frame_rate} frames per second"
        );
    }
}

#[test]
fn simulation_waits_at_tick_0_for_the_first_input_except_in_a_hub() {
    let harness = ScreenTestHarness::new();
    let mut app = create_play_app(&harness, Style::PictureBook);
    app.run_frames(20, 0.1);
    // Neither a menu nor an unbound key starts the clock.
    [Key::Escape, Key::Enter, Key::Character('z')]
        .into_iter()
        .for_each(|key| assert!(app.tap_key(key)));
    app.run_frames(20, 0.1);
    app.send_start_input();
    app.run_frames(2, 0.105);
    drop(app);
    let playback = open_verified_replay(&harness.list_files("replays")[0]);
    assert_eq!((playback.get_tick_count(), playback.get_input(0)), (12, START_INPUT));

    let harness = ScreenTestHarness::new();
    let mut app = harness.create_app(Style::PictureBook, |services| {
        PlayScreen::start_level(level_groups::load_hub(&services.loader), services)
    });
    app.run_frames(2, 0.105);
    drop(app);
    assert_eq!(open_verified_replay(&harness.list_files("replays")[0]).get_tick_count(), 12);
}

#[test]
fn watch_replay_plays_the_run_and_returns_to_the_results() {
    let harness = ScreenTestHarness::new();
    let mut app = create_play_app(&harness, Style::PictureBook);
    let get_player_x = |app: &mut App| {
        app.run_frame(0.0, [1280, 720], &mut teeter_render::StubRenderer).unwrap().world.focus.x
    };
    app.handle_event(WindowEvent::Key(Key::Right, true));
    app.run_frames(60, 0.1);
    app.handle_event(WindowEvent::Key(Key::Right, false));
    // The menu's items are Try again, Race your best run and Watch replay.
    [Key::Down, Key::Down, Key::Enter].into_iter().for_each(|key| assert!(app.tap_key(key)));
    assert!(get_player_x(&mut app) < 0.1);
    app.run_frames(15, 0.1);
    assert!((3.0..8.0).contains(&get_player_x(&mut app)));
    assert!(app.tap_key(Key::Escape) && get_player_x(&mut app) > 11.5);
    // A gamepad can leave the viewer too.
    app.tap_gamepad_buttons(&[GamepadButton::South]);
    assert!(get_player_x(&mut app) < 0.1);
    app.tap_gamepad_buttons(&[GamepadButton::East]);
    assert!(get_player_x(&mut app) > 11.5 && harness.list_files("replays").len() == 1);
}

#[test]
fn pause_stops_simulation_and_consumes_menu_keys() {
    let harness = ScreenTestHarness::new();
    let mut app = create_play_app(&harness, Style::PictureBook);
    app.send_start_input();
    app.run_frames(2, 0.105);
    app.tap_key(Key::Escape);
    app.run_frames(5, 0.1);
    [Key::Down, Key::Up, Key::Space].into_iter().for_each(|key| assert!(app.tap_key(key)));
    app.run_frames(2, 0.1);
    drop(app);
    let playback = open_verified_replay(&harness.list_files("replays")[0]);
    assert_eq!(playback.get_tick_count(), 24);
    assert!((1..24).all(|tick| playback.get_input(tick) == Input::NONE));
}

#[test]
fn restart_finishes_replay_and_starts_another_with_same_seed() {
    let harness = ScreenTestHarness::new();
    let mut app = create_play_app(&harness, Style::PictureBook);
    app.send_start_input();
    app.run_frames(2, 0.105);
    app.tap_key(Key::Character('r'));
    app.run_frames(3, 0.1);
    app.send_start_input();
    app.run_frames(1, 0.105);
    drop(app);
    let ticks_and_seeds: Vec<_> = harness
        .list_files("replays")
        .iter()
        .map(|path| open_verified_replay(path))
        .map(|playback| (playback.get_tick_count(), playback.setup().seed))
        .collect();
    assert_eq!(ticks_and_seeds, [(12, 5), (6, 5)]);
}

#[test]
fn adding_mark_moves_replay_to_kept_directory_and_recording_continues() {
    let harness = ScreenTestHarness::new();
    let mut app = create_play_app(&harness, Style::PictureBook);
    app.send_start_input();
    for _ in 0..2 {
        app.run_frames(1, 0.102);
        app.tap_key(Key::Character('m'));
    }
    app.handle_event(WindowEvent::Key(Key::Right, true));
    app.run_frames(1, 0.102);
    drop(app);
    let playback = open_verified_replay(&harness.list_files("kept")[0]);
    assert!(
        harness.list_files("replays").is_empty()
            && playback.get_marks() == [6, 12]
            && playback.get_input(17).is_held(Action::Right)
    );
}

#[test]
fn game_continues_when_recording_fails() {
    let harness = ScreenTestHarness::new();
    std::fs::write(harness.directory.path().join("replays"), "a file that blocks the directory")
        .unwrap();
    let mut app = create_play_app(&harness, Style::PictureBook);
    app.send_start_input();
    assert!(app.run_frames(3, 0.1) && app.tap_key(Key::Character('m')));
}

#[test]
fn each_game_started_from_title_has_new_seed() {
    let harness = ScreenTestHarness::new();
    let mut app = harness.create_app(Style::PictureBook, |services| TitleScreen::new(services));
    let return_to_title_keys = [Key::Escape, Key::Up, Key::Up, Key::Enter];
    // Escape skips the opening cutscene, which is shown only the first time.
    for key in [
        &[Key::Enter, Key::Escape][..],
        &return_to_title_keys,
        &[Key::Enter],
        &return_to_title_keys,
    ]
    .concat()
    {
        assert!(app.tap_key(key));
    }
    assert!(app.tap_key(Key::Up) && !app.tap_key(Key::Enter), "the last menu item should quit");
    let seeds: Vec<_> = harness
        .list_files("replays")
        .iter()
        .map(|path| open_verified_replay(path).setup().seed)
        .collect();
    assert!(seeds.len() == 2 && seeds[0] != seeds[1]);
}

#[test]
fn portal_loads_sibling_level_or_restarts_if_it_is_missing() {
    for (destination_exists, expected_level) in [(true, "next"), (false, "hall")] {
        let harness = ScreenTestHarness::new();
        let hall_path = harness.directory.path().join("hall.toml");
        std::fs::write(
            &hall_path,
            "[[track]]\npoints = [[0,0,0], [9,0,0]]\n[[portal]]\nat = 0\nlevel = 'next.toml'",
        )
        .unwrap();
        std::fs::write(
            harness.directory.path().join(if destination_exists {
                "next.toml"
            } else {
                "other.toml"
            }),
            LEVEL,
        )
        .unwrap();
        let mut app = harness.create_app(Style::Diorama, |services| {
            PlayScreen::start_level(
                LevelLoader::standard().load(hall_path.to_str().unwrap()).unwrap(),
                services,
            )
        });
        app.tap_key(Key::Character('e'));
        app.run_frames(20, 0.1);
        app.send_start_input();
        app.run_frames(1, 0.1);
        drop(app);
        let mut runs: Vec<_> = harness
            .list_files("replays")
            .iter()
            .map(|path| open_verified_replay(path))
            .map(|playback| (playback.get_tick_count() > 1, playback.source().stem().to_owned()))
            .collect();
        runs.sort();
        assert_eq!(runs, [(false, "hall".to_owned()), (true, expected_level.to_owned())]);
    }
}

#[test]
fn builtin_level_progress_persists_into_next_session() {
    let harness = ScreenTestHarness::new();
    let replay_path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../replays/first-steps.replay");
    let playback = Playback::open(replay_path.as_ref(), &LevelLoader::standard()).unwrap();
    let services = &mut harness.create_services(Style::PictureBook);
    let mut screen = PlayScreen::new(
        LevelLoader::standard().load("first-steps").unwrap(),
        playback.setup().clone(),
        services,
    );
    (0..playback.get_tick_count())
        .for_each(|tick| screen.step_simulation(playback.get_input(tick), services));

    let next_services = harness.create_services(Style::Diorama);
    assert_eq!(
        next_services.create_setup(&level_groups::load_hub(&next_services.loader)).stamps,
        2
    );
    let unlock_states = [0, 1, 2]
        .map(|index| LEVEL_GROUPS[0].get_lock_reason(index, &next_services.progress).is_none());
    assert!(
        unlock_states == [true, true, false]
            && LEVEL_GROUPS[1].get_lock_reason(0, &next_services.progress).is_some()
    );
    assert!(
        Medal::ALL.into_iter().all(|medal| next_services.progress.has_medal("first-steps", medal))
    );
    assert_eq!(
        level_groups::find_first_unfinished_level(
            &level_groups::load_hub(&services.loader),
            "first-steps",
            &next_services.progress
        ),
        Some(LEVEL_GROUPS[0].levels[1].name)
    );
}

/// Returns the text of the lines that the character at `distance` speaks in the hub, or an empty
/// string if there is no character.
fn talk_in_hub(hub: &teeter_runner::LevelSource, mut setup: Setup, distance: f64) -> String {
    setup.initial_state.position =
        Some(teeter_core::StartPosition { distance, ..Default::default() });
    let (mut simulation, mut lines) =
        (teeter_core::Simulation::new(hub.level(), setup), Vec::new());
    loop {
        simulation.step(Input::NONE);
        simulation.step(Input::NONE.with(Action::Interact));
        assert!(simulation.tick() < 6000, "the conversation at {distance} m does not end");
        let Some(speech) = simulation.speech() else { break };
        lines.extend(speech.line.map(|line| line.text));
        simulation.step(Input::NONE);
        if simulation.speech().is_none() {
            break;
        }
    }
    lines.dedup();
    lines.join("\n")
}

#[test]
fn hub_dialogue_depends_on_progress_that_is_stored_in_the_replay() {
    let (postmaster_distance, sorter_distance, lighthouse_keeper_distance) = (12.0, 45.0, 20.0);
    let stamps = r#""stamps": [0, 1]"#;
    for (levels, expected_phrases) in [
        (String::new(), ["Paper Cliffs", "No stamps", ""]),
        (
            format!(
                r#""crumbling-coast": {{"finished": true, {stamps}}}, "cold-snap": {{"finished": false, {stamps}}}"#
            ),
            ["Clockwork", "first page", "most of"],
        ),
        (
            format!(r#""crumbling-coast": {{"finished": true, {stamps}, "medals": ["parcels"]}}"#),
            ["Clockwork", "A start", "every last"],
        ),
    ] {
        let harness = ScreenTestHarness::new();
        let progress_text = format!(r#"{{"format": 1, "levels": {{{levels}}}}}"#);
        std::fs::write(harness.directory.path().join("progress.json"), progress_text).unwrap();
        let mut app = harness.create_app(Style::PictureBook, |services| {
            PlayScreen::start_level(level_groups::load_hub(&services.loader), services)
        });
        app.run_frames(2, 0.1);
        drop(app);
        // Only the replay is used from here on, and not the progress.
        let playback = open_verified_replay(&harness.list_files("replays")[0]);
        for (distance, phrase) in [postmaster_distance, sorter_distance, lighthouse_keeper_distance]
            .into_iter()
            .zip(expected_phrases)
        {
            let text = talk_in_hub(playback.source(), playback.setup().clone(), distance);
            assert!(
                text.contains(phrase) && text.is_empty() == phrase.is_empty(),
                "expected `{phrase}` at {distance} m, but got `{text}`"
            );
        }
    }
}

#[test]
fn hub_signals_name_existing_levels() {
    let hub = level_groups::load_hub(&LevelLoader::standard());
    for (prefix, level_name) in hub.level().signal_names().filter_map(|name| name.split_once('-')) {
        assert!(
            !matches!(prefix, "finished" | "delivered")
                || teeter_runner::builtin::find_level(level_name).is_some(),
            "the signal `{prefix}-{level_name}` names no built-in level"
        );
    }
}

#[test]
fn takeover_at_tick_0_saves_no_best_run_if_the_start_is_overridden() {
    for parcel_count in [Some(1), None] {
        let harness = ScreenTestHarness::new();
        let services = &mut harness.create_services(Style::PictureBook);
        let source = LevelLoader::standard().parse_text("test.toml", LEVEL.to_owned()).unwrap();
        let mut setup = Setup::default();
        setup.initial_state.parcel_count = parcel_count;
        let mut screen = PlayScreen::take_over(source, setup, [], services);
        (0..600).for_each(|_| screen.step_simulation(Input::NONE.with(Action::Right), services));
        assert!(screen.simulation.outcome().is_some());
        assert_eq!(harness.directory.path().join("best").exists(), parcel_count.is_none());
    }
}

#[test]
fn takeover_inside_portal_loads_destination_level() {
    let harness = ScreenTestHarness::new();
    let replay_path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../replays/post-office.replay");
    let playback = Playback::open(replay_path.as_ref(), &LevelLoader::standard()).unwrap();
    let inputs = (0..playback.get_tick_count()).map(|tick| playback.get_input(tick));
    let mut app = harness.create_app(Style::PictureBook, |services| {
        PlayScreen::take_over(playback.source().clone(), playback.setup().clone(), inputs, services)
    });
    app.run_frames(30, 0.1);
    drop(app);
    assert!(
        harness
            .list_files("replays")
            .iter()
            .any(|path| open_verified_replay(path).source().stem() == "first-steps")
    );
}

#[test]
fn fast_respawn_setting_applies_and_persists() {
    let harness = ScreenTestHarness::new();
    let count_ticks_in_three_seconds = |keys: &[Key]| {
        let text = "[[track]]\npoints = [[0,0,0], [40,0,0]]".to_owned();
        let source = LevelLoader::standard().parse_text("test.toml", text).unwrap();
        let mut app = harness.create_app(Style::PictureBook, |services| {
            PlayScreen::new(source, Setup::default(), services)
        });
        keys.iter().for_each(|&key| assert!(app.tap_key(key)));
        app.tap_key(Key::Character('c'));
        app.run_frames(1, 1.0 / 120.0);
        app.run_frames(30, 0.1);
        drop(app);
        open_verified_replay(&harness.list_files("replays").pop().unwrap()).get_tick_count()
    };
    assert_eq!(count_ticks_in_three_seconds(&[]), 180);
    // The respawn lasts 48 ticks. At five times the speed, those fit in the real time of 10 ticks,
    // so 38 more ticks run.
    let toggle_fast_respawn_keys =
        [&OPEN_ASSISTS_KEYS[..], &[Key::Down; 3], &[Key::Enter], &[Key::Escape; 3]].concat();
    assert_eq!(
        [
            count_ticks_in_three_seconds(&toggle_fast_respawn_keys),
            count_ticks_in_three_seconds(&[])
        ],
        [218, 218]
    );
}

#[test]
fn slowed_game_verifies_and_replay_lists_accessibility_options() {
    let harness = ScreenTestHarness::new();
    let mut app = create_play_app(&harness, Style::PictureBook);
    // Half speed applies immediately, but automatic balance applies only after the restart.
    for key in
        [&OPEN_ASSISTS_KEYS[..], &[Key::Left; 7], &[Key::Down, Key::Enter], &[Key::Escape; 3]]
            .concat()
    {
        app.tap_key(key);
    }
    app.send_start_input();
    app.run_frames(10, 0.101);
    app.tap_key(Key::Character('r'));
    drop(app);
    let [first_playback, second_playback] =
        [0, 1].map(|index| open_verified_replay(&harness.list_files("replays")[index]));
    assert!(first_playback.get_tick_count() == 30 && first_playback.setup().assists.is_empty());
    assert_eq!(
        [&first_playback, &second_playback]
            .map(|playback| Vec::from_iter(&playback.setup().accessibility_options)),
        [["speed=50"]; 2]
    );
    assert_eq!(second_playback.setup().assists, [teeter_core::Assist::AutoBalance].into());
}

#[test]
fn best_replay_is_replaced_only_by_better_run_and_race_reuses_its_seed() {
    let harness = ScreenTestHarness::new();
    let play_level = |idle_frame_count: u32, seed: u64| {
        let source = LevelLoader::standard().parse_text("test.toml", LEVEL.to_owned()).unwrap();
        let mut app = harness.create_app(Style::PictureBook, |services| {
            PlayScreen::new(source, Setup::from_seed(seed), services)
        });
        app.send_start_input();
        app.run_frames(idle_frame_count, 0.1);
        app.handle_event(WindowEvent::Key(Key::Right, true));
        app.run_frames(60, 0.1);
        app
    };
    let get_best_seed =
        || open_verified_replay(&harness.list_files("best").pop().unwrap()).setup().seed;
    let best_seeds = [(5, 1), (9, 2), (1, 3)].map(|(idle_frame_count, seed)| {
        drop(play_level(idle_frame_count, seed));
        get_best_seed()
    });
    assert_eq!(best_seeds, [1, 1, 3]);
    let mut app = play_level(20, 4);
    [Key::Down, Key::Enter].into_iter().for_each(|key| assert!(app.tap_key(key)));
    drop(app);
    assert_eq!(open_verified_replay(&harness.list_files("replays").pop().unwrap()).setup().seed, 3);
}

#[test]
fn best_run_on_earlier_level_version_is_kept_and_raced_on_that_version() {
    let harness = ScreenTestHarness::new();
    let services = &mut harness.create_services(Style::PictureBook);
    // An unbeatable run: more parcels and fewer ticks than the built-in level allows.
    let earlier_text = format!("par = 7\n{}", LEVEL.replace("parcels = 2", "parcels = 9"));
    let earlier_source =
        services.loader.parse_text("first-steps.toml", earlier_text.clone()).unwrap();
    let inputs = [(400, Input::NONE.with(Action::Right))].into_iter().collect();
    let earlier_bytes = teeter_runner::encode_run(&earlier_source, &Setup::default(), &inputs, &[]);
    let earlier_path = harness.directory.path().join("best/first-steps.replay");
    teeter_runner::files::write_atomically(&earlier_path, &earlier_bytes).unwrap();
    assert!(services.directories.load_best_replay("first-steps").is_none());

    let replay_path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../replays/first-steps.replay");
    let playback = Playback::open(replay_path.as_ref(), &services.loader).unwrap();
    let source = level_groups::load_builtin_level("first-steps", &services.loader);
    let mut screen = PlayScreen::new(source.clone(), playback.setup().clone(), services);
    (0..playback.get_tick_count())
        .for_each(|tick| screen.step_simulation(playback.get_input(tick), services));
    let best_replay = services.directories.load_best_replay("first-steps").unwrap();
    assert_eq!(best_replay.outcome, screen.simulation.outcome());
    assert_eq!(std::fs::read(earlier_path).unwrap(), earlier_bytes);

    let [(name, earlier_replay)] =
        <[_; 1]>::try_from(services.directories.load_earlier_best_replays("first-steps"))
            .ok()
            .unwrap();
    assert_eq!(earlier_replay.outcome.unwrap().delivered, 9);
    for (replay, expected_text) in [(earlier_replay, &*earlier_text), (best_replay, source.text())]
    {
        let race = PlayScreen::start_race(source.clone(), &name, replay, services);
        assert_eq!(race.source.text(), expected_text);
    }
}

impl App {
    /// Gives the first input, which the simulation waits for.
    fn send_start_input(&mut self) {
        self.tap_key(Key::LeftShift);
    }

    /// Presses and releases each gamepad button in turn.
    fn tap_gamepad_buttons(&mut self, buttons: &[GamepadButton]) {
        for (&button, value) in buttons.iter().flat_map(|button| [(button, 1.0), (button, 0.0)]) {
            self.handle_event(WindowEvent::Gamepad(1, button, value));
            assert!(self.run_frames(1, 0.0));
        }
    }

    /// Holds the left mouse button at `position`, in pixels, for `seconds` plus one frame.
    fn click_at(&mut self, position: [f32; 2], seconds: u32) {
        self.handle_event(WindowEvent::PointerMoved(position));
        self.run_frames(2, 0.0);
        for (is_down, frame_count) in [(true, 1 + seconds * 10), (false, 2)] {
            self.handle_event(WindowEvent::PointerButton(crate::MouseButtonId::Left, is_down));
            self.run_frames(frame_count, 0.1);
        }
    }
}

#[test]
fn gamepad_rebinds_button_starts_level_and_pauses_on_disconnect() {
    use GamepadButton::{CrossDown as Down, CrossUp as Up, East, North, South};
    let harness = ScreenTestHarness::new();
    let mut app = harness.create_app(Style::PictureBook, |services| TitleScreen::new(services));
    // Open Settings, Controls and Gamepad buttons, and bind Jump to the north button.
    app.tap_gamepad_buttons(&[
        Down, Down, South, Down, South, Down, South, Down, Down, Down, Down, Down, South, North,
    ]);
    // Return to the main menu, start the game, skip the opening cutscene and jump.
    app.tap_gamepad_buttons(&[East, East, East, Up, Up, South, East, North]);
    app.handle_event(WindowEvent::Gamepad(1, GamepadButton::LeftStickRight, 0.55));
    app.run_frames(5, 0.101);
    app.handle_event(WindowEvent::GamepadDisconnected(1));
    app.run_frames(1, 0.0);
    app.run_frames(5, 0.1);
    drop(app);
    let playback = open_verified_replay(&harness.list_files("replays")[0]);
    assert_eq!(
        (playback.get_tick_count(), playback.get_input(0)),
        (30, Input::NONE.with(Action::Jump).with_strength(Action::Right, 50))
    );
    assert!(
        std::fs::read_to_string(harness.directory.path().join("settings.json"))
            .unwrap()
            .contains("PadNorth")
    );
}

#[test]
fn mouse_walks_through_hub_and_enters_portal() {
    let harness = ScreenTestHarness::new();
    let mut app = harness.create_app(Style::PictureBook, |services| {
        PlayScreen::start_level(level_groups::load_hub(&services.loader), services)
    });
    app.click_at([800.0, 400.0], 2);
    app.run_frames(20, 0.1);
    let camera =
        app.run_frame(0.0, [1280, 720], &mut teeter_render::StubRenderer).unwrap().world.camera;
    let portal_position = camera.project([16.0, 1.5, 0.0].into());
    app.click_at([(portal_position.x + 1.0) * 640.0, (1.0 - portal_position.y) * 360.0], 0);
    app.run_frames(20, 0.1);
    drop(app);
    assert_eq!(
        open_verified_replay(&harness.list_files("replays")[0]).source().stem(),
        "first-steps"
    );
}

#[test]
fn finale_shows_ending_and_credits_then_title() {
    let harness = ScreenTestHarness::new();
    let replay_path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../replays/long-way-home.replay");
    let playback = Playback::open(replay_path.as_ref(), &LevelLoader::standard()).unwrap();
    let inputs = (0..playback.get_tick_count()).map(|tick| playback.get_input(tick));
    let progress_text =
        r#"{"format": 1, "levels": {"first-steps": {"finished": true, "stamps": []}}}"#;
    std::fs::write(harness.directory.path().join("progress.json"), progress_text).unwrap();
    let mut app = harness.create_app(Style::Diorama, |services| {
        PlayScreen::take_over(playback.source().clone(), playback.setup().clone(), inputs, services)
    });
    app.run_frames(12, 0.1);
    // Enter is pressed once on the results, once on each of seven cards, and once on Continue.
    let press_count =
        (1..20).find(|_| app.tap_key(Key::Enter) && harness.list_files("replays").len() == 2);
    assert_eq!(press_count, Some(9));
}

#[test]
fn menus_work_when_restart_is_bound_to_enter() {
    let harness = ScreenTestHarness::new();
    std::fs::write(
        harness.directory.path().join("settings.json"),
        r#"{"format": 1, "controls": {"bindings": {"restart": ["Enter"]}}}"#,
    )
    .unwrap();
    let mut app = create_play_app(&harness, Style::PictureBook);
    assert!(
        app.tap_key(Key::Escape) && app.tap_key(Key::Up) && !app.tap_key(Key::Enter),
        "Enter should activate Quit"
    );
}

#[test]
fn running_by_mouse_drops_no_parcels() {
    let harness = ScreenTestHarness::new();
    let mut app = harness.create_app(Style::PictureBook, |services| {
        PlayScreen::start_level(
            level_groups::load_builtin_level("first-steps", &services.loader),
            services,
        )
    });
    app.click_at([1250.0, 400.0], 4);
    app.run_frames(20, 0.1);
    drop(app);
    let (playback, mut max_speed) =
        (open_verified_replay(&harness.list_files("replays")[0]), 0.0_f64);
    let mut simulation = playback.create_simulation();
    for tick in 0..playback.get_tick_count() {
        simulation.step(playback.get_input(tick));
        max_speed = max_speed.max(simulation.courier().velocity.x);
    }
    assert!(
        max_speed > 5.5 && simulation.courier().parcel_count == 3,
        "expected a speed over 5.5 m/s and 3 parcels; the maximum speed was {max_speed}"
    );
}

#[test]
fn focus_loss_pauses_game() {
    let harness = ScreenTestHarness::new();
    let mut app = create_play_app(&harness, Style::PictureBook);
    app.send_start_input();
    app.run_frames(4, 0.25);
    app.handle_event(WindowEvent::FocusLost);
    app.run_frames(1, 0.0);
    app.run_frames(4, 0.25);
    drop(app);
    assert_eq!(open_verified_replay(&harness.list_files("replays")[0]).get_tick_count(), 60);
}

#[test]
fn leaving_full_screen_through_the_system_pauses_and_clears_the_setting() {
    let harness = ScreenTestHarness::new();
    let mut app = create_play_app(&harness, Style::PictureBook);
    app.send_start_input();
    // A change with F11 is requested once, and its confirmation does not pause the game.
    for is_fullscreen in [true, false, true] {
        app.tap_key(Key::Function(11));
        assert_eq!([(); 2].map(|()| app.take_fullscreen_request()), [Some(is_fullscreen), None]);
        app.handle_event(WindowEvent::Fullscreen(is_fullscreen));
        app.run_frames(1, 0.25);
    }
    app.handle_event(WindowEvent::Fullscreen(false));
    app.run_frames(1, 0.0);
    app.run_frames(4, 0.25);
    assert_eq!(app.take_fullscreen_request(), None);
    drop(app);
    assert!(!harness.create_services(Style::PictureBook).settings.fullscreen);
    assert_eq!(open_verified_replay(&harness.list_files("replays")[0]).get_tick_count(), 45);
}

#[test]
fn trackpad_swipe_presses_up_for_exactly_one_tick() {
    let harness = ScreenTestHarness::new();
    let mut app = create_play_app(&harness, Style::PictureBook);
    app.handle_event(WindowEvent::PointerMoved([600.0, 400.0]));
    for _ in 0..10 {
        app.handle_event(WindowEvent::PixelScroll(25.0));
        app.run_frames(1, 0.05);
    }
    drop(app);
    let playback = open_verified_replay(&harness.list_files("replays")[0]);
    let inputs = (0..playback.get_tick_count()).map(|tick| playback.get_input(tick));
    assert_eq!(inputs.filter(|input| input.is_held(Action::Up)).count(), 1);
}

#[test]
fn quality_setting_scales_scene_but_not_overlay_and_persists() {
    let harness = ScreenTestHarness::new();
    let get_render_sizes = |app: &mut App| {
        let frame = app.run_frame(0.0, [1280, 720], &mut teeter_render::StubRenderer).unwrap();
        [frame.world.camera.size, frame.overlay.size]
    };
    let mut app = create_play_app(&harness, Style::Diorama);
    let open_graphics_keys =
        OPEN_ASSISTS_KEYS[..5].iter().chain(&[Key::Down, Key::Down, Key::Down, Key::Enter]);
    open_graphics_keys.chain(&[Key::Down, Key::Left]).for_each(|&key| _ = app.tap_key(key));
    assert_eq!(get_render_sizes(&mut app), [[640, 360], [1280, 720]]);
    assert_eq!(
        get_render_sizes(&mut create_play_app(&harness, Style::PictureBook)),
        [[640, 360], [1280, 720]]
    );
}
