//! The per-tick update of a conversation: the typewriter effect, choice selection and script
//! commands.

use std::sync::Arc;

use glam::Vec3;
use serde::Serialize;
use teeter_dialogue::{Choice, DialogueContext, DialogueEvent, DialogueLine, DialogueRunner};
use teeter_ecs::{Component, Entity, serialize_entity};

use super::command::Command;
use super::speaker::{give_parcel, record_conversation_end};
use super::typewriter::compute_reveal_ticks;
use super::{DialogueScript, DialogueVariables};
use crate::components::PlayerInput;
use crate::diagnostic::{Diagnostic, format_unknown_name};
use crate::event::Event;
use crate::input::Action;
use crate::signals::SignalId;
use crate::static_world::StaticWorld;
use crate::systems::transform::get_transform;
use crate::time::{Tick, seconds_to_ticks};
use crate::view::Speech;
use crate::world::World;

/// `interact` is ignored for this long after choices appear, since the player probably pressed it
/// to skip the typewriter effect.
const CHOICE_INPUT_DELAY_TICKS: Tick = seconds_to_ticks(0.25);
/// The maximum total duration of consecutive `<<wait>>` commands. A script that exceeds it is
/// assumed to be in an infinite loop.
const MAX_TOTAL_WAIT_TICKS: Tick = seconds_to_ticks(60.0);
/// The default view heights, in meters: for the player and the speaker, and for the target of
/// `<<camera>>`.
const SPEAKER_VIEW_HEIGHT: f32 = 7.0;
const TARGET_VIEW_HEIGHT: f32 = 10.0;

/// The conversation in progress. It is a component of the script's entity.
#[derive(Clone, Serialize)]
pub struct Conversation {
    /// The execution state of the script.
    pub runner: DialogueRunner,
    #[serde(serialize_with = "serialize_entity")]
    partner: Option<Entity>,
    /// The tick on which the current dialogue line or wait started.
    start_tick: Tick,
    /// The tick on which the line is fully typed or the wait ends.
    end_tick: Tick,
    /// The total duration of the waits since the last line or choice.
    total_wait_ticks: Tick,
    selected_index: usize,
    /// The previous tick's menu input: -1 if `up` was held, 1 if `down` was held, and otherwise 0.
    previous_menu_axis: isize,
    #[serde(serialize_with = "serialize_entity")]
    camera_target: Option<Entity>,
    view_height: Option<f32>,
    /// What the dialogue box shows. It is derived from `runner`, so it is not hashed.
    #[serde(skip)]
    content: Arc<DisplayedContent>,
}

#[derive(Default)]
struct DisplayedContent {
    line: Option<DialogueLine>,
    /// The result of [`compute_reveal_ticks`] for `line`, or empty if it appears at once.
    reveal_ticks: Vec<Tick>,
    choices: Vec<Choice>,
    error: Option<Diagnostic>,
}

impl Component for Conversation {
    const NAME: &'static str = "conversation";
}

fn get_active_conversation(world: &World) -> Option<(Entity, Conversation)> {
    world
        .run_state()
        .input_focus
        .and_then(|entity| Some((entity, world.entities.get::<Conversation>(entity)?.clone())))
}

/// Returns the entity that the player is talking to.
pub fn get_conversation_partner(world: &World) -> Option<Entity> {
    world.entities.get::<Conversation>(world.run_state().input_focus?)?.partner
}

fn get_menu_axis(world: &World) -> isize {
    let held_input = if world.run_state().input_focus.is_some() {
        world.input().redirected_input
    } else {
        world.input().held
    };
    held_input.get_axis(Action::Up, Action::Down).round() as isize
}

/// Starts a conversation with `partner`, a [`Speaker`](super::Speaker), at the script's `node`.
/// The conversation takes the input focus, so it receives the player's input.
pub fn start_conversation(
    static_world: &StaticWorld,
    world: &mut World,
    partner: Entity,
    node: &str,
) {
    let (entity, script) = static_world
        .query::<&DialogueScript>()
        .next()
        .expect("`start_conversation` requires a level with a dialogue script");
    let DialogueVariables(variables) = world.entities.read(entity);
    let conversation = Conversation {
        runner: DialogueRunner::with_state(
            &script.dialogue,
            node,
            static_world.setup.seed,
            variables,
        ),
        partner: Some(partner),
        start_tick: 0,
        end_tick: 0,
        total_wait_ticks: 0,
        selected_index: 0,
        previous_menu_axis: get_menu_axis(world),
        camera_target: None,
        view_height: None,
        content: Arc::default(),
    };
    world.run_state_mut().input_focus = Some(entity);
    *world.input_mut() = PlayerInput::default();
    world.emit_event(Event::TALK);
    conversation.advance(entity, static_world, world);
}

pub(crate) fn advance_conversation(static_world: &StaticWorld, world: &mut World) {
    let Some((entity, mut conversation)) = get_active_conversation(world) else { return };
    if !world.is_in_play() || world.input().requests_respawn {
        return conversation.end(entity, world);
    }
    let (tick, is_interact_pressed, content) =
        (world.tick(), world.input().interact_pressed, conversation.content.clone());
    let (menu_axis, choices) = (get_menu_axis(world), &content.choices);
    // On a new press of `up` or `down`, select the next enabled choice in that direction.
    if std::mem::replace(&mut conversation.previous_menu_axis, menu_axis) != menu_axis
        && menu_axis != 0
        && tick >= conversation.end_tick
    {
        let get_offset_index = |offset: isize| {
            (conversation.selected_index as isize + menu_axis * offset)
                .rem_euclid(choices.len() as isize)
        };
        let mut candidate_indices =
            (1..choices.len() as isize).map(|offset| get_offset_index(offset) as usize);
        conversation.selected_index = candidate_indices
            .find(|&index| choices[index].is_enabled)
            .unwrap_or(conversation.selected_index);
    }
    let is_waiting = content.line.is_none() && choices.is_empty();
    if is_interact_pressed && !is_waiting && tick < conversation.end_tick {
        // The first press skips the typewriter effect.
        conversation.end_tick = tick;
    } else if (is_interact_pressed || is_waiting) && conversation.is_ready(tick) {
        if content.error.is_some() {
            return conversation.end(entity, world);
        }
        if !choices.is_empty() {
            conversation.runner.choose(conversation.selected_index);
            world.emit_event(Event::CHOOSE);
        }
        return conversation.advance(entity, static_world, world);
    }
    world.entities.insert(entity, conversation);
}

impl Conversation {
    /// Returns the text of the current dialogue line.
    pub fn get_line_text(&self) -> Option<&str> {
        Some(&self.content.line.as_ref()?.text)
    }

    /// Returns whether the conversation can advance past its current content on `tick`.
    fn is_ready(&self, tick: Tick) -> bool {
        tick >= self.end_tick
            + if self.content.choices.is_empty() { 0 } else { CHOICE_INPUT_DELAY_TICKS }
    }

    fn end(self, entity: Entity, world: &mut World) {
        world.entities.remove::<Self>(entity);
        world.run_state_mut().input_focus = None;
        self.partner.inspect(|&partner| record_conversation_end(world, partner));
        world.emit_event(Event::FAREWELL);
    }

    /// Runs the script until it yields a dialogue line, choices or a wait, or until it ends.
    fn advance(mut self, entity: Entity, static_world: &StaticWorld, world: &mut World) {
        let script: &DialogueScript = static_world.read(entity);
        let (mut content, mut wait_ticks) = (DisplayedContent::default(), 0);
        while wait_ticks == 0
            && content.choices.is_empty()
            && content.line.as_ref().is_none_or(|line| line.precedes_choices)
        {
            let mut handle_event =
                |event: DialogueEvent, conversation: &mut Self, world: &mut World| match event {
                    DialogueEvent::Line(line) => {
                        content.reveal_ticks = compute_reveal_ticks(&line);
                        content.line = Some(line);
                        Ok(())
                    }
                    DialogueEvent::Choices(choices) => {
                        content.choices = choices;
                        Ok(())
                    }
                    DialogueEvent::Command { text, source_line: line } => conversation
                        .execute_command(&text, static_world, world)
                        .map(|ticks| wait_ticks = ticks)
                        .map_err(|message| script.dialogue.create_diagnostic(line, message)),
                    DialogueEvent::End => Ok(()),
                };
            let event = self.runner.advance(build_dialogue_context(script, world));
            if event == Ok(DialogueEvent::End) {
                world.entities.insert(entity, DialogueVariables(Arc::new(self.runner.get_state())));
                return self.end(entity, world);
            }
            if let Err(error) = event.and_then(|event| handle_event(event, &mut self, world)) {
                let line = Some(DialogueLine::from_plain_text(error.to_string()));
                content =
                    DisplayedContent { line, error: Some(error), ..DisplayedContent::default() };
            }
        }
        world.run_state_mut().events.extend(content.line.as_ref().map(|_| Event::LINE));
        self.total_wait_ticks = if wait_ticks > 0 { self.total_wait_ticks + wait_ticks } else { 0 };
        self.start_tick = world.tick();
        self.end_tick =
            self.start_tick + wait_ticks + content.reveal_ticks.last().copied().unwrap_or(0);
        self.selected_index =
            content.choices.iter().position(|choice| choice.is_enabled).unwrap_or(0);
        self.content = Arc::new(content);
        world.entities.insert(entity, self);
    }

    /// Executes the command `text`, and returns the number of ticks to wait.
    fn execute_command(
        &mut self,
        text: &str,
        static_world: &StaticWorld,
        world: &mut World,
    ) -> Result<Tick, String> {
        let signal_graph = &static_world.data.signal_graph;
        match Command::parse(text)? {
            Command::Wait(ticks) if self.total_wait_ticks + ticks > MAX_TOTAL_WAIT_TICKS => {
                return Err(
                    "the waits between two lines exceed 60 seconds; check for an infinite loop"
                        .into(),
                );
            }
            Command::Wait(ticks) => return Ok(ticks),
            Command::SetSignal(name, is_on) => {
                let names: Vec<_> = signal_graph.names.iter().map(String::as_str).collect();
                let index = names.iter().position(|signal_name| *signal_name == name);
                let signal =
                    SignalId(index.ok_or_else(|| format_unknown_name("signal", &name, &names))?);
                world.set_signal(static_world, signal, is_on);
            }
            Command::GiveParcel => give_parcel(
                static_world,
                world,
                self.partner.expect("a conversation must have a partner"),
            )?,
            Command::Camera(name, view_height) => {
                let find_entity = |name: String| {
                    static_world
                        .find_entity(&name)
                        .ok_or_else(|| format_unknown_name("entity", &name, &[]))
                };
                (self.camera_target, self.view_height) =
                    (name.map(find_entity).transpose()?, view_height);
            }
        }
        Ok(0)
    }
}

fn build_dialogue_context(script: &DialogueScript, world: &World) -> DialogueContext {
    let active_signals =
        script.input_signals.iter().filter(|(_, expression)| expression.evaluate(world.signals()));
    DialogueContext {
        signals: active_signals.map(|(name, _)| name.clone()).collect(),
        parcel_count: world.stack().parcel_count() as u32,
        stamp_count: world.collectibles().stamps.count_ones(),
    }
}

/// Returns the script's runtime error, if one occurred in this tick.
pub(crate) fn get_dialogue_error(world: &World) -> Option<Diagnostic> {
    let conversation = world.entities.get::<Conversation>(world.run_state().input_focus?)?;
    conversation.content.error.clone().filter(|_| conversation.start_tick == world.tick())
}

/// Returns the presentation state of the conversation in progress.
pub fn get_speech(static_world: &StaticWorld, world: &World) -> Option<Speech> {
    let conversation = world.entities.get::<Conversation>(world.run_state().input_focus?)?;
    let Conversation { start_tick, end_tick, selected_index, camera_target, view_height, .. } =
        *conversation;
    let (tick, content) = (world.tick(), &conversation.content);
    let player_position = world.player().position(static_world).as_vec3();
    let midpoint = get_transform(static_world, world, conversation.partner?)
        .position
        .midpoint(player_position);
    let focus = camera_target
        .map_or(midpoint, |entity| get_transform(static_world, world, entity).position);
    // Widen the view by 0.5 m for each parcel above the third, so that the whole stack is visible.
    let extra_stack_height = 0.5 * world.stack().parcel_count().saturating_sub(3) as f32;
    Some(Speech {
        line: content.line.clone(),
        revealed_char_count: if tick < end_tick {
            content.reveal_ticks.partition_point(|&reveal_tick| start_tick + reveal_tick <= tick)
        } else {
            let spans = content.line.iter().flat_map(|line| &line.spans);
            spans.map(|span| span.graphemes.len()).sum()
        },
        can_advance: conversation.is_ready(tick)
            && (content.line.is_some() || !content.choices.is_empty()),
        choices: if tick < end_tick { Vec::new() } else { content.choices.clone() },
        selected_index,
        focus: focus + Vec3::Y * if camera_target.is_some() { -0.5 } else { 1.0 },
        view_height: view_height.unwrap_or(if camera_target.is_some() {
            TARGET_VIEW_HEIGHT
        } else {
            SPEAKER_VIEW_HEIGHT + extra_stack_height
        }),
    })
}
