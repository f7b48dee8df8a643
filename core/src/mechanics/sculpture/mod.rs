//! Sculptures: signed distance field models placed in a level, with colliders where tracks cross
//! them. They can move as platforms do, signals can grow or shrink their shapes (a *blend*), and
//! the player can edit those that are clay. A sculpture with blends or clay is *mutable*.

mod aim;
mod blend;
mod clay;
mod edit;
mod inventory;
mod mutable;
mod scanline_tiles;
mod scanlines;
mod slice;
#[cfg(test)]
mod tests;
mod tool_appearance;
mod toolkit;

use std::sync::Arc;

use rapier3d::prelude::{Aabb, ColliderBuilder};

pub use clay::{edit_clay, register_toolkit};
pub use mutable::{MutableSculpture, blend_shapes};
pub use toolkit::{Toolkit, collect_toolkits};

use crate::prelude::*;
use blend::{BlendConfig, load_blends};
use scanline_tiles::TiledSlicer;
use scanlines::{MAX_HALF_DEPTH, ScanGrid};
use slice::Slicer;

/// Limit on distinct sculpture files, each of which uses about 100 MB of GPU memory.
const MAX_FILES: usize = 12;
/// Limit on a level's cost of slicing, which builds colliders from cross-sections. A sculpture
/// costs `scanline_count * (50 + shape_count)`, where 50 is a scanline's fixed cost. Slicing at the
/// limit takes a few seconds.
const MAX_SLICING_COST: f64 = 1e8;
/// Limit on the slicing cost of one mutable sculpture, which is partly sliced again on each tick of
/// a blend.
const MAX_MUTABLE_SLICING_COST: f64 = 1e6;
const MAX_INSTANCES: usize = 256;
/// Limit on mutable sculptures, each of which a frontend bakes into a volume of its own.
const MAX_MUTABLE_INSTANCES: usize = 16;
const MAX_MUTABLE_SHAPES: usize = 500;
/// Limit on the colliders of a moving sculpture, all of which are copied if it moves fast near the
/// player.
const MAX_MOVING_COLLIDERS: usize = 4000;
const MAX_EXTENT_METERS: f64 = 200.0;
/// How far a collider can extend beyond the sculpture's bounds, in meters. It exceeds the largest
/// scanline spacing.
const COLLIDER_MARGIN: f32 = 0.4;

/// A sculpture, positioned by its origin.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SculptureConfig {
    /// The path of the sculpture's `.toml` file, in the level's directory or a subdirectory of it.
    #[schemars(extend("examples" = ["sculptures/teapot.toml"]))]
    file: String,
    /// The factor by which the sculpture is scaled.
    #[schemars(extend("default" = 1))]
    scale: Option<f64>,
    /// The shapes that follow signals.
    shapes: Option<Vec<BlendConfig>>,
    /// Whether the courier's tools can add to the sculpture and carve it, within its bounds.
    #[serde(default)]
    clay: bool,
}

/// The static component of a `[[sculpture]]` table.
pub struct PlacedSculpture {
    sculpture: Arc<Sculpture>,
    pose: Pose,
    scale: f32,
    /// Colliders for the cross-section in each track's vertical plane, because the player and
    /// dynamic bodies stay in that plane. The list is empty if a [`KinematicBody`] owns the
    /// colliders instead.
    slices: Vec<ColliderBuilder>,
}

#[derive(Default)]
struct LoadedSculptures {
    /// `None` for a file that has errors.
    by_path: std::collections::BTreeMap<String, Option<Arc<Sculpture>>>,
    slicing_cost: f64,
    mutable_count: usize,
}

fn load_sculpture_file(
    file: &str,
    context: &mut LoadContext,
) -> Result<Arc<Sculpture>, ValidationError> {
    let (path, text) = context.files.read("file", file)?;
    let LoadedSculptures { by_path, .. } = context.resources.get_or_default();
    if !by_path.contains_key(&path) {
        if by_path.len() == MAX_FILES {
            return Err(ValidationError::new(
                "file",
                format!(
                    "a level can have at most {MAX_FILES} different sculptures; reuse a file, or remove one"
                ),
            ));
        }
        let attach_path = |diagnostic| Diagnostic { file: Some(path.clone()), ..diagnostic };
        let parse_result = Sculpture::parse(text)
            .map_err(|error| context.external_errors.extend(error.0.into_iter().map(attach_path)));
        by_path.insert(path.clone(), parse_result.ok().map(Arc::new));
    }
    by_path[&path]
        .clone()
        .ok_or_else(|| ValidationError::new("file", format!("`{path}` has errors")))
}

/// Registers the `[[sculpture]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("sculpture", load_sculpture)
        .on_spawn(PlacedSculpture::spawn)
        .on_spawn(MutableSculpture::spawn)
        .on_start(mutable::initialize_colliders)
        .on_draw_static(PlacedSculpture::draw_static)
        .on_draw(PlacedSculpture::draw)
        .on_lint(clay::lint_clay)
        .on_trace(PlacedSculpture::write_trace_fields)
        .on_trace(MutableSculpture::write_trace_fields)
        .on_collect_solver_hints(collect_flip_solver_hints)
        .on_collect_solver_hints(mutable::collect_solver_hints)
        .add_event_with_sound(mutable::BLEND, build_blend_sound());
}

/// Returns the sound of a blend: three slow tones of rising pitch.
fn build_blend_sound() -> Sound {
    let build_tone = |(start, frequency): (f32, f32)| Tone {
        start,
        duration: 0.45,
        frequency: [frequency, 1.5 * frequency],
        noise: 0.15,
        volume: 0.14,
    };
    Sound { tones: [(0.0, 147.0), (0.16, 196.0), (0.32, 262.0)].map(build_tone).into() }
}

fn load_sculpture(
    WithSharedKeys(config, motion_keys): WithSharedKeys<SculptureConfig, KinematicConfig>,
    placement: PosePlacement,
    context: &mut LoadContext,
) -> Result<PlacedSculpture, ValidationError> {
    if context.instance_index >= MAX_INSTANCES {
        return Err(ValidationError::new(
            "",
            format!("a level can place at most {MAX_INSTANCES} sculptures; remove some"),
        ));
    }
    let sculpture = load_sculpture_file(&config.file, context)?;
    let scale = validate_range("scale", config.scale.unwrap_or(1.0), 0.0001..=10_000.0)?;
    let [min, max] = sculpture.model.bounds;
    let max_extent = (max - min).max_element() * scale;
    if !(0.1..=MAX_EXTENT_METERS).contains(&max_extent) {
        let message = format!(
            "the sculpture's bounds would be {max_extent} m long; choose a `scale` that makes them from 0.1 to {MAX_EXTENT_METERS} m"
        );
        return Err(ValidationError::new("scale", message));
    }
    let body = motion_keys.load("sculpture", &placement, [min * scale, max * scale], context)?;
    let (pose, scale) = (placement.pose, scale as f32);
    let mut placed = PlacedSculpture { sculpture, pose, scale, slices: Vec::new() };
    let (source, blend_configs) = (placed.sculpture.clone(), config.shapes.unwrap_or_default());
    if config.clay {
        if !body.is_solid || body.is_hazard || body.can_change() {
            let message = "clay must be solid, harmless, stationary and always present; remove `clay`, or remove `solid`, `hazard`, `rotate`, `travel`, `parent`, `beat` and `when`";
            return Err(ValidationError::new("clay", message));
        }
        context.insert(aim::Clay::new(&placement, context));
    }
    let is_mutable = config.clay || !blend_configs.is_empty();
    if is_mutable {
        reserve_mutable_instance(&source, context)?;
    }
    let grid = ScanGrid::new(&source.model, scale, is_mutable, &body.motion, &placement, context);
    let mut rows = Vec::new();
    if body.is_solid {
        reserve_slicing_cost(&source, &grid, is_mutable, context)?;
        rows = grid.list_rows(context);
    }
    let groups = if is_mutable {
        let blends = load_blends(blend_configs, &source, context)?;
        let friction = config.clay.then_some(edit::CLAY_FRICTION);
        let slicer = body.is_solid.then(|| TiledSlicer::new(grid, &rows, friction));
        let mutable = MutableSculpture { source, pose, scale: scale.into(), blends, slicer };
        let groups = mutable.build_source_colliders();
        context.insert(mutable);
        groups
    } else {
        let slicer = Slicer::new(&source.model, &grid);
        let slices = rows.iter().flat_map(|row| {
            let trapezoids = slicer.find_trapezoids(row).into_iter();
            trapezoids.filter_map(|trapezoid| trapezoid.build_collider(row, &grid))
        });
        if !body.can_change() && !body.is_hazard {
            placed.slices.extend(slices);
            return Ok(placed);
        }
        let slices = slices.map(|slice| transform_collider(pose.inverse(), slice));
        ColliderGroup::partition(&Vec::from_iter(slices))
    };
    if !body.motion.is_stationary()
        && let collider_count = groups.iter().flat_map(|group| group.iter_colliders()).count()
        && collider_count > MAX_MOVING_COLLIDERS
    {
        let message = format!(
            "this moving sculpture needs {collider_count} colliders, and the limit is {MAX_MOVING_COLLIDERS}; keep its motion in the track's plane, reduce its `scale`, or set `solid = false`"
        );
        return Err(ValidationError::new("", message));
    }
    let bounds = placed.get_local_bounds(MAX_HALF_DEPTH + COLLIDER_MARGIN);
    let compound = Some(CompoundShape { groups, bounds, is_mutable });
    context.insert(KinematicBody { compound, ..body });
    Ok(placed)
}

/// Counts `sculpture` against the limits on mutable sculptures, and fails if it exceeds one.
fn reserve_mutable_instance(
    sculpture: &Sculpture,
    context: &mut LoadContext,
) -> Result<(), ValidationError> {
    let LoadedSculptures { mutable_count, .. } = context.resources.get_or_default();
    *mutable_count += 1;
    let shape_count = sculpture.model.shapes.len();
    let message = if *mutable_count > MAX_MUTABLE_INSTANCES {
        format!(
            "a level can have at most {MAX_MUTABLE_INSTANCES} sculptures whose shapes change; remove `shapes` or `clay` from some"
        )
    } else if shape_count > MAX_MUTABLE_SHAPES {
        format!(
            "a sculpture whose shapes change can have at most {MAX_MUTABLE_SHAPES} shapes, but this one has {shape_count}; move the constant shapes into a sculpture of their own"
        )
    } else {
        return Ok(());
    };
    Err(ValidationError::new("", message))
}

/// Adds the cost of slicing `sculpture` to the level's total, and fails if that exceeds a limit.
fn reserve_slicing_cost(
    sculpture: &Sculpture,
    grid: &ScanGrid,
    is_mutable: bool,
    context: &mut LoadContext,
) -> Result<(), ValidationError> {
    let cost = grid.estimate_scanline_count(context) * (50 + sculpture.model.shapes.len()) as f64;
    let LoadedSculptures { slicing_cost, .. } = context.resources.get_or_default();
    *slicing_cost += cost;
    let message = if *slicing_cost > MAX_SLICING_COST {
        "too much track passes through solid sculptures to build their colliders; set `solid = false` on those that are scenery, or use fewer shapes"
    } else if is_mutable && cost > MAX_MUTABLE_SLICING_COST {
        "this sculpture is too large to rebuild its colliders while its shapes change; use smaller bounds or fewer shapes, or keep its motion in the track's plane"
    } else {
        return Ok(());
    };
    Err(ValidationError::new("", message))
}

/// Returns the body of a sculpture that moves or changes.
fn find_changing_body(static_world: &StaticWorld, entity: Entity) -> Option<&KinematicBody> {
    static_world.get::<KinematicBody>(entity).filter(|body| body.can_change())
}

/// Returns each sculpture that moves or changes, whether or not it is present, in its current state.
pub fn list_dynamic_sculptures(static_world: &StaticWorld, world: &World) -> Vec<DrawItem> {
    let mut draw_list = DrawList::default();
    for (entity, placed) in static_world.query::<&PlacedSculpture>() {
        if let Some(body) = find_changing_body(static_world, entity) {
            let builder = &mut draw_list.begin_entity(entity, body.get_pose(entity, world));
            placed.draw_model(placed.get_current_sculpture(entity, static_world, world), builder);
        }
    }
    draw_list.items
}

impl PlacedSculpture {
    /// Returns the scaled bounds relative to the pose, enlarged by `margin` meters.
    fn get_local_bounds(&self, margin: f32) -> Bounds {
        let [min, max] = self.sculpture.model.bounds.map(|corner| corner.as_vec3() * self.scale);
        Bounds(Aabb::new(min - margin, max + margin))
    }

    fn spawn(&self, context: &mut SpawnContext) {
        for slice in &self.slices {
            context
                .world
                .physics
                .add_static_collider(Layer::Solid.assign(slice.clone(), Some(context.entity)));
        }
    }

    fn get_current_sculpture(
        &self,
        entity: Entity,
        static_world: &StaticWorld,
        world: &World,
    ) -> Arc<Sculpture> {
        match static_world.get::<MutableSculpture>(entity) {
            Some(mutable) => Arc::new(mutable.build_drawn_sculpture(entity, world)),
            None => self.sculpture.clone(),
        }
    }

    fn draw_model(&self, sculpture: Arc<Sculpture>, builder: &mut EntityDrawBuilder) {
        builder.add_part(
            Shape::Sculpture(sculpture, self.scale),
            Pose::IDENTITY,
            PaletteColor::Paper,
        );
    }

    fn draw_static(&self, entity: Entity, static_world: &StaticWorld, draw_list: &mut DrawList) {
        if find_changing_body(static_world, entity).is_none() {
            self.draw_model(self.sculpture.clone(), &mut draw_list.begin_entity(entity, self.pose));
        }
    }

    fn draw(
        &self,
        entity: Entity,
        static_world: &StaticWorld,
        world: &World,
        draw_list: &mut DrawList,
    ) {
        let Some(body) = find_changing_body(static_world, entity) else { return };
        let builder = &mut draw_list.begin_entity(entity, body.get_pose(entity, world));
        let is_visible =
            body.is_enabled(world) && (body.is_present(entity, world) || body.is_turning(world));
        if is_visible {
            self.draw_model(self.get_current_sculpture(entity, static_world, world), builder);
        }
        // A solid sculpture is outlined while it is not visible. Shortly before `beat_pattern`
        // toggles the sculpture, that rule is inverted every 5 ticks, so that the outline blinks.
        let is_outline_inverted = (world.tick() / 5).is_multiple_of(2)
            && body
                .beat_pattern
                .iter()
                .any(|beat| beat.get_warning_progress(world.tick()).is_some());
        if body.is_solid && is_visible == is_outline_inverted {
            let Bounds(bounds) = self.get_local_bounds(0.0);
            builder.set_part_index(1).add_primitive(
                Primitive::Cuboid,
                bounds.extents().into(),
                bounds.center().into(),
                PaletteColor::Accent.with_pattern(Pattern::Outline),
            );
        }
    }

    fn write_trace_fields(&self, trace: &mut TraceContext) {
        let is_solid = match trace.static_world.get::<KinematicBody>(trace.entity) {
            Some(body) => body.is_solid && body.is_present(trace.entity, trace.world),
            None => !self.slices.is_empty(),
        };
        trace.set("solid", is_solid);
    }
}
