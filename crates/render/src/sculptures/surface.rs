//! The meshes of a sculpture: its regions, their levels of detail (LODs), and the scheduling that
//! builds each mesh before it comes into view.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use glam::{Affine3A, IVec3, Vec3};
use rayon::prelude::*;
use teeter_sculpt::{BRICK_SIZE, SurfaceMesh, VOLUME_SIZE, VoxelGrid, VoxelVolume};

use super::exact_mode::is_exact_mode;
use crate::camera::Camera;
use crate::frame::VolumeInstance;
use crate::mesh::build_region_mesh;
use crate::style::Style;

/// If voxels are smaller than this size, in meters, meshing samples every fourth voxel instead of
/// every second.
const FINE_VOXEL_SIZE: f32 = 0.036;
/// Number of regions along the longest side of a volume.
const MAX_REGIONS_PER_AXIS: f32 = 4.0;
/// The side length, in voxels, of a region of a sculpture that changes shape. It is small, so that
/// an edit discards few meshes, and so that a browser can simplify a region within a frame.
const MUTABLE_REGION_SIZE: i32 = 2 * BRICK_SIZE;
const LOD_COUNT: usize = 7;
/// Simplification tolerance of LOD 0, in voxels. It doubles with each further LOD.
const MIN_TOLERANCE_VOXELS: f32 = 0.125;
/// The coarsest LOD whose tolerance spans at most this many pixels is used.
const MAX_TOLERANCE_PIXELS: f32 = 1.0;

/// The regions of one volume. Instances of a sculpture share them, because they are in model space.
#[derive(Clone)]
pub(crate) struct SculptureSurface {
    settings: MeshSettings,
    regions: Vec<Arc<SurfaceRegion>>,
    /// Whether the volume is being rebuilt in this frame. Its newest regions may then be replaced
    /// soon, so they are not simplified.
    pub is_changing: bool,
}

/// The inputs of a region's meshes, other than its voxels.
#[derive(Clone, Copy, PartialEq)]
struct MeshSettings {
    grid: VoxelGrid,
    /// The spacing of the samples, in voxels.
    stride: i32,
    style: Style,
    is_mutable: bool,
}

/// A box of chunks that is meshed and culled as a unit. A chunk is a cube of `BRICK_SIZE` voxels
/// per side.
struct SurfaceRegion {
    settings: MeshSettings,
    /// The minimum voxel and the content hash of each chunk.
    chunks: Vec<(IVec3, u64)>,
    /// The bounding sphere, in model space.
    center: Vec3,
    radius: f32,
    /// The unsimplified mesh, which is quick to build. It is drawn until any LOD is ready.
    unsimplified_mesh: OnceLock<SurfaceMesh>,
    /// Whether this region was unaffected by a change of the volume. Its mesh is then simplified
    /// even while other regions keep changing.
    is_stable: AtomicBool,
    lod_meshes: [OnceLock<SurfaceMesh>; LOD_COUNT],
    /// Whether each LOD has been given to a background job.
    is_lod_scheduled: [AtomicBool; LOD_COUNT],
}

/// The mesh of a region that may intersect the view frustum.
pub(crate) struct VisibleMesh<'a> {
    pub mesh: &'a SurfaceMesh,
    pub transform: &'a Affine3A,
    /// Distance in meters by which the surface may lie in front of its own silhouette.
    pub depth_bias: f32,
}

impl MeshSettings {
    fn new(instance: &VolumeInstance, style: Style) -> Self {
        let &VolumeInstance { ref volume, transform, is_mutable, .. } = instance;
        let grid = *volume.grid();
        let voxel_size = grid.voxel_size.max_element() * transform.x_axis.length();
        Self { grid, stride: if voxel_size < FINE_VOXEL_SIZE { 4 } else { 2 }, style, is_mutable }
    }

    /// Returns the coordinates of the region that contains the chunk at `chunk_origin`.
    fn get_region_key(self, chunk_origin: IVec3) -> [i32; 3] {
        // Region borders cannot be simplified, so the offset moves them off the volume's middle
        // planes, where a symmetric model has its silhouette.
        let (position, voxel_size) = (chunk_origin + BRICK_SIZE, self.grid.voxel_size);
        if self.is_mutable {
            return (position / MUTABLE_REGION_SIZE).to_array();
        }
        let region_counts =
            (voxel_size / voxel_size.max_element() * MAX_REGIONS_PER_AXIS).round().max(Vec3::ONE);
        let fraction = position.as_vec3() / VOLUME_SIZE as f32;
        (fraction * region_counts).min(region_counts - 1.0).as_ivec3().to_array()
    }

    /// Returns the simplification tolerance of `lod`, in model space.
    fn get_tolerance(self, lod: usize) -> f32 {
        self.grid.voxel_size.max_element() * MIN_TOLERANCE_VOXELS * (1 << lod) as f32
    }
}

impl SurfaceRegion {
    fn new(settings: MeshSettings, chunks: Vec<(IVec3, u64)>) -> Self {
        let iter_origins = || chunks.iter().map(|&(origin, _)| origin);
        let [min, max] = [
            iter_origins().fold(IVec3::MAX, IVec3::min),
            iter_origins().fold(IVec3::MIN, IVec3::max) + BRICK_SIZE,
        ]
        .map(|voxel| settings.grid.get_voxel_center(voxel));
        Self {
            settings,
            chunks,
            center: min.midpoint(max),
            radius: min.distance(max) / 2.0,
            unsimplified_mesh: OnceLock::new(),
            is_stable: false.into(),
            lod_meshes: Default::default(),
            is_lod_scheduled: Default::default(),
        }
    }

    fn build_mesh(&self, volume: &VoxelVolume, tolerance: Option<f32>) -> SurfaceMesh {
        let MeshSettings { stride, style, .. } = self.settings;
        let chunk_origins = self.chunks.iter().map(|&(origin, _)| origin);
        build_region_mesh(volume, chunk_origins, stride, tolerance, style)
    }

    /// Returns the mesh of `lod`. If a background job is building it, waits for that job.
    fn get_or_build_mesh(&self, volume: &VoxelVolume, lod: usize) -> &SurfaceMesh {
        self.lod_meshes[lod]
            .get_or_init(|| self.build_mesh(volume, Some(self.settings.get_tolerance(lod))))
    }

    /// Returns the LOD nearest to `target_lod` that has been built, and its mesh. If there is none,
    /// returns the unsimplified mesh as LOD 0.
    fn find_nearest_mesh(&self, target_lod: usize) -> Option<(usize, &SurfaceMesh)> {
        let built_meshes =
            (0..LOD_COUNT).filter_map(|lod| Some((lod, self.lod_meshes[lod].get()?)));
        let nearest_mesh = built_meshes.min_by_key(|(lod, _)| lod.abs_diff(target_lod));
        nearest_mesh.or_else(|| Some((0, self.unsimplified_mesh.get()?)))
    }
}

impl SculptureSurface {
    /// Divides the volume of `instance` into regions. It reuses each region of `previous` whose
    /// voxels have not changed.
    pub fn new(instance: &VolumeInstance, style: Style, previous: Option<&Self>) -> Self {
        let settings = MeshSettings::new(instance, style);
        let mut chunks_by_region = BTreeMap::<_, Vec<_>>::new();
        for chunk in SurfaceMesh::iter_chunks(&instance.volume) {
            chunks_by_region.entry(settings.get_region_key(chunk.0)).or_default().push(chunk);
        }
        let find_or_create_region = |chunks| {
            let mut previous_regions = previous.into_iter().flat_map(|surface| &surface.regions);
            previous_regions
                .find(|region| region.settings == settings && region.chunks == chunks)
                .inspect(|region| region.is_stable.store(true, Ordering::Relaxed))
                .cloned()
                .unwrap_or_else(|| SurfaceRegion::new(settings, chunks).into())
        };
        Self {
            settings,
            regions: chunks_by_region.into_values().map(find_or_create_region).collect(),
            is_changing: false,
        }
    }

    /// Builds, in parallel, the unsimplified meshes of at most `max_region_count` regions that have
    /// no mesh. `volume` must be the one that the surface was created from. Returns whether every
    /// region now has a mesh.
    pub fn build_unsimplified_meshes(&self, volume: &VoxelVolume, max_region_count: usize) -> bool {
        let mut regions =
            self.regions.iter().filter(|region| region.find_nearest_mesh(0).is_none());
        Vec::from_iter(regions.by_ref().take(max_region_count)).into_par_iter().for_each(
            |region| {
                region.unsimplified_mesh.get_or_init(|| region.build_mesh(volume, None));
            },
        );
        regions.next().is_none()
    }

    /// Returns the surface of `instance`, which is cached for as long as its volume exists.
    pub fn get_shared(instance: &VolumeInstance, style: Style) -> Self {
        thread_local! {
            static CACHE: RefCell<Vec<(Weak<VoxelVolume>, SculptureSurface)>> =
                const { RefCell::new(Vec::new()) };
        }
        let (volume, settings) =
            (Arc::downgrade(&instance.volume), MeshSettings::new(instance, style));
        CACHE.with_borrow_mut(|cache| {
            cache.retain(|(key, _)| key.strong_count() > 0);
            let index = cache
                .iter()
                .position(|(key, surface)| key.ptr_eq(&volume) && surface.settings == settings)
                .unwrap_or_else(|| {
                    cache.push((volume, Self::new(instance, style, None)));
                    cache.len() - 1
                });
            cache[index].1.clone()
        })
    }
}

/// A region of one instance, as one camera sees it.
struct RegionView<'a> {
    region: &'a Arc<SurfaceRegion>,
    instance: &'a VolumeInstance,
    target_lod: usize,
    is_visible: bool,
    is_changing: bool,
    /// Distance from the camera to the region's center, in meters.
    distance: f32,
}

/// Returns the meshes that `camera` may see, front to back, and schedules the missing ones, nearest
/// first. A visible region that has no mesh is built at once. One that lacks only its target LOD is
/// drawn with another of its meshes until the background job has finished, except in exact mode.
pub(crate) fn collect_visible_meshes<'a>(
    sculptures: impl Iterator<Item = (&'a VolumeInstance, &'a SculptureSurface)>,
    camera: &Camera,
) -> Vec<VisibleMesh<'a>> {
    let max_tolerance = MAX_TOLERANCE_PIXELS * camera.focus_distance * camera.get_pixel_angle();
    let (mut views, mut is_any_changing) = (Vec::new(), false);
    for (instance, &SculptureSurface { settings, ref regions, is_changing }) in sculptures {
        is_any_changing |= is_changing;
        let scale = instance.transform.x_axis.length();
        let is_within_tolerance =
            |&lod: &usize| settings.get_tolerance(lod) * scale <= max_tolerance;
        let target_lod = (0..LOD_COUNT).rfind(is_within_tolerance).unwrap_or(0);
        for region in regions {
            let center = instance.transform.transform_point3(region.center);
            let is_visible = camera.is_sphere_visible(center, region.radius * scale);
            if is_visible || region.lod_meshes[target_lod].get().is_none() {
                let distance = center.distance(camera.eye);
                views.push(RegionView {
                    region,
                    instance,
                    target_lod,
                    is_visible,
                    is_changing,
                    distance,
                });
            }
        }
    }
    views.sort_by(|left, right| left.distance.total_cmp(&right.distance));
    let (visible_views, hidden_views): (Vec<_>, Vec<_>) =
        views.iter().partition(|view| view.is_visible);
    let is_exact = is_exact_mode();
    let is_missing = |view: &&&RegionView| {
        let nearest_mesh = view.region.find_nearest_mesh(view.target_lod);
        nearest_mesh.is_none()
            || is_exact && view.region.lod_meshes[view.target_lod].get().is_none()
    };
    let missing_views: Vec<_> = visible_views.iter().filter(is_missing).collect();
    missing_views.into_par_iter().for_each(|view| {
        view.region.get_or_build_mesh(&view.instance.volume, view.target_lod);
    });
    let get_visible_mesh = |view: &&RegionView<'a>| {
        let (lod, mesh) = view.region.find_nearest_mesh(view.target_lod)?;
        let (settings, transform) = (view.region.settings, &view.instance.transform);
        let cell_size = settings.grid.voxel_size.max_element() * settings.stride as f32;
        // The simplified silhouette's error in depth is several times its error on screen.
        let depth_bias = 1.5 * cell_size + 6.0 * settings.get_tolerance(lod);
        Some(VisibleMesh { mesh, transform, depth_bias: depth_bias * transform.x_axis.length() })
    };
    let meshes = visible_views.iter().filter_map(get_visible_mesh).collect();
    if !is_exact {
        // Meshing a region that has no unsimplified mesh may be slow. With only one thread, it is
        // deferred while any volume is being rebuilt, so that no frame does both.
        let allows_long_job = !is_any_changing || rayon::current_num_threads() > 1;
        let should_schedule = |view: &&RegionView| match view.region.unsimplified_mesh.get() {
            Some(_) => !view.is_changing || view.region.is_stable.load(Ordering::Relaxed),
            None => allows_long_job,
        };
        schedule_meshes(visible_views.into_iter().chain(hidden_views).filter(should_schedule));
    }
    meshes
}

/// Starts background jobs for the first of `views` that lack their target LOD, leaving one thread
/// free for the frame. A browser has no other thread, so there one mesh is built in each call.
fn schedule_meshes<'a>(views: impl Iterator<Item = &'a RegionView<'a>>) {
    static RUNNING_JOB_COUNT: AtomicUsize = AtomicUsize::new(0);
    let unscheduled_views = views.filter(|RegionView { region, target_lod, .. }| {
        region.lod_meshes[*target_lod].get().is_none()
            && !region.is_lod_scheduled[*target_lod].swap(true, Ordering::Relaxed)
    });
    let max_job_count = (rayon::current_num_threads() - 1).max(1);
    let job_count = max_job_count.saturating_sub(RUNNING_JOB_COUNT.load(Ordering::Relaxed));
    for view in unscheduled_views.take(job_count) {
        let (region, volume, lod) =
            (view.region.clone(), view.instance.volume.clone(), view.target_lod);
        RUNNING_JOB_COUNT.fetch_add(1, Ordering::Relaxed);
        let job = move || {
            region.get_or_build_mesh(&volume, lod);
            RUNNING_JOB_COUNT.fetch_sub(1, Ordering::Relaxed);
        };
        if cfg!(target_family = "wasm") { job() } else { rayon::spawn(job) }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use teeter_core::Sculpture;

    use super::*;

    /// A sphere of radius 0.9 m, under a board that is six voxels thick.
    fn create_instance() -> VolumeInstance {
        let text = "bounds = [[-1.5, -1.5, -1.5], [1.5, 1.5, 1.5]]\n\
            [[shape]]\nkind = 'sphere'\nposition = [0, -0.5, 0]\nsize = [1.8, 1.8, 1.8]\n\
            [[shape]]\nkind = 'cube'\nposition = [0, 1, 0.053]\nsize = [2, 0.6, 0.07]";
        let volume = VoxelVolume::from_model(&Sculpture::parse(text).unwrap().model);
        VolumeInstance {
            id: 0,
            is_mutable: false,
            volume: volume.into(),
            transform: Affine3A::IDENTITY,
            pending: None,
        }
    }

    fn iter_triangles(mesh: &SurfaceMesh) -> impl Iterator<Item = [Vec3; 3]> {
        mesh.triangles
            .iter()
            .map(|corners| corners.map(|index| mesh.vertices[index as usize].position))
    }

    #[test]
    fn low_resolution_lod_has_fewer_triangles_and_keeps_thin_features() {
        let instance = create_instance();
        let triangle_counts = [[3840, 2160], [1280, 720], [427, 240]].map(|size| {
            let surface = SculptureSurface::new(&instance, Style::PictureBook, None);
            let camera = Camera::from_orbit(Vec3::ZERO, [0.0; 2], 20.0, size);
            let meshes = collect_visible_meshes([(&instance, &surface)].into_iter(), &camera);
            let triangles: Vec<_> =
                meshes.iter().flat_map(|visible| iter_triangles(visible.mesh)).collect();
            let front_areas = triangles
                .iter()
                .filter(|triangle| triangle[0].y > 0.6)
                .map(|&[a, b, c]| (b - a).cross(c - a).z.max(0.0) / 2.0);
            let board_area: f32 = front_areas.sum();
            assert!(
                (board_area - 1.2).abs() < 0.06,
                "board area is {board_area} square meters at {size:?}, expected 1.2"
            );
            triangles.len()
        });
        let count_chunk_triangles = |(origin, _)| {
            SurfaceMesh::build_chunk(&instance.volume, origin, IVec3::splat(4)).triangles.len()
        };
        let unsimplified_count: usize =
            SurfaceMesh::iter_chunks(&instance.volume).map(count_chunk_triangles).sum();
        assert!(
            triangle_counts.is_sorted_by(|fine, coarse| fine > coarse)
                && triangle_counts[1] * 4 < unsimplified_count,
            "the LODs have {triangle_counts:?} triangles, out of {unsimplified_count}"
        );
    }

    #[test]
    fn regions_at_different_lods_form_a_closed_surface() {
        let instance = create_instance();
        for style in [Style::PictureBook, Style::Diorama] {
            let surface = SculptureSurface::new(&instance, style, None);
            // In a closed surface, each directed edge is canceled by its reverse.
            let mut edge_balances = HashMap::<_, i32>::new();
            for (index, region) in surface.regions.iter().enumerate() {
                let mesh = region.get_or_build_mesh(&instance.volume, index % LOD_COUNT);
                for triangle in iter_triangles(mesh) {
                    let [a, b, c] = triangle.map(|corner| corner.to_array().map(f32::to_bits));
                    for (from, to) in [(a, b), (b, c), (c, a)] {
                        *edge_balances.entry((from, to)).or_default() += 1;
                        *edge_balances.entry((to, from)).or_default() -= 1;
                    }
                }
            }
            assert!(surface.regions.len() > LOD_COUNT && edge_balances.len() > 1000);
            assert!(edge_balances.values().all(|&balance| balance == 0), "{style:?}");
        }
    }

    #[test]
    fn exact_mode_draws_same_meshes_whichever_lods_were_built_before() {
        let instance = create_instance();
        let list_triangles = |surface: &SculptureSurface, size| {
            let camera = Camera::from_orbit(Vec3::ZERO, [0.0; 2], 20.0, size);
            let triangles = crate::with_exact_sculptures(|| {
                collect_visible_meshes([(&instance, surface)].into_iter(), &camera)
                    .iter()
                    .flat_map(|visible| iter_triangles(visible.mesh))
                    .collect::<Vec<_>>()
            });
            assert!(!triangles.is_empty());
            triangles
        };
        let [fresh_surface, used_surface] =
            [(); 2].map(|()| SculptureSurface::new(&instance, Style::Diorama, None));
        let expected = list_triangles(&fresh_surface, [427, 240]);
        assert!(list_triangles(&used_surface, [3840, 2160]) != expected);
        assert!(list_triangles(&used_surface, [427, 240]) == expected);
    }

    #[test]
    fn hidden_regions_are_meshed_in_the_background() {
        let instance = create_instance();
        let surface = SculptureSurface::new(&instance, Style::Diorama, None);
        let camera = Camera::from_orbit(Vec3::X * 500.0, [0.0; 2], 20.0, [960, 540]);
        let has_every_mesh =
            || surface.regions.iter().all(|region| region.find_nearest_mesh(0).is_some());
        assert!(!has_every_mesh());
        // The iteration limit makes the test fail instead of hanging.
        for _ in (0..60_000).take_while(|_| !has_every_mesh()) {
            assert!(
                collect_visible_meshes([(&instance, &surface)].into_iter(), &camera).is_empty()
            );
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        assert!(has_every_mesh());
    }
}
