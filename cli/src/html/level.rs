//! The report's section on one level: all its runs on one plot, event clusters and coverage.

use std::collections::BTreeSet;

use teeter_runner::coverage::{EntityProfile, EventCluster, LevelCoverage, LevelProfile, RunPaths};

use super::escape::escape_html;
use super::plot::ProfilePlot;
use crate::console::format_count;

const MAX_PLOTTED_PATHS: usize = 60;
const MAX_PLOTTED_ENTITIES: usize = 1000;
const MAX_PLOTTED_CLUSTERS: usize = 12;
/// The radii of the entities' markers, in SVG units.
const TOUCHED_DOT_RADIUS: f32 = 7.0;
const UNTOUCHED_DOT_RADIUS: f32 = 12.0;
/// The number of a list's items that are visible before it is expanded.
const MAX_VISIBLE_ITEMS: usize = 6;

/// Formats the section of the level `name`. `runs` has the paths of each run and whether it passed,
/// with the failures first.
pub fn format_level(
    name: &str,
    coverage: &LevelCoverage,
    runs: &[(&RunPaths, bool)],
    plot: &mut ProfilePlot,
) -> String {
    let LevelCoverage { profile, visits } = coverage;
    let untouched_entities = Vec::from_iter(
        profile.entities.iter().filter(|entity| !visits.entity_ids.contains(&entity.id)),
    );
    let clusters = [visits.find_setback_clusters(), visits.find_drop_clusters()];

    // Failing paths are drawn last, so that passing ones do not hide them.
    let mut content = String::new();
    for (is_success, class) in [(true, "path all"), (false, "path all failing")] {
        let mut unique_elements = BTreeSet::new();
        for (paths, _) in runs.iter().filter(|run| run.1 == is_success) {
            if unique_elements.len() < MAX_PLOTTED_PATHS {
                unique_elements.insert(plot.draw_path(&paths.simulated, class));
            }
        }
        content.extend(unique_elements);
    }
    let touched_entities =
        profile.entities.iter().filter(|entity| visits.entity_ids.contains(&entity.id));
    for entity in touched_entities.take(MAX_PLOTTED_ENTITIES) {
        content +=
            &plot.draw_dot(&entity.point, TOUCHED_DOT_RADIUS, "touched", &describe_entity(entity));
    }
    for entity in untouched_entities.iter().take(MAX_PLOTTED_ENTITIES) {
        content += &plot.draw_dot(
            &entity.point,
            UNTOUCHED_DOT_RADIUS,
            "untouched",
            &describe_entity(entity),
        );
    }
    let max_count = clusters.iter().flatten().map(|cluster| cluster.event_count).max().unwrap_or(1);
    // `row` is both the marker's row in the plot and an index into `clusters`.
    for (row, class) in [(1, "drop"), (0, "setback")] {
        for cluster in clusters[usize::from(row)].iter().take(MAX_PLOTTED_CLUSTERS).rev() {
            content += &plot.draw_cluster(cluster, max_count, row, class);
        }
    }

    let missed_entities = untouched_entities
        .iter()
        .map(|entity| (format!("line {}", entity.line), format_entity_label(entity)));
    let signals = profile.signal_names.iter().enumerate();
    let missed_signals = signals
        .filter(|(index, _)| !visits.signal_indices.contains(index))
        .map(|(_, name)| (String::new(), name.clone()));
    let lines =
        profile.dialogue_lines.iter().filter(|(number, _)| !visits.dialogue_lines.contains(number));
    let missed_lines =
        lines.map(|(number, text)| (format!("{}:{number}", profile.dialogue_file), text.clone()));
    let panels = [
        format_clusters("Setbacks", &clusters[0], profile),
        format_clusters("Dropped parcels", &clusters[1], profile),
        format_coverage("Entities", "touched", profile.entities.len(), missed_entities.collect()),
        format_coverage("Signals", "changed", profile.signal_names.len(), missed_signals.collect()),
        format_coverage(
            "Dialogue lines",
            "shown",
            profile.dialogue_lines.len(),
            missed_lines.collect(),
        ),
    ];
    let failure_count = runs.iter().filter(|run| !run.1).count();
    let failure_note =
        if failure_count > 0 { format!(", {failure_count} failing") } else { String::new() };
    let event_note =
        if clusters.iter().all(Vec::is_empty) { ", no setback or dropped parcel" } else { "" };
    let title = profile.title.as_ref().map(|title| format!("{} · ", escape_html(title)));
    format!(
        r#"<section class="card level"><h3>{} <small>{}{}{failure_note}{event_note}</small></h3>{}<div class="panels">{}</div></section>"#,
        escape_html(name),
        title.unwrap_or_default(),
        format_count(visits.run_count, "run"),
        plot.format_svg(&content, "All runs on the level's profile"),
        panels.concat()
    )
}

fn format_entity_label(entity: &EntityProfile) -> String {
    let name = entity.name.as_ref().map(|name| format!(" “{name}”"));
    format!("{}{}", entity.table, name.unwrap_or_default())
}

fn describe_entity(entity: &EntityProfile) -> String {
    format!("{} on line {}", format_entity_label(entity), entity.line)
}

fn format_clusters(heading: &str, clusters: &[EventCluster], profile: &LevelProfile) -> String {
    if clusters.is_empty() {
        return String::new();
    }
    let total_count: u64 = clusters.iter().map(|cluster| cluster.event_count).sum();
    let items = clusters.iter().map(|EventCluster { track, distance, event_count }| {
        (format!("{event_count}×"), format!("{} at {distance} m", profile.tracks[track.0].name))
    });
    let list = format_list(&Vec::from_iter(items));
    format!("<div><h4>{heading} <small>{total_count}</small></h4>{list}</div>")
}

/// Formats a coverage panel for `total_count` items, and lists the uncovered `missed_items`.
/// `covered_word` describes a covered item, such as `touched`, and also names the CSS class.
fn format_coverage(
    heading: &str,
    covered_word: &str,
    total_count: usize,
    missed_items: Vec<(String, String)>,
) -> String {
    if total_count == 0 {
        return String::new();
    }
    let covered_count = total_count - missed_items.len();
    let list = match &missed_items[..] {
        [] => String::new(),
        items => format!(r#"<p class="muted">Never {covered_word}:</p>{}"#, format_list(items)),
    };
    format!(
        r#"<div class="{covered_word}-items"><h4>{heading} <small>{covered_count} of {total_count} {covered_word}</small></h4><div class="bar thin"><i class="pass" style="flex:{covered_count}"></i><i class="missed" style="flex:{}"></i></div>{list}</div>"#,
        missed_items.len()
    )
}

/// Formats `items`, each a short note and a description in plain text.
fn format_list(items: &[(String, String)]) -> String {
    let format_items = |items: &[(String, String)]| {
        let format_item = |(note, text): &(String, String)| {
            format!(
                "<li><span>{}</span><small>{}</small></li>",
                escape_html(text),
                escape_html(note)
            )
        };
        format!("<ul>{}</ul>", String::from_iter(items.iter().map(format_item)))
    };
    match items.split_at(items.len().min(MAX_VISIBLE_ITEMS)) {
        (visible_items, []) => format_items(visible_items),
        (visible_items, hidden_items) => format!(
            r#"{}<details class="more"><summary>{} more</summary>{}</details>"#,
            format_items(visible_items),
            hidden_items.len(),
            format_items(hidden_items)
        ),
    }
}
