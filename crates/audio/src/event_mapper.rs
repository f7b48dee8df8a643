//! Chooses the sound effects for each tick. Every sound accompanies something visible, so the game
//! is playable without audio.

use teeter_core::view::{DrawItem, Shape};
use teeter_core::{Event, Registry, Simulation};

use crate::effects::SoundEffect;

/// The maximum distance at which a charging laser beam is audible, in meters.
const BEAM_AUDIBLE_DISTANCE: f32 = 11.0;
/// The amount by which `peak_tilt_ratio` falls on each tick.
const PEAK_DECAY_PER_TICK: f64 = 0.01;
/// The effect to play when the stack's tilt ratio rises past each threshold. That ratio is 0 for an
/// upright stack, and 1 when the top parcel falls.
const TILT_WARNINGS: [(f64, SoundEffect); 2] =
    [(0.3, SoundEffect::Wobble), (0.7, SoundEffect::Alarm)];

/// Maps each tick's events and state changes to sound effects.
#[derive(Clone, Default)]
pub struct SoundEventMapper {
    /// The recent peak of the stack's tilt ratio. It decays slowly, so that a stack that oscillates
    /// around a threshold plays its effect only once.
    peak_tilt_ratio: f64,
    /// The number of audible beams that were charging in the previous tick.
    charging_beam_count: usize,
}

/// The effect for each built-in event. Any other event is silent unless it has a registered sound.
const EVENT_EFFECTS: [(&[&str], SoundEffect); 14] = [
    (&["jump", "hop"], SoundEffect::Jump),
    (&["land", "respawn"], SoundEffect::Land),
    (&["drop"], SoundEffect::Drop),
    (&["collect"], SoundEffect::Pickup),
    (&["checkpoint"], SoundEffect::Checkpoint),
    (&["setback"], SoundEffect::Setback),
    (&["teleport", "enter"], SoundEffect::Whoosh),
    (&["pull"], SoundEffect::Clunk),
    (&["crumble"], SoundEffect::Rumble),
    (&["suspect"], SoundEffect::Warning),
    (&["chase"], SoundEffect::Alarm),
    (&["line"], SoundEffect::DialogueLine),
    (&["choose"], SoundEffect::MenuSelect),
    (&["finish"], SoundEffect::Fanfare),
];

fn find_event_effect(event: Event, registry: &Registry) -> Option<SoundEffect> {
    if let Some(sound) = registry.get_sound(event) {
        return Some(SoundEffect::Registered(sound.clone()));
    }
    let mut entries = EVENT_EFFECTS.into_iter();
    entries.find(|(names, _)| names.contains(&event.name())).map(|(_, effect)| effect)
}

impl SoundEventMapper {
    /// Returns the effects for the latest tick of `simulation`, whose dynamic draw items are
    /// `draw_items`. `has_footstep` is whether the walk animation put a foot down on that tick.
    pub fn map_tick(
        &mut self,
        simulation: &Simulation,
        draw_items: &[DrawItem],
        has_footstep: bool,
    ) -> Vec<SoundEffect> {
        let player = simulation.courier();
        let mut effects: Vec<_> = simulation
            .events()
            .iter()
            .filter_map(|&event| find_event_effect(event, simulation.level().registry()))
            .collect();
        // Leaving through a portal also emits `finish`, but plays no fanfare.
        effects
            .retain(|effect| *effect != SoundEffect::Fanfare || simulation.destination().is_none());
        if let Some(delivery) = simulation.delivery() {
            effects.extend(delivery.find_arriving_parcel().map(SoundEffect::ParcelPosted));
            if delivery.elapsed_ticks == delivery.get_response_tick() {
                effects.push(match delivery.parcel_count {
                    0 => SoundEffect::RecipientSigh,
                    _ => SoundEffect::RecipientCall(simulation.realm()),
                });
            }
        }
        effects.extend(has_footstep.then_some(SoundEffect::Footstep));
        effects.extend(
            TILT_WARNINGS
                .into_iter()
                .filter(|&(threshold, _)| {
                    self.peak_tilt_ratio <= threshold
                        && player.tilt_ratio > threshold
                        && simulation.outcome().is_none()
                })
                .map(|(_, effect)| effect),
        );
        self.peak_tilt_ratio = player.tilt_ratio.max(self.peak_tilt_ratio - PEAK_DECAY_PER_TICK);
        let is_charging = |item: &&DrawItem| {
            matches!(item.shape, Shape::Beam { charge, .. } if charge < 1.0)
                && item.pose.translation.distance(player.position.as_vec3()) < BEAM_AUDIBLE_DISTANCE
        };
        let charging_beam_count = draw_items.iter().filter(is_charging).count();
        effects.extend(
            (charging_beam_count
                > std::mem::replace(&mut self.charging_beam_count, charging_beam_count))
            .then_some(SoundEffect::Warning),
        );
        effects
    }
}

#[cfg(test)]
mod tests {
    use teeter_core::{Action, Input, Level, Setup};
    use teeter_render::{Scene, Style};

    use super::*;

    #[test]
    fn mapper_emits_footstep_beam_and_tilt_effects_before_drop() {
        let level = Level::parse(
            "[[track]]\npoints = [[0,0,0], [90,0,0]]\n[player]\nparcels = 6\n[[laser]]\nat = 6\noffset = [0, 6, 0]\nangle = 90\ntimer = { rest = 1, fire = 9 }",
        );
        let mut simulation = Simulation::new(&level.unwrap(), Setup::default());
        let mut mapper = SoundEventMapper::default();
        let (mut scene, mut effects) = (Scene::new(&simulation, Style::PictureBook), Vec::new());
        while !effects.contains(&SoundEffect::Drop) {
            simulation.step(
                [Action::Right, Action::Run, Action::LeanLeft].into_iter().collect::<Input>(),
            );
            scene.update(&simulation);
            effects.extend(mapper.map_tick(
                &simulation,
                scene.get_dynamic_items(),
                scene.has_footstep(),
            ));
        }
        assert!(
            effects.contains(&SoundEffect::Footstep) && effects.contains(&SoundEffect::Warning),
            "{effects:?}"
        );
        effects.retain(|effect| ![SoundEffect::Footstep, SoundEffect::Warning].contains(effect));
        assert_eq!(effects, [SoundEffect::Wobble, SoundEffect::Alarm, SoundEffect::Drop]);
    }

    #[test]
    fn delivery_plays_one_effect_per_parcel_and_then_the_response() {
        use SoundEffect::{Fanfare, ParcelPosted, RecipientCall, RecipientSigh};

        let town_call = RecipientCall(teeter_core::Realm::Town);
        for (parcel_count, expected_effects) in [
            (2, vec![Fanfare, ParcelPosted(0), ParcelPosted(1), town_call]),
            (0, vec![Fanfare, RecipientSigh]),
        ] {
            let level = Level::parse(&format!(
                "realm = 'town'\n[[track]]\npoints = [[0,0,0], [9,0,0]]\n[player]\nparcels = {parcel_count}\n[goal]\nat = 3"
            ));
            let mut simulation = Simulation::new(&level.unwrap(), Setup::default());
            let (mut mapper, mut effects) = (SoundEventMapper::default(), Vec::new());
            for _ in 0..400 {
                simulation.step(Input::NONE.with(Action::Right));
                effects.extend(mapper.map_tick(&simulation, &[], false));
            }
            assert_eq!(effects, expected_effects);
        }
    }

    #[test]
    fn every_mapped_event_name_exists() {
        for name in EVENT_EFFECTS.iter().flat_map(|(names, _)| *names) {
            assert!(Registry::standard().events().any(|event| event.name() == *name), "{name}");
        }
    }

    #[test]
    fn registered_event_plays_its_sound() {
        use teeter_core::prelude::{Sound, Tone, TrackRange};

        const CHIME: Event = Event::new("chime");
        let tone =
            Tone { start: 0.0, duration: 0.1, frequency: [440.0; 2], noise: 0.0, volume: 0.2 };
        let (sound, mut registry) = (Sound { tones: vec![tone] }, Registry::standard());
        registry
            .add_mechanic("bell", |(), _: TrackRange, _| Ok(()))
            .add_event_with_sound(CHIME, sound.clone());
        assert_eq!(find_event_effect(CHIME, &registry), Some(SoundEffect::Registered(sound)));
        assert_eq!(find_event_effect(CHIME, &Registry::standard()), None);
        assert_eq!(find_event_effect(Event::JUMP, &registry), Some(SoundEffect::Jump));
    }
}
