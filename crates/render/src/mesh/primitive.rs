//! Meshes template shapes: scales and positions them, and generates their UVs.

use glam::{Vec2, Vec3};
use teeter_core::view::{Pattern, Pose, Primitive};

use super::{GroundPattern, MeshBatch, PlainPrimitive, ResolvedMaterial, TemplateShape, Vertex};
use crate::atlas::AtlasCell;
use crate::palette::to_rgba8;

/// Projects `point` onto the box face nearest to `normal`. On side faces, y is up.
fn project_to_face(point: Vec3, normal: Vec3) -> Vec2 {
    match normal.abs().max_position() {
        0 => Vec2::new(-point.z * normal.x.signum(), point.y),
        1 => Vec2::new(point.x, point.z),
        _ => Vec2::new(point.x * normal.z.signum(), point.y),
    }
}

/// Returns the atlas cell for the face with `normal`: `None` if `pattern` does not use the atlas,
/// or `Some(None)` if that face is blank.
fn get_atlas_cell(pattern: Pattern, normal: Vec3) -> Option<Option<AtlasCell>> {
    match pattern {
        Pattern::Crate => Some(Some(AtlasCell::Crate)),
        Pattern::Parcel(variant) => Some(Some(if normal.z.abs() > 0.5 {
            AtlasCell::ParcelFront(variant)
        } else {
            AtlasCell::ParcelSide(variant)
        })),
        Pattern::Emblem => Some((normal.z.abs() > 0.5).then_some(AtlasCell::Emblem)),
        Pattern::Stamp => Some((normal.z.abs() > 0.5).then_some(AtlasCell::Stamp)),
        Pattern::Face(expression) => Some((normal.z > 0.5).then_some(AtlasCell::Face(expression))),
        _ => None,
    }
}

impl MeshBatch {
    /// Adds `shape`, scaled to `size` and positioned at `pose`.
    pub fn add_shape(
        &mut self,
        shape: TemplateShape,
        size: Vec3,
        pose: Pose,
        material: impl Into<ResolvedMaterial>,
    ) {
        let material = material.into();
        if let (TemplateShape::Primitive(kind), Pattern::Plain) = (shape, material.pattern) {
            return self.primitives.push(PlainPrimitive {
                kind,
                size,
                pose,
                color: to_rgba8(material.color, 1.0),
            });
        }
        let template = shape.get_template(size);
        let create_vertex =
            |(&(unit_position, unit_normal), (position, normal)): (&(Vec3, Vec3), (Vec3, Vec3))| {
                let local_position = unit_position * size;
                if let TemplateShape::Crag(_) | TemplateShape::Turret = shape {
                    let horizontal_distance = local_position.x + 0.6 * local_position.z;
                    // Crags and turrets use the ground's shaders, so they need its UV layout.
                    let pattern = GroundPattern::Turf as u8 as f32;
                    let (uv, uv2) = (
                        Vec2::new(position.x + position.z, position.y),
                        Vec2::new(horizontal_distance, size.y / 2.0 - local_position.y),
                    );
                    return Vertex {
                        position,
                        normal,
                        color: to_rgba8(material.color, 1.0),
                        uv,
                        uv2,
                        pattern,
                    };
                }
                match get_atlas_cell(material.pattern, unit_normal) {
                    Some(Some(cell)) => material.create_vertex(
                        position,
                        normal,
                        cell.get_uv(project_to_face(unit_position, unit_normal)),
                    ),
                    Some(None) => ResolvedMaterial::from(material.color).create_vertex(
                        position,
                        normal,
                        Vec2::ZERO,
                    ),
                    // A cylindrical U coordinate is mirrored about +z, so that the bricks have no
                    // seam at -z.
                    None if material.pattern == Pattern::Masonry => {
                        let has_cylindrical_uv =
                            !matches!(shape, TemplateShape::Primitive(Primitive::Cuboid));
                        let perimeter_distance = if has_cylindrical_uv {
                            unit_position.x.atan2(unit_position.z).abs() * size.x / 2.0
                        } else {
                            local_position.x + local_position.z
                        };
                        material.create_vertex(
                            position,
                            normal,
                            Vec2::new(perimeter_distance, position.y),
                        )
                    }
                    // UVs are relative to the top, so that a gate's stripes move down with it.
                    None => material.create_vertex(
                        position,
                        normal,
                        project_to_face(local_position - Vec3::Y * size.y / 2.0, unit_normal),
                    ),
                }
            };
        let vertices: Vec<_> = template
            .vertices
            .iter()
            .zip(template.transform_vertices(size, pose))
            .map(create_vertex)
            .collect();
        if let TemplateShape::Crag(_) | TemplateShape::Turret = shape {
            for triangle in template.indices.as_chunks::<3>().0 {
                let is_top = template.vertices[triangle[0] as usize].1.y > 0.9;
                let mesh = if is_top { &mut self.ground_tops } else { &mut self.ground_sides };
                mesh.add_fan(triangle.map(|index| vertices[index as usize]));
            }
        } else {
            let has_decals = get_atlas_cell(material.pattern, Vec3::Z).is_some();
            let mesh =
                if has_decals { &mut self.decals } else { self.get_pattern_mesh(material.pattern) };
            mesh.extend(vertices, &template.indices);
        }
        self.edges.extend(shape.iter_edges(size, pose));
    }
}
