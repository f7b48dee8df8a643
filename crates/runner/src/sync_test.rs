//! The sync test: checks determinism by restoring a snapshot and simulating each tick again, as
//! rollback networking would.

use std::collections::BTreeSet;

use teeter_core::{Action, Checksum, Input, Simulation, Snapshot};

/// The input of an extra tick that runs before a snapshot is restored. It changes the state, so
/// that any state that the snapshot omits shows up as a checksum mismatch.
const PERTURBING_INPUT: Input =
    Input::NONE.with(Action::Left).with(Action::Jump).with(Action::Interact);

/// The name and checksum of each part of the state: each component or resource type.
type PartChecksumSet = BTreeSet<(&'static str, Checksum)>;

/// The simulation operations that the sync test uses. Unit tests implement it with injected bugs.
pub(crate) trait RollbackSimulation {
    type Snapshot;

    fn step(&mut self, input: Input);
    fn snapshot(&self) -> Self::Snapshot;
    fn restore(&mut self, snapshot: &Self::Snapshot);
    fn get_part_checksums(&self) -> PartChecksumSet;
}

impl RollbackSimulation for Simulation {
    type Snapshot = Snapshot;

    fn step(&mut self, input: Input) {
        self.step(input);
    }

    fn snapshot(&self) -> Snapshot {
        self.snapshot()
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        self.restore(snapshot);
    }

    /// Includes the components that set `IS_OPTIMIZATION_FLAG`, which the simulation's own checksum
    /// omits.
    fn get_part_checksums(&self) -> PartChecksumSet {
        let flags = self.world().entities.get_flag_checksums().into_iter();
        self.get_part_checksums().chain(flags.map(|(name, sum)| (name, Checksum(sum)))).collect()
    }
}

/// Simulates on `rollback_simulation` the tick that `reference_simulation` has just run, before and
/// after restoring a snapshot, and compares their checksums. The reference is never snapshotted, so
/// it keeps every cache that a snapshot drops.
pub(crate) fn check_tick<S: RollbackSimulation>(
    rollback_simulation: &mut S,
    reference_simulation: &S,
    input: Input,
) -> Result<(), String> {
    let compare_parts = |actual: PartChecksumSet, expected: &PartChecksumSet, operation: &str| {
        let names: BTreeSet<_> = actual.symmetric_difference(expected).map(|part| part.0).collect();
        let names = Vec::from_iter(names).join(", ");
        if names.is_empty() {
            Ok(())
        } else {
            Err(format!("{operation} changed these parts of the state: {names}"))
        }
    };
    let (snapshot, parts_before_tick, parts_after_tick) = (
        rollback_simulation.snapshot(),
        rollback_simulation.get_part_checksums(),
        reference_simulation.get_part_checksums(),
    );
    rollback_simulation.step(input);
    compare_parts(
        rollback_simulation.get_part_checksums(),
        &parts_after_tick,
        "running the tick in a second simulation",
    )?;
    rollback_simulation.step(PERTURBING_INPUT);
    rollback_simulation.restore(&snapshot);
    compare_parts(
        rollback_simulation.get_part_checksums(),
        &parts_before_tick,
        "restoring a snapshot",
    )?;
    rollback_simulation.step(input);
    compare_parts(
        rollback_simulation.get_part_checksums(),
        &parts_after_tick,
        "running the tick again from a snapshot",
    )
}

#[cfg(test)]
mod tests {
    use crate::LevelLoader;
    use std::sync::atomic::{AtomicU32, Ordering};

    use teeter_core::prelude::{Component, PLAYER};
    use teeter_core::{Setup, Tick};

    use super::*;
    use crate::testing::create_flat_level;

    #[derive(Clone, Copy, PartialEq)]
    enum InjectedBug {
        None,
        /// `fatigue` is in the checksum, but is not restored from a snapshot.
        MissingFromSnapshot,
        /// `fatigue` is neither in the checksum nor restored, so only its effect on the player is
        /// detectable.
        MissingFromSnapshotAndChecksum,
        /// From tick 40, a system reads a global counter that is outside the simulation state.
        Nondeterministic,
    }

    /// The real simulation with one extra piece of state, `fatigue`, which slows the player from
    /// tick 20.
    struct FatigueSimulation {
        simulation: Simulation,
        fatigue: u8,
        bug: InjectedBug,
    }

    impl RollbackSimulation for FatigueSimulation {
        type Snapshot = (Snapshot, u8);

        fn step(&mut self, input: Input) {
            static GLOBAL_COUNTER: AtomicU32 = AtomicU32::new(0);
            let mut strength = input.get_strength(Action::Right).saturating_sub(self.fatigue);
            if self.bug == InjectedBug::Nondeterministic && self.simulation.tick() >= 39 {
                strength += (GLOBAL_COUNTER.fetch_add(1, Ordering::Relaxed) % 2) as u8;
            }
            self.simulation.step(input.with_strength(Action::Right, strength));
            self.fatigue += u8::from(self.simulation.tick() >= 20);
        }

        fn snapshot(&self) -> Self::Snapshot {
            (self.simulation.snapshot(), self.fatigue)
        }

        fn restore(&mut self, (snapshot, fatigue): &Self::Snapshot) {
            self.simulation.restore(snapshot);
            if !matches!(
                self.bug,
                InjectedBug::MissingFromSnapshot | InjectedBug::MissingFromSnapshotAndChecksum
            ) {
                self.fatigue = *fatigue;
            }
        }

        fn get_part_checksums(&self) -> PartChecksumSet {
            let fatigue = ("fatigue", Checksum(self.fatigue.into()));
            self.simulation
                .get_part_checksums()
                .chain((self.bug != InjectedBug::MissingFromSnapshotAndChecksum).then_some(fatigue))
                .collect()
        }
    }

    fn find_first_failure(bug: InjectedBug) -> Option<(Tick, String)> {
        let text = "[[track]]\npoints = [[0, 0, 0], [50, 0, 0]]".to_owned();
        let source = LevelLoader::standard().parse_text("flat", text).unwrap();
        let [mut reference_simulation, mut rollback_simulation] =
            [(); 2].map(|()| FatigueSimulation {
                simulation: Simulation::new(source.level(), Setup::default()),
                fatigue: 0,
                bug,
            });
        let right_input = Input::NONE.with(Action::Right);
        (1..=60).find_map(|tick| {
            reference_simulation.step(right_input);
            Some((
                tick,
                check_tick(&mut rollback_simulation, &reference_simulation, right_input).err()?,
            ))
        })
    }

    #[test]
    fn correct_simulation_passes() {
        assert_eq!(find_first_failure(InjectedBug::None), None);
    }

    #[test]
    fn differing_optimization_flag_is_reported_by_name() {
        #[derive(Clone, serde::Serialize)]
        struct Dirty;
        impl Component for Dirty {
            const NAME: &'static str = "dirty";
            const IS_OPTIMIZATION_FLAG: bool = true;
        }
        let mut reference_simulation =
            Simulation::new(create_flat_level("").level(), Setup::default());
        let mut rollback_simulation = reference_simulation.clone();
        reference_simulation.worlds_mut().1.entities.insert(PLAYER, Dirty);
        assert_eq!(reference_simulation.checksum(), rollback_simulation.checksum());
        reference_simulation.step(Input::NONE);
        assert_eq!(
            check_tick(&mut rollback_simulation, &reference_simulation, Input::NONE).unwrap_err(),
            "running the tick in a second simulation changed these parts of the state: dirty"
        );
    }

    #[test]
    fn state_missing_from_snapshot_is_reported_by_name() {
        // The perturbing step after tick 19 is the first step to reach tick 20.
        let expected =
            (19, "restoring a snapshot changed these parts of the state: fatigue".to_owned());
        assert_eq!(find_first_failure(InjectedBug::MissingFromSnapshot), Some(expected));
    }

    #[test]
    fn state_missing_from_snapshot_and_checksum_is_detected_by_its_effect() {
        let cause = "running the tick again from a snapshot changed these parts of the state: exploration, locomotion";
        assert_eq!(
            find_first_failure(InjectedBug::MissingFromSnapshotAndChecksum),
            Some((19, cause.to_owned()))
        );
    }

    #[test]
    fn nondeterministic_system_is_detected_on_its_first_tick() {
        let cause = "running the tick in a second simulation changed these parts of the state: exploration, locomotion";
        assert_eq!(find_first_failure(InjectedBug::Nondeterministic), Some((40, cause.to_owned())));
    }
}
