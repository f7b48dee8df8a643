//! Compares a simulation with its recording, and reports the first difference in behavior or state.

use std::fmt;

use serde::Serialize;
use teeter_core::{RULES_VERSION, Simulation, Tick};

use crate::encounter::{EntityLabel, LevelVersion, ProximityProbe, find_encountered_entity};
use crate::error::catch_panic;
use crate::{Error, Playback};

/// Whether two runs differ in visible behavior, or only in internal state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DivergenceKind {
    /// The player, its parcels or its events differ.
    Behavior,
    /// The behavior is the same on every compared tick, but other state differs.
    State,
}

/// The first difference between a simulation and its recording. A difference in behavior takes
/// precedence over an earlier difference in state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Divergence {
    /// What differs on `tick`.
    pub kind: DivergenceKind,
    /// The first tick on which a difference of `kind` was detected.
    pub tick: Tick,
    /// The last tick that is known to match, or `None` if tick 0 differs. It is `tick - 1`, except
    /// in a replay from release 0.1.0, whose behavior is known only every half second.
    pub last_matching_tick: Option<Tick>,
    /// The entity that the player met where the behavior differs, if any is nearby.
    pub entity: Option<EntityLabel>,
    /// The first tick whose state checksum differs. It is `None` if no checksum differs, or if
    /// [`Playback::has_comparable_state`] is false.
    pub state_tick: Option<Tick>,
    /// The names of the checksum parts that differ on `parts_tick`. A checksum part is the hash of
    /// one component or resource type.
    pub parts: Vec<String>,
    /// The first tick since the divergence whose recorded part checksums differ. Part checksums are
    /// recorded only on sampled ticks, and are not compared across rules versions.
    pub parts_tick: Option<Tick>,
}

impl Divergence {
    /// Returns the first tick whose behavior differs, or `None` if only the state differs.
    pub fn get_behavior_tick(&self) -> Option<Tick> {
        (self.kind == DivergenceKind::Behavior).then_some(self.tick)
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let tick = self.tick;
        match self.kind {
            DivergenceKind::Behavior => write!(formatter, "behavior first differs at tick {tick}")?,
            DivergenceKind::State => write!(
                formatter,
                "only the state differs, and not the behavior; it first differs at tick {tick}"
            )?,
        }
        if let Some(entity) = &self.entity {
            write!(formatter, ", where the courier meets {entity} of {}", entity.file)?;
        }
        if let Some(last_tick) = self.last_matching_tick.filter(|last_tick| last_tick + 1 < tick) {
            write!(
                formatter,
                "; this replay stores a position only every half second, and the last one that matches is at tick {last_tick}"
            )?;
        }
        if let Some(state_tick) = self.state_tick.filter(|&state_tick| state_tick < tick) {
            write!(formatter, "; the state differs from tick {state_tick}")?;
        }
        if let Some(parts_tick) = self.parts_tick {
            write!(
                formatter,
                "; on tick {parts_tick} these parts of the state differ: {}",
                self.parts.join(", ")
            )?;
        }
        Ok(())
    }
}

/// Compares each tick of a simulation with a playback's recording. A script has no recording, so it
/// never diverges.
#[derive(Clone)]
pub struct DivergenceDetector {
    playback: Playback,
    has_comparable_state: bool,
    last_matching_tick: Option<Tick>,
    /// The player's position on each tick from `last_matching_tick`, until the behavior differs.
    player_probes: Vec<ProximityProbe>,
    divergence: Option<Divergence>,
}

impl DivergenceDetector {
    /// Creates a detector that has observed no tick.
    pub fn new(playback: &Playback) -> Self {
        Self {
            playback: playback.clone(),
            has_comparable_state: playback.has_comparable_state(),
            last_matching_tick: None,
            player_probes: Vec::new(),
            divergence: None,
        }
    }

    /// Returns the divergence in the ticks observed so far.
    pub fn divergence(&self) -> Option<&Divergence> {
        self.divergence.as_ref()
    }

    /// Compares the current tick of `simulation`. Call it on every tick in order, from tick 0.
    pub fn observe_tick(&mut self, simulation: &Simulation) {
        let tick = simulation.tick();
        let Some(replay) =
            self.playback.get_replay().filter(|replay| tick <= replay.get_tick_count())
        else {
            return;
        };
        if self.divergence().and_then(Divergence::get_behavior_tick).is_none() {
            if self.has_comparable_state
                && self.divergence.is_none()
                && !replay.matches_simulation(simulation)
            {
                self.divergence = Some(Divergence {
                    kind: DivergenceKind::State,
                    tick,
                    last_matching_tick: tick.checked_sub(1),
                    entity: None,
                    state_tick: Some(tick),
                    parts: Vec::new(),
                    parts_tick: None,
                });
            }
            self.player_probes.push(ProximityProbe::from_player(simulation));
            match replay.matches_behavior(simulation) {
                Some(true) => {
                    self.last_matching_tick = Some(tick);
                    self.player_probes.drain(..self.player_probes.len() - 1);
                }
                Some(false) => self.divergence = Some(self.create_behavior_divergence(simulation)),
                None => {}
            }
        }
        if let Some(divergence) = &mut self.divergence
            && divergence.parts_tick.is_none()
            && replay.rules_version == RULES_VERSION
            && let Some(parts) =
                replay.find_differing_parts(simulation).filter(|parts| !parts.is_empty())
        {
            (divergence.parts, divergence.parts_tick) = (parts, Some(tick));
        }
    }

    fn create_behavior_divergence(&self, simulation: &Simulation) -> Divergence {
        // The replay's embedded level only locates entities that the selected level lacks, so its
        // tick 0 is sufficient. It is omitted if the replay's initial state is invalid on it.
        let recorded_level = self.playback.load_replaced_level().and_then(|source| {
            Some((Simulation::try_new(source.level(), self.playback.setup().clone()).ok()?, source))
        });
        let entity = find_encountered_entity(
            &self.player_probes,
            LevelVersion { source: self.playback.source(), simulation },
            recorded_level.as_ref().map(|(simulation, source)| LevelVersion { source, simulation }),
        );
        let state_divergence = self.divergence();
        Divergence {
            kind: DivergenceKind::Behavior,
            tick: simulation.tick(),
            last_matching_tick: self.last_matching_tick,
            entity,
            state_tick: state_divergence.map(|divergence| divergence.tick),
            parts: state_divergence.map(|divergence| divergence.parts.clone()).unwrap_or_default(),
            parts_tick: state_divergence.and_then(|divergence| divergence.parts_tick),
        }
    }
}

/// Simulates `playback` until its behavior first differs from the recording. Returns `None` if it
/// never does, or if `playback` is a script.
///
/// # Errors
/// If the simulation panics before then.
pub fn find_behavior_divergence(playback: &Playback) -> Result<Option<Divergence>, Error> {
    let (mut simulation, mut detector) =
        (playback.create_simulation(), DivergenceDetector::new(playback));
    loop {
        detector.observe_tick(&simulation);
        let tick = simulation.tick();
        let divergence =
            detector.divergence().filter(|divergence| divergence.kind == DivergenceKind::Behavior);
        if divergence.is_some() || tick == playback.get_tick_count() {
            return Ok(divergence.cloned());
        }
        catch_panic(|| _ = simulation.step(playback.get_input(tick)))
            .map_err(|cause| Error::new(format_args!("tick {} panicked at {cause}", tick + 1)))?;
    }
}

#[cfg(test)]
mod tests {
    use teeter_core::Setup;

    use super::*;
    use crate::testing::{create_flat_level, parse_inputs, record_replay};
    use crate::{LevelSource, RunOptions, VerifyStatus, verify_playback};

    fn replay_on_edited_level(levels: &[LevelSource; 2], script: &str) -> Playback {
        let replay = record_replay(&levels[0], &parse_inputs(script));
        Playback::from_replay_on_level(replay, &levels[1]).unwrap()
    }

    /// Runs both levels side by side, and returns the first tick whose events, mode or position
    /// differ. The position may differ by `tolerance` meters.
    fn find_first_visible_difference(
        levels: &[LevelSource; 2],
        script: &str,
        tolerance: f64,
    ) -> Option<Tick> {
        let [mut left, mut right] =
            levels.each_ref().map(|source| Simulation::new(source.level(), Setup::default()));
        parse_inputs(script).iter().find_map(|input| {
            let has_same_events = left.step(input) == right.step(input);
            let players = [left.courier(), right.courier()];
            let is_same = has_same_events
                && players[0].mode == players[1].mode
                && players[0].position.abs_diff_eq(players[1].position, tolerance);
            (!is_same).then(|| left.tick())
        })
    }

    #[test]
    fn edit_is_reported_on_the_tick_and_entity_where_the_player_meets_it() {
        // The trigger covers every edit, but is not edited. The edited table starts on line 10.
        let prefix = "[player]\nparcels = 3\n[[trigger]]\nfrom = 1\nto = 30\nsignal = 'a'\n";
        for (recorded_table, edited_table, expected) in [
            ("[[gap]]\nfrom = 6\nto = 9", "[[gap]]\nfrom = 6.1\nto = 9", "the gap on line 10"),
            ("[[gap]]\nfrom = 6\nto = 9", "[[gap]]\nfrom = 5.9\nto = 9", "the gap on line 10"),
            ("[[gap]]\nfrom = 6\nto = 9", "[[gap]]\nfrom = 60\nto = 63", "the gap on line 10"),
            ("[[stamp]]\nat = 6", "", "the stamp on line 10"),
            ("", "[[box]]\nname = 'crate'\nat = 6", "the box `crate` on line 10"),
            ("", "[[laser]]\nat = 6\noffset = [0, 9, 0]", "the laser on line 10"),
            ("", "[[platform]]\nat = 16\nsize = [20, 2, 2]", "the platform on line 10"),
        ] {
            let levels = [recorded_table, edited_table]
                .map(|table| create_flat_level(&format!("{prefix}{table}")));
            let divergence =
                find_behavior_divergence(&replay_on_edited_level(&levels, "150 right"));
            let divergence = divergence.unwrap().expect(edited_table);
            let [earliest_tick, latest_tick] = [1e-4, 1e-3].map(|tolerance| {
                find_first_visible_difference(&levels, "150 right", tolerance).unwrap()
            });
            assert!((earliest_tick..=latest_tick).contains(&divergence.tick), "{divergence}");
            assert!(divergence.tick > 60, "{divergence}");
            assert_eq!(divergence.entity.expect(edited_table).to_string(), expected);
        }
    }

    #[test]
    fn unedited_entity_is_reported_only_if_the_player_touches_it() {
        let find_entity_table = |recorded_tables: &str, edited_tables: &str| {
            let levels = [recorded_tables, edited_tables].map(create_flat_level);
            let divergence =
                find_behavior_divergence(&replay_on_edited_level(&levels, "250 right"));
            divergence.unwrap().unwrap().entity.map(|entity| entity.table)
        };
        let format_tables = |distance: u32| {
            format!(
                "[[trigger]]\nfrom = {distance}\nto = {distance}.5\nsignal = 'a'\n[[gate]]\nat = 9\nopen = 'a'"
            )
        };
        assert_eq!(find_entity_table(&format_tables(1), &format_tables(50)), Some("gate"));
        assert_eq!(
            find_entity_table("[[box]]\nat = 4", "[[box]]\nat = 4\n[player]\nparcels = 1"),
            None
        );
    }

    #[test]
    fn unrelated_edit_and_rounding_error_are_equivalent() {
        const SCRIPT: &str = "150 right run\n20 right jump\n100 left";
        let recorded_tables =
            "[player]\nparcels = 5\nat = 2\n[[parcel]]\nat = 9\noffset = [0, 0, 0]";
        for edited_tables in [
            format!(
                "[[box]]\nat = 90\n[[parcel]]\nat = 80\n[[platform]]\nat = 70\n{recorded_tables}"
            ),
            format!(
                "{recorded_tables}\n[[track]]\nname = 'low'\npoints = [[0, -50, 9], [9, -50, 9]]"
            )
            .replace("\nat =", "\ntrack = 'ground'\nat ="),
            format!("[[gap]]\nfrom = 70\nto = 72\n{recorded_tables}"),
            recorded_tables.replace("at = 2", "at = 2.00000001"),
        ] {
            let playback = replay_on_edited_level(
                &[recorded_tables, &edited_tables].map(create_flat_level),
                SCRIPT,
            );
            let result = verify_playback(&playback, RunOptions::default()).unwrap();
            assert_eq!(
                (result.status, result.divergence),
                (VerifyStatus::Equivalent, None),
                "{edited_tables}"
            );
            assert_eq!(find_behavior_divergence(&playback).unwrap(), None);
        }
    }

    #[test]
    fn start_that_is_invalid_on_the_embedded_level_does_not_panic() {
        let mut replay = record_replay(&create_flat_level(""), &parse_inputs("5 right"));
        let start_script = crate::testing::parse_script("start track upper at 1");
        replay.initial_state = start_script.setup.initial_state;
        let level = create_flat_level("[[track]]\nname = 'upper'\npoints = [[0, 5, 0], [9, 5, 0]]");
        let playback = Playback::from_replay_on_level(replay, &level).unwrap();
        assert_eq!(find_behavior_divergence(&playback).unwrap().unwrap().tick, 0);
    }

    #[test]
    fn dropped_parcel_is_part_of_the_behavior() {
        // The player stands still, so only the parcel that it drops reaches the conveyor.
        const SCRIPT: &str = "200 lean_right";
        let levels = ["", "[[conveyor]]\nfrom = 5.7\nto = 12\nspeed = 2"]
            .map(|table| create_flat_level(&format!("[player]\nat = 5\nparcels = 3\n{table}")));
        assert_eq!(find_first_visible_difference(&levels, SCRIPT, 0.0), None);
        let divergence = find_behavior_divergence(&replay_on_edited_level(&levels, SCRIPT));
        assert_eq!(divergence.unwrap().unwrap().entity.unwrap().table, "conveyor");
    }
}
