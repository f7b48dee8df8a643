//! The transform gizmo: handles that move, rotate and scale the selection.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3, EulerRot};
use teeter_shell::egui::{self, Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke};
use teeter_shell::theme::{ACCENT, INK, PAPER, PLAYER_RED, TEAL};

use crate::camera::ViewportProjection;

/// The length of an axis handle and the radius of a rotation ring, in screen points.
const AXIS_LENGTH: f64 = 84.0;
/// The maximum distance from the pointer at which a handle can be picked, in screen points.
const PICK_RADIUS: f32 = 9.0;
const SNAP_DEGREES: f64 = 15.0;
/// A straight handle is hidden if the cosine of its angle to the view direction exceeds this.
const MAX_VIEW_ALIGNMENT: f64 = 0.97;
const RING_SEGMENT_COUNT: u8 = 48;
const AXIS_COLORS: [Color32; 3] = [PLAYER_RED, TEAL, Color32::from_rgb(0x4a, 0x6f, 0xe0)];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum GizmoTool {
    Move,
    Rotate,
    Scale,
}

/// Each tool with its toolbar label and shortcut key.
pub(crate) const TOOLS: [(GizmoTool, &str, egui::Key); 3] = [
    (GizmoTool::Move, "Move", egui::Key::W),
    (GizmoTool::Rotate, "Rotate", egui::Key::E),
    (GizmoTool::Scale, "Scale", egui::Key::R),
];

/// The position, rotation and size of an edited object. `rotation` holds extrinsic XYZ Euler angles
/// in degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct OrientedBox {
    pub position: DVec3,
    pub rotation: DVec3,
    pub size: DVec3,
}

impl OrientedBox {
    pub fn get_orientation(&self) -> DQuat {
        let [x, y, z] = self.rotation.to_array().map(f64::to_radians);
        DQuat::from_euler(EulerRot::XYZEx, x, y, z)
    }
}

/// Converts `orientation` to extrinsic XYZ Euler angles in degrees.
pub(crate) fn to_euler_degrees(orientation: DQuat) -> DVec3 {
    DVec3::from(orientation.to_euler(EulerRot::XYZEx)).map(f64::to_degrees)
}

/// Rounds `value` to the nearest multiple of `step`. With no `step`, returns it unchanged.
pub(crate) fn snap_to_grid(value: f64, step: Option<f64>) -> f64 {
    step.map_or(value, |step| (value / step).round() * step)
}

/// The index of an axis handle, or `None` for the center handle.
pub(crate) type GizmoHandle = Option<usize>;

#[derive(Clone, Copy)]
pub(crate) struct Gizmo {
    pub tool: GizmoTool,
    pub projection: ViewportProjection,
    /// The box being transformed. During a drag, this is its value at the start of the drag.
    pub target: OrientedBox,
}

fn get_distance_to_polyline(polyline: &[Pos2], screen_position: Pos2) -> f32 {
    let get_segment_distance = |segment: &[Pos2]| {
        let direction = segment[1] - segment[0];
        segment[0]
            .lerp(
                segment[1],
                ((screen_position - segment[0]).dot(direction) / direction.length_sq().max(1e-6))
                    .clamp(0.0, 1.0),
            )
            .distance(screen_position)
    };
    polyline.windows(2).map(get_segment_distance).fold(f32::MAX, f32::min)
}

impl Gizmo {
    /// Returns a handle's direction: the target's local axis for scaling, and the world axis
    /// otherwise.
    fn get_axis(&self, axis_index: usize) -> DVec3 {
        if self.tool == GizmoTool::Scale {
            self.target.get_orientation() * DVec3::AXES[axis_index]
        } else {
            DVec3::AXES[axis_index]
        }
    }

    /// Returns the screen polyline of an axis handle. It is empty for a straight handle that points
    /// almost at the camera, which cannot be dragged.
    fn get_handle_polyline(&self, axis_index: usize) -> Vec<Pos2> {
        let (center, axis) = (self.target.position, self.get_axis(axis_index));
        let axis_length = AXIS_LENGTH * self.projection.get_meters_per_point(center);
        let points = if self.tool == GizmoTool::Rotate {
            let get_ring_direction = |step: u8| {
                DQuat::from_axis_angle(axis, TAU * f64::from(step) / f64::from(RING_SEGMENT_COUNT))
                    * axis.any_orthonormal_vector()
            };
            (0..=RING_SEGMENT_COUNT)
                .map(|step| center + get_ring_direction(step) * axis_length)
                .collect()
        } else if axis.dot(self.projection.get_view_direction()).abs() < MAX_VIEW_ALIGNMENT {
            vec![center + axis * axis_length * 0.2, center + axis * axis_length]
        } else {
            Vec::new()
        };
        points.into_iter().filter_map(|point| self.projection.project(point)).collect()
    }

    /// Returns the handle nearest to `screen_position`, if one is within [`PICK_RADIUS`].
    pub fn pick_handle(&self, screen_position: Pos2) -> Option<GizmoHandle> {
        // The center handle is a disc, so it can be picked from 4 points further away than a line.
        let center_distance =
            self.projection.project(self.target.position)?.distance(screen_position) - 4.0;
        let axis_candidates = (0..3).map(|axis_index| {
            (
                get_distance_to_polyline(&self.get_handle_polyline(axis_index), screen_position),
                Some(axis_index),
            )
        });
        let candidates = axis_candidates
            .chain((self.tool != GizmoTool::Rotate).then_some((center_distance, None)));
        candidates
            .filter(|&(distance, _)| distance < PICK_RADIUS)
            .min_by(|left, right| left.0.total_cmp(&right.0))
            .map(|(_, handle)| handle)
    }

    /// Draws the gizmo. Each axis is labeled with its letter, so that color is not the only cue.
    pub fn draw(&self, painter: &Painter, highlighted_handle: Option<GizmoHandle>) {
        let get_color = |handle: GizmoHandle, default_color: Color32| {
            if highlighted_handle == Some(handle) { ACCENT } else { default_color }
        };
        for (axis_index, letter) in ["x", "y", "z"].into_iter().enumerate() {
            let (polyline, color) = (
                self.get_handle_polyline(axis_index),
                get_color(Some(axis_index), AXIS_COLORS[axis_index]),
            );
            // The lettered knob is 45° along a ring, or at the outer end of a straight handle.
            let Some(&knob_center) =
                polyline.get(if self.tool == GizmoTool::Rotate { 6 } else { 1 })
            else {
                continue;
            };
            painter.extend(
                [(5.5, INK), (3.0, color)].map(|stroke| Shape::line(polyline.clone(), stroke)),
            );
            let knob_rect = Rect::from_center_size(knob_center, egui::Vec2::splat(18.0));
            painter.rect(
                knob_rect,
                if self.tool == GizmoTool::Scale { 2.0 } else { 9.0 },
                color,
                (1.5, INK),
                egui::StrokeKind::Middle,
            );
            painter.text(
                knob_center,
                Align2::CENTER_CENTER,
                letter,
                FontId::proportional(13.0),
                PAPER,
            );
        }
        if let Some(center) =
            self.projection.project(self.target.position).filter(|_| self.tool != GizmoTool::Rotate)
        {
            painter.circle(center, 7.0, get_color(None, PAPER), Stroke::new(1.5, INK));
        }
    }

    /// Returns `self.target` after `handle` is dragged from `screen_positions[0]` to
    /// `screen_positions[1]`. `grid_step` is the snap increment in meters; when it is set,
    /// rotations snap to [`SNAP_DEGREES`].
    pub fn apply_drag(
        &self,
        handle: GizmoHandle,
        screen_positions: [Pos2; 2],
        grid_step: Option<f64>,
    ) -> Option<OrientedBox> {
        let (Self { projection, target, .. }, center) = (self, self.target.position);
        // The start and end of the drag on a plane through the center, relative to the center.
        let intersect_plane = |normal| {
            Some([
                projection.intersect_plane(screen_positions[0], center, normal)? - center,
                projection.intersect_plane(screen_positions[1], center, normal)? - center,
            ])
        };
        // The start and end of the drag along an axis, using the plane through that axis that best
        // faces the camera.
        let project_onto_axis = |axis_index| {
            Some(
                intersect_plane(
                    projection.get_view_direction().reject_from(self.get_axis(axis_index)),
                )?
                .map(|offset| offset.dot(self.get_axis(axis_index))),
            )
        };
        let snap_size = |size: f64| snap_to_grid(size, grid_step).max(grid_step.unwrap_or(0.0));
        let mut result = *target;
        match (self.tool, handle) {
            (GizmoTool::Move, None) => {
                let [from, to] = intersect_plane(projection.get_view_direction())?;
                result.position =
                    (center + to - from).map(|coordinate| snap_to_grid(coordinate, grid_step));
            }
            (GizmoTool::Move, Some(axis_index)) => {
                let [from, to] = project_onto_axis(axis_index)?;
                result.position[axis_index] =
                    snap_to_grid(center[axis_index] + to - from, grid_step);
            }
            (GizmoTool::Scale, Some(axis_index)) => {
                let [from, to] = project_onto_axis(axis_index)?;
                result.size[axis_index] =
                    snap_size(target.size[axis_index] * (to / from).max(0.02));
            }
            (GizmoTool::Scale, None) => {
                // Dragging right or up enlarges the box uniformly, by 0.8% per screen point.
                let (drag_delta, longest_side) =
                    (screen_positions[1] - screen_positions[0], target.size.max_element());
                result.size *= snap_size(
                    longest_side * f64::from((drag_delta.x - drag_delta.y) * 0.008).exp(),
                ) / longest_side;
            }
            (GizmoTool::Rotate, axis_index) => {
                let axis = self.get_axis(axis_index?);
                let view_alignment = axis.dot(projection.get_ray(projection.project(center)?)[1]);
                // A ring seen nearly edge-on has no stable plane intersection, so the angle is then
                // the drag distance along the ring divided by its radius.
                let radians = if view_alignment.abs() > 0.25 {
                    let [from, to] = intersect_plane(axis)?;
                    from.cross(to).dot(axis).atan2(from.dot(to))
                } else {
                    let [from, to] = intersect_plane(projection.get_view_direction())?;
                    (to - from).dot(projection.get_view_direction().cross(axis))
                        / (AXIS_LENGTH * projection.get_meters_per_point(center))
                };
                let degrees = snap_to_grid(radians.to_degrees(), grid_step.map(|_| SNAP_DEGREES));
                if degrees != 0.0 {
                    result.rotation = to_euler_degrees(
                        DQuat::from_axis_angle(axis, degrees.to_radians())
                            * target.get_orientation(),
                    );
                }
            }
        }
        Some(result)
    }
}

/// Draws the twelve edges of `target`.
pub(crate) fn draw_box_outline(
    painter: &Painter,
    projection: &ViewportProjection,
    target: &OrientedBox,
    stroke: Stroke,
) {
    let orientation = target.get_orientation();
    // Bit N of a corner's index selects its side along axis N. An edge joins two corners that
    // differ in one bit.
    let project_corner = |corner_index: usize| {
        projection.project(
            target.position
                + orientation
                    * (DVec3::from([0, 1, 2].map(|axis| (corner_index >> axis & 1) as f64 - 0.5))
                        * target.size),
        )
    };
    for (corner_index, axis_bit) in (0..8)
        .flat_map(|corner_index| [1, 2, 4].map(|axis_bit| (corner_index, axis_bit)))
        .filter(|(corner_index, axis_bit)| corner_index & axis_bit == 0)
    {
        if let Some(endpoints) =
            project_corner(corner_index).zip(project_corner(corner_index | axis_bit))
        {
            painter.line_segment(endpoints.into(), stroke);
        }
    }
}
