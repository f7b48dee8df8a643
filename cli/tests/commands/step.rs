//! Tests of `teeter step`.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;

use crate::harness::{CliTestHarness, LEVEL, assert_contains};

/// Runs `teeter` with `requests` as its standard input, and returns the replies.
fn send_requests(harness: &CliTestHarness, arguments: &str, requests: &[u8]) -> Vec<Value> {
    harness.write_file("requests.jsonl", requests);
    let input = fs::File::open(harness.0.path().join("requests.jsonl")).unwrap();
    let output = harness.create_command(arguments).stdin(input).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect()
}

#[test]
fn documented_python_example_runs() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("docs");
    let example = fs::read_to_string(docs.join("examples/step.py")).unwrap();
    let page = fs::read_to_string(docs.join("commands.md")).unwrap();
    assert_contains(&page, &format!("```python\n{example}```"));

    let harness = CliTestHarness::new();
    let binary_directory = Path::new(env!("CARGO_BIN_EXE_teeter")).parent().unwrap().to_owned();
    let system_path = env::var_os("PATH").unwrap_or_default();
    let path =
        env::join_paths([binary_directory].into_iter().chain(env::split_paths(&system_path)));
    let output = Command::new("python3")
        .arg(docs.join("examples/step.py"))
        .env("PATH", path.unwrap())
        .current_dir(harness.0.path())
        .output()
        .expect("this test requires python3");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lines = Vec::from_iter(output.stdout.lines().map(Result::unwrap));
    assert_eq!(lines, ["after the jump: airborne", "after the restore: grounded"]);
    assert_contains(&harness.run_command(0, "verify walk.replay").stdout, "identical");
}

#[test]
fn every_request_line_gets_one_reply_and_step_replies_match_the_trace() {
    let harness = CliTestHarness::new();
    harness.run_command(0, "run level.toml --inputs walk.inputs --seed 5 --trace trace.jsonl");
    let trace = harness.read_text("trace.jsonl");
    let get_trace_line = |tick| serde_json::from_str::<Value>(trace.lines().nth(tick).unwrap());
    // The request has 23 bytes before its padding.
    let pad_request = |byte_count: usize| {
        format!("{{\"step\": {{\"ticks\": 20}}}}{}\n", " ".repeat(byte_count - 23))
    };
    let requests = [
        pad_request(65_536).as_bytes(),
        pad_request(65_537).as_bytes(),
        ("x".repeat(1 << 20) + "\n").as_bytes(),
        b"\xff\x00\n\r\n",
        br#"{"step": {"actions": ["right"], "ticks": 60}}"#,
    ]
    .concat();
    let replies = send_requests(&harness, "step level.toml --seed 5", &requests);
    assert_eq!(replies.len(), 6);
    assert_eq!(
        [&replies[0], &replies[5]],
        [&get_trace_line(20).unwrap(), &get_trace_line(80).unwrap()]
    );
    assert_contains(replies[1]["error"].as_str().unwrap(), "limit of 64 KiB");
    assert!((1..5).all(|index| replies[index]["line"] == index + 1));
}

#[test]
fn record_replaces_an_unrelated_file_only_with_force_and_never_the_level() {
    let harness = CliTestHarness::new();
    let requests = ["level.toml", "walk.inputs", "runs", "runs/walk.replay"]
        .map(|path| format!("{{\"record\": \"{path}\"}}\n"))
        .concat();
    let list_error_flags = |arguments| {
        let replies = send_requests(&harness, arguments, requests.as_bytes());
        Vec::from_iter(replies.iter().map(|reply| reply["error"].is_string()))
    };
    assert_eq!(list_error_flags("step level.toml"), [true, true, true, false]);
    assert_eq!(list_error_flags("step level.toml --force"), [true, false, true, false]);
    assert_eq!(harness.read_text("level.toml"), LEVEL);
    #[cfg(unix)]
    assert_contains(
        send_requests(&harness, "step level.toml", br#"{"record": "/dev/stdout"}"#)[0]["error"]
            .as_str()
            .unwrap(),
        "choose a regular file",
    );
}

#[test]
fn command_exits_when_its_reader_closes_the_pipe() {
    let harness = CliTestHarness::new();
    let mut command = harness.create_command("step level.toml");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    writeln!(input, r#"{{"step": {{}}}}"#).unwrap();
    let reply = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_contains(&reply, r#""tick":1"#);
    while writeln!(input, r#"{{"step": {{"ticks": 0}}}}"#).is_ok() {}
    assert!(child.wait().unwrap().success());
}
