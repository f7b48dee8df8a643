//! Toolkits: collectibles that let the player add clay to a sculpture (lumps) and carve it (cuts) a
//! limited number of times.

use super::aim::Clay;
use super::inventory::Inventory;
use super::tool_appearance::{draw_remaining_use_icons, draw_tools};
use crate::prelude::*;

const MAX_USES: u32 = 12;
/// The maximum distance from the player's vertical axis to a toolkit's center for pickup, in meters.
const PICKUP_RADIUS: f64 = 0.9;
/// The height of a toolkit's center above its base, in meters.
const CENTER_HEIGHT: f32 = 1.1;

/// Tools that add and carve clay. Touching them replaces the tools that the courier has. The
/// position is that of their base.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ToolkitConfig {
    /// The number of lumps of clay that the trowel can add.
    #[schemars(extend("default" = 3))]
    lumps: Option<f64>,
    /// The number of cuts that the scoop can carve.
    #[schemars(extend("default" = 0))]
    cuts: Option<f64>,
    /// Whether each cut gives the courier another lump.
    #[serde(default)]
    reuse: bool,
}

/// The static component of a `[[toolkit]]` table.
pub struct Toolkit {
    pose: Pose,
    contents: Inventory,
}

/// Marks a toolkit that the player has collected.
#[derive(Clone, Serialize)]
struct Collected;

impl Component for Collected {
    const NAME: &'static str = "toolkit_collected";
}

pub(super) fn load_toolkit(
    config: ToolkitConfig,
    placement: PosePlacement,
    context: &mut LoadContext,
) -> Result<Toolkit, ValidationError> {
    context.validate_track_constraint(&placement)?;
    let lump_count = validate_integer("lumps", config.lumps.unwrap_or(3.0), 0..=MAX_USES)?;
    let cut_count = validate_integer("cuts", config.cuts.unwrap_or(0.0), 0..=MAX_USES)?;
    if cut_count == 0 && config.reuse {
        let message = "`reuse = true` needs `cuts` of at least 1; add `cuts` or remove `reuse`";
        return Err(ValidationError::new("reuse", message));
    }
    if cut_count + lump_count == 0 {
        let message = "`lumps` and `cuts` are both 0; set at least one of them to 1 or more";
        return Err(ValidationError::new("lumps", message));
    }
    let toolkit = Some(context.entity);
    let contents = Inventory { toolkit, lump_count, cut_count, reuses_cuts: config.reuse };
    Ok(Toolkit { pose: placement.pose, contents })
}

impl Toolkit {
    fn get_center(&self) -> DVec3 {
        (self.pose * (Vec3::Y * CENTER_HEIGHT)).as_dvec3()
    }

    pub(super) fn spawn(&self, context: &mut SpawnContext) {
        // Pickups are queried at the player's feet, so the bounds add a margin for its height.
        context.index_bounds(Bounds::from_center(self.get_center(), PICKUP_RADIUS + 1.3));
    }

    pub(super) fn draw(
        &self,
        entity: Entity,
        _: &StaticWorld,
        world: &World,
        draw_list: &mut DrawList,
    ) {
        let builder = &mut draw_list.begin_entity(entity, self.pose);
        builder.add_primitive(
            Primitive::Cylinder,
            [1.1, 0.12, 1.1],
            [0.0, 0.02, 0.0],
            PaletteColor::Azure,
        );
        if world.entities.has::<Collected>(entity) {
            return;
        }
        let hover_height = 0.07 * libm::sinf(get_cycle_angle(world.tick(), 90));
        builder.transform_origin(Pose::translation(0.0, CENTER_HEIGHT + hover_height, 0.0));
        draw_tools(&self.contents, Pose::translation(0.0, -0.4, 0.0), builder);
        let count = self.contents.lump_count + self.contents.cut_count;
        // The icons form an arch over the tools, 0.42 radians apart and at most 4 radians in total.
        let get_position = |index: u32| {
            let angle =
                (index as f32 - (count - 1) as f32 / 2.0) * 0.42_f32.min(4.0 / count as f32);
            [0.72 * libm::sinf(angle), 0.72 * libm::cosf(angle) - 0.1, 0.0]
        };
        draw_remaining_use_icons(&self.contents, get_position, builder);
    }

    pub(super) fn lint(
        &self,
        _: Entity,
        static_world: &StaticWorld,
        _: &World,
    ) -> Option<&'static str> {
        (!static_world.any_entity_has::<Clay>()).then_some(
            "this toolkit has nothing to work on; set `clay = true` on a `[[sculpture]]`",
        )
    }

    pub(super) fn write_trace_fields(&self, trace: &mut TraceContext) {
        let is_uncollected = !trace.world.entities.has::<Collected>(trace.entity);
        let inventory = *trace.world.resources.read::<Inventory>();
        let remaining = match inventory.toolkit == Some(trace.entity) {
            true => inventory,
            false if is_uncollected => self.contents,
            false => Inventory::default(),
        };
        trace.set("waiting", is_uncollected);
        trace.set("lumps", remaining.lump_count);
        trace.set("cuts", remaining.cut_count);
    }
}

/// Returns the number of toolkits that the player has collected.
pub(super) fn count_collected(world: &World) -> u32 {
    world.entities.query_cloned::<Collected>().len() as u32
}

/// Gives the player the contents of each toolkit that it touches.
pub fn collect_toolkits(static_world: &StaticWorld, world: &mut World) {
    for (entity, toolkit) in
        static_world.query_point::<&Toolkit>(world.player().position(static_world))
    {
        let is_touched =
            world.player().distance_to(static_world, toolkit.get_center()) <= PICKUP_RADIUS;
        if world.is_in_play() && is_touched && !world.entities.has::<Collected>(entity) {
            world.entities.insert(entity, Collected);
            *world.resources.write() = toolkit.contents;
            world.emit_event(Event::COLLECT);
        }
    }
}
