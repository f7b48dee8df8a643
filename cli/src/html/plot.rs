//! Draws a level's profile (height against distance along its tracks), and paths and markers on it,
//! as inline SVG.

use std::collections::BTreeMap;

use teeter_runner::coverage::{EventCluster, LevelProfile, ProfilePoint};

use super::escape::escape_html;

/// The size of a plot, in SVG units. Coordinates are rounded to whole units to keep the page small,
/// and a unit is about a third of a pixel.
const WIDTH: f32 = 3000.0;
const HEIGHT: f32 = 640.0;
/// The edges of the area that the tracks fill.
const LEFT: f32 = 130.0;
const RIGHT: f32 = WIDTH - 50.0;
const TOP: f32 = 70.0;
const BOTTOM: f32 = HEIGHT - 60.0;
/// The space to leave above the highest and below the lowest ground, in meters.
const MIN_TOP_MARGIN_METERS: f32 = 4.0;
const MIN_BOTTOM_MARGIN_METERS: f32 = 2.5;
/// The minimum distance between two labels on the x axis, in SVG units.
const MIN_LABEL_SPACING: f32 = 170.0;
/// The approximate width of a character of an axis label, in SVG units.
const CHARACTER_WIDTH: f32 = 18.0;

/// The plot of one level. Its tracks are unrolled and laid side by side.
pub struct ProfilePlot<'a> {
    /// The id of the plot's background in the page.
    id: String,
    profile: &'a LevelProfile,
    /// The x coordinate of the start of each track.
    track_starts: Vec<f32>,
    /// Horizontal units per meter.
    x_scale: f32,
    /// The world heights at the bottom and at the top of the plot.
    y_range: [f32; 2],
    /// The index of each distinct path's SVG data. Runs with equal paths share one definition.
    path_indices: BTreeMap<String, usize>,
}

impl<'a> ProfilePlot<'a> {
    /// Lays out `profile`, with enough height for `path_points`.
    pub fn new<'b>(
        id: String,
        profile: &'a LevelProfile,
        path_points: impl Iterator<Item = &'b ProfilePoint>,
    ) -> Self {
        let track_count = profile.tracks.len() as f32;
        // The gap between two tracks is 60 units, unless the gaps would total more than 600.
        let spacing = (600.0 / track_count).min(60.0);
        let total_length: f32 = profile.tracks.iter().map(|track| track.length).sum();
        let x_scale = (RIGHT - LEFT - spacing * (track_count - 1.0)) / total_length;
        let track_starts = profile.tracks.iter().scan(LEFT, |x, track| {
            Some(std::mem::replace(x, *x + track.length * x_scale + spacing))
        });
        let iter_heights =
            || profile.tracks.iter().flat_map(|track| &track.ground).map(|point| point.y);
        let [min_y, max_y] =
            [f32::min, f32::max].map(|select| iter_heights().reduce(select).unwrap_or(0.0));
        // The paths extend the range only upward. Including a long fall would compress the rest of
        // the plot.
        let top_y = path_points
            .map(|point| point.y + 1.0)
            .filter(|y| y.is_finite())
            .fold(max_y + MIN_TOP_MARGIN_METERS, f32::max);
        let y_range = [min_y - MIN_BOTTOM_MARGIN_METERS.max((top_y - min_y) * 0.1), top_y];
        Self {
            id,
            profile,
            track_starts: track_starts.collect(),
            x_scale,
            y_range,
            path_indices: BTreeMap::new(),
        }
    }

    fn get_x(&self, track_index: usize, distance: f32) -> i32 {
        (self.track_starts[track_index] + distance * self.x_scale).round() as i32
    }

    fn get_y(&self, height: f32) -> i32 {
        let [bottom, top] = self.y_range;
        (BOTTOM + (TOP - BOTTOM) * ((height - bottom) / (top - bottom)).clamp(0.0, 1.0)).round()
            as i32
    }

    fn get_position(&self, point: &ProfilePoint) -> (i32, i32) {
        (self.get_x(point.track.0, point.distance), self.get_y(point.y))
    }

    /// Formats `points` as the `d` attribute of an SVG path.
    fn format_path_data(&self, points: &[ProfilePoint]) -> String {
        let (mut data, mut previous) = (String::new(), (0, 0));
        for point in points {
            let (x, y) = self.get_position(point);
            if point.is_polyline_start {
                // The zero-length line `l0 0` makes a segment of one point visible as a dot.
                data += &format!("M{x} {y}l0 0");
            } else if (x, y) != previous {
                data += &format!(" {} {}", x - previous.0, y - previous.1);
            }
            previous = (x, y);
        }
        data
    }

    /// Returns an element that draws `points` in the style `class`.
    pub fn draw_path(&mut self, points: &[ProfilePoint], class: &str) -> String {
        if points.is_empty() {
            return String::new();
        }
        let (data, next_index) = (self.format_path_data(points), self.path_indices.len());
        let index = *self.path_indices.entry(data).or_insert(next_index);
        format!(r##"<use href="#{}-{index}" class="{class}"/>"##, self.id)
    }

    /// Returns a dot at `point` in the style `class`, with `tooltip` as plain text.
    pub fn draw_dot(
        &self,
        point: &ProfilePoint,
        radius: f32,
        class: &str,
        tooltip: &str,
    ) -> String {
        let (x, y) = self.get_position(point);
        let tooltip = escape_html(tooltip);
        format!(
            r#"<circle cx="{x}" cy="{y}" r="{radius:.0}" class="{class}"><title>{tooltip}</title></circle>"#
        )
    }

    /// Returns a labeled circle for `cluster` in row `row` from the top of the plot, and a vertical
    /// line to the x axis. The circle's area grows with `event_count / max_count`.
    pub fn draw_cluster(
        &self,
        cluster: &EventCluster,
        max_count: u64,
        row: u8,
        class: &str,
    ) -> String {
        let x = self.get_x(cluster.track.0, cluster.distance as f32);
        let y = TOP + 40.0 + 85.0 * f32::from(row);
        let label = cluster.event_count.to_string();
        // The second term is the radius that the label needs.
        let radius = (40.0 * (cluster.event_count as f32 / max_count as f32).sqrt())
            .max(14.0 + 9.0 * label.len() as f32);
        format!(
            r#"<g class="cluster {class}"><path d="M{x} {y}V{BOTTOM}"/><circle cx="{x}" cy="{y}" r="{radius:.0}"/><text x="{x}" y="{}">{label}</text></g>"#,
            y + 10.0
        )
    }

    /// Returns a complete plot: the profile, and then the SVG elements in `content`.
    pub fn format_svg(&self, content: &str, label: &str) -> String {
        format!(
            r##"<svg class="plot" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{label}"><use href="#{}"/>{content}</svg>"##,
            self.id
        )
    }

    /// Returns the definitions that this plot's elements refer to. Call it after drawing all paths.
    pub fn format_definitions(&self) -> String {
        let id = &self.id;
        let mut svg = format!(r#"<g id="{id}">"#);
        let [bottom, top] = self.y_range;
        // The y axis has about six grid lines at most.
        for height in iter_axis_values(bottom, top, (top - bottom) / 6.0) {
            let y = self.get_y(height);
            svg += &format!(
                r#"<path class="grid" d="M{LEFT} {y}H{RIGHT}"/><text class="axis end" x="{}" y="{}">{height} m</text>"#,
                LEFT - 16.0,
                y + 10
            );
        }
        for (index, track) in self.profile.tracks.iter().enumerate() {
            for segment in track.ground.chunk_by(|_, next| !next.is_polyline_start) {
                let (data, start_x) =
                    (self.format_path_data(segment), self.get_position(&segment[0]).0);
                svg += &format!(
                    r#"<path class="ground" d="{data}V{BOTTOM}H{start_x}z"/><path class="surface" d="{data}"/>"#
                );
            }
            for distance in iter_axis_values(0.0, track.length, MIN_LABEL_SPACING / self.x_scale) {
                // A label near the end would collide with the first label of the next track.
                if (track.length - distance) * self.x_scale > 40.0 {
                    let x = self.get_x(index, distance);
                    svg += &format!(
                        r#"<text class="axis middle" x="{x}" y="{}">{distance}</text>"#,
                        BOTTOM + 44.0
                    );
                }
            }
            let name = String::from_iter(
                track.name.chars().take((track.length * self.x_scale / CHARACTER_WIDTH) as usize),
            );
            svg += &format!(
                r#"<text class="axis" x="{}" y="{}">{}</text>"#,
                self.get_x(index, 0.0),
                TOP - 24.0,
                escape_html(name)
            );
        }
        svg += "</g>";
        for (data, index) in &self.path_indices {
            svg += &format!(r#"<path id="{id}-{index}" d="{data}"/>"#);
        }
        svg
    }
}

/// Returns the multiples of a step that lie in `from..=to`. The step is the first of 1, 2, 5, 10,
/// 20, 50 and so on that is at least `min_step`.
fn iter_axis_values(from: f32, to: f32, min_step: f32) -> impl Iterator<Item = f32> {
    let mut steps =
        (0..38).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10_f32.powi(power)));
    let step = steps.find(|&step| step >= min_step).unwrap_or(f32::MAX);
    ((from / step).ceil() as i32..=(to / step).floor() as i32).map(move |index| index as f32 * step)
}
