//! The sculpture editor ("the sculptor"), which edits a list of signed-distance shapes with a live
//! preview.

mod draft;
mod panels;
#[cfg(test)]
mod tests;
mod toml_writer;
mod viewport;

use glam::{DVec3, Vec3};
use teeter_core::Sculpture;
use teeter_render::{Camera, RenderWorld, SculpturePreview};
use teeter_runner::{Error, LevelLoader, LevelSource, SculptureSource};
use teeter_sculpt::{DistanceField, SdfPrimitive, SdfShape};
use teeter_shell::Services;
use teeter_shell::egui::{Key, Modifiers, Pos2, Ui};

use crate::camera::OrbitCamera;
use crate::document::Document;
use crate::editor_screen::{CreatePlaytestLevel, Editor};
use crate::gizmo::{Gizmo, GizmoHandle, GizmoTool, TOOLS};
use crate::shortcut_page::ShortcutGroup;
use crate::widgets::show_button;
use draft::{SculptureDraft, ShapeCommand};

/// The initial text of a new sculpture.
pub(crate) const TEMPLATE: &str = "format = 1\nbounds = [[-1, 0, -1], [1, 2, 1]]\n\n[[shape]]\nkind = \"sphere\"\nposition = [0, 0.5, 0]\n";
/// Each shape kind and its label, in the order of the shortcut keys 1 to 5.
const SHAPE_KINDS: [(SdfPrimitive, &str); 5] = [
    (SdfPrimitive::Cube, "Cube"),
    (SdfPrimitive::Cylinder, "Cylinder"),
    (SdfPrimitive::Torus, "Torus"),
    (SdfPrimitive::Sphere, "Sphere"),
    (SdfPrimitive::Cone, "Cone"),
];

pub(crate) struct SculptureEditor {
    /// Loads the playtest level.
    loader: LevelLoader,
    /// The sculpture as parsed from the document's current text.
    committed_sculpture: Sculpture,
    /// The distance field of `committed_sculpture`, used for picking.
    field: DistanceField,
    /// The working copy that the UI edits, until `commit` writes it to the document.
    draft: SculptureDraft,
    /// The sculpture that was last passed to `preview`.
    previewed_sculpture: Sculpture,
    preview: SculpturePreview,
    orbit_camera: OrbitCamera,
    tool: GizmoTool,
    is_snap_enabled: bool,
    /// The shape that a click would add, while a shape is being placed.
    brush: Option<SdfShape>,
    /// The active drag: the gizmo at its start, the dragged handle and the pointer's start
    /// position.
    drag: Option<(Gizmo, GizmoHandle, Pos2)>,
    /// The surface point under the pointer.
    hovered_point: Option<DVec3>,
    /// The camera's right vector, which determines the playtest's track direction.
    camera_right: DVec3,
    is_scene_tab_open: bool,
    /// The index of the shape that the shape list last scrolled to.
    scrolled_to_index: Option<usize>,
}

impl SculptureEditor {
    pub fn new(document: &mut Document, services: &mut Services) -> Result<Self, Error> {
        let origin = document.path().display().to_string();
        let parse = |text: &str| {
            SculptureSource::from_text(&origin, text.to_owned()).map(|source| source.sculpture)
        };
        parse(document.text())?;
        document.restore_autosave_and_notify(services, |text| parse(text).map(drop));
        let committed_sculpture = parse(document.text())?;
        let mut editor = Self {
            loader: services.loader.clone(),
            field: DistanceField::from_model(&committed_sculpture.model),
            draft: SculptureDraft::from_sculpture(&committed_sculpture, None),
            previewed_sculpture: committed_sculpture.clone(),
            preview: SculpturePreview::new(&committed_sculpture, services.style),
            committed_sculpture,
            orbit_camera: OrbitCamera { target: Vec3::ZERO, angles: [0.45, 0.35], distance: 1.0 },
            tool: GizmoTool::Move,
            is_snap_enabled: false,
            brush: None,
            drag: None,
            hovered_point: None,
            camera_right: DVec3::X,
            is_scene_tab_open: false,
            scrolled_to_index: None,
        };
        editor.frame_selection();
        Ok(editor)
    }

    /// Fits the camera to the selected shape, or to the sculpture's bounds if nothing is selected.
    fn frame_selection(&mut self) {
        let ([min, max], document_to_world) =
            (self.draft.sculpture.model.bounds, self.preview.transform());
        let (center, size) = self
            .draft
            .get_selected_shape_mut()
            .map_or((min.midpoint(max), max - min), |shape| (shape.position, shape.size * 1.5));
        self.orbit_camera.target = document_to_world.transform_point3(center.as_vec3());
        self.orbit_camera.distance =
            (document_to_world.transform_vector3(size.as_vec3()).length() * 1.85).clamp(1.0, 100.0);
    }

    /// Starts placing a shape of `kind`, which becomes the brush. It inherits the other properties
    /// of the previous brush or of the selected shape, so that consecutive shapes match.
    fn select_brush(&mut self, kind: SdfPrimitive) {
        // The first brush's size is a fifth of the bounds' longest side, and its default blend
        // distance is a fifth of that size.
        let (longest_side, default_shape) = (self.draft.get_longest_side(), SdfShape::new(kind));
        let prototype = self
            .brush
            .or(self.draft.get_selected_shape_mut().copied())
            .unwrap_or(SdfShape { blend: longest_side / 25.0, ..default_shape });
        let size = default_shape.size
            * self.brush.map_or(longest_side / 5.0, |brush| brush.size.max_element());
        (self.brush, self.is_scene_tab_open) =
            (Some(SdfShape { kind, size, is_hidden: false, ..prototype }), false);
    }

    /// Shows the draft with `brush_preview` appended, rebaking only if the model or environment has
    /// changed.
    fn update_preview(&mut self, brush_preview: Option<SdfShape>) {
        let mut sculpture = self.draft.sculpture.clone();
        sculpture.model.shapes.extend(brush_preview);
        if sculpture.model != self.previewed_sculpture.model
            || sculpture.environment != self.previewed_sculpture.environment
        {
            self.preview.set_sculpture(&sculpture);
            self.previewed_sculpture = sculpture;
        }
    }

    /// Makes `sculpture` the committed state and resets the draft to it.
    fn set_committed_sculpture(&mut self, sculpture: Sculpture) {
        (self.field, self.draft) = (
            DistanceField::from_model(&sculpture.model),
            SculptureDraft::from_sculpture(&sculpture, self.draft.selected_index),
        );
        self.committed_sculpture = sculpture;
    }
}

impl Editor for SculptureEditor {
    const CREATE_PLAYTEST_LEVEL: Option<CreatePlaytestLevel<Self>> =
        Some(Self::create_playtest_level);
    const SHORTCUTS: &[ShortcutGroup] = &[
        (
            "Shapes",
            &[
                ("1 to 5", "Place a cube, cylinder, torus, sphere or cone"),
                ("Click, Esc", "Select a shape, or nothing"),
                ("W, E, R", "Move, rotate, scale"),
                ("G, or hold Ctrl", "Snap to the grid"),
                ("D", "Duplicate"),
                ("M, Shift+M", "Mirror across x, or across z"),
                ("H", "Hide or show"),
                ("Delete", "Delete"),
                ("Page Up, Page Down", "Move earlier or later in the list"),
            ],
        ),
        (
            "View",
            &[
                ("Drag", "Orbit"),
                ("Shift-drag", "Pan"),
                ("Wheel", "Zoom"),
                ("F", "Fit the selection"),
            ],
        ),
    ];

    fn reload(&mut self, document: &Document) {
        let sculpture = Sculpture::parse(document.text())
            .expect("every undo step was validated as a sculpture");
        // Keep the same shape selected by finding the equal shape with the nearest index. If there
        // is none, the shape was either modified (the count is unchanged, so keep the index) or
        // removed.
        let (old_shapes, new_shapes) =
            (&self.committed_sculpture.model.shapes, &sculpture.model.shapes);
        self.draft.selected_index = self.draft.selected_index.and_then(|index| {
            let matching_indices = (0..new_shapes.len())
                .filter(|&candidate_index| new_shapes[candidate_index] == old_shapes[index]);
            matching_indices
                .min_by_key(|candidate_index| candidate_index.abs_diff(index))
                .or((old_shapes.len() == new_shapes.len()).then_some(index))
        });
        self.set_committed_sculpture(sculpture);
    }

    fn commit(&mut self, document: &mut Document) -> Result<(), Error> {
        if !self.draft.differs_from(&self.committed_sculpture) {
            return Ok(());
        }
        let text = document.get_edited_text(|toml| {
            toml_writer::write_changes(
                toml,
                &self.committed_sculpture,
                &self.draft.sculpture,
                &self.draft.original_indices,
            )
        });
        let parse_result = Sculpture::parse(&text).map_err(|error| Error::new(&error.0[0].message));
        self.set_committed_sculpture(
            parse_result.clone().unwrap_or_else(|_| self.committed_sculpture.clone()),
        );
        parse_result.and_then(|_| document.set_text(&text))
    }

    fn build_render_world(&self, viewport_size: [u32; 2], elapsed_seconds: f32) -> RenderWorld {
        self.preview.build_world(self.orbit_camera.create_camera(viewport_size), elapsed_seconds)
    }

    fn show_toolbar_buttons(&mut self, ui: &mut Ui) {
        for (tool, label, key) in TOOLS {
            if show_button(ui, label, key.name(), self.tool == tool && self.brush.is_none()) {
                (self.tool, self.brush) = (tool, None);
            }
        }
        self.is_snap_enabled ^=
            show_button(ui, "Snap", "Snap to the grid: G, or hold Ctrl", self.is_snap_enabled);
        if show_button(ui, "Frame", "Fit the view to the selection: F", false) {
            self.frame_selection();
        }
    }

    fn show_ui(&mut self, ui: &Ui, camera: &Camera) {
        self.show_panels(ui);
        let brush_preview = self.update_viewport(ui, camera);
        self.update_preview(brush_preview);
    }

    fn handle_key(&mut self, key: Key, modifiers: Modifiers) {
        let kind_index = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5]
            .iter()
            .position(|digit_key| *digit_key == key);
        match (key, kind_index, TOOLS.iter().find(|(_, _, shortcut)| *shortcut == key)) {
            (_, Some(kind_index), _) => self.select_brush(SHAPE_KINDS[kind_index].0),
            (.., Some(&(tool, ..))) => (self.tool, self.brush) = (tool, None),
            (Key::Escape, ..) if self.brush.is_some() => self.brush = None,
            (Key::Escape, ..) => self.draft.selected_index = None,
            (Key::G, ..) => self.is_snap_enabled ^= true,
            (Key::F, ..) => self.frame_selection(),
            (Key::D, ..) => self.draft.apply_command(ShapeCommand::Duplicate),
            (Key::M, ..) => {
                self.draft.apply_command(ShapeCommand::Mirror(if modifiers.shift { 2 } else { 0 }))
            }
            (Key::H, ..) => self.draft.apply_command(ShapeCommand::ToggleHidden),
            (Key::Delete | Key::Backspace, ..) => self.draft.apply_command(ShapeCommand::Delete),
            (Key::PageUp, ..) => self.draft.apply_command(ShapeCommand::MoveEarlier),
            (Key::PageDown, ..) => self.draft.apply_command(ShapeCommand::MoveLater),
            _ => {}
        }
    }
}

impl SculptureEditor {
    fn create_playtest_level(&self, document: &Document) -> Result<LevelSource, Error> {
        let origin = document.path().display().to_string();
        // Run the track along the axis that is closest to the camera's right vector.
        let heading = self.camera_right * DVec3::AXES[self.camera_right.abs().max_position()];
        SculptureSource {
            sculpture: self.committed_sculpture.clone(),
            text: document.text().to_owned(),
            origin,
        }
        .create_playground(heading, self.hovered_point, &self.loader)
    }
}
