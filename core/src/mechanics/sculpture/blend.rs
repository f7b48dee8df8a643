//! The `shapes` key. Each entry is a blend: a group of shapes that grows from nothing or shrinks to
//! nothing when a signal changes. It is unrelated to `SdfShape::blend`, a shape's smoothing
//! distance.

use teeter_sculpt::{CsgOperator, SdfShape};

use crate::prelude::*;

const KEY: &str = "shapes";

/// Shapes that exist only while a signal condition is true.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct BlendConfig {
    /// Selects every shape of the sculpture that has this name.
    #[schemars(extend("format" = "shape"))]
    name: String,
    /// The shapes grow while this signal condition is true, and shrink away while it is false.
    when: SignalInput,
    /// The time that the shapes take to grow or to shrink, in seconds.
    #[schemars(extend("default" = 1))]
    duration: Option<f64>,
    /// The point that the shapes grow out of, in the sculpture's coordinates. By default each shape
    /// grows out of its own centre.
    #[schemars(extend("x-absent" = "each shape's centre"))]
    from: Option<Triple>,
}

/// One validated entry of the `shapes` key.
pub(super) struct ShapeBlend {
    shape_indices: Vec<usize>,
    pub condition: Expression,
    pub duration_ticks: Tick,
    origin: Option<DVec3>,
}

/// Validates `configs` against the shapes of `sculpture`.
pub(super) fn load_blends(
    configs: Vec<BlendConfig>,
    sculpture: &Sculpture,
    context: &mut LoadContext,
) -> Result<Vec<ShapeBlend>, ValidationError> {
    let names = Vec::from_iter(
        sculpture.shape_names.iter().map(|name| name.as_ref().map(|name| normalize_name(name))),
    );
    let mut blends = Vec::<ShapeBlend>::new();
    for BlendConfig { name, when, duration, from } in configs {
        let name = normalize_name(&name);
        let shape_indices =
            Vec::from_iter((0..names.len()).filter(|&index| names[index].as_ref() == Some(&name)));
        let is_intersection =
            |&index: &usize| sculpture.model.shapes[index].operator == CsgOperator::Intersect;
        let message = if shape_indices.is_empty() {
            let mut known_names = Vec::from_iter(names.iter().flatten().map(String::as_str));
            known_names.sort_unstable();
            known_names.dedup();
            Some(format_unknown_name("shape", &name, &known_names))
        } else if blends.iter().any(|blend| blend.shape_indices == shape_indices) {
            Some(format!(
                "`shapes` lists `{name}` twice; combine the conditions with `and` or `or`"
            ))
        } else {
            shape_indices.iter().any(is_intersection).then(|| {
                format!("the shape `{name}` has `op = \"intersect\"`, but only a `union` or a `subtract` can follow a signal")
            })
        };
        if let Some(message) = message {
            return Err(ValidationError::new(KEY, message));
        }
        blends.push(ShapeBlend {
            shape_indices,
            condition: context.signals.parse_input(KEY, &when.0)?,
            duration_ticks: validate_inline_seconds(
                KEY,
                "duration",
                duration.unwrap_or(1.0),
                0.05,
            )?,
            origin: from.map(Triple::to_vector),
        });
    }
    Ok(blends)
}

fn normalize_name(name: &str) -> String {
    name.trim().to_lowercase()
}

/// Scales `shape` about `origin` by the smoothstep of `progress`, which is from 0 to 1.
pub(super) fn grow_shape(shape: &mut SdfShape, origin: DVec3, progress: f64) {
    let factor = progress * progress * (3.0 - 2.0 * progress);
    if factor == 0.0 {
        shape.is_hidden = true;
    } else if factor < 1.0 {
        shape.position = origin.lerp(shape.position, factor);
        shape.size = (shape.size * factor).max(DVec3::splat(Sculpture::SIZE_LIMITS[0]));
        for length in [&mut shape.rounding, &mut shape.wall_thickness, &mut shape.blend] {
            *length *= factor;
        }
    }
}

impl ShapeBlend {
    /// Returns the target ticks of growth: `duration_ticks` if the condition is true, otherwise 0.
    pub fn get_target_ticks(&self, signals: &Signals) -> Tick {
        if self.condition.evaluate(signals) { self.duration_ticks } else { 0 }
    }

    /// Scales those `shapes` that belong to this blend to their size after `ticks` of growth.
    pub fn apply(&self, shapes: &mut [SdfShape], ticks: Tick) {
        for &index in &self.shape_indices {
            let origin = self.origin.unwrap_or(shapes[index].position);
            grow_shape(
                &mut shapes[index],
                origin,
                f64::from(ticks) / f64::from(self.duration_ticks),
            );
        }
    }
}
