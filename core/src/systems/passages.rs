//! Passages: the logic that `[[link]]` and `[[teleporter]]` share. A passage is a navigation link
//! that signals open and close, for the player and for NPCs.

use glam::DVec3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use teeter_ecs::Entity;

use super::controller::{can_player_fit, place_player};
use super::interaction::{INTERACTION_RANGE, Interaction};
use crate::components::Affects;
use crate::diagnostic::ValidationError;
use crate::input::Action;
use crate::level::{Endpoints, LoadContext, SignalInput};
use crate::navigation::NavigationLink;
use crate::signals::Expression;
use crate::spatial::Bounds;
use crate::spawn::SpawnContext;
use crate::static_world::StaticWorld;
use crate::trace_context::TraceContext;
use crate::track::TrackPoint;
use crate::world::World;

const MAX_PASSAGES: usize = 128;
/// The maximum offsets from an endpoint at which the player can enter, in meters.
const ENTRY_DISTANCE_TOLERANCE: f64 = 1.0;
const ENTRY_HEIGHT_TOLERANCE: f64 = 0.5;
/// The minimum distance between the endpoints, so that their entry ranges do not overlap.
const MIN_LENGTH: f64 = 2.0 * ENTRY_DISTANCE_TOLERANCE;

/// A static component that adds a navigation link, which signals can disable.
pub struct Passage {
    /// The navigation link between the passage's two endpoints.
    pub link: NavigationLink,
    condition: Option<Expression>,
    affects: Affects,
}

#[derive(Default)]
struct PassageCount(usize);

impl Passage {
    /// Validates `link`, and parses the `condition` (the level key `on`) under which it is open.
    pub fn load(
        link: NavigationLink,
        condition: Option<SignalInput>,
        affects: Affects,
        context: &mut LoadContext,
    ) -> Result<Self, ValidationError> {
        let PassageCount(count) = context.resources.get_or_default();
        *count += 1;
        if *count > MAX_PASSAGES {
            let message = format!("a level can have at most {MAX_PASSAGES} links and teleporters");
            return Err(ValidationError::new("", message));
        }
        let length = Endpoints(link.ends).get_length(context);
        if length < MIN_LENGTH {
            let message = format!(
                "`from` and `to` must be at least {MIN_LENGTH} m apart, but are {length:.2} m apart"
            );
            return Err(ValidationError::new("to", message));
        }
        Ok(Self {
            link,
            affects,
            condition: context.signals.parse_optional_input("on", condition)?,
        })
    }

    pub(crate) fn spawn(&self, context: &mut SpawnContext) {
        context.add_navigation_link(self.link);
        context.subscribe_to_signals(&self.condition);
        let [from, to] = self.link.ends.map(|endpoint| {
            context.index_range(endpoint.to_range());
            Bounds::from_center(
                endpoint.get_world_position(&context.static_world.tracks[endpoint.track.0]),
                INTERACTION_RANGE,
            )
            .0
        });
        context.index_bounds(Bounds(from.merged(&to)));
    }

    /// Writes the `on` trace field.
    pub fn write_trace_fields(&self, trace: &mut TraceContext) {
        trace.set("on", self.is_open(trace.world));
    }

    fn is_open(&self, world: &World) -> bool {
        world.signals().evaluate_optional(&self.condition)
    }

    /// Returns whether the passage is currently open to the player.
    pub fn is_open_to_player(&self, world: &World) -> bool {
        self.affects.includes_player() && self.is_open(world)
    }

    /// Returns the link, directed away from the endpoint where the player stands, if the player can
    /// enter it now.
    pub fn find_enterable_link(
        &self,
        static_world: &StaticWorld,
        world: &World,
    ) -> Option<NavigationLink> {
        let player_point = world.player().track_point(static_world);
        let is_open = self.is_open_to_player(world) && world.player().ground_contact().is_some();
        self.link.iter_directions().find(|&NavigationLink { ends: [from, to], .. }| {
            is_open
                && from.track == player_point.track
                && static_world.tracks[player_point.track.0]
                    .get_signed_distance(player_point.distance, from.distance)
                    .abs()
                    <= ENTRY_DISTANCE_TOLERANCE
                && (from.height - player_point.height).abs() <= ENTRY_HEIGHT_TOLERANCE
                && can_player_fit(static_world, world, to)
        })
    }

    /// Builds the prompt, with `text` and `action`, that is shown at the entrance of `link`.
    pub fn build_interaction(
        static_world: &StaticWorld,
        entity: Entity,
        link: NavigationLink,
        action: Action,
        text: &str,
    ) -> Interaction {
        let [from, _] = link.ends;
        let position = from.get_world_position(&static_world.tracks[from.track.0]) + DVec3::Y * 0.5;
        Interaction { entity, position, text: text.to_owned(), action: Some(action) }
    }

    /// Returns a warning if the player would have no ground at either endpoint.
    pub fn lint(
        &self,
        _: Entity,
        static_world: &StaticWorld,
        world: &World,
    ) -> Option<&'static str> {
        let lacks_ground = |endpoint: TrackPoint| {
            let mut scratch_world = world.clone();
            place_player(static_world, &mut scratch_world, endpoint);
            scratch_world.player().ground_contact().is_none()
        };
        let mut endpoints_over_gaps =
            self.link.ends.into_iter().filter(|&endpoint| !static_world.has_floor(endpoint));
        endpoints_over_gaps
            .any(lacks_ground)
            .then_some("`from` or `to` is over a gap; move it onto the ground or a platform")
    }
}

/// Returns the links that are currently open to NPCs.
pub fn iter_links_open_to_npcs(
    static_world: &StaticWorld,
    world: &World,
) -> impl Iterator<Item = NavigationLink> {
    let passages = static_world.query::<&Passage>().map(|(_, passage)| passage);
    passages
        .filter(|passage| passage.affects.includes_npcs() && passage.is_open(world))
        .map(|passage| passage.link)
}
