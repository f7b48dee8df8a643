//! Loose parcels, which are dynamic bodies instead of being carried on the player's stack: placing
//! them in a level, drawing them, and picking them up.

mod breaking;
mod falling;
mod sounds;
#[cfg(test)]
mod tests;
mod throwing;
mod wriggling;

pub use breaking::break_carried_parcels;
pub use falling::update_falling_parcels;
pub use throwing::{catch_parcels, count_thrown_parcels, throw_parcels};
pub use wriggling::update_wriggling_parcels;

use crate::prelude::*;

/// A parcel for the courier to pick up, positioned by the centre of its base.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ParcelConfig {
    #[serde(default)]
    #[schemars(extend("default" = "plain"))]
    kind: ParcelKind,
    /// Whether the parcel is optional. The medals do not need an extra parcel.
    #[schemars(extend("default" = false))]
    extra: Option<bool>,
}

/// The static component of a `[[parcel]]` table.
pub struct PlacedParcel {
    placement: PosePlacement,
    constraint: TrackConstraint,
    parcel: Parcel,
}

/// Registers the `[[parcel]]` table.
pub fn register(registry: &mut Registry) {
    let builder = registry
        .add_mechanic("parcel", load_parcel)
        .require_ground_colliders()
        .on_spawn(PlacedParcel::spawn)
        .on_trace(PlacedParcel::write_trace_fields)
        .enable_if(|static_world| static_world.parcel_count > 0)
        .on_draw_unindexed(draw_parcel_bodies)
        .on_collect_interactions(collect_interactions)
        .on_draw_unindexed(breaking::draw_shards)
        .on_collect_interactions(throwing::collect_interactions)
        .on_collect_interactions(breaking::collect_interactions)
        .on_collect_solver_hints(collect_solver_hints);
    sounds::build_sounds()
        .into_iter()
        .fold(builder, |builder, (event, sound)| builder.add_event_with_sound(event, sound));
}

/// Returns whether `static_world` has a parcel that is not plain, or allows throwing parcels.
pub fn has_special_parcels(static_world: &StaticWorld) -> bool {
    static_world.data.can_throw
        || static_world.data.parcels.iter().any(|parcel| parcel.kind != ParcelKind::Plain)
}

fn load_parcel(
    config: ParcelConfig,
    placement: PosePlacement,
    context: &mut LoadContext,
) -> Result<PlacedParcel, ValidationError> {
    Ok(PlacedParcel {
        placement,
        constraint: context.validate_track_constraint(&placement)?,
        parcel: context.add_parcel(config.kind, config.extra.unwrap_or(false))?,
    })
}

fn collect_interactions(
    static_world: &StaticWorld,
    world: &World,
    interactions: &mut Vec<Interaction>,
) {
    for collider in world.physics.find_dynamic_colliders(
        Bounds::from_center(get_interaction_origin(static_world, world), INTERACTION_RANGE),
        &[Layer::Parcel],
    ) {
        let entity = decode_owner(collider.user_data)
            .expect("a parcel collider's `user_data` should encode its entity");
        interactions.push(Interaction {
            entity,
            position: collider.translation().as_dvec3(),
            text: "Pick up".to_owned(),
            action: Some(Action::Interact),
        });
    }
}

fn collect_solver_hints(static_world: &StaticWorld, world: &World, hints: &mut SolverHints) {
    /// The quantization steps of a loose parcel's distance (m) and speed (m/s) in the search key.
    const DISTANCE_STEP: f64 = 1.5;
    const SPEED_STEP: f32 = 3.0;
    hints.add_to_key(&world.stack().parcel_count());
    let has_special_parcels = has_special_parcels(static_world);
    if has_special_parcels {
        hints.thrown_parcel_count = count_thrown_parcels(world);
        hints.add_to_key(&Vec::from_iter(
            world.stack().parcels().iter().map(|parcel| parcel.kind as u8),
        ));
    }
    for (entity, (ParcelBody(parcel), body)) in world.entities.query::<(&ParcelBody, &Body)>() {
        let TrackConstraint { track, distance } =
            body.constraint.expect("a parcel body should have a track constraint");
        hints.collectibles.push((CollectibleKind::Parcel, TrackPosition { track, distance }));
        if has_special_parcels {
            let speed = body.velocity.xz().length();
            hints.add_to_key(&((distance / DISTANCE_STEP) as i32, (speed / SPEED_STEP) as i32));
        }
        if parcel.kind == ParcelKind::Wriggling {
            wriggling::add_countdown_to_key(world, entity, hints);
        }
    }
}

fn draw_parcel_bodies(
    static_world: &StaticWorld,
    world: &World,
    _: Bounds,
    draw_list: &mut DrawList,
) {
    for (entity, ParcelBody(parcel)) in world.entities.query_cloned() {
        let pose = world.entities.read::<Body>(entity).pose();
        let wriggle_phase = wriggling::get_loose_phase(static_world, world, entity);
        draw_parcel(
            &mut draw_list.begin_entity(entity, pose),
            parcel,
            pose.rotation,
            wriggle_phase,
            world.tick(),
        );
    }
}

impl PlacedParcel {
    fn spawn(&self, context: &mut SpawnContext) {
        let pose = self.constraint.get_resting_pose(
            &context.static_world.tracks,
            self.placement.pose,
            PARCEL_SIZE.as_vec3(),
        );
        let state = BodyState::from_pose(pose, self.constraint);
        add_parcel_body(context.static_world, context.world, context.entity, self.parcel, state);
    }

    fn write_trace_fields(&self, trace: &mut TraceContext) {
        trace.set("waiting", trace.world.entities.has::<ParcelBody>(trace.entity));
    }
}

/// Adds the parcel that the player interacts with to the stack.
pub fn pick_up_parcels(static_world: &StaticWorld, world: &mut World) {
    let Some((entity, ParcelBody(parcel))) = world
        .input()
        .interaction_target
        .and_then(|entity| Some((entity, *world.entities.get(entity)?)))
    else {
        return;
    };
    despawn_body(static_world, world, entity);
    world.stack_mut().push(parcel);
    world.emit_event(Event::COLLECT);
}
