//! Placements: the sets of keys with which a table positions its entity.

use glam::{DQuat, EulerRot};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use teeter_ecs::StaticComponent;

use super::context::LoadContext;
use super::pose_placement::PosePlacement;
use super::values::{Triple, validate_range};
use crate::diagnostic::ValidationError;
use crate::math::Pose;
use crate::track::{TrackPoint, TrackRange};

/// The keys that position a table's entity: [`TrackRange`], [`TrackPoint`], [`PosePlacement`],
/// [`Endpoints`], [`UnindexedRange`], or `()` for none.
pub trait Placement: Copy + StaticComponent {
    /// The keys as deserialized, before validation.
    type Keys: DeserializeOwned + JsonSchema;
    /// The names of the fields of `Self::Keys`.
    const KEYS: &'static [&'static str];

    /// Validates `keys` and resolves them against the level's tracks.
    fn load(keys: Self::Keys, context: &LoadContext) -> Result<Self, ValidationError>;

    /// Returns the entity's pose in world space, as reported in traces.
    fn get_pose(&self, context: &LoadContext) -> Pose;

    /// Returns the length of track that the placement covers, in meters.
    fn get_range_length(&self) -> f64 {
        0.0
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct NoKeys {}

/// The placement of an entity that has no position.
impl Placement for () {
    type Keys = NoKeys;
    const KEYS: &'static [&'static str] = &[];

    fn load(_: NoKeys, _: &LoadContext) -> Result<Self, ValidationError> {
        Ok(())
    }

    fn get_pose(&self, _: &LoadContext) -> Pose {
        Pose::IDENTITY
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct PoseKeys {
    /// A position in the world, as [x, y, z]. Give either this or `at`.
    position: Option<Triple>,
    /// The track that `at` is measured on; the first one by default.
    track: Option<String>,
    /// The distance along the track, in metres.
    at: Option<f64>,
    /// The offset from the point at `at`, in metres: toward the track's end, up, and toward the
    /// viewer.
    #[schemars(extend("default" = [0, 0, 0]))]
    offset: Option<Triple>,
    /// The rotation in degrees about the fixed x, then y, then z axis.
    #[schemars(extend("default" = [0, 0, 0]))]
    rotation: Option<Triple>,
}

impl Placement for PosePlacement {
    type Keys = PoseKeys;
    const KEYS: &'static [&'static str] = &["position", "track", "at", "offset", "rotation"];

    fn load(keys: PoseKeys, context: &LoadContext) -> Result<Self, ValidationError> {
        let [x, y, z] = keys.rotation.unwrap_or_default().0.map(f64::to_radians);
        let local_rotation = DQuat::from_euler(EulerRot::XYZEx, x, y, z);
        let (position, frame_rotation, anchor) = match (keys.position, keys.at) {
            (Some(position), None) if keys.track.is_none() && keys.offset.is_none() => {
                (position.to_vector(), DQuat::IDENTITY, None)
            }
            (Some(_), _) => {
                return Err(ValidationError::new(
                    "position",
                    "give either `position`, or `track`, `at` and `offset`, but not both",
                ));
            }
            (None, Some(distance)) => {
                let track = context.resolve_track(keys.track.as_deref())?;
                let distance = context.validate_distance("at", track, distance)?;
                let frame = context.get_track(track).get_frame(distance);
                let offset = frame.rotation() * keys.offset.unwrap_or_default().to_vector();
                (frame.position + offset, frame.rotation(), Some((track, distance)))
            }
            (None, None) => {
                return Err(ValidationError::new(
                    "at",
                    "this table needs `position`, or `at` for a distance along a track",
                ));
            }
        };
        let pose =
            Pose::from_parts(position.as_vec3(), (frame_rotation * local_rotation).as_quat());
        Ok(Self { pose, anchor, frame_rotation })
    }

    fn get_pose(&self, _: &LoadContext) -> Pose {
        self.pose
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a track point, such as { track = \"lane\", at = 5 }")]
pub struct TrackPointKeys {
    /// The name of the track; the first one by default.
    track: Option<String>,
    /// The distance along the track, in metres.
    pub at: Option<f64>,
    /// The height above the track in metres, for a point on a platform.
    #[schemars(extend("default" = 0))]
    height: Option<f64>,
}

impl Placement for TrackPoint {
    type Keys = TrackPointKeys;
    const KEYS: &'static [&'static str] = &["track", "at", "height"];

    fn load(keys: TrackPointKeys, context: &LoadContext) -> Result<Self, ValidationError> {
        let track = context.resolve_track(keys.track.as_deref())?;
        let distance = keys.at.ok_or_else(|| {
            ValidationError::new("at", "this table is missing the required key `at`")
        })?;
        let height = validate_range("height", keys.height.unwrap_or(0.0), 0.0..=1000.0)?;
        Ok(Self {
            track,
            distance: context
                .get_track(track)
                .wrap_or_clamp(context.validate_distance("at", track, distance)?),
            height,
        })
    }

    fn get_pose(&self, context: &LoadContext) -> Pose {
        self.get_world_pose(context.get_track(self.track))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct TrackRangeKeys {
    /// The name of the track; the first one by default.
    track: Option<String>,
    /// Where the stretch begins, in metres along the track.
    from: f64,
    /// Where the stretch ends, in metres. On a closed track, a value below `from` wraps past the
    /// start.
    to: f64,
}

impl Placement for TrackRange {
    type Keys = TrackRangeKeys;
    const KEYS: &'static [&'static str] = &["track", "from", "to"];

    fn load(keys: TrackRangeKeys, context: &LoadContext) -> Result<Self, ValidationError> {
        let track = context.resolve_track(keys.track.as_deref())?;
        let (from, mut to) = (
            context.validate_distance("from", track, keys.from)?,
            context.validate_distance("to", track, keys.to)?,
        );
        if to < from && context.get_track(track).is_closed() {
            to += context.get_track(track).length();
        }
        if to <= from {
            return Err(ValidationError::new(
                "to",
                format!("`to` ({}) must be greater than `from` ({})", keys.to, keys.from),
            ));
        }
        Ok(Self { track, from, to })
    }

    fn get_pose(&self, context: &LoadContext) -> Pose {
        TrackPoint { track: self.track, distance: self.get_distance_at(0.5), height: 0.0 }
            .get_pose(context)
    }

    fn get_range_length(&self) -> f64 {
        self.to - self.from
    }
}

/// Two track points, which may be on different tracks.
#[derive(Clone, Copy)]
pub struct Endpoints(pub [TrackPoint; 2]);

impl Endpoints {
    /// Returns the straight-line distance between the endpoints, in meters.
    pub fn get_length(&self, context: &LoadContext) -> f64 {
        let [from, to] = self.0.map(|end| end.get_world_position(context.get_track(end.track)));
        from.distance(to)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct EndpointKeys {
    /// The first end, such as `{ track = "lane", at = 5 }`.
    from: TrackPointKeys,
    /// The second end, written like `from`.
    to: TrackPointKeys,
}

impl Placement for Endpoints {
    type Keys = EndpointKeys;
    const KEYS: &'static [&'static str] = &["from", "to"];

    fn load(keys: EndpointKeys, context: &LoadContext) -> Result<Self, ValidationError> {
        let load_endpoint = |key, keys| {
            TrackPoint::load(keys, context).map_err(|error| ValidationError { key, ..error })
        };
        Ok(Self([load_endpoint("from", keys.from)?, load_endpoint("to", keys.to)?]))
    }

    fn get_pose(&self, context: &LoadContext) -> Pose {
        self.0[0].get_pose(context)
    }
}

/// A placement with the keys of a [`TrackRange`], but no entry in the range index. Range queries
/// therefore do not find the entity, and decorations can stand in its range.
#[derive(Clone, Copy)]
pub struct UnindexedRange(pub TrackRange);

impl Placement for UnindexedRange {
    type Keys = TrackRangeKeys;
    const KEYS: &'static [&'static str] = TrackRange::KEYS;

    fn load(keys: TrackRangeKeys, context: &LoadContext) -> Result<Self, ValidationError> {
        TrackRange::load(keys, context).map(Self)
    }

    fn get_pose(&self, context: &LoadContext) -> Pose {
        self.0.get_pose(context)
    }

    fn get_range_length(&self) -> f64 {
        self.0.length()
    }
}
