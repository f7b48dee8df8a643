//! Tests of the parcel kinds, of throwing, and of extra parcels.

use proptest::prelude::*;

use crate::Action::{self, Crouch, Interact, Jump, LeanLeft, LeanRight, Left, Right, Run};
use crate::prelude::{Body, ParcelBody, ParcelKind, Pattern, Shape, WrigglePhase};
use crate::testing::{
    assert_near, format_flat_level, get_level_errors, make_proptest_config, start_flat_level,
};
use crate::view::PlayerMode;
use crate::{Event, Level, Simulation};

/// Holding all four directions requests a respawn.
const RESPAWN_CHORD: [Action; 4] = [Left, Right, Action::Up, Action::Down];

/// Starts a level in which the player stands at 20 m, can throw, and carries `kinds`.
fn start_with_kinds(kinds: &[&str], tables: &str) -> Simulation {
    start_flat_level(&format!("[player]\nat = 20\nthrow = true\nkinds = {kinds:?}\n{tables}"))
}

fn get_parcel_bodies(simulation: &Simulation) -> Vec<Body> {
    simulation.world.entities.query::<(&ParcelBody, &Body)>().map(|(_, (_, body))| *body).collect()
}

fn get_carried_kinds(simulation: &Simulation) -> Vec<ParcelKind> {
    simulation.world.stack().parcels().iter().map(|parcel| parcel.kind).collect()
}

/// Returns the height and the landing speed of a full jump with `kinds`.
fn measure_jump(kinds: &[&str]) -> (f64, f64) {
    let (mut simulation, mut max_height) = (start_with_kinds(kinds, ""), 0.0_f64);
    while !simulation.hold_actions(1, &[Jump]).contains(&Event::LAND) {
        max_height = max_height.max(simulation.courier().position.y);
    }
    (max_height, simulation.world.player().motion.impact_speed)
}

#[test]
fn heavy_parcels_lower_the_jump_and_balloons_raise_it() {
    // The height is v² / 60, plus 0.05 m from the reduced gravity at the apex.
    for (kinds, takeoff_speed) in [
        (&["plain"][..], 10.4),
        (&["heavy", "balloon"], 10.4),
        (&["heavy"], 8.32),
        (&["heavy", "heavy", "heavy"], 6.864),
        (&["balloon"], 12.064),
        (&["balloon", "balloon"], 13.52),
    ] {
        assert_near(measure_jump(kinds).0, takeoff_speed * takeoff_speed / 60.0 + 0.05, 0.03);
    }
    assert_near(measure_jump(&["balloon"]).1, 5.0, 1e-9);
}

#[test]
fn heavy_parcel_slows_the_walk() {
    let mut simulation = start_with_kinds(&["heavy"], "");
    simulation.hold_actions(60, &[Right]);
    assert_near(simulation.courier().velocity.x, 3.2 * 0.85, 1e-9);
}

#[test]
fn stacks_of_equal_weight_tilt_equally() {
    let measure_tilt = |kinds: &[&str]| {
        let mut simulation = start_with_kinds(kinds, "");
        simulation.hold_actions(40, &[LeanRight]);
        simulation.courier().tilt
    };
    assert_eq!(measure_tilt(&["heavy", "plain"]), measure_tilt(&["plain"; 5]));
    assert_eq!(measure_tilt(&["heavy", "balloon"]), measure_tilt(&["plain"; 2]));
    assert_eq!(measure_tilt(&["balloon"]), measure_tilt(&["plain"]));
    assert_ne!(measure_tilt(&["plain"; 2]), measure_tilt(&["plain"; 5]));
}

#[test]
fn fragile_parcel_survives_a_full_jump_and_a_2_m_drop_but_not_a_3_m_drop() {
    let walk_off_platform = |height: f64, kinds: &[&str]| {
        let mut simulation = start_flat_level(&format!(
            "[player]\nat = 20\nheight = {height}\nkinds = {kinds:?}\n\
             [[platform]]\nat = 20\noffset = [0, {}, 0]",
            height - 0.25
        ));
        let events = simulation.hold_actions(180, &[Right]);
        assert!(events.contains(&Event::LAND));
        (events.contains(&Event::SHATTER), simulation)
    };
    assert!(
        !walk_off_platform(2.0, &["fragile"]).0
            && !walk_off_platform(6.0, &["fragile", "balloon"]).0
    );
    assert!(
        !start_with_kinds(&["fragile"], "").hold_actions(90, &[Jump]).contains(&Event::SHATTER)
    );

    let (has_broken, mut simulation) = walk_off_platform(3.0, &["plain", "fragile", "heavy"]);
    assert!(has_broken && simulation.view().prompts[0].text.starts_with("It broke!"));
    assert_eq!(get_carried_kinds(&simulation), [ParcelKind::Plain, ParcelKind::Heavy]);
    assert!(simulation.progress().collectibles.is_empty());
    simulation.hold_until_event(&RESPAWN_CHORD, Event::RESPAWN);
    assert!(
        simulation.courier().parcel_count == 3
            && simulation.view().prompts.iter().all(|prompt| prompt.action.is_some())
    );
}

#[test]
fn fragile_parcel_breaks_when_it_falls_off_the_stack_but_not_when_it_is_set_down() {
    for kinds in [&["fragile"][..], &["plain", "plain", "fragile"]] {
        let mut simulation = start_with_kinds(kinds, "");
        simulation.hold_until_event(&[LeanRight], Event::DROP);
        assert!(simulation.hold_actions(90, &[]).contains(&Event::SHATTER));
        assert!(get_parcel_bodies(&simulation).is_empty());
    }
    let mut simulation = start_with_kinds(&["fragile"], "");
    simulation.hold_actions(10, &[Crouch]);
    assert_eq!(simulation.view().prompts[0].text, "Set down");
    assert_eq!(simulation.hold_actions(90, &[Crouch, Interact]), [Event::SET_DOWN]);
    assert!(get_parcel_bodies(&simulation)[0].position.abs_diff_eq([20.0, 0.23, 0.0].into(), 0.01));
}

#[test]
fn pressing_crouch_and_interact_together_sets_the_parcel_down() {
    let mut simulation = start_with_kinds(&["fragile"], "");
    simulation.hold_actions(5, &[]);
    assert_eq!(simulation.hold_actions(90, &[Crouch, Interact]), [Event::SET_DOWN]);
}

#[test]
fn wriggling_parcel_drops_one_of_four_parcels_unless_the_player_leans_against_it() {
    let count_drops = |kinds: &[&str], should_lean: bool| {
        let (mut simulation, mut drop_count) = (start_with_kinds(kinds, ""), 0);
        let (parcel, mut directions) = (simulation.world.stack().parcels()[0], Vec::new());
        for tick in 0..2040_u32 {
            // Simulate a reaction time of 250 ms.
            let actions: &[Action] = match WrigglePhase::from_tick(parcel, tick.saturating_sub(15))
            {
                WrigglePhase::Push(1.0) if should_lean => &[LeanLeft],
                WrigglePhase::Push(_) if should_lean => &[LeanRight],
                _ => &[],
            };
            let events = simulation.hold_actions(1, actions);
            drop_count += events.iter().filter(|&&event| event == Event::DROP).count();
            if events.contains(&Event::WRIGGLE) {
                directions.push(WrigglePhase::from_tick(parcel, simulation.tick()).get_direction());
            }
        }
        assert!(directions.len() == 10 && directions.contains(&1.0) && directions.contains(&-1.0));
        drop_count
    };
    let kinds = ["wriggling", "plain", "plain", "plain"];
    assert_eq!(
        [count_drops(&kinds[..3], false), count_drops(&kinds, false), count_drops(&kinds, true)],
        [0, 1, 0]
    );
}

#[test]
fn loose_wriggling_parcel_waits_and_then_follows_the_player_up_to_a_gap() {
    let tables = "[[parcel]]\nname = 'cat'\nat = 10\nkind = 'wriggling'";
    let mut simulation = start_with_kinds(&[], tables);
    simulation.hold_actions(175, &[]);
    assert_near(simulation.get_entity_coordinate("cat", 0), 10.0, 0.01);
    simulation.hold_actions(420, &[]);
    assert_near(simulation.get_entity_coordinate("cat", 0), 20.0, 1.1);

    let mut simulation = start_with_kinds(&[], &format!("{tables}\n[[gap]]\nfrom = 15\nto = 18"));
    simulation.hold_actions(900, &[]);
    assert_near(simulation.get_entity_coordinate("cat", 0), 14.0, 1.0);
    assert_eq!(simulation.get_entity_field("cat", "waiting"), true);
}

#[test]
fn interact_throws_only_if_the_level_allows_it_and_nothing_is_in_reach() {
    let mut simulation = start_flat_level("[player]\nparcels = 2");
    assert!(
        simulation.hold_actions(5, &[Interact]).is_empty() && simulation.view().prompts.is_empty()
    );

    let mut simulation = start_with_kinds(&["plain"], "[[lever]]\nat = 21.2\nsignal = 'a'");
    assert_eq!(simulation.hold_actions(5, &[Interact]), [Event::PULL]);
    simulation.hold_actions(60, &[Left]);
    assert!(simulation.view().prompts.is_empty());
    simulation.hold_actions(60, &[]);
    assert_eq!(simulation.view().prompts[0].text, "Throw");
    assert_eq!(simulation.hold_actions(120, &[Interact]), [Event::THROW, Event::CATCH]);
}

#[test]
fn player_who_keeps_its_velocity_catches_every_throw() {
    let kinds = prop::collection::vec(
        prop::sample::select(&["plain", "heavy", "balloon", "fragile"][..]),
        1..4,
    );
    let actions = prop::sample::select(vec![vec![], vec![Right], vec![Left]]);
    proptest!(make_proptest_config(30), |(kinds in kinds, actions in actions)| {
        // Throwing a balloon off a heavy parcel slows the player.
        prop_assume!(!(kinds.ends_with(&["balloon"]) && kinds.contains(&"heavy")));
        let mut simulation = start_with_kinds(&kinds, "");
        let initial_kinds = get_carried_kinds(&simulation);
        simulation.hold_actions(90, &actions);
        let events = simulation.hold_actions(200, &[&actions[..], &[Interact]].concat());
        prop_assert_eq!(events, [Event::THROW, Event::CATCH]);
        prop_assert_eq!(get_carried_kinds(&simulation), initial_kinds);
    });
}

#[test]
fn throw_carries_the_top_parcel_over_a_beam_that_would_knock_it_off() {
    let walk_under_beam = |should_throw: bool| {
        let beam = "[[laser]]\nat = 28\noffset = [0, 1.9, 0]\nangle = 180\nrange = 0.8";
        let mut simulation = start_with_kinds(&["plain", "plain"], beam);
        simulation.hold_until(&[Right], |player| player.at > 25.6);
        simulation.hold_actions(120, if should_throw { &[Right, Interact] } else { &[Right] })
    };
    assert_eq!(walk_under_beam(false), [Event::DROP]);
    assert_eq!(walk_under_beam(true), [Event::THROW, Event::CATCH]);
}

#[test]
fn thrown_parcel_passes_a_blocker_and_presses_the_plate_behind_it() {
    let tables = "[[blocker]]\nfrom = 30\nto = 31\non = 'not a'\n[[plate]]\nfrom = 33\nto = 39\nsignal = 'a'";
    let mut simulation = start_with_kinds(&["plain"], tables);
    simulation.hold_until(&[Right, Run, LeanRight], |player| player.at > 26.0);
    assert_eq!(simulation.hold_actions(60, &[Right, Interact]), [Event::THROW]);
    assert_eq!(simulation.progress().thrown_parcel_count, 1);
    simulation.hold_actions(90, &[]);
    assert_eq!(simulation.progress().thrown_parcel_count, 0);
    simulation.hold_until(&[Right], |player| player.at > 32.0);
}

#[test]
fn thrown_balloon_descends_slowly() {
    let mut simulation = start_with_kinds(&["balloon"], "");
    simulation.hold_actions(1, &[Interact]);
    // It rises 3.5 m in 0.6 s, and descends at 1.6 m/s plus one tick of gravity.
    let tick_count = simulation.hold_until_event(&[], Event::CATCH);
    assert_near(f64::from(tick_count) / 60.0, 0.6 + 3.4 / 1.93, 0.1);
}

#[test]
fn parcel_in_flight_at_a_checkpoint_is_on_the_stack_after_a_respawn() {
    let mut simulation = start_with_kinds(&["fragile"], "[[checkpoint]]\nat = 24");
    simulation.hold_until(&[Right], |player| player.at > 22.0);
    let events = simulation.hold_actions(100, &[Right, Interact]);
    assert_eq!(events, [Event::THROW, Event::CHECKPOINT, Event::CATCH]);
    simulation.hold_until_event(&RESPAWN_CHORD, Event::RESPAWN);
    assert!(!simulation.hold_actions(120, &[]).contains(&Event::SHATTER));
    let player = simulation.courier();
    assert_eq!((player.parcel_count, player.mode), (1, PlayerMode::Grounded));
}

#[test]
fn weighing_plate_adds_the_weights_of_carried_and_loose_parcels() {
    let plate_table = "[[plate]]\nname = 'scale'\nfrom = 18\nto = 22\nsignal = 'a'\nweight = 4";
    let is_pressed = |kinds: &[&str], tables: &str| {
        let mut simulation = start_with_kinds(kinds, &format!("{plate_table}\n{tables}"));
        simulation.hold_actions(60, &[]);
        assert_eq!(simulation.trace()["signals"]["a"], simulation.get_entity_field("scale", "on"));
        simulation.get_entity_field("scale", "on") == true
    };
    assert!(is_pressed(&["heavy"], "") && is_pressed(&["plain"; 3], "[[parcel]]\nat = 19"));
    assert!(is_pressed(&[], "[[parcel]]\nat = 19\nkind = 'heavy'"));
    assert!(!is_pressed(&["heavy", "plain", "balloon"], ""));
    assert!(!is_pressed(&["plain"; 3], "[[box]]\nat = 19\n[[character]]\nat = 19\nto = 21"));

    let text = format!(
        "[player]\nkinds = ['plain', 'balloon']\n[goal]\nat = 50\n[[gate]]\nat = 30\nopen = 'a'\n{plate_table}"
    );
    let warnings = Level::parse(&format_flat_level(&text)).unwrap().lint_level();
    assert!(
        matches!(&warnings[..], [warning] if warning.message.contains("weight of 4, but the level's parcels weigh at most 1"))
    );
}

#[test]
fn extra_parcels_count_toward_the_total_but_are_not_required() {
    let text = "[player]\nparcels = 2\n[[parcel]]\nat = 9\n[[parcel]]\nat = 12\nextra = true";
    let level = Level::parse(&format_flat_level(text)).unwrap();
    assert_eq!((level.required_parcel_count(), level.total_parcel_count()), (3, 4));
}

#[test]
fn more_kinds_than_parcels_is_an_error() {
    let errors =
        get_level_errors(&format_flat_level("[player]\nparcels = 1\nkinds = ['heavy', 'plain']"));
    assert!(errors.contains("`kinds` has 2 entries, but `parcels` is 1"), "{errors}");
}

#[test]
fn each_kind_has_its_own_shapes_on_the_stack_and_on_the_ground() {
    let format_shapes = |items: &[crate::view::DrawItem]| {
        let has_parcel_pattern =
            |item: &&crate::view::DrawItem| matches!(item.material.pattern, Pattern::Parcel(_));
        assert_eq!(items.iter().filter(has_parcel_pattern).count(), 1);
        assert!(items.len() <= crate::prelude::MAX_PARCEL_PARTS as usize);
        format!("{:?}", Vec::<&Shape>::from_iter(items.iter().map(|item| &item.shape)))
    };
    let mut descriptions = std::collections::BTreeSet::new();
    for kind in ["plain", "heavy", "fragile", "balloon", "wriggling"] {
        let view =
            start_with_kinds(&[kind], &format!("[[parcel]]\nat = 30\nkind = '{kind}'")).view();
        assert_eq!(format_shapes(&view.stack), format_shapes(&view.items));
        let view =
            start_with_kinds(&[], &format!("[[parcel]]\nat = 30\nkind = '{kind}'\nextra = true"))
                .view();
        descriptions.insert(format_shapes(&view.items));
        descriptions.insert(format_shapes(&start_with_kinds(&[kind], "").view().stack));
    }
    assert_eq!(descriptions.len(), 10);
}
