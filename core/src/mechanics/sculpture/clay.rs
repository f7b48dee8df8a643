//! Clay: sculptures that the player adds to and carves during play, with the tools of a toolkit.

use super::aim::{Aim, Clay, find_edit, find_obstructed_step};
use super::edit::EditKind;
use super::inventory::Inventory;
use super::mutable::{MutableSculpture, get_sculpture_state};
use super::tool_appearance::draw_inventory;
use super::toolkit::{self, Toolkit};
use crate::prelude::*;

/// Emitted when the player adds a lump of clay: a step or a ledge.
const BUILD: Event = Event::new("build");
/// Emitted when the player makes a cut, which removes clay to form a tunnel or a ramp.
const CARVE: Event = Event::new("carve");

/// Registers the `[[toolkit]]` table.
pub fn register_toolkit(registry: &mut Registry) {
    let build_tone = |(start, duration, frequency, noise)| Tone {
        start,
        duration,
        frequency,
        noise,
        volume: 0.28,
    };
    let lump_tones = [(0.0, 0.1, [240.0, 90.0], 0.45), (0.07, 0.14, [180.0, 330.0], 0.0)];
    let cut_tones = [(0.0, 0.22, [900.0, 260.0], 0.9), (0.18, 0.09, [300.0, 520.0], 0.0)];
    registry
        .add_mechanic("toolkit", toolkit::load_toolkit)
        .add_resource::<Inventory>()
        .on_spawn(Toolkit::spawn)
        .on_draw(Toolkit::draw)
        .on_draw_unindexed(draw_inventory)
        .on_lint(Toolkit::lint)
        .on_trace(Toolkit::write_trace_fields)
        .on_collect_interactions(collect_interactions)
        .on_collect_solver_hints(collect_solver_hints)
        .add_event_with_sound(BUILD, Sound { tones: lump_tones.map(build_tone).into() })
        .add_event_with_sound(CARVE, Sound { tones: cut_tones.map(build_tone).into() });
}

pub(super) fn lint_clay(
    _: &Clay,
    _: Entity,
    static_world: &StaticWorld,
    _: &World,
) -> Option<&'static str> {
    (!static_world.any_entity_has::<Toolkit>())
        .then_some("nothing can edit this clay; add a `[[toolkit]]`, or remove `clay = true`")
}

fn collect_interactions(
    static_world: &StaticWorld,
    world: &World,
    interactions: &mut Vec<Interaction>,
) {
    let Some((entity, edit)) = find_edit(static_world, world, Aim::from_input(world.input().held))
    else {
        interactions.extend(find_obstructed_step(static_world, world).map(|(entity, _)| {
            Interaction {
                entity,
                position: get_interaction_origin(static_world, world),
                text: "Too close to the wall: move back to build a step".to_owned(),
                action: None,
            }
        }));
        return;
    };
    let Inventory { lump_count, cut_count, .. } = world.resources.read();
    let (description, count) = match edit.kind {
        EditKind::Step => ("Build a step", lump_count),
        EditKind::Ledge => ("Build a ledge", lump_count),
        EditKind::Tunnel => ("Dig", cut_count),
        EditKind::RampUp => ("Dig upward", cut_count),
        EditKind::RampDown => ("Dig downward", cut_count),
    };
    // The nearest interaction wins, so placing this one at the limit of the range gives priority to
    // any other, such as a lever.
    let offset = world.player().frame(static_world).side() * (INTERACTION_RANGE - 0.01);
    interactions.push(Interaction {
        entity,
        position: get_interaction_origin(static_world, world) + offset,
        text: format!("{description} ({count} left)"),
        action: Some(Action::Interact),
    });
}

fn collect_solver_hints(static_world: &StaticWorld, world: &World, hints: &mut SolverHints) {
    /// The level solver's reward for height. It must outweigh the cost of the two jumps onto and
    /// off a step.
    const COST_PER_CLIMBED_METER: f64 = 8.0;
    let inventory = world.resources.read::<Inventory>();
    hints.add_to_key(inventory);
    // The key by which the solver tells states apart ignores distant edits, and sums the hashes
    // because the order of edits rarely matters.
    let nearby_clay = static_world.query_point::<&Clay>(world.player().position(static_world));
    let edits = nearby_clay.flat_map(|(entity, _)| &get_sculpture_state(world, entity).edits);
    hints.add_to_key(&edits.map(|edit| hash_value(0, edit)).fold(0, u64::wrapping_add));
    hints.milestone_count += toolkit::count_collected(world);
    hints.cost_per_climbed_meter = COST_PER_CLIMBED_METER;
    let forward_edit = find_edit(static_world, world, Aim::Forward);
    if forward_edit.is_some() && !hints.available_actions.contains(&Action::Interact) {
        hints.available_actions.push(Action::Interact);
    }
    for (aim, action) in [(Aim::Down, Action::Crouch), (Aim::Up, Action::Up)] {
        if find_edit(static_world, world, aim).is_some_and(|edit| Some(edit) != forward_edit) {
            hints.available_chords.push(Input::NONE.with(action).with(Action::Interact));
        }
    }
}

/// Makes the previewed edit when the player presses `interact`.
pub fn edit_clay(static_world: &StaticWorld, world: &mut World) {
    if world.input().interact_pressed
        && let Some((entity, edit)) =
            find_edit(static_world, world, Aim::from_input(world.input().held))
        && world.is_interaction_target(entity)
    {
        let (inventory, is_cut) =
            (world.resources.write::<Inventory>(), edit.kind.get_cut_rise().is_some());
        if is_cut {
            inventory.cut_count -= 1;
            inventory.lump_count += u32::from(inventory.reuses_cuts);
        } else {
            inventory.lump_count -= 1;
        }
        static_world.read::<MutableSculpture>(entity).apply_edit(entity, edit, world);
        world.emit_event(if is_cut { CARVE } else { BUILD });
    }
}
