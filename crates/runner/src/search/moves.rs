//! The level solver's action space: the moves that it can try, the controller that plays them, and
//! the `--fair` timing check.

use std::sync::Arc;

use teeter_core::mechanics::parcel::count_thrown_parcels;
use teeter_core::prelude::{PLAYER, find_interaction_target};
use teeter_core::view::PlayerMode;
use teeter_core::{Action, Input, Simulation, SolverHints, TICK_SECONDS, Tick};

use crate::{Inputs, MAX_TICKS};
use Action::{Crouch, Interact, Jump, LeanLeft, LeanRight, Left, Right, Run};

/// The decision interval: a tenth of a second. Input changes no more often than this, so that a run
/// resembles human play.
pub(crate) const DECISION_INTERVAL_TICKS: Tick = 6;

/// One move of the level solver: a set of actions to hold, and the policy for leaning while they
/// are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SolverMove {
    pub input: Input,
    lean_policy: LeanPolicy,
    /// The index of the dialogue choice to select, if a conversation is waiting for one.
    choice_index: Option<usize>,
    /// If set, the move replays [`MoveExecutor::recorded_inputs`] from this tick instead of holding
    /// `input`.
    pub recorded_tick: Option<Tick>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LeanPolicy {
    /// Leans against the stack whenever it tilts. Searching over these corrections would take most
    /// of the budget.
    Balance,
    /// Keeps the stack tilted far to this side, to pass under an obstacle.
    Duck(Action),
    /// Always leans to this side, or never leans if `None`.
    Constant(Option<Action>),
    /// Leans as the recorded inputs do.
    Recorded,
}

impl SolverMove {
    pub const IDLE: Self = Self {
        input: Input::NONE,
        lean_policy: LeanPolicy::Balance,
        choice_index: None,
        recorded_tick: None,
    };

    /// Creates a move that replays the recorded inputs from `tick`.
    pub fn from_recorded_tick(tick: Tick) -> Self {
        Self { recorded_tick: Some(tick), lean_policy: LeanPolicy::Recorded, ..Self::IDLE }
    }

    /// Returns a copy that uses [`LeanPolicy::Balance`] instead of its own lean policy.
    pub fn with_balancing(self) -> Self {
        Self { lean_policy: LeanPolicy::Balance, ..self }
    }

    pub fn is_balancing(self) -> bool {
        self.lean_policy == LeanPolicy::Balance
    }

    /// Returns the moves to try after `self` in the current state of `simulation`.
    /// `hints` are the solver hints of that state.
    pub fn get_successors(self, simulation: &Simulation, hints: &SolverHints) -> Vec<Self> {
        if let Some(speech) = simulation.speech() {
            // `play_interval` advances dialogue to the next choice, except for a move that replays
            // recorded inputs. After such a move, `IDLE` advances the dialogue.
            if speech.choices.is_empty() {
                return vec![Self::IDLE];
            }
            let enabled_indices =
                (0..speech.choices.len()).filter(|&index| speech.choices[index].is_enabled);
            return enabled_indices
                .map(|index| Self { choice_index: Some(index), ..Self::IDLE })
                .collect();
        }
        let (player, available_actions) = (simulation.courier(), &hints.available_actions);
        let is_grounded = player.mode == PlayerMode::Grounded;
        let was_jumping = self.input.is_held(Jump);
        let mut moves = Vec::new();
        let mut add_move = |actions: &[&[Action]], lean_policy: LeanPolicy| {
            moves.push(Self {
                input: actions.concat().into_iter().collect(),
                lean_policy,
                ..Self::IDLE
            });
        };
        // Input has no effect while the engine controls the player, as in a respawn.
        if player.mode == PlayerMode::Guided {
            return vec![Self::IDLE];
        }
        for movement in [&[Right, Run][..], &[Right], &[], &[Left], &[Left, Run]] {
            add_move(&[movement], LeanPolicy::Balance);
            // On the ground, a jump needs a new press. In the air, `Jump` is useful only if it is
            // still held from the takeoff.
            if is_grounded != was_jumping && simulation.static_world().data.can_jump {
                add_move(&[movement, &[Jump]], LeanPolicy::Balance);
            }
            for &action in available_actions.iter().filter(|&&action| !self.input.is_held(action)) {
                add_move(&[movement, &[action]], LeanPolicy::Balance);
            }
        }
        let forward: &[Action] = if player.facing > 0.0 { &[Right] } else { &[Left] };
        if is_grounded {
            add_move(&[forward, &[Crouch]], LeanPolicy::Balance);
            add_move(&[&[Crouch]], LeanPolicy::Balance);
            if self.input.is_held(Crouch)
                && !self.input.is_held(Interact)
                && would_throw(simulation)
            {
                add_move(&[&[Crouch, Interact]], LeanPolicy::Balance);
            }
        }
        if player.parcel_count > 0 {
            let jump: &[Action] = if was_jumping && !is_grounded { &[Jump] } else { &[] };
            add_move(&[forward, jump, &[Run]], LeanPolicy::Constant(None));
            for side in [LeanLeft, LeanRight] {
                add_move(&[forward, jump], LeanPolicy::Constant(Some(side)));
                if is_grounded {
                    add_move(&[forward], LeanPolicy::Duck(side));
                    add_move(&[forward, &[Crouch]], LeanPolicy::Duck(side));
                }
            }
        }
        if !self.input.is_held(Interact) {
            moves.extend(hints.available_chords.iter().map(|&input| Self { input, ..Self::IDLE }));
        }
        moves
    }

    /// Returns the moves that are most likely to help after `self`, best first. `direction` is
    /// `Left` or `Right`, whichever leads toward the goal. Some may not be among the successors.
    pub fn list_preferred_successors(
        self,
        direction: Action,
        simulation: &Simulation,
        hints: &SolverHints,
    ) -> Vec<Self> {
        let create_move = |input: Input| Self { input, ..Self::IDLE };
        let walk = Input::NONE.with(direction);
        let movement: Input =
            [Left, Right, Run].into_iter().filter(|&action| self.input.is_held(action)).collect();
        let is_grounded = simulation.courier().mode == PlayerMode::Grounded;
        let mut moves = Vec::from_iter((!is_grounded).then_some(self));
        // The player catches a thrown parcel by keeping the same velocity.
        moves.extend((hints.thrown_parcel_count > 0).then(|| create_move(movement)));
        moves.push(create_move(walk.with(Run)));
        // A throw is available almost everywhere, so it is preferred only after another throw.
        let is_preferred = |&&action: &&Action| {
            action != Interact || hints.thrown_parcel_count > 0 || !would_throw(simulation)
        };
        let actions = hints.available_actions.iter().filter(is_preferred);
        moves.extend(actions.map(|&action| create_move(movement.with(action))));
        moves.extend(hints.available_chords.iter().copied().map(create_move));
        moves.extend([self, create_move(walk.with(Run).with(Jump)), create_move(walk)]);
        moves
    }

    /// Returns the durations to try for this move, in decision intervals and in ascending order.
    pub fn get_durations(self) -> &'static [u16] {
        match self {
            Self { choice_index: Some(_), .. } => &[1],
            Self::IDLE => &[1, 2, 4, 8, 14],
            _ if self.input.is_held(Interact) => &[1],
            _ if self.input.is_held(Action::Up) || self.input.is_held(Action::Down) => &[1],
            Self { lean_policy: LeanPolicy::Duck(_), .. } => &[2, 5, 8],
            _ => &[1, 2, 3, 5],
        }
    }

    /// Returns the penalty, in meters, for changing from `previous_move` to this move and holding
    /// it for `interval_count` decision intervals. It favors runs that look natural.
    pub fn get_move_penalty(self, previous_move: Self, interval_count: u16) -> f64 {
        let is_newly_pressed =
            |action: Action| self.input.is_held(action) && !previous_move.input.is_held(action);
        let is_unusual_posture =
            self.input.is_held(Crouch) || self.lean_policy != LeanPolicy::Balance;
        let costs = [
            (self != previous_move, 0.25),
            (is_newly_pressed(Jump), 2.5),
            ([Interact, Action::Up, Action::Down].into_iter().any(is_newly_pressed), 0.5),
            (is_newly_pressed(Left) || is_newly_pressed(Right), 0.3),
            (is_unusual_posture, 0.15 * f64::from(interval_count)),
        ];
        costs.iter().filter(|(applies, _)| *applies).map(|(_, cost)| cost).sum()
    }
}

/// Returns whether `interact` would target the player itself, and so throw or set down a parcel.
fn would_throw(simulation: &Simulation) -> bool {
    let static_world = simulation.static_world();
    static_world.data.can_throw
        && find_interaction_target(static_world, simulation.world(), Interact) == Some(PLAYER)
}

/// Returns whether a thrown parcel is in flight.
pub(crate) fn has_thrown_parcel(simulation: &Simulation) -> bool {
    simulation.static_world().data.can_throw && count_thrown_parcels(simulation.world()) > 0
}

/// Plays moves on a simulation, one decision interval at a time. It also balances the stack and
/// advances dialogue.
#[derive(Clone)]
pub(crate) struct MoveExecutor {
    pub simulation: Simulation,
    /// The angular velocity of the stack in radians per second, measured from its visible tilt over
    /// one tick.
    pub tilt_velocity: f64,
    lean_action: Option<Action>,
    /// The state of the fairness check, or `None` without `--fair`.
    pub fairness_checker: Option<FairnessChecker>,
    /// The inputs that a move with a `recorded_tick` replays.
    pub recorded_inputs: Option<Arc<Inputs>>,
    /// The ticks simulated since the search's root, including those of `fairness_checker`.
    pub simulated_ticks: u64,
}

impl MoveExecutor {
    pub fn new(simulation: Simulation) -> Self {
        Self {
            simulation,
            tilt_velocity: 0.0,
            lean_action: None,
            fairness_checker: None,
            recorded_inputs: None,
            simulated_ticks: 0,
        }
    }

    /// Plays the decision interval `interval_index` of `selected_move`, or stops at the goal.
    /// Unless the move replays recorded inputs, it then advances any dialogue to its next choice or
    /// its end. Calls `on_tick` after each tick.
    pub fn play_interval(
        &mut self,
        selected_move: SolverMove,
        interval_index: u16,
        mut on_tick: impl FnMut(Input, &Simulation),
    ) {
        let first_tick = self.simulation.tick();
        if let Some(start_tick) = selected_move.recorded_tick {
            // Shorten the first interval, so that every interval ends on a multiple of
            // `DECISION_INTERVAL_TICKS`. Each of the replay's position samples then falls on an
            // interval boundary.
            let end_tick = (start_tick / DECISION_INTERVAL_TICKS + Tick::from(interval_index) + 1)
                * DECISION_INTERVAL_TICKS;
            let ticks = start_tick.max(end_tick - DECISION_INTERVAL_TICKS)..end_tick;
            let inputs = self.recorded_inputs.clone().unwrap_or_default();
            self.play_inputs(
                ticks.map(|tick| inputs.get_input(tick)),
                selected_move.lean_policy,
                on_tick,
            );
            self.simulated_ticks += u64::from(self.simulation.tick() - first_tick);
            return;
        }
        if selected_move.choice_index.is_none() {
            let mut fairness_checker = self.fairness_checker.take();
            fairness_checker
                .iter_mut()
                .for_each(|checker| checker.fork_on_input_change(self, selected_move));
            self.hold_move(selected_move, &mut on_tick);
            fairness_checker
                .iter_mut()
                .for_each(|checker| checker.advance_and_compare(&self.simulation, selected_move));
            self.simulated_ticks +=
                fairness_checker.as_mut().map_or(0, FairnessChecker::take_simulated_ticks);
            self.fairness_checker = fairness_checker;
        }
        self.advance_dialogue(selected_move.choice_index, on_tick);
        self.simulated_ticks += u64::from(self.simulation.tick() - first_tick);
    }

    /// Selects `choice_index`, if given, and then advances through the lines until the next choice
    /// or the end of the dialogue.
    fn advance_dialogue(
        &mut self,
        mut choice_index: Option<usize>,
        mut on_tick: impl FnMut(Input, &Simulation),
    ) {
        /// The pause for reading after a line is fully displayed.
        const READING_DELAY_TICKS: Tick = 5 * DECISION_INTERVAL_TICKS;
        let mut hold_input = |simulation: &mut Simulation, tick_count: Tick, input: Input| {
            for _ in 0..tick_count {
                simulation.step(input);
                on_tick(input, simulation);
            }
        };
        while let Some(speech) =
            self.simulation.speech().filter(|_| self.simulation.tick() < MAX_TICKS / 2)
        {
            let action = match choice_index {
                _ if !speech.can_advance => {
                    hold_input(&mut self.simulation, DECISION_INTERVAL_TICKS, Input::NONE);
                    continue;
                }
                Some(target_index) if target_index != speech.selected_index => Action::Down,
                None if !speech.choices.is_empty() => return,
                _ => Interact,
            };
            choice_index = choice_index.filter(|_| action != Interact);
            hold_input(&mut self.simulation, READING_DELAY_TICKS, Input::NONE);
            hold_input(&mut self.simulation, DECISION_INTERVAL_TICKS, Input::NONE.with(action));
        }
    }

    /// Holds the move's input and a lean action for one decision interval or until the goal.
    fn hold_move(&mut self, selected_move: SolverMove, on_tick: impl FnMut(Input, &Simulation)) {
        let inputs = std::iter::repeat_n(selected_move.input, DECISION_INTERVAL_TICKS as usize);
        self.play_inputs(inputs, selected_move.lean_policy, on_tick);
    }

    /// Plays `inputs` with the lean action of `lean_policy`, or stops at the goal. Updates
    /// `tilt_velocity`.
    fn play_inputs(
        &mut self,
        mut inputs: impl ExactSizeIterator<Item = Input>,
        lean_policy: LeanPolicy,
        mut on_tick: impl FnMut(Input, &Simulation),
    ) {
        let mut tilt = self.simulation.courier().tilt;
        self.lean_action = self.choose_lean(lean_policy, tilt);
        while let Some(mut input) = inputs.next() {
            if lean_policy == LeanPolicy::Recorded {
                self.lean_action =
                    [LeanLeft, LeanRight].into_iter().find(|&side| input.is_held(side));
            } else {
                input = input.with_strength(LeanLeft, 0).with_strength(LeanRight, 0);
                input = self.lean_action.map_or(input, |side| input.with(side));
            }
            if inputs.len() == 0 {
                tilt = self.simulation.courier().tilt;
            }
            self.simulation.step(input);
            on_tick(input, &self.simulation);
            if self.simulation.outcome().is_some() {
                return;
            }
        }
        self.tilt_velocity = (self.simulation.courier().tilt - tilt) / TICK_SECONDS;
    }

    /// Returns the lean action that `policy` requires. This is a bang-bang controller on the
    /// predicted tilt.
    fn choose_lean(&self, policy: LeanPolicy, tilt: f64) -> Option<Action> {
        /// How far ahead the tilt is extrapolated.
        const LOOKAHEAD_SECONDS: f64 = 0.22;
        /// Hysteresis thresholds, in radians. A corrective lean starts when the tilt exceeds
        /// `LEAN_START_TILT`, and continues until it falls to `LEAN_STOP_TILT`, which is just past
        /// upright.
        const LEAN_START_TILT: f64 = 0.42;
        const LEAN_STOP_TILT: f64 = -0.12;
        /// The target tilt for [`LeanPolicy::Duck`], in radians.
        const DUCK_TILT: f64 = 0.72;
        /// The overshoot of `DUCK_TILT`, in radians, at which the player leans back.
        const DUCK_TILT_TOLERANCE: f64 = 0.15;
        let predicted_tilt = tilt + self.tilt_velocity * LOOKAHEAD_SECONDS;
        let get_tilt_toward =
            |side: Action| if side == LeanRight { predicted_tilt } else { -predicted_tilt };
        let should_lean = |&side: &Action| match policy {
            LeanPolicy::Duck(target_side) if side == target_side => {
                get_tilt_toward(side) < DUCK_TILT
            }
            LeanPolicy::Duck(_) => -get_tilt_toward(side) > DUCK_TILT + DUCK_TILT_TOLERANCE,
            LeanPolicy::Constant(target_side) => target_side == Some(side),
            LeanPolicy::Recorded => false,
            LeanPolicy::Balance => {
                -get_tilt_toward(side)
                    > if self.lean_action == Some(side) { LEAN_STOP_TILT } else { LEAN_START_TILT }
            }
        };
        [LeanLeft, LeanRight].into_iter().find(should_lean)
    }
}

/// The number of decision intervals before a delayed run is compared with the main run.
const MIN_DELAYED_RUN_INTERVALS: u8 = 4;

/// The number of decision intervals after which a delayed run is discarded.
const MAX_DELAYED_RUN_INTERVALS: u8 = 20;

/// The `--fair` check, which accepts a run only if it also succeeds with its inputs a tenth of a
/// second late.
///
/// When the input changes, a copy of the simulation holds the previous input for one more decision
/// interval, and then plays the same moves as the main run. The copy must have no setback. Once
/// both runs are grounded with no parcel in flight, the copy must be on the same track, less than
/// one meter lower, and carry at least as many parcels.
#[derive(Clone)]
pub(crate) struct FairnessChecker {
    /// The delayed runs in progress, each with its age in decision intervals.
    active_runs: Vec<(MoveExecutor, u8)>,
    previous_move: SolverMove,
    /// Whether a missed stamp fails the check.
    requires_stamps: bool,
    pub has_failed: bool,
    simulated_ticks: u64,
}

impl FairnessChecker {
    pub fn new(requires_stamps: bool) -> Self {
        Self {
            active_runs: Vec::new(),
            previous_move: SolverMove::IDLE,
            requires_stamps,
            has_failed: false,
            simulated_ticks: 0,
        }
    }

    /// Returns the number of ticks simulated since the previous call.
    pub fn take_simulated_ticks(&mut self) -> u64 {
        std::mem::take(&mut self.simulated_ticks)
    }

    /// Starts a delayed run if `selected_move` starts a jump, or changes the input while no delayed
    /// run is in progress. Call it before `executor` plays the interval.
    pub fn fork_on_input_change(&mut self, executor: &MoveExecutor, selected_move: SolverMove) {
        let previous_move = std::mem::replace(&mut self.previous_move, selected_move);
        // Delayed runs in progress already delay every later input change, but each jump's takeoff
        // point needs its own run.
        let should_fork = selected_move.input != previous_move.input && self.active_runs.is_empty()
            || selected_move.input.is_held(Action::Jump)
                && !previous_move.input.is_held(Action::Jump);
        if should_fork && executor.simulation.speech().is_none() {
            let mut delayed_run = executor.clone();
            delayed_run.hold_move(previous_move, |_, _| self.simulated_ticks += 1);
            self.active_runs.push((delayed_run, 0));
        }
    }

    /// Plays `selected_move` on every delayed run, and compares each with `main_run`. Call it after
    /// `main_run` has played the interval.
    pub fn advance_and_compare(&mut self, main_run: &Simulation, selected_move: SolverMove) {
        let is_settled = |run: &Simulation| {
            run.courier().mode == PlayerMode::Grounded && !has_thrown_parcel(run)
        };
        let is_finished_or_in_dialogue =
            |run: &Simulation| run.speech().is_some() || run.outcome().is_some();
        self.active_runs.retain_mut(|(delayed_run, age)| {
            delayed_run.hold_move(selected_move, |_, _| self.simulated_ticks += 1);
            *age += 1;
            let delayed_run = &delayed_run.simulation;
            let is_comparable = *age >= MIN_DELAYED_RUN_INTERVALS
                && is_settled(delayed_run)
                && is_settled(main_run);
            self.has_failed |= delayed_run.setbacks() > main_run.setbacks()
                || is_comparable && !matches_main_run(delayed_run, main_run, self.requires_stamps);
            !(is_comparable
                || *age == MAX_DELAYED_RUN_INTERVALS
                || is_finished_or_in_dialogue(delayed_run)
                || is_finished_or_in_dialogue(main_run))
        });
    }
}

/// Returns whether the player of `shifted_run`, whose inputs are early or late, is on the same track
/// as that of `main_run`, less than 1 m lower, and has as many parcels. If `requires_stamps`, it
/// must also have every stamp of `main_run`.
pub(crate) fn matches_main_run(
    shifted_run: &Simulation,
    main_run: &Simulation,
    requires_stamps: bool,
) -> bool {
    let [shifted_player, main_player] = [shifted_run, main_run].map(Simulation::courier);
    shifted_player.track == main_player.track
        && shifted_player.parcel_count >= main_player.parcel_count
        && shifted_player.position.y > main_player.position.y - 1.0
        && (!requires_stamps || main_run.stamps() & !shifted_run.stamps() == 0)
}
