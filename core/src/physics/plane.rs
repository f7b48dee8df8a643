//! The vertical plane in which a dynamic body moves.

use glam::{DVec2, DVec3};

/// A body's local coordinate system. The origin is the body's center, x follows the track, y is up,
/// and z points toward the viewer. It does not rotate with the body.
#[derive(Clone, Copy)]
pub(super) struct Plane {
    /// The origin, in world space.
    pub center: DVec3,
    /// The x and z components of the track's horizontal unit direction.
    pub heading: DVec2,
}

impl Plane {
    pub fn to_local_direction(self, direction: DVec3) -> DVec3 {
        let DVec2 { x, y: z } = self.heading;
        DVec3::new(
            direction.x * x + direction.z * z,
            direction.y,
            direction.z * x - direction.x * z,
        )
    }

    pub fn to_local_point(self, point: DVec3) -> DVec3 {
        self.to_local_direction(point - self.center)
    }

    pub fn to_world_direction(self, direction: DVec3) -> DVec3 {
        let DVec2 { x, y: z } = self.heading;
        DVec3::new(
            direction.x * x - direction.z * z,
            direction.y,
            direction.x * z + direction.z * x,
        )
    }
}
