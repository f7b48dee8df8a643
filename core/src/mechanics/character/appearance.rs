//! Draws characters from primitives: a rounded body, a head, a hat and a handheld prop.

use super::components::{Character, CharacterLook};
use crate::prelude::Primitive::{Cone, Cuboid, Cylinder, Sphere};
use crate::prelude::*;

/// A standing character faces a player within this track distance, in meters.
const FACE_PLAYER_RANGE: f64 = 5.0;
// Optional draw parts have their own index ranges, so that ids stay stable between ticks.
const FIRST_BUBBLE_PART_INDEX: u32 = 200;
const FIRST_PARCEL_PART_INDEX: u32 = 1000;

pub(super) fn draw(
    entity: Entity,
    character: &Character,
    static_world: &StaticWorld,
    world: &World,
    draw_list: &mut DrawList,
) {
    let (look, point) = (character.look, character.get_track_point(entity, world));
    let (displacement, player_offset) = (
        character.get_displacement(entity, static_world, world),
        character.get_offset_to_player(entity, static_world, world),
    );
    let is_player_near =
        world.player().track == point.track && player_offset.abs() < FACE_PLAYER_RANGE;
    let is_walking = displacement.abs() > 1e-6;
    let facing = if is_walking {
        sign(displacement)
    } else if is_player_near {
        sign(player_offset)
    } else {
        -1.0
    } as f32;
    // The entity id offsets the phase, so that characters do not animate in unison.
    let oscillate = |period_ticks: u32| {
        libm::sinf(get_cycle_angle(world.tick() + 37 * entity.id(), period_ticks))
    };
    let is_speaking = get_conversation_partner(world) == Some(entity)
        && get_speech(static_world, world)
            .is_some_and(|speech| speech.line.is_some() && !speech.can_advance);
    let (roll_angle, bob_height) = match look {
        CharacterLook::Ghost => (0.04 * oscillate(170), 0.3 + 0.08 * oscillate(110)),
        _ if is_walking => (0.09 * oscillate(36), 0.05 * oscillate(36).abs()),
        _ => (0.015 * oscillate(190), 0.0),
    };
    // Offset away from the viewer, so that the player passes in front of the character.
    let base_pose = point.get_world_pose(&static_world.tracks[point.track.0])
        * Pose::translation(0.0, 0.0, -0.62);
    let mut builder = draw_list
        .begin_entity(entity, base_pose * Pose::new(Vec3::Y * bob_height, Vec3::Z * roll_angle));
    let (coat_color, [width, height]) = match look {
        CharacterLook::Clerk => (PaletteColor::Player, [0.8, 1.0]),
        CharacterLook::Baker => (PaletteColor::Paper, [1.15, 1.0]),
        CharacterLook::Lamplighter => (PaletteColor::Metal, [0.72, 1.35]),
        CharacterLook::Sailor => (PaletteColor::Azure, [1.0, 1.05]),
        CharacterLook::Elder => (PaletteColor::Wood, [0.95, 0.85]),
        CharacterLook::Child => (PaletteColor::Accent, [0.6, 0.55]),
        CharacterLook::Ghost => (PaletteColor::Paper, [0.8, 0.95]),
    };
    let pattern = if look == CharacterLook::Sailor { Pattern::Stripes } else { Pattern::Plain };
    builder.add_primitive(
        Sphere,
        [width, height * 1.15, width],
        [0.0, height * 0.56, 0.0],
        coat_color.with_pattern(pattern),
    );
    builder.add_primitive(
        Cylinder,
        [width, height * 0.45, width],
        [0.0, height * 0.34, 0.0],
        coat_color.with_pattern(pattern),
    );
    let skin_color =
        if look == CharacterLook::Ghost { PaletteColor::Paper } else { PaletteColor::Cardboard };
    for side in [-1.0, 1.0] {
        let stride = if is_walking { 0.14 * side * oscillate(36) } else { 0.0 };
        let shoe_color =
            if look == CharacterLook::Ghost { PaletteColor::Paper } else { PaletteColor::Metal };
        builder.add_primitive(
            Sphere,
            [0.36, 0.24, 0.4],
            [0.2 * side * width + stride, 0.09, 0.12],
            shoe_color,
        );
    }
    let hand_position = Vec3::new(facing * (width / 2.0 + 0.08), height * 0.62, 0.2);
    builder.add_primitive(Sphere, [0.2; 3], hand_position.into(), skin_color);
    draw_prop(&mut builder, look, hand_position, facing);

    let nod_angle = if is_speaking { 0.07 * oscillate(14) } else { 0.0 };
    builder.transform_origin(Pose::new(
        Vec3::Y * (height + 0.32),
        Vec3::new(0.0, 0.45 * facing, nod_angle),
    ));
    // The eyes blink for 7 ticks in every 220.
    let eye_height = if (world.tick() + 53 * entity.id()) % 220 < 7 { 0.03 } else { 0.14 };
    let mouth_height = if is_speaking && look != CharacterLook::Ghost {
        0.075 + 0.05 * oscillate(11)
    } else {
        0.03
    };
    builder
        .add_primitive(Sphere, [0.74, 0.7, 0.74], [0.0; 3], skin_color)
        .add_primitive(Sphere, [0.09, eye_height, 0.06], [-0.13, 0.05, 0.34], PaletteColor::Metal)
        .add_primitive(Sphere, [0.09, eye_height, 0.06], [0.13, 0.05, 0.34], PaletteColor::Metal)
        .add_primitive(Sphere, [0.15, mouth_height, 0.06], [0.0, -0.14, 0.33], PaletteColor::Metal);
    draw_hat(&mut builder, look);

    // The parcels not yet given are stacked beside the character.
    let state = get_speaker_state(world, entity);
    for (&parcel, index) in
        static_world.read::<Speaker>(entity).parcels[state.given_parcel_count..].iter().zip(0_u8..)
    {
        let pose =
            base_pose * Pose::translation(width / 2.0 + 0.55, 0.23 + 0.46 * f32::from(index), -0.1);
        let mut builder = draw_list.begin_entity(entity, pose);
        builder.set_part_index(FIRST_PARCEL_PART_INDEX + u32::from(parcel.id) * MAX_PARCEL_PARTS);
        draw_parcel(&mut builder, parcel, pose.rotation, WrigglePhase::Idle, world.tick());
    }
    let mut builder = draw_list.begin_entity(entity, base_pose);
    // A speech bubble marks a character that the player has not talked to yet.
    if character.dialogue_node.is_some()
        && state.last_conversation_end_tick.is_none()
        && world.run_state().input_focus.is_none()
    {
        builder.set_part_index(FIRST_BUBBLE_PART_INDEX).transform_origin(Pose::translation(
            0.0,
            height + 1.75 + 0.06 * oscillate(80),
            0.0,
        ));
        builder.add_primitive(Sphere, [0.8, 0.52, 0.2], [0.0; 3], PaletteColor::Paper);
        for x in [-0.19, 0.0, 0.19] {
            builder.add_primitive(Sphere, [0.11; 3], [x, 0.0, 0.08], PaletteColor::Metal);
        }
    }
}

fn draw_prop(
    builder: &mut EntityDrawBuilder,
    look: CharacterLook,
    hand_position: Vec3,
    facing: f32,
) {
    let mut add_prop_part =
        |primitive, size: [f32; 3], [forward_offset, up_offset]: [f32; 2], color: PaletteColor| {
            builder.add_primitive(
                primitive,
                size,
                (hand_position + Vec3::new(forward_offset * facing, up_offset, 0.0)).into(),
                color,
            );
        };
    match look {
        CharacterLook::Clerk => {
            add_prop_part(Cuboid, [0.3, 0.4, 0.05], [0.1, 0.16], PaletteColor::Paper)
        }
        CharacterLook::Baker => {
            add_prop_part(Sphere, [0.22, 0.85, 0.22], [0.06, 0.25], PaletteColor::Accent)
        }
        CharacterLook::Lamplighter => {
            add_prop_part(Cylinder, [0.06, 2.4, 0.06], [0.04, 0.4], PaletteColor::Wood);
            add_prop_part(Sphere, [0.24, 0.36, 0.24], [0.04, 1.72], PaletteColor::Accent);
        }
        CharacterLook::Sailor => {
            add_prop_part(Cylinder, [0.07, 2.0, 0.07], [0.04, 0.3], PaletteColor::Wood);
            add_prop_part(Sphere, [0.3, 0.7, 0.08], [0.04, 1.3], PaletteColor::Wood);
        }
        CharacterLook::Elder => {
            add_prop_part(Cylinder, [0.07, 0.62, 0.07], [0.05, -0.22], PaletteColor::Metal)
        }
        CharacterLook::Child => {
            add_prop_part(Cylinder, [0.02, 1.2, 0.02], [0.2, 0.6], PaletteColor::Paper);
            add_prop_part(Sphere, [0.44, 0.52, 0.44], [0.2, 1.42], PaletteColor::Player);
        }
        CharacterLook::Ghost => {
            add_prop_part(Cuboid, [0.24, 0.32, 0.24], [0.06, -0.26], PaletteColor::Accent)
        }
    }
}

fn draw_hat(builder: &mut EntityDrawBuilder, look: CharacterLook) {
    let parts: &[_] = match look {
        CharacterLook::Clerk => &[
            (Cylinder, [0.6, 0.2, 0.6], [0.0, 0.33, 0.0], PaletteColor::Player),
            (Cuboid, [0.46, 0.04, 0.3], [0.0, 0.25, 0.36], PaletteColor::Metal),
        ],
        CharacterLook::Baker => &[
            (Cylinder, [0.52, 0.34, 0.52], [0.0, 0.42, 0.0], PaletteColor::Paper),
            (Sphere, [0.8, 0.44, 0.8], [0.0, 0.68, 0.0], PaletteColor::Paper),
        ],
        CharacterLook::Lamplighter => &[
            (Cylinder, [0.9, 0.05, 0.9], [0.0, 0.26, 0.0], PaletteColor::Metal),
            (Cylinder, [0.52, 0.55, 0.52], [0.0, 0.54, 0.0], PaletteColor::Metal),
            (Cylinder, [0.54, 0.1, 0.54], [0.0, 0.35, 0.0], PaletteColor::Player),
        ],
        CharacterLook::Sailor => &[
            (Cone, [1.1, 0.42, 1.1], [0.0, 0.42, 0.0], PaletteColor::Accent),
            (Sphere, [0.5, 0.3, 0.3], [0.0, -0.31, 0.2], PaletteColor::Paper),
        ],
        CharacterLook::Elder => &[
            (Sphere, [0.8, 0.62, 0.72], [0.0, 0.12, -0.1], PaletteColor::Paper),
            (Sphere, [0.36; 3], [0.0, 0.5, -0.12], PaletteColor::Paper),
        ],
        CharacterLook::Child => &[
            (Cone, [0.66, 0.55, 0.66], [0.0, 0.48, 0.0], PaletteColor::Azure),
            (Sphere, [0.18; 3], [0.0, 0.78, 0.0], PaletteColor::Paper),
        ],
        CharacterLook::Ghost => &[
            (Cylinder, [0.56, 0.22, 0.56], [0.0, 0.35, 0.0], PaletteColor::Metal),
            (Cuboid, [0.44, 0.04, 0.3], [0.0, 0.26, 0.36], PaletteColor::Metal),
            (Cylinder, [0.72, 0.6, 0.6], [0.0, -0.32, -0.04], PaletteColor::Paper),
        ],
    };
    for &(primitive, size, center, color) in parts {
        builder.add_primitive(primitive, size, center, color);
    }
}
