//! Procedural texture atlas: parcel wrappings, the crate, the postal emblem, the stamp and the
//! player's faces. The decal shader alpha-blends each cell over the shape's base color.

use glam::Vec2;
use teeter_core::view::FacialExpression;
use tiny_skia::{
    Color, FillRule, LineCap, LineJoin, Paint, Path, PathBuilder, Pixmap, Rect, Stroke, Transform,
};

use crate::image::Image;
use crate::palette::{ACCENT, CARDBOARD, INK, METAL, PAPER, PLAYER_RED, Rgb, TEAL, from_hex};

/// The width and height of the atlas.
const ATLAS_PIXELS: u32 = 1024;
const COLUMN_COUNT: u32 = 5;
const CELL_PIXELS: u32 = ATLAS_PIXELS / COLUMN_COUNT;
/// The width and height of a cell without its padding, in the units of its drawing coordinates.
const CELL_UNITS: f32 = 100.0;
/// Padding around each cell, in the same units, so that filtering never samples adjacent cells.
const CELL_PADDING: f32 = 10.0;
const WRAPPING_COUNT: u8 = 6;
const FACIAL_EXPRESSIONS: [FacialExpression; 6] = [
    FacialExpression::Calm,
    FacialExpression::Blinking,
    FacialExpression::Determined,
    FacialExpression::Worried,
    FacialExpression::Alarmed,
    FacialExpression::Joyful,
];

/// Identifies a cell of the atlas. The value in a parcel cell is the index of its wrapping variant.
#[derive(Clone, Copy)]
pub(crate) enum AtlasCell {
    ParcelFront(u8),
    ParcelSide(u8),
    Crate,
    Emblem,
    Stamp,
    Face(FacialExpression),
}

impl AtlasCell {
    /// Returns the top-left corner of the cell's unpadded area, in pixels.
    fn get_origin(self) -> Vec2 {
        let index = u32::from(match self {
            Self::ParcelFront(variant) => variant % WRAPPING_COUNT,
            Self::ParcelSide(variant) => WRAPPING_COUNT + variant % WRAPPING_COUNT,
            Self::Crate => 2 * WRAPPING_COUNT,
            Self::Emblem => 2 * WRAPPING_COUNT + 1,
            Self::Stamp => 2 * WRAPPING_COUNT + 2,
            Self::Face(expression) => 2 * WRAPPING_COUNT + 3 + expression as u8,
        });
        Vec2::new((index % COLUMN_COUNT) as f32, (index / COLUMN_COUNT) as f32) * CELL_PIXELS as f32
            + CELL_PADDING * get_pixels_per_unit()
    }

    /// Returns the atlas UV of `face_position`, whose components range from -0.5 to 0.5 with y up.
    pub fn get_uv(self, face_position: Vec2) -> Vec2 {
        (self.get_origin()
            + Vec2::new(0.5 + face_position.x, 0.5 - face_position.y)
                * CELL_UNITS
                * get_pixels_per_unit())
            / ATLAS_PIXELS as f32
    }
}

fn get_pixels_per_unit() -> f32 {
    CELL_PIXELS as f32 / (CELL_UNITS + 2.0 * CELL_PADDING)
}

/// Rasterizes the atlas that [`RenderLayer::Decals`](crate::RenderLayer::Decals) samples.
pub fn generate_atlas() -> Image {
    let mut pixmap =
        Pixmap::new(ATLAS_PIXELS, ATLAS_PIXELS).expect("the atlas size must be nonzero");
    for variant in 0..WRAPPING_COUNT {
        draw_wrapping(&mut CellPainter::new(&mut pixmap, AtlasCell::ParcelSide(variant)), variant);
        draw_front_marking(
            draw_wrapping(
                &mut CellPainter::new(&mut pixmap, AtlasCell::ParcelFront(variant)),
                variant,
            ),
            variant,
        );
    }
    draw_crate_braces(&mut CellPainter::new(&mut pixmap, AtlasCell::Crate));
    draw_envelope(&mut CellPainter::new(&mut pixmap, AtlasCell::Emblem));
    draw_stamp(&mut CellPainter::new(&mut pixmap, AtlasCell::Stamp));
    FACIAL_EXPRESSIONS.into_iter().for_each(|expression| {
        draw_face(&mut CellPainter::new(&mut pixmap, AtlasCell::Face(expression)), expression)
    });
    Image { size: [ATLAS_PIXELS; 2], rgba: pixmap.take() }
}

/// Draws vector shapes into a cell, with coordinates from 0 to [`CELL_UNITS`] and y down.
struct CellPainter<'a> {
    pixmap: &'a mut Pixmap,
    transform: Transform,
}

impl<'a> CellPainter<'a> {
    fn new(pixmap: &'a mut Pixmap, cell: AtlasCell) -> Self {
        let origin = cell.get_origin();
        Self {
            pixmap,
            transform: Transform::from_row(
                get_pixels_per_unit(),
                0.0,
                0.0,
                get_pixels_per_unit(),
                origin.x,
                origin.y,
            ),
        }
    }

    fn create_paint(color: Rgb) -> Paint<'static> {
        let mut paint = Paint::default();
        paint.set_color(
            Color::from_rgba(color.x, color.y, color.z, 1.0)
                .expect("color components must be in 0..=1"),
        );
        paint
    }

    fn fill_path(&mut self, path: Option<Path>, color: Rgb) -> &mut Self {
        self.pixmap.fill_path(
            &path.expect("a filled path must not be empty"),
            &Self::create_paint(color),
            FillRule::Winding,
            self.transform,
            None,
        );
        self
    }

    fn stroke_path(&mut self, path: PathBuilder, width: f32, color: Rgb) -> &mut Self {
        let stroke = Stroke {
            width,
            line_cap: LineCap::Round,
            line_join: LineJoin::Round,
            ..Stroke::default()
        };
        self.pixmap.stroke_path(
            &path.finish().expect("a stroked path must not be empty"),
            &Self::create_paint(color),
            &stroke,
            self.transform,
            None,
        );
        self
    }

    fn fill_rect(&mut self, [left, top, right, bottom]: [i16; 4], color: Rgb) -> &mut Self {
        self.fill_path(
            Rect::from_ltrb(left.into(), top.into(), right.into(), bottom.into())
                .map(PathBuilder::from_rect),
            color,
        )
    }

    fn fill_oval(
        &mut self,
        [x, y]: [f32; 2],
        [radius_x, radius_y]: [f32; 2],
        color: Rgb,
    ) -> &mut Self {
        self.fill_path(
            Rect::from_ltrb(x - radius_x, y - radius_y, x + radius_x, y + radius_y)
                .and_then(PathBuilder::from_oval),
            color,
        )
    }

    fn stroke_polyline(&mut self, points: &[[f32; 2]], width: f32, color: Rgb) -> &mut Self {
        let mut path = PathBuilder::new();
        path.move_to(points[0][0], points[0][1]);
        points[1..].iter().for_each(|&[x, y]| path.line_to(x, y));
        self.stroke_path(path, width, color)
    }

    /// Builds a horizontal arc centered on `x`, with both ends at `y`. It curves downward if `sag`
    /// is positive.
    fn build_arc([x, y]: [f32; 2], half_width: f32, sag: f32) -> PathBuilder {
        let mut path = PathBuilder::new();
        path.move_to(x - half_width, y);
        path.cubic_to(
            x - half_width * 0.7,
            y + sag,
            x + half_width * 0.7,
            y + sag,
            x + half_width,
            y,
        );
        path
    }
}

const TAPE_COLOR: Rgb = from_hex(0xf6e3bb);
const PADDED_CELL_RECT: [i16; 4] = [-9, -9, 109, 109];

/// Draws the design that all faces of a parcel share: tape, airmail stripes, ribbon or string.
fn draw_wrapping<'a, 'b>(painter: &'a mut CellPainter<'b>, variant: u8) -> &'a mut CellPainter<'b> {
    let (paper_color, band_color, half_width) = match variant {
        1 => {
            let stripes = (-6..100).step_by(19).zip([PLAYER_RED, METAL].into_iter().cycle());
            return stripes.fold(
                painter.fill_rect(PADDED_CELL_RECT, PAPER),
                |painter, (left, color)| {
                    painter
                        .fill_rect([left, 0, left + 12, 15], color)
                        .fill_rect([left, 85, left + 12, 100], color)
                },
            );
        }
        2 => (from_hex(0x5bb3a8), PAPER, 6),
        4 => (ACCENT, PLAYER_RED, 7),
        5 => (CARDBOARD, from_hex(0x7d5236), 3),
        _ => {
            return painter
                .fill_rect([38, -9, 62, 26], TAPE_COLOR)
                .fill_rect([38, 84, 62, 109], TAPE_COLOR);
        }
    };
    painter
        .fill_rect(PADDED_CELL_RECT, paper_color)
        .fill_rect([50 - half_width, -9, 50 + half_width, 109], band_color)
        .fill_rect([-9, 50 - half_width, 109, 50 + half_width], band_color)
}

/// Draws the design that only a parcel's front and back have: arrows, an address, a bow, a
/// "fragile" symbol or a seal.
fn draw_front_marking(painter: &mut CellPainter, variant: u8) {
    let bow_color = if variant == 4 { PLAYER_RED } else { PAPER };
    match variant {
        0 => [34.0, 64.0].into_iter().fold(painter, |painter, x| {
            let arrowhead = [[x - 9.0, 50.0], [x, 39.0], [x + 9.0, 50.0]];
            painter
                .stroke_polyline(&[[x, 72.0], [x, 40.0]], 6.5, INK)
                .stroke_polyline(&arrowhead, 6.5, INK)
        }),
        1 => painter
            .fill_rect([64, 26, 86, 52], PLAYER_RED)
            .stroke_polyline(&[[16.0, 50.0], [48.0, 50.0]], 6.0, METAL)
            .stroke_polyline(&[[16.0, 67.0], [66.0, 67.0]], 6.0, METAL),
        3 => painter
            .fill_path(CellPainter::build_arc([50.0, 34.0], 17.0, 34.0).finish(), PLAYER_RED)
            .stroke_polyline(&[[50.0, 56.0], [50.0, 75.0]], 6.0, PLAYER_RED)
            .stroke_polyline(&[[40.0, 76.0], [60.0, 76.0]], 6.0, PLAYER_RED),
        5 => painter.fill_rect([60, 60, 92, 88], PAPER).fill_oval(
            [50.0, 50.0],
            [11.0; 2],
            PLAYER_RED,
        ),
        _ => painter.fill_oval([38.0, 43.0], [12.0, 9.0], bow_color).fill_oval(
            [62.0, 43.0],
            [12.0, 9.0],
            bow_color,
        ),
    };
}

fn draw_crate_braces(painter: &mut CellPainter) {
    let [dark_color, light_color] = [from_hex(0x6e4834), from_hex(0xdda670)];
    painter.stroke_polyline(&[[10.0, 90.0], [90.0, 10.0]], 19.0, dark_color).stroke_polyline(
        &[[10.0, 90.0], [90.0, 10.0]],
        14.0,
        light_color,
    );
    let frame = [[4.0, 4.0], [96.0, 4.0], [96.0, 96.0], [4.0, 96.0], [4.0, 4.0]];
    painter.stroke_polyline(&frame, 23.0, dark_color).stroke_polyline(&frame, 18.0, light_color);
    for [x, y] in &frame[..4] {
        painter.fill_oval([x * 0.92 + 4.0, y * 0.92 + 4.0], [2.2; 2], dark_color);
    }
}

fn draw_envelope(painter: &mut CellPainter) {
    painter.stroke_polyline(
        &[
            [22.0, 26.0],
            [78.0, 26.0],
            [78.0, 74.0],
            [22.0, 74.0],
            [22.0, 26.0],
            [50.0, 55.0],
            [78.0, 26.0],
        ],
        7.0,
        TEAL,
    );
}

/// Draws a postage stamp: a star on red, inside a perforated edge.
fn draw_stamp(painter: &mut CellPainter) {
    painter.fill_rect([17, 15, 83, 85], PLAYER_RED);
    for step in 0..6 {
        let offset = 8.0 + 16.8 * step as f32;
        for center in [[offset, 0.0], [offset, 100.0], [0.0, offset], [100.0, offset]] {
            painter.fill_oval(center, [6.0, 5.0], INK);
        }
    }
    let mut star = PathBuilder::new();
    for corner in 0..10 {
        let point = Vec2::from_angle(corner as f32 * std::f32::consts::PI / 5.0).perp()
            * [28.0, 12.5][corner % 2];
        let [x, y] = [50.0 + point.x, 51.0 - point.y * 0.84];
        if corner == 0 { star.move_to(x, y) } else { star.line_to(x, y) }
    }
    painter.fill_path(star.finish(), ACCENT.lerp(PAPER, 0.3));
}

fn draw_face(painter: &mut CellPainter, expression: FacialExpression) {
    for (x, side) in [(31.0, -1.0), (69.0, 1.0)] {
        painter.fill_oval([x + 13.0 * side, 68.0], [10.0, 7.0], from_hex(0xf7b3a0));
        match expression {
            FacialExpression::Calm | FacialExpression::Determined => painter
                .fill_oval([x, 46.0], [7.5, 12.5], INK)
                .fill_oval([x + 2.0, 41.0], [2.6, 3.4], PAPER),
            FacialExpression::Blinking => {
                painter.stroke_path(CellPainter::build_arc([x, 48.0], 8.0, 6.0), 6.0, INK)
            }
            FacialExpression::Joyful => {
                painter.stroke_path(CellPainter::build_arc([x, 50.0], 9.0, -16.0), 6.5, INK)
            }
            FacialExpression::Worried | FacialExpression::Alarmed => painter
                .fill_oval([x, 45.0], [14.0, 17.0], INK)
                .fill_oval([x, 45.0], [10.5, 13.0], Rgb::ONE)
                .fill_oval([x, 38.0], [5.5, 7.0], INK),
        };
        let eyebrow_slant = match expression {
            FacialExpression::Determined => -4.0,
            FacialExpression::Worried | FacialExpression::Alarmed => 4.0,
            _ => continue,
        };
        let eyebrow_y = 22.0 - eyebrow_slant;
        painter.stroke_polyline(
            &[
                [x - 9.0 * side, eyebrow_y - eyebrow_slant],
                [x + 10.0 * side, eyebrow_y + eyebrow_slant],
            ],
            5.5,
            INK,
        );
    }
    match expression {
        FacialExpression::Calm | FacialExpression::Blinking => {
            painter.stroke_path(CellPainter::build_arc([50.0, 70.0], 10.0, 11.0), 5.5, INK)
        }
        FacialExpression::Determined => {
            painter.stroke_polyline(&[[42.0, 76.0], [58.0, 74.0]], 5.5, INK)
        }
        FacialExpression::Worried => painter.stroke_polyline(
            &[[34.0, 80.0], [42.0, 75.0], [50.0, 80.0], [58.0, 75.0], [66.0, 80.0]],
            5.0,
            INK,
        ),
        FacialExpression::Alarmed => painter.fill_oval([50.0, 79.0], [10.0, 13.0], INK),
        FacialExpression::Joyful => painter
            .fill_path(CellPainter::build_arc([50.0, 64.0], 16.0, 34.0).finish(), INK)
            .fill_oval([50.0, 83.0], [7.0, 5.0], PLAYER_RED),
    };
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn parcel_and_face_cells_have_distinct_pixels() {
        let atlas = generate_atlas();
        let sample_cell = |cell: AtlasCell| -> Vec<u8> {
            let positions = (0..400)
                .map(|index| Vec2::new((index % 20) as f32, (index / 20) as f32) / 19.0 - 0.5);
            let pixels =
                positions.map(|position| (cell.get_uv(position) * ATLAS_PIXELS as f32).as_uvec2());
            pixels
                .flat_map(|pixel| {
                    atlas.rgba[(pixel.y * ATLAS_PIXELS + pixel.x) as usize * 4..][..4].to_vec()
                })
                .collect()
        };
        let cells = (0..WRAPPING_COUNT)
            .map(AtlasCell::ParcelFront)
            .chain(FACIAL_EXPRESSIONS.map(AtlasCell::Face))
            .chain([AtlasCell::Crate, AtlasCell::Emblem]);
        assert_eq!(cells.map(sample_cell).collect::<BTreeSet<_>>().len(), 14);
    }
}
