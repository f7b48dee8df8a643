//! Tests that drive the studio's screen with synthetic window events. They use the keys G (go to a
//! tick), I (insert rows), M (toggle a mark), R (record) and V (record one tick).

use teeter_core::{Input, Tick};
use teeter_render::{StubRenderer, Style};
use teeter_runner::{Inputs, LevelLoader, Timeline};
use teeter_shell::{
    App, Key, MouseButtonId, Services, UserDirectories, WindowEvent, open_replay_viewer,
};

use super::{RIGHT, TestDirectory};
use crate::studio::comparison::measure_lead_ticks;

/// The x coordinates of the piano roll's tick column and `jump` column, in pixels.
const TICK_COLUMN_X: f32 = 60.0;
const JUMP_COLUMN_X: f32 = 195.0;

struct StudioTestHarness {
    app: App,
    directory: TestDirectory,
}

impl StudioTestHarness {
    /// Opens the viewer at `tick`, and presses the key that opens the studio.
    fn new(directory: TestDirectory, tick: Tick) -> Self {
        let directories = UserDirectories::from_root(directory.0.path());
        let mut services =
            Services::new(Style::PictureBook, None, directories, LevelLoader::standard());
        services.studio = Some(crate::open_studio);
        let viewer =
            open_replay_viewer(directory.get_arguments("run.inputs"), Some(tick), &mut services)
                .unwrap();
        let mut harness = Self { app: App::without_audio(viewer, services), directory };
        harness.type_keys("e");
        harness
    }

    fn run_frames(&mut self, frame_count: usize, seconds: f64) {
        for _ in 0..frame_count {
            self.app
                .run_frame(seconds, [1280, 720], &mut StubRenderer)
                .expect("the app should not quit");
        }
    }

    /// Delivers all `events` at once, as on a slow machine, and runs frames without advancing time.
    fn send_events(&mut self, events: &[WindowEvent]) {
        events.iter().for_each(|&event| self.app.handle_event(event));
        self.run_frames(events.len() / 2 + 3, 0.0);
    }

    fn press_chord(&mut self, keys: &[Key]) {
        let events = [true, false]
            .map(|is_down| keys.iter().map(move |&key| WindowEvent::Key(key, is_down)));
        self.send_events(&Vec::from_iter(events.into_iter().flatten()));
    }

    fn press_with_ctrl(&mut self, character: char) {
        self.press_chord(&[Key::LeftControl, Key::Character(character)]);
    }

    fn type_keys(&mut self, text: &str) {
        for character in text.chars() {
            let [press, release] =
                [true, false].map(|is_down| WindowEvent::Key(Key::Character(character), is_down));
            self.send_events(&[press, WindowEvent::Text(character), release]);
        }
    }

    /// Drags through `rows` at `x`, while the roll starts at row 0.
    fn drag_rows(&mut self, x: f32, rows: &[Tick]) {
        // The center of row 0 is at y = 205, and each row is 15 pixels high.
        let moves = Vec::from_iter(
            rows.iter().map(|&row| WindowEvent::PointerMoved([x, 205.0 + 15.0 * row as f32])),
        );
        self.send_events(&[moves[0], WindowEvent::PointerButton(MouseButtonId::Left, true)]);
        moves[1..].iter().for_each(|&event| self.send_events(&[event]));
        self.send_events(&[WindowEvent::PointerButton(MouseButtonId::Left, false)]);
    }

    fn save_and_read(&mut self) -> String {
        self.press_with_ctrl('s');
        self.directory.read_script()
    }
}

#[test]
fn drag_paints_erases_and_is_one_undo_step() {
    let mut harness = StudioTestHarness::new(TestDirectory::with_script("20 right\n"), 0);
    harness.drag_rows(JUMP_COLUMN_X, &[2, 12, 7]);
    assert_eq!(harness.save_and_read(), "2 right\n6 right jump\n12 right\n");
    harness.drag_rows(JUMP_COLUMN_X, &[4, 0]);
    assert_eq!(harness.save_and_read(), "5 right\n3 right jump\n12 right\n");
    (0..2).for_each(|_| harness.press_with_ctrl('z'));
    assert_eq!(harness.save_and_read(), "20 right\n");
}

#[test]
fn selected_rows_are_cut_pasted_inserted_and_cleared() {
    let mut harness =
        StudioTestHarness::new(TestDirectory::with_script("2 left=0.4\n2 jump\n6 right\n"), 0);
    harness.drag_rows(TICK_COLUMN_X, &[1, 2]);
    harness.press_with_ctrl('x');
    assert_eq!(harness.save_and_read(), "1 left=0.4\n1 jump\n6 right\n");
    harness.type_keys("g4");
    harness.press_chord(&[Key::Enter]);
    harness.press_with_ctrl('v');
    assert_eq!(
        harness.save_and_read(),
        "1 left=0.4\n1 jump\n2 right\n1 left=0.4\n1 jump\n2 right\n"
    );
    harness.press_chord(&[Key::LeftShift, Key::Down]);
    harness.press_chord(&[Key::Backspace]);
    harness.type_keys("im");
    harness.press_chord(&[Key::End]);
    harness.press_chord(&[Key::LeftControl, Key::LeftShift, Key::Character('v')]);
    assert_eq!(
        harness.save_and_read(),
        "1 left=0.4\n1 jump\n2 right\nlabel mark-1\n4\n2 right\n1 left=0.4\n1 jump\n"
    );
}

#[test]
fn tick_typed_within_one_frame_loses_no_digit() {
    let mut harness = StudioTestHarness::new(TestDirectory::with_script("200 right\n"), 0);
    let events = "g170".chars().flat_map(|character| {
        let key = Key::Character(character);
        [WindowEvent::Key(key, true), WindowEvent::Text(character), WindowEvent::Key(key, false)]
    });
    harness.send_events(&Vec::from_iter(events));
    harness.press_chord(&[Key::Enter]);
    harness.type_keys("i");
    assert_eq!(harness.save_and_read(), "170 right\n1\n30 right\n");
}

#[test]
fn frame_advance_records_the_keys_held_at_each_press() {
    let mut harness = StudioTestHarness::new(TestDirectory::with_script("20 right\n"), 5);
    harness.type_keys("r");
    let create_tap_events = |key| [true, false].map(|is_down| WindowEvent::Key(key, is_down));
    let (advance, [press_jump, release_jump]) =
        (create_tap_events(Key::Character('v')), create_tap_events(Key::Space));
    // A key that is tapped between two advances is not recorded.
    let events = [
        &create_tap_events(Key::Left)[..],
        &[press_jump],
        &advance,
        &advance,
        &[release_jump],
        &create_tap_events(Key::Backspace),
        &advance,
        &advance,
    ];
    harness.send_events(&events.concat());
    harness.press_chord(&[Key::Escape]);
    assert_eq!(harness.save_and_read(), "5 right\n1 jump\n2\n12 right\n");
    harness.press_with_ctrl('z');
    assert_eq!(harness.save_and_read(), "20 right\n");
}

#[test]
fn real_time_recording_stops_after_the_selection_and_is_restored_after_a_crash() {
    let mut harness = StudioTestHarness::new(TestDirectory::with_script("30 right\n"), 0);
    harness.drag_rows(TICK_COLUMN_X, &[3, 12]);
    harness.type_keys("r");
    harness.send_events(&[WindowEvent::Key(Key::Left, true)]);
    harness.press_chord(&[Key::Enter]);
    harness.run_frames(10, 0.1);
    let mut harness = StudioTestHarness::new(harness.directory, 0);
    assert_eq!(harness.save_and_read(), "3 right\n10 left\n17 right\n");
}

#[test]
fn escape_returns_to_the_viewer_at_the_same_tick_after_the_save_prompt() {
    let mut harness = StudioTestHarness::new(TestDirectory::with_script("90 right\n"), 7);
    harness.press_chord(&[Key::PageDown]);
    harness.type_keys("i");
    harness.press_chord(&[Key::Escape]);
    harness.press_chord(&[Key::Enter]);
    assert_eq!(harness.directory.read_script(), "67 right\n1\n23 right\n");
    // In the viewer, I sets the start of a clip and inserts nothing.
    harness.type_keys("iem");
    assert_eq!(harness.save_and_read(), "67 right\nlabel mark-1\n1\n23 right\n");
}

#[test]
fn lead_over_the_ghost_equals_the_difference_in_waiting_time() {
    let playback = TestDirectory::with_script("1\n").open_playback("run.inputs");
    let create_timeline = |wait_ticks| {
        Timeline::new(
            playback.with_inputs(Inputs::from_iter([(wait_ticks, Input::NONE), (200, RIGHT)])),
        )
    };
    let position = create_timeline(20).seek(100).courier().position.as_vec3();
    let leads = [45, 20, 13]
        .map(|wait_ticks| measure_lead_ticks(&mut create_timeline(wait_ticks), 100, position));
    assert_eq!(leads, [Some(25), Some(0), Some(-7)]);
    assert_eq!(measure_lead_ticks(&mut create_timeline(20), 100, position.with_z(5.0)), None);
}
