//! Property tests that a run is unaffected by distant entities, by restoring snapshots, by cutting
//! a solid into pieces, and by translating the level.

use glam::DVec3;
use proptest::prelude::*;

use crate::Action::{self, Right};
use crate::components::Body;
use crate::testing::{make_proptest_config, start_level};

const TOLERANCE_METERS: f64 = 1e-3;
const TICK_COUNT: u32 = 300;
/// The start and end of the bridge, a platform that a test can cut into pieces, in meters along x.
const SOLID_RANGE: [f64; 2] = [10.0, 22.0];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Motion {
    /// The player pushes a box from the ground along a flush bridge.
    Push,
    /// A belt launches a box onto a flush bridge, where it slides to a stop.
    Slide,
    /// A stack rests on a bridge.
    Rest,
    /// A box rides a moving platform.
    Ride,
    /// A belt carries a box around a bend.
    Bend,
    /// A belt throws a stack at another stack. The result is sensitive to every rounding error.
    Collapse,
}

#[derive(Clone, Debug)]
struct Scenario {
    motion: Motion,
    box_length: f64,
    /// Varies the speeds and the positions, from 0 to 1.
    variation: f64,
}

impl Scenario {
    /// Returns the level, translated by `shift`, with its solid cut at each x in the sorted `cuts`.
    fn format_level(&self, shift: DVec3, cuts: &[f64]) -> String {
        let Self { motion, box_length, variation } = *self;
        let format_point = |x, y, z| format!("{:?}", (DVec3::new(x, y, z) + shift).to_array());
        let format_box = |index: u32, distance: f64, height: f64| {
            format!(
                "[[box]]\nname = 'box{index}'\nat = {distance}\noffset = [0, {height}, 0]\nsize = [{box_length}, 0.8, 1]\n"
            )
        };
        let format_solid = |keys: &str| {
            let edges = [&SOLID_RANGE[..1], cuts, &SOLID_RANGE[1..]].concat();
            let pieces = edges.array_windows().map(|&[from, to]| {
                let position = format_point(from.midpoint(to), -0.25, 0.0);
                format!(
                    "[[platform]]\nposition = {position}\nsize = [{}, 0.5, 2]\n{keys}\n",
                    to - from
                )
            });
            format!("[[gap]]\nfrom = 10\nto = 22\n{}", String::from_iter(pieces))
        };
        let format_belt =
            |to: u32, speed: f64| format!("[[conveyor]]\nfrom = 2\nto = {to}\nspeed = {speed}\n");
        let tables = match motion {
            Motion::Push => {
                "[player]\nat = 7\n".to_owned()
                    + &format_solid("")
                    + &format_box(0, 8.2 + variation, 0.0)
            }
            Motion::Slide => {
                format_solid("")
                    + &format_belt(10, 4.0 + 6.0 * variation)
                    + &format_box(0, 3.0, 0.0)
            }
            Motion::Rest => {
                let distance = 11.0 + 2.0 * variation;
                format_solid("")
                    + &format_box(0, distance, 0.0)
                    + &format_box(1, distance + 0.1, 0.8)
            }
            Motion::Ride => {
                format_solid(&format!(
                    "travel = {{ points = [[{}, 2, 0]], duration = 2, pause = 0.2 }}",
                    4.0 * variation
                )) + &format_box(0, 11.0 + 2.0 * variation, 0.0)
            }
            Motion::Bend => format_belt(40, 2.0 + 2.0 * variation) + &format_box(0, 3.0, 0.0),
            Motion::Collapse => {
                let boxes = (0..6).map(|index| {
                    format_box(
                        index,
                        if index < 3 { 3.0 } else { 11.0 + variation },
                        0.8 * f64::from(index % 3),
                    )
                });
                format_belt(10, 5.0) + &String::from_iter(boxes)
            }
        };
        let points = match motion {
            Motion::Bend => vec![[0.0, 0.0], [6.0, 0.0], [12.0, -5.0], [12.0, -40.0]],
            _ => vec![[0.0, 0.0], [120.0, 0.0]],
        };
        let points = Vec::from_iter(points.into_iter().map(|[x, z]| format_point(x, 0.0, z)));
        format!("[[track]]\npoints = [{}]\n{tables}", points.join(", "))
    }

    /// Runs the level `text`, and returns the positions of the boxes and then the player on each
    /// tick.
    fn record_positions(&self, text: &str) -> Vec<Vec<DVec3>> {
        let actions: &[Action] = if self.motion == Motion::Push { &[Right] } else { &[] };
        let mut simulation = start_level(text);
        let find_box = |index| simulation.static_world().find_entity(&format!("box{index}"));
        let boxes = Vec::from_iter((0..).map_while(find_box));
        let record_tick = |_| {
            simulation.hold_actions(1, actions);
            let get_position =
                |&entity| simulation.world.entities.read::<Body>(entity).position.as_dvec3();
            boxes.iter().map(get_position).chain([simulation.courier().position]).collect()
        };
        (0..TICK_COUNT).map(record_tick).collect()
    }

    /// Checks that the run of the level `text`, which is translated by `shift`, matches the
    /// unmodified run on every tick.
    fn check_same_run(&self, text: &str, shift: DVec3) -> Result<(), TestCaseError> {
        let expected = self.record_positions(&self.format_level(DVec3::ZERO, &[])).concat();
        let actual = self.record_positions(text).concat();
        let pairs = expected.into_iter().zip(actual);
        let deviation =
            pairs.map(|(expected, actual)| expected.distance(actual - shift)).fold(0.0, f64::max);
        prop_assert!(
            deviation <= TOLERANCE_METERS,
            "the runs differ by {deviation} m; expected at most {TOLERANCE_METERS} m"
        );
        Ok(())
    }
}

fn generate_scenario(motions: &'static [Motion]) -> impl Strategy<Value = Scenario> {
    (prop::sample::select(motions), 0.8..1.6, 0.0..1.0)
        .prop_map(|(motion, box_length, variation)| Scenario { motion, box_length, variation })
}

/// Generates the TOML of entities that are at least 8 m beyond the range that the scenarios use.
fn generate_distant_tables() -> impl Strategy<Value = String> {
    let format_pile = |distance: u32, height: f64, box_count: u32| {
        String::from_iter((0..box_count).map(|index| {
            let (distance, height) = (
                f64::from(distance) + 0.5 * f64::from(index / 4),
                height + 0.4 * f64::from(index % 4),
            );
            format!("[[box]]\nat = {distance}\noffset = [0, {height}, 0]\nsize = [0.4, 0.4, 0.4]\n")
        }))
    };
    let choices = (35..45_u32, 1..40_u32, 0.0..6.0).prop_map(move |(distance, box_count, height)| {
        let format_lift = |box_count: u32| {
            format!("[[platform]]\nat = {}\noffset = [0, 0.25, 0]\nsize = [44, 0.5, 2]\ntravel = {{ points = [[0, 0.5, 0]], duration = 0.5, pause = 1.2 }}\n", distance + 21)
                + &format_pile(distance, 0.5, box_count)
        };
        let range = format!("from = {distance}\nto = {}", distance + 9);
        vec![
            // These piles fall and then sleep, wake whenever their support changes, or never sleep.
            format_pile(distance, height, box_count),
            format_lift(box_count),
            format_lift(260),
            format!("[[platform]]\nat = {distance}\noffset = [0, 2, 0]\nbeat = [true, true, true, false]\n{}", format_pile(distance, 2.25, 8)),
            format!("[[conveyor]]\n{range}\n{}", format_pile(distance, height, box_count)),
            format!("[[parcel]]\nat = {distance}\noffset = [0, {height}, 0]\n[[plate]]\n{range}\nsignal = 'pressed'\n[[gate]]\nat = 60\nopen = 'pressed'\n[[cliff]]\nfrom = 70\nto = 80\nwhen = 'pressed'\n"),
            format!("[[platform]]\nat = {distance}\nshape = 'gear'\nrotate = {{ kind = 'spin' }}\n{}", format_pile(distance, 3.0, 3)),
            format!("[[character]]\nat = {distance}\nto = 60\n[[slippery]]\nfrom = 70\nto = 80\n[[kill_zone]]\n{range}\n[[checkpoint]]\nat = 90\n[[stamp]]\nat = 91\n"),
        ]
    });
    choices.prop_flat_map(prop::sample::select)
}

proptest! {
    #![proptest_config(make_proptest_config(40))]

    #[test]
    fn distant_entities_do_not_change_a_run(
        scenario in generate_scenario(&[Motion::Push, Motion::Slide, Motion::Ride, Motion::Collapse]),
        tables in generate_distant_tables(),
        is_listed_first: bool,
    ) {
        let level = scenario.format_level(DVec3::ZERO, &[]);
        let text = if is_listed_first { tables.clone() + &level } else { level + &tables };
        scenario.check_same_run(&text, DVec3::ZERO)?;
    }

    #[test]
    fn restoring_a_snapshot_does_not_change_a_run(
        scenario in generate_scenario(&[Motion::Push, Motion::Slide, Motion::Ride, Motion::Collapse]),
        interval in 1..20_u32,
    ) {
        let text = scenario.format_level(DVec3::ZERO, &[11.0, 12.5]);
        let (mut expected, mut actual) = (start_level(&text), start_level(&text));
        for _ in 0..TICK_COUNT / 2 / interval {
            let mut restored = actual.clone();
            restored.hold_actions(interval, &[Right]);
            expected.hold_actions(interval, &[Right]);
            prop_assert_eq!(restored.checksum(), expected.checksum());
            actual = restored;
        }
    }

    #[test]
    fn cutting_a_solid_into_flush_pieces_does_not_change_a_run(
        scenario in generate_scenario(&[Motion::Push, Motion::Slide, Motion::Rest, Motion::Ride]),
        piece_lengths in prop::collection::vec(0.1..1.4, 1..8),
    ) {
        let cuts = Vec::from_iter(piece_lengths.iter().scan(SOLID_RANGE[0], |x, length| {
            *x += length;
            Some(*x)
        }));
        let text = scenario.format_level(DVec3::ZERO, &cuts);
        scenario.check_same_run(&text, DVec3::ZERO)?;
    }

    #[test]
    fn shifting_a_level_by_a_kilometer_does_not_change_a_run(
        scenario in generate_scenario(&[Motion::Push, Motion::Slide, Motion::Rest, Motion::Ride, Motion::Bend]),
        direction in prop::sample::select(&[DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::Z, DVec3::ONE]),
        distance in 1000.0..1001.0,
    ) {
        let text = scenario.format_level(direction * distance, &[]);
        scenario.check_same_run(&text, direction * distance)?;
    }
}
