//! Chooses the clay edit that `interact` would make: a lump, which adds clay, or a cut, which
//! removes it. Edits snap to a grid, so a small change in the player's position does not change the
//! result.

use rapier3d::prelude::{Aabb, Cuboid, Ray};

use super::edit::{ClayEdit, EditKind};
use super::inventory::Inventory;
use super::mutable::{MutableSculpture, get_sculpture_state};
use crate::prelude::*;

/// The maximum number of edits to one sculpture.
pub(super) const MAX_EDITS: usize = 48;
/// The vertical spacing of the grid, in meters. Its horizontal spacing is 1 m.
const HEIGHT_STEP: f64 = 0.5;

/// The static component of a sculpture that tools can edit.
pub struct Clay {
    /// For each track, the horizontal distance along it at which one grid line lies, in meters.
    grid_offsets: Vec<f64>,
}

/// The direction in which the player aims a tool.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aim {
    Forward,
    Up,
    Down,
}

impl Aim {
    pub fn from_input(input: Input) -> Self {
        if input.is_held(Action::Crouch) {
            Self::Down
        } else if input.is_held(Action::Up) {
            Self::Up
        } else {
            Self::Forward
        }
    }
}

/// Returns the edit that the player would make with `aim`, and the sculpture that it applies to.
pub(super) fn find_edit(
    static_world: &StaticWorld,
    world: &World,
    aim: Aim,
) -> Option<(Entity, ClayEdit)> {
    let inventory = world.resources.read::<Inventory>();
    (inventory.lump_count + inventory.cut_count > 0).then_some(())?;
    let (cut, lump) = match aim {
        Aim::Forward => (EditKind::Tunnel, EditKind::Step),
        Aim::Up => (EditKind::RampUp, EditKind::Step),
        Aim::Down => (EditKind::RampDown, EditKind::Ledge),
    };
    let kinds = [(cut, inventory.cut_count), (lump, inventory.lump_count)];
    find_edit_in_nearby_clay(static_world, world, |context| {
        // Try the two nearest grid lines, nearer first. On each, a cut has priority over a lump.
        let mut candidates = [0.0, 1.0].into_iter().flat_map(|line_offset| {
            kinds
                .into_iter()
                .filter(|&(_, count)| count > 0)
                .map(move |(kind, _)| (kind, line_offset))
        });
        candidates.find_map(|(kind, line_offset)| {
            let edit = context.try_edit(kind, line_offset)?;
            (kind != EditKind::Step || !context.is_player_in_step(edit)).then_some(edit)
        })
    })
}

/// Returns the `Step` lump that the player could build at the foot of a wall if it stood further
/// back, and the sculpture that the lump applies to.
pub(super) fn find_obstructed_step(
    static_world: &StaticWorld,
    world: &World,
) -> Option<(Entity, ClayEdit)> {
    /// A point beyond and above a step, in the edit's frame. A solid there is a wall that is too
    /// high to jump onto.
    const WALL_POINT: DVec2 = DVec2::new(1.5, 2.0);
    (world.resources.read::<Inventory>().lump_count > 0).then_some(())?;
    find_edit_in_nearby_clay(static_world, world, |context| {
        let mut steps = [0.0, -1.0]
            .into_iter()
            .filter_map(|line_offset| context.try_edit(EditKind::Step, line_offset));
        steps.find(|&step| {
            context.is_player_in_step(step)
                && context.overlaps_collider(step, WALL_POINT, 0.1, |_| true)
        })
    })
}

/// Returns the first edit that `choose_edit` returns for a sculpture that the player can edit now.
fn find_edit_in_nearby_clay(
    static_world: &StaticWorld,
    world: &World,
    choose_edit: impl Fn(&AimContext) -> Option<ClayEdit>,
) -> Option<(Entity, ClayEdit)> {
    let player = world.player();
    (world.has_player_control() && player.ground_contact().is_some()).then_some(())?;
    let mut sculptures =
        static_world.query_point::<(&Clay, &MutableSculpture)>(player.position(static_world));
    sculptures.find_map(|(entity, (clay, sculpture))| {
        (get_sculpture_state(world, entity).edits.len() < MAX_EDITS).then_some(())?;
        Some((entity, choose_edit(&AimContext { static_world, world, entity, clay, sculpture })?))
    })
}

impl Clay {
    /// Aligns the grid on each track with the origin of a sculpture at `placement`.
    pub(super) fn new(placement: &PosePlacement, context: &LoadContext) -> Self {
        let constraint = context.find_track_constraint(placement);
        let get_offset = |(index, track): (usize, &Track)| {
            track.get_horizontal_distance(if index == constraint.track.0 {
                constraint.distance
            } else {
                track.project_point(placement.position()).0
            })
        };
        Self { grid_offsets: context.iter_tracks().enumerate().map(get_offset).collect() }
    }
}

/// The inputs for aiming at one sculpture.
struct AimContext<'a> {
    static_world: &'a StaticWorld,
    world: &'a World,
    entity: Entity,
    clay: &'a Clay,
    sculpture: &'a MutableSculpture,
}

impl AimContext<'_> {
    /// Returns the edit of `kind` that starts `line_offset` grid lines beyond the nearest one, if a
    /// lump has room there, or a cut has clay to remove. A `Step` lump may overlap the player.
    fn try_edit(&self, kind: EditKind, line_offset: f64) -> Option<ClayEdit> {
        let player = self.world.player();
        let (track, facing) = (&self.static_world.tracks[player.track.0], player.facing);
        let grid_offset = self.clay.grid_offsets[player.track.0];
        // Grid coordinates increase in the direction that the player faces.
        let player_coordinate =
            (track.get_horizontal_distance(player.distance) - grid_offset) * facing;
        // A ledge starts at the floor's edge, and the player's center can overhang that edge, so
        // look for its grid line from 0.5 m further back.
        let line = (player_coordinate - if kind == EditKind::Ledge { 0.5 } else { 0.0 }).ceil()
            + line_offset;
        let to_distance =
            |line: f64| track.wrap_or_clamp(track.get_track_distance(grid_offset + line * facing));
        let frame = track.get_frame(to_distance(line));
        let origin = frame.get_position_at_height(self.find_floor_height(&frame, kind));
        let follows_descent =
            kind.get_cut_rise().is_some() && player.position(self.static_world).y > origin.y + 0.1;
        let edit = ClayEdit { kind, origin, rotation: frame.rotation(), facing, follows_descent };
        let is_possible = match kind {
            EditKind::Step | EditKind::Ledge => {
                self.has_room_for_lump(edit, to_distance(line + 0.5))
            }
            _ => self.has_clay_to_cut(edit),
        };
        is_possible.then_some(edit)
    }

    /// Returns whether the player's front is beyond the near face of `step`.
    fn is_player_in_step(&self, step: ClayEdit) -> bool {
        let player = self.world.player();
        let half_width = f64::from(player.build_collider(self.static_world).shape.half_extents.x);
        let direction = step.rotation * DVec3::X * step.facing;
        (step.origin - player.position(self.static_world)).dot(direction) < half_width
    }

    /// Returns whether `owner` is a box or a parcel.
    fn is_dynamic(&self, owner: Option<Entity>) -> bool {
        let body = owner.and_then(|owner| self.world.entities.get::<Body>(owner));
        body.is_some_and(|body| body.constraint.is_some())
    }

    /// Returns the grid height nearest to the floor just before `frame`, for an edit of `kind`. A
    /// cut ignores boxes, and uses the floor under them. If there is no solid floor at that point,
    /// it uses the height of the player's feet.
    fn find_floor_height(&self, frame: &TrackFrame, kind: EditKind) -> f64 {
        /// How far a ramp can rise or fall between the player and an edit, in meters.
        const MAX_RISE: f32 = 0.9;
        /// How much further a ramp can fall if a box keeps the player away from the edit, in
        /// meters.
        const EXTRA_DEPTH_UNDER_BOX: f32 = 0.5;
        const MAX_DEPTH: f32 = 2.0 * MAX_RISE + EXTRA_DEPTH_UNDER_BOX;
        let player = self.world.player();
        let feet_height = player.position(self.static_world).y;
        let ray_origin = frame.get_position_at_height(feet_height + f64::from(MAX_RISE))
            - frame.heading * player.facing * 0.2;
        let ray = Ray::new(ray_origin.as_vec3(), Vec3::NEG_Y);
        let supporting_solid = player.ground_contact().and_then(|contact| contact.solid);
        let bounds = Bounds(Aabb::from_points([ray.origin, ray.point_at(MAX_DEPTH)]));
        let (mut depth, mut is_under_box) = (MAX_DEPTH, false);
        for collider in self.world.physics.find_colliders(bounds, &[Layer::Solid]) {
            let hit = collider.cast_ray(&ray, MAX_DEPTH);
            let owner = collider.owner;
            if kind.get_cut_rise().is_some() && owner != supporting_solid && self.is_dynamic(owner)
            {
                is_under_box |= hit.is_some();
            } else {
                depth = depth.min(hit.unwrap_or(MAX_DEPTH));
            }
        }
        let max_depth = match supporting_solid {
            // A solid under the ground that the player stands on is not a floor.
            None => MAX_RISE,
            Some(_) if is_under_box => MAX_DEPTH,
            Some(_) => 2.0 * MAX_RISE,
        };
        let has_floor = 0.0 < depth && depth < max_depth;
        let height = if has_floor { ray_origin.y - f64::from(depth) } else { feet_height };
        let base_height = f64::from(self.sculpture.pose.translation.y);
        base_height + ((height - base_height) / HEIGHT_STEP).round() * HEIGHT_STEP
    }

    /// Returns whether a collider that `is_included` accepts overlaps a cube with `half_extent`, at
    /// `center` in the frame of `edit`.
    fn overlaps_collider(
        &self,
        edit: ClayEdit,
        center: DVec2,
        half_extent: f64,
        is_included: impl Fn(Option<Entity>) -> bool,
    ) -> bool {
        let center = edit.to_world(center.extend(0.0));
        let pose = Pose::from_parts(center.as_vec3(), edit.rotation.as_quat());
        let cube = Cuboid::new(Vec3::splat(half_extent as f32));
        let overlaps = |&collider: &PlacedCollider| {
            is_included(collider.owner) && intersects_collider(&pose, &cube, collider)
        };
        let bounds = Bounds::from_center(center, 1.5 * half_extent);
        self.world
            .physics
            .find_colliders(bounds, &[Layer::Solid, Layer::Parcel])
            .iter()
            .any(overlaps)
    }

    /// Returns whether there is clay at any of a few sample heights, 0.6 m into the cut of `edit`.
    fn has_clay_to_cut(&self, edit: ClayEdit) -> bool {
        let lowest_height = if edit.kind == EditKind::RampDown { -0.1 } else { 0.6 };
        [lowest_height, 0.6, 1.5, 2.5].into_iter().any(|height| {
            let is_clay = |owner| owner == Some(self.entity);
            self.overlaps_collider(edit, DVec2::new(0.6, height), 0.1, is_clay)
        })
    }

    /// Returns whether the lump of `edit`, whose center is at `distance` along the player's track,
    /// is within the sculpture's bounds. Its center must also be outside the ground and every solid,
    /// and it must not trap a box or a parcel.
    fn has_room_for_lump(&self, edit: ClayEdit, distance: f64) -> bool {
        let [min, max] = edit.kind.get_lump_corners();
        let center = DVec2::new(0.5, min.y.midpoint(max.y));
        let MutableSculpture { source, pose, scale, .. } = self.sculpture;
        let is_in_bounds = |corner: DVec2| {
            let point = edit.to_world(corner.extend(0.0)).as_vec3();
            let point = (pose.inverse() * point).as_dvec3() / *scale;
            point.cmpge(source.model.bounds[0]).all() && point.cmple(source.model.bounds[1]).all()
        };
        let track = self.world.player().track;
        let height =
            edit.origin.y + center.y - self.static_world.tracks[track.0].get_position(distance).y;
        let is_underground =
            height < 0.0 && self.static_world.has_floor(TrackPoint { track, distance, height });
        let is_dynamic = |owner| self.is_dynamic(owner);
        [DVec2::new(0.1, min.y + 0.2), DVec2::new(0.9, max.y - 0.1)].into_iter().all(is_in_bounds)
            && !is_underground
            && !self.overlaps_collider(edit, center, 0.15, |_| true)
            && !self.overlaps_collider(edit, DVec2::new(0.5, max.y - 0.5), 0.45, is_dynamic)
    }
}
