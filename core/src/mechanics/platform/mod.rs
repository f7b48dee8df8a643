//! Platforms and walls: solids that are static, rotate, follow a path, or appear on music beats.

mod appearance;
mod shape;
#[cfg(test)]
mod tests;

use crate::prelude::*;
use shape::{PlatformColor, PlatformShape};

/// A solid block, positioned by its centre. Make it tall to use it as a wall.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PlatformConfig {
    /// The platform's length, height and width, in metres.
    #[schemars(extend("default" = [3, 0.5, 2]))]
    size: Option<Triple>,
    #[serde(default)]
    shape: PlatformShape,
    #[schemars(extend("default" = "timber", "x-absent" = "hazard stripes", "x-defaults" = [
        {"if": {"hazard": [true]}, "value": null},
        {"if": {"rotate/kind": ["flip"]}, "from": "rotate/colour"},
        {"if": {"beat/0": [true]}, "value": "yellow"},
        {"if": {"beat": true}, "value": "green"},
    ]))]
    paint: Option<PlatformColor>,
}

/// The static component of a `[[platform]]` table.
pub struct Platform {
    size: Vec3,
    shape: PlatformShape,
    color: Option<PaletteColor>,
}

/// Registers the `[[platform]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("platform", load_platform)
        .on_draw_static(Platform::draw_static)
        .on_draw(Platform::draw)
        .on_lint(lint_platform)
        .on_trace(write_trace_fields)
        .on_collect_solver_hints(collect_flip_solver_hints);
}

fn load_platform(
    WithSharedKeys(config, motion_keys): WithSharedKeys<PlatformConfig, KinematicConfig>,
    placement: PosePlacement,
    context: &mut LoadContext,
) -> Result<Platform, ValidationError> {
    let size = config.size.unwrap_or(Triple([3.0, 0.5, 2.0])).validate_size("size")?;
    if config.shape == PlatformShape::Gear && config.size.is_some() && size.x != size.y {
        return Err(ValidationError::new(
            "size",
            format!(
                "a gear is round, so its length and height must be equal, but they are {} and {}",
                size.x, size.y
            ),
        ));
    }
    let bounds = [-0.5, 0.5].map(|scale| size.as_dvec3() * scale);
    let body = motion_keys.load("platform", &placement, bounds, context)?;
    context.insert(KinematicBody { parts: config.shape.build_parts(size), ..body });
    Ok(Platform { size, shape: config.shape, color: config.paint.map(PaletteColor::from) })
}

/// Warns about a solid platform that is not above or below any track at any sampled time.
fn lint_platform(
    body: &KinematicBody,
    _: Entity,
    static_world: &StaticWorld,
    _: &World,
) -> Option<&'static str> {
    const SAMPLE_INTERVAL_TICKS: Tick = 12;
    /// The number of poses tested. They span 30 seconds, which covers a typical motion cycle.
    const SAMPLE_COUNT: u32 = 150;
    /// Height of the vertical probe, in meters: more than any likely climb or pit.
    const PROBE_HEIGHT: f64 = 200.0;
    let sample_count = if body.motion.is_stationary() { 1 } else { SAMPLE_COUNT };
    let flip_ticks = body.flip.map_or(0, |flip| flip.duration);
    let overlaps_track = |sample_index: u32| {
        // Alternate samples test a flip platform's poses before and after it flips.
        let pose = body.motion.get_pose(
            FractionalTick { tick: sample_index * SAMPLE_INTERVAL_TICKS, fraction: 0.0 },
            sample_index % 2 * flip_ticks,
        );
        let (center, colliders, radius) = (
            pose.translation.as_dvec3(),
            body.build_colliders_at(pose),
            body.get_bounding_radius() + 0.5,
        );
        let frames = static_world.tracks.iter().flat_map(|track| {
            track.sample_distances_near(center, radius).map(|distance| track.get_frame(distance))
        });
        frames
            .map(|frame| build_player_collider(&frame, center.y - PROBE_HEIGHT / 2.0, PROBE_HEIGHT))
            .any(|probe| colliders.iter().any(|collider| probe.overlaps(collider)))
    };
    (body.is_solid && !(0..sample_count).any(overlaps_track)).then_some("this platform misses every track, so nothing can collide with it; move it, or set `solid = false` if it is scenery")
}

fn write_trace_fields(body: &KinematicBody, trace: &mut TraceContext) {
    trace.set("solid", body.is_solid && body.is_present(trace.entity, trace.world));
    if let Some(beat) = &body.beat_pattern {
        trace.set("warning", beat.get_warning_progress(trace.world.tick()).is_some());
    }
}
