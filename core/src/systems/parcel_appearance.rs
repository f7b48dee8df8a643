//! The shapes of the parcel kinds, which are the same on the stack and on the ground.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec3};

use crate::components::{PARCEL_SIZE, WrigglePhase};
use crate::level::{Parcel, ParcelKind};
use crate::math::Pose;
use crate::time::{Tick, get_cycle_angle};
use crate::view::PaletteColor::{Accent, Azure, Cardboard, Ice, Metal, Paper, Player};
use crate::view::Primitive::{Cone, Cuboid, Cylinder, Pennant, Sphere};
use crate::view::{EntityDrawBuilder, Material, Pattern, Primitive, Shape};

/// An upper bound on the number of parts that [`draw_parcel`] adds.
pub const MAX_PARCEL_PARTS: u32 = 32;

/// Draws `parcel` around the origin of `builder`, whose world rotation is `rotation`. Exactly one
/// part has [`Pattern::Parcel`].
pub fn draw_parcel(
    builder: &mut EntityDrawBuilder,
    parcel: Parcel,
    rotation: Quat,
    wriggle_phase: WrigglePhase,
    tick: Tick,
) {
    let wrapping = Cardboard.with_pattern(Pattern::Parcel(parcel.id));
    if parcel.is_extra {
        draw_bow(builder);
    }
    match parcel.kind {
        ParcelKind::Plain => {
            builder.add_primitive(Cuboid, PARCEL_SIZE.as_vec3().into(), [0.0; 3], wrapping);
        }
        ParcelKind::Heavy => draw_anvil(builder, wrapping),
        ParcelKind::Fragile => draw_teapot(builder, wrapping),
        ParcelKind::Balloon => draw_balloon(builder, wrapping, rotation, tick),
        ParcelKind::Wriggling => draw_cat(builder, wrapping, wriggle_phase, tick),
    }
}

/// Adds a primitive that is rotated by `angle` radians about the z axis.
fn add_rotated_primitive(
    builder: &mut EntityDrawBuilder,
    kind: Primitive,
    [size, center]: [[f32; 3]; 2],
    angle: f32,
    material: impl Into<Material>,
) {
    let pose = Pose::new(center.into(), Vec3::Z * angle);
    builder.add_part(Shape::Primitive(kind, size.into()), pose, material);
}

fn draw_anvil(builder: &mut EntityDrawBuilder, wrapping: Material) {
    builder
        .add_primitive(Cuboid, [0.62, 0.1, 0.5], [0.0, -0.18, 0.0], Metal)
        .add_primitive(Cuboid, [0.26, 0.2, 0.3], [0.0, -0.04, 0.0], Metal)
        .add_primitive(Cuboid, [0.66, 0.18, 0.4], [-0.05, 0.14, 0.0], Metal)
        .add_primitive(Cuboid, [0.2, 0.14, 0.03], [-0.1, 0.13, 0.21], wrapping);
    add_rotated_primitive(builder, Cone, [[0.18, 0.3, 0.34], [0.43, 0.14, 0.0]], -FRAC_PI_2, Metal);
}

fn draw_teapot(builder: &mut EntityDrawBuilder, wrapping: Material) {
    builder
        .add_primitive(Sphere, [0.56, 0.42, 0.52], [0.0, -0.01, 0.0], Ice)
        .add_primitive(Cylinder, [0.32, 0.06, 0.32], [0.0, -0.2, 0.0], Azure)
        .add_primitive(Cylinder, [0.3, 0.05, 0.3], [0.0, 0.19, 0.0], Azure)
        .add_primitive(Sphere, [0.1; 3], [0.0, 0.25, 0.0], Paper)
        .add_primitive(Cuboid, [0.16, 0.13, 0.03], [0.0, -0.01, 0.26], wrapping)
        .add_primitive(Cuboid, [0.22, 0.05, 0.07], [-0.32, 0.12, 0.0], Azure)
        .add_primitive(Cuboid, [0.22, 0.05, 0.07], [-0.32, -0.12, 0.0], Azure)
        .add_primitive(Cuboid, [0.05, 0.29, 0.07], [-0.43, 0.0, 0.0], Azure);
    add_rotated_primitive(builder, Cone, [[0.2, 0.42, 0.2], [0.36, 0.08, 0.0]], -0.85, Ice);
}

/// Draws a round box, and a balloon that floats above it whatever the box's `rotation` is.
fn draw_balloon(builder: &mut EntityDrawBuilder, wrapping: Material, rotation: Quat, tick: Tick) {
    const STRING_LENGTH: f32 = 0.85;
    builder
        .add_primitive(Cylinder, [0.44, 0.4, 0.44], [0.0, -0.03, 0.0], Paper)
        .add_primitive(Cylinder, [0.52, 0.1, 0.52], [0.0, 0.18, 0.0], Player)
        .add_primitive(Cuboid, [0.2, 0.16, 0.03], [0.0, -0.05, 0.22], wrapping);
    // The string slants away from the stack, so that the parcels above do not hide the balloon.
    let sway = 0.72 + 0.08 * libm::sinf(get_cycle_angle(tick, 150));
    let world_up = rotation.inverse() * Vec3::Y;
    let angle = libm::atan2f(-world_up.x, world_up.y) + sway;
    let direction = Quat::from_rotation_z(angle) * Vec3::Y;
    let get_center = |length: f32| (direction * length).to_array();
    let parts = [
        (Cylinder, [0.025, STRING_LENGTH, 0.025], STRING_LENGTH / 2.0, Metal),
        (Cone, [0.14, 0.12, 0.14], STRING_LENGTH, Azure),
        (Sphere, [0.62, 0.74, 0.62], STRING_LENGTH + 0.38, Azure),
    ];
    for (kind, size, length, color) in parts {
        add_rotated_primitive(builder, kind, [size, get_center(length)], angle, color);
    }
}

/// Draws a box with a cat's head and tail. During `phase`'s warning and push, the box shakes, and
/// an arrow points in the direction of the push.
fn draw_cat(builder: &mut EntityDrawBuilder, wrapping: Material, phase: WrigglePhase, tick: Tick) {
    let direction = phase.get_direction() as f32;
    let shake = direction * 0.04 * libm::sinf(get_cycle_angle(tick, 7));
    let (head_x, eye_height) = if direction == 0.0 { (0.0, 0.06) } else { (0.2 * direction, 0.11) };
    builder.add_primitive(Cuboid, [0.54, 0.46, 0.4], [shake, 0.0, -0.05], wrapping).add_primitive(
        Sphere,
        [0.42, 0.34, 0.3],
        [head_x, 0.1, 0.22],
        Metal,
    );
    for side in [-1.0, 1.0] {
        let ear = [[0.17, 0.24, 0.1], [head_x + 0.15 * side, 0.31, 0.28]];
        add_rotated_primitive(builder, Cone, ear, -0.35 * side, Metal);
        let eye_center = [head_x + 0.085 * side, 0.12, 0.35];
        builder.add_primitive(Sphere, [0.1, eye_height, 0.06], eye_center, Accent);
    }
    let tail_angle = 0.75 + 0.35 * libm::sinf(get_cycle_angle(tick, 70));
    let tail_center =
        Vec3::new(-0.26, -0.12, 0.0) + Quat::from_rotation_z(tail_angle) * Vec3::Y * 0.2;
    let tail = [[0.09, 0.46, 0.09], tail_center.into()];
    add_rotated_primitive(builder, Cylinder, tail, tail_angle, Metal);
    if direction != 0.0 {
        let arrow = [[0.36, 0.44, 0.06], [0.72 * direction, 0.05, 0.1]];
        let angle = if direction > 0.0 { 0.0 } else { PI };
        add_rotated_primitive(builder, Pennant, arrow, angle, Player);
    }
}

/// Draws the ribbon bow that marks an extra (optional) parcel.
fn draw_bow(builder: &mut EntityDrawBuilder) {
    builder.add_primitive(Sphere, [0.14; 3], [0.24, 0.21, 0.3], Accent);
    for (x, y, angle) in [(0.09, 0.29, -0.5), (0.39, 0.13, PI - 0.5)] {
        add_rotated_primitive(builder, Pennant, [[0.3, 0.26, 0.06], [x, y, 0.29]], angle, Accent);
    }
}
