//! End-to-end tests of shell completion and of the terminal frontend.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use teeter_runner::Replay;

use crate::executables::{create_headless_command, run_successfully};

#[test]
fn bash_completion_works_for_each_executable() {
    for (name, completions_argument, prefix, expected) in [
        ("teeter", "completions", "ver", "verify"),
        ("teeter-2d", "--completions", "--rep", "--replay"),
        ("teeter-3d", "--completions", "--ra", "--race"),
    ] {
        let script =
            run_successfully(create_headless_command(name).args([completions_argument, "bash"]));
        let completion_command = format!(
            "eval \"$(cat)\"; COMP_WORDS=({name} {prefix}) COMP_CWORD=1
             $(complete -p {name} | grep -o ' _[^ ]*') {name} {prefix} {name}; echo \"${{COMPREPLY[@]}}\""
        );
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(script.as_bytes()).unwrap();
        let completions = run_successfully(
            Command::new("bash").args(["-c", &completion_command]).stdin(file.reopen().unwrap()),
        );
        assert_eq!(completions.trim(), expected);
    }
}

#[test]
fn terminal_frontend_accepts_keys_and_records_valid_replay() {
    let directory = tempfile::tempdir().unwrap();
    let level =
        "player = { parcels = 2 }\ngoal = { at = 4 }\ntrack = [{ points = [[0,0,0], [9,0,0]] }]";
    std::fs::write(directory.path().join("a.toml"), level).unwrap();
    // `script` runs the game in a pseudoterminal.
    let mut game = Command::new("timeout")
        .args([
            "60",
            "script",
            "-qec",
            "stty cols 80 rows 24; \"$GAME\" a.toml a.replay",
            "/dev/null",
        ])
        .env("GAME", create_headless_command("teeter-terminal").get_program())
        .current_dir(&directory)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let output_chunks = BufReader::new(game.stdout.take().unwrap()).split(b'\x1b');
    let mut output_chunks =
        output_chunks.map(|chunk| String::from_utf8_lossy(&chunk.unwrap()).into_owned());
    assert!(output_chunks.any(|chunk| chunk.contains("2/2 parcels")));
    game.stdin.as_ref().unwrap().write_all(b"\x1b[C").unwrap();
    assert!(output_chunks.last().unwrap().contains("Delivered 2/2 parcels"));
    assert!(game.wait().unwrap().success());
    let replay_path = directory.path().join("a.replay");
    assert_eq!(Replay::open(&replay_path).unwrap().outcome.unwrap().delivered, 2);
    run_successfully(create_headless_command("teeter").arg("verify").arg(replay_path));
}
