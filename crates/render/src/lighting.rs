//! Scene lighting, derived from an `Environment` and the realm's defaults.

use glam::{Vec3, Vec4};
use teeter_core::{Environment, Realm};

use crate::camera::Camera;
use crate::palette::{Palette, Rgb};
use crate::smoothing::smooth_toward;

/// Sun color when the environment sets none.
const DEFAULT_SUN_COLOR: [u8; 3] = [255, 237, 150];
/// Light that the sun adds at an intensity of 1.
const SUN_STRENGTH: f32 = 0.29;
/// Approximate fraction of the light on a face that is ambient.
const AMBIENT_FRACTION: f32 = 0.78;

/// The resolved sun, ambient light and sky colors.
#[derive(Clone, Copy)]
pub(crate) struct Lighting {
    /// Vector toward the sun, of length 0 to 1. As it shortens, the direction blends to the
    /// camera-relative default.
    sun_direction: Vec3,
    sunlight: Vec3,
    ambient: Vec3,
    shadow_strength: f32,
    zenith: Rgb,
    horizon: Rgb,
}

pub(crate) fn from_rgb8(rgb: [u8; 3]) -> Rgb {
    Vec3::from(rgb.map(f32::from)) / 255.0
}

/// Returns `environment` with unset fields replaced by the defaults of `realm`. The sun direction
/// stays unset, because its default depends on the camera.
pub fn apply_environment_defaults(environment: &Environment, realm: Realm) -> Environment {
    let palette = Palette::from_realm(realm);
    let to_rgb8 = |color: Rgb| (color * 255.0).round().to_array().map(|channel| channel as u8);
    Environment {
        sun_direction: environment.sun_direction,
        sun_color: environment.sun_color.or(Some(DEFAULT_SUN_COLOR)),
        sun_intensity: environment.sun_intensity.or(Some(1.0)),
        ambient_color: environment.ambient_color.or(Some([255; 3])),
        ambient_intensity: environment.ambient_intensity.or(Some(1.0)),
        shadow_strength: environment.shadow_strength.or(Some(1.0)),
        sky_color: environment.sky_color.or(Some(to_rgb8(palette.zenith))),
        horizon_color: environment.horizon_color.or(Some(to_rgb8(palette.horizon))),
    }
}

impl Lighting {
    pub fn from_environment(environment: &Environment, realm: Realm) -> Self {
        let resolved_environment = apply_environment_defaults(environment, realm);
        let (to_color, to_scalar) = (
            |rgb: Option<_>| from_rgb8(rgb.unwrap_or_default()),
            |value: Option<f64>| value.unwrap_or_default() as f32,
        );
        Self {
            sun_direction: resolved_environment
                .sun_direction
                .unwrap_or_default()
                .normalize_or_zero()
                .as_vec3(),
            sunlight: to_color(resolved_environment.sun_color)
                * SUN_STRENGTH
                * to_scalar(resolved_environment.sun_intensity),
            ambient: to_color(resolved_environment.ambient_color)
                * to_scalar(resolved_environment.ambient_intensity),
            shadow_strength: to_scalar(resolved_environment.shadow_strength),
            zenith: to_color(resolved_environment.sky_color),
            horizon: to_color(resolved_environment.horizon_color),
        }
    }

    /// Advances one tick of exponential smoothing toward `target`.
    pub fn blend_toward(&mut self, target: &Self) {
        let mut fraction = 0.0;
        smooth_toward(&mut fraction, 1.0, 1.2);
        *self = Self {
            sun_direction: self.sun_direction.lerp(target.sun_direction, fraction),
            sunlight: self.sunlight.lerp(target.sunlight, fraction),
            ambient: self.ambient.lerp(target.ambient, fraction),
            shadow_strength: self.shadow_strength
                + (target.shadow_strength - self.shadow_strength) * fraction,
            zenith: self.zenith.lerp(target.zenith, fraction),
            horizon: self.horizon.lerp(target.horizon, fraction),
        };
    }

    /// Returns the unit vector toward the sun. By default the sun is above, behind and left of the
    /// camera, so that shadows fall along the track and the player is never backlit.
    pub fn get_sun_direction(&self, camera: &Camera) -> Vec3 {
        let default_direction =
            (Vec3::Y * 0.7 - camera.right * 0.42 - Vec3::Y.cross(camera.right) * 0.6).normalize();
        (self.sun_direction + default_direction * (1.0 - self.sun_direction.length()))
            .normalize_or(default_direction)
    }

    /// Returns the color multiplier for flat shading. It is 1 under the default lighting.
    fn get_tint(&self) -> Vec3 {
        let compute_total_light =
            |ambient: Vec3, sunlight: Vec3| ambient * AMBIENT_FRACTION + sunlight * 0.8;
        compute_total_light(self.ambient, self.sunlight)
            / compute_total_light(Vec3::ONE, from_rgb8(DEFAULT_SUN_COLOR) * SUN_STRENGTH)
    }

    /// Returns `palette` adjusted to this lighting's sky colors.
    pub fn adjust_palette(&self, palette: &Palette) -> Palette {
        let Self { zenith, horizon, .. } = *self;
        let sky_difference =
            (zenith.distance(palette.zenith) + horizon.distance(palette.horizon)).min(1.0);
        // Blend the plane far below the track (`lowland`) toward the zenith color, and the clouds
        // toward the horizon color.
        let lowland = palette.lowland.lerp(zenith * 0.92, (2.0 * sky_difference).min(1.0));
        let cloud = palette.cloud.lerp(horizon + 0.12, sky_difference);
        Palette { zenith, horizon, lowland, cloud, ..*palette }
    }

    /// Returns the `sun`, `sunlight`, `ambient` and `tint` uniforms declared in `common.glsl`.
    pub fn get_uniforms(&self, camera: &Camera) -> [Vec4; 4] {
        [
            self.get_sun_direction(camera).extend(0.0),
            self.sunlight.extend(self.shadow_strength),
            self.ambient.extend(0.0),
            self.get_tint().extend(0.0),
        ]
    }
}
