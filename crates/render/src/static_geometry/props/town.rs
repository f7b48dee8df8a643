//! Props for the town realm: street lamps, benches, planters and houses with lit windows.

use std::f32::consts::FRAC_PI_4;

use teeter_core::view::Primitive::{Cuboid, Sphere};

use super::PropBuilder;
use crate::palette::{ACCENT, AZURE, METAL, PAPER, PLAYER_RED};

impl PropBuilder<'_> {
    /// Adds a random roadside prop: a lamp, a bench, a planter or nothing.
    pub(super) fn add_street_furniture(&mut self) {
        let timber_color = self.palette.timber;
        match self.rng.sample_range(0.0, 10.0) as u32 {
            0 | 1 => self.add_lamp(),
            2 => {
                self.add_primitive(Cuboid, [1.0, 0.07, 0.34], [0.0, 0.34, 0.0], timber_color);
                self.add_primitive(Cuboid, [1.0, 0.24, 0.05], [0.0, 0.58, -0.16], timber_color);
                for x in [-0.4, 0.4] {
                    self.add_primitive(Cuboid, [0.07, 0.34, 0.3], [x, 0.16, 0.0], METAL);
                }
            }
            3 | 4 => {
                self.add_primitive(Cuboid, [0.8, 0.24, 0.3], [0.0, 0.1, 0.0], timber_color);
                for x in [-0.24, 0.0, 0.24] {
                    self.add_primitive(Sphere, [0.32; 3], [x, 0.32, 0.0], self.palette.foliage);
                    self.add_primitive(Sphere, [0.13; 3], [x, 0.46, 0.1], PAPER);
                }
            }
            _ => {}
        }
    }

    pub(super) fn add_house(&mut self) {
        const WIDTH: f32 = 2.0;
        const FLOOR_HEIGHT: f32 = 1.05;
        let floor_count = self.rng.sample_range(2.0, 4.0) as u32;
        let height = floor_count as f32 * FLOOR_HEIGHT + 0.2;
        let tint = [PAPER, AZURE, PLAYER_RED][self.rng.sample_range(0.0, 3.0) as usize % 3];
        let wall_color = self.palette.ground.lerp(tint, 0.35);
        self.add_primitive(Cuboid, [WIDTH, height, 1.6], [0.0, height / 2.0, 0.0], wall_color);
        // The gable is a square rotated by 45 degrees, with its lower half inside the house.
        let side = WIDTH * FRAC_PI_4.sin();
        self.add_rotated_primitive(
            Cuboid,
            [side, side, 1.3],
            [0.0, height, 0.0],
            FRAC_PI_4,
            wall_color,
        );
        for direction in [-1.0, 1.0] {
            let center = [direction * WIDTH * 0.3, height + WIDTH * 0.24, 0.0];
            self.add_rotated_primitive(
                Cuboid,
                [side * 1.25, 0.16, 1.9],
                center,
                -direction * FRAC_PI_4,
                METAL,
            );
        }
        self.add_primitive(Cuboid, [0.3, 0.9, 0.3], [0.6, height + 0.8, -0.2], wall_color);
        for (floor, x) in (0..floor_count).flat_map(|floor| [(floor, -0.45), (floor, 0.45)]) {
            let window_color =
                if self.rng.sample_bool(0.6) { ACCENT.lerp(PAPER, 0.25) } else { METAL };
            self.add_primitive(
                Cuboid,
                [0.44, 0.56, 0.06],
                [x, 0.7 + floor as f32 * FLOOR_HEIGHT, 0.8],
                window_color,
            );
        }
    }
}
