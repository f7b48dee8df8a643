//! The components of an entity that the player can talk to.

use serde::Serialize;
use teeter_ecs::{Component, Entity};

use crate::event::Event;
use crate::level::Parcel;
use crate::static_world::StaticWorld;
use crate::time::Tick;
use crate::world::World;

/// A static component of an entity that the player can talk to.
pub struct Speaker {
    /// The parcels that `<<give parcel>>` adds to the player's stack, in order.
    pub parcels: Vec<Parcel>,
}

/// The history of a [`Speaker`]'s conversations with the player.
#[derive(Clone, Copy, Default, Serialize)]
pub struct SpeakerState {
    /// The number of parcels that the speaker has handed over.
    pub given_parcel_count: usize,
    /// The tick on which the last conversation ended.
    pub last_conversation_end_tick: Option<Tick>,
}

impl Component for SpeakerState {
    const NAME: &'static str = "speaker_state";
}

/// Returns the state of the speaker `entity`, which is the default until its first conversation.
pub fn get_speaker_state(world: &World, entity: Entity) -> SpeakerState {
    world.entities.get(entity).map_or_else(SpeakerState::default, |state| *state)
}

pub(crate) fn record_conversation_end(world: &mut World, entity: Entity) {
    world.entities.insert(
        entity,
        SpeakerState {
            last_conversation_end_tick: Some(world.tick()),
            ..get_speaker_state(world, entity)
        },
    );
}

/// Adds the speaker's next parcel to the player's stack. Does nothing once all its parcels are
/// given.
pub(crate) fn give_parcel(
    static_world: &StaticWorld,
    world: &mut World,
    entity: Entity,
) -> Result<(), String> {
    let (speaker, state) = (static_world.read::<Speaker>(entity), get_speaker_state(world, entity));
    if speaker.parcels.is_empty() {
        return Err(
            "this character has no parcel to give; add `parcels = 1` to its table".to_owned()
        );
    }
    if let Some(&parcel) = speaker.parcels.get(state.given_parcel_count) {
        world.entities.insert(
            entity,
            SpeakerState { given_parcel_count: state.given_parcel_count + 1, ..state },
        );
        world.stack_mut().push(parcel);
        world.emit_event(Event::COLLECT);
    }
    Ok(())
}
