//! The state of a sculpture whose shapes change, and the model and colliders derived from it.
//! A *blend* grows or shrinks a group of shapes over time, as a signal condition changes.

use std::sync::Arc;

use teeter_sculpt::SdfModel;

use super::blend::{ShapeBlend, grow_shape};
use super::edit::ClayEdit;
use super::scanline_tiles::TiledSlicer;
use crate::prelude::*;

/// Emitted when shapes start to grow or to shrink.
pub(super) const BLEND: Event = Event::new("blend");
/// The duration of the animation that grows a player's edit to full size. Colliders change at once.
const EDIT_ANIMATION_TICKS: Tick = 6;

/// The static component of a sculpture whose shapes can change.
pub struct MutableSculpture {
    /// The sculpture as its file describes it.
    pub(super) source: Arc<Sculpture>,
    /// The rest pose.
    pub(super) pose: Pose,
    pub(super) scale: f64,
    pub(super) blends: Vec<ShapeBlend>,
    /// Builds the colliders. It is `None` if the sculpture is not solid.
    pub(super) slicer: Option<TiledSlicer>,
}

/// The differences between a sculpture and its file.
#[derive(Clone, Default, PartialEq, Serialize)]
pub(super) struct SculptureState {
    /// The progress of each blend in ticks, from 0 to its duration.
    pub blend_ticks: Vec<Tick>,
    /// The player's edits, oldest first.
    pub edits: Vec<ClayEdit>,
    last_edit_tick: Tick,
}

impl Component for SculptureState {
    const NAME: &'static str = "sculpture";
}

/// Marks a sculpture with a blend that has not reached its target. Only marked sculptures are
/// updated on each tick.
#[derive(Clone, Serialize)]
struct Blending;

impl Component for Blending {
    const NAME: &'static str = "sculpture_blending";
    const IS_OPTIMIZATION_FLAG: bool = true;
}

impl MutableSculpture {
    fn get_target_ticks(&self, signals: &Signals) -> Vec<Tick> {
        self.blends.iter().map(|blend| blend.get_target_ticks(signals)).collect()
    }

    /// Returns the state in which every blend is complete, which matches the file.
    fn create_source_state(&self) -> SculptureState {
        SculptureState {
            blend_ticks: self.blends.iter().map(|blend| blend.duration_ticks).collect(),
            ..SculptureState::default()
        }
    }

    pub(super) fn spawn(&self, context: &mut SpawnContext) {
        let blend_ticks = self.get_target_ticks(context.world.signals());
        context.insert(SculptureState { blend_ticks, ..SculptureState::default() });
        context.subscribe_to_signals(self.blends.iter().map(|blend| &blend.condition));
    }

    /// Builds the model of `state`, with its last edit grown by `edit_progress`, from 0 to 1.
    fn build_model(&self, state: &SculptureState, edit_progress: f64) -> SdfModel {
        let mut model = self.source.model.clone();
        for (blend, &ticks) in self.blends.iter().zip(&state.blend_ticks) {
            blend.apply(&mut model.shapes, ticks);
        }
        let mut last_edit_index = model.shapes.len();
        for edit in &state.edits {
            last_edit_index = model.shapes.len();
            edit.append_shapes(&mut model, self.pose, self.scale);
        }
        for shape in &mut model.shapes[last_edit_index..] {
            grow_shape(shape, shape.position, edit_progress);
        }
        model
    }

    /// Appends `edit` to the state of `entity`, and updates its colliders.
    pub(super) fn apply_edit(&self, entity: Entity, edit: ClayEdit, world: &mut World) {
        let mut state = get_sculpture_state(world, entity).clone();
        state.edits.push(edit);
        world.entities.insert(entity, SculptureState { last_edit_tick: world.tick(), ..state });
        self.update_colliders(entity, world);
    }

    /// Returns the colliders of the sculpture as its file describes it.
    pub(super) fn build_source_colliders(&self) -> ColliderGroups {
        self.slicer
            .as_ref()
            .map(|slicer| slicer.build_groups(&self.source.model))
            .unwrap_or_default()
    }

    /// Makes the colliders of `entity` match its [`SculptureState`].
    pub(super) fn update_colliders(&self, entity: Entity, world: &mut World) {
        if let Some(slicer) = &self.slicer {
            let model = self.build_model(get_sculpture_state(world, entity), 1.0);
            replace_body_colliders(world, entity, slicer.build_groups(&model));
        }
    }

    /// Returns the sculpture that frontends draw for `entity`.
    pub(super) fn build_drawn_sculpture(&self, entity: Entity, world: &World) -> Sculpture {
        let state = get_sculpture_state(world, entity);
        let edit_age = match state.edits[..] {
            [] => EDIT_ANIMATION_TICKS,
            _ => (world.tick() - state.last_edit_tick + 1).min(EDIT_ANIMATION_TICKS),
        };
        let model = self.build_model(state, f64::from(edit_age) / f64::from(EDIT_ANIMATION_TICKS));
        Sculpture {
            name: self.source.name.clone(),
            shape_names: vec![None; model.shapes.len()],
            is_mutable: true,
            revision: if *state == self.create_source_state() {
                0
            } else {
                // Revision 0 means the unmodified file. The entity id is hashed because instances
                // of one file can have different blends.
                hash_value(entity.id().into(), &(state, edit_age)).max(1)
            },
            model,
            ..*self.source
        }
    }

    pub(super) fn write_trace_fields(&self, trace: &mut TraceContext) {
        let SculptureState { blend_ticks, edits, .. } =
            get_sculpture_state(trace.world, trace.entity);
        trace.set("edits", edits.len());
        trace.set("blending", *blend_ticks != self.get_target_ticks(trace.world.signals()));
    }
}

pub(super) fn get_sculpture_state(world: &World, entity: Entity) -> &SculptureState {
    world.entities.get(entity).expect("a mutable sculpture must have a `SculptureState`")
}

/// Gives each mutable sculpture the colliders of its initial state.
pub(super) fn initialize_colliders(static_world: &StaticWorld, world: &mut World) {
    for (entity, sculpture) in static_world.query::<&MutableSculpture>() {
        sculpture.update_colliders(entity, world);
    }
}

/// Adds the progress of the running blends to the level solver's search key, so that the solver
/// treats waiting for a blend as reaching a new state.
pub(super) fn collect_solver_hints(_: &StaticWorld, world: &World, hints: &mut SolverHints) {
    const RESOLUTION_TICKS: Tick = 30;
    for (entity, Blending) in world.entities.query_cloned() {
        for ticks in &get_sculpture_state(world, entity).blend_ticks {
            hints.add_to_key(&(ticks / RESOLUTION_TICKS));
        }
    }
}

/// Moves each blend one tick toward its target, and updates its sculpture's colliders.
pub fn blend_shapes(static_world: &StaticWorld, world: &mut World) {
    for (entity, sculpture) in
        static_world.query_signal_changes::<&MutableSculpture>(world.signals())
    {
        if get_sculpture_state(world, entity).blend_ticks
            != sculpture.get_target_ticks(world.signals())
        {
            world.entities.insert(entity, Blending);
        }
    }
    for (entity, Blending) in world.entities.query_cloned() {
        let sculpture = static_world.read::<MutableSculpture>(entity);
        let (mut state, mut has_started) = (get_sculpture_state(world, entity).clone(), false);
        for (ticks, blend) in state.blend_ticks.iter_mut().zip(&sculpture.blends) {
            let target_ticks = blend.get_target_ticks(world.signals());
            has_started |= ticks.abs_diff(target_ticks) == blend.duration_ticks;
            *ticks = target_ticks.clamp(ticks.saturating_sub(1), *ticks + 1);
        }
        if state == *get_sculpture_state(world, entity) {
            world.entities.remove::<Blending>(entity);
            continue;
        }
        if has_started && !world.has_event(BLEND) {
            world.emit_event(BLEND);
        }
        world.entities.insert(entity, state);
        sculpture.update_colliders(entity, world);
    }
}
