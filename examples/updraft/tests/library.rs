//! Tests of the parts of `teeter-core`'s extension API that the updraft does not use.

use std::collections::HashSet;

use teeter_core::prelude::*;
use teeter_core::{InitialState, Level, Simulation, StartPosition};
use teeter_runner::Trial;

const TRACK: &str = "[[track]]\npoints = [[0, 0, 0], [100, 0, 0]]\n";
const RIGHT: Input = Input::NONE.with(Action::Right);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ZoneConfig {
    effect: String,
}

struct Zone;

/// Counts the ticks on which the player is in a zone. If `SURVIVES_RESPAWN` is `false`, a respawn
/// restores the count to its value at the last checkpoint.
#[derive(Clone, Default, Serialize)]
struct TicksInZone<const SURVIVES_RESPAWN: bool>(u32);

impl<const SURVIVES_RESPAWN: bool> Resource for TicksInZone<SURVIVES_RESPAWN> {
    const NAME: &'static str =
        if SURVIVES_RESPAWN { "zone_ticks_run_scope" } else { "zone_ticks_checkpoint_scope" };
    const SCOPE: Scope = if SURVIVES_RESPAWN { Scope::Run } else { Scope::Checkpoint };
}

fn load_zone(
    config: ZoneConfig,
    _: TrackRange,
    context: &mut LoadContext,
) -> Result<Zone, ValidationError> {
    let affects = Affects::Both;
    match config.effect.as_str() {
        "barrier" => context.insert(Barrier { affects, condition: None }),
        "slowdown" => context.insert(SpeedScale { affects, scale: 0.25 }),
        "hazard" => context.insert(Hazard { affects }),
        _ => {}
    }
    Ok(Zone)
}

fn count_ticks_in_zone(static_world: &StaticWorld, world: &mut World) {
    if static_world.query_range::<&Zone>(world.player().current_range()).next().is_some() {
        world.resources.write::<TicksInZone<true>>().0 += 1;
        world.resources.write::<TicksInZone<false>>().0 += 1;
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DoorConfig {
    /// The time at which the door opens without an interaction, in seconds.
    timeout: f64,
}

/// A barrier that opens on `interact`, or at `open_tick`. It has no spawn hook, so it is indexed
/// with the default bounds.
struct Door {
    open_tick: Tick,
}

fn load_door(
    config: DoorConfig,
    _: TrackRange,
    context: &mut LoadContext,
) -> Result<Door, ValidationError> {
    context.insert(Barrier { affects: Affects::Both, condition: None });
    Ok(Door { open_tick: validate_seconds("timeout", config.timeout, 1.0..=60.0)? })
}

fn collect_interactions(
    static_world: &StaticWorld,
    world: &World,
    interactions: &mut Vec<Interaction>,
) {
    let origin = get_interaction_origin(static_world, world);
    for (entity, (_, &range)) in static_world.query_point::<(&Door, &TrackRange)>(origin) {
        let position = get_interaction_position(static_world, world, range);
        interactions.push(Interaction {
            entity,
            position,
            text: "Open".into(),
            action: Some(Action::Interact),
        });
    }
}

fn open_doors(static_world: &StaticWorld, world: &mut World) {
    for (entity, door) in static_world.query::<&Door>() {
        if world.is_interaction_target(entity) || world.tick() == door.open_tick {
            set_barrier_enabled(static_world, world, entity, false);
        }
    }
}

fn draw_door(
    range: &TrackRange,
    entity: Entity,
    static_world: &StaticWorld,
    _: &World,
    draw_list: &mut DrawList,
) {
    let mut builder = draw_list.begin_entity(entity, static_world.get_center_pose(*range));
    builder.add_primitive(Primitive::Cuboid, [1.0; 3], [0.0; 3], PaletteColor::Azure);
}

fn build_registry() -> Registry {
    let mut registry = Registry::standard();
    teeter_updraft::register(&mut registry);
    registry
        .add_mechanic("zone", load_zone)
        .add_resource::<TicksInZone<true>>()
        .add_resource::<TicksInZone<false>>()
        .add_system(Phase::Triggers, count_ticks_in_zone)
        .on_collect_solver_hints(|_, world, hints| {
            hints.milestone_count += world.resources.read::<TicksInZone<true>>().0
        });
    registry
        .add_mechanic("test_door", load_door)
        .on_collect_interactions(collect_interactions)
        .add_system(Phase::Interact, open_doors)
        .on_draw(draw_door);
    registry
}

fn parse_level(tables: &str) -> Level {
    Level::parse_with_registry(&format!("{TRACK}{tables}"), &build_registry(), |_| {
        Err("no files".into())
    })
    .unwrap()
}

/// Returns the x coordinates of the player, a watchman (`[[ghost]]`) and a character on each tick,
/// as each walks from 0 m toward a zone from 5 m to 6 m.
fn record_walks(effect: &str) -> [Vec<f32>; 3] {
    record_walks_with_table(&format!("[[zone]]\nfrom = 5\nto = 6\neffect = '{effect}'\n"))
}

/// Like [`record_walks`], but with `table` instead of the zone.
fn record_walks_with_table(table: &str) -> [Vec<f32>; 3] {
    let npcs = ["[[ghost]]\nfrom = 0", "[[character]]\nat = 0"]
        .map(|table| format!("[player]\nat = 90\n{table}\nto = 40\nname = 'npc'"));
    ["", &npcs[0], &npcs[1]].map(|npc_tables| {
        let mut simulation =
            Simulation::new(&parse_level(&format!("{table}{npc_tables}")), Setup::default());
        let entity = simulation.find_entity("npc").unwrap_or(PLAYER);
        let step = |_| {
            simulation.step(RIGHT);
            simulation.get_transform(entity).position.x
        };
        (0..600).map(step).collect()
    })
}

#[test]
fn custom_barrier_stops_player_and_npcs() {
    for (blocked_walk, baseline_walk) in record_walks("barrier").iter().zip(record_walks("none")) {
        assert!(
            baseline_walk[599] > 10.0
                && blocked_walk.iter().all(|&x| x < 5.0)
                && blocked_walk.iter().any(|&x| x > 4.2)
        );
    }
}

#[test]
fn disabled_barrier_stops_neither_player_nor_npcs() {
    let record_door_walks = |timeout: u32| {
        record_walks_with_table(&format!("[[test_door]]\nfrom = 5\nto = 6\ntimeout = {timeout}\n"))
    };
    for (open_walk, closed_walk) in record_door_walks(1).iter().zip(record_door_walks(60)) {
        assert!(open_walk.iter().any(|&x| x > 6.0) && closed_walk.iter().all(|&x| x < 5.0));
    }
}

#[test]
fn interaction_at_either_end_disables_barrier_until_respawn() {
    let level_text = format!("{TRACK}[[test_door]]\nfrom = 10\nto = 16\ntimeout = 60");
    for (start, direction, blocked_condition, passed_condition) in [
        (6.0, Action::Right, "player.at < 10", "player.at > 16"),
        (20.0, Action::Left, "player.at > 16", "player.at < 10"),
    ] {
        let mut trial = Trial::on_text_with_registry(&level_text, &build_registry());
        // The first press is outside `INTERACTION_RANGE`.
        trial
            .start_at(start)
            .press(Action::Interact)
            .hold(3.0, &[direction])
            .expect(blocked_condition);
        assert_eq!(trial.simulation().progress().available_actions, [Action::Interact]);
        trial.press(Action::Interact).hold(3.0, &[direction]).expect(passed_condition);
        trial.respawn().hold(4.0, &[direction]).expect(blocked_condition);
    }
}

#[test]
fn range_entity_is_drawn_at_its_center_pose_with_default_bounds() {
    let level_text = "track = [{ points = [[0, 0, 0], [0, 0, 300]] }]
                 test_door = [{ from = 4, to = 6, timeout = 1 }, { from = 200, to = 202, timeout = 1 }]";
    let items =
        Trial::on_text_with_registry(level_text, &build_registry()).simulation().view().items;
    assert_eq!(items.len(), 1, "only the first door should be in view");
    assert!(items[0].pose.translation.abs_diff_eq(Vec3::Z * 5.0, 1e-3));
    assert!((items[0].pose.rotation * Vec3::X).abs_diff_eq(Vec3::Z, 1e-3));
}

#[test]
fn cliff_with_cut_false_has_no_dynamic_draw_items() {
    let level = parse_level("[[cliff]]\nfrom = 5\nto = 9\ncut = false");
    assert!(Simulation::new(&level, Setup::default()).view().items.is_empty());
}

#[test]
fn validate_seconds_converts_to_ticks_and_names_the_key() {
    assert_eq!(validate_seconds("delay", 1.5, 1.0..=2.0).ok(), Some(90));
    let error = validate_seconds("delay", 3.0, 1.0..=2.0).unwrap_err();
    assert_eq!(error.message, "`delay` must be from 1 to 2, not 3");
}

#[test]
fn custom_slowdown_slows_player_and_npcs() {
    let count_ticks_inside = |walk: &[f32]| walk.iter().filter(|x| (5.0..6.0).contains(*x)).count();
    for (slowed_walk, baseline_walk) in record_walks("slowdown").iter().zip(record_walks("none")) {
        let [slowed_ticks, baseline_ticks] =
            [count_ticks_inside(slowed_walk), count_ticks_inside(&baseline_walk)];
        assert!(
            baseline_ticks > 0 && slowed_ticks > 3 * baseline_ticks,
            "{slowed_ticks} ticks slowed, {baseline_ticks} ticks at full speed"
        );
    }
}

#[test]
fn custom_hazard_respawns_player_and_npcs() {
    for walk in record_walks("hazard") {
        let contact_tick = walk.iter().position(|&x| x > 4.9).unwrap();
        assert!(walk.iter().all(|&x| x < 5.1) && walk[contact_tick..].contains(&0.0));
    }
}

#[test]
fn custom_resources_are_checksummed_and_restored_by_scope() {
    let level =
        parse_level("[[zone]]\nfrom = 1\nto = 2\neffect = 'none'\n[[kill_zone]]\nfrom = 4\nto = 5");
    let mut simulation = Simulation::new(&level, Setup::default());
    (0..600).find(|_| simulation.step(RIGHT).contains(&Event::RESPAWN)).unwrap();
    let zone_tick_count = simulation.get_resource::<TicksInZone<true>>().unwrap().0;
    assert!(zone_tick_count > 10 && simulation.progress().milestone_count == zone_tick_count);
    assert_eq!(simulation.inspect()["inner"]["zone_ticks_checkpoint_scope"], 0);

    let (snapshot, checksum) = (simulation.snapshot(), simulation.checksum());
    simulation.worlds_mut().1.resources.write::<TicksInZone<false>>().0 = 1;
    let modified_checksum = simulation.checksum();
    simulation.restore(&snapshot);
    assert_eq!(HashSet::from([checksum, modified_checksum, simulation.checksum()]).len(), 2);
    assert_ne!(modified_checksum, checksum);
}

#[test]
fn unused_mechanics_change_no_checksum() {
    let tables = "[player]\nparcels = 5\n[[box]]\nat = 9\n[[checkpoint]]\nat = 3\n[[cliff]]\nfrom = 12\nto = 20";
    let levels = [Level::parse(&format!("{TRACK}{tables}")).unwrap(), parse_level(tables)];
    let [mut standard, mut extended] =
        levels.map(|level| Simulation::new(&level, Setup::default()));
    for _ in 0..900 {
        assert_eq!(standard.step(RIGHT.with(Action::Run)), extended.step(RIGHT.with(Action::Run)));
        assert!(
            standard.get_part_checksums().eq(extended.get_part_checksums())
                && standard.checksum() == extended.checksum()
        );
    }
}

#[test]
fn initial_state_sets_the_position_parcels_and_signals() {
    let level = parse_level(
        "[[gate]]\nname = 'gate'\nat = 50\nopen = 'open'\n[[signal]]\nname = 'shut'\nwhen = 'not open'",
    );
    let create_simulation = |initial_state: &InitialState| {
        Simulation::try_new(
            &level,
            Setup { initial_state: initial_state.clone(), ..Setup::default() },
        )
    };
    let position = StartPosition { track: None, distance: 40.0, height: 0.0 };
    let initial_state = InitialState {
        position: Some(position.clone()),
        parcel_count: Some(7),
        signals: [("open".into(), true)].into(),
    };
    let mut simulation = create_simulation(&initial_state).unwrap();
    assert_eq!(simulation.trace()["things"]["gate"]["open"], true);
    assert_eq!(simulation.trace()["signals"]["shut"], false);
    let (entity, (player, stack)) =
        simulation.query::<(&Locomotion, &ParcelStack)>().next().unwrap();
    assert_eq!((entity, player.distance, stack.parcel_count()), (PLAYER, 40.0, 7));
    // The level has no parcels of its own, so this shows that the balance system was enabled.
    assert!(
        (0..300)
            .any(|_| simulation.step(Input::NONE.with(Action::LeanLeft)).contains(&Event::DROP))
    );

    for (invalid_state, expected_message) in [
        (InitialState { parcel_count: Some(13), ..initial_state.clone() }, "from 0 to 12, not 13"),
        (
            InitialState { signals: [("opne".into(), true)].into(), ..initial_state.clone() },
            "did you mean `open`",
        ),
        (
            InitialState { signals: [("shut".into(), true)].into(), ..initial_state.clone() },
            "is derived",
        ),
        (
            InitialState {
                position: Some(StartPosition { distance: 101.0, ..position.clone() }),
                ..initial_state.clone()
            },
            "not 101",
        ),
        (
            InitialState {
                position: Some(StartPosition { track: Some("roof".into()), ..position }),
                ..initial_state
            },
            "unknown track `roof`",
        ),
    ] {
        let message = create_simulation(&invalid_state).err().unwrap().message;
        assert!(message.contains(expected_message), "{message}");
    }
}

#[test]
fn input_round_trips_through_serde_and_is_validated() {
    let input = RIGHT.with_strength(Action::LeanLeft, 37);
    assert_eq!(serde_json::from_value::<Input>(serde_json::json!(input)).unwrap(), input);
    assert!(serde_json::from_str::<Input>("[101, 0, 0, 0, 0, 0, 0, 0, 0, 0]").is_err());
}

#[test]
#[should_panic(expected = "the level key `gate` is already registered")]
fn duplicate_mechanic_names_are_rejected() {
    Registry::standard().add_mechanic("gate", load_zone);
}
