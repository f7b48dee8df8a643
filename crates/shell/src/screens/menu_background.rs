//! The animated scene behind the title menus: the player idling at the start of a level.

use teeter_audio::MusicPosition;
use teeter_core::{Action, Input, Setup, Simulation};
use teeter_render::{RenderWorld, Scene};
use teeter_runner::LevelSource;

use crate::platform::fixed_timestep::FixedTimestep;
use crate::services::Services;

pub(crate) struct MenuBackground {
    pub simulation: Simulation,
    scene: Scene,
    clock: FixedTimestep,
}

impl MenuBackground {
    pub fn new(source: &LevelSource, services: &Services) -> Self {
        let simulation =
            Simulation::new(source.level(), Setup { seed: 0, ..services.create_setup(source) });
        Self {
            scene: Scene::new(&simulation, services.style),
            simulation,
            clock: FixedTimestep::default(),
        }
    }

    /// Simulates one tick of the idle animation, in which the player leans left and right in turn
    /// for 120 ticks each. With reduced motion the player does not lean.
    pub fn step(&mut self) {
        const LEAN_STRENGTH: u8 = 40;
        let lean_action =
            if self.simulation.tick() % 240 < 120 { Action::LeanLeft } else { Action::LeanRight };
        self.simulation.step(Input::NONE.with_strength(
            lean_action,
            if self.scene.is_reduced_motion { 0 } else { LEAN_STRENGTH },
        ));
        self.scene.update(&self.simulation);
    }

    pub fn advance(&mut self, seconds: f64, services: &Services) {
        self.scene.is_reduced_motion = services.settings.reduced_motion;
        (0..self.clock.advance(seconds, 1.0)).for_each(|_| self.step());
    }

    pub fn get_music_position(&self) -> Option<MusicPosition<'_>> {
        Some(MusicPosition::new(&self.simulation, self.clock.tick_fraction(), 1.0))
    }

    pub fn build_render_world(&self, viewport_size: [u32; 2]) -> RenderWorld {
        self.scene.build_world(self.clock.tick_fraction(), viewport_size)
    }
}
