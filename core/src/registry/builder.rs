//! The builder that registers a mechanic's systems, resources, events and hooks.

use std::sync::Arc;

use teeter_ecs::{ComponentSource, Entity, Resource, StaticComponent};

use super::data::RegistryData;
use super::hooks::Hooks;
use super::schedule::{Phase, RunCondition, SystemCondition};
use crate::event::Event;
use crate::solver_hints::SolverHints;
use crate::sound::Sound;
use crate::spatial::Bounds;
use crate::spawn::SpawnContext;
use crate::static_world::StaticWorld;
use crate::systems::interaction::InteractionProvider;
use crate::terrain::TerrainBuilder;
use crate::trace_context::TraceContext;
use crate::view::DrawList;
use crate::world::{System, World};

/// Configures a mechanic. Everything registered here applies only to levels that use the mechanic.
///
/// A hook whose first parameter is `&C` is called for each of the mechanic's entities that has a
/// static `C`. Mutable components need no registration: the entity store registers a type when it
/// is first inserted.
pub struct MechanicBuilder<'a> {
    pub(super) data: &'a mut RegistryData,
    pub(super) index: usize,
}

impl MechanicBuilder<'_> {
    fn edit_hooks(self, edit: impl FnOnce(&mut Hooks)) -> Self {
        edit(&mut self.data.hooks[self.index]);
        self
    }

    /// Appends `system` to `phase`.
    pub fn add_system(self, phase: Phase, system: System) -> Self {
        self.data.systems.push((phase, SystemCondition::MechanicIndex(self.index), system));
        self
    }

    /// Inserts `R`, with its default value, before any entity is spawned.
    pub fn add_resource<R: Resource>(self) -> Self {
        self.edit_hooks(|hooks| {
            hooks.insert_resources.push(|resources| resources.insert(R::default()))
        })
    }

    /// Declares `event`, so that input scripts and their conditions can name it.
    pub fn add_event(self, event: Event) -> Self {
        if self.data.events.iter().all(|(existing, _)| *existing != event) {
            self.data.events.push((event, None));
        }
        self
    }

    /// Declares `event`, with the sound that a frontend plays for it.
    pub fn add_event_with_sound(self, event: Event, sound: Sound) -> Self {
        self.data.events.retain(|(existing, _)| *existing != event);
        self.data.events.push((event, Some(sound)));
        self
    }

    /// Describes the mechanic's level table in the schema as `[name]` rather than `[[name]]`.
    pub fn set_singleton(self) -> Self {
        self.data.loaders[self.index].is_singleton = true;
        self
    }

    /// Requests colliders for the ground. Dynamic bodies and ray casts need them, but the player
    /// does not.
    pub fn require_ground_colliders(self) -> Self {
        self.edit_hooks(|hooks| hooks.requires_ground_colliders = true)
    }

    /// Also enables the mechanic in a level that lacks its table, if `condition` is true.
    pub fn enable_if(self, condition: RunCondition) -> Self {
        self.edit_hooks(|hooks| hooks.enable_if = Some(condition))
    }

    /// Calls `hook` to reshape or cut the ground, before any entity is spawned.
    pub fn on_modify_terrain<C: StaticComponent>(self, hook: fn(&C, &mut TerrainBuilder)) -> Self {
        self.edit_hooks(|hooks| {
            hooks.modify_terrain.push(Arc::new(move |entity, store, terrain| {
                store.get_component(entity).inspect(|component| hook(component, terrain));
            }))
        })
    }

    /// Calls `hook` at the start of a run, to add mutable components, colliders and index entries.
    pub fn on_spawn<C: StaticComponent>(self, hook: fn(&C, &mut SpawnContext)) -> Self {
        self.edit_hooks(|hooks| {
            hooks.spawn.push(Arc::new(move |context| {
                context
                    .static_world
                    .get(context.entity)
                    .inspect(|component| hook(component, context));
            }))
        })
    }

    /// Calls `hook` once at the start of a run, after every entity has been spawned and indexed.
    pub fn on_start(self, hook: System) -> Self {
        self.edit_hooks(|hooks| hooks.start.push(hook))
    }

    /// Calls `hook` once, to draw what never changes.
    pub fn on_draw_static<C: StaticComponent>(
        self,
        hook: fn(&C, Entity, &StaticWorld, &mut DrawList),
    ) -> Self {
        self.edit_hooks(|hooks| {
            hooks.draw_static.push(Arc::new(move |entity, static_world, draw_list| {
                static_world
                    .get(entity)
                    .inspect(|component| hook(component, entity, static_world, draw_list));
            }))
        })
    }

    /// Calls `hook` to draw an entity in each view that overlaps its [indexed
    /// bounds](SpawnContext::index_bounds). With a `TrackRange` placement, they default to the
    /// range enlarged by 2 m. Any other entity must index bounds, or it is never drawn.
    pub fn on_draw<C: StaticComponent>(
        self,
        hook: fn(&C, Entity, &StaticWorld, &World, &mut DrawList),
    ) -> Self {
        self.edit_hooks(|hooks| {
            hooks.draw.push(Arc::new(move |entity, static_world, world, draw_list| {
                static_world
                    .get(entity)
                    .inspect(|component| hook(component, entity, static_world, world, draw_list));
            }))
        })
    }

    /// Calls `hook` once for each view, with the view's bounds, to draw entities that have no
    /// indexed bounds.
    pub fn on_draw_unindexed(self, hook: fn(&StaticWorld, &World, Bounds, &mut DrawList)) -> Self {
        self.edit_hooks(|hooks| hooks.draw_unindexed.push(hook))
    }

    /// Calls `hook` to write an entity's trace fields, which input scripts' conditions can read.
    pub fn on_trace<C: StaticComponent>(self, hook: fn(&C, &mut TraceContext)) -> Self {
        self.edit_hooks(|hooks| {
            hooks.trace.push(Arc::new(move |trace| {
                trace.static_world.get(trace.entity).inspect(|component| hook(component, trace));
            }))
        })
    }

    /// Calls `hook` to get a warning about an entity, after the level has run for 2.5 s without
    /// input.
    pub fn on_lint<C: StaticComponent, M: Into<String> + 'static>(
        self,
        hook: fn(&C, Entity, &StaticWorld, &World) -> Option<M>,
    ) -> Self {
        self.edit_hooks(|hooks| {
            hooks.lint.push(Arc::new(move |entity, static_world, world| {
                hook(static_world.get(entity)?, entity, static_world, world).map(Into::into)
            }))
        })
    }

    /// Calls `hook` to list what the player can use or read at its position. A system calls
    /// [`World::is_interaction_target`] to check whether the player pressed `interact` on an entity.
    pub fn on_collect_interactions(self, hook: InteractionProvider) -> Self {
        self.edit_hooks(|hooks| hooks.collect_interactions.push(hook))
    }

    /// Calls `hook` to add the mechanic's state to the [`SolverHints`].
    pub fn on_collect_solver_hints(self, hook: fn(&StaticWorld, &World, &mut SolverHints)) -> Self {
        self.edit_hooks(|hooks| hooks.collect_solver_hints.push(hook))
    }
}
