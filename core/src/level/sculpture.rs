//! Parses and validates a sculpture's TOML into a signed distance field model.

use glam::DVec3;
use serde::Deserialize;
use teeter_ecs::hash_value;
use teeter_sculpt::{AffectedChannels, CsgOperator, SdfModel, SdfPrimitive, SdfShape};

use super::diagnostic_list::{DiagnosticList, MAX_REPORTED_ERRORS};
use super::document::{LineIndex, Section};
use super::environment::{Environment, EnvironmentConfig};
use super::limits::MAX_LEVEL_BYTES;
use super::root_table::{get_singleton_section, parse_root, validate_format_version};
use super::values::{CssColor, Triple, validate_range};
use crate::diagnostic::{Diagnostic, LevelError, ValidationError};

/// The newest sculpture format version that this build supports.
pub const SCULPTURE_FORMAT: u32 = 1;

/// A validated sculpture.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sculpture {
    /// The sculpture's title.
    pub name: Option<String>,
    /// The bounds and shapes.
    pub model: SdfModel,
    /// The optional name of each shape, in the order of the model's shapes.
    pub shape_names: Vec<Option<String>>,
    /// The lighting used when the sculpture is shown alone. In a level, the level's lighting
    /// applies.
    pub environment: Environment,
    /// A hash of the source text, for use as a cache key.
    pub source_hash: u64,
    /// Whether this is a snapshot of a sculpture whose shapes change during a run, by signals or
    /// by clay edits. The bounds of such a sculpture stay constant.
    pub is_mutable: bool,
    /// A hash of the differences between `model` and the source text, or 0 if there are none.
    /// Sculptures with equal `source_hash` and `revision` have equal models.
    pub revision: u64,
}

#[derive(Deserialize)]
struct SculptureHeaderConfig {
    format: Option<f64>,
    name: Option<String>,
    bounds: Option<Vec<Triple>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SculptureShapeConfig {
    kind: SdfPrimitive,
    name: Option<String>,
    #[serde(default)]
    position: Triple,
    #[serde(default)]
    rotation: Triple,
    size: Option<Triple>,
    #[serde(default)]
    rounding: f64,
    #[serde(default)]
    hollow: f64,
    #[serde(default)]
    op: CsgOperator,
    #[serde(default)]
    blend: f64,
    #[serde(default)]
    affects: AffectedChannels,
    #[serde(alias = "colour")]
    color: Option<CssColor>,
    #[serde(default)]
    metallic: f64,
    roughness: Option<f64>,
    #[serde(default)]
    hidden: bool,
}

impl Sculpture {
    /// The maximum number of shapes in a sculpture.
    pub const MAX_SHAPES: usize = 20_000;
    /// The minimum and maximum size of a shape along each axis, in meters.
    pub const SIZE_LIMITS: [f64; 2] = [0.0001, 10_000.0];

    /// Parses and validates a sculpture's TOML.
    pub fn parse(text: &str) -> Result<Self, LevelError> {
        let (line_index, to_level_error) = (LineIndex::new(text), |error| LevelError(vec![error]));
        let mut root = parse_root("sculpture", text, &line_index).map_err(to_level_error)?;
        let header: SculptureHeaderConfig =
            root.split_off(&["format", "name", "bounds"]).deserialize().map_err(to_level_error)?;
        validate_format_version("sculpture", header.format, SCULPTURE_FORMAT)
            .map_err(|error| to_level_error(root.locate_error(error)))?;
        let mut errors = DiagnosticList::default();
        let [shapes, mut environments] =
            ["shape", "environment"].map(|key| errors.take_tables(&mut root, key));
        errors.0.extend(root.report_unknown_keys().take(MAX_REPORTED_ERRORS));
        let bounds =
            header.bounds.map_or(Ok(SdfModel::default().bounds), |corners| read_bounds(&corners));
        let bounds = errors.record_result(bounds.map_err(|error| root.locate_error(error)));
        let environment = get_singleton_section(&mut environments, "environment")
            .and_then(|section| section.map(read_environment).transpose());
        let environment = errors.record_result(environment).flatten().unwrap_or_default();
        if let Some(section) = shapes.get(Self::MAX_SHAPES) {
            let message = format!(
                "a sculpture can have at most {} shapes, not {}",
                Self::MAX_SHAPES,
                shapes.len()
            );
            return Err(to_level_error(section.locate_error(ValidationError::new("", message))));
        }
        let read_shape =
            |mut section: Section| {
                let config = section.deserialize::<SculptureShapeConfig>();
                errors.record_result(config.and_then(|config| {
                    config.validate().map_err(|error| section.locate_error(error))
                }))
            };
        let (shapes, shape_names) = shapes.into_iter().filter_map(read_shape).unzip();
        errors.fail_if_any()?;
        let model = SdfModel {
            bounds: bounds.expect("invalid bounds are reported by `fail_if_any`"),
            shapes,
        };
        Ok(Self {
            name: header.name,
            model,
            shape_names,
            environment,
            source_hash: hash_value(0, text),
            ..Self::default()
        })
    }

    /// Checks that the bounds are at least 0.01 m on each axis and that neither their longest side
    /// nor their distance from the origin exceeds 100 times their shortest side. The error
    /// completes a sentence that starts with "bounds".
    pub fn validate_bounds([min, max]: [DVec3; 2]) -> Result<[DVec3; 2], &'static str> {
        let min_extent = (max - min).min_element();
        if min_extent < 0.01 {
            return Err(
                "must go from the minimum corner to the maximum, and be at least 0.01 m on each axis",
            );
        }
        // Beyond this ratio, single precision cannot distinguish adjacent voxels.
        if (max - min).max(min.abs()).max(max.abs()).max_element() > 100.0 * min_extent {
            return Err(
                "must keep the longest side and the distance from the origin within 100 times the shortest side",
            );
        }
        Ok([min, max])
    }

    /// Returns whether `text` has a sculpture's top-level keys rather than a level's.
    pub fn is_sculpture_toml(text: &str) -> bool {
        text.len() <= MAX_LEVEL_BYTES
            && super::document::parse_root_keys(text).is_some_and(|keys| {
                let contains_key = |name: &str| keys.iter().any(|key| key == name);
                !contains_key("track")
                    && ["shape", "shapes", "bounds"].into_iter().any(contains_key)
            })
    }
}

pub(super) fn read_environment(section: &mut Section) -> Result<Environment, Diagnostic> {
    section
        .deserialize::<EnvironmentConfig>()?
        .validate()
        .map_err(|error| section.locate_error(error))
}

fn read_bounds(corners: &[Triple]) -> Result<[DVec3; 2], ValidationError> {
    let bounds = <[Triple; 2]>::try_from(corners)
        .map_err(|_| "must have two corners, such as [[-1, -1, -1], [1, 1, 1]]");
    let result =
        bounds.and_then(|corners| Sculpture::validate_bounds(corners.map(Triple::to_vector)));
    result.map_err(|cause| ValidationError::new("bounds", format!("`bounds` {cause}")))
}

impl SculptureShapeConfig {
    fn validate(self) -> Result<(SdfShape, Option<String>), ValidationError> {
        let ([min_size, max_size], default_shape) =
            (Sculpture::SIZE_LIMITS, SdfShape::new(self.kind));
        let size = self.size.map_or(default_shape.size, Triple::to_vector);
        size.to_array()
            .into_iter()
            .try_for_each(|extent| validate_range("size", extent, min_size..=max_size).map(drop))?;
        if self.kind == SdfPrimitive::Torus && size.y > size.x.min(size.z) {
            let cause = format!(
                "a torus's height is its tube's diameter, so it cannot be higher than it is wide; `size` is {size}"
            );
            return Err(ValidationError::new("size", cause));
        }
        let shape = SdfShape {
            kind: self.kind,
            position: self.position.to_vector(),
            rotation: self.rotation.to_vector(),
            size,
            rounding: validate_range("rounding", self.rounding, 0.0..=max_size)?,
            wall_thickness: validate_range("hollow", self.hollow, 0.0..=max_size)?,
            operator: self.op,
            blend: validate_range("blend", self.blend, 0.0..=max_size)?,
            affects: self.affects,
            color: self.color.map(|color| color.0),
            metallic: validate_range("metallic", self.metallic, 0.0..=1.0)?,
            roughness: validate_range(
                "roughness",
                self.roughness.unwrap_or(default_shape.roughness),
                0.0..=1.0,
            )?,
            is_hidden: self.hidden,
        };
        Ok((shape, self.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formatting_variants_parse_to_the_same_model() {
        let canonical = "[[shape]]\nkind = 'torus'\nsize = [1.0, 0.5, 2.0]\nop = 'subtract'\naffects = 'color'\ncolor = '#ff0000'";
        let variant = "Format = 1.0\r\n\r\n[Shape]\r\nKIND = ' Torus'\r\nsize = [1, 0.5, 2]\r\nop = 'Subtract'\r\naffects = 'colour'\r\nColour = 'F00'\r\n";
        let [canonical, variant] =
            [canonical, variant].map(|text| Sculpture::parse(text).unwrap().model);
        assert!(
            canonical == variant
                && canonical.shapes[0].color == Some([255, 0, 0])
                && canonical.shapes[0].operator == CsgOperator::Subtract
        );
    }

    #[test]
    fn validation_errors_report_line_and_cause() {
        for (line, cause) in [
            ("size = [1, 0, 1]", "from 0.0001"),
            ("size = [1, 2, 1]", "higher than it is wide"),
            ("blend = -1", "from 0"),
            ("blend = nan", "a number must"),
            ("color = 'reddish'", "#e07a5f"),
            ("metalic = 1", "did you mean `metallic`"),
            ("op = 'substract'", "did you mean `subtract`"),
        ] {
            let message = Sculpture::parse(&format!("[[shape]]\nkind = 'torus'\n{line}"))
                .unwrap_err()
                .to_string();
            assert!(message.starts_with("line 3: ") && message.contains(cause), "{message}");
        }
        for (text, cause) in [
            ("format = 2", "update Teeter"),
            ("bounds = [[1, 1, 1], [0, 2, 2]]", "minimum corner"),
            ("bounds = [[0, 0, 0], [500, 1, 1]]", "100 times"),
            ("bounds = [[0, 0, 0]]", "two corners"),
            ("environment = { sun = [0, 0, 0] }", "direction"),
        ] {
            assert!(Sculpture::parse(text).unwrap_err().to_string().contains(cause), "{text}");
        }
    }

    #[test]
    fn environment_round_trips_through_toml() {
        let table = "sun = [1, 2.5, -3]\nsun_color = '#102030'\nsun_intensity = 2\nambient_color = 'teal'\nambient_intensity = 0.5\nshadows = 0\nsky = '#000'\nhorizon = '#fff'";
        let parse_environment =
            |keys: &str| Sculpture::parse(&format!("[environment]\n{keys}")).unwrap().environment;
        let keys: Vec<_> = parse_environment(table)
            .to_toml_entries()
            .iter()
            .map(|(key, value)| format!("{key} = {value}\n"))
            .collect();
        assert!(keys.len() == 8 && parse_environment(&keys.concat()) == parse_environment(table));
    }
}
