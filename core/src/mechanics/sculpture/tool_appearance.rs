//! Draws the clay tools, their remaining uses, and the preview of an edit. An edit either adds clay
//! (a lump) or removes it (a cut).

use std::f32::consts::FRAC_PI_2;

use super::aim::{Aim, find_edit, find_obstructed_step};
use super::edit::{CUT_HEIGHT, CUT_LENGTH};
use super::inventory::Inventory;
use super::mutable::MutableSculpture;
use crate::prelude::Primitive::{Cuboid, Cylinder, Pennant, Sphere};
use crate::prelude::*;

// Each group of draw parts has its own range of indices, so that ids stay stable between ticks.
const FIRST_TOOL_PART_INDEX: u32 = 100;
const FIRST_LUMP_PART_INDEX: u32 = 200;
const FIRST_CUT_PART_INDEX: u32 = 300;
const FIRST_PREVIEW_PART_INDEX: u32 = 400;
/// The height of the preview of a lump, in meters. It is less than a lump's height, so that the
/// floor does not hide the outline's bottom edge.
const LUMP_PREVIEW_HEIGHT: f64 = 0.92;
/// The offset toward the viewer, in meters, of the outline of a lump that the player obstructs. It
/// puts the outline in front of the player and the held tools.
const OBSTRUCTED_PREVIEW_Z: f64 = 0.7;

/// Draws the tools of `inventory` that have uses left, pointing up from `hand_pose` and spread
/// apart.
pub(super) fn draw_tools(inventory: &Inventory, hand_pose: Pose, builder: &mut EntityDrawBuilder) {
    let has_both_tools = inventory.lump_count > 0 && inventory.cut_count > 0;
    let spread_angle = if has_both_tools { 0.4 } else { 0.0 };
    let mut draw_tool = |index: u32, angle: f32, primitive, size: [f32; 3], color: PaletteColor| {
        let pose = hand_pose * Pose::new(Vec3::Z * 0.1 * index as f32, Vec3::Z * angle);
        let handle = Shape::Primitive(Cylinder, Vec3::new(0.1, 0.4, 0.1));
        let head_pose = pose * Pose::new(Vec3::Y * 0.42, Vec3::Z * FRAC_PI_2);
        builder
            .set_part_index(FIRST_TOOL_PART_INDEX + 2 * index)
            .add_part(handle, pose, PaletteColor::Paper)
            .add_part(Shape::Primitive(primitive, size.into()), head_pose, color);
    };
    if inventory.lump_count > 0 {
        draw_tool(0, spread_angle, Pennant, [0.5, 0.4, 0.05], PaletteColor::Accent);
    }
    if inventory.cut_count > 0 {
        draw_tool(1, -spread_angle, Sphere, [0.5, 0.36, 0.14], PaletteColor::Azure);
    }
}

/// Draws a cube for each lump and a ball for each cut, at the positions that `get_position` returns
/// for consecutive indices.
pub(super) fn draw_remaining_use_icons(
    inventory: &Inventory,
    get_position: impl Fn(u32) -> [f32; 3],
    builder: &mut EntityDrawBuilder,
) {
    builder.set_part_index(FIRST_CUT_PART_INDEX);
    for index in 0..inventory.cut_count {
        builder.add_primitive(Sphere, [0.23; 3], get_position(index), PaletteColor::Azure);
    }
    builder.set_part_index(FIRST_LUMP_PART_INDEX);
    for index in inventory.cut_count..inventory.cut_count + inventory.lump_count {
        builder.add_primitive(Cuboid, [0.2; 3], get_position(index), PaletteColor::Accent);
    }
}

/// Draws the tools in the player's hand, an icon for each remaining use, and
/// the edit's preview.
pub(super) fn draw_inventory(
    static_world: &StaticWorld,
    world: &World,
    _: Bounds,
    draw_list: &mut DrawList,
) {
    let (player, inventory) = (world.player(), world.resources.read::<Inventory>());
    let Some(toolkit) = inventory.toolkit.filter(|_| world.is_in_play()) else { return };
    let (rotation, facing) =
        (player.frame(static_world).rotation().as_quat(), player.facing as f32);
    let pose = Pose::from_parts(player.position(static_world).as_vec3(), rotation);
    let builder = &mut draw_list.begin_entity(toolkit, pose);
    let hand_height = 0.42 * player.get_collider_height() as f32;
    let hand_pose = Pose::new(Vec3::new(0.1 * facing, hand_height, 0.4), Vec3::Z * -0.9 * facing);
    draw_tools(inventory, hand_pose, builder);
    let get_position = |index: u32| {
        [-facing * (0.6 + 0.28 * (index / 3) as f32), 0.45 + 0.28 * (index % 3) as f32, 0.3]
    };
    draw_remaining_use_icons(inventory, get_position, builder);
    draw_preview(static_world, world, draw_list);
}

/// Draws the outline of the edit that `interact` would make. A cut's outline is in front of the
/// sculpture, which would otherwise hide it. A lump that the player obstructs has the hazard color.
fn draw_preview(static_world: &StaticWorld, world: &World, draw_list: &mut DrawList) {
    const LINE_WIDTH: f32 = 0.08;
    let possible_edit = find_edit(static_world, world, Aim::from_input(world.input().held));
    let Some((entity, edit)) = possible_edit.or_else(|| find_obstructed_step(static_world, world))
    else {
        return;
    };
    let (corners, outline_z, color) = match edit.kind.get_cut_rise() {
        Some(rise) => {
            let MutableSculpture { source, pose, scale, .. } = static_world.read(entity);
            let top = rise.max(0.0) + CUT_HEIGHT;
            let corners = [[0.0, 0.0], [CUT_LENGTH, rise], [CUT_LENGTH, top], [0.0, top]];
            (corners, edit.get_front_z(&source.model, *pose, *scale), PaletteColor::Azure)
        }
        None => {
            let top = edit.kind.get_lump_corners()[1].y;
            let bottom = top - LUMP_PREVIEW_HEIGHT;
            let corners = [[0.0, bottom], [1.0, bottom], [1.0, top], [0.0, top]];
            match possible_edit {
                Some(_) => (corners, 0.0, PaletteColor::Accent),
                None => (corners, OBSTRUCTED_PREVIEW_Z, PaletteColor::Hazard),
            }
        }
    };
    let builder = &mut draw_list.begin_entity(entity, Pose::IDENTITY);
    builder.set_part_index(FIRST_PREVIEW_PART_INDEX);
    let pulse = 1.0 + 0.25 * libm::sinf(get_cycle_angle(world.tick(), 40));
    for index in 0..corners.len() {
        let [start, end] =
            [index, (index + 1) % corners.len()].map(|index| DVec2::from(corners[index]));
        let (direction, length) = (end - start).normalize_and_length();
        let angle = libm::atan2(direction.y, direction.x * edit.facing) as f32;
        let center = edit.to_world(start.midpoint(end).extend(outline_z)).as_vec3();
        let pose = Pose::from_parts(center, edit.rotation.as_quat() * Quat::from_rotation_z(angle));
        let size = Vec3::new(length as f32, 0.0, 0.0) + LINE_WIDTH * pulse;
        builder.add_part(Shape::Primitive(Cuboid, size), pose, color);
    }
}
