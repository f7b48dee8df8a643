//! Renders the sun's shadow map and a top-down ambient occlusion map, which cover the area around
//! the player. Their resolutions scale with the render resolution.
//!
//! Three-d's own shadow map is not used, because it is reallocated every frame and spans every
//! caster. Occlusion is computed from a top-down depth map, so unlike a screen-space pass, its cost
//! is bounded regardless of the window size.

use std::convert::Infallible;

use glam::camera::rh::proj::opengl::orthographic;
use glam::camera::rh::view::look_to_mat4;
use glam::{Affine3A, Mat4, Vec3};
use teeter_render::{MeshInstance, RenderWorld};
use three_d::context::{self as gl, HasContext};
use three_d::core::{Program, VertexBuffer};
use three_d::{
    ClearState, Context, Cull, DepthTest, DepthTexture2D, Interpolation, RenderStates, Texture2D,
    Viewport, Wrapping, WriteMask, f16,
};

use crate::SculptureTracer;
use crate::buffers::{InstancedPrimitives, MeshBuffers, to_three_d_matrix};
use crate::lighting_shader::{OCCLUSION_EXTENT, prepend_occlusion_defines};
use crate::programs::{FULLSCREEN_VERTEX_SHADER, compile_program, prepend_transform_functions};

/// The shadow map's size, in texels, at a render height of 720 pixels.
const SHADOW_SIZE_AT_720P: u32 = 1024;
/// The shadow map's minimum and maximum sizes, in texels.
const SHADOW_SIZE_LIMITS: [u32; 2] = [448, 2048];
/// A shadow map smaller than this is sampled once per fragment, because its large texels
/// already blur the shadows enough.
const MIN_MULTI_TAP_SIZE: u32 = 800;
/// The occlusion map's minimum and maximum sizes, in texels.
const OCCLUSION_SIZE_LIMITS: [u32; 2] = [160, 256];
/// The width and depth of the shadow map's view volume, in meters.
const SHADOW_EXTENT: [f32; 2] = [38.0, 70.0];

const DEPTH_VERTEX_SHADER: &str = "uniform mat4 view_projection; void main() { gl_Position = view_projection * vec4(get_world_position(), 1.0); }";

/// The render passes that produce the shadow map and the ambient occlusion map.
pub struct LightingPass {
    context: Context,
    /// The programs for meshes and for instances, in that order.
    depth_programs: [Program; 2],
    /// The programs that compute the occlusion and that blur it, in that order.
    occlusion_programs: [Program; 2],
    fullscreen_triangle: VertexBuffer<[f32; 2]>,
    /// The maps, which `update` allocates because their size depends on the viewport.
    maps: Option<LightingMaps>,
    world_to_shadow: Mat4,
    world_to_occlusion: Mat4,
}

struct LightingMaps {
    shadow: DepthTexture2D,
    top_down_depth: DepthTexture2D,
    /// The raw and the blurred occlusion, in that order. They have 8 bits per channel, because
    /// software GL filters that format several times as fast as any other.
    occlusion: [Texture2D; 2],
}

impl LightingMaps {
    /// Allocates a shadow map of `shadow_size` texels per side, and smaller occlusion maps.
    fn new(context: &Context, shadow_size: u32) -> Self {
        let (linear, clamp) = (Interpolation::Linear, Wrapping::ClampToEdge);
        // 16 bits resolve about a millimeter of either map's depth range.
        let create_depth_map = |size| DepthTexture2D::new::<f16>(context, size, size, clamp, clamp);
        let shadow = create_depth_map(shadow_size);
        // Three-d has no API for depth comparison. It leaves a new texture bound, so these raw GL
        // calls apply to `shadow`.
        for (parameter, value) in [
            (gl::TEXTURE_COMPARE_MODE, gl::COMPARE_REF_TO_TEXTURE),
            (gl::TEXTURE_MIN_FILTER, gl::LINEAR),
            (gl::TEXTURE_MAG_FILTER, gl::LINEAR),
        ] {
            // SAFETY: the context is current, and the call takes no pointer.
            #[allow(unsafe_code)]
            unsafe {
                context.tex_parameter_i32(gl::TEXTURE_2D, parameter, value as i32);
            }
        }
        let size = (shadow_size / 4).clamp(OCCLUSION_SIZE_LIMITS[0], OCCLUSION_SIZE_LIMITS[1]);
        let occlusion = [(); 2].map(|()| {
            Texture2D::new_empty::<[u8; 4]>(context, size, size, linear, linear, None, clamp, clamp)
        });
        Self { shadow, top_down_depth: create_depth_map(size), occlusion }
    }
}

/// Returns the orthographic view-projection matrix that looks along `direction` at a box around
/// `center`. The box is snapped to whole texels and to 8-bit depth steps, so that shadows and
/// occlusion do not shimmer as it moves.
fn get_map_view_projection(
    center: Vec3,
    direction: Vec3,
    up: Vec3,
    [width, depth]: [f32; 2],
    map_size: u32,
) -> Mat4 {
    let view = look_to_mat4(Vec3::ZERO, direction, up);
    let step = Vec3::new(width / map_size as f32, width / map_size as f32, depth / 255.0);
    let Vec3 { x, y, z } = (view.transform_point3(center) / step).round() * step;
    let half_width = width / 2.0;
    orthographic(
        x - half_width,
        x + half_width,
        y - half_width,
        y + half_width,
        -z - depth / 2.0,
        -z + depth / 2.0,
    ) * view
}

/// Returns whether the bounding sphere of `instance` may overlap a map's view volume, whose `width`
/// and `depth` are in meters.
fn is_in_map(instance: &MeshInstance, view_projection: Mat4, [width, depth]: [f32; 2]) -> bool {
    let Affine3A { matrix3, translation } = instance.transform;
    let radius = (matrix3 * Vec3::ONE).length() / 2.0;
    let clip_space_excess = view_projection.transform_point3(translation.into()).abs() - 1.0;
    (clip_space_excess * Vec3::new(width, width, depth) / 2.0).max_element() < radius
}

impl LightingPass {
    pub fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            depth_programs: [false, true].map(|is_instanced| {
                compile_program(
                    context,
                    &prepend_transform_functions(is_instanced, DEPTH_VERTEX_SHADER),
                    "void main() {}",
                )
            }),
            occlusion_programs: [
                include_str!("shaders/occlusion.frag"),
                include_str!("shaders/blur.frag"),
            ]
            .map(|source| {
                compile_program(
                    context,
                    FULLSCREEN_VERTEX_SHADER,
                    &prepend_occlusion_defines(source),
                )
            }),
            fullscreen_triangle: VertexBuffer::new_with_data(
                context,
                &[[0.0, 0.0], [2.0, 0.0], [0.0, 2.0]],
            ),
            maps: None,
            world_to_shadow: Mat4::IDENTITY,
            world_to_occlusion: Mat4::IDENTITY,
        }
    }

    /// Redraws the shadow and occlusion maps for `world`.
    pub fn update(
        &mut self,
        world: &RenderWorld,
        shadow_casters: &[&MeshBuffers],
        primitives: &mut InstancedPrimitives,
        tracer: Option<&SculptureTracer>,
    ) {
        let size = (SHADOW_SIZE_AT_720P * world.camera.size[1] / 720).next_multiple_of(64);
        let size = size.clamp(SHADOW_SIZE_LIMITS[0], SHADOW_SIZE_LIMITS[1]);
        self.maps.take_if(|maps| maps.shadow.width() != size);
        let LightingMaps { shadow, top_down_depth, occlusion } =
            &*self.maps.get_or_insert_with(|| LightingMaps::new(&self.context, size));
        let (right, forward) = (world.camera.right, Vec3::Y.cross(world.camera.right));
        // The maps are centered to the right of the player and further from the camera.
        let center = world.focus + right * 3.0 + forward * 5.0;
        let up = if world.sun_direction.y.abs() < 0.99 { Vec3::Y } else { Vec3::NEG_Z };
        self.world_to_shadow = get_map_view_projection(
            center,
            -world.sun_direction,
            up,
            SHADOW_EXTENT,
            shadow.width(),
        );
        self.world_to_occlusion = get_map_view_projection(
            center,
            Vec3::NEG_Y,
            Vec3::NEG_Z,
            OCCLUSION_EXTENT,
            top_down_depth.width(),
        );
        // Sculptures are left out of the top-down map, because a round sculpture would only darken
        // a ring on the ground.
        for (map, view_projection, extent, tracer) in [
            (shadow, self.world_to_shadow, SHADOW_EXTENT, tracer),
            (top_down_depth, self.world_to_occlusion, OCCLUSION_EXTENT, None),
        ] {
            let states = RenderStates {
                write_mask: WriteMask::DEPTH,
                cull: Cull::Back,
                ..RenderStates::default()
            };
            self.depth_programs.iter().for_each(|program| {
                program.use_uniform("view_projection", to_three_d_matrix(view_projection))
            });
            let [mesh_program, instance_program] = &self.depth_programs;
            let viewport = Viewport::new_at_origo(map.width(), map.height());
            tracer.inspect(|tracer| tracer.update_shadow_cache(view_projection, viewport));
            let Ok(_) =
                map.as_depth_target().clear(ClearState::depth(1.0)).write::<Infallible>(|| {
                    primitives.draw(
                        world,
                        |instance| is_in_map(instance, view_projection, extent),
                        instance_program,
                        states,
                        viewport,
                    );
                    shadow_casters
                        .iter()
                        .for_each(|mesh| mesh.draw(mesh_program, states, viewport));
                    tracer.inspect(|tracer| tracer.draw_depth(view_projection, viewport));
                    Ok(())
                });
        }
        let [occlusion_program, blur_program] = &self.occlusion_programs;
        for (program, target) in [occlusion_program, blur_program].into_iter().zip(occlusion) {
            let target = target.as_color_target(None);
            let Ok(_) = target.write::<Infallible>(|| {
                if std::ptr::eq(program, occlusion_program) {
                    program.use_depth_texture("source_texture", top_down_depth)
                } else {
                    program.use_texture("source_texture", &occlusion[0])
                }
                program.use_vertex_attribute("corner", &self.fullscreen_triangle);
                let states =
                    RenderStates { depth_test: DepthTest::Always, ..RenderStates::default() };
                program.draw_arrays(states, target.viewport(), 3);
                Ok(())
            });
        }
    }

    /// Binds the maps to `program`, and sets the uniforms of `lighting.glsl`.
    pub fn set_uniforms(&self, program: &Program) {
        let maps = self
            .maps
            .as_ref()
            .expect("`LightingPass::update` must be called before `set_uniforms`");
        let size = maps.shadow.width();
        program.use_uniform("world_to_shadow", to_three_d_matrix(self.world_to_shadow));
        program.use_uniform("world_to_occlusion", to_three_d_matrix(self.world_to_occlusion));
        program.use_uniform("shadow_texel_size", SHADOW_EXTENT[0] / size as f32);
        program
            .use_uniform("shadow_tap_count", if size < MIN_MULTI_TAP_SIZE { 1.0_f32 } else { 3.0 });
        program.use_depth_texture("shadow_map", &maps.shadow);
        program.use_texture("occlusion_map", &maps.occlusion[1]);
    }
}
