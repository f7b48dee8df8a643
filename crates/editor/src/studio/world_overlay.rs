//! Draws the studio's overlay on the game viewport: the predicted paths of the player and the
//! ghost, and the ghost's name.

use glam::{Affine3A, Vec3};
use teeter_core::{TICKS_PER_SECOND, Tick};
use teeter_render::Camera;
use teeter_runner::PathPoint;
use teeter_shell::egui::{Color32, Ui, pos2, vec2};
use teeter_shell::theme::{self, ACCENT, HAZARD, INK, PAPER};

use super::Studio;
use crate::camera::ViewportProjection;
use crate::overlay_painting::{ROUTE_COLOR, draw_label, draw_polyline};

const GHOST_COLOR: Color32 = Color32::from_rgb(0xb4, 0xec, 0xf4);
/// The duration of the predicted path. The benchmark `crates/runner/benches/headless.rs` uses the
/// same duration.
const PATH_TICKS: Tick = 4 * TICKS_PER_SECOND;
const PATH_DOT_INTERVAL_TICKS: Tick = TICKS_PER_SECOND / 2;
/// The height of the path above the player's feet, in meters.
const PATH_HEIGHT: f32 = 0.6;
/// A path has a gap where the player moves more than this many meters in one tick, as in a teleport.
const MAX_STEP_METERS: f32 = 2.5;

pub(super) fn draw_world_overlay(studio: &mut Studio, ui: &Ui, camera: &Camera) {
    let (playhead, painter) = (&mut studio.playhead, ui.painter());
    if playhead.is_seek_pending() {
        return;
    }
    let projection = ViewportProjection {
        camera: *camera,
        screen_rect: ui.max_rect(),
        document_to_world: Affine3A::IDENTITY,
    };
    let get_draw_position = |point: &PathPoint| (point.position + Vec3::Y * PATH_HEIGHT).as_dvec3();
    let draw_path = |path: &[PathPoint], width, color| {
        for segment in
            path.chunk_by(|from, to| from.position.distance(to.position) < MAX_STEP_METERS)
        {
            draw_polyline(
                painter,
                &projection,
                segment.iter().map(get_draw_position),
                width,
                color,
            );
        }
    };
    let tick = playhead.tick();
    if let Some((timeline, branch)) =
        playhead.ghost_timeline_mut().zip(studio.session.project().get_ghost_branch())
    {
        let start_tick = tick.min(timeline.get_end_tick());
        let path = timeline.get_path(start_tick..=start_tick + PATH_TICKS);
        draw_path(truncate_at_setback(path), 2.0, GHOST_COLOR);
        if let Some(foot_position) = projection.project(path[0].position.as_dvec3()) {
            draw_label(painter, foot_position + vec2(0.0, 34.0), &branch.name, GHOST_COLOR);
        }
    }
    let whole_path = playhead.timeline.get_path(tick..=tick + PATH_TICKS);
    let path = truncate_at_setback(whole_path);
    draw_path(path, 2.5, ROUTE_COLOR);
    for (path_tick, point) in (tick..).zip(path) {
        let Some(center) = projection.project(get_draw_position(point)) else { continue };
        if studio.roll.hovered_row == Some(path_tick) {
            painter.circle(center, 6.0, ACCENT, (2.0, INK));
            draw_label(painter, center - vec2(0.0, 14.0), &path_tick.to_string(), ACCENT);
        } else if path_tick.is_multiple_of(PATH_DOT_INTERVAL_TICKS) {
            painter.circle(center, 3.5, PAPER, (1.5, ROUTE_COLOR));
        }
    }
    if let Some(center) =
        whole_path.get(path.len()).and_then(|point| projection.project(get_draw_position(point)))
    {
        // A fall ends far below the view, so clamp the setback's marker above the playback bar.
        let center = pos2(center.x, center.y.min(ui.max_rect().bottom() - 170.0));
        theme::paint_outlined_text(painter, center, "×", 48.0, HAZARD);
    }
}

/// Returns the points of `path` before its next setback begins.
fn truncate_at_setback(path: &[PathPoint]) -> &[PathPoint] {
    let last_index =
        path.array_windows().position(|[from, to]| to.is_respawning && !from.is_respawning);
    last_index.map_or(path, |index| &path[..=index])
}
