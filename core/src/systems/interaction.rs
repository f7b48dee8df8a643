//! Interactions: objects that the player can use or read. The prompts and the target of an action
//! come from the same list, so they cannot disagree.

use glam::{DVec3, Vec3};
use teeter_ecs::{Entity, PLAYER};

use super::manual_respawn::get_respawn_prompt;
use super::raycast::cast_segment;
use crate::input::Action;
use crate::static_world::StaticWorld;
use crate::track::TrackRange;
use crate::view::Prompt;
use crate::world::World;

/// The maximum distance of an interaction from [`get_interaction_origin`], in meters.
pub const INTERACTION_RANGE: f64 = 1.5;

/// An object that the player can use or read.
pub struct Interaction {
    /// The target entity. [`World::is_interaction_target`] is true for it when `interact` selects
    /// it. If it is [`PLAYER`], this interaction is selected only if no other is in reach.
    pub entity: Entity,
    /// The point that must be within [`INTERACTION_RANGE`], and where the prompt is shown.
    pub position: DVec3,
    /// The prompt's text. If it is empty, no prompt is shown.
    pub text: String,
    /// The action that performs the interaction. With `None`, the prompt is only text to read.
    pub action: Option<Action>,
}

/// Returns the point from which the player interacts, 0.5 m above its feet.
pub fn get_interaction_origin(static_world: &StaticWorld, world: &World) -> DVec3 {
    world.player().position(static_world) + DVec3::Y * 0.5
}

/// Returns the [`Interaction::position`] for an entity that fills `range`: 0.5 m above the point of
/// `range` whose track distance is nearest to the player's.
pub fn get_interaction_position(
    static_world: &StaticWorld,
    world: &World,
    range: TrackRange,
) -> DVec3 {
    let (track, center) = (&static_world.tracks[range.track.0], range.get_distance_at(0.5));
    let distance = center + track.get_signed_distance(center, world.player().distance);
    track.get_position(distance.clamp(range.from, range.to)) + DVec3::Y * 0.5
}

/// Returns the nearest reachable interaction for each action, and the nearest text-only
/// interaction.
pub fn find_nearest_interactions(static_world: &StaticWorld, world: &World) -> Vec<Interaction> {
    let mut interactions = Vec::new();
    if world.has_player_control() {
        let providers =
            static_world.resources.get::<InteractionProviders>().map_or(&[][..], |list| &list.0);
        providers.iter().for_each(|provide| provide(static_world, world, &mut interactions));
    }
    let origin = get_interaction_origin(static_world, world);
    let is_reachable = |interaction: &Interaction| {
        /// Allows the use of an object that is embedded this many meters in a solid.
        const OCCLUSION_TOLERANCE: f32 = 0.25;
        let (clear_distance, distance) =
            cast_segment(static_world, world, origin, interaction.position);
        f64::from(distance) <= INTERACTION_RANGE && clear_distance >= distance - OCCLUSION_TOLERANCE
    };
    interactions.retain(|interaction| interaction.action.is_none() || is_reachable(interaction));
    interactions.sort_by(|left, right| {
        (left.entity == PLAYER).cmp(&(right.entity == PLAYER)).then_with(|| {
            left.position.distance(origin).total_cmp(&right.position.distance(origin))
        })
    });
    let mut seen_actions = Vec::new();
    interactions.retain(|interaction| {
        seen_actions.push(interaction.action);
        !seen_actions[..seen_actions.len() - 1].contains(&interaction.action)
    });
    interactions
}

pub(crate) fn get_available_actions(static_world: &StaticWorld, world: &World) -> Vec<Action> {
    find_nearest_interactions(static_world, world)
        .iter()
        .filter_map(|interaction| interaction.action)
        .collect()
}

/// Returns the entity that `action` would be applied to.
pub fn find_interaction_target(
    static_world: &StaticWorld,
    world: &World,
    action: Action,
) -> Option<Entity> {
    find_nearest_interactions(static_world, world)
        .iter()
        .find(|interaction| interaction.action == Some(action))
        .map(|interaction| interaction.entity)
}

pub(crate) fn select_interaction(static_world: &StaticWorld, world: &mut World) {
    if world.input().interact_pressed {
        world.input_mut().interaction_target =
            find_interaction_target(static_world, world, Action::Interact);
    }
}

pub(crate) fn get_prompts(static_world: &StaticWorld, world: &World) -> Vec<Prompt> {
    let build_prompt = |interaction: Interaction| Prompt {
        position: interaction.position.as_vec3() + Vec3::Y * 0.6,
        text: interaction.text,
        action: interaction.action,
    };
    let respawn_prompt = get_respawn_prompt(static_world, world);
    // Only one text-only prompt fits on the screen, and the respawn prompt has priority.
    let interactions = find_nearest_interactions(static_world, world)
        .into_iter()
        .filter(|interaction| !interaction.text.is_empty())
        .filter(|interaction| interaction.action.is_some() || respawn_prompt.is_none());
    interactions.map(build_prompt).chain(respawn_prompt.clone()).collect()
}

/// A function that appends one mechanic's currently available interactions to the list.
pub type InteractionProvider = fn(&StaticWorld, &World, &mut Vec<Interaction>);

/// The providers of the mechanics that the level uses.
#[derive(Default)]
pub(crate) struct InteractionProviders(pub Vec<InteractionProvider>);
