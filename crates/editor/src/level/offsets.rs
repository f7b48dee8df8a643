//! Keys that hold offsets from an entry's position, such as a lift's path and a rotator's pivot.
//! The level schema marks them with the format `offset`.

use glam::{DQuat, DVec3};
use serde_json::Value;
use teeter_core::convert_catmull_rom_to_bezier;

use super::raw_level::{RawEntry, json_to_vector, vector_to_json};
use super::schema::{PropertyType, iter_properties};

/// A single offset, or one point of a path.
pub(super) struct OffsetKey {
    /// The JSON Pointer of the key, such as `/travel/points`.
    pub pointer: String,
    /// The index in the list, for a point of a path.
    pub point_index: Option<usize>,
    pub offset: DVec3,
}

/// A curve from an entry's position through its offsets.
pub(super) struct OffsetPath {
    /// The JSON Pointer of the list of offsets, such as `/travel/points`.
    pub pointer: String,
    /// The offsets, starting with zero.
    pub points: Vec<DVec3>,
    pub is_closed: bool,
}

impl OffsetPath {
    /// Samples the curve. Each sample is paired with the index in `points` of its segment's start.
    pub fn sample_curve(&self) -> Vec<(usize, DVec3)> {
        const SAMPLES_PER_SEGMENT: u8 = 96;
        let bezier_points = convert_catmull_rom_to_bezier(&self.points, self.is_closed);
        let sample_segment = |index: usize| {
            let [a, b, c, d] = std::array::from_fn(|offset| {
                bezier_points[(index * 3 + offset) % bezier_points.len()]
            });
            (0..=SAMPLES_PER_SEGMENT).map(move |step| {
                let t = f64::from(step) / f64::from(SAMPLES_PER_SEGMENT);
                // De Casteljau's algorithm evaluates the cubic Bezier segment at `t`.
                let [ab, bc, cd] =
                    [(a, b), (b, c), (c, d)].map(|(from, to): (DVec3, DVec3)| from.lerp(to, t));
                (index, ab.lerp(bc, t).lerp(bc.lerp(cd, t), t))
            })
        };
        (0..bezier_points.len() / 3).flat_map(sample_segment).collect()
    }
}

/// The position and axes that an entry's offsets are relative to.
#[derive(Clone, Copy)]
pub(super) struct OffsetFrame {
    pub origin: DVec3,
    pub rotation: DQuat,
}

impl OffsetFrame {
    pub fn to_world(self, offset: DVec3) -> DVec3 {
        self.origin + self.rotation * offset
    }

    pub fn to_offset(self, point: DVec3) -> DVec3 {
        self.rotation.inverse() * (point - self.origin)
    }
}

impl RawEntry {
    /// Returns the JSON Pointer and schema of each offset key, and the table that holds its value.
    fn list_offset_keys(&self) -> Vec<(String, &Value, &serde_json::Map<String, Value>)> {
        let schema = self.schema.get_entry_schema(&self.kind);
        let subtables = self.properties.iter().filter_map(|(key, value)| {
            Some((format!("/{key}"), &schema["properties"][key], value.as_object()?))
        });
        let tables = [(String::new(), schema, &self.properties)].into_iter().chain(subtables);
        let keys = tables.flat_map(|(pointer, table_schema, table)| {
            let keys =
                iter_properties(table_schema).filter(|(_, schema)| schema["format"] == "offset");
            keys.map(move |(key, schema)| (format!("{pointer}/{key}"), schema, table))
        });
        keys.collect()
    }

    /// Returns each single offset and each path point of the entry, including those left at their
    /// defaults.
    pub fn list_offsets(&self) -> Vec<OffsetKey> {
        let mut offsets = Vec::new();
        for (pointer, schema, table) in self.list_offset_keys() {
            let value = pointer.rsplit('/').next().and_then(|key| table.get(key));
            if let PropertyType::List(_) = PropertyType::from_schema(schema) {
                let items = value.and_then(Value::as_array).into_iter().flatten().enumerate();
                offsets.extend(items.filter_map(|(index, item)| {
                    Some(OffsetKey {
                        pointer: pointer.clone(),
                        point_index: Some(index),
                        offset: json_to_vector(item)?,
                    })
                }));
            } else {
                let default = if pointer == "/rotate/pivot" {
                    Some(self.loaded_motion.pivot)
                } else {
                    json_to_vector(&schema["default"])
                };
                let offset = value.and_then(json_to_vector).or(default).unwrap_or_default();
                offsets.push(OffsetKey { pointer, point_index: None, offset });
            }
        }
        offsets
    }

    /// Returns the entry's first list of offsets, as a path.
    pub fn get_path(&self) -> Option<OffsetPath> {
        let offsets = self.list_offsets();
        let pointer = offsets.iter().find(|key| key.point_index.is_some())?.pointer.clone();
        let points = offsets.iter().filter(|key| key.pointer == pointer).map(|key| key.offset);
        let (.., table) = self.list_offset_keys().into_iter().find(|key| key.0 == pointer)?;
        Some(OffsetPath {
            points: [DVec3::ZERO].into_iter().chain(points).collect(),
            is_closed: table.get("closed") == Some(&Value::Bool(true)),
            pointer,
        })
    }

    pub fn set_path(&mut self, path: &OffsetPath) {
        self.set_at_pointer(
            &path.pointer,
            path.points[1..].iter().copied().map(vector_to_json).collect::<Value>(),
        );
    }

    /// Sets the offset at `index` in the result of [`Self::list_offsets`].
    pub fn set_offset(&mut self, index: usize, offset: DVec3) {
        if let Some(OffsetKey { pointer, point_index, .. }) = self.list_offsets().get(index) {
            let suffix = point_index.map(|index| format!("/{index}")).unwrap_or_default();
            self.set_at_pointer(&format!("{pointer}{suffix}"), vector_to_json(offset));
        }
    }

    pub fn can_add_points(&self) -> bool {
        self.kind == "track" || self.get_path().is_some()
    }
}
