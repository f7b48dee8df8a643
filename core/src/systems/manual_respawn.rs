//! Manual respawn: the player can request a respawn ("give up"), so that no puzzle is a soft lock.
//!
//! A checkpoint may itself have saved an unsolvable state, such as a box that was pushed too far. A
//! second consecutive request therefore restores the previous checkpoint, and a third restores the
//! level's start. Requests are consecutive unless the player gives an input while on the ground.
//!
//! A request is accepted in every state, because a player who respawns over a gap falls again at
//! once. `ManualRespawnInput` queues it, and the next call of `start_respawn` applies it. This
//! module has the prompt that explains requests, and the tests of all these rules.

use glam::Vec3;

use crate::static_world::StaticWorld;
use crate::view::Prompt;
use crate::world::World;

pub(crate) fn get_respawn_prompt(static_world: &StaticWorld, world: &World) -> Option<Prompt> {
    let can_repeat = world.run_state().manual_respawn.is_idle_since_respawn
        && !world.run_state().manual_respawn.is_pending()
        && world.has_player_control();
    (can_repeat && world.has_earlier_checkpoint()).then(|| Prompt {
        position: world.player().position(static_world).as_vec3() + Vec3::Y * 2.6,
        text: "Still stuck? {give_up} again for an earlier checkpoint".to_owned(),
        action: None,
    })
}

#[cfg(test)]
mod tests {
    use crate::Action::{self, Down, Interact, Left, Right, Run, Up};
    use crate::testing::{assert_near, start_flat_level};
    use crate::{Event, Simulation};

    const RESPAWN_CHORD: [Action; 4] = [Left, Right, Up, Down];

    fn request_respawn(simulation: &mut Simulation) -> f64 {
        simulation.hold_until_event(&RESPAWN_CHORD, Event::RESPAWN);
        simulation.hold_actions(61, &[]);
        simulation.courier().at
    }

    fn push_box_past_three_checkpoints() -> Simulation {
        let checkpoints =
            [2, 8, 12].map(|distance| format!("[[checkpoint]]\nat = {distance}\n")).concat();
        let mut simulation =
            start_flat_level(&format!("{checkpoints}[[box]]\nname = 'box'\nat = 5"));
        simulation.hold_until(&[Right], |player| player.at > 14.0);
        simulation
    }

    #[test]
    fn repeated_manual_respawn_restores_earlier_checkpoints() {
        let mut simulation = push_box_past_three_checkpoints();
        assert_eq!((request_respawn(&mut simulation), simulation.view().prompts.len()), (12.0, 1));
        assert!(simulation.get_entity_coordinate("box", 0) > 12.0);
        assert_eq!([(); 3].map(|()| request_respawn(&mut simulation)), [8.0, 0.0, 0.0]);
        assert_near(simulation.get_entity_coordinate("box", 0), 5.0, 1e-3);
        assert!(simulation.view().prompts.is_empty());
    }

    #[test]
    fn checkpoint_is_kept_unless_respawn_is_requested_twice_in_a_row() {
        let mut simulation = push_box_past_three_checkpoints();
        assert_eq!(simulation.hold_actions(400, &RESPAWN_CHORD), [Event::SETBACK, Event::RESPAWN]);
        simulation.hold_actions(5, &[Left]);
        assert_eq!(request_respawn(&mut simulation), 12.0);
    }

    /// Presses the chord for one tick, and then releases it for `idle_ticks`.
    fn tap_respawn_chord(simulation: &mut Simulation, idle_ticks: u32) -> Vec<Event> {
        [simulation.hold_actions(1, &RESPAWN_CHORD), simulation.hold_actions(idle_ticks, &[])]
            .concat()
    }

    fn get_checkpoint_distance(simulation: &Simulation) -> f64 {
        simulation.world.checkpoint().point.distance
    }

    #[test]
    fn request_works_on_first_tick_after_respawn() {
        let mut simulation = push_box_past_three_checkpoints();
        let distances = [(); 3].map(|()| {
            assert_eq!(tap_respawn_chord(&mut simulation, 0), [Event::SETBACK]);
            simulation.hold_until_event(&[], Event::RESPAWN);
            simulation.courier().at
        });
        assert_eq!(distances, [12.0, 8.0, 0.0]);
    }

    #[test]
    fn each_request_during_respawn_counts_once() {
        for (request_count, expected_distance) in [(1, 12.0), (2, 8.0), (3, 0.0), (9, 0.0)] {
            let mut simulation = push_box_past_three_checkpoints();
            (0..request_count).for_each(|_| _ = tap_respawn_chord(&mut simulation, 2));
            // Input during a respawn does not cancel the requests.
            simulation.hold_until_event(&[Right], Event::RESPAWN);
            // A pending request starts the next respawn on the following tick.
            let pending_request_ticks = u32::from(request_count > 1);
            simulation.hold_actions(pending_request_ticks, &[Right]);
            simulation.hold_actions(200, &[]);
            assert_eq!(simulation.courier().at, expected_distance);
            assert_eq!(simulation.setbacks(), request_count.min(2));
        }
    }

    #[test]
    fn first_request_during_setback_keeps_checkpoint_and_adds_no_setback() {
        let mut simulation =
            start_flat_level("[[checkpoint]]\nat = 5\n[[kill_zone]]\nfrom = 8\nto = 9");
        simulation.hold_until_event(&[Right], Event::SETBACK);
        assert_eq!(tap_respawn_chord(&mut simulation, 200), [Event::RESPAWN]);
        assert_eq!((simulation.courier().at, request_respawn(&mut simulation)), (5.0, 0.0));
    }

    #[test]
    fn two_requests_discard_checkpoint_over_gap_at_any_tick_of_respawn_loop() {
        let mut falling_simulation = start_flat_level(
            "[player]\nat = 10\n[[checkpoint]]\nat = 20\n[[gap]]\nfrom = 19.5\nto = 30",
        );
        falling_simulation.hold_until_event(&[Right, Run], Event::RESPAWN);
        assert_eq!(get_checkpoint_distance(&falling_simulation), 20.0);
        // One fall and one respawn take less than 100 ticks.
        for phase in 0..100 {
            falling_simulation.hold_actions(1, &[]);
            let mut simulation = falling_simulation.clone();
            tap_respawn_chord(&mut simulation, 1 + phase * 7 % 90);
            tap_respawn_chord(&mut simulation, 180);
            assert_eq!(simulation.courier().at, 10.0, "phase {phase}");
        }
    }

    #[test]
    fn input_during_fall_does_not_separate_two_requests() {
        let mut falling_simulation = start_flat_level(
            "[player]\nat = 10\n[[checkpoint]]\nat = 20\n[[gap]]\nfrom = 19.5\nto = 30",
        );
        falling_simulation.hold_until_event(&[Right, Run], Event::RESPAWN);
        for action in [Left, Right, Up, Down, Action::Jump, Interact] {
            let mut simulation = falling_simulation.clone();
            simulation.hold_until_event(&RESPAWN_CHORD, Event::RESPAWN);
            simulation.hold_actions(15, &[action]);
            assert_eq!(request_respawn(&mut simulation), 10.0, "{action:?}");
        }
    }

    #[test]
    fn third_request_reaches_start_even_if_conveyor_passes_checkpoints_in_between() {
        let checkpoints = [6, 8, 10].map(|distance| format!("[[checkpoint]]\nat = {distance}\n"));
        let mut simulation = start_flat_level(&format!(
            "{}[[conveyor]]\nfrom = 4\nto = 20\nspeed = 4",
            checkpoints.concat()
        ));
        simulation.hold_until(&[Right], |player| player.at > 11.0);
        let distances = [(); 3].map(|()| {
            simulation.hold_until_event(&RESPAWN_CHORD, Event::RESPAWN);
            let distance = simulation.courier().at;
            simulation.hold_actions(120, &[]);
            distance
        });
        assert_eq!(distances, [10.0, 8.0, 0.0]);
    }

    #[test]
    fn request_during_teleport_starts_respawn_on_arrival() {
        let mut simulation =
            start_flat_level("[[teleporter]]\nfrom = { at = 0 }\nto = { at = 50 }");
        simulation.hold_actions(5, &[Interact]);
        assert_eq!(
            tap_respawn_chord(&mut simulation, 200),
            [Event::TELEPORT, Event::SETBACK, Event::RESPAWN]
        );
        assert_eq!(simulation.courier().at, 0.0);
    }

    #[test]
    fn request_takes_input_focus_from_any_entity() {
        let mut simulation = start_flat_level("");
        simulation.world.run_state_mut().input_focus = Some(simulation.world.entities.spawn());
        assert_eq!(tap_respawn_chord(&mut simulation, 60), [Event::SETBACK, Event::RESPAWN]);
        assert!(simulation.world.has_player_control());
    }
}
