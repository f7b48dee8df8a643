//! An end-to-end test of the studio (the editor of a run's inputs) in a real window.

use crate::desktop::{VirtualDesktop, wait_for};
use crate::executables::run_successfully;

crate::test_both_frontends!(studio_edits_recovers_and_saves_script);

const LEVEL: &str = "[[track]]\npoints = [[0, 0, 0], [60, 0, 0]]\n";
const SCRIPT: &str = "level flat.toml\n# walk\n120 right\nexpect player.at > 1\n";
const EDITED_SCRIPT: &str = "level flat.toml\n# walk\n10 right\n5 right jump\n45 right\n2 left\n58 right\nexpect player.at > 1\n";

fn studio_edits_recovers_and_saves_script(frontend: &str) {
    let desktop = VirtualDesktop::new();
    desktop.write_file("flat.toml", LEVEL);
    desktop.write_file("run.inputs", SCRIPT);
    let wait_for_autosave = |expected_text: &str| {
        wait_for(expected_text, || {
            let paths = desktop.list_files("unsaved");
            let mut texts = paths.iter().filter_map(|path| std::fs::read_to_string(path).ok());
            texts.find(|text| text.contains(expected_text))
        })
    };
    // The region is above the ground and right of the piano roll (the grid of inputs), so only a
    // jump's path reaches it.
    let count_path_pixels = || {
        let screen = desktop.capture_screen();
        let pixels = screen[130..182].iter().flat_map(|row| &row[200..340]);
        pixels.filter(|&&[red, green, blue]| red < 130 && green < 110 && blue > 150).count()
    };

    let game = desktop.launch_frontend(frontend, &["--replay", "run.inputs"]);
    // E opens the studio. Ctrl+B adds a branch, and is retried until an autosave file appears.
    desktop.run_xdotool("key e");
    wait_for("the studio to add a branch", || {
        let is_added = !desktop.list_files("unsaved").is_empty();
        if !is_added {
            desktop.run_xdotool("key ctrl+b sleep 0.5");
        }
        is_added.then_some(())
    });
    desktop.run_xdotool("key Home");
    assert_eq!(count_path_pixels(), 0);
    // Paint `jump` on rows 10 to 14.
    desktop.run_xdotool("mousemove 97 177 mousedown 1 mousemove 97 207 mouseup 1");
    wait_for_autosave("5 right jump");
    wait_for("the path of the jump to be drawn", || (count_path_pixels() > 5).then_some(()));
    // Advance two ticks from tick 60 with the left arrow held, and kill the game while recording.
    desktop.run_xdotool("key Next key r keydown Left key v key v keyup Left");
    wait_for_autosave("2 left");
    drop(game);
    assert_eq!(std::fs::read_to_string(desktop.get_path("run.inputs")).unwrap(), SCRIPT);

    let game = desktop.launch_frontend(frontend, &["--replay", "run.inputs", "--edit"]);
    desktop.run_xdotool("key ctrl+s key ctrl+q");
    assert!(game.wait_for_exit().success());
    assert_eq!(std::fs::read_to_string(desktop.get_path("run.inputs")).unwrap(), EDITED_SCRIPT);
    let branch_list = std::fs::read_to_string(&desktop.list_files("branches")[0]).unwrap();
    assert!(branch_list.contains("120 right"), "expected the original branch in {branch_list}");
    run_successfully(desktop.create_command("teeter").args(["verify", "run.inputs"]));
}
