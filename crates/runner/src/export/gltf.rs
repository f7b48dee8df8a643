//! Exports a mesh as binary glTF 2.0. Color is a vertex attribute. glTF has no per-vertex metallic
//! or roughness, so triangles are grouped into a few materials that share one vertex buffer.

use std::collections::BTreeMap;

use glam::Vec3;
use gltf::binary::{Glb, Header};
use gltf::json::accessor::{ComponentType, GenericComponentType, Type};
use gltf::json::buffer::{Target, View};
use gltf::json::material::{PbrMetallicRoughness, StrengthFactor};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Accessor, Index, Material, Node, Root, Scene};
use teeter_sculpt::{SurfaceMesh, SurfaceVertex};

/// A glTF document and the contents of its single buffer.
#[derive(Default)]
struct GltfDocument {
    root: Root,
    buffer: Vec<u8>,
}

impl GltfDocument {
    /// Appends `element_bits` to the buffer and returns their accessor. The values are the bits of
    /// `f32` triples if `target` is `ArrayBuffer`, and otherwise `u32` indices.
    fn add_accessor(
        &mut self,
        element_bits: impl Iterator<Item = u32>,
        target: Target,
    ) -> Index<Accessor> {
        let offset = self.buffer.len();
        self.buffer.extend(element_bits.flat_map(u32::to_le_bytes));
        let length = self.buffer.len() - offset;
        let (component_type, element_type) = match target {
            Target::ArrayBuffer => (ComponentType::F32, Type::Vec3),
            Target::ElementArrayBuffer => (ComponentType::U32, Type::Scalar),
        };
        let view = self.root.push(View {
            buffer: Index::new(0),
            byte_length: length.into(),
            byte_offset: Some(offset.into()),
            byte_stride: None,
            target: Some(Valid(target)),
            extensions: None,
            extras: Default::default(),
        });
        self.root.push(Accessor {
            buffer_view: Some(view),
            byte_offset: None,
            count: (length / component_type.size() / element_type.multiplicity()).into(),
            component_type: Valid(GenericComponentType(component_type)),
            type_: Valid(element_type),
            min: None,
            max: None,
            normalized: false,
            sparse: None,
            extensions: None,
            extras: Default::default(),
        })
    }

    /// Returns the GLB file of a scene that has one mesh, made of `primitives`.
    fn into_glb(self, primitives: Vec<Primitive>) -> Vec<u8> {
        let Self { mut root, buffer } = self;
        let (extras, byte_length) = (json::Extras::default, buffer.len().into());
        let mesh =
            root.push(json::Mesh { primitives, weights: None, extensions: None, extras: extras() });
        let nodes = vec![root.push(Node { mesh: Some(mesh), ..Node::default() })];
        root.scene = Some(root.push(Scene { nodes, extensions: None, extras: extras() }));
        root.push(json::Buffer { byte_length, uri: None, extensions: None, extras: extras() });
        root.asset.generator = Some("Teeter".to_owned());
        let glb = Glb {
            // `Glb::to_vec` computes the length itself.
            header: Header { magic: *b"glTF", version: 2, length: 0 },
            json: root.to_vec().expect("a glTF document serializes to JSON").into(),
            bin: Some(buffer.into()),
        };
        glb.to_vec().expect("writing to a Vec cannot fail")
    }
}

/// Applies the sRGB decoding function, since glTF vertex colors are linear.
fn srgb_to_linear(channel: u8) -> f32 {
    let value = f32::from(channel) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

pub(super) fn encode_glb(mesh: &SurfaceMesh) -> Vec<u8> {
    let mut document = GltfDocument::default();
    let linear_values: [f32; 256] = std::array::from_fn(|value| srgb_to_linear(value as u8));
    let mut add_attribute = |get_value: &dyn Fn(&SurfaceVertex) -> [f32; 3]| {
        let element_bits = mesh.vertices.iter().flat_map(get_value).map(f32::to_bits);
        document.add_accessor(element_bits, Target::ArrayBuffer)
    };
    let positions = add_attribute(&|vertex| vertex.position.into());
    let normals = add_attribute(&|vertex| vertex.normal.into());
    let colors = add_attribute(&|vertex| {
        [0, 1, 2].map(|channel| linear_values[usize::from(vertex.material[channel])])
    });
    let attributes = BTreeMap::from([
        (Valid(Semantic::Positions), positions),
        (Valid(Semantic::Normals), normals),
        (Valid(Semantic::Colors(0)), colors),
    ]);
    let iter_positions = || mesh.vertices.iter().map(|vertex| vertex.position);
    let accessor = &mut document.root.accessors[positions.value()];
    accessor.min = Some(serde_json::json!(iter_positions().fold(Vec3::MAX, Vec3::min)));
    accessor.max = Some(serde_json::json!(iter_positions().fold(Vec3::MIN, Vec3::max)));

    // Channels 0 to 2 of a vertex material are its sRGB color, 3 is metallic and 4 is roughness.
    let get_metallic_roughness = |triangle: &[u32; 3]| {
        [3, 4].map(|channel| mesh.vertices[triangle[0] as usize].material[channel])
    };
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for triangle in &mesh.triangles {
        let [metallic, roughness] = get_metallic_roughness(triangle);
        // Quantize to 3 metallic and 4 roughness buckets. Each bucket becomes one material with the
        // mean values of its triangles.
        groups.entry((metallic / 86, roughness / 64)).or_default().push(*triangle);
    }
    let mut primitives = Vec::new();
    for triangles in groups.values() {
        let [metallic_factor, roughness_factor] = [0, 1].map(|channel| {
            let values = triangles.iter().map(|triangle| get_metallic_roughness(triangle)[channel]);
            StrengthFactor(
                (values.map(f64::from).sum::<f64>() / 255.0 / triangles.len() as f64) as f32,
            )
        });
        let pbr_metallic_roughness =
            PbrMetallicRoughness { metallic_factor, roughness_factor, ..Default::default() };
        let indices = triangles.iter().flatten().copied();
        primitives.push(Primitive {
            attributes: attributes.clone(),
            indices: Some(document.add_accessor(indices, Target::ElementArrayBuffer)),
            material: Some(
                document.root.push(Material { pbr_metallic_roughness, ..Material::default() }),
            ),
            mode: Valid(Mode::Triangles),
            targets: None,
            extensions: None,
            extras: Default::default(),
        });
    }
    document.into_glb(primitives)
}
