//! Gameplay input from the mouse, and from a finger outside the on-screen buttons. A click or a tap
//! activates a prompt or a choice in a dialogue, and holding the mouse's left button moves the
//! player toward the pointer.

use egui::{PointerButton, Ui, vec2};
use glam::Vec3;
use teeter_core::view::{Prompt, Speech};
use teeter_core::{Action, Input, Simulation};
use teeter_render::{Camera, Scene};

use crate::input::{Controls, InputDevice};
use crate::ui::dialogue_box::ChoiceBounds;
use crate::ui::{hud, project_to_ui, show_round_button};

/// The horizontal distance from the player to the pointer above which the player walks, as a
/// fraction of the window's width.
const WALK_THRESHOLD: f32 = 0.015;
/// The distance above which the player runs, in the same unit as `WALK_THRESHOLD`.
const RUN_THRESHOLD: f32 = 0.36;
/// Mouse control leans against the tilt when `CourierView::tilt_ratio` (how close the top parcel is
/// to falling, from 0 to 1) exceeds this value.
const BALANCE_THRESHOLD: f64 = 0.25;
/// A click activates a prompt within this many UI points of its label or its entity.
const PROMPT_CLICK_RADIUS: f32 = 110.0;

#[derive(Default)]
pub(super) struct PointerControls {
    /// The index of the dialogue choice that was clicked, until it has been confirmed.
    clicked_choice_index: Option<usize>,
}

impl PointerControls {
    /// Converts this frame's pointer state to tapped and held actions in `controls`. `choices` are
    /// the dialogue's visible choices.
    pub fn apply(
        &mut self,
        ui: &Ui,
        camera: &Camera,
        simulation: &Simulation,
        scene: &Scene,
        choices: &[ChoiceBounds],
        controls: &mut Controls,
    ) {
        let (speech, is_touch) = (simulation.speech(), controls.device == InputDevice::Touch);
        let is_over_widget = ui.ctx().interaction_snapshot(|snapshot| !snapshot.hovered.is_empty());
        let press_position = ui.input(|input| {
            input
                .pointer
                .latest_pos()
                .filter(|_| input.pointer.primary_pressed() && !is_over_widget)
        });
        let clicked_choice = press_position
            .and_then(|position| choices.iter().find(|choice| choice.rect.contains(position)));
        self.clicked_choice_index =
            clicked_choice.map(|choice| choice.index).or(self.clicked_choice_index);
        self.move_selection_to_clicked_choice(speech.as_ref(), controls);

        let is_near_press = |prompt: &&Prompt| {
            let anchors = [
                project_to_ui(ui, camera, prompt.position + Vec3::Y * 0.5),
                hud::get_prompt_position(ui, camera, prompt),
            ];
            press_position.is_some_and(|position| {
                anchors.iter().any(|anchor| anchor.distance(position) < PROMPT_CLICK_RADIUS)
            })
        };
        // A tap that misses every choice must not confirm the selected one.
        let advances_dialogue = speech.is_some()
            && press_position.is_some()
            && clicked_choice.is_none()
            && (choices.is_empty() || !is_touch);
        let click_action = scene
            .prompts()
            .iter()
            .filter(is_near_press)
            .find_map(|prompt| prompt.action)
            .or(advances_dialogue.then_some(Action::Interact));
        let scroll_action = match controls.scroll.get_first_step() {
            1 => Some(Action::Up),
            -1 => Some(Action::Down),
            _ => speech
                .filter(|_| is_touch)
                .and_then(|speech| show_scroll_buttons(ui, &speech, choices)),
        };
        for action in click_action.into_iter().chain(scroll_action) {
            controls.tap_action(action);
            controls.device = if is_touch { InputDevice::Touch } else { InputDevice::Mouse };
        }
        if !is_touch {
            hold_mouse_actions(ui, camera, simulation, controls);
        }
    }

    /// Taps `up` or `down` until the clicked choice is selected, and then `interact`. A replay
    /// therefore has the same inputs as for a keyboard.
    fn move_selection_to_clicked_choice(
        &mut self,
        speech: Option<&Speech>,
        controls: &mut Controls,
    ) {
        let is_enabled = |&(speech, index): &(&Speech, usize)| {
            speech.choices.get(index).is_some_and(|choice| choice.is_enabled)
        };
        let Some((speech, index)) = speech.zip(self.clicked_choice_index).filter(is_enabled) else {
            self.clicked_choice_index = None;
            return;
        };
        if [Action::Up, Action::Down].into_iter().any(|action| controls.has_pending_change(action))
        {
            return;
        }
        if index != speech.selected_index {
            controls.tap_action(if index < speech.selected_index {
                Action::Up
            } else {
                Action::Down
            });
        } else if speech.can_advance {
            controls.tap_action(Action::Interact);
            self.clicked_choice_index = None;
        }
    }
}

/// Draws a button beside the top or the bottom of the visible `choices` if more are hidden there.
/// Returns the action of the button that was tapped.
fn show_scroll_buttons(ui: &Ui, speech: &Speech, choices: &[ChoiceBounds]) -> Option<Action> {
    let (bottom_choice, top_choice) = choices.first().zip(choices.last())?;
    let buttons = [
        (top_choice, 0, "▲", Action::Up),
        (bottom_choice, speech.choices.len() - 1, "▼", Action::Down),
    ];
    let mut tapped_action = None;
    for (choice, end_index, label, action) in buttons {
        if choice.index != end_index
            && show_round_button(ui, choice.rect.left_center() - vec2(28.0, 0.0), label)
        {
            tapped_action = Some(action);
        }
    }
    tapped_action
}

/// Sets the actions that the mouse's buttons hold.
fn hold_mouse_actions(ui: &Ui, camera: &Camera, simulation: &Simulation, controls: &mut Controls) {
    let pointer = ui.input(|input| input.pointer.clone());
    let Some(pointer_position) = pointer.latest_pos() else { return };
    let pointer_offset = (pointer_position.x
        - project_to_ui(ui, camera, simulation.courier().position.as_vec3()).x)
        / ui.max_rect().width();
    let is_walking = pointer.primary_down()
        && simulation.speech().is_none()
        && ui.ctx().interaction_snapshot(|snapshot| snapshot.hovered.is_empty());
    // The mouse has no button left for leaning, so the player leans automatically.
    let (player, is_mouse) = (simulation.courier(), controls.device == InputDevice::Mouse);
    let is_running = is_walking && pointer_offset.abs() > RUN_THRESHOLD;
    let lean_direction = if player.tilt_ratio > BALANCE_THRESHOLD {
        -player.tilt
    } else if is_running {
        pointer_offset.into()
    } else {
        0.0
    };
    let action_states = [
        (Action::LeanLeft, is_mouse && lean_direction < 0.0),
        (Action::LeanRight, is_mouse && lean_direction > 0.0),
        (Action::Left, is_walking && pointer_offset < -WALK_THRESHOLD),
        (Action::Right, is_walking && pointer_offset > WALK_THRESHOLD),
        (Action::Run, is_running),
        (Action::Jump, pointer.secondary_down()),
        (Action::Crouch, pointer.button_down(PointerButton::Middle)),
    ];
    controls.set_pointer_input(
        action_states
            .into_iter()
            .filter_map(|(action, is_held)| is_held.then_some(action))
            .collect::<Input>(),
    );
}
