//! Indicators at the edge of the screen, which point to dropped parcels that are off screen.

use egui::{Align2, Pos2, Rect, Shape, Ui, Vec2, vec2};
use teeter_core::Simulation;
use teeter_core::mechanics::parcel::PlacedParcel;
use teeter_core::prelude::{Body, Parcel, ParcelBody};
use teeter_render::Camera;

use super::parcel_row::paint_parcel;
use super::project_to_ui;
use super::theme::{self, ACCENT, INK, PAPER};

const BADGE_RADIUS: f32 = 27.0;

/// A round badge with an arrow, for one or more dropped parcels in about the same direction.
struct ParcelIndicator {
    center: Pos2,
    /// The unit vector toward the nearest of the parcels, on screen.
    direction: Vec2,
    /// The distance from the player to the nearest of the parcels, in meters.
    distance: f32,
    nearest_parcel: Parcel,
    parcel_count: usize,
}

/// Returns the indicators, whose centers are on the border of `area`.
fn collect_indicators(
    ui: &Ui,
    camera: &Camera,
    simulation: &Simulation,
    area: Rect,
) -> Vec<ParcelIndicator> {
    let player_position = simulation.courier().position.as_vec3();
    // A parcel that the level places has no indicator until it has been carried and dropped.
    let mut parcels: Vec<_> = (simulation.query::<(&ParcelBody, &Body)>())
        .filter(|&(entity, _)| simulation.get::<PlacedParcel>(entity).is_none())
        .map(|(_, (parcel_body, body))| (parcel_body.0, body.pose().translation))
        .collect();
    parcels.sort_by(|(_, left), (_, right)| {
        left.distance(player_position).total_cmp(&right.distance(player_position))
    });
    let origin = area.clamp(project_to_ui(ui, camera, player_position));
    let mut indicators = Vec::<ParcelIndicator>::new();
    for (parcel, position) in parcels {
        let target = project_to_ui(ui, camera, position);
        if ui.max_rect().contains(target) && camera.get_depth(position) > 0.0 {
            continue;
        }
        let offset = target - origin;
        let corner_offset = area.clamp(origin + offset * 1e6) - origin;
        // The fraction of `offset` at which the ray from `origin` leaves `area`.
        let fraction = (corner_offset.x / offset.x).abs().min((corner_offset.y / offset.y).abs());
        let center = area.clamp(origin + offset * fraction);
        match indicators
            .iter_mut()
            .find(|indicator| indicator.center.distance(center) < 3.0 * BADGE_RADIUS)
        {
            Some(indicator) => indicator.parcel_count += 1,
            None => indicators.push(ParcelIndicator {
                center,
                direction: (target - center).normalized(),
                distance: position.distance(player_position),
                nearest_parcel: parcel,
                parcel_count: 1,
            }),
        }
    }
    indicators
}

/// Draws the indicators inside `area`, the region of the window that no counter or button covers.
pub(super) fn show(ui: &Ui, camera: &Camera, simulation: &Simulation, area: Rect) {
    let painter = ui.painter();
    let size = (area.size() - Vec2::splat(2.0 * (BADGE_RADIUS + 22.0))).max(Vec2::ZERO);
    for indicator in
        collect_indicators(ui, camera, simulation, Rect::from_center_size(area.center(), size))
    {
        let ParcelIndicator { center, direction, distance, nearest_parcel, parcel_count } =
            indicator;
        let arrow = [(18.0, 0.0), (-6.0, -17.0), (-6.0, 17.0)].map(|(along, across)| {
            center + direction * (BADGE_RADIUS + along) + direction.rot90() * across
        });
        painter.add(Shape::convex_polygon(arrow.into(), ACCENT, (2.2, INK)));
        painter.circle(center, BADGE_RADIUS, PAPER, (2.2, INK));
        // Two overlapping icons stand for several parcels.
        for &x in if parcel_count == 1 { &[0.0][..] } else { &[-5.0, 5.0] } {
            paint_parcel(
                painter,
                Rect::from_center_size(center + vec2(x, -7.0), vec2(22.0, 19.0)),
                nearest_parcel,
            );
        }
        theme::paint_text(
            painter,
            center + vec2(0.0, 12.0),
            Align2::CENTER_CENTER,
            &format!("{distance:.0} m"),
            13.0,
            INK,
        );
    }
}

#[cfg(test)]
mod tests {
    use teeter_core::{Action, Event, Input, Level, Setup};
    use teeter_render::{Scene, Style};

    use super::*;
    use crate::ui::UiRenderer;

    #[test]
    fn only_a_dropped_parcel_outside_the_view_has_an_indicator() {
        let text = "[[track]]\npoints = [[0,0,0], [90,0,0]]\n[player]\nat = 40\nparcels = 4\n[[parcel]]\nat = 3";
        let area = Rect::from_min_max([50.0, 150.0].into(), [1230.0, 670.0].into());
        let get_indicators = |simulation: &Simulation| {
            let camera =
                Scene::new(simulation, Style::PictureBook).build_world(1.0, [1280, 720]).camera;
            let mut indicators = Vec::new();
            UiRenderer::new().run_frame([1280, 720], |ui| {
                indicators = collect_indicators(ui, &camera, simulation, area)
            });
            indicators
        };
        for (action, expected_x, expected_sign) in
            [(Action::Right, 50.0, -1.0), (Action::Left, 1230.0, 1.0)]
        {
            let mut simulation = Simulation::new(&Level::parse(text).unwrap(), Setup::default());
            while !simulation.step(Input::NONE.with(Action::LeanLeft)).contains(&Event::DROP) {}
            assert!(get_indicators(&simulation).is_empty());
            (0..420).for_each(|_| _ = simulation.step(Input::NONE.with(action)));
            let [indicator] = &get_indicators(&simulation)[..] else {
                panic!("expected one indicator")
            };
            let walked_distance = (simulation.courier().at - 40.0).abs() as f32;
            assert!(
                (indicator.center.x - expected_x).abs() < 0.01
                    && indicator.direction.x * expected_sign > 0.99
                    && (indicator.distance - walked_distance).abs() < 4.0,
                "the badge at {} shows {} m after {walked_distance} m",
                indicator.center,
                indicator.distance
            );
        }
    }
}
