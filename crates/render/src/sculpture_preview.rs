//! Sculpture preview for the editor: renders a single sculpture on a pedestal, lit by its
//! environment.

use glam::{Affine3A, Vec3};
use teeter_core::view::{Pose, Primitive};
use teeter_core::{Realm, Sculpture};

use crate::camera::Camera;
use crate::composition::FrameComposer;
use crate::frame::RenderWorld;
use crate::lighting::Lighting;
use crate::mesh::{MeshBatch, TemplateShape};
use crate::palette::{PAPER, Palette};
use crate::sculptures::SculptureInstance;
use crate::style::Style;

/// A preview scene. Every sculpture is scaled to [`Self::DISPLAY_SIZE`], so that it fits within the
/// shadow map.
pub struct SculpturePreview {
    style: Style,
    instance: SculptureInstance,
    lighting: Lighting,
    pedestal: MeshBatch,
    transform: Affine3A,
}

impl SculpturePreview {
    /// Longest side of the sculpture's bounds in world space, in meters. The bottom center of the
    /// bounds is at the origin.
    pub const DISPLAY_SIZE: f32 = 10.0;

    /// Creates the preview and bakes `sculpture`.
    pub fn new(sculpture: &Sculpture, style: Style) -> Self {
        let (transform, lighting) =
            (Affine3A::IDENTITY, Lighting::from_environment(&sculpture.environment, Realm::Toybox));
        let mut preview = Self {
            style,
            instance: SculptureInstance::new_empty(&sculpture.model, style),
            lighting,
            pedestal: MeshBatch::default(),
            transform,
        };
        preview.set_sculpture(sculpture);
        preview
    }

    /// Replaces the sculpture, and rebakes the parts that changed.
    pub fn set_sculpture(&mut self, sculpture: &Sculpture) {
        let [min, max] = sculpture.model.bounds.map(|corner| corner.as_vec3());
        let scale = Self::DISPLAY_SIZE / (max - min).max_element();
        self.transform = Affine3A::from_scale(Vec3::splat(scale))
            * Affine3A::from_translation(-min.midpoint(max).with_y(min.y));
        self.instance.update_model(&sculpture.model, self.transform);
        (self.lighting, self.pedestal) = (
            Lighting::from_environment(&sculpture.environment, Realm::Toybox),
            MeshBatch::default(),
        );
        let size = ((max - min) * scale + 0.6).with_y(0.5);
        let color = PAPER.lerp(Palette::from_realm(Realm::Toybox).ground, 0.2);
        self.pedestal.add_shape(
            TemplateShape::Primitive(Primitive::Cuboid),
            size,
            Pose::translation(0.0, -0.26, 0.0),
            color,
        );
    }

    /// Returns the transform from sculpture space to world space.
    pub fn transform(&self) -> Affine3A {
        self.transform
    }

    /// Builds the render data for `camera`. The pedestal is omitted when the camera is below it.
    pub fn build_world(&self, camera: Camera, elapsed_seconds: f32) -> RenderWorld {
        let composer = FrameComposer {
            style: self.style,
            camera,
            palette: &Palette::from_realm(Realm::Toybox),
            lighting: &self.lighting,
            elapsed_seconds,
            // The shadow map extends farther behind the focus than in front, so move the focus
            // toward the camera.
            focus: Vec3::Y * Self::DISPLAY_SIZE / 3.0 - Vec3::Y.cross(camera.right) * 5.0,
            cutaway_radius: 0.0,
            scroll: 0.0,
            pan: 0.0,
            sea_level: None,
        };
        let pedestal = (camera.eye.y > 0.0).then_some(&self.pedestal);
        composer.compose_world(pedestal.into_iter(), std::slice::from_ref(&self.instance))
    }
}
