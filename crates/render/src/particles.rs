//! Cosmetic particle system for dust and confetti.

use glam::{Quat, Vec3};
use teeter_core::view::{DrawItem, DrawItemId, PaletteColor, Pose, Primitive, Shape};
use teeter_core::{Event, Simulation, TICK_SECONDS};

use crate::decoration_rng::DecorationRng;
use crate::player_model::MIN_RUN_SPEED;

/// The `DrawItemId::owner` of every particle: an arbitrary id that no other owner uses.
const PARTICLE_OWNER_ID: u64 = 3;

#[derive(Clone)]
struct Particle {
    id: u32,
    position: Vec3,
    velocity: Vec3,
    /// Color of a confetti particle, or `None` for dust.
    confetti_color: Option<PaletteColor>,
    size: f32,
    age_seconds: f32,
    lifetime_seconds: f32,
}

#[derive(Clone, Default)]
pub(crate) struct ParticleSystem {
    particles: Vec<Particle>,
    last_id: u32,
}

impl ParticleSystem {
    /// Advances the particles by one tick, and emits new ones for the tick's events.
    pub fn update(&mut self, simulation: &Simulation, has_footstep: bool) {
        let delta_seconds = TICK_SECONDS as f32;
        for particle in &mut self.particles {
            let gravity = if particle.confetti_color.is_some() { -7.0 } else { 1.5 };
            particle.velocity += (Vec3::Y * gravity - particle.velocity * 3.5) * delta_seconds;
            particle.position += particle.velocity * delta_seconds;
            particle.age_seconds += delta_seconds;
        }
        self.particles.retain(|particle| particle.age_seconds < particle.lifetime_seconds);

        let player = simulation.courier();
        let foot_position = player.position.as_vec3();
        let rng = &mut DecorationRng::new("particles", simulation.tick().into());
        if has_footstep && (player.velocity.x - player.surface_velocity).abs() > MIN_RUN_SPEED {
            self.emit_dust(rng, foot_position, 1, 0.5);
        }
        for &event in simulation.events() {
            match event {
                Event::JUMP => self.emit_dust(rng, foot_position, 3, 1.2),
                Event::LAND => self.emit_dust(rng, foot_position, 6, 2.4),
                Event::SETBACK | Event::RESPAWN | Event::TELEPORT => {
                    self.emit_dust(rng, foot_position + Vec3::Y * 0.5, 10, 4.0)
                }
                Event::CHECKPOINT | Event::COLLECT => {
                    self.emit_confetti(rng, foot_position + Vec3::Y * 2.0, 12, 5.0)
                }
                _ => {}
            }
        }
        if let Some(delivery) = simulation.delivery().filter(|delivery| delivery.parcel_count > 0) {
            let slot_position = delivery.slot_pose.translation;
            if delivery.elapsed_ticks == delivery.get_response_tick() {
                self.emit_confetti(rng, slot_position + Vec3::Y, 70, 13.0);
            } else if delivery.find_arriving_parcel().is_some() {
                self.emit_dust(rng, slot_position, 4, 2.0);
            }
        }
    }

    fn emit_dust(&mut self, rng: &mut DecorationRng, position: Vec3, count: u32, speed: f32) {
        for _ in 0..count {
            let velocity = Quat::from_rotation_y(rng.sample_range(0.0, 6.3))
                * Vec3::new(speed, rng.sample_range(0.0, 0.3) * speed, 0.0);
            let (size, lifetime_seconds) =
                (rng.sample_range(0.16, 0.3), rng.sample_range(0.25, 0.45));
            self.add_particle(Particle {
                id: 0,
                position: position + Vec3::Y * 0.08,
                velocity,
                confetti_color: None,
                size,
                age_seconds: 0.0,
                lifetime_seconds,
            });
        }
    }

    fn emit_confetti(&mut self, rng: &mut DecorationRng, position: Vec3, count: usize, speed: f32) {
        for color in
            [PaletteColor::Accent, PaletteColor::Player, PaletteColor::Foliage, PaletteColor::Paper]
                .into_iter()
                .cycle()
                .take(count)
        {
            let velocity = Vec3::new(
                rng.sample_range(-1.0, 1.0),
                rng.sample_range(0.2, 1.0),
                rng.sample_range(-1.0, 1.0),
            ) * speed;
            let lifetime_seconds = rng.sample_range(0.1, 0.17) * speed;
            self.add_particle(Particle {
                id: 0,
                position,
                velocity,
                confetti_color: Some(color),
                size: 0.17,
                age_seconds: 0.0,
                lifetime_seconds,
            });
        }
    }

    fn add_particle(&mut self, particle: Particle) {
        self.last_id = self.last_id.wrapping_add(1);
        self.particles.push(Particle { id: self.last_id, ..particle });
    }

    pub fn iter_items(&self) -> impl Iterator<Item = DrawItem> {
        self.particles.iter().map(|particle| {
            let size =
                particle.size * (1.0 - (particle.age_seconds / particle.lifetime_seconds).powi(3));
            let shape = match particle.confetti_color {
                Some(_) => Shape::Primitive(Primitive::Cuboid, Vec3::new(size, size * 0.7, 0.01)),
                None => Shape::Primitive(Primitive::Sphere, Vec3::splat(size)),
            };
            let rotation =
                Vec3::new(1.0, 0.6, 0.8) * (particle.age_seconds * 7.0 + (particle.id % 7) as f32);
            let material = particle.confetti_color.unwrap_or(PaletteColor::Paper).into();
            DrawItem {
                id: DrawItemId { owner: PARTICLE_OWNER_ID, part: particle.id },
                shape,
                pose: Pose::new(particle.position, rotation),
                material,
            }
        })
    }
}
