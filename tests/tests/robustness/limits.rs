//! Checks `docs/limits.md` against the file readers: a file at each documented limit is accepted,
//! and a file over it is rejected with a message that states the limit.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use teeter_core::{DialogueContext, DialogueRunner, Files, Sculpture};
use teeter_runner::{
    InputScript, LevelChoice, LevelLoader, Pack, Replay, diff_runs, load_dialogue,
};

use crate::framing::{RawSection, join_sections, split_sections};

const LIMITS_DOCUMENT: &str = include_str!("../../../docs/limits.md");
/// A track of 108,000 m.
const TRACK: &str = "[[track]]\npoints = [[-99000, 0, 0], [9000, 0, 0]]\n";

type ReadResult = Result<(), String>;
/// The prefix of a table row in the document, and a function that builds and reads a file with the
/// given value of that row's quantity.
type LimitCase = (&'static str, fn(usize) -> ReadResult);

fn to_read_result<T>(result: Result<T, impl ToString>) -> ReadResult {
    result.map(drop).map_err(|error| error.to_string())
}

fn concat_indexed(count: usize, format_item: impl Fn(usize) -> String) -> String {
    (0..count).map(format_item).collect()
}

fn read_temp_file<T>(
    bytes: impl AsRef<[u8]>,
    read: impl Fn(&Path) -> Result<T, teeter_runner::Error>,
) -> ReadResult {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    to_read_result(read(file.path()))
}

/// Pads `text` to `byte_count` bytes with lines that start with `line_prefix`.
fn pad_text(text: &str, byte_count: usize, line_prefix: &str) -> String {
    let line = format!("{line_prefix:500}\n");
    let padding_bytes = byte_count - text.len();
    text.to_owned()
        + &line.repeat(padding_bytes / line.len())
        + &" ".repeat(padding_bytes % line.len())
}

fn read_level(tables: &str) -> ReadResult {
    to_read_result(LevelLoader::standard().parse_text("a", format!("{TRACK}{tables}")))
}

/// Reads a level that has one `[[sculpture]]` table for each of `files`.
fn read_level_with_sculptures(files: Files) -> ReadResult {
    let tables: String =
        files.keys().map(|name| format!("[[sculpture]]\nat = 0\nfile = '{name}'\n")).collect();
    to_read_result(LevelLoader::standard().parse_text_with_files(
        "a",
        format!("{TRACK}{tables}"),
        files,
    ))
}

fn read_level_with_clay(instance_count: usize, shape_count: usize) -> ReadResult {
    let tables = "[[sculpture]]\nat = 0\nfile = 'a'\nclay = true\n".repeat(instance_count);
    let files = [("a".into(), "[[shape]]\nkind = 'cube'\n".repeat(shape_count))].into();
    to_read_result(LevelLoader::standard().parse_text_with_files(
        "a",
        format!("{TRACK}{tables}"),
        files,
    ))
}

fn read_sculpture(text: &str) -> ReadResult {
    to_read_result(Sculpture::parse(text))
}

/// Reads a Yarn script with one node that contains `body`, and runs it to its first line.
fn read_yarn(body: &str) -> ReadResult {
    read_temp_file(format!("title: Start\n---\n{body}\n===\n"), |path| {
        let mut runner = DialogueRunner::new(&load_dialogue(path)?, "Start", 0).unwrap();
        runner.advance(DialogueContext::default()).map_err(teeter_runner::Error::new)
    })
}

fn create_step_session() -> teeter_runner::StepSession {
    let source = LevelLoader::standard().parse_text("a", TRACK.to_owned()).unwrap();
    teeter_runner::StepSession::new(source, teeter_core::Setup::default(), false)
}

/// Writes `texts` to files named `0`, `1` and so on, and reads the first as a script.
fn read_script_files(texts: &[String]) -> ReadResult {
    let directory = tempfile::tempdir().unwrap();
    for (index, text) in texts.iter().enumerate() {
        fs::write(directory.path().join(index.to_string()), text).unwrap();
    }
    to_read_result(InputScript::open(&directory.path().join("0")))
}

fn read_script(text: &str) -> ReadResult {
    read_temp_file(text, InputScript::open)
}

/// Reads the replay fixture after applying `modify` to its sections.
fn read_modified_replay(modify: impl FnOnce(&mut Vec<RawSection>)) -> ReadResult {
    let mut sections = split_sections(
        &fs::read(crate::get_repository_path("tests/fixtures/1/run.replay")).unwrap(),
    );
    modify(&mut sections);
    read_temp_file(join_sections(&sections), Replay::open)
}

/// Encodes `bytes` as a replay stores a string or byte list: bincode's `u32` marker (252), the
/// length, and the data.
fn encode_with_length(bytes: &[u8]) -> Vec<u8> {
    [&[252][..], &(bytes.len() as u32).to_le_bytes(), bytes].concat()
}

/// The limits for which a file can be built with exactly the requested value.
const EXACT_LIMIT_CASES: &[LimitCase] = &[
    ("A level's or a", |bytes| {
        read_temp_file(pad_text(TRACK, bytes, "#"), |path| {
            LevelLoader::standard().load(path.to_str().unwrap())
        })
    }),
    ("Files that a level", |count| {
        let files = Files::from_iter((0..count).map(|index| (index.to_string(), String::new())));
        read_temp_file(
            serde_json::json!({ "format": 1, "name": "a", "level": "", "files": files })
                .to_string(),
            Pack::open,
        )
    }),
    ("Total size of those files", |bytes| {
        read_level_with_sculptures(
            [("a".into(), pad_text("", 1000, "#")), ("b".into(), pad_text("", bytes - 1000, "#"))]
                .into(),
        )
    }),
    ("Any number", |magnitude| {
        read_level(&format!("[[sign]]\ntext = ''\nposition = [0, -{magnitude}, 0]"))
    }),
    ("Any text", |length| {
        read_level(&format!("[[sign]]\nat = 0\ntext = '{}'", "é".repeat(length)))
    }),
    ("Tracks", |count| {
        read_level(&"[[track]]\npoints = [[0, 0, 0], [9, 0, 0]]\n".repeat(count - 1))
    }),
    ("A track's points", |count| {
        read_level(&format!(
            "[[track]]\npoints = [{}]",
            concat_indexed(count, |index| format!("[{index}e-1, 0, 0],"))
        ))
    }),
    ("Total length of the tracks", |meters| {
        read_level(&format!("[[track]]\npoints = [[0.5, 0, 0], [{}, 0, 0]]", meters - 108_000))
    }),
    ("Entities", |count| {
        read_level(&concat_indexed(count, |distance| format!("[[waypoint]]\nat = {distance}\n")))
    }),
    ("Total length of track that", |meters| {
        read_level(&concat_indexed(100, |index| {
            format!("[[cover]]\nfrom = 0\nto = {}\n", (meters + index) / 100)
        }))
    }),
    ("Checkpoints", |count| {
        read_level(&concat_indexed(count, |distance| format!("[[checkpoint]]\nat = {distance}\n")))
    }),
    ("Parcels", |count| {
        read_level(&format!("[player]\nparcels = 5\n{}", "[[parcel]]\nat = 0\n".repeat(count - 5)))
    }),
    ("Stamps", |count| read_level(&"[[stamp]]\nat = 0\n".repeat(count))),
    // A `[[ghost]]` table defines a watchman.
    ("Watchmen", |count| read_level(&"[[ghost]]\nfrom = 0\nto = 9\n".repeat(count))),
    ("Links", |count| {
        read_level(&concat_indexed(count, |index| {
            format!("[[{}]]\nfrom.at = 0\nto.at = 5\n", ["link", "teleporter"][index % 2])
        }))
    }),
    ("Cliff pieces", |count| {
        read_level(&format!("[[cliff]]\nfrom = 0\nto = {count}\npiece = 1\nrows = 1"))
    }),
    ("Platforms in a chain", |count| {
        let format_child = |index| {
            format!(
                "[[platform]]\nat = 0\nname = 'p{}'\nparent = 'p{index}'\nrotate.kind = 'spin'\n",
                index + 1
            )
        };
        read_level(&format!(
            "[[platform]]\nat = 0\nname = 'p0'\nrotate.kind = 'spin'\n{}",
            concat_indexed(count - 1, format_child)
        ))
    }),
    ("A rotator's", |count| {
        read_level(&format!(
            "[[platform]]\nat = 0\nrotate = {{ kind = 'states', states = [{}] }}",
            "{ degrees = 1, duration = 1 },".repeat(count)
        ))
    }),
    ("A beat", |count| {
        read_level(&format!("[[platform]]\nat = 0\nbeat = [{}]", "true,".repeat(count)))
    }),
    ("Any duration", |seconds| {
        read_level(&format!(
            "[[platform]]\nat = 0\nrotate = {{ kind = 'swing', duration = {seconds} }}"
        ))
    }),
    ("Signals", |count| {
        read_level(&concat_indexed(count, |index| format!("[[signal]]\nname = 's{index}'\n")))
    }),
    ("Nesting in a", |depth| {
        read_level(&format!(
            "[[gate]]\nat = 0\nopen = '{}a{}'",
            "(".repeat(depth),
            ")".repeat(depth)
        ))
    }),
    ("Different sculptures", |count| {
        read_level_with_sculptures(
            (0..count).map(|index| (index.to_string(), String::new())).collect(),
        )
    }),
    ("Placed sculptures", |count| {
        let text =
            TRACK.to_owned() + &"[[sculpture]]\nat = 0\nfile = 'a'\nsolid = false\n".repeat(count);
        to_read_result(LevelLoader::standard().parse_text_with_files(
            "a",
            text,
            [("a".into(), String::new())].into(),
        ))
    }),
    ("Sculptures that are clay", |count| read_level_with_clay(count, 1)),
    ("One such sculpture's", |count| read_level_with_clay(1, count)),
    ("A toolkit's", |count| read_level(&format!("[[toolkit]]\nat = 0\ncuts = {count}"))),
    ("Shapes", |count| read_sculpture(&"[[shape]]\nkind = 'cube'\n".repeat(count))),
    ("A shape's size", |meters| {
        read_sculpture(&format!("[[shape]]\nkind = 'cube'\nsize = [1, {meters}, 1]"))
    }),
    ("The bounds'", |ratio| read_sculpture(&format!("bounds = [[0, 0, 0], [{ratio}, 1, 1]]"))),
    ("A Yarn script", |bytes| {
        read_temp_file(pad_text("title: Start\n---\nHi\n===\n", bytes, "//"), load_dialogue)
    }),
    ("A line of Yarn", |length| read_yarn(&"é".repeat(length))),
    ("Nesting in Yarn", |depth| {
        read_yarn(&format!("{{{}1{}}}", "(".repeat(depth), ")".repeat(depth)))
    }),
    ("Operators in", |count| read_yarn(&format!("{{1{}}}", "+1".repeat(count)))),
    ("Text that a", |bytes| {
        let format_append = |length| format!("<<set $a to $a + \"{}\">>\n", "a".repeat(length));
        read_yarn(&format!(
            "<<declare $a = \"\">>\n{}{}Hi",
            format_append(500).repeat(bytes / 500),
            format_append(bytes % 500)
        ))
    }),
    ("Ticks", |ticks| read_script(&format!("1\n{} right", ticks - 1))),
    ("An input script", |bytes| read_script(&pad_text("", bytes, "#"))),
    ("A line of an input", |bytes| read_script(&"#".repeat(bytes))),
    ("Statements", |count| read_script(&"0\n".repeat(count))),
    ("Nested repeats", |depth| {
        read_script(&format!("{}1\n{}", "repeat 1\n".repeat(depth), "end\n".repeat(depth)))
    }),
    ("Nested includes", |depth| {
        let format_file =
            |index| if index < depth { format!("include {}", index + 1) } else { String::new() };
        read_script_files(&Vec::from_iter((0..=depth).map(format_file)))
    }),
    ("`include` lines", |count| read_script_files(&["include 1\n".repeat(count), String::new()])),
    ("A script and the files", |bytes| {
        read_script_files(&["include 1\n".to_owned(), pad_text("", bytes - 10, "#")])
    }),
    ("`start` lines", |count| {
        read_script(&concat_indexed(count, |index| format!("start signal s{index} on\n")))
    }),
    ("Holds with `until`", |count| read_script(&"1 until land\n".repeat(count))),
    ("Nested parentheses", |depth| {
        read_script(&format!("expect {}jump{}", "(".repeat(depth), ")".repeat(depth)))
    }),
    ("Labels", |count| read_script(&concat_indexed(count, |index| format!("label l{index}\n")))),
    ("`expect` lines |", |count| read_script(&"expect finish\n".repeat(count))),
    ("`expect` lines,", |count| read_script(&format!("repeat {count}\n1\nexpect finish\nend"))),
    ("The conditions of", |bytes| {
        let expect_line = |length: usize| format!("expect {}\n", "a".repeat(length));
        read_script(&(expect_line(4000).repeat(bytes / 4000) + &expect_line(bytes % 4000)))
    }),
    ("A request to", |bytes| {
        let request = pad_text(r#"{"reset": {}}"#, bytes, "");
        to_read_result(create_step_session().handle_request(request.as_bytes()))
    }),
    ("Snapshots in", |count| {
        let mut session = create_step_session();
        to_read_result((0..count).try_for_each(|index| {
            session.handle_request(format!(r#"{{"snapshot": "{index}"}}"#).as_bytes()).map(drop)
        }))
    }),
    ("A JSON string", |bytes| {
        let pack =
            serde_json::json!({ "format": 1, "name": "a".repeat(bytes), "level": "", "files": {} });
        read_temp_file(pack.to_string(), Pack::open)
    }),
    ("A replay |", |bytes| {
        read_modified_replay(|sections| {
            let padding_bytes = bytes - join_sections(sections).len();
            // The padding is divided among 16 unknown sections. Each has 16 bytes of tag, length
            // and CRCs.
            sections.splice(
                2..2,
                (0..16).map(|index| (*b"NEW!", vec![0; (padding_bytes + index) / 16 - 16])),
            );
        })
    }),
    ("A replay's level", |bytes| {
        let deflated = miniz_oxide::deflate::compress_to_vec(&vec![b'#'; bytes], 1);
        read_modified_replay(|sections| {
            sections[1].1 = [encode_with_length(b"a"), encode_with_length(&deflated)].concat()
        })
    }),
    ("A replay's section", |bytes| {
        read_modified_replay(|sections| sections.insert(2, (*b"NEW!", vec![0; bytes])))
    }),
    ("A section with", |bytes| read_modified_replay(|sections| sections[0].1.resize(bytes, 0))),
    ("Component and resource types", |count| {
        read_modified_replay(|sections| {
            let existing_count = sections.iter().filter(|section| section.0 == *b"PART").count();
            sections
                .splice(2..2, vec![(*b"PART", encode_with_length(b"a")); count - existing_count]);
        })
    }),
    ("A replay's assists", |count| {
        read_modified_replay(|sections| {
            sections[0].1 = [vec![1, 0, 0], encode_with_length(&vec![0; count])].concat()
        })
    }),
    ("The name of a component type", |bytes| {
        read_modified_replay(|sections| {
            sections.insert(2, (*b"PART", encode_with_length(&vec![b'a'; bytes])))
        })
    }),
    ("A line of a trace", |bytes| {
        let fixture_path = crate::get_repository_path("tests/fixtures/1/run.jsonl");
        read_temp_file(" ".repeat(bytes - 10) + "{\"tick\":0}", |path| {
            diff_runs([path, &fixture_path], &LevelChoice::Original, &LevelLoader::standard())
        })
    }),
    ("A pack, or", |bytes| {
        read_temp_file(
            pad_text(r#"{"format":1,"name":"","level":"","files":{}}"#, bytes, ""),
            Pack::open,
        )
    }),
];

/// The limits for which a file can only be built with an approximate value. They are tested at 3/4
/// and 4/3 of the limit. Each divisor below is about how much one generated item adds to the
/// limited quantity.
const APPROXIMATE_LIMIT_CASES: &[LimitCase] = &[
    ("Total line segments after the tracks", |samples| {
        read_level(&format!(
            "[[track]]\npoints = [{}]",
            concat_indexed(samples / 44, |index| format!("[{index}, 0, {}],", index % 2))
        ))
    }),
    ("Total line segments after the platforms", |samples| {
        let travel_toml = "travel.points = [[90, 0, 0], [0, 90, 0], [0, 0, 90]]";
        read_level(&concat_indexed(samples / 700, |index| {
            format!("[[platform]]\nat = {}\n{travel_toml}\n", 9 * index)
        }))
    }),
    ("One top-level table", |bytes| {
        to_read_result(teeter_core::validate_toml(&format!("a = [{}]", "1,".repeat(bytes / 176))))
    }),
    ("TOML tokens", |count| read_level(&"\n".repeat(count))),
    ("Type checks", |count| {
        // Each level of nesting doubles the count.
        let depth = count.ilog2() as usize;
        read_yarn(&format!("{{{}1{}}}", "round(1 + ".repeat(depth), ")".repeat(depth)))
    }),
    ("Work units", |units| read_yarn(&format!("Hi\n{}", "a\n".repeat(units / 40)))),
    ("JSON in such", |bytes| {
        let items = "1,".repeat(bytes / 144);
        read_temp_file(
            format!(r#"{{"format":1,"name":"","level":"","files":{{}},"a":[{items}1]}}"#),
            Pack::open,
        )
    }),
    ("Pairs of", |pairs| read_level(&"[[box]]\nat = 0\n".repeat((2 * pairs).isqrt()))),
    ("`<<jump>>` statements", |jumps| {
        read_yarn(&format!(
            "<<if visited_count(\"Start\") < {jumps}>>\n<<jump Start>>\n<<endif>>\nHi"
        ))
    }),
];

/// Maps each table row of the document to its limit, both as the digits that an error message must
/// contain and as a number of bytes, meters or items.
fn parse_documented_limits() -> BTreeMap<&'static str, (String, usize)> {
    let parse_row = |line: &'static str| {
        let mut words = line.strip_suffix(" |")?.rsplit_once("| ")?.1.split(' ');
        let digits = words.next()?.replace(',', "");
        let number: usize = digits.parse().ok()?;
        let limit = match words.next() {
            Some("MiB") => (digits, number << 20),
            Some("KiB") => (digits, number << 10),
            Some("km") => (format!("{digits}000"), number * 1000),
            _ => (digits, number),
        };
        Some((line.strip_prefix("| ")?, limit))
    };
    LIMITS_DOCUMENT.lines().filter_map(parse_row).collect()
}

#[test]
fn readers_enforce_every_documented_limit() {
    let (mut rows, mut failures) = (parse_documented_limits(), Vec::new());
    let exact_cases = EXACT_LIMIT_CASES.iter().map(|case| (case, true));
    for (&(row_prefix, read), is_exact) in
        exact_cases.chain(APPROXIMATE_LIMIT_CASES.iter().map(|case| (case, false)))
    {
        let row = rows.extract_if(.., |row, _| row.starts_with(row_prefix)).next();
        let (_, (limit_digits, limit)) =
            row.unwrap_or_else(|| panic!("no row in docs/limits.md starts with `{row_prefix}`"));
        let (valid_value, excessive_value) =
            if is_exact { (limit, limit + 1) } else { (limit * 3 / 4, limit * 4 / 3) };
        let mentions_limit = |message: &str| {
            message
                .split(|character: char| !character.is_ascii_digit())
                .any(|digits| digits == limit_digits)
        };
        match (read(valid_value), read(excessive_value)) {
            (Ok(()), Err(message)) if mentions_limit(&message) => {}
            results => failures.push(format!("{row_prefix}: expected Ok and then an error that states {limit_digits}, found {results:?}")),
        }
    }
    failures.extend(rows.keys().map(|row| format!("no test case covers the row: {row}")));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
