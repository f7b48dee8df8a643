//! Links: short scripted jumps, called hops, between tracks. The `up` action hops away from the
//! camera, and `down` hops toward it.

use crate::prelude::Primitive::{Cone, Cylinder};
use crate::prelude::*;

/// The maximum distance between a link's endpoints, in meters.
const MAX_HOP_LENGTH: f64 = 12.0;

/// A hop between two layers of track.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LinkConfig {
    /// If true, the link can be taken only from `from` to `to`.
    #[serde(default)]
    one_way: bool,
    /// The link is open while this signal condition is true. By default it is always open.
    #[schemars(extend("x-absent" = "always open"))]
    on: Option<SignalInput>,
    /// Who can take the link. The default is `both`.
    affects: Option<Affects>,
}

/// The static component of a `[[link]]` table.
pub struct Link {
    endpoints: [TrackPoint; 2],
    /// The action that enters the link at each endpoint. Both can be the same, because the camera's
    /// side depends on the track's direction: two tracks that run in opposite directions can each
    /// appear behind the other.
    actions: [Action; 2],
}

/// Registers the `[[link]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("link", load_link)
        .add_event(Event::HOP)
        .on_draw(Link::draw)
        .on_lint(Passage::lint)
        .on_trace(Passage::write_trace_fields)
        .on_collect_interactions(collect_interactions);
}

fn load_link(
    config: LinkConfig,
    placement: Endpoints,
    context: &mut LoadContext,
) -> Result<Link, ValidationError> {
    let (endpoints @ [from, to], length) = (placement.0, placement.get_length(context));
    if length > MAX_HOP_LENGTH {
        let message = format!(
            "the ends of a link must be at most {MAX_HOP_LENGTH} m apart, but these are \
             {length:.1} m apart; move them closer or use a `[[teleporter]]`"
        );
        return Err(ValidationError::new("to", message));
    }
    // The action is `Up` for a hop away from the camera or, if the endpoints' depths differ by less
    // than 0.5 m, for a hop to the higher endpoint. Every other hop uses `Down`.
    let choose_action = |points: [TrackPoint; 2]| {
        let [start_position, end_position] =
            points.map(|point| point.get_world_position(context.get_track(point.track)));
        let offset_toward_camera = (end_position - start_position)
            .dot(context.get_track(points[0].track).get_frame(points[0].distance).side());
        let is_up = if offset_toward_camera.abs() < 0.5 {
            end_position.y > start_position.y
        } else {
            offset_toward_camera < 0.0
        };
        if is_up { Action::Up } else { Action::Down }
    };
    let actions = [[from, to], [to, from]].map(choose_action);
    let navigation_link =
        NavigationLink { ends: endpoints, is_one_way: config.one_way, is_teleport: false };
    let passage =
        Passage::load(navigation_link, config.on, config.affects.unwrap_or_default(), context)?;
    context.insert(passage);
    Ok(Link { endpoints, actions })
}

fn collect_interactions(
    static_world: &StaticWorld,
    world: &World,
    interactions: &mut Vec<Interaction>,
) {
    for (entity, (link, passage)) in
        static_world.query_point::<(&Link, &Passage)>(get_interaction_origin(static_world, world))
    {
        let directed_link = passage.find_enterable_link(static_world, world);
        interactions.extend(directed_link.map(|directed_link| {
            Passage::build_interaction(
                static_world,
                entity,
                directed_link,
                link.get_action(directed_link),
                "Hop",
            )
        }));
    }
}

impl Link {
    /// Returns the action that enters this link in the direction of `directed_link`.
    fn get_action(&self, directed_link: NavigationLink) -> Action {
        self.actions[usize::from(directed_link.ends != self.endpoints)]
    }

    /// Draws a disc at each endpoint, an arc of smaller discs between them, and an arrow at each
    /// open entrance.
    fn draw(
        &self,
        entity: Entity,
        static_world: &StaticWorld,
        world: &World,
        draw_list: &mut DrawList,
    ) {
        let passage = static_world.read::<Passage>(entity);
        let (endpoints, is_open) = (passage.link.ends, passage.is_open_to_player(world));
        let [from, to] = endpoints.map(|endpoint| {
            endpoint.get_world_position(&static_world.tracks[endpoint.track.0]).as_vec3()
        });
        let material = if is_open {
            PaletteColor::Accent.into()
        } else {
            PaletteColor::Accent.with_pattern(Pattern::Outline)
        };
        let mut builder = draw_list.begin_entity(entity, Pose::IDENTITY);
        for endpoint_position in [from, to] {
            builder.add_primitive(Cylinder, [1.5, 0.08, 1.5], endpoint_position.into(), material);
        }
        let segment_count = (from.distance(to) / 1.1).round().max(2.0) as u32;
        for path_fraction in (1..segment_count).map(|index| index as f32 / segment_count as f32) {
            let center = from.lerp(to, path_fraction)
                + Vec3::Y * 2.0 * path_fraction * (1.0 - path_fraction);
            builder.add_primitive(Cylinder, [0.7, 0.12, 0.7], center.into(), material);
        }
        for directed_link in passage.link.iter_directions().filter(|_| is_open) {
            let arrow_angle = if self.get_action(directed_link) == Action::Up {
                0.0
            } else {
                std::f32::consts::PI
            };
            let post_pose = static_world.get_edge_pose(directed_link.ends[0])
                * Pose::translation(-1.0, 0.0, 0.0);
            let make_shape = |primitive, size: [f32; 3]| Shape::Primitive(primitive, size.into());
            builder.add_part(
                make_shape(Cylinder, [0.08, 1.2, 0.08]),
                post_pose * Pose::translation(0.0, 0.6, 0.0),
                PaletteColor::Paper,
            );
            builder.add_part(
                make_shape(Cone, [0.5, 0.5, 0.5]),
                post_pose * Pose::new(Vec3::Y * 1.4, Vec3::Z * arrow_angle),
                PaletteColor::Accent,
            );
        }
    }
}

/// Starts a hop when the player holds a link's action at its entrance. No new press is needed, so a
/// player who arrives with the action held hops immediately.
pub fn handle_link_input(static_world: &StaticWorld, world: &mut World) {
    const AXIS_THRESHOLD: f64 = 0.5;
    let action = match world.input().held.get_axis(Action::Down, Action::Up) {
        axis_value if axis_value > AXIS_THRESHOLD => Action::Up,
        axis_value if axis_value < -AXIS_THRESHOLD => Action::Down,
        _ => return,
    };
    let Some(entity) = find_interaction_target(static_world, world, action) else { return };
    if let Some(directed_link) = static_world
        .query_one::<(&Link, &Passage)>(entity)
        .and_then(|(_, passage)| passage.find_enterable_link(static_world, world))
    {
        start_link_traversal(static_world, world, entity, directed_link);
        world.emit_event(Event::HOP);
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::{self, Down, Jump, Right, Up};
    use crate::testing::{
        assert_near, format_layered_level, get_level_errors, start_layered_level,
    };
    use crate::view::PlayerMode;
    use crate::{Event, Simulation, TrackId};

    const LINK: &str = "[[link]]\nfrom = { at = 5 }\nto = { track = 'back', at = 6 }\n";

    fn get_prompt_actions(simulation: &Simulation) -> Vec<Action> {
        simulation.view().prompts.iter().filter_map(|prompt| prompt.action).collect()
    }

    #[test]
    fn up_and_down_hop_between_tracks_and_keep_stack() {
        let mut simulation = start_layered_level(&format!("[player]\nparcels = 4\n{LINK}"));
        assert!(
            simulation.hold_actions(10, &[Up]).is_empty()
                && get_prompt_actions(&simulation).is_empty()
        );
        simulation.hold_until_event(&[Right, Up], Event::HOP);
        while simulation.courier().mode == PlayerMode::Guided {
            let previous_position = simulation.courier().position;
            assert!(simulation.hold_actions(1, &[Up, Jump]).is_empty());
            assert!(simulation.courier().position.distance(previous_position) < 0.3);
        }
        assert_eq!(simulation.courier().position.to_array(), [6.0, 1.0, -4.0]);
        assert!(
            simulation.hold_actions(90, &[Up]).is_empty()
                && get_prompt_actions(&simulation) == [Down]
        );
        assert_eq!(simulation.hold_actions(60, &[Down]), [Event::HOP]);
        assert_eq!(
            (simulation.courier().track, simulation.courier().parcel_count),
            (TrackId(0), 4)
        );
        assert_near(simulation.courier().at, 5.0, 0.0);
    }

    #[test]
    fn link_cannot_be_entered_against_one_way_or_when_closed_or_blocked() {
        let player_table = "[player]\ntrack = 'back'\nat = 6\n";
        let wall_table = "[[platform]]\nat = 5\nsize = [1, 4, 2]";
        for extra_toml in ["one_way = true", "on = 'never'", wall_table] {
            let mut simulation = start_layered_level(&format!("{player_table}{LINK}{extra_toml}"));
            assert!(
                simulation.hold_actions(5, &[Down]).is_empty()
                    && get_prompt_actions(&simulation).is_empty(),
                "{extra_toml}"
            );
        }
    }

    #[test]
    fn entities_do_not_affect_other_tracks() {
        let front_track_tables = "[[kill_zone]]\nfrom = 8\nto = 12\n[goal]\nat = 14\n";
        let mut simulation = start_layered_level(&format!("{front_track_tables}{LINK}"));
        assert_eq!(simulation.hold_actions(600, &[Right, Up]), [Event::HOP]);
        assert!(
            start_layered_level(front_track_tables)
                .hold_actions(600, &[Right])
                .contains(&Event::SETBACK)
        );
    }

    #[test]
    fn validation_errors_report_line_number() {
        for (to, expected_message) in [
            ("{ track = 'bakc', at = 6 }", "did you mean `back`?"),
            ("{ track = 'back', at = 60 }", "the ends of a link must be at most 12 m apart"),
            ("{ track = 'back', att = 6 }", "did you mean `at`?"),
            ("6", "such as { track = "),
            ("{ at = 5.5 }", "at least 2 m apart"),
        ] {
            let message = get_level_errors(&format_layered_level(&format!(
                "[[link]]\nfrom = {{ at = 5 }}\nto = {to}"
            )));
            assert!(
                message.starts_with("line 9: ") && message.contains(expected_message),
                "{message}"
            );
        }
    }

    #[test]
    fn link_action_is_relative_to_current_track() {
        let simulation = crate::testing::start_flat_level(
            "[[track]]\nname = 'back'\npoints = [[9, 1, -4], [0, 1, -4]]\n[[link]]\nfrom = { track = 'back', at = 9 }\nto = { at = 0 }",
        );
        assert_eq!(get_prompt_actions(&simulation), [Up]);
    }

    #[test]
    fn lint_reports_endpoint_without_floor() {
        let count_warnings = |floor: &str| {
            let link = "[[link]]\nfrom = { at = 9, height = 3 }\nto = { track = 'back', at = 9 }";
            let text = format_layered_level(&format!(
                "[goal]\nat = 50\n[[gap]]\nfrom = 7\nto = 11\n{link}\n{floor}"
            ));
            crate::Level::parse(&text).unwrap().lint_level().len()
        };
        assert_eq!(
            [count_warnings(""), count_warnings("[[platform]]\nposition = [9, 2.75, 0]")],
            [1, 0]
        );
    }
}
