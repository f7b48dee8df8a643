//! Tests with the event sequences that the window libraries produce on each platform.

use std::cell::Cell;
use std::collections::BTreeMap;

use proptest::prelude::*;
use teeter_core::{Action, Input};
use teeter_render::Style;

use super::*;
use crate::input::{GamepadButton, InputCommand, KeyboardLayout};
use crate::screens::TitleScreen;
use crate::screens::test_harness::ScreenTestHarness;

/// Each layout is `[physical_keys, logical_keys]`, paired by character index. It lists only keys
/// that differ from the US layout, so `["", ""]` is that layout.
const GERMAN: [&str; 2] = ["yz;'[-/", "zyöäüß-"];
const FRENCH: [&str; 2] = ["qawz;m,./12", "aqzwm,;:!&é"];
const RUSSIAN: [&str; 2] = ["qazsy,./", "йфяынбю."];
const GREEK: [&str; 2] = ["qaz", ";αζ"];
const THAI: [&str; 2] = ["az", "ฟผ"];

thread_local! {
    /// The layout that the simulated operating system reports.
    static SYSTEM_LAYOUT: Cell<[&'static str; 2]> = const { Cell::new(["", ""]) };
}

fn query_system_layout() -> BTreeMap<Key, Key> {
    let [physical_keys, logical_keys] =
        SYSTEM_LAYOUT.get().map(|keys| keys.chars().map(Key::Character));
    physical_keys.zip(logical_keys).collect()
}

struct DispatcherFixture {
    dispatcher: EventDispatcher,
    screen: TitleScreen,
    services: Services,
    ui_events: UiEventQueue,
    harness: ScreenTestHarness,
}

impl DispatcherFixture {
    fn new(system_layout: [&'static str; 2]) -> Self {
        SYSTEM_LAYOUT.set(system_layout);
        let harness = ScreenTestHarness::new();
        let mut services = harness.create_services(Style::PictureBook);
        services.controls.layout = KeyboardLayout::from_query(query_system_layout);
        let (dispatcher, screen) = (EventDispatcher::new(), TitleScreen::new(&services));
        Self { dispatcher, screen, services, ui_events: UiEventQueue::default(), harness }
    }

    /// Ends the previous 1/60 s frame, and dispatches `events` in a new one.
    fn dispatch(&mut self, events: &[WindowEvent]) {
        self.services.keyboard.end_frame();
        self.services.controls.end_frame(1.0 / 60.0);
        events.iter().for_each(|&event| self.dispatcher.push(event));
        self.dispatcher.dispatch(&self.screen, &mut self.services, &mut self.ui_events);
    }

    /// Dispatches `script`, and returns the UI's key presses and text, as in `Ctrl+Z A "a"`. The
    /// script's words are `+CODE` for a press, `-CODE` for a release, `CODE=KEY` for a `KeyMapping`
    /// event and `'C` for the typed character C. `CODE` and `KEY` are W3C `KeyboardEvent` values.
    fn dispatch_key_script(&mut self, script: &str) -> String {
        let parse_code = |code| Key::from_code(code).unwrap();
        let parse_event = |word| match (str::split_at(word, 1), word.split_once('=')) {
            (("+", code), _) => WindowEvent::Key(parse_code(code), true),
            (("-", code), _) => WindowEvent::Key(parse_code(code), false),
            (("'", text), _) => WindowEvent::Text(text.parse().unwrap()),
            (_, mapping) => {
                let (code, value) = mapping.unwrap();
                WindowEvent::KeyMapping(parse_code(code), Key::from_key_value(value).unwrap())
            }
        };
        self.dispatch(&Vec::from_iter(script.split(' ').map(parse_event)));
        let describe_event = |event| match event {
            egui::Event::Key { key, pressed: true, modifiers, .. } => {
                Some(format!("{}{}", if modifiers.command { "Ctrl+" } else { "" }, key.name()))
            }
            egui::Event::Text(text) => Some(format!("{text:?}")),
            _ => None,
        };
        let (events, _) = self.ui_events.take_frame_events(1.0);
        Vec::from_iter(events.into_iter().filter_map(describe_event)).join(" ")
    }

    fn get_label(&self, code: &str) -> String {
        self.services.controls.get_glyph(Control::Key(Key::from_code(code).unwrap())).label
    }

    /// Dispatches each item of `frames` in its own frame, and returns the total scroll steps for a
    /// menu (every step) and for gameplay (only each gesture's first step).
    fn count_scroll_steps(&mut self, frames: &[Option<WindowEvent>]) -> [i32; 2] {
        frames.iter().fold([0, 0], |[menu_steps, play_steps], event| {
            self.dispatch(event.as_slice());
            let scroll = &self.services.controls.scroll;
            [menu_steps + scroll.get_frame_steps(), play_steps + scroll.get_first_step()]
        })
    }
}

/// Miniquad reports only the physical key on Windows and macOS.
#[test]
fn shortcuts_follow_the_queried_layout() {
    for (layout, code, expected) in [
        (GERMAN, "KeyY", "Ctrl+Z"),
        (GERMAN, "KeyZ", "Ctrl+Y"),
        (FRENCH, "KeyW", "Ctrl+Z"),
        (FRENCH, "KeyQ", "Ctrl+A"),
        (FRENCH, "Digit2", "Ctrl+2"),
        (FRENCH, "KeyM", "Ctrl+Comma"),
        (FRENCH, "Comma", "Ctrl+Period"),
        (RUSSIAN, "KeyZ", "Ctrl+Z"),
        (RUSSIAN, "Period", "Ctrl+Period"),
        (GREEK, "KeyQ", "Ctrl+Q"),
        (THAI, "KeyZ", "Ctrl+Z"),
    ] {
        assert_eq!(
            DispatcherFixture::new(layout).dispatch_key_script(&format!("+ControlLeft +{code}")),
            expected
        );
    }
}

#[test]
fn bindings_use_physical_keys_and_prompts_show_layout_labels() {
    for (layout, expected_labels) in [
        (GERMAN, ["A", "ß", "1"]),
        (FRENCH, ["Q", "-", "1"]),
        (RUSSIAN, ["Ф", "-", "1"]),
        (THAI, ["A", "-", "1"]),
    ] {
        let mut fixture = DispatcherFixture::new(layout);
        assert_eq!(
            ["KeyA", "Minus", "Digit1"].map(|code| fixture.get_label(code)),
            expected_labels
        );
        fixture.dispatch_key_script("+KeyA");
        assert_eq!(fixture.services.take_input(), Input::NONE.with(Action::LeanLeft));
    }
}

/// A browser cannot be queried, and applies the modifiers to the logical key.
#[test]
fn reported_mappings_are_used_unless_a_modifier_changed_them() {
    let mut fixture = DispatcherFixture::new(["", ""]);
    assert_eq!(
        fixture.dispatch_key_script("+ControlLeft +ShiftLeft KeyY=Z +KeyY -ControlLeft"),
        "Ctrl+Z"
    );
    fixture
        .dispatch_key_script("Semicolon=: +Semicolon -ShiftLeft +AltRight KeyQ=@ +KeyQ -AltRight");
    assert_eq!(["KeyY", "Semicolon", "KeyQ"].map(|code| fixture.get_label(code)), ["Z", ";", "Q"]);
}

#[test]
fn layout_switch_updates_every_label_and_releases_the_original_key() {
    let mut fixture = DispatcherFixture::new(GERMAN);
    fixture.dispatch_key_script("KeyY=z +KeyY");
    SYSTEM_LAYOUT.set(FRENCH);
    fixture.dispatch_key_script("KeyQ=a +KeyQ");
    assert_eq!(["KeyA", "KeyY"].map(|code| fixture.get_label(code)), ["Q", "Y"]);
    fixture.dispatch(&[WindowEvent::Key(Key::Character('y'), false)]);
    let (events, _) = fixture.ui_events.take_frame_events(1.0);
    assert!(matches!(events[..], [egui::Event::Key { key: egui::Key::Z, pressed: false, .. }]));
    SYSTEM_LAYOUT.set(RUSSIAN);
    fixture.dispatch(&[WindowEvent::FocusGained]);
    assert_eq!(fixture.get_label("KeyQ"), "Й");
}

#[test]
fn system_remapping_applies_to_keys_without_characters() {
    let mut fixture = DispatcherFixture::new(["", ""]);
    fixture.dispatch_key_script("ShiftRight=Shift +ShiftRight -ShiftRight Numpad4=ArrowLeft +Numpad4 CapsLock=Escape +CapsLock");
    let expected_keys = [Key::RightShift, Key::Numpad('4'), Key::Escape];
    assert_eq!(fixture.services.controls.presses(), expected_keys.map(Control::Key));
}

#[test]
fn alt_gr_types_text_and_is_never_ctrl() {
    for (description, script) in [
        ("miniquad on Windows", "+ControlLeft +AltRight +ControlLeft +AltRight +KeyQ '@"),
        (
            "a browser on Windows",
            "ControlLeft=Control +ControlLeft AltRight=AltGraph +AltRight KeyQ=@ +KeyQ '@",
        ),
        ("winit", "AltRight=AltGraph +AltRight KeyQ=q +KeyQ '@"),
    ] {
        let mut fixture = DispatcherFixture::new(GERMAN);
        assert_eq!(fixture.dispatch_key_script(script), r#"Q "@""#, "{description}");
        // The rebinding prompt takes the first press.
        assert_eq!(fixture.services.controls.presses()[0], Control::Key(Key::RightAlt));
        let release_and_save = "-KeyQ -ControlLeft -AltRight +ControlLeft +KeyS 's";
        assert_eq!(fixture.dispatch_key_script(release_and_save), "Ctrl+S", "{description}");
    }
    // Windows treats Ctrl with the left Alt key as AltGr.
    assert_eq!(
        DispatcherFixture::new(GERMAN).dispatch_key_script("+ControlLeft +AltLeft +KeyQ '@"),
        r#"Q "@""#
    );
}

/// On macOS, miniquad and browsers report no release for a key that is pressed with Command.
#[test]
fn command_release_releases_only_the_keys_pressed_with_it() {
    let mut fixture = DispatcherFixture::new(["", ""]);
    assert_eq!(
        fixture.dispatch_key_script("+ArrowRight +MetaLeft +ShiftLeft +KeyS 's -MetaLeft"),
        "Right Ctrl+S"
    );
    let expected_input = Input::NONE.with(Action::Right).with(Action::Run);
    assert_eq!(fixture.services.sample_held_input(), expected_input);
}

#[test]
fn any_key_can_be_bound_and_is_stored_by_name() {
    for (code, expected_name, expected_label) in [
        ("Slash", "/", "/"),
        ("Quote", "'", "'"),
        ("IntlBackslash", "<", "<"),
        ("Numpad0", "Numpad0", "Num 0"),
        ("NumpadAdd", "Numpad+", "Num +"),
        ("AltLeft", "LeftAlt", "Alt"),
        ("F5", "F5", "F5"),
        ("CapsLock", "CapsLock", "CapsLock"),
    ] {
        let mut fixture = DispatcherFixture::new(["", ""]);
        fixture.dispatch_key_script(&format!("+{code} -{code}"));
        let (control, jump) =
            (fixture.services.controls.presses()[0], InputCommand::Action(Action::Jump));
        fixture.services.update_settings(|settings| settings.controls.bind(jump, control).unwrap());
        fixture.services = fixture.harness.create_services(Style::Diorama);
        fixture.dispatch_key_script(&format!("+{code}"));
        assert_eq!(fixture.services.take_input(), Input::NONE.with(Action::Jump), "{code}");
        assert_eq!(
            [String::from(control), fixture.get_label(code)],
            [expected_name, expected_label]
        );
    }
}

#[test]
fn key_names_of_release_0_1_0_are_unchanged() {
    let names = "a 7 ; Left Right Up Down Space LeftShift RightShift LeftControl RightControl Tab \
        Backspace Delete PageUp PageDown Enter Escape Home End F3 F11 f";
    let codes = "KeyA Digit7 Semicolon ArrowLeft ArrowRight ArrowUp ArrowDown Space ShiftLeft ShiftRight \
        ControlLeft ControlRight Tab Backspace Delete PageUp PageDown Enter Escape Home End F3 F11 KeyF";
    for (name, code) in names.split(' ').zip(codes.split(' ')) {
        let control = Control::Key(Key::from_code(code).unwrap());
        assert_eq!(
            (Control::try_from(name.to_uppercase()), &*String::from(control)),
            (Ok(control), name)
        );
    }
}

#[test]
fn trackpad_swipe_gives_proportional_steps_in_a_menu_and_one_step_in_play() {
    let mut fixture = DispatcherFixture::new(["", ""]);
    let idle_frames = [None; 15];
    fixture.dispatch(&[WindowEvent::ScaleFactor(2.0)]);
    // 400 physical pixels are 200 logical pixels, or five notches.
    let swipe = [&[Some(WindowEvent::PixelScroll(-10.0)); 40][..], &idle_frames].concat();
    assert_eq!(fixture.count_scroll_steps(&swipe), [-5, -1]);
    assert_eq!(fixture.count_scroll_steps(&swipe), [-5, -1]);
    // Ten separate movements of one logical pixel make one step.
    let slow_movement = [&[Some(WindowEvent::PixelScroll(2.0))][..], &idle_frames].concat();
    assert_eq!(fixture.count_scroll_steps(&slow_movement.repeat(9)), [0, 0]);
    assert_eq!(fixture.count_scroll_steps(&slow_movement.repeat(2)), [1, 1]);
}

#[test]
fn each_wheel_notch_is_one_step_in_any_unit() {
    let mut fixture = DispatcherFixture::new(["", ""]);
    for notch in [
        &[Some(WindowEvent::Wheel(1.0))][..],
        // A high-resolution wheel, Chromium, and miniquad on macOS.
        &[Some(WindowEvent::Wheel(0.125)); 8],
        &[Some(WindowEvent::PixelScroll(120.0))],
        &[Some(WindowEvent::PixelScroll(10.0))],
    ] {
        assert_eq!(fixture.count_scroll_steps(&[notch, &[None; 15]].concat().repeat(3)), [3, 3]);
    }
    let reversal = [1.0, -1.0, -1.0].map(|notches| Some(WindowEvent::Wheel(notches)));
    assert_eq!(fixture.count_scroll_steps(&reversal), [-1, 0]);
}

#[test]
fn gamepad_is_ignored_without_focus() {
    let mut fixture = DispatcherFixture::new(["", ""]);
    let press = |button| WindowEvent::Gamepad(0, button, 1.0);
    fixture.dispatch(&[press(GamepadButton::CrossRight)]);
    fixture.dispatch(&[
        WindowEvent::FocusLost,
        press(GamepadButton::Start),
        press(GamepadButton::South),
    ]);
    // A second is long enough for a held direction to auto-repeat.
    for _ in 0..60 {
        assert_eq!(fixture.services.controls.menu_actions(), []);
        fixture.dispatch(&[]);
    }
    assert_eq!(fixture.services.sample_held_input(), Input::NONE);
    fixture.dispatch(&[WindowEvent::FocusGained, press(GamepadButton::South)]);
    assert_eq!(fixture.services.controls.menu_actions(), [MenuAction::Confirm]);
}

#[test]
fn focus_loss_releases_modifiers_and_mouse_buttons() {
    let mut fixture = DispatcherFixture::new(["", ""]);
    fixture.dispatch_key_script("+ControlLeft");
    fixture.dispatch(&[
        WindowEvent::PointerButton(MouseButtonId::Right, true),
        WindowEvent::FocusLost,
    ]);
    let mut take_button_states = || {
        Vec::from_iter(
            fixture
                .ui_events
                .take_frame_events(1.0)
                .0
                .into_iter()
                .map(|event| matches!(event, egui::Event::PointerButton { pressed: true, .. })),
        )
    };
    assert_eq!([(); 3].map(|()| take_button_states()), [&[true][..], &[false], &[]]);
    assert_eq!(fixture.dispatch_key_script("+KeyQ 'q"), r#"Q "q""#);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_action_stays_held_after_every_key_is_released(
        steps in prop::collection::vec((0..3_u8, 0..9_usize, 0..9_usize), 0..60),
    ) {
        use Key::*;
        let keys = [Character('a'), Character('s'), Left, LeftShift, LeftControl, RightAlt, LeftSuper, CapsLock, Numpad('4')];
        let mut fixture = DispatcherFixture::new(FRENCH);
        let events = steps.into_iter().map(|(kind, index, logical_index)| match kind {
            0 => WindowEvent::KeyMapping(keys[index], keys[logical_index]),
            _ => WindowEvent::Key(keys[index], kind == 1),
        });
        fixture.dispatch(&Vec::from_iter(events.chain(keys.map(|key| WindowEvent::Key(key, false)))));
        prop_assert_eq!(fixture.services.sample_held_input(), Input::NONE);
        // A frame with events has the modifiers of its last event, so check the next frame.
        fixture.ui_events.take_frame_events(1.0);
        prop_assert_eq!(fixture.ui_events.take_frame_events(1.0).1, egui::Modifiers::NONE);
    }
}
