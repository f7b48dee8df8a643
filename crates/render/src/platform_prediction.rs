//! Predicts where the platform under the player is going, so that the camera can show it.

use glam::Vec3;
use teeter_core::prelude::KinematicBody;
use teeter_core::view::PlayerMode;
use teeter_core::{Simulation, Tick};

const SAMPLE_INTERVAL_TICKS: Tick = 20;
/// The number of samples, which together cover four seconds.
const SAMPLE_COUNT: Tick = 12;
/// The length that is subtracted from the displacement, in meters, so that a platform with a
/// small oscillation does not move the camera.
const DEAD_ZONE: f32 = 1.2;

/// Returns how far the platform under the player will move before it next stops or turns back, or
/// zero on any other ground. Returns `None` while the player is airborne, because a jump on a
/// platform should not move the camera.
pub(crate) fn predict_displacement(simulation: &Simulation) -> Option<Vec3> {
    if simulation.courier().mode == PlayerMode::Airborne {
        return None;
    }
    let world = simulation.world();
    let solid = world.player().ground_contact().and_then(|contact| contact.solid);
    let Some((entity, body)) =
        solid.and_then(|entity| Some((entity, simulation.get::<KinematicBody>(entity)?))).filter(
            |(_, body)| body.motion.iter_self_and_ancestors().any(|motion| motion.travel.is_some()),
        )
    else {
        return Some(Vec3::ZERO);
    };
    let (position, mut displacement) = (body.get_pose(entity, world).translation, Vec3::ZERO);
    for index in 1..=SAMPLE_COUNT {
        let sample =
            body.predict_pose(entity, world, index * SAMPLE_INTERVAL_TICKS).translation - position;
        if sample.length() <= displacement.length() {
            break;
        }
        displacement = sample;
    }
    Some(displacement.normalize_or_zero() * (displacement.length() - DEAD_ZONE).max(0.0))
}

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use teeter_core::Input;

    use crate::testing::create_simulation;
    use crate::{Camera, Scene, Style};

    /// Returns the camera and the player's position after `tick_count` ticks on a platform with the
    /// inline table `travel`. The player faces the track's end.
    fn ride_platform(travel: &str, tick_count: u32, style: Style) -> (Camera, Vec3) {
        let mut simulation = create_simulation(&format!(
            "[[track]]\npoints = [[0,0,0], [120,0,0]]\n[player]\nat = 60\n[[gap]]\nfrom = 20\n\
             to = 100\n[[platform]]\nat = 60\noffset = [0, -0.25, 0]\nsize = [3, 0.5, 2]\n\
             travel = {{ {travel} }}"
        ));
        let mut scene = Scene::new(&simulation, style);
        for _ in 0..tick_count {
            simulation.step(Input::NONE);
            scene.update(&simulation);
        }
        (scene.build_world(1.0, [1280, 720]).camera, simulation.courier().position.as_vec3())
    }

    #[test]
    fn camera_shows_the_path_of_a_platform_and_the_player_on_it() {
        // Without prediction, the view reaches 6.3 m behind the player, 9.7 m ahead and 6.3 m up.
        for (offset, visible_distance) in [(Vec3::NEG_X, 11.0), (Vec3::X, 12.5), (Vec3::Y, 7.2)] {
            let point = (offset * 24.0).to_array();
            let travel = format!("points = [{point:?}], duration = 12, ease = 'linear'");
            let (camera, position) = ride_platform(&travel, 300, Style::PictureBook);
            for point in [position, position + offset * visible_distance] {
                let ndc = camera.project(point);
                assert!(ndc.abs().max_element() < 1.0, "{point} is at {ndc} for {offset}");
            }
        }
    }

    #[test]
    fn slightly_oscillating_platform_does_not_zoom_the_camera() {
        let get_distance = |tick_count| {
            let travel = "points = [[0, 0.8, 0]], duration = 1";
            ride_platform(travel, tick_count, Style::Diorama).0.focus_distance
        };
        assert!((get_distance(200) - get_distance(0)).abs() < 1e-3);
    }
}
