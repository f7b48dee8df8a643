//! Cliffs: terrain split into irregular pieces, which collapse into debris.

mod debris;
mod order;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;
use std::sync::Arc;

use rapier3d::prelude::Aabb;

use crate::prelude::*;
use debris::Debris;
use order::{CollapseOrder, GridCell, GridSize};

const MAX_PIECES: usize = 20_000;
/// Default speed at which a collapse spreads, in meters per second: slightly slower than walking.
const SPREAD_SPEED: f64 = 2.7;
/// How long a piece shakes before it falls.
const SHAKE_TICKS: Tick = seconds_to_ticks(0.7);
const DEBRIS_LIFETIME_TICKS: Tick = seconds_to_ticks(2.0);

/// Ground that is cut into pieces and collapses. It is restored after a setback.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CliffConfig {
    /// Whether the cliff is cut into pieces. If false, it is one permanent piece with ragged edges.
    #[schemars(extend("default" = true))]
    cut: Option<bool>,
    /// The approximate length of each piece, in metres.
    #[schemars(extend("default" = 1.2))]
    piece: Option<f64>,
    /// The number of rows of pieces. Each row is about a metre deep.
    #[schemars(with = "Option<u32>")]
    #[schemars(extend("default" = 4))]
    rows: Option<f64>,
    /// The cliff collapses when this signal condition becomes true.
    when: Option<SignalInput>,
    /// Whether the cliff collapses when the courier steps on it. The default is true, unless `when`
    /// is set.
    #[schemars(extend("x-defaults" = [{"if": {"when": true}, "value": false}, {"from": "cut"}]))]
    underfoot: Option<bool>,
    #[serde(default)]
    order: CollapseOrder,
    /// The time from the start of the collapse until the first piece falls, in seconds.
    #[schemars(extend("default" = 0.7))]
    delay: Option<f64>,
    /// The time between the first piece falling and the last, in seconds.
    #[schemars(extend("x-defaults" = [{"from": "#length", "divisor": SPREAD_SPEED}]))]
    duration: Option<f64>,
}

/// The static component of a `[[cliff]]` table.
pub struct Cliff {
    range: TrackRange,
    /// The `cut` key. If it is false, the cliff is one permanent piece.
    is_collapsible: bool,
    grid_size: GridSize,
    collapse_condition: Option<Expression>,
    collapses_on_contact: bool,
    order: CollapseOrder,
    delay_ticks: Tick,
    duration_ticks: Tick,
}

/// The number of pieces in all the cliffs loaded so far.
#[derive(Default)]
struct TotalPieceCount(usize);

/// A cliff's pieces and colliders, generated from the run's seed.
struct CliffGeometry {
    pieces: Vec<CliffPiece>,
    /// The ground collider of each column.
    floor_colliders: Vec<ColliderId>,
    /// The schedules of a forward and of a backward collapse. Each is a sorted list of the ticks
    /// from the collapse's start until a piece falls, paired with that piece's index.
    fall_schedules: [Vec<(Tick, u32)>; 2],
}

impl CliffGeometry {
    /// Returns the entries of the fall schedule of `collapse` whose pieces fall during `ticks`.
    fn get_scheduled_falls(
        &self,
        collapse: Collapse,
        ticks: RangeInclusive<Tick>,
    ) -> &[(Tick, u32)] {
        let schedule = &self.fall_schedules[usize::from(collapse.is_backward)];
        let start = schedule.partition_point(|fall| collapse.start_tick + fall.0 < *ticks.start());
        let end = schedule.partition_point(|fall| collapse.start_tick + fall.0 <= *ticks.end());
        &schedule[start..end]
    }
}

struct CliffPiece {
    cell: GridCell,
    /// The piece's mesh, relative to the center of `debris`.
    slab: Arc<Slab>,
    debris: Debris,
    /// A random value from 0 to 1, which sets the random fall order and the shake phase.
    random_fraction: f64,
}

/// A collapse in progress.
#[derive(Clone, Copy, Serialize)]
struct Collapse {
    start_tick: Tick,
    /// Whether the collapse spreads toward the track's start.
    is_backward: bool,
}

impl Component for Collapse {
    const NAME: &'static str = "cliff";
}

/// The last evaluated value of `collapse_condition`. A collapse starts only on a rising edge,
/// because otherwise it would restart immediately after a respawn.
#[derive(Clone, Copy, Serialize)]
struct CliffSignalState(bool);

impl Component for CliffSignalState {
    const NAME: &'static str = "cliff_signal";
}

/// Registers the `[[cliff]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("cliff", load_cliff)
        .require_ground_colliders()
        .add_event(Event::CRUMBLE)
        .on_modify_terrain(Cliff::modify_terrain)
        .on_spawn(Cliff::spawn)
        .on_draw_static(Cliff::draw_static)
        .on_draw(Cliff::draw)
        .on_trace(Cliff::write_trace_fields)
        .on_draw_unindexed(draw_debris)
        .on_collect_solver_hints(collect_solver_hints);
}

fn load_cliff(
    config: CliffConfig,
    range: TrackRange,
    context: &mut LoadContext,
) -> Result<Cliff, ValidationError> {
    let is_collapsible = config.cut.unwrap_or(true);
    let has_collapse_keys =
        [config.delay, config.duration, config.piece, config.rows].iter().any(Option::is_some)
            || config.order != CollapseOrder::default();
    if !is_collapsible
        && (config.when.is_some() || config.underfoot == Some(true) || has_collapse_keys)
    {
        return Err(ValidationError::new(
            "cut",
            "a cliff with `cut = false` cannot collapse; remove `piece`, `rows`, `when`, `underfoot`, `order`, `delay` and `duration`, or remove `cut`",
        ));
    }
    context.reserve_terrain_cut("cliff", range, false)?;
    let piece_length = validate_range("piece", config.piece.unwrap_or(1.2), 0.3..=10.0)?;
    let row_count =
        validate_integer("rows", config.rows.unwrap_or(4.0), 1..=TrackTerrain::MAX_ROWS)?
            .min(context.get_track_definition(range.track).get_row_count());
    let column_count = (range.length() / piece_length).round().max(1.0) as u32;
    let grid_size = if is_collapsible {
        GridSize { column_count, row_count }
    } else {
        GridSize { column_count: 1, row_count: 1 }
    };
    let TotalPieceCount(total_piece_count) = context.resources.get_or_default();
    *total_piece_count += grid_size.column_count as usize * grid_size.row_count as usize;
    if *total_piece_count > MAX_PIECES {
        return Err(ValidationError::new(
            "to",
            format!(
                "a level's cliffs can have at most {MAX_PIECES} pieces in total, but this one brings the total to {total_piece_count}; shorten it, raise `piece` or lower `rows`"
            ),
        ));
    }
    let duration_seconds = config
        .duration
        .map(|seconds| validate_range("duration", seconds, 0.0..=600.0))
        .transpose()?;
    Ok(Cliff {
        range,
        is_collapsible,
        grid_size,
        collapses_on_contact: config.underfoot.unwrap_or(is_collapsible && config.when.is_none()),
        collapse_condition: context.signals.parse_optional_input("when", config.when)?,
        order: config.order,
        delay_ticks: validate_seconds("delay", config.delay.unwrap_or(0.7), 0.0..=600.0)?,
        duration_ticks: seconds_to_ticks(duration_seconds.unwrap_or(range.length() / SPREAD_SPEED)),
    })
}

/// Hashes the number of fallen columns of nearby cliffs into [`SolverHints::key`], so that the
/// solver treats one position before and after a collapse as different states.
fn collect_solver_hints(static_world: &StaticWorld, world: &World, hints: &mut SolverHints) {
    /// The distance from the player within which a cliff counts, in meters.
    const SEARCH_RANGE: f64 = 8.0;
    /// The hole count is quantized by this step, which limits the number of distinct keys.
    const HOLES_PER_BUCKET: usize = 3;
    let TrackRange { track, from, to } = world.player().current_range();
    for (entity, _) in static_world.query_range::<&Cliff>(TrackRange {
        track,
        from: from - SEARCH_RANGE,
        to: to + SEARCH_RANGE,
    }) {
        let hole_count = world.entities.read::<Surface>(entity).holes.len();
        hints.add_to_key(&hole_count.div_ceil(HOLES_PER_BUCKET));
    }
}

fn draw_debris(static_world: &StaticWorld, world: &World, _: Bounds, draw_list: &mut DrawList) {
    for (entity, collapse) in world.entities.query_cloned::<Collapse>() {
        let (geometry, tick) = (static_world.read::<CliffGeometry>(entity), world.tick());
        let fall_ticks = tick.saturating_sub(DEBRIS_LIFETIME_TICKS - 1)..=tick;
        for &(delay_ticks, index) in geometry.get_scheduled_falls(collapse, fall_ticks) {
            let (piece, age_ticks) =
                (&geometry.pieces[index as usize], tick - collapse.start_tick - delay_ticks);
            let pose = piece.debris.compute_pose(age_ticks, &world.physics);
            draw_list.items.push(piece.to_draw_item(entity, index, pose));
        }
    }
}

impl CliffPiece {
    fn new(cell: GridCell, mut slab: Slab, random: &mut Random) -> Self {
        let bounds = Aabb::from_points(
            slab.cross_sections
                .iter()
                .flat_map(|cross_section| &cross_section.points)
                .map(|point| point.position),
        );
        let (center, side) = (bounds.center(), slab.cross_sections[0].side.normalize());
        slab.cross_sections
            .iter_mut()
            .flat_map(|cross_section| &mut cross_section.points)
            .for_each(|point| point.position -= center);
        let mut sample_range = |min: f64, max: f64| random.sample_range(min, max) as f32;
        let launch_velocity = side * sample_range(-2.6, 2.6)
            + side.cross(Vec3::Y) * sample_range(-0.9, 0.9)
            + Vec3::Y * sample_range(-1.5, 2.0);
        // The piece tumbles, so it sinks partly into the ground that it lands on.
        let half_height =
            bounds.extents().y.min(bounds.extents().with_y(0.0).length()).max(0.1) * 0.2;
        Self {
            cell,
            slab: slab.into(),
            debris: Debris { center, half_height, launch_velocity },
            random_fraction: random.sample_range(0.0, 1.0),
        }
    }

    fn to_draw_item(&self, cliff: Entity, index: u32, pose: Pose) -> DrawItem {
        DrawItem {
            id: DrawItemId { owner: cliff.to_bits().get(), part: index },
            shape: Shape::Slab(self.slab.clone()),
            pose,
            material: PaletteColor::CollapsibleGround.into(),
        }
    }
}

impl Cliff {
    fn get_terrain_cut(&self) -> TerrainCut {
        TerrainCut { range: self.range, column_count: self.grid_size.column_count }
    }

    /// Returns the ticks from the start of a collapse until `piece` falls.
    fn get_fall_delay(&self, piece: &CliffPiece, is_backward: bool) -> Tick {
        let column = if is_backward {
            self.grid_size.column_count - 1 - piece.cell.column
        } else {
            piece.cell.column
        };
        let time_fraction = self.order.get_time_fraction(
            GridCell { column, ..piece.cell },
            self.grid_size,
            piece.random_fraction,
        );
        self.delay_ticks + (time_fraction * f64::from(self.duration_ticks)).round() as Tick
    }

    /// Starts the collapse at the end nearer the player, unless it has already started.
    fn start_collapse(&self, entity: Entity, static_world: &StaticWorld, world: &mut World) {
        if !has_collapse_started(entity, world) {
            let player_offset_from_middle = static_world.tracks[self.range.track.0]
                .get_signed_distance(self.range.get_distance_at(0.5), world.player().distance);
            world.entities.insert(
                entity,
                Collapse {
                    start_tick: world.tick(),
                    is_backward: world.player().track == self.range.track
                        && player_offset_from_middle > 0.0,
                },
            );
            world.emit_event(Event::CRUMBLE);
        }
    }

    /// Handles the fall of the piece `index`. If it is in the top row, its column becomes a hole.
    fn release_piece(
        &self,
        entity: Entity,
        index: u32,
        static_world: &StaticWorld,
        world: &mut World,
    ) {
        let geometry = static_world.read::<CliffGeometry>(entity);
        let GridCell { column, row: 0 } = geometry.pieces[index as usize].cell else { return };
        let range = self.get_terrain_cut().get_column_range(column);
        world
            .entities
            .update(entity, |surface: &mut Surface| surface.holes.push([range.from, range.to]));
        world.physics.wake_in_bounds(Bounds::from_track_range(
            &static_world.tracks[range.track.0],
            range,
            1.0,
        ));
        world.physics.set_solid(geometry.floor_colliders[column as usize], false);
    }

    fn modify_terrain(&self, terrain: &mut TerrainBuilder) {
        terrain.cuts.push(self.get_terrain_cut());
    }

    fn spawn(&self, context: &mut SpawnContext) {
        let TrackRange { track, from, to } = self.range;
        let (terrain, track_definition) =
            (&context.terrain[track.0], &context.static_world.data.track_definitions[track.0]);
        let mut random = Random::from_key(
            context.static_world.setup.seed,
            &("cliff", &track_definition.name, from, to),
        );
        let (mut pieces, mut floor_colliders) = (Vec::new(), Vec::new());
        for column in 0..self.grid_size.column_count {
            let column_range = self.get_terrain_cut().get_column_range(column);
            let ground = build_ground_collider(
                &context.static_world.tracks[track.0],
                column_range,
                track_definition,
                terrain.get_exposed_ends(column_range),
            );
            let owner = self.is_collapsible.then_some(context.entity);
            floor_colliders.push(context.world.physics.add_ground_collider(ground, owner));
            for row in 0..self.grid_size.row_count {
                let slab = if self.is_collapsible {
                    terrain.build_piece(column_range, row..=row + 1)
                } else {
                    terrain.build_slab(column_range)
                };
                pieces.push(CliffPiece::new(GridCell { column, row }, slab, &mut random));
            }
        }
        let fall_schedules = [false, true].map(|is_backward| {
            let delays = pieces.iter().map(|piece| self.get_fall_delay(piece, is_backward));
            let mut schedule = Vec::from_iter(delays.zip(0..));
            schedule.sort_unstable();
            schedule
        });
        context.insert_static(CliffGeometry { pieces, floor_colliders, fall_schedules });
        context.insert(Surface::DEFAULT);
        if self.is_collapsible {
            context.index_bounds(Bounds::from_track_range(
                &context.static_world.tracks[track.0],
                self.range,
                0.0,
            ));
        }
        if self.collapse_condition.is_some() {
            context.insert(CliffSignalState(false));
            context.subscribe_to_signals(&self.collapse_condition);
        }
    }

    fn draw_static(&self, entity: Entity, static_world: &StaticWorld, draw_list: &mut DrawList) {
        if let (false, [piece]) =
            (self.is_collapsible, &static_world.read::<CliffGeometry>(entity).pieces[..])
        {
            draw_list.items.push(DrawItem {
                material: PaletteColor::Ground.into(),
                ..piece.to_draw_item(entity, 0, Pose::from_translation(piece.debris.center))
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
        let collapse = world.entities.get::<Collapse>(entity).copied();
        if !self.is_collapsible || collapse.is_none() && has_collapse_started(entity, world) {
            return;
        }
        for (piece, index) in static_world.read::<CliffGeometry>(entity).pieces.iter().zip(0..) {
            let remaining_ticks = collapse.map_or(Tick::MAX, |collapse| {
                (collapse.start_tick + self.get_fall_delay(piece, collapse.is_backward))
                    .saturating_sub(world.tick())
            });
            let shake_intensity =
                1.0 - remaining_ticks.min(SHAKE_TICKS) as f32 / SHAKE_TICKS as f32;
            let shake_direction =
                piece.debris.launch_velocity.normalize_or_zero() + Vec3::new(0.6, 0.5, 0.0);
            let offset = shake_direction
                * 0.035
                * shake_intensity
                * libm::sinf(
                    remaining_ticks.min(SHAKE_TICKS) as f32 * 1.3
                        + piece.random_fraction as f32 * 6.0,
                );
            if remaining_ticks > 0 {
                draw_list.items.push(piece.to_draw_item(
                    entity,
                    index,
                    Pose::from_translation(piece.debris.center + offset),
                ));
            }
        }
    }

    fn write_trace_fields(&self, trace: &mut TraceContext) {
        let standing_column_count = self.grid_size.column_count
            - trace.world.entities.read::<Surface>(trace.entity).holes.len() as u32;
        trace.set("solid", standing_column_count > 0);
        trace.set("collapsing", has_collapse_started(trace.entity, trace.world));
        trace.set("standing", standing_column_count);
    }
}

/// Returns whether the cliff is collapsing or has collapsed. [`Collapse`] is removed when the last
/// debris disappears, so a finished collapse is detected by the holes in the cliff's `Surface`.
fn has_collapse_started(entity: Entity, world: &World) -> bool {
    world.entities.has::<Collapse>(entity)
        || world.entities.get::<Surface>(entity).is_some_and(|surface| !surface.holes.is_empty())
}

/// Starts and advances collapses, and restores the cliffs after a respawn.
pub fn collapse_cliffs(static_world: &StaticWorld, world: &mut World) {
    if world.has_event(Event::RESPAWN) {
        restore_cliffs(static_world, world);
    }
    if let Some(contact_range) = world.player().get_contact_range().filter(|_| world.is_in_play()) {
        static_world
            .query_range::<&Cliff>(contact_range)
            .filter(|(_, cliff)| cliff.collapses_on_contact)
            .for_each(|(entity, cliff)| cliff.start_collapse(entity, static_world, world));
    }
    start_signaled_collapses(static_world, world);
    for (entity, collapse) in world.entities.query_cloned::<Collapse>() {
        let (cliff, tick) = (static_world.read::<Cliff>(entity), world.tick());
        for &(_, index) in
            static_world.read::<CliffGeometry>(entity).get_scheduled_falls(collapse, tick..=tick)
        {
            cliff.release_piece(entity, index, static_world, world);
        }
        let last_fall_tick = collapse.start_tick + cliff.delay_ticks + cliff.duration_ticks;
        if tick >= last_fall_tick + DEBRIS_LIFETIME_TICKS {
            world.entities.remove::<Collapse>(entity);
        }
    }
}

/// Starts collapses on a rising edge of `collapse_condition`. Tick 1 checks every cliff, because a
/// signal that is initially on produces no change.
fn start_signaled_collapses(static_world: &StaticWorld, world: &mut World) {
    let cliffs = match world.tick() {
        1 => static_world
            .query::<&Cliff>()
            .filter(|(_, cliff)| cliff.collapse_condition.is_some())
            .collect(),
        _ => static_world.query_signal_changes::<&Cliff>(world.signals()),
    };
    for (entity, cliff) in cliffs {
        let CliffSignalState(was_on) = world.entities.read(entity);
        let is_on = cliff
            .collapse_condition
            .as_ref()
            .is_some_and(|condition| condition.evaluate(world.signals()));
        if is_on != was_on {
            world.entities.insert(entity, CliffSignalState(is_on));
        }
        if is_on && !was_on {
            cliff.start_collapse(entity, static_world, world);
        }
    }
}

/// Restores every cliff, even if it fell before the checkpoint, so that the player is not stranded.
fn restore_cliffs(static_world: &StaticWorld, world: &mut World) {
    for (entity, _) in static_world.query::<&Cliff>() {
        if !has_collapse_started(entity, world) {
            continue;
        }
        world.entities.remove::<Collapse>(entity);
        world.entities.insert(entity, Surface::DEFAULT);
        for &floor_collider in &static_world.read::<CliffGeometry>(entity).floor_colliders {
            world.physics.set_solid(floor_collider, true);
        }
    }
}
