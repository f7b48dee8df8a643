//! Tests of input latching, analog controls, menu actions and rebinding.
use std::collections::BTreeSet;

use proptest::prelude::*;

use super::*;

impl Controls {
    fn send_key_events(&mut self, key: Key, key_states: &[bool]) {
        key_states
            .iter()
            .for_each(|&is_down| self.set_control_value(Control::Key(key), 0, is_down.into()));
    }

    /// Takes `tick_count` inputs, and returns `#` for each that holds `action` and `.` for each
    /// that does not.
    fn take_hold_pattern(&mut self, action: Action, tick_count: usize) -> String {
        (0..tick_count).map(|_| if self.take_input().is_held(action) { '#' } else { '.' }).collect()
    }
}

#[test]
fn each_tap_between_ticks_is_delivered_exactly_once() {
    let mut controls = Controls::default();
    controls.send_key_events(Key::Space, &[true, false]);
    // A frame may run no ticks, and the tap must survive it.
    controls.end_frame(0.0);
    assert_eq!(controls.take_hold_pattern(Action::Jump, 3), "#..");
    controls.send_key_events(Key::Space, &[true, false, true, false, true]);
    assert_eq!(controls.take_hold_pattern(Action::Jump, 7), "#.#.###");
}

#[test]
fn key_auto_repeat_affects_only_menu_movement() {
    let mut controls = Controls::default();
    [Key::Space, Key::Down].into_iter().for_each(|key| controls.send_key_events(key, &[true; 2]));
    assert_eq!(controls.menu_actions(), [MenuAction::Confirm, MenuAction::Down, MenuAction::Down]);
    assert_eq!(controls.take_hold_pattern(Action::Jump, 3), "###");
}

#[test]
fn action_is_held_by_any_bound_key_until_focus_is_lost() {
    let mut controls = Controls::default();
    controls.send_key_events(Key::RightShift, &[true]);
    controls.send_key_events(Key::LeftShift, &[true, false]);
    assert_eq!(controls.take_hold_pattern(Action::Run, 3), "###");
    controls.release_all();
    assert_eq!(controls.take_input(), Input::NONE);
}

#[test]
fn left_hand_preset_toggles_run_on_each_press() {
    let mut controls = Controls {
        bindings: Bindings::from_preset(BindingPreset::LeftHand),
        ..Controls::default()
    };
    for expected in ["###", "..."] {
        controls.send_key_events(Key::LeftShift, &[true, true, false]);
        assert_eq!(controls.take_hold_pattern(Action::Run, 3), expected);
    }
}

#[test]
fn lean_strength_is_linear_between_dead_zone_and_full_value() {
    let mut controls = Controls::default();
    let strengths = [0.19, 0.27, 0.55, 0.9, 1.0, 0.1].map(|value| {
        controls.set_control_value(Control::Gamepad(GamepadButton::RightStickLeft), 0, value);
        controls.take_input().get_strength(Action::LeanLeft)
    });
    assert_eq!(strengths, [0, 10, 50, 100, 100, 0]);
}

#[test]
fn stick_jitter_at_threshold_presses_once_then_auto_repeats() {
    let mut controls = Controls::default();
    [0.59, 0.61, 0.58, 0.62].into_iter().for_each(|value| {
        controls.set_control_value(Control::Gamepad(GamepadButton::LeftStickDown), 0, value)
    });
    let action_counts = [0.3, 0.15, 0.05, 0.1, 0.0]
        .map(|seconds| (controls.menu_actions().len(), controls.end_frame(seconds)).0);
    assert_eq!(action_counts, [1, 0, 1, 0, 1]);
}

#[test]
fn disconnect_releases_only_that_gamepad() {
    let mut controls = Controls::default();
    controls.set_control_value(Control::Gamepad(GamepadButton::South), 3, 1.0);
    controls.set_control_value(Control::Gamepad(GamepadButton::CrossRight), 4, 1.0);
    controls.take_input();
    controls.disconnect_gamepad(3);
    assert!(controls.should_pause && controls.take_input() == Input::NONE.with(Action::Right));
}

#[test]
fn disconnect_of_an_unused_gamepad_keeps_an_earlier_pause_request() {
    for should_pause in [false, true] {
        let mut controls = Controls { should_pause, ..Controls::default() };
        controls.disconnect_gamepad(3);
        assert_eq!(controls.should_pause, should_pause);
    }
}

#[test]
fn glyphs_follow_active_device_and_keyboard_layout() {
    let mut controls = Controls::default();
    controls.layout.set_mapping(Key::Character('a'), Key::Character('q'));
    let get_lean_label = |controls: &Controls| {
        controls.get_glyphs().0[&InputCommand::Action(Action::LeanLeft)].label.clone()
    };
    assert_eq!(get_lean_label(&controls), "Q");
    controls.set_control_value(Control::Gamepad(GamepadButton::South), 0, 1.0);
    assert_eq!(get_lean_label(&controls), "LT");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn rebinding_keeps_every_action_bound_and_every_control_unique(
        preset in 0..3_usize,
        changes in prop::collection::vec((0..14_usize, b'a'..=b'z'), 0..30),
    ) {
        let mut bindings = Bindings::from_preset([BindingPreset::TwoHands, BindingPreset::LeftHand, BindingPreset::RightHand][preset]);
        for (command, letter) in changes {
            let _ = bindings.bind(InputCommand::iter_all().nth(command).unwrap(), Control::Key(Key::Character(letter.into())));
        }
        let bound_controls: Vec<_> = bindings.by_command.values().flatten().collect();
        prop_assert_eq!(BTreeSet::from_iter(&bound_controls).len(), bound_controls.len());
        prop_assert!(Action::ALL.map(InputCommand::Action).into_iter().all(|command| bindings.iter_controls(command).any(|control| !control.is_gamepad())));
        prop_assert_eq!(serde_json::from_str::<Bindings>(&serde_json::to_string(&bindings).unwrap()).unwrap(), bindings);
    }
}

#[test]
fn commands_missing_from_settings_get_the_default_controls_that_are_still_free() {
    let json = r#"{"controls": {"bindings": {"Jump": ["E"]}}}"#;
    let bindings = serde_json::from_str::<crate::storage::settings::Settings>(json)
        .unwrap()
        .sanitize()
        .controls;
    let get_control_names = |action| {
        Vec::from_iter(bindings.iter_controls(InputCommand::Action(action)).map(String::from))
    };
    assert_eq!(
        [get_control_names(Action::Jump), get_control_names(Action::Interact)],
        [["e"], ["PadWest"]]
    );
    assert_eq!(get_control_names(Action::Left)[0], "Left");
}
