//! The player's completed levels, stamps and medals, stored in `progress.json` and shared by both
//! frontends.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use teeter_core::{Setup, Simulation};
use teeter_runner::{Error, LevelSource, builtin, json};

use crate::storage::medals::Medal;
use crate::storage::recording::UserDirectories;
use crate::storage::save_file;
use crate::storage::save_file::SaveFile;

/// The progress in each level, by progress key. Progress only grows, so two copies are merged by
/// taking their union.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Progress {
    levels: BTreeMap<String, LevelProgress>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct LevelProgress {
    finished: bool,
    /// The indices of the collected stamps, in the order of the level file.
    stamps: BTreeSet<u32>,
    #[serde(default)]
    medals: BTreeSet<Medal>,
    /// The highest number of parcels that one run delivered beyond the required number.
    #[serde(default)]
    extra_parcels: u32,
}

impl SaveFile for Progress {
    const FILE_NAME: &str = "progress.json";
    const FORMAT_VERSION: u32 = 1;
}

/// Returns the key that identifies a level in the progress: a built-in level's name, or else a hash
/// of the text. A custom level may have the same name as a built-in one, so names alone are
/// ambiguous.
pub(crate) fn get_progress_key(source: &LevelSource) -> String {
    source.find_builtin_index().map_or_else(
        || get_custom_level_key(source.text()),
        |index| builtin::LEVELS[index].name.to_owned(),
    )
}

pub(crate) fn get_custom_level_key(text: &str) -> String {
    // The prefix `own-` is stored in `progress.json`, and must not change.
    format!("own-{:016x}", xxhash_rust::xxh3::xxh3_64(text.replace("\r\n", "\n").as_bytes()))
}

impl Progress {
    pub fn has_finished(&self, progress_key: &str) -> bool {
        self.levels.get(progress_key).is_some_and(|level| level.finished)
    }

    pub fn has_medal(&self, progress_key: &str, medal: Medal) -> bool {
        self.levels.get(progress_key).is_some_and(|level| level.medals.contains(&medal))
    }

    fn iter_builtin_levels(&self) -> impl Iterator<Item = (&String, &LevelProgress)> {
        self.levels.iter().filter(|(name, _)| builtin::find_level(name).is_some())
    }

    /// Returns the number of stamps collected in all built-in levels.
    pub fn count_stamps(&self) -> u32 {
        // No level has an empty key.
        self.count_stamps_excluding_level("")
    }

    /// Returns the number of stamps collected in built-in levels other than `progress_key`. The
    /// stamps of `progress_key` are excluded, because the player can collect them again in that
    /// level.
    pub fn count_stamps_excluding_level(&self, progress_key: &str) -> u32 {
        let other_levels = self.iter_builtin_levels().filter(|(name, _)| *name != progress_key);
        other_levels
            .map(|(_, level)| level.stamps.len())
            .sum::<usize>()
            .min(Setup::MAX_STAMPS as usize) as u32
    }

    pub fn count_level_stamps(&self, progress_key: &str) -> usize {
        self.levels.get(progress_key).map_or(0, |level| level.stamps.len())
    }

    /// Returns the highest number of extra parcels that one run of the level `progress_key` delivered.
    pub fn get_best_extra_parcel_count(&self, progress_key: &str) -> u32 {
        self.levels.get(progress_key).map_or(0, |level| level.extra_parcels)
    }

    /// Returns the sum of [`Self::get_best_extra_parcel_count`] over the built-in levels.
    pub fn sum_best_extra_parcel_counts(&self) -> u32 {
        self.iter_builtin_levels()
            .map(|(_, level)| level.extra_parcels)
            .fold(0, u32::saturating_add)
    }

    /// Returns the number of medals earned in built-in levels.
    pub fn count_medals(&self) -> usize {
        self.iter_builtin_levels().map(|(_, level)| level.medals.len()).sum()
    }

    /// Returns the built-in hub's signals that are initially true: `finished-LEVEL` if LEVEL is
    /// finished, `delivered-LEVEL` if it has the parcels medal, and `stamps-N` or `medals-N` if the
    /// total is at least N. The result is empty if `source` is any other level.
    pub fn get_hub_signals(&self, source: &LevelSource) -> BTreeMap<String, bool> {
        let is_at_least = |total: usize, text: &str| text.parse().is_ok_and(|count| total >= count);
        let is_on = |name: &&str| match name.split_once('-') {
            Some(("finished", progress_key)) => self.has_finished(progress_key),
            Some(("delivered", progress_key)) => self.has_medal(progress_key, Medal::Parcels),
            Some(("stamps", count)) => is_at_least(self.count_stamps() as usize, count),
            Some(("medals", count)) => is_at_least(self.count_medals(), count),
            _ => false,
        };
        let is_hub = source.find_builtin_index() == Some(0);
        let names = source.level().signal_names().filter(|_| is_hub);
        names.filter(is_on).map(|name| (name.to_owned(), true)).collect()
    }

    /// Records what `simulation` has achieved so far in the level `progress_key`. Returns whether the
    /// progress changed.
    pub fn record_run(&mut self, progress_key: &str, simulation: &Simulation) -> bool {
        let previous_progress = self.levels.get(progress_key).cloned().unwrap_or_default();
        let mut level_progress = previous_progress.clone();
        level_progress.finished |= simulation.outcome().is_some();
        level_progress
            .stamps
            .extend((0..u64::BITS).filter(|bit| simulation.stamps() >> bit & 1 == 1));
        level_progress.medals.extend(Medal::ALL.into_iter().filter(|medal| {
            medal.is_earned(simulation.level(), simulation.outcome(), level_progress.stamps.len())
        }));
        if let Some(outcome) = simulation.outcome() {
            let extra_count = simulation.level().count_extra_parcels(outcome);
            level_progress.extra_parcels = level_progress.extra_parcels.max(extra_count);
        }
        let has_changed = level_progress != previous_progress;
        self.merge(has_changed.then(|| (progress_key.to_owned(), level_progress)));
        has_changed
    }

    fn merge(&mut self, levels: impl IntoIterator<Item = (String, LevelProgress)>) {
        for (progress_key, other_progress) in levels {
            let level_progress = self.levels.entry(progress_key).or_default();
            level_progress.finished |= other_progress.finished;
            level_progress.stamps.extend(other_progress.stamps);
            level_progress.medals.extend(other_progress.medals);
            level_progress.extra_parcels =
                level_progress.extra_parcels.max(other_progress.extra_parcels);
        }
    }

    /// Merges the progress file whose content is `bytes` into `self`. `path` is its name in errors.
    pub fn merge_file(&mut self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        self.merge(json::decode_versioned::<Self>(path, bytes, Self::FORMAT_VERSION)?.levels);
        Ok(())
    }

    /// Merges the saved progress into `self`, and saves the result.
    pub fn sync(&mut self, directories: &UserDirectories) -> Result<()> {
        save_file::update(directories.data_directory(), |saved_progress: &mut Self| {
            self.merge(saved_progress.levels.clone());
            saved_progress.clone_from(self);
        })
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn create_progress(progress_key: &str, stamp: u32) -> Progress {
        Progress {
            levels: [(
                progress_key.to_owned(),
                LevelProgress { stamps: [stamp].into(), ..LevelProgress::default() },
            )]
            .into(),
        }
    }

    #[test]
    fn progress_keeps_the_highest_extra_parcel_count_of_any_run() {
        use teeter_core::{Action, Input, Level};
        let text = "track = [{ points = [[0,0,0], [9,0,0]] }]\nplayer = { parcels = 1 }\ngoal = { at = 4 }\nparcel = [{ at = 1, extra = true }]";
        let (level, mut progress) = (Level::parse(text).unwrap(), Progress::default());
        let counts = [Action::Right, Action::Interact, Action::Right].map(|first_action| {
            let mut simulation = Simulation::new(&level, Setup::default());
            simulation.step(Input::NONE.with(first_action));
            while simulation.outcome().is_none() {
                simulation.step(Input::NONE.with(Action::Right));
            }
            progress.record_run("first-steps", &simulation);
            progress.get_best_extra_parcel_count("first-steps")
        });
        assert_eq!((counts, progress.sum_best_extra_parcel_counts()), ([0, 1, 1], 1));
    }

    #[test]
    fn concurrent_syncs_lose_no_progress() {
        let home = tempfile::tempdir().unwrap();
        let directories = UserDirectories::from_root(home.path());
        std::thread::scope(|scope| {
            (0..8).for_each(|stamp| {
                drop(scope.spawn({
                    let directories = &directories;
                    move || create_progress("a", stamp).sync(directories).unwrap()
                }))
            })
        });
        let mut reloaded_progress = Progress::default();
        reloaded_progress.sync(&directories).unwrap();
        assert_eq!(reloaded_progress.levels["a"].stamps, (0..8).collect());
    }

    #[test]
    fn format_1_loads_with_bom_crlf_or_float_version() {
        let text = include_str!("../../../../tests/fixtures/1/progress.json");
        let level = LevelProgress {
            finished: true,
            stamps: [0, 2].into(),
            medals: Medal::ALL.into(),
            ..LevelProgress::default()
        };
        let mut expected = create_progress("own-00c0ffee00c0ffee", 1);
        expected.levels.insert("first-steps".to_owned(), level);
        let reformatted_text =
            text.replace('\n', "\r\n").replace("\"format\": 1", "\"format\": 1.0");
        for text in [text.to_owned(), format!("\u{feff}{reformatted_text}")] {
            let home = tempfile::tempdir().unwrap();
            fs::write(home.path().join("progress.json"), text).unwrap();
            let mut progress = Progress::default();
            progress.sync(&UserDirectories::from_root(home.path())).unwrap();
            assert_eq!(progress, expected);
        }
    }

    #[test]
    fn sync_loads_from_unwritable_directory_and_saves_after_it_becomes_writable() {
        let home = tempfile::tempdir().unwrap();
        let (directories, lock_path) =
            (UserDirectories::from_root(home.path()), home.path().join("progress.lock"));
        create_progress("a", 0).sync(&directories).unwrap();
        // A directory at the lock's path blocks writing even for root, unlike a file permission.
        fs::remove_file(&lock_path).and_then(|()| fs::create_dir(&lock_path)).unwrap();
        let mut progress = create_progress("a", 1);
        assert!(progress.sync(&directories).is_err() && progress.count_level_stamps("a") == 2);
        fs::remove_dir(&lock_path).unwrap();
        progress.sync(&directories).unwrap();
        let mut reloaded_progress = Progress::default();
        reloaded_progress.sync(&directories).unwrap();
        assert_eq!(reloaded_progress, progress);
    }

    #[test]
    fn corrupt_or_newer_file_is_never_overwritten() {
        for (text, expected_file_name) in [
            ("{\"format\": 1, \"lev", "progress.damaged-1.json"),
            ("{\"format\": 2, \"other\": 1}", "progress.json"),
        ] {
            let home = tempfile::tempdir().unwrap();
            fs::write(home.path().join("progress.json"), text).unwrap();
            assert!(
                create_progress("a", 0).sync(&UserDirectories::from_root(home.path())).is_err()
            );
            assert_eq!(fs::read_to_string(home.path().join(expected_file_name)).unwrap(), text);
        }
    }

    #[test]
    fn import_adds_to_progress_and_an_invalid_file_changes_nothing() {
        let home = tempfile::tempdir().unwrap();
        let (path, mut progress) = (home.path().join("exported.json"), create_progress("a", 0));
        fs::write(&path, r#"{"format": 1, "levels": {"a": {"finished": true}}}"#).unwrap();
        assert!(
            progress.merge_file(&path, &fs::read(&path).unwrap()).is_err()
                && progress == create_progress("a", 0)
        );
        fs::write(&path, r#"{"format": 1, "levels": {"a": {"finished": true, "stamps": [2]}}}"#)
            .unwrap();
        progress.merge_file(&path, &fs::read(&path).unwrap()).unwrap();
        assert!(progress.has_finished("a") && progress.levels["a"].stamps == [0, 2].into());
    }

    #[test]
    fn custom_level_key_ignores_line_endings() {
        assert_eq!(get_custom_level_key("a\r\nb"), get_custom_level_key("a\nb"));
    }
}
