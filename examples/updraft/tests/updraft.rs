//! Tests of the updraft's behavior, state, schema, sound, lint and appearance.

use teeter_core::prelude::*;
use teeter_core::{Level, Simulation};
use teeter_updraft::{LIFT, Lifting, Updraft, build_registry};

const LEVEL: &str = include_str!("../updraft.toml");

fn parse_level(text: &str) -> Level {
    Level::parse_with_registry(text, &build_registry(), |_| Err("no files".into())).unwrap()
}

/// Walks right for 10 s with one jump at the gap, and calls `check_tick` after each tick.
fn jump_gap(text: &str, mut check_tick: impl FnMut(&Simulation)) -> Vec<Event> {
    let (mut simulation, mut events) =
        (Simulation::new(&parse_level(text), Setup::default()), Vec::new());
    for _ in 0..600 {
        let strength = if simulation.courier().at > 9.8 { Input::FULL } else { 0 };
        events.extend(
            simulation.step(Input::NONE.with(Action::Right).with_strength(Action::Jump, strength)),
        );
        check_tick(&simulation);
    }
    events
}

#[test]
fn updraft_carries_a_jump_over_the_gap_only_while_on() {
    assert_eq!(jump_gap(LEVEL, |_| {}), [Event::JUMP, LIFT, Event::LAND, Event::FINISH]);
    // `never` is the name of a signal that nothing sets.
    let disabled_level = LEVEL.replace("max_fall_speed = 0.8", "on = 'never'");
    assert_eq!(jump_gap(&disabled_level, |_| {})[..2], [Event::JUMP, Event::SETBACK]);
}

#[test]
fn state_appears_in_queries_traces_checksums_and_inspect() {
    let mut lifting_ticks = 0;
    jump_gap(LEVEL, |simulation| {
        let lifting_entity =
            simulation.query::<(&Lifting, &Updraft)>().next().map(|(entity, _)| entity);
        assert_eq!(simulation.trace()["things"]["vent"]["lifting"], lifting_entity.is_some());
        assert_eq!(
            simulation.get_part_checksums().any(|(name, _)| name == Lifting::NAME),
            lifting_entity.is_some()
        );
        assert_eq!(
            simulation.inspect()["things"]["vent"]["inner"].get(Lifting::NAME).is_some(),
            lifting_entity.is_some()
        );
        lifting_ticks += u32::from(lifting_entity == simulation.find_entity("vent"));
    });
    assert!(lifting_ticks > 30, "lifted for {lifting_ticks} ticks");
}

#[test]
fn registry_provides_the_schema_sound_lint_and_appearance() {
    let registry = build_registry();
    let keys = &registry.build_level_schema()["properties"]["updraft"]["items"]["properties"];
    assert!(keys["max_fall_speed"]["default"] == 1 && keys["from"].is_object());
    assert!(registry.events().any(|event| event == LIFT) && registry.get_sound(LIFT).is_some());
    assert_eq!(parse_level(LEVEL).lint_level(), []);
    let warnings = parse_level(&format!("{LEVEL}[[updraft]]\nfrom = 1\nto = 1.5")).lint_level();
    assert!(warnings.len() == 1 && warnings[0].message.contains("0.5 m long"), "{warnings:?}");
    let scenery = Simulation::new(&parse_level(LEVEL), Setup::default()).scenery();
    assert_eq!(
        scenery.items.iter().filter(|item| item.material.color == PaletteColor::Azure).count(),
        4
    );
}

#[test]
fn standard_registry_rejects_the_table_by_name() {
    let message = Level::parse(LEVEL).unwrap_err().to_string();
    assert!(
        message.starts_with("line 11: ") && message.ends_with("no mechanic named `updraft`"),
        "{message}"
    );
}
