//! Rendering tests for sculptures, and an end-to-end test of the sculpture editor.

use teeter_core::Sculpture;
use teeter_sculpt::SdfPrimitive;

use crate::desktop::{VirtualDesktop, wait_for};
use crate::screenshot::{
    FLAT_LEVEL, Pixel, SCREENSHOT_WIDTH, Screenshot, count_pixels, is_outline_color,
};

crate::test_both_frontends!(
    sculpture_and_mesh_occlude_each_other_by_depth,
    environment_sets_sky_color_and_ambient_light,
    sculpture_editor_adds_moves_undoes_and_saves,
);

/// A sculpture of a blue sphere, 3 m in diameter, with its center 2 m above the ground.
pub const BALL_SCULPTURE: &str = "bounds = [[-2, 0, -2], [2, 4, 2]]\n[[shape]]\nkind = 'sphere'\nposition = [0, 2, 0]\nsize = [3, 3, 3]\ncolor = '#2020e0'\n";
const BALL_PLACEMENT: &str = "[[sculpture]]\nfile = 'ball.toml'\nat = 54\n";

fn render_sculpture(frontend: &str, sculpture_toml: &str, tables: &str) -> Screenshot {
    let desktop = VirtualDesktop::new();
    desktop.write_file("ball.toml", sculpture_toml);
    desktop.write_file(
        "level.toml",
        &format!("{}{tables}", FLAT_LEVEL.replace("points", "width = 12\npoints")),
    );
    Screenshot::capture(&desktop, frontend, &["level.toml"], 5)
}

pub fn is_blue(&[red, green, blue]: &Pixel) -> bool {
    blue > 90 && red < blue / 2 && green < blue / 2
}

/// Counts the pixels that satisfy `predicate` in both screenshots and are over 10% darker in
/// `modified` than in `baseline`.
fn count_darkened_pixels(
    baseline: &Screenshot,
    modified: &Screenshot,
    predicate: fn(&Pixel) -> bool,
) -> usize {
    let get_brightness =
        |pixel: &Pixel| pixel.iter().map(|&channel| u32::from(channel)).sum::<u32>();
    let pairs = baseline.pixels.iter().zip(&modified.pixels);
    pairs
        .filter(|(left, right)| {
            predicate(left)
                && predicate(right)
                && get_brightness(right) * 10 < get_brightness(left) * 9
        })
        .count()
}

fn sculpture_and_mesh_occlude_each_other_by_depth(frontend: &str) {
    let measure_visible_area = |wall_offset: f32| {
        let wall = format!(
            "[[platform]]\nat = 54\noffset = [0, 2, {wall_offset}]\nsize = [6, 5, 0.1]\npaint = 'paper'"
        );
        count_pixels(
            &render_sculpture(frontend, BALL_SCULPTURE, &format!("{BALL_PLACEMENT}{wall}")).pixels,
            is_blue,
        ) as f32
    };
    // The scale at the sphere is 80 pixels per meter, or slightly less at the camera angle of
    // `teeter-3d`. A wall whose front face is 0.9 m from the center leaves a cap of radius 1.2 m
    // visible, which is 0.64 of the sphere's projected area. A wall 2 m in front hides the sphere.
    let (full_area, cap_area, hidden_area) =
        (measure_visible_area(-2.0), measure_visible_area(0.85), measure_visible_area(2.0));
    assert!(
        (0.8..1.05).contains(&(full_area / (std::f32::consts::PI * 120.0 * 120.0))),
        "{full_area}"
    );
    assert!(
        (0.52..0.74).contains(&(cap_area / full_area)) && hidden_area < 20.0,
        "visible pixels: cap {cap_area}, hidden {hidden_area}, full {full_area}"
    );
}

fn environment_sets_sky_color_and_ambient_light(frontend: &str) {
    let default_screenshot = render_sculpture(frontend, BALL_SCULPTURE, BALL_PLACEMENT);
    let dim_screenshot = render_sculpture(
        frontend,
        BALL_SCULPTURE,
        &format!(
            "{BALL_PLACEMENT}[environment]\nsky = '#00c000'\nhorizon = '#00c000'\nambient_intensity = 0.5"
        ),
    );
    let is_green = |&[red, green, blue]: &Pixel| green > 150 && red < 40 && blue < 40;
    assert!(
        count_pixels(&default_screenshot.pixels, is_green) == 0
            && count_pixels(&dim_screenshot.get_region(0..SCREENSHOT_WIDTH, 0..10), is_green)
                > SCREENSHOT_WIDTH * 4
    );
    assert!(count_darkened_pixels(&default_screenshot, &dim_screenshot, is_blue) > 25_000);
}

#[test]
fn empty_voxels_stay_transparent_when_pixels_are_larger_than_voxels() {
    // Two small spheres at opposite corners of the sculpture's bounds, with 8 mm voxels.
    let format_sphere = |coordinate| {
        format!(
            "[[shape]]\nkind = 'sphere'\nposition = [{coordinate}, {coordinate}, {coordinate}]\nsize = [0.3, 0.3, 0.3]\ncolor = '#2020e0'\n"
        )
    };
    let desktop = VirtualDesktop::new();
    desktop.write_file("ball.toml", &(format_sphere(-0.8) + &format_sphere(0.8)));
    let [empty_pixels, sphere_pixels] =
        [String::new(), format!("{BALL_PLACEMENT}offset = [0, 2, 0]")].map(|tables| {
            desktop.write_file("level.toml", &format!("{FLAT_LEVEL}{tables}"));
            Screenshot::capture(&desktop, "teeter-3d", &["level.toml", "--size", "427x240"], 5)
                .pixels
        });
    // Each sphere is about 7 pixels in diameter, and has an outline.
    assert!(count_pixels(&sphere_pixels, is_blue) > count_pixels(&empty_pixels, is_blue) + 20);
    assert!(
        count_pixels(&sphere_pixels, is_outline_color)
            < count_pixels(&empty_pixels, is_outline_color) + 100
    );
}

#[test]
fn sculpture_casts_and_receives_shadows_and_has_outline() {
    let render_with_overhead_sun = |shadow_strength: u8, tables: &str| {
        render_sculpture(
            "teeter-3d",
            BALL_SCULPTURE,
            &format!(
                "{tables}[environment]\nsun = [0, 1, 0]\nsun_intensity = 2\nshadows = {shadow_strength}"
            ),
        )
    };
    let is_grass = |&[red, green, blue]: &Pixel| green.saturating_sub(20) > red && green > blue;
    let [without_sculpture, without_shadows, with_shadows] = [
        render_with_overhead_sun(0, ""),
        render_with_overhead_sun(0, BALL_PLACEMENT),
        render_with_overhead_sun(1, BALL_PLACEMENT),
    ];
    // The shadow is a disc of radius 1.5 m, seen from 17° above and partly hidden by the sphere.
    let player_shadow_area =
        count_darkened_pixels(&without_sculpture, &render_with_overhead_sun(1, ""), is_grass);
    let cast_shadow_area =
        count_darkened_pixels(&without_shadows, &with_shadows, is_grass) - player_shadow_area;
    assert!((8_000..17_000).contains(&cast_shadow_area), "{cast_shadow_area}");
    assert!(
        count_darkened_pixels(&without_shadows, &with_shadows, is_blue) < 500,
        "the sphere should not shadow its own top"
    );
    let roof =
        format!("{BALL_PLACEMENT}[[platform]]\nat = 54\noffset = [0, 5, 0]\nsize = [6, 0.2, 6]\n");
    let received_shadow_area =
        count_darkened_pixels(&with_shadows, &render_with_overhead_sun(1, &roof), is_blue);
    assert!(received_shadow_area > 15_000, "{received_shadow_area}");
    // The sphere's outline is 750 pixels long.
    let pairs = without_shadows.pixels.iter().zip(&without_sculpture.pixels);
    let outline_area = pairs
        .filter(|(pixel, background_pixel)| {
            is_outline_color(pixel) && !is_outline_color(background_pixel)
        })
        .count();
    assert!((500..2500).contains(&outline_area), "{outline_area}");
}

#[test]
fn smooth_metal_reflects_sky_and_rough_material_does_not() {
    let count_red_pixels = |material_toml: &str| {
        let ball = format!("{}{material_toml}", BALL_SCULPTURE.replace("#2020e0", "#a0a0a0"));
        let screenshot = render_sculpture(
            "teeter-3d",
            &ball,
            &format!("{BALL_PLACEMENT}[environment]\nsky = '#ff0000'\nhorizon = '#00ff00'"),
        );
        // The region lies inside the ball's upper half, because the sea reflects the red sky too.
        count_pixels(&screenshot.get_region(740..870, 235..300), |&[red, green, _]| {
            red > 150 && green < 70
        })
    };
    assert!(
        count_red_pixels("metallic = 1\nroughness = 0") > 1500
            && count_red_pixels("roughness = 1") < 100
    );
}

fn sculpture_editor_adds_moves_undoes_and_saves(frontend: &str) {
    let desktop = VirtualDesktop::new();
    desktop.write_file("ball.toml", &format!("# Mine.\n{BALL_SCULPTURE}"));
    let game = desktop.launch_frontend(frontend, &["ball.toml", "--edit"]);
    let save_until_file_matches = |description: &str, predicate: &dyn Fn(&Sculpture) -> bool| {
        wait_for(description, || {
            desktop.run_xdotool("key ctrl+s");
            let text = std::fs::read_to_string(desktop.get_path("ball.toml")).unwrap();
            Some(Sculpture::parse(&text).unwrap())
                .filter(|sculpture| predicate(sculpture) && text.starts_with("# Mine.\n"))
        })
    };
    wait_for("the ball", || is_blue(&desktop.capture_screen()[180][250]).then_some(()));
    desktop.run_xdotool("key 1 mousemove 250 180 click 1");
    let cube = save_until_file_matches("a cube", &|sculpture| sculpture.model.shapes.len() == 2)
        .model
        .shapes[1];
    assert!(
        cube.kind == SdfPrimitive::Cube
            && (cube.position.distance([0.0, 2.0, 0.0].into()) - 1.5).abs() < 0.01
    );
    // Drag the cube by the gizmo's vertical handle.
    desktop
        .run_xdotool("mousemove 250 155 mousedown 1 mousemove 250 135 mousemove 250 125 mouseup 1");
    let displacement =
        save_until_file_matches("a move", &|sculpture| sculpture.model.shapes[1] != cube)
            .model
            .shapes[1]
            .position
            - cube.position;
    assert!(
        displacement.x == 0.0 && displacement.z == 0.0 && displacement.y > 0.3,
        "{displacement}"
    );
    desktop.run_xdotool("key ctrl+z");
    save_until_file_matches("an undo", &|sculpture| sculpture.model.shapes[1] == cube);
    // Type in the name field, and then leave it. The letters must not trigger keyboard shortcuts.
    desktop.run_xdotool("mousemove 420 66 click 1 type shed");
    desktop.run_xdotool("key Return");
    save_until_file_matches("a name", &|sculpture| {
        sculpture.shape_names[1..] == [Some("shed".to_owned())]
    });
    desktop.run_xdotool("key ctrl+q");
    assert!(game.wait_for_exit().success());
}
