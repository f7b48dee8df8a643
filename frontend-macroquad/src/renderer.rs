//! Draws a frame with flat shading.

use std::cell::OnceCell;
use std::sync::Arc;

use macroquad::miniquad::{
    self, BlendFactor, BlendState, BlendValue, Comparison, CullFace, Equation,
};
use macroquad::prelude::*;
use teeter_render::{
    Image, OffscreenRenderer, RenderFrame, RenderLayer, RenderWorld, Style, UNIFORM_NAMES,
    UiOverlay,
};

use crate::gl::{compile_material, get_gl_context, set_depth_write, set_render_target};
use crate::scaled_target::ScaledRenderTarget;
use crate::{batch, clip};

/// Macroquad's vertex format cannot hold both a normal and a second UV channel. Shading is
/// therefore baked into the color, and `normal` carries the second UV channel and the pattern id.
const SCENE_VERTEX_SHADER: &str = "
attribute vec3 position;
attribute vec2 texcoord;
attribute vec4 color0;
attribute vec4 normal;
uniform mat4 view_projection;
void main() {
    set_varyings(position, color0 / 255.0, vec4(texcoord, normal.xy), normal.z);
    gl_Position = view_projection * vec4(position, 1.0);
}";

const OVERLAY_VERTEX_SHADER: &str = "
attribute vec3 position;
attribute vec2 texcoord;
attribute vec4 color0;
uniform vec2 viewport_size;
varying vec2 uv;
varying vec4 color;
void main() {
    uv = texcoord;
    color = color0 / 255.0;
    gl_Position = vec4((position.xy / viewport_size - 0.5) * vec2(2.0, -2.0), 0.0, 1.0);
}";

const OVERLAY_FRAGMENT_SHADER: &str = "
uniform sampler2D Texture;
varying vec2 uv;
varying vec4 color;
void main() {
    gl_FragColor = color * texture2D(Texture, uv);
}";

/// Draws frames in the picture book style.
pub struct PictureBookRenderer {
    /// One material for each layer, compiled on first use.
    layer_materials: [OnceCell<Material>; RenderLayer::ALL.len()],
    depth_only_material: OnceCell<Material>,
    overlay_material: Material,
    /// Used when the scene's resolution is lower than the window's.
    scaled_target: ScaledRenderTarget,
    atlas: Texture2D,
    font: Option<(Arc<Image>, Texture2D)>,
    has_warmed_up_shaders: bool,
}

fn make_blend_state(source_factor: BlendFactor) -> Option<BlendState> {
    Some(BlendState::new(
        Equation::Add,
        source_factor,
        BlendFactor::OneMinusValue(BlendValue::SourceAlpha),
    ))
}

fn create_texture(image: &Image) -> Texture2D {
    Texture2D::from_rgba8(image.size[0] as u16, image.size[1] as u16, &image.rgba)
}

impl PictureBookRenderer {
    /// Creates the renderer. Macroquad's window must be open.
    #[expect(clippy::new_without_default, reason = "it requires a current OpenGL context")]
    pub fn new() -> Self {
        let atlas = create_texture(&teeter_render::generate_atlas());
        let context = get_gl_context().quad_context;
        context.texture_generate_mipmaps(atlas.raw_miniquad_id());
        context.texture_set_min_filter(
            atlas.raw_miniquad_id(),
            FilterMode::Linear,
            miniquad::MipmapFilterMode::Nearest,
        );
        Self {
            layer_materials: Default::default(),
            depth_only_material: OnceCell::new(),
            overlay_material: compile_material(
                OVERLAY_VERTEX_SHADER,
                OVERLAY_FRAGMENT_SHADER,
                MaterialParams {
                    pipeline_params: PipelineParams {
                        color_blend: make_blend_state(BlendFactor::One),
                        ..PipelineParams::default()
                    },
                    uniforms: vec![UniformDesc::new("viewport_size", UniformType::Float2)],
                    textures: Vec::new(),
                },
            ),
            scaled_target: ScaledRenderTarget::new(),
            atlas,
            font: None,
            has_warmed_up_shaders: false,
        }
    }

    fn compile_layer_material(&self, layer: RenderLayer, writes_color: bool) -> Material {
        let pipeline_params = PipelineParams {
            depth_test: Comparison::LessOrEqual,
            depth_write: true,
            color_write: (writes_color, writes_color, writes_color, writes_color),
            cull_face: if layer.is_lit() { CullFace::Back } else { CullFace::Nothing },
            color_blend: make_blend_state(BlendFactor::Value(BlendValue::SourceAlpha))
                .filter(|_| layer == RenderLayer::Outlines),
            // Preserve the target's alpha. Otherwise the web page would show through the outlines.
            alpha_blend: (layer == RenderLayer::Outlines)
                .then(|| BlendState::new(Equation::Add, BlendFactor::Zero, BlendFactor::One)),
            ..PipelineParams::default()
        };
        let uniforms = UNIFORM_NAMES
            .map(|name| UniformDesc::new(name, UniformType::Float4))
            .into_iter()
            .chain([UniformDesc::new("view_projection", UniformType::Mat4)]);
        let params = MaterialParams {
            pipeline_params,
            uniforms: uniforms.collect(),
            textures: vec!["atlas".to_owned()],
        };
        let material = compile_material(
            &[RenderLayer::VERTEX_SOURCE, SCENE_VERTEX_SHADER].concat(),
            &layer.build_fragment_source(
                "vec3 apply_lighting(vec3 color) { return color * tint.rgb; }",
            ),
            params,
        );
        material.set_texture("atlas", self.atlas.clone());
        material
    }

    fn get_layer_material(&self, layer: RenderLayer) -> &Material {
        self.layer_materials[layer as usize]
            .get_or_init(|| self.compile_layer_material(layer, true))
    }

    /// Draws `frame` to `target`, or to the window if that is `None`.
    pub fn draw(&mut self, frame: &RenderFrame, target: Option<RenderTarget>) {
        if !std::mem::replace(&mut self.has_warmed_up_shaders, true) {
            // The first frame draws every layer twice, to compile all shaders. Mesa changes its
            // vertex layout after the first few draw calls, and then compiles each vertex shader
            // again when it is next used.
            let world = frame.world.with_every_layer(Style::PictureBook);
            (0..2).for_each(|_| self.draw_frame(&world, &frame.overlay, target.clone()));
        } else {
            self.draw_frame(&frame.world, &frame.overlay, target);
        }
    }

    fn draw_frame(
        &mut self,
        world: &RenderWorld,
        overlay: &UiOverlay,
        target: Option<RenderTarget>,
    ) {
        if world.camera.size == overlay.size {
            set_render_target(target);
            self.draw_world(world);
        } else {
            set_render_target(Some(self.scaled_target.get_scene_target(world.camera.size)));
            self.draw_world(world);
            self.scaled_target.upscale_to(target, overlay.size);
        }
        self.draw_overlay(overlay);
        get_gl_context().flush();
    }

    fn draw_world(&self, world: &RenderWorld) {
        clear_background(WHITE);
        // Portals are drawn nearest first. After each sky, the opening's depth is written, which
        // occludes more distant skies and the scene behind the portal.
        for portal in &world.portals {
            for (layer, mesh) in
                [(RenderLayer::Backdrop, &portal.sky), (RenderLayer::Outlines, &portal.outlines)]
            {
                draw_layer(
                    world,
                    layer,
                    &clip::clip_to_opening(
                        mesh,
                        &portal.opening,
                        world.camera.get_view_projection(),
                    ),
                    self.get_layer_material(layer),
                );
            }
            let depth_only_material = self
                .depth_only_material
                .get_or_init(|| self.compile_layer_material(RenderLayer::Backdrop, false));
            draw_layer(world, RenderLayer::Backdrop, &portal.opening, depth_only_material);
        }
        for layer in
            RenderLayer::ALL.into_iter().filter(|&layer| !world.get_mesh(layer).indices.is_empty())
        {
            draw_layer(world, layer, world.get_mesh(layer), self.get_layer_material(layer));
        }
        set_depth_write(true);
    }

    fn draw_overlay(&mut self, overlay: &UiOverlay) {
        self.font.take_if(|(image, _)| !Arc::ptr_eq(image, &overlay.font));
        let (_, font) =
            self.font.get_or_insert_with(|| (overlay.font.clone(), create_texture(&overlay.font)));
        gl_use_material(&self.overlay_material);
        self.overlay_material
            .set_uniform("viewport_size", overlay.size.map(|dimension| dimension as f32));
        submit_mesh(&overlay.mesh, Some(font), |vertex| vertex.color);
    }
}

fn draw_layer(
    world: &RenderWorld,
    layer: RenderLayer,
    mesh: &teeter_render::Mesh,
    material: &Material,
) {
    set_depth_write(layer != RenderLayer::Outlines);
    gl_use_material(material);
    material.set_uniform("view_projection", world.camera.get_view_projection().to_cols_array());
    UNIFORM_NAMES
        .into_iter()
        .zip(world.uniforms)
        .for_each(|(name, value)| material.set_uniform(name, value.to_array()));
    // Surfaces that face up or toward the camera keep their full color, and others are up to 18%
    // darker, for a folded paper look.
    let light_direction =
        (world.camera.up - world.camera.forward - world.camera.right * 0.1).normalize();
    submit_mesh(mesh, None, |vertex| {
        let shade = if layer.is_lit() {
            (0.9 + 0.26 * vertex.normal.dot(light_direction)).clamp(0.82, 1.0)
        } else {
            1.0
        };
        let [red, green, blue, opacity] = vertex.color;
        let [red, green, blue] =
            [red, green, blue].map(|channel| (f32::from(channel) * shade) as u8);
        [red, green, blue, opacity]
    });
}

fn submit_mesh(
    mesh: &teeter_render::Mesh,
    texture: Option<&Texture2D>,
    get_color: impl Fn(&teeter_render::Vertex) -> [u8; 4],
) {
    // Macroquad uses a different version of glam, so vectors are converted through arrays.
    let convert_vertex = |vertex: &teeter_render::Vertex| Vertex {
        position: vertex.position.to_array().into(),
        uv: vertex.uv.to_array().into(),
        color: get_color(vertex),
        normal: vec4(vertex.uv2.x, vertex.uv2.y, vertex.pattern, 0.0),
    };
    for (indices, vertex_range) in batch::split_into_batches(&mesh.indices) {
        let indices =
            indices.iter().map(|&index| (index as usize - vertex_range.start) as u16).collect();
        draw_mesh(&Mesh {
            vertices: mesh.vertices[vertex_range].iter().map(convert_vertex).collect(),
            indices,
            texture: texture.cloned(),
        });
    }
}

impl OffscreenRenderer for PictureBookRenderer {
    fn render_to_image(&mut self, frame: &RenderFrame) -> Image {
        let size = frame.overlay.size;
        let draw = || {
            let params = RenderTargetParams { sample_count: 1, depth: true };
            let target = render_target_ex(size[0], size[1], params);
            self.draw_frame(&frame.world, &frame.overlay, Some(target.clone()));
            set_default_camera();
            target
        };
        let target = teeter_shell::draw_and_check_errors(draw, crate::gl::get_error);
        Image::from_bottom_up(size, &target.texture.get_texture_data().bytes)
    }
}
