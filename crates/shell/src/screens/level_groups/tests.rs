//! Tests of level unlocking, including its compatibility with progress from release 0.1.0.

use serde_json::{Map, json};
use teeter_core::LevelMetadata;
use teeter_render::Style;
use teeter_runner::LevelLoader;

use super::{GroupLevel, LEVEL_GROUPS, LevelGroup, find_group, load_builtin_level, load_hub};
use crate::screens::test_harness::ScreenTestHarness;
use crate::storage::medals::Medal;
use crate::storage::progress::Progress;

/// The hub's portals in release 0.1.0: the stamps that each required, and the name and stamp count
/// of each level in its group.
const RELEASE_0_1_PORTALS: [(u32, &[(&str, u32)]); 5] = [
    (
        0,
        &[
            ("first-steps", 2),
            ("sorting-line", 2),
            ("cold-snap", 2),
            ("this-side-up", 2),
            ("crumbling-coast", 2),
        ],
    ),
    (4, &[("tick-tock", 3), ("flip-side", 3), ("on-the-beat", 3), ("clock-tower", 3)]),
    (10, &[("back-lanes", 3), ("lock-and-key", 3), ("night-watch", 3), ("last-post", 3)]),
    (16, &[("playroom", 3), ("tea-party", 3), ("bath-time", 3), ("dragon-express", 3)]),
    (26, &[("long-way-home", 4)]),
];

/// Creates progress from the name, finished flag and stamp count of each level.
fn create_progress(levels: &[(&str, bool, u32)]) -> Progress {
    let entries = levels.iter().map(|&(name, is_finished, stamp_count)| {
        (
            name.to_owned(),
            json!({"finished": is_finished, "stamps": Vec::from_iter(0..stamp_count)}),
        )
    });
    serde_json::from_value(json!({"levels": Map::from_iter(entries)})).unwrap()
}

/// Creates a group from level names. A name that starts with `remix` makes a remix: an optional
/// level that is unlocked by 4 of the group's stamps.
fn create_group(required_stamps: u32, names: &[&'static str]) -> LevelGroup {
    let create_level = |&name: &&'static str| {
        let remix_stamps = name.starts_with("remix").then_some(4);
        GroupLevel { name, metadata: LevelMetadata { remix_stamps, ..LevelMetadata::default() } }
    };
    LevelGroup { title: "", required_stamps, levels: names.iter().map(create_level).collect() }
}

fn list_unlocked_levels(group: &LevelGroup, progress: &Progress) -> Vec<&'static str> {
    let indices =
        (0..group.levels.len()).filter(|&index| group.get_lock_reason(index, progress).is_none());
    indices.map(|index| group.levels[index].name).collect()
}

#[test]
fn progress_from_release_0_1_keeps_every_medal_and_stamp_and_locks_no_portal_or_level() {
    let hub = load_hub(&LevelLoader::standard());
    let mut rng = fastrand::Rng::with_seed(1);
    for case_index in 0..300 {
        // The probability of having each stamp varies, so that stamp totals fall on both sides of
        // every portal's requirement.
        let probability = rng.f32();
        let mut levels = Map::new();
        for &(name, stamp_count) in RELEASE_0_1_PORTALS.iter().flat_map(|portal| portal.1) {
            let stamps = Vec::from_iter((0..stamp_count).filter(|_| rng.f32() < probability));
            let medals =
                Vec::from_iter(["parcels", "stamps", "par"].into_iter().filter(|_| rng.bool()));
            let entry =
                json!({"finished": rng.f32() < probability, "stamps": stamps, "medals": medals});
            levels.insert(name.to_owned(), entry);
        }
        let harness = ScreenTestHarness::new();
        let (path, file) = (
            harness.directory.path().join("progress.json"),
            json!({"format": 1, "levels": levels}),
        );
        std::fs::write(&path, file.to_string()).unwrap();
        let services = harness.create_services(Style::PictureBook);
        let saved_file: serde_json::Value =
            serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        for (name, level) in &levels {
            for (key, value) in level.as_object().unwrap() {
                assert_eq!(&saved_file["levels"][name][key], value, "`{key}` of `{name}`");
            }
        }
        let count_entries = |key: &str| -> usize {
            levels.values().map(|level| level[key].as_array().unwrap().len()).sum()
        };
        let stamp_count = count_entries("stamps") as u32;
        assert_eq!(
            (services.create_setup(&hub).stamps, services.progress.count_medals()),
            (stamp_count, count_entries("medals"))
        );

        let is_finished = |name: &str| levels[name]["finished"] == true;
        for (required_stamps, portal_levels) in RELEASE_0_1_PORTALS {
            let was_portal_unlocked = stamp_count >= required_stamps;
            let current_requirement = hub.level().get_required_stamps(portal_levels[0].0).unwrap();
            assert!(
                !was_portal_unlocked || stamp_count >= current_requirement,
                "case {case_index}"
            );
            // The same levels with random insertions, to simulate any future additions.
            let names = portal_levels.iter().flat_map(|level| {
                [level.0, "inserted", "remix", "also-inserted"].into_iter().take(rng.usize(1..=4))
            });
            let extended_group = create_group(required_stamps, &Vec::from_iter(names));
            for (index, &(name, _)) in portal_levels.iter().enumerate() {
                let was_unlocked = is_finished(name)
                    || if index == 0 {
                        was_portal_unlocked
                    } else {
                        is_finished(portal_levels[index - 1].0)
                    };
                for group in [find_group(name).unwrap().0, &extended_group] {
                    assert!(
                        !was_unlocked
                            || list_unlocked_levels(group, &services.progress).contains(&name),
                        "case {case_index}: `{name}` was unlocked in release 0.1.0, but is locked"
                    );
                }
            }
        }
    }
}

#[test]
fn levels_from_release_0_1_still_have_their_stamps_and_medals() {
    let loader = LevelLoader::standard();
    for &(name, stamp_count) in RELEASE_0_1_PORTALS.iter().flat_map(|portal| portal.1) {
        let source = load_builtin_level(name, &loader);
        assert_eq!(source.level().stamp_count(), stamp_count, "{name}");
        assert!(Medal::ALL.iter().all(|medal| medal.is_offered_by(source.level())), "{name}");
    }
}

#[test]
fn finishing_a_level_unlocks_its_successors_in_the_sequence_and_on_the_main_route() {
    let group = create_group(1, &["back-lanes", "a", "b", "remix", "lock-and-key", "c"]);
    for (levels, expected_names) in [
        (&[][..], &[][..]),
        (&[("first-steps", false, 1)], &["back-lanes"]),
        (&[("back-lanes", true, 0)], &["back-lanes", "a", "lock-and-key"]),
        (&[("a", true, 0)], &["back-lanes", "a", "b"]),
        (&[("b", true, 0)], &["back-lanes", "a", "b", "lock-and-key"]),
        (&[("lock-and-key", true, 3)], &["back-lanes", "a", "b", "lock-and-key", "c"]),
        (&[("remix", true, 0)], &["remix"]),
    ] {
        assert_eq!(list_unlocked_levels(&group, &create_progress(levels)), expected_names);
    }
}

#[test]
fn remix_is_unlocked_by_its_own_groups_stamps_and_is_offered_after_its_unfinished_levels() {
    let group = create_group(0, &["back-lanes", "lock-and-key", "remix"]);
    for (stamp_count, is_finished, expected_reason, expected_level) in [
        (0, true, Some("2 more stamps"), None),
        (1, true, Some("1 more stamp"), None),
        (2, false, None, Some("lock-and-key")),
        (2, true, None, Some("remix")),
    ] {
        let progress = create_progress(&[
            ("tick-tock", true, 3),
            ("back-lanes", true, 2),
            ("lock-and-key", is_finished, stamp_count),
        ]);
        assert_eq!(group.get_lock_reason(2, &progress).as_deref(), expected_reason);
        assert_eq!(
            group.iter_unlocked_unfinished(&progress).next().map(|level| level.name),
            expected_level
        );
    }
}

#[test]
fn finishing_the_other_levels_with_all_stamps_unlocks_every_remix() {
    let (loader, mut levels) = (LevelLoader::standard(), Vec::new());
    for group in LEVEL_GROUPS.iter() {
        let names =
            std::iter::successors(Some(group.levels[0].name), |name| super::get_next_level(name));
        for (index, name) in names.enumerate() {
            assert!(
                group.levels[index].name == name
                    && group.levels[index].metadata.remix_stamps.is_none(),
                "expected remixes to come last in {}",
                group.title
            );
            assert_eq!(group.get_lock_reason(index, &create_progress(&levels)), None, "{name}");
            levels.push((name, true, load_builtin_level(name, &loader).level().stamp_count()));
        }
        assert_eq!(
            list_unlocked_levels(group, &create_progress(&levels)).len(),
            group.levels.len(),
            "`remix_stamps` exceeds the number of stamps in the other levels of {}",
            group.title
        );
    }
}
