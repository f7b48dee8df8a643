//! The path of a recorded run, from the positions that its replay stores every half second. It
//! needs no simulation, so it is available even for a replay of another rules version.

use glam::{Vec3, Vec3Swizzles};
use teeter_core::{Simulation, Tick, TrackPosition};

use crate::{Replay, SAMPLE_INTERVAL_TICKS};

/// The maximum horizontal distance, in meters, at which a position is on the path.
const HORIZONTAL_TOLERANCE: f32 = 1.0;
/// The weight of vertical distance, relative to horizontal distance. Height follows from the
/// terrain, so an error in height does not accumulate.
const VERTICAL_WEIGHT: f32 = 0.5;

pub(super) struct RecordedPath {
    /// The ticks and positions in order. All but the last are [`SAMPLE_INTERVAL_TICKS`] apart.
    samples: Vec<(Tick, Vec3)>,
}

fn apply_vertical_weight(offset: Vec3) -> Vec3 {
    offset * Vec3::new(1.0, VERTICAL_WEIGHT, 1.0)
}

fn get_player_position(simulation: &Simulation) -> Vec3 {
    simulation.courier().position.as_vec3()
}

impl RecordedPath {
    pub fn from_replay(replay: &Replay) -> Self {
        Self { samples: replay.get_sampled_positions() }
    }

    /// Returns the samples from the last one at or before `tick`.
    fn get_samples_from(&self, tick: Tick) -> &[(Tick, Vec3)] {
        &self.samples[((tick / SAMPLE_INTERVAL_TICKS) as usize).min(self.samples.len() - 1)..]
    }

    /// Returns the interpolated position on `tick`, and the mean displacement per tick there.
    fn interpolate(&self, tick: Tick) -> (Vec3, Vec3) {
        match *self.get_samples_from(tick) {
            [(start_tick, start), (end_tick, end), ..] => {
                let velocity = (end - start) / (end_tick - start_tick) as f32;
                (start + velocity * (tick.min(end_tick) - start_tick) as f32, velocity)
            }
            ref last_sample => (last_sample[0].1, Vec3::ZERO),
        }
    }

    /// Returns the offset of the player from the recorded position on `tick`, in meters.
    pub fn get_offset(&self, simulation: &Simulation, tick: Tick) -> Vec3 {
        get_player_position(simulation) - self.interpolate(tick).0
    }

    /// Returns whether the player is close to the recorded position on `tick`.
    pub fn is_on_path(&self, simulation: &Simulation, tick: Tick) -> bool {
        apply_vertical_weight(self.get_offset(simulation, tick)).length() <= HORIZONTAL_TOLERANCE
    }

    /// Returns the number of ticks that the recorded run, at its speed on `tick`, takes to cover
    /// the horizontal part of `offset`. Returns 0 where it hardly moves.
    pub fn convert_offset_to_ticks(&self, offset: Vec3, tick: Tick) -> i32 {
        const MIN_METERS_PER_TICK: f32 = 0.02;
        let velocity = self.interpolate(tick).1.xz();
        if velocity.length() < MIN_METERS_PER_TICK {
            return 0;
        }
        (offset.xz().dot(velocity) / velocity.length_squared()).round() as i32
    }

    /// Returns, for each time that the path passes the player after `min_tick`, the tick of its
    /// closest approach.
    pub fn iter_passing_ticks(
        &self,
        simulation: &Simulation,
        min_tick: Tick,
    ) -> impl Iterator<Item = Tick> {
        /// Distances are quantized to this many meters. Where the recorded player stands still,
        /// they then tie, and the earliest tick is chosen.
        const DISTANCE_RESOLUTION: f32 = 0.05;
        let position = get_player_position(simulation);
        let find_approach = move |&[(start_tick, start), (end_tick, end)]: &[(Tick, Vec3); 2]| {
            let segment = apply_vertical_weight(end - start);
            let offset = apply_vertical_weight(position - start);
            let fraction =
                (offset.dot(segment) / segment.length_squared().max(1e-6)).clamp(0.0, 1.0);
            let distance = offset.distance(segment * fraction);
            let tick = start_tick + (fraction * (end_tick - start_tick) as f32).round() as Tick;
            (distance <= HORIZONTAL_TOLERANCE)
                .then_some(((distance / DISTANCE_RESOLUTION) as u32, tick))
        };
        let mut approaches = self.get_samples_from(min_tick).array_windows().map(find_approach);
        std::iter::from_fn(move || {
            let first_approach = approaches.by_ref().flatten().next()?;
            let later_approaches = approaches.by_ref().map_while(|approach| approach);
            Some(later_approaches.fold(first_approach, Ord::min).1)
        })
    }

    /// Returns whether the path after `tick` never returns to `target`: every later sample is out
    /// of reach of `target`, and further from it than the nearest earlier sample.
    pub fn has_passed(&self, simulation: &Simulation, target: TrackPosition, tick: Tick) -> bool {
        /// Half of the distance between the samples of a sprint, plus the range of `interact`.
        const REACH_METERS: f32 = 3.0;
        let track = &simulation.static_world().tracks[target.track.0];
        let position = track.get_frame(target.distance).position.as_vec3().xz();
        let get_min_distance = |samples: &[(Tick, Vec3)]| {
            let distances = samples.iter().map(|(_, sample)| sample.xz().distance(position));
            distances.fold(f32::INFINITY, f32::min)
        };
        let later_distance = get_min_distance(self.get_samples_from(tick));
        later_distance > REACH_METERS && later_distance > get_min_distance(&self.samples)
    }
}
