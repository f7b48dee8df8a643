//! Presentation state of a run. The scene observes every tick and keeps snapshots of the last two,
//! so that frames can interpolate between them. It never modifies the simulation.

use std::cell::RefCell;

use glam::Vec3;
use teeter_core::prelude::STACK_OWNER_ID;
use teeter_core::view::{DrawItem, Pattern, Prompt, Shape};
use teeter_core::{Event, Simulation, TICK_SECONDS, Tick, Track};

use crate::camera::{Camera, CameraRig};
use crate::composition::FrameComposer;
use crate::frame::{RenderLayer, RenderWorld};
use crate::lighting::Lighting;
use crate::mesh::{LightCone, MeshBatch, OutlineBuilder, TemplateShape};
use crate::particles::ParticleSystem;
use crate::player_model::PlayerModel;
use crate::sculptures::SculptureSet;
use crate::static_geometry::{StaticGeometry, get_bounding_sphere};
use crate::style::Style;
use crate::{delivery, platform_prediction, portals};

/// An item that moves at least this many meters in a tick is treated as teleported, and is not
/// interpolated.
const MAX_INTERPOLATION_DISTANCE: f32 = 2.5;
/// Duration of the camera's flight through a portal.
pub const PORTAL_TRANSITION_TICKS: Tick = 80;
/// Radius around the player, in meters, within which occluding geometry is not drawn.
const CUTAWAY_RADIUS: f32 = 2.6;

/// The presentation state of a run: camera, animation, lighting and the last two ticks' draw items.
pub struct Scene {
    style: Style,
    static_geometry: StaticGeometry,
    /// The sculptures are updated for each frame instead of each tick, so that the ticks of a seek
    /// do not bake any voxel volume.
    sculptures: RefCell<SculptureSet>,
    player_model: PlayerModel,
    particles: ParticleSystem,
    lighting: Lighting,
    /// Disables particles, ambient animation and the portal fly-through, and fades the screen out
    /// during respawns and teleports.
    pub is_reduced_motion: bool,
    /// Draw items from outside the simulation, such as ghost replays. The next [`Self::update`]
    /// consumes them.
    pub extra_items: Vec<DrawItem>,
    /// Opacity of the full-screen fade, from 0 to 1. It hides realm changes and, with reduced
    /// motion, fast camera moves.
    pub fade_opacity: f32,
    /// Seconds that are added to the time of the ambient animation. Increase it while the
    /// simulation is paused, so that the sky and the outlines keep moving.
    pub idle_seconds: f32,
    previous: SceneSnapshot,
    current: SceneSnapshot,
}

/// The camera-dependent inputs of a [`FrameComposer`]. See its fields of the same names.
pub(crate) struct Viewpoint {
    pub camera: Camera,
    pub focus: Vec3,
    pub scroll: f32,
    pub pan: f32,
    pub cutaway_radius: f32,
}

/// The scene's state at one tick.
#[derive(Clone)]
struct SceneSnapshot {
    rig: CameraRig,
    elapsed_seconds: f32,
    foot_position: Vec3,
    /// Sorted by id.
    items: Vec<DrawItem>,
    stack_top: Option<Vec3>,
    prompts: Vec<Prompt>,
    /// Center of the portal that the player has entered, and the transition's progress. It is not
    /// stored in `rig`, because `Scene::is_reduced_motion` can change at any time.
    portal_transition: Option<(Vec3, f32)>,
}

impl Scene {
    /// Creates the scene for the current tick of `simulation`.
    pub fn new(simulation: &Simulation, style: Style) -> Self {
        let static_geometry = StaticGeometry::new(simulation.scenery(), style);
        let track = &static_geometry.scenery.tracks[simulation.courier().track.0];
        let (player_model, particles) =
            (PlayerModel::new(simulation, track), ParticleSystem::default());
        let snapshot = SceneSnapshot::new(
            simulation,
            track,
            style,
            create_converged_rig(simulation, track),
            &player_model,
            &particles,
        );
        Self {
            style,
            sculptures: SculptureSet::new(&static_geometry.scenery, style).into(),
            static_geometry,
            player_model,
            particles,
            lighting: get_lighting(simulation),
            is_reduced_motion: false,
            extra_items: Vec::new(),
            fade_opacity: 0.0,
            idle_seconds: 0.0,
            previous: snapshot.clone(),
            current: snapshot,
        }
    }

    /// Resets the camera, animation and particles after a seek to another tick of the same run.
    pub fn reset_to(&mut self, simulation: &Simulation) {
        self.sync_realm(simulation);
        self.fade_opacity = 0.0;
        let track = &self.static_geometry.scenery.tracks[simulation.courier().track.0];
        (self.player_model, self.particles) =
            (PlayerModel::new(simulation, track), ParticleSystem::default());
        self.current = SceneSnapshot::new(
            simulation,
            track,
            self.style,
            create_converged_rig(simulation, track),
            &self.player_model,
            &self.particles,
        );
        (self.previous, self.lighting) = (self.current.clone(), get_lighting(simulation));
    }

    /// Rebuilds the static geometry and lighting if the realm has changed.
    fn sync_realm(&mut self, simulation: &Simulation) {
        if simulation.realm() != self.static_geometry.scenery.realm {
            (self.static_geometry, self.lighting, self.fade_opacity) = (
                StaticGeometry::new(simulation.scenery(), self.style),
                get_lighting(simulation),
                1.0,
            );
        }
    }

    /// Advances the scene. Call this after every simulation tick.
    pub fn update(&mut self, simulation: &Simulation) {
        let player = simulation.courier();
        let should_fade = self.is_reduced_motion && (player.is_respawning || player.is_teleporting);
        self.fade_opacity =
            (self.fade_opacity + if should_fade { 0.08 } else { -0.04 }).clamp(0.0, 1.0);
        self.sync_realm(simulation);
        let track = &self.static_geometry.scenery.tracks[player.track.0];
        let mut rig = self.current.rig;
        set_rig_targets(&mut rig, simulation);
        rig.follow_player(&player, track);
        rig.follow_dialogue(simulation.speech().as_ref());
        self.lighting.blend_toward(&get_lighting(simulation));
        self.player_model.update(simulation, track);
        if self.is_reduced_motion {
            self.particles = ParticleSystem::default()
        } else {
            self.particles.update(simulation, self.player_model.has_footstep())
        }
        self.previous = std::mem::replace(
            &mut self.current,
            SceneSnapshot::new(
                simulation,
                track,
                self.style,
                rig,
                &self.player_model,
                &self.particles,
            ),
        );
        self.current.items.append(&mut self.extra_items);
        self.current.items.sort_by_key(|item| item.id);
        // A respawn restores the checkpoint, so do not interpolate from the previous tick.
        if simulation.events().contains(&Event::RESPAWN) {
            self.previous.items.clear();
        }
    }

    /// Returns the dynamic draw items of the latest tick, without interpolation.
    pub fn get_dynamic_items(&self) -> &[DrawItem] {
        &self.current.items
    }

    /// Returns whether a foot of the player model touched down in the latest tick.
    pub fn has_footstep(&self) -> bool {
        self.player_model.has_footstep()
    }

    /// Returns the level's tracks, by track index.
    pub fn tracks(&self) -> &[Track] {
        &self.static_geometry.scenery.tracks
    }

    /// Returns the interaction prompts of the latest tick.
    pub fn prompts(&self) -> &[Prompt] {
        &self.current.prompts
    }

    /// Returns the top parcel's position, at `fraction` between the previous tick and the latest.
    pub fn get_stack_top(&self, fraction: f32) -> Option<Vec3> {
        let top = self.current.stack_top?;
        Some(self.previous.stack_top.unwrap_or(top).lerp(top, fraction))
    }

    /// Returns the dynamic and static draw items of the latest tick, excluding decoration.
    pub fn iter_all_items(&self) -> impl Iterator<Item = &DrawItem> {
        self.current.items.iter().chain(&self.static_geometry.scenery.items)
    }

    /// Returns the dynamic draw items, at `fraction` between the previous tick and the latest.
    pub fn interpolate_items(&self, fraction: f32) -> impl Iterator<Item = DrawItem> {
        self.current.items.iter().map(move |item| {
            let previous_item = self
                .previous
                .items
                .binary_search_by_key(&item.id, |previous_item| previous_item.id)
                .map(|index| &self.previous.items[index]);
            let mut item = item.clone();
            if let Some(previous_item) = previous_item.ok().filter(|previous_item| {
                previous_item.pose.translation.distance(item.pose.translation)
                    < MAX_INTERPOLATION_DISTANCE
            }) {
                // An item at rest is not interpolated, because a rounding error in its pose would
                // invalidate its cached shadow.
                if item.pose != previous_item.pose {
                    item.pose = previous_item.pose.lerp(&item.pose, fraction);
                }
                if let (Shape::Primitive(_, size), Shape::Primitive(_, previous_size)) =
                    (&mut item.shape, &previous_item.shape)
                {
                    *size = previous_size.lerp(*size, fraction);
                }
            }
            if let Pattern::Chevrons { scroll, speed } = &mut item.material.pattern {
                *scroll -= *speed * (1.0 - fraction) * TICK_SECONDS as f32;
            }
            item
        })
    }

    /// Builds the render data for a viewport of `size` pixels, at `fraction` between the previous
    /// tick and the latest.
    pub fn build_world(&self, fraction: f32, size: [u32; 2]) -> RenderWorld {
        self.build_world_from_rig(self.interpolate_rig(fraction), fraction, size)
    }

    /// Like [`Self::build_world`], but the view is fitted above a panel that covers the bottom
    /// `bottom_inset` of the viewport, a fraction of the height from 0 to less than 1.
    pub fn build_inset_world(
        &self,
        fraction: f32,
        size: [u32; 2],
        bottom_inset: f32,
    ) -> RenderWorld {
        let rig = self.interpolate_rig(fraction).with_bottom_inset(bottom_inset);
        self.build_world_from_rig(rig, fraction, size)
    }

    /// Like [`Self::build_world`], but the view is `scale` times as large, and its center is moved
    /// by `shift` meters toward screen right.
    pub fn build_wide_world(
        &self,
        fraction: f32,
        size: [u32; 2],
        scale: f32,
        shift: f32,
    ) -> RenderWorld {
        let rig = self.interpolate_rig(fraction).with_wide_framing(scale, shift);
        self.build_world_from_rig(rig, fraction, size)
    }

    fn interpolate_rig(&self, fraction: f32) -> CameraRig {
        let [previous_rig, current_rig] = [&self.previous, &self.current].map(|snapshot| {
            snapshot.rig.with_portal_transition(self.get_portal_transition(snapshot))
        });
        previous_rig.interpolate(&current_rig, fraction).with_dialogue_framing()
    }

    /// Returns the portal transition that the camera follows. With reduced motion there is none.
    fn get_portal_transition(&self, snapshot: &SceneSnapshot) -> Option<(Vec3, f32)> {
        snapshot.portal_transition.filter(|_| !self.is_reduced_motion)
    }

    fn build_world_from_rig(&self, rig: CameraRig, fraction: f32, size: [u32; 2]) -> RenderWorld {
        let camera = rig.build_camera(self.style, size);
        let elapsed_seconds = self.idle_seconds
            + self.previous.elapsed_seconds
            + (self.current.elapsed_seconds - self.previous.elapsed_seconds) * fraction;
        let focus = rig.get_point_of_interest(
            self.previous.foot_position.lerp(self.current.foot_position, fraction),
        );
        let (scroll, pan) = (rig.scroll, rig.get_backdrop_pan(self.style, &camera));
        self.build_world_from_viewpoint(
            Viewpoint { camera, focus, scroll, pan, cutaway_radius: CUTAWAY_RADIUS },
            elapsed_seconds,
            self.interpolate_items(fraction),
        )
    }

    /// Returns the draw items of the player model and the parcels in the latest tick.
    pub fn iter_player_items(&self) -> impl Iterator<Item = &DrawItem> {
        self.current.items.iter().filter(|item| {
            [crate::player_model::PLAYER_OWNER_ID, STACK_OWNER_ID].contains(&item.id.owner)
                || matches!(item.material.pattern, Pattern::Parcel(_))
        })
    }

    /// Returns the static draw items.
    pub fn get_static_items(&self) -> &[DrawItem] {
        &self.static_geometry.scenery.items
    }

    /// Builds the render data for the static geometry and the dynamic `items`.
    pub(crate) fn build_world_from_viewpoint(
        &self,
        Viewpoint { camera, focus, scroll, pan, cutaway_radius }: Viewpoint,
        elapsed_seconds: f32,
        items: impl Iterator<Item = DrawItem>,
    ) -> RenderWorld {
        let palette = &self.static_geometry.palette;
        let margin = self.style.get_culling_margin();
        let is_visible = |item: &DrawItem| {
            let (center, radius) = get_bounding_sphere(item, self.tracks());
            camera.is_sphere_visible(center, radius + margin)
                || matches!(item.shape, Shape::Portal(..) | Shape::Sculpture(..))
        };
        let items: Vec<_> = items.filter(is_visible).collect();
        let mut dynamic_batch = MeshBatch::default();
        items.iter().for_each(|item| dynamic_batch.add_item(item, palette, self.tracks()));
        let composer = FrameComposer {
            style: self.style,
            camera,
            palette,
            lighting: &self.lighting,
            elapsed_seconds: if self.is_reduced_motion { 0.0 } else { elapsed_seconds },
            focus,
            cutaway_radius,
            scroll,
            pan,
            sea_level: Some(self.static_geometry.get_sea_level()),
        };
        let batches = [&dynamic_batch]
            .into_iter()
            .chain(self.static_geometry.iter_visible_batches(&camera, margin));
        let mut sculptures = self.sculptures.borrow_mut();
        let mut world = composer.compose_world(batches, sculptures.update(&items));
        let visible_labels = self.static_geometry.scenery.labels.iter().filter(|label| {
            let (center, normal) = (label.pose.translation, label.pose.rotation * Vec3::Z);
            camera.is_sphere_visible(center, label.size.x) && normal.dot(camera.eye - center) > 0.0
        });
        world.labels.extend(visible_labels.cloned());
        let mut outline_builder = OutlineBuilder {
            mesh: &mut world.meshes[RenderLayer::Outlines as usize],
            camera: &camera,
        };
        for item in &items {
            if let (Shape::Primitive(kind, size), Pattern::Outline) =
                (&item.shape, item.material.pattern)
            {
                let edges = TemplateShape::Primitive(*kind).iter_edges(*size, item.pose);
                outline_builder
                    .add_dashed_creases(edges, palette.resolve_color(item.material.color));
            }
            if let (&Shape::Ribbon(range, width), Pattern::Light { direction, is_striped }) =
                (&item.shape, item.material.pattern)
            {
                let color = palette.resolve_color(item.material.color);
                LightCone { range, width, direction, is_striped, color }
                    .append_to_mesh(&self.tracks()[range.track.0], outline_builder.mesh);
            }
            if let Shape::Beam { length, charge } = item.shape {
                outline_builder
                    .add_beam([item.pose.translation, item.pose * (Vec3::X * length)], charge);
            }
        }
        world.portals = portals::build_portal_meshes(
            &camera,
            &items,
            self.get_portal_transition(&self.current).map(|(portal_center, _)| portal_center),
            scroll,
            pan,
            composer.elapsed_seconds,
        );
        world
    }
}

fn get_lighting(simulation: &Simulation) -> Lighting {
    Lighting::from_environment(&simulation.environment(), simulation.realm())
}

/// Sets what `rig` frames besides the player: a platform's destination, or the goal's post box.
fn set_rig_targets(rig: &mut CameraRig, simulation: &Simulation) {
    rig.platform_displacement =
        platform_prediction::predict_displacement(simulation).unwrap_or(rig.platform_displacement);
    rig.post_box_position = simulation.delivery().map(|delivery| delivery.slot_pose.translation);
}

/// Returns a camera rig whose smoothing has converged on the current state of `simulation`.
fn create_converged_rig(simulation: &Simulation, track: &Track) -> CameraRig {
    const CONVERGENCE_TICKS: u32 = 300;
    let (mut rig, speech) = (CameraRig::new(&simulation.courier(), track), simulation.speech());
    set_rig_targets(&mut rig, simulation);
    if rig.platform_displacement != Vec3::ZERO || rig.post_box_position.is_some() {
        (0..CONVERGENCE_TICKS).for_each(|_| rig.follow_player(&simulation.courier(), track));
    }
    (0..CONVERGENCE_TICKS).for_each(|_| rig.follow_dialogue(speech.as_ref()));
    rig
}

impl SceneSnapshot {
    fn new(
        simulation: &Simulation,
        track: &Track,
        style: Style,
        rig: CameraRig,
        player_model: &PlayerModel,
        particles: &ParticleSystem,
    ) -> Self {
        let mut view = simulation.view();
        let posed_model = player_model.build_pose(simulation, track, style);
        view.stack
            .iter_mut()
            .for_each(|parcel| parcel.pose.translation += posed_model.head_animation_offset);
        if let Some(delivery) = simulation.delivery() {
            delivery::move_parcels(&delivery, &mut view.stack);
            view.items.extend(delivery::draw_post_box_parts(&delivery, simulation.realm()));
        }
        let stack_top = view
            .stack
            .iter()
            .rfind(|part| matches!(part.material.pattern, Pattern::Parcel(_)))
            .map(|parcel| parcel.pose.translation);
        let mut player_items: Vec<_> = view.stack.into_iter().chain(posed_model.parts).collect();
        player_items.retain(|_| !view.player.is_teleporting);
        let portal_transition =
            view.entered_portal_pose.zip(simulation.outcome()).map(|(pose, outcome)| {
                (
                    pose.translation,
                    (view.tick - outcome.tick) as f32 / PORTAL_TRANSITION_TICKS as f32,
                )
            });
        if let Some((portal_center, progress)) = portal_transition {
            // The player disappears early in the transition, before the camera reaches the portal.
            portals::shrink_into_portal(&mut player_items, portal_center, progress * 3.5);
        }
        let mut items = view.items;
        items.extend(player_items.into_iter().chain(particles.iter_items()));
        items.sort_by_key(|item| item.id);
        let elapsed_seconds = (f64::from(view.tick) * TICK_SECONDS) as f32;
        Self {
            rig,
            elapsed_seconds,
            foot_position: view.player.position.as_vec3(),
            items,
            stack_top,
            prompts: view.prompts,
            portal_transition,
        }
    }
}

#[cfg(test)]
mod tests {
    use teeter_core::Action::{Interact, Right};
    use teeter_core::Input;

    use super::*;
    use crate::testing::create_simulation;

    fn get_crate_x(scene: &Scene, fraction: f32) -> f32 {
        scene
            .interpolate_items(fraction)
            .find(|item| item.material.pattern == Pattern::Crate)
            .unwrap()
            .pose
            .translation
            .x
    }

    #[test]
    fn items_interpolate_between_ticks_except_across_respawn() {
        // The box stays about a meter from its start, well below `MAX_INTERPOLATION_DISTANCE`.
        let mut simulation = create_simulation(
            "[[track]]\npoints = [[0,0,0], [90,0,0]]\n[[conveyor]]\nfrom = 8\nto = 20\nspeed = 0.4\n[[box]]\nat = 10\n[[kill_zone]]\nfrom = 4\nto = 5",
        );
        let mut scene = Scene::new(&simulation, Style::PictureBook);
        while !simulation.events().contains(&Event::RESPAWN) {
            let previous_x = get_crate_x(&scene, 1.0);
            simulation.step(Input::NONE.with(Right));
            scene.update(&simulation);
            let current_x = get_crate_x(&scene, 1.0);
            let expected = if simulation.events().contains(&Event::RESPAWN) {
                current_x
            } else {
                previous_x + (current_x - previous_x) * 0.25
            };
            assert!((get_crate_x(&scene, 0.25) - expected).abs() < 1e-5);
            assert!(simulation.tick() < 30 || previous_x != current_x);
        }
    }

    #[test]
    fn sculpture_interpolates_between_ticks_and_follows_blend_and_seek() {
        let level = teeter_core::Level::parse_with(
            "track = [{ points = [[0, 0, 0], [90, 0, 0]] }]
            trigger = [{ from = 0, to = 1, signal = 'start' }]
            [[sculpture]]
            file = 'ball.toml'
            position = [5, 3, 0]
            travel = { points = [[6, 0, 0]], duration = 2, pause = 0, ease = 'linear' }
            shapes = [{ name = 'ball', when = 'start', duration = 0.5 }]",
            |_| Ok("shape = [{ name = 'ball', kind = 'sphere' }]".to_owned()),
        );
        let initial_state = Simulation::new(&level.unwrap(), teeter_core::Setup::default());
        let (mut simulation, mut scene) =
            (initial_state.clone(), Scene::new(&initial_state, Style::Diorama));
        let assert_sculpture = |scene: &Scene, expected_x: f32, expected_volume: f64| {
            let world = crate::with_exact_sculptures(|| scene.build_world(0.25, [64, 36]));
            let x = world.sculptures[0].transform.translation.x;
            let mesh = teeter_sculpt::SurfaceMesh::from_volume(&world.sculptures[0].volume);
            let volume = mesh.compute_volume();
            assert!((x - expected_x).abs() < 1e-3, "x is {x}, expected {expected_x}");
            assert!((volume - expected_volume).abs() < 0.01, "the volume is {volume} cubic meters");
        };
        for _ in 0..60 {
            simulation.step(Input::NONE);
            scene.update(&simulation);
        }
        // The ball travels 5 cm in each tick, and its diameter is 1 m.
        assert_sculpture(&scene, 5.0 + 0.05 * 59.25, std::f64::consts::PI / 6.0);
        scene.reset_to(&initial_state);
        assert_sculpture(&scene, 5.0, 0.0);
    }

    #[test]
    fn reduced_motion_keeps_camera_out_of_portal_after_update_reset_and_creation() {
        let mut simulation = create_simulation(
            "[[track]]\npoints = [[0,0,0], [90,0,0]]\n[player]\nat = 10\n[[portal]]\nat = 10\nlevel = 'first-steps'",
        );
        let create_scene = |simulation: &Simulation| Scene {
            is_reduced_motion: true,
            ..Scene::new(simulation, Style::PictureBook)
        };
        let get_eye = |scene: &Scene| scene.build_world(0.5, [64, 36]).camera.eye;
        let (mut updated_scene, mut reset_scene) =
            (create_scene(&simulation), create_scene(&simulation));
        let initial_eye = get_eye(&updated_scene);
        for tick in 0..60 {
            simulation.step(if tick == 10 { Input::NONE.with(Interact) } else { Input::NONE });
            updated_scene.update(&simulation);
        }
        reset_scene.reset_to(&simulation);
        for mut scene in [updated_scene, reset_scene, create_scene(&simulation)] {
            let distance = get_eye(&scene).distance(initial_eye);
            assert!(distance < 2.0, "the camera moved {distance} m with reduced motion");
            scene.is_reduced_motion = false;
            assert!(get_eye(&scene).distance(initial_eye) > 10.0);
        }
    }

    #[test]
    fn world_with_every_layer_adds_only_degenerate_triangles() {
        let simulation = create_simulation("[[track]]\npoints = [[0,0,0], [90,0,0]]");
        let world = Scene::new(&simulation, Style::PictureBook).build_world(1.0, [64, 36]);
        let extended_world = world.with_every_layer(Style::PictureBook);
        assert_eq!(extended_world.portals.len(), 1);
        for layer in RenderLayer::ALL.into_iter().filter(|layer| !layer.is_lowland()) {
            let (original, extended) = (world.get_mesh(layer), extended_world.get_mesh(layer));
            let added_indices = extended.indices.strip_prefix(&original.indices[..]).unwrap();
            let get_position = |&index: &u32| extended.vertices[index as usize].position;
            assert_eq!(Vec::from_iter(added_indices.iter().map(get_position)), [Vec3::ZERO; 3]);
        }
    }
}
