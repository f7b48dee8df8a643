//! Benchmarks the sculpture tracer against naive sphere tracing, with the same scenes and shading.
//! The naive tracer marches a dense texture. It runs on the narrow-band distances that the bake
//! computes, and also in its best case: on the exact distance at every voxel.

use std::time::Instant;

use glam::{IVec3, Vec3};
use half::f16;
use teeter_3d::{DioramaRenderer, HeadlessContext, SculptureTracer};
use teeter_render::{
    Camera, Image, OffscreenRenderer, RenderFrame, SculpturePreview, Style, UiOverlay,
};
use teeter_runner::SculptureSource;
use teeter_sculpt::{BAND_VOXELS, DistanceField, SdfModel, VOLUME_SIZE, VoxelGrid};
use three_d::context::{self as gl, HasContext, PixelUnpackData};
use three_d::{Context, DepthTexture2D, Interpolation, RenderTarget, Texture2D, Wrapping};

const FRAME_COUNT: usize = 31;
const IMAGE_SIZE: [u32; 2] = [1280, 720];
const DENSE_FIELD_TEXTURE_UNIT: u32 = 14;
/// Replaces `march.glsl` with plain sphere tracing of the 256³ texture. `MAX_DISTANCE` is replaced
/// with the longest step, in voxels.
const NAIVE_MARCH_SOURCE: &str = "
uniform sampler3D dense_field;

float march_cone(Ray ray, float radius_pixels) {
    vec2 t_range = intersect_box(ray, vec3(-8.0), vec3(264.0));
    return t_range.x < t_range.y ? 0.0 : -1.0;
}

bool march_ray(Ray ray, inout float t, float t_max, out Block block) {
    vec2 t_range = intersect_box(ray, vec3(-0.5), vec3(255.5));
    bool is_hit = false;
    t = max(t, t_range.x);
    for (int step_count = 0; step_count < 256 && t < t_range.y; step_count++) {
        vec3 voxel_position = ray.voxel_origin + ray.voxel_direction * t;
        float free_distance = min(textureLod(dense_field, (voxel_position + 0.5) / 256.0, 0.0).x, MAX_DISTANCE) * max_component(voxel_size);
        t += free_distance;
        is_hit = free_distance < 0.5 * (ray.pixel_width.x + ray.pixel_width.y * t);
        if (is_hit) break;
    }
    // Shading needs a block that contains surface, whose `clearance` is 0. If the hit is in an
    // empty block, use the block 3 voxels farther along the ray.
    vec3 hit_position = ray.voxel_origin + ray.voxel_direction * t;
    block = find_block(hit_position);
    if (block.clearance > 0.5) block = find_block(hit_position + 3.0 * normalize(ray.voxel_direction));
    return is_hit && block.clearance < 0.5;
}";

/// Creates and binds a 3D texture of the exact distance at every voxel, in voxel units.
#[allow(unsafe_code)]
fn bind_dense_field(context: &Context, model: &SdfModel) {
    let (field, grid) = (DistanceField::from_model(model), VoxelGrid::from_model(model));
    let get_distance_at = |index: i32| {
        field.evaluate_distance(grid.get_voxel_center(IVec3::new(
            index % VOLUME_SIZE,
            index / VOLUME_SIZE % VOLUME_SIZE,
            index / VOLUME_SIZE / VOLUME_SIZE,
        )))
    };
    let texels: Vec<_> = (0..VOLUME_SIZE.pow(3))
        .flat_map(|index| {
            f16::from_f32(get_distance_at(index) / grid.voxel_size.max_element()).to_ne_bytes()
        })
        .collect();
    // SAFETY: the context is current, and the buffer holds all the texels.
    unsafe {
        context.active_texture(gl::TEXTURE0 + DENSE_FIELD_TEXTURE_UNIT);
        context.bind_texture(gl::TEXTURE_3D, context.create_texture().ok());
        context.tex_image_3d(
            gl::TEXTURE_3D,
            0,
            gl::R16F as i32,
            VOLUME_SIZE,
            VOLUME_SIZE,
            VOLUME_SIZE,
            0,
            gl::RED,
            gl::HALF_FLOAT,
            PixelUnpackData::Slice(Some(&texels)),
        );
        context.tex_parameter_i32(gl::TEXTURE_3D, gl::TEXTURE_MIN_FILTER, gl::LINEAR as i32);
        for wrap in [gl::TEXTURE_WRAP_S, gl::TEXTURE_WRAP_T, gl::TEXTURE_WRAP_R] {
            context.tex_parameter_i32(gl::TEXTURE_3D, wrap, gl::CLAMP_TO_EDGE as i32);
        }
        context.active_texture(gl::TEXTURE0);
    }
}

/// Returns each renderer's median frame time in milliseconds, and its image. The renderers are
/// interleaved, so that changes in machine load affect all of them equally.
#[allow(unsafe_code)]
fn measure_frame_times(
    context: &Context,
    renderers: &mut [DioramaRenderer; 3],
    frame: &RenderFrame,
) -> [(f64, Image); 3] {
    let ([width, height], nearest, clamp) =
        (IMAGE_SIZE, Interpolation::Nearest, Wrapping::ClampToEdge);
    let color_texture = Texture2D::new_empty::<[u8; 4]>(
        context, width, height, nearest, nearest, None, clamp, clamp,
    );
    let depth_texture = DepthTexture2D::new::<f32>(context, width, height, clamp, clamp);
    let target =
        RenderTarget::new(color_texture.as_color_target(None), depth_texture.as_depth_target());
    let mut time_frame = |renderer: &mut DioramaRenderer| {
        let start_time = Instant::now();
        renderer.draw(frame, &target);
        // SAFETY: the context is current.
        unsafe { context.finish() };
        start_time.elapsed().as_secs_f64() * 1e3
    };
    let mut timings: Vec<_> =
        (0..FRAME_COUNT).map(|_| renderers.each_mut().map(&mut time_frame)).collect();
    [0, 1, 2].map(|index| {
        timings.sort_by(|left, right| left[index].total_cmp(&right[index]));
        (timings[FRAME_COUNT / 2][index], renderers[index].render_to_image(frame))
    })
}

fn main() -> anyhow::Result<()> {
    let headless = HeadlessContext::open()?;
    let mut renderers = [(); 3].map(|()| DioramaRenderer::new(&headless.context));
    for (renderer, max_distance) in renderers[1..].iter_mut().zip([BAND_VOXELS, 1e9]) {
        let tracer = renderer.tracer.insert(SculptureTracer::with_march_source(
            &headless.context,
            &NAIVE_MARCH_SOURCE.replace("MAX_DISTANCE", &format!("{max_distance:?}")),
        ));
        [&tracer.color_program, &tracer.depth_program].into_iter().for_each(|program| {
            program.use_uniform_if_required("dense_field", DENSE_FIELD_TEXTURE_UNIT as i32)
        });
    }
    println!("| Scene | Teeter | Naive | Naive, exact distances | Pixels that differ |");
    for name in ["teapot", "locomotive", "dragon"] {
        let sculpture = SculptureSource::load(name)?.sculpture;
        bind_dense_field(&headless.context, &sculpture.model);
        let preview = SculpturePreview::new(&sculpture, Style::Diorama);
        for (view, distance) in [("whole", 15.0), ("close", 7.0)] {
            let world = preview.build_world(
                Camera::from_orbit(Vec3::Y * 2.3, [0.45, 0.35], distance, IMAGE_SIZE),
                0.0,
            );
            let font = Image { size: [1, 1], rgba: vec![0; 4] }.into();
            let frame = RenderFrame {
                world,
                overlay: UiOverlay { size: IMAGE_SIZE, mesh: Default::default(), font },
            };
            let [(tracer_ms, tracer_image), (naive_ms, naive_image), (naive_exact_ms, _)] =
                measure_frame_times(&headless.context, &mut renderers, &frame);
            let pixel_pairs = tracer_image.rgba.chunks(4).zip(naive_image.rgba.chunks(4));
            let differing_pixels = pixel_pairs.filter(|(left, right)| {
                left.iter().zip(*right).any(|(left, right)| left.abs_diff(*right) > 16)
            });
            // 12.8 * 720 is one percent of the pixels in `IMAGE_SIZE`.
            let differing_percent = differing_pixels.count() as f64 / (12.8 * 720.0);
            println!(
                "| `{name}`, {view} | {tracer_ms:.0} ms | {naive_ms:.0} ms ({:.1}×) | {naive_exact_ms:.0} ms ({:.1}×) | {differing_percent:.2}% |",
                naive_ms / tracer_ms,
                naive_exact_ms / tracer_ms
            );
        }
    }
    Ok(())
}
