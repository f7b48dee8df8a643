//! The character controller: moves the player in its track's plane without entering the ground or a
//! solid.

mod box_cast;
mod column;
mod depenetration;
mod extrusion;
mod local_solids;
mod local_terrain;
mod placement;

use std::cell::{Ref, RefCell};

use glam::{DVec2, DVec3};
use rapier3d::prelude::Collider;
use smallvec::SmallVec;
use teeter_ecs::{Entity, EntityStore};

pub(crate) use column::FLUSH_TOLERANCE;
pub(crate) use local_terrain::STEP_HEIGHT;
pub use placement::*;

use crate::components::{
    FOOTPRINT_HALF_EXTENTS, GroundContact, HALF_WIDTH, Locomotion, SKIN_WIDTH, Surface,
    SurfaceSample,
};
use crate::math::sign;
use crate::static_world::StaticWorld;
use crate::time::TICK_SECONDS;
use crate::track::{Track, TrackFrame, TrackId, TrackRange, WALKABLE_COSINE};
use crate::world::World;
use box_cast::{BoxCast, visit_convex_parts};
use column::{Column, Solid, Support};
use local_solids::{LocalSolids, QUERY_RADIUS};
use local_terrain::LocalTerrain;

/// Added to the distance that the player's previous speed covers in a tick, in meters, to allow for
/// acceleration and for collision probes.
const REACH_MARGIN: f64 = 0.03;
/// Slightly more than the gradient of the steepest walkable slope.
pub(crate) const MAX_WALKABLE_GRADIENT: f64 = 1.3;
/// The precision of a position that is found by bisection, in meters.
const BISECTION_TOLERANCE: f64 = 1e-6;

/// Narrows a bracket to `BISECTION_TOLERANCE`, keeping `predicate` true at its first bound and
/// false at its second. The bounds may be in either order, and are not tested.
fn bisect(mut bracket: [f64; 2], predicate: impl Fn(f64) -> bool) -> [f64; 2] {
    while (bracket[1] - bracket[0]).abs() > BISECTION_TOLERANCE {
        let midpoint = bracket[0].midpoint(bracket[1]);
        bracket[usize::from(!predicate(midpoint))] = midpoint;
    }
    bracket
}

/// The player's position during one tick, with the nearby geometry that it collides with.
pub(crate) struct CharacterController<'a> {
    static_world: &'a StaticWorld,
    entities: &'a EntityStore,
    track_id: TrackId,
    track: &'a Track,
    terrain: LocalTerrain<'a>,
    /// Whether any entity near the player has a [`Surface`].
    has_nearby_surface: bool,
    /// The nearby blocked ranges, in horizontal distance.
    blocked_ranges: SmallVec<[f64; 2], 2>,
    solids: RefCell<LocalSolids<'a>>,
    /// `horizontal_distance` when the controller was created.
    start_horizontal_distance: f64,
    /// `horizontal_distance` before the last call of [`Self::move_along_track`].
    previous_horizontal_distance: f64,
    /// The distance along the track as seen from above, in meters.
    pub horizontal_distance: f64,
    /// The world-space height of the feet.
    pub height: f64,
    pub collider_height: f64,
}

impl<'a> CharacterController<'a> {
    pub fn new(static_world: &'a StaticWorld, world: &'a World, player: &Locomotion) -> Self {
        Self::with_descent(static_world, world, player, 0.0)
    }

    /// Like [`Self::new`], for a player on a platform that moves down by `descent` meters in this
    /// tick. The query for solids extends that much lower, as `descent` can exceed `QUERY_RADIUS`.
    pub fn with_descent(
        static_world: &'a StaticWorld,
        world: &'a World,
        player: &Locomotion,
        descent: f64,
    ) -> Self {
        let track = &static_world.tracks[player.track.0];
        let (horizontal_distance, collider_height) =
            (track.get_horizontal_distance(player.distance), player.get_collider_height());
        let window = [horizontal_distance - QUERY_RADIUS, horizontal_distance + QUERY_RADIUS];
        let mut terrain = LocalTerrain::new(track, window);
        let get_window_distances = || window.map(|distance| track.get_track_distance(distance));
        let [blocked_from, blocked_to] =
            [-2.0, 2.0].map(|scale| player.distance + scale * QUERY_RADIUS);
        let mut query_range =
            TrackRange { track: player.track, from: blocked_from, to: blocked_to };
        // A walkable slope is less than twice as long as its horizontal extent.
        if terrain.has_steep_segment {
            let [from, to] = get_window_distances();
            (query_range.from, query_range.to) = (from.min(blocked_from), to.max(blocked_to));
        }
        let (mut blocked_ranges, mut holes) = (SmallVec::new(), SmallVec::new());
        let mut has_nearby_surface = false;
        for hit in static_world.find_range_hits(query_range) {
            let Some(surface) = world.entities.get::<Surface>(hit.entity) else { continue };
            has_nearby_surface = true;
            let add_lap_offset = |range: [f64; 2]| range.map(|distance| distance + hit.lap_offset);
            let to_horizontal =
                |range: [f64; 2]| range.map(|distance| track.get_horizontal_distance(distance));
            let [from, to] = add_lap_offset([hit.range.from, hit.range.to]);
            if surface.is_blocked && from <= blocked_to && blocked_from <= to {
                blocked_ranges.push(to_horizontal([from, to]));
            }
            if !surface.holes.is_empty() {
                let [floor_from, floor_to] = get_window_distances();
                for [from, to] in surface.holes.iter().copied().map(add_lap_offset) {
                    if from < floor_to && floor_from < to {
                        holes.push(to_horizontal([from, to]));
                    }
                }
            }
        }
        if !holes.is_empty() {
            terrain.subtract_holes(&mut holes);
        }
        let reach =
            (player.speed.abs() + player.surface_velocity.abs()) * TICK_SECONDS + REACH_MARGIN;
        Self {
            static_world,
            entities: &world.entities,
            track_id: player.track,
            track,
            terrain,
            has_nearby_surface,
            blocked_ranges,
            solids: RefCell::new(LocalSolids::new(
                &world.physics,
                player.position(static_world),
                horizontal_distance,
                collider_height,
                reach,
                descent,
            )),
            start_horizontal_distance: horizontal_distance,
            previous_horizontal_distance: horizontal_distance,
            horizontal_distance,
            height: player.height,
            collider_height,
        }
    }

    /// Replaces the colliders of `solid` with `colliders`.
    pub fn replace_colliders(&mut self, solid: Entity, colliders: &'a [Collider]) {
        self.solids.get_mut().replace_colliders(solid, colliders);
    }

    /// Copies the position to `player`, and returns the signed distance that this moves it along
    /// the track. `player` must not have moved since the controller was created.
    pub fn store_position(&self, player: &mut Locomotion) -> f64 {
        player.height = self.height;
        if self.horizontal_distance == self.start_horizontal_distance {
            return 0.0;
        }
        let distance = self.track.get_track_distance(self.horizontal_distance);
        distance - std::mem::replace(&mut player.distance, self.track.wrap_or_clamp(distance))
    }

    /// Returns the height of the track's floor under the player, or `f64::MIN` over a hole.
    pub fn get_floor_height(&self) -> f64 {
        self.get_floor_height_at(self.horizontal_distance)
    }

    fn get_floor_height_at(&self, horizontal_distance: f64) -> f64 {
        self.terrain.sample_floor(horizontal_distance).map_or(f64::MIN, |(height, _)| height)
    }

    fn get_frame(&self, horizontal_distance: f64) -> TrackFrame {
        self.track.get_frame(self.track.get_track_distance(horizontal_distance))
    }

    /// Returns the heights that solids block at `horizontal_distance`. Drop the result before the
    /// next call, which panics if it must rebuild the cached column while that is borrowed.
    #[inline]
    fn get_column(&self, horizontal_distance: f64) -> Ref<'_, Column> {
        if !self.solids.borrow().has_column(horizontal_distance, self.collider_height) {
            self.solids.borrow_mut().update_column(
                self.track,
                horizontal_distance,
                self.collider_height,
            );
        }
        Ref::map(self.solids.borrow(), |solids| &solids.column)
    }

    /// If the player is inside a solid, returns the lowest height above its feet that is free.
    fn find_blocked_top(&self) -> Option<f64> {
        self.get_column(self.horizontal_distance).find_blocked_top(self.height)
    }

    pub fn is_inside_solid(&self) -> bool {
        self.find_blocked_top().is_some()
    }

    /// Returns how far the feet are below the track's floor. It is negative above the floor.
    pub fn get_ground_penetration(&self) -> f64 {
        self.terrain
            .sample_floor(self.horizontal_distance)
            .map_or(0.0, |(height, _)| height - self.height)
    }

    /// Returns the maximum height that the player can step up at `horizontal_distance`. On a slope
    /// the player's center rests on the ground, but its corner rests on a solid, so a solid that is
    /// flush with steep ground can be more than `STEP_HEIGHT` higher.
    pub fn get_step_height(&self, horizontal_distance: f64) -> f64 {
        let Some((height, slope)) = self.terrain.sample_floor(horizontal_distance) else {
            return STEP_HEIGHT;
        };
        let corner_height = HALF_WIDTH * slope.y.abs() / slope.x;
        let is_near_floor =
            slope.x >= WALKABLE_COSINE && self.height - height < 2.0 * corner_height;
        if is_near_floor {
            STEP_HEIGHT.max(corner_height + (height - self.height).abs())
        } else {
            STEP_HEIGHT
        }
    }

    /// Returns `height` if the player is clear of solids there, or else the walkable top that it
    /// can step onto by rising at most `step_height`.
    fn find_passable_height(
        &self,
        horizontal_distance: f64,
        height: f64,
        step_height: f64,
    ) -> Option<f64> {
        let column = self.get_column(horizontal_distance);
        let Some(top) = column.find_blocked_top(height) else { return Some(height) };
        let support = column.find_top(top)?;
        (top <= height + step_height && support.is_walkable()).then_some(support.height)
    }

    /// Returns the distance in `direction` to the nearest terrain wall or blocked range. A blocked
    /// range that already contains the player is ignored.
    fn get_free_distance(&self, direction: f64) -> f64 {
        /// The minimum distance from the player's center to a blocked range, in meters.
        const CLEARANCE: f64 = 0.7;
        let blocked_distances = self.blocked_ranges.iter().map(|&[from, to]| {
            if direction > 0.0 {
                from - self.horizontal_distance
            } else {
                self.horizontal_distance - to
            }
        });
        let free_distances = blocked_distances
            .filter(|&distance| distance >= 0.0)
            .map(|distance| distance - CLEARANCE);
        free_distances.fold(
            self.terrain.get_free_distance(self.horizontal_distance, self.height, direction),
            f64::min,
        )
    }

    /// Returns the distance in `direction` to the nearest solid, ignoring steps and the track's
    /// curvature.
    fn estimate_solid_distance(&self, direction: f64) -> f64 {
        let frame = self.get_frame(self.horizontal_distance);
        let (half_height, footprint) =
            ((self.collider_height - SKIN_WIDTH) / 2.0, FOOTPRINT_HALF_EXTENTS.as_dvec2());
        let cast = BoxCast {
            origin: frame.get_position_at_height(self.height + SKIN_WIDTH + half_height),
            axes: [DVec3::Y, frame.side(), -direction * frame.heading],
            half_extents: DVec3::new(half_height, footprint.y, footprint.x),
        };
        let mut min_distance = f64::MAX;
        for Solid { collider, .. } in &self.solids.borrow().solids {
            visit_convex_parts(collider.shape, &collider.pose, &mut |shape, pose| {
                if let Some((offset @ ..0.0, _)) = cast.find_last_contact(shape, pose) {
                    min_distance = min_distance.min(-offset);
                }
            });
        }
        min_distance
    }

    /// Returns how much of the signed `distance` is unobstructed, and the solid that blocks the
    /// rest, if any. It tests only end positions, as a move is shorter than the player's width.
    fn sweep_along_track(&self, distance: f64) -> (f64, Option<Entity>) {
        let direction = sign(distance);
        let free_distance = self.get_free_distance(direction).clamp(0.0, distance.abs());
        let get_position = |distance: f64| self.horizontal_distance + direction * distance;
        let is_passable = |distance: f64| {
            let position = get_position(distance);
            let is_free = self.get_column(position).find_blocked_top(self.height).is_none();
            is_free
                || self
                    .find_passable_height(position, self.height, self.get_step_height(position))
                    .is_some()
        };
        let mut bracket = [SKIN_WIDTH, free_distance + SKIN_WIDTH];
        if free_distance == 0.0 || is_passable(bracket[1]) {
            return (free_distance * direction, None);
        }
        let test_distance = |bracket: &mut [f64; 2], distance: f64| {
            if bracket[0] < distance && distance < bracket[1] {
                bracket[usize::from(!is_passable(distance))] = distance;
            }
        };
        // These tests shorten the bisection. The first one closes the bracket if the player is
        // already against the solid. Otherwise, the tests on each side of `estimate` usually do.
        let margin = BISECTION_TOLERANCE / 4.0;
        test_distance(&mut bracket, SKIN_WIDTH + 2.0 * margin);
        if bracket[1] - bracket[0] > BISECTION_TOLERANCE {
            let estimate = self.estimate_solid_distance(direction);
            test_distance(&mut bracket, estimate - margin);
            test_distance(&mut bracket, estimate + margin);
        }
        let [passable_distance, blocked_distance] = bisect(bracket, is_passable);
        // A ramp under the feet may overlap the player too, but the blocking solid is taller.
        let column = self.get_column(get_position(blocked_distance));
        let blocking_solid =
            column.iter_overlaps(self.height).max_by(|left, right| left.1.total_cmp(&right.1));
        ((passable_distance - SKIN_WIDTH) * direction, blocking_solid.map(|(solid, _)| solid))
    }

    /// Moves along the track by up to `distance`, climbing steps and slopes. Returns the signed
    /// distance covered, and the solid that blocked the move, if any.
    pub fn move_along_track(&mut self, distance: f64) -> (f64, Option<Entity>) {
        if distance == 0.0 {
            return (0.0, None);
        }
        let (free_distance, blocking_solid) = self.sweep_along_track(distance);
        let previous_position = (self.horizontal_distance, self.height);
        self.previous_horizontal_distance = self.horizontal_distance;
        self.horizontal_distance += free_distance;
        if let Some(step) = self.find_support(0.0).filter(Support::is_walkable) {
            self.height = self.height.max(step.height);
        }
        // Undo the move if there is no headroom above the step.
        if self.is_inside_solid() {
            (self.horizontal_distance, self.height) = previous_position;
            return (0.0, blocking_solid);
        }
        (free_distance, blocking_solid)
    }

    /// Moves up by at most `distance`, and returns whether the move was unobstructed.
    pub fn move_up(&mut self, distance: f64) -> bool {
        let free_distance =
            distance.min(self.get_column(self.horizontal_distance).get_headroom(self.height));
        self.height += free_distance;
        free_distance == distance
    }

    /// Returns the highest support between one step above the feet and `depth` below them.
    pub fn find_support(&self, depth: f64) -> Option<Support> {
        self.find_support_at(self.horizontal_distance)
            .filter(|support| support.height >= self.height - depth)
    }

    /// Returns the highest support at `horizontal_distance` that is at most one step above the
    /// feet.
    fn find_support_at(&self, horizontal_distance: f64) -> Option<Support> {
        /// Gives a solid priority over a floor at the same height, so that a conveyor or ice under
        /// the solid does not affect the player.
        const SOLID_HEIGHT_BIAS: f64 = 1e-3;
        let floor = self.terrain.sample_floor(horizontal_distance);
        let floor = floor.map(|(height, slope)| Support { height, slope, solid: None });
        let column = self.get_column(horizontal_distance);
        if column.is_empty() {
            return floor;
        }
        let top = column
            .find_top(self.height + self.get_step_height(horizontal_distance))
            .filter(Support::is_walkable)
            .or_else(|| column.find_top(self.height));
        match (floor, top) {
            (Some(floor), Some(top)) if top.height + SOLID_HEIGHT_BIAS >= floor.height => {
                Some(Support { height: top.height.max(floor.height), ..top })
            }
            _ => floor.or(top),
        }
    }

    /// Returns where the player comes to rest after sliding a short way down the steep `face`: at
    /// the bottom of the face, or wedged against whatever is opposite. Returns `None` if it keeps
    /// sliding.
    fn find_resting_position(&mut self, face: Support) -> Option<(f64, Support)> {
        /// The distance of a test move down the face. If less than half is free, the player is
        /// wedged.
        const WEDGE_TEST_DISTANCE: f64 = 0.02;
        let (start, downhill) = (self.horizontal_distance, -sign(face.slope.y));
        // The last move may have crossed the bottom of a crevice, and ended on its far side.
        let test_distance =
            WEDGE_TEST_DISTANCE.max((self.previous_horizontal_distance - start) * downhill);
        let previous_height = std::mem::replace(&mut self.height, face.height);
        let end = start + self.sweep_along_track(downhill * test_distance).0;
        let is_descending = |position: f64| {
            self.find_support_at(position)
                .is_none_or(|support| !support.is_walkable() && support.slope.y * downhill < 0.0)
        };
        let resting_position = if (end - start).abs() < WEDGE_TEST_DISTANCE / 2.0 {
            Some((start, face))
        } else if is_descending(end) {
            None
        } else {
            let [_, bottom_distance] = bisect([start, end], is_descending);
            self.find_support_at(bottom_distance).map(|support| (bottom_distance, support))
        };
        self.height = previous_height;
        resting_position
    }

    /// Moves the feet onto a support within `depth` below them, and returns the contact. A player
    /// that is wedged between steep faces counts as grounded, so that it can jump out.
    pub fn snap_to_support(&mut self, depth: f64) -> Option<GroundContact> {
        let (mut position, mut support) = (self.horizontal_distance, self.find_support(depth)?);
        if !support.is_walkable() {
            (position, support) = self
                .find_resting_position(support)
                .filter(|(_, support)| support.height >= self.height - depth)?;
        }
        let Support { height, solid, .. } = support;
        let slope = if support.is_walkable() { support.slope } else { DVec2::X };
        (self.horizontal_distance, self.height) = (position, height);
        let sample_track_surface = || {
            SurfaceSample::from_position(
                self.static_world,
                self.entities,
                self.track_id,
                self.track.wrap_or_clamp(self.track.get_track_distance(self.horizontal_distance)),
            )
        };
        Some(GroundContact {
            slope,
            solid,
            surface: if solid.is_some() || !self.has_nearby_surface {
                SurfaceSample::DEFAULT
            } else {
                sample_track_surface()
            },
        })
    }
}
