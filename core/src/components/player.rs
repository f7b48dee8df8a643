//! The player's input and collectibles.

use serde::Serialize;
use teeter_ecs::{Component, Entity, Scope, hash_value, serialize_entity};

use crate::input::Input;

/// What the player has collected. A respawn at a checkpoint does not roll it back.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
pub struct Collectibles {
    /// A bit mask of the collected stamps, in their order in the level file.
    pub stamps: u64,
    /// The portal through which the player ended the run.
    #[serde(serialize_with = "serialize_entity")]
    pub entered_portal: Option<Entity>,
}

/// The input of the current tick. It is empty during a scripted move and after the run has
/// finished.
#[derive(Clone, Copy, Default, Serialize)]
pub struct PlayerInput {
    /// The actions that control the player.
    pub held: Input,
    /// The actions that are held while another entity has the input focus.
    pub redirected_input: Input,
    /// Whether `jump` was pressed on this tick.
    pub jump_pressed: bool,
    /// Whether `interact` was pressed on this tick.
    pub interact_pressed: bool,
    /// Whether the player asked to respawn at the checkpoint.
    pub requests_respawn: bool,
    /// The entity that `interact` selected on this tick.
    #[serde(serialize_with = "serialize_entity")]
    pub interaction_target: Option<Entity>,
}

impl Component for Collectibles {
    const NAME: &'static str = "collectibles";
    const SCOPE: Scope = Scope::Run;

    fn get_checksum(&self, entity: Entity) -> Option<u64> {
        (*self != Self::default()).then(|| hash_value(entity.to_bits().get(), self))
    }
}

impl Component for PlayerInput {
    const NAME: &'static str = "input";
    const SCOPE: Scope = Scope::Run;

    /// Returns `None`: the input is overwritten at the start of each tick, so it cannot affect a
    /// later tick.
    fn get_checksum(&self, _: Entity) -> Option<u64> {
        None
    }
}
