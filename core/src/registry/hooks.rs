//! The callbacks that a mechanic registers.

use std::sync::Arc;

use teeter_ecs::{Entity, Resources, StaticStore};

use super::schedule::RunCondition;
use crate::solver_hints::SolverHints;
use crate::spatial::Bounds;
use crate::spawn::SpawnContext;
use crate::static_world::StaticWorld;
use crate::systems::interaction::InteractionProvider;
use crate::terrain::TerrainBuilder;
use crate::trace_context::TraceContext;
use crate::view::DrawList;
use crate::world::{System, World};

type SpawnHook = dyn Fn(&mut SpawnContext) + Send + Sync;
type TerrainHook = dyn Fn(Entity, &StaticStore, &mut TerrainBuilder) + Send + Sync;
type StaticDrawHook = dyn Fn(Entity, &StaticWorld, &mut DrawList) + Send + Sync;
type DrawHook = dyn Fn(Entity, &StaticWorld, &World, &mut DrawList) + Send + Sync;
type TraceHook = dyn Fn(&mut TraceContext) + Send + Sync;
type LintHook = dyn Fn(Entity, &StaticWorld, &World) -> Option<String> + Send + Sync;

/// One mechanic's callbacks, as [`MechanicBuilder`](super::MechanicBuilder) describes them.
#[derive(Clone, Default)]
pub(crate) struct Hooks {
    pub enable_if: Option<RunCondition>,
    pub requires_ground_colliders: bool,
    pub insert_resources: Vec<fn(&mut Resources)>,
    pub modify_terrain: Vec<Arc<TerrainHook>>,
    pub spawn: Vec<Arc<SpawnHook>>,
    pub start: Vec<System>,
    pub draw_static: Vec<Arc<StaticDrawHook>>,
    pub draw: Vec<Arc<DrawHook>>,
    pub draw_unindexed: Vec<fn(&StaticWorld, &World, Bounds, &mut DrawList)>,
    pub trace: Vec<Arc<TraceHook>>,
    pub lint: Vec<Arc<LintHook>>,
    pub collect_interactions: Vec<InteractionProvider>,
    pub collect_solver_hints: Vec<fn(&StaticWorld, &World, &mut SolverHints)>,
}
