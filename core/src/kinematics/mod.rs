//! Kinematic bodies: platforms that rotate, travel, or appear and disappear with the beat or a
//! signal.
//!
//! This module computes a body's pose on any tick. `systems::platforms` moves its collider to that
//! pose.

mod beat_platform;
mod config;
mod easing;
mod flip;
mod motion;
mod respawn_prediction;
mod riders;
mod rotator;
mod rotator_state_machine;
mod shape_part;
mod travel;

use std::sync::Arc;

use glam::DAffine3;
use rapier3d::prelude::{Collider, ColliderBuilder};
use serde::Serialize;
use teeter_ecs::{Component, Entity, Resource};

pub use beat_platform::*;
pub use config::*;
pub use flip::*;
pub use motion::*;
pub use respawn_prediction::*;
pub use riders::*;
pub use rotator::*;
pub use rotator_state_machine::*;
pub use shape_part::*;
pub use travel::*;

use crate::components::Body;
use crate::math::Pose;
use crate::signals::Expression;
use crate::spatial::Bounds;
use crate::time::Tick;
use crate::world::World;

/// The radius of a sphere, centered on the player's feet, that contains the player's whole body, in
/// meters.
pub(crate) const PLAYER_RADIUS: f64 = 1.4;

/// A static component that makes its entity a body which the engine moves, shows and hides.
pub struct KinematicBody {
    /// The pose as a function of time.
    pub motion: Arc<KinematicMotion>,
    /// The convex parts of the collision shape.
    pub parts: Vec<ShapePart>,
    /// The collision shape of a body that is not made of primitives, such as a sculpture.
    pub compound: Option<CompoundShape>,
    /// Whether anything collides with the body.
    pub is_solid: bool,
    /// Whether contact with the body causes a setback.
    pub is_hazard: bool,
    /// The beats on which the body is present. `None` means every beat.
    pub beat_pattern: Option<BeatPattern>,
    /// The flip rotator of the body or of an ancestor: a half turn that each player jump triggers.
    pub flip: Option<Flip>,
    /// The signal condition under which the body is present. `None` means always.
    pub presence_condition: Option<Expression>,
}

/// Whether a platform is currently present. A platform that never changes does not have this
/// component.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Present(pub bool);

impl Component for Present {
    const NAME: &'static str = "present";
}

/// The time at which a platform's motion is evaluated.
#[derive(Clone, Copy)]
pub(crate) struct MotionClock {
    /// The number of ticks for which the platform has moved.
    pub ticks: Tick,
    /// Whether the clock advanced on the current tick.
    pub is_running: bool,
}

/// The number of ticks on which platforms have been updated. Unlike the world's tick, a respawn
/// restores it. This resource exists only if some platform has a [`SignalClock`].
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct MotionTime(pub Tick);

impl Resource for MotionTime {
    const NAME: &'static str = "motion_time";
}

/// The [`MotionClock`] of a platform whose motion is controlled by signals. It is written only when
/// the platform starts or stops.
#[derive(Clone, Copy, Serialize)]
pub(crate) enum SignalClock {
    /// The clock is stopped at `ticks`.
    Stopped { ticks: Tick },
    /// The clock is `stopped_ticks` behind [`MotionTime`].
    Running { stopped_ticks: Tick },
}

impl Component for SignalClock {
    const NAME: &'static str = "motion_clock";
}

impl SignalClock {
    /// Creates the component that is equivalent to the given [`MotionClock`] at the current
    /// [`MotionTime`].
    pub fn new(MotionClock { ticks, is_running }: MotionClock, world: &World) -> Self {
        let MotionTime(time) = *world.resources.read();
        if is_running {
            Self::Running { stopped_ticks: time - ticks }
        } else {
            Self::Stopped { ticks }
        }
    }
}

/// Marks a platform that is updated on every tick. An inactive platform's collider may be stale.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Active;

impl Component for Active {
    const NAME: &'static str = "active";
    const IS_OPTIMIZATION_FLAG: bool = true;
}

/// Marks an inactive flip platform with a dynamic body or link endpoint nearby. A player jump
/// reactivates it.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct HasNearbyBody;

impl Component for HasNearbyBody {
    const NAME: &'static str = "has_nearby_body";
    const IS_OPTIMIZATION_FLAG: bool = true;
}

impl KinematicBody {
    /// Returns whether the body ever moves, appears, disappears or changes its shape.
    pub fn can_change(&self) -> bool {
        !self.motion.is_stationary()
            || self.beat_pattern.is_some()
            || self.presence_condition.is_some()
            || self.has_mutable_shape()
    }

    pub(crate) fn has_mutable_shape(&self) -> bool {
        self.compound.as_ref().is_some_and(|compound| compound.is_mutable)
    }

    /// Returns whether the beat pattern, if any, enables the body on tick 0.
    pub fn is_enabled_at_start(&self) -> bool {
        self.beat_pattern.as_ref().is_none_or(|pattern| pattern.is_enabled_at(0))
    }

    /// Returns whether both the beat pattern and the presence condition enable the body now.
    pub fn is_enabled(&self, world: &World) -> bool {
        self.beat_pattern.as_ref().is_none_or(|pattern| pattern.is_enabled_at(world.tick()))
            && world.signals().evaluate_optional(&self.presence_condition)
    }

    /// Returns whether the body is enabled and not turning. A flip platform is absent while it
    /// turns, so that it cannot hit the player whose jump triggered it.
    pub(crate) fn should_be_present(&self, world: &World) -> bool {
        self.is_enabled(world) && !self.is_turning(world)
    }

    /// Returns the body's own clock if signals control its motion, and otherwise the world's tick.
    pub(crate) fn get_clock(&self, id: Entity, world: &World) -> MotionClock {
        match self.motion.find_run_condition().map(|_| world.entities.read(id)) {
            None => MotionClock { ticks: world.tick(), is_running: true },
            Some(SignalClock::Stopped { ticks }) => MotionClock { ticks, is_running: false },
            Some(SignalClock::Running { stopped_ticks }) => {
                let MotionTime(time) = *world.resources.read();
                MotionClock { ticks: time - stopped_ticks, is_running: true }
            }
        }
    }

    /// Returns whether the body is currently present.
    pub fn is_present(&self, id: Entity, world: &World) -> bool {
        if self.has_stale_collider(id, world) {
            return self.should_be_present(world);
        }
        world.entities.get::<Present>(id).is_none_or(|present| present.0)
    }

    /// Returns the progress of the body's flip in ticks, or 0 if it has none.
    pub(crate) fn get_flip_ticks(&self, world: &World) -> Tick {
        self.flip.map_or(0, |flip| flip.get_progress(world).ticks)
    }

    /// Returns whether the body's flip is turning.
    pub fn is_turning(&self, world: &World) -> bool {
        self.flip.is_some_and(|flip| flip.is_turning(world))
    }

    /// Computes the pose on the current tick.
    pub fn get_pose(&self, id: Entity, world: &World) -> Pose {
        self.predict_pose(id, world, 0)
    }

    /// Computes the pose after `tick_count` more ticks, if no signal or flip changes until then.
    pub fn predict_pose(&self, id: Entity, world: &World, tick_count: Tick) -> Pose {
        let clock = self.get_clock(id, world);
        let tick = clock.ticks.saturating_add(if clock.is_running { tick_count } else { 0 });
        self.motion.get_pose(FractionalTick { tick, fraction: 0.0 }, self.get_flip_ticks(world))
    }

    /// Computes the transform from the rest pose at `fraction` of the current tick, where 0 is the
    /// previous tick's pose and 1 is the current pose.
    pub(crate) fn get_transform_in_tick(
        &self,
        id: Entity,
        world: &World,
        fraction: f64,
    ) -> DAffine3 {
        let MotionClock { ticks, is_running } = self.get_clock(id, world);
        let time = match ticks.checked_sub(1) {
            Some(tick) if is_running && fraction < 1.0 => FractionalTick { tick, fraction },
            _ => FractionalTick { tick: ticks, fraction: 0.0 },
        };
        self.motion.get_transform(time, self.get_flip_ticks(world))
    }

    /// Returns bounds that contain the body at every pose, enlarged by `margin` meters.
    pub(crate) fn get_motion_bounds(&self, margin: f64) -> Bounds {
        let (center, radius, _) = self.motion.compute_motion_limits(self.get_bounding_radius(), 0);
        Bounds::from_center(center, radius + margin)
    }

    /// Returns bounds that contain every position of the player's feet at which the body could
    /// touch the player.
    pub(crate) fn get_player_contact_bounds(&self) -> Bounds {
        self.get_motion_bounds(PLAYER_RADIUS)
    }

    /// Returns the radius of a bounding sphere centered on the body's origin.
    pub fn get_bounding_radius(&self) -> f64 {
        self.parts
            .iter()
            .map(|part| part.pose.translation.length() + part.size.length() / 2.0)
            .chain(self.compound.as_ref().map(CompoundShape::get_bounding_radius))
            .fold(0.0, f32::max)
            .into()
    }

    /// Returns whether the body is solid, and either flips on jumps or is currently moved or
    /// toggled by time.
    pub(crate) fn is_animated(&self, id: Entity, world: &World) -> bool {
        self.is_solid && (self.flip.is_some() || self.is_time_driven(id, world))
    }

    /// Returns whether the body has a beat pattern, or its motion is currently running.
    pub(crate) fn is_time_driven(&self, id: Entity, world: &World) -> bool {
        self.beat_pattern.is_some() || self.is_running(id, world)
    }

    /// Returns whether the body rotates or travels, and its run condition, if any, is true. A flip
    /// alone does not count.
    pub(crate) fn is_running(&self, id: Entity, world: &World) -> bool {
        self.motion.is_time_driven()
            || self.motion.find_run_condition().is_some() && self.get_clock(id, world).is_running
    }

    /// Returns whether the collider may lag behind the body's pose, because the platform is
    /// inactive.
    pub(crate) fn has_stale_collider(&self, id: Entity, world: &World) -> bool {
        self.is_animated(id, world) && !world.entities.has::<Active>(id)
    }

    /// Returns builders for the body's initial colliders, relative to the body.
    pub(crate) fn iter_colliders(&self) -> impl Iterator<Item = ColliderBuilder> {
        let groups = self.compound.iter().flat_map(|compound| compound.groups.iter());
        let compound_colliders = groups.flat_map(|group| group.iter_colliders());
        self.parts.iter().map(ShapePart::build_collider).chain(compound_colliders.cloned())
    }

    /// Builds the body's initial colliders at `pose`.
    pub fn build_colliders_at(&self, pose: Pose) -> Vec<Collider> {
        self.iter_colliders().map(|collider| transform_collider(pose, collider).build()).collect()
    }

    /// Like [`Self::build_colliders_at`], but for the shape that the body has now.
    pub(crate) fn build_current_colliders(
        &self,
        id: Entity,
        world: &World,
        pose: Pose,
    ) -> Vec<Collider> {
        match world.entities.get::<Body>(id).filter(|_| self.has_mutable_shape()) {
            Some(body) => world.physics.copy_colliders_at(body.collider_id(), pose),
            None => self.build_colliders_at(pose),
        }
    }
}
