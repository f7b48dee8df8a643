//! Tests of `teeter verify` with `--seeds`, `--partition` and `--html`.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::harness::{CliTestHarness, LEVEL, assert_contains};

/// Writes `t/seeded.inputs`, which fails on exactly the seeds 3 and 5. The `[[slippery]]` range
/// makes the final checksum depend on the seed, and the script rejects those two checksums.
fn write_seeded_script(harness: &CliTestHarness) {
    harness.write_file("ice.toml", format!("{LEVEL}[[slippery]]\nfrom = 0\nto = 9"));
    harness.write_file("slide.inputs", "start at 1\n9 right");
    let [hash_3, hash_5] = [3, 5].map(|seed| harness.run_json(0, &format!("run ice.toml --inputs slide.inputs --seed {seed}"))["hash"].clone());
    let text = format!(
        "level ../ice.toml\nseed 99\ninclude ../slide.inputs\nexpect not (hash == {hash_3} or hash == {hash_5})"
    );
    harness.write_file("t/seeded.inputs", text);
}

fn list_runs(report: &Value) -> Vec<String> {
    let results = report["results"].as_array().unwrap().iter();
    results
        .map(|result| format!("{} {} {}", result["file"], result["seed"], result["status"]))
        .collect()
}

#[test]
fn failing_seeds_are_named_and_recorded() {
    let harness = CliTestHarness::new();
    write_seeded_script(&harness);
    assert_contains(&harness.run_command(0, "verify t --seeds 0..3").stdout, "passed on 3 seeds");
    assert!(!harness.0.path().join("failures").exists());

    harness.write_file("failures/seeded-seed-5.replay", "notes");
    let output = harness.run_command(1, "verify t runs --seeds 2..=5 --junit report.xml").stdout;
    assert_contains(&output, "t/seeded.inputs: failed on 2 of 4 seeds: 3, 5\n");
    assert_contains(&output, "5 runs: 1 identical, 2 passed, 2 failed");
    assert_contains(&harness.read_text("report.xml"), "t/seeded.inputs (seed 5)");
    let report = harness.run_json(1, "verify t --seeds 5..6");
    assert_eq!(report["results"][0]["replay"], "failures/seeded-seed-5.2.replay");
    assert_eq!(harness.read_text("failures/seeded-seed-5.replay"), "notes");
    assert_eq!(fs::read_dir(harness.0.path().join("failures")).unwrap().count(), 3);
    let info = harness.run_json(0, "info failures/seeded-seed-5.2.replay");
    assert!(info["seed"] == 5 && info["hash"] == report["results"][0]["hash"]);
    harness.run_command(0, "verify failures/seeded-seed-3.replay");
}

#[test]
fn invalid_seed_selection_is_reported_once() {
    let harness = CliTestHarness::new();
    write_seeded_script(&harness);
    for (arguments, expected) in [
        ("runs --seeds 0..9", "expects at least one input script"),
        ("t --seeds 9..9", "the range is empty"),
        ("t --seeds 0..18446744073709551615", "limit of 100000 runs"),
        ("t --seeds 0..2 --trace a.jsonl", "exactly one run"),
        ("t --seeds 0..2 --out level.toml", "is not a directory"),
        ("t --partition 5/4", "M from 1 to N"),
    ] {
        assert_contains(&harness.run_command(2, &format!("verify {arguments}")).stderr, expected);
    }
    harness.write_file("t/seeded.inputs", "level ../level.toml\nexpect jmup");
    assert_eq!(list_runs(&harness.run_json(2, "verify t --seeds 0..9")).len(), 1);
}

#[test]
fn shards_contain_every_run_once_wherever_the_directory_is() {
    let harness = CliTestHarness::new();
    for directory in ["t", "elsewhere"] {
        for index in 0..4 {
            harness.write_file(
                &format!("{directory}/{index}.replay"),
                harness.read_bytes("runs/walk.replay"),
            );
            harness.write_file(
                &format!("{directory}/s/{index}.inputs"),
                "level ../../level.toml\nexpect tick == 0",
            );
        }
    }
    for seeds in ["", " --seeds 4..6"] {
        let list_shard = |directory: &str, shard: &str| {
            let report =
                harness.run_json(0, &format!("verify {directory} --partition {shard}{seeds}"));
            Vec::from_iter(list_runs(&report).iter().map(|run| run.replacen(directory, "", 1)))
        };
        let shards =
            [list_shard("t", "1/3"), list_shard("elsewhere", "2/3"), list_shard("./t", "hash:3/3")];
        let (mut actual, mut expected) = (shards.concat(), list_shard("t", "1/1"));
        assert!(shards.iter().all(|shard| shard.len() < expected.len()));
        actual.sort();
        expected.sort();
        assert_eq!(actual, expected);
    }
    assert_contains(
        &harness.run_command(0, "verify runs --partition 1/99999").stderr,
        "has no runs",
    );
}

#[test]
fn reports_do_not_depend_on_the_thread_count() {
    let harness = CliTestHarness::new();
    write_seeded_script(&harness);
    let [single_thread_reports, multithreaded_reports] = [1, 5].map(|count| {
        let arguments = format!("verify t runs --seeds 0..12 --html report.html --threads {count}");
        (harness.run_command(1, &arguments).stdout, harness.read_text("report.html"))
    });
    assert!(single_thread_reports == multithreaded_reports);
    harness.write_file("page.html", "<!DOCTYPE html>\n<html lang=\"en\"><head></head></html>");
    assert_contains(
        &harness.run_command(2, "verify runs --html page.html").stderr,
        "expected an HTML report",
    );
}

/// Parses the page's body, which is also well-formed XML.
fn parse_body(page: &str) -> roxmltree::Document<'_> {
    let body = &page[page.find("<body>").unwrap()..page.rfind("</html>").unwrap()];
    roxmltree::Document::parse(body).unwrap()
}

#[test]
fn html_report_shows_recorded_and_simulated_paths_and_setback_clusters() {
    let harness = CliTestHarness::new();
    harness.write_file("edited/level.toml", format!("{LEVEL}[[kill_zone]]\nfrom = 4\nto = 5\n"));
    harness.run_command(1, "verify runs --levels edited --html report.html");
    let page = harness.read_text("report.html");
    for expected in
        ["1 of 1 run failed", "track1 at 4 m", "1 of 2 touched", "<span>goal</span><small>line 3"]
    {
        assert_contains(&page, expected);
    }
    let document = parse_body(&page);
    let get_end_x = |class: &str| {
        let find_element = |key, value: &str| {
            document.descendants().find(|node| node.attribute(key) == Some(value)).unwrap()
        };
        let id = &find_element("class", class).attribute("href").unwrap()[1..];
        let data = find_element("id", id).attribute("d").unwrap()[1..].split('M').next().unwrap();
        // The SVG path is a start point and relative moves, so its x values sum to the final x.
        data.split([' ', 'l']).step_by(2).map(|number| number.parse::<f32>().unwrap()).sum::<f32>()
    };
    // The 30 m track spans the x coordinates from 130 to 2950, which is 94 units per meter.
    let [recorded, simulated] =
        ["path recorded", "path"].map(|class| (get_end_x(class) - 130.0) / 94.0);
    assert!(
        (recorded - 10.0).abs() < 0.7 && (simulated - 4.0).abs() < 0.5,
        "{recorded} {simulated}"
    );
}

#[test]
#[cfg(unix)]
fn html_report_escapes_markup_in_names_and_messages() {
    const MARKUP: &str = r#"'"><img src=x onerror=alert(1)>&amp;"#;
    let harness = CliTestHarness::new();
    let quote = |label: &str| Value::from(format!("{label}{MARKUP}</svg><script>"));
    let level = format!(
        "name = {}\n[dialogue]\nfile = \"y'&.yarn\"\n[[track]]\nname = {}\npoints = [[0, 0, 0], [30, 0, 0]]\n\
         [[kill_zone]]\nfrom = 1\nto = 2\n[[character]]\nname = {}\nat = 20\nnode = 'Start'",
        quote("title"),
        quote("track"),
        quote("entity")
    );
    harness.write_file("t/level.toml", level);
    harness.write_file("t/y'&.yarn", format!("title: Start\n---\nline{MARKUP}\n===\n"));
    harness.write_file(
        &format!("t/file{MARKUP}\u{1b}.inputs"),
        "level level.toml\n60 right\nexpect hash == '<b>&'",
    );
    harness.write_file("t/unusable.inputs", "<i>&lt");
    harness.run_command(2, "verify t --seeds 0..1 --out <u> --html report.html");

    let page = harness.read_text("report.html");
    let document = parse_body(&page);
    let text = String::from_iter(
        document.descendants().filter(|node| node.is_text()).filter_map(|node| node.text()),
    );
    for label in ["title", "track", "entity", "line", "file"] {
        assert_contains(&text, &format!("{label}{MARKUP}"));
    }
    for expected in ["`hash == '<b>&'`", "y'&.yarn:3", "recorded as <u>/", r"\u{1b}"] {
        assert_contains(&text, expected);
    }
    let tags = BTreeSet::from_iter(document.descendants().map(|node| node.tag_name().name()));
    assert!(["img", "script", "u", "a", "link"].iter().all(|tag| !tags.contains(tag)), "{tags:?}");
    assert!(
        document
            .descendants()
            .filter_map(|node| node.attribute("href"))
            .all(|href| href.starts_with('#'))
    );
    assert!(!page.contains("url(") && !page.contains("://"));
}

#[cfg(target_os = "linux")]
#[test]
fn interrupted_verify_writes_every_report_and_fails() {
    use std::process::{Command, Stdio};

    let harness = CliTestHarness::new();
    harness.write_file("a.inputs", "level level.toml\n600\nexpect tick == 600");
    let arguments = "verify a.inputs --seeds 0..100000 --json --junit a.xml --html a.html";
    let mut child = harness.create_command(arguments).stdout(Stdio::piped()).spawn().unwrap();
    // The worker threads start after the signal handler is registered.
    let task_directory = format!("/proc/{}/task", child.id());
    while child.try_wait().unwrap().is_none() && fs::read_dir(&task_directory).unwrap().count() < 2
    {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    let kill_command = format!("kill -INT {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill_command]).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let run_count = list_runs(&report).len();
    assert!(report["interrupted"] == true && run_count < 100_000);
    assert_eq!(report["counts"]["passed"].as_u64().unwrap_or(0), run_count as u64);
    for name in ["a.xml", "a.html"] {
        let expected = format!("interrupted after {run_count} of 100000 runs");
        assert_contains(&harness.read_text(name), &expected);
    }
    assert_eq!(harness.run_json(0, "verify runs")["interrupted"], false);
}
