//! Renders a side view of the level as text. Like every frontend, it depends only on shapes and
//! materials, and not on mechanics.

use glam::{Vec2, Vec3, vec2};
use teeter_core::view::{DrawItem, PaletteColor, Pattern, Scenery, Shape, View};
use teeter_core::{Simulation, TICKS_PER_SECOND};
use teeter_runner::escape_unprintable;
use teeter_sculpt::DistanceField;

use crate::keys::BINDINGS;

/// The width and height of one character cell, in meters.
const CELL_SIZE: Vec2 = vec2(0.2, 0.4);
/// The greatest distance from the grid's plane at which a point is drawn, in meters.
const MAX_PLANE_DISTANCE: f32 = 2.5;
/// The rows below the picture, for the counters, the messages and [`HELP`].
const TEXT_ROW_COUNT: usize = 7;
const HELP: &str = "← → go/stop  R run  Space jump  S crouch  E use  ↑ ↓ hop  C give up  Esc quit";

/// A grid of characters on the vertical plane in which the player moves.
struct CharacterGrid {
    cells: Vec<Vec<char>>,
    /// The world position of the top left cell.
    origin: Vec3,
    /// The unit direction of a row, from left to right.
    row_direction: Vec3,
}

impl CharacterGrid {
    /// Writes `symbol` to the cell at `point`. Returns `None` if the point is outside the grid or
    /// too far from its plane.
    fn plot_point(&mut self, point: Vec3, symbol: char) -> Option<()> {
        let offset = point - self.origin;
        let cell = (vec2(offset.dot(self.row_direction), -offset.y) / CELL_SIZE).round();
        let is_visible = cell.min_element() >= 0.0
            && offset.dot(self.row_direction.cross(Vec3::Y)).abs() < MAX_PLANE_DISTANCE;
        *self.cells.get_mut(cell.y as usize).filter(|_| is_visible)?.get_mut(cell.x as usize)? =
            symbol;
        Some(())
    }

    fn draw_line(&mut self, from: Vec3, to: Vec3, symbol: char) {
        iter_fractions(from.distance(to))
            .for_each(|fraction| _ = self.plot_point(from.lerp(to, fraction), symbol));
    }

    /// Fills the cross-section through the center of `item`, up to `radius` meters from it.
    /// `is_inside` tests a point in the item's local space.
    fn fill_shape(
        &mut self,
        item: &DrawItem,
        radius: f32,
        symbol: char,
        is_inside: impl Fn(Vec3) -> bool,
    ) {
        let iter_offsets =
            || iter_fractions(2.0 * radius).map(|fraction| (2.0 * fraction - 1.0) * radius);
        for (x, y) in iter_offsets().flat_map(|x| iter_offsets().map(move |y| (x, y))) {
            let offset = self.row_direction * x + Vec3::Y * y;
            if is_inside(item.pose.rotation.inverse() * offset) {
                self.plot_point(item.pose.translation + offset, symbol);
            }
        }
    }

    fn draw_item(&mut self, item: &DrawItem, scenery: &Scenery) {
        let symbol = match (item.material.color, item.material.pattern) {
            (_, Pattern::Outline) => '·',
            (PaletteColor::Hazard, _) => '!',
            (_, Pattern::Chevrons { speed, .. }) => {
                if speed < 0.0 {
                    '<'
                } else {
                    '>'
                }
            }
            (_, Pattern::Parcel(_)) => '▣',
            (_, Pattern::Stamp) => '$',
            (PaletteColor::Ice, _) => '~',
            (PaletteColor::Ground, _) => '▓',
            (PaletteColor::CollapsibleGround, _) => '░',
            (PaletteColor::Accent | PaletteColor::Player, _) => '*',
            _ => '#',
        };
        match &item.shape {
            Shape::Primitive(_, size) => {
                self.fill_shape(item, size.length() / 2.0, symbol, |point| {
                    point.abs().cmple(*size / 2.0 + 0.02).all()
                })
            }
            Shape::Portal(size, _) => self.fill_shape(item, size.y, '▒', |point| {
                point.y > 0.0 && point.x.abs() < size.x / 2.0
            }),
            Shape::Beam { length, charge } => {
                let symbol = if *charge < 1.0 { '·' } else { '!' };
                self.draw_line(item.pose.translation, item.pose * (Vec3::X * length), symbol);
            }
            Shape::Ribbon(range, _) => iter_fractions(range.length() as f32).for_each(|fraction| {
                let frame =
                    scenery.tracks[range.track.0].get_frame(range.get_distance_at(fraction.into()));
                self.plot_point(frame.position.as_vec3() - Vec3::Y * 0.1, symbol);
            }),
            Shape::Slab(slab) => {
                for cross_sections in slab.cross_sections.windows(2) {
                    let [from, to] =
                        [0, 1].map(|end| item.pose * cross_sections[end].points[0].position);
                    for top in
                        iter_fractions(from.distance(to)).map(|fraction| from.lerp(to, fraction))
                    {
                        self.draw_line(top - Vec3::Y * 0.1, top - Vec3::Y * 0.9, symbol);
                    }
                }
            }
            Shape::Sculpture(sculpture, scale) => {
                let (field, max_draw_distance) =
                    (DistanceField::from_model(&sculpture.model), self.cells[0].len() as f32 / 2.0);
                let is_near = item.pose.translation.distance(self.origin) < max_draw_distance;
                for column in (0..self.cells[0].len()).filter(|_| is_near) {
                    let top = self.origin + self.row_direction * CELL_SIZE.x * column as f32;
                    let down = item.pose.rotation.inverse() * Vec3::NEG_Y;
                    let origin = item.pose.inverse() * top / scale;
                    for depth_range in
                        field.find_inside_intervals(&[origin], down, 0.1 / scale).concat()
                    {
                        let [from, to] = depth_range.map(|depth| top - Vec3::Y * depth * scale);
                        self.draw_line(from, to, '▒');
                    }
                }
            }
        }
    }
}

/// Returns fractions from 0 to 1, spaced closely enough to hit every cell on a line of
/// `length_meters`.
fn iter_fractions(length_meters: f32) -> impl Iterator<Item = f32> {
    let step_count = (length_meters / 0.15).clamp(1.0, 2000.0).ceil();
    (0..=step_count as u32).map(move |step| step as f32 / step_count)
}

pub fn format_counters(simulation: &Simulation) -> String {
    let (parcels, stamps, level) =
        (simulation.courier().parcel_count, simulation.stamps().count_ones(), simulation.level());
    let seconds = simulation.tick() / TICKS_PER_SECOND;
    format!(
        "{parcels}/{} parcels, {stamps}/{} stamps, {seconds} s",
        level.total_parcel_count(),
        level.stamp_count()
    )
}

/// Returns the current dialogue line and its choices or, outside a conversation, the prompts.
fn format_messages(view: &View) -> Vec<String> {
    let Some(speech) = &view.speech else {
        let format_prompt = |prompt: &teeter_core::view::Prompt| {
            let key =
                prompt.action.map(|action| format!("{{{}}} ", action.name())).unwrap_or_default();
            let text = (key + &prompt.text).replace("{give_up}", "[C]");
            // This frontend cannot restart or pause a run.
            let text = text.replace("{restart}", "[no key]").replace("{pause}", "[no key]");
            BINDINGS.iter().fold(text, |text, (action, _, label, _)| {
                text.replace(&format!("{{{}}}", action.name()), &format!("[{label}]"))
            })
        };
        return view.prompts.iter().map(format_prompt).collect();
    };
    let choices = speech.choices.iter().enumerate().filter(|(_, choice)| choice.is_enabled);
    let get_cursor = |index| if index == speech.selected_index { '>' } else { ' ' };
    let choices = choices.map(|(index, choice)| format!("{} {}", get_cursor(index), choice.text));
    speech.line.iter().map(|line| line.text.clone()).chain(choices).collect()
}

/// Returns the lines of text that fill a terminal of `columns` by `rows` characters.
pub fn render_lines(
    simulation: &Simulation,
    scenery: &Scenery,
    columns: usize,
    rows: usize,
) -> Vec<String> {
    let (view, columns, height) =
        (simulation.view(), columns.max(2) - 1, rows.max(TEXT_ROW_COUNT + 1) - TEXT_ROW_COUNT);
    let feet_position = view.player.position.as_vec3();
    let row_direction =
        scenery.tracks[view.player.track.0].get_frame(view.player.at).heading.as_vec3();
    let origin = feet_position - row_direction * CELL_SIZE.x * (columns / 2) as f32
        + Vec3::Y * CELL_SIZE.y * ((height * 3 / 4) as f32 + 0.5);
    let mut grid = CharacterGrid { cells: vec![vec![' '; columns]; height], origin, row_direction };
    [&scenery.items, &view.items, &view.stack]
        .into_iter()
        .flatten()
        .for_each(|item| grid.draw_item(item, scenery));
    grid.draw_line(
        feet_position + Vec3::Y * 0.2,
        feet_position + Vec3::Y * view.player.head_offset.y as f32,
        '@',
    );
    // A level's text is untrusted, so control characters are escaped before they reach the
    // terminal.
    let text =
        [format_counters(simulation)].into_iter().chain(format_messages(&view)).flat_map(|line| {
            Vec::from_iter(
                Vec::from_iter(escape_unprintable(line).chars())
                    .chunks(columns)
                    .map(String::from_iter),
            )
        });
    let text = text.chain(std::iter::repeat(String::new())).take(TEXT_ROW_COUNT - 1);
    let help = HELP.chars().take(columns).collect();
    grid.cells.into_iter().map(String::from_iter).chain(text).chain([help]).collect()
}
