//! Tests that combine mechanics, written with the `Trial` API that `docs/library.md` describes.

use teeter_core::Action::{Interact, Right, Run};
use teeter_core::Assist;
use teeter_runner::Trial;

const TRACK: &str = "[[track]]\npoints = [[0, 0, 0], [60, 0, 0]]\n";

#[test]
fn gate_blocks_player_until_lever_is_pulled() {
    Trial::on_text(&format!(
        "{TRACK}[[lever]]\nat = 4\nsignal = 'a'\n[[gate]]\nat = 5\nopen = 'a'"
    ))
    .hold(3.0, &[Right])
    // The gate is 0.5 m thick and the player is 0.6 m wide, so the player stops 0.55 m before its
    // center.
    .expect("player.at == 4.45 +- 0.02")
    .hold(2.0, &[Right, Interact])
    .expect("pull and player.at > 6");
}

#[test]
fn running_drops_tall_stack_unless_auto_balance_is_on() {
    let level = format!("{TRACK}[player]\nparcels = 8");
    Trial::on_text(&level).hold(6.0, &[Right, Run]).expect("drop");
    Trial::on_text(&level)
        .assist(Assist::AutoBalance)
        .hold(6.0, &[Right, Run])
        .expect("always player.parcels == 8");
}

#[test]
fn respawn_restores_checkpoint_parcels() {
    let tables = "[player]\nparcels = 8\n[[checkpoint]]\nat = 1\n[[kill_zone]]\nfrom = 30\nto = 60";
    Trial::on_text(&format!("{TRACK}{tables}"))
        .hold(6.0, &[Right, Run])
        .expect("eventually setback and player.parcels < 8")
        .hold(3.0, &[])
        .expect("respawn and player.parcels == 8 and player.at == 1");
}
