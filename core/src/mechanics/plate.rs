//! Pressure plates: track ranges that keep a signal on while the player, an NPC or a dynamic body
//! rests on them.

use rapier3d::prelude::Collider;

use crate::prelude::Primitive::Cuboid;
use crate::prelude::*;

/// The maximum vertical distance from a body's underside to the track for the body to press a
/// plate, in meters.
const CONTACT_MARGIN: f64 = 0.2;
/// The maximum value of the `weight` key.
const MAX_WEIGHT: u32 = 12;

/// A pressure plate that holds a signal on while the courier, a character, a box or a parcel is on
/// it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PlateConfig {
    /// The signal that the plate holds on. If several plates share a signal, any one of them turns
    /// it on.
    signal: SignalOutput,
    /// Makes the plate a scale, which only parcels press. It is the total weight that they need,
    /// whether carried or loose. A plain parcel weighs 1, a heavy one 4 and a balloon -2.
    #[schemars(with = "Option<u32>", extend("examples" = [4]))]
    weight: Option<f64>,
}

/// The static component of a `[[plate]]` table.
pub struct Plate {
    range: TrackRange,
    signal: SignalId,
    /// The weight of parcels that presses the plate, or `None` if any contact presses it.
    min_weight: Option<i32>,
}

/// Marks a plate that is pressed by anything other than an NPC with a [`ComputedContactRange`].
#[derive(Clone, Copy, Serialize)]
struct Pressed;

impl Component for Pressed {
    const NAME: &'static str = "plate";
}

/// Marks a plate that had the player, an NPC or an awake body over it on the last update, so that
/// it is checked again after they leave. Other plates are skipped.
#[derive(Clone, Copy, Serialize)]
struct NeedsContactCheck;

impl Component for NeedsContactCheck {
    const NAME: &'static str = "needs_contact_check";
    const IS_OPTIMIZATION_FLAG: bool = true;
}

/// Registers the `[[plate]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("plate", load_plate)
        .on_spawn(Plate::spawn)
        .on_draw(Plate::draw)
        .on_lint(Plate::lint)
        .on_trace(Plate::write_trace_fields)
        .add_resource::<NpcContacts>()
        .add_resource::<SignalRefCounts>();
}

fn load_plate(
    config: PlateConfig,
    range: TrackRange,
    context: &mut LoadContext,
) -> Result<Plate, ValidationError> {
    let signal = context.signals.add_output("signal", &config.signal.0)?;
    let weight = config.weight.map(|weight| validate_integer("weight", weight, 1..=MAX_WEIGHT));
    let min_weight = weight.transpose()?.map(|weight| weight as i32);
    if min_weight.is_none() {
        context.insert(ContactSensor { signal });
    }
    Ok(Plate { range, signal, min_weight })
}

impl Plate {
    fn spawn(&self, context: &mut SpawnContext) {
        let bounds = Bounds::from_track_range(
            &context.static_world.tracks[self.range.track.0],
            self.range,
            1.0,
        );
        context.index_bounds(bounds);
        context.insert_static(bounds);
    }

    fn draw(
        &self,
        entity: Entity,
        static_world: &StaticWorld,
        world: &World,
        draw_list: &mut DrawList,
    ) {
        let (length, width) =
            (self.range.length() as f32, static_world.get_track_width(self.range.track));
        let (top_height, color) = match is_pressed(entity, static_world, world) {
            true => (0.04, PaletteColor::Foliage),
            false => (0.17, PaletteColor::Accent),
        };
        let mut builder = draw_list.begin_entity(entity, static_world.get_center_pose(self.range));
        builder
            .add_primitive(
                Cuboid,
                [length + 0.3, 0.5, width + 0.1],
                [0.0, -0.23, 0.0],
                PaletteColor::Metal,
            )
            .add_primitive(
                Cuboid,
                [length, 0.3, width + 0.16],
                [0.0, top_height - 0.15, 0.0],
                color.with_pattern(Pattern::Dots),
            );
        // A plate with a `weight` key has an upright gauge, with one lamp for each unit of that
        // weight. The gauge is at a back corner, because prompts hide the plate's front and the
        // stack hides its middle.
        let Some(min_weight) = self.min_weight else { return };
        let weight = measure_weight(entity, static_world, world);
        let spacing = (2.7 / min_weight as f32).min(0.36);
        let board_height = spacing * min_weight as f32 + 0.14;
        builder
            .transform_origin(Pose::translation(0.1 - length / 2.0, 0.6, 0.1 - width / 2.0))
            .add_primitive(Cuboid, [0.14, 0.6, 0.1], [0.0, -0.3, 0.0], PaletteColor::Metal)
            .add_primitive(
                Cuboid,
                [0.56, board_height, 0.12],
                [0.0, board_height / 2.0, 0.0],
                PaletteColor::Metal,
            );
        for index in 0..min_weight {
            let (lamp_width, color) = if index < weight {
                (0.42, PaletteColor::Accent)
            } else {
                (0.16, PaletteColor::Paper)
            };
            let center = [0.0, 0.07 + spacing * (index as f32 + 0.5), 0.05];
            builder.add_primitive(Cuboid, [lamp_width, 0.72 * spacing, 0.1], center, color);
        }
    }

    fn lint(&self, _: Entity, static_world: &StaticWorld, _: &World) -> Option<String> {
        let weights =
            static_world.data.parcels.iter().map(|parcel| parcel.kind.get_weight().max(0));
        let (min_weight, max_weight) = (self.min_weight?, weights.sum::<i32>());
        (min_weight > max_weight).then(|| {
            format!(
                "this plate needs a weight of {min_weight}, but the level's parcels weigh at most \
                 {max_weight}; lower `weight`, or add parcels"
            )
        })
    }

    fn write_trace_fields(&self, trace: &mut TraceContext) {
        trace.set("on", is_pressed(trace.entity, trace.static_world, trace.world));
    }
}

fn is_pressed(plate: Entity, static_world: &StaticWorld, world: &World) -> bool {
    let contacts = static_world.find_in_bounds(*static_world.read(plate)).filter_map(|entity| {
        static_world.get::<ComputedContactRange>(entity)?.0(entity, static_world, world)
    });
    world.entities.has::<Pressed>(plate)
        || static_world.has::<ContactSensor>(plate)
            && find_plates_in_ranges(static_world, contacts).contains(&plate)
}

/// Returns the track range under a dynamic body's `collider`, and whether the body rests on the
/// track. Returns `None` if the body has no track constraint.
fn get_body_footprint(
    static_world: &StaticWorld,
    world: &World,
    collider: &Collider,
) -> Option<(TrackRange, bool)> {
    let constraint = world.entities.get::<Body>(decode_owner(collider.user_data)?)?.constraint?;
    let (bounds, frame) = (
        collider.compute_aabb(),
        static_world.tracks[constraint.track.0].get_frame(constraint.distance),
    );
    let half_extent = f64::from(bounds.half_extents().x.max(bounds.half_extents().z));
    // Only the middle half of the body counts, so that an overhanging edge presses no plate.
    let footprint = TrackRange::between(
        constraint.track,
        constraint.distance - half_extent / 2.0,
        constraint.distance + half_extent / 2.0,
    );
    Some((footprint, (f64::from(bounds.mins.y) - frame.position.y).abs() < CONTACT_MARGIN))
}

fn find_plates_in_ranges(
    static_world: &StaticWorld,
    ranges: impl Iterator<Item = TrackRange>,
) -> Vec<Entity> {
    ranges
        .flat_map(|range| static_world.query_range::<&Plate>(range))
        .map(|(entity, _)| entity)
        .collect()
}

fn find_plates_under_awake_bodies(static_world: &StaticWorld, world: &World) -> Vec<Entity> {
    let awake_bodies = world.physics.iter_awake_bodies();
    find_plates_in_ranges(
        static_world,
        awake_bodies
            .filter_map(|(_, collider)| Some(get_body_footprint(static_world, world, collider)?.0)),
    )
}

/// Returns the entities of the dynamic bodies that rest on `plate`.
fn iter_resting_bodies(
    plate: Entity,
    static_world: &StaticWorld,
    world: &World,
) -> impl Iterator<Item = Entity> {
    let nearby_colliders = world
        .physics
        .find_dynamic_colliders(*static_world.read(plate), &[Layer::Solid, Layer::Parcel]);
    nearby_colliders.into_iter().filter_map(move |collider| {
        let (range, is_resting) = get_body_footprint(static_world, world, collider)?;
        let is_on_plate =
            is_resting && find_plates_in_ranges(static_world, [range].into_iter()).contains(&plate);
        decode_owner(collider.user_data).filter(|_| is_on_plate)
    })
}

/// Returns the total weight of the parcels that rest on `plate`, or that the player carries on it.
fn measure_weight(plate: Entity, static_world: &StaticWorld, world: &World) -> i32 {
    let loose_weight: i32 = iter_resting_bodies(plate, static_world, world)
        .filter_map(|entity| Some(world.entities.get::<ParcelBody>(entity)?.0.kind.get_weight()))
        .sum();
    let contact_range = world.player().get_contact_range();
    let has_player =
        find_plates_in_ranges(static_world, contact_range.into_iter()).contains(&plate);
    loose_weight + if has_player { world.stack().get_weight() } else { 0 }
}

/// Updates which plates are pressed, and sets each signal to whether any of its plates is pressed.
pub fn update_pressure_plates(static_world: &StaticWorld, world: &mut World) {
    let contact_ranges = world
        .player()
        .get_contact_range()
        .into_iter()
        .chain(world.resources.read::<NpcContacts>().0.iter().copied());
    let mut contacted_plates = find_plates_in_ranges(static_world, contact_ranges);
    let mut occupied_plates = find_plates_under_awake_bodies(static_world, world);
    occupied_plates.extend(&contacted_plates);
    contacted_plates.sort_unstable();
    occupied_plates.sort_unstable();
    let mut plates_to_check = occupied_plates.clone();
    plates_to_check.extend(
        world.entities.query_cloned::<NeedsContactCheck>().iter().map(|(entity, _)| *entity),
    );
    // Picking up a sleeping parcel removes its body without waking it, so check every pressed
    // plate. Picking up a balloon removes negative weight, which can press a nearby plate that has
    // a `weight` key.
    if world.has_event(Event::COLLECT) {
        let interaction_bounds =
            Bounds::from_center(get_interaction_origin(static_world, world), INTERACTION_RANGE);
        plates_to_check.extend(
            static_world.query_bounds::<&Plate>(interaction_bounds).map(|(entity, _)| entity),
        );
        plates_to_check
            .extend(world.entities.query_cloned::<Pressed>().iter().map(|(entity, _)| *entity));
    }
    plates_to_check.sort_unstable();
    plates_to_check.dedup();
    for entity in plates_to_check {
        let &Plate { signal, min_weight, .. } = static_world.read(entity);
        let is_pressed = match min_weight {
            Some(min_weight) => measure_weight(entity, static_world, world) >= min_weight,
            None => {
                contacted_plates.binary_search(&entity).is_ok()
                    || iter_resting_bodies(entity, static_world, world).next().is_some()
            }
        };
        let is_occupied = occupied_plates.binary_search(&entity).is_ok();
        world.entities.set_marker(entity, NeedsContactCheck, is_occupied);
        if world.entities.set_marker(entity, Pressed, is_pressed) {
            world.resources.write::<SignalRefCounts>().update_count(signal, is_pressed);
        }
    }
    // Turn on again each signal that another mechanic turned off despite a nonzero reference count.
    for signal in world.resources.read::<SignalRefCounts>().find_overridden(world.signals()) {
        world.set_signal(static_world, signal, true);
    }
    while let Some((signal, is_on)) = world.resources.write::<SignalRefCounts>().pop_change() {
        world.set_signal(static_world, signal, is_on);
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::{Jump, Left, Right};
    use crate::Simulation;
    use crate::testing::start_flat_level;

    const PLATE: &str = "[[plate]]\nfrom = 5\nto = 7\nsignal = 'a'\n";

    fn is_signal_on(simulation: &Simulation) -> bool {
        simulation.trace()["signals"]["a"] == true
    }

    #[test]
    fn signal_is_on_only_while_player_stands_on_one_of_its_plates() {
        let mut simulation =
            start_flat_level(&format!("{PLATE}[[plate]]\nfrom = 6.5\nto = 9\nsignal = 'a'"));
        for (distance, expected) in [(4.5, false), (5.5, true), (7.1, true), (8.0, true)] {
            simulation.hold_until(&[Right], |player| player.at > distance);
            assert_eq!(is_signal_on(&simulation), expected, "at {distance}");
        }
        simulation.hold_actions(10, &[Jump]);
        assert!(!is_signal_on(&simulation));
    }

    #[test]
    fn pushed_box_or_resting_parcel_presses_plate() {
        let mut simulation = start_flat_level(&format!("{PLATE}[[box]]\nat = 2"));
        simulation.hold_until(&[Right], |player| player.at > 4.8);
        simulation.hold_actions(90, &[Left]);
        assert!(is_signal_on(&simulation) && simulation.courier().at < 2.0);
        for (raised_platform, expected) in
            [("", true), ("offset = [0, 2.3, 0]\n[[platform]]\nat = 6\noffset = [0, 2, 0]", false)]
        {
            let mut simulation =
                start_flat_level(&format!("{PLATE}[[parcel]]\nat = 6\n{raised_platform}"));
            simulation.hold_actions(300, &[]);
            assert_eq!(is_signal_on(&simulation), expected);
        }
    }

    #[test]
    fn lever_cannot_turn_off_signal_of_pressed_plate() {
        let mut simulation =
            start_flat_level(&format!("{PLATE}[[box]]\nat = 6\n[[lever]]\nat = 0\nsignal = 'a'"));
        simulation.hold_actions(10, &[]);
        simulation.hold_actions(2, &[crate::Action::Interact]);
        assert!(is_signal_on(&simulation));
    }

    #[test]
    fn plate_releases_when_sleeping_parcel_is_picked_up() {
        let mut simulation =
            start_flat_level(&format!("[player]\nat = 4.2\n{PLATE}[[parcel]]\nat = 5.3"));
        simulation.hold_actions(300, &[]);
        assert!(is_signal_on(&simulation) && simulation.awake_bodies() == 0);
        simulation.hold_actions(2, &[crate::Action::Interact]);
        assert!(!is_signal_on(&simulation) && simulation.courier().parcel_count == 1);
    }
}
