//! Shared colors and per-realm color palettes.

use glam::{Vec3, Vec4};
use teeter_core::Realm;
use teeter_core::view::PaletteColor;

/// An sRGB color, with components from 0 to 1.
pub type Rgb = Vec3;

pub(crate) const fn from_hex(rgb: u32) -> Rgb {
    let [_, red, green, blue] = rgb.to_be_bytes();
    Vec3::new(red as f32 / 255.0, green as f32 / 255.0, blue as f32 / 255.0)
}

/// Converts `color` and `opacity`, each from 0 to 1, to RGBA8.
pub fn to_rgba8(color: Rgb, opacity: f32) -> [u8; 4] {
    (color.extend(opacity).clamp(Vec4::ZERO, Vec4::ONE) * 255.0 + 0.5)
        .to_array()
        .map(|channel| channel as u8)
}

// These colors are the same in every realm.
/// Outlines and text.
pub const INK: Rgb = from_hex(0x2f2b3f);
/// UI panels and highlights.
pub const PAPER: Rgb = from_hex(0xfffaef);
/// The player's uniform.
pub const PLAYER_RED: Rgb = from_hex(0xe4573f);
/// Collectibles and selected controls.
pub const ACCENT: Rgb = from_hex(0xf8bd45);
/// Hazards and errors.
pub const HAZARD: Rgb = from_hex(0xf5305c);
/// Parcels.
pub const CARDBOARD: Rgb = from_hex(0xdba567);
/// Balloons.
pub const AZURE: Rgb = from_hex(0x4a8fe0);
pub(crate) const METAL: Rgb = from_hex(0x474f6e);
/// The secondary accent.
pub const TEAL: Rgb = from_hex(0x3f9c92);

/// The colors that depend on the realm.
#[derive(Clone, Copy)]
pub(crate) struct Palette {
    pub realm: Realm,
    pub sun: Rgb,
    pub cloud: Rgb,
    pub zenith: Rgb,
    pub horizon: Rgb,
    /// The plane far below the track, such as the sea or the town's rooftops.
    pub lowland: Rgb,
    pub ground: Rgb,
    pub turf: Rgb,
    pub foliage: Rgb,
    pub timber: Rgb,
}

impl Palette {
    pub fn from_realm(realm: Realm) -> Self {
        let [sun, cloud, zenith, horizon, lowland, ground, turf, foliage, timber] = match realm {
            Realm::Cliffs => [
                0xfbd78c, 0xfffaef, 0xb4dcd6, 0xfdf1d8, 0x6fbcb6, 0xedc58c, 0x69bba2, 0x3f9c92,
                0xbd7c52,
            ],
            Realm::Clockwork => [
                0xfff0c4, 0xfbe0d2, 0xa983b3, 0xfcd9b4, 0xdba3b4, 0x9c6b96, 0xe8b85c, 0x57a596,
                0xd99a4a,
            ],
            Realm::Town => [
                0xfff3c9, 0x8c94c8, 0x333c78, 0x8f8fc4, 0x44548f, 0x7079ab, 0x5f8fa0, 0x4f8592,
                0x8f6f70,
            ],
            Realm::Toybox => [
                0xffe066, 0xffffff, 0x6cc6f0, 0xdff5f5, 0x9db4f2, 0xf29a76, 0x9fdc6a, 0x46b574,
                0xe0794f,
            ],
        }
        .map(from_hex);
        Self { realm, sun, cloud, zenith, horizon, lowland, ground, turf, foliage, timber }
    }

    /// Returns whether the realm's ground is masonry rather than rock and turf.
    pub fn has_masonry_ground(&self) -> bool {
        matches!(self.realm, Realm::Clockwork | Realm::Town)
    }

    /// Returns whether the sky is dark enough to have stars instead of clouds.
    pub fn is_night(&self) -> bool {
        self.zenith.element_sum() < 1.2
    }

    pub fn resolve_color(&self, palette_color: PaletteColor) -> Rgb {
        match palette_color {
            PaletteColor::Ground => self.ground,
            PaletteColor::CollapsibleGround => self.ground.lerp(PAPER, 0.42),
            PaletteColor::Foliage => self.foliage,
            PaletteColor::Wood => self.timber,
            PaletteColor::Metal => METAL,
            PaletteColor::Paper => PAPER,
            PaletteColor::Cardboard => CARDBOARD,
            PaletteColor::Ice => from_hex(0xb9e6f5),
            PaletteColor::Azure => AZURE,
            PaletteColor::Accent => ACCENT,
            PaletteColor::Hazard => HAZARD,
            PaletteColor::Player => PLAYER_RED,
        }
    }
}
