//! Tests of balancing, dropping and picking up parcels.

mod kinds;

use std::collections::VecDeque;

use crate::Action::{self, Interact, Jump, LeanLeft, LeanRight, Left, Right, Run};
use crate::prelude::Body;
use crate::prelude::ParcelBody;
use crate::testing::{
    assert_near, format_flat_level, start_flat_level, start_level, start_polyline_level,
};
use crate::{Assist, Event, Level, Setup, Simulation};

fn start_with_parcels(parcel_count: u32) -> Simulation {
    start_flat_level(&format!("[player]\nat = 20\nparcels = {parcel_count}"))
}

fn measure_max_tilt(simulation: &mut Simulation, tick_count: u32, actions: &[Action]) -> f64 {
    (0..tick_count)
        .map(|_| {
            simulation.hold_actions(1, actions);
            simulation.courier().tilt.abs()
        })
        .fold(0.0, f64::max)
}

fn get_parcel_bodies(simulation: &Simulation) -> Vec<Body> {
    simulation
        .world
        .entities
        .query_cloned::<ParcelBody>()
        .into_iter()
        .map(|(entity, _)| simulation.world.entities.read(entity))
        .collect()
}

/// Runs a bot that sprints over hills and a conveyor, jumping periodically. The bot observes the
/// tilt 250 ms late, and corrects it only with the lean keys. Returns the number of parcels
/// delivered.
fn run_sprint_bot(parcel_count: u32, uses_lean: bool) -> u32 {
    let mut simulation = start_level(&format!(
        "[[track]]\npoints = [[0,0,0], [20,0,0], [35,2,0], [50,0,0], [70,0,0], [85,-2,0], [100,0,0], [130,0,0]]\n\
         [[conveyor]]\nfrom = 55\nto = 68\nspeed = -2\n[goal]\nat = 125\n[player]\nparcels = {parcel_count}"
    ));
    let mut tilt_history = VecDeque::from([0.0; 16]);
    while simulation.outcome().is_none() {
        let (tilt, angular_velocity) =
            (tilt_history[1], (tilt_history[1] - tilt_history[0]) * 60.0);
        let mut actions = vec![Right, Run];
        actions.extend((simulation.tick() % 200 > 170).then_some(Jump));
        match tilt + 0.25 * angular_velocity {
            predicted_tilt if uses_lean && predicted_tilt < -0.05 => actions.push(LeanRight),
            predicted_tilt if uses_lean && predicted_tilt > 0.5 => actions.push(LeanLeft),
            _ => {}
        }
        simulation.hold_actions(1, &actions);
        tilt_history.pop_front();
        tilt_history.push_back(simulation.courier().tilt);
    }
    simulation.outcome().unwrap().delivered
}

#[test]
fn acceleration_tilts_stack_backward_and_braking_tilts_it_forward() {
    let mut simulation = start_with_parcels(3);
    simulation.hold_actions(20, &[Right]);
    assert!(simulation.courier().tilt < -0.15);
    simulation.hold_actions(300, &[Right]);
    assert_near(simulation.courier().tilt, 0.0, 1e-3);
    simulation.hold_actions(20, &[]);
    assert!(simulation.courier().tilt > 0.15);
}

#[test]
fn slope_tilts_stack_downhill() {
    for rise in [20.0_f64, -20.0] {
        let mut simulation =
            start_polyline_level(&[[0.0, 0.0], [100.0, rise]], "[player]\nat = 50\nparcels = 3");
        simulation.hold_actions(300, &[]);
        assert!(simulation.courier().tilt * -rise.signum() > 0.1);
    }
}

#[test]
fn landing_amplifies_tilt() {
    let mut simulation = start_with_parcels(3);
    simulation.hold_actions(35, &[Jump]);
    simulation.hold_until(&[Jump, LeanRight], |player| player.position.y < 0.2);
    let airborne_angular_velocity = simulation.world.stack().angular_velocity;
    simulation.hold_until_event(&[Jump, LeanRight], Event::LAND);
    assert!(simulation.world.stack().angular_velocity > airborne_angular_velocity + 0.1);
}

#[test]
fn walking_drops_no_parcels_at_any_stack_height() {
    for parcel_count in 1..=12 {
        let mut simulation = start_with_parcels(parcel_count);
        for actions in [&[Right][..], &[], &[Left], &[], &[Right], &[Right, Jump], &[]] {
            assert!(
                !simulation.hold_actions(90, actions).contains(&Event::DROP),
                "{parcel_count} parcels"
            );
        }
    }
}

#[test]
fn sprinting_without_leaning_drops_parcels() {
    for parcel_count in 2..=8 {
        assert!(
            start_with_parcels(parcel_count)
                .hold_actions(360, &[Right, Run])
                .contains(&Event::DROP),
            "{parcel_count} parcels"
        );
    }
}

#[test]
fn taller_stack_tilts_more() {
    let tilts = [1, 3, 6, 10]
        .map(|parcel_count| measure_max_tilt(&mut start_with_parcels(parcel_count), 120, &[Right]));
    assert!(tilts.is_sorted() && tilts[3] > 1.2 * tilts[0], "{tilts:?}");
}

#[test]
fn lean_effort_ramps_up() {
    let mut simulation = start_with_parcels(3);
    let efforts: Vec<_> = (0..12)
        .map(|_| {
            simulation.hold_actions(1, &[LeanRight]);
            simulation.courier().lean_effort
        })
        .collect();
    assert!(efforts[0] < 0.1 && efforts.is_sorted() && efforts[11] == 1.0, "{efforts:?}");
}

#[test]
fn tilt_warning_leaves_time_to_recover_by_leaning_or_stopping() {
    for parcel_count in [3, 5] {
        for (recovery_actions, should_keep_stack) in
            [(&[Right, Run][..], false), (&[Right, Run, LeanRight], true), (&[], true)]
        {
            let mut simulation = start_with_parcels(parcel_count);
            simulation.hold_until(&[Right, Run], |player| player.tilt_ratio > 0.4);
            let mut events = simulation.hold_actions(15, &[Right, Run]);
            events.extend(simulation.hold_actions(150, recovery_actions));
            assert_eq!(
                events.is_empty(),
                should_keep_stack,
                "{parcel_count} parcels with {recovery_actions:?}"
            );
        }
    }
}

#[test]
fn bot_with_human_reaction_time_keeps_stack_only_by_leaning() {
    for parcel_count in [3, 4, 5] {
        assert_eq!(run_sprint_bot(parcel_count, true), parcel_count);
        assert!(run_sprint_bot(parcel_count, false) < parcel_count - 1);
    }
}

#[test]
fn dropped_parcel_inherits_its_stack_velocity() {
    let mut simulation = start_with_parcels(3);
    let mut top_positions = Vec::new();
    while simulation.courier().parcel_count == 3 {
        top_positions.push(simulation.view().stack[2].pose.translation);
        simulation.hold_actions(1, &[Right, Run]);
    }
    let ([body], last_position) =
        (&get_parcel_bodies(&simulation)[..], top_positions[top_positions.len() - 1])
    else {
        panic!("expected exactly one dropped parcel")
    };
    assert!(
        body.velocity.distance((body.position - last_position) * 60.0) < 0.05,
        "{} from {last_position}",
        body.velocity
    );
    assert!(body.velocity.x > 3.0 && body.velocity.y < 0.0);
}

#[test]
fn dropped_parcel_settles_on_track_and_can_be_picked_up() {
    let mut simulation = start_with_parcels(3);
    simulation.hold_until_event(&[LeanRight], Event::DROP);
    assert!(simulation.hold_actions(240, &[]).is_empty(), "no further parcel should drop");
    let parcel_position = get_parcel_bodies(&simulation)[0].position;
    assert!(
        parcel_position.y < 0.3
            && parcel_position.z.abs() < 2e-3
            && simulation.world.physics.is_at_rest(),
        "{parcel_position}"
    );
    simulation.hold_until(&[Right], |player| player.at > f64::from(parcel_position.x) - 1.0);
    assert_eq!(simulation.hold_actions(1, &[Interact]), [Event::COLLECT]);
    assert_eq!((simulation.courier().parcel_count, get_parcel_bodies(&simulation).len()), (3, 0));
}

#[test]
fn checkpoint_restores_stack_without_duplicating_parcels() {
    let mut simulation = start_flat_level(
        "[player]\nparcels = 3\n[[parcel]]\nat = 1\n[[checkpoint]]\nat = 3\n[[kill_zone]]\nfrom = 30\nto = 31",
    );
    assert_eq!(simulation.hold_actions(1, &[Interact]), [Event::COLLECT]);
    simulation.hold_until_event(&[Right], Event::CHECKPOINT);
    simulation.hold_until_event(&[Right, Run], Event::SETBACK);
    assert!(simulation.courier().parcel_count < 4);
    simulation.hold_until_event(&[], Event::RESPAWN);
    assert_eq!(
        (
            simulation.courier().parcel_count,
            simulation.courier().tilt,
            get_parcel_bodies(&simulation).len()
        ),
        (4, 0.0, 0)
    );
}

#[test]
fn wall_supports_stack_and_low_overhang_knocks_parcels_off() {
    let mut simulation = start_flat_level(
        "[player]\nparcels = 5\n[[platform]]\nposition = [10, 3, 0]\nsize = [1, 6, 2]",
    );
    assert!(simulation.hold_actions(400, &[Right]).is_empty());
    let mut simulation = start_flat_level(
        "[player]\nparcels = 5\n[[platform]]\nposition = [10, 3, 0]\nsize = [1, 2.6, 2]",
    );
    simulation.hold_actions(400, &[Right]);
    assert!(simulation.courier().parcel_count <= 2 && simulation.courier().at > 15.0);
}

#[test]
fn auto_balance_assist_prevents_drops() {
    let level = Level::parse(&format_flat_level("[player]\nparcels = 8")).unwrap();
    let mut simulation = Simulation::new(
        &level,
        Setup { assists: [Assist::AutoBalance].into(), ..Setup::default() },
    );
    assert!(simulation.hold_actions(600, &[Right, Run, LeanLeft]).is_empty());
}

#[test]
fn leaning_into_wall_drops_no_parcels() {
    for actions in [&[Right, LeanRight][..], &[Right, Run, LeanRight]] {
        for wall_distance in [3.0, 4.0, 5.3] {
            let mut simulation = start_flat_level(&format!(
                "[player]\nparcels = 4\n[[platform]]\nposition = [{wall_distance}, 3, 0]\nsize = [1, 6, 2]"
            ));
            assert!(
                simulation.hold_actions(300, actions).is_empty(),
                "{actions:?} at {wall_distance}"
            );
        }
    }
}
