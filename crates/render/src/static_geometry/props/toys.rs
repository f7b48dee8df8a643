//! Props for the toybox realm: marbles, dice, pawns and towers of blocks.

use teeter_core::view::Primitive::{Cone, Cuboid, Cylinder, Sphere};

use super::PropBuilder;
use crate::palette::{ACCENT, AZURE, INK, PAPER, PLAYER_RED, Rgb};

impl PropBuilder<'_> {
    /// Returns a random color that is paler than the walkable sculptures, so that players do not
    /// mistake the prop for a platform.
    fn sample_toy_color(&mut self) -> Rgb {
        let colors = [PLAYER_RED, ACCENT, AZURE, self.palette.foliage];
        colors[self.rng.sample_range(0.0, 4.0) as usize % colors.len()].lerp(PAPER, 0.3)
    }

    /// Adds a random roadside prop: a marble, a die, a pawn or nothing.
    pub(super) fn add_small_toy(&mut self) {
        let color = self.sample_toy_color();
        match self.rng.sample_range(0.0, 10.0) as u32 {
            0 | 1 => self.add_primitive(Sphere, [0.36; 3], [0.0, 0.17, 0.0], color),
            2 => {
                self.add_primitive(Cuboid, [0.42; 3], [0.0, 0.21, 0.0], PAPER);
                for pip_offset in [-0.11, 0.0, 0.11] {
                    self.add_primitive(
                        Sphere,
                        [0.09; 3],
                        [pip_offset, 0.21 + pip_offset, 0.2],
                        INK,
                    );
                }
            }
            3 => {
                self.add_primitive(Cone, [0.4, 0.66, 0.4], [0.0, 0.33, 0.0], color);
                self.add_primitive(Sphere, [0.26; 3], [0.0, 0.62, 0.0], color);
            }
            _ => {}
        }
    }

    /// Adds a stack of blocks that rises out of the sea, with a cone or a sphere on top.
    pub(super) fn add_block_tower(&mut self, radius: f32, height: f32) {
        let block_size = radius * 1.15;
        for tier in 0..=(height / block_size) as u32 {
            let kind = if self.rng.sample_bool(0.35) { Cylinder } else { Cuboid };
            let (color, offset_x) =
                (self.sample_toy_color(), self.rng.sample_range(-0.08, 0.08) * block_size);
            self.add_primitive(
                kind,
                [block_size; 3],
                [offset_x, -(tier as f32 + 0.5) * block_size, 0.0],
                color,
            );
        }
        let (kind, color) =
            (if self.rng.sample_bool(0.6) { Cone } else { Sphere }, self.sample_toy_color());
        self.add_primitive(kind, [block_size * 0.85; 3], [0.0, block_size * 0.42, 0.0], color);
    }
}
