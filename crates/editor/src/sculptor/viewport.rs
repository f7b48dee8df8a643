//! Pointer input in the sculpture editor's viewport: placing shapes, selecting them and dragging
//! the gizmo.

use glam::{DQuat, DVec3};
use teeter_render::Camera;
use teeter_sculpt::{CsgOperator, SdfPrimitive, SdfShape};
use teeter_shell::egui::{self, Key, PointerButton, Pos2, Sense, Stroke, Ui};
use teeter_shell::theme::{INK, PAPER};

use super::SculptureEditor;
use super::draft::clamp_shape;
use crate::camera::{CameraDragMode, ViewportProjection};
use crate::gizmo::{Gizmo, OrientedBox, draw_box_outline, snap_to_grid, to_euler_degrees};

fn get_shape_box(shape: &SdfShape) -> OrientedBox {
    OrientedBox { position: shape.position, rotation: shape.rotation, size: shape.size }
}

/// Returns a grid step of 1, 2 or 5 times a power of ten that divides `length` into 25 to about 60
/// cells.
fn choose_grid_step(length: f64) -> f64 {
    let power_of_ten = 10_f64.powf((length / 25.0).log10().floor());
    [5.0, 2.0]
        .map(|factor| factor * power_of_ten)
        .into_iter()
        .find(|&step| step <= length / 25.0)
        .unwrap_or(power_of_ten)
}

impl SculptureEditor {
    /// Returns `brush`, the shape being placed, positioned under the pointer: on the sculpture's
    /// surface, or else on the floor of the bounds, or else on the camera-facing plane through the
    /// center of the bounds. Returns `None` if the pointer's ray misses all three.
    fn position_brush(
        &self,
        brush: SdfShape,
        projection: &ViewportProjection,
        screen_position: Pos2,
        grid_step: Option<f64>,
    ) -> Option<SdfShape> {
        let [min, max] = self.draft.sculpture.model.bounds;
        let is_in_bounds =
            |point: &DVec3| point.clamp(min, max).distance(*point) < 1e-6 * (max - min).length();
        let get_floor_position = || {
            Some(
                projection.intersect_plane(screen_position, min, DVec3::Y).filter(is_in_bounds)?
                    + DVec3::Y * brush.size.y / 2.0,
            )
        };
        let position = self.hovered_point.or_else(get_floor_position).or_else(|| {
            projection
                .intersect_plane(
                    screen_position,
                    min.midpoint(max),
                    projection.get_view_direction(),
                )
                .filter(is_in_bounds)
        })?;
        // Align the axis of a cylinder, torus or cone with the surface normal.
        let normal = self
            .hovered_point
            .filter(|_| ![SdfPrimitive::Sphere, SdfPrimitive::Cube].contains(&brush.kind))
            .map(|point| self.field.estimate_normal(point.as_vec3()));
        let orientation = DQuat::from_rotation_arc(
            DVec3::Y,
            normal.map_or(DVec3::Y, |normal| normal.as_dvec3().normalize()),
        );
        let rotation = to_euler_degrees(orientation).map(|degrees| {
            snap_to_grid(degrees, Some(if grid_step.is_some() { 15.0 } else { 0.1 }))
        });
        Some(SdfShape {
            position: position.map(|coordinate| snap_to_grid(coordinate, grid_step)),
            rotation,
            ..brush
        })
    }

    /// Handles pointer input and draws the outlines and the gizmo. Returns the shape that a click
    /// would add, for the caller to draw as a preview.
    pub(super) fn update_viewport(&mut self, ui: &Ui, camera: &Camera) -> Option<SdfShape> {
        let response =
            ui.interact(ui.max_rect(), egui::Id::unique("viewport"), Sense::CLICK | Sense::DRAG);
        let projection = ViewportProjection {
            camera: *camera,
            screen_rect: ui.max_rect(),
            document_to_world: self.preview.transform(),
        };
        let (modifiers, pointer) = ui.input(|input| (input.modifiers, input.pointer.clone()));
        let grid_step = (self.is_snap_enabled != modifiers.ctrl)
            .then(|| choose_grid_step(self.draft.get_longest_side()));
        let (screen_position, [min, max]) =
            (response.hover_pos(), self.draft.sculpture.model.bounds);
        let cast_ray =
            |[eye, direction]: [DVec3; 2]| self.field.cast_ray(eye.as_vec3(), direction.as_vec3());
        self.hovered_point = screen_position
            .filter(|_| !response.dragged())
            .and_then(|position| cast_ray(projection.get_ray(position)))
            .map(|point| point.as_dvec3());
        self.camera_right = camera.right.as_dvec3();
        let bounds =
            OrientedBox { position: min.midpoint(max), rotation: DVec3::ZERO, size: max - min };
        draw_box_outline(
            ui.painter(),
            &projection,
            &bounds,
            Stroke::new(1.0, INK.gamma_multiply(0.22)),
        );

        let create_gizmo = |editor: &mut Self| {
            Some(Gizmo {
                tool: editor.tool,
                projection,
                target: get_shape_box(
                    editor.draft.get_selected_shape_mut().filter(|_| editor.brush.is_none())?,
                ),
            })
        };
        let hovered_handle =
            screen_position.zip(create_gizmo(self)).and_then(|(screen_position, gizmo)| {
                Some((gizmo, gizmo.pick_handle(screen_position)?, screen_position))
            });
        if pointer.primary_pressed() {
            self.drag = hovered_handle;
        }
        let canceled_drag = self.drag.take_if(|_| ui.input(|input| input.key_pressed(Key::Escape)));
        let box_after_drag =
            self.drag.zip(pointer.latest_pos()).filter(|_| response.dragged()).and_then(
                |((gizmo, handle, from), to)| gizmo.apply_drag(handle, [from, to], grid_step),
            );
        if let Some((new_box, shape)) = canceled_drag
            .map(|(gizmo, ..)| gizmo.target)
            .or(box_after_drag)
            .zip(self.draft.get_selected_shape_mut())
        {
            OrientedBox { position: shape.position, rotation: shape.rotation, size: shape.size } =
                new_box;
            clamp_shape(shape);
        }
        self.orbit_camera.handle_input(
            &response,
            camera,
            self.drag.is_none().then_some(CameraDragMode::Orbit),
        );
        let brush_preview =
            self.brush.zip(screen_position).filter(|_| !response.dragged()).and_then(
                |(brush, screen_position)| {
                    self.position_brush(brush, &projection, screen_position, grid_step)
                },
            );
        if response.clicked_by(PointerButton::Primary) && self.drag.is_none() {
            match (brush_preview, self.brush) {
                (Some(shape), _) => {
                    self.draft.insert_shape(self.draft.sculpture.model.shapes.len(), shape, None);
                    self.brush.take_if(|_| !modifiers.shift);
                }
                (None, Some(_)) => {}
                (None, None) => {
                    self.draft.selected_index = self
                        .hovered_point
                        .and_then(|point| self.field.find_shape_index(point.as_vec3()));
                    self.is_scene_tab_open &= self.draft.selected_index.is_none();
                }
            }
        }
        self.drag.take_if(|_| !pointer.primary_down());

        let current_gizmo = create_gizmo(self);
        for outlined_box in current_gizmo
            .map(|gizmo| gizmo.target)
            .into_iter()
            .chain(brush_preview.as_ref().map(get_shape_box))
        {
            for stroke in [(2.6, INK.gamma_multiply(0.45)), (1.2, PAPER)] {
                draw_box_outline(ui.painter(), &projection, &outlined_box, stroke.into());
            }
        }
        current_gizmo.inspect(|gizmo| {
            gizmo.draw(ui.painter(), self.drag.or(hovered_handle).map(|(_, handle, _)| handle))
        });
        // Do not preview a `CsgOperator::Intersect` shape: it would remove the surface that the
        // user is aiming at.
        brush_preview
            .filter(|shape| shape.operator != CsgOperator::Intersect && !response.clicked())
    }
}
