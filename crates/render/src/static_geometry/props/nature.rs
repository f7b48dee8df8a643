//! Props for rural realms: plants, crags, cottages, lighthouses and boats.

use std::f32::consts::FRAC_PI_2;

use glam::Vec3;
use teeter_core::view::Pose;
use teeter_core::view::Primitive::{Cone, Cuboid, Cylinder, Pennant, Sphere};

use super::PropBuilder;
use crate::mesh::TemplateShape;
use crate::palette::{ACCENT, METAL, PAPER, PLAYER_RED, Rgb};

impl PropBuilder<'_> {
    fn sample_foliage_color(&mut self) -> Rgb {
        self.palette
            .foliage
            .lerp(self.palette.turf.lerp(PAPER, 0.25), self.rng.sample_range(0.1, 0.8))
    }

    pub(super) fn add_plant_or_rock(&mut self) {
        match self.rng.sample_range(0.0, 10.0) as u32 {
            0..=3 => self.add_grass_tuft(),
            4..=6 => self.add_flowers(),
            7 | 8 => self.add_bush(),
            _ => {
                let size = self.rng.sample_range(0.35, 0.55);
                self.add_primitive(
                    Sphere,
                    [size * 1.3, size, size * 0.8],
                    [0.0, 0.04, 0.0],
                    self.palette.ground.lerp(PAPER, 0.6),
                );
            }
        }
    }

    fn add_grass_tuft(&mut self) {
        let color = self.sample_foliage_color();
        for blade_side in [-1.0_f32, 1.0, 0.0] {
            let height = self.rng.sample_range(0.3, 0.42) - 0.07 * blade_side.abs();
            self.add_rotated_primitive(
                Pennant,
                [height, 0.15, 0.03],
                [blade_side * 0.12, height / 2.0 - 0.04, -0.04 * blade_side.abs()],
                FRAC_PI_2 - blade_side * 0.4,
                color,
            );
        }
    }

    fn add_flowers(&mut self) {
        let petal_color =
            [PAPER, ACCENT, PLAYER_RED.lerp(PAPER, 0.35)][self.rng.sample_range(0.0, 3.0) as usize];
        for x in [-0.13, 0.12] {
            let height = self.rng.sample_range(0.2, 0.42);
            self.add_primitive(
                Cuboid,
                [0.012, height, 0.012],
                [x, height / 2.0, 0.0],
                self.palette.foliage,
            );
            self.add_primitive(Sphere, [0.17, 0.17, 0.1], [x, height + 0.06, 0.0], petal_color);
        }
    }

    pub(super) fn add_bush(&mut self) {
        let (color, size) = (self.sample_foliage_color(), self.rng.sample_range(0.55, 0.8));
        self.add_primitive(Sphere, [size, size, size * 0.6], [0.0, size * 0.25, -0.05], color);
        self.add_primitive(
            Sphere,
            [size * 0.7, size * 0.66, size * 0.5],
            [size * 0.48, size * 0.12, 0.03],
            color.lerp(PAPER, 0.14),
        );
    }

    fn add_round_tree(&mut self) {
        let (color, height, size) = (
            self.sample_foliage_color(),
            self.rng.sample_range(1.5, 2.3),
            self.rng.sample_range(1.4, 1.9),
        );
        self.add_primitive(
            Cylinder,
            [0.22, height, 0.22],
            [0.0, height / 2.0, 0.0],
            self.palette.timber,
        );
        self.add_primitive(Sphere, [size, size * 0.95, size], [0.0, height + 0.25, 0.0], color);
        self.add_primitive(
            Sphere,
            [size * 0.6; 3],
            [size * 0.42, height - 0.15, size * 0.3],
            color.lerp(PAPER, 0.16),
        );
    }

    fn add_pine(&mut self) {
        let (color, scale) = (self.sample_foliage_color(), self.rng.sample_range(0.8, 1.2));
        self.add_primitive(Cylinder, [0.2, 0.7, 0.2], [0.0, 0.3, 0.0], self.palette.timber);
        for tier in [0.0, 1.0, 2.0] {
            let width = (1.5 - 0.33 * tier) * scale;
            self.add_primitive(
                Cone,
                [width, 1.25 * scale, width],
                [0.0, 0.5 + (0.6 + 0.62 * tier) * scale, 0.0],
                color.lerp(PAPER, 0.06 * tier),
            );
        }
    }

    fn add_cottage(&mut self) {
        let roof_color = if self.rng.sample_bool(0.6) {
            PLAYER_RED.lerp(self.palette.ground, 0.3)
        } else {
            self.palette.foliage
        };
        self.add_primitive(Cuboid, [1.8, 1.4, 1.5], [0.0, 0.7, 0.0], PAPER);
        self.add_rotated_primitive(
            Pennant,
            [0.95, 2.25, 1.8],
            [0.0, 1.87, 0.0],
            FRAC_PI_2,
            roof_color,
        );
        self.add_primitive(Cuboid, [0.28, 0.7, 0.28], [0.6, 2.05, -0.2], self.palette.ground);
        self.add_primitive(Cuboid, [0.44, 0.85, 0.04], [-0.38, 0.43, 0.76], self.palette.timber);
        self.add_primitive(
            Cuboid,
            [0.42, 0.42, 0.04],
            [0.42, 0.78, 0.76],
            ACCENT.lerp(PAPER, 0.35),
        );
    }

    fn add_lighthouse(&mut self) {
        for (tier, color) in [PAPER, PLAYER_RED.lerp(PAPER, 0.2)].repeat(2).into_iter().enumerate()
        {
            let width = 1.3 - 0.1 * tier as f32;
            self.add_primitive(
                Cylinder,
                [width, 0.75, width],
                [0.0, 0.375 + 0.75 * tier as f32, 0.0],
                color,
            );
        }
        self.add_primitive(Cylinder, [1.35, 0.12, 1.35], [0.0, 3.06, 0.0], METAL);
        self.add_primitive(Cylinder, [0.7, 0.55, 0.7], [0.0, 3.4, 0.0], ACCENT);
        self.add_primitive(Cone, [1.1, 0.55, 1.1], [0.0, 3.95, 0.0], METAL);
    }

    pub(super) fn add_outcrop(&mut self, radius: f32, height: f32) {
        let shape = TemplateShape::Crag(self.rng.sample_range(0.0, 6.0) as u8);
        let pose = self.origin
            * Pose::new(
                Vec3::NEG_Y * (height + 0.5) / 2.0,
                Vec3::Y * self.rng.sample_range(0.0, 6.0),
            );
        self.batch.add_shape(
            shape,
            Vec3::new(radius * 2.0, height + 0.5, radius * 2.0),
            pose,
            self.palette.ground,
        );
        match self.rng.sample_range(0.0, 10.0) as u32 {
            0..=2 if radius > 1.8 => {
                self.add_at_offset([-0.2, 0.0, 0.0], 0.35, Self::add_cottage);
                self.add_at_offset([radius * 0.55, 0.0, radius * 0.4], 0.5, Self::add_bush);
            }
            3 if radius < 2.3 => self.add_lighthouse(),
            4..=6 => {
                self.add_at_offset([-radius * 0.35, 0.0, 0.2], 1.0, Self::add_pine);
                self.add_at_offset([radius * 0.4, 0.0, -0.4], 1.0, Self::add_pine);
            }
            _ => {
                self.add_at_offset([radius * 0.15, 0.0, 0.0], 1.0, Self::add_round_tree);
                self.add_at_offset([-radius * 0.55, 0.0, 0.4], 0.5, Self::add_bush);
            }
        }
    }

    pub(super) fn add_boat(&mut self) {
        self.add_primitive(Cuboid, [2.0, 0.5, 0.8], [0.0, 0.15, 0.0], PLAYER_RED);
        self.add_primitive(Cylinder, [0.07, 2.4, 0.07], [0.0, 1.4, 0.0], self.palette.timber);
        self.add_rotated_primitive(
            Pennant,
            [1.9, 1.5, 0.03],
            [0.15, 1.55, 0.06],
            FRAC_PI_2 + 0.1,
            PAPER,
        );
    }
}
