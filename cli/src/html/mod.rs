//! Converts the results of `teeter verify` to one HTML page, which needs no script and no other
//! file. All user-supplied text passes through [`escape_html`].

mod escape;
mod level;
mod plot;

use std::collections::BTreeMap;

use teeter_core::RULES_VERSION;
use teeter_runner::coverage::{LevelCoverage, LevelKey};
use teeter_runner::{HTML_REPORT_PREFIX, SuiteResult, VerifyStatus, get_build_name};

use crate::console::{
    count_statuses, format_count, format_outcome, format_replay_note, format_run_name,
};
use escape::escape_html;
use plot::ProfilePlot;

/// The number of runs that get a plot of their own. Failing runs take precedence.
const MAX_PLOTTED_RUNS: usize = 2000;
/// The number of failing runs that are expanded when the page opens.
const MAX_EXPANDED_RUNS: usize = 2;
/// The number of a section's runs that are visible before it is expanded.
const MAX_VISIBLE_RUNS: usize = 15;

const RUN_LEGEND: &str = r#"<p class="legend"><span class="key simulated"></span>simulated now<span class="key recorded"></span>recorded, if different<span class="key dot end"></span>last position</p>"#;
const LEVEL_LEGEND: &str = r#"<p class="legend"><span class="key simulated"></span>passing run<span class="key failing"></span>failing run<span class="key dot setback"></span>setbacks<span class="key dot drop"></span>dropped parcels<span class="key dot touched"></span>entity<span class="key dot untouched"></span>untouched entity</p>"#;

/// Formats the page. `interrupt_note` is added to its heading if verification was interrupted.
pub fn format_report(
    results: &[SuiteResult],
    levels: &BTreeMap<LevelKey, LevelCoverage>,
    interrupt_note: Option<&str>,
) -> String {
    let mut runs = Vec::from_iter(results);
    runs.sort_by_key(|run| (run.result.status.is_success(), run.result.status));
    let failure_count = runs.partition_point(|run| !run.result.status.is_success());

    let mut level_runs = BTreeMap::<_, Vec<_>>::new();
    for run in &runs {
        if let Some(paths) = &run.result.report.paths {
            level_runs
                .entry(&paths.level_key)
                .or_default()
                .push((paths, run.result.status.is_success()));
        }
    }
    // The levels with a failing run come first.
    let mut level_runs = Vec::from_iter(level_runs);
    level_runs.sort_by_key(|(_, runs)| runs.iter().all(|&(_, is_success)| is_success));
    let (mut plots, mut level_sections, mut version_counts) =
        (BTreeMap::new(), String::new(), BTreeMap::new());
    for (index, (key, runs)) in level_runs.into_iter().enumerate() {
        let points =
            runs.iter().flat_map(|(paths, _)| paths.simulated.iter().chain(&paths.recorded));
        let mut plot = ProfilePlot::new(format!("l{index}"), &levels[key].profile, points);
        // Replays of one level can embed different versions of it.
        let name =
            match version_counts.entry(&key.stem).and_modify(|count| *count += 1).or_insert(1) {
                1 => key.stem.clone(),
                version => format!("{} (version {version})", key.stem),
            };
        level_sections += &level::format_level(&name, &levels[key], &runs, &mut plot);
        plots.insert(key, plot);
    }

    let rows = Vec::from_iter(runs.iter().enumerate().map(|(index, run)| {
        let paths = run.result.report.paths.as_ref().filter(|_| index < MAX_PLOTTED_RUNS);
        let svg = paths.and_then(|paths| {
            let plot = plots.get_mut(&paths.level_key)?;
            let content = plot.draw_path(&paths.recorded, "path recorded")
                + &plot.draw_path(&paths.simulated, "path")
                + &plot.draw_dot(paths.simulated.last()?, 13.0, "end", "last position");
            Some(plot.format_svg(&content, "The run's path"))
        });
        format_run(run, &svg.unwrap_or_default(), index < failure_count.min(MAX_EXPANDED_RUNS))
    }));
    let definitions = String::from_iter(plots.values().map(ProfilePlot::format_definitions));
    let test_count =
        results.iter().filter(|run| run.result.status != VerifyStatus::Skipped).count();
    let mut heading = match (failure_count, test_count) {
        (_, 0) => "No runs".to_owned(),
        (0, _) => format!("{} passed", format_count(test_count, "run")),
        _ => format!("{failure_count} of {} failed", format_count(test_count, "run")),
    };
    heading.extend(interrupt_note.map(|note| format!(" ({})", escape_html(note))));
    let sections = [
        format_section("Failing runs", RUN_LEGEND, &format_rows(&rows[..failure_count])),
        format_section("Levels", LEVEL_LEGEND, &level_sections),
        format_section(
            "Passing and skipped runs",
            RUN_LEGEND,
            &format_rows(&rows[failure_count..]),
        ),
    ];
    format!(
        r#"{HTML_REPORT_PREFIX}
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Teeter: {heading}</title>
<style>{}</style></head>
<body><svg class="definitions" aria-hidden="true"><defs>{definitions}</defs></svg>
<main><header><p class="muted">teeter verify · build {} · rules version {RULES_VERSION}</p><h1>{heading}</h1>{}</header>
{}
<footer class="muted">Each plot shows height against distance along the tracks, in metres, with the tracks side by side.
An entity is touched if the courier or its stack came within 0.8 m of it, passed its position or stretch of track, or saw its prompt.</footer></main></body></html>
"#,
        include_str!("style.css"),
        escape_html(get_build_name()),
        format_status_counts(results),
        sections.join("\n")
    )
}

fn get_status_class(status: VerifyStatus) -> &'static str {
    match status {
        VerifyStatus::Skipped => "skip",
        VerifyStatus::Different | VerifyStatus::Truncated => "warn",
        _ if status.is_success() => "pass",
        _ => "fail",
    }
}

fn format_status_counts(results: &[SuiteResult]) -> String {
    let mut counts = Vec::from_iter(count_statuses(results));
    counts.sort_by_key(|&(status, _)| status.is_success());
    let (mut bar, mut badges) = (String::new(), String::new());
    for (status, count) in counts {
        let class = get_status_class(status);
        bar += &format!(r#"<i class="{class}" style="flex:{count}"></i>"#);
        badges += &format!(r#"<b class="badge {class}">{count} {status}</b> "#);
    }
    format!(r#"<div class="bar">{bar}</div><p>{badges}</p>"#)
}

fn format_section(heading: &str, legend: &str, content: &str) -> String {
    if content.is_empty() {
        return String::new();
    }
    format!(r#"<div class="heading"><h2>{heading}</h2>{legend}</div>{content}"#)
}

fn format_rows(rows: &[String]) -> String {
    match rows.split_at(rows.len().min(MAX_VISIBLE_RUNS)) {
        ([], _) => String::new(),
        (visible_rows, []) => format!(r#"<div class="card">{}</div>"#, visible_rows.concat()),
        (visible_rows, hidden_rows) => format!(
            r#"<div class="card">{}<details class="more"><summary>{} more</summary>{}</details></div>"#,
            visible_rows.concat(),
            hidden_rows.len(),
            hidden_rows.concat()
        ),
    }
}

fn format_run(run: &SuiteResult, svg: &str, is_expanded: bool) -> String {
    let result = &run.result;
    let final_state = result.report.final_state.as_ref();
    let summary = final_state.map(format_outcome).unwrap_or_default();
    let replay_note = format_replay_note(run);
    let final_tick =
        final_state.map(|state| format!("last tick {}, hash {}", state.tick_count, state.hash));
    let notes = result.warnings.iter().chain(&replay_note).chain(&final_tick);
    let failures =
        result.report.failures.iter().map(|text| format!("<p>{}</p>", escape_html(text)));
    let notes = notes.map(|text| format!(r#"<p class="muted">{}</p>"#, escape_html(text)));
    let status = result.status.to_string();
    format!(
        "<details class=\"run\"{}><summary><b class=\"badge {}\">{}</b><span>{}</span><small>{summary}</small></summary>{}{svg}</details>\n",
        if is_expanded { " open=\"\"" } else { "" },
        get_status_class(result.status),
        status.split(' ').next().unwrap_or_default(),
        escape_html(format_run_name(run)),
        String::from_iter(failures.chain(notes))
    )
}
