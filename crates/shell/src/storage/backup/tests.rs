//! Tests of exporting a backup, and of merging one into another data directory.

use std::collections::BTreeMap;
use std::fs;

use teeter_core::{Action, Input, Setup};
use teeter_runner::{Inputs, LevelLoader, encode_run};
use tempfile::TempDir;

use super::*;

/// One player's data directory.
struct TestProfile {
    root: TempDir,
    directories: UserDirectories,
}

impl TestProfile {
    fn with_files(files: &[(&str, &[u8])]) -> Self {
        let root = tempfile::tempdir().unwrap();
        for (name, content) in files {
            write_atomically(&root.path().join(name), content).unwrap();
        }
        Self { directories: UserDirectories::from_root(root.path()), root }
    }

    fn export_backup(&self) -> PathBuf {
        self.directories.export_backup().unwrap();
        self.directories.list_backups().remove(0)
    }

    fn import_backup(&self, path: &Path) -> Result<String> {
        let mut progress = Progress::default();
        let message = self.directories.import_backup(path, &mut progress)?;
        progress.sync(&self.directories).map(|()| message)
    }

    fn read_files(&self) -> Entries {
        let files =
            DIRECTORIES.iter().flat_map(|name| list_files_recursively(self.root.path(), name));
        files.map(|(name, path)| (name, fs::read(path).unwrap())).collect()
    }
}

fn create_entries(files: &[(&str, &[u8])]) -> Entries {
    BTreeMap::from_iter(files.iter().map(|&(name, content)| (name.to_owned(), content.to_vec())))
}

/// Returns the encoded replay of a finished run that starts with `idle_ticks` ticks without input.
fn record_run(idle_ticks: u32) -> Vec<u8> {
    let text = "goal = { at = 4 }\ntrack = [{ points = [[0, 0, 0], [20, 0, 0]] }]";
    let source = LevelLoader::standard().parse_text("a", text.to_owned()).unwrap();
    let mut inputs = Inputs::default();
    inputs.push(idle_ticks, Input::default());
    inputs.push(150, Input::from_iter([Action::Right]));
    encode_run(&source, &Setup::default(), &inputs, &[])
}

#[test]
fn import_into_empty_profile_copies_everything_except_settings_and_hidden_files() {
    let files: &[(&str, &[u8])] = &[
        ("levels/é.toml", b"level"),
        ("levels/sculptures/a.toml", b"sculpture"),
        ("replays/a.replay", b"\0\xff"),
        ("kept/b.replay", b""),
        ("friends/c.replay", b"c"),
        ("best/own-1.replay", &record_run(1)),
    ];
    let source = TestProfile::with_files(
        &[files, &[("settings.json", b"{}"), ("best/.lock", b"")]].concat(),
    );
    let destination = TestProfile::with_files(&[]);
    let message = destination.import_backup(&source.export_backup()).unwrap();
    assert!(message.ends_with("with 6 new files"), "{message}");
    assert_eq!(destination.read_files(), create_entries(files));
    assert!(!destination.root.path().join("settings.json").exists());
}

#[test]
fn import_merges_progress_keeps_both_versions_of_a_level_and_is_idempotent() {
    let create_progress = |stamp: u32| {
        format!(
            r#"{{"format":1,"levels":{{"first-steps":{{"finished":false,"stamps":[{stamp}]}}}}}}"#
        )
    };
    let [level, hub]: [&[u8]; 2] = [b"file = \"a-files/talk.yarn\"", b"level = 'a.toml'"];
    let create_profile = |stamp, script: &[u8]| {
        TestProfile::with_files(&[
            ("progress.json", create_progress(stamp).as_bytes()),
            ("levels/a.toml", level),
            ("levels/hub.toml", hub),
            ("levels/a-files/talk.yarn", script),
            ("levels/same.toml", b"same"),
            ("replays/a.replay", script),
        ])
    };
    let (source, destination) = (create_profile(0, b"theirs"), create_profile(2, b"mine"));
    let mut expected_files = destination.read_files();
    expected_files.extend(create_entries(&[
        ("levels/a-files/talk-imported-1.yarn", b"theirs"),
        ("levels/a-imported-1.toml", b"file = \"a-files/talk-imported-1.yarn\""),
        ("levels/hub-imported-1.toml", b"level = 'a-imported-1.toml'"),
        ("replays/a-imported-1.replay", b"theirs"),
    ]));
    let backup_path = source.export_backup();
    for expected_suffix in ["with 4 new files", "with 0 new files"] {
        let message = destination.import_backup(&backup_path).unwrap();
        assert!(message.ends_with(expected_suffix), "{message}");
        assert_eq!(destination.read_files(), expected_files);
    }
    let mut progress = Progress::default();
    progress.sync(&destination.directories).unwrap();
    assert_eq!(progress.count_level_stamps("first-steps"), 2);
}

#[test]
fn import_stores_faster_run_in_best_directory_and_slower_run_in_kept_directory() {
    let [fast_run, slow_run] = [1, 30].map(record_run);
    for runs in [[&fast_run, &slow_run], [&slow_run, &fast_run]] {
        let [source, destination] =
            runs.map(|run| TestProfile::with_files(&[("best/own-1.replay", run)]));
        let backup_path = source.export_backup();
        for _ in 0..2 {
            destination.import_backup(&backup_path).unwrap();
            assert_eq!(
                destination.read_files(),
                create_entries(&[
                    ("best/own-1.replay", &fast_run),
                    ("kept/own-1.replay", &slow_run)
                ])
            );
        }
    }
}

#[test]
fn backup_with_a_path_outside_the_exported_directories_imports_nothing() {
    for name in
        ["../a", "/a", "levels/../../a", "levels\\a", "levels/.a", "settings.json", "levels"]
    {
        let entries = create_entries(&[("best/a.replay", b"a"), (name, b"a")]);
        let profile =
            TestProfile::with_files(&[("a.teeter", &archive::encode_archive(&entries).unwrap())]);
        let error = profile.import_backup(&profile.root.path().join("a.teeter")).unwrap_err();
        assert!(error.to_string().contains("nothing was imported"), "{name}: {error}");
        assert_eq!(profile.read_files(), Entries::new());
    }
}

#[test]
fn truncated_newer_and_oversized_archives_are_rejected() {
    let entries = create_entries(&[("levels/a.toml", &vec![0; 2 << 20])]);
    let mut bytes = archive::encode_archive(&entries).unwrap().split_off(archive::SIGNATURE.len());
    let get_error = |bytes: &[u8], max_bytes| {
        archive::decode_archive(bytes, max_bytes).unwrap_err().to_string()
    };
    assert_eq!(archive::decode_archive(&bytes, 3 << 20).unwrap(), entries);
    assert_eq!(get_error(&bytes, 1 << 20), "expands to more than the limit of 1 MiB");
    for length in [0, 1, 20, bytes.len() - 1] {
        assert!(get_error(&bytes[..length], 3 << 20).starts_with("is damaged"), "{length}");
    }
    bytes[0] = 2;
    assert!(get_error(&bytes, 3 << 20).ends_with("update Teeter"));
}

#[test]
fn levels_whose_names_differ_only_in_case_get_distinct_names() {
    let profile = TestProfile::with_files(&[]);
    let entries = create_entries(&[("levels/A.toml", b"upper"), ("levels/a.toml", b"lower")]);
    assert_eq!(
        [(); 2].map(|()| profile.directories.merge_entries(entries.clone()).unwrap()),
        [2, 0]
    );
    assert_eq!(
        profile.read_files(),
        create_entries(&[("levels/A.toml", b"upper"), ("levels/a-imported-1.toml", b"lower")])
    );
}

#[test]
fn import_restores_the_best_runs_of_both_level_versions() {
    let current_run = include_bytes!("../../../../../replays/first-steps.replay");
    let level = teeter_runner::builtin::find_level("first-steps").unwrap();
    let par_seconds = level.text.lines().find_map(|line| line.strip_prefix("par = ")).unwrap();
    let current_name =
        format!("best/first-steps.par-{}.replay", par_seconds.parse::<u32>().unwrap() * 60);
    let files: &[(&str, &[u8])] =
        &[("best/first-steps.replay", &record_run(1)), (&current_name, current_run)];
    let destination = TestProfile::with_files(&[]);
    destination.import_backup(&TestProfile::with_files(files).export_backup()).unwrap();
    assert_eq!(destination.read_files(), create_entries(files));
}
