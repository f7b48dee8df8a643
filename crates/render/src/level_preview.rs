//! Level preview for the editor: renders a level simulated without input, at any tick and from any
//! camera.

use glam::{Vec2, Vec3};
use teeter_core::view::DrawItem;
use teeter_core::{Input, Level, Setup, Simulation, TICK_SECONDS, Tick};

use crate::camera::Camera;
use crate::frame::RenderWorld;
use crate::scene::{Scene, Viewpoint};
use crate::style::Style;

/// A level's simulation and scene. It starts at tick 0, with seed 0.
pub struct LevelPreview {
    initial_state: Simulation,
    simulation: Simulation,
    scene: Scene,
}

impl LevelPreview {
    /// Creates the simulation and the static geometry of `level`.
    pub fn new(level: &Level, style: Style) -> Self {
        let simulation = Simulation::new(level, Setup::default());
        Self {
            scene: Scene::new(&simulation, style),
            initial_state: simulation.clone(),
            simulation,
        }
    }

    /// Simulates to `tick` with no input. Seeking backward restarts from tick 0.
    pub fn seek(&mut self, tick: Tick) {
        if tick != self.simulation.tick() {
            if tick < self.simulation.tick() {
                self.simulation.clone_from(&self.initial_state);
            }
            (self.simulation.tick()..tick).for_each(|_| _ = self.simulation.step(Input::NONE));
            self.scene.reset_to(&self.simulation);
        }
    }

    fn get_focus(camera: &Camera) -> Vec3 {
        camera.eye + camera.forward * camera.focus_distance
    }

    /// Returns the dynamic draw items around the camera's focus, plus the player's draw items.
    fn collect_items(&self, camera: &Camera) -> Vec<DrawItem> {
        let mut items =
            self.simulation.things_around(Self::get_focus(camera).as_dvec3(), camera.far.into());
        let player_items: Vec<_> = self
            .scene
            .iter_player_items()
            .filter(|player_item| items.iter().all(|item| item.id != player_item.id))
            .cloned()
            .collect();
        items.extend(player_items);
        items
    }

    /// Builds the render data for `camera`.
    pub fn build_world(&self, camera: Camera) -> RenderWorld {
        let focus = Self::get_focus(&camera);
        let viewpoint = Viewpoint {
            camera,
            focus,
            scroll: focus.dot(camera.right),
            pan: 0.0,
            cutaway_radius: 0.0,
        };
        self.scene.build_world_from_viewpoint(
            viewpoint,
            self.simulation.tick() as f32 * TICK_SECONDS as f32,
            self.collect_items(&camera).into_iter(),
        )
    }

    /// Returns the bounding sphere (center and radius) of each included draw item. `is_included`
    /// receives the line number of the item's definition in the level file. A dynamic item is
    /// included only within `radius` meters of `center`.
    pub fn collect_bounding_spheres(
        &self,
        center: Vec3,
        radius: f32,
        is_included: impl Fn(usize) -> bool,
    ) -> Vec<(Vec3, f32)> {
        let items = self.simulation.things_around(center.as_dvec3(), radius.into());
        let items = items.iter().chain(self.scene.get_static_items());
        items
            .filter(|item| self.simulation.line_of(item).is_some_and(&is_included))
            .map(|item| crate::static_geometry::get_bounding_sphere(item, self.scene.tracks()))
            .collect()
    }

    /// Returns the number of the line in the level file that defines the item at `ndc`. The
    /// components of `ndc` range from -1 to 1, with y up.
    pub fn pick_source_line(&self, camera: &Camera, ndc: Vec2) -> Option<usize> {
        let items = self.collect_items(camera);
        crate::picking::pick_nearest(
            camera,
            ndc,
            items.iter().chain(self.scene.get_static_items()),
            self.scene.tracks(),
            |item| self.simulation.line_of(item),
        )
    }
}
