//! The replays available as ghosts: the player's best run of each level in `best/`, and other
//! players' runs in `friends/`.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use teeter_core::{LevelMetadata, Outcome, Tick};
use teeter_runner::files::{has_extension, is_pipe_or_device, read_bytes, write_atomically};
use teeter_runner::{MAX_REPLAY_BYTES, Replay, builtin, disk};

use crate::storage::recording::UserDirectories;
use crate::storage::save_file::{back_up_corrupt_file, lock_file};

/// Returns a key that is greater for a better run: more parcels delivered, and then fewer ticks.
fn get_ranking_key(outcome: Outcome) -> impl Ord {
    (outcome.delivered, Reverse(outcome.tick))
}

/// Returns the files in `directory` that have `extension`, sorted by name.
pub(crate) fn list_files(directory: Option<PathBuf>, extension: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = directory
        .iter()
        .flat_map(|directory| disk::list_directory(directory))
        .filter(|path| has_extension(path, extension) && !is_pipe_or_device(path))
        .collect();
    paths.sort();
    paths
}

fn parse_par(level_text: &str) -> Option<Tick> {
    LevelMetadata::from_toml(level_text)?.par
}

/// Returns whether `progress_key` is a built-in level and `replay` was recorded on a version of it
/// with another par time. Such a run's time is not comparable with times on the current version.
pub(crate) fn is_from_earlier_level_version(progress_key: &str, replay: &Replay) -> bool {
    builtin::find_level(progress_key)
        .is_some_and(|level| parse_par(level.text) != parse_par(&replay.level_text))
}

/// Returns the path in `directory` for the best replay on the current version of the level
/// `progress_key`. If `KEY.replay` is from an earlier version, it is left unchanged and the name
/// includes the par time.
fn get_best_path(directory: &Path, progress_key: &str) -> PathBuf {
    let path = directory.join(format!("{progress_key}.replay"));
    let par = builtin::find_level(progress_key).and_then(|level| parse_par(level.text));
    let versioned_path =
        directory.join(format!("{progress_key}.par-{}.replay", par.unwrap_or_default()));
    let has_earlier_version = || {
        Replay::open(&path).is_ok_and(|replay| is_from_earlier_level_version(progress_key, &replay))
    };
    if disk::exists(&versioned_path) || has_earlier_version() { versioned_path } else { path }
}

impl UserDirectories {
    /// Loads the best replay on the current version of the level `progress_key`.
    pub(crate) fn load_best_replay(&self, progress_key: &str) -> Option<Replay> {
        Replay::open(&get_best_path(&self.data_directory()?.join("best"), progress_key)).ok()
    }

    /// Loads the best replay on each earlier version of the level `progress_key`, with its label.
    pub(crate) fn load_earlier_best_replays(&self, progress_key: &str) -> Vec<(String, Replay)> {
        list_files(self.data_directory().map(|root| root.join("best")), "replay")
            .into_iter()
            .filter(|path| path.file_prefix().is_some_and(|prefix| prefix == progress_key))
            .filter_map(|path| Replay::open(&path).ok())
            .filter(|replay| is_from_earlier_level_version(progress_key, replay))
            .map(|replay| ("Earlier course".to_owned(), replay))
            .collect()
    }

    /// Copies the finished replay at `replay_path` to `best/`, unless the replay there is at least
    /// as good. Returns whether it was copied. `notify` receives a warning if the previous best was
    /// corrupt.
    pub(crate) fn save_if_best(
        &self,
        progress_key: &str,
        replay_path: &Path,
        outcome: Outcome,
        mut notify: impl FnMut(String),
    ) -> Result<bool> {
        let path = get_best_path(&self.create_subdirectory("best")?, progress_key);
        let _lock_guard = lock_file(&path.with_file_name(".lock"))?;
        if disk::exists(&path) {
            let bytes = read_bytes(&path, MAX_REPLAY_BYTES)?;
            ensure!(
                !Replay::has_newer_format(&bytes),
                "{} was saved by a later release of Teeter, so it was not replaced",
                path.display()
            );
            match Replay::from_bytes("", &bytes).ok().and_then(|replay| replay.outcome) {
                Some(best_outcome) if get_ranking_key(best_outcome) >= get_ranking_key(outcome) => {
                    return Ok(false);
                }
                Some(_) => {}
                None => notify(format!(
                    "The replay of your best run could not be read, and has been renamed to {}",
                    back_up_corrupt_file(&path)?.display()
                )),
            }
        }
        write_atomically(&path, &read_bytes(replay_path, MAX_REPLAY_BYTES)?)?;
        Ok(true)
    }

    /// Merges `bytes`, the content of another data directory's `best/FILE_NAME`, into `best/`, and
    /// returns whether it wrote `bytes`. If the two directories have different runs, `keep_replay`
    /// is called with the one that does not end up in `best/`, and must save it elsewhere.
    pub(super) fn merge_best_replay(
        &self,
        file_name: &str,
        bytes: &[u8],
        mut keep_replay: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<bool> {
        let directory = self.create_subdirectory("best")?;
        let _lock_guard = lock_file(&directory.join(".lock"))?;
        let progress_key = file_name.split('.').next().unwrap_or_default();
        // A run that is unreadable or from an earlier version has no rank, and is never compared.
        let get_rank = |bytes: &[u8]| {
            let replay = Replay::from_bytes("", bytes).ok();
            replay
                .filter(|replay| !is_from_earlier_level_version(progress_key, replay))?
                .outcome
                .map(get_ranking_key)
        };
        let rank = get_rank(bytes);
        let path = if rank.is_some() {
            get_best_path(&directory, progress_key)
        } else {
            directory.join(file_name)
        };
        if disk::exists(&path) {
            let stored_bytes = read_bytes(&path, MAX_REPLAY_BYTES)?;
            if stored_bytes == bytes {
                return Ok(false);
            }
            if rank
                .zip(get_rank(&stored_bytes))
                .is_none_or(|(rank, stored_rank)| rank <= stored_rank)
            {
                return keep_replay(bytes).map(|()| false);
            }
            keep_replay(&stored_bytes)?;
        }
        Ok(write_atomically(&path, bytes).map(|()| true)?)
    }

    /// Loads the finished replays of the level `level_stem` from `friends/`, each with its file
    /// stem. A run that overrides the level's start is omitted, since its time is not comparable.
    pub(crate) fn load_friend_replays(&self, level_stem: &str) -> Vec<(String, Replay)> {
        let load_named_replay = |path: PathBuf| {
            Some((
                teeter_runner::escape_unprintable(path.file_stem()?.to_string_lossy()),
                Replay::open(&path).ok()?,
            ))
        };
        let replays = list_files(self.data_directory().map(|root| root.join("friends")), "replay")
            .into_iter()
            .filter_map(load_named_replay);
        replays
            .filter(|(_, replay)| replay.level_stem == level_stem && replay.outcome.is_some())
            .filter(|(_, replay)| replay.initial_state.is_empty())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replay_from_rules_version_1_stays_best_until_beaten_and_can_be_raced() {
        let (home, old_bytes) = (
            tempfile::tempdir().unwrap(),
            include_bytes!("../../../../tests/fixtures/1/run.replay"),
        );
        let directories = UserDirectories::from_root(home.path());
        let [best_path, friend_path, new_path] =
            ["best/a.replay", "friends/mae.replay", "new.replay"]
                .map(|name| home.path().join(name));
        write_atomically(&best_path, old_bytes).unwrap();
        write_atomically(&friend_path, old_bytes).unwrap();
        write_atomically(&new_path, b"new").unwrap();
        let old_outcome = Outcome { tick: 160, delivered: 2, stamps: 1 };
        assert_eq!(directories.load_best_replay("a").unwrap().outcome, Some(old_outcome));
        assert_eq!(directories.load_friend_replays("level")[0].0, "mae");
        for (tick, expected_bytes) in [(160, &old_bytes[..]), (159, b"new")] {
            let outcome = Outcome { tick, ..old_outcome };
            directories
                .save_if_best("a", &new_path, outcome, |warning| panic!("{warning}"))
                .unwrap();
            assert_eq!(read_bytes(&best_path, MAX_REPLAY_BYTES).unwrap(), expected_bytes);
        }
    }

    #[test]
    fn best_replay_from_later_release_is_not_replaced() {
        let home = tempfile::tempdir().unwrap();
        let (best_path, newer_bytes) = (home.path().join("best/a.replay"), b"TEETER\r\n\xff\x00");
        write_atomically(&best_path, newer_bytes).unwrap();
        let outcome = Outcome { tick: 1, delivered: 9, stamps: 0 };
        let error = UserDirectories::from_root(home.path())
            .save_if_best("a", &best_path, outcome, drop)
            .unwrap_err();
        assert!(
            error.to_string().contains("later release")
                && read_bytes(&best_path, 99).unwrap() == newer_bytes
        );
    }
}
