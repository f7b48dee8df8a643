//! The level keys that every table with a [`KinematicBody`] shares.

use std::sync::Arc;

use glam::DVec3;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{BeatPattern, Flip, KinematicBody, KinematicMotion, RotateConfig, TravelConfig};
use crate::diagnostic::ValidationError;
use crate::level::{LoadContext, PosePlacement, SharedKeys, SignalInput};

const MAX_PARENT_CHAIN_LENGTH: usize = 8;

/// The keys that make a body move, appear and disappear. A mechanic accepts them through
/// [`WithSharedKeys`](crate::prelude::WithSharedKeys).
#[derive(Deserialize, JsonSchema)]
pub struct KinematicConfig {
    /// Whether anything collides with it. Set it to false for scenery.
    #[schemars(extend("default" = true))]
    solid: Option<bool>,
    /// Whether touching it causes a setback.
    #[serde(default)]
    hazard: bool,
    #[schemars(extend("examples" = [{"kind": "clock"}]))]
    rotate: Option<RotateConfig>,
    #[schemars(extend("examples" = [{"points": [[0, 3, 0]]}]))]
    travel: Option<TravelConfig>,
    /// Whether it is present on each beat of a repeating pattern. Beat 0 starts at tick 0.
    #[schemars(extend("examples" = [[true, true, true, false]]))]
    beat: Option<Vec<bool>>,
    /// It moves only while this signal condition is true. By default it always moves.
    #[schemars(extend("x-absent" = "always moves"))]
    on: Option<SignalInput>,
    /// It is present only while this signal condition is true. By default it is always present.
    #[schemars(extend("x-absent" = "always present"))]
    when: Option<SignalInput>,
    /// The name of the platform that carries it, or of a sculpture that carries a sculpture. A parent
    /// of the same kind must be earlier in the file. Position both as they are before any motion.
    #[schemars(extend("format" = "entity"))]
    parent: Option<String>,
    /// Whether it stays upright while its parent rotates.
    #[schemars(extend("default" = false, "x-applies" = {"parent": true}))]
    upright: Option<bool>,
}

impl SharedKeys for KinematicConfig {
    const KEYS: &'static [&'static str] =
        &["solid", "hazard", "rotate", "travel", "beat", "on", "when", "parent", "upright"];
}

impl KinematicConfig {
    /// Validates the keys, and lets later entities name this one as their parent. `table` is the
    /// level table's name, for error messages. `bounds` are the minimum and maximum corners
    /// relative to the entity's origin. The caller must add a collision shape to the returned body
    /// and insert it.
    pub fn load(
        self,
        table: &str,
        placement: &PosePlacement,
        bounds: [DVec3; 2],
        context: &mut LoadContext,
    ) -> Result<KinematicBody, ValidationError> {
        let is_solid = self.solid.unwrap_or(true);
        if self.hazard && !is_solid {
            return Err(ValidationError::new(
                "hazard",
                format!(
                    "`hazard = true` needs a solid {table}; remove `hazard` or `solid = false`"
                ),
            ));
        }
        if self.upright.is_some() && self.parent.is_none() {
            return Err(ValidationError::new(
                "upright",
                "`upright` needs a `parent`; add one or remove `upright`",
            ));
        }
        // Platforms are loaded before the other tables, wherever they are in the file.
        let allowed_parents = if table == "platform" {
            "a platform".to_owned()
        } else {
            format!("a platform, or a {table}")
        };
        let motion = Arc::new(KinematicMotion {
            rest_pose: placement.pose,
            rotator: self.rotate.map(|rotate| rotate.load(placement, bounds)).transpose()?,
            travel: self.travel.map(|travel| travel.load(placement, context)).transpose()?,
            parent: self
                .parent
                .map(|parent| {
                    context.find_loaded_component("parent", table, &parent).cloned().map_err(
                        |mut error| {
                            error.message.insert_str(
                                0,
                                &format!(
                                    "`parent` must name {allowed_parents} that is earlier in the file: "
                                ),
                            );
                            error
                        },
                    )
                })
                .transpose()?,
            is_upright: self.upright.unwrap_or(false),
            run_condition: context.signals.parse_optional_input("on", self.on)?,
        });
        let has_moving_parent =
            motion.parent.as_ref().is_some_and(|parent| !parent.is_stationary());
        if motion.run_condition.is_some()
            && (motion.is_stationary() || has_moving_parent || motion.iter_flips().count() > 0)
        {
            let message = format!(
                "`on` needs a {table} that has its own `rotate` or `travel`, no flip and no moving parent; to make a {table} appear and disappear, use `when`"
            );
            return Err(ValidationError::new("on", message));
        }
        let (chain_length, flip_count) =
            (motion.iter_self_and_ancestors().count(), motion.iter_flips().count());
        if chain_length > MAX_PARENT_CHAIN_LENGTH || flip_count > 1 {
            return Err(ValidationError::new(
                "parent",
                format!(
                    "a chain of parents can have at most {MAX_PARENT_CHAIN_LENGTH} {table}s and 1 flip, but this one has {chain_length} and {flip_count}; shorten the chain or remove a flip"
                ),
            ));
        }
        context.insert(motion.clone());
        let beat_pattern =
            self.beat.map(|pattern| BeatPattern::new(pattern, context.music.tempo)).transpose()?;
        let flip = motion.iter_flips().next().map(|(_, duration)| Flip::new(duration, context));
        Ok(KinematicBody {
            motion,
            parts: Vec::new(),
            compound: None,
            is_solid,
            is_hazard: self.hazard,
            beat_pattern,
            flip,
            presence_condition: context.signals.parse_optional_input("when", self.when)?,
        })
    }
}
