//! Characters: friendly NPCs that stand or patrol on a track, and can start conversations.

mod appearance;
mod components;
mod patrol;
mod schedule;
#[cfg(test)]
mod tests;
mod trajectory;

pub use components::Character;
pub use patrol::{move_characters, schedule_patrols};

use crate::prelude::*;
use components::CharacterLook;
use schedule::PatrolSchedule;
use trajectory::{Patrol, compute_distance_per_tick};

/// Cooldown after a conversation, so that an extra press of `interact` does not restart it.
const TALK_COOLDOWN_TICKS: Tick = seconds_to_ticks(0.5);

/// A character that the courier can talk to, or simply walk past.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CharacterConfig {
    /// The node of the level's `[dialogue]` script at which conversations start.
    node: Option<String>,
    /// The first conversation starts automatically when the courier is within this many metres.
    approach: Option<f64>,
    #[serde(default)]
    look: CharacterLook,
    /// How many parcels the character can hand over with `<<give parcel>>`.
    #[schemars(with = "Option<u32>")]
    #[schemars(extend("default" = 0))]
    parcels: Option<f64>,
    /// The kinds of those parcels, in the order in which they are handed over. The rest are plain.
    kinds: Option<Vec<ParcelKind>>,
    /// The character walks back and forth between `at` and this distance along the track.
    to: Option<f64>,
    /// The character's walking speed, in metres per second.
    #[schemars(extend("default" = 1.2))]
    speed: Option<f64>,
    /// How long the character pauses at each end of its walk, in seconds.
    #[schemars(extend("default" = 1.5))]
    pause: Option<f64>,
    /// While this signal condition is true, the character walks to `to` and stays there. While it
    /// is false, the character returns to `at`.
    go: Option<SignalInput>,
    /// The character is present only while this signal condition is true. By default it is always
    /// present.
    #[schemars(extend("x-absent" = "always present"))]
    when: Option<SignalInput>,
}

/// Registers the `[[character]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("character", load_character)
        .on_spawn(Character::spawn)
        .on_start(schedule_patrols)
        .on_draw(Character::draw)
        .on_lint(Character::lint)
        .on_trace(Character::write_trace_fields)
        .add_resource::<NpcContacts>()
        .add_resource::<SignalRefCounts>()
        .add_resource::<PatrolSchedule>()
        .on_collect_interactions(collect_interactions)
        .on_collect_solver_hints(collect_solver_hints);
}

fn load_character(
    config: CharacterConfig,
    home: TrackPoint,
    context: &mut LoadContext,
) -> Result<Character, ValidationError> {
    let require = |key, is_given: bool, requirement: &str, is_satisfied: bool| {
        if is_given && !is_satisfied {
            return Err(ValidationError::new(key, format!("`{key}` needs {requirement}")));
        }
        Ok(())
    };
    require(
        "node",
        config.node.is_some(),
        "a `[dialogue]` table with a `file`",
        context.resources.get::<LoadedDialogue>().is_some(),
    )?;
    require("approach", config.approach.is_some(), "a `node`", config.node.is_some())?;
    let parcels = context.add_parcels(config.parcels, &config.kinds.unwrap_or_default())?;
    require("parcels", !parcels.is_empty(), "a `node`", config.node.is_some())?;
    require("go", config.go.is_some(), "`to`", config.to.is_some())?;
    let script = context.resources.get::<LoadedDialogue>().and_then(|loaded| loaded.0.as_ref());
    let node_result =
        config.node.zip(script).map(|(node, script)| script.find_node(&node).map(str::to_owned));
    let to = config.to.map(|to| context.validate_distance("to", home.track, to)).transpose()?;
    let character = Character {
        home,
        patrol_offset: to.map_or(0.0, |to| to - home.distance),
        distance_per_tick: compute_distance_per_tick(validate_range(
            "speed",
            config.speed.unwrap_or(1.2),
            0.2..=6.0,
        )?),
        pause_ticks: validate_seconds("pause", config.pause.unwrap_or(1.5), 0.0..=600.0)?,
        outbound_condition: context.signals.parse_optional_input("go", config.go)?,
        presence_condition: context.signals.parse_optional_input("when", config.when)?,
        dialogue_node: node_result
            .transpose()
            .map_err(|message| ValidationError::new("node", message))?,
        approach_range: config
            .approach
            .map(|range| validate_range("approach", range, 0.5..=20.0))
            .transpose()?,
        look: config.look,
    };
    context.insert(Speaker { parcels });
    context.insert(ComputedTransform(compute_transform));
    context.insert(ComputedContactRange(patrol::compute_contact_range));
    Ok(character)
}

fn collect_interactions(
    static_world: &StaticWorld,
    world: &World,
    interactions: &mut Vec<Interaction>,
) {
    for (entity, character) in
        static_world.query_point::<&Character>(get_interaction_origin(static_world, world))
    {
        let is_cooldown_over = get_speaker_state(world, entity)
            .last_conversation_end_tick
            .is_none_or(|end_tick| world.tick() >= end_tick + TALK_COOLDOWN_TICKS);
        if is_cooldown_over && character.can_talk(world) {
            let position = character
                .get_track_point(entity, world)
                .get_world_position(&static_world.tracks[character.home.track.0]);
            let (text, action) = ("Talk".to_owned(), Some(Action::Interact));
            interactions.push(Interaction {
                entity,
                position: position + glam::DVec3::Y * 0.5,
                text,
                action,
            });
        }
    }
}

fn collect_solver_hints(static_world: &StaticWorld, world: &World, hints: &mut SolverHints) {
    let characters = static_world.query::<(&Character, &Speaker)>();
    for (entity, (character, speaker)) in
        characters.filter(|(_, (character, _))| character.dialogue_node.is_some())
    {
        let SpeakerState { given_parcel_count, last_conversation_end_tick } =
            get_speaker_state(world, entity);
        let has_met =
            last_conversation_end_tick.is_some() || get_conversation_partner(world) == Some(entity);
        hints.milestone_count += u32::from(has_met);
        hints.add_to_key(&has_met);
        let track_position = character.get_track_point(entity, world).to_track_position();
        hints.collectibles.extend(
            speaker.parcels[given_parcel_count..]
                .iter()
                .map(|_| (CollectibleKind::Parcel, track_position)),
        );
    }
}

impl Character {
    fn spawn(&self, context: &mut SpawnContext) {
        let margin =
            self.home.height + self.approach_range.unwrap_or(0.0).max(INTERACTION_RANGE) + 1.0;
        context.index_bounds(Bounds::from_track_range(
            &context.static_world.tracks[self.home.track.0],
            self.get_patrol_range(),
            margin,
        ));
        if self.patrol_offset != 0.0 {
            context.insert(Patrol::INITIAL);
            context.subscribe_to_signals(
                self.outbound_condition.iter().chain(&self.presence_condition),
            );
        }
    }

    fn draw(
        &self,
        entity: Entity,
        static_world: &StaticWorld,
        world: &World,
        draw_list: &mut DrawList,
    ) {
        if self.is_present(entity, world) {
            appearance::draw(entity, self, static_world, world, draw_list);
        }
    }

    fn lint(&self, _: Entity, static_world: &StaticWorld, _: &World) -> Option<&'static str> {
        let is_over_gap = self.look != CharacterLook::Ghost
            && self.home.height == 0.0
            && !static_world.has_floor(self.home);
        is_over_gap.then_some("this character stands over a gap; move it onto the ground")
    }

    fn write_trace_fields(&self, trace: &mut TraceContext) {
        trace.set("at", self.get_track_point(trace.entity, trace.world).distance);
        trace.set("present", self.is_present(trace.entity, trace.world));
        trace.set("talking", get_conversation_partner(trace.world) == Some(trace.entity));
    }
}

/// Starts a conversation with the character that the player interacts with, or first comes within
/// `approach_range` of. The lowest entity id wins a tie.
pub fn start_conversations(static_world: &StaticWorld, world: &mut World) {
    let should_start = |&(entity, character): &(Entity, &Character)| {
        let is_first_approach = |range: f64| {
            get_speaker_state(world, entity).last_conversation_end_tick.is_none()
                && character.get_offset_to_player(entity, static_world, world).abs() <= range
                && (world.player().altitude(static_world) - character.home.height).abs()
                    <= INTERACTION_RANGE
        };
        world.has_player_control()
            && character.can_talk(world)
            && (world.is_interaction_target(entity)
                || character.approach_range.is_some_and(is_first_approach))
    };
    let partner = static_world
        .query_point::<&Character>(get_interaction_origin(static_world, world))
        .filter(should_start)
        .min_by_key(|(entity, _)| entity.id());
    if let Some((entity, character)) = partner {
        world.player_mut().facing =
            -sign(character.get_offset_to_player(entity, static_world, world));
        start_conversation(
            static_world,
            world,
            entity,
            character
                .dialogue_node
                .as_ref()
                .expect("`can_talk` should imply that the character has a `dialogue_node`"),
        );
    }
}

fn compute_transform(
    entity: Entity,
    static_world: &StaticWorld,
    world: &World,
    initial_transform: Transform,
) -> Transform {
    let point = static_world.read::<Character>(entity).get_track_point(entity, world);
    Transform {
        position: point.get_world_position(&static_world.tracks[point.track.0]).as_vec3(),
        ..initial_transform
    }
}
