//! Text labels in world space, such as the names on portals. Their glyphs are projected into the UI
//! overlay, because only the overlay has a font atlas.

use std::sync::Arc;

use egui::{FontId, Pos2, Ui};
use glam::Vec3;
use teeter_render::RenderWorld;

use super::theme;
use super::widgets::project_to_ui;

/// The font size at which glyphs are rasterized, in points. It is about their size during play.
const FONT_SIZE: f32 = 34.0;

/// Draws the labels of `world`. Call it before any other UI, which then covers them.
pub(crate) fn show(ui: &Ui, world: &RenderWorld) {
    for label in &world.labels {
        let font = FontId::new(FONT_SIZE, theme::get_serif_bold_family());
        let mut galley =
            Arc::unwrap_or_clone(ui.painter().layout_no_wrap(label.text.clone(), font, theme::INK));
        let (center, size) = (galley.rect.center(), galley.size());
        let meters_per_point = (label.size.x / size.x).min(label.size.y / size.y);
        // The galley's own vertices are moved, because egui normalizes their texture coordinates
        // only at the end of the frame, when the size of the atlas is final.
        for placed_row in &mut galley.rows {
            let row_offset = std::mem::take(&mut placed_row.pos) - center;
            let visuals = &mut Arc::make_mut(&mut placed_row.row).visuals;
            for vertex in &mut visuals.mesh.vertices {
                let offset = (vertex.pos + row_offset).to_vec2() * meters_per_point;
                let point = label.pose * Vec3::new(offset.x, -offset.y, 0.0);
                vertex.pos = project_to_ui(ui, &world.camera, point);
            }
            visuals.mesh_bounds = ui.max_rect();
        }
        galley.mesh_bounds = ui.max_rect();
        ui.painter().galley(Pos2::ZERO, galley.into(), theme::INK);
    }
}

#[cfg(test)]
mod tests {
    use teeter_core::{Level, Setup, Simulation};
    use teeter_render::{Scene, Style};

    use super::*;
    use crate::ui::UiRenderer;

    #[test]
    fn portal_label_fits_its_nameplate_and_is_hidden_from_behind() {
        for (style, degrees) in
            [(Style::PictureBook, 0), (Style::Diorama, 0), (Style::Diorama, 180)]
        {
            let level = Level::parse(&format!(
                "[[track]]\npoints = [[0,0,0], [30,0,0]]\n[[portal]]\nat = 2\nnameplate = true\n\
                 rotation = [0, {degrees}, 0]\ntext = 'A name that is wider than the board'"
            ))
            .unwrap();
            let size = [1280, 720];
            let world = Scene::new(&Simulation::new(&level, Setup::default()), style)
                .build_world(1.0, size);
            let overlay = UiRenderer::new().run_frame(size, |ui| show(ui, &world));
            let iter_vertex_xs = || overlay.mesh.vertices.iter().map(|vertex| vertex.position.x);
            if degrees == 180 {
                assert_eq!(iter_vertex_xs().count(), 0);
                continue;
            }
            // The nameplate is centered 4.75 m above the portal's base, and its text is 3.5 m wide.
            let [left, right] = [0.25, 3.75]
                .map(|x| (world.camera.project(Vec3::new(x, 4.75, -0.87)).x + 1.0) * 640.0);
            let (min, max) = (
                iter_vertex_xs().fold(f32::MAX, f32::min),
                iter_vertex_xs().fold(f32::MIN, f32::max),
            );
            assert!(
                (min - left).abs() < 6.0 && (max - right).abs() < 6.0,
                "{style:?}: expected glyphs from {left} to {right} px, but got {min} to {max}"
            );
        }
    }
}
