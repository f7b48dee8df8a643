//! Builds the data that frontends draw: the static scenery, and the view of each tick.

use glam::DVec2;
use rapier3d::parry::bounding_volume::BoundingVolume;
use teeter_ecs::Entity;

use super::Simulation;
use crate::components::MovementMode;
use crate::level::EntityDefinition;
use crate::math::Pose;
use crate::mechanics::goal::Goal;
use crate::mechanics::portal::Portal;
use crate::mechanics::sculpture::list_dynamic_sculptures;
use crate::spatial::Bounds;
use crate::static_world::StaticWorld;
use crate::systems::balance::draw_carried_parcels;
use crate::systems::interaction::get_prompts;
use crate::systems::scripted_move::draw_scripted_move;
use crate::terrain::BASE_DEPTH;
use crate::view::{
    CourierView, Delivery, DrawItem, DrawItemId, DrawList, PaletteColor, Scenery, Shape, View,
};
use crate::world::World;

/// The distance from the player within which a view lists dynamic items, in meters.
const VIEW_RADIUS: f64 = 70.0;

impl Simulation {
    /// Builds the scenery, which is constant during a run except for its [realm](Self::realm). Each
    /// call rebuilds it, so cache the result.
    pub fn scenery(&self) -> Scenery {
        let (static_world, mut draw_list, mut decoration_ranges) =
            (self.static_world(), DrawList::default(), Vec::new());
        for terrain in static_world.build_terrain() {
            for range in terrain.get_uncut_ranges() {
                let (id, shape) = (
                    DrawItemId { owner: 0, part: decoration_ranges.len() as u32 },
                    Shape::Slab(terrain.build_slab(range).into()),
                );
                draw_list.items.push(DrawItem {
                    id,
                    shape,
                    pose: Pose::IDENTITY,
                    material: PaletteColor::Ground.into(),
                });
                decoration_ranges.push((range, static_world.get_track_width(range.track)));
            }
        }
        for (entity, definition) in static_world.query::<&EntityDefinition>() {
            let hooks = &self.level().registry().get_hooks(definition).draw_static;
            hooks.iter().for_each(|draw| draw(entity, static_world, &mut draw_list));
        }
        Scenery {
            realm: self.realm(),
            tracks: static_world.tracks.clone(),
            base_height: (static_world.min_track_height - BASE_DEPTH) as f32,
            items: draw_list.items,
            dynamic_sculptures: list_dynamic_sculptures(static_world, &self.world),
            labels: draw_list.labels,
            decoration_ranges,
            reserved_ranges: static_world
                .range_index
                .all
                .entries
                .iter()
                .map(|&(_, range)| range)
                .collect(),
        }
    }

    /// Returns the player's current state.
    pub fn courier(&self) -> CourierView {
        build_player_view(self.static_world(), &self.world)
    }

    /// Builds this tick's view: everything to draw near the player, other than the scenery.
    ///
    /// ```
    /// # use teeter_core::{Level, Setup, Simulation};
    /// let level = Level::parse(
    ///     "player = { parcels = 3 }
    ///      sign = [{ at = 0, text = 'Press {jump}' }]
    ///      track = [{ points = [[0, 0, 0], [30, 0, 0]] }]",
    /// )?;
    /// let view = Simulation::new(&level, Setup::default()).view();
    /// assert_eq!(view.stack.len(), 3);
    /// assert_eq!(view.prompts[0].text.replace("{jump}", "Space"), "Press Space");
    /// # Ok::<(), teeter_core::LevelError>(())
    /// ```
    pub fn view(&self) -> View {
        let (static_world, world) = (self.static_world(), &self.world);
        let player = self.courier();
        let speech = self.speech();
        let mut bounds = Bounds::from_center(player.position, VIEW_RADIUS);
        // A conversation can point the camera at something far from the player.
        if let Some(speech) = &speech {
            bounds.0.merge(&Bounds::from_center(speech.focus.as_dvec3(), VIEW_RADIUS).0);
        }
        let stack = if player.is_teleporting {
            Vec::new()
        } else {
            draw_carried_parcels(static_world, world)
        };
        View {
            tick: self.tick(),
            player,
            stack,
            items: self.draw_dynamic_items(bounds),
            prompts: get_prompts(static_world, world),
            speech,
            entered_portal_pose: self.get_entered_portal().map(Portal::get_center_pose),
        }
    }

    /// Returns the state of the delivery animation, once the run has finished at the goal.
    pub fn delivery(&self) -> Option<Delivery> {
        let outcome = self.outcome().filter(|_| self.destination().is_none())?;
        let (_, goal) = self.static_world().query::<&Goal>().next()?;
        Some(Delivery {
            slot_pose: goal.get_slot_pose(self.static_world()),
            elapsed_ticks: self.tick() - outcome.tick,
            parcel_count: outcome.delivered,
        })
    }

    /// Returns the dynamic items within `radius` meters of `center`, for a free camera.
    pub fn things_around(&self, center: glam::DVec3, radius: f64) -> Vec<DrawItem> {
        self.draw_dynamic_items(Bounds::from_center(center, radius))
    }

    fn draw_dynamic_items(&self, bounds: Bounds) -> Vec<DrawItem> {
        let (static_world, world, mut draw_list) =
            (self.static_world(), &self.world, DrawList::default());
        for entity in static_world.find_in_bounds(bounds) {
            let hooks = &self.level().registry().get_hooks(static_world.read(entity)).draw;
            hooks.iter().for_each(|draw| draw(entity, static_world, world, &mut draw_list));
        }
        for draw in self.shared.hooks.iter().flat_map(|hooks| &hooks.draw_unindexed) {
            draw(static_world, world, bounds, &mut draw_list);
        }
        draw_list.items.extend(draw_scripted_move(static_world, world));
        draw_list.items
    }

    /// Returns the line number in the level file of the table that defines `item`'s entity, or
    /// `None` if no table defines it.
    pub fn line_of(&self, item: &DrawItem) -> Option<usize> {
        Some(self.static_world().get::<EntityDefinition>(Entity::from_bits(item.id.owner)?)?.line)
    }
}

fn build_player_view(static_world: &StaticWorld, world: &World) -> CourierView {
    let (player, stack) = (world.player(), world.stack());
    let ground_contact = player.ground_contact();
    CourierView {
        track: player.track,
        at: player.distance,
        position: player.position(static_world),
        mode: match player.mode {
            MovementMode::Grounded(_) => crate::view::PlayerMode::Grounded,
            MovementMode::Airborne => crate::view::PlayerMode::Airborne,
            MovementMode::Scripted(_) => crate::view::PlayerMode::Guided,
        },
        is_respawning: player.is_respawning(),
        is_teleporting: matches!(player.mode, MovementMode::Scripted(scripted_move) if scripted_move.is_teleporting),
        camera_bottom_height: static_world.data.track_definitions[player.track.0]
            .camera_bottom_height,
        velocity: DVec2::new(player.motion.velocity, player.vertical_velocity),
        surface_velocity: player.surface_velocity,
        facing: player.facing,
        platform_slope: ground_contact
            .filter(|contact| contact.solid.is_some())
            .map(|contact| contact.slope),
        friction: ground_contact.map_or(1.0, |contact| contact.surface.friction),
        is_pushing: player.motion.pushed_body.is_some(),
        head_offset: stack.get_head_offset(player),
        lean_effort: stack.lean,
        tilt: stack.tilt,
        tilt_ratio: stack.get_tilt_ratio(),
        parcel_count: stack.parcel_count(),
    }
}
