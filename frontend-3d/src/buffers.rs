//! GPU vertex, index and instance buffers.

use teeter_render::{Mesh, MeshInstance, PRIMITIVE_MESH_COUNT, RenderWorld};
use three_d::core::{ElementBuffer, InstanceBuffer, Program, VertexBuffer};
use three_d::{Context, Mat4, RenderStates, Viewport};

/// A [`Mesh`] on the GPU, with one buffer for each vertex attribute.
pub struct MeshBuffers {
    positions: VertexBuffer<[f32; 3]>,
    /// The fourth component is the pattern id.
    normals: VertexBuffer<[f32; 4]>,
    colors: VertexBuffer<[u8; 4]>,
    uvs: VertexBuffer<[f32; 4]>,
    indices: ElementBuffer<u32>,
}

/// Converts a glam matrix to three-d's own math library.
pub fn to_three_d_matrix(matrix: glam::Mat4) -> Mat4 {
    matrix.to_cols_array_2d().into()
}

impl MeshBuffers {
    pub fn new(context: &Context) -> Self {
        Self {
            positions: VertexBuffer::new(context),
            normals: VertexBuffer::new(context),
            colors: VertexBuffer::new(context),
            uvs: VertexBuffer::new(context),
            indices: ElementBuffer::new(context),
        }
    }

    pub fn upload(&mut self, mesh: &Mesh) {
        let iter_vertices = || mesh.vertices.iter();
        self.positions
            .fill(&iter_vertices().map(|vertex| vertex.position.to_array()).collect::<Vec<_>>());
        self.normals.fill(
            &iter_vertices()
                .map(|vertex| vertex.normal.extend(vertex.pattern).to_array())
                .collect::<Vec<_>>(),
        );
        self.colors.fill(&iter_vertices().map(|vertex| vertex.color).collect::<Vec<_>>());
        self.uvs.fill(
            &iter_vertices()
                .map(|vertex| [vertex.uv.x, vertex.uv.y, vertex.uv2.x, vertex.uv2.y])
                .collect::<Vec<_>>(),
        );
        self.indices.fill(&mesh.indices);
    }

    pub fn is_empty(&self) -> bool {
        self.indices.count() == 0
    }

    fn bind_attributes(&self, program: &Program) {
        program.use_vertex_attribute("position", &self.positions);
        // The GLSL compiler removes unused attributes, and three-d panics if a missing one is set.
        for (name, buffer) in [("normal", &self.normals), ("uv", &self.uvs)] {
            if program.requires_attribute(name) {
                program.use_vertex_attribute(name, buffer);
            }
        }
    }

    pub fn draw(&self, program: &Program, states: RenderStates, viewport: Viewport) {
        if self.is_empty() {
            return;
        }
        self.bind_attributes(program);
        if program.requires_attribute("color") {
            program.use_vertex_attribute("color", &self.colors);
        }
        program.draw_elements(states, viewport, &self.indices);
    }
}

/// The shared primitive meshes, and the buffers for their per-instance attributes.
pub struct InstancedPrimitives {
    meshes: [MeshBuffers; PRIMITIVE_MESH_COUNT],
    transform_rows: [InstanceBuffer<[f32; 4]>; 3],
    colors: InstanceBuffer<[u8; 4]>,
}

impl InstancedPrimitives {
    pub fn new(context: &Context) -> Self {
        let meshes = teeter_render::get_primitive_meshes().each_ref().map(|mesh| {
            let mut buffers = MeshBuffers::new(context);
            buffers.upload(mesh);
            buffers
        });
        let transform_rows = [(); 3].map(|()| InstanceBuffer::new(context));
        Self { meshes, transform_rows, colors: InstanceBuffer::new(context) }
    }

    /// Draws the instances in `world` for which `filter` returns `true`, with one draw call per
    /// mesh.
    pub fn draw(
        &mut self,
        world: &RenderWorld,
        filter: impl Fn(&MeshInstance) -> bool,
        program: &Program,
        states: RenderStates,
        viewport: Viewport,
    ) {
        for (mesh, instances) in self.meshes.iter().zip(&world.instances) {
            let selected_instances: Vec<_> =
                instances.iter().filter(|instance| filter(instance)).collect();
            if selected_instances.is_empty() {
                continue;
            }
            mesh.bind_attributes(program);
            for (index, name) in ["row_x", "row_y", "row_z"].into_iter().enumerate() {
                let get_row = |instance: &&MeshInstance| {
                    instance.transform.to_cols_array_2d().map(|column| column[index])
                };
                self.transform_rows[index]
                    .fill(&selected_instances.iter().map(get_row).collect::<Vec<_>>());
                program.use_instance_attribute(name, &self.transform_rows[index]);
            }
            if program.requires_attribute("color") {
                self.colors.fill(
                    &selected_instances.iter().map(|instance| instance.color).collect::<Vec<_>>(),
                );
                program.use_instance_attribute("color", &self.colors);
            }
            program.draw_elements_instanced(
                states,
                viewport,
                &mesh.indices,
                selected_instances.len() as u32,
            );
        }
    }
}
