//! Cover: track ranges, drawn as hedges, that hide a crouching player from watchmen (the
//! enemies of `[[ghost]]` tables).

use crate::prelude::Primitive::Sphere;
use crate::prelude::*;

/// A stretch where watchmen cannot see a crouching courier.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CoverConfig {}

/// The static component of a `[[cover]]` table.
pub struct Hedge {
    range: TrackRange,
}

/// Registers the `[[cover]]` table.
pub fn register(registry: &mut Registry) {
    registry.add_mechanic("cover", load_cover).on_draw_static(Hedge::draw_static);
}

fn load_cover(
    _: CoverConfig,
    range: TrackRange,
    context: &mut LoadContext,
) -> Result<Hedge, ValidationError> {
    context.insert(Cover);
    Ok(Hedge { range })
}

impl Hedge {
    /// Draws a row of bushes on the track edge nearest the camera, just tall enough to hide a
    /// crouching player.
    fn draw_static(&self, entity: Entity, static_world: &StaticWorld, draw_list: &mut DrawList) {
        const MAX_BUSHES: f64 = 200.0;
        let (track, side_offset) =
            (self.range.track, static_world.get_track_width(self.range.track) / 2.0 - 0.5);
        let bush_count = (self.range.length() / 0.6).ceil().min(MAX_BUSHES) as u32;
        for bush_index in 0..bush_count {
            let distance =
                self.range.get_distance_at((f64::from(bush_index) + 0.5) / f64::from(bush_count));
            let base_pose = TrackPoint { track, distance, height: 0.0 }
                .get_world_pose(&static_world.tracks[track.0]);
            let height = if bush_index % 2 == 0 { 1.25 } else { 1.05 };
            draw_list
                .begin_entity(entity, base_pose)
                .set_part_index(2 * bush_index)
                .add_primitive(
                    Sphere,
                    [1.0, height, 0.8],
                    [0.0, 0.35, side_offset],
                    PaletteColor::Foliage,
                )
                .add_primitive(
                    Sphere,
                    [0.16; 3],
                    [0.1, height * 0.5, side_offset + 0.36],
                    PaletteColor::Paper,
                );
        }
    }
}
