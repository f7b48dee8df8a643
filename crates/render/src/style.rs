//! The visual style that selects the camera and the scenery.

/// The visual style of a frontend. It affects only presentation, such as the camera and the
/// scenery.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A side view in front of flat parallax layers, used by the 2D frontend.
    PictureBook,
    /// A three-quarter view over a sea with islands, used by the 3D frontend.
    Diorama,
}

impl Style {
    /// Returns the distance outside the view frustum, in meters, from which an object's shadow or
    /// outline can still be visible.
    pub(crate) fn get_culling_margin(self) -> f32 {
        if self == Self::Diorama { 3.0 } else { OUTLINE_MARGIN }
    }
}

/// Maximum distance that an outline extends beyond its shape, in meters.
pub(crate) const OUTLINE_MARGIN: f32 = 0.2;
