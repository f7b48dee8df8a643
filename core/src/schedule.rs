//! The order in which the built-in systems run in a tick, and the standard registry.

use std::sync::LazyLock;

use teeter_ecs::StaticComponent;

use crate::components::{Barrier, Hazard, Sensor};
use crate::event::Event;
use crate::kinematics::KinematicBody;
use crate::mechanics::*;
use crate::registry::Phase::*;
use crate::registry::{Phase, Registry, RunCondition};
use crate::static_world::StaticWorld;
use crate::systems::balance::balance_parcels;
use crate::systems::bodies::step_bodies;
use crate::systems::conversation::{DialogueScript, advance_conversation};
use crate::systems::interaction::select_interaction;
use crate::systems::platforms::{
    apply_platform_hazards, move_platforms, resync_after_respawn, reverse_flips,
};
use crate::systems::spline_locomotion::move_player;
use crate::systems::zones::{apply_hazards, update_barriers, update_sensors};
use crate::world::System;

/// Every built-in system, in order, with the condition under which a level runs it. A system that
/// another crate registers runs at the end of its phase.
const SCHEDULE: &[(Phase, RunCondition, System)] = &[
    (Interact, is_always_enabled, select_interaction),
    (Interact, has::<DialogueScript>, advance_conversation),
    (Interact, has::<character::Character>, character::start_conversations),
    (Interact, has::<lever::Lever>, lever::pull_levers),
    (Interact, has_parcels, parcel::pick_up_parcels),
    (Interact, can_throw, parcel::throw_parcels),
    (Interact, has::<portal::Portal>, portal::enter_portals),
    (Interact, has::<teleporter::Teleporter>, teleporter::enter_teleporters),
    (Interact, has::<link::Link>, link::handle_link_input),
    (Interact, has::<sculpture::Toolkit>, sculpture::edit_clay),
    (ApplySignals, has::<Barrier>, update_barriers),
    (ApplySignals, has::<dynamic_box::DynamicBox>, dynamic_box::push_boxes),
    (ApplySignals, has::<gate::Gate>, gate::move_gates),
    (ApplySignals, has::<sculpture::MutableSculpture>, sculpture::blend_shapes),
    (ApplySignals, has::<conveyor::Conveyor>, conveyor::update_conveyors),
    (ApplySignals, has::<laser::Laser>, laser::update_laser_power),
    (MoveBodies, has::<KinematicBody>, move_platforms),
    (MoveBodies, is_always_enabled, step_bodies),
    (MoveBodies, parcel::has_special_parcels, parcel::update_falling_parcels),
    (MoveBodies, parcel::has_special_parcels, parcel::update_wriggling_parcels),
    (MovePlayer, is_always_enabled, move_player),
    (PostMove, has::<KinematicBody>, resync_after_respawn),
    (PostMove, has::<KinematicBody>, reverse_flips),
    (PostMove, parcel::has_special_parcels, parcel::break_carried_parcels),
    (PostMove, can_throw, parcel::catch_parcels),
    (PostMove, has_parcels, balance_parcels),
    (Hazards, has::<cliff::Cliff>, cliff::collapse_cliffs),
    (Hazards, has::<Hazard>, apply_hazards),
    (Hazards, has::<KinematicBody>, apply_platform_hazards),
    (Hazards, has::<laser::Laser>, laser::fire_lasers),
    (Hazards, has::<watchman::Watchman>, watchman::update_watchmen),
    (Hazards, has::<character::Character>, character::move_characters),
    (Triggers, has::<plate::Plate>, plate::update_pressure_plates),
    (Triggers, has::<key::KeyPickup>, key::collect_keys),
    (Triggers, has::<sculpture::Toolkit>, sculpture::collect_toolkits),
    (Triggers, has::<stamp::Stamp>, stamp::collect_stamps),
    (Triggers, has::<Sensor>, update_sensors),
    (Triggers, has::<checkpoint::Checkpoint>, checkpoint::activate_checkpoints),
    (Triggers, has::<goal::Goal>, goal::finish_at_goal),
];

/// The events that are not specific to one mechanic.
const ENGINE_EVENTS: &[Event] = &[
    Event::JUMP,
    Event::LAND,
    Event::CHECKPOINT,
    Event::SETBACK,
    Event::RESPAWN,
    Event::TELEPORT,
    Event::DROP,
    Event::COLLECT,
    Event::FINISH,
];

fn is_always_enabled(_: &StaticWorld) -> bool {
    true
}

fn has<C: StaticComponent>(static_world: &StaticWorld) -> bool {
    static_world.any_entity_has::<C>()
}

fn has_parcels(static_world: &StaticWorld) -> bool {
    static_world.parcel_count > 0
}

fn can_throw(static_world: &StaticWorld) -> bool {
    static_world.data.can_throw && has_parcels(static_world)
}

static STANDARD_REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::from_events(ENGINE_EVENTS);
    register_all(&mut registry);
    for &(phase, condition, system) in SCHEDULE {
        registry.add_system(phase, condition, system);
    }
    registry
});

impl Registry {
    /// Returns the built-in mechanics and systems.
    pub fn standard() -> Self {
        STANDARD_REGISTRY.clone()
    }
}
