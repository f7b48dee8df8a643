//! Props for realms with masonry ground: lamps, pipes, gears, turrets, clocks and balloons.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::Vec3;
use teeter_core::Realm;
use teeter_core::view::Pose;
use teeter_core::view::Primitive::{Cone, Cuboid, Cylinder, Sphere};

use super::PropBuilder;
use crate::mesh::TemplateShape;
use crate::palette::{ACCENT, METAL, PAPER, PLAYER_RED, Rgb};

impl PropBuilder<'_> {
    /// Adds a disc that faces the camera's side of the track.
    fn add_disc(&mut self, diameter: f32, thickness: f32, center: [f32; 3], color: Rgb) {
        let pose = self.origin * Pose::new(center.into(), Vec3::X * FRAC_PI_2);
        self.batch.add_shape(
            TemplateShape::Primitive(Cylinder),
            Vec3::new(diameter, thickness, diameter),
            pose,
            color,
        );
    }

    fn add_gear(&mut self, diameter: f32, [x, y, z]: [f32; 3], color: Rgb) {
        let start_angle = self.rng.sample_range(0.0, 1.0);
        // Four crossed bars form the eight teeth.
        for bar_index in 0..4 {
            self.add_rotated_primitive(
                Cuboid,
                [diameter, diameter * 0.19, diameter * 0.1],
                [x, y, z],
                start_angle + bar_index as f32 * TAU / 8.0,
                color,
            );
        }
        self.add_disc(diameter * 0.76, diameter * 0.2, [x, y, z], color);
        self.add_disc(diameter * 0.24, diameter * 0.28, [x, y, z], METAL);
    }

    /// Adds a random roadside prop: a lamp, a gear, a pipe, a potted shrub or nothing.
    pub(super) fn add_roadside_fixture(&mut self) {
        let brass_color = self.palette.timber;
        match self.rng.sample_range(0.0, 10.0) as u32 {
            0 => self.add_lamp(),
            1 | 2 => {
                let size = self.rng.sample_range(0.55, 0.9);
                self.add_gear(
                    size,
                    [0.0, size * 0.12, 0.0],
                    brass_color.lerp(self.palette.ground, 0.35),
                );
            }
            3 => {
                self.add_primitive(
                    Cylinder,
                    [0.18, 0.55, 0.18],
                    [0.0, 0.25, 0.0],
                    self.palette.foliage,
                );
                self.add_primitive(Cylinder, [0.3, 0.12, 0.3], [0.0, 0.55, 0.0], brass_color);
            }
            4 => {
                self.add_primitive(Cuboid, [0.3, 0.26, 0.3], [0.0, 0.11, 0.0], self.palette.ground);
                self.add_primitive(Sphere, [0.48; 3], [0.0, 0.46, 0.0], self.palette.foliage);
            }
            _ => {}
        }
    }

    pub(super) fn add_lamp(&mut self) {
        self.add_primitive(Cylinder, [0.07, 1.9, 0.07], [0.0, 0.95, 0.0], METAL);
        self.add_primitive(Sphere, [0.3; 3], [0.0, 2.0, 0.0], ACCENT.lerp(PAPER, 0.55));
        self.add_primitive(Cone, [0.42, 0.2, 0.42], [0.0, 2.2, 0.0], METAL);
    }

    fn add_clock_house(&mut self) {
        self.add_primitive(
            Cuboid,
            [1.5, 2.5, 1.5],
            [0.0, 1.25, 0.0],
            self.palette.ground.lerp(PAPER, 0.45),
        );
        self.add_primitive(Cone, [2.3, 1.6, 2.3], [0.0, 3.3, 0.0], self.palette.foliage);
        self.add_disc(1.15, 0.1, [0.0, 1.7, 0.76], PAPER);
        for length in [0.3, 0.45] {
            let angle = self.rng.sample_range(0.0, TAU);
            self.add_rotated_primitive(
                Cuboid,
                [length, 0.05, 0.02],
                [angle.cos() * length / 2.0, 1.7 + angle.sin() * length / 2.0, 0.83],
                angle,
                METAL,
            );
        }
    }

    fn add_observatory(&mut self) {
        self.add_primitive(Cylinder, [1.9, 1.1, 1.9], [0.0, 0.55, 0.0], PAPER);
        self.add_primitive(Sphere, [1.85, 1.9, 1.85], [0.0, 1.1, 0.0], self.palette.timber);
        self.add_rotated_primitive(Cylinder, [0.34, 1.3, 0.34], [0.65, 2.1, 0.0], -0.7, METAL);
    }

    fn add_chimneys(&mut self) {
        for x in [-0.5, 0.45] {
            let height = self.rng.sample_range(1.5, 2.7);
            self.add_primitive(
                Cylinder,
                [0.55, height, 0.55],
                [x, height / 2.0, 0.0],
                self.palette.ground.lerp(PLAYER_RED, 0.35),
            );
            self.add_primitive(Cylinder, [0.7, 0.2, 0.7], [x, height, 0.0], self.palette.timber);
            self.add_primitive(
                Sphere,
                [0.6, 0.45, 0.5],
                [x + 0.2, height + 0.6, 0.0],
                self.palette.cloud,
            );
        }
    }

    pub(super) fn add_turret(&mut self, radius: f32, height: f32) {
        let size = Vec3::new(radius * 1.7, height + 0.5, radius * 1.7);
        self.batch.add_shape(
            TemplateShape::Turret,
            size,
            self.origin * Pose::translation(0.0, -size.y / 2.0, 0.0),
            self.palette.ground,
        );
        let add_building: fn(&mut Self) = match self.rng.sample_range(0.0, 4.0) as u32 {
            _ if self.palette.realm == Realm::Town => Self::add_house,
            0 => Self::add_observatory,
            1 => Self::add_chimneys,
            _ => Self::add_clock_house,
        };
        self.add_at_offset([0.0; 3], 0.3, add_building);
    }

    pub(super) fn add_balloon(&mut self) {
        let balloon_color =
            if self.rng.sample_bool(0.5) { PLAYER_RED } else { self.palette.foliage };
        self.add_primitive(Sphere, [2.4, 2.5, 2.4], [0.0, 2.5, 0.0], balloon_color);
        self.add_rotated_primitive(Cone, [1.75, 1.2, 1.75], [0.0, 1.05, 0.0], TAU / 2.0, PAPER);
        self.add_primitive(Cuboid, [0.55, 0.4, 0.55], [0.0, 0.15, 0.0], self.palette.timber);
    }
}
