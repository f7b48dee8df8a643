//! Breaking fragile parcels, and the shards and the prompt that report it.

use std::f32::consts::TAU;

use crate::prelude::*;

/// The landing speed above which the carried fragile parcels break, in m/s. The player reaches it in
/// a fall of 2.4 m, and lands from a full jump on level ground at 11.6 m/s.
const MAX_CARRIED_IMPACT_SPEED: f64 = 13.4;
const SHARD_COUNT: u8 = 9;
const SHARD_TICKS: Tick = seconds_to_ticks(0.7);
const PROMPT_TICKS: Tick = seconds_to_ticks(4.0);

/// Where and when a parcel broke.
#[derive(Clone, Copy, Serialize)]
struct Shards {
    position: Vec3,
    tick: Tick,
}

impl Component for Shards {
    const NAME: &'static str = "shards";
}

/// Records that a parcel broke at `position`. The caller removes the parcel.
pub(super) fn break_parcel(world: &mut World, position: Vec3) {
    let (entity, tick) = (world.entities.spawn(), world.tick());
    world.entities.insert(entity, Shards { position, tick });
    world.emit_event(Event::SHATTER);
}

/// Breaks the carried fragile parcels if the player landed too hard on this tick.
pub fn break_carried_parcels(static_world: &StaticWorld, world: &mut World) {
    if !world.has_event(Event::LAND)
        || world.player().motion.impact_speed <= MAX_CARRIED_IMPACT_SPEED
        || !world.has_player_control()
    {
        return;
    }
    while let Some(index) =
        world.stack().parcels().iter().position(|parcel| parcel.kind == ParcelKind::Fragile)
    {
        let (parcel, position) = (
            world.stack().parcels()[index],
            get_stacked_parcel_position(static_world, world, index),
        );
        world.stack_mut().remove(parcel);
        break_parcel(world, position.as_vec3());
    }
}

/// Adds a text-only prompt to return to the checkpoint, for `PROMPT_TICKS` after a parcel breaks.
/// The frontend replaces `{give_up}` with the key for a manual respawn.
pub(super) fn collect_interactions(
    static_world: &StaticWorld,
    world: &World,
    interactions: &mut Vec<Interaction>,
) {
    for (entity, shards) in world.entities.query::<&Shards>() {
        if world.tick() - shards.tick < PROMPT_TICKS {
            interactions.push(Interaction {
                entity,
                position: get_interaction_origin(static_world, world),
                text: "It broke! {give_up} goes back to the checkpoint".to_owned(),
                action: None,
            });
        }
    }
}

/// Draws the shards of each parcel that has just broken. They fly outward and shrink.
pub(super) fn draw_shards(_: &StaticWorld, world: &World, _: Bounds, draw_list: &mut DrawList) {
    for (entity, shards) in world.entities.query::<&Shards>() {
        let age_fraction = (world.tick() - shards.tick) as f32 / SHARD_TICKS as f32;
        if age_fraction >= 1.0 {
            continue;
        }
        let mut builder = draw_list.begin_entity(entity, Pose::from_translation(shards.position));
        builder.set_part_index(MAX_PARCEL_PARTS);
        for index in 0..SHARD_COUNT {
            let angle = TAU * f32::from(index) / f32::from(SHARD_COUNT);
            let height = (2.4 + f32::from(index % 3) * 0.7 - 2.8 * age_fraction) * age_fraction;
            let offset =
                Quat::from_rotation_y(angle) * Vec3::new(0.15 + 1.3 * age_fraction, height, 0.0);
            let size = Vec3::new(0.3, 0.24, 0.05) * (1.0 - age_fraction * age_fraction);
            builder.add_part(
                Shape::Primitive(Primitive::Pennant, size),
                Pose::new(offset, Vec3::Z * (angle + 9.0 * age_fraction)),
                if index % 3 == 0 { PaletteColor::Azure } else { PaletteColor::Ice },
            );
        }
    }
}
