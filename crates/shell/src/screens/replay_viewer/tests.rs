//! Tests of the replay viewer's seeking, hot reloading, player takeover, clip export and inspector.
use glam::Vec3;
use teeter_core::Action;
use teeter_render::{StubRenderer, Style};
use teeter_runner::{LevelLoader, Playback};

use super::inspector::{InspectorSelection, collect_fields, pick_entity};
use super::{PlaybackArguments, ReplayViewer, ViewerCommand};
use crate::input::{Key, WindowEvent};
use crate::screens::test_harness::ScreenTestHarness;
use crate::services::{Screen, Services};
use crate::ui::UiRenderer;

const LEVEL: &str = "[[track]]\npoints = [[0,0,0], [4000,0,0]]\n[[lever]]\nname = 'brake'\nat = 3\nsignal = 'a'\n[[conveyor]]\nfrom = 5\nto = 9\non = 'a'\n[[parcel]]\nat = 1.5\n";
const SCRIPT: &str = "level level.toml\n100\n1 jump\n5899 right\n";

fn write_file(harness: &ScreenTestHarness, name: &str, text: &str) {
    std::fs::write(harness.directory.path().join(name), text).unwrap();
}

fn open_viewer(harness: &ScreenTestHarness, services: &mut Services) -> ReplayViewer {
    write_file(harness, "level.toml", LEVEL);
    write_file(harness, "run.inputs", SCRIPT);
    let arguments = PlaybackArguments {
        loader: teeter_runner::LevelLoader::standard(),
        replay_path: harness.directory.path().join("run.inputs"),
        level: None,
        seed: None,
    };
    ReplayViewer::new(arguments.open_playback().unwrap(), arguments, services)
}

fn get_checksum_at(playback: &Playback, tick: u32) -> teeter_core::Checksum {
    let mut simulation = playback.create_simulation();
    (0..tick).for_each(|tick| _ = simulation.step(playback.get_input(tick)));
    simulation.checksum()
}

#[test]
fn seek_step_and_skip_match_sequential_simulation() {
    let harness = ScreenTestHarness::new();
    let services = &mut harness.create_services(Style::PictureBook);
    let mut viewer = open_viewer(&harness, services);
    use ViewerCommand::{Seek, SkipToEvent, Step};
    for (command, expected_tick) in [
        (Seek(5000), 5000),
        (Step(-1), 4999),
        (Step(1), 5000),
        (Seek(u32::MAX), 6000),
        (Step(1), 6000),
        (Seek(0), 0),
        (Step(-1), 0),
        (SkipToEvent(1), 101),
        (SkipToEvent(-1), 101),
    ] {
        viewer.execute_command(command, services);
        assert_eq!(
            (viewer.playhead.simulation().tick(), viewer.playhead.simulation().checksum()),
            (expected_tick, get_checksum_at(viewer.playhead.timeline.playback(), expected_tick)),
            "{command:?}"
        );
    }
}

#[test]
fn playback_speed_ranges_from_one_tenth_to_64() {
    for (steps, expected_tick) in [(-99, 6), (0, 60), (99, 3840)] {
        let harness = ScreenTestHarness::new();
        let services = &mut harness.create_services(Style::PictureBook);
        let mut viewer = open_viewer(&harness, services);
        viewer.execute_command(ViewerCommand::ChangeSpeed(steps), services);
        (0..10).for_each(|_| viewer.update(0.100_001, services, &mut StubRenderer));
        assert_eq!(viewer.playhead.simulation().tick(), expected_tick);
    }
}

#[test]
fn hot_reload_preserves_tick_and_reports_invalid_file() {
    let harness = ScreenTestHarness::new();
    let services = &mut harness.create_services(Style::PictureBook);
    let mut viewer = open_viewer(&harness, services);
    viewer.execute_command(ViewerCommand::Step(400), services);
    let mut save_and_reload = |name: &str, text: &str| {
        write_file(&harness, name, text);
        (0..3).for_each(|_| viewer.update(0.25, services, &mut StubRenderer));
        (
            viewer.playhead.simulation().tick(),
            viewer.playhead.simulation().courier().at,
            services.notifications.remove(0).0,
        )
    };
    let (tick, distance, _) = save_and_reload("run.inputs", "level level.toml\n9000\n");
    assert_eq!((tick, distance), (400, 0.0));
    let (tick, distance, _) = save_and_reload("level.toml", &format!("{LEVEL}[player]\nat = 20"));
    assert_eq!((tick, distance), (400, 20.0));
    let (tick, distance, notification) =
        save_and_reload("run.inputs", "level level.toml\n90 rihgt\n");
    assert!(
        (tick, distance) == (400, 20.0) && notification.contains("run.inputs:2"),
        "{notification}"
    );
    let (.., notification) = save_and_reload("run.inputs", "level level.toml\ninclude new.inputs");
    assert!(notification.contains("cannot include"), "{notification}");
    assert_eq!(save_and_reload("new.inputs", "start at 5\n9000").1, 5.0);
    assert_eq!(save_and_reload("new.inputs", "start at 12\n9000").1, 12.0);
}

#[test]
fn taking_control_of_a_replay_records_its_inputs_then_live_inputs() {
    let harness = ScreenTestHarness::new();
    let mut app =
        harness.create_app(Style::PictureBook, |services| open_viewer(&harness, services));
    app.handle_event(WindowEvent::Key(Key::LeftShift, true));
    [Key::Right, Key::Right, Key::Right].into_iter().for_each(|key| assert!(app.tap_key(key)));
    app.handle_event(WindowEvent::Key(Key::LeftShift, false));
    [Key::Enter, Key::Enter].into_iter().for_each(|key| assert!(app.tap_key(key)));
    app.handle_event(WindowEvent::Key(Key::Left, true));
    app.run_frames(1, 0.205);
    drop(app);
    let replay =
        Playback::open(&harness.list_files("replays")[0], &LevelLoader::standard()).unwrap();
    let get_held_actions = |tick: u32| {
        Action::ALL
            .into_iter()
            .filter(|&action| replay.get_input(tick).is_held(action))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (
            replay.get_tick_count(),
            get_held_actions(100),
            get_held_actions(179),
            get_held_actions(180)
        ),
        (192, vec![Action::Jump], vec![Action::Right], vec![Action::Left])
    );
}

#[test]
fn clip_has_one_frame_per_three_ticks() {
    let harness = ScreenTestHarness::new();
    let services = &mut harness.create_services(Style::PictureBook);
    let mut viewer = open_viewer(&harness, services);
    for command in [
        ViewerCommand::Seek(130),
        ViewerCommand::SetClipEnd,
        ViewerCommand::Seek(100),
        ViewerCommand::SetClipStart,
        ViewerCommand::ExportClip,
    ] {
        viewer.execute_command(command, services);
    }
    (0..20).for_each(|_| viewer.update(0.01, services, &mut StubRenderer));
    let decoder = gif::DecodeOptions::new()
        .read_info(std::fs::File::open(&harness.list_files("clips")[0]).unwrap())
        .unwrap();
    assert_eq!(decoder.into_iter().map(|frame| frame.unwrap().delay).collect::<Vec<_>>(), [5; 11]);
}

#[test]
fn click_selects_entity_in_both_styles() {
    for style in [Style::PictureBook, Style::Diorama] {
        let harness = ScreenTestHarness::new();
        let viewer = open_viewer(&harness, &mut harness.create_services(style));
        let camera = viewer.build_render_world([1280, 720]).camera;
        let pick_at = |point: [f32; 3]| {
            pick_entity(
                &camera,
                camera.project(Vec3::from(point)),
                viewer.playhead.simulation(),
                viewer.playhead.scene(),
            )
        };
        let get_name_at = |point| {
            collect_fields(viewer.playhead.simulation(), pick_at(point).unwrap()).remove(0).0
        };
        assert_eq!(pick_at([0.0, 0.9, 0.0]), Some(InspectorSelection::Player));
        assert_eq!(
            [
                get_name_at([3.0, 0.3, -0.6]),
                get_name_at([7.0, -0.2, 1.3]),
                get_name_at([1.5, 0.25, 0.0])
            ],
            ["brake", "conveyor#1", "parcel#1"]
        );
        assert!(
            collect_fields(viewer.playhead.simulation(), pick_at([3.0, 0.3, -0.6]).unwrap())
                .contains(&("on".to_owned(), "false".to_owned()))
        );
        assert_eq!(pick_at([3.0, 4.0, 0.0]), None);
    }
}

#[test]
fn failed_expectation_is_reported_once_with_line_number() {
    let harness = ScreenTestHarness::new();
    write_file(&harness, "level.toml", LEVEL);
    write_file(&harness, "run.inputs", "level level.toml\n10\nexpect player.at > 50\n");
    let playback =
        Playback::open(&harness.directory.path().join("run.inputs"), &LevelLoader::standard())
            .unwrap();
    let mut script_check = super::BackgroundScriptCheck::spawn(&playback);
    let start_time = std::time::Instant::now();
    while script_check.poll_failures().is_empty() && start_time.elapsed().as_secs() < 30 {
        std::thread::yield_now();
    }
    assert!(matches!(&script_check.failures[..], [failure] if failure.contains("run.inputs:3")));
    assert!(script_check.poll_failures().is_empty());
}

#[test]
fn h_key_toggles_control_bar() {
    let harness = ScreenTestHarness::new();
    let mut app =
        harness.create_app(Style::PictureBook, |services| open_viewer(&harness, services));
    let mut toggle_and_check_visibility = || {
        app.tap_key(Key::Character('h'));
        let frame = app.run_frame(0.0, [1280, 720], &mut StubRenderer).unwrap();
        frame
            .overlay
            .mesh
            .vertices
            .iter()
            .any(|vertex| vertex.position.y > 600.0 && vertex.position.x < 100.0)
    };
    assert_eq!([toggle_and_check_visibility(), toggle_and_check_visibility()], [false, true]);
}

/// Opens the viewer on `script`, which plays the level `level`, paused at `tick`.
fn open_paused_viewer(
    harness: &ScreenTestHarness,
    services: &mut Services,
    [level, script]: [&str; 2],
    tick: u32,
) -> ReplayViewer {
    let mut viewer = open_viewer(harness, services);
    write_file(harness, "level.toml", level);
    write_file(harness, "run.inputs", &format!("level level.toml\n{script}"));
    viewer.reload(viewer.watcher.arguments.open_playback().unwrap(), services);
    viewer.playhead.is_paused = true;
    viewer.playhead.seek_to(tick);
    viewer
}

#[test]
fn control_bar_never_covers_the_player() {
    // The camera key `hook` keeps the ground at the bottom edge of the view.
    let level = "[[track]]\nhook = -0.4\npoints = [[0,0,0], [40,0,0]]";
    for style in [Style::PictureBook, Style::Diorama] {
        let harness = ScreenTestHarness::new();
        let services = &mut harness.create_services(style);
        let mut viewer = open_paused_viewer(&harness, services, [level, "60 right"], 60);
        // The bar's top edge is 146 UI points above the window's bottom edge. A point is 1 pixel in
        // the first window, and 0.5 in the second.
        for (size, bar_top) in [([1280, 720], 574.0), ([500, 900], 827.0)] {
            let get_foot_y = |viewer: &ReplayViewer| {
                let foot_position = viewer.playhead.simulation().courier().position.as_vec3();
                let ndc = viewer.build_render_world(size).camera.project(foot_position);
                (1.0 - ndc.y) / 2.0 * size[1] as f32
            };
            viewer.shows_control_bar = false;
            assert!(get_foot_y(&viewer) > bar_top, "{style:?} {size:?}");
            viewer.shows_control_bar = true;
            assert!(get_foot_y(&viewer) < bar_top, "{style:?} {size:?}");
        }
    }
}

#[test]
fn dialogue_is_drawn_above_the_control_bar() {
    let level = "dialogue = { file = 'a.yarn' }\ncharacter = [{ at = 1, node = 'Start' }]\n\
                 track = [{ points = [[0,0,0], [40,0,0]] }]";
    let harness = ScreenTestHarness::new();
    write_file(&harness, "a.yarn", "title: Start\n---\nMae: Tea?\n-> Yes\n-> No\n===\n");
    let services = &mut harness.create_services(Style::PictureBook);
    let mut viewer = open_paused_viewer(&harness, services, [level, "9\n2 interact\n90"], 100);
    let (camera, mut texts) = (viewer.build_render_world([1280, 720]).camera, Vec::new());
    UiRenderer::new().run_frame([1280, 720], |ui| {
        viewer.show_ui(ui, &camera, services);
        ui.painter().for_each_shape(|clipped| {
            if let egui::Shape::Text(text) = &clipped.shape
                && text.visual_bounding_rect().bottom() < 574.0
            {
                texts.push(text.galley.text().to_owned());
            }
        });
    });
    for expected_text in ["Mae", "Tea?", "Yes", "No"] {
        assert!(texts.iter().any(|text| text == expected_text), "{expected_text} in {texts:?}");
    }
    assert!(!texts.iter().any(|text| text.contains("choose")), "{texts:?}");
}
