//! Wriggling parcels: the warning before one pushes the stack, and the hops with which a loose (not
//! carried) one follows the player.

use crate::prelude::*;

/// How long a loose parcel stays where it came to rest, before its first hop.
const FIRST_HOP_DELAY_TICKS: Tick = seconds_to_ticks(3.0);
/// How long the parcel rests between two hops.
const HOP_DELAY_TICKS: Tick = seconds_to_ticks(0.15);
/// How long before a hop the parcel shows the hop's direction.
const HOP_WARNING_TICKS: Tick = seconds_to_ticks(0.8);
/// The velocity of a hop along the track and upward, in m/s.
const HOP_VELOCITY: Vec2 = Vec2::new(2.8, 4.6);
/// The distance ahead that must have a floor for a hop to start, in meters. A hop covers 1.5 m.
const FLOOR_PROBE_DISTANCE: f64 = 2.0;
/// The parcel follows a player who is within this distance, in meters.
const FOLLOW_RANGE: f64 = 12.0;
/// The parcel stops when it is this close to the player along its track, in meters.
const STOP_DISTANCE: f64 = 1.1;

/// The number of ticks for which a loose parcel must still rest before it hops.
#[derive(Clone, Copy, Serialize)]
struct HopCountdown(Tick);

impl Component for HopCountdown {
    const NAME: &'static str = "hop_countdown";
}

fn get_hop_countdown(world: &World, entity: Entity) -> Tick {
    world.entities.get(entity).map_or(FIRST_HOP_DELAY_TICKS, |&HopCountdown(ticks)| ticks)
}

/// Returns the direction along its track in which `body` would hop: 1 or -1. Returns `None` if the
/// player is too far or too near, or if the hop would end in a gap.
fn find_hop_direction(static_world: &StaticWorld, world: &World, body: &Body) -> Option<f64> {
    let TrackConstraint { track, distance } = body.constraint?;
    let offset = world.player().position(static_world) - body.position.as_dvec3();
    if offset.length() > FOLLOW_RANGE {
        return None;
    }
    let distance_ahead = offset.dot(static_world.tracks[track.0].get_frame(distance).heading);
    let direction = sign(distance_ahead);
    let hop_range =
        TrackRange::between(track, distance, distance + direction * FLOOR_PROBE_DISTANCE);
    (distance_ahead.abs() > STOP_DISTANCE && static_world.subtract_gaps(hop_range) == [hop_range])
        .then_some(direction)
}

/// Returns the phase in which to draw the loose parcel `entity`.
pub(super) fn get_loose_phase(
    static_world: &StaticWorld,
    world: &World,
    entity: Entity,
) -> WrigglePhase {
    (get_hop_countdown(world, entity) <= HOP_WARNING_TICKS)
        .then(|| find_hop_direction(static_world, world, &world.entities.read(entity)))
        .flatten()
        .map_or(WrigglePhase::Idle, WrigglePhase::Warning)
}

/// Emits the warning of each carried wriggling parcel, and makes the loose ones hop.
pub fn update_wriggling_parcels(static_world: &StaticWorld, world: &mut World) {
    /// The vertical speed below which a body counts as resting, in m/s. It is less than half of the
    /// change in one tick of free fall, so a body in flight is below it for at most one tick.
    const MAX_RESTING_SPEED: f32 = 0.1;
    let starts_warning = |&parcel: &Parcel| {
        let [previous, current] =
            [world.tick() - 1, world.tick()].map(|tick| WrigglePhase::from_tick(parcel, tick));
        previous == WrigglePhase::Idle && current != previous
    };
    if world.has_player_control() && world.stack().parcels().iter().any(starts_warning) {
        world.emit_event(Event::WRIGGLE);
    }
    for (entity, ParcelBody(parcel)) in world.entities.query_cloned() {
        let body = world.entities.read::<Body>(entity);
        if parcel.kind != ParcelKind::Wriggling || body.velocity.y.abs() > MAX_RESTING_SPEED {
            continue;
        }
        let countdown = get_hop_countdown(world, entity);
        if countdown > 0 {
            world.entities.insert(entity, HopCountdown(countdown - 1));
        } else if let Some(direction) = find_hop_direction(static_world, world, &body)
            && let Some(TrackConstraint { track, distance }) = body.constraint
        {
            // Each hop starts upright, so that a parcel that has tumbled lands on its base.
            let frame = static_world.tracks[track.0].get_frame(distance);
            let pose = Pose::from_parts(body.position, frame.rotation().as_quat());
            let velocity =
                (frame.heading * direction).as_vec3() * HOP_VELOCITY.x + Vec3::Y * HOP_VELOCITY.y;
            teleport_body(static_world, world, entity, pose, velocity);
            world.entities.insert(entity, HopCountdown(HOP_DELAY_TICKS));
        }
    }
}

/// Adds the hop countdown of the loose parcel `entity` to the search key, in whole seconds, so that
/// `teeter solve` can wait for its first hop.
pub(super) fn add_countdown_to_key(world: &World, entity: Entity, hints: &mut SolverHints) {
    hints.add_to_key(&(get_hop_countdown(world, entity) / TICKS_PER_SECOND));
}
