//! The API for writing a mechanic. The built-in mechanics import nothing else from this crate.
//!
//! Start at [`Registry::add_mechanic`]. A crate that derives [`Deserialize`], [`Serialize`] or
//! [`JsonSchema`] must also depend on `serde` and `schemars`. Use [`libm`] for trigonometry, since
//! the standard library's results differ between targets.

pub use glam::{DVec2, DVec3, Quat, Vec2, Vec3, Vec3Swizzles};
pub use schemars::JsonSchema;
pub use serde::{Deserialize, Serialize};
pub use teeter_dialogue::{Dialogue, DialogueState, DialogueValue};
pub use teeter_ecs::{
    Component, Entity, EntityStore, PLAYER, Query, Random, Resource, Resources, Scope,
    StaticComponent, StaticResources, hash_value, serialize_entity,
};
pub use {glam, libm, rapier3d};

pub use crate::components::*;
pub use crate::diagnostic::{Diagnostic, ValidationError, format_unknown_name};
pub use crate::event::Event;
pub use crate::input::{Action, Input};
pub use crate::kinematics::*;
pub use crate::level::{
    Endpoints, EntityDefinition, FileLoader, LevelData, LoadContext, MAX_PARCELS, Name, Parcel,
    ParcelKind, Placement, PosePlacement, Realm, Sculpture, SharedKeys, SignalGraphBuilder,
    SignalInput, SignalOutput, TableConfig, TrackDefinition, Transform, Triple, UnindexedRange,
    WithSharedKeys, validate_inline_seconds, validate_integer, validate_range, validate_seconds,
};
pub use crate::math::{Pose, inverse_lerp, lerp, move_toward, sign};
pub use crate::navigation::{Exploration, NavigationLink, Path, PathPoint, PathSegment};
pub use crate::physics::{
    BodyProperties, BodyState, ColliderGroup, ColliderGroups, ColliderId, GRAVITY as BODY_GRAVITY,
    GroundCollider, Layer, PhysicsWorld, PlacedCollider, cuboid, decode_owner, intersects_collider,
};
pub use crate::range_index::RangeHit;
pub use crate::registry::{MechanicBuilder, Phase, Registry, RunCondition};
pub use crate::resources::{NpcContacts, RunState};
pub use crate::setup::{Assist, Setup};
pub use crate::signals::{Expression, SignalGraph, SignalId, SignalRefCounts, Signals};
pub use crate::solver_hints::{CollectibleKind, SolverHints, WaypointHint};
pub use crate::sound::{Sound, Tone};
pub use crate::spatial::Bounds;
pub use crate::spawn::SpawnContext;
pub use crate::static_world::StaticWorld;
pub use crate::systems::balance::*;
pub use crate::systems::bodies::*;
pub use crate::systems::controller::{can_player_fit, place_player};
pub use crate::systems::conversation::*;
pub use crate::systems::interaction::*;
pub use crate::systems::parcel_appearance::{MAX_PARCEL_PARTS, draw_parcel};
pub use crate::systems::passages::{Passage, iter_links_open_to_npcs};
pub use crate::systems::raycast::{cast_ray, cast_segment};
pub use crate::systems::scripted_move::{start_link_traversal, start_respawn};
pub use crate::systems::transform::{ComputedTransform, get_transform};
pub use crate::systems::zones::*;
pub use crate::terrain::*;
pub use crate::time::{TICK_SECONDS, TICKS_PER_SECOND, Tick, get_cycle_angle, seconds_to_ticks};
pub use crate::trace_context::TraceContext;
pub use crate::track::{
    Track, TrackConstraint, TrackFrame, TrackId, TrackPoint, TrackPosition, TrackRange,
};
pub use crate::view::{
    DrawItem, DrawItemId, DrawList, EntityDrawBuilder, Material, PaletteColor, Pattern, Primitive,
    Shape, Slab, TextLabel,
};
pub use crate::world::{CheckpointSnapshot, System, World};
