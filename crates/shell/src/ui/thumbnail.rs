//! Paints a level's thumbnail.

use egui::{Color32, Mesh, Painter, Pos2, Rect, Shape, StrokeKind};
use teeter_render::{LevelThumbnail, ThumbnailShape};

use super::theme::{INK, to_egui_color};

/// Returns a strip of quads through the top and bottom vertex of each of `sections`.
fn build_strip(sections: impl IntoIterator<Item = [(Pos2, Color32); 2]>) -> Shape {
    let mut mesh = Mesh::default();
    sections
        .into_iter()
        .flatten()
        .for_each(|(position, color)| mesh.colored_vertex(position, color));
    (2..mesh.vertices.len() as u32)
        .for_each(|index| mesh.add_triangle(index - 2, index - 1, index));
    mesh.into()
}

pub(super) fn paint_thumbnail(painter: &Painter, rect: Rect, thumbnail: &LevelThumbnail) {
    let clipped_painter = painter.with_clip_rect(rect);
    let to_screen = |position: &glam::Vec2| rect.lerp_inside(position.to_array());
    let [top_color, bottom_color] = thumbnail.sky_colors.map(to_egui_color);
    clipped_painter.add(build_strip([
        [(rect.left_top(), top_color), (rect.left_bottom(), bottom_color)],
        [(rect.right_top(), top_color), (rect.right_bottom(), bottom_color)],
    ]));
    clipped_painter.extend(thumbnail.shapes.iter().map(|(shape, color)| {
        let color = to_egui_color(*color);
        match shape {
            ThumbnailShape::Polygon(corners) => Shape::convex_polygon(
                corners.iter().map(to_screen).collect(),
                color,
                (0.6, color.lerp_to_gamma(INK, 0.7)),
            ),
            ThumbnailShape::Strip(sections) => build_strip(
                sections.iter().map(|section| section.map(|point| (to_screen(&point), color))),
            ),
            ThumbnailShape::Line(points, width) => {
                Shape::line(points.iter().map(to_screen).collect(), (width * rect.height(), color))
            }
        }
    }));
    painter.rect_stroke(rect, 2.0, (1.8, INK), StrokeKind::Middle);
}
