//! The editors' orbit camera, and conversions between screen positions and document coordinates.
//! Screen positions are in egui points. The document is the level or sculpture being edited.

use glam::{Affine3A, DVec3, Vec2, Vec3};
use teeter_render::Camera;
use teeter_shell::egui::{self, PointerButton, Pos2, Rect, Response};

/// The camera's rotation per point of pointer movement.
const RADIANS_PER_POINT: f32 = 0.008;
/// The change in the natural logarithm of the camera's distance, per point of scrolling.
const ZOOM_PER_POINT: f32 = 0.003;
/// The limit of the pitch, in radians. It is below 90 degrees, where the view would flip over.
const MAX_PITCH: f32 = 1.5;

#[derive(Clone, Copy)]
pub(crate) struct OrbitCamera {
    /// The world position that the camera looks at and orbits.
    pub target: Vec3,
    /// Yaw and pitch, in radians.
    pub angles: [f32; 2],
    /// The distance from `target`, in meters.
    pub distance: f32,
}

/// How a pointer drag moves the camera.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CameraDragMode {
    Orbit,
    Pan,
}

impl OrbitCamera {
    pub fn create_camera(&self, viewport_size: [u32; 2]) -> Camera {
        Camera::from_orbit(self.target, self.angles, self.distance, viewport_size)
    }

    /// Applies pointer input: the wheel zooms, a right drag orbits, and a middle drag or a drag
    /// with Shift pans. `left_drag_mode` is the effect of a left drag, or `None` while a handle is
    /// being dragged.
    pub fn handle_input(
        &mut self,
        response: &Response,
        camera: &Camera,
        left_drag_mode: Option<CameraDragMode>,
    ) {
        let (is_shift_down, scroll_delta) =
            response.ctx.input(|input| (input.modifiers.shift, input.smooth_scroll_delta));
        if response.hovered() {
            self.distance = (self.distance
                * (-(scroll_delta.x + scroll_delta.y) * ZOOM_PER_POINT).exp())
            .clamp(0.5, 400.0);
        }
        let is_left_drag = response.dragged_by(PointerButton::Primary);
        if is_left_drag && left_drag_mode.is_none() {
            return;
        }
        let egui::Vec2 { x, y } = response.drag_delta();
        if is_shift_down
            || is_left_drag && left_drag_mode == Some(CameraDragMode::Pan)
            || response.dragged_by(PointerButton::Middle)
        {
            let ndc_offset =
                Vec2::new(-x / response.rect.width(), y / response.rect.height()) * 2.0;
            self.target = camera.unproject(ndc_offset, self.distance);
        } else {
            self.angles = [
                self.angles[0] + x * RADIANS_PER_POINT,
                (self.angles[1] + y * RADIANS_PER_POINT).clamp(-MAX_PITCH, MAX_PITCH),
            ];
        }
    }
}

/// Converts between screen positions and document coordinates, which are in meters.
#[derive(Clone, Copy)]
pub(crate) struct ViewportProjection {
    pub camera: Camera,
    pub screen_rect: Rect,
    pub document_to_world: Affine3A,
}

impl ViewportProjection {
    fn transform_to_world(&self, point: DVec3) -> Vec3 {
        self.document_to_world.transform_point3(point.as_vec3())
    }

    /// Returns the screen position of `point`, or `None` if it is behind the camera.
    pub fn project(&self, point: DVec3) -> Option<Pos2> {
        let Vec2 { x, y } = self.camera.project(self.transform_to_world(point));
        (self.camera.get_depth(self.transform_to_world(point)) > 0.1)
            .then(|| self.screen_rect.lerp_inside([0.5 + x / 2.0, 0.5 - y / 2.0]))
    }

    /// Returns the origin and unit direction of the camera ray through `screen_position`.
    pub fn get_ray(&self, screen_position: Pos2) -> [DVec3; 2] {
        let offset_from_center =
            (screen_position - self.screen_rect.center()) / self.screen_rect.size() * 2.0;
        let direction =
            self.camera.unproject(Vec2::new(offset_from_center.x, -offset_from_center.y), 10.0)
                - self.camera.eye;
        [
            self.document_to_world.inverse().transform_point3(self.camera.eye).as_dvec3(),
            direction.as_dvec3().normalize(),
        ]
    }

    /// Intersects the ray through `screen_position` with the plane through `point` that has the
    /// given `normal`. Returns `None` unless the hit is in front of the camera.
    pub fn intersect_plane(
        &self,
        screen_position: Pos2,
        point: DVec3,
        normal: DVec3,
    ) -> Option<DVec3> {
        let [eye, direction] = self.get_ray(screen_position);
        let hit_distance = (point - eye).dot(normal) / direction.dot(normal);
        (hit_distance.is_finite() && hit_distance > 0.0).then(|| eye + direction * hit_distance)
    }

    pub fn get_view_direction(&self) -> DVec3 {
        self.camera.forward.as_dvec3()
    }

    /// Returns the length in meters that one screen point covers at the depth of `point`.
    pub fn get_meters_per_point(&self, point: DVec3) -> f64 {
        let [left, right] = [0.0, 100.0].map(|x| {
            self.intersect_plane(
                self.screen_rect.center() + egui::vec2(x, 0.0),
                point,
                self.get_view_direction(),
            )
        });
        left.zip(right).map_or(0.0, |(left, right)| left.distance(right) / 100.0)
    }
}
