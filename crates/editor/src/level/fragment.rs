//! Fragments: entries (TOML tables) that were copied from a level, with the tracks, dialogue and
//! files that they need. The editor's clipboard holds one fragment. A prefab is a fragment that is
//! saved under a name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glam::DVec3;
use serde::{Deserialize, Serialize};
use serde_json::json;
use teeter_core::{Files, normalize_path};
use teeter_runner::{Error, json};

use super::assets;
use super::group_movement::{collect_track_positions, shift_along_tracks, translate_in_world};
use super::handles::DragTarget;
use super::names::{NameList, Namespace, Renames, normalize_name, reserve_unused_name};
use super::raw_level::{RawEntry, RawLevel, meters_to_json};
use super::schema::LevelSchema;
use super::script_fragment::{extract_nodes, prepare_nodes_for_paste};
use super::script_index::{NameRole, append_nodes};
use super::tracks::TrackList;
use crate::gizmo::snap_to_grid;

const FORMAT_VERSION: u32 = 1;

/// A fragment as it is stored.
#[derive(Serialize, Deserialize)]
struct FragmentFile {
    /// The TOML of [`Fragment::entries`].
    tables: String,
    /// The TOML of [`Fragment::referenced_tracks`].
    tracks: String,
    script: String,
    files: Files,
}

pub(super) struct Fragment {
    /// The copied entries. Each track has a name, and each position on a track names that track.
    pub entries: Vec<RawEntry>,
    /// The tracks that `entries` are on, and that were not copied themselves.
    referenced_tracks: Vec<RawEntry>,
    /// The dialogue nodes that `entries` need.
    script: String,
    /// The files that `entries` name.
    files: Files,
    origin: FragmentOrigin,
}

/// The position in a fragment that a paste puts at the pointer.
#[derive(Default)]
struct FragmentOrigin {
    /// The index of the *main track*, which is the referenced track with the most entry positions,
    /// and the smallest distance along it among those positions.
    track_position: Option<(usize, f64)>,
    point: DVec3,
    /// The distance from the first to the last position on the main track, in meters.
    length: f64,
}

impl FragmentOrigin {
    fn from_entries(entries: &mut [RawEntry], referenced_tracks: &[RawEntry]) -> Self {
        let tracks = TrackList::from_entries(referenced_tracks.iter());
        let positions = collect_track_positions(entries, &tracks);
        let iter_distances = |index: usize| {
            positions.iter().filter(move |position| position.0 == index).map(|position| position.1)
        };
        let main_index =
            (0..tracks.get_count()).rev().max_by_key(|&index| iter_distances(index).count());
        let on_track = main_index.and_then(|index| {
            let [min, max] =
                [f64::min, f64::max].map(|select| iter_distances(index).reduce(select));
            let point = tracks.get(index)?.get_frame(min?).position;
            Some(Self { track_position: Some((index, min?)), point, length: max? - min? })
        });
        on_track.unwrap_or_else(|| {
            let points =
                entries.iter().flat_map(|entry| entry.get_handles(&tracks)).map(|(_, point)| point);
            Self {
                point: points.min_by(|left, right| left.x.total_cmp(&right.x)).unwrap_or_default(),
                ..Self::default()
            }
        })
    }
}

/// Returns `indices`, plus the indices of the `[[signal]]` tables that connect those entries and
/// `script` to each other. A table is added if the entries or `script` read the signal that it
/// defines and also set one of its inputs, directly or through other `[[signal]]` tables.
fn add_signal_tables(
    level: &RawLevel,
    mut indices: BTreeSet<usize>,
    script: &str,
) -> BTreeSet<usize> {
    let outputs = NameList::new(indices.iter().map(|&index| &level.entries[index]), script)
        .collect_role(NameRole::SignalOutput);
    let signal_tables = Vec::from_iter(
        level.entries.iter().enumerate().filter(|(_, entry)| entry.kind == "signal"),
    );
    let mut driven_signals = outputs;
    while let Some((_, entry)) = signal_tables.iter().find(|(_, entry)| {
        !entry.get_input_signals().is_disjoint(&driven_signals)
            && !entry.get_output_signals().is_subset(&driven_signals)
    }) {
        driven_signals.extend(entry.get_output_signals());
    }
    loop {
        let inputs = NameList::new(indices.iter().map(|&index| &level.entries[index]), script)
            .collect_role(NameRole::SignalInput);
        let needed_signals = &inputs & &driven_signals;
        let tables = signal_tables
            .iter()
            .filter(|(_, entry)| !entry.get_output_signals().is_disjoint(&needed_signals));
        let old_count = indices.len();
        indices.extend(tables.map(|&(index, _)| index));
        if indices.len() == old_count {
            return indices;
        }
    }
}

impl Fragment {
    fn new(
        mut entries: Vec<RawEntry>,
        referenced_tracks: Vec<RawEntry>,
        script: String,
        files: Files,
    ) -> Self {
        Self {
            origin: FragmentOrigin::from_entries(&mut entries, &referenced_tracks),
            entries,
            referenced_tracks,
            script,
            files,
        }
    }

    /// Copies the entries at `indices` from `level`, which was read from `text`.
    pub fn from_selection(
        level: &RawLevel,
        text: &str,
        indices: &BTreeSet<usize>,
        level_path: &Path,
    ) -> Self {
        let (mut level, tracks) = (level.clone(), TrackList::from_raw_level(level));
        level.attach_source_texts(text);
        for (entry, name) in
            level.entries.iter_mut().filter(|entry| entry.kind == "track").zip(tracks.iter_names())
        {
            entry.set_property("name", json!(name));
        }
        let selected_entries = indices.iter().map(|&index| &level.entries[index]);
        let script = match selected_entries.clone().any(|entry| entry.kind == "dialogue") {
            true => level.get_script().to_owned(),
            false => extract_nodes(
                level.get_script(),
                NameList::new(selected_entries, "").collect_role(NameRole::NodeReference),
            ),
        };
        let indices = add_signal_tables(&level, indices.clone(), &script);
        let mut entries = Vec::from_iter(indices.iter().map(|&index| level.entries[index].clone()));
        entries.retain(|entry| entry.kind != "dialogue");
        let mut used_tracks = BTreeSet::new();
        for entry in &mut entries {
            // Unwrap a range that crosses the start of a closed track, so that `to` exceeds `from`
            // and it can be pasted on an open track.
            if let Some((_, [_, to])) = entry.get_track_range(&tracks) {
                entry.set_property("to", meters_to_json(to));
            }
            for (properties, _) in entry.get_track_references() {
                if let Some(index) = tracks.find_referenced_index(properties) {
                    properties.insert("track".to_owned(), json!(tracks.get_name(index)));
                    used_tracks.insert(index);
                }
            }
        }
        let track_entries =
            level.entries.iter().enumerate().filter(|(_, entry)| entry.kind == "track");
        let referenced_tracks = (0..).zip(track_entries).filter(|(track_index, (index, _))| {
            used_tracks.contains(track_index) && !indices.contains(index)
        });
        let names = entries.iter().filter_map(|entry| normalize_path(entry.get_string("file")?));
        let files = names
            .filter_map(|name| {
                assets::read_file(level_path, &level.files, &name).ok().map(|text| (name, text))
            })
            .collect();
        Self::new(
            entries,
            referenced_tracks.map(|(_, (_, entry))| entry.clone()).collect(),
            script,
            files,
        )
    }

    pub fn read(path: &Path, schema: &LevelSchema) -> Result<Self, Error> {
        let file: FragmentFile = json::read_versioned(path, FORMAT_VERSION)?;
        let parse_entries = |text: &str| {
            let mut level = RawLevel::parse(path, text, schema)?;
            level.attach_source_texts(text);
            Ok::<_, Error>(level.entries)
        };
        Ok(Self::new(
            parse_entries(&file.tables)?,
            parse_entries(&file.tracks)?,
            file.script,
            file.files,
        ))
    }

    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let [tables, tracks] = [&self.entries, &self.referenced_tracks]
            .map(|entries| entries.iter().map(RawEntry::to_commented_toml).collect());
        let file =
            FragmentFile { tables, tracks, script: self.script.clone(), files: self.files.clone() };
        json::write_versioned(path, FORMAT_VERSION, &file)
    }

    /// Returns the extent along the fragment's main track, in meters.
    pub fn get_length(&self) -> f64 {
        self.origin.length
    }

    /// Returns the target at which Duplicate pastes this fragment, which was copied from `tracks`.
    /// The copy starts 1 m after the original if every entry is a track range, and otherwise 3 m
    /// after it. A copy of a track is 2 m higher and 5 m further from the viewer.
    pub fn get_duplicate_target(&self, tracks: &TrackList) -> DragTarget {
        let are_all_ranges =
            self.entries.iter().all(|entry| entry.get_track_range(tracks).is_some());
        let (track_index, distance) =
            self.origin.track_position.map_or((0, 0.0), |(index, distance)| {
                let index = tracks.find_by_name(
                    self.referenced_tracks[index].get_string("name").unwrap_or_default(),
                );
                (
                    index.unwrap_or(0),
                    distance + self.origin.length + if are_all_ranges { 1.0 } else { 3.0 },
                )
            });
        let has_track = self.entries.iter().any(|entry| entry.kind == "track");
        let offset = if has_track { DVec3::new(0.0, 2.0, -5.0) } else { DVec3::X * 3.0 };
        DragTarget { track_index, distance, point: self.origin.point + offset, grid_step: 1e-3 }
    }

    /// Returns the entries as they would be at `target` in `level`, which has `tracks`.
    ///
    /// The entries on the main track go to the target's track. Those on another track go to the
    /// level's track of the same name, and if there is none, that track is copied too. A singleton
    /// table, such as `[goal]`, is omitted if `level` already has one.
    pub fn position_entries(
        &self,
        level: &RawLevel,
        tracks: &TrackList,
        target: DragTarget,
    ) -> Result<Vec<RawEntry>, Error> {
        let mut entries = self.entries.clone();
        entries.retain(|entry| {
            !level.schema.is_singleton(&entry.kind) || level.iter_kind(&entry.kind).next().is_none()
        });
        let get_name = |entry: &RawEntry| entry.get_string("name").unwrap_or("lane").to_owned();
        let main_track =
            self.origin.track_position.map(|(index, _)| get_name(&self.referenced_tracks[index]));
        let mut new_names = BTreeMap::new();
        for entry in &self.referenced_tracks {
            let index = match tracks.find_by_name(&get_name(entry)) {
                _ if Some(get_name(entry)) == main_track => Some(target.track_index),
                // This track is the paste target, so swap the two: its entries go on the level's
                // track that has the main track's name.
                Some(index) if index == target.track_index => {
                    main_track.as_ref().and_then(|name| tracks.find_by_name(name))
                }
                index => index,
            };
            match index.and_then(|index| tracks.iter_names().nth(index)) {
                Some(name) => _ = new_names.insert(get_name(entry), name.to_owned()),
                None => entries.push(entry.clone()),
            }
        }
        let mut used_names = BTreeSet::from_iter(tracks.iter_names().map(normalize_name));
        for entry in entries.iter_mut().filter(|entry| entry.kind == "track") {
            let name = reserve_unused_name(&mut used_names, &get_name(entry));
            new_names.insert(get_name(entry), name.clone());
            entry.set_property("name", json!(name));
        }
        for (properties, _) in entries.iter_mut().flat_map(RawEntry::get_track_references) {
            match properties.get("track").and_then(|name| new_names.get(name.as_str()?)) {
                Some(name) if tracks.find_by_name(name) == Some(0) => {
                    _ = properties.shift_remove("track")
                }
                Some(name) => _ = properties.insert("track".to_owned(), json!(name)),
                None => {}
            }
        }
        let snap = |value: f64| snap_to_grid(value, Some(target.grid_step));
        let point = match self.origin.track_position.zip(tracks.get(target.track_index)) {
            Some(((_, distance), track)) => {
                let shift = shift_along_tracks(&mut entries, tracks, snap(target.distance) - distance).ok_or_else(|| {
                    Error::new(format_args!(
                        "Nothing was pasted, because it does not fit on the tracks. It needs {:.1} m, and `{}` is {:.1} m long; extend the track, or paste on another",
                        self.origin.length, tracks.get_name(target.track_index), track.length()
                    ))
                })?;
                track.get_frame(distance + shift).position
            }
            None => target.point.map(snap),
        };
        translate_in_world(&mut entries, point - self.origin.point);
        Ok(entries)
    }

    /// Adds a copy to `level` at `target`, and returns the indices of its entries. If `level`
    /// already uses the name of a copied entity, or of a signal that the copied entries both set
    /// and read, the copy gets a new name for it.
    pub fn paste_into(
        &self,
        level: &mut RawLevel,
        tracks: &TrackList,
        target: DragTarget,
        level_path: &Path,
    ) -> Result<Vec<usize>, Error> {
        let mut entries = self.position_entries(level, tracks, target)?;
        let (level_names, names, mut renames) =
            (level.list_names(), NameList::new(&entries, &self.script), Renames::default());
        let internal_signals = &names.collect_role(NameRole::SignalOutput)
            & &names.collect_role(NameRole::SignalInput);
        let declared_signals = entries
            .iter()
            .filter(|entry| entry.kind == "signal")
            .flat_map(RawEntry::get_output_signals);
        let mut entity_names = level_names.collect_role(NameRole::EntityName);
        for (namespace, fragment_names) in [
            (Namespace::Signal, internal_signals.into_iter().chain(declared_signals).collect()),
            (Namespace::Entity, names.collect_role(NameRole::EntityName)),
        ] {
            let taken_names = level_names.collect_namespace(namespace);
            let mut used_names = &taken_names | &names.collect_namespace(namespace);
            for name in &fragment_names {
                let new_name = if taken_names.contains(name) {
                    reserve_unused_name(&mut used_names, name)
                } else {
                    name.clone()
                };
                if new_name != *name {
                    renames.insert(namespace, name, &new_name);
                }
                entity_names.extend((namespace == Namespace::Entity).then_some(new_name));
            }
        }
        if !self.script.is_empty() {
            let had_script = level.get_script_path().is_some();
            level.create_script_if_missing(level_path);
            if let Some(script) = level.get_script_mut() {
                if !had_script && *script == assets::INITIAL_SCRIPT.1 {
                    script.clear();
                }
                let nodes =
                    prepare_nodes_for_paste(&self.script, script, &entity_names, &mut renames);
                if !nodes.is_empty() {
                    append_nodes(script, &nodes);
                }
            }
        }
        let mut indices = Vec::new();
        for entry in &mut entries {
            renames.apply_to_entry(entry);
            // Remove a reference to a parent that is neither in the copy nor in `level`.
            if entry
                .get_string("parent")
                .is_some_and(|name| !entity_names.contains(&normalize_name(name)))
            {
                entry.properties.retain(|key, _| !["parent", "upright"].contains(&key.as_str()));
            }
            self.copy_file(entry, level, level_path);
            let new_index = level.add_entry(entry.clone());
            indices.iter_mut().for_each(|index| *index += usize::from(*index >= new_index));
            indices.push(new_index);
        }
        Ok(indices)
    }

    /// Adds the file that `entry` names to `level`, unless `level` has the same file.
    fn copy_file(&self, entry: &mut RawEntry, level: &mut RawLevel, level_path: &Path) {
        let name = entry.get_string("file").and_then(normalize_path);
        if let Some((name, text)) = name.and_then(|name| self.files.get_key_value(&name))
            && assets::read_file(level_path, &level.files, name).as_ref() != Ok(text)
        {
            let path = assets::find_asset_path(level_path, &level.files, name, Some(text));
            entry.set_property("file", json!(path));
            level.files.insert(path, text.clone());
        }
    }
}
