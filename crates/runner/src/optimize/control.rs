//! The optimizer's action space: controls, which produce an input for every tick, and the choice of
//! controls to try. The route is the run being optimized.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use teeter_core::view::Speech;
use teeter_core::{Action, Input, Simulation, Tick};

use super::route::{Route, RouteCursor};
use Action::{Crouch, Down, Interact, Jump, LeanLeft, LeanRight, Left, Right, Run};

/// The length of an interval: the number of ticks between two decisions of the search.
pub(super) const INTERVAL_TICKS: Tick = 6;

/// A rule that produces an input for every tick.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Control {
    /// Holds `input`, and leans to keep the stack at `target_tilt` radians.
    Hold { input: Input, target_tilt: f64 },
    /// Plays the route's inputs from `lead_ticks` ticks ahead, and leans to keep the stack at the
    /// route's tilt.
    Imitate { lead_ticks: i32 },
    /// Plays the route's inputs exactly. It is valid only for a state that has played those inputs
    /// from tick 0.
    Original,
}

/// The decision for one interval: the previous control continues for `delay_ticks`, and then
/// `control` takes over.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ControlChange {
    pub control: Control,
    pub delay_ticks: Tick,
    /// An action to press on the first tick of `control`.
    pub pressed_action: Option<Action>,
}

impl From<Control> for ControlChange {
    fn from(control: Control) -> Self {
        Self { control, delay_ticks: 0, pressed_action: None }
    }
}

impl Control {
    /// Returns the input for the next tick of `simulation`, which follows `previous_input`.
    pub fn get_input(
        self,
        simulation: &Simulation,
        previous_input: Input,
        route: &Route,
        cursor: RouteCursor,
    ) -> Input {
        let tick = simulation.tick();
        let (input, target_tilt) = match self {
            Self::Original => return route.inputs.get_input(tick),
            Self::Hold { input, target_tilt } => {
                // After a landing, `jump` is released for one tick, so that the player jumps again.
                let has_landed = previous_input.is_held(Jump)
                    && simulation.world().player().ground_contact().is_some();
                (if has_landed { input.with_strength(Jump, 0) } else { input }, target_tilt)
            }
            Self::Imitate { lead_ticks } => {
                let route_tick = tick.saturating_add_signed(lead_ticks);
                // The target is the route's tilt 0.2 s later, which is how far `add_lean` predicts.
                (
                    route.inputs.get_input(route_tick),
                    route.get_sample(route_tick + 2 * INTERVAL_TICKS).tilt,
                )
            }
        };
        match simulation.speech() {
            Some(speech) => skip_dialogue(&speech, previous_input, route.get_choice_index(cursor)),
            None => add_lean(input, previous_input, simulation, target_tilt),
        }
    }
}

/// Returns the input that advances a conversation fastest, and selects `choice_index` if it offers
/// choices.
fn skip_dialogue(speech: &Speech, previous_input: Input, choice_index: usize) -> Input {
    let spans = speech.line.iter().flat_map(|line| &line.spans);
    let is_typing = speech.revealed_char_count < spans.map(|span| span.graphemes.len()).sum();
    let is_selecting =
        !is_typing && !speech.choices.is_empty() && speech.selected_index != choice_index;
    let action = if is_selecting { Down } else { Interact };
    if previous_input.is_held(action) { Input::NONE } else { Input::NONE.with(action) }
}

/// Returns `input` with the analog lean that moves the stack toward `target_tilt`. This is a
/// proportional-derivative controller.
fn add_lean(
    input: Input,
    previous_input: Input,
    simulation: &Simulation,
    target_tilt: f64,
) -> Input {
    /// The lean, as a fraction of full strength, per radian of predicted error.
    const GAIN: f64 = 4.0;
    const LOOKAHEAD_SECONDS: f64 = 0.2;
    /// A change in lean of up to this fraction of full strength is ignored, so that the inputs
    /// change rarely and stay readable.
    const MIN_LEAN_CHANGE: f64 = 0.25;
    let stack = simulation.world().stack();
    let error = target_tilt - stack.tilt - stack.angular_velocity * LOOKAHEAD_SECONDS;
    let (required_lean, previous_lean) =
        (GAIN * error, previous_input.get_axis(LeanLeft, LeanRight));
    let lean = match stack.parcel_count() {
        0 => 0.0,
        _ if (required_lean - previous_lean).abs() <= MIN_LEAN_CHANGE => previous_lean,
        _ => required_lean.clamp(-1.0, 1.0),
    };
    // The strength is rounded to a tenth of full strength. The cast turns a negative value into 0.
    let to_strength = |lean: f64| (lean * 10.0).round() as u8 * (Input::FULL / 10);
    input.with_strength(LeanLeft, to_strength(-lean)).with_strength(LeanRight, to_strength(lean))
}

/// Returns the changes to try after `control`: a fixed set, and a few random ones. The route
/// continues in `direction`, and `available_actions` have an effect at the player's position.
pub(super) fn list_control_changes(
    control: Control,
    lead_ticks: i32,
    direction: f64,
    available_actions: &[Action],
    rng: &mut ChaCha8Rng,
) -> Vec<ControlChange> {
    const RANDOM_CHANGE_COUNT: usize = 3;
    let (forward, backward) = if direction > 0.0 { (Right, Left) } else { (Left, Right) };
    let hold = |input| Control::Hold { input, target_tilt: 0.0 };
    let sprint = Input::NONE.with(forward).with(Run);
    let mut changes = Vec::from_iter((control != Control::Original).then_some(control.into()));
    let mut add_change = |change: ControlChange| {
        if !changes.contains(&change) {
            changes.push(change);
        }
    };
    for input in [sprint, sprint.with(Jump), Input::NONE] {
        add_change(hold(input).into());
    }
    add_change(Control::Imitate { lead_ticks }.into());
    for &action in available_actions {
        add_change(ControlChange { pressed_action: Some(action), ..hold(sprint).into() });
    }
    for _ in 0..RANDOM_CHANGE_COUNT {
        let mut input = match rng.random_range(0..10) {
            0..4 => sprint,
            // An analog strength from 20% to 95%.
            4..7 => sprint.with_strength(forward, 5 * rng.random_range(4..20)),
            7 => Input::NONE,
            _ => Input::NONE.with(backward).with(Run),
        };
        for (action, probability) in [(Jump, 0.45), (Crouch, 0.08)] {
            if rng.random_bool(probability) {
                input = input.with(action);
            }
        }
        let target_tilts = [0.0, 0.0, 0.0, 0.0, -0.4, 0.4, -0.8, 0.8];
        let target_tilt = *target_tilts.choose(rng).expect("the list of tilts is not empty");
        add_change(ControlChange {
            control: Control::Hold { input, target_tilt },
            delay_ticks: rng.random_range(0..INTERVAL_TICKS),
            pressed_action: available_actions.choose(rng).copied().filter(|_| rng.random()),
        });
    }
    changes
}
