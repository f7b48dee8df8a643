//! Tests that scheduled patrols, whose positions are computed from the tick, behave exactly like
//! stepped patrols, which are moved on every tick.

use proptest::prelude::*;
use serde_json::json;

use super::patrol::Stepped;
use crate::Action::{Down, Interact, Left, Right, Up};
use crate::testing::{make_proptest_config, start_flat_level};
use crate::{Action, Level, Setup, Simulation};

const OPEN_TRACK: &str = "[[track]]\npoints = [[0, 0, 0], [12, 0, 0]]\n";
const CLOSED_TRACK: &str =
    "[[track]]\nclosed = true\npoints = [[0, 0, 0], [3, 0, 0], [3, 0, 3], [0, 0, 3]]\n";

fn generate_distance() -> impl Strategy<Value = f64> {
    // Round distances make steps end exactly on the ends of zones.
    prop_oneof![(0..=24).prop_map(|half_meters| f64::from(half_meters) / 2.0), 0.0..12.0]
}

fn generate_character() -> impl Strategy<Value = String> {
    let speed = prop_oneof![Just(3.0), Just(3.75), Just(6.0), 1.0..6.0];
    let keys = prop::sample::select(vec![
        "",
        "pause = 0",
        "pause = 0.3\nlook = 'ghost'",
        "go = 'a'",
        "go = 'not b'\nwhen = 'a or not c'",
        "when = 'not c'",
        "pause = 0.5\nnode = 'Start'",
        "node = 'Start'\napproach = 1\ngo = 'b'\nwhen = 'not a'",
    ]);
    (generate_distance(), generate_distance(), speed, keys).prop_map(|(at, to, speed, keys)| {
        format!("[[character]]\nat = {at}\nto = {to}\nspeed = {speed}\n{keys}\n")
    })
}

fn generate_zone() -> impl Strategy<Value = String> {
    let length = prop::sample::select(vec![0.001, 0.5, 2.0]);
    (generate_distance(), length, 0..7, prop::char::range('a', 'd')).prop_map(|(from, length, kind, signal)| {
        let from = from.min(10.0);
        let range = format!("from = {from}\nto = {}\n", from + length);
        match kind {
            0..3 => format!("[[plate]]\n{range}signal = '{signal}'\n"),
            3..6 => {
                let (value, affects) = (kind != 3, if kind == 5 { "both" } else { "others" });
                format!("[[trigger]]\n{range}signal = '{signal}'\nset = {value}\naffects = '{affects}'\n")
            }
            // This mixes stepped and scheduled characters in one level.
            _ => format!("[[slowdown]]\n{range}affects = 'others'\n"),
        }
    })
}

proptest! {
    #![proptest_config(make_proptest_config(40))]

    #[test]
    fn scheduled_patrols_equal_stepped_patrols(
        track in prop::sample::select(vec![OPEN_TRACK, CLOSED_TRACK]),
        characters in prop::collection::vec(generate_character(), 1..6),
        zones in prop::collection::vec(generate_zone(), 1..7),
        input_runs in prop::collection::vec((0..6_usize, 1..70), 20),
    ) {
        // A slowdown with `pace = 1` changes no speed. With `affects = 'both'`, it forces every
        // character to be stepped.
        let [mut scheduled, mut stepped] = ["player", "both"].map(|affects| {
            let text = format!(
                "{track}{}{}[[checkpoint]]\nat = 2\n[[lever]]\nat = 1\nsignal = 'a'\n[dialogue]\nfile = 'a.yarn'\n\
                 [[slowdown]]\nfrom = 0\nto = 12\npace = 1\naffects = '{affects}'",
                characters.concat(),
                zones.concat()
            );
            let level = Level::parse_with(&text, |_| Ok("title: Start\n---\nHi\n===".into()));
            Simulation::new(&level.unwrap(), Setup::default())
        });
        prop_assert_eq!(stepped.query::<&Stepped>().count(), stepped.query::<&super::Patrol>().count());
        let inputs: [&[Action]; 6] = [&[], &[Right], &[Right], &[Left], &[Interact], &[Left, Right, Up, Down]];
        for (input_index, tick_count) in input_runs {
            for _ in 0..tick_count {
                let [actual, expected] = [&mut scheduled, &mut stepped].map(|simulation| {
                    let events = simulation.hold_actions(1, inputs[input_index]);
                    let (static_world, world) = (simulation.static_world(), simulation.world());
                    let characters = static_world.query::<&super::Character>();
                    let points = Vec::from_iter(characters.map(|(entity, character)| character.get_track_point(entity, world)));
                    (events, world.signals().as_words().to_vec(), points)
                });
                prop_assert_eq!(actual, expected, "at tick {}", stepped.tick());
            }
            prop_assert_eq!(&scheduled.trace()["things"], &stepped.trace()["things"]);
        }
    }
}

#[test]
fn patrol_presses_plate_on_time_without_writing_any_component() {
    // A cycle has two walks of 5 s and two pauses of 1 s, in which the turn takes one tick.
    let mut simulation = start_flat_level(
        "[[character]]\nat = 50\nto = 60\nspeed = 2\npause = 1\n\
         [[plate]]\nname = 'plate'\nfrom = 52.01\nto = 53.01\nsignal = 'a'",
    );
    let initial_checksum = simulation.get_part_checksums().find(|part| part.0 == "patrol").unwrap();
    for tick in 1..=3 * 720 {
        simulation.hold_actions(1, &[]);
        let expected = json!(matches!(tick % 720, 61..=90 | 570..=599));
        assert_eq!(simulation.trace()["signals"]["a"], expected, "at tick {tick}");
        assert_eq!(simulation.get_entity_field("plate", "on"), expected, "at tick {tick}");
    }
    assert!(simulation.get_part_checksums().any(|part| part == initial_checksum));
}
