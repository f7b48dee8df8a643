//! Draws a watchman (a level's `[[ghost]]`), its alert indicator and its field of view.

use super::components::{Watchman, WatchmanBehavior, WatchmanState};
use crate::prelude::Primitive::{Cuboid, Cylinder, Sphere};
use crate::prelude::*;

pub(super) fn draw(
    entity: Entity,
    state: &WatchmanState,
    static_world: &StaticWorld,
    world: &World,
    draw_list: &mut DrawList,
) {
    let (track, facing) = (&static_world.tracks[state.point.track.0], state.facing as f32);
    let is_chasing = state.behavior == WatchmanBehavior::Chasing;
    let light_color = if is_chasing { PaletteColor::Hazard } else { PaletteColor::Accent };
    let base_pose = Pose::from_parts(
        state.get_position(static_world).as_vec3(),
        track.get_frame(state.point.distance).rotation().as_quat(),
    );
    let sample_sine = |period_ticks: u32| libm::sinf(get_cycle_angle(world.tick(), period_ticks));
    let lean_angle = -facing * if is_chasing { 0.3 } else { 0.06 };

    // The model is a white draped figure with a peaked cap and a lantern.
    let mut builder = draw_list.begin_entity(
        entity,
        base_pose * Pose::new(Vec3::Y * (0.3 + 0.08 * sample_sine(110)), Vec3::Z * lean_angle),
    );
    builder
        .add_primitive(Cylinder, [1.0, 0.9, 1.0], [0.0, 0.6, 0.0], PaletteColor::Paper)
        .add_primitive(Sphere, [1.02; 3], [0.0, 1.05, 0.0], PaletteColor::Paper)
        .add_primitive(Cylinder, [0.62, 0.26, 0.62], [0.0, 1.6, 0.0], PaletteColor::Metal)
        .add_primitive(Cuboid, [0.4, 0.05, 0.5], [0.34 * facing, 1.5, 0.0], PaletteColor::Metal)
        .add_primitive(Sphere, [0.4, 0.22, 0.22], [0.55 * facing, 0.86, 0.2], PaletteColor::Paper)
        .add_primitive(Cuboid, [0.24, 0.32, 0.24], [0.74 * facing, 0.6, 0.2], light_color);
    for (index, x) in [-0.34, 0.0, 0.34].into_iter().enumerate() {
        let hem_height = 0.16 + 0.05 * sample_sine(40 + 9 * index as u32);
        builder.add_primitive(Sphere, [0.36, 0.44, 0.8], [x, hem_height, 0.0], PaletteColor::Paper);
    }
    let eye_height = if state.behavior == WatchmanBehavior::Calm { 0.13 } else { 0.26 };
    for (x, z) in [(0.02, 0.49), (0.28, 0.41)] {
        builder.add_primitive(
            Sphere,
            [0.15, eye_height, 0.1],
            [x * facing, 1.1, z],
            PaletteColor::Metal,
        );
    }

    // The alert indicator is one dot per third of `alert_level`, or an exclamation mark in a chase.
    let mut builder = draw_list.begin_entity(entity, base_pose);
    builder.set_part_index(100);
    if is_chasing {
        builder.add_primitive(Cuboid, [0.2, 0.6, 0.2], [0.0, 2.95, 0.0], light_color);
        builder.add_primitive(Sphere, [0.24; 3], [0.0, 2.42, 0.0], light_color);
    } else if state.behavior != WatchmanBehavior::Calm {
        builder.set_part_index(110);
        for dot_index in 0..=(state.alert_level * 3.0).min(2.0) as u32 {
            builder.add_primitive(
                Sphere,
                [0.24; 3],
                [0.34 * (dot_index as f32 - 1.0), 2.5, 0.0],
                light_color,
            );
        }
    }

    // The field of view is drawn as the light of the lantern.
    let sight_distance = state.get_sight_distance(
        static_world.read::<Watchman>(entity),
        f64::INFINITY,
        static_world,
        world,
    );
    let sight_end = state.point.distance + sight_distance * state.facing;
    let sight_end = if track.is_closed() { sight_end } else { track.wrap_or_clamp(sight_end) };
    let mut visible_range = TrackRange::between(state.point.track, state.point.distance, sight_end);
    if visible_range.from < 0.0 {
        (visible_range.from, visible_range.to) =
            (visible_range.from + track.length(), visible_range.to + track.length());
    }
    if state.is_crossing_link() || visible_range.length() < 1.0 {
        return;
    }
    let light_pattern = Pattern::Light { direction: facing, is_striped: is_chasing };
    draw_list.begin_entity(entity, Pose::IDENTITY).set_part_index(200).add_ribbon(
        visible_range,
        static_world.get_track_width(visible_range.track),
        light_color.with_pattern(light_pattern),
    );
}
