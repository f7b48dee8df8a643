//! Checks that files which would expand enormously when parsed are rejected in bounded memory.
//! Exceeding the heap limit aborts the test process.

use std::fs::{self, File};
use std::path::Path;

use teeter_runner::{
    Error, InputScript, LevelChoice, LevelLoader, Pack, Replay, diff_runs, load_dialogue,
};

use crate::{ALLOCATOR, lock_allocator};

type LoadFn = fn(&Path) -> Option<Error>;

const LOAD_LEVEL: LoadFn = |path| LevelLoader::standard().load(path.to_str().unwrap()).err();
const LOAD_SCRIPT: LoadFn = |path| InputScript::open(path).err();
const LOAD_PACK: LoadFn = |path| Pack::open(path).err();
const LOAD_REPLAY: LoadFn = |path| Replay::open(path).err();
const LOAD_TRACE: LoadFn =
    |path| diff_runs([path, path], &LevelChoice::Original, &LevelLoader::standard()).err();
const LOAD_DIALOGUE: LoadFn = |path| load_dialogue(path).err();

const TRACK: &str = "[[track]]\npoints = [[-99000, 0, 0], [9000, 0, 0]]\n";
/// Leaves 64 MiB of the documented 512 MiB limit for the program and its stack.
const MAX_HEAP_MIB: usize = 448;

/// Returns `prefix`, then as many copies of `repeated_text` as fit in `max_bytes` overall, then
/// `suffix`.
fn fill_text(max_bytes: usize, prefix: &str, repeated_text: &str, suffix: &str) -> String {
    let repeat_count = (max_bytes - prefix.len() - suffix.len()) / repeated_text.len();
    [prefix, &repeated_text.repeat(repeat_count), suffix].concat()
}

/// Asserts that `load` fails with `expected_message`, while allocating at most `max_heap_mib` MiB.
#[track_caller]
fn assert_rejected_within_heap_limit(
    max_heap_mib: usize,
    load: LoadFn,
    path: &Path,
    expected_message: &str,
) {
    ALLOCATOR.set_limit(ALLOCATOR.allocated() + (max_heap_mib << 20)).unwrap();
    let error = load(path);
    ALLOCATOR.set_limit(usize::MAX).unwrap();
    let message = error.expect("expected the file to be rejected").to_string();
    assert!(message.contains(expected_message) && message.len() < 50_000, "{message:.500}");
}

#[test]
fn huge_file_is_rejected_before_reading_and_endless_stream_at_size_limit() {
    let _guard = lock_allocator();
    let file = tempfile::NamedTempFile::new().unwrap();
    File::set_len(file.as_file(), 1 << 30).unwrap();
    for load in [LOAD_LEVEL, LOAD_SCRIPT, LOAD_PACK, LOAD_REPLAY] {
        assert_rejected_within_heap_limit(1, load, file.path(), "larger than the limit");
    }
    #[cfg(unix)]
    assert_rejected_within_heap_limit(
        40,
        LOAD_LEVEL,
        "/dev/zero".as_ref(),
        "larger than the limit",
    );
}

#[test]
fn repetitive_or_deeply_nested_content_is_rejected_in_bounded_memory() {
    let _guard = lock_allocator();
    let empty_files: String = (0..500_000).map(|name| format!("\"{name}\":\"\",")).collect();
    let make_mixed_case_key = |bits: u32| -> String {
        (0..15).map(|bit| ['a', 'A'][(bits >> bit & 1) as usize]).collect()
    };
    for (max_heap_mib, load, text, expected_message) in [
        (
            40,
            LOAD_PACK,
            format!(r#"{{"format":1,"files":{{{empty_files}"":""}}}}"#),
            "more than 64 files",
        ),
        (4, LOAD_PACK, format!(r#"{{"format":1,"files":{}"#, "[".repeat(500_000)), "is damaged"),
        (
            1,
            LOAD_SCRIPT,
            format!("{}1\n{}", "repeat 9999999\n".repeat(16), "end\n".repeat(16)),
            "longer than the limit",
        ),
        (60, LOAD_LEVEL, format!("a = {}", "[".repeat(500_000)), "recursion"),
        (60, LOAD_LEVEL, format!("a{} = 1", ".a".repeat(250_000)), "recursion"),
        (60, LOAD_LEVEL, format!("{} = 1", "a".repeat(4_000_000)), "unknown key"),
        (
            60,
            LOAD_LEVEL,
            (0..30_000).map(|bits| format!("[[{}]]\n", make_mixed_case_key(bits))).collect(),
            "unknown key",
        ),
        (100, LOAD_LEVEL, TRACK.to_owned() + &"[[box]]\nat = 9\n".repeat(40_000), "crowded"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        assert_rejected_within_heap_limit(max_heap_mib, load, file.path(), expected_message);
    }
}

#[test]
fn worst_case_files_are_rejected_within_memory_limit() {
    let _guard = lock_allocator();
    let fill_level =
        |prefix, repeated_text: &str, suffix| fill_text(8 << 20, prefix, repeated_text, suffix);
    let fill_yarn =
        |repeated_text: &str| fill_text(256 << 10, "title: Start\n---\n", repeated_text, "===\n");
    let long_array_table = format!("[[platform]]\nat = 0\nbeat = [{}]\n", "1,".repeat(4000));
    let dotted_key_table = format!("[[box]]\n{}a = 1\n", "a.".repeat(70));
    let long_expect_line = format!("expect {}a\n", "a and ".repeat(670));
    for (load, text, expected_message) in [
        (LOAD_LEVEL, fill_level("[[platform]]\nbeat = [", "1,", "]"), "limit is 64 MiB"),
        (LOAD_LEVEL, fill_level("a = [", "[[[[[[[[]]]]]]]],", "]"), "limit is 64 MiB"),
        (LOAD_LEVEL, fill_level("a = [", "{a=1},", "]"), "limit is 64 MiB"),
        (LOAD_LEVEL, fill_level("", &format!("{}a = 1\n", "a.".repeat(70)), ""), "limit is 64 MiB"),
        (LOAD_LEVEL, fill_level(TRACK, "[[box]]\n", ""), "limit is 64 MiB"),
        (LOAD_LEVEL, fill_level(TRACK, "\n", ""), "TOML tokens"),
        (LOAD_LEVEL, fill_level("a = [", "1,", ""), "unclosed array"),
        (LOAD_LEVEL, fill_level(TRACK, &long_array_table, "a = 1\na = 2"), "duplicate key"),
        (LOAD_LEVEL, fill_level(TRACK, &dotted_key_table, ""), "unknown key"),
        (LOAD_PACK, fill_text(40 << 20, r#"{"format":""#, "\x7f", r#""}"#), "limit of 10 MiB"),
        (LOAD_PACK, fill_text(10 << 20, r#"{"format":""#, "\x7f", r#""}"#), "is damaged"),
        (LOAD_TRACE, fill_text(64 << 20, r#"{"tick":0,"a":["#, "1,", "}"), "limit of 160 MiB"),
        (LOAD_TRACE, fill_text(64 << 20, r#"{"a":["#, r#"{"a":[[1]]},"#, "}"), "limit of 160 MiB"),
        (LOAD_SCRIPT, long_expect_line.repeat(10_000), "limit is 2 MiB"),
        (LOAD_DIALOGUE, fill_yarn("a\n"), "work units"),
        (LOAD_DIALOGUE, fill_yarn(&format!("{{{}1}}\n", "1+".repeat(30))), "work units"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        assert_rejected_within_heap_limit(MAX_HEAP_MIB, load, file.path(), expected_message);
    }
}

#[test]
fn level_and_sculpture_at_parser_limits_are_rejected_within_memory_limit() {
    let _guard = lock_allocator();
    let array = format!("a = [{}]\n", "[[[[[[[[]]]]]]]],".repeat(21_000));
    let blank_lines = "\n".repeat(2_100_000);
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("level.toml");
    let sculpture = format!("{array}{blank_lines}[[shape]]\n{array}{blank_lines}");
    fs::write(directory.path().join("s.toml"), sculpture).unwrap();
    fs::write(&path, format!("{array}{TRACK}[[sculpture]]\nat = 0\nfile = 's.toml'")).unwrap();
    assert_rejected_within_heap_limit(MAX_HEAP_MIB, LOAD_LEVEL, &path, "s.toml:1: unknown key");
}

#[test]
fn largest_valid_levels_load_within_memory_limit() {
    let _guard = lock_allocator();
    let create_point = |index| format!("  [ {index}.5e-1, -0.5, 1.5 ], # point\n");
    let create_platform = |index| {
        format!(
            "[[platform]]\nname = 'p{index}'\nposition = [{index}.5, 20.5, 0.5]\nsize = [1.5, 0.5, 1.5]\n\
            rotation = [0.0, 1.5, 0.0]\nrotate = {{ kind = 'spin', speed = 2.5 }}\n"
        )
    };
    let long_array_table = format!("[[platform]]\nat = 0\nbeat = [{}]\n", "true,".repeat(4096));
    for text in [
        format!("[[track]]\npoints = [{}]", String::from_iter((0..100_000).map(create_point))),
        TRACK.to_owned() + &String::from_iter((0..50_000).map(create_platform)),
        fill_text(8 << 20, TRACK, &long_array_table, ""),
    ] {
        ALLOCATOR.set_limit(ALLOCATOR.allocated() + (MAX_HEAP_MIB << 20)).unwrap();
        let result = LevelLoader::standard().parse_text("a", text);
        ALLOCATOR.set_limit(usize::MAX).unwrap();
        result.unwrap();
    }
}
