//! Incremental slicing (building colliders from cross-sections), for a mutable sculpture.
//!
//! Each row of scanlines is divided into tiles, which are runs of consecutive scanlines about 2 m
//! long. A tile's cross-section depends only on the shapes near it, and is cached by the hash
//! of those shapes. A tile is sliced only when a query reaches it. A change therefore slices only
//! the tiles that it touches and that the player, a body or a ray is near, and repeating the
//! change, as the level solver or a replay seek does, only hits the cache. The contents of the
//! cache cannot affect a run.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use teeter_sculpt::{CsgOperator, SdfModel, SdfShape};

use super::scanlines::ScanGrid;
use super::slice::{Slicer, Trapezoid};
use crate::prelude::*;

/// The number of scanline intervals in a tile.
const SCANLINE_INTERVALS_PER_TILE: usize = 48;
/// The cache is emptied when it has this many entries.
const MAX_CACHED_TILES: usize = 2048;

/// What is known about one tile with one set of nearby shapes.
#[derive(Default)]
struct CacheEntry {
    /// The cross-section, once the tile has been sliced.
    trapezoids: Arc<OnceLock<Box<[Trapezoid]>>>,
    /// The colliders, while a simulation or a snapshot uses them. The cache does not keep them
    /// alive, because a collider takes far more memory than its trapezoid.
    group: Weak<ColliderGroup>,
}

/// Consecutive scanlines of one row. Adjacent tiles share one scanline.
struct ScanlineTile {
    scanlines: Arc<[TrackFrame]>,
    /// Contains every collider that the tile can have, relative to the sculpture's pose.
    bounds: Bounds,
}

/// Slices the successive models of one mutable sculpture, tile by tile. Every model must have the
/// sculpture's bounds.
pub(super) struct TiledSlicer {
    grid: Arc<ScanGrid>,
    tiles: Vec<ScanlineTile>,
    /// The colliders' coefficient of friction, if it differs from that of other sculptures.
    friction: Option<f32>,
    cache: Mutex<BTreeMap<u64, CacheEntry>>,
}

impl ScanlineTile {
    fn new(scanlines: &[TrackFrame], grid: &ScanGrid) -> Self {
        /// Covers a collider's minimum thickness and rounding errors, in meters.
        const MARGIN: f32 = 0.05;
        let corners = scanlines.iter().flat_map(|frame| {
            let heights = [-grid.radius, grid.radius].map(|offset| grid.center.y + offset);
            heights.map(|height| frame.get_position_at_height(height).as_vec3())
        });
        // A collider is extruded perpendicular to the chord between two scanlines, so the
        // scanlines' side vectors bound the direction of extrusion.
        let depth_direction =
            scanlines.iter().fold(DVec3::ZERO, |max, frame| max.max(frame.side().abs()));
        let depth = (depth_direction.as_vec3() + MARGIN) * grid.half_depth;
        let bounds = Aabb::from_points(corners).add_half_extents(depth).loosened(MARGIN);
        let bounds = Bounds(bounds.transform_by(&grid.pose.inverse()));
        Self { scanlines: scanlines.into(), bounds }
    }
}

/// Hashes the parameters that determine the geometry of `shape`.
fn hash_geometry(shape: &SdfShape) -> u64 {
    let discriminants = [shape.kind as u8, shape.operator as u8, shape.affects as u8];
    let lengths = [shape.rounding, shape.wall_thickness, shape.blend];
    hash_value(0, &(discriminants, [shape.position, shape.rotation, shape.size], lengths))
}

impl TiledSlicer {
    pub fn new(grid: ScanGrid, rows: &[Vec<TrackFrame>], friction: Option<f32>) -> Self {
        let tiles = rows.iter().flat_map(|row| {
            let starts = (0..row.len() - 1).step_by(SCANLINE_INTERVALS_PER_TILE);
            starts.map(|start| &row[start..row.len().min(start + SCANLINE_INTERVALS_PER_TILE + 1)])
        });
        let tiles = tiles.map(|scanlines| ScanlineTile::new(scanlines, &grid)).collect();
        Self { grid: Arc::new(grid), tiles, friction, cache: Mutex::default() }
    }

    /// Returns the colliders of `model` as one group for each tile, relative to the sculpture's pose.
    pub fn build_groups(&self, model: &SdfModel) -> ColliderGroups {
        let ScanGrid { pose, scale, spacing, .. } = *self.grid;
        // Consecutive smooth operations carry a shape's influence farther than one `blend`
        // distance, so allow twice the largest.
        let blend_margin = 2.0 * model.shapes.iter().map(|shape| shape.blend).fold(0.0, f64::max);
        let tile_length = SCANLINE_INTERVALS_PER_TILE as f64 * spacing;
        let shapes = model.shapes.iter().filter(|shape| !shape.is_hidden).map(|shape| {
            let center = (pose * (shape.position.as_vec3() * scale)).as_dvec3();
            let radius = match shape.operator {
                CsgOperator::Intersect => f64::INFINITY,
                _ => (shape.size.length() / 2.0 + blend_margin) * f64::from(scale),
            };
            (shape, center, radius + tile_length / 2.0, hash_geometry(shape))
        });
        let shapes = Vec::from_iter(shapes);
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if cache.len() >= MAX_CACHED_TILES {
            cache.clear();
        }
        let get_group = |(tile_index, tile): (u64, &ScanlineTile)| {
            let tile_center = tile.scanlines[tile.scanlines.len() / 2].position;
            let nearby_shapes = (shapes.iter())
                .filter(|(_, center, radius, _)| center.xz().distance(tile_center.xz()) <= *radius);
            let key =
                nearby_shapes.clone().fold(tile_index, |key, (.., hash)| hash_value(key, hash));
            let entry = cache.entry(key).or_default();
            entry.group.upgrade().unwrap_or_else(|| {
                let shapes = nearby_shapes.map(|&(shape, ..)| *shape).collect();
                self.create_group(SdfModel { bounds: model.bounds, shapes }, tile, entry)
            })
        };
        (0..).zip(&self.tiles).map(get_group).collect()
    }

    /// Stores in `entry`, and returns, a group that builds the colliders of `model` along `tile` on
    /// first use.
    fn create_group(
        &self,
        model: SdfModel,
        tile: &ScanlineTile,
        entry: &mut CacheEntry,
    ) -> Arc<ColliderGroup> {
        let (grid, scanlines, friction) =
            (self.grid.clone(), tile.scanlines.clone(), self.friction);
        let trapezoids = entry.trapezoids.clone();
        let group = ColliderGroup::new_lazy(tile.bounds, move || {
            let slice_tile = || Slicer::new(&model, &grid).find_trapezoids(&scanlines).into();
            let build_collider = |trapezoid: &Trapezoid| {
                let collider = trapezoid.build_collider(&scanlines, &grid)?;
                let friction = friction.unwrap_or(collider.friction);
                Some(transform_collider(grid.pose.inverse(), collider).friction(friction))
            };
            trapezoids.get_or_init(slice_tile).iter().filter_map(build_collider).collect()
        });
        entry.group = Arc::downgrade(&group);
        group
    }
}
