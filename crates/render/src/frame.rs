//! The render data of a frame, which is all that a frontend draws from, and the shader sources.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use glam::{Affine3A, Vec3, Vec4};
use teeter_core::view::TextLabel;
use teeter_sculpt::VoxelVolume;

use crate::camera::Camera;
use crate::image::Image;
use crate::mesh::{Mesh, MeshInstance, PRIMITIVE_MESH_COUNT, Vertex};
use crate::style::Style;

/// A group of triangles that share a shader. The shaders are kept separate because software OpenGL
/// executes every branch of a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RenderLayer {
    /// Single-color primitives. The [`Diorama`](crate::Style::Diorama) style draws them as
    /// [`RenderWorld::instances`] instead.
    Plain,
    /// Geometry that samples the atlas from [`crate::generate_atlas`].
    Decals,
    /// Geometry with a procedural pattern, such as planks or stripes.
    Patterns,
    /// Sculpture meshes, in the [`PictureBook`](crate::Style::PictureBook) style.
    Sculptures,
    /// Top faces of the ground.
    GroundTops,
    /// Side faces of the ground, in a realm with rock terrain.
    Strata,
    /// Side faces of the ground, in a realm with masonry terrain.
    Bricks,
    /// Side faces of the ground in the town realm: masonry with windows.
    Houses,
    /// Brick walls other than the ground. They can fill the view, so they have their own shader.
    Masonry,
    /// The lowland of the Paper Cliffs realm. A lowland is the plane far below the track, in the
    /// [`Diorama`](crate::Style::Diorama) style.
    Sea,
    /// The lowland of the Clockwork realm.
    Gears,
    /// The lowland of the Quiet Town realm.
    Rooftops,
    /// The lowland of the Toybox realm.
    PlayMat,
    /// The sky and skyline, without lighting or fog.
    Backdrop,
    /// Outlines and beams. Draw with alpha blending and depth testing, without depth writes or face
    /// culling.
    Outlines,
}

impl RenderLayer {
    /// All layers in draw order, roughly front to back to reduce overdraw.
    pub const ALL: [Self; 15] = {
        use RenderLayer::*;
        [
            Plain, Decals, Patterns, Sculptures, GroundTops, Strata, Bricks, Houses, Masonry, Sea,
            Gears, Rooftops, PlayMat, Backdrop, Outlines,
        ]
    };

    /// GLSL that defines `set_varyings(world_position, color, uv, pattern)`, for a vertex shader to
    /// call.
    pub const VERTEX_SOURCE: &str =
        concat!(include_str!("shaders/common.glsl"), include_str!("shaders/vertex.glsl"));

    /// GLSL that defines `occludes_player()` and `apply_fog(color)`, to follow
    /// [`Self::VERTEX_SOURCE`].
    pub const FRAGMENT_HELPERS: &str = include_str!("shaders/fragment.glsl");

    /// Returns whether the layer receives lighting and shadows.
    pub fn is_lit(self) -> bool {
        !self.is_lowland() && !matches!(self, Self::Backdrop | Self::Outlines)
    }

    pub(crate) fn is_lowland(self) -> bool {
        matches!(self, Self::Sea | Self::Gears | Self::Rooftops | Self::PlayMat)
    }

    /// Builds the fragment shader. `lighting` is GLSL that defines `vec3 apply_lighting(vec3
    /// color)`; it is used only on lit layers. The shader writes to `gl_FragColor`.
    pub fn build_fragment_source(self, lighting: &str) -> String {
        macro_rules! ground_side_source {
            ($is_masonry:literal, $has_windows:literal) => {
                concat!(
                    "const float IS_MASONRY = ",
                    $is_masonry,
                    ", HAS_WINDOWS = ",
                    $has_windows,
                    ";\n",
                    include_str!("shaders/ground_side.glsl")
                )
            };
        }
        // On a lit layer, the alpha from `get_surface_color()` is the blend weight of lighting and
        // shadows.
        let surface = match self {
            Self::Plain | Self::Backdrop => include_str!("shaders/flat_color.glsl"),
            Self::Decals => include_str!("shaders/decals.glsl"),
            Self::Patterns => include_str!("shaders/patterns.glsl"),
            Self::Sculptures => include_str!("shaders/sculpture.glsl"),
            Self::GroundTops => include_str!("shaders/ground_top.glsl"),
            Self::Strata => ground_side_source!("0.0", "0.0"),
            Self::Bricks => ground_side_source!("1.0", "0.0"),
            Self::Houses => ground_side_source!("1.0", "1.0"),
            Self::Masonry => include_str!("shaders/masonry.glsl"),
            Self::Sea => include_str!("shaders/sea.glsl"),
            Self::Gears => include_str!("shaders/gears.glsl"),
            Self::Rooftops => include_str!("shaders/rooftops.glsl"),
            Self::PlayMat => include_str!("shaders/play_mat.glsl"),
            Self::Outlines => include_str!("shaders/outline.glsl"),
        };
        let color_expression = match self {
            _ if self.is_lowland() => "mix(apply_fog(color.rgb), color.rgb, 0.25)",
            Self::Backdrop => "color.rgb",
            Self::Outlines => "mix(color.rgb, fog.rgb, v_uv.z < 0.0 ? 0.0 : v_fog)",
            _ => "apply_fog(mix(color.rgb, apply_lighting(color.rgb), color.a))",
        };
        let opacity = if self == Self::Outlines { "color.a" } else { "1.0" };
        let lighting = if self.is_lit() { lighting } else { "" };
        let cutaway = if self.is_lowland() || self == Self::Backdrop {
            ""
        } else {
            "if (is_in_cutaway(v_cutaway)) discard;"
        };
        let [common, helpers] = [include_str!("shaders/common.glsl"), Self::FRAGMENT_HELPERS];
        format!(
            "{common}{helpers}{surface}{lighting}void main() {{ {cutaway} vec4 color = get_surface_color(); gl_FragColor = vec4({color_expression}, {opacity}); }}"
        )
    }
}

/// The names of the `vec4` uniforms that the shared GLSL declares.
pub const UNIFORM_NAMES: [&str; 13] = [
    "eye",
    "cutaway",
    "cutaway_x",
    "cutaway_y",
    "cutaway_z",
    "fog",
    "turf",
    "time",
    "zenith",
    "sun",
    "sunlight",
    "ambient",
    "tint",
];

/// A sculpture's baked voxel volume and its transform, for a frontend to ray march.
#[derive(Clone)]
pub struct VolumeInstance {
    /// Identifies the volume. It is stable across frames, even while the volume changes, and is
    /// shared by all instances that always have the same voxels.
    pub id: u64,
    /// Whether the voxels are expected to change, so that a frontend should allocate spare storage.
    pub is_mutable: bool,
    /// The baked voxels.
    pub volume: Arc<VoxelVolume>,
    /// Transform from sculpture space to world space. Its scale is uniform.
    pub transform: Affine3A,
    /// The voxels that are about to replace `volume`, if its shape is changing.
    pub pending: Option<Arc<PendingVolume>>,
}

/// The next voxels of a [`VolumeInstance`], which a frontend can upload in advance. They replace the
/// current ones in the next frame, unless the frontend calls [`Self::defer`].
pub struct PendingVolume {
    /// The baked voxels.
    pub volume: Arc<VoxelVolume>,
    /// The time that this frame has left for the uploads of all pending volumes together.
    pub time_budget: Duration,
    is_deferred: AtomicBool,
}

impl PendingVolume {
    /// Creates a pending volume that has not been deferred. It is valid for one frame.
    pub fn new(volume: Arc<VoxelVolume>, time_budget: Duration) -> Self {
        Self { volume, time_budget, is_deferred: false.into() }
    }

    /// Keeps the volume pending for another frame, because its upload is incomplete.
    pub fn defer(&self) {
        self.is_deferred.store(true, Ordering::Relaxed);
    }

    /// Returns whether [`Self::defer`] has been called.
    pub fn is_deferred(&self) -> bool {
        self.is_deferred.load(Ordering::Relaxed)
    }
}

/// The meshes of a portal: its opening, and the destination realm's backdrop.
#[derive(Clone)]
pub struct PortalMeshes {
    /// The opening, a convex triangle fan. It must write depth, to occlude the geometry behind it.
    pub opening: Mesh,
    /// Backdrop for the [`RenderLayer::Backdrop`] shader. It covers the bounding rectangle of
    /// `opening` on screen, and must be masked to `opening`.
    pub sky: Mesh,
    /// The backdrop's outlines, for the [`RenderLayer::Outlines`] shader.
    pub outlines: Mesh,
}

/// Geometry and shader uniforms of the 3D scene, for one camera.
#[derive(Clone)]
pub struct RenderWorld {
    /// The camera that the geometry was culled and built for.
    pub camera: Camera,
    /// Point of interest, usually the player's feet. Shadow quality should be highest here.
    pub focus: Vec3,
    /// Uniform values, in the order of [`UNIFORM_NAMES`].
    pub uniforms: [Vec4; UNIFORM_NAMES.len()],
    /// Unit vector toward the sun.
    pub sun_direction: Vec3,
    /// All sculptures, without culling and in the same order in every frame. A hidden or distant
    /// one is positioned far below the level, so that its volume is uploaded before it appears.
    /// The list is empty in the [`PictureBook`](crate::Style::PictureBook) style, which draws
    /// sculptures as meshes instead.
    pub sculptures: Vec<VolumeInstance>,
    /// Visible portals, nearest first. Draw them before the layers; where portals overlap, the
    /// nearest must be in front.
    pub portals: Vec<PortalMeshes>,
    /// Visible text labels. The UI draws them as part of the overlay, so a frontend ignores them.
    pub labels: Vec<TextLabel>,
    /// Instances on the [`RenderLayer::Plain`] layer, indexed like [`crate::get_primitive_meshes`].
    pub instances: [Vec<MeshInstance>; PRIMITIVE_MESH_COUNT],
    pub(crate) meshes: [Mesh; RenderLayer::ALL.len()],
}

impl RenderWorld {
    /// Returns the mesh of `layer`.
    pub fn get_mesh(&self, layer: RenderLayer) -> &Mesh {
        &self.meshes[layer as usize]
    }

    /// Returns a copy for shader warm-up. It renders the same image, but has a degenerate portal,
    /// and a degenerate triangle in every layer that `style` can use. A frontend draws it as its
    /// first frame, because many drivers finish compiling a shader only when it first draws.
    pub fn with_every_layer(&self, style: Style) -> Self {
        let mut placeholder = Mesh::default();
        placeholder.add_fan([Vertex::default(); 3]);
        let mut world = self.clone();
        for (layer, mesh) in RenderLayer::ALL.into_iter().zip(&mut world.meshes) {
            let is_unused = match style {
                Style::PictureBook => layer.is_lowland(),
                Style::Diorama => matches!(layer, RenderLayer::Plain | RenderLayer::Sculptures),
            };
            if !is_unused {
                mesh.append(&placeholder);
            }
        }
        let [opening, sky, outlines] = std::array::repeat(placeholder);
        world.portals.push(PortalMeshes { opening, sky, outlines });
        world
    }
}

/// The UI mesh, drawn over the world with premultiplied alpha.
#[derive(Clone)]
pub struct UiOverlay {
    /// Window size, in pixels. A world rendered at a lower resolution must be upscaled to it.
    pub size: [u32; 2],
    /// Positions are in pixels from the top left, and `uv` indexes `font`.
    pub mesh: Mesh,
    /// Font atlas. The `Arc` is replaced only when the content changes.
    pub font: Arc<Image>,
}

/// The complete render data of a frame.
#[derive(Clone)]
pub struct RenderFrame {
    /// The 3D scene, drawn first.
    pub world: RenderWorld,
    /// The UI, drawn over `world`.
    pub overlay: UiOverlay,
}

/// Offscreen rendering, which a frontend implements for screenshots and clips.
pub trait OffscreenRenderer {
    /// Renders `frame` offscreen, at its camera's viewport size.
    fn render_to_image(&mut self, frame: &RenderFrame) -> Image;
}

/// An offscreen renderer that returns a solid gray image for every frame, for tests that run
/// screens without a GPU.
pub struct StubRenderer;

impl OffscreenRenderer for StubRenderer {
    fn render_to_image(&mut self, frame: &RenderFrame) -> Image {
        let size = frame.overlay.size;
        Image { size, rgba: [128, 128, 128, 255].repeat((size[0] * size[1]) as usize) }
    }
}
