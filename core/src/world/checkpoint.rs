//! Saves and restores the state of [`Scope::Checkpoint`].

use std::sync::Arc;

use serde::Serialize;
use smallvec::SmallVec;
use teeter_ecs::{PLAYER, Resource, Scope, hash_value};

use super::World;
use crate::components::ParcelStack;
use crate::track::TrackPoint;

/// The world as it was at a checkpoint.
#[derive(Serialize)]
pub struct CheckpointSnapshot {
    /// Where the player respawns.
    pub point: TrackPoint,
    /// The number of parcels that the player carried.
    pub parcel_count: usize,
    checksum: u64,
    #[serde(skip)]
    world: World,
}

/// The checkpoints at which the player can respawn.
#[derive(Clone, Default, Serialize)]
pub(super) struct Checkpoints {
    /// `None` only until the first checkpoint is saved, at the level's start.
    #[serde(flatten)]
    latest: Option<Arc<CheckpointSnapshot>>,
    /// The level's start and the checkpoint before `latest`, if the run has passed them.
    #[serde(skip)]
    earlier: SmallVec<Arc<CheckpointSnapshot>, 2>,
}

impl Resource for Checkpoints {
    const NAME: &'static str = "checkpoint";
    const SCOPE: Scope = Scope::Run;

    fn get_checksum(&self) -> Option<u64> {
        Some(self.latest.as_ref()?.checksum)
    }

    fn estimate_unshared_bytes(&self, other: &Self) -> usize {
        let estimate_snapshot = |snapshot: &Arc<CheckpointSnapshot>| {
            let estimate_against = |other_snapshot: &Arc<CheckpointSnapshot>| {
                if Arc::ptr_eq(snapshot, other_snapshot) {
                    0
                } else {
                    snapshot.world.estimate_unshared_bytes(&other_snapshot.world)
                }
            };
            other.latest.iter().chain(&other.earlier).map(estimate_against).min().unwrap_or(0)
        };
        size_of::<Self>()
            + self.latest.iter().chain(&self.earlier).map(estimate_snapshot).sum::<usize>()
    }
}

impl World {
    /// Returns the checkpoint that a respawn restores.
    pub fn checkpoint(&self) -> &CheckpointSnapshot {
        self.resources
            .read::<Checkpoints>()
            .latest
            .as_ref()
            .expect("a checkpoint should have been saved at the start")
    }

    /// Makes the current state the checkpoint, with the player respawning at `point`.
    pub fn save_checkpoint(&mut self, point: TrackPoint) {
        self.physics.free_solver_buffers();
        self.entities.cache_hashes();
        let stack = self.stack().to_upright();
        let (entities, resources) =
            (self.entities.save_checkpoint(), self.resources.save_checkpoint());
        let mut world = Self { entities, resources, physics: self.physics.clone() };
        if world.entities.has::<ParcelStack>(PLAYER) {
            *world.stack_mut() = stack.clone();
        }

        // Each repeated respawn request goes back one checkpoint, but a conveyor can carry an idle
        // player over new checkpoints in between. Such a checkpoint replaces `latest` without
        // adding to `earlier`, so that repeated requests still reach the level's start.
        let is_idle = self.run_state().manual_respawn.is_idle_since_respawn;
        let Checkpoints { latest, earlier } = self.resources.write();
        if let Some(previous) = latest
            .take()
            .filter(|previous| previous.point != point && !is_idle || earlier.is_empty())
        {
            earlier.truncate(1);
            earlier.push(previous);
        }
        let previous_checksum = earlier.last().map(|previous| previous.checksum);
        let checksum = hash_value(world.get_checksum(), &(point, previous_checksum));
        *latest = Some(Arc::new(CheckpointSnapshot {
            point,
            parcel_count: stack.parcel_count(),
            checksum,
            world,
        }));
    }

    pub(crate) fn restore_checkpoint(&mut self) {
        let latest = self.resources.read::<Checkpoints>().latest.clone();
        let saved_world =
            &latest.as_ref().expect("a checkpoint should have been saved at the start").world;
        self.entities.restore_checkpoint(&saved_world.entities);
        self.resources.restore_checkpoint(&saved_world.resources);
        self.physics = saved_world.physics.clone();
    }

    pub(crate) fn has_earlier_checkpoint(&self) -> bool {
        !self.resources.read::<Checkpoints>().earlier.is_empty()
    }

    /// Applies the player's pending respawn requests. Each one that follows another with no other
    /// input in between replaces the latest checkpoint with the one before it, if there is one.
    pub(crate) fn serve_respawn_requests(&mut self) {
        for _ in 0..self.run_state_mut().manual_respawn.serve_requests() {
            let Checkpoints { latest, earlier } = self.resources.write();
            *latest = earlier.pop().or(latest.take());
        }
    }
}
