//! Finds the spawn points (the start and the checkpoints) at which a player who gives no input has
//! a setback.

use glam::DVec3;
use teeter_ecs::Entity;

use super::Simulation;
use super::lint_pruning::visit_checkpoints;
use crate::diagnostic::Diagnostic;
use crate::event::Event;
use crate::input::Input;
use crate::kinematics::KinematicBody;
use crate::mechanics::watchman::Watchman;
use crate::time::{TICK_SECONDS, Tick, seconds_to_ticks};

/// How long the level runs before entities are checked. It is enough for a dynamic body to fall out
/// of the world.
const SETTLING_TICKS: Tick = seconds_to_ticks(2.5);
/// How long the player must be at rest for a spawn point to be safe. It is enough to fall to the
/// bottom of a gap.
const REQUIRED_REST_TICKS: Tick = seconds_to_ticks(1.5);
/// Replaces [`REQUIRED_REST_TICKS`] in a level with watchmen. It is enough for a watchman to notice
/// the player, and then to cross its whole sight range.
const WATCHMAN_REST_TICKS: Tick = seconds_to_ticks(3.0);
/// The maximum simulated duration for a player who never comes to rest.
const MAX_WAIT_TICKS: Tick = seconds_to_ticks(60.0);
/// A player who moves slower than this, in m/s, is at rest.
const REST_SPEED: f64 = 0.01;

/// Returns a warning for each unsafe spawn point of `initial_simulation`, which is at tick 0. Also
/// returns the simulation after [`SETTLING_TICKS`] without input.
pub(super) fn lint_spawn_points(initial_simulation: &Simulation) -> (Vec<Diagnostic>, Simulation) {
    let create_warning = |line, message| Diagnostic { file: None, line, message };
    // All bodies are awake at tick 0. One run both tests the start and lets them come to rest.
    let (mut simulation, mut snapshot) = (initial_simulation.clone(), None);
    let message = simulation.wait_for_setback(|simulation| {
        if simulation.tick() == SETTLING_TICKS {
            snapshot = Some(simulation.clone());
        }
    });
    let mut settled_simulation = snapshot.unwrap_or(simulation);
    while settled_simulation.tick() < SETTLING_TICKS {
        settled_simulation.step(Input::NONE);
    }
    let start_line = initial_simulation.static_world().data.start_line;
    let mut warnings = Vec::from_iter(message.map(|message| create_warning(start_line, message)));
    let is_player_unaffected =
        settled_simulation.setbacks() == 0 && settled_simulation.world.has_player_control();
    let base_simulation =
        if is_player_unaffected { &settled_simulation } else { initial_simulation };
    visit_checkpoints(base_simulation, &mut |pruned_simulation, point, line| {
        let mut simulation = pruned_simulation.clone();
        simulation.start_player_at(point);
        let message = simulation.wait_for_setback(|_| {});
        warnings.extend(message.map(|message| create_warning(line, message)));
    });
    (warnings, settled_simulation)
}

impl Simulation {
    /// Gives no input until the player has come to rest, and returns a warning if there is a
    /// setback first. Calls `before_tick` before each tick.
    fn wait_for_setback(&mut self, mut before_tick: impl FnMut(&Self)) -> Option<String> {
        let has_watchmen = self.static_world().any_entity_has::<Watchman>();
        let rest_ticks = if has_watchmen { WATCHMAN_REST_TICKS } else { REQUIRED_REST_TICKS };
        let mut end_tick = rest_ticks;
        for tick in 1..=MAX_WAIT_TICKS {
            before_tick(self);
            let previous_position = self.world.player().position(self.static_world());
            if self.step(Input::NONE).contains(&Event::SETBACK) {
                return Some(if tick <= rest_ticks {
                    "a courier who starts here and stands still is set back at once; \
                     move this point away from gaps, hazards and watchmen"
                        .to_owned()
                } else {
                    format!(
                        "a courier who starts here and stands still is carried away, and is set \
                         back after {:.1} s, at {:.1} m; move this point off belts, ice and \
                         moving platforms",
                        f64::from(tick) * TICK_SECONDS,
                        self.world.player().distance
                    )
                });
            }
            if self.is_player_moving(previous_position) {
                end_tick = tick + rest_ticks;
            } else if tick >= end_tick {
                break;
            }
        }
        None
    }

    /// Returns whether the player has left `previous_position` in the last tick, or stands on a
    /// moving platform, which may be pausing.
    fn is_player_moving(&self, previous_position: DVec3) -> bool {
        let (static_world, player) = (self.static_world(), self.world.player());
        let solid = player.ground_contact().and_then(|contact| contact.solid);
        let is_running_platform = |entity: Entity| {
            let platform = static_world.get::<KinematicBody>(entity);
            platform.is_some_and(|platform| platform.is_running(entity, &self.world))
        };
        player.position(static_world).distance(previous_position) > REST_SPEED * TICK_SECONDS
            || solid.is_some_and(is_running_platform)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Level;
    use crate::kinematics::Active;
    use crate::level::EntityDefinition;
    use crate::simulation::lint_pruning::MAX_UNPRUNED_ENTITIES;
    use crate::systems::transform::get_transform;
    use crate::testing::{format_flat_level, start_level};

    fn lint_text(text: &str) -> Vec<String> {
        let warnings = Level::parse(text).unwrap().lint_level().into_iter();
        let warnings = warnings.map(|warning| warning.to_string());
        warnings.filter(|warning| warning.contains("a courier who starts here")).collect()
    }

    #[test]
    fn conveyor_into_hazard_is_reported_with_time_and_distance() {
        for (table, speed) in [("[[checkpoint]]", 2.0), ("[[checkpoint]]", 0.5), ("[player]", 4.0)]
        {
            let lint_with_belt_end = |belt_end: u32| {
                lint_text(&format_flat_level(&format!(
                    "{table}\nat = 20\n[[conveyor]]\nfrom = 15\nto = {belt_end}\nspeed = {speed}\n\
                     [[kill_zone]]\nfrom = 40\nto = 42"
                )))
            };
            let [warning] = &lint_with_belt_end(41)[..] else { panic!("expected one warning") };
            assert!(warning.starts_with("line 4: "), "{warning}");
            assert!(warning.contains(&format!("after {}.", 20.0 / speed)), "{warning}");
            assert!(warning.contains("at 40.0 m"), "{warning}");
            assert_eq!(lint_with_belt_end(38), [""; 0]);
        }
    }

    #[test]
    fn icy_slope_into_gap_is_reported() {
        let level_text = "[[track]]\npoints = [[0, 15, 0], [60, 0, 0]]\n[[checkpoint]]\nat = 10\n\
            [[gap]]\nfrom = 30\nto = 40\n";
        let warnings =
            lint_text(&format!("{level_text}[[slippery]]\nfrom = 5\nto = 30\nhumps = 0"));
        assert!(warnings.len() == 1 && warnings[0].contains("carried away"), "{warnings:?}");
        assert_eq!(lint_text(level_text), [""; 0]);
    }

    #[test]
    fn platform_that_pauses_before_reaching_hazard_is_reported() {
        let level_text = format_flat_level(
            "[[checkpoint]]\nat = 12\n[[gap]]\nfrom = 10\nto = 30\n[[platform]]\nat = 12\n\
             offset = [0, -0.25, 0]\ntravel = { points = [[15, 0, 0]], pause = 9, delay = 8 }\n",
        );
        let warnings = lint_text(&format!("{level_text}[[laser]]\nat = 24\noffset = [0, 4, 0]"));
        assert!(warnings.len() == 1 && warnings[0].contains("carried away"), "{warnings:?}");
        assert_eq!(lint_text(&level_text), [""; 0]);
    }

    /// Returns a level of `count` sections, 20 m apart. Each has a checkpoint and four moving
    /// entities: two characters, a box and a platform.
    fn format_level_with_moving_entities(count: usize) -> String {
        let sections = (0..count).map(|index| {
            let [start, checkpoint, middle, end] = [0, 2, 6, 12].map(|offset| 20 * index + offset);
            format!(
                "[[checkpoint]]\nat = {checkpoint}\n[[trigger]]\nfrom = {middle}\nto = {end}\n\
                 signal = 'a'\naffects = 'others'\n[[character]]\nat = {start}\nto = {end}\n\
                 [[character]]\nat = {start}\nto = {checkpoint}\nspeed = 0.2\n\
                 [[conveyor]]\nfrom = {middle}\nto = {end}\nspeed = 0.5\n[[box]]\nat = {middle}.6\n\
                 [[platform]]\nat = {end}\noffset = [0, 6, 0]\nrotate = {{ kind = 'spin' }}\non = 'not b'\n"
            )
        });
        format!("[[track]]\npoints = [[0, 0, 0], [{}, 0, 0]]\n", 20 * count)
            + &sections.collect::<String>()
    }

    /// Asserts that at most `max_count` entities move at each checkpoint of a level that has 60
    /// sections and `extra_tables`.
    fn assert_pruned_to(max_count: usize, extra_tables: &str) {
        let mut simulation = start_level(&(format_level_with_moving_entities(60) + extra_tables));
        simulation.hold_actions(2, &[]);
        let mut visited_lines = Vec::new();
        visit_checkpoints(&simulation, &mut |pruned_simulation: &Simulation, _, line| {
            let mut next_simulation = pruned_simulation.clone();
            next_simulation.step(Input::NONE);
            let static_world = pruned_simulation.static_world();
            let moved_count = static_world.query::<&EntityDefinition>().filter(|&(entity, _)| {
                // The pose of an inactive platform is computed only on demand.
                if static_world.has::<KinematicBody>(entity) {
                    return next_simulation.world.entities.has::<Active>(entity);
                }
                let [before, after] = [pruned_simulation, &next_simulation]
                    .map(|run| get_transform(static_world, &run.world, entity));
                before.position != after.position || before.rotation != after.rotation
            });
            let moved_count = moved_count.count();
            assert!((3..=max_count).contains(&moved_count), "{moved_count} moved");
            visited_lines.push(line);
        });
        visited_lines.dedup();
        assert_eq!(visited_lines.len(), 60);
    }

    #[test]
    fn moving_entity_count_at_each_checkpoint_is_independent_of_level_size() {
        assert_pruned_to(MAX_UNPRUNED_ENTITIES, "");
        // Neither a watchman (`[[ghost]]`) nor a character lets the signal `a` affect a checkpoint.
        assert_pruned_to(MAX_UNPRUNED_ENTITIES + 1, "[[ghost]]\nfrom = 15\nto = 18");
        assert_pruned_to(MAX_UNPRUNED_ENTITIES, "[[character]]\nat = 15\nto = 18\ngo = 'a'");
        // These lasers, at both ends of the level, extend the influence of `a` to every checkpoint.
        let lasers = [15, 1195].map(|at| format!("[[laser]]\nat = {at}\non = 'a'\n")).concat();
        assert_pruned_to(2 * MAX_UNPRUNED_ENTITIES, &lasers);
    }

    #[test]
    fn pruning_keeps_chain_of_distant_characters_that_switches_on_hazard() {
        // The first character starts the second one's walk after 2.75 s.
        let hazard = "[[character]]\nat = 1013\nto = 1019\n[[trigger]]\nfrom = 1016.3\nto = 1017\n\
            signal = 'bell'\naffects = 'others'\n[[character]]\nat = 815\nto = 818\ngo = 'bell'\n\
            [[plate]]\nfrom = 815.1\nto = 819\nsignal = 'alarm'\n\
            [[laser]]\nat = 22\noffset = [0, 4, 0]\non = 'alarm'\n";
        // More entities set the signal `a` than pruning keeps, and it affects every checkpoint.
        let lasers = [15, 1195].map(|at| format!("[[laser]]\nat = {at}\non = 'a'\n")).concat();
        assert_eq!(lint_text(&(format_level_with_moving_entities(60) + hazard + &lasers)).len(), 1);
    }

    #[test]
    fn pruning_keeps_nearby_character_that_switches_on_hazard() {
        // The character reaches the trigger 2.75 s after the start, and the laser fires 0.7 s
        // later.
        let hazard = "[[character]]\nat = 210\nto = 218\n[[trigger]]\nfrom = 213.3\nto = 214\n\
            signal = 'alarm'\naffects = 'others'\n[[laser]]\nat = 202\noffset = [0, 4, 0]\non = 'alarm'";
        let level_text = format_level_with_moving_entities(12);
        assert_eq!(lint_text(&level_text), [""; 0]);
        assert_eq!(lint_text(&(level_text + hazard)).len(), 1);
    }

    #[test]
    fn pruning_keeps_distant_character_that_switches_on_hazard_through_derived_signal() {
        let hazard = "[[character]]\nat = 210\nto = 218\n[[trigger]]\nfrom = 213.3\nto = 214\n\
            signal = 'bell'\naffects = 'others'\n[[signal]]\nname = 'alarm'\nwhen = 'bell'\n\
            [[laser]]\nat = 22\noffset = [0, 4, 0]\non = 'alarm'";
        assert_eq!(lint_text(&(format_level_with_moving_entities(12) + hazard)).len(), 1);
    }

    #[test]
    fn signal_driven_platform_that_pauses_is_reported_only_if_it_runs() {
        let lint_with_condition = |condition: &str| {
            lint_text(&format_flat_level(&format!(
                "[player]\nat = 12\n[[gap]]\nfrom = 10\nto = 30\n[[platform]]\nat = 12\n\
                 offset = [0, -0.25, 0]\ntravel = {{ points = [[15, 0, 0]], pause = 9, delay = 8 }}\n\
                 on = '{condition}'\n[[laser]]\nat = 24\noffset = [0, 4, 0]"
            )))
        };
        assert_eq!(["not a", "a"].map(|condition| lint_with_condition(condition).len()), [1, 0]);
    }
}
