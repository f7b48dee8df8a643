//! The public API of a run: stepping, checksums, snapshots and state accessors.

mod build;
mod diagnostics;
mod draw;
mod lint;
mod lint_pruning;
mod query;
mod solver_hints;
mod spawn_point_lint;
mod trace;
mod track_lint;

use std::fmt;
use std::sync::Arc;

pub use diagnostics::InvariantViolation;

use crate::diagnostic::Diagnostic;
use crate::event::Event;
use crate::input::Input;
use crate::level::{Environment, Realm};
use crate::level_handle::Level;
use crate::mechanics::portal::Portal;
use crate::registry::Hooks;
use crate::resources::Outcome;
use crate::setup::Setup;
use crate::static_world::StaticWorld;
use crate::systems::conversation::{get_dialogue_error, get_speech};
use crate::time::Tick;
use crate::view::Speech;
use crate::world::{System, World};

/// The immutable state that all snapshots of one run share.
struct SharedState {
    level: Level,
    static_world: StaticWorld,
    /// The hooks of the mechanics that the level uses.
    hooks: Vec<Hooks>,
    systems: Vec<System>,
}

/// One run of a level. Cloning is cheap, and the clone is independent of the original.
#[derive(Clone)]
pub struct Simulation {
    shared: Arc<SharedState>,
    pub(crate) world: World,
}

/// A saved state for [`Simulation::restore`]. It exists only in memory; use a replay to store a
/// run.
#[derive(Clone)]
pub struct Snapshot(pub(crate) Simulation);

/// A hash of all the state that affects later ticks. It is displayed as 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Checksum(pub u64);

impl fmt::Display for Checksum {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

impl Simulation {
    /// Runs one tick, and returns the events that it emitted. After the run finishes, the world
    /// continues to update but `input` is ignored.
    ///
    /// ```
    /// # use teeter_core::{Action, Event, Input, Level, Setup, Simulation};
    /// # let level = Level::parse("[[track]]\npoints = [[0, 0, 0], [30, 0, 0]]").unwrap();
    /// let mut simulation = Simulation::new(&level, Setup::default());
    /// assert_eq!(simulation.step(Input::NONE.with(Action::Jump)), [Event::JUMP]);
    /// while !simulation.step(Input::NONE).contains(&Event::LAND) {}
    /// assert_eq!(simulation.courier().position.y, 0.0);
    /// ```
    pub fn step(&mut self, input: Input) -> &[Event] {
        self.world.begin_tick(input);
        for system in &self.shared.systems {
            system(&self.shared.static_world, &mut self.world);
        }
        self.world.end_tick();
        self.events()
    }

    /// Returns the level being played.
    pub fn level(&self) -> &Level {
        &self.shared.level
    }

    /// Returns the run's options, such as the seed and the assists.
    pub fn setup(&self) -> &Setup {
        &self.static_world().setup
    }

    /// Returns the number of ticks that have run.
    pub fn tick(&self) -> Tick {
        self.world.tick()
    }

    /// Returns the events emitted in the last tick.
    pub fn events(&self) -> &[Event] {
        &self.world.run_state().events
    }

    /// Returns the result of the run, or `None` if it has not finished.
    pub fn outcome(&self) -> Option<Outcome> {
        self.world.run_state().outcome
    }

    /// Returns the number of setbacks (returns to the last checkpoint) so far.
    pub fn setbacks(&self) -> u32 {
        self.world.run_state().setbacks
    }

    /// Returns the stamps collected in this run as a bit mask, with one bit per stamp in file
    /// order.
    pub fn stamps(&self) -> u64 {
        self.world.collectibles().stamps
    }

    fn get_entered_portal(&self) -> Option<&Portal> {
        self.static_world().get(self.world.collectibles().entered_portal?)
    }

    /// Returns the destination level, if the run ended in a portal.
    pub fn destination(&self) -> Option<&str> {
        self.get_entered_portal()?.destination.as_deref()
    }

    /// Returns the checksum, which is equal for equal states on every machine. It is incremental,
    /// so its cost depends on what changed and not on the level's size. It is not cryptographically
    /// secure.
    pub fn checksum(&self) -> Checksum {
        Checksum(self.world.get_checksum())
    }

    /// Returns the name and checksum of each *part* of the state: one component type or resource.
    /// Parts that the level does not use are omitted, and a component's part is present only while
    /// some entity has that component.
    pub fn get_part_checksums(&self) -> impl Iterator<Item = (&'static str, Checksum)> {
        self.world.get_part_checksums().map(|(name, checksum)| (name, Checksum(checksum)))
    }

    /// Saves the current state. This takes well under a microsecond, because the state is
    /// copy-on-write.
    ///
    /// ```
    /// # use teeter_core::{Action, Input, Level, Setup, Simulation};
    /// # let level = Level::parse("[[track]]\npoints = [[0, 0, 0], [30, 0, 0]]").unwrap();
    /// let mut simulation = Simulation::new(&level, Setup::default());
    /// let (snapshot, checksum) = (simulation.snapshot(), simulation.checksum());
    /// simulation.step(Input::NONE.with(Action::Right));
    /// assert_ne!(simulation.checksum(), checksum);
    /// simulation.restore(&snapshot);
    /// assert_eq!((simulation.tick(), simulation.checksum()), (0, checksum));
    /// ```
    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.clone())
    }

    /// Restores `snapshot`, whether it is earlier or later. A snapshot of another run also replaces
    /// the level and the setup.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.clone_from(&snapshot.0);
    }

    /// Returns the current lighting settings.
    pub fn environment(&self) -> Environment {
        self.find_active_environment().1
    }

    /// Returns the current realm.
    pub fn realm(&self) -> Realm {
        self.find_active_environment().0.unwrap_or(self.level().realm())
    }

    /// Returns the realm override and the lighting of the last `[[environment]]` whose condition is
    /// true.
    fn find_active_environment(&self) -> (Option<Realm>, Environment) {
        let mut environments = self.static_world().data.environments.iter();
        environments
            .rfind(|(condition, ..)| self.world.signals().evaluate_optional(condition))
            .map(|&(_, realm, environment)| (realm, environment))
            .unwrap_or_default()
    }

    /// Returns the current conversation, if any. This is much cheaper than [`Self::view`].
    ///
    /// ```
    /// # use teeter_core::{Action, Input, Level, Setup, Simulation};
    /// let text = "dialogue = { file = 'mae.yarn' }
    ///             character = [{ at = 1, node = 'Start' }]
    ///             track = [{ points = [[0, 0, 0], [30, 0, 0]] }]";
    /// let level = Level::parse_with(text, |_| Ok("title: Start\n---\nMae: Hi\n===".into()))?;
    /// let mut simulation = Simulation::new(&level, Setup::default());
    /// simulation.step(Input::NONE.with(Action::Interact));
    /// simulation.step(Input::NONE);
    /// let line = simulation.speech().and_then(|speech| speech.line).unwrap();
    /// assert_eq!(line.speaker.as_deref(), Some("Mae"));
    /// # Ok::<(), teeter_core::LevelError>(())
    /// ```
    pub fn speech(&self) -> Option<Speech> {
        get_speech(self.static_world(), &self.world)
    }

    /// Returns the dialogue's runtime error on this tick, such as an infinite loop.
    pub fn dialogue_failure(&self) -> Option<Diagnostic> {
        get_dialogue_error(&self.world)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::Action::{self, Right};
    use crate::physics::Layer;
    use crate::spatial::Bounds;
    use crate::testing::{
        format_flat_level, make_proptest_config, start_flat_level, start_level_with_seed,
    };
    use crate::{Input, Simulation};

    /// Level tables that place most of the mechanics close to the start.
    const MANY_MECHANICS: &str = "[player]\nparcels = 5\n[[parcel]]\nat = 2\n[[lever]]\nat = 1\nsignal = 'a'\n\
        [[trigger]]\nfrom = 3\nto = 4\nsignal = 'b'\n[[gate]]\nat = 6\nopen = 'b'\n[[checkpoint]]\nat = 7\n\
        [[conveyor]]\nfrom = 8\nto = 14\nreverse = 'a'\n[[box]]\nat = 10\n[[box]]\nat = 10.2\noffset = [0, 1.1, 0]\n\
        [[cliff]]\nfrom = 14\nto = 20\norder = 'random'\n[[slippery]]\nfrom = 20\nto = 26\n\
        [[laser]]\nat = 12\noffset = [0, 5, 0]\nrange = 2\nsweep = { degrees = 30, period = 2 }\n\
        [[stamp]]\nat = 5\n[[teleporter]]\nfrom = { at = 2 }\nto = { at = 9 }\n[[link]]\nfrom = { at = 13 }\nto = { at = 21 }\n\
        [[ghost]]\nfrom = 22\nto = 26\n[[plate]]\nfrom = 9\nto = 11\nsignal = 'c'\n[[key]]\nat = 3\nsignal = 'd'\n\
        [[slowdown]]\nfrom = 0\nto = 1\n[[blocker]]\nfrom = 28\nto = 29\non = 'a'\n[[platform]]\nat = 4\nbeat = [true, false]\n[[platform]]\nat = 11\ntravel = { points = [[1, 2, 0]] }\n\
        [[platform]]\nat = 17\nrotate = { kind = 'flip' }\n[[platform]]\nat = 27\nshape = 'gear'\nrotate = { kind = 'clock' }\n[[gap]]\nfrom = 30\nto = 32\n[[kill_zone]]\nfrom = 35\nto = 36\n[goal]\nat = 40";

    fn get_part_names(simulation: &Simulation) -> Vec<&'static str> {
        simulation.get_part_checksums().map(|(name, _)| name).collect()
    }

    #[test]
    fn unused_mechanics_add_no_checksum_parts_systems_or_colliders() {
        let empty_simulation = start_flat_level("");
        assert_eq!(
            get_part_names(&empty_simulation),
            ["run", "checkpoint", "locomotion", "exploration"]
        );
        assert_eq!(empty_simulation.shared.systems.len(), 3);
        let bounds = Bounds::from_center(glam::DVec3::ZERO, 1e3);
        let layers = [Layer::Ground, Layer::TrackEnd];
        assert!(empty_simulation.world.physics.find_colliders(bounds, &layers).is_empty());
        assert!(get_part_names(&start_flat_level(MANY_MECHANICS)).len() > 8);
    }

    #[test]
    fn checksum_detects_smallest_input_difference() {
        let [mut left, mut right] = [start_flat_level(""), start_flat_level("")];
        left.step(Input::NONE.with_strength(Right, 1));
        right.step(Input::NONE.with_strength(Right, 2));
        assert_ne!(left.checksum(), right.checksum());
    }

    proptest! {
        #![proptest_config(make_proptest_config(12))]

        #[test]
        fn restore_and_view_do_not_affect_simulation(seed: u64, input_runs in prop::collection::vec((0..1024_u16, 1..50_usize), 40)) {
            let decode_input = |bits: u16| {
                let held_actions = Action::ALL.into_iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
                held_actions.map(|(_, action)| action).filter(|&action| action != Action::Left && action != Action::Crouch).chain([Right]).collect::<Input>()
            };
            let mut reference_simulation = start_level_with_seed(&format_flat_level(MANY_MECHANICS), seed);
            let mut restored_simulation = start_level_with_seed(&format_flat_level(MANY_MECHANICS), seed);
            for input in input_runs.into_iter().flat_map(|(bits, tick_count)| std::iter::repeat_n(decode_input(bits), tick_count)) {
                reference_simulation.step(input);
                let snapshot = restored_simulation.snapshot();
                restored_simulation.hold_actions(2, &[Action::Left, Action::Jump, Action::Interact]);
                restored_simulation.restore(&snapshot);
                restored_simulation.step(input);
                restored_simulation.view();
                prop_assert_eq!(reference_simulation.checksum(), restored_simulation.checksum(), "at tick {}", reference_simulation.tick());
            }
            prop_assert_eq!(reference_simulation.inspect(), restored_simulation.inspect());
        }
    }
}
