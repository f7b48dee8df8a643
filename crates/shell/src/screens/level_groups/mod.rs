//! The order of the built-in levels, and which of them are unlocked. The *hub* is the post office
//! level. Each of its portals leads to one group of levels, which are played in sequence. A *remix*
//! is an optional, harder level at the end of a group. It is outside the sequence, and is unlocked
//! by collecting the group's stamps.

#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::LazyLock;

use teeter_core::LevelMetadata;
use teeter_runner::{LevelLoader, LevelSource, builtin};

use crate::storage::progress;
use crate::storage::progress::Progress;

/// The levels of release 0.1.0 between its hub and its finale, in order. Finishing one unlocks the
/// next one in this list within its group, even if newer levels lie between the two. Inserting a
/// level into `levels/order.txt` therefore never locks a level that a player had unlocked.
const MAIN_ROUTE: [&str; 17] = [
    "first-steps",
    "sorting-line",
    "cold-snap",
    "this-side-up",
    "crumbling-coast",
    "tick-tock",
    "flip-side",
    "on-the-beat",
    "clock-tower",
    "back-lanes",
    "lock-and-key",
    "night-watch",
    "last-post",
    "playroom",
    "tea-party",
    "bath-time",
    "dragon-express",
];

pub(super) struct GroupLevel {
    /// The built-in level's name, which is also its progress key.
    pub name: &'static str,
    pub metadata: LevelMetadata,
}

/// The levels that one portal of the hub leads to: a realm, or the finale.
pub(super) struct LevelGroup {
    pub title: &'static str,
    /// The number of stamps required to unlock the group's portal in the hub.
    pub required_stamps: u32,
    /// The levels, in play order.
    pub levels: Vec<GroupLevel>,
}

/// Every built-in level except the hub. A level that a hub portal leads to starts a new group.
pub(super) static LEVEL_GROUPS: LazyLock<Vec<LevelGroup>> = LazyLock::new(|| {
    // Only the hub's portals are read, and they do not depend on the registry, so the standard
    // loader is sufficient.
    let (hub, mut groups) = (load_hub(&LevelLoader::standard()), Vec::<LevelGroup>::new());
    for level in &builtin::LEVELS[1..] {
        let metadata = LevelMetadata::from_toml(level.text)
            .expect("a built-in level should have valid metadata");
        let title =
            if is_finale(level.name) { "Finale" } else { metadata.realm.get_display_name() };
        groups.extend(
            hub.level().get_required_stamps(level.name).map(|required_stamps| LevelGroup {
                title,
                required_stamps,
                levels: Vec::new(),
            }),
        );
        groups
            .last_mut()
            .expect("the hub should have a portal to the first built-in level")
            .levels
            .push(GroupLevel { name: level.name, metadata });
    }
    groups
});

pub(super) fn load_builtin_level(name: &str, loader: &LevelLoader) -> LevelSource {
    loader.load_builtin(name).expect("`name` should be a valid built-in level")
}

pub(super) fn load_hub(loader: &LevelLoader) -> LevelSource {
    load_builtin_level(builtin::LEVELS[0].name, loader)
}

pub(super) fn is_finale(progress_key: &str) -> bool {
    builtin::LEVELS.last().is_some_and(|level| level.name == progress_key)
}

/// Returns the group of the level `progress_key`, and the level's index in it.
fn find_group(progress_key: &str) -> Option<(&'static LevelGroup, usize)> {
    LEVEL_GROUPS.iter().find_map(|group| {
        Some((group, group.levels.iter().position(|level| level.name == progress_key)?))
    })
}

/// Returns the name of the level that follows `progress_key` in its group's sequence, if any.
pub(super) fn get_next_level(progress_key: &str) -> Option<&'static str> {
    let (group, index) = find_group(progress_key)?;
    group.iter_non_remix_names(index + 1..group.levels.len()).next()
}

/// Returns an unlocked, unfinished remix in the group of the level `progress_key`, if any.
pub(super) fn find_unfinished_remix(
    progress_key: &str,
    progress: &Progress,
) -> Option<&'static str> {
    let (group, _) = find_group(progress_key)?;
    group
        .iter_unlocked_unfinished(progress)
        .find(|level| level.metadata.remix_stamps.is_some())
        .map(|level| level.name)
}

/// Returns the first unlocked, unfinished level in the group that starts with `destination`, so
/// that a hub portal resumes its group. Returns `None` if `current_level` is not the built-in hub,
/// or if there is no such level.
pub(super) fn find_first_unfinished_level(
    current_level: &LevelSource,
    destination: &str,
    progress: &Progress,
) -> Option<&'static str> {
    let group = LEVEL_GROUPS
        .iter()
        .find(|group| group.levels[0].name == destination)
        .filter(|_| progress::get_progress_key(current_level) == builtin::LEVELS[0].name)?;
    group.iter_unlocked_unfinished(progress).next().map(|level| level.name)
}

impl LevelGroup {
    /// Returns the names of the levels in `indices`, without remixes.
    fn iter_non_remix_names(
        &self,
        indices: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = &'static str> {
        let levels = self.levels[indices].iter();
        levels.filter(|level| level.metadata.remix_stamps.is_none()).map(|level| level.name)
    }

    /// Returns the levels that are unlocked and unfinished, in order.
    fn iter_unlocked_unfinished(&self, progress: &Progress) -> impl Iterator<Item = &GroupLevel> {
        let levels = self.levels.iter().enumerate();
        levels
            .filter(|(index, level)| {
                !progress.has_finished(level.name)
                    && self.get_lock_reason(*index, progress).is_none()
            })
            .map(|(_, level)| level)
    }

    /// Returns the label that says why level `index` is locked, or `None` if it can be played.
    pub fn get_lock_reason(&self, index: usize, progress: &Progress) -> Option<String> {
        let GroupLevel { name, metadata } = &self.levels[index];
        if let Some(required_stamps) = metadata.remix_stamps {
            let stamp_counts =
                self.levels.iter().map(|level| progress.count_level_stamps(level.name));
            let missing_count = (required_stamps as usize).saturating_sub(stamp_counts.sum());
            let noun = if missing_count == 1 { "stamp" } else { "stamps" };
            return (missing_count > 0 && !progress.has_finished(name))
                .then(|| format!("{missing_count} more {noun}"));
        }
        let previous_level = self.iter_non_remix_names(0..index).next_back();
        let previous_route_level = self
            .iter_non_remix_names(0..index)
            .rfind(|earlier_name| MAIN_ROUTE.contains(earlier_name))
            .filter(|_| MAIN_ROUTE.contains(name));
        // A level is unlocked if any of these is finished: the level itself, a later one in its
        // group, the previous one, or the previous one in `MAIN_ROUTE`. The first level of a group
        // is also unlocked by enough stamps.
        let mut unlocking_levels = self
            .iter_non_remix_names(index..self.levels.len())
            .chain(previous_level)
            .chain(previous_route_level);
        if unlocking_levels.any(|name| progress.has_finished(name)) {
            None
        } else if previous_level.is_some() {
            Some("Locked".to_owned())
        } else {
            (progress.count_stamps() < self.required_stamps)
                .then(|| format!("Needs {} stamps", self.required_stamps))
        }
    }
}
