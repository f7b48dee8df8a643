//! Tests of play on a phone, driven by touch events and checked on the recorded replays. Positions
//! are in logical pixels.

use teeter_core::Action::{
    Crouch, Down, Interact, Jump, LeanLeft, LeanRight, Left, Right, Run, Up,
};
use teeter_core::view::PlayerMode;
use teeter_core::{Action, Input, Setup, TICK_SECONDS};
use teeter_render::{RenderFrame, StubRenderer, Style};
use teeter_runner::Playback;

use super::PlayScreen;
use super::tests::open_verified_replay;
use crate::app::App;
use crate::input::{TOUCH_BUTTONS, TouchPhase, WindowEvent};
use crate::screens::test_harness::ScreenTestHarness;

const PORTRAIT_SIZE: [f32; 2] = [390.0, 844.0];
const LANDSCAPE_SIZE: [f32; 2] = [844.0, 390.0];
const SCALE_FACTOR: f32 = 3.0;
const FLAT_LEVEL: &str =
    "track = [{ points = [[0,0,0], [200,0,0]] }]\nplayer = { at = 100, parcels = 4 }";

/// The center of each button as the players' guide gives it, from the bottom left corner or, if x is
/// negative, from the bottom right corner.
const BUTTONS: [(&[Action], [f32; 2]); 11] = [
    (&[Left, Run, LeanLeft], [34.0, 88.0]),
    (&[Left], [80.0, 88.0]),
    (&[Right], [126.0, 88.0]),
    (&[Right, Run, LeanRight], [173.0, 88.0]),
    (&[Up], [103.0, 139.0]),
    (&[Down], [103.0, 36.0]),
    (&[Jump], [-50.0, 55.0]),
    (&[Interact], [-119.0, 91.0]),
    (&[Crouch], [-119.0, 36.0]),
    (&[LeanLeft], [-88.0, 139.0]),
    (&[LeanRight], [-36.0, 139.0]),
];
const RUN_RIGHT: &[Action] = BUTTONS[3].0;

struct PhoneFixture {
    app: App,
    harness: ScreenTestHarness,
    size: [f32; 2],
}

impl PhoneFixture {
    /// Starts the level `level.toml` among `files`, or First Steps if `files` is empty.
    fn start(size: [f32; 2], files: &[(&str, &str)]) -> Self {
        let harness = ScreenTestHarness::new();
        files.iter().for_each(|(name, text)| {
            std::fs::write(harness.directory.path().join(name), text).unwrap()
        });
        let path = harness.directory.path().join("level.toml");
        let level = if files.is_empty() { "first-steps" } else { path.to_str().unwrap() };
        let app = harness.create_app(Style::PictureBook, |services| {
            PlayScreen::new(services.loader.load(level).unwrap(), Setup::default(), services)
        });
        let mut phone = Self { app, harness, size };
        phone.app.handle_event(WindowEvent::ScaleFactor(SCALE_FACTOR));
        // The first touch only shows the buttons.
        phone.tap(phone.get_button_position(&[Jump]));
        phone
    }

    fn get_button_position(&self, actions: &[Action]) -> [f32; 2] {
        let [x, y] = BUTTONS.iter().find(|button| button.0 == actions).unwrap().1;
        [x.rem_euclid(self.size[0]), self.size[1] - y]
    }

    fn send_touch(&mut self, id: u64, phase: TouchPhase, position: [f32; 2]) {
        self.app.handle_event(WindowEvent::Touch(
            id,
            phase,
            position.map(|value| value * SCALE_FACTOR),
        ));
    }

    fn touch_button(&mut self, id: u64, phase: TouchPhase, actions: &[Action]) {
        self.send_touch(id, phase, self.get_button_position(actions));
    }

    /// Runs one frame of `tick_count` ticks.
    fn run_frame(&mut self, tick_count: u32) -> RenderFrame {
        // The factor 1.000001 keeps rounding from dropping the last tick.
        let size = self.size.map(|side| (side * SCALE_FACTOR) as u32);
        self.app
            .run_frame(f64::from(tick_count) * TICK_SECONDS * 1.000_001, size, &mut StubRenderer)
            .unwrap()
    }

    fn run_frames(&mut self, frame_count: u32, tick_count: u32) {
        (0..frame_count).for_each(|_| drop(self.run_frame(tick_count)));
    }

    fn tap(&mut self, position: [f32; 2]) {
        [TouchPhase::Started, TouchPhase::Ended]
            .into_iter()
            .for_each(|phase| self.send_touch(9, phase, position));
        self.run_frames(5, 0);
    }

    /// Closes the game, and returns its replays in order.
    fn close_and_read_replays(self) -> Vec<Playback> {
        drop(self.app);
        self.harness.list_files("replays").iter().map(|path| open_verified_replay(path)).collect()
    }
}

fn collect_inputs(playback: &Playback) -> Vec<Input> {
    (0..playback.get_tick_count()).map(|tick| playback.get_input(tick)).collect()
}

fn to_input(actions: &[Action]) -> Input {
    actions.iter().copied().collect()
}

fn simulate_to_end(playback: &Playback) -> teeter_core::Simulation {
    let mut simulation = playback.create_simulation();
    collect_inputs(playback).into_iter().for_each(|input| _ = simulation.step(input));
    simulation
}

#[test]
fn every_button_registers_a_tap_within_a_44_pixel_square() {
    for size in [PORTRAIT_SIZE, LANDSCAPE_SIZE, [360.0, 640.0]] {
        let (mut phone, mut expected_inputs) =
            (PhoneFixture::start(size, &[("level.toml", FLAT_LEVEL)]), Vec::new());
        for (actions, _) in BUTTONS {
            let [x, y] = phone.get_button_position(actions);
            for [dx, dy] in [[-22.0, -22.0], [22.0, -22.0], [-22.0, 22.0], [22.0, 22.0]] {
                for phase in [TouchPhase::Started, TouchPhase::Ended] {
                    phone.send_touch(1, phase, [x + dx, y + dy]);
                }
                phone.run_frame(2);
                expected_inputs.extend([to_input(actions), Input::NONE]);
            }
        }
        assert_eq!(
            collect_inputs(&phone.close_and_read_replays()[0]),
            expected_inputs,
            "on a screen of {size:?}"
        );
    }
    assert_eq!(BUTTONS.len(), TOUCH_BUTTONS.len());
}

#[test]
fn fingers_slide_and_combine_until_they_lift_or_the_focus_is_lost() {
    use TouchPhase::{Cancelled, Ended, Moved, Started};
    let mut phone = PhoneFixture::start(PORTRAIT_SIZE, &[("level.toml", FLAT_LEVEL)]);
    let steps: [(u64, TouchPhase, &[Action], &[Action]); 8] = [
        (1, Started, &[Right], &[Right]),
        (1, Moved, RUN_RIGHT, RUN_RIGHT),
        // A thumb that slides too far stays on its own group of buttons.
        (1, Moved, &[Interact], RUN_RIGHT),
        (2, Started, &[Jump], &[Right, Run, LeanRight, Jump]),
        (3, Started, &[LeanLeft], &[Right, Run, LeanLeft, Jump]),
        (2, Cancelled, &[Jump], &[Right, Run, LeanLeft]),
        (1, Moved, &[Left], &[Left, LeanLeft]),
        (3, Ended, &[LeanLeft], &[Left]),
    ];
    for (id, phase, button, _) in steps {
        phone.touch_button(id, phase, button);
        phone.run_frame(1);
    }
    phone.app.handle_event(WindowEvent::FocusLost);
    phone.run_frames(2, 0);
    // Resume is the first item of the pause menu.
    phone.tap([195.0, 172.0]);
    phone.run_frame(1);
    let expected_inputs = [&steps.map(|step| to_input(step.3))[..], &[Input::NONE]].concat();
    assert_eq!(collect_inputs(&phone.close_and_read_replays()[0]), expected_inputs);
}

#[test]
fn pause_menu_rows_are_44_pixels_high_and_a_drag_scrolls_without_choosing() {
    // `restart_y` is the center of the third row, Try again. Only the landscape menu scrolls.
    for (size, restart_y) in [(PORTRAIT_SIZE, 261.1), (LANDSCAPE_SIZE, 202.1)] {
        let mut phone = PhoneFixture::start(size, &[("level.toml", FLAT_LEVEL)]);
        let (center_x, pause_position) = (size[0] / 2.0, [size[0] - 40.0, 88.0]);
        phone.touch_button(1, TouchPhase::Started, &[Right]);
        for tap_offset in [-21.9, 21.9] {
            phone.tap([pause_position[0] + tap_offset, pause_position[1] + tap_offset]);
            phone.tap([center_x, restart_y + tap_offset]);
        }
        phone.tap(pause_position);
        for phase in [TouchPhase::Started, TouchPhase::Cancelled] {
            phone.send_touch(2, phase, [center_x, restart_y]);
            phone.run_frames(3, 0);
        }
        for (phase, tap_offset) in
            [(TouchPhase::Started, 0.0), (TouchPhase::Moved, -45.0), (TouchPhase::Ended, -45.0)]
        {
            phone.send_touch(2, phase, [center_x, restart_y + tap_offset]);
            phone.run_frames(3, 0);
        }
        assert_eq!(phone.harness.list_files("replays").len(), 3);
        phone.tap([center_x, restart_y - if size == LANDSCAPE_SIZE { 45.0 } else { 0.0 }]);
        assert_eq!(phone.close_and_read_replays().len(), 4, "on a screen of {size:?}");
    }
}

#[test]
fn tap_on_a_choice_selects_it_and_a_tap_beside_the_choices_does_not() {
    let files = [
        (
            "a.yarn",
            "title: Start\n---\nMae: Well?\n-> No\n-> Never <<if false>>\n-> Perhaps\n-> Yes\n    <<give parcel>>\n===",
        ),
        (
            "level.toml",
            "track = [{ points = [[0,0,0], [30,0,0]] }]\nplayer = { parcels = 0 }\ndialogue = { file = 'a.yarn' }\n\
             character = [{ at = 1, node = 'Start', parcels = 1 }]",
        ),
    ];
    for (size, last_choice_position) in
        [(PORTRAIT_SIZE, [280.0, 670.0]), (LANDSCAPE_SIZE, [680.0, 230.0])]
    {
        let mut phone = PhoneFixture::start(size, &files);
        for position in
            [phone.get_button_position(&[Interact]), [60.0, 200.0], last_choice_position]
        {
            phone.tap(position);
            phone.run_frames(30, 3);
        }
        let simulation = simulate_to_end(&phone.close_and_read_replays()[0]);
        assert!(
            simulation.speech().is_none() && simulation.courier().parcel_count == 1,
            "on a screen of {size:?}"
        );
    }
}

#[test]
fn run_button_drops_no_parcel_and_no_button_covers_the_player_or_the_track_ahead() {
    // `hook` is the world height that the camera keeps at the bottom edge of the viewport.
    let level_with_camera_hook = FLAT_LEVEL.replace("points", "hook = -0.4, points");
    for (size, level) in [
        (PORTRAIT_SIZE, FLAT_LEVEL),
        (PORTRAIT_SIZE, &level_with_camera_hook),
        (LANDSCAPE_SIZE, FLAT_LEVEL),
        (LANDSCAPE_SIZE, &level_with_camera_hook),
    ] {
        let mut phone = PhoneFixture::start(size, &[("level.toml", level)]);
        phone.touch_button(1, TouchPhase::Started, RUN_RIGHT);
        phone.run_frames(24, 10);
        let world = phone.run_frame(0).world;
        for distance in [0.0, 3.0, 6.0] {
            let ndc = world.camera.project(world.focus + glam::Vec3::X * distance);
            let position = glam::Vec2::new(1.0 + ndc.x, 1.0 - ndc.y) * glam::Vec2::from(size) / 2.0;
            let is_covered = BUTTONS.iter().any(|(actions, _)| {
                position.distance(phone.get_button_position(actions).into()) < 44.0
            });
            assert!(
                ndc.abs().max_element() < 1.0 && !is_covered,
                "{distance} m ahead is at {position} on {size:?}"
            );
        }
        phone.touch_button(1, TouchPhase::Ended, RUN_RIGHT);
        phone.run_frames(18, 10);
        let player = simulate_to_end(&phone.close_and_read_replays()[0]).courier();
        assert!(player.at > 120.0 && player.parcel_count == 4, "{player:?}");
    }
}

#[test]
fn first_level_can_be_finished_with_two_fingers() {
    /// The number of ticks between changes of the touches, which is a tenth of a second.
    const TICKS_PER_FRAME: u32 = 6;
    let mut phone = PhoneFixture::start(PORTRAIT_SIZE, &[]);
    let source = teeter_runner::LevelLoader::standard().load("first-steps").unwrap();
    let mut simulation = teeter_core::Simulation::new(source.level(), Setup::default());
    let (mut held_buttons, mut previous_distance): ([&[Action]; 2], f64) = ([&[], &[]], 0.0);
    let mut used_prompt_positions = Vec::new();
    while simulation.outcome().is_none() {
        let player = simulation.courier();
        assert!(simulation.tick() < 6000, "the player is stuck at {} m", player.at);
        // The left thumb walks. The right thumb pulls each lever once, and jumps at each hazard and
        // at whatever stops the player.
        let is_grounded = player.mode == PlayerMode::Grounded;
        let mut prompts = simulation.view().prompts.into_iter();
        let new_prompt = prompts.find(|prompt| {
            prompt.action == Some(Interact) && !used_prompt_positions.contains(&prompt.position)
        });
        let mut prediction = simulation.clone();
        let mut predict_walk = |tick_count| {
            (0..tick_count).for_each(|_| _ = prediction.step(to_input(&[Right])));
            (prediction.courier().mode, prediction.setbacks())
        };
        let is_at_hazard = predict_walk(2 * TICKS_PER_FRAME).0 != PlayerMode::Grounded
            && predict_walk(90).1 > simulation.setbacks();
        let is_blocked = (player.at - previous_distance).abs() < 0.05;
        let right_button: &[Action] = match held_buttons[1] {
            [Jump] if !is_grounded && player.velocity.y > 0.0 => &[Jump],
            [] if let Some(prompt) = new_prompt => {
                used_prompt_positions.push(prompt.position);
                &[Interact]
            }
            [] if is_grounded && (is_at_hazard || is_blocked) => &[Jump],
            _ => &[],
        };
        for (id, button) in [&[Right][..], right_button].into_iter().enumerate() {
            match (std::mem::replace(&mut held_buttons[id], button), button) {
                ([], [_]) => phone.touch_button(id as u64, TouchPhase::Started, button),
                (previous_button @ [_], []) => {
                    phone.touch_button(id as u64, TouchPhase::Ended, previous_button)
                }
                _ => {}
            }
        }
        phone.run_frame(TICKS_PER_FRAME);
        (0..TICKS_PER_FRAME).for_each(|_| _ = simulation.step(to_input(&held_buttons.concat())));
        previous_distance = player.at;
    }
    assert_eq!(simulate_to_end(&phone.close_and_read_replays()[0]).outcome(), simulation.outcome());
}
