//! Rendering tests for portals. The sky seen through a portal is located by finding the pixels that
//! change when only the portal's realm changes.

use crate::desktop::VirtualDesktop;
use crate::screenshot::{FLAT_LEVEL, Pixel, SCREENSHOT_WIDTH, Screenshot, is_player_color};

crate::test_both_frontends!(
    portal_sky_fills_arch_and_stays_inside_it,
    portal_sky_is_depth_tested_against_entities,
    nearer_portal_occludes_farther_portal,
    portal_sky_is_stationary_when_camera_moves,
    portal_transition_has_no_visual_discontinuity,
);

fn format_portal(realm: &str, offset: [f64; 3]) -> String {
    format!(
        "[[portal]]\nat = 53\noffset = {offset:?}\nrealm = '{realm}'\nlevel = 'first-steps'\ntext = 'Door'\n"
    )
}

fn format_block(offset: [f64; 3]) -> String {
    format!(
        "[[platform]]\nat = 53\noffset = {offset:?}\nsize = [1, 1, 0.2]\npaint = 'green'\nsolid = false\n"
    )
}

fn render_pixels(frontend: &str, tables: &[String]) -> Vec<Pixel> {
    Screenshot::capture_level(frontend, &format!("{FLAT_LEVEL}{}", tables.concat()), 10).pixels
}

/// Returns the indices, in ascending order, of the pixels that differ by more than 12 in any
/// channel.
fn find_differing_pixels(left: &[Pixel], right: &[Pixel]) -> Vec<usize> {
    (0..left.len())
        .filter(|&index| {
            (0..3).any(|channel| left[index][channel].abs_diff(right[index][channel]) > 12)
        })
        .collect()
}

/// Renders `level` with a `town` portal and `extra_tables`. Returns the pixels, and the indices
/// of those that show the portal's sky.
fn render_town_portal(frontend: &str, level: &str, extra_tables: &str) -> (Vec<Pixel>, Vec<usize>) {
    let [town_pixels, toybox_pixels] = ["town", "toybox"].map(|realm| {
        Screenshot::capture_level(
            frontend,
            &format!("{level}{}{extra_tables}", format_portal(realm, [0.0; 3])),
            10,
        )
        .pixels
    });
    let sky_indices = find_differing_pixels(&town_pixels, &toybox_pixels);
    (town_pixels, sky_indices)
}

fn is_town_sky_color(&[red, green, blue]: &Pixel) -> bool {
    blue > red.saturating_add(20) && blue > green.saturating_add(20)
}

fn portal_sky_fills_arch_and_stays_inside_it(frontend: &str) {
    let (pixels, sky_indices) = render_town_portal(frontend, FLAT_LEVEL, "");
    assert!(
        sky_indices.len() > 35_000
            && sky_indices.iter().filter(|&&index| is_town_sky_color(&pixels[index])).count()
                > sky_indices.len() * 9 / 10
    );
    // The red stones are the arch's outermost parts. The player is also red, but is left of the
    // center.
    let stone_indices: Vec<_> = (0..pixels.len())
        .filter(|&index| {
            index % SCREENSHOT_WIDTH > 600
                && index / SCREENSHOT_WIDTH < 420
                && is_player_color(&pixels[index])
        })
        .collect();
    let iter_columns = || stone_indices.iter().map(|index| index % SCREENSHOT_WIDTH);
    let arch_columns = iter_columns().min().unwrap()..iter_columns().max().unwrap();
    assert!(sky_indices.iter().all(
        |&index| arch_columns.contains(&(index % SCREENSHOT_WIDTH)) && index > stone_indices[0]
    ));
    // In each row, the sky pixels are contiguous.
    for row in sky_indices
        .chunk_by(|index, next_index| index / SCREENSHOT_WIDTH == next_index / SCREENSHOT_WIDTH)
        .filter(|row| row.len() > 100)
    {
        assert!(row[row.len() - 1] - row[0] < row.len() + 12);
    }
}

fn portal_sky_is_depth_tested_against_entities(frontend: &str) {
    let (portal_pixels, sky_indices) = render_town_portal(frontend, FLAT_LEVEL, "");
    let (_, sky_indices_with_block) =
        render_town_portal(frontend, FLAT_LEVEL, &format_block([0.0, 2.0, -0.5]));
    assert!((3_500..9_000).contains(&(sky_indices.len() - sky_indices_with_block.len())));
    let pixels_with_block_behind =
        render_pixels(frontend, &[format_portal("town", [0.0; 3]), format_block([0.0, 2.0, -1.3])]);
    let changed_indices = find_differing_pixels(&portal_pixels, &pixels_with_block_behind);
    assert!(
        changed_indices.iter().filter(|index| sky_indices.binary_search(index).is_ok()).count()
            < 20
    );
    let block_indices = find_differing_pixels(
        &render_pixels(frontend, &[]),
        &render_pixels(frontend, &[format_block([0.0, 2.0, -1.3])]),
    );
    assert!(
        block_indices.iter().filter(|index| sky_indices.binary_search(index).is_ok()).count()
            > 3_000,
        "the block should overlap the portal's sky on screen"
    );
}

fn nearer_portal_occludes_farther_portal(frontend: &str) {
    let (near_only_pixels, near_sky_indices) = render_town_portal(frontend, FLAT_LEVEL, "");
    let [near_portal, far_portal] =
        [format_portal("town", [0.0; 3]), format_portal("clockwork", [1.2, 0.0, -0.8])];
    for tables in
        [[near_portal.clone(), far_portal.clone()], [far_portal.clone(), near_portal.clone()]]
    {
        let both_portals_pixels = render_pixels(frontend, &tables);
        let changed_indices = find_differing_pixels(&near_only_pixels, &both_portals_pixels);
        assert!(
            changed_indices.len() > 10_000,
            "the far portal should be visible beside the near portal"
        );
        assert!(
            changed_indices
                .iter()
                .filter(|index| near_sky_indices.binary_search(index).is_ok())
                .count()
                < 300
        );
    }
}

fn portal_sky_is_stationary_when_camera_moves(frontend: &str) {
    let [(old_pixels, old_sky_indices), (new_pixels, new_sky_indices)] = ["at = 50", "at = 49"]
        .map(|start_line| {
            render_town_portal(frontend, &FLAT_LEVEL.replace("at = 50", start_line), "")
        });
    let get_mean_column = |sky_indices: &[usize]| {
        (sky_indices.iter().map(|index| index % SCREENSHOT_WIDTH).sum::<usize>()
            / sky_indices.len()) as isize
    };
    assert!(get_mean_column(&new_sky_indices) - get_mean_column(&old_sky_indices) > 45);
    let get_mean_error = |shift: isize| {
        let pairs = old_sky_indices
            .iter()
            .step_by(3)
            .map(|&index| (index, index.wrapping_add_signed(shift)))
            .filter(|(_, shifted_index)| new_sky_indices.binary_search(shifted_index).is_ok());
        let errors: Vec<_> = pairs
            .map(|(index, shifted_index)| {
                u64::from(old_pixels[index][0].abs_diff(new_pixels[shifted_index][0]))
            })
            .collect();
        errors.iter().sum::<u64>() * 1000 / errors.len() as u64
    };
    let best_shift = (-20..100).min_by_key(|&shift| get_mean_error(shift)).unwrap();
    assert!(
        (0..15).contains(&best_shift),
        "expected the sky to move 0 to 14 pixels, found {best_shift}"
    );
}

fn portal_transition_has_no_visual_discontinuity(frontend: &str) {
    let desktop = VirtualDesktop::new();
    desktop.write_file(
        "level.toml",
        &format!("{}{}", FLAT_LEVEL.replace("at = 50", "at = 53"), format_portal("town", [0.0; 3])),
    );
    desktop.write_file("run.inputs", "level level.toml\n1 interact");
    let ticks = [20, 35].into_iter().chain((46..=82).step_by(2));
    let frames: Vec<_> = ticks
        .map(|tick| {
            Screenshot::capture(
                &desktop,
                frontend,
                &["--replay", "run.inputs", "--size", "320x180"],
                tick,
            )
            .pixels
        })
        .collect();
    let final_frame = &frames[frames.len() - 1];
    assert!(
        final_frame.iter().filter(|pixel| is_town_sky_color(pixel)).count()
            > final_frame.len() * 9 / 10
    );
    // The number of pixels that differ from the final frame decreases to about zero.
    let difference_counts: Vec<_> =
        frames.iter().map(|frame| find_differing_pixels(frame, final_frame).len()).collect();
    assert!(
        difference_counts[0] > 40_000
            && difference_counts.windows(2).all(|pair| pair[1] < pair[0] + 500)
            && difference_counts[difference_counts.len() - 5] < 500,
        "{difference_counts:?}"
    );
}
