//! Adds one new entry to a level.

use std::path::Path;

use serde_json::json;

use super::assets;
use super::handles::{DragHandle, DragTarget};
use super::raw_level::{PropertyMap, RawEntry, RawLevel};
use super::tracks::TrackList;

/// The placeholder `file` value for which `place_entry` creates a sculpture file from the template.
pub(super) const NEW_SCULPTURE_NAME: &str = "sculpture.toml";

impl RawLevel {
    /// Adds an entry of `kind` with `properties` at `target`, and returns its index. For a singleton
    /// kind, such as the goal, an existing entry is moved instead.
    pub fn place_entry(
        &mut self,
        kind: &str,
        properties: &PropertyMap,
        tracks: &TrackList,
        target: Option<DragTarget>,
        level_path: &Path,
    ) -> usize {
        if let Some(index) = self
            .entries
            .iter()
            .position(|entry| entry.kind == kind && entry.schema.is_singleton(kind))
        {
            target.inspect(|&target| {
                self.entries[index].drag_handle(DragHandle::Whole, tracks, target)
            });
            return index;
        }
        let mut entry = RawEntry::new(kind, &self.schema, tracks, target);
        entry.properties.extend(properties.clone());
        match entry.get_string("file") {
            Some(NEW_SCULPTURE_NAME) => {
                let path =
                    assets::find_asset_path(level_path, &self.files, NEW_SCULPTURE_NAME, None);
                entry.set_property("file", json!(path));
                self.files.insert(path, crate::sculptor::TEMPLATE.to_owned());
            }
            Some(builtin_path) => {
                entry.set_property("file", json!(assets::get_copy_path(level_path, builtin_path)))
            }
            None => {}
        }
        self.assign_default_signals(&mut entry);
        self.add_entry(entry)
    }
}
