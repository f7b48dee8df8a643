//! The replay viewer's debug overlays: colliders, track distances, the recorded and simulated
//! paths, and the fields of the selected entity.

use egui::{Align2, Color32, FontId, Pos2, Rect, Sense, Shape as UiShape, Ui, vec2};
use glam::{Vec2, Vec3};
use serde_json::Value;
use teeter_core::prelude::{Component, ParcelStack, STACK_OWNER_ID};
use teeter_core::view::{DrawItem, Shape};
use teeter_core::{Simulation, TICKS_PER_SECOND, Tick};
use teeter_render::{Camera, Scene, player_model};
use teeter_runner::Timeline;

use crate::ui::project_to_ui;
use crate::ui::theme::{self, HAZARD, INK, PAPER, PLAYER_RED, TEAL};

/// The track distance that overlays cover on each side of the player, in meters.
const OVERLAY_RANGE_METERS: i32 = 16;
/// The number of ticks of each path that are drawn before and after the current tick.
const PATH_RANGE_TICKS: Tick = 6 * TICKS_PER_SECOND;
const MAX_PANEL_ROWS: usize = 26;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum InspectorSelection {
    Player,
    Entity(u64),
}

#[derive(Default)]
pub(super) struct ReplayInspector {
    pub shows_colliders: bool,
    pub shows_distances: bool,
    pub selection: Option<InspectorSelection>,
    /// The selection's fields and the tick at which they were read. They are cached because reading
    /// them takes time proportional to the level's size.
    cached_fields: Option<(Tick, Vec<(String, String)>)>,
}

impl ReplayInspector {
    pub fn deselect(&mut self) {
        (self.selection, self.cached_fields) = (None, None);
    }

    pub fn show(
        &mut self,
        ui: &Ui,
        camera: &Camera,
        simulation: &Simulation,
        scene: &Scene,
        timeline: &Timeline,
    ) {
        let response = ui.interact(ui.max_rect(), egui::Id::unique("world"), Sense::CLICK);
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.clicked()) {
            let ndc_position = Vec2::new(
                pointer.x / ui.max_rect().width() - 0.5,
                0.5 - pointer.y / ui.max_rect().height(),
            ) * 2.0;
            (self.selection, self.cached_fields) =
                (pick_entity(camera, ndc_position, simulation, scene), None);
        }
        let overlay = DebugOverlayPainter { ui, camera };
        if self.shows_colliders {
            overlay.draw_colliders(simulation, scene);
        }
        if self.shows_distances {
            overlay.draw_distance_labels(simulation, scene);
        }
        if timeline.divergence_tick().is_some() {
            overlay.draw_paths(simulation.tick(), timeline);
        }
        if let Some(selection) = self.selection {
            self.cached_fields.take_if(|(tick, _)| *tick != simulation.tick());
            draw_field_panel(
                ui,
                &self
                    .cached_fields
                    .get_or_insert_with(|| {
                        (simulation.tick(), collect_fields(simulation, selection))
                    })
                    .1,
            );
        }
    }
}

/// Returns the nearest inspectable entity under `ndc_position`, in normalized device coordinates.
pub(super) fn pick_entity(
    camera: &Camera,
    ndc_position: Vec2,
    simulation: &Simulation,
    scene: &Scene,
) -> Option<InspectorSelection> {
    let inspection = simulation.inspect();
    let get_selection = |item: &DrawItem| match item.id.owner {
        owner if find_entity(&inspection, owner).is_some() => {
            Some(InspectorSelection::Entity(owner))
        }
        player_model::PLAYER_OWNER_ID | STACK_OWNER_ID => Some(InspectorSelection::Player),
        _ => None,
    };
    teeter_render::picking::pick_nearest(
        camera,
        ndc_position,
        scene.iter_all_items(),
        scene.tracks(),
        get_selection,
    )
}

/// Returns the name and fields of the entity with id `owner` in the output of
/// `Simulation::inspect`.
fn find_entity(inspection: &Value, owner: u64) -> Option<(&String, &Value)> {
    inspection["things"].as_object()?.iter().find(|(_, fields)| fields["id"] == owner)
}

/// Returns the panel's rows as `(name, value)` pairs. The first row is the title: the selection's
/// name, with an empty value.
pub(super) fn collect_fields(
    simulation: &Simulation,
    selection: InspectorSelection,
) -> Vec<(String, String)> {
    let inspection = simulation.inspect();
    let mut rows = Vec::new();
    match selection {
        InspectorSelection::Player => {
            rows.push(("player".to_owned(), String::new()));
            flatten_fields("", &inspection["player"], &mut rows);
            flatten_fields("signals", &inspection["signals"], &mut rows);
            // A level without parcels has no stack.
            if let Some(stack) = inspection["inner"].get(ParcelStack::NAME) {
                flatten_fields("stack", stack, &mut rows);
            }
        }
        InspectorSelection::Entity(owner) => match find_entity(&inspection, owner) {
            Some((name, fields)) => {
                rows.push((name.clone(), String::new()));
                flatten_fields("", fields, &mut rows);
            }
            None => rows.push(("Does not exist at this tick".to_owned(), String::new())),
        },
    }
    rows
}

/// Appends one entry to `rows` for each leaf of `value`, named by its dotted path.
fn flatten_fields(path: &str, value: &Value, rows: &mut Vec<(String, String)>) {
    let Value::Object(fields) = value else {
        return rows.push((path.to_owned(), format_value(value)));
    };
    for (name, value) in fields.iter().filter(|(name, _)| *name != "id") {
        flatten_fields(
            format!("{path}.{name}").trim_start_matches('.').trim_start_matches("inner."),
            value,
            rows,
        );
    }
}

fn format_value(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_f64() => {
            format!("{:.3}", number.as_f64().unwrap_or_default())
        }
        Value::Array(items) => items.iter().map(format_value).collect::<Vec<_>>().join(" "),
        Value::String(text) => text.clone(),
        _ => value.to_string(),
    }
}

fn draw_field_panel(ui: &Ui, rows: &[(String, String)]) {
    const ROW_HEIGHT: f32 = 17.0;
    let (painter, rows) = (ui.painter(), &rows[..rows.len().min(MAX_PANEL_ROWS)]);
    let card_rect = Rect::from_min_size(
        ui.max_rect().right_top() + vec2(-392.0, 82.0),
        vec2(370.0, 30.0 + ROW_HEIGHT * rows.len() as f32),
    );
    theme::paint_card(painter, card_rect, PAPER);
    let truncate =
        |text: &str, max_length: usize| text.chars().take(max_length).collect::<String>();
    theme::paint_text(
        painter,
        card_rect.min + vec2(14.0, 10.0),
        Align2::LEFT_TOP,
        &truncate(&rows[0].0, 32),
        17.0,
        PLAYER_RED,
    );
    for (row_index, (name, value)) in rows.iter().enumerate().skip(1) {
        let row_text = truncate(&format!("{:<16} {value}", name), 47);
        painter.text(
            card_rect.min + vec2(14.0, 18.0 + ROW_HEIGHT * row_index as f32),
            Align2::LEFT_TOP,
            row_text,
            FontId::monospace(12.0),
            INK,
        );
    }
}

/// Draws 2D shapes at the screen projections of world positions.
struct DebugOverlayPainter<'a> {
    ui: &'a Ui,
    camera: &'a Camera,
}

impl DebugOverlayPainter<'_> {
    fn project_point(&self, point: Vec3) -> Pos2 {
        project_to_ui(self.ui, self.camera, point)
    }

    fn draw_polyline(&self, points: impl IntoIterator<Item = Vec3>, color: Color32) {
        let screen_points: Vec<_> = points
            .into_iter()
            .filter(|&point| self.camera.get_depth(point) > 1.0)
            .map(|point| self.project_point(point))
            .collect();
        self.ui.painter().add(UiShape::line(screen_points, (2.0, color)));
    }

    fn draw_label(&self, position: Pos2, text: &str, color: Color32) {
        let galley =
            self.ui.painter().layout_no_wrap(text.to_owned(), FontId::proportional(13.0), PAPER);
        let rect = Rect::from_center_size(position, galley.size());
        self.ui.painter().rect_filled(rect.expand2(vec2(5.0, 2.0)), 5.0, color);
        self.ui.painter().galley(rect.min, galley, PAPER);
    }

    /// Draws the cuboid colliders as wireframes, and the track's curve (the player's floor).
    fn draw_colliders(&self, simulation: &Simulation, scene: &Scene) {
        const COLLIDER_COLOR: Color32 = Color32::from_rgb(0x7a, 0x2c, 0xf0);
        let (player, range) = (simulation.courier(), f64::from(OVERLAY_RANGE_METERS));
        let track = &scene.tracks()[player.track.0];
        self.draw_polyline(
            track
                .sample_distances(player.at - range, player.at + range, 1.0)
                .into_iter()
                .map(|distance| track.get_frame(distance).position.as_vec3()),
            COLLIDER_COLOR,
        );
        for collider in simulation.colliders() {
            let Shape::Primitive(_, size) = collider.shape else { continue };
            // A corner's index has one bit for each axis. An edge joins two corners that differ in
            // one bit.
            let get_corner = |corner_index: u8| {
                collider.pose
                    * (size
                        * Vec3::from(
                            [1, 2, 4].map(|bit| if corner_index & bit == 0 { -0.5 } else { 0.5 }),
                        ))
            };
            for (corner_index, axis_bit) in (0..8)
                .flat_map(|corner_index| [1, 2, 4].map(|axis_bit| (corner_index, axis_bit)))
                .filter(|(corner_index, axis_bit)| corner_index & axis_bit == 0)
            {
                self.draw_polyline(
                    [get_corner(corner_index), get_corner(corner_index | axis_bit)],
                    COLLIDER_COLOR,
                );
            }
        }
    }

    fn draw_distance_labels(&self, simulation: &Simulation, scene: &Scene) {
        let player = simulation.courier();
        let track = &scene.tracks()[player.track.0];
        let distances = (-OVERLAY_RANGE_METERS..=OVERLAY_RANGE_METERS)
            .map(|offset| track.wrap_or_clamp(player.at + f64::from(offset)).floor());
        for distance in distances {
            let position = self.project_point(track.get_frame(distance).position.as_vec3());
            self.ui.painter().line_segment([position, position + vec2(0.0, 12.0)], (2.0, INK));
            self.draw_label(position + vec2(0.0, 22.0), &format!("{distance}"), INK);
        }
    }

    /// Draws the recorded and simulated paths around `tick`, and labels the sample nearest to
    /// `tick` on each.
    fn draw_paths(&self, tick: Tick, timeline: &Timeline) {
        let vertical_offset = Vec3::Y * 0.6;
        for (path, name, color, extra_height) in [
            (timeline.recorded_path(), "recorded", HAZARD, 0.12),
            (timeline.simulated_path(), "simulated", TEAL, 0.0),
        ] {
            let visible_samples = &path[path
                .partition_point(|&(sample_tick, _)| sample_tick + PATH_RANGE_TICKS < tick)
                ..path.partition_point(|&(sample_tick, _)| sample_tick <= tick + PATH_RANGE_TICKS)];
            let iter_points = || {
                visible_samples
                    .iter()
                    .map(|&(_, point)| point + vertical_offset + Vec3::Y * extra_height)
            };
            self.draw_polyline(iter_points(), color);
            iter_points().for_each(|point| {
                _ = self.ui.painter().circle_filled(self.project_point(point), 4.0, color)
            });
            if let Some(&(sample_tick, point)) =
                visible_samples.iter().min_by_key(|(sample_tick, _)| sample_tick.abs_diff(tick))
            {
                self.draw_label(
                    self.project_point(point + vertical_offset)
                        + vec2(0.0, if extra_height > 0.0 { -26.0 } else { 18.0 }),
                    &format!("{name}, tick {sample_tick}"),
                    color,
                );
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use teeter_core::{Level, Setup};

    use super::*;

    #[test]
    fn player_panel_lists_the_stack_only_in_a_level_with_parcels() {
        for parcel_count in [0, 3] {
            let text = format!(
                "[[track]]\npoints = [[0, 0, 0], [9, 0, 0]]\n[player]\nparcels = {parcel_count}"
            );
            let simulation = Simulation::new(&Level::parse(&text).unwrap(), Setup::default());
            let rows = collect_fields(&simulation, InspectorSelection::Player);
            let has_stack = rows.iter().any(|(name, _)| name.starts_with("stack"));
            assert_eq!(has_stack, parcel_count > 0, "{rows:?}");
        }
    }
}
