//! The delivery animation: the parcels fly into the post box, and the realm's *recipient*, an
//! animal or a toy, pops out of it. Every pose is a function of the ticks since the finish, so
//! seeking in a replay needs no state.

use std::f32::consts::{PI, TAU};

use glam::{FloatExt, Quat, Vec3};
use teeter_core::prelude::{Entity, MAX_PARCEL_PARTS};
use teeter_core::view::PaletteColor::{
    Accent, Azure, Cardboard, Foliage, Metal, Paper, Player, Wood,
};
use teeter_core::view::Primitive::{Cone, Cuboid, Cylinder, Pennant, Sphere};
use teeter_core::view::{
    Delivery, DrawItem, DrawList, EntityDrawBuilder, FacialExpression, PaletteColor, Pattern, Pose,
    Shape,
};
use teeter_core::{Realm, TICKS_PER_SECOND};

/// The `owner` in the draw item ids of the post box's moving parts.
const DELIVERY_OWNER_ID: u64 = 6;
/// The `part` in the recipient's first draw item id. Lower values belong to the slot and the flag.
const FIRST_RECIPIENT_PART: u32 = 10;
/// Duration of one parcel's flight to the slot.
const FLIGHT_TICKS: f32 = 24.0;
/// Height of a parcel's arc above the straight line to the slot, in meters.
const ARC_HEIGHT: f32 = 1.1;
/// The size of a parcel as it enters the slot, as a fraction of its full size.
const FINAL_PARCEL_SCALE: f32 = 0.45;
/// The top of the post box, relative to its slot.
const LID_OFFSET: Vec3 = Vec3::new(0.0, 0.66, -0.3);

/// Moves the carried parcels along their arcs, and removes those that have entered the slot.
/// `stack` holds the draw items of their parts, lowest parcel first.
pub(crate) fn move_parcels(delivery: &Delivery, stack: &mut Vec<DrawItem>) {
    let get_parcel_id = |part: &DrawItem| part.id.part / MAX_PARCEL_PARTS;
    let parcels = stack.chunk_by_mut(|left, right| get_parcel_id(left) == get_parcel_id(right));
    let mut remaining_part_count = 0;
    for (parts, index) in parcels.rev().zip(0..) {
        let remaining_ticks =
            delivery.get_arrival_tick(index) as f32 - delivery.elapsed_ticks as f32;
        if remaining_ticks <= 0.0 {
            continue;
        }
        remaining_part_count += parts.len();
        let progress = (1.0 - remaining_ticks / FLIGHT_TICKS).max(0.0);
        let start =
            parts.iter().map(|part| part.pose.translation).sum::<Vec3>() / parts.len() as f32;
        // The arc ends in the slot, which it approaches from the front.
        let slot_normal = delivery.slot_pose.rotation * Vec3::Z;
        let arc = (Vec3::Y * ARC_HEIGHT + slot_normal * 0.5) * (progress * PI).sin();
        let center = start.lerp(delivery.slot_pose.translation, progress) + arc;
        let rotation = Quat::from_axis_angle(slot_normal, -TAU * progress.smoothstep(0.0, 1.0));
        let scale = 1.0_f32.lerp(FINAL_PARCEL_SCALE, progress.powi(4));
        for part in parts {
            let offset = rotation * (part.pose.translation - start) * scale;
            part.pose = Pose::from_parts(center + offset, rotation * part.pose.rotation);
            if let Shape::Primitive(_, size) = &mut part.shape {
                *size *= scale;
            }
        }
    }
    stack.truncate(remaining_part_count);
}

/// Returns the moving parts of the post box: its open slot, its flag and the recipient.
pub(crate) fn draw_post_box_parts(delivery: &Delivery, realm: Realm) -> Vec<DrawItem> {
    let get_seconds_since =
        |tick: u32| (delivery.elapsed_ticks as f32 - tick as f32) / TICKS_PER_SECOND as f32;
    let response_seconds = get_seconds_since(delivery.get_response_tick());
    let is_happy = delivery.parcel_count > 0;
    // The step response of a damped spring, which rises from 0, overshoots and settles at 1.
    let evaluate_spring =
        |seconds: f32| 1.0 - (-7.0 * seconds.max(0.0)).exp() * (16.0 * seconds.max(0.0)).cos();
    let mut draw_list = DrawList::default();
    let mut builder = draw_list.begin_entity(Entity::DANGLING, delivery.slot_pose);

    let open_fraction =
        evaluate_spring(get_seconds_since(4)) * (-response_seconds * 8.0).clamp(0.0, 1.0);
    builder.add_primitive(
        Cuboid,
        [0.6 + 0.14 * open_fraction, 0.11 + 0.36 * open_fraction, 0.07],
        [0.0; 3],
        Metal,
    );
    let flag_raise_fraction = if is_happy { evaluate_spring(response_seconds) } else { 0.0 };
    let flag_pose =
        Pose::new(Vec3::new(0.5, -0.2, -0.2), Vec3::Z * (2.7 * flag_raise_fraction - 3.0));
    builder
        .transform_origin(flag_pose)
        .add_primitive(Cuboid, [0.06, 0.8, 0.06], [0.0, 0.4, 0.0], Metal)
        .add_primitive(Pennant, [0.44, 0.34, 0.04], [0.25, 0.63, 0.0], Accent);

    if response_seconds > 0.0 {
        // A recipient that received parcels hops and sways. Any other slowly shakes its head.
        let (hop_height, roll, yaw) = match is_happy {
            true => (
                0.09 * (response_seconds * 7.0).sin().abs(),
                0.16 * (response_seconds * 7.0).cos(),
                0.0,
            ),
            false => (-0.12, 0.0, 0.45 * (response_seconds * 4.0).sin()),
        };
        let height = 0.95 * (evaluate_spring(response_seconds) - 1.0) + hop_height;
        let pose = Pose::new(LID_OFFSET + Vec3::Y * height, Vec3::new(0.0, yaw, roll));
        let mut builder = draw_list.begin_entity(Entity::DANGLING, delivery.slot_pose * pose);
        let wave_angle = if is_happy { 0.5 + 0.6 * (response_seconds * 14.0).sin() } else { -0.9 };
        draw_recipient(builder.set_part_index(FIRST_RECIPIENT_PART), realm, is_happy, wave_angle);
    }
    draw_list.items.iter_mut().for_each(|item| item.id.owner = DELIVERY_OWNER_ID);
    draw_list.items
}

/// Draws the recipient of `realm`: a gull (Cliffs), a cuckoo (Clockwork), a cat (Town) or a
/// jack-in-the-box (Toybox). Its limbs are raised by `wave_angle` radians.
fn draw_recipient(builder: &mut EntityDrawBuilder, realm: Realm, is_happy: bool, wave_angle: f32) {
    let (body_color, limb_color) = match realm {
        Realm::Cliffs => (Paper, Azure),
        Realm::Clockwork => (Accent, Foliage),
        Realm::Town => (Cardboard, Wood),
        Realm::Toybox => (Azure, Accent),
    };
    let add_rotated_primitive = |builder: &mut EntityDrawBuilder,
                                 kind,
                                 size: [f32; 3],
                                 center: Vec3,
                                 roll: f32,
                                 color: PaletteColor| {
        builder.add_part(
            Shape::Primitive(kind, size.into()),
            Pose::new(center, Vec3::Z * roll),
            color,
        );
    };
    for side in [-1.0, 1.0] {
        let center =
            Vec3::new(side * (0.2 + 0.2 * wave_angle.cos()), 0.28 + 0.2 * wave_angle.sin(), 0.0);
        add_rotated_primitive(
            builder,
            Sphere,
            [0.46, 0.17, 0.2],
            center,
            side * wave_angle,
            limb_color,
        );
    }
    builder.add_primitive(Sphere, [0.56, 0.56, 0.5], [0.0, 0.22, 0.0], body_color);
    if realm == Realm::Toybox {
        let expression =
            if is_happy { FacialExpression::Joyful } else { FacialExpression::Worried };
        builder
            .add_primitive(Cylinder, [0.62, 0.08, 0.56], [0.0, 0.46, 0.0], Accent)
            .add_primitive(
                Cuboid,
                [0.54, 0.44, 0.44],
                [0.0, 0.71, 0.0],
                Paper.with_pattern(Pattern::Face(expression)),
            )
            .add_primitive(Cone, [0.42, 0.4, 0.42], [0.0, 1.13, 0.0], Player)
            .add_primitive(Sphere, [0.14; 3], [0.0, 1.35, 0.0], Accent);
        return;
    }
    builder.add_primitive(Sphere, [0.54, 0.48, 0.48], [0.0, 0.66, 0.03], body_color);
    for side in [-1.0, 1.0] {
        let eye_size = [0.07, if is_happy { 0.11 } else { 0.04 }, 0.06];
        builder.add_primitive(Sphere, eye_size, [side * 0.11 - 0.03, 0.72, 0.25], Metal);
        match realm {
            Realm::Town => {
                let center = Vec3::new(side * 0.18, 0.92, 0.03);
                add_rotated_primitive(builder, Cone, [0.2, 0.26, 0.14], center, -side * 0.35, Wood)
            }
            Realm::Clockwork => {
                let center = Vec3::new(side * 0.06, 0.97, 0.03);
                add_rotated_primitive(
                    builder,
                    Sphere,
                    [0.09, 0.26, 0.09],
                    center,
                    -side * 0.4,
                    Player,
                )
            }
            _ => {}
        }
    }
    if realm == Realm::Town {
        builder.add_primitive(Sphere, [0.09, 0.07, 0.07], [-0.03, 0.62, 0.28], Player);
    } else {
        let color = if realm == Realm::Cliffs { Accent } else { Player };
        add_rotated_primitive(
            builder,
            Cone,
            [0.15, 0.34, 0.15],
            Vec3::new(-0.17, 0.6, 0.27),
            1.75,
            color,
        );
    }
}

#[cfg(test)]
mod tests {
    use teeter_core::{Action, Input};

    use super::*;
    use crate::testing::create_simulation;
    use crate::{Scene, Style};

    #[test]
    fn parcels_enter_the_slot_one_by_one_and_then_the_recipient_appears() {
        for parcel_count in [0, 3, 9] {
            let mut simulation = create_simulation(&format!(
                "[[track]]\npoints = [[0,0,0], [30,0,0]]\n[player]\nparcels = {parcel_count}\n[goal]\nat = 3"
            ));
            while simulation.outcome().is_none() {
                assert!(simulation.delivery().is_none());
                simulation.step(Input::NONE.with(Action::Right));
            }
            let mut scene = Scene::new(&simulation, Style::PictureBook);
            let collect_parcel_positions = |scene: &Scene| -> Vec<_> {
                let items = scene.get_dynamic_items().iter();
                let parcels =
                    items.filter(|item| matches!(item.material.pattern, Pattern::Parcel(_)));
                parcels.map(|item| item.pose.translation).collect()
            };
            // The post box is 1.4 m beyond the goal, and its slot is 1.42 m above the ground.
            let is_at_slot =
                |position: &Vec3| position.truncate().distance([4.4, 1.42].into()) < 0.35;
            let is_recipient = |item: &DrawItem| {
                item.id.owner == DELIVERY_OWNER_ID && item.id.part >= FIRST_RECIPIENT_PART
            };
            let mut arrival_count = 0;
            for _ in 0..2 * TICKS_PER_SECOND {
                let previous_positions = collect_parcel_positions(&scene);
                simulation.step(Input::NONE);
                scene.update(&simulation);
                let remaining_count = collect_parcel_positions(&scene).len();
                if remaining_count != previous_positions.len() {
                    arrival_count += 1;
                    assert!(previous_positions.iter().any(is_at_slot), "{previous_positions:?}");
                }
                assert!(
                    remaining_count == 0 || !scene.get_dynamic_items().iter().any(is_recipient)
                );
            }
            assert_eq!(arrival_count, parcel_count);
            assert!(scene.get_dynamic_items().iter().any(is_recipient));
        }
    }
}
