//! The trail: the path that the player took in the latest playtest.

use glam::DVec3;
use teeter_core::{Event, Simulation, TICKS_PER_SECOND};
use teeter_shell::egui::Painter;
use teeter_shell::theme::{self, HAZARD, PLAYER_RED};

use crate::camera::ViewportProjection;
use crate::overlay_painting::draw_polyline;

/// Only the last five minutes are kept.
const MAX_TICKS: usize = 300 * TICKS_PER_SECOND as usize;
/// The trail is drawn this many meters above the player's feet.
const HEIGHT_ABOVE_FEET: f64 = 0.35;

struct TrailPoint {
    /// `None` while the player is being respawned or teleported.
    position: Option<DVec3>,
    /// The position and symbol of a setback or of a dropped parcel.
    event_marker: Option<(DVec3, &'static str)>,
}

#[derive(Default)]
pub(super) struct Trail(std::collections::VecDeque<TrailPoint>);

impl Trail {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Appends the tick that `simulation` has just run. The first tick of a run clears the trail.
    pub fn record_tick(&mut self, simulation: &Simulation) {
        if simulation.tick() <= 1 {
            self.0.clear();
        } else if self.0.len() == MAX_TICKS {
            self.0.pop_front();
        }
        let player = simulation.courier();
        let position = player.position + DVec3::Y * HEIGHT_ABOVE_FEET;
        let markers = [(Event::SETBACK, "×"), (Event::DROP, "▪")];
        self.0.push_back(TrailPoint {
            position: (!player.is_respawning && !player.is_teleporting).then_some(position),
            event_marker: markers
                .iter()
                .find(|(event, _)| simulation.events().contains(event))
                .map(|&(_, symbol)| (position, symbol)),
        });
    }

    pub fn draw(&mut self, painter: &Painter, projection: &ViewportProjection) {
        for segment in self.0.make_contiguous().split(|point| point.position.is_none()) {
            // Halve the number of points, and merge those within 3 cm, to keep the mesh small.
            let points =
                segment.iter().step_by(2).chain(segment.last()).filter_map(|point| point.position);
            let mut points = Vec::from_iter(points);
            points.dedup_by(|next, previous| next.distance(*previous) < 0.03);
            draw_polyline(painter, projection, points, 2.0, PLAYER_RED);
        }
        for (position, symbol) in self.0.iter().filter_map(|point| point.event_marker) {
            if let Some(center) = projection.project(position) {
                theme::paint_outlined_text(painter, center, symbol, 30.0, HAZARD);
            }
        }
    }
}
