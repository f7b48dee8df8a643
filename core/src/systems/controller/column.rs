//! Columns: the solids above and below the player's footprint, which is the base of its box.
//! Overlapping height ranges are merged before any query reads them, so a face that lies inside the
//! union of the solids, such as the joint between two flush blocks, is never a floor or a ceiling.
//! Every height here is a world-space height of the player's feet, in meters.

use glam::{DVec2, DVec3};
use smallvec::SmallVec;
use teeter_ecs::Entity;

use super::box_cast::{BoxCast, visit_convex_parts};
use super::extrusion::{Extrusion, VerticalExtent};
use crate::components::{FOOTPRINT_HALF_EXTENTS, SKIN_WIDTH};
use crate::physics::PlacedCollider;
use crate::track::{TrackFrame, WALKABLE_COSINE};

/// How far the head may enter a ceiling, so that the player fits under one of exactly its height.
const HEAD_TOLERANCE: f64 = 1e-3;
/// Faces that are this close are flush. It exceeds the `f32` rounding error of a pose at 1 km.
pub(crate) const FLUSH_TOLERANCE: f64 = 2e-4;
/// The minimum gap between the feet and a blocked range, which covers `f64` rounding errors.
const MIN_GAP: f64 = 1e-6;
/// A slope whose cosine exceeds this value (about 1.1°) is treated as horizontal, so that a box
/// that rests slightly tilted is level ground.
const HORIZONTAL_COSINE: f64 = 0.9998;

/// A surface under the player's feet.
#[derive(Clone, Copy)]
pub(crate) struct Support {
    pub height: f64,
    /// The cosine and sine of the slope. The sine is positive if it rises toward the track's end.
    pub slope: DVec2,
    pub solid: Option<Entity>,
}

impl Support {
    pub fn is_walkable(&self) -> bool {
        self.slope.x >= WALKABLE_COSINE
    }
}

/// A collider near the player.
pub(super) struct Solid<'a> {
    pub collider: PlacedCollider<'a>,
    extrusion: Option<Extrusion>,
}

impl<'a> Solid<'a> {
    pub fn new(collider: PlacedCollider<'a>) -> Self {
        Self { collider, extrusion: Extrusion::from_collider(&collider) }
    }
}

/// Calls `visit` with the extent of each convex part of `collider` over the footprint at `frame`.
fn cast_vertically(
    collider: &PlacedCollider,
    frame: &TrackFrame,
    visit: &mut dyn FnMut(VerticalExtent),
) {
    let (side, half_extents) = (frame.side(), FOOTPRINT_HALF_EXTENTS.as_dvec2().extend(0.0));
    visit_convex_parts(collider.shape, &collider.pose, &mut |shape, pose| {
        let origin = frame.get_position_at_height(pose.translation.y.into());
        let cast = |direction: DVec3| {
            BoxCast { origin, axes: [frame.heading, side, direction], half_extents }
                .find_last_contact(shape, pose)
        };
        let Some((top_offset, normal)) = cast(DVec3::Y) else { return };
        let Some((bottom_offset, _)) = cast(DVec3::NEG_Y) else { return };
        visit(VerticalExtent {
            bottom: origin.y - bottom_offset,
            top: origin.y + top_offset,
            top_direction: DVec2::new(normal.z, -normal.x),
        });
    });
}

/// The open range of heights at which the player overlaps one convex solid.
#[derive(Clone, Copy)]
struct SolidRange {
    min: f64,
    max: f64,
    /// The unnormalized tangent of the solid's top face, as (along the track, up).
    top_direction: DVec2,
    solid: Option<Entity>,
}

impl SolidRange {
    /// Returns the cosine and sine of the slope of the solid's top.
    fn get_slope(&self) -> DVec2 {
        let slope = self.top_direction.normalize_or(DVec2::Y);
        if slope.x > HORIZONTAL_COSINE { DVec2::X } else { slope }
    }
}

/// The heights that solids block at one distance along the track, for one collider height.
#[derive(Default)]
pub(super) struct Column {
    solid_ranges: Vec<SolidRange>,
    /// The union of `solid_ranges`, as disjoint ranges in ascending order.
    blocked_ranges: SmallVec<[f64; 2], 4>,
}

impl Column {
    /// Replaces the ranges with those of `solids` over the footprint at `frame`.
    pub fn rebuild(&mut self, solids: &[Solid], frame: &TrackFrame, collider_height: f64) {
        self.solid_ranges.clear();
        self.blocked_ranges.clear();
        for Solid { collider, extrusion } in solids {
            let mut add_range = |VerticalExtent { bottom, top, top_direction }| {
                let (min, max) = (bottom - collider_height + HEAD_TOLERANCE, top - SKIN_WIDTH);
                let solid = collider.owner;
                self.solid_ranges.push(SolidRange { min, max, top_direction, solid });
                self.blocked_ranges.push([min, max]);
            };
            match extrusion.as_ref().and_then(|extrusion| extrusion.measure(frame).ok()) {
                Some(extent) => extent.into_iter().for_each(add_range),
                None => cast_vertically(collider, frame, &mut add_range),
            }
        }
        merge_ranges(&mut self.blocked_ranges, 2.0 * MIN_GAP);
    }

    /// Returns whether no solid is above or below the footprint.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.solid_ranges.is_empty()
    }

    /// Returns the top of the blocked range that contains `height`, or `None` if `height` is free.
    pub fn find_blocked_top(&self, height: f64) -> Option<f64> {
        self.blocked_ranges
            .iter()
            .find(|&&[min, max]| min < height && height < max)
            .map(|&[_, max]| max)
    }

    /// Returns the entity and top height of each solid that the player overlaps at `height`.
    pub fn iter_overlaps(&self, height: f64) -> impl Iterator<Item = (Entity, f64)> {
        self.solid_ranges
            .iter()
            .filter(move |range| range.min < height && height < range.max)
            .filter_map(|range| Some((range.solid?, range.max)))
    }

    /// Returns how far the player can rise from `height` until its head is `SKIN_WIDTH` below a
    /// solid.
    pub fn get_headroom(&self, height: f64) -> f64 {
        let ceiling = self.blocked_ranges.iter().find(|&&[min, _]| min >= height);
        ceiling.map_or(f64::MAX, |[min, _]| (min - HEAD_TOLERANCE - SKIN_WIDTH - height).max(0.0))
    }

    /// Returns the support on top of the highest blocked range that ends at or below `max_height`.
    pub fn find_top(&self, max_height: f64) -> Option<Support> {
        let index = self.blocked_ranges.iter().rposition(|&[_, max]| max <= max_height)?;
        let top = self.blocked_ranges[index][1];
        let ceiling = self.blocked_ranges.get(index + 1).map_or(f64::MAX, |[min, _]| min - MIN_GAP);
        // The corner of one piece of a slope can protrude from the next piece by a rounding error.
        // The player's base touches that corner as if it were horizontal, so prefer the highest
        // sloping face.
        const MIN_COSINE: f64 = 0.01;
        let candidates = (self.solid_ranges.iter())
            .filter(|range| range.max <= top && (top - range.max) * MIN_COSINE <= FLUSH_TOLERANCE);
        let flush_faces =
            candidates.map(|range| (range, range.get_slope())).filter(|(range, slope)| {
                (top - range.max) * slope.x.max(MIN_COSINE) <= FLUSH_TOLERANCE
            });
        let get_priority = |(range, slope): &(&SolidRange, DVec2)| {
            if slope.y == 0.0 { f64::MIN } else { range.max }
        };
        let (&SolidRange { solid, .. }, slope) =
            flush_faces.max_by(|left, right| get_priority(left).total_cmp(&get_priority(right)))?;
        Some(Support { height: (top + SKIN_WIDTH).min(ceiling), slope, solid })
    }
}

/// Sorts `ranges`, and merges those that overlap or are at most `max_gap` apart.
#[inline]
pub(super) fn merge_ranges(ranges: &mut SmallVec<[f64; 2], 4>, max_gap: f64) {
    if ranges.len() < 2 {
        return;
    }
    ranges.sort_unstable_by(|left, right| left[0].total_cmp(&right[0]));
    ranges.dedup_by(|range, merged_range| {
        let overlaps = range[0] <= merged_range[1] + max_gap;
        merged_range[1] = if overlaps { merged_range[1].max(range[1]) } else { merged_range[1] };
        overlaps
    });
}

#[cfg(test)]
mod tests {
    use glam::{DQuat, Quat, Vec3};
    use proptest::prelude::*;
    use rapier3d::prelude::{ColliderBuilder, Pose};

    use super::*;
    use crate::testing::make_proptest_config;

    fn build_shape(shape_index: usize, size: Vec3) -> (ColliderBuilder, Quat) {
        use std::f32::consts::FRAC_PI_2;
        const TRIANGLES: [[u32; 3]; 12] = [
            [0, 4, 6],
            [0, 6, 2],
            [1, 3, 7],
            [1, 7, 5],
            [0, 1, 5],
            [0, 5, 4],
            [2, 6, 7],
            [2, 7, 3],
            [0, 2, 3],
            [0, 3, 1],
            [4, 5, 7],
            [4, 7, 6],
        ];
        let trapezoid = [[-size.x, -0.3], [size.x, -size.y], [-size.x, 0.1], [size.x, size.y]];
        let vertices = [-size.z, size.z].map(|z| trapezoid.map(|[x, y]| Vec3::new(x, y, z)));
        let cuboid = ColliderBuilder::cuboid(size.x, size.y, size.z);
        match shape_index {
            0 => (cuboid, Quat::IDENTITY),
            1 => (cuboid, Quat::from_rotation_y(FRAC_PI_2)),
            2 => (cuboid, Quat::from_rotation_x(FRAC_PI_2)),
            3 => (ColliderBuilder::cylinder(size.z, size.x), Quat::from_rotation_x(FRAC_PI_2)),
            _ => (
                ColliderBuilder::convex_mesh(vertices.concat(), &TRIANGLES).unwrap(),
                Quat::IDENTITY,
            ),
        }
    }

    proptest! {
        #![proptest_config(make_proptest_config(1500))]

        #[test]
        fn closed_form_extent_agrees_with_box_casts(
            shape_index in 0..5_usize,
            size in [0.05..1.5_f32, 0.05..1.5_f32, 0.1..1.5_f32],
            position in [-1.2..1.2_f32, -2.0..2.0_f32, -0.8..0.8_f32],
            heading_angle in -3.0..3.0_f64,
            yaw in prop_oneof![Just(0.0), -3.0..3.0_f64],
            roll in prop_oneof![Just(0.0), -3.0..3.0_f32],
        ) {
            let (shape, local_rotation) = build_shape(shape_index, size.into());
            let rotation = DQuat::from_rotation_y(heading_angle + yaw).as_quat() * Quat::from_rotation_z(roll) * local_rotation;
            let collider = shape.position(Pose::from_parts(position.into(), rotation)).build();
            let heading = DQuat::from_rotation_y(heading_angle) * DVec3::X;
            let frame = TrackFrame { position: DVec3::ZERO, tangent: heading, heading };
            let collider = PlacedCollider::from(&collider);
            let extrusion = Extrusion::from_collider(&collider).expect("the shape is an extrusion");
            let Ok(actual) = extrusion.measure(&frame) else {
                prop_assert!(yaw != 0.0 || roll == 0.0, "an extrusion across the track needs no box cast");
                return Ok(());
            };
            let mut expected = None;
            cast_vertically(&collider, &frame, &mut |extent| expected = Some(extent));
            prop_assert_eq!(actual.is_some(), expected.is_some());
            if let Some((actual, expected)) = actual.zip(expected) {
                let [slope, expected_slope] = [actual, expected].map(|extent| extent.top_direction.normalize());
                // A cast only approximates the normal of a curved face.
                prop_assert!(slope.abs_diff_eq(expected_slope, if shape_index == 3 { 1e-2 } else { 1e-4 }), "{actual:?}, {expected:?}");
                prop_assert!((actual.top - expected.top).abs() < 1e-4 && (actual.bottom - expected.bottom).abs() < 1e-4, "{actual:?}, {expected:?}");
            }
        }
    }

    #[test]
    fn tilted_and_round_solids_are_not_extrusions() {
        let tilted_cuboid =
            ColliderBuilder::cuboid(1.0, 1.0, 1.0).rotation(Vec3::new(0.01, 0.0, 0.3));
        for shape in
            [tilted_cuboid, ColliderBuilder::cylinder(1.0, 1.0), ColliderBuilder::ball(1.0)]
        {
            assert!(Extrusion::from_collider(&(&shape.build()).into()).is_none());
        }
    }
}
