//! Draws platforms, and the visual cues for their motion and for when they appear or disappear.

use super::Platform;
use super::shape::PlatformShape;
use crate::prelude::Primitive::{Cylinder, Sphere};
use crate::prelude::*;

/// Distance between the dots that mark a travel path, in meters.
const PATH_MARKER_SPACING: f64 = 0.7;
const MAX_PATH_MARKERS: f64 = 150.0;

impl Platform {
    pub(super) fn draw_static(
        &self,
        entity: Entity,
        static_world: &StaticWorld,
        draw_list: &mut DrawList,
    ) {
        match static_world.read::<KinematicBody>(entity) {
            body if body.can_change() => self.draw_motion_guides(body, entity, draw_list),
            body => self.draw_body(body, entity, body.motion.rest_pose, draw_list),
        }
    }

    fn get_material(&self, body: &KinematicBody) -> Material {
        let flip = body.motion.rotator.as_ref().and_then(|rotator| rotator.flip);
        let (color, pattern) = match flip {
            _ if body.is_hazard => (PaletteColor::Hazard, Pattern::Stripes),
            Some((FlipColor::Red, _)) => (PaletteColor::Player, Pattern::Planks),
            Some((FlipColor::Blue, _)) => (PaletteColor::Azure, Pattern::Dots),
            None if body.beat_pattern.is_some() => (
                if body.is_enabled_at_start() {
                    PaletteColor::Accent
                } else {
                    PaletteColor::Foliage
                },
                Pattern::Dots,
            ),
            None if self.shape != PlatformShape::Gear
                && self.color == Some(PaletteColor::Ground) =>
            {
                (PaletteColor::Ground, Pattern::Masonry)
            }
            None if self.shape == PlatformShape::Block && body.is_solid => {
                (PaletteColor::Wood, Pattern::Planks)
            }
            None => (PaletteColor::Wood, Pattern::Plain),
        };
        self.color.unwrap_or(color).with_pattern(pattern)
    }

    fn draw_body(
        &self,
        body: &KinematicBody,
        entity: Entity,
        pose: Pose,
        draw_list: &mut DrawList,
    ) {
        let builder = &mut draw_list.begin_entity(entity, pose);
        body.parts.iter().for_each(|part| part.draw(builder, 1.0, self.get_material(body)));
        self.shape.draw_decoration(self.size, builder);
    }

    /// Draws dotted markers along the travel path, or else the rotator's axle. Draws nothing if a
    /// parent moves the platform.
    fn draw_motion_guides(&self, body: &KinematicBody, entity: Entity, draw_list: &mut DrawList) {
        let builder = &mut draw_list.begin_entity(entity, Pose::IDENTITY);
        if body.motion.parent.as_ref().is_some_and(|parent| !parent.is_stationary()) {
            return;
        }
        if let Some(travel) = &body.motion.travel {
            let marker_origin = body.motion.rest_pose * (Vec3::NEG_Z * (self.size.z / 2.0 + 0.1));
            let interval_count =
                (travel.curve.length() / PATH_MARKER_SPACING).ceil().min(MAX_PATH_MARKERS) as u32;
            for marker_index in 0..=interval_count {
                let path_position = travel.curve.get_position(
                    travel.curve.length() * f64::from(marker_index) / f64::from(interval_count),
                );
                builder.add_primitive(
                    Sphere,
                    [0.16; 3],
                    (marker_origin + path_position.as_vec3()).into(),
                    PaletteColor::Paper,
                );
            }
        } else if let Some(rotator) = body.motion.rotator.as_ref().filter(|_| body.is_solid) {
            let axle_length = (self.size
                * (body.motion.rest_pose.rotation.inverse() * rotator.axis.as_vec3()))
            .length()
                + 0.3;
            let pose = Pose::from_parts(
                rotator.pivot.as_vec3(),
                Quat::from_rotation_arc(Vec3::Y, rotator.axis.as_vec3()),
            );
            builder.add_part(
                Shape::Primitive(Cylinder, Vec3::new(0.34, axle_length, 0.34)),
                pose,
                PaletteColor::Metal,
            );
        }
    }

    pub(super) fn draw(
        &self,
        entity: Entity,
        static_world: &StaticWorld,
        world: &World,
        draw_list: &mut DrawList,
    ) {
        let body = static_world.read::<KinematicBody>(entity);
        if !body.can_change() {
            return;
        }
        let (tick, pose) = (world.tick(), body.get_pose(entity, world));
        let outline_material = self.get_material(body).color.with_pattern(Pattern::Outline);
        let is_absent = !body.is_present(entity, world) && !body.is_turning(world);
        let warning_progress =
            body.beat_pattern.as_ref().and_then(|beat| beat.get_warning_progress(tick));
        if is_absent || !body.is_enabled(world) {
            // An absent platform is drawn as an outline, which fills from the center as the beat on
            // which it appears approaches.
            let builder = &mut draw_list.begin_entity(entity, pose);
            body.parts[0].draw(builder, 1.0, outline_material);
            if let Some(warning_progress) = warning_progress {
                body.parts[0].draw(builder, 0.6 * warning_progress, self.get_material(body));
            }
            return;
        }
        match warning_progress {
            // A platform that is about to disappear blinks, and shrinks further with each blink.
            Some(warning_progress) if tick / 5 % 2 == 0 => body.parts[0].draw(
                &mut draw_list.begin_entity(entity, pose),
                1.0 - 0.07 * warning_progress,
                PaletteColor::Paper.with_pattern(Pattern::Dots),
            ),
            _ => self.draw_body(body, entity, pose, draw_list),
        }
        // A flip platform turns over whenever the player jumps. Outline the end pose of its current
        // turn, or else of its next one. A high part index keeps the outline's id distinct from
        // those of the body's parts.
        if let Some(flip) = body.flip {
            let target_ticks = flip.get_target_ticks(world);
            let flip_ticks =
                if flip.is_turning(world) { target_ticks } else { flip.duration - target_ticks };
            let preview_pose =
                body.motion.get_pose(FractionalTick { tick, fraction: 0.0 }, flip_ticks);
            body.parts[0].draw(
                draw_list.begin_entity(entity, preview_pose).set_part_index(1000),
                1.0,
                outline_material,
            );
        }
    }
}
