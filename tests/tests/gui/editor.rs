//! An end-to-end test of the level editor in a real window.

use crate::desktop::{VirtualDesktop, wait_for};
use crate::executables::run_successfully;

crate::test_both_frontends!(editor_builds_saves_and_solves_level);

/// Follows the tutorial in `docs/first-level.md`.
fn editor_builds_saves_and_solves_level(frontend: &str) {
    let desktop = VirtualDesktop::new();
    let game = desktop.launch_frontend(frontend, &["mine.toml", "--edit"]);
    let save_until_contains = |expected_text: &str| {
        wait_for(expected_text, || {
            desktop.run_xdotool("key ctrl+s");
            std::fs::read_to_string(desktop.get_path("mine.toml"))
                .ok()
                .filter(|text| text.contains(expected_text))
        })
    };
    desktop.run_xdotool("key Return");
    save_until_contains("[goal]");
    // For each entity type, search the palette and then click a point on the ground.
    for (kind, query, x) in
        [("gap", "g a p", 155), ("lever", "l e v e r", 240), ("gate", "d o o r", 290)]
    {
        desktop.run_xdotool(&format!("key slash {query} Return mousemove {x} 210 click 1"));
        save_until_contains(&format!("[[{kind}]]"));
    }
    // Select the track, and add a point to it.
    desktop.run_xdotool(
        "key Escape mousemove 205 214 click 1 key a mousemove 205 212 click 1 key Escape",
    );
    assert!(save_until_contains("[10, 0, 0], [1").contains("open = \"signal-1\""));
    // S solves the level, and draws the solution's route.
    desktop.run_xdotool("key s");
    let is_route_color = |&[red, green, blue]: &[u8; 3]| red < 110 && green < 90 && blue > 160;
    wait_for("the jump over the gap to be drawn", || {
        (desktop.capture_screen()[170..200]
            .iter()
            .flat_map(|row| &row[135..175])
            .filter(|pixel| is_route_color(pixel))
            .count()
            > 10)
            .then_some(())
    });
    desktop.run_xdotool("key ctrl+q");
    assert!(game.wait_for_exit().success());
    run_successfully(desktop.create_command("teeter").args(["check", "--strict", "mine.toml"]));
    run_successfully(desktop.create_command("teeter").args([
        "solve",
        "mine.toml",
        "--all-parcels",
    ]));
}
