//! The uncommitted state of a sculpture, and the commands that edit its shape list.

use glam::DVec3;
use teeter_core::Sculpture;
use teeter_sculpt::{SdfPrimitive, SdfShape};

pub(super) struct SculptureDraft {
    pub sculpture: Sculpture,
    /// For each shape, its index in the document, or `None` if it is new.
    pub original_indices: Vec<Option<usize>>,
    pub selected_index: Option<usize>,
}

/// An operation on the selected shape.
#[derive(Clone, Copy)]
pub(super) enum ShapeCommand {
    MoveEarlier,
    MoveLater,
    Duplicate,
    /// Adds a copy mirrored along this axis: 0 for x, or 2 for z.
    Mirror(usize),
    ToggleHidden,
    Delete,
}

/// Clamps the size and position of `shape` to the limits of the sculpture format.
pub(super) fn clamp_shape(shape: &mut SdfShape) {
    let [min_size, max_size] = Sculpture::SIZE_LIMITS.map(DVec3::splat);
    (shape.size, shape.position) =
        (shape.size.clamp(min_size, max_size), shape.position.clamp(-max_size, max_size));
    if shape.kind == SdfPrimitive::Torus {
        shape.size.y = shape.size.y.min(shape.size.x).min(shape.size.z);
    }
}

impl SculptureDraft {
    pub fn from_sculpture(sculpture: &Sculpture, selected_index: Option<usize>) -> Self {
        let shape_count = sculpture.model.shapes.len();
        Self {
            sculpture: sculpture.clone(),
            original_indices: (0..shape_count).map(Some).collect(),
            selected_index: selected_index.filter(|&index| index < shape_count),
        }
    }

    pub fn differs_from(&self, sculpture: &Sculpture) -> bool {
        self.sculpture != *sculpture
            || self
                .original_indices
                .iter()
                .enumerate()
                .any(|(index, &original_index)| original_index != Some(index))
    }

    pub fn get_selected_shape_mut(&mut self) -> Option<&mut SdfShape> {
        self.sculpture.model.shapes.get_mut(self.selected_index?)
    }

    /// Returns the length of the longest side of the sculpture's bounds, in meters.
    pub fn get_longest_side(&self) -> f64 {
        let [min, max] = self.sculpture.model.bounds;
        (max - min).max_element()
    }

    /// Inserts `shape` at `index` and selects it.
    pub fn insert_shape(&mut self, index: usize, shape: SdfShape, name: Option<String>) {
        self.sculpture.model.shapes.insert(index, shape);
        self.sculpture.shape_names.insert(index, name);
        self.original_indices.insert(index, None);
        self.selected_index = Some(index);
    }

    /// Swaps two shapes and selects `target_index`. Does nothing if `target_index` is out of range.
    fn swap_shapes(&mut self, index: usize, target_index: usize) {
        if target_index < self.original_indices.len() {
            self.sculpture.model.shapes.swap(index, target_index);
            self.sculpture.shape_names.swap(index, target_index);
            self.original_indices.swap(index, target_index);
            self.selected_index = Some(target_index);
        }
    }

    /// Applies `command` to the selected shape, if there is one.
    pub fn apply_command(&mut self, command: ShapeCommand) {
        let Some(index) = self.selected_index else { return };
        let Sculpture { model, shape_names, .. } = &mut self.sculpture;
        let (mut copy, name) = (model.shapes[index], shape_names[index].clone());
        match command {
            ShapeCommand::MoveEarlier => self.swap_shapes(index, index.wrapping_sub(1)),
            ShapeCommand::MoveLater => self.swap_shapes(index, index + 1),
            ShapeCommand::ToggleHidden => model.shapes[index].is_hidden ^= true,
            ShapeCommand::Duplicate => self.insert_shape(index + 1, copy, name),
            ShapeCommand::Mirror(axis) => {
                // Mirror about the origin if the bounds contain it on this axis, and about their
                // center otherwise.
                let [min, max] = model.bounds.map(|corner| corner[axis]);
                let mirror_coordinate =
                    if min < 0.0 && max > 0.0 { 0.0 } else { min.midpoint(max) };
                copy.position[axis] = 2.0 * mirror_coordinate - copy.position[axis];
                // Every shape kind is symmetric in x and z, so negating the other two rotation
                // angles mirrors it.
                (0..3)
                    .filter(|&rotation_axis| rotation_axis != axis)
                    .for_each(|rotation_axis| copy.rotation[rotation_axis] *= -1.0);
                self.insert_shape(index + 1, copy, name);
            }
            ShapeCommand::Delete => {
                model.shapes.remove(index);
                shape_names.remove(index);
                self.original_indices.remove(index);
                self.selected_index = None;
            }
        }
    }
}
