//! Portals: level exits that show the sky of another realm and lead to a level in that realm.

use std::f32::consts::PI;

use crate::prelude::Primitive::Cuboid;
use crate::prelude::*;

/// The width and height of the opening, in meters. Its top is a semicircle.
const OPENING_SIZE: Vec2 = Vec2::new(2.6, 3.9);
/// The offset away from the camera, in meters, so that the player passes in front of the portal.
const DEPTH_OFFSET: f32 = 1.0;

/// A door to another level, entered with `interact`. Its position is that of its base.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PortalConfig {
    /// The name of a shipped level, or of a level file in the same directory. Without it, the
    /// portal stays closed.
    level: Option<String>,
    /// The realm whose sky is shown in the opening.
    #[serde(default)]
    realm: Realm,
    /// How many stamps are needed to open the portal, including those collected in other levels.
    #[schemars(with = "Option<u32>")]
    #[schemars(extend("default" = 0))]
    stamps: Option<f64>,
    /// The name shown in the portal's prompt. The default is the realm's name.
    #[schemars(extend("x-defaults" = [
        {"if": {"realm": ["clockwork"]}, "value": Realm::Clockwork.get_display_name()},
        {"if": {"realm": ["town"]}, "value": Realm::Town.get_display_name()},
        {"if": {"realm": ["toybox"]}, "value": Realm::Toybox.get_display_name()},
        {"value": Realm::Cliffs.get_display_name()},
    ]))]
    text: Option<String>,
    /// Whether the name is also painted on a board above the arch.
    #[serde(default)]
    nameplate: bool,
}

/// The static component of a `[[portal]]` table.
pub struct Portal {
    placement: PosePlacement,
    track_position: TrackPosition,
    /// The level that the portal leads to, or `None` if the portal never opens.
    pub destination: Option<String>,
    realm: Realm,
    /// The number of stamps needed to open the portal.
    pub required_stamps: u32,
    label: String,
    has_nameplate: bool,
}

/// Registers the `[[portal]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("portal", load_portal)
        .add_event(Event::ENTER)
        .on_spawn(Portal::spawn)
        .on_draw_static(Portal::draw_static)
        .on_draw(Portal::draw)
        .on_trace(Portal::write_trace_fields)
        .on_collect_interactions(collect_interactions)
        .on_collect_solver_hints(collect_solver_hints);
}

fn load_portal(
    config: PortalConfig,
    placement: PosePlacement,
    context: &mut LoadContext,
) -> Result<Portal, ValidationError> {
    // Levels are untrusted input, so reject any name that could refer to a file outside the level's
    // directory.
    if let Some(name) = config
        .level
        .as_ref()
        .filter(|name| name.is_empty() || name.starts_with('.') || name.contains(['/', '\\', ':']))
    {
        return Err(ValidationError::new(
            "level",
            format!(
                "expected the name of a shipped level or of a file in this level's directory, \
                 but got `{name}`; the name must not be empty, start with `.`, or contain `/`, \
                 `\\` or `:`"
            ),
        ));
    }
    let (constraint, required_stamps) = (
        context.find_track_constraint(&placement),
        validate_integer("stamps", config.stamps.unwrap_or(0.0), 0..=Setup::MAX_STAMPS)?,
    );
    let label = config.text.unwrap_or_else(|| config.realm.get_display_name().to_owned());
    Ok(Portal {
        placement,
        track_position: TrackPosition { track: constraint.track, distance: constraint.distance },
        destination: config.level,
        realm: config.realm,
        required_stamps,
        label,
        has_nameplate: config.nameplate,
    })
}

fn collect_interactions(
    static_world: &StaticWorld,
    world: &World,
    interactions: &mut Vec<Interaction>,
) {
    for (entity, portal) in
        static_world.query_point::<&Portal>(get_interaction_origin(static_world, world))
    {
        let text = match (&portal.destination, portal.count_missing_stamps(static_world, world)) {
            (None, _) => format!("{} is not available yet", portal.label),
            (_, 0) => portal.label.clone(),
            (_, 1) => format!("{} opens with 1 more stamp", portal.label),
            (_, missing_count) => {
                format!("{} opens with {missing_count} more stamps", portal.label)
            }
        };
        interactions.push(Interaction {
            entity,
            position: portal.placement.position() + DVec3::Y * 0.5,
            text,
            action: portal.is_open(static_world, world).then_some(Action::Interact),
        });
    }
}

/// Adds the open portals as goals. If none is open, adds the portals that collecting all of this
/// level's stamps would open.
fn collect_solver_hints(static_world: &StaticWorld, world: &World, hints: &mut SolverHints) {
    let can_open = |portal: &Portal| {
        portal.destination.is_some()
            && portal.required_stamps <= static_world.setup.stamps + static_world.data.stamp_count
    };
    let open_positions: Vec<_> = static_world
        .query::<&Portal>()
        .filter(|(_, portal)| portal.is_open(static_world, world))
        .map(|(_, portal)| portal.track_position)
        .collect();
    if open_positions.is_empty() {
        hints.goals.extend(
            static_world
                .query::<&Portal>()
                .filter(|(_, portal)| can_open(portal))
                .map(|(_, portal)| portal.track_position),
        );
    }
    hints.goals.extend(open_positions);
}

impl Portal {
    fn count_missing_stamps(&self, static_world: &StaticWorld, world: &World) -> u32 {
        self.required_stamps
            .saturating_sub(static_world.setup.stamps + world.collectibles().stamps.count_ones())
    }

    fn is_open(&self, static_world: &StaticWorld, world: &World) -> bool {
        self.destination.is_some() && self.count_missing_stamps(static_world, world) == 0
    }

    fn get_base_pose(&self) -> Pose {
        Pose::from_translation(self.placement.frame_rotation.as_quat() * Vec3::NEG_Z * DEPTH_OFFSET)
            * self.placement.pose
    }

    /// Returns the pose of the center of the opening.
    pub fn get_center_pose(&self) -> Pose {
        self.get_base_pose() * Pose::translation(0.0, OPENING_SIZE.y / 2.0, 0.0)
    }

    fn spawn(&self, context: &mut SpawnContext) {
        context.index_bounds(self.placement.get_bounds(INTERACTION_RANGE + 0.5));
    }

    /// Draws the stone arch and the nameplate.
    fn draw_static(&self, entity: Entity, _: &StaticWorld, draw_list: &mut DrawList) {
        const STONE_COUNT: u32 = 9;
        let (radius, pillar_height) =
            (OPENING_SIZE.x / 2.0 + 0.17, OPENING_SIZE.y - OPENING_SIZE.x / 2.0);
        let mut builder = draw_list.begin_entity(entity, self.get_base_pose());
        for pillar_x in [-radius, radius] {
            builder.add_primitive(
                Cuboid,
                [0.42, pillar_height + 0.2, 0.3],
                [pillar_x, pillar_height / 2.0 - 0.1, 0.0],
                PaletteColor::Paper,
            );
        }
        for stone_index in 0..STONE_COUNT {
            let pose = Pose::new(
                Vec3::Y * pillar_height,
                Vec3::Z * PI * ((stone_index as f32 + 0.5) / STONE_COUNT as f32 - 0.5),
            ) * Pose::translation(0.0, radius, 0.0);
            let (depth, color) = if stone_index % 2 == 0 {
                (0.38, PaletteColor::Player)
            } else {
                (0.3, PaletteColor::Paper)
            };
            builder.add_part(Shape::Primitive(Cuboid, Vec3::new(0.56, 0.44, depth)), pose, color);
        }
        if self.has_nameplate {
            let height = OPENING_SIZE.y + 0.85;
            builder
                .add_primitive(Cuboid, [4.0, 0.9, 0.16], [0.0, height, 0.0], PaletteColor::Wood)
                .add_primitive(Cuboid, [3.8, 0.7, 0.06], [0.0, height, 0.1], PaletteColor::Paper);
            draw_list.labels.push(TextLabel {
                pose: self.get_base_pose() * Pose::translation(0.0, height, 0.13),
                size: Vec2::new(3.5, 0.62),
                text: self.label.clone(),
            });
        }
    }

    fn draw(
        &self,
        entity: Entity,
        static_world: &StaticWorld,
        world: &World,
        draw_list: &mut DrawList,
    ) {
        let mut builder = draw_list.begin_entity(entity, self.get_base_pose());
        builder.add_part(
            Shape::Portal(OPENING_SIZE, self.realm),
            Pose::IDENTITY,
            PaletteColor::Paper,
        );
        // A closed portal is boarded up, and shows a stamp if more stamps would open it.
        if !self.is_open(static_world, world) {
            for board_angle in [-0.22, 0.22] {
                builder.add_part(
                    Shape::Primitive(Cuboid, Vec3::new(3.2, 0.3, 0.06)),
                    Pose::new(
                        Vec3::new(0.0, 1.5, 0.26 + board_angle * 0.15),
                        Vec3::Z * board_angle,
                    ),
                    PaletteColor::Wood,
                );
            }
        }
        if self.destination.is_some() && !self.is_open(static_world, world) {
            builder.add_primitive(
                Cuboid,
                [0.66, 0.8, 0.05],
                [0.0, 1.5, 0.36],
                PaletteColor::Paper.with_pattern(Pattern::Stamp),
            );
        }
    }

    fn write_trace_fields(&self, trace: &mut TraceContext) {
        trace.set("open", self.is_open(trace.static_world, trace.world));
        trace.set("entered", trace.world.collectibles().entered_portal == Some(trace.entity));
    }
}

/// Finishes the run at the portal that the player interacts with.
pub fn enter_portals(static_world: &StaticWorld, world: &mut World) {
    if let Some(entity) = world
        .input()
        .interaction_target
        .filter(|&entity| static_world.get::<Portal>(entity).is_some())
    {
        world.collectibles_mut().entered_portal = Some(entity);
        world.emit_event(Event::ENTER);
        world.finish_run();
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::{Interact, Right};
    use crate::testing::{format_flat_level, get_level_errors, start_flat_level};
    use crate::{Event, Level, Setup, Simulation};

    #[test]
    fn entering_portal_finishes_run_and_sets_destination() {
        let mut simulation = start_flat_level("[[portal]]\nat = 5\nlevel = 'Next.toml'");
        assert!(
            simulation.hold_actions(95, &[Right, Interact]).is_empty()
                && simulation.destination().is_none(),
            "passing a portal with `interact` already held must not enter it"
        );
        simulation.hold_actions(1, &[]);
        assert_eq!(simulation.hold_actions(1, &[Interact]), [Event::ENTER, Event::FINISH]);
        assert_eq!(
            (simulation.destination(), simulation.outcome().unwrap().tick),
            (Some("Next.toml"), 97)
        );
    }

    #[test]
    fn initial_and_collected_stamps_both_count_toward_requirement() {
        let level = Level::parse(&format_flat_level(
            "[[portal]]\nat = 0\nlevel = 'x'\nrealm = 'clockwork'\nstamps = 3\n[[stamp]]\nat = 0",
        ))
        .unwrap();
        for (stamps, expected_prompt) in [
            (0, "Clockwork opens with 2 more stamps"),
            (1, "Clockwork opens with 1 more stamp"),
            (2, "Clockwork"),
        ] {
            let mut simulation = Simulation::new(&level, Setup { stamps, ..Setup::default() });
            simulation.hold_actions(1, &[]);
            assert_eq!(simulation.view().prompts[0].text, expected_prompt);
            assert_eq!(
                simulation.hold_actions(1, &[Interact]).contains(&Event::ENTER),
                stamps == 2
            );
        }
    }

    #[test]
    fn destination_outside_level_directory_is_rejected() {
        for name in ["../a.toml", "/etc/a.toml", "c:a.toml", "b\\a.toml", "..", ""] {
            assert!(
                get_level_errors(&format_flat_level(&format!(
                    "[[portal]]\nat = 0\nlevel = '{name}'"
                )))
                .contains("expected the name of a shipped level or of a file"),
                "{name}"
            );
        }
    }

    #[test]
    fn only_a_portal_with_a_nameplate_has_a_label() {
        let simulation = start_flat_level(
            "[[portal]]\nat = 5\n[[portal]]\nat = 9\nrealm = 'town'\nnameplate = true",
        );
        let [label] = &simulation.scenery().labels[..] else { panic!("expected one label") };
        let position = label.pose.translation;
        assert_eq!((label.text.as_str(), position.x), ("Quiet Town", 9.0));
        assert!(position.y - label.size.y / 2.0 > super::OPENING_SIZE.y);
    }

    #[test]
    fn depth_offset_is_independent_of_rotation() {
        for degrees in [0, 90, 180] {
            let simulation = crate::testing::start_flat_level(&format!(
                "[[portal]]\nat = 5\nrotation = [0, {degrees}, 0]"
            ));
            let (_, portal) = simulation.static_world().query::<&super::Portal>().next().unwrap();
            assert_eq!(portal.get_base_pose().translation.to_array(), [5.0, 0.0, -1.0]);
        }
    }
}
