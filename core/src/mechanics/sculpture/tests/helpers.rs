//! Helpers for the sculpture tests.

use std::sync::Arc;

use crate::testing::format_flat_level;
use crate::view::Shape;
use crate::{Level, Sculpture, Setup, Simulation};

pub const BOUNDS: &str = "bounds = [[-12, -12, -12], [12, 12, 12]]\n";

pub fn start_with_sculpture(level_text: &str, shapes: &str) -> Simulation {
    let sculpture = format!("{BOUNDS}{shapes}");
    let level = Level::parse_with(level_text, move |_| Ok(sculpture.clone()));
    Simulation::new(&level.unwrap_or_else(|error| panic!("{error}")), Setup::default())
}

/// Starts a flat level with a sculpture of `shapes` whose origin is at 10 m.
pub fn start_on_flat_track(shapes: &str, tables: &str) -> Simulation {
    start_with_sculpture(
        &format_flat_level(&format!("[[sculpture]]\nfile = 'a.toml'\nat = 10\n{tables}")),
        shapes,
    )
}

pub fn format_cube(position: [f64; 3], size: [f64; 3]) -> String {
    format!("[[shape]]\nkind = 'cube'\nposition = {position:?}\nsize = {size:?}\n")
}

/// Returns the errors of a flat level with `tables`. Any sculpture file that it loads has `shapes`.
pub fn get_errors(shapes: &str, tables: &str) -> String {
    let text = format!("{BOUNDS}{shapes}");
    Level::parse_with(&format_flat_level(tables), move |_| Ok(text.clone()))
        .unwrap_err()
        .to_string()
}

/// Returns the first sculpture in the view.
pub fn find_drawn_sculpture(simulation: &Simulation) -> Option<Arc<Sculpture>> {
    simulation.view().items.into_iter().find_map(|item| match item.shape {
        Shape::Sculpture(sculpture, _) => Some(sculpture),
        _ => None,
    })
}
