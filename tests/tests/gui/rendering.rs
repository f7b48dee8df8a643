//! Rendering tests that check the pixels of `--shot` screenshots.

use crate::desktop::{VirtualDesktop, wait_for};
use crate::executables::{create_headless_command, run_successfully};
use crate::screenshot::{
    FLAT_LEVEL, Pixel, SCREENSHOT_WIDTH, Screenshot, count_pixels, is_outline_color,
    is_player_color, is_sand_color,
};

crate::test_both_frontends!(
    screenshot_reports_same_hash_as_cli,
    ground_with_40_000_samples_is_drawn_to_its_end,
    outline_jitter_changes_a_few_times_per_second,
    laser_has_dark_outline,
    window_matches_screenshot,
    foreground_scenery_does_not_occlude_player,
    level_error_is_reported_with_line_number,
);

fn screenshot_reports_same_hash_as_cli(frontend: &str) {
    let desktop = VirtualDesktop::new();
    let replay_path = concat!(env!("CARGO_MANIFEST_DIR"), "/../replays/crumbling-coast.replay");
    run_successfully(
        create_headless_command("teeter")
            .args(["verify", replay_path, "--trace"])
            .arg(desktop.get_path("trace.jsonl")),
    );
    let trace = std::fs::read_to_string(desktop.get_path("trace.jsonl")).unwrap();
    for tick in [0, 1600] {
        let line: serde_json::Value =
            serde_json::from_str(trace.lines().nth(tick).unwrap()).unwrap();
        let screenshot =
            Screenshot::capture(&desktop, frontend, &["--replay", replay_path], tick as u32);
        assert_eq!(
            screenshot.stdout,
            format!("tick {tick} hash {}\n", line["hash"].as_str().unwrap())
        );
        let (top, bottom) = (
            screenshot.get_region(300..900, 0..30),
            screenshot.get_region(0..SCREENSHOT_WIDTH, 600..720),
        );
        assert!(
            count_pixels(&top, is_sand_color) < count_pixels(&bottom, is_sand_color) / 10,
            "the ground should be at the bottom of the image"
        );
        assert!(
            count_pixels(&screenshot.get_region(300..700, 300..560), is_player_color) > 150,
            "the player should be visible"
        );
    }
}

fn ground_with_40_000_samples_is_drawn_to_its_end(frontend: &str) {
    let points: Vec<_> = (0..40_000)
        .map(|index| [f64::from(index) * 0.25, f64::from(index % 2) * 0.002, 0.0])
        .collect();
    let screenshot = Screenshot::capture_level(
        frontend,
        &format!("[[track]]\npoints = {points:?}\n[player]\nat = 9999"),
        10,
    );
    let (ground_pixels, pixels_past_end) = (
        screenshot.get_region(0..600, 660..680),
        screenshot.get_region(1100..SCREENSHOT_WIDTH, 660..680),
    );
    assert!(
        count_pixels(&ground_pixels, is_sand_color) > ground_pixels.len() * 9 / 10
            && count_pixels(&pixels_past_end, is_sand_color) < pixels_past_end.len() / 10
    );
    assert!(
        count_pixels(&screenshot.get_region(0..400, 400..720), is_outline_color) > 300,
        "the ground's edge should have an outline"
    );
}

fn outline_jitter_changes_a_few_times_per_second(frontend: &str) {
    // In this region only the ground's front edge is dark, and the camera does not move.
    let get_outline_mask = |tick| {
        Screenshot::capture_level(frontend, FLAT_LEVEL, tick)
            .get_region(0..300, 490..720)
            .iter()
            .map(is_outline_color)
            .collect::<Vec<_>>()
    };
    // The jitter is constant for a period of several ticks. Ticks 122 and 130 are in one period,
    // and 136 is in the next.
    let [first_mask, same_period_mask, next_period_mask] = [122, 130, 136].map(get_outline_mask);
    let changed_count =
        first_mask.iter().zip(&next_period_mask).filter(|(left, right)| left != right).count();
    // An outline that moved completely off its old position would change twice its own pixel count.
    let outline_count = first_mask.iter().filter(|&&is_outline_pixel| is_outline_pixel).count();
    assert!(
        first_mask == same_period_mask
            && (outline_count / 20..outline_count).contains(&changed_count),
        "{changed_count} of {outline_count} outline pixels changed"
    );
}

fn window_matches_screenshot(frontend: &str) {
    let desktop = VirtualDesktop::new();
    desktop.write_file("level.toml", &format!("{FLAT_LEVEL}parcels = 4"));
    desktop.write_file("run.inputs", "level level.toml\n20 lean_right");
    // The window's depth buffer may be more precise, so a few edge pixels differ.
    let screenshot = Screenshot::capture(
        &desktop,
        frontend,
        &["--replay", "run.inputs", "--size", "500x360"],
        20,
    )
    .get_region(0..500, 0..280);
    let _game = desktop.launch_frontend(frontend, &["--replay", "run.inputs"]);
    // Hide the control bar. Otherwise the viewer would fit the scene into the area above it.
    desktop.run_xdotool("key h");
    wait_for("the window to match", || {
        let screen = desktop.capture_screen();
        let window_pixels = screen[..280].iter().flat_map(|row| &row[..500]);
        let differs = |(left, right): &(&Pixel, &Pixel)| {
            (0..3).any(|channel| left[channel].abs_diff(right[channel]) > 40)
        };
        (window_pixels.zip(&screenshot).filter(differs).count() < 200).then_some(())
    });
}

fn laser_has_dark_outline(frontend: &str) {
    let screenshot = Screenshot::capture_level(
        frontend,
        &format!("{FLAT_LEVEL}[[laser]]\nat = 52\noffset = [0, 9, 0]"),
        10,
    );
    let is_beam =
        |&[red, green, blue]: &Pixel| red > 230 && green < 70 && (70..120).contains(&blue);
    for row in [120, 200, 280].map(|row| screenshot.get_region(0..SCREENSHOT_WIDTH, row..row + 1)) {
        let (left, right) =
            (row.iter().position(is_beam).unwrap(), row.iter().rposition(is_beam).unwrap());
        assert!(
            row[left - 3..left].iter().any(is_outline_color)
                && row[right..right + 4].iter().any(is_outline_color)
        );
        assert!(
            row[left..right].iter().any(|pixel| pixel[1] > 200),
            "the beam's center should be bright"
        );
    }
}

fn foreground_scenery_does_not_occlude_player(frontend: &str) {
    // The ground under this high track forms a wall between the camera and the player.
    let wall = "[[track]]\npoints = [[0,12,6], [100,12,6]]";
    let [without_wall, with_wall] = [FLAT_LEVEL.to_owned(), format!("{FLAT_LEVEL}{wall}")]
        .map(|level| Screenshot::capture_level(frontend, &level, 10));
    let count_player_pixels = |screenshot: &Screenshot| {
        count_pixels(&screenshot.get_region(400..640, 380..540), is_player_color)
    };
    assert!(
        count_pixels(&with_wall.get_region(0..SCREENSHOT_WIDTH, 100..120), is_sand_color)
            > SCREENSHOT_WIDTH * 15,
        "the wall should be visible"
    );
    assert!(
        count_player_pixels(&without_wall) > 150
            && count_player_pixels(&with_wall) > count_player_pixels(&without_wall) * 2 / 3
    );
}

fn level_error_is_reported_with_line_number(frontend: &str) {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("bad.toml"), format!("{FLAT_LEVEL}parcles = 2")).unwrap();
    let output =
        create_headless_command(frontend).current_dir(&directory).arg("bad.toml").output().unwrap();
    assert!(
        output.status.code() == Some(2)
            && String::from_utf8_lossy(&output.stderr)
                .contains("bad.toml:5: unknown key `parcles`"),
        "{output:?}"
    );
}
