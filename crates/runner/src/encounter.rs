//! Finds the entity that the player meets at the point where two runs start to behave differently.
//!
//! The two runs may be on two versions of a level. An entity counts as *edited* if the text of its
//! TOML table occurs in only one of those versions.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use glam::{DVec3, Vec3};
use serde::Serialize;
use teeter_core::prelude::{
    Bounds, Endpoints, Entity, EntityDefinition, Layer, Name, PARCEL_SIZE, Pose, Shape,
    StaticWorld, TrackPoint, TrackPosition, TrackRange, UnindexedRange,
};
use teeter_core::{Simulation, TrackId};

use crate::behavior::iter_dropped_parcels;
use crate::error::quote_text;
use crate::{LevelSource, escape_unprintable};

/// The greatest distance from the player's vertical axis at which an unedited entity is reported,
/// in meters.
pub(crate) const CONTACT_DISTANCE: f64 = 0.8;
/// The greatest distance at which an edited entity is reported, in meters. It exceeds the range of
/// an interaction.
const EDITED_ENTITY_DISTANCE: f64 = 3.0;
/// The height of the player's head above its feet, rounded up, in meters.
const PLAYER_HEIGHT: f64 = 1.3;

/// Identifies an entity by its definition in a level file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct EntityLabel {
    /// The entity's `name` key, if it has one.
    pub name: Option<String>,
    /// The name of its table, such as `gap`.
    pub table: &'static str,
    /// The line at which its table starts, from 1.
    pub line: usize,
    /// The level file that `line` refers to. For an entity that an edit removed, it is the other
    /// version of the level.
    pub file: String,
}

impl fmt::Display for EntityLabel {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let name = self.name.as_deref().map(|name| format!(" {}", quote_text(name)));
        write!(
            formatter,
            "the {}{} on line {}",
            self.table,
            escape_unprintable(name.unwrap_or_default()),
            self.line
        )
    }
}

/// A vertical line segment from which distances to entities are measured. It spans the player and
/// its stack, or has zero height at a dropped parcel.
#[derive(Clone, Copy)]
pub(crate) struct ProximityProbe {
    track_position: TrackPosition,
    base: DVec3,
    height: f64,
}

impl ProximityProbe {
    pub fn from_player(simulation: &Simulation) -> Self {
        let player = simulation.courier();
        Self {
            track_position: TrackPosition { track: player.track, distance: player.at },
            base: player.position,
            height: PLAYER_HEIGHT + player.parcel_count as f64 * PARCEL_SIZE.y,
        }
    }

    /// Returns the least value of `get_distance` over sample points on the segment.
    fn measure_distance(&self, get_distance: impl Fn(Vec3) -> f32) -> f64 {
        const SPACING_METERS: f64 = 0.25;
        let points = (0..=(self.height / SPACING_METERS).ceil() as u32)
            .map(|index| self.base + DVec3::Y * self.height.min(f64::from(index) * SPACING_METERS));
        points.map(|point| get_distance(point.as_vec3())).fold(f32::MAX, f32::min).into()
    }

    /// Returns the distances in meters to entities' colliders and dynamic shapes. It includes at
    /// least those within `max_distance`.
    pub fn measure_shape_distances(
        &self,
        simulation: &Simulation,
        max_distance: f64,
    ) -> Vec<(Entity, f64)> {
        let mut distances = Vec::new();
        let radius = self.height + max_distance;
        for collider in simulation
            .world()
            .physics
            .find_colliders(Bounds::from_center(self.base, radius), &[Layer::Solid, Layer::Parcel])
        {
            let distance = self.measure_distance(|point| {
                collider.shape.distance_to_point(&collider.pose, point, true)
            });
            distances.extend(collider.owner.map(|entity| (entity, distance)));
        }
        for item in simulation.things_around(self.base, radius) {
            let (pose, size) = match item.shape {
                Shape::Primitive(_, size) => (item.pose, size),
                Shape::Beam { length, .. } => {
                    (item.pose * Pose::translation(length / 2.0, 0.0, 0.0), Vec3::X * length)
                }
                _ => continue,
            };
            let distance = self.measure_distance(|point| {
                (pose.inverse_transform_point(point).abs() - size / 2.0).max(Vec3::ZERO).length()
            });
            distances.extend(Entity::from_bits(item.id.owner).map(|entity| (entity, distance)));
        }
        distances
    }
}

/// Returns the track ranges and track points at which the level file places `entity`. An entity
/// that is placed by a pose has none.
pub(crate) fn iter_placement_ranges(
    static_world: &StaticWorld,
    entity: Entity,
) -> impl Iterator<Item = TrackRange> {
    let ranges = [
        static_world.get(entity).copied(),
        static_world.get(entity).map(|&UnindexedRange(range)| range),
    ];
    let endpoints = static_world.get(entity).into_iter().flat_map(|Endpoints(points)| points);
    let points = endpoints.chain(static_world.get(entity)).map(TrackPoint::to_range);
    ranges.into_iter().flatten().chain(points)
}

/// One version of a level, with a simulation that gives its entities' poses.
#[derive(Clone, Copy)]
pub(crate) struct LevelVersion<'a> {
    pub source: &'a LevelSource,
    pub simulation: &'a Simulation,
}

impl LevelVersion<'_> {
    /// Returns the table name and text of each entity, without whitespace and comment lines.
    fn collect_definitions(&self) -> BTreeMap<Entity, (&'static str, String)> {
        let lines = Vec::from_iter(self.source.text().lines().map(str::trim));
        let definitions = Vec::from_iter(self.simulation.query::<&EntityDefinition>());
        let start_lines =
            BTreeSet::from_iter(definitions.iter().map(|(_, definition)| definition.line));
        let get_text = |&EntityDefinition { table, line, .. }: &EntityDefinition| {
            let starts_other_table = |text: &str| {
                let header = text.trim_start_matches(['[', ' ']);
                text.starts_with('[')
                    && header.starts_with(char::is_alphabetic)
                    && !header.starts_with(&format!("{table}."))
            };
            let table_lines = (line..).zip(lines.iter().skip(line.saturating_sub(1))).take_while(
                |&(number, text)| {
                    number == line || !start_lines.contains(&number) && !starts_other_table(text)
                },
            );
            table_lines
                .filter(|(_, text)| !text.starts_with('#'))
                .flat_map(|(_, text)| text.split_whitespace())
                .collect()
        };
        definitions
            .into_iter()
            .map(|(entity, definition)| (entity, (definition.table, get_text(definition))))
            .collect()
    }

    /// Returns distances in meters from `probe` to entities' placements, colliders and shapes.
    /// `track` is the probe's track in this version of the level.
    fn measure_distances(
        &self,
        probe: ProximityProbe,
        track: Option<TrackId>,
    ) -> Vec<(Entity, f64)> {
        let (simulation, static_world) = (self.simulation, self.simulation.static_world());
        let mut distances = Vec::new();
        // An entity with the placement `()`, such as `[dialogue]`, has no position.
        let entities = static_world.query::<&EntityDefinition>().map(|(entity, _)| entity);
        for entity in entities.filter(|&entity| !static_world.has::<()>(entity)) {
            let position = simulation.get_transform(entity).position;
            for range in iter_placement_ranges(static_world, entity)
                .filter(|range| Some(range.track) == track)
            {
                let offset = static_world.tracks[range.track.0]
                    .get_signed_distance(range.get_distance_at(0.5), probe.track_position.distance);
                // The lower bound makes a collider that the player touches rank nearer than a range
                // that merely contains the player's track position.
                distances.push((
                    entity,
                    (offset.abs() - range.length() / 2.0).max(CONTACT_DISTANCE / 2.0),
                ));
            }
            distances.push((entity, probe.measure_distance(|point| point.distance(position))));
        }
        distances.extend(probe.measure_shape_distances(simulation, EDITED_ENTITY_DISTANCE));
        distances
    }

    fn create_label(&self, entity: Entity) -> EntityLabel {
        let static_world = self.simulation.static_world();
        let &EntityDefinition { table, line, .. } = static_world.read(entity);
        let name = static_world.get(entity).map(|Name(name)| name.clone());
        EntityLabel { name, table, line, file: self.source.origin().to_owned() }
    }
}

/// Returns the entity that most probably caused a difference in behavior, if any is nearby.
///
/// `player_probes` are the player's positions in `current` since the behavior last matched. The
/// result is the nearest entity that is defined only in `current`. If there is none, it is the
/// nearest one that is defined only in `other`, and otherwise the nearest one that the player
/// touches.
pub(crate) fn find_encountered_entity(
    player_probes: &[ProximityProbe],
    current: LevelVersion,
    other: Option<LevelVersion>,
) -> Option<EntityLabel> {
    let parcel_probes = iter_dropped_parcels(current.simulation).filter_map(|body| {
        let constraint = body.constraint?;
        let track_position =
            TrackPosition { track: constraint.track, distance: constraint.distance };
        Some(ProximityProbe { track_position, base: body.position.as_dvec3(), height: 0.0 })
    });
    let all_probes = Vec::from_iter(player_probes.iter().copied().chain(parcel_probes));
    let find_nearest = |version: LevelVersion,
                        probes: &[ProximityProbe],
                        max_distance: f64,
                        is_candidate: &dyn Fn(Entity) -> bool| {
        let distances = probes.iter().flat_map(|&probe| {
            let track_name = current.source.level().track_names().nth(probe.track_position.track.0);
            let track_index =
                version.source.level().track_names().position(|name| Some(name) == track_name);
            version.measure_distances(probe, track_index.map(TrackId))
        });
        let candidates = distances
            .filter(|&(entity, distance)| distance <= max_distance && is_candidate(entity));
        candidates
            .min_by(|left, right| left.1.total_cmp(&right.1))
            .map(|(entity, _)| version.create_label(entity))
    };
    let find_nearest_edited = |version: LevelVersion, reference: LevelVersion| {
        let definitions = version.collect_definitions();
        let reference_definitions =
            BTreeSet::from_iter(reference.collect_definitions().into_values());
        find_nearest(version, &all_probes, EDITED_ENTITY_DISTANCE, &|entity| {
            definitions
                .get(&entity)
                .is_some_and(|definition| !reference_definitions.contains(definition))
        })
    };
    other
        .and_then(|other| {
            find_nearest_edited(current, other).or_else(|| find_nearest_edited(other, current))
        })
        .or_else(|| {
            find_nearest(current, player_probes, CONTACT_DISTANCE, &|entity| {
                current.simulation.static_world().has::<EntityDefinition>(entity)
            })
        })
}
