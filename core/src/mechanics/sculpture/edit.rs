//! Clay edits: the lumps and cuts that the player's tools make, as shapes of a sculpture.
//!
//! An edit's own frame has its origin on the floor at the edit's near end. Its x axis points the way
//! that the player faces, y is up, and z points toward the viewer. Lengths are in meters.

use glam::{DQuat, EulerRot};
use teeter_sculpt::{CsgOperator, SdfModel, SdfPrimitive, SdfShape};

use crate::prelude::*;

/// The coefficient of friction of clay. A box slides down a cut ramp, and a parcel stays on one.
/// With the higher friction of other solids, a pushed box would tip over at each end of the ramp.
pub(super) const CLAY_FRICTION: f32 = 0.15;
pub(super) const CUT_LENGTH: f64 = 2.0;
/// The height of a cut, in which a player with three parcels can stand upright.
pub(super) const CUT_HEIGHT: f64 = 3.0;
/// How far a cut's floor extends beyond its length, so that it leaves no thin sheet of clay at the
/// far side of a wall. A larger value would put a step at the foot of a following ramp.
const FLOOR_OVERSHOOT: f64 = 0.02;
/// How far a cut's ceiling extends beyond its length, which hides most of its rounded edge.
const CEILING_OVERSHOOT: f64 = 0.15;
/// How far a cut extends backward, so that it merges with the space in which the player stands.
const CUT_OVERLAP: f64 = 0.7;
/// The z coordinate of a cut's back wall, on the side of the track away from the viewer.
const BACK_WALL_Z: f64 = -0.9;
/// The z range of a lump. It extends behind [`BACK_WALL_Z`], so that the lump joins a cut's
/// back wall.
const LUMP_Z_RANGE: [f64; 2] = [-1.1, 0.8];
const LUMP_ROUNDING: f64 = 0.15;
const LUMP_COLOR: [u8; 3] = [0xf8, 0xbd, 0x45];
/// The brightness of a cut's surface, relative to that of the clay.
const CUT_BRIGHTNESS: f32 = 0.7;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(super) enum EditKind {
    /// A lump that stands on the floor.
    Step,
    /// A lump whose top is flush with the floor, and extends it.
    Ledge,
    /// A cut with a horizontal floor.
    Tunnel,
    RampUp,
    RampDown,
}

impl EditKind {
    /// For a cut, returns how far its floor rises over [`CUT_LENGTH`]. Returns `None` for a lump.
    pub fn get_cut_rise(self) -> Option<f64> {
        match self {
            Self::Step | Self::Ledge => None,
            Self::Tunnel => Some(0.0),
            Self::RampUp => Some(1.0),
            Self::RampDown => Some(-1.0),
        }
    }

    /// Returns the minimum and maximum corners of a lump of this kind.
    pub fn get_lump_corners(self) -> [DVec2; 2] {
        match self {
            // The flat part of the top spans the whole meter, so a box slides over a row of ledges.
            Self::Ledge => [DVec2::new(-0.3, -0.8), DVec2::new(1.0 + LUMP_ROUNDING, 0.0)],
            _ => [DVec2::new(0.0, -0.1), DVec2::new(1.05, 1.0)],
        }
    }
}

/// One use of a tool.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(super) struct ClayEdit {
    pub kind: EditKind,
    /// The origin of the edit's frame, in world space.
    pub origin: DVec3,
    /// The orientation of the track at `origin`.
    pub rotation: DQuat,
    /// 1 if the edit extends toward the track's end, and otherwise -1.
    pub facing: f64,
    /// Whether the player stood higher than `origin`, as on a downward ramp that ends there.
    pub follows_descent: bool,
}

/// A rounded cuboid that is extruded along z, in an edit's frame.
struct Block {
    center: DVec2,
    size: DVec2,
    /// The rotation about z, in radians.
    angle: f64,
    rounding: f64,
}

impl Block {
    fn from_corners([min, max]: [DVec2; 2], rounding: f64) -> Self {
        Self { center: min.midpoint(max), size: max - min, angle: 0.0, rounding }
    }
}

/// Returns the blocks that a cut removes, if its floor rises by `rise`. If it `follows_descent`, it
/// leaves the floor behind it intact.
fn list_cut_blocks(rise: f64, follows_descent: bool) -> Vec<Block> {
    const CEILING_ROUNDING: f64 = 0.45;
    let build_upright_block = |corners: [[f64; 2]; 2], rounding| {
        Block::from_corners(corners.map(|[x, y]| DVec2::new(x, y + rise.max(0.0))), rounding)
    };
    let floor_start = if follows_descent { -FLOOR_OVERSHOOT } else { -CUT_OVERLAP };
    // The floor has sharp edges, so that consecutive cuts leave no ridge between them.
    let mut blocks = vec![
        build_upright_block(
            [[floor_start, 0.0], [CUT_LENGTH + FLOOR_OVERSHOOT, CUT_HEIGHT - CEILING_ROUNDING]],
            0.0,
        ),
        build_upright_block(
            [[-CUT_OVERLAP, CUT_HEIGHT / 2.0], [CUT_LENGTH + CEILING_OVERSHOOT, CUT_HEIGHT]],
            CEILING_ROUNDING,
        ),
    ];
    if rise != 0.0 {
        // This block stands on the ramp, and is just high enough to reach the blocks above.
        let (direction, length) = DVec2::new(CUT_LENGTH, rise).normalize_and_length();
        let height = CUT_LENGTH * direction.y.abs() + 0.05;
        blocks.push(Block {
            center: (direction * length + direction.perp() * height) / 2.0,
            size: DVec2::new(length, height),
            angle: libm::atan2(rise, CUT_LENGTH),
            rounding: 0.0,
        });
    }
    blocks
}

impl ClayEdit {
    /// Converts `point` from the edit's frame to world space.
    pub fn to_world(self, point: DVec3) -> DVec3 {
        self.origin + self.rotation * point.with_x(point.x * self.facing)
    }

    /// Returns the z coordinate of the corner of `model`'s bounds that is nearest to the viewer.
    /// The model is at `pose` and `scale`.
    pub fn get_front_z(self, model: &SdfModel, pose: Pose, scale: f64) -> f64 {
        let side = self.rotation * DVec3::Z;
        let model_side = pose.rotation.as_dquat().inverse() * side;
        let [min, max] = model.bounds.map(|corner| corner * model_side);
        (pose.translation.as_dvec3() - self.origin).dot(side) + min.max(max).element_sum() * scale
    }

    /// Appends the edit's shapes to `model`, which is at `pose` and `scale`.
    pub fn append_shapes(self, model: &mut SdfModel, pose: Pose, scale: f64) {
        let (blocks, [back, front], operator, color) = match self.kind.get_cut_rise() {
            Some(rise) => {
                let clay_color = model.shapes.first().and_then(|shape| shape.color);
                let color = clay_color
                    .unwrap_or(teeter_sculpt::DEFAULT_COLOR)
                    .map(|channel| (f32::from(channel) * CUT_BRIGHTNESS) as u8);
                let front = self.get_front_z(model, pose, scale).max(0.0) + 1.0;
                (
                    list_cut_blocks(rise, self.follows_descent),
                    [BACK_WALL_Z, front],
                    CsgOperator::Subtract,
                    color,
                )
            }
            None => {
                let block = Block::from_corners(self.kind.get_lump_corners(), LUMP_ROUNDING);
                (vec![block], LUMP_Z_RANGE, CsgOperator::Union, LUMP_COLOR)
            }
        };
        let world_to_model = pose.rotation.as_dquat().normalize().inverse();
        for Block { center, size, angle, rounding } in blocks {
            let position = self.to_world(center.extend(back.midpoint(front)));
            let rotation = self.rotation * DQuat::from_rotation_z(angle * self.facing);
            let angles = DVec3::from((world_to_model * rotation).to_euler(EulerRot::XYZEx));
            model.shapes.push(SdfShape {
                position: world_to_model * (position - pose.translation.as_dvec3()) / scale,
                rotation: angles.map(f64::to_degrees),
                size: size.extend(front - back) / scale,
                rounding: rounding / scale,
                operator,
                color: Some(color),
                ..SdfShape::new(SdfPrimitive::Cube)
            });
        }
    }
}
