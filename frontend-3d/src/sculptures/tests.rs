//! Compares ray-marched images with ray casts on the CPU, and cached results with fresh ones.

use std::sync::Arc;
use std::time::Duration;

use glam::{IVec2, Mat4, Vec3};
use teeter_core::Sculpture;
use teeter_render::{
    Camera, Image, OffscreenRenderer, PendingVolume, RenderFrame, RenderWorld, SculpturePreview,
    Style, UiOverlay, VolumeInstance,
};
use teeter_sculpt::DistanceField;

use super::shadow_cache::ShadowCache;
use crate::{DioramaRenderer, HeadlessContext, SculptureTracer};

const IMAGE_SIZE: [u32; 2] = [480, 360];
/// A red sphere and a blue box. The voxels have a different size on each axis. The bounds clip the
/// box at their minimum x and y, and at their maximum z.
const SCULPTURE: &str = "bounds = [[-5, 0, -2], [5, 6, 2]]
[[shape]]
kind = 'sphere'
position = [2.3, 3.1, 0]
size = [3.6, 3.6, 3.6]
color = '#e02020'
[[shape]]
kind = 'cube'
position = [-4, 1, 1.5]
size = [6, 4, 4]
color = '#2020e0'
";

fn build_world(preview: &SculpturePreview) -> RenderWorld {
    preview.build_world(Camera::from_orbit(Vec3::Y * 2.0, [0.5, 0.4], 15.0, IMAGE_SIZE), 0.0)
}

fn render_world(renderer: &mut DioramaRenderer, world: RenderWorld) -> Vec<[u8; 4]> {
    let font = Image { size: [1, 1], rgba: vec![0; 4] }.into();
    let overlay = UiOverlay { size: IMAGE_SIZE, mesh: Default::default(), font };
    renderer.render_to_image(&RenderFrame { world, overlay }).rgba.as_chunks().0.to_vec()
}

fn get_color_difference(left: [u8; 4], right: [u8; 4]) -> u8 {
    (0..3).map(|channel| left[channel].abs_diff(right[channel])).fold(0, u8::max)
}

fn count_differing_pixels(left: &[[u8; 4]], right: &[[u8; 4]]) -> usize {
    left.iter().zip(right).filter(|(left, right)| get_color_difference(**left, **right) > 8).count()
}

#[test]
fn traced_surface_matches_ray_casts_without_cracks_or_seams() {
    let headless = HeadlessContext::open().unwrap();
    let sculpture = Sculpture::parse(&format!("{SCULPTURE}[environment]\nshadows = 0")).unwrap();
    let preview = SculpturePreview::new(&sculpture, Style::Diorama);
    let world = build_world(&preview);
    let (field, to_model) =
        (DistanceField::from_model(&sculpture.model), preview.transform().inverse());
    let (eye, clip_to_world) =
        (to_model.transform_point3(world.camera.eye), world.camera.get_view_projection().inverse());
    // The second image has no coarse pass, whose interpolation would hide a single wrong pixel.
    let march_source = include_str!("../shaders/march.glsl");
    let images = [None, Some(SculptureTracer::with_march_source(&headless.context, march_source))]
        .map(|tracer| {
            let mut renderer = DioramaRenderer::new(&headless.context);
            renderer.tracer = tracer;
            render_world(&mut renderer, world.clone())
        });
    let size = IVec2::from(IMAGE_SIZE.map(|side| side as i32));
    let to_index = |pixel: IVec2| (pixel.x + pixel.y * size.x) as usize;
    let iter_pixels = || (0..size.y).flat_map(|y| (0..size.x).map(move |x| IVec2::new(x, y)));
    let cast_pixel_ray = |pixel: IVec2| {
        let clip = ((pixel.as_vec2() + 0.5) / size.as_vec2() * 2.0 - 1.0) * glam::vec2(1.0, -1.0);
        let target = to_model.transform_point3(clip_to_world.project_point3(clip.extend(0.9)));
        let point = field.cast_ray(eye, (target - eye).normalize())?;
        Some((field.find_shape_index(point)?, field.estimate_normal(point)))
    };
    let hits: Vec<_> = iter_pixels().map(cast_pixel_ray).collect();
    let mut checked_counts = [0; 2];
    for pixel in iter_pixels() {
        let Some((shape_index, normal)) = hits[to_index(pixel)] else { continue };
        // Pixels near an edge or a silhouette may be covered by an outline.
        let is_on_same_face = |offset: [i32; 2]| {
            let neighbor = (pixel + IVec2::from(offset)).clamp(IVec2::ZERO, size - 1);
            hits[to_index(neighbor)]
                .is_some_and(|hit| hit.0 == shape_index && hit.1.dot(normal) > 0.97)
        };
        if ![[-5, -5], [5, -5], [-5, 5], [5, 5]].into_iter().all(is_on_same_face) {
            continue;
        }
        for image in &images {
            let color = image[to_index(pixel)];
            let (dominant_channel, other_channel) =
                if shape_index == 0 { (color[0], color[2]) } else { (color[2], color[0]) };
            assert!(
                dominant_channel > 120 && other_channel < 70,
                "shape {shape_index} has color {color:?} at {pixel}"
            );
            for neighbor in [pixel + IVec2::X, pixel + IVec2::Y] {
                let difference =
                    get_color_difference(color, image[to_index(neighbor.min(size - 1))]);
                assert!(
                    difference <= 6,
                    "the color changes by {difference} at {pixel}, expected at most 6"
                );
            }
        }
        checked_counts[shape_index] += 1;
    }
    assert!(checked_counts.iter().all(|&count| count > 5000), "{checked_counts:?}");
}

#[test]
fn edited_sculpture_looks_like_freshly_loaded_one() {
    let headless = HeadlessContext::open().unwrap();
    let mut sculpture = Sculpture::parse(SCULPTURE).unwrap();
    let mut preview = SculpturePreview::new(&sculpture, Style::Diorama);
    let mut renderer = DioramaRenderer::new(&headless.context);
    let mut previous_image = render_world(&mut renderer, build_world(&preview));
    // In order, the edits outgrow the atlas, reuse its slots, blend materials, free slots and
    // change the voxel grid.
    let edits: [fn(&mut teeter_sculpt::SdfModel); 5] = [
        |model| model.shapes[0].size.x = 5.0,
        |model| model.shapes[0].position.x -= 2.0,
        |model| model.shapes[1].blend = 1.5,
        |model| model.shapes[1].is_hidden = true,
        |model| model.bounds[1].y = 4.0,
    ];
    for (index, edit) in edits.into_iter().enumerate() {
        edit(&mut sculpture.model);
        preview.set_sculpture(&sculpture);
        let image = render_world(&mut renderer, build_world(&preview));
        let mut fresh_renderer = DioramaRenderer::new(&headless.context);
        let expected = render_world(&mut fresh_renderer, build_world(&preview));
        assert!(count_differing_pixels(&image, &expected) < 20, "edit {index}");
        assert!(count_differing_pixels(&image, &previous_image) > 200, "edit {index}");
        previous_image = image;
    }
}

#[test]
fn pending_volume_is_staged_in_steps_and_stays_invisible_until_it_is_shown() {
    let headless = HeadlessContext::open().unwrap();
    let mut sculpture = Sculpture::parse(SCULPTURE).unwrap();
    let mut preview = SculpturePreview::new(&sculpture, Style::Diorama);
    let mut renderer = DioramaRenderer::new(&headless.context);
    let mut world = build_world(&preview);
    let mut previous_image = render_world(&mut renderer, world.clone());
    // The first edit outgrows the atlases, which have no spare slot. The second fits the new ones.
    for (edit_index, offset) in [[-1.0, 0.0, 0.0], [0.0, -0.7, 0.0]].into_iter().enumerate() {
        sculpture.model.shapes[0].position += glam::DVec3::from(offset);
        preview.set_sculpture(&sculpture);
        let next_world = build_world(&preview);
        // Each call is a frame whose time budget allows one staging step. It returns whether more
        // steps are needed.
        let mut run_step = |renderer: &mut DioramaRenderer| {
            let volume = next_world.sculptures[0].volume.clone();
            let pending = Arc::new(PendingVolume::new(volume, Duration::ZERO));
            world.sculptures[0].pending = Some(pending.clone());
            renderer.tracer.as_mut().unwrap().sync_volumes(&world.sculptures).unwrap();
            pending.is_deferred()
        };
        let step_count = (0..).take_while(|_| run_step(&mut renderer)).count();
        assert!(step_count > 20, "edit {edit_index} was staged in {step_count} steps");
        let staged_image = render_world(&mut renderer, world.clone());
        assert_eq!(count_differing_pixels(&staged_image, &previous_image), 0, "edit {edit_index}");
        world = next_world;
        let image = render_world(&mut renderer, world.clone());
        let expected = render_world(&mut DioramaRenderer::new(&headless.context), world.clone());
        assert!(count_differing_pixels(&image, &expected) < 20, "edit {edit_index}");
        assert!(count_differing_pixels(&image, &previous_image) > 2000, "edit {edit_index}");
        previous_image = image;
    }
}

#[test]
fn cached_shadows_match_freshly_traced_ones_as_focus_and_sun_move() {
    let headless = HeadlessContext::open().unwrap();
    let preview = SculpturePreview::new(&Sculpture::parse(SCULPTURE).unwrap(), Style::Diorama);
    let [mut renderer, mut fresh_renderer] =
        [(); 2].map(|()| DioramaRenderer::new(&headless.context));
    let mut images = Vec::new();
    // The sculpture starts outside the shadow map, and then enters it in several steps.
    let offsets =
        [(-30.0, 0.0), (-24.0, 3.0), (-19.7, -2.0), (-16.1, 6.0), (0.0, 0.0), (9.0, -4.0)];
    let steps =
        offsets.map(|(x, z)| (Vec3::new(x, 0.0, z), 0.0)).into_iter().chain([(Vec3::ZERO, 0.6)]);
    for (offset, sun_shift) in steps {
        let mut world = build_world(&preview);
        world.focus += offset;
        world.sun_direction = (world.sun_direction + Vec3::X * sun_shift).normalize();
        // A frame without sculptures invalidates the cache.
        let mut empty_world = world.clone();
        empty_world.sculptures.clear();
        render_world(&mut fresh_renderer, empty_world);
        let expected = render_world(&mut fresh_renderer, world.clone());
        let image = render_world(&mut renderer, world);
        let differing_count = count_differing_pixels(&image, &expected);
        assert!(differing_count < 40, "{differing_count} pixels differ at offset {offset}");
        images.push(image);
    }
    assert!(count_differing_pixels(&images[0], &images[4]) > 2000, "the shadows should appear");
    assert!(count_differing_pixels(&images[4], &images[6]) > 1000, "the shadows should move");
}

#[test]
fn cached_shadows_follow_sculpture_that_moves_rotates_and_disappears() {
    let headless = HeadlessContext::open().unwrap();
    let preview = SculpturePreview::new(&Sculpture::parse(SCULPTURE).unwrap(), Style::Diorama);
    let [mut renderer, mut fresh_renderer] =
        [(); 2].map(|()| DioramaRenderer::new(&headless.context));
    let mut previous_image = render_world(&mut renderer, build_world(&preview));
    // A small copy passes over the static sculpture, so their shadows overlap.
    let poses = [
        ([-3.0, 3.0, 3.0], 0.0),
        ([-2.5, 3.0, 3.0], 0.0),
        ([-2.5, 3.0, 3.0], 1.2),
        ([2.0, 4.0, 3.0], 2.0),
        ([0.0, -1e6, 0.0], 0.0),
        ([0.0, 1.0, 2.0], 0.3),
    ];
    for (index, (position, angle)) in poses.into_iter().enumerate() {
        let mut world = build_world(&preview);
        world.focus.x += 0.4 * (index / 2) as f32;
        let transform = glam::Affine3A::from_scale_rotation_translation(
            Vec3::splat(0.4),
            glam::Quat::from_rotation_z(angle),
            position.into(),
        );
        let mut empty_world = world.clone();
        empty_world.sculptures.clear();
        render_world(&mut fresh_renderer, empty_world);
        world.sculptures.push(VolumeInstance { transform, ..world.sculptures[0].clone() });
        let expected = render_world(&mut fresh_renderer, world.clone());
        let image = render_world(&mut renderer, world);
        let differing_count = count_differing_pixels(&image, &expected);
        assert!(differing_count < 40, "{differing_count} pixels differ at pose {index}");
        assert!(count_differing_pixels(&image, &previous_image) > 500, "pose {index}");
        previous_image = image;
    }
}

#[test]
fn shadow_cache_traces_only_texels_of_changed_box() {
    let headless = HeadlessContext::open().unwrap();
    let mut cache = ShadowCache::new(&headless.context, 8);
    // The map spans from -1 to 1, so a box that is 0.25 wide covers 32 × 32 texels.
    let count_traced_texels = |cache: &mut ShadowCache| {
        let mut texel_count = 0;
        cache.update(Mat4::IDENTITY, IVec2::splat(256), |_, _, region| {
            texel_count += (region.max - region.min).element_product();
        });
        texel_count
    };
    assert_eq!([(); 2].map(|()| count_traced_texels(&mut cache)), [256 * 256, 0]);
    for x in [0.0, 0.0625, 5.0] {
        cache.invalidate_box(Mat4::from_translation(Vec3::X * x), [Vec3::ZERO, Vec3::splat(0.25)]);
    }
    assert_eq!([(); 2].map(|()| count_traced_texels(&mut cache)), [40 * 32, 0]);
}
