//! Tests of what a run counts as touched, of event clusters, and of path simplification.

use proptest::prelude::*;
use teeter_core::TrackId;

use super::path::simplify_path;
use super::*;
use crate::testing::{
    create_flat_level, create_playback, make_seeded_config, parse_inputs, record_replay,
};
use crate::{LevelLoader, RunOptions, run_playback};

fn measure_runs(playbacks: &[Playback]) -> (LevelCoverage, Vec<RunPaths>) {
    let collector = CoverageCollector::default();
    let options = RunOptions { coverage: Some(&collector), ..RunOptions::default() };
    let paths = playbacks
        .iter()
        .map(|playback| run_playback(playback, options).unwrap().paths.unwrap())
        .collect();
    (collector.into_levels().pop_first().unwrap().1, paths)
}

fn list_untouched_names(LevelCoverage { profile, visits }: &LevelCoverage) -> Vec<&str> {
    let entities = profile.entities.iter().filter(|entity| !visits.entity_ids.contains(&entity.id));
    entities.map(|entity| entity.name.as_deref().unwrap_or(entity.table)).collect()
}

#[test]
fn entity_is_touched_only_if_some_run_comes_close() {
    let level = create_flat_level(
        "[[track]]\nname = 'back'\npoints = [[0, 0, -4], [100, 0, -4]]\n\
         [[conveyor]]\nname = 'belt'\nfrom = 1\nto = 2\nspeed = 1\n\
         [[slippery]]\nname = 'other track'\ntrack = 'back'\nfrom = 0\nto = 9\n\
         [[platform]]\nname = 'overhead'\nposition = [3, 6, 0]\n\
         [[lever]]\nname = 'lever'\nat = 3\nsignal = 'pulled'\n\
         [[sign]]\nname = 'sign'\nat = 1\ntext = 'Hi'\n\
         [[gate]]\nname = 'gate'\nat = 6\nopen = 'pulled'\n\
         [[box]]\nname = 'behind the gate'\nat = 9\n\
         [[trigger]]\nname = 'trigger'\nfrom = 50\nto = 51\nsignal = 'arrived'\n\
         [[gap]]\nname = 'gap'\nfrom = 70\nto = 72",
    );
    let playbacks =
        ["200 right", "start at 49\n60 right"].map(|text| create_playback(&level, text));
    let (coverage, _) = measure_runs(&playbacks[..1]);
    assert_eq!(
        list_untouched_names(&coverage),
        ["other track", "overhead", "behind the gate", "trigger", "gap"]
    );
    assert!(coverage.visits.signal_indices.is_empty());

    let (coverage, _) = measure_runs(&playbacks);
    assert_eq!(
        list_untouched_names(&coverage),
        ["other track", "overhead", "behind the gate", "gap"]
    );
    let signal_indices = coverage.visits.signal_indices.iter();
    assert_eq!(
        Vec::from_iter(signal_indices.map(|&index| &coverage.profile.signal_names[index])),
        ["arrived"]
    );
    let ground = coverage.profile.tracks[0].ground.iter();
    assert_eq!(
        Vec::from_iter(ground.map(|point| point.distance.round())),
        [0.0, 70.0, 72.0, 100.0]
    );
}

#[test]
fn dialogue_line_is_touched_when_shown() {
    let yarn = "title: Start\r\n---\r\nHi {1 + 1}\r\n-> Yes\r\n    Same\r\n-> No\r\n    Same\r\n-> Hidden <<if false>>\r\n===\r\n";
    let text = create_flat_level("").text().to_owned()
        + "[dialogue]\nfile = 'a.yarn'\n[[character]]\nat = 1\nnode = 'Start'";
    let files = [("a.yarn".to_owned(), yarn.to_owned())].into();
    let level = LevelLoader::standard().parse_text_with_files("a", text, files).unwrap();
    let (coverage, _) = measure_runs(&[create_playback(&level, "1 interact\n90\n1 interact\n5")]);
    let lines = coverage.profile.dialogue_lines.iter();
    let unseen_lines = lines.filter(|(number, _)| !coverage.visits.dialogue_lines.contains(number));
    assert_eq!(
        Vec::from_iter(unseen_lines.map(|(number, text)| format!("{number} {text}"))),
        ["7 Same", "8 -> Hidden <<if false>>"]
    );
    assert_eq!((coverage.profile.dialogue_lines.len(), coverage.profile.entities.len()), (6, 1));
}

#[test]
fn setbacks_of_all_runs_cluster_at_the_hazard() {
    let level = create_flat_level("[[kill_zone]]\nfrom = 5\nto = 6");
    let playback = create_playback(&level, "300 right until setback\n900 until respawn\n9 right");
    let (coverage, paths) = measure_runs(&[playback.clone(), playback]);
    assert_eq!(
        coverage.visits.find_setback_clusters(),
        [EventCluster { track: TrackId(0), distance: 5, event_count: 2 }]
    );
    assert_eq!(coverage.visits.find_drop_clusters(), []);
    let segment_starts = paths[0].simulated.iter().filter(|point| point.is_polyline_start);
    assert_eq!(Vec::from_iter(segment_starts.map(|point| point.distance.round())), [0.0, 0.0]);
}

#[test]
fn clusters_partition_the_events() {
    let histogram = [((0, 10), 1), ((0, 12), 5), ((0, 15), 2), ((0, 16), 1), ((1, 12), 9)].into();
    let clusters = visits::find_clusters(&histogram).into_iter();
    assert_eq!(
        Vec::from_iter(clusters.map(|cluster| (
            cluster.track.0,
            cluster.distance,
            cluster.event_count
        ))),
        [(1, 12, 9), (0, 12, 8), (0, 16, 1)]
    );
}

#[test]
fn recorded_path_is_reported_only_if_it_differs_from_the_simulated_path() {
    let (level, inputs) = (create_flat_level(""), parse_inputs("180 right"));
    let blocked_level = create_flat_level("[[blocker]]\nfrom = 4\nto = 5");
    let recorded_distance =
        record_replay(&level, &inputs).get_sampled_positions().last().unwrap().1.x;
    let playbacks = [&level, &blocked_level].map(|source| {
        Playback::from_replay_on_level(record_replay(&level, &inputs), source).unwrap()
    });
    let (_, paths) = measure_runs(&playbacks);
    assert!(paths[0].recorded.is_empty() && paths[0].level_key != paths[1].level_key);
    assert!((paths[1].recorded.last().unwrap().distance - recorded_distance).abs() < 0.01);
    assert!(paths[1].simulated.last().unwrap().distance <= 4.0 && recorded_distance > 9.0);
}

proptest! {
    #![proptest_config(make_seeded_config(100))]

    #[test]
    fn simplified_path_is_a_short_subsequence_that_never_joins_tracks(
        steps in prop::collection::vec((0..20_usize, prop::num::f32::ANY), 2..200),
        max_points in 2..50_usize,
    ) {
        let mut path = Vec::new();
        for (index, (track_choice, y)) in steps.into_iter().enumerate() {
            let point = ProfilePoint::new(TrackId(track_choice / 18), index as f64, y.into());
            path::append_point(&mut path, point, 2.0);
        }
        let last_distance = path[path.len() - 1].distance;
        simplify_path(&mut path, max_points);
        prop_assert!(path.len() <= max_points);
        prop_assert_eq!([path[0].distance, path[path.len() - 1].distance], [0.0, last_distance]);
        for [start, end] in path.array_windows() {
            prop_assert!(start.distance < end.distance && (start.track == end.track || end.is_polyline_start));
        }
    }
}
