//! Draws a frame with sunlight, shadows and ambient occlusion.

use std::cell::{OnceCell, RefCell};
use std::convert::Infallible;
use std::sync::Arc;

use teeter_render::{
    Image, OffscreenRenderer, RenderFrame, RenderLayer, RenderWorld, Style, UNIFORM_NAMES,
    UiOverlay,
};
use three_d::core::{Program, VertexBuffer};
use three_d::{
    Blend, BlendEquationType, BlendMultiplierType, Context, CpuTexture, Cull, DepthTest,
    Interpolation, Mipmap, RenderStates, RenderTarget, Texture2D, TextureData, Viewport, Wrapping,
    WriteMask,
};

use crate::SculptureTracer;
use crate::buffers::{InstancedPrimitives, MeshBuffers, to_three_d_matrix};
use crate::lighting::LightingPass;
use crate::lighting_shader::get_lighting_source;
use crate::offscreen_target::OffscreenTarget;
use crate::programs::{FULLSCREEN_VERTEX_SHADER, compile_program, prepend_transform_functions};
use crate::stencil::{StencilMode, clear_with_stencil};

/// Adapts the shared GLSL, which is written for version 1.00, to version 3.
const VERTEX_PRELUDE: &str = "#define varying out\n";
const FRAGMENT_PRELUDE: &str =
    "#define varying in\n#define texture2D texture\nout vec4 out_color;\n";

const OVERLAY_VERTEX_SHADER: &str = "
in vec3 position;
in vec4 uv;
in uvec4 color;
uniform vec2 viewport_size;
out vec2 v_uv;
out vec4 v_color;
void main() {
    v_uv = uv.xy;
    v_color = vec4(color) / 255.0;
    gl_Position = vec4((position.xy / viewport_size - 0.5) * vec2(2.0, -2.0), 0.0, 1.0);
}";
const OVERLAY_FRAGMENT_SHADER: &str = "
in vec2 v_uv;
in vec4 v_color;
uniform sampler2D font;
out vec4 out_color;
void main() {
    out_color = v_color * texture(font, v_uv);
}";

const UPSCALE_FRAGMENT_SHADER: &str = "
in vec2 v_texcoord;
uniform sampler2D source_texture;
out vec4 out_color;
void main() {
    out_color = texture(source_texture, v_texcoord);
}";

/// The shader program and the mesh buffers of the user interface.
struct OverlayPass {
    program: Program,
    buffers: MeshBuffers,
}

/// Draws frames in the diorama style.
pub struct DioramaRenderer {
    context: Context,
    /// One program for each layer, compiled on first use.
    programs: [OnceCell<Program>; RenderLayer::ALL.len()],
    meshes: [MeshBuffers; RenderLayer::ALL.len()],
    primitives: RefCell<InstancedPrimitives>,
    /// The program that copies `scene_target` to the window, and its full-screen quad.
    upscale_pass: (Program, VertexBuffer<[f32; 2]>),
    overlay: OverlayPass,
    portal_buffers: MeshBuffers,
    lighting: LightingPass,
    /// Created when the first sculpture is drawn, because its shaders are slow to compile.
    pub tracer: Option<SculptureTracer>,
    /// The scene is drawn here, and then upscaled to the window.
    scene_target: Option<OffscreenTarget>,
    /// The texture atlas of decals.
    atlas: Texture2D,
    /// The font atlas that was last uploaded, and its texture.
    font: Option<(Arc<Image>, Texture2D)>,
    has_warmed_up_shaders: bool,
}

/// Returns source-over alpha blending, with the source color multiplied by `source_factor`. It
/// preserves the target's alpha, so the target stays opaque.
fn make_blend_state(source_factor: BlendMultiplierType) -> Blend {
    Blend::Enabled {
        source_rgb_multiplier: source_factor,
        source_alpha_multiplier: BlendMultiplierType::Zero,
        destination_rgb_multiplier: BlendMultiplierType::OneMinusSrcAlpha,
        destination_alpha_multiplier: BlendMultiplierType::One,
        rgb_equation: BlendEquationType::Add,
        alpha_equation: BlendEquationType::Add,
    }
}

fn get_render_states(layer: RenderLayer) -> RenderStates {
    let opaque = RenderStates {
        depth_test: DepthTest::LessOrEqual,
        cull: if layer.is_lit() { Cull::Back } else { Cull::None },
        ..RenderStates::default()
    };
    if layer == RenderLayer::Outlines {
        RenderStates {
            write_mask: WriteMask::COLOR,
            blend: make_blend_state(BlendMultiplierType::SrcAlpha),
            ..opaque
        }
    } else {
        opaque
    }
}

fn create_texture(context: &Context, image: &Image, mipmap: Option<Mipmap>) -> Texture2D {
    let [width, height] = image.size;
    // Three-d flips the rows on upload, so they are reversed first.
    let rows = image.rgba.as_chunks().0.chunks(width as usize).rev();
    let data = TextureData::RgbaU8(rows.flatten().copied().collect());
    let (wrap_s, wrap_t) = (Wrapping::ClampToEdge, Wrapping::ClampToEdge);
    Texture2D::new(
        context,
        &CpuTexture { data, width, height, mipmap, wrap_s, wrap_t, ..CpuTexture::default() },
    )
}

impl DioramaRenderer {
    pub fn new(context: &Context) -> Self {
        let quad = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
        Self {
            context: context.clone(),
            programs: Default::default(),
            meshes: RenderLayer::ALL.map(|_| MeshBuffers::new(context)),
            primitives: InstancedPrimitives::new(context).into(),
            upscale_pass: (
                compile_program(context, FULLSCREEN_VERTEX_SHADER, UPSCALE_FRAGMENT_SHADER),
                VertexBuffer::new_with_data(context, &quad),
            ),
            overlay: OverlayPass {
                program: compile_program(context, OVERLAY_VERTEX_SHADER, OVERLAY_FRAGMENT_SHADER),
                buffers: MeshBuffers::new(context),
            },
            portal_buffers: MeshBuffers::new(context),
            lighting: LightingPass::new(context),
            tracer: None,
            scene_target: None,
            atlas: create_texture(
                context,
                &teeter_render::generate_atlas(),
                Some(Mipmap { filter: Interpolation::Nearest, ..Mipmap::default() }),
            ),
            font: None,
            has_warmed_up_shaders: false,
        }
    }

    /// Draws `frame` to `target`. The first call also draws every layer, to compile all shaders.
    pub fn draw(&mut self, frame: &RenderFrame, target: &RenderTarget) {
        let warm_up_world = (!std::mem::replace(&mut self.has_warmed_up_shaders, true))
            .then(|| frame.world.with_every_layer(Style::Diorama));
        self.draw_frame(warm_up_world.as_ref().unwrap_or(&frame.world), &frame.overlay, target);
    }

    fn draw_frame(&mut self, world: &RenderWorld, overlay: &UiOverlay, target: &RenderTarget) {
        let size = world.camera.size;
        let cached_target = self.scene_target.take().filter(|cached| cached.size == size);
        let scene_target =
            cached_target.unwrap_or_else(|| OffscreenTarget::new(&self.context, size));
        self.draw_world(world, &scene_target.target);
        let Ok(_) = target.write::<Infallible>(|| {
            let (program, quad) = &self.upscale_pass;
            let (write_mask, depth_test) = (WriteMask::COLOR, DepthTest::Always);
            let states = RenderStates { write_mask, depth_test, ..RenderStates::default() };
            program.use_vertex_attribute("corner", quad);
            scene_target
                .with_color_texture(program, || program.draw_arrays(states, target.viewport(), 6));
            self.draw_overlay(overlay, target.viewport());
            Ok(())
        });
        self.scene_target = Some(scene_target);
    }

    fn draw_world(&mut self, world: &RenderWorld, target: &RenderTarget) {
        RenderLayer::ALL
            .into_iter()
            .zip(&mut self.meshes)
            .for_each(|(layer, buffers)| buffers.upload(world.get_mesh(layer)));
        if !world.sculptures.is_empty() {
            self.tracer
                .get_or_insert_with(|| SculptureTracer::new(&self.context))
                .resize_coarse_pass(target.viewport());
        }
        if let Some(Err(error)) =
            self.tracer.as_mut().map(|tracer| tracer.sync_volumes(&world.sculptures))
        {
            teeter_shell::exit_with_graphics_error(error);
        }
        let lit_layers =
            RenderLayer::ALL.into_iter().zip(&self.meshes).filter(|(layer, _)| layer.is_lit());
        let shadow_casters: Vec<_> = lit_layers.map(|(_, buffers)| buffers).collect();
        self.lighting.update(
            world,
            &shadow_casters,
            self.primitives.get_mut(),
            self.tracer.as_ref(),
        );
        if let Some(tracer) = self.tracer.as_ref().filter(|_| !world.sculptures.is_empty()) {
            tracer.draw_coarse_pass(
                world,
                &|program| self.set_scene_uniforms(program, world, true),
                target.viewport(),
            );
        }
        let Ok(_) = target.write::<Infallible>(|| {
            clear_with_stencil(&self.context);
            self.draw_portals(world, target.viewport());
            if let Some(tracer) = &self.tracer {
                tracer.draw_color(
                    world,
                    &|program| self.set_scene_uniforms(program, world, true),
                    target.viewport(),
                );
            }
            let (plain_program, viewport) =
                (self.prepare_layer_program(world, RenderLayer::Plain), target.viewport());
            self.primitives.borrow_mut().draw(
                world,
                |_| true,
                plain_program,
                get_render_states(RenderLayer::Plain),
                viewport,
            );
            for (layer, buffers) in RenderLayer::ALL.into_iter().zip(&self.meshes) {
                if !buffers.is_empty() {
                    buffers.draw(
                        self.prepare_layer_program(world, layer),
                        get_render_states(layer),
                        viewport,
                    );
                }
            }
            Ok(())
        });
    }

    /// Draws the view through each portal. The portal's opening writes a stencil value, highest for
    /// the nearest portal, and its sky is drawn where the stencil matches. The opening's depth then
    /// replaces the sky's, so that the scene and the portal occlude each other correctly.
    fn draw_portals(&mut self, world: &RenderWorld, viewport: Viewport) {
        for (portal, stencil_value) in world.portals.iter().zip((1..=u8::MAX).rev()) {
            let get_opening_states = |write_mask| RenderStates {
                write_mask,
                depth_test: DepthTest::Always,
                ..RenderStates::default()
            };
            let passes = [
                (
                    StencilMode::WriteIfGreater(stencil_value),
                    &portal.opening,
                    RenderLayer::Backdrop,
                    get_opening_states(WriteMask::NONE),
                ),
                (
                    StencilMode::TestEqual(stencil_value),
                    &portal.sky,
                    RenderLayer::Backdrop,
                    get_render_states(RenderLayer::Backdrop),
                ),
                (
                    StencilMode::TestEqual(stencil_value),
                    &portal.outlines,
                    RenderLayer::Outlines,
                    get_render_states(RenderLayer::Outlines),
                ),
                (
                    StencilMode::TestEqual(stencil_value),
                    &portal.opening,
                    RenderLayer::Backdrop,
                    get_opening_states(WriteMask::DEPTH),
                ),
            ];
            for (stencil, mesh, layer, states) in passes {
                stencil.apply(&self.context);
                self.portal_buffers.upload(mesh);
                self.portal_buffers.draw(
                    self.prepare_layer_program(world, layer),
                    states,
                    viewport,
                );
            }
        }
        StencilMode::Disabled.apply(&self.context);
    }

    /// Returns the program of `layer` with its uniforms set, compiling it on first use.
    fn prepare_layer_program(&self, world: &RenderWorld, layer: RenderLayer) -> &Program {
        let program = self.programs[layer as usize].get_or_init(|| {
            let main_source = prepend_transform_functions(
                layer == RenderLayer::Plain,
                include_str!("shaders/world.vert"),
            );
            let vertex = [VERTEX_PRELUDE, RenderLayer::VERTEX_SOURCE, &main_source].concat();
            let fragment = layer
                .build_fragment_source(&get_lighting_source())
                .replace("gl_FragColor", "out_color");
            compile_program(&self.context, &vertex, &[FRAGMENT_PRELUDE, &fragment].concat())
        });
        self.set_scene_uniforms(program, world, layer.is_lit());
        if layer == RenderLayer::Decals {
            program.use_texture("atlas", &self.atlas);
        }
        program
    }

    fn set_scene_uniforms(&self, program: &Program, world: &RenderWorld, is_lit: bool) {
        program
            .use_uniform("view_projection", to_three_d_matrix(world.camera.get_view_projection()));
        for (name, value) in UNIFORM_NAMES.into_iter().zip(world.uniforms) {
            program.use_uniform_if_required(name, three_d::Vec4::from(value.to_array()));
        }
        if is_lit {
            self.lighting.set_uniforms(program);
        }
    }

    fn draw_overlay(&mut self, overlay: &UiOverlay, viewport: Viewport) {
        self.font.take_if(|(image, _)| !Arc::ptr_eq(image, &overlay.font));
        let (_, font) = self.font.get_or_insert_with(|| {
            (overlay.font.clone(), create_texture(&self.context, &overlay.font, None))
        });
        let OverlayPass { program, buffers } = &mut self.overlay;
        buffers.upload(&overlay.mesh);
        program.use_texture("font", font);
        program.use_uniform(
            "viewport_size",
            three_d::vec2(viewport.width as f32, viewport.height as f32),
        );
        let states = RenderStates {
            write_mask: WriteMask::COLOR,
            depth_test: DepthTest::Always,
            blend: make_blend_state(BlendMultiplierType::One),
            cull: Cull::None,
        };
        buffers.draw(program, states, viewport);
    }
}

impl OffscreenRenderer for DioramaRenderer {
    fn render_to_image(&mut self, frame: &RenderFrame) -> Image {
        let context = self.context.clone();
        let offscreen = crate::gl_errors::draw_and_check_errors(&context, || {
            let offscreen = OffscreenTarget::new(&context, frame.overlay.size);
            self.draw_frame(&frame.world, &frame.overlay, &offscreen.target);
            offscreen
        });
        offscreen.read_image()
    }
}
