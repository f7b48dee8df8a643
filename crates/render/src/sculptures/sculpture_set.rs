//! Keeps one instance for each sculpture of a level, and divides each frame's time budget among
//! those whose shape has changed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use glam::{Affine3A, Vec3};
use teeter_core::Sculpture;
use teeter_core::view::{DrawItem, DrawItemId, Pose, Scenery, Shape};
use teeter_sculpt::VoxelVolume;
use web_time::Instant;

use super::exact_mode::is_exact_mode;
use super::instance::SculptureInstance;
use super::rebuild::SculptureRebuild;
use crate::frame::PendingVolume;
use crate::style::Style;

/// The fraction of the time between frames that rebuilds and their uploads may use. That is 2.5 ms
/// at 60 Hz.
const BUDGET_FRACTION: f32 = 0.15;
/// The minimum and the maximum of that time budget.
const BUDGET_LIMITS: [Duration; 2] = [Duration::from_millis(1), Duration::from_millis(16)];
/// The position of a sculpture that is not among a frame's items. It is beyond every far plane.
const ABSENT_POSITION: Vec3 = Vec3::new(0.0, -1e6, 0.0);

pub(crate) struct SculptureSet {
    style: Style,
    /// The static sculptures, and then the dynamic ones.
    instances: Vec<SculptureInstance>,
    dynamic_sculptures: BTreeMap<DrawItemId, DynamicSculpture>,
    frame_index: u64,
    previous_frame_time: Option<Instant>,
    previous_frame_interval: Duration,
}

/// The state of a sculpture that can move or change shape.
struct DynamicSculpture {
    /// An index into [`SculptureSet::instances`].
    instance_index: usize,
    /// The shape in the latest draw item, which rebuilds work toward, and that item's scale.
    target: Arc<Sculpture>,
    scale: f32,
    /// The [`Sculpture::revision`] that the instance shows.
    shown_revision: u64,
    rebuild: Option<SculptureRebuild>,
    /// The index of the last frame that ran a step of a rebuild.
    last_step_frame_index: u64,
}

fn get_transform(pose: Pose, scale: f32) -> Affine3A {
    Affine3A::from_scale_rotation_translation(Vec3::splat(scale), pose.rotation, pose.translation)
}

/// Iterates over the items that are sculptures, each with its sculpture and scale.
fn iter_sculptures(items: &[DrawItem]) -> impl Iterator<Item = (&DrawItem, &Arc<Sculpture>, f32)> {
    items.iter().filter_map(|item| match &item.shape {
        Shape::Sculpture(sculpture, scale) => Some((item, sculpture, *scale)),
        _ => None,
    })
}

impl DynamicSculpture {
    fn is_up_to_date(&self) -> bool {
        self.shown_revision == self.target.revision
    }

    fn get_completed_volume(&self) -> Option<&Arc<VoxelVolume>> {
        self.rebuild.as_ref()?.get_completed_volume()
    }

    /// Runs one step of the rebuild. A rebuild that has started is completed even if the target
    /// changes. Otherwise a shape that changes in every tick would never be shown.
    fn run_rebuild_step(&mut self, instance: &SculptureInstance) {
        match &mut self.rebuild {
            Some(rebuild) => rebuild.run_step(instance),
            None => self.rebuild = Some(SculptureRebuild::new(instance, &self.target)),
        }
    }

    /// Shows the result of the rebuild, if it is complete.
    fn apply_completed_rebuild(&mut self, instance: &mut SculptureInstance) {
        let rebuild = self.rebuild.take_if(|rebuild| rebuild.get_completed_volume().is_some());
        if let Some(rebuild) = rebuild {
            self.shown_revision = rebuild.revision;
            rebuild.apply(instance);
        }
    }
}

impl SculptureSet {
    /// Bakes every sculpture of `scenery`, so that none is baked when it first appears.
    pub fn new(scenery: &Scenery, style: Style) -> Self {
        let instances = iter_sculptures(&scenery.items).map(|(item, sculpture, scale)| {
            SculptureInstance::new(item.id, sculpture, get_transform(item.pose, scale), style)
        });
        let mut set = Self {
            style,
            instances: instances.collect(),
            dynamic_sculptures: BTreeMap::new(),
            frame_index: 0,
            previous_frame_time: None,
            previous_frame_interval: Duration::ZERO,
        };
        set.apply_items(&scenery.dynamic_sculptures);
        set
    }

    /// Moves the dynamic sculptures to their poses in `items`, rebuilds those whose shape has
    /// changed, and returns all instances. Call it once for each frame.
    pub fn update(&mut self, items: &[DrawItem]) -> &[SculptureInstance] {
        self.apply_items(items);
        let now = Instant::now();
        let interval = now - self.previous_frame_time.replace(now).unwrap_or(now);
        // The shorter of the last two intervals is used. Otherwise one late frame would raise the
        // budget, and so delay the next frame too.
        let interval = std::mem::replace(&mut self.previous_frame_interval, interval).min(interval);
        let budget = interval.mul_f32(BUDGET_FRACTION).clamp(BUDGET_LIMITS[0], BUDGET_LIMITS[1]);
        self.run_rebuilds(budget, || now.elapsed());
        &self.instances
    }

    /// Sets the transform and the target shape of each sculpture in `items`, creating its instance
    /// if it has none. Other dynamic sculptures move to `ABSENT_POSITION`.
    fn apply_items(&mut self, items: &[DrawItem]) {
        for sculpture in self.dynamic_sculptures.values() {
            let transform = &mut self.instances[sculpture.instance_index].volume_instance.transform;
            transform.translation = ABSENT_POSITION.into();
        }
        for (item, target, scale) in iter_sculptures(items) {
            let transform = get_transform(item.pose, scale);
            let existing = self.dynamic_sculptures.get_mut(&item.id);
            let instance_index =
                existing.as_ref().map_or(self.instances.len(), |state| state.instance_index);
            // A mechanic may draw another sculpture under the same id, which needs a new instance.
            let get_key = |sculpture: &Sculpture, scale| {
                (sculpture.source_hash, sculpture.is_mutable, sculpture.is_mutable.then_some(scale))
            };
            match existing {
                Some(state) if get_key(&state.target, state.scale) == get_key(target, scale) => {
                    state.target = target.clone();
                    self.instances[instance_index].volume_instance.transform = transform;
                }
                _ => {
                    let instance = SculptureInstance::new(item.id, target, transform, self.style);
                    match self.instances.get_mut(instance_index) {
                        Some(previous_instance) => *previous_instance = instance,
                        None => self.instances.push(instance),
                    }
                    let state = DynamicSculpture {
                        instance_index,
                        target: target.clone(),
                        scale,
                        shown_revision: target.revision,
                        rebuild: None,
                        last_step_frame_index: 0,
                    };
                    self.dynamic_sculptures.insert(item.id, state);
                }
            }
        }
    }

    /// Runs at least one step if any sculpture is out of date, and more until `get_elapsed_time`
    /// reaches `budget`. The sculpture that has waited longest runs first. The rest of the budget is
    /// left for the frontend's uploads. Exact mode runs every step, and leaves no upload pending.
    fn run_rebuilds(&mut self, budget: Duration, get_elapsed_time: impl Fn() -> Duration) {
        self.frame_index += 1;
        let mut sculptures = Vec::from_iter(self.dynamic_sculptures.values_mut());
        sculptures.sort_by_key(|sculpture| sculpture.last_step_frame_index);
        let (is_exact, mut step_budget) = (is_exact_mode(), budget);
        for sculpture in &mut sculptures {
            let instance = &mut self.instances[sculpture.instance_index];
            let pending = instance.volume_instance.pending.take();
            if sculpture.is_up_to_date() {
                sculpture.rebuild = None;
            } else if pending.is_some_and(|pending| pending.is_deferred()) && !is_exact {
                // An upload is incomplete, so half of the budget is reserved for it.
                step_budget = budget / 2;
            } else {
                sculpture.apply_completed_rebuild(instance);
            }
        }
        let mut has_time_left = true;
        for sculpture in &mut sculptures {
            let instance = &mut self.instances[sculpture.instance_index];
            let is_changing = !sculpture.is_up_to_date();
            while has_time_left
                && !sculpture.is_up_to_date()
                && sculpture.get_completed_volume().is_none()
            {
                sculpture.last_step_frame_index = self.frame_index;
                sculpture.run_rebuild_step(instance);
                // The picture book style draws only meshes, so it has no volume to upload.
                if is_exact || self.style == Style::PictureBook {
                    sculpture.apply_completed_rebuild(instance);
                }
                has_time_left = is_exact || get_elapsed_time() < step_budget;
            }
            instance.surface.is_changing = is_changing;
        }
        let upload_budget = budget.saturating_sub(get_elapsed_time());
        for sculpture in sculptures {
            self.instances[sculpture.instance_index].volume_instance.pending = sculpture
                .get_completed_volume()
                .map(|volume| PendingVolume::new(volume.clone(), upload_budget).into());
        }
    }
}

#[cfg(test)]
mod tests {
    use teeter_core::view::PaletteColor;
    use teeter_sculpt::{CsgOperator, SdfPrimitive, SdfShape};

    use super::*;
    use crate::camera::Camera;
    use crate::sculptures::{collect_visible_meshes, with_exact_sculptures};
    use crate::testing::create_simulation;

    /// Returns a mutable 10 × 2 × 2 m block at x = 20 × `owner`. It has `hole_count` cubic holes of
    /// 1 m³, which open toward +z.
    fn create_item(owner: u64, hole_count: u64) -> DrawItem {
        let text = "bounds = [[-5.2, -1.2, -1.2], [5.2, 1.2, 1.2]]\n\
            [[shape]]\nkind = 'cube'\nsize = [10, 2, 2]";
        let mut sculpture =
            Sculpture { is_mutable: true, revision: hole_count, ..Sculpture::parse(text).unwrap() };
        sculpture.model.shapes.extend((0..hole_count).map(|index| SdfShape {
            position: [2.0 * index as f64 - 4.0, 0.0, 1.0].into(),
            size: [1.0, 1.0, 2.0].into(),
            operator: CsgOperator::Subtract,
            ..SdfShape::new(SdfPrimitive::Cube)
        }));
        DrawItem {
            id: DrawItemId { owner, part: 0 },
            shape: Shape::Sculpture(sculpture.into(), 1.0),
            pose: Pose::translation(20.0 * owner as f32, 0.0, 0.0),
            material: PaletteColor::Paper.into(),
        }
    }

    fn create_set(dynamic_sculptures: Vec<DrawItem>) -> SculptureSet {
        let scenery = create_simulation("[[track]]\npoints = [[0,0,0], [9,0,0]]").scenery();
        SculptureSet::new(&Scenery { dynamic_sculptures, ..scenery }, Style::Diorama)
    }

    /// Returns the address and the signed volume of each mesh that is drawn for `instance`.
    fn list_meshes(instance: &SculptureInstance) -> Vec<(usize, f32)> {
        let center = instance.volume_instance.transform.translation.into();
        let camera = Camera::from_orbit(center, [0.0; 2], 40.0, [1280, 720]);
        let meshes = collect_visible_meshes([instance.get_surface()].into_iter(), &camera);
        let describe_mesh = |mesh: &teeter_sculpt::SurfaceMesh| {
            let tetrahedra = mesh.triangles.iter().map(|corners| {
                let [a, b, c] = corners.map(|index| mesh.vertices[index as usize].position);
                a.dot(b.cross(c)) / 6.0
            });
            (std::ptr::from_ref(mesh).addr(), tetrahedra.sum())
        };
        meshes.iter().map(|visible| describe_mesh(visible.mesh)).collect()
    }

    /// Returns the number of holes in `instance`, computed from the volume that its meshes enclose.
    fn count_holes(instance: &SculptureInstance) -> u64 {
        let missing_volume = 40.0 - list_meshes(instance).iter().map(|mesh| mesh.1).sum::<f32>();
        assert!(
            (missing_volume - missing_volume.round()).abs() < 0.3,
            "{missing_volume} cubic meters are missing, expected a whole number"
        );
        missing_volume.round() as u64
    }

    /// Runs one frame with a budget of one step.
    fn run_frame(set: &mut SculptureSet, items: &[DrawItem]) {
        set.apply_items(items);
        set.run_rebuilds(Duration::ZERO, || Duration::ZERO);
    }

    #[test]
    fn time_limited_frames_show_only_complete_revisions_and_starve_no_instance() {
        let mut set = create_set(vec![create_item(1, 0), create_item(2, 0)]);
        let [first_id, second_id] = [0, 1].map(|index| set.instances[index].volume_instance.id);
        assert_ne!(first_id, second_id);
        // The first instance changes in every frame, and must not delay the second forever.
        let mut hole_counts = Vec::<[u64; 2]>::new();
        while hole_counts.last().is_none_or(|&[first, second]| first == 0 || second == 0) {
            let frame_index = hole_counts.len() as u64;
            assert!(frame_index < 400, "the hole counts are {hole_counts:?}");
            run_frame(&mut set, &[create_item(1, 1 + frame_index % 2), create_item(2, 5)]);
            hole_counts.push([0, 1].map(|index| count_holes(&set.instances[index])));
        }
        assert_eq!(hole_counts[0], [0, 0]);
        assert!(hole_counts.iter().all(|&[first, second]| first <= 2 && second % 5 == 0));
    }

    #[test]
    fn pending_volume_is_shown_only_after_a_frame_that_does_not_defer_it() {
        let mut set = create_set(vec![create_item(1, 0)]);
        set.apply_items(&[create_item(1, 2)]);
        let [budget, elapsed_time] = [5, 2].map(Duration::from_millis);
        for is_deferred in [true, true, false] {
            set.run_rebuilds(budget, || elapsed_time);
            let pending = set.instances[0].volume_instance.pending.clone().unwrap();
            assert_eq!(pending.time_budget, Duration::from_millis(3));
            assert_eq!(count_holes(&set.instances[0]), 0);
            if is_deferred {
                pending.defer();
            }
        }
        set.run_rebuilds(budget, || elapsed_time);
        assert_eq!(count_holes(&set.instances[0]), 2);
        assert!(set.instances[0].volume_instance.pending.is_none());
    }

    #[test]
    fn exact_mode_frames_equal_fresh_bakes_after_edits_and_undos() {
        let mut set = create_set(vec![create_item(1, 0)]);
        for hole_count in [3, 1, 5, 0, 2] {
            // This leaves a rebuild of another revision unfinished.
            run_frame(&mut set, &[create_item(1, 4)]);
            let items = [create_item(1, hole_count)];
            let fresh_set = create_set(items.to_vec());
            with_exact_sculptures(|| {
                let [instance, expected] = [&set.update(&items)[0], &fresh_set.instances[0]];
                assert!(instance.volume_instance.volume == expected.volume_instance.volume);
                assert_eq!(count_holes(instance), hole_count);
                let [volumes, expected_volumes] = [instance, expected].map(|instance| {
                    Vec::from_iter(list_meshes(instance).into_iter().map(|mesh| mesh.1))
                });
                assert_eq!(volumes, expected_volumes);
            });
        }
    }

    #[test]
    fn edit_replaces_only_nearby_meshes() {
        let mut set = create_set(vec![create_item(1, 0)]);
        let [meshes_before, meshes_after] = [0, 1].map(|hole_count| {
            with_exact_sculptures(|| list_meshes(&set.update(&[create_item(1, hole_count)])[0]))
        });
        let new_count = meshes_after.iter().filter(|mesh| !meshes_before.contains(mesh)).count();
        // The hole and its narrow band span less than a third of the block's length.
        assert!((1..meshes_after.len() / 3).contains(&new_count), "{new_count} meshes are new");
    }

    #[test]
    fn absent_sculpture_keeps_its_volume_and_is_not_drawn() {
        let item = create_item(1, 0);
        let mut set = create_set(vec![item.clone()]);
        let volume = set.instances[0].volume_instance.volume.clone();
        let camera = Camera::from_orbit(item.pose.translation, [0.0; 2], 40.0, [320, 180]);
        for items in [vec![], vec![item], vec![]] {
            let instance = &set.update(&items)[0];
            let meshes = collect_visible_meshes([instance.get_surface()].into_iter(), &camera);
            assert_eq!(meshes.is_empty(), items.is_empty());
            assert!(Arc::ptr_eq(&instance.volume_instance.volume, &volume));
        }
    }
}
