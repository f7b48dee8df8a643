//! Simulates the scene on standard input with Box3D, at 60 Hz on one thread. `../mod.rs` describes the
//! input and the output.
//!
//! Settings are Box3D's defaults, except for gravity and friction (Teeter's values) and sleeping (disabled).

use std::f32::consts::TAU;
use std::ffi::{c_int, c_void};
use std::time::Instant;

use box3d_sys::*;

const TIME_STEP: f32 = 1.0 / 60.0;
/// The value that the documentation of `b3World_Step` recommends.
const SUBSTEP_COUNT: c_int = 4;
const GRAVITY: f32 = 20.0;
const WALK_SPEED: f32 = 3.2;
const MAX_MOVER_ITERATIONS: usize = 5;
/// The mover, Box3D's character controller, stops after a translation shorter than this, in meters.
const MOVER_TOLERANCE: f32 = 0.01;
/// The character's collider. Its origin is at the character's feet.
const CAPSULE: b3Capsule =
    b3Capsule { center1: vector(0.0, 0.3, 0.0), center2: vector(0.0, 0.95, 0.0), radius: 0.3 };

const fn vector(x: f32, y: f32, z: f32) -> b3Vec3 {
    b3Vec3 { x, y, z }
}

fn add_scaled(origin: b3Vec3, direction: b3Vec3, scale: f32) -> b3Vec3 {
    vector(
        origin.x + direction.x * scale,
        origin.y + direction.y * scale,
        origin.z + direction.z * scale,
    )
}

/// Returns the mean velocity during `tick` of a cosine motion from 0 to `amplitude` and back in
/// `period` ticks.
fn compute_velocity(tick: u32, period: u32, amplitude: f32) -> f32 {
    let compute_offset =
        |tick: u32| amplitude * 0.5 * (1.0 - (TAU * (tick % period) as f32 / period as f32).cos());
    (compute_offset(tick + 1) - compute_offset(tick)) / TIME_STEP
}

fn create_cuboid(
    world: b3WorldId,
    body_type: b3BodyType,
    position: b3Vec3,
    size: b3Vec3,
) -> b3BodyId {
    // SAFETY: `world` is valid until the process exits, and Box3D copies the definitions and the hull.
    unsafe {
        let body =
            b3CreateBody(world, &b3BodyDef { type_: body_type, position, ..b3DefaultBodyDef() });
        let mut shape = b3DefaultShapeDef();
        shape.baseMaterial.friction =
            if body_type == b3BodyType_b3_dynamicBody { 0.4 } else { 0.9 };
        let hull = b3MakeBoxHull(size.x / 2.0, size.y / 2.0, size.z / 2.0);
        b3CreateHullShape(body, &shape, (&raw const hull).cast());
        body
    }
}

/// Appends `result_count` planes to the `Vec<b3CollisionPlane>` that `context` points to.
unsafe extern "C" fn collect_planes(
    _: b3ShapeId,
    results: *const b3PlaneResult,
    result_count: c_int,
    context: *mut c_void,
) -> bool {
    // SAFETY: Box3D passes `result_count` results, and `Character::advance_tick` passes its vector as `context`.
    let (planes, results) = unsafe {
        (
            &mut *context.cast::<Vec<b3CollisionPlane>>(),
            std::slice::from_raw_parts(results, result_count as usize),
        )
    };
    planes.extend(results.iter().map(|result| b3CollisionPlane {
        plane: result.plane,
        pushLimit: f32::MAX,
        push: 0.0,
        clipVelocity: true,
    }));
    true
}

struct Character {
    position: b3Vec3,
    velocity: b3Vec3,
    planes: Vec<b3CollisionPlane>,
}

impl Character {
    /// Applies gravity and `horizontal_speed`, then repeats collide, solve and cast until the position converges.
    fn advance_tick(&mut self, world: b3WorldId, horizontal_speed: f32) {
        self.velocity = vector(horizontal_speed, self.velocity.y - GRAVITY * TIME_STEP, 0.0);
        let target = add_scaled(self.position, self.velocity, TIME_STEP);
        // SAFETY: `world` is valid, and every pointer outlives the call that receives it.
        unsafe {
            let filter = b3DefaultQueryFilter();
            for _ in 0..MAX_MOVER_ITERATIONS {
                self.planes.clear();
                let context = (&raw mut self.planes).cast();
                b3World_CollideMover(
                    world,
                    self.position,
                    &CAPSULE,
                    filter,
                    Some(collect_planes),
                    context,
                );
                let remaining = add_scaled(target, self.position, -1.0);
                let delta =
                    b3SolvePlanes(remaining, self.planes.as_mut_ptr(), self.planes.len() as c_int)
                        .delta;
                let fraction = b3World_CastMover(
                    world,
                    self.position,
                    &CAPSULE,
                    delta,
                    filter,
                    None,
                    std::ptr::null_mut(),
                );
                self.position = add_scaled(self.position, delta, fraction);
                if fraction * (delta.x * delta.x + delta.y * delta.y + delta.z * delta.z).sqrt()
                    < MOVER_TOLERANCE
                {
                    break;
                }
            }
            self.velocity =
                b3ClipVector(self.velocity, self.planes.as_ptr(), self.planes.len() as c_int);
        }
    }
}

fn main() {
    let input = std::io::read_to_string(std::io::stdin()).expect("cannot read standard input");
    let parse_number = |word: &str| word.parse().expect("expected only numbers on standard input");
    let numbers: Vec<f32> = input.split_whitespace().map(parse_number).collect();
    let Some((&[segment_count, segment_ticks], cuboids)) = numbers.split_first_chunk() else {
        panic!("expected a segment count and a segment length on standard input")
    };
    // SAFETY: the definition starts from Box3D's defaults. The default `workerCount` creates no threads.
    let world = unsafe {
        b3CreateWorld(&b3WorldDef {
            gravity: vector(0.0, -GRAVITY, 0.0),
            enableSleep: false,
            ..b3DefaultWorldDef()
        })
    };
    let (mut platforms, mut boxes) = (Vec::new(), Vec::new());
    for &[kind, x, y, z, length, height, width, lift_height, degrees, period] in
        cuboids.as_chunks().0
    {
        let body_types =
            [b3BodyType_b3_staticBody, b3BodyType_b3_kinematicBody, b3BodyType_b3_dynamicBody];
        let (body_type, position) = (body_types[kind as usize], vector(x, y, z));
        let body = create_cuboid(world, body_type, position, vector(length, height, width));
        if body_type == b3BodyType_b3_kinematicBody {
            platforms.push((body, lift_height, degrees.to_radians(), period as u32));
        } else if body_type == b3BodyType_b3_dynamicBody {
            boxes.push((body, position));
        }
    }
    let mut character = Character {
        position: vector(2.0, 0.0, 0.0),
        velocity: b3Vec3::default(),
        planes: Vec::new(),
    };

    for segment_index in 0..segment_count as u32 {
        let (start_time, start_tick) = (Instant::now(), segment_index * segment_ticks as u32);
        for tick in start_tick..start_tick + segment_ticks as u32 {
            character.advance_tick(world, if tick % 600 < 300 { WALK_SPEED } else { -WALK_SPEED });
            // SAFETY: the world and its bodies are never destroyed.
            unsafe {
                for &(platform, lift_height, angle, period) in &platforms {
                    if lift_height == 0.0 {
                        b3Body_SetAngularVelocity(
                            platform,
                            vector(0.0, 0.0, compute_velocity(tick, period, angle)),
                        );
                    } else {
                        b3Body_SetLinearVelocity(
                            platform,
                            vector(0.0, compute_velocity(tick, period, lift_height), 0.0),
                        );
                    }
                }
                b3World_Step(world, TIME_STEP, SUBSTEP_COUNT);
            }
        }
        print!("{} ", start_time.elapsed().as_secs_f64());
    }

    let (mut awake_count, mut max_drift) = (0, 0_f32);
    for &(body, initial_position) in &boxes {
        // SAFETY: the body is never destroyed.
        let (position, is_awake) = unsafe { (b3Body_GetPosition(body), b3Body_IsAwake(body)) };
        let displacement = add_scaled(position, initial_position, -1.0);
        awake_count += u32::from(is_awake);
        max_drift = max_drift.max(displacement.x.hypot(displacement.z));
    }
    println!("{awake_count} {max_drift}");
}
