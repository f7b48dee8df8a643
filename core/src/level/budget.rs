//! Limits on the totals over a level's entities. Without them, a level of individually valid
//! entities could take hours or gigabytes to start.

use glam::Vec3;
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};
use teeter_ecs::{Entity, EntityStore};

use crate::diagnostic::{Diagnostic, ValidationError};

const MAX_ENTITIES: usize = 50_000;
/// Checkpoints have their own limit, because linting runs a simulation from each one.
const MAX_CHECKPOINTS: usize = 10_000;
const MAX_TOTAL_RANGE_METERS: f64 = 1_000_000.0;
/// Overlaps are limited because the physics world stores data for each pair of nearby colliders,
/// and each tick visits every entity near the player.
const MAX_OVERLAPPING_PAIRS: usize = 1_000_000;
/// The minimum diameter of an entity's bounds, in meters. It also applies to an entity with no
/// size.
const MIN_DIAMETER: f32 = 1.0;

/// Running totals over the entities loaded so far.
#[derive(Default)]
pub(crate) struct LevelBudget {
    entity_count: usize,
    checkpoint_count: usize,
    total_range_meters: f64,
    /// For each entity, an AABB that contains the entity in any orientation.
    bounds: Vec<Aabb>,
    /// The source line number of each entity's TOML table.
    lines: Vec<usize>,
}

/// One entity's contribution to a [`LevelBudget`], with the name and line of its table.
pub(super) struct EntityCost {
    pub table: &'static str,
    pub line: usize,
    pub position: Vec3,
    pub size: Option<Vec3>,
    /// The length of track that the entity covers.
    pub range_meters: f64,
}

impl LevelBudget {
    /// Returns whether a limit has been exceeded, in which case every later entity would be
    /// rejected too.
    pub fn is_exceeded(&self) -> bool {
        self.find_exceeded_limit().is_some()
    }

    /// Returns the id that the most recently added entity has in a simulation.
    pub fn get_last_entity(&self) -> Entity {
        EntityStore::get_initial_id(self.entity_count - 1)
    }

    fn find_exceeded_limit(&self) -> Option<String> {
        if self.entity_count > MAX_ENTITIES {
            Some(format!("{MAX_ENTITIES} entities"))
        } else if self.checkpoint_count > MAX_CHECKPOINTS {
            Some(format!("{MAX_CHECKPOINTS} checkpoints"))
        } else {
            (self.total_range_meters > MAX_TOTAL_RANGE_METERS)
                .then(|| format!("{MAX_TOTAL_RANGE_METERS} m of stretches in total"))
        }
    }

    pub(super) fn add_entity(
        &mut self,
        EntityCost { table, line, position, size, range_meters }: EntityCost,
    ) -> Result<(), ValidationError> {
        self.entity_count += 1;
        self.checkpoint_count += usize::from(table == "checkpoint");
        self.total_range_meters += range_meters;
        let diameter = size.map_or(range_meters as f32, Vec3::length).max(MIN_DIAMETER);
        self.bounds.push(Aabb::from_half_extents(position, Vec3::splat(diameter / 2.0)));
        self.lines.push(line);
        let create_error =
            |limit| Err(ValidationError::new("", format!("a level can have at most {limit}")));
        self.find_exceeded_limit().map_or(Ok(()), create_error)
    }

    /// Fails if more than [`MAX_OVERLAPPING_PAIRS`] pairs of entities have overlapping bounds.
    pub fn validate_density(&self) -> Result<(), Diagnostic> {
        let bvh = Bvh::from_leaves(BvhBuildStrategy::default(), &self.bounds);
        let mut pair_count = 0;
        for ((aabb, &line), index) in self.bounds.iter().zip(&self.lines).zip(0..) {
            pair_count +=
                bvh.intersect_aabb(aabb).filter(|&other_index| other_index > index).count();
            if pair_count > MAX_OVERLAPPING_PAIRS {
                let message = format!(
                    "the level is too crowded here: more than {MAX_OVERLAPPING_PAIRS} pairs of \
                     entities are close enough to interact; remove some, or spread them out"
                );
                return Err(Diagnostic { file: None, line, message });
            }
        }
        Ok(())
    }
}
