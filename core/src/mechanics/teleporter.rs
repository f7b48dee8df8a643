//! Teleporters: pairs of doors that move the player between track points on the `interact` action.

use crate::prelude::Primitive::{Cone, Cuboid, Sphere};
use crate::prelude::*;

const MAX_LAMPS: usize = 8;

/// Two doors that lead to each other, however far apart they are.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TeleporterConfig {
    /// If true, the teleporter can be taken only from `from` to `to`.
    #[serde(default)]
    one_way: bool,
    /// The teleporter is open while this signal condition is true. By default it is always open.
    #[schemars(extend("x-absent" = "always open"))]
    on: Option<SignalInput>,
    /// Who can take the teleporter. The default is `player`.
    #[schemars(extend("default" = "player"))]
    affects: Option<Affects>,
}

/// The static component of a `[[teleporter]]` table.
pub struct Teleporter {
    /// The number of lamps on each of the two doors, which identifies the pair to the player.
    lamp_count: usize,
}

/// Registers the `[[teleporter]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("teleporter", load_teleporter)
        .on_draw(Teleporter::draw)
        .on_lint(Passage::lint)
        .on_trace(Passage::write_trace_fields)
        .on_collect_interactions(collect_interactions);
}

fn load_teleporter(
    config: TeleporterConfig,
    Endpoints(endpoints): Endpoints,
    context: &mut LoadContext,
) -> Result<Teleporter, ValidationError> {
    let link = NavigationLink { ends: endpoints, is_one_way: config.one_way, is_teleport: true };
    let lamp_count = context.instance_index % MAX_LAMPS + 1;
    let affects = config.affects.unwrap_or(Affects::Player);
    let passage = Passage::load(link, config.on, affects, context)?;
    context.insert(passage);
    Ok(Teleporter { lamp_count })
}

fn collect_interactions(
    static_world: &StaticWorld,
    world: &World,
    interactions: &mut Vec<Interaction>,
) {
    for (entity, (_, passage)) in static_world
        .query_point::<(&Teleporter, &Passage)>(get_interaction_origin(static_world, world))
    {
        let directed_link = passage.find_enterable_link(static_world, world);
        interactions.extend(directed_link.map(|directed_link| {
            Passage::build_interaction(
                static_world,
                entity,
                directed_link,
                Action::Interact,
                "Go through",
            )
        }));
    }
}

impl Teleporter {
    /// Draws a booth at each endpoint. Its door glows if it can be entered, and is boarded up
    /// otherwise.
    fn draw(
        &self,
        entity: Entity,
        static_world: &StaticWorld,
        world: &World,
        draw_list: &mut DrawList,
    ) {
        let passage = static_world.read::<Passage>(entity);
        let NavigationLink { ends: endpoints, is_one_way, .. } = passage.link;
        for (index, endpoint) in endpoints.into_iter().enumerate() {
            let is_open = passage.is_open_to_player(world) && !(is_one_way && index == 1);
            let door_material = if is_open {
                PaletteColor::Accent.with_pattern(Pattern::Gloss)
            } else {
                PaletteColor::Wood.with_pattern(Pattern::Planks)
            };
            let mut builder = draw_list.begin_entity(entity, static_world.get_edge_pose(endpoint));
            builder
                .set_part_index(100 * index as u32)
                .add_primitive(Cuboid, [1.6, 2.8, 0.5], [0.0, 1.3, -0.1], PaletteColor::Azure)
                .add_primitive(Cuboid, [1.1, 2.0, 0.1], [0.0, 1.0, 0.16], door_material)
                .add_primitive(Cuboid, [1.9, 0.16, 0.8], [0.0, 2.76, -0.1], PaletteColor::Paper)
                .add_primitive(Cone, [1.5, 0.7, 0.7], [0.0, 3.18, -0.1], PaletteColor::Player);
            // The lamps are laid out in centered rows of up to four.
            for lamp_index in 0..self.lamp_count {
                let (row, lamps_in_row) =
                    (lamp_index / 4, (self.lamp_count - lamp_index / 4 * 4).min(4));
                let lamp_x = 0.3 * ((lamp_index % 4) as f32 - (lamps_in_row - 1) as f32 / 2.0);
                builder.add_primitive(
                    Sphere,
                    [0.22; 3],
                    [lamp_x, 2.22 + 0.28 * row as f32, 0.18],
                    PaletteColor::Paper,
                );
            }
        }
    }
}

/// Starts a teleport when the player interacts with an open teleporter door.
pub fn enter_teleporters(static_world: &StaticWorld, world: &mut World) {
    let target = world.input().interaction_target.and_then(|entity| {
        Some((entity, static_world.query_one::<(&Teleporter, &Passage)>(entity)?.1))
    });
    if let Some((entity, directed_link)) = target.and_then(|(entity, passage)| {
        Some((entity, passage.find_enterable_link(static_world, world)?))
    }) {
        start_link_traversal(static_world, world, entity, directed_link);
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::Interact;
    use crate::Event;
    use crate::testing::start_layered_level;

    #[test]
    fn teleporter_is_bidirectional_unless_one_way() {
        for (keys, expected_final_position) in
            [("", [0.5, 0.0, 0.0]), ("one_way = true", [80.0, 1.0, -4.0])]
        {
            let mut simulation = start_layered_level(&format!(
                "[player]\nparcels = 3\n[[kill_zone]]\ntrack = 'back'\nfrom = 1\nto = 78\n\
                 [[teleporter]]\nfrom = {{ at = 0.5 }}\nto = {{ track = 'back', at = 80 }}\n{keys}"
            ));
            assert_eq!(simulation.hold_actions(30, &[Interact]), []);
            assert!(simulation.courier().is_teleporting && simulation.view().stack.is_empty());
            assert_eq!(
                simulation.hold_actions(170, &[Interact]),
                [Event::TELEPORT],
                "holding `interact` must teleport only once"
            );
            assert_eq!(simulation.courier().position.to_array(), [80.0, 1.0, -4.0]);
            simulation.hold_actions(1, &[]);
            simulation.hold_actions(100, &[Interact]);
            assert_eq!(
                (simulation.courier().position.to_array(), simulation.courier().parcel_count),
                (expected_final_position, 3)
            );
        }
    }
}
